#include "device.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>

static wavec_argument allocations[MOST_ARGUMENTS];

void mock_fail(const char *what) {
    fprintf(stderr, "mock runtime: %s\n", what);
    _Exit(2);
}

static wavec_argument *allocation_at(const void *memory) {
    for (size_t i = 0; i < MOST_ARGUMENTS; i++)
        if (allocations[i].data == memory)
            return &allocations[i];
    return NULL;
}

void *mock_allocate(size_t size) {
    wavec_argument *slot = allocation_at(NULL);
    void *memory = malloc(size);
    REQUIRE(size && slot && memory);
    *slot = (wavec_argument){WAVEC_ARGUMENT_BUFFER, memset(memory, 0xa5, size), size};
    return memory;
}

void mock_free(void *memory) {
    REQUIRE(memory && allocation_at(memory));
    allocation_at(memory)->data = NULL;
    free(memory);
}

wavec_argument mock_argument(const MetadataNode *parameter, void *value) {
    void *address = NULL;
    if (str_is(load_text(parameter, ".value_kind"), "global_buffer"))
        memcpy((void *)&address, value, sizeof address);
    if (address && allocation_at(address))
        return *allocation_at(address);
    return (wavec_argument){WAVEC_ARGUMENT_VALUE, value, load_number(parameter, ".size")};
}

MockCode *mock_load(const void *bytes, size_t size) {
    MockCode *code = calloc(1, sizeof *code);
    REQUIRE(code && size > sizeof(Elf64_Ehdr));
    if (setjmp(code->context.escape))
        mock_fail(code->context.messages);
    Arena *arena = arena_create(&code->context);
    code->bytes = str_copy(arena, (Str){bytes, size});
    REQUIRE(((const Elf64_Ehdr *)code->bytes.at)->e_type == ET_DYN);
    code->object = load_object(arena, code->bytes, (LoadAddresses){0});
    return code;
}

void mock_unload(MockCode *code) {
    context_release(&code->context);
    free(code);
}

LoadedKernel mock_kernel(MockCode *code, const char *name) {
    if (setjmp(code->context.escape))
        mock_fail(code->context.messages);
    return load_kernel(arena_create(&code->context), code->object, str_of(name));
}

void mock_launch(const MockCode *code, const wavec_dispatch *dispatch) {
    wavec_options *options = wavec_options_new();
    wavec_options_set(options, "no-check", "all");
    wavec_result *result = wavec_run(options, "mock", code->bytes.at, code->bytes.length, dispatch);
    if (wavec_result_status(result) != WAVEC_OK)
        mock_fail(wavec_result_messages(result));
    fputs(wavec_result_text(result, WAVEC_TEXT_PRINTF, NULL), stdout);
    wavec_result_free(result);
    wavec_options_free(options);
}
