; How the earlier generations start a kernel, and where they find the apertures.
; DEFINE: %{hsa} = -mtriple=amdgcn-amd-amdhsa
; RUN: wavec %{hsa} -mcpu=gfx700 -verify-machineinstrs %s -o - | FileCheck %s --check-prefixes=CHECK,HIDDEN
; RUN: wavec %{hsa} -mcpu=gfx802 -amdhsa-code-object-version=4 %s -o - \
; RUN:   | FileCheck %s --check-prefixes=CHECK,QUEUE
; CHECK: s_mov_b32 flat_scratch_lo,
; CHECK: s_lshr_b32 flat_scratch_hi, s{{[0-9]+}}, 8
; HIDDEN: 0xc0
; HIDDEN: .amdhsa_user_sgpr_kernarg_segment_ptr 1
; QUEUE: 0x44
; QUEUE: .amdhsa_user_sgpr_queue_ptr 1
; QUEUE: .sgpr_count: 96

; RUN: wavec -mtriple=amdgcn -mcpu=tahiti %s -o - | FileCheck %s --check-prefix=BARE
; BARE: s_mov_b32 s3, 0xe8f000

; RUN: %same-object %s %{hsa} -mcpu=gfx700
; RUN: %same-object %s %{hsa} -mcpu=gfx802
; RUN: %same-object %s %{hsa} -mcpu=gfx1030
; RUN: %same-object %s %{hsa} -mcpu=gfx1201
; RUN: %same-object %s %{hsa} -mcpu=gfx1250

define amdgpu_kernel void @test() {
  %local = alloca i32, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %local to ptr
  call void asm sideeffect "; use $0", "s"(ptr %flat)
  ret void
}
