/* Bit tricks on words, and fixed-size bit sets held in arrays of them. */
#ifndef WAVEC_SUPPORT_BITS_H
#define WAVEC_SUPPORT_BITS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

static inline uint64_t low_bits(unsigned count) {
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

/* `width` is 1 to 64. */
static inline int64_t sign_extend(uint64_t value, unsigned width) {
    return (int64_t)(value << (64 - width)) >> (64 - width);
}

static inline unsigned leading_zeros(uint64_t value) {
    return value ? (unsigned)__builtin_clzll(value) : 64;
}

static inline unsigned trailing_zeros(uint64_t value) {
    return value ? (unsigned)__builtin_ctzll(value) : 64;
}

static inline unsigned population(uint64_t value) {
    return (unsigned)__builtin_popcountll(value);
}

static inline bool is_power_of_two(uint64_t value) {
    return value && !(value & (value - 1));
}

/* `alignment` is a power of two. */
static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
    return (value + alignment - 1) & ~(alignment - 1);
}

static inline size_t bitset_words(size_t bits) {
    return (bits + 63) / 64;
}

static inline bool bitset_has(const uint64_t *set, size_t bit) {
    return set[bit / 64] >> (bit % 64) & 1;
}

static inline void bitset_add(uint64_t *set, size_t bit) {
    set[bit / 64] |= UINT64_C(1) << (bit % 64);
}

static inline void bitset_remove(uint64_t *set, size_t bit) {
    set[bit / 64] &= ~(UINT64_C(1) << (bit % 64));
}

/* The first member at or after `from`, or words * 64. */
static inline uint32_t bitset_next(const uint64_t *set, size_t words, uint32_t from) {
    size_t word = from / 64;
    uint64_t rest = word < words ? set[word] & UINT64_MAX << (from % 64) : 0;
    while (!rest && ++word < words)
        rest = set[word];
    return (uint32_t)(rest ? word * 64 + trailing_zeros(rest) : words * 64);
}

#define for_each_bit(bit, set, words)                                                              \
    for (uint32_t bit = bitset_next(set, words, 0); (bit) < (size_t)(words) * 64;                  \
         (bit) = bitset_next(set, words, (bit) + 1))

#endif
