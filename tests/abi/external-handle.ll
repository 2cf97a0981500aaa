; The metadata names a runtime handle without making the object depend on its symbol.
; RUN: wavec -mcpu=gfx900 -filetype=obj %s -o %t.o
; RUN: llvm-readelf --notes %t.o | grep 'device_enqueue_symbol: handle'
; RUN: llvm-nm %t.o | not grep handle
@handle = external addrspace(1) constant ptr addrspace(1), section ".amdgpu.kernel.runtime.handle"

define amdgpu_kernel void @block() !associated !0 {
  ret void
}

!0 = !{ptr addrspace(1) @handle}
