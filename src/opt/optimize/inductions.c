/* Pointers that differ between lanes but advance by a uniform step share one uniform offset.
 *
 * Such a phi becomes its first value plus the offset. optimize_addresses then adds the offset to
 * the uniform part of the address, so a lane keeps a 32-bit index and does no 64-bit addition of
 * its own.
 */
#include "opt/optimize/optimize.h"

typedef struct Offset {
    uint32_t pointers;
    Inst *phi;
} Offset;

static Inst *step_of(const Inst *phi) {
    if (phi->type != &type_i64 || !ir_is_divergent(ir_arg(phi, 0)))
        return NULL;
    Inst *step = match_other_operand(ir_arg(phi, 1), OP_ADD, phi);
    return step && !ir_is_divergent(step) ? step : NULL;
}

static bool has_uniform_base(const Inst *pointer) {
    for (unsigned depth = 0; depth < 4 && pointer->op == OP_ADD; depth++) {
        if (!ir_is_divergent(ir_arg(pointer, 0)))
            return true;
        pointer = ir_arg(pointer, 0);
    }
    return false;
}

static Inst *build_offset(Function *function, const Loop *loop, Inst *step) {
    Inst *phi = build_phi(function, loop->header, &type_i64, 2);
    Builder builder = builder_before(function, loop->latch->last);
    ir_set_arg(phi, 0, ir_const(function, &type_i64, 0));
    ir_set_arg(phi, 1, build_binary(&builder, OP_ADD, phi, step));
    return phi;
}

static void rewrite_loop(Function *function, const Loop *loop) {
    WordMap offsets = {0}; /* by step */
    for_each_phi (phi, loop->header) {
        const Inst *step = step_of(phi);
        if (!step)
            continue;
        void **slot = word_map_slot(function->scratch, &offsets, step->id);
        Offset *offset = *slot = *slot ? *slot : NEW(function->scratch, Offset);
        offset->pointers += has_uniform_base(ir_arg(phi, 0));
    }
    Builder builder = builder_before(function, ir_first_non_phi(loop->header));
    for_each_phi (phi, loop->header) {
        Inst *step = step_of(phi);
        Offset *offset = step ? word_map_get(&offsets, step->id) : NULL;
        if (!offset || offset->pointers < 2 || !has_uniform_base(ir_arg(phi, 0)))
            continue;
        offset->phi = offset->phi ? offset->phi : build_offset(function, loop, step);
        Inst *pointer = build_binary(&builder, OP_ADD, ir_arg(phi, 0), offset->phi);
        optimize_inherit_facts(pointer, phi);
        ir_replace(phi, pointer);
    }
}

void optimize_inductions(Function *function) {
    for (uint32_t i = 0; i < function->loops.count; i++)
        rewrite_loop(function, function->loops.at[i]);
}
