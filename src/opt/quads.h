/* The pass for shaders that runs right after shape_cfg. */
#ifndef WAVEC_OPT_QUADS_H
#define WAVEC_OPT_QUADS_H

#include "ir/ir.h"

/* Helper lanes, kill and demote become branches. The function stays shaped. */
void lower_quads(Function *function);

#endif
