/* Finds the selects in arithmetic on masks, which is how OpenCL's ?: works on vectors, and the
 * minima and maxima in selects. */
#include "opt/early/early.h"
#include "opt/match.h"

static bool is_splat_of(const Inst *value, uint64_t bits) {
    if (value->op != OP_AGGREGATE)
        return value->op == OP_ZERO ? !bits
                                    : ir_is_const(value, bits & low_bits(value->type->bits));
    for (uint32_t i = 0; i < value->arg_count; i++)
        if (!ir_is_const(ir_arg(value, i), bits & low_bits(value->type->element->bits)))
            return false;
    return true;
}

/* The condition under which the mask is all ones. */
static Inst *condition_of(const Inst *mask) {
    return mask->op == OP_SEXT && type_scalar(ir_arg(mask, 0)->type) == &type_i1 ? ir_arg(mask, 0)
                                                                                 : NULL;
}

static Inst *select_before(Function *function, Inst *inst, const Inst *mask, Inst *a, Inst *b) {
    Builder builder = builder_before(function, inst);
    Inst *select = build_select(&builder, condition_of(mask), a, b);
    Inst *simpler = early_fold_selects(function, select);
    return simpler ? simpler : select;
}

/* ((a ^ b) & mask) ^ b */
static Inst *fold_difference(Function *function, Inst *inst, const Inst *masked, Inst *b) {
    for (uint32_t i = 0; masked->op == OP_AND && i < 2; i++) {
        Inst *a = match_other_operand(ir_arg(masked, !i), OP_XOR, b);
        if (a && condition_of(ir_arg(masked, i)))
            return select_before(function, inst, ir_arg(masked, i), a, b);
    }
    return NULL;
}

/* (a & mask) | (b & ~mask) */
static Inst *fold_blend(Function *function, Inst *inst, const Inst *first, const Inst *second) {
    for (uint32_t i = 0; first->op == OP_AND && second->op == OP_AND && i < 4; i++) {
        const Inst *mask = ir_arg(first, i % 2);
        const Inst *ones = match_other_operand(ir_arg(second, i / 2), OP_XOR, mask);
        if (ones && condition_of(mask) && is_splat_of(ones, UINT64_MAX))
            return select_before(function, inst, mask, ir_arg(first, !(i % 2)),
                                 ir_arg(second, !(i / 2)));
    }
    return NULL;
}

static Inst *fold_extremum(Function *function, Inst *select, const Inst *comparison) {
    static const uint16_t ops[] = {OP_UMAX, OP_UMIN, OP_SMAX, OP_SMIN};
    if (comparison->op != OP_ICMP || comparison->imm < ICMP_UGT ||
        type_scalar(select->type)->kind != KIND_INT)
        return NULL;
    Inst *a = ir_arg(comparison, 0);
    Inst *b = ir_arg(comparison, 1);
    bool is_swapped = ir_arg(select, 1) == b;
    if (ir_arg(select, 1 + is_swapped) != a || ir_arg(select, 2 - is_swapped) != b)
        return NULL;
    Builder builder = builder_before(function, select);
    return build_binary(&builder, ops[(comparison->imm - ICMP_UGT) / 2 ^ is_swapped], a, b);
}

Inst *early_fold_selects(Function *function, Inst *inst) {
    Inst *a = ir_arg(inst, 0);
    Inst *b = ir_arg(inst, 1);
    Inst *value;
    switch (inst->op) {
    case OP_ASHR:
        return condition_of(a) ? a : NULL;
    case OP_ICMP:
        return (inst->imm == ICMP_SLT || inst->imm == ICMP_NE) && condition_of(a) &&
                       is_splat_of(b, 0)
                   ? condition_of(a)
                   : NULL;
    case OP_XOR:
        value = fold_difference(function, inst, a, b);
        return value ? value : fold_difference(function, inst, b, a);
    case OP_OR:
        value = fold_blend(function, inst, a, b);
        return value ? value : fold_blend(function, inst, b, a);
    case OP_SELECT:
        return fold_extremum(function, inst, a);
    default:
        return NULL;
    }
}
