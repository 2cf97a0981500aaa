/* What a source can say by itself, so that the instruction that made it is not needed: a sign, the
 * choice of a half, a byte or a word, or another lane. The encoder is asked whether each fits. */
#include "gcn/select/draft.h"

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
MOperand draft_fold_packed(Selector *s, const Inst *value, unsigned type, uint8_t *mods) {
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

/* SDWA and DPP extend the short encodings, which have their carry in VCC. */
static void fix_idle_carry(Draft *draft) {
    if (draft->has_idle_carry)
        draft->operands[1] = operand_fixed(draft->operands[1], REG_VCC);
}

void draft_use_sdwa(Draft *draft) {
    if (draft->mods.encoding == ENC_SDWA)
        return;
    draft->mods.encoding = ENC_SDWA;
    draft->mods.sdwa.dst = draft->mods.sdwa.src0 = draft->mods.sdwa.src1 = SDWA_DWORD;
    fix_idle_carry(draft);
}

static bool can_use_sdwa(const Selector *s, const IsaInfo *info) {
    return target_has(s->target, FEATURE_SDWA) && !(info->traits & TRAIT_NO_SDWA);
}

bool draft_would_fold(const Selector *s, const IsaInfo *info, const Inst *value) {
    if (value->op == OP_FNEG || value->op == OP_FABS || value->op == OP_UPDATE_DPP ||
        value->op == OP_MOV_DPP)
        return true;
    return (can_use_sdwa(s, info) || (info->traits & TRAIT_OP_SEL)) &&
           find_field(value, &(Field){0});
}

/* Lets the instruction pick upper halves by op_sel, or else bytes and words by SDWA. */
void draft_fold_fields(Selector *s, Draft *draft) {
    const IsaInfo *info = draft->info;
    bool has_sdwa = can_use_sdwa(s, info);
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
        draft_use_sdwa(&trial);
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
bool draft_fold_dpp(Selector *s, Draft *draft) {
    uint32_t first = draft->info->def_count;
    for (uint32_t i = first; i < MIN(draft->count, first + 2); i++) {
        const Inst *move = draft->values[i];
        if (!move || (move->op != OP_UPDATE_DPP && move->op != OP_MOV_DPP) || move->uses != 1 ||
            move->block != s->block || move->type->bits != 32)
            continue;
        Draft trial = *draft;
        trial.mods = select_dpp_mods(s, move);
        trial.mods.flags |= draft->mods.flags;
        fix_idle_carry(&trial);
        Field whole = {.holder = ir_arg(move, move->op == OP_UPDATE_DPP)};
        if ((i > first && !draft_swap_sources(s, &trial)) ||
            !take_holder(s, &trial, first, whole, 0) || !draft_fits(s, &trial))
            continue;
        if (!select_dpp_writes_all(trial.mods)) {
            unsigned op =
                trial.has_idle_carry && trial.op == V_ADD_CO_U32 ? V_ADD_NC_U32 : trial.op;
            if (!is_identity(op, ir_arg(move, 0)))
                continue;
            trial.operands[trial.count++] = select_tied(s, trial.operands[first + 1]);
        }
        *draft = trial;
        return true;
    }
    return false;
}
