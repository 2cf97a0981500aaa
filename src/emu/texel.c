/* The uncompressed colour formats of typed buffers and images. */
#include "emu/access.h"

enum { SELECT_ONE = 1, SELECT_FIRST_CHANNEL = 4 };

/* Sets of number formats. */
enum {
    FLOATS = 1 << NUMBER_FLOAT,
    INTEGERS = 1 << NUMBER_UINT | 1 << NUMBER_SINT,
    NORMALIZED = 1 << NUMBER_UNORM | 1 << NUMBER_SNORM,
    FIXED = NORMALIZED | 1 << NUMBER_USCALED | 1 << NUMBER_SSCALED | INTEGERS
};

/* gfx9's data formats, from 1 on. RDNA numbers their number formats in a row, in this order. */
static const struct {
    uint8_t widths[MAX_ACCESS_DWORDS], numbers;
} layouts[] = {{{8}, FIXED},
               {{16}, FIXED | FLOATS},
               {{8, 8}, FIXED},
               {{32}, INTEGERS | FLOATS},
               {{16, 16}, FIXED | FLOATS},
               {{11, 11, 10}, FLOATS},
               {{10, 11, 11}, FLOATS},
               {{2, 10, 10, 10}, NORMALIZED | INTEGERS},
               {{10, 10, 10, 2}, FIXED},
               {{8, 8, 8, 8}, FIXED},
               {{32, 32}, INTEGERS | FLOATS},
               {{16, 16, 16, 16}, FIXED | FLOATS},
               {{32, 32, 32}, INTEGERS | FLOATS},
               {{32, 32, 32, 32}, INTEGERS | FLOATS}};

/* RDNA 1 and 2 have more number formats for the packed layouts. */
static unsigned numbers_of(const Wave *wave, unsigned layout) {
    bool more = is_among(&wave->machine->target, RDNA1_AND_2) && layouts[layout].widths[1] % 8;
    return layouts[layout].numbers | (more ? FIXED : 0);
}

TexelFormat texel_format(const Wave *wave, unsigned code, unsigned selectors) {
    bool unified = target_has(&wave->machine->target, FEATURE_WORKGROUP_PROCESSOR);
    TexelFormat format = {.number = code / 16, .selectors = selectors};
    unsigned layout = unified ? COUNT_OF(layouts) : code % 16 - 1;
    if (!(unified ? code : code % 16))
        return (TexelFormat){0};
    for (unsigned i = 0, next = 1; unified && i < COUNT_OF(layouts); i++)
        for_each_lane (number, numbers_of(wave, i))
            if (next++ == code) {
                layout = i;
                format.number = number;
            }
    if (layout >= COUNT_OF(layouts))
        emu_wave_fault(wave, NO_LANE, "the resource has the unknown format %u", code);
    memcpy(format.widths, layouts[layout].widths, sizeof format.widths);
    return format;
}

/* Floats of 10 and 11 bits are halves without a sign and without their last bits. */
static bool is_short_float(unsigned width) {
    return width == 10 || width == 11;
}

static uint32_t decode_channel(NumberFormat kind, unsigned width, uint32_t bits) {
    bool is_signed = kind % 2;
    int64_t number = is_signed ? sign_extend(bits, width) : bits;
    switch (kind) {
    case NUMBER_UNORM:
    case NUMBER_SNORM:
        return float_bits(fmaxf((float)number / (float)low_bits(width - is_signed), -1));
    case NUMBER_USCALED:
    case NUMBER_SSCALED:
        return float_bits((float)number);
    case NUMBER_FLOAT:
        bits <<= is_short_float(width) ? 15 - width : 0;
        return width < 32 ? number_widen_half(bits) : bits;
    default:
        return number;
    }
}

static uint32_t encode_channel(NumberFormat kind, unsigned width, uint32_t word) {
    bool is_signed = kind % 2;
    switch (kind) {
    case NUMBER_UNORM:
    case NUMBER_SNORM:
        return number_to_normalized(float_from_bits(word), width, is_signed);
    case NUMBER_USCALED:
    case NUMBER_SSCALED:
        return number_to_integer(float_from_bits(word), width, is_signed);
    case NUMBER_FLOAT:
        if (is_short_float(width))
            return word >> 31 ? 0 : number_narrow_half(word, ROUND_TO_ZERO) >> (15 - width);
        return width < 32 ? number_narrow_half(word, ROUND_NEAREST) : word;
    default:
        return number_saturate(is_signed ? sign_extend(word, 32) : word, width, is_signed);
    }
}

typedef struct Channel {
    unsigned dword, shift, width; /* no width if a component is not a channel */
} Channel;

static unsigned selector_of(TexelFormat format, unsigned component) {
    return format.selectors >> 3 * component & 7;
}

static Channel find_channel(TexelFormat format, unsigned component) {
    unsigned index = selector_of(format, component) - SELECT_FIRST_CHANNEL, first = 0;
    if (index >= MAX_ACCESS_DWORDS)
        return (Channel){0};
    for (unsigned i = 0; i < index; i++)
        first += format.widths[i];
    return (Channel){first / 32, first % 32, format.widths[index]};
}

Data texel_load(Wave *wave, TexelFormat format, const Place *place, unsigned lane) {
    Data raw = {0}, texel = {0};
    if (place)
        emu_access_load(wave, *place, lane, &raw, 0, texel_bytes(format));
    uint32_t one = texel_is_integer(format) ? 1 : float_bits(1);
    for (unsigned i = 0; i < MAX_ACCESS_DWORDS; i++) {
        Channel channel = find_channel(format, i);
        unsigned selector = selector_of(format, i);
        for (Copy copy = VALUE; copy <= TWIN; copy++)
            if (channel.width)
                texel.words[copy][i] = decode_channel(
                    format.number, channel.width,
                    raw.words[copy][channel.dword] >> channel.shift & low_bits(channel.width));
            else if (selector == SELECT_ONE || (selector == SELECT_FIRST_CHANNEL + 3 && place))
                texel.words[copy][i] = one;
    }
    return texel;
}

void texel_store(Wave *wave, TexelFormat format, Place place, unsigned lane, const Data *texel) {
    Data raw = {0};
    for (unsigned i = MAX_ACCESS_DWORDS; i--;) {
        Channel channel = find_channel(format, i);
        for (Copy copy = VALUE; channel.width && copy <= TWIN; copy++) {
            uint32_t bits = encode_channel(format.number, channel.width, texel->words[copy][i]);
            uint32_t *word = &raw.words[copy][channel.dword], mask = low_bits(channel.width)
                                                                     << channel.shift;
            *word = (*word & ~mask) | (bits << channel.shift & mask);
        }
    }
    emu_access_store(wave, place, lane, &raw, 0, texel_bytes(format));
}

static unsigned halves_in_dword(const Wave *wave) {
    return target_has(&wave->machine->target, FEATURE_UNPACKED_D16) ? 1 : 2;
}

Data texel_pack(const Wave *wave, TexelFormat format, const Data *texel) {
    unsigned halves = halves_in_dword(wave);
    Data packed = {0};
    for (Copy copy = VALUE; copy <= TWIN; copy++)
        for (unsigned i = 0; i < MAX_ACCESS_DWORDS; i++) {
            uint32_t word = texel->words[copy][i];
            word =
                texel_is_integer(format) ? word & 0xffff : number_narrow_half(word, ROUND_NEAREST);
            packed.words[copy][i / halves] |= word << 16 * (i % halves);
        }
    return packed;
}

Data texel_unpack(const Wave *wave, TexelFormat format, const Data *packed) {
    unsigned halves = halves_in_dword(wave);
    NumberFormat kind = texel_is_integer(format) ? format.number : NUMBER_FLOAT;
    Data texel;
    for (Copy copy = VALUE; copy <= TWIN; copy++)
        for (unsigned i = 0; i < MAX_ACCESS_DWORDS; i++)
            texel.words[copy][i] = decode_channel(
                kind, 16, packed->words[copy][i / halves] >> 16 * (i % halves) & 0xffff);
    return texel;
}
