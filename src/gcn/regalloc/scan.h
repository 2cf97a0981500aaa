/* The state of the forward scan that assigns locations. */
#ifndef WAVEC_GCN_REGALLOC_SCAN_H
#define WAVEC_GCN_REGALLOC_SCAN_H

#include "gcn/regalloc/plan.h"

typedef struct PendingMove {
    MOperand result, source;
} PendingMove;

typedef struct Scan {
    MFunction *function;
    const Liveness *liveness;
    Region *regions;
    const Plan *plan;
    uint32_t position;

    uint16_t *location;   /* by unit */
    uint32_t *owner;      /* by location: the first of the units there, which have one value */
    uint32_t *next_owner; /* by unit */
    uint8_t *dying;       /* by unit: it is dead after the instruction in hand */

    VEC(PendingMove) moves; /* one parallel copy */
    U32Vec strays;          /* units of a tuple that found no room together */
    struct Solver *solver;
} Scan;

enum { COST_MOVE = 32, COST_IMPOSSIBLE = 1 << 24 };

static inline bool scan_holds(const Scan *scan, uint32_t location, uint32_t unit) {
    return scan->plan->value[scan->owner[location]] == scan->plan->value[unit];
}

/* Whether nothing there outlives the instruction in hand. */
static inline bool scan_is_spent(const Scan *scan, uint32_t location) {
    uint32_t unit = scan->owner[location];
    while (unit && scan->dying[unit])
        unit = scan->next_owner[unit];
    return !unit;
}

static inline bool location_is_vcc(uint32_t location) {
    return location == REG_VCC || location == REG_VCC + 1;
}

void scan_occupy(Scan *scan, uint32_t unit, uint32_t location);
void scan_release(Scan *scan, uint32_t unit);
void scan_add_move(Scan *scan, uint32_t to, uint32_t from);
/* What it is likely to cost later if a unit goes to a location that is free now. */
unsigned scan_future_cost(const Scan *scan, uint32_t unit, uint32_t location);

/* constraints.c: gives registers to all the operands of an instruction. It moves live values as it
 * must, and leaves those moves pending. */
void solve_constraints(Scan *scan, MInst *inst);

#endif
