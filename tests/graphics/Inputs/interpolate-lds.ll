; Before RDNA 3.

define amdgpu_ps void @packed_export(i32 inreg %m0, float %i, float %j) {
  %a = call float @llvm.amdgcn.interp.p1(float %i, i32 1, i32 2, i32 %m0)
  %b = call float @llvm.amdgcn.interp.p2(float %a, float %j, i32 1, i32 2, i32 %m0)
  %c = call float @llvm.amdgcn.interp.mov(i32 2, i32 3, i32 5, i32 %m0)
  %d = call float @llvm.amdgcn.interp.mov(i32 0, i32 0, i32 1, i32 256)
  %low = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %a, float %b)
  %high = call <2 x half> @llvm.amdgcn.cvt.pkrtz(float %c, float %d)
  call void @llvm.amdgcn.exp.compr.v2f16(i32 0, i32 15, <2 x half> %low, <2 x half> %high, i1 true, i1 true)
  ret void
}

define amdgpu_ps half @halves(i32 inreg %m0, float %i, float %j) {
  %a = call float @llvm.amdgcn.interp.p1.f16(float %i, i32 1, i32 2, i1 true, i32 %m0)
  %b = call half @llvm.amdgcn.interp.p2.f16(float %a, float %j, i32 1, i32 2, i1 true, i32 %m0)
  %c = fmul half %b, 0xH3555
  ret half %c
}
