; RUN: %run main --grid 4 --block 4 print:i32:4 | FileCheck %s
; RUN: %compile | FileCheck --check-prefix=CODE --implicit-check-not=s_swappc --implicit-check-not=unused %s

; CHECK: arg0: 107 107 115 117
; CODE: main:

@unused.table = internal addrspace(1) global [4 x i32] zeroinitializer

define internal void @unused() {
  store i32 1, ptr addrspace(1) @unused.table
  ret void
}

define internal i32 @at_least_two(i32 %x) alwaysinline {
  %small = icmp ult i32 %x, 2
  br i1 %small, label %early, label %late
early:
  ret i32 0
late:
  %v = extractelement <4 x i32> <i32 1, i32 2, i32 4, i32 5>, i32 %x
  ret i32 %v
}

; Changes only its own copy of the argument.
define internal i32 @add_twice(ptr addrspace(5) byval(i32) %p, i32 %x) alwaysinline {
  %a = call i32 @at_least_two(i32 %x)
  %b = call i32 @at_least_two(i32 %x)
  store i32 100, ptr addrspace(5) %p
  %new = load i32, ptr addrspace(5) %p
  %sum = add i32 %a, %b
  %r = add i32 %sum, %new
  ret i32 %r
}

define amdgpu_kernel void @main(ptr addrspace(1) %out) {
  %cell = alloca i32, addrspace(5)
  store i32 7, ptr addrspace(5) %cell
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %sum = call i32 @add_twice(ptr addrspace(5) byval(i32) %cell, i32 %id)
  %kept = load i32, ptr addrspace(5) %cell
  %r = add i32 %sum, %kept
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}
