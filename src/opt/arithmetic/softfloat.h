/* Floats of any IEEE format, taken apart into integers and put together again. */
#ifndef WAVEC_OPT_ARITHMETIC_SOFTFLOAT_H
#define WAVEC_OPT_ARITHMETIC_SOFTFLOAT_H

#include "opt/arithmetic/arithmetic.h"

/* Unless it is infinite or a NaN, the magnitude is significand * 2^exponent. */
typedef struct Soft {
    Inst *negative, *is_infinite, *is_nan; /* i1; a NaN overrules an infinity */
    Inst *exponent;                        /* i32 */
    Inst *significand;                     /* any integer type; its last bit may be sticky */
} Soft;

/* With the hidden bit. */
unsigned soft_precision(const Type *type);
/* The significand is as wide as the float, and holds its bits where they are. */
Soft soft_unpack(Builder *b, Inst *x);
/* The significand gets `bits` bits, and its leading one is followed by `position` more. A zero gets
 * an exponent below all others. */
Soft soft_normalize(Builder *b, Soft x, unsigned bits, unsigned position);
/* Rounds to nearest even. */
Inst *soft_pack(Builder *b, Soft x, const Type *type);
Inst *soft_is_zero(Builder *b, Soft x);
/* A right shift by any amount, which leaves the last bit set if it drops a one. */
Inst *soft_shift_sticky(Builder *b, Inst *x, Inst *amount);

#endif
