/* What a vector instruction computes in each lane, once its modifiers are out of the way. */
#ifndef WAVEC_EMU_LANE_OPS_H
#define WAVEC_EMU_LANE_OPS_H

#include "emu/lanes.h"

enum { LANE_SOURCES = 4 };

/* What stays the same each time that an instruction runs. */
typedef struct LaneSettings {
    uint8_t predicate;   /* the relations for which a comparison holds */
    uint8_t width;       /* of the result, in bits */
    uint8_t byte;        /* of the result, for a conversion that writes only some */
    uint8_t table;       /* of v_bitop3 */
    uint8_t negated;     /* a bit for each source with the modifier */
    bool open_bytes;     /* 8-bit floats are the Open Compute Project's, not CDNA 3's */
    bool unsigned_bytes; /* and of the format E5M3 */
    bool saturates;      /* an integer result is clamped */
} LaneSettings;

/* A source of 16 bits arrives widened to 32, and a lane mask as 0 or 1. */
typedef struct LaneInputs {
    const uint32_t *low[LANE_SOURCES];
    /* The second dword, or the second element of a dot product. */
    const uint32_t *high[LANE_SOURCES];
    uint64_t lanes; /* the results of others may be anything */
    LaneSettings settings;
    bool second_half, ieee;
} LaneInputs;

enum { RELATION_LESS = 1, RELATION_EQUAL = 2, RELATION_GREATER = 4, RELATION_UNORDERED = 8 };

/* Writes the one or two dwords of each result. Returns the mask of carries, or of the lanes in
 * which a comparison holds. */
typedef uint64_t LaneKernel(const LaneInputs *restrict in, uint32_t *restrict low,
                            uint32_t *restrict high);

enum {
    LANE_SIGNED = 1 << 0,  /* for extending sources and for clamping */
    LANE_REAL = 1 << 1,    /* the result is a float, or a double */
    LANE_FLUSHES = 1 << 2, /* single-precision denormals, whatever the mode */
    LANE_RAW = 1 << 3,     /* sources keep their denormals */
    LANE_NO_NEGATION = 1 << 4,
    LANE_SELECTS = 1 << 5, /* a minimum or maximum, which flushes no denormals before gfx9 */
    LANE_PAIRS = 1 << 7,   /* takes both halves of a source at once, as dot products do */
    LANE_WIDE = 1 << 6     /* a FAST row whose result has two dwords */
};

/* A row of lane_ops.def is named after its first opcode. */
#define LANE_JOIN(a, b) a##b
#define LANE_NAME(prefix, op, ...) LANE_JOIN(prefix, op)
#define REAL(traits, result, ...) LANE(LANE_REAL | (traits), REAL_BITS(result), __VA_ARGS__)
#define FAST_REAL(traits, result, ...)                                                             \
    FAST_LANE(LANE_REAL | (traits), REAL_BITS(result), __VA_ARGS__)
#define FAST_LANE(...) LANE(__VA_ARGS__)

typedef enum LaneRow {
#define LANE(traits, result, ...) LANE_NAME(ROW_, __VA_ARGS__, ),
#include "emu/lane_ops.def"
#undef LANE
} LaneRow;

LaneKernel *emu_lane_kernel(LaneRow row, bool saturates);

typedef struct LaneOp {
    LaneKernel *kernel; /* NULL if the opcode has none */
    unsigned traits, predicate;
} LaneOp;

LaneOp emu_lane_op_find(unsigned op, bool clamps);

#endif
