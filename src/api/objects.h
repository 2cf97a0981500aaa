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

enum { RESULT_TEXTS = WAVEC_TEXT_PRINTF + 1 };

typedef struct ResultParts {
    Str data;
    Str texts[RESULT_TEXTS];
    const wavec_kernel *kernels;
    size_t kernel_count;
} ResultParts;

/* Ends a library call: copies the parts and the messages, and releases the context. */
wavec_result *result_finish_parts(Context *context, wavec_status status, const ResultParts *parts);
/* For a result that has only data. */
wavec_result *result_finish(Context *context, wavec_status status, Str data);

#endif
