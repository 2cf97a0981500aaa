; Names from the input stay text, whatever they hold.
; RUN: wavec -mcpu=gfx942 -filetype=obj --stats=json --report=%t.html %s -o %t.o > %t.json
; RUN: %python %S/Inputs/same_as_metadata.py %t.json %t.o
; RUN: %python %S/Inputs/page_text.py %t.html | FileCheck %s --check-prefix=PAGE
; PAGE: </script><img src=x onerror="alert(1)">&amp;'
; PAGE: a\x0a\x09s_trap 1 ; \x1b[2J\ é\xff
; PAGE: </i><b>"\x0a.cl:7
; PAGE: ; <u>

; RUN: wavec -mcpu=gfx942 -filetype=null --stats %s | FileCheck %s --check-prefix=TABLE
; TABLE: none a\x0a\x09s_trap 1 ; \x1b[2J\ é\xff

; The assembly means what the object does, also in its metadata.
; RUN: wavec -mcpu=gfx942 %s -o %t.s && not grep -aE '^\s*s_trap' %t.s
; RUN: wavec %t.s -o %t.again.o && %python %S/Inputs/same_as_metadata.py %t.json %t.again.o
; RUN: llvm-readelf -n %t.o > %t.notes && llvm-readelf -n %t.again.o | cmp - %t.notes

define amdgpu_kernel void @"</script><img src=x onerror=\22alert(1)\22>&amp;'"(i32 %"x: [\0A- y") {
  ret void
}

define amdgpu_kernel void @"a\0A\09s_trap 1 ; \1B[2J\5C \C3\A9\FF"(
    i32 %"\0A.end_amdgpu_metadata\0A", i32 %"true", i32 %"'#") !dbg !3 {
  call void asm sideeffect "s_nop 0 ; <u>", ""(), !dbg !4
  ret void, !dbg !4
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C99, file: !1, emissionKind: LineTablesOnly)
!1 = !DIFile(filename: "</i><b>\22\0A.cl", directory: "/nowhere")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "k", file: !1, line: 6, unit: !0, spFlags: DISPFlagDefinition)
!4 = !DILocation(line: 7, scope: !3)
