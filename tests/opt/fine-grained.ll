; Without a promise about the memory, only add, swap and compare-and-swap can cross the bus.
; RUN: wavec -mcpu=gfx1100 %s -o - | FileCheck %s --check-prefixes=CHECK,BUS
; RUN: wavec -mcpu=gfx942 %s -o - | FileCheck %s --check-prefixes=CHECK,AGENT
; CHECK-LABEL: unknown:
; BUS:         global_atomic_cmpswap
; AGENT:       global_atomic_or
; CHECK-LABEL: promised:
; CHECK:       global_atomic_or
define void @unknown(ptr addrspace(1) %p, i32 %v) {
  %old = atomicrmw or ptr addrspace(1) %p, i32 %v syncscope("agent") monotonic
  ret void
}

define void @promised(ptr addrspace(1) %p, i32 %v) {
  %old = atomicrmw or ptr addrspace(1) %p, i32 %v monotonic, !amdgpu.no.fine.grained.memory !{}
  ret void
}
