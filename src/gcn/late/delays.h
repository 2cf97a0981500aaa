#ifndef WAVEC_GCN_LATE_DELAYS_H
#define WAVEC_GCN_LATE_DELAYS_H

#include "gcn/late/insert.h"

/* For final code, on a processor that has s_delay_alu. */
void delays_insert(MFunction *function);

#endif
