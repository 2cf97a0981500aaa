/* Folding, known bits and value numbering of legal form, done while instructions are built.
 *
 * The caller visits the blocks in order, with dominators known, and moves forward within each; it
 * only sets the builder's block, place and location. A recipe may then come back as a constant, as
 * a value that dominates the place, or as other legal operations. Constants go to the right of an
 * operation that commutes. Impure operations and those that are not legal are built as they are.
 */
#ifndef WAVEC_OPT_SIMPLIFY_H
#define WAVEC_OPT_SIMPLIFY_H

#include "ir/build.h"

typedef struct Simplifier Simplifier;

/* Gives the builder a new simplifier, which lives in function->scratch. Copies of the builder share
 * it. */
void simplifier_attach(Builder *builder);
/* The same, for a caller of simplify_existing: none of its instructions has a lower id. */
void simplifier_attach_to_existing(Builder *builder, uint32_t first_id);

/* Bits beyond the value's width are in neither set. */
typedef struct KnownBits {
    uint64_t zeros, ones;
} KnownBits;

/* Says nothing of a value wider than 64 bits. Every value that the simplifier builds also has its
 * high_zeros, sign_bits and low_zeros set. The caller may raise those of a phi, load or input, from
 * what it knows of the source, before it builds their users. */
KnownBits simplify_known_bits(const Builder *builder, const Inst *value);

/* The simplest value of an instruction that exists already, and that the builder stands before.
 * That may be the instruction itself, which is then numbered like a new one. */
Inst *simplify_existing(Builder *builder, Inst *inst);

/* Whether a float of this width is no signalling NaN, nor a denormal that the function flushes. */
bool simplify_is_canonical(const Function *function, const Inst *value);

/* For tests: the names of the folds, NULL past the last, and how often one has applied. */
const char *simplify_fold_name(unsigned fold);
uint32_t simplify_fold_hits(const Builder *builder, unsigned fold);

#endif
