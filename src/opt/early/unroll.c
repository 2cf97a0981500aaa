/* Unrolls loops whose count is a constant, if that is cheap, asked for, or lets a private array
 * become values.
 *
 * The count comes from running the loop on what is constant. All iterations but the last become
 * copies in front of the loop, which loses its way back; so its values need no repair where they
 * are used after it, unless it has other exits. Inner loops come first, and an outer one waits for
 * the next round if they change.
 */
#include <stdlib.h>

#include "ir/cfg.h"
#include "opt/early/early.h"

/* Instructions that are not constants, in all iterations together. */
enum { SMALL = 120, WITH_ARRAYS = 3000, ON_REQUEST = 20000 };
enum { LARGEST_BODY = 4096, MOST_ITERATIONS = 1024, MOST_EXIT_PREDS = 256 };

typedef struct Unroller {
    Function *function;
    uint32_t *budget;
    uint32_t block_count;    /* before any copy */
    const Block **header_of; /* by block: of the latest loop that was seen to hold it */
    bool *is_changed;        /* by block */
    Inst **values;           /* by value of the loop: in this iteration */
    uint32_t *inner_uses;    /* likewise */
    Block **copies;          /* by block, likewise */
    uint32_t *stays;         /* by block: the iterations in which it is known not to leave */
    /* The current loop. */
    Block *header, *latch;
    uint32_t entry; /* the header's predecessor from outside */
    BlockVec body;
    uint32_t size;
    Block *exiting; /* where the last iteration leaves, */
    uint32_t exit;  /* and by which successor */
} Unroller;

static bool holds(const Unroller *u, const Block *block) {
    return block && block->index < u->block_count && u->header_of[block->index] == u->header;
}

static int in_block_order(const void *a, const void *b) {
    return (*(Block *const *)a)->index < (*(Block *const *)b)->index ? -1 : 1;
}

static bool add_to_body(Unroller *u, Block *block) {
    if (holds(u, block))
        return true;
    if (block->index >= u->block_count || u->is_changed[block->index])
        return false;
    u->header_of[block->index] = u->header;
    u->stays[block->index] = 0;
    vec_push(u->function->scratch, &u->body, block);
    for (const Inst *inst = block->first; inst && u->size <= LARGEST_BODY; inst = inst->next)
        u->size += 1 + inst->arg_count / 4;
    return u->size <= LARGEST_BODY;
}

/* Whether the block starts a small loop with one way in and one way back. */
static bool find_loop(Unroller *u, Block *header) {
    if (header->preds.count != 2 || u->is_changed[header->index])
        return false;
    u->header = header;
    u->entry = header->preds.at[0]->index >= header->index;
    u->latch = header->preds.at[!u->entry];
    u->body.count = u->size = 0;
    if (u->latch->index >= u->block_count || header->preds.at[u->entry]->index >= header->index ||
        !block_dominates(header, u->latch) || !add_to_body(u, header) || !add_to_body(u, u->latch))
        return false;
    for (uint32_t i = 1; i < u->body.count; i++)
        for (uint32_t p = 0; p < u->body.at[i]->preds.count; p++)
            if (!add_to_body(u, u->body.at[i]->preds.at[p]))
                return false;
    qsort(u->body.at, u->body.count, sizeof(Block *), in_block_order);
    return true;
}

static Inst *current(const Unroller *u, Inst *value) {
    return holds(u, value->block) ? u->values[value->id] : value;
}

/* The header's phis all take their next values at once. */
static void begin_iteration(Unroller *u, bool is_first, InstVec *next) {
    next->count = 0;
    for_each_phi (phi, u->header)
        vec_push(u->function->scratch, next,
                 is_first ? ir_arg(phi, u->entry) : current(u, ir_arg(phi, !u->entry)));
    uint32_t taken = 0;
    for_each_phi (phi, u->header)
        u->values[phi->id] = next->at[taken++];
}

/* ---- Running it ---- */

typedef struct Trial {
    uint32_t cost;
    bool is_counted, indexes_array;
} Trial;

static bool is_constant(const Inst *value) {
    return value && value->op == OP_CONST && value->type->bits <= 64;
}

static void try_instruction(Unroller *u, Inst *inst, Trial *trial) {
    Inst *args[EARLY_MAX_ARGS] = {0};
    bool is_simple = inst->op != OP_PHI && inst->arg_count <= EARLY_MAX_ARGS;
    for (uint32_t i = 0; is_simple && i < inst->arg_count; i++)
        args[i] = current(u, ir_arg(inst, i));
    Inst *value = u->values[inst->id] = is_simple ? early_evaluate(u->function, inst, args) : NULL;
    if (inst->op == OP_PTRADD && is_constant(args[1]))
        trial->indexes_array |= ir_arg(inst, 1)->block && early_place(inst).object->op == OP_ALLOCA;
    else
        trial->cost +=
            !value && inst->op != OP_JUMP && !(inst->op == OP_BRANCH && is_constant(args[0]));
}

/* Says whether the iteration is known to leave the loop. */
static bool try_iteration(Unroller *u, Trial *trial) {
    trial->is_counted = false;
    for (uint32_t b = 0; b < u->body.count; b++) {
        Block *block = u->body.at[b];
        for_each_inst (inst, block)
            if (b || inst->op != OP_PHI)
                try_instruction(u, inst, trial);
        if (block->last->op != OP_BRANCH || !block_dominates(block, u->latch))
            continue;
        const Inst *condition = current(u, ir_arg(block->last, 0));
        if (!is_constant(condition))
            continue;
        u->exiting = block;
        u->exit = early_taken_successor(block->last, condition);
        if (!holds(u, block->succs.at[u->exit]))
            return true;
        u->stays[block->index]++;
        trial->is_counted |= !holds(u, block->succs.at[!u->exit]);
    }
    return false;
}

/* How often the loop goes back to its start, if it is to be unrolled; else UINT32_MAX. */
static uint32_t count_repeats(Unroller *u) {
    unsigned request = u->latch->last->flags;
    Trial trial = {0};
    InstVec next = {0};
    for (uint32_t repeats = 0; repeats < MOST_ITERATIONS && *u->budget >= u->size; repeats++) {
        begin_iteration(u, !repeats, &next);
        if (try_iteration(u, &trial)) {
            /* The copies lack this exit, so none of them may need it. */
            bool is_exact = u->stays[u->exiting->index] == repeats;
            return is_exact && repeats * u->size <= *u->budget ? repeats : UINT32_MAX;
        }
        uint32_t limit = request & FLAG_UNROLL ? ON_REQUEST
                         : trial.indexes_array ? WITH_ARRAYS
                                               : SMALL;
        if (!trial.is_counted || (request & FLAG_NO_UNROLL) || (repeats && trial.cost > limit) ||
            repeats * u->size > ON_REQUEST)
            break;
    }
    return UINT32_MAX;
}

/* ---- Copying it ---- */

static bool is_counted_exit(const Unroller *u, const Block *block, uint32_t succ) {
    return block == u->exiting && succ == u->exit;
}

static void count_use(Unroller *u, const Inst *value) {
    if (holds(u, value->block))
        u->inner_uses[value->id]++;
}

/* With other exits, only the phis at the ends of the exits may use the loop's values. */
static bool can_be_copied(Unroller *u) {
    bool has_other_exits = false;
    for (uint32_t b = 0; b < u->body.count; b++)
        for_each_inst (inst, u->body.at[b])
            u->inner_uses[inst->id] = 0;
    for (uint32_t b = 0; b < u->body.count; b++) {
        const Block *block = u->body.at[b];
        for_each_inst (inst, block)
            for (uint32_t i = 0; i < inst->arg_count; i++)
                count_use(u, ir_arg(inst, i));
        for (uint32_t s = 0; s < block->succs.count; s++) {
            const Block *succ = block->succs.at[s];
            if (holds(u, succ))
                continue;
            if (succ->preds.count > MOST_EXIT_PREDS)
                return false;
            has_other_exits |= !is_counted_exit(u, block, s);
            for_each_phi (phi, succ)
                count_use(u, ir_arg(phi, ir_pred_index(block, s)));
        }
    }
    for (uint32_t b = 0; has_other_exits && b < u->body.count; b++)
        for_each_inst (inst, u->body.at[b])
            if (u->inner_uses[inst->id] != inst->uses)
                return false;
    return true;
}

/* The way back is left pointing at the header, and is not among its predecessors. */
static void copy_edges(Unroller *u, const Block *block, Block *copy) {
    Function *function = u->function;
    for (uint32_t i = 0; block != u->header && i < block->preds.count; i++)
        vec_push(function->arena, &copy->preds, u->copies[block->preds.at[i]->index]);
    for (uint32_t s = 0; s < block->succs.count; s++) {
        Block *succ = block->succs.at[s];
        if (holds(u, succ)) {
            vec_push(function->arena, &copy->succs,
                     succ == u->header ? succ : u->copies[succ->index]);
        } else if (!is_counted_exit(u, block, s)) {
            for_each_phi (phi, succ)
                ir_add_arg(function, phi, current(u, ir_arg(phi, ir_pred_index(block, s))));
            ir_add_edge(function, copy, succ);
        }
    }
}

static void copy_iteration(Unroller *u) {
    Function *function = u->function;
    for (uint32_t b = 0; b < u->body.count; b++) {
        const Block *block = u->body.at[b];
        Block *copy = u->copies[block->index] = ir_new_block(function);
        for (Inst *inst = b ? block->first : ir_first_non_phi(block); inst; inst = inst->next) {
            u->values[inst->id] = inst == u->exiting->last
                                      ? ir_new(function, OP_JUMP, &type_void, 0, NULL)
                                      : ir_copy(function, inst);
            ir_insert(copy, NULL, u->values[inst->id]);
        }
    }
    for (uint32_t b = 0; b < u->body.count; b++) {
        const Block *block = u->body.at[b];
        for (Inst *inst = b ? block->first : ir_first_non_phi(block); inst; inst = inst->next)
            for (uint32_t i = 0; i < u->values[inst->id]->arg_count; i++)
                ir_set_arg(u->values[inst->id], i, current(u, ir_arg(inst, i)));
        copy_edges(u, block, u->copies[block->index]);
    }
}

static void unroll(Unroller *u, uint32_t repeats) {
    Function *function = u->function;
    Block *header = u->header;
    Block *before = header->preds.at[u->entry];
    InstVec next = {0};
    begin_iteration(u, true, &next);
    for (uint32_t i = 0; i < repeats; i++) {
        copy_iteration(u);
        Block **edge = before->succs.at;
        while (*edge != header)
            edge++;
        *edge = u->copies[header->index];
        vec_push(function->arena, &(*edge)->preds, before);
        before = u->copies[u->latch->index];
        begin_iteration(u, false, &next);
    }
    header->preds.at[u->entry] = before;
    for_each_phi (phi, header)
        ir_set_arg(phi, u->entry, u->values[phi->id]);
    early_keep_successor(function, u->exiting, u->exit);
    for (uint32_t b = 0; b < u->body.count; b++)
        u->is_changed[u->body.at[b]->index] = true;
}

bool early_unroll(Function *function, uint32_t *budget) {
    Arena *scratch = function->scratch;
    uint32_t count = function->blocks.count;
    Unroller u = {function,
                  budget,
                  count,
                  NEW_ARRAY(scratch, const Block *, count),
                  NEW_ARRAY(scratch, bool, count),
                  NEW_RAW(scratch, Inst *, function->value_count),
                  NEW_RAW(scratch, uint32_t, function->value_count),
                  .copies = NEW_RAW(scratch, Block *, count),
                  .stays = NEW_RAW(scratch, uint32_t, count)};
    bool changed = false;
    for (uint32_t i = count; i--;) {
        uint32_t repeats = find_loop(&u, function->blocks.at[i]) ? count_repeats(&u) : UINT32_MAX;
        if (repeats == UINT32_MAX || !can_be_copied(&u))
            continue;
        *budget -= repeats * u.size;
        unroll(&u, repeats);
        changed = true;
    }
    if (changed)
        cfg_analyze(function);
    return changed;
}
