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

/* Of `most` dwords, an 8-bit format takes all, a 6-bit one three quarters and a 4-bit one half; a
 * longer argument has padding. */
static MOperand small_floats(Selector *s, uint32_t arg, unsigned format, unsigned most) {
    unsigned dwords = most - format / 2 * most / 4;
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

/* C of D = A * B + C. */
static MOperand addend(Selector *s, unsigned op, uint32_t arg, Bank bank, bool is_tied) {
    unsigned slot = isa_info(op)->flags & ISA_TIED ? 0 : ACCUMULATOR_SLOT;
    if (arg >= s->inst->arg_count || select_arg(s, arg).dwords != slot_dwords(s, op, slot))
        select_unsupported(s);
    MOperand c = is_tied ? operand_none() : inline_accumulator(s, ir_arg(s->inst, arg), op);
    if (c.kind != OPERAND_NONE)
        return c;
    c = accumulator(s, bank, arg);
    if (c.dwords == slot_dwords(s, op, 0))
        c.flags |= is_tied ? OPERAND_TIED : OPERAND_MAY_SHARE;
    return c;
}

/* Fills in the result, which is the first operand. */
static MInst *emit_product(Selector *s, unsigned op, Bank bank, MOperand *operands) {
    operands[0] = mir_new_temp(s->machine, bank, slot_dwords(s, op, 0));
    select_define(s, operands[0]);
    return select_emit(s, op, 1, isa_info(op)->operand_count, operands);
}

/* ---- MFMA ---- */

void intrinsic_mfma(Selector *s, unsigned op) {
    bool is_scaled = (isa_info(op)->traits & TRAIT_SCALED) != 0;
    /* Two constant scales of 0 are how LLVM's users ask for the instruction without scales. */
    if (is_scaled && ir_is_const(ir_arg(s->inst, 6), 0) && ir_is_const(ir_arg(s->inst, 8), 0))
        op = op == V_MFMA_SCALE_F32_16X16X128_F8F6F4 ? V_MFMA_F32_16X16X128_F8F6F4
                                                     : V_MFMA_F32_32X32X64_F8F6F4;
    Bank bank = s->inst->mark & MARK_ACCUMULATOR ? BANK_AGPR : BANK_VGPR;
    MOperand operands[6];
    for (uint32_t i = 0; i < 2; i++)
        operands[1 + i] = is_scaled ? small_floats(s, i, intrinsic_immediate(s, 3 + i, 4), 8)
                                    : matrix_source(s, op, 1 + i, i);
    operands[ACCUMULATOR_SLOT] = addend(s, op, 2, bank, false);
    for (uint32_t i = 0; isa_info(op)->traits & TRAIT_SCALED && i < 2; i++)
        operands[4 + i] = matrix_scale(s, 5 + 2 * i);
    MInst *inst = emit_product(s, op, bank, operands);
    inst->operands[0].flags |= OPERAND_EARLY_CLOBBER;
    inst->mods.matrix.cbsz = select_immediate(s, 3) & 7;
    inst->mods.matrix.abid = is_scaled ? 0 : select_immediate(s, 4) & 15;
    inst->mods.matrix.blgp = select_immediate(s, is_scaled ? 4 : 5) & 7;
}

/* D += A * B, where an index says which elements of A are not zero. */
void intrinsic_smfmac(Selector *s, unsigned op) {
    MOperand operands[5];
    operands[1] = matrix_source(s, op, 1, 0);
    operands[2] = matrix_source(s, op, 2, 1);
    operands[3] = matrix_source(s, op, 3, 3);
    operands[4] = addend(s, op, 2, BANK_VGPR, true);
    MInst *inst = emit_product(s, op, BANK_VGPR, operands);
    inst->mods.matrix.cbsz = select_immediate(s, 4) & 7;
    inst->mods.matrix.abid = select_immediate(s, 5) & 15;
}

/* ---- WMMA and SWMMAC, which have the encoding of packed arithmetic ---- */

typedef struct Product {
    unsigned op, sum_slot;
    bool is_tied;
    MOperand operands[6];
    uint8_t operand_mods[6];
    IsaMods mods;
} Product;

static MOperand wave_factor(Selector *s, const Product *product, unsigned slot, uint32_t arg) {
    if (isa_info(product->op)->slots[slot].dwords)
        return matrix_source(s, product->op, slot, arg);
    return small_floats(s, arg, slot == 1 ? product->mods.matrix.cbsz : product->mods.matrix.blgp,
                        16);
}

/* If every dword of a tuple is the result of `op`, the tuple of their sources; else NULL. */
static const Inst **sources_of_all(Selector *s, const Inst *const *dwords, unsigned count, Op op) {
    for (unsigned i = 0; i < count; i++)
        if (dwords[i]->op != op || dwords[i]->type->bits != 32)
            return NULL;
    const Inst **sources = NEW_RAW(s->machine->scratch, const Inst *, count);
    for (unsigned i = 0; i < count; i++)
        sources[i] = ir_arg(dwords[i], 0);
    return sources;
}

/* A tuple of floats without its negation, and for C without its magnitude, which become modifiers.
 * OPERAND_NONE if it has neither. */
static MOperand without_signs(Selector *s, const Inst *tuple, bool is_packed, bool is_sum) {
    const Inst *parts[16];
    unsigned count = tuple->arg_count;
    if (tuple->op != OP_CONCAT || count > COUNT_OF(parts))
        return operand_none();
    for (unsigned i = 0; i < count; i++)
        parts[i] = ir_arg(tuple, i);
    const Inst **negated = sources_of_all(s, parts, count, is_packed ? OP_PK_FNEG : OP_FNEG);
    const Inst **signed_parts =
        is_sum && !is_packed ? sources_of_all(s, negated ? negated : parts, count, OP_FABS) : NULL;
    if (!negated && !signed_parts)
        return operand_none();
    MOperand operands[COUNT_OF(parts)];
    for (unsigned i = 0; i < count; i++)
        operands[i] = select_value(s, (signed_parts ? signed_parts : negated)[i]);
    MOperand result = select_in(s, BANK_VGPR, select_concat(s, BANK_VGPR, count, operands));
    result.mods = (negated ? MOD_NEG : 0) | (signed_parts || !is_sum ? MOD_NEG_HI : 0);
    return result;
}

/* A capital letter is an operand: the factors A and B, the sum C, the index I of a sparse A, and
 * the scales S and T of the factors. */
static void take_operand(Selector *s, Product *product, char letter, uint32_t arg) {
    static const char slots[] = " ABIST";
    unsigned slot = letter == 'C' ? product->sum_slot : (unsigned)(strchr(slots, letter) - slots);
    MOperand *operand = &product->operands[slot];
    *operand = letter == 'C' ? addend(s, product->op, arg, BANK_VGPR, product->is_tied)
                             : wave_factor(s, product, slot, arg);
    /* Only for RDNA 4; gfx1250's intrinsics have arguments for these modifiers. */
    unsigned kind = type_scalar(s->inst->callee->type->fields[arg])->kind;
    if ((kind != KIND_HALF && kind != KIND_FLOAT) || !isa_info(product->op)->slots[0].halves ||
        (operand->flags & OPERAND_TIED))
        return;
    MOperand bare = without_signs(s, ir_arg(s->inst, arg), kind == KIND_HALF, letter == 'C');
    bare.flags = operand->flags;
    *operand = bare.kind == OPERAND_NONE ? *operand : bare;
}

/* A small letter is a constant. Where a pair of them is listed, the first is for A. */
static void take_constant(Selector *s, Product *product, char letter, uint32_t arg) {
    const IsaInfo *info = isa_info(product->op);
    unsigned factor = letter == 'b' || letter == 't' || letter == 'v';
    unsigned value = (unsigned)select_immediate(s, arg);
    switch (letter) {
    case 'a': /* the factor is signed, or is to be negated */
    case 'b': {
        unsigned type = info->slots[1 + factor].type;
        bool is_packed = type == ISA_PK_F16 || type == ISA_PK_BF16;
        product->operand_mods[1 + factor] |= value ? MOD_NEG | (is_packed ? MOD_NEG_HI : 0) : 0;
        break;
    }
    case 'c': /* bit 0 negates C, and bit 1 takes its magnitude first */
        product->operand_mods[3] |= (value & 1 ? MOD_NEG : 0) | (value & 2 ? MOD_NEG_HI : 0);
        break;
    case 'e': /* its format */
        product->mods.matrix.cbsz = (uint8_t)intrinsic_immediate(s, arg, 4);
        break;
    case 'f':
        product->mods.matrix.blgp = (uint8_t)intrinsic_immediate(s, arg, 4);
        break;
    case 'h': /* on RDNA 3, a result of 16 bits goes to the upper halves */
        product->operand_mods[3] |=
            intrinsic_immediate(s, arg, !info->slots[0].halves) ? MOD_HI : 0;
        break;
    case 'k':
        product->mods.flags |= value ? INST_CLAMP : 0;
        break;
    case 'q': /* the next instruction has the same factor. Scheduling would not keep that promise */
    case 'r':
        break;
    case 's': /* the row of its scale */
    case 't':
        product->operand_mods[4 + factor] |= intrinsic_immediate(s, arg, 1) ? MOD_HI : 0;
        break;
    default: /* u and v: the format of its scale */
        product->mods.matrix.scale_formats |= intrinsic_immediate(s, arg, 2) << 2 * factor;
    }
}

/* `layout` has a letter for each argument. Some members of a family lack the last ones. */
static void multiply_wave(Selector *s, unsigned op, const char *layout, bool is_tied) {
    const IsaInfo *info = isa_info(op);
    bool is_sparse = (info->flags & ISA_TIED) != 0;
    Product product = {op, ACCUMULATOR_SLOT + is_sparse, is_tied || is_sparse, {{0}}, {0}, {0}};
    for (uint32_t arg = 0; arg < s->inst->arg_count && layout[arg]; arg++) {
        if (layout[arg] >= 'a')
            take_constant(s, &product, layout[arg], arg);
        else
            take_operand(s, &product, layout[arg], arg);
    }
    for (uint32_t i = 1; i < info->operand_count; i++) {
        if (product.operands[i].kind == OPERAND_NONE)
            select_unsupported(s);
        product.operands[i].mods |= product.operand_mods[i] | (i <= 3 ? MOD_SEL_HI : 0);
    }
    emit_product(s, op, BANK_VGPR, product.operands)->mods = product.mods;
}

#define LAYOUT(name, layout, is_tied)                                                              \
    void intrinsic_##name(Selector *s, unsigned op) {                                              \
        multiply_wave(s, op, layout, is_tied);                                                     \
    }

LAYOUT(wmma, "ABCh", false)
LAYOUT(wmma_tied, "ABCh", true) /* it keeps the other halves of C */
LAYOUT(wmma_signed, "aAbBCk", false)
LAYOUT(wmma_signed_reusing, "aAbBCqrk", false)
LAYOUT(wmma_negating, "aAbBcCqr", false)
LAYOUT(wmma_small, "ABcCqr", false)
LAYOUT(wmma_formats, "eAfBcCsuStvTqr", false)
LAYOUT(wmma_scaled, "ABcCsuStvTqr", false)
LAYOUT(swmmac, "ABCIqr", false)
LAYOUT(swmmac_signed, "aAbBCIk", false)
LAYOUT(swmmac_signed_reusing, "aAbBCIqrk", false)
