/* The plan: a location for each unit, chosen with a view of the whole function. It is advice. The
 * scan in assign.c follows it where it can, and needs nothing from it to be right. */
#ifndef WAVEC_GCN_REGALLOC_PLAN_H
#define WAVEC_GCN_REGALLOC_PLAN_H

#include "gcn/regalloc/regalloc.h"

/* Each block's entry and each instruction but a phi has two positions, in the order of the blocks:
 * an even one where it reads, and the next one where it writes. */
enum { POSITIONS_PER_INST = 2 };

/* Positions start..end hold a value. Lists are linked by index, the latest segment first. */
typedef struct Segment {
    uint32_t start, end;
    uint32_t value;
    uint32_t next;
} Segment;

enum { BUNDLE_LIKES_VCC = 1, BUNDLE_IN_FLIGHT = 2 /* a load that nothing has waited for */ };

/* Temporaries that should overlap at fixed offsets. There is one for each temporary; but for
 * `parent` and `offset`, only a root's fields count. */
typedef struct Bundle {
    uint32_t parent;
    int16_t offset; /* of its first column in the parent's */
    uint8_t width;
    uint8_t class, flags;
    uint8_t alignment, phase; /* base % alignment must be phase */
    uint16_t hint;            /* the base that a fixed operand asks for, or REG_NONE */
    uint16_t base;            /* or REG_NONE */
    uint32_t partner;         /* a temporary whose location would give a shorter encoding */
    uint32_t neighbour; /* one whose instruction may pair with its own, if their parities differ */
    uint32_t *columns;  /* a list of segments for each dword */
} Bundle;

/* Registers that an instruction pins at one position. */
typedef struct Pin {
    uint32_t position;
    uint16_t reg, dwords;
    const RegSet *set; /* in place of those two */
} Pin;

/* Which locations of a class are taken when. Time counts only the positions where a segment of the
 * class starts, since two that overlap share one of those. */
typedef struct Calendar {
    uint32_t *time; /* by position */
    uint32_t first, width;
    uint64_t *bits; /* a row of `width` words for each 64 times */
} Calendar;

typedef struct Plan {
    MFunction *function;
    uint32_t position_count;
    VEC(Segment) segments;
    Bundle *bundles;
    int64_t steps_left; /* of interference tests */
    U32Vec temps;       /* in the order of their definitions */
    VEC(Pin) pins;
    Calendar calendars[CLASS_COUNT];

    /* By unit. */
    uint32_t *value;    /* units of one class with the same value may share a location */
    uint32_t *end;      /* the position after its last use */
    uint16_t *location; /* or REG_NONE */
} Plan;

/* bundles.c */
void plan_bundles(Plan *plan);
/* The root of a temporary's bundle, and the temporary's offset in it. */
Bundle *plan_find_bundle(const Plan *plan, uint32_t temp, int *offset);

/* plan.c; all of it lives in the scratch arena. */
Plan *plan_locations(MFunction *function);
/* For how many times from `position` on, up to 64, the plan leaves a location free; 64 also if it
 * is free until `end`. */
unsigned plan_free_time(const Plan *plan, unsigned class, uint32_t location, uint32_t position,
                        uint32_t end);

#endif
