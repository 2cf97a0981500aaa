/* Folds of integer sums, products, minima and maxima. folds.def says what each does. */
#include "opt/simplify/fold.h"

Inst *fold_narrow(Node *node) {
    Builder *builder = node->builder;
    bool is_unsigned = node->known.zeros >> 32 == UINT32_MAX;
    if (!is_unsigned && node->sign_bits <= 32)
        return NULL;
    /* The low dwords hold the whole operands, so the narrow operation wraps no more than this. */
    bool shifts = node->op == OP_SHL;
    uint32_t flags = 0;
    if (is_unsigned && node->op != OP_SUB && node->a->high_zeros >= 32 &&
        (shifts || node->b->high_zeros >= 32))
        flags = FLAG_NUW;
    else if (node->sign_bits > 32)
        flags = FLAG_NSW;
    Inst *args[] = {build_low(builder, node->a), shifts ? node->b : build_low(builder, node->b)};
    Inst *low = build(builder, &(Recipe){node->op, flags, &type_i32, 0, 2, args});
    return FOLDED(NARROW_ARITHMETIC, build_widened(builder, low, !is_unsigned));
}

/* Only where a low half is zero: other sums are left whole for the addresses that they may be. */
static Inst *fold_wide_sum(Node *node) {
    Builder *builder = node->builder;
    Inst *narrow = fold_narrow(node);
    if (narrow)
        return narrow;
    if (node->b->low_zeros < 32 && (node->op == OP_SUB || node->a->low_zeros < 32))
        return NULL;
    Inst *low =
        build_binary(builder, node->op, build_low(builder, node->a), build_low(builder, node->b));
    Inst *high =
        build_binary(builder, node->op, build_high(builder, node->a), build_high(builder, node->b));
    return FOLDED(ADD_HALVES, build_halves(builder, low, high));
}

static Inst *fold_add_constant(Node *node) {
    Builder *builder = node->builder;
    Inst *a = node->a;
    uint64_t addend = node->b->imm;
    uint64_t inner;
    if (!addend)
        return FOLDED(ADD_ZERO, a);
    if (match_const_op(a, OP_ADD, &inner)) {
        uint64_t sum = (inner + addend) & node->ones;
        int64_t first = sign_extend(inner, node->width);
        int64_t exact;
        bool overflows = __builtin_add_overflow(first, sign_extend(addend, node->width), &exact) ||
                         exact != sign_extend(sum, node->width);
        uint32_t flags = node->flags & a->flags & (overflows ? FLAG_NUW : FLAG_NUW | FLAG_NSW);
        Inst *args[] = {ir_arg(a, 0), node_const(node, sum)};
        return FOLDED(ADD_CONSTANTS,
                      build(builder, &(Recipe){OP_ADD, flags, node->type, 0, 2, args}));
    }
    if (a->op == OP_SUB && ir_arg(a, 0)->op == OP_CONST) {
        Inst *sum = node_const(node, ir_arg(a, 0)->imm + addend);
        return FOLDED(ADD_CONSTANTS, build_binary(builder, OP_SUB, sum, ir_arg(a, 1)));
    }
    if (match_not(a)) {
        Inst *sum = node_const(node, addend - 1);
        return FOLDED(ADD_CONSTANTS, build_binary(builder, OP_SUB, sum, match_not(a)));
    }
    return NULL;
}

static Inst *fold_add_difference(Node *node, Inst *term, Inst *difference) {
    if (difference->op != OP_SUB)
        return NULL;
    if (ir_arg(difference, 1) == term)
        return FOLDED(ADD_NEGATED, ir_arg(difference, 0));
    Inst *negated = match_negation(difference);
    return negated ? FOLDED(ADD_NEGATED, build_binary(node->builder, OP_SUB, term, negated)) : NULL;
}

Inst *fold_add(Node *node) {
    Inst *value = node->b->op == OP_CONST ? fold_add_constant(node) : NULL;
    if (value)
        return value;
    if (node->a == node->b)
        return FOLDED(ADD_SELF, build_shift(node->builder, OP_SHL, node->a, 1));
    value = fold_add_difference(node, node->a, node->b);
    value = value ? value : fold_add_difference(node, node->b, node->a);
    return !value && node->width == 64 ? fold_wide_sum(node) : value;
}

static Inst *fold_sub_from_constant(Node *node) {
    Builder *builder = node->builder;
    Inst *b = node->b;
    uint64_t inner;
    if (match_const_op(b, OP_ADD, &inner)) {
        Inst *rest = node_const(node, node->a->imm - inner);
        return FOLDED(SUB_FROM_CONSTANT, build_binary(builder, OP_SUB, rest, ir_arg(b, 0)));
    }
    if (match_all_ones(node->a))
        return FOLDED(SUB_FROM_CONSTANT, build_not(builder, b));
    if (!node->a->imm && b->op == OP_ZEXT && ir_arg(b, 0)->type == &type_i1)
        return FOLDED(SUB_FROM_CONSTANT, build_unary(builder, OP_SEXT, node->type, ir_arg(b, 0)));
    return NULL;
}

Inst *fold_sub(Node *node) {
    Builder *builder = node->builder;
    Inst *a = node->a;
    Inst *b = node->b;
    if (b->op == OP_CONST) {
        node->flags &= b->imm == node->ones / 2 + 1 ? 0 : FLAG_NSW;
        return FOLDED(SUB_CONSTANT, node_rebuild(node, OP_ADD, a, node_const(node, -b->imm), NULL));
    }
    if (a == b)
        return FOLDED(SUB_CANCELS, node_const(node, 0));
    Inst *value = match_other_operand(a, OP_ADD, b);
    if (value)
        return FOLDED(SUB_CANCELS, value);
    if (b->op == OP_SUB && ir_arg(b, 0) == a)
        return FOLDED(SUB_CANCELS, ir_arg(b, 1));
    if (match_negation(b))
        return FOLDED(SUB_CANCELS, build_binary(builder, OP_ADD, a, match_negation(b)));
    value = a->op == OP_CONST ? fold_sub_from_constant(node) : NULL;
    return !value && node->width == 64 ? fold_wide_sum(node) : value;
}

Inst *fold_mul(Node *node) {
    Builder *builder = node->builder;
    if (node->b->op != OP_CONST)
        return NULL;
    uint64_t factor = node->b->imm;
    uint64_t inner;
    if (is_power_of_two(factor)) {
        Inst *count = node_const(node, trailing_zeros(factor));
        node->flags &= factor > node->ones / 2 ? FLAG_NUW : FLAG_NUW | FLAG_NSW;
        return FOLDED(MUL_POWER, node_rebuild(node, OP_SHL, node->a, count, NULL));
    }
    if (factor == node->ones)
        return FOLDED(MUL_POWER, build_binary(builder, OP_SUB, node_const(node, 0), node->a));
    if (match_const_op(node->a, OP_MUL, &inner))
        factor *= inner;
    else if (match_const_op(node->a, OP_SHL, &inner))
        factor <<= inner & (node->width - 1);
    else
        return NULL;
    return FOLDED(MUL_CONSTANTS, build_binary_const(builder, OP_MUL, ir_arg(node->a, 0), factor));
}

Inst *fold_mul_24(Node *node) {
    bool fits = node->op == OP_MUL_U24
                    ? node->a->high_zeros >= 8 && node->b->high_zeros >= 8
                    : match_sign_bits(node->a) > 8 && match_sign_bits(node->b) > 8;
    if (!fits || node->width != 32)
        return NULL;
    return FOLDED(MUL_24, build_binary(node->builder, OP_MUL, node->a, node->b));
}

static bool neither_is_negative(const Node *node) {
    return match_not_negative(node->a) && match_not_negative(node->b);
}

Inst *fold_mul_high(Node *node) {
    Builder *builder = node->builder;
    Inst *b = node->b;
    if (node->width != 32)
        return NULL;
    if (node->op == OP_SMULH && neither_is_negative(node))
        return FOLDED(UNSIGNED_FORM, build_binary(builder, OP_UMULH, node->a, b));
    if (b->op == OP_CONST && is_power_of_two(b->imm) && b->imm > 1 && match_not_negative(b)) {
        Op op = node->op == OP_UMULH ? OP_LSHR : OP_ASHR;
        return FOLDED(MUL_HIGH_POWER,
                      build_shift(builder, op, node->a, 32 - trailing_zeros(b->imm)));
    }
    if (node->op == OP_SMULH && match_sign_bits(node->a) + match_sign_bits(b) > 33) {
        Inst *low = build_binary(builder, OP_MUL, node->a, b);
        return FOLDED(MUL_HIGH_SIGN, build_shift(builder, OP_ASHR, low, 31));
    }
    return NULL;
}

Inst *fold_mad(Node *node) {
    Builder *builder = node->builder;
    bool is_signed = node->op == OP_MAD_I64;
    Inst *b = node->b;
    if (is_signed && neither_is_negative(node))
        return FOLDED(UNSIGNED_FORM, node_rebuild(node, OP_MAD_U64, node->a, b, node->c));
    if (ir_is_const(b, 0))
        return FOLDED(MAD_TRIVIAL, node->c);
    if (b->op == OP_CONST && is_power_of_two(b->imm) && match_not_negative(b) &&
        (b->imm == 1 || ir_is_const(node->c, 0))) {
        Inst *wide = build_widened(builder, node->a, is_signed);
        Inst *product = build_shift(builder, OP_SHL, wide, trailing_zeros(b->imm));
        return FOLDED(MAD_TRIVIAL, build_binary(builder, OP_ADD, product, node->c));
    }
    bool is_unsigned = node->known.zeros >> 32 == UINT32_MAX;
    if (node->a->op == OP_CONST) {
        uint64_t product = is_signed
                               ? (uint64_t)(sign_extend(node->a->imm, 32) * sign_extend(b->imm, 32))
                               : node->a->imm * b->imm;
        return FOLDED(MAD_TRIVIAL, build_binary_const(builder, OP_ADD, node->c, product));
    }
    if (!is_unsigned && node->sign_bits <= 32)
        return NULL;
    Inst *product = build_binary(builder, OP_MUL, node->a, b);
    Inst *low = build_binary(builder, OP_ADD, product, build_low(builder, node->c));
    return FOLDED(NARROW_ARITHMETIC, build_widened(builder, low, !is_unsigned));
}

/* 0 or 1 if the ranges decide the carry or borrow out of `chain`, else -1. */
static int known_carry(const Node *node, const Inst *chain) {
    int64_t least[3];
    int64_t most[3];
    for (unsigned i = 0; i < 3; i++) {
        least[i] = (int64_t)node_known(node, ir_arg(chain, i)).ones;
        most[i] = (int64_t)node_possible(node, ir_arg(chain, i));
    }
    if (chain->op == OP_SUB_BORROW)
        return least[0] >= most[1] + most[2] ? 0 : most[0] < least[1] + least[2] ? 1 : -1;
    if (most[0] + most[1] + most[2] <= UINT32_MAX)
        return 0;
    return least[0] + least[1] + least[2] > UINT32_MAX ? 1 : -1;
}

Inst *fold_carry_result(Node *node) {
    const Inst *chain = node->a;
    if (chain->op != OP_ADD_CARRY && chain->op != OP_SUB_BORROW)
        return NULL;
    int carry = known_carry(node, chain);
    if (carry < 0)
        return NULL;
    if (node->imm == 1)
        return FOLDED(CARRY_KNOWN, node_const(node, (uint64_t)carry));
    Builder *builder = node->builder;
    Inst *a = ir_arg(chain, 0);
    Inst *b = ir_arg(chain, 1);
    Inst *carry_in = ir_arg(chain, 2);
    Op op = chain->op == OP_ADD_CARRY ? OP_ADD : OP_SUB;
    if (carry_in->op != OP_CONST && (op == OP_SUB || !ir_is_const(a, 0) || !ir_is_const(b, 0)))
        return NULL;
    Inst *last = build_unary(builder, OP_ZEXT, &type_i32, carry_in);
    return FOLDED(CARRY_TRIVIAL, build_binary(builder, op, build_binary(builder, op, a, b), last));
}

/* Whether a <= b always, in the order of the node's operation. */
static bool never_above(const Node *node, const Inst *a, const Inst *b) {
    if (node->op == OP_UMIN || node->op == OP_UMAX)
        return node_possible(node, a) <= node_known(node, b).ones;
    return known_signed_range(node, a).high <= known_signed_range(node, b).low;
}

Inst *fold_min_max(Node *node) {
    bool is_minimum = node->op == OP_UMIN || node->op == OP_SMIN;
    if (node->a == node->b || never_above(node, node->a, node->b))
        return FOLDED(MIN_MAX_DECIDED, is_minimum ? node->a : node->b);
    if (never_above(node, node->b, node->a))
        return FOLDED(MIN_MAX_DECIDED, is_minimum ? node->b : node->a);
    if (node->op == OP_UMIN && node->a->op == OP_SMAX && neither_is_negative(node))
        return FOLDED(SIGNED_CLAMP, build_binary(node->builder, OP_SMIN, node->a, node->b));
    uint64_t inner;
    if (node->b->op != OP_CONST || !match_const_op(node->a, node->op, &inner))
        return NULL;
    Inst *bound = build_binary_const(node->builder, node->op, node->b, inner);
    return FOLDED(MIN_MAX_CONSTANTS,
                  build_binary(node->builder, node->op, ir_arg(node->a, 0), bound));
}

Inst *fold_saturating(Node *node) {
    uint64_t most = node_possible(node, node->b);
    bool safe = !most;
    if (node->op == OP_UADD_SAT)
        safe |= most <= node_known(node, node->a).zeros;
    else if (node->op == OP_USUB_SAT)
        safe |= most <= node_known(node, node->a).ones;
    else
        safe |= match_sign_bits(node->a) > 1 && match_sign_bits(node->b) > 1;
    Op op = node->op == OP_UADD_SAT || node->op == OP_SADD_SAT ? OP_ADD : OP_SUB;
    return safe ? FOLDED(SATURATION_UNUSED, build_binary(node->builder, op, node->a, node->b))
                : NULL;
}

Inst *fold_abs(Node *node) {
    return match_not_negative(node->a) ? FOLDED(UNSIGNED_FORM, node->a) : NULL;
}
