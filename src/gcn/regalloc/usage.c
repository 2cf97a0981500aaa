/* How many registers the code needs, in one backward pass.
 *
 * The demand of an instruction is a bound at which assignment cannot fail: it lets a result reuse
 * the registers of a dying source only where it is tied to it or may share them.
 */
#include "gcn/regalloc/regalloc.h"

RegSet usage_pinned_by(const MInst *inst) {
    RegSet pinned = inst_has_clobbers(inst) ? inst->call->clobbers : (RegSet){{0}};
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        if (operand.kind == OPERAND_TEMP && (operand.flags & OPERAND_FIXED))
            for (unsigned k = 0; k < operand.dwords; k++)
                bitset_add(pinned.words, operand.reg + k);
    }
    return pinned;
}

static void add_pinning_needs(const MFunction *function, const MInst *inst, uint32_t *needs) {
    RegSet pinned = usage_pinned_by(inst);
    for (unsigned class = 0; class < REGISTER_CLASSES; class++) {
        const RegSet *allowed = &function->allocation->regions[class].allowed;
        for (unsigned word = 0; word < REG_SET_WORDS; word++)
            if (pinned.words[word] & allowed->words[word])
                needs[class] += population(pinned.words[word] & allowed->words[word]);
    }
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        if (operand.kind == OPERAND_TEMP && !(operand.flags & (OPERAND_FIXED | OPERAND_TIED)))
            needs[operand_class(function, operand)] += operand.dwords;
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
    U32Vec *deaths;
    uint32_t live[CLASS_COUNT];
    Usage *usage;
} Meter;

static void raise_all(uint32_t *most, const uint32_t *now) {
    for (unsigned class = 0; class < CLASS_COUNT; class++)
        most[class] = MAX(most[class], now[class]);
}

static void set_kill(MOperand *operand, bool dies) {
    operand->flags = (uint8_t)((operand->flags & ~OPERAND_KILL) | (dies ? OPERAND_KILL : 0));
}

static void pass_results(Meter *meter, MInst *inst) {
    bool holds_dead = inst->op != M_PHI && !inst_is_free_copy(inst);
    for (uint32_t i = 0; i < inst->def_count; i++) {
        MOperand *result = &inst->operands[i];
        if (result->kind != OPERAND_TEMP)
            continue;
        uint32_t first = live_unit(meter->liveness, *result), dead = 0;
        for (uint32_t unit = first; unit < first + result->dwords; unit++) {
            if (!meter->liveness->marks[unit]) {
                vec_push(meter->function->arena, meter->deaths, unit);
                dead++;
            }
            meter->liveness->marks[unit] = 0;
        }
        set_kill(result, dead == result->dwords);
        unsigned class = meter->liveness->unit_class[first];
        uint32_t *peak = &meter->usage->peak[class];
        uint32_t pressure = meter->live[class] + (holds_dead ? dead : 0);
        *peak = MAX(*peak, pressure);
        meter->function->allocation->pressure_at[result->value] = (uint16_t)pressure;
        meter->live[class] -= result->dwords - dead;
    }
}

static void pass_sources(Meter *meter, MInst *inst) {
    enum { LIVE_AFTER = 1, DIES_HERE = 2 };
    uint8_t *marks = meter->liveness->marks;
    uint32_t first_death = meter->deaths->count;
    for (uint32_t i = inst->def_count; i < inst->operand_count; i++) {
        MOperand *source = &inst->operands[i];
        if (source->kind != OPERAND_TEMP)
            continue;
        uint32_t first = live_unit(meter->liveness, *source);
        bool dies = true;
        for (uint32_t unit = first; unit < first + source->dwords; unit++) {
            dies &= marks[unit] != LIVE_AFTER;
            if (marks[unit])
                continue;
            marks[unit] = DIES_HERE;
            vec_push(meter->function->arena, meter->deaths, unit);
            meter->live[meter->liveness->unit_class[unit]]++;
        }
        set_kill(source, dies);
    }
    for (uint32_t i = first_death; i < meter->deaths->count; i++)
        marks[meter->deaths->at[i]] = LIVE_AFTER;
}

static void pass_inst(Meter *meter, MInst *inst) {
    uint32_t demand[CLASS_COUNT];
    bool pins = inst_pins_registers(inst);
    vec_push(meter->function->arena, meter->deaths, 0);
    pass_results(meter, inst);
    if (pins)
        memcpy(demand, meter->live, sizeof demand);
    pass_sources(meter, inst);
    if (pins) {
        raise_all(meter->usage->peak, meter->live);
        add_pinning_needs(meter->function, inst, demand);
    } else {
        memcpy(demand, meter->live, sizeof demand);
        raise_all(meter->usage->peak, demand);
        if (inst_is_copy(inst))
            return;
        add_plain_needs(meter->function, inst, demand);
    }
    raise_all(meter->usage->demand, demand);
}

static void measure_block(Meter *meter, const MBlock *block) {
    const Liveness *liveness = meter->liveness;
    const LiveBlock *live = &liveness->blocks[block->index];
    memset(meter->live, 0, sizeof meter->live);
    for (uint32_t i = 0; i < live->out.count; i++) {
        liveness->marks[live->out.at[i]] = 1;
        meter->live[liveness->unit_class[live->out.at[i]]]++;
    }
    uint32_t phis = block_phi_count(block);
    for (uint32_t i = block->insts.count; i-- > phis;)
        pass_inst(meter, block->insts.at[i]);
    vec_push(meter->function->arena, meter->deaths, 0);
    for (uint32_t i = 0; i < phis; i++)
        pass_results(meter, block->insts.at[i]);
    for (uint32_t i = 0; i < live->in.count; i++)
        liveness->marks[live->in.at[i]] = 0;
    raise_all(meter->usage->demand, meter->usage->peak);
}

void measure_usage(MFunction *function) {
    Allocation *allocation = function->allocation;
    Meter meter = {function, function->liveness, .deaths = &allocation->deaths};
    allocation->deaths.count = 0;
    vec_reserve(function->arena, &allocation->deaths, 2 * function->liveness->unit_count);
    allocation->usage = (Usage){0};
    allocation->pressure_at = NEW_RAW(function->arena, uint16_t, function->temps.count);
    allocation->block_usage = NEW_ARRAY(function->arena, Usage, function->blocks.count);
    for (uint32_t i = function->blocks.count; i--;) {
        meter.usage = &allocation->block_usage[i];
        measure_block(&meter, function->blocks.at[i]);
        raise_all(allocation->usage.peak, meter.usage->peak);
        raise_all(allocation->usage.demand, meter.usage->demand);
    }
}
