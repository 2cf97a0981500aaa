/* Drops the instructions that fusion left without a use, in one backward sweep. */
#include "gcn/select/selector.h"

static bool has_effect(const MInst *inst, uint32_t flags) {
    if (inst->op == M_COPY && !inst->def_count)
        return false;
    if (flags & (ISA_STORES | ISA_SIDE_EFFECT | ISA_BRANCH | ISA_WRITES_EXEC | ISA_WRITES_MODE))
        return true;
    if ((flags & ISA_LOADS) && inst->mem && !mem_is_simple(inst->mem))
        return true;
    return (inst->flags & (MINST_ORDERED | MINST_GLUED)) ||
           (!inst->def_count && !(flags & ISA_WRITES_SCC));
}

static void mark_sources(const MInst *inst, bool *used) {
    for (uint32_t i = inst->def_count; i < inst->operand_count; i++)
        if (inst->operands[i].kind == OPERAND_TEMP)
            used[inst->operands[i].value] = true;
}

/* The carry of a multiplication or of a chain's last link needs no register. */
static void discard_carry(const Selector *s, MInst *inst, const bool *used) {
    MOperand *carry = &inst->operands[1];
    if (inst->def_count != 2 || mir_is_pseudo(inst->op) || !select_is_in(s, *carry, BANK_SGPR) ||
        used[carry->value] || !target_has(s->target, FEATURE_NULL_REGISTER))
        return;
    mir_temp(s->machine, *carry)->def = NULL;
    *carry = operand_reg(REG_NULL, carry->dwords);
}

static void sweep_block(const Selector *s, MBlock *block, bool *used) {
    MInstVec *insts = &block->insts;
    uint32_t kept = insts->count;
    bool needs_scc = false;
    for (uint32_t i = insts->count; i--;) {
        MInst *inst = insts->at[i];
        uint32_t flags = mir_op_flags(inst->op);
        bool is_live = needs_scc && (flags & ISA_WRITES_SCC);
        for (uint32_t d = 0; d < inst->def_count; d++)
            is_live |= inst->operands[d].kind != OPERAND_TEMP || used[inst->operands[d].value];
        if (!is_live && !has_effect(inst, flags)) {
            for (uint32_t d = 0; d < inst->def_count; d++)
                mir_temp(s->machine, inst->operands[d])->def = NULL;
            continue;
        }
        needs_scc = (flags & ISA_READS_SCC) || (needs_scc && !(flags & ISA_WRITES_SCC));
        discard_carry(s, inst, used);
        mark_sources(inst, used);
        insts->at[--kept] = inst;
    }
    insts->at += kept;
    insts->count -= kept;
    insts->capacity -= kept;
}

void select_tidy(Selector *s) {
    MFunction *function = s->machine;
    bool *used = NEW_ARRAY(function->scratch, bool, function->temps.count);
    for (uint32_t i = 0; i < function->loops.count; i++)
        for (MInst **phi = function->loops.at[i]->header->insts.at; (*phi)->op == M_PHI; phi++)
            mark_sources(*phi, used);
    for (uint32_t i = function->blocks.count; i--;)
        sweep_block(s, function->blocks.at[i], used);
}
