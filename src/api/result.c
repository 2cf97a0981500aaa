/* wavec_result: one heap block that holds copies of all that a call has produced. */
#include "api/objects.h"

#include <stdlib.h>

struct wavec_result {
    wavec_status status;
    Str data, messages, texts[RESULT_TEXTS];
    wavec_kernel *kernels;
    wavec_diagnostic *diagnostics;
    size_t kernel_count, diagnostic_count;
};

/* Hands out the block. Without `memory`, it only measures. */
typedef struct Packer {
    char *memory;
    size_t size;
} Packer;

static void *pack(Packer *packer, size_t size) {
    void *start = packer->memory ? packer->memory + packer->size : NULL;
    packer->size += (size + 15) & ~(size_t)15;
    return start;
}

static Str pack_text(Packer *packer, Str text) {
    char *copy = pack(packer, text.length + 1);
    if (copy && text.length)
        memcpy(copy, text.at, text.length);
    if (copy)
        copy[text.length] = '\0';
    return (Str){copy, text.length};
}

/* Removes ":NUMBER" from the end. */
static bool take_last_number(Str *text, unsigned *number) {
    size_t start = text->length;
    while (start && text->at[start - 1] != ':')
        start--;
    uint64_t value;
    if (!start || !str_to_u64((Str){text->at + start, text->length - start}, &value))
        return false;
    *number = (unsigned)value;
    text->length = start - 1;
    return true;
}

/* A diagnostic is one line, "FILE[:LINE:COLUMN]: SEVERITY: TEXT". */
static bool pack_diagnostic(Packer *packer, Str line, wavec_diagnostic *diagnostic) {
    for (size_t at = 0; at < line.length; at++) {
        Str place = {line.at, at}, text = {line.at + at, line.length - at};
        bool is_warning = line.at[at] == ':' && str_consume(&text, ": warning: ");
        if (!is_warning && !(line.at[at] == ':' && str_consume(&text, ": error: ")))
            continue;
        *diagnostic = (wavec_diagnostic){.severity = is_warning ? WAVEC_SEVERITY_WARNING
                                                                : WAVEC_SEVERITY_ERROR,
                                         .text = pack_text(packer, text).at};
        Str file = place;
        if (!take_last_number(&file, &diagnostic->column) ||
            !take_last_number(&file, &diagnostic->line)) {
            file = place;
            diagnostic->column = 0;
        }
        diagnostic->file = pack_text(packer, file).at;
        return true;
    }
    return false;
}

/* `diagnostic_count` comes from the run that measures. */
static wavec_result pack_result(Packer *packer, const ResultParts *parts, Str messages,
                                size_t diagnostic_count) {
    wavec_result result = {.kernel_count = parts->kernel_count};
    pack(packer, sizeof result);
    result.data = pack_text(packer, parts->data);
    result.messages = pack_text(packer, messages);
    for (size_t i = 0; i < RESULT_TEXTS; i++)
        result.texts[i] = pack_text(packer, parts->texts[i]);
    result.kernels = pack(packer, parts->kernel_count * sizeof(wavec_kernel));
    for (size_t i = 0; i < parts->kernel_count; i++) {
        wavec_kernel kernel = parts->kernels[i];
        kernel.name = pack_text(packer, str_of(kernel.name)).at;
        if (result.kernels)
            result.kernels[i] = kernel;
    }
    result.diagnostics = pack(packer, diagnostic_count * sizeof(wavec_diagnostic));
    while (messages.length) {
        wavec_diagnostic diagnostic;
        if (!pack_diagnostic(packer, str_split(&messages, '\n'), &diagnostic))
            continue;
        if (result.diagnostics)
            result.diagnostics[result.diagnostic_count] = diagnostic;
        result.diagnostic_count++;
    }
    return result;
}

wavec_result *result_finish_parts(Context *context, wavec_status status, const ResultParts *parts) {
    Str messages = {context->messages, context->messages_length};
    Packer measure = {0};
    size_t diagnostics = pack_result(&measure, parts, messages, 0).diagnostic_count;
    pack(&measure, diagnostics * sizeof(wavec_diagnostic));
    wavec_result *result = context->out_of_memory ? NULL : malloc(measure.size);
    if (result) {
        *result = pack_result(&(Packer){.memory = (char *)result}, parts, messages, diagnostics);
        result->status = status;
    }
    free(context->messages);
    context_release(context);
    return result;
}

wavec_result *result_finish(Context *context, wavec_status status, Str data) {
    return result_finish_parts(context, status, &(ResultParts){.data = data});
}

wavec_status wavec_result_status(const wavec_result *result) {
    return result ? result->status : WAVEC_ERROR;
}

static const char *with_size(Str text, size_t *size) {
    if (size)
        *size = text.length;
    return text.at;
}

const void *wavec_result_data(const wavec_result *result, size_t *size) {
    return with_size(result ? result->data : STR(""), size);
}

const char *wavec_result_text(const wavec_result *result, wavec_text which, size_t *size) {
    return with_size(result && (unsigned)which < RESULT_TEXTS ? result->texts[which] : STR(""),
                     size);
}

const char *wavec_result_messages(const wavec_result *result) {
    return result ? result->messages.at : "wavec: error: out of memory\n";
}

const wavec_diagnostic *wavec_result_diagnostic(const wavec_result *result, size_t index) {
    static const wavec_diagnostic no_memory = {WAVEC_SEVERITY_ERROR, "wavec", 0, 0,
                                               "out of memory"};
    if (!result)
        return index ? NULL : &no_memory;
    return index < result->diagnostic_count ? &result->diagnostics[index] : NULL;
}

const wavec_kernel *wavec_result_kernel(const wavec_result *result, size_t index) {
    return result && index < result->kernel_count ? &result->kernels[index] : NULL;
}

void wavec_result_free(wavec_result *result) {
    free(result);
}
