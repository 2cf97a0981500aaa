/* Small questions about values in legal form, and builders of their common shapes. */
#ifndef WAVEC_OPT_MATCH_H
#define WAVEC_OPT_MATCH_H

#include "ir/build.h"

/* Whether `value` is `op` with a constant of at most 64 bits as its second argument. */
static inline bool match_const_op(const Inst *value, Op op, uint64_t *constant) {
    if (value->op != op)
        return false;
    const Inst *second = ir_arg(value, 1);
    if (second->op != OP_CONST || second->type->bits > 64)
        return false;
    *constant = second->imm;
    return true;
}

static inline bool match_all_ones(const Inst *value) {
    return ir_is_const(value, low_bits(value->type->bits));
}

/* The x of ~x, or NULL. */
static inline Inst *match_not(const Inst *value) {
    return value->op == OP_XOR && match_all_ones(ir_arg(value, 1)) ? ir_arg(value, 0) : NULL;
}

/* The x of 0 - x, or NULL. */
static inline Inst *match_negation(const Inst *value) {
    return value->op == OP_SUB && ir_is_const(ir_arg(value, 0), 0) ? ir_arg(value, 1) : NULL;
}

/* If `value` is `op` with `operand` as one of its two arguments: the other. */
static inline Inst *match_other_operand(const Inst *value, Op op, const Inst *operand) {
    if (value->op != op)
        return NULL;
    if (ir_arg(value, 0) == operand)
        return ir_arg(value, 1);
    return ir_arg(value, 1) == operand ? ir_arg(value, 0) : NULL;
}

/* An add, or an or of values with no bit in common. */
static inline bool match_sum(const Inst *value) {
    return value->op == OP_ADD || (value->op == OP_OR && (value->flags & FLAG_EXACT));
}

/* Whether it has one `mem`, for the address that is its first argument. */
static inline bool match_access(const Inst *inst) {
    return inst->op == OP_LOAD || inst->op == OP_STORE || inst->op == OP_ATOMIC ||
           inst->op == OP_CMPXCHG;
}

static inline bool match_not_negative(const Inst *value) {
    return value->high_zeros > 0;
}

static inline unsigned match_sign_bits(const Inst *value) {
    return MAX(MAX(value->sign_bits, value->high_zeros), 1U);
}

/* Whether the dword `high` is the sign of the dword `low`, repeated. */
static inline bool match_sign_of(const Inst *high, const Inst *low) {
    uint64_t count;
    if (high == low)
        return low->sign_bits >= 32;
    if (!match_const_op(high, OP_ASHR, &count) || count != 31)
        return false;
    return ir_arg(high, 0) == low || (low->op == OP_ASHR && ir_arg(low, 0) == ir_arg(high, 0));
}

static inline Inst *build_low(Builder *builder, Inst *value) {
    return build_slice(builder, &type_i32, value, 0);
}

static inline Inst *build_high(Builder *builder, Inst *value) {
    return build_slice(builder, &type_i32, value, 32);
}

/* Two halves to a dword, or two dwords to an i64. */
static inline Inst *build_halves(Builder *builder, Inst *low, Inst *high) {
    const Type *type = low->type == &type_i16 ? &type_i32 : &type_i64;
    return build(builder, &(Recipe){OP_CONCAT, 0, type, 0, 2, (Inst *[]){low, high}});
}

/* A dword to an i64. */
static inline Inst *build_widened(Builder *builder, Inst *value, bool is_signed) {
    Inst *high = is_signed ? build_binary_const(builder, OP_ASHR, value, 31)
                           : ir_const(builder->function, &type_i32, 0);
    return build_halves(builder, value, high);
}

/* A shift by a constant, which gets the type that legal form asks for. */
static inline Inst *build_shift(Builder *builder, Op op, Inst *value, uint64_t count) {
    const Type *type = value->type == &type_i64 ? &type_i32 : value->type;
    return build_binary(builder, op, value, ir_const(builder->function, type, count));
}

static inline Inst *build_not(Builder *builder, Inst *value) {
    return build_binary_const(builder, OP_XOR, value, UINT64_MAX);
}

/* A ubfe or sbfe of a dword. */
static inline Inst *build_field(Builder *builder, Op op, Inst *value, uint64_t offset,
                                uint64_t width) {
    return build_ternary(builder, op, value, ir_const(builder->function, &type_i32, offset),
                         ir_const(builder->function, &type_i32, width));
}

#endif
