/* The tokens of LLVM's text form. A Lexer is a plain value: a copy of it marks a place. */
#ifndef WAVEC_READ_LEXER_H
#define WAVEC_READ_LEXER_H

#include "read/reader.h"

/* A punctuation token's kind is its character. */
enum {
    TOKEN_END = 0,
    TOKEN_WORD = 128, /* a keyword or a type */
    TOKEN_NUMBER,     /* any literal that starts with a digit or a sign, or with u0x, s0x or f0x */
    TOKEN_STRING,
    TOKEN_LABEL,    /* NAME: */
    TOKEN_LOCAL,    /* %NAME */
    TOKEN_GLOBAL,   /* @NAME */
    TOKEN_METADATA, /* !NAME */
    TOKEN_COMDAT,   /* $NAME */
    TOKEN_GROUP,    /* #NAME */
    TOKEN_ELLIPSIS
};

typedef struct Token {
    unsigned kind;
    bool is_numbered; /* its name is `number` */
    uint32_t number;
    uint32_t line, column;
    Str text; /* without its sigil, quotes or escapes; it outlives the module */
} Token;

typedef struct Lexer {
    Reader *reader;
    const char *at, *end, *line_start;
    const char *consumed; /* the end of the token before the current one */
    const char *line_end; /* of the latest comment */
    uint32_t line;
    bool has_skipped_star; /* in some group */
    Token token;
} Lexer;

/* The text is empty or ends in a line feed. */
Lexer lexer_start(Reader *reader, Str text);
/* What follows the blanks and comments that any text starts with. */
Str lexer_first_text(Reader *reader, Str text);
void lexer_next(Lexer *lexer);
/* From an opening bracket to the token after its partner, or to the end of the input. */
void lexer_skip_group(Lexer *lexer);

/* Makes the token the place that errors speak of. */
static inline void lexer_blame(const Lexer *lexer, const Token *token) {
    lexer->reader->line = token->line;
    lexer->reader->column = token->column;
}

_Noreturn void lexer_expected(const Lexer *lexer, const char *what);

static inline bool lexer_at_word(const Lexer *lexer, const char *word) {
    return lexer->token.kind == TOKEN_WORD && str_is(lexer->token.text, word);
}

static inline bool lexer_accept(Lexer *lexer, unsigned kind) {
    if (lexer->token.kind != kind)
        return false;
    lexer_next(lexer);
    return true;
}

static inline bool lexer_accept_word(Lexer *lexer, const char *word) {
    return lexer_at_word(lexer, word) && lexer_accept(lexer, TOKEN_WORD);
}

const Spelling *lexer_accept_one_of(Lexer *lexer, const Spelling *list);
void lexer_expect(Lexer *lexer, char punctuation);
void lexer_expect_word(Lexer *lexer, const char *word);
/* Gives the token, which must be of this kind. */
Token lexer_take(Lexer *lexer, unsigned kind, const char *what);
Str lexer_string(Lexer *lexer);
uint64_t lexer_unsigned(Lexer *lexer);
/* The token after the current one. */
Token lexer_peek(const Lexer *lexer);

/* -1 if it is none. */
static inline int lexer_hex_digit(char c) {
    return c >= '0' && c <= '9'                     ? c - '0'
           : (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10
                                                    : -1;
}

/* literals.c: the bits of the current number token, as a constant of a scalar type. `words` is all
 * zeros. */
void lexer_literal(Lexer *lexer, const Type *type, uint64_t *words);

#endif
