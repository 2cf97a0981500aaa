/* Simplifies and fuses ALU instructions as they are built. Legal form has been simplified already;
 * this is for what cutting it into dwords exposes, and for the instructions that do the work of
 * two. No fusion adds an instruction, so none needs to know how often a value is used. */
#include "r600/select/selector.h"

/* A comparison, its test, its inverse with swapped operands, and its choice by zero. */
typedef struct Comparison {
    uint8_t op, test, inverse, choice;
} Comparison;

static const Comparison comparisons[] = {
    {R600_SETE_INT, R600_PRED_SETE_INT, R600_SETNE_INT, R600_CNDE_INT},
    {R600_SETNE_INT, R600_PRED_SETNE_INT, R600_SETE_INT, R600_NOP},
    {R600_SETGT_INT, R600_PRED_SETGT_INT, R600_SETGE_INT, R600_CNDGT_INT},
    {R600_SETGE_INT, R600_PRED_SETGE_INT, R600_SETGT_INT, R600_CNDGE_INT},
    {R600_SETGT_UINT, R600_PRED_SETGT_UINT, R600_SETGE_UINT, R600_NOP},
    {R600_SETGE_UINT, R600_PRED_SETGE_UINT, R600_SETGT_UINT, R600_NOP},
    {R600_SETE_DX10, R600_PRED_SETE, R600_SETNE_DX10, R600_CNDE},
    {R600_SETNE_DX10, R600_PRED_SETNE, R600_SETE_DX10, R600_NOP},
    {R600_SETGT_DX10, R600_PRED_SETGT, R600_NOP, R600_CNDGT},
    {R600_SETGE_DX10, R600_PRED_SETGE, R600_NOP, R600_CNDGE}};

static const Comparison *comparison_by(unsigned op) {
    for (size_t i = 0; i < COUNT_OF(comparisons); i++)
        if (comparisons[i].op == op)
            return &comparisons[i];
    return NULL;
}

/* Also gives its operands. */
static const Comparison *comparison_of(const Selector *s, Operand operand, const Operand **sides) {
    const Node *node =
        operand.kind == OPERAND_VALUE ? value_of(s->machine, operand)->definition : NULL;
    if (!node || !r600_made_by(s, operand, node->op))
        return NULL;
    *sides = node->sources;
    return comparison_by(node->op);
}

void r600_test(Selector *s, Operand condition, bool inverted) {
    condition = inverted ? OP1(NOT_INT, condition) : condition;
    const Node *inverse = r600_made_by(s, condition, R600_NOT_INT);
    const Operand *sides = (Operand[]){inverse ? inverse->sources[0] : condition, literal(0)};
    const Operand *compared;
    const Comparison *comparison = comparison_of(s, condition, &compared);
    unsigned op = comparison ? comparison->test
                  : inverse  ? R600_PRED_SETE_INT
                             : R600_PRED_SETNE_INT;
    r600_new_alu(s, op, comparison ? compared : sides, 2)->is_live = true;
}

static Operand fold_literals(unsigned op, uint32_t a, uint32_t b, uint32_t c) {
    switch (op) {
    case R600_NOT_INT:
        return literal(~a);
    case R600_AND_INT:
        return literal(a & b);
    case R600_OR_INT:
        return literal(a | b);
    case R600_XOR_INT:
        return literal(a ^ b);
    case R600_ADD_INT:
        return literal(a + b);
    case R600_SUB_INT:
        return literal(a - b);
    case R600_LSHL_INT:
        return literal(a << b % 32);
    case R600_LSHR_INT:
        return literal(a >> b % 32);
    case R600_ASHR_INT:
        return literal((uint32_t)((int32_t)a >> b % 32));
    case R600_SETE_INT:
    case R600_SETNE_INT:
        return literal((a == b) == (op == R600_SETE_INT) ? UINT32_MAX : 0);
    case R600_BFE_UINT:
        return literal(a >> b % 32 & (uint32_t)low_bits(c % 32));
    case R600_BFE_INT:
        return b || !(c % 32) ? NO_OPERAND : literal((uint32_t)sign_extend(a, c % 32));
    default:
        return NO_OPERAND;
    }
}

static bool is_boolean(const Selector *s, Operand operand) {
    return r600_sign_bits(s, operand) == 32;
}

static bool are_inverses(const Selector *s, Operand a, Operand b) {
    const Node *inverse = r600_made_by(s, b, R600_NOT_INT);
    return (inverse && operands_equal(inverse->sources[0], a)) ||
           (a.kind == OPERAND_LITERAL && is_literal(b, ~a.number));
}

static Operand fold_and(Selector *s, Operand a, Operand b) {
    if (is_literal(b, 0) || operands_equal(a, b))
        return b;
    if (b.kind != OPERAND_LITERAL)
        return NO_OPERAND;
    if (!(low_bits(32 - r600_high_zeros(s, a)) & ~b.number))
        return a;
    const Node *node = r600_made_by(s, a, R600_SUB_INT);
    if (node && b.number == 1 && is_literal(node->sources[0], 0))
        return OP2(AND_INT, node->sources[1], b);
    node = r600_made_by(s, a, R600_AND_INT);
    if (node && node->sources[1].kind == OPERAND_LITERAL)
        return OP2_CONST(AND_INT, node->sources[0], node->sources[1].number & b.number);
    node = r600_made_by(s, a, R600_LSHR_INT);
    if (node && is_power_of_two(b.number + UINT64_C(1)) && r600_has(s->chip, R600_BFE_UINT))
        return OP3(BFE_UINT, node->sources[0], node->sources[1], literal(population(b.number)));
    return NO_OPERAND;
}

/* The multiplication reads 24 bits, and a shift by 8 or more needs no others. */
static Operand fuse_shifted_sum(Selector *s, Operand a, Operand b) {
    const Node *shift = r600_made_by(s, a, R600_LSHL_INT);
    if (!shift || shift->sources[1].kind != OPERAND_LITERAL ||
        !r600_has(s->chip, R600_MULADD_UINT24))
        return NO_OPERAND;
    uint32_t count = shift->sources[1].number;
    if (count >= 24 || MAX(count, r600_high_zeros(s, shift->sources[0])) < 8)
        return NO_OPERAND;
    return OP3(MULADD_UINT24, shift->sources[0], literal(1U << count), b);
}

/* (m & x) | (~m & y) */
static Operand fuse_masks(Selector *s, Operand a, Operand b) {
    const Node *first = r600_made_by(s, a, R600_AND_INT),
               *second = r600_made_by(s, b, R600_AND_INT);
    for (unsigned i = 0; first && second && i < 4; i++)
        if (are_inverses(s, first->sources[i % 2], second->sources[i / 2]))
            return OP3(BFI_INT, first->sources[i % 2], first->sources[1 - i % 2],
                       second->sources[1 - i / 2]);
    return NO_OPERAND;
}

/* (m & (x ^ y)) ^ y */
static Operand fuse_difference(Selector *s, Operand a, Operand y) {
    const Node *masked = r600_made_by(s, a, R600_AND_INT);
    for (unsigned i = 0; masked && i < 4; i++) {
        const Node *difference = r600_made_by(s, masked->sources[i % 2], R600_XOR_INT);
        if (difference && operands_equal(difference->sources[i / 2], y))
            return OP3(BFI_INT, masked->sources[1 - i % 2], difference->sources[1 - i / 2], y);
    }
    return NO_OPERAND;
}

/* The fusion may take the operands in either order. */
static Operand either_way(Selector *s, Operand (*fuse)(Selector *, Operand, Operand), Operand a,
                          Operand b) {
    Operand result = fuse(s, a, b);
    return result.kind ? result : fuse(s, b, a);
}

/* A field that is shifted above all bits of the other operand. */
static Operand fuse_fields(Selector *s, Operand a, Operand b) {
    const Node *shift = r600_made_by(s, a, R600_LSHL_INT);
    bool is_above = shift && shift->sources[1].kind == OPERAND_LITERAL &&
                    shift->sources[1].number % 32 + r600_high_zeros(s, b) >= 32;
    return is_above ? fuse_shifted_sum(s, a, b) : fuse_masks(s, a, b);
}

static Operand fold_or(Selector *s, unsigned op, Operand a, Operand b) {
    if (is_literal(b, 0))
        return a;
    if (is_literal(b, UINT32_MAX))
        return op == R600_OR_INT ? b : OP1(NOT_INT, a);
    if (!r600_has(s->chip, R600_BFI_INT))
        return NO_OPERAND;
    return either_way(s, op == R600_OR_INT ? fuse_fields : fuse_difference, a, b);
}

static Operand fold_not(Selector *s, Operand a) {
    const Node *node = r600_made_by(s, a, R600_NOT_INT);
    if (node)
        return node->sources[0];
    const Operand *sides;
    const Comparison *comparison = comparison_of(s, a, &sides);
    if (!comparison || comparison->inverse == R600_NOP)
        return NO_OPERAND;
    return r600_alu(s, comparison->inverse, sides[1], sides[0], NO_OPERAND);
}

/* The i1 that this is the zero extension of. */
static Operand extended_boolean(const Selector *s, Operand operand) {
    const Node *node = r600_made_by(s, operand, R600_AND_INT);
    return node && is_literal(node->sources[1], 1) && is_boolean(s, node->sources[0])
               ? node->sources[0]
               : NO_OPERAND;
}

static Operand fuse_sum(Selector *s, Operand a, Operand b) {
    Operand boolean = extended_boolean(s, a);
    if (boolean.kind)
        return OP2(SUB_INT, b, boolean);
    const Node *product = r600_made_by(s, a, R600_MUL_UINT24);
    if (product)
        return OP3(MULADD_UINT24, product->sources[0], product->sources[1], b);
    product = r600_made_by(s, a, R600_MUL_INT24);
    if (product)
        return OP3(MULADD_INT24, product->sources[0], product->sources[1], b);
    return fuse_shifted_sum(s, a, b);
}

/* MULADD_IEEE rounds its product, so this changes no result. */
static Operand fuse_float_sum(Selector *s, Operand a, Operand b) {
    const Node *product = r600_made_by(s, a, R600_MUL_IEEE);
    if (!product || value_of(s->machine, a)->block != s->machine->steps.count)
        return NO_OPERAND;
    Operand x = product->sources[0], y = product->sources[1];
    if ((a.modifiers | b.modifiers | x.modifiers | y.modifiers) & MODIFIER_ABSOLUTE)
        return NO_OPERAND;
    return OP3(MULADD_IEEE, a.modifiers ? negated(x) : x, y, b);
}

/* `a` is zero for `b`, and anything else for `c`. */
static Operand fold_choice(Selector *s, Operand a, Operand b, Operand c) {
    if (a.kind == OPERAND_LITERAL || operands_equal(b, c))
        return is_literal(a, 0) ? b : c;
    if (!is_boolean(s, a))
        return NO_OPERAND;
    if (is_literal(b, 0) && is_literal(c, UINT32_MAX))
        return a;
    const Node *inverse = r600_made_by(s, a, R600_NOT_INT);
    if (inverse)
        return OP3(CNDE_INT, inverse->sources[0], c, b);
    const Operand *sides;
    const Comparison *comparison = comparison_of(s, a, &sides);
    if (!comparison || ((sides[0].modifiers | sides[1].modifiers) & MODIFIER_ABSOLUTE))
        return NO_OPERAND;
    if (comparison->op == R600_SETGT_INT && is_literal(sides[1], UINT32_MAX))
        return OP3(CNDGE_INT, sides[0], c, b);
    if (comparison->choice != R600_NOP && is_literal(sides[1], 0))
        return r600_alu(s, comparison->choice, sides[0], c, b);
    if (comparison->inverse == R600_NOP)
        return is_literal(sides[0], 0) ? r600_alu(s, comparison->choice, negated(sides[1]), c, b)
                                       : NO_OPERAND;
    unsigned opposite = comparison_by(comparison->inverse)->choice;
    bool is_ordered = opposite == R600_CNDGT_INT || opposite == R600_CNDGE_INT;
    if (opposite != R600_NOP && is_literal(sides[!is_ordered], 0))
        return r600_alu(s, opposite, sides[is_ordered], b, c);
    return NO_OPERAND;
}

static Operand fold_field(Selector *s, unsigned op, Operand a, Operand b, Operand c) {
    if (b.kind != OPERAND_LITERAL || c.kind != OPERAND_LITERAL || !(c.number % 32))
        return NO_OPERAND;
    uint32_t first = b.number % 32, width = c.number % 32;
    if (first + width >= 32)
        return op == R600_BFE_INT ? OP2(ASHR_INT, a, b) : OP2(LSHR_INT, a, b);
    if (!first && op == R600_BFE_UINT)
        return OP2_CONST(AND_INT, a, (uint32_t)low_bits(width));
    if (!first && r600_sign_bits(s, a) > 32 - width)
        return a;
    const Node *shift = r600_made_by(s, a, R600_LSHR_INT);
    if (shift && shift->sources[1].kind == OPERAND_LITERAL &&
        shift->sources[1].number + first + width <= 32)
        return r600_alu(s, op, shift->sources[0], literal(shift->sources[1].number + first), c);
    return NO_OPERAND;
}

/* A byte is converted in any of the four units. */
static Operand fold_conversion(Selector *s, Operand a) {
    if (r600_high_zeros(s, a) < 24 || !r600_has(s->chip, R600_UBYTE0_FLT))
        return NO_OPERAND;
    const Node *field = r600_made_by(s, a, R600_BFE_UINT);
    if (field && is_literal(field->sources[2], 8) && field->sources[1].kind == OPERAND_LITERAL &&
        !(field->sources[1].number & ~24U))
        return r600_alu(s, R600_UBYTE0_FLT + field->sources[1].number / 8, field->sources[0],
                        NO_OPERAND, NO_OPERAND);
    field = r600_made_by(s, a, R600_AND_INT);
    return OP1(UBYTE0_FLT, field && is_literal(field->sources[1], 0xff) ? field->sources[0] : a);
}

static Operand fold_shift(Selector *s, unsigned op, Operand a, Operand b) {
    if (is_literal(a, 0) || (b.kind == OPERAND_LITERAL && !(b.number % 32)))
        return a;
    const Node *mask = r600_made_by(s, b, R600_AND_INT);
    if (mask && mask->sources[1].kind == OPERAND_LITERAL && mask->sources[1].number % 32 == 31)
        return r600_alu(s, op, a, mask->sources[0], NO_OPERAND);
    return NO_OPERAND;
}

static Operand fold(Selector *s, unsigned op, Operand a, Operand b, Operand c) {
    switch (op) {
    case R600_NOT_INT:
        return fold_not(s, a);
    case R600_AND_INT:
        return fold_and(s, a, b);
    case R600_OR_INT:
    case R600_XOR_INT:
        return fold_or(s, op, a, b);
    case R600_ADD_INT:
        return is_literal(b, 0) ? a : either_way(s, fuse_sum, a, b);
    case R600_SUB_INT:
        return is_literal(b, 0)              ? a
               : extended_boolean(s, b).kind ? OP2(ADD_INT, a, extended_boolean(s, b))
                                             : NO_OPERAND;
    case R600_ADDC_UINT:
    case R600_SUBB_UINT:
    case R600_MULLO_INT:
    case R600_MULHI_UINT:
        return is_literal(b, 0) ? b : NO_OPERAND;
    case R600_LSHL_INT:
    case R600_LSHR_INT:
    case R600_ASHR_INT:
        return fold_shift(s, op, a, b);
    case R600_BIT_ALIGN_INT:
        return is_literal(a, 0) || is_literal(c, 0) ? OP2(LSHR_INT, b, c) : NO_OPERAND;
    case R600_BFE_UINT:
    case R600_BFE_INT:
        return fold_field(s, op, a, b, c);
    case R600_CNDE_INT:
        return fold_choice(s, a, b, c);
    case R600_ADD:
        return either_way(s, fuse_float_sum, a, b);
    case R600_UINT_TO_FLT:
    case R600_INT_TO_FLT:
        return fold_conversion(s, a);
    default:
        return NO_OPERAND;
    }
}

static bool commutes(unsigned op) {
    return (op >= R600_AND_INT && op <= R600_XOR_INT) || op == R600_ADD_INT ||
           op == R600_ADDC_UINT || op == R600_SETE_INT || op == R600_SETNE_INT ||
           op == R600_SETE_DX10 || op == R600_SETNE_DX10 || op == R600_MULLO_INT ||
           op == R600_MULHI_UINT;
}

Operand r600_alu(Selector *s, unsigned op, Operand a, Operand b, Operand c) {
    const R600OpInfo *info = &r600_ops[op];
    bool swaps = a.kind == OPERAND_LITERAL && commutes(op), are_literals = true;
    Operand sources[] = {swaps ? b : a, swaps ? a : b, c};
    for (unsigned i = 0; i < info->sources; i++) {
        if (info->kind != ALU_FLOAT ||
            (info->sources == 3 && (sources[i].modifiers & MODIFIER_ABSOLUTE)))
            sources[i] = r600_plain(s, sources[i]);
        are_literals &= sources[i].kind == OPERAND_LITERAL;
    }
    Operand result = are_literals ? fold_literals(op, a.number, b.number, c.number) : NO_OPERAND;
    if (!result.kind)
        result = fold(s, op, sources[0], sources[1], sources[2]);
    if (result.kind)
        return result;
    return r600_has(s->chip, op) ? r600_emit(s, op, sources)
                                 : r600_substitute(s, op, sources[0], sources[1], sources[2]);
}
