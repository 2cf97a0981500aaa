/* Folds of integer comparisons and of selects. folds.def says what each does. */
#include "opt/simplify/fold.h"

enum { BELOW = 1, EQUAL = 2, ABOVE = 4 };

static bool is_signed(Predicate predicate) {
    return predicate >= ICMP_SGT;
}

static Predicate as_unsigned(Predicate predicate) {
    return is_signed(predicate) ? predicate - (ICMP_SGT - ICMP_UGT) : predicate;
}

/* The outcomes for which the predicate holds. */
static unsigned outcomes_of(Predicate predicate) {
    static const uint8_t outcomes[] = {EQUAL,         BELOW | ABOVE, ABOVE,
                                       ABOVE | EQUAL, BELOW,         BELOW | EQUAL};
    return outcomes[as_unsigned(predicate) - ICMP_EQ];
}

/* An unsigned range is moved down, so that signed numbers keep its order. */
static SignedRange range_of(const Node *node, const Inst *value) {
    if (is_signed((Predicate)node->imm))
        return known_signed_range(node, value);
    uint64_t sign = UINT64_C(1) << 63;
    return (SignedRange){(int64_t)(node_known(node, value).ones ^ sign),
                         (int64_t)(node_possible(node, value) ^ sign)};
}

static unsigned possible_outcomes(const Node *node) {
    if (node->a == node->b)
        return EQUAL;
    SignedRange a = range_of(node, node->a);
    SignedRange b = range_of(node, node->b);
    KnownBits x = node_known(node, node->a);
    KnownBits y = node_known(node, node->b);
    bool differ = (x.zeros & y.ones) || (x.ones & y.zeros) || a.high < b.low || b.high < a.low;
    return (a.low < b.high ? BELOW : 0) | (differ ? 0 : EQUAL) | (a.high > b.low ? ABOVE : 0);
}

static Inst *fold_compare_two_values(Node *node) {
    Builder *builder = node->builder;
    Inst *a = node->a;
    Inst *values[2];
    if ((a->op == OP_ZEXT || a->op == OP_SEXT) && ir_arg(a, 0)->type == &type_i1) {
        values[0] = ir_const(builder->function, a->type, a->op == OP_ZEXT ? 1 : UINT64_MAX);
        values[1] = ir_const(builder->function, a->type, 0);
    } else if (a->op == OP_SELECT && ir_arg(a, 1)->op == OP_CONST && ir_arg(a, 2)->op == OP_CONST) {
        values[0] = ir_arg(a, 1);
        values[1] = ir_arg(a, 2);
    } else {
        return NULL;
    }
    for (unsigned i = 0; i < 2; i++)
        values[i] = build_compare(builder, (Predicate)node->imm, values[i], node->b);
    return FOLDED(COMPARE_TWO_VALUES, build_select(builder, ir_arg(a, 0), values[0], values[1]));
}

static Inst *fold_wide_compare(Node *node) {
    Builder *builder = node->builder;
    Predicate predicate = (Predicate)node->imm;
    Inst *a = node->a;
    Inst *b = node->b;
    bool both_signed = match_sign_bits(a) > 32 && match_sign_bits(b) > 32;
    if (both_signed || (a->high_zeros >= 32 && b->high_zeros >= 32)) {
        predicate = both_signed ? predicate : as_unsigned(predicate);
        Inst *low = build_low(builder, a);
        return FOLDED(COMPARE_LOW_HALVES,
                      build_compare(builder, predicate, low, build_low(builder, b)));
    }
    /* With the lower half of b at an extreme, a tie above falls to one side. */
    unsigned outcomes = outcomes_of(predicate);
    bool ties_up = outcomes == BELOW || outcomes == (ABOVE | EQUAL);
    bool ties_down = outcomes == ABOVE || outcomes == (BELOW | EQUAL);
    if (!(b->low_zeros >= 32 && (ties_up || a->low_zeros >= 32)) &&
        !(ties_down && (uint32_t)node_known(node, b).ones == UINT32_MAX))
        return NULL;
    Inst *high = build_high(builder, a);
    return FOLDED(COMPARE_HIGH_HALVES,
                  build_compare(builder, predicate, high, build_high(builder, b)));
}

/* The dword whose value is that of the half, extended as the comparison needs; or NULL. */
static Inst *whole_dword(const Node *node, Inst *half) {
    bool sign = is_signed((Predicate)node->imm);
    if (half->op == OP_CONST)
        return node_dword(node, sign ? (uint32_t)sign_extend(half->imm, 16) : (uint32_t)half->imm);
    if (half->op != OP_SLICE || half->imm || ir_arg(half, 0)->type != &type_i32)
        return NULL;
    Inst *dword = ir_arg(half, 0);
    return (sign ? match_sign_bits(dword) > 16 : dword->high_zeros >= 16) ? dword : NULL;
}

Inst *fold_icmp(Node *node) {
    Builder *builder = node->builder;
    Predicate predicate = (Predicate)node->imm;
    unsigned width = node->a->type->bits;
    if (width > 64)
        return NULL;
    unsigned possible = possible_outcomes(node);
    unsigned holds = outcomes_of(predicate) & possible;
    if (!holds || holds == possible)
        return FOLDED(COMPARE_DECIDED, node_const(node, holds != 0));
    if (width == 1 && predicate <= ICMP_NE) {
        Inst *differ = build_binary(builder, OP_XOR, node->a, node->b);
        return FOLDED(COMPARE_BOOLEANS, predicate == ICMP_NE ? differ : build_not(builder, differ));
    }
    Inst *value = node->b->op == OP_CONST ? fold_compare_two_values(node) : NULL;
    if (value)
        return value;
    Inst *first = width == 16 ? whole_dword(node, node->a) : NULL;
    Inst *second = first ? whole_dword(node, node->b) : NULL;
    if (second)
        return FOLDED(COMPARE_WHOLE_DWORD, build_compare(builder, predicate, first, second));
    return width == 64 ? fold_wide_compare(node) : NULL;
}

static Inst *fold_select_boolean(Node *node) {
    Builder *builder = node->builder;
    Inst *condition = node->a;
    if (ir_is_const(node->b, 1) || node->b == condition)
        return build_binary(builder, OP_OR, condition, node->c);
    if (ir_is_const(node->c, 0) || node->c == condition)
        return build_binary(builder, OP_AND, condition, node->b);
    if (node->b->op == OP_CONST)
        return build_binary(builder, OP_AND, build_not(builder, condition), node->c);
    if (node->c->op == OP_CONST)
        return build_binary(builder, OP_OR, build_not(builder, condition), node->b);
    return NULL;
}

static Inst *fold_select_compared(Node *node) {
    const Inst *compare = node->a;
    Predicate predicate = (Predicate)compare->imm;
    Inst *x = ir_arg(compare, 0);
    Inst *y = ir_arg(compare, 1);
    Inst *if_equal = predicate == ICMP_EQ ? node->b : node->c;
    Inst *otherwise = predicate == ICMP_EQ ? node->c : node->b;
    if (predicate <= ICMP_NE && ir_is_const(y, 0) && match_all_ones(if_equal) &&
        (otherwise->op == OP_FFBH || otherwise->op == OP_FFBL) && ir_arg(otherwise, 0) == x)
        return FOLDED(SELECT_FIND_BIT, otherwise);
    bool in_order = node->b == x && node->c == y;
    if (!in_order && (node->b != y || node->c != x))
        return NULL;
    if (predicate <= ICMP_NE)
        return FOLDED(SELECT_EQUAL, otherwise);
    if (node->width != 16 && node->width != 32)
        return NULL;
    bool minimum = ((outcomes_of(predicate) & BELOW) != 0) == in_order;
    Op op = is_signed(predicate) ? (minimum ? OP_SMIN : OP_SMAX) : (minimum ? OP_UMIN : OP_UMAX);
    return FOLDED(SELECT_MIN_MAX, build_binary(node->builder, op, x, y));
}

static Inst *fold_wide_select(Node *node) {
    Builder *builder = node->builder;
    Inst *b = node->b;
    Inst *c = node->c;
    bool divergent = ir_is_divergent(node->a) || ir_is_divergent(b) || ir_is_divergent(c);
    if (!divergent && node->known.zeros >> 32 != UINT32_MAX)
        return NULL;
    Inst *low = build_select(builder, node->a, build_low(builder, b), build_low(builder, c));
    Inst *high = build_select(builder, node->a, build_high(builder, b), build_high(builder, c));
    return FOLDED(SELECT_HALVES, build_halves(builder, low, high));
}

Inst *fold_select(Node *node) {
    Builder *builder = node->builder;
    Inst *condition = node->a;
    Inst *b = node->b;
    Inst *c = node->c;
    if (condition->op == OP_CONST)
        return FOLDED(SELECT_DECIDED, condition->imm ? b : c);
    if (b == c || c->op == OP_UNDEF || condition->op == OP_UNDEF)
        return FOLDED(SELECT_DECIDED, b);
    if (b->op == OP_UNDEF)
        return FOLDED(SELECT_DECIDED, c);
    Inst *value = match_not(condition);
    if (value)
        return FOLDED(SELECT_INVERTED, build_select(builder, value, c, b));
    if (b->op == OP_SELECT && ir_arg(b, 0) == condition)
        return FOLDED(SELECT_NESTED, build_select(builder, condition, ir_arg(b, 1), c));
    if (c->op == OP_SELECT && ir_arg(c, 0) == condition)
        return FOLDED(SELECT_NESTED, build_select(builder, condition, b, ir_arg(c, 2)));
    if (node->width == 1)
        return (value = fold_select_boolean(node)) ? FOLDED(SELECT_BOOLEAN, value) : NULL;
    if (node->width <= 32 && ir_is_const(c, 0) && (ir_is_const(b, 1) || match_all_ones(b))) {
        Op op = b->imm == 1 ? OP_ZEXT : OP_SEXT;
        return FOLDED(SELECT_EXTENDS, build_unary(builder, op, node->type, condition));
    }
    value = condition->op == OP_ICMP ? fold_select_compared(node) : NULL;
    return !value && node->width == 64 ? fold_wide_select(node) : value;
}
