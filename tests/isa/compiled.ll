; What llc writes for each kind of system assembles as it does with llvm-mc, and so does our own.
; RUN: rm -rf %t && mkdir %t
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942 %s -o %t/hsa.s
; RUN: llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 -amdgpu-s-branch-bits=4 %s -o %t/far.s
; RUN: llc -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx900 %s -o %t/mesa.s
; RUN: llc -mtriple=amdgcn-amd-amdpal -mcpu=gfx1100 %s -o %t/pal.s
; RUN: wavec -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100 %s -o %t/ours.s
; RUN: %python %S/compare_assembler.py --llvm-mc llvm-mc %t | FileCheck %s
; CHECK: 5 of 5 files

@table = addrspace(4) constant [3 x float] [float 1.0, float 2.0, float 4.0]

define internal float @scale(float %x, i32 %i) noinline {
  %p = getelementptr float, ptr addrspace(4) @table, i32 %i
  %factor = load float, ptr addrspace(4) %p
  %y = fdiv float %x, %factor
  ret float %y
}

define amdgpu_kernel void @kernel(ptr addrspace(1) %out, i32 %n) {
entry:
  %i = call i32 @llvm.amdgcn.workitem.id.x()
  %inside = icmp ult i32 %i, %n
  br i1 %inside, label %work, label %done
work:
  %p = getelementptr float, ptr addrspace(1) %out, i32 %i
  %x = load float, ptr addrspace(1) %p
  %y = call float @scale(float %x, i32 %i)
  store float %y, ptr addrspace(1) %p
  br label %done
done:
  ret void
}
