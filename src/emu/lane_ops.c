/* Makes a loop over the lanes from each row of lane_ops.def. */
#include "emu/lane_ops.h"

#include <float.h>

#include "emu/numbers.h"
#include "emu/rows.h"

static uint32_t permute_bytes(uint64_t bytes, uint32_t selectors) {
    uint32_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8) {
        unsigned selector = selectors >> shift & 0xff;
        uint8_t byte = selector < 8    ? bytes >> 8 * selector
                       : selector < 12 ? -(bytes >> (16 * (selector - 8) + 15) & 1)
                                       : -(uint64_t)(selector > 12);
        result |= (uint32_t)byte << shift;
    }
    return result;
}

static uint64_t add_wide(uint64_t a, uint64_t b, bool is_signed, bool clamp, bool *carry) {
    uint64_t sum = a + b;
    if (!is_signed) {
        *carry = sum < a;
        return clamp && *carry ? UINT64_MAX : sum;
    }
    bool overflows = (~(a ^ b) & (a ^ sum)) >> 63;
    *carry = (sum >> 63) ^ overflows;
    return clamp && overflows ? (uint64_t)INT64_MAX + *carry : sum;
}

static int64_t median(int64_t a, int64_t b, int64_t c) {
    int64_t low = MIN(a, b), high = MAX(a, b);
    return c < low ? low : MIN(c, high);
}

static uint32_t average_bytes(uint32_t a, uint32_t b, uint32_t roundings) {
    uint32_t result = 0;
    for (unsigned shift = 0; shift < 32; shift += 8)
        result |= ((a >> shift & 0xff) + (b >> shift & 0xff) + (roundings >> shift & 1)) / 2
                  << shift;
    return result;
}

static uint64_t sliding_distances(uint64_t a, uint32_t b, uint64_t sums, bool skips_zeros) {
    uint64_t result = 0;
    for (unsigned i = 0; i < 4; i++)
        result |= ((number_distance(a >> 8 * i, b, 8, skips_zeros) + (sums >> 16 * i)) & 0xffff)
                  << 16 * i;
    return result;
}

static int64_t field(uint32_t word, unsigned shift, unsigned width, bool is_signed) {
    return is_signed ? sign_extend(word >> shift, width)
                     : (int64_t)(word >> shift & low_bits(width));
}

static int64_t dot(uint32_t a, uint32_t b, unsigned width, bool a_signed, bool b_signed) {
    int64_t sum = 0;
    for (unsigned shift = 0; shift < 32; shift += width)
        sum += field(a, shift, width, a_signed) * field(b, shift, width, b_signed);
    return sum;
}

static float dot_bytes(uint32_t a, FloatShape a_shape, uint32_t b, FloatShape b_shape, double sum) {
    for (unsigned shift = 0; shift < 32; shift += 8)
        sum +=
            number_decode(a >> shift & 0xff, a_shape) * number_decode(b >> shift & 0xff, b_shape);
    return (float)sum;
}

static double bounded(double value, double limit) {
    return isinf(value) ? copysign(limit, value) : value;
}

static float flushed(float value) {
    return float_from_bits(number_flush(float_bits(value), SHAPE_FLOAT));
}

static float flushed_half(float value) {
    uint32_t half = number_narrow_half(float_bits(value), ROUND_NEAREST);
    return float_from_bits(number_widen_half(number_flush(half, SHAPE_HALF)));
}

/* Rounds twice, and knows no denormals. */
static float half_mad(float a, float b, float c) {
    return flushed_half(flushed_half(flushed_half(a) * flushed_half(b)) + flushed_half(c));
}

/* Whatever the rounding mode. */
static double nearest_even(double value) {
    return isinf(value) ? value : copysign(value - remainder(value, 1), value);
}

typedef struct CubeFace {
    float id, s, t, major;
} CubeFace;

static CubeFace cube_face(float x, float y, float z) {
    if (fabsf(z) >= fabsf(x) && fabsf(z) >= fabsf(y))
        return z < 0 ? (CubeFace){5, -x, -y, z} : (CubeFace){4, x, -y, z};
    if (fabsf(y) >= fabsf(x))
        return y < 0 ? (CubeFace){3, x, -z, y} : (CubeFace){2, x, z, y};
    return x < 0 ? (CubeFace){1, z, -y, x} : (CubeFace){0, -z, -y, x};
}

static uint32_t pair(uint32_t low, uint32_t high) {
    return (low & 0xffff) | high << 16;
}

static uint32_t insert(uint32_t word, uint32_t bytes, unsigned first, unsigned count) {
    return (word & ~(low_bits(8 * count) << 8 * first)) | bytes << 8 * first;
}

static float widen_byte(const LaneInputs *in, uint8_t bits, FloatShape shape) {
    return in->open_bytes ? (float)number_decode(bits, shape) : number_from_byte(bits, shape);
}

static uint32_t narrow_byte(const LaneInputs *in, double value, FloatShape shape) {
    return in->open_bytes ? number_encode(value, shape) : number_to_byte((float)value, shape);
}

static uint64_t widen_bytes(const LaneInputs *in, uint32_t bytes, FloatShape shape) {
    return float_bits(widen_byte(in, bytes, shape)) |
           (uint64_t)float_bits(widen_byte(in, bytes >> 8, shape)) << 32;
}

static uint32_t narrow_pair(const LaneInputs *in, float low, float high, FloatShape shape) {
    return narrow_byte(in, low, shape) | narrow_byte(in, high, shape) << 8;
}

static uint32_t narrow_stochastic(const LaneInputs *in, float value, uint32_t random,
                                  FloatShape shape) {
    return narrow_byte(in, number_dither(value, shape, random), shape);
}

/* Bit 4a + 2b + c of the table is the result for the bits a, b and c. */
static uint32_t truth_table(uint32_t a, uint32_t b, uint32_t c, unsigned table) {
    uint32_t result = 0;
    for (unsigned row = 0; row < 8; row++)
        if (table >> row & 1)
            result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
    return result;
}

/* IEEE 754's minimum and maximum, which pass a NaN on. */
static uint64_t extreme(uint64_t a, uint64_t b, FloatShape shape, bool maximum) {
    if (number_class(a, shape) < 2 || number_class(b, shape) < 2)
        return (number_class(a, shape) < 2 ? a : b) | UINT64_C(1) << (shape.mantissa_bits - 1);
    return number_min_max(a, b, shape, maximum, false);
}

static uint32_t shift_and_pack(int64_t low, int64_t high, unsigned shift, bool is_signed) {
    return (uint8_t)number_saturate(low >> shift, 8, is_signed) |
           (uint8_t)number_saturate(high >> shift, 8, is_signed) << 8;
}

#define A ((uint64_t)in->low[0][lane])
#define B ((uint64_t)in->low[1][lane])
#define C ((uint64_t)in->low[2][lane])
#define D ((uint64_t)in->low[3][lane])
#define HA ((uint64_t)in->high[0][lane])
#define HB ((uint64_t)in->high[1][lane])
#define SA ((int64_t)(int32_t)A)
#define SB ((int64_t)(int32_t)B)
#define SC ((int64_t)(int32_t)C)
#define WA (A | HA << 32)
#define WB (B | HB << 32)
#define WC (C | (uint64_t)in->high[2][lane] << 32)
#define FA float_from_bits(A)
#define FB float_from_bits(B)
#define FC float_from_bits(C)
#define DA double_from_bits(WA)
#define DB double_from_bits(WB)
#define DC double_from_bits(WC)

#define CARRY(condition) (carry = (condition))
#define CARRIED(sum) (CARRY((sum) >> 32 & 1), (sum))
#define RELATION(a, b) (((a) < (b)) | ((a) == (b)) << 1 | ((a) > (b)) << 2)
#define COMPARE(a, b) CARRY(holds(RELATION(a, b), in->predicate))
#define NEGATED(source) (in->operands[source].mods & MOD_NEG)
#define UNSIGNED_24 ((A & 0xffffff) * (B & 0xffffff))
#define SIGNED_24 (sign_extend(A, 24) * sign_extend(B, 24))
#define ZERO_FACTOR (FA == 0 || FB == 0)
#define HALF_FMA number_round_to_odd((double)FA *FB + FC)
#define FLOAT_DOT ((double)FA * FB + (double)float_from_bits(HA) * float_from_bits(HB) + FC)
#define LEAST(a, b) number_min_max(a, b, SHAPE_FLOAT, false, in->ieee)
#define MOST(a, b) number_min_max(a, b, SHAPE_FLOAT, true, in->ieee)
#define MINIMUM(a, b) extreme(a, b, SHAPE_FLOAT, false)
#define MAXIMUM(a, b) extreme(a, b, SHAPE_FLOAT, true)
#define QUIET(value) (isnan(value) ? (value) + 0.0F : (value))

static inline bool holds(unsigned relation, unsigned predicate) {
    return (relation | !relation * RELATION_UNORDERED) & predicate;
}

#define JOIN(a, b) a##b
#define KERNEL_NAME(op, ...) JOIN(compute_, op)
#define REAL(traits, result, ...)                                                                  \
    LANE(LANE_REAL | (traits), _Generic(result, float: float_bits, double: double_bits)(result),   \
         __VA_ARGS__)

#define LANE(traits, result, ...)                                                                  \
    static uint64_t KERNEL_NAME(__VA_ARGS__, )(const LaneInputs *restrict in,                      \
                                               uint64_t *restrict results) {                       \
        uint64_t carries = 0;                                                                      \
        for (size_t first = 0; first < in->count; first += GROUP_LANES)                            \
            for (size_t i = 0; i < GROUP_LANES; i++) {                                             \
                size_t lane = first + i;                                                           \
                bool carry = false;                                                                \
                results[lane] = (result);                                                          \
                carries |= (uint64_t)carry << lane;                                                \
            }                                                                                      \
        return carries;                                                                            \
    }
#include "emu/lane_ops.def"
#undef LANE

static LaneOp find_row(unsigned op) {
    switch (op) {
#define LANE(traits, result, ...)                                                                  \
    CASES(__VA_ARGS__) return (LaneOp){KERNEL_NAME(__VA_ARGS__, ), traits, 0};
#include "emu/lane_ops.def"
    }
    return (LaneOp){0};
}

/* A comparison is named v_cmp_PREDICATE_TYPE. */
static LaneOp find_comparison(Str name) {
    static const char predicates[][4] = {"f", "lt",  "eq",  "le",  "gt",  "lg",  "ge",  "o",
                                         "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t"};
    static const struct {
        char name[4];
        uint16_t row;
    } types[] = {{"f16", V_CMP_LT_F16}, {"f32", V_CMP_LT_F32}, {"f64", V_CMP_LT_F64},
                 {"i16", V_CMP_LT_I16}, {"i32", V_CMP_LT_I32}, {"i64", V_CMP_LT_I64},
                 {"u16", V_CMP_LT_U16}, {"u32", V_CMP_LT_U32}, {"u64", V_CMP_LT_U64}};
    str_split(&name, '_');
    str_split(&name, '_');
    Str predicate = str_split(&name, '_');
    if (str_is(predicate, "ne"))
        predicate = STR("lg");
    if (str_is(predicate, "tru"))
        predicate = STR("t");
    LaneOp found = {0};
    for (unsigned i = 0; i < COUNT_OF(types); i++)
        if (str_is(name, types[i].name))
            found = find_row(types[i].row);
    for (; found.predicate < COUNT_OF(predicates); found.predicate++)
        if (str_is(predicate, predicates[found.predicate]))
            return found;
    return find_row(ISA_INVALID);
}

LaneOp emu_lane_op_find(unsigned op) {
    LaneOp found = {0};
    if (isa_info(op)->format == FMT_VOPC)
        found = find_comparison(str_of(isa_info(op)->name));
    return found.kernel ? found : find_row(op);
}
