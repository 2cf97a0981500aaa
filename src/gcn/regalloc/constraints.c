/* The general way to give an instruction its registers, for when the plan does not work out.
 *
 * Fixed operands and clobbers claim their registers first. The other operands, widest first, claim
 * the window that costs the fewest moves; if that leaves no room for one, they are packed from the
 * bottom instead. Then each value that lives on and is in the way moves to any register left. Parts
 * of a tuple move singly, to be gathered by the next instruction that reads them together, so this
 * succeeds whenever the demand of usage.c is met.
 */
#include "gcn/regalloc/scan.h"

enum { CLAIM_READ = 1, CLAIM_WRITTEN = 2, CLAIM_EARLY = 4 /* no further source may be here */ };

/* A result, a source, or a pair that shares registers. */
typedef struct Window {
    MOperand *result, *source;
    unsigned class, dwords;
} Window;

typedef struct Solver {
    Scan *scan;
    MInst *inst;
    uint8_t claims[REG_COUNT];
    uint32_t wanted[REG_COUNT]; /* the unit that is to be read there */
    uint16_t claimed[REG_COUNT];
    uint32_t claimed_count;
    VEC(Window) windows;
} Solver;

static _Noreturn void fail_for_registers(const Solver *solver) {
    ir_fail_at(solver->scan->function->function, solver->inst->location,
               "ran out of registers for the operands of '%s'", mir_op_name(solver->inst->op));
}

static void claim(Solver *solver, uint32_t reg, unsigned flags) {
    if (!solver->claims[reg])
        solver->claimed[solver->claimed_count++] = (uint16_t)reg;
    solver->claims[reg] |= (uint8_t)flags;
}

static void drop_claims(Solver *solver) {
    while (solver->claimed_count)
        solver->claims[solver->claimed[--solver->claimed_count]] = 0;
}

static bool wants_other_value(const Solver *solver, uint32_t reg, uint32_t unit) {
    const uint32_t *value = solver->scan->plan->value;
    return (solver->claims[reg] & CLAIM_READ) && value[solver->wanted[reg]] != value[unit];
}

static void claim_for_source(Solver *solver, MOperand source) {
    uint32_t first = live_unit(solver->scan->liveness, source);
    for (unsigned i = 0; i < source.dwords; i++) {
        if (wants_other_value(solver, source.reg + i, first + i))
            fail_for_registers(solver);
        claim(solver, source.reg + i, CLAIM_READ);
        solver->wanted[source.reg + i] = first + i;
    }
}

static void claim_for_result(Solver *solver, MOperand result) {
    unsigned early = result.flags & OPERAND_EARLY_CLOBBER ? CLAIM_EARLY : 0;
    for (unsigned i = 0; i < result.dwords; i++)
        claim(solver, result.reg + i, CLAIM_WRITTEN | early);
}

static void claim_pinned(Solver *solver) {
    const MInst *inst = solver->inst;
    if (inst_has_clobbers(inst))
        for_each_bit (reg, inst->call->clobbers.words, REG_SET_WORDS)
            claim(solver, reg, CLAIM_WRITTEN | (inst->op == M_ASM ? CLAIM_EARLY : 0));
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand operand = inst->operands[i];
        if (operand.kind != OPERAND_TEMP || !(operand.flags & OPERAND_FIXED))
            continue;
        if (i < inst->def_count)
            claim_for_result(solver, operand);
        else
            claim_for_source(solver, operand);
    }
}

static bool is_tied(const Solver *solver, MOperand source) {
    return (source.flags & OPERAND_TIED) ||
           source_shares_result(solver->scan->function, solver->inst, source);
}

static void list_windows(Solver *solver) {
    const MFunction *function = solver->scan->function;
    MInst *inst = solver->inst;
    solver->windows.count = 0;
    for (uint32_t i = 0; i < inst->operand_count; i++) {
        MOperand *operand = &inst->operands[i];
        if (operand->kind != OPERAND_TEMP || (operand->flags & OPERAND_FIXED))
            continue;
        Window window = {.class = operand_class(function, *operand), .dwords = operand->dwords};
        *(i < inst->def_count ? &window.result : &window.source) = operand;
        if (window.result || !is_tied(solver, *operand)) {
            vec_push(function->scratch, &solver->windows, window);
            continue;
        }
        Window *tied = solver->windows.at;
        while (tied->result != &inst->operands[operand->tie])
            tied++;
        tied->source = operand;
        tied->dwords = MAX(tied->dwords, operand->dwords);
    }
    /* Widest first; among equals sources first, so that they can stay where they are. */
    Window *windows = solver->windows.at;
    for (uint32_t i = 1; i < solver->windows.count; i++) {
        Window window = windows[i];
        uint32_t at = i, rank = 2 * window.dwords + !window.result;
        for (; at && 2 * windows[at - 1].dwords + !windows[at - 1].result < rank; at--)
            windows[at] = windows[at - 1];
        windows[at] = window;
    }
}

static unsigned source_cost(const Solver *solver, const Window *window, uint32_t reg, unsigned i) {
    const Scan *scan = solver->scan;
    uint32_t unit = live_unit(scan->liveness, *window->source) + i;
    if ((solver->claims[reg] & CLAIM_EARLY) || wants_other_value(solver, reg, unit))
        return COST_IMPOSSIBLE;
    if ((solver->claims[reg] & CLAIM_READ) || scan_holds(scan, reg, unit))
        return 0;
    unsigned cost = COST_MOVE + (scan->owner[reg] ? COST_MOVE : 0);
    if (window->result)
        return cost;
    if (scan->dying[unit])
        return cost + (reg >= scan->regions[window->class].goal ? 8 * COST_MOVE : 0);
    return cost + scan_future_cost(scan, unit, reg);
}

static unsigned result_cost(const Solver *solver, const Window *window, uint32_t reg, unsigned i) {
    const Scan *scan = solver->scan;
    bool early = window->result->flags & OPERAND_EARLY_CLOBBER;
    if (solver->claims[reg] & (CLAIM_WRITTEN | (early ? CLAIM_READ : 0)))
        return COST_IMPOSSIBLE;
    bool evicts = early && !window->source ? scan->owner[reg] != 0 : !scan_is_spent(scan, reg);
    return (evicts ? COST_MOVE + COST_MOVE / 2 : 0) +
           scan_future_cost(scan, live_unit(scan->liveness, *window->result) + i, reg);
}

/* Counting stops at `bound`. */
static unsigned window_cost(const Solver *solver, const Window *window, uint32_t base,
                            unsigned bound) {
    const Region *region = &solver->scan->regions[window->class];
    unsigned cost = 0;
    for (unsigned i = 0; i < window->dwords && cost < bound; i++) {
        if (!region_allows(region, base + i) && !(base == REG_VCC && window->dwords <= 2))
            return COST_IMPOSSIBLE;
        if (window->source && i < window->source->dwords)
            cost += source_cost(solver, window, base + i, i);
        if (window->result && i < window->result->dwords)
            cost += result_cost(solver, window, base + i, i);
    }
    return cost;
}

static uint32_t choose_base(const Solver *solver, const Window *window, bool packs) {
    const Scan *scan = solver->scan;
    const Region *region = &scan->regions[window->class];
    unsigned alignment = class_alignment(scan->function->target, window->class, window->dwords);
    uint32_t best = REG_NONE, best_cost = COST_IMPOSSIBLE;
    uint32_t favourites[] = {
        window->source ? scan->location[live_unit(scan->liveness, *window->source)] : REG_NONE,
        window->result ? scan->plan->location[live_unit(scan->liveness, *window->result)]
                       : REG_NONE};
    for (unsigned i = 0; i < COUNT_OF(favourites) && !packs; i++) {
        if (favourites[i] == REG_NONE || favourites[i] % alignment)
            continue;
        unsigned cost = window_cost(solver, window, favourites[i], best_cost);
        if (cost < best_cost) {
            best = favourites[i];
            best_cost = cost;
        }
    }
    unsigned good_enough = packs ? COST_IMPOSSIBLE - 1 : window->dwords;
    for (uint32_t base = (uint32_t)align_up(region->first, alignment);
         base + window->dwords <= region->end && best_cost > good_enough; base += alignment) {
        unsigned cost = window_cost(solver, window, base, best_cost);
        if (cost < best_cost) {
            best = base;
            best_cost = cost;
        }
    }
    return best;
}

static bool claim_windows(Solver *solver, bool packs) {
    drop_claims(solver);
    claim_pinned(solver);
    for (uint32_t i = 0; i < solver->windows.count; i++) {
        const Window *window = &solver->windows.at[i];
        uint32_t base = choose_base(solver, window, packs);
        if (base == REG_NONE)
            return false;
        if (window->source) {
            window->source->reg = (uint16_t)base;
            claim_for_source(solver, *window->source);
        }
        if (window->result) {
            window->result->reg = (uint16_t)base;
            claim_for_result(solver, *window->result);
        }
    }
    return true;
}

/* A source that lives on stays in its window, so that a tuple is gathered only once. */
static void adopt_windows(Solver *solver) {
    Scan *scan = solver->scan;
    for (uint32_t w = 0; w < solver->windows.count; w++) {
        const Window *window = &solver->windows.at[w];
        if (window->result)
            continue;
        uint32_t first = live_unit(scan->liveness, *window->source);
        for (unsigned i = 0; i < window->dwords; i++) {
            uint32_t unit = first + i, reg = window->source->reg + i;
            if (scan->dying[unit] || scan->location[unit] == reg ||
                (solver->claims[reg] & CLAIM_WRITTEN))
                continue;
            scan_release(scan, unit);
            scan_occupy(scan, unit, reg);
        }
    }
}

static uint32_t find_refuge(const Solver *solver, uint32_t unit) {
    const Scan *scan = solver->scan;
    const Region *region = &scan->regions[scan->liveness->unit_class[unit]];
    uint32_t best = REG_NONE, best_cost = COST_IMPOSSIBLE;
    for (uint32_t reg = region->first; reg < region->end; reg++) {
        if (solver->claims[reg] || !region_allows(region, reg) || !scan_is_spent(scan, reg))
            continue;
        unsigned cost = scan_future_cost(scan, unit, reg);
        if (cost < best_cost) {
            best = reg;
            best_cost = cost;
        }
    }
    if (best == REG_NONE)
        fail_for_registers(solver);
    return best;
}

static void evict(Solver *solver, uint32_t reg) {
    Scan *scan = solver->scan;
    uint32_t refuge = REG_NONE;
    for (uint32_t unit = scan->owner[reg], next; unit; unit = next) {
        next = scan->next_owner[unit];
        if (scan->dying[unit] ||
            !((solver->claims[reg] & CLAIM_WRITTEN) || wants_other_value(solver, reg, unit)))
            continue;
        if (refuge == REG_NONE) {
            refuge = find_refuge(solver, unit);
            scan_add_move(scan, refuge, reg);
        }
        scan_release(scan, unit);
        scan_occupy(scan, unit, refuge);
    }
}

void solve_constraints(Scan *scan, MInst *inst) {
    if (!scan->solver) {
        scan->solver = NEW(scan->function->scratch, Solver);
        scan->solver->scan = scan;
    }
    Solver *solver = scan->solver;
    solver->inst = inst;
    list_windows(solver);
    if (!claim_windows(solver, false) && !claim_windows(solver, true))
        fail_for_registers(solver);
    for (uint32_t i = 0; i < solver->claimed_count; i++) {
        uint32_t reg = solver->claimed[i];
        if ((solver->claims[reg] & CLAIM_READ) && !scan_holds(scan, reg, solver->wanted[reg]))
            scan_add_move(scan, reg, scan->location[solver->wanted[reg]]);
    }
    adopt_windows(solver);
    for (uint32_t i = 0; i < solver->claimed_count; i++)
        evict(solver, solver->claimed[i]);
}
