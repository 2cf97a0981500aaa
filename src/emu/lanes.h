/* Loops over the lanes of a wave, written so that compilers vectorize them: in groups of a fixed
 * size, and without branches. */
#ifndef WAVEC_EMU_LANES_H
#define WAVEC_EMU_LANES_H

#include "support/bits.h"

/* Marks a static function that is also compiled for AVX2, and chosen when the program is loaded. */
#if !defined(__x86_64__) || !defined(__GLIBC__) || defined(WAVEC_SANITIZE) ||                      \
    defined(__SANITIZE_THREAD__) || !defined(__OPTIMIZE__)
#define VECTORIZED
#elif defined(__clang__) && __clang_major__ >= 19
#define VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default")))
#elif !defined(__clang__) && __GNUC__ >= 12
#define VECTORIZED __attribute__((target_clones("arch=x86-64-v3", "default"), flatten))
#else
#define VECTORIZED
#endif

enum { MAX_LANES = 64, GROUP_LANES = 32 };

typedef uint32_t Words[MAX_LANES];

#define for_each_lane(lane, mask)                                                                  \
    for (uint64_t lane##_rest = (mask), lane; lane = trailing_zeros(lane##_rest), lane##_rest;     \
         lane##_rest &= lane##_rest - 1)

/* All lanes of the groups up to the last that `mask` has a lane in. `group` is the first of each.
 */
#define for_whole_groups(group, lane, mask)                                                        \
    for (size_t group = 0; (group) < ((mask) >> GROUP_LANES ? MAX_LANES : GROUP_LANES);            \
         (group) += GROUP_LANES)                                                                   \
        for (size_t lane##_at = 0, lane = (group); lane##_at < GROUP_LANES; lane##_at++, (lane)++)

static inline uint64_t lane_bit(unsigned lane) {
    return UINT64_C(1) << lane;
}

/* The bit of a lane within its group. A table needs no shift by a vector, which SSE lacks. */
static inline uint32_t group_bit(size_t index) {
#define EIGHT(first)                                                                               \
    1U << (first), 2U << (first), 4U << (first), 8U << (first), 16U << (first), 32U << (first),    \
        64U << (first), 128U << (first)
    static const uint32_t bits[GROUP_LANES] = {EIGHT(0), EIGHT(8), EIGHT(16), EIGHT(24)};
#undef EIGHT
    return bits[index];
}

/* All ones if the condition holds. */
static inline uint32_t ones_if(bool condition) {
    return -(uint32_t)condition;
}

/* All ones if the mask has the lane, which is one of `group`. */
static inline uint32_t ones_in(uint64_t mask, size_t group, size_t lane) {
    return ones_if((uint32_t)(mask >> group) & group_bit(lane - group));
}

/* Takes the bits of `a` where the selector is set, and else those of `b`. */
static inline uint32_t blend(uint32_t selector, uint32_t a, uint32_t b) {
    return (a & selector) | (b & ~selector);
}

/* The lanes among `lanes` in which some of the given bits differ. */
static inline uint64_t lanes_that_differ(const uint32_t *a, const uint32_t *b, uint32_t bits,
                                         uint64_t lanes) {
    uint64_t found = 0;
    for (size_t group = 0; group < MAX_LANES && lanes >> group; group += GROUP_LANES) {
        uint32_t part = 0;
        for (size_t i = 0; i < GROUP_LANES; i++)
            part |= ones_if((a[group + i] ^ b[group + i]) & bits) & group_bit(i);
        found |= (uint64_t)part << group;
    }
    return found & lanes;
}

#endif
