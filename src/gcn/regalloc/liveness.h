/* Liveness, dword by dword: the parts of a tuple die apart. A unit is one dword of a temporary. */
#ifndef WAVEC_GCN_REGALLOC_LIVENESS_H
#define WAVEC_GCN_REGALLOC_LIVENESS_H

#include "gcn/mir.h"

typedef struct Pressure {
    uint32_t dwords[BANK_COUNT];
} Pressure;

typedef struct LiveBlock {
    U32Vec in;  /* the units that are live before the phis, so without their results */
    U32Vec out; /* the units that are live at the end, with the sources of successors' phis */
    Pressure entry, exit, peak; /* `entry` is after the phis; all zero in a mere edge */
} LiveBlock;

typedef struct Liveness {
    uint32_t unit_count;  /* unit 0 is unused */
    uint32_t *first_unit; /* by temporary */
    uint8_t *unit_bank, *unit_class;
    LiveBlock *blocks; /* by index */
    uint8_t *marks;    /* by unit; all zero between calls */
} Liveness;

/* An OPERAND_TEMP stands for this unit and the operand.dwords - 1 after it. */
static inline uint32_t live_unit(const Liveness *liveness, MOperand operand) {
    return liveness->first_unit[operand.value] + operand.offset;
}

#endif
