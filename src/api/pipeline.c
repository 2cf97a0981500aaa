#include "api/pipeline.h"

#include <time.h>

#include "gcn/abi.h"
#include "gcn/passes.h"
#include "gcn/select/select.h"
#include "gcn/text.h"
#include "ir/text.h"
#include "opt/passes.h"
#include "opt/quads.h"

static void finish_gcn_cfg(Function *function) {
    finish_cfg(function, select_scalar_args);
}

static void select_function(MFunction *function) {
    mir_mirror_blocks(function);
    abi_begin_function(function);
    select_instructions(function);
}

static void assign_and_check(MFunction *function) {
    assign_registers(function);
    if (function->options->verify)
        check_allocation(function);
}

static void lower_function(MFunction *function) {
    lower_to_code(function);
    function->has_code = true;
}

enum {
    OPTIONAL = 1,    /* an optimization: -O0 skips it */
    LEGAL = 2,       /* leaves legal form */
    NEEDS_SHAPE = 4, /* these say what must run first when the pass runs alone on a dump */
    NEEDS_ABI = 8,
    NEEDS_PREVIOUS = 16
};

typedef struct Pass {
    const char *name;
    const char *alias; /* the name of the matching stage of LLVM's GlobalISel */
    void (*generic)(Function *function);
    void (*machine)(MFunction *function);
    uint8_t flags;
    uint8_t stage; /* MirStage that a machine pass leaves */
} Pass;

/* "read" and "inline" work on the whole module. Then each function goes through all the rest. */
static const Pass passes[] = {
    {"read", "irtranslator", .flags = 0},
    {"inline", .flags = 0},
    {"expand", .generic = expand_operations},
    {"expand-arithmetic", .generic = expand_arithmetic},
    {"shape-cfg", .generic = shape_cfg},
    {"lower-quads", .generic = lower_quads, .flags = NEEDS_SHAPE},
    {"analyze-memory", .generic = analyze_memory, .flags = OPTIONAL | NEEDS_SHAPE},
    {"abi-lower", .generic = abi_lower, .flags = NEEDS_SHAPE | NEEDS_ABI},
    {"uniformity", .generic = analyze_uniformity, .flags = NEEDS_SHAPE},
    {"legalize", "legalizer", .generic = legalize, .flags = LEGAL | NEEDS_SHAPE},
    {"optimize", .generic = optimize, .flags = LEGAL | OPTIONAL | NEEDS_SHAPE},
    {"finish-cfg", "regbankselect", .generic = finish_gcn_cfg, .flags = LEGAL | NEEDS_SHAPE},
    {"select", "instruction-select", .machine = select_function, .flags = NEEDS_SHAPE | NEEDS_ABI,
     .stage = MIR_SELECTED},
    {"wave-cfg", .machine = build_wave_cfg, .stage = MIR_WAVE},
    {"liveness", .machine = analyze_liveness, .stage = MIR_WAVE},
    {"schedule", .machine = schedule, .flags = OPTIONAL | NEEDS_PREVIOUS, .stage = MIR_WAVE},
    {"spill", .machine = spill_registers, .flags = NEEDS_PREVIOUS, .stage = MIR_SPILLED},
    {"assign", .machine = assign_and_check, .flags = NEEDS_PREVIOUS, .stage = MIR_ASSIGNED},
    {"lower", .machine = lower_function, .flags = NEEDS_PREVIOUS | NEEDS_ABI, .stage = MIR_CODE},
    {"simplify-branches", .machine = simplify_branches, .stage = MIR_CODE},
    {"open-lds", .machine = select_open_lds, .stage = MIR_CODE},
    {"memory-model", .machine = lower_memory_model, .stage = MIR_CODE},
    {"pair", .machine = pair_instructions, .flags = OPTIONAL, .stage = MIR_CODE},
    {"waits", .machine = insert_waits, .stage = MIR_CODE},
    {"hazards", .machine = resolve_hazards, .stage = MIR_CODE},
};

enum { PASS_READ, PASS_INLINE, FIRST_FUNCTION_PASS, PASS_COUNT = COUNT_OF(passes) };
enum { TIME_EMIT = PASS_COUNT, TIME_COUNT };

typedef uint64_t PassSet;

typedef struct Run {
    Module *module;
    PassSet enabled, printed;
    bool timed;
    bool dumps; /* the output is the IR after `last` */
    unsigned last;
    Buffer machine_dump;
    double seconds[TIME_COUNT], clock;
} Run;

double pipeline_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static PassSet pass_bit(unsigned index) {
    return (PassSet)1 << index;
}

static bool contains(PassSet set, unsigned index) {
    return (set & pass_bit(index)) != 0;
}

static unsigned find_pass(Module *module, Str name) {
    Buffer known = {.arena = module->scratch};
    for (unsigned i = 0; i < PASS_COUNT; i++) {
        if (str_is(name, passes[i].name) || (passes[i].alias && str_is(name, passes[i].alias)))
            return i;
        buffer_printf(&known, "%s%s", i ? ", " : "", passes[i].name);
    }
    fail(module->context, "there is no pass '%.*s'; the passes are %s", STR_ARG(name), known.at);
}

static PassSet find_passes(Module *module, Str names) {
    PassSet set = 0;
    if (str_is(names, "all"))
        return low_bits(PASS_COUNT);
    while (names.length)
        set |= pass_bit(find_pass(module, str_split(&names, ',')));
    return set;
}

static PassSet passes_with(unsigned flag) {
    PassSet set = 0;
    for (unsigned i = 0; i < PASS_COUNT; i++)
        set |= passes[i].flags & flag ? pass_bit(i) : 0;
    return set;
}

/* Adds the required passes that the input has not been through, and those whose results a dump
 * does not hold. */
static PassSet with_prerequisites(Module *module, PassSet set) {
    unsigned done = module->stage.length ? find_pass(module, module->stage) : PASS_READ;
    PassSet needed = set | (low_bits(64 - leading_zeros(set)) & ~low_bits(done + 1));
    for (unsigned i = PASS_COUNT; --i;)
        if (contains(needed, i) && (passes[i].flags & NEEDS_PREVIOUS))
            needed |= pass_bit(i - 1);
    if (needed & passes_with(NEEDS_SHAPE))
        needed |= pass_bit(find_pass(module, STR("shape-cfg")));
    return set | (needed & ~passes_with(OPTIONAL));
}

static void plan(Run *run, const PipelineRequest *request) {
    Module *module = run->module;
    PassSet optional = passes_with(OPTIONAL);
    PassSet skipped = find_passes(module, request->skip_pass);
    if (skipped & ~optional)
        fail(module->context, "the pass '%s' is not optional",
             passes[trailing_zeros(skipped & ~optional)].name);
    run->printed = find_passes(module, request->print_after);
    run->enabled = low_bits(PASS_COUNT) & ~(module->options.level ? skipped : optional);
    run->dumps = request->stop_after.length || request->run_pass.length;
    run->last = PASS_COUNT - 1;
    if (request->run_pass.length) {
        run->enabled = with_prerequisites(module, find_passes(module, request->run_pass));
        run->last = 63 - leading_zeros(run->enabled);
    } else if (request->stop_after.length) {
        run->last = find_pass(module, request->stop_after);
        run->enabled &= low_bits(run->last + 1);
    }
    if (!module->stage.length)
        return;
    /* What abi-lower records about a module is not in the text. */
    unsigned done = find_pass(module, module->stage);
    bool lowered = done >= find_pass(module, STR("abi-lower"));
    if (lowered && (run->enabled & passes_with(NEEDS_ABI)))
        fail(module->context,
             "a dump from after '%s' lacks the ABI's state, so it cannot go through '%s'; "
             "give other passes with -run-pass",
             passes[done].name, passes[trailing_zeros(run->enabled & passes_with(NEEDS_ABI))].name);
}

static void end_timing(Run *run, unsigned index) {
    arena_reset(run->module->scratch);
    if (!run->timed)
        return;
    double now = pipeline_clock();
    run->seconds[index] += now - run->clock;
    run->clock = now;
}

static void log_dump(Run *run, unsigned index, const Function *function, const MFunction *machine) {
    Buffer text = {.arena = run->module->scratch};
    buffer_printf(&text, "; after %s\n", passes[index].name);
    if (machine)
        mir_print(machine, &text);
    else if (function)
        ir_print_function(function, &text);
    else
        ir_print_module(run->module, passes[index].name, &text);
    context_log(run->module->context, text.at, text.length);
}

typedef struct Checked {
    const Pass *pass;
    const Function *function;
    const MFunction *machine;
} Checked;

static void verify(Context *context, void *argument) {
    (void)context;
    const Checked *checked = argument;
    if (checked->machine)
        mir_verify(checked->machine, checked->pass->stage);
    else
        ir_verify(checked->function, checked->pass->flags & LEGAL);
}

static void after_pass(Run *run, unsigned index, const Function *function,
                       const MFunction *machine) {
    Context *context = run->module->context;
    if (contains(run->printed, index))
        log_dump(run, index, function, machine);
    Checked checked = {&passes[index], function, machine};
    if (run->module->options.verify && function && !context_try(context, verify, &checked))
        fail(context, "the verifier failed after the pass '%s'", passes[index].name);
    end_timing(run, index);
}

static void run_function(Run *run, Function *function, MFunction *machine) {
    for (unsigned i = FIRST_FUNCTION_PASS; i <= run->last; i++) {
        const Pass *pass = &passes[i];
        if (!contains(run->enabled, i))
            continue;
        if (pass->generic) {
            pass->generic(function);
        } else if (pass->machine) {
            machine = machine ? machine : mir_create(function);
            pass->machine(machine);
        }
        after_pass(run, i, function, machine);
    }
    if (!run->dumps) {
        emit_function(machine);
    } else if (machine) {
        mir_print(machine, &run->machine_dump);
        function->blocks.count = 0;
        ir_insert(ir_new_block(function), NULL,
                  ir_new(function, OP_UNREACHABLE, &type_void, 0, NULL));
    }
    end_timing(run, TIME_EMIT);
}

static void run_module(Run *run) {
    Module *module = run->module;
    after_pass(run, PASS_READ, NULL, NULL);
    if (contains(run->enabled, PASS_INLINE)) {
        abi_export_handles(module);
        inline_calls(module);
    }
    FunctionVec functions = {0};
    if (run->enabled & passes_with(NEEDS_ABI)) {
        functions = abi_prepare_module(module);
    } else {
        for (uint32_t i = 0; i < module->globals.count; i++) {
            Function *function = module->globals.at[i]->function;
            if (function && function->blocks.count)
                vec_push(module->arena, &functions, function);
        }
    }
    functions.at = arena_copy(module->arena, functions.at, functions.count * sizeof(Function *));
    after_pass(run, PASS_INLINE, NULL, NULL);
    Arena *arena = arena_create(module->context);
    for (uint32_t i = 0; i < functions.count; i++) {
        functions.at[i]->arena = arena;
        run_function(run, functions.at[i], NULL);
        if (!run->dumps)
            arena_reset(arena);
    }
}

/* A dump is checked before a pass may rely on it. */
static void run_machine_dump(Run *run, Str text, uint32_t line) {
    Module *module = run->module;
    unsigned done = find_pass(module, module->stage);
    unsigned first = trailing_zeros(run->enabled);
    bool fits = passes[done].machine && passes[first].machine && first > 0 &&
                passes[done].stage == passes[first - 1].stage;
    if (passes[done].stage > MIR_WAVE)
        fail(module->context,
             "a dump from after '%s' lacks the allocator's state; use one from "
             "before 'spill'",
             passes[done].name);
    if (!run->dumps || !fits)
        fail(module->context, "'%s' cannot run on a dump from after '%s'", passes[first].name,
             passes[done].name);
    for (MFunction *machine; (machine = mir_parse(module, &text, &line));) {
        mir_verify(machine, passes[done].stage);
        run_function(run, machine->function, machine);
    }
}

static void log_times(const Run *run) {
    double total = 0;
    for (unsigned i = 0; i < TIME_COUNT; i++)
        total += run->seconds[i];
    Buffer text = {.arena = run->module->scratch};
    for (unsigned i = 0; i < TIME_COUNT; i++)
        buffer_printf(&text, "%10.3f ms %5.1f%%  %s\n", run->seconds[i] * 1e3,
                      total > 0 ? run->seconds[i] / total * 100 : 0,
                      i < PASS_COUNT ? passes[i].name : "emit");
    buffer_printf(&text, "%10.3f ms 100.0%%  total\n", total * 1e3);
    context_log(run->module->context, text.at, text.length);
}

Str pipeline_run(Module *module, const PipelineRequest *request, Str machine_text,
                 uint32_t machine_line) {
    Run run = {.module = module,
               .timed = request->time_passes,
               .machine_dump = {.arena = module->arena},
               .seconds[PASS_READ] = request->read_seconds,
               .clock = request->time_passes ? pipeline_clock() : 0};
    plan(&run, request);
    if (machine_text.length)
        run_machine_dump(&run, machine_text, machine_line);
    else
        run_module(&run);
    Str output;
    if (run.dumps) {
        Buffer text = {.arena = module->arena};
        ir_print_module(module, passes[run.last].name, &text);
        if (run.machine_dump.length) {
            buffer_text(&text, "\n" MACHINE_MARKER);
            buffer_bytes(&text, run.machine_dump.at, run.machine_dump.length);
        }
        output = (Str){text.at, text.length};
    } else {
        output = emit_module(module);
    }
    if (run.timed) {
        run.seconds[TIME_EMIT] += pipeline_clock() - run.clock;
        log_times(&run);
    }
    return output;
}
