; RUN: wavec -mcpu=gfx900 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: wavec -mcpu=gfx1100 -verify-machineinstrs -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o overlap --grid 1 --block 1 print:array:u32:1,2,3,4 u32:0 \
; RUN:   | grep -x 'arg0: 7 8 3 4'
; RUN: wavec-run %t.o overlap --grid 1 --block 1 print:array:u32:1,2,3,4 u32:2 \
; RUN:   | grep -x 'arg0: 7 4 3 4'
target triple = "amdgcn-amd-amdhsa"

declare i32 @llvm.amdgcn.workitem.id.x()
declare void @llvm.amdgcn.sched.barrier(i32)

; The second load passes the store to another object, and so is in flight with the first.
; CHECK-LABEL: apart:
; CHECK:       global_load_dword
; CHECK-NOT:   s_waitcnt vmcnt
; CHECK:       global_load_dword
; CHECK:       global_store_dword
define amdgpu_kernel void @apart(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %a = load i32, ptr addrspace(1) %from
  store i32 %a, ptr addrspace(1) %to
  %from.b = getelementptr i32, ptr addrspace(1) %from, i32 256
  %to.b = getelementptr i32, ptr addrspace(1) %to, i32 256
  %b = load i32, ptr addrspace(1) %from.b
  store i32 %b, ptr addrspace(1) %to.b
  ret void
}

; CHECK-LABEL: held:
; CHECK:       global_store_dword
; CHECK:       global_load_dword
define amdgpu_kernel void @held(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr i32, ptr addrspace(1) %in, i32 %id
  store i32 1, ptr addrspace(1) %out
  call void @llvm.amdgcn.sched.barrier(i32 0)
  %a = load i32, ptr addrspace(1) %from
  %to = getelementptr i32, ptr addrspace(1) %out, i32 64
  store i32 %a, ptr addrspace(1) %to
  ret void
}

; The load may read what the store wrote.
; CHECK-LABEL: overlap:
; CHECK:       global_store_dword
; CHECK:       global_load_dword
define amdgpu_kernel void @overlap(ptr addrspace(1) %p, i32 %n) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %p, i32 %id
  %other = getelementptr i32, ptr addrspace(1) %own, i32 %n
  %next = getelementptr i32, ptr addrspace(1) %own, i32 1
  store i32 7, ptr addrspace(1) %own
  %a = load i32, ptr addrspace(1) %other
  %b = add i32 %a, 1
  store i32 %b, ptr addrspace(1) %next
  ret void
}
