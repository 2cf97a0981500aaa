/* A mock of the HIP runtime: the calls that clang's host code and examples/hip make. */
#include "adapters/adapter.h"
#include "device.h"

typedef struct Sizes {
    unsigned axes[3];
} Sizes;

typedef struct Wrapper {
    uint32_t magic, version;
    const char *bundle;
} Wrapper;

static struct {
    const void *stub;
    const char *name;
} kernels[16];
static size_t kernel_count;
static MockCode *code;
static Sizes next_grid, next_block;
static size_t next_lds;

// NOLINTBEGIN(bugprone-reserved-identifier)

/* After the magic word and a count, each entry has an offset, a size and a counted name. */
EXPORT(void *__hipRegisterFatBinary(const Wrapper *wrapper)) {
    static const char magic[] = "__CLANG_OFFLOAD_BUNDLE__";
    REQUIRE(wrapper->magic == 0x48495046 && memcmp(wrapper->bundle, magic, strlen(magic)) == 0);
    const char *entry = wrapper->bundle + strlen(magic) + 8;
    for (uint64_t count = load_little_endian(entry - 8, 8); count--;) {
        Str name = {entry + 24, load_little_endian(entry + 16, 8)};
        if (str_consume(&name, "hipv4-amdgcn-amd-amdhsa--")) {
            code = mock_load(wrapper->bundle + load_little_endian(entry, 8),
                             load_little_endian(entry + 8, 8));
            REQUIRE(str_is(name, code->object->target.processor->name));
        }
        entry = name.at + name.length;
    }
    REQUIRE(code);
    return code;
}

EXPORT(void __hipUnregisterFatBinary(MockCode *registered)) {
    mock_unload(registered);
}

EXPORT(void __hipRegisterFunction(MockCode *registered, const void *stub, const char *name)) {
    REQUIRE(mock_kernel(registered, name).metadata && kernel_count < COUNT_OF(kernels));
    kernels[kernel_count].stub = stub;
    kernels[kernel_count++].name = name;
}

EXPORT(void __hipRegisterVar(const MockCode *registered, const void *shadow, const char *host_name,
                             const char *name, int is_external, size_t size)) {
    const LoadedSymbol *symbol = load_symbol(registered->object, str_of(name));
    REQUIRE(shadow && host_name && !is_external && symbol && symbol->size == size);
}

EXPORT(int __hipPushCallConfiguration(Sizes grid, Sizes block, size_t lds)) {
    next_grid = grid;
    next_block = block;
    next_lds = lds;
    return 0;
}

EXPORT(int __hipPopCallConfiguration(Sizes *grid, Sizes *block, size_t *lds, void **stream)) {
    *grid = next_grid;
    *block = next_block;
    *lds = next_lds;
    *stream = NULL;
    return 0;
}

// NOLINTEND(bugprone-reserved-identifier)

EXPORT(int hipLaunchKernel(const void *stub, Sizes groups, Sizes block, void **values,
                           size_t lds)) {
    wavec_argument arguments[MOST_ARGUMENTS];
    wavec_dispatch dispatch = {.lds = (unsigned)lds, .arguments = arguments};
    for (size_t i = 0; i < kernel_count; i++)
        dispatch.kernel = kernels[i].stub == stub ? kernels[i].name : dispatch.kernel;
    REQUIRE(dispatch.kernel);
    for (unsigned axis = 0; axis < 3; axis++) {
        dispatch.grid[axis] = groups.axes[axis] * block.axes[axis];
        dispatch.block[axis] = block.axes[axis];
    }
    const MetadataNode *parameters =
        load_field(mock_kernel(code, dispatch.kernel).metadata, ".args", NODE_LIST);
    for (uint32_t i = 0; parameters && i < parameters->count; i++)
        if (!str_starts_with(load_text(&parameters->items[i], ".value_kind"), "hidden_"))
            arguments[dispatch.argument_count++] = mock_argument(&parameters->items[i], values[i]);
    mock_launch(code, &dispatch);
    return 0;
}

EXPORT(int hipMalloc(void **memory, size_t size)) {
    *memory = mock_allocate(size);
    return 0;
}

EXPORT(int hipFree(void *memory)) {
    mock_free(memory);
    return 0;
}

EXPORT(int hipMemcpy(void *to, const void *from, size_t size)) {
    memcpy(to, from, size);
    return 0;
}
