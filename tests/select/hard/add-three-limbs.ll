; 96-bit add written with widened limbs; three carry-chained adds are enough.
; RUN: wavec -mcpu=gfx942 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: wavec -mcpu=gfx942 -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o k --grid 1 --block 1 print:x32:4 array:x32:0xffffffff,0xffffffff,5,0 \
; RUN:   array:x32:1,0,7,0 | FileCheck %s --check-prefix=VALUE

; CHECK:      s_waitcnt vmcnt(0)
; CHECK-NEXT: v_add_co_u32
; CHECK-NEXT: v_addc_co_u32
; CHECK-NEXT: v_addc_co_u32
; CHECK-NEXT: global_store_dwordx3
; VALUE: 00000000 {{(0x)?}}00000000 {{(0x)?}}0000000d

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in.u, ptr addrspace(1) %in.v) #0 {
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %u.p = getelementptr <3 x i32>, ptr addrspace(1) %in.u, i32 %tid
  %u = load <3 x i32>, ptr addrspace(1) %u.p
  %v.p = getelementptr <3 x i32>, ptr addrspace(1) %in.v, i32 %tid
  %v = load <3 x i32>, ptr addrspace(1) %v.p
  %u0 = extractelement <3 x i32> %u, i32 0
  %uw0 = zext i32 %u0 to i64
  %u1 = extractelement <3 x i32> %u, i32 1
  %uw1 = zext i32 %u1 to i64
  %u2 = extractelement <3 x i32> %u, i32 2
  %uw2 = zext i32 %u2 to i64
  %v0 = extractelement <3 x i32> %v, i32 0
  %vw0 = zext i32 %v0 to i64
  %v1 = extractelement <3 x i32> %v, i32 1
  %vw1 = zext i32 %v1 to i64
  %v2 = extractelement <3 x i32> %v, i32 2
  %vw2 = zext i32 %v2 to i64
  %s0 = add i64 %uw0, %vw0
  %c0 = lshr i64 %s0, 32
  %t1 = add i64 %uw1, %vw1
  %s1 = add i64 %t1, %c0
  %c1 = lshr i64 %s1, 32
  %t2 = add i64 %uw2, %vw2
  %s2 = add i64 %t2, %c1
  %l0 = trunc i64 %s0 to i32
  %l1 = trunc i64 %s1 to i32
  %l2 = trunc i64 %s2 to i32
  %r0 = insertelement <3 x i32> poison, i32 %l0, i32 0
  %r1 = insertelement <3 x i32> %r0, i32 %l1, i32 1
  %r = insertelement <3 x i32> %r1, i32 %l2, i32 2
  %r.q = getelementptr <3 x i32>, ptr addrspace(1) %out, i32 %tid
  store <3 x i32> %r, ptr addrspace(1) %r.q
  ret void
}

attributes #0 = { nounwind "amdgpu-flat-work-group-size"="1,256" }
