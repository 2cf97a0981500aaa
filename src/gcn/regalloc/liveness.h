/* Liveness, dword by dword: the parts of a tuple die apart. A unit is one dword of a temporary. */
#ifndef WAVEC_GCN_REGALLOC_LIVENESS_H
#define WAVEC_GCN_REGALLOC_LIVENESS_H

#include "gcn/mir.h"

typedef struct Pressure {
    uint32_t dwords[BANK_COUNT];
} Pressure;

/* In ascending order. It never changes, and neighbours that have the same units share one. */
typedef struct LiveSet {
    uint32_t count;
    uint32_t units[];
} LiveSet;

/* Each pair has the units that follow the lane graph, and then those that follow the wave graph. */
typedef struct LiveBlock {
    const LiveSet *in[2];  /* live before the phis, so without their results */
    const LiveSet *out[2]; /* live at the end, with the sources of successors' phis */
    Pressure exit, peak;   /* all zero in a mere edge */
} LiveBlock;

typedef struct Liveness {
    uint32_t unit_count;  /* unit 0 is unused */
    uint32_t *first_unit; /* by temporary */
    uint8_t *unit_bank, *unit_class;
    LiveBlock *blocks; /* by index */
    uint8_t *marks;    /* by unit; all zero between calls */
} Liveness;

#define for_each_live(unit, set)                                                                   \
    for (const uint32_t *unit = (set)->units, *unit##_end = unit + (set)->count;                   \
         unit < unit##_end; unit++)

static inline uint32_t live_in_count(const LiveBlock *live) {
    return live->in[0]->count + live->in[1]->count;
}

/* An OPERAND_TEMP stands for this unit and the operand.dwords - 1 after it. */
static inline uint32_t live_unit(const Liveness *liveness, MOperand operand) {
    return liveness->first_unit[operand.value] + operand.offset;
}

#endif
