/* Additions whose neighbours in the source show a better form: a product that can take the addend
 * in, limbs of a longer sum that were widened to keep their carries, and a carry that is recovered
 * by comparing. */
#include "opt/legalize/legalize.h"

enum { COMPARISON_DISTANCE = 6 };

/* Argument `index` of the sum, if it is an `op` that only serves it. */
static const Inst *private_term(const Inst *sum, uint32_t index, Op op) {
    const Inst *term = ir_arg(sum, index);
    return term->op == op && term->uses == 1 && term->block == sum->block ? term : NULL;
}

/* The sum whose carry, or the opposite, a comparison computes; or NULL. */
static const Inst *compared_sum(const Inst *compare) {
    if (compare->op != OP_ICMP || compare->imm < ICMP_UGT || compare->imm > ICMP_ULE)
        return NULL;
    uint32_t side = compare->imm == ICMP_UGT || compare->imm == ICMP_ULE;
    const Inst *sum = ir_arg(compare, side), *other = ir_arg(compare, !side);
    return sum->op == OP_ADD && (ir_arg(sum, 0) == other || ir_arg(sum, 1) == other) ? sum : NULL;
}

static bool has_compared_carry(const Inst *sum) {
    if (sum->uses < 2 || !ir_is_divergent(sum) ||
        (sum->type != &type_i32 && sum->type != &type_i64))
        return false;
    const Inst *next = sum->next;
    for (unsigned i = 0; next && i < COMPARISON_DISTANCE; i++, next = next->next)
        if (compared_sum(next) == sum)
            return true;
    return false;
}

static Inst *sum_with_carry(Legalizer *l, const Inst *sum, Inst **carry) {
    Inst *terms[] = {legal_arg(l, sum, 0), legal_arg(l, sum, 1)};
    for (uint32_t i = 0; i < 2; i++) {
        const Inst *product = terms[i];
        if (product->op == OP_MAD_U64 && ir_is_const(ir_arg(product, 2), 0) &&
            private_term(sum, i, OP_MUL))
            return legal_mad_carry(l, ir_arg(product, 0), ir_arg(product, 1), terms[!i], carry);
    }
    unsigned bits = sum->type->bits;
    *carry = NULL;
    return limbs_carry_op(l, OP_ADD_CARRY, (Number){terms[0], bits}, (Number){terms[1], bits},
                          carry)
        .at;
}

Inst *legal_carry_of_sum(Legalizer *l) {
    const Inst *sum = compared_sum(l->source);
    if (!sum || !has_compared_carry(sum))
        return NULL;
    Inst *carry;
    sum_with_carry(l, sum, &carry);
    bool inverted = l->source->imm == ICMP_UGE || l->source->imm == ICMP_ULE;
    return inverted ? legal_op_const(l, OP_XOR, carry, 1) : carry;
}

static bool is_limb(const Inst *term) {
    return term->high_zeros >= 32 && term->op != OP_CONST;
}

/* Two limbs and perhaps a bit, in any order; NULL for others. */
static Inst *sum_of_limbs(Legalizer *l, Inst **terms, unsigned count) {
    Inst *carry = NULL;
    for (unsigned i = 0; count == 3 && i < count; i++) {
        if (terms[i]->high_zeros >= 63) {
            carry = legal_compare_const(l, ICMP_NE, legal_word(l, terms[i], 0), 0);
            terms[i] = terms[--count];
        }
    }
    if (count == 3 || !is_limb(terms[0]) || !is_limb(terms[1]) ||
        (terms[0]->high_zeros > 32 && terms[1]->high_zeros > 32))
        return NULL;
    Inst *first = legal_word(l, terms[0], 0);
    Inst *low = legal_carry_op(l, OP_ADD_CARRY, first, legal_word(l, terms[1], 0), &carry);
    return legal_pair(l, low, legal_cast(l, OP_ZEXT, &type_i32, carry));
}

static Inst *long_sum(Legalizer *l, const Inst *sum) {
    Inst *terms[] = {legal_arg(l, sum, 0), legal_arg(l, sum, 1)};
    for (uint32_t i = 0; i < 2; i++) {
        Inst *other = terms[!i];
        const Inst *inner = private_term(sum, i, OP_ADD);
        if (inner && is_limb(other)) {
            Inst *three[] = {legal_arg(l, inner, 0), legal_arg(l, inner, 1), other};
            Inst *result = sum_of_limbs(l, three, 3);
            if (result)
                return result;
        }
        inner = private_term(sum, i, OP_MUL);
        if (inner && ir_is_divergent(terms[i]) && other->op != OP_CONST)
            return legal_multiply_64(l, legal_arg(l, inner, 0), legal_arg(l, inner, 1), other);
    }
    return sum_of_limbs(l, terms, 2);
}

Inst *legal_special_sum(Legalizer *l) {
    Inst *carry;
    if (has_compared_carry(l->source))
        return sum_with_carry(l, l->source, &carry);
    return l->source->type == &type_i64 ? long_sum(l, l->source) : NULL;
}
