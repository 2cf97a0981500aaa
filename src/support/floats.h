/* Bit patterns of floats, and exact conversions of the 16-bit formats. */
#ifndef WAVEC_SUPPORT_FLOATS_H
#define WAVEC_SUPPORT_FLOATS_H

#include <stdint.h>
#include <string.h>

static inline uint32_t float_bits(float value) {
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float float_from_bits(uint32_t bits) {
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t double_bits(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline double double_from_bits(uint64_t bits) {
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

float half_to_float(uint16_t bits);
/* Both round once, to nearest even. A NaN becomes quiet and keeps the top of its payload. */
uint16_t half_from_double(double value);
uint16_t bfloat_from_double(double value);

#endif
