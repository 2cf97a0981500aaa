/* Where lanes wait. The wave always runs the earliest block at which any lane waits; this sweep
 * over the blocks of a shaped function finds, for each, the later blocks where that may be.
 *
 * Uniformity and the wave graph both rest on it, so they cannot disagree. Each block has a meldable
 * heap of block indices, and the cost is O(edges log edges).
 */
#ifndef WAVEC_OPT_REJOIN_H
#define WAVEC_OPT_REJOIN_H

#include "support/arena.h"

#define REJOIN_NONE UINT32_MAX

typedef struct RejoinNode RejoinNode;

typedef struct RejoinSweep {
    Arena *arena;
    RejoinNode **heaps;
    bool *awaited; /* by block: lanes may wait for it while the wave runs another */
} RejoinSweep;

RejoinSweep rejoin_begin(Arena *arena, uint32_t block_count);

/* Lanes may wait at `target` while the wave runs `block`, which has not been entered yet. A loop
 * that lanes leave at different times says so of its header and each of its exits, unless such a
 * loop around it has the same exit. */
void rejoin_add(RejoinSweep *sweep, uint32_t block, uint32_t target);

/* Called for each block in order. Gives its rejoin point: the earliest block where lanes may wait.
 */
uint32_t rejoin_enter(RejoinSweep *sweep, uint32_t block);

/* Lanes go forward to `first` and `second`, the same but for a divergent branch, from a block with
 * this rejoin point. Gives the block that the wave runs next. */
uint32_t rejoin_leave(RejoinSweep *sweep, uint32_t rejoin, uint32_t first, uint32_t second);

#endif
