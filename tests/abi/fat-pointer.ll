; A kernel takes a buffer fat pointer as it lies in memory, with the offset first.
; RUN: %on-each -- test --grid 1 --block 1 print:u32:5 u32:1,2,3,4,5,0,0,0 | FileCheck %s
; CHECK: arg0: 1 2 3 4 5
; RUN: %like-llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942

define amdgpu_kernel void @test(ptr addrspace(1) %out, ptr addrspace(7) %fat) {
  %bits = ptrtoint ptr addrspace(7) %fat to i160
  store i160 %bits, ptr addrspace(1) %out, align 4
  ret void
}
