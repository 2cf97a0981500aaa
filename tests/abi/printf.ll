; A call of printf that no optimizer has prepared fills the runtime's buffer.
; RUN: %on-each -- test --grid 1 --block 1 print:x32:8 | FileCheck %s
; CHECK: arg0: {{(0x)?0*}}1 {{(0x)?}}fffffffe {{(0x)?0*}}fe {{(0x)?}}3fc00000 {{(0x)?}}65766177 {{(0x)?0*}}63 {{(0x)?0*}}0 {{(0x)?0*}}18
; RUN: %like-llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900

@format = private addrspace(4) constant [20 x i8] c"%hhd %hhx: %f%% %s\0A\00"
@name = private addrspace(4) constant [6 x i8] c"wavec\00"
@buffer = addrspace(1) global ptr addrspace(1) null

declare i32 @printf(ptr addrspace(4), ...)

define ptr addrspace(1) @__printf_alloc(i32 %size) noinline {
  %room = load ptr addrspace(1), ptr addrspace(1) @buffer
  %last = getelementptr i32, ptr addrspace(1) %room, i32 7
  store i32 %size, ptr addrspace(1) %last
  ret ptr addrspace(1) %room
}

define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  store ptr addrspace(1) %out, ptr addrspace(1) @buffer
  %status = call i32 (ptr addrspace(4), ...) @printf(ptr addrspace(4) @format, i8 -2, i8 -2, double 1.5,
                                                     ptr addrspace(4) @name)
  %at = getelementptr i32, ptr addrspace(1) %out, i32 6
  store i32 %status, ptr addrspace(1) %at
  ret void
}
