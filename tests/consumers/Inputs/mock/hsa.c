/* A mock of the HSA runtime, compiled against the real header. It has one CPU and one GPU, which
 * MOCK_GPU names. With MOCK_FAULTY set, each launch spoils a word of every buffer. */
#pragma GCC visibility push(default)
#include <hsa/hsa.h>
#pragma GCC visibility pop
#include <stdlib.h>

#include "device.h"

enum { CPU = 1, GPU, KERNARG_REGION, DEVICE_REGION, DOORBELL, COMPLETION, KERNEL, QUEUE_SIZE = 64 };

static hsa_kernel_dispatch_packet_t packets[QUEUE_SIZE];
static hsa_queue_t the_queue = {
    .base_address = packets, .doorbell_signal = {DOORBELL}, .size = QUEUE_SIZE};
static uint64_t write_index;
static hsa_signal_value_t completion;
static Str read_bytes;
static MockCode *code;
static char kernel_name[4096];
static bool is_frozen;

/* The prototypes are the header's, whatever a mock needs of them. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
#pragma GCC diagnostic ignored "-Wmissing-prototypes"
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

hsa_status_t hsa_init(void) {
    return getenv("MOCK_GPU") ? HSA_STATUS_SUCCESS : HSA_STATUS_ERROR_OUT_OF_RESOURCES;
}

hsa_status_t hsa_iterate_agents(hsa_status_t (*visit)(hsa_agent_t, void *), void *data) {
    visit((hsa_agent_t){CPU}, data);
    return visit((hsa_agent_t){GPU}, data);
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value) {
    REQUIRE(attribute == HSA_AGENT_INFO_NAME || attribute == HSA_AGENT_INFO_DEVICE);
    const char *name = agent.handle == GPU ? getenv("MOCK_GPU") : NULL;
    if (attribute == HSA_AGENT_INFO_NAME)
        strncpy(value, name ? name : "a CPU", 64);
    else
        *(hsa_device_type_t *)value = name ? HSA_DEVICE_TYPE_GPU : HSA_DEVICE_TYPE_CPU;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_agent_iterate_regions(hsa_agent_t agent,
                                       hsa_status_t (*visit)(hsa_region_t, void *), void *data) {
    REQUIRE(agent.handle == GPU);
    visit((hsa_region_t){DEVICE_REGION}, data);
    return visit((hsa_region_t){KERNARG_REGION}, data);
}

hsa_status_t hsa_region_get_info(hsa_region_t region, hsa_region_info_t attribute, void *value) {
    REQUIRE(attribute == HSA_REGION_INFO_SEGMENT || attribute == HSA_REGION_INFO_GLOBAL_FLAGS);
    uint32_t flags = region.handle == DEVICE_REGION
                         ? HSA_REGION_GLOBAL_FLAG_COARSE_GRAINED
                         : HSA_REGION_GLOBAL_FLAG_KERNARG | HSA_REGION_GLOBAL_FLAG_FINE_GRAINED;
    *(uint32_t *)value = attribute == HSA_REGION_INFO_SEGMENT ? HSA_REGION_SEGMENT_GLOBAL : flags;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_memory_allocate(hsa_region_t region, size_t size, void **memory) {
    REQUIRE(region.handle == DEVICE_REGION || region.handle == KERNARG_REGION);
    *memory = mock_allocate(size);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_memory_free(void *memory) {
    mock_free(memory);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_memory_copy(void *to, const void *from, size_t size) {
    memcpy(to, from, size);
    return HSA_STATUS_SUCCESS;
}

/* ---- One executable at a time ---- */

hsa_status_t hsa_code_object_reader_create_from_memory(const void *bytes, size_t size,
                                                       hsa_code_object_reader_t *reader) {
    read_bytes = (Str){bytes, size};
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_code_object_reader_destroy(hsa_code_object_reader_t reader) {
    read_bytes = (Str){0};
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_create_alt(hsa_profile_t profile,
                                       hsa_default_float_rounding_mode_t rounding,
                                       const char *options, hsa_executable_t *executable) {
    REQUIRE(!code && profile == HSA_PROFILE_FULL &&
            rounding == HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT);
    is_frozen = false;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_load_agent_code_object(hsa_executable_t executable, hsa_agent_t agent,
                                                   hsa_code_object_reader_t reader,
                                                   const char *options,
                                                   hsa_loaded_code_object_t *loaded) {
    const char *processor = getenv("MOCK_GPU");
    code = mock_load(read_bytes.at, read_bytes.length);
    REQUIRE(agent.handle == GPU && processor &&
            strcmp(code->object->target.processor->name, processor) == 0);
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_freeze(hsa_executable_t executable, const char *options) {
    is_frozen = true;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_destroy(hsa_executable_t executable) {
    mock_unload(code);
    code = NULL;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_get_symbol_by_name(hsa_executable_t executable, const char *name,
                                               const hsa_agent_t *agent,
                                               hsa_executable_symbol_t *symbol) {
    size_t length = strlen(name) - strlen(".kd");
    REQUIRE(is_frozen && agent->handle == GPU && load_symbol(code->object, str_of(name)) &&
            length < sizeof kernel_name && strcmp(name + length, ".kd") == 0);
    memcpy(kernel_name, name, length);
    kernel_name[length] = '\0';
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_executable_symbol_get_info(hsa_executable_symbol_t symbol,
                                            hsa_executable_symbol_info_t attribute, void *value) {
    REQUIRE(attribute == HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT);
    *(uint64_t *)value = KERNEL;
    return HSA_STATUS_SUCCESS;
}

/* ---- The queue ---- */

/* The emulator lays out the hidden arguments itself, so the caller's are only checked. */
static void check_hidden(Str kind, uint64_t value, wavec_dispatch *dispatch, unsigned dimensions) {
    unsigned axis = (unsigned)(kind.at[kind.length - 1] - 'x') % 3;
    unsigned grid = MAX(dispatch->grid[axis], 1), block = MAX(dispatch->block[axis], 1);
    if (str_starts_with(kind, "hidden_block_count_"))
        REQUIRE(value == grid / block);
    else if (str_starts_with(kind, "hidden_group_size_"))
        REQUIRE(value == block);
    else if (str_starts_with(kind, "hidden_remainder_"))
        REQUIRE(value == grid % block);
    else if (str_starts_with(kind, "hidden_global_offset_"))
        dispatch->offset[axis] = (unsigned)value;
    else if (str_is(kind, "hidden_grid_dims"))
        REQUIRE(value == dimensions);
}

static void read_arguments(const hsa_kernel_dispatch_packet_t *packet, const LoadedKernel *kernel,
                           wavec_dispatch *dispatch, wavec_argument *arguments) {
    const MetadataNode *parameters = load_field(kernel->metadata, ".args", NODE_LIST);
    uint64_t lds_end = packet->group_segment_size;
    for (uint32_t i = parameters ? parameters->count : 0; i--;) {
        const MetadataNode *parameter = &parameters->items[i];
        Str kind = load_text(parameter, ".value_kind");
        char *value = (char *)packet->kernarg_address + load_number(parameter, ".offset");
        uint64_t number = load_little_endian(value, MIN(load_number(parameter, ".size"), 8));
        if (str_starts_with(kind, "hidden_")) {
            check_hidden(kind, number, dispatch, packet->setup);
            continue;
        }
        dispatch->argument_count = MAX(dispatch->argument_count, i + 1);
        arguments[i] = mock_argument(parameter, value);
        if (str_is(kind, "dynamic_shared_pointer")) {
            REQUIRE(number >= kernel->lds_bytes && number <= lds_end);
            arguments[i] = (wavec_argument){WAVEC_ARGUMENT_LOCAL, NULL, lds_end - number};
            lds_end = number;
        }
    }
    REQUIRE(lds_end >= kernel->lds_bytes);
    dispatch->lds = (unsigned)(lds_end - kernel->lds_bytes);
}

static void launch(hsa_kernel_dispatch_packet_t *packet) {
    LoadedKernel kernel = mock_kernel(code, kernel_name);
    REQUIRE(packet->header == (HSA_PACKET_TYPE_KERNEL_DISPATCH << HSA_PACKET_HEADER_TYPE |
                               HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                               HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE));
    REQUIRE(packet->kernel_object == KERNEL && packet->completion_signal.handle == COMPLETION);
    REQUIRE(packet->private_segment_size >= kernel.private_bytes + kernel.dynamic_stack);
    wavec_argument arguments[MOST_ARGUMENTS];
    wavec_dispatch dispatch = {
        .kernel = kernel_name,
        .grid = {packet->grid_size_x, packet->grid_size_y, packet->grid_size_z},
        .block = {packet->workgroup_size_x, packet->workgroup_size_y, packet->workgroup_size_z},
        .arguments = arguments};
    for (unsigned axis = packet->setup; axis < 3; axis++) {
        REQUIRE(dispatch.grid[axis] == 1 && dispatch.block[axis] == 1);
        dispatch.grid[axis] = dispatch.block[axis] = 0;
    }
    read_arguments(packet, &kernel, &dispatch, arguments);
    mock_launch(code, &dispatch);
    for (size_t i = 0; getenv("MOCK_FAULTY") && i < dispatch.argument_count; i++)
        if (arguments[i].kind == WAVEC_ARGUMENT_BUFFER)
            memset(arguments[i].data, 0x55, MIN(arguments[i].size, 4));
    packet->header = HSA_PACKET_TYPE_INVALID;
    completion--;
}

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*on_error)(hsa_status_t, hsa_queue_t *, void *), void *data,
                              uint32_t private_size, uint32_t group_size, hsa_queue_t **queue) {
    REQUIRE(agent.handle == GPU && size == QUEUE_SIZE && type == HSA_QUEUE_TYPE_MULTI);
    *queue = &the_queue;
    return HSA_STATUS_SUCCESS;
}

uint64_t hsa_queue_add_write_index_relaxed(const hsa_queue_t *queue, uint64_t value) {
    REQUIRE(queue == &the_queue);
    write_index += value;
    return write_index - value;
}

hsa_status_t hsa_signal_create(hsa_signal_value_t value, uint32_t consumer_count,
                               const hsa_agent_t *consumers, hsa_signal_t *signal) {
    completion = value;
    signal->handle = COMPLETION;
    return HSA_STATUS_SUCCESS;
}

void hsa_signal_store_screlease(hsa_signal_t signal, hsa_signal_value_t value) {
    if (signal.handle == DOORBELL)
        launch(&packets[value % QUEUE_SIZE]);
    else
        completion = value;
}

hsa_signal_value_t hsa_signal_wait_scacquire(hsa_signal_t signal, hsa_signal_condition_t condition,
                                             hsa_signal_value_t bound, uint64_t timeout,
                                             hsa_wait_state_t state) {
    REQUIRE(signal.handle == COMPLETION && condition == HSA_SIGNAL_CONDITION_LT &&
            completion < bound);
    return completion;
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
