/* The command line of wavec, which is llc's with some additions. */
#ifndef WAVEC_WAVEC_COMMAND_H
#define WAVEC_WAVEC_COMMAND_H

#include <stdbool.h>

#include "wavec.h"

typedef struct Command {
    wavec_options *options;
    wavec_input *inputs; /* with room for every word and one more; the names are paths */
    size_t input_count;
    const char *main_input; /* the first that is no library */
    const char *output, *report, *file_type, *language;
    bool dumps, disassembles;
} Command;

typedef enum Outcome { GO_ON, DONE, FAILED } Outcome;

/* `words` ends with NULL. Prints the help or an error, if that is what they lead to. */
Outcome command_parse(Command *command, char **words);
/* The main input's name with its ending replaced, or NULL without memory. The caller frees it. */
char *command_default_output(const Command *command);

#endif
