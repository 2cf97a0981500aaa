; The emulator lacks these, so LLVM's disassembler shows where the operands went.
; RUN: wavec -mtriple=amdgcn -mcpu=gfx1100 -filetype=obj %s -o - | llvm-objdump -d - | FileCheck %s

; CHECK: image_bvh_intersect_ray v[0:3], {{\[v0, v1, v\[2:4\], v\[5:7\], v\[8:10\]\]|v\[0:10\]}}, s[0:3]
define amdgpu_vs <4 x float> @floats(i32 %node, float %extent, <3 x float> %origin, <3 x float> %direction, <3 x float> %inverse, <4 x i32> inreg %tree) {
  %hit = call <4 x i32> @llvm.amdgcn.image.bvh.intersect.ray.i32.v3f32(i32 %node, float %extent, <3 x float> %origin, <3 x float> %direction, <3 x float> %inverse, <4 x i32> %tree)
  %result = bitcast <4 x i32> %hit to <4 x float>
  ret <4 x float> %result
}

; Each dword has a half of the direction, and above it that of the inverse.
; CHECK-DAG: v_perm_b32 v{{[0-9]+}}, v8, v6, 0x5040100
; CHECK-DAG: v_perm_b32 v{{[0-9]+}}, v8, v6, 0x7060302
; CHECK-DAG: v_perm_b32 v{{[0-9]+}}, v9, v7, 0x5040100
; CHECK: image_bvh64_intersect_ray v[0:3], [v[0:1], v2, v[3:5], v[{{[0-9:]+}}]], s[0:3] a16
define amdgpu_vs <4 x float> @halves(i64 %node, float %extent, <3 x float> %origin, <3 x half> %direction, <3 x half> %inverse, <4 x i32> inreg %tree) {
  %hit = call <4 x i32> @llvm.amdgcn.image.bvh.intersect.ray.i64.v3f16(i64 %node, float %extent, <3 x float> %origin, <3 x half> %direction, <3 x half> %inverse, <4 x i32> %tree)
  %result = bitcast <4 x i32> %hit to <4 x float>
  ret <4 x float> %result
}

; CHECK: ds_sub_gs_reg_rtn v[0:1], v0 offset:16 gds
; CHECK: ds_add_gs_reg_rtn v[{{[0-9:]+}}], v0 offset:32 gds
define amdgpu_gs float @streamout(i32 %count) {
  %old = call i32 @llvm.amdgcn.ds.sub.gs.reg.rtn.i32(i32 %count, i32 16)
  %wide = call i64 @llvm.amdgcn.ds.add.gs.reg.rtn.i64(i32 %old, i32 32)
  %result = bitcast i32 %old to float
  ret float %result
}

; The address moves on in its own register, and neither result may be read before the wait.
; CHECK: ds_bvh_stack_rtn_b32 v[[NODE:[0-9]+]], v0, v1, v[2:5] offset:8
; CHECK-NEXT: s_waitcnt lgkmcnt(0)
; CHECK: v_add_nc_u32_e32 v0, {{v0, v[0-9]+|v[0-9]+, v0}}
define amdgpu_vs float @stack(i32 %address, i32 %last, <4 x i32> %hits) {
  %both = call {i32, i32} @llvm.amdgcn.ds.bvh.stack.rtn(i32 %address, i32 %last, <4 x i32> %hits, i32 8)
  %node = extractvalue {i32, i32} %both, 0
  %next = extractvalue {i32, i32} %both, 1
  %sum = add i32 %node, %next
  %result = bitcast i32 %sum to float
  ret float %result
}
