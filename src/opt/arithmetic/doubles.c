/* Exponentials, logarithms, powers, sine and cosine of doubles, without branches or tables.
 *
 * Arguments are reduced in double-double arithmetic, and then go into Taylor series whose first
 * omitted term is below 2^-57 of the result. docs/arithmetic.md has the measured errors.
 */
#include "opt/arithmetic/arithmetic.h"

#include <math.h>

/* high + low, where low is far smaller. */
typedef struct Long {
    Inst *high, *low;
} Long;

typedef struct LongConstant {
    double high, low;
} LongConstant;

static const LongConstant one = {1, 0};
static const LongConstant ln_2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
static const LongConstant ln_10 = {0x1.26bb1bbb55516p+1, -0x1.f48ad494ea3e9p-53};
static const LongConstant log2_e = {0x1.71547652b82fep+0, 0x1.777d0ffda0d24p-56};
static const LongConstant log10_e = {0x1.bcb7b1526e50ep-2, 0x1.95355baaafad3p-57};
static const LongConstant half_pi = {0x1.921fb54442d18p+0, 0x1.1a62633145c07p-54};
static const LongConstant third = {0x1.5555555555555p-2, 0x1.5555555555555p-56};

static Inst *add(Builder *b, Inst *x, Inst *y) {
    return build_binary(b, OP_FADD, x, y);
}

static Inst *subtract(Builder *b, Inst *x, Inst *y) {
    return build_binary(b, OP_FSUB, x, y);
}

static Inst *multiply(Builder *b, Inst *x, Inst *y) {
    return build_binary(b, OP_FMUL, x, y);
}

static Inst *fused(Builder *b, Inst *x, Inst *y, Inst *z) {
    return build_ternary(b, OP_FMA, x, y, z);
}

static Inst *negate(Builder *b, Inst *x) {
    return arith_unary(b, OP_FNEG, x);
}

static Inst *choose_const(Builder *b, Inst *condition, double if_true, Inst *if_false) {
    return build_select(b, condition, arith_real(b, if_false, if_true), if_false);
}

static Inst *to_int(Builder *b, Inst *x) {
    return build_unary(b, OP_FPTOSI_SAT, &type_i32, x);
}

/* ---- Double-double arithmetic ---- */

static Long exact_product(Builder *b, Inst *x, Inst *y) {
    Inst *high = multiply(b, x, y);
    return (Long){high, fused(b, x, y, negate(b, high))};
}

/* x must be zero or not smaller than y. */
static Long ordered_sum(Builder *b, Inst *x, Inst *y) {
    Inst *high = add(b, x, y);
    return (Long){high, subtract(b, y, subtract(b, high, x))};
}

static Long exact_sum(Builder *b, Inst *x, Inst *y) {
    Inst *high = add(b, x, y), *from_y = subtract(b, high, x);
    Inst *x_lost = subtract(b, x, subtract(b, high, from_y));
    return (Long){high, add(b, x_lost, subtract(b, y, from_y))};
}

/* A low part that is NULL is zero. */
static Long long_product(Builder *b, Long x, Long y) {
    Long product = exact_product(b, x.high, y.high);
    if (y.low)
        product.low = fused(b, x.high, y.low, product.low);
    if (x.low)
        product.low = fused(b, x.low, y.high, product.low);
    return product;
}

static Long long_scaled(Builder *b, Long x, LongConstant factor) {
    if (factor.high == 1)
        return x;
    return long_product(
        b, x, (Long){arith_real(b, x.high, factor.high), arith_real(b, x.high, factor.low)});
}

/* Under the condition of ordered_sum. */
static Long long_sum(Builder *b, Long x, Long y) {
    Long sum = ordered_sum(b, x.high, y.high);
    return ordered_sum(b, sum.high, add(b, sum.low, add(b, x.low, y.low)));
}

/* ---- Series ---- */

static double factorial(int n) {
    double product = 1;
    while (n > 1)
        product *= n--;
    return product;
}

/* 1 / first! + x / (first + step)! + ..., up to 1 / last!. */
static Inst *factorial_series(Builder *b, Inst *x, int first, int step, int last) {
    Inst *sum = arith_real(b, x, 1 / factorial(last));
    for (int n = last - step; n >= first; n -= step)
        sum = fused(b, sum, x, arith_real(b, x, 1 / factorial(n)));
    return sum;
}

/* e^x = 2^k * e^r, where |r| is at most ln(2) / 2. */
static Inst *exponential(Builder *b, Long x) {
    Inst *k = arith_unary(b, OP_ROUNDEVEN, arith_real_op(b, OP_FMUL, x.high, log2_e.high));
    Inst *r = fused(b, k, arith_real(b, k, -ln_2.high), x.high);
    Inst *low = fused(b, k, arith_real(b, k, -ln_2.low), x.low ? x.low : arith_real(b, k, 0));
    Inst *whole = add(b, r, low);
    Inst *series = factorial_series(b, whole, 2, 1, 13);
    Inst *beyond_one = add(b, r, fused(b, multiply(b, whole, whole), series, low));
    Inst *power = arith_real_op(b, OP_FADD, beyond_one, 1);
    power = build_binary(b, OP_LDEXP, power, to_int(b, k));
    power = choose_const(b, arith_real_compare(b, FCMP_OLT, x.high, -750), 0, power);
    return choose_const(b, arith_real_compare(b, FCMP_OGT, x.high, 710), INFINITY, power);
}

/* (m - 1) / (m + 1) */
static Long ratio_around_one(Builder *b, Inst *m) {
    Inst *above = arith_real_op(b, OP_FADD, m, -1);
    Long below = ordered_sum(b, arith_real(b, m, 2), above);
    Inst *args[] = {arith_real(b, m, 1), below.high};
    Inst *reciprocal = build(b, &(Recipe){OP_FDIV, FLAG_AFN, m->type, 0, 2, args});
    Inst *high = multiply(b, above, reciprocal), *minus = negate(b, high);
    Inst *rest = fused(b, minus, below.low, fused(b, minus, below.high, above));
    return (Long){high, multiply(b, rest, reciprocal)};
}

/* Of a positive finite x = m * 2^e, with m near 1: e * ln(2) + 2 * atanh((m - 1) / (m + 1)). It is
 * good to about 2^-64 of itself, which a power needs. */
static Long natural_logarithm(Builder *b, Inst *x) {
    Inst *m = arith_unary(b, OP_FREXP_MANT, x);
    Inst *doubles = arith_resize(b, arith_real_compare(b, FCMP_OLT, m, sqrt(0.5)), &type_i32);
    Inst *e = build_binary(b, OP_SUB, build_unary(b, OP_FREXP_EXP, &type_i32, x), doubles);
    Long s = ratio_around_one(b, build_binary(b, OP_LDEXP, m, doubles));
    Long square = long_product(b, s, s);
    Inst *series = arith_real(b, x, 1.0 / 25);
    for (int n = 23; n >= 5; n -= 2)
        series = fused(b, series, square.high, arith_real(b, x, 1.0 / n));
    Long factor = {arith_real(b, x, third.high), arith_real(b, x, third.low)};
    factor = long_sum(b, factor, long_product(b, square, (Long){series, NULL}));
    Long half = long_sum(b, s, long_product(b, long_product(b, square, s), factor));
    half.high = add(b, half.high, half.high);
    half.low = add(b, half.low, half.low);
    Long exponent = {build_unary(b, OP_SITOFP, x->type, e), NULL};
    return long_sum(b, long_scaled(b, exponent, ln_2), half);
}

static Inst *logarithm(Builder *b, Inst *x, LongConstant factor) {
    Long scaled = long_scaled(b, natural_logarithm(b, x), factor);
    Inst *result = add(b, scaled.high, scaled.low);
    result = choose_const(b, arith_real_compare(b, FCMP_OEQ, x, INFINITY), INFINITY, result);
    result = choose_const(b, arith_real_compare(b, FCMP_OEQ, x, 0), -INFINITY, result);
    return choose_const(b, arith_real_compare(b, FCMP_OLT, x, 0), NAN, result);
}

static Inst *is_whole(Builder *b, Inst *x) {
    return build_compare(b, FCMP_OEQ, arith_unary(b, OP_FTRUNC, x), x);
}

static Inst *both(Builder *b, Inst *first, Inst *second) {
    return build_binary(b, OP_AND, first, second);
}

/* A zero or infinite base, and an infinite exponent, give an infinite product. */
static Inst *power(Builder *b, Inst *x, Inst *y) {
    Inst *base = arith_unary(b, OP_FABS, x);
    Long log = natural_logarithm(b, base);
    Inst *is_zero = arith_real_compare(b, FCMP_OEQ, base, 0);
    Inst *is_finite = arith_real_compare(b, FCMP_UNE, base, INFINITY);
    log.high = choose_const(b, is_zero, -INFINITY, build_select(b, is_finite, log.high, base));
    Inst *result = exponential(b, long_product(b, log, (Long){y, NULL}));

    Inst *y_is_infinite = arith_real_compare(b, FCMP_OEQ, arith_unary(b, OP_FABS, y), INFINITY);
    Inst *stays_one = both(b, y_is_infinite, arith_real_compare(b, FCMP_OEQ, base, 1));
    stays_one = build_binary(b, OP_OR, stays_one, arith_real_compare(b, FCMP_OEQ, x, 1));
    stays_one = build_binary(b, OP_OR, stays_one, arith_real_compare(b, FCMP_OEQ, y, 0));
    Inst *whole = is_whole(b, y);
    Inst *odd = both(b, whole, arith_not(b, is_whole(b, arith_real_op(b, OP_FMUL, y, 0.5))));
    result = build_select(b, odd, build_binary(b, OP_COPYSIGN, result, x), result);
    Inst *negative = both(b, is_finite, arith_real_compare(b, FCMP_OLT, x, 0));
    result = choose_const(b, both(b, negative, arith_not(b, whole)), NAN, result);
    return choose_const(b, stays_one, 1, result);
}

/* ---- Sine and cosine ---- */

typedef struct Angle {
    Inst *quarters; /* an i32, of which two bits count */
    Long rest;      /* radians, at most about pi / 4 either way */
} Angle;

/* Payne and Hanek's reduction of a magnitude. trig_preop gives 53 bits at a time of 2 / pi, leaving
 * out those that add whole turns; for a huge argument they come 2^128 too large. */
static Angle reduce_angle(Builder *b, Inst *x) {
    Inst *huge = arith_real_compare(b, FCMP_OGE, x, 0x1p945);
    Inst *scaled = build_select(b, huge, arith_real_op(b, OP_FMUL, x, 0x1p-128), x);
    Long terms[4];
    for (unsigned i = 0; i < COUNT_OF(terms); i++) {
        Inst *bits = build_binary(b, OP_TRIG_PREOP, x, ir_const(b->function, &type_i32, i));
        terms[i] = exact_product(b, scaled, bits);
    }
    Inst *turns = arith_unary(b, OP_ROUNDEVEN, arith_real_op(b, OP_FMUL, terms[0].high, 0.25));
    Long first = exact_sum(b, fused(b, turns, arith_real(b, x, -4), terms[0].high), terms[0].low);
    Long second = exact_sum(b, first.high, terms[1].high);
    Inst *quarters = arith_unary(b, OP_ROUNDEVEN, second.high);
    Inst *high = subtract(b, second.high, quarters), *low = add(b, terms[2].low, terms[3].high);
    Inst *const smaller[] = {first.low, second.low, terms[1].low, terms[2].high};
    for (unsigned i = 0; i < COUNT_OF(smaller); i++) {
        Long sum = exact_sum(b, high, smaller[i]);
        high = sum.high;
        low = add(b, low, sum.low);
    }
    Long rest = long_scaled(b, exact_sum(b, high, low), half_pi);
    rest = ordered_sum(b, rest.high, rest.low);
    return (Angle){to_int(b, quarters), rest};
}

/* The sine of the angle, after `turned` more quarters. */
static Inst *sine_of(Builder *b, Angle angle, int turned) {
    Long r = angle.rest, square = exact_product(b, r.high, r.high);
    Inst *minus_square = negate(b, square.high);
    Long leading =
        ordered_sum(b, arith_real(b, r.high, 1), arith_real_op(b, OP_FMUL, square.high, -0.5));

    Inst *series = factorial_series(b, minus_square, 3, 2, 17);
    Inst *cube = multiply(b, minus_square, r.high);
    Inst *sine = add(b, r.high, fused(b, cube, series, multiply(b, r.low, leading.high)));

    Inst *small = fused(b, square.low, arith_real(b, r.high, -0.5), leading.low);
    small = fused(b, negate(b, r.high), r.low, small);
    series = factorial_series(b, minus_square, 4, 2, 16);
    Inst *cosine =
        add(b, leading.high, fused(b, multiply(b, square.high, square.high), series, small));

    Inst *quarters = arith_op_const(b, OP_ADD, angle.quarters, turned);
    Inst *result = build_select(b, arith_resize(b, quarters, &type_i1), cosine, sine);
    Inst *lower_half = arith_resize(b, arith_op_const(b, OP_LSHR, quarters, 1), &type_i1);
    return build_select(b, lower_half, negate(b, result), result);
}

static Inst *circular(Builder *b, const Recipe *lane) {
    Inst *x = lane->args[0], *magnitude = arith_unary(b, OP_FABS, x);
    Angle angle = reduce_angle(b, magnitude);
    if (lane->op == OP_COS)
        return sine_of(b, angle, 1);
    Inst *sine = sine_of(b, angle, 0), *negative = arith_real_compare(b, FCMP_OLT, x, 0);
    sine = build_select(b, negative, negate(b, sine), sine);
    sine = build_select(b, arith_real_compare(b, FCMP_OLT, magnitude, 0x1p-27), x, sine);
    return lane->op == OP_SIN ? sine : arith_two(b, lane->type, sine, sine_of(b, angle, 1));
}

Inst *arith_double_function(Builder *b, const Recipe *lane) {
    Op op = lane->op;
    Inst *x = lane->args[0];
    switch (op) {
    case OP_EXP:
    case OP_EXP2:
    case OP_EXP10:
        return exponential(b, long_scaled(b, (Long){x, NULL},
                                          op == OP_EXP    ? one
                                          : op == OP_EXP2 ? ln_2
                                                          : ln_10));
    case OP_LOG:
    case OP_LOG2:
    case OP_LOG10:
        return logarithm(b, x, op == OP_LOG ? one : op == OP_LOG2 ? log2_e : log10_e);
    case OP_POW:
        return power(b, x, lane->args[1]);
    case OP_POWI:
        return power(b, x, build_unary(b, OP_SITOFP, x->type, lane->args[1]));
    default:
        return circular(b, lane);
    }
}
