/* Lets a tuple stand for its parts in the blocks that it dominates.
 *
 * A part that outlives its concat is usually in the same register as the tuple, but counts twice
 * in the pressure. So later blocks read it from the tuple, and a concat of loop invariants moves
 * out of the loop first. Within its own block nothing changes, since that would bind the scheduler.
 */
#include "gcn/regalloc/dominance.h"

typedef struct Part {
    uint32_t defined_in;
    uint32_t absorbed_in; /* the block of the concat that holds it */
    Dword place;          /* in that concat, or zero */
} Part;

typedef struct Absorber {
    MFunction *function;
    Part *parts;         /* by temporary */
    Dominator *trees[2]; /* of the lane graph and the wave graph, once they are needed */
    bool has_moved;
} Absorber;

static void redirect_part(Absorber *absorber, MOperand *source, uint32_t block, bool at_end) {
    while (source->kind == OPERAND_TEMP && absorber->parts[source->value].place.temp) {
        const Part *part = &absorber->parts[source->value];
        if (part->absorbed_in == block && !at_end)
            return;
        bool wave = temp_follows_wave(mir_temp(absorber->function, *source));
        if (!absorber->trees[wave])
            absorber->trees[wave] = dominance_compute(absorber->function, wave);
        unsigned class = operand_class(absorber->function, *source);
        if (!dominance_holds(absorber->trees[wave], part->absorbed_in, block) ||
            part->place.offset % class_alignment(absorber->function->target, class, source->dwords))
            return;
        source->value = part->place.temp;
        source->offset = (uint8_t)(source->offset + part->place.offset);
    }
}

static inline void redirect(Absorber *absorber, MOperand *source, uint32_t block, bool at_end) {
    if (source->kind == OPERAND_TEMP && absorber->parts[source->value].place.temp)
        redirect_part(absorber, source, block, at_end);
}

static bool can_absorb(const Absorber *absorber, MOperand tuple, MOperand source) {
    const MFunction *function = absorber->function;
    return source.kind == OPERAND_TEMP && source.dwords == mir_temp(function, source)->dwords &&
           !absorber->parts[source.value].place.temp &&
           operand_class(function, source) == operand_class(function, tuple);
}

/* The block of the latest part, if all parts come from outside the concat's loop. */
static MBlock *home_of(const Absorber *absorber, MBlock *block, const MInst *concat) {
    uint32_t latest = 0;
    if (!block->loop || (concat->flags & MINST_GLUED))
        return block;
    for (uint32_t i = 1; i < concat->operand_count; i++) {
        MOperand source = concat->operands[i];
        if (!can_absorb(absorber, concat->operands[0], source) ||
            (i > 1 && source.value == concat->operands[i - 1].value))
            return block;
        latest = MAX(latest, absorber->parts[source.value].defined_in);
    }
    MBlock *home = absorber->function->blocks.at[latest];
    bool is_outside = latest < block->loop->header->index &&
                      (!home->loop || home->loop->last->index >= block->index);
    return is_outside ? home : block;
}

/* Returns whether the concat has moved to another block. */
static bool absorb_parts(Absorber *absorber, MBlock *block, MInst *concat) {
    MOperand tuple = concat->operands[0];
    MBlock *home = home_of(absorber, block, concat);
    for (uint32_t i = 1, offset = 0; i < concat->operand_count; i++) {
        MOperand source = concat->operands[i];
        if (can_absorb(absorber, tuple, source)) {
            absorber->parts[source.value].absorbed_in = home->index;
            absorber->parts[source.value].place = (Dword){tuple.value, offset};
        }
        offset += source.dwords;
    }
    absorber->parts[tuple.value].defined_in = home->index;
    if (home != block)
        block_add_last(absorber->function, home, concat);
    absorber->has_moved |= home != block;
    return home != block;
}

static void absorb_in_block(Absorber *absorber, MBlock *block) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < block->insts.count; i++) {
        MInst *inst = block->insts.at[i];
        for (uint32_t k = 0; k < inst->operand_count; k++) {
            if (k < inst->def_count && inst->operands[k].kind == OPERAND_TEMP)
                absorber->parts[inst->operands[k].value].defined_in = block->index;
            else if (inst->op != M_PHI)
                redirect(absorber, &inst->operands[k], block->index, false);
        }
        if (inst->op != M_CONCAT || inst->operands[0].kind != OPERAND_TEMP ||
            !inst_is_free_copy(inst) || !absorb_parts(absorber, block, inst))
            block->insts.at[kept++] = inst;
    }
    block->insts.count = kept;
}

void absorb_tuple_parts(MFunction *function) {
    if (function->blocks.count == 1)
        return;
    Absorber absorber = {function,
                         .parts = NEW_ARRAY(function->scratch, Part, function->temps.count)};
    for (uint32_t b = 0; b < function->blocks.count; b++)
        absorb_in_block(&absorber, function->blocks.at[b]);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MBlock *block = function->blocks.at[b];
        uint32_t phis = block_phi_count(block);
        /* Some uses came before the concat that has now moved above them. */
        for (uint32_t i = phis; absorber.has_moved && i < block->insts.count; i++) {
            MInst *inst = block->insts.at[i];
            for (uint32_t k = inst->def_count; k < inst->operand_count; k++)
                redirect(&absorber, &inst->operands[k], b, false);
        }
        for (uint32_t i = 0; i < phis; i++) {
            MInst *phi = block->insts.at[i];
            const MBlockVec *preds = class_preds(operand_class(function, phi->operands[0]), block);
            for (uint32_t edge = 0; edge < preds->count; edge++)
                redirect(&absorber, &phi->operands[1 + edge], preds->at[edge]->index, true);
        }
    }
}
