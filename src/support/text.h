/* Counted strings, and a byte buffer for text and binary output. */
#ifndef WAVEC_SUPPORT_TEXT_H
#define WAVEC_SUPPORT_TEXT_H

#include "support/arena.h"

/* Not NUL-terminated. Print one with "%.*s" and STR_ARG. */
typedef struct Str {
    const char *at;
    size_t length;
} Str;

#define STR(literal) ((Str){"" literal, sizeof(literal) - 1})
#define STR_ARG(str) (int)(str).length, (str).at ? (str).at : ""

static inline Str str_of(const char *text) {
    return (Str){text, strlen(text)};
}

static inline bool str_equal(Str a, Str b) {
    return a.length == b.length && (!a.length || !memcmp(a.at, b.at, a.length));
}

static inline bool str_is(Str a, const char *text) {
    return str_equal(a, str_of(text));
}

static inline bool str_starts_with(Str a, const char *prefix) {
    size_t length = strlen(prefix);
    return a.length >= length && (!length || !memcmp(a.at, prefix, length));
}

/* Removes the prefix if it is there. */
bool str_consume(Str *text, const char *prefix);
/* Removes and returns the text up to the first separator, or all of it. */
Str str_split(Str *text, char separator);
/* All of the text as a decimal or 0x number. */
bool str_to_u64(Str text, uint64_t *value);
/* The copy is followed by a NUL. */
Str str_copy(Arena *arena, Str text);
Str str_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);

/* Start with (Buffer){.arena = arena}. */
typedef struct Buffer {
    Arena *arena;
    char *at;
    size_t length, capacity;
} Buffer;

void buffer_grow(Buffer *buffer, size_t more);

/* Adds `size` uninitialized bytes and returns them. */
static inline char *buffer_extend(Buffer *buffer, size_t size) {
    if (buffer->capacity - buffer->length <= size)
        buffer_grow(buffer, size);
    buffer->length += size;
    return buffer->at + buffer->length - size;
}

static inline void buffer_bytes(Buffer *buffer, const void *data, size_t size) {
    if (size)
        memcpy(buffer_extend(buffer, size), data, size);
}

static inline void buffer_char(Buffer *buffer, char c) {
    *buffer_extend(buffer, 1) = c;
}

static inline void buffer_text(Buffer *buffer, const char *text) {
    buffer_bytes(buffer, text, strlen(text));
}

static inline void buffer_str(Buffer *buffer, Str text) {
    buffer_bytes(buffer, text.at, text.length);
}

void buffer_decimal(Buffer *buffer, int64_t value);
void buffer_printf(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* The low `size` bytes of the value, least significant first. */
static inline void buffer_little_endian(Buffer *buffer, uint64_t value, unsigned size) {
    memcpy(buffer_extend(buffer, sizeof value), &value, sizeof value);
    buffer->length -= sizeof value - size;
}

/* Pads with zeros to a multiple of `alignment`, a power of two. */
void buffer_align(Buffer *buffer, size_t alignment);

#endif
