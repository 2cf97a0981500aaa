; One wave writes and another reads, each with its own barrier: the load cannot be a scalar one.
; RUN: wavec -mcpu=gfx942 -verify-machineinstrs %s -o - | FileCheck %s
; RUN: wavec -mcpu=gfx942 -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o k --grid 128 --block 128 print:u32:2 | FileCheck %s --check-prefix=VALUE

; CHECK: global_load_dword
; VALUE: arg0: 7 7

define amdgpu_kernel void @k(ptr addrspace(1) %data) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %first = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %item)
  %writes = icmp eq i32 %first, 0
  br i1 %writes, label %writer, label %reader

writer:
  store i32 7, ptr addrspace(1) %data
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  ret void

reader:
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %value = load i32, ptr addrspace(1) %data
  %copy = getelementptr i32, ptr addrspace(1) %data, i32 1
  store i32 %value, ptr addrspace(1) %copy
  ret void
}
