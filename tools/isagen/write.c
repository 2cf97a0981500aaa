/* Writes the opcode enumeration, and the arrays that src/isa/tables.h declares. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "isagen.h"

enum { LONGEST_NAME = 41 }; /* that IsaInfo has room for */

typedef struct Mnemonic {
    const char *text;
    unsigned op, offset;
} Mnemonic;

typedef struct Mnemonics {
    Mnemonic at[MAX_ROWS * 3];
    unsigned count;
} Mnemonics;

static void put_upper(FILE *out, const char *prefix, const char *word) {
    fputs(prefix, out);
    for (; *word; word++)
        fputc(toupper((unsigned char)*word), out);
}

void write_opcodes(const Table *table, FILE *out) {
    fputs("#ifndef WAVEC_ISA_OPCODES_H\n#define WAVEC_ISA_OPCODES_H\n", out);
    fputs("typedef enum IsaOp {\n    ISA_INVALID", out);
    for (unsigned i = 0; i < table->count; i++)
        put_upper(out, ",\n    ", table->rows[i].name);
    fputs(",\n    ISA_OP_COUNT\n} IsaOp;\n#endif\n", out);
}

static void write_flags(const Row *row, bool traits, FILE *out) {
    fputs(traits ? ", 0" : "", out);
    for (unsigned i = 0; i < row->flag_count; i++)
        if (row->flags[i]->is_trait == traits)
            fprintf(out, " | %s", row->flags[i]->constant);
}

static void write_slot(const Row *row, Slot slot, FILE *out) {
    static const char letters[] = "svaik";
    static const char *const names[] = {"SGPR", "VGPR", "AGPR", "INLINE", "LITERAL"};
    put_upper(out, "{ISA_", slot.type);
    fputs(", 0", out);
    for (const char *letter = slot.accepts; *letter; letter++) {
        const char *found = strchr(letters, *letter);
        if (!found)
            row_fail(row, "unknown operand kind", slot.accepts);
        fprintf(out, " | ACCEPT_%s", names[found - letters]);
    }
    fprintf(out, ", %u, %d}, ", slot.dwords, slot.halves);
}

static void write_row(const Row *row, FILE *out) {
    if (strlen(row->name) > LONGEST_NAME)
        row_fail(row, "too long a name:", row->name);
    fputs("    {0", out);
    write_flags(row, false, out);
    write_flags(row, true, out);
    put_upper(out, ", ", row->commuted ? row->commuted : "0");
    put_upper(out, ", FMT_", row->format);
    put_upper(out, ", FEATURE_", row->needs ? row->needs : "count");
    fprintf(out, ", %u, %u, {", row->def_count, row->slot_count);
    for (unsigned i = 0; i < row->slot_count; i++)
        write_slot(row, row->slots[i], out);
    fprintf(out, "%s}, \"%s\"},\n", row->slot_count ? "" : "{0}", row->name);
}

static int compare_mnemonics(const void *left, const void *right) {
    const Mnemonic *a = left, *b = right;
    int order = strcmp(a->text, b->text);
    return order ? order : (int)a->op - (int)b->op;
}

/* Every spelling of every row, sorted and without repeats. */
static void collect_mnemonics(const Table *table, Mnemonics *all) {
    for (unsigned i = 0; i < table->count; i++) {
        const Row *row = &table->rows[i];
        unsigned first = all->count;
        for (unsigned column = 0; column <= COLUMN_COUNT; column++) {
            const char *text = column < COLUMN_COUNT ? row->forms[column].name : row->name;
            unsigned seen = first;
            while (seen < all->count && strcmp(all->at[seen].text, text) != 0)
                seen++;
            if (seen == MAX_ROWS * 3)
                row_fail(row, "no room for", text);
            if (seen == all->count)
                all->at[all->count++] = (Mnemonic){text, i + 1, 0};
        }
    }
    qsort(all->at, all->count, sizeof(Mnemonic), compare_mnemonics);
}

static void write_mnemonics(Mnemonics *all, FILE *out) {
    unsigned offset = 0;
    fputs("const char isa_mnemonic_text[] =\n", out);
    for (unsigned i = 0; i < all->count; i++) {
        all->at[i].offset = offset;
        offset += (unsigned)strlen(all->at[i].text);
        fprintf(out, "    \"%s\"\n", all->at[i].text);
    }
    fputs(";\nconst IsaMnemonic isa_mnemonics[] = {\n", out);
    for (const Mnemonic *at = all->at; at < all->at + all->count; at++)
        fprintf(out, "    {%u, %u, %zu},\n", at->offset, at->op, strlen(at->text));
    fprintf(out, "};\nconst unsigned isa_mnemonic_count = %u;\n", all->count);
}

static void write_forms(const Table *table, const Mnemonics *all, unsigned column, FILE *out) {
    put_upper(out, "[GEN_", columns[column].name);
    fputs("] = {{0},\n", out);
    for (unsigned i = 0; i < table->count; i++) {
        const Form *form = &table->rows[i].forms[column];
        if (!form->exists) {
            fputs("    {0},\n", out);
            continue;
        }
        Mnemonic key = {form->name, i + 1, 0};
        const Mnemonic *found = bsearch(&key, all->at, all->count, sizeof key, compare_mnemonics);
        fprintf(out, "    {%u, %u", form->opcode, (unsigned)(found - all->at));
        put_upper(out, ", FMT_", form->format);
        fprintf(out, ", %u, true},\n", form->passes);
    }
    fputs("},\n", out);
}

/* The rows of a column in the order of their opcodes, for the decoder's binary search. */
static void write_order(const Table *table, unsigned column, FILE *out) {
    enum { OPCODE_LIMIT = 1024 };
    unsigned count = 0;
    put_upper(out, "[GEN_", columns[column].name);
    fputs("] = {{", out);
    for (unsigned opcode = 0; opcode < OPCODE_LIMIT; opcode++) {
        for (unsigned i = 0; i < table->count; i++) {
            const Form *form = &table->rows[i].forms[column];
            if (form->exists && form->opcode == opcode)
                fprintf(out, ++count % 16 ? "%u," : "%u,\n", i + 1);
        }
    }
    fprintf(out, "}, %u},\n", count);
}

void write_tables(const Table *table, FILE *out) {
    static Mnemonics all;
    fputs("#include \"isa/tables.h\"\n", out);
    fputs("const IsaInfo isa_table[ISA_OP_COUNT] = {\n    {.name = \"invalid\"},\n", out);
    for (unsigned i = 0; i < table->count; i++)
        write_row(&table->rows[i], out);
    fputs("};\n", out);
    collect_mnemonics(table, &all);
    write_mnemonics(&all, out);
    fputs("const IsaForm isa_forms[GEN_COUNT][ISA_OP_COUNT] = {\n", out);
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        write_forms(table, &all, column, out);
    fputs("};\nconst IsaOrder isa_orders[GEN_COUNT] = {\n", out);
    for (unsigned column = 0; column < COLUMN_COUNT; column++)
        write_order(table, column, out);
    fputs("};\n", out);
}
