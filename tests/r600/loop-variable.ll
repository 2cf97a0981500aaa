; The new value of %x is computed in its variable, and last read in the inner loop. It must keep its
; register until the end of the outer one.
; RUN: wavec -mtriple=r600 -mcpu=cayman -O0 -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o k --grid 1 --block 1 print:i32:1 i32:0 | FileCheck %s
; CHECK: arg0: 801

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %zero) {
entry:
  br label %outer
outer:
  %x = phi i32 [ 100, %entry ], [ %doubled, %latch ]
  %i = phi i32 [ 0, %entry ], [ %next, %latch ]
  %doubled = shl i32 %x, 1
  br label %inner
inner:
  %seen = add i32 %doubled, 1
  %again = icmp ne i32 %zero, 0
  br i1 %again, label %inner, label %latch
latch:
  %a = xor i32 %i, 1
  %b = xor i32 %i, 2
  %c = xor i32 %i, 3
  %d = xor i32 %i, 4
  %ab = and i32 %a, %b
  %cd = and i32 %c, %d
  %all = and i32 %ab, %cd
  %none = and i32 %all, %zero
  %step = add i32 %none, 1
  %next = add i32 %i, %step
  %more = icmp ult i32 %next, 3
  br i1 %more, label %outer, label %done
done:
  store i32 %seen, ptr addrspace(1) %out
  ret void
}
