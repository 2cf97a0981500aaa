#include "meaning.h"

#include <math.h>

#include "support/floats.h"

static const Outcome unknown = {0};

static Outcome exactly(uint64_t bits) {
    return (Outcome){bits, true, false};
}

static double to_double(uint64_t bits, unsigned width) {
    return width == 16   ? half_to_float((uint16_t)bits)
           : width == 32 ? float_from_bits((uint32_t)bits)
                         : double_from_bits(bits);
}

uint64_t float_to_bits(double value, unsigned width) {
    return width == 16   ? half_from_double(value)
           : width == 32 ? float_bits((float)value)
                         : double_bits(value);
}

static unsigned fraction_bits(unsigned width) {
    return width == 16 ? 10 : width == 32 ? 23 : 52;
}

/* The bit of v_cmp_class. */
static unsigned class_of(uint64_t bits, unsigned width) {
    double value = to_double(bits, width);
    uint64_t magnitude = bits & low_bits(width - 1);
    if (isnan(value))
        return bits >> (fraction_bits(width) - 1) & 1;
    unsigned rank = isinf(value) ? 3 : magnitude >> fraction_bits(width) ? 2 : magnitude != 0;
    return signbit(value) ? 5 - rank : 6 + rank;
}

/* A signalling NaN or a denormal, whose fate depends on the mode. */
static bool is_touchy(uint64_t bits, unsigned width) {
    unsigned kind = class_of(bits, width);
    return kind == 0 || kind == 4 || kind == 7;
}

static Outcome rounded(double value, unsigned width) {
    uint64_t bits = float_to_bits(value, width);
    return isnan(value) || is_touchy(bits, width) ? unknown : exactly(bits);
}

static Outcome roughly(double value, unsigned width) {
    Outcome outcome = isfinite(value) && fabs(value) > 0.05 && fabs(value) < 1e4
                          ? rounded(value, width)
                          : unknown;
    outcome.is_approximate = true;
    return outcome;
}

bool outcome_matches(Outcome expected, uint64_t bits, unsigned width) {
    if (!expected.is_approximate)
        return expected.bits == bits;
    return fabs(to_double(bits, width) / to_double(expected.bits, width) - 1) <
           (width == 16 ? 4e-3 : 1e-5);
}

static int64_t clamped(int64_t value, int64_t least, int64_t most) {
    return MAX(least, MIN(value, most));
}

static Outcome to_integer(double value, bool is_signed, unsigned width) {
    double limit = ldexp(1, (int)width - is_signed);
    return exactly(
        isnan(value) ? 0 : (uint64_t)(int64_t)fmax(is_signed ? -limit : 0, fmin(value, limit - 1)));
}

static Outcome approximation(unsigned op, double x, unsigned width) {
    const double turn = 6.283185307179586;
    switch (op) {
    case OP_RCP:
    case OP_RCP_IFLAG:
        return roughly(1 / x, width);
    case OP_RSQ:
        return roughly(1 / sqrt(x), width);
    case OP_HW_SQRT:
        return roughly(sqrt(x), width);
    case OP_HW_EXP2:
        return roughly(exp2(x), width);
    case OP_HW_LOG2:
        return roughly(log2(x), width);
    case OP_HW_SIN:
        return fabs(x) < 8 ? roughly(sin(turn * x), width) : unknown;
    case OP_HW_COS:
        return fabs(x) < 8 ? roughly(cos(turn * x), width) : unknown;
    default:
        return unknown;
    }
}

static double fused(const double x[3], unsigned width) {
    return width == 32 ? fmaf((float)x[0], (float)x[1], (float)x[2]) : fma(x[0], x[1], x[2]);
}

static Outcome unfused(const double x[3], unsigned width) {
    Outcome product = rounded(x[0] * x[1], width);
    return product.is_known ? rounded(to_double(product.bits, width) + x[2], width) : unknown;
}

/* `from` is the width of the first argument. */
static Outcome float_meaning(const Inst *inst, unsigned op, const uint64_t a[4], unsigned from,
                             unsigned width) {
    double x[3] = {0};
    bool has_integer = op == OP_LDEXP || op == OP_TRIG_PREOP;
    for (uint32_t i = 0; i < MIN(inst->arg_count, has_integer ? 1 : 3); i++) {
        if (is_touchy(a[i], from))
            return unknown;
        x[i] = to_double(a[i], from);
    }
    int exponent = 0;
    double mantissa = frexp(x[0], &exponent);
    bool is_tame = fabs(x[1]) > 0.01 && fabs(x[1]) < 100 && fabs(x[2]) > 0.01 && fabs(x[2]) < 100;
    switch (op) {
    case OP_FADD:
        return rounded(x[0] + x[1], width);
    case OP_FSUB:
        return rounded(x[0] - x[1], width);
    case OP_FMUL:
        return x[0] * x[1] == 0 && (inst->flags & FLAG_NSZ) ? unknown : rounded(x[0] * x[1], width);
    case OP_FMUL_LEGACY:
        return rounded(x[0] == 0 || x[1] == 0 ? 0 : x[0] * x[1], width);
    case OP_FMA:
        return rounded(fused(x, width), width);
    case OP_DIV_FMAS:
        return a[3] ? unknown : rounded(fused(x, width), width);
    case OP_FMAD:
        return unfused(x, width);
    case OP_MINIMUM:
    case OP_MAXIMUM:
        if (isunordered(x[0], x[1]))
            return unknown;
        return exactly(x[0] == x[1] ? (op == OP_MINIMUM ? a[0] | a[1] : a[0] & a[1])
                                    : a[(x[0] < x[1]) != (op == OP_MINIMUM)]);
    case OP_TO_BFLOAT:
        return isnan(x[0]) ? unknown : exactly((a[0] + 0x7fff + (a[0] >> 16 & 1)) >> 16);
    case OP_FMIN:
    case OP_FMAX:
        return x[0] == x[1] && a[0] != a[1]
                   ? unknown
                   : rounded((op == OP_FMIN ? fmin : fmax)(x[0], x[1]), width);
    case OP_FMED3:
        if (isnan(x[0] + x[1] + x[2]) || x[0] == x[1] || x[1] == x[2] || x[0] == x[2])
            return unknown;
        return rounded(fmax(fmin(x[0], x[1]), fmin(fmax(x[0], x[1]), x[2])), width);
    case OP_CANONICALIZE:
    case OP_FPEXT:
    case OP_FPTRUNC:
        return rounded(x[0], width);
    case OP_FLOOR:
        return rounded(floor(x[0]), width);
    case OP_CEIL:
        return rounded(ceil(x[0]), width);
    case OP_FTRUNC:
        return rounded(trunc(x[0]), width);
    case OP_ROUNDEVEN:
        return rounded(nearbyint(x[0]), width);
    case OP_FRACT:
        return x[0] > 0 ? rounded(x[0] - floor(x[0]), width) : unknown;
    case OP_FREXP_MANT:
        return rounded(mantissa, width);
    case OP_FREXP_EXP:
        return exactly(isfinite(x[0]) ? (uint64_t)exponent : 0);
    case OP_LDEXP:
        return rounded(ldexp(x[0], (int)sign_extend(a[1], MIN(width, 32))), width);
    case OP_FPTOUI:
    case OP_FPTOSI:
        return to_integer(x[0], op == OP_FPTOSI, width);
    case OP_FCMP:
        return exactly(inst->imm >> (isunordered(x[0], x[1]) ? 3
                                     : x[0] < x[1]           ? 2
                                                             : x[0] > x[1]) &
                       1);
    case OP_DIV_FIXUP:
        return is_tame && isfinite(x[0]) ? rounded(copysign(x[0], x[1] * x[2]), width) : unknown;
    case OP_TRIG_PREOP: /* the first 53 bits of 2 / pi */
        return fabs(x[0]) < 1e9 && !(a[1] & 31) ? exactly(UINT64_C(0x3fe45f306dc9c882)) : unknown;
    default:
        return approximation(op, x[0], width);
    }
}

static bool compare(unsigned predicate, uint64_t a, uint64_t b, unsigned width) {
    int64_t x = sign_extend(a, width);
    int64_t y = sign_extend(b, width);
    const bool results[] = {a == b, a != b, a > b, a >= b, a<b, a <= b, x> y,
                            x >= y, x < y,  x <= y};
    return results[predicate - ICMP_EQ];
}

static uint64_t permute_bytes(uint64_t bytes, uint64_t selectors) {
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++) {
        unsigned pick = selectors >> 8 * i & 255;
        uint64_t byte = pick < 8    ? bytes >> 8 * pick
                        : pick < 12 ? 0 - (bytes >> (16 * (pick - 8) + 15) & 1)
                                    : 0 - (uint64_t)(pick > 12);
        result |= (byte & 255) << 8 * i;
    }
    return result;
}

static uint64_t reversed(uint64_t value) {
    uint64_t result = 0;
    for (unsigned i = 0; i < 32; i++)
        result |= (value >> i & 1) << (31 - i);
    return result;
}

static Outcome bit_meaning(const Inst *inst, unsigned op, const uint64_t a[4], unsigned from,
                           unsigned lane) {
    int64_t x = sign_extend(a[0], from);
    switch (op) {
    case OP_AND:
        return exactly(a[0] & a[1]);
    case OP_OR:
        return a[0] & a[1] && (inst->flags & FLAG_EXACT) ? unknown : exactly(a[0] | a[1]);
    case OP_XOR:
        return exactly(a[0] ^ a[1]);
    case OP_SHL:
        return exactly(a[0] << a[1] % from);
    case OP_LSHR:
        return exactly(a[0] >> a[1] % from);
    case OP_ASHR:
        return exactly((uint64_t)(x >> a[1] % from));
    case OP_FSHR:
        return exactly((a[0] << 32 | a[1]) >> a[2] % 32);
    case OP_UBFE:
        return exactly(a[0] >> a[1] % 32 & low_bits(a[2] % 32));
    case OP_SBFE:
        return exactly(a[2] % 32 ? (uint64_t)sign_extend((uint64_t)(x >> a[1] % 32), a[2] % 32)
                                 : 0);
    case OP_PERM:
        return exactly(permute_bytes(a[0] << 32 | a[1], a[2]));
    case OP_CTPOP:
        return exactly(population(a[0]));
    case OP_BITREVERSE:
        return exactly(reversed(a[0]));
    case OP_FFBH:
        return exactly(a[0] ? leading_zeros(a[0]) - 32 : UINT64_MAX);
    case OP_FFBL:
        return exactly(a[0] ? trailing_zeros(a[0]) : UINT64_MAX);
    case OP_SFFBH:
        return exactly(x && ~x ? leading_zeros((uint64_t)(x < 0 ? ~x : x)) - 32 : UINT64_MAX);
    case OP_MBCNT_LO:
        return exactly(population(a[0] & low_bits(lane)) + a[1]);
    case OP_MBCNT_HI:
        return exactly(population(a[0] << 32 & low_bits(lane)) + a[1]);
    case OP_ZEXT:
        return exactly(a[0]);
    case OP_SEXT:
        return exactly((uint64_t)x);
    case OP_SLICE:
        return exactly(a[0] >> inst->imm);
    case OP_CONCAT:
        return exactly(a[0] | a[1] << from);
    case OP_SELECT:
        return exactly(a[0] ? a[1] : a[2]);
    case OP_FNEG:
        return exactly(a[0] ^ UINT64_C(1) << (from - 1));
    case OP_FABS:
        return exactly(a[0] & low_bits(from - 1));
    case OP_CLASS:
        return exactly(a[1] >> class_of(a[0], from) & 1);
    default:
        return float_meaning(inst, op, a, from, op == inst->op ? inst->type->bits : from);
    }
}

static Outcome scalar_meaning(const Inst *inst, unsigned op, const uint64_t a[4], unsigned from,
                              unsigned lane) {
    int64_t x = sign_extend(a[0], from);
    int64_t y = sign_extend(a[1], from);
    int64_t most = (int64_t)low_bits(from - 1);
    switch (op) {
    case OP_ADD:
        return exactly(a[0] + a[1]);
    case OP_SUB:
        return exactly(a[0] - a[1]);
    case OP_MUL:
    case OP_MUL_WIDE:
        return exactly(a[0] * a[1]);
    case OP_UMULH:
        return exactly(a[0] * a[1] >> 32);
    case OP_SMULH:
        return exactly((uint64_t)(x * y) >> 32);
    case OP_MAD_U64:
        return exactly(a[0] * a[1] + a[2]);
    case OP_MAD_I64:
        return exactly((uint64_t)(x * y) + a[2]);
    case OP_MUL_U24:
    case OP_MULHI_U24:
        return exactly((a[0] & 0xffffff) * (a[1] & 0xffffff) >> (op == OP_MUL_U24 ? 0 : 32));
    case OP_MUL_I24:
    case OP_MULHI_I24:
        return exactly((uint64_t)(sign_extend(a[0], 24) * sign_extend(a[1], 24)) >>
                       (op == OP_MUL_I24 ? 0 : 32));
    case OP_ABS:
        return exactly((uint64_t)(x < 0 ? -x : x));
    case OP_SMIN:
        return exactly((uint64_t)MIN(x, y));
    case OP_SMAX:
        return exactly((uint64_t)MAX(x, y));
    case OP_UMIN:
        return exactly(MIN(a[0], a[1]));
    case OP_UMAX:
        return exactly(MAX(a[0], a[1]));
    case OP_UADD_SAT:
        return exactly(MIN(a[0] + a[1], low_bits(from)));
    case OP_USUB_SAT:
        return exactly(a[0] > a[1] ? a[0] - a[1] : 0);
    case OP_SADD_SAT:
    case OP_SSUB_SAT:
        return exactly((uint64_t)clamped(op == OP_SADD_SAT ? x + y : x - y, ~most, most));
    case OP_ICMP:
        return exactly(compare((unsigned)inst->imm, a[0], a[1], from));
    case OP_UITOFP:
        return rounded((double)a[0], inst->type->bits);
    case OP_SITOFP:
        return rounded((double)x, inst->type->bits);
    default:
        return bit_meaning(inst, op, a, from, lane);
    }
}

Outcome meaning_of(const Inst *inst, const uint64_t args[4], unsigned lane) {
    static const uint16_t element_ops[OP_COUNT] = {
#define PACKED(op) [OP_PK_##op] = OP_##op
        PACKED(ADD),      PACKED(SUB),      PACKED(MUL),      PACKED(SHL),      PACKED(LSHR),
        PACKED(ASHR),     PACKED(SMIN),     PACKED(SMAX),     PACKED(UMIN),     PACKED(UMAX),
        PACKED(UADD_SAT), PACKED(SADD_SAT), PACKED(USUB_SAT), PACKED(SSUB_SAT), PACKED(FADD),
        PACKED(FMUL),     PACKED(FMA),      PACKED(FMIN),     PACKED(FMAX),     PACKED(FNEG),
        PACKED(MINIMUM),  PACKED(MAXIMUM)};
    unsigned width = inst->type->bits;
    if (!element_ops[inst->op]) {
        Outcome outcome = scalar_meaning(inst, inst->op, args, ir_arg(inst, 0)->type->bits, lane);
        outcome.bits &= low_bits(width);
        return outcome;
    }
    Outcome both = exactly(0);
    for (unsigned shift = 0; shift < width; shift += width / 2) {
        uint64_t elements[4];
        for (unsigned i = 0; i < 4; i++)
            elements[i] = args[i] >> shift & low_bits(width / 2);
        Outcome one = scalar_meaning(inst, element_ops[inst->op], elements, width / 2, lane);
        both.bits |= (one.bits & low_bits(width / 2)) << shift;
        both.is_known &= one.is_known;
    }
    return both;
}
