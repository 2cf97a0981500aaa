/* The parts of shape_cfg. */
#ifndef WAVEC_OPT_SHAPE_H
#define WAVEC_OPT_SHAPE_H

#include "ir/build.h"

/* Gives each cycle that has several entries one header, which dispatches on a selector phi. Every
 * block must be reachable. */
void shape_irreducible_cycles(Function *function);

/* Finds order, dominators and loops again, in a function whose edges are still shaped. */
void shape_order(Function *function);

/* A new block that holds a jump, on the edge that is to->preds[pred]. */
Block *shape_split_edge(Function *function, Block *to, uint32_t pred);

/* Whether lanes may have different copies of the value at this use, even if it is uniform where it
 * is made. Needs uniformity. */
bool shape_leaves_divergent_loop(const Inst *value, const Block *use);

/* Appends the block's only successor, which has no other predecessor, and leaves that one empty. */
void shape_absorb_follower(Block *block);

#endif
