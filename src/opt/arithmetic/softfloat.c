#include "opt/arithmetic/softfloat.h"

enum { EXPONENT_OF_ZERO = -(1 << 24) };

unsigned soft_precision(const Type *type) {
    static const uint8_t precisions[] = {[KIND_HALF] = 11,
                                         [KIND_BFLOAT] = 8,
                                         [KIND_FLOAT] = 24,
                                         [KIND_DOUBLE] = 53,
                                         [KIND_FP128] = 113};
    return precisions[type->kind];
}

static int64_t bias_of(const Type *type) {
    return (int64_t)low_bits(type->bits - soft_precision(type) - 1);
}

Soft soft_unpack(Builder *b, Inst *x) {
    unsigned bits = x->type->bits, fraction_bits = soft_precision(x->type) - 1;
    int64_t bias = bias_of(x->type);
    const Type *type = arith_int_type(b, bits);
    Inst *all = build_unary(b, OP_BITCAST, type, x);
    Inst *fraction = build_binary(b, OP_AND, all, arith_ones(b, type, 0, fraction_bits));
    Inst *field = arith_resize(b, arith_op_const(b, OP_LSHR, all, fraction_bits), &type_i32);
    field = arith_op_const(b, OP_AND, field, 2 * bias + 1);
    Inst *hidden = arith_resize(b, arith_op_const(b, OP_UMIN, field, 1), type);
    Soft soft;
    soft.negative = arith_compare_const(b, ICMP_SLT, all, 0);
    soft.is_infinite = arith_compare_const(b, ICMP_EQ, field, 2 * bias + 1);
    soft.is_nan =
        build_binary(b, OP_AND, soft.is_infinite, arith_compare_const(b, ICMP_NE, fraction, 0));
    soft.exponent =
        arith_op_const(b, OP_SUB, arith_op_const(b, OP_UMAX, field, 1), bias + fraction_bits);
    soft.significand =
        build_binary(b, OP_OR, fraction, arith_op_const(b, OP_SHL, hidden, fraction_bits));
    return soft;
}

Inst *soft_is_zero(Builder *b, Soft x) {
    return arith_compare_const(b, ICMP_EQ, x.significand, 0);
}

Soft soft_normalize(Builder *b, Soft x, unsigned bits, unsigned position) {
    Inst *is_zero = soft_is_zero(b, x);
    int64_t top = x.significand->type->bits - 1;
    Inst *zeros = arith_op_const(b, OP_UMIN, arith_leading_zeros(b, x.significand), top);
    Inst *shift = arith_op_const(b, OP_ADD, zeros, position - top);
    x.significand =
        arith_shift(b, OP_SHL, arith_resize(b, x.significand, arith_int_type(b, bits)), shift);
    x.exponent = build_binary(b, OP_SUB, x.exponent, shift);
    x.exponent = build_select(b, is_zero, arith_int(b, shift, EXPONENT_OF_ZERO), x.exponent);
    return x;
}

Inst *soft_shift_sticky(Builder *b, Inst *x, Inst *amount) {
    amount = arith_op_const(b, OP_UMIN, amount, x->type->bits - 1);
    Inst *kept = arith_shift(b, OP_LSHR, x, amount);
    Inst *inexact = build_compare(b, ICMP_NE, arith_shift(b, OP_SHL, kept, amount), x);
    return build_binary(b, OP_OR, kept, arith_resize(b, inexact, x->type));
}

/* The leading `bits` bits of a normalized significand, the last of them sticky. */
static Inst *leading_bits(Builder *b, Inst *significand, unsigned bits, const Type *type) {
    unsigned dropped = significand->type->bits - bits;
    Inst *rest = build_binary(b, OP_AND, significand, arith_ones(b, significand->type, 0, dropped));
    Inst *sticky = arith_resize(b, arith_compare_const(b, ICMP_NE, rest, 0), type);
    Inst *kept = arith_resize(b, arith_op_const(b, OP_LSHR, significand, dropped), type);
    return build_binary(b, OP_OR, kept, sticky);
}

/* The hidden bit, and a carry out of the rounding, add themselves to the exponent field. */
Inst *soft_pack(Builder *b, Soft x, const Type *type) {
    unsigned bits = type->bits, precision = soft_precision(type);
    unsigned width = MAX(x.significand->type->bits, bits);
    const Type *integer = arith_int_type(b, bits);
    x = soft_normalize(b, x, width, width - 1);
    Inst *field = arith_op_const(b, OP_ADD, x.exponent, width - 2 + bias_of(type));
    Inst *raised = arith_op_const(b, OP_SMAX, field, 0);
    Inst *guarded = leading_bits(b, x.significand, precision + 2, integer);
    guarded = soft_shift_sticky(b, guarded, build_binary(b, OP_SUB, raised, field));
    Inst *odd = arith_op_const(b, OP_AND, arith_op_const(b, OP_LSHR, guarded, 2), 1);
    Inst *rounded = build_binary(b, OP_ADD, guarded, arith_op_const(b, OP_ADD, odd, 1));
    Inst *result = arith_op_const(b, OP_SHL, arith_resize(b, raised, integer), precision - 1);
    result = build_binary(b, OP_ADD, result, arith_op_const(b, OP_LSHR, rounded, 2));

    Inst *overflows = arith_compare_const(b, ICMP_SGE, field, 2 * bias_of(type));
    overflows = build_binary(b, OP_OR, overflows, x.is_infinite);
    result = build_select(b, overflows, arith_ones(b, integer, precision - 1, bits - 1), result);
    Inst *sign = arith_op_const(b, OP_SHL, arith_resize(b, x.negative, integer), bits - 1);
    result = build_binary(b, OP_OR, result, sign);
    result = build_select(b, x.is_nan, arith_ones(b, integer, precision - 2, bits - 1), result);
    return build_unary(b, OP_BITCAST, type, result);
}
