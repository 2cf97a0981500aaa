/* The recent instructions that a later one can still be in a hazard with (hazards.def). */
#ifndef WAVEC_GCN_LATE_THREATS_H
#define WAVEC_GCN_LATE_THREATS_H

#include "gcn/late/insert.h"

typedef enum ThreatKind {
    THREAT_HARDWARE_REGISTER,
    THREAT_SALU_M0,
    THREAT_VALU_SCALAR,
    THREAT_VALU_VECTOR,
    THREAT_TRANSCENDENTAL,
    THREAT_SHIFTED_RESULT,
    THREAT_DELAYED_RESULT,
    THREAT_STORE_DATA,
    THREAT_DOT_RESULT,
    THREAT_AGPR_WRITE,
    THREAT_XDL_RESULT,
    THREAT_XDL_SUM,
    THREAT_SGEMM_RESULT,
    THREAT_DGEMM_RESULT,
    THREAT_WMMA_RESULT,
    THREAT_CMPX,
    THREAT_BEFORE_EXEC,
    THREAT_MASK_READ,
    THREAT_KINDS
} ThreatKind;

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

/* The rules of one processor. */
typedef struct Hazards {
    const Target *target;
    Arena *arena;
    bool counts_valu; /* distances count vector ALU instructions, and not wait states */
    struct {
        uint64_t rules;     /* a bit for each row */
        uint32_t consumers; /* the classes that they name */
        uint8_t lives[4];
    } kinds[THREAT_KINDS];
} Hazards;

/* What an instruction would run into now. */
typedef struct Conflict {
    unsigned distance; /* that is still missing */
    uint32_t kinds;    /* a bit for each ThreatKind */
} Conflict;

void hazards_init(Hazards *hazards, const Target *target, Arena *arena);
Conflict hazards_check(const Hazards *hazards, const Threats *threats, const IsaInst *inst);
/* Lets the instruction run: it ages the threats, ends some, and adds its own. */
void hazards_issue(const Hazards *hazards, Threats *threats, const IsaInst *inst);
void hazards_age(Threats *threats, unsigned distance);
/* Adds the threat unless the list has one that is as bad. Returns whether it did. */
bool hazards_add(const Hazards *hazards, Threats *threats, Threat threat);
Threat hazards_threat(const Hazards *hazards, ThreatKind kind, IsaOperand registers, unsigned op);

#endif
