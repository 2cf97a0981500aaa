/* Splits LLVM text into tokens, and reads its number literals. The input needs no terminator. */
#include "read/lexer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/floats.h"

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_word_char(char c) {
    return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || is_digit(c) || c == '_' || c == '.';
}

static bool is_name_char(char c) {
    return is_word_char(c) || c == '-' || c == '$';
}

static int hex_digit(char c) {
    return is_digit(c)                              ? c - '0'
           : (c | 0x20) >= 'a' && (c | 0x20) <= 'f' ? (c | 0x20) - 'a' + 10
                                                    : -1;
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

static void skip_blanks(Lexer *lexer) {
    while (lexer->at < lexer->end) {
        char c = *lexer->at;
        if (c == ' ' || c == '\n' || c == '\t' || c == '\r') {
            advance(lexer);
        } else if (c == ';') {
            while (lexer->at < lexer->end && *lexer->at != '\n' && *lexer->at != '\r')
                lexer->at++;
        } else if (c == '/' && peek(lexer, 1) == '*') {
            lexer->token.line = lexer->line;
            lexer->token.column = (uint32_t)(lexer->at - lexer->line_start) + 1;
            for (lexer->at += 2; peek(lexer, 0) != '*' || peek(lexer, 1) != '/'; advance(lexer))
                if (lexer->at == lexer->end)
                    reject(lexer, "this comment does not end");
            lexer->at += 2;
        } else {
            return;
        }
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
        } else if (c == '\\' && i + 2 < text.length && hex_digit(text.at[i + 1]) >= 0 &&
                   hex_digit(text.at[i + 2]) >= 0) {
            c = (char)(hex_digit(text.at[i + 1]) * 16 + hex_digit(text.at[i + 2]));
            i += 2;
        }
        out[length++] = c;
    }
    return (Str){out, length};
}

static Str scan_quoted(Lexer *lexer) {
    const char *start = ++lexer->at;
    while (lexer->at < lexer->end && *lexer->at != '"')
        advance(lexer);
    if (lexer->at == lexer->end)
        reject(lexer, "this string does not end");
    return (Str){start, (size_t)(lexer->at++ - start)};
}

static void note_number(Lexer *lexer) {
    Token *token = &lexer->token;
    uint64_t number = 0;
    for (size_t i = 0; i < token->text.length; i++) {
        if (!is_digit(token->text.at[i]))
            return;
        number = MIN(number * 10 + (uint64_t)(token->text.at[i] - '0'), UINT32_MAX);
    }
    if (number == UINT32_MAX)
        reject(lexer, "this number is too large for a name");
    token->is_numbered = true;
    token->number = (uint32_t)number;
}

static void scan_name(Lexer *lexer, unsigned kind) {
    Token *token = &lexer->token;
    const char *start = ++lexer->at;
    token->kind = kind;
    if (kind != TOKEN_METADATA && peek(lexer, 0) == '"') {
        token->text = unescape(lexer, scan_quoted(lexer));
        if (!token->text.length)
            reject(lexer, "a name cannot be empty");
        return;
    }
    bool is_number = is_digit(peek(lexer, 0));
    for (char c; (c = peek(lexer, 0)); lexer->at++)
        if (is_number ? !is_digit(c) : !is_name_char(c) && (kind != TOKEN_METADATA || c != '\\'))
            break;
    token->text = (Str){start, (size_t)(lexer->at - start)};
    if (is_number)
        note_number(lexer);
    else if (kind == TOKEN_METADATA && token->text.length)
        token->text = unescape(lexer, token->text);
    else if (kind == TOKEN_METADATA)
        token->kind = '!';
    else if (!token->text.length)
        reject(lexer, "expected a name");
}

static void scan_bare(Lexer *lexer) {
    Token *token = &lexer->token;
    const char *start = lexer->at;
    size_t length = 0;
    while (is_name_char(peek(lexer, length)))
        length++;
    if (peek(lexer, length) == ':' && length) {
        token->kind = TOKEN_LABEL;
        token->text = (Str){start, length};
        lexer->at += length + 1;
        note_number(lexer);
        return;
    }
    if (*start == '$') {
        scan_name(lexer, TOKEN_COMDAT);
        return;
    }
    char previous = *lexer->at++;
    bool is_number = is_digit(previous) || previous == '-' || previous == '+';
    for (char c; (c = peek(lexer, 0)); previous = *lexer->at++)
        if (!is_word_char(c) && !(is_number && (previous | 0x20) == 'e' && (c == '-' || c == '+')))
            break;
    token->text = (Str){start, (size_t)(lexer->at - start)};
    is_number |= str_starts_with(token->text, "u0x") || str_starts_with(token->text, "s0x");
    token->kind = is_number                    ? TOKEN_NUMBER
                  : str_is(token->text, "...") ? TOKEN_ELLIPSIS
                                               : TOKEN_WORD;
}

void lexer_next(Lexer *lexer) {
    static const char sigils[] = "%@!#";
    static const uint8_t named[] = {TOKEN_LOCAL, TOKEN_GLOBAL, TOKEN_METADATA, TOKEN_GROUP};
    lexer->consumed = lexer->at;
    skip_blanks(lexer);
    Token *token = &lexer->token;
    *token = (Token){.line = lexer->line, .column = (uint32_t)(lexer->at - lexer->line_start) + 1};
    if (lexer->at == lexer->end)
        return;
    char c = *lexer->at;
    const char *sigil = memchr(sigils, c, sizeof named);
    if (is_name_char(c) || c == '+') {
        scan_bare(lexer);
    } else if (sigil) {
        scan_name(lexer, named[sigil - sigils]);
    } else if (c == '"') {
        token->text = unescape(lexer, scan_quoted(lexer));
        token->kind = peek(lexer, 0) == ':' ? TOKEN_LABEL : TOKEN_STRING;
        lexer->at += token->kind == TOKEN_LABEL;
    } else if (c && strchr(",=()[]{}<>*|:^", c)) {
        token->kind = (unsigned char)c;
        token->text = (Str){lexer->at++, 1};
    } else {
        lexer_blame(lexer, token);
        reader_fail(lexer->reader, "unexpected byte 0x%02x; the input must be LLVM text or bitcode",
                    (unsigned char)c);
    }
}

Lexer lexer_start(Reader *reader, Str text) {
    Lexer lexer = {.reader = reader,
                   .at = text.at,
                   .end = text.at + text.length,
                   .line_start = text.at,
                   .line = 1};
    lexer_next(&lexer);
    return lexer;
}

/* A brace that is left open is taken to end before the next function, which keeps errors near. */
void lexer_skip_group(Lexer *lexer) {
    char open = (char)lexer->token.kind;
    char close = open == '(' ? ')' : open == '[' ? ']' : '}';
    for (size_t depth = 1; depth && lexer->at < lexer->end;) {
        char c = *lexer->at;
        if (c == '"') {
            lexer->token.line = lexer->line;
            lexer->token.column = (uint32_t)(lexer->at - lexer->line_start) + 1;
            scan_quoted(lexer);
        } else if (c == ';' || (c == '/' && peek(lexer, 1) == '*')) {
            skip_blanks(lexer);
        } else if (c == 'd' && lexer->at == lexer->line_start &&
                   str_starts_with((Str){lexer->at, (size_t)(lexer->end - lexer->at)}, "define ")) {
            break;
        } else {
            depth += (size_t)((c == open) - (c == close));
            advance(lexer);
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
    if (!lexer_accept(lexer, (unsigned char)punctuation))
        lexer_expected(lexer, (char[]){'\'', punctuation, '\'', '\0'});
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

/* ---- Literals ---- */

/* Wraps around, as LLVM's reader does. */
static bool read_digits(Str text, unsigned base, uint64_t *words, size_t count) {
    size_t used = 1;
    for (size_t i = 0; i < text.length; i++) {
        int digit = hex_digit(text.at[i]);
        if (digit < 0 || digit >= (int)base)
            return false;
        uint64_t carry = (uint64_t)digit;
        for (size_t w = 0; w < used; w++) {
            uint64_t low = (words[w] & UINT32_MAX) * base + carry;
            uint64_t high = (words[w] >> 32) * base + (low >> 32);
            words[w] = high << 32 | (low & UINT32_MAX);
            carry = high >> 32;
        }
        if (carry && used < count)
            words[used++] = carry;
    }
    return text.length > 0;
}

static bool read_integer(Str text, uint32_t bits, uint64_t *words) {
    size_t count = bitset_words(bits);
    bool is_negative = str_consume(&text, "-");
    bool is_signed_hex = !is_negative && str_consume(&text, "s0x");
    bool is_hex = is_signed_hex || (!is_negative && str_consume(&text, "u0x"));
    if (!read_digits(text, is_hex ? 16 : 10, words, count))
        return false;
    /* The highest bit that is set in a signed hexadecimal is its sign. */
    for (size_t w = count; is_signed_hex && w--;) {
        uint64_t word = words[w];
        if (bitset_next(words, count, 0) < count * 64)
            words[w] |= ~low_bits(64 - leading_zeros(word));
        is_signed_hex = !word;
    }
    bool carry = true;
    for (size_t w = 0; is_negative && w < count; w++) {
        words[w] = ~words[w] + carry;
        carry &= !words[w];
    }
    words[count - 1] &= low_bits(bits - 64 * (unsigned)(count - 1));
    return true;
}

/* strtod gets no decimal point, which would depend on the locale. */
static bool read_decimal_float(Arena *arena, Str text, uint64_t *bits) {
    enum { EXPONENT_LIMIT = 1000000 };
    Buffer digits = {.arena = arena};
    if (!str_consume(&text, "+") && str_consume(&text, "-"))
        buffer_char(&digits, '-');
    size_t at = 0;
    int64_t exponent = 0;
    for (; at < text.length && is_digit(text.at[at]); at++)
        buffer_char(&digits, text.at[at]);
    if (!at || at == text.length || text.at[at] != '.')
        return false;
    for (at++; at < text.length && is_digit(text.at[at]); at++, exponent--)
        buffer_char(&digits, text.at[at]);
    Str rest = {text.at + at, text.length - at};
    if (rest.length) {
        uint64_t written;
        if (!str_consume(&rest, "e") && !str_consume(&rest, "E"))
            return false;
        bool is_negative = !str_consume(&rest, "+") && str_consume(&rest, "-");
        if (!str_to_u64(rest, &written))
            return false;
        exponent += (is_negative ? -1 : 1) * (int64_t)MIN(written, EXPONENT_LIMIT);
    }
    buffer_printf(&digits, "e%lld", (long long)exponent);
    buffer_char(&digits, '\0');
    *bits = double_bits(strtod(digits.at, NULL));
    return true;
}

/* From a double to the type's format. False if that would round. */
static bool narrow(const Type *type, uint64_t *bits) {
    unsigned fraction = type->kind == KIND_FLOAT ? 23 : type->kind == KIND_HALF ? 10 : 7;
    double value = double_from_bits(*bits);
    if (type->kind == KIND_DOUBLE)
        return true;
    if (!isfinite(value)) {
        bool is_exact = !(*bits & low_bits(52 - fraction));
        uint64_t exponent = low_bits(type->bits - 1) & ~low_bits(fraction);
        *bits =
            *bits >> 63 << (type->bits - 1) | exponent | (*bits & low_bits(52)) >> (52 - fraction);
        return is_exact;
    }
    if (type->kind == KIND_HALF) {
        *bits = half_from_double(value);
        return half_to_float((uint16_t)*bits) == value;
    }
    if (fabs(value) >= 0x1.ffffffp127)
        return false;
    *bits = float_bits((float)value) >> (32 - type->bits);
    return float_from_bits((uint32_t)*bits << (32 - type->bits)) == value;
}

static bool read_float(Arena *arena, Str text, const Type *type, uint64_t *words) {
    if (str_consume(&text, "0xH"))
        return type->kind == KIND_HALF && text.length <= 4 && read_digits(text, 16, words, 1);
    if (str_consume(&text, "0xR"))
        return type->kind == KIND_BFLOAT && text.length <= 4 && read_digits(text, 16, words, 1);
    if (type->kind == KIND_FP128)
        return str_consume(&text, "0xL") && text.length == 32 &&
               read_digits((Str){text.at, 16}, 16, words, 1) &&
               read_digits((Str){text.at + 16, 16}, 16, words + 1, 1);
    if (str_consume(&text, "0x"))
        return read_digits(text, 16, words, 1) && narrow(type, words);
    return read_decimal_float(arena, text, words) && narrow(type, words);
}

void lexer_literal(Lexer *lexer, const Type *type, uint64_t *words) {
    Reader *reader = lexer->reader;
    Str text = lexer->token.text;
    bool is_integer = type->kind == KIND_INT || (type->kind == KIND_POINTER && reader->is_dump);
    if (is_integer ? !read_integer(text, type->bits, words)
                   : !type_is_float(type) || !read_float(reader->local, text, type, words))
        lexer_expected(lexer, str_format(reader->temporary, "a constant that fits '%s'",
                                         reader_type_name(reader, type))
                                  .at);
    lexer_next(lexer);
}
