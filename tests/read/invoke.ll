; Nothing throws, so an invoke or a callbr goes on to its normal target.
; RUN: opt %s -o %t.bc
; RUN: wavec -mcpu=gfx900 -verify-machineinstrs -filetype=obj %t.bc -o %t.o
; RUN: wavec-run %t.o k --grid 3 --block 3 print:u32:3 | FileCheck %s
; RUN: wavec -mcpu=gfx1100 -O0 -verify-machineinstrs -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o k --grid 3 --block 3 print:u32:3 | FileCheck %s
; CHECK: arg0: 10 13 16
target triple = "amdgcn-amd-amdhsa"

define fastcc i32 @triple(i32 %x) noinline {
  %y = mul i32 %x, 3
  ret i32 %y
}

define amdgpu_kernel void @k(ptr addrspace(1) %out) personality ptr null {
entry:
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %a = invoke fastcc i32 @triple(i32 %id) to label %next unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup catch ptr null
  %code = extractvalue { ptr, i32 } %caught, 1
  %again = icmp eq i32 %code, 0
  br i1 %again, label %rethrow, label %end
rethrow:
  resume { ptr, i32 } %caught
next:
  %b = callbr i32 asm "v_mov_b32 $0, 10", "=v"() to label %add []
add:
  %sum = add i32 %a, %b
  br label %end
end:
  %result = phi i32 [ %sum, %add ], [ 99, %pad ]
  %p = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %p
  ret void
}
