/* The checking builder that both readers feed. It turns LLVM's constructs into ours, and fails on
 * whatever is ill-formed or unsupported, so the readers themselves know only their syntax. */
#ifndef WAVEC_READ_READER_H
#define WAVEC_READ_READER_H

#include "ir/text.h"

/* Limits that keep the work in proportion to the input, here and in later passes. */
enum {
    READ_MAX_DEPTH = 100,          /* nesting of types, constants and metadata */
    READ_MAX_TYPE_NODES = 1 << 16, /* a type written out in full */
    READ_MAX_ELEMENTS = 1 << 16,   /* scalars in one value */
    READ_MAX_DATA = 1 << 28        /* bytes of all initializers that are not zeros */
};

typedef struct Intrinsic Intrinsic;

typedef enum ConstantKind {
    CONSTANT_UNSUPPORTED,
    CONSTANT_SCALAR, /* `imm`, or `words` beyond 64 bits */
    CONSTANT_UNDEF,
    CONSTANT_ZERO,
    CONSTANT_AGGREGATE,  /* `args` */
    CONSTANT_SPLAT,      /* one argument */
    CONSTANT_DATA,       /* one of `words` for each element */
    CONSTANT_GLOBAL,     /* `global` */
    CONSTANT_INTRINSIC,  /* `intrinsic` */
    CONSTANT_EXPRESSION, /* `op`, `flags`, `args`; a comparison has `imm` */
    CONSTANT_GEP,        /* `flags`, `args`, `source` */
    CONSTANT_ASM         /* `call` */
} ConstantKind;

/* Belongs to no function; constant_value gives its value in the current one. */
typedef struct Constant Constant;
struct Constant {
    uint8_t kind;
    uint16_t op, flags;
    uint32_t count;
    const Type *type;
    Constant **args;
    union {
        uint64_t imm;
        const uint64_t *words;
        Global *global;
        Intrinsic *intrinsic;
        const Type *source;
        const CallInfo *call;
    };
    const Function *owner; /* of `value` */
    Inst *value;
};

typedef enum NodeRole { NODE_PLAIN, NODE_FILE, NODE_SCOPE, NODE_LOCATION, NODE_OTHER } NodeRole;

/* Every Metadata is the start of a Node. Debug information is kept only as far as lines need it. */
typedef struct Node Node;
struct Node {
    Metadata metadata;
    uint8_t role;
    uint8_t scope_bit; /* of an alias scope, in `owner` */
    uint32_t line, column;
    uint32_t file_number; /* once a file is in Module.source_files */
    Node *link;           /* a location's scope, a scope's file, a file's name */
    Node *directory;
    const Function *owner;
};

/* The attributes of a parameter or a result. */
typedef struct Annotation {
    ParamInfo info;
    uint32_t range_bits; /* the width that the known bits are for; 0 is any */
    uint8_t high_zeros, sign_bits, low_zeros;
    bool divergent;
} Annotation;

/* Attributes of any kind, while they are collected. */
typedef struct AttributeSet {
    Annotation annotation;
    VEC(StringAttribute) strings;
} AttributeSet;

typedef struct AttributeList {
    const Attributes *function;
    Annotation result;
    uint32_t count;
    Annotation *params;
} AttributeList;

typedef struct Incoming {
    Inst *value;
    Block *block;
} Incoming;

typedef struct PendingPhi {
    Inst *phi;
    const Incoming *incoming;
} PendingPhi;

typedef struct Reader {
    Context *context;
    Module *module;
    Arena *arena;     /* the module's */
    Arena *temporary; /* ends with the reading */
    Arena *local;     /* ends with the function */
    bool is_dump;
    uint32_t line, column; /* of the construct that is being built; 0 in bitcode */
    uint32_t depth;
    uint64_t data_bytes;
    uint64_t allowance; /* of the words that reader_spend counts */
    WordMap type_extents;
    StrMap named_nodes;

    Function *function;
    Block *block;
    uint32_t location;
    Inst *last;     /* what the current LLVM instruction became, if it became anything */
    Inst *prologue; /* the last of the constant expressions that open the entry block */
    bool in_prologue;
    uint32_t scope_count;
    VEC(PendingPhi) phis;
} Reader;

void read_text(Reader *reader, Str input);
void read_bitcode(Reader *reader, Str input);

/* ---- read.c: errors, types, globals and function bodies ---- */

_Noreturn void reader_fail(const Reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);
const char *reader_type_name(const Reader *reader, const Type *type);
/* Counts a level of nesting, which the caller ends by decrementing `depth`. */
void reader_descend(Reader *reader);
/* Counts the words of a constant or mask, which a few bits of input can make long. */
void reader_spend(Reader *reader, uint64_t words);

const Type *reader_int_type(Reader *reader, uint64_t bits);
const Type *reader_pointer_type(Reader *reader, uint64_t space);
const Type *reader_vector_type(Reader *reader, const Type *element, uint64_t count);
const Type *reader_array_type(Reader *reader, const Type *element, uint64_t count);
const Type *reader_struct_type(Reader *reader, const Type *const *fields, uint32_t count,
                               bool packed);
const Type *reader_function_type(Reader *reader, const Type *result, const Type *const *parameters,
                                 uint32_t count, bool variadic);
/* Fails unless values of the type can exist. */
void reader_check_value_type(Reader *reader, const Type *type);
/* Fails unless the type has a size. */
uint64_t reader_size_of(Reader *reader, const Type *type);
uint32_t reader_alignment(Reader *reader, uint64_t bytes);

/* Makes `symbol` stand for a new global like `header`, or for an intrinsic. Gives the global, or
 * NULL for an intrinsic. A function's `attributes` may not be NULL. */
Global *reader_add_global(Reader *reader, Constant *symbol, const Global *header,
                          uint32_t convention, const AttributeList *attributes);
/* Once all are declared: puts variables, functions and aliases in this order, as bitcode has it. */
void reader_order_globals(Reader *reader);

void reader_begin_function(Reader *reader, Function *function);
/* Stands for a value that is used before it is defined, until reader_define. */
Inst *reader_placeholder(Reader *reader, const Type *type);
void reader_define(Reader *reader, Inst *placeholder, Inst *value);
/* Completes the phis and checks dominance. Unreachable blocks go; the rest are left in reverse
 * postorder, except in a dump. */
void reader_end_function(Reader *reader);

/* ---- instructions.c: each appends to the current block, and sets `last` ---- */

/* Without any check. */
Inst *reader_append(Reader *reader, Op op, const Type *type, uint32_t count, Inst *const *args);
Inst *reader_check(Reader *reader, Inst *inst);
/* The flags that LLVM lets an operation have. */
unsigned reader_allowed_flags(Op op);
/* One of LLVM's operations from add to insertelement. `type` is needed only for a cast. */
Inst *reader_operation(Reader *reader, Op op, unsigned flags, const Type *type, uint64_t imm,
                       uint32_t count, Inst *const *args);
Inst *reader_gep(Reader *reader, unsigned flags, const Type *source, uint32_t count,
                 Inst *const *args);
/* Steps into `*type` by a constant index, or by the first one, and gives the offset. */
uint64_t reader_gep_step(Reader *reader, const Type **type, uint64_t index, bool is_first);
Inst *reader_shuffle(Reader *reader, Inst *a, Inst *b, const Constant *mask);
/* extractvalue, or insertvalue if there is a `member`. */
Inst *reader_member(Reader *reader, Inst *aggregate, Inst *member, uint32_t count,
                    const uint64_t *indices);
/* `elements` is NULL for one; `align` is 0 for the type's own. */
Inst *reader_alloca(Reader *reader, const Type *type, Inst *elements, uint32_t align,
                    uint64_t space);
/* Takes the alignment (0 for the default), flags, ordering, scope and operation from `access`. */
Inst *reader_memory(Reader *reader, Op op, const Type *type, uint32_t count, Inst *const *args,
                    const MemAccess *access);
bool reader_find_scope(Str name, MemAccess *access);
uint8_t reader_merge_orderings(Reader *reader, uint64_t success, uint64_t failure);
/* `incoming` lives as long as the local arena. */
Inst *reader_phi(Reader *reader, const Type *type, unsigned flags, uint32_t count,
                 const Incoming *incoming);
Inst *reader_terminator(Reader *reader, Op op, uint32_t count, Inst *const *args,
                        uint32_t target_count, Block *const *targets);

/* Ends the block after the call of an invoke or a callbr. Nothing here throws or jumps, so it goes
 * on to the first target; the others stay successors for the sake of their phis. */
void reader_continue_at(Reader *reader, uint32_t count, Block *const *targets);

typedef struct CallSite {
    CallInfo info;    /* without its attributes */
    const Type *type; /* of the result */
    unsigned flags;
    bool is_lowered; /* in a dump: the arguments no longer follow the callee's type */
    const AttributeList *attributes;
    Constant
        *target; /* an intrinsic or inline assembly; otherwise NULL, and args[0] is the callee */
    uint32_t count;
    Inst **args;
} CallSite;

/* NULL for a call without a result that leaves nothing behind. */
Inst *reader_call(Reader *reader, CallSite *site);

/* ---- intrinsics.c ---- */

Intrinsic *intrinsic_create(Reader *reader, Str name);
/* Whether calls of it leave nothing behind, so that their arguments need not be read. */
bool intrinsic_is_dropped(Intrinsic *intrinsic);
Inst *intrinsic_call(Reader *reader, Intrinsic *intrinsic, CallSite *site);

/* ---- constants.c ---- */

Inst *constant_build(Reader *reader, Constant *constant);

static inline Inst *constant_value(Reader *reader, Constant *constant) {
    return constant->owner == reader->function ? constant->value : constant_build(reader, constant);
}

/* An element of a vector of integers. False if it is undefined. */
bool constant_element(Reader *reader, const Constant *vector, uint32_t index, uint64_t *value);
/* Gives a variable its contents, or an alias its target. */
void constant_initialize(Reader *reader, Global *global, const Constant *constant);

/* ---- annotations.c: attributes and metadata ---- */

extern const AttributeList attributes_none;

void attributes_add_string(Reader *reader, AttributeSet *set, Str key, Str value);
const Attributes *attributes_finish(Reader *reader, const AttributeSet *set);
/* The values from `lower` up to before `upper`, wrapping. */
void annotation_set_range(Annotation *annotation, uint32_t bits, uint64_t lower, uint64_t upper);
void annotation_apply(Reader *reader, const Annotation *annotation, Inst *value);

/* An attachment to an instruction that matters to us, or 0. */
unsigned metadata_kind(Str name);
void metadata_attach(Reader *reader, Inst *inst, unsigned kind, const Node *attached);
void metadata_attach_to_global(Reader *reader, Global *global, Str name, Node *node);
/* Takes the items of `node`. A name that is defined again gets more of them. */
void metadata_add_named(Reader *reader, Str name, const Node *node);
void metadata_set_constant(Node *node, const Constant *constant);
Inst *metadata_value(Reader *reader, const Node *node);
/* The file of a debug scope, as Location counts them; 0 if it has none. */
uint32_t metadata_source_file(Reader *reader, Node *scope);
uint32_t reader_add_location(Reader *reader, Location location);

#endif
