/* Fewer branches: constant ones become jumps, short arms become selects, two tests with a common
 * target become one, and straight lines of blocks are joined.
 *
 * A divergent branch costs three or four scalar instructions and the wave runs both arms anyway, so
 * its arms may be longer than a uniform one's. The blocks are visited backwards, so that an inner
 * branch is gone before the one around it is weighed.
 */
#include "opt/optimize/optimize.h"
#include "opt/passes.h"
#include "opt/shape.h"

enum {
    DIVERGENT_BUDGET = 10,
    UNIFORM_BUDGET = 3,
    TOO_COSTLY = 1000,
    LONGEST_ARM = 48, /* instructions looked at, the free ones included */
    MOST_PREDS = 32
};

static bool is_header(const Block *block) {
    return block->loop && block->loop->header == block;
}

static uint32_t cost_of(const Inst *inst) {
    if (!optimize_is_pure(inst) || op_is(inst->op, OPF_OPAQUE))
        return TOO_COSTLY;
    switch (inst->op) {
    case OP_RCP:
    case OP_RSQ:
    case OP_HW_SQRT:
    case OP_HW_EXP2:
    case OP_HW_LOG2:
    case OP_HW_SIN:
    case OP_HW_COS:
    case OP_RCP_IFLAG:
    case OP_MUL:
    case OP_UMULH:
    case OP_SMULH:
        return 3;
    case OP_DIV_REFINE:
    case OP_INDEX_READ:
    case OP_INDEX_WRITE:
        return TOO_COSTLY;
    default:
        return optimize_is_free(inst) ? 0 : optimize_dwords(inst);
    }
}

/* Of running the block's instructions whether or not control comes to it. */
static uint32_t speculation_cost(const Block *block) {
    uint32_t cost = 0;
    uint32_t length = 0;
    for (const Inst *inst = block->first; inst != block->last; inst = inst->next) {
        cost += cost_of(inst);
        if (cost >= TOO_COSTLY || ++length > LONGEST_ARM)
            return TOO_COSTLY;
    }
    return cost;
}

static void end_with_jump(Function *function, Block *block) {
    ir_remove(block->last);
    ir_insert(block, NULL, ir_new(function, OP_JUMP, &type_void, 0, NULL));
}

/* Moves all but the terminator to the end of `to`, before its own. */
static void move_body(Block *from, Block *to) {
    while (from->first != from->last) {
        Inst *inst = from->first;
        ir_unlink(inst);
        ir_insert(to, to->last, inst);
    }
}

/* Leaves a block that nothing reaches for shape_cfg to drop. */
static void abandon(Function *function, Block *block) {
    block->preds.count = 0;
    block->succs.count = 0;
    if (block->last)
        ir_remove(block->last);
    ir_insert(block, NULL, ir_new(function, OP_UNREACHABLE, &type_void, 0, NULL));
}

static bool is_short(const Block *block) {
    const Inst *inst = block->first;
    for (uint32_t length = 0; inst && length < LONGEST_ARM; length++)
        inst = inst->next;
    return !inst;
}

static Block *sole_follower(const Block *block) {
    Block *next = block->succs.count == 1 ? block->succs.at[0] : NULL;
    return next && next != block && next->preds.count == 1 ? next : NULL;
}

static void absorb(Function *function, Block *block, Block *next) {
    shape_absorb_follower(block);
    abandon(function, next);
}

static bool is_arm(const Block *block) {
    return block->preds.count == 1 && block->succs.count == 1 && !is_header(block->succs.at[0]);
}

static bool needs_select(const Inst *phi, const uint32_t *edges) {
    const Inst *first = ir_arg(phi, edges[0]);
    const Inst *second = ir_arg(phi, edges[1]);
    return first != second && first->op != OP_UNDEF && second->op != OP_UNDEF;
}

static uint32_t budget_of(const Block *block) {
    return ir_is_divergent(ir_arg(block->last, 0)) ? DIVERGENT_BUDGET : UNIFORM_BUDGET;
}

static bool convert_to_selects(Function *function, Block *block) {
    Block *arms[2];
    Block *joins[2];
    for (uint32_t i = 0; i < 2; i++) {
        Block *succ = block->succs.at[i];
        arms[i] = is_arm(succ) ? succ : NULL;
        joins[i] = arms[i] ? succ->succs.at[0] : succ;
    }
    Block *join = joins[0];
    if (join != joins[1] || (!arms[0] && !arms[1]) || join->preds.count > MOST_PREDS)
        return false;
    uint32_t cost = 0;
    uint32_t edges[2];
    for (uint32_t i = 0; i < 2; i++) {
        cost += arms[i] ? speculation_cost(arms[i]) : 0;
        edges[i] = arms[i] ? ir_pred_index(arms[i], 0) : ir_pred_index(block, i);
    }
    for (const Inst *phi = join->first; phi->op == OP_PHI && cost <= DIVERGENT_BUDGET;
         phi = phi->next)
        cost += !needs_select(phi, edges) ? 0
                : phi->type->bits > 64    ? TOO_COSTLY
                                          : optimize_dwords(phi);
    if (cost > budget_of(block))
        return false;
    for (uint32_t i = 0; i < 2; i++)
        if (arms[i])
            move_body(arms[i], block);
    Builder builder = builder_before(function, block->last);
    for_each_phi (phi, join) {
        Inst *first = ir_arg(phi, edges[0]);
        Inst *second = ir_arg(phi, edges[1]);
        Inst *value = needs_select(phi, edges)
                          ? build_select(&builder, ir_arg(block->last, 0), first, second)
                      : first->op == OP_UNDEF ? second
                                              : first;
        ir_set_arg(phi, edges[0], value);
        ir_set_arg(phi, edges[1], value);
    }
    uint32_t dropped = arms[0] ? 0 : 1;
    ir_remove_edge(arms[dropped], 0);
    if (arms[1 - dropped])
        join->preds.at[ir_pred_index(arms[1 - dropped], 0)] = block;
    for (uint32_t i = 0; i < 2; i++)
        if (arms[i])
            abandon(function, arms[i]);
    block->succs.at[0] = join;
    block->succs.count = 1;
    end_with_jump(function, block);
    return true;
}

/* `block` goes to `inner` or to a target that `inner` has too. */
static bool merge_tests(Function *function, Block *block, uint32_t side) {
    Block *inner = block->succs.at[side];
    Block *common = block->succs.at[1 - side];
    if (inner->preds.count != 1 || inner->succs.count != 2 || common->preds.count > MOST_PREDS ||
        (inner->succs.at[0] == common) == (inner->succs.at[1] == common))
        return false;
    Inst *first = ir_arg(block->last, 0);
    Inst *second = ir_arg(inner->last, 0);
    if (!ir_is_divergent(first) || speculation_cost(inner) > DIVERGENT_BUDGET)
        return false;
    uint32_t inner_side = inner->succs.at[0] == common;
    uint32_t edges[] = {ir_pred_index(block, 1 - side), ir_pred_index(inner, 1 - inner_side)};
    for_each_phi (phi, common)
        if (ir_arg(phi, edges[0]) != ir_arg(phi, edges[1]))
            return false;
    Builder builder = builder_before(function, inner->last);
    if (side != inner_side)
        first = build_not(&builder, first);
    ir_set_arg(inner->last, 0, build_binary(&builder, inner_side ? OP_OR : OP_AND, first, second));
    inner->last->flags |= FLAG_DIVERGENT;
    ir_remove_edge(block, 1 - side);
    end_with_jump(function, block);
    absorb(function, block, inner);
    return true;
}

static bool improve_branch(Function *function, Block *block) {
    const Inst *condition = ir_arg(block->last, 0);
    if (condition->op == OP_CONST) {
        ir_remove_edge(block, (uint32_t)condition->imm);
        end_with_jump(function, block);
        return true;
    }
    return convert_to_selects(function, block) || merge_tests(function, block, 0) ||
           merge_tests(function, block, 1);
}

void optimize_branches(Function *function) {
    bool changed = false;
    for (uint32_t i = function->blocks.count; i--;) {
        Block *block = function->blocks.at[i];
        for (bool again = true; again; changed |= again) {
            Block *next = sole_follower(block);
            again = next ? is_short(next) && next->index > i
                         : block->last->op == OP_BRANCH && improve_branch(function, block);
            if (next && again)
                absorb(function, block, next);
        }
    }
    for_each_block (block, function)
        for (Block *next; (next = sole_follower(block)) && next->index > block->index;
             changed = true)
            absorb(function, block, next);
    if (changed)
        shape_cfg(function);
}
