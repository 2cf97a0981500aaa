; Carries that the source computes by widening or by comparing come from the adder.
; RUN: wavec -mcpu=gfx942 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: wavec -mcpu=gfx942 -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o limbs --grid 1 --block 1 print:array:u32:4294967295,4294967295,5 array:u32:1,0,7 \
; RUN:   | FileCheck %s --check-prefix=LIMBS
; RUN: wavec-run %t.o product --grid 2 --block 2 print:array:i64:-1,5 array:u32:3,4 \
; RUN:   | FileCheck %s --check-prefix=PRODUCT

; LIMBS: 0 0 13
; PRODUCT: 9 21

; CHECK-LABEL: limbs:
; CHECK:         v_add_co_u32
; CHECK-COUNT-2: v_addc_co_u32
; CHECK-NOT:     v_add
define amdgpu_kernel void @limbs(ptr addrspace(1) %us, ptr addrspace(1) %vs) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %u.at = getelementptr <3 x i32>, ptr addrspace(1) %us, i32 %item
  %v.at = getelementptr <3 x i32>, ptr addrspace(1) %vs, i32 %item
  %u = load <3 x i32>, ptr addrspace(1) %u.at, align 4
  %v = load <3 x i32>, ptr addrspace(1) %v.at, align 4
  %uw = zext <3 x i32> %u to <3 x i64>
  %vw = zext <3 x i32> %v to <3 x i64>
  %u0 = extractelement <3 x i64> %uw, i32 0
  %u1 = extractelement <3 x i64> %uw, i32 1
  %u2 = extractelement <3 x i64> %uw, i32 2
  %v0 = extractelement <3 x i64> %vw, i32 0
  %v1 = extractelement <3 x i64> %vw, i32 1
  %v2 = extractelement <3 x i64> %vw, i32 2
  %s0 = add i64 %u0, %v0
  %c0 = lshr i64 %s0, 32
  %t1 = add i64 %u1, %v1
  %s1 = add i64 %t1, %c0
  %c1 = lshr i64 %s1, 32
  %t2 = add i64 %c1, %u2
  %s2 = add i64 %v2, %t2
  %r0 = insertelement <3 x i64> poison, i64 %s0, i32 0
  %r1 = insertelement <3 x i64> %r0, i64 %s1, i32 1
  %r2 = insertelement <3 x i64> %r1, i64 %s2, i32 2
  %r = trunc <3 x i64> %r2 to <3 x i32>
  store <3 x i32> %r, ptr addrspace(1) %u.at, align 4
  ret void
}

; CHECK-LABEL: product:
; CHECK:     v_mad_u64_u32
; CHECK-NOT: v_cmp
define amdgpu_kernel void @product(ptr addrspace(1) %sums, ptr addrspace(1) %xs) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %sum.at = getelementptr i64, ptr addrspace(1) %sums, i32 %item
  %x.at = getelementptr i32, ptr addrspace(1) %xs, i32 %item
  %sum = load i64, ptr addrspace(1) %sum.at
  %x = load i32, ptr addrspace(1) %x.at
  %xw = zext i32 %x to i64
  %square = mul nuw i64 %xw, %xw
  %s = add i64 %square, %sum
  %carried = icmp ult i64 %s, %sum
  %carry = zext i1 %carried to i64
  %r = add i64 %s, %carry
  store i64 %r, ptr addrspace(1) %sum.at
  ret void
}
