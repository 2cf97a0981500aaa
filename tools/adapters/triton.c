/* The code generator that Triton loads from TRITON_AMD_CODEGEN_PATH, in versions 1 and 2 of its
 * interface. Each function gives 0 and a buffer, or 1 and a message; Triton frees either with
 * triton_amdgpu_free. */
#include <stdint.h>
#include <stdio.h>

#include "adapter.h"

enum { OLDEST_INTERFACE = 1, NEWEST_INTERFACE = 2 };

/* Version 2 adds members at the end, for machine IR. */
typedef struct TritonOptions {
    uint32_t version;
    const char *triple, *processor, *features;
    const char *abi, *llvm_flags, *disabled_passes; /* these steer LLVM, and do not apply */
    uint8_t fuses_floats, is_unoptimized, splits_offsets, dumps, is_timed;
} TritonOptions;

static int translate(const char *const *settings, const char *name, const char *input, size_t size,
                     char **output, size_t *output_size, char **error) {
    if (error)
        *error = NULL;
    if (!input || !output || !output_size)
        return adapter_fail(error, "an argument is NULL");
    wavec_result *result = adapter_compile(settings, name, input, size);
    const void *data = wavec_result_data(result, output_size);
    bool ok = wavec_result_status(result) == WAVEC_OK;
    *output = ok ? adapter_copy(data, *output_size) : NULL;
    if (*output)
        fputs(wavec_result_messages(result), stderr);
    else
        adapter_fail(error, wavec_result_messages(ok ? NULL : result));
    wavec_result_free(result);
    return !*output;
}

EXPORT(int triton_amdgpu_compile(const char *ir, size_t size, const TritonOptions *options,
                                 char **assembly, size_t *assembly_size, char **error)) {
    if (!options || options->version < OLDEST_INTERFACE || options->version > NEWEST_INTERFACE)
        return adapter_fail(error, "wavec knows versions 1 and 2 of Triton's codegen interface");
    /* clang-format off */
    const char *const settings[] = {
        "mtriple", options->triple,
        "mcpu", options->processor,
        "mattr", options->features,
        "amdgpu-early-inline-all", "1",
        "fp-contract", options->fuses_floats ? "fast" : NULL,
        "O", options->is_unoptimized ? "0" : NULL,
        "print-after", options->dumps ? "all" : NULL,
        "time-passes", options->is_timed ? "1" : NULL,
        NULL};
    /* clang-format on */
    return translate(settings, "llir", ir, size, assembly, assembly_size, error);
}

EXPORT(int triton_amdgpu_assemble(const char *assembly, size_t size, const char *triple,
                                  const char *processor, const char *features, char **object,
                                  size_t *object_size, char **error)) {
    const char *const settings[] = {"x",    "assembler", "filetype", "obj",    "mtriple", triple,
                                    "mcpu", processor,   "mattr",    features, NULL};
    return translate(settings, "amdgcn", assembly, size, object, object_size, error);
}

EXPORT(void triton_amdgpu_free(void *memory)) {
    free(memory);
}

/* Part of the key of Triton's cache. */
EXPORT(const char *triton_amdgpu_revision(void)) {
    return "wavec-" WAVEC_VERSION;
}

/* Version 2 binds these two when it loads the library, but calls them only for TRITON_DUMP_MIR and
 * TRITON_SWAP_MIR. */

static const char no_mir[] = "wavec cannot write or read LLVM's machine IR";

EXPORT(int triton_amdgpu_translate_to_mir(const char *ir, size_t size, const TritonOptions *options,
                                          char **mir, size_t *mir_size, char **graph,
                                          size_t *graph_size, char **error)) {
    (void)ir, (void)size, (void)options, (void)mir, (void)mir_size, (void)graph, (void)graph_size;
    return adapter_fail(error, no_mir);
}

EXPORT(int triton_amdgpu_translate_mir_to_asm(const char *mir, size_t size,
                                              const TritonOptions *options, char **output,
                                              size_t *output_size, char **error)) {
    (void)mir, (void)size, (void)options, (void)output, (void)output_size;
    return adapter_fail(error, no_mir);
}
