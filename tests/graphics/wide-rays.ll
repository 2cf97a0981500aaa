; RUN: wavec -mtriple=amdgcn -mcpu=gfx1200 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: wavec -mtriple=amdgcn -mcpu=gfx1200 %s -o - | llvm-mc -triple=amdgcn -mcpu=gfx1200 > /dev/null

; The instruction rewrites the origin, so the one that is still needed is a copy.
; CHECK: image_bvh8_intersect_ray v[{{[0-9:]+}}], [v[0:1], v[{{[0-9:]+}}], v{{\[}}[[X:[0-9]+]]:{{[0-9]+}}], v[{{[0-9:]+}}], v{{[0-9]+}}], s[0:3]
; CHECK-NEXT: s_wait_bvhcnt 0
; CHECK: v_sub_f32_e32 v0, v[[X]], v
define amdgpu_vs float @eight(i64 %node, float %extent, <3 x float> %origin, <3 x float> %direction, i32 %offset, <4 x i32> inreg %tree) {
  %all = call {<10 x i32>, <3 x float>, <3 x float>} @llvm.amdgcn.image.bvh8.intersect.ray(i64 %node, float %extent, i8 1, <3 x float> %origin, <3 x float> %direction, i32 %offset, <4 x i32> %tree)
  %moved = extractvalue {<10 x i32>, <3 x float>, <3 x float>} %all, 1
  %new = extractelement <3 x float> %moved, i32 0
  %old = extractelement <3 x float> %origin, i32 0
  %result = fsub float %new, %old
  ret float %result
}

; The form llvm.amdgcn.image.sample.nortn has its dimension in the middle.
; CHECK: s_wqm_b32 exec_lo, exec_lo
; CHECK: image_sample off, [v0, v1], s[0:7], s[8:11] dmask:0xf dim:SQ_RSRC_IMG_2D
define amdgpu_ps void @prefetch(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s, float %t) {
  call void @llvm.amdgcn.image.sample.2d.nortn.f32(i32 15, float %s, float %t, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret void
}

; CHECK: image_bvh_dual_intersect_ray v[{{[0-9:]+}}], [v[0:1], v[{{[0-9:]+}}], v[{{[0-9:]+}}], v[{{[0-9:]+}}], v[{{[0-9:]+}}]], s[0:3]
define amdgpu_vs <3 x float> @dual(i64 %node, float %extent, <3 x float> %origin, <3 x float> %direction, <2 x i32> %offsets, <4 x i32> inreg %tree) {
  %all = call {<10 x i32>, <3 x float>, <3 x float>} @llvm.amdgcn.image.bvh.dual.intersect.ray(i64 %node, float %extent, i8 1, <3 x float> %origin, <3 x float> %direction, <2 x i32> %offsets, <4 x i32> %tree)
  %turned = extractvalue {<10 x i32>, <3 x float>, <3 x float>} %all, 2
  ret <3 x float> %turned
}

; Each step takes the address that the one before has moved on.
; CHECK: ds_bvh_stack_push4_pop1_rtn_b32 v{{[0-9]+}}, v0, v1, v[2:5] offset:1
; CHECK: s_wait_dscnt 0
; CHECK: ds_bvh_stack_push8_pop1_rtn_b32 v{{[0-9]+}}, v0, v1, v[6:13] offset:2
; CHECK: s_wait_dscnt 0
; CHECK: ds_bvh_stack_push8_pop2_rtn_b64 v[{{[0-9:]+}}], v0, v1, v[6:13] offset:3
define amdgpu_vs void @stacks(i32 %address, i32 %last, <4 x i32> %four, <8 x i32> %eight) {
  %one = call {i32, i32} @llvm.amdgcn.ds.bvh.stack.push4.pop1.rtn(i32 %address, i32 %last, <4 x i32> %four, i32 1)
  %second = extractvalue {i32, i32} %one, 1
  %two = call {i32, i32} @llvm.amdgcn.ds.bvh.stack.push8.pop1.rtn(i32 %second, i32 %last, <8 x i32> %eight, i32 2)
  %third = extractvalue {i32, i32} %two, 1
  %three = call {i64, i32} @llvm.amdgcn.ds.bvh.stack.push8.pop2.rtn(i32 %third, i32 %last, <8 x i32> %eight, i32 3)
  ret void
}
