/* Operations that the selector takes as they are, with each operand and result packed into one
 * legal value; and the AMDGPU intrinsics that legalization rewrites. */
#include "opt/legalize/legalize.h"

static const Type *packed_type(Legalizer *l, const Type *type) {
    if (!type->bits || type->bits > LARGEST_TUPLE * 32)
        ir_fail(l->function, l->source,
                "an operand or result of '%s' must be a scalar or a vector of at most %d dwords",
                op_table[l->source->op].text, LARGEST_TUPLE);
    if (type->bits <= 16)
        return type->bits == 1 ? &type_i1 : &type_i16;
    return type_int(&l->function->module->types, words_for(type->bits) * 32);
}

static const Type *result_type(Legalizer *l, const Type *type) {
    if (type->kind == KIND_VOID)
        return type;
    if (type->kind != KIND_STRUCT)
        return packed_type(l, type);
    const Type **fields = NEW_RAW(l->function->scratch, const Type *, type->count);
    for (uint32_t i = 0; i < type->count; i++)
        fields[i] = packed_type(l, type->fields[i]);
    return type_struct(&l->function->module->types, fields, (uint32_t)type->count, false);
}

static Inst *packed_arg(Legalizer *l, uint32_t index) {
    const Type *type = ir_arg(l->source, index)->type;
    Inst *value = legal_arg(l, l->source, index);
    if (value->op == OP_GLOBAL || value->op == OP_METADATA)
        return value;
    const Type *packed = packed_type(l, type);
    value = legal_pack(l, type, value);
    if (packed->bits <= 16)
        return build_slice(&l->builder, packed, value, 0);
    return legal_span(l, value, 0, packed->bits / 32);
}

static Inst *unpacked(Legalizer *l, const Type *type, Inst *value) {
    return type->bits > 1 && type->bits < 16 ? legal_word(l, value, 0) : value;
}

static Inst *pass_through(Legalizer *l) {
    const Inst *source = l->source;
    const Type *type = source->type;
    Inst **args = legal_array(l, source->arg_count);
    for (uint32_t i = 0; i < source->arg_count; i++)
        args[i] = packed_arg(l, i);
    Inst *result = build(&l->builder, &(Recipe){source->op, source->flags, result_type(l, type),
                                                source->imm, source->arg_count, args});
    if (type->kind != KIND_STRUCT)
        return unpacked(l, type, result);
    Inst **members = legal_array(l, type->count);
    for (uint32_t i = 0; i < type->count; i++)
        members[i] = unpacked(l, type->fields[i], build_extract_value(&l->builder, result, i));
    return legal_list(l, (uint32_t)type->count, members);
}

static Inst *read_lane(Legalizer *l) {
    const Inst *source = l->source;
    const Type *type = source->type;
    if (!type->bits)
        legal_unsupported(l);
    Inst *packed = legal_pack(l, type, legal_arg(l, source, 0));
    Inst *args[] = {NULL, source->op == OP_READLANE ? legal_arg(l, source, 1) : NULL};
    Inst **words = legal_array(l, words_for(type->bits));
    for (unsigned i = 0; i < words_for(type->bits); i++) {
        args[0] = legal_word(l, packed, i);
        words[i] = legal_emit(l, source->op, &type_i32, 0, source->arg_count, args);
    }
    return legal_from_words(l, type->bits, words);
}

static Number ballot(Legalizer *l, Inst *condition) {
    unsigned lanes = l->function->target->wave_size;
    return (Number){legal_cast(l, OP_BALLOT, container_for(lanes), condition), lanes};
}

static Inst *ballot_as_result(Legalizer *l, Inst *condition) {
    if (l->source->type->kind != KIND_INT)
        legal_unsupported(l);
    return number_resize(l, ballot(l, condition), l->source->type->bits, EXTEND_ZERO).at;
}

/* A predicate of the wrong kind gives poison. */
static Inst *compare_lanes(Legalizer *l) {
    const Inst *source = l->source;
    const Type *type = ir_arg(source, 0)->type;
    bool floats = source->op == OP_LANES_FCMP;
    uint64_t predicate = ir_const_word(ir_arg(source, 2), 0);
    if (!type->bits || type->kind == KIND_VECTOR || floats != type_is_float(type))
        legal_unsupported(l);
    if (floats ? predicate > FCMP_TRUE : predicate < ICMP_EQ || predicate > ICMP_SLE)
        return legal_filled(l, source->type, true);
    Operation compare = {.op = floats ? OP_FCMP : OP_ICMP,
                         .imm = predicate,
                         .type = &type_i1,
                         .types = {type, type},
                         .args = {legal_arg(l, source, 0), legal_arg(l, source, 1)}};
    return ballot_as_result(l, legal_scalar(l, &compare));
}

/* 57 bits of base, 45 of the count, 6 spare ones, 14 of the stride, 2 spare ones and 4 flags. */
static Inst *long_buffer_descriptor(Legalizer *l, Inst *base, Inst *count) {
    Inst *stride = legal_cast(l, OP_ZEXT, &type_i32, legal_arg(l, l->source, 1));
    Inst *rest = legal_op_const(l, OP_LSHR, count, 7);
    Inst *fields = legal_op2(l, OP_OR, legal_op_const(l, OP_SHL, stride, 12),
                             legal_op_const(l, OP_SHL, legal_arg(l, l->source, 3), 28));
    Inst **words = legal_array(l, 4);
    words[0] = legal_word(l, base, 0);
    words[1] = legal_op2(l, OP_OR, legal_word(l, base, 1),
                         legal_op_const(l, OP_SHL, legal_word(l, count, 0), 25));
    words[2] = legal_word(l, rest, 0);
    words[3] = legal_op2(l, OP_OR, legal_word(l, rest, 1), fields);
    return legal_bundle(l, 4, words);
}

static Inst *buffer_descriptor(Legalizer *l) {
    const Inst *source = l->source;
    const Type *count_type = ir_arg(source, 2)->type;
    if (source->type->bits != 128 || ir_arg(source, 0)->type->bits != 64 ||
        count_type->kind != KIND_INT)
        legal_unsupported(l);
    Inst *base = legal_arg(l, source, 0);
    Number count = {legal_arg(l, source, 2), count_type->bits};
    if (legal_has(l, FEATURE_LONG_BUFFER_RECORDS))
        return long_buffer_descriptor(l, base, number_resize(l, count, 64, EXTEND_ZERO).at);
    Inst **words = legal_array(l, 4);
    words[0] = legal_word(l, base, 0);
    words[1] = legal_pair(l, build_slice(&l->builder, &type_i16, legal_word(l, base, 1), 0),
                          legal_arg(l, source, 1));
    words[2] = number_resize(l, count, 32, EXTEND_ZERO).at;
    words[3] = legal_arg(l, source, 3);
    return legal_bundle(l, 4, words);
}

static Inst *multiply_24(Legalizer *l) {
    const Inst *source = l->source;
    if (source->type == &type_i32)
        return pass_through(l);
    if (source->type != &type_i64)
        legal_unsupported(l);
    Inst *a = legal_arg(l, source, 0), *b = legal_arg(l, source, 1);
    Inst *low = legal_op2(l, source->op, a, b);
    return legal_pair(l, low,
                      legal_op2(l, source->op == OP_MUL_U24 ? OP_MULHI_U24 : OP_MULHI_I24, a, b));
}

Inst *legal_intrinsic(Legalizer *l) {
    const Inst *source = l->source;
    switch (source->op) {
    case OP_READFIRSTLANE:
    case OP_READLANE:
        return read_lane(l);
    case OP_BALLOT:
        return ballot_as_result(l, legal_arg(l, source, 0));
    case OP_LANES_ICMP:
    case OP_LANES_FCMP:
        return compare_lanes(l);
    case OP_WAVEFRONT_SIZE:
        return legal_i32(l, l->function->target->wave_size);
    case OP_DEAD:
        return legal_filled(l, source->type, true);
    case OP_MAKE_BUFFER_RSRC:
        return buffer_descriptor(l);
    case OP_MUL_U24:
    case OP_MUL_I24:
        return multiply_24(l);
    case OP_UBFE:
    case OP_SBFE:
        if (source->type != &type_i32)
            legal_unsupported(l);
        return pass_through(l);
    default:
        if (!op_is(source->op, OPF_LEGAL))
            legal_unsupported(l);
        return pass_through(l);
    }
}
