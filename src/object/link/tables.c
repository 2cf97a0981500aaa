/* The tables that a loader reads: dynamic symbols with their two hash tables, dynamic relocations,
 * and the section .dynamic that leads to them. */
#include "object/link/linker.h"

#include <stdlib.h>

static uint32_t gnu_hash_of(Str name) {
    uint32_t hash = 5381;
    for (size_t i = 0; i < name.length; i++)
        hash = hash * 33 + (uint8_t)name.at[i];
    return hash;
}

static uint32_t system_v_hash_of(Str name) {
    uint32_t hash = 0;
    for (size_t i = 0; i < name.length; i++) {
        hash = (hash << 4) + (uint8_t)name.at[i];
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static int compare_buckets(const void *a, const void *b) {
    const LinkSymbol *first = *(LinkSymbol *const *)a, *second = *(LinkSymbol *const *)b;
    return first->bucket != second->bucket
               ? compare_numbers(first->bucket, second->bucket)
               : compare_numbers(first->name_offset, second->name_offset);
}

static bool is_exported(const LinkSymbol *symbol) {
    if (symbol->place == PLACE_UNDEFINED)
        return symbol->visibility == STV_DEFAULT;
    return symbol->place >= PLACE_ABSOLUTE &&
           (symbol->visibility == STV_DEFAULT || symbol->visibility == STV_PROTECTED);
}

static uint32_t bucket_count(uint32_t defined) {
    return MAX(defined / 4, 1);
}

/* The undefined symbols come first, then the others by their buckets, which count from 1 here.
 * Gives the number of the defined ones. */
static uint32_t choose_exports(Linker *linker, Buffer *names) {
    uint32_t defined = 0;
    buffer_char(names, '\0');
    for (uint32_t i = 0; i < linker->globals.count; i++) {
        LinkSymbol *symbol = linker->globals.at[i];
        if (!is_exported(symbol))
            continue;
        symbol->name_offset = (uint32_t)names->length;
        symbol->hash = gnu_hash_of(symbol->name);
        buffer_str(names, symbol->name);
        buffer_char(names, '\0');
        defined += symbol->place != PLACE_UNDEFINED;
        vec_push(linker->arena, &linker->exported, symbol);
    }
    LinkSymbolVec *exported = &linker->exported;
    for (uint32_t i = 0; i < exported->count; i++)
        if (exported->at[i]->place != PLACE_UNDEFINED)
            exported->at[i]->bucket = 1 + exported->at[i]->hash % bucket_count(defined);
    if (exported->count)
        qsort((void *)exported->at, exported->count, sizeof(LinkSymbol *), compare_buckets);
    for (uint32_t i = 0; i < exported->count; i++)
        exported->at[i]->dynamic_index = i + 1;
    return defined;
}

static LinkSection *add_table(Linker *linker, const char *name, uint32_t type, const void *contents,
                              uint64_t size, uint64_t align, uint64_t entry_size) {
    LinkSection *section = link_add_section(
        linker, str_of(name), RANK_TABLES,
        (Elf64_Shdr){
            .sh_type = type, .sh_size = size, .sh_addralign = align, .sh_entsize = entry_size});
    section->contents = contents;
    return section;
}

/* Four words, a Bloom filter with two bits for each symbol, the buckets, and the hashes. */
static void add_gnu_hash(Linker *linker, uint32_t defined) {
    enum { FILTER_BITS_PER_SYMBOL = 12, SECOND_BIT_SHIFT = 26 };
    uint32_t first = linker->exported.count - defined, buckets = bucket_count(defined);
    uint32_t filter_words =
        1U << (64 - leading_zeros((uint64_t)defined * FILTER_BITS_PER_SYMBOL / 64));
    size_t count = 4 + 2 * (size_t)filter_words + buckets + defined;
    uint32_t *words = NEW_ARRAY(linker->arena, uint32_t, count);
    memcpy(words, (uint32_t[]){buckets, first + 1, filter_words, SECOND_BIT_SHIFT}, 16);
    uint32_t *starts = words + 4 + 2 * (size_t)filter_words, *hashes = starts + buckets;
    for (uint32_t i = defined, next_bucket = 0; i--;) {
        const LinkSymbol *symbol = linker->exported.at[first + i];
        uint32_t *filter = words + 4 + 2 * (size_t)(symbol->hash / 64 % filter_words);
        uint32_t second = symbol->hash >> SECOND_BIT_SHIFT;
        filter[symbol->hash / 32 % 2] |= 1U << symbol->hash % 32;
        filter[second / 32] |= 1U << second % 32;
        starts[symbol->bucket - 1] = symbol->dynamic_index;
        hashes[i] = (symbol->hash & ~1U) | (symbol->bucket != next_bucket);
        next_bucket = symbol->bucket;
    }
    linker->gnu_hash = add_table(linker, ".gnu.hash", SHT_GNU_HASH, words, 4 * count, 8, 0);
}

static void add_system_v_hash(Linker *linker) {
    uint32_t symbols = linker->exported.count + 1;
    size_t count = 2 + 2 * (size_t)symbols;
    uint32_t *words = NEW_ARRAY(linker->arena, uint32_t, count);
    words[0] = words[1] = symbols;
    for (uint32_t i = 1; i < symbols; i++) {
        uint32_t *bucket = &words[2 + system_v_hash_of(linker->exported.at[i - 1]->name) % symbols];
        words[2 + symbols + i] = *bucket;
        *bucket = i;
    }
    linker->hash = add_table(linker, ".hash", SHT_HASH, words, 4 * count, 4, 4);
}

static void add_tag(Buffer *tags, uint64_t tag, uint64_t value) {
    buffer_little_endian(tags, tag, 8);
    buffer_little_endian(tags, value, 8);
}

static void add_range_tags(Buffer *tags, const LinkSection *section, uint64_t start,
                           uint64_t size) {
    if (section) {
        add_tag(tags, start, section->header.sh_addr);
        add_tag(tags, size, section->header.sh_size);
    }
}

/* Runs twice: for the size, and with the addresses. */
static void list_tags(Linker *linker) {
    Buffer tags = {.arena = linker->arena};
    uint64_t relative = 0;
    for (uint32_t i = 0; i < linker->late_addresses.count; i++)
        relative += !link_is_preemptible(linker->late_addresses.at[i].symbol);
    add_range_tags(&tags, linker->dynamic_relocations, DT_RELA, DT_RELASZ);
    if (linker->dynamic_relocations)
        add_tag(&tags, DT_RELAENT, sizeof(Elf64_Rela));
    if (relative)
        add_tag(&tags, DT_RELACOUNT, relative);
    add_tag(&tags, DT_SYMTAB, linker->dynamic_symbols->header.sh_addr);
    add_tag(&tags, DT_SYMENT, sizeof(Elf64_Sym));
    add_range_tags(&tags, linker->dynamic_names, DT_STRTAB, DT_STRSZ);
    add_tag(&tags, DT_GNU_HASH, linker->gnu_hash->header.sh_addr);
    add_tag(&tags, DT_HASH, linker->hash->header.sh_addr);
    add_range_tags(&tags, str_map_get(&linker->sections_by_name, STR(".init_array")), DT_INIT_ARRAY,
                   DT_INIT_ARRAYSZ);
    add_range_tags(&tags, str_map_get(&linker->sections_by_name, STR(".fini_array")), DT_FINI_ARRAY,
                   DT_FINI_ARRAYSZ);
    add_tag(&tags, DT_NULL, 0);
    linker->dynamic->contents = tags.at;
    linker->dynamic->header.sh_size = tags.length;
}

void link_add_dynamic_tables(Linker *linker) {
    Buffer names = {.arena = linker->arena};
    uint32_t defined = choose_exports(linker, &names);
    linker->dynamic_symbols =
        add_table(linker, ".dynsym", SHT_DYNSYM, NULL,
                  (linker->exported.count + 1) * sizeof(Elf64_Sym), 8, sizeof(Elf64_Sym));
    add_gnu_hash(linker, defined);
    add_system_v_hash(linker);
    linker->dynamic_names = add_table(linker, ".dynstr", SHT_STRTAB, names.at, names.length, 1, 0);
    if (linker->late_addresses.count)
        linker->dynamic_relocations =
            add_table(linker, ".rela.dyn", SHT_RELA, NULL,
                      linker->late_addresses.count * sizeof(Elf64_Rela), 8, sizeof(Elf64_Rela));
    list_tags(linker);
}

Elf64_Sym link_symbol_entry(const LinkSymbol *symbol, uint32_t name) {
    bool is_defined = symbol->place != PLACE_UNDEFINED;
    return (Elf64_Sym){
        .st_name = name,
        .st_info = ELF64_ST_INFO(is_exported(symbol) ? symbol->binding : STB_LOCAL, symbol->type),
        .st_other = symbol->visibility,
        .st_shndx = symbol->place == PLACE_PIECE ? symbol->piece->section->index
                    : is_defined                 ? SHN_ABS
                                                 : SHN_UNDEF,
        .st_value = link_address(symbol),
        .st_size = is_defined ? symbol->size : 0};
}

/* By symbol, so those that have none come first, as DT_RELACOUNT needs. */
static int compare_relocations(const void *a, const void *b) {
    const Elf64_Rela *first = a, *second = b;
    if (first->r_info != second->r_info)
        return compare_numbers(first->r_info, second->r_info);
    return first->r_offset != second->r_offset
               ? compare_numbers(first->r_offset, second->r_offset)
               : compare_numbers((uint64_t)first->r_addend, (uint64_t)second->r_addend);
}

static void fill_relocations(Linker *linker) {
    uint32_t count = linker->late_addresses.count;
    Elf64_Rela *entries = NEW_RAW(linker->arena, Elf64_Rela, count);
    for (uint32_t i = 0; i < count; i++) {
        LateAddress late = linker->late_addresses.at[i];
        entries[i] =
            (Elf64_Rela){late.section->header.sh_addr + late.offset,
                         ELF64_R_INFO(late.symbol->dynamic_index, R_AMDGPU_ABS64), late.addend};
        if (!link_is_preemptible(late.symbol)) {
            entries[i].r_info = R_AMDGPU_RELATIVE64;
            entries[i].r_addend = (int64_t)(link_address(late.symbol) + (uint64_t)late.addend);
        }
    }
    qsort(entries, count, sizeof *entries, compare_relocations);
    linker->dynamic_relocations->contents = entries;
    linker->dynamic_relocations->header.sh_link = linker->dynamic_symbols->index;
}

void link_fill_dynamic_tables(Linker *linker) {
    Elf64_Sym *entries = NEW_ARRAY(linker->arena, Elf64_Sym, linker->exported.count + 1);
    for (uint32_t i = 0; i < linker->exported.count; i++)
        entries[i + 1] =
            link_symbol_entry(linker->exported.at[i], linker->exported.at[i]->name_offset);
    LinkSection *symbols = linker->dynamic_symbols;
    symbols->contents = entries;
    symbols->header.sh_info = 1;
    symbols->header.sh_link = linker->dynamic->header.sh_link = linker->dynamic_names->index;
    linker->hash->header.sh_link = linker->gnu_hash->header.sh_link = symbols->index;
    if (linker->dynamic_relocations)
        fill_relocations(linker);
    list_tags(linker);
}
