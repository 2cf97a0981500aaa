#include "api/objects.h"

#include <stdlib.h>

struct wavec_result {
    wavec_status status;
    char *messages;
    size_t size;
    char data[];
};

const char *wavec_version(void) {
    return WAVEC_VERSION;
}

wavec_options *wavec_options_new(void) {
    return calloc(1, sizeof(wavec_options));
}

wavec_status wavec_options_set(wavec_options *options, const char *name, const char *value) {
    if (!options || !name || !value)
        return WAVEC_ERROR;
    size_t name_size = strlen(name) + 1;
    size_t value_size = strlen(value) + 1;
    Setting *setting = malloc(sizeof *setting + name_size + value_size);
    if (!setting)
        return WAVEC_ERROR;
    char *text = (char *)(setting + 1);
    setting->next = NULL;
    setting->name = memcpy(text, name, name_size);
    setting->value = memcpy(text + name_size, value, value_size);
    *(options->last ? &options->last->next : &options->first) = setting;
    options->last = setting;
    return WAVEC_OK;
}

void wavec_options_free(wavec_options *options) {
    while (options && options->first) {
        Setting *setting = options->first;
        options->first = setting->next;
        free(setting);
    }
    free(options);
}

wavec_result *result_finish(Context *context, wavec_status status, Str data) {
    wavec_result *result = context->out_of_memory ? NULL : malloc(sizeof *result + data.length + 1);
    if (result) {
        result->status = status;
        result->messages = context->messages;
        result->size = data.length;
        if (data.length)
            memcpy(result->data, data.at, data.length);
        result->data[data.length] = '\0';
    } else {
        free(context->messages);
    }
    context_release(context);
    return result;
}

wavec_status wavec_result_status(const wavec_result *result) {
    return result ? result->status : WAVEC_ERROR;
}

const void *wavec_result_data(const wavec_result *result, size_t *size) {
    if (size)
        *size = result ? result->size : 0;
    return result ? result->data : "";
}

const char *wavec_result_messages(const wavec_result *result) {
    if (!result)
        return "wavec: error: out of memory\n";
    return result->messages ? result->messages : "";
}

void wavec_result_free(wavec_result *result) {
    if (result)
        free(result->messages);
    free(result);
}
