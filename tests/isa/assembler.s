; Directives, expressions and macros give the object that llvm-mc gives, and the kernel runs.
; RUN: %python %S/compare_assembler.py --llvm-mc llvm-mc %s
; RUN: wavec -filetype=obj %s -o %t.o
; RUN: wavec-run %t.o squares --grid 4 --block 4 print:u32:4 | FileCheck %s
; CHECK: arg0: 100 103 112 127

; The disassembly assembles to the same code.
; RUN: wavec --disassemble %t.o -o %t.s
; RUN: FileCheck %s --check-prefix=LISTING < %t.s
; RUN: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx90a -filetype=obj %t.s -o %t.again.o
; RUN: llvm-objcopy --dump-section=.text=%t.first %t.o
; RUN: llvm-objcopy --dump-section=.text=%t.second %t.again.o
; RUN: cmp %t.first %t.second
; LISTING: squares:
; LISTING: s_add_u32 s2, s2, table@rel32@lo+4
; LISTING: [[LOOP:\.L[0-9a-f_]+]]:
; LISTING: s_cbranch_scc1 [[LOOP]]
; LISTING: .long 0xffffffff

    .amdgcn_target "amdgcn-amd-amdhsa--gfx90a:xnack-"
    .amdhsa_code_object_version 5

sum = 2
    .set address, sum + 1
    .equ rounds, (1 << 2 | 1) % 4 + 2 * 1      // 3

    .macro add_square to, of=0, more:vararg
        v_mad_u32_u24 v[\to], v\of, v\of, v[\to] \more
        .ifb \more
            .exitm
        .endif
        .error "not reached"
    .endm

    .text
    .globl squares
    .p2align 8
    .type squares,@function
squares:
    s_load_dwordx2 [s0, s1], s[4:5], 0
    s_getpc_b64 s[2:3]
    s_add_u32 s2, s2, table@rel32@lo+4
    s_addc_u32 s3, s3, table@rel32@hi+12
    s_load_dword s6, s[2:3], 4 * 1 /* the second entry;
                                      the comment goes on */
    s_waitcnt vmcnt(0) & lgkmcnt(0)
    v_mov_b32 v[sum], s6
    s_mov_b32 s7, rounds
1:  add_square to=sum
    s_sub_u32 s7, s7, 1
    s_cmp_lg_u32 s7, 0
    s_cbranch_scc1 1b
    s_branch 1f
    .long -1
1:
    .if .amdgcn.gfx_generation_number >= 10
        no_such_instruction
    .elseif rounds == 3 && !0
        v_lshlrev_b32 v[address], 2, v0
    .else
        .err
    .endif
    global_store_dword v[address], v[sum], s[0:1]
    s_endpgm
.Lend:
    .size squares, .Lend - squares

others:
    .irp lane, 1, 2
        v_readlane_b32 s\lane, v0, \lane
    .endr
    .irpc bit, 01
        s_bitset\bit\()_b32 s0, 5
    .endr
    .rept 2
        v_cmp_lt_f32 vcc, -|v0|, 0.5
    .endr
    v_cmp_eq_u32 v0, v1
    v_add_f32 v0, -2.5, v1
    v_add_f64 v[0:1], -abs(v[2:3]), 1.0 clamp mul:2
    v_mov_b32 v0, v1 quad_perm:[1,0,3,2] bound_ctrl:0
    v_or_b32 v0, sext(v1), v2 src0_sel:BYTE_1
    ds_swizzle_b32 v0, v1 offset:swizzle(SWAP, 4)
    ds_swizzle_b32 v0, v1 offset:swizzle(BROADCAST, 8, 3)
    s_set_gpr_idx_on s0, gpr_idx(SRC0, DST)
    s_sendmsg sendmsg(MSG_GS, GS_OP_EMIT, 1)
    s_getreg_b32 s0, hwreg(HW_REG_MODE, 4, 2)
    s_mov_b32 s0, .Llater - others
    s_mov_b32 s0, shared@abs32@lo
.Llater:

    .rodata
    .hidden table
    .globl table
table:
    .long 7, 100
    .byte 'a', -1, 0b101, 017
    .short 0x1234
    .asciz "a\tb\101\x42"
    .balign 8, 0xee
    .quad squares, table + 8, elsewhere - .
    .long later_number
    .fill 2, 2, 0xabcd
    .float 1.5, -2
    .double 0.1
    .uleb128 300
    .sleb128 -300
    .weak alias
    .set alias, table + 4
    .set later_number, max(3, or(registers, 8)) - ~0

    .pushsection .bss, "aw", @nobits
    .zero 100
    .popsection
    .comm common, 16, 8
    .amdgpu_lds shared, 64, 16

    .p2align 6
    .amdhsa_kernel squares
        .amdhsa_kernarg_size 8
        .amdhsa_user_sgpr_private_segment_buffer 1
        .amdhsa_user_sgpr_kernarg_segment_ptr 1
        .amdhsa_next_free_vgpr registers
        .amdhsa_next_free_sgpr .amdgcn.next_free_sgpr
        .amdhsa_accum_offset alignto(registers, 4)
    .end_amdhsa_kernel
    .set registers, .amdgcn.next_free_vgpr

    .amdgpu_metadata
---
amdhsa.version: [ 1, 2 ]
amdhsa.printf:
- '1:1:4:it''s %d'
amdhsa.kernels:
  - .name: squares
    .symbol: "squares.kd"
    .args:
      - { .size: 8, .offset: 0, .value_kind: global_buffer,
          .address_space: global, .is_const: false }
    .kernarg_segment_size: 8    # one pointer
    .kernarg_segment_align: 8
    .group_segment_fixed_size: 0
    .private_segment_fixed_size: 0
    .max_flat_workgroup_size: 0x100
    .wavefront_size: 64
    .sgpr_count: 8
    .vgpr_count: 4
...
    .end_amdgpu_metadata
