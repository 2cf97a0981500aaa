; Casts between address spaces keep null pointers null, and other addresses usable.
; RUN: wavec -mcpu=gfx900 -verify-machineinstrs -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o k --grid 1 --block 1 print:i32:8 i32:-1 u64:0 | FileCheck %s
; RUN: wavec -mcpu=gfx1100 -O0 -verify-machineinstrs -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o k --grid 1 --block 1 print:i32:8 i32:-1 u64:0 | FileCheck %s

; CHECK: 1 -1 1 0 77 0 1 -16

@shared = addrspace(3) global [4 x i32] poison, align 16

define amdgpu_kernel void @k(ptr addrspace(1) %out, i32 %local.null, i64 %flat.null) {
  %local = inttoptr i32 %local.null to ptr addrspace(3)
  %widened = addrspacecast ptr addrspace(3) %local to ptr
  %is.null = icmp eq ptr %widened, null
  %r0 = zext i1 %is.null to i32

  %flat = inttoptr i64 %flat.null to ptr
  %narrowed = addrspacecast ptr %flat to ptr addrspace(5)
  %r1 = ptrtoint ptr addrspace(5) %narrowed to i32

  %index = sub i32 0, %local.null
  %element = getelementptr i32, ptr addrspace(3) @shared, i32 %index
  %generic = addrspacecast ptr addrspace(3) %element to ptr
  %in.local = call i1 @llvm.amdgcn.is.shared(ptr %generic)
  %r2 = zext i1 %in.local to i32
  %in.private = call i1 @llvm.amdgcn.is.private(ptr %generic)
  %r3 = zext i1 %in.private to i32
  store volatile i32 77, ptr %generic
  %back = addrspacecast ptr %generic to ptr addrspace(3)
  %r4 = load volatile i32, ptr addrspace(3) %back

  %global = addrspacecast ptr addrspace(1) %out to ptr
  %global.in.local = call i1 @llvm.amdgcn.is.shared(ptr %global)
  %r5 = zext i1 %global.in.local to i32
  %rounded = call ptr addrspace(3) @llvm.ptrmask.p3.i32(ptr addrspace(3) %element, i32 -16)
  %is.base = icmp eq ptr addrspace(3) %rounded, @shared
  %r6 = zext i1 %is.base to i32
  %masked = call ptr addrspace(3) @llvm.ptrmask.p3.i32(ptr addrspace(3) %local, i32 -16)
  %r7 = ptrtoint ptr addrspace(3) %masked to i32

  %v0 = insertvalue [8 x i32] poison, i32 %r0, 0
  %v1 = insertvalue [8 x i32] %v0, i32 %r1, 1
  %v2 = insertvalue [8 x i32] %v1, i32 %r2, 2
  %v3 = insertvalue [8 x i32] %v2, i32 %r3, 3
  %v4 = insertvalue [8 x i32] %v3, i32 %r4, 4
  %v5 = insertvalue [8 x i32] %v4, i32 %r5, 5
  %v6 = insertvalue [8 x i32] %v5, i32 %r6, 6
  %v7 = insertvalue [8 x i32] %v6, i32 %r7, 7
  store [8 x i32] %v7, ptr addrspace(1) %out
  ret void
}
