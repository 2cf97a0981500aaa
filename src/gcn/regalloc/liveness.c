/* Liveness on both graphs. Each unit has one definition, which dominates its uses in the graph that
 * its class follows, and both graphs are reducible. So one backward pass is right but for what
 * lives around loops, which is what their headers need; a second pass over the loops adds that. A
 * block that changes nothing takes constant time, and any other the size of its sets. Where those
 * outgrow the code, the first run gives up on being right and picks units for parking.c instead.
 */
#include "gcn/regalloc/regalloc.h"

enum {
    UNITS_PER_INST = 64, /* the sets of all blocks may hold this many before any is thinned */
    MOST_VECTORS = 512,  /* from then on, in one set */
    MOST_SCALARS = 256,
    KEPT_UNITS = 32
};

/* Each block has these lists of units for each graph. */
typedef enum Need {
    NEED_AT_START, /* it reads them, and does not define them */
    NEED_AT_END,   /* for the phis of its successor */
    NEED_KINDS
} Need;

typedef struct Link {
    uint32_t list, next;
} Link;

typedef struct Solver {
    MFunction *function;
    Liveness *liveness;
    uint32_t *defined_in; /* by unit: the block's index plus 1 */
    uint32_t *first_link; /* by unit: the lists that it is in */
    VEC(Link) links;
    uint32_t *starts; /* by list, in `needs`; each ends where the next starts */
    uint32_t *needs;
    uint8_t *exports; /* by block: a bit for each graph in which it defines a unit that is needed */
    uint32_t *merged; /* room for any set */
    int64_t allowance; /* of units in sets */
    bool *parked;      /* by unit; NULL while there are none */
} Solver;

static const LiveSet no_units;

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

static uint32_t list_of(const MBlock *block, bool wave, Need need) {
    return (block->index * 2 + wave) * NEED_KINDS + need;
}

static void add_need(Solver *solver, uint32_t unit, uint32_t list) {
    if (solver->first_link[unit] && solver->links.at[solver->first_link[unit]].list == list)
        return;
    vec_push(solver->function->scratch, &solver->links, (Link){list, solver->first_link[unit]});
    solver->first_link[unit] = solver->links.count - 1;
    solver->starts[list]++;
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
            } else if (inst->op == M_PHI || solver->defined_in[unit] != block->index + 1) {
                unsigned class = solver->liveness->unit_class[unit];
                bool wave = class_follows_wave(class);
                add_need(solver, unit,
                         inst->op == M_PHI
                             ? list_of(class_preds(class, block)->at[i - 1], wave, NEED_AT_END)
                             : list_of(block, wave, NEED_AT_START));
            }
        }
    }
}

/* Turns the lists' lengths into their starts, and fills each in ascending order. */
static void fill_lists(Solver *solver, uint32_t list_count) {
    for (uint32_t list = 0; list < list_count; list++)
        solver->starts[list + 1] += solver->starts[list];
    solver->needs = NEW_RAW(solver->function->scratch, uint32_t, solver->links.count);
    for (uint32_t unit = solver->liveness->unit_count; --unit;) {
        for (uint32_t at = solver->first_link[unit]; at; at = solver->links.at[at].next)
            solver->needs[--solver->starts[solver->links.at[at].list]] = unit;
        if (solver->first_link[unit] && solver->defined_in[unit])
            solver->exports[solver->defined_in[unit] - 1] |=
                1U << class_follows_wave(solver->liveness->unit_class[unit]);
    }
}

/* Puts the units of a set and of an ascending list into `merged`, and counts them. */
static uint32_t merge(const Solver *solver, const LiveSet *set, const uint32_t *more,
                      const uint32_t *more_end) {
    uint32_t *to = solver->merged;
    const uint32_t *own = set->units, *own_end = own + set->count;
    for (; more < more_end; more++) {
        while (own < own_end && *own <= *more)
            *to++ = *own++;
        if (to == solver->merged || to[-1] != *more)
            *to++ = *more;
    }
    while (own < own_end)
        *to++ = *own++;
    return (uint32_t)(to - solver->merged);
}

static const LiveSet *keep_merged(const Solver *solver, uint32_t count) {
    LiveSet *set = arena_alloc(solver->function->arena, sizeof *set + count * sizeof(uint32_t));
    set->count = count;
    memcpy(set->units, solver->merged, count * sizeof(uint32_t));
    return set;
}

static const LiveSet *unite(const Solver *solver, const LiveSet *first, const LiveSet *second) {
    if (first == second || !first->count || !second->count)
        return first->count ? first : second;
    uint32_t count = merge(solver, first, second->units, second->units + second->count);
    return count == first->count    ? first
           : count == second->count ? second
                                    : keep_merged(solver, count);
}

/* The set with the units of a list, and without those of the block `defining`, if there is one. */
static const LiveSet *update(const Solver *solver, const LiveSet *set, uint32_t list,
                             const MBlock *defining) {
    const uint32_t *starts = &solver->starts[list];
    if (starts[0] == starts[1] && !defining)
        return set;
    uint32_t count = merge(solver, set, solver->needs + starts[0], solver->needs + starts[1]);
    uint32_t kept = defining ? 0 : count;
    for (uint32_t i = kept; i < count; i++) {
        uint32_t unit = solver->merged[kept] = solver->merged[i];
        kept += solver->defined_in[unit] != defining->index + 1;
    }
    return kept == count && count == set->count ? set : keep_merged(solver, kept);
}

/* Charges for `cost` units. If that is too much, parks all of a large set but its latest units. */
static const LiveSet *thin(Solver *solver, const LiveSet *set, bool wave, uint64_t cost) {
    solver->allowance -= (int64_t)cost;
    if (solver->allowance >= 0 || set->count <= (wave ? MOST_SCALARS : MOST_VECTORS))
        return set;
    const Liveness *liveness = solver->liveness;
    if (!solver->parked)
        solver->parked = NEW_ARRAY(solver->function->scratch, bool, liveness->unit_count);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < set->count; i++) {
        uint32_t unit = set->units[i];
        if (i + KEPT_UNITS < set->count && liveness->unit_class[unit] != CLASS_WHOLE)
            solver->parked[unit] = true;
        else
            solver->merged[kept++] = unit;
    }
    return keep_merged(solver, kept);
}

static void solve_block(Solver *solver, const MBlock *block, bool wave) {
    LiveBlock *blocks = solver->liveness->blocks;
    const MBlockVec *succs = wave ? &block->wave_succs : &block->succs;
    const LiveSet *out = &no_units;
    for (uint32_t i = 0; i < succs->count; i++)
        if (blocks[succs->at[i]->index].in[wave])
            out = unite(solver, out, blocks[succs->at[i]->index].in[wave]);
    out = update(solver, out, list_of(block, wave, NEED_AT_END), NULL);
    blocks[block->index].out[wave] = out;
    const LiveSet *in = update(solver, out, list_of(block, wave, NEED_AT_START),
                               solver->exports[block->index] >> wave & 1 ? block : NULL);
    blocks[block->index].in[wave] = thin(solver, in, wave, in->count);
}

/* What lives into a loop also lives into those in it. */
static void complete_headers(Solver *solver) {
    const MFunction *function = solver->function;
    LiveBlock *blocks = solver->liveness->blocks;
    for (uint32_t i = 0; i < function->loops.count; i++) {
        const MLoop *loop = function->loops.at[i];
        const LiveSet **in = blocks[loop->header->index].in;
        uint64_t length = loop->last->index - loop->header->index;
        for (unsigned wave = 0; wave < 2; wave++) {
            const LiveSet *outer =
                loop->parent ? blocks[loop->parent->header->index].in[wave] : &no_units;
            const LiveSet *all = unite(solver, in[wave], outer);
            in[wave] = thin(solver, all, wave, (all->count - outer->count) * length);
        }
    }
}

static void solve_loops(Solver *solver) {
    const MFunction *function = solver->function;
    LiveBlock *blocks = solver->liveness->blocks;
    solver->allowance = INT64_MAX;
    for (uint32_t b = function->blocks.count; b--;) {
        const MBlock *block = function->blocks.at[b];
        if (!block->loop)
            continue;
        uint32_t assumed = live_in_count(&blocks[b]);
        solve_block(solver, block, false);
        solve_block(solver, block, true);
        CHECK(function->context,
              block->loop->header != block || live_in_count(&blocks[b]) == assumed);
    }
}

/* Gives NULL, or the units to park; then the sets are of no use. */
static const bool *solve(MFunction *function, bool may_park) {
    Arena *scratch = function->scratch;
    uint32_t block_count = function->blocks.count, list_count = block_count * 2 * NEED_KINDS;
    Liveness *liveness = function->liveness = NEW(function->arena, Liveness);
    number_units(function, liveness);
    liveness->blocks = NEW_ARRAY(function->arena, LiveBlock, block_count);
    if (block_count == 1) {
        liveness->blocks[0] = (LiveBlock){{&no_units, &no_units}, .out = {&no_units, &no_units}};
        return NULL;
    }
    Solver solver = {.function = function,
                     .liveness = liveness,
                     .defined_in = NEW_ARRAY(scratch, uint32_t, liveness->unit_count),
                     .first_link = NEW_ARRAY(scratch, uint32_t, liveness->unit_count),
                     .starts = NEW_ARRAY(scratch, uint32_t, list_count + 1),
                     .exports = NEW_ARRAY(scratch, uint8_t, block_count)};
    vec_reserve(scratch, &solver.links, liveness->unit_count);
    solver.links.count = 1;
    for (uint32_t b = 0; b < block_count; b++) {
        const MBlock *block = function->blocks.at[b];
        for (uint32_t i = 0; i < block->insts.count; i++)
            collect_needs(&solver, block, block->insts.at[i]);
        solver.allowance += (int64_t)block->insts.count * UNITS_PER_INST;
    }
    if (!may_park)
        solver.allowance = INT64_MAX;
    fill_lists(&solver, list_count);
    solver.merged = solver.first_link;
    for (uint32_t b = block_count; b--;) {
        solve_block(&solver, function->blocks.at[b], false);
        solve_block(&solver, function->blocks.at[b], true);
    }
    complete_headers(&solver);
    if (solver.parked)
        return solver.parked;
    if (function->loops.count)
        solve_loops(&solver);
    bool definitions_dominate_uses = !live_in_count(&liveness->blocks[0]);
    CHECK(function->context, definitions_dominate_uses);
    return NULL;
}

void liveness_compute(MFunction *function) {
    solve(function, false);
}

static void mark_set(const Liveness *liveness, const LiveSet *set, uint32_t *counts) {
    /* Counting in the fields of one word keeps the loop free of dependent stores. */
    enum { FIELD_BITS = 10, BATCH = (1 << FIELD_BITS) - 1 };
    uint8_t *marks = liveness->marks;
    const uint8_t *classes = liveness->unit_class;
    for (uint32_t first = 0; first < set->count; first += BATCH) {
        uint64_t fields = 0;
        for (uint32_t i = first, end = MIN(first + BATCH, set->count); i < end; i++) {
            fields += UINT64_C(1) << classes[set->units[i]] * FIELD_BITS;
            marks[set->units[i]] = 1;
        }
        for (unsigned class = 0; fields; class++, fields >>= FIELD_BITS)
            counts[class] += (uint32_t)fields & BATCH;
    }
}

void liveness_mark(const Liveness *liveness, LiveMarks *marks, const LiveSet *const sets[2]) {
    uint8_t *by_unit = liveness->marks;
    for (unsigned wave = 0; wave < 2; wave++) {
        const LiveSet *set = sets ? sets[wave] : &no_units;
        if (set == marks->sets[wave])
            continue;
        for_each_live (unit, marks->sets[wave] ? marks->sets[wave] : &no_units)
            by_unit[*unit] = 0;
        for (unsigned class = 0; class < CLASS_COUNT; class++)
            if (class_follows_wave(class) == wave)
                marks->counts[class] = 0;
        mark_set(liveness, marks->sets[wave] = set, marks->counts);
    }
}

/* There are no slots yet. */
static Pressure pressure_of(const LiveMarks *marks) {
    const uint32_t *counts = marks->counts;
    return (Pressure){
        {counts[CLASS_SGPR], counts[CLASS_VGPR] + counts[CLASS_WHOLE], counts[CLASS_AGPR]}};
}

static inline void raise_peak(Pressure *peak, Pressure now) {
    for (unsigned bank = 0; bank < BANK_COUNT; bank++)
        peak->dwords[bank] = MAX(peak->dwords[bank], now.dwords[bank]);
}

static inline void set_marks(const Liveness *liveness, MOperand operand, bool live,
                             LiveMarks *now) {
    if (operand.kind != OPERAND_TEMP)
        return;
    uint32_t first = live_unit(liveness, operand), change = 0;
    uint8_t *marks = liveness->marks + first;
    for (unsigned i = 0; i < operand.dwords; i++) {
        change += (uint32_t)live - marks[i];
        marks[i] = live;
    }
    now->counts[liveness->unit_class[first]] += change;
}

/* Sets the block's `exit` and `peak` for the present order of its instructions. */
static void liveness_measure(const Liveness *liveness, const MBlock *block, LiveMarks *now) {
    LiveBlock *live = &liveness->blocks[block->index];
    liveness_mark(liveness, now, live->out);
    live->exit = live->peak = pressure_of(now);
    uint32_t phis = block_phi_count(block);
    for (uint32_t i = block->insts.count; i-- > phis;) {
        const MInst *inst = block->insts.at[i];
        /* A result takes its registers even if it is never read. */
        for (uint32_t k = 0; k < inst->def_count && !inst_is_copy(inst); k++)
            set_marks(liveness, inst->operands[k], true, now);
        raise_peak(&live->peak, pressure_of(now));
        for (uint32_t k = 0; k < inst->operand_count; k++)
            set_marks(liveness, inst->operands[k], k >= inst->def_count, now);
    }
    raise_peak(&live->peak, pressure_of(now));
    for (uint32_t i = 0; i < phis; i++)
        set_marks(liveness, block->insts.at[i]->operands[0], false, now);
    memcpy((void *)now->sets, (const void *)live->in, sizeof now->sets);
}

static void measure_blocks(const MFunction *function) {
    LiveMarks marks = {0};
    for (uint32_t i = function->blocks.count; i--;)
        if (!block_is_idle(function->blocks.at[i]))
            liveness_measure(function->liveness, function->blocks.at[i], &marks);
    liveness_mark(function->liveness, &marks, NULL);
}

void analyze_liveness(MFunction *function) {
    prepare_code(function);
    absorb_tuple_parts(function);
    const bool *parked = solve(function, true);
    if (parked) {
        park_values(function, parked);
        liveness_compute(function);
    }
    measure_blocks(function);
    if (move_accumulators(function)) {
        liveness_compute(function);
        measure_blocks(function);
    }
}
