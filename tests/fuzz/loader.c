/* libFuzzer entry for the code object loader. It starts each kernel that the object names, for a
 * few steps, so the descriptor, the metadata, the decoder and the emulator see the input too. */
#include <stdlib.h>

#include "object/load.h"
#include "wavec.h"

enum { MAX_KERNELS = 2, MAX_PARAMETERS = 16, BUFFER_BYTES = 256, LARGEST_IMAGE_TO_RUN = 1 << 20 };

static void run_kernel(Arena *arena, Str bytes, const LoadedObject *object, Str name) {
    const MetadataNode *parameters =
        load_field(load_kernel(arena, object, name).metadata, ".args", NODE_LIST);
    wavec_argument arguments[MAX_PARAMETERS];
    wavec_dispatch dispatch = {str_copy(arena, name).at, {3}, {3}, .arguments = arguments};
    for (uint32_t i = 0; parameters && i < MIN(parameters->count, MAX_PARAMETERS); i++) {
        Str kind = load_text(&parameters->items[i], ".value_kind");
        uint64_t size = load_number(&parameters->items[i], ".size");
        bool is_buffer = str_is(kind, "global_buffer");
        if (!str_starts_with(kind, "hidden_"))
            arguments[dispatch.argument_count++] =
                (wavec_argument){is_buffer ? WAVEC_ARGUMENT_BUFFER : WAVEC_ARGUMENT_VALUE,
                                 arena_zeroed(arena, BUFFER_BYTES),
                                 is_buffer ? BUFFER_BYTES : MIN(size, BUFFER_BYTES)};
    }
    wavec_options *options = wavec_options_new();
    wavec_options_set(options, "steps", "300");
    /* Half of the inputs go on past the checks, with every report. */
    if (bytes.length / 8 % 2) {
        wavec_options_set(options, "no-check", "all");
        wavec_options_set(options, "open-memory", "1");
        wavec_options_set(options, "cycles", "1");
        wavec_options_set(options, "coverage", "1");
    }
    wavec_result_free(wavec_run(options, "input", bytes.at, bytes.length, &dispatch));
    wavec_options_free(options);
}

static void load_and_run(Context *context, void *argument) {
    Str bytes = *(Str *)argument;
    Arena *arena = arena_create(context);
    const LoadedObject *object = load_object(arena, bytes, (LoadAddresses){0});
    for (uint32_t i = 0, started = 0; i < object->symbols.count && started < MAX_KERNELS; i++) {
        const LoadedSymbol *symbol = &object->symbols.at[i];
        if (object->size <= LARGEST_IMAGE_TO_RUN &&
            (symbol->kind == LOADED_FUNCTION || symbol->kind == LOADED_HEADED_KERNEL)) {
            run_kernel(arena, bytes, object, symbol->name);
            started++;
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Context context = {.file = "input"};
    context_try(&context, load_and_run, &(Str){(const char *)data, size});
    context_release(&context);
    free(context.messages);
    return 0;
}
