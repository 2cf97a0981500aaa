; RUN: wavec -mtriple=amdgcn--amdpal -mcpu=gfx1200 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: wavec -mtriple=amdgcn--amdpal -mcpu=gfx1200 -filetype=obj %s -o - | llvm-nm - | FileCheck %s --check-prefix=NM

; CHECK-LABEL: {{^}}next:
; CHECK: s_alloc_vgpr
; CHECK: s_cselect_b64 [[TARGET:s\[[0-9:]+\]]], [[TARGET]], s[
; CHECK: s_cselect_b32 exec_lo,
; CHECK: s_setpc_b64 [[TARGET]]
; Its arguments reach v27, so it needs two blocks.
; NM: 0000000000000008 T _dvgpr$next
define amdgpu_cs_chain void @next(ptr inreg %to, ptr inreg %retry, i32 inreg %count, <20 x i32> %state) #0 {
  call void (ptr, i32, i32, <20 x i32>, i32, ...) @llvm.amdgcn.cs.chain(ptr %to, i32 7, i32 inreg 1, <20 x i32> %state, i32 1, i32 inreg %count, i32 inreg -1, ptr %retry)
  unreachable
}

; The trap handler's room for seven blocks lies below the locals.
; CHECK-LABEL: {{^}}start:
; CHECK: scratch_store_b32 {{.*}} offset:448
; CHECK-NOT: s_sendmsg
; CHECK: s_alloc_vgpr 0
; CHECK-NOT: s_sendmsg
; CHECK: s_endpgm
; CHECK: .dynamic_vgpr_saved_count: 112
define amdgpu_cs void @start(i32 %x, ptr addrspace(1) %out) #0 {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %x, ptr addrspace(5) %slot
  store i32 %x, ptr addrspace(1) %out
  ret void
}

attributes #0 = { "amdgpu-dynamic-vgpr-block-size"="16" }
