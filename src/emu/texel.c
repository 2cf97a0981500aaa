/* The formats of typed buffers and images: those whose channels have 8, 16 or 32 bits each. */
#include "emu/access.h"
#include "emu/numbers.h"

enum { SELECT_ONE = 1, SELECT_FIRST_CHANNEL = 4 };

typedef struct Layout {
    uint8_t channels, bits;
    uint8_t code;    /* gfx9's data format */
    uint8_t unified; /* RDNA 3's format for the first number format that the layout has */
} Layout;

static const Layout layouts[] = {{1, 8, 1, 1},    {1, 16, 2, 7},  {2, 8, 3, 14},   {1, 32, 4, 20},
                                 {2, 16, 5, 23},  {4, 8, 10, 42}, {2, 32, 11, 48}, {4, 16, 12, 51},
                                 {3, 32, 13, 58}, {4, 32, 14, 61}};

TexelFormat texel_format(const Wave *wave, unsigned code, unsigned selectors) {
    bool unified = target_has(&wave->machine->target, FEATURE_WORKGROUP_PROCESSOR);
    if (!(unified ? code : code % 16))
        return (TexelFormat){0};
    for (unsigned i = 0; i < COUNT_OF(layouts); i++) {
        Layout layout = layouts[i];
        unsigned first = layout.bits == 32 ? NUMBER_UINT : NUMBER_UNORM, number = code / 16;
        if (unified) {
            number = code - layout.unified + first;
            if (code < layout.unified || number > NUMBER_SINT + (layout.bits > 8U))
                continue;
            number = number > NUMBER_SINT ? NUMBER_FLOAT : number;
        }
        if (unified || layout.code == code % 16)
            return (TexelFormat){layout.channels, layout.bits, number, selectors};
    }
    emu_wave_fault(wave, NO_LANE, "the emulator does not implement the format %u", code);
}

static bool is_signed(TexelFormat format) {
    return format.number % 2;
}

static uint32_t decode_channel(TexelFormat format, uint32_t bits) {
    int64_t number = is_signed(format) ? sign_extend(bits, format.bits) : bits;
    switch (format.number) {
    case NUMBER_UNORM:
    case NUMBER_SNORM:
        return float_bits(
            fmaxf((float)number / (float)low_bits(format.bits - is_signed(format)), -1));
    case NUMBER_USCALED:
    case NUMBER_SSCALED:
        return float_bits((float)number);
    case NUMBER_FLOAT:
        return format.bits == 16 ? number_widen_half(bits) : bits;
    }
    return number;
}

static uint32_t encode_channel(TexelFormat format, uint32_t word) {
    switch (format.number) {
    case NUMBER_UNORM:
    case NUMBER_SNORM:
        return number_to_normalized(float_from_bits(word), format.bits, is_signed(format));
    case NUMBER_USCALED:
    case NUMBER_SSCALED:
        return number_to_integer(float_from_bits(word), format.bits, is_signed(format));
    case NUMBER_FLOAT:
        return format.bits == 16 ? number_narrow_half(word, ROUND_NEAREST) : word;
    }
    int64_t number = is_signed(format) ? sign_extend(word, 32) : word;
    return number_saturate(number, format.bits, is_signed(format));
}

Data texel_load(Wave *wave, TexelFormat format, const Place *place, unsigned lane) {
    Data raw = {0}, texel = {0};
    if (place)
        emu_access_load(wave, *place, lane, &raw, 0, texel_bytes(format));
    uint32_t one = texel_is_integer(format) ? 1 : float_bits(1);
    for (unsigned i = 0; i < MAX_ACCESS_DWORDS; i++) {
        unsigned selector = format.selectors >> 3 * i & 7, size = format.bits / 8;
        unsigned channel = selector - SELECT_FIRST_CHANNEL;
        for (Copy copy = VALUE; copy <= TWIN; copy++) {
            const uint8_t *bytes = (const uint8_t *)raw.words[copy];
            if (channel < format.channels)
                texel.words[copy][i] =
                    decode_channel(format, load_little_endian(bytes + channel * size, size));
            else if (selector == SELECT_ONE || (channel == 3 && place))
                texel.words[copy][i] = one;
        }
    }
    return texel;
}

void texel_store(Wave *wave, TexelFormat format, Place place, unsigned lane, const Data *texel) {
    Data raw = {0};
    for (unsigned i = MAX_ACCESS_DWORDS; i--;) {
        unsigned channel = (format.selectors >> 3 * i & 7) - SELECT_FIRST_CHANNEL;
        for (Copy copy = VALUE; channel < format.channels && copy <= TWIN; copy++) {
            uint32_t bits = encode_channel(format, texel->words[copy][i]);
            memcpy((uint8_t *)raw.words[copy] + channel * format.bits / 8, &bits, format.bits / 8);
        }
    }
    emu_access_store(wave, place, lane, &raw, 0, texel_bytes(format));
}

Data texel_pack(TexelFormat format, const Data *texel) {
    Data packed = {0};
    for (Copy copy = VALUE; copy <= TWIN; copy++)
        for (unsigned i = 0; i < MAX_ACCESS_DWORDS; i++) {
            uint32_t word = texel->words[copy][i];
            word =
                texel_is_integer(format) ? word & 0xffff : number_narrow_half(word, ROUND_NEAREST);
            packed.words[copy][i / 2] |= word << 16 * (i % 2);
        }
    return packed;
}

Data texel_unpack(TexelFormat format, const Data *packed) {
    TexelFormat halves = {.bits = 16,
                          .number = texel_is_integer(format) ? format.number : NUMBER_FLOAT};
    Data texel;
    for (Copy copy = VALUE; copy <= TWIN; copy++)
        for (unsigned i = 0; i < MAX_ACCESS_DWORDS; i++)
            texel.words[copy][i] =
                decode_channel(halves, packed->words[copy][i / 2] >> 16 * (i % 2) & 0xffff);
    return texel;
}
