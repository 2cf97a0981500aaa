/* The machine IR as text, and its verifier. docs/debugging.md describes the syntax. */
#ifndef WAVEC_GCN_TEXT_H
#define WAVEC_GCN_TEXT_H

#include "gcn/mir.h"

/* How far the pipeline has taken a function. */
typedef enum MirStage { MIR_SELECTED, MIR_WAVE, MIR_SPILLED, MIR_ASSIGNED, MIR_CODE } MirStage;

void mir_print_inst(const MFunction *function, const MInst *inst, Buffer *out);
void mir_print(const MFunction *function, Buffer *out);
/* Reads the function at the start of `text`, which begins on `*line`, and moves both past it.
 * NULL if there is none left. The module declares what it refers to. */
MFunction *mir_parse(Module *module, Str *text, uint32_t *line);

/* Fails unless the function keeps the rules of gcn/mir.h. It changes nothing. */
void mir_verify(const MFunction *function, MirStage stage);

/* The names of flags in the text, lowest bit first, each list ended by NULL. */
extern const char *const mir_mod_names[],
    *const mir_operand_flag_names[], *const mir_inst_flag_names[], *const mir_temp_flag_names[];

/* A numeric member of a struct, printed as NAME=VALUE unless it is 0. */
typedef struct TextField {
    const char *name;
    uint16_t offset, size;
    uint32_t limit; /* the value is below this, unless it is 0 */
} TextField;

/* Of MInst, MemAccess and MFunction, each list ended by a NULL name. */
extern const TextField mir_inst_fields[], mir_mem_fields[], mir_function_fields[];

#endif
