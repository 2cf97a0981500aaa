/* Inlines the calls that ask for it, callees first, and drops what is then out of reach.
 *
 * One depth-first walk over the references between globals serves both. A call to a function that
 * is still on the walk's stack is recursive, and stays a call.
 */
#include "ir/cfg.h"
#include "opt/passes.h"

/* Nested inlining can grow a function exponentially; calls stay calls beyond this size. */
enum { MAX_VALUES = 1 << 22 };

typedef enum State { UNSEEN, OPEN, DONE } State;
typedef VEC(Global *) GlobalVec;

typedef struct Inlining {
    Function *caller;
    const Function *callee;
    Inst **values; /* by the callee's id */
    Block **blocks;
} Inlining;

static Inst *copy_constant(Inlining *inlining, const Inst *value) {
    Function *caller = inlining->caller;
    switch (value->op) {
    case OP_CONST:
        return value->type->bits > 64 ? ir_const_wide(caller, value->type, value->words)
                                      : ir_const(caller, value->type, value->imm);
    case OP_UNDEF:
        return ir_undef(caller, value->type);
    case OP_ZERO:
        return ir_zero(caller, value->type);
    case OP_GLOBAL:
        return ir_global(caller, value->global);
    default:
        break;
    }
    Inst *copy = ir_new(caller, value->op, value->type, value->arg_count, NULL);
    copy->imm = value->imm;
    return copy;
}

/* A constant aggregate may nest deeply, so its members wait on a list. */
static Inst *copy_of(Inlining *inlining, const Inst *value) {
    if (inlining->values[value->id])
        return inlining->values[value->id];
    VEC(const Inst *) pending = {0};
    inlining->values[value->id] = copy_constant(inlining, value);
    vec_push(inlining->caller->scratch, &pending, value);
    while (pending.count) {
        const Inst *aggregate = vec_pop(&pending);
        for (uint32_t i = 0; i < aggregate->arg_count; i++) {
            const Inst *member = ir_arg(aggregate, i);
            if (!inlining->values[member->id]) {
                inlining->values[member->id] = copy_constant(inlining, member);
                vec_push(inlining->caller->scratch, &pending, member);
            }
            ir_set_arg(inlining->values[aggregate->id], i, inlining->values[member->id]);
        }
    }
    return inlining->values[value->id];
}

static uint32_t access_count(const Inst *inst) {
    if (inst->op == OP_MEMCPY || inst->op == OP_MEMCPY_INLINE || inst->op == OP_MEMMOVE)
        return 2;
    return (inst->op >= OP_LOAD && inst->op <= OP_FENCE) ||
           (inst->op >= OP_MEMSET && inst->op <= OP_MASKED_SCATTER);
}

static Inst *copy_instruction(Function *caller, const Inst *inst) {
    Inst *copy = ir_new(caller, inst->op, inst->type, inst->arg_count, NULL);
    copy->flags = inst->flags;
    copy->high_zeros = inst->high_zeros;
    copy->sign_bits = inst->sign_bits;
    copy->low_zeros = inst->low_zeros;
    copy->location = inst->location;
    copy->imm = inst->imm;
    if (inst->op == OP_CALL || inst->op == OP_ASM) {
        copy->call = arena_copy(caller->arena, inst->call, sizeof *inst->call);
        copy->call->tail = copy->call->must_tail = false;
    }
    if (access_count(inst))
        copy->mem = arena_copy(caller->arena, inst->mem, access_count(inst) * sizeof *inst->mem);
    /* Alias scopes are numbered within one function. */
    for (uint32_t i = 0; i < access_count(inst); i++)
        copy->mem[i].scopes = copy->mem[i].noalias = 0;
    return copy;
}

static Inst *pass_argument(Function *caller, Inst *call, Inst *value, const ParamInfo *info) {
    if (!(info->flags & ATTR_BYVAL))
        return value;
    uint32_t align = MAX(info->align, info->pointee->align);
    Inst *size = ir_const(caller, &type_i32, info->pointee->size);
    Builder builder = builder_before(caller, caller->blocks.at[0]->first);
    Inst *own = build(&builder, &(Recipe){OP_ALLOCA, 0, value->type, align, 1, &size});
    MemAccess *mem = NEW_ARRAY(caller->arena, MemAccess, 2);
    mem[0] = (MemAccess){.align = align, .space = SPACE_PRIVATE};
    mem[1] = (MemAccess){.align = MAX(info->align, 1), .space = SPACE_PRIVATE};
    builder = builder_before(caller, call);
    Inst *args[] = {own, value, size, ir_const(caller, &type_i1, 0)};
    build(&builder, &(Recipe){OP_MEMCPY, 0, &type_void, (uintptr_t)mem, 4, args});
    return own;
}

static bool is_static_alloca(const Inst *inst) {
    return inst->op == OP_ALLOCA && !inst->block->index && ir_arg(inst, 0)->op == OP_CONST;
}

static void copy_blocks(Inlining *inlining) {
    Function *caller = inlining->caller;
    Block *entry = caller->blocks.at[0];
    for_each_block (block, inlining->callee)
        inlining->blocks[block->index] = ir_new_block(caller);
    for_each_block (block, inlining->callee) {
        Block *copy = inlining->blocks[block->index];
        for (uint32_t i = 0; i < block->preds.count; i++)
            vec_push(caller->arena, &copy->preds, inlining->blocks[block->preds.at[i]->index]);
        for (uint32_t i = 0; i < block->succs.count; i++)
            vec_push(caller->arena, &copy->succs, inlining->blocks[block->succs.at[i]->index]);
        for_each_inst (inst, block) {
            if (inst->op == OP_RETURN)
                continue;
            Inst *value = inlining->values[inst->id] = copy_instruction(caller, inst);
            ir_insert(is_static_alloca(inst) ? entry : copy,
                      is_static_alloca(inst) ? entry->first : NULL, value);
        }
    }
}

static void inline_call(Function *caller, Inst *call, const Function *callee) {
    Inlining inlining = {caller, callee, NEW_ARRAY(caller->scratch, Inst *, callee->value_count),
                         NEW_RAW(caller->scratch, Block *, callee->blocks.count)};
    for (uint32_t i = 0; i < callee->type->count; i++)
        inlining.values[callee->params[i]->id] =
            pass_argument(caller, call, ir_arg(call, i + 1), &callee->param_info[i]);
    Builder builder = builder_at_end(caller, call->block);
    builder.location = call->location;
    Block *rest = ir_split_block(caller, call);
    copy_blocks(&inlining);
    build_jump(&builder, inlining.blocks[0]);
    Inst *result = call->type == &type_void ? NULL : build_phi(caller, rest, call->type, 0);
    for_each_block (block, callee) {
        for_each_inst (inst, block)
            for (uint32_t i = 0; inst->op != OP_RETURN && i < inst->arg_count; i++)
                ir_set_arg(inlining.values[inst->id], i, copy_of(&inlining, ir_arg(inst, i)));
        if (block->last->op != OP_RETURN)
            continue;
        builder.block = inlining.blocks[block->index];
        build_jump(&builder, rest);
        if (result)
            ir_add_arg(caller, result, copy_of(&inlining, ir_arg(block->last, 0)));
    }
    if (result)
        ir_replace(call, result);
    else
        ir_remove(call);
}

/* A dynamic alloca would hold its stack until the caller returns. */
static bool can_be_inlined(const Function *callee) {
    for (uint32_t i = 0; i < callee->type->count; i++)
        if ((callee->param_info[i].flags & ATTR_BYVAL) &&
            callee->params[i]->type->space != SPACE_PRIVATE)
            return false;
    for_each_block (block, callee)
        for_each_inst (inst, block)
            if (inst->op == OP_ALLOCA && !is_static_alloca(inst))
                return false;
    return callee->blocks.count && !callee->type->variadic && !function_is_entry(callee) &&
           !function_is_chain(callee) && callee->convention != CONVENTION_GFX_WHOLE_WAVE;
}

static const Function *callee_to_inline(const Inst *call, const uint8_t *states) {
    const Inst *target = ir_arg(call, 0);
    const Function *callee = target->op == OP_GLOBAL ? target->global->function : NULL;
    if (!callee || states[target->global->index] != DONE || callee->type != call->call->type)
        return NULL;
    uint32_t flags = callee->attributes->flags | call->call->attributes->flags;
    bool replaceable =
        (callee->global->linkage == LINKAGE_WEAK || callee->global->linkage == LINKAGE_LINKONCE) &&
        !callee->global->is_odr;
    bool wanted = (flags & ATTR_ALWAYS_INLINE) && !(call->call->attributes->flags & ATTR_NO_INLINE);
    return wanted && !replaceable && can_be_inlined(callee) ? callee : NULL;
}

/* Last call first, so that splitting a block moves each instruction once. */
static bool inline_into(Function *caller, const uint8_t *states) {
    InstVec calls = {0};
    for_each_block (block, caller)
        for_each_inst (inst, block)
            if (inst->op == OP_CALL)
                vec_push(caller->scratch, &calls, inst);
    bool changed = false;
    while (calls.count && caller->value_count < MAX_VALUES) {
        Inst *call = vec_pop(&calls);
        const Function *callee = callee_to_inline(call, states);
        if (callee)
            inline_call(caller, call, callee);
        changed |= callee != NULL;
    }
    if (changed)
        cfg_analyze(caller);
    return changed;
}

static void push_references(Module *module, const Global *global, GlobalVec *stack) {
    for (uint32_t i = 0; i < global->addresses.count; i++) {
        const DataAddress *address = &global->addresses.at[i];
        vec_push(module->scratch, stack, address->target);
        if (address->minus)
            vec_push(module->scratch, stack, module->globals.at[address->minus->index]);
    }
    if (!global->function)
        return;
    InstVec aggregates = {0};
    for_each_block (block, global->function) {
        for_each_inst (inst, block) {
            uint32_t visited = 0;
            for (const Inst *user = inst; user;
                 user = visited < aggregates.count ? aggregates.at[visited++] : NULL) {
                for (uint32_t i = 0; i < user->arg_count; i++) {
                    Inst *arg = ir_arg(user, i);
                    if (arg->op == OP_GLOBAL) {
                        vec_push(module->scratch, stack, arg->global);
                    } else if (arg->op == OP_AGGREGATE && !arg->block && !arg->mark) {
                        arg->mark = 1;
                        vec_push(module->scratch, &aggregates, arg);
                    }
                }
            }
            while (aggregates.count)
                vec_pop(&aggregates)->mark = 0;
        }
    }
}

static bool is_root(const Global *global) {
    bool is_local = global->linkage == LINKAGE_INTERNAL || global->linkage == LINKAGE_PRIVATE;
    return !is_local || (global->function && function_is_entry(global->function));
}

/* Gives each global's State, and whether anything was inlined. NULL on the stack lies above a
 * global whose references are being visited. */
static uint8_t *walk(Module *module, bool inlines, bool *changed) {
    uint8_t *states = NEW_ARRAY(module->scratch, uint8_t, module->globals.count);
    GlobalVec stack = {0};
    for (uint32_t i = module->globals.count; i--;)
        if (is_root(module->globals.at[i]))
            vec_push(module->scratch, &stack, module->globals.at[i]);
    while (stack.count) {
        Global *global = vec_pop(&stack);
        if (!global) {
            global = vec_pop(&stack);
            if (inlines && global->function)
                *changed |= inline_into(global->function, states);
            states[global->index] = DONE;
        } else if (states[global->index] == UNSEEN) {
            states[global->index] = OPEN;
            vec_push(module->scratch, &stack, global);
            vec_push(module->scratch, &stack, NULL);
            push_references(module, global, &stack);
        }
    }
    return states;
}

void inline_calls(Module *module) {
    bool has_callees = false;
    bool has_locals = false;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Global *global = module->globals.at[i];
        const Function *function = global->function;
        has_callees |= function && function->blocks.count && !function_is_entry(function);
        has_locals |= !is_root(global);
    }
    if (!has_callees && !has_locals)
        return;
    bool changed = false;
    const uint8_t *states = walk(module, has_callees, &changed);
    if (changed)
        states = walk(module, false, &changed);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Global *global = module->globals.at[i];
        if (states[i] == UNSEEN)
            continue;
        global->index = kept;
        module->globals.at[kept++] = global;
    }
    module->globals.count = kept;
}
