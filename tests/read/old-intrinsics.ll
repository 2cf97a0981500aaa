; The values of LLVM 3.5's intrinsics, in the syntax of its time. Nothing marks the kernels.
; DEFINE: %{run} = wavec-run %t.o
; DEFINE: %{one} = --grid 1 --block 1
; DEFINE: %{check} = -verify-machineinstrs -filetype=obj %s -o %t.o && ( \
; DEFINE:   %{run} integers %{one} print:i32:10 i32:-7 i32:0x1000003 i32:100 && \
; DEFINE:   %{run} fields %{one} print:x32:5 u32:0x12345a78 u32:36 u32:8 && \
; DEFINE:   %{run} bytes %{one} print:f32:4 u32:0xff030201 u32:0 u32:0 && \
; DEFINE:   %{run} floats %{one} print:f32:12 f32:-1.25 f32:4 f32:2.5 && \
; DEFINE:   %{run} dot %{one} print:f32:1 array:f32:1,2,3,0,5,6,7,inf && \
; DEFINE:   %{run} ids --grid 4,6,8 --block 2,3,4 print:i32:15 ) | FileCheck %s
; RUN: wavec -march=amdgcn -mcpu=gfx900 %{check}
; RUN: wavec -march=amdgcn -mcpu=gfx1100 -O0 %{check}
; RUN: wavec -march=amdgcn -mcpu=tahiti %{check}
; RUN: wavec -march=r600 -mcpu=cypress %{check}
; RUN: wavec -march=r600 -mcpu=cayman %{check}

; CHECK: arg0: 7 7 -7 16777219 16777219 -7 -21 50331627 79 50331727
define void @integers(i32 addrspace(1)* %out, i32 %a, i32 %b, i32 %c) {
  %v0 = call i32 @llvm.AMDGPU.abs.i32(i32 %a)
  %p0 = getelementptr i32 addrspace(1)* %out, i32 0
  store i32 %v0, i32 addrspace(1)* %p0
  %v1 = call i32 @llvm.AMDIL.abs.i32(i32 %a)
  %p1 = getelementptr i32 addrspace(1)* %out, i32 1
  store i32 %v1, i32 addrspace(1)* %p1
  %v2 = call i32 @llvm.AMDGPU.imin(i32 %a, i32 %b)
  %p2 = getelementptr i32 addrspace(1)* %out, i32 2
  store i32 %v2, i32 addrspace(1)* %p2
  %v3 = call i32 @llvm.AMDGPU.imax(i32 %a, i32 %b)
  %p3 = getelementptr i32 addrspace(1)* %out, i32 3
  store i32 %v3, i32 addrspace(1)* %p3
  %v4 = call i32 @llvm.AMDGPU.umin(i32 %a, i32 %b)
  %p4 = getelementptr i32 addrspace(1)* %out, i32 4
  store i32 %v4, i32 addrspace(1)* %p4
  %v5 = call i32 @llvm.AMDGPU.umax(i32 %a, i32 %b)
  %p5 = getelementptr i32 addrspace(1)* %out, i32 5
  store i32 %v5, i32 addrspace(1)* %p5
  %v6 = call i32 @llvm.AMDGPU.imul24(i32 %a, i32 %b)
  %p6 = getelementptr i32 addrspace(1)* %out, i32 6
  store i32 %v6, i32 addrspace(1)* %p6
  %v7 = call i32 @llvm.AMDGPU.umul24(i32 %a, i32 %b)
  %p7 = getelementptr i32 addrspace(1)* %out, i32 7
  store i32 %v7, i32 addrspace(1)* %p7
  %v8 = call i32 @llvm.AMDGPU.imad24(i32 %a, i32 %b, i32 %c)
  %p8 = getelementptr i32 addrspace(1)* %out, i32 8
  store i32 %v8, i32 addrspace(1)* %p8
  %v9 = call i32 @llvm.AMDGPU.umad24(i32 %a, i32 %b, i32 %c)
  %p9 = getelementptr i32 addrspace(1)* %out, i32 9
  store i32 %v9, i32 addrspace(1)* %p9
  ret void
}

; CHECK: arg0: {{(0x)?}}ffffffa7 {{(0x)?0*}}a7 {{(0x)?0*}}20 {{(0x)?0*}}f00 {{(0x)?}}1e5a2c48
define void @fields(i32 addrspace(1)* %out, i32 %a, i32 %b, i32 %c) {
  %v0 = call i32 @llvm.AMDGPU.bfe.i32(i32 %a, i32 %b, i32 %c)
  %p0 = getelementptr i32 addrspace(1)* %out, i32 0
  store i32 %v0, i32 addrspace(1)* %p0
  %v1 = call i32 @llvm.AMDGPU.bfe.u32(i32 %a, i32 %b, i32 %c)
  %p1 = getelementptr i32 addrspace(1)* %out, i32 1
  store i32 %v1, i32 addrspace(1)* %p1
  %v2 = call i32 @llvm.AMDGPU.bfi(i32 %a, i32 %b, i32 %c)
  %p2 = getelementptr i32 addrspace(1)* %out, i32 2
  store i32 %v2, i32 addrspace(1)* %p2
  %v3 = call i32 @llvm.AMDGPU.bfm(i32 %b, i32 %c)
  %p3 = getelementptr i32 addrspace(1)* %out, i32 3
  store i32 %v3, i32 addrspace(1)* %p3
  %v4 = call i32 @llvm.AMDGPU.brev(i32 %a)
  %p4 = getelementptr i32 addrspace(1)* %out, i32 4
  store i32 %v4, i32 addrspace(1)* %p4
  ret void
}

; CHECK: arg0: 1 2 3 255
define void @bytes(float addrspace(1)* %out, i32 %a, i32 %b, i32 %c) {
  %v0 = call float @llvm.AMDGPU.cvt.f32.ubyte0(i32 %a)
  %p0 = getelementptr float addrspace(1)* %out, i32 0
  store float %v0, float addrspace(1)* %p0
  %v1 = call float @llvm.AMDGPU.cvt.f32.ubyte1(i32 %a)
  %p1 = getelementptr float addrspace(1)* %out, i32 1
  store float %v1, float addrspace(1)* %p1
  %v2 = call float @llvm.AMDGPU.cvt.f32.ubyte2(i32 %a)
  %p2 = getelementptr float addrspace(1)* %out, i32 2
  store float %v2, float addrspace(1)* %p2
  %v3 = call float @llvm.AMDGPU.cvt.f32.ubyte3(i32 %a)
  %p3 = getelementptr float addrspace(1)* %out, i32 3
  store float %v3, float addrspace(1)* %p3
  ret void
}

; CHECK: arg0: 0.625 0.75 0.75 1 0 -1 0.25 0.5 16 -1.25 4 2
define void @floats(float addrspace(1)* %out, float %a, float %b, float %c) {
  %v0 = call float @llvm.AMDGPU.lrp(float %a, float %b, float %c)
  %p0 = getelementptr float addrspace(1)* %out, i32 0
  store float %v0, float addrspace(1)* %p0
  %v1 = call float @llvm.AMDGPU.fract.f32(float %a)
  %p1 = getelementptr float addrspace(1)* %out, i32 1
  store float %v1, float addrspace(1)* %p1
  %v2 = call float @llvm.AMDIL.fraction.(float %a)
  %p2 = getelementptr float addrspace(1)* %out, i32 2
  store float %v2, float addrspace(1)* %p2
  %v3 = call float @llvm.AMDGPU.clamp.f32(float %b, float 0.0, float 1.0)
  %p3 = getelementptr float addrspace(1)* %out, i32 3
  store float %v3, float addrspace(1)* %p3
  %v4 = call float @llvm.AMDIL.clamp.(float %a, float 0.0, float 1.0)
  %p4 = getelementptr float addrspace(1)* %out, i32 4
  store float %v4, float addrspace(1)* %p4
  %v5 = call float @llvm.AMDGPU.trunc(float %a)
  %p5 = getelementptr float addrspace(1)* %out, i32 5
  store float %v5, float addrspace(1)* %p5
  %v6 = call float @llvm.AMDGPU.rcp.f32(float %b)
  %p6 = getelementptr float addrspace(1)* %out, i32 6
  store float %v6, float addrspace(1)* %p6
  %v7 = call float @llvm.AMDGPU.rsq.f32(float %b)
  %p7 = getelementptr float addrspace(1)* %out, i32 7
  store float %v7, float addrspace(1)* %p7
  %v8 = call float @llvm.AMDIL.exp.(float %b)
  %p8 = getelementptr float addrspace(1)* %out, i32 8
  store float %v8, float addrspace(1)* %p8
  %v9 = call float @llvm.AMDIL.min.(float %a, float %b)
  %p9 = getelementptr float addrspace(1)* %out, i32 9
  store float %v9, float addrspace(1)* %p9
  %v10 = call float @llvm.AMDIL.max.(float %a, float %b)
  %p10 = getelementptr float addrspace(1)* %out, i32 10
  store float %v10, float addrspace(1)* %p10
  %v11 = call float @llvm.AMDIL.round.nearest.(float %c)
  %p11 = getelementptr float addrspace(1)* %out, i32 11
  store float %v11, float addrspace(1)* %p11
  ret void
}

; Zero times anything is zero here.
; CHECK: arg0: 38
define void @dot(float addrspace(1)* %out, <4 x float> addrspace(1)* %in) {
  %second = getelementptr <4 x float> addrspace(1)* %in, i32 1
  %a = load <4 x float> addrspace(1)* %in
  %b = load <4 x float> addrspace(1)* %second
  %v = call float @llvm.AMDGPU.dp4(<4 x float> %a, <4 x float> %b)
  store float %v, float addrspace(1)* %out
  ret void
}

; Each is the sum over all 192 work-items.
; CHECK: arg0: 96 192 288 96 96 96 384 384 384 768 1152 1536 384 576 768
define void @ids(i32 addrspace(1)* %out) {
  %v0 = call i32 @llvm.r600.read.tidig.x()
  %p0 = getelementptr i32 addrspace(1)* %out, i32 0
  atomicrmw add i32 addrspace(1)* %p0, i32 %v0 monotonic
  %v1 = call i32 @llvm.r600.read.tidig.y()
  %p1 = getelementptr i32 addrspace(1)* %out, i32 1
  atomicrmw add i32 addrspace(1)* %p1, i32 %v1 monotonic
  %v2 = call i32 @llvm.r600.read.tidig.z()
  %p2 = getelementptr i32 addrspace(1)* %out, i32 2
  atomicrmw add i32 addrspace(1)* %p2, i32 %v2 monotonic
  %v3 = call i32 @llvm.r600.read.tgid.x()
  %p3 = getelementptr i32 addrspace(1)* %out, i32 3
  atomicrmw add i32 addrspace(1)* %p3, i32 %v3 monotonic
  %v4 = call i32 @llvm.r600.read.tgid.y()
  %p4 = getelementptr i32 addrspace(1)* %out, i32 4
  atomicrmw add i32 addrspace(1)* %p4, i32 %v4 monotonic
  %v5 = call i32 @llvm.r600.read.tgid.z()
  %p5 = getelementptr i32 addrspace(1)* %out, i32 5
  atomicrmw add i32 addrspace(1)* %p5, i32 %v5 monotonic
  %v6 = call i32 @llvm.r600.read.ngroups.x()
  %p6 = getelementptr i32 addrspace(1)* %out, i32 6
  atomicrmw add i32 addrspace(1)* %p6, i32 %v6 monotonic
  %v7 = call i32 @llvm.r600.read.ngroups.y()
  %p7 = getelementptr i32 addrspace(1)* %out, i32 7
  atomicrmw add i32 addrspace(1)* %p7, i32 %v7 monotonic
  %v8 = call i32 @llvm.r600.read.ngroups.z()
  %p8 = getelementptr i32 addrspace(1)* %out, i32 8
  atomicrmw add i32 addrspace(1)* %p8, i32 %v8 monotonic
  %v9 = call i32 @llvm.r600.read.global.size.x()
  %p9 = getelementptr i32 addrspace(1)* %out, i32 9
  atomicrmw add i32 addrspace(1)* %p9, i32 %v9 monotonic
  %v10 = call i32 @llvm.r600.read.global.size.y()
  %p10 = getelementptr i32 addrspace(1)* %out, i32 10
  atomicrmw add i32 addrspace(1)* %p10, i32 %v10 monotonic
  %v11 = call i32 @llvm.r600.read.global.size.z()
  %p11 = getelementptr i32 addrspace(1)* %out, i32 11
  atomicrmw add i32 addrspace(1)* %p11, i32 %v11 monotonic
  %v12 = call i32 @llvm.r600.read.local.size.x()
  %p12 = getelementptr i32 addrspace(1)* %out, i32 12
  atomicrmw add i32 addrspace(1)* %p12, i32 %v12 monotonic
  %v13 = call i32 @llvm.r600.read.local.size.y()
  %p13 = getelementptr i32 addrspace(1)* %out, i32 13
  atomicrmw add i32 addrspace(1)* %p13, i32 %v13 monotonic
  %v14 = call i32 @llvm.r600.read.local.size.z()
  %p14 = getelementptr i32 addrspace(1)* %out, i32 14
  atomicrmw add i32 addrspace(1)* %p14, i32 %v14 monotonic
  ret void
}
