; A function for another processor is left out, and its address is null.
; RUN: wavec -mcpu=gfx900 -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o test --grid 1 --block 1 print:u32:1 | FileCheck %s --check-prefix=WITHOUT
; WITHOUT: arg0: 7
; RUN: wavec -mcpu=gfx906 -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o test --grid 1 --block 1 print:u32:1 | FileCheck %s --check-prefix=WITH
; WITH: arg0: 6

define i32 @dot(i32 %a) noinline "target-features"="+dot7-insts" {
  %sum = call i32 @llvm.amdgcn.udot4(i32 %a, i32 u0x01010101, i32 0, i1 false)
  ret i32 %sum
}

define amdgpu_kernel void @test(ptr addrspace(1) %out) {
entry:
  %exists = icmp ne ptr @dot, null
  br i1 %exists, label %use, label %done
use:
  %sum = call i32 @dot(i32 u0x010203)
  br label %done
done:
  %result = phi i32 [7, %entry], [%sum, %use]
  store i32 %result, ptr addrspace(1) %out
  ret void
}
