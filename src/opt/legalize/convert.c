/* Conversions between the float formats, and between them and integers of any width. Each rounds
 * once: where two steps are needed, the first is made exact by folding the bits that it would drop
 * into a sticky bit. */
#include "opt/legalize/legalize.h"

#include <math.h>

#include "support/floats.h"

/* ---- Between floats ---- */

static Inst *is_nonzero(Legalizer *l, Inst *word) {
    return legal_op_const(l, OP_UMIN, word, 1);
}

/* A float that rounds to a 16-bit format as the double does. A bfloat's sticky bit is placed high
 * enough to survive in a denormal float. */
static Inst *narrow_to_odd(Legalizer *l, Inst *x, const Type *to) {
    Inst *dropped = legal_word(l, x, 0), *high = legal_word(l, x, 1);
    unsigned place = to == &type_bfloat ? 10 : 0;
    if (place) {
        dropped = legal_op2(l, OP_OR, legal_op_const(l, OP_AND, high, low_bits(place)), dropped);
        high = legal_op_const(l, OP_AND, high, ~low_bits(place));
    }
    high = legal_op2(l, OP_OR, legal_op_const(l, OP_SHL, is_nonzero(l, dropped), place), high);
    return real_cast(l, OP_FPTRUNC, &type_i32, legal_pair(l, legal_i32(l, 0), high));
}

static Inst *round_to_bfloat(Legalizer *l, Inst *x, uint32_t flags) {
    if (isa_has(l->function->target, V_CVT_PK_BF16_F32))
        return real_cast(l, OP_TO_BFLOAT, &type_i16, x);
    Inst *odd = legal_op3(l, OP_UBFE, x, legal_i32(l, 16), legal_i32(l, 1));
    Inst *rounded = legal_op_const(l, OP_ADD, legal_op2(l, OP_ADD, odd, x), 0x7fff);
    if (!(flags & FLAG_NNAN) && x->op != OP_SITOFP && x->op != OP_UITOFP) {
        Inst *is_nan = legal_compare(l, FCMP_UNO, x, x);
        rounded = legal_select(l, is_nan, legal_i32(l, 0x7fff0000), rounded);
    }
    return build_slice(&l->builder, &type_i16, rounded, 16);
}

/* Whether a float is known to be a half, widened. */
static bool is_widened_half(const Inst *x, unsigned depth) {
    switch (x->op) {
    case OP_FPEXT:
        return true;
    case OP_CONST: {
        uint16_t half = half_from_double(float_from_bits((uint32_t)x->imm));
        return float_bits(half_to_float(half)) == x->imm && (!x->imm || (half & 0x7c00));
    }
    case OP_FMIN:
    case OP_FMAX:
        return depth && is_widened_half(ir_arg(x, 0), depth - 1) &&
               is_widened_half(ir_arg(x, 1), depth - 1);
    case OP_FLOOR:
    case OP_CEIL:
    case OP_FTRUNC:
    case OP_ROUNDEVEN:
    case OP_CANONICALIZE:
        return depth && is_widened_half(ir_arg(x, 0), depth - 1);
    default:
        return false;
    }
}

Inst *legal_float_resize(Legalizer *l, Inst *x, const Type *from, const Type *to, uint32_t flags) {
    if (from == to)
        return x;
    if (from == &type_fp128 || to == &type_fp128)
        legal_unsupported(l);
    flags = (flags & FLAG_FAST) | l->strict;
    if (from == &type_bfloat)
        x = legal_pair(l, ir_const(l->function, &type_i16, 0), x);
    else if (from == &type_half && x->op == OP_FPTRUNC && is_widened_half(ir_arg(x, 0), 3))
        x = ir_arg(x, 0);
    else if (from == &type_half)
        x = legal_emit(l, OP_FPEXT, &type_i32, flags, 1, &x);
    else if (from == &type_double && to != &type_float && !(flags & FLAG_AFN))
        x = narrow_to_odd(l, x, to);
    else if (from == &type_double)
        x = legal_emit(l, OP_FPTRUNC, &type_i32, flags, 1, &x);
    if (to == &type_float)
        return x;
    if (to == &type_bfloat)
        return round_to_bfloat(l, x, flags);
    return legal_emit(l, to == &type_double ? OP_FPEXT : OP_FPTRUNC, container_for(to->bits), flags,
                      1, &x);
}

/* Rounds to nearest, and steps to the neighbour if that went the wrong way. */
static Inst *narrow_directed(Legalizer *l, const Operation *operation) {
    const Metadata *mode = operation->args[1]->metadata;
    Str name = mode && mode->kind == METADATA_STRING ? mode->string : (Str){0};
    const Type *from = operation->types[0], *to = operation->type;
    Inst *x = operation->args[0];
    Inst *nearest = legal_float_resize(l, x, from, to, 0);
    if (str_is(name, "round.tonearest"))
        return nearest;
    Inst *back = legal_float_resize(l, nearest, to, from, 0);
    Inst *one = ir_const(l->function, nearest->type, 1);
    if (str_is(name, "round.towardzero")) {
        Inst *magnitude = real_op1(l, OP_FABS, x);
        Inst *grew = legal_compare(l, FCMP_OGT, real_op1(l, OP_FABS, back), magnitude);
        return legal_select(l, grew, legal_op2(l, OP_SUB, nearest, one), nearest);
    }
    bool upward = str_is(name, "round.upward");
    if (!upward && !str_is(name, "round.downward"))
        ir_fail(l->function, l->source, "the rounding mode '%.*s' is not supported", STR_ARG(name));
    Inst *missed = legal_compare(l, upward ? FCMP_OLT : FCMP_OGT, back, x);
    Inst *step = legal_op2(l, OP_OR, legal_op_const(l, OP_ASHR, nearest, to->bits - 1), one);
    return legal_select(l, missed, legal_op2(l, upward ? OP_ADD : OP_SUB, nearest, step), nearest);
}

/* ---- From integers ---- */

static Inst *float_from_64(Legalizer *l, Inst *a, bool is_signed) {
    Inst *high = legal_word(l, a, 1), *shift;
    if (is_signed) {
        /* The low word may move up whole only if its top bit is a copy of the sign. */
        Inst *differ =
            legal_op_const(l, OP_ASHR, legal_op2(l, OP_XOR, legal_word(l, a, 0), high), 31);
        Inst *spare =
            legal_op_const(l, OP_ADD, legal_cast(l, OP_SFFBH, &type_i32, high), UINT32_MAX);
        shift = legal_op2(l, OP_UMIN, spare, legal_op_const(l, OP_ADD, differ, 32));
    } else {
        shift = legal_op_const(l, OP_UMIN, legal_cast(l, OP_FFBH, &type_i32, high), 32);
    }
    Inst *normal = legal_op2(l, OP_SHL, a, shift);
    Inst *sticky = is_nonzero(l, legal_word(l, normal, 0));
    Inst *top = legal_op2(l, OP_OR, legal_word(l, normal, 1), sticky);
    top = real_cast(l, is_signed ? OP_SITOFP : OP_UITOFP, &type_i32, top);
    return real_op2(l, OP_LDEXP, top, legal_op2(l, OP_SUB, legal_i32(l, 32), shift));
}

static Inst *double_from_64(Legalizer *l, Inst *a, bool is_signed) {
    Inst *high = real_cast(l, is_signed ? OP_SITOFP : OP_UITOFP, &type_i64, legal_word(l, a, 1));
    high = real_op2(l, OP_LDEXP, high, legal_i32(l, 32));
    return real_op2(l, OP_FADD, high, real_cast(l, OP_UITOFP, &type_i64, legal_word(l, a, 0)));
}

/* The leading `kept` bits of the magnitude are converted, with a sticky bit for the rest. */
static Inst *from_leading_bits(Legalizer *l, Number a, bool is_signed, unsigned kept,
                               const Type *to) {
    Inst *sign = is_signed ? number_sign(l, a) : NULL;
    if (sign)
        a = number_negate_if(l, a, sign);
    Inst *shift = legal_op_const(l, OP_UMIN, legal_leading_zeros(l, a, false), a.bits - 1);
    a = number_op(l, OP_SHL, a, number_resize(l, (Number){shift, 32}, a.bits, EXTEND_ZERO));
    unsigned below = a.bits - kept;
    Number top = {legal_span(l, a.at, below / 32, kept / 32), kept};
    Number sticky = {number_compare_const(l, ICMP_NE, number_resize(l, a, below, EXTEND_ANY), 0),
                     1};
    top = number_op(l, OP_OR, top, number_resize(l, sticky, kept, EXTEND_ZERO));
    Inst *result = legal_from_integer(l, top, EXTEND_ZERO, to);
    result = real_op2(l, OP_LDEXP, result, legal_op2(l, OP_SUB, legal_i32(l, below), shift));
    return sign ? legal_copy_sign(l, (Number){result, to->bits}, (Number){sign, 32}) : result;
}

Inst *legal_from_integer(Legalizer *l, Number a, Extension extension, const Type *to) {
    bool is_signed = extension == EXTEND_SIGN;
    Op op = is_signed ? OP_SITOFP : OP_UITOFP;
    if (to == &type_fp128)
        legal_unsupported(l);
    if (a.bits == 1) {
        Inst *set = real_const(l, &type_i32, is_signed ? -1 : 1);
        return legal_select(l, a.at, legal_float_resize(l, set, &type_float, to, 0),
                            number_const(l, to->bits, 0).at);
    }
    if (to == &type_half && a.bits <= 16 && legal_has(l, FEATURE_INSTS_16BIT))
        return real_cast(l, op, &type_i16, number_resize(l, a, 16, extension).at);
    a = number_resize(l, a, words_for(a.bits) * 32, extension);
    if (a.bits == 64 && (is_signed ? a.at->sign_bits > 32 : a.at->high_zeros >= 32))
        a = number_resize(l, a, 32, EXTEND_ANY);
    /* What a float cannot hold exactly is beyond the range of a half. */
    bool float_will_do = to != &type_bfloat ||
                         (a.bits == 32 && (is_signed ? a.at->sign_bits : a.at->high_zeros) >= 8);
    const Type *via = to == &type_double || !float_will_do ? &type_double : &type_float;
    Inst *result;
    if (a.bits == 32)
        result = real_cast(l, op, container_for(via->bits), a.at);
    else if (a.bits > 64 || to == &type_bfloat)
        result = from_leading_bits(l, a, is_signed, to == &type_double ? 64 : 32, via);
    else if (via == &type_double)
        result = double_from_64(l, a.at, is_signed);
    else
        result = float_from_64(l, a.at, is_signed);
    return legal_float_resize(l, result, via, to, FLAG_NNAN);
}

/* ---- To integers ---- */

/* A negative double has bits enough for its low word to be exact; a float is taken by magnitude. */
static Number to_64(Legalizer *l, Inst *x, bool is_signed) {
    if (is_signed && x->type == &type_i32)
        return number_negate_if(l, to_64(l, real_op1(l, OP_FABS, x), false),
                                number_sign(l, (Number){x, 32}));
    if (is_signed)
        x = real_op1(l, OP_FTRUNC, x);
    /* A double constant would take two registers. */
    bool is_double = x->type == &type_i64;
    Inst *high = is_double ? real_op2(l, OP_LDEXP, x, legal_i32(l, (uint32_t)-32))
                           : real_op_const(l, OP_FMUL, x, 0x1p-32);
    high = real_op1(l, is_signed ? OP_FLOOR : OP_FTRUNC, high);
    Inst *low = is_double ? real_op2(l, OP_FSUB, x, real_op2(l, OP_LDEXP, high, legal_i32(l, 32)))
                          : real_fma(l, high, real_const(l, x->type, -0x1p32), x);
    low = real_cast(l, OP_FPTOUI, &type_i32, low);
    high = real_cast(l, is_signed ? OP_FPTOSI : OP_FPTOUI, &type_i32, high);
    return (Number){legal_pair(l, low, high), 64};
}

/* What is beyond 64 bits is scaled down, converted and shifted back. */
static Number to_long(Legalizer *l, Inst *x, bool is_signed, unsigned bits) {
    Inst *exponent = real_cast(l, OP_FREXP_EXP, &type_i32, x);
    Inst *excess = legal_op_const(l, OP_SMAX, legal_op_const(l, OP_SUB, exponent, 64), 0);
    Inst *scaled = real_op1(l, OP_FABS, x);
    scaled = real_op2(l, OP_LDEXP, scaled, legal_op2(l, OP_SUB, legal_i32(l, 0), excess));
    Number result = number_resize(l, to_64(l, scaled, false), bits, EXTEND_ZERO);
    result =
        number_op(l, OP_SHL, result, number_resize(l, (Number){excess, 32}, bits, EXTEND_ZERO));
    return is_signed ? number_negate_if(l, result, number_sign(l, (Number){x, x->type->bits}))
                     : result;
}

static Inst *to_integer(Legalizer *l, Inst *x, const Type *from, bool is_signed, unsigned bits) {
    Op op = is_signed ? OP_FPTOSI : OP_FPTOUI;
    Number result;
    if (from == &type_half && bits <= 16 && legal_has(l, FEATURE_INSTS_16BIT)) {
        result = (Number){real_cast(l, op, &type_i16, x), 16};
    } else {
        x = from == &type_double ? x : legal_float_resize(l, x, from, &type_float, 0);
        if (bits <= 32 || from == &type_half)
            result = (Number){real_cast(l, op, &type_i32, x), 32};
        else
            result = bits <= 64 ? to_64(l, x, is_signed) : to_long(l, x, is_signed, bits);
    }
    return number_resize(l, result, bits, is_signed ? EXTEND_SIGN : EXTEND_ZERO).at;
}

static Inst *to_integer_saturating(Legalizer *l, Inst *x, const Type *from, bool is_signed,
                                   unsigned bits) {
    const Type *via = from == &type_double ? from : &type_float;
    unsigned magnitude_bits = bits - is_signed;
    x = legal_float_resize(l, x, from, via, 0);
    if (bits <= 32) {
        Inst *word = to_integer(l, x, via, is_signed, 32);
        if (is_signed && bits < 32)
            word = legal_op_const(l, OP_SMAX, word, ~low_bits(magnitude_bits));
        if (bits < 32)
            word = legal_op_const(l, is_signed ? OP_SMIN : OP_UMIN, word, low_bits(magnitude_bits));
        return legal_from_words(l, bits, &word);
    }
    double limit = ldexp(1, (int)magnitude_bits);
    Number largest = number_mask(l, bits, magnitude_bits);
    Number result = {to_integer(l, x, via, is_signed, bits), bits};
    result = number_select(l, real_compare_const(l, FCMP_OGE, x, limit), largest, result);
    if (is_signed) {
        Number least = number_op_const(l, OP_XOR, largest, -1);
        result = number_select(l, real_compare_const(l, FCMP_OLE, x, -limit), least, result);
    }
    Inst *is_zero =
        is_signed ? legal_compare(l, FCMP_UNO, x, x) : real_compare_const(l, FCMP_ULT, x, 0);
    return number_select(l, is_zero, number_const(l, bits, 0), result).at;
}

static Inst *rounded_to_integer(Legalizer *l, const Operation *operation, Op rounding) {
    Operation round = *operation;
    round.op = rounding;
    round.type = round.types[0];
    return to_integer(l, legal_float(l, &round), round.type, true, operation->type->bits);
}

Inst *legal_convert(Legalizer *l, const Operation *operation) {
    Op op = operation->op;
    Inst *x = operation->args[0];
    const Type *from = operation->types[0], *to = operation->type;
    switch (op) {
    case OP_UITOFP:
    case OP_SITOFP:
        return legal_from_integer(l, (Number){x, from->bits},
                                  op == OP_SITOFP ? EXTEND_SIGN : EXTEND_ZERO, to);
    case OP_FPTOUI:
    case OP_FPTOSI:
        return to_integer(l, x, from, op == OP_FPTOSI, to->bits);
    case OP_FPTOUI_SAT:
    case OP_FPTOSI_SAT:
        return to_integer_saturating(l, x, from, op == OP_FPTOSI_SAT, to->bits);
    case OP_LRINT:
    case OP_LLRINT:
        return rounded_to_integer(l, operation, OP_ROUNDEVEN);
    case OP_LROUND:
    case OP_LLROUND:
        return rounded_to_integer(l, operation, OP_ROUND);
    case OP_FPTRUNC_ROUND:
        return narrow_directed(l, operation);
    default:
        return legal_float_resize(l, x, op == OP_FROM_FP16 ? &type_half : from,
                                  op == OP_TO_FP16 ? &type_half : to, operation->flags);
    }
}
