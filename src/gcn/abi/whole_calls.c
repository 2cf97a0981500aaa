/* Calls that run with all lanes on.
 *
 * Only a whole-wave function can turn lanes on around a call, since it saves what those lanes have
 * in the registers that the callee changes. So an expression from llvm.amdgcn.set.inactive to
 * llvm.amdgcn.strict.wwm that holds a call moves to a new function of that kind.
 */
#include "gcn/abi/lower.h"

/* The first argument of a whole-wave function is not passed: its prologue reads it from EXEC. */
static Inst *call_whole_wave(Builder *builder, const Function *callee, Inst *const *args) {
    Function *function = builder->function;
    uint32_t count = (uint32_t)callee->type->count + 1;
    Inst **all = NEW_RAW(function->scratch, Inst *, count);
    all[0] = ir_global(function, callee->global);
    all[1] = ir_undef(function, &type_i1);
    for (uint32_t i = 2; i < count; i++)
        all[i] = args[i - 2];
    Inst *call = abi_build(builder, OP_CALL, callee->type->element, 0, count, all);
    call->call = NEW(function->arena, CallInfo);
    *call->call = (CallInfo){.type = callee->type,
                             .convention = CONVENTION_GFX_WHOLE_WAVE,
                             .attributes = callee->attributes,
                             .params = callee->param_info,
                             .result = callee->result_info};
    return call;
}

Inst *abi_rewrite_whole_wave_call(Function *function, Inst *inst) {
    const Inst *target = ir_arg(inst, 0);
    const Function *callee = target->op == OP_GLOBAL ? target->global->function : NULL;
    bool fits = callee && callee->convention == CONVENTION_GFX_WHOLE_WAVE &&
                callee->type->count == inst->arg_count && !callee->type->variadic &&
                callee->type->fields[0] == &type_i1 && callee->type->element == inst->type;
    Inst **args = NEW_RAW(function->scratch, Inst *, inst->arg_count);
    for (uint32_t i = 1; fits && i < inst->arg_count; i++) {
        args[i - 1] = ir_arg(inst, i);
        fits = args[i - 1]->type == callee->type->fields[i];
    }
    if (!fits)
        ir_fail(function, inst,
                "llvm.amdgcn.call.whole.wave must name a whole-wave function of the same type");
    Builder builder = builder_before(function, inst);
    Inst *call = call_whole_wave(&builder, callee, args);
    ir_replace(inst, call);
    return call;
}

/* ---- Outlining ---- */

enum { FROM_INACTIVE = 1, MOVES = 2 }; /* Inst.mark */

typedef struct Outline {
    Function *function;
    Inst *root;
    InstVec insts; /* that move, last first */
    InstVec args;
    VEC(ParamInfo) params;
} Outline;

static bool is_root(const Inst *inst) {
    return inst->op == OP_WHOLE_WAVE || inst->op == OP_OLD_WHOLE_WAVE;
}

static bool can_move(const Inst *inst) {
    if (inst->op == OP_CALL)
        return inst->mark & FROM_INACTIVE;
    return inst->op != OP_PHI && !op_is(inst->op, OPF_MEMORY) && !is_root(inst) &&
           !abi_inputs_of_op(inst->op);
}

/* Gives whether the expression has calls that nothing else needs, with no other effect after them.
 */
static bool find_expression(Outline *outline) {
    uint32_t pending = 1, call_uses = 0, inner_uses = 0;
    bool has_passed_effect = false, is_in_order = true;
    outline->root->mark |= MOVES;
    for (Inst *inst = outline->root; pending; inst = inst->prev) {
        if (!(inst->mark & MOVES)) {
            has_passed_effect |= op_is(inst->op, OPF_MEMORY);
            continue;
        }
        pending--;
        vec_push(outline->function->scratch, &outline->insts, inst);
        call_uses += inst->op == OP_CALL ? inst->uses : 0;
        is_in_order &= inst->op != OP_CALL || !has_passed_effect;
        for (uint32_t i = inst->op == OP_SET_INACTIVE; i < inst->arg_count; i++) {
            Inst *arg = ir_arg(inst, i);
            if (arg->block != inst->block || !can_move(arg))
                continue;
            pending += !(arg->mark & MOVES);
            arg->mark |= MOVES;
            inner_uses += arg->op == OP_CALL;
        }
    }
    return call_uses && is_in_order && call_uses == inner_uses;
}

static bool is_simple_constant(const Inst *value) {
    return (value->op == OP_CONST && value->type->bits <= 64) || value->op == OP_UNDEF ||
           value->op == OP_ZERO || value->op == OP_GLOBAL;
}

static bool is_passed(const Inst *user, uint32_t index) {
    const Inst *arg = ir_arg(user, index);
    return !is_simple_constant(arg) &&
           (!(arg->mark & MOVES) || (user->op == OP_SET_INACTIVE && !index));
}

/* An operand may be uniform, so its inactive lanes get the first lane's value, through SGPRs. */
static void pass_operands(Outline *outline, const Inst *inst) {
    Arena *arena = outline->function->arena;
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        if (!is_passed(inst, i))
            continue;
        vec_push(arena, &outline->args, ir_arg(inst, i));
        vec_push(arena, &outline->params, (ParamInfo){0});
        if (inst->op == OP_SET_INACTIVE && !i)
            continue;
        vec_push(arena, &outline->args, ir_arg(inst, i));
        vec_push(arena, &outline->params, (ParamInfo){.flags = ATTR_INREG});
    }
}

static Function *add_function(const Outline *outline) {
    const Function *parent = outline->function;
    Module *module = parent->module;
    const Type **types = NEW_RAW(module->scratch, const Type *, outline->params.count);
    types[0] = &type_i1;
    for (uint32_t i = 0; i < outline->args.count; i++)
        types[i + 1] = outline->args.at[i]->type;
    Global *global = module_add_global(module, GLOBAL_FUNCTION, (Str){0});
    global->linkage = LINKAGE_INTERNAL;
    Function *function = module_add_function(
        module, global,
        type_function(&module->types, outline->root->type, types, outline->params.count, false));
    function->convention = CONVENTION_GFX_WHOLE_WAVE;
    function->param_info = outline->params.at;
    function->attributes = parent->attributes;
    function->target = parent->target;
    function->mode = parent->mode;
    function->max_workgroup_size = parent->max_workgroup_size;
    return function;
}

static Inst *copy_constant(Function *function, const Inst *value) {
    return value->op == OP_CONST    ? ir_const(function, value->type, value->imm)
           : value->op == OP_GLOBAL ? ir_global(function, value->global)
           : value->op == OP_ZERO   ? ir_zero(function, value->type)
                                    : ir_undef(function, value->type);
}

static void copy_expression(const Outline *outline, Function *function) {
    Builder builder = builder_at_end(function, ir_new_block(function));
    Inst *active = function->params[0], **next = function->params + 1;
    WordMap copies = {0};
    for (uint32_t n = outline->insts.count; n--;) {
        const Inst *inst = outline->insts.at[n];
        Inst **args = NEW_RAW(function->scratch, Inst *, inst->arg_count);
        for (uint32_t i = 0; i < inst->arg_count; i++) {
            const Inst *arg = ir_arg(inst, i);
            args[i] = is_passed(inst, i)        ? *next++
                      : is_simple_constant(arg) ? copy_constant(function, arg)
                                                : word_map_get(&copies, arg->id + 1);
            if (is_passed(inst, i) && (inst->op != OP_SET_INACTIVE || i))
                args[i] = build_select(&builder, active, args[i], *next++);
        }
        builder.location = inst->location;
        *word_map_slot(function->scratch, &copies, inst->id + 1) =
            !n ? abi_build(&builder, OP_RETURN, &type_void, 0, 1, args)
            : inst->op == OP_SET_INACTIVE
                ? build_select(&builder, active, args[0], args[1])
                : build_raw(&builder, &(Recipe){inst->op, inst->flags, inst->type, inst->imm,
                                                inst->arg_count, args});
    }
}

static void outline_expression(Function *function, Inst *root) {
    Outline outline = {.function = function, .root = root};
    bool is_outlined = find_expression(&outline);
    if (is_outlined) {
        vec_push(function->arena, &outline.params, (ParamInfo){0});
        for (uint32_t n = outline.insts.count; n--;)
            pass_operands(&outline, outline.insts.at[n]);
        Function *callee = add_function(&outline);
        copy_expression(&outline, callee);
        Builder builder = builder_before(function, root);
        ir_replace(root, call_whole_wave(&builder, callee, outline.args.at));
    }
    for (uint32_t n = 0; n < outline.insts.count; n++) {
        Inst *inst = outline.insts.at[n];
        inst->mark &= ~MOVES;
        if (is_outlined && inst->op == OP_CALL)
            ir_replace(inst, ir_undef(function, inst->type));
    }
}

static void outline_in_block(Function *function, Block *block) {
    bool has_call = false;
    for_each_inst (inst, block) {
        inst->mark = inst->op == OP_SET_INACTIVE ? FROM_INACTIVE : 0;
        for (uint32_t i = 0; i < inst->arg_count; i++)
            inst->mark |= ir_arg(inst, i)->mark & FROM_INACTIVE;
        has_call |= inst->op == OP_CALL && inst->mark;
        if (is_root(inst) && inst->mark && has_call)
            outline_expression(function, inst);
        inst->mark = is_root(inst) ? 0 : inst->mark;
    }
    for_each_inst (inst, block)
        inst->mark = 0;
}

/* The readers list each intrinsic that is called among the globals. */
void abi_outline_whole_wave(Module *module) {
    uint32_t count = module->globals.count;
    bool sets_inactive = false;
    for (uint32_t i = 0; i < count; i++)
        sets_inactive |=
            str_starts_with(module->globals.at[i]->name, op_table[OP_SET_INACTIVE].text);
    for (uint32_t i = 0; sets_inactive && i < count; i++) {
        Function *function = module->globals.at[i]->function;
        for (uint32_t b = 0; function && b < function->blocks.count; b++)
            outline_in_block(function, function->blocks.at[b]);
    }
}
