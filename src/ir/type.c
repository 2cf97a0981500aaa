#include "ir/type.h"

#include "support/bits.h"

#define SIZE_LIMIT (UINT64_C(1) << 48)
#define SCALAR(kind_, bits_, size_, align_)                                                        \
    {.kind = (kind_), .bits = (bits_), .size = (size_), .align = (align_)}

const Type type_void = SCALAR(KIND_VOID, 0, 0, 1);
const Type type_i1 = SCALAR(KIND_INT, 1, 1, 1);
const Type type_i8 = SCALAR(KIND_INT, 8, 1, 1);
const Type type_i16 = SCALAR(KIND_INT, 16, 2, 2);
const Type type_i32 = SCALAR(KIND_INT, 32, 4, 4);
const Type type_i64 = SCALAR(KIND_INT, 64, 8, 8);
const Type type_i96 = SCALAR(KIND_INT, 96, 16, 8);
const Type type_i128 = SCALAR(KIND_INT, 128, 16, 8);
const Type type_half = SCALAR(KIND_HALF, 16, 2, 2);
const Type type_bfloat = SCALAR(KIND_BFLOAT, 16, 2, 2);
const Type type_float = SCALAR(KIND_FLOAT, 32, 4, 4);
const Type type_double = SCALAR(KIND_DOUBLE, 64, 8, 8);
const Type type_fp128 = SCALAR(KIND_FP128, 128, 16, 16);
const Type type_label = SCALAR(KIND_LABEL, 0, 0, 1);
const Type type_metadata = SCALAR(KIND_METADATA, 0, 0, 1);
const Type type_token = SCALAR(KIND_TOKEN, 0, 0, 1);
const Type type_opaque = SCALAR(KIND_OPAQUE, 0, 0, 1);

const Type type_named_barrier = {
    .kind = KIND_VECTOR, .bits = 128, .size = 16, .align = 4, .count = 4, .element = &type_i32};

#define POINTER(space_, bits_, size_, index_bits_)                                                 \
    [space_] = {.kind = KIND_POINTER,                                                              \
                .space = (space_),                                                                 \
                .index_bits = (index_bits_),                                                       \
                .bits = (bits_),                                                                   \
                .size = (size_),                                                                   \
                .align = (size_)}

static const Type pointers[] = {
    POINTER(SPACE_FLAT, 64, 8, 64),
    POINTER(SPACE_GLOBAL, 64, 8, 64),
    POINTER(SPACE_REGION, 32, 4, 32),
    POINTER(SPACE_LOCAL, 32, 4, 32),
    POINTER(SPACE_CONSTANT, 64, 8, 64),
    POINTER(SPACE_PRIVATE, 32, 4, 32),
    POINTER(SPACE_CONSTANT32, 32, 4, 32),
    POINTER(SPACE_BUFFER_POINTER, 160, 32, 32),
    POINTER(SPACE_BUFFER_RESOURCE, 128, 16, 48),
    POINTER(SPACE_BUFFER_STRIDED, 192, 32, 32),
};

unsigned type_index_bits(uint32_t space) {
    return pointers[space < COUNT_OF(pointers) ? space : SPACE_FLAT].index_bits;
}

/* The type with this key, a list of words. A new one is cleared, and `*is_new` says so. */
static Type *intern(TypeTable *table, const uint64_t *key, size_t words, bool *is_new) {
    Str text = {(const char *)key, words * sizeof *key};
    Type *type = table->frozen ? str_map_get(&table->frozen->interned, text) : NULL;
    if (!type)
        type = str_map_get(&table->interned, text);
    *is_new = !type;
    if (!type) {
        type = NEW(table->arena, Type);
        type->kind = (uint8_t)key[0];
        *str_map_slot(table->arena, &table->interned, str_copy(table->arena, text)) = type;
    }
    return type;
}

static Type *intern_simple(TypeTable *table, TypeKind kind, const Type *element, uint64_t number,
                           bool *is_new) {
    uint64_t key[] = {kind, (uintptr_t)element, number};
    return intern(table, key, COUNT_OF(key), is_new);
}

const Type *type_int(TypeTable *table, uint64_t bits) {
    static const Type *const common[] = {&type_i32, &type_i64, &type_i1,  &type_i16,
                                         &type_i8,  &type_i96, &type_i128};
    for (size_t i = 0; i < COUNT_OF(common); i++)
        if (common[i]->bits == bits)
            return common[i];
    if (bits == 0 || bits > TYPE_MAX_INT_BITS)
        fail(table->arena->context, "an integer type must have 1 to %d bits", TYPE_MAX_INT_BITS);
    bool is_new;
    Type *type = intern_simple(table, KIND_INT, NULL, bits, &is_new);
    if (is_new) {
        type->bits = (uint32_t)bits;
        type->align = bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : 8;
        type->size = align_up((bits + 7) / 8, type->align);
    }
    return type;
}

const Type *type_pointer(TypeTable *table, uint32_t space) {
    if (space < COUNT_OF(pointers) && !table->narrow_pointers)
        return &pointers[space];
    bool is_new;
    Type *type = intern_simple(table, KIND_POINTER, NULL, space, &is_new);
    if (is_new) {
        *type = pointers[table->narrow_pointers ? SPACE_PRIVATE : SPACE_FLAT];
        type->space = space;
    }
    return type;
}

const Type *type_vector(TypeTable *table, const Type *element, uint64_t count) {
    if (!element->bits || element->kind == KIND_VECTOR)
        fail(table->arena->context, "a vector's elements must be integers, floats or pointers");
    if (count == 0 || count > TYPE_MAX_VECTOR_BITS / element->bits)
        fail(table->arena->context, "a vector type must have 1 to %d bits", TYPE_MAX_VECTOR_BITS);
    bool is_new;
    Type *type = intern_simple(table, KIND_VECTOR, element, count, &is_new);
    if (is_new) {
        type->element = element;
        type->count = count;
        type->bits = (uint32_t)(count * element->bits);
        type->align = 1U << (64 - leading_zeros(type_store_size(type) - 1));
        type->size = type->align;
    }
    return type;
}

const Type *type_array(TypeTable *table, const Type *element, uint64_t count) {
    if (element->size && count > SIZE_LIMIT / element->size)
        fail(table->arena->context, "an array type is larger than 2^48 bytes");
    bool is_new;
    Type *type = intern_simple(table, KIND_ARRAY, element, count, &is_new);
    if (is_new) {
        type->element = element;
        type->count = count;
        type->align = element->align;
        type->size = element->size * count;
    }
    return type;
}

static Type *intern_list(TypeTable *table, TypeKind kind, const Type *element, bool flag,
                         const Type *const *fields, uint32_t count, bool *is_new) {
    enum { HEAD = 3, SMALL = 32 };
    uint64_t small[SMALL];
    size_t words = (size_t)count + HEAD;
    uint64_t *key = words <= SMALL ? small : NEW_RAW(table->arena, uint64_t, words);
    key[0] = kind;
    key[1] = (uintptr_t)element;
    key[2] = flag;
    for (uint32_t i = 0; i < count; i++)
        key[HEAD + i] = (uintptr_t)fields[i];
    Type *type = intern(table, key, words, is_new);
    if (*is_new) {
        type->element = element;
        type->count = count;
        type->align = 1;
        type->fields = arena_copy(table->arena, fields, count * sizeof *fields);
    }
    return type;
}

const Type *type_struct(TypeTable *table, const Type *const *fields, uint32_t count, bool packed) {
    bool is_new;
    Type *type = intern_list(table, KIND_STRUCT, NULL, packed, fields, count, &is_new);
    if (!is_new)
        return type;
    uint64_t *offsets = NEW_RAW(table->arena, uint64_t, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t align = packed ? 1 : fields[i]->align;
        offsets[i] = align_up(type->size, align);
        type->size = offsets[i] + fields[i]->size;
        type->align = MAX(type->align, align);
        if (type->size > SIZE_LIMIT)
            fail(table->arena->context, "a struct type is larger than 2^48 bytes");
    }
    type->size = align_up(type->size, type->align);
    type->offsets = offsets;
    type->packed = packed;
    return type;
}

const Type *type_function(TypeTable *table, const Type *result, const Type *const *parameters,
                          uint32_t count, bool variadic) {
    bool is_new;
    Type *type = intern_list(table, KIND_FUNCTION, result, variadic, parameters, count, &is_new);
    if (is_new)
        type->variadic = variadic;
    return type;
}
