/* Reverse postorder and dominators, by the semi-NCA algorithm of Georgiadis. Near linear. */
#include "ir/cfg.h"

typedef struct Node {
    Block *block;
    uint32_t parent, ancestor, semi, label, dominator, next_succ;
} Node;

static void drop_unreachable(Function *function, const uint32_t *number) {
    for_each_block (block, function) {
        if (number[block->index])
            continue;
        while (block->succs.count)
            ir_remove_edge(block, block->succs.count - 1);
    }
    for_each_block (block, function) {
        if (number[block->index])
            continue;
        while (block->last)
            ir_remove(block->last);
    }
}

/* The smallest semidominator on the path to `start` through the nodes above `done`. */
static uint32_t evaluate(Node *nodes, uint32_t start, uint32_t done, uint32_t *stack) {
    uint32_t depth = 0;
    for (uint32_t at = start; nodes[at].ancestor > done; at = nodes[at].ancestor)
        stack[depth++] = at;
    while (depth) {
        Node *node = &nodes[stack[--depth]];
        node->label = MIN(node->label, nodes[node->ancestor].label);
        node->ancestor = nodes[node->ancestor].ancestor;
    }
    return nodes[start].label;
}

static void find_dominators(Node *nodes, uint32_t count, const uint32_t *number, uint32_t *stack) {
    for (uint32_t i = count; i > 1; i--) {
        const BlockVec *preds = &nodes[i].block->preds;
        for (uint32_t p = 0; p < preds->count; p++) {
            uint32_t pred = number[preds->at[p]->index];
            uint32_t semi = pred <= i ? pred : evaluate(nodes, pred, i, stack);
            nodes[i].semi = MIN(nodes[i].semi, semi);
        }
        nodes[i].label = nodes[i].semi;
    }
    nodes[1].block->dominator = NULL;
    for (uint32_t i = 2; i <= count; i++) {
        uint32_t dominator = nodes[i].parent;
        while (dominator > nodes[i].semi)
            dominator = nodes[dominator].dominator;
        nodes[i].dominator = dominator;
        nodes[i].block->dominator = nodes[dominator].block;
    }
}

/* Children are numbered in block order. `tree_end` holds the subtree's size, then a cursor. */
static void number_tree(Function *function) {
    for_each_block (block, function)
        block->tree_end = 1;
    for (uint32_t i = function->blocks.count; --i;)
        function->blocks.at[i]->dominator->tree_end += function->blocks.at[i]->tree_end;
    for_each_block (block, function) {
        Block *parent = block->dominator;
        block->dominator_depth = parent ? parent->dominator_depth + 1 : 0;
        block->tree_begin = parent ? parent->tree_end : 0;
        if (parent)
            parent->tree_end += block->tree_end;
        block->tree_end = block->tree_begin + 1;
    }
}

void cfg_analyze(Function *function) {
    uint32_t total = function->blocks.count;
    Arena *scratch = function->scratch;
    uint32_t *number = NEW_ARRAY(scratch, uint32_t, total);
    Node *nodes = NEW_RAW(scratch, Node, total + 1);
    Block **postorder = NEW_RAW(scratch, Block *, total);
    uint32_t count = 1;
    uint32_t finished = 0;
    nodes[1] = (Node){.block = function->blocks.at[0], .semi = 1, .label = 1};
    number[0] = 1;
    for (uint32_t at = 1; at;) {
        Node *node = &nodes[at];
        const BlockVec *succs = &node->block->succs;
        if (node->next_succ == succs->count) {
            postorder[finished++] = node->block;
            at = node->parent;
            continue;
        }
        /* Last successor first, so that the first one comes first in the order. */
        Block *succ = succs->at[succs->count - ++node->next_succ];
        if (!number[succ->index]) {
            number[succ->index] = ++count;
            nodes[count] =
                (Node){.block = succ, .parent = at, .ancestor = at, .semi = at, .label = count};
            at = count;
        }
    }
    if (count < total)
        drop_unreachable(function, number);
    find_dominators(nodes, count, number, NEW_RAW(scratch, uint32_t, count));
    function->blocks.count = count;
    for (uint32_t i = 0; i < count; i++) {
        function->blocks.at[i] = postorder[count - 1 - i];
        function->blocks.at[i]->index = i;
    }
    number_tree(function);
}
