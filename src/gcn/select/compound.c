/* Operations that the rules cannot express: those with several results, chains of carries, tuples
 * taken dword by dword, and halves. */
#include "gcn/select/selector.h"

static bool is_number(const Selector *s, MOperand operand, uint64_t number) {
    uint64_t bits;
    return select_constant(s, operand, &bits) && bits == number;
}

void select_fix_last_source(Selector *s, MOperand result, unsigned reg) {
    MInst *inst = mir_temp(s->machine, result)->def;
    MOperand *source = &inst->operands[inst->operand_count - 1];
    *source = operand_fixed(*source, reg);
}

static void define_both(Selector *s, const MInst *inst) {
    select_define_fields(s, (MOperand[]){select_result(inst, 0), select_result(inst, 1)}, 2);
}

/* ---- Carries ---- */

MOperand select_carry_chain(Selector *s, unsigned first, unsigned second, MOperand a, MOperand b) {
    MOperand parts[2][2];
    for (unsigned i = 0; i < 2; i++) {
        parts[i][0] = select_part(s, a, i, 1);
        parts[i][1] = select_part(s, b, i, 1);
    }
    if (is_number(s, parts[0][1], 0) && isa_info(first)->def_count == 2) {
        unsigned plain = first == V_ADD_CO_U32 ? V_ADD_NC_U32 : V_SUB_NC_U32;
        return select_pair(s, parts[0][0], ALU(s, plain, parts[1][0], parts[1][1]));
    }
    const MInst *low = select_alu_inst(s, first, 0, 2, parts[0]);
    MOperand high = low->def_count == 2
                        ? ALU(s, second, parts[1][0], parts[1][1], select_result(low, 1))
                        : select_alu(s, second, 0, 2, parts[1]);
    return select_pair(s, select_result(low, 0), high);
}

/* Whether it has yet to be put together from its halves, which takes a move. */
static bool is_in_pieces(Selector *s, MOperand wide) {
    MOperand low = select_part(s, wide, 0, 1);
    MOperand high = select_part(s, wide, 1, 1);
    return select_is_in(s, low, BANK_VGPR) != select_is_in(s, high, BANK_VGPR);
}

MOperand select_add64(Selector *s, bool is_vector, MOperand a, MOperand b) {
    if (is_number(s, b, 0))
        return a;
    if (!is_vector)
        return select_carry_chain(s, S_ADD_U32, S_ADDC_U32, a, b);
    if (isa_has(s->target, V_LSHL_ADD_U64) && !is_number(s, select_part(s, b, 0, 1), 0) &&
        !(is_in_pieces(s, a) && is_in_pieces(s, b)))
        return ALU(s, V_LSHL_ADD_U64, a, select_number(0), b);
    return select_carry_chain(s, V_ADD_CO_U32, V_ADD_CO_CI_U32, a, b);
}

static void select_carry(Selector *s) {
    static const uint16_t opcodes[2][2][2] = {
        {{S_ADD_U32, S_ADDC_U32}, {V_ADD_CO_U32, V_ADD_CO_CI_U32}},
        {{S_SUB_U32, S_SUBB_U32}, {V_SUB_CO_U32, V_SUB_CO_CI_U32}}};
    MOperand sources[] = {select_arg(s, 0), select_arg(s, 1), select_arg(s, 2)};
    bool has_carry = !is_number(s, sources[2], 0);
    bool is_vector = select_is_vector(s->inst);
    unsigned op = opcodes[s->inst->op == OP_SUB_BORROW][is_vector][has_carry];
    const MInst *inst = select_alu_inst(s, op, 0, 2 + has_carry, sources);
    MOperand fields[] = {select_result(inst, 0),
                         is_vector ? select_result(inst, 1) : select_from_scc(s)};
    select_define_fields(s, fields, 2);
}

/* ---- Tuples ---- */

MOperand select_logic(Selector *s, Op op, bool is_vector, MOperand a, MOperand b) {
    uint64_t left;
    uint64_t right;
    if (select_constant(s, b, &right)) {
        if (select_constant(s, a, &left))
            return select_number((uint32_t)(op == OP_AND  ? left & right
                                            : op == OP_OR ? left | right
                                                          : left ^ right));
        if (right == (op == OP_AND ? UINT32_MAX : 0))
            return a;
        if (op != OP_XOR && right == (op == OP_AND ? 0 : UINT32_MAX))
            return b;
    }
    if (is_vector)
        return ALU(s, op == OP_AND ? V_AND_B32 : op == OP_OR ? V_OR_B32 : V_XOR_B32, a, b);
    return ALU(s, op == OP_AND ? S_AND_B32 : op == OP_OR ? S_OR_B32 : S_XOR_B32, a, b);
}

static void select_by_dwords(Selector *s) {
    const Inst *inst = s->inst;
    bool is_vector = select_is_vector(inst);
    unsigned first = inst->op == OP_SELECT;
    unsigned dwords = select_dwords(s, inst->type);
    MOperand parts[32];
    for (unsigned i = 0; i < dwords; i++) {
        MOperand a = select_part(s, select_arg(s, first), i, 1);
        MOperand b = select_part(s, select_arg(s, first + 1), i, 1);
        if (inst->op != OP_SELECT)
            parts[i] = select_logic(s, inst->op, is_vector, a, b);
        else if (a.kind == b.kind && a.value == b.value && a.offset == b.offset && a.reg == b.reg)
            parts[i] = a;
        else if (is_vector)
            parts[i] = ALU(s, V_CNDMASK_B32, b, a, select_arg(s, 0));
        else
            parts[i] = ALU(s, S_CSELECT_B32, a, b, select_arg(s, 0));
    }
    select_define(s, select_concat(s, is_vector ? BANK_VGPR : BANK_SGPR, dwords, parts));
}

static void select_index(Selector *s) {
    Bank bank = select_is_vector(s->inst) ? BANK_VGPR : BANK_SGPR;
    MOperand tuple = select_in(s, bank, select_arg(s, 0));
    MOperand index = select_arg(s, 1);
    if (low_bits(32U - ir_arg(s->inst, 1)->high_zeros) >= tuple.dwords)
        index = ALU(s, S_MIN_U32, index, select_number(tuple.dwords - 1U));
    index = select_in(s, BANK_SGPR, index);
    MOperand result = mir_new_temp(s->machine, bank, select_dwords(s, s->inst->type));
    if (s->inst->op == OP_INDEX_READ) {
        EMIT(s, M_INDEX_READ, 1, result, tuple, index);
    } else {
        tuple.flags |= OPERAND_TIED;
        EMIT(s, M_INDEX_WRITE, 1, result, tuple, index, select_in(s, bank, select_arg(s, 2)));
    }
    select_define(s, result);
}

/* ---- Halves ---- */

/* An i16 as one half of a dword. */
typedef struct Half {
    MOperand dword;
    bool is_high;
} Half;

static Half find_half(Selector *s, const Inst *value) {
    if (value->op != OP_SLICE)
        return (Half){select_resolve(s, select_value(s, value)), false};
    MOperand whole = select_value(s, ir_arg(value, 0));
    return (Half){select_part(s, whole, (unsigned)value->imm / 32, 1), value->imm % 32 != 0};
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
    if (!def || mir_is_pseudo(def->op) || !target_has(s->target, FEATURE_ZEROES_HIGH_16))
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
        low = (Half){ALU(s, S_LSHR_B32, low.dword, select_number(16)), false};
    return ALU(s, opcodes[low.is_high][high.is_high], low.dword, high.dword);
}

/* Lets the later half be loaded next to the earlier one. Temporaries are numbered in order. */
static MOperand pack_by_load(Selector *s, Half low, Half high) {
    bool fills_high = high.dword.value > low.dword.value;
    Half other = fills_high ? low : high;
    MInst *load = select_lone_half_load(s, ir_arg(s->inst, fills_high));
    MInst *first = load && !fills_high ? select_lone_half_load(s, ir_arg(s->inst, 1)) : NULL;
    if (first && first != load)
        other = (Half){select_load_into_half(first, true, operand_none()), true};
    if (!load || !select_is_in(s, other.dword, BANK_VGPR) || other.is_high == fills_high ||
        mir_temp(s->machine, other.dword)->dwords > 1)
        return operand_none();
    return select_load_into_half(load, fills_high, other.dword);
}

static MOperand pack_vector(Selector *s, Half low, Half high) {
    MOperand loaded = pack_by_load(s, low, high);
    if (loaded.kind != OPERAND_NONE)
        return loaded;
    MOperand sixteen = select_number(16);
    bool has_no_low = low.dword.kind == OPERAND_UNDEF || is_number(s, low.dword, 0);
    if (has_no_low)
        return high.is_high ? ALU(s, V_AND_B32, select_number(0xffff0000), high.dword)
                            : ALU(s, V_LSHLREV_B32, sixteen, high.dword);
    if (low.is_high && !high.is_high)
        return ALU(s, V_ALIGNBIT_B32, high.dword, low.dword, sixteen);
    if (!low.is_high && !high.is_high && has_clear_top(s, ir_arg(s->inst, 0)) &&
        isa_has(s->target, V_LSHL_OR_B32))
        return ALU(s, V_LSHL_OR_B32, high.dword, sixteen, low.dword);
    if (!isa_has(s->target, V_PERM_B32))
        return pack_by_mask(s, low, high);
    uint32_t bytes = (low.is_high ? 0x0302 : 0x0100) | (high.is_high ? 0x07060000 : 0x05040000);
    return ALU(s, V_PERM_B32, high.dword, low.dword, select_number(bytes));
}

static MOperand pack_halves(Selector *s) {
    Half low = find_half(s, ir_arg(s->inst, 0));
    Half high = find_half(s, ir_arg(s->inst, 1));
    if (high.dword.kind == OPERAND_UNDEF)
        return select_arg(s, 0);
    if (is_number(s, high.dword, 0))
        return select_zero_extend(s, select_arg(s, 0));
    return select_is_vector(s->inst) ? pack_vector(s, low, high) : pack_scalar(s, low, high);
}

static MOperand upper_half(Selector *s) {
    MOperand dword = find_half(s, s->inst).dword;
    return select_is_vector(s->inst) ? ALU(s, V_LSHRREV_B32, select_number(16), dword)
                                     : ALU(s, S_LSHR_B32, dword, select_number(16));
}

/* ---- Division ---- */

static void select_div_scale(Selector *s) {
    unsigned op = ir_arg(s->inst, 0)->type->bits == 64 ? V_DIV_SCALE_F64 : V_DIV_SCALE_F32;
    if (ir_arg(s->inst, 0)->type->bits == 16)
        select_unsupported(s);
    define_both(s, ALU_INST(s, op, select_arg(s, select_immediate(s, 2) ? 0 : 1), select_arg(s, 1),
                            select_arg(s, 0)));
}

/* `mode` is 3 to keep single-precision denormals, 0 to flush them. */
static void set_denormal_mode(Selector *s, unsigned mode) {
    if (isa_has(s->target, S_DENORM_MODE))
        select_emit(s, S_DENORM_MODE, 0, 0, NULL)->mods.offset =
            (int32_t)(mode | (unsigned)s->function->mode.field_f16_f64 << 2);
    else
        EMIT(s, S_SETREG_IMM32_B32, 0, select_number(mode))->mods.offset = HWREG_DENORMALS_F32;
}

/* Two Newton steps on the quotient, glued so that nothing else runs in the changed mode. */
static MOperand refine_quotient(Selector *s) {
    MOperand minus_denominator = select_in(s, BANK_VGPR, select_arg(s, 0));
    MOperand numerator = select_in(s, BANK_VGPR, select_arg(s, 1));
    MOperand inverse = select_in(s, BANK_VGPR, select_arg(s, 2));
    MOperand saved = operand_none();
    minus_denominator.mods = MOD_NEG;
    if (s->function->mode.dynamic_f32) {
        saved = mir_new_temp(s->machine, BANK_SGPR, 1);
        EMIT(s, S_GETREG_B32, 1, saved)->mods.offset = HWREG_DENORMALS_F32;
    }
    set_denormal_mode(s, 3);
    uint32_t first = s->builder.insts->count;
    MOperand error = ALU(s, V_FMA_F32, minus_denominator, inverse, select_number(0x3f800000));
    inverse = ALU(s, V_FMA_F32, error, inverse, inverse);
    MOperand quotient = ALU(s, V_MUL_F32, numerator, inverse);
    error = ALU(s, V_FMA_F32, minus_denominator, quotient, numerator);
    quotient = ALU(s, V_FMA_F32, error, inverse, quotient);
    error = ALU(s, V_FMA_F32, minus_denominator, quotient, numerator);
    if (saved.kind == OPERAND_TEMP)
        EMIT(s, S_SETREG_B32, 0, saved)->mods.offset = HWREG_DENORMALS_F32;
    else
        set_denormal_mode(s, s->function->mode.field_f32);
    select_glue(s, first);
    MOperand result = ALU(s, V_DIV_FMAS_F32, error, inverse, quotient, select_arg(s, 3));
    select_fix_last_source(s, result, REG_VCC);
    return result;
}

bool select_compound(Selector *s) {
    switch (s->inst->op) {
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SELECT:
        select_by_dwords(s);
        return true;
    case OP_ADD_CARRY:
    case OP_SUB_BORROW:
        select_carry(s);
        return true;
    case OP_MAD_CARRY:
        define_both(
            s, ALU_INST(s, V_MAD_U64_U32, select_arg(s, 0), select_arg(s, 1), select_arg(s, 2)));
        return true;
    case OP_INDEX_READ:
    case OP_INDEX_WRITE:
        select_index(s);
        return true;
    case OP_CONCAT:
        select_define(s, pack_halves(s));
        return true;
    case OP_SLICE:
        select_define(s, upper_half(s));
        return true;
    case OP_DIV_SCALE:
        select_div_scale(s);
        return true;
    case OP_DIV_REFINE:
        select_define(s, refine_quotient(s));
        return true;
    default:
        return false;
    }
}
