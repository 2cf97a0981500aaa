/* The readers of LLVM text IR and bitcode. */
#ifndef WAVEC_READ_READ_H
#define WAVEC_READ_READ_H

#include "ir/ir.h"

typedef struct ReadInput {
    const char *name; /* for messages */
    Str data;         /* text or bitcode; it outlives the module */
    bool is_library;  /* only what the other inputs need of it is read, and that becomes internal */
} ReadInput;

/* Reads the inputs and links them into one module. Fails on anything ill-formed. `triple`, unless
 * it is empty, overrules their own. Leaves the first input's name in context->file. */
Module *read_inputs(Context *context, const ReadInput *inputs, uint32_t count, Str triple);
/* Likewise for one input, which context->file names. */
Module *read_module(Context *context, Str input);

#endif
