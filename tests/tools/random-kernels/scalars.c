#include "scalars.h"

#include <float.h>
#include <math.h>

#include "support/floats.h"

static const Cell poison = {.poison = true};

static Cell defined_if(bool condition, Bits bits) {
    return (Cell){bits, !condition};
}

static _Noreturn void unknown(const Operation *o) {
    ir_fail(o->function, o->inst, "the interpreter lacks '%s'", op_table[o->op].text);
}

/* ---- Integers ---- */

bool scalar_overflows(unsigned op, bool is_signed, unsigned width, Bits a, Bits b) {
    if (!is_signed) {
        Bits result;
        return (op == OP_ADD   ? __builtin_add_overflow(a, b, &result)
                : op == OP_SUB ? __builtin_sub_overflow(a, b, &result)
                               : __builtin_mul_overflow(a, b, &result)) ||
               result > bits_mask(width);
    }
    SignedBits x = bits_signed(a, width);
    SignedBits y = bits_signed(b, width);
    SignedBits result;
    return (op == OP_ADD   ? __builtin_add_overflow(x, y, &result)
            : op == OP_SUB ? __builtin_sub_overflow(x, y, &result)
                           : __builtin_mul_overflow(x, y, &result)) ||
           result != bits_signed((Bits)result, width);
}

static Cell wrapping(const Operation *o, Bits a, Bits b) {
    unsigned flags = o->inst->flags;
    unsigned width = o->from->bits;
    bool wraps = ((flags & FLAG_NUW) && scalar_overflows(o->op, false, width, a, b)) ||
                 ((flags & FLAG_NSW) && scalar_overflows(o->op, true, width, a, b));
    return defined_if(!wraps, o->op == OP_ADD ? a + b : o->op == OP_SUB ? a - b : a * b);
}

static Cell shift(const Operation *o, Bits a, Bits count) {
    unsigned flags = o->inst->flags;
    unsigned width = o->from->bits;
    if (count >= width)
        return poison;
    bool saturates = o->op == OP_USHL_SAT || o->op == OP_SSHL_SAT;
    if (o->op != OP_SHL && !saturates)
        return defined_if(!(flags & FLAG_EXACT) || a >> count << count == a,
                          o->op == OP_LSHR ? a >> count : (Bits)(bits_signed(a, width) >> count));
    Bits result = a << count & bits_mask(width);
    bool keeps_unsigned = result >> count == a;
    bool keeps_signed = bits_signed(result, width) >> count == bits_signed(a, width);
    if (o->op == OP_USHL_SAT)
        return (Cell){keeps_unsigned ? result : ~(Bits)0, false};
    if (o->op == OP_SSHL_SAT)
        return (Cell){keeps_signed ? result : (bits_mask(width) >> 1) + (a >> (width - 1)), false};
    return defined_if(
        (keeps_unsigned || !(flags & FLAG_NUW)) && (keeps_signed || !(flags & FLAG_NSW)), result);
}

static Cell divide(const Operation *o, Cell a, Cell b) {
    unsigned width = o->from->bits;
    bool is_signed = o->op == OP_SDIV || o->op == OP_SREM;
    if (b.poison || !b.bits ||
        (is_signed && b.bits == bits_mask(width) && (a.poison || a.bits == (Bits)1 << (width - 1))))
        ir_fail(o->function, o->inst, "a division is undefined");
    Bits quotient = is_signed ? (Bits)(bits_signed(a.bits, width) / bits_signed(b.bits, width))
                              : a.bits / b.bits;
    Bits remainder = (a.bits - quotient * b.bits) & bits_mask(width);
    return defined_if(!a.poison && !(remainder && (o->inst->flags & FLAG_EXACT)),
                      (o->op == OP_UDIV || o->op == OP_SDIV ? quotient : remainder) &
                          bits_mask(width));
}

static Bits saturating(unsigned op, bool is_signed, unsigned width, Bits a, Bits b) {
    if (!scalar_overflows(op, is_signed, width, a, b))
        return op == OP_ADD ? a + b : a - b;
    if (is_signed)
        return (bits_mask(width) >> 1) + (a >> (width - 1));
    return op == OP_ADD ? ~(Bits)0 : 0;
}

static Bits count_bits(unsigned op, unsigned width, Bits a) {
    uint64_t low = (uint64_t)a;
    uint64_t high = (uint64_t)(a >> 64);
    if (op == OP_CTPOP)
        return population(low) + population(high);
    if (op == OP_CTLZ)
        return (high ? leading_zeros(high) : 64 + leading_zeros(low)) - (128 - width);
    return MIN(low ? trailing_zeros(low) : 64 + trailing_zeros(high), width);
}

static Bits reverse(unsigned width, unsigned unit, Bits a) {
    Bits result = 0;
    for (unsigned done = 0; done < width; done += unit, a >>= unit)
        result = result << unit | (a & bits_mask(unit));
    return result;
}

static bool compare(Predicate predicate, unsigned width, Bits a, Bits b) {
    if (predicate >= ICMP_SGT) {
        a ^= (Bits)1 << (width - 1);
        b ^= (Bits)1 << (width - 1);
        predicate -= ICMP_SGT - ICMP_UGT;
    }
    const bool answers[] = {a == b, a != b, a > b, a >= b, a < b, a <= b};
    return answers[predicate - ICMP_EQ];
}

/* The bits above the result's width may be anything. */
static Bits total_integer(const Operation *o, Bits a, Bits b, Bits c) {
    unsigned width = o->from->bits;
    switch (o->op) {
    case OP_AND:
        return a & b;
    case OP_XOR:
        return a ^ b;
    case OP_ICMP:
        return compare((Predicate)o->inst->imm, width, a, b);
    case OP_SEXT:
        return (Bits)bits_signed(a, width);
    case OP_UMIN:
    case OP_UMAX:
        return (a < b) == (o->op == OP_UMIN) ? a : b;
    case OP_SMIN:
    case OP_SMAX:
        return compare(ICMP_SLT, width, a, b) == (o->op == OP_SMIN) ? a : b;
    case OP_UCMP:
    case OP_SCMP:
        return a == b ? 0
               : compare(o->op == OP_UCMP ? ICMP_ULT : ICMP_SLT, width, a, b) ? ~(Bits)0
                                                                              : 1;
    case OP_UADD_SAT:
    case OP_SADD_SAT:
        return saturating(OP_ADD, o->op == OP_SADD_SAT, width, a, b);
    case OP_USUB_SAT:
    case OP_SSUB_SAT:
        return saturating(OP_SUB, o->op == OP_SSUB_SAT, width, a, b);
    case OP_CTPOP:
        return count_bits(OP_CTPOP, width, a);
    case OP_BSWAP:
    case OP_BITREVERSE:
        return reverse(width, o->op == OP_BSWAP ? 8 : 1, a);
    case OP_FSHL:
        return c % width ? a << c % width | b >> (width - c % width) : a;
    case OP_FSHR:
        return c % width ? a << (width - c % width) | b >> c % width : b;
    default:
        unknown(o);
    }
}

static Cell integer(const Operation *o, Bits a, Bits b, Bits c) {
    unsigned flags = o->inst->flags;
    unsigned width = o->from->bits;
    bool is_negative = a >> (width - 1);
    switch (o->op) {
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
        return wrapping(o, a, b);
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
    case OP_USHL_SAT:
    case OP_SSHL_SAT:
        return shift(o, a, b);
    case OP_OR:
        return defined_if(!(flags & FLAG_EXACT) || !(a & b), a | b);
    case OP_ZEXT:
        return defined_if(!(flags & FLAG_EXACT) || !is_negative, a);
    case OP_TRUNC:
        return defined_if(
            (!(flags & FLAG_NUW) || a <= bits_mask(o->to->bits)) &&
                (!(flags & FLAG_NSW) || bits_signed(a, width) == bits_signed(a, o->to->bits)),
            a);
    case OP_ABS:
        return defined_if(!b || a != (Bits)1 << (width - 1), is_negative ? -a : a);
    case OP_CTLZ:
    case OP_CTTZ:
        return defined_if(a || !b, count_bits(o->op, width, a));
    default:
        return (Cell){total_integer(o, a, b, c), false};
    }
}

/* ---- Floats. A double is wide enough that rounding a narrower sum, product, quotient or root
 * twice does no harm ---- */

static double to_double(const Type *type, Bits bits) {
    switch (type->kind) {
    case KIND_HALF:
        return half_to_float((uint16_t)bits);
    case KIND_DOUBLE:
        return double_from_bits((uint64_t)bits);
    default:
        return float_from_bits((uint32_t)bits << (32 - type->bits));
    }
}

static Cell from_double(const Type *type, double value) {
    switch (type->kind) {
    case KIND_HALF:
        return (Cell){half_from_double(value), false};
    case KIND_BFLOAT:
        return (Cell){bfloat_from_double(value), false};
    case KIND_FLOAT:
        return (Cell){float_bits((float)value), false};
    default:
        return (Cell){double_bits(value), false};
    }
}

static bool is_nan(const Type *type, Bits bits) {
    return type_is_float(type) && isnan(to_double(type, bits));
}

static bool is_signalling(const Type *type, Bits bits) {
    unsigned quiet = type->kind == KIND_DOUBLE  ? 51
                     : type->kind == KIND_FLOAT ? 22
                     : type->kind == KIND_HALF  ? 9
                                                : 6;
    return is_nan(type, bits) && !(bits >> quiet & 1);
}

/* For the narrower formats the product is exact, and the sum is rounded to odd. */
static double fused(const Type *type, double a, double b, double c) {
    double sum = fma(a, b, c);
    if (type->kind == KIND_DOUBLE || !isfinite(sum))
        return sum;
    double product = a * b;
    double from_c = sum - product;
    double error = (product - (sum - from_c)) + (c - from_c);
    return error == 0 || (double_bits(sum) & 1) ? sum : nextafter(sum, error * INFINITY);
}

static double extreme(unsigned op, double a, double b) {
    bool is_least = op == OP_MINNUM || op == OP_MINIMUM || op == OP_MINIMUMNUM;
    if (isnan(a) || isnan(b))
        return op == OP_MINIMUM || op == OP_MAXIMUM ? NAN : isnan(a) ? b : a;
    return (a == b ? signbit(a) != 0 : a < b) == is_least ? a : b;
}

static Cell to_integer(const Operation *o, double value) {
    bool is_signed = o->op == OP_FPTOSI || o->op == OP_FPTOSI_SAT;
    bool saturates = o->op == OP_FPTOSI_SAT || o->op == OP_FPTOUI_SAT;
    double limit = ldexp(1, (int)o->to->bits - is_signed);
    Bits most = bits_mask(o->to->bits) >> is_signed;
    value = trunc(value);
    if (isnan(value) || value >= limit || value < (is_signed ? -limit : 0))
        return defined_if(saturates, isnan(value) ? 0 : value > 0 ? most : is_signed ? ~most : 0);
    return (Cell){is_signed ? (Bits)(SignedBits)value : (Bits)value, false};
}

static Cell from_integer(const Operation *o, Bits a) {
    SignedBits value = bits_signed(a, o->from->bits);
    bool is_signed = o->op == OP_SITOFP;
    if (!is_signed && (o->inst->flags & FLAG_EXACT) && value < 0)
        return poison;
    if (o->to->kind == KIND_FLOAT)
        return (Cell){float_bits(is_signed ? (float)value : (float)a), false};
    return from_double(o->to, is_signed ? (double)value : (double)a);
}

static unsigned float_class(const Type *type, Bits bits) {
    double value = fabs(to_double(type, bits));
    double least = type->kind == KIND_DOUBLE ? 0x1p-1022
                   : type->kind == KIND_HALF ? 0x1p-14
                                             : 0x1p-126;
    unsigned rank = value == 0 ? 0 : value < least ? 1 : isinf(value) ? 3 : 2;
    return isnan(value) ? 3 : bits >> (type->bits - 1) ? 1U << (5 - rank) : 1U << (6 + rank);
}

static double arithmetic(const Operation *o, double a, double b, double c) {
    switch (o->op) {
    case OP_FADD:
        return a + b;
    case OP_FSUB:
        return a - b;
    case OP_FMUL:
        return a * b;
    case OP_FDIV:
        return a / b;
    case OP_FMA:
    case OP_FMULADD:
        return fused(o->from, a, b, c);
    case OP_SQRT:
        return sqrt(a);
    case OP_FLOOR:
        return floor(a);
    case OP_CEIL:
        return ceil(a);
    case OP_FTRUNC:
        return trunc(a);
    case OP_ROUND:
        return round(a);
    case OP_ROUNDEVEN:
    case OP_RINT:
    case OP_NEARBYINT:
        return nearbyint(a);
    case OP_FPEXT:
    case OP_FPTRUNC:
    case OP_CANONICALIZE:
        return a;
    default:
        if (o->op < OP_MINNUM || o->op > OP_MAXIMUMNUM)
            unknown(o);
        return extreme(o->op, a, b);
    }
}

static bool is_exact_product(const Type *type, double a, double b) {
    return fma(a, b, -to_double(type, from_double(type, a * b).bits)) == 0;
}

static bool is_denormal_float(const Type *type, Bits bits) {
    return type->kind == KIND_FLOAT && fpclassify(float_from_bits((uint32_t)bits)) == FP_SUBNORMAL;
}

bool scalar_is_vague(const Function *function, const Type *type, Bits bits) {
    return is_nan(type, bits) || (function->mode.flush_f32 && is_denormal_float(type, bits));
}

/* Whether flushing could change the result. It cannot for the test by which a program removes its
 * denormals: that a magnitude is less than a normal number. */
static bool meets_denormal(const Operation *o, Bits a, Bits b, Bits c) {
    const Type *type = o->from;
    if (o->op == OP_FABS ||
        (o->op == OP_FCMP && o->inst->imm == FCMP_OLT && to_double(type, b) >= FLT_MIN))
        return false;
    bool has_floats = o->op != OP_LDEXP && o->op != OP_IS_FPCLASS;
    return is_denormal_float(type, a) ||
           (has_floats && (is_denormal_float(type, b) || is_denormal_float(type, c)));
}

static Cell floating(const Operation *o, Bits a, Bits b, Bits c) {
    const Type *type = o->from;
    Bits sign = (Bits)1 << (type->bits - 1);
    double x = to_double(type, a);
    double y = to_double(type, b);
    if (type->kind == KIND_FP128 || (o->inst->flags & FLAG_FAST & ~FLAG_CONTRACT))
        unknown(o);
    if (o->function->mode.flush_f32 && meets_denormal(o, a, b, c))
        return poison;
    switch (o->op) {
    case OP_FNEG:
    case OP_FABS:
        return (Cell){o->op == OP_FNEG ? a ^ sign : a & ~sign, false};
    case OP_COPYSIGN:
        return defined_if(!isnan(y), (a & ~sign) | (b & sign));
    case OP_FCMP:
        return (Cell){o->inst->imm >> (x == y ? 0 : x > y ? 1 : x < y ? 2 : 3) & 1, false};
    case OP_IS_FPCLASS:
        return defined_if(!isnan(x) || (b & 1) == (b >> 1 & 1), (float_class(type, a) & b) != 0);
    case OP_LDEXP:
        return from_double(type, ldexp(x, (int32_t)b));
    case OP_FPTOSI:
    case OP_FPTOUI:
    case OP_FPTOSI_SAT:
    case OP_FPTOUI_SAT:
        return to_integer(o, x);
    default:
        if (is_signalling(type, a) || is_signalling(type, b))
            return poison;
        bool may_fuse =
            o->op == OP_FMULADD || (o->op == OP_FMUL && (o->inst->flags & FLAG_CONTRACT));
        if (may_fuse && !is_exact_product(type, x, y))
            return poison;
        return from_double(o->to, arithmetic(o, x, y, to_double(type, c)));
    }
}

Cell scalar_evaluate(const Operation *o, Cell a, Cell b, Cell c) {
    if (o->op >= OP_UDIV && o->op <= OP_SREM)
        return divide(o, a, b);
    if (o->op == OP_SELECT)
        return a.poison ? poison : a.bits ? b : c;
    if (a.poison || b.poison || c.poison)
        return poison;
    if (o->op == OP_FREEZE || o->op == OP_ADDRSPACECAST)
        return a;
    if (o->from->kind == KIND_POINTER)
        unknown(o);
    Cell result = o->op == OP_SITOFP || o->op == OP_UITOFP ? from_integer(o, a.bits)
                  : o->from->kind == KIND_INT              ? integer(o, a.bits, b.bits, c.bits)
                                                           : floating(o, a.bits, b.bits, c.bits);
    result.bits &= bits_mask(o->to->bits);
    return result;
}
