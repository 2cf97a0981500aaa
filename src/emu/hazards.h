/* What the two families of hazard checks share. */
#ifndef WAVEC_EMU_HAZARDS_H
#define WAVEC_EMU_HAZARDS_H

#include "emu/machine.h"

enum { RDNA_WINDOW = 8 };

/* Of scalar registers. */
typedef struct ScalarSet {
    uint64_t words[2];
} ScalarSet;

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
    ScalarSet unread_by_memory, unread_by_scalar_loads;
    const Step *memory, *scalar_load, *exec_reader, *access;
    bool branched; /* since `access` */

    /* RDNA 4: the pairs that the vector unit has read, and the writes to them since a wait. */
    ScalarSet cached, scalar_writes, vector_writes;
    unsigned lds_nops; /* in a row */
} RdnaHistory;

void emu_hazards_classify_rdna(Machine *machine, Step *step);
void emu_hazards_check_rdna(const Wave *wave, RdnaHistory *history, const Step *step);

#endif
