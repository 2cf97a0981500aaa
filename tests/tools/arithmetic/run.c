/* Writes a case's kernel, compiles it, runs it in batches and judges every result. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arithmetic.h"
#include "isa/target.h"

enum { BATCH = 4096, MOST_LANES = 8 };

void append(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text->length +=
        (size_t)vsnprintf(text->at + text->length, TEXT_LIMIT - text->length, format, arguments);
    va_end(arguments);
    if (text->length >= TEXT_LIMIT)
        abort();
}

static void append_type(Text *text, Scalar type, unsigned lanes, bool mangled) {
    if (lanes)
        append(text, mangled ? "v%u" : "<%u x ", lanes);
    if (!type.precision)
        append(text, "i%u", type.bits);
    else if (mangled)
        append(text, "%sf%u", type.precision == 8 ? "b" : "", type.bits);
    else if (type.bits == 16)
        append(text, type.precision == 8 ? "bfloat" : "half");
    else
        append(text, type.bits == 32 ? "float" : type.bits == 64 ? "double" : "fp128");
    if (lanes && !mangled)
        append(text, ">");
}

static void append_filled(Text *text, const Case *test, const char *pattern) {
    static const char letters[] = "TURCtur";
    const Scalar types[] = {test->types[0], test->types[1], test->result, {1, 0}};
    for (; *pattern; pattern++) {
        size_t place = *pattern == '$' ? (size_t)(strchr(letters, *++pattern) - letters) : SIZE_MAX;
        if (place == SIZE_MAX)
            append(text, "%c", *pattern);
        else
            append_type(text, types[place % 4], test->lanes, place >= 4);
    }
}

static void append_decimal(Text *text, Bits value) {
    if (value >= 10)
        append_decimal(text, value / 10);
    append(text, "%u", (unsigned)(value % 10));
}

/* Bytes for one operand or result of one work-item. */
static unsigned slot_size(const Case *test) {
    return test->lanes ? 16 * MOST_LANES : 16;
}

static void append_operand(Text *text, const Case *test, unsigned index) {
    char name = (char)('a' + index);
    Scalar type = test->types[index];
    Text whole = {0}, loaded = {0};
    append_type(&whole, type, test->lanes, false);
    if (test->has_constant && index + 1 == test->arity) {
        append(text, "  %%%c = bitcast i%u ", name, type.bits);
        append_decimal(text, test->constant);
        append(text, " to %s\n", whole.at);
        return;
    }
    append_type(&loaded, test->known_bits ? (Scalar){test->known_bits, 0} : type, test->lanes,
                false);
    append(text,
           "  %%%c.at = getelementptr [3 x [%u x i8]], ptr addrspace(1) %%in, i32 %%id, i32 %u\n",
           name, slot_size(test), index);
    append(text, "  %%%c%s = load %s, ptr addrspace(1) %%%c.at, align 16\n", name,
           test->known_bits ? ".short" : "", loaded.at, name);
    if (test->known_bits)
        append(text, "  %%%c = %cext %s %%%c.short to %s\n", name, test->known_signed ? 's' : 'z',
               loaded.at, name, whole.at);
}

static void write_kernel(Text *text, const Case *test) {
    append(text,
           "define amdgpu_kernel void @k(ptr addrspace(1) noalias readonly %%in,\n"
           "    ptr addrspace(1) noalias %%out) \"denormal-fp-math\"=\"%s\" {\n"
           "  %%group = call i32 @llvm.amdgcn.workgroup.id.x()\n"
           "  %%item = call i32 @llvm.amdgcn.workitem.id.x()\n"
           "  %%first = mul i32 %%group, %u\n"
           "  %%id = add i32 %%first, %s\n",
           test->denormals ? test->denormals : "ieee", test->uniform ? 1 : 64,
           test->uniform ? "0" : "%item");
    for (unsigned i = 0; i < test->arity; i++)
        append_operand(text, test, i);
    append_filled(text, test, test->text);
    append(text, "\n  %%r.at = getelementptr [%u x i8], ptr addrspace(1) %%out, i32 %%id\n",
           slot_size(test));
    append_filled(text, test, "  store $R %r, ptr addrspace(1) %r.at, align 16\n  ret void\n}\n");
    append(text, "!1 = !{float 1.0}\n!2 = !{float 2.5}\n");
}

static void put_lane(uint8_t *slot, unsigned bits, unsigned lane, Bits value) {
    if (bits % 8 == 0)
        memcpy(slot + lane * bits / 8, &value, bits / 8);
    for (unsigned bit = 0, place = lane * bits; bits % 8 && bit < bits; bit++, place++)
        slot[place / 8] |= (uint8_t)((value >> bit & 1) << place % 8);
}

static Bits get_lane(const uint8_t *slot, unsigned bits, unsigned lane) {
    Bits value = 0;
    if (bits % 8 == 0)
        memcpy(&value, slot + lane * bits / 8, bits / 8);
    for (unsigned bit = 0, place = lane * bits; bits % 8 && bit < bits; bit++, place++)
        value |= (Bits)(slot[place / 8] >> place % 8 & 1) << bit;
    return value;
}

static void print_bits(const char *label, Bits value) {
    printf(" %s 0x", label);
    if (value >> 64)
        printf("%llx_", (unsigned long long)(value >> 64));
    printf("%0*llx", value >> 64 ? 16 : 1, (unsigned long long)value);
}

typedef struct Run {
    Session *session;
    const Case *test;
    Text kernel;
    wavec_result *object;
    double worst;
} Run;

static void begin_failure(Run *run) {
    Text text = {0};
    const Case *test = run->test;
    append_filled(&text, test, "$t to $r");
    printf("FAIL %s.%s%s %s", test->name, text.at, test->uniform ? " uniform" : "",
           test->denormals ? test->denormals : "");
    if (test->known_bits)
        printf(" from %u bits", test->known_bits);
    printf("%s:", test->has_constant ? " by a constant" : "");
}

static bool end_failure(Run *run, const char *message) {
    printf(" %s\n%s", message, run->session->failures++ ? "" : run->kernel.at);
    return false;
}

static bool succeeded(Run *run, const wavec_result *result) {
    if (wavec_result_status(result) == WAVEC_OK)
        return true;
    begin_failure(run);
    return end_failure(run, wavec_result_messages(result));
}

static void draw_operands(const Case *test, Sampler *sampler, uint64_t index, Bits *operands) {
    sampler(test, index, operands);
    for (unsigned i = 0; i < test->arity; i++) {
        if (test->known_bits)
            operands[i] = test->known_signed ? (Bits)signed_of(operands[i], test->known_bits)
                                             : operands[i] & mask_of(test->known_bits);
        operands[i] &= mask_of(test->types[i].bits);
    }
    if (test->has_constant)
        operands[test->arity - 1] = test->constant;
}

static bool judge(Run *run, const Bits *operands, Bits result) {
    const Case *test = run->test;
    double error = test->judge(test, operands, result);
    run->worst = error > run->worst ? error : run->worst;
    run->session->samples++;
    if (error <= test->tolerance)
        return true;
    begin_failure(run);
    for (unsigned i = 0; i < test->arity; i++)
        print_bits(i ? "and" : "of", operands[i]);
    print_bits("gives", result);
    printf(", off by %.3g", error);
    return end_failure(run, "ulp");
}

static bool run_batch(Run *run, Sampler *sampler, uint64_t first, unsigned items) {
    static Bits operands[BATCH * MOST_LANES][3];
    static uint8_t in[BATCH * 3 * 16 * MOST_LANES], out[BATCH * 16 * MOST_LANES];
    const Case *test = run->test;
    unsigned lanes = test->lanes ? test->lanes : 1, size = slot_size(test);
    memset(in, 0, items * 3 * size);
    memset(out, 0xa5, items * size);
    for (unsigned n = 0; n < items * lanes; n++) {
        draw_operands(test, sampler, first + n, operands[n]);
        for (unsigned i = 0; i < test->arity; i++) {
            unsigned bits = test->known_bits ? test->known_bits : test->types[i].bits;
            put_lane(in + (n / lanes * 3 + i) * size, bits, n % lanes, operands[n][i]);
        }
    }
    wavec_argument arguments[] = {{WAVEC_ARGUMENT_BUFFER, in, items * 3 * size},
                                  {WAVEC_ARGUMENT_BUFFER, out, items * size}};
    wavec_dispatch dispatch = {.kernel = "k",
                               .grid = {items},
                               .block = {test->uniform ? 1 : 64},
                               .arguments = arguments,
                               .argument_count = 2};
    size_t object_size;
    const void *object = wavec_result_data(run->object, &object_size);
    wavec_result *result = wavec_run(NULL, "kernel", object, object_size, &dispatch);
    bool passed = succeeded(run, result);
    wavec_result_free(result);
    for (unsigned n = 0; passed && n < items * lanes; n++)
        passed =
            judge(run, operands[n], get_lane(out + n / lanes * size, test->result.bits, n % lanes));
    return passed;
}

bool is_chosen(const Session *session, const Case *test) {
    if (!session->only || strcmp(session->only, test->name) == 0)
        return true;
    Text name = {0};
    append(&name, "%s.", test->name);
    append_type(&name, test->types[0], 0, true);
    return strcmp(session->only, name.at) == 0;
}

static bool is_vliw(const Session *session) {
    const Processor *processor = processor_by_name(str_of(session->cpu));
    return processor && processor->generation == GEN_R600;
}

/* Approximate functions and directed rounding, which have no expansion in integers. */
static bool is_function_of_doubles(const Case *test) {
    static const char prefixes[][4] = {"exp", "log", "sin", "cos", "pow", "upw", "dow", "tow"};
    for (unsigned i = 0; test->types[0].bits == 64 && i < COUNT_OF(prefixes); i++)
        if (strncmp(test->name, prefixes[i], 3) == 0)
            return true;
    return false;
}

wavec_result *compile_kernel(Session *session, const Text *kernel) {
    const char *const settings[][2] = {
        {"mcpu", session->cpu},       {"mtriple", is_vliw(session) ? "r600" : "amdgcn-amd-amdhsa"},
        {"mattr", session->features}, {"O", session->level},
        {"filetype", "obj"},          {"verify-machineinstrs", "1"}};
    wavec_options *options = wavec_options_new();
    for (unsigned i = 0; i < COUNT_OF(settings); i++)
        wavec_options_set(options, settings[i][0], settings[i][1]);
    wavec_result *object = wavec_compile(options, "kernel", kernel->at, kernel->length);
    wavec_options_free(options);
    session->cases++;
    return object;
}

double run_samples(Session *session, const Case *test, Sampler *sampler, uint64_t count) {
    if (!is_chosen(session, test) || (is_vliw(session) && is_function_of_doubles(test)))
        return 0;
    /* There denormals are always flushed. */
    Case flushing = *test;
    flushing.denormals = "preserve-sign";
    test = is_vliw(session) ? &flushing : test;
    Run run = {.session = session, .test = test};
    write_kernel(&run.kernel, test);
    run.object = compile_kernel(session, &run.kernel);
    unsigned lanes = test->lanes ? test->lanes : 1, group = test->uniform ? 1 : 64;
    bool passed = succeeded(&run, run.object);
    for (uint64_t done = 0; passed && done < count; done += BATCH * lanes) {
        uint64_t items = ((count - done + lanes - 1) / lanes + group - 1) / group * group;
        passed = run_batch(&run, sampler, done, items < BATCH ? (unsigned)items : BATCH);
    }
    wavec_result_free(run.object);
    return run.worst;
}

static unsigned operand_bits(const Case *test) {
    unsigned bits = 0;
    for (unsigned i = 0; i < test->arity - test->has_constant; i++)
        bits += test->types[i].bits;
    return bits;
}

static void sample_all(const Case *test, uint64_t index, Bits *operands) {
    for (unsigned i = 0; i < test->arity - test->has_constant; i++) {
        operands[i] = index;
        index >>= test->types[i].bits;
    }
}

static Scalar drawn_type(const Case *test, unsigned operand) {
    return test->known_bits ? (Scalar){test->known_bits, 0} : test->types[operand];
}

static void sample_random(const Case *test, uint64_t index, Bits *operands) {
    (void)index;
    for (unsigned i = 0; i < test->arity; i++) {
        Scalar type = drawn_type(test, i);
        operands[i] = random_below(8) ? random_value(type)
                                      : edge_value(type, (unsigned)random_below(edge_count(type)));
    }
    if (test->has_constant)
        operands[test->arity - 1] = test->constant;
    if (test->shape)
        test->shape(test, operands);
}

static uint64_t edge_pairs(const Case *test) {
    return edge_count(test->types[0]) * (test->arity > 1 ? edge_count(test->types[1]) : 1);
}

static void sample_edges_first(const Case *test, uint64_t index, Bits *operands) {
    sample_random(test, index, operands);
    for (unsigned i = 0; index < edge_pairs(test) && i < 2 && i < test->arity; i++) {
        unsigned count = edge_count(test->types[0]);
        operands[i] =
            edge_value(drawn_type(test, i), (unsigned)(i ? index / count : index % count));
    }
}

/* Every 16-bit value on either side of every edge value. */
static void sample_against_edges(const Case *test, uint64_t index, Bits *operands) {
    unsigned side = index >> 16 & 1;
    operands[side] = index;
    operands[!side] =
        edge_value(test->types[!side], (unsigned)(index >> 17) % edge_count(test->types[!side]));
}

static void run_variants(Session *session, Case test, uint64_t count) {
    test.uniform = true;
    run_samples(session, &test, sample_random, count / 4);
    test.uniform = false;
    for (unsigned lanes = 1; !test.scalars_only && lanes <= MOST_LANES; lanes++) {
        if (!session->full)
            lanes = 2 + (unsigned)random_below(4);
        test.lanes = lanes;
        run_samples(session, &test, sample_random, count);
        if (!session->full)
            break;
    }
    test.lanes = 0;
    for (unsigned i = 0; test.arity > 1 && i < (session->full ? 24U : 1U); i++) {
        Bits operands[3];
        test.has_constant = false;
        draw_operands(&test, sample_random, 0, operands);
        test.has_constant = true;
        test.constant = operands[test.arity - 1];
        run_samples(session, &test, sample_random, count);
    }
}

double run_case(Session *session, Case test) {
    uint64_t seed = test.types[0].bits * 131 + test.result.bits + test.types[0].precision;
    for (const char *letter = test.name; *letter; letter++)
        seed = seed * 257 + (uint64_t)*letter;
    seed_random(seed);
    unsigned bits = operand_bits(&test);
    /* A quick run takes every operand of the 8-bit operations alone. */
    unsigned exhausted = session->full || test.types[0].bits == 8 ? 16 : 8;
    double worst;
    if (bits <= exhausted && !test.known_bits)
        worst = run_samples(session, &test, sample_all, UINT64_C(1) << bits);
    else
        worst = run_samples(session, &test, sample_edges_first,
                            edge_pairs(&test) + (session->full ? 20000 : 256));
    if (session->full && bits == 32 && test.arity == 2 && test.types[0].bits == 16 &&
        !test.types[0].precision && !test.known_bits)
        run_samples(session, &test, sample_against_edges,
                    (uint64_t)edge_count(test.types[0]) << 17);
    if (!test.has_constant)
        run_variants(session, test, session->full ? 192 : 48);
    return worst;
}
