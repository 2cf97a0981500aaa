; RUN: %run running --grid 1 --block 1 print:array:i32:1,2,3,4,5 | FileCheck --check-prefix=RUNNING %s
; RUN: %run arguments --grid 1 --block 1 print:i32:6 u32:1 u16:2 i8:-3 u64:4 u32:5 | FileCheck --check-prefix=ARGUMENTS %s
; RUN: %run shuffled --grid 2 --block 2 print:i32:8 iota:i32:8 | FileCheck --check-prefix=SHUFFLED %s
; RUN: %run in_place --grid 1 --block 1 print:array:i32:1,2,3,4,5,6 u32:1 | FileCheck --check-prefix=IN-PLACE %s
; RUN: %run pairs --grid 4 --block 4 print:i32:4 | FileCheck --check-prefix=PAIRS %s
; RUN: %run halves --grid 2 --block 2 print:i16:4 array:i8:1,-2,3,-4,5,-6,7,-8 | FileCheck --check-prefix=HALVES %s
; RUN: %compile | FileCheck --check-prefix=CODE %s

; ARGUMENTS: arg0: 1 2 -3 4 0 5
; CODE-LABEL: arguments:
; CODE: s_load_dwordx8
; CODE-NOT: _load_
; CODE: s_endpgm
define amdgpu_kernel void @arguments(ptr addrspace(1) %out, i32 %a, i16 %b, i8 %c, i64 %d, i32 %e) {
  %b32 = zext i16 %b to i32
  %c32 = sext i8 %c to i32
  %s0 = insertvalue <{i32, i32, i32, i64, i32}> poison, i32 %a, 0
  %s1 = insertvalue <{i32, i32, i32, i64, i32}> %s0, i32 %b32, 1
  %s2 = insertvalue <{i32, i32, i32, i64, i32}> %s1, i32 %c32, 2
  %s3 = insertvalue <{i32, i32, i32, i64, i32}> %s2, i64 %d, 3
  %s4 = insertvalue <{i32, i32, i32, i64, i32}> %s3, i32 %e, 4
  store <{i32, i32, i32, i64, i32}> %s4, ptr addrspace(1) %out, align 4
  ret void
}

; Each index is extended on its own, and the accesses come in no order.
; SHUFFLED: arg0: 3 2 1 0 7 6 5 4
; CODE-LABEL: shuffled:
; CODE: global_load_dwordx4
; CODE-NOT: global_
; CODE: global_store_dwordx4
define amdgpu_kernel void @shuffled(ptr addrspace(1) noalias %out, ptr addrspace(1) noalias %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %i0 = mul nsw i32 %id, 4
  %i1 = add nsw i32 %i0, 1
  %i2 = or disjoint i32 %i0, 2
  %i3 = add nsw i32 %i1, 2
  %from0 = getelementptr i32, ptr addrspace(1) %in, i32 %i0
  %from1 = getelementptr i32, ptr addrspace(1) %in, i32 %i1
  %from2 = getelementptr i32, ptr addrspace(1) %in, i32 %i2
  %from3 = getelementptr i32, ptr addrspace(1) %in, i32 %i3
  %to0 = getelementptr i32, ptr addrspace(1) %out, i32 %i0
  %to1 = getelementptr i32, ptr addrspace(1) %out, i32 %i1
  %to2 = getelementptr i32, ptr addrspace(1) %out, i32 %i2
  %to3 = getelementptr i32, ptr addrspace(1) %out, i32 %i3
  %v2 = load i32, ptr addrspace(1) %from2
  store i32 %v2, ptr addrspace(1) %to1
  %v0 = load i32, ptr addrspace(1) %from0
  store i32 %v0, ptr addrspace(1) %to3
  %v3 = load i32, ptr addrspace(1) %from3
  store i32 %v3, ptr addrspace(1) %to0
  %v1 = load i32, ptr addrspace(1) %from1
  store i32 %v1, ptr addrspace(1) %to2
  ret void
}

; The load of element 1 must see the store before it, and so must that of element 3.
; IN-PLACE: arg0: 1 9 3 10 9 10
define amdgpu_kernel void @in_place(ptr addrspace(1) %p, i32 %one) {
  %p1 = getelementptr i32, ptr addrspace(1) %p, i32 1
  %p3 = getelementptr i32, ptr addrspace(1) %p, i32 3
  %p4 = getelementptr i32, ptr addrspace(1) %p, i32 4
  %p5 = getelementptr i32, ptr addrspace(1) %p, i32 5
  %q1 = getelementptr i32, ptr addrspace(1) %p, i32 %one
  %a = load i32, ptr addrspace(1) %p
  store i32 9, ptr addrspace(1) %q1
  %b = load i32, ptr addrspace(1) %p1
  %sum = add i32 %a, %b
  store i32 %sum, ptr addrspace(1) %p3
  %hidden = getelementptr i32, ptr addrspace(1) %q1, i32 2
  %c = load i32, ptr addrspace(1) %hidden
  store i32 %b, ptr addrspace(1) %p4
  store i32 %c, ptr addrspace(1) %p5
  ret void
}

@tile = internal addrspace(3) global [2048 x i32] undef, align 4

; Offsets that are near each other, but far from the base.
; PAIRS: arg0: 303 202 101 0
; CODE-LABEL: pairs:
; CODE: ds_write2_b32
; CODE: ds_read2_b32
define amdgpu_kernel void @pairs(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(3) @tile, i32 %id
  %own.a = getelementptr i32, ptr addrspace(3) %own, i32 1001
  %own.b = getelementptr i32, ptr addrspace(3) %own, i32 1010
  %hundreds = mul i32 %id, 100
  store i32 %hundreds, ptr addrspace(3) %own.b
  store i32 %id, ptr addrspace(3) %own.a
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %back = sub i32 1004, %id
  %other.a = getelementptr i32, ptr addrspace(3) @tile, i32 %back
  %other.b = getelementptr i32, ptr addrspace(3) %other.a, i32 9
  %a = load i32, ptr addrspace(3) %other.a
  %b = load i32, ptr addrspace(3) %other.b
  %r = add i32 %a, %b
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %r, ptr addrspace(1) %at
  ret void
}

; HALVES: arg0: -1 255 -1 255
; CODE-LABEL: halves:
; CODE: global_load_dword v
; CODE-NOT: global_
; CODE: global_store_dword v
define amdgpu_kernel void @halves(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p0 = getelementptr i32, ptr addrspace(1) %in, i32 %id
  %p1 = getelementptr i8, ptr addrspace(1) %p0, i32 1
  %p2 = getelementptr i8, ptr addrspace(1) %p0, i32 2
  %p3 = getelementptr i8, ptr addrspace(1) %p0, i32 3
  %b0 = load i8, ptr addrspace(1) %p0, align 4
  %b1 = load i8, ptr addrspace(1) %p1
  %b2 = load i8, ptr addrspace(1) %p2
  %b3 = load i8, ptr addrspace(1) %p3
  %h0 = sext i8 %b0 to i16
  %h1 = sext i8 %b1 to i16
  %h2 = zext i8 %b2 to i16
  %h3 = zext i8 %b3 to i16
  %signed = add i16 %h0, %h1
  %unsigned = add i16 %h2, %h3
  %q0 = getelementptr i32, ptr addrspace(1) %out, i32 %id
  %q1 = getelementptr i16, ptr addrspace(1) %q0, i32 1
  store i16 %signed, ptr addrspace(1) %q0, align 4
  store i16 %unsigned, ptr addrspace(1) %q1
  ret void
}

; A running sum: the loads join, though stores to their neighbours lie between them.
; RUNNING: arg0: 1 3 6 10 10
; CODE-LABEL: running:
; CODE: global_load_dwordx4
; CODE: global_store_dwordx4
define amdgpu_kernel void @running(ptr addrspace(1) %data) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %p0 = getelementptr [5 x i32], ptr addrspace(1) %data, i32 %id
  %p1 = getelementptr i32, ptr addrspace(1) %p0, i32 1
  %p2 = getelementptr i32, ptr addrspace(1) %p0, i32 2
  %p3 = getelementptr i32, ptr addrspace(1) %p0, i32 3
  %p4 = getelementptr i32, ptr addrspace(1) %p0, i32 4
  %v0 = load i32, ptr addrspace(1) %p0
  store i32 %v0, ptr addrspace(1) %p0
  %v1 = load i32, ptr addrspace(1) %p1
  %s1 = add i32 %v0, %v1
  store i32 %s1, ptr addrspace(1) %p1
  %v2 = load i32, ptr addrspace(1) %p2
  %s2 = add i32 %s1, %v2
  store i32 %s2, ptr addrspace(1) %p2
  %v3 = load i32, ptr addrspace(1) %p3
  %s3 = add i32 %s2, %v3
  store i32 %s3, ptr addrspace(1) %p3
  %again = load i32, ptr addrspace(1) %p3
  store i32 %again, ptr addrspace(1) %p4
  ret void
}
