/* LLVM's bitstream container: nested blocks of records, with abbreviations. */
#ifndef WAVEC_READ_BITSTREAM_H
#define WAVEC_READ_BITSTREAM_H

#include "read/reader.h"

typedef struct Abbreviation Abbreviation;
typedef VEC(const Abbreviation *) AbbreviationVec;

enum { BITSTREAM_BLOCK_IDS = 32 };

typedef struct Record {
    uint32_t code; /* of a record, or the id of a block */
    uint32_t count, capacity;
    uint64_t *at;
    Str blob;
} Record;

typedef struct Bitstream {
    Reader *reader;
    const uint8_t *data;
    uint64_t position, size; /* bits */
    Record record;           /* the latest; its operands last until the next */
    AbbreviationVec shared[BITSTREAM_BLOCK_IDS];
} Bitstream;

/* A block that is being read. */
typedef struct BitBlock {
    uint32_t width; /* of abbreviation ids */
    uint64_t end;
    AbbreviationVec abbreviations;
} BitBlock;

typedef enum Entry { ENTRY_RECORD, ENTRY_END, ENTRY_BLOCK, ENTRY_ABBREVIATION } Entry;

_Noreturn void bitstream_fail(const Bitstream *stream, const char *problem);
uint64_t bitstream_vbr(Bitstream *stream, unsigned width);

/* After ENTRY_BLOCK the caller enters or skips it, and after ENTRY_ABBREVIATION defines it. */
Entry bitstream_read(Bitstream *stream, const BitBlock *block);
void bitstream_define(Bitstream *stream, BitBlock *block);
BitBlock bitstream_enter(Bitstream *stream);
void bitstream_skip(Bitstream *stream);

/* The next entry that is no abbreviation. */
static inline Entry bitstream_next(Bitstream *stream, BitBlock *block) {
    Entry entry;
    while ((entry = bitstream_read(stream, block)) == ENTRY_ABBREVIATION)
        bitstream_define(stream, block);
    return entry;
}

/* The next record, past any blocks; NULL at the block's end. */
static inline const Record *bitstream_next_record(Bitstream *stream, BitBlock *block) {
    Entry entry;
    while ((entry = bitstream_next(stream, block)) == ENTRY_BLOCK)
        bitstream_skip(stream);
    return entry == ENTRY_RECORD ? &stream->record : NULL;
}

/* Enters and reads the block that defines abbreviations for other blocks. */
void bitstream_read_block_info(Bitstream *stream);

#endif
