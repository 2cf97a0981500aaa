/* The reader of LLVM text. It goes over the input three times: to find the named types and the
 * attribute groups, to read everything but the function bodies, and to read those. */
#ifndef WAVEC_READ_PARSER_H
#define WAVEC_READ_PARSER_H

#include "read/lexer.h"

/* Something with a name or a number, from its first mention on. */
typedef struct Symbol Symbol;
struct Symbol {
    Token mention;
    bool is_defined;
    uint32_t align; /* of an attribute group */
    Symbol *next;
    const Lexer *source; /* where a type or an attribute group is defined */
    union {
        const Type *type;
        const Attributes *attributes;
        Constant *constant;
        Node *node;
        Inst *value;
        Block *block;
    };
};

typedef struct SymbolTable {
    Arena *arena;
    StrMap named;
    VEC(Symbol *) by_number; /* while the numbers come nearly in order; */
    WordMap numbered;        /* the others */
    Symbol *all;             /* the latest first */
    uint32_t undefined;      /* how many of them parser_define has not seen */
} SymbolTable;

/* Where a group in braces starts, and the lexer after it. */
typedef struct Group {
    const char *start;
    Lexer after;
} Group;

typedef VEC(Group) GroupVec;

/* What a word means where several kinds may stand. Each is looked up when it is first asked for. */
typedef struct Keyword {
    const char *text;
    uint32_t length;
    uint16_t op;
    uint8_t flag, attribute; /* rows of their Spellings, or NO_ROW, or for an attribute OTHER_ROW */
} Keyword;

enum { OTHER_ROW = UINT8_MAX - 2, NO_ROW, UNKNOWN_ROW };

typedef struct Parser {
    Lexer lexer;
    Reader *reader;
    Keyword keywords[128]; /* the latest that had each hash */
    StrMap unknown_attributes;
    GroupVec braces; /* those that are still ahead */
    /* What the latest typed pointer points to: a named type, or else this one. */
    Symbol *named_pointee;
    const Type *pointee;
    SymbolTable types, groups, globals, nodes;
    SymbolTable values, labels; /* of the current function */
    StrMap compounds;           /* likewise: its aggregates and expressions, by their text */
    Block *spare_blocks;        /* likewise: they are made in batches, to lie close together */
    uint32_t spare_block_count;
    uint64_t next_number;
} Parser;

/* ---- parse_values.c ---- */

Symbol *parser_symbol(SymbolTable *table, const Token *name);
/* Fails if it is defined already. */
Symbol *parser_define(Parser *p, SymbolTable *table, const Token *name);
void parser_check_defined(Parser *p, const SymbolTable *table);

bool parser_at_type(const Parser *p);
const Type *parse_type(Parser *p);
/* What the type that was just read points to. Fails unless it was a typed pointer. */
const Type *parser_pointee(Parser *p, const Type *pointer);
/* After the first type of a load or a getelementptr, which before LLVM 3.7 was the pointer's. Gives
 * the type that is accessed, and leaves the pointer's in `type`. */
const Type *parser_accessed_type(Parser *p, const Type **type);
/* "addrspace(N)", or 0, as it is written. */
uint32_t parse_address_space(Parser *p);
/* Of the current token, which is a word. */
Keyword *parser_keyword(Parser *p);
/* The operation that the current word names, or OP_FORWARD. getelementptr is OP_PTRADD. */
Op parser_operation(Parser *p);
unsigned parse_flags(Parser *p, Op op);
uint64_t parse_predicate(Parser *p, Op op);

/* What a global's name stands for. `type` is NULL unless the mention has one. */
Constant *parser_global(Parser *p, const Token *name, const Type *type);
Constant *parse_constant(Parser *p, const Type *type);
Constant *parse_typed_constant(Parser *p);
/* At the operation's name. `type` is NULL for an alias's target. */
Constant *parse_constant_expression(Parser *p, Op op, const Type *type);
/* NULL for "null". */
Node *parse_metadata(Parser *p);
/* After "!N =". */
void parse_node(Parser *p, Node *node);

/* ---- parse_attributes.c ---- */

Annotation parse_annotation(Parser *p);
/* `align` receives an alignment that stands among them. */
const Attributes *parse_function_attributes(Parser *p, uint32_t *align);
const Attributes *parse_attribute_group(Parser *p, Symbol *group);
uint32_t parse_convention(Parser *p);
/* "(A, B, C)", as in the extensions of a dump. */
void parse_triple(Parser *p, uint32_t numbers[3]);
/* After "source" in a dump. */
void parse_source_location(Parser *p, Location *location);

/* ---- survey.c ---- */

/* The first reading: notes where the named types and the attribute groups are, and finds the target
 * and the numbering of its address spaces. Gives the groups in braces. */
GroupVec parser_survey(Parser *p, Str input);

/* ---- parse_module.c and parse_body.c ---- */

/* Skips a "uselistorder" directive, if there is one. */
bool parser_skip_use_order(Parser *p);
/* From the opening brace. `names` has one for each parameter; TOKEN_END where there is none. */
void parse_body(Parser *p, Function *function, const Token *names);

#endif
