/* llvm.amdgcn.cs.chain, the jump from one shader to the next (AMDGPUUsage, "Calling Conventions").
 *
 * Each such call becomes a return of all that the jump needs, a dword for each register, so that
 * the ordinary passes merge the ways out. A return of the source ends the wave before it gets
 * there. abi_complete_code then puts the jump in the place of the return.
 */
#include "gcn/abi/lower.h"

enum { TARGET, LANES, SCALARS, VECTORS, FLAGS, VGPR_COUNT, FALLBACK_LANES, FALLBACK, MOST_ARGS };

typedef struct Chains {
    AbiFunction *info;
    Function *function;
    uint32_t scalars, vectors; /* the most that any call passes */
    const Type *type;          /* the extras, the scalars and the vectors */
} Chains;

static uint32_t dwords_of(const Chains *chains, const Inst *call, uint32_t index) {
    return abi_part_widths(chains->function, ir_arg(call, index)->type).count;
}

static void check_call(const Chains *chains, const Inst *call) {
    const Function *function = chains->function;
    const Target *target = function->target;
    bool allocates = chains->info->chain.allocates;
    const char *problem = NULL;
    if (function->convention != CONVENTION_CS && !function_is_chain(function))
        problem = "is only for compute shaders and chain functions";
    else if (call->next->op != OP_UNREACHABLE || function->type->element != &type_void)
        problem = "must be followed by 'unreachable', in a function without a result";
    else if (ir_arg(call, TARGET)->type->bits != 64 ||
             ir_arg(call, LANES)->type->bits != target->wave_size)
        problem = "needs a 64-bit address, and a mask with a bit for each lane";
    else if (!ir_is_const(ir_arg(call, FLAGS), allocates))
        problem = "must have the flags 0 or 1, and the same throughout a function";
    else if (call->arg_count != (allocates ? MOST_ARGS : VGPR_COUNT))
        problem = "has the wrong number of arguments for its flags";
    else if (allocates && (target->wave_size != 32 || !isa_has(target, S_ALLOC_VGPR)))
        problem = "can allocate VGPRs only in waves of 32 lanes, from gfx12 on";
    else if (allocates && (dwords_of(chains, call, VGPR_COUNT) != 1 ||
                           dwords_of(chains, call, FALLBACK_LANES) != 1 ||
                           ir_arg(call, FALLBACK)->type->bits != 64))
        problem = "needs a count, a mask and an address after the flag 1";
    else if (dwords_of(chains, call, SCALARS) > abi_chain_register_end(target, true) ||
             dwords_of(chains, call, VECTORS) + REG_CHAIN_VGPRS - REG_VGPR0 >
                 abi_chain_register_end(target, false))
        problem = "has more arguments than registers";
    if (problem)
        ir_fail(function, call, "llvm.amdgcn.cs.chain %s", problem);
}

static void assign_registers_to_fields(Chains *chains) {
    AbiFunction *info = chains->info;
    unsigned lowest = abi_has_buffer_scratch(chains->function->target)
                          ? REG_CHAIN_DESCRIPTOR + DESCRIPTOR_SGPRS
                          : REG_FRAME_POINTER + 1;
    info->chain.extras = (uint16_t)align_up(MAX(chains->scalars, lowest), 2);
    info->shader.result_sgprs = info->chain.extras + CHAIN_EXTRAS;
    uint32_t count = 0, total = CHAIN_EXTRAS + chains->scalars + chains->vectors;
    uint16_t *regs = NEW_RAW(chains->function->module->arena, uint16_t, total);
    for (uint32_t i = 0; i < CHAIN_EXTRAS; i++)
        regs[count++] = (uint16_t)(info->chain.extras + i);
    for (uint32_t i = 0; i < chains->scalars; i++)
        regs[count++] = (uint16_t)i;
    for (uint32_t i = 0; i < chains->vectors; i++)
        regs[count++] = (uint16_t)(REG_CHAIN_VGPRS + i);
    info->returns = (AbiCall){.regs = regs, .result_count = total};
    chains->type = type_array(&chains->function->module->types, &type_i32, total);
}

static void place(Builder *builder, Inst *value, Inst **fields) {
    InstVec parts = {0};
    abi_split(builder, value, 0, &parts);
    for (uint32_t i = 0; i < parts.count; i++)
        fields[i] = parts.at[i]->type == &type_i32
                        ? parts.at[i]
                        : build_unary(builder, OP_ZEXT, &type_i32, parts.at[i]);
}

static void return_arguments(const Chains *chains, Inst *call) {
    Function *function = chains->function;
    Builder builder = builder_before(function, call);
    uint32_t count = (uint32_t)chains->type->count;
    Inst **fields = NEW_RAW(function->scratch, Inst *, count);
    for (uint32_t i = 0; i < count; i++)
        fields[i] = ir_undef(function, &type_i32);
    place(&builder, ir_arg(call, TARGET), fields + CHAIN_TARGET);
    place(&builder, ir_arg(call, LANES), fields + CHAIN_LANES);
    place(&builder, ir_arg(call, SCALARS), fields + CHAIN_EXTRAS);
    place(&builder, ir_arg(call, VECTORS), fields + CHAIN_EXTRAS + chains->scalars);
    if (chains->info->chain.allocates) {
        place(&builder, ir_arg(call, VGPR_COUNT), fields + CHAIN_VGPR_COUNT);
        place(&builder, ir_arg(call, FALLBACK_LANES), fields + CHAIN_FALLBACK_LANES);
        place(&builder, ir_arg(call, FALLBACK), fields + CHAIN_FALLBACK);
    }
    Inst *all = abi_build(&builder, OP_AGGREGATE, chains->type, 0, count, fields);
    abi_build(&builder, OP_RETURN, &type_void, 0, 1, &all);
    ir_remove(call->next);
    ir_remove(call);
}

/* The lanes that return meet in one block, so that the wave ends only once all are there. */
static void end_wave_at_returns(const Chains *chains) {
    Function *function = chains->function;
    Block *end = NULL;
    for (uint32_t i = 0, count = function->blocks.count; i < count; i++) {
        Block *block = function->blocks.at[i];
        if (block->last->op != OP_RETURN)
            continue;
        end = end ? end : ir_new_block(function);
        ir_remove(block->last);
        Builder builder = builder_at_end(function, block);
        build_jump(&builder, end);
    }
    if (!end)
        return;
    Builder builder = builder_at_end(function, end);
    abi_build(&builder, OP_ENDPGM, &type_void, 0, 0, NULL);
    abi_build(&builder, OP_RETURN, &type_void, 0, 1, (Inst *[]){ir_undef(function, chains->type)});
}

void abi_rewrite_chains(AbiFunction *info, const InstVec *calls) {
    Function *function = info->function;
    Chains chains = {.info = info, .function = function};
    info->chain.allocates = ir_is_const(ir_arg(calls->at[0], FLAGS), 1);
    for (uint32_t i = 0; i < calls->count; i++) {
        check_call(&chains, calls->at[i]);
        chains.scalars = MAX(chains.scalars, dwords_of(&chains, calls->at[i], SCALARS));
        chains.vectors = MAX(chains.vectors, dwords_of(&chains, calls->at[i], VECTORS));
    }
    assign_registers_to_fields(&chains);
    end_wave_at_returns(&chains);
    for (uint32_t i = 0; i < calls->count; i++)
        return_arguments(&chains, calls->at[i]);
    const Type *old = function->type;
    function->type = type_function(&function->module->types, chains.type, old->fields,
                                   (uint32_t)old->count, old->variadic);
}
