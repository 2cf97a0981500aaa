/* Liveness on both graphs. Each unit has one definition, which dominates its uses in the graph that
 * its class follows. From each use in another block we walk up to the definition, so the cost is
 * the size of the sets, and the sets come out sorted.
 */
#include "gcn/regalloc/regalloc.h"

/* A block that needs a unit from its predecessors, or at its end for a phi. */
typedef struct Need {
    uint32_t block : 31;
    uint32_t at_end : 1;
    uint32_t next;
} Need;

typedef struct Solver {
    MFunction *function;
    Liveness *liveness;
    uint32_t *defined_in; /* by unit: the block's index plus 1 */
    uint32_t *first_need; /* by unit */
    VEC(Need) needs;
    uint32_t *last_in, *last_out; /* by block: the unit that was added last */
    U32Vec work;
} Solver;

static void number_units(MFunction *function, Liveness *liveness) {
    if (function->temps.count >> 24)
        ir_fail_at(function->function, 0, "the function is too large");
    liveness->first_unit = NEW_RAW(function->arena, uint32_t, function->temps.count + 1);
    uint32_t count = 1;
    for (uint32_t i = 0; i < function->temps.count; i++) {
        liveness->first_unit[i] = count;
        count += function->temps.at[i].dwords;
    }
    liveness->first_unit[function->temps.count] = liveness->unit_count = count;
    liveness->unit_bank = NEW_ARRAY(function->arena, uint8_t, count);
    liveness->unit_class = NEW_ARRAY(function->arena, uint8_t, count);
    liveness->marks = NEW_ARRAY(function->arena, uint8_t, count);
    for (uint32_t i = 1; i < function->temps.count; i++) {
        const Temp *temp = &function->temps.at[i];
        for (uint32_t unit = liveness->first_unit[i]; unit < liveness->first_unit[i + 1]; unit++) {
            liveness->unit_bank[unit] = temp->bank;
            liveness->unit_class[unit] = (uint8_t)temp_class(temp);
        }
    }
}

static void add_need(Solver *solver, uint32_t unit, const MBlock *block, bool at_end) {
    Need last = solver->needs.at[solver->first_need[unit]];
    if (solver->first_need[unit] && last.block == block->index && last.at_end == at_end)
        return;
    vec_push(solver->function->scratch, &solver->needs,
             (Need){block->index, at_end, solver->first_need[unit]});
    solver->first_need[unit] = solver->needs.count - 1;
}

static void collect_needs(Solver *solver, const MBlock *block, const MInst *inst) {
    for (uint32_t i = inst->operand_count; i--;) {
        MOperand operand = inst->operands[i];
        if (operand.kind != OPERAND_TEMP)
            continue;
        uint32_t first = live_unit(solver->liveness, operand);
        for (uint32_t unit = first; unit < first + operand.dwords; unit++) {
            if (i < inst->def_count) {
                solver->defined_in[unit] = block->index + 1;
            } else if (inst->op == M_PHI) {
                const MBlockVec *preds = class_preds(solver->liveness->unit_class[unit], block);
                add_need(solver, unit, preds->at[i - 1], true);
            } else if (solver->defined_in[unit] != block->index + 1) {
                add_need(solver, unit, block, false);
            }
        }
    }
}

static inline void add_unit(Solver *solver, U32Vec *set, uint32_t unit) {
    enum { FIRST_CAPACITY = 16 };
    if (set->count == set->capacity)
        vec_reserve(solver->function->arena, set, MAX(set->count + 1, FIRST_CAPACITY));
    set->at[set->count++] = unit;
}

static inline void add_live_in(Solver *solver, uint32_t unit, uint32_t block) {
    if (solver->last_in[block] == unit)
        return;
    solver->last_in[block] = unit;
    add_unit(solver, &solver->liveness->blocks[block].in, unit);
    solver->work.at[solver->work.count++] = block;
}

static inline void add_live_out(Solver *solver, uint32_t unit, uint32_t block) {
    if (solver->last_out[block] == unit)
        return;
    solver->last_out[block] = unit;
    add_unit(solver, &solver->liveness->blocks[block].out, unit);
    if (solver->defined_in[unit] != block + 1)
        add_live_in(solver, unit, block);
}

static void walk_to_definition(Solver *solver, uint32_t unit) {
    const MFunction *function = solver->function;
    for (uint32_t at = solver->first_need[unit]; at; at = solver->needs.at[at].next) {
        if (solver->needs.at[at].at_end)
            add_live_out(solver, unit, solver->needs.at[at].block);
        else
            add_live_in(solver, unit, solver->needs.at[at].block);
    }
    while (solver->work.count) {
        const MBlock *block = function->blocks.at[vec_pop(&solver->work)];
        const MBlockVec *preds = class_preds(solver->liveness->unit_class[unit], block);
        bool definition_dominates_use = preds->count > 0;
        CHECK(function->context, definition_dominates_use);
        for (uint32_t i = 0; i < preds->count; i++)
            add_live_out(solver, unit, preds->at[i]->index);
    }
}

void liveness_compute(MFunction *function) {
    Arena *scratch = function->scratch;
    uint32_t block_count = function->blocks.count;
    Liveness *liveness = function->liveness = NEW(function->arena, Liveness);
    number_units(function, liveness);
    liveness->blocks = NEW_ARRAY(function->arena, LiveBlock, block_count);
    if (block_count == 1)
        return;
    Solver solver = {.function = function,
                     .liveness = liveness,
                     .defined_in = NEW_ARRAY(scratch, uint32_t, liveness->unit_count),
                     .first_need = NEW_ARRAY(scratch, uint32_t, liveness->unit_count),
                     .last_in = NEW_ARRAY(scratch, uint32_t, block_count),
                     .last_out = NEW_ARRAY(scratch, uint32_t, block_count)};
    vec_push(scratch, &solver.needs, (Need){0});
    vec_reserve(scratch, &solver.work, block_count);
    for (uint32_t b = 0; b < block_count; b++) {
        const MBlock *block = function->blocks.at[b];
        for (uint32_t i = 0; i < block->insts.count; i++)
            collect_needs(&solver, block, block->insts.at[i]);
    }
    for (uint32_t unit = 1; unit < liveness->unit_count; unit++)
        if (solver.first_need[unit])
            walk_to_definition(&solver, unit);
}

void liveness_mark(const Liveness *liveness, U32Vec units, const uint8_t *groups, uint32_t *counts,
                   unsigned group_count) {
    /* Counting in the fields of one word keeps the loop free of dependent stores. */
    enum { FIELD_BITS = 10, BATCH = (1 << FIELD_BITS) - 1 };
    uint8_t *marks = liveness->marks;
    for (uint32_t first = 0; first < units.count; first += BATCH) {
        uint64_t fields = 0;
        for (uint32_t i = first, end = MIN(first + BATCH, units.count); i < end; i++) {
            fields += UINT64_C(1) << groups[units.at[i]] * FIELD_BITS;
            marks[units.at[i]] = 1;
        }
        for (unsigned group = 0; group < group_count; group++)
            counts[group] += (uint32_t)(fields >> group * FIELD_BITS) & BATCH;
    }
}

void liveness_unmark(const Liveness *liveness, U32Vec units) {
    uint8_t *marks = liveness->marks;
    for (uint32_t i = 0; i < units.count; i++)
        marks[units.at[i]] = 0;
}

static void raise_peak(Pressure *peak, const Pressure *now) {
    for (unsigned bank = 0; bank < BANK_COUNT; bank++)
        peak->dwords[bank] = MAX(peak->dwords[bank], now->dwords[bank]);
}

static inline void set_marks(const Liveness *liveness, MOperand operand, bool live, Pressure *now) {
    if (operand.kind != OPERAND_TEMP)
        return;
    uint32_t first = live_unit(liveness, operand), change = 0;
    uint8_t *marks = liveness->marks + first;
    for (unsigned i = 0; i < operand.dwords; i++) {
        change += (uint32_t)live - marks[i];
        marks[i] = live;
    }
    now->dwords[liveness->unit_bank[first]] += change;
}

/* Sets the block's `entry`, `exit` and `peak` for the present order of its instructions. */
static void liveness_measure(const MFunction *function, const MBlock *block) {
    const Liveness *liveness = function->liveness;
    LiveBlock *live = &liveness->blocks[block->index];
    Pressure now = {{0}};
    liveness_mark(liveness, live->out, liveness->unit_bank, now.dwords, BANK_COUNT);
    live->exit = live->peak = now;
    uint32_t phis = block_phi_count(block);
    for (uint32_t i = block->insts.count; i-- > phis;) {
        const MInst *inst = block->insts.at[i];
        /* A result takes its registers even if it is never read. */
        for (uint32_t k = 0; k < inst->def_count && !inst_is_copy(inst); k++)
            set_marks(liveness, inst->operands[k], true, &now);
        raise_peak(&live->peak, &now);
        for (uint32_t k = 0; k < inst->operand_count; k++)
            set_marks(liveness, inst->operands[k], k >= inst->def_count, &now);
    }
    live->entry = now;
    raise_peak(&live->peak, &now);
    for (uint32_t i = 0; i < phis; i++)
        set_marks(liveness, block->insts.at[i]->operands[0], false, &now);
    liveness_unmark(liveness, live->in);
}

static void compute_and_measure(MFunction *function) {
    liveness_compute(function);
    for (uint32_t i = 0; i < function->blocks.count; i++)
        if (!block_is_idle(function->blocks.at[i]))
            liveness_measure(function, function->blocks.at[i]);
}

void analyze_liveness(MFunction *function) {
    prepare_code(function);
    if (!function->options->level && quick_choose(function))
        return;
    absorb_tuple_parts(function);
    compute_and_measure(function);
    if (move_accumulators(function))
        compute_and_measure(function);
}
