/* Reads a relocatable object into pieces, and resolves its symbols against the earlier ones.
 * Every offset and index of the file is checked here, but for those within relocations. */
#include "object/link/linker.h"

enum { FLAGS_XNACK = 0x300, FLAGS_SRAMECC = 0xc00, ANY_SETTING = 0x500 };

static _Noreturn void fail_corrupt(const Linker *linker) {
    fail(linker->context, "the object is truncated or corrupt");
}

static Str part_of(const Linker *linker, Str whole, uint64_t offset, uint64_t size) {
    if (offset > whole.length || size > whole.length - offset)
        fail_corrupt(linker);
    return (Str){whole.at + offset, size};
}

static Piece *piece_at(const Linker *linker, const LinkFile *file, uint64_t index) {
    if (index >= file->piece_count)
        fail_corrupt(linker);
    return &file->pieces[index];
}

static Str name_at(const Linker *linker, const Piece *table, uint64_t offset) {
    if (offset >= table->bytes.length)
        fail_corrupt(linker);
    return str_split(&(Str){table->bytes.at + offset, table->bytes.length - offset}, '\0');
}

/* Under HSA, a feature that one object leaves open takes the other's setting. */
static void merge_header(Linker *linker, Elf64_Ehdr header) {
    static const uint32_t features[] = {FLAGS_XNACK, FLAGS_SRAMECC};
    Elf64_Ehdr *merged = &linker->header;
    if (!merged->e_machine)
        *merged = header;
    for (size_t i = 0; header.e_ident[EI_OSABI] == 64 && i < COUNT_OF(features); i++) {
        uint32_t mask = features[i], any = mask & ANY_SETTING;
        if ((merged->e_flags & mask) == any)
            merged->e_flags = (merged->e_flags & ~mask) | (header.e_flags & mask);
        else if ((header.e_flags & mask) == any)
            header.e_flags = (header.e_flags & ~mask) | (merged->e_flags & mask);
    }
    if (merged->e_flags != header.e_flags)
        fail(linker->context, "it is for another processor, or other settings of xnack and "
                              "sramecc, than the inputs before it");
    if (memcmp(merged->e_ident + EI_OSABI, header.e_ident + EI_OSABI, 2) != 0)
        fail(linker->context,
             "it has another system or code object version than the inputs before it");
}

static void read_pieces(Linker *linker, LinkFile *file) {
    Elf64_Ehdr header;
    memcpy(&header, part_of(linker, file->bytes, 0, sizeof header).at, sizeof header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_AMDGPU)
        fail(linker->context, "only amdgcn objects can be linked");
    if (header.e_type != ET_REL)
        fail(linker->context, "it is linked already; give the relocatable object");
    merge_header(linker, header);
    Str table = part_of(linker, file->bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    file->piece_count = header.e_shnum;
    file->pieces = NEW_ARRAY(linker->arena, Piece, header.e_shnum);
    for (uint32_t i = 0; i < file->piece_count; i++) {
        Piece *piece = &file->pieces[i];
        Elf64_Shdr *own = memcpy(&piece->header, table.at + i * sizeof *own, sizeof *own);
        piece->file = file;
        if (own->sh_type != SHT_NOBITS)
            piece->bytes = part_of(linker, file->bytes, own->sh_offset, own->sh_size);
    }
    const Piece *names = piece_at(linker, file, header.e_shstrndx);
    for (uint32_t i = 0; i < file->piece_count; i++)
        file->pieces[i].name = name_at(linker, names, file->pieces[i].header.sh_name);
}

static Elf64_Sym entry_at(const Linker *linker, const Piece *table, uint64_t index) {
    Elf64_Sym entry;
    memcpy(&entry, part_of(linker, table->bytes, index * sizeof entry, sizeof entry).at,
           sizeof entry);
    return entry;
}

static Str entry_name(const Linker *linker, const Piece *table, const Elf64_Sym *entry) {
    if (ELF64_ST_TYPE(entry->st_info) == STT_SECTION)
        return piece_at(linker, table->file, entry->st_shndx)->name;
    return name_at(linker, piece_at(linker, table->file, table->header.sh_link), entry->st_name);
}

/* Of the COMDAT groups with one name, the first stays. */
static void read_group(Linker *linker, const LinkFile *file, Piece *group) {
    uint32_t word;
    memcpy(&word, part_of(linker, group->bytes, 0, sizeof word).at, sizeof word);
    if (!(word & GRP_COMDAT))
        return;
    const Piece *table = piece_at(linker, file, group->header.sh_link);
    Elf64_Sym signature = entry_at(linker, table, group->header.sh_info);
    void **first =
        str_map_slot(linker->arena, &linker->groups, entry_name(linker, table, &signature));
    for (size_t at = sizeof word; *first && at + sizeof word <= group->bytes.length;
         at += sizeof word) {
        memcpy(&word, group->bytes.at + at, sizeof word);
        piece_at(linker, file, word)->is_dropped = true;
    }
    *first = group;
}

static bool has_contents(const Linker *linker, const Piece *piece) {
    const Elf64_Shdr *header = &piece->header;
    if (header->sh_flags & (SHF_TLS | SHF_COMPRESSED))
        fail(linker->context, "the section %.*s is thread-local or compressed",
             STR_ARG(piece->name));
    switch (header->sh_type) {
    case SHT_PROGBITS:
    case SHT_NOBITS:
    case SHT_NOTE:
    case SHT_INIT_ARRAY:
    case SHT_FINI_ARRAY:
        return !(header->sh_flags & SHF_EXCLUDE) && !str_is(piece->name, ".note.GNU-stack");
    default:
        if (header->sh_flags & SHF_ALLOC)
            fail(linker->context, "the section %.*s has an unknown type", STR_ARG(piece->name));
        return false;
    }
}

static void attach_relocations(const Linker *linker, const Piece *table) {
    Piece *patched = piece_at(linker, table->file, table->header.sh_info);
    patched->has_addends = table->header.sh_type == SHT_RELA;
    size_t size = patched->has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
    if (patched->relocations.length || table->bytes.length % size)
        fail_corrupt(linker);
    patched->relocations = table->bytes;
}

static LinkSymbol read_symbol(const Linker *linker, const Piece *table, uint64_t index) {
    Elf64_Sym entry = entry_at(linker, table, index);
    LinkSymbol symbol = {.name = entry_name(linker, table, &entry),
                         .file = table->file,
                         .value = entry.st_value,
                         .size = entry.st_size,
                         .type = ELF64_ST_TYPE(entry.st_info),
                         .binding = ELF64_ST_BIND(entry.st_info),
                         .visibility = ELF64_ST_VISIBILITY(entry.st_other)};
    if (entry.st_shndx == SHN_ABS) {
        symbol.place = PLACE_ABSOLUTE;
    } else if (entry.st_shndx == SHN_COMMON && symbol.binding != STB_LOCAL) {
        symbol.place = PLACE_COMMON;
    } else if (entry.st_shndx == SYMBOL_IN_LDS) {
        symbol.place = PLACE_LDS;
    } else if (entry.st_shndx != SHN_UNDEF) {
        symbol.piece = piece_at(linker, table->file, entry.st_shndx);
        symbol.place = symbol.piece->is_dropped ? PLACE_DROPPED : PLACE_PIECE;
    }
    return symbol;
}

/* Of two symbols with one name, the stronger stays. */
static int strength(const LinkSymbol *symbol) {
    bool is_weak = symbol->binding == STB_WEAK;
    if (symbol->place < PLACE_COMMON)
        return symbol->place == PLACE_UNDEFINED ? !is_weak : 2;
    return symbol->place == PLACE_COMMON ? 4 : is_weak ? 3 : 5;
}

static LinkSymbol *resolve(Linker *linker, LinkSymbol symbol) {
    void **slot = str_map_slot(linker->arena, &linker->globals_by_name, symbol.name);
    LinkSymbol *old = *slot;
    if (!old) {
        *slot = arena_copy(linker->arena, &symbol, sizeof symbol);
        vec_push(linker->arena, &linker->globals, *slot);
        return *slot;
    }
    uint8_t visibility = old->visibility && symbol.visibility
                             ? MIN(old->visibility, symbol.visibility)
                             : old->visibility | symbol.visibility;
    bool is_strong = symbol.place > PLACE_COMMON && symbol.binding != STB_WEAK;
    if (strength(&symbol) > strength(old)) {
        *old = symbol;
    } else if (symbol.place == PLACE_COMMON && old->place == PLACE_COMMON) {
        old->value = MAX(old->value, symbol.value);
        old->size = MAX(old->size, symbol.size);
    } else if (is_strong) {
        fail(linker->context, "'%.*s' is defined in %s too", STR_ARG(symbol.name), old->file->name);
    }
    old->visibility = visibility;
    return old;
}

static void read_symbols(Linker *linker, LinkFile *file, const Piece *table) {
    if (file->symbols.count)
        fail_corrupt(linker);
    for (uint64_t i = 0; i < table->bytes.length / sizeof(Elf64_Sym); i++) {
        LinkSymbol symbol = read_symbol(linker, table, i);
        if (symbol.binding != STB_LOCAL) {
            vec_push(linker->arena, &file->symbols, resolve(linker, symbol));
            continue;
        }
        if (!i)
            symbol.place = PLACE_ABSOLUTE;
        vec_push(linker->arena, &file->symbols, arena_copy(linker->arena, &symbol, sizeof symbol));
        vec_push(linker->arena, &linker->locals, vec_last(&file->symbols));
    }
}

void link_read(Linker *linker, const LinkInput *input) {
    LinkFile *file = NEW(linker->arena, LinkFile);
    *file = (LinkFile){.name = input->name, .bytes = input->bytes};
    linker->context->file = input->name;
    read_pieces(linker, file);
    Piece *end = file->pieces + file->piece_count;
    for (Piece *piece = file->pieces; piece != end; piece++) {
        uint32_t type = piece->header.sh_type;
        if (type == SHT_GROUP)
            read_group(linker, file, piece);
        else if (type == SHT_RELA || type == SHT_REL)
            attach_relocations(linker, piece);
        piece->is_dropped |= !has_contents(linker, piece);
    }
    for (Piece *piece = file->pieces; piece != end; piece++) {
        if (piece->header.sh_type == SHT_SYMTAB)
            read_symbols(linker, file, piece);
        if (!piece->is_dropped)
            vec_push(linker->arena, &linker->pieces, piece);
    }
}
