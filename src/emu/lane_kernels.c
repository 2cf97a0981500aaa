/* Makes a loop over the lanes from each row of lane_ops.def: over the active ones, and for a FAST
 * row a second over whole groups. */
#include <float.h>

#include "emu/lane_ops.h"
#include "emu/numbers.h"
#include "support/context.h"

static inline uint32_t permute_byte(uint32_t high, uint32_t low, uint32_t selector) {
    uint32_t byte = blend(ones_if(selector & 4), high, low) >> 8 * (selector & 3);
    uint32_t sign = blend(ones_if(selector & 2), high, low) >> (16 * (selector & 1) + 15) & 1;
    return blend(ones_if(selector < 8), byte,
                 blend(ones_if(selector < 12), -sign, ones_if(selector > 12))) &
           0xff;
}

static inline uint32_t permute_bytes(uint32_t high, uint32_t low, uint32_t selectors) {
    return permute_byte(high, low, selectors & 0xff) |
           permute_byte(high, low, selectors >> 8 & 0xff) << 8 |
           permute_byte(high, low, selectors >> 16 & 0xff) << 16 |
           permute_byte(high, low, selectors >> 24) << 24;
}

static inline uint64_t add_wide(uint64_t a, uint64_t b, bool is_signed, bool clamp,
                                uint32_t *carry) {
    uint64_t sum = a + b;
    if (!is_signed) {
        *carry = sum < a;
        return clamp && *carry ? UINT64_MAX : sum;
    }
    uint32_t overflows = (~(a ^ b) & (a ^ sum)) >> 63;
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

static inline float flushed(float value) {
    uint32_t bits = float_bits(value);
    return float_from_bits(bits & (ones_if(bits & FLOAT_INFINITY) | FLOAT_SIGN));
}

static inline uint32_t quieted(uint32_t bits) {
    return bits | (number_nan_mask(bits) & FLOAT_QUIET);
}

/* Saturates; NaN gives 0. */
static inline int32_t truncated(uint32_t bits) {
    uint32_t huge = ones_if((bits & ~FLOAT_SIGN) >= float_bits(0x1p31F));
    uint32_t limit = (INT32_MAX + (bits >> 31)) & ~number_nan_mask(bits);
    return (int32_t)blend(huge, limit, (uint32_t)(int32_t)float_from_bits(bits & ~huge));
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
static inline double nearest_even(double value) {
    double rounded = round(value);
    return fabs(rounded - value) == 0.5 ? 2 * round(value / 2) : rounded;
}

static inline float nearest_even_float(uint32_t bits) {
    uint32_t exponent = bits >> 23 & 0xff, sign = bits & FLOAT_SIGN;
    uint32_t fraction = 0x7fffffU >> MIN(exponent - 127, 23), odd = (bits & (fraction + 1)) != 0;
    uint32_t large = (bits + (fraction + odd) / 2 * (fraction != 0)) & ~fraction;
    uint32_t small = sign | (ones_if(bits - sign > float_bits(0.5F)) & float_bits(1));
    return float_from_bits(blend(ones_if(exponent < 127), small, large));
}

/* Large enough to take any float out of range. */
static inline double power_of_two(int32_t exponent) {
    return double_from_bits((uint64_t)(MIN(MAX(exponent, -300), 300) + 1023) << 52);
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
    if (in->settings.unsigned_bytes)
        return number_from_unsigned_byte(bits);
    return in->settings.open_bytes ? (float)number_decode(bits, shape)
                                   : number_from_byte(bits, shape);
}

static uint32_t narrow_byte(const LaneInputs *in, double value, FloatShape shape) {
    if (in->settings.unsigned_bytes)
        return number_to_unsigned_byte((float)value);
    return in->settings.open_bytes ? number_encode(value, shape)
                                   : number_to_byte((float)value, shape);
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
static inline uint32_t truth_table(uint32_t a, uint32_t b, uint32_t c, unsigned table) {
#define BY_C(row) blend(c, -(table >> (row) >> 1 & 1), -(table >> (row) & 1))
    return blend(a, blend(b, BY_C(6), BY_C(4)), blend(b, BY_C(2), BY_C(0)));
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

static uint32_t saturate_bytes(uint32_t bytes, bool is_signed) {
    uint32_t nibbles = 0;
    for (unsigned i = 0; i < 4; i++)
        nibbles |= (number_saturate(field(bytes, 8 * i, 8, is_signed), 4, is_signed) & 15) << 4 * i;
    return nibbles;
}

static uint64_t look_up_nibbles(uint64_t table, uint64_t indices) {
    uint64_t result = 0;
    for (unsigned shift = 0; shift < 64; shift += 4)
        result |= (table >> 4 * (indices >> shift & 15) & 15) << shift;
    return result;
}

/* The sum wraps unless it is clamped. */
static int64_t narrow_sum(int64_t sum, unsigned width, bool is_signed, bool clamp) {
    return clamp ? number_saturate(sum, width, is_signed)
                 : field((uint32_t)sum, 0, width, is_signed);
}

#define A ((uint64_t)a)
#define B ((uint64_t)b)
#define C ((uint64_t)c)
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
#define COMPARE(a, b)                                                                              \
    CARRY(holds(ones_if((a) < (b)), ones_if((a) == (b)), ones_if((a) > (b)),                       \
                in->settings.predicate))
#define NEGATED(source) (in->settings.negated >> (source) & 1)
#define WIDTH (in->settings.width)
#define BYTE (in->settings.byte)
#define UNSIGNED_24 ((A & 0xffffff) * (B & 0xffffff))
#define SIGNED_24 ((int64_t)((int32_t)(a << 8) >> 8) * ((int32_t)(b << 8) >> 8))
#define UNSIGNED_SUM narrow_sum((int64_t)(A + B), WIDTH, false, clamp)
#define SIGNED_SUM narrow_sum(SA + SB, WIDTH, true, clamp)
/* To between 0 and 1, for a packed result; NaN and negative floats have the largest bits. */
#define CLAMPED(bits) (!clamp ? (bits) : (bits) > FLOAT_INFINITY ? 0 : MIN(bits, float_bits(1)))
#define ZERO_FACTOR (FA == 0 || FB == 0)
#define HALF_FMA number_round_to_odd((double)FA *FB + FC)
#define FLOAT_DOT ((double)FA * FB + (double)float_from_bits(HA) * float_from_bits(HB) + FC)
#define LEAST(a, b) number_min_max_float(a, b, false, in->ieee)
#define MOST(a, b) number_min_max_float(a, b, true, in->ieee)
#define MINIMUM(a, b) extreme(a, b, SHAPE_FLOAT, false)
#define MAXIMUM(a, b) extreme(a, b, SHAPE_FLOAT, true)
#define QUIET(value) (isnan(value) ? (value) + 0.0F : (value))

#define REAL_BITS(result) _Generic(result, float: float_bits, double: double_bits)(result)

static inline uint32_t holds(uint32_t less, uint32_t equal, uint32_t greater, uint32_t predicate) {
    return (((less & RELATION_LESS) | (equal & RELATION_EQUAL) | (greater & RELATION_GREATER) |
             (~(less | equal | greater) & RELATION_UNORDERED)) &
            predicate) != 0;
}

/* The compiler drops the loads that a row does not use. */
#define EVALUATE(result)                                                                           \
    uint32_t a = in->low[0][lane], b = in->low[1][lane], c = in->low[2][lane], carry = 0;          \
    (void)a, (void)b, (void)c;                                                                     \
    uint64_t value = (result)

#define SERIAL_LOOP(traits, result)                                                                \
    for_each_lane (lane, in->lanes) {                                                              \
        const bool clamp = in->settings.saturates;                                                 \
        EVALUATE(result);                                                                          \
        if (!((traits) & LANE_REAL) && clamp && WIDTH < 64)                                        \
            value = number_saturate(value, WIDTH, (traits) & LANE_SIGNED);                         \
        low[lane] = value;                                                                         \
        high[lane] = value >> 32;                                                                  \
        carries |= (uint64_t)carry << lane;                                                        \
    }

#define VECTOR_LOOP(traits, result)                                                                \
    for (size_t group = 0; group < MAX_LANES && in->lanes >> group; group += GROUP_LANES) {        \
        const bool clamp = false;                                                                  \
        uint32_t group_carries = clamp;                                                            \
        for (size_t i = 0, lane = group; i < GROUP_LANES; i++, lane++) {                           \
            EVALUATE(result);                                                                      \
            low[lane] = value;                                                                     \
            if ((traits) & LANE_WIDE)                                                              \
                high[lane] = value >> 32;                                                          \
            group_carries |= -carry & group_bit(i);                                                \
        }                                                                                          \
        carries |= (uint64_t)group_carries << group;                                               \
    }

#define KERNEL(name, loop)                                                                         \
    static uint64_t name(const LaneInputs *restrict in, uint32_t *restrict low,                    \
                         uint32_t *restrict high) {                                                \
        uint64_t carries = 0;                                                                      \
        loop;                                                                                      \
        return carries;                                                                            \
    }

#define LANE(traits, result, ...)                                                                  \
    KERNEL(LANE_NAME(serial_, __VA_ARGS__, ), SERIAL_LOOP(traits, result))
#undef FAST_LANE
#define FAST_LANE(traits, result, ...)                                                             \
    LANE(traits, result, __VA_ARGS__)                                                              \
    VECTORIZED KERNEL(LANE_NAME(vector_, __VA_ARGS__, ), VECTOR_LOOP(traits, result))
#include "emu/lane_ops.def"
#undef LANE
#undef FAST_LANE

LaneKernel *emu_lane_kernel(LaneRow row, bool saturates) {
    switch (row) {
#define LANE(traits, result, ...)                                                                  \
    case LANE_NAME(ROW_, __VA_ARGS__, ):                                                           \
        return LANE_NAME(serial_, __VA_ARGS__, );
#define FAST_LANE(traits, result, ...)                                                             \
    case LANE_NAME(ROW_, __VA_ARGS__, ):                                                           \
        return saturates && !((traits) & LANE_REAL) ? LANE_NAME(serial_, __VA_ARGS__, )            \
                                                    : LANE_NAME(vector_, __VA_ARGS__, );
#include "emu/lane_ops.def"
    }
    return NULL;
}
