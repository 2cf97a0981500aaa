; The loop within one statement lacks the waits that gfx12 needs.
; RUN: %on-each --but=gfx1201 -- test --grid 2 --block 2 print:i32:20 i32:5 | FileCheck %s
; CHECK: arg0: 5 35 -4 1069 0 5 77 5 3 0 4 35 -3 1069 0 5 77 5 3 1
; RUN: %same-object %s -mtriple=amdgcn-amd-amdhsa -mcpu=gfx90a

module asm ".macro triple out, in"
module asm "  s_mul_i32 \5Cout, \5Cin, 3"
module asm ".endm"

@variable = hidden addrspace(1) global i32 77

define internal void @put(ptr addrspace(1) %out, i32 %index, i32 %value) alwaysinline {
  %at = getelementptr i32, ptr addrspace(1) %out, i32 %index
  store i32 %value, ptr addrspace(1) %at
  ret void
}

define amdgpu_kernel void @test(ptr addrspace(1) %all, i32 %five) {
  %id = call i32 @llvm.amdgcn.workitem.id.x()
  %out = getelementptr [10 x i32], ptr addrspace(1) %all, i32 %id

  %early = call i32 asm "v_mov_b32 $0, $2\0Av_xor_b32 $0, $0, $1", "=&v,v,s"(i32 %id, i32 %five)
  call void @put(ptr addrspace(1) %out, i32 0, i32 %early)

  %tied = call i32 asm "s_mul_i32 $0, $0, $2", "=s,0,I"(i32 %five, i32 7)
  call void @put(ptr addrspace(1) %out, i32 1, i32 %tied)

  %fixed = call i32 asm "v_mov_b32 v1, ${2:n}\0Av_sad_u32 v40, v9, 0, v1", "={v40},{v9},n,~{v1}"(i32 %id, i32 4)
  call void @put(ptr addrspace(1) %out, i32 2, i32 %fixed)

  %pair = call {i32, i64} asm "s_add_u32 $0, $2, $3\0As_mov_b64 $1, 64", "=&s,=s,s,B,~{scc}"(i32 %five, i32 1000)
  %first = extractvalue {i32, i64} %pair, 0
  %second = extractvalue {i32, i64} %pair, 1
  %low = trunc i64 %second to i32
  %sum = add i32 %first, %low
  call void @put(ptr addrspace(1) %out, i32 3, i32 %sum)

  %lane = call i32 asm "s_mov_b32 $0, $1", "=s,s"(i32 %id)
  call void @put(ptr addrspace(1) %out, i32 4, i32 %lane)

  %m0 = call i32 asm "s_mov_b32 $0, m0", "=s,{m0}"(i32 %five)
  call void @put(ptr addrspace(1) %out, i32 5, i32 %m0)

  %address = call ptr addrspace(1) asm "s_getpc_b64 vcc\0As_add_u32 vcc_lo, vcc_lo, $1@rel32@lo+4\0As_addc_u32 vcc_hi, vcc_hi, $1@rel32@hi+12\0As_mov_b64 $0, vcc", "=s,i,~{vcc},~{scc}"(ptr addrspace(1) @variable)
  %loaded = load i32, ptr addrspace(1) %address
  call void @put(ptr addrspace(1) %out, i32 6, i32 %loaded)

  %counted = call i32 asm "s_mov_b32 $0, 0\0A.Lagain${:uid}:\0As_add_u32 $0, $0, 1\0As_cmp_lt_u32 $0, $1\0As_cbranch_scc1 .Lagain${:uid}", "=&s,s,~{scc}"(i32 %five)
  call void @put(ptr addrspace(1) %out, i32 7, i32 %counted)

  %macro = call i32 asm "triple $0, $1", "=s,s"(i32 1)
  call void @put(ptr addrspace(1) %out, i32 8, i32 %macro)

  %ninth = getelementptr i32, ptr addrspace(1) %out, i32 9
  call void asm "v_mov_b32 $0, $1", "=*v,v"(ptr addrspace(1) elementtype(i32) %ninth, i32 %id)
  ret void
}
