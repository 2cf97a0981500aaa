/* Rewrites what later passes do not know: see expand_operations in opt/passes.h.
 *
 * Address spaces are inferred first, since they decide how atomics expand, and allocas are promoted
 * last, when copies have become loads and stores. Expansions run from the end of the function
 * backwards, so that splitting a block moves each instruction once.
 */
#include "opt/expand/expand.h"
#include "ir/cfg.h"
#include "opt/expand/waves.h"
#include "opt/match.h"
#include "opt/passes.h"

/* Ends the builder's block at its place, and moves the builder to the rest. */
static Builder split(Builder *builder) {
    Builder head = *builder;
    head.before = NULL;
    builder->block = ir_split_block(builder->function, builder->before);
    return head;
}

static Builder open_arm(const Builder *head, Block *join) {
    Builder arm = *head;
    arm.block = ir_new_block(head->function);
    build_jump(&arm, join);
    arm.before = arm.block->last;
    return arm;
}

Fork expand_fork(Builder *builder, Inst *condition) {
    Builder head = split(builder);
    Fork fork = {.if_true = open_arm(&head, builder->block), .join = builder->block};
    fork.if_false = open_arm(&head, fork.join);
    build_branch(&head, condition, fork.if_true.block, fork.if_false.block);
    return fork;
}

Inst *expand_join(Function *function, const Fork *fork, Inst *if_true, Inst *if_false) {
    Inst *phi = build_phi(function, fork->join, if_true->type, 2);
    ir_set_arg(phi, 0, if_true);
    ir_set_arg(phi, 1, if_false);
    return phi;
}

Repeat expand_repeat(Builder *builder, Inst *first) {
    Function *function = builder->function;
    Builder head = split(builder);
    Repeat repeat = {.body = head};
    Block *body = repeat.body.block = ir_new_block(function);
    build_jump(&head, body);
    build_branch(&repeat.body, ir_undef(function, &type_i1), body, builder->block);
    repeat.body.before = body->last;
    repeat.carried = build_phi(function, body, first->type, 2);
    ir_set_arg(repeat.carried, 0, first);
    return repeat;
}

void expand_repeat_while(const Repeat *repeat, Inst *condition, Inst *next) {
    ir_set_arg(repeat->body.before, 0, condition);
    ir_set_arg(repeat->carried, 1, next);
}

/* The type with integers in place of its pointers. */
static const Type *without_pointers(Builder *builder, const Type *type) {
    TypeTable *types = &builder->function->module->types;
    if (type_scalar(type)->kind != KIND_POINTER)
        return type;
    const Type *integer = type_int(types, type_scalar(type)->bits);
    return type->kind == KIND_VECTOR ? type_vector(types, integer, type->count) : integer;
}

static Inst *convert(Builder *builder, Op op, const Type *type, Inst *value) {
    return type == value->type ? value : build_unary(builder, op, type, value);
}

Inst *expand_to_bits(Builder *builder, Inst *value) {
    value = convert(builder, OP_PTRTOINT, without_pointers(builder, value->type), value);
    return convert(builder, OP_BITCAST,
                   type_int(&builder->function->module->types, value->type->bits), value);
}

Inst *expand_from_bits(Builder *builder, const Type *type, Inst *bits) {
    return convert(builder, OP_INTTOPTR, type,
                   convert(builder, OP_BITCAST, without_pointers(builder, type), bits));
}

Inst *expand_resize(Builder *builder, const Type *type, Inst *integer) {
    if (type == integer->type)
        return integer;
    if (integer->op == OP_CONST && integer->type->bits <= 64)
        return ir_const(builder->function, type, integer->imm);
    return build_unary(builder, type->bits < integer->type->bits ? OP_TRUNC : OP_ZEXT, type,
                       integer);
}

Inst *expand_pointer_add(Builder *builder, Inst *pointer, Inst *offset) {
    if (ir_is_const(offset, 0))
        return pointer;
    const Type *type = type_int(&builder->function->module->types, pointer->type->index_bits);
    Inst *args[] = {pointer, expand_resize(builder, type, offset)};
    return build(builder, &(Recipe){OP_PTRADD, FLAG_NUW | FLAG_NSW, pointer->type, 0, 2, args});
}

Inst *expand_operation(Builder *builder, Op op, const Type *type, uint32_t count,
                       Inst *const *args) {
    return build(builder, &(Recipe){op, 0, type, 0, count, args});
}

static bool is_extended_dword(const Inst *value) {
    return (value->op == OP_ZEXT || value->op == OP_SEXT) && ir_arg(value, 0)->type->bits <= 32;
}

/* A 64-bit division works in doubles, which RDNA has at a sixteenth of the rate or less. */
static bool is_slow_division(const Function *function, const Inst *inst) {
    return inst->op >= OP_UDIV && inst->op <= OP_SREM && inst->type == &type_i64 &&
           function->module->options.level &&
           target_has(function->target, FEATURE_WORKGROUP_PROCESSOR) &&
           ir_arg(inst, 1)->op != OP_CONST &&
           !(is_extended_dword(ir_arg(inst, 0)) && is_extended_dword(ir_arg(inst, 1)));
}

/* A divisor that does not fit 32 bits is larger than this dividend. */
static Inst *divide_dword(Builder *builder, Op op, Inst *a, Inst *b, Inst *fits) {
    Inst *low_a = expand_resize(builder, &type_i32, a);
    Inst *narrow = build_binary(builder, op, low_a, expand_resize(builder, &type_i32, b));
    Inst *otherwise = op == OP_UDIV ? ir_const(builder->function, &type_i32, 0) : low_a;
    return expand_resize(builder, &type_i64, build_select(builder, fits, narrow, otherwise));
}

/* Its operands are mostly sizes and indices, which fit 32 bits. */
static void bypass_division(Function *function, Inst *inst) {
    Builder builder = builder_before(function, inst);
    Inst *a = ir_arg(inst, 0);
    Inst *b = ir_arg(inst, 1);
    Inst *upper = build_binary_const(&builder, OP_LSHR, build_binary(&builder, OP_OR, a, b), 32);
    Inst *fits = build_compare(&builder, ICMP_EQ, upper, ir_const(function, &type_i64, 0));
    if ((inst->op == OP_UDIV || inst->op == OP_UREM) && a->op == OP_ZEXT && is_extended_dword(a)) {
        ir_replace(inst, divide_dword(&builder, inst->op, a, b, fits));
        return;
    }
    Fork fork = expand_fork(&builder, fits);
    Inst *whole = build_binary(&fork.if_false, inst->op, a, b);
    a = expand_resize(&fork.if_true, &type_i32, a);
    b = expand_resize(&fork.if_true, &type_i32, b);
    Inst *narrow = build_binary(
        &fork.if_true, inst->op == OP_UDIV || inst->op == OP_SDIV ? OP_UDIV : OP_UREM, a, b);
    ir_replace(
        inst, expand_join(function, &fork, expand_resize(&fork.if_true, &type_i64, narrow), whole));
}

typedef void Expansion(Function *function, Inst *inst);

static Expansion *expansion_of(const Inst *inst) {
    switch (inst->op) {
    case OP_SWITCH:
        return expand_switch;
    case OP_UDIV:
    case OP_SDIV:
    case OP_UREM:
    case OP_SREM:
        return bypass_division;
    case OP_MEMCPY:
    case OP_MEMCPY_INLINE:
    case OP_MEMMOVE:
    case OP_MEMSET:
    case OP_MEMSET_INLINE:
        return expand_memory_intrinsic;
    case OP_MASKED_LOAD:
    case OP_MASKED_STORE:
    case OP_MASKED_GATHER:
    case OP_MASKED_SCATTER:
        return expand_masked_access;
    case OP_CLUSTER_BARRIER:
        return expand_cluster_barrier;
    case OP_GWS_INIT:
    case OP_GWS_BARRIER:
    case OP_GWS_SEMA_BR:
    case OP_GWS_SEMA_V:
    case OP_GWS_SEMA_P:
    case OP_GWS_SEMA_RELEASE_ALL:
        return expand_wave_sync;
    case OP_LOAD:
    case OP_STORE:
        return inst->mem->ordering != ORDER_NONE ? expand_atomic : NULL;
    case OP_ATOMIC:
    case OP_CMPXCHG:
        return expand_atomic;
    default:
        return NULL;
    }
}

typedef struct Survey {
    InstVec expanded;
    bool has_allocas, has_flat_accesses, has_buffer_pointers;
} Survey;

static bool is_buffer_pointer(const Type *type) {
    type = type_scalar(type);
    return type->kind == KIND_POINTER && type->space == SPACE_BUFFER_POINTER && type->bits > 32;
}

static Survey survey_function(Function *function) {
    Survey survey = {0};
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            survey.has_buffer_pointers |=
                inst->op == OP_ADDRSPACECAST && is_buffer_pointer(inst->type);
            if (!op_is(inst->op, OPF_MEMORY | OPF_TERMINATOR) && !is_slow_division(function, inst))
                continue;
            if (expansion_of(inst))
                vec_push(function->scratch, &survey.expanded, inst);
            survey.has_allocas |= inst->op == OP_ALLOCA;
            if (op_is(inst->op, OPF_OPAQUE) && inst->op != OP_LOAD_TO_LDS)
                continue;
            for (uint32_t i = 0; i < MIN(inst->arg_count, 2); i++) {
                const Type *type = ir_arg(inst, i)->type;
                survey.has_flat_accesses |= type->kind == KIND_POINTER && type->space == SPACE_FLAT;
                survey.has_buffer_pointers |= is_buffer_pointer(type);
            }
        }
    }
    return survey;
}

/* A flat pointer reaches a kernel's stack only if the kernel makes such a pointer. */
static void rule_out_private(Function *function) {
    InstVec accesses = {0};
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            bool casts = inst->op == OP_ADDRSPACECAST || inst->op == OP_CAST_NONNULL;
            if (inst->op == OP_CALL || inst->op == OP_ASM ||
                (casts && type_scalar(ir_arg(inst, 0)->type)->space == SPACE_PRIVATE))
                return;
            if (match_access(inst) && inst->mem->space == SPACE_FLAT)
                vec_push(function->scratch, &accesses, inst);
        }
    }
    for (uint32_t i = 0; i < accesses.count; i++)
        accesses.at[i]->mem->flags |= MEM_NOT_PRIVATE;
}

void expand_operations(Function *function) {
    bool optimizes = function->module->options.level > 0;
    Survey survey = survey_function(function);
    if (optimizes && survey.has_flat_accesses) {
        cfg_analyze(function);
        expand_infer_spaces(function);
        ir_remove_dead(function);
        if (function_is_kernel(function))
            rule_out_private(function);
    }
    while (survey.expanded.count) {
        Inst *inst = vec_pop(&survey.expanded);
        if (inst->block)
            expansion_of(inst)(function, inst);
    }
    if (survey.has_buffer_pointers)
        expand_buffer_pointers(function);
    if (optimizes && survey.has_allocas) {
        cfg_analyze(function);
        expand_promote_allocas(function, true);
    }
}
