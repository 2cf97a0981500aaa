/* The float operations that are not one instruction. Denormals count as zero. The exact quotient
 * and root assume that the hardware's approximations are good to one ulp. */
#include "r600/select/selector.h"

enum { FRACTION_BITS = 23, FRACTION_MASK = 0x7fffff, HIDDEN_BIT = 0x800000, BIAS = 127 };
#define INFINITE_BITS UINT32_C(0x7f800000)

static Operand real_arg(Selector *s, uint32_t index) {
    if (ir_arg(s->inst, index)->type != &type_i32)
        r600_unsupported(s);
    return arg_word(s, index);
}

void r600_select_sign(Selector *s, Operand *out) {
    uint32_t top = dword_count(s->inst->type) - 1;
    bool negates = s->inst->op == OP_FNEG;
    out[0] = arg_word(s, 0);
    out[top] = arg_parts(s, 0)[top];
    if (s->inst->type == &type_i16)
        *out = negates ? OP2_CONST(XOR_INT, *out, 0x8000) : OP2_CONST(AND_INT, *out, INT16_MAX);
    else
        out[top] = negates ? negated(out[top]) : magnitude(out[top]);
}

void r600_select_difference(Selector *s, Operand *out) {
    *out = OP2(ADD, real_arg(s, 0), negated(real_arg(s, 1)));
}

void r600_select_canonical(Selector *s, Operand *out) {
    *out = OP2(MUL_IEEE, real_arg(s, 0), real_literal(1));
}

/* With a NaN it is the least of the others. */
void r600_select_median(Selector *s, Operand *out) {
    Operand a = real_arg(s, 0), b = real_arg(s, 1), c = real_arg(s, 2), least = OP2(MIN_DX10, a, b);
    Operand median = OP2(MAX_DX10, least, OP2(MIN_DX10, OP2(MAX_DX10, a, b), c));
    Operand ordered = OP2(SETE_DX10, a, a);
    ordered = OP2(AND_INT, ordered, OP2(SETE_DX10, b, b));
    ordered = OP2(AND_INT, ordered, OP2(SETE_DX10, c, c));
    *out = choose(s, ordered, median, OP2(MIN_DX10, least, c));
}

static Operand compare_ordered(Selector *s, unsigned predicate, Operand a, Operand b) {
    switch (predicate) {
    case FCMP_OEQ:
        return OP2(SETE_DX10, a, b);
    case FCMP_OGT:
        return OP2(SETGT_DX10, a, b);
    case FCMP_OGE:
        return OP2(SETGE_DX10, a, b);
    case FCMP_OLT:
        return OP2(SETGT_DX10, b, a);
    case FCMP_OLE:
        return OP2(SETGE_DX10, b, a);
    case FCMP_ONE: {
        Operand greater = OP2(SETGT_DX10, a, b);
        return OP2(OR_INT, greater, OP2(SETGT_DX10, b, a));
    }
    case FCMP_ORD: {
        Operand first = OP2(SETE_DX10, a, a);
        bool is_number = b.kind == OPERAND_LITERAL && magnitude(b).number <= INFINITE_BITS;
        return is_number ? first : OP2(AND_INT, first, OP2(SETE_DX10, b, b));
    }
    default:
        return literal(0);
    }
}

void r600_select_float_comparison(Selector *s, Operand *out) {
    unsigned predicate = (unsigned)s->inst->imm;
    bool inverts = predicate & FCMP_UNO;
    *out = compare_ordered(s, inverts ? predicate ^ FCMP_TRUE : predicate, real_arg(s, 0),
                           real_arg(s, 1));
    *out = inverts ? OP1(NOT_INT, *out) : *out;
}

/* The classes are ranges of the bits. If those asked for are one range of the bits or of the
 * magnitude, or all but that, it takes one comparison. Else this gives OPERAND_NONE. */
static Operand test_range(Selector *s, Operand x, uint32_t classes) {
    enum { HALF = 6 };
    static const uint32_t starts[HALF + 1] = {
        0,       1, HIDDEN_BIT, INFINITE_BITS, INFINITE_BITS + 1, INFINITE_BITS + HIDDEN_BIT / 2,
        SIGN_BIT};
    static const uint8_t in_order[2 * HALF] = {6, 7, 8, 9, 0, 1, 5, 4, 3, 2, 0, 1};
    uint32_t ranges = 0;
    for (unsigned i = 0; i < COUNT_OF(in_order); i++)
        ranges |= (classes >> in_order[i] & 1) << i;
    unsigned count = ranges >> HALF == (ranges & low_bits(HALF)) ? HALF : 2 * HALF;
    bool inverts = ranges & 1;
    ranges = (inverts ? ~ranges : ranges) & (uint32_t)low_bits(count);
    if (!ranges || !is_power_of_two((ranges >> trailing_zeros(ranges)) + 1))
        return NO_OPERAND;
    unsigned first = trailing_zeros(ranges), end = first + population(ranges);
    uint32_t low = starts[first % HALF] + first / HALF * SIGN_BIT,
             high = starts[end % HALF] + end / HALF * SIGN_BIT;
    x = count == HALF ? r600_plain(s, magnitude(x)) : x;
    Operand inside = end == count
                         ? OP2_CONST(SETGE_UINT, x, low)
                         : OP2(SETGT_UINT, literal(high - low), OP2_CONST(SUB_INT, x, low));
    return inverts ? OP1(NOT_INT, inside) : inside;
}

/* In general, finds the number of the class, and takes that bit of the mask. */
void r600_select_class(Selector *s, Operand *out) {
    enum { POSITIVE_ZERO = 6, MIRROR = 11 };
    Operand x = r600_plain(s, real_arg(s, 0)), size = OP2_CONST(AND_INT, x, ~SIGN_BIT);
    if (arg_word(s, 1).kind == OPERAND_LITERAL)
        *out = test_range(s, x, arg_word(s, 1).number);
    if (out->kind)
        return;
    Operand class = choose(s, size, literal(POSITIVE_ZERO + 1), literal(POSITIVE_ZERO));
    class = OP2(SUB_INT, class, OP2_CONST(SETGE_UINT, size, HIDDEN_BIT));
    class = OP2(SUB_INT, class, OP2_CONST(SETGE_UINT, size, INFINITE_BITS));
    class = OP3(CNDGE_INT, x, class, OP2(SUB_INT, literal(MIRROR), class));
    Operand is_quiet = OP3(BFE_UINT, x, literal(FRACTION_BITS - 1), literal(1));
    class = choose(s, OP2_CONST(SETGT_UINT, size, INFINITE_BITS), is_quiet, class);
    *out = OP3(BFE_INT, arg_word(s, 1), class, literal(1));
}

void r600_select_resized(Selector *s, Operand *out) {
    if (s->inst->type == &type_i16)
        *out = OP1(FLT32_TO_FLT16, real_arg(s, 0));
    else if (ir_arg(s->inst, 0)->type == &type_i16)
        *out = OP1(FLT16_TO_FLT32, arg_word(s, 0));
    else
        r600_unsupported(s);
}

void r600_select_integer(Selector *s, Operand *out) {
    Operand x = real_arg(s, 0);
    bool is_whole = !r600_has_compute(s->chip);
    for (unsigned op = R600_TRUNC; op <= R600_FLOOR; op++)
        is_whole |= r600_made_by(s, x, op) != NULL;
    x = is_whole ? x : OP1(TRUNC, x);
    *out = s->inst->op == OP_FPTOSI ? OP1(FLT_TO_INT, x) : OP1(FLT_TO_UINT, x);
    if (s->inst->op == OP_FPTOSI && (s->inst->flags & FLAG_STRICT)) {
        Operand limit = OP3(CNDGE, x, literal(INT32_MAX), literal(SIGN_BIT));
        *out = choose(s, OP2(SETGE_DX10, magnitude(x), real_literal(0x1p31F)), limit, *out);
    }
}

/* ---- Exponents ---- */

static Operand exponent_field(Selector *s, Operand x) {
    x.modifiers = 0;
    return OP3(BFE_UINT, x, literal(FRACTION_BITS), literal(8));
}

static Operand significand_of(Selector *s, Operand x) {
    x.modifiers = 0;
    return OP3(BFI_INT, literal(FRACTION_MASK), x, literal(HIDDEN_BIT));
}

static Operand is_normal(Selector *s, Operand field) {
    return OP2(SETGT_UINT, literal(2 * BIAS), OP2_CONST(SUB_INT, field, 1));
}

static Operand with_field(Selector *s, Operand x, uint32_t field) {
    return OP3(BFI_INT, literal(INFINITE_BITS), literal(field << FRACTION_BITS), x);
}

/* `x` with this field, which may be beyond either end of the normal ones. */
static Operand with_any_field(Selector *s, Operand x, Operand field) {
    Operand limit = OP3(CNDGT_INT, field, literal(INFINITE_BITS), literal(0));
    Operand normal =
        OP3(BFI_INT, literal(INFINITE_BITS), OP2_CONST(LSHL_INT, field, FRACTION_BITS), x);
    limit = OP3(BFI_INT, literal(SIGN_BIT), x, limit);
    return choose(s, is_normal(s, field), normal, limit);
}

static Operand times_power(Selector *s, Operand x, Operand exponent) {
    return OP2(MUL_IEEE, x, OP2_CONST(LSHL_INT, OP2_CONST(ADD_INT, exponent, BIAS), FRACTION_BITS));
}

void r600_select_scaled(Selector *s, Operand *out) {
    Operand x = real_arg(s, 0), exponent = arg_word(s, 1);
    unsigned sign_bits = ir_arg(s->inst, 1)->sign_bits;
    if (sign_bits >= 26) {
        *out = times_power(s, x, exponent);
    } else if (sign_bits == 25) {
        Operand half = OP2_CONST(ASHR_INT, exponent, 1);
        x = times_power(s, x, half);
        *out = times_power(s, x, OP2(SUB_INT, exponent, half));
    } else {
        Operand field = exponent_field(s, x), same = OP2(MUL_IEEE, x, real_literal(1));
        Operand scaled =
            with_any_field(s, x, OP2(ADD_INT, field, OP2_CONST(MIN_INT, exponent, 4 * BIAS)));
        *out = choose(s, is_normal(s, field), scaled, same);
    }
}

void r600_select_split(Selector *s, Operand *out) {
    Operand x = real_arg(s, 0), field = exponent_field(s, x), normal = is_normal(s, field);
    if (s->inst->op == OP_FREXP_EXP) {
        *out = OP2(AND_INT, normal, OP2_CONST(SUB_INT, field, BIAS - 1));
    } else {
        Operand same = OP2(MUL_IEEE, x, real_literal(1));
        *out = choose(s, normal, with_field(s, x, BIAS - 1), same);
    }
}

void r600_select_circular(Selector *s, Operand *out) {
    Operand turns = real_arg(s, 0), angle = OP2(ADD, turns, negated(OP1(RNDNE, turns)));
    /* A zero keeps its sign. */
    angle = OP3(CNDE, turns, turns, angle);
    if (s->chip->family == FAMILY_R600)
        angle = OP2(MUL_IEEE, angle, real_literal(6.2831853F));
    *out = s->inst->op == OP_HW_SIN ? OP1(SIN, angle) : OP1(COS, angle);
}

/* ---- Correctly rounded results ---- */

static Operand to_unsigned(Selector *s, Operand x) {
    return OP1(FLT_TO_UINT, OP1(TRUNC, x));
}

/* floor(dividend * 2^24 / divisor) of two significands, whose ratio is from 1 to 2 and is about
 * `ratio`. The first estimate is lowered so that it is short by 16 to 48, and then its remainder
 * fits a dword. The estimate of that remainder's quotient is short by at most 1. */
static Operand divide_significands(Selector *s, Operand dividend, Operand divisor, Operand ratio,
                                   Operand reciprocal) {
    Operand coarse =
        OP2_CONST(SUB_INT, to_unsigned(s, OP2(MUL_IEEE, ratio, real_literal(0x1p24F))), 32);
    Operand raised = OP2_CONST(LSHL_INT, dividend, FRACTION_BITS + 1);
    Operand rest = OP2(SUB_INT, raised, OP2(MULLO_INT, coarse, divisor));
    reciprocal = OP2(MUL_IEEE, reciprocal, real_literal(0x1p-23F));
    Operand fine =
        to_unsigned(s, OP3(MULADD_IEEE, OP1(UINT_TO_FLT, rest), reciprocal, real_literal(-0.5F)));
    rest = OP2(SUB_INT, rest, OP2(MUL_UINT24, fine, divisor));
    Operand quotient = OP2(ADD_INT, coarse, fine);
    return OP2(SUB_INT, quotient, OP2(SETGE_UINT, rest, divisor));
}

/* No quotient is halfway between two floats. Where an operand is not normal, the product by the
 * reciprocal is right once the other has lost its exponent. */
void r600_select_quotient(Selector *s, Operand *out) {
    Operand a = r600_plain(s, real_arg(s, 0)), b = r600_plain(s, real_arg(s, 1));
    Operand a_field = exponent_field(s, a), b_field = exponent_field(s, b);
    Operand a_is_normal = is_normal(s, a_field), b_is_normal = is_normal(s, b_field);
    Operand reciprocal = OP1(RECIP_IEEE, choose(s, b_is_normal, with_field(s, b, BIAS), b));
    Operand rough = OP2(MUL_IEEE, choose(s, a_is_normal, with_field(s, a, BIAS), a), reciprocal);
    Operand dividend = significand_of(s, a), divisor = significand_of(s, b);
    Operand doubles = OP2(SUBB_UINT, dividend, divisor);
    Operand ratio =
        OP2(MUL_IEEE, magnitude(rough), choose(s, doubles, real_literal(2), real_literal(1)));
    Operand quotient = divide_significands(s, OP2(LSHL_INT, dividend, doubles), divisor, ratio,
                                           magnitude(reciprocal));
    /* The ratio is at least an ulp below 2, so rounding does not carry into the exponent. */
    quotient = OP2_CONST(LSHR_INT, OP2_CONST(ADD_INT, quotient, 1), 1);
    Operand field = OP2_CONST(ADD_INT, OP2(SUB_INT, OP2(SUB_INT, a_field, b_field), doubles), BIAS);
    Operand exact = with_any_field(s, OP3(BFI_INT, literal(SIGN_BIT), rough, quotient), field);
    *out = choose(s, OP2(AND_INT, a_is_normal, b_is_normal), exact, rough);
}

/* The residual of the hardware's root says whether a neighbour is nearer. Below a power of two,
 * the neighbour is half as far. */
void r600_select_root(Selector *s, Operand *out) {
    Operand x = r600_plain(s, real_arg(s, 0)), root = OP1(SQRT_IEEE, x),
            digits = significand_of(s, root);
    Operand shift = OP2_CONST(ADD_INT, exponent_field(s, x), BIAS + FRACTION_BITS);
    shift = OP2(SUB_INT, shift, OP2_CONST(LSHL_INT, exponent_field(s, root), 1));
    Operand square = OP2(MUL_UINT24, digits, digits);
    Operand excess = OP2(SUB_INT, square, OP2(LSHL_INT, significand_of(s, x), shift));
    Operand gap =
        choose(s, OP2_CONST(AND_INT, root, FRACTION_MASK), digits, literal(HIDDEN_BIT / 2));
    Operand exact = OP2(ADD_INT, root, OP2(SETGE_INT, excess, gap));
    exact = OP2(SUB_INT, exact, OP2(SETGT_INT, OP2(SUB_INT, literal(0), digits), excess));
    *out = choose(s, is_normal(s, OP2_CONST(LSHR_INT, x, FRACTION_BITS)), exact, root);
}
