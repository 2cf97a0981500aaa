/* The code objects of R600 to Cayman: 32-bit ELF files, with programs and constants in .text. For
 * each program, in their order, the section .AMDGPU.config has pairs of a register and its value.
 */
#ifndef WAVEC_OBJECT_R600_H
#define WAVEC_OBJECT_R600_H

#include "support/text.h"

/* Each program's pairs start with a register of resources, which depends on its stage. */
enum {
    CONFIG_OLD_PIXEL = 0x28850,
    CONFIG_OLD_VERTEX = 0x28868,
    CONFIG_PIXEL = 0x28844,
    CONFIG_VERTEX = 0x28860,
    CONFIG_GEOMETRY = 0x28878,
    CONFIG_COMPUTE = 0x288d4,
    CONFIG_SHADER_CONTROL = 0x2880c,
    CONFIG_LDS_DWORDS = 0x288e8
};
enum { CONFIG_STACK_SHIFT = 8, CONFIG_KILLS = 1 << 6 };

typedef struct R600Program {
    Str name, code;
    uint32_t registers, stack_entries, lds_bytes;
} R600Program;

typedef struct R600Object {
    const struct R600Chip *chip;
    Str text; /* relocated, as if at address 0 */
    VEC(R600Program) programs;
} R600Object;

static inline bool r600_is_object(Str file) {
    return str_starts_with(file, "\177ELF\1");
}

/* Fails on a file that is damaged, or needs a symbol that it lacks. */
R600Object r600_load(Arena *arena, Str file);
/* A listing of every program in the file. */
Str r600_disassemble(Arena *arena, Str file);

#endif
