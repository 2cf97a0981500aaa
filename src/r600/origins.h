/* Which memory a flat, global or constant pointer is into. The hardware has no address
 * space that holds them all. */
#ifndef WAVEC_R600_ORIGINS_H
#define WAVEC_R600_ORIGINS_H

#include "ir/ir.h"

enum {
    ORIGIN_GLOBAL = 1,
    ORIGIN_CODE = 2,
    ORIGIN_ARGUMENTS = 4,
    ORIGIN_LOCAL = 8,
    ORIGIN_PRIVATE = 16
};

/* A set for each value's id, in scratch memory. The empty set stands for global memory too. */
uint8_t *r600_find_origins(Function *function);

#endif
