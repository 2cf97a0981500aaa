/* How the wave gets through the lane graph: where it goes from each block, how it learns which
 * lanes are there, and where it must look whether there are any. */
#ifndef WAVEC_GCN_WAVE_PLAN_H
#define WAVEC_GCN_WAVE_PLAN_H

#include "gcn/mir.h"
#include "opt/rejoin.h"

typedef enum LaneSource {
    LANES_KEPT,     /* the wave comes from a predecessor, with all its lanes and no others */
    LANES_SPLIT,    /* one side of the divergent branch that is its only predecessor */
    LANES_RESTORED, /* all that were in `anchor` */
    LANES_GATHERED, /* those that its predecessors have added to a mask since `anchor` */
    LANES_MARKED    /* those that its predecessors have given its number, in one VGPR for all */
} LaneSource;

typedef struct WaveStep {
    uint32_t rejoin;
    uint32_t anchor; /* the nearest dominator that is in no further loop */
    uint8_t source;
    bool skips;       /* without lanes, the wave goes to `rejoin` instead */
    bool checks_exec; /* a latch that the wave may reach without lanes */
} WaveStep;

static inline bool mloop_contains(const MLoop *loop, const MBlock *block) {
    return !loop || (loop->header->index <= block->index && block->index <= loop->last->index);
}

/* One step for each block of a function that has only its lane graph. */
WaveStep *wave_plan(const MFunction *function);

#endif
