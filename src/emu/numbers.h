/* The arithmetic of the vector unit that C has no operator for. Halves are computed as floats. */
#ifndef WAVEC_EMU_NUMBERS_H
#define WAVEC_EMU_NUMBERS_H

#include <math.h>

#include "emu/lanes.h"
#include "support/floats.h"

/* As the MODE register encodes them. */
typedef enum Rounding { ROUND_NEAREST, ROUND_UP, ROUND_DOWN, ROUND_TO_ZERO } Rounding;

typedef struct FloatShape {
    uint8_t exponent_bits, mantissa_bits;
} FloatShape;

#define SHAPE_HALF ((FloatShape){5, 10})
#define SHAPE_BFLOAT ((FloatShape){8, 7})
#define SHAPE_FLOAT ((FloatShape){8, 23})
#define SHAPE_DOUBLE ((FloatShape){11, 52})
#define SHAPE_FP8 ((FloatShape){4, 3})
#define SHAPE_E5M3 ((FloatShape){5, 3})
#define SHAPE_BF8 ((FloatShape){5, 2})

#define FLOAT_SIGN 0x80000000U
enum { FLOAT_INFINITY = 0x7f800000, FLOAT_QUIET = 0x400000, HALF_INFINITY = 0x7c00 };

/* The inline functions on the bits of floats have no branches, so that their loops vectorize. */
static inline uint32_t number_nan_mask(uint32_t bits) {
    return ones_if((int32_t)(bits & ~FLOAT_SIGN) > FLOAT_INFINITY);
}

/* Between the bits of a half and of a float. A signalling NaN stays one. */
static inline uint32_t number_widen_half(uint32_t half) {
    int32_t magnitude = (int32_t)(half & 0x7fff);
    uint32_t normal = ((uint32_t)magnitude << 13) + ((127U - 15) << 23);
    normal |= ones_if(magnitude >= HALF_INFINITY) & FLOAT_INFINITY;
    return (half & 0x8000) << 16 |
           blend(ones_if(magnitude < 0x400), float_bits((float)magnitude * 0x1p-24F), normal);
}

/* The host must round to the nearest. Adding a half leaves a denormal's bits at the low end. */
static inline uint32_t number_nearest_half(uint32_t bits) {
    uint32_t magnitude = bits & ~FLOAT_SIGN, payload = bits >> 13 & 0x3ff;
    uint32_t denormal = float_bits(float_from_bits(magnitude) + 0.5F) - float_bits(0.5F);
    uint32_t normal = (magnitude - ((127U - 15) << 23) + 0xfff + (payload & 1)) >> 13;
    uint32_t finite = blend(ones_if((int32_t)magnitude < (127 - 14) << 23), denormal,
                            normal < HALF_INFINITY ? normal : HALF_INFINITY);
    return (bits >> 16 & 0x8000) | finite |
           (number_nan_mask(bits) & (payload | (ones_if(!payload) & 0x200)));
}

uint32_t number_narrow_half(uint32_t bits, Rounding rounding);

/* A NaN becomes quiet. */
static inline uint32_t number_nearest_bfloat(uint32_t bits) {
    return blend(number_nan_mask(bits), bits | FLOAT_QUIET, bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

/* As number_min_max. */
static inline uint32_t number_min_max_float(uint32_t a, uint32_t b, bool maximum, bool ieee) {
    uint32_t a_nan = number_nan_mask(a), b_nan = number_nan_mask(b);
    int32_t left = (int32_t)(a ^ -(a >> 31) >> 1), right = (int32_t)(b ^ -(b >> 31) >> 1);
    uint32_t a_wins = ones_if(maximum ? left > right : left < right);
    uint32_t a_signals = a_nan & ones_if(!(a & FLOAT_QUIET)) & -(uint32_t)ieee;
    uint32_t b_signals = b_nan & ones_if(!(b & FLOAT_QUIET)) & -(uint32_t)ieee;
    return blend(a_signals | (~b_signals & (b_nan | (~a_nan & a_wins))), a, b) |
           ((a_signals | b_signals | (a_nan & b_nan)) & FLOAT_QUIET);
}

/* Whether dividing by or into the float needs neither scaling nor a fix. */
static inline bool number_is_moderate(uint32_t bits) {
    return (bits >> 23 & 0xff) - (127 - 40) < 80;
}

/* Correct to about 2^-45 before it is rounded. */
static inline float number_exp2(uint32_t bits) {
    const double rounder = 0x1.8p52;
    uint32_t limit = float_bits(160), nan = number_nan_mask(bits);
    double x = float_from_bits(
        blend(ones_if((bits & ~FLOAT_SIGN) > limit), (bits & FLOAT_SIGN) | limit, bits));
    double shifted = x + rounder, y = (x - (shifted - rounder)) * 0.693147180559945309417;
    double sum = 1.0 / 3628800 + y * (1.0 / 39916800);
    sum = 1.0 / 720 + y * (1.0 / 5040 + y * (1.0 / 40320 + y * (1.0 / 362880 + y * sum)));
    sum = 1 + y * (1 + y * (1.0 / 2 + y * (1.0 / 6 + y * (1.0 / 24 + y * (1.0 / 120 + y * sum)))));
    float power = (float)(sum * double_from_bits((double_bits(shifted) + 1023) << 52));
    return float_from_bits(blend(nan, bits | FLOAT_QUIET, float_bits(power)));
}

/* CDNA 3's bytes: no infinity, and NaN in the place of minus zero. */
float number_from_byte(uint8_t bits, FloatShape shape);
uint8_t number_to_byte(float value, FloatShape shape);
/* E5M3, which has no sign and no infinity. */
float number_from_unsigned_byte(uint8_t bits);
uint8_t number_to_unsigned_byte(float value);

/* Any shape of at most 32 bits. Those of a byte or less are the Open Compute Project's: fp8 has no
 * infinity, and the smaller ones no NaN either, so they saturate. */
double number_decode(uint32_t bits, FloatShape shape);
uint32_t number_encode(double value, FloatShape shape);
/* Adds random bits below the last one that the shape keeps, and drops those. */
double number_dither(double value, FloatShape shape, uint32_t random);

static inline uint32_t number_next_random(uint32_t state) {
    return state << 1 ^ (state >> 31 ? 197 : 0);
}

/* A float that rounds to a half exactly as `value` would, unless it is a denormal float. */
static inline float number_round_to_odd(double value) {
    uint64_t bits = double_bits(value), dropped = low_bits(52 - 23);
    return (float)double_from_bits((bits | ((bits & dropped) + dropped)) & ~dropped);
}

uint64_t number_flush(uint64_t bits, FloatShape shape);
/* The bit of v_cmp_class that the number has. */
unsigned number_class(uint64_t bits, FloatShape shape);
uint64_t number_min_max(uint64_t a, uint64_t b, FloatShape shape, bool maximum, bool ieee);
uint32_t number_median(uint32_t a, uint32_t b, uint32_t c, bool ieee);
/* Truncates and saturates; NaN gives 0. */
int64_t number_to_integer(double value, unsigned bits, bool is_signed);
int64_t number_to_normalized(double value, unsigned bits, bool is_signed);
double number_fraction(double value, FloatShape shape);
int number_exponent(double value);
double number_mantissa(double value);
/* The sum of the absolute differences between fields of `width` bits. */
uint64_t number_distance(uint32_t a, uint32_t b, unsigned width, bool skips_zeros);
/* Of an angle in turns. */
double number_sine(double turns);
double number_cosine(double turns);
/* Drops the bits that the double-precision reciprocal and roots do not promise. */
double number_estimate(double value);

double number_division_scale(double value, double denominator, double numerator, FloatShape shape,
                             uint32_t *rescale);
double number_division_fma(double a, double b, double c, FloatShape shape, bool rescale);
double number_division_fixup(double quotient, double denominator, double numerator,
                             FloatShape shape);
double number_two_over_pi(double value, unsigned segment);

static inline uint64_t number_reverse(uint64_t value, unsigned width) {
    uint64_t reversed = 0;
    for (unsigned bit = 0; bit < width; bit++)
        reversed = reversed << 1 | (value >> bit & 1);
    return reversed;
}

/* The counts of the find-bit instructions, which give -1 where there is no such bit. */
static inline uint32_t number_first_high(uint64_t value, unsigned width) {
    return value ? leading_zeros(value) - (64 - width) : UINT32_MAX;
}

static inline uint32_t number_first_low(uint64_t value) {
    return value ? trailing_zeros(value) : UINT32_MAX;
}

static inline uint32_t number_first_unlike_sign(int64_t value, unsigned width) {
    return number_first_high(value < 0 ? ~value : value, width);
}

static inline int64_t number_signed_field(int64_t value, unsigned offset, unsigned width) {
    return width ? sign_extend(value >> offset, width < 64 ? width : 64) : 0;
}

static inline int64_t number_saturate(int64_t value, unsigned bits, bool is_signed) {
    int64_t high = (int64_t)low_bits(bits - is_signed), low = is_signed ? -high - 1 : 0;
    return value < low ? low : value > high ? high : value;
}

#endif
