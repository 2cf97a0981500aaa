/* Splits LLVM text into tokens. The line end that the input closes with stops every scan. */
#include "read/lexer.h"

enum {
    DIGIT = 1,
    WORD = 2, /* may be in a keyword or a number, */
    NAME = 4, /* or in a name */
    MARK = 8, /* a token of its own */
    BLANK = 16
};

#define IN(c, first, last) ((c) >= (first) && (c) <= (last))
#define IS_BRACKET(c) (IN(c, '(', ')') || ((c) | 0x20) == '{' || ((c) | 0x20) == '}')
#define CLASS(c)                                                                                   \
    ((IN(c, '0', '9') ? DIGIT | WORD | NAME : 0) |                                                 \
     (IN((c) | 0x20, 'a', 'z') || (c) == '_' || (c) == '.' ? WORD | NAME : 0) |                    \
     ((c) == '-' || (c) == '$' ? NAME : 0) | (IS_BRACKET(c) || (c) == '*' ? MARK : 0) |            \
     (IN(c, '<', '>') || (c) == ',' || (c) == '|' || (c) == ':' || (c) == '^' ? MARK : 0) |        \
     ((c) == ' ' || IN(c, '\t', '\r') ? BLANK : 0))
#define FOUR(c) CLASS(c), CLASS((c) + 1), CLASS((c) + 2), CLASS((c) + 3)
#define ROW(c) FOUR(c), FOUR((c) + 4), FOUR((c) + 8), FOUR((c) + 12)

static const uint8_t classes[256] = {ROW(0),  ROW(16), ROW(32), ROW(48),
                                     ROW(64), ROW(80), ROW(96), ROW(112)};

static inline bool is(char c, unsigned class) {
    return classes[(unsigned char)c] & class;
}

/* The first place from `at` on whose character is not of the class. */
static inline const char *past(const char *at, unsigned class) {
    while (is(*at, class))
        at++;
    return at;
}

static char peek(const Lexer *lexer, size_t ahead) {
    return ahead < (size_t)(lexer->end - lexer->at) ? lexer->at[ahead] : '\0';
}

static _Noreturn void reject(const Lexer *lexer, const char *problem) {
    lexer_blame(lexer, &lexer->token);
    reader_fail(lexer->reader, "%s", problem);
}

static void advance(Lexer *lexer) {
    if (*lexer->at++ == '\n') {
        lexer->line++;
        lexer->line_start = lexer->at;
    }
}

static void skip_comment(Lexer *lexer) {
    if (*lexer->at == ';') {
        const char *end = lexer->line_end;
        if (end <= lexer->at) /* else lines end in a lone CR, and it is known */
            end = memchr(lexer->at, '\n', (size_t)(lexer->end - lexer->at));
        lexer->line_end = end = end ? end : lexer->end;
        const char *earlier = memchr(lexer->at, '\r', (size_t)(end - lexer->at));
        lexer->at = earlier ? earlier : end;
        return;
    }
    lexer->token.line = lexer->line;
    lexer->token.column = (uint32_t)(lexer->at - lexer->line_start) + 1;
    for (lexer->at += 2; peek(lexer, 0) != '*' || peek(lexer, 1) != '/'; advance(lexer))
        if (lexer->at == lexer->end)
            reject(lexer, "this comment does not end");
    lexer->at += 2;
}

static inline bool at_comment(const Lexer *lexer) {
    return *lexer->at == ';' || (*lexer->at == '/' && peek(lexer, 1) == '*');
}

static __attribute__((noinline)) void skip_blanks(Lexer *lexer) {
    while (lexer->at < lexer->end) {
        if (is(*lexer->at, BLANK))
            advance(lexer);
        else if (at_comment(lexer))
            skip_comment(lexer);
        else
            return;
    }
}

static Str unescape(const Lexer *lexer, Str text) {
    if (!text.length || !memchr(text.at, '\\', text.length))
        return text;
    char *out = NEW_RAW(lexer->reader->arena, char, text.length);
    size_t length = 0;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.at[i];
        if (c == '\\' && i + 1 < text.length && text.at[i + 1] == '\\') {
            i++;
        } else if (c == '\\' && i + 2 < text.length && lexer_hex_digit(text.at[i + 1]) >= 0 &&
                   lexer_hex_digit(text.at[i + 2]) >= 0) {
            c = (char)(lexer_hex_digit(text.at[i + 1]) * 16 + lexer_hex_digit(text.at[i + 2]));
            i += 2;
        }
        out[length++] = c;
    }
    return (Str){out, length};
}

static Str scan_quoted(Lexer *lexer) {
    const char *start = ++lexer->at;
    const char *end = memchr(start, '"', (size_t)(lexer->end - start));
    if (!end)
        reject(lexer, "this string does not end");
    if (memchr(start, '\n', (size_t)(end - start)))
        while (lexer->at < end)
            advance(lexer);
    lexer->at = end + 1;
    return (Str){start, (size_t)(end - start)};
}

/* The text is all digits. */
static inline void note_number(Lexer *lexer) {
    Token *token = &lexer->token;
    uint64_t number = 0;
    for (size_t i = 0; i < token->text.length; i++) {
        number = number * 10 + (uint64_t)(token->text.at[i] - '0');
        if (number >= UINT32_MAX)
            reject(lexer, "this number is too large for a name");
    }
    token->is_numbered = true;
    token->number = (uint32_t)number;
}

static void scan_name(Lexer *lexer, unsigned kind) {
    Token *token = &lexer->token;
    const char *start = ++lexer->at;
    char first = *start;
    token->kind = kind;
    if (kind != TOKEN_METADATA && first == '"') {
        token->text = unescape(lexer, scan_quoted(lexer));
        if (!token->text.length)
            reject(lexer, "a name cannot be empty");
        return;
    }
    lexer->at = past(start, is(first, DIGIT) ? DIGIT : NAME);
    token->text = (Str){start, (size_t)(lexer->at - start)};
    if (is(first, DIGIT)) {
        note_number(lexer);
    } else if (kind == TOKEN_METADATA && peek(lexer, 0) == '\\') {
        while (peek(lexer, 0) == '\\')
            lexer->at = past(lexer->at + 1, NAME);
        token->text = unescape(lexer, (Str){start, (size_t)(lexer->at - start)});
    } else if (kind == TOKEN_METADATA && !token->text.length) {
        token->kind = '!';
    } else if (!token->text.length) {
        reject(lexer, "expected a name");
    }
}

/* A sign may follow the letter of an exponent. */
static const char *past_number(const char *at) {
    while ((*at == '-' || *at == '+') && ((at[-1] | 0x20) == 'e' || (at[-1] | 0x20) == 'p'))
        at = past(at + 1, WORD);
    return at;
}

static __attribute__((noinline)) void scan_bare(Lexer *lexer) {
    Token *token = &lexer->token;
    const char *start = lexer->at;
    const char *end = past(start + 1, WORD);
    const char *name_end = past(end, NAME);
    if (*name_end == ':' && *start != '+') {
        token->kind = TOKEN_LABEL;
        token->text = (Str){start, (size_t)(name_end - start)};
        lexer->at = name_end + 1;
        if (past(start, DIGIT) == name_end)
            note_number(lexer);
        return;
    }
    if (*start == '$') {
        scan_name(lexer, TOKEN_COMDAT);
        return;
    }
    token->kind = TOKEN_WORD;
    if (is(*start, DIGIT) || !is(*start, WORD)) {
        token->kind = TOKEN_NUMBER;
        end = past_number(end);
    } else if (end - start > 2 && start[1] == '0' && start[2] == 'x' && strchr("usf", *start)) {
        token->kind = TOKEN_NUMBER;
    } else if (*start == '.' && str_is((Str){start, (size_t)(end - start)}, "...")) {
        token->kind = TOKEN_ELLIPSIS;
    }
    token->text = (Str){start, (size_t)(end - start)};
    lexer->at = end;
}

static __attribute__((noinline)) void scan_other(Lexer *lexer, char c) {
    Token *token = &lexer->token;
    if (c == '"') {
        token->text = unescape(lexer, scan_quoted(lexer));
        token->kind = peek(lexer, 0) == ':' ? TOKEN_LABEL : TOKEN_STRING;
        lexer->at += token->kind == TOKEN_LABEL;
    } else if (c == '@' || c == '!' || c == '#') {
        scan_name(lexer, c == '@' ? TOKEN_GLOBAL : c == '!' ? TOKEN_METADATA : TOKEN_GROUP);
    } else {
        lexer_blame(lexer, token);
        if (c == '\033')
            reader_fail(lexer->reader,
                        "this is a terminal's colour code; save the text without them");
        reader_fail(lexer->reader, "unexpected byte 0x%02x; the input must be LLVM text or bitcode",
                    (unsigned char)c);
    }
}

void lexer_next(Lexer *lexer) {
    const char *at = lexer->consumed = lexer->at;
    Token *token = &lexer->token;
    if (at < lexer->end) {
        at += *at == ' ';
        lexer->at = at;
        if (!is(*at, MARK | NAME) && *at != '%')
            skip_blanks(lexer);
    }
    *token = (Token){.line = lexer->line, .column = (uint32_t)(lexer->at - lexer->line_start) + 1};
    if (lexer->at == lexer->end)
        return;
    char c = *lexer->at;
    if (is(c, MARK)) {
        token->kind = (unsigned char)c;
        token->text = (Str){lexer->at++, 1};
    } else if (is(c, NAME) || c == '+') {
        scan_bare(lexer);
    } else if (c == '%') {
        scan_name(lexer, TOKEN_LOCAL);
    } else {
        scan_other(lexer, c);
    }
}

static Lexer before_text(Reader *reader, Str text) {
    return (Lexer){.reader = reader,
                   .at = text.at,
                   .end = text.at + text.length,
                   .line_start = text.at,
                   .line_end = text.at,
                   .line = 1};
}

Lexer lexer_start(Reader *reader, Str text) {
    Lexer lexer = before_text(reader, text);
    lexer_next(&lexer);
    return lexer;
}

Str lexer_first_text(Reader *reader, Str text) {
    Lexer lexer = before_text(reader, text);
    skip_blanks(&lexer);
    return (Str){lexer.at, (size_t)(lexer.end - lexer.at)};
}

/* A brace that is left open is taken to end before the next function, which keeps errors near. */
void lexer_skip_group(Lexer *lexer) {
    char open = (char)lexer->token.kind;
    char close = open == '(' ? ')' : open == '[' ? ']' : '}';
    const char stops[] = {open, close, '"', ';', '/', '*', '\n', '\0'};
    const char *end = lexer->end;
    for (size_t depth = 1; depth && lexer->at < end;) {
        const char *at = lexer->at += strcspn(lexer->at, stops);
        if (*at == '"') {
            lexer->token.line = lexer->line;
            lexer->token.column = (uint32_t)(at - lexer->line_start) + 1;
            scan_quoted(lexer);
        } else if (at_comment(lexer)) {
            skip_comment(lexer);
        } else {
            depth += (size_t)((*at == open) - (*at == close));
            lexer->has_skipped_star |= *at == '*';
            advance(lexer);
            if (*at == '\n' && str_starts_with((Str){at + 1, (size_t)(end - at - 1)}, "define "))
                break;
        }
    }
    lexer_next(lexer);
}

void lexer_expected(const Lexer *lexer, const char *what) {
    enum { SHOWN = 60 };
    static const char *const sigils[] = {"", "", "\"", "", "%", "@", "!", "$", "#", ""};
    const Token *token = &lexer->token;
    lexer_blame(lexer, token);
    if (token->kind == TOKEN_END)
        reader_fail(lexer->reader, "expected %s, but the input ends", what);
    if (token->kind == TOKEN_STRING)
        reader_fail(lexer->reader, "expected %s, not a string", what);
    const char *sigil = token->kind >= TOKEN_WORD ? sigils[token->kind - TOKEN_WORD] : "";
    reader_fail(lexer->reader, "expected %s, not '%s%.*s%s'", what,
                token->kind == '!' ? "!" : sigil, (int)MIN(token->text.length, SHOWN),
                token->text.at, token->kind == TOKEN_LABEL ? ":" : "");
}

const Spelling *lexer_accept_one_of(Lexer *lexer, const Spelling *list) {
    const Spelling *found =
        lexer->token.kind == TOKEN_WORD ? spelling_find(list, lexer->token.text) : NULL;
    if (found)
        lexer_next(lexer);
    return found;
}

void lexer_expect(Lexer *lexer, char punctuation) {
    if (lexer->token.kind != (unsigned char)punctuation)
        lexer_expected(lexer, (char[]){'\'', punctuation, '\'', '\0'});
    lexer_next(lexer);
}

void lexer_expect_word(Lexer *lexer, const char *word) {
    if (!lexer_accept_word(lexer, word))
        lexer_expected(lexer, str_format(lexer->reader->temporary, "'%s'", word).at);
}

Token lexer_take(Lexer *lexer, unsigned kind, const char *what) {
    Token token = lexer->token;
    if (!lexer_accept(lexer, kind))
        lexer_expected(lexer, what);
    return token;
}

Str lexer_string(Lexer *lexer) {
    return lexer_take(lexer, TOKEN_STRING, "a string").text;
}

uint64_t lexer_unsigned(Lexer *lexer) {
    uint64_t value;
    Str text = lexer->token.text;
    if (str_starts_with(text, "u0x"))
        str_consume(&text, "u");
    if (lexer->token.kind != TOKEN_NUMBER || !str_to_u64(text, &value))
        lexer_expected(lexer, "an unsigned number");
    lexer_next(lexer);
    return value;
}

Token lexer_peek(const Lexer *lexer) {
    Lexer ahead = *lexer;
    lexer_next(&ahead);
    return ahead.token;
}
