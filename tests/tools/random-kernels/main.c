/* Tests the compiler on random kernels whose results an interpreter knows. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "case.h"
#include "cli/files.h"

static const char usage[] =
    "usage: random-kernels [OPTION]... [FILE]...\n"
    "Checks the kernels of a range of seeds, or the cases in the files. Exits with 1 if any "
    "fails.\n"
    "  --first N, --count N  the seeds (from 1, and 100 of them)\n"
    "  --each N              N seeds for each generation; they take turns\n"
    "  --mcpu LIST, --mattr LIST, --wave N, --O N, --sgprs N, --vgprs N\n"
    "                        fix what otherwise varies with the seed; 0 registers is no stress\n"
    "  --without LIST        leave features out; an unknown name lists them\n"
    "  --keep FOLDER         write each failing case there, as SEED.ll\n"
    "  --shrink N            shrink up to N failures, the first of each kind\n"
    "  --print               print the cases instead of checking them\n"
    "  --trace               print the emulator's trace\n"
    "  --skip-pass LIST      pass this on to the compiler\n"
    "  --compiler COMMAND    compile with llc, or another program that takes its options\n"
    "  --seconds N           stop after this time\n";

static const char *const verdict_names[] = {"passes", "invalid program", "compile error",
                                            "fault",  "wrong result",    "crash"};

enum { VARIES = UINT32_MAX };

typedef struct Session {
    Arena *arena, *scratch;
    int argc;
    char **argv;
    Harness harness;
    unsigned first, count, each, shrinks, seconds;
    unsigned wave, level, sgprs, vgprs;
    const char *processor_names, *features, *without, *folder;
    unsigned too_large;
    VEC(const Processor *) processors;
    VEC(const Processor *) generations; /* the first processor of each */
    unsigned features_left_out;
    bool prints;
    VEC(const char *) files;
    VEC(Outcome) kinds;
    unsigned done, failures;
    time_t start, last_progress;
} Session;

static void read_arguments(Session *s) {
    const struct {
        const char *name;
        unsigned *number;
        const char **text;
        bool *flag;
    } options[] = {{"--first", .number = &s->first},
                   {"--count", .number = &s->count},
                   {"--each", .number = &s->each},
                   {"--shrink", .number = &s->shrinks},
                   {"--seconds", .number = &s->seconds},
                   {"--wave", .number = &s->wave},
                   {"--O", .number = &s->level},
                   {"--sgprs", .number = &s->sgprs},
                   {"--vgprs", .number = &s->vgprs},
                   {"--mcpu", .text = &s->processor_names},
                   {"--mattr", .text = &s->features},
                   {"--without", .text = &s->without},
                   {"--keep", .text = &s->folder},
                   {"--skip-pass", .text = &s->harness.skip_pass},
                   {"--compiler", .text = &s->harness.compiler},
                   {"--print", .flag = &s->prints},
                   {"--trace", .flag = &s->harness.trace}};
    for (int i = 1; i < s->argc; i++) {
        size_t o = 0;
        uint64_t number = 0;
        while (o < COUNT_OF(options) && strcmp(options[o].name, s->argv[i]) != 0)
            o++;
        if (s->argv[i][0] != '-')
            vec_push(s->arena, &s->files, s->argv[i]);
        else if (o < COUNT_OF(options) && options[o].flag)
            *options[o].flag = true;
        else if (o == COUNT_OF(options) || ++i == s->argc)
            fail(s->arena->context, "bad option\n%s", usage);
        else if (options[o].text)
            *options[o].text = s->argv[i];
        else if (str_to_u64(str_of(s->argv[i]), &number) && number < VARIES)
            *options[o].number = (unsigned)number;
        else
            fail(s->arena->context, "%s takes a number", options[o].name);
    }
    if (s->wave != VARIES && s->wave != 32 && s->wave != 64)
        fail(s->arena->context, "--wave takes 32 or 64");
    if (s->without)
        s->features_left_out = generate_features(s->arena->context, str_of(s->without));
}

static void override(const Session *s, Settings *settings) {
    if (s->processor_names && s->processors.count == 1)
        snprintf(settings->processor, sizeof settings->processor, "%s", s->processor_names);
    if (s->features)
        snprintf(settings->features, sizeof settings->features, "%s%s", *s->features ? "," : "",
                 s->features);
    settings->wave = s->wave == VARIES ? settings->wave : s->wave;
    settings->level = s->level == VARIES ? settings->level : s->level;
    settings->sgprs = s->sgprs == VARIES ? settings->sgprs : s->sgprs;
    settings->vgprs = s->vgprs == VARIES ? settings->vgprs : s->vgprs;
}

/* Those that are named, or else all of amdgcn. */
static void list_processors(Session *s) {
    for (Str rest = str_of(s->processor_names ? s->processor_names : ""); rest.length;) {
        Str name = str_split(&rest, ',');
        Target target = target_create(s->arena->context, triple_of(name), name, STR(""));
        vec_push(s->arena, &s->processors, target.processor);
    }
    bool takes_all = !s->processors.count;
    for (unsigned i = 0; takes_all && processor_at(i); i++)
        if (processor_at(i)->generation != GEN_R600)
            vec_push(s->arena, &s->processors, processor_at(i));
    for (uint32_t i = 0; i < s->processors.count; i++) {
        bool is_new = true;
        for (uint32_t k = 0; k < s->generations.count; k++)
            is_new &= s->generations.at[k]->generation != s->processors.at[i]->generation;
        if (is_new)
            vec_push(s->arena, &s->generations, s->processors.at[i]);
    }
    if (s->each)
        s->count = s->each * s->generations.count;
}

/* The generations take turns. */
static const Processor *choose_processor(const Session *s, uint64_t seed, uint64_t *state) {
    const Processor *chosen = s->generations.at[seed % s->generations.count];
    for (uint32_t i = 0, seen = 0; i < s->processors.count; i++)
        if (s->processors.at[i]->generation == chosen->generation && !random_under(state, ++seen))
            chosen = s->processors.at[i];
    return chosen;
}

/* Modes that change the code, each where the processor has the feature beside it. */
static void choose_modes(const Target *target, uint64_t *state, Settings *settings) {
    static const struct {
        Feature needs;
        const char *mode;
    } modes[] = {{FEATURE_XNACK, "-xnack"},
                 {FEATURE_SRAMECC, "-sramecc"},
                 {FEATURE_WORKGROUP_PROCESSOR, "+cumode"},
                 {FEATURE_UNIFIED_VGPRS, "+tgsplit"},
                 {FEATURE_GLOBAL_INSTS, "+enable-flat-scratch"},
                 {FEATURE_HALF_REGISTERS, "+real-true16"},
                 {FEATURE_TRUE16, "-real-true16"},
                 {FEATURE_FLAT, "+flat-for-global"},
                 {FEATURE_FLAT_FOR_GLOBAL, "-flat-for-global"},
                 {FEATURE_UNALIGNED_ACCESS, "-unaligned-access-mode"}};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        size_t used = strlen(settings->features);
        if (random_next(state) % 6 == 0 && target_has(target, modes[i].needs))
            snprintf(settings->features + used, sizeof settings->features - used, ",%s",
                     modes[i].mode);
    }
}

static Str generate_case(const Session *s, uint64_t seed, Settings *settings) {
    uint64_t bits = random_next(&(uint64_t){hash_mix(seed, 3)});
    uint64_t state = hash_mix(seed, 4);
    const char *processor = choose_processor(s, seed, &state)->name;
    Target target =
        target_create(s->arena->context, triple_of(str_of(processor)), str_of(processor), STR(""));
    bool has_both = target_has(&target, FEATURE_WORKGROUP_PROCESSOR) &&
                    !target_has(&target, FEATURE_WAVE32_ONLY);
    *settings = (Settings){.seed = seed,
                           .wave = has_both && bits % 3 == 0 ? 64 : target.wave_size,
                           .level = (bits >> 8) % 4 ? 3 : 0,
                           .sgprs = (bits >> 16) % 4 ? 0 : 12 + (unsigned)(bits >> 24) % 24,
                           .vgprs = (bits >> 32) % 4 ? 0 : 4 + (unsigned)(bits >> 40) % 24};
    snprintf(settings->processor, sizeof settings->processor, "%s", processor);
    choose_modes(&target, &state, settings);
    override(s, settings);
    arena_reset(s->scratch);
    return generate_kernel(s->scratch, settings, s->features_left_out);
}

static void describe(const Settings *settings, const Outcome *outcome) {
    size_t length = strlen(outcome->message);
    length -= length && outcome->message[length - 1] == '\n';
    printf("seed %llu (%s%s, wave%u, -O%u, stress %u/%u): %s: %.*s\n", settings->seed,
           settings->processor, settings->features, settings->wave, settings->level,
           settings->sgprs, settings->vgprs, verdict_names[outcome->verdict], (int)length,
           outcome->message);
}

static void report(Session *s, Settings *settings, Str kernel, Outcome *outcome) {
    bool is_new = true;
    for (uint32_t i = 0; i < s->kinds.count; i++)
        is_new &= !outcomes_match(&s->kinds.at[i], outcome);
    if (is_new)
        vec_push(s->arena, &s->kinds, *outcome);
    s->failures++;
    bool shrinks = s->shrinks && (is_new || outcome->verdict == VERDICT_WRONG);
    if (shrinks) {
        s->shrinks--;
        kernel = shrink_case(s->scratch, &s->harness, settings, kernel, outcome);
    }
    describe(settings, outcome);
    Str text = case_text(s->scratch, settings, kernel);
    if (s->folder)
        write_file("random-kernels",
                   str_format(s->scratch, "%s/%llu.ll", s->folder, settings->seed).at, text.at,
                   text.length);
    else if (shrinks)
        fputs(text.at, stdout);
    fflush(stdout);
}

static bool is_late(const Session *s) {
    return s->seconds && time(NULL) - s->start >= s->seconds;
}

static void show_progress(Session *s) {
    bool in_place = isatty(STDERR_FILENO);
    time_t now = time(NULL);
    if (now - s->last_progress < (in_place ? 1 : 30))
        return;
    s->last_progress = now;
    fprintf(stderr, "%u of %u programs, %u failed%c", s->done, s->count, s->failures,
            in_place ? '\r' : '\n');
}

/* A child sends a byte for each seed that passes, and stops at the first that does not. */
static void run_until_failure(Session *s) {
    int ends[2];
    fflush(NULL);
    pid_t child = pipe(ends) ? -1 : fork();
    if (child < 0)
        fail(s->arena->context, "cannot start a process");
    if (!child) {
        Outcome outcome = {0};
        close(ends[0]);
        for (; s->done < s->count && !is_late(s); s->done++) {
            Settings settings;
            Str kernel = generate_case(s, (uint64_t)s->first + s->done, &settings);
            check_case(&s->harness, &settings, kernel, &outcome);
            if (outcome.verdict != VERDICT_PASS || write(ends[1], "", 1) != 1)
                break;
        }
        fflush(NULL);
        _exit(0);
    }
    close(ends[1]);
    for (char byte; read(ends[0], &byte, 1) == 1; s->done++)
        show_progress(s);
    close(ends[0]);
    waitpid(child, NULL, 0);
}

/* Nothing is spilled on VLIW. Up to one program in a hundred may be too large for the registers,
 * and another seed takes its place. */
static bool is_too_large(const Session *s, const Settings *settings, const Outcome *outcome) {
    return outcome->verdict == VERDICT_COMPILE_ERROR && is_vliw(str_of(settings->processor)) &&
           strstr(outcome->message, " registers") && s->too_large <= s->count / 100;
}

static void run_seeds(Session *s) {
    for (; s->done < s->count; s->done++) {
        if (!s->prints)
            run_until_failure(s);
        if (s->done == s->count || is_late(s))
            break;
        Settings settings;
        Outcome outcome;
        Str kernel = generate_case(s, (uint64_t)s->first + s->done, &settings);
        if (s->prints) {
            fputs(case_text(s->scratch, &settings, kernel).at, stdout);
            continue;
        }
        check_case_apart(&s->harness, &settings, kernel, &outcome);
        if (outcome.verdict == VERDICT_PASS)
            outcome = (Outcome){VERDICT_CRASH, "it failed after other seeds, but not alone"};
        if (is_too_large(s, &settings, &outcome)) {
            s->too_large++;
            s->count++;
        } else {
            report(s, &settings, kernel, &outcome);
        }
    }
}

/* In this process unless it is to be shrunk, so that a debugger sees a crash. */
static void run_file(Session *s, const char *path) {
    char *data;
    size_t size;
    if (!read_file("random-kernels", path, &data, &size))
        fail(s->arena->context, "cannot read a case");
    Str kernel = str_copy(s->arena, (Str){data, size});
    free(data);
    Settings settings;
    Outcome outcome;
    if (!case_parse(&kernel, &settings))
        fail(s->arena->context, "the first line of '%s' does not hold a case's settings", path);
    override(s, &settings);
    if (!s->shrinks)
        s->harness.seconds = 0;
    (s->shrinks ? check_case_apart : check_case)(&s->harness, &settings, kernel, &outcome);
    if (outcome.verdict != VERDICT_PASS)
        report(s, &settings, kernel, &outcome);
    s->done++;
}

static void run_session(Context *context, void *argument) {
    Session *s = argument;
    s->arena = arena_create(context);
    s->scratch = arena_create(context);
    read_arguments(s);
    list_processors(s);
    s->start = s->last_progress = time(NULL);
    for (uint32_t i = 0; i < s->files.count; i++)
        run_file(s, s->files.at[i]);
    if (!s->files.count)
        run_seeds(s);
    if (!s->prints && s->each) {
        printf("at least %u programs for the generation of each of:",
               s->done / s->generations.count);
        for (uint32_t i = 0; i < s->generations.count; i++)
            printf(" %s", s->generations.at[i]->name);
        putchar('\n');
    }
    if (s->too_large)
        printf("%u more were refused, as too large for the registers\n", s->too_large);
    if (!s->prints)
        printf("%u programs, %u failed\n", s->done - s->too_large, s->failures);
}

int main(int argc, char **argv) {
    Context context = {.file = "random-kernels"};
    Session session = {.argc = argc,
                       .argv = argv,
                       .harness.seconds = 20,
                       .first = 1,
                       .count = 100,
                       .wave = VARIES,
                       .level = VARIES,
                       .sgprs = VARIES,
                       .vgprs = VARIES};
    if (argc == 2 && !strcmp(argv[1], "--help")) {
        fputs(usage, stdout);
        return 0;
    }
    bool ok = context_try(&context, run_session, &session);
    if (context.messages)
        fputs(context.messages, stderr);
    free(context.messages);
    context_release(&context);
    return !ok ? 2 : session.failures != 0;
}
