#ifndef WAVEC_GCN_LATE_HINTS_H
#define WAVEC_GCN_LATE_HINTS_H

#include "gcn/late/insert.h"

/* Adds s_clause and s_delay_alu to final code, where the processor has them. */
void hints_insert(MFunction *function);

#endif
