/* Lays out the sections of an ELF file, resolves its symbols and applies its relocations.
 * A linked file keeps its addresses. A relocatable one gets its read-only sections, then a slot of
 * the global offset table for each symbol, then its writable sections. */
#include "object/load.h"

#include <elf.h>

enum {
    MAX_IMAGE_BYTES = 1 << 28,
    MAX_SECTION_ALIGNMENT = 1 << 16,
    UNDEFINED_SYMBOL_SPACING = 1 << 12,
    OSABI_HSA = 64,
    OSABI_PAL = 65,
    OSABI_MESA = 66,
    FLAGS_MACHINE_MASK = 0xff,
    FLAGS_XNACK_SHIFT = 8,
    FLAGS_SRAMECC_SHIFT = 10,
    SYMBOL_HEADED_KERNEL = 10,
    NOTE_METADATA = 32
};

/* From AMDGPUUsage, "Relocation Records". */
typedef struct RelocationRule {
    uint8_t size, shift;
    bool relative, through_table, from_base, branch;
} RelocationRule;

static const RelocationRule relocation_rules[] = {
    [1] = {.size = 4},                                                       /* ABS32_LO */
    [2] = {.size = 4, .shift = 32},                                          /* ABS32_HI */
    [3] = {.size = 8},                                                       /* ABS64 */
    [4] = {.size = 4, .relative = true},                                     /* REL32 */
    [5] = {.size = 8, .relative = true},                                     /* REL64 */
    [6] = {.size = 4},                                                       /* ABS32 */
    [7] = {.size = 4, .relative = true, .through_table = true},              /* GOTPCREL */
    [8] = {.size = 4, .relative = true, .through_table = true},              /* GOTPCREL32_LO */
    [9] = {.size = 4, .shift = 32, .relative = true, .through_table = true}, /* GOTPCREL32_HI */
    [10] = {.size = 4, .relative = true},                                    /* REL32_LO */
    [11] = {.size = 4, .shift = 32, .relative = true},                       /* REL32_HI */
    [13] = {.size = 8, .from_base = true},                                   /* RELATIVE64 */
    [14] = {.size = 2, .shift = 2, .relative = true, .branch = true},        /* REL16 */
};

typedef struct Section {
    Elf64_Shdr header;
    uint64_t offset;     /* in the image */
    uint64_t *addresses; /* of a symbol table: the address of each symbol */
    uint64_t symbol_count;
} Section;

typedef struct Loader {
    Arena *arena;
    Context *context;
    Str file;
    LoadAddresses addresses;
    LoadedObject *object;
    Section *sections;
    unsigned section_count;
    uint64_t table_offset, table_slots, undefined_count;
    bool linked;
} Loader;

static Str slice(const Loader *loader, Str bytes, uint64_t offset, uint64_t size) {
    if (offset > bytes.length || size > bytes.length - offset)
        fail(loader->context, "the code object is truncated or corrupt");
    return (Str){bytes.at + offset, size};
}

#define READ_RECORD(loader, bytes, offset, record)                                                 \
    memcpy(&(record), slice(loader, bytes, offset, sizeof(record)).at, sizeof(record))

static Section *section_at(const Loader *loader, uint64_t index) {
    if (index >= loader->section_count)
        fail(loader->context, "the code object refers to a section that it lacks");
    return &loader->sections[index];
}

static Str contents(const Loader *loader, const Section *section) {
    return slice(loader, loader->file, section->header.sh_offset, section->header.sh_size);
}

static Str string_at(const Loader *loader, uint64_t table, uint64_t offset) {
    Str strings = contents(loader, section_at(loader, table));
    Str rest = slice(loader, strings, offset, strings.length - offset);
    return str_split(&rest, '\0');
}

static bool is_symbol_table(const Section *section) {
    return section->header.sh_type == SHT_SYMTAB || section->header.sh_type == SHT_DYNSYM;
}

static Target read_target(const Loader *loader, const Elf64_Ehdr *header) {
    const Processor *processor = processor_by_elf_machine(header->e_flags & FLAGS_MACHINE_MASK);
    /* What llc compiles for when it is given no processor. */
    if (!(header->e_flags & FLAGS_MACHINE_MASK))
        processor = processor_by_name(header->e_ident[EI_OSABI] == OSABI_HSA ? STR("gfx700")
                                                                             : STR("gfx600"));
    if (!processor)
        fail(loader->context, "the code object is for an unknown processor (0x%x)",
             header->e_flags & FLAGS_MACHINE_MASK);
    unsigned abi = header->e_ident[EI_OSABI];
    Str triple = abi == OSABI_HSA    ? STR("amdgcn-amd-amdhsa")
                 : abi == OSABI_PAL  ? STR("amdgcn-amd-amdpal")
                 : abi == OSABI_MESA ? STR("amdgcn-mesa-mesa3d")
                                     : STR("amdgcn--");
    Target target = target_create(loader->context, triple, str_of(processor->name), STR(""));
    if (abi == OSABI_HSA) {
        target.xnack = header->e_flags >> FLAGS_XNACK_SHIFT & ID_ON;
        target.sramecc = header->e_flags >> FLAGS_SRAMECC_SHIFT & ID_ON;
    } else {
        /* The older flags have a bit for each, which is set unless the feature is off. */
        target.xnack = header->e_flags >> FLAGS_XNACK_SHIFT & 1 ? target.xnack : ID_OFF;
        target.sramecc = header->e_flags >> FLAGS_XNACK_SHIFT & 2 ? target.sramecc : ID_OFF;
    }
    return target;
}

static void place(Loader *loader, uint64_t offset, uint64_t size) {
    if (offset > MAX_IMAGE_BYTES || size > MAX_IMAGE_BYTES - offset)
        fail(loader->context, "the code object needs more than %d bytes", MAX_IMAGE_BYTES);
    loader->object->size = MAX(loader->object->size, offset + size);
}

static void place_sections(Loader *loader, bool writable) {
    LoadedObject *object = loader->object;
    for (unsigned i = 0; i < loader->section_count; i++) {
        Section *section = &loader->sections[i];
        const Elf64_Shdr *header = &section->header;
        if (!(header->sh_flags & SHF_ALLOC) || !(header->sh_flags & SHF_WRITE) == writable)
            continue;
        uint64_t alignment = MAX(header->sh_addralign, 1);
        if (!is_power_of_two(alignment) || alignment > MAX_SECTION_ALIGNMENT)
            fail(loader->context, "section %u has a bad alignment", i);
        section->offset = loader->linked ? header->sh_addr : align_up(object->size, alignment);
        place(loader, section->offset, header->sh_size);
    }
}

static void build_image(Loader *loader) {
    LoadedObject *object = loader->object;
    place_sections(loader, false);
    for (unsigned i = 0; i < loader->section_count && !loader->linked; i++)
        if (is_symbol_table(&loader->sections[i]))
            loader->table_slots = contents(loader, &loader->sections[i]).length / sizeof(Elf64_Sym);
    loader->table_offset = align_up(object->size, sizeof(uint64_t));
    place(loader, loader->table_offset, loader->table_slots * sizeof(uint64_t));
    object->writable_from = object->size;
    place_sections(loader, true);
    object->image = arena_zeroed(loader->arena, object->size + 1);
    for (unsigned i = 0; i < loader->section_count; i++) {
        const Section *section = &loader->sections[i];
        if (!(section->header.sh_flags & SHF_ALLOC))
            continue;
        if (section->header.sh_flags & SHF_WRITE)
            object->writable_from = MIN(object->writable_from, section->offset);
        if (section->header.sh_type != SHT_NOBITS)
            memcpy(object->image + section->offset, contents(loader, section).at,
                   section->header.sh_size);
    }
}

/* Records the symbol, and returns its address. */
static uint64_t define_symbol(Loader *loader, const Elf64_Sym *entry, Str name) {
    if (entry->st_shndx == SHN_ABS)
        return entry->st_value;
    unsigned type = ELF64_ST_TYPE(entry->st_info);
    LoadedSymbol symbol = {name, entry->st_value, entry->st_size, LOADED_DATA};
    if (entry->st_shndx == SHN_UNDEF || entry->st_shndx >= SHN_LORESERVE) {
        if (!name.length || ELF64_ST_BIND(entry->st_info) == STB_WEAK)
            return 0;
        if (str_is(name, "SCRATCH_RSRC_DWORD0") || str_is(name, "SCRATCH_RSRC_DWORD1"))
            return loader->addresses.scratch_resource[name.at[name.length - 1] - '0'];
        symbol.kind = LOADED_UNDEFINED;
        symbol.offset = MAX_IMAGE_BYTES + UNDEFINED_SYMBOL_SPACING * loader->undefined_count++;
        symbol.size = UNDEFINED_SYMBOL_SPACING;
    } else {
        const Section *section = section_at(loader, entry->st_shndx);
        if (!(section->header.sh_flags & SHF_ALLOC))
            return 0;
        symbol.offset += loader->linked ? 0 : section->offset;
        if (type == STT_FUNC || type == SYMBOL_HEADED_KERNEL)
            symbol.kind = type == STT_FUNC ? LOADED_FUNCTION : LOADED_HEADED_KERNEL;
    }
    if (name.length)
        vec_push(loader->arena, &loader->object->symbols, symbol);
    return loader->addresses.image + symbol.offset;
}

static void read_symbols(Loader *loader, Section *table) {
    Str bytes = contents(loader, table);
    table->symbol_count = bytes.length / sizeof(Elf64_Sym);
    table->addresses = NEW_RAW(loader->arena, uint64_t, table->symbol_count);
    for (uint64_t i = 0; i < table->symbol_count; i++) {
        Elf64_Sym entry;
        READ_RECORD(loader, bytes, i * sizeof entry, entry);
        Str name = string_at(loader, table->header.sh_link, entry.st_name);
        table->addresses[i] = define_symbol(loader, &entry, name);
    }
}

static void relocate(Loader *loader, const Section *symbols, uint64_t offset, Elf64_Rela entry,
                     bool addend_in_place) {
    LoadedObject *object = loader->object;
    uint64_t type = ELF64_R_TYPE(entry.r_info), symbol = ELF64_R_SYM(entry.r_info);
    if (!type)
        return;
    if (type >= COUNT_OF(relocation_rules) || !relocation_rules[type].size)
        fail(loader->context, "relocation type %u is not supported", (unsigned)type);
    RelocationRule rule = relocation_rules[type];
    if (symbol >= symbols->symbol_count || (rule.through_table && symbol >= loader->table_slots))
        fail(loader->context, "a relocation refers to a symbol that the code object lacks");
    Str field = slice(loader, (Str){(char *)object->image, object->size}, offset, rule.size);
    if (addend_in_place && !rule.branch)
        entry.r_addend = sign_extend(load_little_endian(field.at, rule.size), 8 * rule.size);
    uint64_t value = rule.from_base ? loader->addresses.image : symbols->addresses[symbol];
    if (rule.through_table) {
        uint64_t slot = loader->table_offset + symbol * sizeof value;
        memcpy(object->image + slot, &value, sizeof value);
        value = loader->addresses.image + slot;
    }
    value += (uint64_t)entry.r_addend;
    if (rule.relative)
        value -= loader->addresses.image + offset + (rule.branch ? sizeof(uint32_t) : 0);
    value >>= rule.shift;
    memcpy(object->image + offset, &value, rule.size);
}

static void read_relocations(Loader *loader, const Section *section) {
    const Section *patched = loader->linked ? section : section_at(loader, section->header.sh_info);
    if (!(patched->header.sh_flags & SHF_ALLOC))
        return;
    const Section *symbols = section_at(loader, section->header.sh_link);
    bool addend_in_place = section->header.sh_type == SHT_REL;
    size_t size = addend_in_place ? sizeof(Elf64_Rel) : sizeof(Elf64_Rela);
    Str bytes = contents(loader, section);
    for (size_t at = 0; at < bytes.length; at += size) {
        Elf64_Rela entry = {0};
        memcpy(&entry, slice(loader, bytes, at, size).at, size);
        uint64_t offset = entry.r_offset + (loader->linked ? 0 : patched->offset);
        relocate(loader, symbols, offset, entry, addend_in_place);
    }
}

static void read_notes(Loader *loader, Str bytes) {
    for (uint64_t at = 0; at < bytes.length;) {
        Elf64_Nhdr note;
        READ_RECORD(loader, bytes, at, note);
        Str owner = slice(loader, bytes, at + sizeof note, note.n_namesz);
        at += sizeof note + align_up(note.n_namesz, sizeof(uint32_t));
        Str body = slice(loader, bytes, at, note.n_descsz);
        at += align_up(note.n_descsz, sizeof(uint32_t));
        if (note.n_type == NOTE_METADATA && str_starts_with(owner, "AMDGPU"))
            vec_push(loader->arena, &loader->object->notes, *load_metadata(loader->arena, body));
    }
}

LoadedObject *load_object(Arena *arena, Str bytes, LoadAddresses addresses) {
    LoadedObject *object = NEW(arena, LoadedObject);
    Loader loader = {arena, arena->context, bytes, addresses, .object = object};
    if (!str_starts_with(bytes, ELFMAG))
        fail(loader.context, "not an ELF file");
    Elf64_Ehdr header;
    READ_RECORD(&loader, bytes, 0, header);
    if (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != EM_AMDGPU ||
        (header.e_type != ET_REL && header.e_type != ET_DYN))
        fail(loader.context, "not an amdgcn code object");
    object->target = read_target(&loader, &header);
    loader.linked = header.e_type == ET_DYN;
    loader.section_count = header.e_shnum;
    Str headers = slice(&loader, bytes, header.e_shoff, header.e_shnum * sizeof(Elf64_Shdr));
    loader.sections = NEW_ARRAY(arena, Section, header.e_shnum);
    for (unsigned i = 0; i < header.e_shnum; i++)
        READ_RECORD(&loader, headers, i * sizeof(Elf64_Shdr), loader.sections[i].header);
    build_image(&loader);
    for (unsigned i = 0; i < header.e_shnum; i++)
        if (is_symbol_table(&loader.sections[i]))
            read_symbols(&loader, &loader.sections[i]);
    for (unsigned i = 1; i < header.e_shnum; i++) {
        const Section *section = &loader.sections[i];
        unsigned type = section->header.sh_type;
        if (type == SHT_RELA || type == SHT_REL)
            read_relocations(&loader, section);
        else if (type == SHT_NOTE)
            read_notes(&loader, contents(&loader, section));
        else if (str_is(string_at(&loader, header.e_shstrndx, section->header.sh_name),
                        ".AMDGPU.config"))
            object->config = contents(&loader, section);
    }
    return object;
}

const LoadedSymbol *load_symbol(const LoadedObject *object, Str name) {
    for (uint32_t i = 0; i < object->symbols.count; i++) {
        const LoadedSymbol *symbol = &object->symbols.at[i];
        if (symbol->kind != LOADED_UNDEFINED && str_equal(symbol->name, name))
            return symbol;
    }
    return NULL;
}
