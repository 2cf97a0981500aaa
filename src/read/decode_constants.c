/* Types and constants in bitcode. A constant may refer to later ones, so only its own record is
 * checked here; the rest is checked when it is used. */
#include "read/decoder.h"

/* ---- Types ---- */

enum {
    TYPE_COUNT = 1,
    TYPE_INTEGER = 7,
    TYPE_TYPED_POINTER = 8,
    TYPE_ARRAY = 11,
    TYPE_VECTOR = 12,
    TYPE_STRUCT = 18,
    TYPE_STRUCT_NAME = 19,
    TYPE_NAMED_STRUCT = 20,
    TYPE_FUNCTION = 21,
    TYPE_POINTER = 25,
    TYPE_OF_TARGET = 26,
    TYPE_BYTE = 27
};

static const Type *const simple_types[] = {
    [2] = &type_void,      [3] = &type_float,  [4] = &type_double,
    [5] = &type_label,     [10] = &type_half,  [14] = &type_fp128,
    [16] = &type_metadata, [22] = &type_token, [23] = &type_bfloat};

static const Type *decode_type_with_fields(Decoder *d, uint32_t code) {
    bool flag = decoder_take(d);
    const Type *result = code == TYPE_FUNCTION ? decoder_take_type(d) : NULL;
    uint32_t count = decoder_left(d);
    const Type **fields = NEW_RAW(d->reader->temporary, const Type *, count);
    for (uint32_t i = 0; i < count; i++)
        fields[i] = decoder_take_type(d);
    return result ? reader_function_type(d->reader, result, fields, count, flag)
                  : reader_struct_type(d->reader, fields, count, flag);
}

/* The first one shows that the module may be old enough to number the spaces otherwise. */
static const Type *decode_typed_pointer(Decoder *d) {
    Reader *reader = d->reader;
    if (d->layout.length)
        reader->numbering = (uint8_t)older_numbering(reader, d->layout, true);
    if (reader->numbering == NUMBERING_PRIVATE_0)
        d->stack_space = SPACE_PRIVATE;
    d->layout = (Str){0};
    uint64_t pointee = decoder_take(d);
    uint64_t space = decoder_take_optional(d);
    bool is_code = pointee < d->types.count && d->types.at[pointee]->kind == KIND_FUNCTION;
    return reader_pointer_type(reader, is_code ? space : older_space(reader, space));
}

/* A type that we do not know is opaque: it may be named, but has no values. */
static const Type *decode_type(Decoder *d, uint32_t code) {
    uint64_t count;
    switch (code) {
    case TYPE_INTEGER:
    case TYPE_BYTE:
        d->reader->has_byte_types |= code == TYPE_BYTE;
        return reader_int_type(d->reader, decoder_take(d));
    case TYPE_TYPED_POINTER:
        return decode_typed_pointer(d);
    case TYPE_POINTER:
        return reader_pointer_type(d->reader, decoder_take(d));
    case TYPE_ARRAY:
        count = decoder_take(d);
        return reader_array_type(d->reader, decoder_take_type(d), count);
    case TYPE_VECTOR:
        count = decoder_take(d);
        if (decoder_left(d) > 1 && d->stream.record.at[2])
            reader_fail(d->reader, "scalable vectors are not supported");
        return reader_vector_type(d->reader, decoder_take_type(d), count);
    case TYPE_STRUCT:
    case TYPE_NAMED_STRUCT:
    case TYPE_FUNCTION:
        return decode_type_with_fields(d, code);
    default:
        return code < COUNT_OF(simple_types) && simple_types[code] ? simple_types[code]
                                                                   : &type_opaque;
    }
}

void decode_types(Decoder *d) {
    BitBlock block = bitstream_enter(&d->stream);
    const char barrier[] = "amdgcn.named.barrier";
    bool names_barrier = false;
    for (const Record *record; (record = decoder_record(d, &block));) {
        if (record->code == TYPE_STRUCT_NAME)
            names_barrier = record->count == strlen(barrier) &&
                            str_is(decoder_take_string(d, record->count), barrier);
        else if (record->code == TYPE_OF_TARGET && names_barrier)
            vec_push(d->reader->temporary, &d->types, &type_named_barrier);
        else if (record->code != TYPE_COUNT)
            vec_push(d->reader->temporary, &d->types, decode_type(d, record->code));
    }
}

/* ---- Operations, which instructions share ---- */

Op decoder_binary_op(Decoder *d, uint64_t code, const Type *type) {
    static const uint16_t on_integers[] = {OP_ADD,  OP_SUB,  OP_MUL, OP_UDIV, OP_SDIV,
                                           OP_UREM, OP_SREM, OP_SHL, OP_LSHR, OP_ASHR,
                                           OP_AND,  OP_OR,   OP_XOR};
    static const uint16_t on_floats[COUNT_OF(on_integers)] = {OP_FADD, OP_FSUB, OP_FMUL,
                                                              [4] = OP_FDIV, [6] = OP_FREM};
    const uint16_t *ops = type_is_float(type_scalar(type)) ? on_floats : on_integers;
    if (code >= COUNT_OF(on_integers) || !ops[code])
        decoder_fail(d, "an operation is unknown");
    return ops[code];
}

Op decoder_cast_op(Decoder *d, uint64_t code) {
    static const uint16_t ops[] = {
        OP_TRUNC,   OP_ZEXT,  OP_SEXT,     OP_FPTOUI,   OP_FPTOSI,  OP_UITOFP,        OP_SITOFP,
        OP_FPTRUNC, OP_FPEXT, OP_PTRTOINT, OP_INTTOPTR, OP_BITCAST, OP_ADDRSPACECAST, OP_PTRTOINT};
    if (code >= COUNT_OF(ops))
        decoder_fail(d, "a cast is unknown");
    return ops[code];
}

unsigned decoder_flags(Op op, uint64_t encoded) {
    _Static_assert(FLAG_NUW == 1 && FLAG_NSW == 2 && FLAG_NNAN == 8, "in the order of bitcode");
    unsigned allowed = encoded ? reader_allowed_flags(op) : 0;
    if (op == OP_PTRADD)
        return (encoded & 3 ? FLAG_NSW : 0) | (encoded & 4 ? FLAG_NUW : 0);
    if (allowed == FLAG_FAST)
        return encoded & 1 ? FLAG_FAST : (unsigned)(encoded << 2) & FLAG_FAST;
    return (unsigned)(allowed == FLAG_EXACT ? encoded << 2 : encoded) & allowed;
}

/* ---- Constants ---- */

enum {
    CODE_SET_TYPE = 1,
    CODE_NULL = 2,
    CODE_UNDEF = 3,
    CODE_INTEGER = 4,
    CODE_WIDE_INTEGER = 5,
    CODE_FLOAT = 6,
    CODE_AGGREGATE = 7,
    CODE_STRING = 8,
    CODE_TERMINATED_STRING = 9,
    CODE_BINARY = 10,
    CODE_CAST = 11,
    CODE_OLD_GEP = 12,
    CODE_SELECT = 13,
    CODE_EXTRACT_ELEMENT = 14,
    CODE_INSERT_ELEMENT = 15,
    CODE_SHUFFLE = 16,
    CODE_COMPARE = 17,
    CODE_TYPED_SHUFFLE = 19,
    CODE_OLD_INBOUNDS_GEP = 20,
    CODE_DATA = 22,
    CODE_OLDER_ASM = 23,
    CODE_OLD_RANGED_GEP = 24,
    CODE_NEGATE = 25,
    CODE_POISON = 26,
    CODE_DSO_LOCAL_EQUIVALENT = 27,
    CODE_OLD_ASM = 28,
    CODE_NO_CFI = 29,
    CODE_ASM = 30,
    CODE_RANGED_GEP = 31,
    CODE_GEP = 32,
    CODE_BYTE = 35,
    CODE_WIDE_BYTE = 36
};

static Arena *constant_arena(const Decoder *d) {
    return d->reader->function ? d->reader->local : d->reader->temporary;
}

Constant *decoder_constant(Decoder *d, uint64_t id) {
    Slot *slot = decoder_slot(d, &d->values, id);
    if (!slot->constant) {
        if (slot->value)
            decoder_fail(d, "a constant is expected");
        slot->constant = NEW(constant_arena(d), Constant);
    }
    return slot->constant;
}

/* `layout` has a "v" for each value's number, and a "t" for each type's. */
static void take_expression(Decoder *d, Constant *constant, Op op, const char *layout) {
    constant->kind = CONSTANT_EXPRESSION;
    constant->op = (uint16_t)op;
    constant->args = NEW_RAW(constant_arena(d), Constant *, strlen(layout));
    for (; *layout; layout++) {
        uint64_t number = decoder_take(d);
        if (*layout == 'v')
            constant->args[constant->count++] = decoder_constant(d, number);
    }
}

/* The rest of the record, where each member may follow its type. */
static void take_members(Decoder *d, Constant *constant, bool with_types) {
    constant->args = NEW_RAW(constant_arena(d), Constant *, decoder_left(d));
    while (decoder_left(d)) {
        if (with_types)
            decoder_take(d);
        constant->args[constant->count++] = decoder_constant(d, decoder_take(d));
    }
}

static void take_gep(Decoder *d, Constant *constant, uint32_t code) {
    constant->kind = CONSTANT_GEP;
    constant->source = decoder_take_type(d);
    uint64_t flags = code > CODE_OLD_INBOUNDS_GEP ? decoder_take(d) : code != CODE_OLD_GEP;
    constant->flags =
        (uint16_t)decoder_flags(OP_PTRADD, code == CODE_OLD_RANGED_GEP ? flags & 1 : flags);
    for (unsigned i = 0; code == CODE_RANGED_GEP && i < 3; i++) /* a width and two bounds */
        decoder_take(d);
    take_members(d, constant, true);
    if (!constant->count)
        decoder_fail(d, "a record is too short");
}

static void take_scalar(Decoder *d, Constant *constant, uint32_t code) {
    const Type *type = constant->type;
    if (type->kind == KIND_VECTOR) {
        Constant *element = NEW(constant_arena(d), Constant);
        constant->kind = CONSTANT_SPLAT;
        constant->args = arena_copy(constant_arena(d), &element, sizeof(Constant *));
        constant->count = 1;
        constant = element;
        type = constant->type = type->element;
    }
    if (code == CODE_FLOAT ? !type_is_float(type) : type->kind != KIND_INT)
        decoder_fail(d, "a constant does not fit its type");
    constant->kind = CONSTANT_SCALAR;
    if (type->bits <= 64) {
        constant->imm =
            (code == CODE_FLOAT ? decoder_take(d) : decoder_take_signed(d)) & low_bits(type->bits);
        return;
    }
    size_t count = bitset_words(type->bits);
    reader_spend(d->reader, count);
    uint64_t *words = NEW_ARRAY(constant_arena(d), uint64_t, count);
    for (size_t i = 0; i < count && decoder_left(d); i++)
        words[i] = code == CODE_FLOAT ? decoder_take(d) : decoder_take_signed(d);
    constant->words = words;
}

static void take_data(Decoder *d, Constant *constant, bool is_terminated) {
    const Type *type = constant->type;
    const Type *element = type->element;
    uint32_t count = decoder_left(d);
    if ((type->kind != KIND_ARRAY && type->kind != KIND_VECTOR) || !element->bits ||
        element->bits > 64 || element->kind == KIND_VECTOR || type->count != count + is_terminated)
        decoder_fail(d, "a constant does not fit its type");
    uint64_t *words = NEW_RAW(constant_arena(d), uint64_t, count + 1);
    if (count)
        memcpy(words, d->stream.record.at, count * sizeof *words);
    words[count] = 0;
    constant->kind = CONSTANT_DATA;
    constant->words = words;
}

static void take_assembly(Decoder *d, Constant *constant, bool has_type) {
    CallInfo *call = NEW(constant_arena(d), CallInfo);
    if (has_type)
        decoder_take(d);
    call->side_effects = decoder_take(d) & 1;
    call->text = decoder_take_string(d, decoder_take(d));
    call->constraints = decoder_take_string(d, decoder_take(d));
    constant->kind = CONSTANT_ASM;
    constant->call = call;
}

static void decode_expression(Decoder *d, Constant *constant, uint32_t code) {
    switch (code) {
    case CODE_BINARY:
        take_expression(d, constant, decoder_binary_op(d, decoder_take(d), constant->type), "vv");
        constant->flags = (uint16_t)decoder_flags(constant->op, decoder_take_optional(d));
        break;
    case CODE_CAST:
        take_expression(d, constant, decoder_cast_op(d, decoder_take(d)), "tv");
        break;
    case CODE_COMPARE:
        take_expression(d, constant, OP_ICMP, "tvv");
        constant->imm = decoder_take(d);
        constant->op = constant->imm < ICMP_EQ ? OP_FCMP : OP_ICMP;
        break;
    case CODE_SELECT:
        take_expression(d, constant, OP_SELECT, "vvv");
        break;
    case CODE_EXTRACT_ELEMENT:
        take_expression(d, constant, OP_EXTRACT_ELEMENT, "tvtv");
        break;
    case CODE_INSERT_ELEMENT:
        take_expression(d, constant, OP_INSERT_ELEMENT, "vvtv");
        break;
    case CODE_SHUFFLE:
    case CODE_TYPED_SHUFFLE:
        take_expression(d, constant, OP_SHUFFLE, code == CODE_SHUFFLE ? "vvv" : "tvvv");
        break;
    case CODE_NEGATE:
        take_expression(d, constant, OP_FNEG, "tv");
        break;
    case CODE_DSO_LOCAL_EQUIVALENT:
    case CODE_NO_CFI:
        take_expression(d, constant, OP_BITCAST, "tv");
        break;
    }
}

static void decode_constant(Decoder *d, Constant *constant, uint32_t code) {
    switch (code) {
    case CODE_NULL:
        constant->kind = CONSTANT_ZERO;
        break;
    case CODE_UNDEF:
    case CODE_POISON:
        constant->kind = CONSTANT_UNDEF;
        break;
    case CODE_INTEGER:
    case CODE_WIDE_INTEGER:
    case CODE_BYTE:
    case CODE_WIDE_BYTE:
    case CODE_FLOAT:
        take_scalar(d, constant, code);
        break;
    case CODE_AGGREGATE:
        constant->kind = CONSTANT_AGGREGATE;
        take_members(d, constant, false);
        break;
    case CODE_STRING:
    case CODE_TERMINATED_STRING:
    case CODE_DATA:
        take_data(d, constant, code == CODE_TERMINATED_STRING);
        break;
    case CODE_OLD_GEP:
    case CODE_OLD_INBOUNDS_GEP:
    case CODE_OLD_RANGED_GEP:
    case CODE_RANGED_GEP:
    case CODE_GEP:
        take_gep(d, constant, code);
        break;
    case CODE_OLDER_ASM:
    case CODE_OLD_ASM:
    case CODE_ASM:
        take_assembly(d, constant, code == CODE_ASM);
        break;
    default:
        decode_expression(d, constant, code);
    }
}

void decode_constants(Decoder *d) {
    BitBlock block = bitstream_enter(&d->stream);
    const Type *type = &type_i32;
    for (const Record *record; (record = decoder_record(d, &block));) {
        if (record->code == CODE_SET_TYPE) {
            type = decoder_take_type(d);
            continue;
        }
        Constant *constant = decoder_constant(d, d->values.defined++);
        constant->type = type;
        decode_constant(d, constant, record->code);
    }
    if (d->values.count > d->values.defined)
        decoder_fail(d, "a constant is not defined");
}
