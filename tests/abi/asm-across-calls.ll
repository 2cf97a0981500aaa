; Assembly may leave a value in a register that calls keep, even if the callees are local.
; RUN: %on-each -- test --grid 1 --block 1 print:i32:1 | FileCheck %s
; CHECK: arg0: 1234

define internal void @inner() noinline {
  call void asm sideeffect "v_mov_b32 v41, 0\0As_mov_b32 s48, 0", "~{v41},~{s48}"()
  ret void
}

define internal void @outer() noinline {
  call void @inner()
  ret void
}

define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  call void asm sideeffect "v_mov_b32 v41, 1024\0As_mov_b32 s48, 210", "~{v41},~{s48}"()
  call void @outer()
  %value = call i32 asm sideeffect "v_or_b32 $0, s48, v41", "=v,~{v41},~{s48}"()
  store i32 %value, ptr addrspace(1) %out
  ret void
}
