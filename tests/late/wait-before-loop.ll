; A loop that prefetches: %scale is waited for before the loop, so that the loop's head does not
; drain the prefetch, which stays in flight across the back edge.
; RUN: wavec -mcpu=gfx942 %s -o - | FileCheck %s
; CHECK: s_waitcnt vmcnt(0)
; CHECK: {{^}}[[LOOP:.LBB[0-9_]+]]:
; CHECK-NOT: s_waitcnt
; CHECK-COUNT-12: v_fma
; CHECK: global_load_dword
; CHECK-NOT: s_waitcnt
; CHECK: s_cbranch_{{.*}} [[LOOP]]
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in, ptr addrspace(1) noalias %sc, i32 %n) #0 {
entry:
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %first.p = getelementptr float, ptr addrspace(1) %in, i32 %tid
  %first = load float, ptr addrspace(1) %first.p
  %scale.p = getelementptr float, ptr addrspace(1) %sc, i32 %tid
  %scale = load float, ptr addrspace(1) %scale.p
  br label %loop
loop:
  %i = phi i32 [ 1, %entry ], [ %i1, %loop ]
  %cur = phi float [ %first, %entry ], [ %nxt, %loop ]
  %a0 = phi float [ 1.0, %entry ], [ %sum, %loop ]
  %a1 = call float @llvm.fma.f32(float %a0, float %scale, float 0.5)
  %a2 = call float @llvm.fma.f32(float %a1, float %scale, float 0.5)
  %a3 = call float @llvm.fma.f32(float %a2, float %scale, float 0.5)
  %a4 = call float @llvm.fma.f32(float %a3, float %scale, float 0.5)
  %a5 = call float @llvm.fma.f32(float %a4, float %scale, float 0.5)
  %a6 = call float @llvm.fma.f32(float %a5, float %scale, float 0.5)
  %a7 = call float @llvm.fma.f32(float %a6, float %scale, float 0.5)
  %a8 = call float @llvm.fma.f32(float %a7, float %scale, float 0.5)
  %a9 = call float @llvm.fma.f32(float %a8, float %scale, float 0.5)
  %a10 = call float @llvm.fma.f32(float %a9, float %scale, float 0.5)
  %a11 = call float @llvm.fma.f32(float %a10, float %scale, float 0.5)
  %a12 = call float @llvm.fma.f32(float %a11, float %scale, float 0.5)
  %sum = fadd float %a12, %cur
  %row = shl i32 %i, 8
  %ix = add i32 %row, %tid
  %nxt.p = getelementptr float, ptr addrspace(1) %in, i32 %ix
  %nxt = load float, ptr addrspace(1) %nxt.p
  %i1 = add i32 %i, 1
  %more = icmp slt i32 %i1, %n
  br i1 %more, label %loop, label %end
end:
  %sum.q = getelementptr float, ptr addrspace(1) %out, i32 %tid
  store float %sum, ptr addrspace(1) %sum.q
  ret void
}

attributes #0 = { nounwind "amdgpu-flat-work-group-size"="1,256" }
