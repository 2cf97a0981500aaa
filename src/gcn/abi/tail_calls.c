/* Tail calls as jumps. A function has one exit, so all its ways out become one jump there: to a phi
 * of the callees and the return address, with a phi for each register that any of them fills. That
 * needs all lanes to arrive by the same edge, and to have the same target.
 */
#include "gcn/abi/lower.h"
#include "opt/passes.h"

static uint32_t edge_from(const Block *block, const Block *exit) {
    uint32_t edge = 0;
    while (exit->preds.at[edge] != block)
        edge++;
    return edge;
}

/* What the function returns when it comes by this edge; NULL for nothing. */
static Inst *returned_by(const Inst *exit, uint32_t edge) {
    Inst *value = exit->arg_count ? ir_arg(exit, 0) : NULL;
    return value && value->op == OP_PHI && value->block == exit->block ? ir_arg(value, edge)
                                                                       : value;
}

static bool is_last(const Inst *call, const Inst *exit) {
    if (call->next == exit)
        return !exit->arg_count || ir_arg(exit, 0) == call;
    if (call->next->op != OP_JUMP || call->block->succs.at[0] != exit->block ||
        (exit->prev && exit->prev->op != OP_PHI))
        return false;
    return !exit->arg_count || returned_by(exit, edge_from(call->block, exit->block)) == call;
}

/* Analyzes the uniformity of the function, and says whether lanes may meet at the block. */
static bool lanes_may_meet(Function *function, Block *block) {
    if (!block->preds.count) {
        analyze_uniformity(function);
        return false;
    }
    Inst *probe = build_phi(function, block, &type_i32, block->preds.count);
    for (uint32_t i = 0; i < block->preds.count; i++)
        ir_set_arg(probe, i, ir_const(function, &type_i32, i));
    analyze_uniformity(function);
    bool is_divergent = ir_is_divergent(probe);
    ir_remove(probe);
    return is_divergent;
}

bool *abi_find_tail_calls(Lowering *lowering, Inst *exit) {
    Function *function = lowering->function;
    bool *found = NEW_ARRAY(function->scratch, bool, lowering->calls.count);
    bool is_analyzed = false, lanes_meet = false;
    if (!exit || function_is_entry(function) || function_is_chain(function) ||
        lowering->info->shader.first_lanes)
        return found;
    for (uint32_t i = 0; i < lowering->calls.count; i++) {
        const Inst *call = lowering->calls.at[i], *target = ir_arg(call, 0);
        if (!(call->call->tail || call->call->must_tail) || !is_last(call, exit))
            continue;
        if (!is_analyzed && (target->block || call->next != exit)) {
            lanes_meet = lanes_may_meet(function, exit->block);
            is_analyzed = true;
        }
        found[i] = (call->next == exit || !lanes_meet) &&
                   !(target->block && (ir_is_divergent(target) || target->block->loop));
    }
    return found;
}

/* The values on each edge into the exit: of the jump's target, and of each register. */
typedef struct Merge {
    Function *function;
    Block *exit;
    Inst *phis[REG_AGPR0];
    InstVec args;
    RegVec regs;
} Merge;

static Inst *undefined_phi(const Merge *merge, const Type *type) {
    Inst *phi = build_phi(merge->function, merge->exit, type, merge->exit->preds.count);
    for (uint32_t i = 0; i < phi->arg_count; i++)
        ir_set_arg(phi, i, ir_undef(merge->function, type));
    return phi;
}

static void fill(Merge *merge, uint32_t edge, unsigned reg, Inst *value, uint32_t flags) {
    Function *function = merge->function;
    Builder builder = builder_before(function, merge->exit->preds.at[edge]->last);
    InstVec parts = {0};
    abi_split(&builder, value, flags, &parts);
    for (uint32_t i = 0; i < parts.count; i++, reg++) {
        if (!merge->phis[reg]) {
            merge->phis[reg] = undefined_phi(merge, &type_i32);
            vec_push(function->scratch, &merge->args, merge->phis[reg]);
            vec_push(function->arena, &merge->regs, (uint16_t)reg);
        }
        Inst *part = parts.at[i];
        ir_set_arg(merge->phis[reg], edge,
                   part->type->bits < 32 ? build_unary(&builder, OP_ZEXT, &type_i32, part) : part);
    }
}

static void add_jump(Merge *merge, uint32_t edge, const Jump *jump) {
    Builder builder = builder_before(merge->function, jump->block->last);
    Inst *target = jump->args.at[0], *phi = merge->args.at[0];
    if (target->op == OP_GLOBAL)
        target = abi_build(&builder, OP_ADDRESS, target->type, 0, 1, &target);
    if (target->type != phi->type)
        target = build_unary(&builder, OP_ADDRSPACECAST, phi->type, target);
    ir_set_arg(phi, edge, target);
    for (uint32_t i = 0; i < jump->regs.count; i++)
        fill(merge, edge, jump->regs.at[i], jump->args.at[i + 1], 0);
}

static Jump merge_jumps(Lowering *lowering, Inst *exit) {
    Function *function = lowering->function;
    Merge *merge = NEW(function->scratch, Merge);
    merge->function = function;
    merge->exit = exit->block;
    Inst *home = abi_return_address(lowering), *target = undefined_phi(merge, home->type);
    vec_push(function->scratch, &merge->args, target);
    const Jump **by_block = NEW_ARRAY(function->scratch, const Jump *, function->blocks.count);
    for (uint32_t i = 0; i < lowering->jumps.count; i++)
        by_block[lowering->jumps.at[i].block->index] = &lowering->jumps.at[i];
    for (uint32_t edge = 0; edge < exit->block->preds.count; edge++) {
        const Jump *jump = by_block[exit->block->preds.at[edge]->index];
        if (jump) {
            add_jump(merge, edge, jump);
            continue;
        }
        ir_set_arg(target, edge, home);
        if (exit->arg_count)
            fill(merge, edge, REG_VGPR0, returned_by(exit, edge), function->result_info.flags);
    }
    return (Jump){exit->block, merge->args, merge->regs};
}

void abi_lower_jumps(Lowering *lowering, Inst *exit) {
    Function *function = lowering->function;
    Jump jump = lowering->jumps.at[0];
    if (jump.block != exit->block)
        jump = merge_jumps(lowering, exit);
    vec_push(function->scratch, &jump.args, abi_return_address(lowering));
    vec_push(function->arena, &jump.regs, (uint16_t)REG_RETURN_ADDRESS);
    lowering->info->returns.regs = jump.regs.at;
    abi_replace_return(lowering, exit, &jump.args);
}
