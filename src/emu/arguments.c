/* Does the runtime's part of a dispatch: lays out the kernel's arguments as its metadata says, or
 * by their natural alignment where it has none, and fills the dispatch packet and the queue. */
#include <inttypes.h>

#include "emu/machine.h"

/* Byte offsets in hsa_kernel_dispatch_packet_t and amd_queue_t. */
enum {
    PACKET_DIMENSIONS = 2,
    PACKET_BLOCK = 4,
    PACKET_GRID = 12,
    PACKET_PRIVATE_BYTES = 24,
    PACKET_LDS_BYTES = 28,
    PACKET_KERNARGS = 40,
    PACKET_SIZE = 64,
    QUEUE_SHARED_APERTURE = 64,
    QUEUE_PRIVATE_APERTURE = 68,
    QUEUE_SIZE = 256
};

enum {
    MAX_ARGUMENTS = 4096,
    MAX_KERNARG_BYTES = 1 << 20,
    KERNARG_PADDING = 64, /* scalar loads of the last arguments may be widened */
    LOCAL_ALIGNMENT = 16,
    BARE_HEADER_BYTES = 36 /* without an OS: workgroup counts, grid and block, before the rest */
};

typedef struct Binder {
    Machine *machine;
    Buffer bytes;
    uint64_t lds_bytes;
} Binder;

static void put(uint8_t *bytes, unsigned offset, uint64_t value, unsigned size) {
    memcpy(bytes + offset, &value, size);
}

static void map_region(Machine *machine, size_t index, const char *name, void *bytes, uint64_t size,
                       uint64_t writable_from) {
    if (size > UINT32_MAX)
        fail(machine->context, "%s is larger than 4 GiB", name);
    machine->regions.at[index] = (Region){name, region_address(index), size, writable_from, bytes};
}

static uint8_t *reserve(Binder *binder, uint64_t offset, uint64_t size) {
    if (offset > MAX_KERNARG_BYTES || size > MAX_KERNARG_BYTES)
        fail(binder->machine->context, "the kernel's arguments are too large");
    if (offset + size >= binder->bytes.length) {
        size_t more = offset + size - binder->bytes.length;
        memset(buffer_extend(&binder->bytes, more), 0, more);
    }
    return (uint8_t *)binder->bytes.at + offset;
}

static unsigned dimensions(const Machine *machine) {
    const unsigned *grid = machine->run->dispatch->grid;
    return grid[2] ? 3 : grid[1] ? 2 : 1;
}

static size_t passed_size(const wavec_argument *argument) {
    return argument->kind == WAVEC_ARGUMENT_VALUE   ? argument->size
           : argument->kind == WAVEC_ARGUMENT_LOCAL ? sizeof(uint32_t)
                                                    : sizeof(uint64_t);
}

static void bind(Binder *binder, size_t index, uint64_t offset, uint64_t alignment) {
    const wavec_argument *argument = &binder->machine->run->dispatch->arguments[index];
    uint8_t *bytes = reserve(binder, offset, passed_size(argument));
    if (argument->kind == WAVEC_ARGUMENT_BUFFER) {
        put(bytes, 0, emu_argument_address(index), sizeof(uint64_t));
    } else if (argument->kind == WAVEC_ARGUMENT_LOCAL) {
        bool wider = is_power_of_two(alignment) && alignment > LOCAL_ALIGNMENT;
        binder->lds_bytes = align_up(binder->lds_bytes, wider ? alignment : LOCAL_ALIGNMENT);
        put(bytes, 0, binder->lds_bytes, sizeof(uint32_t));
        vec_push(binder->machine->arena, &binder->machine->locals,
                 (LocalArgument){binder->lds_bytes, argument->size});
        binder->lds_bytes += MIN(argument->size, UINT32_MAX);
    } else if (argument->size) {
        memcpy(bytes, argument->data, argument->size);
    }
}

static uint64_t hidden_value(const Binder *binder, Str kind) {
    Machine *machine = binder->machine;
    unsigned axis = kind.length ? (unsigned)(kind.at[kind.length - 1] - 'x') % 3 : 0;
    if (str_starts_with(kind, "block_count_"))
        return machine->grid[axis] / machine->block[axis];
    if (str_starts_with(kind, "group_size_"))
        return machine->block[axis];
    if (str_starts_with(kind, "remainder_"))
        return machine->grid[axis] % machine->block[axis];
    if (str_starts_with(kind, "global_offset_"))
        return machine->run->dispatch->offset[axis];
    if (str_is(kind, "printf_buffer") && !machine->run->open_memory)
        return emu_printf_map_buffer(machine);
    if (str_is(kind, "hostcall_buffer") && !machine->run->open_memory)
        return emu_printf_map_hostcalls(machine);
    if (str_is(kind, "grid_dims"))
        return dimensions(machine);
    if (str_is(kind, "dynamic_lds_size"))
        return binder->lds_bytes - machine->kernel.lds_bytes;
    if (str_is(kind, "private_base"))
        return PRIVATE_APERTURE >> 32;
    if (str_is(kind, "shared_base"))
        return SHARED_APERTURE >> 32;
    return str_is(kind, "queue_ptr") ? region_address(REGION_QUEUE) : 0;
}

/* The first argument from `index` on that takes a parameter. */
static size_t next_passed(const wavec_dispatch *dispatch, size_t index) {
    while (index < dispatch->argument_count &&
           dispatch->arguments[index].kind == WAVEC_ARGUMENT_MEMORY)
        index++;
    return index;
}

static void bind_described(Binder *binder, const MetadataNode *parameters) {
    Context *context = binder->machine->context;
    const wavec_dispatch *dispatch = binder->machine->run->dispatch;
    size_t index = next_passed(dispatch, 0);
    for (uint32_t i = 0; i < parameters->count; i++) {
        const MetadataNode *parameter = &parameters->items[i];
        Str kind = load_text(parameter, ".value_kind");
        uint64_t offset = load_number(parameter, ".offset"), size = load_number(parameter, ".size");
        uint8_t *bytes = reserve(binder, offset, size);
        if (str_consume(&kind, "hidden_")) {
            put(bytes, 0, hidden_value(binder, kind), MIN(size, sizeof(uint64_t)));
            continue;
        }
        if (index == dispatch->argument_count)
            fail(context, "the kernel takes more than %u arguments", i);
        size_t given = passed_size(&dispatch->arguments[index]);
        /* A vector of three takes the room of four. */
        if (given != size && (given % 3 || given / 3 * 4 != size))
            fail(context, "argument %zu has %zu bytes, but the kernel takes %" PRIu64 " (%.*s)",
                 index, given, size, STR_ARG(kind));
        bind(binder, index, offset, load_number(parameter, ".pointee_align"));
        index = next_passed(dispatch, index + 1);
    }
    if (index < dispatch->argument_count)
        fail(context, "the kernel takes only %zu arguments", index);
}

static void bind_in_order(Binder *binder) {
    const Machine *machine = binder->machine;
    const wavec_dispatch *dispatch = machine->run->dispatch;
    uint64_t start = machine->target.os == OS_NONE ? BARE_HEADER_BYTES : 0, offset = 0;
    for (unsigned axis = 0; start && axis < 3; axis++) {
        uint8_t *header = reserve(binder, 0, start);
        put(header, 4 * axis, (machine->grid[axis] - 1) / machine->block[axis] + 1, 4);
        put(header, 4 * (3 + axis), machine->grid[axis], 4);
        put(header, 4 * (6 + axis), machine->block[axis], 4);
    }
    for (size_t i = next_passed(dispatch, 0); i < dispatch->argument_count;
         i = next_passed(dispatch, i + 1)) {
        uint64_t size = passed_size(&dispatch->arguments[i]), alignment = 1;
        while (alignment < MIN(size, MAX_KERNARG_BYTES))
            alignment *= 2;
        offset = align_up(offset, alignment);
        bind(binder, i, start + offset, 0);
        offset += alignment;
    }
}

static void map_packet_and_queue(Machine *machine) {
    uint8_t *packet = NEW_ARRAY(machine->arena, uint8_t, PACKET_SIZE);
    put(packet, PACKET_DIMENSIONS, dimensions(machine), 2);
    for (unsigned axis = 0; axis < 3; axis++) {
        put(packet, PACKET_BLOCK + 2 * axis, machine->block[axis], 2);
        put(packet, PACKET_GRID + 4 * axis, machine->grid[axis], 4);
    }
    put(packet, PACKET_PRIVATE_BYTES, machine->private_bytes, 4);
    put(packet, PACKET_LDS_BYTES, machine->lds_bytes, 4);
    put(packet, PACKET_KERNARGS, region_address(REGION_KERNARGS), 8);
    map_region(machine, REGION_PACKET, "the dispatch packet", packet, PACKET_SIZE, UINT64_MAX);
    uint8_t *queue = NEW_ARRAY(machine->arena, uint8_t, QUEUE_SIZE);
    put(queue, QUEUE_SHARED_APERTURE, SHARED_APERTURE >> 32, 4);
    put(queue, QUEUE_PRIVATE_APERTURE, PRIVATE_APERTURE >> 32, 4);
    map_region(machine, REGION_QUEUE, "the queue", queue, QUEUE_SIZE, UINT64_MAX);
}

static void map_buffers(Machine *machine) {
    const wavec_dispatch *dispatch = machine->run->dispatch;
    if (dispatch->argument_count > MAX_ARGUMENTS)
        fail(machine->context, "there are more than %d arguments", MAX_ARGUMENTS);
    machine->regions.count = machine->regions.capacity =
        REGION_ARGUMENTS + dispatch->argument_count;
    machine->regions.at = NEW_ARRAY(machine->arena, Region, machine->regions.count);
    const LoadedObject *object = machine->object;
    map_region(machine, REGION_IMAGE, "the code object", object->image, object->size,
               object->writable_from);
    for (size_t i = 0; i < dispatch->argument_count; i++) {
        const wavec_argument *argument = &dispatch->arguments[i];
        if (argument->kind == WAVEC_ARGUMENT_BUFFER || argument->kind == WAVEC_ARGUMENT_MEMORY)
            map_region(machine, REGION_ARGUMENTS + i,
                       str_format(machine->arena, "argument %zu", i).at, argument->data,
                       argument->size, 0);
    }
}

void emu_arguments_bind(Machine *machine) {
    const LoadedKernel *kernel = &machine->kernel;
    map_buffers(machine);
    Binder binder = {machine,
                     {.arena = machine->arena},
                     (uint64_t)kernel->lds_bytes + machine->run->dispatch->lds};
    const MetadataNode *parameters = load_field(kernel->metadata, ".args", NODE_LIST);
    if (parameters)
        bind_described(&binder, parameters);
    else
        bind_in_order(&binder);
    if (binder.lds_bytes > machine->target.processor->lds_bytes)
        fail(machine->context, "the workgroup needs %" PRIu64 " bytes of LDS, but %s has %u",
             binder.lds_bytes, machine->target.processor->name,
             machine->target.processor->lds_bytes);
    machine->lds_bytes = binder.lds_bytes;
    reserve(&binder, MAX(binder.bytes.length, kernel->kernarg_bytes), KERNARG_PADDING);
    map_region(machine, REGION_KERNARGS, "the kernel arguments", binder.bytes.at,
               binder.bytes.length, UINT64_MAX);
    map_packet_and_queue(machine);
}
