#include "support/text.h"

#include <stdio.h>

bool str_consume(Str *text, const char *prefix) {
    if (!str_starts_with(*text, prefix))
        return false;
    size_t length = strlen(prefix);
    if (length)
        *text = (Str){text->at + length, text->length - length};
    return true;
}

Str str_split(Str *text, char separator) {
    Str head = *text;
    const char *found = head.length ? memchr(head.at, separator, head.length) : NULL;
    if (!found) {
        text->length = 0;
        return head;
    }
    head.length = (size_t)(found - head.at);
    *text = (Str){found + 1, text->length - head.length - 1};
    return head;
}

static unsigned digit_value(char c) {
    if (c >= '0' && c <= '9')
        return (unsigned)(c - '0');
    if ((c | 0x20) >= 'a' && (c | 0x20) <= 'f')
        return (unsigned)((c | 0x20) - 'a' + 10);
    return 16;
}

bool str_to_u64(Str text, uint64_t *value) {
    unsigned base = str_consume(&text, "0x") || str_consume(&text, "0X") ? 16 : 10;
    uint64_t sum = 0;
    for (size_t i = 0; i < text.length; i++) {
        unsigned digit = digit_value(text.at[i]);
        if (digit >= base || sum > (UINT64_MAX - digit) / base)
            return false;
        sum = sum * base + digit;
    }
    if (text.length)
        *value = sum;
    return text.length > 0;
}

Str str_copy(Arena *arena, Str text) {
    char *copy = arena_alloc(arena, text.length + 1);
    if (text.length)
        memcpy(copy, text.at, text.length);
    copy[text.length] = '\0';
    return (Str){copy, text.length};
}

void buffer_grow(Buffer *buffer, size_t more) {
    if (more > SIZE_MAX / 4)
        fail_out_of_memory(buffer->arena->context);
    size_t capacity = MAX(buffer->capacity * 2, buffer->length + more + 64);
    char *grown = arena_alloc(buffer->arena, capacity);
    if (buffer->length)
        memcpy(grown, buffer->at, buffer->length);
    buffer->at = grown;
    buffer->capacity = capacity;
}

static void buffer_vprintf(Buffer *buffer, const char *format, va_list arguments) {
    buffer_extend(buffer, 0);
    va_list again;
    va_copy(again, arguments);
    size_t room = buffer->capacity - buffer->length;
    int written = vsnprintf(buffer->at + buffer->length, room, format, arguments);
    size_t length = written < 0 ? 0 : (size_t)written;
    if (length >= room) {
        buffer_grow(buffer, length);
        vsnprintf(buffer->at + buffer->length, length + 1, format, again);
    }
    va_end(again);
    buffer->length += length;
}

void buffer_printf(Buffer *buffer, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

Str str_format(Arena *arena, const char *format, ...) {
    Buffer buffer = {.arena = arena};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&buffer, format, arguments);
    va_end(arguments);
    return (Str){buffer.at, buffer.length};
}

void buffer_decimal(Buffer *buffer, int64_t value) {
    char digits[20];
    size_t start = sizeof digits;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do {
        digits[--start] = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (value < 0)
        buffer_char(buffer, '-');
    buffer_bytes(buffer, digits + start, sizeof digits - start);
}

void buffer_align(Buffer *buffer, size_t alignment) {
    size_t padding = (0 - buffer->length) & (alignment - 1);
    memset(buffer_extend(buffer, padding), 0, padding);
}
