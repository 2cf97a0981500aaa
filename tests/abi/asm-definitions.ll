; What one statement defines, later ones may use; and a distance that only the assembler knows.
; RUN: %on-each -- test --grid 1 --block 1 print:i32:3 | FileCheck %s
; CHECK: arg0: 42 1001 16
; RUN: %same-object %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900

@first = hidden addrspace(1) global [4 x i32] zeroinitializer
@second = hidden addrspace(1) global i32 0
@distance = hidden addrspace(1) global i32 trunc (i64 sub (i64 ptrtoint (ptr addrspace(1) @second to i64), i64 ptrtoint (ptr addrspace(1) @first to i64)) to i32)

define amdgpu_kernel void @test(ptr addrspace(1) %out) {
  call void asm sideeffect ".macro twice out, in\0Av_lshlrev_b32 \5Cout, 1, \5Cin\0A.endm", ""()
  call void asm sideeffect "count = 1000", ""()
  call void asm sideeffect ".set count, count + 1", ""()
  %doubled = call i32 asm sideeffect "twice $0, $1", "=v,v"(i32 21)
  %count = call i32 asm sideeffect "v_mov_b32 $0, count", "=v"()
  %distance = load i32, ptr addrspace(1) @distance
  %a = insertelement <3 x i32> poison, i32 %doubled, i32 0
  %b = insertelement <3 x i32> %a, i32 %count, i32 1
  %c = insertelement <3 x i32> %b, i32 %distance, i32 2
  store <3 x i32> %c, ptr addrspace(1) %out, align 4
  ret void
}
