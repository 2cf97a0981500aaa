/* Division of 16-bit operands, for every pair of them.
 *
 * There are too many results to bring back, so a work-item takes one divisor through all dividends
 * and folds what it gets into a checksum. The host does the same with its own division. The
 * checksum's factor is odd, so one wrong result always changes it.
 */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "arithmetic.h"
#include "wavec.h"

enum { VALUES = 1 << 16, GROUP = 64, UNROLLED = 16, FACTOR = 33 };
enum { UDIV, UREM, SDIV, SREM, HALF, BFLOAT };

/* `name` is what --only takes. */
static const struct {
    const char *name, *op, *type;
} rows[] = {{"udiv.i16", "udiv", "i16"},  {"urem.i16", "urem", "i16"},
            {"sdiv.i16", "sdiv", "i16"},  {"srem.i16", "srem", "i16"},
            {"fdiv.f16", "fdiv", "half"}, {"fdiv.bf16", "fdiv", "bfloat"}};

/* The dividend starts at the divisor, so that it differs between lanes. A NaN counts as 1. */
static void write_step(Text *text, unsigned row, unsigned i) {
    const char *type = rows[row].type;
    append(text, "  %%n%u = add i32 %%n, %u\n  %%t%u = trunc i32 %%n%u to i16\n", i, i, i, i);
    append(text, "  %%a%u = bitcast i16 %%t%u to %s\n", i, i, type);
    append(text, "  %%q%u = %s %s %%a%u, %%b\n", i, rows[row].op, type, i);
    append(text, "  %%r%u = bitcast %s %%q%u to i16\n", i, type, i);
    if (row >= HALF)
        append(text, "  %%nan%u = fcmp uno %s %%q%u, %%q%u\n", i, type, i, i);
    else
        append(text, "  %%nan%u = bitcast i1 false to i1\n", i);
    append(text, "  %%k%u = select i1 %%nan%u, i16 1, i16 %%r%u\n", i, i, i);
    append(text, "  %%w%u = zext i16 %%k%u to i32\n  %%m%u = shl i32 %%sum%u, 5\n", i, i, i, i);
    append(text, "  %%s%u = add i32 %%m%u, %%sum%u\n", i, i, i);
    append(text, "  %%sum%u = add i32 %%s%u, %%w%u\n", i + 1, i, i);
}

static void write_kernel(Text *text, unsigned row) {
    append(text,
           "define amdgpu_kernel void @k(ptr addrspace(1) %%words) {\nentry:\n"
           "  %%item = call i32 @llvm.amdgcn.workitem.id.x()\n"
           "  %%at = getelementptr i32, ptr addrspace(1) %%words, i32 %%item\n"
           "  %%word = load i32, ptr addrspace(1) %%at\n"
           "  %%short = trunc i32 %%word to i16\n"
           "  %%b = bitcast i16 %%short to %s\n  br label %%loop\nloop:\n"
           "  %%i = phi i32 [0, %%entry], [%%next, %%loop]\n"
           "  %%sum0 = phi i32 [0, %%entry], [%%sum%u, %%loop]\n"
           "  %%n = add i32 %%i, %%word\n",
           rows[row].type, UNROLLED);
    for (unsigned i = 0; i < UNROLLED; i++)
        write_step(text, row, i);
    append(text,
           "  %%next = add i32 %%i, %u\n  %%more = icmp ult i32 %%next, %u\n"
           "  br i1 %%more, label %%loop, label %%done\ndone:\n"
           "  store i32 %%sum%u, ptr addrspace(1) %%at\n  ret void\n}\n",
           UNROLLED, VALUES, UNROLLED);
}

/* A double quotient has more than twice the digits, so rounding it again is harmless. Adding a
 * number whose last place is the format's does that rounding. */
static uint16_t rounded_quotient(Scalar type, double a, double b) {
    union {
        double real;
        uint64_t bits;
    } quotient = {a / b}, sum;
    if (isnan(quotient.real))
        return 1;
    unsigned places = type.precision - 1, sign = (unsigned)(quotient.bits >> 63) << 15;
    uint64_t least = 1025 - (1U << (14 - places)), infinity = 0x7fffU >> places << places;
    quotient.bits &= INT64_MAX;
    uint64_t exponent = quotient.bits >> 52 > least ? quotient.bits >> 52 : least;
    if ((exponent - least) << places >= infinity)
        return (uint16_t)(sign | infinity);
    sum.bits = (exponent + 52 - places) << 52;
    sum.real += quotient.real;
    uint64_t magnitude = ((exponent - least) << places) + (uint32_t)sum.bits;
    return (uint16_t)(sign | (magnitude < infinity ? magnitude : infinity));
}

/* The one signed quotient that overflows is expected to wrap. */
static uint16_t host_result(unsigned row, const double *reals, uint16_t a, uint16_t b) {
    switch (row) {
    case UDIV:
        return a / b;
    case UREM:
        return a % b;
    case SDIV:
        return (uint16_t)((int16_t)a / (int16_t)b);
    case SREM:
        return (uint16_t)((int16_t)a % (int16_t)b);
    default:
        return rounded_quotient(formats[row - HALF], reals[a], reals[b]);
    }
}

static bool check_divisors(Session *session, unsigned row, const wavec_result *object,
                           const double *reals, const uint32_t divisors[GROUP]) {
    uint32_t sums[GROUP];
    memcpy(sums, divisors, sizeof sums);
    wavec_argument argument = {WAVEC_ARGUMENT_BUFFER, sums, sizeof sums};
    wavec_dispatch dispatch = {.kernel = "k",
                               .grid = {GROUP},
                               .block = {GROUP},
                               .arguments = &argument,
                               .argument_count = 1};
    size_t size;
    const void *code = wavec_result_data(object, &size);
    wavec_result *result = wavec_run(NULL, "kernel", code, size, &dispatch);
    bool passed = wavec_result_status(result) == WAVEC_OK;
    if (!passed)
        printf("FAIL %s: %s\n", rows[row].name, wavec_result_messages(result));
    wavec_result_free(result);
    for (unsigned lane = 0; passed && lane < GROUP; lane++) {
        uint16_t b = (uint16_t)divisors[lane];
        uint32_t sum = 0;
        if (!b && row < HALF)
            continue;
        for (uint32_t i = 0; i < VALUES; i++)
            sum = sum * FACTOR + host_result(row, reals, (uint16_t)(b + i), b);
        session->samples += VALUES;
        passed = sum == sums[lane];
        if (!passed)
            printf("FAIL %s: some result is wrong for the divisor 0x%x\n", rows[row].name, b);
    }
    return passed;
}

static void check_row(Session *session, unsigned row) {
    static double reals[VALUES];
    for (unsigned i = 0; row >= HALF && i < VALUES; i++)
        reals[i] = (double)real_value(formats[row - HALF], i);
    Text kernel = {0};
    write_kernel(&kernel, row);
    wavec_result *object = compile_kernel(session, &kernel);
    bool passed = wavec_result_status(object) == WAVEC_OK;
    if (!passed)
        printf("FAIL %s: %s\n", rows[row].name, wavec_result_messages(object));
    /* An odd step visits every divisor, and spreads the few of a quick run. */
    for (uint32_t done = 0; passed && done < (session->full ? VALUES : GROUP); done += GROUP) {
        uint32_t divisors[GROUP];
        for (unsigned lane = 0; lane < GROUP; lane++)
            divisors[lane] = (done + lane) * 40503 % VALUES;
        passed = check_divisors(session, row, object, reals, divisors);
    }
    session->failures += !passed;
    wavec_result_free(object);
}

void check_pairs(Session *session) {
    for (unsigned row = 0; row < COUNT_OF(rows); row++)
        if (!session->only || strcmp(session->only, rows[row].name) == 0 ||
            strcmp(session->only, rows[row].op) == 0)
            check_row(session, row);
}
