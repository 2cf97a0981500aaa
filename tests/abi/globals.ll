; Variables, initializers with addresses, aliases, sections, linkage and visibility.
; RUN: %on-each -- read --grid 1 --block 1 print:u32:6 | FileCheck %s
; CHECK: arg0: 30 20 0 7 9 30

; RUN: %like-llc -mtriple=amdgcn-amd-amdhsa -mcpu=gfx942
; RUN: %same-object %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a
; RUN: %same-object %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx1100
; RUN: %same-object %s -mtriple=amdgcn -mcpu=gfx900
; RUN: %same-object %s -mtriple=amdgcn-mesa-mesa3d -mcpu=gfx1100
; RUN: %same-object %s -mtriple=amdgcn--amdpal -mcpu=gfx908

; Two copies of what is in a COMDAT group become one.
; RUN: llvm-extract -func=inline_function -glob=inline_variable %s -o %t.bc
; RUN: wavec -mcpu=gfx942 -filetype=obj %t.bc -o %t.o
; RUN: ld.lld -shared %t.o %t.o -o %t.so
; RUN: llvm-objdump -d %t.so | grep -c s_setpc_b64 | FileCheck %s --check-prefix=ONCE
; ONCE: {{^1$}}

$inline_function = comdat any
$inline_variable = comdat any

@table = private addrspace(4) constant [3 x i32] [i32 10, i32 20, i32 30]
@pointers = protected addrspace(4) constant {i8, ptr addrspace(4)}
    {i8 1, ptr addrspace(4) getelementptr (i32, ptr addrspace(4) @table, i32 2)}
@middle = hidden alias i32, getelementptr (i32, ptr addrspace(4) @table, i32 1)
@zeros = addrspace(1) global [1000 x i32] zeroinitializer
@"needs quotes" = weak addrspace(1) global i32 7, section "my_data", align 32
@inline_variable = linkonce_odr addrspace(1) global i32 9, comdat
@0 = addrspace(1) global i24 5
@tentative = common addrspace(1) global i64 0
@maybe = extern_weak addrspace(1) global i32
@uses_maybe = addrspace(1) global ptr addrspace(1) @maybe

define linkonce_odr i32 @inline_function() noinline comdat {
  %value = load i32, ptr addrspace(1) @inline_variable
  ret i32 %value
}

define amdgpu_kernel void @read(ptr addrspace(1) %out) {
  %slot = getelementptr i8, ptr addrspace(4) @pointers, i32 8
  %pointer = load volatile ptr addrspace(4), ptr addrspace(4) %slot
  %a = load i32, ptr addrspace(4) %pointer
  %b = load volatile i32, ptr addrspace(4) @middle
  %c = load i32, ptr addrspace(1) getelementptr (i32, ptr addrspace(1) @zeros, i32 999)
  %d = load i32, ptr addrspace(1) @"needs quotes"
  %e = call i32 @inline_function()
  %which = and i32 %c, 1
  %base = extractelement <2 x ptr addrspace(4)> <ptr addrspace(4) @table, ptr addrspace(4) @middle>, i32 %which
  %third = getelementptr i32, ptr addrspace(4) %base, i32 2
  %f = load i32, ptr addrspace(4) %third
  %v0 = insertelement <6 x i32> poison, i32 %a, i32 0
  %v1 = insertelement <6 x i32> %v0, i32 %b, i32 1
  %v2 = insertelement <6 x i32> %v1, i32 %c, i32 2
  %v3 = insertelement <6 x i32> %v2, i32 %d, i32 3
  %v4 = insertelement <6 x i32> %v3, i32 %e, i32 4
  %v5 = insertelement <6 x i32> %v4, i32 %f, i32 5
  store <6 x i32> %v5, ptr addrspace(1) %out, align 4
  ret void
}
