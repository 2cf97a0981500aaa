/* Writes an Object as a relocatable ELF file: of 32 bits for R600, else of 64.
 *
 * Sections are numbered first: the groups, the object's own, their relocations, the symbols and the
 * strings. One string table serves section names and symbol names.
 */
#include "object/object.h"

/* The sizes of the file's records. */
typedef struct Class {
    uint8_t number, word, header, section_header, symbol;
} Class;

static const Class class_32 = {1, 4, 52, 40, 16}, class_64 = {2, 8, 64, 64, 24};

enum { TYPE_SYMBOLS = 2, TYPE_STRINGS = 3, TYPE_RELA = 4, TYPE_REL = 9, TYPE_GROUP = 17 };
enum { FLAG_INFO_LINK = 0x40, FLAG_GROUP = 0x200, GROUP_COMDAT = 1, SYMBOL_SECTION = 3 };
enum { MOST_SECTIONS = 0xff00, MACHINE_AMDGPU = 224, MOST_FILE_ALIGNMENT = 4096 };

typedef struct SectionHeader {
    uint32_t name, type;
    uint64_t flags, address, offset, size;
    uint32_t link, info;
    uint64_t align, entry_size;
} SectionHeader;

typedef struct Group {
    ObjectSymbol *signature;
    ObjectSection *first;
    uint32_t index;
} Group;

typedef struct Writer {
    Object *object;
    Class sizes;
    Buffer file, strings, symbols;
    VEC(Group *) groups;
    VEC(SectionHeader) headers;
    uint32_t *relocation_index; /* by section index */
    uint32_t symbols_index, symbol_count, first_global;
} Writer;

static uint32_t add_string(Writer *writer, const char *prefix, Str text) {
    uint32_t offset = (uint32_t)writer->strings.length;
    buffer_text(&writer->strings, prefix);
    buffer_str(&writer->strings, text);
    buffer_char(&writer->strings, 0);
    return offset;
}

static bool is_defined(const ObjectSymbol *symbol) {
    return symbol->section || symbol->special;
}

static bool is_temporary(const ObjectSymbol *symbol) {
    return symbol->section && symbol->binding == SYMBOL_LOCAL &&
           str_starts_with(symbol->name, ".L");
}

/* A group is named by a symbol, which is made up if there is none. */
static void find_groups(Writer *writer) {
    Object *object = writer->object;
    StrMap by_name = {0};
    for (uint32_t i = object->sections.count; i--;) {
        ObjectSection *section = object->sections.at[i];
        section->index = i;
        if (!section->group.length)
            continue;
        void **slot = str_map_slot(object->arena, &by_name, section->group);
        if (!*slot) {
            Group *group = NEW(object->arena, Group);
            bool exists = str_map_get(&object->symbols_by_name, section->group);
            group->signature = object_symbol(object, section->group);
            group->index = writer->groups.count + 1;
            if (!exists)
                group->signature->special = (uint16_t)group->index;
            vec_push(object->arena, &writer->groups, group);
            *slot = group;
        }
        Group *group = *slot;
        section->next_in_group = group->first ? group->first->index : UINT32_MAX;
        group->first = section;
    }
}

static void number_sections(Writer *writer) {
    Object *object = writer->object;
    uint32_t next = writer->groups.count + 1;
    for (uint32_t i = 0; i < object->sections.count; i++)
        object->sections.at[i]->index = next++;
    writer->relocation_index = NEW_ARRAY(object->arena, uint32_t, next);
    for (uint32_t i = 0; i < object->sections.count; i++)
        if (object->sections.at[i]->relocations.count)
            writer->relocation_index[object->sections.at[i]->index] = next++;
    writer->symbols_index = next;
    if (next + 2 >= MOST_SECTIONS)
        fail(object->arena->context, "the object has more than %d sections", MOST_SECTIONS);
}

static uint32_t add_symbol(Writer *writer, const ObjectSymbol *symbol, unsigned binding) {
    Buffer *table = &writer->symbols;
    buffer_little_endian(table, symbol->name.length ? add_string(writer, "", symbol->name) : 0, 4);
    bool is_narrow = writer->sizes.word == 4;
    if (is_narrow)
        buffer_little_endian(table, (uint32_t)symbol->value | symbol->size << 32, 8);
    uint32_t section = symbol->section ? symbol->section->index : symbol->special;
    buffer_little_endian(table,
                         section << 16 | symbol->visibility << 8 | binding << 4 | symbol->type, 4);
    if (!is_narrow) {
        buffer_little_endian(table, symbol->value, 8);
        buffer_little_endian(table, symbol->size, 8);
    }
    return writer->symbol_count++;
}

static void build_symbol_table(Writer *writer) {
    Object *object = writer->object;
    add_symbol(writer, &(ObjectSymbol){0}, SYMBOL_LOCAL);
    for (uint32_t i = 0; i < object->symbols.count; i++) {
        ObjectSymbol *symbol = object->symbols.at[i];
        ObjectSection *section = symbol->section;
        if (!is_defined(symbol) || symbol->binding != SYMBOL_LOCAL)
            continue;
        if (!is_temporary(symbol)) {
            symbol->index = add_symbol(writer, symbol, SYMBOL_LOCAL);
            continue;
        }
        if (!section->symbol_index)
            section->symbol_index = add_symbol(
                writer, &(ObjectSymbol){.section = section, .type = SYMBOL_SECTION}, SYMBOL_LOCAL);
        symbol->index = section->symbol_index;
    }
    writer->first_global = writer->symbol_count;
    for (uint32_t i = 0; i < object->symbols.count; i++) {
        ObjectSymbol *symbol = object->symbols.at[i];
        if (!is_defined(symbol) || symbol->binding != SYMBOL_LOCAL)
            symbol->index = add_symbol(writer, symbol, MAX(symbol->binding, SYMBOL_GLOBAL));
    }
}

/* The contents are what the file gains until end_section. */
static void begin_section(Writer *writer, SectionHeader header) {
    buffer_align(&writer->file, MIN(header.align, MOST_FILE_ALIGNMENT));
    header.offset = writer->file.length;
    vec_push(writer->object->arena, &writer->headers, header);
}

static void end_section(Writer *writer) {
    SectionHeader *header = &vec_last(&writer->headers);
    header->size += writer->file.length - header->offset;
}

static void write_group(Writer *writer, const Group *group) {
    begin_section(writer, (SectionHeader){.name = add_string(writer, "", STR(".group")),
                                          .type = TYPE_GROUP,
                                          .link = writer->symbols_index,
                                          .info = group->signature->index,
                                          .align = 4,
                                          .entry_size = 4});
    buffer_little_endian(&writer->file, GROUP_COMDAT, 4);
    for (const ObjectSection *section = group->first;;
         section = writer->object->sections.at[section->next_in_group]) {
        buffer_little_endian(&writer->file, section->index, 4);
        if (section->relocations.count)
            buffer_little_endian(&writer->file, writer->relocation_index[section->index], 4);
        if (section->next_in_group == UINT32_MAX)
            break;
    }
    end_section(writer);
}

static uint32_t group_flag(const ObjectSection *section) {
    return section->group.length ? FLAG_GROUP : 0;
}

/* The loaders of the other systems expect each addend in the place that it concerns. */
static bool has_explicit_addends(const Writer *writer) {
    return writer->object->target.os == OS_HSA && writer->sizes.word == 8;
}

static uint64_t addend_of(const ObjectRelocation *relocation) {
    const ObjectSymbol *symbol = relocation->symbol;
    return (is_temporary(symbol) ? symbol->value : 0) + (uint64_t)relocation->addend;
}

static void store_addends(const ObjectSection *section, char *contents) {
    for (uint32_t i = 0; i < section->relocations.count; i++) {
        const ObjectRelocation *relocation = &section->relocations.at[i];
        uint32_t type = relocation->type;
        unsigned size = type == R_AMDGPU_ABS64 || type == R_AMDGPU_REL64 ? 8
                        : type == R_AMDGPU_REL16                         ? 2
                                                                         : 4;
        for (unsigned j = 0; j < size && relocation->offset + j < section->data.length; j++)
            contents[relocation->offset + j] = (char)(addend_of(relocation) >> 8 * j);
    }
}

static void write_section(Writer *writer, const ObjectSection *section) {
    begin_section(writer, (SectionHeader){.name = add_string(writer, "", section->name),
                                          .type = section->type,
                                          .flags = section->flags | group_flag(section),
                                          .size = section->zeros,
                                          .align = section->align,
                                          .entry_size = section->entry_size});
    buffer_bytes(&writer->file, section->data.at, section->data.length);
    if (!has_explicit_addends(writer))
        store_addends(section, writer->file.at + vec_last(&writer->headers).offset);
    end_section(writer);
}

static void write_relocations(Writer *writer, const ObjectSection *section) {
    bool is_rela = has_explicit_addends(writer);
    uint64_t word = writer->sizes.word;
    begin_section(writer, (SectionHeader){
                              .name = add_string(writer, is_rela ? ".rela" : ".rel", section->name),
                              .type = is_rela ? TYPE_RELA : TYPE_REL,
                              .flags = FLAG_INFO_LINK | group_flag(section),
                              .link = writer->symbols_index,
                              .info = section->index,
                              .align = word,
                              .entry_size = word * (2U + is_rela)});
    for (uint32_t i = 0; i < section->relocations.count; i++) {
        const ObjectRelocation *relocation = &section->relocations.at[i];
        uint64_t symbol = (uint64_t)relocation->symbol->index << (word == 8 ? 32 : 8);
        buffer_little_endian(&writer->file, relocation->offset, writer->sizes.word);
        buffer_little_endian(&writer->file, symbol | relocation->type, writer->sizes.word);
        if (is_rela)
            buffer_little_endian(&writer->file, addend_of(relocation), 8);
    }
    end_section(writer);
}

static void write_tables(Writer *writer) {
    begin_section(writer, (SectionHeader){.name = add_string(writer, "", STR(".symtab")),
                                          .type = TYPE_SYMBOLS,
                                          .link = writer->symbols_index + 1,
                                          .info = writer->first_global,
                                          .align = writer->sizes.word,
                                          .entry_size = writer->sizes.symbol});
    buffer_bytes(&writer->file, writer->symbols.at, writer->symbols.length);
    end_section(writer);
    begin_section(writer, (SectionHeader){.name = add_string(writer, "", STR(".strtab")),
                                          .type = TYPE_STRINGS,
                                          .align = 1});
    buffer_bytes(&writer->file, writer->strings.at, writer->strings.length);
    end_section(writer);
}

static void write_section_header(Buffer *file, unsigned word, const SectionHeader *header) {
    buffer_little_endian(file, header->name | (uint64_t)header->type << 32, 8);
    buffer_little_endian(file, header->flags, word);
    buffer_little_endian(file, header->address, word);
    buffer_little_endian(file, header->offset, word);
    buffer_little_endian(file, header->size, word);
    buffer_little_endian(file, header->link | (uint64_t)header->info << 32, 8);
    buffer_little_endian(file, header->align, word);
    buffer_little_endian(file, header->entry_size, word);
}

static bool may_be_on(IdSetting setting) {
    return setting == ID_ANY || setting == ID_ON;
}

/* Only HSA tells "any" from "on"; the other systems have a bit for each feature. */
static uint32_t header_flags(const Target *target) {
    if (target->os != OS_HSA)
        return target->processor->elf_machine | (uint32_t)may_be_on(target->xnack) << 8 |
               (uint32_t)may_be_on(target->sramecc) << 9;
    return target->processor->elf_machine | (uint32_t)target->xnack << 8 |
           (uint32_t)target->sramecc << 10 | (uint32_t)target->processor->generic_version << 24;
}

static void write_file_header(Writer *writer, uint64_t section_table) {
    static const uint8_t os_abi[] = {[OS_NONE] = 0, [OS_HSA] = 64, [OS_PAL] = 65, [OS_MESA] = 66};
    const Object *object = writer->object;
    Buffer header = {.arena = object->arena};
    Class sizes = writer->sizes;
    buffer_bytes(&header, (char[]){0x7f, 'E', 'L', 'F', (char)sizes.number, 1, 1}, 7);
    buffer_little_endian(&header, os_abi[object->target.os], 1);
    buffer_little_endian(&header, has_explicit_addends(writer) ? object->version - 2 : 0, 8);
    buffer_little_endian(&header, 1, 2); /* relocatable */
    buffer_little_endian(&header, MACHINE_AMDGPU, 2);
    buffer_little_endian(&header, 1, 4);          /* version */
    buffer_little_endian(&header, 0, sizes.word); /* entry */
    buffer_little_endian(&header, 0, sizes.word); /* program headers */
    buffer_little_endian(&header, section_table, sizes.word);
    buffer_little_endian(&header, header_flags(&object->target), 4);
    buffer_little_endian(&header, sizes.header, 2);
    buffer_little_endian(&header, 0, 4); /* size and count of program headers */
    buffer_little_endian(&header, sizes.section_header, 2);
    buffer_little_endian(&header, writer->headers.count, 2);
    buffer_little_endian(&header, writer->symbols_index + 1, 2);
    memcpy(writer->file.at, header.at, sizes.header);
}

/* An upper bound, or nearly, so that the file is seldom copied as it grows. */
static size_t expected_size(const Writer *writer) {
    const Object *object = writer->object;
    size_t size = writer->symbols.length + writer->strings.length + 1024;
    for (uint32_t i = 0; i < object->sections.count; i++) {
        const ObjectSection *section = object->sections.at[i];
        size += section->data.length + (size_t)section->relocations.count * 3 * writer->sizes.word +
                2 * section->name.length + 512;
    }
    return size;
}

Str object_write(Object *object) {
    Buffer empty = {.arena = object->arena};
    Writer writer = {.object = object, .file = empty, .strings = empty, .symbols = empty};
    writer.sizes = target_has(&object->target, FEATURE_VLIW) ? class_32 : class_64;
    buffer_char(&writer.strings, 0);
    find_groups(&writer);
    number_sections(&writer);
    build_symbol_table(&writer);
    buffer_grow(&writer.file, expected_size(&writer));
    buffer_extend(&writer.file, writer.sizes.header);
    vec_push(object->arena, &writer.headers, (SectionHeader){0});
    for (uint32_t i = 0; i < writer.groups.count; i++)
        write_group(&writer, writer.groups.at[i]);
    for (uint32_t i = 0; i < object->sections.count; i++)
        write_section(&writer, object->sections.at[i]);
    for (uint32_t i = 0; i < object->sections.count; i++)
        if (object->sections.at[i]->relocations.count)
            write_relocations(&writer, object->sections.at[i]);
    write_tables(&writer);
    buffer_align(&writer.file, writer.sizes.word);
    uint64_t section_table = writer.file.length;
    for (uint32_t i = 0; i < writer.headers.count; i++)
        write_section_header(&writer.file, writer.sizes.word, &writer.headers.at[i]);
    write_file_header(&writer, section_table);
    return (Str){writer.file.at, writer.file.length};
}
