; Two loads of one place are joined, and only one of them has a range.
; RUN: %run k --grid 1 --block 1 print:x32:1 array:x32:0x1000001,0 i32:1 | FileCheck %s
; CHECK: arg0: 03000003

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i32 %x) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a = load i32, ptr addrspace(1) %in, !range !0
  %b = load i32, ptr addrspace(1) %in
  %p = getelementptr i32, ptr addrspace(1) %in, i32 1
  %n = load i32, ptr addrspace(1) %p
  %c = icmp eq i32 %x, 0
  %i = add i32 %id, 3
  %m = mul i32 %b, %i
  %h = add i32 %m, %n
  %r = select i1 %c, i32 %a, i32 %h
  store i32 %r, ptr addrspace(1) %out
  ret void
}
!0 = !{i32 0, i32 16}
