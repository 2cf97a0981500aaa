; The hidden sizes arrive in SGPRs if all the arguments do.
; RUN: %on-each -- test --grid 1,7 --block 1,3 print:i32:2 | FileCheck %s
; CHECK: arg0: 2 3

; RUN: wavec -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o - | FileCheck %s --check-prefix=CODE
; CODE: .p2align 8
; CODE: s_branch
; CODE-NOT: s_load
; CODE: .amdhsa_user_sgpr_kernarg_preload_length 6
; RUN: %like-llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900

define amdgpu_kernel void @test(ptr addrspace(1) inreg %out) {
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %count_at = getelementptr i8, ptr addrspace(4) %hidden, i64 4
  %count = load i32, ptr addrspace(4) %count_at
  %size_at = getelementptr i16, ptr addrspace(4) %hidden, i64 7
  %size = load i16, ptr addrspace(4) %size_at
  %wide = zext i16 %size to i32
  store i32 %count, ptr addrspace(1) %out
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store i32 %wide, ptr addrspace(1) %second
  ret void
}
