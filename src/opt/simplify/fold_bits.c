/* Folds of logic, shifts and bit fields. folds.def says what each does. */
#include "opt/simplify/fold.h"

/* Whether the result is `kept`, whatever the unknown bits of `other`. */
static bool leaves_alone(const Node *node, const Inst *kept, const Inst *other) {
    KnownBits known = node_known(node, kept);
    KnownBits second = node_known(node, other);
    if (node->op == OP_AND)
        return (known.zeros | second.ones) == node->ones;
    return ((node->op == OP_OR ? known.ones : 0) | second.zeros) == node->ones;
}

static Inst *fold_logic_nested(Node *node, Inst *value, Inst *nested) {
    if (match_not(nested) == value)
        return FOLDED(LOGIC_COMPLEMENT, node_const(node, node->op == OP_AND ? 0 : node->ones));
    Inst *other = match_other_operand(nested, node->op, value);
    if (other)
        return FOLDED(LOGIC_ABSORBS, node->op == OP_XOR ? other : nested);
    if (node->op != OP_XOR &&
        match_other_operand(nested, node->op == OP_AND ? OP_OR : OP_AND, value))
        return FOLDED(LOGIC_ABSORBS, value);
    return NULL;
}

static Inst *fold_logic_constant(Node *node) {
    Builder *builder = node->builder;
    Inst *a = node->a;
    uint64_t inner;
    if (match_const_op(a, node->op, &inner)) {
        Inst *both = build_binary_const(builder, node->op, node->b, inner);
        return FOLDED(LOGIC_CONSTANTS, build_binary(builder, node->op, ir_arg(a, 0), both));
    }
    if (node->op == OP_XOR && (a->op == OP_ICMP || a->op == OP_FCMP) && !(a->flags & FLAG_STRICT)) {
        Recipe inverse = {a->op, a->flags, a->type, predicate_inverted((Predicate)a->imm),
                          2,     a->args};
        return FOLDED(NOT_COMPARE, build(builder, &inverse));
    }
    if (node->op != OP_AND || (a->op != OP_OR && a->op != OP_XOR))
        return NULL;
    for (unsigned i = 0; i < 2; i++)
        if (!(node_possible(node, ir_arg(a, i)) & node->b->imm))
            return FOLDED(MASK_DROPS_TERM,
                          build_binary(builder, OP_AND, ir_arg(a, 1 - i), node->b));
    return NULL;
}

static bool has_trivial_half(const Node *node, const Inst *value) {
    KnownBits known = node_known(node, value);
    return known.zeros >> 32 == UINT32_MAX || known.ones >> 32 == UINT32_MAX ||
           (uint32_t)known.zeros == UINT32_MAX || (uint32_t)known.ones == UINT32_MAX;
}

/* The scalar unit does 64 bits at once, but its literals have 32. */
static bool is_better_in_halves(const Node *node) {
    const Inst *a = node->a;
    const Inst *b = node->b;
    if (ir_is_divergent(a) || ir_is_divergent(b))
        return true;
    if (b->op == OP_CONST && b->imm + 16 <= 80)
        return node->op == OP_AND && b->imm <= 64;
    return b->op == OP_CONST || has_trivial_half(node, a) || has_trivial_half(node, b);
}

static Inst *fold_or_halves(Node *node, Inst *low, Inst *high) {
    uint64_t count;
    if (low->op != OP_ZEXT || ir_arg(low, 0)->type != &type_i16 ||
        !match_const_op(high, OP_SHL, &count) || count != 16)
        return NULL;
    Inst *upper = build_slice(node->builder, &type_i16, ir_arg(high, 0), 0);
    return FOLDED(OR_HALVES, build_halves(node->builder, ir_arg(low, 0), upper));
}

Inst *fold_logic(Node *node) {
    Builder *builder = node->builder;
    Inst *a = node->a;
    Inst *b = node->b;
    if (a == b)
        return FOLDED(LOGIC_REDUNDANT, node->op == OP_XOR ? node_const(node, 0) : a);
    if (node->width > 64)
        return NULL;
    if (leaves_alone(node, a, b))
        return FOLDED(LOGIC_REDUNDANT, a);
    if (leaves_alone(node, b, a))
        return FOLDED(LOGIC_REDUNDANT, b);
    Inst *value = fold_logic_nested(node, b, a);
    if (!value)
        value = b->op == OP_CONST ? fold_logic_constant(node) : fold_logic_nested(node, a, b);
    if (value)
        return value;
    if (node->op == OP_XOR && !(node_possible(node, a) & node_possible(node, b)))
        return FOLDED(XOR_DISJOINT, build_binary(builder, OP_OR, a, b));
    if (node->width == 1 && node->op == OP_XOR && match_not(a) && match_not(b))
        return FOLDED(NOT_BOTH, build_binary(builder, OP_XOR, match_not(a), match_not(b)));
    if (node->width == 32 && node->op == OP_OR)
        return (value = fold_or_halves(node, a, b)) ? value : fold_or_halves(node, b, a);
    if (node->width != 64 || !is_better_in_halves(node))
        return NULL;
    uint32_t flags = node->flags & FLAG_EXACT;
    Inst *lows[] = {build_low(builder, a), build_low(builder, b)};
    Inst *low = build(builder, &(Recipe){node->op, flags, &type_i32, 0, 2, lows});
    Inst *high = build_binary(builder, node->op, build_high(builder, a), build_high(builder, b));
    return FOLDED(LOGIC_HALVES, build_halves(builder, low, high));
}

/* A 64-bit shift whose count is known to be 32 or more, and so is also right for a dword. */
static Inst *shift_across(Node *node) {
    Builder *builder = node->builder;
    if (node->op == OP_SHL) {
        Inst *high = build_binary(builder, OP_SHL, build_low(builder, node->a), node->b);
        return build_halves(builder, node_dword(node, 0), high);
    }
    Inst *low = build_binary(builder, node->op, build_high(builder, node->a), node->b);
    return build_widened(builder, low, node->op == OP_ASHR);
}

static Inst *fold_wide_shift(Node *node) {
    Builder *builder = node->builder;
    KnownBits count = node_known(node, node->b);
    if (count.ones & 32)
        return FOLDED(SHIFT_ACROSS, shift_across(node));
    if (!(count.zeros & 32))
        return NULL;
    if (node->op == OP_SHL)
        return fold_narrow(node);
    if (node->a->low_zeros >= 32 && node->b->op == OP_CONST) {
        Inst *wide = build_widened(builder, build_high(builder, node->a), node->op == OP_ASHR);
        return FOLDED(SHIFT_FROM_HIGH, build_shift(builder, OP_SHL, wide, 32 - node->b->imm));
    }
    if (node->op == OP_LSHR ? node->a->high_zeros < 32 : node->a->sign_bits <= 32)
        return NULL;
    Inst *low = build_binary(builder, node->op, build_low(builder, node->a), node->b);
    return FOLDED(SHIFT_ONE_HALF, build_widened(builder, low, node->op == OP_ASHR));
}

static Inst *fold_shift_of_shift(Node *node, uint64_t count) {
    Builder *builder = node->builder;
    Inst *a = node->a;
    uint64_t inner;
    if ((a->op != OP_SHL && a->op != OP_LSHR && a->op != OP_ASHR) ||
        !match_const_op(a, a->op, &inner) || inner >= node->width)
        return NULL;
    Inst *source = ir_arg(a, 0);
    if (a->op == node->op) {
        if (node->op != OP_ASHR && count + inner >= node->width)
            return FOLDED(SHIFT_TWICE, node_const(node, 0));
        Inst *total =
            ir_const(builder->function, node->b->type, MIN(count + inner, node->width - 1));
        node->flags &= a->flags;
        return FOLDED(SHIFT_TWICE, node_rebuild(node, node->op, source, total, NULL));
    }
    if (a->op == OP_SHL && node->op == OP_ASHR) {
        if (count == inner && match_sign_bits(source) > count)
            return FOLDED(SHIFT_BACK, source);
        if (node->width != 32 || count < inner)
            return NULL;
        return FOLDED(SHIFT_SIGNED_FIELD,
                      build_field(builder, OP_SBFE, source, count - inner, 32 - count));
    }
    if (count != inner || (a->op != OP_SHL && node->op != OP_SHL))
        return NULL;
    uint64_t mask = node->op == OP_SHL ? node->ones << count : node->ones >> count;
    return FOLDED(SHIFT_BACK, build_binary_const(builder, OP_AND, source, mask));
}

/* The count without a mask that leaves the bits in `used` alone, or NULL. */
static Inst *unmasked_count(const Inst *count, uint64_t used) {
    uint64_t mask;
    return match_const_op(count, OP_AND, &mask) && (mask & used) == used ? ir_arg(count, 0) : NULL;
}

Inst *fold_shift(Node *node) {
    Builder *builder = node->builder;
    Inst *a = node->a;
    Inst *value;
    uint64_t used = node->width - 1;
    if (!(node_possible(node, node->b) & used))
        return FOLDED(SHIFT_ZERO, a);
    if (node->op == OP_ASHR && match_not_negative(a))
        return FOLDED(UNSIGNED_FORM, node_rebuild(node, OP_LSHR, a, node->b, NULL));
    if (node->op == OP_ASHR && a->sign_bits >= node->width)
        return FOLDED(SHIFT_ALL_SIGN, a);
    if (node->b->op == OP_CONST) {
        uint64_t count = node->b->imm;
        uint64_t factor;
        if (count > used)
            return FOLDED(SHIFT_COUNT, build_shift(builder, node->op, a, count & used));
        value = fold_shift_of_shift(node, count);
        if (value)
            return value;
        /* A product that a 24-bit multiply gives should not need a full one. */
        if (node->op == OP_SHL && match_const_op(a, OP_MUL, &factor) && factor << count < 1 << 23)
            return FOLDED(SHIFT_PRODUCT,
                          build_binary_const(builder, OP_MUL, ir_arg(a, 0), factor << count));
    }
    value = node->width == 64 ? fold_wide_shift(node) : NULL;
    Inst *unmasked = unmasked_count(node->b, used);
    if (value || !unmasked)
        return value;
    /* The mask may be all that bounds the result, so the new shift is told what is known. */
    Inst *shift = build_binary(builder, node->op, a, unmasked);
    if (shift->op == node->op && shift->block) {
        unsigned high_zeros = leading_zeros(~node->known.zeros & node->ones) - (64 - node->width);
        shift->high_zeros = (uint8_t)MAX(shift->high_zeros, high_zeros);
    }
    return FOLDED(SHIFT_COUNT, shift);
}

Inst *fold_field(Node *node) {
    Builder *builder = node->builder;
    if (node->width != 32 || node->b->op != OP_CONST || node->c->op != OP_CONST)
        return NULL;
    unsigned offset = node->b->imm & 31;
    unsigned width = node->c->imm & 31;
    if (node->op == OP_UBFE || !width) {
        Inst *shifted = build_shift(builder, OP_LSHR, node->a, offset);
        return FOLDED(FIELD_CONSTANT,
                      build_binary_const(builder, OP_AND, shifted, low_bits(width)));
    }
    if (offset + width + match_sign_bits(node->a) > 32)
        return FOLDED(FIELD_SIGNED, build_shift(builder, OP_ASHR, node->a, offset));
    uint64_t inner;
    if ((match_const_op(node->a, OP_LSHR, &inner) || match_const_op(node->a, OP_ASHR, &inner)) &&
        inner + offset + width <= 32)
        return FOLDED(FIELD_SHIFTED,
                      build_field(builder, OP_SBFE, ir_arg(node->a, 0), inner + offset, width));
    if (match_const_op(node->a, OP_AND, &inner) && !(~inner >> offset & low_bits(width)))
        return FOLDED(FIELD_SHIFTED,
                      build_field(builder, OP_SBFE, ir_arg(node->a, 0), offset, width));
    return NULL;
}

Inst *fold_funnel(Node *node) {
    Builder *builder = node->builder;
    if (node->width != 32)
        return NULL;
    if (!(node_possible(node, node->c) & 31))
        return FOLDED(FUNNEL_PLAIN, node->b);
    if (ir_is_const(node->a, 0))
        return FOLDED(FUNNEL_PLAIN, build_binary(builder, OP_LSHR, node->b, node->c));
    if (ir_is_const(node->b, 0) && node->c->op == OP_CONST)
        return FOLDED(FUNNEL_PLAIN, build_shift(builder, OP_SHL, node->a, -node->c->imm & 31));
    Inst *count = unmasked_count(node->c, 31);
    return count ? FOLDED(SHIFT_COUNT, node_rebuild(node, OP_FSHR, node->a, node->b, count)) : NULL;
}

Inst *fold_perm(Node *node) {
    if (ir_is_const(node->c, 0x03020100))
        return FOLDED(PERM_WHOLE, node->b);
    return ir_is_const(node->c, 0x07060504) ? FOLDED(PERM_WHOLE, node->a) : NULL;
}
