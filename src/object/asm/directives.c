/* The directives that every ELF assembler has: sections, symbols and data. */
#include "object/asm/assembler.h"
#include "support/floats.h"

enum { LARGEST_SECTION = 1 << 28, LARGEST_ALIGNMENT_LOG = 16 };

ObjectSymbol *asm_entry(Assembler *assembler, Symbol *symbol) {
    if (!symbol->entry && str_is(symbol->name, ".L."))
        symbol->name = str_format(assembler->arena, ".L. %u", assembler->object->symbols.count);
    if (!symbol->entry)
        symbol->entry = object_symbol(assembler->object, symbol->name);
    if (symbol->section) {
        symbol->entry->section = symbol->section;
        symbol->entry->value = symbol->offset;
    }
    return symbol->entry;
}

static void require_undefined(Assembler *assembler, const Symbol *symbol) {
    if (symbol->section || symbol->is_assigned || symbol->is_placed)
        asm_fail(assembler, "the symbol '%.*s' is defined twice", STR_ARG(symbol->name));
}

void asm_define_label(Assembler *assembler, Symbol *symbol) {
    require_undefined(assembler, symbol);
    symbol->section = assembler->section;
    symbol->offset = object_section_size(assembler->section);
}

static void require_room(Assembler *assembler, uint64_t size) {
    bool is_stored = assembler->section->type != SECTION_NOBITS;
    if (size >
        (is_stored ? LARGEST_SECTION : UINT64_C(1) << 48) - object_section_size(assembler->section))
        asm_fail(assembler, "the section is too large");
}

Buffer *asm_output(Assembler *assembler, uint64_t size) {
    if (assembler->section->type == SECTION_NOBITS)
        asm_fail(assembler, "the section can hold only zeros");
    require_room(assembler, size);
    return &assembler->section->data;
}

void asm_add_fixup(Assembler *assembler, FixupKind kind, unsigned size, Expression expression) {
    vec_push(assembler->arena, &assembler->fixups,
             (Fixup){(uint8_t)kind, (uint8_t)size, assembler->line, assembler->section,
                     object_section_size(assembler->section), expression, NULL});
}

static void put_repeated(Assembler *assembler, uint64_t value, unsigned size, uint64_t count) {
    require_room(assembler, count * size);
    if (!(value & low_bits(size * 8))) {
        object_append_zeros(assembler->section, count * size);
        return;
    }
    for (Buffer *out = asm_output(assembler, count * size); count; count--)
        buffer_little_endian(out, value, size);
}

static void enter_section(Assembler *assembler, ObjectSection *section) {
    assembler->previous_section = assembler->section;
    assembler->section = section;
}

/* What a section is by its name, or by the start of it. */
static void default_kind(Str name, uint32_t *type, uint32_t *flags) {
    static const struct {
        char name[12];
        uint8_t type, flags;
    } kinds[] = {{".text", SECTION_PROGBITS, SECTION_ALLOC | SECTION_EXECUTE},
                 {".rodata", SECTION_PROGBITS, SECTION_ALLOC},
                 {".data", SECTION_PROGBITS, SECTION_ALLOC | SECTION_WRITE},
                 {".bss", SECTION_NOBITS, SECTION_ALLOC | SECTION_WRITE},
                 {".init_array", SECTION_INIT_ARRAY, SECTION_ALLOC | SECTION_WRITE},
                 {".fini_array", SECTION_FINI_ARRAY, SECTION_ALLOC | SECTION_WRITE},
                 {".note", SECTION_NOTE, 0}};
    *type = SECTION_PROGBITS;
    *flags = 0;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        Str rest = name;
        if (str_consume(&rest, kinds[i].name) && (!rest.length || rest.at[0] == '.')) {
            *type = kinds[i].type;
            *flags = kinds[i].flags;
        }
    }
}

static void enter_named(Assembler *assembler, Str name) {
    uint32_t type, flags;
    default_kind(name, &type, &flags);
    enter_section(assembler, object_section(assembler->object, name, STR(""), type, flags));
}

static uint32_t read_section_type(Assembler *assembler) {
    static const struct {
        char name[11];
        uint8_t type;
    } types[] = {{"progbits", SECTION_PROGBITS},
                 {"nobits", SECTION_NOBITS},
                 {"note", SECTION_NOTE},
                 {"init_array", SECTION_INIT_ARRAY},
                 {"fini_array", SECTION_FINI_ARRAY}};
    if (!asm_accept(assembler, '%'))
        asm_expect(assembler, '@');
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (asm_accept_word(assembler, types[i].name))
            return types[i].type;
    asm_fail(assembler, "unknown section type");
}

static Str read_section_name(Assembler *assembler) {
    Str name = asm_name(assembler);
    while (assembler->at < assembler->end && *assembler->at == '-' &&
           name.at + name.length == assembler->at) {
        assembler->at++;
        name.length += 1 + (asm_peek_word(assembler).at == name.at + name.length + 1
                                ? asm_word(assembler).length
                                : 0);
    }
    return name;
}

/* NAME [, "FLAGS" [, @TYPE [, ENTRY SIZE] [, GROUP, comdat]]] */
static void read_section(Assembler *assembler, unsigned pushes) {
    static const char letters[] = "wax?MSR";
    enum { RETAINED = 1 << 21 };
    Str name = read_section_name(assembler), group = STR("");
    uint32_t type, flags, entry_size = 0;
    default_kind(name, &type, &flags);
    Str given = asm_accept(assembler, ',') ? asm_string(assembler) : STR("");
    bool has_group = false;
    for (size_t i = 0; i < given.length; i++) {
        const char *letter =
            given.at[i] && given.at[i] != '?' ? strchr(letters, given.at[i]) : NULL;
        has_group |= given.at[i] == 'G';
        if (letter)
            flags |= *letter == 'R' ? RETAINED : 1U << (letter - letters);
        else if (given.at[i] != 'G')
            asm_fail(assembler, "the section flag '%c' is not supported", given.at[i]);
    }
    if (asm_accept(assembler, ','))
        type = read_section_type(assembler);
    if (flags & SECTION_MERGE && asm_accept(assembler, ','))
        entry_size = (uint32_t)asm_number(assembler, 1, UINT16_MAX);
    if (has_group) {
        asm_expect(assembler, ',');
        group = asm_name(assembler);
        if (asm_accept(assembler, ',') && !asm_accept_word(assembler, "comdat"))
            asm_fail(assembler, "expected 'comdat'");
    }
    if (pushes)
        vec_push(assembler->arena, &assembler->section_stack, assembler->section);
    enter_section(assembler, object_section(assembler->object, name, group, type, flags));
    assembler->section->entry_size = MAX(assembler->section->entry_size, entry_size);
}

static void return_to_section(Assembler *assembler, unsigned pops) {
    if (pops ? !assembler->section_stack.count : !assembler->previous_section)
        asm_fail(assembler, "there is no section to return to");
    enter_section(assembler,
                  pops ? vec_pop(&assembler->section_stack) : assembler->previous_section);
}

static ObjectSymbol *read_entry(Assembler *assembler) {
    return asm_entry(assembler, asm_symbol(assembler, asm_name(assembler)));
}

static void read_binding(Assembler *assembler, unsigned binding) {
    do {
        Symbol *symbol = asm_symbol(assembler, asm_name(assembler));
        asm_entry(assembler, symbol)->binding = (uint8_t)binding;
        symbol->is_local = binding == SYMBOL_LOCAL;
    } while (asm_accept(assembler, ','));
}

static void read_visibility(Assembler *assembler, unsigned visibility) {
    do
        read_entry(assembler)->visibility = (uint8_t)visibility;
    while (asm_accept(assembler, ','));
}

static void read_type(Assembler *assembler, unsigned unused) {
    static const char names[][2][11] = {
        {"notype", "STT_NOTYPE"}, {"object", "STT_OBJECT"}, {"function", "STT_FUNC"}};
    (void)unused;
    ObjectSymbol *entry = read_entry(assembler);
    asm_accept(assembler, ',');
    if (!asm_accept(assembler, '@'))
        asm_accept(assembler, '%');
    Str name = asm_name(assembler);
    for (size_t type = 0; type < COUNT_OF(names); type++) {
        if (str_is(name, names[type][0]) || str_is(name, names[type][1])) {
            entry->type = entry->type == SYMBOL_HSA_KERNEL ? entry->type : (uint8_t)type;
            return;
        }
    }
    asm_fail(assembler, "unknown symbol type");
}

enum { ASSIGN, ASSIGN_ONCE, ASSIGN_SIZE };

static void read_assignment(Assembler *assembler, unsigned kind) {
    Str name = asm_name(assembler);
    asm_expect(assembler, ',');
    if (kind == ASSIGN_ONCE)
        require_undefined(assembler, asm_symbol(assembler, name));
    if (kind != ASSIGN_SIZE) {
        asm_assign(assembler, name);
        return;
    }
    asm_add_fixup(assembler, FIXUP_SIZE, 0, asm_keep(assembler, asm_expression(assembler, false)));
    vec_last(&assembler->fixups).symbol = asm_symbol(assembler, name);
}

static uint64_t read_alignment_value(Assembler *assembler, bool by_power) {
    if (by_power)
        return UINT64_C(1) << asm_number(assembler, 0, LARGEST_ALIGNMENT_LOG);
    uint64_t alignment = (uint64_t)asm_number(assembler, 1, 1 << LARGEST_ALIGNMENT_LOG);
    if (!is_power_of_two(alignment))
        asm_fail(assembler, "the alignment must be a power of two");
    return alignment;
}

/* NAME, SIZE [, ALIGNMENT]: `special` says where, or is 0 for a local one in .bss. */
static void read_common(Assembler *assembler, unsigned special) {
    Symbol *symbol = asm_symbol(assembler, asm_name(assembler));
    require_undefined(assembler, symbol);
    asm_expect(assembler, ',');
    ObjectSymbol *entry = asm_entry(assembler, symbol);
    entry->size = (uint64_t)asm_number(assembler, 0, UINT32_MAX);
    entry->type = SYMBOL_OBJECT;
    entry->value = special == SYMBOL_IN_LDS ? 4 : 1;
    if (asm_accept(assembler, ','))
        entry->value = read_alignment_value(assembler, special == SYMBOL_COMMON);
    if (special == SYMBOL_IN_LDS || (special && !symbol->is_local)) {
        entry->special = (uint16_t)special;
        entry->binding = MAX(entry->binding, SYMBOL_GLOBAL);
        symbol->is_placed = true;
        return;
    }
    enter_named(assembler, STR(".bss"));
    object_align(assembler->section, (uint32_t)entry->value);
    asm_define_label(assembler, symbol);
    put_repeated(assembler, 0, 1, entry->size);
    return_to_section(assembler, false);
}

static void read_integers(Assembler *assembler, unsigned size) {
    for (bool more = asm_peek(assembler); more; more = asm_accept(assembler, ',')) {
        Expression expression = asm_expression(assembler, false);
        int64_t number;
        if (!asm_is_absolute(assembler, expression, &number)) {
            asm_output(assembler, size);
            asm_add_fixup(assembler, FIXUP_DATA, size, asm_keep(assembler, expression));
            number = 0;
        }
        if (!asm_fits(number, size * 8))
            asm_fail(assembler, "the value does not fit %u bits", size * 8);
        put_repeated(assembler, (uint64_t)number, size, 1);
    }
}

static void read_floats(Assembler *assembler, unsigned size) {
    do {
        double value, sign = asm_accept(assembler, '-') ? -1 : 1;
        if (!asm_accept_float(assembler, &value))
            value = (double)asm_number(assembler, 0, INT64_MAX);
        put_repeated(assembler,
                     size == 4 ? float_bits((float)(sign * value)) : double_bits(sign * value),
                     size, 1);
    } while (asm_accept(assembler, ','));
}

static void read_variable_length(Assembler *assembler, unsigned is_signed) {
    do {
        int64_t number = asm_number(assembler, INT64_MIN, INT64_MAX);
        for (bool more = true; more;) {
            uint64_t byte = (uint64_t)number & 0x7f;
            number = is_signed ? number >> 7 : (int64_t)((uint64_t)number >> 7);
            more = number != (is_signed && byte & 0x40 ? -1 : 0);
            put_repeated(assembler, byte | (more ? 0x80 : 0), 1, 1);
        }
    } while (asm_accept(assembler, ','));
}

static void read_strings(Assembler *assembler, unsigned is_terminated) {
    do {
        Str text = asm_string(assembler);
        buffer_str(asm_output(assembler, text.length), text);
        put_repeated(assembler, 0, 1, is_terminated);
    } while (asm_accept(assembler, ','));
}

static int64_t read_optional(Assembler *assembler, int64_t otherwise, int64_t least, int64_t most) {
    return asm_accept(assembler, ',') && asm_peek(assembler) != ','
               ? asm_number(assembler, least, most)
               : otherwise;
}

enum { FILL_BYTES, FILL_ITEMS, FILL_TO };

static void read_fill(Assembler *assembler, unsigned kind) {
    int64_t here = kind == FILL_TO ? (int64_t)object_section_size(assembler->section) : 0;
    uint64_t count = (uint64_t)(asm_number(assembler, here, INT64_C(1) << 48) - here);
    unsigned size = kind == FILL_ITEMS ? (unsigned)read_optional(assembler, 1, 1, 8) : 1;
    put_repeated(assembler, (uint32_t)read_optional(assembler, 0, INT64_MIN, INT64_MAX), size,
                 count);
}

/* `form` is the size of the filling, with BY_POWER if the alignment is given as a power of two. */
enum { BY_POWER = 8 };

static void read_alignment(Assembler *assembler, unsigned form) {
    unsigned size = form % BY_POWER;
    uint64_t alignment = read_alignment_value(assembler, form & BY_POWER);
    uint64_t here = object_section_size(assembler->section),
             padding = align_up(here, alignment) - here;
    int64_t filling = read_optional(assembler, 0, INT64_MIN, INT64_MAX);
    if (padding > (uint64_t)read_optional(assembler, INT64_MAX, 1, INT64_MAX))
        return;
    if (filling) {
        put_repeated(assembler, 0, 1, padding % size);
        put_repeated(assembler, (uint64_t)filling, size, padding / size);
    }
    require_room(assembler, padding);
    object_align(assembler->section, (uint32_t)alignment);
}

enum { IGNORED, LINE_TABLE, WARNING, ERROR };

static void read_remark(Assembler *assembler, unsigned kind) {
    Str text = asm_rest(assembler);
    if (kind == ERROR)
        asm_fail(assembler, "%.*s",
                 STR_ARG(text.length ? text : STR("the text asks for an error")));
    if (kind == WARNING && !assembler->fragment)
        warn(assembler->context, "line %u: %.*s", assembler->line, STR_ARG(text));
    if (kind == LINE_TABLE && !assembler->has_warned_of_lines && !assembler->fragment)
        warn(assembler->context, "the assembler builds no line table from .loc");
    assembler->has_warned_of_lines |= kind == LINE_TABLE;
}

static const struct {
    char name[15];
    uint16_t argument;
    void (*read)(Assembler *, unsigned);
} directives[] = {
    {".long", 4, read_integers},
    {".byte", 1, read_integers},
    {".short", 2, read_integers},
    {".quad", 8, read_integers},
    {".hword", 2, read_integers},
    {".2byte", 2, read_integers},
    {".int", 4, read_integers},
    {".4byte", 4, read_integers},
    {".8byte", 8, read_integers},
    {".set", ASSIGN, read_assignment},
    {".equ", ASSIGN, read_assignment},
    {".equiv", ASSIGN_ONCE, read_assignment},
    {".size", ASSIGN_SIZE, read_assignment},
    {".section", false, read_section},
    {".pushsection", true, read_section},
    {".previous", false, return_to_section},
    {".popsection", true, return_to_section},
    {".globl", SYMBOL_GLOBAL, read_binding},
    {".global", SYMBOL_GLOBAL, read_binding},
    {".weak", SYMBOL_WEAK, read_binding},
    {".local", SYMBOL_LOCAL, read_binding},
    {".protected", SYMBOL_PROTECTED, read_visibility},
    {".hidden", SYMBOL_HIDDEN, read_visibility},
    {".internal", SYMBOL_INTERNAL, read_visibility},
    {".type", 0, read_type},
    {".comm", SYMBOL_COMMON, read_common},
    {".lcomm", 0, read_common},
    {".amdgpu_lds", SYMBOL_IN_LDS, read_common},
    {".float", 4, read_floats},
    {".single", 4, read_floats},
    {".double", 8, read_floats},
    {".uleb128", false, read_variable_length},
    {".sleb128", true, read_variable_length},
    {".ascii", false, read_strings},
    {".asciz", true, read_strings},
    {".string", true, read_strings},
    {".zero", FILL_BYTES, read_fill},
    {".space", FILL_BYTES, read_fill},
    {".skip", FILL_BYTES, read_fill},
    {".fill", FILL_ITEMS, read_fill},
    {".org", FILL_TO, read_fill},
    {".p2align", BY_POWER | 1, read_alignment},
    {".p2alignw", BY_POWER | 2, read_alignment},
    {".p2alignl", BY_POWER | 4, read_alignment},
    {".align", 1, read_alignment},
    {".balign", 1, read_alignment},
    {".balignw", 2, read_alignment},
    {".balignl", 4, read_alignment},
    {".ident", IGNORED, read_remark},
    {".file", IGNORED, read_remark},
    {".extern", IGNORED, read_remark},
    {".no_dead_strip", IGNORED, read_remark},
    {".addrsig", IGNORED, read_remark},
    {".addrsig_sym", IGNORED, read_remark},
    {".loc", LINE_TABLE, read_remark},
    {".warning", WARNING, read_remark},
    {".print", WARNING, read_remark},
    {".err", ERROR, read_remark},
    {".error", ERROR, read_remark},
};

void asm_directive(Assembler *assembler, Str word) {
    for (size_t i = 0; word.length > 1 && i < COUNT_OF(directives); i++) {
        if (directives[i].name[1] == word.at[1] && str_is(word, directives[i].name)) {
            directives[i].read(assembler, directives[i].argument);
            return;
        }
    }
    if (str_is(word, ".text") || str_is(word, ".data") || str_is(word, ".bss") ||
        str_is(word, ".rodata")) {
        enter_named(assembler, word);
    } else if (str_starts_with(word, ".cfi_")) {
        asm_rest(assembler);
    } else if (!asm_target_directive(assembler, word)) {
        assembler->at = word.at;
        asm_fail(assembler, "unknown directive '%.*s'", STR_ARG(word));
    }
}
