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
typedef struct CallSite CallSite;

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
    union {
        Node *directory;
        const Constant *constant; /* of a METADATA_INT outside functions */
    };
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

typedef struct Reader Reader;

/* A global as one input has it. Every Global that a Constant names is the start of one. */
typedef struct Entity {
    Global global;
    Reader *reader;
    Constant *symbol;
    const AttributeList *attributes; /* of a function, */
    uint32_t convention;             /* likewise */
    bool is_needed, is_referenced;
    union {                  /* where its body or its initializer is: */
        const void *in_text; /* a Definition */
        uint64_t in_bitcode; /* a position, or a value's number plus one */
    };
} Entity;

typedef VEC(Entity *) EntityVec;

/* What the readers of all inputs share. */
typedef struct Linker {
    Str triple;       /* that overrules the inputs', or empty */
    StrMap symbols;   /* the Entity that each public name means; empty if there is one input */
    EntityVec needed; /* in the order that they are completed */
    StrMap named_nodes;
    Buffer assembly;
    uint32_t renamed;
} Linker;

/* How an input numbers the address spaces. */
typedef enum Numbering {
    NUMBERING_TODAY,
    NUMBERING_CONSTANT_2, /* LLVM 5 and 6 could have this: today's, with 2 and 4 exchanged */
    NUMBERING_PRIVATE_0   /* up to LLVM 6: private, global, constant, local, flat, region */
} Numbering;

struct Reader {
    Context *context;
    Module *module;
    Linker *linker;
    const char *name;
    Arena *arena;     /* the module's */
    Arena *temporary; /* ends with the reading */
    Arena *local;     /* ends with the function */
    bool is_dump, is_library;
    bool has_byte_types; /* LLVM 23's, which we read as integers */
    uint8_t numbering;
    EntityVec entities;
    void *format; /* the Parser or the Decoder */
    /* Reads an entity's body or initializer. */
    void (*complete)(Reader *reader, Entity *entity);
    uint32_t line, column; /* of the construct that is being built; 0 in bitcode */
    uint32_t depth;
    uint64_t data_bytes;
    uint64_t allowance; /* of the words that reader_spend counts */
    WordMap type_extents;
    WordMap plain_intrinsics; /* by operation: those that upgrades call */

    Function *function;
    Block *block;
    uint32_t location;
    Inst *last;     /* what the current LLVM instruction became, if it became anything */
    Inst *prologue; /* the last of the constant expressions that open the entry block */
    bool in_prologue, has_placeholders;
    uint32_t scope_count;
    VEC(PendingPhi) phis;
};

/* These read all but the bodies and the initializers, which are left to `complete`. */
void read_text(Reader *reader, Str input);
void read_bitcode(Reader *reader, Str input);

/* ---- link.c ---- */

/* Notes a reference to a global, so that it becomes part of the module. */
Global *link_need(Global *global);

/* ---- formats.c ---- */

/* Fails, with advice, if the input is something that people mistake for LLVM text. */
void format_refuse_others(Reader *reader, Str input);
/* Takes the input's own triple, and fails if it is another target's. It precedes all types. */
void format_set_triple(Reader *reader, Str triple);

/* ---- older.c ---- */

/* What a data layout says of the address spaces. Typed pointers tell an old one from a lax one. */
Numbering older_numbering(Reader *reader, Str layout, bool has_typed_pointers);
/* Today's number of an address space of data. */
uint32_t older_space(const Reader *reader, uint64_t written);
/* Finds the kernels and shaders that metadata or attributes mark, before the bodies are read. */
void older_mark_entries(Reader *reader);
/* Finds those that were not marked at all, after the bodies are read. */
void older_infer_kernels(Reader *reader);
/* The number of the row that has this name, from 1, or 0. */
unsigned older_find_intrinsic(Str name);
Inst *older_call_intrinsic(Reader *reader, unsigned row, CallSite *site);

/* ---- read.c: errors, types, globals and function bodies ---- */

_Noreturn void reader_fail(const Reader *reader, const char *format, ...) PRINTF_LIKE(2, 3);
const char *reader_type_name(const Reader *reader, const Type *type);
/* Counts a level of nesting, which the caller ends by decrementing `depth`. */
static inline void reader_descend(Reader *reader) {
    if (++reader->depth > READ_MAX_DEPTH)
        reader_fail(reader, "this is nested more than %d levels deep", READ_MAX_DEPTH);
}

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

/* Makes `symbol` stand for a new global like `header`, or for an intrinsic, which gives NULL. A
 * function's `attributes` may not be NULL, and last as long as the reading. */
Entity *reader_add_global(Reader *reader, Constant *symbol, const Global *header,
                          uint32_t convention, const AttributeList *attributes);
/* Gives a function its Function. That waits until it is needed, if it is a library's. */
void reader_declare_function(Entity *entity);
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
/* Any operation or intrinsic that needs no `imm` and no access. */
Inst *reader_build(Reader *reader, Op op, const Type *type, uint32_t count, Inst *const *args);
/* `value` itself, unless it is a scalar and `shape` is a vector. */
Inst *reader_spread(Reader *reader, Inst *value, const Type *shape);
Inst *reader_gep(Reader *reader, unsigned flags, const Type *source, uint32_t count,
                 Inst *const *args);
/* Steps into `*type` by a constant index, or by the first one, and gives the offset. */
uint64_t reader_gep_step(Reader *reader, const Type **type, uint64_t index, bool is_first);
Inst *reader_shuffle(Reader *reader, Inst *a, Inst *b, const Constant *mask);
/* `indices` is in the module's arena. */
Inst *reader_permute(Reader *reader, Inst *a, Inst *b, uint64_t count, const int32_t *indices);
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

struct CallSite {
    CallInfo info;    /* without its attributes */
    const Type *type; /* of the result */
    unsigned flags;
    bool is_lowered; /* in a dump: the arguments no longer follow the callee's type */
    const AttributeList *attributes;
    Constant
        *target; /* an intrinsic or inline assembly; otherwise NULL, and args[0] is the callee */
    uint32_t count;
    Inst **args;
};

/* NULL for a call without a result that leaves nothing behind. */
Inst *reader_call(Reader *reader, CallSite *site);

/* ---- intrinsics.c ---- */

Intrinsic *intrinsic_create(Reader *reader, Str name);
/* Whether calls of it leave nothing behind, so that their arguments need not be read. */
bool intrinsic_is_dropped(Intrinsic *intrinsic);
Inst *intrinsic_call(Reader *reader, Intrinsic *intrinsic, CallSite *site);
/* A call of the intrinsic that `op` is. */
Inst *intrinsic_call_operation(Reader *reader, Op op, CallSite *site);
/* Of the intrinsic that is being called. */
_Noreturn void intrinsic_reject(Reader *reader, const CallSite *site);

/* ---- vectors.c: intrinsics that other vector operations can express ---- */

/* The number of the row that has this name, from 1, or 0. */
unsigned vector_find_intrinsic(Str name);
Inst *vector_call_intrinsic(Reader *reader, unsigned row, CallSite *site);
/* Drops the mask and the length of a call of llvm.vp.*, where `op` works on each element. */
void vector_unpredicate(Reader *reader, Op op, CallSite *site);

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
/* LLVM 23's denormal_fpenv, as bitcode has it: two bits each for results and inputs, and then the
 * same for floats. */
void attributes_add_denormals(Reader *reader, AttributeSet *set, uint64_t modes);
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
void metadata_set_constant(const Reader *reader, Node *node, const Constant *constant);
Inst *metadata_value(Reader *reader, const Node *node);
/* The file of a debug scope, as Location counts them; 0 if it has none. */
uint32_t metadata_source_file(Reader *reader, Node *scope);
uint32_t reader_add_location(Reader *reader, Location location);

#endif
