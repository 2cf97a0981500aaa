#include "gcn/late/errata.h"
#include "gcn/late/classes.h"
#include "isa/layout.h"

static bool shifts_by_last_register(const MFunction *function, const IsaInst *inst) {
    unsigned count = inst->operands[1].reg - (unsigned)REG_VGPR0;
    return (inst->op == V_LSHLREV_B64 || inst->op == V_LSHRREV_B64 || inst->op == V_ASHRREV_I64) &&
           isa_is_vgpr(inst->operands[1].reg) && count % 8 == 7 &&
           count + 1 >= function->used[BANK_VGPR];
}

static void swap_pairs(MFunction *function, CodeVec *code, unsigned one, unsigned other) {
    for (unsigned i = 0; i < 2; i++) {
        IsaOperand a = code_reg(one + i, 1), b = code_reg(other + i, 1);
        CODE_APPEND(function->arena, code, V_SWAP_B32, 2, a, b, b, a);
    }
}

/* On gfx90a a 64-bit shift reads a wrong count from the last allocated VGPR. So that register and
 * the one below it change places with a low pair for the time of the shift. */
static void avoid_last_register(MFunction *function, MBlock *block) {
    const CodeVec old = block->code;
    bool is_needed = false;
    for (uint32_t i = 0; i < old.count; i++)
        is_needed |= shifts_by_last_register(function, &old.at[i].inst);
    if (is_needed)
        block->code = (CodeVec){0};
    for (uint32_t i = 0; is_needed && i < old.count; i++) {
        CodeInst shift = old.at[i];
        IsaOperand *operands = shift.inst.operands;
        if (!shifts_by_last_register(function, &shift.inst)) {
            vec_push(function->arena, &block->code, shift);
            continue;
        }
        unsigned high = operands[1].reg - 1U, low = REG_VGPR0;
        while (low == operands[0].reg || low == operands[2].reg)
            low += 2;
        for (unsigned j = 0; j < 3; j++)
            if (operands[j].reg / 2U == high / 2)
                operands[j].reg = (uint16_t)(low + operands[j].reg % 2U);
        code_append(function->arena, &block->code, S_WAITCNT, 0, 0, NULL);
        swap_pairs(function, &block->code, low, high);
        vec_push(function->arena, &block->code, shift);
        swap_pairs(function, &block->code, low, high);
    }
}

enum { USUAL_PRIORITY = 2, HIGHEST_PRIORITY = 3 };

static bool is_export(const CodeVec *code, uint32_t index) {
    return index < code->count && code->at[index].kind == CODE_PLAIN &&
           isa_info(code->at[index].inst.op)->format == FMT_EXPORT;
}

static void yield_after_exports(MFunction *function, MBlock *block, Insertions *insertions) {
    CodeVec *code = &block->code;
    for (uint32_t i = 0; i < code->count; i++) {
        IsaInst *inst = &code->at[i].inst;
        if (inst->op == S_SETPRIO && inst->mods.offset < USUAL_PRIORITY)
            inst->mods.offset = MIN(inst->mods.offset + USUAL_PRIORITY, HIGHEST_PRIORITY);
        if (!is_export(code, i) || is_export(code, i + 1))
            continue;
        bool goes_on = i + 1 == code->count || code->at[i + 1].inst.op != S_ENDPGM;
        const Insertion steps[] = {{i + 1, S_SETPRIO, 0, 0},
                                   {i + 1, goes_on ? S_WAITCNT_EXPCNT : ISA_INVALID, REG_NULL, 0},
                                   {i + 1, S_NOP, 0, 0},
                                   {i + 1, S_NOP, 0, 0},
                                   {i + 1, goes_on ? S_SETPRIO : ISA_INVALID, 0, USUAL_PRIORITY}};
        for (size_t step = 0; step < COUNT_OF(steps); step++)
            if (steps[step].op != ISA_INVALID)
                vec_push(function->scratch, insertions, steps[step]);
    }
}

static bool may_export(const MFunction *function) {
    unsigned convention = function->function ? function->function->convention : CONVENTION_PS;
    if (convention == CONVENTION_KERNEL || convention == CONVENTION_SPIR_KERNEL ||
        convention == CONVENTION_CS || convention == CONVENTION_CS_CHAIN ||
        convention == CONVENTION_CS_CHAIN_PRESERVE)
        return false;
    for (uint32_t b = 0; b < function->blocks.count; b++)
        for (uint32_t i = 0; i < function->blocks.at[b]->code.count; i++)
            if (is_export(&function->blocks.at[b]->code, i))
                return true;
    return function->is_entry && function->frame.has_calls;
}

/* On RDNA 3.5, a shader that exports must run at a raised priority, and drop it after each run of
 * exports until they are granted (llc). */
static void order_exports(MFunction *function) {
    Insertions insertions = {0};
    if (function->is_entry)
        vec_push(function->scratch, &insertions, (Insertion){0, S_SETPRIO, 0, USUAL_PRIORITY});
    for (uint32_t b = 0; b < function->blocks.count; b++) {
        yield_after_exports(function, function->blocks.at[b], &insertions);
        late_apply(function, function->blocks.at[b], &insertions);
        insertions.count = 0;
    }
}

/* The fields of s_wait_alu that gfx1250 needs before the instruction. s_getreg does not wait for
 * the state that it reads; the scratch base shares a forwarding path with s102 and s103 (llc). */
static unsigned fields_before(const MFunction *function, const IsaInst *inst) {
    enum { CHANGING_REGISTERS = 1 << 2 | 1 << 4 | 1 << 17 | 1 << 18 | 1 << 20 | 1 << 21 };
    if (inst->op == S_GETREG_B32)
        return (uint64_t)CHANGING_REGISTERS >> (inst->mods.offset & 63) & 1 ? DEPCTR_NONE : 0;
    if (inst->op == DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64)
        return DEPCTR_ACCESS_SOURCES;
    bool may_forward = !function->is_entry || function->frame.has_calls ||
                       function->used[BANK_SGPR] > REG_FLAT_SCRATCH;
    bool reads_base = may_forward && (isa_has_source(inst, REG_SCRATCH_BASE) ||
                                      isa_has_source(inst, REG_SCRATCH_BASE + 1));
    return reads_base ? DEPCTR_SCALAR_RESULTS | DEPCTR_VALU_SGPRS : 0;
}

static void wait_for_state(MFunction *function, MBlock *block) {
    Insertions insertions = {0};
    for (uint32_t i = 0; i < block->code.count; i++) {
        const IsaInst *inst = &block->code.at[i].inst;
        unsigned fields = fields_before(function, inst);
        unsigned count = inst->op == DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64 ? 2 : !!fields;
        for (unsigned after = 0; after < count; after++)
            vec_push(function->scratch, &insertions,
                     (Insertion){i + after, S_WAITCNT_DEPCTR, 0, (int32_t)(DEPCTR_NONE & ~fields)});
    }
    late_apply(function, block, &insertions);
}

void errata_avoid(MFunction *function) {
    const Target *target = function->target;
    for (uint32_t b = 0; target->generation == GEN_GFX90A && b < function->blocks.count; b++)
        avoid_last_register(function, function->blocks.at[b]);
    for (uint32_t b = 0; target->generation == GEN_GFX1250 && b < function->blocks.count; b++)
        wait_for_state(function, function->blocks.at[b]);
    if (target_has(target, FEATURE_EXPORT_PRIORITY_BUG) && may_export(function))
        order_exports(function);
}
