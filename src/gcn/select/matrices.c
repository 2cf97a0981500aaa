/* Matrix multiplication: MFMA on CDNA, WMMA from RDNA 3 on, and the sparse form of each. */
#include "gcn/select/intrinsics.h"
#include "isa/layout.h"

enum { ACCUMULATOR_SLOT = 3 };

/* The inline constant that every element of a tuple has, or OPERAND_NONE. */
static MOperand inline_accumulator(const Selector *s, const Inst *value, unsigned op) {
    IsaType type = isa_info(op)->slots[ACCUMULATOR_SLOT].type;
    if (value->op != OP_CONST || target_has(s->target, FEATURE_MFMA_INLINE_BUG))
        return operand_none();
    uint64_t word = ir_const_word(value, 0);
    for (uint32_t i = 1; i < value->type->bits / 64; i++)
        if (ir_const_word(value, i) != word)
            return operand_none();
    bool is_splat = type == ISA_F64 ||
                    ((type == ISA_F32 || type == ISA_B32 || !word) && word >> 32 == (uint32_t)word);
    unsigned reg = isa_inline_constant(s->target, type == ISA_F64 ? word : (uint32_t)word, type);
    if (!is_splat || reg == REG_LITERAL)
        return operand_none();
    return (MOperand){.value = (uint32_t)(word >> 32),
                      .reg = (uint16_t)reg,
                      .kind = OPERAND_CONST,
                      .dwords = (uint8_t)(value->type->bits / 32)};
}

static unsigned slot_dwords(const Selector *s, unsigned op, unsigned slot) {
    return isa_slot_dwords(s->target, &isa_info(op)->slots[slot]);
}

static MOperand matrix_source(Selector *s, unsigned op, unsigned slot, uint32_t arg) {
    if (arg >= s->inst->arg_count || select_arg(s, arg).dwords != slot_dwords(s, op, slot))
        select_unsupported(s);
    return select_in(s, BANK_VGPR, select_arg(s, arg));
}

static MOperand accumulator(Selector *s, Bank bank, uint32_t arg) {
    MOperand value = select_resolve(s, select_arg(s, arg));
    return select_is_in(s, value, bank) ? select_in(s, bank, value) : select_move(s, bank, value);
}

/* An 8-bit format takes 8 dwords, a 6-bit one 6 and a 4-bit one 4; a longer argument has padding.
 */
static MOperand small_floats(Selector *s, uint32_t arg) {
    unsigned dwords = 8 - intrinsic_immediate(s, 3 + arg, 4) / 2 * 2;
    if (select_arg(s, arg).dwords < dwords)
        select_unsupported(s);
    return select_in(s, BANK_VGPR, select_part(s, select_arg(s, arg), 0, dwords));
}

static MOperand matrix_scale(Selector *s, uint32_t byte_arg) {
    unsigned byte = intrinsic_immediate(s, byte_arg, 3);
    MOperand scale = select_in(s, BANK_VGPR, select_arg(s, byte_arg + 1));
    scale.mods = (byte & 1 ? MOD_HI : 0) | (byte & 2 ? MOD_SEL_HI : 0);
    return scale;
}

/* D = A * B + C, from the arguments at these places. */
static MInst *multiply(Selector *s, unsigned op, const uint32_t args[3], bool is_tied) {
    bool is_scaled = (isa_info(op)->traits & TRAIT_SCALED) != 0;
    Bank bank = s->inst->mark & MARK_ACCUMULATOR ? BANK_AGPR : BANK_VGPR;
    unsigned dwords = slot_dwords(s, op, 0);
    MOperand a = is_scaled ? small_floats(s, 0) : matrix_source(s, op, 1, args[0]);
    MOperand b = is_scaled ? small_floats(s, 1) : matrix_source(s, op, 2, args[1]);
    if (args[2] >= s->inst->arg_count || ir_arg(s->inst, args[2])->type != s->inst->type ||
        s->inst->type->bits != 32 * dwords)
        select_unsupported(s);
    MOperand c = is_tied ? operand_none() : inline_accumulator(s, ir_arg(s->inst, args[2]), op);
    if (c.kind == OPERAND_NONE) {
        c = accumulator(s, bank, args[2]);
        c.flags |= is_tied ? OPERAND_TIED : OPERAND_MAY_SHARE;
    }
    MOperand result = mir_new_temp(s->machine, bank, dwords);
    MOperand operands[6] = {result, a, b, c};
    for (uint32_t i = 0; is_scaled && i < 2; i++)
        operands[4 + i] = matrix_scale(s, 5 + 2 * i);
    MInst *inst = select_emit(s, op, 1, is_scaled ? 6 : 4, operands);
    inst->operands[0].flags |= OPERAND_EARLY_CLOBBER;
    select_define(s, result);
    return inst;
}

void intrinsic_mfma(Selector *s, unsigned op) {
    MInst *inst = multiply(s, op, (uint32_t[]){0, 1, 2}, false);
    inst->mods.matrix.cbsz = select_immediate(s, 3) & 7;
    bool is_scaled = s->inst->op == OP_MFMA_SCALED;
    inst->mods.matrix.abid = is_scaled ? 0 : select_immediate(s, 4) & 15;
    inst->mods.matrix.blgp = select_immediate(s, is_scaled ? 4 : 5) & 7;
}

/* D += A * B, where an index says which elements of A are not zero. The arguments at these places
 * are A, B, D and the index. */
static MInst *multiply_sparse(Selector *s, unsigned op, const uint32_t args[4]) {
    MOperand index = matrix_source(s, op, 3, args[3]);
    MOperand a = matrix_source(s, op, 1, args[0]);
    MOperand b = matrix_source(s, op, 2, args[1]);
    MOperand sum = accumulator(s, BANK_VGPR, args[2]);
    if (sum.dwords != slot_dwords(s, op, 0))
        select_unsupported(s);
    MOperand result = mir_new_temp(s->machine, BANK_VGPR, sum.dwords);
    select_define(s, result);
    return EMIT(s, op, 1, result, a, b, index, sum);
}

void intrinsic_smfmac(Selector *s, unsigned op) {
    MInst *inst = multiply_sparse(s, op, (uint32_t[]){0, 1, 2, 3});
    inst->mods.matrix.cbsz = select_immediate(s, 4) & 7;
    inst->mods.matrix.abid = select_immediate(s, 5) & 15;
}

/* ---- WMMA, which has the encoding of packed arithmetic ---- */

static MInst *as_packed(MInst *inst) {
    for (uint32_t i = 1; i <= ACCUMULATOR_SLOT; i++)
        inst->operands[i].mods |= MOD_SEL_HI;
    return inst;
}

/* Each factor follows a flag that says whether it is signed, and the last argument clamps. */
static void mark_signs(Selector *s, MInst *inst) {
    inst->operands[1].mods |= select_immediate(s, 0) ? MOD_NEG : 0;
    inst->operands[2].mods |= select_immediate(s, 2) ? MOD_NEG : 0;
    inst->mods.flags |= select_immediate(s, s->inst->arg_count - 1) ? INST_CLAMP : 0;
}

/* On RDNA 3 a result of 16 bits fills one half of each register; the tied form keeps the other. */
static void multiply_floats(Selector *s, unsigned op, bool is_tied) {
    MInst *inst = as_packed(multiply(s, op, (uint32_t[]){0, 1, 2}, is_tied));
    bool has_halves = !isa_info(op)->slots[0].halves;
    if (s->inst->arg_count > 3 && intrinsic_immediate(s, 3, has_halves))
        inst->operands[ACCUMULATOR_SLOT].mods |= MOD_HI;
}

void intrinsic_wmma(Selector *s, unsigned op) {
    multiply_floats(s, op, false);
}

void intrinsic_wmma_tied(Selector *s, unsigned op) {
    multiply_floats(s, op, true);
}

void intrinsic_wmma_signed(Selector *s, unsigned op) {
    mark_signs(s, as_packed(multiply(s, op, (uint32_t[]){1, 3, 4}, false)));
}

void intrinsic_swmmac(Selector *s, unsigned op) {
    as_packed(multiply_sparse(s, op, (uint32_t[]){0, 1, 2, 3}));
}

void intrinsic_swmmac_signed(Selector *s, unsigned op) {
    mark_signs(s, as_packed(multiply_sparse(s, op, (uint32_t[]){1, 3, 4, 5})));
}
