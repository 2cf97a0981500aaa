/* Intrinsics that compute: single instructions, 8-bit floats, dot products and matrices. */
#include "gcn/select/intrinsics.h"

enum { ACCUMULATOR_SLOT = 3 };

/* The arguments are the sources; one more says whether to clamp. */
void intrinsic_plain(Selector *s, unsigned op) {
    MOperand sources[3];
    uint32_t count = isa_info(op)->operand_count - isa_info(op)->def_count;
    for (uint32_t i = 0; i < count; i++) {
        sources[i] = select_arg(s, i);
        if (sources[i].dwords != isa_info(op)->slots[i + 1].dwords)
            select_unsupported(s);
    }
    bool clamps = s->inst->arg_count > count && select_immediate(s, count);
    select_define(s, select_alu(s, op, clamps ? INST_CLAMP : 0, count, sources));
}

void intrinsic_either_width(Selector *s, unsigned op) {
    unsigned wide = op == S_WQM_B32 ? S_WQM_B64 : S_QUADMASK_B64;
    if (s->inst->type->bits != 32 && s->inst->type->bits != 64)
        select_unsupported(s);
    intrinsic_plain(s, s->inst->type->bits == 64 ? wide : op);
}

void intrinsic_truth_table(Selector *s, unsigned op) {
    if (s->inst->type->bits != 16 && s->inst->type->bits != 32)
        select_unsupported(s);
    MInst *inst = ALU_INST(s, op, select_arg(s, 0), select_arg(s, 1), select_arg(s, 2));
    inst->mods.raw = (uint8_t)select_immediate(s, 3);
    select_define(s, select_result(inst, 0));
}

static unsigned bounded_immediate(const Selector *s, uint32_t index, unsigned most) {
    uint64_t value = select_immediate(s, index);
    if (value > most)
        ir_fail(s->function, s->inst, "argument %u of %s must be at most %u", index + 1,
                op_table[s->inst->op].text, most);
    return (unsigned)value;
}

void intrinsic_from_fp8(Selector *s, unsigned op) {
    unsigned part = bounded_immediate(s, 1, 3);
    MInst *inst = ALU_INST(s, op, select_in(s, BANK_VGPR, select_arg(s, 0)));
    if (part) {
        inst->mods.encoding = ENC_SDWA;
        inst->mods.sdwa.dst = inst->mods.sdwa.src1 = SDWA_DWORD;
        inst->mods.sdwa.src0 = (uint8_t)(inst->operands[0].dwords == 2 ? SDWA_WORD1 : part);
    }
    select_define(s, select_result(inst, 0));
}

void intrinsic_to_fp8(Selector *s, unsigned op) {
    bool takes_byte = op == V_CVT_SR_FP8_F32 || op == V_CVT_SR_BF8_F32;
    unsigned byte = bounded_immediate(s, 3, 3) * (takes_byte ? 1 : 2);
    MOperand second = takes_byte ? select_resolve(s, select_arg(s, 1)) : select_arg(s, 1);
    MInst *inst = ALU_INST(s, op, select_arg(s, 0), second, select_arg(s, 2));
    inst->operands[0].mods |= byte & 2 ? MOD_HI : 0;
    inst->operands[3].mods |= byte & 1 ? MOD_HI : 0;
    select_define(s, select_result(inst, 0));
}

/* The arguments are the old value if the result is tied, the sources, and constants that choose a
 * byte (an i32) or a half (an i1): of the first source, of the result, or of both in that order. */
void intrinsic_convert(Selector *s, unsigned op) {
    const IsaInfo *info = isa_info(op);
    uint32_t count = info->operand_count - 1U;
    bool is_tied = (info->flags & ISA_TIED) != 0;
    MOperand sources[4];
    for (uint32_t i = 0; i < count; i++) {
        uint32_t arg = (i + is_tied) % count;
        if (count > s->inst->arg_count || select_arg(s, arg).dwords != info->slots[i + 1].dwords)
            select_unsupported(s);
        sources[i] = select_resolve(s, select_arg(s, arg));
    }
    MInst *inst = select_alu_inst(s, op, 0, count, sources);
    for (uint32_t arg = count; arg < s->inst->arg_count; arg++) {
        unsigned part = bounded_immediate(s, arg, 3);
        bool is_of_result = is_tied && arg + 1 == s->inst->arg_count;
        if (is_of_result && ir_arg(s->inst, arg)->type->bits == 1)
            part *= 2;
        inst->operands[is_of_result ? 3 : 1].mods |= part & 1 ? MOD_HI : 0;
        inst->operands[is_of_result ? 0 : 2].mods |= part & 2 ? MOD_HI : 0;
    }
    select_define(s, select_result(inst, 0));
}

/* The rest of the name is the rest of the mnemonic. */
void intrinsic_scaled(Selector *s, unsigned op) {
    Str suffix = intrinsic_suffix(s);
    Buffer name = {.arena = s->machine->scratch};
    buffer_text(&name, "v_cvt_scalef32_");
    for (size_t i = 0; i < suffix.length; i++)
        buffer_char(&name, suffix.at[i] == '.' ? '_' : suffix.at[i]);
    op = isa_find((Str){name.at, name.length});
    if (op == ISA_INVALID)
        select_unsupported(s);
    intrinsic_convert(s, op);
}

static MOperand with_sign(MOperand source, bool is_signed) {
    source.mods |= is_signed ? MOD_NEG : 0;
    return source;
}

void intrinsic_signed_dot(Selector *s, unsigned op) {
    bool marks = op == V_DOT4_I32_IU8 || op == V_DOT8_I32_IU4;
    select_define(s, ALU_WITH(s, op, select_immediate(s, 3) ? INST_CLAMP : 0,
                              with_sign(select_arg(s, 0), marks),
                              with_sign(select_arg(s, 1), marks), select_arg(s, 2)));
}

void intrinsic_mixed_dot(Selector *s, unsigned op) {
    select_define(s,
                  ALU_WITH(s, op, select_immediate(s, 5) ? INST_CLAMP : 0,
                           with_sign(select_arg(s, 1), select_immediate(s, 0)),
                           with_sign(select_arg(s, 3), select_immediate(s, 2)), select_arg(s, 4)));
}

/* ---- Matrices ---- */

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

static MOperand matrix_source(Selector *s, unsigned op, unsigned slot, uint32_t arg) {
    unsigned dwords = isa_info(op)->slots[slot].dwords;
    if (arg >= s->inst->arg_count || (dwords && select_arg(s, arg).dwords != dwords))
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
    unsigned dwords = 8 - bounded_immediate(s, 3 + arg, 4) / 2 * 2;
    if (select_arg(s, arg).dwords < dwords)
        select_unsupported(s);
    return select_in(s, BANK_VGPR, select_part(s, select_arg(s, arg), 0, dwords));
}

static MOperand matrix_scale(Selector *s, uint32_t byte_arg) {
    unsigned byte = bounded_immediate(s, byte_arg, 3);
    MOperand scale = select_in(s, BANK_VGPR, select_arg(s, byte_arg + 1));
    scale.mods = (byte & 1 ? MOD_HI : 0) | (byte & 2 ? MOD_SEL_HI : 0);
    return scale;
}

/* D = A * B + C, from the arguments at these places. */
static MInst *multiply(Selector *s, unsigned op, const uint32_t args[3], bool is_tied) {
    bool is_scaled = (isa_info(op)->traits & TRAIT_SCALED) != 0;
    Bank bank = s->inst->mark & MARK_ACCUMULATOR ? BANK_AGPR : BANK_VGPR;
    unsigned dwords = isa_info(op)->slots[0].dwords;
    MOperand a = is_scaled ? small_floats(s, 0) : matrix_source(s, op, 1, args[0]);
    MOperand b = is_scaled ? small_floats(s, 1) : matrix_source(s, op, 2, args[1]);
    dwords = dwords ? dwords : 256U / s->target->wave_size;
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
    op = intrinsic_matrix_opcode(s);
    MInst *inst = multiply(s, op, (uint32_t[]){0, 1, 2}, false);
    inst->mods.matrix.cbsz = select_immediate(s, 3) & 7;
    bool is_scaled = s->inst->op == OP_MFMA_SCALED;
    inst->mods.matrix.abid = is_scaled ? 0 : select_immediate(s, 4) & 15;
    inst->mods.matrix.blgp = select_immediate(s, is_scaled ? 4 : 5) & 7;
}

void intrinsic_smfmac(Selector *s, unsigned op) {
    op = intrinsic_matrix_opcode(s);
    MOperand a = matrix_source(s, op, 1, 0);
    MOperand b = matrix_source(s, op, 2, 1);
    MOperand index = matrix_source(s, op, 3, 3);
    MOperand sum = accumulator(s, BANK_VGPR, 2);
    if (sum.dwords != isa_info(op)->slots[0].dwords)
        select_unsupported(s);
    MOperand result = mir_new_temp(s->machine, BANK_VGPR, sum.dwords);
    MInst *inst = EMIT(s, op, 1, result, a, b, index, sum);
    inst->mods.matrix.cbsz = select_immediate(s, 4) & 7;
    inst->mods.matrix.abid = select_immediate(s, 5) & 15;
    select_define(s, result);
}

void intrinsic_wmma(Selector *s, unsigned op) {
    op = intrinsic_matrix_opcode(s);
    MInst *inst;
    if (op == V_WMMA_I32_16X16X16_IU8 || op == V_WMMA_I32_16X16X16_IU4) {
        inst = multiply(s, op, (uint32_t[]){1, 3, 4}, false);
        inst->operands[1] = with_sign(inst->operands[1], select_immediate(s, 0));
        inst->operands[2] = with_sign(inst->operands[2], select_immediate(s, 2));
        inst->mods.flags |= select_immediate(s, 5) ? INST_CLAMP : 0;
    } else {
        /* A result of 16 bits fills one half of each register; the tied form keeps the other. */
        Str name = intrinsic_suffix(s);
        for (unsigned word = 0; word < 3; word++)
            str_split(&name, '.');
        inst = multiply(s, op, (uint32_t[]){0, 1, 2}, intrinsic_consume(&name, "tied"));
        if (s->inst->arg_count > 3 && select_immediate(s, 3))
            inst->operands[ACCUMULATOR_SLOT].mods |= MOD_HI;
    }
    for (uint32_t i = 1; i < inst->operand_count; i++)
        inst->operands[i].mods |= MOD_SEL_HI;
}
