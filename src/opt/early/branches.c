/* Fewer blocks and branches in the generic IR. Blocks with very many edges are left alone, which
 * keeps every step linear. */
#include "ir/cfg.h"
#include "opt/early/early.h"
#include "opt/expand/expand.h"
#include "opt/shape.h"

enum { MOST_EDGES = 64 };

void early_keep_successor(Function *function, Block *block, uint32_t kept) {
    for (uint32_t i = block->succs.count; i--;)
        if (i != kept)
            ir_remove_edge(block, i);
    Inst *jump = ir_new(function, OP_JUMP, &type_void, 0, NULL);
    jump->location = block->last->location;
    ir_remove(block->last);
    ir_insert(block, NULL, jump);
}

static bool is_header(const Block *block) {
    for (uint32_t i = 0; i < block->preds.count; i++)
        if (block->preds.at[i]->index >= block->index)
            return true;
    return false;
}

static bool leads_to(const Block *from, const Block *to) {
    for (uint32_t i = 0; i < from->succs.count; i++)
        if (from->succs.at[i] == to)
            return true;
    return false;
}

/* Makes edge `pred` into `block` go where the block's edge `succ` goes. The block holds nothing
 * that this needs but phis. */
static void bypass(Function *function, Block *block, uint32_t pred, uint32_t succ) {
    Block *from = block->preds.at[pred];
    Block *to = block->succs.at[succ];
    uint32_t model = ir_pred_index(block, succ);
    for_each_phi (phi, to) {
        Inst *value = ir_arg(phi, model);
        ir_add_arg(function, phi, value->block == block ? ir_arg(value, pred) : value);
    }
    uint32_t edge = 0;
    while (from->succs.at[edge] != block)
        edge++;
    vec_push(function->arena, &from->succs, block);
    ir_remove_edge(from, from->succs.count - 1);
    from->succs.at[edge] = to;
    vec_push(function->arena, &to->preds, from);
}

/* ---- Straight lines and empty blocks ---- */

static bool has_few_edges(const Block *block) {
    for (uint32_t i = 0; block->succs.count <= MOST_EDGES && i < block->succs.count; i++)
        if (block->succs.at[i]->preds.count > MOST_EDGES)
            return false;
    return block->succs.count <= MOST_EDGES && block->preds.count <= MOST_EDGES;
}

/* A loop keeps the blocks that give it one way in and one way back. */
static bool bypass_empty(Function *function, Block *block) {
    if (!block->index || block->first->op != OP_JUMP || !has_few_edges(block) ||
        is_header(block->succs.at[0]))
        return false;
    const Block *to = block->succs.at[0];
    uint32_t count = block->preds.count;
    for (uint32_t i = count; i--;) {
        Block *from = block->preds.at[i];
        if (from->succs.count > MOST_EDGES || (to->first->op == OP_PHI && leads_to(from, to)))
            continue;
        bypass(function, block, i, 0);
        if (from->last->op == OP_BRANCH && from->succs.at[0] == from->succs.at[1])
            early_keep_successor(function, from, 0);
    }
    return block->preds.count != count;
}

static bool join_lines(Function *function) {
    bool changed = false;
    for_each_block (block, function) {
        while (block->succs.count == 1 && block->last->op == OP_JUMP &&
               block->succs.at[0]->preds.count == 1 && block->succs.at[0] != block &&
               has_few_edges(block->succs.at[0])) {
            shape_absorb_follower(block);
            changed = true;
        }
    }
    return changed;
}

void early_join_blocks(Function *function) {
    if (join_lines(function))
        cfg_analyze(function);
    bool changed = false;
    for (uint32_t i = function->blocks.count; i--;) {
        Block *block = function->blocks.at[i];
        changed |= bypass_empty(function, block);
        while (block->index && !block->preds.count && block->succs.count)
            ir_remove_edge(block, 0);
    }
    if (!changed)
        return;
    join_lines(function);
    cfg_analyze(function);
}

/* ---- Short arms ---- */

/* Those that cost about one instruction for each element, at most. */
static bool is_cheap(const Inst *inst) {
    if (inst->op >= OP_UDIV && inst->op <= OP_SREM)
        return inst->type == &type_i32 && ir_arg(inst, 1)->op == OP_CONST;
    return ((inst->op >= OP_ADD && inst->op <= OP_INSERT_VALUE && inst->op != OP_FDIV &&
             inst->op != OP_FREM) ||
            inst->op == OP_PTRADD || inst->op == OP_FABS) &&
           inst->type->bits <= 64 && !type_is_aggregate(inst->type) && !(inst->flags & FLAG_STRICT);
}

/* The block where this side of a branch goes on, past an arm that may as well always run. */
static Block *end_of_side(Block *side) {
    enum { LONGEST_ARM = 4 };
    const Inst *inst = side->first;
    for (unsigned length = 0; length < LONGEST_ARM && is_cheap(inst); length++)
        inst = inst->next;
    return inst->op == OP_JUMP && side->preds.count == 1 && side->succs.count ? side->succs.at[0]
                                                                              : side;
}

static bool needs_few_selects(const Block *join, const uint32_t *edges) {
    enum { MOST_BITS = 192, MOST_PHIS = 256 };
    uint32_t bits = 0;
    uint32_t phis = 0;
    for (const Inst *phi = join->first; phi->op == OP_PHI && phis++ < MOST_PHIS; phi = phi->next)
        if (ir_arg(phi, edges[0]) != ir_arg(phi, edges[1]))
            bits += phi->type->bits ? MAX(phi->type->bits, 32) : MOST_BITS + 1;
    return bits <= MOST_BITS && phis <= MOST_PHIS;
}

/* The passes over legal form do this too, but only after equal values have been sought. */
static bool choose_by_selects(Function *function, Block *block) {
    if (block->succs.count != 2 || block->last->op != OP_BRANCH)
        return false;
    Block *sides[] = {block->succs.at[0], block->succs.at[1]};
    Block *join = end_of_side(sides[0]);
    if (join != end_of_side(sides[1]) || sides[0] == sides[1] || join->preds.count > MOST_EDGES ||
        is_header(join))
        return false;
    uint32_t edges[2];
    for (uint32_t i = 0; i < 2; i++)
        edges[i] = sides[i] == join ? ir_pred_index(block, i) : ir_pred_index(sides[i], 0);
    if (!needs_few_selects(join, edges))
        return false;
    for (uint32_t i = 0; i < 2; i++) {
        for (Inst *inst; sides[i] != join && (inst = sides[i]->first)->op != OP_JUMP;) {
            ir_unlink(inst);
            ir_insert(block, block->last, inst);
        }
    }
    Builder builder = builder_before(function, block->last);
    for_each_phi (phi, join) {
        Inst *value = ir_arg(phi, edges[0]);
        if (value != ir_arg(phi, edges[1]))
            value = build_select(&builder, ir_arg(block->last, 0), value, ir_arg(phi, edges[1]));
        ir_set_arg(phi, edges[0], value);
        ir_set_arg(phi, edges[1], value);
    }
    uint32_t dropped = sides[0] == join;
    ir_remove_edge(sides[dropped], 0);
    early_keep_successor(function, block, !dropped);
    return true;
}

bool early_form_selects(Function *function) {
    bool changed = false;
    for (uint32_t i = function->blocks.count; i--;)
        changed |= choose_by_selects(function, function->blocks.at[i]);
    if (changed)
        cfg_analyze(function);
    return changed;
}

/* ---- Branches on phis ---- */

/* The phi that the block's branch depends on, if the block holds only phis, that branch, and
 * perhaps its comparison with a constant. */
static const Inst *deciding_phi(const Block *block) {
    if (block->succs.count < 2 || block->first->op != OP_PHI)
        return NULL;
    const Inst *first = block->last;
    const Inst *phi = ir_arg(first, 0);
    if (phi == first->prev && phi->op == OP_ICMP && phi->uses == 1 &&
        ir_arg(phi, 1)->op == OP_CONST) {
        first = phi;
        phi = ir_arg(phi, 0);
    }
    return phi->op == OP_PHI && phi->block == block && first->prev->op == OP_PHI ? phi : NULL;
}

/* The condition on the edge from a predecessor, if it is a constant. */
static const Inst *condition_from(Function *function, const Inst *phi, uint32_t pred) {
    const Inst *condition = ir_arg(phi->block->last, 0);
    Inst *value = ir_arg(phi, pred);
    if (value->op != OP_CONST || value->type->bits > 64 ||
        phi->block->preds.at[pred]->succs.count > MOST_EDGES)
        return NULL;
    return condition == phi
               ? value
               : early_evaluate(function, condition, (Inst *[]){value, ir_arg(condition, 1)});
}

/* Whether the block hands a phi of an earlier bypassed block to its successors' phis. */
static bool passes_on_bypassed(const Block *block, const bool *is_threaded) {
    for (uint32_t i = 0; i < block->succs.count; i++) {
        uint32_t pred = ir_pred_index(block, i);
        for_each_phi (phi, block->succs.at[i])
            if (ir_arg(phi, pred)->op == OP_PHI && is_threaded[ir_arg(phi, pred)->block->index])
                return true;
    }
    return false;
}

/* `taken` holds the blocks that others of this round will change. */
static bool can_thread(Function *function, const Block *block, const bool *is_threaded,
                       bool *taken) {
    const Inst *phi = deciding_phi(block);
    if (!phi || !has_few_edges(block) || is_header(block) || taken[block->index] ||
        passes_on_bypassed(block, is_threaded))
        return false;
    bool is_decided = false;
    for (uint32_t i = 0; i < block->preds.count; i++)
        is_decided |= condition_from(function, phi, i) != NULL;
    for (uint32_t i = 0; is_decided && i < block->succs.count; i++)
        taken[block->succs.at[i]->index] = true;
    return is_decided;
}

static MemAccess whole_access(const Type *type) {
    return (MemAccess){(uint32_t)type_store_size(type), type->align, .space = SPACE_PRIVATE};
}

/* An alloca that holds the phi's value on every path through its block's predecessors. */
static Inst *slot_of(Function *function, const Inst *phi, InstVec *stores) {
    Builder builder = builder_before(function, function->blocks.at[0]->first);
    Inst *size = ir_const(function, &type_i32, phi->type->size);
    const Type *type = type_pointer(&function->module->types, SPACE_PRIVATE);
    Inst *slot = build(&builder, &(Recipe){OP_ALLOCA, 0, type, phi->type->align, 1, &size});
    MemAccess mem = whole_access(phi->type);
    for (uint32_t i = 0; i < phi->arg_count; i++) {
        builder = builder_before(function, phi->block->preds.at[i]->last);
        vec_push(function->scratch, stores, build_store(&builder, slot, ir_arg(phi, i), &mem));
    }
    return slot;
}

/* The phis of a block that is bypassed no longer dominate their uses beyond it, so those go through
 * memory until promotion finds the new phis. */
static void demote_phis(Function *function, const bool *is_threaded) {
    Inst **slots = NEW_ARRAY(function->scratch, Inst *, function->value_count);
    InstVec users = {0};
    for_each_block (block, function)
        for_each_inst (inst, block)
            vec_push(function->scratch, &users, inst);
    for_each_block (block, function)
        for (Inst *phi = block->first; is_threaded[block->index] && phi->op == OP_PHI;
             phi = phi->next)
            slots[phi->id] = slot_of(function, phi, &users);
    for (uint32_t u = 0; u < users.count; u++) {
        Inst *user = users.at[u];
        for (uint32_t i = 0; i < user->arg_count; i++) {
            const Inst *phi = ir_arg(user, i);
            if (phi->op != OP_PHI || !is_threaded[phi->block->index])
                continue;
            Inst *place = user->op == OP_PHI ? user->block->preds.at[i]->last : user;
            if (place->block == phi->block)
                continue;
            Builder builder = builder_before(function, place);
            MemAccess mem = whole_access(phi->type);
            ir_set_arg(user, i, build_load(&builder, phi->type, slots[phi->id], &mem));
        }
    }
}

static void thread_block(Function *function, Block *block) {
    const Inst *phi = deciding_phi(block);
    for (uint32_t i = block->preds.count; i--;) {
        const Inst *condition = condition_from(function, phi, i);
        if (!condition)
            continue;
        Block *from = block->preds.at[i];
        for (uint32_t edge = 0; from->succs.count > 1 && block->preds.at[i] == from; edge++)
            if (from->succs.at[edge] == block)
                ir_split_edge(function, from, edge);
        bypass(function, block, i, early_taken_successor(block->last, condition));
    }
}

bool early_thread_branches(Function *function) {
    uint32_t count = function->blocks.count;
    bool *taken = NEW_ARRAY(function->scratch, bool, count);
    bool *is_threaded = NEW_ARRAY(function->scratch, bool, count);
    bool has_any = false;
    for_each_block (block, function)
        has_any |= is_threaded[block->index] = can_thread(function, block, is_threaded, taken);
    if (!has_any)
        return false;
    demote_phis(function, is_threaded);
    for (uint32_t i = 0; i < count; i++)
        if (is_threaded[i])
            thread_block(function, function->blocks.at[i]);
    cfg_analyze(function);
    return true;
}
