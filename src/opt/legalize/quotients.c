/* Float division and square root: correctly rounded, unless !fpmath or a fast-math flag allows a
 * shorter sequence. The hardware's f32 approximations are good to 1 ulp but take denormals for
 * zero, so operands are scaled where the function keeps denormals. */
#include "opt/legalize/legalize.h"

#include <math.h>

#include "support/floats.h"

enum { CLASS_ZERO_OR_POSITIVE_INFINITY = 0x260 };

static double constant_value(const Inst *x) {
    if (x->op != OP_CONST)
        return NAN;
    return x->type == &type_i64   ? double_from_bits(x->imm)
           : x->type == &type_i32 ? float_from_bits((uint32_t)x->imm)
                                  : half_to_float((uint16_t)x->imm);
}

static Inst *scale_if(Legalizer *l, Inst *x, Inst *condition, int exponent) {
    Inst *amount = legal_select(l, condition, legal_i32(l, (uint32_t)exponent), legal_i32(l, 0));
    return real_op2(l, OP_LDEXP, x, amount);
}

/* ---- Square root ---- */

/* The neighbours of the hardware's root are tried: the sign of x - root * neighbour says on which
 * side of their midpoint the true root lies. For zeros, infinities and NaNs no test succeeds. */
static Inst *rounded_root_32(Legalizer *l, Inst *x) {
    if (legal_is_vliw(l))
        return real_op1(l, OP_R600_ROOT, x);
    const FloatMode *mode = &l->function->mode;
    bool keeps_denormals = !mode->flush_f32 && !mode->dynamic_f32;
    int scale = keeps_denormals ? 32 : 64;
    Inst *tiny = real_compare_const(l, FCMP_OLT, x, keeps_denormals ? 0x1p-96 : 0x1p-64);
    x = scale_if(l, x, tiny, scale);
    Inst *root = real_op1(l, OP_HW_SQRT, x);
    Inst *below = legal_op_const(l, OP_ADD, root, UINT32_MAX);
    Inst *above = legal_op_const(l, OP_ADD, root, 1);
    Inst *too_large = real_compare_const(l, FCMP_OLE, real_residual(l, below, root, x), 0);
    Inst *too_small = real_compare_const(l, FCMP_OGT, real_residual(l, above, root, x), 0);
    root = legal_select(l, too_small, above, legal_select(l, too_large, below, root));
    return scale_if(l, root, tiny, -scale / 2);
}

/* One step of Goldschmidt's iteration on the root and half its reciprocal, then two of Newton's. */
static Inst *rounded_root_64(Legalizer *l, Inst *x) {
    Inst *tiny = real_compare_const(l, FCMP_OLT, x, 0x1p-767);
    x = scale_if(l, x, tiny, 256);
    Inst *estimate = real_op1(l, OP_RSQ, x);
    Inst *root = real_op2(l, OP_FMUL, x, estimate);
    Inst *half_reciprocal = real_op_const(l, OP_FMUL, estimate, 0.5);
    Inst *error = real_residual(l, half_reciprocal, root, real_const(l, x->type, 0.5));
    root = real_fma(l, root, error, root);
    half_reciprocal = real_fma(l, half_reciprocal, error, half_reciprocal);
    for (int step = 0; step < 2; step++)
        root = real_fma(l, real_residual(l, root, root, x), half_reciprocal, root);
    Inst *args[] = {x, legal_i32(l, CLASS_ZERO_OR_POSITIVE_INFINITY)};
    Inst *is_own_root = legal_emit(l, OP_CLASS, &type_i1, 0, 2, args);
    return legal_select(l, is_own_root, x, scale_if(l, root, tiny, -128));
}

/* `op` is OP_HW_SQRT or OP_RSQ. */
static Inst *approximate_root(Legalizer *l, Op op, Inst *x) {
    if (!legal_may_be_denormal(l, x))
        return real_op1(l, op, x);
    Inst *tiny = real_compare_const(l, FCMP_OLT, x, 0x1p-126);
    return scale_if(l, real_op1(l, op, scale_if(l, x, tiny, 32)), tiny, op == OP_RSQ ? 16 : -16);
}

Inst *legal_square_root(Legalizer *l, Inst *x, uint32_t flags) {
    if (x->type == &type_i64)
        return rounded_root_64(l, x);
    if (x->type == &type_i16 || (flags & FLAG_AFN))
        return real_op1(l, OP_HW_SQRT, x);
    return flags & FLAG_ULP_1 ? approximate_root(l, OP_HW_SQRT, x) : rounded_root_32(l, x);
}

/* ---- Division ---- */

static Inst *fix_up(Legalizer *l, Inst *quotient, Inst *a, Inst *b) {
    return legal_emit(l, OP_DIV_FIXUP, a->type, l->strict, 3, (Inst *[]){quotient, b, a});
}

static Inst *refine_reciprocal(Legalizer *l, Inst *b, Inst *reciprocal) {
    Inst *error = real_residual(l, b, reciprocal, real_const(l, b->type, 1));
    return real_fma(l, error, reciprocal, reciprocal);
}

static Inst *refine_quotient(Legalizer *l, Inst *a, Inst *b, Inst *reciprocal, Inst *quotient) {
    return real_fma(l, real_residual(l, b, quotient, a), reciprocal, quotient);
}

static Inst *scaled_for_division(Legalizer *l, Inst *a, Inst *b, bool wants_numerator) {
    const Type *fields[] = {a->type, &type_i1};
    const Type *type = type_struct(&l->function->module->types, fields, 2, false);
    Inst *args[] = {a, b, ir_const(l->function, &type_i1, wants_numerator)};
    return legal_emit(l, OP_DIV_SCALE, type, l->strict, 3, args);
}

static Inst *has_same_exponent(Legalizer *l, Inst *x, Inst *scaled) {
    Inst *high = legal_word(l, x, 1);
    return legal_compare(l, ICMP_EQ, high, legal_word(l, scaled, 1));
}

static Inst *rounded_quotient(Legalizer *l, Inst *a, Inst *b) {
    if (legal_is_vliw(l))
        return real_op2(l, OP_R600_DIVIDE, a, b);
    const FloatMode *mode = &l->function->mode;
    Inst *divisor = build_extract_value(&l->builder, scaled_for_division(l, a, b, false), 0);
    Inst *scaled = scaled_for_division(l, a, b, true);
    Inst *dividend = build_extract_value(&l->builder, scaled, 0);
    Inst *rescales = build_extract_value(&l->builder, scaled, 1);
    Inst *reciprocal = real_op1(l, OP_RCP, divisor);
    bool is_double = a->type == &type_i64;
    if (is_double && hardware_is_first_generation(l->function->target)) {
        /* The quotient needs rescaling if just one of the two was scaled. */
        Inst *same_dividend = has_same_exponent(l, a, dividend);
        rescales = legal_op2(l, OP_XOR, same_dividend, has_same_exponent(l, b, divisor));
    }
    if (!is_double && (mode->flush_f32 || mode->dynamic_f32)) {
        Inst *args[] = {divisor, dividend, reciprocal, rescales};
        return fix_up(l, legal_emit(l, OP_DIV_REFINE, a->type, l->strict, 4, args), a, b);
    }
    reciprocal = refine_reciprocal(l, divisor, reciprocal);
    if (is_double)
        reciprocal = refine_reciprocal(l, divisor, reciprocal);
    Inst *quotient = real_op2(l, OP_FMUL, dividend, reciprocal);
    if (!is_double)
        quotient = refine_quotient(l, dividend, divisor, reciprocal, quotient);
    Inst *args[] = {real_residual(l, divisor, quotient, dividend), reciprocal, quotient, rescales};
    return fix_up(l, legal_emit(l, OP_DIV_FMAS, a->type, l->strict, 4, args), a, b);
}

/* A quotient of halves is a tie or at least a float's ulp away from one, so one refinement in
 * float is enough. */
static Inst *rounded_quotient_16(Legalizer *l, Inst *a, Inst *b) {
    Inst *dividend = real_cast(l, OP_FPEXT, &type_i32, a);
    Inst *divisor = real_cast(l, OP_FPEXT, &type_i32, b);
    Inst *reciprocal = real_op1(l, OP_RCP, divisor);
    Inst *quotient = real_op2(l, OP_FMUL, dividend, reciprocal);
    quotient = refine_quotient(l, dividend, divisor, reciprocal, quotient);
    return fix_up(l, real_cast(l, OP_FPTRUNC, &type_i16, quotient), a, b);
}

/* The mantissas are divided and the exponents subtracted; `a` is NULL for 1. */
static Inst *quotient_by_parts(Legalizer *l, Inst *a, Inst *b) {
    if (hardware_is_first_generation(l->function->target))
        return rounded_quotient(l, a ? a : real_const(l, b->type, 1), b);
    Inst *quotient = real_op1(l, OP_RCP, real_op1(l, OP_FREXP_MANT, b));
    Inst *lowered = real_op1(l, OP_FREXP_EXP, b);
    Inst *raised = a ? real_op1(l, OP_FREXP_EXP, a) : legal_i32(l, 0);
    if (a)
        quotient = real_op2(l, OP_FMUL, real_op1(l, OP_FREXP_MANT, a), quotient);
    return real_op2(l, OP_LDEXP, quotient, legal_op2(l, OP_SUB, raised, lowered));
}

/* A huge divisor is scaled, since its reciprocal would be flushed. */
static Inst *flushing_quotient(Legalizer *l, Inst *a, Inst *b) {
    Inst *huge = real_compare_const(l, FCMP_OGT, real_op1(l, OP_FABS, b), 0x1p96);
    Inst *scale = legal_select(l, huge, real_const(l, b->type, 0x1p-32), real_const(l, b->type, 1));
    Inst *reciprocal = real_op1(l, OP_RCP, real_op2(l, OP_FMUL, b, scale));
    return real_op2(l, OP_FMUL, scale, real_op2(l, OP_FMUL, a, reciprocal));
}

/* 1 / sqrt(x) in one step, if the divisor is such a root and both operations allow it. */
static Inst *reciprocal_root(Legalizer *l, const Operation *operation) {
    if (l->source->op != OP_FDIV || type_scalar(l->source->type) != operation->types[0])
        return NULL;
    const Inst *root = ir_arg(l->source, 1);
    if (root->op != OP_SQRT)
        return NULL;
    uint32_t both = operation->flags & root->flags;
    Inst *x = legal_arg(l, root, 0);
    if (root->type->kind == KIND_VECTOR)
        x = legal_lane(l, root->type, x, operation->lane);
    if (x->type == &type_i64 || !(both & (FLAG_CONTRACT | FLAG_AFN)))
        return NULL;
    if ((both & FLAG_AFN) || x->type == &type_i16)
        return real_op1(l, OP_RSQ, x);
    return both & FLAG_ULP_1 ? approximate_root(l, OP_RSQ, x) : NULL;
}

/* Whether instructions nearby, or other lanes, divide by the same value. */
static bool divisor_repeats(const Inst *source) {
    enum { DISTANCE = 8 };
    if (source->op != OP_FDIV)
        return false;
    const Inst *divisor = ir_arg(source, 1), *before = source, *after = source;
    if (divisor->op == OP_SHUFFLE && divisor->type->count > 1)
        return divisor->mask[0] == divisor->mask[1];
    for (unsigned i = 0; divisor->uses > 1 && i < DISTANCE; i++) {
        before = before ? before->prev : NULL;
        after = after ? after->next : NULL;
        if ((before && before->op == OP_FDIV && ir_arg(before, 1) == divisor) ||
            (after && after->op == OP_FDIV && ir_arg(after, 1) == divisor))
            return true;
    }
    return false;
}

/* 1 / b as exact as the flags ask, or NULL if that takes a full division for one quotient. */
static Inst *reciprocal_of(Legalizer *l, const Operation *operation, Inst *b) {
    uint32_t flags = operation->flags;
    Inst *of_root = reciprocal_root(l, operation);
    if (of_root)
        return of_root;
    if (b->type == &type_i64 && (flags & FLAG_AFN))
        return refine_reciprocal(l, b, refine_reciprocal(l, b, real_op1(l, OP_RCP, b)));
    if (b->type == &type_i16 && (flags & (FLAG_AFN | FLAG_ARCP | FLAG_ULP_1)))
        return real_op1(l, OP_RCP, b);
    /* The reciprocal of a half is at least two ulps of a float away from a tie. */
    if (b->type == &type_i16)
        return real_cast(l, OP_FPTRUNC, b->type,
                         real_op1(l, OP_RCP, real_cast(l, OP_FPEXT, &type_i32, b)));
    if (b->type == &type_i64 || !(flags & (FLAG_AFN | FLAG_ULP_1)))
        return divisor_repeats(l->source) ? rounded_quotient(l, real_const(l, b->type, 1), b)
                                          : NULL;
    if ((flags & FLAG_AFN) || l->function->mode.flush_f32)
        return real_op1(l, OP_RCP, b);
    return quotient_by_parts(l, NULL, b);
}

static bool is_normal(const Inst *x) {
    double least = x->type == &type_i64 ? 0x1p-1022 : x->type == &type_i32 ? 0x1p-126 : 0x1p-14;
    return isfinite(constant_value(x)) && fabs(constant_value(x)) >= least;
}

/* A product by a rounded reciprocal errs by at most 1.5 ulp, and by a power of two not at all. */
static Inst *by_constant(Legalizer *l, const Operation *operation) {
    Inst *a = operation->args[0], *b = operation->args[1];
    if (!is_normal(b) || l->strict)
        return NULL;
    double divisor = constant_value(b);
    if (is_normal(a)) {
        Inst *quotient = real_const(l, a->type, constant_value(a) / divisor);
        if (is_normal(quotient))
            return quotient;
    }
    int exponent;
    Inst *reciprocal = real_const(l, b->type, 1 / divisor);
    bool allowed = (operation->flags & (FLAG_ARCP | FLAG_AFN | FLAG_ULP_2)) ||
                   fabs(frexp(divisor, &exponent)) == 0.5;
    if (!allowed || !is_normal(reciprocal))
        return NULL;
    return legal_emit(l, OP_FMUL, a->type, operation->flags & FLAG_FAST, 2,
                      (Inst *[]){a, reciprocal});
}

static Inst *by_reciprocal(Legalizer *l, const Operation *operation) {
    Inst *a = operation->args[0], *b = operation->args[1];
    /* Negation does not commute with directed rounding. */
    bool is_unit = constant_value(a) == 1 || (constant_value(a) == -1 && !l->strict);
    if (!is_unit && !(operation->flags & (FLAG_AFN | FLAG_ARCP)))
        return NULL;
    Inst *reciprocal = reciprocal_of(l, operation, b);
    if (!reciprocal)
        return NULL;
    if (is_unit)
        return constant_value(a) < 0 ? real_op1(l, OP_FNEG, reciprocal) : reciprocal;
    if (a->type == &type_i64 && (operation->flags & FLAG_AFN))
        return refine_quotient(l, a, b, reciprocal, real_op2(l, OP_FMUL, a, reciprocal));
    return legal_emit(l, OP_FMUL, a->type, operation->flags & (FLAG_FAST | FLAG_STRICT), 2,
                      (Inst *[]){a, reciprocal});
}

Inst *legal_float_divide(Legalizer *l, const Operation *operation) {
    Inst *a = operation->args[0], *b = operation->args[1];
    if (operation->op == OP_FDIV_FAST)
        return flushing_quotient(l, a, b);
    Inst *quotient = by_constant(l, operation);
    if (!quotient)
        quotient = by_reciprocal(l, operation);
    if (quotient)
        return quotient;
    if (a->type == &type_i16)
        return rounded_quotient_16(l, a, b);
    if (a->type == &type_i64 || !(operation->flags & FLAG_ULP_2))
        return rounded_quotient(l, a, b);
    if (l->function->mode.flush_f32 && (operation->flags & FLAG_ULP_2_5))
        return flushing_quotient(l, a, b);
    return quotient_by_parts(l, a, b);
}
