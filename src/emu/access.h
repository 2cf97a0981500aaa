/* What the memory instructions share: moving one lane's data, resources and texel formats. */
#ifndef WAVEC_EMU_ACCESS_H
#define WAVEC_EMU_ACCESS_H

#include "emu/machine.h"

enum { MAX_ACCESS_DWORDS = 4 };

/* The data of one lane, by Copy. */
typedef struct Data {
    uint32_t words[2][MAX_ACCESS_DWORDS];
} Data;

/* How many of the bytes at a place lie together in the host's memory. */
static inline unsigned access_contiguous(const Wave *wave, Place place, unsigned size) {
    if (place.space == SPACE_PRIVATE)
        return MIN(size, 4 - place.address % 4);
    return wave->machine->open ? MIN(size, OPEN_PAGE_BYTES - place.address % OPEN_PAGE_BYTES)
                               : size;
}

/* Of a d16 load. With ECC, the hardware writes whole registers. */
static inline bool access_keeps_other_half(const Wave *wave) {
    return wave->machine->target.sramecc != ID_ON && wave->machine->target.sramecc != ID_ANY;
}

/* Reads an instruction's size, type and operation from the words of its name. */
Access emu_access_describe(const Step *step);
Data emu_access_read_registers(const Wave *wave, IsaOperand operand, unsigned lane);
/* These move `size` bytes between the place and byte `first` of the data. */
void emu_access_load(Wave *wave, Place place, unsigned lane, Data *data, unsigned first,
                     unsigned size);
void emu_access_store(Wave *wave, Place place, unsigned lane, const Data *data, unsigned first,
                      unsigned size);
/* Moves a plain access between the registers `data` and an address for each of `lanes`. Does
 * nothing and returns false if any lane needs more care than that. */
bool emu_spans_move(Wave *wave, Space space, const uint64_t *addresses, uint64_t lanes,
                    IsaOperand data);
/* What an atomic operation leaves in memory. */
uint64_t emu_access_combine(const Access *given, uint64_t old, uint64_t operand, uint64_t second);
/* `data` holds the operand, then any second one. Returns the old value. */
Data emu_access_atomic(Wave *wave, Access access, Place place, unsigned lane, const Data *data);
/* Writes loaded data to the instruction's result, extended as it asks, or to LDS. */
void emu_access_deliver(Wave *wave, const Step *step, unsigned lane, Data *data);
/* Faults if an active lane of the address is undefined. NULL for an absent operand. */
const Vgpr *emu_access_address(const Wave *wave, IsaOperand operand);
/* The queue of a vector memory instruction that does not go to LDS. */
Queue emu_access_queue(const Wave *wave, const Step *step);
void emu_access_read_resource(const Wave *wave, IsaOperand operand, uint32_t *words);

typedef struct BufferExtent {
    uint64_t base, records;
    uint32_t stride;
} BufferExtent;

BufferExtent emu_buffer_extent(const Wave *wave, const uint32_t resource[4]);
void emu_buffer_execute(Wave *wave, const Step *step);
void emu_image_prepare(Step *step);

/* As gfx9 encodes them. */
typedef enum NumberFormat {
    NUMBER_UNORM,
    NUMBER_SNORM,
    NUMBER_USCALED,
    NUMBER_SSCALED,
    NUMBER_UINT,
    NUMBER_SINT,
    NUMBER_FLOAT = 7
} NumberFormat;

typedef struct TexelFormat {
    uint8_t widths[MAX_ACCESS_DWORDS]; /* of the channels, in bits; all 0 in an unbound resource */
    uint8_t number;
    uint16_t selectors; /* three bits for each component */
} TexelFormat;

/* `code` is the data format plus 16 times the number format, or the unified format of RDNA. */
TexelFormat texel_format(const Wave *wave, unsigned code, unsigned selectors);
/* Between memory and the four components that registers hold. `place` may be NULL for zeros. */
Data texel_load(Wave *wave, TexelFormat format, const Place *place, unsigned lane);
void texel_store(Wave *wave, TexelFormat format, Place place, unsigned lane, const Data *texel);
/* Between components and 16-bit ones, which come in pairs on all but the first gfx8. */
Data texel_pack(const Wave *wave, TexelFormat format, const Data *texel);
Data texel_unpack(const Wave *wave, TexelFormat format, const Data *packed);

static inline unsigned texel_bytes(TexelFormat format) {
    return (format.widths[0] + format.widths[1] + format.widths[2] + format.widths[3]) / 8U;
}

static inline bool texel_is_integer(TexelFormat format) {
    return format.number == NUMBER_UINT || format.number == NUMBER_SINT;
}

#endif
