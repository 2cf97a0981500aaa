#include "gcn/late/counters.h"

/* Waits on one counter, or on two, of which the first has the upper byte. */
static const struct {
    uint16_t op;
    uint8_t upper, lower;
} forms[] = {
    {S_WAIT_LOADCNT_DSCNT, COUNTER_LOAD, COUNTER_LDS},
    {S_WAIT_STORECNT_DSCNT, COUNTER_STORE, COUNTER_LDS},
    {S_WAIT_LOADCNT, COUNTERS, COUNTER_LOAD},
    {S_WAIT_DSCNT, COUNTERS, COUNTER_LDS},
    {S_WAIT_EXPCNT, COUNTERS, COUNTER_EXPORT},
    {S_WAIT_STORECNT, COUNTERS, COUNTER_STORE},
    {S_WAIT_SAMPLECNT, COUNTERS, COUNTER_SAMPLE},
    {S_WAIT_BVHCNT, COUNTERS, COUNTER_RAY},
    {S_WAIT_KMCNT, COUNTERS, COUNTER_SCALAR},
    {S_WAIT_XCNT, COUNTERS, COUNTER_TRANSLATION},
    {S_WAITCNT_VSCNT, COUNTERS, COUNTER_STORE},
};

/* Where each counter has its own instruction. */
static const uint8_t split_limits[COUNTERS] = {63, 63, 7, 63, 63, 7, 31, 63};

static const uint8_t shared_counters[COUNTERS] = {COUNTER_LOAD, COUNTER_LDS,        COUNTER_EXPORT,
                                                  COUNTER_LOAD, COUNTER_LOAD,       COUNTER_LOAD,
                                                  COUNTER_LDS,  COUNTER_TRANSLATION};

enum { STORE_LIMIT = 63 };

Counters counters_of(const Target *target) {
    Counters counters = {.target = target, .is_split = target_has(target, FEATURE_SPLIT_COUNTERS)};
    for (unsigned kind = 0; kind < COUNTERS; kind++)
        counters.serves[kind] = counters.is_split ? (uint8_t)kind : shared_counters[kind];
    if (counters.is_split) {
        for (size_t i = 0; i < COUNT_OF(forms); i++)
            if (isa_has(target, forms[i].op))
                counters.limits[forms[i].lower] = split_limits[forms[i].lower];
        return counters;
    }
    IsaWaits limits = isa_unpack_waits(target, -1);
    counters.limits[COUNTER_LOAD] = limits.vm;
    counters.limits[COUNTER_LDS] = limits.lgkm;
    counters.limits[COUNTER_EXPORT] = limits.exp;
    if (target_has(target, FEATURE_STORE_COUNTER)) {
        counters.serves[COUNTER_STORE] = COUNTER_STORE;
        counters.limits[COUNTER_STORE] = STORE_LIMIT;
    }
    return counters;
}

static void ask(const Counters *counters, Wait *wait, unsigned counter, unsigned count) {
    if (count < counters->limits[counter])
        wait_tighten(wait, counter, count);
}

Wait counters_drain(const Counters *counters, unsigned kinds) {
    Wait wait = wait_none();
    for (; kinds; kinds &= kinds - 1)
        ask(counters, &wait, counters->serves[trailing_zeros(kinds)], 0);
    return wait;
}

bool counters_decode(const Counters *counters, const IsaInst *inst, Wait *wait) {
    unsigned field = (uint16_t)inst->mods.offset, format = isa_info(inst->op)->format;
    if (format != FMT_SOPP && (format != FMT_SOPK || inst->operands[0].reg != REG_NULL))
        return false;
    *wait = wait_none();
    if (inst->op == S_WAITCNT && counters->is_split) {
        /* RDNA 4 ignores its operand, and waits for everything. */
        *wait = counters_drain(counters, (1U << COUNTERS) - 1);
        return true;
    }
    if (inst->op == S_WAITCNT) {
        IsaWaits waits = isa_unpack_waits(counters->target, inst->mods.offset);
        ask(counters, wait, COUNTER_LOAD, waits.vm);
        ask(counters, wait, COUNTER_LDS, waits.lgkm);
        ask(counters, wait, COUNTER_EXPORT, waits.exp);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        if (forms[i].op != inst->op)
            continue;
        bool is_pair = forms[i].upper != COUNTERS;
        if (is_pair)
            ask(counters, wait, forms[i].upper, field >> 8);
        ask(counters, wait, forms[i].lower, is_pair ? field & UINT8_MAX : field);
        return true;
    }
    return false;
}

unsigned counters_encode(const Counters *counters, Wait wait, Insertion insertions[COUNTERS]) {
    uint8_t *counts = wait.counts;
    unsigned length = 0;
    IsaWaits waits = {counts[COUNTER_LOAD], counts[COUNTER_EXPORT], counts[COUNTER_LDS]};
    if (!counters->is_split && (waits.vm & waits.exp & waits.lgkm) != NO_WAIT) {
        insertions[length++] =
            (Insertion){0, S_WAITCNT, 0, isa_pack_waits(counters->target, waits)};
        counts[COUNTER_LOAD] = counts[COUNTER_EXPORT] = counts[COUNTER_LDS] = NO_WAIT;
    }
    for (size_t i = 0; i < COUNT_OF(forms) && !wait_is_none(wait); i++) {
        unsigned upper = forms[i].upper, lower = forms[i].lower;
        if (counts[lower] == NO_WAIT || (upper != COUNTERS && counts[upper] == NO_WAIT) ||
            !isa_has(counters->target, forms[i].op))
            continue;
        int32_t field = (upper != COUNTERS ? counts[upper] << 8 : 0) | counts[lower];
        insertions[length++] = (Insertion){0, forms[i].op, REG_NULL, field};
        counts[lower] = counts[upper != COUNTERS ? upper : lower] = NO_WAIT;
    }
    return length;
}
