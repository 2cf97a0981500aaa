/* From options and attributes to each function's target, float mode and workgroup size. */
#include "ir/ir.h"

enum { LARGEST_WORKGROUP = 1024 };

static Str attribute_or_empty(const Function *function, const char *key) {
    const Str *value = attribute_find(function->attributes, key);
    return value ? *value : (Str){0};
}

static bool attribute_or(const Function *function, const char *key, bool otherwise) {
    const Str *value = attribute_find(function->attributes, key);
    return value ? str_is(*value, "true") : otherwise;
}

typedef enum Denormals { KEPT, FLUSHED, INPUTS_FLUSHED, DYNAMIC } Denormals;

/* The value is "OUTPUT[,INPUT]". Flushing is required for inputs, but only allowed for results; so
 * a mode that keeps inputs keeps both. */
static Denormals denormals_of(Str value) {
    Str output = str_split(&value, ',');
    Str input = value.length ? value : output;
    if (str_is(input, "preserve-sign") || str_is(input, "positive-zero"))
        return str_is(output, "ieee") ? INPUTS_FLUSHED : FLUSHED;
    return str_is(input, "dynamic") ? DYNAMIC : KEPT;
}

static void read_float_mode(Function *function) {
    static const uint8_t fields[] = {
        [FLUSHED] = 0, [INPUTS_FLUSHED] = 2, [KEPT] = 3, [DYNAMIC] = 3};
    Denormals all = denormals_of(attribute_or_empty(function, "denormal-fp-math"));
    Str own = attribute_or_empty(function, "denormal-fp-math-f32");
    Denormals f32 = own.length ? denormals_of(own) : all;
    function->mode = (FloatMode){
        .flush_f32 = f32 == FLUSHED,
        .flush_f16_f64 = all == FLUSHED || all == INPUTS_FLUSHED,
        .dynamic_f32 = f32 == DYNAMIC || f32 == INPUTS_FLUSHED,
        .field_f32 = fields[f32],
        .field_f16_f64 = fields[all],
        .ieee = attribute_or(function, "amdgpu-ieee",
                             !function_is_shader(function) && !function_is_chain(function)),
        .dx10_clamp = attribute_or(function, "amdgpu-dx10-clamp", true),
    };
    if (target_has(function->target, FEATURE_VLIW)) {
        function->mode.flush_f32 = true;
        function->mode.dynamic_f32 = function->mode.ieee = false;
    }
}

static void read_workgroup_size(Function *function) {
    uint32_t range[2];
    bool is_one_wave = function_is_shader(function) && function->convention != CONVENTION_CS;
    function->max_workgroup_size = is_one_wave ? function->target->wave_size : LARGEST_WORKGROUP;
    if (attribute_numbers(function, "amdgpu-flat-work-group-size", range, 2) == 2 && range[0] &&
        range[0] <= range[1] && range[1] <= LARGEST_WORKGROUP)
        function->max_workgroup_size = range[1];
    const Metadata *sizes = metadata_find(&function->global->metadata, "reqd_work_group_size");
    for (uint32_t i = 0; sizes && sizes->count == 3 && i < 3; i++)
        if (sizes->items[i] && sizes->items[i]->value <= LARGEST_WORKGROUP)
            function->workgroup_size[i] = (uint32_t)sizes->items[i]->value;
}

static const Function *first_definition(const Module *module) {
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Function *function = module->globals.at[i]->function;
        if (function && function->blocks.count)
            return function;
    }
    return NULL;
}

/* What chooses a function's target beside its own attributes. */
typedef struct Choice {
    Str cpu, features; /* from the command line */
    Str default_cpu;
} Choice;

/* The command line's processor wins; its features are added after the function's own. */
static Target target_of(Module *module, const Function *function, Choice choice) {
    if (function) {
        Str own = attribute_or_empty(function, "target-features");
        if (own.length && choice.features.length)
            own = str_format(module->scratch, "%.*s,%.*s", STR_ARG(own), STR_ARG(choice.features));
        if (own.length)
            choice.features = own;
        if (!choice.cpu.length)
            choice.cpu = attribute_or_empty(function, "target-cpu");
    }
    Target target =
        target_create(module->context, module->triple,
                      choice.cpu.length ? choice.cpu : choice.default_cpu, choice.features);
    if (target.wave_size == 64 && target_has(&target, FEATURE_WAVE32_ONLY))
        fail(module->context, "%s has no wavefronts of 64 lanes", target.processor->name);
    return target;
}

/* From LLVM 24 on the settings of a target id are flags of the module. */
static Str with_flag(Module *module, const char *flag, Str features) {
    const Metadata *setting = module_flag(module, flag);
    if (!setting)
        return features;
    return str_format(module->arena, "%c%s%s%.*s", setting->value ? '+' : '-',
                      strchr(flag, '.') + 1, features.length ? "," : "", STR_ARG(features));
}

/* The constants that steer ROCm's device libraries. False for any other name. */
static bool control_value(const Module *module, const Function *first, Str name, uint32_t *value) {
    const Processor *processor = module->target.processor;
    if (!str_consume(&name, "__oclc_"))
        return false;
    const struct {
        const char *name;
        uint32_t value;
    } controls[] = {
        {"ISA_version", processor->major * 1000U + processor->minor * 100U + processor->stepping},
        {"ABI_version", module->options.code_object_version * 100},
        {"wavefrontsize64", module->target.wave_size == 64},
        {"wavefrontsize_log2", trailing_zeros(module->target.wave_size)},
        {"daz_opt", first->mode.flush_f32},
        {"correctly_rounded_sqrt32", 1},
        {"finite_only_opt", 0},
        {"unsafe_math_opt", 0}};
    for (size_t i = 0; i < COUNT_OF(controls); i++) {
        *value = controls[i].value;
        if (str_is(name, controls[i].name))
            return true;
    }
    return false;
}

/* Those that no input defines follow from the target. */
static void define_controls(Module *module, const Function *first) {
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Global *global = module->globals.at[i];
        uint32_t value;
        if (!global->is_declaration || global->type->kind != KIND_INT ||
            global->type->size > sizeof value ||
            !control_value(module, first, global->name, &value))
            continue;
        global->data = arena_copy(module->arena, &value, sizeof value);
        global->linkage = LINKAGE_INTERNAL;
        global->visibility = VISIBILITY_DEFAULT;
        global->is_declaration = false;
        global->is_constant = global->is_dso_local = global->is_imported = true;
    }
}

static void configure_function(Function *function, const Function *previous, Choice choice) {
    Module *module = function->module;
    if (function->attributes == previous->attributes) {
        function->target = previous->target;
    } else {
        Target target = target_of(module, function, choice);
        if (target.processor != module->target.processor)
            warn(module->context, "'%.*s' is for %s, but the module is for %s; choose with -mcpu",
                 STR_ARG(function->global->name), target.processor->name,
                 module->target.processor->name);
        function->target = arena_copy(module->arena, &target, sizeof target);
    }
    read_float_mode(function);
}

/* A library's functions are compiled as the module's first function is. */
void module_configure(Module *module, Str triple, Str cpu, Str features) {
    if (triple.length)
        module->triple = triple;
    if (!module->triple.length)
        module->triple = STR("amdgcn-amd-amdhsa");
    features = with_flag(module, "amdgpu.xnack", with_flag(module, "amdgpu.sramecc", features));
    Choice choice = {.cpu = cpu, .features = features};
    const Function *first = first_definition(module);
    const Function *previous = first;
    module->target = target_of(module, first, choice);
    choice.default_cpu = str_of(module->target.processor->name);
    bool has_imports = false;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Function *function = module->globals.at[i]->function;
        if (!function || !function->blocks.count)
            continue;
        if (function->global->is_imported && function != first) {
            function->mode = first->mode;
            has_imports = true;
        } else {
            configure_function(function, previous, choice);
            previous = function;
        }
        read_workgroup_size(function);
    }
    if (has_imports)
        define_controls(module, first);
}
