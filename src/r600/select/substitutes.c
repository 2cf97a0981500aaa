/* Sequences for the instructions that only the later or larger processors have. */
#include "r600/select/selector.h"

static Operand unsigned_field(Selector *s, Operand x, Operand first, Operand width) {
    Operand mask = OP1(NOT_INT, OP2(LSHL_INT, literal(UINT32_MAX), width));
    return OP2(AND_INT, OP2(LSHR_INT, x, first), mask);
}

static Operand signed_field(Selector *s, Operand x, Operand first, Operand width) {
    Operand rest = OP2(SUB_INT, literal(32), width);
    Operand field = OP2(ASHR_INT, OP2(LSHL_INT, OP2(ASHR_INT, x, first), rest), rest);
    return choose(s, OP2_CONST(AND_INT, width, 31), field, literal(0));
}

static Operand funnel(Selector *s, Operand high, Operand low, Operand count) {
    Operand brought = count.kind == OPERAND_LITERAL && count.number % 32
                          ? OP2_CONST(LSHL_INT, high, 32 - count.number % 32)
                          : OP2(LSHL_INT, OP2_CONST(LSHL_INT, high, 1), OP1(NOT_INT, count));
    return OP2(OR_INT, brought, OP2(LSHR_INT, low, count));
}

/* Each step takes the fields of one width together with their neighbours. */
static const uint32_t alternate_fields[] = {0x55555555, 0x33333333, 0x0f0f0f0f, 0x00ff00ff, 0xffff};

static Operand by_fields(Selector *s, Operand x, bool reverses) {
    for (unsigned i = 0; i < COUNT_OF(alternate_fields); i++) {
        Operand low = OP2_CONST(AND_INT, x, alternate_fields[i]);
        Operand high = OP2_CONST(AND_INT, OP2_CONST(LSHR_INT, x, 1U << i), alternate_fields[i]);
        x = OP2(ADD_INT, reverses ? OP2_CONST(LSHL_INT, low, 1U << i) : low, high);
    }
    return x;
}

/* From the exponent of a float. The bit after the first is cleared, so that it cannot round up. */
static Operand first_high_bit(Selector *s, Operand x) {
    Operand real = OP1(UINT_TO_FLT, OP2(AND_INT, x, OP1(NOT_INT, OP2_CONST(LSHR_INT, x, 1))));
    return choose(s, x, OP2(SUB_INT, literal(127 + 31), OP2_CONST(LSHR_INT, real, 23)),
                  literal(UINT32_MAX));
}

static Operand first_low_bit(Selector *s, Operand x) {
    Operand real = OP1(UINT_TO_FLT, OP2(AND_INT, x, OP2(SUB_INT, literal(0), x)));
    return choose(s, x, OP2_CONST(SUB_INT, OP2_CONST(LSHR_INT, real, 23), 127),
                  literal(UINT32_MAX));
}

static Operand short_product(Selector *s, unsigned op, Operand a, Operand b) {
    bool is_signed = op == R600_MUL_INT24 || op == R600_MULHI_INT24;
    a = r600_alu(s, is_signed ? R600_BFE_INT : R600_BFE_UINT, a, literal(0), literal(24));
    b = r600_alu(s, is_signed ? R600_BFE_INT : R600_BFE_UINT, b, literal(0), literal(24));
    if (op == R600_MUL_INT24 || op == R600_MUL_UINT24)
        return OP2(MULLO_INT, a, b);
    return is_signed ? OP2(MULHI_INT, a, b) : OP2(MULHI_UINT, a, b);
}

/* Dekker's product and Knuth's sum, whose two errors are added last. That is not always the
 * correctly rounded result, so it serves only the legalizer's approximations: llvm.fma has been
 * expanded before. */
static Operand accurate_multiply_add(Selector *s, Operand a, Operand b, Operand c) {
    Operand a_high = OP2_CONST(AND_INT, a, 0xfffff000), b_high = OP2_CONST(AND_INT, b, 0xfffff000);
    Operand a_low = OP2(ADD, a, negated(a_high)), b_low = OP2(ADD, b, negated(b_high));
    Operand product = OP2(MUL_IEEE, a, b);
    Operand error = OP3(MULADD_IEEE, a_high, b_high, negated(product));
    error = OP3(MULADD_IEEE, a_high, b_low, error);
    error = OP3(MULADD_IEEE, a_low, b_high, error);
    error = OP3(MULADD_IEEE, a_low, b_low, error);
    Operand sum = OP2(ADD, product, c), of_c = OP2(ADD, sum, negated(product));
    Operand lost = OP2(ADD, product, OP2(ADD, of_c, negated(sum)));
    lost = OP2(ADD, lost, OP2(ADD, c, negated(of_c)));
    Operand result = OP2(ADD, sum, OP2(ADD, lost, error));
    return choose(s, OP2(SETE_DX10, result, result), result, sum);
}

Operand r600_substitute(Selector *s, unsigned op, Operand a, Operand b, Operand c) {
    switch (op) {
    case R600_BFE_UINT:
        return unsigned_field(s, a, b, c);
    case R600_BFE_INT:
        return signed_field(s, a, b, c);
    case R600_BFI_INT:
        return OP2(XOR_INT, OP2(AND_INT, OP2(XOR_INT, b, c), a), c);
    case R600_BIT_ALIGN_INT:
        return funnel(s, a, b, c);
    case R600_ADDC_UINT:
        return OP2_CONST(AND_INT, OP2(SETGT_UINT, a, OP2(ADD_INT, a, b)), 1);
    case R600_SUBB_UINT:
        return OP2_CONST(AND_INT, OP2(SETGT_UINT, b, a), 1);
    case R600_BCNT_INT:
    case R600_BFREV_INT:
        return by_fields(s, a, op == R600_BFREV_INT);
    case R600_FFBH_UINT:
        return first_high_bit(s, a);
    case R600_FFBH_INT:
        return first_high_bit(s, OP2(XOR_INT, a, OP2_CONST(ASHR_INT, a, 31)));
    case R600_FFBL_INT:
        return first_low_bit(s, a);
    case R600_MUL_UINT24:
    case R600_MULHI_UINT24:
    case R600_MUL_INT24:
    case R600_MULHI_INT24:
        return short_product(s, op, a, b);
    case R600_FMA:
        return accurate_multiply_add(s, a, b, c);
    default:
        r600_unsupported(s);
    }
}
