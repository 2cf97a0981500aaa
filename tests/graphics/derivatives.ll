; Only a sample without a level or gradients needs the helpers, and its coordinates need them too.
; RUN: wavec -mtriple=amdgcn -mcpu=gfx900 -filetype=obj %s -o %t.o
; DEFINE: %{run} = --grid 64 --block 64 --shader ps --exec 0x102 --vgprs 0 --trace extra:zeros:u32:64 u32:0,0,0,0,0,0,0,0,0,0,0,0
; RUN: wavec-run %t.o implicit %{run} 2>&1 | FileCheck %s --check-prefix=IMPLICIT
; RUN: wavec-run %t.o level %{run} 2>&1 | FileCheck %s --check-prefix=LEVEL
; RUN: wavec-run %t.o through_lds %{run} 2>&1 | FileCheck %s --check-prefix=LDS

; IMPLICIT: exec=0000000000000f0f v_add_f32
; IMPLICIT: exec=0000000000000f0f image_sample
; IMPLICIT: result-lanes 0x102
define amdgpu_ps float @implicit(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s) {
  %t = fadd float %s, 0.5
  %v = call float @llvm.amdgcn.image.sample.1d(i32 1, float %t, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %v
}

; LEVEL: exec=0000000000000102 image_sample_lz
define amdgpu_ps float @level(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s) {
  %v = call float @llvm.amdgcn.image.sample.lz.1d(i32 1, float %s, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %v
}

@quads = internal addrspace(3) global [64 x float] poison

; LDS: exec=0000000000000f0f ds_write_b32
define amdgpu_ps float @through_lds(<8 x i32> inreg %image, <4 x i32> inreg %sampler, float %s) {
  %lane = call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %own = getelementptr float, ptr addrspace(3) @quads, i32 %lane
  store float %s, ptr addrspace(3) %own
  %neighbour = xor i32 %lane, 1
  %other = getelementptr float, ptr addrspace(3) @quads, i32 %neighbour
  %t = load float, ptr addrspace(3) %other
  %v = call float @llvm.amdgcn.image.sample.1d(i32 1, float %t, <8 x i32> %image, <4 x i32> %sampler, i1 false, i32 0, i32 0)
  ret float %v
}
