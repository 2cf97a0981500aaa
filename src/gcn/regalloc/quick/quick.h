/* The allocator of -O0: a linear scan that needs no live sets, and never splits.
 *
 * A temporary keeps one location, registers or a slot, from its definition to its last use in the
 * order of the blocks, and to the end of any loop that it enters. That covers its life on both
 * graphs. A phi needs none before its block: whatever its moves overwrite is dead on that edge.
 */
#ifndef WAVEC_GCN_REGALLOC_QUICK_QUICK_H
#define WAVEC_GCN_REGALLOC_QUICK_QUICK_H

#include "gcn/regalloc/regalloc.h"

enum { QUICK_CLASSES = CLASS_VGPR + 1 };

/* Each instruction has a position, and so has the end of each block. */
typedef struct Interval {
    uint32_t start, end;
    uint32_t next;  /* that ends at the same position */
    uint32_t tuple; /* a concat within whose location it is defined, or 0 */
    uint32_t phi;   /* that takes it whole, or else itself if it is one, or 0 */
    uint16_t hint;  /* of a phi: the register that it or a source was given last */
    uint8_t offset; /* in the tuple */
    uint8_t dwords;
    bool has_wish;  /* its definition may suggest a register */
    bool is_pinned; /* the target of a call, which needs a register that the call leaves alone */
} Interval;

typedef struct Intervals {
    Interval *at;                /* by temporary */
    U32Vec order[QUICK_CLASSES]; /* the temporaries, by their start */
    U32Vec parts;                /* those that have a `tuple` */
    U32Vec calls;                /* the positions of calls and assembly statements */
    RegSet avoided;              /* what those clobber, or have fixed operands in */
    RegSet pinned, clobbered;    /* for the Allocation */
    uint32_t position_count;
} Intervals;

/* False if the code has a class or a constraint that only the full allocator knows, or that
 * prepare_code has yet to settle. */
bool quick_measure(MFunction *function, Intervals *intervals);

/* An instruction's operands that live in slots pass through registers that are set apart for that.
 * Gives the index among those of the next one, and advances `*used` past it. */
static inline unsigned quick_stage(const Target *target, unsigned class, unsigned dwords,
                                   unsigned *used) {
    unsigned index = (unsigned)align_up(*used, class_alignment(target, class, dwords));
    *used = index + dwords;
    return index;
}

#endif
