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
        .ieee = attribute_or(function, "amdgpu-ieee", !function_is_shader(function)),
        .dx10_clamp = attribute_or(function, "amdgpu-dx10-clamp", true),
    };
}

static void read_workgroup_size(Function *function) {
    uint32_t range[2];
    function->max_workgroup_size = LARGEST_WORKGROUP;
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

/* The command line's processor wins; its features are added after the function's own. */
static Target target_of(Module *module, const Function *function, Str cpu, Str features) {
    if (function) {
        Str own = attribute_or_empty(function, "target-features");
        if (own.length)
            features = str_format(module->scratch, "%.*s%s%.*s", STR_ARG(own),
                                  features.length ? "," : "", STR_ARG(features));
        if (!cpu.length)
            cpu = attribute_or_empty(function, "target-cpu");
    }
    return target_create(module->context, module->triple, cpu, features);
}

void module_configure(Module *module, Str triple, Str cpu, Str features) {
    if (triple.length)
        module->triple = triple;
    if (!module->triple.length)
        module->triple = STR("amdgcn-amd-amdhsa");
    const Function *previous = first_definition(module);
    module->target = target_of(module, previous, cpu, features);
    for (uint32_t i = 0; i < module->globals.count; i++) {
        Function *function = module->globals.at[i]->function;
        if (!function || !function->blocks.count)
            continue;
        if (function->attributes == previous->attributes) {
            function->target = previous->target;
        } else {
            Target target = target_of(module, function, cpu, features);
            if (target.processor != module->target.processor)
                ir_fail(function, NULL, "it is for %s, but the module is for %s; choose with -mcpu",
                        target.processor->name, module->target.processor->name);
            function->target = arena_copy(module->arena, &target, sizeof target);
        }
        read_float_mode(function);
        read_workgroup_size(function);
        previous = function;
    }
}
