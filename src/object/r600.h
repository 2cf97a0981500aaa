/* The code objects of R600 to Cayman: 32-bit ELF files with a section .AMDGPU.config. */
#ifndef WAVEC_OBJECT_R600_H
#define WAVEC_OBJECT_R600_H

#include "support/text.h"

static inline bool r600_is_object(Str file) {
    return str_starts_with(file, "\177ELF\1");
}

/* A listing of every program in the file. */
Str r600_disassemble(Arena *arena, Str file);

#endif
