/* What the selector offers beyond gcn/passes.h. */
#ifndef WAVEC_GCN_SELECT_SELECT_H
#define WAVEC_GCN_SELECT_SELECT_H

#include "gcn/mir.h"

/* Appends the code of a pseudo-instruction of select/pseudos.def whose registers are assigned. */
void select_lower_pseudo(MFunction *function, const MInst *inst, CodeVec *code);

/* Where M0 limits LDS addresses, sets it to all ones before they are used: once if nothing else
 * writes it, else in each block. It works on the code, before waits and hazards. */
void select_open_lds(MFunction *function);

/* select_instructions, which also adds each use of a rule to its element of `hits`. */
void select_counting_rules(MFunction *function, uint32_t *hits);

/* Writes the table of intrinsics by processor, in Markdown. */
void select_describe_intrinsics(Context *context, Buffer *out);

#endif
