/* Formats the arguments of a kernel's printf. Format and arguments are untrusted. */
#include "emu/printf.h"

enum { LARGEST_FIELD = 4096, SLOT_BYTES = 8 };

typedef struct Conversion {
    char flags[8], letter;
    int width, precision; /* the second is negative if it is absent */
    unsigned lanes;       /* of a vector, or 0 */
    unsigned bits;        /* of an integer */
} Conversion;

static bool starts_among(Str text, const char *characters) {
    return text.length && text.at[0] && strchr(characters, text.at[0]);
}

static Str take(Str *text, size_t count) {
    Str taken = {text->at, MIN(count, text->length)};
    *text = (Str){text->at + taken.length, text->length - taken.length};
    return taken;
}

/* Empty if there is none left. */
static Str next_argument(PrintfArguments *arguments, bool is_string) {
    uint64_t size = SLOT_BYTES;
    if (arguments->has_sizes && !str_to_u64(str_split(&arguments->sizes, ':'), &size))
        size = 0;
    else if (!arguments->has_sizes && is_string)
        size = align_up(strnlen(arguments->bytes.at, arguments->bytes.length) + 1, SLOT_BYTES);
    return take(&arguments->bytes, size <= arguments->bytes.length ? size : 0);
}

static int read_count(Str *format, PrintfArguments *arguments) {
    int count = 0;
    if (str_consume(format, "*")) {
        Str bytes = next_argument(arguments, false);
        count = (int32_t)load_little_endian(bytes.at, MIN(bytes.length, sizeof(int32_t)));
    }
    while (starts_among(*format, "0123456789"))
        count = MIN(MAX(count, 0), LARGEST_FIELD) * 10 + (take(format, 1).at[0] - '0');
    return MAX(MIN(count, LARGEST_FIELD), -LARGEST_FIELD);
}

/* What follows a percent sign. */
static Conversion read_conversion(Str *format, PrintfArguments *arguments) {
    Conversion conversion = {.bits = 32};
    for (unsigned count = 0; starts_among(*format, "-+ #0");) {
        char flag = take(format, 1).at[0];
        if (!strchr(conversion.flags, flag))
            conversion.flags[count++] = flag;
    }
    conversion.width = read_count(format, arguments);
    conversion.precision = str_consume(format, ".") ? read_count(format, arguments) : -1;
    if (str_consume(format, "v"))
        conversion.lanes = read_count(format, arguments) & 31;
    if (str_consume(format, "hh"))
        conversion.bits = 8;
    else if (!str_consume(format, "hl") && str_consume(format, "h"))
        conversion.bits = 16;
    for (; starts_among(*format, "lLjzt"); take(format, 1))
        conversion.bits = 64;
    if (starts_among(*format, "diouxXcspfFeEgGaA%"))
        conversion.letter = take(format, 1).at[0];
    return conversion;
}

static void print_number(Buffer *out, const Conversion *conversion, Str bytes) {
    unsigned size = MIN(bytes.length, sizeof(uint64_t));
    uint64_t bits = load_little_endian(bytes.at, size);
    bool is_real = strchr("fFeEgGaA", conversion->letter);
    const char *format = str_format(out->arena, "%%%s*.*%s%c", conversion->flags,
                                    is_real ? "" : "ll", conversion->letter)
                             .at;
    if (is_real) {
        double value = size == 8   ? double_from_bits(bits)
                       : size == 4 ? float_from_bits(bits)
                                   : half_to_float(bits);
        buffer_printf(out, format, conversion->width, conversion->precision, value);
        return;
    }
    unsigned width = MIN(conversion->bits, 8 * size);
    long long value = strchr("di", conversion->letter) ? sign_extend(bits, width)
                                                       : (int64_t)(bits & low_bits(width));
    buffer_printf(out, format, conversion->width, conversion->precision, value);
}

static void print_text(Buffer *out, const Conversion *conversion, Str text) {
    int width = strchr(conversion->flags, '-') && conversion->width > 0 ? -conversion->width
                                                                        : conversion->width;
    buffer_printf(out, "%*.*s", width, (int)text.length, text.at);
}

static void print_argument(Buffer *out, const Conversion *conversion, Str bytes) {
    if (conversion->letter == 's') {
        size_t most = conversion->precision < 0 ? bytes.length : (size_t)conversion->precision;
        print_text(out, conversion, take(&bytes, most));
    } else if (conversion->letter == 'c') {
        print_text(out, conversion, take(&bytes, 1));
    } else if (conversion->letter == 'p') {
        unsigned long long address =
            load_little_endian(bytes.at, MIN(bytes.length, sizeof address));
        print_text(out, conversion, str_format(out->arena, "0x%llx", address));
    } else {
        /* A vector of three takes the room of four. */
        unsigned lanes = MAX(conversion->lanes, 1);
        size_t size = bytes.length / (lanes == 3 ? 4 : lanes);
        for (unsigned lane = 0; size && lane < lanes; lane++) {
            buffer_text(out, lane ? "," : "");
            print_number(out, conversion, take(&bytes, size));
        }
    }
}

void emu_printf_format(Buffer *out, Str format, PrintfArguments arguments) {
    while (format.length) {
        char next = take(&format, 1).at[0];
        Conversion conversion =
            next == '%' ? read_conversion(&format, &arguments) : (Conversion){0};
        if (!conversion.letter || conversion.letter == '%') {
            buffer_char(out, next);
            continue;
        }
        Str bytes = next_argument(&arguments, conversion.letter == 's');
        if (!bytes.length)
            return;
        print_argument(out, &conversion, bytes);
    }
}
