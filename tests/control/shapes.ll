; Control flow that the wave graph must get right, run on eight lanes.
; DEFINE: %{flags} =
; DEFINE: %{check} = wavec -verify-machineinstrs -filetype=obj %s -o %t.o %{flags} && \
; DEFINE:   for k in early_exits temporal mask_phi irreducible nested_break uniform_exit endless \
; DEFINE:            empty_arm; do \
; DEFINE:     wavec-run %t.o $k --grid 8 --block 8 print:u32:8 u32:3; \
; DEFINE:   done | FileCheck %s
; REDEFINE: %{flags} = -mcpu=gfx900
; RUN: %{check}
; REDEFINE: %{flags} = -mcpu=gfx942 -O0
; RUN: %{check}
; REDEFINE: %{flags} = -mcpu=gfx1100
; RUN: %{check}
; REDEFINE: %{flags} = -mcpu=gfx1100 -mattr=+wavefrontsize64 -skip-pass=optimize
; RUN: %{check}
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workitem.id.x()

; CHECK: arg0: 10 11 12 3 20 5 6 7
define amdgpu_kernel void @early_exits(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %low = icmp ult i32 %id, %n
  %plus = add i32 %id, 10
  br i1 %low, label %done, label %second
second:
  store volatile i32 0, ptr addrspace(1) %at
  %four = icmp eq i32 %id, 4
  br i1 %four, label %done, label %third
third:
  store volatile i32 1, ptr addrspace(1) %at
  br label %done
done:
  %result = phi i32 [ %plus, %entry ], [ 20, %second ], [ %id, %third ]
  store i32 %result, ptr addrspace(1) %at
  ret void
}

; A counter and a flag that are uniform inside the loop, and not after it.
; CHECK-NEXT: arg0: 0 101 2 103 4 105 6 107
define amdgpu_kernel void @temporal(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %odd = trunc i32 %i to i1
  %next = add i32 %i, 1
  %stop = icmp uge i32 %i, %id
  br i1 %stop, label %done, label %loop
done:
  %bonus = select i1 %odd, i32 100, i32 0
  %result = add i32 %i, %bonus
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %at
  ret void
}

; CHECK-NEXT: arg0: 0 1 0 1 1 1 0 0
define amdgpu_kernel void @mask_phi(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %low = icmp ult i32 %id, %n
  br i1 %low, label %left, label %right
left:
  store volatile i32 7, ptr addrspace(1) %at
  %one = icmp eq i32 %id, 1
  br label %done
right:
  store volatile i32 8, ptr addrspace(1) %at
  %small = icmp ult i32 %id, 6
  br label %done
done:
  %flag = phi i1 [ %one, %left ], [ %small, %right ]
  %result = zext i1 %flag to i32
  store i32 %result, ptr addrspace(1) %at
  ret void
}

; Odd lanes enter at "twice", even ones at "more"; each leaves at the first value above 20.
; CHECK-NEXT: arg0: 21 29 29 21 37 29 21 37
define amdgpu_kernel void @irreducible(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  br i1 %odd, label %twice, label %more
twice:
  %a = phi i32 [ %id, %entry ], [ %sum, %more ]
  %doubled = shl i32 %a, 1
  br label %more
more:
  %b = phi i32 [ %id, %entry ], [ %doubled, %twice ]
  %sum = add i32 %b, %n
  %big = icmp ugt i32 %sum, 20
  br i1 %big, label %done, label %twice
done:
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  ret void
}

; The first i, j below n with i * n + j == id leaves both loops; lanes from 6 on find none.
; CHECK-NEXT: arg0: 0 1 2 10 11 12 99 99
define amdgpu_kernel void @nested_break(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  br label %outer
outer:
  %i = phi i32 [ 0, %entry ], [ %i.next, %outer.end ]
  %row = mul i32 %i, %n
  br label %inner
inner:
  %j = phi i32 [ 0, %outer ], [ %j.next, %inner.end ]
  %cell = add i32 %row, %j
  %hit = icmp eq i32 %cell, %id
  br i1 %hit, label %found, label %inner.end
inner.end:
  %j.next = add i32 %j, 1
  %j.more = icmp ult i32 %j.next, %n
  br i1 %j.more, label %inner, label %outer.end
outer.end:
  %i.next = add i32 %i, 1
  %i.more = icmp ult i32 %i.next, 2
  br i1 %i.more, label %outer, label %done
found:
  %tens = mul i32 %i, 10
  %place = add i32 %tens, %j
  br label %done
done:
  %result = phi i32 [ %place, %found ], [ 99, %outer.end ]
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %at
  ret void
}

; The exit's condition is uniform, but only the lanes with id <= i come to it.
; CHECK-NEXT: arg0: 3 3 3 3 4 5 6 7
define amdgpu_kernel void @uniform_exit(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %looks = icmp ule i32 %id, %i
  br i1 %looks, label %test, label %latch
test:
  store volatile i32 0, ptr addrspace(1) %at
  %enough = icmp uge i32 %i, %n
  br i1 %enough, label %done, label %latch
latch:
  %next = add i32 %i, 1
  br label %loop
done:
  store i32 %i, ptr addrspace(1) %at
  ret void
}

; No lane enters the endless loop, or reaches "unreachable".
; CHECK-NEXT: arg0: 3 4 5 6 7 8 9 10
define amdgpu_kernel void @endless(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  switch i32 %id, label %done [ i32 50, label %forever
                                i32 51, label %never ]
forever:
  store volatile i32 1, ptr addrspace(1) %at
  br label %forever
never:
  store volatile i32 2, ptr addrspace(1) %at
  unreachable
done:
  %result = add i32 %id, %n
  store i32 %result, ptr addrspace(1) %at
  ret void
}

; Without lanes, the scalar load from a bad address must not run.
; CHECK-NEXT: arg0: 5 5 5 5 5 5 5 5
define amdgpu_kernel void @empty_arm(ptr addrspace(1) %out, i32 %n) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %far = icmp ugt i32 %id, 40
  br i1 %far, label %read, label %done
read:
  %nowhere = inttoptr i64 4096 to ptr addrspace(4)
  %value = load i32, ptr addrspace(4) %nowhere
  br label %done
done:
  %result = phi i32 [ %value, %read ], [ 5, %entry ]
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %at
  ret void
}
