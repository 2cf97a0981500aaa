/* Short ways to build legal operations. */
#include "opt/legalize/legalize.h"
#include "support/floats.h"

Inst *legal_emit(Legalizer *l, Op op, const Type *type, uint32_t flags, uint32_t count,
                 Inst *const *args) {
    return build(&l->builder, &(Recipe){op, flags, type, 0, count, args});
}

Inst *legal_cast(Legalizer *l, Op op, const Type *type, Inst *a) {
    return legal_emit(l, op, type, 0, 1, &a);
}

Inst *legal_op2(Legalizer *l, Op op, Inst *a, Inst *b) {
    return legal_emit(l, op, a->type, 0, 2, (Inst *[]){a, b});
}

Inst *legal_op3(Legalizer *l, Op op, Inst *a, Inst *b, Inst *c) {
    return legal_emit(l, op, a->type, 0, 3, (Inst *[]){a, b, c});
}

Inst *legal_op_const(Legalizer *l, Op op, Inst *a, uint64_t b) {
    bool shifts = op == OP_SHL || op == OP_LSHR || op == OP_ASHR;
    if (shifts && !b)
        return a;
    const Type *type = shifts && a->type == &type_i64 ? &type_i32 : a->type;
    return legal_op2(l, op, a, ir_const(l->function, type, b));
}

Inst *legal_compare(Legalizer *l, Predicate predicate, Inst *a, Inst *b) {
    bool floats = predicate < ICMP_EQ;
    return build(&l->builder, &(Recipe){floats ? OP_FCMP : OP_ICMP, floats ? l->strict : 0,
                                        &type_i1, predicate, 2, (Inst *[]){a, b}});
}

Inst *legal_compare_const(Legalizer *l, Predicate predicate, Inst *a, uint64_t b) {
    return legal_compare(l, predicate, a, ir_const(l->function, a->type, b));
}

Inst *legal_select(Legalizer *l, Inst *condition, Inst *if_true, Inst *if_false) {
    return build_select(&l->builder, condition, if_true, if_false);
}

Inst *legal_pair(Legalizer *l, Inst *low, Inst *high) {
    const Type *type = low->type == &type_i16 ? &type_i32 : &type_i64;
    return legal_emit(l, OP_CONCAT, type, 0, 2, (Inst *[]){low, high});
}

static Inst *with_carry(Legalizer *l, Op op, const Type *type, Inst *const *args, Inst **carry) {
    const Type *fields[] = {type, &type_i1};
    const Type *pair = type_struct(&l->function->module->types, fields, 2, false);
    Inst *both = legal_emit(l, op, pair, 0, 3, args);
    Inst *result = build_extract_value(&l->builder, both, 0);
    *carry = build_extract_value(&l->builder, both, 1);
    return result;
}

Inst *legal_carry_op(Legalizer *l, Op op, Inst *a, Inst *b, Inst **carry) {
    Inst *carry_in = *carry ? *carry : ir_const(l->function, &type_i1, 0);
    return with_carry(l, op, &type_i32, (Inst *[]){a, b, carry_in}, carry);
}

Inst *legal_mad_carry(Legalizer *l, Inst *a, Inst *b, Inst *addend, Inst **carry) {
    return with_carry(l, OP_MAD_CARRY, &type_i64, (Inst *[]){a, b, addend}, carry);
}

Inst *real_op1(Legalizer *l, Op op, Inst *a) {
    if (legal_lacks_rounding(l, op, a->type->bits))
        return legal_round_double(l, op, a);
    bool only_sign = op == OP_FNEG || op == OP_FABS;
    return legal_emit(l, op, a->type, only_sign ? 0 : l->strict, 1, &a);
}

Inst *real_op2(Legalizer *l, Op op, Inst *a, Inst *b) {
    return legal_emit(l, op, a->type, l->strict, 2, (Inst *[]){a, b});
}

Inst *real_op_const(Legalizer *l, Op op, Inst *a, double b) {
    return real_op2(l, op, a, real_const(l, a->type, b));
}

Inst *real_fma(Legalizer *l, Inst *a, Inst *b, Inst *c) {
    return legal_emit(l, OP_FMA, a->type, l->strict, 3, (Inst *[]){a, b, c});
}

Inst *real_residual(Legalizer *l, Inst *a, Inst *b, Inst *c) {
    return real_fma(l, real_op1(l, OP_FNEG, a), b, c);
}

Inst *real_cast(Legalizer *l, Op op, const Type *type, Inst *a) {
    return legal_emit(l, op, type, l->strict, 1, &a);
}

Inst *real_compare_const(Legalizer *l, Predicate predicate, Inst *a, double b) {
    return legal_compare(l, predicate, a, real_const(l, a->type, b));
}

Inst *real_const(Legalizer *l, const Type *type, double value) {
    uint64_t bits = type->bits == 64   ? double_bits(value)
                    : type->bits == 32 ? float_bits((float)value)
                                       : half_from_double(value);
    return ir_const(l->function, type, bits);
}

void legal_unsupported(Legalizer *l) {
    ir_fail(l->function, l->source, "'%s' is not supported here, or not for this type",
            op_table[l->source->op].text);
}
