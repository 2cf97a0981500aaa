; LLVM 3.5's barrier shows each wave the stores of the others, without a fence.
; DEFINE: %{check} = -mtriple=amdgcn-amd-amdhsa -verify-machineinstrs -filetype=obj %s -o %t.o && \
; DEFINE:   wavec-run %t.o k --grid 128 --block 128 print:i32:128 | FileCheck %s
; RUN: wavec -mcpu=gfx942 %{check}
; RUN: wavec -mcpu=gfx1100 %{check}
; CHECK: arg0: 127 126 125

@shared = internal addrspace(3) global [128 x i32] undef
define void @k(i32 addrspace(1)* %out) {
  %id = call i32 @llvm.r600.read.tidig.x()
  %cell = getelementptr [128 x i32] addrspace(3)* @shared, i32 0, i32 %id
  store i32 %id, i32 addrspace(3)* %cell
  call void @llvm.AMDGPU.barrier.local()
  %back = sub i32 127, %id
  %other = getelementptr [128 x i32] addrspace(3)* @shared, i32 0, i32 %back
  %v = load i32 addrspace(3)* %other
  %at = getelementptr i32 addrspace(1)* %out, i32 %id
  store i32 %v, i32 addrspace(1)* %at
  ret void
}
declare i32 @llvm.r600.read.tidig.x() readnone
declare void @llvm.AMDGPU.barrier.local()
