/* An encoded program, and the globals that it refers to. */
#ifndef WAVEC_R600_CODE_H
#define WAVEC_R600_CODE_H

#include "r600/r600.h"

typedef struct SymbolUse {
    uint32_t offset, global;
} SymbolUse;

struct R600Code {
    const Global *global;
    Str bytes;
    VEC(SymbolUse) symbols;
    uint32_t registers, stack_entries, lds_bytes, instructions;
    bool kills;
};

/* What an alias stands for, and adds its offset. NULL for a cycle. */
const Global *r600_resolve_alias(const Module *module, const Global *global, uint32_t *offset);

#endif
