/* Parameters, calls and returns by LLVM's conventions (AMDGPUUsage, "Calling Conventions").
 *
 * Each part of an argument takes the next VGPR, or SGPR if it is `inreg`, and then the next dword
 * of the stack. Stack arguments lie at the caller's stack pointer, and so start the callee's frame.
 * A result too large for its registers goes through a hidden first argument. Variadic arguments lie
 * in the caller's frame at multiples of 4 bytes, and a last argument is their flat address.
 */
#include "gcn/abi/lower.h"

typedef struct Convention {
    uint8_t first_sgpr, sgpr_end, vgpr_end, result_vgprs;
    bool has_implicit_inputs;
} Convention;

static const Convention default_convention = {0, 30, 31, 32, true};
static const Convention graphics_convention = {4, 30, 32, 136, false};

enum { SLOT_BYTES = 4, LARGEST_COPY = 1 << 18 };
enum { RETURN_IS_LOWERED = 1 }; /* its `imm`, which tells the verifier */

typedef struct Assigner {
    const Convention *convention;
    uint32_t taken_sgprs;
    unsigned next_vgpr;
    uint64_t stack_bytes;
} Assigner;

static const Convention *convention_of(const Function *function, const Inst *inst,
                                       uint32_t number) {
    switch (number) {
    case CONVENTION_C:
    case CONVENTION_FAST:
    case CONVENTION_COLD:
    case CONVENTION_SPIR_FUNC:
        return &default_convention;
    case CONVENTION_GFX:
    case CONVENTION_GFX_WHOLE_WAVE:
        return &graphics_convention;
    case CONVENTION_KERNEL:
    case CONVENTION_SPIR_KERNEL:
        ir_fail(function, inst, "a kernel cannot be called");
    case CONVENTION_CS_CHAIN:
    case CONVENTION_CS_CHAIN_PRESERVE:
        ir_fail(function, inst, "a chain function can be called only by llvm.amdgcn.cs.chain");
    default:
        if (number >= CONVENTION_VS && number <= CONVENTION_ES)
            ir_fail(function, inst, "a shader cannot be called");
        ir_fail(function, inst, "the calling convention cc%u is not supported", number);
    }
}

/* The registers of the implicit inputs are kept free, unless an attribute rules them out. */
static Assigner begin_assigning(const Target *target, const Convention *convention,
                                InputSet allowed) {
    Assigner assigner = {.convention = convention,
                         .taken_sgprs = (uint32_t)low_bits(convention->first_sgpr)};
    if (abi_has_buffer_scratch(target))
        assigner.taken_sgprs |= 0xf << REG_SCRATCH_DESCRIPTOR;
    for (unsigned i = 0; convention->has_implicit_inputs && i < INPUT_WORKITEM_X; i++) {
        const InputInfo *input = &abi_input_table[i];
        if ((allowed & input_bit(i)) && input->in_function != REG_NONE)
            assigner.taken_sgprs |= (uint32_t)low_bits(input->dwords) << input->in_function;
    }
    return assigner;
}

static unsigned next_register(Assigner *assigner, uint32_t flags) {
    const Convention *convention = assigner->convention;
    if (flags & ATTR_INREG) {
        unsigned reg = trailing_zeros(~(uint64_t)assigner->taken_sgprs);
        if (reg < convention->sgpr_end) {
            assigner->taken_sgprs |= (uint32_t)1 << reg;
            return reg;
        }
        if (convention == &graphics_convention)
            return REG_NONE;
    }
    return assigner->next_vgpr < convention->vgpr_end ? REG_VGPR0 + assigner->next_vgpr++
                                                      : REG_NONE;
}

static uint64_t next_stack_slot(Assigner *assigner, uint64_t size, uint64_t align) {
    uint64_t offset = align_up(assigner->stack_bytes, MAX(align, SLOT_BYTES));
    assigner->stack_bytes = offset + align_up(MAX(size, 1), SLOT_BYTES);
    return offset;
}

static const Type *byval_type(const ParamInfo *param) {
    return param->flags & ATTR_BYVAL ? param->pointee : NULL;
}

static uint32_t byval_align(const ParamInfo *param) {
    return param->align ? param->align : MAX(param->pointee->align, 1);
}

static bool returns_in_memory(Function *function, const Convention *convention, const Type *type) {
    return abi_part_widths(function, type).count > convention->result_vgprs;
}

/* With room for one more. */
static uint16_t *result_registers(Function *function, uint32_t count) {
    uint16_t *regs = NEW_RAW(function->arena, uint16_t, count + 1);
    for (uint32_t i = 0; i < count; i++)
        regs[i] = (uint16_t)(REG_VGPR0 + i);
    return regs;
}

/* What a zeroext or signext attribute promises of a register that holds `width` bits. */
static void note_extension(Inst *part, uint32_t width, uint32_t flags) {
    if (width < 32 && (flags & ATTR_ZERO_EXT))
        part->high_zeros = (uint8_t)(32 - width);
    else if (width < 32 && (flags & ATTR_SIGN_EXT))
        part->sign_bits = (uint8_t)(33 - width);
}

/* ---- Parameters ---- */

static Inst *receive_from_stack(Lowering *lowering, uint64_t offset, uint32_t width) {
    const Type *type = width <= 8 ? &type_i8 : width <= 16 ? &type_i16 : &type_i32;
    Inst *value = abi_load_memory(&lowering->entry, type, abi_frame_address(lowering, 0), offset,
                                  STACK_ALIGN);
    return type == &type_i32 ? value : build_unary(&lowering->entry, OP_ZEXT, &type_i32, value);
}

/* Gives NULL unless the value is wanted. */
static Inst *receive(Lowering *lowering, Assigner *assigner, const Type *type, uint32_t flags,
                     bool wanted) {
    U32Vec widths = abi_part_widths(lowering->function, type);
    Inst **parts = NEW_RAW(lowering->function->scratch, Inst *, widths.count);
    for (uint32_t i = 0; i < widths.count; i++) {
        unsigned reg = next_register(assigner, flags);
        uint64_t offset = reg == REG_NONE ? next_stack_slot(assigner, SLOT_BYTES, SLOT_BYTES) : 0;
        if (wanted && reg == REG_NONE) {
            parts[i] = receive_from_stack(lowering, offset, widths.at[i]);
        } else if (wanted) {
            parts[i] = abi_input(lowering, INPUT_REGISTER + reg, &type_i32);
            note_extension(parts[i], widths.at[i], flags);
        }
    }
    return wanted ? abi_join(&lowering->entry, type, parts) : NULL;
}

static Inst *receive_byval(Lowering *lowering, Assigner *assigner, const ParamInfo *param) {
    uint64_t size = param->pointee->size;
    uint32_t align = byval_align(param);
    Inst *address = abi_frame_address(lowering, next_stack_slot(assigner, size, align));
    if (assigner->stack_bytes > LARGEST_COPY)
        ir_fail(lowering->function, NULL, "the arguments do not fit the stack");
    return address;
}

static void copy_memory(Builder *builder, Inst *to, uint32_t to_align, Inst *from,
                        uint32_t from_align, uint64_t size) {
    if (size > LARGEST_COPY)
        ir_fail_at(builder->function, builder->location, "the arguments do not fit the stack");
    TypeTable *types = &builder->function->module->types;
    for (uint64_t done = 0; done < size;) {
        uint64_t step = (uint64_t)1 << (63 - leading_zeros(MIN(size - done, 16)));
        const Type *type =
            step > 4 ? type_vector(types, &type_i32, step / 4) : type_int(types, step * 8);
        abi_store_memory(builder, abi_load_memory(builder, type, from, done, from_align), to, done,
                         to_align);
        done += step;
    }
}

/* The stack is aligned to 16 bytes only; an object that needs more is copied again. */
static Inst *realign_byval(Lowering *lowering, Inst *address, const ParamInfo *param) {
    uint32_t align = byval_align(param);
    if (align <= STACK_ALIGN)
        return address;
    Inst *copy = abi_frame_slot(lowering, param->pointee->size, align);
    copy_memory(&lowering->entry, copy, align, address, STACK_ALIGN, param->pointee->size);
    return copy;
}

/* It runs with all lanes, and its first parameter tells those of the caller. */
static Inst *begin_whole_wave(Lowering *lowering) {
    Function *function = lowering->function;
    if (!function->type->count || function->type->fields[0] != &type_i1 ||
        function->type->variadic || lowering->result_address)
        ir_fail(function, NULL,
                "a whole-wave function needs an i1 as its first parameter, a result that fits the "
                "registers, and no variadic arguments");
    lowering->info->shader.first_lanes = OP_INIT_WHOLE_WAVE;
    return abi_started_lanes(lowering);
}

void abi_lower_parameters(Lowering *lowering) {
    Function *function = lowering->function;
    const Type *type = function->type;
    const Convention *convention = convention_of(function, NULL, function->convention);
    Assigner assigner =
        begin_assigning(lowering->target, convention, abi_allowed_inputs(function->attributes));
    if (!convention->has_implicit_inputs)
        lowering->info->inputs = 0;
    if (returns_in_memory(function, convention, type->element))
        lowering->result_address =
            receive(lowering, &assigner, type_pointer(lowering->types, SPACE_PRIVATE), 0, true);
    Inst **values = NEW_RAW(function->scratch, Inst *, type->count);
    bool is_whole_wave = function->convention == CONVENTION_GFX_WHOLE_WAVE;
    if (is_whole_wave)
        values[0] = begin_whole_wave(lowering);
    for (uint32_t i = is_whole_wave; i < type->count; i++) {
        const ParamInfo *info = &function->param_info[i];
        values[i] = byval_type(info) ? receive_byval(lowering, &assigner, info)
                                     : receive(lowering, &assigner, type->fields[i], info->flags,
                                               function->params[i]->uses);
    }
    if (type->variadic)
        lowering->variadic_args =
            receive(lowering, &assigner, type_pointer(lowering->types, SPACE_FLAT), 0, true);
    lowering->frame_bytes = lowering->argument_bytes = assigner.stack_bytes;
    for (uint32_t i = 0; i < type->count; i++) {
        const ParamInfo *info = &function->param_info[i];
        /* Loads of such an object may count on nothing else writing it. */
        if (byval_type(info))
            lowering->argument_bytes = 0;
        if (function->params[i]->uses)
            abi_replace(&lowering->entry, function->params[i],
                        byval_type(info) ? realign_byval(lowering, values[i], info) : values[i]);
    }
}

/* ---- Returns ---- */

Inst *abi_return_address(Lowering *lowering) {
    return abi_input(lowering, INPUT_REGISTER + REG_RETURN_ADDRESS,
                     type_pointer(lowering->types, SPACE_FLAT));
}

void abi_replace_return(Lowering *lowering, Inst *inst, const InstVec *args) {
    Builder builder = builder_before(lowering->function, inst);
    abi_build(&builder, OP_RETURN, &type_void, RETURN_IS_LOWERED, args->count, args->at);
    ir_remove(inst);
}

/* The lanes that a function leaves on if it has changed them; else NULL. lower_quads has put those
 * that are neither helpers nor killed before the return. */
static Inst *take_final_lanes(Lowering *lowering, Inst *exit) {
    Inst *started = lowering->info->shader.first_lanes ? abi_started_lanes(lowering) : NULL;
    if (!exit->prev || exit->prev->op != OP_KEEP_LANES)
        return started;
    Inst *lanes = ir_arg(exit->prev, 0);
    ir_remove(exit->prev);
    Builder builder = builder_before(lowering->function, exit);
    return started ? build_binary(&builder, OP_AND, lanes, started) : lanes;
}

/* The result's registers keep what they had in the lanes that the function has turned on itself. */
static void return_lanes(Lowering *lowering, Builder *builder, Inst *lanes, InstVec *args,
                         uint16_t *regs) {
    ShaderLayout *shader = &lowering->info->shader;
    for (uint32_t i = 1; (shader->first_lanes || shader->has_helpers) && i < args->count; i++) {
        Inst *part = args->at[i];
        if (part->type != &type_i32)
            part = build_unary(builder, OP_ZEXT, &type_i32, part);
        args->at[i] = build_select(builder, lanes, part,
                                   abi_input(lowering, INPUT_REGISTER + regs[i - 1], &type_i32));
    }
    const Type *mask = type_int(lowering->types, lowering->target->wave_size);
    regs[args->count - 1] = REG_SPARE_PAIR;
    vec_push(lowering->function->scratch, args, build_unary(builder, OP_BALLOT, mask, lanes));
    shader->returns_lanes = true;
}

void abi_lower_return(Lowering *lowering, Inst *inst) {
    Function *function = lowering->function;
    if (function_is_entry(function) && !inst->arg_count)
        return;
    Builder builder = builder_before(function, inst);
    InstVec args = {0};
    if (function_is_entry(function) || function_is_chain(function)) {
        args = abi_shader_results(lowering, &builder, inst->arg_count ? ir_arg(inst, 0) : NULL);
        abi_replace_return(lowering, inst, &args);
        return;
    }
    Inst *lanes = take_final_lanes(lowering, inst);
    vec_push(function->scratch, &args, abi_return_address(lowering));
    Inst *value = inst->arg_count ? ir_arg(inst, 0) : NULL;
    if (lanes && lowering->result_address)
        ir_fail(function, inst, "a function that changes its lanes cannot return so large a value");
    if (value && lowering->result_address)
        abi_store_memory(&builder, value, lowering->result_address, 0,
                         MIN(value->type->align, STACK_ALIGN));
    else if (value)
        abi_split(&builder, value, function->result_info.flags, &args);
    uint16_t *regs = result_registers(function, args.count - 1);
    lowering->info->returns = (AbiCall){.regs = regs, .result_count = args.count - 1};
    if (lanes)
        return_lanes(lowering, &builder, lanes, &args, regs);
    abi_replace_return(lowering, inst, &args);
}

/* ---- Calls ---- */

typedef struct Caller {
    Lowering *lowering;
    Builder builder;
    Assigner assigner;
    InstVec args; /* the callee first */
    RegVec regs;
    Inst *stack;
    bool uses_frame; /* an argument is copied from or lies in this function's frame */
} Caller;

static void pass_in_register(Caller *caller, Inst *value, unsigned reg) {
    Function *function = caller->lowering->function;
    if (value->op == OP_UNDEF)
        return;
    vec_push(function->scratch, &caller->args, value);
    vec_push(function->arena, &caller->regs, (uint16_t)reg);
}

static Inst *outgoing_stack(Caller *caller) {
    if (!caller->stack)
        caller->stack = abi_stack_end(caller->lowering, &caller->builder);
    return caller->stack;
}

static void pass(Caller *caller, Inst *value, uint32_t flags) {
    InstVec parts = {0};
    abi_split(&caller->builder, value, flags, &parts);
    for (uint32_t i = 0; i < parts.count; i++) {
        Inst *part = parts.at[i];
        unsigned reg = next_register(&caller->assigner, flags);
        if (reg != REG_NONE) {
            pass_in_register(caller, part, reg);
            continue;
        }
        if (part->type->bits < 32)
            part = build_unary(&caller->builder, OP_ZEXT, &type_i32, part);
        abi_store_memory(&caller->builder, part, outgoing_stack(caller),
                         next_stack_slot(&caller->assigner, SLOT_BYTES, SLOT_BYTES), STACK_ALIGN);
    }
}

static void copy_byval(Caller *caller, Inst *base, uint64_t offset, Inst *source,
                       const ParamInfo *param) {
    caller->uses_frame = true;
    if (source->type->kind != KIND_POINTER)
        ir_fail_at(caller->builder.function, caller->builder.location,
                   "a byval argument must be a pointer");
    copy_memory(&caller->builder, abi_offset_pointer(&caller->builder, base, offset),
                (uint32_t)1 << trailing_zeros(offset | STACK_ALIGN), source, byval_align(param),
                param->pointee->size);
}

static const Type *variadic_pointee(const ParamInfo *param) {
    return param->flags & (ATTR_BYVAL | ATTR_BYREF) ? param->pointee : NULL;
}

static void pass_variadic(Caller *caller, const Inst *inst) {
    Lowering *lowering = caller->lowering;
    uint32_t first = (uint32_t)inst->call->type->count;
    uint64_t size = 0;
    for (uint32_t i = first; i + 1 < inst->arg_count; i++) {
        const Type *pointee = variadic_pointee(&inst->call->params[i]);
        size += align_up((pointee ? pointee : ir_arg(inst, i + 1)->type)->size, SLOT_BYTES);
    }
    caller->uses_frame = true;
    Inst *block = abi_frame_slot(lowering, MAX(size, SLOT_BYTES), STACK_ALIGN);
    uint64_t offset = 0;
    for (uint32_t i = first; i + 1 < inst->arg_count; i++) {
        const ParamInfo *param = &inst->call->params[i];
        Inst *value = ir_arg(inst, i + 1);
        const Type *pointee = variadic_pointee(param);
        if (pointee)
            copy_byval(caller, block, offset, value, param);
        else
            abi_store_memory(&caller->builder, value, block, offset, STACK_ALIGN);
        offset += align_up((pointee ? pointee : value->type)->size, SLOT_BYTES);
    }
    const Type *flat = type_pointer(lowering->types, SPACE_FLAT);
    pass(caller, build_unary(&caller->builder, OP_CAST_NONNULL, flat, block), 0);
}

static void pass_implicit_inputs(Caller *caller, const Inst *inst) {
    Lowering *lowering = caller->lowering;
    const Inst *target = ir_arg(inst, 0);
    const AbiFunction *callee =
        target->op == OP_GLOBAL ? abi_callee(lowering->function->module, target->global) : NULL;
    InputSet wanted = abi_call_allowed_inputs(inst) & lowering->info->inputs;
    if (callee && abi_is_exact(callee->function->global))
        wanted &= callee->inputs;
    if (lowering->function->convention == CONVENTION_GFX_WHOLE_WAVE && callee &&
        (callee->inputs & ~input_bit(INPUT_FLAT_SCRATCH)))
        ir_fail(lowering->function, inst,
                "'%.*s' needs implicit inputs, which a call with all lanes on cannot pass",
                STR_ARG(target->global->name));
    for (unsigned i = 0; i < INPUT_WORKITEM_X; i++)
        if ((wanted & input_bit(i)) && abi_input_table[i].in_function != REG_NONE &&
            !abi_is_architected(lowering->target, i))
            pass_in_register(caller, abi_system_value(lowering, i), abi_input_table[i].in_function);
    if (wanted & WORKITEM_INPUTS)
        pass_in_register(caller, abi_packed_workitem_ids(lowering, wanted & WORKITEM_INPUTS),
                         abi_input_table[INPUT_WORKITEM_X].in_function);
}

static void pass_arguments(Caller *caller, const Inst *inst) {
    const CallInfo *call = inst->call;
    for (uint32_t i = call->convention == CONVENTION_GFX_WHOLE_WAVE; i < call->type->count; i++) {
        const ParamInfo *param = &call->params[i];
        if (byval_type(param))
            copy_byval(caller, outgoing_stack(caller),
                       next_stack_slot(&caller->assigner, param->pointee->size, byval_align(param)),
                       ir_arg(inst, i + 1), param);
        else
            pass(caller, ir_arg(inst, i + 1), param->flags);
    }
    /* A musttail call hands on the function's own variadic arguments. */
    if (call->type->variadic && call->must_tail && caller->lowering->variadic_args)
        pass(caller, caller->lowering->variadic_args, 0);
    else if (call->type->variadic)
        pass_variadic(caller, inst);
    if (caller->assigner.convention->has_implicit_inputs)
        pass_implicit_inputs(caller, inst);
}

/* The graphics convention keeps its argument SGPRs, and the VGPRs of a large result may be kept. */
static bool keeps_what_is_promised(const Caller *caller, const Inst *inst) {
    Function *function = caller->lowering->function;
    if ((function->convention == CONVENTION_GFX) !=
        abi_is_graphics_convention(inst->call->convention))
        return false;
    for (uint32_t i = 0; function->convention == CONVENTION_GFX && i < caller->regs.count; i++)
        if (caller->regs.at[i] < REG_VGPR0)
            return false;
    return !returns_in_memory(function, &default_convention, inst->type) &&
           !returns_in_memory(function, &default_convention, function->type->element);
}

/* The mark "tail" promises that the callee keeps out of this frame; its stack arguments take the
 * place of this function's own. */
static bool can_jump(const Caller *caller, const Inst *inst) {
    const Lowering *lowering = caller->lowering;
    uint32_t extension = lowering->function->result_info.flags & (ATTR_ZERO_EXT | ATTR_SIGN_EXT);
    return !caller->uses_frame && caller->assigner.stack_bytes <= lowering->argument_bytes &&
           !(extension & ~inst->call->result.flags) && keeps_what_is_promised(caller, inst);
}

static void make_jump(Caller *caller, Inst *inst) {
    Lowering *lowering = caller->lowering;
    Function *function = lowering->function;
    const Inst *target = ir_arg(inst, 0);
    if (caller->stack)
        ir_replace(caller->stack, abi_frame_address(lowering, 0));
    vec_push(function->scratch, &lowering->jumps, (Jump){inst->block, caller->args, caller->regs});
    vec_push(function->arena, &lowering->info->tail_calls,
             (TailCall){target->op == OP_GLOBAL ? target->global : NULL, inst->call});
    if (inst->uses)
        ir_replace(inst, ir_undef(function, inst->type));
    else
        ir_remove(inst);
}

/* Whatever it was to call, there is no function there. */
static bool trap_if_null(Builder *builder, Inst *inst) {
    if (!abi_calls_nothing(builder->function->module, inst))
        return false;
    abi_build(builder, OP_TRAP, &type_void, 0, 0, NULL);
    ir_replace(inst, ir_undef(builder->function, inst->type));
    return true;
}

Inst *abi_rebuild_call(Builder *builder, const Inst *inst, const AbiCall *abi, const Type *type,
                       const InstVec *args) {
    Arena *arena = builder->function->arena;
    CallInfo *call = arena_copy(arena, inst->call, sizeof *call);
    call->abi = arena_copy(arena, abi, sizeof *abi);
    call->params = NEW_ARRAY(arena, ParamInfo, args->count);
    Inst *lowered = abi_build(builder, inst->op, type, 0, args->count, args->at);
    lowered->call = call;
    return lowered;
}

static Inst *call_for_results(Caller *caller, const Inst *inst, const Type *type) {
    Function *function = caller->lowering->function;
    U32Vec widths = abi_part_widths(function, type);
    const Type **fields = NEW_RAW(function->scratch, const Type *, widths.count);
    for (uint32_t i = 0; i < widths.count; i++)
        fields[i] = &type_i32;
    AbiCall abi = {.regs = caller->regs.at,
                   .result_regs = result_registers(function, widths.count),
                   .result_count = widths.count};
    const Type *results = widths.count
                              ? type_struct(caller->lowering->types, fields, widths.count, false)
                              : &type_void;
    Inst *call = abi_rebuild_call(&caller->builder, inst, &abi, results, &caller->args);
    if (!inst->uses || type->kind == KIND_VOID)
        return NULL;
    Inst **parts = NEW_RAW(function->scratch, Inst *, widths.count);
    for (uint32_t i = 0; i < widths.count; i++) {
        parts[i] = build_extract_value(&caller->builder, call, i);
        note_extension(parts[i], widths.at[i], inst->call->result.flags);
    }
    return abi_join(&caller->builder, type, parts);
}

void abi_lower_call(Lowering *lowering, Inst *inst, bool may_jump) {
    Function *function = lowering->function;
    const Convention *convention = convention_of(function, inst, inst->call->convention);
    Caller caller = {
        .lowering = lowering,
        .builder = builder_before(function, inst),
        .assigner = begin_assigning(lowering->target, convention, abi_call_allowed_inputs(inst))};
    Inst *target = ir_arg(inst, 0);
    if (trap_if_null(&caller.builder, inst))
        return;
    if (target->type->bits != 64)
        ir_fail(function, inst, "the address of a function must have 64 bits");
    vec_push(function->scratch, &caller.args, target);
    Inst *result_address = NULL;
    uint32_t result_align = MIN(inst->type->align, STACK_ALIGN);
    if (returns_in_memory(function, convention, inst->type)) {
        result_address = abi_frame_slot(lowering, inst->type->size, inst->type->align);
        caller.uses_frame = true;
        pass(&caller, result_address, 0);
    }
    pass_arguments(&caller, inst);
    if (may_jump && can_jump(&caller, inst)) {
        make_jump(&caller, inst);
        return;
    }
    if (inst->call->must_tail)
        warn(function->context, "a musttail call in '%.*s' cannot be a jump, and takes stack",
             STR_ARG(function->global->name));
    lowering->info->frame.has_calls = true;
    Inst *result = call_for_results(&caller, inst, result_address ? &type_void : inst->type);
    if (result_address && inst->uses)
        result = abi_load_memory(&caller.builder, inst->type, result_address, 0, result_align);
    if (result)
        ir_replace(inst, result);
    else
        ir_remove(inst);
}

/* A va_list is the flat address of the next argument. */
void abi_lower_variadic(Lowering *lowering, Inst *inst) {
    Builder builder = builder_before(lowering->function, inst);
    const Type *flat = type_pointer(lowering->types, SPACE_FLAT);
    Inst *list = ir_arg(inst, 0);
    if (inst->op == OP_VA_ARG) {
        Inst *next = abi_load_memory(&builder, flat, list, 0, SLOT_BYTES);
        Inst *after = abi_offset_pointer(&builder, next, align_up(inst->type->size, SLOT_BYTES));
        abi_store_memory(&builder, after, list, 0, SLOT_BYTES);
        ir_replace(inst, abi_load_memory(&builder, inst->type, next, 0, SLOT_BYTES));
        return;
    }
    if (inst->op == OP_VA_START && !lowering->variadic_args)
        ir_fail(lowering->function, inst, "llvm.va_start is only for variadic functions");
    if (inst->op == OP_VA_START)
        abi_store_memory(&builder, lowering->variadic_args, list, 0, SLOT_BYTES);
    else if (inst->op == OP_VA_COPY)
        copy_memory(&builder, list, SLOT_BYTES, ir_arg(inst, 1), SLOT_BYTES, flat->size);
    ir_remove(inst);
}
