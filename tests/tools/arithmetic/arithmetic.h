/* Compiles one small kernel for each operation, type and setting, runs it on the emulator, and
 * compares with the host. Nothing here shares arithmetic with the compiler. */
#ifndef WAVEC_TESTS_ARITHMETIC_H
#define WAVEC_TESTS_ARITHMETIC_H

#include <float.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "wavec.h"

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

__extension__ typedef unsigned __int128 Bits;
__extension__ typedef __int128 Signed;
#if LDBL_MANT_DIG == 113
typedef long double Quad;
#else
__extension__ typedef __float128 Quad;
#endif

/* An integer of up to 128 bits, or a float. */
typedef struct Scalar {
    unsigned bits;
    unsigned precision; /* of a float, with the hidden bit; else 0 */
} Scalar;

enum { FORMAT_COUNT = 5 };
extern const Scalar formats[FORMAT_COUNT];

typedef struct Case Case;

/* Gives the error of `result` in ulps: 0 if it is right, and also if any result would be. */
typedef double Judge(const Case *test, const Bits *operands, Bits result);

struct Case {
    const char *name;
    /* LLVM IR that makes %r of %a, %b and %c. $T, $U and $R are the types of %a, %b and %r, $C that
     * of a condition, and $t, $u and $r are as in an intrinsic's name. */
    const char *text;
    unsigned row; /* for the judge */
    unsigned arity;
    Scalar types[3], result;
    Judge *judge;
    double tolerance;
    void (*shape)(const Case *test, Bits *operands); /* makes them more telling; may be NULL */

    bool scalars_only;

    unsigned lanes;      /* 0 for scalars */
    unsigned known_bits; /* if not 0, %a and %b are extended from this width in the kernel, */
    bool known_signed;   /* with the sign or with zeros */
    bool uniform;
    bool has_constant; /* the last operand */
    Bits constant;
    const char *denormals;
};

typedef struct Session {
    const char *cpu, *features, *level, *only;
    bool full, verbose;
    uint64_t cases, samples, failures;
} Session;

/* ---- samples.c ---- */

static inline Bits mask_of(unsigned bits) {
    return bits >= 128 ? ~(Bits)0 : ((Bits)1 << bits) - 1;
}

static inline Signed signed_of(Bits value, unsigned bits) {
    return (Signed)(value << (128 - bits)) >> (128 - bits);
}

void seed_random(uint64_t seed);
uint64_t random_below(uint64_t limit);
Bits random_bits(unsigned bits);
unsigned edge_count(Scalar type);
Bits edge_value(Scalar type, unsigned index);
Bits random_value(Scalar type);

/* ---- run.c ---- */

enum { TEXT_LIMIT = 8192 };

typedef struct Text {
    char at[TEXT_LIMIT];
    size_t length;
} Text;

__attribute__((format(printf, 2, 3))) void append(Text *text, const char *format, ...);
wavec_result *compile_kernel(Session *session, const Text *kernel);

/* Fills in the operands of sample `index`. */
typedef void Sampler(const Case *test, uint64_t index, Bits *operands);

bool is_chosen(const Session *session, const Case *test);
/* These return the largest error. */
double run_samples(Session *session, const Case *test, Sampler *sampler, uint64_t count);
/* Edge values and random ones, or every value if there are few; then, with fewer samples, uniform
 * operands, vectors and a constant operand. */
double run_case(Session *session, Case test);

/* ---- The operations ---- */

void check_integers(Session *session);
void check_division(Session *session);
void check_pairs(Session *session);
void check_floats(Session *session);
void check_conversions(Session *session);

/* ---- reals.c ---- */

Quad real_value(Scalar type, Bits bits);
/* Rounds to nearest even. */
Bits real_bits(Scalar type, Quad value);
Quad real_least_normal(Scalar type);
/* The distance between neighbours of the type around `value`. */
Quad real_ulp(Scalar type, Quad value);
bool real_is_negative(Quad value);
/* Whether the case lets denormals of this type be taken for zero. */
bool real_may_flush(const Case *test, Scalar type);
Quad real_flushed(Scalar type, Quad value);
/* The error in units of `ulp`: 0 if `result` is `exact` rounded, and above 0.5 otherwise. */
double real_error(const Case *test, Quad exact, Bits result, Quad ulp);

/* The C library's, whose headers declare them only for some compilers. */
Quad sqrtf128(Quad), fabsf128(Quad), floorf128(Quad), ceilf128(Quad), truncf128(Quad);
Quad rintf128(Quad), roundf128(Quad), expf128(Quad), exp2f128(Quad), exp10f128(Quad);
Quad logf128(Quad), log2f128(Quad), log10f128(Quad), sinf128(Quad), cosf128(Quad);
Quad powf128(Quad, Quad), fmodf128(Quad, Quad), copysignf128(Quad, Quad);
Quad fmaf128(Quad, Quad, Quad), ldexpf128(Quad, int), frexpf128(Quad, int *);

#define QUAD_INFINITY ((Quad)__builtin_inf())
#define WRONG __builtin_inf()

#endif
