; A module as clang 3.5 wrote it, where private memory is space 0 and constant memory is space 2.
; RUN: wavec -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -verify-machineinstrs -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o listed --grid 4 --block 4 print:i32:4 | FileCheck %s
; RUN: wavec -mcpu=gfx900 -mtriple=amdgcn-amd-amdhsa -stop-after=read %s -o - | FileCheck %s --check-prefix=READ
target datalayout = "e-p:32:32-p1:64:64-p2:64:64-p3:32:32-p4:64:64-p5:32:32-i64:64-n32:64"

%pair = type { i32, %pair* }

; READ: @table = internal dso_local addrspace(4) constant
@table = internal unnamed_addr addrspace(2) constant [4 x i32] [i32 10, i32 20, i32 30, i32 40]
@shared = internal addrspace(3) unnamed_addr global [4 x i32] undef, align 4
@other.name = alias [4 x i32] addrspace(2)* @table

; READ: @first_of(ptr addrspace(5) byval({i32, ptr addrspace(5)})
define internal i32 @first_of(%pair* byval %p) nounwind {
  %at = getelementptr inbounds %pair* %p, i32 0, i32 0
  %v = load i32* %at, align 4, !tbaa !3
  ret i32 %v
}

; READ: define void @not_listed(
define void @not_listed() {
  ret void
}

; CHECK: arg0: 65 55 45 35
; READ: define amdgpu_kernel void @listed(ptr addrspace(1) %out) {{.*}}!reqd_work_group_size
define void @listed(i32 addrspace(1)* nocapture %out) nounwind {
  %own = alloca %pair, align 4
  %copy = alloca %pair, align 4
  %id = call i32 @llvm.r600.read.tidig.x() readnone
  %entry = getelementptr [4 x i32] addrspace(2)* @table, i32 0, i32 %id
  %v = load i32 addrspace(2)* %entry, !range !4
  %cell = getelementptr [4 x i32] addrspace(3)* @shared, i32 0, i32 %id
  store i32 %v, i32 addrspace(3)* %cell
  fence singlethread seq_cst
  call void @llvm.AMDGPU.barrier.local()
  %back = sub i32 3, %id
  %other = getelementptr [4 x i32] addrspace(3)* @shared, i32 0, i32 %back
  %old = cmpxchg i32 addrspace(3)* %other, i32 -1, i32 0 seq_cst
  %first = getelementptr %pair* %own, i32 0, i32 0
  store i32 %old, i32* %first
  %from = bitcast %pair* %own to i8*
  %to = bitcast %pair* %copy to i8*
  call void @llvm.memcpy.p0i8.p0i8.i32(i8* %to, i8* %from, i32 8, i32 4, i1 false)
  %got = call i32 (%pair*)* @first_of(%pair* byval %copy)
  %twenty = load i32 addrspace(2)* getelementptr inbounds ([4 x i32] addrspace(2)* @table, i32 0, i32 1)
  %size = ptrtoint %pair* getelementptr (%pair* null, i32 1) to i32
  %five = sub i32 %size, 3
  %more = add i32 %twenty, %five
  %sum = add i32 %got, %more
  %at = getelementptr i32 addrspace(1)* %out, i32 %id
  store i32 %sum, i32 addrspace(1)* %at
  ret void
}

declare i32 @llvm.r600.read.tidig.x() readnone
declare void @llvm.AMDGPU.barrier.local()
declare void @llvm.memcpy.p0i8.p0i8.i32(i8* nocapture, i8* nocapture, i32, i32, i1)

!opencl.kernels = !{!0}
!0 = metadata !{void (i32 addrspace(1)*)* @listed, metadata !1, metadata !2}
!1 = metadata !{metadata !"kernel_arg_addr_space", i32 1}
!2 = metadata !{metadata !"reqd_work_group_size", i32 4, i32 1, i32 1}
!3 = metadata !{metadata !"int", null}
!4 = metadata !{i32 0, i32 41}
