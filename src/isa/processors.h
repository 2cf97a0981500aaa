/* What target.c asks of the processor table, beside the look-ups in target.h. */
#ifndef WAVEC_ISA_PROCESSORS_H
#define WAVEC_ISA_PROCESSORS_H

#include "isa/target.h"

/* Whether it names an AMD GPU that has no row yet. */
bool processor_is_planned(Str name);

#endif
