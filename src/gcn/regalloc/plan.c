/* Places the bundles: each takes the lowest base at which the calendar has room for its columns.
 *
 * Those that a fixed operand asks for go first, then masks into VCC, then the rest from wide to
 * narrow and in the order of the code. A bundle that does not fit below its region's goal is left
 * to the scan, which can split it.
 */
#include "gcn/regalloc/plan.h"

/* Times start..end of one column. */
typedef struct Span {
    uint32_t start, end;
    uint32_t column;
} Span;

typedef struct Placer {
    Plan *plan;
    const MFunction *function;
    VEC(Span) spans;   /* of the bundle in hand */
    RegSet costly;     /* callee-saved and not used yet */
    uint32_t vgpr_end; /* those below are used anyway */
} Placer;

static uint64_t *calendar_word(const Calendar *calendar, uint32_t location, uint32_t time) {
    return &calendar->bits[(size_t)(time / 64) * calendar->width + location - calendar->first];
}

static bool is_free(const Calendar *calendar, uint32_t location, uint32_t start, uint32_t end) {
    const uint64_t *word = calendar_word(calendar, location, start);
    uint64_t mask = UINT64_MAX << start % 64;
    for (uint32_t rows = (end - 1) / 64 - start / 64; rows; rows--, word += calendar->width) {
        if (*word & mask)
            return false;
        mask = UINT64_MAX;
    }
    return !(*word & mask & UINT64_MAX >> (63 - (end - 1) % 64));
}

static void book(const Calendar *calendar, uint32_t location, uint32_t start, uint32_t end) {
    uint64_t *word = calendar_word(calendar, location, start);
    uint64_t mask = UINT64_MAX << start % 64;
    for (uint32_t rows = (end - 1) / 64 - start / 64; rows; rows--, word += calendar->width) {
        *word |= mask;
        mask = UINT64_MAX;
    }
    *word |= mask & UINT64_MAX >> (63 - (end - 1) % 64);
}

static bool calendar_covers(const Calendar *calendar, uint32_t location) {
    return location - calendar->first < calendar->width;
}

unsigned plan_free_time(const Plan *plan, unsigned class, uint32_t location, uint32_t position,
                        uint32_t end) {
    const Calendar *calendar = &plan->calendars[class];
    if (!calendar->bits || !calendar_covers(calendar, location))
        return 64;
    uint32_t now = calendar->time[position], last = calendar->time[MAX(end, position)];
    const uint64_t *word = calendar_word(calendar, location, now);
    uint64_t ahead =
        word[0] >> now % 64 | (now % 64 ? word[calendar->width] << (64 - now % 64) : 0);
    return trailing_zeros(ahead & low_bits(last - now));
}

static void book_pins(const Plan *plan, const Calendar *calendar) {
    for (uint32_t i = 0; i < plan->pins.count; i++) {
        Pin pin = plan->pins.at[i];
        uint32_t time = calendar->time[pin.position];
        uint32_t first = pin.set ? calendar->first : pin.reg;
        uint32_t end = first + (pin.set ? calendar->width : pin.dwords);
        for (uint32_t reg = first; reg < end; reg++)
            if (calendar_covers(calendar, reg) && (!pin.set || bitset_has(pin.set->words, reg)))
                book(calendar, reg, time, time + 1);
    }
}

static void finish_calendar(Plan *plan, unsigned class) {
    Calendar *calendar = &plan->calendars[class];
    const Region *region = &plan->function->allocation->regions[class];
    for (uint32_t i = 0; i < plan->pins.count && class < REGISTER_CLASSES; i++)
        calendar->time[plan->pins.at[i].position] = 1;
    uint32_t times = 0;
    for (uint32_t position = 0; position < plan->position_count; position++) {
        uint32_t starts_here = calendar->time[position];
        calendar->time[position] = times;
        times += starts_here;
    }
    calendar->first = region->first;
    calendar->width = class == CLASS_SGPR ? REG_TTMP0 : region->end - region->first;
    calendar->bits =
        NEW_ARRAY(plan->function->scratch, uint64_t, (size_t)(times / 64 + 2) * calendar->width);
    if (class < REGISTER_CLASSES)
        book_pins(plan, calendar);
}

static void make_calendars(Plan *plan, const U32Vec *roots) {
    for (uint32_t i = 0; i < roots->count; i++) {
        const Bundle *bundle = &plan->bundles[roots->at[i]];
        Calendar *calendar = &plan->calendars[bundle->class];
        if (!calendar->time)
            calendar->time = NEW_ARRAY(plan->function->scratch, uint32_t, plan->position_count);
        for (unsigned column = 0; column < bundle->width; column++)
            for (uint32_t at = bundle->columns[column]; at; at = plan->segments.at[at].next)
                calendar->time[plan->segments.at[at].start] = 1;
    }
    for (unsigned class = 0; class < CLASS_COUNT; class++)
        if (plan->calendars[class].time)
            finish_calendar(plan, class);
}

static void collect_spans(Placer *placer, const Bundle *bundle) {
    const Plan *plan = placer->plan;
    const uint32_t *time = plan->calendars[bundle->class].time;
    placer->spans.count = 0;
    for (uint32_t column = 0; column < bundle->width; column++) {
        uint32_t first = placer->spans.count;
        for (uint32_t at = bundle->columns[column]; at; at = plan->segments.at[at].next) {
            Span span = {time[plan->segments.at[at].start], time[plan->segments.at[at].end],
                         column};
            if (span.start >= span.end)
                continue;
            if (placer->spans.count > first && vec_last(&placer->spans).start == span.end)
                vec_last(&placer->spans).start = span.start;
            else
                vec_push(placer->function->scratch, &placer->spans, span);
        }
    }
}

static bool has_room(const Placer *placer, const Bundle *bundle, uint32_t base) {
    const Calendar *calendar = &placer->plan->calendars[bundle->class];
    for (uint32_t i = 0; i < placer->spans.count; i++) {
        Span span = placer->spans.at[i];
        if (!is_free(calendar, base + span.column, span.start, span.end))
            return false;
    }
    return true;
}

static bool fits(const Placer *placer, const Bundle *bundle, uint32_t base, bool frugal) {
    const Region *region = &placer->function->allocation->regions[bundle->class];
    if ((base & (bundle->alignment - 1U)) != bundle->phase)
        return false;
    for (uint32_t location = base; location < base + bundle->width; location++)
        if (!region_allows(region, location) ||
            (frugal && location < REG_COUNT && bitset_has(placer->costly.words, location)))
            return false;
    return has_room(placer, bundle, base);
}

static void place(Placer *placer, Bundle *bundle, uint32_t base) {
    bundle->base = (uint16_t)base;
    for (uint32_t i = 0; i < placer->spans.count; i++) {
        Span span = placer->spans.at[i];
        book(&placer->plan->calendars[bundle->class], base + span.column, span.start, span.end);
        /* An argument that only stays in its register does not make that one need saving. */
        if (base < REG_COUNT && base != bundle->hint)
            bitset_remove(placer->costly.words, base + span.column);
    }
}

static bool try_vcc(Placer *placer, Bundle *bundle) {
    const MFunction *function = placer->function;
    if (bundle->class != CLASS_SGPR || bundle->width != target_mask_dwords(function->target) ||
        bitset_has(function->reserved.words, REG_VCC) || !has_room(placer, bundle, REG_VCC))
        return false;
    place(placer, bundle, REG_VCC);
    return true;
}

static void try_hint(Placer *placer, Bundle *bundle) {
    collect_spans(placer, bundle);
    if (bundle->hint == REG_VCC)
        try_vcc(placer, bundle);
    else if (fits(placer, bundle, bundle->hint, false))
        place(placer, bundle, bundle->hint);
}

static bool try_partner(Placer *placer, Bundle *bundle) {
    int offset;
    const Bundle *partner = plan_find_bundle(placer->plan, bundle->partner, &offset);
    if (partner->base == REG_NONE || !fits(placer, bundle, partner->base + (uint32_t)offset, true))
        return false;
    place(placer, bundle, partner->base + (uint32_t)offset);
    return true;
}

static bool try_bases(Placer *placer, Bundle *bundle, uint32_t base, uint32_t end, unsigned step,
                      bool frugal) {
    const Calendar *calendar = &placer->plan->calendars[bundle->class];
    /* One word of one column rules out most bases. */
    Span probe = placer->spans.count ? placer->spans.at[0] : (Span){0};
    const uint64_t *row = calendar_word(calendar, calendar->first + probe.column, probe.start);
    uint64_t mask = low_bits(probe.end - probe.start) << probe.start % 64;
    for (; base + bundle->width <= end; base += step) {
        if (!(row[base - calendar->first] & mask) && fits(placer, bundle, base, frugal)) {
            place(placer, bundle, base);
            return true;
        }
    }
    return false;
}

static bool try_lowest(Placer *placer, Bundle *bundle, bool frugal) {
    const Region *region = &placer->function->allocation->regions[bundle->class];
    uint32_t base = (uint32_t)align_up(region->first, bundle->alignment) + bundle->phase;
    return try_bases(placer, bundle, base, region->goal, bundle->alignment, frugal);
}

/* The two results of a VOPD instruction need an even and an odd register. */
static bool try_other_parity(Placer *placer, Bundle *bundle) {
    int offset;
    const Bundle *neighbour = plan_find_bundle(placer->plan, bundle->neighbour, &offset);
    if (neighbour->base == REG_NONE || bundle->width > 1)
        return false;
    uint32_t first = REG_VGPR0 + ((neighbour->base + (uint32_t)offset + 1) & 1);
    return try_bases(placer, bundle, first, placer->vgpr_end, 2, true);
}

static void place_anywhere(Placer *placer, Bundle *bundle) {
    collect_spans(placer, bundle);
    if (bundle->partner && try_partner(placer, bundle))
        return;
    if (bundle->neighbour && try_other_parity(placer, bundle))
        return;
    if (!try_lowest(placer, bundle, true) && !placer->function->is_entry)
        try_lowest(placer, bundle, false);
}

static uint32_t bundle_length(const Plan *plan, const Bundle *bundle) {
    uint32_t length = 0;
    for (uint32_t at = bundle->columns[0]; at; at = plan->segments.at[at].next)
        length += plan->segments.at[at].end - plan->segments.at[at].start;
    return length;
}

enum { LENGTH_RANKS = 8, WIDTH_RANKS = 7, RANK_COUNT = LENGTH_RANKS + WIDTH_RANKS };

/* Short masks come first, to get VCC; then the widest bundles. */
static unsigned bundle_rank(const Plan *plan, const Bundle *bundle) {
    if (bundle->flags & BUNDLE_LIKES_VCC)
        return MIN((64 - leading_zeros(bundle_length(plan, bundle))) / 2, LENGTH_RANKS - 1);
    return RANK_COUNT - 1 - MIN(64 - leading_zeros(bundle->width - 1U), WIDTH_RANKS - 1);
}

static void place_bundles(Placer *placer, const U32Vec *roots) {
    Plan *plan = placer->plan;
    Arena *scratch = placer->function->scratch;
    U32Vec ranks[RANK_COUNT] = {{0}};
    for (uint32_t i = 0; i < roots->count; i++) {
        Bundle *bundle = &plan->bundles[roots->at[i]];
        if (bundle->hint != REG_NONE)
            try_hint(placer, bundle);
        if (bundle->base == REG_NONE) {
            U32Vec *rank = &ranks[bundle_rank(plan, bundle)];
            vec_push(scratch, rank, roots->at[i]);
        }
    }
    for (unsigned rank = 0; rank < RANK_COUNT; rank++) {
        for (uint32_t i = 0; i < ranks[rank].count; i++) {
            Bundle *bundle = &plan->bundles[ranks[rank].at[i]];
            if (rank >= LENGTH_RANKS) {
                place_anywhere(placer, bundle);
                continue;
            }
            collect_spans(placer, bundle);
            if (try_vcc(placer, bundle))
                continue;
            bundle->flags &= (uint8_t)~BUNDLE_LIKES_VCC;
            U32Vec *later = &ranks[bundle_rank(plan, bundle)];
            vec_push(scratch, later, ranks[rank].at[i]);
        }
    }
}

/* In the order in which they begin. */
static U32Vec list_roots(const Plan *plan) {
    U32Vec roots = {0};
    bool *listed = NEW_ARRAY(plan->function->scratch, bool, plan->function->temps.count);
    vec_reserve(plan->function->scratch, &roots, plan->temps.count);
    for (uint32_t i = 0; i < plan->temps.count; i++) {
        int offset;
        uint32_t root = plan_find_bundle(plan, plan->temps.at[i], &offset)->parent;
        const Region *regions = plan->function->allocation->regions;
        if (!listed[root] && region_is_planned(&regions[plan->bundles[root].class]))
            roots.at[roots.count++] = root;
        listed[root] = true;
    }
    return roots;
}

Plan *plan_locations(MFunction *function) {
    const Liveness *liveness = function->liveness;
    Plan *plan = NEW(function->scratch, Plan);
    plan->function = function;
    plan_bundles(plan);
    U32Vec roots = list_roots(plan);
    make_calendars(plan, &roots);
    Placer placer = {.plan = plan, .function = function};
    const Allocation *allocation = function->allocation;
    placer.vgpr_end =
        MIN(REG_VGPR0 + allocation->usage.peak[CLASS_VGPR], allocation->regions[CLASS_VGPR].goal);
    if (!function->is_entry)
        placer.costly = function->callee_saved;
    place_bundles(&placer, &roots);
    plan->location = NEW_RAW(function->scratch, uint16_t, liveness->unit_count);
    for (uint32_t i = 0; i < plan->temps.count; i++) {
        int offset;
        uint32_t temp = plan->temps.at[i];
        uint32_t base = plan_find_bundle(plan, temp, &offset)->base;
        for (uint32_t unit = liveness->first_unit[temp]; unit < liveness->first_unit[temp + 1];
             unit++)
            plan->location[unit] = (uint16_t)(base == REG_NONE ? base : base + (uint32_t)offset++);
    }
    return plan;
}
