; A load that takes an earlier one's value does not take its range.
; RUN: %run k --grid 1 --block 1 print:array:i32:256 i32:1 | FileCheck %s
; CHECK: arg0: 16

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
  %cell = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %cell
  %y = load i32, ptr addrspace(5) %cell
  %a = load i32, ptr addrspace(1) %out, !range !0
  %b = load i32, ptr addrspace(1) %out
  %c = icmp eq i32 %y, 0
  %h = lshr i32 %b, 4
  %r = select i1 %c, i32 %a, i32 %h
  store i32 %r, ptr addrspace(1) %out
  ret void
}
!0 = !{i32 0, i32 16}
