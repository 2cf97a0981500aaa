; RUN: %run main --grid 2 --block 2 print:iota:i32:16 | FileCheck %s

; The resource ends after 15 elements, so the last store is dropped.
; CHECK: arg0: 0 1 2 3 4 5 0 1 2 3 4 5 22 65293 99 15
define amdgpu_kernel void @main(ptr addrspace(1) %data) {
  %resource = call ptr addrspace(8) @llvm.amdgcn.make.buffer.rsrc.p8.p1(ptr addrspace(1) %data, i16 0, i64 60, i32 822243328)
  %p = addrspacecast ptr addrspace(8) %resource to ptr addrspace(7)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [3 x i32], ptr addrspace(7) %p, i32 %id
  %v = load {i32, <2 x i32>}, ptr addrspace(7) %from, align 4
  %to = getelementptr i32, ptr addrspace(7) %from, i32 6
  call void @llvm.memcpy.p7.p7.i32(ptr addrspace(7) align 4 %to, ptr addrspace(7) align 4 %from, i32 12, i1 false)
  %first = extractvalue {i32, <2 x i32>} %v, 0
  store i32 %first, ptr addrspace(7) %to
  %counter = getelementptr i32, ptr addrspace(7) %p, i32 12
  atomicrmw add ptr addrspace(7) %counter, i32 5 syncscope("agent") seq_cst
  %byte = getelementptr i8, ptr addrspace(7) %p, i32 53
  atomicrmw xchg ptr addrspace(7) %byte, i8 -1 monotonic
  %ends = getelementptr i32, ptr addrspace(7) %p, i32 14
  %end = getelementptr i32, ptr addrspace(7) %ends, i32 %id
  store i32 99, ptr addrspace(7) %end
  ret void
}
