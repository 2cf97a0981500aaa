/* Selects the ABI's operations. Every input that is still in use is a fixed result of M_ENTRY. */
#include "gcn/abi/state.h"

static unsigned dwords_of(const Type *type) {
    return (type->bits + 31) / 32;
}

static bool is_register_input(const Inst *inst) {
    return inst->op == OP_INPUT && inst->imm != INPUT_FRAME;
}

static unsigned arrival_register(const Function *function, uint64_t input) {
    const AbiFunction *info = abi_function(function);
    if (input >= INPUT_REGISTER)
        return (unsigned)(input - INPUT_REGISTER);
    if (input >= INPUT_PRELOADED)
        return info->entry.preload_reg + (unsigned)(input - INPUT_PRELOADED);
    if (input == INPUT_STARTED_LANES)
        return info->shader.started_lanes;
    return function_is_kernel(function) ? info->entry.regs[input]
                                        : abi_input_table[input].in_function;
}

static unsigned input_register(const MFunction *function, uint64_t input, unsigned dwords,
                               uint8_t *moved) {
    return abi_stand_in(function, arrival_register(function->function, input), dwords, moved);
}

static MOperand fixed_temp(MFunction *function, unsigned reg, unsigned dwords) {
    abi_require_register(function, reg, dwords);
    return operand_fixed(mir_new_temp(function, abi_bank_of(reg), dwords), reg);
}

static MOperand unfixed(MOperand operand) {
    operand.flags = 0;
    operand.reg = REG_NONE;
    return operand;
}

static void add_entry(MFunction *function, const InstVec *inputs) {
    uint8_t *moved = &abi_function(function->function)->entry.moved_inputs;
    MOperand *results = NEW_RAW(function->scratch, MOperand, inputs->count);
    for (uint32_t i = 0; i < inputs->count; i++) {
        unsigned dwords = dwords_of(inputs->at[i]->type);
        results[i] = fixed_temp(
            function, input_register(function, inputs->at[i]->imm, dwords, moved), dwords);
    }
    MBuilder builder = {.function = function, .insts = &function->blocks.at[0]->insts};
    mir_emit(&builder, M_ENTRY, inputs->count, inputs->count, results);
}

enum {
    HIDDEN_PRIVATE_BASE = 192,
    HIDDEN_SHARED_BASE = 196,
    QUEUE_SHARED_BASE = 64,
    QUEUE_PRIVATE_BASE = 68
};

/* A kernel that has given up its hidden arguments can still ask for the queue. */
static Input aperture_input(const Function *function) {
    bool lacks_hidden = function_is_kernel(function) &&
                        abi_function(function)->kernarg.hidden_bytes < HIDDEN_SHARED_BASE + 4;
    return lacks_hidden ? INPUT_QUEUE_PTR : abi_aperture_input(function->module);
}

static bool lacks_aperture_input(const Function *function) {
    return !function_is_kernel(function) &&
           !(abi_function(function)->inputs & input_bit(aperture_input(function)));
}

static const Inst *first_aperture(const Function *function) {
    for_each_block (block, function)
        for_each_inst (inst, block)
            if (inst->op == OP_APERTURE && inst->uses)
                return inst;
    return NULL;
}

/* Apertures appear in legalization, so their pointer is no argument of theirs. */
static InputSet add_aperture_input(Function *function, InstVec *inputs, InputSet used) {
    const Inst *user =
        target_has(function->target, FEATURE_APERTURE_REGISTERS) ? NULL : first_aperture(function);
    Input input = aperture_input(function);
    if (!user || (used & input_bit(input)))
        return used;
    if (lacks_aperture_input(function)) {
        warn(function->context,
             "'%.*s' cannot tell flat addresses of LDS or the stack on %s: its convention or "
             "\"%s\" rules out the input for that",
             STR_ARG(function->global->name), function->target->processor->name,
             abi_input_table[input].attribute);
        return used;
    }
    Inst *pointer = ir_new(function, OP_INPUT, &type_i64, 0, NULL);
    pointer->imm = input;
    vec_push(function->scratch, inputs, pointer);
    return used | input_bit(input);
}

/* A half that leaves as a float need not be rounded first, since whoever takes it rounds it. */
static void skip_rounding_of_results(const Function *function) {
    Inst *exit = vec_last(&function->blocks)->last;
    if (exit->op != OP_RETURN || type_scalar(function->type->element) != &type_half ||
        target_has(function->target, FEATURE_INSTS_16BIT) ||
        abi_function(function)->tail_calls.count)
        return;
    for (uint32_t i = 1; i < exit->arg_count; i++) {
        const Inst *half = ir_arg(exit, i)->op == OP_FPEXT ? ir_arg(ir_arg(exit, i), 0) : exit;
        if (half->op == OP_FPTRUNC && !(half->flags & FLAG_STRICT) && !half->block->loop)
            ir_set_arg(exit, i, ir_arg(half, 0));
    }
}

void abi_begin_function(MFunction *function) {
    Function *source = function->function;
    function->is_entry = function_is_entry(source);
    function->frame = abi_function(source)->frame;
    ShaderLayout *shader = &abi_function(source)->shader;
    shader->started_lanes = REG_SPARE_PAIR;
    if (function_is_shader(source) || function_is_chain(source))
        abi_lay_out_shader(function);
    abi_set_limits(function);
    skip_rounding_of_results(source);
    InstVec inputs = {0};
    InputSet used = 0;
    for_each_inst (inst, source->blocks.at[0]) {
        if (!is_register_input(inst) || !inst->uses)
            continue;
        if (!abi_is_architected(function->target, inst->imm))
            vec_push(function->scratch, &inputs, inst);
        shader->reads_started_lanes |= inst->imm == INPUT_STARTED_LANES;
        used |= inst->imm < INPUT_COUNT ? input_bit((unsigned)inst->imm) : 0;
    }
    used = add_aperture_input(source, &inputs, used);
    if (function_is_kernel(source))
        abi_lay_out_entry(source, used);
    add_entry(function, &inputs);
}

bool abi_result_is_scalar(const Function *function, const Inst *inst, uint32_t result) {
    (void)function;
    if (inst->op == OP_ASM)
        return abi_asm_output(inst->call->abi, result)->bank == BANK_SGPR;
    return inst->op != OP_CALL && !(inst->op == OP_INPUT && ir_is_divergent(inst));
}

MOperand abi_copy_to_bank(MBuilder *builder, Bank bank, MOperand value) {
    MFunction *function = builder->function;
    if (bank != BANK_SGPR || value.kind != OPERAND_TEMP || mir_temp(function, value)->bank == bank)
        return mir_copy(builder, bank, value);
    if (mir_temp(function, value)->bank == BANK_AGPR)
        value = mir_copy(builder, BANK_VGPR, value);
    MOperand *operands = NEW_RAW(function->scratch, MOperand, value.dwords + 1);
    for (unsigned i = 0; i < value.dwords; i++) {
        operands[i + 1] = mir_new_temp(function, BANK_SGPR, 1);
        MIR_EMIT(builder, V_READFIRSTLANE_B32, 1, operands[i + 1],
                 operand_slice(function->target, value, i, 1));
    }
    if (value.dwords == 1)
        return operands[1];
    operands[0] = mir_new_temp(function, BANK_SGPR, value.dwords);
    mir_emit(builder, M_CONCAT, 1, value.dwords + 1U, operands);
    return operands[0];
}

/* ttmp9 has the workgroup's X, and ttmp7 its Y and Z in halves. ttmp6 has four bits for each of the
 * first fields of a cluster, and a hardware register has the other two. */
static MOperand select_architected(MBuilder *builder, uint64_t input) {
    enum { HWREG_IB_STS2 = 28, FIELD_BITS = 4, FLAT_ID_BIT = 21, NUMBER_BIT = 6 };
    const Target *target = builder->function->target;
    MOperand id = mir_new_temp(builder->function, BANK_SGPR, 1);
    MOperand both = operand_reg(REG_TTMP0 + 7, 1);
    int32_t field = (int32_t)input - INPUT_CLUSTER;
    if (input == INPUT_WORKGROUP_X)
        MIR_EMIT(builder, S_MOV_B32, 1, id, operand_reg(REG_TTMP0 + 9, 1));
    else if (input == INPUT_WORKGROUP_Y)
        MIR_EMIT(builder, S_AND_B32, 1, id, both, operand_const(target, UINT16_MAX, 1));
    else if (input == INPUT_WORKGROUP_Z)
        MIR_EMIT(builder, S_LSHR_B32, 1, id, both, operand_const(target, 16, 1));
    else if (field <= CLUSTER_LAST_FLAT)
        MIR_EMIT(builder, S_BFE_U32, 1, id, operand_reg(REG_TTMP0 + 6, 1),
                 operand_const(target, FIELD_BITS << 16 | FIELD_BITS * field, 1));
    else
        MIR_EMIT(builder, S_GETREG_B32, 1, id)->mods.offset =
            HWREG_IB_STS2 | (field == CLUSTER_NUMBER ? NUMBER_BIT : FLAT_ID_BIT) << 6 |
            (FIELD_BITS - 1) << 11;
    return id;
}

static MOperand select_input(MBuilder *builder, uint64_t input, unsigned dwords) {
    const MFunction *function = builder->function;
    if (abi_is_architected(function->target, input))
        return select_architected(builder, input);
    unsigned reg = input_register(function, input, dwords, &(uint8_t){0});
    const MInst *entry = function->blocks.at[0]->insts.at[0];
    for (uint32_t i = 0; i < entry->def_count; i++)
        if (entry->operands[i].reg == reg)
            return unfixed(entry->operands[i]);
    return operand_undef(dwords);
}

unsigned abi_stack_register(const MFunction *function, const Inst *address) {
    if (address->op == OP_INPUT && address->imm == INPUT_FRAME)
        return function->frame.uses_frame_pointer ? REG_FRAME_POINTER : REG_STACK_POINTER;
    return address->op == OP_GET_STACK && !function->frame.is_dynamic ? REG_STACK_POINTER
                                                                      : REG_NONE;
}

/* The private address that the stack or frame pointer stands for. */
static MOperand read_stack_register(MBuilder *builder, unsigned reg) {
    const Target *target = builder->function->target;
    MOperand result = mir_new_temp(builder->function, BANK_SGPR, 1);
    MOperand shift = operand_const(target, (int32_t)abi_stack_shift(target), 1);
    MInst *inst = shift.value ? MIR_EMIT(builder, S_LSHR_B32, 1, result, operand_reg(reg, 1), shift)
                              : MIR_EMIT(builder, S_MOV_B32, 1, result, operand_reg(reg, 1));
    if (reg == REG_STACK_POINTER && builder->function->frame.is_dynamic)
        inst->flags |= MINST_ORDERED;
    return result;
}

static void set_stack(MBuilder *builder, MOperand address) {
    const Target *target = builder->function->target;
    MIR_EMIT(builder, S_LSHL_B32, 1, operand_reg(REG_STACK_POINTER, 1),
             abi_copy_to_bank(builder, BANK_SGPR, address),
             operand_const(target, (int32_t)abi_stack_shift(target), 1))
        ->flags |= MINST_ORDERED;
}

static MOperand load_aperture(MBuilder *builder, bool is_shared) {
    static const MemAccess field = {
        .size = 4, .align = 4, .flags = MEM_INVARIANT | MEM_SPECULATABLE, .space = SPACE_CONSTANT};
    MFunction *function = builder->function;
    if (lacks_aperture_input(function->function))
        return mir_copy(builder, BANK_SGPR, operand_const(function->target, 0, 1));
    Input input = aperture_input(function->function);
    uint32_t offset = is_shared ? QUEUE_SHARED_BASE : QUEUE_PRIVATE_BASE;
    if (input == INPUT_KERNARG_PTR)
        offset = abi_function(function->function)->kernarg.hidden_offset +
                 (is_shared ? HIDDEN_SHARED_BASE : HIDDEN_PRIVATE_BASE);
    MOperand aperture = mir_new_temp(function, BANK_SGPR, 1);
    /* An offset in a register has the same range and unit on all these processors. */
    MOperand distance =
        mir_copy(builder, BANK_SGPR, operand_const(function->target, (int32_t)offset, 1));
    MIR_EMIT(builder, S_LOAD_B32, 1, aperture, select_input(builder, input, 2), distance)->mem =
        &field;
    return aperture;
}

/* The base has the aperture in its upper half, and reads correctly only as a whole. */
static MOperand select_aperture(MBuilder *builder, const Inst *inst) {
    MFunction *function = builder->function;
    if (!target_has(function->target, FEATURE_APERTURE_REGISTERS))
        return load_aperture(builder, inst->imm == SPACE_LOCAL);
    MOperand base = mir_new_temp(function, BANK_SGPR, 2);
    MIR_EMIT(builder, S_MOV_B64, 1, base,
             operand_reg(inst->imm == SPACE_LOCAL ? REG_SHARED_BASE : REG_PRIVATE_BASE, 2));
    return operand_slice(function->target, base, 1, 1);
}

static MOperand relocated(MBuilder *builder, const Global *global, Relocation relocation,
                          unsigned dwords) {
    MOperand result = mir_new_temp(builder->function, BANK_SGPR, dwords);
    MInst *inst = MIR_EMIT(builder, M_ADDRESS, 1, result);
    inst->global = global;
    inst->mods.raw = relocation;
    return result;
}

static bool may_be_preempted(const Global *global) {
    return !global->is_dso_local && !abi_is_local(global) &&
           (global->visibility == VISIBILITY_DEFAULT || global->linkage == LINKAGE_EXTERN_WEAK);
}

/* The loaders of Mesa and PAL know only absolute addresses. */
static MOperand select_address(MBuilder *builder, const Global *global) {
    static const MemAccess table_entry = {
        .size = 8, .align = 8, .flags = MEM_INVARIANT | MEM_SPECULATABLE, .space = SPACE_CONSTANT};
    MFunction *function = builder->function;
    unsigned os = function->target->os;
    if (function->function->module->abi->is_discarded[global->index])
        return mir_copy(builder, BANK_SGPR, operand_const(function->target, 0, 2));
    if (os != OS_MESA && os != OS_PAL && !may_be_preempted(global))
        return relocated(builder, global, RELOC_REL32_LO, 2);
    MOperand result = mir_new_temp(function, BANK_SGPR, 2);
    if (os == OS_MESA || os == OS_PAL) {
        MOperand low = relocated(builder, global, RELOC_ABS32_LO, 1);
        MIR_EMIT(builder, M_CONCAT, 1, result, low, relocated(builder, global, RELOC_ABS32_HI, 1));
    } else {
        MIR_EMIT(builder, S_LOAD_B64, 1, result, relocated(builder, global, RELOC_GOTPCREL32_LO, 2),
                 operand_none())
            ->mem = &table_entry;
    }
    return result;
}

static const MCall *describe_call(MFunction *function, Global *global, const CallInfo *info) {
    MCall *call = NEW(function->arena, MCall);
    call->info = info;
    call->callee = global;
    const AbiFunction *callee = global ? abi_callee(function->function->module, global) : NULL;
    call->clobbers = callee && callee->has_exact_clobbers
                         ? callee->clobbers
                         : abi_clobbered(function->target, info->convention);
    bitset_add(call->clobbers.words, REG_RETURN_ADDRESS);
    bitset_add(call->clobbers.words, REG_RETURN_ADDRESS + 1);
    return call;
}

static MOperand call_target(MBuilder *builder, const Inst *inst, const MOperand *args) {
    const Inst *target = ir_arg(inst, 0);
    return target->op == OP_GLOBAL ? select_address(builder, target->global)
                                   : abi_copy_to_bank(builder, BANK_SGPR, args[0]);
}

/* Appends a fixed source for each argument after the first. Gives the new count. */
static uint32_t add_fixed_sources(MBuilder *builder, const Inst *inst, const MOperand *args,
                                  const uint16_t *regs, MOperand *operands, uint32_t count) {
    for (uint32_t i = 1; i < inst->arg_count; i++) {
        unsigned reg = regs[i - 1];
        if (args[i].kind == OPERAND_UNDEF)
            continue;
        if (inst->op == OP_RETURN)
            reg = abi_stand_in(builder->function, reg, args[i].dwords,
                               &abi_function(builder->function->function)->entry.moved_results);
        abi_require_register(builder->function, reg, args[i].dwords);
        operands[count++] =
            operand_fixed(abi_copy_to_bank(builder, abi_bank_of(reg), args[i]), reg);
    }
    return count;
}

static void select_call(MBuilder *builder, const Inst *inst, const MOperand *args,
                        MOperand *results) {
    MFunction *function = builder->function;
    const AbiCall *abi = inst->call->abi;
    uint32_t defs = abi->result_count;
    MOperand *operands = NEW_RAW(function->scratch, MOperand, defs + inst->arg_count);
    for (uint32_t i = 0; i < defs; i++) {
        operands[i] = fixed_temp(function, abi->result_regs[i], 1);
        results[i] = unfixed(operands[i]);
    }
    operands[defs] = call_target(builder, inst, args);
    uint32_t count = add_fixed_sources(builder, inst, args, abi->regs, operands, defs + 1);
    const Inst *target = ir_arg(inst, 0);
    mir_emit(builder, M_CALL, defs, count, operands)->call =
        describe_call(function, target->op == OP_GLOBAL ? target->global : NULL, inst->call);
}

/* A pair that is no argument, and that the epilogue does not restore. */
static unsigned tail_call_register(const AbiFunction *info, uint32_t count) {
    enum { AFTER_INPUTS = 16 };
    const AbiCall *abi = &info->returns;
    for (uint32_t i = 0; i < count; i++)
        if (abi->regs[i] == AFTER_INPUTS || abi->regs[i] == AFTER_INPUTS + 1)
            return REG_SPARE_PAIR;
    return info->function->convention == CONVENTION_GFX ? REG_SPARE_PAIR : AFTER_INPUTS;
}

static void select_return(MBuilder *builder, const Inst *inst, const MOperand *args) {
    MFunction *function = builder->function;
    AbiFunction *info = abi_function(function->function);
    MOperand *operands = NEW_RAW(function->scratch, MOperand, inst->arg_count + 1);
    if (function->is_entry || function_is_chain(function->function)) {
        /* abi_complete_code replaces the jump of a chain function. */
        operands[0] = operand_reg(REG_SCRATCH_DESCRIPTOR, 2);
        uint32_t count = add_fixed_sources(builder, inst, args, info->returns.regs, operands,
                                           !function->is_entry);
        mir_emit(builder, M_RETURN, 0, count, operands);
        return;
    }
    CHECK(function->context, inst->arg_count > 0);
    unsigned reg =
        info->tail_calls.count ? tail_call_register(info, inst->arg_count - 1) : REG_RETURN_ADDRESS;
    operands[0] = operand_fixed(call_target(builder, inst, args), reg);
    uint32_t count = add_fixed_sources(builder, inst, args, info->returns.regs, operands, 1);
    MInst *jump = mir_emit(builder, M_RETURN, 0, count, operands);
    for (uint32_t i = 0; i < info->tail_calls.count; i++) {
        TailCall call = info->tail_calls.at[i];
        jump->call = describe_call(function, call.callee, call.info);
        abi_add_registers(&info->clobbers, &jump->call->clobbers);
    }
}

static MOperand select_value(MBuilder *builder, const Inst *inst) {
    const MFunction *function = builder->function;
    if (is_register_input(inst))
        return select_input(builder, inst->imm, dwords_of(inst->type));
    if (inst->op == OP_INPUT)
        return read_stack_register(builder, abi_stack_register(function, inst));
    if (inst->op == OP_APERTURE)
        return select_aperture(builder, inst);
    if (inst->op == OP_GET_STACK)
        return read_stack_register(builder, REG_STACK_POINTER);
    const Global *global = ir_arg(inst, 0)->global;
    if (inst->imm == RELOC_ABS32_LO)
        return relocated(builder, global, RELOC_ABS32_LO, 1);
    return operand_slice(function->target, select_address(builder, global), 0,
                         dwords_of(inst->type));
}

void abi_select(MBuilder *builder, const Inst *inst, const MOperand *args, MOperand *results) {
    switch (inst->op) {
    case OP_CALL:
        select_call(builder, inst, args, results);
        break;
    case OP_RETURN:
        select_return(builder, inst, args);
        break;
    case OP_ASM:
        abi_select_asm(builder, inst, args, results);
        break;
    case OP_SET_STACK:
        set_stack(builder, args[0]);
        break;
    default:
        results[0] = select_value(builder, inst);
        break;
    }
}
