/* The generic IR as text, and its verifier. */
#ifndef WAVEC_IR_TEXT_H
#define WAVEC_IR_TEXT_H

#include "ir/ir.h"

/* In LLVM's syntax, extended for our own operations, so that read_module reads it back. `stage`
 * names the pass that ran last. */
void ir_print_module(const Module *module, const char *stage, Buffer *out);
void ir_print_function(const Function *function, Buffer *out);

/* Fails unless edges, phis, types, use counts and dominance are right; with `legal`, also unless
 * the function is in legal form. It changes nothing. */
void ir_verify(const Function *function, bool legal);

#endif
