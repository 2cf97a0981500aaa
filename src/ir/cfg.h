/* Block order, dominators and loops. */
#ifndef WAVEC_IR_CFG_H
#define WAVEC_IR_CFG_H

#include "ir/ir.h"

/* Drops unreachable blocks, puts the rest in reverse postorder and finds their dominators. */
void cfg_analyze(Function *function);

static inline bool block_dominates(const Block *a, const Block *b) {
    return a->tree_begin <= b->tree_begin && b->tree_begin < a->tree_end;
}

/* Only in a shaped function (opt/passes.h). A NULL loop is the whole function. */
static inline bool loop_contains(const Loop *loop, const Block *block) {
    return !loop || (loop->header->index <= block->index && block->index <= loop->latch->index);
}

static inline Block *loop_preheader(const Loop *loop) {
    return loop->header->preds.at[0];
}

static inline uint32_t block_loop_depth(const Block *block) {
    return block->loop ? block->loop->depth : 0;
}

#endif
