/* The integer operations, and division in more depth. */
#include <math.h>
#include <stdio.h>

#include "arithmetic.h"

#define PLAIN(op) "  %r = " op " $T %a, %b"
#define CALL1(name) "  %r = call $T @llvm." name ".$t($T %a)"
#define FLAGGED(name, flag) "  %r = call $T @llvm." name ".$t($T %a, i1 " flag ")"
#define CALL2(name) "  %r = call $T @llvm." name ".$t($T %a, $T %b)"
#define CALL3(name) "  %r = call $T @llvm." name ".$t($T %a, $T %b, $T %c)"
#define ROTATE(name) "  %r = call $T @llvm." name ".$t($T %a, $T %a, $T %b)"
#define ORDER(name) "  %r = call $R @llvm." name ".$r.$t($T %a, $T %b)"
#define FIXED(name) "  %r = call $T @llvm." name ".$t($T %a, $T %b, i32 2)"
#define DOUBLED(result, value) "  %" result " = add $T %" value ", %" value "\n"
#define PLUS_CARRY(test) "  %t = icmp " test "\n  %k = zext $C %t to $T\n  %r = add $T %s, %k"
#define CHECKED(name, member)                                                                      \
    "  %s = call {$T, $C} @llvm." name ".with.overflow.$t($T %a, $T %b)\n"                         \
    "  %r = extractvalue {$T, $C} %s, " member

/* Name, text, arity, bits of the result if not those of the operands, when it is defined, and its
 * value. The operands are a, b and c, or with their signs x and y, and have n bits. */
#define INTEGER_ROWS(ROW)                                                                          \
    ROW(udiv, PLAIN("udiv"), 2, 0, b, a / b)                                                       \
    ROW(urem, PLAIN("urem"), 2, 0, b, a % b)                                                       \
    ROW(sdiv, PLAIN("sdiv"), 2, 0, y && !(x == least && y == -1), x / y)                           \
    ROW(srem, PLAIN("srem"), 2, 0, y && !(x == least && y == -1), x % y)                           \
    ROW(udiv_exact, PLAIN("udiv exact"), 2, 0, b &&a % b == 0, a / b)                              \
    ROW(sdiv_exact, PLAIN("sdiv exact"), 2, 0, y && !(x == least && y == -1) && x % y == 0, x / y) \
    ROW(add, PLAIN("add"), 2, 0, true, a + b)                                                      \
    ROW(sub, PLAIN("sub"), 2, 0, true, a - b)                                                      \
    ROW(mul, PLAIN("mul"), 2, 0, true, a *b)                                                       \
    ROW(mul_add, "  %p = mul $T %a, %b\n  %r = add $T %p, %c", 3, 0, true, a *b + c)               \
    ROW(carry, "  %s = add $T %a, %b\n" PLUS_CARRY("ult $T %s, %b"), 2, 0, true,                   \
        a + b + (b > all - a))                                                                     \
    ROW(mul_carry, "  %p = mul $T %a, %b\n  %s = add $T %c, %p\n" PLUS_CARRY("ule $T %c, %s"), 3,  \
        0, true, a *b + c + (c <= all - (a * b & all)))                                            \
    ROW(limbs,                                                                                     \
        "  %t = icmp ult $T %c, %a\n  %k = zext $C %t to $T\n  %s = add $T %a, %k\n  %r = add $T " \
        "%b, %s",                                                                                  \
        3, 0, true, a + b + (c < a))                                                               \
    ROW(xor, PLAIN("xor"), 2, 0, true, a ^ b)                                                      \
    ROW(shl, PLAIN("shl"), 2, 0, b < n, a << b)                                                    \
    ROW(shl_words,                                                                                 \
        "  %s = add $T %b, %b\n" DOUBLED("t", "s") DOUBLED("u", "t") DOUBLED("v", "u")             \
            DOUBLED("w", "v") "  %r = shl $T %a, %w",                                              \
        2, 0, (b * 32 & all) < n, a << (b * 32 & all))                                             \
    ROW(lshr, PLAIN("lshr"), 2, 0, b < n, a >> b)                                                  \
    ROW(ashr, PLAIN("ashr"), 2, 0, b < n, x >> b)                                                  \
    ROW(ushl_sat, CALL2("ushl.sat"), 2, 0, b<n, a> all >> b ? all : a << b)                        \
    ROW(sshl_sat, CALL2("sshl.sat"), 2, 0, b < n, signed_of(a << b, n) >> b == x ? a << b : limit) \
    ROW(eq, PLAIN("icmp eq"), 2, 1, true, a == b)                                                  \
    ROW(ult, PLAIN("icmp ult"), 2, 1, true, a < b)                                                 \
    ROW(ule, PLAIN("icmp ule"), 2, 1, true, a <= b)                                                \
    ROW(sgt, PLAIN("icmp sgt"), 2, 1, true, x > y)                                                 \
    ROW(sge, PLAIN("icmp sge"), 2, 1, true, x >= y)                                                \
    ROW(ucmp, ORDER("ucmp"), 2, 8, true, (a > b) - (a < b))                                        \
    ROW(scmp, ORDER("scmp"), 2, 64, true, (x > y) - (x < y))                                       \
    ROW(select_less, "  %t = icmp sle $T %a, %b\n  %r = select $C %t, $T %a, $T %b", 2, 0, true,   \
        x <= y ? a : b)                                                                            \
    ROW(select_other, "  %t = icmp ugt $T %a, %b\n  %r = select $C %t, $T %b, $T %a", 2, 0, true,  \
        a > b ? b : a)                                                                             \
    ROW(umin, CALL2("umin"), 2, 0, true, a < b ? a : b)                                            \
    ROW(umax, CALL2("umax"), 2, 0, true, a > b ? a : b)                                            \
    ROW(smin, CALL2("smin"), 2, 0, true, x < y ? a : b)                                            \
    ROW(smax, CALL2("smax"), 2, 0, true, x > y ? a : b)                                            \
    ROW(abs, FLAGGED("abs", "false"), 1, 0, true, x < 0 ? -a : a)                                  \
    ROW(ctlz, FLAGGED("ctlz", "false"), 1, 0, true, zeros_below(reversed(a, n, 1), n))             \
    ROW(ctlz_nonzero, FLAGGED("ctlz", "true"), 1, 0, a, zeros_below(reversed(a, n, 1), n))         \
    ROW(cttz, FLAGGED("cttz", "false"), 1, 0, true, zeros_below(a, n))                             \
    ROW(cttz_nonzero, FLAGGED("cttz", "true"), 1, 0, a, zeros_below(a, n))                         \
    ROW(ctpop, CALL1("ctpop"), 1, 0, true, ones_in(a))                                             \
    ROW(bitreverse, CALL1("bitreverse"), 1, 0, true, reversed(a, n, 1))                            \
    ROW(bswap, CALL1("bswap"), 1, 0, true, reversed(a, n, 8))                                      \
    ROW(fshl, CALL3("fshl"), 3, 0, true, funnel(a, b, n - (unsigned)(c % n), n))                   \
    ROW(fshr, CALL3("fshr"), 3, 0, true, funnel(a, b, (unsigned)(c % n), n))                       \
    ROW(rotl, ROTATE("fshl"), 2, 0, true, funnel(a, a, n - (unsigned)(b % n), n))                  \
    ROW(umul_fix, FIXED("umul.fix"), 2, 0, a *b >> 2 <= all, a * b >> 2)                           \
    ROW(smul_fix_sat, FIXED("smul.fix.sat"), 2, 0, true, clamped(x *y >> 2, least))                \
    ROW(udiv_fix_sat, FIXED("udiv.fix.sat"), 2, 0, b, a * 4 / b > all ? all : a * 4 / b)           \
    ROW(sdiv_fix_sat, FIXED("sdiv.fix.sat"), 2, 0, y,                                              \
        clamped(x * 4 / y - (x * 4 % y && (x < 0) != (y < 0)), least))                             \
    ROW(clmul, CALL2("clmul"), 2, 0, true, carryless(a, b))                                        \
    ROW(uadd_sat, CALL2("uadd.sat"), 2, 0, true, b > all - a ? all : a + b)                        \
    ROW(usub_sat, CALL2("usub.sat"), 2, 0, true, a > b ? a - b : 0)                                \
    ROW(sadd_sat, CALL2("sadd.sat"), 2, 0, true, OVERFLOWS(add) ? limit : a + b)                   \
    ROW(ssub_sat, CALL2("ssub.sat"), 2, 0, true, OVERFLOWS(sub) ? limit : a - b)                   \
    ROW(uadd_overflow, CHECKED("uadd", "1"), 2, 1, true, b > all - a)                              \
    ROW(usub_overflow, CHECKED("usub", "1"), 2, 1, true, a < b)                                    \
    ROW(sadd_overflow, CHECKED("sadd", "1"), 2, 1, true, OVERFLOWS(add))                           \
    ROW(ssub_overflow, CHECKED("ssub", "1"), 2, 1, true, OVERFLOWS(sub))                           \
    ROW(umul_overflow, CHECKED("umul", "1"), 2, 1, true, a &&b > all / a)                          \
    ROW(smul_overflow, CHECKED("smul", "1"), 2, 1, true, product_overflows(x, y, n))               \
    ROW(usub_checked, CHECKED("usub", "0"), 2, 0, true, a - b)                                     \
    ROW(smul_checked, CHECKED("smul", "0"), 2, 0, true, a *b)

#define OVERFLOWS(op)                                                                              \
    (__builtin_##op##_overflow(x, y, &exact) || exact != signed_of((Bits)exact, n))

#define AS_ENUM(name, ...) ROW_##name,
enum { INTEGER_ROWS(AS_ENUM) ROW_COUNT };

static Bits reversed(Bits value, unsigned bits, unsigned unit) {
    Bits result = 0;
    for (unsigned done = 0; done < bits; done += unit)
        result = result << unit | (value >> done & mask_of(unit));
    return result;
}

static unsigned zeros_below(Bits value, unsigned bits) {
    unsigned count = 0;
    while (count < bits && !(value >> count & 1))
        count++;
    return count;
}

static unsigned ones_in(Bits value) {
    unsigned count = 0;
    for (; value; value >>= 1)
        count += value & 1;
    return count;
}

static Bits funnel(Bits high, Bits low, unsigned right, unsigned bits) {
    return right == 0 ? low : right == bits ? high : low >> right | high << (bits - right);
}

static Signed clamped(Signed value, Signed least) {
    return value < least ? least : value > ~least ? ~least : value;
}

static Bits carryless(Bits a, Bits b) {
    Bits product = 0;
    for (; b; b >>= 1, a <<= 1)
        product ^= b & 1 ? a : 0;
    return product;
}

static bool product_overflows(Signed x, Signed y, unsigned bits) {
    Bits a = x < 0 ? -(Bits)x : (Bits)x, b = y < 0 ? -(Bits)y : (Bits)y;
    return a && b > (mask_of(bits - 1) + ((x < 0) != (y < 0))) / a;
}

static double judge_integer(const Case *test, const Bits *operands, Bits result) {
    unsigned n = test->types[0].bits;
    Bits a = operands[0], b = operands[1], c = operands[2], all = mask_of(n);
    Signed x = signed_of(a, n), y = signed_of(b, n), least = ~(Signed)(all >> 1), exact;
    Bits limit = x < 0 ? (Bits)least : all >> 1;
    switch (test->row) {
#define AS_CASE(name, text, arity, result_bits, defined, value)                                    \
    case ROW_##name:                                                                               \
        return !(defined) || ((Bits)(value) & mask_of(test->result.bits)) == result ? 0 : WRONG;
        INTEGER_ROWS(AS_CASE)
    default:
        return WRONG;
    }
}

/* A dividend at or next to a multiple of the divisor, or a shift within range, or close operands.
 */
static void shape_integers(const Case *test, Bits *operands) {
    unsigned row = test->row, n = test->types[0].bits;
    if (row <= ROW_sdiv_exact && operands[1] && random_below(4)) {
        bool is_signed = row == ROW_sdiv || row == ROW_srem || row == ROW_sdiv_exact;
        Signed x = signed_of(operands[0], n), y = signed_of(operands[1], n);
        operands[0] -= !is_signed ? operands[0] % operands[1] : y == -1 || !y ? 0 : (Bits)(x % y);
        operands[0] += row < ROW_udiv_exact ? (Bits)random_below(3) - 1 : 0;
    } else if (row >= ROW_shl && row <= ROW_sshl_sat) {
        operands[1] = operands[1] % n / (row == ROW_shl_words ? 32 : 1);
    } else if (test->arity == 2 && !random_below(4)) {
        operands[0] = operands[1] ^ (Bits)random_below(2) << random_below(n);
    }
}

static Case integer_case(unsigned row, unsigned bits) {
#define AS_ROW(name, text, arity, bits, ...) {#name, text, arity, bits},
    static const struct {
        const char *name, *text;
        unsigned arity, result_bits;
    } rows[] = {INTEGER_ROWS(AS_ROW)};
    Scalar type = {bits, 0};
    return (Case){.name = rows[row].name,
                  .text = rows[row].text,
                  .row = row,
                  .arity = rows[row].arity,
                  .types = {type, type, type},
                  .result = {rows[row].result_bits ? rows[row].result_bits : bits, 0},
                  .judge = judge_integer,
                  .shape = shape_integers};
}

/* A quick run takes the first few. */
static const unsigned widths[] = {1, 8, 16, 24, 32, 48, 64, 128, 65, 3,
                                  2, 5, 12, 17, 31, 33, 63, 80,  96, 127};

static bool exists(unsigned row, unsigned bits) {
    if (row >= ROW_umul_fix && row <= ROW_sdiv_fix_sat)
        return bits > 2 && bits <= 64;
    return row == ROW_bswap ? bits % 16 == 0 : bits > 1 || row < ROW_carry || row > ROW_limbs;
}

static void check_rows(Session *session, unsigned first, unsigned end) {
    for (unsigned i = 0; i < (session->full ? COUNT_OF(widths) : 10); i++)
        for (unsigned row = first; row < end; row++)
            if (exists(row, widths[i]))
                run_case(session, integer_case(row, widths[i]));
}

static void check_extended(Session *session, unsigned row) {
    static const unsigned pairs[][2] = {{32, 21}, {32, 22}, {32, 24}, {32, 31}, {64, 16},
                                        {64, 31}, {64, 32}, {64, 33}, {128, 64}};
    for (unsigned i = 0; i < 2 * COUNT_OF(pairs); i++) {
        Case test = integer_case(row, pairs[i / 2][0]);
        test.known_bits = pairs[i / 2][1];
        test.known_signed = i % 2;
        run_case(session, test);
    }
}

void check_integers(Session *session) {
    check_rows(session, ROW_add, ROW_COUNT);
    for (unsigned row = ROW_mul_add; row <= ROW_limbs; row++)
        check_extended(session, row);
    check_extended(session, ROW_smin);
    check_extended(session, ROW_umax);
}

/* Walks through every multiple of every divisor, and the number before it. A computed quotient
 * never falls as the dividend grows, so it is right between them if it is right on them. */
static void sample_multiples(const Case *test, uint64_t index, Bits *operands) {
    static uint64_t multiple, divisor;
    unsigned bits = test->known_bits ? test->known_bits : test->types[0].bits;
    if (index == 0) {
        multiple = 0;
        divisor = 1;
    }
    multiple += index % 2 ? 0 : divisor;
    if (multiple >= (UINT64_C(1) << bits) + divisor)
        multiple = ++divisor;
    operands[0] = multiple >> bits ? mask_of(bits) : multiple - index % 2;
    operands[1] = divisor;
}

static void check_multiples(Session *session, unsigned bits) {
    uint64_t count = 0, limit = UINT64_C(1) << bits;
    for (uint64_t divisor = 1; divisor < limit; divisor++)
        count += 2 * ((limit + divisor - 1) / divisor);
    Case test = integer_case(ROW_udiv, 32);
    test.known_bits = bits;
    run_samples(session, &test, sample_multiples, count);
}

static void check_constant_divisors(Session *session, unsigned row, unsigned bits) {
    static const int divisors[] = {7, -3,  10, 14, 1,          -1,  2, -16,
                                   3, 641, -7, 19, 1000000007, 255, 28};
    for (unsigned i = 0; i < (session->full ? 200U : 12U); i++) {
        Case test = integer_case(row, bits);
        unsigned listed = session->full ? COUNT_OF(divisors) : 8;
        seed_random(i * 1000 + bits + row);
        test.has_constant = true;
        test.constant =
            (i < listed ? (Bits)divisors[i] : random_value(test.types[0])) & mask_of(bits);
        test.uniform = !session->full && bits > 8 && i == 0 && row % 2;
        run_case(session, test);
    }
}

/* The emulator's reciprocal is correctly rounded, and the hardware's only within 1 ulp. This model
 * of the 32-bit division checks, for the floats on both sides of the true reciprocal, the bound on
 * which its number of corrections rests. */
static void check_reciprocal_bound(Session *session, uint64_t step) {
    uint32_t estimates[2] = {0};
    float rounded = 0;
    bool holds = true;
    for (uint64_t divisor = 1; divisor >> 32 == 0; divisor += divisor < 65536 ? 1 : step) {
        if ((float)divisor != rounded) {
            rounded = (float)divisor;
            float nearest = 1 / rounded, other = nexttowardf(nearest, 1.0 / rounded);
            estimates[0] = (uint32_t)(nearest * (0x1p32F - 768));
            estimates[1] = (uint32_t)(other * (0x1p32F - 768));
        }
        for (unsigned i = 0; i < 2; i++) {
            uint64_t error = (uint32_t)(-divisor * estimates[i]);
            uint64_t reciprocal = (uint32_t)(estimates[i] + (estimates[i] * error >> 32));
            holds &= (UINT64_C(1) << 32) - reciprocal * divisor <= 2 * divisor;
        }
    }
    if (!holds)
        printf("FAIL the bound on the integer reciprocal\n");
    session->failures += !holds;
}

void check_division(Session *session) {
    if (!session->only)
        check_reciprocal_bound(session, session->full ? 1 : 4099);
    check_rows(session, ROW_udiv, ROW_add);
    for (unsigned row = ROW_udiv; row < ROW_add; row++) {
        if (row < ROW_udiv_exact)
            check_extended(session, row);
        for (unsigned i = 1; i < 8; i++)
            check_constant_divisors(session, row, widths[i]);
    }
    check_multiples(session, session->full ? 21 : 16);
}
