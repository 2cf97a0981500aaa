/* The kernel arguments of wavec-run's command line. Each function reports its own errors. */
#ifndef WAVEC_RUN_ARGUMENTS_H
#define WAVEC_RUN_ARGUMENTS_H

#include <stdbool.h>

#include "wavec.h"

#define PROGRAM "wavec-run"

typedef struct NumberType NumberType;

/* What becomes of a buffer after the run. */
typedef struct Output {
    char *path;
    const NumberType *printed_as;
} Output;

/* Takes over `text`. The caller frees argument->data, also after a failure. */
bool argument_parse(char *text, wavec_argument *argument, Output *output);
bool argument_finish(size_t index, const wavec_argument *argument, const Output *output);
/* All of the text, as a decimal or 0x number of at most `limit`. */
bool parse_count(const char *text, unsigned long long limit, unsigned long long *count);
/* Prints the message with `detail` in place of its %s, and returns false. */
bool complain(const char *message, const char *detail);

#endif
