; RUN: %on-each -- recursive --grid 8 --block 8 print:iota:u32:8 | FileCheck %s --check-prefix=RECURSIVE
; RECURSIVE: arg0: 0 1 1 2 3 5 8 13
; RUN: %on-each -- mutual --grid 6 --block 6 print:iota:u32:6 | FileCheck %s --check-prefix=MUTUAL
; MUTUAL: arg0: 1 0 1 0 1 0
; RUN: %on-each -- indirect --grid 7 --block 7 print:iota:u32:7 | FileCheck %s --check-prefix=INDIRECT
; INDIRECT: arg0: 0 3 6 6 7 35 18
; RUN: %on-each -- variadic --grid 3 --block 3 print:iota:u32:3 | FileCheck %s --check-prefix=VARIADIC
; VARIADIC: arg0: 320 322 324
; RUN: %on-each -- by_value --grid 3 --block 3 print:iota:u32:3 | FileCheck %s --check-prefix=BYVAL
; BYVAL: arg0: 100 102 104
; RUN: %same-object %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900

; RUN: wavec -mcpu=gfx942 %s -o - | FileCheck %s
; CHECK-LABEL: {{^}}fibonacci_plus_index:
; CHECK-NOT: s_swappc
; CHECK: s_setpc_b64 s[16:17]
; CHECK-LABEL: .amdhsa_kernel recursive
; CHECK: .amdhsa_uses_dynamic_stack 1
; CHECK-LABEL: .amdhsa_kernel variadic
; CHECK: .amdhsa_uses_dynamic_stack 0

define internal void @apply(ptr addrspace(1) %data, ptr %function) alwaysinline {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %in = load i32, ptr addrspace(1) %at
  %out = call i32 %function(i32 %in)
  store i32 %out, ptr addrspace(1) %at
  ret void
}

define internal i32 @fibonacci(i32 %n) {
  %small = icmp ult i32 %n, 2
  br i1 %small, label %leaf, label %split
split:
  %n1 = sub i32 %n, 1
  %n2 = sub i32 %n, 2
  %f1 = call i32 @fibonacci(i32 %n1)
  %f2 = call i32 @fibonacci(i32 %n2)
  %sum = add i32 %f1, %f2
  ret i32 %sum
leaf:
  ret i32 %n
}

define amdgpu_kernel void @recursive(ptr addrspace(1) %data) {
  call void @apply(ptr addrspace(1) %data, ptr @fibonacci)
  ret void
}

define i32 @is_even(i32 %n) {
  %zero = icmp eq i32 %n, 0
  br i1 %zero, label %yes, label %ask
ask:
  %less = sub i32 %n, 1
  %odd = tail call i32 @is_odd(i32 %less)
  ret i32 %odd
yes:
  ret i32 1
}

define i32 @is_odd(i32 %n) {
  %even = call i32 @is_even(i32 %n)
  %odd = xor i32 %even, 1
  ret i32 %odd
}

define amdgpu_kernel void @mutual(ptr addrspace(1) %data) {
  call void @apply(ptr addrspace(1) %data, ptr @is_even)
  ret void
}

define internal i32 @add_index(i32 %a, i32 %index) noinline {
  %f = call i32 @fibonacci(i32 %a)
  %sum = add i32 %f, %index
  ret i32 %sum
}

define i32 @fibonacci_plus_index(i32 %n) noinline {
  %index = add i32 %n, 0
  %sum = tail call i32 @add_index(i32 %n, i32 %index)
  ret i32 %sum
}

define internal i32 @twice(i32 %n) {
  %r = shl i32 %n, 1
  ret i32 %r
}

define internal i32 @plus_three(i32 %n) {
  %r = add i32 %n, 3
  ret i32 %r
}

@thrice = alias i32 (i32), ptr @triple

define internal i32 @triple(i32 %n) {
  %r = mul i32 %n, 3
  ret i32 %r
}

define internal i32 @times_seven(i32 %n) {
  %r = mul i32 %n, 7
  ret i32 %r
}

@functions = addrspace(4) constant [7 x ptr] [ptr @fibonacci_plus_index, ptr @thrice, ptr @triple,
                                              ptr @twice, ptr @plus_three, ptr @times_seven,
                                              ptr @thrice]

define amdgpu_kernel void @indirect(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr ptr, ptr addrspace(4) @functions, i32 %id
  %function = load ptr, ptr addrspace(4) %at
  call void @apply(ptr addrspace(1) %data, ptr %function)
  ret void
}

; The first argument is read twice, through a copy of the list.
define internal i32 @sum(i32 %fixed, ...) noinline {
  %list = alloca ptr, addrspace(5)
  %copy = alloca ptr, addrspace(5)
  call void @llvm.va_start.p5(ptr addrspace(5) %list)
  call void @llvm.va_copy.p5(ptr addrspace(5) %copy, ptr addrspace(5) %list)
  %a = va_arg ptr addrspace(5) %list, i32
  %b = va_arg ptr addrspace(5) %list, double
  %again = va_arg ptr addrspace(5) %copy, i32
  call void @llvm.va_end.p5(ptr addrspace(5) %list)
  %b.int = fptoui double %b to i32
  %s1 = add i32 %fixed, %a
  %s2 = add i32 %s1, %b.int
  %s3 = add i32 %s2, %again
  ret i32 %s3
}

define amdgpu_kernel void @variadic(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  %out = call i32 (i32, ...) @sum(i32 300, i32 %id, double 20.0)
  store i32 %out, ptr addrspace(1) %at
  ret void
}

; It changes its own copy, whose alignment goes beyond the stack's.
define internal void @spoil(ptr addrspace(5) sret(i32) %result,
                            ptr addrspace(5) byval([5 x i32]) align 64 %copy) noinline {
  %last = getelementptr i32, ptr addrspace(5) %copy, i32 4
  %value = load i32, ptr addrspace(5) %last
  store volatile i32 77, ptr addrspace(5) %last
  %address = ptrtoint ptr addrspace(5) %copy to i32
  %misalignment = urem i32 %address, 64
  %plus = add i32 %value, 100
  %sum = add i32 %plus, %misalignment
  store i32 %sum, ptr addrspace(5) %result
  ret void
}

define amdgpu_kernel void @by_value(ptr addrspace(1) %data) {
  %record = alloca [5 x i32], align 64, addrspace(5)
  %result = alloca i32, addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %last = getelementptr i32, ptr addrspace(5) %record, i32 4
  store i32 %id, ptr addrspace(5) %last
  call void @spoil(ptr addrspace(5) sret(i32) %result, ptr addrspace(5) byval([5 x i32]) align 64 %record)
  %kept = load i32, ptr addrspace(5) %last
  %given = load i32, ptr addrspace(5) %result
  %sum = add i32 %kept, %given
  %at = getelementptr i32, ptr addrspace(1) %data, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  ret void
}
