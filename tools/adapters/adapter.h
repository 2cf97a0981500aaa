/* What the libraries that stand in for another program's LLVM share. They use only wavec.h. */
#ifndef WAVEC_ADAPTERS_ADAPTER_H
#define WAVEC_ADAPTERS_ADAPTER_H

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "wavec.h"

/* Declares an exported function, ahead of its body. */
#define EXPORT(signature)                                                                          \
    WAVEC_API signature;                                                                           \
    signature

/* From malloc, with a NUL after it; NULL without memory. */
static inline char *adapter_copy(const void *data, size_t size) {
    char *copy = malloc(size + 1);
    if (copy) {
        memcpy(copy, data, size);
        copy[size] = '\0';
    }
    return copy;
}

/* Both interfaces report an error as the status 1 and a message that the caller frees. */
static inline int adapter_fail(char **error, const char *message) {
    if (error)
        *error = adapter_copy(message, strlen(message));
    return 1;
}

/* `settings` holds pairs of a name and a value, then NULL. A pair without a value is skipped. */
static inline wavec_result *adapter_compile(const char *const *settings, const char *name,
                                            const char *input, size_t size) {
    wavec_options *options = wavec_options_new();
    wavec_status status = WAVEC_OK;
    for (; *settings && status == WAVEC_OK; settings += 2)
        if (settings[1] && settings[1][0])
            status = wavec_options_set(options, settings[0], settings[1]);
    wavec_result *result = status == WAVEC_OK ? wavec_compile(options, name, input, size) : NULL;
    wavec_options_free(options);
    return result;
}

#endif
