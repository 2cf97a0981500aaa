/* The hardware's counters of outstanding operations, and the instructions that wait on them. */
#ifndef WAVEC_GCN_LATE_COUNTERS_H
#define WAVEC_GCN_LATE_COUNTERS_H

#include "gcn/late/insert.h"

/* As gfx12 has them. On older processors, several kinds share vmcnt or lgkmcnt. */
typedef enum Counter {
    COUNTER_LOAD,
    COUNTER_LDS,
    COUNTER_EXPORT,
    COUNTER_STORE,
    COUNTER_SAMPLE,
    COUNTER_RAY,
    COUNTER_SCALAR,
    COUNTER_TRANSLATION,
    COUNTERS
} Counter;

enum { NO_WAIT = UINT8_MAX };

typedef struct Wait {
    uint8_t counts[COUNTERS];
} Wait;

typedef struct Counters {
    const Target *target;
    bool is_split;            /* each counter has its own instruction */
    uint8_t serves[COUNTERS]; /* the counter that counts each kind here */
    uint8_t limits[COUNTERS]; /* the count that means "do not wait"; 0 if there is no counter */
} Counters;

static inline Wait wait_none(void) {
    return (Wait){{NO_WAIT, NO_WAIT, NO_WAIT, NO_WAIT, NO_WAIT, NO_WAIT, NO_WAIT, NO_WAIT}};
}

static inline bool wait_is_none(Wait wait) {
    Wait none = wait_none();
    return !memcmp(&wait, &none, sizeof wait);
}

static inline void wait_tighten(Wait *wait, unsigned counter, unsigned count) {
    wait->counts[counter] = (uint8_t)MIN(wait->counts[counter], count);
}

Counters counters_of(const Target *target);
/* A wait until nothing of these kinds is outstanding; `kinds` has a bit for each Counter. */
Wait counters_drain(const Counters *counters, unsigned kinds);
/* Whether the instruction is a wait with known counts, which it then gives. */
bool counters_decode(const Counters *counters, const IsaInst *inst, Wait *wait);
/* The fewest instructions for the wait, with no position yet. Returns how many. */
unsigned counters_encode(const Counters *counters, Wait wait, Insertion insertions[COUNTERS]);

#endif
