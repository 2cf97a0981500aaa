; RUN: wavec -mcpu=gfx942 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: wavec -mcpu=gfx942 -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o grouped --grid 1 --block 1 print:u32:5 iota:u32:8 | grep -x 'arg0: 0 0 4 0 16'
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.sched.group.barrier(i32, i32, i32)
declare void @llvm.amdgcn.iglp.opt(i32)
declare <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float, float, <4 x float>, i32, i32, i32)

; Left alone, all three loads would come first. The groups ask for 2 reads, 2 writes, 1 and 1.
; CHECK-LABEL: grouped:
; CHECK:       global_load
; CHECK-NOT:   global_store
; CHECK:       global_load
; CHECK-NOT:   global_load
; CHECK:       global_store
; CHECK-NOT:   global_load
; CHECK:       global_store
; CHECK:       global_load
; CHECK:       global_store
define amdgpu_kernel void @grouped(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from.a = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %from.b = getelementptr i32, ptr addrspace(1) %from.a, i32 2
  %from.c = getelementptr i32, ptr addrspace(1) %from.a, i32 4
  %a = load i32, ptr addrspace(1) %from.a
  %b = load i32, ptr addrspace(1) %from.b
  %c = load i32, ptr addrspace(1) %from.c
  %x = mul i32 %a, %a
  %y = mul i32 %b, %b
  %z = mul i32 %c, %c
  %to.a = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %to.b = getelementptr i32, ptr addrspace(1) %to.a, i32 2
  %to.c = getelementptr i32, ptr addrspace(1) %to.a, i32 4
  store i32 %x, ptr addrspace(1) %to.a
  store i32 %y, ptr addrspace(1) %to.b
  store i32 %z, ptr addrspace(1) %to.c
  call void @llvm.amdgcn.sched.group.barrier(i32 32, i32 2, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 64, i32 2, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 32, i32 1, i32 0)
  call void @llvm.amdgcn.sched.group.barrier(i32 64, i32 1, i32 0)
  ret void
}

; Strategy 0: two LDS instructions, then a matrix instruction.
; CHECK-LABEL: strategy:
; CHECK:       ds_read
; CHECK-NOT:   v_mfma
; CHECK:       ds_read
; CHECK-NOT:   ds_read
; CHECK:       v_mfma
; CHECK:       ds_read
; CHECK-NOT:   v_mfma
; CHECK:       ds_read
; CHECK:       v_mfma
define amdgpu_kernel void @strategy(ptr addrspace(1) %out, ptr addrspace(3) %p, ptr addrspace(3) %q,
                                    ptr addrspace(3) %r, ptr addrspace(3) %s) {
  call void @llvm.amdgcn.iglp.opt(i32 0)
  %a = load float, ptr addrspace(3) %p
  %b = load float, ptr addrspace(3) %q
  %c = load float, ptr addrspace(3) %r
  %d = load float, ptr addrspace(3) %s
  %x = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %a, float %b, <4 x float> zeroinitializer, i32 0, i32 0, i32 0)
  %y = call <4 x float> @llvm.amdgcn.mfma.f32.16x16x4f32(float %c, float %d, <4 x float> %x, i32 0, i32 0, i32 0)
  store <4 x float> %y, ptr addrspace(1) %out
  ret void
}
