; A call with divergent targets and several results, all of them used after a divergent loop.
; RUN: for flags in "-mcpu=gfx908 -O0" -mcpu=gfx1100; do \
; RUN:   wavec $flags -verify-machineinstrs -filetype=obj %s -o %t.o && \
; RUN:   wavec-run %t.o k --grid 4 --block 4 print:u32:4; done | FileCheck %s
; CHECK-COUNT-2: arg0: 10 201 12 203
define internal { i32, i32 } @even(i32 %x) {
  %pair = insertvalue { i32, i32 } { i32 0, i32 10 }, i32 %x, 0
  ret { i32, i32 } %pair
}

define internal { i32, i32 } @odd(i32 %x) {
  %pair = insertvalue { i32, i32 } { i32 200, i32 0 }, i32 %x, 1
  ret { i32, i32 } %pair
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %is.odd = trunc i32 %id to i1
  %callee = select i1 %is.odd, ptr @odd, ptr @even
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %pair = call { i32, i32 } %callee(i32 %i)
  %next = add i32 %i, 1
  %stop = icmp uge i32 %i, %id
  br i1 %stop, label %done, label %loop
done:
  %a = extractvalue { i32, i32 } %pair, 0
  %b = extractvalue { i32, i32 } %pair, 1
  %sum = add i32 %a, %b
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %sum, ptr addrspace(1) %at
  ret void
}
