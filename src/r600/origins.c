/* Follows pointers forward from variables, parameters and casts, until nothing changes. A set has
 * five members, so that takes a few sweeps for each level of loops. A pointer that is loaded may be
 * any of its space that was stored, or one that was stored within another type. */
#include "r600/origins.h"

enum { IN_OTHER_TYPE = SPACE_CONSTANT + 1 };

typedef struct Search {
    uint8_t *origins;
    uint8_t stored[IN_OTHER_TYPE + 1]; /* by the pointer's space */
    bool changed;
} Search;

/* Beyond `depth` levels of a constant, it assumes so. */
static bool may_name_code(const Inst *constant, unsigned depth) {
    if (constant->op == OP_GLOBAL)
        return constant->global->space != SPACE_LOCAL;
    for (uint32_t i = 0; i < constant->arg_count; i++)
        if (!depth || may_name_code(ir_arg(constant, i), depth - 1))
            return true;
    return false;
}

static unsigned origin_of(const Search *search, const Inst *value) {
    enum { DEPTH = 3 };
    if (value->block || value->op == OP_PARAM)
        return search->origins[value->id];
    return may_name_code(value, DEPTH) ? ORIGIN_CODE : 0;
}

static void add(Search *search, uint8_t *set, unsigned origin) {
    search->changed |= (origin & ~*set) != 0;
    *set |= (uint8_t)origin;
}

static unsigned class_of(const Type *type) {
    type = type_scalar(type);
    return type->kind != KIND_POINTER      ? IN_OTHER_TYPE
           : type->space <= SPACE_CONSTANT ? type->space
                                           : SPACE_LOCAL;
}

static bool may_hold_pointer(const Type *type) {
    return type_scalar(type)->kind == KIND_POINTER || type_is_aggregate(type);
}

static unsigned stored_as(const Search *search, unsigned class) {
    unsigned origin = search->stored[IN_OTHER_TYPE];
    for (unsigned i = 0; i < IN_OTHER_TYPE; i++)
        origin |= class == i || class == IN_OTHER_TYPE ? search->stored[i] : 0;
    return origin;
}

static unsigned origin_of_space(uint32_t space) {
    return space == SPACE_LOCAL ? ORIGIN_LOCAL : space == SPACE_PRIVATE ? ORIGIN_PRIVATE : 0;
}

static unsigned loaded_origin(const Search *search, const Inst *load) {
    const Inst *address = ir_arg(load, 0);
    unsigned from = origin_of_space(address->type->space);
    from = from ? from : origin_of(search, address);
    if (from == ORIGIN_CODE)
        return ORIGIN_CODE;
    bool is_own_memory = from && !(from & ~(ORIGIN_LOCAL | ORIGIN_PRIVATE));
    return stored_as(search, class_of(load->type)) | (is_own_memory ? 0 : ORIGIN_GLOBAL);
}

static unsigned computed_origin(const Search *search, const Inst *inst) {
    if (inst->op == OP_ADDRSPACECAST && origin_of_space(type_scalar(ir_arg(inst, 0)->type)->space))
        return origin_of_space(type_scalar(ir_arg(inst, 0)->type)->space);
    unsigned origin = 0;
    for (uint32_t i = 0; i < (inst->op == OP_PTRADD ? 1 : inst->arg_count); i++)
        origin |= origin_of(search, ir_arg(inst, i));
    if (inst->op == OP_INTTOPTR && !origin)
        return ORIGIN_GLOBAL | stored_as(search, class_of(inst->type));
    return origin;
}

static void visit(Search *search, const Inst *inst) {
    uint8_t *own = &search->origins[inst->id];
    if (inst->op == OP_STORE)
        add(search, &search->stored[class_of(ir_arg(inst, 1)->type)],
            origin_of(search, ir_arg(inst, 1)));
    else if (inst->op == OP_LOAD && may_hold_pointer(inst->type))
        add(search, own, loaded_origin(search, inst));
    else if (inst->op != OP_ICMP && !op_is(inst->op, OPF_IMPURE))
        add(search, own, computed_origin(search, inst));
    if (inst->op >= OP_LOAD && inst->op <= OP_CMPXCHG)
        search->origins[ir_arg(inst, 0)->id] = (uint8_t)origin_of(search, ir_arg(inst, 0));
}

uint8_t *r600_find_origins(Function *function) {
    Search search = {NEW_ARRAY(function->scratch, uint8_t, function->value_count), .changed = true};
    for (uint32_t i = 0; i < function->type->count; i++) {
        const Inst *param = function->params[i];
        if (function->param_info[i].flags & ATTR_BYREF)
            search.origins[param->id] = ORIGIN_ARGUMENTS;
        else if (may_hold_pointer(param->type))
            search.origins[param->id] = ORIGIN_GLOBAL;
    }
    while (search.changed) {
        search.changed = false;
        for_each_block (block, function)
            for_each_inst (inst, block)
                visit(&search, inst);
    }
    return search.origins;
}
