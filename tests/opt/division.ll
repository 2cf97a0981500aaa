; Lanes whose operands fit 32 bits take another path than the rest.
; RUN: %run main --grid 4 --block 4 print:array:i64:100,7,-100,7,4294967295,2,50000000000,4294967296 | FileCheck %s

; CHECK: arg0: 14 2 -14 0 2147483647 1 11 2755359744
define amdgpu_kernel void @main(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %first = getelementptr [2 x i64], ptr addrspace(1) %data, i32 %id
  %second = getelementptr i64, ptr addrspace(1) %first, i32 1
  %a = load i64, ptr addrspace(1) %first
  %b = load i64, ptr addrspace(1) %second
  %quotient = sdiv i64 %a, %b
  %remainder = urem i64 %a, %b
  store i64 %quotient, ptr addrspace(1) %first
  store i64 %remainder, ptr addrspace(1) %second
  ret void
}
