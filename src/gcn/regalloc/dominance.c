/* Every edge but a back edge goes forward, so one pass finds the dominators. */
#include "gcn/regalloc/dominance.h"

Dominator *dominance_compute(const MFunction *function, bool wave) {
    uint32_t count = function->blocks.count;
    Dominator *tree = NEW_ARRAY(function->scratch, Dominator, count);
    for (uint32_t b = 1; b < count; b++) {
        const MBlock *block = function->blocks.at[b];
        const MBlockVec *preds = wave ? &block->wave_preds : &block->preds;
        /* Starting from the last keeps the walks short along a chain of exits. */
        uint32_t parent = b;
        for (uint32_t i = preds->count; i--;) {
            uint32_t pred = preds->at[i]->index;
            if (pred < b)
                parent = parent == b ? pred : dominance_meet(tree, parent, pred);
        }
        tree[b].parent = parent == b ? 0 : parent;
    }
    for (uint32_t b = count; b--;) {
        tree[b].size++;
        tree[tree[b].parent].size += b ? tree[b].size : 0;
    }
    uint32_t *next = NEW_RAW(function->scratch, uint32_t, count);
    next[0] = 1;
    for (uint32_t b = 1; b < count; b++) {
        tree[b].number = next[tree[b].parent];
        next[tree[b].parent] += tree[b].size;
        next[b] = tree[b].number + 1;
    }
    return tree;
}
