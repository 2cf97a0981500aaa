/* Prints the code of an object as text that assembles to the same bytes. Dwords that do not decode
 * to such an instruction are printed as data. */
#include <elf.h>
#include <stdlib.h>

#include "isa/syntax.h"
#include "object/asm.h"
#include "object/load.h"
#include "object/object.h"

enum { HEADER_BYTES = 256, COMMENT_COLUMN = 56 };

/* A symbol or a relocation in the section that is being printed. */
typedef struct Mark {
    uint64_t offset;
    uint32_t index; /* in its table, to keep the order */
    uint8_t type;
    Str text;
} Mark;

typedef VEC(Mark) Marks;

typedef struct Listing {
    Arena *arena;
    Str file;
    Elf64_Ehdr header;
    Target target;
    const LoadedObject *object;
    Buffer out;
    Str code;
    uint64_t address;
    unsigned section;
    Marks symbols, relocations;
    uint64_t *targets; /* a bit for each dword that a branch goes to */
    uint64_t *starts;  /* and for each that starts an instruction */
} Listing;

static Str part(const Listing *listing, Str bytes, uint64_t offset, uint64_t size) {
    if (offset > bytes.length || size > bytes.length - offset)
        fail(listing->arena->context, "the code object is truncated or corrupt");
    return (Str){bytes.at + offset, size};
}

static Elf64_Shdr section_header(const Listing *listing, uint64_t index) {
    Elf64_Shdr header;
    Str table = part(listing, listing->file, listing->header.e_shoff,
                     listing->header.e_shnum * sizeof header);
    memcpy(&header, part(listing, table, index * sizeof header, sizeof header).at, sizeof header);
    return header;
}

static Str contents(const Listing *listing, Elf64_Shdr header) {
    return part(listing, listing->file, header.sh_offset, header.sh_size);
}

static Str string_at(const Listing *listing, uint64_t table, uint64_t offset) {
    Str strings = contents(listing, section_header(listing, table));
    Str rest = part(listing, strings, offset, strings.length - MIN(offset, strings.length));
    return str_split(&rest, '\0');
}

static Str quoted(const Listing *listing, Str name) {
    bool is_plain = name.length && !(name.at[0] >= '0' && name.at[0] <= '9');
    Buffer text = {.arena = listing->arena};
    buffer_char(&text, '"');
    for (size_t i = 0; i < name.length; i++) {
        unsigned char c = (unsigned char)name.at[i];
        is_plain &= ((c | 32) >= 'a' && (c | 32) <= 'z') || (c >= '0' && c <= '9') || c == '_' ||
                    c == '.' || c == '$';
        buffer_printf(&text, c < ' ' || c == '"' || c == '\\' ? "\\%03o" : "%c", c);
    }
    buffer_char(&text, '"');
    return is_plain ? name : (Str){text.at, text.length};
}

static Elf64_Sym symbol_at(const Listing *listing, Elf64_Shdr table, uint64_t index) {
    Elf64_Sym symbol;
    memcpy(&symbol,
           part(listing, contents(listing, table), index * sizeof symbol, sizeof symbol).at,
           sizeof symbol);
    return symbol;
}

static void collect_symbols(Listing *listing, Elf64_Shdr table) {
    listing->symbols.count = 0;
    for (uint32_t i = 1; i < table.sh_size / sizeof(Elf64_Sym); i++) {
        Elf64_Sym symbol = symbol_at(listing, table, i);
        if (symbol.st_shndx != listing->section || ELF64_ST_TYPE(symbol.st_info) == STT_SECTION)
            continue;
        Str name = string_at(listing, table.sh_link, symbol.st_name);
        bool has_descriptor =
            target_has(&listing->target, FEATURE_WORKGROUP_PROCESSOR) &&
            load_symbol(listing->object, str_format(listing->arena, "%.*s.kd", STR_ARG(name)));
        if (has_descriptor && load_kernel(listing->arena, listing->object, name).wave_size == 64)
            listing->target.wave_size = 64;
        vec_push(listing->arena, &listing->symbols,
                 (Mark){symbol.st_value - listing->address, i, ELF64_ST_TYPE(symbol.st_info),
                        quoted(listing, name)});
    }
}

static void collect_relocations(Listing *listing, Elf64_Shdr header) {
    static const char specifiers[][15] = {[R_AMDGPU_ABS32_LO] = "@abs32@lo",
                                          [R_AMDGPU_ABS32_HI] = "@abs32@hi",
                                          [R_AMDGPU_ABS64] = "@abs64",
                                          [R_AMDGPU_REL64] = "@rel64",
                                          [R_AMDGPU_GOTPCREL] = "@gotpcrel",
                                          [R_AMDGPU_GOTPCREL32_LO] = "@gotpcrel32@lo",
                                          [R_AMDGPU_GOTPCREL32_HI] = "@gotpcrel32@hi",
                                          [R_AMDGPU_REL32_LO] = "@rel32@lo",
                                          [R_AMDGPU_REL32_HI] = "@rel32@hi"};
    Str table = contents(listing, header);
    Elf64_Shdr symbols = section_header(listing, header.sh_link);
    for (uint32_t i = 0; i < table.length / sizeof(Elf64_Rela); i++) {
        Elf64_Rela entry;
        memcpy(&entry, table.at + i * sizeof entry, sizeof entry);
        Elf64_Sym symbol = symbol_at(listing, symbols, ELF64_R_SYM(entry.r_info));
        uint64_t type = ELF64_R_TYPE(entry.r_info);
        Str name = ELF64_ST_TYPE(symbol.st_info) == STT_SECTION
                       ? string_at(listing, listing->header.e_shstrndx,
                                   section_header(listing, symbol.st_shndx).sh_name)
                       : string_at(listing, symbols.sh_link, symbol.st_name);
        name = quoted(listing, name);
        Str text = str_format(listing->arena, "%.*s%s%+lld", STR_ARG(name),
                              type < COUNT_OF(specifiers) ? specifiers[type] : "",
                              (long long)entry.r_addend);
        vec_push(listing->arena, &listing->relocations, (Mark){entry.r_offset, i, 0, text});
    }
}

static int compare_marks(const void *left, const void *right) {
    const Mark *a = left, *b = right;
    return a->offset != b->offset ? (a->offset > b->offset) - (a->offset < b->offset)
                                  : (int)(a->index - b->index);
}

static void sort_marks(Marks *marks) {
    if (marks->count)
        qsort(marks->at, marks->count, sizeof(Mark), compare_marks);
}

/* Dwords of the instruction, or 0. */
static unsigned decode(const Listing *listing, uint64_t offset, uint64_t end, IsaInst *inst) {
    uint32_t words[ISA_MAX_DWORDS], again[ISA_MAX_DWORDS];
    size_t available = MIN((end - offset) / 4, ISA_MAX_DWORDS);
    memcpy(words, listing->code.at + offset, available * 4);
    unsigned count = offset % 4 ? 0 : isa_decode(&listing->target, words, available, inst);
    bool is_exact = count && !isa_check_encoding(&listing->target, inst) &&
                    isa_encode(&listing->target, inst, again) == count &&
                    !memcmp(words, again, count * sizeof *words);
    return is_exact ? count : 0;
}

static void print_line(Listing *listing, uint64_t offset, const IsaInst *inst, unsigned size,
                       Str symbol) {
    Buffer *out = &listing->out;
    const char *bytes = listing->code.at + offset;
    size_t start = out->length;
    buffer_char(out, '\t');
    if (inst)
        isa_print(&listing->target, inst, symbol, out);
    else
        buffer_printf(out, size == 4 ? ".long 0x%08x" : ".byte 0x%02x",
                      (unsigned)load_little_endian(bytes, size));
    buffer_printf(
        out, "%*s; %06llx:", (int)(COMMENT_COLUMN - MIN(out->length - start, COMMENT_COLUMN - 1)),
        "", (unsigned long long)(listing->address + offset));
    for (unsigned i = 0; i + 4 <= size; i += 4)
        buffer_printf(out, " %08x", (unsigned)load_little_endian(bytes + i, 4));
    buffer_char(out, '\n');
}

static Str label_of(const Listing *listing, uint64_t dword) {
    return str_format(listing->arena, ".L%u_%llx", listing->section, (unsigned long long)dword * 4);
}

/* The first walk only finds the instructions and the targets of branches. */
static void walk(Listing *listing, bool prints) {
    uint64_t length = listing->code.length, data_end = 0;
    uint32_t next_symbol = 0, next_relocation = 0;
    for (uint64_t offset = 0; offset < length;) {
        for (; next_symbol < listing->symbols.count &&
               listing->symbols.at[next_symbol].offset <= offset;
             next_symbol++) {
            const Mark *symbol = &listing->symbols.at[next_symbol];
            data_end = symbol->type == SYMBOL_HSA_KERNEL ? offset + HEADER_BYTES : data_end;
            if (prints)
                buffer_printf(&listing->out, "%.*s:\n", STR_ARG(symbol->text));
        }
        uint64_t end = next_symbol < listing->symbols.count
                           ? MIN(listing->symbols.at[next_symbol].offset, length)
                           : length;
        IsaInst inst;
        unsigned count = offset < data_end ? 0 : decode(listing, offset, end, &inst);
        unsigned size = count ? count * 4 : end - offset >= 4 && offset % 4 == 0 ? 4 : 1;
        uint64_t goal = offset / 4 + 1 + (uint64_t)(count ? inst.mods.offset : 0);
        bool branches = count && isa_info(inst.op)->flags & ISA_BRANCH && goal < length / 4;
        Str symbol = prints && branches && bitset_has(listing->starts, goal)
                         ? label_of(listing, goal)
                         : STR("");
        for (; next_relocation < listing->relocations.count &&
               listing->relocations.at[next_relocation].offset < offset + size;
             next_relocation++)
            symbol = listing->relocations.at[next_relocation].text;
        if (branches)
            bitset_add(listing->targets, goal);
        if (count)
            bitset_add(listing->starts, offset / 4);
        if (prints && count && bitset_has(listing->targets, offset / 4))
            buffer_printf(&listing->out, "%s:\n", label_of(listing, offset / 4).at);
        if (prints)
            print_line(listing, offset, count ? &inst : NULL, size, symbol);
        offset += size;
    }
}

static void print_section(Listing *listing, Elf64_Shdr section) {
    listing->code = contents(listing, section);
    listing->address = section.sh_addr;
    listing->symbols.count = listing->relocations.count = 0;
    for (unsigned i = 1; i < listing->header.e_shnum; i++) {
        Elf64_Shdr other = section_header(listing, i);
        if (other.sh_type == SHT_SYMTAB || (other.sh_type == SHT_DYNSYM && !listing->symbols.count))
            collect_symbols(listing, other);
        else if (other.sh_type == SHT_RELA && other.sh_info == listing->section)
            collect_relocations(listing, other);
    }
    sort_marks(&listing->symbols);
    sort_marks(&listing->relocations);
    size_t words = bitset_words(listing->code.length / 4 + 1);
    listing->targets = NEW_ARRAY(listing->arena, uint64_t, words);
    listing->starts = NEW_ARRAY(listing->arena, uint64_t, words);
    Str name = quoted(listing, string_at(listing, listing->header.e_shstrndx, section.sh_name));
    buffer_printf(&listing->out, "\t.section %.*s,\"ax\",@progbits\n", STR_ARG(name));
    walk(listing, false);
    walk(listing, true);
}

Str asm_disassemble(Arena *arena, Str elf, Str features) {
    Listing listing = {.arena = arena, .file = elf, .out.arena = arena};
    listing.object = load_object(arena, elf, (LoadAddresses){0});
    listing.target = target_create(arena->context, STR("amdgcn"),
                                   str_of(listing.object->target.processor->name), features);
    memcpy(&listing.header, part(&listing, elf, 0, sizeof listing.header).at,
           sizeof listing.header);
    buffer_printf(&listing.out, "; %s\n", listing.target.processor->name);
    for (listing.section = 1; listing.section < listing.header.e_shnum; listing.section++) {
        Elf64_Shdr section = section_header(&listing, listing.section);
        if (section.sh_flags & SHF_EXECINSTR && section.sh_type == SHT_PROGBITS && section.sh_size)
            print_section(&listing, section);
    }
    return (Str){listing.out.at, listing.out.length};
}
