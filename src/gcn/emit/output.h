/* The module's output. Each call either adds to an object or prints the directives that do so. */
#ifndef WAVEC_GCN_EMIT_OUTPUT_H
#define WAVEC_GCN_EMIT_OUTPUT_H

#include "gcn/abi/state.h"
#include "object/descriptor.h"
#include "object/document.h"

typedef struct Section {
    Str name, group;
    uint32_t type, flags;
} Section;

typedef struct Output {
    Module *module;
    Arena *arena;
    Object *object; /* NULL for text */
    ObjectSection *object_section;
    Buffer text;
    Section section;
    Str *names; /* by the global's index, once it is declared */
    Str target_id;
    uint32_t function_count;
    Document *metadata, *kernels;
    Arena *nodes;            /* for what is added to those */
    uint32_t stages;         /* those that PAL's metadata describes, as bits */
    struct LineTable *lines; /* NULL without debug information */
} Output;

/* output.c */
Output *output_of(Module *module);
Section output_plain_section(const char *name, uint32_t flags);
void output_switch(Output *output, Section section);
void output_align(Output *output, uint32_t alignment);
/* The name of the global's symbol, whose binding and visibility are declared at its first use. */
Str output_name(Output *output, const Global *global);
/* Gives a symbol the binding and visibility of the global. */
void output_declare(Output *output, const Global *global, Str name);
void output_print_name(Buffer *out, Str name);
void output_label(Output *output, Str name);
/* Defines a symbol by another, which is defined already. */
void output_alias(Output *output, Str name, Str target, uint64_t offset);
void output_type(Output *output, Str name, unsigned type);
void output_size(Output *output, Str name, uint64_t size);
void output_bytes(Output *output, const void *data, uint64_t size);
void output_zeros(Output *output, uint64_t size);
void output_number(Output *output, uint64_t value, unsigned size);
/* Of 4 or 8 bytes; from its own place if it is relative. */
void output_address(Output *output, Str name, int64_t addend, unsigned size, bool is_relative);
/* Only as text: the distance between two globals, which the assembler finds. */
void output_difference(Output *output, const DataAddress *address);

/* islands.c */
/* Leads the branches that cannot reach their targets through jumps on the way. `far_dwords` is the
 * sum of their distances. */
void emit_add_islands(MFunction *function, uint64_t far_dwords);

/* kernel.c */
typedef struct KernelFacts {
    const MFunction *function;
    const AbiFunction *info;
    Descriptor descriptor;
    uint8_t bytes[DESCRIPTOR_BYTES];
    uint32_t sgprs, vgprs; /* as the metadata counts them */
} KernelFacts;

KernelFacts emit_kernel_facts(const MFunction *function, uint64_t code_bytes);
uint32_t emit_lds_granule(const Target *target);
/* What stands between a kernel's label and its code. Gives its size. */
uint32_t emit_kernel_header(Output *output, const KernelFacts *kernel);
/* Descriptor, configuration and metadata, as the system has them; `kernel` is NULL for a function.
 */
void emit_properties(Output *output, const KernelFacts *kernel);

/* metadata.c */
void emit_kernel_metadata(Output *output, const KernelFacts *kernel);
void emit_notes(Output *output);

/* stages.c: `rsrc1` and `rsrc2` are those of a compute stage. */
bool emit_is_graphics_stage(const Function *function);
void emit_stage_config(Output *output, const KernelFacts *shader, uint32_t rsrc1, uint32_t scratch);
void emit_pal_stage(Output *output, const KernelFacts *shader, uint32_t rsrc1, uint32_t rsrc2);
void emit_pal_function(Output *output, const MFunction *function);

/* Whether the result is an object, even one that is assembled from text. */
static inline bool output_ends_as_object(const Output *output) {
    return output->module->options.file_type != FILE_ASSEMBLY;
}

/* lines.c */
void emit_begin_lines(Output *output);
/* The code at this offset from the function's start comes from the location. */
void emit_line(Output *output, uint32_t location, uint64_t offset);
void emit_end_function_lines(Output *output, Str name, uint64_t size);
void emit_end_lines(Output *output);

#endif
