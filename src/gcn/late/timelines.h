/* What is outstanding at one point of a function.
 *
 * Each kind of event has a timeline, and each register the number of the last event that will write
 * it, or still has to read it. If a timeline retires in order and N of its events follow the one we
 * need, a count of N proves that it is done, whatever else shares the counter; otherwise only 0
 * does. */
#ifndef WAVEC_GCN_LATE_TIMELINES_H
#define WAVEC_GCN_LATE_TIMELINES_H

#include "gcn/late/counters.h"

/* TIMELINE(name, counter, retires in order, holds sources rather than results) */
#define TIMELINE_ROWS(TIMELINE)                                                                    \
    TIMELINE(VECTOR, LOAD, true, false) /* without a store counter, stores too */                  \
    TIMELINE(SAMPLE, SAMPLE, true, false)                                                          \
    TIMELINE(RAY, RAY, true, false)                                                                \
    TIMELINE(ANY_VECTOR, LOAD, false, false) /* flat accesses, cache operations */                 \
    TIMELINE(STORE, STORE, false, false)                                                           \
    TIMELINE(LDS, LDS, true, false)                                                                \
    TIMELINE(ANY_LDS, LDS, false, false)   /* flat accesses */                                     \
    TIMELINE(SCALAR, SCALAR, false, false) /* messages too */                                      \
    TIMELINE(LDS_DIRECT, EXPORT, true, false)                                                      \
    TIMELINE(PIXEL, EXPORT, true, true)                                                            \
    TIMELINE(POSITION, EXPORT, true, true)                                                         \
    TIMELINE(PARAMETER, EXPORT, true, true)                                                        \
    TIMELINE(ANY_EXPORT, EXPORT, false, true)                                                      \
    TIMELINE(STORE_DATA, EXPORT, true, true) /* gfx6 */                                            \
    TIMELINE(VECTOR_SOURCES, TRANSLATION, true, true)                                              \
    TIMELINE(SCALAR_SOURCES, TRANSLATION, false, true)                                             \
    TIMELINE(ANY_SOURCES, TRANSLATION, false, true) /* prefetches, asynchronous copies */

#define TIMELINE_NAME(name, counter, in_order, holds_sources) TIME_##name,
#define TIMELINE_IN_ORDER(name, counter, in_order, holds_sources) | (in_order) << TIME_##name
#define TIMELINE_RESULTS(name, counter, in_order, holds_sources) | !(holds_sources) << TIME_##name
typedef enum Timeline { TIMELINE_ROWS(TIMELINE_NAME) TIMELINES } Timeline;

/* Sets of timelines. */
enum {
    TIMES_IN_ORDER = 0 TIMELINE_ROWS(TIMELINE_IN_ORDER),
    TIMES_OF_RESULTS = 0 TIMELINE_ROWS(TIMELINE_RESULTS),
    TIMES_ALL = (1 << TIMELINES) - 1
};

/* Beside the registers: the LDS that a vector load writes, and memory that a scalar load reads. */
enum { SLOT_LDS = LATE_REGISTERS, SLOT_SCALAR_SOURCE, SLOTS, SLOT_WORDS = (SLOTS + 63) / 64 };

typedef struct Pending {
    uint16_t slot;
    uint8_t timeline;
    uint8_t age; /* later events of its timeline */
} Pending;

typedef VEC(Pending) PendingVec;

typedef struct Timelines {
    Counters counters;
    uint8_t counter_of[TIMELINES];
    unsigned busy; /* the timelines with outstanding events */
    uint32_t issued[TIMELINES], done[TIMELINES];
    uint64_t marked[SLOT_WORDS];       /* slots that may have a pending event, */
    uint32_t times[SLOTS];             /* on which timelines, */
    uint32_t events[SLOTS][TIMELINES]; /* and its number */
    PendingVec leaving, merged;
} Timelines;

/* The same, kept sparse, at the start of a block. All zeros means "nothing". */
typedef struct Border {
    unsigned busy;
    PendingVec pending; /* sorted by slot, then timeline */
} Border;

/* Not 0 if one of the operand's registers is marked. */
static inline uint64_t timelines_marks_of(const Timelines *timelines, IsaOperand operand) {
    unsigned slot = late_register(operand.reg);
    uint64_t marks; /* from a byte's border on, so that a tuple is within one word */
    memcpy(&marks, (const char *)timelines->marked + slot / 8, sizeof marks);
    return slot < LATE_REGISTERS ? marks >> slot % 8 & low_bits(operand.dwords) : 0;
}

Timelines *timelines_create(Arena *arena, const Target *target);
void timelines_issue(Timelines *timelines, Timeline time);
/* The slot belongs to the timeline's last event. */
void timelines_mark(Timelines *timelines, unsigned slot, Timeline time);
/* Tightens the wait until the slot's events on these timelines are done. */
void timelines_require(Timelines *timelines, Wait *wait, unsigned slot, unsigned times);
/* Adds to the wait those counts of `asked` for which anything is outstanding. */
void timelines_require_counts(const Timelines *timelines, Wait *wait, Wait asked);
void timelines_retire(Timelines *timelines, Wait wait);
/* At most `count` events of the timeline are still outstanding. */
void timelines_retire_one(Timelines *timelines, Timeline time, unsigned count);
/* Retires the wait's other counts, and drops that of translations if they imply it. */
void timelines_weaken_translation(Timelines *timelines, Wait *wait);

void timelines_enter(Timelines *timelines, const Border *border);
/* Once at the end of a block, before it is merged into its successors. */
void timelines_leave(Timelines *timelines, Arena *arena);
/* Returns whether the border has grown. */
bool timelines_merge(Timelines *timelines, Arena *arena, Border *border);

#endif
