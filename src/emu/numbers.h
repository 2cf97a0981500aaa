/* The arithmetic of the vector unit that C has no operator for. Halves are computed as floats. */
#ifndef WAVEC_EMU_NUMBERS_H
#define WAVEC_EMU_NUMBERS_H

#include <math.h>

#include "support/bits.h"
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
#define SHAPE_BF8 ((FloatShape){5, 2})

/* Between the bits of a half and of a float. A signalling NaN stays one. */
uint32_t number_widen_half(uint32_t half);
uint32_t number_narrow_half(uint32_t bits, Rounding rounding);
/* CDNA 3's bytes: no infinity, and NaN in the place of minus zero. */
float number_from_byte(uint8_t bits, FloatShape shape);
uint8_t number_to_byte(float value, FloatShape shape);

/* Any shape of at most 32 bits. Those of a byte or less are the Open Compute Project's: fp8 has no
 * infinity, and the smaller ones no NaN either, so they saturate. */
double number_decode(uint32_t bits, FloatShape shape);
uint32_t number_encode(double value, FloatShape shape);
/* Adds random bits below the last one that the shape keeps, and drops those. */
double number_dither(double value, FloatShape shape, uint32_t random);

static inline uint32_t number_next_random(uint32_t state) {
    return state << 1 ^ (state >> 31 ? 197 : 0);
}

/* A float that rounds to a half exactly as `value` would. */
float number_round_to_odd(double value);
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
                             bool *rescale);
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
