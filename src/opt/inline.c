/* Inlines calls, callees first, optimizes the functions that need it, and drops what is then out of
 * reach.
 *
 * One depth-first walk over the references between globals serves all three. A call to a function
 * that is still on the walk's stack is recursive, and stays a call. Calls are inlined for their
 * cost only where no optimizer has weighed them: in unoptimized IR, and into a library.
 *
 * A long chain of calls would be copied once for each link. So after much copying, a function that
 * is itself bound to be inlined keeps its calls, and they are inlined where it ends up.
 */
#include "ir/cfg.h"
#include "opt/early/early.h"
#include "opt/passes.h"

enum {
    /* Nested inlining can grow a function exponentially; calls stay calls beyond these sizes. */
    MAX_VALUES = 1 << 22,
    MAX_VALUES_BY_COST = 1 << 19,
    /* Values may be copied this often, and this many more, before calls are put off. */
    COPIES_PER_VALUE = 2,
    SPARE_COPIES = 1 << 18,
    /* Instructions. A call costs registers and waits, and keeps on the stack what it points to. */
    SMALL_CALLEE = 400,
    SMALL_CALLEE_OF_STACK = 1500
};

typedef enum State { UNSEEN, OPEN, DONE } State;
typedef VEC(Global *) GlobalVec;

/* What the walk knows of a global. */
typedef struct Summary {
    uint8_t state;
    bool is_raw;      /* looks as if it had been through no optimizer */
    bool is_measured; /* the next three are known */
    bool can_inline, must_inline;
    bool keeps_calls; /* until it is inlined */
    uint32_t rank;    /* from 1, in the order of being transformed */
    uint32_t size;
    uint32_t references;
} Summary;

typedef struct Walk {
    Module *module;
    Summary *summaries;             /* by global */
    Arena *scratch;                 /* of the function that is being changed */
    const Global *printf_allocator; /* which only the lowering of printf will call */
    int64_t allowance;              /* of values to copy */
    uint32_t last_rank;
    bool is_raw; /* some function is, beyond doubt */
    bool has_imports, has_shaders, changed;
} Walk;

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
            Inst *value = inlining->values[inst->id] = ir_copy(caller, inst);
            ir_insert(is_static_alloca(inst) ? entry : copy,
                      is_static_alloca(inst) ? entry->first : NULL, value);
        }
    }
}

/* Gives the copies of the callee's values, by their ids. */
static Inst **inline_call(Function *caller, Inst *call, const Function *callee) {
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
    return inlining.values;
}

/* A dynamic alloca would hold its stack until the caller returns. What switches lanes of a pixel
 * shader off works only in the shader itself. */
static void measure(const Function *callee, Summary *summary) {
    summary->is_measured = true;
    summary->can_inline = callee->blocks.count && !callee->type->variadic &&
                          !function_is_entry(callee) && !function_is_chain(callee) &&
                          callee->convention != CONVENTION_GFX_WHOLE_WAVE &&
                          !global_is_replaceable(callee->global);
    for (uint32_t i = 0; i < callee->type->count; i++)
        if ((callee->param_info[i].flags & ATTR_BYVAL) &&
            callee->params[i]->type->space != SPACE_PRIVATE)
            summary->can_inline = false;
    for_each_block (block, callee) {
        for_each_inst (inst, block) {
            summary->can_inline &= inst->op != OP_ALLOCA || is_static_alloca(inst);
            summary->must_inline |= inst->op == OP_KILL || inst->op == OP_DEMOTE ||
                                    inst->op == OP_LIVE_MASK || inst->op == OP_PS_LIVE;
            summary->size++;
        }
    }
}

static bool is_discardable(const Walk *walk, const Global *global) {
    if (global == walk->printf_allocator)
        return false;
    bool is_copy =
        global->linkage == LINKAGE_LINKONCE || global->linkage == LINKAGE_AVAILABLE_EXTERNALLY;
    return (global_is_local(global) || (is_copy && walk->is_raw && global->function)) &&
           !(global->function && function_is_entry(global->function));
}

static bool runs_alike(const Function *caller, const Function *callee) {
    if (callee->global->is_imported)
        return true;
    for (size_t i = 0; i < COUNT_OF(caller->target->features.words); i++)
        if (callee->target->features.words[i] & ~caller->target->features.words[i])
            return false;
    FloatMode mode = callee->mode;
    if (mode.dynamic_f32 && mode.field_f32 == mode.field_f16_f64) { /* it suits any caller */
        mode = caller->mode;
        mode.ieee = callee->mode.ieee;
    }
    return caller->target->processor == callee->target->processor &&
           caller->target->wave_size == callee->target->wave_size &&
           !memcmp(&caller->mode, &mode, sizeof mode) &&
           !((caller->attributes->flags | callee->attributes->flags) &
             (ATTR_STRICT_FP | ATTR_NAKED));
}

static bool is_worth_inlining(const Walk *walk, const Function *caller, const Inst *call,
                              const Function *callee) {
    const Summary *summary = &walk->summaries[callee->global->index];
    uint32_t limit = SMALL_CALLEE;
    for (uint32_t i = 1; i < call->arg_count; i++)
        if (early_place(ir_arg(call, i)).object->op == OP_ALLOCA)
            limit = SMALL_CALLEE_OF_STACK;
    bool is_only_use = summary->references == 1 && ir_arg(call, 0)->global == callee->global &&
                       is_discardable(walk, callee->global);
    return caller->value_count < MAX_VALUES_BY_COST && (is_only_use || summary->size <= limit) &&
           runs_alike(caller, callee);
}

static const Function *function_at(const Inst *address) {
    const Global *global = address->op == OP_GLOBAL ? address->global : NULL;
    if (global && global->kind == GLOBAL_ALIAS && !global_is_replaceable(global) &&
        !global->addresses.at[0].addend)
        global = global->addresses.at[0].target;
    return global ? global->function : NULL;
}

/* Otherwise a call from the second to the first is recursive. */
static bool comes_before(const Walk *walk, const Function *first, const Function *second) {
    uint32_t rank = walk->summaries[first->global->index].rank;
    return rank && rank < walk->summaries[second->global->index].rank;
}

static const Function *callee_to_inline(Walk *walk, const Function *caller, const Inst *call) {
    const Function *callee = function_at(ir_arg(call, 0));
    Summary *summary = callee ? &walk->summaries[callee->global->index] : NULL;
    if (!callee || !comes_before(walk, callee, caller) || callee->type != call->call->type ||
        (call->call->attributes->flags & ATTR_NO_INLINE))
        return NULL;
    uint32_t flags = callee->attributes->flags | call->call->attributes->flags;
    bool is_weighed = walk->module->options.level && (walk->is_raw || callee->global->is_imported);
    if (!(flags & ATTR_ALWAYS_INLINE) &&
        ((flags & ATTR_NO_INLINE) || (!is_weighed && !walk->has_shaders)))
        return NULL;
    if (!summary->is_measured)
        measure(callee, summary);
    bool is_wanted = (flags & ATTR_ALWAYS_INLINE) || summary->must_inline ||
                     (is_weighed && is_worth_inlining(walk, caller, call, callee));
    return is_wanted && summary->can_inline ? callee : NULL;
}

/* Adds the copies of a callee's calls, but for the recursive ones. */
static void take_over_calls(const Walk *walk, const Function *callee, Inst *const *copies,
                            InstVec *calls) {
    for_each_block (block, callee) {
        for_each_inst (inst, block) {
            const Function *next = inst->op == OP_CALL ? function_at(ir_arg(inst, 0)) : NULL;
            if (next && comes_before(walk, next, callee))
                vec_push(walk->scratch, calls, copies[inst->id]);
        }
    }
}

/* Last call first, so that splitting a block moves each instruction once. */
static bool inline_into(Walk *walk, Function *caller) {
    InstVec calls = {0};
    for_each_block (block, caller)
        for_each_inst (inst, block)
            if (inst->op == OP_CALL)
                vec_push(caller->scratch, &calls, inst);
    bool changed = false;
    while (calls.count && caller->value_count < MAX_VALUES) {
        Inst *call = vec_pop(&calls);
        const Function *callee = callee_to_inline(walk, caller, call);
        if (!callee)
            continue;
        Inst **copies = inline_call(caller, call, callee);
        if (walk->summaries[callee->global->index].keeps_calls)
            take_over_calls(walk, callee, copies, &calls);
        walk->allowance -= callee->value_count;
        changed = true;
    }
    if (changed)
        cfg_analyze(caller);
    return changed;
}

static bool puts_off_calls(const Walk *walk, const Function *function) {
    uint32_t flags = function->attributes->flags;
    bool has_one_caller = walk->is_raw && !(flags & ATTR_NO_INLINE) &&
                          walk->summaries[function->global->index].references == 1;
    return walk->allowance < 0 && !walk->has_shaders && is_discardable(walk, function->global) &&
           ((flags & ATTR_ALWAYS_INLINE) || has_one_caller);
}

/* An unoptimized function is cleaned up before as well, which shows what its calls point to. */
static void transform(Walk *walk, Function *function, bool keeps_calls) {
    bool is_raw = walk->is_raw || walk->summaries[function->global->index].is_raw;
    function->scratch = walk->scratch;
    if (is_raw)
        early_optimize(function);
    walk->summaries[function->global->index].keeps_calls = keeps_calls;
    bool has_inlined = !keeps_calls && inline_into(walk, function);
    if (has_inlined && function->module->options.level && (walk->is_raw || walk->has_imports))
        early_optimize(function);
    walk->changed |= has_inlined || is_raw;
    arena_reset(walk->scratch);
    function->scratch = walk->module->scratch;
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

/* Leaves each global that is in reach DONE, and counts the references to it. NULL on the stack lies
 * above a global whose references are being visited. */
static void visit_globals(Walk *walk, bool transforms) {
    Module *module = walk->module;
    GlobalVec stack = {0};
    for (uint32_t i = module->globals.count; i--;) {
        walk->summaries[i].state = UNSEEN;
        if (!is_discardable(walk, module->globals.at[i]))
            vec_push(module->scratch, &stack, module->globals.at[i]);
    }
    while (stack.count) {
        Global *global = vec_pop(&stack);
        if (!global) {
            global = vec_pop(&stack);
            if (transforms && global->function && global->function->blocks.count) {
                walk->summaries[global->index].rank = ++walk->last_rank;
                transform(walk, global->function, puts_off_calls(walk, global->function));
            }
            walk->summaries[global->index].state = DONE;
            continue;
        }
        Summary *summary = &walk->summaries[global->index];
        summary->references += !transforms;
        if (summary->state == UNSEEN) {
            summary->state = OPEN;
            if (summary->keeps_calls) /* it has outlived its callers' inlining */
                transform(walk, global->function, false);
            vec_push(module->scratch, &stack, global);
            vec_push(module->scratch, &stack, NULL);
            push_references(module, global, &stack);
        }
    }
}

/* The attribute speaks of the function's own atomics, and not of those that are inlined into it. */
static void mark_unsafe_atomics(Function *function) {
    const Str *value = attribute_find(function->attributes, "amdgpu-unsafe-fp-atomics");
    if (!value || !str_is(*value, "true"))
        return;
    for_each_block (block, function)
        for_each_inst (inst, block)
            if (inst->op == OP_ATOMIC && type_scalar(inst->type)->kind != KIND_INT)
                inst->mem->flags |= MEM_NO_FINE_GRAINED | MEM_IGNORE_DENORMALS;
}

/* A library chooses among processors by constants, and the other branches may not compile; so they
 * go even at -O0. */
static void survey_function(Walk *walk, Function *function) {
    Summary *summary = &walk->summaries[function->global->index];
    function->scratch = walk->scratch;
    mark_unsafe_atomics(function);
    walk->allowance += (int64_t)function->value_count * COPIES_PER_VALUE;
    walk->has_shaders |= function_is_shader(function);
    walk->has_imports |= function->global->is_imported;
    if (function->global->is_imported)
        early_sweep(function);
    if (function->module->options.level && !function->module->stage.length) {
        bool has_variables = early_has_stack_variables(function);
        summary->is_raw = has_variables || early_has_idle_blocks(function);
        walk->is_raw |= has_variables && !function->global->is_imported;
    }
    arena_reset(walk->scratch);
    function->scratch = walk->module->scratch;
}

void inline_calls(Module *module) {
    Walk walk = {module, NEW_ARRAY(module->scratch, Summary, module->globals.count),
                 .scratch = arena_create(module->context), .allowance = SPARE_COPIES};
    if (str_map_get(&module->globals_by_name, STR("printf")))
        walk.printf_allocator = str_map_get(&module->globals_by_name, STR("__printf_alloc"));
    bool has_work = false;
    bool has_locals = false;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Function *function = module->globals.at[i]->function;
        has_locals |= global_is_local(module->globals.at[i]);
        if (!function || !function->blocks.count)
            continue;
        survey_function(&walk, function);
        has_work |= walk.summaries[i].is_raw || !function_is_entry(function);
    }
    if (!has_work && !has_locals)
        return;
    if (has_work && (walk.is_raw || walk.has_imports))
        visit_globals(&walk, false);
    visit_globals(&walk, has_work);
    if (walk.changed)
        visit_globals(&walk, false);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Global *global = module->globals.at[i];
        if (walk.summaries[i].state == UNSEEN)
            continue;
        global->index = kept;
        module->globals.at[kept++] = global;
    }
    module->globals.count = kept;
}
