/* Tells unoptimized IR from the rest, and orders the early optimizer's steps.
 *
 * A promoted pointer can make another alloca promotable, and an unrolled loop another loop's count
 * constant, so the steps repeat. Each is linear, and the rounds are few.
 */
#include "opt/early/early.h"

#include "ir/cfg.h"
#include "opt/expand/expand.h"
#include "opt/match.h"

enum {
    MOST_ROUNDS = 16,
    LARGEST_SCALAR = 8,     /* bytes */
    LONGEST_SPLIT = 1024,   /* bytes of a copy or an aggregate that is taken apart */
    UNROLL_BUDGET = 1 << 16 /* instructions for each function, beyond as many as it has */
};

static const Inst *alloca_at(const Inst *pointer) {
    if (pointer->op == OP_ADDRSPACECAST)
        pointer = ir_arg(pointer, 0);
    return pointer->op == OP_ALLOCA ? pointer : NULL;
}

static bool is_small_alloca(const Inst *inst) {
    return inst->op == OP_ALLOCA && ir_arg(inst, 0)->op == OP_CONST && inst->uses &&
           ir_arg(inst, 0)->imm <= LARGEST_SCALAR;
}

/* The uses of its alloca that an instruction explains, less those that it adds. */
static int32_t plain_uses(const Inst *inst) {
    if (inst->op == OP_ADDRSPACECAST)
        return 1 - (int32_t)inst->uses;
    if (inst->op == OP_LOAD || inst->op == OP_STORE)
        return mem_is_simple(inst->mem);
    return inst->op == OP_LIFETIME_START || inst->op == OP_LIFETIME_END;
}

bool early_has_stack_variables(Function *function) {
    InstVec small = {0};
    for (Inst *inst = function->blocks.at[0]->first;
         inst->op == OP_ALLOCA || inst->op == OP_ADDRSPACECAST; inst = inst->next)
        if (is_small_alloca(inst))
            vec_push(function->scratch, &small, inst);
    if (!small.count)
        return false;
    int32_t *explained = NEW_ARRAY(function->scratch, int32_t, function->value_count);
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            const Inst *alloca = inst->arg_count ? alloca_at(ir_arg(inst, 0)) : NULL;
            if (alloca)
                explained[alloca->id] += plain_uses(inst);
        }
    }
    for (uint32_t i = 0; i < small.count; i++)
        if (explained[small.at[i]->id] == (int32_t)small.at[i]->uses)
            return true;
    return false;
}

bool early_has_idle_blocks(const Function *function) {
    for_each_block (block, function)
        if (block->preds.count == 1 && block->preds.at[0]->succs.count == 1 &&
            block->first->op == OP_JUMP && block->preds.at[0]->first->op != OP_JUMP)
            return true;
    return false;
}

/* ---- Accesses that promotion cannot take whole ---- */

static bool is_on_stack(const Inst *pointer) {
    return early_place(pointer).object->op == OP_ALLOCA;
}

static bool is_short_stack_copy(const Inst *inst) {
    if (inst->op < OP_MEMCPY || inst->op > OP_MEMSET_INLINE || (inst->mem->flags & MEM_VOLATILE))
        return false;
    const Inst *length = ir_arg(inst, 2);
    return length->op == OP_CONST && length->type->bits <= 64 && length->imm <= LONGEST_SPLIT &&
           (is_on_stack(ir_arg(inst, 0)) || (inst->op < OP_MEMSET && is_on_stack(ir_arg(inst, 1))));
}

static const Type *accessed_type(const Inst *access) {
    return access->op == OP_STORE ? ir_arg(access, 1)->type : access->type;
}

static bool is_aggregate_stack_access(const Inst *inst) {
    return (inst->op == OP_LOAD || inst->op == OP_STORE) &&
           type_is_aggregate(accessed_type(inst)) && mem_is_simple(inst->mem) &&
           inst->mem->size <= LONGEST_SPLIT && accessed_type(inst)->count <= LONGEST_SPLIT &&
           is_on_stack(ir_arg(inst, 0));
}

/* Into an access for each member. Those that are aggregates again join the list. */
static void split_aggregate(Function *function, Inst *access, InstVec *list) {
    Builder builder = builder_before(function, access);
    const Type *type = accessed_type(access);
    Inst **members = NEW_RAW(function->scratch, Inst *, type->count);
    for (uint32_t i = 0; i < type->count; i++) {
        const Type *member = type_member(type, i);
        uint64_t offset = type_member_offset(type, i);
        MemAccess mem = expand_piece_access(access->mem, type_store_size(member), offset);
        members[i] = ir_undef(function, member);
        if (!mem.size)
            continue;
        Inst *at =
            expand_pointer_add(&builder, ir_arg(access, 0), ir_const(function, &type_i32, offset));
        members[i] = access->op == OP_LOAD
                         ? build_load(&builder, member, at, &mem)
                         : build_store(&builder, at,
                                       build_extract_value(&builder, ir_arg(access, 1), i), &mem);
        if (type_is_aggregate(member) && member->count <= LONGEST_SPLIT)
            vec_push(function->scratch, list, members[i]);
    }
    if (access->op == OP_LOAD)
        ir_replace(access,
                   expand_operation(&builder, OP_AGGREGATE, type, (uint32_t)type->count, members));
    else
        ir_remove(access);
}

typedef struct Survey {
    InstVec to_split;
    bool has_allocas, has_flat_pointers;
} Survey;

static Survey survey_memory(Function *function) {
    Survey survey = {0};
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            if (!op_is(inst->op, OPF_MEMORY))
                continue;
            survey.has_allocas |= inst->op == OP_ALLOCA;
            survey.has_flat_pointers |= expand_may_infer_space(inst);
            if (is_short_stack_copy(inst) || is_aggregate_stack_access(inst))
                vec_push(function->scratch, &survey.to_split, inst);
        }
    }
    return survey;
}

/* Says whether any alloca has gone. */
static bool promote(Function *function) {
    Survey survey = survey_memory(function);
    uint32_t blocks = function->blocks.count;
    while (survey.to_split.count) {
        Inst *inst = vec_pop(&survey.to_split);
        if (match_access(inst))
            split_aggregate(function, inst, &survey.to_split);
        else
            expand_memory_intrinsic(function, inst);
    }
    if (function->blocks.count != blocks)
        cfg_analyze(function);
    if (survey.has_flat_pointers) {
        expand_infer_spaces(function);
        ir_remove_dead(function);
    }
    return survey.has_allocas && expand_promote_allocas(function, false);
}

void early_optimize(Function *function) {
    uint32_t budget = UNROLL_BUDGET + function->value_count;
    cfg_analyze(function);
    early_join_blocks(function);
    for (unsigned round = 0; round < MOST_ROUNDS; round++) {
        bool changed = promote(function);
        changed |= early_sweep(function);
        early_join_blocks(function);
        changed |= early_unroll(function, &budget);
        /* A select costs less than lanes that part, so only the branches that stay are threaded. */
        if (early_form_selects(function))
            changed = true;
        else if (!changed && round + 1 < MOST_ROUNDS)
            changed = early_thread_branches(function);
        arena_reset(function->scratch);
        if (!changed)
            break;
    }
}
