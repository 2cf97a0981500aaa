/* The conventions of shaders (AMDGPUUsage, "Calling Conventions" and "AMDPAL").
 *
 * A shader's `inreg` arguments fill the SGPRs and the others the VGPRs, from the first; nothing is
 * on the stack. Results leave likewise, integers in SGPRs and floats in VGPRs, for code that the
 * driver appends. After the arguments come the scratch wave offset, the lanes that the wave started
 * with if the prologue changes EXEC, and the scratch descriptor.
 */
#include "gcn/abi/lower.h"

enum { MOST_SGPRS = 44, MOST_VGPRS = 136, DESCRIPTOR_SGPRS = 4 };

/* SPI_PS_INPUT_ENA: a bit for each of the first arguments in VGPRs. */
enum { PIXEL_INPUTS = 16, PERSPECTIVE = 0xf, BARYCENTRICS = 0x7f, POSITION_W = 1 << 11 };

/* Where the hardware runs two stages as one, it starts with eight SGPRs of its own. */
enum { MERGED_WAVE_OFFSET = 5, MERGED_USER_DATA = 8 };

typedef struct Registers {
    Function *function;
    const char *what;
    unsigned sgprs, vgprs;
} Registers;

static unsigned take_register(Registers *taken, bool is_scalar) {
    if (is_scalar ? taken->sgprs == MOST_SGPRS : taken->vgprs == MOST_VGPRS)
        ir_fail(taken->function, NULL, "a shader's %s must fit %u %s", taken->what,
                is_scalar ? MOST_SGPRS : MOST_VGPRS, is_scalar ? "SGPRs" : "VGPRs");
    return is_scalar ? taken->sgprs++ : REG_VGPR0 + taken->vgprs++;
}

/* The hardware hangs without barycentrics, or with 1/W but no perspective ones. */
static bool would_hang(uint32_t inputs) {
    return !(inputs & BARYCENTRICS) || ((inputs & POSITION_W) && !(inputs & PERSPECTIVE));
}

/* A pixel shader's input has registers if it is used, or if the attribute says so. Gives how many
 * VGPRs come before the arguments. */
static unsigned choose_pixel_inputs(Function *function, ShaderLayout *shader) {
    attribute_numbers(function, "InitialPSInputAddr", &shader->placed_inputs, 1);
    unsigned input = 0;
    for (uint32_t i = 0; i < function->type->count; i++) {
        if (function->param_info[i].flags & ATTR_INREG)
            continue;
        uint32_t leaves = abi_leaves(function, function->type->fields[i]).count;
        for (; leaves && input < PIXEL_INPUTS; leaves--, input++)
            shader->enabled_inputs |= (uint32_t)(function->params[i]->uses > 0) << input;
    }
    shader->placed_inputs |= shader->enabled_inputs;
    bool adds_first = would_hang(shader->placed_inputs);
    if (!adds_first && function->target->os == OS_PAL && would_hang(shader->enabled_inputs))
        shader->enabled_inputs |= 1U << trailing_zeros(shader->placed_inputs);
    return adds_first ? 2 : 0;
}

static void receive_parameter(Lowering *lowering, Registers *taken, uint32_t index,
                              unsigned *pixel_input) {
    Function *function = lowering->function;
    Inst *param = function->params[index];
    bool is_scalar = function->param_info[index].flags & ATTR_INREG;
    LeafVec leaves = abi_leaves(function, param->type);
    InstVec parts = {0};
    for (uint32_t i = 0; i < leaves.count; i++) {
        unsigned number = is_scalar ? PIXEL_INPUTS : (*pixel_input)++;
        if (number < PIXEL_INPUTS && !(lowering->info->shader.placed_inputs >> number & 1))
            continue;
        for (uint32_t n = abi_part_widths(function, leaves.at[i].type).count; n; n--) {
            unsigned input = INPUT_REGISTER + take_register(taken, is_scalar);
            if (param->uses)
                vec_push(function->scratch, &parts, abi_input(lowering, input, &type_i32));
        }
    }
    if (param->uses)
        abi_replace(&lowering->entry, param, abi_join(&lowering->entry, param->type, parts.at));
}

static bool is_merged(const Function *function) {
    return target_has(function->target, FEATURE_MERGED_SHADERS) &&
           (function->convention == CONVENTION_HS || function->convention == CONVENTION_GS);
}

/* Mesa passes the address of its buffers first. Flat scratch needs its base where nothing else
 * gives it. */
static unsigned assign_system_sgprs(const Target *target, EntryLayout *entry) {
    unsigned next = target->os == OS_MESA ? 2 : 0;
    if (!abi_has_buffer_scratch(target) && target->os != OS_PAL &&
        !target_has(target, FEATURE_ARCHITECTED_FLAT_SCRATCH)) {
        entry->enabled = input_bit(INPUT_FLAT_SCRATCH);
        entry->regs[INPUT_FLAT_SCRATCH] = (uint16_t)next;
        next += 2;
    }
    return entry->user_sgprs = (uint16_t)next;
}

void abi_lower_shader_parameters(Lowering *lowering) {
    Function *function = lowering->function;
    AbiFunction *info = lowering->info;
    ShaderLayout *shader = &info->shader;
    if (lowering->target->os == OS_HSA || function->type->variadic)
        ir_fail(function, NULL, "a shader cannot be variadic, or for the amdhsa triple");
    info->inputs = 0;
    bool is_pixel = function->convention == CONVENTION_PS;
    unsigned added = is_pixel ? choose_pixel_inputs(function, shader) : 0;
    unsigned pixel_input = is_pixel ? 0 : PIXEL_INPUTS;
    Registers taken = {function, "arguments", assign_system_sgprs(lowering->target, &info->entry),
                       added};
    for (uint32_t i = 0; i < function->type->count; i++)
        receive_parameter(lowering, &taken, i, &pixel_input);
    shader->placed_inputs |= added > 0;
    shader->enabled_inputs |= added > 0;
    shader->vgprs = (uint16_t)taken.vgprs;
    shader->wave_offset = (uint16_t)(is_merged(function) ? MERGED_WAVE_OFFSET : taken.sgprs);
    shader->table = is_merged(function) ? MERGED_USER_DATA : 0;
    info->entry.sgprs = (uint16_t)MAX(taken.sgprs, is_merged(function) ? MERGED_USER_DATA : 0);
    shader->started_lanes = (uint16_t)align_up(info->entry.sgprs + 1U, 2);
}

static bool leaves_in_sgprs(const Type *type) {
    return !type_is_float(type_scalar(type)) || type_scalar(type)->bits > 32;
}

InstVec abi_shader_results(Lowering *lowering, Builder *builder, Inst *value) {
    Function *function = lowering->function;
    InstVec args = {0};
    vec_push(function->scratch, &args, ir_undef(function, &type_i32)); /* no return address */
    abi_split(builder, value, function->result_info.flags, &args);
    uint16_t *regs = NEW_RAW(function->arena, uint16_t, args.count);
    Registers taken = {function, "results", 0, 0};
    LeafVec leaves = abi_leaves(function, value->type);
    uint32_t count = 0;
    for (uint32_t i = 0; i < leaves.count; i++)
        for (uint32_t n = abi_part_widths(function, leaves.at[i].type).count; n; n--)
            regs[count++] = (uint16_t)take_register(&taken, leaves_in_sgprs(leaves.at[i].type));
    lowering->info->returns = (AbiCall){.regs = regs, .result_count = count};
    lowering->info->shader.result_sgprs = (uint16_t)taken.sgprs;
    return args;
}

static Inst *input_sgprs(Lowering *lowering, const Type *type, unsigned reg) {
    return abi_input(lowering, INPUT_REGISTER + reg, type);
}

static void set_first_lanes(Lowering *lowering, const Inst *inst) {
    Function *function = lowering->function;
    ShaderLayout *shader = &lowering->info->shader;
    if (shader->first_lanes)
        ir_fail(function, inst, "EXEC can be initialized only once");
    shader->first_lanes = inst->op;
    if (inst->op == OP_INIT_WHOLE_WAVE)
        return;
    shader->lanes_operand = ir_const_word(ir_arg(inst, inst->arg_count - 1), 0);
    const Inst *input = ir_arg(inst, 0);
    if (inst->op == OP_INIT_EXEC)
        return;
    if (input->op != OP_INPUT || ir_is_divergent(input))
        ir_fail(function, inst, "llvm.amdgcn.init.exec.from.input needs an inreg argument");
    shader->lanes_input = (uint16_t)(input->imm - INPUT_REGISTER);
}

void abi_lower_shader_intrinsic(Lowering *lowering, Inst *inst) {
    Function *function = lowering->function;
    ShaderLayout *shader = &lowering->info->shader;
    Builder builder = builder_before(function, inst);
    if (!function_is_shader(function) ||
        (inst->op == OP_IMPLICIT_BUFFER_PTR && lowering->target->os != OS_MESA))
        ir_fail(function, inst, "%s is only for %sshaders", op_table[inst->op].text,
                inst->op == OP_IMPLICIT_BUFFER_PTR ? "mesa3d " : "");
    if (inst->op == OP_IMPLICIT_BUFFER_PTR) {
        abi_replace(&builder, inst,
                    input_sgprs(lowering, type_pointer(lowering->types, SPACE_CONSTANT), 0));
        return;
    }
    if (inst->op == OP_INIT_QUADS)
        shader->has_helpers = true;
    else
        set_first_lanes(lowering, inst);
    if (shader->has_helpers && shader->first_lanes == OP_INIT_WHOLE_WAVE)
        ir_fail(function, inst, "llvm.amdgcn.init.whole.wave cannot go with whole-quad mode");
    if (inst->type->kind == KIND_VOID) {
        ir_remove(inst);
        return;
    }
    Inst *bits = input_sgprs(lowering, type_int(lowering->types, lowering->target->wave_size),
                             shader->started_lanes);
    ir_replace(inst, abi_build(&builder, OP_INVERSE_BALLOT, &type_i1, 0, 1, &bits));
}

/* Callees want the descriptor in s[0:3]. Without any, it keeps clear of arguments and results. */
void abi_lay_out_shader(MFunction *function) {
    AbiFunction *info = abi_function(function->function);
    const ShaderLayout *shader = &info->shader;
    unsigned end = MAX(shader->started_lanes + 2U, shader->result_sgprs);
    unsigned free_quad = (unsigned)align_up(end, DESCRIPTOR_SGPRS);
    bool has_stack = info->frame.has_calls || info->frame.is_dynamic;
    if (has_stack && free_quad + DESCRIPTOR_SGPRS > REG_STACK_POINTER)
        ir_fail(function->function, NULL,
                "a shader with calls or a dynamic stack has too many SGPR arguments or results");
    info->entry.first_spare = (uint16_t)(free_quad + DESCRIPTOR_SGPRS);
    if (!abi_has_buffer_scratch(function->target))
        return;
    if (info->frame.has_calls)
        info->entry.moved_base = (uint16_t)free_quad;
    else
        function->scratch_descriptor = (uint16_t)free_quad;
}

static IsaOperand constant(const Target *target, uint32_t value) {
    return code_reg(isa_inline_constant(target, value, ISA_B32), 1);
}

#define APPEND(op, def_count, ...) CODE_APPEND(function->arena, code, op, def_count, __VA_ARGS__)

/* EXEC gets as many lanes as seven bits of an argument say. A full wave is beyond s_bfm. */
static void count_first_lanes(MFunction *function, const ShaderLayout *shader, CodeVec *code) {
    enum { COUNT_BITS = 7, OFFSET_MASK = 31 };
    const Target *target = function->target;
    IsaOperand exec = code_reg(REG_EXEC, target_mask_dwords(target));
    IsaOperand count = code_reg(shader->started_lanes, 1);
    APPEND(S_BFE_U32, 1, count, code_reg(shader->lanes_input, 1), code_reg(REG_LITERAL, 1))
        ->inst.literal = COUNT_BITS << 16 | ((uint32_t)shader->lanes_operand & OFFSET_MASK);
    APPEND(MASK_OP(target, S_BFM), 1, exec, count, constant(target, 0));
    APPEND(S_CMP_EQ_U32, 0, count, constant(target, target->wave_size));
    APPEND(MASK_OP(target, S_CSELECT), 1, exec,
           code_reg(constant(target, UINT32_MAX).reg, exec.dwords), exec);
}

void abi_shader_prologue(MFunction *function, CodeVec *code) {
    const Target *target = function->target;
    const ShaderLayout *shader = &abi_function(function->function)->shader;
    unsigned dwords = target_mask_dwords(target);
    IsaOperand exec = code_reg(REG_EXEC, dwords), started = code_reg(shader->started_lanes, dwords);
    IsaOperand all = code_reg(constant(target, UINT32_MAX).reg, dwords);
    if (shader->first_lanes == OP_INIT_EXEC_FROM_INPUT) {
        count_first_lanes(function, shader, code);
    } else if (shader->first_lanes == OP_INIT_WHOLE_WAVE) {
        APPEND(MASK_OP(target, S_OR_SAVEEXEC), 1, started, all);
    } else if (shader->first_lanes && shader->lanes_operand == UINT64_MAX) {
        APPEND(MASK_OP(target, S_MOV), 1, exec, all);
    } else if (shader->first_lanes) {
        for (unsigned i = 0; i < dwords; i++) {
            uint32_t bits = (uint32_t)(shader->lanes_operand >> 32 * i);
            APPEND(S_MOV_B32, 1, code_reg(REG_EXEC + i, 1), constant(target, bits))->inst.literal =
                bits;
        }
    }
    if (shader->has_helpers) {
        APPEND(MASK_OP(target, S_MOV), 1, started, exec);
        APPEND(MASK_OP(target, S_WQM), 1, exec, exec);
    }
}

bool abi_falls_through(const MFunction *function) {
    return function->is_entry && abi_function(function->function)->returns.result_count;
}
