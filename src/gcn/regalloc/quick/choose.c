/* Gives each interval the lowest free registers: scalars first, since their slots take VGPRs.
 *
 * Where a class runs out, it starts again with some registers set apart to pass operands through.
 * Then, whenever nothing is free, the intervals that end last go to slots for their whole life.
 * Choosing changes no code, so where it still fails, the full allocator can take over.
 */
#include "gcn/regalloc/quick/quick.h"

enum { SPILLED = REG_NONE - 1, LARGEST_TUPLE = 32 };

typedef struct Chooser {
    MFunction *function;
    Intervals intervals;
    uint16_t *locations; /* by temporary */
    uint32_t *endings;   /* by position: a list of intervals */
    bool spills[QUICK_CLASSES];

    /* Of the class in hand. */
    RegClass class;
    const Region *region;
    RegSet usable, free;
    uint32_t holders[REG_AGPR0]; /* by the first register of each */
    const uint64_t *barred;      /* for the interval in hand */
} Chooser;

/* No run crosses a word. */
static uint64_t run_of(unsigned reg, unsigned dwords) {
    return low_bits(dwords) << reg % 64;
}

static void list_ending(Chooser *chooser, uint32_t temp) {
    Interval *interval = &chooser->intervals.at[temp];
    interval->next = chooser->endings[interval->end];
    chooser->endings[interval->end] = temp;
}

static inline void hold(Chooser *chooser, uint32_t temp, unsigned reg) {
    uint64_t run = run_of(reg, chooser->intervals.at[temp].dwords);
    chooser->free.words[reg / 64] &= ~run;
    chooser->function->allocation->occupied.words[reg / 64] |= run;
    chooser->locations[temp] = (uint16_t)reg;
    chooser->holders[reg] = temp;
    chooser->intervals.at[temp].hint = (uint16_t)reg;
    chooser->intervals.at[chooser->intervals.at[temp].phi].hint = (uint16_t)reg;
    list_ending(chooser, temp);
}

static inline void release(Chooser *chooser, uint32_t temp) {
    unsigned reg = chooser->locations[temp];
    if (reg != SPILLED && chooser->holders[reg] == temp)
        chooser->free.words[reg / 64] |= run_of(reg, chooser->intervals.at[temp].dwords);
}

static inline bool hold_lowest(Chooser *chooser, uint32_t temp) {
    static const uint64_t aligned[] = {UINT64_MAX, 0x5555555555555555, 0x1111111111111111};
    unsigned dwords = chooser->intervals.at[temp].dwords;
    uint64_t bases =
        aligned[class_alignment(chooser->function->target, chooser->class, dwords) / 2];
    for (uint32_t word = chooser->region->first / 64; word * 64 < chooser->region->end; word++) {
        uint64_t runs = chooser->free.words[word] & ~chooser->barred[word];
        for (unsigned length = 1; length < dwords; length += MIN(length, dwords - length))
            runs &= runs >> MIN(length, dwords - length);
        if (runs & bases) {
            hold(chooser, temp, word * 64 + trailing_zeros(runs & bases));
            return true;
        }
    }
    return false;
}

/* ---- Wishes ---- */

/* Whether a source's registers can pass to the result `heir`: it ends here, and is read once. */
static bool can_bequeath(const Chooser *chooser, const MInst *inst, const MOperand *giver,
                         uint32_t heir) {
    const Interval *intervals = chooser->intervals.at, *given = &intervals[giver->value];
    if (given->end != intervals[heir].start || given->tuple ||
        giver->dwords != intervals[heir].dwords || given->dwords != giver->dwords ||
        operand_class(chooser->function, *giver) != chooser->class)
        return false;
    for (uint32_t i = inst->def_count; i < inst->operand_count; i++) {
        const MOperand *other = &inst->operands[i];
        if (other != giver && other->kind == OPERAND_TEMP &&
            (other->value == giver->value || intervals[other->value].tuple == giver->value ||
             (other->flags & OPERAND_TIED)))
            return false;
    }
    return true;
}

static bool reads_before_writing(const MInst *inst) {
    return !mir_is_pseudo(inst->op) && isa_info(inst->op)->format <= FMT_VOP3P &&
           isa_info(inst->op)->format != FMT_SMEM && inst->def_count == 1 &&
           !inst->operands[0].flags;
}

/* The register of a source that is tied or copied, or that is where the result's phi would like it;
 * or REG_NONE. */
static unsigned bequest(const Chooser *chooser, const MInst *inst, uint32_t heir, unsigned hint) {
    for (uint32_t i = inst->def_count; i < inst->operand_count; i++) {
        /* `tie` is 0 in a source that is not tied. */
        const MOperand *source = &inst->operands[i], *result = &inst->operands[source->tie];
        if (source->kind != OPERAND_TEMP || result->kind != OPERAND_TEMP || result->value != heir)
            continue;
        unsigned reg = chooser->locations[source->value];
        bool suits = (source->flags & (OPERAND_TIED | OPERAND_MAY_SHARE)) || inst->op == M_COPY ||
                     (reg == hint && reads_before_writing(inst));
        if (suits && can_bequeath(chooser, inst, source, heir))
            return reg;
    }
    return REG_NONE;
}

static bool hold_at(Chooser *chooser, uint32_t temp, unsigned reg, bool is_given) {
    unsigned dwords = chooser->intervals.at[temp].dwords;
    if (reg >= REG_AGPR0 || reg % 64 + dwords > 64 ||
        (reg & (class_alignment(chooser->function->target, chooser->class, dwords) - 1)))
        return false;
    uint64_t taken = chooser->barred[reg / 64] | (is_given ? 0 : ~chooser->free.words[reg / 64]);
    if (taken & run_of(reg, dwords))
        return false;
    hold(chooser, temp, reg);
    return true;
}

static bool grant_wish(Chooser *chooser, uint32_t temp) {
    const MInst *inst = chooser->function->temps.at[temp].def;
    const Interval *interval = &chooser->intervals.at[temp];
    unsigned hint = interval->phi ? chooser->intervals.at[interval->phi].hint : REG_NONE;
    if (inst->op == M_PHI)
        return hold_at(chooser, temp, interval->hint, false) || hold_at(chooser, temp, hint, false);
    const MOperand *result = inst->operands;
    while (result->kind != OPERAND_TEMP || result->value != temp)
        result++;
    return hold_at(chooser, temp, bequest(chooser, inst, temp, hint), true) ||
           hold_at(chooser, temp, result->flags & OPERAND_FIXED ? result->reg : hint, false);
}

/* ---- Spilling ---- */

enum { MOST_REGISTERS = 256 };

/* By register from the first on: its holder, and how long that lasts. One that is free lasts for
 * ever, and one that cannot be had is over. */
static void survey_holders(const Chooser *chooser, uint32_t *holders, uint32_t *ends) {
    const Region *region = chooser->region;
    uint32_t holder = 0, after = 0;
    for (uint32_t reg = region->first; reg < region->end; reg++) {
        bool is_usable = bitset_has(chooser->usable.words, reg);
        if (reg >= after) {
            holder = is_usable && !bitset_has(chooser->free.words, reg) ? chooser->holders[reg] : 0;
            after = reg + chooser->intervals.at[holder].dwords;
        }
        const Interval *interval = &chooser->intervals.at[holder];
        bool stays = !is_usable || interval->is_pinned || bitset_has(chooser->barred, reg);
        holders[reg - region->first] = holder;
        ends[reg - region->first] = stays ? 0 : interval->end;
    }
}

/* Spills the interval, or the holders of some registers if they all end later. */
static bool spill_or_evict(Chooser *chooser, uint32_t temp) {
    const Interval *interval = &chooser->intervals.at[temp];
    uint32_t holders[MOST_REGISTERS], ends[MOST_REGISTERS];
    uint32_t count = chooser->region->end - chooser->region->first, best = count;
    uint32_t latest = interval->is_pinned ? 0 : interval->end;
    CHECK(chooser->function->context, count <= MOST_REGISTERS);
    survey_holders(chooser, holders, ends);
    unsigned step = class_alignment(chooser->function->target, chooser->class, interval->dwords);
    for (uint32_t first = 0; first + interval->dwords <= count; first += step) {
        uint32_t least = first % 64 + interval->dwords <= 64 ? ends[first] : 0;
        for (unsigned i = 1; i < interval->dwords && least > latest; i++)
            least = MIN(least, ends[first + i]);
        if (least > latest) {
            latest = least;
            best = first;
        }
    }
    if (best == count) {
        chooser->locations[temp] = SPILLED;
        return !interval->is_pinned;
    }
    for (uint32_t i = best; i < best + interval->dwords; i++) {
        if (holders[i]) {
            release(chooser, holders[i]);
            chooser->locations[holders[i]] = SPILLED;
        }
    }
    hold(chooser, temp, chooser->region->first + best);
    return true;
}

/* The most registers that an instruction passes its operands through. */
static unsigned stage_size(const MFunction *function, RegClass class) {
    unsigned most = 0;
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        const MInstVec *insts = &function->blocks.at[b]->insts;
        for (uint32_t i = 0; i < insts->count; i++) {
            const MInst *inst = insts->at[i];
            if (inst->op == M_PHI || inst_is_copy(inst) || inst_has_clobbers(inst))
                continue;
            unsigned used = 0;
            for (uint32_t k = 0; k < inst->operand_count; k++) {
                const MOperand *operand = &inst->operands[k];
                if (operand->kind == OPERAND_TEMP && mir_temp(function, *operand)->bank == class &&
                    !(operand->flags & (OPERAND_FIXED | OPERAND_TIED)))
                    quick_stage(function->target, class, operand->dwords, &used);
            }
            most = MAX(most, used);
        }
    }
    return most;
}

/* Takes the highest run that is long enough. */
static bool set_stage_apart(Chooser *chooser) {
    enum { ALIGNMENT = 4 };
    Allocation *allocation = chooser->function->allocation;
    unsigned size = stage_size(chooser->function, chooser->class), run = 0;
    for (uint32_t first = chooser->region->end; first-- > chooser->region->first;) {
        run = region_allows(chooser->region, first) ? run + 1 : 0;
        if (run < size || first % ALIGNMENT)
            continue;
        allocation->quick_stages[chooser->class] = (uint16_t)first;
        for (unsigned reg = first; reg < first + size; reg++) {
            bitset_remove(chooser->usable.words, reg);
            bitset_add(allocation->occupied.words, reg);
        }
        return true;
    }
    return false;
}

static uint32_t root_of(const Chooser *chooser, uint32_t temp) {
    return chooser->intervals.at[temp].tuple ? chooser->intervals.at[temp].tuple : temp;
}

/* Numbers the slots from REG_COUNT on; one serves again for an interval of its size. Gives their
 * count, which may be more than there are locations for. */
static uint32_t place_slots(Chooser *chooser) {
    Arena *scratch = chooser->function->scratch;
    const Interval *intervals = chooser->intervals.at;
    const U32Vec *order = &chooser->intervals.order[chooser->class];
    U32Vec vacant[LARGEST_TUPLE + 1] = {0};
    uint32_t count = 0, position = 0;
    memset(chooser->endings, 0, chooser->intervals.position_count * sizeof *chooser->endings);
    for (uint32_t i = 0; i < order->count && REG_COUNT + count < LOCATION_LIMIT; i++) {
        uint32_t temp = root_of(chooser, order->at[i]);
        if (chooser->locations[temp] != SPILLED)
            continue;
        for (; position < intervals[order->at[i]].start; position++)
            for (uint32_t old = chooser->endings[position]; old; old = intervals[old].next)
                vec_push(scratch, &vacant[intervals[old].dwords], chooser->locations[old]);
        U32Vec *fitting = &vacant[intervals[temp].dwords];
        CHECK(chooser->function->context, intervals[temp].dwords <= LARGEST_TUPLE);
        if (!fitting->count) {
            vec_push(scratch, fitting, REG_COUNT + count);
            count += intervals[temp].dwords;
        }
        chooser->locations[temp] = (uint16_t)vec_pop(fitting);
        list_ending(chooser, temp);
    }
    return count;
}

/* ---- The scan ---- */

/* Results get their registers before the sources give theirs up. */
static bool scan(Chooser *chooser) {
    static const RegSet nothing;
    const Intervals *all = &chooser->intervals;
    const U32Vec *order = &all->order[chooser->class];
    uint32_t position = 0, call = 0;
    memset(chooser->endings, 0, all->position_count * sizeof *chooser->endings);
    for (uint32_t i = 0; i < order->count; i++) {
        uint32_t temp = root_of(chooser, order->at[i]), start = all->at[order->at[i]].start;
        const Interval *interval = &all->at[temp];
        if (chooser->locations[temp] != REG_NONE)
            continue;
        for (; position < start; position++)
            for (uint32_t old = chooser->endings[position]; old; old = all->at[old].next)
                release(chooser, old);
        while (call < all->calls.count && all->calls.at[call] <= start)
            call++;
        bool meets_call =
            interval->is_pinned || (call < all->calls.count && all->calls.at[call] < interval->end);
        chooser->barred = meets_call ? all->avoided.words : nothing.words;
        if (!((interval->has_wish || interval->phi) && grant_wish(chooser, temp)) &&
            !hold_lowest(chooser, temp) &&
            !(chooser->spills[chooser->class] && spill_or_evict(chooser, temp)))
            return false;
    }
    return true;
}

static bool choose_class(Chooser *chooser, RegClass class, RegClass slots) {
    Allocation *allocation = chooser->function->allocation;
    bool spills = chooser->spills[class];
    chooser->class = class;
    chooser->region = &allocation->regions[class];
    chooser->usable = chooser->region->allowed;
    if (spills && !set_stage_apart(chooser))
        return false;
    chooser->free = chooser->usable;
    if (!scan(chooser))
        return false;
    allocation->usage.demand[slots] = spills ? place_slots(chooser) : 0;
    /* Lanes are counted in whole VGPRs, and the stack gets a margin. */
    return 2 * (allocation->usage.demand[CLASS_LANE] + allocation->usage.demand[CLASS_STACK]) <
           LOCATION_LIMIT - REG_COUNT;
}

static bool choose_all(Chooser *chooser) {
    MFunction *function = chooser->function;
    const Intervals *intervals = &chooser->intervals;
    memset(chooser->locations, 0xff, function->temps.count * sizeof *chooser->locations);
    budget_begin(function);
    Allocation *allocation = function->allocation;
    allocation->pinned = intervals->pinned;
    allocation->clobbered = intervals->clobbered;
    /* A demand that is too high makes the budget hold back the spares that spill code needs. */
    for (unsigned class = 0; class < QUICK_CLASSES; class++)
        allocation->usage.demand[class] = chooser->spills[class] ? LOCATION_LIMIT : 0;
    budget_scalars(function);
    if (!choose_class(chooser, CLASS_SGPR, CLASS_LANE))
        return false;
    budget_vectors(function);
    return choose_class(chooser, CLASS_VGPR, CLASS_STACK);
}

/* The stack's slots follow the lanes, and parts lie within their tuples. */
static void settle_locations(const Chooser *chooser) {
    Allocation *allocation = chooser->function->allocation;
    const Intervals *intervals = &chooser->intervals;
    uint16_t *locations = chooser->locations;
    const U32Vec *vectors = &intervals->order[CLASS_VGPR];
    allocation->stack_slots = allocation->usage.demand[CLASS_STACK];
    for (uint32_t i = 0; allocation->stack_slots && i < vectors->count; i++)
        if (locations[vectors->at[i]] >= REG_COUNT && !intervals->at[vectors->at[i]].tuple)
            locations[vectors->at[i]] += (uint16_t)allocation->regions[CLASS_LANE].count;
    for (uint32_t i = 0; i < intervals->parts.count; i++) {
        const Interval *part = &intervals->at[intervals->parts.at[i]];
        locations[intervals->parts.at[i]] = (uint16_t)(locations[part->tuple] + part->offset);
    }
    allocation->quick_locations = locations;
}

bool quick_choose(MFunction *function) {
    Chooser *chooser = NEW_RAW(function->scratch, Chooser, 1);
    if (!quick_measure(function, &chooser->intervals)) {
        prepare_code(function);
        if (!quick_measure(function, &chooser->intervals))
            return false;
    }
    chooser->function = function;
    chooser->locations = NEW_RAW(function->arena, uint16_t, function->temps.count);
    chooser->endings = NEW_RAW(function->scratch, uint32_t, chooser->intervals.position_count);
    chooser->spills[CLASS_SGPR] = chooser->spills[CLASS_VGPR] = false;
    while (!choose_all(chooser)) {
        if (chooser->spills[chooser->class]) {
            function->allocation = NULL;
            return false;
        }
        chooser->spills[chooser->class] = true;
    }
    budget_finish(function);
    settle_locations(chooser);
    return true;
}
