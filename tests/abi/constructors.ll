; Constructors run by rising priority, and destructors by falling; each appends its digit.
; RUN: %on-each -- test --grid 1 --block 1 print:u32:1 | FileCheck %s
; CHECK: arg0: 123
; RUN: %like-llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900
; RUN: %same-object %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942

; The generated kernels take no buffer, so the last function of each traps unless the order was right.
; RUN: %on-each -- amdgcn.device.init --grid 1 --block 1
; RUN: %on-each -- amdgcn.device.fini --grid 1 --block 1
; RUN: wavec-run %t.so amdgcn.device.init --grid 1 --block 1 --trace 2>&1 | grep -c s_swappc | FileCheck %s --check-prefix=CALLS
; CALLS: {{^4$}}

@digits = addrspace(1) global i32 0
@llvm.global_ctors = appending addrspace(1) global [4 x {i32, ptr, ptr}] [
  {i32, ptr, ptr} {i32 200, ptr @two, ptr null}, {i32, ptr, ptr} {i32 65535, ptr @expect, ptr null},
  {i32, ptr, ptr} {i32 101, ptr @one, ptr null}, {i32, ptr, ptr} {i32 1000, ptr @three, ptr null}]
@llvm.global_dtors = appending addrspace(1) global [4 x {i32, ptr, ptr}] [
  {i32, ptr, ptr} {i32 65535, ptr @one, ptr null}, {i32, ptr, ptr} {i32 1, ptr @expect, ptr null},
  {i32, ptr, ptr} {i32 300, ptr @two, ptr null}, {i32, ptr, ptr} {i32 20, ptr @three, ptr null}]

define internal void @append(i32 %digit) alwaysinline {
  %old = load i32, ptr addrspace(1) @digits
  %shifted = mul i32 %old, 10
  %new = add i32 %shifted, %digit
  store i32 %new, ptr addrspace(1) @digits
  ret void
}

define internal void @one() {
  call void @append(i32 1)
  ret void
}

define internal void @two() {
  call void @append(i32 2)
  ret void
}

define internal void @three() {
  call void @append(i32 3)
  ret void
}

define internal void @expect() {
  %value = load i32, ptr addrspace(1) @digits
  %right = icmp eq i32 %value, 123
  br i1 %right, label %done, label %wrong
wrong:
  call void @llvm.trap()
  br label %done
done:
  ret void
}

define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  call void @one()
  call void @two()
  call void @three()
  %value = load i32, ptr addrspace(1) @digits
  store i32 %value, ptr addrspace(1) %out
  ret void
}
