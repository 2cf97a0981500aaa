/* The float operations on scalars that take a few instructions at most. Bfloat is computed as
 * float, as is half where the processor lacks it; of fp128, only what touches the sign is left for
 * legalization. */
#include "opt/legalize/legalize.h"

static uint32_t float_flags(const Operation *operation) {
    return operation->flags & (FLAG_FAST | FLAG_STRICT);
}

/* v_mad_f32 is as fast as the fused form and has shorter encodings, but flushes denormals. */
static bool prefers_unfused(const Legalizer *l, const Type *type) {
    const Function *function = l->function;
    if (type != &type_float || legal_is_vliw(l))
        return type == &type_float;
    return function->mode.flush_f32 && isa_has(function->target, V_MAD_F32) &&
           !isa_has(function->target, V_FMAC_F32);
}

Op legal_native_float_op(const Legalizer *l, Op op, const Type *type, uint32_t flags) {
    bool no_nans = flags & FLAG_NNAN;
    if (legal_lacks_rounding(l, op, type->bits))
        return OP_COUNT;
    switch (op) {
    case OP_FMULADD:
        if (prefers_unfused(l, type) && !(flags & FLAG_STRICT))
            return OP_FMAD;
        return type != &type_float || legal_has(l, FEATURE_FAST_FMA32) ? OP_FMA : OP_COUNT;
    case OP_MINNUM:
        return OP_FMIN;
    case OP_MAXNUM:
        return OP_FMAX;
    case OP_MINIMUM:
    case OP_MAXIMUM:
        if (no_nans)
            return op == OP_MINIMUM ? OP_FMIN : OP_FMAX;
        return hardware_has_minimum(l->function->target, type->bits) ? op : OP_COUNT;
    case OP_MINIMUMNUM:
    case OP_MAXIMUMNUM:
        if (!no_nans && l->function->mode.ieee && legal_has(l, FEATURE_IEEE_MODE))
            return OP_COUNT;
        return op == OP_MINIMUMNUM ? OP_FMIN : OP_FMAX;
    case OP_RINT:
    case OP_NEARBYINT:
        return OP_ROUNDEVEN;
    case OP_FCMP:
    case OP_LDEXP:
    case OP_FREXP_EXP:
        return OP_COUNT;
    default:
        return op_is(op, OPF_LEGAL) ? op : OP_COUNT;
    }
}

bool legal_may_be_denormal(const Legalizer *l, const Inst *x) {
    if (l->function->mode.flush_f32)
        return false;
    while (x->op == OP_FABS || x->op == OP_FNEG)
        x = ir_arg(x, 0);
    switch (x->op) {
    case OP_CONST:
        return !(x->imm & 0x7f800000) && (x->imm & 0x7fffff);
    case OP_FPEXT:
    case OP_UITOFP:
    case OP_SITOFP:
    case OP_FREXP_MANT:
    case OP_HW_SQRT:
    case OP_HW_LOG2:
    case OP_HW_EXP2:
    case OP_RSQ:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_FTRUNC:
    case OP_ROUNDEVEN:
        return false;
    default:
        return true;
    }
}

static Number sign_mask(Legalizer *l, unsigned bits) {
    return number_op_const(l, OP_XOR, number_mask(l, bits, bits - 1), -1);
}

Inst *legal_copy_sign(Legalizer *l, Number magnitude, Number sign) {
    unsigned count = words_for(magnitude.bits);
    Inst *sign_word = legal_word(l, sign.at, words_for(sign.bits) - 1);
    if ((magnitude.bits == 16) != (sign.bits == 16))
        sign_word = legal_op_const(l, sign.bits == 16 ? OP_SHL : OP_LSHR, sign_word, 16);
    uint32_t mask = magnitude.bits == 16 ? INT16_MAX : INT32_MAX;
    Inst **words = legal_array(l, count);
    for (unsigned i = 0; i < count; i++)
        words[i] = legal_word(l, magnitude.at, i);
    Inst *kept = legal_op_const(l, OP_AND, words[count - 1], mask);
    words[count - 1] = legal_op2(l, OP_OR, kept, legal_op_const(l, OP_AND, sign_word, ~mask));
    return legal_from_words(l, magnitude.bits, words);
}

static Inst *with_sign_of(Legalizer *l, Inst *magnitude, Inst *sign) {
    unsigned bits = sign->type->bits;
    return legal_copy_sign(l, (Number){magnitude, bits}, (Number){sign, bits});
}

/* Adding the largest number below one half carries exactly the halves away from zero, but only when
 * the sum is rounded to nearest. */
static Inst *round_away(Legalizer *l, Inst *x) {
    Inst *half = real_const(l, x->type, 0.5);
    if (!l->strict) {
        Inst *almost_half = ir_const(l->function, x->type, half->imm - 1);
        return real_op1(l, OP_FTRUNC, real_op2(l, OP_FADD, x, with_sign_of(l, almost_half, x)));
    }
    Inst *whole = real_op1(l, OP_FTRUNC, x);
    Inst *fraction = real_op1(l, OP_FABS, real_op2(l, OP_FSUB, x, whole));
    Inst *step = legal_select(l, legal_compare(l, FCMP_OGE, fraction, half),
                              real_const(l, x->type, 1), real_const(l, x->type, 0));
    return real_op2(l, OP_FADD, whole, with_sign_of(l, step, x));
}

static Inst *extreme(Legalizer *l, Op op, Inst *a, Inst *b) {
    Op native = op == OP_MINIMUM || op == OP_MINIMUMNUM ? OP_FMIN : OP_FMAX;
    if (op == OP_MINIMUM || op == OP_MAXIMUM) {
        Inst *ordered = legal_compare(l, FCMP_ORD, a, b);
        Inst *result = real_op2(l, native, a, b);
        return legal_select(l, ordered, result, real_const(l, a->type, __builtin_nan("")));
    }
    a = real_op1(l, OP_CANONICALIZE, a);
    return real_op2(l, native, a, real_op1(l, OP_CANONICALIZE, b));
}

static Inst *load_exponent(Legalizer *l, Inst *x, Number exponent, uint32_t flags) {
    unsigned bits = x->type == &type_i16 ? 16 : 32;
    if (exponent.bits > bits) {
        exponent = number_op_const(l, OP_SMAX, exponent, -(int64_t)low_bits(bits - 1) - 1);
        exponent = number_op_const(l, OP_SMIN, exponent, (int64_t)low_bits(bits - 1));
    }
    Inst *args[] = {x, number_resize(l, exponent, bits, EXTEND_SIGN).at};
    return legal_emit(l, OP_LDEXP, x->type, flags, 2, args);
}

static Inst *exponent_of(Legalizer *l, Inst *x, unsigned bits) {
    const Type *type = x->type == &type_i16 ? &type_i16 : &type_i32;
    Number exponent = {real_cast(l, OP_FREXP_EXP, type, x), type->bits};
    return number_resize(l, exponent, bits, EXTEND_SIGN).at;
}

static Inst *mantissa_of(Legalizer *l, Inst *x) {
    Inst *mantissa = real_op1(l, OP_FREXP_MANT, x);
    if (!hardware_is_first_generation(l->function->target))
        return mantissa;
    Inst *finite = real_compare_const(l, FCMP_OLT, real_op1(l, OP_FABS, x), __builtin_inf());
    return legal_select(l, finite, mantissa, x);
}

static Inst *split_fraction(Legalizer *l, Inst *x) {
    Inst *whole = real_op1(l, OP_FTRUNC, x);
    Inst *fraction = real_op2(l, OP_FSUB, x, whole);
    Inst *infinite = real_compare_const(l, FCMP_OEQ, real_op1(l, OP_FABS, x), __builtin_inf());
    fraction = legal_select(l, infinite, real_const(l, x->type, 0), fraction);
    return legal_list_of_two(l, with_sign_of(l, fraction, x), whole);
}

/* The bits of llvm.is.fpclass are those of the hardware. */
static Inst *test_class(Legalizer *l, Inst *x, uint64_t classes) {
    enum { CLASS_NAN = 3, CLASS_ALL = 0x3ff };
    classes &= CLASS_ALL;
    if (!classes || classes == CLASS_ALL)
        return ir_const(l->function, &type_i1, classes != 0);
    if (!l->strict && (classes == CLASS_NAN || classes == (CLASS_ALL ^ CLASS_NAN)))
        return legal_compare(l, classes == CLASS_NAN ? FCMP_UNO : FCMP_ORD, x, x);
    return legal_emit(l, OP_CLASS, &type_i1, 0, 2, (Inst *[]){x, legal_i32(l, (uint32_t)classes)});
}

static Inst *clamped_rsq(Legalizer *l, Inst *x) {
    Inst *infinity = real_const(l, x->type, __builtin_inf());
    Inst *largest = ir_const(l->function, x->type, infinity->imm - 1);
    Inst *below = real_op2(l, OP_FMIN, real_op1(l, OP_RSQ, x), largest);
    return real_op2(l, OP_FMAX, below, real_op1(l, OP_FNEG, largest));
}

static Inst *compare(Legalizer *l, const Operation *operation) {
    if (operation->imm == FCMP_FALSE || operation->imm == FCMP_TRUE)
        return ir_const(l->function, &type_i1, operation->imm == FCMP_TRUE);
    return build(&l->builder, &(Recipe){OP_FCMP, float_flags(operation), &type_i1, operation->imm,
                                        2, operation->args});
}

static Inst *in_hardware_format(Legalizer *l, const Operation *operation) {
    Op op = operation->op;
    Inst *x = operation->args[0], *y = operation->args[1];
    Op native = legal_native_float_op(l, op, operation->types[0], operation->flags);
    if (native != OP_COUNT)
        return legal_emit(l, native, x->type, float_flags(operation),
                          operation->args[2] ? 3
                          : y                ? 2
                                             : 1,
                          operation->args);
    switch (op) {
    case OP_FCMP:
        return compare(l, operation);
    case OP_FMULADD:
        return real_op2(l, OP_FADD, real_op2(l, OP_FMUL, x, y), operation->args[2]);
    case OP_FDIV:
    case OP_FDIV_FAST:
        return legal_float_divide(l, operation);
    case OP_SQRT:
        return legal_square_root(l, x, operation->flags);
    case OP_FLOOR:
    case OP_CEIL:
    case OP_FTRUNC:
        return legal_round_double(l, op, x);
    case OP_ROUNDEVEN:
    case OP_RINT:
    case OP_NEARBYINT:
        return legal_round_double(l, OP_ROUNDEVEN, x);
    case OP_ROUND:
        return round_away(l, x);
    case OP_MINIMUM:
    case OP_MAXIMUM:
    case OP_MINIMUMNUM:
    case OP_MAXIMUMNUM:
        return extreme(l, op, x, y);
    case OP_LDEXP:
        return load_exponent(l, x, (Number){y, operation->types[1]->bits}, float_flags(operation));
    case OP_FREXP_EXP:
        return exponent_of(l, x, operation->type->bits);
    case OP_FREXP: {
        Inst *mantissa = mantissa_of(l, x);
        unsigned bits = type_scalar(operation->type->fields[1])->bits;
        return legal_list_of_two(l, mantissa, exponent_of(l, x, bits));
    }
    case OP_MODF:
        return split_fraction(l, x);
    case OP_IS_FPCLASS:
        return test_class(l, x, y->imm);
    case OP_RSQ_CLAMP:
        return clamped_rsq(l, x);
    default:
        return legal_elementary(l, operation);
    }
}

/* Whether the float result of an operation on bfloats is a bfloat already. */
static bool keeps_precision(Op op) {
    return (op >= OP_MINNUM && op <= OP_ROUND) || op == OP_CANONICALIZE || op == OP_FREXP ||
           op == OP_MODF;
}

static Inst *narrowed(Legalizer *l, const Operation *operation, const Type *from, Inst *x) {
    const Type *to = operation->types[0];
    if (to == &type_bfloat && keeps_precision(operation->op))
        return build_slice(&l->builder, &type_i16, x, 16);
    return legal_float_resize(l, x, from, to, operation->flags);
}

/* Only a fused multiply-add of halves could be changed by rounding to float first. */
static Inst *in_wider_format(Legalizer *l, const Operation *operation) {
    const Type *narrow = operation->types[0];
    const Type *type = narrow == &type_half && operation->op == OP_FMA ? &type_double : &type_float;
    Operation wide = *operation;
    for (unsigned i = 0; i < 3; i++) {
        if (wide.types[i] != narrow)
            continue;
        wide.types[i] = type;
        wide.args[i] = narrow == &type_half && wide.op == OP_IS_FPCLASS
                           ? legal_float_of_same_class(l, wide.args[i])
                           : legal_float_resize(l, wide.args[i], narrow, type, 0);
    }
    wide.flags &= ~(uint32_t)FLAG_CONTRACT;
    /* Such errors are far too small to change a rounded quotient or root of 8-bit numbers. */
    if (narrow == &type_bfloat && (wide.op == OP_SQRT || wide.op == OP_FDIV))
        wide.flags |= FLAG_ULP_1 | FLAG_ULP_2;
    Inst *result = in_hardware_format(l, &wide);
    if (operation->type == narrow)
        return narrowed(l, operation, type, result);
    for (unsigned i = 0; result->op == FORM_LIST && i < 2; i++)
        if (type_scalar(operation->type->fields[i]) == narrow)
            result->args[i] = narrowed(l, operation, type, result->args[i]);
    return result;
}

Inst *legal_float(Legalizer *l, const Operation *operation) {
    const Type *type = operation->types[0];
    Number x = {operation->args[0], type->bits};
    if (operation->op == OP_ARITHMETIC_FENCE)
        return x.at;
    if (operation->op == OP_COPYSIGN)
        return legal_copy_sign(l, x, (Number){operation->args[1], type->bits});
    bool is_native = type == &type_half ? legal_has(l, FEATURE_INSTS_16BIT)
                                        : type == &type_float || type == &type_double;
    if (is_native)
        return in_hardware_format(l, operation);
    /* These become modifiers of the conversion to float. */
    if (type == &type_half && !legal_is_vliw(l) &&
        (operation->op == OP_FNEG || operation->op == OP_FABS))
        return real_op1(l, operation->op, x.at);
    if (operation->op == OP_FNEG)
        return number_op(l, OP_XOR, x, sign_mask(l, x.bits)).at;
    if (operation->op == OP_FABS)
        return number_op(l, OP_AND, x, number_mask(l, x.bits, x.bits - 1)).at;
    if (type == &type_fp128)
        legal_unsupported(l);
    return in_wider_format(l, operation);
}
