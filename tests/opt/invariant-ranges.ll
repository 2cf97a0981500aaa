; A load from constant memory does not take the range of an earlier one.
; RUN: %run k --grid 1 --block 1 print:i32:1 array:i32:256 i32:1 | FileCheck %s
; CHECK: arg0: 16

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %in, i32 %x) {
  %a = load i32, ptr addrspace(4) %in, !range !0
  %b = load i32, ptr addrspace(4) %in
  %c = icmp eq i32 %x, 0
  %h = lshr i32 %b, 4
  %r = select i1 %c, i32 %a, i32 %h
  store i32 %r, ptr addrspace(1) %out
  ret void
}
!0 = !{i32 0, i32 16}
