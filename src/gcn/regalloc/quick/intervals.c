/* Finds each temporary's interval in one walk, and lets parts live within their tuples. */
#include "gcn/regalloc/quick/quick.h"

typedef struct Meter {
    MFunction *function;
    Intervals *intervals;
    uint32_t *starts;    /* by block, and one more */
    const MLoop **leaps; /* by loop header: the loop around it whose depth lacks its lowest bit */
    MInstVec concats;
    MBlockVec joins; /* that have phis */
} Meter;

static void find_leaps(Meter *meter) {
    const MFunction *function = meter->function;
    const MLoop **nest = NEW_ARRAY(function->scratch, const MLoop *, function->loops.count + 1);
    meter->leaps = NEW_RAW(function->scratch, const MLoop *, function->blocks.count);
    for (uint32_t i = 0; i < function->loops.count; i++) {
        const MLoop *loop = function->loops.at[i];
        nest[loop->depth] = loop;
        meter->leaps[loop->header->index] = nest[loop->depth & (loop->depth - 1)];
    }
}

static bool is_entered_by(const Meter *meter, const MLoop *loop, const Interval *interval) {
    return loop && meter->starts[loop->header->index] > interval->start;
}

static void extend(const Meter *meter, uint32_t temp, const MLoop *loop, uint32_t position) {
    Interval *interval = &meter->intervals->at[temp];
    if (interval->end >= position)
        return;
    while (is_entered_by(meter, loop, interval)) {
        const MLoop *leap = meter->leaps[loop->header->index];
        position = meter->starts[loop->last->index + 1] - 1;
        loop = is_entered_by(meter, leap, interval) ? leap : loop->parent;
    }
    interval->end = position;
}

static bool knows_constraints(const MFunction *function, const MInst *inst, MOperand operand) {
    bool is_tied = operand.flags & OPERAND_TIED;
    if (operand.kind != OPERAND_TEMP)
        return !is_tied;
    /* Its text may wait for a load or change EXEC, and then a move before it would be wrong. */
    if (inst->op == M_ASM)
        return false;
    if (operand.flags & OPERAND_FIXED)
        return !is_tied && (inst->op == M_ENTRY || inst->op == M_CALL || inst->op == M_RETURN ||
                            (operand.reg == REG_VCC && !mir_is_pseudo(inst->op)));
    const MOperand *result = &inst->operands[operand.tie];
    if (is_tied && (result->kind != OPERAND_TEMP || (result->flags & OPERAND_FIXED) ||
                    result->dwords != operand.dwords))
        return false;
    unsigned class = operand_class(function, operand);
    return inst_is_copy(inst) ||
           operand.offset % class_alignment(function->target, class, operand.dwords) == 0;
}

static void note_call(Meter *meter, const MInst *inst, uint32_t position) {
    Intervals *intervals = meter->intervals;
    vec_push(meter->function->scratch, &intervals->calls, position);
    inst_add_pinned(inst, &intervals->avoided);
    for (unsigned word = 0; word < REG_SET_WORDS; word++)
        intervals->clobbered.words[word] |= inst->call->clobbers.words[word];
}

static bool note_constraints(Meter *meter, const MInst *inst, uint32_t position) {
    Intervals *intervals = meter->intervals;
    bool is_call = inst_has_clobbers(inst);
    if (is_call)
        note_call(meter, inst, position);
    inst_add_pinned(inst, &intervals->pinned);
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        if (!knows_constraints(meter->function, inst, operand))
            return false;
        if (operand.kind != OPERAND_TEMP)
            continue;
        intervals->at[operand.value].has_wish |= i < inst->def_count;
        intervals->at[operand.value].is_pinned |= is_call && !(operand.flags & OPERAND_FIXED);
    }
    return true;
}

static inline bool define(Meter *meter, MInst *inst, uint32_t number, uint32_t position) {
    Temp *temp = &meter->function->temps.at[number];
    if (temp_class(temp) >= (RegClass)QUICK_CLASSES)
        return false;
    temp->def = inst;
    Interval *interval = &meter->intervals->at[number];
    *interval = (Interval){0};
    interval->start = interval->end = position;
    interval->dwords = temp->dwords;
    interval->has_wish = inst->op == M_COPY;
    U32Vec *order = &meter->intervals->order[temp->bank];
    order->at[order->count++] = number;
    return true;
}

/* Gives whether some source has a flag, or is a tuple within another. */
static inline bool measure_sources(const Meter *meter, const MInst *inst, const MLoop *loop,
                                   uint32_t position) {
    uint32_t loop_start = loop ? meter->starts[loop->header->index] : 0;
    bool is_special = false;
    const MOperand *end = inst->operands + inst->operand_count;
    for (const MOperand *source = inst->operands + inst->def_count; source < end; source++) {
        /* Entry 0 takes the other operands, which spares a branch that no one can predict. */
        uint32_t temp = source->value & -(uint32_t)(source->kind == OPERAND_TEMP);
        Interval *interval = &meter->intervals->at[temp];
        if (interval->start < loop_start)
            extend(meter, temp, loop, position);
        interval->end = MAX(interval->end, position);
        bool is_inner_tuple = (source->offset > 0) & (source->dwords > 1);
        is_special |= (source->flags != 0) | is_inner_tuple;
    }
    return is_special;
}

static bool measure_block(Meter *meter, MBlock *block) {
    uint32_t position = meter->starts[block->index];
    MInst **at = block->insts.at, **end = at + block->insts.count;
    if ((*at)->op == M_PHI)
        vec_push(meter->function->scratch, &meter->joins, block);
    for (; (*at)->op == M_PHI; at++, position++)
        if ((*at)->operand_count == 2 || !define(meter, *at, (*at)->operands[0].value, position))
            return false;
    for (; at < end; at++, position++) {
        MInst *inst = *at;
        bool is_special = measure_sources(meter, inst, block->loop, position);
        for (const MOperand *result = inst->operands; result < inst->operands + inst->def_count;
             result++) {
            if (result->kind == OPERAND_TEMP && !define(meter, inst, result->value, position))
                return false;
            is_special |= result->flags;
        }
        /* A run that changes EXEC must have no vector moved within it. */
        if ((inst->flags & MINST_GLUED) && at > block->insts.at &&
            (mir_op_flags(at[-1]->op) & ISA_WRITES_EXEC))
            return false;
        if ((is_special || inst_has_clobbers(inst)) && !note_constraints(meter, inst, position))
            return false;
        if (inst->op == M_CONCAT && inst->operands[0].kind == OPERAND_TEMP)
            vec_push(meter->function->scratch, &meter->concats, inst);
    }
    return true;
}

static void measure_phis(const Meter *meter, const MBlock *block) {
    for (uint32_t index = 0, phis = block_phi_count(block); index < phis; index++) {
        const MOperand *operands = block->insts.at[index]->operands;
        const MBlockVec *preds = class_preds(operand_class(meter->function, operands[0]), block);
        for (uint32_t i = 0; i < preds->count; i++) {
            const MOperand *source = &operands[1 + i];
            if (source->kind != OPERAND_TEMP)
                continue;
            extend(meter, source->value, preds->at[i]->loop,
                   meter->starts[preds->at[i]->index + 1] - 1);
            if (meter->intervals->at[source->value].dwords == source->dwords)
                meter->intervals->at[source->value].phi = operands[0].value;
        }
        Interval *interval = &meter->intervals->at[operands[0].value];
        interval->phi = interval->phi ? interval->phi : operands[0].value;
        interval->hint = REG_NONE;
        /* The moves of all a block's phis are made at once. */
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
        if (part->tuple || part->is_pinned || part->phi || source.dwords != temp->dwords ||
            temp_class(temp) != class || own->start - part->start > NEAR ||
            part->end > own->end + NEAR || temp->def->op == M_ENTRY ||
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
    intervals->at[0] = (Interval){.start = UINT32_MAX, .end = UINT32_MAX};
    for (unsigned class = 0; class < QUICK_CLASSES; class++)
        vec_reserve(scratch, &intervals->order[class], function->temps.count);
    Meter meter = {function, intervals, .starts = NEW_RAW(scratch, uint32_t, count + 1)};
    find_leaps(&meter);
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
