/* The halves of a dword: taking them out, clearing the upper one, and putting two together, for
 * which the instruction that makes one of them may write it in its place. */
#include "gcn/select/draft.h"

/* An i16 as one half of a dword. */
typedef struct Half {
    const Inst *value;
    MOperand dword;
    bool is_high;
} Half;

static Half find_half(Selector *s, const Inst *value) {
    if (value->op != OP_SLICE)
        return (Half){value, select_resolve(s, select_value(s, value)), false};
    MOperand whole = select_value(s, ir_arg(value, 0));
    return (Half){value, select_part(s, whole, (unsigned)value->imm / 32, 1), value->imm % 32 != 0};
}

/* Whether the register of an i16 is known to hold zeros above it. */
static bool has_clear_top(const Selector *s, const Inst *value) {
    if (value->op == OP_SLICE)
        return value->imm % 32 ||
               (ir_arg(value, 0)->type->bits == 32 && ir_arg(value, 0)->high_zeros >= 16);
    if (value->op == OP_LOAD)
        return !(value->mem->flags & MEM_SIGN_EXTEND);
    MOperand operand = s->values[value->id].operand;
    const MInst *def = operand.kind == OPERAND_TEMP ? mir_temp(s->machine, operand)->def : NULL;
    if (!def || mir_is_pseudo(def->op) || !target_has(s->target, FEATURE_ZEROES_HIGH_16) ||
        (def->operands[def->operand_count - 1].flags & OPERAND_TIED))
        return false;
    switch (def->op) {
    case V_ADD_NC_U16:
    case V_SUB_NC_U16:
    case V_MUL_LO_U16:
    case V_MIN_U16:
    case V_MAX_U16:
    case V_MIN_I16:
    case V_MAX_I16:
    case V_LSHLREV_B16:
    case V_LSHRREV_B16:
    case V_ASHRREV_I16:
        return true;
    default:
        return isa_info(def->op)->format <= FMT_VOP2 &&
               isa_info(def->op)->slots[0].type == ISA_F16 && isa_info(def->op)->format >= FMT_VOP1;
    }
}

MOperand select_zero_extend(Selector *s, MOperand half) {
    uint64_t bits;
    if (select_constant(s, half, &bits))
        return select_number((uint16_t)bits);
    if (has_clear_top(s, select_generic(s, half)))
        return half;
    return select_logic(s, OP_AND, select_is_vector(s->inst), half, select_number(0xffff));
}

/* Without an instruction that packs: each half in its place, and then both through a mask. */
static MOperand pack_by_mask(Selector *s, Half low, Half high) {
    MOperand sixteen = select_number(16);
    MOperand mask = select_number(0xffff);
    if (select_is_vector(s->inst)) {
        MOperand lower = low.is_high ? ALU(s, V_LSHRREV_B32, sixteen, low.dword) : low.dword;
        MOperand upper = high.is_high ? high.dword : ALU(s, V_LSHLREV_B32, sixteen, high.dword);
        return ALU(s, V_BFI_B32, mask, lower, upper);
    }
    MOperand lower = low.is_high ? ALU(s, S_LSHR_B32, low.dword, sixteen)
                                 : select_logic(s, OP_AND, false, low.dword, mask);
    MOperand upper = high.is_high ? ALU(s, S_AND_NOT1_B32, high.dword, mask)
                                  : ALU(s, S_LSHL_B32, high.dword, sixteen);
    return select_logic(s, OP_OR, false, upper, lower);
}

static MOperand pack_scalar(Selector *s, Half low, Half high) {
    static const uint16_t opcodes[2][2] = {{S_PACK_LL_B32_B16, S_PACK_LH_B32_B16},
                                           {S_PACK_HL_B32_B16, S_PACK_HH_B32_B16}};
    if (!isa_has(s->target, S_PACK_LL_B32_B16))
        return pack_by_mask(s, low, high);
    if (!isa_has(s->target, opcodes[low.is_high][high.is_high]))
        low = (Half){low.value, ALU(s, S_LSHR_B32, low.dword, select_number(16)), false};
    return ALU(s, opcodes[low.is_high][high.is_high], low.dword, high.dword);
}

/* Lets the later half be loaded next to the earlier one. Temporaries are numbered in order. */
static MOperand pack_by_load(Selector *s, Half low, Half high) {
    bool fills_high = high.dword.value > low.dword.value;
    Half other = fills_high ? low : high;
    MInst *load = select_lone_half_load(s, (fills_high ? high : low).value);
    MInst *first = load && !fills_high ? select_lone_half_load(s, high.value) : NULL;
    if (first && first != load)
        other = (Half){high.value, select_load_into_half(first, true, operand_none()), true};
    if (!load || !select_is_in(s, other.dword, BANK_VGPR) || other.is_high == fills_high ||
        mir_temp(s->machine, other.dword)->dwords > 1)
        return operand_none();
    return select_load_into_half(load, fills_high, other.dword);
}

/* The ALU instruction that computes an i16 for one user, if it could as well run here. */
static const MInst *lone_computation(const Selector *s, const Inst *value) {
    MOperand operand = s->values[value->id].operand;
    if (value->uses != 1 || value->block != s->block || !select_is_in(s, operand, BANK_VGPR) ||
        op_is(value->op, OPF_IMPURE | OPF_OPAQUE) || value->op == OP_PHI || value->op == OP_SLICE ||
        value->op == OP_EXTRACT_VALUE || s->saved_exec.kind != OPERAND_NONE)
        return NULL;
    const MInst *def = mir_temp(s->machine, operand)->def;
    if (!def || mir_is_pseudo(def->op) || def->flags || def->def_count != 1)
        return NULL;
    const IsaInfo *info = isa_info(def->op);
    bool is_plain = def->mods.encoding == ENC_AUTO || def->mods.encoding == ENC_SDWA;
    return is_plain && info->format >= FMT_VOP1 && info->format <= FMT_VOP3 &&
                   !(info->flags & ISA_TIED)
               ? def
               : NULL;
}

/* Makes the draft write one half of its result and keep the other, by op_sel or else by SDWA. */
static bool aim_at_half(const Selector *s, Draft *draft, bool is_high) {
    unsigned type = draft->info->slots[0].type;
    if ((type == ISA_B16 || type == ISA_F16) && draft->mods.encoding != ENC_SDWA &&
        target_has(s->target, FEATURE_OP_SEL) &&
        (is_high || !target_has(s->target, FEATURE_ZEROES_HIGH_16))) {
        draft->operands[0].mods = is_high ? MOD_HI : 0;
        if (draft_fits(s, draft))
            return true;
        draft->operands[0].mods = 0;
    }
    if (!target_has(s->target, FEATURE_SDWA))
        return false;
    draft_use_sdwa(draft);
    draft->mods.sdwa.dst = is_high ? SDWA_WORD1 : SDWA_WORD0;
    draft->mods.sdwa.unused = SDWA_UNUSED_PRESERVE;
    return draft_fits(s, draft);
}

/* Computes one half again, into the register that has the other in its place already. */
static MOperand pack_by_result(Selector *s, const Inst *value, bool is_high, Half other) {
    const MInst *def = lone_computation(s, value);
    if (!def || other.is_high == is_high || !select_is_in(s, other.dword, BANK_VGPR))
        return operand_none();
    Draft draft = {
        .op = def->op, .info = isa_info(def->op), .count = def->operand_count, .mods = def->mods};
    memcpy(draft.operands, def->operands, draft.count * sizeof(MOperand));
    if (!aim_at_half(s, &draft, is_high))
        return operand_none();
    draft.operands[0].value = mir_new_temp(s->machine, BANK_VGPR, 1).value;
    draft.operands[draft.count++] = select_tied(s, other.dword);
    MInst *inst = select_emit(s, draft.op, 1, draft.count, draft.operands);
    inst->mods = draft.mods;
    return select_result(inst, 0);
}

static MOperand pack_vector(Selector *s, Half low, Half high) {
    MOperand packed = pack_by_load(s, low, high);
    if (packed.kind == OPERAND_NONE)
        packed = pack_by_result(s, high.value, true, low);
    if (packed.kind == OPERAND_NONE)
        packed = pack_by_result(s, low.value, false, high);
    if (packed.kind != OPERAND_NONE)
        return packed;
    MOperand sixteen = select_number(16);
    bool has_no_low = low.dword.kind == OPERAND_UNDEF || select_is_number(s, low.dword, 0);
    if (has_no_low)
        return high.is_high ? ALU(s, V_AND_B32, select_number(0xffff0000), high.dword)
                            : ALU(s, V_LSHLREV_B32, sixteen, high.dword);
    if (low.is_high && !high.is_high)
        return ALU(s, V_ALIGNBIT_B32, high.dword, low.dword, sixteen);
    if (!low.is_high && !high.is_high && has_clear_top(s, low.value) &&
        isa_has(s->target, V_LSHL_OR_B32))
        return ALU(s, V_LSHL_OR_B32, high.dword, sixteen, low.dword);
    if (!isa_has(s->target, V_PERM_B32))
        return pack_by_mask(s, low, high);
    uint32_t bytes = (low.is_high ? 0x0302 : 0x0100) | (high.is_high ? 0x07060000 : 0x05040000);
    return ALU(s, V_PERM_B32, high.dword, low.dword, select_number(bytes));
}

MOperand select_pack_halves(Selector *s, const Inst *first, const Inst *second) {
    Half low = find_half(s, first);
    Half high = find_half(s, second);
    if (high.dword.kind == OPERAND_UNDEF)
        return select_value(s, first);
    if (!low.is_high && high.is_high && low.dword.kind == OPERAND_TEMP &&
        memcmp(&low.dword, &high.dword, sizeof low.dword) == 0)
        return low.dword;
    if (select_is_number(s, high.dword, 0))
        return select_zero_extend(s, select_value(s, first));
    return select_is_vector(s->inst) ? pack_vector(s, low, high) : pack_scalar(s, low, high);
}

MOperand select_upper_half(Selector *s) {
    MOperand dword = find_half(s, s->inst).dword;
    return select_is_vector(s->inst) ? ALU(s, V_LSHRREV_B32, select_number(16), dword)
                                     : ALU(s, S_LSHR_B32, dword, select_number(16));
}
