; A HIP kernel keeps its global pointers in flat variables, and copies structures of them from its
; arguments. The accesses are global all the same.
; RUN: %compile -stop-after=expand | FileCheck %s --implicit-check-not=alloca --implicit-check-not="i32, ptr %"
; RUN: %run coerced --grid 1 --block 1 print:i32:1 iota:i32:4 | FileCheck %s --check-prefix=VALUES
; VALUES: arg0: 3

; CHECK-LABEL: @coerced(
; CHECK: load i32, ptr addrspace(1)
; CHECK: store i32 %{{.*}}, ptr addrspace(1)
define amdgpu_kernel void @coerced(ptr addrspace(1) %out, ptr addrspace(1) %in) {
  %cell = alloca ptr, addrspace(5)
  %count = alloca i32, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %cell to ptr
  store i32 3, ptr addrspace(5) %count
  store ptr addrspace(1) %in, ptr %flat
  %from = load ptr, ptr %flat
  %index = load i32, ptr addrspace(5) %count
  %at = getelementptr i32, ptr %from, i32 %index
  %v = load i32, ptr %at
  store ptr addrspace(1) %out, ptr %flat
  %to = load ptr, ptr %flat
  store i32 %v, ptr %to
  ret void
}

; CHECK-LABEL: @copied(
; CHECK: store i32 %{{.*}}, ptr addrspace(1)
define amdgpu_kernel void @copied(ptr addrspace(4) byref({ i32, ptr }) %argument) {
  %copy = alloca { i32, ptr }, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %copy to ptr
  call void @llvm.memcpy(ptr align 8 %flat, ptr addrspace(4) align 8 %argument, i64 16, i1 false)
  %whole = load { i32, ptr }, ptr %flat
  %v = extractvalue { i32, ptr } %whole, 0
  %to = extractvalue { i32, ptr } %whole, 1
  store i32 %v, ptr %to
  ret void
}
