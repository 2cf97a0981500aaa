/* The arithmetic of the ALU, and which bits of a result are undefined. The approximate
 * instructions give the rounded exact result. Denormal floats are zero, as no driver asks for more.
 */
#include <float.h>
#include <math.h>

#include "emu/r600/machine.h"
#include "support/floats.h"

static inline float real(uint32_t bits) {
    return float_from_bits(bits & 0x7f800000 ? bits : bits & 0x80000000);
}

static inline float flushed(float x) {
    return real(float_bits(x));
}

static float legacy_product(float x, float y) {
    return x == 0 || y == 0 ? 0 : x * y;
}

static float fraction(float x) {
    float rest = x - floorf(x);
    return rest >= 1 ? 0x1.fffffep-1F : rest;
}

static float finite_float(float x) {
    return isinf(x) ? copysignf(FLT_MAX, x) : x;
}

static double circular(const R600Chip *chip, float x, double (*function)(double)) {
    const double turn = 6.283185307179586;
    bool in_turns = chip->family != FAMILY_R600;
    if (isfinite(x) && fabsf(x) > (in_turns ? 256 : (float)(turn / 2)))
        return 0;
    return function(in_turns ? remainder(x, 1) * turn : x);
}

static uint32_t wrapped_integer(float whole) {
    if (isinf(whole))
        return whole < 0 ? (uint32_t)INT32_MIN : INT32_MAX;
    return fabsf(whole) < 0x1p62F ? (uint32_t)(int64_t)whole : 0;
}

static uint64_t unsigned_product(uint32_t a, uint32_t b) {
    return (a & low_bits(24)) * (b & low_bits(24));
}

static int64_t signed_product(uint32_t a, uint32_t b) {
    return sign_extend(a, 24) * sign_extend(b, 24);
}

static uint32_t reversed(uint32_t a) {
    uint32_t result = 0;
    for (unsigned i = 0; i < 32; i++)
        result = result << 1 | (a >> i & 1);
    return result;
}

static uint32_t first_high_bit(uint32_t a) {
    return a ? leading_zeros(a) - 32 : UINT32_MAX;
}

/* The bits of the operands of all lanes. */
typedef struct Operands {
    const uint32_t *first, *second, *third;
} Operands;

#define a (operands.first[lane])
#define b (operands.second[lane])
#define c (operands.third[lane])
#define i ((int32_t)a)
#define j ((int32_t)b)
#define x real(a)
#define y real(b)
#define z real(c)
#define REAL(name, value) BITS(name, float_bits(flushed((float)(value))))
#define TEST(name, holds) BITS(name, (holds) ? UINT32_MAX : 0)
#define BITS(name, value)                                                                          \
    case R600_##name:                                                                              \
        for (unsigned lane = 0; lane < count; lane++)                                              \
            results[lane] = (uint32_t)(value);                                                     \
        break;

/* NOLINTNEXTLINE(readability-function-size, readability-function-cognitive-complexity) */
static void evaluate(const R600Chip *chip, unsigned op, bool in_fifth_unit, Operands operands,
                     unsigned count, uint32_t *restrict results) {
    switch (op) {
#include "emu/r600/operations.def"
    default:
        break;
    }
}

#undef a
#undef b
#undef c
#undef i
#undef j
#undef x
#undef y
#undef z

/* What the instruction makes of these three operands. */
static uint32_t apply(const R600Chip *chip, unsigned op, uint32_t a, uint32_t b, uint32_t c) {
    uint32_t result = 0;
    evaluate(chip, op, false, (Operands){&a, &b, &c}, 1, &result);
    return result;
}

/* Exact for the instructions that only move or mask bits. */
static uint32_t undefined_bits(const R600Chip *chip, unsigned op, const Column *const sources[3],
                               uint64_t lane) {
    uint32_t a = sources[0]->bits[lane], b = sources[1]->bits[lane], c = sources[2]->bits[lane];
    uint32_t in_a = column_undefined(sources[0], lane), in_b = column_undefined(sources[1], lane);
    uint32_t in_c = r600_ops[op].sources == 3 ? column_undefined(sources[2], lane) : 0;
    switch (op) {
    case R600_MOV:
    case R600_NOT_INT:
    case R600_XOR_INT:
        return in_a | in_b;
    case R600_AND_INT:
        return (in_a | in_b) & (a | in_a) & (b | in_b);
    case R600_OR_INT:
        return (in_a | in_b) & (~a | in_a) & (~b | in_b);
    case R600_ADD_INT:
    case R600_SUB_INT:
    case R600_MULLO_INT:
        return in_a | in_b | -(in_a | in_b);
    case R600_ASHR_INT:
    case R600_LSHR_INT:
    case R600_LSHL_INT:
    case R600_BFE_UINT:
    case R600_BFE_INT:
        return (in_b | in_c) % 32 ? UINT32_MAX : apply(chip, op, in_a, b, c);
    case R600_BIT_ALIGN_INT:
        return in_c % 32 ? UINT32_MAX : apply(chip, op, in_a, in_b, c);
    case R600_BFI_INT:
        return in_a | apply(chip, op, a, in_b, in_c);
    case R600_CNDE:
    case R600_CNDGT:
    case R600_CNDGE:
    case R600_CNDE_INT:
    case R600_CNDGT_INT:
    case R600_CNDGE_INT:
        return in_a ? UINT32_MAX : apply(chip, op, a, in_b, in_c);
    case R600_FLT16_TO_FLT32:
        return in_a & UINT16_MAX ? UINT32_MAX : 0;
    case R600_UBYTE0_FLT:
    case R600_UBYTE1_FLT:
    case R600_UBYTE2_FLT:
    case R600_UBYTE3_FLT:
        return apply(chip, op, in_a, 0, 0) ? UINT32_MAX : 0;
    default:
        return in_a | in_b | in_c ? UINT32_MAX : 0;
    }
}

void r600_compute(const R600Chip *chip, unsigned op, bool in_fifth_unit,
                  const Column *const sources[3], uint64_t lanes, Column *result) {
    evaluate(chip, op, in_fifth_unit,
             (Operands){sources[0]->bits, sources[1]->bits, sources[2]->bits},
             64 - leading_zeros(lanes), result->bits);
    result->suspect = 0;
    for_each_lane (lane, lanes & (sources[0]->suspect | sources[1]->suspect | sources[2]->suspect))
        column_set(result, lane, result->bits[lane], undefined_bits(chip, op, sources, lane));
}

/* Gives T, S, twice the major axis, and the face. */
static void project_on_cube(float x, float y, float z, float results[R600_CHANNELS]) {
    unsigned axis = fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y) ? 2 : fabsf(y) >= fabsf(x);
    float major = axis == 2 ? z : axis ? y : x;
    bool negative = major < 0;
    results[0] = axis != 1 ? -y : negative ? -z : z;
    results[1] = axis == 1 ? x : axis ? (negative ? -x : x) : (negative ? z : -z);
    results[2] = 2 * major;
    results[3] = (float)(2 * axis + negative);
}

void r600_reduce(unsigned op, const Column *sources[R600_UNITS][3], Column results[R600_CHANNELS]) {
    for (unsigned lane = 0; lane < MOST_LANES; lane++) {
        float first[R600_CHANNELS], values[R600_CHANNELS], sum = -0.0F;
        uint32_t undefined = 0;
        for (unsigned unit = 0; unit < R600_CHANNELS; unit++) {
            float second = real(sources[unit][1]->bits[lane]);
            first[unit] = real(sources[unit][0]->bits[lane]);
            sum += flushed(op == R600_DOT4 ? legacy_product(first[unit], second)
                                           : first[unit] * second);
            undefined |=
                column_undefined(sources[unit][0], lane) | column_undefined(sources[unit][1], lane);
        }
        project_on_cube(first[2], first[3], first[0], values);
        for (unsigned unit = 0; unit < R600_CHANNELS; unit++)
            column_set(&results[unit], lane,
                       float_bits(flushed(op == R600_CUBE ? values[unit] : sum)),
                       undefined ? UINT32_MAX : 0);
    }
}

void r600_modify_result(const R600Alu *alu, Column *result) {
    static const float factors[] = {1, 2, 4, 0.5F};
    for (unsigned lane = 0; lane < MOST_LANES; lane++) {
        float value = flushed(real(result->bits[lane]) * factors[alu->scale]);
        result->bits[lane] = float_bits(!alu->clamp ? value : value > 0 ? fminf(value, 1) : 0);
    }
}
