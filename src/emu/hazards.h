/* What the two families of hazard checks share. */
#ifndef WAVEC_EMU_HAZARDS_H
#define WAVEC_EMU_HAZARDS_H

#include "emu/machine.h"

enum { RDNA_WINDOW = 8 };

typedef struct RdnaHistory {
    const Step
        *recent[RDNA_WINDOW]; /* VALU instructions whose results may be in flight; newest first */
    unsigned recent_count;
    unsigned exec_changes; /* bit i: a scalar instruction wrote EXEC right after recent[i] */
    const Step *last_vector, *last_working; /* the second leaves out v_nop */
    IsaOperand mask;                        /* read as a lane mask, and perhaps still being read */
    const Step *mask_writer;                /* a scalar instruction that has overwritten it */
    unsigned since_mask_write;
} RdnaHistory;

void emu_hazards_check_rdna(const Wave *wave, RdnaHistory *history, const Step *step);

#endif
