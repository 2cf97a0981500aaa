/* What the files of the report share. */
#ifndef WAVEC_GCN_REPORT_PARTS_H
#define WAVEC_GCN_REPORT_PARTS_H

#include "gcn/report/report.h"

/* escape.c */
typedef enum Markup { MARKUP_NONE, MARKUP_JSON, MARKUP_HTML } Markup;
/* Appends any bytes so that they read as text: no control character, markup or invalid UTF-8. */
void report_escape(Buffer *out, Str text, Markup markup);

/* pressure.c */
typedef struct Pressure {
    uint16_t registers[BANK_COUNT];
} Pressure;
/* For each of the `count` instructions, in the function's scratch arena. */
Pressure *report_pressure(const MFunction *function, uint32_t count);

/* sources.c */
typedef struct Sources Sources;
Sources *report_open_sources(const Report *report, const Module *module);
/* The text of the location's line: in its source file if it has one, else in the IR. May be empty.
 */
Str report_source_line(Sources *sources, const Location *location);

/* html.c */
void report_add_to_page(Report *report, const MFunction *function, const wavec_kernel *facts);

#endif
