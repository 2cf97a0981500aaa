/* The integer operations on scalars, each written once for all widths on top of numbers.c. */
#include "opt/legalize/legalize.h"

enum { PERMUTE_SWAP = 0x00010203, PERMUTE_SWAP_LOW_HALF = 0x0c0c0001 };

static Inst *from_count(Legalizer *l, Inst *count, unsigned bits) {
    return number_resize(l, (Number){count, 32}, bits, EXTEND_ZERO).at;
}

/* The hardware gives all ones for 0, which loses every unsigned minimum. */
static Inst *first_set_bit(Legalizer *l, Op op, Inst *packed, unsigned count) {
    Inst *result = NULL;
    for (unsigned i = 0; i < count; i++) {
        Inst *word = legal_word(l, packed, op == OP_FFBH ? count - 1 - i : i);
        Inst *place = legal_cast(l, op, &type_i32, word);
        result = i ? legal_op2(l, OP_UMIN, result, legal_op_const(l, OP_OR, place, i * 32)) : place;
    }
    return result;
}

Inst *legal_leading_zeros(Legalizer *l, Number a, bool zero_counts) {
    unsigned count = words_for(a.bits), padding = count * 32 - a.bits;
    Number whole = number_resize(l, a, count * 32, EXTEND_ANY);
    if (padding)
        whole = number_op_const(l, OP_SHL, whole, padding);
    Inst *result = first_set_bit(l, OP_FFBH, whole.at, count);
    return zero_counts ? legal_op_const(l, OP_UMIN, result, a.bits) : result;
}

static Inst *count_trailing_zeros(Legalizer *l, Number a, bool zero_counts) {
    Inst *whole = number_resize(l, a, words_for(a.bits) * 32, EXTEND_ANY).at;
    if (zero_counts && a.bits < 32)
        return legal_cast(l, OP_FFBL, &type_i32, legal_op_const(l, OP_OR, whole, 1U << a.bits));
    Inst *result = first_set_bit(l, OP_FFBL, whole, words_for(a.bits));
    return zero_counts ? legal_op_const(l, OP_UMIN, result, a.bits) : result;
}

static Inst *count_ones(Legalizer *l, Number a) {
    Inst *whole = number_resize(l, a, words_for(a.bits) * 32, EXTEND_ZERO).at;
    Inst *sum = NULL;
    for (unsigned i = 0; i < words_for(a.bits); i++) {
        Inst *ones = legal_cast(l, OP_CTPOP, &type_i32, legal_word(l, whole, i));
        sum = i ? legal_op2(l, OP_ADD, ones, sum) : ones;
    }
    return sum;
}

static Inst *reverse(Legalizer *l, Op op, Number a) {
    unsigned count = words_for(a.bits), padding = count * 32 - a.bits;
    bool swaps_half = op == OP_BSWAP && a.bits == 16;
    Inst **words = legal_array(l, count);
    for (unsigned i = 0; i < count; i++) {
        Inst *word = legal_word(l, a.at, count - 1 - i);
        uint32_t selector = swaps_half ? PERMUTE_SWAP_LOW_HALF : PERMUTE_SWAP;
        words[i] =
            op == OP_BSWAP ? legal_permute(l, word, selector) : legal_cast(l, op, &type_i32, word);
    }
    Number whole = {legal_from_words(l, count * 32, words), count * 32};
    if (padding && !swaps_half)
        whole = number_op_const(l, OP_LSHR, whole, padding);
    return number_resize(l, whole, a.bits, EXTEND_ANY).at;
}

static Inst *absolute(Legalizer *l, Number a) {
    if (a.bits == 1)
        return a.at;
    if (a.bits == 16)
        return number_op(l, OP_SMAX, a, number_op(l, OP_SUB, number_const(l, 16, 0), a)).at;
    if (a.bits <= 32)
        return legal_cast(l, OP_ABS, &type_i32, number_clean(l, a, EXTEND_SIGN));
    return number_negate_if(l, a, number_sign(l, a)).at;
}

static Inst *three_way(Legalizer *l, bool is_signed, Number a, Number b, unsigned bits) {
    Inst *greater = number_compare(l, is_signed ? ICMP_SGT : ICMP_UGT, a, b);
    Inst *less = number_compare(l, is_signed ? ICMP_SLT : ICMP_ULT, a, b);
    Inst *order =
        legal_select(l, less, legal_i32(l, UINT32_MAX), legal_cast(l, OP_ZEXT, &type_i32, greater));
    return number_resize(l, (Number){order, 32}, bits, EXTEND_SIGN).at;
}

/* ---- Funnel shifts ---- */

static Inst *remainder_by(Legalizer *l, Inst *word, unsigned divisor) {
    return legal_divide(l, OP_UREM, (Number){word, 32}, number_const(l, 32, divisor), 0);
}

/* The amount modulo its width, as an i32. */
static Inst *funnel_amount(Legalizer *l, Number amount) {
    unsigned bits = amount.bits;
    if (amount.at->op == OP_CONST && bits <= 64)
        return legal_i32(l, (uint32_t)((amount.at->imm & low_bits(bits)) % bits));
    if (is_power_of_two(bits))
        return legal_op_const(l, OP_AND, legal_word(l, amount.at, 0), bits - 1);
    Inst *whole = number_clean(l, amount, EXTEND_ZERO), *rest = NULL;
    for (unsigned i = words_for(bits); i--;) {
        Inst *digit = remainder_by(l, legal_word(l, whole, i), bits);
        Inst *carried = rest ? legal_op_const(l, OP_MUL, rest, (UINT64_C(1) << 32) % bits) : NULL;
        rest = rest ? remainder_by(l, legal_op2(l, OP_ADD, carried, digit), bits) : digit;
    }
    return rest;
}

static Inst *funnel_word(Legalizer *l, Op op, Inst *high, Inst *low, Inst *amount) {
    if (op == OP_FSHR)
        return legal_op3(l, OP_FSHR, high, low, amount);
    if (amount->op == OP_CONST && amount->imm % 32 == 0)
        return high;
    if (amount->op == OP_CONST)
        return legal_op3(l, OP_FSHR, high, low, legal_i32(l, 32 - amount->imm % 32));
    if (high == low)
        return legal_op3(l, OP_FSHR, high, low, legal_op2(l, OP_SUB, legal_i32(l, 0), amount));
    Inst *both = legal_pair(l, low, high);
    return legal_word(l, legal_op2(l, OP_SHL, both, legal_op_const(l, OP_AND, amount, 31)), 1);
}

/* Of whole dwords, by 1 to bits - 1. */
static Inst *funnel_right_constant(Legalizer *l, Number high, Number low, unsigned amount) {
    unsigned count = low.bits / 32;
    Inst **words = legal_array(l, count + 1);
    for (unsigned i = 0, from = amount / 32; i <= count; i++, from++)
        words[i] = i == count && low.at == high.at
                       ? words[0]
                       : legal_word(l, from < count ? low.at : high.at, from % count);
    for (unsigned i = 0; amount % 32 && i < count; i++)
        words[i] = legal_op3(l, OP_FSHR, words[i + 1], words[i], legal_i32(l, amount % 32));
    return legal_from_words(l, low.bits, words);
}

static Inst *funnel(Legalizer *l, Op op, Number high, Number low, Number given) {
    unsigned bits = high.bits;
    if (bits == 32)
        return funnel_word(l, op, high.at, low.at, given.at);
    Inst *amount = funnel_amount(l, given);
    if (ir_is_const(amount, 0) || bits == 1)
        return op == OP_FSHL ? high.at : low.at;
    if (amount->op == OP_CONST && bits % 32 == 0)
        return funnel_right_constant(l, high, low,
                                     (unsigned)(op == OP_FSHR ? amount->imm : bits - amount->imm));
    Number near = number_resize(l, (Number){amount, 32}, bits, EXTEND_ZERO);
    Op toward = op == OP_FSHL ? OP_SHL : OP_LSHR, away = op == OP_FSHL ? OP_LSHR : OP_SHL;
    Number kept = number_op(l, toward, op == OP_FSHL ? high : low, near);
    Number other = op == OP_FSHL ? low : high;
    if (amount->op == OP_CONST)
        return number_op(l, OP_OR, kept, number_op_const(l, away, other, bits - (int)amount->imm))
            .at;
    if (high.at == low.at && is_power_of_two(bits)) {
        Number back = number_op(l, OP_SUB, number_const(l, bits, 0), given);
        back = number_resize(l, (Number){funnel_amount(l, back), 32}, bits, EXTEND_ZERO);
        return number_op(l, OP_OR, kept, number_op(l, away, other, back)).at;
    }
    /* The other part moves by 1 to `bits` places, so in two steps. */
    Number rest = {legal_op2(l, OP_SUB, legal_i32(l, bits - 1), amount), 32};
    other = number_op_const(l, away, other, 1);
    other = number_op(l, away, other, number_resize(l, rest, bits, EXTEND_ZERO));
    return number_op(l, OP_OR, kept, other).at;
}

/* ---- Overflow and saturation ---- */

static Number checked_unsigned(Legalizer *l, Op op, Number a, Number b, Inst **overflow) {
    *overflow = NULL;
    if (a.bits % 32 == 0)
        return limbs_carry_op(l, op == OP_ADD ? OP_ADD_CARRY : OP_SUB_BORROW, a, b, overflow);
    Number result = number_op(l, op, a, b);
    *overflow =
        op == OP_ADD ? number_compare(l, ICMP_ULT, result, a) : number_compare(l, ICMP_ULT, a, b);
    return result;
}

static Number checked_signed(Legalizer *l, Op op, Number a, Number b, Inst **overflow) {
    Number result = number_op(l, op, a, b);
    if ((a.bits == 16 || a.bits == 32) && ir_is_divergent(result.at) &&
        isa_has(l->function->target, V_ADD_NC_I32)) {
        Inst *clamped = legal_op2(l, op == OP_ADD ? OP_SADD_SAT : OP_SSUB_SAT, a.at, b.at);
        *overflow = legal_compare(l, ICMP_NE, result.at, clamped);
        return result;
    }
    Inst *went_down = number_compare(l, ICMP_SLT, result, a);
    Inst *should = number_compare_const(l, op == OP_ADD ? ICMP_SLT : ICMP_SGT, b, 0);
    *overflow = legal_op2(l, OP_XOR, went_down, should);
    return result;
}

static Number checked_shift(Legalizer *l, bool is_signed, Number a, Number b, Inst **overflow) {
    Number result = number_op(l, OP_SHL, a, b);
    *overflow =
        number_compare(l, ICMP_NE, number_op(l, is_signed ? OP_ASHR : OP_LSHR, result, b), a);
    return result;
}

static Number checked_multiply(Legalizer *l, Extension extension, Number a, Number b,
                               Inst **overflow) {
    unsigned bits = a.bits, doubled = words_for(2 * bits) * 32;
    if (bits <= 64 && b.at->op == OP_CONST && is_power_of_two(b.at->imm & low_bits(bits)) &&
        b.at->low_zeros + 1U < bits)
        return checked_shift(l, extension == EXTEND_SIGN, a, number_const(l, bits, b.at->low_zeros),
                             overflow);
    a = number_resize(l, a, doubled, extension);
    Number product = number_op(l, OP_MUL, a, number_resize(l, b, doubled, extension));
    Number result = number_resize(l, product, bits, EXTEND_ANY);
    if (bits % 32) {
        *overflow =
            number_compare(l, ICMP_NE, product, number_resize(l, result, doubled, extension));
        return result;
    }
    Number high = number_resize(l, number_op_const(l, OP_LSHR, product, bits), bits, EXTEND_ANY);
    Number expected = extension == EXTEND_SIGN ? number_op_const(l, OP_ASHR, result, bits - 1)
                                               : number_const(l, bits, 0);
    *overflow = number_compare(l, ICMP_NE, high, expected);
    return result;
}

static Inst *with_overflow(Legalizer *l, Op op, Number a, Number b) {
    Inst *overflow;
    Number result;
    if (op == OP_UMUL_OVERFLOW || op == OP_SMUL_OVERFLOW)
        result = checked_multiply(l, op == OP_SMUL_OVERFLOW ? EXTEND_SIGN : EXTEND_ZERO, a, b,
                                  &overflow);
    else if (op == OP_UADD_OVERFLOW || op == OP_USUB_OVERFLOW)
        result = checked_unsigned(l, op == OP_UADD_OVERFLOW ? OP_ADD : OP_SUB, a, b, &overflow);
    else
        result = checked_signed(l, op == OP_SADD_OVERFLOW ? OP_ADD : OP_SUB, a, b, &overflow);
    return legal_list_of_two(l, result.at, overflow);
}

/* The signed extreme on the side of `a`, or on the opposite one. */
static Number signed_limit(Legalizer *l, Number a, bool opposite) {
    Number sign = number_resize(l, (Number){number_sign(l, a), 32}, a.bits, EXTEND_SIGN);
    Number largest = number_mask(l, a.bits, a.bits - 1);
    return number_op(l, OP_XOR, sign, opposite ? number_op_const(l, OP_XOR, largest, -1) : largest);
}

static Inst *saturate_in_word(Legalizer *l, Op op, Number a, Number b) {
    bool is_signed = op == OP_SADD_SAT || op == OP_SSUB_SAT;
    Inst *x = number_clean(l, a, is_signed ? EXTEND_SIGN : EXTEND_ZERO);
    Inst *y = number_clean(l, b, is_signed ? EXTEND_SIGN : EXTEND_ZERO);
    if (a.bits == 16 || a.bits == 32 || op == OP_USUB_SAT)
        return legal_op2(l, op, x, y);
    Inst *exact = legal_op2(l, op == OP_SSUB_SAT ? OP_SUB : OP_ADD, x, y);
    if (!is_signed)
        return legal_op_const(l, OP_UMIN, exact, low_bits(a.bits));
    Inst *raised = legal_op_const(l, OP_SMAX, exact, ~low_bits(a.bits - 1));
    return legal_op_const(l, OP_SMIN, raised, low_bits(a.bits - 1));
}

static Inst *saturate(Legalizer *l, Op op, Number a, Number b) {
    if (a.bits > 1 && a.bits <= 32)
        return saturate_in_word(l, op, a, b);
    Op plain = op == OP_UADD_SAT || op == OP_SADD_SAT ? OP_ADD : OP_SUB;
    Inst *overflow;
    if (op == OP_SADD_SAT || op == OP_SSUB_SAT) {
        Number result = checked_signed(l, plain, a, b, &overflow);
        return number_select(l, overflow, signed_limit(l, result, true), result).at;
    }
    Number result = checked_unsigned(l, plain, a, b, &overflow);
    return number_select(l, overflow, number_const(l, a.bits, plain == OP_ADD ? -1 : 0), result).at;
}

static Inst *shift_saturating(Legalizer *l, bool is_signed, Number a, Number b) {
    Inst *lost;
    Number result = checked_shift(l, is_signed, a, b, &lost);
    Number limit = is_signed ? signed_limit(l, a, false) : number_const(l, a.bits, -1);
    return number_select(l, lost, limit, result).at;
}

Inst *legal_integer(Legalizer *l, const Operation *operation) {
    Op op = operation->op;
    unsigned bits = operation->types[0]->bits;
    Number a = {operation->args[0], bits}, b = {operation->args[1], bits};
    switch (op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SMIN:
    case OP_SMAX:
    case OP_UMIN:
    case OP_UMAX:
        return number_op_flags(l, op, a, b, operation->flags & (FLAG_NUW | FLAG_NSW | FLAG_EXACT))
            .at;
    case OP_ICMP:
        return number_compare(l, (Predicate)operation->imm, a, b);
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_PTRTOINT:
    case OP_INTTOPTR:
        return number_resize(l, a, operation->type->bits, EXTEND_ZERO).at;
    case OP_SEXT:
        return number_resize(l, a, operation->type->bits, EXTEND_SIGN).at;
    case OP_UDIV:
    case OP_SDIV:
    case OP_UREM:
    case OP_SREM:
        return legal_divide(l, op, a, b, operation->flags);
    case OP_ABS:
        return absolute(l, a);
    case OP_CTLZ:
        return from_count(l, legal_leading_zeros(l, a, !ir_is_const(b.at, 1)), bits);
    case OP_CTTZ:
        return from_count(l, count_trailing_zeros(l, a, !ir_is_const(b.at, 1)), bits);
    case OP_CTPOP:
        return from_count(l, count_ones(l, a), bits);
    case OP_BSWAP:
    case OP_BITREVERSE:
        return reverse(l, op, a);
    case OP_SCMP:
    case OP_UCMP:
        return three_way(l, op == OP_SCMP, a, b, operation->type->bits);
    case OP_FSHL:
    case OP_FSHR:
        return funnel(l, op, a, b, (Number){operation->args[2], bits});
    case OP_UADD_SAT:
    case OP_SADD_SAT:
    case OP_USUB_SAT:
    case OP_SSUB_SAT:
        return saturate(l, op, a, b);
    case OP_USHL_SAT:
    case OP_SSHL_SAT:
        return shift_saturating(l, op == OP_SSHL_SAT, a, b);
    case OP_UADD_OVERFLOW:
    case OP_SADD_OVERFLOW:
    case OP_USUB_OVERFLOW:
    case OP_SSUB_OVERFLOW:
    case OP_UMUL_OVERFLOW:
    case OP_SMUL_OVERFLOW:
        return with_overflow(l, op, a, b);
    default:
        legal_unsupported(l);
    }
}
