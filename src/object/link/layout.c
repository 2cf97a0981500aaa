/* Joins pieces into sections and sections into segments, and gives them their addresses.
 *
 * The layout is lld's, which every loader and debugger has seen: read-only data, code, relocated
 * data and writable data each start on a new page, at the offset in it where the last one ended.
 */
#include "object/link/linker.h"

#include <stdlib.h>

static const uint64_t largest_size = UINT64_C(1) << 46, largest_file = UINT64_C(1) << 32;

/* A piece that is named "STEM.anything" joins the section STEM. */
static const struct {
    char stem[16];
    bool is_relocated, has_priorities;
} families[] = {{".text", false, false},       {".rodata", false, false},
                {".data.rel.ro", true, false}, {".data", false, false},
                {".bss", false, false},        {".init_array", true, true},
                {".fini_array", true, true}};

LinkSection *link_add_section(Linker *linker, Str name, Rank rank, Elf64_Shdr header) {
    LinkSection *section = NEW(linker->arena, LinkSection);
    *section = (LinkSection){.name = name, .header = header, .rank = rank};
    section->header.sh_flags |= rank == RANK_UNLOADED ? 0 : SHF_ALLOC;
    vec_push(linker->arena, &linker->sections, section);
    return section;
}

static void add_piece(Linker *linker, Piece *piece) {
    enum { NO_PRIORITY = 65536 };
    Str name = piece->name;
    Rank writable_rank = RANK_DATA;
    uint64_t priority = NO_PRIORITY;
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        Str rest = name;
        if (!str_consume(&rest, families[i].stem) || (rest.length && !str_consume(&rest, ".")))
            continue;
        name = str_of(families[i].stem);
        writable_rank = families[i].is_relocated ? RANK_RELOCATED : RANK_DATA;
        if (!families[i].has_priorities || !str_to_u64(rest, &priority))
            priority = NO_PRIORITY;
        break;
    }
    void **slot = str_map_slot(linker->arena, &linker->sections_by_name, name);
    if (!*slot) {
        LinkSection *section = link_add_section(linker, name, writable_rank, (Elf64_Shdr){0});
        section->header = (Elf64_Shdr){.sh_type = piece->header.sh_type, .sh_addralign = 1};
        *slot = section;
    }
    piece->section = *slot;
    piece->order = MIN(priority, NO_PRIORITY) << 32 | piece->section->pieces.count;
    vec_push(linker->arena, &piece->section->pieces, piece);
}

static void place_common(Linker *linker, LinkSymbol *symbol) {
    Piece *piece = NEW(linker->arena, Piece);
    *piece = (Piece){.file = symbol->file,
                     .name = STR(".bss"),
                     .header = {.sh_type = SHT_NOBITS,
                                .sh_flags = SHF_ALLOC | SHF_WRITE,
                                .sh_size = symbol->size,
                                .sh_addralign = symbol->value}};
    add_piece(linker, piece);
    symbol->place = PLACE_PIECE;
    symbol->piece = piece;
    symbol->value = 0;
}

static int compare_pieces(const void *a, const void *b) {
    uint64_t first = (*(Piece *const *)a)->order, second = (*(Piece *const *)b)->order;
    return (first > second) - (first < second);
}

static Rank rank_of(const LinkSection *section) {
    const Elf64_Shdr *header = &section->header;
    if (!(header->sh_flags & SHF_ALLOC))
        return RANK_UNLOADED;
    if (header->sh_flags & SHF_EXECINSTR)
        return RANK_CODE;
    if (!(header->sh_flags & SHF_WRITE))
        return header->sh_type == SHT_NOTE ? RANK_NOTES : RANK_CONSTANTS;
    return header->sh_type == SHT_NOBITS && section->rank == RANK_DATA ? RANK_ZEROS : section->rank;
}

static void join_pieces(Linker *linker, LinkSection *section) {
    Elf64_Shdr *header = &section->header;
    qsort((void *)section->pieces.at, section->pieces.count, sizeof(Piece *), compare_pieces);
    for (uint32_t i = 0; i < section->pieces.count; i++) {
        Piece *piece = section->pieces.at[i];
        uint64_t align = MAX(piece->header.sh_addralign, 1);
        if (!is_power_of_two(align) || align > largest_file ||
            piece->header.sh_size > largest_size || header->sh_size > largest_size)
            fail(linker->context, "the section %.*s of %s is too large, or has a bad alignment",
                 STR_ARG(piece->name), piece->file->name);
        piece->offset = align_up(header->sh_size, align);
        header->sh_size = piece->offset + piece->header.sh_size;
        header->sh_addralign = MAX(header->sh_addralign, align);
        header->sh_flags |= piece->header.sh_flags & (SHF_ALLOC | SHF_WRITE | SHF_EXECINSTR);
        if (header->sh_type != piece->header.sh_type)
            header->sh_type = SHT_PROGBITS;
    }
    section->rank = rank_of(section);
    if (header->sh_type == SHT_NOBITS && section->rank != RANK_ZEROS)
        header->sh_type = SHT_PROGBITS;
}

void link_define(Linker *linker, Str name, LinkSection *section, uint64_t offset, int visibility) {
    void **slot = str_map_slot(linker->arena, &linker->globals_by_name, name);
    if (!*slot) {
        *slot = NEW(linker->arena, LinkSymbol);
        vec_push(linker->arena, &linker->globals, *slot);
    }
    LinkSymbol *symbol = *slot;
    if (symbol->place != PLACE_UNDEFINED)
        return;
    Piece *piece = NEW(linker->arena, Piece);
    *piece = (Piece){.section = section, .offset = offset};
    *symbol = (LinkSymbol){.name = name,
                           .place = PLACE_PIECE,
                           .piece = piece,
                           .binding = STB_GLOBAL,
                           .visibility = symbol->visibility ? MIN(symbol->visibility, visibility)
                                                            : visibility};
}

/* The bounds of the constructor tables, where an absent one is empty; and "__start_NAME" and
 * "__stop_NAME" of any section. */
static void define_bound(Linker *linker, Str name) {
    static const struct {
        char symbol[20], section[12];
        bool is_end;
    } tables[] = {{"__init_array_start", ".init_array", false},
                  {"__init_array_end", ".init_array", true},
                  {"__fini_array_start", ".fini_array", false},
                  {"__fini_array_end", ".fini_array", true}};
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (!str_is(name, tables[i].symbol))
            continue;
        LinkSection *table = str_map_get(&linker->sections_by_name, str_of(tables[i].section));
        if (!table) {
            table = NEW(linker->arena, LinkSection);
            table->index = 1;
        }
        link_define(linker, name, table, tables[i].is_end ? table->header.sh_size : 0, STV_HIDDEN);
    }
    Str rest = name;
    bool is_end = str_consume(&rest, "__stop_");
    if (!is_end && !str_consume(&rest, "__start_"))
        return;
    LinkSection *section = str_map_get(&linker->sections_by_name, rest);
    if (section)
        link_define(linker, name, section, is_end ? section->header.sh_size : 0, STV_PROTECTED);
}

void link_gather(Linker *linker) {
    for (uint32_t i = 0; i < linker->globals.count; i++)
        if (linker->globals.at[i]->place == PLACE_COMMON)
            place_common(linker, linker->globals.at[i]);
    for (uint32_t i = 0; i < linker->pieces.count; i++)
        add_piece(linker, linker->pieces.at[i]);
    for (uint32_t i = 0; i < linker->sections.count; i++)
        join_pieces(linker, linker->sections.at[i]);
    for (uint32_t i = 0; i < linker->globals.count; i++)
        if (linker->globals.at[i]->place == PLACE_UNDEFINED)
            define_bound(linker, linker->globals.at[i]->name);
}

void link_sort_sections(Linker *linker) {
    uint32_t count = linker->sections.count, done = 0;
    if (count >= SHN_LORESERVE - 1)
        fail(linker->context, "the code object has more than %d sections", SHN_LORESERVE - 2);
    LinkSection **unsorted =
        arena_copy(linker->arena, (void *)linker->sections.at, count * sizeof(LinkSection *));
    for (Rank rank = 0; rank < RANK_COUNT; rank++) {
        for (uint32_t i = 0; i < count; i++) {
            if (unsorted[i]->rank == rank) {
                linker->sections.at[done++] = unsorted[i];
                unsorted[i]->index = done;
            }
        }
    }
}

/* ---- Segments ---- */

enum { LOAD_CONSTANTS, LOAD_CODE, LOAD_RELOCATED, LOAD_DATA, LOAD_COUNT };

static const uint8_t load_of_rank[RANK_COUNT] = {
    [RANK_CODE] = LOAD_CODE, [RANK_RELOCATED] = LOAD_RELOCATED, [RANK_PADDING] = LOAD_RELOCATED,
    [RANK_DATA] = LOAD_DATA, [RANK_ZEROS] = LOAD_DATA,          [RANK_UNLOADED] = LOAD_COUNT};

static Elf64_Phdr segment_of(uint32_t type, uint32_t flags, const Elf64_Shdr *section) {
    return (Elf64_Phdr){type,
                        flags,
                        section->sh_offset,
                        section->sh_addr,
                        section->sh_addr,
                        section->sh_size,
                        section->sh_size,
                        section->sh_addralign};
}

/* Sets the flags and alignments of the loaded segments. Gives the number of all segments, with the
 * empty ones, which are not listed. */
static uint32_t plan_segments(const Linker *linker, Elf64_Phdr *loads) {
    uint32_t count = 4; /* PHDR, DYNAMIC, GNU_RELRO and GNU_STACK */
    for (uint32_t i = 0; i < linker->sections.count; i++) {
        const LinkSection *section = linker->sections.at[i];
        if (section->rank == RANK_UNLOADED)
            break;
        Elf64_Phdr *load = &loads[load_of_rank[section->rank]];
        uint64_t flags = section->header.sh_flags;
        count += !load->p_flags + (section->rank == RANK_NOTES);
        load->p_flags |= PF_R | (flags & SHF_WRITE ? PF_W : 0) | (flags & SHF_EXECINSTR ? PF_X : 0);
        load->p_align = MAX(load->p_align, MAX(section->header.sh_addralign, LINK_PAGE));
        if (section->header.sh_size)
            load->p_type = PT_LOAD;
    }
    return count;
}

static void list_segments(Linker *linker, const Elf64_Phdr *loads, uint32_t count) {
    Arena *arena = linker->arena;
    Elf64_Shdr table = {.sh_addr = sizeof(Elf64_Ehdr),
                        .sh_offset = sizeof(Elf64_Ehdr),
                        .sh_size = count * sizeof(Elf64_Phdr),
                        .sh_addralign = 8};
    vec_push(arena, &linker->segments, segment_of(PT_PHDR, PF_R, &table));
    for (unsigned i = 0; i < LOAD_COUNT; i++)
        if (loads[i].p_type)
            vec_push(arena, &linker->segments, loads[i]);
    vec_push(arena, &linker->segments,
             segment_of(PT_DYNAMIC, PF_R | PF_W, &linker->dynamic->header));
    Elf64_Phdr relocated = loads[LOAD_RELOCATED];
    relocated.p_type = PT_GNU_RELRO;
    relocated.p_flags = PF_R;
    relocated.p_align = 1;
    vec_push(arena, &linker->segments, relocated);
    vec_push(arena, &linker->segments,
             (Elf64_Phdr){.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W});
    for (uint32_t i = 0; linker->sections.at[i]->rank == RANK_NOTES; i++)
        vec_push(arena, &linker->segments,
                 segment_of(PT_NOTE, PF_R, &linker->sections.at[i]->header));
}

uint64_t link_place(Linker *linker) {
    Elf64_Phdr loads[LOAD_COUNT] = {0}, *load = loads;
    uint32_t count = plan_segments(linker, loads);
    uint64_t address = sizeof(Elf64_Ehdr) + count * sizeof(Elf64_Phdr), offset = address;
    for (uint32_t i = 0; i < linker->sections.count; i++) {
        LinkSection *section = linker->sections.at[i];
        Elf64_Shdr *header = &section->header;
        if (address > largest_size || offset > largest_file)
            fail(linker->context, "the code object is too large");
        if (section->rank == RANK_UNLOADED) {
            header->sh_offset = align_up(offset, header->sh_addralign);
            offset = header->sh_offset + header->sh_size;
            continue;
        }
        if (load != &loads[load_of_rank[section->rank]]) {
            load = &loads[load_of_rank[section->rank]];
            address = align_up(address, LINK_PAGE) + address % LINK_PAGE;
            load->p_vaddr = load->p_paddr = align_up(address, header->sh_addralign);
            load->p_offset = offset + ((load->p_vaddr - offset) & (load->p_align - 1));
            offset = load->p_offset;
        }
        header->sh_addr = address = align_up(address, header->sh_addralign);
        header->sh_offset = offset;
        if (section->rank == RANK_PADDING)
            header->sh_size = align_up(address, LINK_PAGE) - address;
        else
            address += header->sh_size;
        if (header->sh_type != SHT_NOBITS) {
            header->sh_offset = load->p_offset + header->sh_addr - load->p_vaddr;
            offset = header->sh_offset + header->sh_size;
        }
        load->p_filesz = offset - load->p_offset;
        load->p_memsz = header->sh_addr + header->sh_size - load->p_vaddr;
    }
    list_segments(linker, loads, count);
    return offset;
}
