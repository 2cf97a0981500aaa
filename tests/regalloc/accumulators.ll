; Nine accumulators of 32 dwords are more than the VGPRs hold. They stay in place in the loop, some
; of them in AGPRs. Accumulator i gains (i + 1) * 2 in each of its elements in each of 3 rounds, and
; the first one is also halved: ((2 / 2 + 2) / 2 + 2) / 2 + 3 * 2 * (2 + ... + 9) = 265.75.

; RUN: %run-each gfx908 gfx90a gfx942 -- tile --grid 64 --block 64 print:f32:2 u32:3 f32:2 \
; RUN:   | FileCheck %s --check-prefix=VALUES
; VALUES: arg0: 265.75 265.75

; RUN: wavec -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o - | FileCheck %s
; CHECK: {{^}}.LBB0_{{[0-9]+}}:
; CHECK-NOT: {{v_accvgpr|v_mov.*, v|scratch_}}
; CHECK: s_cbranch_scc
; CHECK: .agpr_count: {{[1-9]}}
; CHECK: .private_segment_fixed_size: 0

define amdgpu_kernel void @tile(ptr addrspace(1) %out, i32 %rounds, float %b) #0 {
entry:
  br label %loop
loop:
  %round = phi i32 [0, %entry], [%next, %loop]
  %c0 = phi <32 x float> [zeroinitializer, %entry], [%h0, %loop]
  %c1 = phi <32 x float> [zeroinitializer, %entry], [%d1, %loop]
  %c2 = phi <32 x float> [zeroinitializer, %entry], [%d2, %loop]
  %c3 = phi <32 x float> [zeroinitializer, %entry], [%d3, %loop]
  %c4 = phi <32 x float> [zeroinitializer, %entry], [%d4, %loop]
  %c5 = phi <32 x float> [zeroinitializer, %entry], [%d5, %loop]
  %c6 = phi <32 x float> [zeroinitializer, %entry], [%d6, %loop]
  %c7 = phi <32 x float> [zeroinitializer, %entry], [%d7, %loop]
  %c8 = phi <32 x float> [zeroinitializer, %entry], [%d8, %loop]
  %d0 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 1.0, float %b, <32 x float> %c0, i32 0, i32 0, i32 0)
  %d1 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 2.0, float %b, <32 x float> %c1, i32 0, i32 0, i32 0)
  %d2 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 3.0, float %b, <32 x float> %c2, i32 0, i32 0, i32 0)
  %d3 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 4.0, float %b, <32 x float> %c3, i32 0, i32 0, i32 0)
  %d4 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 5.0, float %b, <32 x float> %c4, i32 0, i32 0, i32 0)
  %d5 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 6.0, float %b, <32 x float> %c5, i32 0, i32 0, i32 0)
  %d6 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 7.0, float %b, <32 x float> %c6, i32 0, i32 0, i32 0)
  %d7 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 8.0, float %b, <32 x float> %c7, i32 0, i32 0, i32 0)
  %d8 = call <32 x float> @llvm.amdgcn.mfma.f32.32x32x1f32(float 9.0, float %b, <32 x float> %c8, i32 0, i32 0, i32 0)
  %h0 = fmul <32 x float> %d0, splat (float 0.5)
  %next = add i32 %round, 1
  %again = icmp ult i32 %next, %rounds
  br i1 %again, label %loop, label %done
done:
  %h1 = fadd <32 x float> %h0, %d1
  %h2 = fadd <32 x float> %h1, %d2
  %h3 = fadd <32 x float> %h2, %d3
  %h4 = fadd <32 x float> %h3, %d4
  %h5 = fadd <32 x float> %h4, %d5
  %h6 = fadd <32 x float> %h5, %d6
  %h7 = fadd <32 x float> %h6, %d7
  %h8 = fadd <32 x float> %h7, %d8
  %least = call float @llvm.vector.reduce.fmin(<32 x float> %h8)
  %most = call float @llvm.vector.reduce.fmax(<32 x float> %h8)
  %second = getelementptr float, ptr addrspace(1) %out, i32 1
  store float %least, ptr addrspace(1) %out
  store float %most, ptr addrspace(1) %second
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="64,64" }
