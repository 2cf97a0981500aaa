; Names stay text, whatever they contain: the assembly gives the object that wavec writes itself.
; RUN: wavec -mcpu=gfx900 %s -o %t.s
; RUN: wavec -mcpu=gfx900 -filetype=obj %t.s -o %t.again.o
; RUN: wavec -mcpu=gfx900 -filetype=obj %s -o %t.o
; RUN: cmp %t.o %t.again.o

source_filename = "a\0Ab"
@"g\22\0A\0D\FF; x" = addrspace(1) global i32 1, section "s\22\0A", comdat($"c\22")
$"c\22" = comdat any
define amdgpu_kernel void @"k\22\0A.end_amdgpu_metadata\0A\5C\FF\C3\A9\0D: #"(ptr addrspace(1) %"a\0A\22\FE: b", i32 %"true") !kernel_arg_type !0 {
  store ptr addrspace(1) @"g\22\0A\0D\FF; x", ptr addrspace(1) %"a\0A\22\FE: b"
  ret void
}
!0 = !{!"x\00y\E2\80\A8\C2\85", !"\EF\BB\BF~"}
