/* wavec_compile: from named options and bytes to a run of the pipeline. */
#include "api/objects.h"
#include "api/pipeline.h"
#include "object/asm.h"
#include "read/read.h"

enum { OLDEST = 4, NEWEST = 6 }; /* code object versions */

typedef struct Job {
    const wavec_options *settings;
    const char *name;
    Str input, output;
    Str triple, arch, cpu, features, file_type, language;
    bool disassemble;
    Options options;
    PipelineRequest request;
} Job;

typedef enum OptionKind {
    OPTION_TEXT,
    OPTION_LIST,
    OPTION_SWITCH,
    OPTION_NUMBER,
    OPTION_IGNORED
} OptionKind;

typedef struct Option {
    const char *name;
    OptionKind kind;
    size_t offset;
    unsigned least, most;
} Option;

#define OPTION(name, kind, member, least, most) {name, kind, offsetof(Job, member), least, most}

static const Option option_table[] = {
    OPTION("mtriple", OPTION_TEXT, triple, 0, 0),
    OPTION("march", OPTION_TEXT, arch, 0, 0),
    OPTION("mcpu", OPTION_TEXT, cpu, 0, 0),
    OPTION("mattr", OPTION_LIST, features, 0, 0),
    OPTION("O", OPTION_NUMBER, options.level, 0, 3),
    OPTION("j", OPTION_NUMBER, request.threads, 1, 256),
    OPTION("filetype", OPTION_TEXT, file_type, 0, 0),
    OPTION("x", OPTION_TEXT, language, 0, 0),
    OPTION("disassemble", OPTION_SWITCH, disassemble, 0, 0),
    OPTION("verify-machineinstrs", OPTION_SWITCH, options.verify, 0, 0),
    OPTION("amdhsa-code-object-version", OPTION_NUMBER, options.code_object_version, OLDEST,
           NEWEST),
    OPTION("amdgpu-kernarg-preload-count", OPTION_NUMBER, options.kernarg_preload_count, 0, 1024),
    {"global-isel", .kind = OPTION_IGNORED},
    {"global-isel-abort", .kind = OPTION_IGNORED},
    {"new-reg-bank-select", .kind = OPTION_IGNORED},
    {"relocation-model", .kind = OPTION_IGNORED},
    OPTION("stress-sgprs", OPTION_NUMBER, options.stress_sgprs, 0, 128),
    OPTION("stress-vgprs", OPTION_NUMBER, options.stress_vgprs, 0, 1024),
    OPTION("print-after", OPTION_LIST, request.print_after, 0, 0),
    OPTION("stop-after", OPTION_TEXT, request.stop_after, 0, 0),
    OPTION("run-pass", OPTION_LIST, request.run_pass, 0, 0),
    OPTION("skip-pass", OPTION_LIST, request.skip_pass, 0, 0),
    OPTION("time-passes", OPTION_SWITCH, request.time_passes, 0, 0),
};

static void apply(Arena *arena, const Option *option, Str value, void *field) {
    Str *text = field;
    uint64_t number;
    switch (option->kind) {
    case OPTION_IGNORED:
        break;
    case OPTION_LIST:
        *text =
            text->length ? str_format(arena, "%.*s,%.*s", STR_ARG(*text), STR_ARG(value)) : value;
        break;
    case OPTION_TEXT:
        *text = value;
        break;
    case OPTION_SWITCH:
        *(bool *)field = str_is(value, "1") || str_is(value, "true");
        if (!*(bool *)field && !str_is(value, "0") && !str_is(value, "false"))
            fail(arena->context, "-%s takes 0 or 1, not '%s'", option->name, value.at);
        break;
    case OPTION_NUMBER:
        if (!str_to_u64(value, &number) || number < option->least || number > option->most)
            fail(arena->context, "-%s takes a number from %u to %u, not '%s'", option->name,
                 option->least, option->most, value.at);
        *(unsigned *)field = (unsigned)number;
        break;
    }
}

static void read_options(Arena *arena, Job *job) {
    Context *context = arena->context;
    for (const Setting *at = job->settings ? job->settings->first : NULL; at; at = at->next) {
        const Option *option = option_table;
        const Option *end = option_table + COUNT_OF(option_table);
        while (option < end && strcmp(option->name, at->name) != 0)
            option++;
        if (option == end)
            fail(context, "there is no option -%s", at->name);
        apply(arena, option, str_of(at->value), (char *)job + option->offset);
    }
    if (str_is(job->file_type, "obj"))
        job->options.file_type = FILE_OBJECT;
    else if (str_is(job->file_type, "null"))
        job->options.file_type = FILE_NULL;
    else if (!str_is(job->file_type, "asm"))
        fail(context, "-filetype takes asm, obj or null, not '%s'", job->file_type.at);
    if (!str_is(job->language, "ir") && !str_is(job->language, "assembler"))
        fail(context, "-x takes ir or assembler, not '%s'", job->language.at);
}

/* As in llc, -march replaces the first part of whichever triple there is. */
static Str chosen_triple(Arena *arena, const Job *job, Str own) {
    Str triple = job->triple.length ? job->triple : own;
    if (!job->arch.length)
        return triple;
    str_split(&triple, '-');
    return str_format(arena, "%s%s%.*s", job->arch.at, triple.length ? "-" : "", STR_ARG(triple));
}

static unsigned code_object_version(const Module *module, unsigned requested) {
    const Metadata *flag = module_flag(module, "amdhsa_code_object_version");
    if (!flag)
        return requested ? requested : NEWEST;
    if (flag->value % 100 || flag->value / 100 < OLDEST || flag->value / 100 > NEWEST)
        fail(module->context,
             "the module asks for code object version %llu; 400, 500 and 600 "
             "are supported",
             (unsigned long long)flag->value);
    return (unsigned)(flag->value / 100);
}

/* Cuts the machine functions off a dump. Gives them, and the line where they start. */
static Str take_machine_text(Str *input, uint32_t *line) {
    if (!str_starts_with(*input, "; wavec"))
        return (Str){0};
    *line = 1;
    for (Str rest = *input; rest.length; str_split(&rest, '\n')) {
        ++*line;
        size_t before = input->length - rest.length;
        if (str_consume(&rest, MACHINE_MARKER)) {
            input->length = before;
            return rest;
        }
    }
    return (Str){0};
}

static Str assemble(Arena *arena, const Job *job) {
    if (job->options.file_type == FILE_ASSEMBLY)
        fail(arena->context, "assembly becomes an object: give -filetype=obj");
    Str triple = STR("amdgcn-amd-amdhsa");
    Str cpu = {0};
    asm_find_target(job->input, &triple, &cpu);
    /* The file's target id may say more than the name of the same processor. */
    if (job->cpu.length && !str_equal(job->cpu, str_split(&(Str){cpu.at, cpu.length}, ':')))
        cpu = job->cpu;
    Str features = str_format(arena, "%.*s,-assembly-only", STR_ARG(job->features));
    Target target = target_create(arena->context, chosen_triple(arena, job, triple), cpu, features);
    unsigned version = job->options.code_object_version;
    return asm_object(arena, &target, version ? version : NEWEST, job->input);
}

static Str compile_ir(Context *context, Job *job) {
    double start = job->request.time_passes ? pipeline_clock() : 0;
    uint32_t machine_line = 0;
    Str machine_text = take_machine_text(&job->input, &machine_line);
    Module *module = read_module(context, job->input);
    module->options = job->options;
    module->options.code_object_version =
        code_object_version(module, job->options.code_object_version);
    module_configure(module, chosen_triple(module->arena, job, module->triple), job->cpu,
                     job->features);
    if (job->request.time_passes)
        job->request.read_seconds = pipeline_clock() - start;
    return pipeline_run(module, &job->request, machine_text, machine_line);
}

static void compile(Context *context, void *argument) {
    Job *job = argument;
    Arena *arena = arena_create(context);
    read_options(arena, job);
    context->file = job->name;
    if (job->disassemble)
        job->output = asm_disassemble(arena, job->input, job->features);
    else if (str_is(job->language, "assembler"))
        job->output = assemble(arena, job);
    else
        job->output = compile_ir(context, job);
    if (job->options.file_type == FILE_NULL)
        job->output.length = 0;
}

wavec_result *wavec_compile(const wavec_options *options, const char *name, const void *input,
                            size_t size) {
    Context context = {0};
    Job job = {.settings = options,
               .name = name ? name : "<input>",
               .input = input ? (Str){input, size} : STR(""),
               .file_type = STR("asm"),
               .language = STR("ir"),
               .options.level = 2};
    bool ok = context_try(&context, compile, &job);
    return result_finish(&context, ok ? WAVEC_OK : WAVEC_ERROR, ok ? job.output : (Str){0});
}

const char *wavec_processor_name(size_t index) {
    const Processor *processor;
    for (unsigned at = 0; (processor = processor_at(at)); at++)
        if (!bitset_has(processor->features.words, FEATURE_ASSEMBLY_ONLY) && !index--)
            return processor->name;
    return NULL;
}
