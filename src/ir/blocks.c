/* Creating and splitting blocks and edges. */
#include "ir/build.h"

void ir_init_block(Block *block) {
    *block = (Block){.preds = {block->edge_room[0], 0, COUNT_OF(block->edge_room[0])},
                     .succs = {block->edge_room[1], 0, COUNT_OF(block->edge_room[1])}};
}

Block *ir_new_block(Function *function) {
    Block *block = NEW_RAW(function->arena, Block, 1);
    ir_init_block(block);
    block->index = function->blocks.count;
    vec_push(function->arena, &function->blocks, block);
    return block;
}

Inst *ir_first_non_phi(const Block *block) {
    Inst *inst = block->first;
    while (inst && inst->op == OP_PHI)
        inst = inst->next;
    return inst;
}

void ir_add_edge(Function *function, Block *from, Block *to) {
    vec_push(function->arena, &from->succs, to);
    vec_push(function->arena, &to->preds, from);
}

static void leave_guess(const Block *to, uint32_t index) {
    Block *pred = to->preds.at[index];
    for (uint32_t k = 0; k < MIN(pred->succs.count, 2); k++)
        if (pred->succs.at[k] == to)
            pred->pred_guesses[k] = index;
}

void ir_set_pred(Block *to, uint32_t index, Block *pred) {
    to->preds.at[index] = pred;
    leave_guess(to, index);
}

/* Parallel edges carry the same phi arguments, so any pairing of them is right. A search among many
 * predecessors leaves a guess with each, so that the next takes no time. */
uint32_t ir_pred_index(const Block *from, uint32_t succ) {
    enum { CROWD = 16 };
    const Block *to = from->succs.at[succ];
    uint32_t guess = from->pred_guesses[succ % 2];
    if (to->preds.count > CROWD && guess < to->preds.count && to->preds.at[guess] == from)
        return guess;
    uint32_t index = 0;
    for (uint32_t i = to->preds.count; i--;) {
        index = to->preds.at[i] == from ? i : index;
        if (to->preds.count > CROWD)
            leave_guess(to, i);
    }
    return index;
}

void ir_remove_edge(Block *from, uint32_t succ) {
    Block *to = from->succs.at[succ];
    uint32_t index = ir_pred_index(from, succ);
    uint32_t last = --to->preds.count;
    ir_set_pred(to, index, to->preds.at[last]);
    for_each_phi (phi, to) {
        ir_arg(phi, index)->uses--;
        phi->args[index] = phi->args[last];
        phi->arg_count--;
    }
    from->succs.count--;
    memmove(&from->succs.at[succ], &from->succs.at[succ + 1],
            (from->succs.count - succ) * sizeof(Block *));
    if (!succ)
        from->pred_guesses[0] = from->pred_guesses[1];
}

Block *ir_split_edge(Function *function, Block *from, uint32_t succ) {
    Block *to = from->succs.at[succ];
    Block *middle = ir_new_block(function);
    vec_push(function->arena, &middle->preds, from);
    vec_push(function->arena, &middle->succs, to);
    ir_set_pred(to, ir_pred_index(from, succ), middle);
    from->succs.at[succ] = middle;
    ir_insert(middle, NULL, ir_new(function, OP_JUMP, &type_void, 0, NULL));
    return middle;
}

Block *ir_split_block(Function *function, Inst *first) {
    Block *head = first->block;
    Block *tail = ir_new_block(function);
    tail->first = first;
    tail->last = head->last;
    head->last = first->prev;
    *(head->last ? &head->last->next : &head->first) = NULL;
    first->prev = NULL;
    for_each_inst (inst, tail)
        inst->block = tail;
    tail->succs = head->succs;
    for (uint32_t i = 0; i < head->succs.count; i++)
        ir_set_pred(head->succs.at[i], ir_pred_index(head, i), tail);
    head->succs = (BlockVec){0};
    return tail;
}
