; A pointer leads into the module, unless the module links to something. The kernel's budget must
; cover a function that is compiled after the one that calls it.
; RUN: %on-each -- test --grid 2 --block 2 print:i32:2 | FileCheck %s
; CHECK: arg0: 1 2

; RUN: wavec -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 %s -o - | FileCheck %s --check-prefix=CLOSED
; CLOSED: .amdhsa_next_free_vgpr 51
; RUN: echo 'declare void @foreign()' | cat %s - | wavec -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900 -o - \
; RUN:   | FileCheck %s --check-prefix=OPEN
; OPEN: .amdhsa_next_free_vgpr 64

define i32 @apply(ptr %function) noinline {
  %result = call i32 %function()
  ret i32 %result
}

define i32 @small() {
  ret i32 1
}

define i32 @large() {
  %result = call i32 asm "v_mov_b32 $0, 2", "={v50}"()
  ret i32 %result
}

define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %id to i1
  %function = select i1 %odd, ptr @large, ptr @small
  %result = call i32 @apply(ptr %function)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %id
  store i32 %result, ptr addrspace(1) %at
  ret void
}
