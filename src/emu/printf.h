/* The host's side of a kernel's printf. */
#ifndef WAVEC_EMU_PRINTF_H
#define WAVEC_EMU_PRINTF_H

#include "emu/machine.h"

/* The arguments of one call. OpenCL lists their sizes, as in "4:16:"; without a list each takes
 * eight bytes, and a string as many times eight as it needs. */
typedef struct PrintfArguments {
    Str bytes, sizes;
    bool has_sizes;
} PrintfArguments;

/* Appends what C's printf would print, with OpenCL's vectors. Stops where the arguments run out. */
void emu_printf_format(Buffer *out, Str format, PrintfArguments arguments);

#endif
