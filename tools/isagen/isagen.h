/* The instruction tables in memory. docs/isa.md describes their text. */
#ifndef WAVEC_ISAGEN_H
#define WAVEC_ISAGEN_H

#include <stdbool.h>
#include <stdio.h>

enum { MAX_ROWS = 4096, MAX_SLOTS = 6, MAX_FLAGS = 16, COLUMN_COUNT = 14 };

typedef struct Slot {
    const char *type;
    const char *accepts; /* letters; NULL for the format's default */
    unsigned dwords;
    bool halves;
} Slot;

/* A row on one generation. */
typedef struct Form {
    bool listed, exists;
    unsigned opcode, passes;
    const char *format, *name;
} Form;

typedef struct Flag {
    const char *word, *constant;
    bool is_trait;
} Flag;

typedef struct Row {
    const char *name, *old_name, *format, *commuted, *needs;
    const char *file;
    unsigned line;
    bool past_arrow;
    unsigned def_count, slot_count, flag_count;
    Slot slots[MAX_SLOTS];
    const Flag *flags[MAX_FLAGS];
    Form forms[COLUMN_COUNT];
} Row;

typedef struct Column {
    const char *name;
    bool inherits;  /* from the column before */
    bool old_names; /* `was=` applies */
} Column;

typedef struct Table {
    Row rows[MAX_ROWS];
    unsigned count;
} Table;

extern const Column columns[COLUMN_COUNT];

_Noreturn void row_fail(const Row *row, const char *problem, const char *word);
void read_table(Table *table, const char *path);
void write_opcodes(const Table *table, FILE *out);
void write_tables(const Table *table, FILE *out);

#endif
