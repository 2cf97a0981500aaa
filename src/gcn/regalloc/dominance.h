/* Dominators of the lane graph or of the wave graph. */
#ifndef WAVEC_GCN_REGALLOC_DOMINANCE_H
#define WAVEC_GCN_REGALLOC_DOMINANCE_H

#include "gcn/regalloc/regalloc.h"

/* By block. A subtree is numbered from its root's `number`, without gaps. */
typedef struct Dominator {
    uint32_t parent, number, size;
} Dominator;

/* In the scratch arena. */
Dominator *dominance_compute(const MFunction *function, bool wave);

static inline bool dominance_holds(const Dominator *tree, uint32_t above, uint32_t below) {
    return tree[below].number - tree[above].number < tree[above].size;
}

static inline uint32_t dominance_meet(const Dominator *tree, uint32_t first, uint32_t second) {
    while (first != second) {
        if (first > second)
            first = tree[first].parent;
        else
            second = tree[second].parent;
    }
    return first;
}

#endif
