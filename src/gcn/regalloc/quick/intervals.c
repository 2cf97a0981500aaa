/* Finds each temporary's interval in one walk, and lets parts live within their tuples. */
#include "gcn/regalloc/quick/quick.h"

typedef struct Meter {
    MFunction *function;
    Intervals *intervals;
    uint32_t *starts; /* by block, and one more */
    MInstVec concats;
    MBlockVec joins; /* that have phis */
} Meter;

static inline void extend(const Meter *meter, uint32_t temp, const MLoop *loop, uint32_t position) {
    Interval *interval = &meter->intervals->at[temp];
    if (loop && interval->end < position)
        for (; loop && meter->starts[loop->header->index] > interval->start; loop = loop->parent)
            position = meter->starts[loop->last->index + 1] - 1;
    interval->end = MAX(interval->end, position);
}

static bool knows_constraints(const MInst *inst, MOperand operand) {
    bool is_border = inst->op == M_ENTRY || inst->op == M_CALL || inst->op == M_RETURN;
    if ((operand.flags & OPERAND_FIXED) && !is_border &&
        (operand.reg != REG_VCC || inst_is_copy(inst) || inst->op == M_ASM))
        return false;
    return !(operand.flags & OPERAND_TIED) || operand.dwords == inst->operands[operand.tie].dwords;
}

static void note_call(Meter *meter, const MInst *inst, uint32_t position) {
    Intervals *intervals = meter->intervals;
    vec_push(meter->function->scratch, &intervals->calls, position);
    for (unsigned word = 0; word < REG_SET_WORDS; word++) {
        intervals->clobbered.words[word] |= inst->call->clobbers.words[word];
        intervals->avoided.words[word] |= inst->call->clobbers.words[word];
        intervals->pinned.words[word] |= inst->call->clobbers.words[word];
    }
}

static bool note_constraints(Meter *meter, const MInst *inst, uint32_t position) {
    Intervals *intervals = meter->intervals;
    bool is_call = inst_has_clobbers(inst);
    if (is_call)
        note_call(meter, inst, position);
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        if (operand.kind != OPERAND_TEMP)
            continue;
        if (!knows_constraints(inst, operand))
            return false;
        bool is_fixed = operand.flags & OPERAND_FIXED;
        intervals->at[operand.value].has_wish |= i < inst->def_count;
        intervals->at[operand.value].is_pinned |= is_call && !is_fixed;
        for (unsigned reg = operand.reg; is_fixed && reg < operand.reg + operand.dwords; reg++) {
            bitset_add(intervals->pinned.words, reg);
            if (is_call)
                bitset_add(intervals->avoided.words, reg);
        }
    }
    return true;
}

static inline bool define(Meter *meter, MInst *inst, uint32_t number, uint32_t position) {
    Temp *temp = &meter->function->temps.at[number];
    if (temp_class(temp) >= (RegClass)QUICK_CLASSES)
        return false;
    temp->def = inst;
    meter->intervals->at[number] = (Interval){.start = position,
                                              .end = position,
                                              .dwords = temp->dwords,
                                              .has_wish = inst->op == M_PHI || inst->op == M_COPY};
    U32Vec *order = &meter->intervals->order[temp->bank];
    order->at[order->count++] = number;
    return true;
}

static bool measure_block(Meter *meter, MBlock *block) {
    uint32_t position = meter->starts[block->index];
    for (MInst **at = block->insts.at, **end = at + block->insts.count; at < end;
         at++, position++) {
        MInst *inst = *at;
        const MOperand *operand = inst->operands;
        unsigned flags = 0;
        for (; operand < inst->operands + inst->def_count; operand++) {
            if (operand->kind == OPERAND_TEMP && !define(meter, inst, operand->value, position))
                return false;
            flags |= operand->flags;
        }
        if (inst->op == M_PHI)
            continue;
        for (; operand < inst->operands + inst->operand_count; operand++) {
            /* Entry 0 takes the other operands, which spares a branch that no one can predict. */
            extend(meter, operand->kind == OPERAND_TEMP ? operand->value : 0, block->loop,
                   position);
            flags |= operand->flags;
        }
        if ((flags || inst_has_clobbers(inst)) && !note_constraints(meter, inst, position))
            return false;
        if (inst->op == M_CONCAT && inst->operands[0].kind == OPERAND_TEMP)
            vec_push(meter->function->scratch, &meter->concats, inst);
    }
    if (block->insts.at[0]->op == M_PHI)
        vec_push(meter->function->scratch, &meter->joins, block);
    return true;
}

static void measure_phis(const Meter *meter, const MBlock *block) {
    for (uint32_t index = 0, phis = block_phi_count(block); index < phis; index++) {
        const MOperand *operands = block->insts.at[index]->operands;
        const MBlockVec *preds = class_preds(operand_class(meter->function, operands[0]), block);
        for (uint32_t i = 0; i < preds->count; i++)
            if (operands[1 + i].kind == OPERAND_TEMP)
                extend(meter, operands[1 + i].value, preds->at[i]->loop,
                       meter->starts[preds->at[i]->index + 1] - 1);
        /* The moves of all a block's phis are made at once. */
        Interval *interval = &meter->intervals->at[operands[0].value];
        interval->end = MAX(interval->end, meter->starts[block->index] + phis);
    }
}

/* Parts that are made shortly before their tuple are made in their places. A tuple that is itself
 * a part must have been adopted before. */
static void adopt_parts(const Meter *meter, const MInst *concat) {
    enum { NEAR = 64 };
    const MFunction *function = meter->function;
    Intervals *intervals = meter->intervals;
    MOperand whole = concat->operands[0];
    const Interval *own = &intervals->at[whole.value];
    uint32_t root = own->tuple ? own->tuple : whole.value;
    unsigned class = operand_class(function, whole), offset = own->offset;
    for (uint32_t i = 1; i < concat->operand_count; offset += concat->operands[i++].dwords) {
        MOperand source = concat->operands[i];
        if (source.kind != OPERAND_TEMP)
            continue;
        const Temp *temp = mir_temp(function, source);
        Interval *part = &intervals->at[source.value];
        if (part->tuple || part->is_pinned || source.dwords != temp->dwords ||
            temp_class(temp) != class || own->start - part->start > NEAR ||
            part->end > own->end + NEAR || temp->def->op == M_PHI || temp->def->op == M_ENTRY ||
            offset % class_alignment(function->target, class, source.dwords))
            continue;
        part->tuple = root;
        part->offset = (uint8_t)offset;
        intervals->at[root].end = MAX(intervals->at[root].end, part->end);
        vec_push(function->scratch, &intervals->parts, source.value);
    }
}

bool quick_measure(MFunction *function, Intervals *intervals) {
    Arena *scratch = function->scratch;
    uint32_t count = function->blocks.count;
    *intervals = (Intervals){.at = NEW_RAW(scratch, Interval, function->temps.count)};
    intervals->at[0] = (Interval){.end = UINT32_MAX};
    for (unsigned class = 0; class < QUICK_CLASSES; class++)
        vec_reserve(scratch, &intervals->order[class], function->temps.count);
    Meter meter = {function, intervals, .starts = NEW_RAW(scratch, uint32_t, count + 1)};
    meter.starts[0] = 1;
    for (uint32_t b = 0; b < count; b++)
        meter.starts[b + 1] = meter.starts[b] + function->blocks.at[b]->insts.count + 1;
    intervals->position_count = meter.starts[count];
    for (uint32_t b = 0; b < count; b++)
        if (!measure_block(&meter, function->blocks.at[b]))
            return false;
    for (uint32_t i = 0; i < meter.joins.count; i++)
        measure_phis(&meter, meter.joins.at[i]);
    while (meter.concats.count)
        adopt_parts(&meter, vec_pop(&meter.concats));
    return true;
}
