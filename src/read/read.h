/* The readers of LLVM text IR and bitcode. */
#ifndef WAVEC_READ_READ_H
#define WAVEC_READ_READ_H

#include "ir/ir.h"

/* Tells the two formats apart, and fails on anything ill-formed. `input` outlives the module. */
Module *read_module(Context *context, Str input);

#endif
