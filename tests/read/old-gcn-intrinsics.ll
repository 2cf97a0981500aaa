; LLVM 3.5's intrinsics for what only GCN has.
; DEFINE: %{shader} = --grid 64 --block 64 --wave-size 64 --exec 1 --shader
; DEFINE: %{check} = -mtriple=amdgcn -verify-machineinstrs -filetype=obj %s -o %t.o && ( \
; DEFINE:   wavec-run %t.o divide --grid 1 --block 1 print:f64:3 f64:1 f64:8 && \
; DEFINE:   wavec-run %t.o typed_store --grid 1 --block 1 print:i32:12 i32:4 && \
; DEFINE:   wavec-run %t.o vertex %{shader} vs f32:1.5 u32:0x40003c00 && \
; DEFINE:   wavec-run %t.o geometry %{shader} gs u32:77 ) | FileCheck %s
; RUN: wavec -mcpu=gfx900 %{check}
; RUN: wavec -mcpu=gfx600 %{check}
; RUN: wavec -mcpu=gfx1030 -mattr=+wavefrontsize64 %{check}

; The quotient, then 8 * 2 + 1, then the first 53 bits of 2/pi.
; CHECK: arg0: 0.125 17 0.636619772367581
define void @divide(double addrspace(1)* %out, double %n, double %d) {
  %sd = call { double, i1 } @llvm.AMDGPU.div.scale.f64(double %n, double %d, i1 false)
  %sn = call { double, i1 } @llvm.AMDGPU.div.scale.f64(double %n, double %d, i1 true)
  %d1 = extractvalue { double, i1 } %sd, 0
  %n1 = extractvalue { double, i1 } %sn, 0
  %flag = extractvalue { double, i1 } %sn, 1
  %r = call double @llvm.AMDGPU.rcp.f64(double %d1)
  %q = call double @llvm.AMDGPU.div.fmas.f64(double %n1, double %r, double 0.0, i1 %flag)
  %v0 = call double @llvm.AMDGPU.div.fixup.f64(double %q, double %d, double %n)
  %v1 = call double @llvm.AMDGPU.div.fmas.f64(double %d, double 2.0, double %n)
  %v2 = call double @llvm.AMDGPU.trig.preop.f64(double %n, i32 0)
  %p1 = getelementptr double addrspace(1)* %out, i32 1
  %p2 = getelementptr double addrspace(1)* %out, i32 2
  store double %v0, double addrspace(1)* %out
  store double %v1, double addrspace(1)* %p1
  store double %v2, double addrspace(1)* %p2
  ret void
}

; Three of four channels at an offset, one channel at an index, and two at a fixed place.
; CHECK: arg0: 0 0 1 2 3 0 0 0 9 0 5 6
define void @typed_store(i32 addrspace(1)* %out, i32 %four) {
  %base = ptrtoint i32 addrspace(1)* %out to i64
  %strided = or i64 %base, 2251799813685248 ; 8 bytes for each record
  %words = insertelement <2 x i64> <i64 0, i64 3531065415385481280>, i64 %strided, i32 0
  %buffer = bitcast <2 x i64> %words to <16 x i8>
  call void @llvm.SI.tbuffer.store.v4i32(<16 x i8> %buffer, <4 x i32> <i32 1, i32 2, i32 3, i32 4>,
      i32 3, i32 %four, i32 0, i32 4, i32 13, i32 4, i32 1, i32 0, i32 1, i32 1, i32 0)
  call void @llvm.SI.tbuffer.store.i32(<16 x i8> %buffer, i32 9,
      i32 1, i32 %four, i32 0, i32 0, i32 4, i32 4, i32 0, i32 1, i32 0, i32 0, i32 0)
  call void @llvm.SI.tbuffer.store.v2i32(<16 x i8> %buffer, <2 x i32> <i32 5, i32 6>,
      i32 2, i32 undef, i32 %four, i32 36, i32 11, i32 4, i32 0, i32 0, i32 0, i32 0, i32 0)
  ret void
}

; CHECK:      export0.target 32
; CHECK-NEXT: export0.mask 3
; CHECK-NEXT: export0.done 0
; CHECK:      @export0.0+0 1073757184
; CHECK-NEXT: export1.target 12
; CHECK-NEXT: export1.mask 15
; CHECK-NEXT: export1.done 1
; CHECK:      @export1.0+0 1069547520
; CHECK-NEXT: @export1.1+0 1073741824
; CHECK-NEXT: @export1.2+0 0
; CHECK-NEXT: @export1.3+0 1065353216
define void @vertex(float inreg %x, float inreg %pair) #1 {
  call void @llvm.SI.export(i32 3, i32 0, i32 0, i32 32, i32 1, float %pair, float 0.0, float undef, float undef)
  call void @llvm.SI.export(i32 15, i32 0, i32 1, i32 12, i32 0, float %x, float 2.0, float 0.0, float 1.0)
  ret void
}

; CHECK:      message0 34
; CHECK-NEXT: message1 3
define void @geometry(i32 inreg %wave) #2 {
  call void @llvm.SI.sendmsg(i32 34, i32 %wave)
  call void @llvm.SI.sendmsg(i32 3, i32 %wave)
  ret void
}

attributes #1 = { "ShaderType"="1" }
attributes #2 = { "ShaderType"="2" }
