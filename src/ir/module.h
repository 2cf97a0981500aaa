/* A module: its globals and functions, with their attributes and metadata. */
#ifndef WAVEC_IR_MODULE_H
#define WAVEC_IR_MODULE_H

#include "ir/type.h"
#include "isa/target.h"

typedef struct Inst Inst;
typedef struct Block Block;
typedef struct Function Function;
typedef struct Global Global;
typedef struct Module Module;
typedef VEC(Block *) BlockVec;

typedef enum MetadataKind { METADATA_STRING, METADATA_INT, METADATA_NODE } MetadataKind;

/* Only what the back end reads is decoded. An item of another kind is NULL. Nodes may be cyclic. */
typedef struct Metadata Metadata;
struct Metadata {
    uint8_t kind;
    uint32_t count;
    const Metadata *const *items;
    Str string;
    uint64_t value;
    const Type *type; /* of a constant, also of an undefined one */
    Global *global;   /* of a constant that is a global's address */
};

typedef struct NamedMetadata {
    Str name;
    const Metadata *node;
} NamedMetadata;
typedef VEC(NamedMetadata) MetadataList;

const Metadata *metadata_find(const MetadataList *list, const char *name);

/* Attributes.flags and ParamInfo.flags */
enum {
    ATTR_ALWAYS_INLINE = 1 << 0,
    ATTR_NO_INLINE = 1 << 1,
    ATTR_NO_RECURSE = 1 << 2,
    ATTR_NO_RETURN = 1 << 3,
    ATTR_CONVERGENT = 1 << 4,
    ATTR_STRICT_FP = 1 << 5,
    ATTR_OPT_NONE = 1 << 6,
    ATTR_OPT_SIZE = 1 << 7,
    ATTR_NO_READ = 1 << 8,  /* writeonly or readnone, also as memory(...) */
    ATTR_NO_WRITE = 1 << 9, /* readonly or readnone */
    ATTR_INREG = 1 << 10,
    ATTR_ZERO_EXT = 1 << 11,
    ATTR_SIGN_EXT = 1 << 12,
    ATTR_BYVAL = 1 << 13,
    ATTR_BYREF = 1 << 14,
    ATTR_SRET = 1 << 15,
    ATTR_NO_ALIAS = 1 << 16,
    ATTR_NON_NULL = 1 << 17,
    ATTR_NAKED = 1 << 18,
    ATTR_HIDDEN_ARGUMENT = 1 << 19 /* "amdgpu-hidden-argument" */
};

typedef struct StringAttribute {
    Str key, value;
} StringAttribute;

/* Of a function or a call. A pointer to them is never NULL. */
typedef struct Attributes {
    uint32_t flags;
    uint32_t count;
    const StringAttribute *strings;
} Attributes;

/* The value, or NULL if the key is absent. */
const Str *attribute_find(const Attributes *attributes, const char *key);
/* Reads up to `count` comma-separated numbers, and returns how many there were. Fails on others. */
unsigned attribute_numbers(const Function *function, const char *key, uint32_t *numbers,
                           unsigned count);

typedef struct ParamInfo {
    uint32_t flags;
    uint32_t align;      /* 0 if not given */
    const Type *pointee; /* byval, byref, sret, elementtype */
    Str name;
} ParamInfo;

/* LLVM's numbers. */
enum {
    CONVENTION_C = 0,
    CONVENTION_FAST = 8,
    CONVENTION_COLD = 9,
    CONVENTION_SPIR_FUNC = 75,
    CONVENTION_SPIR_KERNEL = 76,
    CONVENTION_VS = 87,
    CONVENTION_GS = 88,
    CONVENTION_PS = 89,
    CONVENTION_CS = 90,
    CONVENTION_KERNEL = 91,
    CONVENTION_HS = 93,
    CONVENTION_LS = 95,
    CONVENTION_ES = 96,
    CONVENTION_GFX = 100,
    CONVENTION_CS_CHAIN = 104,
    CONVENTION_CS_CHAIN_PRESERVE = 105,
    CONVENTION_GFX_WHOLE_WAVE = 124
};

typedef enum Linkage {
    LINKAGE_EXTERNAL,
    LINKAGE_INTERNAL,
    LINKAGE_PRIVATE,
    LINKAGE_WEAK,     /* also weak_odr */
    LINKAGE_LINKONCE, /* also linkonce_odr */
    LINKAGE_COMMON,
    LINKAGE_APPENDING,
    LINKAGE_EXTERN_WEAK,
    LINKAGE_AVAILABLE_EXTERNALLY
} Linkage;

typedef enum Visibility { VISIBILITY_DEFAULT, VISIBILITY_HIDDEN, VISIBILITY_PROTECTED } Visibility;
typedef enum GlobalKind { GLOBAL_VARIABLE, GLOBAL_FUNCTION, GLOBAL_ALIAS } GlobalKind;

/* An address within an initializer. */
typedef struct DataAddress {
    uint64_t offset;
    uint32_t size; /* bytes */
    Global *target;
    int64_t addend;
    const Global *minus; /* an address to subtract, or NULL */
} DataAddress;

struct Global {
    Str name; /* empty if it has only a number */
    uint32_t index;
    uint8_t kind, linkage, visibility;
    bool is_declaration, is_constant, is_dso_local, is_odr, is_externally_initialized;
    bool is_undefined; /* the initializer is undef or poison */
    bool is_imported;  /* from a library */
    uint32_t space;
    uint32_t align;   /* 0 if not given */
    const Type *type; /* of its contents */
    Str section, comdat;
    MetadataList metadata;
    uint32_t location;
    const uint8_t *data;        /* type->size bytes, or NULL for zeros */
    VEC(DataAddress) addresses; /* by offset; an alias has one, its target */
    Function *function;         /* also of a declaration */
};

typedef struct FloatMode {
    bool flush_f32, flush_f16_f64;    /* denormals */
    bool dynamic_f32;                 /* either may hold at run time; flush_f32 is false */
    uint8_t field_f32, field_f16_f64; /* the denormal fields of the MODE register */
    bool ieee, dx10_clamp;
} FloatMode;

struct Function {
    Global *global;
    Module *module;
    Context *context;
    /* Holds new values and blocks. It is the module's arena until the function's own passes begin,
     * and is reset when they end. `scratch` is reset after every pass. */
    Arena *arena, *scratch;
    const Type *type;
    uint32_t convention;
    const Attributes *attributes;
    ParamInfo *param_info;
    ParamInfo result_info;
    Inst **params;
    BlockVec blocks; /* the first is the entry */
    uint32_t value_count;
    WordMap constants;
    VEC(struct Loop *) loops; /* by header, so an outer one comes before those in it */

    /* Set from the attributes by module_configure. */
    const Target *target;
    FloatMode mode;
    uint32_t max_workgroup_size;
    uint32_t workgroup_size[3]; /* required, or 0 */

    uint32_t kernarg_bytes; /* of a kernel's arguments, hidden ones included; set by the ABI */
};

typedef struct Location {
    uint32_t line, column;                            /* in text input, or 0 */
    uint32_t source_file, source_line, source_column; /* from debug info; the file counts from 1 */
} Location;

/* The locations from `first` up to the next span's are in this input. */
typedef struct InputSpan {
    uint32_t first;
    const char *name;
} InputSpan;

typedef struct SourceFile {
    Str name, directory;
} SourceFile;

typedef enum FileType { FILE_ASSEMBLY, FILE_OBJECT, FILE_NULL } FileType;

typedef struct Options {
    unsigned level; /* -O */
    FileType file_type;
    bool verify;
    unsigned code_object_version;
    unsigned stress_sgprs, stress_vgprs; /* shrink the register files to this, if not 0 */
    unsigned kernarg_preload_count;
} Options;

struct Module {
    Context *context;
    Arena *arena, *scratch;
    TypeTable types;
    Str triple, source_name, assembly;
    Str stage; /* in a dump of ours: the pass that ran last */
    VEC(Global *) globals;
    StrMap globals_by_name;
    MetadataList metadata;
    VEC(Location) locations;
    VEC(InputSpan) input_spans; /* only if there are several inputs */
    VEC(SourceFile) source_files;
    Options options;
    Target target;
    struct Abi *abi;
    struct Report *report; /* statistics of the finished functions; may be NULL */
};

Module *module_create(Context *context);
/* The name, unless empty, must be new and outlive the module. */
Global *module_add_global(Module *module, GlobalKind kind, Str name);
/* Likewise, for a global that exists already. */
void module_adopt_global(Module *module, Global *global);
/* Gives a GLOBAL_FUNCTION its Function, with parameters and no blocks. */
Function *module_add_function(Module *module, Global *global, const Type *type);
/* The value of an entry of !llvm.module.flags, or NULL. */
const Metadata *module_flag(const Module *module, const char *name);
/* Chooses the module's and each function's target, and reads the attributes that many passes need.
 * Empty arguments are taken from the module. */
void module_configure(Module *module, Str triple, Str cpu, Str features);

static inline bool global_is_local(const Global *global) {
    return global->linkage == LINKAGE_INTERNAL || global->linkage == LINKAGE_PRIVATE;
}

/* Whether the linker may put something else in the place of its definition. */
static inline bool global_is_replaceable(const Global *global) {
    return (global->linkage == LINKAGE_WEAK || global->linkage == LINKAGE_LINKONCE ||
            global->linkage == LINKAGE_COMMON) &&
           !global->is_odr;
}

static inline bool function_is_kernel(const Function *function) {
    return function->convention == CONVENTION_KERNEL ||
           function->convention == CONVENTION_SPIR_KERNEL;
}

static inline bool function_is_shader(const Function *function) {
    uint32_t convention = function->convention;
    return (convention >= CONVENTION_VS && convention <= CONVENTION_CS) ||
           convention == CONVENTION_HS || convention == CONVENTION_LS ||
           convention == CONVENTION_ES;
}

static inline bool function_is_chain(const Function *function) {
    return function->convention == CONVENTION_CS_CHAIN ||
           function->convention == CONVENTION_CS_CHAIN_PRESERVE;
}

/* Whether the hardware starts it. */
static inline bool function_is_entry(const Function *function) {
    return function_is_kernel(function) || function_is_shader(function);
}

#endif
