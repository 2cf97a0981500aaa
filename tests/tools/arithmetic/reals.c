/* Every float format in terms of binary128. */
#include <string.h>

#include "arithmetic.h"

const Scalar formats[FORMAT_COUNT] = {{16, 11}, {16, 8}, {32, 24}, {64, 53}, {128, 113}};

static int bias_of(Scalar type) {
    return (int)mask_of(type.bits - type.precision - 1);
}

bool real_is_negative(Quad value) {
    return copysignf128(1, value) < 0;
}

Quad real_value(Scalar type, Bits bits) {
    Quad value;
    if (type.bits == 128)
        return *(Quad *)memcpy(&value, &bits, sizeof value);
    int places = (int)type.precision - 1, bias = bias_of(type);
    int field = (int)((bits & mask_of(type.bits - 1)) >> places);
    uint64_t fraction = (uint64_t)(bits & mask_of((unsigned)places));
    if (field == 2 * bias + 1)
        value = fraction ? (Quad)__builtin_nan("") : QUAD_INFINITY;
    else if (field)
        value = ldexpf128((Quad)(fraction + (UINT64_C(1) << places)), field - bias - places);
    else
        value = ldexpf128((Quad)fraction, 1 - bias - places);
    return bits >> (type.bits - 1) ? -value : value;
}

/* The exponent of the last place. */
static int last_place(Scalar type, Quad value) {
    int exponent, least = 2 - bias_of(type);
    frexpf128(value, &exponent);
    return (value == 0 || exponent < least ? least : exponent) - (int)type.precision;
}

Quad real_ulp(Scalar type, Quad value) {
    return ldexpf128(1, last_place(type, value));
}

Quad real_least_normal(Scalar type) {
    return ldexpf128(1, 1 - bias_of(type));
}

Bits real_bits(Scalar type, Quad value) {
    Bits bits;
    if (type.bits == 128)
        return *(Bits *)memcpy(&bits, &value, sizeof bits);
    Bits unit = (Bits)1 << (type.precision - 1), infinity = mask_of(type.bits - 1) - (unit - 1);
    if (value != value)
        return infinity + unit / 2;
    int place = last_place(type, value);
    bits = infinity;
    if (fabsf128(value) != QUAD_INFINITY)
        bits = (Bits)(place - last_place(type, 0)) * unit +
               (uint64_t)rintf128(ldexpf128(fabsf128(value), -place));
    return (bits < infinity ? bits : infinity) | (Bits)real_is_negative(value) << (type.bits - 1);
}

bool real_may_flush(const Case *test, Scalar type) {
    return test->denormals && strcmp(test->denormals, "preserve-sign") == 0 && type.bits < 128;
}

Quad real_flushed(Scalar type, Quad value) {
    return fabsf128(value) < real_least_normal(type) ? copysignf128(0, value) : value;
}

double real_error(const Case *test, Quad exact, Bits result, Quad ulp) {
    Scalar type = test->result;
    if (result == real_bits(type, exact))
        return 0;
    Quad value = real_value(type, result), limit = ldexpf128(1, bias_of(type) + 1);
    if (exact != exact || value != value)
        return exact != exact && value != value ? 0 : WRONG;
    Quad flushed_below = real_least_normal(type) + (Quad)test->tolerance * real_ulp(type, 0);
    if (value == 0 && real_may_flush(test, type) && fabsf128(exact) < flushed_below)
        return real_is_negative(value) == real_is_negative(exact) ? 0 : WRONG;
    if (value == exact || fabsf128(exact) == QUAD_INFINITY || test->tolerance == 0)
        return WRONG;
    if (fabsf128(value) == QUAD_INFINITY)
        value = copysignf128(limit, value);
    double error = (double)(fabsf128(value - exact) / ulp);
    return error > 0.5 ? error : 0.5;
}
