/* Strength reduction in loops: a dword that is a linear function of a loop's counters, and costs a
 * few instructions, gets a counter of its own. All of it is exact modulo 2^32.
 *
 * One sweep finds the linear values, and a second replaces each that ends a chain. The new phi
 * inherits no facts, since it also runs in iterations that skipped the value.
 */
#include "opt/optimize/optimize.h"

enum { LEAST_COST = 3, LARGEST_TREE = 12, MOST_PER_LOOP = 6 };

typedef struct Linear {
    const Loop *loop;   /* NULL unless the value is linear */
    Inst *start, *step; /* outside the loop; built when they are needed */
    uint8_t cost;       /* of the instructions that would go with it */
    uint8_t size;       /* of its tree */
    bool continues;     /* its only user is linear too */
} Linear;

typedef struct Reducer {
    Function *function;
    Linear *values;
    uint32_t value_count;
    InstVec found;
} Reducer;

static Linear *linear_of(const Reducer *reducer, const Inst *value) {
    Linear *linear = value->id < reducer->value_count ? &reducer->values[value->id] : NULL;
    return linear && linear->loop ? linear : NULL;
}

static bool is_outside(const Loop *loop, const Inst *value) {
    return !value->block || !loop_contains(loop, value->block);
}

static void find_counters(Reducer *reducer, const Loop *loop) {
    for_each_phi (phi, loop->header) {
        Inst *step =
            phi->type == &type_i32 ? match_other_operand(ir_arg(phi, 1), OP_ADD, phi) : NULL;
        if (step && is_outside(loop, step))
            reducer->values[phi->id] = (Linear){loop, ir_arg(phi, 0), step, .size = 1};
    }
}

static unsigned own_cost(const Function *function, const Inst *inst) {
    bool is_slow = inst->op == OP_MUL && ir_is_divergent(inst) &&
                   !target_has(function->target, FEATURE_UNIFIED_VGPRS) &&
                   MIN(match_sign_bits(ir_arg(inst, 0)), match_sign_bits(ir_arg(inst, 1))) < 9;
    return is_slow ? LEAST_COST : 1;
}

static bool is_linear_operation(const Inst *inst) {
    return match_sum(inst) || inst->op == OP_SUB || inst->op == OP_MUL || match_not(inst) ||
           (inst->op == OP_SHL && ir_arg(inst, 1)->op == OP_CONST);
}

static void classify(Reducer *reducer, Inst *inst) {
    Linear *args[] = {linear_of(reducer, ir_arg(inst, 0)), linear_of(reducer, ir_arg(inst, 1))};
    const Loop *loop = NULL;
    for (unsigned i = 0; i < 2; i++)
        loop = args[i] && (!loop || args[i]->loop->depth > loop->depth) ? args[i]->loop : loop;
    if (!loop || !loop_contains(loop, inst->block))
        return;
    unsigned cost = own_cost(reducer->function, inst), size = 1;
    for (unsigned i = 0; i < 2; i++) {
        if (is_outside(loop, ir_arg(inst, i)))
            args[i] = NULL;
        else if (!args[i] || args[i]->loop != loop)
            return;
        size += args[i] ? args[i]->size : 0;
    }
    if (size == 1 || size > LARGEST_TREE || (inst->op == OP_MUL && args[0] && args[1]))
        return;
    for (unsigned i = 0; i < 2; i++) {
        if (args[i] && ir_arg(inst, i)->uses == 1) {
            args[i]->continues = true;
            cost += args[i]->cost;
        }
    }
    reducer->values[inst->id] = (Linear){loop, .cost = (uint8_t)cost, .size = (uint8_t)size};
    vec_push(reducer->function->scratch, &reducer->found, inst);
}

/* The depth is at most LARGEST_TREE. */
static Linear build_parts(Reducer *reducer, Builder *builder, const Loop *loop, Inst *value) {
    Inst *zero = ir_const(reducer->function, &type_i32, 0);
    if (is_outside(loop, value))
        return (Linear){.start = value, .step = zero};
    Linear *linear = linear_of(reducer, value);
    if (linear->start)
        return *linear;
    Linear a = build_parts(reducer, builder, loop, ir_arg(value, 0));
    Linear b = build_parts(reducer, builder, loop, ir_arg(value, 1));
    Op op = match_sum(value) ? OP_ADD : value->op;
    linear->start = build_binary(builder, op, a.start, b.start);
    if (op == OP_XOR)
        linear->step = build_binary(builder, OP_SUB, zero, a.step);
    else if (op == OP_ADD || op == OP_SUB)
        linear->step = build_binary(builder, op, a.step, b.step);
    else
        linear->step =
            build_binary(builder, op, a.loop ? a.step : b.step, a.loop ? b.start : a.start);
    return *linear;
}

static Inst *build_counter(Reducer *reducer, const Loop *loop, Inst *value) {
    Function *function = reducer->function;
    Builder builder = builder_before(function, loop_preheader(loop)->last);
    Linear parts = build_parts(reducer, &builder, loop, value);
    Inst *phi = build_phi(function, loop->header, &type_i32, 2);
    phi->flags |= value->flags & FLAG_DIVERGENT;
    /* A latch that is only an edge stays one. */
    Block *last = loop->latch;
    if (last->first == last->last && last->preds.count == 1 && last->preds.at[0]->loop == loop)
        last = last->preds.at[0];
    builder = builder_before(function, last->last);
    ir_set_arg(phi, 0, parts.start);
    ir_set_arg(phi, 1, build_binary(&builder, OP_ADD, phi, parts.step));
    return phi;
}

void optimize_recurrences(Function *function) {
    if (!function->loops.count)
        return;
    Reducer reducer = {.function = function,
                       .values = NEW_ARRAY(function->scratch, Linear, function->value_count),
                       .value_count = function->value_count};
    for_each_block (block, function) {
        if (block->loop && block->loop->header == block)
            find_counters(&reducer, block->loop);
        for (Inst *inst = block->loop ? block->first : NULL; inst; inst = inst->next)
            if (inst->type == &type_i32 && inst->uses && is_linear_operation(inst))
                classify(&reducer, inst);
    }
    uint8_t *counts = NEW_ARRAY(function->scratch, uint8_t, function->loops.count);
    OptimizeReplacements replacements = {0};
    for (uint32_t i = 0; i < reducer.found.count; i++) {
        Inst *value = reducer.found.at[i];
        const Linear *linear = &reducer.values[value->id];
        if (linear->continues || linear->cost < LEAST_COST ||
            counts[linear->loop->index] == MOST_PER_LOOP)
            continue;
        counts[linear->loop->index]++;
        vec_push(function->scratch, &replacements,
                 (OptimizeReplacement){value, build_counter(&reducer, linear->loop, value)});
    }
    optimize_replace_all(&replacements);
}
