#include "support/floats.h"

#include "support/bits.h"

float half_to_float(uint16_t bits) {
    uint32_t sign = (uint32_t)(bits & 0x8000) << 16;
    uint32_t exponent = bits >> 10 & 31;
    uint32_t fraction = bits & 0x3ffU;
    if (exponent == 0)
        return float_from_bits(sign | float_bits((float)fraction * 0x1p-24F));
    return float_from_bits(sign | (exponent == 31 ? 255 : exponent + 112) << 23 | fraction << 13);
}

static uint16_t narrow(double value, unsigned fraction_bits) {
    uint64_t bits = double_bits(value);
    uint64_t sign = bits >> 63 << 15;
    uint64_t infinity = 0x7fff & ~low_bits(fraction_bits);
    uint64_t fraction = bits & low_bits(52);
    int exponent = (int)(bits >> 52 & 0x7ff);
    unsigned shift = 52 - fraction_bits;
    if (exponent == 0x7ff) {
        uint64_t payload = fraction ? (fraction | UINT64_C(1) << 51) >> shift : 0;
        return (uint16_t)(sign | infinity | payload);
    }
    exponent += (int)low_bits(14 - fraction_bits) - 1023;
    if (exponent < 1) {
        shift += (unsigned)(1 - exponent);
        exponent = 1;
    }
    if (shift > 54)
        return (uint16_t)sign;
    fraction |= UINT64_C(1) << 52;
    uint64_t rounded = (fraction + low_bits(shift - 1) + (fraction >> shift & 1)) >> shift;
    uint64_t magnitude = ((uint64_t)(exponent - 1) << fraction_bits) + rounded;
    return (uint16_t)(sign | (magnitude < infinity ? magnitude : infinity));
}

uint16_t half_from_double(double value) {
    return narrow(value, 10);
}

uint16_t bfloat_from_double(double value) {
    return narrow(value, 7);
}
