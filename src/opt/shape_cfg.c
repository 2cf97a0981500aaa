/* Brings the graph into the shape that opt/passes.h describes: one exit, natural loops with a
 * preheader and a latch, and an order in which the wave can run the blocks. Near linear.
 *
 * The order is a preorder of the dominator tree, in which the exits of a loop hang off the loop as
 * a whole. So a block dominates what it did before, even on the edges that only the wave takes.
 */
#include "ir/cfg.h"
#include "opt/passes.h"
#include "opt/shape.h"

/* Points the first edge from `from` to `old` at `target`. The lists of predecessors stay. */
static void shape_retarget(Block *from, const Block *old, Block *target) {
    Block **succ = from->succs.at;
    while (*succ != old)
        succ++;
    *succ = target;
}

Block *shape_split_edge(Function *function, Block *to, uint32_t pred) {
    Block *middle = ir_new_block(function);
    shape_retarget(to->preds.at[pred], to, middle);
    vec_push(function->arena, &middle->preds, to->preds.at[pred]);
    vec_push(function->arena, &middle->succs, to);
    ir_insert(middle, NULL, ir_new(function, OP_JUMP, &type_void, 0, NULL));
    to->preds.at[pred] = middle;
    return middle;
}

static bool is_dead_end(const Block *block) {
    return block->first->op == OP_UNREACHABLE;
}

/* A branch with one real target becomes a jump. */
static void fold_branches(Function *function) {
    for (uint32_t i = function->blocks.count; i--;) {
        Block *block = function->blocks.at[i];
        if (block->last->op != OP_BRANCH)
            continue;
        Block **succs = block->succs.at;
        if (succs[0] != succs[1] && !is_dead_end(succs[0]) && !is_dead_end(succs[1]))
            continue;
        ir_remove_edge(block, is_dead_end(succs[0]) ? 0 : 1);
        ir_remove(block->last);
        ir_insert(block, NULL, ir_new(function, OP_JUMP, &type_void, 0, NULL));
    }
}

/* Result `index` of whichever exit was taken. */
static Inst *merge_result(Function *function, Block *merged, const Inst *model, uint32_t index) {
    Inst *common = ir_arg(model, index);
    bool needs_phi = common->block && common->block->index;
    for (uint32_t i = 0; i < merged->preds.count; i++) {
        const Inst *exit = merged->preds.at[i]->last;
        needs_phi |= exit->op == OP_RETURN && ir_arg(exit, index) != common;
    }
    if (!needs_phi)
        return common;
    Inst *phi = build_phi(function, merged, common->type, merged->preds.count);
    for (uint32_t i = 0; i < merged->preds.count; i++) {
        const Inst *exit = merged->preds.at[i]->last;
        ir_set_arg(phi, i,
                   exit->op == OP_RETURN ? ir_arg(exit, index) : ir_undef(function, phi->type));
    }
    return phi;
}

/* Lanes that reach `unreachable`, as after a trap, go to the return like the others. */
static bool merge_exits(Function *function) {
    BlockVec exits = {0};
    const Inst *model = NULL;
    for_each_block (block, function) {
        if (block->succs.count)
            continue;
        vec_push(function->scratch, &exits, block);
        model = block->last->op == OP_RETURN ? block->last : model;
    }
    if (!exits.count || (exits.count == 1 && model))
        return false;
    Block *merged = ir_new_block(function);
    for (uint32_t i = 0; i < exits.count; i++)
        ir_add_edge(function, exits.at[i], merged);
    const Type *result = function->type->element;
    Inst *ret = ir_new(function, OP_RETURN, &type_void,
                       model ? model->arg_count : result != &type_void, NULL);
    for (uint32_t i = 0; i < ret->arg_count; i++)
        ir_set_arg(ret, i,
                   model ? merge_result(function, merged, model, i) : ir_undef(function, result));
    if (model) {
        ret->imm = model->imm;
        ret->location = model->location;
    }
    ir_insert(merged, NULL, ret);
    for (uint32_t i = 0; i < exits.count; i++) {
        ir_remove(exits.at[i]->last);
        ir_insert(exits.at[i], NULL, ir_new(function, OP_JUMP, &type_void, 0, NULL));
    }
    return true;
}

static bool is_reducible(const Function *function) {
    for_each_block (block, function) {
        for (uint32_t i = 0; i < block->succs.count; i++) {
            const Block *succ = block->succs.at[i];
            if (succ->index <= block->index && !block_dominates(succ, block))
                return false;
        }
    }
    return true;
}

/* The header's predecessors with these indices, brought together in one block that jumps to it. */
static Block *funnel(Function *function, Block *header, const U32Vec *edges) {
    Block *only = header->preds.at[edges->at[0]];
    if (edges->count == 1 && only->succs.count == 1 && only != header)
        return only;
    Block *block = ir_new_block(function);
    for (uint32_t i = 0; i < edges->count; i++) {
        Block *pred = header->preds.at[edges->at[i]];
        shape_retarget(pred, header, block);
        vec_push(function->arena, &block->preds, pred);
    }
    vec_push(function->arena, &block->succs, header);
    ir_insert(block, NULL, ir_new(function, OP_JUMP, &type_void, 0, NULL));
    return block;
}

static Inst *funnel_value(Function *function, Block *block, const Inst *phi, const U32Vec *edges) {
    Inst *value = ir_arg(phi, edges->at[0]);
    uint32_t same = 1;
    while (same < edges->count && ir_arg(phi, edges->at[same]) == value)
        same++;
    if (same == edges->count)
        return value;
    value = build_phi(function, block, phi->type, edges->count);
    value->flags = phi->flags;
    for (uint32_t i = 0; i < edges->count; i++)
        ir_set_arg(value, i, ir_arg(phi, edges->at[i]));
    return value;
}

static void shape_header(Function *function, Block *header, const U32Vec edges[2]) {
    Block *preds[2] = {funnel(function, header, &edges[0]), funnel(function, header, &edges[1])};
    for_each_phi (phi, header) {
        Inst *values[2];
        for (unsigned side = 0; side < 2; side++)
            values[side] = funnel_value(function, preds[side], phi, &edges[side]);
        while (phi->arg_count > 2)
            ir_arg(phi, --phi->arg_count)->uses--;
        for (unsigned side = 0; side < 2; side++)
            ir_set_arg(phi, side, values[side]);
    }
    header->preds.count = 2;
    memcpy(header->preds.at, preds, sizeof preds);
}

/* In a reducible graph in reverse postorder. Says whether it added a block. */
static bool shape_headers(Function *function) {
    uint32_t count = function->blocks.count;
    U32Vec edges[2] = {{0}, {0}};
    for (uint32_t b = 1; b < count; b++) {
        Block *block = function->blocks.at[b];
        if (block->preds.count < 2)
            continue;
        edges[0].count = edges[1].count = 0;
        for (uint32_t i = 0; i < block->preds.count; i++)
            vec_push(function->scratch, &edges[block->preds.at[i]->index >= b], i);
        if (edges[1].count)
            shape_header(function, block, edges);
    }
    return function->blocks.count != count;
}

static bool is_header(const Block *block) {
    return block->preds.count == 2 && block->preds.at[1]->index >= block->index;
}

/* The outermost loop found so far around a loop; `outer` is a union-find forest by header. */
static Loop *outermost(Loop **outer, Loop *loop) {
    Loop *top = loop;
    while (outer[top->header->index])
        top = outer[top->header->index];
    while (loop != top) {
        Loop *next = outer[loop->header->index];
        outer[loop->header->index] = top;
        loop = next;
    }
    return top;
}

/* Inner loops first; each is then stepped over as a whole. */
static void find_loops(Function *function) {
    Loop **outer = NEW_ARRAY(function->scratch, Loop *, function->blocks.count);
    BlockVec work = {0};
    for_each_block (block, function)
        block->loop = NULL;
    for (uint32_t b = function->blocks.count; b--;) {
        Block *header = function->blocks.at[b];
        if (!is_header(header))
            continue;
        Loop *loop = header->loop = NEW(function->arena, Loop);
        *loop = (Loop){.header = header, .latch = header->preds.at[1]};
        vec_push(function->scratch, &work, loop->latch);
        while (work.count) {
            Block *block = vec_pop(&work);
            Loop *inner = block->loop ? outermost(outer, block->loop) : NULL;
            if (!inner) {
                block->loop = loop;
                for (uint32_t i = 0; i < block->preds.count; i++)
                    vec_push(function->scratch, &work, block->preds.at[i]);
            } else if (inner != loop) {
                inner->parent = outer[inner->header->index] = loop;
                vec_push(function->scratch, &work, loop_preheader(inner));
            }
        }
    }
}

/* The block's parent in the tree that gives the order. By header, `known` has the answer for the
 * last edge out of each loop, since many tend to go equally far. */
static Block *order_parent(const Block *block, Block **known) {
    const Loop *around = is_header(block) ? block->loop->parent : block->loop;
    Block *parent = block->dominator;
    while (parent->loop != around) {
        Block *earlier = known[parent->loop->header->index];
        parent = earlier && earlier->loop == around ? earlier : loop_preheader(parent->loop);
    }
    for (const Loop *loop = block->dominator->loop;
         loop != around && known[loop->header->index] != parent; loop = loop->parent)
        known[loop->header->index] = parent;
    return parent;
}

static void order_blocks(Function *function) {
    uint32_t count = function->blocks.count;
    Block **blocks = arena_copy(function->scratch, function->blocks.at, count * sizeof(Block *));
    Block **parents = NEW_RAW(function->scratch, Block *, count);
    Block **known = NEW_ARRAY(function->scratch, Block *, count);
    uint32_t *below = NEW_ARRAY(function->scratch, uint32_t, count);
    uint32_t *cursor = NEW_RAW(function->scratch, uint32_t, count);
    for (uint32_t b = count; --b;) {
        parents[b] = order_parent(blocks[b], known);
        below[parents[b]->index] += below[b] + 1;
    }
    /* A block that only stands on an edge follows its branch at once: no lane waits for it. */
    bool *placed = NEW_ARRAY(function->scratch, bool, count);
    for (uint32_t b = 0; b < count; b++) {
        if (!placed[b]) {
            uint32_t place = b ? cursor[parents[b]->index] : 0;
            if (b)
                cursor[parents[b]->index] += below[b] + 1;
            function->blocks.at[place] = blocks[b];
            cursor[b] = place + 1;
        }
        for (uint32_t i = 0; i < blocks[b]->succs.count; i++) {
            Block *succ = blocks[b]->succs.at[i];
            if (succ->preds.count == 1 && succ->first->op == OP_JUMP && !below[succ->index] &&
                parents[succ->index] == blocks[b]) {
                function->blocks.at[cursor[b]++] = succ;
                placed[succ->index] = true;
            }
        }
    }
    function->loops.count = 0;
    for (uint32_t b = 0; b < count; b++) {
        Block *block = function->blocks.at[b];
        block->index = b;
        Loop *loop = block->loop;
        if (loop && loop->header == block) {
            loop->index = function->loops.count;
            loop->depth = loop->parent ? loop->parent->depth + 1 : 1;
            vec_push(function->arena, &function->loops, loop);
        }
    }
}

/* Where some lanes return and others never do, each endless loop gets an exit that is not taken.
 * Then every block leads to the return, which comes last. Says whether it added one. */
static bool open_endless_loops(Function *function) {
    if (!function->loops.count)
        return false;
    bool returns = false;
    for_each_block (block, function)
        returns |= !block->succs.count;
    uint32_t count = function->blocks.count;
    for (uint32_t i = 0; returns && i < function->loops.count; i++) {
        const Loop *loop = function->loops.at[i];
        bool has_exit = loop->parent != NULL;
        for (uint32_t b = loop->header->index; !has_exit && b <= loop->latch->index; b++)
            for (uint32_t s = 0; s < function->blocks.at[b]->succs.count; s++)
                has_exit |= !loop_contains(loop, function->blocks.at[b]->succs.at[s]);
        if (has_exit)
            continue;
        Block *exit = ir_new_block(function);
        ir_insert(exit, NULL, ir_new(function, OP_UNREACHABLE, &type_void, 0, NULL));
        ir_remove(loop->latch->last);
        Inst *always = ir_const(function, &type_i1, 1);
        ir_insert(loop->latch, NULL, ir_new(function, OP_BRANCH, &type_void, 1, &always));
        ir_add_edge(function, loop->latch, exit);
    }
    return function->blocks.count != count;
}

void shape_order(Function *function) {
    cfg_analyze(function);
    find_loops(function);
    order_blocks(function);
}

void shape_cfg(Function *function) {
    fold_branches(function);
    do {
        cfg_analyze(function);
        if (merge_exits(function))
            cfg_analyze(function);
        if (!is_reducible(function)) {
            shape_irreducible_cycles(function);
            cfg_analyze(function);
        }
        if (shape_headers(function))
            cfg_analyze(function);
        find_loops(function);
        order_blocks(function);
    } while (open_endless_loops(function));
}

void shape_absorb_follower(Block *block) {
    Block *next = block->succs.at[0];
    for_each_phi (phi, next)
        ir_replace(phi, ir_arg(phi, 0));
    ir_remove(block->last);
    while (next->first) {
        Inst *inst = next->first;
        ir_unlink(inst);
        ir_insert(block, NULL, inst);
    }
    block->succs = next->succs;
    for (uint32_t i = 0; i < next->succs.count; i++)
        ir_set_pred(next->succs.at[i], ir_pred_index(next, i), block);
    next->succs = next->preds = (BlockVec){0};
}
