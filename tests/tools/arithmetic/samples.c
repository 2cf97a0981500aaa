/* Operands: edge values, and random ones with long runs of equal bits. */
#include "../random.h"
#include "arithmetic.h"

static uint64_t state;

void seed_random(uint64_t seed) {
    state = seed;
}

uint64_t random_below(uint64_t limit) {
    return random_next(&state) % limit;
}

Bits random_bits(unsigned bits) {
    Bits high = random_next(&state);
    return (high << 64 | random_next(&state)) & mask_of(bits);
}

unsigned edge_count(Scalar type) {
    return type.precision ? 28 : 16;
}

static Bits float_edge(Scalar type, unsigned index) {
    Bits unit = (Bits)1 << (type.precision - 1);
    Bits infinity = mask_of(type.bits - 1) - (unit - 1), one = infinity >> 1 & infinity;
    const Bits magnitudes[] = {0,
                               1,
                               unit - 1,
                               unit,
                               one,
                               one - 1,
                               one - unit,
                               one - unit - 1,
                               one + 1,
                               one + unit,
                               one + unit / 2,
                               infinity - 1,
                               infinity,
                               infinity + unit / 2};
    return magnitudes[index / 2] | (Bits)(index % 2) << (type.bits - 1);
}

Bits edge_value(Scalar type, unsigned index) {
    if (type.precision)
        return float_edge(type, index);
    Bits middle = (Bits)1 << type.bits / 2;
    const Bits values[] = {0, 1, 2, 7, type.bits - 1, middle - 1, middle, mask_of(type.bits - 1)};
    return (index % 2 ? ~values[index / 2] : values[index / 2]) & mask_of(type.bits);
}

static Bits random_pattern(unsigned bits) {
    if (random_below(2))
        return random_bits(bits);
    Bits pattern = 0;
    for (uint64_t runs = 1 + random_below(4); runs--;)
        pattern ^= mask_of((unsigned)random_below(bits + 1));
    return pattern;
}

Bits random_value(Scalar type) {
    if (!type.precision) {
        unsigned length = random_below(3) ? 1 + (unsigned)random_below(type.bits) : type.bits;
        Bits value = random_pattern(length);
        return (random_below(3) ? value : ~value) & mask_of(type.bits);
    }
    unsigned fraction = type.precision - 1;
    uint64_t limit = UINT64_C(1) << (type.bits - type.precision);
    const uint64_t spreads[] = {3, 12, 70, 140, limit};
    uint64_t spread = spreads[random_below(COUNT_OF(spreads))];
    uint64_t middle = random_below(8) ? limit / 2 : 0;
    uint64_t field = (middle + 64 * limit + random_below(2 * spread) - spread) % (limit - 1);
    Bits sign = (Bits)random_below(2) << (type.bits - 1);
    return sign | (Bits)field << fraction | random_pattern(fraction);
}
