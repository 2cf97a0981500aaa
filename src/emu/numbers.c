/* Float formats, and the instructions whose pseudo-code in the manuals runs to many lines. */
#include "emu/numbers.h"

#include <float.h>

#include "support/context.h"

#define TWO_PI 6.283185307179586476925

static int bias(FloatShape shape) {
    return (1 << (shape.exponent_bits - 1)) - 1;
}

static bool is_double(FloatShape shape) {
    return shape.mantissa_bits == SHAPE_DOUBLE.mantissa_bits;
}

static uint64_t sign_bit(FloatShape shape) {
    return UINT64_C(1) << (shape.exponent_bits + shape.mantissa_bits);
}

static uint64_t infinity_bits(FloatShape shape) {
    return low_bits(shape.exponent_bits) << shape.mantissa_bits;
}

static uint64_t quiet_bit(FloatShape shape) {
    return UINT64_C(1) << (shape.mantissa_bits - 1);
}

static bool is_nan(uint64_t bits, FloatShape shape) {
    return (bits & ~sign_bit(shape)) > infinity_bits(shape);
}

static bool is_signalling(uint64_t bits, FloatShape shape) {
    return is_nan(bits, shape) && !(bits & quiet_bit(shape));
}

/* The exponent and mantissa fields for a finite float; they may overflow. */
static uint32_t round_magnitude(uint32_t bits, unsigned mantissa_bits, int new_bias,
                                Rounding rounding) {
    int field = (int)(bits >> 23 & 0xff), exponent = MAX(field, 1) - 127 + new_bias;
    uint64_t significand = (bits & 0x7fffff) | (field ? 0x800000 : 0);
    unsigned dropped = MIN(23 - mantissa_bits + MAX(1 - exponent, 0), 32);
    uint64_t kept = significand >> dropped, rest = significand & low_bits(dropped);
    if (rounding == ROUND_NEAREST)
        kept += rest + (kept & 1) > UINT64_C(1) << (dropped - 1);
    else if (rounding == (bits >> 31 ? ROUND_DOWN : ROUND_UP))
        kept += rest != 0;
    return kept + ((uint32_t)MAX(exponent - 1, 0) << mantissa_bits);
}

uint32_t number_narrow_half(uint32_t bits, Rounding rounding) {
    uint32_t sign = bits >> 16 & 0x8000, infinity = infinity_bits(SHAPE_HALF);
    if (!isfinite(float_from_bits(bits))) {
        uint32_t payload = bits >> 13 & 0x3ff;
        bool lost = is_nan(bits, SHAPE_FLOAT) && !payload;
        return sign | infinity | (lost ? quiet_bit(SHAPE_HALF) : payload);
    }
    bool away = rounding == ROUND_NEAREST || rounding == (sign ? ROUND_DOWN : ROUND_UP);
    uint32_t magnitude = round_magnitude(bits, 10, bias(SHAPE_HALF), rounding);
    return sign | MIN(magnitude, infinity - !away);
}

float number_from_byte(uint8_t bits, FloatShape shape) {
    if (bits == 0x80)
        return -NAN;
    int field = (bits & 0x7f) >> shape.mantissa_bits;
    unsigned significand = (bits & low_bits(shape.mantissa_bits)) | !!field << shape.mantissa_bits;
    float value = ldexpf(significand, MAX(field, 1) - bias(shape) - 1 - shape.mantissa_bits);
    return bits & 0x80 ? -value : value;
}

uint8_t number_to_byte(float value, FloatShape shape) {
    uint32_t magnitude =
        round_magnitude(float_bits(value), shape.mantissa_bits, bias(shape) + 1, ROUND_NEAREST);
    if (!isfinite(value) || magnitude > 0x7f)
        return 0x80;
    return magnitude && signbit(value) ? magnitude | 0x80 : magnitude;
}

float number_from_unsigned_byte(uint8_t bits) {
    int field = bits >> 3;
    return bits == UINT8_MAX
               ? NAN
               : ldexpf((bits & 7) | !!field << 3, MAX(field, 1) - bias(SHAPE_E5M3) - 3);
}

uint8_t number_to_unsigned_byte(float value) {
    uint32_t magnitude = round_magnitude(float_bits(value), 3, bias(SHAPE_E5M3), ROUND_NEAREST);
    return MIN(magnitude, UINT8_MAX);
}

/* The exponent and mantissa fields of the largest finite number. */
static uint32_t largest_finite(FloatShape shape) {
    if (shape.exponent_bits >= SHAPE_BF8.exponent_bits)
        return infinity_bits(shape) - 1;
    return sign_bit(shape) - 1 - (shape.exponent_bits == SHAPE_FP8.exponent_bits);
}

double number_decode(uint32_t bits, FloatShape shape) {
    uint32_t magnitude = bits & (sign_bit(shape) - 1);
    int field = (int)(magnitude >> shape.mantissa_bits);
    uint32_t significand = (bits & low_bits(shape.mantissa_bits)) | !!field << shape.mantissa_bits;
    double value = ldexp(significand, MAX(field, 1) - bias(shape) - shape.mantissa_bits);
    if (magnitude > largest_finite(shape))
        value = magnitude == infinity_bits(shape) ? INFINITY : NAN;
    return bits & sign_bit(shape) ? -value : value;
}

uint32_t number_encode(double value, FloatShape shape) {
    if (shape.mantissa_bits == SHAPE_FLOAT.mantissa_bits)
        return float_bits((float)value);
    uint32_t bits = float_bits(number_round_to_odd(value)), all = sign_bit(shape) - 1;
    uint32_t magnitude = round_magnitude(bits, shape.mantissa_bits, bias(shape), ROUND_NEAREST);
    uint32_t beyond = MIN(largest_finite(shape) + 1, all);
    return (signbit(value) ? all + 1 : 0) | (isnan(value) ? all : MIN(magnitude, beyond));
}

double number_dither(double value, FloatShape shape, uint32_t random) {
    if (!isfinite(value) || value == 0)
        return value;
    int last = MAX(ilogb(value), 1 - bias(shape)) - shape.mantissa_bits;
    return copysign(ldexp(floor(ldexp(fabs(value), -last) + ldexp(random, -32)), last), value);
}

uint64_t number_flush(uint64_t bits, FloatShape shape) {
    return bits & infinity_bits(shape) ? bits : bits & sign_bit(shape);
}

unsigned number_class(uint64_t bits, FloatShape shape) {
    if (is_nan(bits, shape))
        return !is_signalling(bits, shape);
    uint64_t magnitude = bits & ~sign_bit(shape);
    unsigned rank = (magnitude != 0) + (magnitude >> shape.mantissa_bits != 0) +
                    (magnitude == infinity_bits(shape));
    return bits & sign_bit(shape) ? 5 - rank : 6 + rank;
}

/* Orders all numbers, with minus zero below zero. */
static int64_t ordinal(uint64_t bits, FloatShape shape) {
    return bits & sign_bit(shape) ? ~(int64_t)(bits & ~sign_bit(shape)) : (int64_t)bits;
}

uint64_t number_min_max(uint64_t a, uint64_t b, FloatShape shape, bool maximum, bool ieee) {
    if (ieee && (is_signalling(a, shape) || is_signalling(b, shape)))
        return (is_signalling(a, shape) ? a : b) | quiet_bit(shape);
    if (is_nan(a, shape) || is_nan(b, shape))
        return !is_nan(a, shape) ? a : is_nan(b, shape) ? a | quiet_bit(shape) : b;
    return (ordinal(a, shape) > ordinal(b, shape)) == maximum ? a : b;
}

uint32_t number_median(uint32_t a, uint32_t b, uint32_t c, bool ieee) {
    FloatShape shape = SHAPE_FLOAT;
    uint32_t low = number_min_max(a, b, shape, false, ieee);
    if (is_nan(a, shape) || is_nan(b, shape) || is_nan(c, shape))
        return number_min_max(low, c, shape, false, ieee);
    uint32_t high = number_min_max(a, b, shape, true, ieee);
    return number_min_max(low, number_min_max(high, c, shape, false, ieee), shape, true, ieee);
}

int64_t number_to_integer(double value, unsigned bits, bool is_signed) {
    if (isnan(value))
        return 0;
    return number_saturate((int64_t)MAX(MIN(value, 0x1p40), -0x1p40), bits, is_signed);
}

int64_t number_to_normalized(double value, unsigned bits, bool is_signed) {
    double scaled = (value < -1 ? -1 : value) * (double)low_bits(bits - is_signed);
    return number_to_integer(rint(scaled), bits, is_signed);
}

double number_fraction(double value, FloatShape shape) {
    double fraction = value - floor(value), below_one = 1 - ldexp(1, -shape.mantissa_bits - 1);
    return fraction > below_one ? below_one : fraction;
}

int number_exponent(double value) {
    return isfinite(value) && value != 0 ? ilogb(value) + 1 : 0;
}

double number_mantissa(double value) {
    return ldexp(value, -number_exponent(value));
}

double number_sine(double turns) {
    double reduced = remainder(turns, 1);
    if (turns != 0 && (reduced == 0 || fabs(reduced) == 0.5))
        return 0;
    return sin(TWO_PI * reduced);
}

double number_cosine(double turns) {
    return number_sine(0.25 - fabs(remainder(turns, 1)));
}

double number_estimate(double value) {
    /* An inexact result stays so: the division sequence needs that for 1 / (1 - 2^-53). */
    uint64_t bits = double_bits(value), dropped = bits & low_bits(28);
    return isnormal(value) ? double_from_bits((bits - dropped) | (dropped != 0)) : value;
}

uint64_t number_distance(uint32_t a, uint32_t b, unsigned width, bool skips_zeros) {
    uint64_t sum = 0;
    for (unsigned shift = 0; shift < 32; shift += width) {
        uint32_t left = a >> shift & low_bits(width), right = b >> shift & low_bits(width);
        if (right || !skips_zeros)
            sum += MAX(left, right) - MIN(left, right);
    }
    return sum;
}

static int exponent_field(double value, FloatShape shape) {
    int exponent = (int)(double_bits(value) >> 52 & 0x7ff) - bias(SHAPE_DOUBLE);
    return MAX(exponent + bias(shape), 0);
}

static int division_scale_step(FloatShape shape) {
    return is_double(shape) ? 128 : 64;
}

/* The manuals scale the denominator up where both it and the quotient are extreme. That would
 * overflow: it is scaled down, as the quotient's later correction requires. */
double number_division_scale(double value, double denominator, double numerator, FloatShape shape,
                             uint32_t *rescale) {
    *rescale = false;
    if (numerator == 0 || denominator == 0)
        return -NAN;
    if (!isfinite(numerator) || !isfinite(denominator))
        return value;
    int step = division_scale_step(shape);
    int above = exponent_field(numerator, shape), below = exponent_field(denominator, shape);
    if (above - below >= (is_double(shape) ? 768 : 96)) {
        *rescale = true;
        return value == denominator ? ldexp(value, step) : value;
    }
    if (!below)
        return ldexp(value, step);
    double limit = is_double(shape) ? 1 / DBL_MIN : 1 / FLT_MIN;
    bool huge = fabs(denominator) > limit;
    *rescale = fabs(numerator) * limit < fabs(denominator);
    if (huge)
        return *rescale && value != denominator ? value : ldexp(value, -step);
    if (*rescale)
        return value == numerator ? ldexp(value, step) : value;
    return above <= (is_double(shape) ? 53 : 23) ? ldexp(value, step) : value;
}

/* Undoes the scaling of number_division_scale, and rounds once even to a denormal. */
double number_division_fma(double a, double b, double c, FloatShape shape, bool rescale) {
    double sum = is_double(shape) ? fma(a, b, c) : fmaf((float)a, (float)b, (float)c);
    int step = division_scale_step(shape);
    if (!rescale || fabs(c) >= 2)
        return rescale ? ldexp(sum, step) : sum;
    double scaled = is_double(shape) ? ldexp(sum, -step) : ldexpf((float)sum, -step);
    double lost = sum - ldexp(scaled, step);
    double tie = ldexp(1, step - bias(shape) - shape.mantissa_bits), error = fma(a, b, c - sum);
    if (fabs(lost) == tie && error != 0 && (error < 0) == (lost < 0))
        scaled += ldexp(2 * lost, -step);
    return scaled;
}

double number_division_fixup(double quotient, double denominator, double numerator,
                             FloatShape shape) {
    if (isnan(numerator) || isnan(denominator))
        return (isnan(numerator) ? numerator : denominator) + 0.0;
    if ((denominator == 0 && numerator == 0) || (isinf(denominator) && isinf(numerator)))
        return -NAN;
    double sign = !signbit(denominator) == !signbit(numerator) ? 1 : -1;
    if (denominator == 0 || isinf(numerator))
        return sign * INFINITY;
    if (isinf(denominator) || numerator == 0 ||
        exponent_field(numerator, shape) - exponent_field(denominator, shape) <
            -bias(shape) - shape.mantissa_bits)
        return sign * 0;
    return isfinite(quotient) ? copysign(quotient, sign) : sign * INFINITY;
}

double number_two_over_pi(double value, unsigned segment) {
    static const uint64_t digits[] = {
        0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
        0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
        0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
        0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
        0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
    int exponent = (int)(double_bits(value) >> 52 & 0x7ff);
    unsigned first = segment * 53 + MAX(exponent - 1077, 0);
    uint64_t window = 0;
    for (unsigned bit = first; bit < first + 53; bit++)
        window = window << 1 | (bit / 64 < COUNT_OF(digits) && digits[bit / 64] << bit % 64 >> 63);
    int scale = -53 - (int)first + (exponent >= 1968 ? 128 : 0);
    unsigned below_denormals = MAX(-1074 - scale, 0);
    return ldexp((double)(window & ~low_bits(below_denormals)), scale);
}
