/* LLVM's operations on single elements, from the Language Reference and the host's arithmetic. */
#ifndef RANDOM_KERNELS_SCALARS_H
#define RANDOM_KERNELS_SCALARS_H

#include "ir/ir.h"

typedef unsigned __int128 Bits;
typedef __int128 SignedBits;

/* Poison also stands for a value that the language leaves open, such as the bits of a NaN. */
typedef struct __attribute__((packed)) Cell {
    Bits bits;
    bool poison;
} Cell;

static inline Bits bits_mask(unsigned width) {
    return ~(Bits)0 >> (128 - width);
}

static inline SignedBits bits_signed(Bits bits, unsigned width) {
    return (SignedBits)(bits << (128 - width)) >> (128 - width);
}

typedef struct Operation {
    const Function *function;
    const Inst *inst; /* for errors, flags and the predicate */
    unsigned op;
    const Type *from, *to; /* the elements of the first operand, and of the result */
} Operation;

/* Whether the function may see other bits than these: those of a NaN, or a flushed denormal. */
bool scalar_is_vague(const Function *function, const Type *type, Bits bits);
/* Gives the result for up to three operands. Fails if that is undefined behaviour, or unknown. */
Cell scalar_evaluate(const Operation *operation, Cell a, Cell b, Cell c);
/* For add, sub and mul. */
bool scalar_overflows(unsigned op, bool is_signed, unsigned width, Bits a, Bits b);

#endif
