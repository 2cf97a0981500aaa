/* The known bits and sign bits of an operation's result, from those of its arguments. */
#include "opt/simplify/fold.h"

SignedRange known_signed_range(const Node *node, const Inst *value) {
    unsigned width = value->type->bits;
    KnownBits known = node_known(node, value);
    uint64_t sign = UINT64_C(1) << (width - 1);
    int64_t low = sign_extend(known.ones | (sign & ~known.zeros), width);
    int64_t high = sign_extend(~known.zeros & ~(sign & ~known.ones), width);
    int64_t limit = (int64_t)low_bits(width - match_sign_bits(value));
    return (SignedRange){MAX(low, -limit - 1), MIN(high, limit)};
}

static KnownBits at_most(uint64_t maximum) {
    return (KnownBits){~low_bits(64 - leading_zeros(maximum)), 0};
}

static KnownBits in_common(KnownBits a, KnownBits b) {
    return (KnownBits){a.zeros & b.zeros, a.ones & b.ones};
}

/* A bit of the sum is known where both inputs are, and the extreme sums agree on its carry. */
static KnownBits sum_bits(KnownBits a, KnownBits b, unsigned carry) {
    uint64_t largest = ~a.zeros + ~b.zeros + carry;
    uint64_t smallest = a.ones + b.ones + carry;
    uint64_t carries = ~(largest ^ a.zeros ^ b.zeros) | (smallest ^ a.ones ^ b.ones);
    uint64_t known = (a.zeros | a.ones) & (b.zeros | b.ones) & carries;
    return (KnownBits){~largest & known, smallest & known};
}

/* Of the exact product, if it fits 64 bits. */
static KnownBits product_bits(uint64_t a_possible, uint64_t b_possible) {
    uint64_t maximum;
    KnownBits known = {0, 0};
    if (!__builtin_mul_overflow(a_possible, b_possible, &maximum))
        known = at_most(maximum);
    known.zeros |= low_bits(trailing_zeros(a_possible) + trailing_zeros(b_possible));
    return known;
}

/* Bits that the value needs as a signed number. */
static unsigned signed_size(const Inst *value) {
    return value->type->bits - match_sign_bits(value) + 1;
}

static void set_signed_size(Node *node, unsigned size) {
    node->sign_bits = size <= node->width ? node->width - size + 1 : 1;
}

static unsigned fewer_sign_bits(const Inst *a, const Inst *b) {
    return MIN(match_sign_bits(a), match_sign_bits(b));
}

static void infer_sum(Node *node) {
    KnownBits a = node_known(node, node->a);
    KnownBits b = node_known(node, node->b);
    uint64_t b_possible = ~b.zeros & node->ones;
    if (node->op == OP_ADD) {
        node->known = sum_bits(a, b, 0);
        node->flags |= b_possible <= a.zeros ? FLAG_NUW : 0;
    } else {
        node->known = sum_bits(a, (KnownBits){b.ones, b.zeros}, 1);
    }
    node->sign_bits = fewer_sign_bits(node->a, node->b) - 1;
    node->flags |= node->sign_bits ? FLAG_NSW : 0;
}

static void infer_product(Node *node) {
    uint64_t a = node_possible(node, node->a);
    uint64_t b = node_possible(node, node->b);
    unsigned size = signed_size(node->a) + signed_size(node->b);
    KnownBits product = product_bits(a, b);
    switch (node->op) {
    case OP_MUL:
        node->known = product;
        node->flags |= a * b <= node->ones ? FLAG_NUW : 0;
        node->flags |= size <= node->width ? FLAG_NSW : 0;
        set_signed_size(node, size);
        break;
    case OP_MUL_U24:
        node->known = product_bits(a & 0xffffff, b & 0xffffff);
        break;
    case OP_MULHI_U24:
        node->known = at_most((a & 0xffffff) * (b & 0xffffff) >> 32);
        break;
    case OP_UMULH:
        node->known = node->width == 32 ? at_most(a * b >> 32) : node->known;
        break;
    case OP_MAD_U64:
        node->known = sum_bits(product, node_known(node, node->c), 0);
        break;
    default:
        product.zeros = low_bits(MIN(trailing_zeros(a), 32) + MIN(trailing_zeros(b), 32));
        node->known = sum_bits(product, node_known(node, node->c), 0);
        set_signed_size(node, MAX(size, signed_size(node->c)) + !ir_is_const(node->c, 0));
    }
}

static void infer_logic(Node *node) {
    KnownBits a = node_known(node, node->a);
    KnownBits b = node_known(node, node->b);
    node->sign_bits = fewer_sign_bits(node->a, node->b);
    if (node->op == OP_AND) {
        node->known = (KnownBits){a.zeros | b.zeros, a.ones & b.ones};
    } else if (node->op == OP_OR) {
        node->known = (KnownBits){a.zeros & b.zeros, a.ones | b.ones};
        node->flags |= (a.zeros | b.zeros) == node->ones ? FLAG_EXACT : 0;
    } else {
        node->known = (KnownBits){(a.zeros & b.zeros) | (a.ones & b.ones),
                                  (a.zeros & b.ones) | (a.ones & b.zeros)};
    }
}

static KnownBits sign_extended(KnownBits known, unsigned width, unsigned shift) {
    return (KnownBits){(uint64_t)(sign_extend(known.zeros, width) >> shift),
                       (uint64_t)(sign_extend(known.ones, width) >> shift)};
}

static void infer_shift(Node *node) {
    KnownBits a = node_known(node, node->a);
    KnownBits count = node_known(node, node->b);
    unsigned least = count.ones & (node->width - 1);
    unsigned most = ~count.zeros & (node->width - 1);
    uint64_t possible = ~a.zeros & node->ones;
    unsigned sign_bits = match_sign_bits(node->a);
    if (node->op == OP_SHL) {
        bool fits = node->a->high_zeros >= most;
        if (least == most)
            node->known = (KnownBits){a.zeros << least, a.ones << least};
        else if (fits)
            node->known = at_most(possible << most);
        node->known.zeros |= low_bits(trailing_zeros(possible) + least);
        node->sign_bits = sign_bits > most ? sign_bits - most : 1;
        node->flags |= (fits ? FLAG_NUW : 0) | (sign_bits > most ? FLAG_NSW : 0);
    } else if (node->op == OP_LSHR || match_not_negative(node->a)) {
        node->known = least == most ? (KnownBits){~(possible >> least), a.ones >> least}
                                    : at_most(possible >> least);
    } else {
        if (least == most)
            node->known = sign_extended(a, node->width, least);
        node->sign_bits = MIN(sign_bits + least, node->width);
    }
}

static void infer_min_max(Node *node) {
    uint64_t a = node_possible(node, node->a);
    uint64_t b = node_possible(node, node->b);
    node->known = in_common(node_known(node, node->a), node_known(node, node->b));
    node->sign_bits = fewer_sign_bits(node->a, node->b);
    if (node->op == OP_UMIN) {
        node->known.zeros |= at_most(MIN(a, b)).zeros;
    } else if (node->op == OP_SMAX || node->op == OP_SMIN) {
        SignedRange x = known_signed_range(node, node->a);
        SignedRange y = known_signed_range(node, node->b);
        /* A clamp: the inner bound is not in the bits of its result. */
        uint64_t bound;
        if (match_const_op(node->a, OP_SMIN, &bound))
            x.high = MIN(x.high, sign_extend(bound, node->width));
        if (match_const_op(node->a, OP_SMAX, &bound))
            x.low = MAX(x.low, sign_extend(bound, node->width));
        int64_t low = node->op == OP_SMAX ? MAX(x.low, y.low) : MIN(x.low, y.low);
        int64_t high = node->op == OP_SMAX ? MAX(x.high, y.high) : MIN(x.high, y.high);
        if (low >= 0)
            node->known.zeros |= at_most((uint64_t)high).zeros;
        uint64_t magnitudes = (uint64_t)((low ^ low >> 63) | (high ^ high >> 63));
        node->sign_bits = MAX(node->sign_bits, leading_zeros(magnitudes) - (64 - node->width));
    }
}

static void infer_slice(Node *node) {
    unsigned whole = node->a->type->bits;
    if (whole > 64)
        return;
    KnownBits known = node_known(node, node->a);
    node->known = (KnownBits){known.zeros >> node->imm, known.ones >> node->imm};
    unsigned above = whole - (unsigned)node->imm - node->width;
    if (match_sign_bits(node->a) > above)
        node->sign_bits = MIN(match_sign_bits(node->a) - above, node->width);
}

static void infer_concat(Node *node) {
    unsigned half = node->width / 2;
    KnownBits low = node_known(node, node->a);
    KnownBits high = node_known(node, node->b);
    node->known = (KnownBits){low.zeros | high.zeros << half, low.ones | high.ones << half};
    node->sign_bits = half == 32 && match_sign_of(node->b, node->a)
                          ? half + match_sign_bits(node->a)
                          : match_sign_bits(node->b);
}

static void infer_extension(Node *node) {
    unsigned from = node->a->type->bits;
    node->known = node_known(node, node->a);
    if (node->op == OP_ZEXT) {
        node->known.zeros |= ~low_bits(from);
    } else {
        node->known = sign_extended(node->known, from, 0);
        set_signed_size(node, signed_size(node->a));
    }
}

static void infer_field(Node *node) {
    unsigned most = node_possible(node, node->c) & 31;
    if (node->width != 32)
        return;
    if (node->op == OP_SBFE) {
        set_signed_size(node, MAX(most, 1));
        return;
    }
    uint64_t possible = node_possible(node, node->a);
    node->known = node->b->op == OP_CONST ? (KnownBits){~(possible >> (node->b->imm & 31)), 0}
                                          : at_most(possible);
    node->known.zeros |= ~low_bits(most);
}

static void infer_funnel(Node *node) {
    if (node->c->op != OP_CONST || node->width != 32)
        return;
    KnownBits high = node_known(node, node->a);
    KnownBits low = node_known(node, node->b);
    unsigned count = node->c->imm & 31;
    node->known =
        (KnownBits){(high.zeros << 32 | low.zeros) >> count, (high.ones << 32 | low.ones) >> count};
}

static void infer_perm(Node *node) {
    if (node->c->op != OP_CONST)
        return;
    uint64_t zeros = node_known(node, node->a).zeros << 32 | node_known(node, node->b).zeros;
    for (unsigned at = 0; at < 32; at += 8) {
        unsigned selector = node->c->imm >> at & 0xff;
        if (selector < 8)
            node->known.zeros |= (zeros >> selector * 8 & 0xff) << at;
        else if (selector == 12)
            node->known.zeros |= UINT64_C(0xff) << at;
    }
}

static void infer_select(Node *node) {
    node->known = in_common(node_known(node, node->b), node_known(node, node->c));
    node->sign_bits = fewer_sign_bits(node->b, node->c);
}

/* The lanes counted are below this one, so there are at most 31 in the upper half of the mask. */
static void infer_lane_count(Node *node) {
    uint64_t base = node_possible(node, node->b);
    uint64_t most =
        node->op == OP_MBCNT_LO && node->builder->function->target->wave_size == 64 ? 32 : 31;
    if (node->op == OP_MBCNT_HI && node->b->op == OP_MBCNT_LO)
        base = node_possible(node, ir_arg(node->b, 1)) + 32;
    node->known = at_most(base + most);
}

void known_bits_infer(Node *node) {
    switch (node->op) {
    case OP_ADD:
    case OP_SUB:
        infer_sum(node);
        break;
    case OP_MUL:
    case OP_MUL_U24:
    case OP_MULHI_U24:
    case OP_UMULH:
    case OP_MAD_U64:
    case OP_MAD_I64:
        infer_product(node);
        break;
    case OP_AND:
    case OP_OR:
    case OP_XOR:
        infer_logic(node);
        break;
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
        infer_shift(node);
        break;
    case OP_UMIN:
    case OP_UMAX:
    case OP_SMIN:
    case OP_SMAX:
        infer_min_max(node);
        break;
    case OP_SLICE:
        infer_slice(node);
        break;
    case OP_CONCAT:
        infer_concat(node);
        break;
    case OP_ZEXT:
    case OP_SEXT:
        infer_extension(node);
        break;
    case OP_UBFE:
    case OP_SBFE:
        infer_field(node);
        break;
    case OP_FSHR:
        infer_funnel(node);
        break;
    case OP_PERM:
        infer_perm(node);
        break;
    case OP_SELECT:
        infer_select(node);
        break;
    case OP_MBCNT_LO:
    case OP_MBCNT_HI:
        infer_lane_count(node);
        break;
    case OP_CTPOP:
        node->known = at_most(population(node_possible(node, node->a)));
        break;
    case OP_USUB_SAT:
        node->known = at_most(node_possible(node, node->a));
        break;
    case OP_ABS:
        node->known = at_most(UINT64_C(1) << (signed_size(node->a) - 1));
        break;
    case OP_FFBH:
    case OP_FFBL:
    case OP_SFFBH:
        set_signed_size(node, 6);
        break;
    case OP_FREXP_EXP:
        set_signed_size(node, 12);
        break;
    case OP_FABS:
        node->known.zeros = UINT64_C(1) << (node->width - 1);
        break;
    default:
        return;
    }
    node->known.zeros &= node->ones;
    node->known.ones &= node->ones;
}
