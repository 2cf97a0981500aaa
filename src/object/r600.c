/* Reads a code object of R600 to Cayman. Every offset in the file is checked before it is used. */
#include "object/r600.h"

#include <stdlib.h>

#include "isa/r600/isa.h"
#include "object/object.h"

enum { MACHINE_AMDGPU = 224, TYPE_SYMBOLS = 2, TYPE_REL = 9 };
enum { SECTION_BYTES = 40, SYMBOL_BYTES = 16, REL_BYTES = 8 };

typedef struct Reader {
    Arena *arena;
    Str file, headers;
    Str text, config, symbols, names;
    uint32_t text_index;
} Reader;

static Str part(const Reader *reader, Str whole, uint64_t offset, uint64_t size) {
    if (offset + size > whole.length)
        fail(reader->arena->context, "the code object is damaged");
    return (Str){whole.at + offset, size};
}

static uint32_t number(const Reader *reader, Str whole, uint64_t offset, unsigned size) {
    Str bytes = part(reader, whole, offset, size);
    uint32_t value = 0;
    while (size--)
        value = value << 8 | (uint8_t)bytes.at[size];
    return value;
}

typedef enum HeaderField { NAME, TYPE, OFFSET = 4, SIZE, LINK, INFO } HeaderField;

static uint32_t header(const Reader *reader, uint64_t section, HeaderField field) {
    return number(reader, reader->headers, section * SECTION_BYTES + field * UINT64_C(4), 4);
}

static Str contents(const Reader *reader, uint32_t section) {
    return part(reader, reader->file, header(reader, section, OFFSET),
                header(reader, section, SIZE));
}

static Str name_at(const Reader *reader, Str names, uint32_t offset) {
    const char *first = part(reader, names, offset, 1).at;
    return str_split(&(Str){first, names.length - offset}, 0);
}

static void find_sections(Reader *reader) {
    uint32_t count = number(reader, reader->file, 48, 2);
    reader->headers = part(reader, reader->file, number(reader, reader->file, 32, 4),
                           (uint64_t)count * SECTION_BYTES);
    Str section_names = contents(reader, number(reader, reader->file, 50, 2));
    for (uint32_t i = 1; i < count; i++) {
        Str name = name_at(reader, section_names, header(reader, i, NAME));
        if (str_is(name, ".text")) {
            reader->text_index = i;
            reader->text = str_copy(reader->arena, contents(reader, i));
        } else if (str_is(name, ".AMDGPU.config")) {
            reader->config = contents(reader, i);
        } else if (header(reader, i, TYPE) == TYPE_SYMBOLS) {
            reader->symbols = contents(reader, i);
            reader->names = contents(reader, header(reader, i, LINK));
        }
    }
}

typedef struct Symbol {
    Str name;
    uint32_t value, size, type;
    bool is_in_text;
} Symbol;

static Symbol symbol_at(const Reader *reader, uint64_t index) {
    Str entry = part(reader, reader->symbols, index * SYMBOL_BYTES, SYMBOL_BYTES);
    return (Symbol){name_at(reader, reader->names, number(reader, entry, 0, 4)),
                    number(reader, entry, 4, 4), number(reader, entry, 8, 4),
                    number(reader, entry, 12, 1) & 15,
                    reader->text_index && number(reader, entry, 14, 2) == reader->text_index};
}

static void relocate(const Reader *reader, Str table) {
    for (size_t at = 0; at < table.length; at += REL_BYTES) {
        uint32_t offset = number(reader, table, at, 4), info = number(reader, table, at + 4, 4);
        Symbol symbol = symbol_at(reader, info >> 8);
        if ((info & 0xff) != R_AMDGPU_ABS32)
            fail(reader->arena->context, "relocations of type %u are not supported", info & 0xff);
        if (!symbol.is_in_text)
            fail(reader->arena->context, "the symbol '%.*s' is not defined in .text",
                 STR_ARG(symbol.name));
        uint32_t value = number(reader, reader->text, offset, 4) + symbol.value;
        for (unsigned i = 0; i < 4; i++)
            ((char *)reader->text.at)[offset + i] = (char)(value >> 8 * i);
    }
}

static int by_address(const void *a, const void *b) {
    const R600Program *first = a, *second = b;
    if (first->code.at != second->code.at)
        return first->code.at < second->code.at ? -1 : 1;
    return first->name.at < second->name.at ? -1 : first->name.at > second->name.at;
}

/* Two names of one program share its pairs. */
static void configure(const Reader *reader, R600Object *object) {
    size_t at = 0;
    for (uint32_t i = 0; i < object->programs.count; i++) {
        R600Program *program = &object->programs.at[i];
        if (i && program->code.at == program[-1].code.at) {
            Str name = program->name;
            *program = program[-1];
            program->name = name;
            continue;
        }
        uint32_t resources = number(reader, reader->config, at + 4, 4);
        program->registers = resources & 0xff;
        program->stack_entries = resources >> CONFIG_STACK_SHIFT & 0xff;
        for (at += 8; at < reader->config.length; at += 8) {
            uint32_t name = number(reader, reader->config, at, 4);
            if (name == CONFIG_LDS_DWORDS)
                program->lds_bytes = (number(reader, reader->config, at + 4, 4) & 0x3fff) * 4;
            else if (name != CONFIG_SHADER_CONTROL)
                break;
        }
    }
}

R600Object r600_load(Arena *arena, Str file) {
    Reader reader = {.arena = arena, .file = file};
    R600Object object = {.chip = r600_chip(number(&reader, file, 36, 1))};
    if (number(&reader, file, 18, 2) != MACHINE_AMDGPU || !object.chip)
        fail(arena->context, "the file is not a code object of a known processor");
    find_sections(&reader);
    for (uint32_t i = 1; i < reader.headers.length / SECTION_BYTES; i++)
        if (header(&reader, i, TYPE) == TYPE_REL && header(&reader, i, INFO) == reader.text_index)
            relocate(&reader, contents(&reader, i));
    object.text = reader.text;
    for (size_t i = 1; i < reader.symbols.length / SYMBOL_BYTES; i++) {
        Symbol symbol = symbol_at(&reader, i);
        if (symbol.type == SYMBOL_FUNCTION && symbol.is_in_text)
            vec_push(arena, &object.programs,
                     (R600Program){symbol.name,
                                   .code = part(&reader, reader.text, symbol.value, symbol.size)});
    }
    if (object.programs.count)
        qsort(object.programs.at, object.programs.count, sizeof(R600Program), by_address);
    configure(&reader, &object);
    return object;
}

Str r600_disassemble(Arena *arena, Str file) {
    R600Object object = r600_load(arena, file);
    Buffer text = {.arena = arena};
    buffer_printf(&text, "; %s\n", object.chip->name);
    for (uint32_t i = 0; i < object.programs.count; i++) {
        const R600Program *program = &object.programs.at[i];
        buffer_printf(&text, "%.*s: ; registers: %u, stack: %u, LDS: %u\n", STR_ARG(program->name),
                      program->registers, program->stack_entries, program->lds_bytes);
        r600_print_program(object.chip, program->code, &text);
    }
    return (Str){text.at, text.length};
}
