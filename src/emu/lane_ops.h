/* What a vector instruction computes in each lane, once its modifiers are out of the way. */
#ifndef WAVEC_EMU_LANE_OPS_H
#define WAVEC_EMU_LANE_OPS_H

#include "isa/isa.h"

/* Loops take lanes in groups of a fixed size, which compilers vectorize. */
enum { LANE_SOURCES = 4, GROUP_LANES = 32 };

/* A source of 16 bits arrives widened to 32, and a lane mask as 0 or 1. */
typedef struct LaneInputs {
    const uint32_t *low[LANE_SOURCES];
    const uint32_t
        *high[LANE_SOURCES];    /* the second dword, or the second element of a dot product */
    const IsaOperand *operands; /* the sources */
    uint8_t count;
    uint8_t predicate; /* the relations for which a comparison holds */
    uint8_t width;     /* of the result, in bits */
    uint8_t byte;      /* of the result, for a conversion that writes only some */
    uint8_t table;     /* of v_bitop3 */
    bool open_bytes;   /* 8-bit floats are the Open Compute Project's, not CDNA 3's */
    bool second_half, ieee, clamp;
} LaneInputs;

enum { RELATION_LESS = 1, RELATION_EQUAL = 2, RELATION_GREATER = 4, RELATION_UNORDERED = 8 };

/* Returns the mask of carries, or of the lanes in which a comparison holds. */
typedef uint64_t LaneKernel(const LaneInputs *restrict in, uint64_t *restrict results);

enum {
    LANE_SIGNED = 1 << 0,  /* for extending sources and for clamping */
    LANE_REAL = 1 << 1,    /* the result is a float, or a double */
    LANE_FLUSHES = 1 << 2, /* single-precision denormals, whatever the mode */
    LANE_RAW = 1 << 3,     /* sources keep their denormals */
    LANE_NO_NEGATION = 1 << 4
};

typedef struct LaneOp {
    LaneKernel *kernel; /* NULL if the opcode has none */
    unsigned traits, predicate;
} LaneOp;

LaneOp emu_lane_op_find(unsigned op);

#endif
