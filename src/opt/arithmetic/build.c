/* Short ways to build generic operations and loops. */
#include "opt/arithmetic/arithmetic.h"
#include "support/floats.h"

Repeat repeat_begin(Builder *b) {
    Repeat loop = {ir_new_block(b->function), b->before};
    ir_split_block(b->function, b->before);
    b->before = NULL;
    build_jump(b, loop.body);
    b->block = loop.body;
    return loop;
}

Inst *repeat_carry(Builder *b, Inst *initial) {
    Inst *phi = build_phi(b->function, b->block, initial->type, 2);
    ir_set_arg(phi, 0, initial);
    return phi;
}

Inst *repeat_update(Inst *carried, Inst *next) {
    ir_set_arg(carried, 1, next);
    return next;
}

void repeat_while(Builder *b, Repeat loop, Inst *condition) {
    build_branch(b, condition, loop.body, loop.resume->block);
    b->block = loop.resume->block;
    b->before = loop.resume;
}

const Type *arith_int_type(Builder *b, unsigned bits) {
    return type_int(&b->function->module->types, bits);
}

Inst *arith_int(Builder *b, const Inst *like, int64_t value) {
    const Type *type = like->type;
    if (value >= 0 || type->bits <= 64)
        return ir_const(b->function, type, (uint64_t)value);
    size_t count = bitset_words(type->bits);
    uint64_t *words = memset(NEW_RAW(b->function->scratch, uint64_t, count), 0xff, count * 8);
    words[0] = (uint64_t)value;
    return ir_const_wide(b->function, type, words);
}

Inst *arith_ones(Builder *b, const Type *type, unsigned first, unsigned end) {
    uint64_t *words = NEW_ARRAY(b->function->scratch, uint64_t, bitset_words(type->bits));
    for (unsigned bit = first; bit < end; bit++)
        bitset_add(words, bit);
    return ir_const_wide(b->function, type, words);
}

Inst *arith_op_const(Builder *b, Op op, Inst *x, int64_t y) {
    return build_binary(b, op, x, arith_int(b, x, y));
}

Inst *arith_compare_const(Builder *b, Predicate predicate, Inst *x, int64_t y) {
    return build_compare(b, predicate, x, arith_int(b, x, y));
}

Inst *arith_resize(Builder *b, Inst *x, const Type *type) {
    return x->type == type
               ? x
               : build_unary(b, type->bits > x->type->bits ? OP_ZEXT : OP_TRUNC, type, x);
}

Inst *arith_shift(Builder *b, Op op, Inst *x, Inst *amount) {
    return build_binary(b, op, x, arith_resize(b, amount, x->type));
}

Inst *arith_leading_zeros(Builder *b, Inst *x) {
    return arith_resize(b, build_binary(b, OP_CTLZ, x, ir_const(b->function, &type_i1, 0)),
                        &type_i32);
}

Inst *arith_negate_if(Builder *b, Inst *condition, Inst *x) {
    Inst *mask = build_unary(b, OP_SEXT, x->type, condition);
    return build_binary(b, OP_SUB, build_binary(b, OP_XOR, x, mask), mask);
}

Inst *arith_two(Builder *b, const Type *type, Inst *first, Inst *second) {
    if (type->kind != KIND_STRUCT || type->count != 2 || type->fields[0] != first->type ||
        type->fields[1] != second->type)
        ir_fail_at(b->function, b->location, "an intrinsic has the wrong result type");
    return build(b, &(Recipe){OP_AGGREGATE, 0, type, 0, 2, (Inst *[]){first, second}});
}

Inst *arith_real(Builder *b, const Inst *like, double value) {
    return ir_const(b->function, like->type,
                    like->type == &type_double ? double_bits(value) : float_bits((float)value));
}

Inst *arith_real_op(Builder *b, Op op, Inst *x, double y) {
    return build_binary(b, op, x, arith_real(b, x, y));
}

Inst *arith_real_compare(Builder *b, Predicate predicate, Inst *x, double y) {
    return build_compare(b, predicate, x, arith_real(b, x, y));
}
