/* Reads the words, numbers and strings of one statement. */
#include <stdio.h>
#include <stdlib.h>

#include "object/asm/assembler.h"

/* Within a macro the line is that of its call, and no column is known. */
static _Noreturn void report(const Assembler *assembler, const char *text) {
    bool has_column = assembler->sources.count == 1 && assembler->line_start;
    uint32_t column = has_column ? (uint32_t)(assembler->at - assembler->line_start) + 1 : 1;
    if (assembler->part)
        fail(assembler->context, "%s, line %u, column %u: %s", assembler->part, assembler->line,
             column, text);
    fail_at(assembler->context, assembler->line, column, "%s", text);
}

_Noreturn void asm_fail(const Assembler *assembler, const char *format, ...) {
    FORMAT_MESSAGE(text, format);
    report(assembler, text);
}

_Noreturn void asm_fail_on(Assembler *assembler, uint32_t line, const char *format, ...) {
    FORMAT_MESSAGE(text, format);
    assembler->line = line;
    assembler->line_start = NULL;
    report(assembler, text);
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t' || c == '\r' || c == '\f' || c == '\v' || !c;
}

static bool starts_comment(const char *at, const char *end) {
    return *at == ';' || (*at == '/' && at + 1 < end && at[1] == '/');
}

char asm_peek(Assembler *assembler) {
    while (assembler->at < assembler->end && is_blank(*assembler->at))
        assembler->at++;
    return assembler->at == assembler->end || starts_comment(assembler->at, assembler->end)
               ? '\0'
               : *assembler->at;
}

bool asm_accept(Assembler *assembler, char c) {
    bool found = asm_peek(assembler) == c;
    assembler->at += found;
    return found;
}

void asm_expect(Assembler *assembler, char c) {
    if (!asm_accept(assembler, c))
        asm_fail(assembler, "expected '%c'", c);
}

void asm_expect_end(Assembler *assembler) {
    if (asm_peek(assembler))
        asm_fail(assembler, "expected the end of the statement");
}

Str asm_peek_word(Assembler *assembler) {
    asm_peek(assembler);
    const char *at = assembler->at;
    while (at < assembler->end && asm_is_word_char(*at))
        at++;
    return (Str){assembler->at, (size_t)(at - assembler->at)};
}

Str asm_word(Assembler *assembler) {
    Str word = asm_peek_word(assembler);
    assembler->at += word.length;
    return word;
}

bool asm_accept_word(Assembler *assembler, const char *word) {
    bool found = asm_peek(assembler) == word[0] && str_is(asm_peek_word(assembler), word);
    assembler->at += found ? strlen(word) : 0;
    return found;
}

Str asm_name(Assembler *assembler) {
    Str name = asm_peek(assembler) == '"' ? asm_string(assembler) : asm_word(assembler);
    if (!name.length || memchr(name.at, 0, name.length))
        asm_fail(assembler, "expected a name");
    return name;
}

/* 16 if it is no digit. */
static unsigned digit_value(char c) {
    if (asm_is_digit(c))
        return (unsigned)(c - '0');
    return (c | 32) >= 'a' && (c | 32) <= 'f' ? (unsigned)((c | 32) - 'a' + 10) : 16;
}

static char read_escape(Assembler *assembler) {
    static const char letters[] = "bfnrt\"\\'", meanings[] = "\b\f\n\r\t\"\\'";
    char c = assembler->at < assembler->end ? *assembler->at : '\0';
    const char *letter = c ? strchr(letters, c) : NULL;
    unsigned base = c == 'x' ? 16 : 8, value = 0, digits = 0;
    assembler->at += letter || base == 16;
    if (letter)
        return meanings[letter - letters];
    while (assembler->at < assembler->end && digit_value(*assembler->at) < base &&
           (base == 16 || digits < 3)) {
        value = value * base + digit_value(*assembler->at++);
        digits++;
    }
    if (!digits)
        asm_fail(assembler, "unknown escape sequence");
    return (char)value;
}

Str asm_string(Assembler *assembler) {
    Buffer text = {.arena = assembler->arena};
    asm_expect(assembler, '"');
    buffer_extend(&text, 0);
    while (assembler->at < assembler->end && *assembler->at != '"') {
        char c = *assembler->at++;
        buffer_char(&text, c == '\\' ? read_escape(assembler) : c);
    }
    if (assembler->at == assembler->end)
        asm_fail(assembler, "the string does not end");
    assembler->at++;
    return (Str){text.at, text.length};
}

Str asm_rest(Assembler *assembler) {
    asm_peek(assembler);
    const char *start = assembler->at, *last = start;
    for (bool quoted = false; assembler->at < assembler->end; assembler->at++) {
        if (!quoted && starts_comment(assembler->at, assembler->end))
            break;
        if (quoted && *assembler->at == '\\' && assembler->at + 1 < assembler->end)
            assembler->at++;
        else
            quoted ^= *assembler->at == '"';
        if (!is_blank(*assembler->at))
            last = assembler->at + 1;
    }
    return (Str){start, (size_t)(last - start)};
}

uint64_t asm_integer(Assembler *assembler) {
    Str digits = asm_peek_word(assembler);
    const char *end = digits.at + digits.length;
    bool has_suffix = digits.length > 1 && (end[-1] | 32) == 'h';
    unsigned base = 10;
    digits.length -= has_suffix;
    if (has_suffix || str_consume(&digits, "0x") || str_consume(&digits, "0X"))
        base = 16;
    else if (str_consume(&digits, "0b"))
        base = 2;
    else if (str_starts_with(digits, "0"))
        base = 8;
    uint64_t value = 0;
    for (size_t i = 0; i < digits.length || !i; i++) {
        unsigned digit = digits.length ? digit_value(digits.at[i]) : base;
        if (digit >= base)
            asm_fail(assembler, "malformed number");
        if (value > (UINT64_MAX - digit) / base)
            asm_fail(assembler, "the number needs more than 64 bits");
        value = value * base + digit;
    }
    assembler->at = end;
    return value;
}

bool asm_accept_float(Assembler *assembler, double *value) {
    char text[80];
    Str word = asm_peek_word(assembler);
    if (!word.length || !asm_is_digit(word.at[word.at[0] == '.' && word.length > 1]))
        return false;
    bool is_hex = str_starts_with(word, "0x"), is_float = false;
    for (size_t i = 0; i < word.length; i++)
        is_float |= word.at[i] == '.' || (word.at[i] | 32) == (is_hex ? 'p' : 'e');
    if (!is_float || (word.at[word.length - 1] | 32) == 'h')
        return false;
    size_t length = MIN((size_t)(assembler->end - word.at), sizeof text - 1);
    memcpy(text, word.at, length);
    text[length] = 0;
    char *end;
    *value = strtod(text, &end);
    if ((size_t)(end - text) < word.length)
        asm_fail(assembler, "malformed number");
    assembler->at += end - text;
    return true;
}
