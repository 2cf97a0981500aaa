; Variables of the kernel, of its functions, dynamic LDS and an LDS argument do not overlap.
; RUN: %on-each -- both --grid 1 --block 1 --lds 16 print:u32:5 | FileCheck %s --check-prefix=BOTH
; BOTH: arg0: 1 2 3 4 4
; RUN: %on-each -- through_pointer --grid 1 --block 1 --lds 16 print:u32:2 | FileCheck %s --check-prefix=POINTER
; POINTER: arg0: 2 5

; A kernel pays only for what it reaches.
; RUN: wavec -mcpu=gfx942 %s -o - | FileCheck %s
; CHECK-LABEL: .amdhsa_kernel alone
; CHECK-NEXT: .amdhsa_group_segment_fixed_size 40

@own = internal addrspace(3) global [10 x i32] poison
@first = internal addrspace(3) global i8 poison
@second = internal addrspace(3) global [300 x i32] poison
@dynamic = external addrspace(3) global [0 x i32]
@also_dynamic = external addrspace(3) global [0 x i32], align 16

define internal void @fill_second() noinline {
  call void @llvm.memset.p3.i32(ptr addrspace(3) @second, i8 0, i32 1200, i1 false)
  store i32 2, ptr addrspace(3) @second
  ret void
}

define internal void @fill() noinline {
  store i8 1, ptr addrspace(3) @first
  store i32 4, ptr addrspace(3) @dynamic
  call void @fill_second()
  ret void
}

define internal void @copy(ptr addrspace(1) %out, i32 %index, ptr addrspace(3) %from) alwaysinline {
  %byte = load i8, ptr addrspace(3) %from
  %value = zext i8 %byte to i32
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %value, ptr addrspace(1) %at
  ret void
}

define amdgpu_kernel void @both(ptr addrspace(1) %out) {
  call void @llvm.memset.p3.i32(ptr addrspace(3) @own, i8 3, i32 40, i1 false)
  call void @fill()
  call void @copy(ptr addrspace(1) %out, i32 0, ptr addrspace(3) @first)
  call void @copy(ptr addrspace(1) %out, i32 1, ptr addrspace(3) @second)
  call void @copy(ptr addrspace(1) %out, i32 2, ptr addrspace(3) @own)
  call void @copy(ptr addrspace(1) %out, i32 3, ptr addrspace(3) @dynamic)
  call void @copy(ptr addrspace(1) %out, i32 4, ptr addrspace(3) @also_dynamic)
  ret void
}

@pointer = addrspace(1) global ptr @fill_second

define amdgpu_kernel void @through_pointer(ptr addrspace(1) %out) {
  store i32 5, ptr addrspace(3) @own
  %function = load volatile ptr, ptr addrspace(1) @pointer
  call void %function()
  call void @copy(ptr addrspace(1) %out, i32 0, ptr addrspace(3) @second)
  call void @copy(ptr addrspace(1) %out, i32 1, ptr addrspace(3) @own)
  ret void
}

define amdgpu_kernel void @alone(i32 %value) {
  store volatile i32 %value, ptr addrspace(3) @own
  ret void
}
