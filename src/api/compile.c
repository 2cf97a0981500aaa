/* wavec_compile: from named options and inputs to a run of the pipeline, the assembler or the
 * linker. */
#include "api/options.h"
#include "gcn/report/report.h"
#include "object/asm.h"
#include "object/link.h"
#include "object/r600.h"
#include "read/read.h"

typedef struct Job {
    const wavec_options *settings;
    const wavec_input *inputs;
    size_t input_count;
    Arena *arena;
    Choices choices;
    Report report;
    ResultParts result;
} Job;

/* As in llc, -march replaces the first part of whichever triple there is. */
static Str chosen_triple(Arena *arena, const Choices *choices, Str own) {
    Str triple = choices->triple.length ? choices->triple : own;
    if (!choices->arch.length)
        return triple;
    str_split(&triple, '-');
    return str_format(arena, "%s%s%.*s", choices->arch.at, triple.length ? "-" : "",
                      STR_ARG(triple));
}

static unsigned code_object_version(const Module *module, unsigned requested) {
    const Metadata *flag = module_flag(module, "amdhsa_code_object_version");
    if (!flag)
        return requested ? requested : NEWEST_CODE_OBJECT;
    if (flag->value % 100 || flag->value / 100 < OLDEST_CODE_OBJECT ||
        flag->value / 100 > NEWEST_CODE_OBJECT)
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

static Str assemble(Arena *arena, const Choices *choices, Str text) {
    if (choices->output_type == OUTPUT_ASM)
        fail(arena->context, "assembly becomes an object: give -filetype=obj");
    Str triple = STR("amdgcn-amd-amdhsa");
    Str cpu = {0};
    asm_find_target(text, &triple, &cpu);
    /* The file's target id may say more than the name of the same processor. */
    if (choices->cpu.length && !str_equal(choices->cpu, str_split(&(Str){cpu.at, cpu.length}, ':')))
        cpu = choices->cpu;
    Target target = target_create(arena->context, chosen_triple(arena, choices, triple), cpu,
                                  choices->features);
    unsigned version = choices->options.code_object_version;
    return asm_object(arena, &target, version ? version : NEWEST_CODE_OBJECT, text);
}

static Str compile_ir(Job *job, ReadInput *inputs, uint32_t count) {
    Context *context = job->arena->context;
    Choices *choices = &job->choices;
    double start = choices->request.time_passes ? pipeline_clock() : 0;
    uint32_t machine_line = 0;
    Str machine_text = count == 1 ? take_machine_text(&inputs->data, &machine_line) : (Str){0};
    context->file = inputs->name;
    Module *module =
        read_inputs(context, inputs, count, chosen_triple(job->arena, choices, (Str){0}));
    module->options = choices->options;
    module->options.code_object_version =
        code_object_version(module, choices->options.code_object_version);
    module->report = &job->report;
    job->report.ir_text = count == 1 ? inputs->data : (Str){0};
    options_apply_to_functions(module, choices);
    module_configure(module, chosen_triple(module->arena, choices, module->triple), choices->cpu,
                     choices->features);
    if (choices->request.time_passes)
        choices->request.read_seconds = pipeline_clock() - start;
    return pipeline_run(module, &choices->request, machine_text, machine_line);
}

static const char *name_of(const wavec_input *input) {
    return input->name ? input->name : "<input>";
}

static Str bytes_of(const wavec_input *input) {
    return input->data ? (Str){input->data, input->size} : STR("");
}

/* Of the first input that is no library, or NULL. */
static const char *main_name(const Job *job) {
    for (size_t i = 0; i < job->input_count; i++)
        if (job->inputs[i].kind != WAVEC_INPUT_LIBRARY)
            return name_of(&job->inputs[i]);
    return NULL;
}

/* All IR becomes one object, and each assembly file another; objects are taken as they are. */
static Str translate(Job *job) {
    Context *context = job->arena->context;
    const Choices *choices = &job->choices;
    bool dumps = choices->request.stop_after.length || choices->request.run_pass.length;
    bool links = choices->output_type == OUTPUT_HSACO && !dumps;
    ReadInput *modules = NEW_RAW(job->arena, ReadInput, job->input_count);
    LinkInput *objects = NEW_RAW(job->arena, LinkInput, job->input_count);
    uint32_t module_count = 0, object_count = 0;
    const wavec_input *end = job->inputs + job->input_count;
    for (const wavec_input *input = job->inputs; input != end; input++) {
        if (input->kind == WAVEC_INPUT_LIBRARY)
            continue;
        const char *name = context->file = name_of(input);
        Str bytes = bytes_of(input);
        if (links && link_is_object(bytes))
            objects[object_count++] = (LinkInput){name, bytes};
        else if (choices->language == LANGUAGE_ASSEMBLER)
            objects[object_count++] = (LinkInput){name, assemble(job->arena, choices, bytes)};
        else
            modules[module_count++] = (ReadInput){name, bytes, false};
    }
    if (object_count && (choices->stats != STATS_NONE || choices->report)) {
        context->file = objects->name;
        warn(context, "statistics and reports cover only what is compiled from IR");
    }
    for (const wavec_input *input = job->inputs; input != end; input++) {
        if (input->kind != WAVEC_INPUT_LIBRARY)
            continue;
        context->file = name_of(input);
        if (!module_count)
            fail(context, "a library needs an IR input that uses it");
        modules[module_count++] = (ReadInput){context->file, bytes_of(input), true};
    }
    if (module_count)
        objects[object_count++] =
            (LinkInput){modules->name, compile_ir(job, modules, module_count)};
    if (!links && object_count > 1 && choices->output_type != OUTPUT_NULL)
        fail(context, "several assembly files need -filetype=hsaco");
    return links ? link_objects(job->arena, objects, object_count) : objects->bytes;
}

static Str disassemble(const Job *job) {
    Context *context = job->arena->context;
    if (job->input_count > 1)
        fail(context, "-disassemble takes one input");
    context->file = name_of(job->inputs);
    Str bytes = bytes_of(job->inputs);
    return r600_is_object(bytes) ? r600_disassemble(job->arena, bytes)
                                 : asm_disassemble(job->arena, bytes, job->choices.features);
}

static void compile(Context *context, void *argument) {
    Job *job = argument;
    if (!job->inputs || !main_name(job))
        fail(context, "there is no input to compile");
    job->arena = arena_create(context);
    job->choices = options_read(job->arena, job->settings);
    const Choices *choices = &job->choices;
    Report *report = &job->report;
    *report = (Report){
        .arena = job->arena, .has_page = choices->report, .reads_sources = choices->report_sources};
    ResultParts result = {.data = choices->disassemble ? disassemble(job) : translate(job)};
    if (choices->output_type == OUTPUT_NULL)
        result.data.length = 0;
    result.kernels = report->kernels.at;
    result.kernel_count = report->kernels.count;
    if (choices->stats != STATS_NONE)
        result.texts[WAVEC_TEXT_STATS] =
            choices->stats == STATS_JSON ? report_as_json(report) : report_as_text(report);
    if (choices->report)
        result.texts[WAVEC_TEXT_REPORT] = report_as_html(report, main_name(job));
    job->result = result;
}

wavec_result *wavec_compile_inputs(const wavec_options *options, const wavec_input *inputs,
                                   size_t count) {
    enum { SMALL_INPUT = 8 << 10 };
    Context context = {.expects_much = inputs && count && inputs[0].size > SMALL_INPUT};
    Job job = {.settings = options, .inputs = inputs, .input_count = count};
    bool ok = context_try(&context, compile, &job);
    return result_finish_parts(&context, ok ? WAVEC_OK : WAVEC_ERROR, &job.result);
}

wavec_result *wavec_compile(const wavec_options *options, const char *name, const void *input,
                            size_t size) {
    return wavec_compile_inputs(options, &(wavec_input){name, input, size, WAVEC_INPUT_MODULE}, 1);
}

const char *wavec_processor_name(size_t index) {
    const Processor *processor = index <= UINT16_MAX ? processor_at((unsigned)index) : NULL;
    return processor ? processor->name : NULL;
}
