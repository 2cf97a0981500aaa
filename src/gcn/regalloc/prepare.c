/* Tidies selected code for the allocator, in linear time.
 *
 * Afterwards no copy merely renames a slice, every phi has several sources, no instruction is dead,
 * every slice that an instruction reads is aligned when its temporary is, and a tied operand is a
 * temporary that is not fixed.
 */
#include "gcn/regalloc/regalloc.h"

typedef struct Preparer {
    MFunction *function;
    uint32_t temp_count; /* before any was added */
    Dword *forward;      /* by temporary: where it begins in another one, or zero */
    bool *needed;
    U32Vec work;
    MInstVec insts;
} Preparer;

static void resolve(const Preparer *preparer, MOperand *operand) {
    if (operand->kind != OPERAND_TEMP || operand->value >= preparer->temp_count)
        return;
    Dword target = preparer->forward[operand->value];
    if (target.temp) {
        operand->value = target.temp;
        operand->offset = (uint8_t)(operand->offset + target.offset);
    }
}

/* Whether the sources of a copy are one slice, of the class of all its results. */
static bool only_renames(const MFunction *function, const MInst *inst) {
    const MOperand *first = &inst->operands[inst->def_count];
    if (first->kind != OPERAND_TEMP)
        return false;
    unsigned offset = first->offset;
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        if (operand.kind != OPERAND_TEMP || (operand.flags & OPERAND_FIXED) ||
            operand_class(function, operand) != operand_class(function, *first))
            return false;
        if (i < inst->def_count)
            continue;
        if (operand.value != first->value || operand.offset != offset)
            return false;
        offset += operand.dwords;
    }
    return true;
}

static void forward_results(Preparer *preparer, const MInst *inst) {
    MOperand source = inst->operands[inst->def_count];
    unsigned offset = source.offset;
    for (uint32_t i = 0; i < inst->def_count; i++) {
        preparer->forward[inst->operands[i].value] = (Dword){source.value, offset};
        offset += inst->operands[i].dwords;
    }
}

/* Makes a source read a copy of itself, which is like `shape` and goes before `inst`. */
static void copy_source(Preparer *preparer, const MInst *inst, MOperand *source, Temp shape) {
    MFunction *function = preparer->function;
    MOperand copy = mir_new_temp(function, shape.bank, source->dwords), plain = *source;
    mir_temp(function, copy)->flags = shape.flags;
    plain.flags = plain.mods = 0;
    MInst *added = mir_new(function, M_COPY, 1, 2, (MOperand[]){copy, plain});
    added->location = inst->location;
    added->flags = inst->flags & MINST_GLUED;
    vec_push(function->scratch, &preparer->insts, added);
    copy.mods = source->mods;
    copy.flags = source->flags;
    copy.tie = source->tie;
    *source = copy;
}

static void settle_tie(Preparer *preparer, MInst *inst, MOperand *source) {
    MOperand *result = &inst->operands[source->tie];
    if (result->kind != OPERAND_TEMP) {
        source->flags &= (uint8_t)~OPERAND_TIED;
        if (source->kind == OPERAND_TEMP)
            *source = operand_fixed(*source, result->reg);
        return;
    }
    if (source->kind != OPERAND_TEMP)
        copy_source(preparer, inst, source, *mir_temp(preparer->function, *result));
    if (source->flags & OPERAND_FIXED)
        *result = operand_fixed(*result, source->reg);
    if (result->flags & OPERAND_FIXED) {
        *source = operand_fixed(*source, result->reg);
        source->flags &= (uint8_t)~OPERAND_TIED;
    }
}

static void settle_constraints(Preparer *preparer, MInst *inst) {
    const MFunction *function = preparer->function;
    for (uint32_t i = inst->def_count; i < inst->operand_count; i++) {
        MOperand *source = &inst->operands[i];
        if (source->flags & OPERAND_TIED)
            settle_tie(preparer, inst, source);
        if (source->kind != OPERAND_TEMP || !source->offset || (source->flags & OPERAND_FIXED))
            continue;
        const Temp *temp = mir_temp(function, *source);
        if (source->offset % class_alignment(function->target, temp_class(temp), source->dwords))
            copy_source(preparer, inst, source, *temp);
    }
    /* A replay reads the address again, after part of the result may have arrived. */
    if (target_has(function->target, FEATURE_XNACK) && !mir_is_pseudo(inst->op) &&
        isa_info(inst->op)->format == FMT_SMEM && inst->def_count && inst->operands[0].dwords > 1)
        inst->operands[0].flags |= OPERAND_EARLY_CLOBBER;
}

static void rewrite_inst(Preparer *preparer, MInst *inst, bool keeps_name) {
    MFunction *function = preparer->function;
    for (uint32_t i = inst->def_count; i < inst->operand_count; i++)
        resolve(preparer, &inst->operands[i]);
    if (!inst_is_copy(inst)) {
        settle_constraints(preparer, inst);
    } else if (!keeps_name && only_renames(function, inst)) {
        forward_results(preparer, inst);
        return;
    }
    vec_push(function->scratch, &preparer->insts, inst);
}

/* A glued run that begins by changing EXEC must not have ordinary vectors moved, stored or reloaded
 * within it, so it reads whole-wave copies of them. */
static void isolate_run(Preparer *preparer, const MInstVec *insts, uint32_t head) {
    for (uint32_t i = head + 1; i < insts->count && (insts->at[i]->flags & MINST_GLUED); i++) {
        MInst *inst = insts->at[i];
        if (inst->def_count && inst->operands[0].kind == OPERAND_REG &&
            inst->operands[0].reg == REG_EXEC)
            return;
        for (uint32_t k = inst->def_count; k < inst->operand_count; k++) {
            MOperand *source = &inst->operands[k];
            resolve(preparer, source);
            if (source->kind == OPERAND_TEMP &&
                operand_class(preparer->function, *source) == CLASS_VGPR)
                copy_source(preparer, insts->at[head], source,
                            (Temp){.bank = BANK_VGPR, .flags = TEMP_WHOLE_WAVE});
        }
    }
}

/* Whether all that a block does is to put a few constants or scalars into VGPRs. */
static bool only_fills_vgprs(const MFunction *function, const MBlock *block, uint32_t *dwords) {
    for (uint32_t i = 0; i + 1 < block->insts.count; i++) {
        const MInst *inst = block->insts.at[i];
        if (!inst_is_free_copy(inst))
            return false;
        for (uint32_t k = 0; k < inst->operand_count; k++) {
            MOperand operand = inst->operands[k];
            const Temp *temp = operand.kind == OPERAND_TEMP ? mir_temp(function, operand) : NULL;
            if (operand.kind == OPERAND_REG || (temp && temp->flags) ||
                (k < inst->def_count && temp->bank != BANK_VGPR))
                return false;
            *dwords += k < inst->def_count ? operand.dwords : 0;
        }
    }
    return true;
}

static bool is_vector_constant(const MFunction *function, const MInst *phi, uint32_t edge) {
    return phi->operands[1 + edge].kind == OPERAND_CONST &&
           operand_class(function, phi->operands[0]) == CLASS_VGPR;
}

/* Empties one side of a branch, so that the wave need not go there: what it gives to the phis of
 * the join is set before the branch instead. */
static bool hoist_side(MFunction *function, MBlock *branch, MBlock *side) {
    enum { MAX_DWORDS = 8 };
    uint32_t dwords = 0;
    if (side->succs.count != 1 || side->loop != branch->loop ||
        side->succs.at[0]->loop != branch->loop || !only_fills_vgprs(function, side, &dwords))
        return false;
    MBlock *join = side->succs.at[0];
    uint32_t edge = block_edge_index(&join->preds, side), phis = block_phi_count(join);
    for (uint32_t i = 0; i < phis; i++)
        if (is_vector_constant(function, join->insts.at[i], edge))
            dwords += join->insts.at[i]->operands[0].dwords;
    if (dwords > MAX_DWORDS)
        return false;
    for (uint32_t i = 0; i + 1 < side->insts.count; i++)
        block_add_last(function, branch, side->insts.at[i]);
    side->insts.at[0] = vec_last(&side->insts);
    side->insts.count = 1;
    for (uint32_t i = 0; i < phis; i++) {
        MInst *phi = join->insts.at[i];
        if (!is_vector_constant(function, phi, edge))
            continue;
        MOperand operands[] = {mir_new_temp(function, BANK_VGPR, phi->operands[0].dwords),
                               phi->operands[1 + edge]};
        block_add_last(function, branch, mir_new(function, M_COPY, 1, 2, operands));
        phi->operands[1 + edge] = operands[0];
    }
    return dwords != 0;
}

static void rewrite_block(Preparer *preparer, MBlock *block) {
    MFunction *function = preparer->function;
    uint32_t phis = block_phi_count(block);
    preparer->insts.count = 0;
    for (uint32_t i = 0; i < phis; i++)
        if (block->insts.at[i]->operand_count > 2)
            vec_push(function->scratch, &preparer->insts, block->insts.at[i]);
    /* A value that leaves a loop keeps a name of its own, so that it is spilled outside. */
    for (uint32_t i = 0; i < phis; i++) {
        MInst *phi = block->insts.at[i];
        if (phi->operand_count == 2) {
            phi->op = M_COPY;
            rewrite_inst(preparer, phi, true);
        }
    }
    for (uint32_t i = phis; i < block->insts.count; i++) {
        if (mir_op_flags(block->insts.at[i]->op) & ISA_WRITES_EXEC)
            isolate_run(preparer, &block->insts, i);
        rewrite_inst(preparer, block->insts.at[i], false);
    }
    block_replace_insts(function, block, 0, &preparer->insts);
}

/* Whether it matters even if its results and SCC are not read. */
static bool has_effect(const MInst *inst) {
    uint32_t flags = mir_op_flags(inst->op);
    if (flags & (ISA_STORES | ISA_SIDE_EFFECT | ISA_BRANCH | ISA_WRITES_EXEC | ISA_WRITES_M0 |
                 ISA_WRITES_MODE))
        return true;
    if ((inst->flags & (MINST_ORDERED | MINST_STRICT)) ||
        (!inst->def_count && !(flags & ISA_WRITES_SCC)))
        return true;
    if ((flags & ISA_LOADS) && (!inst->mem || !mem_is_simple(inst->mem)))
        return true;
    for (uint32_t i = 0; i < inst->def_count; i++)
        if (inst->operands[i].kind == OPERAND_REG && inst->operands[i].reg != REG_NULL)
            return true;
    return false;
}

static void need_sources(Preparer *preparer, MInst *inst) {
    for (uint32_t i = inst->def_count; i < inst->operand_count; i++) {
        MOperand *source = &inst->operands[i];
        if (inst->op == M_PHI)
            resolve(preparer, source);
        if (source->kind == OPERAND_TEMP && !preparer->needed[source->value]) {
            preparer->needed[source->value] = true;
            preparer->work.at[preparer->work.count++] = source->value;
        }
    }
}

/* Marks what effects and readers of SCC need, and sets every Temp.def. */
static void find_needed(Preparer *preparer) {
    MFunction *function = preparer->function;
    preparer->needed = NEW_ARRAY(function->scratch, bool, function->temps.count);
    vec_reserve(function->scratch, &preparer->work, function->temps.count);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MInstVec *insts = &function->blocks.at[b]->insts;
        bool scc_read = false;
        for (uint32_t i = insts->count; i--;) {
            MInst *inst = insts->at[i];
            uint32_t flags = mir_op_flags(inst->op);
            for (uint32_t k = 0; k < inst->def_count; k++)
                if (inst->operands[k].kind == OPERAND_TEMP)
                    mir_temp(function, inst->operands[k])->def = inst;
            if ((scc_read && (flags & ISA_WRITES_SCC)) || has_effect(inst))
                need_sources(preparer, inst);
            scc_read = (flags & ISA_READS_SCC) || (scc_read && !(flags & ISA_WRITES_SCC));
        }
    }
    while (preparer->work.count) {
        MInst *def = function->temps.at[vec_pop(&preparer->work)].def;
        CHECK(function->context, def != NULL);
        need_sources(preparer, def);
    }
}

static void drop_dead(const Preparer *preparer, MBlock *block) {
    MInstVec *insts = &block->insts;
    uint32_t first = insts->count;
    bool scc_read = false;
    for (uint32_t i = insts->count; i--;) {
        MInst *inst = insts->at[i];
        uint32_t flags = mir_op_flags(inst->op);
        bool keep = scc_read && (flags & ISA_WRITES_SCC);
        for (uint32_t k = 0; k < inst->def_count && !keep; k++)
            keep =
                inst->operands[k].kind == OPERAND_TEMP && preparer->needed[inst->operands[k].value];
        if (!keep && !has_effect(inst))
            continue;
        insts->at[--first] = inst;
        scc_read = (flags & ISA_READS_SCC) || (scc_read && !(flags & ISA_WRITES_SCC));
    }
    insts->count -= first;
    memmove((void *)insts->at, (const void *)(insts->at + first), insts->count * sizeof(MInst *));
}

void prepare_code(MFunction *function) {
    Preparer preparer = {.function = function,
                         .temp_count = function->temps.count,
                         .forward = NEW_ARRAY(function->scratch, Dword, function->temps.count)};
    for (uint32_t i = 0; i < function->blocks.count; i++)
        rewrite_block(&preparer, function->blocks.at[i]);
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        MBlock *block = function->blocks.at[i];
        if (block->succs.count == 2 && !hoist_side(function, block, block->succs.at[0]))
            hoist_side(function, block, block->succs.at[1]);
    }
    find_needed(&preparer);
    for (uint32_t i = 0; i < function->blocks.count; i++)
        drop_dead(&preparer, function->blocks.at[i]);
}
