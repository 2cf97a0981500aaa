/* Folds of float operations. Without fast-math flags they keep every result but the sign and
 * payload of a NaN. */
#include "opt/simplify/fold.h"

enum { CANONICAL_DEPTH = 4 };

static uint64_t sign_bit(unsigned width) {
    return UINT64_C(1) << (width - 1);
}

static unsigned fraction_bits(unsigned width) {
    return width == 16 ? 10 : width == 32 ? 23 : 52;
}

static uint64_t infinity_bits(unsigned width) {
    return (sign_bit(width) - 1) & ~low_bits(fraction_bits(width));
}

static uint64_t one_bits(unsigned width) {
    return infinity_bits(width) & (sign_bit(width) / 2 - 1);
}

static bool keeps_denormals(const Function *function, unsigned width) {
    const FloatMode *mode = &function->mode;
    return width == 32 ? !mode->flush_f32 && !mode->dynamic_f32 : !mode->flush_f16_f64;
}

static bool is_canonical_constant(const Function *function, const Inst *constant) {
    unsigned width = constant->type->bits;
    uint64_t magnitude = constant->imm & (sign_bit(width) - 1);
    if (magnitude > infinity_bits(width))
        return magnitude >> (fraction_bits(width) - 1) & 1;
    return !magnitude || (magnitude & infinity_bits(width)) || keeps_denormals(function, width);
}

static bool is_canonical(const Function *function, const Inst *value, unsigned depth) {
    switch (value->op) {
    case OP_FADD:
    case OP_FSUB:
    case OP_FMUL:
    case OP_FMA:
    case OP_FMAD:
    case OP_FMUL_LEGACY:
    case OP_CANONICALIZE:
    case OP_FPEXT:
    case OP_FPTRUNC:
    case OP_UITOFP:
    case OP_SITOFP:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_FTRUNC:
    case OP_ROUNDEVEN:
    case OP_LDEXP:
    case OP_FRACT:
    case OP_FREXP_MANT:
    case OP_RCP:
    case OP_RSQ:
    case OP_HW_SQRT:
    case OP_HW_EXP2:
    case OP_HW_LOG2:
    case OP_HW_SIN:
    case OP_HW_COS:
    case OP_DIV_FIXUP:
    case OP_DIV_FMAS:
    case OP_MINIMUM:
    case OP_MAXIMUM:
        /* Outside IEEE mode a signalling NaN passes through. */
        return function->mode.ieee;
    case OP_FMIN:
    case OP_FMAX:
        if (!target_has(function->target, FEATURE_MIN_MAX_KEEP_DENORMALS) ||
            (value->type->bits == 32 ? function->mode.field_f32 : function->mode.field_f16_f64) ==
                3)
            return function->mode.ieee;
        return depth && is_canonical(function, ir_arg(value, 0), depth / 2) &&
               is_canonical(function, ir_arg(value, 1), depth / 2);
    case OP_CONST:
        return is_canonical_constant(function, value);
    case OP_FNEG:
    case OP_FABS:
        return depth && is_canonical(function, ir_arg(value, 0), depth - 1);
    case OP_SELECT:
        return depth && is_canonical(function, ir_arg(value, 1), depth - 1) &&
               is_canonical(function, ir_arg(value, 2), depth - 1);
    case OP_PHI:
        return depth && value->arg_count == 2 && value->args[0] && value->args[1] &&
               ir_arg(value, 0)->type == value->type && ir_arg(value, 1)->type == value->type &&
               is_canonical(function, ir_arg(value, 0), depth / 2) &&
               is_canonical(function, ir_arg(value, 1), depth / 2);
    case OP_SLICE: {
        const Inst *pair = ir_arg(value, 0);
        bool packed = pair->op == OP_PK_FADD || pair->op == OP_PK_FMUL || pair->op == OP_PK_FMA ||
                      pair->op == OP_PK_FMIN || pair->op == OP_PK_FMAX;
        return packed && pair->type->bits == 2 * value->type->bits && function->mode.ieee;
    }
    default:
        return false;
    }
}

bool simplify_is_canonical(const Function *function, const Inst *value) {
    return is_canonical(function, value, CANONICAL_DEPTH);
}

Inst *fold_canonicalize(Node *node) {
    const Function *function = node->builder->function;
    if (!simplify_is_canonical(function, node->a))
        return NULL;
    return FOLDED(ALREADY_CANONICAL, node->a);
}

Inst *fold_sign(Node *node) {
    Inst *a = node->a;
    if (node->op != OP_FABS)
        return a->op == node->op ? FOLDED(NEGATE_TWICE, ir_arg(a, 0)) : NULL;
    if (a->op == OP_FNEG)
        return FOLDED(ABSOLUTE_OF_SIGN, node_rebuild(node, OP_FABS, ir_arg(a, 0), NULL, NULL));
    return match_not_negative(a) ? FOLDED(ABSOLUTE_OF_SIGN, a) : NULL;
}

/* Whether adding this changes no value. */
static bool is_neutral_addend(const Node *node, const Inst *addend, bool subtracted) {
    uint64_t neutral = subtracted ? 0 : sign_bit(node->width);
    return ir_is_const(addend, neutral) ||
           ((node->flags & FLAG_NSZ) && ir_is_const(addend, neutral ^ sign_bit(node->width)));
}

static Inst *fold_float_product(Node *node) {
    Inst *a = node->a;
    Inst *b = node->b;
    if (a->op == OP_FNEG && (b->op == OP_FNEG || b->op == OP_CONST)) {
        Inst *negated = build_unary(node->builder, OP_FNEG, node->type, b);
        return FOLDED(NEGATED_OPERANDS,
                      node_rebuild(node, node->op, ir_arg(a, 0), negated, node->c));
    }
    uint64_t inner;
    if (b->op == OP_CONST && match_const_op(a, OP_FMUL, &inner) &&
        (node->flags & a->flags & FLAG_REASSOC)) {
        Inst *factor = build_binary_const(node->builder, OP_FMUL, b, inner);
        uint64_t magnitude = factor->imm & (sign_bit(node->width) - 1);
        if (factor->op == OP_CONST && magnitude && magnitude < infinity_bits(node->width))
            return FOLDED(FLOAT_FACTORS,
                          node_rebuild(node, node->op, ir_arg(a, 0), factor, node->c));
    }
    bool by_one = ir_is_const(b, one_bits(node->width));
    if (node->op == OP_FMUL) {
        bool same = by_one && simplify_is_canonical(node->builder->function, a);
        return same ? FOLDED(FLOAT_IDENTITY, a) : NULL;
    }
    if (by_one)
        return FOLDED(FMA_TRIVIAL, node_rebuild(node, OP_FADD, a, node->c, NULL));
    if (!is_neutral_addend(node, node->c, false))
        return NULL;
    return FOLDED(FMA_TRIVIAL, node_rebuild(node, OP_FMUL, a, b, NULL));
}

Inst *fold_float_arithmetic(Node *node) {
    Inst *a = node->a;
    Inst *b = node->b;
    if (node->op == OP_FMUL || node->op == OP_FMA)
        return fold_float_product(node);
    bool subtracts = node->op == OP_FSUB;
    if (is_neutral_addend(node, b, subtracts) && simplify_is_canonical(node->builder->function, a))
        return FOLDED(FLOAT_IDENTITY, a);
    if (b->op == OP_FNEG)
        return FOLDED(NEGATED_OPERANDS,
                      node_rebuild(node, subtracts ? OP_FADD : OP_FSUB, a, ir_arg(b, 0), NULL));
    if (a->op == OP_FNEG && !subtracts)
        return FOLDED(NEGATED_OPERANDS, node_rebuild(node, OP_FSUB, b, ir_arg(a, 0), NULL));
    return NULL;
}

Inst *fold_fcmp(Node *node) {
    Predicate predicate = (Predicate)node->imm;
    const Inst *b = node->b;
    unsigned width = b->type->bits;
    if (predicate == FCMP_FALSE || predicate == FCMP_TRUE)
        return FOLDED(FCMP_DECIDED, node_const(node, predicate == FCMP_TRUE));
    if ((predicate != FCMP_ORD && predicate != FCMP_UNO) || b->op != OP_CONST || node->a == b ||
        (b->imm & (sign_bit(width) - 1)) > infinity_bits(width))
        return NULL;
    return FOLDED(FCMP_ORDERED, build_compare(node->builder, predicate, node->a, node->a));
}

Inst *fold_int_to_float(Node *node) {
    Builder *builder = node->builder;
    Inst *a = node->a;
    if (node->op == OP_SITOFP && match_not_negative(a))
        return FOLDED(UNSIGNED_FORM, node_rebuild(node, OP_UITOFP, a, NULL, NULL));
    if (a->op != OP_ZEXT || ir_arg(a, 0)->type != &type_i1)
        return NULL;
    Inst *one = node_const(node, one_bits(node->width));
    return FOLDED(CONVERT_BOOLEAN, build_select(builder, ir_arg(a, 0), one, node_const(node, 0)));
}

Inst *fold_rounding(Node *node) {
    Op inner = node->a->op;
    bool is_integer = inner == OP_FLOOR || inner == OP_CEIL || inner == OP_FTRUNC ||
                      inner == OP_ROUNDEVEN || inner == OP_UITOFP || inner == OP_SITOFP;
    return is_integer ? FOLDED(ROUND_TWICE, node->a) : NULL;
}
