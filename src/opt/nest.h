/* Loops around a block, for a walk over the blocks of a shaped function in their order. An edge or
 * a use may cross thousands of them, so they are searched and not climbed. */
#ifndef WAVEC_OPT_NEST_H
#define WAVEC_OPT_NEST_H

#include "support/arena.h"

/* The indices of a loop's first and last block. */
typedef struct NestLevel {
    uint32_t first, last;
} NestLevel;

/* The outermost first. It need not have them all. */
typedef VEC(NestLevel) Nest;

/* Drops the loops that have ended before this block. */
static inline void nest_advance(Nest *nest, uint32_t block) {
    while (nest->count && vec_last(nest).last < block)
        nest->count--;
}

/* The outermost loop that does not hold this block, or NULL. */
static inline NestLevel *nest_outermost_without(const Nest *nest, uint32_t block) {
    uint32_t depth = 0;
    for (uint32_t end = nest->count; depth < end;) {
        uint32_t middle = (depth + end) / 2;
        if (nest->at[middle].first <= block && block <= nest->at[middle].last)
            depth = middle + 1;
        else
            end = middle;
    }
    return depth < nest->count ? &nest->at[depth] : NULL;
}

#endif
