/* wavec_run: reads the options, and runs a dispatch on the emulator. */
#include "api/objects.h"
#include "emu/emu.h"

#define DEFAULT_STEP_LIMIT UINT64_C(200000000)
#define DEFAULT_SHADER_MODE 0x1f0 /* denormals are kept; DX10 clamping, but not IEEE mode */

typedef struct RunCall {
    const wavec_options *options;
    EmuRun run;
} RunCall;

static const struct {
    char name[20];
    unsigned checks;
} check_names[] = {{"waits", EMU_CHECK_WAITS},
                   {"barriers", EMU_CHECK_BARRIERS},
                   {"hazards", EMU_CHECK_HAZARDS},
                   {"replay", EMU_CHECK_REPLAY},
                   {"undefined", EMU_CHECK_UNDEFINED | EMU_CHECK_UNDEFINED_STORES},
                   {"undefined-stores", EMU_CHECK_UNDEFINED_STORES},
                   {"all", EMU_CHECK_ALL}};

static unsigned read_checks(Context *context, Str list) {
    unsigned checks = 0;
    while (list.length) {
        Str name = str_split(&list, ',');
        unsigned i = 0;
        while (i < COUNT_OF(check_names) && !str_is(name, check_names[i].name))
            i++;
        if (i == COUNT_OF(check_names))
            fail(context, "there is no check '%.*s'", STR_ARG(name));
        checks |= check_names[i].checks;
    }
    return checks;
}

static uint64_t read_number(Context *context, const Setting *setting) {
    uint64_t number;
    if (!str_to_u64(str_of(setting->value), &number))
        fail(context, "the option '%s' takes a number, not '%s'", setting->name, setting->value);
    return number;
}

static bool apply_to_shader(Context *context, ShaderRun *shader, const Setting *setting) {
    const struct {
        const char *name;
        uint64_t *number;
    } numbers[] = {{"vgprs", &shader->vgprs},
                   {"attributes", &shader->attributes},
                   {"wave-size", &shader->wave_size},
                   {"exec", &shader->exec},
                   {"mode", &shader->mode},
                   {"result-sgprs", &shader->result_sgprs},
                   {"result-vgprs", &shader->result_vgprs}};
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        if (!strcmp(setting->name, numbers[i].name)) {
            *numbers[i].number = read_number(context, setting);
            return true;
        }
    }
    return false;
}

static void apply(Context *context, EmuRun *run, const Setting *setting) {
    Str name = str_of(setting->name);
    if (str_is(name, "seed"))
        run->seed = read_number(context, setting);
    else if (str_is(name, "steps"))
        run->step_limit = read_number(context, setting);
    else if (str_is(name, "trace"))
        run->trace = read_number(context, setting);
    else if (str_is(name, "cycles"))
        run->cycles = read_number(context, setting);
    else if (str_is(name, "coverage"))
        run->coverage = read_number(context, setting);
    else if (str_is(name, "open-memory"))
        run->open_memory = read_number(context, setting);
    else if (str_is(name, "races"))
        run->races = read_number(context, setting);
    else if (str_is(name, "no-check"))
        run->checks &= ~read_checks(context, str_of(setting->value));
    else if (str_is(name, "shader"))
        run->shader.stage = str_of(setting->value);
    else if (!apply_to_shader(context, &run->shader, setting))
        fail(context, "there is no option '%s'", setting->name);
}

static void run_body(Context *context, void *argument) {
    RunCall *call = argument;
    for (const Setting *setting = call->options ? call->options->first : NULL; setting;
         setting = setting->next)
        apply(context, &call->run, setting);
    if (!call->run.dispatch || !call->run.dispatch->kernel)
        fail(context, "no kernel is named");
    emu_run(context, &call->run);
}

wavec_result *wavec_run(const wavec_options *options, const char *name, const void *object,
                        size_t size, const wavec_dispatch *dispatch) {
    Context context = {.file = name};
    RunCall call = {options,
                    {{object, size},
                     dispatch,
                     .seed = 1,
                     .step_limit = DEFAULT_STEP_LIMIT,
                     .checks = EMU_CHECK_ALL,
                     .shader = {.vgprs = NO_BUFFER,
                                .attributes = NO_BUFFER,
                                .exec = UINT64_MAX,
                                .mode = DEFAULT_SHADER_MODE}}};
    bool succeeded = context_try(&context, run_body, &call);
    const EmuRun *run = &call.run;
    ResultParts parts = {.data = succeeded ? (Str){run->report.at, run->report.length} : STR(""),
                         .texts[WAVEC_TEXT_PRINTF] = {run->printed.at, run->printed.length}};
    return result_finish_parts(&context,
                               succeeded      ? WAVEC_OK
                               : run->faulted ? WAVEC_FAULT
                                              : WAVEC_ERROR,
                               &parts);
}

unsigned long long wavec_argument_address(size_t index) {
    return emu_argument_address(index);
}
