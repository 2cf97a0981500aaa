/* Division of long integers, the float remainder, and reductions over a wave. */
#include "opt/arithmetic/arithmetic.h"

/* A bit of the quotient at a time, starting with the divisor under the dividend's leading bit. */
static Division divide_unsigned(Builder *b, Inst *x, Inst *y) {
    Inst *y_zeros = arith_leading_zeros(b, y);
    Inst *distance = build_binary(b, OP_USUB_SAT, y_zeros, arith_leading_zeros(b, x));
    distance = arith_op_const(b, OP_UMIN, distance, x->type->bits - 1);
    Inst *aligned = arith_shift(b, OP_SHL, y, distance);
    const Type *fields[] = {x->type, &type_i1};
    const Type *with_borrow = type_struct(&b->function->module->types, fields, 2, false);

    Repeat loop = repeat_begin(b);
    Inst *rest = repeat_carry(b, x), *divisor = repeat_carry(b, aligned);
    Inst *quotient = repeat_carry(b, arith_int(b, x, 0)), *left = repeat_carry(b, distance);
    Inst *trial =
        build(b, &(Recipe){OP_USUB_OVERFLOW, 0, with_borrow, 0, 2, (Inst *[]){rest, divisor}});
    Inst *fits = arith_not(b, build_extract_value(b, trial, 1));
    Inst *doubled = arith_op_const(b, OP_SHL, quotient, 1);
    Division result;
    result.remainder =
        repeat_update(rest, build_select(b, fits, build_extract_value(b, trial, 0), rest));
    result.quotient =
        repeat_update(quotient, build_binary(b, OP_OR, doubled, arith_resize(b, fits, x->type)));
    repeat_update(divisor, arith_op_const(b, OP_LSHR, divisor, 1));
    repeat_update(left, arith_op_const(b, OP_SUB, left, 1));
    repeat_while(b, loop, arith_compare_const(b, ICMP_NE, left, 0));
    return result;
}

/* The exponent of a constant that is a positive power of two, or -1. */
static int64_t exponent_of(const Inst *value) {
    size_t words = bitset_words(value->type->bits);
    if (value->op != OP_CONST)
        return -1;
    uint32_t first = bitset_next(value->words, words, 0);
    bool single =
        first + 1 < value->type->bits && bitset_next(value->words, words, first + 1) == words * 64;
    return single ? (int64_t)first : -1;
}

Inst *arith_long_division(Builder *b, const Recipe *lane) {
    Inst *x = lane->args[0], *y = lane->args[1], *negative = NULL;
    bool wants_remainder = lane->op == OP_UREM || lane->op == OP_SREM;
    int64_t exponent = exponent_of(y);
    if (lane->op == OP_SDIV || lane->op == OP_SREM) {
        negative = arith_compare_const(b, ICMP_SLT, x, 0);
        x = arith_negate_if(b, negative, x);
        Inst *y_negative = arith_compare_const(b, ICMP_SLT, y, 0);
        y = arith_negate_if(b, y_negative, y);
        if (!wants_remainder)
            negative = build_binary(b, OP_XOR, negative, y_negative);
    }
    Division division;
    if (exponent < 0) {
        division = divide_unsigned(b, x, y);
    } else {
        division.quotient = arith_op_const(b, OP_LSHR, x, exponent);
        division.remainder =
            build_binary(b, OP_AND, x, arith_ones(b, x->type, 0, (unsigned)exponent));
    }
    Inst *result = wants_remainder ? division.remainder : division.quotient;
    return negative ? arith_negate_if(b, negative, result) : result;
}

/* Most 64-bit operands fit a dword, whose division is several times faster. */
Inst *arith_division_shortcut(Builder *b, const Recipe *lane) {
    Inst *x = lane->args[0], *y = lane->args[1], *resume = b->before;
    Inst *high = arith_op_const(b, OP_LSHR, build_binary(b, OP_OR, x, y), 32);
    Inst *fits = arith_compare_const(b, ICMP_EQ, arith_resize(b, high, &type_i32), 0);
    Block *narrow = ir_new_block(b->function), *wide = ir_new_block(b->function);
    Block *join = ir_split_block(b->function, resume);
    b->before = NULL;
    build_branch(b, fits, narrow, wide);
    Inst *result = build_phi(b->function, join, x->type, 2);

    b->block = narrow;
    Op op = lane->op == OP_UREM || lane->op == OP_SREM ? OP_UREM : OP_UDIV;
    x = arith_resize(b, x, &type_i32);
    x = build_binary(b, op, x, arith_resize(b, y, &type_i32));
    ir_set_arg(result, 0, arith_resize(b, x, &type_i64));
    build_jump(b, join);

    b->block = wide;
    ir_set_arg(result, 1, build(b, lane));
    build_jump(b, join);
    b->block = join;
    b->before = resume;
    return result;
}

/* ---- frem ---- */

static Inst *minus_product(Builder *b, Inst *x, Inst *factor, Inst *other) {
    return build_ternary(b, OP_FMA, arith_unary(b, OP_FNEG, factor), other, x);
}

/* The mantissa of x moves up by as many bits at a time as the reciprocal is good for, and the
 * nearest multiple of that of y is taken off. What is left is smaller than it, so no step rounds.
 */
static Inst *remainder_of_magnitudes(Builder *b, Inst *x, Inst *y) {
    bool is_double = x->type == &type_double;
    Inst *divisor = arith_unary(b, OP_FREXP_MANT, y), *start = arith_unary(b, OP_FREXP_MANT, x);
    Inst *exponent = build_unary(b, OP_FREXP_EXP, &type_i32, y);
    Inst *distance = build_binary(b, OP_SUB, build_unary(b, OP_FREXP_EXP, &type_i32, x), exponent);
    Inst *reciprocal = arith_unary(b, OP_RCP, divisor);
    if (is_double) {
        Inst *error = minus_product(b, arith_real(b, x, 1), divisor, reciprocal);
        reciprocal = build_ternary(b, OP_FMA, error, reciprocal, reciprocal);
    }

    Repeat loop = repeat_begin(b);
    Inst *carried = repeat_carry(b, start), *left = repeat_carry(b, distance);
    Inst *step = arith_op_const(b, OP_SMIN, left, is_double ? 40 : 19);
    Inst *raised = build_binary(b, OP_LDEXP, carried, step);
    Inst *multiple = arith_unary(b, OP_ROUNDEVEN, build_binary(b, OP_FMUL, raised, reciprocal));
    Inst *rest = repeat_update(carried, minus_product(b, raised, multiple, divisor));
    left = repeat_update(left, build_binary(b, OP_SUB, left, step));
    repeat_while(b, loop, arith_compare_const(b, ICMP_NE, left, 0));

    Inst *overshot = arith_real_compare(b, FCMP_OLT, rest, 0);
    rest = build_select(b, overshot, build_binary(b, OP_FADD, rest, divisor), rest);
    return build_binary(b, OP_LDEXP, rest, exponent);
}

/* An infinite x, a zero y and NaNs turn into NaN in the loop. */
static Inst *exact_remainder(Builder *b, Inst *x, Inst *y) {
    Inst *dividend = arith_unary(b, OP_FABS, x), *divisor = arith_unary(b, OP_FABS, y);
    Inst *rest = build_binary(b, OP_COPYSIGN, remainder_of_magnitudes(b, dividend, divisor), x);
    return build_select(b, build_compare(b, FCMP_OLT, dividend, divisor), x, rest);
}

Inst *arith_float_remainder(Builder *b, const Recipe *lane) {
    Inst *x = lane->args[0], *y = lane->args[1];
    if (lane->flags & FLAG_AFN) {
        Inst *quotient =
            build(b, &(Recipe){OP_FDIV, lane->flags & FLAG_FAST, lane->type, 0, 2, lane->args});
        return minus_product(b, x, arith_unary(b, OP_FTRUNC, quotient), y);
    }
    if (lane->type->bits > 16)
        return exact_remainder(b, x, y);
    x = build_unary(b, OP_FPEXT, &type_float, x);
    y = build_unary(b, OP_FPEXT, &type_float, y);
    return build_unary(b, OP_FPTRUNC, lane->type, exact_remainder(b, x, y));
}

/* ---- llvm.amdgcn.wave.reduce ---- */

typedef struct Reduction {
    char name[5];
    bool idempotent;
    uint16_t op;
} Reduction;

static const Reduction *find_reduction(Builder *b, const Recipe *lane) {
    static const Reduction reductions[] = {
        {"umin", true, OP_UMIN},   {"umax", true, OP_UMAX},   {"min", true, OP_SMIN},
        {"max", true, OP_SMAX},    {"and", true, OP_AND},     {"or", true, OP_OR},
        {"fmin", true, OP_MINNUM}, {"fmax", true, OP_MAXNUM}, {"add", false, OP_ADD},
        {"sub", false, OP_SUB},    {"xor", false, OP_XOR},    {"fadd", false, OP_FADD},
        {"fsub", false, OP_FSUB}};
    Str rest = b->before->callee->name, word = {0};
    for (int i = 0; i < 5; i++)
        word = str_split(&rest, '.');
    for (size_t i = 0; i < COUNT_OF(reductions); i++)
        if (str_is(word, reductions[i].name) && lane->type->bits &&
            (word.at[0] == 'f') == type_is_float(lane->type) && lane->type->kind != KIND_POINTER)
            return &reductions[i];
    ir_fail(b->function, b->before, "there is no wave reduction '%.*s' of this type",
            STR_ARG(word));
}

/* The active lanes are read one after another. */
Inst *arith_wave_reduction(Builder *b, const Recipe *lane) {
    const Reduction *reduction = find_reduction(b, lane);
    Inst *x = lane->args[0], *yes = ir_const(b->function, &type_i1, 1);
    bool is_uniform = x->op == OP_CONST || (x->op == OP_PARAM && function_is_kernel(b->function));
    if (x->op == OP_UNDEF || (is_uniform && reduction->idempotent))
        return x;
    Inst *start =
        reduction->idempotent ? arith_unary(b, OP_READFIRSTLANE, x) : ir_zero(b->function, x->type);
    if (reduction->op == OP_FADD)
        start = arith_unary(b, OP_FNEG, start);
    Inst *active =
        build_unary(b, OP_BALLOT, arith_int_type(b, b->function->target->wave_size), yes);
    if (is_uniform && !type_is_float(x->type)) {
        Inst *count = arith_resize(b, arith_unary(b, OP_CTPOP, active), x->type);
        count = reduction->op == OP_XOR ? arith_op_const(b, OP_AND, count, 1) : count;
        return build_binary(b, OP_MUL, build_binary(b, reduction->op, start, x), count);
    }

    Repeat loop = repeat_begin(b);
    Inst *total = repeat_carry(b, start), *left = repeat_carry(b, active);
    Inst *index = arith_resize(b, build_binary(b, OP_CTTZ, left, yes), &type_i32);
    Inst *value = build_binary(b, OP_READLANE, x, index);
    total = repeat_update(total, build_binary(b, reduction->op, total, value));
    Inst *done = arith_shift(b, OP_SHL, arith_int(b, left, 1), index);
    left = repeat_update(left, build_binary(b, OP_XOR, left, done));
    repeat_while(b, loop, arith_compare_const(b, ICMP_NE, left, 0));
    return total;
}
