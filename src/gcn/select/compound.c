/* Operations that the rules cannot express: those with several results, chains of carries, and
 * tuples taken dword by dword. */
#include "gcn/select/selector.h"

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
    if (select_is_number(s, parts[0][1], 0) && isa_info(first)->def_count == 2) {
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
    if (select_is_number(s, b, 0))
        return a;
    if (!is_vector)
        return select_carry_chain(s, S_ADD_U32, S_ADDC_U32, a, b);
    if (isa_has(s->target, V_LSHL_ADD_U64) && !select_is_number(s, select_part(s, b, 0, 1), 0) &&
        !(is_in_pieces(s, a) && is_in_pieces(s, b)))
        return ALU(s, V_LSHL_ADD_U64, a, select_number(0), b);
    return select_carry_chain(s, V_ADD_CO_U32, V_ADD_CO_CI_U32, a, b);
}

static void select_carry(Selector *s) {
    static const uint16_t opcodes[2][2][2] = {
        {{S_ADD_U32, S_ADDC_U32}, {V_ADD_CO_U32, V_ADD_CO_CI_U32}},
        {{S_SUB_U32, S_SUBB_U32}, {V_SUB_CO_U32, V_SUB_CO_CI_U32}}};
    MOperand sources[] = {select_arg(s, 0), select_arg(s, 1), select_arg(s, 2)};
    bool has_carry = !select_is_number(s, sources[2], 0);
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
        select_define(s, select_pack_halves(s, ir_arg(s->inst, 0), ir_arg(s->inst, 1)));
        return true;
    case OP_SLICE:
        select_define(s, select_upper_half(s));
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
