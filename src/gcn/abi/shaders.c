/* The conventions of shaders (AMDGPUUsage, "Calling Conventions" and "AMDPAL").
 *
 * A shader's `inreg` arguments fill the SGPRs and the others the VGPRs, from the first; nothing is
 * on the stack. Results leave likewise, integers in SGPRs and floats in VGPRs, for code that the
 * driver appends. After the arguments come the scratch wave offset, the lanes that the wave started
 * with if the prologue changes EXEC, and the scratch descriptor. A chain function takes its
 * arguments in the same way, but has more SGPRs for them and leaves out the first eight VGPRs.
 */
#include "gcn/abi/lower.h"

enum { MOST_SGPRS = 44, MOST_VGPRS = 136, CHAIN_SGPRS = 80, CHAIN_VGPRS = 255 };

/* SPI_PS_INPUT_ENA: a bit for each of the first arguments in VGPRs. */
enum { PIXEL_INPUTS = 16, PERSPECTIVE = 0xf, BARYCENTRICS = 0x7f, POSITION_W = 1 << 11 };

/* Where the hardware runs two stages as one, it starts with eight SGPRs of its own. */
enum { MERGED_WAVE_OFFSET = 5, MERGED_USER_DATA = 8 };

typedef struct Registers {
    Function *function;
    const char *what;
    unsigned sgprs, vgprs;
} Registers;

unsigned abi_chain_register_end(const Target *target, bool is_scalar) {
    return !is_scalar                       ? CHAIN_VGPRS
           : abi_has_buffer_scratch(target) ? REG_CHAIN_DESCRIPTOR
                                            : CHAIN_SGPRS;
}

static unsigned take_register(Registers *taken, bool is_scalar) {
    unsigned end = is_scalar ? MOST_SGPRS : MOST_VGPRS;
    if (function_is_chain(taken->function))
        end = abi_chain_register_end(taken->function->target, is_scalar);
    if ((is_scalar ? taken->sgprs : taken->vgprs) == end)
        ir_fail(taken->function, NULL, "a shader's %s must fit %u %s", taken->what, end,
                is_scalar ? "SGPRs" : "VGPRs");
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

static void receive_chain_parameters(Lowering *lowering) {
    Function *function = lowering->function;
    AbiFunction *info = lowering->info;
    if (function->type->variadic || (function->type->element != &type_void && !info->chain.extras))
        ir_fail(function, NULL, "a chain function cannot be variadic, or return a value");
    Registers taken = {function, "arguments", 0, REG_CHAIN_VGPRS - REG_VGPR0};
    for (uint32_t i = 0; i < function->type->count; i++)
        receive_parameter(lowering, &taken, i, &(unsigned){PIXEL_INPUTS});
    if (abi_has_buffer_scratch(lowering->target))
        taken.sgprs = REG_CHAIN_DESCRIPTOR + DESCRIPTOR_SGPRS;
    info->shader.vgprs = (uint16_t)taken.vgprs;
    info->entry.sgprs = (uint16_t)taken.sgprs;
}

void abi_lower_shader_parameters(Lowering *lowering) {
    Function *function = lowering->function;
    AbiFunction *info = lowering->info;
    ShaderLayout *shader = &info->shader;
    info->inputs = 0;
    if (function_is_chain(function)) {
        receive_chain_parameters(lowering);
        return;
    }
    if (lowering->target->os == OS_HSA || function->type->variadic)
        ir_fail(function, NULL, "a shader cannot be variadic, or for the amdhsa triple");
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
    if (function->convention == CONVENTION_CS &&
        target_has(lowering->target, FEATURE_ARCHITECTED_SGPRS))
        info->entry.enabled |= abi_allowed_inputs(function->attributes) & WORKGROUP_INPUTS;
}

static bool leaves_in_sgprs(const Type *type) {
    return !type_is_float(type_scalar(type)) || type_scalar(type)->bits > 32;
}

InstVec abi_shader_results(Lowering *lowering, Builder *builder, Inst *value) {
    Function *function = lowering->function;
    InstVec args = {0};
    vec_push(function->scratch, &args, ir_undef(function, &type_i32)); /* no return address */
    if (value)
        abi_split(builder, value, function->result_info.flags, &args);
    if (!value || lowering->info->chain.extras)
        return args;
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

Inst *abi_started_lanes(Lowering *lowering) {
    const Type *mask = type_int(lowering->types, lowering->target->wave_size);
    return build_unary(&lowering->entry, OP_INVERSE_BALLOT, &type_i1,
                       abi_input(lowering, INPUT_STARTED_LANES, mask));
}

static void set_first_lanes(Lowering *lowering, const Inst *inst) {
    Function *function = lowering->function;
    ShaderLayout *shader = &lowering->info->shader;
    if (!function_is_entry(function) && !function_is_chain(function))
        ir_fail(function, inst, "%s is not for a function that returns", op_table[inst->op].text);
    if (shader->first_lanes)
        ir_fail(function, inst, "EXEC can be initialized only once");
    shader->first_lanes = inst->op;
    if (inst->op == OP_INIT_WHOLE_WAVE)
        return;
    shader->lanes_operand = ir_const_word(ir_arg(inst, inst->arg_count - 1), 0);
    const Inst *input = ir_arg(inst, 0);
    if (inst->op == OP_INIT_EXEC)
        return;
    if (input->op != OP_INPUT || input->imm < INPUT_REGISTER || ir_is_divergent(input))
        ir_fail(function, inst, "llvm.amdgcn.init.exec.from.input needs an inreg argument");
    shader->lanes_input = (uint16_t)(input->imm - INPUT_REGISTER);
}

/* The input behind dword `index` of a parameter, as abi_join has built it; else NULL. */
static Inst *input_of(Inst *value, uint32_t index) {
    while (value->op == OP_BITCAST || value->op == OP_TRUNC)
        value = ir_arg(value, 0);
    if (value->op == OP_AGGREGATE && value->type->bits == 32 * value->arg_count)
        value = ir_arg(value, index);
    return value->op == OP_INPUT && ir_is_divergent(value) ? value : NULL;
}

/* Nothing changes the lanes of an argument's register that were off at the start. */
static void lower_inactive_argument(Lowering *lowering, Inst *inst) {
    Function *function = lowering->function;
    Builder builder = builder_before(function, inst);
    uint32_t count = (inst->type->bits + 31) / 32;
    Inst **dwords = NEW_RAW(function->scratch, Inst *, count);
    for (uint32_t i = 0; i < count; i++) {
        Inst *input = input_of(ir_arg(inst, 1), i);
        if (!input || !function_is_chain(function))
            ir_fail(function, inst, "%s needs a chain function's argument in VGPRs",
                    op_table[inst->op].text);
        Inst *args[] = {input, ir_const(function, &type_i32, input->imm - INPUT_REGISTER)};
        dwords[i] = abi_build(&builder, OP_INPUT_REGISTER, &type_i32, 0, 2, args);
    }
    ir_replace(inst, build_binary(&builder, OP_SET_INACTIVE, ir_arg(inst, 0),
                                  abi_from_dwords(&builder, inst->type, dwords, count, 0)));
}

void abi_lower_shader_intrinsic(Lowering *lowering, Inst *inst) {
    Function *function = lowering->function;
    ShaderLayout *shader = &lowering->info->shader;
    Builder builder = builder_before(function, inst);
    if (inst->op == OP_SET_INACTIVE_ARGUMENT) {
        lower_inactive_argument(lowering, inst);
        return;
    }
    if (inst->op == OP_IMPLICIT_BUFFER_PTR) {
        if (!function_is_shader(function) || lowering->target->os != OS_MESA)
            ir_fail(function, inst, "%s is only for mesa3d shaders", op_table[inst->op].text);
        const Type *pointer = type_pointer(lowering->types, SPACE_CONSTANT);
        abi_replace(&builder, inst, abi_input(lowering, INPUT_REGISTER, pointer));
        return;
    }
    if (inst->op == OP_INIT_QUADS)
        shader->has_helpers = true;
    else
        set_first_lanes(lowering, inst);
    if (shader->has_helpers && shader->first_lanes == OP_INIT_WHOLE_WAVE)
        ir_fail(function, inst, "whole-quad mode cannot go with a start in the whole wave");
    if (inst->type->kind == KIND_VOID)
        ir_remove(inst);
    else
        ir_replace(inst, abi_started_lanes(lowering));
}

/* Callees want the descriptor in s[0:3]. Without any, it keeps clear of arguments and results. */
void abi_lay_out_shader(MFunction *function) {
    AbiFunction *info = abi_function(function->function);
    ShaderLayout *shader = &info->shader;
    shader->started_lanes = (uint16_t)align_up(info->entry.sgprs + 1U, 2);
    unsigned end = MAX(shader->started_lanes + 2U, shader->result_sgprs);
    unsigned free_quad = (unsigned)align_up(end, DESCRIPTOR_SGPRS);
    unsigned taken = DESCRIPTOR_SGPRS;
    if (!function->is_entry || info->frame.has_calls || info->frame.is_dynamic) {
        taken = (unsigned)align_up(STAND_INS, DESCRIPTOR_SGPRS);
        if (free_quad + taken > REG_STACK_POINTER)
            free_quad = MAX(free_quad, REG_STACK_POINTER + DESCRIPTOR_SGPRS);
        info->entry.first_stand_in = (uint16_t)free_quad;
    }
    info->entry.first_spare = (uint16_t)(free_quad + taken);
    if (abi_has_buffer_scratch(function->target) && !info->frame.has_calls)
        function->scratch_descriptor =
            (uint16_t)(function->is_entry ? free_quad : REG_CHAIN_DESCRIPTOR);
}

bool abi_falls_through(const MFunction *function) {
    return function->is_entry && abi_function(function->function)->returns.result_count;
}
