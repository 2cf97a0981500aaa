/* Exponentials, logarithms, powers, sine and cosine of halves and floats, from the hardware's
 * base-2 approximations. Those of doubles are gone after expand_arithmetic. */
#include "opt/legalize/legalize.h"

#define LOG2_OF_E 1.4426950408889634
#define LOG2_OF_10 3.321928094887362
#define LN_OF_2 0.6931471805599453
#define LOG10_OF_2 0.3010299956639812
#define TURNS_PER_RADIAN 0.15915494309189535

static Inst *choose_const(Legalizer *l, Inst *condition, double if_true, double if_false) {
    return legal_select(l, condition, real_const(l, &type_i32, if_true),
                        real_const(l, &type_i32, if_false));
}

/* What x * factor has beyond `product`, which is x times the float nearest to the factor. */
static Inst *product_tail(Legalizer *l, Inst *x, double factor, Inst *product) {
    Inst *error = real_fma(l, x, real_const(l, x->type, factor), real_op1(l, OP_FNEG, product));
    return real_fma(l, x, real_const(l, x->type, factor - (float)factor), error);
}

/* The hardware flushes a denormal result, so that is computed 2^64 too large. */
static Inst *power_of_two(Legalizer *l, Inst *x) {
    if (x->type == &type_i16 || l->function->mode.flush_f32)
        return real_op1(l, OP_HW_EXP2, x);
    Inst *tiny = real_compare_const(l, FCMP_OLT, x, -126);
    Inst *power = real_op1(l, OP_HW_EXP2, real_op2(l, OP_FADD, x, choose_const(l, tiny, 64, 0)));
    Inst *scale = legal_select(l, tiny, legal_i32(l, (uint32_t)-64), legal_i32(l, 0));
    return real_op2(l, OP_LDEXP, power, scale);
}

/* base^x is 2^whole * 2^fraction of x * log2(base), which is kept to twice a float's precision. */
static Inst *exponential(Legalizer *l, Inst *x, double log2_of_base, uint32_t flags) {
    if (x->type == &type_i16) {
        Inst *exponent =
            real_op_const(l, OP_FMUL, real_cast(l, OP_FPEXT, &type_i32, x), log2_of_base);
        return real_cast(l, OP_FPTRUNC, &type_i16, real_op1(l, OP_HW_EXP2, exponent));
    }
    Inst *product = real_op_const(l, OP_FMUL, x, log2_of_base);
    if (flags & FLAG_AFN)
        return power_of_two(l, product);
    Inst *whole = real_op1(l, OP_ROUNDEVEN, product);
    Inst *tail = product_tail(l, x, log2_of_base, product);
    Inst *fraction = real_op2(l, OP_FADD, real_op2(l, OP_FSUB, product, whole), tail);
    Inst *power = real_op1(l, OP_HW_EXP2, fraction);
    power = real_op2(l, OP_LDEXP, power, real_cast(l, OP_FPTOSI, &type_i32, whole));
    Inst *vanishes = real_compare_const(l, FCMP_OLT, x, -151 / log2_of_base);
    power = legal_select(l, vanishes, real_const(l, x->type, 0), power);
    if (flags & FLAG_NINF)
        return power;
    Inst *overflows = real_compare_const(l, FCMP_OGT, x, 129 / log2_of_base);
    return legal_select(l, overflows, real_const(l, x->type, __builtin_inf()), power);
}

/* log2(x) * factor. A denormal is scaled by 2^32 first. */
static Inst *logarithm(Legalizer *l, Inst *x, double factor, uint32_t flags) {
    Inst *tiny = NULL;
    if (x->type == &type_i32 && legal_may_be_denormal(l, x)) {
        tiny = real_compare_const(l, FCMP_OLT, x, 0x1p-126);
        x = real_op2(l, OP_LDEXP, x, legal_select(l, tiny, legal_i32(l, 32), legal_i32(l, 0)));
    }
    Inst *binary = real_op1(l, OP_HW_LOG2, x);
    Inst *result = factor == 1 ? binary : real_op_const(l, OP_FMUL, binary, factor);
    if (factor != 1 && (flags & FLAG_AFN) && tiny)
        return real_fma(l, binary, real_const(l, x->type, factor),
                        choose_const(l, tiny, -32 * factor, 0));
    if (factor != 1 && !(flags & FLAG_AFN) && x->type == &type_i32) {
        /* With the leading part rounded down, both parts of an infinity have one sign. */
        double leading = (double)(int)(factor * 0x1p24) * 0x1p-24;
        Inst *tail = real_op_const(l, OP_FMUL, binary, factor - leading);
        result = real_fma(l, binary, real_const(l, x->type, leading), tail);
    }
    return tiny ? real_op2(l, OP_FSUB, result, choose_const(l, tiny, 32 * factor, 0)) : result;
}

/* |x|^y of floats. The legacy product makes 0 * infinity and 0 * NaN zero, and so x^0 and 1^y one.
 */
static Inst *power_of_magnitude(Legalizer *l, Inst *x, Inst *y, uint32_t flags) {
    x = real_op1(l, OP_FABS, x);
    if (flags & FLAG_AFN)
        return real_op1(l, OP_HW_EXP2, real_op2(l, OP_FMUL_LEGACY, y, real_op1(l, OP_HW_LOG2, x)));
    return power_of_two(l, real_op2(l, OP_FMUL_LEGACY, y, logarithm(l, x, 1, flags)));
}

static Inst *negated_if_odd(Legalizer *l, Inst *power, Inst *x, Inst *odd) {
    Inst *sign = legal_select(l, odd, x, legal_i32(l, 0));
    return legal_copy_sign(l, (Number){power, 32}, (Number){sign, 32});
}

static Inst *is_whole(Legalizer *l, Inst *x) {
    return legal_compare(l, FCMP_OEQ, real_op1(l, OP_FTRUNC, x), x);
}

static Inst *real_power(Legalizer *l, Inst *x, Inst *y, uint32_t flags) {
    enum { CLASS_FINITE_NEGATIVE = 0x18 };
    Inst *power = power_of_magnitude(l, x, y, flags);
    Inst *half_fraction =
        real_op1(l, OP_FRACT, real_op_const(l, OP_FMUL, real_op1(l, OP_FABS, y), 0.5));
    power = negated_if_odd(l, power, x, real_compare_const(l, FCMP_OEQ, half_fraction, 0.5));
    if (flags & FLAG_NNAN)
        return power;
    Inst *args[] = {x, legal_i32(l, CLASS_FINITE_NEGATIVE)};
    Inst *negative = legal_emit(l, OP_CLASS, &type_i1, 0, 2, args);
    Inst *unreal = legal_op2(l, OP_AND, negative, legal_op_const(l, OP_XOR, is_whole(l, y), 1));
    return legal_select(l, unreal, real_const(l, x->type, __builtin_nan("")), power);
}

static Inst *constant_power(Legalizer *l, const Operation *operation, int64_t exponent) {
    Inst *square = operation->args[0], *one = real_const(l, square->type, 1), *power = NULL;
    for (uint64_t rest = exponent < 0 ? -(uint64_t)exponent : (uint64_t)exponent; rest; rest /= 2) {
        if (rest % 2)
            power = power ? real_op2(l, OP_FMUL, power, square) : square;
        square = real_op2(l, OP_FMUL, square, square);
    }
    if (exponent >= 0)
        return power ? power : one;
    const Type *type = operation->types[0];
    return legal_float_divide(l, &(Operation){.op = OP_FDIV,
                                              .flags = operation->flags,
                                              .type = type,
                                              .types = {type, type},
                                              .args = {one, power}});
}

static Inst *power(Legalizer *l, const Operation *operation) {
    const Type *type = operation->types[0];
    Inst *x = legal_float_resize(l, operation->args[0], type, &type_float, 0), *result;
    /* No half needs the care that denormal floats do. */
    uint32_t flags = operation->flags | (type == &type_half ? FLAG_AFN : 0);
    if (operation->op == OP_POW) {
        Inst *y = legal_float_resize(l, operation->args[1], type, &type_float, 0);
        result = real_power(l, x, y, flags);
    } else {
        Number y = {operation->args[1], operation->types[1]->bits};
        result =
            power_of_magnitude(l, x, legal_from_integer(l, y, EXTEND_SIGN, &type_float), flags);
        result = negated_if_odd(l, result, x, number_resize(l, y, 1, EXTEND_ANY).at);
    }
    return legal_float_resize(l, result, &type_float, type, 0);
}

/* The hardware takes turns. */
static Inst *circular(Legalizer *l, Op op, Inst *x) {
    Inst *turns = real_op_const(l, OP_FMUL, x, TURNS_PER_RADIAN);
    if (legal_has(l, FEATURE_TRIG_REDUCED_RANGE)) {
        /* The fraction of a small negative angle would lose its sign and its precision. */
        Inst *is_large = real_compare_const(l, FCMP_OGT, real_op1(l, OP_FABS, turns), 128);
        turns = legal_select(l, is_large, real_op1(l, OP_FRACT, turns), turns);
    }
    return real_op1(l, op, turns);
}

Inst *legal_elementary(Legalizer *l, const Operation *operation) {
    Inst *x = operation->args[0], *y = operation->args[1];
    uint32_t flags = operation->flags;
    if (operation->op == OP_POWI && y->op == OP_CONST)
        return constant_power(l, operation, sign_extend(y->imm, operation->types[1]->bits));
    if (x->type == &type_i64)
        legal_unsupported(l);
    switch (operation->op) {
    case OP_EXP2:
        return power_of_two(l, x);
    case OP_EXP:
        return exponential(l, x, LOG2_OF_E, flags);
    case OP_EXP10:
        return exponential(l, x, LOG2_OF_10, flags);
    case OP_LOG2:
        return logarithm(l, x, 1, flags);
    case OP_LOG:
        return logarithm(l, x, LN_OF_2, flags);
    case OP_LOG10:
        return logarithm(l, x, LOG10_OF_2, flags);
    case OP_POW:
    case OP_POWI:
        return power(l, operation);
    case OP_SIN:
        return circular(l, OP_HW_SIN, x);
    case OP_COS:
        return circular(l, OP_HW_COS, x);
    case OP_SINCOS: {
        Inst *sine = circular(l, OP_HW_SIN, x);
        return legal_list_of_two(l, sine, circular(l, OP_HW_COS, x));
    }
    default:
        legal_unsupported(l);
    }
}
