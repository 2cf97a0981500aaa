/* Seeded random numbers for the test programs. Any value is a good state. */
#ifndef WAVEC_TESTS_RANDOM_H
#define WAVEC_TESTS_RANDOM_H

#include <stdint.h>

/* SplitMix64. */
static inline uint64_t random_next(uint64_t *state) {
    uint64_t z = *state += UINT64_C(0x9e3779b97f4a7c15);
    z = (z ^ z >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ z >> 27) * UINT64_C(0x94d049bb133111eb);
    return z ^ z >> 31;
}

static inline unsigned random_under(uint64_t *state, uint64_t limit) {
    return (unsigned)(random_next(state) % limit);
}

#endif
