/* A test case: a kernel as LLVM text, whose first line says how to compile and launch it.
 *
 * The kernel is @test(ptr addrspace(1) %out, ptr addrspace(1) %in, ptr addrspace(1) %counters,
 * ...). Each work-item has `stride` bytes of %out, which others of its group may reach past a
 * barrier. %in is only read, and %counters is only updated, by commutative atomics whose results
 * are not used. The input and the further arguments follow from the seed, but the first of those is
 * zero. */
#ifndef RANDOM_KERNELS_CASE_H
#define RANDOM_KERNELS_CASE_H

#include "../random.h"
#include "ir/ir.h"

enum { BUFFER_OUT, BUFFER_IN, BUFFER_COUNTERS, BUFFER_COUNT };
enum {
    INPUT_BYTES = 16384,
    COUNTER_BYTES = 256,
    TICKET_OFFSET = 248,
    MOST_SCALARS = 16,
    SCALAR_BYTES = 16
};

typedef struct Settings {
    unsigned long long seed;
    char processor[32];
    char features[96];                  /* for -mattr, each after a comma */
    unsigned wave, level, sgprs, vgprs; /* the last two shrink the register files */
    unsigned block, groups, stride;
} Settings;

typedef struct Memory {
    uint8_t *buffers[BUFFER_COUNT];
    size_t sizes[BUFFER_COUNT];
    uint8_t scalars[MOST_SCALARS][SCALAR_BYTES];
} Memory;

static inline bool is_vliw(Str processor) {
    const Processor *found = processor_by_name(processor);
    return found && found->generation == GEN_R600;
}

static inline Str triple_of(Str processor) {
    return is_vliw(processor) ? STR("r600") : STR("amdgcn-amd-amdhsa");
}

static inline Str settings_features(Arena *arena, const Settings *settings) {
    return str_format(arena, "+wavefrontsize%u%s", settings->wave, settings->features);
}

/* ---- generate.c ---- */

/* `settings` has the seed and the target, and gets the launch's shape. `without`
 * is a set of features. */
Str generate_kernel(Arena *arena, Settings *settings, unsigned without);
/* From a list of names. Fails on one that is unknown. */
unsigned generate_features(Context *context, Str names);

/* ---- interpret.c ---- */

/* Leaves the kernel's results in `memory`. Fails if they are not defined. */
void interpret(const Function *kernel, const Settings *settings, Memory *memory);

/* ---- check.c ---- */

typedef enum Verdict {
    VERDICT_PASS,
    VERDICT_INVALID, /* the program itself is ill-formed or undefined */
    VERDICT_COMPILE_ERROR,
    VERDICT_FAULT,
    VERDICT_WRONG,
    VERDICT_CRASH
} Verdict;

typedef struct Outcome {
    Verdict verdict;
    char message[1024];
} Outcome;

typedef struct Harness {
    const char *compiler; /* a program like llc to use instead of the library, or NULL */
    const char *skip_pass;
    bool trace;
    unsigned seconds; /* for one case */
} Harness;

Str case_text(Arena *arena, const Settings *settings, Str kernel);
/* Takes the first line off. */
bool case_parse(Str *text, Settings *settings);
void check_case(const Harness *harness, const Settings *settings, Str kernel, Outcome *outcome);
/* The same in a child process, so that it survives a crash or a hang. */
void check_case_apart(const Harness *harness, const Settings *settings, Str kernel,
                      Outcome *outcome);
/* Whether they look like one fault. */
bool outcomes_match(const Outcome *a, const Outcome *b);

/* ---- shrink.c ---- */

/* A smaller kernel that fails as `outcome` says; that and the settings are updated. */
Str shrink_case(Arena *arena, const Harness *harness, Settings *settings, Str kernel,
                Outcome *outcome);

#endif
