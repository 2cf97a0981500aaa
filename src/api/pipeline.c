#include "api/pipeline.h"

#include <time.h>

#include "api/passes.h"
#include "api/threads.h"
#include "gcn/abi.h"
#include "gcn/passes.h"
#include "gcn/text.h"
#include "ir/text.h"
#include "opt/passes.h"

typedef uint64_t PassSet;

typedef struct Run {
    Module *module;
    PassTable passes;
    unsigned threads;
    PassSet enabled, printed;
    bool timed;
    bool dumps; /* the output is the IR after `last` */
    unsigned last;
    Buffer machine_dump;
    VEC(const R600Code *) codes;
    double seconds[MOST_PASSES + 1], clock; /* emitting comes after the passes */
} Run;

/* A function in the forms that it has so far. */
typedef struct Forms {
    Function *function;
    MFunction *machine;
    R600Function *vliw;
} Forms;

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

static unsigned find_pass(const Run *run, Str name) {
    Module *module = run->module;
    Buffer known = {.arena = module->scratch};
    for (unsigned i = 0; i < run->passes.count; i++) {
        if (str_is(name, run->passes.at[i].name) ||
            (run->passes.at[i].alias && str_is(name, run->passes.at[i].alias)))
            return i;
        buffer_printf(&known, "%s%s", i ? ", " : "", run->passes.at[i].name);
    }
    fail(module->context, "there is no pass '%.*s'; the passes are %s", STR_ARG(name), known.at);
}

static PassSet find_passes(const Run *run, Str names) {
    PassSet set = 0;
    if (str_is(names, "all"))
        return low_bits(run->passes.count);
    while (names.length)
        set |= pass_bit(find_pass(run, str_split(&names, ',')));
    return set;
}

static PassSet passes_with(const Run *run, unsigned flag) {
    PassSet set = 0;
    for (unsigned i = 0; i < run->passes.count; i++)
        set |= run->passes.at[i].flags & flag ? pass_bit(i) : 0;
    return set;
}

/* Adds the required passes that the input has not been through, and those whose results a dump
 * does not hold. */
static PassSet with_prerequisites(const Run *run, PassSet set) {
    const Module *module = run->module;
    unsigned done = module->stage.length ? find_pass(run, module->stage) : PASS_READ;
    PassSet needed = set | (low_bits(64 - leading_zeros(set)) & ~low_bits(done + 1));
    for (unsigned i = run->passes.count; --i;)
        if (contains(needed, i) && (run->passes.at[i].flags & NEEDS_PREVIOUS))
            needed |= pass_bit(i - 1);
    if (needed & passes_with(run, NEEDS_SHAPE))
        needed |= pass_bit(find_pass(run, STR("shape-cfg")));
    return set | (needed & ~passes_with(run, OPTIONAL));
}

static void plan(Run *run, const PipelineRequest *request) {
    Module *module = run->module;
    PassSet optional = passes_with(run, OPTIONAL);
    PassSet skipped = find_passes(run, request->skip_pass);
    if (skipped & ~optional)
        fail(module->context, "the pass '%s' is not optional",
             run->passes.at[trailing_zeros(skipped & ~optional)].name);
    run->printed = find_passes(run, request->print_after);
    run->enabled = low_bits(run->passes.count) & ~(module->options.level ? skipped : optional);
    run->dumps = request->stop_after.length || request->run_pass.length;
    run->last = run->passes.count - 1;
    if (request->run_pass.length) {
        run->enabled = with_prerequisites(run, find_passes(run, request->run_pass));
        run->last = 63 - leading_zeros(run->enabled);
    } else if (request->stop_after.length) {
        run->last = find_pass(run, request->stop_after);
        run->enabled &= low_bits(run->last + 1);
    }
    if (!module->stage.length)
        return;
    /* What abi-lower records about a module is not in the text. */
    unsigned done = find_pass(run, module->stage);
    bool lowered = done >= find_pass(run, STR("abi-lower"));
    if (lowered && (run->enabled & passes_with(run, NEEDS_ABI)))
        fail(module->context,
             "a dump from after '%s' lacks the ABI's state, so it cannot go through '%s'; "
             "give other passes with -run-pass",
             run->passes.at[done].name,
             run->passes.at[trailing_zeros(run->enabled & passes_with(run, NEEDS_ABI))].name);
}

static void end_timing(Run *run, const Module *module, unsigned index) {
    arena_reset(module->scratch);
    if (!run->timed)
        return;
    double now = pipeline_clock();
    run->seconds[index] += now - run->clock;
    run->clock = now;
}

static void print_machine(Forms forms, Buffer *text) {
    if (forms.machine)
        mir_print(forms.machine, text);
    else
        r600_print(forms.vliw, text);
}

static void log_dump(Run *run, unsigned index, Forms forms) {
    Buffer text = {.arena = run->module->scratch};
    buffer_printf(&text, "; after %s\n", run->passes.at[index].name);
    if (forms.machine || forms.vliw)
        print_machine(forms, &text);
    else if (forms.function)
        ir_print_function(forms.function, &text);
    else
        ir_print_module(run->module, run->passes.at[index].name, &text);
    context_log(run->module->context, text.at, text.length);
}

typedef struct Checked {
    const Pass *pass;
    Forms forms;
} Checked;

static void verify(Context *context, void *argument) {
    (void)context;
    const Checked *checked = argument;
    if (checked->forms.machine)
        mir_verify(checked->forms.machine, checked->pass->stage);
    else if (!checked->forms.vliw)
        ir_verify(checked->forms.function, checked->pass->flags & LEGAL);
}

static void after_pass(Run *run, unsigned index, Forms forms) {
    const Module *module = forms.function ? forms.function->module : run->module;
    if (contains(run->printed, index))
        log_dump(run, index, forms);
    Checked checked = {&run->passes.at[index], forms};
    if (module->options.verify && forms.function && !context_try(module->context, verify, &checked))
        fail(module->context, "the verifier failed after the pass '%s'", checked.pass->name);
    end_timing(run, module, index);
}

/* Changes `run` only to print or to time. */
static Forms run_passes(Run *run, Forms forms) {
    for (unsigned i = FIRST_FUNCTION_PASS; i <= run->last; i++) {
        const Pass *pass = &run->passes.at[i];
        if (!contains(run->enabled, i))
            continue;
        if (pass->generic) {
            pass->generic(forms.function);
        } else if (pass->machine) {
            forms.machine = forms.machine ? forms.machine : mir_create(forms.function);
            if (!(pass->flags & NOT_QUICK) || !forms.machine->is_quick)
                pass->machine(forms.machine);
        } else {
            forms.vliw = forms.vliw ? forms.vliw : r600_create(forms.function);
            pass->vliw(forms.vliw);
        }
        after_pass(run, i, forms);
    }
    return forms;
}

static void run_function(Run *run, Function *function, MFunction *machine) {
    Forms forms = run_passes(run, (Forms){function, machine, NULL});
    Arena *lasting = run->module->arena;
    if (!run->dumps && forms.vliw) {
        vec_push(lasting, &run->codes, r600_encode(forms.vliw, lasting));
    } else if (!run->dumps) {
        emit_function(forms.machine);
    } else if (forms.machine || forms.vliw) {
        print_machine(forms, &run->machine_dump);
        function->blocks.count = 0;
        ir_insert(ir_new_block(function), NULL,
                  ir_new(function, OP_UNREACHABLE, &type_void, 0, NULL));
    }
    end_timing(run, run->module, run->passes.count);
}

/* Gives the functions to compile, in their order. */
static FunctionVec prepare_module(Run *run) {
    Module *module = run->module;
    bool is_vliw = target_has(&module->target, FEATURE_VLIW);
    if (contains(run->enabled, PASS_INLINE)) {
        if (is_vliw)
            r600_prepare_module(module);
        else
            abi_export_handles(module);
        inline_calls(module);
    }
    FunctionVec functions = {0};
    if (!is_vliw && (run->enabled & passes_with(run, NEEDS_ABI))) {
        functions = abi_prepare_module(module);
    } else {
        for (uint32_t i = 0; i < module->globals.count; i++) {
            Function *function = module->globals.at[i]->function;
            if (function && function->blocks.count)
                vec_push(module->arena, &functions, function);
        }
    }
    functions.at = arena_copy(module->arena, functions.at, functions.count * sizeof(Function *));
    return functions;
}

static MFunction *compile_on_thread(void *run, Function *function) {
    return run_passes(run, (Forms){.function = function}).machine;
}

static void run_module(Run *run) {
    Module *module = run->module;
    after_pass(run, PASS_READ, (Forms){0});
    FunctionVec functions = prepare_module(run);
    after_pass(run, PASS_INLINE, (Forms){0});
    if (run->threads > 1 && functions.count > 1 && !run->dumps && !run->printed && !run->timed &&
        !target_has(&module->target, FEATURE_VLIW)) {
        threads_compile(&(ThreadWork){module, functions, run->threads, compile_on_thread, run});
        return;
    }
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
    unsigned done = find_pass(run, module->stage);
    unsigned first = trailing_zeros(run->enabled);
    bool fits = run->passes.at[done].machine && run->passes.at[first].machine && first > 0 &&
                run->passes.at[done].stage == run->passes.at[first - 1].stage;
    if (run->passes.at[done].stage > MIR_WAVE)
        fail(module->context,
             "a dump from after '%s' lacks the allocator's state; use one from "
             "before 'spill'",
             run->passes.at[done].name);
    if (!run->dumps || !fits)
        fail(module->context, "'%s' cannot run on a dump from after '%s'",
             run->passes.at[first].name, run->passes.at[done].name);
    for (MFunction *machine; (machine = mir_parse(module, &text, &line));) {
        mir_verify(machine, run->passes.at[done].stage);
        run_function(run, machine->function, machine);
    }
}

static void log_times(const Run *run) {
    double total = 0;
    for (unsigned i = 0; i <= run->passes.count; i++)
        total += run->seconds[i];
    Buffer text = {.arena = run->module->scratch};
    for (unsigned i = 0; i <= run->passes.count; i++)
        buffer_printf(&text, "%10.3f ms %5.1f%%  %s\n", run->seconds[i] * 1e3,
                      total > 0 ? run->seconds[i] / total * 100 : 0,
                      i < run->passes.count ? run->passes.at[i].name : "emit");
    buffer_printf(&text, "%10.3f ms 100.0%%  total\n", total * 1e3);
    context_log(run->module->context, text.at, text.length);
}

Str pipeline_run(Module *module, const PipelineRequest *request, Str machine_text,
                 uint32_t machine_line) {
    Run run = {.module = module,
               .passes = passes_for(&module->target),
               .threads = request->threads,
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
        ir_print_module(module, run.passes.at[run.last].name, &text);
        if (run.machine_dump.length) {
            buffer_text(&text, "\n" MACHINE_MARKER);
            buffer_bytes(&text, run.machine_dump.at, run.machine_dump.length);
        }
        output = (Str){text.at, text.length};
    } else if (target_has(&module->target, FEATURE_VLIW)) {
        output = r600_emit_module(module, run.codes.at, run.codes.count);
    } else {
        output = emit_module(module);
    }
    if (run.timed) {
        run.seconds[run.passes.count] += pipeline_clock() - run.clock;
        log_times(&run);
    }
    return output;
}
