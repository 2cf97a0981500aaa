/* The allocator of -O0: a linear scan that needs no live sets, and never splits or spills.
 *
 * A temporary keeps its registers from its definition to its last use in the order of the blocks,
 * and to the end of any loop that it enters. That covers its life on both graphs. A phi needs none
 * before its block: whatever its moves overwrite is dead on that edge. Choosing changes no code, so
 * where it fails, or meets a constraint that it does not know, the full allocator takes over.
 */
#include "gcn/regalloc/regalloc.h"

/* Each instruction has a position, and so has the end of each block. */
typedef struct Interval {
    uint32_t start, end;
    uint32_t next;  /* that ends at the same position */
    uint32_t tuple; /* a concat within whose registers it is defined, or 0 */
    uint8_t offset; /* there */
    bool is_given;  /* its registers have gone to a result */
} Interval;

typedef struct Chooser {
    MFunction *function;
    Interval *intervals;
    uint32_t *starts;  /* by block, and one more */
    uint32_t *endings; /* by position */
    uint16_t *regs;    /* by temporary */
    MInstVec concats;
    RegSet free;
} Chooser;

static void extend(Chooser *chooser, uint32_t temp, const MBlock *block, uint32_t position) {
    Interval *interval = &chooser->intervals[temp];
    if (interval->end >= position)
        return;
    for (const MLoop *loop = block->loop;
         loop && chooser->starts[loop->header->index] > interval->start; loop = loop->parent)
        position = chooser->starts[loop->last->index + 1] - 1;
    interval->end = position;
}

static bool is_plain(const MFunction *function, const MInst *inst, MOperand operand) {
    if ((operand.flags & OPERAND_FIXED) && inst->op != M_ENTRY &&
        (operand.reg != REG_VCC || inst_is_copy(inst)))
        return false;
    if ((operand.flags & OPERAND_TIED) && operand.dwords != inst->operands[operand.tie].dwords)
        return false;
    return operand_class(function, operand) <= CLASS_VGPR;
}

static bool measure_block(Chooser *chooser, const MBlock *block) {
    uint32_t first = chooser->starts[block->index];
    for (uint32_t i = 0; i < block->insts.count; i++) {
        MInst *inst = block->insts.at[i];
        uint32_t count = inst->op == M_PHI ? 1 : inst->operand_count;
        for (uint32_t k = 0; k < count; k++) {
            MOperand operand = inst->operands[k];
            if (operand.kind != OPERAND_TEMP)
                continue;
            if ((operand.flags || k < inst->def_count) &&
                !is_plain(chooser->function, inst, operand))
                return false;
            if (k < inst->def_count)
                chooser->intervals[operand.value] =
                    (Interval){.start = first + i, .end = first + i};
            else
                extend(chooser, operand.value, block, first + i);
        }
        if (inst_has_clobbers(inst))
            return false;
        if (inst->op == M_CONCAT && inst->operands[0].kind == OPERAND_TEMP)
            vec_push(chooser->function->scratch, &chooser->concats, inst);
    }
    return true;
}

static void measure_phis(Chooser *chooser, const MBlock *block) {
    for (uint32_t index = 0, phis = block_phi_count(block); index < phis; index++) {
        const MOperand *operands = block->insts.at[index]->operands;
        const MBlockVec *preds = class_preds(operand_class(chooser->function, operands[0]), block);
        for (uint32_t i = 0; i < preds->count; i++)
            if (operands[1 + i].kind == OPERAND_TEMP)
                extend(chooser, operands[1 + i].value, preds->at[i],
                       chooser->starts[preds->at[i]->index + 1] - 1);
        /* The moves of all a block's phis are made at once. */
        Interval *interval = &chooser->intervals[operands[0].value];
        interval->end = MAX(interval->end, chooser->starts[block->index] + phis);
    }
}

/* Parts that are made shortly before their tuple are made in their places. A tuple that is itself
 * a part must have been adopted before. */
static void adopt_parts(Chooser *chooser, const MInst *concat) {
    enum { NEAR = 64 };
    const MFunction *function = chooser->function;
    MOperand whole = concat->operands[0];
    const Interval *own = &chooser->intervals[whole.value];
    uint32_t root = own->tuple ? own->tuple : whole.value;
    unsigned class = operand_class(function, whole), offset = own->offset;
    for (uint32_t i = 1; i < concat->operand_count; offset += concat->operands[i++].dwords) {
        MOperand source = concat->operands[i];
        if (source.kind != OPERAND_TEMP)
            continue;
        const Temp *temp = mir_temp(function, source);
        Interval *part = &chooser->intervals[source.value];
        if (part->tuple || source.dwords != temp->dwords || temp_class(temp) != class ||
            own->start - part->start > NEAR || part->end > own->end + NEAR ||
            temp->def->op == M_PHI || temp->def->op == M_ENTRY ||
            offset % class_alignment(function->target, class, source.dwords))
            continue;
        part->tuple = root;
        part->offset = (uint8_t)offset;
        chooser->intervals[root].end = MAX(chooser->intervals[root].end, part->end);
    }
}

static bool measure(Chooser *chooser) {
    const MFunction *function = chooser->function;
    uint32_t count = function->blocks.count;
    chooser->starts[0] = 1;
    for (uint32_t b = 0; b < count; b++)
        chooser->starts[b + 1] = chooser->starts[b] + function->blocks.at[b]->insts.count + 1;
    for (uint32_t b = 0; b < count; b++)
        if (!measure_block(chooser, function->blocks.at[b]))
            return false;
    for (uint32_t b = 0; b < count; b++)
        measure_phis(chooser, function->blocks.at[b]);
    while (chooser->concats.count)
        adopt_parts(chooser, vec_pop(&chooser->concats));
    chooser->endings = NEW_ARRAY(function->scratch, uint32_t, chooser->starts[count]);
    return true;
}

/* No run crosses a word. */
static uint64_t run_of(unsigned reg, unsigned dwords) {
    return low_bits(dwords) << reg % 64;
}

static bool are_free(const Chooser *chooser, unsigned reg, unsigned dwords) {
    return reg % 64 + dwords <= 64 && !(~chooser->free.words[reg / 64] & run_of(reg, dwords));
}

static void hold(Chooser *chooser, uint32_t temp, unsigned reg) {
    Interval *interval = &chooser->intervals[temp];
    uint64_t run = run_of(reg, chooser->function->temps.at[temp].dwords);
    chooser->free.words[reg / 64] &= ~run;
    chooser->function->allocation->occupied.words[reg / 64] |= run;
    chooser->regs[temp] = (uint16_t)reg;
    interval->next = chooser->endings[interval->end];
    chooser->endings[interval->end] = temp;
}

static bool hold_lowest(Chooser *chooser, uint32_t temp) {
    static const uint64_t aligned[] = {UINT64_MAX, 0x5555555555555555, 0x1111111111111111};
    const MFunction *function = chooser->function;
    const Temp *shape = &function->temps.at[temp];
    const Region *region = &function->allocation->regions[shape->bank];
    uint64_t bases = aligned[class_alignment(function->target, shape->bank, shape->dwords) / 2];
    for (uint32_t word = region->first / 64; word * 64 < region->end; word++) {
        uint64_t runs = chooser->free.words[word];
        for (unsigned length = 1; length < shape->dwords;
             length += MIN(length, shape->dwords - length))
            runs &= runs >> MIN(length, shape->dwords - length);
        if (runs & bases) {
            hold(chooser, temp, word * 64 + trailing_zeros(runs & bases));
            return true;
        }
    }
    return false;
}

/* A tied source that ends here gives its registers to the result, unless it is read twice. */
static bool inherit(Chooser *chooser, const MInst *inst, uint32_t result, uint32_t position) {
    const MFunction *function = chooser->function;
    const MOperand *tied = NULL;
    for (uint32_t i = inst->def_count; i < inst->operand_count && !tied; i++)
        if ((inst->operands[i].flags & (OPERAND_TIED | OPERAND_MAY_SHARE)) &&
            inst->operands[i].kind == OPERAND_TEMP && inst->operands[i].tie == result)
            tied = &inst->operands[i];
    if (!tied)
        return false;
    MOperand heir = inst->operands[result];
    Interval *interval = &chooser->intervals[tied->value];
    if (interval->end != position || interval->tuple || tied->dwords != heir.dwords ||
        mir_temp(function, *tied)->dwords != heir.dwords ||
        operand_class(function, *tied) != operand_class(function, heir))
        return false;
    for (uint32_t i = inst->def_count; i < inst->operand_count; i++) {
        const MOperand *other = &inst->operands[i];
        if (other != tied && other->kind == OPERAND_TEMP &&
            (other->value == tied->value || chooser->intervals[other->value].tuple == tied->value))
            return false;
    }
    interval->is_given = true;
    hold(chooser, heir.value, chooser->regs[tied->value]);
    return true;
}

static bool choose_result(Chooser *chooser, const MInst *inst, uint32_t index, uint32_t position) {
    MOperand result = inst->operands[index];
    const Interval *interval = &chooser->intervals[result.value];
    if (interval->tuple) {
        if (chooser->regs[interval->tuple] == REG_NONE && !hold_lowest(chooser, interval->tuple))
            return false;
        chooser->regs[result.value] = (uint16_t)(chooser->regs[interval->tuple] + interval->offset);
        return true;
    }
    if (chooser->regs[result.value] != REG_NONE)
        return true;
    unsigned wish = inst->op == M_ENTRY ? result.reg : REG_NONE;
    if (inst->op == M_PHI && inst->operands[1].kind == OPERAND_TEMP && !inst->operands[1].offset &&
        mir_temp(chooser->function, inst->operands[1])->dwords == result.dwords)
        wish = chooser->regs[inst->operands[1].value];
    if (wish != REG_NONE && are_free(chooser, wish, result.dwords) &&
        !(wish % class_alignment(chooser->function->target,
                                 operand_class(chooser->function, result), result.dwords))) {
        hold(chooser, result.value, wish);
        return true;
    }
    return inst->op != M_ENTRY &&
           (inherit(chooser, inst, index, position) || hold_lowest(chooser, result.value));
}

static void release_ended(Chooser *chooser, uint32_t position) {
    for (uint32_t temp = chooser->endings[position]; temp; temp = chooser->intervals[temp].next)
        if (!chooser->intervals[temp].is_given)
            chooser->free.words[chooser->regs[temp] / 64] |=
                run_of(chooser->regs[temp], chooser->function->temps.at[temp].dwords);
}

/* Results get their registers before the sources give theirs up. */
static bool choose_in_block(Chooser *chooser, const MBlock *block) {
    uint32_t position = chooser->starts[block->index];
    for (uint32_t i = 0; i < block->insts.count; i++) {
        const MInst *inst = block->insts.at[i];
        for (uint32_t k = 0; k < inst->def_count; k++)
            if (inst->operands[k].kind == OPERAND_TEMP &&
                !choose_result(chooser, inst, k, position))
                return false;
        release_ended(chooser, position++);
    }
    release_ended(chooser, position);
    return true;
}

bool quick_choose(MFunction *function) {
    Chooser chooser = {.function = function,
                       .intervals = NEW_RAW(function->scratch, Interval, function->temps.count),
                       .starts = NEW_RAW(function->scratch, uint32_t, function->blocks.count + 1)};
    if (!function->is_entry || !measure(&chooser))
        return false;
    budget_begin(function);
    budget_scalars(function);
    budget_vectors(function);
    budget_finish(function);
    Allocation *allocation = function->allocation;
    for (unsigned word = 0; word < REG_SET_WORDS; word++)
        chooser.free.words[word] = allocation->regions[CLASS_SGPR].allowed.words[word] |
                                   allocation->regions[CLASS_VGPR].allowed.words[word];
    size_t size = function->temps.count * sizeof *chooser.regs;
    chooser.regs = memset(arena_alloc(function->arena, size), 0xff, size);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        if (!choose_in_block(&chooser, function->blocks.at[b])) {
            function->allocation = NULL;
            return false;
        }
    }
    allocation->quick_regs = chooser.regs;
    return true;
}
