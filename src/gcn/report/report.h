/* What the compiler tells of its own output: statistics, resource comments and the HTML page. */
#ifndef WAVEC_GCN_REPORT_REPORT_H
#define WAVEC_GCN_REPORT_REPORT_H

#include "gcn/mir.h"
#include "wavec.h"

typedef struct Report {
    Arena *arena;
    VEC(wavec_kernel) kernels;
    bool has_page;      /* the rest serves the HTML page */
    bool reads_sources; /* the files that debug information names */
    Str ir_text;        /* the input, if that is one text file */
    struct Page *page;
} Report;

/* The registers are as the metadata counts them, and 0 unless it is an entry function. */
typedef struct ReportedCode {
    uint64_t bytes;
    uint32_t sgprs, vgprs;
} ReportedCode;

/* Adds a finished function to the module's report, if there is one, and llc's resource comments to
 * `assembly`, unless that is NULL. Calls come in the order of the output, one at a time. */
void report_function(const MFunction *function, const ReportedCode *code, Buffer *assembly);

Str report_as_text(const Report *report);
Str report_as_json(const Report *report);
Str report_as_html(Report *report, const char *title);

#endif
