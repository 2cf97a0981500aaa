/* On RDNA 4, once the vector ALU has read an SGPR, the hardware no longer sees to it that a later
 * write to its pair is complete before either ALU reads it (llc). */
#ifndef WAVEC_GCN_LATE_SCALAR_READS_H
#define WAVEC_GCN_LATE_SCALAR_READS_H

#include "gcn/late/insert.h"

/* Inserts an s_wait_alu before each such read. */
void scalar_reads_protect(MFunction *function);

#endif
