/* Next-use distances across blocks, as in Braun and Hack, "Register Spilling and Live-Range
 * Splitting for SSA-Form Programs". They only guide choices, so two backward passes are enough: the
 * second one carries them around the loops.
 */
#include "gcn/regalloc/next_use.h"

static void lower_to(uint32_t *distance, uint32_t base, uint32_t more) {
    *distance = MIN(*distance, MIN(base + more, USE_FAR));
}

static void take_from_phis(NextUses *uses, const MBlock *succ, uint32_t edge, uint32_t base) {
    const Liveness *liveness = uses->function->liveness;
    for (uint32_t i = 0; succ->insts.at[i]->op == M_PHI; i++) {
        const MInst *phi = succ->insts.at[i];
        if (!next_use_tracks(uses, phi->operands[0]) ||
            !next_use_tracks(uses, phi->operands[1 + edge]))
            continue;
        uint32_t result = live_unit(liveness, phi->operands[0]);
        uint32_t source = live_unit(liveness, phi->operands[1 + edge]);
        for (unsigned k = 0; k < phi->operands[0].dwords; k++)
            lower_to(&uses->at[source + k], base, uses->of_phi[result + k]);
    }
}

static void take_from_successors(NextUses *uses, const MBlock *block) {
    const Liveness *liveness = uses->function->liveness;
    const LiveSet *out = next_use_out(uses, block);
    const MBlockVec *succs = class_follows_wave(uses->class) ? &block->wave_succs : &block->succs;
    for (uint32_t i = 0; i < out->count; i++)
        uses->at[out->units[i]] = USE_FAR;
    for (uint32_t s = 0; s < succs->count; s++) {
        const MBlock *succ = succs->at[s];
        const LiveSet *in = next_use_in(uses, succ);
        bool leaves_loop = block->loop && succ->index > block->loop->last->index;
        uint32_t base = block->insts.count + (leaves_loop ? USE_AFTER_LOOP : 0);
        for (uint32_t i = 0; i < in->count && uses->at_entry[succ->index]; i++)
            if (liveness->unit_class[in->units[i]] == uses->class)
                lower_to(&uses->at[in->units[i]], base, uses->at_entry[succ->index][i]);
        if (succ->insts.at[0]->op == M_PHI)
            take_from_phis(uses, succ, block_edge_index(class_preds(uses->class, succ), block),
                           base);
    }
}

static void pass_backwards(NextUses *uses, const MInst *inst, uint32_t index) {
    const Liveness *liveness = uses->function->liveness;
    for (unsigned pass = 0; pass < 2; pass++) {
        for (uint32_t i = inst->operand_count; i--;) {
            if (!next_use_tracks(uses, inst->operands[i]))
                continue;
            uint32_t first = live_unit(liveness, inst->operands[i]);
            for (uint32_t unit = first + inst->operands[i].dwords; unit-- > first;) {
                if (pass)
                    uses->at[unit] = i < inst->def_count ? USE_NEVER : index;
                else
                    vec_push(uses->function->scratch, &uses->later, uses->at[unit]);
            }
        }
    }
}

void next_use_enter(NextUses *uses, const MBlock *block) {
    uses->later.count = 0;
    take_from_successors(uses, block);
    for (uint32_t i = block->insts.count, phis = block_phi_count(block); i-- > phis;)
        pass_backwards(uses, block->insts.at[i], i);
}

void next_use_pass(NextUses *uses, const MInst *inst) {
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        if (!next_use_tracks(uses, inst->operands[i]))
            continue;
        uint32_t first = live_unit(uses->function->liveness, inst->operands[i]);
        for (uint32_t unit = first; unit < first + inst->operands[i].dwords; unit++)
            uses->at[unit] = vec_pop(&uses->later);
    }
}

void next_use_leave(NextUses *uses, const MBlock *block) {
    const LiveSet *out = next_use_out(uses, block);
    for (uint32_t i = 0; i < out->count; i++)
        uses->at[out->units[i]] = USE_NEVER;
}

static void record_entry(NextUses *uses, const MBlock *block) {
    const Liveness *liveness = uses->function->liveness;
    const LiveSet *in = next_use_in(uses, block);
    uint32_t **distances = &uses->at_entry[block->index];
    if (!*distances)
        *distances = NEW_RAW(uses->function->scratch, uint32_t, in->count + 1);
    for (uint32_t i = 0; i < in->count; i++) {
        (*distances)[i] = uses->at[in->units[i]];
        uses->at[in->units[i]] = USE_NEVER;
    }
    for (uint32_t i = 0; block->insts.at[i]->op == M_PHI; i++) {
        MOperand result = block->insts.at[i]->operands[0];
        uint32_t first = live_unit(liveness, result);
        for (uint32_t unit = first; unit < first + result.dwords; unit++) {
            uses->of_phi[unit] = uses->at[unit];
            uses->at[unit] = USE_NEVER;
        }
    }
}

NextUses next_use_analyze(const MFunction *function, unsigned class) {
    uint32_t units = function->liveness->unit_count;
    NextUses uses = {.function = function,
                     .class = class,
                     .at = NEW_RAW(function->scratch, uint32_t, units),
                     .at_entry = NEW_ARRAY(function->scratch, uint32_t *, function->blocks.count),
                     .of_phi = NEW_RAW(function->scratch, uint32_t, units)};
    for (uint32_t unit = 0; unit < units; unit++) {
        uses.at[unit] = USE_NEVER;
        uses.of_phi[unit] = USE_FAR;
    }
    for (unsigned pass = function->loops.count ? 0 : 1; pass < 2; pass++) {
        for (uint32_t i = function->blocks.count; --i;) {
            if (class_visits(class, function->blocks.at[i])) {
                next_use_enter(&uses, function->blocks.at[i]);
                record_entry(&uses, function->blocks.at[i]);
            }
        }
    }
    return uses;
}
