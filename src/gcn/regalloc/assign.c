/* Gives every operand its location, in one forward scan that follows the plan where it can.
 *
 * It needs the demand of each class to be within its region. Moving a value changes its location
 * and not its name, and a copy within a class may share its source's location. Each join starts
 * afresh from the plan, and moves at the ends of its predecessors make up the difference. Every
 * copy becomes an M_MOVE or vanishes.
 */
#include "gcn/regalloc/scan.h"

/* The units of one graph at the end of a block. An idle block may list more than are live. */
typedef struct Exit {
    const LiveSet *set;
    const uint16_t *locations;
} Exit;

typedef struct Assigner {
    Scan scan;
    Allocation *allocation;
    const uint32_t *deaths; /* after the next group */
    const uint32_t *group, *group_end;
    Exit *exits;                 /* for each block, of the lane graph and of the wave graph */
    const uint16_t *recalled[2]; /* the exits that the scan's locations still agree with */
    MInstVec insts;
    U32Vec displaced;
} Assigner;

static void note_use(Scan *scan, uint32_t unit, uint32_t location) {
    Allocation *allocation = scan->function->allocation;
    Region *region = &scan->regions[scan->liveness->unit_class[unit]];
    if (location >= region->goal && location < region->end)
        region->goal = location + 1;
    if (location < REG_COUNT)
        bitset_add(allocation->occupied.words, location);
    else if (location >= scan->regions[CLASS_STACK].first + allocation->stack_slots)
        allocation->stack_slots = location + 1 - scan->regions[CLASS_STACK].first;
}

void scan_occupy(Scan *scan, uint32_t unit, uint32_t location) {
    scan->location[unit] = (uint16_t)location;
    scan->next_owner[unit] = scan->owner[location];
    scan->owner[location] = unit;
}

void scan_release(Scan *scan, uint32_t unit) {
    uint32_t *link = &scan->owner[scan->location[unit]];
    while (*link != unit)
        link = &scan->next_owner[*link];
    *link = scan->next_owner[unit];
}

void scan_add_move(Scan *scan, uint32_t to, uint32_t from) {
    vec_push(scan->function->scratch, &scan->moves,
             (PendingMove){operand_reg(to, 1), operand_reg(from, 1)});
}

unsigned scan_future_cost(const Scan *scan, uint32_t unit, uint32_t location) {
    const MFunction *function = scan->function;
    const Plan *plan = scan->plan;
    if (plan->location[unit] == location)
        return 0;
    unsigned class = scan->liveness->unit_class[unit];
    unsigned free = plan_free_time(plan, class, location, scan->position + 1, plan->end[unit]);
    unsigned cost = 1 + (free < 64 ? COST_MOVE - free / 4 : 0);
    if (plan->location[unit] != REG_NONE)
        cost += COST_MOVE / 2;
    if (location >= scan->regions[class].goal && !location_is_vcc(location))
        cost += 8 * COST_MOVE + location - scan->regions[class].goal;
    if (!function->is_entry && location < REG_COUNT &&
        bitset_has(function->callee_saved.words, location) &&
        !bitset_has(function->allocation->occupied.words, location))
        cost += 2 * COST_MOVE;
    return cost;
}

static void settle(Scan *scan, uint32_t unit, uint32_t location) {
    scan_occupy(scan, unit, location);
    note_use(scan, unit, location);
}

static bool is_available(const Scan *scan, uint32_t location, uint32_t unit) {
    return location != REG_NONE && (!scan->owner[location] || scan_holds(scan, location, unit));
}

static bool is_own(const Scan *scan, uint32_t location, uint32_t unit) {
    unsigned class = scan->liveness->unit_class[unit];
    return region_allows(&scan->regions[class], location) ||
           (class == CLASS_SGPR && location_is_vcc(location));
}

static bool follows_plan(const Scan *scan, uint32_t first, unsigned dwords) {
    for (uint32_t unit = first; unit < first + dwords; unit++)
        if (!scan->dying[unit] && !is_available(scan, scan->plan->location[unit], unit))
            return false;
    return true;
}

static unsigned arrival_cost(const Scan *scan, uint32_t first, unsigned dwords, uint32_t base,
                             unsigned bound) {
    unsigned cost = 0;
    for (unsigned i = 0; i < dwords && cost < bound; i++) {
        uint32_t unit = first + i, location = base + i;
        if (scan->dying[unit])
            continue;
        if (!region_allows(&scan->regions[scan->liveness->unit_class[unit]], location) ||
            !is_available(scan, location, unit))
            return COST_IMPOSSIBLE;
        cost += scan_future_cost(scan, unit, location);
        cost += scan->location[unit] == location || scan->owner[location] ? 0 : COST_MOVE;
    }
    return cost;
}

/* Slots stay where their source is if they can. A tuple gives up after a while, and is scattered.
 */
static bool take_in_turn(const Scan *scan, Region *region, uint32_t first, unsigned dwords,
                         uint32_t *base) {
    *base = scan->location[first];
    for (uint32_t left = dwords > 1 ? MOST_PLANNED_SLOTS : region->count;; left--) {
        if (arrival_cost(scan, first, dwords, *base, COST_IMPOSSIBLE) < COST_IMPOSSIBLE)
            return true;
        if (!left)
            return false;
        *base = region->first + region->turn;
        region->turn = (region->turn + 1) % region->count;
    }
}

/* Finds room for units that arrive by a move, from the locations that they have now. They stay
 * together if that is possible without moving others. */
static void place_arrivals(Scan *scan, uint32_t first, unsigned dwords) {
    unsigned class = scan->liveness->unit_class[first];
    Region *region = &scan->regions[class];
    uint32_t best = scan->plan->location[first], best_cost = COST_IMPOSSIBLE;
    if (follows_plan(scan, first, dwords))
        best_cost = 0;
    unsigned alignment = class_alignment(scan->function->target, class, dwords);
    unsigned good_enough = dwords * (scan->location[first] == REG_NONE ? COST_MOVE + 1 : 1);
    if (!region_is_planned(region))
        best_cost = take_in_turn(scan, region, first, dwords, &best) ? 0 : COST_IMPOSSIBLE;
    for (uint32_t base = (uint32_t)align_up(region->first, alignment);
         region_is_planned(region) && best_cost > good_enough && base + dwords <= region->end;
         base += alignment) {
        unsigned cost = arrival_cost(scan, first, dwords, base, best_cost);
        if (cost < best_cost) {
            best = base;
            best_cost = cost;
        }
    }
    bool scatters = best_cost >= 8 * COST_MOVE * dwords && dwords > 1;
    if (best_cost == COST_IMPOSSIBLE && !scatters)
        ir_fail_at(scan->function->function, 0, "ran out of registers");
    for (unsigned i = 0; i < dwords; i++) {
        if (!scan->dying[first + i] && !scatters)
            settle(scan, first + i, best + i);
        else if (!scan->dying[first + i])
            vec_push(scan->function->scratch, &scan->strays, first + i);
    }
}

static void place_together(Scan *scan, uint32_t first, unsigned dwords) {
    scan->strays.count = 0;
    place_arrivals(scan, first, dwords);
    for (uint32_t i = 0; i < scan->strays.count; i++)
        place_arrivals(scan, scan->strays.at[i], 1);
}

static MInst *take_moves(Scan *scan, uint32_t location) {
    uint32_t count = scan->moves.count;
    MInst *inst = mir_new(scan->function, M_MOVE, count, 2 * count, NULL);
    inst->location = location;
    for (uint32_t i = 0; i < count; i++) {
        MOperand result = inst->operands[i] = scan->moves.at[i].result;
        inst->operands[count + i] = scan->moves.at[i].source;
        if (result.reg < REG_COUNT)
            bitset_add(scan->function->allocation->occupied.words, result.reg);
    }
    scan->moves.count = 0;
    return inst;
}

static void flush_moves(Assigner *assigner, const MInst *cause) {
    if (assigner->scan.moves.count)
        vec_push(assigner->scan.function->scratch, &assigner->insts,
                 take_moves(&assigner->scan, cause->location));
}

static void begin_deaths(Assigner *assigner) {
    assigner->group_end = assigner->deaths;
    while (*--assigner->deaths)
        assigner->scan.dying[*assigner->deaths] = 1;
    assigner->group = assigner->deaths + 1;
}

/* Results have no location yet. */
static void release_dying(Assigner *assigner) {
    for (const uint32_t *unit = assigner->group; unit < assigner->group_end; unit++)
        if (assigner->scan.location[*unit] != REG_NONE)
            scan_release(&assigner->scan, *unit);
}

static void end_deaths(Assigner *assigner) {
    for (const uint32_t *unit = assigner->group; unit < assigner->group_end; unit++)
        assigner->scan.dying[*unit] = 0;
}

/* A dword as the source of a move. */
static MOperand located(const Scan *scan, MOperand dword) {
    if (dword.kind != OPERAND_TEMP)
        return dword;
    return operand_reg(scan->location[live_unit(scan->liveness, dword)], 1);
}

static void assign_copy(Assigner *assigner, const MInst *inst) {
    Scan *scan = &assigner->scan;
    const Target *target = scan->function->target;
    release_dying(assigner);
    DwordCursor sources = {inst->operands + inst->def_count, 0};
    for (uint32_t i = 0; i < inst->def_count; i++) {
        MOperand result = inst->operands[i];
        uint32_t first = result.kind == OPERAND_TEMP ? live_unit(scan->liveness, result) : 0;
        DwordCursor again = sources;
        for (unsigned k = 0; k < result.dwords; k++) {
            MOperand source = cursor_next(target, &sources);
            if (first && source.kind == OPERAND_TEMP && !scan->dying[first + k])
                scan->location[first + k] = located(scan, source).reg;
        }
        if (first && !(result.flags & OPERAND_KILL))
            place_together(scan, first, result.dwords);
        for (unsigned k = 0; k < result.dwords; k++) {
            PendingMove move = {operand_slice(target, result, k, 1), cursor_next(target, &again)};
            if (move.source.kind == OPERAND_UNDEF || (first && scan->dying[first + k]))
                continue;
            move.result.reg = located(scan, move.result).reg;
            move.source.reg = located(scan, move.source).reg;
            bool shares = first && scan->next_owner[first + k];
            if (!shares && move.source.reg != move.result.reg)
                vec_push(scan->function->scratch, &scan->moves, move);
        }
    }
    flush_moves(assigner, inst);
}

static bool overlaps(MOperand first, MOperand second) {
    return first.kind == OPERAND_TEMP && second.kind == OPERAND_TEMP &&
           first.reg < second.reg + second.dwords && second.reg < first.reg + first.dwords;
}

static bool source_is_in_place(const Scan *scan, MOperand *source) {
    uint32_t first = live_unit(scan->liveness, *source);
    source->reg = scan->location[first];
    if (source->dwords == 1)
        return true;
    for (unsigned i = 1; i < source->dwords; i++)
        if (scan->location[first + i] != source->reg + i)
            return false;
    unsigned class = scan->liveness->unit_class[first];
    return !(source->reg & (class_alignment(scan->function->target, class, source->dwords) - 1));
}

static bool result_has_room(const Scan *scan, MInst *inst, uint32_t index, const MOperand *tied) {
    MOperand *result = &inst->operands[index];
    result->reg = tied ? tied->reg : scan->plan->location[live_unit(scan->liveness, *result)];
    if (result->reg == REG_NONE)
        return false;
    for (unsigned i = 0; i < result->dwords; i++)
        if (!scan_is_spent(scan, result->reg + i))
            return false;
    for (uint32_t i = 0; i < index; i++)
        if (overlaps(*result, inst->operands[i]))
            return false;
    if (result->flags & OPERAND_EARLY_CLOBBER)
        for (uint32_t i = inst->def_count; i < inst->operand_count; i++)
            if (&inst->operands[i] != tied && overlaps(*result, inst->operands[i]))
                return false;
    return true;
}

/* The usual case: the sources can be read where they are, and the planned results are free. */
static bool assign_in_place(const Scan *scan, MInst *inst) {
    const MOperand *tied = NULL;
    for (uint32_t i = inst->def_count; i < inst->operand_count; i++) {
        MOperand *source = &inst->operands[i];
        if (source->kind != OPERAND_TEMP)
            continue;
        if (!source_is_in_place(scan, source))
            return false;
        if (source_shares_result(scan->function, inst, *source) && !tied)
            tied = source;
        else if (source->flags & OPERAND_TIED)
            return false;
    }
    for (uint32_t i = 0; i < inst->def_count; i++)
        if (inst->operands[i].kind == OPERAND_TEMP &&
            !result_has_room(scan, inst, i, tied && tied->tie == i ? tied : NULL))
            return false;
    return true;
}

/* Fixed results go on to where the plan wants them. */
static void free_fixed_results(Assigner *assigner, const MInst *inst) {
    Scan *scan = &assigner->scan;
    for (unsigned pass = 0; pass < 2; pass++) {
        for (uint32_t i = 0; i < inst->def_count; i++) {
            MOperand result = inst->operands[i];
            if (result.kind != OPERAND_TEMP || !(result.flags & OPERAND_FIXED) ||
                (result.flags & OPERAND_KILL))
                continue;
            uint32_t first = live_unit(scan->liveness, result);
            if (scan->plan->location[first] == REG_NONE && is_own(scan, result.reg, first) &&
                is_own(scan, result.reg + result.dwords - 1U, first))
                continue;
            if (pass)
                place_together(scan, first, result.dwords);
            for (unsigned k = 0; k < result.dwords; k++) {
                if (!scan->dying[first + k] && !pass)
                    scan_release(scan, first + k);
                else if (!scan->dying[first + k] && scan->location[first + k] != result.reg + k)
                    scan_add_move(scan, scan->location[first + k], result.reg + k);
            }
        }
    }
    flush_moves(assigner, inst);
}

static void assign_inst(Assigner *assigner, MInst *inst) {
    Scan *scan = &assigner->scan;
    bool pins = inst_pins_registers(inst);
    if (!pins && inst_is_copy(inst)) {
        assign_copy(assigner, inst);
        return;
    }
    if (pins || !assign_in_place(scan, inst)) {
        solve_constraints(scan, inst);
        flush_moves(assigner, inst);
    }
    release_dying(assigner);
    for (uint32_t i = 0; i < inst->def_count; i++) {
        MOperand result = inst->operands[i];
        if (result.kind != OPERAND_TEMP)
            continue;
        uint32_t first = live_unit(scan->liveness, result);
        for (unsigned k = 0; k < result.dwords; k++) {
            note_use(scan, first + k, result.reg + k);
            if (!scan->dying[first + k])
                scan_occupy(scan, first + k, result.reg + k);
        }
    }
    vec_push(scan->function->scratch, &assigner->insts, inst);
    if (pins)
        free_fixed_results(assigner, inst);
}

/* Sets the locations that the units of one graph have at the end of a block. */
static void recall_exit(Assigner *assigner, const MBlock *block, bool wave) {
    const Exit *exit = &assigner->exits[2 * block->index + wave];
    if (exit->locations == assigner->recalled[wave])
        return;
    assigner->recalled[wave] = exit->locations;
    uint16_t *locations = assigner->scan.location;
    for (uint32_t i = 0; i < exit->set->count; i++)
        locations[exit->set->units[i]] = exit->locations[i];
}

static MOperand phi_source(const Scan *scan, const MInst *phi, uint32_t edge, unsigned dword) {
    return located(scan, operand_slice(scan->function->target, phi->operands[1 + edge], dword, 1));
}

static void place_phis(Assigner *assigner, const MBlock *block, uint32_t phis, bool planned) {
    Scan *scan = &assigner->scan;
    for (uint32_t i = 0; i < phis; i++) {
        MOperand *result = &block->insts.at[i]->operands[0];
        uint32_t first = live_unit(scan->liveness, *result);
        if ((result->flags & OPERAND_KILL) || (scan->plan->location[first] != REG_NONE) != planned)
            continue;
        place_together(scan, first, result->dwords);
        result->reg = scan->location[first];
    }
}

static void place_graph_live_in(Assigner *assigner, const MBlock *block, bool wave) {
    Scan *scan = &assigner->scan;
    bool is_join = (wave ? &block->wave_preds : &block->preds)->count != 1;
    for_each_live (unit, scan->liveness->blocks[block->index].in[wave]) {
        if (!is_join)
            scan_occupy(scan, *unit, scan->location[*unit]);
        else if (is_available(scan, scan->plan->location[*unit], *unit))
            settle(scan, *unit, scan->plan->location[*unit]);
        else
            vec_push(scan->function->scratch, &assigner->displaced, *unit);
    }
}

static void place_live_in(Assigner *assigner, const MBlock *block, uint32_t phis) {
    Scan *scan = &assigner->scan;
    U32Vec *displaced = &assigner->displaced;
    displaced->count = 0;
    place_graph_live_in(assigner, block, false);
    place_graph_live_in(assigner, block, true);
    place_phis(assigner, block, phis, true);
    uint32_t left = 0;
    for (uint32_t i = 0; i < displaced->count; i++) {
        uint32_t unit = displaced->at[i];
        if (is_available(scan, scan->location[unit], unit))
            scan_occupy(scan, unit, scan->location[unit]);
        else
            displaced->at[left++] = unit;
    }
    place_phis(assigner, block, phis, false);
    for (uint32_t i = 0; i < left; i++)
        place_together(scan, displaced->at[i], 1);
}

static void recall_entry(Assigner *assigner, const MBlock *block) {
    if (block->preds.count)
        recall_exit(assigner, block->preds.at[0], false);
    if (block->wave_preds.count)
        recall_exit(assigner, block->wave_preds.at[0], true);
}

static void record_entry(Assigner *assigner, const MBlock *block, uint32_t phis) {
    const Scan *scan = &assigner->scan;
    Arena *arena = scan->function->arena;
    const LiveBlock *live = &scan->liveness->blocks[block->index];
    PlacementVec *entry = &assigner->allocation->entries[block->index];
    uint32_t dwords = 0;
    for (uint32_t i = 0; i < phis; i++)
        dwords += block->insts.at[i]->operands[0].dwords;
    vec_reserve(arena, entry, live_in_count(live) + dwords);
    for (unsigned wave = 0; wave < 2; wave++)
        for_each_live (unit, live->in[wave])
            entry->at[entry->count++] = (Placement){*unit, scan->location[*unit]};
    for (uint32_t i = 0; i < phis; i++) {
        MOperand result = block->insts.at[i]->operands[0];
        uint32_t first = live_unit(scan->liveness, result);
        for (uint32_t unit = first; unit < first + result.dwords; unit++)
            vec_push(arena, entry, (Placement){unit, scan->location[unit]});
    }
}

static void enter_block(Assigner *assigner, const MBlock *block, uint32_t phis) {
    Scan *scan = &assigner->scan;
    recall_entry(assigner, block);
    begin_deaths(assigner);
    for (uint32_t i = 0; i < phis; i++) {
        const MInst *phi = block->insts.at[i];
        uint32_t first = live_unit(scan->liveness, phi->operands[0]);
        for (unsigned k = 0; k < phi->operands[0].dwords; k++)
            if (phi->operands[1].kind == OPERAND_TEMP && !scan->dying[first + k])
                scan->location[first + k] = phi_source(scan, phi, 0, k).reg;
    }
    place_live_in(assigner, block, phis);
    end_deaths(assigner);
    if (block->preds.count > 1 || block->wave_preds.count > 1 || scan->function->options->verify)
        record_entry(assigner, block, phis);
}

static void leave_graph(Assigner *assigner, const MBlock *block, bool wave) {
    Scan *scan = &assigner->scan;
    const LiveSet *out = scan->liveness->blocks[block->index].out[wave];
    uint16_t *locations = NEW_RAW(scan->function->scratch, uint16_t, out->count + 1);
    for (uint32_t i = 0; i < out->count; i++) {
        locations[i] = scan->location[out->units[i]];
        scan->owner[locations[i]] = 0;
    }
    assigner->exits[2 * block->index + wave] = (Exit){out, locations};
    assigner->recalled[wave] = locations;
}

static void pass_idle_block(Assigner *assigner, const MBlock *block) {
    Exit *exits = assigner->exits;
    if (block->preds.count)
        exits[2 * block->index] = exits[2 * block->preds.at[0]->index];
    exits[2 * block->index + 1] = exits[2 * block->wave_preds.at[0]->index + 1];
    if (assigner->scan.function->options->verify) {
        recall_entry(assigner, block);
        record_entry(assigner, block, 0);
    }
}

static void assign_block(Assigner *assigner, MBlock *block) {
    Scan *scan = &assigner->scan;
    if (block_is_idle(block)) {
        pass_idle_block(assigner, block);
        return;
    }
    uint32_t phis = block_phi_count(block);
    enter_block(assigner, block, phis);
    assigner->insts.count = 0;
    for (uint32_t i = phis; i < block->insts.count; i++) {
        scan->position += POSITIONS_PER_INST;
        begin_deaths(assigner);
        assign_inst(assigner, block->insts.at[i]);
        end_deaths(assigner);
    }
    scan->position += POSITIONS_PER_INST;
    block_replace_insts(scan->function, block, phis, &assigner->insts);
    if (!block->wave_only)
        leave_graph(assigner, block, false);
    leave_graph(assigner, block, true);
}

/* Units that share a location need one move at most. `owner` marks the locations that are done. */
static void reconcile_live_in(Scan *scan, const Placement *entry, uint32_t count) {
    uint32_t same = 0;
    while (same < count && scan->location[entry[same].unit] == entry[same].location)
        same++;
    for (unsigned pass = 0; pass < 3 && same < count; pass++) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t from = scan->location[entry[i].unit], *done = &scan->owner[entry[i].location];
            if (pass == 1 && !*done)
                scan_add_move(scan, entry[i].location, from);
            *done = pass == 0 ? *done || from == entry[i].location : pass == 1;
        }
    }
}

static void reconcile_edge(Assigner *assigner, const MBlock *block, uint32_t edge, bool wave) {
    Scan *scan = &assigner->scan;
    MFunction *function = scan->function;
    MBlock *pred = (wave ? &block->wave_preds : &block->preds)->at[edge];
    const PlacementVec *entry = &assigner->allocation->entries[block->index];
    const LiveBlock *live = &scan->liveness->blocks[block->index];
    uint32_t at = live_in_count(live);
    recall_exit(assigner, pred, wave);
    if (at)
        reconcile_live_in(scan, entry->at + (wave ? live->in[0]->count : 0), live->in[wave]->count);
    for (uint32_t i = 0; at < entry->count; i++) {
        const MInst *phi = block->insts.at[i];
        bool follows = class_follows_wave(operand_class(function, phi->operands[0])) == wave;
        for (unsigned k = 0; k < phi->operands[0].dwords; k++) {
            uint32_t to = entry->at[at++].location;
            if (!follows || to == REG_NONE)
                continue;
            MOperand source = phi_source(scan, phi, edge, k);
            if (source.kind == OPERAND_CONST || (source.kind == OPERAND_REG && source.reg != to))
                vec_push(function->scratch, &scan->moves,
                         (PendingMove){operand_reg(to, 1), source});
        }
    }
    if (!scan->moves.count)
        return;
    CHECK(function->context, (wave ? &pred->wave_succs : &pred->succs)->count == 1);
    block_add_last(function, pred, take_moves(scan, vec_last(&pred->insts)->location));
}

/* Marks the locations that a successor needs from the end of its only predecessor. */
static void mark_live_in(Assigner *assigner, const MBlock *block, bool wave, uint32_t mark) {
    Scan *scan = &assigner->scan;
    for_each_live (unit, scan->liveness->blocks[block->index].in[wave])
        scan->owner[scan->location[*unit]] = mark;
}

/* Whether the moves of one graph that make up a side of a branch can run before the branch. */
static bool can_hoist(Assigner *assigner, const MBlock *side, const MBlock *branch, bool wave) {
    enum { MAX_MOVES = 8 };
    const Scan *scan = &assigner->scan;
    const MBlockVec *succs = wave ? &branch->wave_succs : &branch->succs;
    const MBlock *other = succs->at[succs->at[0] == side];
    const MBlock *next = (wave ? &side->wave_succs : &side->succs)->at[0];
    const MInst *move = side->insts.at[0];
    bool repeats = next->index <= side->index;
    if (assigner->allocation->hoisted[other->index] ||
        (!repeats && (move->def_count > MAX_MOVES || next->loop != branch->loop)))
        return false;
    recall_exit(assigner, branch, wave);
    mark_live_in(assigner, other, wave, 1);
    bool harmless = true;
    for (uint32_t i = 0; i < move->operand_count; i++) {
        MOperand operand = move->operands[i];
        bool is_scalar = operand.reg < REG_M0;
        bool is_vector = region_allows(&scan->regions[CLASS_VGPR], operand.reg);
        if (operand.kind != OPERAND_CONST)
            harmless &= (wave ? is_scalar : is_vector) &&
                        (i >= move->def_count || !scan->owner[operand.reg]);
    }
    mark_live_in(assigner, other, wave, 0);
    return harmless;
}

/* A side of a branch that holds only moves costs a jump or a change of EXEC, unless they run before
 * the branch, where they must not overwrite what the other side needs. */
static void choose_hoists(Assigner *assigner) {
    MFunction *function = assigner->scan.function;
    MBlock **hoisted = NEW_ARRAY(function->arena, MBlock *, function->blocks.count);
    assigner->allocation->hoisted = hoisted;
    for (uint32_t i = 1; i < function->blocks.count; i++) {
        const MBlock *side = function->blocks.at[i];
        if (side->insts.count != 2 || side->insts.at[0]->op != M_MOVE || !side->wave_succs.count)
            continue;
        bool wave = side->insts.at[0]->operands[0].reg < REG_VGPR0;
        const MBlockVec *preds = wave ? &side->wave_preds : &side->preds;
        if (preds->count == 1 && (wave || side->succs.count) &&
            (wave ? &preds->at[0]->wave_succs : &preds->at[0]->succs)->count == 2 &&
            can_hoist(assigner, side, preds->at[0], wave))
            hoisted[i] = preds->at[0];
    }
}

void assign_registers(MFunction *function) {
    Arena *scratch = function->scratch;
    Allocation *allocation = function->allocation;
    const Liveness *liveness = function->liveness;
    parking_close_slots(function);
    Assigner assigner = {
        .scan = {.function = function,
                 .liveness = liveness,
                 .regions = allocation->regions,
                 .plan = plan_locations(function),
                 .location = NEW_RAW(scratch, uint16_t, liveness->unit_count),
                 .owner = NEW_ARRAY(scratch, uint32_t, allocation->regions[CLASS_STACK].end),
                 .next_owner = NEW_RAW(scratch, uint32_t, liveness->unit_count),
                 .dying = liveness->marks},
        .allocation = allocation,
        .deaths = allocation->deaths,
        .exits = NEW_ARRAY(scratch, Exit, 2 * function->blocks.count)};
    memset(assigner.scan.location, 0xff, liveness->unit_count * sizeof(uint16_t));
    allocation->entries = NEW_ARRAY(function->arena, PlacementVec, function->blocks.count);
    for (uint32_t i = 0; i < function->blocks.count; i++)
        assign_block(&assigner, function->blocks.at[i]);
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        const MBlock *block = function->blocks.at[i];
        for (uint32_t edge = 0; block->preds.count > 1 && edge < block->preds.count; edge++)
            reconcile_edge(&assigner, block, edge, false);
        for (uint32_t edge = 0; block->wave_preds.count > 1 && edge < block->wave_preds.count;
             edge++)
            reconcile_edge(&assigner, block, edge, true);
    }
    choose_hoists(&assigner);
    parking_open_slots(function);
}
