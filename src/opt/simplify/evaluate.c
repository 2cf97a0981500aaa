/* Legal operations on constants. A float operation is done only where every rounding, denormal and
 * NaN mode that a function can have gives the same bits: no NaN or denormal goes in or comes out.
 */
#include <math.h>

#include "opt/simplify/fold.h"
#include "support/floats.h"

static bool compare_integers(Predicate predicate, uint64_t a, uint64_t b, unsigned width) {
    if (predicate >= ICMP_SGT) {
        a ^= UINT64_C(1) << (width - 1);
        b ^= UINT64_C(1) << (width - 1);
        predicate -= ICMP_SGT - ICMP_UGT;
    }
    switch (predicate) {
    case ICMP_EQ:
        return a == b;
    case ICMP_NE:
        return a != b;
    case ICMP_UGT:
        return a > b;
    case ICMP_UGE:
        return a >= b;
    case ICMP_ULT:
        return a < b;
    default:
        return a <= b;
    }
}

static uint64_t saturate(int64_t value, unsigned width) {
    int64_t limit = (int64_t)low_bits(width - 1);
    return (uint64_t)MAX(MIN(value, limit), -limit - 1);
}

static uint64_t reverse_bits(uint64_t value, unsigned width) {
    uint64_t reversed = 0;
    for (unsigned i = 0; i < width; i++)
        reversed = reversed << 1 | (value >> i & 1);
    return reversed;
}

static uint64_t permute_bytes(uint64_t bytes, uint64_t selectors) {
    uint64_t result = 0;
    for (unsigned at = 0; at < 32; at += 8) {
        unsigned selector = selectors >> at & 0xff;
        uint64_t byte = selector == 12 ? 0 : 0xff;
        if (selector < 8)
            byte = bytes >> selector * 8 & 0xff;
        else if (selector < 12)
            byte *= bytes >> ((selector - 8) * 16 + 15) & 1;
        result |= byte << at;
    }
    return result;
}

static bool evaluate_arithmetic(const Node *node, const uint64_t *in, uint64_t *out) {
    unsigned from = node->a->type->bits;
    uint64_t a = in[0];
    uint64_t b = in[1];
    int64_t x = sign_extend(a, from);
    int64_t y = sign_extend(b, from);
    switch (node->op) {
    case OP_ADD:
        return *out = a + b, true;
    case OP_SUB:
        return *out = a - b, true;
    case OP_MUL:
    case OP_MUL_WIDE:
        return *out = a * b, true;
    case OP_UMULH:
        return *out = a * b >> 32, from == 32;
    case OP_SMULH:
        return *out = (uint64_t)x * (uint64_t)y >> 32, from == 32;
    case OP_MAD_U64:
        return *out = a * b + in[2], true;
    case OP_MAD_I64:
        return *out = (uint64_t)(x * y) + in[2], true;
    case OP_MUL_U24:
    case OP_MULHI_U24:
        return *out = (a & 0xffffff) * (b & 0xffffff) >> (node->op == OP_MUL_U24 ? 0 : 32), true;
    case OP_MUL_I24:
    case OP_MULHI_I24:
        x = sign_extend(a, 24) * sign_extend(b, 24);
        return *out = (uint64_t)x >> (node->op == OP_MUL_I24 ? 0 : 32), true;
    case OP_ABS:
        return *out = x < 0 ? -a : a, true;
    case OP_SMIN:
        return *out = (uint64_t)MIN(x, y), true;
    case OP_SMAX:
        return *out = (uint64_t)MAX(x, y), true;
    case OP_UMIN:
        return *out = MIN(a, b), true;
    case OP_UMAX:
        return *out = MAX(a, b), true;
    case OP_UADD_SAT:
        return *out = MIN(a + b, node->ones), true;
    case OP_USUB_SAT:
        return *out = a - MIN(a, b), true;
    case OP_SADD_SAT:
        return *out = saturate(x + y, from), true;
    case OP_SSUB_SAT:
        return *out = saturate(x - y, from), true;
    case OP_ICMP:
        return *out = compare_integers((Predicate)node->imm, a, b, from), true;
    default:
        return false;
    }
}

static bool evaluate_bits(const Node *node, const uint64_t *in, uint64_t *out) {
    unsigned from = node->a->type->bits;
    uint64_t a = in[0];
    uint64_t b = in[1];
    unsigned count = b & (from - 1);
    unsigned field = in[2] & 31;
    uint64_t sign = UINT64_C(1) << (from - 1);
    switch (node->op) {
    case OP_AND:
        return *out = a & b, true;
    case OP_OR:
        return *out = a | b, true;
    case OP_XOR:
        return *out = a ^ b, true;
    case OP_SHL:
        return *out = a << count, true;
    case OP_LSHR:
        return *out = a >> count, true;
    case OP_ASHR:
        return *out = (uint64_t)(sign_extend(a, from) >> count), true;
    case OP_ZEXT:
        return *out = a, true;
    case OP_SEXT:
        return *out = (uint64_t)sign_extend(a, from), true;
    case OP_SLICE:
        return *out = a >> node->imm, true;
    case OP_CONCAT:
        return *out = a | b << from, true;
    case OP_CTPOP:
        return *out = population(a), true;
    case OP_BITREVERSE:
        return *out = reverse_bits(a, from), true;
    case OP_FFBH:
        return *out = a ? leading_zeros(a) - 32 : UINT64_MAX, true;
    case OP_FFBL:
        return *out = a ? trailing_zeros(a) : UINT64_MAX, true;
    case OP_FSHR:
        return *out = (a << 32 | b) >> field, from == 32;
    case OP_UBFE:
        return *out = a >> count & low_bits(field), from == 32;
    case OP_SBFE:
        a = (uint64_t)(sign_extend(a, from) >> count);
        return *out = field ? (uint64_t)sign_extend(a, field) : 0, from == 32;
    case OP_PERM:
        return *out = permute_bytes(a << 32 | b, in[2]), true;
    case OP_FNEG:
        return *out = a ^ sign, true;
    case OP_FABS:
        return *out = a & ~sign, true;
    case OP_PK_FNEG:
        return *out = a ^ sign ^ sign >> from / 2, true;
    default:
        return false;
    }
}

static double decode(uint64_t bits, unsigned width) {
    if (width == 16)
        return half_to_float((uint16_t)bits);
    return width == 32 ? float_from_bits((uint32_t)bits) : double_from_bits(bits);
}

/* Neither a NaN nor a denormal, nor so near one that flushing before rounding would matter. */
static bool is_ordinary(double value, unsigned width) {
    double smallest = width == 16 ? 0x1p-14 : width == 32 ? 0x1p-126 : 0x1p-1021;
    return value == 0 || fabs(value) >= smallest;
}

/* A double holds the sum or product of narrower floats well enough that rounding twice is safe. */
static bool encode(double value, unsigned width, uint64_t *out) {
    if (width == 16)
        *out = half_from_double(value);
    else
        *out = width == 32 ? float_bits((float)value) : double_bits(value);
    return is_ordinary(value, width);
}

static uint64_t float_to_integer(double value, unsigned width, bool is_signed) {
    double high = (double)low_bits(width - is_signed);
    double low = is_signed ? -high - 1 : 0;
    return (uint64_t)(int64_t)MAX(MIN(value, high), low);
}

static bool evaluate_float(const Node *node, const uint64_t *in, uint64_t *out) {
    unsigned from = node->a->type->bits;
    unsigned to = node->width;
    if (node->op == OP_UITOFP || node->op == OP_SITOFP)
        return encode(node->op == OP_UITOFP ? (double)in[0] : (double)sign_extend(in[0], from), to,
                      out);
    double a = decode(in[0], from);
    double b = node->op == OP_LDEXP ? 0 : decode(in[1], from);
    double c = decode(in[2], from);
    int exponent = 0;
    if (!is_ordinary(a, from) || !is_ordinary(b, from) || !is_ordinary(c, from))
        return false;
    switch (node->op) {
    case OP_FADD:
        return encode(a + b, to, out);
    case OP_FSUB:
        return encode(a - b, to, out);
    case OP_FMUL:
        return encode(a * b, to, out);
    case OP_FMA:
        return to != 16 &&
               encode(to == 32 ? fmaf((float)a, (float)b, (float)c) : fma(a, b, c), to, out);
    case OP_FMIN:
        return encode(a < b || (a == b && signbit(a)) ? a : b, to, out);
    case OP_FMAX:
        return encode(a > b || (a == b && !signbit(a)) ? a : b, to, out);
    case OP_CANONICALIZE:
    case OP_FPEXT:
    case OP_FPTRUNC:
        return encode(a, to, out);
    case OP_FLOOR:
        return encode(floor(a), to, out);
    case OP_CEIL:
        return encode(ceil(a), to, out);
    case OP_FTRUNC:
        return encode(trunc(a), to, out);
    case OP_ROUNDEVEN:
        return encode(nearbyint(a), to, out);
    case OP_LDEXP:
        return encode(ldexp(a, (int)sign_extend(in[1], node->b->type->bits)), to, out);
    case OP_FREXP_MANT:
        return isfinite(a) && encode(frexp(a, &exponent), to, out);
    case OP_FREXP_EXP:
        frexp(a, &exponent);
        return *out = (uint64_t)exponent, isfinite(a);
    case OP_RCP:
    case OP_RCP_IFLAG:
        /* The hardware is exact for a power of two. */
        return fabs(frexp(a, &exponent)) == 0.5 && encode(1 / a, to, out);
    case OP_FPTOUI:
    case OP_FPTOSI:
        return *out = float_to_integer(a, to, node->op == OP_FPTOSI), true;
    case OP_FCMP:
        return *out = (node->imm & (a == b ? FCMP_OEQ : a > b ? FCMP_OGT : FCMP_OLT)) != 0, true;
    default:
        return false;
    }
}

bool fold_evaluate(const Node *node, uint64_t *result) {
    uint64_t in[3] = {0};
    if (node->count > COUNT_OF(in))
        return false;
    for (uint32_t i = 0; i < node->count; i++)
        in[i] = node->args[i]->imm;
    return evaluate_bits(node, in, result) || evaluate_arithmetic(node, in, result) ||
           evaluate_float(node, in, result);
}
