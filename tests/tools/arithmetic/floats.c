/* The float operations, in each format and denormal mode. */
#include <stdio.h>

#include "arithmetic.h"

#define PLAIN(op) "  %r = " op " $T %a, %b"
#define CALL1(name) "  %r = call $T @llvm." name ".$t($T %a)"
#define CALL2(name) "  %r = call $T @llvm." name ".$t($T %a, $T %b)"
#define CALL3(name) "  %r = call $T @llvm." name ".$t($T %a, $T %b, $T %c)"
#define WITH_INT(name, suffix) "  %r = call $T @llvm." name ".$t." suffix "($T %a, $U %b)"
#define MEMBER(name, second, suffix, index)                                                        \
    "  %s = call {$T, " second "} @llvm." name ".$t" suffix "($T %a)\n"                            \
    "  %r = extractvalue {$T, " second "} %s, " index
#define CLASS(mask) "  %r = call $R @llvm.is.fpclass.$t($T %a, i32 " mask ")"
#define ONE_OVER(flags, value)                                                                     \
    "  %true = fcmp true $T %a, %a\n  %one = uitofp $C %true to $T\n  %r = fdiv " flags            \
    " $T %one, " value

/* Tolerances in ulps for half, bfloat, float, double and fp128; 0 is correctly rounded. */
#define NONE (-1)
#define EXACT {0, 0, 0, 0, 0}
#define ULPS(...) {__VA_ARGS__, NONE}

enum { REAL, WITH_EXPONENT, TRUTH, EXPONENT };

/* Name, text, arity, kind, tolerances and value. The operands are x, y and z, or x and k. */
#define FLOAT_ROWS(ROW)                                                                            \
    ROW(fadd, PLAIN("fadd"), 2, REAL, EXACT, x + y)                                                \
    ROW(fsub, PLAIN("fsub"), 2, REAL, EXACT, x - y)                                                \
    ROW(fmul, PLAIN("fmul"), 2, REAL, EXACT, x *y)                                                 \
    ROW(fma, CALL3("fma"), 3, REAL, LIST(0, 0.51, 0, 0, 0), fused(test->result, x, y, z))          \
    ROW(fdiv, PLAIN("fdiv"), 2, REAL, EXACT, x / y)                                                \
    ROW(fdiv_loose, PLAIN("fdiv") ", !fpmath !2", 2, REAL, ULPS(2.5, 2.5, 2.5, 2.5), x / y)        \
    ROW(fdiv_afn, PLAIN("fdiv afn"), 2, REAL, ULPS(2.5, 2.5, 2.5, 1.5), x / y)                     \
    ROW(fdiv_twice, "  %s = fdiv arcp $T %a, %b\n  %r = fdiv arcp $T %s, %b", 2, REAL,             \
        ULPS(5, 5, 5, 5), x / y / y)                                                               \
    ROW(reciprocal, ONE_OVER("", "%a"), 1, REAL, EXACT, 1 / x)                                     \
    ROW(reciprocal_loose, ONE_OVER("", "%a, !fpmath !1"), 1, REAL, ULPS(1, 1, 1, 1), 1 / x)        \
    ROW(frem, PLAIN("frem"), 2, REAL, EXACT, fmodf128(x, y))                                       \
    ROW(sqrt, CALL1("sqrt"), 1, REAL, EXACT, sqrtf128(x))                                          \
    ROW(sqrt_loose, CALL1("sqrt") ", !fpmath !1", 1, REAL, ULPS(1, 1, 1, 1), sqrtf128(x))          \
    ROW(rsqrt_loose,                                                                               \
        "  %s = call contract $T @llvm.sqrt.$t($T %a), !fpmath !1\n" ONE_OVER("contract",          \
                                                                              "%s, !fpmath !1"),   \
        1, REAL, ULPS(1.5, 1.5, 1, 1.5), 1 / sqrtf128(x))                                          \
    ROW(floor, CALL1("floor"), 1, REAL, EXACT, floorf128(x))                                       \
    ROW(ceil, CALL1("ceil"), 1, REAL, EXACT, ceilf128(x))                                          \
    ROW(trunc, CALL1("trunc"), 1, REAL, EXACT, truncf128(x))                                       \
    ROW(rint, CALL1("rint"), 1, REAL, EXACT, rintf128(x))                                          \
    ROW(round, CALL1("round"), 1, REAL, EXACT, roundf128(x))                                       \
    ROW(fneg, "  %r = fneg $T %a", 1, REAL, EXACT, -x)                                             \
    ROW(fabs, CALL1("fabs"), 1, REAL, EXACT, fabsf128(x))                                          \
    ROW(canonicalize, CALL1("canonicalize"), 1, REAL, EXACT, x)                                    \
    ROW(copysign, CALL2("copysign"), 2, REAL, EXACT, copysignf128(x, y))                           \
    ROW(minnum, CALL2("minnum"), 2, REAL, EXACT, least(x, y))                                      \
    ROW(maxnum, CALL2("maxnum"), 2, REAL, EXACT, -least(-x, -y))                                   \
    ROW(minimumnum, CALL2("minimumnum"), 2, REAL, EXACT, least(x, y))                              \
    ROW(maximumnum, CALL2("maximumnum"), 2, REAL, EXACT, -least(-x, -y))                           \
    ROW(minimum, CALL2("minimum"), 2, REAL, EXACT, x != x || y != y ? x + y : least(x, y))         \
    ROW(maximum, CALL2("maximum"), 2, REAL, EXACT, x != x || y != y ? x + y : -least(-x, -y))      \
    ROW(ldexp, WITH_INT("ldexp", "$u"), 2, WITH_EXPONENT, EXACT, ldexpf128(x, k))                  \
    ROW(frexp, MEMBER("frexp", "$U", ".$u", "0"), 1, WITH_EXPONENT, EXACT, frexpf128(x, &k))       \
    ROW(frexp_exponent, MEMBER("frexp", "$R", ".$r", "1"), 1, EXPONENT, EXACT,                     \
        (frexpf128(x, &k), k))                                                                     \
    ROW(modf, MEMBER("modf", "$T", "", "0"), 1, REAL, EXACT,                                       \
        copysignf128(fabsf128(x) == QUAD_INFINITY ? 0 : x - truncf128(x), x))                      \
    ROW(oeq, PLAIN("fcmp oeq"), 2, TRUTH, EXACT, x == y)                                           \
    ROW(olt, PLAIN("fcmp olt"), 2, TRUTH, EXACT, x < y)                                            \
    ROW(ule, PLAIN("fcmp ule"), 2, TRUTH, EXACT, !(x > y))                                         \
    ROW(one, PLAIN("fcmp one"), 2, TRUTH, EXACT, x<y || x> y)                                      \
    ROW(is_nan, CLASS("3"), 1, TRUTH, EXACT, x != x)                                               \
    ROW(is_class, CLASS("404"), 1, TRUTH, EXACT,                                                   \
        x == -QUAD_INFINITY ||                                                                     \
            (x != 0 && x > -real_least_normal(test->types[0]) && x < QUAD_INFINITY))               \
    ROW(exp, CALL1("exp"), 1, REAL, ULPS(0.51, 0.51, 1.5, 1), expf128(x))                          \
    ROW(exp2, CALL1("exp2"), 1, REAL, ULPS(1, 0.51, 1, 1), exp2f128(x))                            \
    ROW(exp10, CALL1("exp10"), 1, REAL, ULPS(0.51, 0.51, 1.5, 1), exp10f128(x))                    \
    ROW(log, CALL1("log"), 1, REAL, ULPS(2, 0.51, 2, 0.51), logf128(x))                            \
    ROW(log2, CALL1("log2"), 1, REAL, ULPS(1, 0.51, 1, 0.51), log2f128(x))                         \
    ROW(log10, CALL1("log10"), 1, REAL, ULPS(2, 0.51, 2, 0.51), log10f128(x))                      \
    ROW(sin, CALL1("sin"), 1, REAL, ULPS(4, 1, 4, 1), sinf128(x))                                  \
    ROW(cos, CALL1("cos"), 1, REAL, ULPS(4, 1, 4, 1), cosf128(x))                                  \
    ROW(sincos, MEMBER("sincos", "$T", "", "1"), 1, REAL, ULPS(4, 1, 4, 1), cosf128(x))            \
    ROW(powi, WITH_INT("powi", "i32"), 2, WITH_EXPONENT, ULPS(12, 1, 12, 12), powf128(x, k))       \
    ROW(pow, CALL2("pow"), 2, REAL, ULPS(1, 1, 3, 1.5), powf128(x, y))

#define LIST(...) {__VA_ARGS__}
#define AS_ENUM(name, ...) ROW_##name,
enum { FLOAT_ROWS(AS_ENUM) ROW_COUNT };

static Quad least(Quad x, Quad y) {
    return y != y || x < y || (x == y && real_is_negative(x)) ? x : y;
}

/* Rounding through binary128 could round twice. */
static Quad fused(Scalar type, Quad x, Quad y, Quad z) {
    if (type.bits == 64)
        return __builtin_fma((double)x, (double)y, (double)z);
    return type.bits == 32 ? __builtin_fmaf((float)x, (float)y, (float)z) : fmaf128(x, y, z);
}

static Quad exact_result(const Case *test, Quad x, Quad y, Quad z, int k) {
    switch (test->row) {
#define AS_CASE(name, text, arity, kind, tolerances, value)                                        \
    case ROW_##name:                                                                               \
        return value;
        FLOAT_ROWS(AS_CASE)
    default:
        return 0;
    }
}

static bool is_moderate(Scalar type, Quad x) {
    return fabsf128(x) > 4 * real_least_normal(type) &&
           fabsf128(x) < 0.25 / real_least_normal(type);
}

/* Below double, sine and cosine have an absolute bound near zero, and a power's grows with its
 * exponent. */
static double error_of(const Case *test, const Quad *x, int k, Bits result) {
    Scalar type = test->types[0];
    Quad exact = exact_result(test, x[0], x[1], x[2], k), ulp = real_ulp(type, exact);
    if (!test->result.precision) {
        bool unspecified = test->row == ROW_frexp_exponent && !(fabsf128(x[0]) < QUAD_INFINITY);
        return unspecified || result == ((Bits)(Signed)exact & mask_of(test->result.bits)) ? 0
                                                                                           : WRONG;
    }
    if ((test->row == ROW_fdiv_afn || test->row == ROW_fdiv_twice) &&
        !is_moderate(type, x[0]) + !is_moderate(type, x[1]) + !is_moderate(type, exact))
        return 0;
    if (test->row >= ROW_sin && test->row <= ROW_sincos && type.bits < 64) {
        if (fabsf128(x[0]) > 4 && exact == exact)
            return 0;
        ulp = real_ulp(type, 1);
    }
    if (test->row == ROW_powi && (k < -12 || k > 12 || !is_moderate(type, exact)))
        return 0;
    if (test->row >= ROW_powi && type.bits == 32 && exact != 0)
        ulp *= 1 + fabsf128(log2f128(fabsf128(exact)));
    return real_error(test, exact, result, ulp);
}

/* Flushing is allowed for each operand, and never required. */
static double judge_float(const Case *test, const Bits *operands, Bits result) {
    Scalar type = test->types[0];
    double best = WRONG;
    unsigned choices = real_may_flush(test, type) ? 1U << test->arity : 1;
    for (unsigned flushed = 0; flushed < choices && best > 0; flushed++) {
        Quad x[3] = {0};
        for (unsigned i = 0; i < test->arity; i++) {
            x[i] = test->types[i].precision ? real_value(type, operands[i]) : 0;
            x[i] = flushed >> i & 1 ? real_flushed(type, x[i]) : x[i];
        }
        double error = error_of(test, x, (int)signed_of(operands[1], 32), result);
        best = error < best ? error : best;
    }
    return best;
}

static void shape_floats(const Case *test, Bits *operands) {
    Scalar type = test->types[0];
    if (test->row == ROW_powi)
        operands[1] = (Bits)random_below(25) - 12;
    if (test->row == ROW_powi || random_below(2))
        return;
    Quad x = real_value(type, operands[0]);
    if (test->row == ROW_fma) {
        operands[2] = real_bits(type, -x * real_value(type, operands[1]));
    } else if (test->row == ROW_pow && x == x) {
        Quad range = -logf128(real_least_normal(type)) * ((Quad)random_below(2200) / 1000 - 1.1);
        operands[1] = real_bits(type, x < 0 ? rintf128(range / logf128(-x)) : range / logf128(x));
    } else if (test->row >= ROW_sin && type.bits == 64) {
        /* Next to a multiple of pi / 2; the first is the closest of all doubles. */
        Quad quarter = (Quad)0x1.921fb54442d18p+0 + (Quad)0x1.1a62633145c07p-54;
        operands[0] =
            real_bits(type, random_below(64) ? quarter * (Quad)random_value((Scalar){40, 0})
                                             : ldexpf128(6381956970095103, 797));
    } else if (test->arity == 2 && test->types[1].precision && !random_below(4)) {
        operands[0] = operands[1] ^ (Bits)random_below(2) << (type.bits - 1);
    }
}

/* Only minimumnum and maximumnum say what a signalling NaN does. */
static double judge_unless_signalling(const Case *test, const Bits *operands, Bits result) {
    Scalar type = test->types[0];
    for (unsigned i = 0; i < test->arity; i++) {
        Quad x = real_value(type, operands[i]);
        if (x != x && !(operands[i] >> (type.precision - 2) & 1))
            return 0;
    }
    return judge_float(test, operands, result);
}

static const char *const modes[] = {"ieee", "preserve-sign", "dynamic"};

static Case float_case(unsigned row, unsigned format) {
#define AS_ROW(name, text, arity, kind, tolerances, value) {#name, text, arity, kind, tolerances},
    static const struct {
        const char *name, *text;
        unsigned arity, kind;
        double tolerances[FORMAT_COUNT];
    } rows[] = {FLOAT_ROWS(AS_ROW)};
    Scalar type = formats[format], word = {32, 0};
    unsigned kind = rows[row].kind;
    bool signalling_is_open = row == ROW_minnum || row == ROW_maxnum || row >= ROW_powi;
    return (Case){.name = rows[row].name,
                  .text = rows[row].text,
                  .row = row,
                  .arity = rows[row].arity,
                  .types = {type, kind == WITH_EXPONENT ? word : type, type},
                  .result = kind == TRUTH      ? (Scalar){1, 0}
                            : kind == EXPONENT ? word
                                               : type,
                  .judge = signalling_is_open ? judge_unless_signalling : judge_float,
                  .tolerance = rows[row].tolerances[format],
                  .scalars_only = row == ROW_powi,
                  .shape = shape_floats};
}

void check_floats(Session *session) {
    static const char *const names[] = {"half", "bfloat", "float", "double", "fp128"};
    for (unsigned row = 0; row < ROW_COUNT; row++) {
        for (unsigned format = 0; format < FORMAT_COUNT; format++) {
            Case test = float_case(row, format);
            unsigned mode_count = format == 4 ? 1 : format == 2 ? 3 : 2;
            for (unsigned mode = 0; test.tolerance != NONE && mode < mode_count; mode++) {
                test.denormals = modes[mode];
                double worst = run_case(session, test);
                if (session->verbose && test.tolerance > 0 && is_chosen(session, &test))
                    printf("%-17s %-7s %-14s %.3f ulp\n", test.name, names[format], modes[mode],
                           worst > 0.5 ? worst : 0.5);
            }
        }
    }
}
