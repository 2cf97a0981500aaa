/* Reads a table file into rows, and fills in what a row leaves to its format or to an earlier
 * column. The rows point into the file's text, which therefore lives until the program ends. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "isagen.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

const Column columns[COLUMN_COUNT] = {
    {"gfx6", false, true},  {"gfx7", true, true},     {"gfx8", true, true},
    {"gfx9", true, true},   {"gfx908", true, true},   {"gfx90a", true, true},
    {"gfx942", true, true}, {"gfx950", true, true},   {"gfx10", false, true},
    {"gfx103", true, true}, {"gfx11", true, false},   {"gfx115", true, false},
    {"gfx12", true, false}, {"gfx1250", true, false},
};

static const Flag flags[] = {
    {"reads-scc", "ISA_READS_SCC", false},
    {"writes-scc", "ISA_WRITES_SCC", false},
    {"reads-exec", "ISA_READS_EXEC", false},
    {"writes-exec", "ISA_WRITES_EXEC", false},
    {"reads-vcc", "ISA_READS_VCC", false},
    {"reads-m0", "ISA_READS_M0", false},
    {"writes-m0", "ISA_WRITES_M0", false},
    {"writes-mode", "ISA_WRITES_MODE", false},
    {"loads", "ISA_LOADS", false},
    {"stores", "ISA_STORES", false},
    {"atomic", "ISA_LOADS | ISA_STORES", false},
    {"side-effect", "ISA_SIDE_EFFECT", false},
    {"branch", "ISA_BRANCH", false},
    {"tied", "ISA_TIED", false},
    {"early-clobber", "ISA_EARLY_CLOBBER", false},
    {"short-only", "ISA_SHORT_ONLY", false},
    {"transcendental", "ISA_TRANSCENDENTAL", false},
    {"matrix", "ISA_MATRIX", false},
    {"dot", "ISA_DOT", false},
    {"double", "ISA_DOUBLE", false},
    {"cross-lane", "ISA_CROSS_LANE", false},
    {"samples", "ISA_SAMPLES", false},
    {"optional-result", "ISA_OPTIONAL_RESULT", false},
    {"overwrites-data", "ISA_OVERWRITES_DATA", false},
    {"async", "ISA_ASYNC", false},
    {"ignores-exec", "0", false},
    {"no-clamp", "0", true},
    {"no-omod", "0", true},
    {"no-op-sel", "0", true},
    {"clamp", "TRAIT_CLAMP", true},
    {"omod", "TRAIT_OMOD", true},
    {"op-sel", "TRAIT_OP_SEL", true},
    {"float-modifiers", "TRAIT_FLOAT_MODIFIERS", true},
    {"mixed", "TRAIT_MIXED", true},
    {"no-sdwa", "TRAIT_NO_SDWA", true},
    {"no-dpp", "TRAIT_NO_DPP", true},
    {"dpp", "TRAIT_PACKED_DPP", true},
    {"two-offsets", "TRAIT_TWO_OFFSETS", true},
    {"compare-store", "TRAIT_COMPARE_STORE", true},
    {"no-address", "TRAIT_NO_ADDRESS", true},
    {"gds", "TRAIT_GDS", true},
    {"lds", "TRAIT_LDS", true},
    {"lds-flag", "TRAIT_LDS_FLAG", true},
    {"float-add", "TRAIT_FLOAT_ADD", true},
    {"must-return", "TRAIT_MUST_RETURN", true},
    {"no-d16", "TRAIT_NO_D16", true},
    {"attribute", "TRAIT_ATTRIBUTE", true},
    {"truth-table", "TRAIT_TRUTH_TABLE", true},
    {"scaled", "TRAIT_SCALED", true},
    {"prefetch", "TRAIT_PREFETCH", true},
    {"byte-select", "TRAIT_BYTE_SELECT", true},
    {"scale-select", "TRAIT_SCALE_SELECT", true},
    {"reuse", "TRAIT_REUSE", true},
    {"gathers", "TRAIT_GATHERS", true},
    {"offset", "TRAIT_OFFSET", true},
    {"bias", "TRAIT_BIAS", true},
    {"compare", "TRAIT_COMPARE", true},
    {"gradients", "TRAIT_GRADIENTS", true},
    {"g16", "TRAIT_G16", true},
    {"level", "TRAIT_LEVEL", true},
};

static const Slot types[] = {
    {"b16", NULL, 1, false},     {"b32", NULL, 1, false},    {"b64", NULL, 2, false},
    {"f16", NULL, 1, false},     {"bf16", NULL, 1, false},   {"f32", NULL, 1, false},
    {"f64", NULL, 2, false},     {"pk_b16", NULL, 1, false}, {"pk_f16", NULL, 1, false},
    {"pk_bf16", NULL, 1, false}, {"pk_f32", NULL, 2, false}, {"mask", NULL, 0, false},
};

_Noreturn void row_fail(const Row *row, const char *problem, const char *word) {
    fprintf(stderr, "%s:%u: error: %s '%s'\n", row->file, row->line, problem, word);
    exit(1);
}

static bool is_one_of(const char *word, const char *list) {
    size_t length = strlen(word);
    for (const char *at = strstr(list, word); at; at = strstr(at + 1, word))
        if ((at == list || at[-1] == ' ') && (!at[length] || at[length] == ' '))
            return true;
    return false;
}

static bool has_flag(const Row *row, const char *word) {
    for (unsigned i = 0; i < row->flag_count; i++)
        if (!strcmp(row->flags[i]->word, word))
            return true;
    return false;
}

static bool add_flag(Row *row, const char *word) {
    for (size_t i = 0; i < COUNT_OF(flags); i++) {
        if (strcmp(flags[i].word, word) != 0)
            continue;
        if (row->flag_count == MAX_FLAGS)
            row_fail(row, "too many flags at", word);
        if (!has_flag(row, word))
            row->flags[row->flag_count++] = &flags[i];
        return true;
    }
    return false;
}

static void add_slot(Row *row, Slot slot) {
    if (row->slot_count == MAX_SLOTS)
        row_fail(row, "too many operands in", row->name);
    row->slots[row->slot_count++] = slot;
    row->def_count += !row->past_arrow;
}

/* [ACCEPTS:]TYPE[xDWORDS[w]] or [ACCEPTS:]xDWORDS[w] */
static void read_slot(Row *row, char *word) {
    Slot slot = {"tuple", NULL, 0, false};
    char *colon = strchr(word, ':');
    if (colon) {
        *colon = 0;
        slot.accepts = word;
        word = colon + 1;
    }
    size_t length = strcspn(word, "x");
    bool known = !length;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strlen(types[i].type) == length && !strncmp(types[i].type, word, length)) {
            slot.type = types[i].type;
            slot.dwords = types[i].dwords;
            known = true;
        }
    }
    if (!known || (word[length] && !isdigit((unsigned char)word[length + 1])))
        row_fail(row, "unknown word", word);
    if (word[length])
        slot.dwords = (unsigned)strtoul(word + length + 1, NULL, 10);
    slot.halves = word[length] && word[strlen(word) - 1] == 'w';
    add_slot(row, slot);
}

/* - or [FORMAT/]OPCODE[@PASSES][:MNEMONIC] */
static void read_form(Row *row, Form *form, char *text) {
    form->listed = true;
    form->exists = strcmp(text, "-") != 0;
    if (!form->exists)
        return;
    char *slash = strchr(text, '/');
    if (slash) {
        *slash = 0;
        form->format = text;
        text = slash + 1;
    }
    char *end;
    form->opcode = (unsigned)strtoul(text, &end, 0);
    if (*end == '@')
        form->passes = (unsigned)strtoul(end + 1, &end, 10);
    if (*end == ':')
        form->name = end + 1;
    else if (*end || end == text)
        row_fail(row, "malformed opcode", text);
}

static void read_setting(Row *row, const char *key, char *value) {
    for (unsigned i = 0; i < COLUMN_COUNT; i++) {
        if (!strcmp(key, columns[i].name)) {
            read_form(row, &row->forms[i], value);
            return;
        }
    }
    if (!strcmp(key, "was"))
        row->old_name = value;
    else if (!strcmp(key, "commutes"))
        row->commuted = value;
    else if (!strcmp(key, "needs"))
        row->needs = value;
    else
        row_fail(row, "unknown key", key);
}

static void read_word(Row *row, char *word) {
    char *equals = strchr(word, '=');
    if (equals) {
        *equals = 0;
        read_setting(row, word, equals + 1);
    } else if (!strcmp(word, "<-")) {
        row->past_arrow = true;
    } else if (!strcmp(word, "commutes")) {
        row->commuted = row->name;
    } else if (!add_flag(row, word)) {
        read_slot(row, word);
    }
}

static bool is_scalar(const Row *row) {
    return row->format[0] == 's' && strcmp(row->format, "scratch") != 0;
}

static bool is_vector_alu(const Row *row) {
    return row->format[0] == 'v';
}

static const char *default_accepts(const Row *row, unsigned index) {
    bool is_def = index < row->def_count;
    if (!strcmp(row->slots[index].type, "mask") || !strcmp(row->format, "smem"))
        return "s";
    if (is_scalar(row))
        return is_def ? "s" : "sik";
    if (is_vector_alu(row))
        return is_def ? "v" : "svik";
    if (!strcmp(row->format, "image"))
        return index + 1 == row->slot_count ? "v" : "va";
    bool is_address = index == row->def_count && !has_flag(row, "no-address");
    return is_address && strcmp(row->format, "mfma") != 0 ? "v" : "va";
}

static void add_unless(Row *row, bool condition, const char *word, const char *refusal) {
    if (condition && !has_flag(row, refusal))
        add_flag(row, word);
}

/* A float result can be clamped and scaled, and a 16-bit operand can be an upper half. */
static void add_default_modifiers(Row *row) {
    const char *floats = "f16 f32 f64";
    const char *result = row->def_count ? row->slots[0].type : "none";
    bool is_packed = !strcmp(row->format, "vop3p");
    bool compares_floats = !strcmp(row->format, "vopc") && is_one_of(row->slots[1].type, floats) &&
                           !strcmp(row->slots[1].type, row->slots[2].type);
    bool has_half = false;
    for (unsigned i = 0; i < row->slot_count; i++)
        has_half |= is_one_of(row->slots[i].type, "b16 f16 bf16");
    add_unless(row, is_one_of(result, floats) || compares_floats, "clamp", "no-clamp");
    add_unless(row, is_packed && !strncmp(result, "pk_", 3), "clamp", "no-clamp");
    add_unless(row, is_one_of(result, floats) && !is_packed, "omod", "no-omod");
    add_unless(row, has_half && !is_packed, "op-sel", "no-op-sel");
}

static void finish_row(Row *row) {
    for (unsigned i = 0; i < row->slot_count; i++)
        if (!row->slots[i].accepts)
            row->slots[i].accepts = default_accepts(row, i);
    if (is_vector_alu(row))
        add_default_modifiers(row);
    add_unless(row, !is_scalar(row) && row->slot_count, "reads-exec", "ignores-exec");
    if (has_flag(row, "tied"))
        add_slot(row, row->slots[0]);
    for (unsigned i = 0; i < COLUMN_COUNT; i++) {
        Form *form = &row->forms[i];
        if (!form->listed && columns[i].inherits)
            *form = row->forms[i - 1];
    }
    for (unsigned i = 0; i < COLUMN_COUNT; i++) {
        Form *form = &row->forms[i];
        if (!form->format)
            form->format = row->format;
        if (!form->name)
            form->name = row->old_name && columns[i].old_names ? row->old_name : row->name;
    }
}

static char *read_text(const char *path) {
    static char pool[1 << 21];
    static size_t used;
    FILE *file = fopen(path, "rb");
    if (!file) {
        perror(path);
        exit(1);
    }
    char *text = pool + used;
    used += fread(text, 1, sizeof pool - used - 1, file) + 1;
    fclose(file);
    if (used == sizeof pool)
        row_fail(&(Row){.file = path}, "no room for", path);
    return text;
}

/* A line that starts with [ opens a section, whose words every row of it has too. A line that
 * starts with a space continues the row above. */
void read_table(Table *table, const char *path) {
    Row section = {.file = path};
    Row *row = &section;
    unsigned first = table->count;
    char *next = read_text(path);
    for (unsigned number = 1; next; number++) {
        char *line = next;
        next = strchr(line, '\n');
        if (next)
            *next++ = 0;
        line[strcspn(line, "#")] = 0;
        char opening = line[0];
        char *word = strtok(line, " []");
        if (word && opening == '[') {
            section = (Row){.file = path, .line = number, .format = word};
            row = &section;
            word = strtok(NULL, " []");
        } else if (word && opening != ' ') {
            if (!section.format || table->count == MAX_ROWS)
                row_fail(&section, "no section or no room for", word);
            row = &table->rows[table->count++];
            *row = section;
            row->name = word;
            row->line = number;
            word = strtok(NULL, " []");
        }
        for (; word; word = strtok(NULL, " []"))
            read_word(row, word);
    }
    for (unsigned i = first; i < table->count; i++)
        finish_row(&table->rows[i]);
}
