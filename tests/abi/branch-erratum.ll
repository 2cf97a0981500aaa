; gfx10.1 must not branch by 0x3f dwords.
; DEFINE: %{flags} = -mtriple=amdgcn-amd-amdhsa
; RUN: wavec %{flags} -mcpu=gfx1030 -filetype=obj %s -o - | llvm-objdump -d - | FileCheck %s --check-prefix=PLAIN
; RUN: wavec %{flags} -mcpu=gfx1010 -filetype=obj %s -o - | llvm-objdump -d - | FileCheck %s
; RUN: %same-object %s %{flags} -mcpu=gfx1010
; PLAIN: s_cbranch_scc{{[01]}} 63
; CHECK: s_cbranch_scc{{[01]}} 64
; CHECK-NEXT: s_nop 0

define amdgpu_kernel void @test(i32 %condition) {
  %skip = icmp eq i32 %condition, 0
  br i1 %skip, label %end, label %body
body:
  call void asm sideeffect ".rept 63\0As_sleep 0\0A.endr", ""()
  br label %end
end:
  call void asm sideeffect "s_sleep 1", ""()
  ret void
}
