/* Accesses through a flat pointer that can only point into one address space use that space.
 *
 * An optimistic sweep in reverse postorder finds each flat pointer's space; it repeats only for
 * what goes around loops. Each such pointer then gets a twin in its space, and accesses take the
 * twin. Null counts as any space, since nothing may access it; so only accesses may take a twin.
 */
#include "opt/expand/expand.h"

enum { MAX_SWEEPS = 16 };

/* An AddressSpace plus one, so that 0 can stand for a pointer that fits any. */
enum { ANY_SPACE, MIXED = SPACE_FLAT + 1 };

typedef struct Inference {
    Function *function;
    uint8_t *spaces;
    Inst **twins;
} Inference;

static bool is_flat(const Inst *value) {
    return value->type->kind == KIND_POINTER && value->type->space == SPACE_FLAT;
}

static bool is_cast(const Inst *value) {
    return value->op == OP_ADDRSPACECAST || value->op == OP_CAST_NONNULL;
}

/* The arguments from here on are those that a pointer is derived from; none for a source. */
static uint32_t first_pointer_arg(const Inst *inst) {
    return inst->op == OP_PHI || inst->op == OP_PTRADD ? 0
           : inst->op == OP_SELECT                     ? 1
                                                       : inst->arg_count;
}

static uint32_t end_of_pointer_args(const Inst *inst) {
    return inst->op == OP_PTRADD ? 1 : inst->arg_count;
}

static unsigned space_of(const Inference *inference, const Inst *value) {
    if (value->block)
        return inference->spaces[value->id];
    if (value->op == OP_UNDEF || ir_is_const(value, 0))
        return ANY_SPACE;
    /* The host, which wrote a kernel's arguments, knows only global addresses. */
    const Function *function = inference->function;
    bool from_host = value->op == OP_PARAM && function_is_kernel(function) &&
                     !(function->param_info[value->imm].flags & ATTR_BYREF);
    return from_host ? SPACE_GLOBAL + 1 : MIXED;
}

/* Whether the bits were loaded from constant memory, which only the host writes. A structure that
 * is copied from there comes in dwords. */
static bool is_from_constant_memory(const Inst *value, unsigned depth) {
    enum { DEEPEST = 6 };
    for (; depth < DEEPEST && value->op != OP_LOAD; depth++) {
        bool is_pair = value->op == OP_AGGREGATE && value->arg_count == 2;
        if (!is_pair && value->op != OP_INTTOPTR && value->op != OP_BITCAST &&
            value->op != OP_EXTRACT_ELEMENT && value->op != OP_EXTRACT_VALUE)
            return false;
        if (is_pair && !is_from_constant_memory(ir_arg(value, 1), depth + 1))
            return false;
        value = ir_arg(value, 0);
    }
    return value->op == OP_LOAD && value->mem->space == SPACE_CONSTANT;
}

static unsigned derive_space(const Inference *inference, const Inst *inst) {
    if (is_cast(inst)) {
        unsigned space = ir_arg(inst, 0)->type->space;
        bool is_usable = space == SPACE_GLOBAL || space == SPACE_LOCAL || space == SPACE_CONSTANT ||
                         space == SPACE_PRIVATE;
        return is_usable ? space + 1 : MIXED;
    }
    if (is_from_constant_memory(inst, 0))
        return SPACE_GLOBAL + 1;
    if (first_pointer_arg(inst) == inst->arg_count ||
        (inst->op == OP_PTRADD && ir_arg(inst, 0)->op == OP_CONST))
        return MIXED;
    unsigned space = inference->spaces[inst->id];
    for (uint32_t i = first_pointer_arg(inst); i < end_of_pointer_args(inst); i++) {
        unsigned other = space_of(inference, ir_arg(inst, i));
        if (other != ANY_SPACE)
            space = space == ANY_SPACE || space == other ? other : MIXED;
    }
    return space;
}

static bool sweep(Inference *inference, const InstVec *pointers) {
    bool changed = false;
    for (uint32_t i = 0; i < pointers->count; i++) {
        const Inst *inst = pointers->at[i];
        unsigned space = derive_space(inference, inst);
        changed |= space != inference->spaces[inst->id];
        inference->spaces[inst->id] = (uint8_t)space;
    }
    return changed;
}

static const Type *twin_type(const Inference *inference, const Inst *value) {
    return type_pointer(&inference->function->module->types, space_of(inference, value) - 1);
}

static Inst *twin_of(Inference *inference, Inst *value, const Type *type) {
    Function *function = inference->function;
    if (space_of(inference, value) == ANY_SPACE)
        return ir_undef(function, type);
    Inst **twin = &inference->twins[value->id];
    if (!*twin) {
        Inst *place = value->block ? value->next : function->blocks.at[0]->first;
        Builder builder = builder_before(function, place);
        *twin = is_cast(value) ? ir_arg(value, 0)
                               : build_unary(&builder, OP_ADDRSPACECAST, type, value);
    }
    return *twin;
}

static bool has_derived_twin(const Inference *inference, const Inst *inst) {
    return space_of(inference, inst) > MIXED && first_pointer_arg(inst) < inst->arg_count;
}

static void fill_twin(Inference *inference, const Inst *inst) {
    Function *function = inference->function;
    Inst *twin = inference->twins[inst->id];
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        Inst *arg = ir_arg(inst, i);
        Builder builder = builder_before(function, twin);
        if (i >= end_of_pointer_args(inst))
            arg =
                expand_resize(&builder, type_int(&function->module->types, twin->type->bits), arg);
        else if (i >= first_pointer_arg(inst))
            arg = twin_of(inference, arg, twin->type);
        ir_set_arg(twin, i, arg);
    }
}

static uint32_t pointer_arg_count(const Inst *inst) {
    switch (inst->op) {
    case OP_LOAD:
    case OP_STORE:
    case OP_ATOMIC:
    case OP_CMPXCHG:
    case OP_MEMSET:
    case OP_MEMSET_INLINE:
    case OP_LIFETIME_START:
    case OP_LIFETIME_END:
        return 1;
    case OP_MEMCPY:
    case OP_MEMCPY_INLINE:
    case OP_MEMMOVE:
        return 2;
    default:
        return 0;
    }
}

bool expand_may_infer_space(const Inst *inst) {
    for (uint32_t i = 0; i < pointer_arg_count(inst); i++)
        if (is_flat(ir_arg(inst, i)))
            return true;
    return false;
}

static void rewrite_access(Inference *inference, Inst *inst) {
    for (uint32_t i = 0; i < pointer_arg_count(inst); i++) {
        Inst *pointer = ir_arg(inst, i);
        if (!is_flat(pointer) || space_of(inference, pointer) <= MIXED)
            continue;
        const Type *type = twin_type(inference, pointer);
        if (type->space == SPACE_CONSTANT && !i && inst->op != OP_LOAD)
            continue;
        ir_set_arg(inst, i, twin_of(inference, pointer, type));
        if (inst->op != OP_LIFETIME_START && inst->op != OP_LIFETIME_END)
            inst->mem[i].space = (uint8_t)type->space;
    }
}

void expand_infer_spaces(Function *function) {
    Inference inference = {function, NEW_ARRAY(function->scratch, uint8_t, function->value_count),
                           NEW_ARRAY(function->scratch, Inst *, function->value_count)};
    InstVec pointers = {0};
    InstVec accesses = {0};
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            if (is_flat(inst))
                vec_push(function->scratch, &pointers, inst);
            if (pointer_arg_count(inst))
                vec_push(function->scratch, &accesses, inst);
        }
    }
    for (unsigned sweeps = 0; sweep(&inference, &pointers); sweeps++)
        if (sweeps == MAX_SWEEPS)
            return;
    for (uint32_t i = 0; i < pointers.count; i++) {
        Inst *inst = pointers.at[i];
        if (!has_derived_twin(&inference, inst))
            continue;
        Inst *twin = ir_new(function, inst->op, twin_type(&inference, inst), inst->arg_count, NULL);
        twin->flags = inst->flags;
        twin->location = inst->location;
        ir_insert(inst->block, inst, twin);
        inference.twins[inst->id] = twin;
    }
    for (uint32_t i = 0; i < pointers.count; i++)
        if (has_derived_twin(&inference, pointers.at[i]))
            fill_twin(&inference, pointers.at[i]);
    for (uint32_t i = 0; i < accesses.count; i++)
        rewrite_access(&inference, accesses.at[i]);
}
