/* IEEE arithmetic in integers, for the formats and operations that the hardware lacks: correctly
 * rounded to nearest even, with denormals. Every NaN result is the positive quiet one. A
 * significand is as wide as its float, which leaves a square root too little room in a half. */
#include "opt/arithmetic/softfloat.h"

/* Beyond the range of every format. */
enum { LARGEST_SCALE = 1 << 16 };

static unsigned fraction_bits(const Inst *x) {
    return soft_precision(x->type) - 1;
}

static Inst *either(Builder *b, Inst *x, Inst *y) {
    return build_binary(b, OP_OR, x, y);
}

static Inst *both(Builder *b, Inst *x, Inst *y) {
    return build_binary(b, OP_AND, x, y);
}

static Inst *differ(Builder *b, Inst *x, Inst *y) {
    return build_binary(b, OP_XOR, x, y);
}

static Inst *bits_of(Builder *b, Inst *x) {
    return build_unary(b, OP_BITCAST, arith_int_type(b, x->type->bits), x);
}

static Inst *magnitude_of(Builder *b, Inst *x) {
    return bits_of(b, arith_unary(b, OP_FABS, x));
}

static Inst *with_sticky(Builder *b, Inst *x, Inst *rest) {
    return either(b, x, arith_resize(b, arith_compare_const(b, ICMP_NE, rest, 0), x->type));
}

/* ---- The basic operations ---- */

/* With both leading bits just below the top, the sum cannot overflow, and bits are only dropped
 * from an addend too small to cancel more than one. */
static Soft sum(Builder *b, Soft x, Soft y) {
    unsigned bits = x.significand->type->bits;
    x = soft_normalize(b, x, bits, bits - 3);
    y = soft_normalize(b, y, bits, bits - 3);
    Inst *opposite = differ(b, x.negative, y.negative);
    Inst *distance = build_binary(b, OP_SUB, x.exponent, y.exponent);
    Inst *swaps = arith_compare_const(b, ICMP_SLT, distance, 0);
    Inst *small = build_select(b, swaps, x.significand, y.significand);
    small = soft_shift_sticky(b, small, arith_negate_if(b, swaps, distance));
    small = arith_negate_if(b, opposite, small);
    Inst *total =
        build_binary(b, OP_ADD, build_select(b, swaps, y.significand, x.significand), small);
    Inst *flips = arith_compare_const(b, ICMP_SLT, total, 0);

    Soft result;
    result.significand = arith_negate_if(b, flips, total);
    result.exponent = build_binary(b, OP_SMAX, x.exponent, y.exponent);
    result.is_infinite = either(b, x.is_infinite, y.is_infinite);
    result.is_nan = both(b, opposite, both(b, x.is_infinite, y.is_infinite));
    result.is_nan = either(b, result.is_nan, either(b, x.is_nan, y.is_nan));
    Inst *negative = differ(b, build_select(b, swaps, y.negative, x.negative), flips);
    Inst *of_zero = both(b, x.negative, y.negative);
    negative = build_select(b, soft_is_zero(b, result), of_zero, negative);
    negative = build_select(b, y.is_infinite, y.negative, negative);
    result.negative = build_select(b, x.is_infinite, x.negative, negative);
    return result;
}

static Soft widened(Builder *b, Soft x) {
    x.significand =
        arith_resize(b, x.significand, arith_int_type(b, 2 * x.significand->type->bits));
    return x;
}

static Soft product(Builder *b, Soft x, Soft y) {
    Soft result;
    Inst *invalid = both(b, x.is_infinite, soft_is_zero(b, y));
    invalid = either(b, invalid, both(b, y.is_infinite, soft_is_zero(b, x)));
    result.is_nan = either(b, invalid, either(b, x.is_nan, y.is_nan));
    result.is_infinite = either(b, x.is_infinite, y.is_infinite);
    result.negative = differ(b, x.negative, y.negative);
    result.exponent = build_binary(b, OP_ADD, x.exponent, y.exponent);
    x = widened(b, x);
    result.significand = build_binary(b, OP_MUL, x.significand, widened(b, y).significand);
    return result;
}

/* Of x * 2^steps by y, where x is less than twice y. A negative count of steps counts as none. */
static Division divide_shifted(Builder *b, Inst *x, Inst *y, Inst *steps) {
    Repeat loop = repeat_begin(b);
    Inst *rest = repeat_carry(b, x), *quotient = repeat_carry(b, arith_int(b, x, 0));
    Inst *left = repeat_carry(b, steps);
    Inst *trial = build_binary(b, OP_SUB, rest, y);
    Inst *fits = arith_compare_const(b, ICMP_SGE, trial, 0);
    Inst *doubled = arith_op_const(b, OP_SHL, quotient, 1);
    Division result;
    result.quotient = repeat_update(quotient, either(b, doubled, arith_resize(b, fits, x->type)));
    result.remainder = build_select(b, fits, trial, rest);
    repeat_update(rest, arith_op_const(b, OP_SHL, result.remainder, 1));
    repeat_update(left, arith_op_const(b, OP_SUB, left, 1));
    repeat_while(b, loop, arith_compare_const(b, ICMP_SGT, left, 0));
    return result;
}

static Soft normalized(Builder *b, Soft x, unsigned position) {
    return soft_normalize(b, x, x.significand->type->bits, position);
}

static Soft quotient(Builder *b, Soft x, Soft y, unsigned fraction) {
    int64_t steps = fraction + 4;
    Soft result;
    Inst *by_zero = soft_is_zero(b, y), *invalid = both(b, x.is_infinite, y.is_infinite);
    invalid = either(b, invalid, both(b, by_zero, soft_is_zero(b, x)));
    result.is_nan = either(b, invalid, either(b, x.is_nan, y.is_nan));
    result.is_infinite = either(b, x.is_infinite, by_zero);
    result.negative = differ(b, x.negative, y.negative);
    x = normalized(b, x, fraction);
    y = normalized(b, y, fraction);
    Division division =
        divide_shifted(b, x.significand, y.significand, arith_int(b, x.exponent, steps));
    result.significand = build_select(b, y.is_infinite, arith_int(b, x.significand, 0),
                                      with_sticky(b, division.quotient, division.remainder));
    result.exponent =
        arith_op_const(b, OP_SUB, build_binary(b, OP_SUB, x.exponent, y.exponent), steps);
    return result;
}

static Soft remainder_of(Builder *b, Soft x, Soft y, unsigned fraction) {
    x.is_nan = either(b, x.is_infinite, either(b, y.is_nan, soft_is_zero(b, y)));
    x = normalized(b, x, fraction);
    y = normalized(b, y, fraction);
    Inst *steps = build_binary(b, OP_SUB, x.exponent, y.exponent);
    steps = build_select(b, x.is_nan, arith_int(b, steps, 0), steps);
    Inst *rest = divide_shifted(b, x.significand, y.significand, steps).remainder;
    Inst *is_smaller = arith_compare_const(b, ICMP_SLT, steps, 0);
    x.significand = build_select(b, is_smaller, x.significand, rest);
    x.exponent = build_binary(b, OP_SMIN, x.exponent, y.exponent);
    return x;
}

/* Digit by digit: each step brings down two bits of the radicand and finds one of the root. */
static Soft square_root(Builder *b, Soft x, unsigned fraction) {
    unsigned bits = x.significand->type->bits;
    int64_t steps = fraction + 4;
    x.is_nan = either(b, x.is_nan, both(b, x.negative, arith_not(b, soft_is_zero(b, x))));
    x = normalized(b, x, bits - 2);
    Inst *start = arith_shift(b, OP_SHL, x.significand, arith_op_const(b, OP_AND, x.exponent, 1));

    Repeat loop = repeat_begin(b);
    Inst *radicand = repeat_carry(b, start), *zero = arith_int(b, start, 0);
    Inst *rest = repeat_carry(b, zero), *root = repeat_carry(b, zero);
    Inst *left = repeat_carry(b, arith_int(b, x.exponent, steps - 1));
    Inst *two = arith_int(b, start, 2), *brought = build_ternary(b, OP_FSHL, rest, radicand, two);
    Inst *step = arith_op_const(b, OP_OR, arith_op_const(b, OP_SHL, root, 2), 1);
    Inst *trial = build_binary(b, OP_SUB, brought, step);
    Inst *fits = arith_compare_const(b, ICMP_SGE, trial, 0);
    Inst *doubled = arith_op_const(b, OP_SHL, root, 1);
    root = repeat_update(root, either(b, doubled, arith_resize(b, fits, root->type)));
    rest = repeat_update(rest, build_select(b, fits, trial, brought));
    repeat_update(radicand, arith_op_const(b, OP_SHL, radicand, 2));
    repeat_update(left, arith_op_const(b, OP_SUB, left, 1));
    repeat_while(b, loop, arith_compare_const(b, ICMP_NE, left, 0));

    x.significand = with_sticky(b, root, rest);
    x.exponent =
        arith_op_const(b, OP_ADD, arith_op_const(b, OP_ASHR, x.exponent, 1), bits / 2 - steps);
    return x;
}

/* ---- Order and class ---- */

/* An integer with the float's order; the zeros are equal unless `signed_zeros`. */
static Inst *order_key(Builder *b, Inst *x, bool signed_zeros) {
    Inst *negative = arith_compare_const(b, ICMP_SLT, bits_of(b, x), 0),
         *magnitude = magnitude_of(b, x);
    return signed_zeros ? differ(b, magnitude, build_unary(b, OP_SEXT, magnitude->type, negative))
                        : arith_negate_if(b, negative, magnitude);
}

static Inst *is_nan(Builder *b, Inst *x) {
    return soft_unpack(b, x).is_nan;
}

static Inst *compare(Builder *b, Predicate predicate, Inst *x, Inst *y) {
    static const uint8_t on_keys[] = {[FCMP_OEQ] = ICMP_EQ,  [FCMP_OGT] = ICMP_SGT,
                                      [FCMP_OGE] = ICMP_SGE, [FCMP_OLT] = ICMP_SLT,
                                      [FCMP_OLE] = ICMP_SLE, [FCMP_ONE] = ICMP_NE};
    unsigned order = predicate & FCMP_ORD;
    Inst *unordered = is_nan(b, x), *holds = ir_const(b->function, &type_i1, order == FCMP_ORD);
    unordered = either(b, unordered, is_nan(b, y));
    if (order != FCMP_FALSE && order != FCMP_ORD) {
        Inst *key = order_key(b, x, false);
        holds = build_compare(b, on_keys[order], key, order_key(b, y, false));
    }
    return predicate & FCMP_UNO ? either(b, holds, unordered)
                                : both(b, holds, arith_not(b, unordered));
}

static Inst *quiet_nan(Builder *b, const Inst *like) {
    return arith_ones(b, like->type, fraction_bits(like) - 1, like->type->bits - 1);
}

static Inst *extreme(Builder *b, Op op, Inst *x, Inst *y) {
    bool least = op == OP_MINNUM || op == OP_MINIMUM || op == OP_MINIMUMNUM;
    Inst *x_is_nan = is_nan(b, x), *y_is_nan = is_nan(b, y), *key = order_key(b, x, true);
    Inst *takes_x = build_compare(b, least ? ICMP_SLT : ICMP_SGT, key, order_key(b, y, true));
    takes_x = either(b, y_is_nan, both(b, takes_x, arith_not(b, x_is_nan)));
    Inst *fails =
        build_binary(b, op == OP_MINIMUM || op == OP_MAXIMUM ? OP_OR : OP_AND, x_is_nan, y_is_nan);
    return build_select(b, fails, quiet_nan(b, x), build_select(b, takes_x, x, y));
}

/* A float of the same class stands in. */
static Inst *test_class(Builder *b, Inst *x, Inst *classes) {
    Inst *all = bits_of(b, x);
    unsigned fraction = fraction_bits(x), exponent = x->type->bits - fraction - 1;
    Inst *top = arith_resize(b, arith_op_const(b, OP_LSHR, all, fraction - 1), &type_i32);
    int64_t ones = (int64_t)low_bits(exponent);
    Inst *field = arith_op_const(b, OP_AND, arith_op_const(b, OP_LSHR, top, 1), ones);
    Inst *small = build_select(b, arith_compare_const(b, ICMP_EQ, field, ones),
                               arith_int(b, top, 0xff), arith_op_const(b, OP_UMIN, field, 1));
    small = arith_op_const(b, OP_SHL, small, 23);
    small = either(b, small, arith_op_const(b, OP_SHL, arith_op_const(b, OP_AND, top, 1), 22));
    Inst *sign = arith_op_const(b, OP_SHL, arith_op_const(b, OP_LSHR, top, exponent + 1), 31);
    small = either(b, small, sign);
    small = with_sticky(b, small, both(b, all, arith_ones(b, all->type, 0, fraction)));
    Inst *args[] = {build_unary(b, OP_BITCAST, &type_float, small), classes};
    return build(b, &(Recipe){OP_IS_FPCLASS, 0, &type_i1, 0, 2, args});
}

/* ---- Integers ---- */

static Soft round_to_whole(Builder *b, Op op, Soft x) {
    Inst *exponent = arith_op_const(b, OP_SMAX, x.exponent, 0);
    Inst *guarded = arith_op_const(b, OP_SHL, x.significand, 2);
    guarded = soft_shift_sticky(b, guarded, build_binary(b, OP_SUB, exponent, x.exponent));
    Inst *bias = arith_int(b, guarded, op == OP_ROUND ? 2 : 0);
    if (op == OP_FLOOR || op == OP_CEIL) {
        Inst *away = op == OP_FLOOR ? x.negative : arith_not(b, x.negative);
        bias = build_select(b, away, arith_int(b, guarded, 3), bias);
    } else if (op != OP_ROUND && op != OP_FTRUNC) {
        bias = arith_op_const(b, OP_AND, arith_op_const(b, OP_LSHR, guarded, 2), 1);
        bias = arith_op_const(b, OP_ADD, bias, 1);
    }
    x.significand = arith_op_const(b, OP_LSHR, build_binary(b, OP_ADD, guarded, bias), 2);
    x.exponent = exponent;
    return x;
}

static Inst *to_integer(Builder *b, const Recipe *lane, Op rounding) {
    unsigned bits = lane->args[0]->type->bits;
    const Type *type = lane->type, *wide = arith_int_type(b, MAX(type->bits, bits));
    bool is_signed = lane->op != OP_FPTOUI && lane->op != OP_FPTOUI_SAT;
    Soft x = round_to_whole(b, rounding, soft_unpack(b, lane->args[0]));
    Inst *shift = arith_op_const(b, OP_UMIN, x.exponent, wide->bits - 1);
    Inst *result =
        arith_resize(b, arith_shift(b, OP_SHL, arith_resize(b, x.significand, wide), shift), type);
    if (is_signed)
        result = type == &type_i1 ? result : arith_negate_if(b, x.negative, result);
    if (lane->op != OP_FPTOUI_SAT && lane->op != OP_FPTOSI_SAT)
        return result;
    Inst *length = build_binary(b, OP_SUB, x.exponent, arith_leading_zeros(b, x.significand));
    Inst *too_long =
        arith_compare_const(b, ICMP_SGT, length, (int64_t)type->bits - is_signed - bits);
    Inst *limit = arith_ones(b, type, 0, type->bits - is_signed);
    if (is_signed)
        limit = build_select(b, x.negative, arith_not(b, limit), limit);
    result = build_select(b, either(b, too_long, x.is_infinite), limit, result);
    Inst *is_zero = is_signed ? x.is_nan : either(b, x.is_nan, x.negative);
    return build_select(b, is_zero, arith_int(b, result, 0), result);
}

static Soft from_integer(Builder *b, Inst *x, bool is_signed) {
    Inst *no = ir_const(b->function, &type_i1, 0);
    Inst *negative = is_signed ? arith_compare_const(b, ICMP_SLT, x, 0) : no;
    Inst *magnitude = is_signed && x->type != &type_i1 ? arith_negate_if(b, negative, x) : x;
    if (x->type->bits < 32)
        magnitude = arith_resize(b, magnitude, &type_i32);
    return (Soft){negative, no, no, ir_const(b->function, &type_i32, 0), magnitude};
}

static Soft scaled(Builder *b, Soft x, Inst *exponent) {
    if (exponent->type->bits < 32)
        exponent = build_unary(b, OP_SEXT, &type_i32, exponent);
    exponent = arith_op_const(b, OP_SMAX, exponent, -LARGEST_SCALE);
    exponent = arith_op_const(b, OP_SMIN, exponent, LARGEST_SCALE);
    x.exponent = build_binary(b, OP_ADD, x.exponent, arith_resize(b, exponent, &type_i32));
    return x;
}

static Inst *split_exponent(Builder *b, const Recipe *lane) {
    const Type *real = lane->args[0]->type;
    int64_t precision = soft_precision(real);
    Soft x = normalized(b, soft_unpack(b, lane->args[0]), fraction_bits(lane->args[0]));
    Inst *exponent = arith_op_const(b, OP_ADD, x.exponent, precision);
    Inst *has_none = either(b, x.is_infinite, soft_is_zero(b, x));
    exponent = build_select(b, has_none, arith_int(b, exponent, 0), exponent);
    const Type *type = lane->type->fields[1];
    exponent =
        type->bits > 32 ? build_unary(b, OP_SEXT, type, exponent) : arith_resize(b, exponent, type);
    x.exponent = arith_int(b, x.exponent, -precision);
    return arith_two(b, lane->type, soft_pack(b, x, real), exponent);
}

static Inst *split_fraction(Builder *b, const Recipe *lane) {
    const Type *real = lane->args[0]->type;
    Soft x = soft_unpack(b, lane->args[0]), whole = round_to_whole(b, OP_FTRUNC, x);
    Inst *shift = arith_op_const(b, OP_UMIN, build_binary(b, OP_SUB, whole.exponent, x.exponent),
                                 real->bits - 1);
    x.significand =
        build_binary(b, OP_SUB, x.significand, arith_shift(b, OP_SHL, whole.significand, shift));
    x.is_infinite = ir_const(b->function, &type_i1, 0);
    Inst *fraction = soft_pack(b, x, real);
    return arith_two(b, lane->type, fraction, soft_pack(b, whole, real));
}

static Soft unrounded_result(Builder *b, const Recipe *lane) {
    if (lane->op == OP_UITOFP || lane->op == OP_SITOFP)
        return from_integer(b, lane->args[0], lane->op == OP_SITOFP);
    Soft args[3] = {0};
    unsigned fraction = fraction_bits(lane->args[0]);
    for (uint32_t i = 0; i < lane->count && type_is_float(lane->args[i]->type); i++)
        args[i] = soft_unpack(b, lane->args[i]);
    switch (lane->op) {
    case OP_FSUB:
        args[1].negative = arith_not(b, args[1].negative);
        return sum(b, args[0], args[1]);
    case OP_FADD:
        return sum(b, args[0], args[1]);
    case OP_FMUL:
        return product(b, args[0], args[1]);
    case OP_FMA:
    case OP_FMULADD:
        args[2] = widened(b, args[2]);
        return sum(b, product(b, args[0], args[1]), args[2]);
    case OP_FDIV:
        return quotient(b, args[0], args[1], fraction);
    case OP_FREM:
        return remainder_of(b, args[0], args[1], fraction);
    case OP_SQRT:
        return square_root(b, args[0], fraction);
    case OP_LDEXP:
        return scaled(b, args[0], lane->args[1]);
    case OP_FPEXT:
    case OP_FPTRUNC:
    case OP_CANONICALIZE:
        return args[0];
    default:
        if (lane->op < OP_FLOOR || lane->op > OP_ROUND)
            ir_fail(b->function, b->before, "'%s' is not supported for %s", op_table[lane->op].text,
                    lane->args[0]->type == &type_fp128 ? "fp128" : "this type on this processor");
        return round_to_whole(b, lane->op, args[0]);
    }
}

Inst *arith_in_integers(Builder *b, const Recipe *lane) {
    Inst *const *args = lane->args;
    switch (lane->op) {
    case OP_FCMP:
        return compare(b, (Predicate)lane->imm, args[0], args[1]);
    case OP_MINNUM:
    case OP_MAXNUM:
    case OP_MINIMUM:
    case OP_MAXIMUM:
    case OP_MINIMUMNUM:
    case OP_MAXIMUMNUM:
        return extreme(b, lane->op, args[0], args[1]);
    case OP_IS_FPCLASS:
        return test_class(b, args[0], args[1]);
    case OP_FPTOUI:
    case OP_FPTOSI:
    case OP_FPTOUI_SAT:
    case OP_FPTOSI_SAT:
        return to_integer(b, lane, OP_FTRUNC);
    case OP_LRINT:
    case OP_LLRINT:
        return to_integer(b, lane, OP_ROUNDEVEN);
    case OP_LROUND:
    case OP_LLROUND:
        return to_integer(b, lane, OP_ROUND);
    case OP_FREXP:
        return split_exponent(b, lane);
    case OP_MODF:
        return split_fraction(b, lane);
    default:
        return soft_pack(b, unrounded_result(b, lane), lane->type);
    }
}
