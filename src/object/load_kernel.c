/* Finds a kernel and reads how it starts, from its descriptor (AMDGPUUsage, "Kernel Descriptor").
 */
#include "object/load.h"

/* Byte offsets. */
enum {
    DESCRIPTOR_LDS = 0,
    DESCRIPTOR_PRIVATE = 4,
    DESCRIPTOR_KERNARGS = 8,
    DESCRIPTOR_ENTRY = 16,
    DESCRIPTOR_RESOURCE3 = 44,
    DESCRIPTOR_RESOURCE1 = 48,
    DESCRIPTOR_RESOURCE2 = 52,
    DESCRIPTOR_PROPERTIES = 56,
    DESCRIPTOR_PRELOAD = 58,
    DESCRIPTOR_SIZE = 64,
    HEADER_PRIVATE = 60,
    HEADER_LDS = 64,
    HEADER_KERNARGS = 72,
    HEADER_SIZE = 256
};

enum { CONFIG_RESOURCE1 = 0xb848, CONFIG_RESOURCE2 = 0xb84c, CONFIG_SCRATCH = 0xb860 };
enum { LDS_GRANULE = 512, UNKNOWN_SPLIT = 1 << 30 };

/* A bit field, as its first bit and its width. */
#define RESOURCE1_VGPRS 0, 6
#define RESOURCE1_SGPRS 6, 4
#define RESOURCE1_FLOAT_MODE 12, 8
#define RESOURCE1_DX10_CLAMP 21, 1
#define RESOURCE1_IEEE 23, 1
#define RESOURCE1_WORKGROUP_PROCESSOR 29, 1
#define RESOURCE2_SCRATCH 0, 1
#define RESOURCE2_USER_SGPRS 1, 5
#define RESOURCE2_MANY_USER_SGPRS 1, 6
#define RESOURCE2_WORKGROUP_IDS 7, 3
#define RESOURCE2_WORKGROUP_INFO 10, 1
#define RESOURCE2_WORKITEM_IDS 11, 2
#define RESOURCE2_LDS 15, 9
#define SCRATCH_WAVE_SIZE 12, 15
#define RESOURCE3_ACCUMULATOR_OFFSET 0, 6
#define PROPERTY_USER_INPUTS 0, USER_INPUT_COUNT
#define PROPERTY_WAVE32 10, 1
#define PROPERTY_DYNAMIC_STACK 11, 1
#define PRELOAD_DWORDS 0, 7
#define PRELOAD_OFFSET 7, 9

enum { BANK_REGISTERS = 256, SGPR_GRANULE = 8, ALL_SGPRS = 108, ENTRY_ALIGNMENT = 256 };
/* Firmware that preloads arguments skips the code that would load them. */
enum { PRELOAD_PROLOGUE_BYTES = 256 };

static uint32_t field(uint32_t word, unsigned first, unsigned width) {
    return word >> first & low_bits(width);
}

static void read_registers(LoadedKernel *kernel, const Target *target, const uint32_t resource[3]) {
    bool unified = target_has(target, FEATURE_UNIFIED_VGPRS);
    bool rdna = target_has(target, FEATURE_NULL_REGISTER);
    bool extended = target_has(target, FEATURE_EXTENDED_VGPRS);
    if (target_has(target, FEATURE_WAVE32_ONLY))
        kernel->wave_size = 32;
    unsigned granule = extended ? 16 : unified || kernel->wave_size == 32 ? 8 : 4;
    unsigned total = (field(resource[0], RESOURCE1_VGPRS) + 1) * granule;
    kernel->vgprs = extended ? total : MIN(total, BANK_REGISTERS);
    if (unified && resource[2] != UNKNOWN_SPLIT) {
        unsigned split = (field(resource[2], RESOURCE3_ACCUMULATOR_OFFSET) + 1) * 4;
        kernel->vgprs = MIN(split, total);
        kernel->agprs = MIN(total - kernel->vgprs, BANK_REGISTERS);
    } else if (target_has(target, FEATURE_AGPRS)) {
        kernel->agprs = kernel->vgprs;
    }
    kernel->sgprs = rdna ? ALL_SGPRS : (field(resource[0], RESOURCE1_SGPRS) + 1) * SGPR_GRANULE;
    kernel->workgroup_processor =
        rdna && !extended && field(resource[0], RESOURCE1_WORKGROUP_PROCESSOR);
    kernel->mode = field(resource[0], RESOURCE1_FLOAT_MODE);
    if (target_has(target, FEATURE_IEEE_MODE))
        kernel->mode |= field(resource[0], RESOURCE1_DX10_CLAMP) * MODE_DX10_CLAMP |
                        field(resource[0], RESOURCE1_IEEE) * MODE_IEEE;
    kernel->scratch_enabled = field(resource[1], RESOURCE2_SCRATCH);
    kernel->user_sgprs = extended ? field(resource[1], RESOURCE2_MANY_USER_SGPRS)
                                  : field(resource[1], RESOURCE2_USER_SGPRS);
    for (unsigned axis = 0; axis < 3; axis++)
        kernel->workgroup_id[axis] = field(resource[1], RESOURCE2_WORKGROUP_IDS) >> axis & 1;
    kernel->workgroup_info = field(resource[1], RESOURCE2_WORKGROUP_INFO);
    kernel->workitem_dimensions = MIN(field(resource[1], RESOURCE2_WORKITEM_IDS) + 1, 3);
}

static const uint8_t *record_at(Context *context, const LoadedObject *object,
                                const LoadedSymbol *symbol, uint64_t size) {
    if (symbol->offset > object->size || object->size - symbol->offset < size)
        fail(context, "'%.*s' lies outside the code object", STR_ARG(symbol->name));
    return object->image + symbol->offset;
}

static void read_descriptor(Context *context, const LoadedObject *object,
                            const LoadedSymbol *symbol, LoadedKernel *kernel) {
    const uint8_t *bytes = record_at(context, object, symbol, DESCRIPTOR_SIZE);
    uint32_t properties = load_little_endian(bytes + DESCRIPTOR_PROPERTIES, 2);
    uint32_t preload = load_little_endian(bytes + DESCRIPTOR_PRELOAD, 2);
    uint32_t resource[3] = {load_little_endian(bytes + DESCRIPTOR_RESOURCE1, 4),
                            load_little_endian(bytes + DESCRIPTOR_RESOURCE2, 4),
                            load_little_endian(bytes + DESCRIPTOR_RESOURCE3, 4)};
    kernel->lds_bytes = load_little_endian(bytes + DESCRIPTOR_LDS, 4);
    kernel->private_bytes = load_little_endian(bytes + DESCRIPTOR_PRIVATE, 4);
    kernel->kernarg_bytes = load_little_endian(bytes + DESCRIPTOR_KERNARGS, 4);
    kernel->entry = symbol->offset + load_little_endian(bytes + DESCRIPTOR_ENTRY, 8);
    kernel->user_inputs = field(properties, PROPERTY_USER_INPUTS);
    kernel->wave_size = field(properties, PROPERTY_WAVE32) ? 32 : 64;
    kernel->dynamic_stack = field(properties, PROPERTY_DYNAMIC_STACK);
    kernel->preload_dwords = field(preload, PRELOAD_DWORDS);
    kernel->preload_offset = field(preload, PRELOAD_OFFSET) * sizeof(uint32_t);
    if (kernel->preload_dwords && !target_has(&object->target, FEATURE_EXTENDED_VGPRS))
        kernel->entry += PRELOAD_PROLOGUE_BYTES;
    read_registers(kernel, &object->target, resource);
}

/* An amd_kernel_code_t, as mesa3d has before the code. */
static void read_header(Context *context, const LoadedObject *object, LoadedKernel *kernel) {
    const uint8_t *bytes = record_at(context, object, kernel->code, HEADER_SIZE);
    uint32_t properties = load_little_endian(bytes + DESCRIPTOR_PROPERTIES, 2);
    uint32_t resource[3] = {load_little_endian(bytes + DESCRIPTOR_RESOURCE1, 4),
                            load_little_endian(bytes + DESCRIPTOR_RESOURCE2, 4), UNKNOWN_SPLIT};
    kernel->entry = kernel->code->offset + load_little_endian(bytes + DESCRIPTOR_ENTRY, 8);
    kernel->private_bytes = load_little_endian(bytes + HEADER_PRIVATE, 4);
    kernel->lds_bytes = load_little_endian(bytes + HEADER_LDS, 4);
    kernel->kernarg_bytes = load_little_endian(bytes + HEADER_KERNARGS, 4);
    kernel->user_inputs = field(properties, PROPERTY_USER_INPUTS);
    kernel->wave_size = field(properties, PROPERTY_WAVE32) ? 32 : 64;
    read_registers(kernel, &object->target, resource);
}

typedef struct Config {
    uint32_t resource1, resource2, scratch;
} Config;

/* Without an OS, .AMDGPU.config holds pairs of a register and its value, for each function in turn.
 * Those of functions that are no kernels hold zeros. Returns their count, and the one wanted. */
static unsigned read_configs(const LoadedObject *object, bool only_kernels, unsigned wanted,
                             Config *config) {
    unsigned count = 0;
    bool skips = false;
    for (size_t at = 0; at + 8 <= object->config.length; at += 8) {
        uint32_t key = load_little_endian(object->config.at + at, 4);
        uint32_t value = load_little_endian(object->config.at + at + 4, 4);
        if (key == CONFIG_RESOURCE1) {
            skips = only_kernels && !value;
            count += !skips;
        }
        if (skips || count != wanted + 1)
            continue;
        config->resource1 = key == CONFIG_RESOURCE1 ? value : config->resource1;
        config->resource2 = key == CONFIG_RESOURCE2 ? value : config->resource2;
        config->scratch = key == CONFIG_SCRATCH ? value : config->scratch;
    }
    return count;
}

/* A private function has no symbol. Then the kernels are told by their alignment. Where
 * shaders have entries too, the first count still serves. */
static Config find_config(Context *context, const LoadedObject *object, const LoadedSymbol *code) {
    Config first = {0};
    for (unsigned only_kernels = 0; only_kernels < 2; only_kernels++) {
        unsigned earlier = 0, all = 0;
        for (uint32_t i = 0; i < object->symbols.count; i++) {
            const LoadedSymbol *symbol = &object->symbols.at[i];
            if (symbol->kind == LOADED_FUNCTION &&
                !(only_kernels && symbol->offset % ENTRY_ALIGNMENT)) {
                all++;
                earlier += symbol->offset < code->offset;
            }
        }
        Config config = {0};
        if (read_configs(object, only_kernels, earlier, &config) == all)
            return config;
        first = only_kernels ? first : config;
    }
    if (!first.resource1)
        fail(context, "cannot tell which part of .AMDGPU.config belongs to '%.*s'",
             STR_ARG(code->name));
    return first;
}

/* The section records neither the wave size nor which user SGPRs there are. The processor's default
 * is assumed, and the inputs that compilers most often choose for that count. */
static void read_config(Context *context, const LoadedObject *object, LoadedKernel *kernel) {
    static const uint8_t likeliest[] = {USER_KERNARGS, USER_DISPATCH, USER_DISPATCH_ID, USER_QUEUE,
                                        USER_FLAT_SCRATCH};
    Config config = find_config(context, object, kernel->code);
    uint32_t resource[3] = {config.resource1, config.resource2, UNKNOWN_SPLIT};
    bool fine_scratch = target_has(&object->target, FEATURE_HALF_REGISTERS);
    kernel->entry = kernel->code->offset;
    kernel->wave_size = object->target.wave_size;
    kernel->lds_bytes = field(resource[1], RESOURCE2_LDS) * LDS_GRANULE /
                        (object->target.generation == GEN_GFX6 ? 2 : 1);
    kernel->private_bytes =
        field(config.scratch, SCRATCH_WAVE_SIZE) * (fine_scratch ? 256 : 1024) / kernel->wave_size;
    read_registers(kernel, &object->target, resource);
    for (unsigned i = 0; i < MIN(kernel->user_sgprs / 2, COUNT_OF(likeliest)); i++)
        kernel->user_inputs |= 1U << likeliest[i];
}

static void find_metadata(const LoadedObject *object, Str descriptor, LoadedKernel *kernel) {
    for (uint32_t note = 0; note < object->notes.count; note++) {
        const MetadataNode *list = load_field(&object->notes.at[note], "amdhsa.kernels", NODE_LIST);
        for (uint32_t i = 0; list && i < list->count; i++)
            if (str_equal(load_text(&list->items[i], ".symbol"), descriptor)) {
                kernel->metadata = &list->items[i];
                kernel->note = &object->notes.at[note];
                return;
            }
    }
}

LoadedKernel load_kernel(Arena *arena, const LoadedObject *object, Str name) {
    Context *context = arena->context;
    Str descriptor_name = str_format(arena, "%.*s.kd", STR_ARG(name));
    const LoadedSymbol *descriptor = load_symbol(object, descriptor_name);
    LoadedKernel kernel = {.code = load_symbol(object, name)};
    find_metadata(object, descriptor_name, &kernel);
    if (descriptor)
        read_descriptor(context, object, descriptor, &kernel);
    else if (kernel.code && kernel.code->kind == LOADED_HEADED_KERNEL)
        read_header(context, object, &kernel);
    else if (kernel.code && kernel.code->kind == LOADED_FUNCTION && object->config.length)
        read_config(context, object, &kernel);
    else
        fail(context, "there is no kernel '%.*s'", STR_ARG(name));
    if (kernel.entry >= object->size || kernel.entry % ENTRY_ALIGNMENT)
        fail(context, "the entry of kernel '%.*s' is misplaced", STR_ARG(name));
    if (kernel.wave_size == 32 && !target_has(&object->target, FEATURE_NULL_REGISTER))
        fail(context, "%s has no waves of 32 lanes", object->target.processor->name);
    return kernel;
}
