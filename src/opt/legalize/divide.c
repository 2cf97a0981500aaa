/* Integer division and remainder of up to 64 bits, without branches.
 *
 * A constant divisor becomes a multiplication (Granlund and Montgomery; Robison for the multipliers
 * that are rounded down). Any other starts from the hardware's float reciprocal, which is biased so
 * that the quotient errs to one side only. Known bits choose the shortest sequence. A quotient and
 * its remainder are built alike, so value numbering shares the work. docs/arithmetic.md has the
 * error bounds.
 */
#include "opt/legalize/legalize.h"

__extension__ typedef unsigned __int128 Wide;

enum { FLOAT_DIVIDEND_BITS = 21 };

static unsigned unsigned_width(const Inst *a) {
    return a->type->bits - a->high_zeros;
}

/* The magnitude is at most 2 to this power. */
static unsigned signed_width(const Inst *a) {
    return a->type->bits - MAX(a->sign_bits, MAX(a->high_zeros, 1));
}

static Number as_number(Inst *a) {
    return (Number){a, a->type->bits};
}

static Inst *multiply(Legalizer *l, Inst *a, Inst *b) {
    return number_op(l, OP_MUL, as_number(a), as_number(b)).at;
}

static Inst *remainder_for(Legalizer *l, Inst *a, Inst *b, Inst *quotient) {
    return legal_op2(l, OP_SUB, a, multiply(l, quotient, b));
}

static Inst *negate(Legalizer *l, Inst *a) {
    return legal_op2(l, OP_SUB, ir_const(l->function, a->type, 0), a);
}

/* ---- Constant divisors ---- */

static Inst *multiply_high(Legalizer *l, Inst *a, uint64_t factor) {
    if (a->type == &type_i32)
        return legal_op_const(l, OP_UMULH, a, factor);
    Number x = number_resize(l, as_number(a), 128, EXTEND_ZERO);
    Number y = number_resize(l, number_const(l, 64, (int64_t)factor), 128, EXTEND_ZERO);
    return legal_span(l, number_op(l, OP_MUL, x, y).at, 2, 2);
}

/* ceil(2^power / divisor), if multiplying by it divides every number up to 2^width - 1; else 0.
 * The divisor is no power of two. */
static Wide reciprocal_rounded_up(uint64_t divisor, unsigned power, unsigned width) {
    Wide scale = (Wide)1 << power, factor = scale / divisor + 1;
    return (factor * divisor - scale) * low_bits(width) < scale ? factor : 0;
}

static Inst *unsigned_by_constant(Legalizer *l, Inst *a, uint64_t divisor) {
    unsigned bits = a->type->bits, width = unsigned_width(a), log = 63 - leading_zeros(divisor);
    if (is_power_of_two(divisor))
        return legal_op_const(l, OP_LSHR, a, log);
    if (log + 1 >= width) {
        Number reached = {legal_compare_const(l, ICMP_UGE, a, divisor), 1};
        return number_resize(l, reached, bits, EXTEND_ZERO).at;
    }
    for (unsigned power = log; bits == 32 && width <= 16 && power < 32; power++) {
        Wide factor = reciprocal_rounded_up(divisor, power, width);
        if (factor && factor * low_bits(width) <= UINT32_MAX)
            return legal_op_const(l, OP_LSHR, legal_op_const(l, OP_MUL, a, (uint64_t)factor),
                                  power);
    }
    for (unsigned shift = 0; shift <= log; shift++) {
        Wide factor = reciprocal_rounded_up(divisor, bits + shift, width);
        if (factor)
            return legal_op_const(l, OP_LSHR, multiply_high(l, a, (uint64_t)factor), shift);
    }
    /* An even divisor gains the missing bit by halving the dividend. */
    if (divisor % 2 == 0) {
        uint64_t factor = (uint64_t)reciprocal_rounded_up(divisor / 2, bits + log - 1, width - 1);
        Inst *high = multiply_high(l, legal_op_const(l, OP_LSHR, a, 1), factor);
        return legal_op_const(l, OP_LSHR, high, log - 1);
    }
    Operation increment = {.op = OP_UADD_SAT,
                           .type = a->type,
                           .types = {a->type, a->type},
                           .args = {a, ir_const(l->function, a->type, 1)}};
    uint64_t factor = (uint64_t)(((Wide)1 << (bits + log)) / divisor);
    return legal_op_const(l, OP_LSHR, multiply_high(l, legal_integer(l, &increment), factor), log);
}

/* The high half of a signed value times an unsigned factor. */
static Inst *multiply_high_signed(Legalizer *l, Inst *a, uint64_t factor) {
    if (a->type == &type_i32) {
        Inst *high = legal_op_const(l, OP_SMULH, a, factor);
        return factor >> 31 ? legal_op2(l, OP_ADD, high, a) : high;
    }
    Inst *excess = legal_op_const(l, OP_AND, legal_op_const(l, OP_ASHR, a, 63), factor);
    return legal_op2(l, OP_SUB, multiply_high(l, a, factor), excess);
}

static Inst *signed_by_magnitude(Legalizer *l, Inst *a, uint64_t divisor) {
    unsigned bits = a->type->bits, log = 63 - leading_zeros(divisor);
    if (divisor == 1)
        return a;
    Inst *negative = legal_op_const(l, OP_LSHR, a, bits - 1);
    if (is_power_of_two(divisor)) {
        Inst *sign = legal_op_const(l, OP_ASHR, a, bits - 1);
        Inst *bias = log == 1 ? negative : legal_op_const(l, OP_LSHR, sign, bits - log);
        return legal_op_const(l, OP_ASHR, legal_op2(l, OP_ADD, a, bias), log);
    }
    for (unsigned shift = 0;; shift++) {
        Wide scale = (Wide)1 << (bits + shift), factor = scale / divisor + 1;
        if ((factor * divisor - scale) << signed_width(a) > scale)
            continue;
        Inst *floor =
            legal_op_const(l, OP_ASHR, multiply_high_signed(l, a, (uint64_t)factor), shift);
        return legal_op2(l, OP_ADD, floor, negative);
    }
}

/* An odd divisor has an inverse modulo the word size; each Newton step doubles its good bits. */
static Inst *exactly_by_constant(Legalizer *l, Inst *a, uint64_t divisor, bool is_signed) {
    unsigned shift = trailing_zeros(divisor);
    uint64_t odd =
        is_signed ? (uint64_t)(sign_extend(divisor, a->type->bits) >> shift) : divisor >> shift;
    uint64_t inverse = odd;
    while (inverse * odd != 1)
        inverse *= 2 - inverse * odd;
    Inst *shifted = legal_op_const(l, is_signed ? OP_ASHR : OP_LSHR, a, shift);
    return multiply(l, shifted, ir_const(l->function, a->type, inverse));
}

static Inst *by_constant(Legalizer *l, Inst *a, Inst *b, bool is_signed, bool wants_remainder) {
    if (!is_signed && wants_remainder && is_power_of_two(b->imm))
        return legal_op_const(l, OP_AND, a, b->imm - 1);
    if (!is_signed) {
        Inst *quotient = unsigned_by_constant(l, a, b->imm);
        return wants_remainder ? remainder_for(l, a, b, quotient) : quotient;
    }
    bool negative = !b->high_zeros;
    Inst *magnitude = ir_const(l->function, b->type, negative ? -b->imm : b->imm);
    Inst *quotient = signed_by_magnitude(l, a, magnitude->imm);
    if (wants_remainder)
        return remainder_for(l, a, magnitude, quotient);
    return negative ? negate(l, quotient) : quotient;
}

/* ---- Other divisors ---- */

/* Two units more make the reciprocal at least the true one, and for so short a dividend still too
 * close to it to reach the next integer. */
static Inst *quotient_by_floats(Legalizer *l, Inst *a, Inst *b, bool is_signed) {
    Op to_float = is_signed ? OP_SITOFP : OP_UITOFP;
    Inst *reciprocal = real_op1(l, OP_RCP_IFLAG, real_cast(l, to_float, &type_i32, b));
    reciprocal = legal_op_const(l, OP_ADD, reciprocal, 2);
    Inst *quotient = real_op2(l, OP_FMUL, real_cast(l, to_float, &type_i32, a), reciprocal);
    return real_cast(l, is_signed ? OP_FPTOSI : OP_FPTOUI, &type_i32, quotient);
}

/* The first estimate is scaled by three ulps less than 2^32, so that no rounding can take it too
 * high. After one Newton step in integers, the reciprocal is below 2^32 / b by at most 2. So the
 * quotient is short by at most 2, and by at most 1 if the dividend does not exceed 2^31. */
static Inst *divide_32(Legalizer *l, Inst *a, Inst *b, unsigned corrections, bool wants_remainder) {
    Inst *estimate = real_op1(l, OP_RCP_IFLAG, real_cast(l, OP_UITOFP, &type_i32, b));
    estimate = real_op_const(l, OP_FMUL, estimate, 0x1p32 - 768);
    estimate = real_cast(l, OP_FPTOUI, &type_i32, estimate);
    Inst *error = legal_op2(l, OP_MUL, negate(l, b), estimate);
    Inst *reciprocal = legal_op2(l, OP_ADD, estimate, legal_op2(l, OP_UMULH, estimate, error));
    Inst *quotient = legal_op2(l, OP_UMULH, a, reciprocal);
    Inst *rest = remainder_for(l, a, b, quotient);
    while (corrections--) {
        if (!wants_remainder) {
            Inst *more = legal_cast(l, OP_ZEXT, &type_i32, legal_compare(l, ICMP_UGE, rest, b));
            quotient = legal_op2(l, OP_ADD, quotient, more);
        }
        rest = legal_op2(l, OP_UMIN, legal_op2(l, OP_SUB, rest, b), rest);
    }
    return wants_remainder ? rest : quotient;
}

static Inst *to_double(Legalizer *l, Inst *a) {
    return legal_from_integer(l, as_number(a), EXTEND_ZERO, &type_double);
}

/* With a double reciprocal that is too small by about 2^-40 of itself, the first quotient is short
 * by under 2^26, and that of its remainder by at most 1. */
static Inst *divide_64(Legalizer *l, Inst *a, Inst *b, bool wants_remainder) {
    if (legal_is_vliw(l)) {
        Inst *quotient = legal_op2(l, OP_R600_DIVIDE_64, a, b);
        return wants_remainder ? remainder_for(l, a, b, quotient) : quotient;
    }
    Inst *divisor = to_double(l, b);
    Inst *reciprocal = real_op1(l, OP_RCP, divisor);
    Inst *error = real_residual(l, divisor, reciprocal, real_const(l, &type_i64, 1 - 0x1p-40));
    reciprocal = real_fma(l, reciprocal, error, reciprocal);

    Operation truncate = {.op = OP_FPTOUI,
                          .type = &type_i64,
                          .types = {&type_double},
                          .args = {real_op2(l, OP_FMUL, to_double(l, a), reciprocal)}};
    Inst *coarse = legal_convert(l, &truncate);
    Inst *rest = remainder_for(l, a, b, coarse);
    Inst *fine = real_op2(l, OP_FMUL, to_double(l, rest), reciprocal);
    fine = real_cast(l, OP_FPTOUI, &type_i32, fine);
    rest = remainder_for(l, rest, b, legal_pair(l, fine, legal_i32(l, 0)));
    if (wants_remainder) {
        Inst *borrow = NULL;
        Inst *less = limbs_carry_op(l, OP_SUB_BORROW, as_number(rest), as_number(b), &borrow).at;
        return legal_select(l, borrow, rest, less);
    }
    Inst *carry = legal_compare(l, ICMP_UGE, rest, b);
    Number addend = {legal_pair(l, fine, legal_i32(l, 0)), 64};
    return limbs_carry_op(l, OP_ADD_CARRY, as_number(coarse), addend, &carry).at;
}

static Inst *magnitude_of(Legalizer *l, Inst *a, Inst *sign) {
    if (a->type == &type_i32)
        return legal_cast(l, OP_ABS, &type_i32, a);
    return number_negate_if(l, as_number(a), sign).at;
}

static Inst *signed_by_variable(Legalizer *l, Inst *a, Inst *b, bool wants_remainder) {
    Inst *a_sign = number_sign(l, as_number(a)), *b_sign = number_sign(l, as_number(b));
    Inst *sign = wants_remainder ? a_sign : legal_op2(l, OP_XOR, a_sign, b_sign);
    a = magnitude_of(l, a, a_sign);
    b = magnitude_of(l, b, b_sign);
    Inst *result = a->type == &type_i32 ? divide_32(l, a, b, 1, wants_remainder)
                                        : divide_64(l, a, b, wants_remainder);
    return number_negate_if(l, as_number(result), sign).at;
}

/* The exponent, if `b` is 1 shifted left. */
static Inst *variable_power_of_two(const Inst *b) {
    return b->op == OP_SHL && ir_is_const(ir_arg(b, 0), 1) ? ir_arg(b, 1) : NULL;
}

static Inst *by_variable(Legalizer *l, Inst *a, Inst *b, bool is_signed, bool wants_remainder) {
    Inst *exponent = is_signed ? NULL : variable_power_of_two(b);
    if (exponent)
        return wants_remainder ? legal_op2(l, OP_AND, a, legal_op_const(l, OP_ADD, b, UINT64_MAX))
                               : legal_op2(l, OP_LSHR, a, exponent);
    unsigned width = is_signed ? signed_width(a) : unsigned_width(a);
    if (a->type == &type_i32 && width <= FLOAT_DIVIDEND_BITS) {
        Inst *quotient = quotient_by_floats(l, a, b, is_signed);
        if (!wants_remainder)
            return quotient;
        /* A divisor beyond 24 bits has the quotient 0. */
        return legal_op2(l, OP_SUB, a,
                         ir_is_divergent(quotient)
                             ? legal_op2(l, is_signed ? OP_MUL_I24 : OP_MUL_U24, quotient, b)
                             : multiply(l, quotient, b));
    }
    if (is_signed)
        return signed_by_variable(l, a, b, wants_remainder);
    return a->type == &type_i32 ? divide_32(l, a, b, a->high_zeros ? 1 : 2, wants_remainder)
                                : divide_64(l, a, b, wants_remainder);
}

Inst *legal_divide(Legalizer *l, Op op, Number a, Number b, uint32_t flags) {
    unsigned bits = a.bits;
    if (bits > 64)
        legal_unsupported(l);
    bool is_signed = op == OP_SDIV || op == OP_SREM;
    bool wants_remainder = op == OP_UREM || op == OP_SREM;
    Extension extension = is_signed ? EXTEND_SIGN : EXTEND_ZERO;
    Inst *x = number_resize(l, a, words_for(bits) * 32, extension).at;
    Inst *y = number_resize(l, b, words_for(bits) * 32, extension).at;
    if (ir_is_const(y, 0))
        return number_const(l, bits, 0).at;
    is_signed &= !x->high_zeros || !y->high_zeros;
    /* The one quotient of signed words that does not fit a word is ruled out by a spare bit. */
    bool fits_words = is_signed ? signed_width(x) < 31 && signed_width(y) < 32
                                : unsigned_width(x) <= 32 && unsigned_width(y) <= 32;
    if (fits_words) {
        x = legal_word(l, x, 0);
        y = legal_word(l, y, 0);
    }
    Inst *result;
    if (y->op != OP_CONST || !y->imm)
        result = by_variable(l, x, y, is_signed, wants_remainder);
    else if ((flags & FLAG_EXACT) && !wants_remainder)
        result = exactly_by_constant(l, x, y->imm, is_signed);
    else
        result = by_constant(l, x, y, is_signed, wants_remainder);
    return number_resize(l, as_number(result), bits, is_signed ? EXTEND_SIGN : EXTEND_ZERO).at;
}
