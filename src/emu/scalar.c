/* Scalar operands, and the scalar arithmetic of scalar_ops.def. */
#include <stdlib.h>

#include "emu/machine.h"
#include "emu/rows.h"

uint64_t emu_scalar_read_special(const Wave *wave, IsaOperand operand, IsaType type, Copy copy) {
    uint64_t aperture = operand.reg >= REG_PRIVATE_BASE ? PRIVATE_APERTURE : SHARED_APERTURE;
    switch (operand.reg) {
    case REG_SHARED_BASE:
    case REG_PRIVATE_BASE:
        return operand.dwords == 2 ? aperture : 0;
    case REG_SHARED_LIMIT:
    case REG_PRIVATE_LIMIT:
        return operand.dwords == 2 ? aperture | UINT32_MAX : UINT32_MAX;
    case REG_SCRATCH_BASE:
    case REG_SCRATCH_BASE + 1:
        return operand.dwords == 2 ? SCRATCH_BASE
                                   : (uint32_t)(SCRATCH_BASE >> 32 * (operand.reg % 2));
    case REG_VCCZ:
    case REG_EXECZ:
        return !(wave_pair(wave, operand.reg == REG_VCCZ ? REG_VCC : REG_EXEC, copy) &
                 wave->machine->all_lanes);
    case REG_SCC:
        return wave->scc[copy];
    case REG_NULL:
    case REG_NONE:
        return 0;
    }
    if (type == ISA_MASK || type == ISA_TUPLE)
        type = operand.dwords == 2 ? ISA_B64 : ISA_B32;
    return emu_step_constant(wave->machine, wave->step, operand.reg, type);
}

uint64_t emu_scalar_read_defined(const Wave *wave, IsaOperand operand, const char *what) {
    uint64_t value = emu_scalar_read(wave, operand, ISA_TUPLE, VALUE);
    if (value != emu_scalar_read(wave, operand, ISA_TUPLE, TWIN))
        emu_wave_require_defined(wave, UINT64_MAX, what);
    return value;
}

uint32_t emu_wave_m0(const Wave *wave) {
    return emu_scalar_read_defined(wave, (IsaOperand){REG_M0, 1, 0}, "M0");
}

void emu_scalar_write(Wave *wave, IsaOperand operand, const uint64_t values[2]) {
    if (operand.reg >= SCALAR_REGISTERS || operand.reg == REG_NULL)
        return;
    for (Copy copy = VALUE; copy <= TWIN; copy++) {
        wave->sgprs[copy][operand.reg] = values[copy];
        if (operand.dwords == 2)
            wave->sgprs[copy][operand.reg + 1] = values[copy] >> 32;
    }
    if (operand.reg >= REG_EXEC)
        emu_wave_require_defined(
            wave, (wave_pair(wave, REG_EXEC, TWIN) & wave->machine->all_lanes) ^ wave_exec(wave),
            "EXEC");
}

/* Each group of `from` bits becomes `to` bits, all set if any was. */
static uint64_t regroup(uint64_t value, unsigned from, unsigned to) {
    uint64_t result = 0;
    for (unsigned group = 0; group * MAX(from, to) < 64; group++)
        if (value >> group * from & low_bits(from))
            result |= low_bits(to) << group * to;
    return result;
}

typedef struct ScalarState {
    uint64_t a, b, old;
    bool scc;
} ScalarState;

/* Returns the result, and updates SCC. */
static uint64_t compute(unsigned op, unsigned width, ScalarState *state) {
    uint64_t a = state->a, b = state->b, old = state->old, r = 0;
    int64_t sa = sign_extend(a, width), sb = sign_extend(b, width);
    unsigned bit_a = a & (width - 1), bit_b = b & (width - 1);
    bool scc = state->scc;
    switch (op) {
#define SCALAR(result, condition, ...)                                                             \
    CASES(__VA_ARGS__) r = low_bits(width) & (result);                                             \
    state->scc = (condition) != 0;                                                                 \
    break;
#include "emu/scalar_ops.def"
#undef SCALAR
    }
    return r;
}

static bool is_implemented(unsigned op) {
    switch (op) {
#define SCALAR(result, condition, ...) CASES(__VA_ARGS__)
#include "emu/scalar_ops.def"
        return true;
    }
    return false;
}

static uint64_t constant_source(const Machine *machine, const Step *step, unsigned index) {
    unsigned op = step->inst.op, reg = step_source(step, index)->reg;
    /* The signed 64-bit instructions extend the sign of a literal. */
    if (reg == REG_LITERAL && !index &&
        (op == S_ASHR_I64 || op == S_BFE_I64 || op == S_CLS_I32_I64))
        return sign_extend(step->inst.literal, 32);
    IsaType type =
        step->info->slots[step->inst.def_count + index].type == ISA_B64 ? ISA_B64 : ISA_B32;
    return emu_step_constant(machine, step, reg, type);
}

static inline uint64_t read_source(const Wave *wave, const Step *step, unsigned index, Copy copy) {
    return step->scalar.variables >> index & 1
               ? emu_scalar_read(wave, *step_source(step, index), ISA_B32, copy)
               : step->scalar.constants[index];
}

static void execute(Wave *wave, const Step *step) {
    const IsaInst *inst = &step->inst;
    unsigned flags = step->info->flags;
    IsaOperand exec = {REG_EXEC, inst->operands[0].dwords, 0};
    ScalarState states[2];
    uint64_t results[2], old_exec[2];
    for (Copy copy = VALUE; copy <= TWIN; copy++) {
        uint64_t a = read_source(wave, step, 0, copy), b = read_source(wave, step, 1, copy);
        states[copy] = (ScalarState){a, b, step_source_count(step) > 1 ? b : a,
                                     flags & ISA_READS_SCC && wave->scc[copy]};
        if (flags & ISA_WRITES_EXEC)
            states[copy].b = old_exec[copy] = emu_scalar_read(wave, exec, ISA_MASK, copy);
    }
    bool agree = states[VALUE].a == states[TWIN].a && states[VALUE].b == states[TWIN].b &&
                 states[VALUE].scc == states[TWIN].scc;
    results[VALUE] = compute(inst->op, step->scalar.width, &states[VALUE]);
    results[TWIN] = agree ? results[VALUE] : compute(inst->op, step->scalar.width, &states[TWIN]);
    if (flags & ISA_WRITES_SCC) {
        wave->scc[VALUE] = states[VALUE].scc;
        wave->scc[TWIN] = states[agree ? VALUE : TWIN].scc;
    }
    if (inst->def_count)
        emu_scalar_write(wave, inst->operands[0], step->scalar.saves_exec ? old_exec : results);
    if (flags & ISA_WRITES_EXEC)
        emu_scalar_write(wave, exec, results);
}

static void execute_relative(Wave *wave, const Step *step) {
    Step moved = *step;
    bool reads = step->inst.op == S_MOVRELS_B32 || step->inst.op == S_MOVRELS_B64;
    IsaOperand *operand = &moved.inst.operands[reads];
    uint32_t index = emu_wave_m0(wave);
    if ((uint64_t)operand->reg + index + operand->dwords > wave->machine->target.processor->sgprs)
        emu_wave_fault(wave, NO_LANE, "the register index %u is out of range", index);
    operand->reg += index;
    emu_wave_check_registers(wave, *operand);
    emu_waits_check_operand(wave, *operand);
    execute(wave, &moved);
}

void emu_scalar_prepare(const Machine *machine, Step *step) {
    const IsaInfo *info = step->info;
    if (!is_implemented(step->inst.op))
        return;
    step->scalar.width = info->slots[0].type == ISA_B64 || info->slots[1].type == ISA_B64 ? 64 : 32;
    step->scalar.saves_exec = info->flags & ISA_WRITES_EXEC && strstr(info->name, "saveexec");
    for (unsigned i = 0; i < MIN(step_source_count(step), 2); i++)
        if (is_constant(step_source(step, i)->reg))
            step->scalar.constants[i] = constant_source(machine, step, i);
        else
            step->scalar.variables |= 1U << i;
    if (info->format == FMT_SOPK)
        step->scalar.constants[1] =
            (uint32_t)(strstr(info->name, "_u32") ? (uint16_t)step->inst.mods.offset
                                                  : (int16_t)step->inst.mods.offset);
    step->execute = info->flags & ISA_READS_M0 ? execute_relative : execute;
}
