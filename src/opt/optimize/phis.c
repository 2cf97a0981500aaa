/* Splits a 64-bit phi into dwords where only its halves are ever used, or where its upper half is
 * only the extension of the lower. Halves that are unused or constant then go away by themselves.
 */
#include "opt/optimize/optimize.h"

enum { USED_IN_HALVES = 1, USED_WHOLE = 2 };

static bool is_candidate(const Inst *value) {
    return value->op == OP_PHI && value->type == &type_i64;
}

static void note_uses(Function *function) {
    for_each_block (block, function) {
        for_each_inst (inst, block) {
            for (uint32_t i = 0; inst->op != OP_PHI && i < inst->arg_count; i++) {
                Inst *arg = ir_arg(inst, i);
                if (is_candidate(arg))
                    arg->mark |= inst->op == OP_SLICE ? USED_IN_HALVES : USED_WHOLE;
            }
        }
    }
}

Inst *optimize_phi_half(Function *function, const Inst *phi, uint32_t bit_offset) {
    Inst *half = build_phi(function, phi->block, &type_i32, phi->arg_count);
    half->flags = phi->flags;
    for (uint32_t i = 0; i < phi->arg_count; i++) {
        Builder builder = builder_before(function, phi->block->preds.at[i]->last);
        ir_set_arg(half, i, build_slice(&builder, &type_i32, ir_arg(phi, i), bit_offset));
    }
    return half;
}

static void split_phi(Function *function, Inst *phi) {
    Block *block = phi->block;
    bool is_extended = phi->sign_bits > 32 || phi->high_zeros >= 32;
    Inst *low = optimize_phi_half(function, phi, 0);
    low->low_zeros = MIN(phi->low_zeros, 31);
    Builder builder = builder_before(function, ir_first_non_phi(block));
    ir_replace(phi, is_extended
                        ? build_widened(&builder, low, phi->high_zeros < 32)
                        : build_halves(&builder, low, optimize_phi_half(function, phi, 32)));
}

/* One that only other phis use follows its arguments. */
static bool is_better_split(const Inst *phi, unsigned uses) {
    if (phi->sign_bits > 32 || phi->high_zeros >= 32 || uses)
        return uses == USED_IN_HALVES || phi->sign_bits > 32 || phi->high_zeros >= 32;
    for (uint32_t i = 0; i < phi->arg_count; i++)
        if (ir_arg(phi, i)->block && ir_arg(phi, i)->op != OP_CONCAT)
            return false;
    return true;
}

void optimize_phis(Function *function) {
    InstVec phis = {0};
    for_each_block (block, function)
        for_each_phi (phi, block)
            if (is_candidate(phi))
                vec_push(function->scratch, &phis, phi);
    if (phis.count)
        note_uses(function);
    for (uint32_t i = 0; i < phis.count; i++) {
        Inst *phi = phis.at[i];
        unsigned uses = phi->mark;
        phi->mark = 0;
        if (is_better_split(phi, uses))
            split_phi(function, phi);
    }
}
