; Out = (x*y+acc mod 2^64) + carry; take the carry from v_mad_u64_u32, with no 64-bit compare.
; RUN: wavec -mcpu=gfx942 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: wavec -mcpu=gfx942 -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o k --grid 2 --block 2 print:u64:2 array:u32:65536,3 array:u32:65536,5 \
; RUN:   array:x64:0xffffffff00000007,100 | FileCheck %s --check-prefix=VALUE

; CHECK-NOT: v_cmp
; CHECK:     v_mad_u64_u32 {{v\[[0-9:]+\]}}, [[CARRY:[^,]+]],
; CHECK-NOT: v_cmp
; CHECK:     v_{{cndmask|addc}}{{.*}}, [[CARRY]]{{$}}
; CHECK-NOT: v_cmp
; VALUE: 8 115

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in.x, ptr addrspace(1) %in.y, ptr addrspace(1) %in.acc) #0 {
  %tid = call i32 @llvm.amdgcn.workitem.id.x()
  %x.p = getelementptr i32, ptr addrspace(1) %in.x, i32 %tid
  %x = load i32, ptr addrspace(1) %x.p
  %y.p = getelementptr i32, ptr addrspace(1) %in.y, i32 %tid
  %y = load i32, ptr addrspace(1) %y.p
  %acc.p = getelementptr i64, ptr addrspace(1) %in.acc, i32 %tid
  %acc = load i64, ptr addrspace(1) %acc.p
  %xw = zext i32 %x to i64
  %yw = zext i32 %y to i64
  %m = mul nuw i64 %xw, %yw
  %s = add i64 %m, %acc
  %c = icmp ult i64 %s, %acc
  %cw = zext i1 %c to i64
  %r = add i64 %s, %cw
  %r.q = getelementptr i64, ptr addrspace(1) %out, i32 %tid
  store i64 %r, ptr addrspace(1) %r.q
  ret void
}

attributes #0 = { nounwind "amdgpu-flat-work-group-size"="1,256" }
