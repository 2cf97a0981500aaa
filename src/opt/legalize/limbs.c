/* Arithmetic on long integers, a dword at a time, with explicit carries. */
#include "opt/legalize/legalize.h"

static Inst **limbs_of(Legalizer *l, Number a) {
    Inst **words = legal_array(l, words_for(a.bits));
    for (unsigned i = 0; i < words_for(a.bits); i++)
        words[i] = legal_word(l, a.at, i);
    return words;
}

Number limbs_carry_op(Legalizer *l, Op op, Number a, Number b, Inst **carry) {
    Inst **words = limbs_of(l, a), **others = limbs_of(l, b);
    for (unsigned i = 0; i < words_for(a.bits); i++)
        words[i] = legal_carry_op(l, op, words[i], others[i], carry);
    return (Number){legal_from_words(l, a.bits, words), a.bits};
}

static Inst *zero_extended(Legalizer *l, Inst *word) {
    return legal_pair(l, word, legal_i32(l, 0));
}

/* Adds a * b to the i64 `sum`, and its carry to `*overflow` unless that is NULL. */
static Inst *accumulate(Legalizer *l, Inst *a, Inst *b, Inst *sum, Inst **overflow) {
    Inst *carry = NULL;
    if (!overflow || sum->high_zeros >= 32)
        return legal_multiply_64(l, zero_extended(l, a), zero_extended(l, b), sum);
    if (legal_has_multiply_add(l, a, b)) {
        sum = legal_mad_carry(l, a, b, sum, &carry);
    } else {
        Number product = {legal_multiply_64(l, zero_extended(l, a), zero_extended(l, b), NULL), 64};
        sum = limbs_carry_op(l, OP_ADD_CARRY, (Number){sum, 64}, product, &carry).at;
    }
    *overflow = legal_op2(l, OP_ADD, *overflow, legal_cast(l, OP_ZEXT, &type_i32, carry));
    return sum;
}

/* Column by column, in an accumulator of three limbs, which the last two columns do not fill. */
static Inst **multiply(Legalizer *l, Inst *const *a, Inst *const *b, unsigned count) {
    Inst **product = legal_array(l, count);
    Inst *sum = ir_const(l->function, &type_i64, 0);
    for (unsigned column = 0; column + 1 < count; column++) {
        Inst *overflow = legal_i32(l, 0);
        for (unsigned i = 0; i <= column; i++)
            if (!ir_is_const(a[i], 0) && !ir_is_const(b[column - i], 0))
                sum =
                    accumulate(l, a[i], b[column - i], sum, column + 2 < count ? &overflow : NULL);
        product[column] = legal_word(l, sum, 0);
        sum = legal_pair(l, legal_word(l, sum, 1), overflow);
    }
    Inst *top = legal_word(l, sum, 0);
    for (unsigned i = 0; i < count; i++)
        top = legal_op2(l, OP_ADD, top, legal_op2(l, OP_MUL, a[i], b[count - 1 - i]));
    product[count - 1] = top;
    return product;
}

/* Limb i becomes limb i + distance, or `fill` beyond either end, where `condition` holds or is
 * NULL. */
static void move_limbs(Legalizer *l, Inst **words, int count, int distance, Inst *fill,
                       Inst *condition) {
    for (int step = 0; step < count; step++) {
        int i = distance > 0 ? step : count - 1 - step;
        Inst *moved = i + distance >= 0 && i + distance < count ? words[i + distance] : fill;
        words[i] = condition ? legal_select(l, condition, moved, words[i]) : moved;
    }
}

/* A funnel shift only goes right, and by at most 31. */
static Inst *funnel_left(Legalizer *l, Inst *high, Inst *low, Inst *amount) {
    if (amount->op == OP_CONST)
        return amount->imm ? legal_op3(l, OP_FSHR, high, low, legal_i32(l, 32 - amount->imm))
                           : high;
    return legal_word(l, legal_op2(l, OP_SHL, legal_pair(l, low, high), amount), 1);
}

/* Whole limbs move first, by one bit of the amount after another. */
static Inst **shift(Legalizer *l, Op op, Number a, Inst *amount) {
    int count = (int)words_for(a.bits), direction = op == OP_SHL ? -1 : 1;
    if (op != OP_SHL)
        a.at = number_clean(l, a, op == OP_ASHR ? EXTEND_SIGN : EXTEND_ZERO);
    Inst **words = limbs_of(l, a);
    Inst *fill = op == OP_ASHR ? legal_op_const(l, OP_ASHR, words[count - 1], 31) : legal_i32(l, 0);
    if (amount->op == OP_CONST) {
        move_limbs(l, words, count, direction * (int)(amount->imm / 32), fill, NULL);
        if (amount->imm % 32 == 0)
            return words;
    }
    for (int step = 1; amount->op != OP_CONST && step < count; step *= 2) {
        Inst *bit = legal_op_const(l, OP_AND, amount, (uint64_t)step * 32);
        move_limbs(l, words, count, direction * step, fill,
                   legal_compare_const(l, ICMP_NE, bit, 0));
    }
    amount = legal_op_const(l, OP_AND, amount, 31);
    if (op == OP_SHL) {
        for (int i = count - 1; i > 0; i--)
            words[i] = funnel_left(l, words[i], words[i - 1], amount);
        words[0] = legal_op2(l, op, words[0], amount);
    } else {
        for (int i = 0; i + 1 < count; i++)
            words[i] = legal_op3(l, OP_FSHR, words[i + 1], words[i], amount);
        words[count - 1] = legal_op2(l, op, words[count - 1], amount);
    }
    return words;
}

Number limbs_op(Legalizer *l, Op op, Number a, Number b) {
    unsigned count = words_for(a.bits);
    Inst *carry = NULL;
    Inst **words;
    if (op == OP_ADD || op == OP_SUB)
        return limbs_carry_op(l, op == OP_ADD ? OP_ADD_CARRY : OP_SUB_BORROW, a, b, &carry);
    if (op == OP_SHL || op == OP_LSHR || op == OP_ASHR) {
        words = shift(l, op, a, legal_word(l, b.at, 0));
    } else {
        words = limbs_of(l, a);
        Inst **others = limbs_of(l, b);
        if (op == OP_MUL)
            words = multiply(l, words, others, count);
        for (unsigned i = 0; op != OP_MUL && i < count; i++)
            words[i] = legal_op2(l, op, words[i], others[i]);
    }
    return (Number){legal_from_words(l, a.bits, words), a.bits};
}

static bool all_equal(Inst *const *words, unsigned count, uint32_t value) {
    for (unsigned i = 0; i < count; i++)
        if (!ir_is_const(words[i], value))
            return false;
    return true;
}

/* The top limbs are clean. */
Inst *limbs_compare(Legalizer *l, Predicate predicate, Number a, Number b) {
    unsigned top = words_for(a.bits) - 1;
    Inst **left = limbs_of(l, a), **right = limbs_of(l, b);
    if (predicate == ICMP_EQ || predicate == ICMP_NE) {
        Inst *difference = legal_op2(l, OP_XOR, left[0], right[0]);
        for (unsigned i = 1; i <= top; i++)
            difference = legal_op2(l, OP_OR, difference, legal_op2(l, OP_XOR, left[i], right[i]));
        return legal_compare_const(l, predicate, difference, 0);
    }
    bool is_signed = predicate >= ICMP_SGT;
    Predicate order = is_signed ? predicate - (ICMP_SGT - ICMP_UGT) : predicate;
    bool swaps = order == ICMP_UGT || order == ICMP_ULE;
    if (all_equal(right, top, swaps ? UINT32_MAX : 0))
        return legal_compare(l, predicate, left[top], right[top]);
    if (is_signed) {
        left[top] = legal_op_const(l, OP_XOR, left[top], 1U << 31);
        right[top] = legal_op_const(l, OP_XOR, right[top], 1U << 31);
    }
    Inst *less = NULL;
    for (unsigned i = 0; i <= top; i++)
        legal_carry_op(l, OP_SUB_BORROW, (swaps ? right : left)[i], (swaps ? left : right)[i],
                       &less);
    return order == ICMP_ULT || order == ICMP_UGT ? less : legal_op_const(l, OP_XOR, less, 1);
}
