/* The one way to an ALU instruction: source modifiers, constants, the constant bus and literals.
 *
 * The instruction table says what each slot holds and accepts. A source first gives up what the
 * slot can express by a modifier, then is moved if its bank or the limits of the encoding demand
 * it.
 */
#include "gcn/select/selector.h"
#include "support/floats.h"

enum { MAX_OPERANDS = 6 };

typedef struct Draft {
    unsigned op;
    const IsaInfo *info;
    uint32_t count;
    IsaMods mods;
    MOperand operands[MAX_OPERANDS];
    /* The generic value of each source, within its neg and abs; NULL if it has none. */
    const Inst *values[MAX_OPERANDS];
    /* The bits of each source that is a constant. */
    uint64_t bits[MAX_OPERANDS];
} Draft;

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
        if (operand.kind != OPERAND_TEMP)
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

static bool draft_fits(const Selector *s, const Draft *draft) {
    return select_fits(s, draft->op, draft->info->def_count, draft->count, draft->operands,
                       draft->mods);
}

static bool is_scalar_unit(const IsaInfo *info) {
    return info->format <= FMT_SOPP;
}

static unsigned float_width(unsigned type) {
    return type == ISA_F16 ? 16 : type == ISA_F32 ? 32 : type == ISA_F64 ? 64 : 0;
}

static bool is_packed(unsigned type) {
    return type >= ISA_PK_B16 && type <= ISA_PK_F32;
}

const Inst *select_strip_signs(const Inst *value, unsigned width, bool has_abs, uint8_t *mods) {
    while (value->type->bits == width &&
           (value->op == OP_FNEG || (value->op == OP_FABS && has_abs))) {
        if (value->op == OP_FABS)
            *mods |= MOD_ABS;
        else if (!(*mods & MOD_ABS))
            *mods ^= MOD_NEG;
        value = ir_arg(value, 0);
    }
    return value;
}

/* Where one element of a packed source comes from: an element of a value as wide as the source, or
 * a value of the element's own width. */
typedef struct Element {
    const Inst *holder;
    unsigned dword; /* of the holder, where the source starts */
    bool is_high, is_negated;
} Element;

static Element find_element(const Inst *value, bool is_float) {
    unsigned width = value->type->bits;
    Element element = {0};
    for (; is_float && value->op == OP_FNEG; value = ir_arg(value, 0))
        element.is_negated ^= true;
    if (value->op == OP_SLICE && ir_arg(value, 0)->type->bits >= (value->imm | width) + width) {
        element.is_high = (value->imm & width) != 0;
        element.dword = (unsigned)(value->imm & ~(uint64_t)width) / 32;
        value = ir_arg(value, 0);
    }
    element.holder = value;
    return element;
}

/* A packed source may take each of its elements from either half of one register. */
static MOperand fold_packed(Selector *s, const Inst *value, unsigned type, uint8_t *mods) {
    bool is_float = type == ISA_PK_F16 || type == ISA_PK_F32;
    unsigned dwords = type == ISA_PK_F32 ? 2 : 1;
    for (; is_float && value->op == OP_PK_FNEG; value = ir_arg(value, 0))
        *mods ^= MOD_NEG | MOD_NEG_HI;
    if (value->op != OP_CONCAT || value->arg_count != 2)
        return select_value(s, value);
    Element low = find_element(ir_arg(value, 0), is_float);
    Element high = find_element(ir_arg(value, 1), is_float);
    if (high.holder->op == OP_UNDEF)
        high = low;
    if (low.holder != high.holder || low.dword != high.dword || low.holder->op == OP_CONST)
        return select_value(s, value);
    *mods ^= (low.is_high ? MOD_HI : 0) | (high.is_high ? 0 : MOD_SEL_HI) |
             (low.is_negated ? MOD_NEG : 0) | (high.is_negated ? MOD_NEG_HI : 0);
    MOperand holder = select_value(s, low.holder);
    if (holder.dwords >= dwords)
        return select_part(s, holder, low.dword, dwords);
    MOperand pair = select_shared(s, low.holder->id, FORM_SPLAT, BANK_VGPR)->operand;
    if (pair.kind == OPERAND_NONE) {
        pair = select_pair(s, holder, operand_undef(1));
        select_shared(s, low.holder->id, FORM_SPLAT, BANK_VGPR)->operand = pair;
    }
    return pair;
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
        return constant;
    if (type == ISA_PK_F32 && (uint32_t)bits == bits >> 32) {
        *mods &= ~MOD_SEL_HI;
        return select_pair(s, select_number((uint32_t)bits), operand_undef(1));
    }
    /* How a literal widens to 64 bits depends on the instruction, unless its sign is clear. */
    bool fits =
        type == ISA_F64 ? !(uint32_t)bits : dwords == 1 || (type == ISA_B64 && !(bits >> 31));
    if ((slot->accepts & ACCEPT_LITERAL) && fits)
        return constant;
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

static void place_source(Selector *s, Draft *draft, uint32_t index, MOperand source) {
    const IsaInfo *info = draft->info;
    const IsaSlot *slot = &info->slots[index];
    unsigned dwords = slot->dwords ? slot->dwords : target_mask_dwords(s->target);
    bool is_tied = (info->flags & ISA_TIED) && index + 1 == draft->count;
    bool has_mods = !is_scalar_unit(info) && !(info->flags & ISA_SHORT_ONLY) && !is_tied;
    uint8_t mods = source.mods;
    const Inst *value = select_generic(s, source);
    if (info->format == FMT_VOP3P && !(info->traits & TRAIT_MIXED) && !is_tied) {
        mods |= MOD_SEL_HI;
        if (value && is_packed(slot->type) && !(info->flags & ISA_DOT))
            source = fold_packed(s, value, slot->type, &mods);
        value = NULL;
    } else if (value && has_mods && !(info->traits & TRAIT_MIXED)) {
        unsigned sign_width = info->traits & TRAIT_FLOAT_MODIFIERS
                                  ? (slot->type == ISA_B32 ? 32 : 0)
                                  : float_width(slot->type);
        value = select_strip_signs(value, sign_width, info->def_count == 1, &mods);
        source = select_value(s, value);
    }
    draft->values[index] = has_mods && info->format != FMT_VOP3P ? value : NULL;
    uint64_t bits = 0;
    bool is_constant = select_constant(s, source, &bits);
    if (is_constant && source.dwords < dwords)
        bits = (uint64_t)sign_extend(bits, 32);
    unsigned width = info->format == FMT_VOP3P ? 0 : float_width(slot->type);
    if (is_constant && width) {
        uint64_t sign = UINT64_C(1) << (width - 1);
        bits = (bits & ~(mods & MOD_ABS ? sign : 0)) ^ (mods & MOD_NEG ? sign : 0);
        mods &= ~(MOD_ABS | MOD_NEG);
    }
    /* These read five bits of their count, and its literal must be short. */
    if ((draft->op == V_ALIGNBIT_B32 || draft->op == V_ALIGNBYTE_B32) && index == 3)
        bits &= 31;
    if (!is_constant)
        source = select_resolve(s, source);
    source.mods = 0;
    if (is_constant || (source.kind == OPERAND_UNDEF && dwords <= 2)) {
        draft->bits[index] = is_constant ? bits : 0;
        if ((info->traits & TRAIT_MIXED) && !(mods & MOD_SEL_HI))
            source = encode_mixed_float(s, draft->bits[index], &mods);
        else
            source = encode_constant(s, slot, draft->bits[index], dwords, !(info->flags & ISA_DOT),
                                     &mods);
    } else if (source.kind != OPERAND_REG || !(slot->accepts & ACCEPT_SGPR)) {
        source = select_in(s, bank_for(s, slot, source), source);
    }
    source.mods = mods;
    draft->operands[index] = source;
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

static bool swap_sources(const Selector *s, Draft *draft) {
    uint32_t a = draft->info->def_count;
    if (!draft->info->commuted || !isa_has(s->target, draft->info->commuted))
        return false;
    Draft old = *draft;
    for (uint32_t i = 0; i < 2; i++) {
        draft->operands[a + i] = old.operands[a + 1 - i];
        draft->values[a + i] = old.values[a + 1 - i];
        draft->bits[a + i] = old.bits[a + 1 - i];
    }
    draft->op = old.info->commuted;
    draft->info = isa_info(draft->op);
    return true;
}

/* The short encodings want a VGPR as their second source. */
static void commute(const Selector *s, Draft *draft) {
    const MOperand *sources = draft->operands + draft->info->def_count;
    if (draft->count >= draft->info->def_count + 2U && !select_is_in(s, sources[1], BANK_VGPR) &&
        select_is_in(s, sources[0], BANK_VGPR))
        swap_sources(s, draft);
}

static unsigned bus_limit(const Selector *s, unsigned op) {
    bool is_wide_shift = op == V_LSHLREV_B64 || op == V_LSHRREV_B64 || op == V_ASHRREV_I64;
    return target_has(s->target, FEATURE_TWO_CONSTANT_BUS) && !is_wide_shift ? 2 : 1;
}

/* Sources that must be scalar take the bus first, then registers, then literals. */
static void limit_bus(Selector *s, Draft *draft) {
    MOperand reads[MAX_OPERANDS];
    unsigned read_count = 0;
    unsigned limit = bus_limit(s, draft->op);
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

static void legalize_vector(Selector *s, Draft *draft) {
    unsigned scalars = 0;
    unsigned literals = 0;
    for (uint32_t i = draft->info->def_count; i < draft->count; i++) {
        scalars += uses_bus(s, draft->operands[i]);
        literals += is_literal(draft->operands[i]);
    }
    if (scalars > 1)
        limit_bus(s, draft);
    commute(s, draft);
    if (!literals || target_has(s->target, FEATURE_VOP3_LITERAL) ||
        (draft->info->format <= FMT_VOP2 && draft_fits(s, draft)))
        return;
    for (uint32_t i = draft->info->def_count; i < draft->count; i++)
        if (is_literal(draft->operands[i]))
            move_source(s, draft, i, BANK_SGPR);
    if (literals > 1)
        limit_bus(s, draft);
}

static void legalize_scalar(Selector *s, Draft *draft) {
    uint32_t a = draft->info->def_count;
    if (draft->count >= a + 2 && is_literal(draft->operands[a]) &&
        is_literal(draft->operands[a + 1]))
        move_source(s, draft, a, BANK_SGPR);
}

/* A byte or word of a dword, as a source of some instruction. */
typedef struct Field {
    const Inst *holder;
    unsigned offset, width;
    bool is_signed;
} Field;

static bool find_field(const Inst *value, Field *field) {
    if (!value || !value->arg_count || !select_is_vector(value))
        return false;
    const Inst *last = ir_arg(value, value->arg_count - 1);
    *field = (Field){ir_arg(value, 0), 0, 0,
                     value->op == OP_SBFE || value->op == OP_ASHR || value->op == OP_SEXT};
    if (value->op == OP_SLICE && value->type->bits == 16) {
        if (value->imm == 0)
            return find_field(field->holder, field);
        field->offset = (unsigned)value->imm;
        field->width = 16;
    } else if (value->op == OP_ZEXT || value->op == OP_SEXT) {
        if (field->holder->type->bits != 16)
            return false;
        field->width = 16;
        if (field->holder->op == OP_SLICE) {
            field->offset = (unsigned)field->holder->imm;
            field->holder = ir_arg(field->holder, 0);
        }
        if (!field->offset && field->holder->op == OP_LOAD && field->holder->mem->size <= 2)
            return false;
    } else if (last->op != OP_CONST) {
        return false;
    } else if (value->op == OP_AND) {
        field->width = last->imm == 0xff ? 8 : last->imm == 0xffff ? 16 : 0;
    } else if ((value->op == OP_LSHR || value->op == OP_ASHR) && last->imm < value->type->bits) {
        field->offset = (unsigned)last->imm;
        field->width = value->type->bits - field->offset;
    } else if ((value->op == OP_UBFE || value->op == OP_SBFE) && ir_arg(value, 1)->op == OP_CONST) {
        field->offset = ir_arg(value, 1)->imm & 31;
        field->width = last->imm & 31;
    }
    return (field->width == 8 || field->width == 16) && field->offset % field->width == 0;
}

/* Reads the source from the dword that holds its field. */
static bool take_holder(Selector *s, Draft *trial, uint32_t index, Field field, uint8_t mods) {
    MOperand holder = select_part(s, select_value(s, field.holder), field.offset / 32, 1);
    holder.mods = trial->operands[index].mods | mods;
    trial->operands[index] = holder;
    return select_is_in(s, holder, BANK_VGPR);
}

/* Lets the instruction pick upper halves by op_sel, or else bytes and words by SDWA. */
static void fold_fields(Selector *s, Draft *draft) {
    const IsaInfo *info = draft->info;
    bool has_sdwa = target_has(s->target, FEATURE_SDWA) && !(info->traits & TRAIT_NO_SDWA);
    if (!has_sdwa && !(info->traits & TRAIT_OP_SEL))
        return;
    for (uint32_t i = info->def_count; i < draft->count; i++) {
        Field field;
        if (!find_field(draft->values[i], &field) || info->slots[i].dwords != 1)
            continue;
        unsigned type = info->slots[i].type;
        bool is_half = type == ISA_B16 || type == ISA_F16;
        Draft trial = *draft;
        if (is_half && field.width == 16 && field.offset % 32 && draft->mods.encoding != ENC_SDWA &&
            take_holder(s, &trial, i, field, MOD_HI) && draft_fits(s, &trial)) {
            *draft = trial;
            continue;
        }
        bool extends = field.is_signed && !(is_half && field.width == 16);
        if (!has_sdwa || i > info->def_count + 1U || (extends && float_width(type)))
            continue;
        trial = *draft;
        if (trial.mods.encoding != ENC_SDWA) {
            trial.mods.encoding = ENC_SDWA;
            trial.mods.sdwa.dst = trial.mods.sdwa.src0 = trial.mods.sdwa.src1 = SDWA_DWORD;
        }
        unsigned part =
            field.offset % 32 / field.width + (field.width == 8 ? SDWA_BYTE0 : SDWA_WORD0);
        *(i == info->def_count ? &trial.mods.sdwa.src0 : &trial.mods.sdwa.src1) = (uint8_t)part;
        if (take_holder(s, &trial, i, field, extends ? MOD_SEXT : 0) && draft_fits(s, &trial))
            *draft = trial;
    }
}

/* Whether the instruction gives its second source when its first is this. */
static bool is_identity(unsigned op, const Inst *value) {
    switch (op) {
    case V_ADD_NC_U32:
    case V_OR_B32:
    case V_XOR_B32:
    case V_MAX_U32:
        return ir_is_const(value, 0);
    case V_AND_B32:
    case V_MIN_U32:
        return ir_is_const(value, UINT32_MAX);
    case V_MAX_I32:
    case V_MIN_I32:
        return ir_is_const(value, (uint32_t)INT32_MAX + (op == V_MAX_I32));
    default:
        return false;
    }
}

/* Lets the only user of a DPP move fetch from the other lane itself. */
static bool fold_dpp(Selector *s, Draft *draft) {
    uint32_t first = draft->info->def_count;
    for (uint32_t i = first; i < MIN(draft->count, first + 2); i++) {
        const Inst *move = draft->values[i];
        if (!move || (move->op != OP_UPDATE_DPP && move->op != OP_MOV_DPP) || move->uses != 1 ||
            move->block != s->block || move->type->bits != 32)
            continue;
        Draft trial = *draft;
        trial.mods = select_dpp_mods(s, move);
        trial.mods.flags |= draft->mods.flags;
        Field whole = {.holder = ir_arg(move, move->op == OP_UPDATE_DPP)};
        if ((i > first && !swap_sources(s, &trial)) || !take_holder(s, &trial, first, whole, 0) ||
            !draft_fits(s, &trial))
            continue;
        if (!select_dpp_writes_all(trial.mods)) {
            if (!is_identity(trial.op, ir_arg(move, 0)))
                continue;
            trial.operands[trial.count++] = select_tied(s, trial.operands[first + 1]);
        }
        *draft = trial;
        return true;
    }
    return false;
}

static MOperand new_result(Selector *s, const IsaSlot *slot) {
    if (slot->type == ISA_MASK)
        return mir_new_mask(s->machine);
    return mir_new_temp(s->machine, slot->accepts & ACCEPT_VGPR ? BANK_VGPR : BANK_SGPR,
                        slot->dwords);
}

MInst *select_alu_inst(Selector *s, unsigned op, uint32_t flags, uint32_t count,
                       const MOperand *sources) {
    Draft draft;
    const IsaInfo *info = isa_info(op);
    draft.op = op;
    draft.info = info;
    draft.count = info->operand_count;
    draft.mods = (IsaMods){.flags = flags};
    bool reads_scc = (info->flags & ISA_READS_SCC) && info->def_count + count > draft.count;
    CHECK(s->machine->context, info->def_count + count - reads_scc == draft.count);
    for (uint32_t i = info->def_count; i < draft.count; i++)
        place_source(s, &draft, i, sources[i - info->def_count]);
    for (uint32_t i = 0; i < info->def_count; i++)
        draft.operands[i] = new_result(s, &info->slots[i]);
    if (is_scalar_unit(info)) {
        legalize_scalar(s, &draft);
    } else {
        legalize_vector(s, &draft);
        if (!fold_dpp(s, &draft))
            fold_fields(s, &draft);
    }
    if (reads_scc)
        select_to_scc(s, sources[count - 1]);
    MInst *inst = select_emit(s, draft.op, info->def_count, draft.count, draft.operands);
    inst->mods = draft.mods;
    if ((s->inst->flags & FLAG_STRICT) || s->has_mode_changes)
        inst->flags |= MINST_STRICT;
    if ((op == V_MAD_U64_U32 || op == V_MAD_I64_I32) &&
        target_has(s->target, FEATURE_MAD_OVERLAP_BUG))
        inst->operands[0].flags |= OPERAND_EARLY_CLOBBER;
    return inst;
}

MOperand select_alu(Selector *s, unsigned op, uint32_t flags, uint32_t count,
                    const MOperand *sources) {
    const MInst *inst = select_alu_inst(s, op, flags, count, sources);
    return inst->def_count ? select_result(inst, 0) : operand_none();
}
