/* A relocatable code object under construction, and its ELF form. */
#ifndef WAVEC_OBJECT_OBJECT_H
#define WAVEC_OBJECT_OBJECT_H

#include "isa/target.h"
#include "support/map.h"

/* All numbers here are ELF's. */
enum {
    SECTION_PROGBITS = 1,
    SECTION_NOTE = 7,
    SECTION_NOBITS = 8,
    SECTION_INIT_ARRAY = 14,
    SECTION_FINI_ARRAY = 15
};
enum {
    SECTION_WRITE = 1,
    SECTION_ALLOC = 2,
    SECTION_EXECUTE = 4,
    SECTION_MERGE = 0x10,
    SECTION_STRINGS = 0x20
};
enum { SYMBOL_NOTYPE = 0, SYMBOL_OBJECT = 1, SYMBOL_FUNCTION = 2, SYMBOL_HSA_KERNEL = 10 };
enum { SYMBOL_LOCAL, SYMBOL_GLOBAL, SYMBOL_WEAK };
enum { SYMBOL_DEFAULT, SYMBOL_INTERNAL, SYMBOL_HIDDEN, SYMBOL_PROTECTED };
enum { SYMBOL_IN_LDS = 0xff00, SYMBOL_ABSOLUTE = 0xfff1, SYMBOL_COMMON = 0xfff2 };
enum {
    R_AMDGPU_ABS32_LO = 1,
    R_AMDGPU_ABS32_HI = 2,
    R_AMDGPU_ABS64 = 3,
    R_AMDGPU_REL32 = 4,
    R_AMDGPU_REL64 = 5,
    R_AMDGPU_ABS32 = 6,
    R_AMDGPU_GOTPCREL = 7,
    R_AMDGPU_GOTPCREL32_LO = 8,
    R_AMDGPU_GOTPCREL32_HI = 9,
    R_AMDGPU_REL32_LO = 10,
    R_AMDGPU_REL32_HI = 11,
    R_AMDGPU_REL16 = 14
};
enum { NOTE_ISA_NAME = 11, NOTE_METADATA = 32 };

typedef struct ObjectSection ObjectSection;

/* One that is not defined is written as global, unless it is weak. One whose name starts with ".L"
 * is not written; its relocations go through its section's symbol. */
typedef struct ObjectSymbol {
    Str name;
    ObjectSection *section; /* NULL if undefined or special */
    uint16_t special;       /* SYMBOL_IN_LDS, SYMBOL_ABSOLUTE, SYMBOL_COMMON, or 0 */
    uint8_t type, binding, visibility;
    uint64_t value, size;
    uint32_t index; /* the writer's */
} ObjectSymbol;

typedef struct ObjectRelocation {
    uint64_t offset;
    uint32_t type;
    ObjectSymbol *symbol;
    int64_t addend;
} ObjectRelocation;

struct ObjectSection {
    Str name;
    Str group; /* the name of its COMDAT group, or empty */
    uint32_t type, flags, align, entry_size;
    bool pads_with_zeros; /* even if it holds code */
    Buffer data;
    uint64_t zeros; /* the size of a SECTION_NOBITS, which has no data */
    VEC(ObjectRelocation) relocations;
    ObjectSection *namesake;                     /* the next of this name, in another group */
    uint32_t index, symbol_index, next_in_group; /* the writer's */
};

typedef struct Object {
    Arena *arena;
    Target target;
    unsigned version; /* of the code object: 4, 5 or 6 */
    VEC(ObjectSection *) sections;
    VEC(ObjectSymbol *) symbols;
    StrMap sections_by_name, symbols_by_name;
} Object;

Object *object_create(Arena *arena, const Target *target, unsigned version);
/* These two find or add. Names must outlive the object. The type and flags serve a new section. */
ObjectSection *object_section(Object *object, Str name, Str group, uint32_t type, uint32_t flags);
ObjectSymbol *object_symbol(Object *object, Str name);

static inline uint64_t object_section_size(const ObjectSection *section) {
    return section->type == SECTION_NOBITS ? section->zeros : section->data.length;
}

void object_append_zeros(ObjectSection *section, uint64_t size);
/* Raises the section's alignment, and pads it: code with s_nop, the rest with zeros. */
void object_align(ObjectSection *section, uint32_t alignment);
/* Adds to the section ".note". The owner is "AMDGPU" for metadata and "AMD" for the ISA name. */
void object_add_note(Object *object, const char *owner, uint32_t type, Str contents);
/* "amdgcn-amd-amdhsa--gfx90a:xnack-", as .amdgcn_target and the metadata have it. */
Str object_target_id(Arena *arena, Str triple, const Target *target);

/* The ELF file, in the object's arena. */
Str object_write(Object *object);

#endif
