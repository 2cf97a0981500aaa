; A structure holds a pointer to LDS beside one from constant memory. Only the second is global.
; RUN: %run k --grid 1 --block 1 print:i32:1 array:u64:0 | FileCheck %s
; CHECK: arg0: 7

@shared = internal addrspace(3) global i32 poison

define internal { ptr, ptr } @pair(ptr %first, ptr addrspace(4) %table) {
  %cell = alloca ptr, addrspace(5)
  %both = alloca { ptr, ptr }, addrspace(5)
  store ptr %first, ptr addrspace(5) %cell
  %a = load ptr, ptr addrspace(5) %cell
  %b = load ptr, ptr addrspace(4) %table
  %second = getelementptr i8, ptr addrspace(5) %both, i32 8
  store ptr %a, ptr addrspace(5) %both
  store ptr %b, ptr addrspace(5) %second
  %whole = load { ptr, ptr }, ptr addrspace(5) %both
  ret { ptr, ptr } %whole
}

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(4) %table) {
  %flat = addrspacecast ptr addrspace(3) @shared to ptr
  %whole = call { ptr, ptr } @pair(ptr %flat, ptr addrspace(4) %table)
  %to = extractvalue { ptr, ptr } %whole, 0
  store i32 7, ptr %to
  %v = load volatile i32, ptr addrspace(3) @shared
  store i32 %v, ptr addrspace(1) %out
  ret void
}
