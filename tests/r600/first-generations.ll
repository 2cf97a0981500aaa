; R600 and R700 cannot write to memory, so these results are exported. They lack the instructions
; that Cypress has for all but the last.
; DEFINE: %{cpu} =
; DEFINE: %{check} = wavec -mtriple=r600 -mcpu=%{cpu} -filetype=obj %s -o %t.o \
; DEFINE:   && wavec-run %t.o bits --grid 1 --block 1 --coverage x32:0x01fffff0 x32:0xf0e01234 \
; DEFINE:        i32:12 f32:100 | FileCheck %s
; REDEFINE: %{cpu} = r600
; RUN: %{check}
; REDEFINE: %{cpu} = rs880
; RUN: %{check}
; REDEFINE: %{cpu} = rv770
; RUN: %{check}
; REDEFINE: %{cpu} = cypress
; RUN: %{check}

define internal void @show(i32 %a, i32 %b, i32 %c, i32 %d) {
  %v0 = insertelement <4 x i32> poison, i32 %a, i32 0
  %v1 = insertelement <4 x i32> %v0, i32 %b, i32 1
  %v2 = insertelement <4 x i32> %v1, i32 %c, i32 2
  %v3 = insertelement <4 x i32> %v2, i32 %d, i32 3
  %reals = bitcast <4 x i32> %v3 to <4 x float>
  call void @llvm.r600.store.swizzle(<4 x float> %reals, i32 0, i32 2)
  ret void
}

define amdgpu_kernel void @bits(i32 %a, i32 %b, i32 %n, float %x) {
; CHECK:      export.2.0.0.x 0x00000007
; CHECK-NEXT: export.2.0.0.y 0x00000004
; CHECK-NEXT: export.2.0.0.z 0x0000000c
; CHECK-NEXT: export.2.0.0.w 0x2c48070f
  %leading = call i32 @llvm.ctlz.i32(i32 %a, i1 false)
  %trailing = call i32 @llvm.cttz.i32(i32 %a, i1 false)
  %ones = call i32 @llvm.ctpop.i32(i32 %b)
  %reversed = call i32 @llvm.bitreverse.i32(i32 %b)
  call void @show(i32 %leading, i32 %trailing, i32 %ones, i32 %reversed)

; CHECK-NEXT: 0xff0f0e01
; CHECK-NEXT: 0x3412e0f0
; CHECK-NEXT: 0x00000e01
; CHECK-NEXT: 0xfffffe01
  %funnel = call i32 @llvm.fshr.i32(i32 %a, i32 %b, i32 %n)
  %swapped = call i32 @llvm.bswap.i32(i32 %b)
  %field = call i32 @llvm.amdgcn.ubfe.i32(i32 %b, i32 %n, i32 %n)
  %signed = call i32 @llvm.amdgcn.sbfe.i32(i32 %b, i32 %n, i32 %n)
  call void @show(i32 %funnel, i32 %swapped, i32 %field, i32 %signed)

; CHECK-NEXT: 0x700cdd81
; CHECK-NEXT: 0x00000078
; CHECK-NEXT: 0xffffff40
; CHECK-NEXT: 0x5f70e012
  %a64 = zext i32 %a to i64
  %b64 = zext i32 %b to i64
  %high = shl i64 %b64, 32
  %long = or i64 %high, %a64
  %quotient = udiv i64 %long, %a64
  %quotient.low = trunc i64 %quotient to i32
  %quotient.rest = lshr i64 %quotient, 32
  %quotient.high = trunc i64 %quotient.rest to i32
  %short = call i32 @llvm.amdgcn.mul.i24(i32 %a, i32 %n)
  %real = uitofp i64 %long to float
  %real.bits = bitcast float %real to i32
  call void @show(i32 %quotient.low, i32 %quotient.high, i32 %short, i32 %real.bits)

; The sine of 100 is -0.506, and R600 takes its angle in radians.
; CHECK-NEXT: 0xbf01a
  %sine = call float @llvm.sin.f32(float %x)
  %sine.bits = bitcast float %sine to i32
  call void @show(i32 %sine.bits, i32 0, i32 0, i32 0)
  ret void
}
