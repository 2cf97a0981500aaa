; Arguments of every alignment, loaded and preloaded.
; DEFINE: %{args} = --grid 1 --block 1 print:i64:11 i8:-3 i16:-300 u8:1 i8:1,2,3 i64:-5 \
; DEFINE:   u32:7,8,9 u16:10,11,12,13 u32:14,15
; RUN: %on-each -- all %{args} | FileCheck %s
; RUN: %on-each -amdgpu-kernarg-preload-count=8 -- all %{args} | FileCheck %s
; CHECK: arg0: -3 -300 1 3 -5 9 10 13 15 0 0

; RUN: wavec -mcpu=gfx942 -amdgpu-kernarg-preload-count=8 %s -o - | FileCheck %s --check-prefix=PRELOAD
; PRELOAD: .amdhsa_user_sgpr_kernarg_preload_length 11

; RUN: %like-llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; RUN: %like-llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -amdhsa-code-object-version=4
; RUN: %same-object %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 -amdgpu-kernarg-preload-count=8

define internal void @put(ptr addrspace(1) %out, i32 %index, i64 %value) alwaysinline {
  %at = getelementptr i64, ptr addrspace(1) %out, i32 %index
  store i64 %value, ptr addrspace(1) %at
  ret void
}

define amdgpu_kernel void @all(ptr addrspace(1) %out, i8 %byte, i16 %short, i1 %flag, <3 x i8> %bytes,
                               i64 %long, <3 x i32> %ints, {i16, [3 x i16]} %record,
                               ptr addrspace(4) byref([2 x i32]) %in_place) {
  %v0 = sext i8 %byte to i64
  call void @put(ptr addrspace(1) %out, i32 0, i64 %v0)
  %v1 = sext i16 %short to i64
  call void @put(ptr addrspace(1) %out, i32 1, i64 %v1)
  %v2 = zext i1 %flag to i64
  call void @put(ptr addrspace(1) %out, i32 2, i64 %v2)
  %e3 = extractelement <3 x i8> %bytes, i32 2
  %v3 = zext i8 %e3 to i64
  call void @put(ptr addrspace(1) %out, i32 3, i64 %v3)
  call void @put(ptr addrspace(1) %out, i32 4, i64 %long)
  %e5 = extractelement <3 x i32> %ints, i32 2
  %v5 = zext i32 %e5 to i64
  call void @put(ptr addrspace(1) %out, i32 5, i64 %v5)
  %e6 = extractvalue {i16, [3 x i16]} %record, 0
  %v6 = zext i16 %e6 to i64
  call void @put(ptr addrspace(1) %out, i32 6, i64 %v6)
  %e7 = extractvalue {i16, [3 x i16]} %record, 1, 2
  %v7 = zext i16 %e7 to i64
  call void @put(ptr addrspace(1) %out, i32 7, i64 %v7)
  %second = getelementptr i32, ptr addrspace(4) %in_place, i32 1
  %e8 = load i32, ptr addrspace(4) %second
  %v8 = zext i32 %e8 to i64
  call void @put(ptr addrspace(1) %out, i32 8, i64 %v8)
  ret void
}
