/* Decodes the bitstream container. Every length is checked against the bits that remain, so time
 * and memory stay in proportion to the input. */
#include "read/bitstream.h"

enum { ID_END, ID_BLOCK, ID_DEFINE, ID_PLAIN_RECORD, ID_FIRST_ABBREVIATION };
enum { FIELD_LITERAL, FIELD_FIXED, FIELD_VBR, FIELD_ARRAY, FIELD_CHAR6, FIELD_BLOB, FIELD_VBR6 };
enum { MOST_FIELDS = 64, MOST_ABBREVIATIONS = 256, WIDEST_FIELD = 32 };

#define ALWAYS_INLINE inline __attribute__((always_inline))

/* An abbreviation may have its array or blob elsewhere than at the end, as long as no record uses
 * it. Zig writes such. */
enum { MISSHAPEN = 16 };

typedef struct Field {
    uint32_t kind, width;
    uint64_t literal, mask;
} Field;

/* Scalars, and then perhaps an array of `element`, or a blob. */
struct Abbreviation {
    uint32_t count;
    uint32_t tail; /* FIELD_ARRAY, FIELD_BLOB, 0, or MISSHAPEN */
    Field element;
    Field fields[];
};

void bitstream_fail(const Bitstream *stream, const char *problem) {
    reader_fail(stream->reader, "corrupt bitcode near byte %llu: %s",
                (unsigned long long)(stream->position / 8), problem);
}

/* Decoding works on a copy of the position, which the compiler can keep in a register. */
typedef struct Cursor {
    const Bitstream *stream;
    const uint8_t *data;
    uint64_t position, size;
} Cursor;

static inline Cursor cursor_of(const Bitstream *stream) {
    return (Cursor){stream, stream->data, stream->position, stream->size};
}

static uint64_t peek_near_end(const Bitstream *stream, uint64_t position) {
    if (position >= stream->size)
        bitstream_fail(stream, "it is truncated");
    uint64_t word = 0;
    for (uint64_t byte = stream->size / 8; byte-- > position / 8;)
        word = word << 8 | stream->data[byte];
    return word >> position % 8;
}

/* At least 57 bits; zeros beyond the end. */
static ALWAYS_INLINE uint64_t peek(const Cursor *cursor) {
    if (__builtin_expect(cursor->position + 64 > cursor->size, 0))
        return peek_near_end(cursor->stream, cursor->position);
    uint64_t word;
    memcpy(&word, cursor->data + cursor->position / 8, sizeof word);
    return word >> cursor->position % 8;
}

static ALWAYS_INLINE uint64_t read_fixed(Cursor *cursor, unsigned width) {
    uint64_t value = peek(cursor) & ((UINT64_C(1) << width) - 1);
    cursor->position += width;
    return value;
}

typedef struct Number {
    uint64_t value, end;
} Number;

static Number read_long_vbr(Cursor cursor, unsigned width) {
    uint64_t more = UINT64_C(1) << (width - 1);
    uint64_t chunk = read_fixed(&cursor, width);
    uint64_t value = chunk & (more - 1);
    for (unsigned shift = width - 1; chunk & more; shift += width - 1) {
        if (shift >= 64)
            bitstream_fail(cursor.stream, "a number is too long");
        chunk = read_fixed(&cursor, width);
        value |= (chunk & (more - 1)) << shift;
    }
    return (Number){value, cursor.position};
}

static ALWAYS_INLINE uint64_t read_vbr(Cursor *cursor, unsigned width) {
    uint64_t chunk = peek(cursor) & ((UINT64_C(1) << width) - 1);
    Number number = chunk >> (width - 1) ? read_long_vbr(*cursor, width)
                                         : (Number){chunk, cursor->position + width};
    cursor->position = number.end;
    return number.value;
}

/* Most have one or two chunks, in no pattern that a branch could predict. */
static ALWAYS_INLINE uint64_t read_vbr6(Cursor *cursor) {
    uint64_t word = peek(cursor);
    if (__builtin_expect((word & 0x820) != 0x820, 1)) {
        uint64_t second = -(word >> 5 & 1);
        cursor->position += 6 + (second & 6);
        return (word & 31) | (word >> 1 & 0x3e0 & second);
    }
    /* Up to eight chunks are in the word. Their low five bits close up in three steps. */
    unsigned bits = trailing_zeros(~word & UINT64_C(0x820820820820)) + 1;
    if (bits > 48)
        return read_vbr(cursor, 6);
    cursor->position += bits;
    word &= (UINT64_C(1) << bits) - 1;
    word = (word & UINT64_C(0x01f01f01f01f)) | (word >> 1 & UINT64_C(0x3e03e03e03e0));
    word = (word & UINT64_C(0x0003ff0003ff)) | (word >> 2 & UINT64_C(0x0ffc000ffc00));
    return (word & 0xfffff) | (word >> 24 << 20);
}

static const char char6[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";

static ALWAYS_INLINE uint64_t read_field(Cursor *cursor, const Field *field) {
    if (field->kind == FIELD_VBR6)
        return read_vbr6(cursor);
    if (field->kind == FIELD_FIXED) {
        uint64_t value = peek(cursor) & field->mask;
        cursor->position += field->width;
        return value;
    }
    if (field->kind == FIELD_LITERAL)
        return field->literal;
    return field->kind == FIELD_VBR ? read_vbr(cursor, field->width)
                                    : (uint64_t)char6[read_fixed(cursor, 6)];
}

static uint64_t fixed(Bitstream *stream, unsigned width) {
    Cursor cursor = cursor_of(stream);
    stream->position += width;
    return read_fixed(&cursor, width);
}

uint64_t bitstream_vbr(Bitstream *stream, unsigned width) {
    Cursor cursor = cursor_of(stream);
    uint64_t value = read_vbr(&cursor, width);
    stream->position = cursor.position;
    return value;
}

/* Fails unless `count` items of `width` bits can follow. */
static inline void require_bits(const Cursor *cursor, uint64_t count, unsigned width) {
    if (count > INT32_MAX || cursor->position + count * width > cursor->size)
        bitstream_fail(cursor->stream, "it is truncated");
}

/* There is always room for the scalars of an abbreviation. */
static ALWAYS_INLINE uint64_t *reserve(Bitstream *stream, uint32_t kept, uint64_t more) {
    Record *record = &stream->record;
    if (__builtin_expect(kept + more > record->capacity, 0)) {
        record->count = kept;
        vec_reserve(stream->reader->temporary, record, kept + more);
    }
    record->count = (uint32_t)(kept + more);
    return record->at + kept;
}

static ALWAYS_INLINE uint64_t read_plain_record(Bitstream *stream, Cursor *cursor) {
    uint64_t code = read_vbr6(cursor);
    uint64_t count = read_vbr6(cursor);
    require_bits(cursor, count, 6);
    for (uint64_t *at = reserve(stream, 0, count), *end = at + count; at < end;) {
        /* One look serves four numbers, as long as they have at most two chunks. */
        uint64_t word = peek(cursor), *stop = at + MIN(end - at, 4);
        for (; at < stop && (word & 0x820) != 0x820; at++) {
            uint64_t second = -(word >> 5 & 1), bits = 6 + (second & 6);
            *at = (word & 31) | (word >> 1 & 0x3e0 & second);
            word >>= bits;
            cursor->position += bits;
        }
        if (at < stop)
            *at++ = read_vbr6(cursor);
    }
    return code;
}

/* Gives the position after it. */
static uint64_t read_tail(Bitstream *stream, Cursor cursor, const Abbreviation *abbreviation) {
    if (abbreviation->tail == MISSHAPEN)
        bitstream_fail(stream, "an abbreviation has a misplaced array or blob");
    uint64_t count = read_vbr6(&cursor);
    if (abbreviation->tail == FIELD_BLOB) {
        cursor.position = align_up(cursor.position, 32);
        require_bits(&cursor, count, 8);
        stream->record.blob = (Str){(const char *)cursor.data + cursor.position / 8, count};
        return align_up(cursor.position + count * 8, 32);
    }
    Field element = abbreviation->element;
    require_bits(&cursor, count, element.width);
    for (uint64_t *at = reserve(stream, stream->record.count, count), *end = at + count; at < end;
         at++)
        *at = read_field(&cursor, &element);
    return cursor.position;
}

static ALWAYS_INLINE uint64_t read_abbreviated_record(Bitstream *stream, Cursor *cursor,
                                                      const Abbreviation *abbreviation) {
    const Field *field = abbreviation->fields;
    const Field *end = field + abbreviation->count;
    uint64_t code = field->kind == FIELD_LITERAL ? field->literal : read_field(cursor, field);
    stream->record.count = abbreviation->count - 1;
    for (uint64_t *at = stream->record.at; ++field < end; at++)
        *at = read_field(cursor, field);
    if (abbreviation->tail)
        cursor->position = read_tail(stream, *cursor, abbreviation);
    return code;
}

static Field read_field_definition(Bitstream *stream) {
    if (fixed(stream, 1))
        return (Field){.kind = FIELD_LITERAL, .literal = bitstream_vbr(stream, 8)};
    Field field = {.kind = (uint32_t)fixed(stream, 3), .width = 6};
    if (field.kind == FIELD_LITERAL || field.kind > FIELD_BLOB)
        bitstream_fail(stream, "an abbreviation has an unknown encoding");
    if (field.kind > FIELD_VBR)
        return field;
    uint64_t width = bitstream_vbr(stream, 5);
    if (width > WIDEST_FIELD || (width == 1 && field.kind == FIELD_VBR))
        bitstream_fail(stream, "an abbreviation has a field of a bad width");
    if (field.kind == FIELD_VBR && width == 6)
        field.kind = FIELD_VBR6;
    return (Field){width ? field.kind : FIELD_LITERAL, (uint32_t)width,
                   .mask = low_bits((unsigned)width)};
}

static bool is_scalar(Field field) {
    return field.kind != FIELD_ARRAY && field.kind != FIELD_BLOB;
}

/* A block starts with a list that it shares, and whose capacity says so. */
static void define_abbreviation(Bitstream *stream, Arena *arena, AbbreviationVec *list) {
    uint64_t count = bitstream_vbr(stream, 5);
    if (!count || count > MOST_FIELDS || list->count == MOST_ABBREVIATIONS)
        bitstream_fail(stream, "there are too many abbreviations, or fields in one");
    vec_reserve(stream->reader->temporary, &stream->record, MOST_FIELDS);
    Abbreviation *abbreviation = arena_zeroed(arena, sizeof(Abbreviation) + count * sizeof(Field));
    for (uint32_t i = 0; i < count; i++) {
        Field field = read_field_definition(stream);
        if (is_scalar(field)) {
            abbreviation->fields[abbreviation->count++] = field;
            continue;
        }
        bool fits = i > 0 && !abbreviation->tail;
        if (field.kind == FIELD_ARRAY && ++i < count) {
            abbreviation->element = read_field_definition(stream);
            fits &= is_scalar(abbreviation->element) && abbreviation->element.width;
        }
        abbreviation->tail = fits && i + 1 == count ? field.kind : MISSHAPEN;
    }
    abbreviation->count = MAX(abbreviation->count, 1);
    vec_push(arena, list, abbreviation);
}

/* Any entry but a record. */
static Entry read_structure(Bitstream *stream, const BitBlock *block, uint64_t id) {
    if (id == ID_BLOCK) {
        uint64_t block_id = bitstream_vbr(stream, 8);
        stream->record.code = (uint32_t)MIN(block_id, UINT32_MAX);
        return ENTRY_BLOCK;
    }
    if (id == ID_DEFINE)
        return ENTRY_ABBREVIATION;
    stream->position = align_up(stream->position, 32);
    if (stream->position != block->end)
        bitstream_fail(stream, "a block ends in the wrong place");
    return ENTRY_END;
}

Entry bitstream_read(Bitstream *stream, const BitBlock *block) {
    Cursor cursor = cursor_of(stream);
    uint64_t id = read_fixed(&cursor, block->width);
    uint64_t code;
    stream->record.blob.length = 0;
    if (id - ID_FIRST_ABBREVIATION < block->abbreviations.count) {
        code = read_abbreviated_record(stream, &cursor,
                                       block->abbreviations.at[id - ID_FIRST_ABBREVIATION]);
    } else if (id == ID_PLAIN_RECORD) {
        code = read_plain_record(stream, &cursor);
    } else if (id < ID_PLAIN_RECORD) {
        stream->position = cursor.position;
        return read_structure(stream, block, id);
    } else {
        bitstream_fail(stream, "an abbreviation is not defined");
    }
    stream->record.code = (uint32_t)MIN(code, UINT32_MAX);
    stream->position = cursor.position;
    return ENTRY_RECORD;
}

void bitstream_define(Bitstream *stream, BitBlock *block) {
    Reader *reader = stream->reader;
    define_abbreviation(stream, reader->function ? reader->local : reader->temporary,
                        &block->abbreviations);
}

BitBlock bitstream_enter(Bitstream *stream) {
    BitBlock block = {0};
    if (stream->record.code < BITSTREAM_BLOCK_IDS)
        block.abbreviations = stream->shared[stream->record.code];
    block.abbreviations.capacity = block.abbreviations.count;
    uint64_t width = bitstream_vbr(stream, 4);
    stream->position = align_up(stream->position, 32);
    uint64_t words = fixed(stream, 32);
    block.width = (uint32_t)width;
    block.end = stream->position + words * 32;
    if (width < 2 || width > WIDEST_FIELD)
        bitstream_fail(stream, "a block has a bad width");
    if (block.end > stream->size)
        bitstream_fail(stream, "it is truncated");
    return block;
}

void bitstream_skip(Bitstream *stream) {
    stream->position = bitstream_enter(stream).end;
}

void bitstream_read_block_info(Bitstream *stream) {
    enum { SET_BLOCK_ID = 1 };
    BitBlock block = bitstream_enter(stream);
    AbbreviationVec ignored = {0};
    AbbreviationVec *list = &ignored;
    for (;;) {
        Entry entry = bitstream_read(stream, &block);
        const Record *record = &stream->record;
        if (entry == ENTRY_END)
            return;
        if (entry == ENTRY_ABBREVIATION)
            define_abbreviation(stream, stream->reader->temporary, list);
        else if (entry == ENTRY_BLOCK)
            bitstream_skip(stream);
        else if (record->code == SET_BLOCK_ID && record->count)
            list = record->at[0] < BITSTREAM_BLOCK_IDS ? &stream->shared[record->at[0]] : &ignored;
    }
}
