; Scratch, arguments and ids where the system is not HSA.
; DEFINE: %{run} = wavec-run %t.o test --grid 4 --block 2 print:u32:4 u32:10 | FileCheck %s
; RUN: wavec -mtriple=amdgcn -mcpu=gfx900 -filetype=obj %s -o %t.o && %{run}
; RUN: wavec -mtriple=amdgcn -mcpu=gfx1100 -filetype=obj %s -o %t.o && %{run}
; RUN: wavec -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx906 -filetype=obj %s -o %t.o && %{run}
; RUN: wavec -mtriple=amdgcn -mcpu=gfx600 -filetype=obj %s -o %t.o && %{run}
; RUN: wavec -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx803 -filetype=obj %s -o %t.o && %{run}
; RUN: wavec -mtriple=amdgcn -mcpu=gfx1030 -filetype=obj %s -o %t.o && %{run}
; RUN: wavec -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx1201 -filetype=obj %s -o %t.o && %{run}
; CHECK: arg0: 10 11 12 13

; RUN: wavec -mtriple=amdgcn -mcpu=gfx900 %s -o - | FileCheck %s --check-prefix=BARE
; BARE: s_mov_b32 s0, SCRATCH_RSRC_DWORD0
; BARE: s_load_dword{{.*}}, s[4:5], 0x24
; BARE: .section .AMDGPU.config
; BARE: .long 47200, 102400

; RUN: wavec -mtriple=amdgcn--amdpal -mcpu=gfx900 %s -o - | FileCheck %s --check-prefix=PAL
; PAL: s_getpc_b64
; PAL: s_load_dwordx4 s[0:3]
; PAL: .scratch_memory_size: 400
; RUN: %same-object %s -mtriple=amdgcn--amdpal -mcpu=gfx900 -mattr=+enable-flat-scratch,-xnack

; A setting of one function becomes the object's.
; RUN: wavec -mtriple=amdgcn-amd-amdhsa -mcpu=gfx906 %s -o - | FileCheck %s --check-prefix=ID
; ID: .amdgcn_target "amdgcn-amd-amdhsa--gfx906:xnack-"

define amdgpu_kernel void @test(ptr addrspace(1) %out, i32 %base) {
  %array = alloca [100 x i32], addrspace(5)
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %first = shl i32 %group, 1
  %index = add i32 %first, %id
  %value = add i32 %base, %index
  %slot = getelementptr i32, ptr addrspace(5) %array, i32 %index
  store volatile i32 %value, ptr addrspace(5) %slot
  %loaded = load volatile i32, ptr addrspace(5) %slot
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %loaded, ptr addrspace(1) %at
  ret void
}

define void @without_replay() "target-features"="-xnack" {
  ret void
}
