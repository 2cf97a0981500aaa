/* What the opaque types of wavec.h hold. */
#ifndef WAVEC_API_OBJECTS_H
#define WAVEC_API_OBJECTS_H

#include "support/text.h"
#include "wavec.h"

typedef struct Setting {
    struct Setting *next; /* in the order they were set */
    const char *name, *value;
} Setting;

struct wavec_options {
    Setting *first, *last;
};

/* Ends a library call: copies `data`, takes the messages, and releases the context. */
wavec_result *result_finish(Context *context, wavec_status status, Str data);

#endif
