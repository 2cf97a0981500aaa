; gfx1250's workgroups come in clusters, and share named barriers.
; RUN: wavec -mcpu=gfx1250 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: %like-llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250
; RUN: %same-object %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1250

@one = internal addrspace(3) global target("amdgcn.named.barrier", 0) poison
@four = internal addrspace(3) global [4 x target("amdgcn.named.barrier", 0)] poison

; CHECK-LABEL: {{^}}fixed:
; CHECK: s_setreg_imm32_b32 hwreg({{.*}}MODE, 25, 1)
; CHECK-DAG: s_bfe_u32 s{{[0-9]+}}, ttmp6, 0x40010
; CHECK-DAG: s_bfe_u32 s{{[0-9]+}}, ttmp6, 0x40004
; CHECK-NOT: s_getreg
; CHECK: s_endpgm
define amdgpu_kernel void @fixed(ptr addrspace(1) %out) "amdgpu-cluster-dims"="1,2,1" {
  %id = call i32 @llvm.amdgcn.workgroup.id.y()
  store i32 %id, ptr addrspace(1) %out
  ret void
}

; CHECK-LABEL: {{^}}any:
; CHECK-DAG: s_getreg_b32 s{{[0-9]+}}, hwreg({{.*}}, 6, 4)
; CHECK-DAG: s_getreg_b32 s{{[0-9]+}}, hwreg({{.*}}, 21, 4)
; CHECK-DAG: ttmp9
; CHECK: s_endpgm
define amdgpu_kernel void @any(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workgroup.id.x()
  %flat = call i32 @llvm.amdgcn.cluster.workgroup.flat.id()
  %sum = add i32 %id, %flat
  store i32 %sum, ptr addrspace(1) %out
  ret void
}

; Five barriers take two groups of four, and no LDS.
; CHECK-LABEL: {{^}}barriers:
; CHECK: s_barrier_join
; CHECK: s_barrier_join
; CHECK: .amdhsa_group_segment_fixed_size 0
; CHECK: .amdhsa_named_barrier_count 2
define amdgpu_kernel void @barriers() {
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @one)
  call void @llvm.amdgcn.s.barrier.join(ptr addrspace(3) @four)
  ret void
}
