/* The number literals of LLVM text, in the forms before LLVM 23 and since. */
#include <math.h>
#include <stdlib.h>

#include "read/lexer.h"
#include "support/floats.h"

/* Wraps around, as LLVM's reader does. */
static bool read_digits(Str text, unsigned base, uint64_t *words, size_t count) {
    size_t used = 1;
    for (size_t i = 0; i < text.length; i++) {
        int digit = lexer_hex_digit(text.at[i]);
        if (digit < 0 || digit >= (int)base)
            return false;
        if (count == 1) {
            *words = *words * base + (uint64_t)digit;
            continue;
        }
        uint64_t carry = (uint64_t)digit;
        for (size_t w = 0; w < used; w++) {
            uint64_t low = (words[w] & UINT32_MAX) * base + carry;
            uint64_t high = (words[w] >> 32) * base + (low >> 32);
            words[w] = high << 32 | (low & UINT32_MAX);
            carry = high >> 32;
        }
        if (carry && used < count)
            words[used++] = carry;
    }
    return text.length > 0;
}

static bool read_integer(Str text, uint32_t bits, uint64_t *words) {
    size_t count = bitset_words(bits);
    bool is_negative = str_starts_with(text, "-");
    bool is_signed_hex = str_starts_with(text, "s0x");
    bool is_hex = is_signed_hex || str_starts_with(text, "u0x");
    size_t prefix = is_hex ? strlen("u0x") : is_negative;
    text = (Str){text.at + prefix, text.length - prefix};
    if (!read_digits(text, is_hex ? 16 : 10, words, count))
        return false;
    /* The highest bit that is set in a signed hexadecimal is its sign. */
    for (size_t w = count; is_signed_hex && w--;) {
        uint64_t word = words[w];
        if (bitset_next(words, count, 0) < count * 64)
            words[w] |= ~low_bits(64 - leading_zeros(word));
        is_signed_hex = !word;
    }
    bool carry = true;
    for (size_t w = 0; is_negative && w < count; w++) {
        words[w] = ~words[w] + carry;
        carry &= !words[w];
    }
    words[count - 1] &= low_bits(bits - 64 * (unsigned)(count - 1));
    return true;
}

static unsigned fraction_bits(const Type *type) {
    return type->kind == KIND_DOUBLE  ? 52
           : type->kind == KIND_FLOAT ? 23
           : type->kind == KIND_HALF  ? 10
                                      : 7;
}

/* A number with a point: its digits without that point, and the power of 10, or of 2, to take. */
typedef struct Digits {
    Str whole, fraction;
    int64_t exponent;
    bool is_hex;
} Digits;

static Str take_digits(Str *text, unsigned base) {
    Str digits = {text->at, 0};
    while (digits.length < text->length &&
           (unsigned)lexer_hex_digit(text->at[digits.length]) < base)
        digits.length++;
    *text = (Str){text->at + digits.length, text->length - digits.length};
    return digits;
}

static bool split_digits(Str text, Digits *digits) {
    enum { EXPONENT_LIMIT = 1000000 };
    digits->is_hex = str_consume(&text, "0x");
    digits->whole = take_digits(&text, digits->is_hex ? 16 : 10);
    if (!digits->whole.length || !str_consume(&text, "."))
        return false;
    digits->fraction = take_digits(&text, digits->is_hex ? 16 : 10);
    digits->exponent = -(int64_t)digits->fraction.length * (digits->is_hex ? 4 : 1);
    if (!text.length)
        return true;
    if ((text.at[0] | 0x20) != (digits->is_hex ? 'p' : 'e'))
        return false;
    text = (Str){text.at + 1, text.length - 1};
    bool is_negative = !str_consume(&text, "+") && str_consume(&text, "-");
    uint64_t written;
    if (!str_to_u64(text, &written))
        return false;
    digits->exponent += (is_negative ? -1 : 1) * (int64_t)MIN(written, EXPONENT_LIMIT);
    return true;
}

/* Few digits and a small power of ten are both exact, so one operation rounds them rightly. */
static bool quick_value(const Digits *digits, double *value) {
    enum { MOST_DIGITS = 15, LARGEST_POWER = 22 };
    if (digits->is_hex || digits->whole.length + digits->fraction.length > MOST_DIGITS ||
        llabs(digits->exponent) > LARGEST_POWER)
        return false;
    uint64_t number = 0;
    read_digits(digits->whole, 10, &number, 1);
    read_digits(digits->fraction, 10, &number, 1);
    double power = 1;
    for (long long i = llabs(digits->exponent); i; i--)
        power *= 10;
    *value = digits->exponent < 0 ? (double)number / power : (double)number * power;
    return true;
}

/* Rounded to a float if `is_single`. strtod gets no point, which would depend on the locale. */
static double value_of(Arena *arena, const Digits *digits, bool is_single) {
    double value;
    if (quick_value(digits, &value) && (!is_single || (float)value == value))
        return value;
    Str text = str_format(arena, "%s%.*s%.*s%c%lld", digits->is_hex ? "0x" : "",
                          STR_ARG(digits->whole), STR_ARG(digits->fraction),
                          digits->is_hex ? 'p' : 'e', (long long)digits->exponent);
    return is_single ? strtof(text.at, NULL) : strtod(text.at, NULL);
}

/* Without its sign. It is rounded to the nearest, but must not overflow. */
static bool read_pointed(Arena *arena, Str text, const Type *type, uint64_t *bits) {
    Digits digits;
    if (!split_digits(text, &digits))
        return false;
    double value = value_of(arena, &digits, type->kind == KIND_FLOAT);
    *bits = type->kind == KIND_DOUBLE  ? double_bits(value)
            : type->kind == KIND_FLOAT ? float_bits((float)value)
            : type->kind == KIND_HALF  ? half_from_double(value)
                                       : bfloat_from_double(value);
    return type->kind == KIND_DOUBLE ||
           (*bits | low_bits(fraction_bits(type))) != low_bits(type->bits - 1);
}

/* "inf", "qnan", or "nan" or "snan" with a payload, which follows in parentheses. */
static bool read_special(Lexer *lexer, Str text, const Type *type, uint64_t *bits) {
    uint64_t quiet = UINT64_C(1) << (fraction_bits(type) - 1);
    *bits = low_bits(type->bits - 1) & ~(2 * quiet - 1);
    *bits |= str_is(text, "qnan") || str_is(text, "nan") ? quiet : 0;
    if (!str_is(text, "nan") && !str_is(text, "snan"))
        return str_is(text, "inf") || str_is(text, "qnan");
    lexer_next(lexer);
    lexer_expect(lexer, '(');
    uint64_t payload = lexer_unsigned(lexer);
    *bits |= payload;
    return lexer->token.kind == ')' && payload < quiet && (*bits & (2 * quiet - 1));
}

/* From a double to the type's format. False if that would round. */
static bool narrow(const Type *type, uint64_t *bits) {
    unsigned fraction = fraction_bits(type);
    double value = double_from_bits(*bits);
    if (type->kind == KIND_DOUBLE)
        return true;
    if (!isfinite(value)) {
        bool is_exact = !(*bits & low_bits(52 - fraction));
        uint64_t exponent = low_bits(type->bits - 1) & ~low_bits(fraction);
        *bits =
            *bits >> 63 << (type->bits - 1) | exponent | (*bits & low_bits(52)) >> (52 - fraction);
        return is_exact;
    }
    if (type->kind == KIND_HALF) {
        *bits = half_from_double(value);
        return half_to_float((uint16_t)*bits) == value;
    }
    if (fabs(value) >= 0x1.ffffffp127)
        return false;
    *bits = float_bits((float)value) >> (32 - type->bits);
    return float_from_bits((uint32_t)*bits << (32 - type->bits)) == value;
}

static bool read_float(Lexer *lexer, Str text, const Type *type, uint64_t *words) {
    if (str_consume(&text, "f0x"))
        return text.length <= type->bits / 4 &&
               read_digits(text, 16, words, bitset_words(type->bits));
    if (str_consume(&text, "0xH"))
        return type->kind == KIND_HALF && text.length <= 4 && read_digits(text, 16, words, 1);
    if (str_consume(&text, "0xR"))
        return type->kind == KIND_BFLOAT && text.length <= 4 && read_digits(text, 16, words, 1);
    if (type->kind == KIND_FP128)
        return str_consume(&text, "0xL") && text.length == 32 &&
               read_digits((Str){text.at, 16}, 16, words, 1) &&
               read_digits((Str){text.at + 16, 16}, 16, words + 1, 1);
    if (!memchr(text.at, '.', text.length) && str_consume(&text, "0x"))
        return read_digits(text, 16, words, 1) && narrow(type, words);
    bool is_negative = !str_consume(&text, "+") && str_consume(&text, "-");
    bool is_read = read_pointed(lexer->reader->local, text, type, words) ||
                   read_special(lexer, text, type, words);
    *words |= (uint64_t)is_negative << (type->bits - 1);
    return is_read;
}

void lexer_literal(Lexer *lexer, const Type *type, uint64_t *words) {
    Reader *reader = lexer->reader;
    Str text = lexer->token.text;
    bool is_integer = type->kind == KIND_INT || (type->kind == KIND_POINTER && reader->is_dump);
    if (is_integer ? !read_integer(text, type->bits, words)
                   : !type_is_float(type) || !read_float(lexer, text, type, words))
        lexer_expected(lexer, str_format(reader->temporary, "a constant that fits '%s'",
                                         reader_type_name(reader, type))
                                  .at);
    lexer_next(lexer);
}
