/* link_objects: the linker's steps in their order, the full symbol table, and the file. */
#include "object/link/linker.h"

/* The symbol table and its names, which also serve the sections. */
typedef struct Directory {
    LinkSection *symbols, *names;
    LinkSymbolVec listed; /* the local ones first */
    U32Vec name_offsets;
    Buffer text;
} Directory;

static uint32_t add_name(Directory *directory, Str name) {
    uint32_t offset = (uint32_t)directory->text.length;
    buffer_str(&directory->text, name);
    buffer_char(&directory->text, '\0');
    return offset;
}

static void list_symbols(Directory *directory, const LinkSymbolVec *symbols, bool exported) {
    for (uint32_t i = 0; i < symbols->count; i++) {
        LinkSymbol *symbol = symbols->at[i];
        bool is_present = symbol->place >= PLACE_ABSOLUTE || symbol->dynamic_index;
        if (!is_present || !symbol->name.length || symbol->type == STT_SECTION ||
            (symbol->dynamic_index != 0) != exported)
            continue;
        vec_push(directory->text.arena, &directory->listed, symbol);
        vec_push(directory->text.arena, &directory->name_offsets,
                 add_name(directory, symbol->name));
    }
}

/* ROCm's loader finds kernels and variables here, rather than in the dynamic table. */
static Directory add_directory(Linker *linker) {
    Directory directory = {.text.arena = linker->arena};
    buffer_char(&directory.text, '\0');
    list_symbols(&directory, &linker->locals, false);
    list_symbols(&directory, &linker->globals, false);
    uint32_t first_global = directory.listed.count + 1;
    list_symbols(&directory, &linker->globals, true);
    directory.symbols =
        link_add_section(linker, STR(".symtab"), RANK_UNLOADED,
                         (Elf64_Shdr){.sh_type = SHT_SYMTAB,
                                      .sh_size = (directory.listed.count + 1) * sizeof(Elf64_Sym),
                                      .sh_info = first_global,
                                      .sh_addralign = 8,
                                      .sh_entsize = sizeof(Elf64_Sym)});
    directory.names = link_add_section(linker, STR(".strtab"), RANK_UNLOADED,
                                       (Elf64_Shdr){.sh_type = SHT_STRTAB, .sh_addralign = 1});
    for (uint32_t i = 0; i < linker->sections.count; i++)
        linker->sections.at[i]->header.sh_name = add_name(&directory, linker->sections.at[i]->name);
    directory.names->contents = directory.text.at;
    directory.names->header.sh_size = directory.text.length;
    return directory;
}

static void fill_directory(Linker *linker, const Directory *directory) {
    Elf64_Sym *entries = NEW_ARRAY(linker->arena, Elf64_Sym, directory->listed.count + 1);
    for (uint32_t i = 0; i < directory->listed.count; i++)
        entries[i + 1] = link_symbol_entry(directory->listed.at[i], directory->name_offsets.at[i]);
    directory->symbols->contents = entries;
    directory->symbols->header.sh_link = directory->names->index;
    linker->header.e_shstrndx = (uint16_t)directory->names->index;
}

static void write_section(const Linker *linker, const LinkSection *section) {
    char *start = linker->image + section->header.sh_offset;
    if (section->contents)
        memcpy(start, section->contents, section->header.sh_size);
    for (uint32_t i = 0; i < section->pieces.count; i++) {
        const Piece *piece = section->pieces.at[i];
        if (piece->bytes.length)
            memcpy(start + piece->offset, piece->bytes.at, piece->bytes.length);
    }
    memcpy(linker->image + linker->header.e_shoff + section->index * sizeof(Elf64_Shdr),
           &section->header, sizeof(Elf64_Shdr));
}

static Str write_file(Linker *linker, uint64_t end) {
    Elf64_Ehdr *header = &linker->header;
    header->e_type = ET_DYN;
    header->e_entry = 0;
    header->e_ehsize = sizeof *header;
    header->e_phoff = sizeof *header;
    header->e_phentsize = sizeof(Elf64_Phdr);
    header->e_phnum = (uint16_t)linker->segments.count;
    header->e_shoff = align_up(end, 8);
    header->e_shentsize = sizeof(Elf64_Shdr);
    header->e_shnum = (uint16_t)(linker->sections.count + 1);
    size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    linker->image = arena_zeroed(linker->arena, size);
    memcpy(linker->image, header, sizeof *header);
    memcpy(linker->image + header->e_phoff, linker->segments.at,
           header->e_phnum * sizeof(Elf64_Phdr));
    for (uint32_t i = 0; i < linker->sections.count; i++)
        write_section(linker, linker->sections.at[i]);
    link_apply_relocations(linker);
    return (Str){linker->image, size};
}

Str link_objects(Arena *arena, const LinkInput *inputs, size_t count) {
    Linker linker = {.arena = arena, .context = arena->context};
    for (size_t i = 0; i < count; i++)
        link_read(&linker, &inputs[i]);
    linker.context->file = count == 1 ? inputs->name : NULL;
    link_gather(&linker);
    linker.dynamic = link_add_section(&linker, STR(".dynamic"), RANK_RELOCATED,
                                      (Elf64_Shdr){.sh_type = SHT_DYNAMIC,
                                                   .sh_flags = SHF_WRITE,
                                                   .sh_addralign = 8,
                                                   .sh_entsize = sizeof(Elf64_Dyn)});
    link_define(&linker, STR("_DYNAMIC"), linker.dynamic, 0, STV_HIDDEN);
    link_add_section(&linker, STR(".relro_padding"), RANK_PADDING,
                     (Elf64_Shdr){.sh_type = SHT_NOBITS, .sh_flags = SHF_WRITE, .sh_addralign = 1});
    link_scan_relocations(&linker);
    link_add_dynamic_tables(&linker);
    Directory directory = add_directory(&linker);
    link_sort_sections(&linker);
    uint64_t end = link_place(&linker);
    link_fill_dynamic_tables(&linker);
    fill_directory(&linker, &directory);
    return write_file(&linker, end);
}
