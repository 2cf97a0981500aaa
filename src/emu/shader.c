/* Runs one wave of a shader, as a graphics driver and the fixed-function hardware would: it starts
 * from given registers, and its exports, messages and results go to the report.
 *
 * Exports and parameter loads count in EXPcnt. An export reads its registers, and a load writes its
 * own, until a wait proves otherwise. Exports of different kinds complete in any order.
 */
#include <inttypes.h>

#include "emu/machine.h"

enum { CONFIG_LAST = 8, CONFIG_SCRATCH = 0xb860, CONFIG_GRAPHICS_SCRATCH = 0x286e8 };
enum { TARGET_POSITION = 12, TARGET_PARAMETER = 32, KIND_LOAD = 3 };
enum { ALL_SGPRS = 108, MERGED_WAVE_OFFSET = 5, CHANNELS = 4 };

typedef struct InFlight {
    const Step *step;
    unsigned kind;
} InFlight;

struct Shader {
    uint64_t end; /* the address where the driver's epilog would be */
    uint32_t exports, messages;
    VEC(InFlight) in_flight;
};

static bool is_stage(const Machine *machine, const char *name) {
    return str_is(machine->run->shader.stage, name);
}

/* The section has a run of pairs for each function: RSRC1 first, and the VGPR spills last. */
static void read_config(const LoadedObject *object, LoadedKernel *kernel, unsigned vgpr_granule) {
    unsigned earlier = 0;
    for (uint32_t i = 0; i < object->symbols.count; i++)
        earlier += object->symbols.at[i].kind != LOADED_DATA &&
                   object->symbols.at[i].kind != LOADED_UNDEFINED &&
                   object->symbols.at[i].offset < kernel->entry;
    bool is_first = true, rdna = target_has(&object->target, FEATURE_WORKGROUP_PROCESSOR);
    unsigned granule = target_has(&object->target, FEATURE_HALF_REGISTERS) ? 256 : 1024;
    for (size_t at = 0; at + 8 <= object->config.length; at += 8) {
        uint32_t key = load_little_endian(object->config.at + at, 4);
        uint32_t value = load_little_endian(object->config.at + at + 4, 4);
        if (!earlier && is_first) {
            kernel->vgprs = MIN(((value & 63) + 1) * vgpr_granule, BANK_SIZE);
            kernel->sgprs = rdna ? ALL_SGPRS : ((value >> 6 & 15) + 1) * 8;
        } else if (!earlier && (key == CONFIG_SCRATCH || key == CONFIG_GRAPHICS_SCRATCH)) {
            kernel->private_bytes = (value >> 12) * granule / kernel->wave_size;
        }
        is_first = key == CONFIG_LAST;
        earlier -= is_first;
    }
}

static void read_pal_metadata(const LoadedObject *object, LoadedKernel *kernel) {
    for (uint32_t i = 0; i < object->notes.count; i++) {
        const MetadataNode *list = load_field(&object->notes.at[i], "amdpal.pipelines", NODE_LIST);
        const MetadataNode *stages =
            load_field(list && list->count ? list->items : NULL, ".hardware_stages", NODE_MAP);
        for (uint32_t j = 1; stages && j < stages->count; j += 2) {
            const MetadataNode *stage = &stages->items[j];
            if (!str_equal(load_text(stage, ".entry_point_symbol"), kernel->code->name))
                continue;
            kernel->vgprs = MIN(align_up(load_number(stage, ".vgpr_count"), 4), BANK_SIZE);
            kernel->private_bytes = load_number(stage, ".scratch_memory_size");
        }
    }
}

LoadedKernel emu_shader_load(Machine *machine) {
    static const char stages[][3] = {"cs", "ps", "vs", "gs", "hs", "es", "ls"};
    const ShaderRun *run = &machine->run->shader;
    const LoadedObject *object = machine->object;
    const Target *target = &object->target;
    bool is_known = false;
    for (size_t i = 0; i < COUNT_OF(stages); i++)
        is_known |= is_stage(machine, stages[i]);
    if (!is_known)
        fail(machine->context, "there is no stage '%.*s'", STR_ARG(run->stage));
    uint64_t lanes = run->wave_size ? run->wave_size : target->wave_size;
    if (lanes != 64 && (lanes != 32 || !target_has(target, FEATURE_WORKGROUP_PROCESSOR)))
        fail(machine->context, "%s has no waves of %" PRIu64 " lanes", target->processor->name,
             lanes);
    LoadedKernel kernel = {load_symbol(object, str_of(machine->run->dispatch->kernel)),
                           .vgprs = BANK_SIZE,
                           .sgprs = ALL_SGPRS,
                           .mode = (uint32_t)run->mode,
                           .wave_size = (uint8_t)lanes,
                           .scratch_enabled = true};
    if (!kernel.code || kernel.code->kind != LOADED_FUNCTION)
        fail(machine->context, "there is no shader '%s'", machine->run->dispatch->kernel);
    kernel.entry = kernel.code->offset;
    kernel.lds_bytes = machine->run->dispatch->lds ? 0 : target->processor->lds_bytes;
    read_config(object, &kernel, lanes == 32 || target_has(target, FEATURE_UNIFIED_VGPRS) ? 8 : 4);
    read_pal_metadata(object, &kernel);
    kernel.agprs = target_has(target, FEATURE_AGPRS) ? BANK_SIZE : 0;
    machine->shader = NEW(machine->arena, Shader);
    machine->shader->end = region_address(REGION_IMAGE) + kernel.entry + kernel.code->size;
    return kernel;
}

Str emu_shader_buffer(const Machine *machine, uint64_t number, const char *option) {
    const wavec_dispatch *dispatch = machine->run->dispatch;
    if (number >= dispatch->argument_count ||
        dispatch->arguments[number].kind != WAVEC_ARGUMENT_MEMORY)
        fail(machine->context, "the option '%s' must give the index of an extra buffer", option);
    return (Str){dispatch->arguments[number].data, dispatch->arguments[number].size};
}

static void set_sgpr(Wave *wave, unsigned reg, uint32_t value) {
    wave->sgprs[VALUE][reg] = wave->sgprs[TWIN][reg] = value;
}

static void push_bytes(Wave *wave, unsigned *next, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += 4) {
        if (*next == wave->machine->target.processor->sgprs - 1U)
            fail(wave->machine->context, "the shader's arguments do not fit the SGPRs");
        set_sgpr(wave, (*next)++, load_little_endian((const char *)bytes + at, MIN(size - at, 4)));
    }
}

/* The table of Mesa's scratch descriptor takes the place of a kernel's arguments. */
static void set_sgprs(Wave *wave, const uint32_t scratch_resource[4]) {
    Machine *machine = wave->machine;
    const wavec_dispatch *dispatch = machine->run->dispatch;
    unsigned next = 0;
    if (machine->target.os == OS_MESA) {
        Region *table = &machine->regions.at[REGION_KERNARGS];
        memcpy(table->bytes, scratch_resource, 4 * sizeof(uint32_t));
        push_bytes(wave, &next,
                   is_stage(machine, "cs") ? (const void *)scratch_resource : &table->address, 8);
    }
    for (size_t i = 0; i < dispatch->argument_count; i++) {
        const wavec_argument *argument = &dispatch->arguments[i];
        uint64_t address = emu_argument_address(i);
        if (argument->kind == WAVEC_ARGUMENT_LOCAL)
            fail(machine->context, "a shader takes no local argument");
        if (argument->kind == WAVEC_ARGUMENT_VALUE)
            push_bytes(wave, &next, argument->data, argument->size);
        else if (argument->kind == WAVEC_ARGUMENT_BUFFER)
            push_bytes(wave, &next, &address, sizeof address);
    }
    bool is_merged = target_has(&machine->target, FEATURE_MERGED_SHADERS) &&
                     (is_stage(machine, "hs") || is_stage(machine, "gs"));
    if (!is_merged || next <= MERGED_WAVE_OFFSET)
        set_sgpr(wave, is_merged ? MERGED_WAVE_OFFSET : next,
                 emu_memory_scratch_address(wave) - SCRATCH_ADDRESS);
}

void emu_shader_launch(Wave *wave, const uint32_t scratch_resource[4]) {
    const Machine *machine = wave->machine;
    const ShaderRun *run = &machine->run->shader;
    for (unsigned axis = 0; axis < 3; axis++)
        if (machine->grid[axis] > (axis ? 1 : MIN(machine->block[0], machine->lanes)))
            fail(machine->context, "a shader runs as one wave");
    set_sgprs(wave, scratch_resource);
    uint64_t exec = low_bits(machine->grid[0]) & run->exec;
    set_sgpr(wave, REG_EXEC, (uint32_t)exec);
    set_sgpr(wave, REG_EXEC + 1, exec >> 32);
    Str values =
        run->vgprs == NO_BUFFER ? STR("") : emu_shader_buffer(machine, run->vgprs, "vgprs");
    for (size_t i = 0; i < MIN(values.length / 4, (size_t)machine->kernel.vgprs * machine->lanes);
         i++) {
        uint32_t value = load_little_endian(values.at + 4 * i, 4);
        vgpr_set(&wave->vgprs[i / machine->lanes], i % machine->lanes, value, value);
    }
}

/* ---- The report: a number is a value, with the mask of its undefined bits above it ---- */

static void report_lanes(const Wave *wave, const char *name, unsigned number, unsigned reg) {
    const Vgpr *vgpr = wave_vgpr(wave, reg);
    for_each_lane (lane, wave_exec(wave)) {
        uint64_t value = vgpr_get(vgpr, lane, VALUE);
        buffer_printf(&wave->machine->run->report, "@%s%u+%x %" PRIu64 "\n", name, number,
                      4 * (unsigned)lane, value | (value ^ vgpr_get(vgpr, lane, TWIN)) << 32);
    }
}

static void report_results(const Wave *wave) {
    const Machine *machine = wave->machine;
    const ShaderRun *run = &machine->run->shader;
    Buffer *out = &machine->run->report;
    buffer_printf(out, "result-lanes 0x%" PRIx64 "\n", wave_exec(wave));
    for (unsigned reg = 0; reg < MIN(run->result_sgprs, machine->target.processor->sgprs); reg++) {
        uint64_t value = wave->sgprs[VALUE][reg];
        emu_waits_check_operand(wave, (IsaOperand){reg, 1, 0});
        buffer_printf(out, "@s%u+0 %" PRIu64 "\n", reg,
                      value | (value ^ wave->sgprs[TWIN][reg]) << 32);
    }
    for (unsigned i = 0; i < MIN(run->result_vgprs, machine->kernel.vgprs); i++) {
        emu_waits_check_operand(wave, (IsaOperand){REG_VGPR0 + i, 1, 0});
        report_lanes(wave, "v", i, REG_VGPR0 + i);
    }
}

static void export(Wave *wave, const Step *step) {
    Machine *machine = wave->machine;
    const IsaInst *inst = &step->inst;
    unsigned number = machine->shader->exports++, target = inst->mods.offset;
    Str name = str_format(machine->arena, "export%u.", number);
    buffer_printf(&machine->run->report,
                  "%starget %u\n%smask %u\n%sdone %d\n%slanes 0x%" PRIx64 "\n", name.at, target,
                  name.at, inst->mods.raw, name.at, (inst->mods.flags & INST_DONE) != 0, name.at,
                  wave_exec(wave));
    if (inst->mods.flags & INST_ROW)
        buffer_printf(&machine->run->report, "%srow %u\n", name.at, emu_wave_m0(wave));
    for (unsigned i = 0; i < CHANNELS; i++)
        if (is_vector_register(inst->operands[i].reg))
            report_lanes(wave, name.at, i, inst->operands[i].reg);
    unsigned kind = (target >= TARGET_POSITION) + (target >= TARGET_PARAMETER);
    vec_push(machine->arena, &machine->shader->in_flight, (InFlight){step, kind});
}

void emu_shader_prepare(const Machine *machine, Step *step) {
    if (machine->shader && step->info->format == FMT_EXPORT)
        step->execute = export;
    else if (machine->shader)
        emu_interpolate_prepare(step);
}

/* ---- EXPcnt ---- */

static void wait_for_exports(Shader *shader, unsigned outstanding) {
    unsigned later[KIND_LOAD + 1] = {0};
    uint32_t first = shader->in_flight.count;
    for (uint32_t i = shader->in_flight.count; i--;)
        if (later[shader->in_flight.at[i].kind]++ < outstanding)
            shader->in_flight.at[--first] = shader->in_flight.at[i];
    shader->in_flight.count -= first;
    if (first)
        memmove(shader->in_flight.at, shader->in_flight.at + first,
                shader->in_flight.count * sizeof(InFlight));
}

static void check_in_flight(const Wave *wave, const Step *step, InFlight earlier) {
    bool loads = earlier.kind == KIND_LOAD;
    /* An export reads EXEC as late as its data (RDNA 4, 5.7.1.5). */
    if (!loads && (step->info->flags & ISA_WRITES_EXEC ||
                   (step->inst.def_count && step->inst.operands[0].reg / 2 == REG_EXEC / 2)))
        emu_wave_fault(wave, NO_LANE, "EXEC is overwritten before the wait for %s",
                       emu_step_describe(wave->machine, earlier.step));
    if (loads && step->info->format == FMT_LDS_DIRECT)
        return;
    for (unsigned i = 0; i < (loads ? step->inst.operand_count : step->inst.def_count); i++) {
        IsaOperand operand = step->inst.operands[i];
        for (unsigned j = 0; j < earlier.step->inst.operand_count; j++) {
            unsigned reg = earlier.step->inst.operands[j].reg;
            if (is_vector_register(reg) && reg - operand.reg < operand.dwords)
                emu_wave_fault(wave, NO_LANE, "v%u is %s before the wait for %s", reg - REG_VGPR0,
                               loads ? "used" : "overwritten",
                               emu_step_describe(wave->machine, earlier.step));
        }
    }
}

void emu_shader_step(Wave *wave, const Step *step) {
    enum { COUNTER_LIMIT = 7, MESSAGE_RELEASE_VGPRS = 3 };
    Machine *machine = wave->machine;
    Shader *shader = machine->shader;
    const IsaInst *inst = &step->inst;
    unsigned outstanding = COUNTER_LIMIT;
    if (inst->op == S_WAITCNT)
        outstanding = isa_unpack_waits(&machine->target, inst->mods.offset).exp;
    else if (inst->op == S_WAITCNT_EXPCNT || inst->op == S_WAIT_EXPCNT)
        outstanding = inst->mods.offset;
    else if (inst->op >= V_INTERP_P10_F32 && inst->op <= V_INTERP_P2_RTZ_F16_F32)
        outstanding = inst->mods.raw;
    wait_for_exports(shader, MIN(outstanding, COUNTER_LIMIT));
    for (uint32_t i = 0; machine->checks & EMU_CHECK_WAITS && i < shader->in_flight.count; i++)
        check_in_flight(wave, step, shader->in_flight.at[i]);
    if (step->info->format == FMT_LDS_DIRECT)
        vec_push(machine->arena, &shader->in_flight, (InFlight){step, KIND_LOAD});
    bool releases =
        inst->mods.offset == MESSAGE_RELEASE_VGPRS && isa_has(&machine->target, S_SENDMSG_RTN_B32);
    if (inst->op == S_SENDMSG && !releases)
        buffer_printf(&machine->run->report, "message%u %u\n", shader->messages++,
                      inst->mods.offset & UINT16_MAX);
}

bool emu_shader_falls_through(Wave *wave) {
    if (wave->pc != wave->machine->shader->end ||
        (wave->step && wave->step->inst.op == S_SWAPPC_B64))
        return false;
    report_results(wave);
    emu_waits_finish(wave);
    return true;
}
