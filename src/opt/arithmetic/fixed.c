/* Fixed-point products and quotients, computed exactly in a longer integer and rounded down; and
 * the carry-less product. */
#include "opt/arithmetic/arithmetic.h"

static Inst *divide(Builder *b, Op op, Inst *x, Inst *y) {
    Recipe recipe = {op, 0, x->type, 0, 2, (Inst *[]){x, y}};
    return x->type->bits > 64 ? arith_long_division(b, &recipe) : build(b, &recipe);
}

static Inst *divide_down(Builder *b, bool is_signed, Inst *x, Inst *y) {
    Inst *quotient = divide(b, is_signed ? OP_SDIV : OP_UDIV, x, y);
    if (!is_signed)
        return quotient;
    Inst *inexact = build_compare(b, ICMP_NE, build_binary(b, OP_MUL, quotient, y), x);
    Inst *negative = arith_compare_const(b, ICMP_SLT, build_binary(b, OP_XOR, x, y), 0);
    Inst *too_high = build_binary(b, OP_AND, inexact, negative);
    return build_binary(b, OP_SUB, quotient, arith_resize(b, too_high, x->type));
}

/* In ir/ops.def, the bits of an operation's position say: signed, saturating, dividing. */
Inst *arith_fixed_point(Builder *b, const Recipe *lane) {
    unsigned kind = lane->op - OP_UMUL_FIX, bits = lane->type->bits;
    bool is_signed = kind & 1, saturates = kind & 2, divides = kind & 4;
    uint64_t scale = lane->args[2]->imm;
    if (scale > bits - is_signed)
        ir_fail(b->function, b->before, "the scale is too large for the type");
    const Type *wide = arith_int_type(b, 2 * bits);
    Inst *x = build_unary(b, is_signed ? OP_SEXT : OP_ZEXT, wide, lane->args[0]);
    Inst *y = build_unary(b, is_signed ? OP_SEXT : OP_ZEXT, wide, lane->args[1]);
    Inst *result = divides
                       ? divide_down(b, is_signed, arith_op_const(b, OP_SHL, x, (int64_t)scale), y)
                       : arith_op_const(b, is_signed ? OP_ASHR : OP_LSHR,
                                        build_binary(b, OP_MUL, x, y), (int64_t)scale);
    if (saturates)
        result = build_binary(b, is_signed ? OP_SMIN : OP_UMIN, result,
                              arith_ones(b, wide, 0, bits - is_signed));
    if (saturates && is_signed)
        result = build_binary(b, OP_SMAX, result, arith_ones(b, wide, bits - 1, 2 * bits));
    return arith_resize(b, result, lane->type);
}

/* A turn for each one in y; multiplying by its lowest one is a shift that also works for 0. */
Inst *arith_carryless_product(Builder *b, const Recipe *lane) {
    Inst *x = lane->args[0], *zero = arith_int(b, x, 0);
    Repeat loop = repeat_begin(b);
    Inst *product = repeat_carry(b, zero), *left = repeat_carry(b, lane->args[1]);
    Inst *lowest = build_binary(b, OP_AND, left, build_binary(b, OP_SUB, zero, left));
    product = repeat_update(product,
                            build_binary(b, OP_XOR, product, build_binary(b, OP_MUL, x, lowest)));
    left = repeat_update(left, build_binary(b, OP_XOR, left, lowest));
    repeat_while(b, loop, build_compare(b, ICMP_NE, left, zero));
    return product;
}
