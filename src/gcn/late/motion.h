/* Whether an instruction of physical code can change places with its neighbours. */
#ifndef WAVEC_GCN_LATE_MOTION_H
#define WAVEC_GCN_LATE_MOTION_H

#include "gcn/late/insert.h"

enum { MOTION_WINDOW = 16 };

/* Whether nothing may move across the instruction. */
bool motion_is_fixed(const CodeVec *code, uint32_t index);
/* Whether they must keep their order, if one of them is an ALU instruction. */
bool motion_depends(const IsaInst *one, const IsaInst *other);
/* Whether the instruction depends on none from `first` up to `end`. */
bool motion_passes(const CodeVec *code, const IsaInst *inst, uint32_t first, uint32_t end);

/* Moves the first ALU instruction after `index` that can come before it, and that `accepts` agrees
 * to, into its place. Returns whether there was one. */
bool motion_fill(CodeVec *code, uint32_t index, bool (*accepts)(const void *, const IsaInst *),
                 const void *argument);

#endif
