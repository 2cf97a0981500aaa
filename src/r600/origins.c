/* Follows pointers forward from variables and parameters, until nothing changes. A set has three
 * members, so that takes a few sweeps for each level of loops. A pointer that is loaded may be
 * any that was stored. */
#include "r600/origins.h"

typedef struct Search {
    uint8_t *origins;
    uint8_t stored[2]; /* by whether the pointer is into the constant space */
    bool changed;
} Search;

static unsigned origin_of(const Search *search, const Inst *value) {
    if (value->op == OP_GLOBAL)
        return value->global->space == SPACE_LOCAL ? 0 : ORIGIN_CODE;
    if (value->op != OP_AGGREGATE || value->block)
        return search->origins[value->id];
    unsigned origin = 0;
    for (uint32_t i = 0; i < value->arg_count; i++)
        origin |= ir_arg(value, i)->op == OP_GLOBAL || ir_arg(value, i)->op == OP_AGGREGATE ? ORIGIN_CODE : 0;
    return origin;
}

static void add(Search *search, uint8_t *set, unsigned origin) {
    search->changed |= (origin & ~*set) != 0;
    *set |= (uint8_t)origin;
}

static uint8_t *stored_like(Search *search, const Type *type) {
    type = type_scalar(type);
    return &search->stored[type->kind != KIND_POINTER || type->space == SPACE_CONSTANT];
}

static bool may_hold_pointer(const Type *type) {
    return type_scalar(type)->kind == KIND_POINTER || type_is_aggregate(type);
}

static unsigned loaded_origin(Search *search, const Inst *load) {
    const Inst *address = ir_arg(load, 0);
    if (!may_hold_pointer(load->type))
        return 0;
    if (address->type->space == SPACE_PRIVATE || address->type->space == SPACE_LOCAL)
        return *stored_like(search, load->type);
    if (origin_of(search, address) == ORIGIN_CODE)
        return ORIGIN_CODE;
    return ORIGIN_GLOBAL | *stored_like(search, load->type);
}

static void visit(Search *search, const Inst *inst) {
    unsigned origin = 0;
    if (inst->op == OP_STORE) {
        const Inst *value = ir_arg(inst, 1);
        add(search, stored_like(search, value->type), origin_of(search, value));
    } else if (inst->op == OP_LOAD) {
        origin = loaded_origin(search, inst);
    } else if (inst->op != OP_ICMP && !op_is(inst->op, OPF_IMPURE)) {
        for (uint32_t i = 0; i < (inst->op == OP_PTRADD ? 1 : inst->arg_count); i++)
            origin |= origin_of(search, ir_arg(inst, i));
        if (inst->op == OP_INTTOPTR && !origin)
            origin = ORIGIN_GLOBAL;
    }
    add(search, &search->origins[inst->id], origin);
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
        for_each_block (block, function) {
            for_each_inst (inst, block) {
                visit(&search, inst);
                if (inst->op == OP_LOAD || inst->op == OP_STORE) {
                    const Inst *address = ir_arg(inst, 0);
                    search.origins[address->id] = (uint8_t)origin_of(&search, address);
                }
            }
        }
    }
    return search.origins;
}
