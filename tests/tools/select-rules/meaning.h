/* What the legal operations mean, written apart from the compiler's folds and from the emulator. */
#ifndef WAVEC_TESTS_MEANING_H
#define WAVEC_TESTS_MEANING_H

#include "ir/ir.h"

typedef struct Outcome {
    uint64_t bits;
    bool is_known;       /* false where the hardware is free, or this model does not say */
    bool is_approximate; /* a float that may be off in its last bits */
} Outcome;

Outcome meaning_of(const Inst *inst, const uint64_t args[4], unsigned lane);
bool outcome_matches(Outcome expected, uint64_t bits, unsigned width);
uint64_t float_to_bits(double value, unsigned width);

#endif
