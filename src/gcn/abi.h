/* The calling conventions, as the rest of the back end sees them; and the output. */
#ifndef WAVEC_GCN_ABI_H
#define WAVEC_GCN_ABI_H

#include "gcn/mir.h"

/* Fixed by LLVM's convention. In buffer mode SP and FP count bytes of the whole wave. */
enum {
    REG_SCRATCH_DESCRIPTOR = 0, /* four SGPRs, unless FEATURE_FLAT_SCRATCH */
    REG_RETURN_ADDRESS = 30,
    REG_STACK_POINTER = 32,
    REG_FRAME_POINTER = 33
};

typedef VEC(Function *) FunctionVec;

/* Before unused globals are dropped: the runtime finds an OpenCL block's kernel and handle by name.
 */
void abi_export_handles(Module *module);
/* Likewise before: gives each whole-wave expression that holds a call a function of its own. */
void abi_outline_whole_wave(Module *module);
/* Call graph, LDS layout and implicit inputs. Gives the definitions to compile, callees first. */
FunctionVec abi_prepare_module(Module *module);

/* When a function may be compiled beside others. */
typedef struct AbiOrder {
    uint32_t after; /* so many functions of abi_prepare_module's list must have been emitted */
    bool alone;     /* it changes state that all functions share */
} AbiOrder;

AbiOrder abi_function_order(const Function *function);

/* The size of the blocks in which the wave allocates its VGPRs as it runs; 0 if it does not. */
unsigned abi_dynamic_vgprs(const Function *function);

/* Whether s_getpc_b64 leaves the sign of the address to be extended from 48 bits. */
static inline bool abi_pc_needs_extension(const Target *target) {
    return target_has(target, FEATURE_SPLIT_COUNTERS) && !target_has(target, FEATURE_CLUSTERS);
}

/* Before legalization, in a shaped function, whose blocks it leaves alone: parameters, system
 * values, allocas and addresses of globals become loads, constants and OPF_ABI operations, and
 * calls and returns pass one value per register. */
void abi_lower(Function *function);

/* Sets the limits, the register sets and the frame, and puts M_ENTRY into the first block. */
void abi_begin_function(MFunction *function);
/* Whether this result of an OPF_ABI operation comes in SGPRs. */
bool abi_result_is_scalar(const Function *function, const Inst *inst, uint32_t result);
/* The stack or frame pointer that stands for this private address throughout the function's body,
 * or REG_NONE. */
unsigned abi_stack_register(const MFunction *function, const Inst *address);
/* Selects an OPF_ABI operation. `args` are constants, undefined, or temporaries of any bank; an i1
 * is a mask, and an OP_GLOBAL or OP_METADATA is OPERAND_NONE. It fills one result, or one for each
 * field of a struct; the caller moves them on if it wants another bank. */
void abi_select(MBuilder *builder, const Inst *inst, const MOperand *args, MOperand *results);

/* For lower_to_code. */
/* The first instructions of an entry function whose `frame` is final: scratch and stack set-up. */
void abi_entry_prologue(MFunction *function, CodeVec *code);
/* A shader with results has no last instruction; an s_nop stands for its end until it is emitted.
 */
bool abi_falls_through(const MFunction *function);
/* An M_ASM whose registers are assigned. */
void abi_lower_asm(MFunction *function, const MInst *inst, CodeVec *code);

/* Right after lower_to_code: what the conventions add around the prologue and the epilogue. */
void abi_complete_code(MFunction *function);

/* Adds the function's code, descriptor and metadata to the module's output. */
void emit_function(MFunction *function);
/* Adds the variables, and gives the object or the assembly text. */
Str emit_module(Module *module);

#endif
