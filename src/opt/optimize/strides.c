/* Strength reduction in straight-line code: (x + K) * s + b, after the same with another K, is the
 * earlier value plus a multiple of s. An unrolled loop then needs one addition for each index.
 *
 * Values that differ only in K form a series. A product starts one, and adding the same value to
 * members of a series, or shifting them, gives another.
 */
#include "opt/optimize/optimize.h"

typedef struct Series {
    Inst *stride;
    uint64_t scale; /* the step is stride * scale */
    Inst *last;
    uint64_t last_position;
    uint32_t number;
} Series;

typedef struct Membership {
    Series *series;
    uint64_t position; /* K */
} Membership;

typedef struct Reduction {
    Function *function;
    WordMap products, derived;
    Membership *members; /* by value */
    uint32_t series_count;
} Reduction;

static Series *find_series(Reduction *reduction, WordMap *map, uint64_t key, Inst *stride,
                           uint64_t scale) {
    void **slot = word_map_slot(reduction->function->scratch, map, key);
    if (!*slot) {
        Series *series = *slot = NEW(reduction->function->scratch, Series);
        *series = (Series){.stride = stride, .scale = scale, .number = reduction->series_count++};
    }
    return *slot;
}

static Membership product_membership(Reduction *reduction, const Inst *product) {
    uint32_t side = 0;
    for (uint32_t i = 2; i--;)
        side = match_sum(ir_arg(product, i)) && ir_arg(ir_arg(product, i), 1)->op == OP_CONST
                   ? i
                   : side;
    const Inst *index = ir_arg(product, side);
    Inst *stride = ir_arg(product, 1 - side);
    bool has_offset = match_sum(index) && ir_arg(index, 1)->op == OP_CONST;
    if (stride->op == OP_CONST)
        return (Membership){0};
    uint64_t key = (uint64_t)(has_offset ? ir_arg(index, 0) : index)->id << 32 | stride->id;
    /* x * s stands for K = 0 whichever of its operands the others add to. */
    if (!has_offset && !word_map_get(&reduction->products, key) && !ir_is_divergent(index) &&
        ir_is_divergent(stride)) {
        key = key << 32 | key >> 32;
        stride = ir_arg(product, side);
    }
    return (Membership){find_series(reduction, &reduction->products, key, stride, 1),
                        has_offset ? ir_arg(index, 1)->imm : 0};
}

static Membership derived_membership(Reduction *reduction, const Inst *inst) {
    for (uint32_t side = 0; side < (inst->op == OP_ADD ? 2U : 1U); side++) {
        const Inst *term = ir_arg(inst, side);
        const Inst *other = ir_arg(inst, 1 - side);
        Membership inner = reduction->members[term->id];
        if (!inner.series || (other->op == OP_CONST) != (inst->op == OP_SHL))
            continue;
        uint64_t key = (uint64_t)inner.series->number << 32 | other->id;
        uint64_t scale = inner.series->scale << (inst->op == OP_SHL ? other->imm & 31 : 0);
        return (Membership){
            find_series(reduction, &reduction->derived, key, inner.series->stride, scale),
            inner.position};
    }
    return (Membership){0};
}

static Inst *step_from_last(Function *function, Inst *inst, Membership member) {
    const Series *series = member.series;
    uint32_t factor = (uint32_t)((member.position - series->last_position) * series->scale);
    bool steps_back = factor >> 31;
    factor = steps_back ? -factor : factor;
    if (!series->last || series->last->block->loop != inst->block->loop ||
        !block_dominates(series->last->block, inst->block) ||
        (ir_is_divergent(series->stride) && !is_power_of_two(factor)))
        return NULL;
    Builder builder = builder_before(function, inst);
    Inst *step = build_binary_const(&builder, OP_MUL, series->stride, factor);
    Inst *value = build_binary(&builder, steps_back ? OP_SUB : OP_ADD, series->last, step);
    optimize_inherit_facts(value, inst);
    return value;
}

void optimize_strides(Function *function) {
    Reduction reduction = {.function = function};
    OptimizeReplacements replacements = {0};
    uint32_t value_count = function->value_count;
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            bool may_derive = (inst->op == OP_ADD || inst->op == OP_SHL) && reduction.members;
            if (inst->type != &type_i32 || (inst->op != OP_MUL && !may_derive))
                continue;
            Membership member = may_derive ? derived_membership(&reduction, inst)
                                           : product_membership(&reduction, inst);
            if (!member.series)
                continue;
            if (!reduction.members)
                reduction.members = NEW_ARRAY(function->scratch, Membership, value_count);
            reduction.members[inst->id] = member;
            Inst *value = step_from_last(function, inst, member);
            if (value)
                vec_push(function->scratch, &replacements, (OptimizeReplacement){inst, value});
            member.series->last = inst;
            member.series->last_position = member.position;
        }
    }
    optimize_replace_all(&replacements);
}
