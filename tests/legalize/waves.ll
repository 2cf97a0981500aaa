; Reductions, comparisons and reads across the lanes of a wave, with only the odd lanes active.
; RUN: wavec -mcpu=gfx942 -verify-machineinstrs -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o k --grid 8 --block 8 print:i64:8 i32:5 | FileCheck %s
; RUN: wavec -mcpu=gfx1100 -verify-machineinstrs -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o k --grid 8 --block 8 print:i64:8 i32:5 | FileCheck %s

; CHECK: 16 -7 -20 0 7 160 30064771079 16

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %five) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %item to i1
  br i1 %odd, label %active, label %end

active:
  %long = zext i32 %item to i64
  %r0 = call i64 @llvm.amdgcn.wave.reduce.add.i64(i64 %long, i32 0)
  %negated = sub i64 0, %long
  %r1 = call i64 @llvm.amdgcn.wave.reduce.min.i64(i64 %negated, i32 0)
  %taken = call i32 @llvm.amdgcn.wave.reduce.sub.i32(i32 %five, i32 0)
  %r2 = sext i32 %taken to i64
  %parity = call i32 @llvm.amdgcn.wave.reduce.xor.i32(i32 %five, i32 0)
  %r3 = zext i32 %parity to i64
  %r4 = call i64 @llvm.amdgcn.wave.reduce.umax.i64(i64 %long, i32 0)
  %byte = trunc i32 %item to i8
  %r5 = call i64 @llvm.amdgcn.icmp.i64.i8(i8 %byte, i8 3, i32 34)
  %both = mul i64 %long, 4294967297
  %r6 = call i64 @llvm.amdgcn.readlane.i64(i64 %both, i32 7)
  %real = uitofp i32 %item to float
  %sum = call float @llvm.amdgcn.wave.reduce.fadd.f32(float %real, i32 0)
  %r7 = fptoui float %sum to i64

  %v0 = insertelement <8 x i64> poison, i64 %r0, i32 0
  %v1 = insertelement <8 x i64> %v0, i64 %r1, i32 1
  %v2 = insertelement <8 x i64> %v1, i64 %r2, i32 2
  %v3 = insertelement <8 x i64> %v2, i64 %r3, i32 3
  %v4 = insertelement <8 x i64> %v3, i64 %r4, i32 4
  %v5 = insertelement <8 x i64> %v4, i64 %r5, i32 5
  %v6 = insertelement <8 x i64> %v5, i64 %r6, i32 6
  %v7 = insertelement <8 x i64> %v6, i64 %r7, i32 7
  store <8 x i64> %v7, ptr addrspace(1) %out, align 8
  br label %end

end:
  ret void
}
