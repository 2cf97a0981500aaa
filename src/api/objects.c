/* The version, and the options as a list of named strings. */
#include "api/objects.h"

#include <stdlib.h>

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
