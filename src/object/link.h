/* The linker: relocatable objects in, one loadable code object out, as from "ld.lld -shared". */
#ifndef WAVEC_OBJECT_LINK_H
#define WAVEC_OBJECT_LINK_H

#include "support/text.h"

/* The bytes are untrusted: anything malformed is an error. */
typedef struct LinkInput {
    const char *name;
    Str bytes;
} LinkInput;

/* `count` is at least 1. A symbol that stays undefined is left to the loader, with a warning. */
Str link_objects(Arena *arena, const LinkInput *inputs, size_t count);

static inline bool link_is_object(Str bytes) {
    return str_starts_with(bytes, "\177ELF");
}

#endif
