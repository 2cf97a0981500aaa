/* The passes in their order, and what a caller may ask of a run through them. */
#ifndef WAVEC_API_PIPELINE_H
#define WAVEC_API_PIPELINE_H

#include "ir/ir.h"

/* Each string is a list of pass names with commas between, or empty. */
typedef struct PipelineRequest {
    Str print_after; /* may be "all" */
    Str stop_after, run_pass;
    Str skip_pass; /* only optimizations may be skipped */
    bool time_passes;
    unsigned threads;    /* that compile functions; 0 stands for 1 */
    double read_seconds; /* for the table of times */
} PipelineRequest;

/* Gives the output file. `machine_text` is the part of a dump that follows the module, if any, and
 * starts on line `machine_line`. */
Str pipeline_run(Module *module, const PipelineRequest *request, Str machine_text,
                 uint32_t machine_line);

/* This thread's CPU time. */
double pipeline_clock(void);

/* The line that parts a dump's module from its machine functions. */
#define MACHINE_MARKER "; wavec machine functions\n"

#endif
