/* Interprets a case, compiles it, runs it on the emulator, and compares the two results. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"
#include "cli/files.h"
#include "read/read.h"
#include "support/floats.h"
#include "wavec.h"

#define HEADING "; random-kernels:"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789+-,:"

typedef struct Check {
    const Harness *harness;
    const Settings *settings;
    Str kernel;
    Outcome *outcome;
    Arena *arena;
} Check;

Str case_text(Arena *arena, const Settings *s, Str kernel) {
    return str_format(arena,
                      HEADING " seed=%llu mcpu=%s wave=%u O=%u sgprs=%u vgprs=%u block=%u "
                              "groups=%u stride=%u mattr=%s\n%.*s",
                      s->seed, s->processor, s->wave, s->level, s->sgprs, s->vgprs, s->block,
                      s->groups, s->stride, s->features + (*s->features != 0), STR_ARG(kernel));
}

static bool take_setting(Str *line, const char *name, uint64_t least, uint64_t most,
                         unsigned *value) {
    uint64_t number;
    bool found = str_consume(line, name) && str_to_u64(str_split(line, ' '), &number) &&
                 number >= least && number <= most;
    *value = found ? (unsigned)number : 0;
    return found;
}

bool case_parse(Str *text, Settings *s) {
    Str line = str_split(text, '\n');
    uint64_t seed;
    if (!str_consume(&line, HEADING " seed=") || !str_to_u64(str_split(&line, ' '), &seed) ||
        !str_consume(&line, "mcpu="))
        return false;
    Str processor = str_split(&line, ' ');
    s->seed = seed;
    snprintf(s->processor, sizeof s->processor, "%.*s", STR_ARG(processor));
    bool is_whole = take_setting(&line, "wave=", 32, 64, &s->wave) &&
                    take_setting(&line, "O=", 0, 3, &s->level) &&
                    take_setting(&line, "sgprs=", 0, 128, &s->sgprs) &&
                    take_setting(&line, "vgprs=", 0, 1024, &s->vgprs) &&
                    take_setting(&line, "block=", 1, 1024, &s->block) &&
                    take_setting(&line, "groups=", 1, 64, &s->groups) &&
                    take_setting(&line, "stride=", 0, 1 << 14, &s->stride);
    str_consume(&line, "mattr=");
    snprintf(s->features, sizeof s->features, "%s%.*s", line.length ? "," : "", STR_ARG(line));
    return is_whole && strspn(s->features, NAME_CHARACTERS) == strlen(s->features) &&
           strspn(s->processor, NAME_CHARACTERS) == strlen(s->processor);
}

/* Words of the kinds that programs meet: small, extreme, random, and floats of each width. */
static void fill_words(uint64_t *state, uint8_t *bytes, size_t size) {
    static const uint32_t edges[] = {0,          0,          1,          0xffffffff, 0x80000000,
                                     0x7fffffff, 0x00ffffff, 0x80008000, 0x7f800000, 0x3c00bc00};
    for (size_t i = 0; i < size; i += 4) {
        uint64_t random = random_next(state);
        uint32_t word = (uint32_t)(random >> 32);
        switch (random % 8) {
        case 0:
            word = edges[word % COUNT_OF(edges)];
            break;
        case 1:
            word = word % 300 - 40;
            break;
        case 2:
        case 3:
            word = float_bits((float)(int32_t)word / 0x1p26F);
            break;
        }
        memcpy(bytes + i, &word, sizeof word);
    }
}

static Memory initial_memory(Arena *arena, const Settings *settings) {
    uint64_t state = hash_mix(settings->seed, 2);
    Memory memory = {.sizes = {(size_t)settings->block * settings->groups * settings->stride + 16,
                               INPUT_BYTES, COUNTER_BYTES}};
    for (unsigned i = 0; i < BUFFER_COUNT; i++)
        memory.buffers[i] = NEW_RAW(arena, uint8_t, memory.sizes[i]);
    memset(memory.buffers[BUFFER_OUT], 0x5a, memory.sizes[BUFFER_OUT]);
    fill_words(&state, memory.buffers[BUFFER_IN], INPUT_BYTES);
    fill_words(&state, memory.buffers[BUFFER_COUNTERS], COUNTER_BYTES);
    for (unsigned i = 1; i < MOST_SCALARS; i++)
        fill_words(&state, memory.scalars[i], SCALAR_BYTES);
    return memory;
}

static void conclude(const Check *check, Verdict verdict, const char *message) {
    check->outcome->verdict = verdict;
    snprintf(check->outcome->message, sizeof check->outcome->message, "%s", message);
}

static void set_number(wavec_options *options, const char *name, unsigned long long value) {
    char text[24];
    snprintf(text, sizeof text, "%llu", value);
    wavec_options_set(options, name, text);
}

/* Empty if it fails. */
static Str compile(const Check *check) {
    const Settings *settings = check->settings;
    wavec_options *options = wavec_options_new();
    wavec_options_set(options, "mtriple", triple_of(str_of(settings->processor)).at);
    wavec_options_set(options, "mcpu", settings->processor);
    wavec_options_set(options, "mattr", settings_features(check->arena, settings).at);
    wavec_options_set(options, "filetype", "obj");
    wavec_options_set(options, "verify-machineinstrs", "1");
    set_number(options, "O", settings->level);
    set_number(options, "stress-sgprs", settings->sgprs);
    set_number(options, "stress-vgprs", settings->vgprs);
    if (check->harness->skip_pass)
        wavec_options_set(options, "skip-pass", check->harness->skip_pass);
    wavec_result *result = wavec_compile(options, "case", check->kernel.at, check->kernel.length);
    Str object;
    object.at = wavec_result_data(result, &object.length);
    object = str_copy(check->arena, object);
    if (wavec_result_status(result) != WAVEC_OK)
        conclude(check, VERDICT_COMPILE_ERROR, wavec_result_messages(result));
    wavec_result_free(result);
    wavec_options_free(options);
    return object;
}

static Str compile_outside(const Check *check) {
    const Settings *settings = check->settings;
    char path[] = "/tmp/random-kernels-XXXXXX";
    int file = mkstemp(path);
    Str command = str_format(check->arena,
                             "%s -mtriple=%s -mcpu=%s -mattr=%s -O%u -filetype=obj "
                             "-o %s 2>/dev/null",
                             check->harness->compiler, triple_of(str_of(settings->processor)).at,
                             settings->processor, settings_features(check->arena, settings).at,
                             settings->level, path);
    FILE *pipe = file < 0 ? NULL : popen(command.at, "w"); /* NOLINT(bugprone-command-processor) */
    char *data = NULL;
    size_t size = 0;
    if (pipe)
        fwrite(check->kernel.at, 1, check->kernel.length, pipe);
    if (!pipe || pclose(pipe) || !read_file("random-kernels", path, &data, &size))
        conclude(check, VERDICT_COMPILE_ERROR, "the other compiler failed");
    Str object = str_copy(check->arena, (Str){data, size});
    free(data);
    if (file >= 0) {
        close(file);
        remove(path);
    }
    return object;
}

static void emulate(const Check *check, const Function *kernel, Str object, Memory *memory) {
    const Settings *settings = check->settings;
    wavec_argument arguments[BUFFER_COUNT + MOST_SCALARS];
    for (uint32_t i = 0; i < kernel->type->count; i++)
        arguments[i] =
            i < BUFFER_COUNT
                ? (wavec_argument){WAVEC_ARGUMENT_BUFFER, memory->buffers[i], memory->sizes[i]}
                : (wavec_argument){WAVEC_ARGUMENT_VALUE, memory->scalars[i - BUFFER_COUNT],
                                   kernel->type->fields[i]->size};
    wavec_dispatch dispatch = {.kernel = "test",
                               .grid = {settings->block * settings->groups},
                               .block = {settings->block},
                               .arguments = arguments,
                               .argument_count = kernel->type->count};
    wavec_options *options = wavec_options_new();
    set_number(options, "seed", settings->seed);
    set_number(options, "steps", 20000000);
    set_number(options, "trace", check->harness->trace);
    wavec_result *result = wavec_run(options, "case", object.at, object.length, &dispatch);
    if (check->harness->trace)
        fputs(wavec_result_messages(result), stdout);
    if (wavec_result_status(result) != WAVEC_OK)
        conclude(check, VERDICT_FAULT,
                 check->harness->trace ? "see above" : wavec_result_messages(result));
    wavec_result_free(result);
    wavec_options_free(options);
}

static void compare(const Check *check, const Memory *expected, const Memory *actual) {
    static const char *const names[] = {"out", "in", "counters"};
    for (unsigned i = 0; i < BUFFER_COUNT; i++) {
        if (!memcmp(expected->buffers[i], actual->buffers[i], expected->sizes[i]))
            continue;
        size_t at = 0;
        uint32_t wanted;
        uint32_t found;
        while (!memcmp(expected->buffers[i] + at, actual->buffers[i] + at, 4))
            at += 4;
        memcpy(&wanted, expected->buffers[i] + at, 4);
        memcpy(&found, actual->buffers[i] + at, 4);
        size_t stride = i == BUFFER_OUT ? MAX(check->settings->stride, 1) : expected->sizes[i];
        conclude(check, VERDICT_WRONG,
                 str_format(check->arena,
                            "%%%s at byte %zu of item %zu: expected 0x%08x, got 0x%08x", names[i],
                            at % stride, at / stride, wanted, found)
                     .at);
        return;
    }
}

static const Function *find_kernel(const Module *module) {
    const Global *global = str_map_get(&module->globals_by_name, STR("test"));
    const Function *kernel = global ? global->function : NULL;
    bool fits = kernel && function_is_kernel(kernel) && kernel->blocks.count &&
                kernel->type->count >= BUFFER_COUNT &&
                kernel->type->count <= BUFFER_COUNT + MOST_SCALARS;
    for (uint32_t i = 0; fits && i < kernel->type->count; i++)
        fits = i < BUFFER_COUNT ? kernel->type->fields[i]->space == SPACE_GLOBAL
                                : kernel->type->fields[i]->size <= SCALAR_BYTES;
    if (!fits)
        fail(module->context, "there is no kernel @test with three buffers and some scalars");
    return kernel;
}

static void run_check(Context *context, void *argument) {
    Check *check = argument;
    check->arena = arena_create(context);
    Module *module = read_module(context, check->kernel);
    const Function *kernel = find_kernel(module);
    /* The interpreter needs pointers of 64 bits, and takes only the float mode from the target. */
    Str processor = str_of(check->settings->processor);
    module_configure(module, STR(""), is_vliw(processor) ? STR("gfx900") : processor, STR(""));
    Memory expected = initial_memory(check->arena, check->settings);
    Memory actual = initial_memory(check->arena, check->settings);
    interpret(kernel, check->settings, &expected);
    Str object = check->harness->compiler ? compile_outside(check) : compile(check);
    if (check->outcome->verdict == VERDICT_PASS)
        emulate(check, kernel, object, &actual);
    if (check->outcome->verdict == VERDICT_PASS)
        compare(check, &expected, &actual);
}

void check_case(const Harness *harness, const Settings *settings, Str kernel, Outcome *outcome) {
    Context context = {.file = "case"};
    Check check = {.harness = harness, .settings = settings, .kernel = kernel, .outcome = outcome};
    conclude(&check, VERDICT_PASS, "");
    alarm(harness->seconds);
    if (!context_try(&context, run_check, &check))
        conclude(&check, VERDICT_INVALID, context.messages ? context.messages : "out of memory");
    alarm(0);
    free(context.messages);
    context_release(&context);
}

void check_case_apart(const Harness *harness, const Settings *settings, Str kernel,
                      Outcome *outcome) {
    int ends[2];
    fflush(NULL);
    pid_t child = pipe(ends) ? -1 : fork();
    if (child < 0) {
        perror("random-kernels");
        exit(2);
    }
    if (!child) {
        check_case(harness, settings, kernel, outcome);
        _exit(write(ends[1], outcome, sizeof *outcome) != sizeof *outcome);
    }
    close(ends[1]);
    bool answered = read(ends[0], outcome, sizeof *outcome) == sizeof *outcome;
    int status = 0;
    close(ends[0]);
    waitpid(child, &status, 0);
    if (!answered) {
        int signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
        outcome->verdict = VERDICT_CRASH;
        snprintf(outcome->message, sizeof outcome->message, "%s",
                 signal == SIGALRM ? "it takes too long"
                 : signal          ? strsignal(signal)
                                   : "it exits");
    }
}

/* The first words of a message that are not in quotes, and hold no digit or underscore. */
static void essence(const char *message, char *out, size_t size) {
    size_t length = 0;
    bool is_quoted = false;
    for (Str rest = str_of(message); rest.length;) {
        Str word = str_split(&rest, ' ');
        bool is_plain = !is_quoted;
        for (size_t i = 0; i < word.length; i++) {
            is_quoted ^=
                word.at[i] == '\'' && (!i || i + 2 >= word.length) && word.at[i + 1] != 's';
            is_plain &= !strchr("0123456789_'%", word.at[i]);
        }
        for (size_t i = 0; is_plain && i < word.length && length + 1 < size; i++)
            out[length++] = word.at[i];
    }
    out[length] = '\0';
}

bool outcomes_match(const Outcome *a, const Outcome *b) {
    char first[80];
    char second[80];
    essence(a->message, first, sizeof first);
    essence(b->message, second, sizeof second);
    return a->verdict == b->verdict && !strcmp(first, second);
}
