/* DWARF 4 line tables, with the one compilation unit that tools need to find them.
 *
 * Assembly text has .file and .loc, from which an assembler makes the table. For an object each
 * function is a sequence of the line program. The unit lists the functions' address ranges.
 */
#include "gcn/emit/output.h"

enum { DWARF_VERSION = 4, ADDRESS_BYTES = 8 };
enum { LINE_BASE = -5, LINE_RANGE = 14, OPCODE_BASE = 13, INSTRUCTION_BYTES = 4 };
enum { LNS_EXTENDED, LNS_ADVANCE_PC = 2, LNS_ADVANCE_LINE, LNS_SET_FILE, LNS_SET_COLUMN };
enum { LNE_END_SEQUENCE = 1, LNE_SET_ADDRESS };

typedef struct Sequence {
    Str function;
    uint64_t size;
    size_t program_end;
} Sequence;

typedef struct LineTable {
    VEC(Sequence) sequences;
    Buffer program; /* without the addresses that start the sequences */
    Location state;
    uint64_t address;
    bool has_row;
} LineTable;

static void append_unsigned(Buffer *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        buffer_char(out, (char)(value | 0x80));
    buffer_char(out, (char)value);
}

static void append_signed(Buffer *out, int64_t value) {
    for (; value < -0x40 || value >= 0x40; value >>= 7)
        buffer_char(out, (char)(value | 0x80));
    buffer_char(out, (char)(value & 0x7f));
}

static void append_string(Buffer *out, Str text) {
    buffer_str(out, str_split(&text, 0));
    buffer_char(out, 0);
}

static void print_quoted(Buffer *out, Str text) {
    buffer_text(out, " \"");
    for (size_t i = 0; i < text.length; i++) {
        unsigned char c = (unsigned char)text.at[i];
        if (c < ' ' || c == '"' || c == '\\')
            buffer_printf(out, "\\%03o", c);
        else
            buffer_char(out, (char)c);
    }
    buffer_char(out, '"');
}

static Str path_of(const Output *output, const SourceFile *file) {
    if (!file->name.length)
        return STR("<unknown>");
    if (!file->directory.length || file->name.at[0] == '/')
        return file->name;
    return str_format(output->arena, "%.*s/%.*s", STR_ARG(file->directory), STR_ARG(file->name));
}

static void begin_sequence(LineTable *table) {
    table->state = (Location){.source_file = 1, .source_line = 1};
    table->address = 0;
    table->has_row = false;
}

void emit_begin_lines(Output *output) {
    const Module *module = output->module;
    if (!module->source_files.count)
        return;
    output->lines = NEW(output->arena, LineTable);
    output->lines->program.arena = output->arena;
    begin_sequence(output->lines);
    for (uint32_t i = 0; !output_ends_as_object(output) && i < module->source_files.count; i++) {
        buffer_printf(&output->text, "\t.file\t%u", i + 1);
        print_quoted(&output->text, path_of(output, &module->source_files.at[i]));
        buffer_char(&output->text, '\n');
    }
}

static void add_row(LineTable *table, const Location *row, uint64_t address) {
    Buffer *program = &table->program;
    if (row->source_file != table->state.source_file) {
        buffer_char(program, LNS_SET_FILE);
        append_unsigned(program, row->source_file);
    }
    if (row->source_column != table->state.source_column) {
        buffer_char(program, LNS_SET_COLUMN);
        append_unsigned(program, row->source_column);
    }
    int64_t lines = (int64_t)row->source_line - table->state.source_line;
    uint64_t steps = (address - table->address) / INSTRUCTION_BYTES;
    if (lines < LINE_BASE || lines >= LINE_BASE + LINE_RANGE) {
        buffer_char(program, LNS_ADVANCE_LINE);
        append_signed(program, lines);
        lines = 0;
    }
    if (steps >= (UINT8_MAX - OPCODE_BASE) / LINE_RANGE) {
        buffer_char(program, LNS_ADVANCE_PC);
        append_unsigned(program, steps);
        steps = 0;
    }
    buffer_char(program, (char)((uint64_t)(lines - LINE_BASE) + LINE_RANGE * steps + OPCODE_BASE));
    table->address = address;
}

void emit_line(Output *output, uint32_t location, uint64_t offset) {
    LineTable *table = output->lines;
    const Location *row = location ? &output->module->locations.at[location] : NULL;
    if (!row || !row->source_file ||
        (table->has_row && row->source_file == table->state.source_file &&
         row->source_line == table->state.source_line &&
         row->source_column == table->state.source_column))
        return;
    if (output_ends_as_object(output))
        add_row(table, row, offset);
    else
        buffer_printf(&output->text, "\t.loc\t%u %u %u\n", row->source_file, row->source_line,
                      row->source_column);
    table->state = *row;
    table->has_row = true;
}

void emit_end_function_lines(Output *output, Str name, uint64_t size) {
    LineTable *table = output->lines;
    if (!table->has_row)
        return;
    buffer_char(&table->program, LNS_ADVANCE_PC);
    append_unsigned(&table->program, (size - table->address) / INSTRUCTION_BYTES);
    buffer_bytes(&table->program, (char[]){LNS_EXTENDED, 1, LNE_END_SEQUENCE}, 3);
    vec_push(output->arena, &table->sequences, (Sequence){name, size, table->program.length});
    begin_sequence(table);
}

static void begin_debug_section(Output *output, const char *name) {
    output_switch(output, output_plain_section(name, 0));
    output_label(output, str_format(output->arena, ".L%s", name));
}

static void emit_line_program(Output *output) {
    static const char set_address[] = {LNS_EXTENDED, 1 + ADDRESS_BYTES, LNE_SET_ADDRESS};
    static const char parameters[] = {INSTRUCTION_BYTES,
                                      1,
                                      1,
                                      LINE_BASE,
                                      LINE_RANGE,
                                      OPCODE_BASE, /* then each opcode's operands */
                                      0,
                                      1,
                                      1,
                                      1,
                                      1,
                                      0,
                                      0,
                                      0,
                                      1,
                                      0,
                                      0,
                                      1,
                                      /* and no directories */ 0};
    const Module *module = output->module;
    const LineTable *table = output->lines;
    Buffer header = {.arena = module->scratch};
    buffer_bytes(&header, parameters, sizeof parameters);
    for (uint32_t i = 0; i < module->source_files.count; i++) {
        append_string(&header, path_of(output, &module->source_files.at[i]));
        buffer_little_endian(&header, 0, 3); /* directory, time and size */
    }
    buffer_char(&header, 0);
    output_number(output,
                  2 + 4 + header.length + table->program.length +
                      table->sequences.count * (sizeof set_address + ADDRESS_BYTES),
                  4);
    output_number(output, DWARF_VERSION, 2);
    output_number(output, header.length, 4);
    output_bytes(output, header.at, header.length);
    size_t done = 0;
    for (uint32_t i = 0; i < table->sequences.count; i++) {
        const Sequence *sequence = &table->sequences.at[i];
        output_bytes(output, set_address, sizeof set_address);
        output_address(output, sequence->function, 0, ADDRESS_BYTES, false);
        output_bytes(output, table->program.at + done, sequence->program_end - done);
        done = sequence->program_end;
    }
}

static void emit_unit(Output *output) {
    enum { TAG_UNIT = 0x11, AT_NAME = 3, AT_LINES = 0x10, AT_LOW_PC = 0x11, AT_RANGES = 0x55 };
    enum { FORM_ADDRESS = 1, FORM_STRING = 8, FORM_OFFSET = 0x17 };
    static const char abbreviation[] = {
        1,        TAG_UNIT,    0,         AT_NAME,     FORM_STRING, AT_LOW_PC, FORM_ADDRESS,
        AT_LINES, FORM_OFFSET, AT_RANGES, FORM_OFFSET, 0,           0,         0};
    begin_debug_section(output, ".debug_abbrev");
    output_bytes(output, abbreviation, sizeof abbreviation);
    Buffer entry = {.arena = output->module->scratch};
    buffer_bytes(&entry, (char[]){ADDRESS_BYTES, 1}, 2);
    append_string(&entry, path_of(output, &output->module->source_files.at[0]));
    buffer_little_endian(&entry, 0, ADDRESS_BYTES);
    begin_debug_section(output, ".debug_info");
    output_number(output, 2 + 4 + entry.length + 4 + 4, 4);
    output_number(output, DWARF_VERSION, 2);
    output_address(output, STR(".L.debug_abbrev"), 0, 4, false);
    output_bytes(output, entry.at, entry.length);
    output_address(output, STR(".L.debug_line"), 0, 4, false);
    output_address(output, STR(".L.debug_ranges"), 0, 4, false);
}

void emit_end_lines(Output *output) {
    const LineTable *table = output->lines;
    if (!table->sequences.count)
        return;
    emit_unit(output);
    begin_debug_section(output, ".debug_ranges");
    for (uint32_t i = 0; i < table->sequences.count; i++) {
        const Sequence *sequence = &table->sequences.at[i];
        output_address(output, sequence->function, 0, ADDRESS_BYTES, false);
        output_address(output, sequence->function, (int64_t)sequence->size, ADDRESS_BYTES, false);
    }
    output_zeros(output, (uint64_t)2 * ADDRESS_BYTES);
    begin_debug_section(output, ".debug_line");
    if (output_ends_as_object(output))
        emit_line_program(output);
}
