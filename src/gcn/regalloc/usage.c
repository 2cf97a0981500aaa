/* How many registers the code needs, in one backward pass.
 *
 * The demand of an instruction is a bound at which assignment cannot fail: it lets a result reuse
 * the registers of a dying source only where it is tied to it or may share them.
 */
#include "gcn/regalloc/regalloc.h"

static void add_pinning_needs(const MFunction *function, const MInst *inst, uint32_t *needs) {
    RegSet pinned = {{0}};
    inst_add_pinned(inst, &pinned);
    for (unsigned class = 0; class < REGISTER_CLASSES; class++) {
        const RegSet *allowed = &function->allocation->regions[class].allowed;
        for (unsigned word = 0; word < REG_SET_WORDS; word++)
            if (pinned.words[word] & allowed->words[word])
                needs[class] += population(pinned.words[word] & allowed->words[word]);
    }
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        if (operand.kind != OPERAND_TEMP)
            continue;
        RegClass class = operand_class(function, operand);
        if (!(operand.flags & (OPERAND_FIXED | OPERAND_TIED)))
            needs[class] += operand.dwords;
        /* A result that arrives outside its region moves into it. */
        for (unsigned k = 0;
             i < inst->def_count && (operand.flags & OPERAND_FIXED) && k < operand.dwords; k++)
            needs[class] += !region_allows(&function->allocation->regions[class], operand.reg + k);
    }
}

/* Whether a source may need its own copy of a dword that an earlier source reads too. */
static bool repeats_source(const MInst *inst, uint32_t index) {
    MOperand source = inst->operands[index];
    for (uint32_t i = inst->def_count; i < index; i++) {
        MOperand other = inst->operands[i];
        if (other.kind != OPERAND_TEMP || other.value != source.value ||
            other.offset >= source.offset + source.dwords ||
            source.offset >= other.offset + other.dwords)
            continue;
        if (((source.flags | other.flags) & (OPERAND_TIED | OPERAND_MAY_SHARE)) ||
            other.offset != source.offset || other.dwords != source.dwords)
            return true;
    }
    return false;
}

static void add_plain_needs(const MFunction *function, const MInst *inst, uint32_t *needs) {
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        if (operand.kind != OPERAND_TEMP)
            continue;
        if (i < inst->def_count || repeats_source(inst, i))
            needs[operand_class(function, operand)] += operand.dwords;
        if (i < inst->def_count || !source_shares_result(function, inst, operand))
            continue;
        needs[operand_class(function, operand)] -= inst->operands[operand.tie].dwords;
        if (!(operand.flags & OPERAND_KILL))
            needs[operand_class(function, operand)] += operand.dwords;
    }
}

void usage_add_needs(const MFunction *function, const MInst *inst, uint32_t needs[CLASS_COUNT]) {
    if (inst_pins_registers(inst))
        add_pinning_needs(function, inst, needs);
    else if (!inst_is_copy(inst))
        add_plain_needs(function, inst, needs);
}

typedef struct Meter {
    MFunction *function;
    const Liveness *liveness;
    uint32_t *deaths; /* the end of the list so far */
    LiveMarks live;
    Usage *usage;
} Meter;

static void raise_all(uint32_t *most, const uint32_t *now) {
    for (unsigned class = 0; class < CLASS_COUNT; class++)
        most[class] = MAX(most[class], now[class]);
}

static void set_kill(MOperand *operand, bool dies) {
    operand->flags = (uint8_t)((operand->flags & ~OPERAND_KILL) | (dies ? OPERAND_KILL : 0));
}

/* `holds_dead` says whether the dwords that nothing reads take registers too. */
static inline void pass_results(Meter *meter, MInst *inst, bool holds_dead) {
    uint8_t *marks = meter->liveness->marks;
    for (uint32_t i = 0; i < inst->def_count; i++) {
        MOperand *result = &inst->operands[i];
        if (result->kind != OPERAND_TEMP)
            continue;
        uint32_t first = live_unit(meter->liveness, *result), dwords = result->dwords, dead = 0;
        for (uint32_t unit = first; unit < first + dwords; unit++) {
            if (!marks[unit])
                meter->deaths[dead++] = unit;
            marks[unit] = 0;
        }
        meter->deaths += dead;
        set_kill(result, dead == dwords);
        unsigned class = meter->liveness->unit_class[first];
        uint32_t pressure = meter->live.counts[class] + (holds_dead ? dead : 0);
        meter->usage->peak[class] = MAX(meter->usage->peak[class], pressure);
        meter->function->allocation->pressure_at[result->value] = (uint16_t)pressure;
        meter->live.counts[class] -= dwords - dead;
    }
}

/* Returns whether a source is a tuple or is tied. */
static bool pass_sources(Meter *meter, MInst *inst) {
    enum { LIVE_AFTER = 1, DIES_HERE = 2 };
    uint8_t *marks = meter->liveness->marks;
    uint32_t *deaths = meter->deaths;
    bool constrained = false;
    for (uint32_t i = inst->def_count, count = inst->operand_count; i < count; i++) {
        MOperand *source = &inst->operands[i];
        if (source->kind != OPERAND_TEMP)
            continue;
        uint32_t first = live_unit(meter->liveness, *source), dwords = source->dwords;
        unsigned seen = 0, dead = 0;
        for (uint32_t unit = first; unit < first + dwords; unit++) {
            unsigned mark = marks[unit];
            deaths[dead] = unit;
            dead += !mark;
            seen |= mark;
            marks[unit] = mark ? (uint8_t)mark : DIES_HERE;
        }
        deaths += dead;
        meter->live.counts[meter->liveness->unit_class[first]] += dead;
        constrained |= dwords > 1 || (source->flags & (OPERAND_TIED | OPERAND_MAY_SHARE));
        set_kill(source, !(seen & LIVE_AFTER));
    }
    for (const uint32_t *unit = meter->deaths; unit < deaths; unit++)
        marks[*unit] = LIVE_AFTER;
    meter->deaths = deaths;
    return constrained;
}

static void pass_pinning_inst(Meter *meter, MInst *inst) {
    Allocation *allocation = meter->function->allocation;
    uint32_t demand[CLASS_COUNT];
    pass_results(meter, inst, true);
    memcpy(demand, meter->live.counts, sizeof demand);
    pass_sources(meter, inst);
    add_pinning_needs(meter->function, inst, demand);
    raise_all(meter->usage->demand, demand);
    inst_add_pinned(inst, &allocation->pinned);
    for (unsigned word = 0; word < REG_SET_WORDS && inst_has_clobbers(inst); word++)
        allocation->clobbered.words[word] |= inst->call->clobbers.words[word];
}

static void pass_plain_inst(Meter *meter, MInst *inst) {
    pass_results(meter, inst, !inst_is_copy(inst));
    bool constrained = pass_sources(meter, inst);
    if (inst_is_copy(inst))
        return;
    if (constrained || inst->def_count > 1) {
        uint32_t demand[CLASS_COUNT];
        memcpy(demand, meter->live.counts, sizeof demand);
        add_plain_needs(meter->function, inst, demand);
        raise_all(meter->usage->demand, demand);
    } else if (inst->def_count && inst->operands[0].kind == OPERAND_TEMP) {
        RegClass class = operand_class(meter->function, inst->operands[0]);
        uint32_t *demand = &meter->usage->demand[class];
        *demand = MAX(*demand, meter->live.counts[class] + inst->operands[0].dwords);
    }
}

static void measure_block(Meter *meter, const MBlock *block) {
    const Liveness *liveness = meter->liveness;
    const LiveBlock *live = &liveness->blocks[block->index];
    liveness_mark(liveness, &meter->live, live->out);
    uint32_t phis = block_phi_count(block);
    for (uint32_t i = block->insts.count; i-- > phis;) {
        *meter->deaths++ = 0;
        if (inst_pins_registers(block->insts.at[i]))
            pass_pinning_inst(meter, block->insts.at[i]);
        else
            pass_plain_inst(meter, block->insts.at[i]);
    }
    raise_all(meter->usage->peak, meter->live.counts);
    *meter->deaths++ = 0;
    for (uint32_t i = 0; i < phis; i++)
        pass_results(meter, block->insts.at[i], false);
    memcpy((void *)meter->live.sets, (const void *)live->in, sizeof live->in);
    raise_all(meter->usage->demand, meter->usage->peak);
}

static Usage *usage_of_loop(Allocation *allocation, const MLoop *loop) {
    return loop ? allocation->loop_usage[loop->header->index] : &allocation->usage;
}

void measure_usage(MFunction *function) {
    Allocation *allocation = function->allocation;
    const Liveness *liveness = function->liveness;
    /* Of the units that a block defines or has on entry, those die that are not live at its end. */
    size_t most = liveness->unit_count + 1;
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        const LiveBlock *live = &liveness->blocks[i];
        uint32_t in = live_in_count(live), out = live->out[0]->count + live->out[1]->count;
        if (!block_is_idle(function->blocks.at[i]))
            most += 1 + function->blocks.at[i]->insts.count + in - MIN(in, out);
    }
    Meter meter = {function, liveness, .deaths = NEW_RAW(function->arena, uint32_t, most)};
    allocation->usage = (Usage){0};
    allocation->pressure_at = NEW_RAW(function->arena, uint16_t, function->temps.count);
    allocation->loop_usage =
        function->loops.count ? NEW_ARRAY(function->arena, Usage *, function->blocks.count) : NULL;
    for (uint32_t i = 0; i < function->loops.count; i++)
        allocation->loop_usage[function->loops.at[i]->header->index] = NEW(function->arena, Usage);
    for (uint32_t i = function->blocks.count; i--;) {
        const MBlock *block = function->blocks.at[i];
        if (block_is_idle(block))
            continue;
        meter.usage = usage_of_loop(allocation, block->loop);
        measure_block(&meter, block);
        if (block->loop && block->loop->header == block) {
            Usage *outer = usage_of_loop(allocation, block->loop->parent);
            raise_all(outer->peak, meter.usage->peak);
            raise_all(outer->demand, meter.usage->demand);
        }
    }
    liveness_mark(liveness, &meter.live, NULL);
    allocation->usage.demand[CLASS_LANE] += function->parked_scalars;
    allocation->usage.demand[CLASS_STACK] += function->parked_vectors;
    allocation->deaths = meter.deaths;
}
