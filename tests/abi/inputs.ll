; The implicit inputs, read by a kernel and by a function two calls away. Only the last work-item
; of the last workgroup reports: its ids, the block's width and the number of blocks along y.
; RUN: %on-each -- direct --grid 8,6,10 --block 4,2,5 print:u32:8 | FileCheck %s
; RUN: %on-each -- called --grid 8,6,10 --block 4,2,5 print:u32:8 | FileCheck %s
; CHECK: arg0: 3 1 4 1 2 1 4 3

; Optimizers mark kernels as not needing the x ids even where they read them.
; RUN: %on-each -- marked --grid 4 --block 2 print:u32:4 | FileCheck %s --check-prefix=MARKED
; MARKED: arg0: 0 1 2 3

define internal void @report(ptr addrspace(1) %out) alwaysinline {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %y = call i32 @llvm.amdgcn.workitem.id.y()
  %z = call i32 @llvm.amdgcn.workitem.id.z()
  %gx = call i32 @llvm.amdgcn.workgroup.id.x()
  %gy = call i32 @llvm.amdgcn.workgroup.id.y()
  %gz = call i32 @llvm.amdgcn.workgroup.id.z()
  %packet = call ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %width.at = getelementptr i8, ptr addrspace(4) %packet, i32 4
  %width.16 = load i16, ptr addrspace(4) %width.at
  %width = zext i16 %width.16 to i32
  %hidden = call ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %blocks.at = getelementptr i8, ptr addrspace(4) %hidden, i32 4
  %blocks = load i32, ptr addrspace(4) %blocks.at
  %v0 = insertelement <8 x i32> poison, i32 %x, i32 0
  %v1 = insertelement <8 x i32> %v0, i32 %y, i32 1
  %v2 = insertelement <8 x i32> %v1, i32 %z, i32 2
  %v3 = insertelement <8 x i32> %v2, i32 %gx, i32 3
  %v4 = insertelement <8 x i32> %v3, i32 %gy, i32 4
  %v5 = insertelement <8 x i32> %v4, i32 %gz, i32 5
  %v6 = insertelement <8 x i32> %v5, i32 %width, i32 6
  %all = insertelement <8 x i32> %v6, i32 %blocks, i32 7
  %sum = call i32 @llvm.vector.reduce.add.v8i32(<8 x i32> %all)
  %is_last = icmp uge i32 %sum, 19
  br i1 %is_last, label %last, label %done
last:
  store <8 x i32> %all, ptr addrspace(1) %out, align 4
  br label %done
done:
  ret void
}

define amdgpu_kernel void @direct(ptr addrspace(1) %out) {
  call void @report(ptr addrspace(1) %out)
  ret void
}

define internal void @inner(ptr addrspace(1) %out) noinline {
  call void @report(ptr addrspace(1) %out)
  ret void
}

define void @outer(ptr addrspace(1) %out) noinline {
  tail call void @inner(ptr addrspace(1) %out)
  ret void
}

define amdgpu_kernel void @called(ptr addrspace(1) %out) {
  call void @outer(ptr addrspace(1) %out)
  ret void
}

define amdgpu_kernel void @marked(ptr addrspace(1) %out) #0 {
  %x = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %base = shl i32 %group, 1
  %index = add i32 %base, %x
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %index, ptr addrspace(1) %at
  ret void
}

attributes #0 = { "amdgpu-no-workitem-id-x" "amdgpu-no-workgroup-id-x" }
