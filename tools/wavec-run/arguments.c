/* Reads typed numbers, files and buffers from the command line, and writes the results back. */
#include "arguments.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/files.h"
#include "support/bits.h"
#include "support/floats.h"

/* The first letter of the name says how a number is read and shown. */
struct NumberType {
    char name[5];
    unsigned size;
};

static const NumberType number_types[] = {
    {"u8", 1}, {"u16", 2}, {"u32", 4}, {"u64", 8}, {"i8", 1},  {"i16", 2}, {"i32", 4}, {"i64", 8},
    {"x8", 1}, {"x16", 2}, {"x32", 4}, {"x64", 8}, {"f16", 2}, {"f32", 4}, {"f64", 8}, {"bf16", 2}};

bool complain(const char *message, const char *detail) {
    fputs(PROGRAM ": error: ", stderr);
    fprintf(stderr, message, detail);
    fputc('\n', stderr);
    return false;
}

bool parse_count(const char *text, unsigned long long limit, unsigned long long *count) {
    char *end;
    errno = 0;
    *count = strtoull(text, &end, strncmp(text, "0x", 2) ? 10 : 16);
    return isdigit((unsigned char)*text) && !*end && !errno && *count <= limit;
}

/* Cuts the text at the first separator, and returns the part before it. */
static char *split(char **text, char separator) {
    char *first = *text, *end = strchr(first, separator);
    *text = end ? end + 1 : first + strlen(first);
    if (end)
        *end = '\0';
    return first;
}

static const NumberType *find_type(const char *name) {
    for (size_t i = 0; i < sizeof number_types / sizeof *number_types; i++)
        if (!strcmp(name, number_types[i].name))
            return &number_types[i];
    return NULL;
}

static bool is_float(const NumberType *type) {
    return type->name[0] == 'f' || type->name[0] == 'b';
}

static uint64_t encode_float(const NumberType *type, double value) {
    if (type->size == 2)
        return type->name[0] == 'b' ? bfloat_from_double(value) : half_from_double(value);
    return type->size == 4 ? float_bits((float)value) : double_bits(value);
}

static bool parse_number(const NumberType *type, const char *text, uint64_t *bits) {
    if (is_float(type)) {
        char *end;
        *bits = encode_float(type, type->size == 4 ? strtof(text, &end) : strtod(text, &end));
        return end != text && !*end;
    }
    bool negative = *text == '-' && type->name[0] == 'i';
    uint64_t largest = low_bits(8 * type->size);
    unsigned long long magnitude;
    bool valid = parse_count(text + negative, negative ? largest / 2 + 1 : largest, &magnitude);
    *bits = negative ? -magnitude : magnitude;
    return valid;
}

static bool allocate(wavec_argument *argument, const char *count_text, size_t count, size_t size) {
    unsigned long long parsed = count;
    if (count_text && !parse_count(count_text, UINT32_MAX / size, &parsed))
        return complain("'%s' is not a valid size", count_text);
    argument->size = parsed * size;
    argument->data = calloc(argument->size + 1, 1);
    return argument->data || complain("%s", "out of memory");
}

static bool parse_numbers(const NumberType *type, char *list, wavec_argument *argument) {
    size_t count = 1;
    for (const char *c = list; *c; c++)
        count += *c == ',';
    if (!allocate(argument, NULL, count, type->size))
        return false;
    for (size_t i = 0; i < count; i++) {
        const char *text = split(&list, ',');
        uint64_t bits;
        if (!parse_number(type, text, &bits))
            return complain("'%s' is not a number of its type", text);
        memcpy((char *)argument->data + i * type->size, &bits, type->size);
    }
    return true;
}

/* array:TYPE:LIST, iota:TYPE:COUNT or zeros:TYPE:COUNT. */
static bool parse_typed_buffer(const char *kind, const NumberType *type, char *rest,
                               wavec_argument *argument) {
    if (!strcmp(kind, "array"))
        return parse_numbers(type, rest, argument);
    if (strcmp(kind, "iota") != 0 && strcmp(kind, "zeros") != 0)
        return complain("there is no argument kind '%s'", kind);
    if (!allocate(argument, rest, 0, type->size))
        return false;
    for (size_t i = 0; kind[0] == 'i' && i < argument->size / type->size; i++) {
        uint64_t bits = is_float(type) ? encode_float(type, (double)i) : i;
        memcpy((char *)argument->data + i * type->size, &bits, type->size);
    }
    return true;
}

static bool parse_file(const char *kind, char *path, wavec_argument *argument, Output *output) {
    if (strstr(kind, "out"))
        output->path = path;
    if (!strcmp(kind, "out")) {
        char *size = strrchr(path, ':');
        if (!size)
            return complain("'out:%s' lacks its size", path);
        *size = '\0';
        return allocate(argument, size + 1, 0, 1);
    }
    if (!strcmp(kind, "bytes"))
        argument->kind = WAVEC_ARGUMENT_VALUE;
    char *data = NULL;
    bool read = read_file(PROGRAM, path, &data, &argument->size);
    argument->data = read ? data : NULL;
    return read;
}

bool argument_parse(char *text, wavec_argument *argument, Output *output) {
    const char *kind = split(&text, ':');
    argument->kind = WAVEC_ARGUMENT_BUFFER;
    if (!strcmp(kind, "extra")) {
        argument->kind = WAVEC_ARGUMENT_MEMORY;
        kind = split(&text, ':');
    }
    if (!strcmp(kind, "in") || !strcmp(kind, "out") || !strcmp(kind, "inout") ||
        !strcmp(kind, "bytes"))
        return parse_file(kind, text, argument, output);
    if (!strcmp(kind, "local")) {
        argument->kind = WAVEC_ARGUMENT_LOCAL;
        return allocate(argument, text, 0, 1);
    }
    if (find_type(kind)) {
        argument->kind = WAVEC_ARGUMENT_VALUE;
        return parse_numbers(find_type(kind), text, argument);
    }
    bool prints = !strcmp(kind, "print");
    const char *word = split(&text, ':');
    if (prints) {
        kind = find_type(word) ? "zeros" : word;
        word = find_type(word) ? word : split(&text, ':');
    }
    const NumberType *type = find_type(word);
    if (!type)
        return complain("an argument that starts with '%s' is malformed", kind);
    output->printed_as = prints ? type : NULL;
    return parse_typed_buffer(kind, type, text, argument);
}

/* With the fewest digits that read back as the same bits. */
static void print_float(const NumberType *type, uint64_t bits) {
    double value = type->size == 8        ? double_from_bits(bits)
                   : type->size == 4      ? float_from_bits(bits)
                   : type->name[0] == 'b' ? float_from_bits(bits << 16)
                                          : half_to_float(bits);
    char text[32] = "nan";
    for (int digits = 6; value == value && digits <= 17; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, value);
        if (encode_float(type, strtod(text, NULL)) == bits)
            break;
    }
    printf(" %s", text);
}

bool argument_finish(size_t index, const wavec_argument *argument, const Output *output) {
    const NumberType *type = output->printed_as;
    if (!type)
        return !output->path || write_file(PROGRAM, output->path, argument->data, argument->size);
    printf("arg%zu:", index);
    for (size_t at = 0; at < argument->size; at += type->size) {
        uint64_t bits = 0;
        memcpy(&bits, (const char *)argument->data + at, type->size);
        if (is_float(type))
            print_float(type, bits);
        else if (type->name[0] == 'x')
            printf(" %0*" PRIx64, 2 * (int)type->size, bits);
        else if (type->name[0] == 'i')
            printf(" %" PRId64, sign_extend(bits, 8 * type->size));
        else
            printf(" %" PRIu64, bits);
    }
    putchar('\n');
    return true;
}
