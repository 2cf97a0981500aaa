/* An atomic whose address and value are the same in every lane is done once for the wave, by the
 * first active lane. The others work out what they would have seen, had they come after it in turn.
 */
#include "opt/expand/expand.h"
#include "opt/optimize/optimize.h"
#include "opt/passes.h"
#include "opt/shape.h"

/* The operation that combines the old value with the operand, or OP_COUNT. */
static Op combiner_of(const MemAccess *mem) {
    static const uint16_t combiners[ATOMIC_OP_COUNT] = {
        [ATOMIC_ADD] = OP_ADD,   [ATOMIC_SUB] = OP_SUB,  [ATOMIC_AND] = OP_AND,
        [ATOMIC_OR] = OP_OR,     [ATOMIC_MAX] = OP_SMAX, [ATOMIC_MIN] = OP_SMIN,
        [ATOMIC_UMAX] = OP_UMAX, [ATOMIC_UMIN] = OP_UMIN};
    return combiners[mem->atomic] && mem->size == 4 ? combiners[mem->atomic] : OP_COUNT;
}

/* The source has often picked one lane already, by comparing a lane's number with something. */
static bool runs_in_one_lane(const Block *block) {
    const Block *before = block->preds.count == 1 ? block->preds.at[0] : NULL;
    if (!before || before->last->op != OP_BRANCH)
        return false;
    const Inst *test = ir_arg(before->last, 0);
    return test->op == OP_ICMP && ir_is_divergent(test) && ir_arg(test, 1)->op == OP_CONST &&
           test->imm == (before->succs.at[0] == block ? ICMP_EQ : ICMP_NE);
}

static bool is_reducible(const Inst *inst) {
    return inst->op == OP_ATOMIC && !(inst->mem->flags & MEM_VOLATILE) &&
           combiner_of(inst->mem) != OP_COUNT &&
           (inst->mem->space == SPACE_GLOBAL || inst->mem->space == SPACE_LOCAL) &&
           !ir_is_divergent(ir_arg(inst, 0)) && !ir_is_divergent(ir_arg(inst, 1)) &&
           !runs_in_one_lane(inst->block);
}

static void reduce(Function *function, Inst *atomic) {
    Builder builder = builder_before(function, atomic);
    bool is_wave64 = function->target->wave_size == 64;
    Inst *active = build_unary(&builder, OP_BALLOT, is_wave64 ? &type_i64 : &type_i32,
                               ir_const(function, &type_i1, 1));
    Inst *zero = ir_const(function, &type_i32, 0);
    Inst *rank = zero;
    Inst *lanes = zero;
    for (uint32_t half = 0; half <= is_wave64; half++) {
        Inst *mask = build_slice(&builder, &type_i32, active, half * 32);
        rank = build_binary(&builder, half ? OP_MBCNT_HI : OP_MBCNT_LO, mask, rank);
        lanes =
            build_binary(&builder, OP_ADD, lanes, build_unary(&builder, OP_CTPOP, &type_i32, mask));
    }
    Op combiner = combiner_of(atomic->mem);
    bool accumulates = combiner == OP_ADD || combiner == OP_SUB;
    Inst *value = ir_arg(atomic, 1);
    Inst *is_first = build_compare(&builder, ICMP_EQ, rank, zero);
    Fork fork = expand_fork(&builder, is_first);
    Inst *args[] = {ir_arg(atomic, 0),
                    accumulates ? build_binary(&fork.if_true, OP_MUL, value, lanes) : value};
    Inst *once = build(&fork.if_true, &(Recipe){OP_ATOMIC, 0, &type_i32, atomic->imm, 2, args});
    Inst *old = expand_join(function, &fork, once, ir_undef(function, &type_i32));
    old = build_unary(&builder, OP_READFIRSTLANE, &type_i32, old);
    Inst *seen = build_binary(&builder, combiner, old,
                              accumulates ? build_binary(&builder, OP_MUL, value, rank) : value);
    ir_replace(atomic, accumulates ? seen : build_select(&builder, is_first, old, seen));
}

void optimize_atomics(Function *function) {
    InstVec atomics = {0};
    for_each_block (block, function)
        for_each_inst (inst, block)
            if (is_reducible(inst))
                vec_push(function->scratch, &atomics, inst);
    if (!atomics.count)
        return;
    /* The bits that legalization derived know nothing of loops that lanes leave at different times.
     */
    analyze_uniformity(function);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < atomics.count; i++) {
        Inst *atomic = atomics.at[i];
        if (is_reducible(atomic) &&
            !shape_leaves_divergent_loop(ir_arg(atomic, 0), atomic->block) &&
            !shape_leaves_divergent_loop(ir_arg(atomic, 1), atomic->block))
            atomics.at[kept++] = atomic;
    }
    while (kept)
        reduce(function, atomics.at[--kept]);
    shape_cfg(function);
    analyze_uniformity(function);
}
