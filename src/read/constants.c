/* Constants: as values of a function, and as the bytes and addresses of an initializer. Nesting is
 * bounded by reader_descend, which also ends a cycle in bitcode. */
#include "read/reader.h"

static void check_members(Reader *reader, const Constant *constant) {
    const Type *type = constant->type;
    bool fits = (type->kind == KIND_VECTOR || type_is_aggregate(type)) &&
                (constant->kind == CONSTANT_SPLAT || constant->count == type->count);
    for (uint32_t i = 0; fits && i < constant->count; i++)
        fits = constant->args[i]->type == type_member(type, i);
    if (!fits)
        reader_fail(reader, "a constant's members do not fit its type '%s'",
                    reader_type_name(reader, type));
}

static const Constant *member_of(const Constant *constant, uint64_t index) {
    return constant->args[constant->kind == CONSTANT_SPLAT ? 0 : index];
}

/* ---- Values ---- */

static bool is_zero(const Inst *value) {
    return value->op == OP_ZERO || ir_is_const(value, 0);
}

static Inst *build_aggregate(Reader *reader, const Constant *constant) {
    const Type *type = constant->type;
    uint32_t count = (uint32_t)type->count;
    if (constant->kind != CONSTANT_DATA)
        check_members(reader, constant);
    reader_spend(reader, count);
    Inst **members = NEW_RAW(reader->local, Inst *, count);
    bool in_block = false;
    bool all_zero = true;
    bool all_undefined = true;
    for (uint32_t i = 0; i < count; i++) {
        members[i] =
            constant->kind == CONSTANT_DATA
                ? ir_const(reader->function, type->element, constant->words[i])
                : constant_value(reader, constant->args[constant->kind == CONSTANT_SPLAT ? 0 : i]);
        in_block |= members[i]->block != NULL;
        all_zero &= is_zero(members[i]);
        all_undefined &= members[i]->op == OP_UNDEF;
    }
    if (all_zero || all_undefined)
        return (all_zero ? ir_zero : ir_undef)(reader->function, type);
    return in_block ? reader_append(reader, OP_AGGREGATE, type, count, members)
                    : ir_new(reader->function, OP_AGGREGATE, type, count, members);
}

static Inst *build_expression(Reader *reader, const Constant *constant) {
    Inst **args = NEW_RAW(reader->local, Inst *, constant->count);
    for (uint32_t i = 0; i < constant->count; i++)
        args[i] = constant_value(reader, constant->args[i]);
    if (constant->kind == CONSTANT_GEP)
        return reader_gep(reader, constant->flags, constant->source, constant->count, args);
    if (constant->op == OP_SHUFFLE)
        return reader_shuffle(reader, args[0], args[1], constant->args[2]);
    return reader_operation(reader, constant->op, constant->flags, constant->type, constant->imm,
                            constant->count, args);
}

static _Noreturn void unsupported(Reader *reader, const Constant *constant) {
    if (constant->kind == CONSTANT_INTRINSIC || constant->kind == CONSTANT_ASM)
        reader_fail(reader, "an intrinsic or inline assembly can only be called");
    reader_fail(reader, "this kind of constant is not supported");
}

static Inst *build_nested(Reader *reader, const Constant *constant) {
    bool was_in_prologue = reader->in_prologue;
    reader->in_prologue = true;
    reader_descend(reader);
    bool computes = constant->kind == CONSTANT_EXPRESSION || constant->kind == CONSTANT_GEP;
    Inst *value = (computes ? build_expression : build_aggregate)(reader, constant);
    if (value->type != constant->type)
        reader_fail(reader, "a constant of the type '%s' is used as '%s'",
                    reader_type_name(reader, value->type),
                    reader_type_name(reader, constant->type));
    reader->depth--;
    reader->in_prologue = was_in_prologue;
    return value;
}

Inst *constant_build(Reader *reader, Constant *constant) {
    Function *function = reader->function;
    const Type *type = constant->type;
    if (!type->bits && type != &type_token)
        reader_check_value_type(reader, type);
    if (type->bits > 64 && type->kind != KIND_VECTOR)
        reader_spend(reader, type->bits / 64);
    switch (constant->kind) {
    case CONSTANT_SCALAR:
        constant->value = type->bits > 64 ? ir_const_wide(function, type, constant->words)
                                          : ir_const(function, type, constant->imm);
        break;
    case CONSTANT_UNDEF:
        constant->value = ir_undef(function, type);
        break;
    case CONSTANT_ZERO:
        constant->value = ir_zero(function, type);
        break;
    case CONSTANT_GLOBAL:
        constant->value = ir_global(function, link_need(constant->global));
        break;
    case CONSTANT_AGGREGATE:
    case CONSTANT_SPLAT:
    case CONSTANT_DATA:
    case CONSTANT_EXPRESSION:
    case CONSTANT_GEP:
        constant->value = build_nested(reader, constant);
        break;
    default:
        unsupported(reader, constant);
    }
    constant->owner = function;
    return constant->value;
}

bool constant_element(Reader *reader, const Constant *vector, uint32_t index, uint64_t *value) {
    const Constant *element = vector;
    if (vector->kind == CONSTANT_AGGREGATE || vector->kind == CONSTANT_SPLAT) {
        if (!index)
            check_members(reader, vector);
        element = member_of(vector, index);
    }
    switch (element->kind) {
    case CONSTANT_DATA:
        *value = element->words[index];
        return true;
    case CONSTANT_SCALAR:
    case CONSTANT_ZERO:
        *value = element->kind == CONSTANT_ZERO ? 0 : element->imm;
        return true;
    case CONSTANT_UNDEF:
        return false;
    default:
        reader_fail(reader, "the elements of this vector must be plain numbers");
    }
}

/* ---- Initializers ---- */

/* target + number - minus, where either address may be absent. */
typedef struct Sum {
    uint64_t number;
    Global *target;
    const Global *minus;
} Sum;

typedef struct Image {
    Reader *reader;
    Global *global;
    uint8_t *bytes;
    uint32_t steps; /* of the current expression, whose parts may be shared */
} Image;

enum { MAX_STEPS = 1000 };

static Sum evaluate(Image *image, const Constant *constant);

static _Noreturn void not_static(const Image *image) {
    reader_fail(image->reader, "the initializer of '%.*s' has an expression that is not supported",
                STR_ARG(image->global->name));
}

static uint64_t evaluate_signed(Image *image, const Constant *constant) {
    Sum sum = evaluate(image, constant);
    if (sum.target)
        not_static(image);
    return (uint64_t)sign_extend(sum.number, MIN(constant->type->bits, 64));
}

static bool is_segment(uint32_t space) {
    return space == SPACE_LOCAL || space == SPACE_PRIVATE || space == SPACE_REGION;
}

/* Only a null pointer is known across the apertures; in a segment it is all ones. */
static Sum cast_space(const Image *image, Sum sum, uint32_t from, uint32_t to) {
    if (!is_segment(from) && !is_segment(to))
        return sum;
    if (sum.target || sum.number != (is_segment(from) ? UINT32_MAX : 0))
        not_static(image);
    return (Sum){.number = is_segment(to) ? UINT32_MAX : 0};
}

static Sum evaluate_binary(Image *image, const Constant *constant, Sum a) {
    Sum b = evaluate(image, constant->args[1]);
    if (constant->op == OP_ADD && !(a.target && b.target))
        return (Sum){a.number + b.number, a.target ? a.target : b.target,
                     a.target ? a.minus : b.minus};
    if (constant->op == OP_SUB && !b.target)
        return (Sum){a.number - b.number, a.target, a.minus};
    if (constant->op == OP_SUB && a.target && !a.minus && !b.minus)
        return a.target == b.target ? (Sum){.number = a.number - b.number}
                                    : (Sum){a.number - b.number, a.target, b.target};
    if (a.target || b.target || (constant->op != OP_MUL && constant->op != OP_XOR))
        not_static(image);
    return (Sum){.number = constant->op == OP_MUL ? a.number * b.number : a.number ^ b.number};
}

static Sum evaluate_expression(Image *image, const Constant *constant) {
    const Constant *first = constant->args[0];
    Sum sum = evaluate(image, first);
    if (constant->kind == CONSTANT_GEP) {
        const Type *type = constant->source;
        for (uint32_t i = 1; i < constant->count; i++)
            sum.number += reader_gep_step(image->reader, &type,
                                          evaluate_signed(image, constant->args[i]), i == 1);
        return sum;
    }
    switch (constant->op) {
    case OP_ADDRSPACECAST:
        return cast_space(image, sum, first->type->space, constant->type->space);
    case OP_SEXT:
        return (Sum){.number = evaluate_signed(image, first)};
    case OP_TRUNC:
    case OP_ZEXT:
    case OP_PTRTOINT:
    case OP_INTTOPTR:
    case OP_BITCAST:
        return sum;
    default:
        if (!op_is_binary(constant->op))
            not_static(image);
        return evaluate_binary(image, constant, sum);
    }
}

static Sum evaluate(Image *image, const Constant *constant) {
    const Type *type = constant->type;
    if (!type->bits || type->bits > 64 || type->kind == KIND_VECTOR || ++image->steps > MAX_STEPS)
        not_static(image);
    Sum sum = {0};
    if (constant->kind == CONSTANT_SCALAR) {
        sum.number = constant->imm;
    } else if (constant->kind == CONSTANT_GLOBAL) {
        sum.target = link_need(constant->global);
    } else if (constant->kind == CONSTANT_EXPRESSION || constant->kind == CONSTANT_GEP) {
        reader_descend(image->reader);
        sum = evaluate_expression(image, constant);
        image->reader->depth--;
    } else if (constant->kind != CONSTANT_ZERO && constant->kind != CONSTANT_UNDEF) {
        unsupported(image->reader, constant);
    }
    if (!sum.target)
        sum.number &= low_bits(type->bits);
    return sum;
}

static uint8_t *image_bytes(Image *image) {
    Reader *reader = image->reader;
    if (!image->bytes) {
        reader->data_bytes += image->global->type->size;
        if (reader->data_bytes > READ_MAX_DATA)
            reader_fail(reader, "the initializers hold more than %d bytes", READ_MAX_DATA);
        image->bytes = NEW_ARRAY(reader->arena, uint8_t, image->global->type->size);
    }
    return image->bytes;
}

/* Positions count bits, since the elements of a vector are packed. */
static void write_bits(Image *image, uint64_t position, uint64_t value, unsigned count) {
    value &= low_bits(count);
    if (!value)
        return;
    uint8_t *at = image_bytes(image) + position / 8;
    *at |= (uint8_t)(value << position % 8);
    for (value >>= 8 - position % 8; value; value >>= 8)
        *++at |= (uint8_t)value;
}

static uint64_t member_position(const Type *type, uint64_t index) {
    return type->kind == KIND_VECTOR ? index * type->element->bits
                                     : 8 * type_member_offset(type, index);
}

static void write_scalar(Image *image, uint64_t position, const Constant *constant) {
    uint32_t bits = constant->type->bits;
    if (constant->kind == CONSTANT_SCALAR && bits > 64) {
        for (uint32_t done = 0; done < bits; done += 64)
            write_bits(image, position + done, constant->words[done / 64], MIN(bits - done, 64));
        return;
    }
    /* The null of the buffer spaces, whose pointers are wider than a Sum. */
    if (bits > 64 && constant->kind == CONSTANT_EXPRESSION && constant->op == OP_ADDRSPACECAST &&
        constant->args[0]->kind == CONSTANT_ZERO && !is_segment(constant->args[0]->type->space))
        return;
    image->steps = 0;
    Sum sum = evaluate(image, constant);
    if (!sum.target) {
        write_bits(image, position, sum.number, bits);
        return;
    }
    if (position % 8 || (bits != 32 && bits != 64))
        not_static(image);
    vec_push(image->reader->arena, &image->global->addresses,
             (DataAddress){position / 8, bits / 8, sum.target, (int64_t)sum.number, sum.minus});
}

static void write_data(Image *image, uint64_t position, const Constant *constant) {
    const Type *type = constant->type;
    uint32_t bits = type->element->bits;
    uint64_t stride = member_position(type, 1);
    uint64_t first = 0;
    while (first < type->count && !constant->words[first])
        first++;
    if (first == type->count || bits % 8 || position % 8) {
        for (uint64_t i = first; i < type->count; i++)
            write_bits(image, position + i * stride, constant->words[i], bits);
        return;
    }
    uint8_t *bytes = image_bytes(image) + position / 8;
    for (uint64_t i = first; i < type->count; i++)
        for (unsigned byte = 0; byte < bits / 8; byte++)
            bytes[i * (stride / 8) + byte] = (uint8_t)(constant->words[i] >> 8 * byte);
}

static void write_constant(Image *image, uint64_t position, const Constant *constant) {
    const Type *type = constant->type;
    Reader *reader = image->reader;
    if (constant->kind == CONSTANT_ZERO || constant->kind == CONSTANT_UNDEF || !type->size)
        return;
    if (constant->kind == CONSTANT_DATA) {
        write_data(image, position, constant);
    } else if (constant->kind == CONSTANT_AGGREGATE || constant->kind == CONSTANT_SPLAT) {
        check_members(reader, constant);
        /* Shared members could otherwise describe far more than the input holds. */
        reader->data_bytes += type->count * sizeof(DataAddress);
        if (reader->data_bytes > READ_MAX_DATA)
            reader_fail(reader, "the initializers have too many members");
        for (uint64_t i = 0; i < type->count; i++)
            write_constant(image, position + member_position(type, i), member_of(constant, i));
    } else {
        write_scalar(image, position, constant);
    }
}

static bool is_undefined(const Constant *constant) {
    bool has_members = constant->kind == CONSTANT_AGGREGATE || constant->kind == CONSTANT_SPLAT;
    for (uint32_t i = 0; has_members && i < constant->count; i++)
        if (constant->args[i]->kind != CONSTANT_UNDEF)
            return false;
    return constant->kind == CONSTANT_UNDEF || (has_members && constant->count);
}

void constant_initialize(Reader *reader, Global *global, const Constant *constant) {
    Image image = {.reader = reader, .global = global};
    bool is_alias = global->kind == GLOBAL_ALIAS;
    if (is_alias ? constant->type->kind != KIND_POINTER : constant->type != global->type)
        reader_fail(reader, "the initializer of '%.*s' has the wrong type", STR_ARG(global->name));
    if (is_alias) {
        Sum sum = evaluate(&image, constant);
        if (!sum.target || sum.minus)
            not_static(&image);
        vec_push(reader->arena, &global->addresses,
                 (DataAddress){0, constant->type->bits / 8, sum.target, (int64_t)sum.number, NULL});
        return;
    }
    reader_size_of(reader, global->type);
    write_constant(&image, 0, constant);
    global->is_undefined = is_undefined(constant);
    global->data = global->addresses.count ? image_bytes(&image) : image.bytes;
}
