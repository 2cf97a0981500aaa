/* What the conventions add around a function's own prologue and epilogue, after its registers are
 * assigned: changes of EXEC, the moves to and from stand-ins, and the jump of a chain call.
 */
#include "gcn/abi/state.h"

#define APPEND(op, def_count, ...) CODE_APPEND(function->arena, code, op, def_count, __VA_ARGS__)

static IsaOperand constant(const Target *target, uint32_t value) {
    return code_reg(isa_inline_constant(target, value, ISA_B32), 1);
}

static IsaOperand mask_in(const Target *target, unsigned reg) {
    return code_reg(reg, target_mask_dwords(target));
}

static IsaOperand all_lanes(const Target *target) {
    return mask_in(target, constant(target, UINT32_MAX).reg);
}

unsigned abi_dynamic_vgprs(const Function *function) {
    uint32_t block = target_has(function->target, FEATURE_DYNAMIC_VGPRS) ? 16 : 0;
    if (!isa_has(function->target, S_ALLOC_VGPR))
        return 0;
    attribute_numbers(function, "amdgpu-dynamic-vgpr-block-size", &block, 1);
    if (block && block != 16 && block != 32)
        ir_fail(function, NULL, "\"amdgpu-dynamic-vgpr-block-size\" must be 0, 16 or 32");
    return block;
}

/* The first block has its place elsewhere. */
uint32_t abi_saved_vgpr_bytes(const Function *function) {
    bool computes = function_is_kernel(function) || function_is_chain(function) ||
                    function->convention == CONVENTION_CS;
    return computes ? 4 * (DYNAMIC_VGPR_BLOCKS - 1) * abi_dynamic_vgprs(function) : 0;
}

/* ---- Stand-ins ---- */

static unsigned register_of_stand_in(unsigned index) {
    return index < DESCRIPTOR_SGPRS ? index : REG_STACK_POINTER + index - DESCRIPTOR_SGPRS;
}

unsigned abi_stand_in(const MFunction *function, unsigned reg, unsigned dwords, uint8_t *moved) {
    unsigned first = abi_function(function->function)->entry.first_stand_in;
    unsigned index = reg < DESCRIPTOR_SGPRS ? reg : reg - REG_STACK_POINTER + DESCRIPTOR_SGPRS;
    if (!first || index >= STAND_INS || register_of_stand_in(index) != reg ||
        !bitset_has(function->reserved.words, reg))
        return reg;
    *moved |= (uint8_t)(low_bits(dwords) << index);
    return first + index;
}

static void move_stand_ins(MFunction *function, bool fills, CodeVec *code) {
    const EntryLayout *layout = &abi_function(function->function)->entry;
    unsigned moved = fills ? layout->moved_inputs : layout->moved_results;
    for (unsigned i = 0, dwords; moved >> i; i += dwords) {
        dwords = i % 2 == 0 && (moved >> i & 3) == 3 ? 2 : 1;
        IsaOperand real = code_reg(register_of_stand_in(i), dwords);
        IsaOperand stand_in = code_reg(layout->first_stand_in + i, dwords);
        if (moved >> i & 1)
            APPEND(dwords == 2 ? S_MOV_B64 : S_MOV_B32, 1, fills ? stand_in : real,
                   fills ? real : stand_in);
    }
}

static void move_descriptor(MFunction *function, unsigned to, unsigned from, CodeVec *code) {
    if (!abi_has_buffer_scratch(function->target) || to == from)
        return;
    for (unsigned i = 0; i < DESCRIPTOR_SGPRS; i += 2)
        APPEND(S_MOV_B64, 1, code_reg(to + i, 2), code_reg(from + i, 2));
}

/* ---- The start ---- */

/* EXEC gets as many lanes as seven bits of an argument say. A full wave is beyond s_bfm. */
static void count_first_lanes(MFunction *function, const ShaderLayout *shader, CodeVec *code) {
    enum { COUNT_BITS = 7, OFFSET_MASK = 31 };
    const Target *target = function->target;
    IsaOperand exec = mask_in(target, REG_EXEC), count = code_reg(shader->started_lanes, 1);
    APPEND(S_BFE_U32, 1, count, code_reg(shader->lanes_input, 1), code_reg(REG_LITERAL, 1))
        ->inst.literal = COUNT_BITS << 16 | ((uint32_t)shader->lanes_operand & OFFSET_MASK);
    APPEND(MASK_OP(target, S_BFM), 1, exec, count, constant(target, 0));
    APPEND(S_CMP_EQ_U32, 0, count, constant(target, target->wave_size));
    APPEND(MASK_OP(target, S_CSELECT), 1, exec, all_lanes(target), exec);
}

static void set_first_lanes(MFunction *function, const ShaderLayout *shader, CodeVec *code) {
    const Target *target = function->target;
    IsaOperand exec = mask_in(target, REG_EXEC);
    if (shader->first_lanes == OP_INIT_EXEC_FROM_INPUT) {
        count_first_lanes(function, shader, code);
    } else if (shader->first_lanes == OP_INIT_WHOLE_WAVE) {
        APPEND(MASK_OP(target, S_OR_SAVEEXEC), 1, mask_in(target, shader->started_lanes),
               all_lanes(target));
    } else if (shader->lanes_operand == UINT64_MAX) {
        APPEND(MASK_OP(target, S_MOV), 1, exec, all_lanes(target));
    } else {
        for (unsigned i = 0; i < exec.dwords; i++) {
            uint32_t bits = (uint32_t)(shader->lanes_operand >> 32 * i);
            APPEND(S_MOV_B32, 1, code_reg(REG_EXEC + i, 1), constant(target, bits))->inst.literal =
                bits;
        }
    }
}

void abi_open_function(MFunction *function, CodeVec *code) {
    const Target *target = function->target;
    const ShaderLayout *shader = &abi_function(function->function)->shader;
    if (shader->first_lanes)
        set_first_lanes(function, shader, code);
    if (shader->has_helpers) {
        IsaOperand exec = mask_in(target, REG_EXEC);
        if (shader->reads_started_lanes)
            APPEND(MASK_OP(target, S_MOV), 1, mask_in(target, shader->started_lanes), exec);
        APPEND(MASK_OP(target, S_WQM), 1, exec, exec);
    }
    move_stand_ins(function, true, code);
}

/* A chain function finds the stack empty. */
static void open_chain_function(MFunction *function, CodeVec *code) {
    const Frame *frame = &function->frame;
    move_descriptor(function, function->scratch_descriptor, REG_CHAIN_DESCRIPTOR, code);
    if (!frame->bytes && !frame->uses_frame_pointer)
        return;
    uint32_t bottom = abi_saved_vgpr_bytes(function->function);
    APPEND(S_MOV_B32, 1, code_reg(REG_STACK_POINTER, 1), constant(function->target, bottom))
        ->inst.literal = bottom;
}

/* ---- The end ---- */

/* If s_alloc_vgpr fails, the call goes to the fallback with that one's lanes. */
static void jump_along_chain(MFunction *function, ChainExit chain, CodeVec *code) {
    const Target *target = function->target;
    IsaOperand next = code_reg(chain.extras + CHAIN_TARGET, 2);
    IsaOperand exec = mask_in(target, REG_EXEC),
               lanes = mask_in(target, chain.extras + CHAIN_LANES);
    if (chain.allocates) {
        APPEND(S_ALLOC_VGPR, 0, code_reg(chain.extras + CHAIN_VGPR_COUNT, 1));
        APPEND(S_CSELECT_B64, 1, next, next, code_reg(chain.extras + CHAIN_FALLBACK, 2));
        APPEND(S_CSELECT_B32, 1, exec, lanes, code_reg(chain.extras + CHAIN_FALLBACK_LANES, 1));
    } else {
        APPEND(MASK_OP(target, S_MOV), 1, exec, lanes);
    }
    APPEND(S_SETPC_B64, 0, next)->kind = CODE_RETURN;
}

static void close_function(MFunction *function, CodeVec *code) {
    const Target *target = function->target;
    const AbiFunction *info = abi_function(function->function);
    CodeInst last = vec_pop(code);
    if (info->chain.extras)
        move_descriptor(function, REG_CHAIN_DESCRIPTOR, function->scratch_descriptor, code);
    move_stand_ins(function, false, code);
    if (info->chain.extras) {
        jump_along_chain(function, info->chain, code);
        return;
    }
    if (function_is_chain(function->function))
        last.inst = (IsaInst){.op = S_ENDPGM};
    if (last.inst.op == S_ENDPGM && abi_dynamic_vgprs(function->function))
        APPEND(S_ALLOC_VGPR, 0, constant(target, 0));
    if (info->shader.returns_lanes)
        APPEND(MASK_OP(target, S_MOV), 1, mask_in(target, REG_EXEC),
               mask_in(target, REG_SPARE_PAIR));
    vec_push(function->arena, code, last);
}

/* ---- Register counts ---- */

static void count_sgprs(MFunction *function, const CodeVec *code, uint32_t first) {
    for (uint32_t i = first; i < code->count; i++) {
        const IsaInst *inst = &code->at[i].inst;
        for (unsigned j = 0; j < inst->operand_count; j++) {
            unsigned reg = inst->operands[j].reg, end = reg + inst->operands[j].dwords;
            if (reg >= function->target->processor->sgprs)
                continue;
            function->used[BANK_SGPR] = (uint16_t)MAX(function->used[BANK_SGPR], end);
            for (; j < inst->def_count && reg < end; reg++)
                bitset_add(function->written.words, reg);
        }
    }
}

/* Some processors check the range of packed 16-bit data as if each channel had a register, and drop
 * the instruction if that exceeds the wave's allocation. */
static void count_unpacked_data(MFunction *function, const CodeVec *code) {
    enum { CHANNELS = 4, MOST_VGPRS = 256 };
    for (uint32_t i = 0; i < code->count; i++) {
        const IsaInst *inst = &code->at[i].inst;
        const IsaInfo *info = isa_info(inst->op);
        if (code->at[i].kind != CODE_PLAIN || info->format != FMT_IMAGE ||
            !(inst->mods.flags & INST_D16))
            continue;
        bool stores = info->flags & ISA_STORES;
        if (stores ? !target_has(function->target, FEATURE_STORE_D16_BUG)
                   : !(info->traits & TRAIT_GATHERS))
            continue;
        unsigned end = MIN(inst->operands[stores].reg - REG_VGPR0 + CHANNELS, MOST_VGPRS);
        function->used[BANK_VGPR] = (uint16_t)MAX(function->used[BANK_VGPR], end);
    }
}

void abi_complete_code(MFunction *function) {
    const AbiFunction *info = abi_function(function->function);
    bool has_unpacked_counts =
        info->has_images && target_has(function->target, FEATURE_GATHER_D16_BUG);
    for (uint32_t i = 0; has_unpacked_counts && i < function->blocks.count; i++)
        count_unpacked_data(function, &function->blocks.at[i]->code);
    CodeVec *last = &vec_last(&function->blocks)->code;
    if (last->count && vec_last(last).kind == CODE_RETURN) {
        uint32_t first = last->count - 1;
        close_function(function, last);
        count_sgprs(function, last, first);
    }
    if (function->is_entry)
        return;
    CodeVec start = {0}, *rest = &function->blocks.at[0]->code;
    abi_open_function(function, &start);
    if (function_is_chain(function->function))
        open_chain_function(function, &start);
    if (!start.count)
        return;
    count_sgprs(function, &start, 0);
    for (uint32_t i = 0; i < rest->count; i++)
        vec_push(function->arena, &start, rest->at[i]);
    *rest = start;
}
