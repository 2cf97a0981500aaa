/* How far away the next use of each unit of one class is, counted in instructions. */
#ifndef WAVEC_GCN_REGALLOC_NEXT_USE_H
#define WAVEC_GCN_REGALLOC_NEXT_USE_H

#include "gcn/regalloc/regalloc.h"

enum {
    USE_AFTER_LOOP = 1 << 17, /* what leaving a loop adds */
    USE_FAR = 1 << 29,
    USE_NEVER = 1 << 30
};

typedef struct NextUses {
    const MFunction *function;
    unsigned class;
    uint32_t *at;        /* by unit: an index into the block in hand, which may lie beyond it */
    uint32_t **at_entry; /* by block, for each live-in unit */
    uint32_t *of_phi;    /* by unit */
    U32Vec later;        /* a stack: the use after each dword of each operand */
} NextUses;

static inline bool next_use_tracks(const NextUses *uses, MOperand operand) {
    return operand.kind == OPERAND_TEMP && operand_class(uses->function, operand) == uses->class;
}

/* The live units of the graph that the class follows. */
static inline const LiveSet *next_use_in(const NextUses *uses, const MBlock *block) {
    return uses->function->liveness->blocks[block->index].in[class_follows_wave(uses->class)];
}

static inline const LiveSet *next_use_out(const NextUses *uses, const MBlock *block) {
    return uses->function->liveness->blocks[block->index].out[class_follows_wave(uses->class)];
}

static inline bool class_visits(unsigned class, const MBlock *block) {
    return !block->wave_only || class_follows_wave(class);
}

NextUses next_use_analyze(const MFunction *function, unsigned class);
/* Sets `at` as it is after the block's phis. */
void next_use_enter(NextUses *uses, const MBlock *block);
/* Advances `at` over the next instruction. */
void next_use_pass(NextUses *uses, const MInst *inst);
void next_use_leave(NextUses *uses, const MBlock *block);

#endif
