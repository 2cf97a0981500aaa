#include "ir/ir.h"

static const Attributes no_attributes = {0};

Module *module_create(Context *context) {
    Arena *arena = arena_create(context);
    Module *module = NEW(arena, Module);
    module->context = context;
    module->arena = module->types.arena = arena;
    module->scratch = arena_create(context);
    vec_push(arena, &module->locations, (Location){0});
    return module;
}

void module_adopt_global(Module *module, Global *global) {
    global->index = module->globals.count;
    vec_push(module->arena, &module->globals, global);
    if (global->name.length)
        *str_map_slot(module->arena, &module->globals_by_name, global->name) = global;
}

Global *module_add_global(Module *module, GlobalKind kind, Str name) {
    Global *global = NEW(module->arena, Global);
    global->name = name;
    global->kind = (uint8_t)kind;
    module_adopt_global(module, global);
    return global;
}

Function *module_add_function(Module *module, Global *global, const Type *type) {
    Function *function = NEW(module->arena, Function);
    *function = (Function){.global = global,
                           .module = module,
                           .context = module->context,
                           .arena = module->arena,
                           .scratch = module->scratch,
                           .type = type,
                           .attributes = &no_attributes,
                           .param_info = NEW_ARRAY(module->arena, ParamInfo, type->count),
                           .params = NEW_RAW(module->arena, Inst *, type->count),
                           .target = &module->target};
    for (uint32_t i = 0; i < type->count; i++) {
        function->params[i] = ir_new(function, OP_PARAM, type->fields[i], 0, NULL);
        function->params[i]->imm = i;
    }
    global->type = type;
    global->function = function;
    return function;
}

const Metadata *metadata_find(const MetadataList *list, const char *name) {
    for (uint32_t i = 0; i < list->count; i++)
        if (str_is(list->at[i].name, name))
            return list->at[i].node;
    return NULL;
}

const Metadata *module_flag(const Module *module, const char *name) {
    const Metadata *flags = metadata_find(&module->metadata, "llvm.module.flags");
    for (uint32_t i = 0; flags && i < flags->count; i++) {
        const Metadata *flag = flags->items[i];
        if (flag && flag->count == 3 && flag->items[1] && str_is(flag->items[1]->string, name))
            return flag->items[2];
    }
    return NULL;
}

const Str *attribute_find(const Attributes *attributes, const char *key) {
    Str wanted = str_of(key);
    for (uint32_t i = 0; i < attributes->count; i++)
        if (str_equal(attributes->strings[i].key, wanted))
            return &attributes->strings[i].value;
    return NULL;
}

unsigned attribute_numbers(const Function *function, const char *key, uint32_t *numbers,
                           unsigned count) {
    const Str *value = attribute_find(function->attributes, key);
    Str rest = value ? *value : (Str){0};
    unsigned found = 0;
    while (rest.length && found < count) {
        Str item = str_split(&rest, ',');
        while (str_consume(&item, " ")) {
        }
        uint64_t number;
        if (!str_to_u64(item, &number) || number > UINT32_MAX)
            ir_fail(function, NULL, "the attribute \"%s\" must hold numbers", key);
        numbers[found++] = (uint32_t)number;
    }
    return found;
}
