/* Tidying of the mask operations in physical code, for simplify_branches. */
#ifndef WAVEC_GCN_MASKS_H
#define WAVEC_GCN_MASKS_H

#include "gcn/mir.h"

/* Removes scalar moves and logic whose results nothing needs, also where they only feed each other.
 */
void masks_remove_dead(MFunction *function);

/* Joins a copy of EXEC and the narrowing of EXEC after it into one instruction. */
void masks_fuse(const Target *target, CodeVec *code);

/* Removes a move to M0 of what it already holds. */
void masks_reuse_m0(const Target *target, CodeVec *code);

#endif
