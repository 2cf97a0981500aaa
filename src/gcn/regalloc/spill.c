/* Lowers the demand of each class to the size of its region, and keeps the code in SSA form.
 *
 * A forward pass tracks which units are in registers, and under which name. When room is short it
 * evicts the unit whose next use is farthest, and rather one that costs no store. A unit is stored
 * once, in the block that defines it, so under the mask of its definition; a constant never is. A
 * reload defines a new temporary, and phis join the names. Slots are temporaries too: a phi that
 * gets no register defines one, and assign_registers colours them.
 */
#include <stdlib.h>

#include "gcn/regalloc/next_use.h"

enum { NEAR_USE = 48 /* soon enough to be worth a reload on the way into a block */ };

typedef struct UnitState {
    Dword self;
    Dword name; /* zero if it is in no register */
    uint32_t block, resident_index;
    uint32_t bits;
    uint8_t remake; /* OPERAND_CONST or OPERAND_UNDEF if it needs no slot */
    bool stored;
    /* While a join is entered. */
    bool names_differ;
    Dword arriving;    /* its name in the first predecessor */
    uint32_t arrivals; /* predecessors that have it in a register */
} UnitState;

/* A phi of one dword whose sources are still to be filled in. */
typedef struct Join {
    MInst *phi;
    const MInst *original; /* NULL if it only joins the names of `unit` */
    uint32_t unit;
} Join;

typedef struct SpillBlock {
    Dword *exit_names; /* for each live-out unit */
    MInstVec insts;    /* they replace the old ones when all blocks are done */
    VEC(Join) joins;
    U32Vec late_stores;
} SpillBlock;

typedef struct Spiller {
    MFunction *function;
    const Liveness *liveness;
    unsigned class;
    uint32_t capacity;
    NextUses uses;
    UnitState *units;
    uint32_t *slots; /* by temporary */
    SpillBlock *blocks;

    const MBlock *block;
    uint32_t index, location;
    U32Vec resident, victims, stores;
    MInstVec insts;
    VEC(MOperand) operands, before;
    VEC(uint64_t) candidates; /* distance << 32 | unit */
} Spiller;

static MOperand dword_operand(Dword dword, unsigned dwords) {
    return (MOperand){.value = dword.temp,
                      .reg = REG_NONE,
                      .kind = OPERAND_TEMP,
                      .offset = (uint8_t)dword.offset,
                      .dwords = (uint8_t)dwords};
}

static bool dword_follows(Dword first, Dword second, unsigned distance) {
    return first.temp && first.temp == second.temp && first.offset + distance == second.offset;
}

static MOperand new_temp(Spiller *spiller, Dword origin, unsigned dwords, unsigned flags) {
    MFunction *function = spiller->function;
    MOperand added = mir_new_temp(function, spiller->class, dwords);
    mir_temp(function, added)->flags = (uint8_t)flags;
    vec_push(function->arena, &function->allocation->origins, origin);
    return added;
}

/* The slots of a temporary mirror it, so that neighbours can move together. */
static Dword slot_of(Spiller *spiller, uint32_t unit) {
    Dword self = spiller->units[unit].self;
    uint32_t *slot = &spiller->slots[self.temp];
    if (!*slot)
        *slot = new_temp(spiller, (Dword){self.temp, 0},
                         spiller->function->temps.at[self.temp].dwords, TEMP_SLOT)
                    .value;
    return (Dword){*slot, self.offset};
}

static MOperand where_is(Spiller *spiller, uint32_t unit) {
    const UnitState *state = &spiller->units[unit];
    if (state->remake == OPERAND_UNDEF)
        return operand_undef(1);
    if (state->name.temp)
        return dword_operand(state->name, 1);
    if (state->remake == OPERAND_CONST)
        return operand_const(spiller->function->target, (int32_t)state->bits, 1);
    CHECK(spiller->function->context, state->stored);
    return dword_operand(slot_of(spiller, unit), 1);
}

static void admit(Spiller *spiller, uint32_t unit, Dword name) {
    UnitState *state = &spiller->units[unit];
    if (!state->name.temp) {
        state->resident_index = spiller->resident.count;
        vec_push(spiller->function->scratch, &spiller->resident, unit);
    }
    state->name = name;
}

static void dismiss(Spiller *spiller, uint32_t unit) {
    UnitState *state = &spiller->units[unit];
    if (!state->name.temp)
        return;
    uint32_t last = vec_pop(&spiller->resident);
    spiller->resident.at[state->resident_index] = last;
    spiller->units[last].resident_index = state->resident_index;
    state->name = (Dword){0};
}

static MInst *emit(Spiller *spiller, unsigned op, uint32_t count, const MOperand *operands) {
    MInst *inst = mir_new(spiller->function, op, 1, count, operands);
    inst->location = spiller->location;
    vec_push(spiller->function->scratch, &spiller->insts, inst);
    return inst;
}

static int compare_units(const void *first, const void *second) {
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

static void emit_stores(Spiller *spiller, U32Vec *stores) {
    if (stores->count > 1)
        qsort(stores->at, stores->count, sizeof *stores->at, compare_units);
    for (uint32_t i = 0, run; i < stores->count; i += run) {
        const UnitState *first = &spiller->units[stores->at[i]];
        for (run = 1; i + run < stores->count; run++) {
            const UnitState *next = &spiller->units[stores->at[i + run]];
            if (!dword_follows(first->self, next->self, run) ||
                !dword_follows(first->name, next->name, run))
                break;
        }
        MOperand slot = dword_operand(slot_of(spiller, stores->at[i]), run);
        emit(spiller, M_COPY, 2, (MOperand[]){slot, dword_operand(first->name, run)});
    }
}

static void require_store(Spiller *spiller, uint32_t unit) {
    UnitState *state = &spiller->units[unit];
    if (state->stored || state->remake)
        return;
    state->stored = true;
    U32Vec *stores = state->block == spiller->block->index
                         ? &spiller->stores
                         : &spiller->blocks[state->block].late_stores;
    vec_push(spiller->function->scratch, stores, unit);
}

/* The resident that is best out of a register, or 0 if all are about to be read. */
static uint32_t choose_victim(const Spiller *spiller) {
    uint64_t best = 0;
    for (uint32_t i = 0; i < spiller->resident.count; i++) {
        uint32_t unit = spiller->resident.at[i];
        const UnitState *state = &spiller->units[unit];
        uint64_t distance = spiller->uses.at[unit] - spiller->index;
        uint64_t score = distance * (state->remake ? 7 : state->stored ? 2 : 1);
        if (score && !spiller->liveness->marks[unit])
            best = MAX(best, score << 32 | unit);
    }
    return (uint32_t)best;
}

static bool add_victim(Spiller *spiller, uint32_t unit) {
    if (spiller->liveness->marks[unit] || !spiller->units[unit].name.temp)
        return false;
    spiller->liveness->marks[unit] = 1;
    vec_push(spiller->function->scratch, &spiller->victims, unit);
    require_store(spiller, unit);
    return true;
}

static void evict_victims(Spiller *spiller) {
    emit_stores(spiller, &spiller->stores);
    spiller->stores.count = 0;
    while (spiller->victims.count) {
        uint32_t unit = vec_pop(&spiller->victims);
        spiller->liveness->marks[unit] = 0;
        dismiss(spiller, unit);
    }
}

/* Returns whether it could. */
static bool make_room(Spiller *spiller, uint32_t needed) {
    if (spiller->resident.count + needed <= spiller->capacity)
        return true;
    uint32_t excess = spiller->resident.count + needed - spiller->capacity;
    for (uint32_t unit; excess && (unit = choose_victim(spiller)); excess--)
        add_victim(spiller, unit);
    evict_victims(spiller);
    return !excess;
}

static bool is_whole_in_registers(const Spiller *spiller, MOperand source) {
    const UnitState *first = &spiller->units[live_unit(spiller->liveness, source)];
    for (unsigned i = 0; i < source.dwords; i++)
        if (!dword_follows(first->name, first[i].name, i))
            return false;
    return true;
}

static void rename_source(const Spiller *spiller, MOperand *source) {
    Dword name = spiller->units[live_unit(spiller->liveness, *source)].name;
    source->value = name.temp;
    source->offset = (uint8_t)name.offset;
}

/* Adds the dwords of a source to `operands`, in runs. */
static void add_parts(Spiller *spiller, MOperand source) {
    uint32_t first = live_unit(spiller->liveness, source);
    for (unsigned i = 0; i < source.dwords; i++) {
        MOperand part = where_is(spiller, first + i), *last = &vec_last(&spiller->operands);
        if (i && part.kind == OPERAND_TEMP && last->kind == OPERAND_TEMP &&
            part.value == last->value && part.offset == last->offset + last->dwords)
            last->dwords++;
        else
            vec_push(spiller->function->scratch, &spiller->operands, part);
    }
}

static void reload(Spiller *spiller, MOperand source) {
    MOperand whole = new_temp(spiller, (Dword){source.value, source.offset}, source.dwords, 0);
    spiller->operands.count = 0;
    vec_push(spiller->function->scratch, &spiller->operands, whole);
    add_parts(spiller, source);
    emit(spiller, M_CONCAT, spiller->operands.count, spiller->operands.at);
    uint32_t first = live_unit(spiller->liveness, source);
    for (unsigned i = 0; i < source.dwords; i++)
        admit(spiller, first + i, (Dword){whole.value, i});
}

/* Calls `visit` for each unit of the class in operands first..end, and counts the true ones. */
static uint32_t count_units(Spiller *spiller, const MOperand *first, const MOperand *end,
                            bool (*visit)(Spiller *, uint32_t)) {
    uint32_t count = 0;
    for (const MOperand *operand = first; operand < end; operand++)
        for (unsigned i = 0; i < operand->dwords && next_use_tracks(&spiller->uses, *operand); i++)
            count += visit(spiller, live_unit(spiller->liveness, *operand) + i);
    return count;
}

static bool is_absent(Spiller *spiller, uint32_t unit) {
    return !spiller->units[unit].name.temp;
}

static bool is_used_later(Spiller *spiller, uint32_t unit) {
    return spiller->uses.at[unit] != USE_NEVER;
}

static bool dismiss_if_dead(Spiller *spiller, uint32_t unit) {
    if (!is_used_later(spiller, unit))
        dismiss(spiller, unit);
    return false;
}

static bool define(Spiller *spiller, uint32_t unit) {
    spiller->units[unit].block = spiller->block->index;
    if (is_used_later(spiller, unit))
        admit(spiller, unit, spiller->units[unit].self);
    return false;
}

static void note_constants(Spiller *spiller, const MInst *copy) {
    const Target *target = spiller->function->target;
    const MOperand *end = copy->operands + copy->def_count;
    DwordCursor results = {copy->operands, 0}, sources = {end, 0};
    while (results.operand < end) {
        MOperand result = cursor_next(target, &results), source = cursor_next(target, &sources);
        if (!next_use_tracks(&spiller->uses, result))
            continue;
        UnitState *state = &spiller->units[live_unit(spiller->liveness, result)];
        if (next_use_tracks(&spiller->uses, source)) {
            const UnitState *from = &spiller->units[live_unit(spiller->liveness, source)];
            state->remake = from->remake;
            state->bits = from->bits;
        } else if (source.kind == OPERAND_CONST || source.kind == OPERAND_UNDEF) {
            state->remake = source.kind;
            state->bits = source.value;
        }
    }
}

/* A copy reads its sources wherever they are. */
static void spill_copy(Spiller *spiller, const MInst *copy) {
    Arena *scratch = spiller->function->scratch;
    const MOperand *sources = copy->operands + copy->def_count;
    spiller->operands.count = 0;
    for (uint32_t i = 0; i < copy->operand_count; i++) {
        if (i >= copy->def_count && next_use_tracks(&spiller->uses, copy->operands[i]))
            add_parts(spiller, copy->operands[i]);
        else
            vec_push(scratch, &spiller->operands, copy->operands[i]);
    }
    unsigned op = spiller->operands.count == copy->operand_count ? copy->op : M_CONCAT;
    MInst *renamed = mir_new(spiller->function, op, copy->def_count, spiller->operands.count,
                             spiller->operands.at);
    renamed->location = copy->location;
    renamed->flags = copy->flags;
    note_constants(spiller, copy);
    next_use_pass(&spiller->uses, copy);
    count_units(spiller, sources, copy->operands + copy->operand_count, dismiss_if_dead);
    make_room(spiller, count_units(spiller, copy->operands, sources, is_used_later));
    vec_push(scratch, &spiller->insts, renamed);
    count_units(spiller, copy->operands, sources, define);
}

static void spill_inst(Spiller *spiller, MInst *inst) {
    MFunction *function = spiller->function;
    uint32_t needs[CLASS_COUNT] = {0}, count = inst->operand_count;
    bool pins = inst_pins_registers(inst);
    usage_add_needs(function, inst, needs);
    vec_reserve(function->scratch, &spiller->before, count + 1);
    MOperand *before = memcpy(spiller->before.at, inst->operands, count * sizeof(MOperand));
    MOperand *sources = before + inst->def_count, *end = before + count;
    uint32_t absent = count_units(spiller, sources, end, is_absent);
    /* Fixed sources may repeat each other, so each of their dwords counts. */
    bool fits = make_room(spiller, pins ? count_units(spiller, sources, end, is_used_later)
                                        : absent + needs[spiller->class]);
    next_use_pass(&spiller->uses, inst);
    for (uint32_t i = inst->def_count; i < count; i++) {
        if (!next_use_tracks(&spiller->uses, before[i]))
            continue;
        if (!is_whole_in_registers(spiller, before[i]))
            reload(spiller, before[i]);
        rename_source(spiller, &inst->operands[i]);
    }
    count_units(spiller, sources, end, dismiss_if_dead);
    if (pins) {
        make_room(spiller, needs[spiller->class]);
    } else if (!fits) {
        /* A source that lives on in its slot can give its registers to the result. */
        count_units(spiller, sources, end, add_victim);
        evict_victims(spiller);
    }
    vec_push(function->scratch, &spiller->insts, inst);
    count_units(spiller, before, sources, define);
}

/* Gives the units of the class the names that they have at the end of a block. */
static void set_exit_names(Spiller *spiller, const MBlock *block, bool clears) {
    const LiveSet *out = next_use_out(&spiller->uses, block);
    const Dword *names = spiller->blocks[block->index].exit_names;
    for (uint32_t i = 0; i < out->count; i++)
        spiller->units[out->units[i]].name = clears ? (Dword){0} : names[i];
}

static void count_arrivals(Spiller *spiller, const MBlock *pred, uint32_t edge) {
    const MBlock *block = spiller->block;
    const LiveSet *in = next_use_in(&spiller->uses, block);
    set_exit_names(spiller, pred, false);
    for (uint32_t i = 0; i < in->count; i++) {
        UnitState *state = &spiller->units[in->units[i]];
        if (!edge) {
            state->arriving = state->name;
            state->arrivals = state->names_differ = 0;
        }
        state->arrivals += state->name.temp != 0;
        state->names_differ |= !dword_follows(state->arriving, state->name, 0);
    }
    for (uint32_t i = 0; block->insts.at[i]->op == M_PHI; i++) {
        const MInst *phi = block->insts.at[i];
        if (!next_use_tracks(&spiller->uses, phi->operands[0]))
            continue;
        UnitState *results = &spiller->units[live_unit(spiller->liveness, phi->operands[0])];
        MOperand source = phi->operands[1 + edge];
        for (unsigned k = 0; k < phi->operands[0].dwords; k++) {
            const UnitState *from = source.kind == OPERAND_TEMP
                                        ? &spiller->units[live_unit(spiller->liveness, source) + k]
                                        : NULL;
            results[k].arrivals += !from || from->name.temp || from->remake;
        }
    }
    set_exit_names(spiller, pred, true);
}

static int compare_candidates(const void *first, const void *second) {
    uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
    return (a > b) - (a < b);
}

static bool add_candidate(Spiller *spiller, uint32_t unit) {
    if (is_used_later(spiller, unit) && spiller->liveness->unit_class[unit] == spiller->class)
        vec_push(spiller->function->scratch, &spiller->candidates,
                 (uint64_t)spiller->uses.at[unit] << 32 | unit);
    return false;
}

/* Marks the units that are to be in registers after a join's phis. Outside loops these are the ones
 * that are there anyway or are needed soon. A loop gets as many as fit beside its own needs. */
static void choose_residents(Spiller *spiller, uint32_t phis, uint32_t edges, bool is_header) {
    const MBlock *block = spiller->block;
    const LiveSet *in = next_use_in(&spiller->uses, block);
    spiller->candidates.count = 0;
    for (uint32_t i = 0; i < in->count; i++)
        add_candidate(spiller, in->units[i]);
    for (uint32_t i = 0; i < phis; i++)
        count_units(spiller, block->insts.at[i]->operands, block->insts.at[i]->operands + 1,
                    add_candidate);
    uint32_t count = spiller->candidates.count, taken = 0;
    Usage *const *loops = spiller->function->allocation->loop_usage;
    uint32_t demand = is_header ? loops[block->index]->demand[spiller->class] : count;
    uint32_t excess = demand - MIN(demand, spiller->capacity);
    if (excess && count)
        qsort(spiller->candidates.at, count, sizeof(uint64_t), compare_candidates);
    for (uint32_t i = 0; i < count && taken < spiller->capacity; i++) {
        uint32_t unit = (uint32_t)spiller->candidates.at[i];
        uint32_t distance = spiller->uses.at[unit] - phis, arrivals = spiller->units[unit].arrivals;
        bool keeps = arrivals == edges || (arrivals && distance < NEAR_USE);
        if (is_header)
            keeps = distance < NEAR_USE ||
                    (taken + excess < count && (arrivals || distance < USE_AFTER_LOOP / 2));
        spiller->liveness->marks[unit] = keeps;
        taken += keeps;
    }
}

static void add_join(Spiller *spiller, uint32_t unit, const MInst *original, bool in_register) {
    MFunction *function = spiller->function;
    UnitState *state = &spiller->units[unit];
    uint32_t edges = class_preds(spiller->class, spiller->block)->count;
    MInst *phi = emit(spiller, M_PHI, 1 + edges, NULL);
    phi->operands[0] = in_register ? new_temp(spiller, state->self, 1, 0)
                                   : dword_operand(slot_of(spiller, unit), 1);
    if (in_register)
        admit(spiller, unit, (Dword){phi->operands[0].value, 0});
    else
        state->stored = true;
    vec_push(function->scratch, &spiller->blocks[spiller->block->index].joins,
             (Join){phi, original, unit});
}

static void enter_join(Spiller *spiller, uint32_t phis) {
    const MBlock *block = spiller->block;
    const MBlockVec *preds = class_preds(spiller->class, block);
    const LiveSet *in = next_use_in(&spiller->uses, block);
    uint8_t *keeps = spiller->liveness->marks;
    bool is_header = vec_last(preds)->index >= block->index;
    uint32_t edges = is_header ? 1 : preds->count;
    for (uint32_t edge = 0; edge < edges; edge++)
        count_arrivals(spiller, preds->at[edge], edge);
    choose_residents(spiller, phis, edges, is_header);
    for (uint32_t i = 0; i < in->count; i++) {
        uint32_t unit = in->units[i];
        if (spiller->liveness->unit_class[unit] != spiller->class)
            continue;
        if (!keeps[unit])
            require_store(spiller, unit);
        else if (is_header || spiller->units[unit].names_differ)
            add_join(spiller, unit, NULL, true);
        else
            admit(spiller, unit, spiller->units[unit].arriving);
        keeps[unit] = 0;
    }
    for (uint32_t i = 0; i < phis; i++) {
        const MInst *phi = block->insts.at[i];
        uint32_t first = live_unit(spiller->liveness, phi->operands[0]);
        for (uint32_t unit = first; unit < first + phi->operands[0].dwords; unit++) {
            spiller->units[unit].block = block->index;
            if (spiller->liveness->unit_class[unit] == spiller->class &&
                is_used_later(spiller, unit))
                add_join(spiller, unit, phi, keeps[unit]);
            keeps[unit] = 0;
        }
    }
}

static void enter_from(Spiller *spiller, const MBlock *pred) {
    const LiveSet *out = next_use_out(&spiller->uses, pred);
    const Dword *names = spiller->blocks[pred->index].exit_names;
    for (uint32_t i = 0; i < out->count; i++)
        if (names[i].temp && is_used_later(spiller, out->units[i]))
            admit(spiller, out->units[i], names[i]);
}

static void spill_block(Spiller *spiller, MBlock *block) {
    MFunction *function = spiller->function;
    const MBlockVec *preds = class_preds(spiller->class, block);
    uint32_t phis = block_phi_count(block);
    spiller->block = block;
    spiller->insts.count = 0;
    next_use_enter(&spiller->uses, block);
    if (preds->count > 1)
        enter_join(spiller, phis);
    else if (preds->count)
        enter_from(spiller, preds->at[0]);
    for (spiller->index = 0; spiller->index < block->insts.count; spiller->index++) {
        MInst *inst = block->insts.at[spiller->index];
        spiller->location = inst->location;
        if (inst->op != M_PHI && inst_is_free_copy(inst))
            spill_copy(spiller, inst);
        else if (inst->op != M_PHI)
            spill_inst(spiller, inst);
        else if (!next_use_tracks(&spiller->uses, inst->operands[0]))
            vec_push(function->scratch, &spiller->insts, inst);
    }
    const LiveSet *out = next_use_out(&spiller->uses, block);
    Dword *names = NEW_RAW(function->scratch, Dword, out->count + 1);
    for (uint32_t i = 0; i < out->count; i++)
        names[i] = spiller->units[out->units[i]].name;
    spiller->blocks[block->index].exit_names = names;
    while (spiller->resident.count)
        dismiss(spiller, vec_last(&spiller->resident));
    next_use_leave(&spiller->uses, block);
    spiller->blocks[block->index].insts =
        (MInstVec){arena_copy(function->arena, (void *)spiller->insts.at,
                              spiller->insts.count * sizeof(MInst *)),
                   spiller->insts.count, spiller->insts.count};
}

static MOperand join_source(Spiller *spiller, const Join *join, uint32_t edge) {
    uint32_t unit = join->unit;
    if (join->original) {
        MOperand source =
            operand_slice(spiller->function->target, join->original->operands[1 + edge],
                          spiller->units[unit].self.offset, 1);
        if (source.kind != OPERAND_TEMP)
            return source;
        unit = live_unit(spiller->liveness, source);
    }
    /* Two slots that a phi joins are likely to be the same one. */
    bool joins_slots = mir_temp(spiller->function, join->phi->operands[0])->flags & TEMP_SLOT;
    if (joins_slots && spiller->units[unit].stored)
        return dword_operand(slot_of(spiller, unit), 1);
    return where_is(spiller, unit);
}

static void finish_block(Spiller *spiller, MBlock *block) {
    SpillBlock *state = &spiller->blocks[block->index];
    const MBlockVec *preds = class_preds(spiller->class, block);
    block->insts = state->insts;
    for (uint32_t edge = 0; edge < preds->count && state->joins.count; edge++) {
        set_exit_names(spiller, preds->at[edge], false);
        for (uint32_t i = 0; i < state->joins.count; i++)
            state->joins.at[i].phi->operands[1 + edge] =
                join_source(spiller, &state->joins.at[i], edge);
    }
    if (!state->late_stores.count)
        return;
    set_exit_names(spiller, block, false);
    spiller->insts.count = 0;
    spiller->location = vec_last(&block->insts)->location;
    emit_stores(spiller, &state->late_stores);
    vec_push(spiller->function->scratch, &spiller->insts, vec_last(&block->insts));
    block_replace_insts(spiller->function, block, block->insts.count - 1, &spiller->insts);
}

static void spill_class(MFunction *function, RegClass class) {
    const Liveness *liveness = function->liveness;
    uint32_t capacity = function->allocation->regions[class].count;
    if (function->allocation->usage.demand[class] <= capacity)
        return;
    Spiller spiller = {.function = function,
                       .liveness = liveness,
                       .class = class,
                       .capacity = capacity,
                       .uses = next_use_analyze(function, class),
                       .units = NEW_ARRAY(function->scratch, UnitState, liveness->unit_count),
                       .slots = NEW_ARRAY(function->scratch, uint32_t, function->temps.count),
                       .blocks = NEW_ARRAY(function->scratch, SpillBlock, function->blocks.count)};
    for (uint32_t temp = 1; temp < function->temps.count; temp++)
        for (unsigned i = 0; i < function->temps.at[temp].dwords; i++)
            spiller.units[liveness->first_unit[temp] + i].self = (Dword){temp, i};
    for (uint32_t i = 0; i < function->blocks.count; i++)
        if (class_visits(class, function->blocks.at[i]))
            spill_block(&spiller, function->blocks.at[i]);
    for (uint32_t i = 0; i < function->blocks.count; i++)
        if (class_visits(class, function->blocks.at[i]))
            finish_block(&spiller, function->blocks.at[i]);
    liveness_compute(function);
    measure_usage(function);
}

void spill_registers(MFunction *function) {
    budget_begin(function);
    function->allocation->first_spill_temp = function->temps.count;
    measure_usage(function);
    budget_scalars(function);
    if (function->options->verify)
        check_take_snapshot(function);
    spill_class(function, CLASS_SGPR);
    budget_vectors(function);
    spill_class(function, CLASS_VGPR);
    spill_class(function, CLASS_AGPR);
    budget_finish(function);
}
