/* Lane masks that are assigned in several blocks, brought into SSA form on the wave graph. */
#ifndef WAVEC_GCN_WAVE_VARIABLE_H
#define WAVEC_GCN_WAVE_VARIABLE_H

#include "gcn/mir.h"

/* An operand that is to get the variable's value. */
typedef struct WaveAccess {
    MBlock *block;
    MInst *inst;
    uint32_t operand;
    MInst *update; /* its result is the next value; NULL if the access only reads */
} WaveAccess;

typedef struct WaveVariable {
    MBlock *start;           /* it is 0 after this block, which dominates every access */
    VEC(WaveAccess) updates; /* in block order */
    VEC(WaveAccess) reads;   /* of the value at the end of their block */
} WaveVariable;

/* Adds `variable |= lanes` to the end of the block. */
void wave_variable_add(MFunction *function, WaveVariable *variable, MBlock *block, MOperand lanes);

/* Fills in the operands, and adds phis. It visits the blocks from `start` to the last access;
 * `values` is working space, with an entry for each block of the function. */
void wave_variable_resolve(MFunction *function, WaveVariable *variable, MOperand *values);

/* As early as it can be after the block's phis, the function's entry and any narrowing of EXEC. */
void wave_insert_after_exec(MFunction *function, MBlock *block, MInst *inst);

#endif
