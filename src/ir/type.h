/* Types, interned so that equal pointers mean equal types, with the AMDGPU data layout. */
#ifndef WAVEC_IR_TYPE_H
#define WAVEC_IR_TYPE_H

#include "support/map.h"

typedef enum TypeKind {
    KIND_VOID,
    KIND_INT,
    KIND_HALF,
    KIND_BFLOAT,
    KIND_FLOAT,
    KIND_DOUBLE,
    KIND_FP128,
    KIND_POINTER,
    KIND_VECTOR,
    KIND_ARRAY,
    KIND_STRUCT,
    KIND_FUNCTION,
    KIND_LABEL,
    KIND_METADATA,
    KIND_TOKEN,
    KIND_OPAQUE /* a struct without a body, or a type that may be named but has no values here */
} TypeKind;

typedef enum AddressSpace {
    SPACE_FLAT,
    SPACE_GLOBAL,
    SPACE_REGION,
    SPACE_LOCAL,
    SPACE_CONSTANT,
    SPACE_PRIVATE,
    SPACE_CONSTANT32,
    SPACE_BUFFER_POINTER,
    SPACE_BUFFER_RESOURCE,
    SPACE_BUFFER_STRIDED
} AddressSpace;

typedef struct Type Type;
struct Type {
    uint8_t kind;
    bool packed;               /* struct */
    bool variadic;             /* function */
    uint8_t index_bits;        /* pointer: the width of the offsets that are added to it */
    uint32_t bits;             /* of a scalar or a whole vector; 0 for the rest */
    uint32_t space;            /* pointer */
    uint32_t align;            /* ABI alignment in bytes */
    uint64_t size;             /* bytes between array elements */
    uint64_t count;            /* elements, fields or parameters */
    const Type *element;       /* vector, array; a function's result */
    const Type *const *fields; /* struct; a function's parameters */
    const uint64_t *offsets;   /* struct */
};

enum { TYPE_MAX_INT_BITS = 1 << 16, TYPE_MAX_VECTOR_BITS = 1 << 24 };

typedef struct TypeTable {
    Arena *arena;
    StrMap interned;
    const struct TypeTable *frozen; /* searched first and never changed, so threads may share it */
    bool narrow_pointers;           /* every pointer has 32 bits, as on R600 */
} TypeTable;

extern const Type type_void, type_i1, type_i8, type_i16, type_i32, type_i64, type_i96, type_i128,
    type_half, type_bfloat, type_float, type_double, type_fp128, type_label, type_metadata,
    type_token, type_opaque;
/* target("amdgcn.named.barrier", 0), which is laid out as four dwords. */
extern const Type type_named_barrier;

/* Each fails on a size beyond the limits above, or beyond 2^48 bytes. Structs have no names. */
const Type *type_int(TypeTable *table, uint64_t bits);
const Type *type_pointer(TypeTable *table, uint32_t space);
const Type *type_vector(TypeTable *table, const Type *element, uint64_t count);
const Type *type_array(TypeTable *table, const Type *element, uint64_t count);
const Type *type_struct(TypeTable *table, const Type *const *fields, uint32_t count, bool packed);
const Type *type_function(TypeTable *table, const Type *result, const Type *const *parameters,
                          uint32_t count, bool variadic);

static inline const Type *type_scalar(const Type *type) {
    return type->kind == KIND_VECTOR ? type->element : type;
}

static inline bool type_is_float(const Type *type) {
    return type->kind >= KIND_HALF && type->kind <= KIND_FP128;
}

static inline bool type_is_aggregate(const Type *type) {
    return type->kind == KIND_ARRAY || type->kind == KIND_STRUCT;
}

/* Bytes that a load or store touches. */
static inline uint64_t type_store_size(const Type *type) {
    return type->bits ? (type->bits + 7U) / 8 : type->size;
}

static inline const Type *type_member(const Type *type, uint64_t index) {
    return type->kind == KIND_STRUCT ? type->fields[index] : type->element;
}

static inline uint64_t type_member_offset(const Type *type, uint64_t index) {
    return type->kind == KIND_STRUCT ? type->offsets[index] : index * type->element->size;
}

/* Width of the offsets that are added to a pointer of this space, on GCN. */
unsigned type_index_bits(uint32_t space);

#endif
