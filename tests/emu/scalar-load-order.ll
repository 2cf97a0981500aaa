; A scalar load must finish before a vector store that may overwrite it issues. Here both pointers
; are the first buffer. llc leaves the wait out, and the emulator shows the wrong value.
; DEFINE: %{run} = k --grid 1 --block 1 print:array:u32:7 u64:0x200affffff00 print:u32:1
; RUN: wavec -mcpu=gfx900 -filetype=obj %s -o %t.o && wavec-run %t.o %{run} | FileCheck %s
; RUN: wavec -mcpu=gfx1100 -filetype=obj %s -o %t.o && wavec-run %t.o %{run} | FileCheck %s
; CHECK: arg0: 99
; CHECK-NEXT: arg2: 7

target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %src, ptr addrspace(1) %dst, ptr addrspace(1) %out) {
  %old = load i32, ptr addrspace(1) %src
  store i32 99, ptr addrspace(1) %dst
  store i32 %old, ptr addrspace(1) %out
  ret void
}
