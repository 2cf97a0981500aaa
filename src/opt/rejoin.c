#include "opt/rejoin.h"

/* Of a skew heap. A block may be in a heap more than once. */
struct RejoinNode {
    RejoinNode *left, *right;
    uint32_t block;
};

static RejoinNode *meld(RejoinNode *a, RejoinNode *b) {
    RejoinNode *root = NULL;
    RejoinNode **link = &root;
    while (a && b) {
        RejoinNode *least = a->block <= b->block ? a : b;
        b = least == a ? b : a;
        a = least->right;
        least->right = least->left;
        *link = least;
        link = &least->left;
    }
    *link = a ? a : b;
    return root;
}

RejoinSweep rejoin_begin(Arena *arena, uint32_t block_count) {
    return (RejoinSweep){arena, NEW_ARRAY(arena, RejoinNode *, block_count),
                         NEW_ARRAY(arena, bool, block_count)};
}

void rejoin_add(RejoinSweep *sweep, uint32_t block, uint32_t target) {
    if (target == block || target == REJOIN_NONE)
        return;
    RejoinNode *node = NEW(sweep->arena, RejoinNode);
    node->block = target;
    sweep->heaps[block] = meld(node, sweep->heaps[block]);
    sweep->awaited[target] = true;
}

uint32_t rejoin_enter(RejoinSweep *sweep, uint32_t block) {
    RejoinNode *heap = sweep->heaps[block];
    if (!heap)
        return REJOIN_NONE;
    uint32_t rejoin = heap->block;
    while (heap && heap->block == rejoin)
        heap = meld(heap->left, heap->right);
    sweep->heaps[rejoin] = meld(heap, sweep->heaps[rejoin]);
    return rejoin;
}

uint32_t rejoin_leave(RejoinSweep *sweep, uint32_t rejoin, uint32_t first, uint32_t second) {
    uint32_t next = MIN(rejoin, MIN(first, second));
    rejoin_add(sweep, next, rejoin);
    rejoin_add(sweep, next, first);
    if (second != first)
        rejoin_add(sweep, next, second);
    return next;
}
