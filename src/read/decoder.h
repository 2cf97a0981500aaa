/* The reader of LLVM bitcode. It goes through the module's block in order, and comes back for the
 * bodies that are needed. */
#ifndef WAVEC_READ_DECODER_H
#define WAVEC_READ_DECODER_H

#include "read/bitstream.h"

enum {
    BLOCK_INFO = 0,
    BLOCK_MODULE = 8,
    BLOCK_ATTRIBUTE_LISTS = 9,
    BLOCK_ATTRIBUTE_GROUPS = 10,
    BLOCK_CONSTANTS = 11,
    BLOCK_FUNCTION = 12,
    BLOCK_VALUE_NAMES = 14,
    BLOCK_METADATA = 15,
    BLOCK_ATTACHMENTS = 16,
    BLOCK_TYPES = 17,
    BLOCK_METADATA_KINDS = 22,
    BLOCK_STRINGS = 23,
    BLOCK_SCOPE_NAMES = 26
};

/* A numbered value or metadata node. */
typedef struct Slot {
    union {
        Constant *constant;
        Node *node;
    };
    Inst *value; /* of an instruction or a parameter */
} Slot;

/* Slots from `defined` to `count` have been mentioned before their definition, or are empty. */
typedef struct SlotTable {
    Slot *at;
    uint32_t count, capacity, defined;
} SlotTable;

typedef struct MetadataName {
    Str name;
    unsigned kind; /* from metadata_kind */
} MetadataName;

typedef struct ScopeName {
    Str name;
    bool is_known;
    MemAccess access;
} ScopeName;

typedef struct Decoder {
    Bitstream stream;
    Reader *reader;
    Str layout;
    uint32_t stack_space; /* of an alloca that names none */
    VEC(const Type *) types;
    WordMap attribute_groups;
    VEC(AttributeList) attribute_lists;
    VEC(MetadataName) metadata_names;
    VEC(ScopeName) scopes;
    SlotTable values, nodes;
    uint32_t next; /* the record's first operand that has not been taken */

    /* Of the current function. */
    InstVec instructions; /* what each of LLVM's became, or NULL */
    InstVec args;
} Decoder;

static inline _Noreturn void decoder_fail(const Decoder *d, const char *problem) {
    bitstream_fail(&d->stream, problem);
}

/* The next record of the block, with none of its operands taken. */
static inline const Record *decoder_record(Decoder *d, BitBlock *block) {
    d->next = 0;
    return bitstream_next_record(&d->stream, block);
}

static inline uint32_t decoder_left(const Decoder *d) {
    return d->stream.record.count - d->next;
}

static inline uint64_t decoder_take(Decoder *d) {
    if (!decoder_left(d))
        decoder_fail(d, "a record is too short");
    return d->stream.record.at[d->next++];
}

/* 0 if the record has ended. */
static inline uint64_t decoder_take_optional(Decoder *d) {
    return decoder_left(d) ? decoder_take(d) : 0;
}

static inline const Type *decoder_take_type(Decoder *d) {
    uint64_t id = decoder_take(d);
    if (id >= d->types.count)
        decoder_fail(d, "a type is not defined");
    return d->types.at[id];
}

/* The lowest bit is the sign. */
static inline uint64_t decoder_take_signed(Decoder *d) {
    uint64_t value = decoder_take(d);
    return value == 1 ? UINT64_C(1) << 63 : value & 1 ? -(value >> 1) : value >> 1;
}

/* ---- decode_module.c ---- */

/* Copies `count` characters into the module. */
Str decoder_take_string(Decoder *d, uint64_t count);
/* From its logarithm plus one; 0 stays 0. */
uint32_t decoder_alignment(Decoder *d, uint64_t encoded);
/* Makes room for a slot that is mentioned ahead of its definition. */
Slot *decoder_reach(Decoder *d, SlotTable *table, uint64_t id);

static inline Slot *decoder_slot(Decoder *d, SlotTable *table, uint64_t id) {
    return id < table->count ? &table->at[id] : decoder_reach(d, table, id);
}

/* ---- decode_attributes.c. This and the other decode functions enter their block ---- */

void decode_attribute_groups(Decoder *d);
void decode_attribute_lists(Decoder *d);
const AttributeList *decoder_take_attributes(Decoder *d);

/* ---- decode_constants.c ---- */

void decode_types(Decoder *d);
void decode_constants(Decoder *d);
/* The constant with this number, which may still be empty. */
Constant *decoder_constant(Decoder *d, uint64_t id);
Op decoder_binary_op(Decoder *d, uint64_t code, const Type *type);
Op decoder_cast_op(Decoder *d, uint64_t code);
unsigned decoder_flags(Op op, uint64_t encoded);

/* ---- decode_metadata.c ---- */

void decode_metadata_kinds(Decoder *d);
void decode_metadata(Decoder *d);
void decode_attachments(Decoder *d);
/* NULL if the node is of a kind that is not kept. */
Node *decoder_node(Decoder *d, uint64_t id);

/* ---- decode_function.c ---- */

void decode_function(Decoder *d, Function *function);

#endif
