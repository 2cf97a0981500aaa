/* What tells the system how to start a kernel: a descriptor for HSA, register values for PAL, and
 * otherwise the section .AMDGPU.config, with an amd_kernel_code_t before the code for Mesa. All are
 * derived from the descriptor.
 */
#include "gcn/emit/output.h"

enum { HEADER_BYTES = 256, DESCRIPTOR_PROPERTIES = 56 };

static uint32_t descriptor_word(const KernelFacts *kernel, unsigned offset) {
    uint32_t word;
    memcpy(&word, kernel->bytes + offset, sizeof word);
    return word;
}

static void describe_inputs(const AbiFunction *info, uint32_t *fields) {
    static const struct {
        uint8_t input, field;
    } switches[] = {
        {INPUT_DISPATCH_PTR, KD_DISPATCH_PTR},      {INPUT_QUEUE_PTR, KD_QUEUE_PTR},
        {INPUT_KERNARG_PTR, KD_KERNARG_PTR},        {INPUT_DISPATCH_ID, KD_DISPATCH_ID},
        {INPUT_FLAT_SCRATCH, KD_FLAT_SCRATCH_INIT}, {INPUT_WORKGROUP_X, KD_WORKGROUP_ID_X},
        {INPUT_WORKGROUP_Y, KD_WORKGROUP_ID_Y},     {INPUT_WORKGROUP_Z, KD_WORKGROUP_ID_Z}};
    const EntryLayout *entry = &info->entry;
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        fields[switches[i].field] = entry->enabled >> switches[i].input & 1;
    fields[KD_WORKITEM_ID] = MIN(entry->enabled >> INPUT_WORKITEM_Y, 2);
    fields[KD_PRIVATE_SEGMENT_BUFFER] = entry->has_scratch_descriptor;
    fields[KD_USER_SGPR_COUNT] = fields[KD_WIDE_USER_SGPR_COUNT] = entry->user_sgprs;
    fields[KD_PRELOAD_LENGTH] = info->kernarg.preloaded;
    fields[KD_WAVE_OFFSET] = fields[KD_PRIVATE_SEGMENT] = entry->has_scratch;
    fields[KD_RESERVE_FLAT_SCRATCH] =
        fields[KD_FLAT_SCRATCH_INIT] || !abi_has_buffer_scratch(info->function->target);
}

static void describe_registers(KernelFacts *kernel) {
    const Target *target = kernel->function->target;
    const AbiFunction *info = kernel->info;
    const uint16_t *registers = info->usage.registers;
    uint32_t *fields = kernel->descriptor.fields;
    bool packed = target_has(target, FEATURE_PACKED_WORKITEM_IDS);
    uint32_t vgprs = MAX(registers[BANK_VGPR], packed ? 1 : fields[KD_WORKITEM_ID] + 1);
    vgprs = MAX(vgprs, info->shader.vgprs);
    fields[KD_ACCUM_OFFSET] = (uint32_t)align_up(vgprs, 4);
    kernel->vgprs = target_has(target, FEATURE_UNIFIED_VGPRS) && registers[BANK_AGPR]
                        ? fields[KD_ACCUM_OFFSET] + registers[BANK_AGPR]
                        : MAX(vgprs, registers[BANK_AGPR]);
    fields[KD_NEXT_FREE_VGPR] = kernel->vgprs;
    /* Only registers can hold the occupancy down to what the attribute asks for. */
    uint32_t waves[2] = {0};
    if (attribute_numbers(info->function, "amdgpu-waves-per-eu", waves, 2) == 2 &&
        waves[1] == info->max_waves && waves[1] < target->processor->max_waves) {
        unsigned least = target_vgprs_for_waves(target, waves[1] + 1) + 1;
        if (least <= target_vgprs_for_waves(target, waves[1]))
            fields[KD_NEXT_FREE_VGPR] = MAX(kernel->vgprs, least);
    }
    fields[KD_NEXT_FREE_SGPR] = MAX(registers[BANK_SGPR], info->entry.sgprs);
    fields[KD_RESERVE_VCC] = info->usage.uses_vcc;
    kernel->sgprs = descriptor_sgpr_count(target, &kernel->descriptor);
}

/* The wave's scratch size is a field of 13 bits in units of 1024 bytes, or of 15 or 18 bits and
 * 256. */
static unsigned scratch_granule(const Target *target) {
    bool is_fine = target_has(target, FEATURE_WORKGROUP_PROCESSOR) &&
                   target_has(target, FEATURE_ARCHITECTED_FLAT_SCRATCH);
    return is_fine ? 256 : 1024;
}

static void check_stack(const MFunction *function, uint32_t bytes) {
    const Target *target = function->target;
    uint32_t wave_bytes = (uint32_t)1 << (target_has(target, FEATURE_SPLIT_COUNTERS) ? 26 : 23);
    uint32_t limit = (wave_bytes - scratch_granule(target)) / target->wave_size;
    if (bytes > limit)
        ir_fail(function->function, NULL, "the stack size (%u bytes) exceeds the limit (%u)", bytes,
                limit);
}

KernelFacts emit_kernel_facts(const MFunction *function, uint64_t code_bytes) {
    enum { PREFETCH_LINE = 128, MOST_PREFETCH_LINES = 63 };
    const AbiFunction *info = abi_function(function->function);
    const FloatMode *mode = &function->function->mode;
    KernelFacts kernel = {function, info, .descriptor = descriptor_defaults(function->target)};
    uint32_t *fields = kernel.descriptor.fields;
    check_stack(function, info->usage.stack_bytes);
    fields[KD_GROUP_SEGMENT_SIZE] = info->lds_bytes;
    fields[KD_PRIVATE_SEGMENT_SIZE] = info->usage.stack_bytes;
    fields[KD_KERNARG_SIZE] = info->kernarg.bytes;
    fields[KD_DYNAMIC_STACK] =
        info->usage.has_dynamic_stack && function->options->code_object_version >= 5;
    fields[KD_NAMED_BARRIERS] = (info->barrier_bytes / NAMED_BARRIER_BYTES + 3) / 4;
    fields[KD_DENORM_MODE_32] = mode->field_f32;
    fields[KD_DENORM_MODE_16_64] = mode->field_f16_f64;
    fields[KD_DX10_CLAMP] = mode->dx10_clamp;
    fields[KD_IEEE_MODE] = mode->ieee;
    uint64_t lines = (code_bytes + PREFETCH_LINE - 1) / PREFETCH_LINE;
    fields[KD_PREFETCH_SIZE] = (uint32_t)MIN(lines, MOST_PREFETCH_LINES);
    fields[KD_WIDE_PREFETCH_SIZE] = (uint32_t)MIN(lines, UINT8_MAX);
    fields[KD_RESERVE_XNACK_MASK] =
        descriptor_defaults(&function->function->module->target).fields[KD_RESERVE_XNACK_MASK];
    describe_inputs(info, fields);
    describe_registers(&kernel);
    const char *bad = descriptor_encode(function->target, &kernel.descriptor, kernel.bytes);
    if (bad)
        ir_fail(function->function, NULL, "the kernel descriptor cannot hold its '%s'", bad);
    return kernel;
}

/* The largest LDS of each processor is 128 blocks, or 160 of 2 KB. */
uint32_t emit_lds_granule(const Target *target) {
    return MIN(target->processor->lds_bytes / 128, 2048);
}

/* Without HSA, nothing else fills in the LDS size. */
static uint32_t complete_rsrc2(const KernelFacts *kernel) {
    enum { LDS_SHIFT = 15, TRAP_PRESENT = 1 << 6 };
    uint32_t granule = emit_lds_granule(kernel->function->target);
    uint32_t blocks = (kernel->info->lds_bytes + granule - 1) / granule;
    return descriptor_word(kernel, DESCRIPTOR_RSRC2) | blocks << LDS_SHIFT |
           (target_has(kernel->function->target, FEATURE_TRAP_HANDLER) ? TRAP_PRESENT : 0);
}

static void emit_kernel_code_t(Output *output, const KernelFacts *kernel) {
    enum { ELEMENTS_OF_4 = 1 << 17, POINTERS_64 = 1 << 19, DYNAMIC_STACK = 20, XNACK = 22 };
    const Target *target = kernel->function->target;
    const AbiFunction *info = kernel->info;
    uint32_t properties =
        (descriptor_word(kernel, DESCRIPTOR_PROPERTIES) & (uint32_t)low_bits(11)) | ELEMENTS_OF_4 |
        POINTERS_64 | (uint32_t)info->usage.has_dynamic_stack << DYNAMIC_STACK |
        (uint32_t)target_has(target, FEATURE_XNACK) << XNACK;
    const struct {
        uint8_t offset, size;
        uint32_t value;
    } members[] = {{0, 4, 1}, /* the version is 1.2 */
                   {4, 4, 2},
                   {8, 2, 1}, /* the machine */
                   {10, 2, target->processor->major},
                   {12, 2, target->processor->minor},
                   {14, 2, target->processor->stepping},
                   {16, 4, HEADER_BYTES}, /* where the code starts */
                   {48, 4, descriptor_word(kernel, DESCRIPTOR_RSRC1)},
                   {52, 4, complete_rsrc2(kernel)},
                   {56, 4, properties},
                   {60, 4, info->usage.stack_bytes},
                   {64, 4, info->lds_bytes},
                   {68, 4, info->gds_bytes},
                   {72, 4, info->kernarg.bytes},
                   {84, 2, kernel->sgprs},
                   {86, 2, kernel->vgprs},
                   {100, 1, MAX(trailing_zeros(info->kernarg.align), 4)}, /* three alignments */
                   {101, 1, 4},
                   {102, 1, 4},
                   {103, 1, trailing_zeros(target->wave_size)},
                   {104, 4, UINT32_MAX}}; /* no calling convention */
    uint8_t header[HEADER_BYTES] = {0};
    for (size_t i = 0; i < COUNT_OF(members); i++)
        memcpy(header + members[i].offset, &members[i].value, members[i].size);
    output_type(output, output_name(output, info->function->global), SYMBOL_HSA_KERNEL);
    output_bytes(output, header, sizeof header);
}

static unsigned emit_inst(Output *output, const Target *target, const IsaInst *inst) {
    uint32_t words[ISA_MAX_DWORDS];
    unsigned dwords = isa_encode(target, inst, words);
    if (output->object) {
        output_bytes(output, words, 4 * (uint64_t)dwords);
    } else {
        buffer_char(&output->text, '\t');
        isa_print(target, inst, (Str){0}, &output->text);
        buffer_char(&output->text, '\n');
    }
    return dwords;
}

/* Firmware that preloads arguments skips 256 bytes; older firmware runs these loads instead. */
static void emit_preload_fallback(Output *output, const KernelFacts *kernel) {
    static const uint16_t loads[] = {S_LOAD_B32, S_LOAD_B64, S_LOAD_B128, S_LOAD_B256};
    const Target *target = kernel->function->target;
    const EntryLayout *entry = &kernel->info->entry;
    unsigned count = kernel->info->kernarg.preloaded, position = 0;
    for (unsigned done = 0; done < count;) {
        unsigned reg = entry->preload_reg + done;
        unsigned size = MIN(63 - leading_zeros(count - done), reg % 4 ? 1 : 3);
        IsaInst load = {.op = loads[size],
                        .def_count = 1,
                        .operand_count = 3,
                        .mods.offset = (int32_t)(4 * done),
                        .operands = {code_reg(reg, 1U << size),
                                     code_reg(entry->regs[INPUT_KERNARG_PTR], 2),
                                     code_reg(REG_NONE, 0)}};
        position += emit_inst(output, target, &load);
        done += 1U << size;
    }
    IsaWaits waits = {.vm = UINT8_MAX, .exp = UINT8_MAX, .lgkm = 0};
    position += emit_inst(
        output, target, &(IsaInst){.op = S_WAITCNT, .mods.offset = isa_pack_waits(target, waits)});
    emit_inst(
        output, target,
        &(IsaInst){.op = S_BRANCH, .mods.offset = (int32_t)(HEADER_BYTES / 4 - position - 1)});
    output_align(output, HEADER_BYTES);
}

uint32_t emit_kernel_header(Output *output, const KernelFacts *kernel) {
    if (kernel->function->target->os == OS_MESA)
        emit_kernel_code_t(output, kernel);
    else if (kernel->info->kernarg.preloaded &&
             !target_has(kernel->function->target, FEATURE_CLUSTERS))
        emit_preload_fallback(output, kernel);
    else
        return 0;
    return HEADER_BYTES;
}

static void emit_descriptor(Output *output, const KernelFacts *kernel) {
    Str name = output_name(output, kernel->info->function->global);
    output_switch(output, output_plain_section(".rodata", SECTION_ALLOC));
    output_align(output, DESCRIPTOR_BYTES);
    if (output->object) {
        descriptor_add(output->object, output->object_section, object_symbol(output->object, name),
                       kernel->bytes);
        return;
    }
    Buffer quoted = {.arena = kernel->function->scratch};
    output_print_name(&quoted, name);
    descriptor_print(kernel->function->target, &kernel->descriptor,
                     output->module->options.code_object_version, (Str){quoted.at, quoted.length},
                     &output->text);
}

/* Pairs of a register's address and its value; a function has zeros. */
static void emit_config(Output *output, const KernelFacts *kernel) {
    enum { RSRC1 = 0xb848, RSRC2 = 0xb84c, SCRATCH = 0xb860, SGPR_SPILLS = 4, VGPR_SPILLS = 8 };
    enum { SCRATCH_SIZE_SHIFT = 12 };
    uint32_t pairs[][2] = {{RSRC1}, {RSRC2}, {SCRATCH}, {SGPR_SPILLS}, {VGPR_SPILLS}};
    if (kernel) {
        const Target *target = kernel->function->target;
        uint32_t wave_bytes = kernel->info->usage.stack_bytes * target->wave_size;
        pairs[0][1] = descriptor_word(kernel, DESCRIPTOR_RSRC1);
        pairs[1][1] = complete_rsrc2(kernel);
        pairs[2][1] = (wave_bytes + scratch_granule(target) - 1) / scratch_granule(target)
                      << SCRATCH_SIZE_SHIFT;
        pairs[3][1] = kernel->function->sgpr_spills;
        pairs[4][1] = kernel->function->vgpr_spills;
    }
    output_switch(output, output_plain_section(".AMDGPU.config", 0));
    size_t first = 0;
    if (kernel && emit_is_graphics_stage(kernel->info->function)) {
        emit_stage_config(output, kernel, pairs[0][1], pairs[2][1]);
        first = 3;
    }
    for (size_t i = first; i < COUNT_OF(pairs); i++)
        output_bytes(output, pairs[i], sizeof pairs[i]);
}

void emit_properties(Output *output, const KernelFacts *kernel) {
    unsigned os = output->module->target.os;
    if (os == OS_NONE || os == OS_MESA) {
        emit_config(output, kernel);
    } else if (kernel && os == OS_PAL) {
        emit_pal_stage(output, kernel, descriptor_word(kernel, DESCRIPTOR_RSRC1),
                       complete_rsrc2(kernel));
    } else if (kernel) {
        emit_descriptor(output, kernel);
        emit_kernel_metadata(output, kernel);
    }
}
