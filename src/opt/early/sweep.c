/* One walk in block order that folds each instruction, reuses an equal one that dominates, and
 * drops the edges that constants rule out. A block that loses its last way in gives up its own
 * edges before it is reached, so constants flow through phis in the same walk. The dominators that
 * were known at the start stay true, since no edge is added. */
#include "ir/cfg.h"
#include "opt/early/early.h"

typedef struct Sweep {
    Function *function;
    WordMap numbered; /* the latest value with each hash */
    Forwarder *forwarder;
    bool has_cut_edges, has_exposed_more;
} Sweep;

static Inst *sole_value(Function *function, Inst *phi) {
    Inst *only = NULL;
    bool is_partial = false;
    for (uint32_t i = 0; i < phi->arg_count; i++) {
        Inst *arg = ir_arg(phi, i);
        is_partial |= arg->op == OP_UNDEF;
        if (arg == phi || arg->op == OP_UNDEF)
            continue;
        if (only && only != arg)
            return NULL;
        only = arg;
    }
    if (!only)
        return ir_undef(function, phi->type);
    bool dominates =
        !only->block || (only->block != phi->block && block_dominates(only->block, phi->block));
    return dominates || (!is_partial && only->block != phi->block) ? only : NULL;
}

static bool is_same(const Inst *a, const Inst *b) {
    if (a->op != b->op || a->type != b->type || a->imm != b->imm || a->arg_count != b->arg_count)
        return false;
    for (uint32_t i = 0; i < a->arg_count; i++)
        if (ir_arg(a, i) != ir_arg(b, i))
            return false;
    return true;
}

static bool goes_right(const Inst *a, const Inst *b) {
    return b->op != OP_CONST && (a->op == OP_CONST || a->id < b->id);
}

/* Only integers and pointers, for the sake of addresses and conditions. */
static Inst *equal_value(Sweep *sweep, Inst *inst) {
    if (op_is(inst->op, OPF_IMPURE | OPF_OPAQUE) || (inst->flags & FLAG_STRICT) ||
        (inst->type->kind != KIND_INT && inst->type->kind != KIND_POINTER))
        return NULL;
    if (op_is(inst->op, OPF_COMMUTES) && goes_right(ir_arg(inst, 0), ir_arg(inst, 1))) {
        Inst *first = inst->args[0];
        inst->args[0] = inst->args[1];
        inst->args[1] = first;
    }
    uint64_t hash = hash_mix(inst->op | (uint64_t)inst->type->bits << 16, inst->imm);
    for (uint32_t i = 0; i < inst->arg_count; i++)
        hash = hash_mix(hash, ir_arg(inst, i)->id);
    void **slot = word_map_slot(sweep->function->scratch, &sweep->numbered, hash);
    Inst *other = *slot;
    if (other && other->block && is_same(other, inst) &&
        block_dominates(other->block, inst->block)) {
        other->flags &= inst->flags;
        return other;
    }
    *slot = inst;
    return NULL;
}

static bool is_reachable(const Block *block) {
    for (uint32_t i = 0; i < block->preds.count; i++)
        if (!block_dominates(block, block->preds.at[i]))
            return true;
    return !block->index;
}

static void sweep_block(Sweep *sweep, Block *block) {
    Function *function = sweep->function;
    forwarder_enter(sweep->forwarder, block);
    for_each_inst (inst, block) {
        Inst *value = inst->op == OP_PHI ? sole_value(function, inst) : early_fold(function, inst);
        if (!value && op_is(inst->op, OPF_MEMORY))
            value = forwarder_see(sweep->forwarder, inst);
        else if (!value && inst->op != OP_PHI)
            value = equal_value(sweep, inst);
        if (!value)
            continue;
        sweep->has_exposed_more |= inst->op == OP_LOAD && inst->type->kind == KIND_POINTER;
        ir_replace(inst, value);
    }
    const Inst *condition = block->succs.count > 1 ? ir_arg(block->last, 0) : NULL;
    if (condition && condition->op == OP_CONST && condition->type->bits <= 64) {
        early_keep_successor(function, block, early_taken_successor(block->last, condition));
        sweep->has_cut_edges = true;
    }
}

/* Those of a loop's header, whose later arguments have been folded since. */
static void fold_phis_again(Sweep *sweep) {
    Function *function = sweep->function;
    for (uint32_t i = function->blocks.count; i--;) {
        for_each_phi (phi, function->blocks.at[i]) {
            Inst *value = sole_value(function, phi);
            sweep->has_exposed_more |= value != NULL;
            if (value)
                ir_replace(phi, value);
        }
    }
}

bool early_sweep(Function *function) {
    Sweep sweep = {.function = function, .forwarder = forwarder_create(function)};
    for_each_block (block, function) {
        if (is_reachable(block))
            sweep_block(&sweep, block);
        else
            while (block->succs.count)
                ir_remove_edge(block, block->succs.count - 1);
    }
    if (sweep.has_cut_edges)
        cfg_analyze(function);
    ir_remove_dead(function);
    fold_phis_again(&sweep);
    return sweep.has_cut_edges || sweep.has_exposed_more;
}
