; Values that llc refuses to compute, or computes wrongly.
; RUN: wavec -mcpu=gfx942 -verify-machineinstrs -filetype=obj %s -o %t.cdna.o
; RUN: wavec -mcpu=gfx1100 -verify-machineinstrs -filetype=obj %s -o %t.rdna.o
; RUN: for object in %t.cdna.o %t.rdna.o; do \
; RUN:   wavec-run $object half_product --grid 2 --block 2 print:x32:2 array:f32:-1,3 array:f32:0,-0.5 && \
; RUN:   wavec-run $object double_log2 --grid 3 --block 3 print:f64:3 array:f64:8,0.125,1 && \
; RUN:   wavec-run $object quad_product --grid 1 --block 1 print:x64:2 \
; RUN:     array:x64:0x1,0x4000800000000000 array:x64:0x0,0xc001400000000000; \
; RUN: done | FileCheck %s

; CHECK:      00008000 {{(0x)?}}0000be00
; CHECK-NEXT: 3 -3 0
; CHECK-NEXT: 0000000000000001 {{(0x)?}}c002e00000000000
; CHECK-NEXT: 00008000 {{(0x)?}}0000be00
; CHECK-NEXT: 3 -3 0
; CHECK-NEXT: 0000000000000001 {{(0x)?}}c002e00000000000

define amdgpu_kernel void @half_product(ptr addrspace(1) %out, ptr addrspace(1) %as, ptr addrspace(1) %bs) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %a.at = getelementptr float, ptr addrspace(1) %as, i32 %item
  %b.at = getelementptr float, ptr addrspace(1) %bs, i32 %item
  %r.at = getelementptr i32, ptr addrspace(1) %out, i32 %item
  %a = load float, ptr addrspace(1) %a.at
  %b = load float, ptr addrspace(1) %b.at
  %product = fmul float %a, %b
  %half = fptrunc float %product to half
  %bits = bitcast half %half to i16
  %r = zext i16 %bits to i32
  store i32 %r, ptr addrspace(1) %r.at
  ret void
}

define amdgpu_kernel void @double_log2(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %x.at = getelementptr double, ptr addrspace(1) %in, i32 %item
  %r.at = getelementptr double, ptr addrspace(1) %out, i32 %item
  %x = load double, ptr addrspace(1) %x.at
  %r = call double @llvm.log2.f64(double %x)
  store double %r, ptr addrspace(1) %r.at
  ret void
}

; (3 + 1 ulp) * -5 is -15 - 1.25 ulp.
define amdgpu_kernel void @quad_product(ptr addrspace(1) %out, ptr addrspace(1) %a.at, ptr addrspace(1) %b.at) {
  %a = load fp128, ptr addrspace(1) %a.at
  %b = load fp128, ptr addrspace(1) %b.at
  %r = fmul fp128 %a, %b
  store fp128 %r, ptr addrspace(1) %out
  ret void
}
