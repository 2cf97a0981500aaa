#include "gcn/late/timelines.h"

enum { OLDEST = 63 }; /* no counter tells older events apart */

_Static_assert(TIMELINES <= 32, "Timelines.times has a bit for each");

#define for_each_time(time, times)                                                                 \
    for (unsigned rest_ = (times), time = 0; rest_ && ((time) = trailing_zeros(rest_), true);      \
         rest_ &= rest_ - 1)

Timelines *timelines_create(Arena *arena, const Target *target) {
#define TIMELINE_COUNTER(name, counter, in_order, holds_sources) COUNTER_##counter,
    static const uint8_t kinds[TIMELINES] = {TIMELINE_ROWS(TIMELINE_COUNTER)};
    Timelines *timelines = NEW_RAW(arena, Timelines, 1);
    memset(timelines, 0, offsetof(Timelines, times));
    timelines->leaving = timelines->merged = (PendingVec){0};
    timelines->counters = counters_of(target);
    for (unsigned time = 0; time < TIMELINES; time++)
        timelines->counter_of[time] = timelines->counters.serves[kinds[time]];
    return timelines;
}

void timelines_issue(Timelines *timelines, Timeline time) {
    timelines->issued[time]++;
    timelines->busy |= 1U << time;
}

static void mark(Timelines *timelines, unsigned slot, unsigned time, uint32_t event) {
    unsigned others = bitset_has(timelines->marked, slot) ? timelines->times[slot] : 0;
    timelines->times[slot] = others | 1U << time;
    timelines->events[slot][time] = event;
    bitset_add(timelines->marked, slot);
}

void timelines_mark(Timelines *timelines, unsigned slot, Timeline time) {
    mark(timelines, slot, time, timelines->issued[time]);
}

static unsigned age_of(const Timelines *timelines, unsigned slot, unsigned time) {
    return TIMES_IN_ORDER >> time & 1 ? timelines->issued[time] - timelines->events[slot][time] : 0;
}

void timelines_require(Timelines *timelines, Wait *wait, unsigned slot, unsigned times) {
    if (!bitset_has(timelines->marked, slot))
        return;
    for_each_time (time, timelines->times[slot]) {
        unsigned counter = timelines->counter_of[time];
        unsigned most = timelines->counters.limits[counter] - 1U;
        if (timelines->events[slot][time] <= timelines->done[time])
            timelines->times[slot] &= ~(1U << time);
        else if (times >> time & 1)
            wait_tighten(wait, counter, MIN(age_of(timelines, slot, time), most));
    }
    if (!timelines->times[slot])
        bitset_remove(timelines->marked, slot);
}

void timelines_require_counts(const Timelines *timelines, Wait *wait, Wait asked) {
    for_each_time (time, timelines->busy) {
        unsigned counter = timelines->counter_of[time];
        wait_tighten(wait, counter, asked.counts[counter]);
    }
}

void timelines_retire_one(Timelines *timelines, Timeline time, unsigned count) {
    if (count != NO_WAIT && (!count || TIMES_IN_ORDER >> time & 1) &&
        timelines->issued[time] - timelines->done[time] > count)
        timelines->done[time] = timelines->issued[time] - count;
    if (!count)
        timelines->busy &= ~(1U << time);
}

/* An access that is complete has been translated too. A flat one has a half in LDS. */
static void retire_sources(Timelines *timelines, Wait wait) {
    if (!(timelines->busy & 1U << TIME_SCALAR))
        timelines_retire_one(timelines, TIME_SCALAR_SOURCES, 0);
    if (timelines->busy & (1U << TIME_STORE | 1U << TIME_ANY_VECTOR | 1U << TIME_ANY_LDS))
        return;
    timelines_retire_one(timelines, TIME_VECTOR_SOURCES,
                         timelines->busy & 1U << TIME_VECTOR ? wait.counts[COUNTER_LOAD] : 0);
}

void timelines_retire(Timelines *timelines, Wait wait) {
    for_each_time (time, timelines->busy)
        timelines_retire_one(timelines, (Timeline)time, wait.counts[timelines->counter_of[time]]);
    if (timelines->busy & (1U << TIME_VECTOR_SOURCES | 1U << TIME_SCALAR_SOURCES))
        retire_sources(timelines, wait);
}

void timelines_weaken_translation(Timelines *timelines, Wait *wait) {
    uint8_t count = wait->counts[COUNTER_TRANSLATION];
    wait->counts[COUNTER_TRANSLATION] = NO_WAIT;
    timelines_retire(timelines, *wait);
    for_each_time (time, timelines->busy)
        if (timelines->counter_of[time] == COUNTER_TRANSLATION &&
            (!count || timelines->issued[time] - timelines->done[time] > count))
            wait->counts[COUNTER_TRANSLATION] = count;
}

/* Starts each timeline anew above all earlier events. Only the registers' ages matter beyond
 * "something is outstanding", which keeps loops from counting up one sweep at a time. */
void timelines_enter(Timelines *timelines, const Border *border) {
    memset(timelines->marked, 0, sizeof timelines->marked);
    memcpy(timelines->done, timelines->issued, sizeof timelines->done);
    timelines->busy = border->busy;
    for_each_time (time, border->busy)
        timelines->issued[time] += OLDEST + 1;
    for (uint32_t i = 0; i < border->pending.count; i++) {
        Pending pending = border->pending.at[i];
        mark(timelines, pending.slot, pending.timeline,
             timelines->issued[pending.timeline] - pending.age);
    }
}

void timelines_leave(Timelines *timelines, Arena *arena) {
    timelines->leaving.count = 0;
    for_each_bit (slot, timelines->marked, SLOT_WORDS) {
        for_each_time (time, timelines->times[slot]) {
            unsigned age = MIN(age_of(timelines, slot, time), OLDEST);
            if (timelines->events[slot][time] > timelines->done[time])
                vec_push(arena, &timelines->leaving,
                         (Pending){(uint16_t)slot, (uint8_t)time, (uint8_t)age});
        }
    }
}

static unsigned key_at(const PendingVec *list, uint32_t index) {
    return index < list->count
               ? list->at[index].slot * (unsigned)TIMELINES + list->at[index].timeline
               : UINT32_MAX;
}

bool timelines_merge(Timelines *timelines, Arena *arena, Border *border) {
    const PendingVec *added = &timelines->leaving;
    PendingVec *old = &border->pending, *merged = &timelines->merged;
    bool has_grown = timelines->busy & ~border->busy;
    border->busy |= timelines->busy;
    if (!added->count)
        return has_grown;
    merged->count = 0;
    for (uint32_t i = 0, j = 0; i < old->count || j < added->count;) {
        unsigned old_key = key_at(old, i), added_key = key_at(added, j);
        bool is_new =
            added_key < old_key || (added_key == old_key && added->at[j].age < old->at[i].age);
        vec_push(arena, merged, is_new ? added->at[j] : old->at[i]);
        has_grown |= is_new;
        i += old_key <= added_key;
        j += added_key <= old_key;
    }
    if (has_grown) {
        old->count = 0;
        vec_reserve(arena, old, merged->count);
        memcpy(old->at, merged->at, merged->count * sizeof(Pending));
        old->count = merged->count;
    }
    return has_grown;
}
