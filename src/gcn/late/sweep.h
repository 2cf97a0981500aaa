/* Goes over the blocks in order, again and again, until none is stale. At first all are. A round
 * covers only the range that has stale blocks, since a deep nest takes a round for each loop. */
#ifndef WAVEC_GCN_LATE_SWEEP_H
#define WAVEC_GCN_LATE_SWEEP_H

#include "gcn/mir.h"

typedef struct Sweep {
    bool *is_stale;
    uint32_t next, end;              /* what is left of this round */
    uint32_t again_first, again_end; /* the range of the next one */
    bool is_repeat;
} Sweep;

static inline Sweep sweep_begin(const MFunction *function) {
    uint32_t count = function->blocks.count;
    bool *is_stale = memset(NEW_RAW(function->scratch, bool, count), true, count);
    return (Sweep){.is_stale = is_stale, .end = count, .again_first = UINT32_MAX};
}

/* Gives the index of a stale block, which then is so no more; false at the end. */
static inline bool sweep_take(Sweep *sweep, uint32_t *block) {
    for (;;) {
        while (sweep->next < sweep->end) {
            *block = sweep->next++;
            if (sweep->is_stale[*block]) {
                sweep->is_stale[*block] = false;
                return true;
            }
        }
        if (!sweep->again_end)
            return false;
        *sweep =
            (Sweep){sweep->is_stale, sweep->again_first, sweep->again_end, UINT32_MAX, 0, true};
    }
}

static inline void sweep_mark(Sweep *sweep, uint32_t block) {
    sweep->is_stale[block] = true;
    if (block >= sweep->next) {
        sweep->end = MAX(sweep->end, block + 1);
    } else {
        sweep->again_first = MIN(sweep->again_first, block);
        sweep->again_end = MAX(sweep->again_end, block + 1);
    }
}

#endif
