/* The assembler and the disassembler. Errors leave through `fail_at`, with the arena's context. */
#ifndef WAVEC_OBJECT_ASM_H
#define WAVEC_OBJECT_ASM_H

#include "isa/isa.h"

/* One statement of inline assembly. */
typedef struct Fragment {
    const uint8_t *bytes;
    uint32_t size;
    const IsaInst *insts;
    uint32_t count;
    bool is_complete; /* it names no symbol from outside, so its bytes are final */
} Fragment;

/* `prelude` is the module's own assembly, which may define macros and symbols; its bytes are
 * dropped. A symbol that is not known counts as 0. */
Fragment *asm_fragment(Arena *arena, const Target *target, Str prelude, Str text);

/* A whole file, as an ELF object. The file's own .amdhsa_code_object_version wins. */
Str asm_object(Arena *arena, const Target *target, unsigned version, Str text);

/* The target id of the file's .amdgcn_target directive, as triple and processor; or false. */
bool asm_find_target(Str text, Str *triple, Str *cpu);

/* The code of an ELF object as assembly text. `features` is as in -mattr: it gives the wave size of
 * an object that has no kernel to tell it. */
Str asm_disassemble(Arena *arena, Str elf, Str features);

#endif
