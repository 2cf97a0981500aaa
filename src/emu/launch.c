/* Starts a dispatch, its workgroups and their waves, as the command processor and the hardware do
 * (AMDGPUUsage, "Initial Kernel Execution State"). Workgroups run one after another. */
#include <inttypes.h>

#include "emu/machine.h"
#include "emu/r600/r600.h"
#include "object/r600.h"

enum {
    MAX_WORKGROUP_SIZE = 1024,
    DYNAMIC_STACK_BYTES = 1 << 14,
    MAX_PRIVATE_BYTES = 1 << 18,
    WORKITEM_ID_BITS = 10
};

/* The scratch resource: swizzled, with the lane added to the index, in groups of a wave. */
static void scratch_resource(const Machine *machine, uint32_t words[4]) {
    bool rdna = target_has(&machine->target, FEATURE_WORKGROUP_PROCESSOR);
    words[0] = (uint32_t)SCRATCH_ADDRESS;
    words[1] =
        SCRATCH_ADDRESS >> 32 | (is_among(&machine->target, SINCE_RDNA3) ? 1U << 30 : 1U << 31);
    words[2] = UINT32_MAX;
    words[3] = 1U << 23 | (machine->lanes == 64 ? 3U : 2U) << 21 | (rdna ? 2U << 28 : 0);
    words[3] |= is_among(&machine->target, EARLY_GCN) ? 1U << 19 : 0; /* elements of four bytes */
}

static void push_sgprs(Wave *wave, unsigned *next, uint64_t value, unsigned dwords) {
    for (unsigned dword = 0; dword < dwords; dword++, ++*next)
        wave->sgprs[VALUE][*next] = wave->sgprs[TWIN][*next] = value >> 32 * dword;
}

static void set_user_sgprs(Wave *wave) {
    const Machine *machine = wave->machine;
    const LoadedKernel *kernel = &machine->kernel;
    const uint64_t values[USER_INPUT_COUNT] = {[USER_DISPATCH] = region_address(REGION_PACKET),
                                               [USER_QUEUE] = region_address(REGION_QUEUE),
                                               [USER_KERNARGS] = region_address(REGION_KERNARGS),
                                               [USER_FLAT_SCRATCH] =
                                                   is_among(&machine->target, EARLY_GCN)
                                                       ? (uint64_t)machine->private_bytes << 32
                                                       : SCRATCH_ADDRESS,
                                               [USER_PRIVATE_SIZE] = machine->private_bytes};
    uint32_t resource[4];
    scratch_resource(machine, resource);
    unsigned next = 0;
    for_each_lane (input, kernel->user_inputs) {
        for (unsigned i = 0; input == USER_SCRATCH_RESOURCE && i < 4; i++)
            push_sgprs(wave, &next, resource[i], 1);
        if (input != USER_SCRATCH_RESOURCE)
            push_sgprs(wave, &next, values[input], input == USER_PRIVATE_SIZE ? 1 : 2);
    }
    if (next + kernel->preload_dwords > kernel->user_sgprs)
        fail(machine->context, "the descriptor asks for %u user SGPRs, but counts %u",
             next + kernel->preload_dwords, kernel->user_sgprs);
    for (unsigned i = 0; i < kernel->preload_dwords; i++) {
        Place place = {values[USER_KERNARGS] + kernel->preload_offset + 4 * i, SPACE_GLOBAL};
        Bytes bytes = emu_memory_bytes(wave, place, NO_LANE, 4, false);
        push_sgprs(wave, &next, load_little_endian(bytes.value, bytes.size), 1);
    }
}

/* RDNA 4, 3.5.3.4. */
static void set_trap_temporaries(Wave *wave) {
    const Machine *machine = wave->machine;
    const bool *wanted = machine->kernel.workgroup_id;
    uint32_t has_rows = wanted[1] || wanted[2];
    unsigned next = REG_TTMP0 + (has_rows ? 7 : 8);
    if (has_rows)
        push_sgprs(wave, &next,
                   (machine->group[1] & 0xffff) | (wanted[2] ? machine->group[2] << 16 : 0), 1);
    push_sgprs(wave, &next, has_rows << 30 | wave->index << 25, 1);
    push_sgprs(wave, &next, machine->group[0], 1);
}

static void set_system_sgprs(Wave *wave) {
    const Machine *machine = wave->machine;
    const LoadedKernel *kernel = &machine->kernel;
    unsigned next = kernel->user_sgprs;
    bool architected = is_among(&machine->target, SINCE_RDNA4);
    if (architected)
        set_trap_temporaries(wave);
    for (unsigned axis = 0; axis < 3 && !architected; axis++)
        if (kernel->workgroup_id[axis])
            push_sgprs(wave, &next, machine->group[axis], 1);
    if (kernel->workgroup_info)
        push_sgprs(wave, &next,
                   (uint32_t)!wave->index << 31 | wave->index << 20 | machine->wave_count, 1);
    if (kernel->scratch_enabled && !target_has(&machine->target, FEATURE_ARCHITECTED_FLAT_SCRATCH))
        push_sgprs(wave, &next, emu_memory_scratch_address(wave) - SCRATCH_ADDRESS, 1);
}

/* `size` is that of this workgroup, which is smaller than the others at the edge of the grid. */
static void set_lanes(Wave *wave, const uint32_t size[3]) {
    const Machine *machine = wave->machine;
    unsigned first = wave->index * machine->lanes, next = REG_EXEC;
    uint64_t exec = low_bits(size[0] * size[1] * size[2] - first) & machine->all_lanes;
    push_sgprs(wave, &next, exec, 2);
    bool packed = target_has(&machine->target, FEATURE_PACKED_WORKITEM_IDS);
    for_each_lane (lane, exec) {
        uint32_t rest = first + lane, all = 0;
        for (unsigned axis = 0; axis < machine->kernel.workitem_dimensions; axis++) {
            uint32_t id = rest % size[axis];
            rest /= size[axis];
            all |= id << WORKITEM_ID_BITS * axis;
            vgpr_set(&wave->vgprs[packed ? 0 : axis], lane, packed ? all : id, packed ? all : id);
        }
    }
}

static void launch_wave(Wave *wave, const uint32_t size[3]) {
    const Machine *machine = wave->machine;
    const LoadedKernel *kernel = &machine->kernel;
    for (unsigned reg = 0; reg <= SCALAR_REGISTERS; reg++) {
        wave->sgprs[VALUE][reg] = garbage(2 * BANK_SIZE + reg);
        wave->sgprs[TWIN][reg] = ~wave->sgprs[VALUE][reg];
    }
    emu_vgprs_forget(wave);
    wave->scc[VALUE] = false;
    wave->scc[TWIN] = true;
    wave->step = NULL;
    wave->pc = region_address(REGION_IMAGE) + kernel->entry;
    wave->mode = kernel->mode;
    wave->scratch_ready = wave->flat_scratch[0] = wave->flat_scratch[1] = 0;
    wave->state = WAVE_RUNNING;
    wave->vgpr_banks = 0;
    wave->has_signalled = wave->barrier_complete = false;
    emu_hazards_reset(wave);
    if (machine->shader) {
        uint32_t resource[4];
        scratch_resource(machine, resource);
        emu_shader_launch(wave, resource);
        return;
    }
    set_user_sgprs(wave);
    set_system_sgprs(wave);
    set_lanes(wave, size);
}

static void launch_workgroup(Machine *machine) {
    uint32_t size[3];
    for (unsigned axis = 0; axis < 3; axis++)
        size[axis] = MIN(machine->block[axis],
                         machine->grid[axis] - machine->group[axis] * machine->block[axis]);
    machine->wave_count = (size[0] * size[1] * size[2] + machine->lanes - 1) / machine->lanes;
    emu_memory_fill_undefined(machine->lds[VALUE], machine->lds[TWIN], machine->lds_bytes);
    if (machine->open)
        emu_open_memory_fill_lds(machine);
    for (unsigned i = 0; i < machine->wave_count; i++)
        launch_wave(&machine->waves[i], size);
    emu_workgroup_run(machine);
    emu_printf_drain(machine);
}

static unsigned read_shape(Machine *machine) {
    const wavec_dispatch *dispatch = machine->run->dispatch;
    const MetadataNode *metadata = machine->kernel.metadata;
    const MetadataNode *required = load_field(metadata, ".reqd_workgroup_size", NODE_LIST);
    uint64_t limit = load_number(metadata, ".max_flat_workgroup_size"), size = 1;
    limit = limit && limit < MAX_WORKGROUP_SIZE ? limit : MAX_WORKGROUP_SIZE;
    for (unsigned axis = 0; axis < 3; axis++) {
        machine->grid[axis] = MAX(dispatch->grid[axis], 1);
        machine->block[axis] = MAX(dispatch->block[axis], 1);
        size *= machine->block[axis];
        if (size > limit)
            fail(machine->context, "a workgroup of this kernel has at most %" PRIu64 " work-items",
                 limit);
        if (required && axis < required->count &&
            required->items[axis].number != machine->block[axis])
            fail(machine->context,
                 "the kernel requires %" PRId64 " work-items along %c in a workgroup",
                 required->items[axis].number, "xyz"[axis]);
    }
    return size;
}

/* The gap keeps a byte and its twin out of each other's way in the host's cache. */
static void allocate_twins(Machine *machine, uint8_t *bytes[2], size_t size) {
    size_t distance = align_up(size, 64) + 64;
    bytes[VALUE] = emu_allocate_aligned(machine, distance + size);
    bytes[TWIN] = bytes[VALUE] + distance;
}

static void create_waves(Machine *machine, unsigned workgroup_size) {
    Arena *arena = machine->arena;
    unsigned count = (workgroup_size + machine->lanes - 1) / machine->lanes;
    if (machine->run->cycles)
        machine->timing = emu_cycles_create(machine, count);
    machine->waves = NEW_ARRAY(arena, Wave, count);
    allocate_twins(machine, machine->lds, align_up(machine->lds_bytes, 4));
    for (unsigned i = 0; i < count; i++) {
        Wave *wave = &machine->waves[i];
        wave->machine = machine;
        wave->index = i;
        wave->vgprs = emu_vgprs_create(machine);
        allocate_twins(machine, wave->scratch, (size_t)machine->private_bytes * machine->lanes);
        wave->scoreboard = emu_waits_create(machine);
        wave->stores = emu_stores_create(machine);
    }
}

static void load(Machine *machine) {
    EmuRun *run = machine->run;
    /* Relocations give the address of scratch, and the swizzle bit as it lies before RDNA 3. */
    LoadAddresses addresses = {region_address(REGION_IMAGE),
                               {(uint32_t)SCRATCH_ADDRESS, SCRATCH_ADDRESS >> 32 | 1U << 31}};
    machine->object = load_object(machine->arena, run->object, addresses);
    machine->kernel = run->shader.stage.length ? emu_shader_load(machine)
                                               : load_kernel(machine->arena, machine->object,
                                                             str_of(run->dispatch->kernel));
    machine->target = machine->object->target;
    if (!is_among(&machine->target, GCN | RDNA1_AND_2 | SINCE_RDNA3))
        fail(machine->context, "the emulator does not run code for %s",
             machine->target.processor->name);
    /* An object does not say whether its code names the halves of registers. */
    if (target_has(&machine->target, FEATURE_HALF_REGISTERS))
        bitset_add(machine->target.features.words, FEATURE_TRUE16);
    machine->is_rdna = !is_among(&machine->target, GCN);
    machine->lanes = machine->target.wave_size = machine->kernel.wave_size;
    machine->all_lanes = low_bits(machine->lanes);
    machine->steps = NEW_ARRAY(machine->arena, Step *, machine->object->writable_from / 4 + 2);
    const LoadedKernel *kernel = &machine->kernel;
    if (kernel->private_bytes > MAX_PRIVATE_BYTES)
        fail(machine->context, "the kernel needs more than %d bytes of scratch", MAX_PRIVATE_BYTES);
    if (kernel->scratch_enabled)
        machine->private_bytes =
            align_up(kernel->private_bytes, 4) + (kernel->dynamic_stack ? DYNAMIC_STACK_BYTES : 0);
}

static void report(const Machine *machine) {
    Buffer *out = &machine->run->report;
    buffer_printf(out, "instructions %" PRIu64 "\nstored-bytes %" PRIu64 "\n", machine->executed,
                  machine->stored_bytes);
    if (machine->timing)
        emu_cycles_report(machine, out);
    if (machine->run->coverage)
        emu_step_report_coverage(machine, out);
    if (machine->open)
        emu_open_memory_report(machine, out);
}

void emu_run(Context *context, EmuRun *run) {
    if (r600_is_object(run->object)) {
        r600_emulate(context, run);
        return;
    }
    Arena *arena = arena_create(context);
    Machine *machine = NEW(arena, Machine);
    *machine = (Machine){
        context, arena, run, .checks = run->checks, .random = run->seed, .trace = {.arena = arena}};
    run->report = run->printed = (Buffer){.arena = arena};
    load(machine);
    unsigned workgroup_size = read_shape(machine);
    emu_arguments_bind(machine);
    create_waves(machine, workgroup_size);
    if (run->open_memory)
        machine->open = emu_open_memory_create(machine);
    uint32_t *group = machine->group;
    for (unsigned axis = 0; axis < 3;) {
        launch_workgroup(machine);
        for (axis = 0; axis < 3; group[axis++] = 0)
            if ((uint64_t)++group[axis] * machine->block[axis] < machine->grid[axis])
                break;
    }
    report(machine);
}

uint64_t emu_argument_address(size_t index) {
    return region_address(REGION_ARGUMENTS + index);
}
