; From RDNA 3 on.

define amdgpu_ps void @floats(i32 inreg %m0, float %i, float %j) {
  %p = call float @llvm.amdgcn.lds.param.load(i32 1, i32 2, i32 %m0)
  %q = call float @llvm.amdgcn.lds.param.load(i32 3, i32 0, i32 %m0)
  %a = call float @llvm.amdgcn.interp.inreg.p10(float %p, float %i, float %p)
  %b = call float @llvm.amdgcn.interp.inreg.p2(float %p, float %j, float %a)
  %c = call float @llvm.amdgcn.interp.inreg.p10(float %q, float %i, float %q)
  call void @llvm.amdgcn.exp.f32(i32 0, i32 7, float %a, float %b, float %c, float poison, i1 true, i1 true)
  ret void
}

define amdgpu_ps <2 x half> @halves(i32 inreg %m0, float %i, float %j) {
  %p = call float @llvm.amdgcn.lds.param.load(i32 1, i32 2, i32 %m0)
  %a = call float @llvm.amdgcn.interp.inreg.p10.f16(float %p, float %i, float %p, i1 true)
  %b = call half @llvm.amdgcn.interp.inreg.p2.f16(float %p, float %j, float %a, i1 true)
  %c = call float @llvm.amdgcn.interp.p10.rtz.f16(float %p, float %i, float %p, i1 false)
  %d = call half @llvm.amdgcn.interp.p2.rtz.f16(float %p, float %j, float %c, i1 false)
  %r0 = insertelement <2 x half> poison, half %b, i32 0
  %r1 = insertelement <2 x half> %r0, half %d, i32 1
  ret <2 x half> %r1
}

@lds = internal addrspace(3) global i32 poison

define amdgpu_ps float @direct(i32 inreg %x) {
  store volatile i32 %x, ptr addrspace(3) @lds
  fence syncscope("workgroup") seq_cst
  %v = call float @llvm.amdgcn.lds.direct.load.f32(i32 131072)
  %w = call float @llvm.amdgcn.softwqm.f32(float %v)
  ret float %w
}

define amdgpu_gs void @row(i32 inreg %row, i32 %x) {
  call void @llvm.amdgcn.exp.row.i32(i32 12, i32 1, i32 %x, i32 poison, i32 poison, i32 poison, i1 true, i32 %row)
  ret void
}
