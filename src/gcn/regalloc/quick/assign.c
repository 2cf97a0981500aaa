/* Writes the chosen locations into the code. Copies and phis become moves, and so do the ways of
 * operands to and from the registers that they are tied to, fixed in, or pass through. */
#include "gcn/regalloc/quick/quick.h"

typedef struct Writer {
    MFunction *function;
    const uint16_t *locations;
    bool has_slots;
    MInstVec insts;
    VEC(MOperand) results, sources; /* of one parallel copy */
} Writer;

static inline uint16_t location_of(const Writer *writer, const MOperand *operand) {
    return (uint16_t)(writer->locations[operand->value] + operand->offset);
}

static void add_move(Writer *writer, MOperand result, MOperand source) {
    vec_push(writer->function->scratch, &writer->results, result);
    vec_push(writer->function->scratch, &writer->sources, source);
}

static MInst *take_moves(Writer *writer, uint32_t location) {
    uint32_t count = writer->results.count;
    MInst *inst = mir_allocate(writer->function, M_MOVE, count, 2 * count);
    inst->location = location;
    for (uint32_t i = 0; i < count; i++) {
        inst->operands[i] = writer->results.at[i];
        inst->operands[count + i] = writer->sources.at[i];
    }
    writer->results.count = writer->sources.count = 0;
    return inst;
}

static void flush_moves(Writer *writer, const MInst *cause) {
    if (writer->results.count)
        vec_push(writer->function->scratch, &writer->insts, take_moves(writer, cause->location));
}

/* Equal sources must be in one register, for the constant bus and for v_div_scale. */
static const MOperand *staged_before(const MInst *inst, const MOperand *source) {
    for (const MOperand *other = inst->operands + inst->def_count; other < source; other++)
        if (other->kind == OPERAND_TEMP && other->value == source->value &&
            other->offset == source->offset && other->dwords == source->dwords &&
            !(other->flags & (OPERAND_FIXED | OPERAND_TIED)))
            return other;
    return NULL;
}

/* Sets the operand's register, and gives whether that takes a move. */
static bool place_operand(const Writer *writer, const MInst *inst, MOperand *operand,
                          unsigned staged[QUICK_CLASSES]) {
    const MFunction *function = writer->function;
    uint16_t own = location_of(writer, operand);
    if (operand->flags & OPERAND_FIXED)
        return operand->reg != own;
    operand->reg = operand->flags & OPERAND_TIED ? inst->operands[operand->tie].reg : own;
    if (operand->reg < REG_COUNT)
        return operand->reg != own;
    const MOperand *twin = staged_before(inst, operand);
    unsigned class = operand_class(function, *operand);
    operand->reg =
        twin ? twin->reg
             : (uint16_t)(function->allocation->quick_stages[class] +
                          quick_stage(function->target, class, operand->dwords, &staged[class]));
    return !twin;
}

static void write_with_moves(Writer *writer, MInst *inst) {
    RegSet *occupied = &writer->function->allocation->occupied;
    unsigned staged[QUICK_CLASSES] = {0};
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand *operand = &inst->operands[i];
        if (operand->kind != OPERAND_TEMP || !place_operand(writer, inst, operand, staged))
            continue;
        for (unsigned k = 0; k < operand->dwords; k++)
            bitset_add(occupied->words, operand->reg + k);
        if (i >= inst->def_count)
            add_move(writer, operand_reg(operand->reg, operand->dwords),
                     operand_reg(location_of(writer, operand), operand->dwords));
    }
    flush_moves(writer, inst);
    vec_push(writer->function->scratch, &writer->insts, inst);
    for (const MOperand *result = inst->operands; result < inst->operands + inst->def_count;
         result++)
        if (result->kind == OPERAND_TEMP && result->reg != location_of(writer, result))
            add_move(writer, operand_reg(location_of(writer, result), result->dwords),
                     operand_reg(result->reg, result->dwords));
    flush_moves(writer, inst);
}

static inline void write_inst(Writer *writer, MInst *inst) {
    unsigned flags = 0;
    MOperand *end = inst->operands + inst->operand_count;
    for (MOperand *operand = inst->operands; operand < end; operand++) {
        if (operand->kind == OPERAND_TEMP && !(operand->flags & OPERAND_FIXED))
            operand->reg = location_of(writer, operand);
        flags |= operand->flags;
    }
    if (inst_is_copy(inst))
        inst->op = M_MOVE;
    if ((!flags && !writer->has_slots) || inst->op == M_MOVE || inst->op == M_PHI)
        vec_push(writer->function->scratch, &writer->insts, inst);
    else
        write_with_moves(writer, inst);
}

static void write_edge(Writer *writer, const MBlock *block, uint32_t edge, bool wave) {
    MFunction *function = writer->function;
    for (MInst **phi = block->insts.at; (*phi)->op == M_PHI; phi++) {
        const MOperand *result = (*phi)->operands;
        if (temp_follows_wave(mir_temp(function, *result)) != wave)
            continue;
        const MOperand *source = result + 1 + edge;
        if (source->kind != OPERAND_UNDEF &&
            (source->kind != OPERAND_TEMP || source->reg != result->reg))
            add_move(writer, operand_reg(result->reg, result->dwords), *source);
    }
    if (!writer->results.count)
        return;
    MBlock *pred = (wave ? &block->wave_preds : &block->preds)->at[edge];
    CHECK(function->context, (wave ? &pred->wave_succs : &pred->succs)->count == 1);
    block_add_last(function, pred, take_moves(writer, vec_last(&pred->insts)->location));
}

/* What check_allocation needs, from the real liveness. */
static void record_claims(MFunction *function) {
    Allocation *allocation = function->allocation;
    liveness_compute(function);
    check_take_snapshot(function);
    allocation->first_spill_temp = function->temps.count;
    allocation->entries = NEW_ARRAY(function->arena, PlacementVec, function->blocks.count);
    const Liveness *liveness = function->liveness;
    uint16_t *locations = NEW_RAW(function->scratch, uint16_t, liveness->unit_count);
    for (uint32_t temp = 1; temp < function->temps.count; temp++)
        for (unsigned k = 0; k < function->temps.at[temp].dwords; k++)
            locations[liveness->first_unit[temp] + k] =
                (uint16_t)(allocation->quick_locations[temp] + k);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        PlacementVec *entry = &allocation->entries[b];
        for (unsigned wave = 0; wave < 2; wave++)
            for_each_live (unit, liveness->blocks[b].in[wave])
                vec_push(function->arena, entry, (Placement){*unit, locations[*unit]});
        for (MInst **phi = function->blocks.at[b]->insts.at; (*phi)->op == M_PHI; phi++) {
            uint32_t first = live_unit(liveness, (*phi)->operands[0]);
            for (uint32_t unit = first; unit < first + (*phi)->operands[0].dwords; unit++)
                vec_push(function->arena, entry, (Placement){unit, locations[unit]});
        }
    }
}

void quick_assign(MFunction *function) {
    Writer writer = {.function = function, .locations = function->allocation->quick_locations};
    const uint32_t *demand = function->allocation->usage.demand;
    writer.has_slots = demand[CLASS_LANE] || demand[CLASS_STACK];
    MBlockVec joins = {0};
    if (function->options->verify)
        record_claims(function);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        MBlock *block = function->blocks.at[b];
        writer.insts.count = 0;
        for (uint32_t i = 0; i < block->insts.count; i++)
            write_inst(&writer, block->insts.at[i]);
        if (writer.insts.count != block->insts.count)
            block_replace_insts(function, block, 0, &writer.insts);
        if (block->insts.at[0]->op == M_PHI)
            vec_push(function->scratch, &joins, block);
    }
    for (uint32_t i = 0; i < joins.count; i++) {
        for (uint32_t edge = 0; edge < joins.at[i]->preds.count; edge++)
            write_edge(&writer, joins.at[i], edge, false);
        for (uint32_t edge = 0; edge < joins.at[i]->wave_preds.count; edge++)
            write_edge(&writer, joins.at[i], edge, true);
    }
}
