/* The back end for R600 to Cayman: its passes, in the order they run. The generic passes between
 * them are those of GCN, less the ones that serve a scalar unit. */
#ifndef WAVEC_R600_R600_H
#define WAVEC_R600_R600_H

#include "ir/ir.h"

typedef struct R600Function R600Function;
typedef struct R600Code R600Code;

/* Before inline_calls. There are no calls, so it asks for all to be inlined. */
void r600_prepare_module(Module *module);

/* Arguments, system values, the places of variables, and the address spaces that are not memory.
 * Needs a shaped function. */
void r600_lower_abi(Function *function);

/* For a function in legal form. It lives in the function's arena. */
R600Function *r600_create(Function *function);
/* Instructions, and the nesting of their blocks. */
void r600_select(R600Function *machine);
/* Instruction groups, channels and clauses. */
void r600_schedule(R600Function *machine);
/* Register numbers. */
void r600_assign(R600Function *machine);
void r600_print(const R600Function *machine, Buffer *text);

/* The result lives in `arena`, and needs nothing of the function's. */
const R600Code *r600_encode(R600Function *machine, Arena *arena);
/* The output file. `codes` are in the order of the module's functions. */
Str r600_emit_module(Module *module, const R600Code *const *codes, uint32_t count);

#endif
