/* The assembler's state, and what its files share.
 *
 * It reads the text once. No instruction changes its size later, so a label's offset is known when
 * it is defined; a value that names a later symbol is kept as an expression and filled in at the
 * end. */
#ifndef WAVEC_OBJECT_ASM_ASSEMBLER_H
#define WAVEC_OBJECT_ASM_ASSEMBLER_H

#include "isa/syntax.h"
#include "object/asm.h"
#include "object/descriptor.h"
#include "object/document.h"

typedef struct Symbol Symbol;
typedef struct Term Term;

/* In postfix order. */
typedef struct Expression {
    const Term *terms;
    uint32_t count;
} Expression;

/* number + plus - minus */
typedef struct Value {
    int64_t number;
    Symbol *plus, *minus;
    uint8_t relocation; /* as `plus` asks for with @, or 0 */
} Value;

struct Symbol {
    Str name;
    ObjectSection *section; /* of a label */
    uint64_t offset;
    ObjectSymbol *entry; /* in the object, once it is needed there */
    bool is_assigned, is_known, is_open;
    bool is_placed;        /* as common, or in LDS */
    bool is_local;         /* by a directive */
    Expression definition; /* of an assigned symbol, and its value once that is known */
    Value value;
    uint32_t line;
};

typedef enum FixupKind { FIXUP_DATA, FIXUP_LITERAL, FIXUP_BRANCH, FIXUP_SIZE } FixupKind;

typedef struct Fixup {
    uint8_t kind, size;
    uint32_t line;
    ObjectSection *section;
    uint64_t offset;
    Expression expression;
    Symbol *symbol; /* of FIXUP_SIZE */
} Fixup;

typedef struct KernelBlock {
    ObjectSection *section;
    uint64_t offset;
    uint32_t line;
    Expression fields[KD_COUNT];
} KernelBlock;

/* The file, or the text of a macro or a repetition. */
typedef struct Source {
    Str rest, whole;
    uint64_t repeats; /* that are left after this one */
    uint32_t conditions;
    bool is_macro;
} Source;

typedef struct Condition {
    bool is_active, was_taken, has_else;
} Condition;

typedef struct Assembler {
    Arena *arena;
    Context *context;
    const Target *target;
    Object *object;
    ObjectSection *section, *previous_section;
    VEC(ObjectSection *) section_stack;

    VEC(Source) sources;
    VEC(Condition) conditions;
    StrMap macros;
    uint64_t expansions, expanded_bytes;
    bool in_comment;
    uint32_t line;
    const char *line_start, *at, *end; /* the statement */

    StrMap symbols_by_name;
    VEC(Symbol *) symbols;
    WordMap local_labels; /* how often each number was defined */
    VEC(Fixup) fixups;
    VEC(KernelBlock *) kernels;
    unsigned next_free[2]; /* SGPR, VGPR */
    struct Workspace *workspace;

    const char *part;        /* what a message calls the text, if it is not a file */
    ObjectSection *fragment; /* the section whose instructions are listed */
    VEC(IsaInst) insts;
    bool has_warned_of_lines;
} Assembler;

/* scan.c: the words of a statement. Each skips blanks first. */
_Noreturn void asm_fail(const Assembler *assembler, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void asm_fail_on(Assembler *assembler, uint32_t line, const char *format, ...)
    PRINTF_LIKE(3, 4);
/* 0 at the end of the statement. */
char asm_peek(Assembler *assembler);
bool asm_accept(Assembler *assembler, char c);
void asm_expect(Assembler *assembler, char c);
void asm_expect_end(Assembler *assembler);
/* Empty if no word follows. */
Str asm_peek_word(Assembler *assembler);
Str asm_word(Assembler *assembler);
bool asm_accept_word(Assembler *assembler, const char *word);
/* A word or a string. */
Str asm_name(Assembler *assembler);
Str asm_string(Assembler *assembler);
/* What is left of the statement, without its comment and outer blanks. */
Str asm_rest(Assembler *assembler);
uint64_t asm_integer(Assembler *assembler);
/* Reads a number with a point or an exponent, if one follows. */
bool asm_accept_float(Assembler *assembler, double *value);

static inline bool asm_is_digit(char c) {
    return c >= '0' && c <= '9';
}

static inline bool asm_is_word_char(char c) {
    return ((c | 32) >= 'a' && (c | 32) <= 'z') || asm_is_digit(c) || c == '_' || c == '.' ||
           c == '$';
}

/* As a signed or an unsigned number. */
static inline bool asm_fits(int64_t number, unsigned bits) {
    return (uint64_t)number <= low_bits(bits) || sign_extend((uint64_t)number, bits) == number;
}

/* expression.c */
Symbol *asm_symbol(Assembler *assembler, Str name);
/* The next definition of a numbered label, or the last one. */
Symbol *asm_local_label(Assembler *assembler, uint64_t number, bool forward);
/* Good until the next one is read, unless it is kept. Between |bars| it has no `|`. */
Expression asm_expression(Assembler *assembler, bool in_bars);
Expression asm_keep(Assembler *assembler, Expression expression);
/* False if a symbol is not defined yet. At the end such a symbol is external instead. */
bool asm_evaluate(Assembler *assembler, Expression expression, bool at_end, Value *value);
/* Whether it is a plain number already. */
bool asm_is_absolute(Assembler *assembler, Expression expression, int64_t *number);
/* Reads an expression that must be a number now, within these bounds. */
int64_t asm_number(Assembler *assembler, int64_t least, int64_t most);
void asm_assign(Assembler *assembler, Str name);

/* macros.c */
/* Makes the next line the statement, whatever it is. False at the end of the innermost source. */
bool asm_next_line(Assembler *assembler);
/* Likewise, but across sources; false at the end of the text. */
bool asm_next_statement(Assembler *assembler);
/* Each handles the statement that starts with this word, if it is of its kind. */
bool asm_condition(Assembler *assembler, Str word);
bool asm_macro(Assembler *assembler, Str word);

/* directives.c */
void asm_directive(Assembler *assembler, Str word);
void asm_define_label(Assembler *assembler, Symbol *symbol);
ObjectSymbol *asm_entry(Assembler *assembler, Symbol *symbol);
/* The data of the current section, which must be able to take `size` more bytes. */
Buffer *asm_output(Assembler *assembler, uint64_t size);
void asm_add_fixup(Assembler *assembler, FixupKind kind, unsigned size, Expression expression);

/* amdgpu.c */
bool asm_target_directive(Assembler *assembler, Str word);
void asm_finish_kernel(Assembler *assembler, const KernelBlock *kernel);

/* yaml.c: reads lines up to the closing directive. */
Document *asm_yaml(Assembler *assembler, const char *closing);

/* instruction.c */
void asm_instruction(Assembler *assembler, Str mnemonic);

/* modifiers.c */
/* Reads one of the names. */
unsigned asm_named_value(Assembler *assembler, const Name *names);
/* The older place of a typed buffer's format, before its scalar offset. */
void asm_early_format(Assembler *assembler, IsaInst *inst);
/* mods.offset of a scalar instruction, but for a branch. */
int32_t asm_immediate(Assembler *assembler, Immediate kind);
/* Reads the rest of the statement. It may choose SDWA or DPP as the encoding. */
void asm_modifiers(Assembler *assembler, IsaInst *inst);

#endif
