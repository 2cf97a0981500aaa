/* The parts of abi_lower, and the rewrites of generic IR that come before it. */
#ifndef WAVEC_GCN_ABI_LOWER_H
#define WAVEC_GCN_ABI_LOWER_H

#include "gcn/abi/state.h"
#include "ir/build.h"

typedef VEC(uint16_t) RegVec;

/* A tail call at the end of a block: the callee, then a value for each of the registers. */
typedef struct Jump {
    Block *block;
    InstVec args;
    RegVec regs;
} Jump;

typedef struct Lowering {
    Function *function;
    AbiFunction *info;
    const Target *target;
    TypeTable *types;
    Builder entry; /* before the function's own first instruction */
    WordMap inputs;
    WordMap lds; /* the LdsUse of each variable, by its index + 1 */
    Inst *system_values[INPUT_COUNT];
    Inst *result_address; /* where a large result goes */
    Inst *variadic_args;
    uint64_t frame_bytes;
    uint64_t argument_bytes;  /* at the start of the frame, which a tail call may overwrite */
    InstVec allocas, markers; /* the fixed ones; lifetime.start and lifetime.end */
    InstVec calls;
    VEC(Jump) jumps;
} Lowering;

static inline bool abi_calls_nothing(const Module *module, const Inst *call) {
    const Inst *target = ir_arg(call, 0);
    return target->op == OP_UNDEF || ir_is_const(target, 0) ||
           (target->op == OP_GLOBAL && module->abi->is_discarded[target->global->index]);
}

/* Whether it is a constant aggregate that could have a global in it. */
static inline bool abi_may_hide_global(const Inst *value) {
    return value->op == OP_AGGREGATE && !value->block &&
           (type_is_aggregate(value->type) || value->type->element->kind == KIND_POINTER);
}

/* A quick test: only values outside all blocks can be globals, or have one in them. */
static inline bool abi_may_name_global(const Inst *inst) {
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        unsigned op = inst->args[i]->op;
        if (op <= OP_GLOBAL && op != OP_CONST)
            return true;
    }
    return false;
}

/* lower.c */
Inst *abi_build(Builder *builder, Op op, const Type *type, uint64_t imm, uint32_t count,
                Inst *const *args);
Inst *abi_offset_pointer(Builder *builder, Inst *pointer, uint64_t offset);
/* An access `offset` bytes beyond an address of this alignment. */
Inst *abi_load_memory(Builder *builder, const Type *type, Inst *base, uint64_t offset,
                      uint32_t align);
void abi_store_memory(Builder *builder, Inst *value, Inst *base, uint64_t offset, uint32_t align);
/* Replaces a value, unless it is unused; a pointer is cast to the old value's space. */
void abi_replace(Builder *builder, Inst *old, Inst *value);
/* Replaces the globals among its arguments by their addresses. */
void abi_lower_globals(Lowering *lowering, Inst *inst);

/* inputs.c */
InputSet abi_inputs_of_op(unsigned op);
InputSet abi_call_allowed_inputs(const Inst *call);
/* A handler that cannot ask for the doorbell finds the queue by an address in s[0:1]. */
bool abi_trap_needs_queue(const Target *target);
Inst *abi_input(Lowering *lowering, unsigned input, const Type *type);
/* An implicit input as its intrinsic gives it. */
Inst *abi_system_value(Lowering *lowering, Input input);
/* The address of the queue, or null if the function cannot know it. */
Inst *abi_queue_for_trap(Lowering *lowering);
/* The work-item ids in `wanted`, as a function takes them. */
Inst *abi_packed_workitem_ids(Lowering *lowering, InputSet wanted);
/* The value of an intrinsic that reads the ABI's state, or NULL if it is another operation. */
Inst *abi_lower_intrinsic(Lowering *lowering, Builder *builder, const Inst *inst);

/* kernel_args.c */
void abi_lower_kernel_args(Lowering *lowering);
Inst *abi_load_kernarg(Lowering *lowering, const Type *type, uint64_t offset);

/* parts.c */
typedef struct Leaf {
    const Type *type; /* a scalar or vector */
    uint64_t offset;
} Leaf;
typedef VEC(Leaf) LeafVec;

/* The members of a type that are no aggregates, in the scratch arena. */
LeafVec abi_leaves(Function *function, const Type *type);
/* The value that has these leaves. */
Inst *abi_from_leaves(Builder *builder, const Type *type, Inst *const *leaves);
/* A scalar or vector from the bits of consecutive i32, starting `shift` bits into the first. */
Inst *abi_from_dwords(Builder *builder, const Type *type, Inst *const *dwords, uint32_t count,
                      uint32_t shift);
/* How many bits count in each of the registers that a value is passed in. */
U32Vec abi_part_widths(Function *function, const Type *type);
/* Appends a value of at most 32 bits for each register. `flags` are the parameter's. */
void abi_split(Builder *builder, Inst *value, uint32_t flags, InstVec *parts);
/* The inverse, from an i32 for each register. */
Inst *abi_join(Builder *builder, const Type *type, Inst *const *parts);

/* calls.c */
void abi_lower_parameters(Lowering *lowering);
void abi_lower_call(Lowering *lowering, Inst *inst, bool may_jump);
Inst *abi_return_address(Lowering *lowering);
void abi_replace_return(Lowering *lowering, Inst *inst, const InstVec *args);
void abi_lower_return(Lowering *lowering, Inst *inst);
void abi_lower_variadic(Lowering *lowering, Inst *inst);
/* Puts an instruction with other arguments and results in the place of a call. */
Inst *abi_rebuild_call(Builder *builder, const Inst *inst, const AbiCall *abi, const Type *type,
                       const InstVec *args);

/* tail_calls.c */
/* For each of the calls, none of them lowered yet: whether the control flow lets it be a jump. */
bool *abi_find_tail_calls(Lowering *lowering, Inst *exit);
/* In place of abi_lower_return, if there are jumps. */
void abi_lower_jumps(Lowering *lowering, Inst *exit);

/* shaders.c */
void abi_lower_shader_parameters(Lowering *lowering);
/* The arguments of the lowered return. */
InstVec abi_shader_results(Lowering *lowering, Builder *builder, Inst *value);
void abi_lower_shader_intrinsic(Lowering *lowering, Inst *inst);
/* The number of the first SGPR or VGPR that cannot hold an argument of a chain function. */
unsigned abi_chain_register_end(const Target *target, bool is_scalar);
/* The lanes that were on before the prologue changed EXEC, as an i1. */
Inst *abi_started_lanes(Lowering *lowering);

/* chains.c: before the function's own passes. */
void abi_rewrite_chains(AbiFunction *info, const InstVec *calls);

/* whole_calls.c: likewise. */
/* Makes llvm.amdgcn.call.whole.wave an ordinary call, and gives that. */
Inst *abi_rewrite_whole_wave_call(Function *function, Inst *inst);

/* frame.c */
/* The address of new bytes in the frame. */
Inst *abi_frame_slot(Lowering *lowering, uint64_t size, uint64_t align);
Inst *abi_frame_address(Lowering *lowering, uint64_t offset);
Inst *abi_stack_end(Lowering *lowering, Builder *builder);
/* Before arithmetic is expanded. */
void abi_make_alloca_uniform(Function *function, Inst *alloca);
void abi_lower_alloca(Lowering *lowering, Inst *inst);
void abi_lay_out_allocas(Lowering *lowering);

/* constraints.c */
void abi_lower_asm_statement(Lowering *lowering, Inst *inst);

/* discard.c: a feature that the function asks for and the processor lacks; empty if none. */
Str abi_missing_feature(const Function *function);
/* printf.c */
void abi_rewrite_printf(Module *module);
/* constructors.c */
void abi_add_constructor_kernels(Module *module);

#endif
