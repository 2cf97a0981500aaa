/* Checks a function's structure: its edges, lists, use counts and dominance, and the type rules of
 * each instruction. Linear in the function, but for the dominator tree. */
#include "ir/cfg.h"
#include "ir/text.h"

typedef struct Verifier {
    const Function *function;
    bool legal;
    Block *shadows;     /* a copy of the graph, with dominators; `tree_end` is 0 if unreachable */
    const Inst **by_id; /* what has been seen */
    uint32_t *position; /* by id, from 1, of the instructions in blocks */
    uint32_t *uses;     /* by id */
    VEC(const Inst *) outside; /* the values that are used, and in no block */
} Verifier;

static _Noreturn void reject(const Verifier *v, const Inst *inst, const char *problem) {
    Buffer text = {.arena = v->function->scratch};
    bool printable = true;
    for (uint32_t i = 0; i < inst->arg_count; i++)
        printable &= inst->args[i] != NULL;
    if (printable && (op_payload(inst->op) == PAYLOAD_IMM || inst->imm))
        ir_print_inst(v->function, inst, &text);
    else
        buffer_text(&text, op_table[inst->op].text);
    ir_fail(v->function, inst, "invalid '%.*s': %s", (int)text.length, text.at, problem);
}

static bool owns(const Function *function, const Block *block) {
    return block->index < function->blocks.count && function->blocks.at[block->index] == block;
}

/* Each edge counts once for its source and once against it from its target. */
static void check_edges(const Function *function) {
    uint32_t count = function->blocks.count;
    BlockVec *sources = NEW_ARRAY(function->scratch, BlockVec, count);
    int32_t *balance = NEW_ARRAY(function->scratch, int32_t, count);
    for (uint32_t b = 0; b < count; b++) {
        Block *block = function->blocks.at[b];
        if (block->index != b)
            ir_fail(function, NULL, "block %u believes that it is block %u", b, block->index);
        for (uint32_t i = 0; i < block->succs.count; i++) {
            if (!owns(function, block->succs.at[i]))
                ir_fail(function, block->last, "b%u leads out of the function", b);
            vec_push(function->scratch, &sources[block->succs.at[i]->index], block);
        }
    }
    for_each_block (block, function) {
        const BlockVec *expected = &sources[block->index];
        bool agree = expected->count == block->preds.count;
        for (uint32_t i = 0; agree && i < expected->count; i++)
            balance[expected->at[i]->index]++;
        for (uint32_t i = 0; agree && i < expected->count; i++)
            agree = owns(function, block->preds.at[i]) && balance[block->preds.at[i]->index]-- > 0;
        if (!agree)
            ir_fail(function, block->first, "the predecessors of b%u are not those that lead to it",
                    block->index);
    }
    if (function->blocks.at[0]->preds.count)
        ir_fail(function, NULL, "the entry block has a predecessor");
}

static Block *shadow_graph(const Function *function) {
    Function copy = *function;
    copy.arena = function->scratch;
    copy.blocks = (BlockVec){0};
    Block *shadows = NEW_ARRAY(copy.arena, Block, function->blocks.count);
    for_each_block (block, function) {
        shadows[block->index].index = block->index;
        vec_push(copy.arena, &copy.blocks, &shadows[block->index]);
        for (uint32_t i = 0; i < block->succs.count; i++)
            ir_add_edge(&copy, &shadows[block->index], &shadows[block->succs.at[i]->index]);
    }
    cfg_analyze(&copy);
    return shadows;
}

static void note(Verifier *v, const Inst *value, const Inst *blamed) {
    if (value->id >= v->function->value_count || v->by_id[value->id])
        reject(v, blamed, "a value belongs to another function, or is listed twice");
    v->by_id[value->id] = value;
}

static uint32_t successor_count(const Inst *terminator) {
    switch (terminator->op) {
    case OP_JUMP:
        return 1;
    case OP_BRANCH:
        return 2;
    case OP_SWITCH:
        return terminator->arg_count;
    default:
        return 0;
    }
}

static void check_list(Verifier *v, const Block *block) {
    const Inst *previous = NULL;
    uint32_t position = 0;
    for_each_inst (inst, block) {
        if (inst->block != block || inst->prev != previous)
            ir_fail(v->function, inst, "the instruction list of b%u is broken", block->index);
        note(v, inst, inst);
        v->position[inst->id] = ++position;
        if (inst->op == OP_PHI && previous && previous->op != OP_PHI)
            reject(v, inst, "phis must come first in their block");
        if (inst->op == OP_PHI && inst->arg_count != block->preds.count)
            reject(v, inst, "it needs one value for each predecessor");
        if (op_is(inst->op, OPF_TERMINATOR) && inst->next)
            reject(v, inst, "it must be the last of its block");
        if (inst->op < OP_PHI && inst->op != OP_AGGREGATE)
            reject(v, inst, "it does not belong in a block");
        previous = inst;
    }
    if (!previous || previous != block->last || !op_is(previous->op, OPF_TERMINATOR))
        ir_fail(v->function, previous, "b%u does not end in a terminator", block->index);
    if (block->succs.count != successor_count(previous))
        reject(v, previous, "its block has the wrong number of successors");
}

static void check_dominance(const Verifier *v, const Inst *user, uint32_t index, const Inst *arg) {
    if (arg->id >= v->function->value_count || v->by_id[arg->id] != arg)
        reject(v, user, "an operand is in a block that has left the function");
    if (!user->block)
        reject(v, user, "an operand is in a block, but it is not");
    const Block *at = user->op == OP_PHI ? user->block->preds.at[index] : user->block;
    const Block *shadow = &v->shadows[at->index];
    bool dominates = at == arg->block
                         ? user->op == OP_PHI || v->position[arg->id] < v->position[user->id]
                         : block_dominates(&v->shadows[arg->block->index], shadow);
    if (!dominates && shadow->tree_end)
        reject(v, user, "an operand's definition does not dominate this use");
}

static void check_inst(Verifier *v, const Inst *inst) {
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        if (!inst->args[i])
            reject(v, inst, "an operand was never set");
        const Inst *arg = ir_arg(inst, i);
        if (arg->block) {
            check_dominance(v, inst, i, arg);
        } else if (arg->op >= OP_PHI) {
            reject(v, inst, "an operand has been removed");
        } else if (arg->id >= v->function->value_count || v->by_id[arg->id] != arg) {
            note(v, arg, inst);
            vec_push(v->function->scratch, &v->outside, arg);
        }
        v->uses[arg->id]++;
    }
    if (v->legal && !op_is(inst->op, OPF_LEGAL))
        reject(v, inst, "legal form has no such operation");
    if (inst->mark)
        reject(v, inst, "a pass has left its mark on it");
    if (inst->location >= v->function->module->locations.count)
        ir_fail(v->function, NULL, "an instruction has an unknown location");
    if (inst->op < OP_PHI && inst->op != OP_AGGREGATE)
        return;
    Payload payload = op_payload(inst->op);
    if (payload != PAYLOAD_IMM && payload != PAYLOAD_CALLEE && !inst->imm)
        reject(v, inst, "it lacks its details");
    const char *problem = v->legal ? ir_legal_problem(inst) : ir_generic_problem(v->function, inst);
    if (problem && (v->legal || ir_legal_problem(inst)))
        reject(v, inst, problem);
}

void ir_verify(const Function *function, bool legal) {
    if (!function->blocks.count)
        return;
    check_edges(function);
    Verifier v = {.function = function,
                  .legal = legal,
                  .shadows = shadow_graph(function),
                  .by_id = NEW_ARRAY(function->scratch, const Inst *, function->value_count),
                  .position = NEW_ARRAY(function->scratch, uint32_t, function->value_count),
                  .uses = NEW_ARRAY(function->scratch, uint32_t, function->value_count)};
    for_each_block (block, function)
        check_list(&v, block);
    for_each_block (block, function)
        for_each_inst (inst, block)
            check_inst(&v, inst);
    for (uint32_t i = 0; i < v.outside.count; i++)
        check_inst(&v, v.outside.at[i]);
    /* An unused aggregate constant still counts as a use of its members. */
    for (uint32_t id = 0; id < function->value_count; id++) {
        const Inst *value = v.by_id[id];
        if (value && (value->block ? value->uses != v.uses[id] : value->uses < v.uses[id]))
            reject(&v, value,
                   str_format(function->scratch, "it counts %u uses, but has %u", value->uses,
                              v.uses[id])
                       .at);
    }
}
