/* Registers and stack of a function together with its callees, which were compiled before it.
 *
 * Functions that call each other get one result, when the last of them is done. A callee that is
 * unknown may be any function of the module. If the module links to anything, it may also be one
 * that was compiled apart, with the most registers that any workgroup size allows.
 */
#include "gcn/abi/state.h"
#include "object/asm.h"
#include "object/descriptor.h"

/* What code object 4 reserves, since it cannot say that the stack is dynamic. */
enum { ASSUMED_STACK_BYTES = 16384 };

static void merge(Usage *into, const Usage *other) {
    for (unsigned bank = 0; bank < BANK_COUNT; bank++)
        into->registers[bank] = MAX(into->registers[bank], other->registers[bank]);
    into->uses_vcc |= other->uses_vcc;
    into->has_dynamic_stack |= other->has_dynamic_stack;
    into->stack_bytes = MAX(into->stack_bytes, other->stack_bytes);
}

static Usage foreign_usage(const MFunction *function) {
    enum { LARGEST_WORKGROUP = 1024, BANK_REGISTERS = 256 };
    const Target *target = function->target;
    const Abi *abi = function->function->module->abi;
    unsigned vgprs =
        target_vgprs_for_waves(target, target_waves_for_workgroup(target, LARGEST_WORKGROUP));
    unsigned agprs = target_has(target, FEATURE_AGPRS) && abi->uses_agprs ? vgprs : 0;
    if (agprs && target_has(target, FEATURE_UNIFIED_VGPRS)) {
        agprs /= 2;
        /* One that knows it needs no AGPRs has the whole budget in VGPRs. */
        if (vgprs + agprs > function->vector_limit)
            vgprs /= 2;
    }
    return (Usage){.registers = {(uint16_t)descriptor_most_sgprs(target),
                                 (uint16_t)MIN(vgprs, BANK_REGISTERS), (uint16_t)agprs},
                   .uses_vcc = true};
}

Usage abi_stack_usage(const MFunction *function) {
    const AbiFunction *info = abi_function(function->function);
    const Abi *abi = function->function->module->abi;
    Usage usage = info->calls_unknown && !abi->is_closed ? foreign_usage(function) : (Usage){0};
    for (uint32_t i = 0; i < info->callees.count; i++) {
        const AbiFunction *callee = info->callees.at[i];
        merge(&usage, &callee->usage);
    }
    /* Kernels come last, so only they see every function. */
    if (info->reaches_unknown && function->is_entry)
        merge(&usage, &abi->any_function);
    usage.has_dynamic_stack |= info->reaches_unknown || function->frame.is_dynamic ||
                               (info->is_recursive && !function_is_chain(function->function));
    uint64_t own = function->frame.bytes;
    if (function_is_chain(function->function) && (own || function->frame.has_calls))
        own += abi_saved_vgpr_bytes(function->function);
    uint64_t bytes = usage.stack_bytes + align_up(own, usage.stack_bytes ? STACK_ALIGN : 4);
    if (function->is_entry && usage.has_dynamic_stack &&
        (function->options->code_object_version < 5 || function->target->os != OS_HSA))
        bytes += ASSUMED_STACK_BYTES;
    usage.stack_bytes = (uint32_t)MIN(bytes, UINT32_MAX);
    return usage;
}

static void count_register(const Target *target, Usage *usage, unsigned reg) {
    Bank bank = abi_bank_of(reg);
    if (reg == REG_VCC || reg == REG_VCC + 1)
        usage->uses_vcc = true;
    else if (abi_is_allocatable(target, reg))
        usage->registers[bank] =
            (uint16_t)MAX(usage->registers[bank], reg - abi_bank_base(bank) + 1);
}

/* Assembly text may name registers that it does not declare. */
static void count_assembly(const Target *target, AbiFunction *info, const CodeAsm *assembly) {
    for_each_bit (reg, assembly->call->clobbers.words, REG_SET_WORDS) {
        count_register(target, &info->usage, reg);
        bitset_add(info->clobbers.words, reg);
    }
    for (uint32_t i = 0; i < assembly->fragment->count; i++) {
        const IsaInst *inst = &assembly->fragment->insts[i];
        for (unsigned j = 0; j < inst->operand_count; j++) {
            IsaOperand operand = inst->operands[j];
            for (unsigned k = 0; operand.reg != REG_NONE && k < operand.dwords; k++)
                count_register(target, &info->usage, operand.reg + k);
        }
    }
}

static void add_calls(const MFunction *function, AbiFunction *info) {
    for (uint32_t i = 0; i < function->blocks.count; i++) {
        const CodeVec *code = &function->blocks.at[i]->code;
        for (uint32_t j = 0; j < code->count; j++) {
            const CodeInst *inst = &code->at[j];
            if (inst->kind == CODE_ASM)
                count_assembly(function->target, info, inst->assembly);
            if (inst->kind == CODE_CALL)
                abi_add_registers(&info->clobbers, &inst->call->clobbers);
        }
    }
}

static void finish_cycle(AbiFunction *last) {
    Usage all = last->usage;
    for (const AbiFunction *member = last->next_in_cycle; member != last;
         member = member->next_in_cycle) {
        if (!member->is_finished)
            return;
        merge(&all, &member->usage);
    }
    AbiFunction *member = last;
    do {
        member->usage = all;
        member = member->next_in_cycle;
    } while (member != last);
}

void abi_finish_function(const MFunction *function) {
    const Function *source = function->function;
    AbiFunction *info = abi_function(source);
    Abi *abi = source->module->abi;
    info->usage = abi_stack_usage(function);
    Usage own = {.uses_vcc = function->uses_vcc};
    memcpy(own.registers, function->used, sizeof own.registers);
    merge(&info->usage, &own);
    abi_add_registers(&info->clobbers, &function->written);
    if (function->frame.has_calls || info->has_assembly)
        add_calls(function, info);
    for (unsigned i = 0; i < REG_SET_WORDS; i++)
        info->clobbers.words[i] &= ~(function->callee_saved.words[i] | function->reserved.words[i]);
    info->has_exact_clobbers = abi_is_exact(source->global);
    info->is_finished = true;
    finish_cycle(info);
    if (!function->is_entry)
        merge(&abi->any_function, &info->usage);
}
