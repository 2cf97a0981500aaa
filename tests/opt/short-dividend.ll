; A dividend of 32 bits needs no long division, whatever the divisor.
; RUN: %run k --grid 3 --block 3 print:u64:6 u32:4000000007 array:u64:10,4294967296,4294967306 \
; RUN:   | FileCheck %s
; RUN: wavec -mcpu=gfx1100 %s -o - | FileCheck %s --check-prefix=CODE --implicit-check-not=s_cbranch
; CHECK: arg0: 400000000 7 0 4000000007 0 4000000007
; CODE: s_endpgm

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %short, ptr addrspace(1) %divisors) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i64, ptr addrspace(1) %divisors, i32 %id
  %b = load i64, ptr addrspace(1) %from
  %a = zext i32 %short to i64
  %quotient = udiv i64 %a, %b
  %remainder = urem i64 %a, %b
  %first = getelementptr [2 x i64], ptr addrspace(1) %out, i32 %id, i32 0
  %second = getelementptr [2 x i64], ptr addrspace(1) %out, i32 %id, i32 1
  store i64 %quotient, ptr addrspace(1) %first
  store i64 %remainder, ptr addrspace(1) %second
  ret void
}
