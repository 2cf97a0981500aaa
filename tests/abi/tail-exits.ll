; Tail calls beside other ways out. The stack would overflow if the recursion took any.
; RUN: %on-each -- test --grid 3 --block 3 print:i64:9 i32:20001 | FileCheck %s --check-prefix=VALUES
; VALUES: arg0: -20001 7 50 -20002 8 52 -20003 9 54

; RUN: wavec -mcpu=gfx900 %s -o - 2>%t.err | FileCheck %s
; RUN: FileCheck %s --check-prefix=WARNING < %t.err
; CHECK-NOT: s_swappc
; CHECK-LABEL: {{^}}by_lane:
; CHECK: s_swappc
; WARNING-NOT: warning
; WARNING: warning: a musttail call in 'by_lane' cannot be a jump
; WARNING-NOT: warning

define i64 @even(i32 inreg %left, i64 %sum) noinline {
  %done = icmp eq i32 %left, 0
  br i1 %done, label %end, label %more
more:
  %less = sub i32 %left, 1
  %next = add i64 %sum, 1
  %result = musttail call i64 @odd(i32 inreg %less, i64 %next)
  ret i64 %result
end:
  ret i64 %sum
}

define i64 @odd(i32 inreg %left, i64 %sum) noinline {
  %done = icmp eq i32 %left, 0
  br i1 %done, label %end, label %more
more:
  %less = sub i32 %left, 1
  %next = add i64 %sum, 1
  %again = tail call i64 @even(i32 inreg %less, i64 %next)
  br label %return
end:
  %negated = tail call i64 @negate(i64 %sum)
  br label %return
return:
  %result = phi i64 [%again, %more], [%negated, %end]
  ret i64 %result
}

define i64 @negate(i64 %value) noinline {
  %result = sub i64 0, %value
  ret i64 %result
}

define i64 @first(i32 %count, ...) noinline {
  %list = alloca ptr, addrspace(5)
  call void @llvm.va_start(ptr addrspace(5) %list)
  %value = va_arg ptr addrspace(5) %list, i64
  ret i64 %value
}

define i64 @thunk(i32 %count, ...) noinline {
  %result = musttail call i64 (i32, ...) @first(i32 %count, ...)
  ret i64 %result
}

define i64 @twice(i64 %value) noinline {
  %result = shl i64 %value, 1
  ret i64 %result
}

define i64 @by_lane(i64 %value) noinline {
  %is_small = icmp ult i64 %value, 26
  br i1 %is_small, label %small, label %large
small:
  ret i64 50
large:
  %result = musttail call i64 @twice(i64 %value)
  ret i64 %result
}

define amdgpu_kernel void @test(ptr addrspace(1) %out, i32 %count) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %wide = zext i32 %id to i64
  %a = call i64 @even(i32 inreg %count, i64 %wide)
  %seven = add i64 %wide, 7
  %b = call i64 (i32, ...) @thunk(i32 1, i64 %seven)
  %limit = add i64 %wide, 25
  %c = call i64 @by_lane(i64 %limit)
  %at = getelementptr [3 x i64], ptr addrspace(1) %out, i32 %id
  store i64 %a, ptr addrspace(1) %at
  %second = getelementptr i64, ptr addrspace(1) %at, i32 1
  store i64 %b, ptr addrspace(1) %second
  %third = getelementptr i64, ptr addrspace(1) %at, i32 2
  store i64 %c, ptr addrspace(1) %third
  ret void
}
