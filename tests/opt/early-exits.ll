; An exit that is certain in the second iteration may also be taken in the first.
; RUN: %run k --grid 1 --block 1 print:i32:2 i32:9 | FileCheck %s --check-prefix=FIRST
; RUN: %run k --grid 1 --block 1 print:i32:2 i32:0 | FileCheck %s --check-prefix=SECOND
; FIRST: arg0: 0 0
; SECOND: arg0: 7 0

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %x) {
entry:
  %cell = alloca i32, addrspace(5)
  store i32 %x, ptr addrspace(5) %cell
  %first = load i32, ptr addrspace(5) %cell
  br label %head
head:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %done = phi i32 [ %first, %entry ], [ 1, %body ]
  %stop = icmp ne i32 %done, 0
  br i1 %stop, label %exit, label %body
body:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %i
  store i32 7, ptr addrspace(1) %at
  %next = add i32 %i, 1
  %more = icmp ult i32 %next, 4
  br i1 %more, label %head, label %exit
exit:
  ret void
}
