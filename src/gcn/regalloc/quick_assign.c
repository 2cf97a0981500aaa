/* Writes the registers that quick.c chose into the code. Copies, phis, and the tied and fixed
 * operands that are not in place become moves. */
#include "gcn/regalloc/regalloc.h"

typedef struct Writer {
    MFunction *function;
    const uint16_t *regs;
    MInstVec insts;
    VEC(MOperand) results, sources; /* of one parallel copy */
} Writer;

static MOperand placed(const Writer *writer, MOperand operand) {
    if (operand.kind == OPERAND_TEMP)
        operand.reg = (uint16_t)(writer->regs[operand.value] + operand.offset);
    return operand;
}

static void add_move(Writer *writer, MOperand result, MOperand source) {
    if (source.kind == OPERAND_UNDEF || (source.kind == OPERAND_TEMP && source.reg == result.reg) ||
        (source.kind == OPERAND_REG && result.kind == OPERAND_REG && source.reg == result.reg))
        return;
    vec_push(writer->function->scratch, &writer->results, result);
    vec_push(writer->function->scratch, &writer->sources, source);
}

static void move_registers(Writer *writer, unsigned to, unsigned from, unsigned dwords) {
    for (unsigned i = 0; i < dwords; i++)
        add_move(writer, operand_reg(to + i, 1), operand_reg(from + i, 1));
}

static MInst *take_moves(Writer *writer, uint32_t location) {
    uint32_t count = writer->results.count;
    MInst *inst = mir_new(writer->function, M_MOVE, count, 2 * count, NULL);
    inst->location = location;
    memcpy(inst->operands, writer->results.at, count * sizeof(MOperand));
    memcpy(inst->operands + count, writer->sources.at, count * sizeof(MOperand));
    writer->results.count = writer->sources.count = 0;
    return inst;
}

static void flush_moves(Writer *writer, const MInst *cause) {
    if (writer->results.count)
        vec_push(writer->function->scratch, &writer->insts, take_moves(writer, cause->location));
}

static void write_copy(Writer *writer, const MInst *copy) {
    const Target *target = writer->function->target;
    const MOperand *end = copy->operands + copy->def_count;
    DwordCursor results = {copy->operands, 0}, sources = {end, 0};
    while (results.operand < end) {
        MOperand result = placed(writer, cursor_next(target, &results));
        add_move(writer, result, placed(writer, cursor_next(target, &sources)));
    }
    flush_moves(writer, copy);
}

static void write_inst(Writer *writer, MInst *inst) {
    bool has_fixed_result = false;
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand *operand = &inst->operands[i];
        if (operand->kind != OPERAND_TEMP)
            continue;
        uint16_t own = placed(writer, *operand).reg;
        if (!(operand->flags & OPERAND_FIXED))
            operand->reg = operand->flags & OPERAND_TIED ? inst->operands[operand->tie].reg : own;
        if (operand->reg != own && i >= inst->def_count)
            move_registers(writer, operand->reg, own, operand->dwords);
        has_fixed_result |= operand->reg != own && i < inst->def_count;
    }
    flush_moves(writer, inst);
    vec_push(writer->function->scratch, &writer->insts, inst);
    for (uint32_t i = 0; has_fixed_result && i < inst->def_count; i++)
        if (inst->operands[i].kind == OPERAND_TEMP)
            move_registers(writer, writer->regs[inst->operands[i].value], inst->operands[i].reg,
                           inst->operands[i].dwords);
    flush_moves(writer, inst);
}

static void write_edge(Writer *writer, const MBlock *block, uint32_t edge, bool wave) {
    MFunction *function = writer->function;
    for (MInst **phi = block->insts.at; (*phi)->op == M_PHI; phi++) {
        MOperand result = (*phi)->operands[0];
        for (unsigned k = 0;
             k < result.dwords && temp_follows_wave(mir_temp(function, result)) == wave; k++)
            add_move(
                writer, operand_reg(result.reg + k, 1),
                placed(writer, operand_slice(function->target, (*phi)->operands[1 + edge], k, 1)));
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
                (uint16_t)(allocation->quick_regs[temp] + k);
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
    Writer writer = {.function = function, .regs = function->allocation->quick_regs};
    if (function->options->verify)
        record_claims(function);
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        MBlock *block = function->blocks.at[b];
        uint32_t phis = block_phi_count(block);
        for (uint32_t i = 0; i < phis; i++)
            block->insts.at[i]->operands[0] = placed(&writer, block->insts.at[i]->operands[0]);
        writer.insts.count = 0;
        for (uint32_t i = phis; i < block->insts.count; i++) {
            if (inst_is_copy(block->insts.at[i]))
                write_copy(&writer, block->insts.at[i]);
            else
                write_inst(&writer, block->insts.at[i]);
        }
        block_replace_insts(function, block, phis, &writer.insts);
    }
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MBlock *block = function->blocks.at[b];
        for (uint32_t edge = 0; block->insts.at[0]->op == M_PHI && edge < block->preds.count;
             edge++)
            write_edge(&writer, block, edge, false);
        for (uint32_t edge = 0; block->insts.at[0]->op == M_PHI && edge < block->wave_preds.count;
             edge++)
            write_edge(&writer, block, edge, true);
    }
}
