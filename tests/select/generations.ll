; Each generation uses the instructions that it has, and gets the same values.
; RUN: for cpu in gfx600 gfx700 gfx803 gfx900 gfx950 gfx1030 gfx1100 gfx1150 gfx1201 gfx1250; do \
; RUN:   wavec -mcpu=$cpu -verify-machineinstrs -filetype=obj %s -o %t.o && \
; RUN:   wavec-run %t.o halves --grid 1 --block 1 print:x32:2 array:x32:0x40003c00,0x44004200 > %t && \
; RUN:   wavec-run %t.o scalars --grid 1 --block 1 print:x32:4 f32:1.5 f32:4 u64:0x100000003 >> %t && \
; RUN:   wavec-run %t.o lanes --grid 1 --block 1 print:x32:3 array:x32:0x3f808000,0x3f818000,0xff00 >> %t && \
; RUN:   wavec-run %t.o quotients --grid 3 --block 3 print:i64:3 \
; RUN:     array:i64:100,7,-100,7,21474836485,5 >> %t && \
; RUN:   FileCheck %s --check-prefix=VALUE < %t || exit 1; \
; RUN: done
; RUN: wavec -mcpu=gfx803 %s -o - | FileCheck %s --check-prefix=GFX8
; RUN: wavec -mcpu=gfx950 %s -o - | FileCheck %s --check-prefix=GFX950
; RUN: wavec -mcpu=gfx1100 %s -o - | FileCheck %s --check-prefix=TRUE16
; RUN: wavec -mcpu=gfx1201 %s -o - | FileCheck %s --check-prefix=GFX12

; The sum of a low and a high half next to their product; a new low half under an old high one.
; VALUE: 44004500 {{(0x)?}}40004900
; GFX8-LABEL: halves:
; GFX8: v_mul_f16_sdwa {{.*}} dst_sel:WORD_1 dst_unused:UNUSED_PRESERVE
; GFX8-NOT: v_perm_b32
; GFX8: s_endpgm
; TRUE16-LABEL: halves:
; TRUE16: v_mul_f16{{(_e32)?}} v{{[0-9]+}}.h,
; TRUE16-NOT: v_perm_b32
; TRUE16: s_endpgm
define amdgpu_kernel void @halves(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <4 x half>, ptr addrspace(1) %in, i32 %item
  %all = load <4 x half>, ptr addrspace(1) %at
  %a = extractelement <4 x half> %all, i32 0
  %b = extractelement <4 x half> %all, i32 1
  %c = extractelement <4 x half> %all, i32 2
  %d = extractelement <4 x half> %all, i32 3
  %sum = fadd half %a, %d
  %product = fmul half %a, %d
  %wide = fpext half %c to float
  %more = fadd float %wide, 7.0
  %narrow = fptrunc float %more to half
  %r0 = insertelement <4 x half> poison, half %sum, i32 0
  %r1 = insertelement <4 x half> %r0, half %product, i32 1
  %r2 = insertelement <4 x half> %r1, half %narrow, i32 2
  %r = insertelement <4 x half> %r2, half %b, i32 3
  store <4 x half> %r, ptr addrspace(1) %out
  ret void
}

; VALUE-NEXT: 40f00000 {{(0x)?}}00000000 {{(0x)?}}00000009 {{(0x)?}}00000006
; GFX12-LABEL: scalars:
; GFX12-DAG: s_mul_f32
; GFX12-DAG: s_mul_u64
define amdgpu_kernel void @scalars(ptr addrspace(1) %out, float %x, float %y, i64 %n) {
  %product = fmul float %x, %y
  %sum = fadd float %product, %x
  store float %sum, ptr addrspace(1) %out
  %square = mul i64 %n, %n
  %second = getelementptr i64, ptr addrspace(1) %out, i32 1
  store i64 %square, ptr addrspace(1) %second
  ret void
}

; Two ties, which round to even; a minimum; logic of three values.
; VALUE-NEXT: 3f823f80 {{(0x)?}}3f808000 {{(0x)?}}3f807f00
; GFX950-LABEL: lanes:
; GFX950-DAG: v_cvt_pk_bf16_f32 v{{[0-9]+}}, v{{[0-9]+}}, v{{[0-9]+}}
; GFX950-DAG: v_minimum3_f32
; GFX950-DAG: v_bitop3_b32
; GFX12-LABEL: lanes:
; GFX12: v_minimum_f32
define amdgpu_kernel void @lanes(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <3 x i32>, ptr addrspace(1) %in, i32 %item
  %all = load <3 x i32>, ptr addrspace(1) %at, align 4
  %a = extractelement <3 x i32> %all, i32 0
  %b = extractelement <3 x i32> %all, i32 1
  %c = extractelement <3 x i32> %all, i32 2
  %two = shufflevector <3 x i32> %all, <3 x i32> poison, <2 x i32> <i32 0, i32 1>
  %floats = bitcast <2 x i32> %two to <2 x float>
  %short = fptrunc <2 x float> %floats to <2 x bfloat>
  store <2 x bfloat> %short, ptr addrspace(1) %out
  %x = bitcast i32 %a to float
  %y = bitcast i32 %b to float
  %least = call float @llvm.minimum.f32(float %x, float %y)
  %second = getelementptr i32, ptr addrspace(1) %out, i32 1
  store float %least, ptr addrspace(1) %second
  %both = and i32 %a, %b
  %logic = xor i32 %both, %c
  %third = getelementptr i32, ptr addrspace(1) %out, i32 2
  store i32 %logic, ptr addrspace(1) %third
  ret void
}

; One lane takes the 32-bit division and two the long one.
; VALUE-NEXT: 14 -14 4294967297
; GFX12-LABEL: quotients:
; GFX12-DAG: v_rcp_iflag_f32
; GFX12-DAG: v_rcp_f64
define amdgpu_kernel void @quotients(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %at = getelementptr <2 x i64>, ptr addrspace(1) %in, i32 %item
  %pair = load <2 x i64>, ptr addrspace(1) %at, align 8
  %x = extractelement <2 x i64> %pair, i32 0
  %y = extractelement <2 x i64> %pair, i32 1
  %quotient = sdiv i64 %x, %y
  %to = getelementptr i64, ptr addrspace(1) %out, i32 %item
  store i64 %quotient, ptr addrspace(1) %to
  ret void
}
