; The emulator has no textures and no shader stages. Instead, the instructions that only shaders use
; must decode from our objects as they do from llc's, in each of the encodings.
; DEFINE: %{cpu} =
; DEFINE: %{check} = llc -mtriple=r600 -mcpu=%{cpu} -filetype=obj %s -o %t.llc.o \
; DEFINE:   && wavec -disassemble %t.llc.o -o - | FileCheck %s \
; DEFINE:   && wavec -mtriple=r600 -mcpu=%{cpu} -filetype=obj %s -o %t.o \
; DEFINE:   && wavec -disassemble %t.o -o - | FileCheck %s \
; DEFINE:   && llvm-readelf -x .AMDGPU.config %t.llc.o | grep 0x000 | cut -c14-21 > %t.llc.config \
; DEFINE:   && llvm-readelf -x .AMDGPU.config %t.o | grep 0x000 | cut -c14-21 | diff - %t.llc.config
; REDEFINE: %{cpu} = rv670
; RUN: %{check}
; REDEFINE: %{cpu} = rv770
; RUN: %{check}
; REDEFINE: %{cpu} = barts
; RUN: %{check}
; REDEFINE: %{cpu} = cayman
; RUN: %{check}

; CHECK-LABEL: vertex:
; CHECK: 0 CALL_FS
; CHECK: KC0[CB1:32-63]
; CHECK: MUL_IEEE [[PRODUCT:T[0-9]+]].{{.}}, {{T1.Y, KC0\[1\].Z|KC0\[1\].Z, T1.Y}}
; CHECK: EXPORT_DONE POS 60, [[PRODUCT]].{{[XYZW]}}01
; CHECK: MEM_STREAM{{[0-3]}} 4, T1.XY__
; CHECK: EXPORT PARAM 0, T1.XYZW
; CHECK: EXPORT_DONE PARAM 1, T1.XYZW
define amdgpu_vs void @vertex(<4 x float> inreg %unused, <4 x float> inreg %in) {
  %factor = load float, ptr addrspace(9) inttoptr (i32 536 to ptr addrspace(9))
  %y = extractelement <4 x float> %in, i32 1
  %product = fmul float %y, %factor
  %position = insertelement <4 x float> <float poison, float 0.0, float 1.0, float 1.0>, float %product, i32 0
  call void @llvm.r600.store.swizzle(<4 x float> %position, i32 60, i32 1)
  call void @llvm.r600.store.stream.output(<4 x float> %in, i32 4, i32 0, i32 3)
  call void @llvm.r600.store.swizzle(<4 x float> %in, i32 0, i32 2)
  call void @llvm.r600.store.swizzle(<4 x float> %in, i32 1, i32 2)
  ret void
}

; CHECK-LABEL: pixel:
; CHECK: SAMPLE [[FIRST:T[0-9]+]].{{....}}, T0.XYZW resource:17 sampler:3 coordinates:NNUU offsets:2,-2,0
; CHECK: TEX @
; CHECK: SAMPLE_C [[SECOND:T[0-9]+]].{{....}}, [[FIRST]].{{....}} resource:18 sampler:4 coordinates:UUNN
; CHECK: KILLGT {{.*}}0, T{{[0-9]+\.[XYZW]}}
; CHECK: EXPORT_DONE PIXEL 0, [[SECOND]]
define amdgpu_ps void @pixel(<4 x float> inreg %at) {
  %first = call <4 x float> @llvm.r600.tex(<4 x float> %at, i32 2, i32 -2, i32 0, i32 17, i32 3, i32 1, i32 1, i32 0, i32 0)
  %second = call <4 x float> @llvm.r600.texc(<4 x float> %first, i32 0, i32 0, i32 0, i32 18, i32 4, i32 0, i32 0, i32 1, i32 1)
  %alpha = extractelement <4 x float> %second, i32 3
  call void @llvm.r600.kill(float %alpha)
  call void @llvm.r600.store.swizzle(<4 x float> %second, i32 0, i32 0)
  ret void
}
