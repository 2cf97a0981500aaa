; With "ieee,preserve-sign", a denormal input counts as zero, and a denormal result stays.
; RUN: for cpu in gfx900 gfx1100; do wavec -mcpu=$cpu -filetype=obj %s -o %t.o && \
; RUN:   wavec-run %t.o k --grid 1 --block 1 print:x32:2 x32:0x00400000 x32:0x00800000; \
; RUN: done | FileCheck %s
; CHECK-COUNT-2: arg0: {{(0x)?0+ (0x)?0*400000$}}
define amdgpu_kernel void @k(ptr addrspace(1) %out, float %denormal, float %least) #0 {
  %grown = fmul float %denormal, 8.0
  %shrunk = fmul float %least, 0.5
  %second = getelementptr float, ptr addrspace(1) %out, i32 1
  store float %grown, ptr addrspace(1) %out
  store float %shrunk, ptr addrspace(1) %second
  ret void
}

attributes #0 = { "denormal-fp-math"="ieee,preserve-sign" }
