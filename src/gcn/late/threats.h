/* The recent instructions that a later one can still be in a hazard with (hazards.def). */
#ifndef WAVEC_GCN_LATE_THREATS_H
#define WAVEC_GCN_LATE_THREATS_H

#include "gcn/late/classes.h"

typedef enum ThreatKind {
#define THREAT(name, ...) THREAT_##name,
#include "gcn/late/threats.def"
#undef THREAT
    THREAT_KINDS
} ThreatKind;

enum {
    CURE_NOPS = 1 << 0,
    CURE_VECTOR_NOPS = 1 << 1,
    CURE_VECTOR_MOVE = 1 << 2,
    CURE_SCALAR_MOVE = 1 << 3,
    CURE_STORES = 1 << 4,
    /* Fields of s_waitcnt_depctr. */
    CURE_VECTOR_RESULTS = 1 << 5,
    CURE_SCALAR_RESULTS = 1 << 6,
    CURE_ACCESS_SOURCES = 1 << 7,
    CURE_AFTERWARDS = 1 << 8 /* a wait for the result of the endangered instruction */
};

typedef struct Threat {
    IsaOperand registers;
    uint16_t op;
    uint8_t kind;
    uint8_t speed;    /* of a matrix instruction: 0 to 3 for 2 to 16 passes */
    uint8_t age;      /* the distance so far */
    uint8_t life;     /* the greatest distance that a rule asks for */
    bool is_followed; /* a transcendental result, by another */
} Threat;

typedef VEC(Threat) Threats;

typedef struct ThreatRules {
    uint64_t rules;    /* a bit for each of Hazards.rules */
    Classes consumers; /* that they name */
    Classes aged_by, ended_by;
    uint16_t cure;
    uint8_t lives[4];
} ThreatRules;

/* The rules of one processor. */
typedef struct Hazards {
    const Target *target;
    Arena *arena;
    bool is_interlocked; /* RDNA: wait states are the exception */
    uint8_t rules[64];   /* rows of hazards.def */
    ThreatRules kinds[THREAT_KINDS];
} Hazards;

/* What an instruction would run into now. */
typedef struct Conflict {
    unsigned distance; /* the no-ops that are still missing */
    unsigned cures;
    Classes helpers; /* the instructions that would bring some threat nearer to its end */
} Conflict;

void hazards_init(Hazards *hazards, const Target *target, Arena *arena);
void hazards_note(const Hazards *hazards, Conflict *conflict, const Threat *threat,
                  unsigned missing);
/* Adds what the instruction would run into to `conflict`. */
void hazards_check(const Hazards *hazards, const Threats *threats, const IsaInst *inst,
                   Conflict *conflict);
/* Lets the instruction run: it ages the threats, ends some, and adds its own. */
void hazards_issue(const Hazards *hazards, Threats *threats, const IsaInst *inst);
/* Lets `count` instructions of these classes run, which add no threats. */
void hazards_age(const Hazards *hazards, Threats *threats, Classes classes, unsigned count);
/* Adds the threat unless the list has one that is as bad. Returns whether it did. */
bool hazards_add(const Hazards *hazards, Threats *threats, Threat threat);
Threat hazards_threat(const Hazards *hazards, ThreatKind kind, IsaOperand registers, unsigned op);

#endif
