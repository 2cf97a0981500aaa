/* The integer operations that are not one instruction: those on i1, i16 and i64, and on tuples. */
#include "r600/select/selector.h"

typedef struct Pair {
    Operand low, high;
} Pair;

static Pair arg_pair(Selector *s, uint32_t index) {
    const Operand *parts = arg_parts(s, index);
    return (Pair){parts[0], parts[1]};
}

static void give_pair(Operand *out, Pair pair) {
    out[0] = pair.low;
    out[1] = pair.high;
}

void r600_select_logic(Selector *s, Operand *out) {
    unsigned op = s->inst->op == OP_AND  ? R600_AND_INT
                  : s->inst->op == OP_OR ? R600_OR_INT
                                         : R600_XOR_INT;
    for (uint32_t i = 0; i < dword_count(s->inst->type); i++)
        out[i] = r600_alu(s, op, arg_parts(s, 0)[i], arg_parts(s, 1)[i], NO_OPERAND);
}

void r600_select_choice(Selector *s, Operand *out) {
    for (uint32_t i = 0; i < dword_count(s->inst->type); i++)
        out[i] = choose(s, arg_word(s, 0), arg_parts(s, 1)[i], arg_parts(s, 2)[i]);
}

/* ---- Sums and products ---- */

static Pair add_pairs(Selector *s, Pair a, Pair b) {
    Operand low = OP2(ADD_INT, a.low, b.low), carry = OP2(ADDC_UINT, a.low, b.low);
    return (Pair){low, OP2(ADD_INT, OP2(ADD_INT, a.high, b.high), carry)};
}

static Pair subtract_pairs(Selector *s, Pair a, Pair b) {
    Operand low = OP2(SUB_INT, a.low, b.low), borrow = OP2(SUBB_UINT, a.low, b.low);
    return (Pair){low, OP2(SUB_INT, OP2(SUB_INT, a.high, b.high), borrow)};
}

void r600_select_sum(Selector *s, Operand *out) {
    bool adds = s->inst->op == OP_ADD;
    Pair a = arg_pair(s, 0), b = arg_pair(s, 1);
    if (s->inst->type == &type_i64)
        give_pair(out, adds ? add_pairs(s, a, b) : subtract_pairs(s, a, b));
    else
        *out = r600_alu(s, adds ? R600_ADD_INT : R600_SUB_INT, a.low, b.low, NO_OPERAND);
}

void r600_select_carry(Selector *s, Operand *out) {
    bool adds = s->inst->op == OP_ADD_CARRY;
    unsigned op = adds ? R600_ADD_INT : R600_SUB_INT,
             carry_op = adds ? R600_ADDC_UINT : R600_SUBB_UINT;
    Operand a = arg_word(s, 0), b = arg_word(s, 1), in = OP2_CONST(AND_INT, arg_word(s, 2), 1);
    Operand partial = r600_alu(s, op, a, b, NO_OPERAND),
            first = r600_alu(s, carry_op, a, b, NO_OPERAND);
    out[0] = r600_alu(s, op, partial, in, NO_OPERAND);
    out[1] = OP2(SUB_INT, literal(0),
                 OP2(OR_INT, first, r600_alu(s, carry_op, partial, in, NO_OPERAND)));
}

/* The short multiplications run in four units, and the full one in a single unit or in all. */
void r600_select_product(Selector *s, Operand *out) {
    const Inst *x = ir_arg(s->inst, 0), *y = ir_arg(s->inst, 1);
    Operand a = arg_word(s, 0), b = arg_word(s, 1);
    if (s->inst->type == &type_i64)
        r600_unsupported(s);
    bool is_short = s->inst->type == &type_i16 || MIN(x->high_zeros, y->high_zeros) >= 8;
    if (is_short && r600_has(s->chip, R600_MUL_UINT24))
        *out = OP2(MUL_UINT24, a, b);
    else if (MIN(x->sign_bits, y->sign_bits) > 8 && r600_has(s->chip, R600_MUL_INT24))
        *out = OP2(MUL_INT24, a, b);
    else
        *out = OP2(MULLO_INT, a, b);
}

static Pair multiply_words(Selector *s, Operand a, Operand b) {
    Operand low = OP2(MULLO_INT, a, b);
    return (Pair){low, OP2(MULHI_UINT, a, b)};
}

static Pair multiply_pairs(Selector *s, Pair a, Pair b) {
    Pair product = multiply_words(s, a.low, b.low);
    product.high = OP2(ADD_INT, product.high, OP2(MULLO_INT, a.low, b.high));
    product.high = OP2(ADD_INT, product.high, OP2(MULLO_INT, a.high, b.low));
    return product;
}

static Pair add_word(Selector *s, Pair a, Operand b) {
    return add_pairs(s, a, (Pair){b, literal(0)});
}

static Pair multiply_pairs_high(Selector *s, Pair a, Pair b) {
    Pair first = multiply_words(s, a.high, b.low);
    first = add_word(s, first, OP2(MULHI_UINT, a.low, b.low));
    Pair second = add_word(s, multiply_words(s, a.low, b.high), first.low);
    return add_word(s, add_word(s, multiply_words(s, a.high, b.high), first.high), second.high);
}

/* ---- Shifts ---- */

static Pair shift_pair(Selector *s, unsigned op, Pair x, Operand count) {
    Operand is_far = OP2_CONST(AND_INT, count, 32);
    if (op != R600_LSHL_INT) {
        Operand high = r600_alu(s, op, x.high, count, NO_OPERAND);
        Operand low = choose(s, is_far, high, OP3(BIT_ALIGN_INT, x.high, x.low, count));
        Operand fill = op == R600_ASHR_INT ? OP2_CONST(ASHR_INT, x.high, 31) : literal(0);
        return (Pair){low, choose(s, is_far, fill, high)};
    }
    Operand low = OP2(LSHL_INT, x.low, count), high = x.high;
    if (count.kind != OPERAND_LITERAL) {
        Operand middle = OP3(BIT_ALIGN_INT, x.high, x.low, literal(1)), back = OP1(NOT_INT, count);
        high = OP3(BIT_ALIGN_INT, OP2_CONST(LSHR_INT, x.high, 1), middle, back);
    } else if (count.number % 32) {
        high = OP3(BIT_ALIGN_INT, x.high, x.low, literal(32 - count.number % 32));
    }
    high = choose(s, is_far, low, high);
    return (Pair){choose(s, is_far, literal(0), low), high};
}

void r600_select_shift(Selector *s, Operand *out) {
    const Inst *inst = s->inst;
    unsigned op = inst->op == OP_SHL    ? R600_LSHL_INT
                  : inst->op == OP_LSHR ? R600_LSHR_INT
                                        : R600_ASHR_INT;
    Operand count = arg_word(s, 1);
    if (inst->type == &type_i64) {
        give_pair(out, shift_pair(s, op, arg_pair(s, 0), count));
        return;
    }
    if (inst->type == &type_i16)
        count = OP2_CONST(AND_INT, count, 15);
    if (inst->type == &type_i16 && inst->op != OP_SHL && count.kind == OPERAND_LITERAL) {
        *out = r600_alu(s, inst->op == OP_LSHR ? R600_BFE_UINT : R600_BFE_INT, arg_word(s, 0),
                        count, literal(16 - count.number));
        return;
    }
    Extension extension = inst->op == OP_SHL    ? EXTEND_ANY
                          : inst->op == OP_LSHR ? EXTEND_ZERO
                                                : EXTEND_SIGN;
    *out = r600_alu(s, op, r600_extended_arg(s, 0, extension), count, NO_OPERAND);
}

/* ---- Comparisons ---- */

static Operand is_greater_pair(Selector *s, Pair a, Pair b, bool is_signed, bool or_equal) {
    Operand high =
        r600_alu(s, is_signed ? R600_SETGT_INT : R600_SETGT_UINT, a.high, b.high, NO_OPERAND);
    if (is_literal(or_equal ? a.low : b.low, UINT32_MAX) || is_literal(or_equal ? b.low : a.low, 0))
        return or_equal ? r600_alu(s, is_signed ? R600_SETGE_INT : R600_SETGE_UINT, a.high, b.high,
                                   NO_OPERAND)
                        : high;
    Operand low =
        r600_alu(s, or_equal ? R600_SETGE_UINT : R600_SETGT_UINT, a.low, b.low, NO_OPERAND);
    return choose(s, OP2(SETE_INT, a.high, b.high), low, high);
}

static Operand is_equal_pair(Selector *s, unsigned op, Pair a, Pair b) {
    if (is_literal(b.low, 0) && is_literal(b.high, 0))
        return r600_alu(s, op, OP2(OR_INT, a.low, a.high), b.low, NO_OPERAND);
    Operand low = r600_alu(s, op, a.low, b.low, NO_OPERAND),
            high = r600_alu(s, op, a.high, b.high, NO_OPERAND);
    return op == R600_SETE_INT ? OP2(AND_INT, low, high) : OP2(OR_INT, low, high);
}

void r600_select_comparison(Selector *s, Operand *out) {
    static const uint8_t ops[] = {[ICMP_EQ] = R600_SETE_INT,
                                  [ICMP_NE] = R600_SETNE_INT,
                                  [ICMP_UGT] = R600_SETGT_UINT,
                                  [ICMP_UGE] = R600_SETGE_UINT,
                                  [ICMP_SGT] = R600_SETGT_INT,
                                  [ICMP_SGE] = R600_SETGE_INT,
                                  [ICMP_SLE] = 0};
    Predicate predicate = (Predicate)s->inst->imm;
    bool swaps = !ops[predicate], is_signed = predicate >= ICMP_SGT;
    predicate = swaps ? predicate_swapped(predicate) : predicate;
    if (ir_arg(s->inst, 0)->type != &type_i64) {
        Operand a = r600_extended_arg(s, swaps, is_signed ? EXTEND_SIGN : EXTEND_ZERO);
        Operand b = r600_extended_arg(s, !swaps, is_signed ? EXTEND_SIGN : EXTEND_ZERO);
        *out = r600_alu(s, ops[predicate], a, b, NO_OPERAND);
        return;
    }
    Pair a = arg_pair(s, swaps), b = arg_pair(s, !swaps);
    *out = predicate <= ICMP_NE ? is_equal_pair(s, ops[predicate], a, b)
                                : is_greater_pair(s, a, b, is_signed,
                                                  predicate == ICMP_UGE || predicate == ICMP_SGE);
}

void r600_select_absolute(Selector *s, Operand *out) {
    Operand x = r600_extended_arg(s, 0, EXTEND_SIGN);
    *out = OP2(MAX_INT, x, OP2(SUB_INT, literal(0), x));
}

void r600_select_saturated(Selector *s, Operand *out) {
    unsigned op = s->inst->op;
    bool is_short = s->inst->type == &type_i16, adds = op == OP_UADD_SAT || op == OP_SADD_SAT;
    Extension extension = op == OP_SADD_SAT || op == OP_SSUB_SAT ? EXTEND_SIGN : EXTEND_ZERO;
    Operand a = r600_extended_arg(s, 0, extension), b = r600_extended_arg(s, 1, extension);
    Operand exact = r600_alu(s, adds ? R600_ADD_INT : R600_SUB_INT, a, b, NO_OPERAND);
    if (op == OP_USUB_SAT) {
        *out = OP2(SUB_INT, OP2(MAX_UINT, a, b), b);
    } else if (op == OP_UADD_SAT) {
        *out = is_short ? OP2_CONST(MIN_UINT, exact, UINT16_MAX)
                        : choose(s, OP2(ADDC_UINT, a, b), literal(UINT32_MAX), exact);
    } else if (is_short) {
        *out = OP2_CONST(MIN_INT, OP2_CONST(MAX_INT, exact, (uint32_t)INT16_MIN), INT16_MAX);
    } else {
        Operand flipped = OP2(XOR_INT, exact, a);
        Operand overflows = OP2(AND_INT, flipped, OP2(XOR_INT, adds ? exact : a, b));
        *out = OP3(CNDGE_INT, overflows, exact,
                   OP3(CNDGE_INT, a, literal(INT32_MAX), literal(SIGN_BIT)));
    }
}

/* ---- Parts ---- */

void r600_select_extension(Selector *s, Operand *out) {
    bool with_zeros = s->inst->op == OP_ZEXT;
    *out = r600_extended_arg(s, 0, with_zeros ? EXTEND_ZERO : EXTEND_SIGN);
    if (with_zeros && ir_arg(s->inst, 0)->type == &type_i1)
        *out = OP2_CONST(AND_INT, *out, 1);
}

static Operand join_halves(Selector *s) {
    Operand low = arg_word(s, 0), high = OP2_CONST(LSHL_INT, arg_word(s, 1), 16);
    if (ir_arg(s->inst, 1)->op == OP_UNDEF)
        return low;
    if (r600_high_zeros(s, low) < 16 && !is_literal(high, 0))
        return OP3(BFI_INT, literal(UINT16_MAX), low, high);
    return OP2(OR_INT, OP2_CONST(AND_INT, low, UINT16_MAX), high);
}

void r600_select_concatenation(Selector *s, Operand *out) {
    if (ir_arg(s->inst, 0)->type == &type_i16) {
        *out = join_halves(s);
        return;
    }
    for (uint32_t i = 0; i < s->inst->arg_count; i++)
        for (uint32_t j = 0; j < dword_count(ir_arg(s->inst, i)->type); j++)
            *out++ = arg_parts(s, i)[j];
}

/* Each member of a struct is one dword. */
void r600_select_slice(Selector *s, Operand *out) {
    uint64_t first = s->inst->op == OP_SLICE ? s->inst->imm : s->inst->imm * 32;
    memcpy(out, arg_parts(s, 0) + first / 32, dword_count(s->inst->type) * sizeof *out);
    if (first % 32)
        *out = OP2_CONST(LSHR_INT, *out, 16);
}

/* Each bit of the index halves the candidates. */
void r600_select_element(Selector *s, Operand *out) {
    uint32_t count = dword_count(ir_arg(s->inst, 0)->type);
    Operand *words = arena_copy(s->function->scratch, arg_parts(s, 0), count * sizeof *words);
    for (uint32_t bit = 1; bit < count; bit *= 2) {
        Operand is_set = OP2_CONST(AND_INT, arg_word(s, 1), bit);
        for (uint32_t i = 0; i + bit < count; i += 2 * bit)
            words[i] = choose(s, is_set, words[i + bit], words[i]);
    }
    *out = words[0];
}

void r600_select_insertion(Selector *s, Operand *out) {
    for (uint32_t i = 0; i < dword_count(s->inst->type); i++)
        out[i] =
            choose(s, OP2_CONST(XOR_INT, arg_word(s, 1), i), arg_parts(s, 0)[i], arg_word(s, 2));
}

/* ---- The quotient of two i64 ---- */

/* Below 2^64 / b, by less than 2^-20 of it and one unit. */
static Pair estimate_reciprocal(Selector *s, Pair b) {
    Operand low = OP1(UINT_TO_FLT, b.low);
    Operand real = OP3(MULADD_IEEE, OP1(UINT_TO_FLT, b.high), real_literal(0x1p32F), low);
    Operand scaled = OP2(MUL_IEEE, OP1(RECIP_IEEE, real), real_literal(0x1p32F - 0x1p11F));
    Operand whole = OP1(TRUNC, scaled);
    Operand rest = OP2(MUL_IEEE, OP2(ADD, scaled, negated(whole)), real_literal(0x1p32F));
    low = OP1(FLT_TO_UINT, OP1(TRUNC, rest));
    return (Pair){low, OP1(FLT_TO_UINT, whole)};
}

/* After two of Newton's steps the reciprocal is short by less than 2, and so is the quotient by at
 * most 2. */
void r600_select_long_quotient(Selector *s, Operand *out) {
    Pair a = arg_pair(s, 0), b = arg_pair(s, 1), reciprocal = estimate_reciprocal(s, b);
    Pair negative = subtract_pairs(s, (Pair){literal(0), literal(0)}, b);
    for (int step = 0; step < 2; step++) {
        Pair error = multiply_pairs(s, negative, reciprocal);
        reciprocal = add_pairs(s, reciprocal, multiply_pairs_high(s, reciprocal, error));
    }
    Pair quotient = multiply_pairs_high(s, a, reciprocal);
    Pair rest = subtract_pairs(s, a, multiply_pairs(s, quotient, b));
    Operand once = is_greater_pair(s, rest, b, false, true);
    Operand twice = is_greater_pair(s, subtract_pairs(s, rest, b), b, false, true);
    give_pair(out,
              add_word(s, quotient, choose(s, once, OP2(SUB_INT, literal(1), twice), literal(0))));
}
