/* Errata that take more than a distance between two instructions. */
#ifndef WAVEC_GCN_LATE_ERRATA_H
#define WAVEC_GCN_LATE_ERRATA_H

#include "gcn/late/insert.h"

/* Rewrites the code around those that the processor has. It may still have hazards afterwards. */
void errata_avoid(MFunction *function);

#endif
