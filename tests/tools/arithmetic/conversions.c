/* Conversions among the float formats and the integers. */
#include "arithmetic.h"

#define CAST(op) "  %r = " op " $T %a to $R"
#define CALL(name) "  %r = call $R @llvm." name ".$r.$t($T %a)"
#define DIRECTED(mode)                                                                             \
    "  %r = call $R @llvm.fptrunc.round.$r.$t($T %a, metadata !\"round." mode "\")"

enum { FPTOUI, FPTOSI, FPTOUI_SAT, FPTOSI_SAT, LRINT, LROUND, UITOFP, SITOFP };
enum { FPEXT = SITOFP + 1, FPTRUNC, UPWARD, DOWNWARD, TOWARD_ZERO, TRUNC, ZEXT, SEXT };

static const struct {
    const char *name, *text;
} rows[] = {{"fptoui", CAST("fptoui")},
            {"fptosi", CAST("fptosi")},
            {"fptoui_sat", CALL("fptoui.sat")},
            {"fptosi_sat", CALL("fptosi.sat")},
            {"lrint", CALL("lrint")},
            {"lround", CALL("lround")},
            {"uitofp", CAST("uitofp")},
            {"sitofp", CAST("sitofp")},
            {"fpext", CAST("fpext")},
            {"fptrunc", CAST("fptrunc")},
            {"upward", DIRECTED("upward")},
            {"downward", DIRECTED("downward")},
            {"toward_zero", DIRECTED("towardzero")},
            {"trunc", CAST("trunc")},
            {"zext", CAST("zext")},
            {"sext", CAST("sext")}};

static double judge_to_integer(const Case *test, const Bits *operands, Bits result) {
    unsigned row = test->row, bits = test->result.bits;
    bool is_signed = row != FPTOUI && row != FPTOUI_SAT;
    Quad x = real_value(test->types[0], operands[0]), limit = ldexpf128(1, (int)(bits - is_signed));
    x = row == LRINT ? rintf128(x) : row == LROUND ? roundf128(x) : truncf128(x);
    Bits largest = mask_of(bits - is_signed), expected = 0;
    if (x >= (is_signed ? -limit : 0) && x < limit)
        expected = x < 0 ? -(Bits)-x : (Bits)x;
    else if (row != FPTOUI_SAT && row != FPTOSI_SAT)
        return 0;
    else if (x == x)
        expected = x > 0 ? largest : is_signed ? ~largest : 0;
    return (expected & mask_of(bits)) == result ? 0 : WRONG;
}

static double judge_from_integer(const Case *test, const Bits *operands, Bits result) {
    Signed x = signed_of(operands[0], test->types[0].bits);
    bool negative = test->row == SITOFP && x < 0;
    Bits magnitude = negative ? -(Bits)x : operands[0];
    /* A sticky bit keeps binary128 from rounding first. */
    if (test->result.bits < 128 && magnitude >> 100)
        magnitude = (magnitude >> 30 | ((magnitude & mask_of(30)) != 0)) << 30;
    return real_error(test, negative ? -(Quad)magnitude : (Quad)magnitude, result, 1);
}

static Quad rounded_by_row(const Case *test, Quad x) {
    if (test->row <= FPTRUNC || x != x || fabsf128(x) == QUAD_INFINITY)
        return x;
    Quad ulp = real_ulp(test->result, x), units = x / ulp;
    bool away = test->row == (x > 0 ? UPWARD : DOWNWARD);
    Quad magnitude = (away ? ceilf128(fabsf128(units)) : floorf128(fabsf128(units))) * ulp;
    Quad largest = real_value(test->result, real_bits(test->result, QUAD_INFINITY) - 1);
    return copysignf128(magnitude > largest && !away ? largest : magnitude, x);
}

static double judge_between_floats(const Case *test, const Bits *operands, Bits result) {
    Quad x = real_value(test->types[0], operands[0]);
    if (real_may_flush(test, test->types[0]) &&
        real_error(test, real_flushed(test->types[0], x), result, 1) == 0)
        return 0;
    return real_error(test, rounded_by_row(test, x), result, 1);
}

static double judge_between_integers(const Case *test, const Bits *operands, Bits result) {
    Bits value =
        test->row == SEXT ? (Bits)signed_of(operands[0], test->types[0].bits) : operands[0];
    return (value & mask_of(test->result.bits)) == result ? 0 : WRONG;
}

/* At or next to a tie of the narrower format. */
static void shape_near_ties(const Case *test, Bits *operands) {
    Scalar from = test->types[0], to = test->result;
    Quad nearest = real_value(to, random_value(to)), tie = nearest + real_ulp(to, nearest) / 2;
    if (random_below(2) && from.precision && nearest == nearest)
        operands[0] = real_bits(from, tie) + random_below(3) - 1;
    else if (random_below(2) && !from.precision && tie > 0 && tie < ldexpf128(1, (int)from.bits))
        operands[0] = (Bits)tie + random_below(3) - 1;
}

static void check(Session *session, unsigned row, Scalar from, Scalar to, const char *denormals) {
    Judge *judge = from.precision ? to.precision ? judge_between_floats : judge_to_integer
                   : to.precision ? judge_from_integer
                                  : judge_between_integers;
    run_case(session, (Case){.name = rows[row].name,
                             .text = rows[row].text,
                             .row = row,
                             .arity = 1,
                             .types = {from},
                             .result = to,
                             .judge = judge,
                             .shape = to.precision ? shape_near_ties : NULL,
                             .denormals = denormals});
}

static void check_with_integer(Session *session, Scalar real, Scalar integer) {
    bool is_long = integer.bits == 32 || integer.bits == 64;
    for (unsigned mode = 0; mode < (session->full || is_long ? 2U : 1U); mode++) {
        const char *denormals = mode ? "preserve-sign" : "ieee";
        for (unsigned row = FPTOUI; row <= (is_long ? LROUND : FPTOSI_SAT); row++)
            check(session, row, real, integer, denormals);
        check(session, UITOFP, integer, real, denormals);
        check(session, SITOFP, integer, real, denormals);
    }
}

static void check_between_floats(Session *session, Scalar narrow, Scalar wide) {
    check(session, FPEXT, narrow, wide, "ieee");
    check(session, FPEXT, narrow, wide, "preserve-sign");
    check(session, FPTRUNC, wide, narrow, "preserve-sign");
    for (unsigned row = FPTRUNC; row <= (wide.bits < 128 ? TOWARD_ZERO : FPTRUNC); row++)
        check(session, row, wide, narrow, "ieee");
}

void check_conversions(Session *session) {
    static const unsigned widths[] = {1, 8, 16, 24, 32, 48, 64, 96, 128};
    for (unsigned f = 0; f < FORMAT_COUNT; f++) {
        for (unsigned i = 0; i < COUNT_OF(widths); i++)
            check_with_integer(session, formats[f], (Scalar){widths[i], 0});
        for (unsigned wider = 0; wider < FORMAT_COUNT; wider++)
            if (formats[wider].bits > formats[f].bits)
                check_between_floats(session, formats[f], formats[wider]);
    }
    for (unsigned i = 0; i < COUNT_OF(widths); i++) {
        for (unsigned j = i + 1; j < COUNT_OF(widths); j++) {
            Scalar narrow = {widths[i], 0}, wide = {widths[j], 0};
            check(session, TRUNC, wide, narrow, NULL);
            check(session, ZEXT, narrow, wide, NULL);
            check(session, SEXT, narrow, wide, NULL);
        }
    }
}
