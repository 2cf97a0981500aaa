/* What the linker's steps share. A piece is a section of an input; a segment is a run of output
 * sections of one rank. */
#ifndef WAVEC_OBJECT_LINK_LINKER_H
#define WAVEC_OBJECT_LINK_LINKER_H

#include <elf.h>

#include "object/link.h"
#include "object/object.h"

enum { R_AMDGPU_RELATIVE64 = 13, LINK_PAGE = 0x1000 };

/* The order of the output sections. */
typedef enum Rank {
    RANK_NOTES,
    RANK_TABLES,
    RANK_CONSTANTS,
    RANK_CODE,
    RANK_RELOCATED, /* written by the loader alone */
    RANK_PADDING,
    RANK_DATA,
    RANK_ZEROS,
    RANK_UNLOADED,
    RANK_COUNT
} Rank;

typedef struct Piece Piece;
typedef struct LinkFile LinkFile;

typedef struct LinkSection {
    Str name;
    Elf64_Shdr header;
    Rank rank;
    uint32_t index;
    VEC(Piece *) pieces;
    const void *contents; /* of one that the linker makes */
} LinkSection;

struct Piece {
    const LinkFile *file;
    Elf64_Shdr header;
    Str name, bytes;
    Str relocations;
    bool has_addends; /* otherwise each is in the place that it concerns */
    bool is_dropped;
    uint64_t order;
    LinkSection *section;
    uint64_t offset; /* in the section */
};

typedef enum Place {
    PLACE_UNDEFINED,
    PLACE_DROPPED, /* in a piece that is not in the output */
    PLACE_LDS,
    PLACE_COMMON, /* `value` is the alignment, until it gets a piece */
    PLACE_ABSOLUTE,
    PLACE_PIECE
} Place;

typedef struct LinkSymbol {
    Str name;
    const LinkFile *file;
    Place place;
    const Piece *piece;
    uint64_t value, size;
    uint8_t type, binding, visibility;
    bool is_used, needs_slot;
    uint32_t slot;                       /* in the global offset table */
    uint32_t dynamic_index, name_offset; /* in .dynsym and .dynstr */
    uint32_t hash, bucket;               /* for .gnu.hash */
} LinkSymbol;

typedef VEC(LinkSymbol *) LinkSymbolVec;

struct LinkFile {
    const char *name;
    Str bytes;
    Piece *pieces;
    uint32_t piece_count;
    LinkSymbolVec symbols;
};

/* Eight bytes that the loader fills with a symbol's address. */
typedef struct LateAddress {
    const LinkSection *section;
    uint64_t offset;
    const LinkSymbol *symbol;
    int64_t addend;
} LateAddress;

typedef struct Linker {
    Arena *arena;
    Context *context;
    Elf64_Ehdr header;
    VEC(Piece *) pieces;
    LinkSymbolVec locals, globals;
    StrMap globals_by_name, groups, sections_by_name;
    VEC(LinkSection *) sections;
    VEC(LateAddress) late_addresses;
    LinkSymbolVec exported;
    VEC(Elf64_Phdr) segments;
    LinkSection *got, *dynamic, *dynamic_symbols, *dynamic_names, *dynamic_relocations;
    LinkSection *hash, *gnu_hash;
    char *image;
} Linker;

/* Whether the loader may bind its name to another definition. */
static inline bool link_is_preemptible(const LinkSymbol *symbol) {
    return symbol->binding != STB_LOCAL && symbol->visibility == STV_DEFAULT;
}

/* Once the sections are placed. */
static inline uint64_t link_address(const LinkSymbol *symbol) {
    if (symbol->place == PLACE_PIECE)
        return symbol->piece->section->header.sh_addr + symbol->piece->offset + symbol->value;
    return symbol->place == PLACE_ABSOLUTE ? symbol->value : 0;
}

/* inputs.c: adds the object's pieces and symbols. */
void link_read(Linker *linker, const LinkInput *input);

/* layout.c */
LinkSection *link_add_section(Linker *linker, Str name, Rank rank, Elf64_Shdr header);
/* Joins the pieces into sections, and defines the symbols for their bounds. */
void link_gather(Linker *linker);
/* Defines the symbol at an offset in the section, unless an input does. */
void link_define(Linker *linker, Str name, LinkSection *section, uint64_t offset, int visibility);
void link_sort_sections(Linker *linker);
/* Gives the sections their addresses and file offsets, and returns where the last one ends. */
uint64_t link_place(Linker *linker);

/* relocate.c */
/* Checks every relocation, and finds what the loader has to fill in. */
void link_scan_relocations(Linker *linker);
void link_apply_relocations(Linker *linker);

/* tables.c */
/* Adds the sections that the loader reads, with their final sizes. */
void link_add_dynamic_tables(Linker *linker);
void link_fill_dynamic_tables(Linker *linker);
Elf64_Sym link_symbol_entry(const LinkSymbol *symbol, uint32_t name);

#endif
