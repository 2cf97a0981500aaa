/* Decodes each instruction once, when a wave first reaches it, and checks its registers. */
#include <inttypes.h>

#include "emu/machine.h"
#include "isa/operands.h"

/* On gfx9 these lie at the top of a wave's SGPRs. */
enum { SGPRS_WITH_VCC = 2, SGPRS_WITH_FLAT_SCRATCH = 6 };

const char *emu_step_describe(const Machine *machine, const Step *step) {
    Buffer text = {.arena = machine->arena};
    uint64_t offset = step->address - region_address(REGION_IMAGE);
    const LoadedSymbol *symbol = emu_memory_symbol(machine, offset);
    buffer_char(&text, '\'');
    isa_print(&machine->target, &step->inst, STR(""), &text);
    buffer_text(&text, "' at ");
    if (symbol)
        buffer_printf(&text, "%.*s+", STR_ARG(symbol->name));
    buffer_printf(&text, "0x%" PRIx64 "%c", offset - (symbol ? symbol->offset : 0), '\0');
    return text.at;
}

uint64_t emu_step_constant(const Machine *machine, const Step *step, unsigned reg, IsaType type) {
    return reg == REG_LITERAL64
               ? isa_literal64(&step->inst)
               : isa_constant_value(&machine->target, reg, step->inst.literal, type);
}

static void check_scalar_registers(const Wave *wave, IsaOperand operand) {
    Machine *machine = wave->machine;
    unsigned end = operand.reg + operand.dwords;
    if (end > SCALAR_REGISTERS)
        emu_wave_fault(wave, NO_LANE, "a tuple runs past the last scalar register");
    if (operand.reg < machine->target.processor->sgprs)
        machine->sgprs_named = MAX(machine->sgprs_named, end);
    else if (operand.reg < REG_TTMP0)
        machine->sgprs_extra =
            MAX(machine->sgprs_extra,
                operand.reg >= REG_VCC
                    ? SGPRS_WITH_VCC
                    : SGPRS_WITH_FLAT_SCRATCH - 2U * is_among(&machine->target, GCN2));
    if (machine->sgprs_named + machine->sgprs_extra > machine->kernel.sgprs)
        emu_wave_fault(wave, NO_LANE, "the code uses %u SGPRs, but the descriptor declares %u",
                       machine->sgprs_named + machine->sgprs_extra, machine->kernel.sgprs);
}

void emu_wave_check_registers(const Wave *wave, IsaOperand operand) {
    const LoadedKernel *kernel = &wave->machine->kernel;
    if (operand.reg < SCALAR_REGISTERS && operand.reg != REG_NULL)
        check_scalar_registers(wave, operand);
    if (!is_vector_register(operand.reg))
        return;
    bool accumulator = operand.reg >= REG_AGPR0;
    unsigned end = operand.reg - (accumulator ? REG_AGPR0 : REG_VGPR0) + operand.dwords;
    unsigned declared = accumulator ? kernel->agprs : kernel->vgprs;
    if (end > declared)
        emu_wave_fault(wave, NO_LANE, "the code uses %u %s, but the descriptor declares %u", end,
                       accumulator ? "AGPRs" : "VGPRs", declared);
}

/* gfx1250 takes the two high bits of a register's number from a mode, by the operand's place in the
 * encoding (CDNA 5, 3.3.2.3). Returns 0 to 2 for the sources' fields, 3 for the result's, or 4. */
static unsigned bank_field(const Step *step, unsigned index) {
    enum { RESULT = 3, NONE = 4 };
    const IsaInst *inst = &step->inst;
    if (index < inst->def_count)
        return RESULT;
    unsigned source = index - inst->def_count, format = step->info->format;
    if (inst->mods.encoding == ENC_DUAL) {
        bool second = index >= inst->mods.dual.first_source;
        source = second ? index - inst->mods.dual.first_source : source;
        const IsaInfo *half = isa_info(second ? inst->mods.dual.op : inst->op);
        return half->flags & ISA_TIED && source == 2 ? RESULT : source;
    }
    if (step->info->flags & ISA_TIED && index + 1U == inst->operand_count)
        return RESULT;
    if (step->unit != UNIT_MEMORY || !source)
        return source < RESULT ? source : NONE;
    return format == FMT_BUFFER || step->info->traits & TRAIT_LDS ? RESULT : 1;
}

static void apply_banks(Step *step, unsigned banks) {
    step->vgpr_banks = banks;
    for (unsigned i = 0; banks && i < step->inst.operand_count; i++)
        if (is_vector_register(step->inst.operands[i].reg))
            step->inst.operands[i].reg += BANK_SIZE * (banks >> 2 * bank_field(step, i) & 3);
}

/* An operand of 16 bits reads only the low half of a literal, whose sign compilers may extend. */
static void narrow_literal(Step *step) {
    IsaInst *inst = &step->inst;
    if (step->unit != UNIT_VECTOR || step->info->format == FMT_VOP3P ||
        inst->mods.encoding == ENC_DUAL)
        return;
    for (unsigned i = inst->def_count; i < inst->operand_count; i++) {
        if (inst->operands[i].reg != REG_LITERAL)
            continue;
        IsaType type = step->info->slots[i].type;
        if ((type != ISA_B16 && type != ISA_F16 && type != ISA_BF16) ||
            inst->operands[i].mods & MOD_HI)
            return;
    }
    inst->literal &= 0xffff;
}

static Unit unit_of(IsaFormat format) {
    if (format <= FMT_SOPP)
        return UNIT_SCALAR;
    if (format == FMT_SMEM)
        return UNIT_SCALAR_MEMORY;
    return format < FMT_DS ? UNIT_VECTOR : format == FMT_DS ? UNIT_LDS : UNIT_MEMORY;
}

static void prepare(Machine *machine, Step *step) {
    emu_shader_prepare(machine, step);
    if (step->execute)
        return;
    emu_control_prepare(step);
    if (!step->execute)
        emu_cross_lane_prepare(step);
    if (!step->execute)
        emu_scaled_prepare(step);
    if (!step->execute && step->unit == UNIT_SCALAR)
        emu_scalar_prepare(machine, step);
    if (step->execute)
        return;
    if (step->unit == UNIT_SCALAR || str_starts_with(str_of(step->info->name), "v_s_"))
        emu_scalar_float_prepare(machine, step);
    else if (step->info->flags & ISA_MATRIX)
        emu_matrix_prepare(machine, step);
    else if (step->unit == UNIT_VECTOR)
        emu_vector_prepare(machine, step);
    else
        emu_access_prepare(step);
    if (!step->execute)
        emu_stand_in_prepare(machine, step);
}

/* Its size in bytes, or 0. */
static unsigned decode_at(const Machine *machine, uint64_t offset, IsaInst *inst) {
    uint32_t words[ISA_MAX_DWORDS];
    uint64_t end = machine->object->writable_from;
    size_t count = offset < end ? MIN((end - offset) / sizeof *words, ISA_MAX_DWORDS) : 0;
    if (!count)
        return 0;
    memcpy(words, machine->object->image + offset, count * sizeof *words);
    return isa_decode(&machine->target, words, count, inst) * sizeof *words;
}

/* Assembly may leave out the sizes of its symbols; then nothing is known. */
static void check_within_function(const Wave *wave, uint64_t offset) {
    Machine *machine = wave->machine;
    const LoadedSymbol *last = machine->last_function, *kernel = machine->kernel.code;
    if (!kernel || !kernel->size || (last && offset - last->offset < last->size))
        return;
    machine->last_function = emu_memory_symbol(machine, offset);
    /* A call may reach a function whose symbol was stripped. */
    const Step *previous = wave->step;
    if (last && !machine->last_function && previous && previous->info->format != FMT_SOP1 &&
        emu_memory_symbol(machine, previous->address - region_address(REGION_IMAGE)))
        emu_wave_fault(wave, NO_LANE, "the wave runs past the end of its function");
}

Step *emu_step_decode(Wave *wave) {
    Machine *machine = wave->machine;
    uint64_t offset = wave->pc - region_address(REGION_IMAGE);
    if (offset >= machine->object->writable_from || offset % sizeof(uint32_t)) {
        const LoadedSymbol *symbol = emu_memory_symbol(machine, offset);
        if (symbol && symbol->kind == LOADED_UNDEFINED)
            emu_wave_fault(wave, NO_LANE, "the symbol '%.*s' is undefined", STR_ARG(symbol->name));
        emu_wave_fault(wave, NO_LANE, "there is no code at address 0x%" PRIx64, wave->pc);
    }
    check_within_function(wave, offset);
    Step *step = NEW(machine->arena, Step);
    step->address = wave->pc;
    step->size = decode_at(machine, offset, &step->inst);
    if (!step->size)
        emu_wave_fault(wave, NO_LANE, "the bytes at offset 0x%" PRIx64 " are no instruction",
                       offset);
    step->info = isa_info(step->inst.op);
    step->unit = unit_of(step->info->format);
    step->wait_states =
        step->inst.op == S_NOP
            ? (step->inst.mods.offset & (is_among(&machine->target, EARLY_GCN) ? 7 : 15)) + 1
            : 1;
    wave->step = step;
    if (isa_has_literal(&step->inst))
        narrow_literal(step);
    const char *problem = isa_check(&machine->target, &step->inst);
    if (problem)
        emu_wave_fault(wave, NO_LANE, "the instruction is illegal: %s", problem);
    apply_banks(step, wave->vgpr_banks);
    for (unsigned i = 0; i < step->inst.operand_count; i++)
        emu_wave_check_registers(wave, step->inst.operands[i]);
    prepare(machine, step);
    if (!step->execute)
        fail(machine->context, "the emulator does not implement %s",
             emu_step_describe(machine, step));
    emu_waits_prepare(machine, step);
    emu_hazards_classify(machine, step);
    machine->has_matrices |= step->info->format == FMT_MFMA;
    machine->decoded += !machine->steps[offset / sizeof(uint32_t)];
    return machine->steps[offset / sizeof(uint32_t)] = step;
}

void emu_step_report_coverage(const Machine *machine, Buffer *out) {
    const LoadedObject *object = machine->object;
    uint64_t *counted = NEW_ARRAY(machine->arena, uint64_t, bitset_words(object->writable_from));
    uint64_t total = 0;
    for (uint32_t i = 0; i < object->symbols.count; i++) {
        const LoadedSymbol *symbol = &object->symbols.at[i];
        uint64_t offset = symbol == machine->kernel.code ? machine->kernel.entry : symbol->offset;
        if (offset >= object->writable_from || !machine->steps[offset / sizeof(uint32_t)])
            continue;
        IsaInst inst;
        for (unsigned size; offset - symbol->offset < symbol->size &&
                            (size = decode_at(machine, offset, &inst)) != 0;
             offset += size) {
            total += !bitset_has(counted, offset);
            bitset_add(counted, offset);
        }
    }
    buffer_printf(out, "code-executed %" PRIu64 "\ncode-total %" PRIu64 "\ncode-map 0x0",
                  machine->decoded, total);
    /* Bit i stands for dword i of the object. */
    bool started = false;
    for (uint64_t digit = (object->writable_from + 15) / 16; digit--;) {
        unsigned bits = 0;
        for (unsigned i = 0; i < 4 && 4 * digit + i <= object->writable_from / 4; i++)
            bits |= !!machine->steps[4 * digit + i] << i;
        started |= bits;
        if (started)
            buffer_char(out, "0123456789abcdef"[bits]);
    }
    buffer_char(out, '\n');
}
