/* The one way to an ALU instruction: source modifiers, constants, the constant bus and literals.
 *
 * The instruction table says what each slot holds and accepts. A source first gives up what the
 * slot can express by a modifier, then is moved if its bank or the limits of the encoding demand
 * it.
 */
#include "gcn/select/draft.h"
#include "isa/tables.h"
#include "support/floats.h"

bool select_fits(const Selector *s, unsigned op, uint32_t def_count, uint32_t count,
                 const MOperand *operands, IsaMods mods) {
    static const uint16_t first[BANK_COUNT] = {0, REG_VGPR0, REG_AGPR0};
    IsaInst inst = {.op = (uint16_t)op,
                    .def_count = (uint8_t)def_count,
                    .operand_count = (uint8_t)count,
                    .mods = mods};
    for (uint32_t i = 0; i < count; i++) {
        MOperand operand = operands[i];
        inst.operands[i] = (IsaOperand){operand.reg, operand.dwords, operand.mods};
        if (operand.kind == OPERAND_CONST && operand.reg == REG_LITERAL)
            inst.literal = operand.value;
        if (operand.kind != OPERAND_TEMP || (operand.flags & OPERAND_FIXED))
            continue;
        uint32_t same = 0;
        while (operands[same].kind != OPERAND_TEMP || operands[same].value != operand.value ||
               operands[same].offset != operand.offset)
            same++;
        if (i + 1 == count && ((isa_info(op)->flags & ISA_TIED) || (operand.flags & OPERAND_TIED)))
            same = 0;
        inst.operands[i].reg = (uint16_t)(first[mir_temp(s->machine, operand)->bank] + 8 * same);
    }
    return !isa_check(s->target, &inst);
}

bool draft_fits(const Selector *s, const Draft *draft) {
    return select_fits(s, draft->op, draft->info->def_count, draft->count, draft->operands,
                       draft->mods);
}

static bool is_scalar_unit(const IsaInfo *info) {
    return info->format <= FMT_SOPP;
}

static bool is_packed(unsigned type) {
    return type >= ISA_PK_B16 && type <= ISA_PK_F32;
}

/* An inline constant for a packed source whose elements are equal, which then both read it. */
static unsigned inline_splat(const Selector *s, uint64_t bits, unsigned type) {
    if (type == ISA_PK_F32)
        return (uint32_t)bits == bits >> 32
                   ? isa_inline_constant(s->target, (uint32_t)bits, ISA_F32)
                   : REG_LITERAL;
    if ((uint16_t)bits != bits >> 16)
        return REG_LITERAL;
    unsigned reg = isa_inline_constant(s->target, (uint16_t)bits, (IsaType)type);
    if (reg != REG_LITERAL)
        return reg;
    return isa_inline_constant(s->target, (uint32_t)sign_extend(bits, 16), (IsaType)type);
}

static MOperand constant_in(Selector *s, Bank bank, uint64_t bits, unsigned dwords) {
    MOperand low = select_number((uint32_t)bits);
    low.dwords = (uint8_t)dwords;
    if (dwords == 1 || (int64_t)bits == sign_extend(bits, 32))
        return select_in(s, bank, low);
    return select_in(s, bank,
                     select_pair(s, select_number((uint32_t)bits), select_number(bits >> 32)));
}

/* An inline constant, else a literal, else a register. */
static MOperand encode_constant(Selector *s, const IsaSlot *slot, uint64_t bits, unsigned dwords,
                                bool may_splat, uint8_t *mods) {
    IsaType type = slot->type == ISA_MASK ? (dwords == 2 ? ISA_B64 : ISA_B32) : slot->type;
    if (type == ISA_B16 || type == ISA_F16 || type == ISA_BF16)
        bits = (uint16_t)bits;
    MOperand constant = {.value = (uint32_t)(type == ISA_F64 ? bits >> 32 : bits),
                         .reg = REG_LITERAL,
                         .kind = OPERAND_CONST,
                         .dwords = (uint8_t)dwords};
    if (slot->accepts & ACCEPT_INLINE) {
        if ((*mods & MOD_SEL_HI) && is_packed(type) && may_splat)
            constant.reg = (uint16_t)inline_splat(s, bits, type);
        if (constant.reg != REG_LITERAL)
            *mods &= ~MOD_SEL_HI;
        else if (type != ISA_PK_F32)
            constant.reg = (uint16_t)isa_inline_constant(s->target, bits, type);
    }
    if (constant.reg != REG_LITERAL)
        return operand_packed(constant);
    if (type == ISA_PK_F32 && (uint32_t)bits == bits >> 32) {
        *mods &= ~MOD_SEL_HI;
        return select_pair(s, select_number((uint32_t)bits), operand_undef(1));
    }
    /* How a literal widens to 64 bits depends on the instruction, unless its sign is clear. */
    bool fits =
        type == ISA_F64 ? !(uint32_t)bits : dwords == 1 || (type == ISA_B64 && !(bits >> 31));
    if ((slot->accepts & ACCEPT_LITERAL) && fits)
        return operand_packed(constant);
    return constant_in(s, slot->accepts & ACCEPT_SGPR ? BANK_SGPR : BANK_VGPR, bits, dwords);
}

/* The constants of v_fma_mix are halves, so a float is one of the inline halves or in a register.
 */
static MOperand encode_mixed_float(Selector *s, uint64_t bits, uint8_t *mods) {
    uint16_t half = half_from_double(float_from_bits((uint32_t)bits));
    unsigned reg = isa_inline_constant(s->target, half, ISA_F16);
    if (reg == REG_LITERAL || float_bits(half_to_float(half)) != bits)
        return constant_in(s, BANK_SGPR, bits, 1);
    *mods |= MOD_SEL_HI;
    return (MOperand){.value = half, .reg = (uint16_t)reg, .kind = OPERAND_CONST, .dwords = 1};
}

static Bank bank_for(const Selector *s, const IsaSlot *slot, MOperand operand) {
    bool is_scalar = operand.kind == OPERAND_REG || select_is_in(s, operand, BANK_SGPR);
    if (!(slot->accepts & ACCEPT_VGPR) || (is_scalar && (slot->accepts & ACCEPT_SGPR)))
        return BANK_SGPR;
    return BANK_VGPR;
}

static MOperand place_constant(Selector *s, Draft *draft, uint32_t index, uint64_t bits,
                               uint8_t mods) {
    const IsaInfo *info = draft->info;
    const IsaSlot *slot = &info->slots[index];
    unsigned width = info->format == FMT_VOP3P ? 0 : float_width(slot->type);
    if (width) {
        uint64_t sign = UINT64_C(1) << (width - 1);
        bits = (bits & ~(mods & MOD_ABS ? sign : 0)) ^ (mods & MOD_NEG ? sign : 0);
        mods &= ~(MOD_ABS | MOD_NEG);
    }
    if (draft_is_short_count(draft->op, index - info->def_count))
        bits &= 31;
    draft->bits[index] = bits;
    unsigned dwords = slot->dwords ? slot->dwords : target_mask_dwords(s->target);
    MOperand source = (info->traits & TRAIT_MIXED) && !(mods & MOD_SEL_HI)
                          ? encode_mixed_float(s, bits, &mods)
                          : encode_constant(s, slot, bits, dwords, !(info->flags & ISA_DOT), &mods);
    return operand_with_mods(source, mods);
}

/* Takes into `mods` what the slot can express of a generic value's definition. */
static MOperand fold_source(Selector *s, Draft *draft, uint32_t index, const Inst *value,
                            uint8_t *mods) {
    const IsaInfo *info = draft->info;
    unsigned type = info->slots[index].type;
    if (info->format == FMT_VOP3P) {
        if (is_packed(type) && !(info->flags & ISA_DOT))
            return draft_fold_packed(s, value, type, mods);
    } else if (!is_scalar_unit(info) && !(info->flags & ISA_SHORT_ONLY)) {
        unsigned width =
            info->traits & TRAIT_FLOAT_MODIFIERS ? 32 * (type == ISA_B32) : float_width(type);
        value = draft->values[index] = select_strip_signs(value, width, info->def_count == 1, mods);
        draft->may_fold |= select_is_vector(value) && draft_may_fold(value);
    }
    return select_value(s, value);
}

static MOperand place_source(Selector *s, Draft *draft, uint32_t index, MOperand source) {
    const IsaInfo *info = draft->info;
    const IsaSlot *slot = &info->slots[index];
    uint8_t mods = source.mods;
    if (!(info->flags & ISA_TIED) || index + 1 < draft->count) {
        if (info->format == FMT_VOP3P && !(info->traits & TRAIT_MIXED))
            mods |= MOD_SEL_HI;
        const Inst *value = select_generic(s, source);
        if (value && value->op != OP_CONST)
            source = fold_source(s, draft, index, value, &mods);
    }
    uint64_t bits;
    if (select_constant(s, source, &bits))
        return place_constant(
            s, draft, index,
            source.dwords < 2 && slot->dwords != 1 ? (uint64_t)sign_extend(bits, 32) : bits, mods);
    source = operand_with_mods(select_resolve(s, source), 0);
    if (source.kind == OPERAND_UNDEF && slot->dwords <= 2)
        return place_constant(s, draft, index, 0, mods);
    if (source.kind != OPERAND_REG || !(slot->accepts & ACCEPT_SGPR))
        source = select_in(s, bank_for(s, slot, source), source);
    return operand_with_mods(source, mods);
}

static bool is_literal(MOperand operand) {
    return operand.kind == OPERAND_CONST && operand.reg == REG_LITERAL;
}

static bool uses_bus(const Selector *s, MOperand operand) {
    return is_literal(operand) || operand.kind == OPERAND_REG ||
           select_is_in(s, operand, BANK_SGPR);
}

static bool is_same_read(MOperand a, MOperand b) {
    return a.kind == b.kind && a.value == b.value && a.offset == b.offset && a.reg == b.reg &&
           a.dwords == b.dwords;
}

static void move_source(Selector *s, Draft *draft, uint32_t index, Bank bank) {
    MOperand *source = &draft->operands[index];
    uint8_t mods = source->mods;
    source->mods = 0;
    *source = is_literal(*source) ? constant_in(s, bank, draft->bits[index], source->dwords)
                                  : select_in(s, bank, *source);
    source->mods = mods;
}

#define SWAP(T, a, b)                                                                              \
    do {                                                                                           \
        T first = (a);                                                                             \
        (a) = (b);                                                                                 \
        (b) = first;                                                                               \
    } while (0)

bool draft_swap_sources(const Selector *s, Draft *draft) {
    uint32_t a = draft->info->def_count;
    if (!draft->info->commuted || !isa_has(s->target, draft->info->commuted))
        return false;
    SWAP(MOperand, draft->operands[a], draft->operands[a + 1]);
    SWAP(const Inst *, draft->values[a], draft->values[a + 1]);
    SWAP(uint64_t, draft->bits[a], draft->bits[a + 1]);
    draft->op = draft->info->commuted;
    draft->info = isa_info(draft->op);
    return true;
}

/* The short encodings want a VGPR as their second source. */
static void commute(const Selector *s, Draft *draft) {
    const MOperand *sources = draft->operands + draft->info->def_count;
    if (draft->count >= draft->info->def_count + 2U && !select_is_in(s, sources[1], BANK_VGPR) &&
        select_is_in(s, sources[0], BANK_VGPR))
        draft_swap_sources(s, draft);
}

/* Sources that must be scalar take the bus first, then registers, then literals. */
static void limit_bus(Selector *s, Draft *draft) {
    MOperand reads[MAX_OPERANDS];
    unsigned read_count = 0;
    unsigned limit = select_bus_limit(s, draft->op);
    bool has_literal = false;
    for (unsigned round = 0; round < 3; round++) {
        for (uint32_t i = draft->info->def_count; i < draft->count; i++) {
            MOperand source = draft->operands[i];
            bool must_stay = !(draft->info->slots[i].accepts & ACCEPT_VGPR);
            if (round != (must_stay ? 0U : 1U + is_literal(source)) || !uses_bus(s, source))
                continue;
            unsigned same = 0;
            while (same < read_count && !is_same_read(reads[same], source))
                same++;
            if (same < read_count)
                continue;
            if (read_count >= limit && !must_stay) {
                move_source(s, draft, i, BANK_VGPR);
                continue;
            }
            if (is_literal(source) && has_literal)
                move_source(s, draft, i, BANK_SGPR);
            has_literal |= is_literal(source);
            reads[read_count++] = draft->operands[i];
        }
    }
}

static void add_source(Selector *s, Draft *draft, uint32_t index, MOperand source) {
    draft->values[index] = NULL;
    draft->bits[index] = 0;
    draft->operands[index] = place_source(s, draft, index, source);
    draft->bus_reads += uses_bus(s, draft->operands[index]);
    draft->literals += is_literal(draft->operands[index]);
}

/* Where only the short encodings have a literal, as their first source. */
static bool takes_literal(const Selector *s, const Draft *draft) {
    const IsaInfo *info = draft->info;
    if (target_has(s->target, FEATURE_VOP3_LITERAL) || (info->flags & ISA_SHORT_ONLY))
        return true;
    unsigned format = isa_form(s->target, draft->op)->format;
    const MOperand *sources = draft->operands + 1 + draft->has_idle_carry;
    if (draft->mods.flags || sources[0].mods ||
        draft->count != (format == FMT_VOP1 ? 2U : 3U + draft->has_idle_carry))
        return false;
    return format == FMT_VOP1 ||
           (format == FMT_VOP2 && select_is_in(s, sources[1], BANK_VGPR) && !sources[1].mods);
}

/* Where a pair of floats can only be the first of two SGPRs, twice. */
static void move_scalar_pairs(Selector *s, Draft *draft) {
    for (uint32_t i = 1; i < draft->count; i++)
        if (draft->info->slots[i].type == ISA_PK_F32 &&
            select_is_in(s, draft->operands[i], BANK_SGPR) &&
            (draft->operands[i].mods & (MOD_HI | MOD_SEL_HI)))
            move_source(s, draft, i, BANK_VGPR);
}

static void legalize_vector(Selector *s, Draft *draft) {
    if (draft->info->format == FMT_VOP3P && target_has(s->target, FEATURE_PACKED_FP32_ONE_SGPR))
        move_scalar_pairs(s, draft);
    if (draft->bus_reads > 1)
        limit_bus(s, draft);
    commute(s, draft);
    if (!draft->literals)
        return;
    if (takes_literal(s, draft)) {
        if (draft->has_idle_carry)
            draft->operands[1] = operand_fixed(draft->operands[1], REG_VCC);
        return;
    }
    for (uint32_t i = draft->info->def_count; i < draft->count; i++)
        if (is_literal(draft->operands[i]))
            move_source(s, draft, i, BANK_SGPR);
    if (draft->literals > 1)
        limit_bus(s, draft);
}

static void legalize_scalar(Selector *s, Draft *draft) {
    for (uint32_t i = draft->info->def_count; draft->literals > 1; i++) {
        if (is_literal(draft->operands[i]) && (draft->info->slots[i].accepts & ACCEPT_SGPR)) {
            move_source(s, draft, i, BANK_SGPR);
            draft->literals--;
        }
    }
}

static MInst *select_by_draft(Selector *s, unsigned op, uint32_t flags, uint32_t count,
                              const MOperand *sources) {
    Draft draft;
    draft.has_idle_carry = (op == V_ADD_NC_U32 || op == V_SUB_NC_U32) && !isa_has(s->target, op);
    op = draft.has_idle_carry ? select_available(s, op) : op;
    const IsaInfo *info = isa_info(op);
    draft.op = op;
    draft.info = info;
    draft.count = info->operand_count;
    draft.bus_reads = draft.literals = 0;
    draft.may_fold = false;
    draft.mods = (IsaMods){.flags = flags};
    bool reads_scc = (info->flags & ISA_READS_SCC) && info->def_count + count > draft.count;
    CHECK(s->machine->context, info->def_count + count - reads_scc == draft.count);
    for (uint32_t i = info->def_count; i < draft.count; i++)
        add_source(s, &draft, i, sources[i - info->def_count]);
    for (uint32_t i = 0; i < info->def_count; i++)
        draft.operands[i] = select_new_result(s, &info->slots[i]);
    if (is_scalar_unit(info)) {
        legalize_scalar(s, &draft);
    } else {
        legalize_vector(s, &draft);
        if (draft.may_fold && !draft_fold_dpp(s, &draft))
            draft_fold_fields(s, &draft);
    }
    if (reads_scc)
        select_to_scc(s, sources[count - 1]);
    MInst *inst = select_emit(s, draft.op, info->def_count, draft.count, draft.operands);
    inst->mods = draft.mods;
    select_finish_alu(s, inst);
    return inst;
}

MInst *select_alu_inst(Selector *s, unsigned op, uint32_t flags, uint32_t count,
                       const MOperand *sources) {
    MInst *inst = flags ? NULL : select_plain_operands(s, op, count, sources);
    return inst ? inst : select_by_draft(s, op, flags, count, sources);
}

MOperand select_alu(Selector *s, unsigned op, uint32_t flags, uint32_t count,
                    const MOperand *sources) {
    const MInst *inst = select_alu_inst(s, op, flags, count, sources);
    return inst->def_count ? select_result(inst, 0) : operand_none();
}
