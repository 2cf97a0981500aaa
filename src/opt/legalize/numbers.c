/* Basic arithmetic on integers of any width. A number that fits a legal type is worked on in its
 * container, whose upper bits are cleaned first if the operation reads them; longer ones go to
 * limbs.c. */
#include "opt/legalize/legalize.h"

Number number_const(Legalizer *l, unsigned bits, int64_t value) {
    if (bits <= 64)
        return (Number){ir_const(l->function, container_for(bits), (uint64_t)value), bits};
    Inst **words = legal_array(l, words_for(bits));
    for (unsigned i = 0; i < words_for(bits); i++)
        words[i] = legal_i32(l, (uint32_t)(value >> MIN(i * 32, 63)));
    return (Number){legal_from_words(l, bits, words), bits};
}

Number number_mask(Legalizer *l, unsigned bits, unsigned count) {
    if (bits <= 64)
        return number_const(l, bits, (int64_t)low_bits(count));
    Inst **words = legal_array(l, words_for(bits));
    for (unsigned i = 0; i < words_for(bits); i++)
        words[i] = legal_i32(l, count > i * 32 ? (uint32_t)low_bits(count - i * 32) : 0);
    return (Number){legal_from_words(l, bits, words), bits};
}

static Inst *clean_word(Legalizer *l, Inst *word, unsigned bits, Extension extension) {
    if (extension == EXTEND_ZERO)
        return word->high_zeros >= 32 - bits ? word
                                             : legal_op_const(l, OP_AND, word, low_bits(bits));
    if (word->sign_bits > 32 - bits)
        return word;
    return legal_op3(l, OP_SBFE, word, legal_i32(l, 0), legal_i32(l, bits));
}

Inst *number_clean(Legalizer *l, Number a, Extension extension) {
    if (a.bits % 32 == 0 || a.bits == 16 || a.bits == 1 || extension == EXTEND_ANY)
        return a.at;
    if (a.bits < 32)
        return clean_word(l, a.at, a.bits, extension);
    unsigned count = words_for(a.bits);
    Inst **words = legal_array(l, count);
    for (unsigned i = 0; i < count; i++)
        words[i] = legal_word(l, a.at, i);
    words[count - 1] = clean_word(l, words[count - 1], a.bits % 32, extension);
    return legal_from_words(l, a.bits, words);
}

static Inst *widen(Legalizer *l, Number a, unsigned bits, Extension extension) {
    Op cast = extension == EXTEND_SIGN ? OP_SEXT : OP_ZEXT;
    if (a.bits == 1 && bits == 16)
        return legal_cast(l, cast, &type_i16, a.at);
    bool casts = (a.bits == 1 || a.bits == 16) && extension != EXTEND_ANY;
    Inst *clean = casts ? legal_cast(l, cast, &type_i32, a.at) : number_clean(l, a, extension);
    unsigned have = words_for(a.bits), count = words_for(bits);
    if (have == count && have > 1)
        return clean;
    Inst *few[2];
    Inst **words = count <= 2 ? few : legal_array(l, count);
    for (unsigned i = 0; i < have; i++)
        words[i] = legal_word(l, clean, i);
    for (unsigned i = have; i < count; i++)
        words[i] = extension == EXTEND_SIGN ? legal_op_const(l, OP_ASHR, words[have - 1], 31)
                                            : legal_i32(l, 0);
    return legal_from_words(l, bits, words);
}

Number number_resize(Legalizer *l, Number a, unsigned bits, Extension extension) {
    if (bits > a.bits)
        return (Number){widen(l, a, bits, extension), bits};
    if (bits == a.bits || bits > 64)
        return (Number){a.at, bits};
    Inst *low = legal_span(l, a.at, 0, words_for(bits));
    return (Number){bits > 32 ? low : legal_from_words(l, bits, &low), bits};
}

static bool fits_unsigned_word(const Inst *a) {
    return a->high_zeros >= 32;
}

static bool fits_signed_word(const Inst *a) {
    return a->sign_bits > 32;
}

/* The scalar unit has no multiply-add, and computes each half of a product on its own. */
static Inst *multiply_words(Legalizer *l, Inst *a, Inst *b, Inst *addend, bool is_signed) {
    if (legal_has_multiply_add(l, a, b)) {
        addend = addend ? addend : ir_const(l->function, &type_i64, 0);
        return legal_emit(l, is_signed ? OP_MAD_I64 : OP_MAD_U64, &type_i64, 0, 3,
                          (Inst *[]){a, b, addend});
    }
    Inst *low = legal_op2(l, OP_MUL, a, b);
    Inst *product = legal_pair(l, low, legal_op2(l, is_signed ? OP_SMULH : OP_UMULH, a, b));
    return addend ? legal_op2(l, OP_ADD, product, addend) : product;
}

Inst *legal_multiply_64(Legalizer *l, Inst *a, Inst *b, Inst *addend) {
    if (a->op == OP_CONST && b->op != OP_CONST) {
        Inst *constant = a;
        a = b;
        b = constant;
    }
    if (b->op == OP_CONST && is_power_of_two(b->imm)) {
        Inst *product = legal_op_const(l, OP_SHL, a, trailing_zeros(b->imm));
        return addend ? legal_op2(l, OP_ADD, product, addend) : product;
    }
    Inst *a_low = legal_word(l, a, 0), *b_low = legal_word(l, b, 0);
    if (fits_unsigned_word(a) && fits_unsigned_word(b))
        return multiply_words(l, a_low, b_low, addend, false);
    if (fits_signed_word(a) && fits_signed_word(b))
        return multiply_words(l, a_low, b_low, addend, true);
    bool is_uniform = !ir_is_divergent(a) && !ir_is_divergent(b);
    if (isa_has(l->function->target, is_uniform ? S_MUL_U64 : V_MUL_U64)) {
        Inst *whole = legal_op2(l, OP_MUL_WIDE, a, b);
        return addend ? legal_op2(l, OP_ADD, whole, addend) : whole;
    }
    Inst *product = multiply_words(l, a_low, b_low, addend, false);
    Inst *cross = legal_op2(l, OP_MUL, a_low, legal_word(l, b, 1));
    cross = legal_op2(l, OP_ADD, cross, legal_op2(l, OP_MUL, legal_word(l, a, 1), b_low));
    Inst *high = legal_op2(l, OP_ADD, cross, legal_word(l, product, 1));
    return legal_pair(l, legal_word(l, product, 0), high);
}

static Inst *boolean_op(Legalizer *l, Op op, Inst *a, Inst *b) {
    switch (op) {
    case OP_ADD:
    case OP_SUB:
    case OP_XOR:
        return legal_op2(l, OP_XOR, a, b);
    case OP_MUL:
    case OP_AND:
    case OP_UMIN:
    case OP_SMAX:
        return legal_op2(l, OP_AND, a, b);
    case OP_OR:
    case OP_UMAX:
    case OP_SMIN:
        return legal_op2(l, OP_OR, a, b);
    default:
        return a;
    }
}

static Number extreme(Legalizer *l, Op op, Number a, Number b) {
    Extension extension = op == OP_SMIN || op == OP_SMAX ? EXTEND_SIGN : EXTEND_ZERO;
    a.at = number_clean(l, a, extension);
    b.at = number_clean(l, b, extension);
    if (a.bits <= 32)
        return (Number){legal_op2(l, op, a.at, b.at), a.bits};
    if (a.bits <= 64) {
        bool short_unsigned = fits_unsigned_word(a.at) && fits_unsigned_word(b.at);
        if (short_unsigned || (fits_signed_word(a.at) && fits_signed_word(b.at))) {
            Op unsigned_op = op == OP_SMIN ? OP_UMIN : op == OP_SMAX ? OP_UMAX : op;
            Inst *a_low = legal_word(l, a.at, 0), *b_low = legal_word(l, b.at, 0);
            Number low = {legal_op2(l, short_unsigned ? unsigned_op : op, a_low, b_low), 32};
            return number_resize(l, low, a.bits, short_unsigned ? EXTEND_ZERO : EXTEND_SIGN);
        }
    }
    Inst *less = number_compare(l, extension == EXTEND_SIGN ? ICMP_SLT : ICMP_ULT, a, b);
    return op == OP_SMIN || op == OP_UMIN ? number_select(l, less, a, b)
                                          : number_select(l, less, b, a);
}

Number number_op_flags(Legalizer *l, Op op, Number a, Number b, uint32_t flags) {
    unsigned bits = a.bits;
    if (bits == 1)
        return (Number){boolean_op(l, op, a.at, b.at), 1};
    if (op >= OP_SMIN && op <= OP_UMAX)
        return extreme(l, op, a, b);
    if (bits > 64)
        return limbs_op(l, op, a, b);
    if (op == OP_MUL && bits > 32)
        return (Number){legal_multiply_64(l, a.at, b.at, NULL), bits};
    if (op == OP_SHL || op == OP_LSHR || op == OP_ASHR) {
        if (op != OP_SHL)
            a.at = number_clean(l, a, op == OP_ASHR ? EXTEND_SIGN : EXTEND_ZERO);
        if (bits > 32)
            b.at = legal_word(l, b.at, 0);
        else if (bits < 5)
            b.at = number_clean(l, b, EXTEND_ZERO);
    }
    const Type *type = container_for(bits);
    flags = type->bits == bits ? flags : 0;
    return (Number){legal_emit(l, op, type, flags, 2, (Inst *[]){a.at, b.at}), bits};
}

Number number_op(Legalizer *l, Op op, Number a, Number b) {
    return number_op_flags(l, op, a, b, 0);
}

Number number_op_const(Legalizer *l, Op op, Number a, int64_t b) {
    return number_op(l, op, a, number_const(l, a.bits, b));
}

Inst *number_compare(Legalizer *l, Predicate predicate, Number a, Number b) {
    if (a.bits == 32 || a.bits == 64 || a.bits == 16)
        return legal_compare(l, predicate, a.at, b.at);
    bool equality = predicate == ICMP_EQ || predicate == ICMP_NE;
    if (a.bits == 1 && equality)
        return legal_compare(l, predicate, a.at, b.at);
    if (a.bits == 1) {
        Predicate order = predicate >= ICMP_SGT ? predicate_swapped(predicate) - 4 : predicate;
        bool greater = order == ICMP_UGT || order == ICMP_UGE;
        Inst *smaller_is_zero = legal_op_const(l, OP_XOR, greater ? b.at : a.at, 1);
        return legal_op2(l, order == ICMP_UGT || order == ICMP_ULT ? OP_AND : OP_OR,
                         greater ? a.at : b.at, smaller_is_zero);
    }
    bool has_sign = a.bits < 32 && a.at->sign_bits > 32 - a.bits && !a.at->high_zeros;
    Extension extension = predicate >= ICMP_SGT || has_sign ? EXTEND_SIGN : EXTEND_ZERO;
    a.at = number_clean(l, a, extension);
    b.at = number_clean(l, b, extension);
    return a.bits <= 64 ? legal_compare(l, predicate, a.at, b.at)
                        : limbs_compare(l, predicate, a, b);
}

Inst *number_compare_const(Legalizer *l, Predicate predicate, Number a, int64_t b) {
    return number_compare(l, predicate, a, number_const(l, a.bits, b));
}

Number number_select(Legalizer *l, Inst *condition, Number if_true, Number if_false) {
    unsigned bits = if_true.bits;
    if (bits <= 64)
        return (Number){legal_select(l, condition, if_true.at, if_false.at), bits};
    Inst **words = legal_array(l, words_for(bits));
    for (unsigned i = 0; i < words_for(bits); i++) {
        Inst *word = legal_word(l, if_true.at, i);
        words[i] = legal_select(l, condition, word, legal_word(l, if_false.at, i));
    }
    return (Number){legal_from_words(l, bits, words), bits};
}

Inst *number_sign(Legalizer *l, Number a) {
    Inst *top = legal_word(l, a.at, (a.bits - 1) / 32);
    if (a.bits % 32 == 0)
        return legal_op_const(l, OP_ASHR, top, 31);
    return legal_op3(l, OP_SBFE, top, legal_i32(l, (a.bits - 1) % 32), legal_i32(l, 1));
}

Number number_negate_if(Legalizer *l, Number a, Inst *sign) {
    Inst **words = legal_array(l, words_for(a.bits));
    for (unsigned i = 0; i < words_for(a.bits); i++)
        words[i] = sign;
    Number mask = {legal_from_words(l, a.bits, words), a.bits};
    return number_op(l, OP_SUB, number_op(l, OP_XOR, a, mask), mask);
}
