/* What the expansions of arithmetic share. They build generic operations on scalars, of any width,
 * and leave it to legalization to cut those up. */
#ifndef WAVEC_OPT_ARITHMETIC_ARITHMETIC_H
#define WAVEC_OPT_ARITHMETIC_ARITHMETIC_H

#include "ir/build.h"

/* A loop of one block that runs at least once. The builder stands before an instruction, and does
 * so again after the loop. */
typedef struct Repeat {
    Block *body;
    Inst *resume;
} Repeat;

/* ---- build.c ---- */

Repeat repeat_begin(Builder *b);
/* A value that starts as `initial`; repeat_update gives it its next one, which it returns. */
Inst *repeat_carry(Builder *b, Inst *initial);
Inst *repeat_update(Inst *carried, Inst *next);
void repeat_while(Builder *b, Repeat loop, Inst *condition);

const Type *arith_int_type(Builder *b, unsigned bits);
/* An integer of the type of `like`. */
Inst *arith_int(Builder *b, const Inst *like, int64_t value);
/* The bits from `first` up to, but not including, `end`. */
Inst *arith_ones(Builder *b, const Type *type, unsigned first, unsigned end);
Inst *arith_op_const(Builder *b, Op op, Inst *x, int64_t y);
Inst *arith_compare_const(Builder *b, Predicate predicate, Inst *x, int64_t y);
/* Truncates, or extends with zeros. */
Inst *arith_resize(Builder *b, Inst *x, const Type *type);
/* The amount, and the result of the next one, is an i32. */
Inst *arith_shift(Builder *b, Op op, Inst *x, Inst *amount);
Inst *arith_leading_zeros(Builder *b, Inst *x);
Inst *arith_negate_if(Builder *b, Inst *condition, Inst *x);
/* A result of two members, of the struct type `type`. */
Inst *arith_two(Builder *b, const Type *type, Inst *first, Inst *second);

/* A float or a double, like `like`. */
Inst *arith_real(Builder *b, const Inst *like, double value);
Inst *arith_real_op(Builder *b, Op op, Inst *x, double y);
Inst *arith_real_compare(Builder *b, Predicate predicate, Inst *x, double y);

static inline Inst *arith_unary(Builder *b, Op op, Inst *x) {
    return build_unary(b, op, x->type, x);
}

static inline Inst *arith_not(Builder *b, Inst *x) {
    return arith_op_const(b, OP_XOR, x, -1);
}

/* ---- The expansions. Each takes one lane of an instruction ---- */

typedef struct Division {
    Inst *quotient, *remainder;
} Division;

Inst *arith_long_division(Builder *b, const Recipe *lane);
Inst *arith_division_shortcut(Builder *b, const Recipe *lane);
Inst *arith_fixed_point(Builder *b, const Recipe *lane);
Inst *arith_carryless_product(Builder *b, const Recipe *lane);
Inst *arith_float_remainder(Builder *b, const Recipe *lane);
Inst *arith_wave_reduction(Builder *b, const Recipe *lane);
Inst *arith_double_function(Builder *b, const Recipe *lane);
Inst *arith_in_integers(Builder *b, const Recipe *lane);

#endif
