; A caller's "amdgpu-unsafe-fp-atomics" does not reach the atomics that are inlined into it.
; RUN: wavec -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a %s -o - | FileCheck %s
; CHECK-LABEL: k:
; CHECK:       global_atomic_cmpswap
; CHECK-LABEL: own:
; CHECK:       global_atomic_add_f32

define internal void @add(ptr addrspace(1) %p, float %x) {
  %cell = alloca float, addrspace(5)
  store float %x, ptr addrspace(5) %cell
  %y = load float, ptr addrspace(5) %cell
  %o = atomicrmw fadd ptr addrspace(1) %p, float %y syncscope("agent") monotonic
  ret void
}
define amdgpu_kernel void @k(ptr addrspace(1) %p, float %x) "amdgpu-unsafe-fp-atomics"="true" {
  call void @add(ptr addrspace(1) %p, float %x)
  ret void
}

define amdgpu_kernel void @own(ptr addrspace(1) %p, float %x) "amdgpu-unsafe-fp-atomics"="true" {
  %o = atomicrmw fadd ptr addrspace(1) %p, float %x syncscope("agent") monotonic
  ret void
}
