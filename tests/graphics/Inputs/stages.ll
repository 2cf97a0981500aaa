; Shaders for every generation, to run beside llc's.

define amdgpu_vs <{ i32, float, i64, <2 x half>, double }> @mixed(i32 inreg %a, float %x, i64 inreg %b, <2 x half> %h, double inreg %d) {
  %f = sitofp i32 %a to float
  %y = fmul float %x, %f
  %c = add i64 %b, 4294967295
  %r0 = insertvalue <{ i32, float, i64, <2 x half>, double }> poison, i32 %a, 0
  %r1 = insertvalue <{ i32, float, i64, <2 x half>, double }> %r0, float %y, 1
  %r2 = insertvalue <{ i32, float, i64, <2 x half>, double }> %r1, i64 %c, 2
  %r3 = insertvalue <{ i32, float, i64, <2 x half>, double }> %r2, <2 x half> %h, 3
  %r4 = insertvalue <{ i32, float, i64, <2 x half>, double }> %r3, double %d, 4
  ret <{ i32, float, i64, <2 x half>, double }> %r4
}

define amdgpu_ps { i32, i32, float } @swapped(i32 inreg %a, i32 inreg %b, ptr addrspace(1) %p) {
  %v = load float, ptr addrspace(1) %p
  %r0 = insertvalue { i32, i32, float } poison, i32 %b, 0
  %r1 = insertvalue { i32, i32, float } %r0, i32 %a, 1
  %r2 = insertvalue { i32, i32, float } %r1, float %v, 2
  ret { i32, i32, float } %r2
}

define amdgpu_ps float @scratch(i32 inreg %a, float %x, i32 %i) {
  %array = alloca [600 x float], addrspace(5)
  %index = and i32 %i, 511
  %p = getelementptr float, ptr addrspace(5) %array, i32 %index
  store volatile float %x, ptr addrspace(5) %p
  %y = load volatile float, ptr addrspace(5) %p
  ret float %y
}

define amdgpu_cs void @compute_scratch(ptr addrspace(1) inreg %out, i32 inreg %a) {
  %slot = alloca i32, addrspace(5)
  store volatile i32 %a, ptr addrspace(5) %slot
  %y = load volatile i32, ptr addrspace(5) %slot
  store i32 %y, ptr addrspace(1) %out
  ret void
}

define amdgpu_hs float @merged_scratch(i32 inreg %a, float %x) {
  %slot = alloca float, addrspace(5)
  store volatile float %x, ptr addrspace(5) %slot
  %y = load volatile float, ptr addrspace(5) %slot
  ret float %y
}

define internal amdgpu_gfx float @callee(float %x, i32 inreg %n) noinline {
  %f = sitofp i32 %n to float
  %y = fadd float %x, %f
  ret float %y
}

define amdgpu_vs { i32, i32, float } @calls(i32 inreg %a, i32 inreg %b, float %x) {
  %y = call amdgpu_gfx float @callee(float %x, i32 inreg %b)
  %r0 = insertvalue { i32, i32, float } poison, i32 %b, 0
  %r1 = insertvalue { i32, i32, float } %r0, i32 %a, 1
  %r2 = insertvalue { i32, i32, float } %r1, float %y, 2
  ret { i32, i32, float } %r2
}

define amdgpu_vs void @exports(float %x, float %y) {
  call void @llvm.amdgcn.exp.f32(i32 12, i32 15, float %x, float %y, float 0.0, float 1.0, i1 false, i1 false)
  %z = fadd float %x, %y
  call void @llvm.amdgcn.exp.f32(i32 13, i32 5, float %z, float poison, float 2.5, float poison, i1 true, i1 false)
  ret void
}

define amdgpu_gs void @messages(i32 inreg %wave) {
  call void @llvm.amdgcn.s.sendmsg(i32 9, i32 %wave)
  ret void
}

define amdgpu_ps float @some_lanes(float %x) {
  call void @llvm.amdgcn.init.exec(i64 74565)
  ret float %x
}

define amdgpu_hs float @counted_lanes(i32 inreg %unused, i32 inreg %counts, float %x) {
  call void @llvm.amdgcn.init.exec.from.input(i32 %counts, i32 0)
  ret float %x
}

define amdgpu_ps float @strict_quads(i32 %x) {
  %y = add i32 %x, 3
  %z = call i32 @llvm.amdgcn.mov.dpp.i32(i32 %y, i32 177, i32 15, i32 15, i1 true)
  %w = call i32 @llvm.amdgcn.strict.wqm.i32(i32 %z)
  %f = sitofp i32 %w to float
  ret float %f
}

define amdgpu_ps <4 x float> @dependent_sample(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s, ptr addrspace(1) %out) {
  %first = call <4 x float> @llvm.amdgcn.image.sample.1d.v4f32.f32(i32 15, float %s, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  %t = extractelement <4 x float> %first, i32 1
  store float %t, ptr addrspace(1) %out
  %second = call <4 x float> @llvm.amdgcn.image.sample.1d.v4f32.f32(i32 15, float %t, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret <4 x float> %second
}
