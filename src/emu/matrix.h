/* The plan of a matrix instruction: its types, and where the elements lie in the registers. */
#ifndef WAVEC_EMU_MATRIX_H
#define WAVEC_EMU_MATRIX_H

#include "emu/machine.h"

typedef enum MatrixType {
    MATRIX_FP8, /* these five as the f8f6f4 instructions number them */
    MATRIX_BF8,
    MATRIX_FP6,
    MATRIX_BF6,
    MATRIX_FP4,
    MATRIX_F64,
    MATRIX_F32,
    MATRIX_XF32,
    MATRIX_I32,
    MATRIX_F16,
    MATRIX_BF16,
    MATRIX_I8,
    MATRIX_IU8,
    MATRIX_IU4,
    MATRIX_TYPE_COUNT
} MatrixType;

typedef enum MatrixFamily {
    MATRIX_MFMA,
    MATRIX_WMMA_REPEATED, /* RDNA 3: each 16 lanes hold all of A and B */
    MATRIX_WMMA
} MatrixFamily;

enum { MATRIX_MAX_ITEMS = 64, MATRIX_MAX_DEPTH = 128 };

/* A lane holds `items` elements of a row of A or a column of B. The depth is dealt out to `groups`
 * of lanes, in runs of `run` elements. */
typedef struct MatrixFactor {
    uint8_t type, bits, items, groups, run;
} MatrixFactor;

struct MatrixPlan {
    uint8_t family;
    uint8_t size, depth, blocks; /* blocks of (size x depth) times (depth x size) */
    uint8_t result, result_bits, result_items;
    uint8_t scaled_block; /* elements that share a scale, or 0 */
    bool sparse;          /* A holds two of each four elements, and a register says which */
    MatrixFactor factors[2];
    /* For each k, where row 0 of A and column 0 of B are, as item * MAX_LANES + lane. */
    uint16_t places[2][MATRIX_MAX_DEPTH];
};

/* Of four cycles each. Without a factor of eight bits, f8f6f4 takes half (CDNA 4, 7.1.5). */
static inline unsigned matrix_passes(const Target *target, const Step *step) {
    const MatrixFactor *factors = step->matrix->factors;
    bool halves = step->info->format == FMT_MFMA && factors[0].bits < 8 && factors[1].bits < 8;
    return isa_matrix_passes(target, step->inst.op) >> halves;
}

/* NULL if the emulator does not know the instruction's types. */
const MatrixPlan *emu_matrix_plan(const Machine *machine, const Step *step);

#endif
