/* What the ABI knows of a module and its functions. The output reads it too. */
#ifndef WAVEC_GCN_ABI_STATE_H
#define WAVEC_GCN_ABI_STATE_H

#include "gcn/abi.h"

/* The `imm` of an OP_INPUT. Those below INPUT_COUNT are the implicit inputs, in the order of a
 * kernel's registers, and also the members of an InputSet. */
typedef enum Input {
    INPUT_DISPATCH_PTR,
    INPUT_QUEUE_PTR,
    INPUT_KERNARG_PTR, /* a function gets the address of the hidden arguments in its place */
    INPUT_DISPATCH_ID,
    INPUT_FLAT_SCRATCH, /* read by the entry prologue alone */
    INPUT_WORKGROUP_X,
    INPUT_WORKGROUP_Y,
    INPUT_WORKGROUP_Z,
    INPUT_LDS_KERNEL_ID,
    INPUT_WORKITEM_X, /* all three, where they are packed */
    INPUT_WORKITEM_Y,
    INPUT_WORKITEM_Z,
    INPUT_COUNT,
    INPUT_FRAME = INPUT_COUNT, /* the private address of a function's frame */
    INPUT_STARTED_LANES,       /* EXEC as it was before the prologue changed it */
    INPUT_CLUSTER,             /* plus a ClusterField */
    INPUT_PRELOADED = 32,      /* plus the number of a dword of the kernel's arguments */
    INPUT_REGISTER = 1000      /* plus a register */
} Input;

/* In the order of their operations. The last is 0 unless workgroups were launched in clusters. */
typedef enum ClusterField {
    CLUSTER_WORKGROUP_X,
    CLUSTER_LAST_X = CLUSTER_WORKGROUP_X + 3,
    CLUSTER_LAST_FLAT = CLUSTER_LAST_X + 3,
    CLUSTER_WORKGROUP_FLAT,
    CLUSTER_NUMBER,
    CLUSTER_FIELD_COUNT
} ClusterField;

typedef uint32_t InputSet;
enum {
    ALL_INPUTS = (1 << INPUT_COUNT) - 1,
    WORKGROUP_INPUTS = 7 << INPUT_WORKGROUP_X,
    WORKITEM_INPUTS = 7 << INPUT_WORKITEM_X
};

static inline InputSet input_bit(unsigned input) {
    return (InputSet)1 << input;
}

typedef struct InputInfo {
    char attribute[30]; /* says that it is not needed */
    uint8_t dwords;
    uint16_t in_function; /* its register there */
} InputInfo;

extern const InputInfo abi_input_table[INPUT_COUNT];

/* The inputs that these attributes do not rule out. */
InputSet abi_allowed_inputs(const Attributes *attributes);

enum {
    STACK_ALIGN = 16,
    WORKITEM_ID_BITS = 10,
    DESCRIPTOR_SGPRS = 4,
    DYNAMIC_VGPR_BLOCKS = 8,
    NAMED_BARRIER_BYTES = 16
};

enum {
    REG_SPARE_PAIR = 40,       /* in a function: no argument, and not kept by any convention */
    REG_CHAIN_DESCRIPTOR = 48, /* the scratch descriptor, from one chain function to the next */
    REG_CHAIN_VGPRS = REG_VGPR0 + 8
};

/* What a chain call holds beside its arguments, in SGPRs from ChainExit.extras on. The last three
 * are for a call that first allocates VGPRs, and goes elsewhere if there are too few. */
enum {
    CHAIN_TARGET = 0,
    CHAIN_LANES = 2,
    CHAIN_FALLBACK = 4,
    CHAIN_FALLBACK_LANES = 6,
    CHAIN_VGPR_COUNT = 7,
    CHAIN_EXTRAS = 8
};

typedef struct ChainExit {
    uint16_t extras; /* 0 if the function makes no chain call */
    bool allocates;
} ChainExit;

/* The descriptor in s[0:3] and the two stack pointers may be where arguments or results are. Those
 * then have stand-ins, in this order. */
enum { STAND_INS = DESCRIPTOR_SGPRS + 2 };

/* Where the hardware puts a kernel's inputs. */
typedef struct EntryLayout {
    InputSet enabled;
    uint16_t regs[INPUT_COUNT];
    bool has_scratch_descriptor; /* it arrives in s[0:3] */
    uint16_t preload_reg;
    uint16_t user_sgprs;
    uint16_t sgprs;          /* all but the scratch wave offset, which would come next */
    uint16_t first_stand_in; /* 0 if there are none */
    uint8_t moved_inputs, moved_results; /* a bit for each stand-in that is in use */
    uint16_t first_spare; /* a multiple of 4: the prologue may use the SGPRs from here on */
    bool has_scratch;     /* from the prologue */
} EntryLayout;

/* What a shader has beyond an EntryLayout. Other functions may change their lanes, too. */
typedef struct ShaderLayout {
    uint32_t placed_inputs, enabled_inputs; /* SPI_PS_INPUT_ADDR and SPI_PS_INPUT_ENA */
    uint16_t vgprs, result_sgprs;           /* counts */
    uint16_t wave_offset, table;            /* SGPRs; the latter has the address of PAL's table */
    uint16_t started_lanes;                 /* the SGPRs where the prologue saves EXEC */
    bool reads_started_lanes;
    bool has_helpers;       /* it runs in whole quads */
    uint16_t first_lanes;   /* the operation that initializes EXEC, or 0 */
    uint16_t lanes_input;   /* its SGPR */
    uint64_t lanes_operand; /* its constant */
    bool returns_lanes;     /* a function whose last step sets EXEC from REG_SPARE_PAIR */
} ShaderLayout;

/* A kernel's argument segment. */
typedef struct KernargLayout {
    uint32_t *offsets; /* of each parameter */
    uint32_t hidden_offset, hidden_bytes;
    uint32_t bytes, align;
    uint32_t preloaded; /* dwords */
} KernargLayout;

/* Of a function together with all that it may call. */
typedef struct Usage {
    uint16_t registers[BANK_COUNT];
    bool uses_vcc;
    bool has_dynamic_stack; /* `stack_bytes` is then only a lower bound */
    uint32_t stack_bytes;
} Usage;

typedef struct AsmOperand {
    const Global *symbol; /* one that passes no value is this, a named `reg`, or `value` */
    int64_t value;
    bool is_register, is_output, is_early, is_boolean;
    char half; /* 'l' or 'h' if the text names half of a VGPR */
    uint8_t bank;
    uint16_t reg; /* REG_NONE if any of the bank will do */
    uint16_t dwords;
    int32_t tie;    /* the output whose register it shares, or -1 */
    uint32_t place; /* among the results or the arguments */
} AsmOperand;

/* A lowered call, return or inline assembly statement. */
typedef struct AbiCall {
    const uint16_t *regs; /* of each argument but the callee */
    const uint16_t *result_regs;
    uint32_t result_count;
    const AsmOperand *operands; /* as the text numbers them */
    uint32_t operand_count;
    const RegSet *clobbers;
} AbiCall;

typedef struct TailCall {
    Global *callee; /* NULL if indirect */
    const CallInfo *info;
} TailCall;

typedef struct LdsUse {
    Global *variable;
    uint32_t address;
} LdsUse;

typedef struct AbiFunction AbiFunction;
struct AbiFunction {
    Function *function;
    /* From abi_prepare_module. */
    VEC(AbiFunction *) callees;
    VEC(LdsUse) lds; /* the variables that it names itself */
    InputSet inputs; /* needed by it or its callees */
    bool calls_unknown, reaches_unknown, is_address_taken, is_recursive, names_registers;
    bool keeps_registers; /* those that its convention says */
    bool reads_flat_scratch, has_assembly, has_images;
    bool has_no_kernel;         /* it uses LDS, but no kernel reaches it */
    AbiFunction *next_in_cycle; /* a ring of the functions that may call each other */
    uint32_t position;          /* in the order of compilation */
    uint32_t visit, lowest;     /* for graph walks */
    uint8_t min_waves, max_waves;
    uint32_t lds_bytes, gds_bytes, barrier_bytes;
    bool has_dynamic_lds;
    bool owns_lds; /* it has a layout of its own, as every kernel has */
    ChainExit chain;

    /* From abi_lower. */
    KernargLayout kernarg;
    Frame frame;
    AbiCall returns;
    VEC(TailCall) tail_calls; /* if any, the return jumps to its first argument */
    ShaderLayout shader;

    EntryLayout entry; /* from abi_begin_function */

    /* From abi_finish_function. */
    bool is_finished;
    bool has_exact_clobbers;
    Usage usage;
    RegSet clobbers; /* selection starts it with those of a tail call */
};

typedef struct Abi {
    AbiFunction **functions; /* by the global's index; NULL unless it is compiled */
    bool *is_discarded;      /* likewise; see discard.c */
    bool uses_agprs;
    bool is_closed;       /* a pointer to a function can only point into the module */
    bool needs_assembler; /* some assembly text means something only within the whole module */
    uint32_t asm_statements;
    Buffer asm_definitions; /* the module's assembly, and the statements so far that define names */
    Usage any_function;     /* the most that a function of this module takes */
    struct Output *output;
} Abi;

static inline AbiFunction *abi_function(const Function *function) {
    return function->module->abi->functions[function->global->index];
}

/* Also a vector of them. */
static inline bool abi_is_fat_pointer(const Type *type) {
    return type_scalar(type)->kind == KIND_POINTER &&
           type_scalar(type)->space == SPACE_BUFFER_POINTER;
}

static inline bool abi_is_local(const Global *global) {
    return global->linkage == LINKAGE_INTERNAL || global->linkage == LINKAGE_PRIVATE;
}

static inline bool abi_in_data_share(const Global *global) {
    return global->space == SPACE_LOCAL || global->space == SPACE_REGION;
}

static inline bool abi_has_buffer_scratch(const Target *target) {
    return !target_has(target, FEATURE_FLAT_SCRATCH);
}

/* gfx7 has it where later processors have the XNACK mask. */
static inline unsigned abi_flat_scratch_register(const Target *target) {
    return target_has(target, FEATURE_ADDR64) ? REG_XNACK_MASK : REG_FLAT_SCRATCH;
}

/* The stack pointer counts the bytes of a whole wave in buffer mode. */
static inline unsigned abi_stack_shift(const Target *target) {
    return abi_has_buffer_scratch(target) ? trailing_zeros(target->wave_size) : 0;
}

/* Such an input is in a special register, where every function can read it. */
static inline bool abi_is_architected(const Target *target, uint64_t input) {
    return (input >= INPUT_WORKGROUP_X && input <= INPUT_WORKGROUP_Z &&
            target_has(target, FEATURE_ARCHITECTED_SGPRS)) ||
           (input >= INPUT_CLUSTER && input < INPUT_CLUSTER + CLUSTER_FIELD_COUNT);
}

static inline bool abi_is_graphics_convention(uint32_t convention) {
    return convention == CONVENTION_GFX || convention == CONVENTION_GFX_WHOLE_WAVE;
}

/* Whether a driver links it into a pipeline, although the hardware does not start it. */
static inline bool abi_is_pipeline_function(const Function *function) {
    return abi_is_graphics_convention(function->convention) || function_is_chain(function);
}

/* inputs.c: the pointer that leads to the apertures where no registers hold them. */
Input abi_aperture_input(const Module *module);

/* module.c */
/* Follows aliases that linking cannot replace, and adds up their offsets. */
Global *abi_resolve_alias(Global *global, int64_t *offset);
/* The compiled function that a call of this global reaches, or NULL. */
AbiFunction *abi_callee(const Module *module, Global *global);
/* Whether linking keeps this very definition. */
bool abi_is_exact(const Global *global);
Str abi_symbol_name(const Module *module, const Global *global);
/* The variable through which a kernel is enqueued from the device, or NULL. */
const Global *abi_runtime_handle(const Global *kernel);

/* lds.c; `order` has every compiled function, callees first. */
void abi_lay_out_lds(Module *module, const FunctionVec *order);

/* limits.c */
void abi_read_waves(AbiFunction *info);
void abi_set_limits(MFunction *function);
/* Raises the limit of a register's bank, so that a fixed operand can be there. */
void abi_require_register(MFunction *function, unsigned reg, unsigned dwords);
Bank abi_bank_of(unsigned reg);
unsigned abi_bank_base(Bank bank);
/* Whether it is a numbered register or VCC. */
bool abi_is_allocatable(const Target *target, unsigned reg);
/* The registers that a function of this convention keeps, and those that it may change. */
RegSet abi_preserved(const Target *target, uint32_t convention);
RegSet abi_clobbered(const Target *target, uint32_t convention);

void abi_add_registers(RegSet *to, const RegSet *from);

/* usage.c */
/* With `frame.bytes` known: the stack of the function and its callees. */
Usage abi_stack_usage(const MFunction *function);
/* With the final code: sets the function's usage and clobbers. */
void abi_finish_function(const MFunction *function);

/* entry.c */
void abi_lay_out_entry(const Function *function, InputSet used);
/* SGPRs that are left for preloaded arguments. */
unsigned abi_free_user_sgprs(const Function *function);

/* shaders.c: also for a chain function. */
void abi_lay_out_shader(MFunction *function);

/* borders.c */
/* The register that holds an argument or result of this one within the function; `moved` notes it.
 */
unsigned abi_stand_in(const MFunction *function, unsigned reg, unsigned dwords, uint8_t *moved);
/* The first instructions of any function: they set EXEC, and fill the stand-ins. */
void abi_open_function(MFunction *function, CodeVec *code);
/* The bytes at the bottom of the stack where a trap handler saves dynamic VGPRs. */
uint32_t abi_saved_vgpr_bytes(const Function *function);

/* kernel_args.c: what a parameter holds in the argument segment. */
const Type *abi_kernarg_type(const Function *function, uint32_t index);

/* constructors.c: whether llvm.global_ctors or llvm.global_dtors exists, and has entries. */
bool abi_is_constructor_table(const Global *global);

/* constraints.c: "vcc", "m0" and so on; empty for a numbered register. */
Str abi_special_register_name(const Target *target, unsigned reg, unsigned dwords);

/* emit/output.c: prints a symbol's name for assembly text, and declares the symbol. */
void emit_symbol_reference(Module *module, const Global *global, Buffer *out);

/* inline_asm.c */
bool abi_asm_is_self_contained(const Inst *statement);
const AsmOperand *abi_asm_output(const AbiCall *statement, uint32_t result);
void abi_select_asm(MBuilder *builder, const Inst *inst, const MOperand *args, MOperand *results);

/* select.c */
/* A new temporary of the bank with the operand's value; of the first active lane, if need be. */
MOperand abi_copy_to_bank(MBuilder *builder, Bank bank, MOperand value);

#endif
