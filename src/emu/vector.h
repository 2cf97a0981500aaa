/* The plan of a vector instruction that works lane by lane: where its sources come from, what its
 * modifiers do to them, and where its result goes. */
#ifndef WAVEC_EMU_VECTOR_H
#define WAVEC_EMU_VECTOR_H

#include "emu/lane_ops.h"
#include "emu/machine.h"

/* How a number lies in a register. */
typedef struct Field {
    uint8_t type; /* an IsaType that is not packed */
    uint8_t dword, shift, width;
    bool extends_sign, absolute, negates;
    bool is_half;  /* the type has 16 bits, whatever SDWA selects */
    bool is_plain; /* whole registers, without modifiers */
} Field;

typedef enum SourceKind {
    SOURCE_VGPR,
    SOURCE_CONSTANT,
    SOURCE_SGPR,
    SOURCE_MASK,
    SOURCE_SPECIAL, /* null, SCC, an aperture and the like */
    SOURCE_ROUTED   /* from other lanes, by DPP */
} SourceKind;

typedef struct Source {
    uint32_t constant[2];
    uint16_t index; /* in the wave's vector or scalar registers */
    uint8_t kind, type;
    Field fields[2]; /* for each packed half */
} Source;

enum { NO_RESULT = 0xff };

struct LanePlan {
    LaneKernel *kernel;
    LaneSettings settings;
    uint8_t traits, source_count;
    /* Whole registers go straight through the kernel, if these bits of MODE are as usual. */
    bool is_plain;
    uint16_t watched_mode;
    uint16_t result_index;
    uint8_t result_dwords; /* in vector registers */
    uint8_t mask_result;   /* its operand index, or NO_RESULT */
    uint8_t unused;        /* what becomes of the result's other bits, as in SDWA */
    bool packed, clamps;
    Field result;
    Source sources[LANE_SOURCES];
    /* Under DPP: the lane that gives each its first source, the lanes that have one, and those that
     * the row and bank masks enable. */
    const uint8_t *routes;
    uint64_t routed, enabled;
};

enum { USUAL_MODE = 0xf0 }; /* rounds to the nearest, and keeps denormals */

/* NULL if lane_ops.def has no row for the instruction. */
LanePlan *emu_plan_create(const Machine *machine, const Step *step);
/* Looks the vector registers up again, after the step's operands have moved. */
void emu_plan_bind(const Machine *machine, const Step *step, LanePlan *plan);

#endif
