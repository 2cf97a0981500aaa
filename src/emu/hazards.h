/* What the two families of hazard checks share. */
#ifndef WAVEC_EMU_HAZARDS_H
#define WAVEC_EMU_HAZARDS_H

#include "emu/machine.h"

enum { RDNA_WINDOW = 8 };

typedef struct RdnaHistory {
    const Step *recent[RDNA_WINDOW]; /* a ring of VALU instructions that may be in flight */
    unsigned newest, recent_count;
    /* A bit for each, from the newest on: it is transcendental; a scalar write of EXEC followed it.
     */
    unsigned transcendentals, exec_changes;
    const Step *last_vector, *last_working; /* the second leaves out v_nop */
    IsaOperand mask;                        /* read as a lane mask, and perhaps still being read */
    const Step *mask_writer;                /* a scalar instruction that has overwritten it */
    unsigned since_mask_write;

    /* RDNA 1: sets of scalar registers, and the last instruction of each kind. */
    uint64_t unread_by_memory[2], unread_by_scalar_loads[2];
    const Step *memory, *scalar_load, *exec_reader, *access;
    bool branched; /* since `access` */
} RdnaHistory;

void emu_hazards_check_rdna(const Wave *wave, RdnaHistory *history, const Step *step);

#endif
