/* The registers that a kernel starts with, and its first instructions (AMDGPUUsage, "Initial Kernel
 * Execution State" and "Kernel Prolog").
 *
 * An HSA kernel asks for the inputs that its code reads. Elsewhere the output cannot say as much,
 * so the attributes alone decide, as they do in llc.
 */
#include "gcn/abi/state.h"

enum { INDEX_STRIDE_SHIFT = 21, USUAL_USER_SGPRS = 16 };

static bool is_given_descriptor(const Target *target) {
    return abi_has_buffer_scratch(target) && (target->os == OS_HSA || target->os == OS_MESA);
}

static bool sets_up_flat_scratch(const Target *target) {
    return target_has(target, FEATURE_FLAT) &&
           !target_has(target, FEATURE_ARCHITECTED_FLAT_SCRATCH);
}

static InputSet enabled_inputs(const Function *function, InputSet used) {
    const Target *target = function->target;
    const AbiFunction *info = abi_function(function);
    InputSet flat_scratch = input_bit(INPUT_FLAT_SCRATCH);
    InputSet enabled = used | (info->inputs & flat_scratch);
    if (target_has(target, FEATURE_ARCHITECTED_SGPRS))
        enabled |= info->inputs & WORKGROUP_INPUTS;
    if (target->os != OS_HSA) {
        enabled |= abi_allowed_inputs(function->attributes) & ~input_bit(INPUT_KERNARG_PTR);
        if (function->type->count || info->kernarg.hidden_bytes)
            enabled |= input_bit(INPUT_KERNARG_PTR);
    }
    if (!abi_has_buffer_scratch(target))
        enabled |= flat_scratch;
    else if (!is_given_descriptor(target))
        enabled &= ~flat_scratch;
    if (!sets_up_flat_scratch(target) || target->os == OS_PAL)
        enabled &= ~flat_scratch;
    if (info->kernarg.preloaded)
        enabled |= input_bit(INPUT_KERNARG_PTR);
    return (enabled | input_bit(INPUT_WORKGROUP_X)) & ~input_bit(INPUT_LDS_KERNEL_ID);
}

static unsigned assign_sgprs(EntryLayout *layout, unsigned next, Input first, Input last) {
    for (unsigned input = first; input <= last; input++) {
        layout->regs[input] = (uint16_t)next;
        if (layout->enabled & input_bit(input))
            next += abi_input_table[input].dwords;
    }
    return next;
}

static unsigned assign_user_sgprs(const Function *function, EntryLayout *layout, InputSet used) {
    layout->enabled = enabled_inputs(function, used);
    layout->has_scratch_descriptor = is_given_descriptor(function->target);
    return assign_sgprs(layout, layout->has_scratch_descriptor ? DESCRIPTOR_SGPRS : 0,
                        INPUT_DISPATCH_PTR, INPUT_FLAT_SCRATCH);
}

unsigned abi_free_user_sgprs(const Function *function) {
    InputSet most = abi_function(function)->inputs | input_bit(INPUT_KERNARG_PTR);
    unsigned count = USUAL_USER_SGPRS << target_has(function->target, FEATURE_CLUSTERS);
    return count - assign_user_sgprs(function, &(EntryLayout){0}, most);
}

void abi_lay_out_entry(const Function *function, InputSet used) {
    const Target *target = function->target;
    AbiFunction *info = abi_function(function);
    EntryLayout *layout = &info->entry;
    unsigned next = assign_user_sgprs(function, layout, used | layout->enabled);
    layout->preload_reg = (uint16_t)next;
    next += info->kernarg.preloaded;
    /* Some gfx11 parts start a wave32 correctly only if they set at least 16 SGPRs. */
    if (target_has(target, FEATURE_USER_SGPR_INIT16_BUG) && target->wave_size == 32)
        next = MAX(next, USUAL_USER_SGPRS - population(layout->enabled & WORKGROUP_INPUTS));
    layout->user_sgprs = (uint16_t)next;
    if (!target_has(target, FEATURE_ARCHITECTED_SGPRS))
        next = assign_sgprs(layout, next, INPUT_WORKGROUP_X, INPUT_WORKGROUP_Z);
    layout->sgprs = (uint16_t)next;
    for (unsigned i = 0; i < 3; i++)
        layout->regs[INPUT_WORKITEM_X + i] = (uint16_t)(REG_VGPR0 + i);
    if (abi_has_buffer_scratch(target) && !layout->has_scratch_descriptor)
        layout->first_stand_in = (uint16_t)align_up(layout->sgprs + 1U, DESCRIPTOR_SGPRS);
    layout->first_spare = (uint16_t)(align_up(layout->sgprs + 1U, 4) + DESCRIPTOR_SGPRS);
}

/* ---- The prologue ---- */

typedef struct Prologue {
    MFunction *function;
    const Target *target;
    const EntryLayout *layout;
    CodeVec *code;
    IsaOperand wave_offset;
    const ShaderLayout *shader; /* zeros for a kernel */
} Prologue;

static IsaOperand sgpr(unsigned reg) {
    return code_reg(reg, 1);
}

static CodeInst *with_constant(Prologue *prologue, CodeInst *inst, uint32_t value) {
    IsaOperand *last = &inst->inst.operands[inst->inst.operand_count - 1];
    last->reg = (uint16_t)isa_inline_constant(prologue->target, value, ISA_B32);
    inst->inst.literal = value;
    return inst;
}

#define APPEND(prologue, op, ...)                                                                  \
    CODE_APPEND((prologue)->function->arena, (prologue)->code, op, 1, __VA_ARGS__)

static void set_constant(Prologue *prologue, unsigned reg, uint32_t value) {
    with_constant(prologue, APPEND(prologue, S_MOV_B32, sgpr(reg), sgpr(REG_LITERAL)), value);
}

static void add_wave_offset(Prologue *prologue, unsigned to, unsigned from) {
    APPEND(prologue, S_ADD_U32, sgpr(to), sgpr(from), prologue->wave_offset);
    APPEND(prologue, S_ADDC_U32, sgpr(to + 1), sgpr(from + 1), sgpr(REG_INLINE_ZERO));
}

/* PAL passes the low half of the address of a table that starts with the scratch descriptor. */
static void load_from_pal_table(Prologue *prologue, unsigned reg, unsigned dwords) {
    enum { COMPUTE_SHADER_ENTRY = 16 };
    unsigned table = prologue->layout->first_spare;
    uint32_t high;
    if (attribute_numbers(prologue->function->function, "amdgpu-git-ptr-high", &high, 1))
        set_constant(prologue, table + 1, high);
    else
        APPEND(prologue, S_GETPC_B64, code_reg(table, 2));
    APPEND(prologue, S_MOV_B32, sgpr(table), sgpr(prologue->shader->table));
    APPEND(prologue, dwords == 2 ? S_LOAD_B64 : S_LOAD_B128, code_reg(reg, dwords),
           code_reg(table, 2), code_reg(REG_NONE, 0))
        ->inst.mods.offset =
        prologue->function->function->convention == CONVENTION_CS ? COMPUTE_SHADER_ENTRY : 0;
    /* The descriptor is for wave64. */
    if (dwords == DESCRIPTOR_SGPRS && prologue->target->wave_size == 32)
        with_constant(prologue,
                      APPEND(prologue, S_AND_B32, sgpr(reg + 3), sgpr(reg + 3), sgpr(REG_LITERAL)),
                      ~(1U << INDEX_STRIDE_SHIFT));
}

/* Before gfx9 the element size is a field. gfx8 and gfx9 take the format for more of the stride. */
static uint32_t scratch_format(const Target *target) {
    enum { ELEMENTS_OF_4 = 1 << 19, EARLY_FORMAT = 0xf000, RDNA_FORMAT = 0x31016000 };
    if (target_has(target, FEATURE_WORKGROUP_PROCESSOR))
        return RDNA_FORMAT;
    if (target_has(target, FEATURE_GLOBAL_INSTS))
        return 0;
    return ELEMENTS_OF_4 | (target_has(target, FEATURE_ADDR64) ? EARLY_FORMAT : 0);
}

/* The driver fills in the address; the rest says: no bound, dwords of the lanes interleaved. */
static void build_descriptor(Prologue *prologue) {
    enum { ADD_THREAD_ID = 1 << 23 };
    static const Global address[] = {
        {.name = {"SCRATCH_RSRC_DWORD0", 19}, .index = UINT32_MAX, .is_declaration = true},
        {.name = {"SCRATCH_RSRC_DWORD1", 19}, .index = UINT32_MAX, .is_declaration = true}};
    const MFunction *function = prologue->function;
    unsigned base = function->scratch_descriptor;
    /* Mesa gives a compute shader that address, and any other a table that starts with it. */
    bool is_passed = prologue->target->os == OS_MESA;
    if (is_passed && function->function->convention == CONVENTION_CS) {
        APPEND(prologue, S_MOV_B64, code_reg(base, 2), code_reg(0, 2));
    } else if (is_passed) {
        IsaOperand table = code_reg(prologue->layout->first_spare, 2);
        APPEND(prologue, S_MOV_B64, table, code_reg(0, 2));
        APPEND(prologue, S_LOAD_B64, code_reg(base, 2), table, code_reg(REG_NONE, 0));
    }
    for (unsigned i = 0; !is_passed && i < COUNT_OF(address); i++) {
        CodeInst *inst = APPEND(prologue, S_MOV_B32, sgpr(base + i), sgpr(REG_LITERAL));
        inst->kind = CODE_SYMBOL;
        inst->relocation = RELOC_ABS32_LO;
        inst->global = &address[i];
    }
    uint32_t stride = prologue->target->wave_size == 64 ? 3 : 2;
    uint32_t format = scratch_format(prologue->target);
    set_constant(prologue, base + 2, UINT32_MAX);
    set_constant(prologue, base + 3, ADD_THREAD_ID | stride << INDEX_STRIDE_SHIFT | format);
}

static void set_up_flat_scratch(Prologue *prologue, unsigned base) {
    enum { HWREG_FLAT_SCRATCH = 20, HWREG_ALL_BITS = 31 << 11 };
    if (!target_has(prologue->target, FEATURE_GLOBAL_INSTS)) {
        /* Not an address yet: the bytes of a lane, and the wave's offset in units of 256. */
        unsigned pair = abi_flat_scratch_register(prologue->target);
        APPEND(prologue, S_MOV_B32, sgpr(pair), sgpr(base + 1));
        APPEND(prologue, S_ADD_U32, sgpr(base), sgpr(base), prologue->wave_offset);
        APPEND(prologue, S_LSHR_B32, sgpr(pair + 1), sgpr(base), sgpr(REG_INLINE_ZERO + 8));
        return;
    }
    if (!target_has(prologue->target, FEATURE_WORKGROUP_PROCESSOR)) {
        add_wave_offset(prologue, REG_FLAT_SCRATCH, base);
        return;
    }
    add_wave_offset(prologue, base, base);
    for (unsigned i = 0; i < 2; i++)
        CODE_APPEND(prologue->function->arena, prologue->code, S_SETREG_B32, 0, sgpr(base + i))
            ->inst.mods.offset = (int16_t)(HWREG_ALL_BITS | (HWREG_FLAT_SCRATCH + i));
}

static void set_up_scratch(Prologue *prologue) {
    const Target *target = prologue->target;
    const EntryLayout *layout = prologue->layout;
    unsigned descriptor = prologue->function->scratch_descriptor;
    if (layout->enabled & input_bit(INPUT_FLAT_SCRATCH))
        set_up_flat_scratch(prologue, layout->regs[INPUT_FLAT_SCRATCH]);
    if (abi_has_buffer_scratch(target)) {
        if (target->os == OS_PAL)
            load_from_pal_table(prologue, descriptor, DESCRIPTOR_SGPRS);
        else if (!layout->has_scratch_descriptor)
            build_descriptor(prologue);
        add_wave_offset(prologue, descriptor, descriptor);
    } else if (target->os == OS_PAL && sets_up_flat_scratch(target)) {
        unsigned base = layout->first_spare + 2U;
        load_from_pal_table(prologue, base, 2);
        with_constant(
            prologue,
            APPEND(prologue, S_AND_B32, sgpr(base + 1), sgpr(base + 1), sgpr(REG_LITERAL)),
            UINT16_MAX);
        set_up_flat_scratch(prologue, base);
    }
}

/* With this bit of MODE, a page fault may replay several groups of memory instructions, which is
 * what the waits for address translation count on. */
static void allow_replay_groups(Prologue *prologue) {
    enum { HWREG_MODE = 1, REPLAY_MODE_BIT = 25 };
    CodeInst *inst = CODE_APPEND(prologue->function->arena, prologue->code, S_SETREG_IMM32_B32, 0,
                                 sgpr(REG_LITERAL));
    inst->inst.literal = 1;
    inst->inst.mods.offset = HWREG_MODE | REPLAY_MODE_BIT << 6;
}

void abi_entry_prologue(MFunction *function, CodeVec *code) {
    AbiFunction *info = abi_function(function->function);
    EntryLayout *layout = &info->entry;
    Usage stack = abi_stack_usage(function);
    layout->has_scratch = stack.stack_bytes || stack.has_dynamic_stack ||
                          info->reads_flat_scratch || info->chain.extras;
    unsigned wave_offset =
        function_is_shader(function->function) ? info->shader.wave_offset : layout->sgprs;
    /* The stack pointer is set last, so only the descriptor can be in the way. */
    if (layout->has_scratch && wave_offset < DESCRIPTOR_SGPRS)
        wave_offset = abi_stand_in(function, wave_offset, 1, &layout->moved_inputs);
    Prologue prologue = {function, function->target,  layout,
                         code,     sgpr(wave_offset), &info->shader};
    if (target_has(function->target, FEATURE_CLUSTERS))
        allow_replay_groups(&prologue);
    abi_open_function(function, code);
    if (layout->has_scratch)
        set_up_scratch(&prologue);
    if (bitset_has(function->reserved.words, REG_STACK_POINTER))
        set_constant(&prologue, REG_STACK_POINTER,
                     (uint32_t)align_up(function->frame.bytes, STACK_ALIGN)
                         << abi_stack_shift(function->target));
}
