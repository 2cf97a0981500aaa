/* The entry point: reads the inputs into one module.
 *
 * Each input's declarations are read first. Every public name then gets its strongest definition,
 * and only after that are bodies and initializers read, from a list that grows as they refer to
 * more. So a function of a library that nothing calls costs only its header.
 */
#include "read/read.h"
#include "read/reader.h"

/* Messages name the input that is being read, also those of later passes. */
static void turn_to(Reader *reader) {
    Module *module = reader->module;
    if (reader->context->file == reader->name)
        return;
    if (!module->input_spans.count)
        vec_push(module->arena, &module->input_spans, (InputSpan){0, reader->context->file});
    vec_push(module->arena, &module->input_spans,
             (InputSpan){module->locations.count, reader->name});
    reader->context->file = reader->name;
}

static _Noreturn void reject(const Entity *entity, const char *problem, const char *other) {
    Reader *reader = entity->reader;
    Location at = reader->module->locations.at[entity->global.location];
    turn_to(reader);
    fail_at(reader->context, at.line, at.column, "'@%.*s' %s%s", STR_ARG(entity->global.name),
            problem, other);
}

/* ---- Names ---- */

static bool is_public(const Entity *entity) {
    return entity->global.name.length && !global_is_local(&entity->global);
}

typedef enum Strength {
    WEAKLY_DECLARED,
    DECLARED,
    DEFINED_ELSEWHERE,
    WEAKLY_IN_LIBRARY,
    IN_LIBRARY,
    WEAKLY_DEFINED,
    DEFINED
} Strength;

static Strength strength_of(const Entity *entity) {
    const Global *global = &entity->global;
    if (global->is_declaration)
        return global->linkage == LINKAGE_EXTERN_WEAK ? WEAKLY_DECLARED : DECLARED;
    if (global->linkage == LINKAGE_AVAILABLE_EXTERNALLY)
        return DEFINED_ELSEWHERE;
    if (global->linkage == LINKAGE_EXTERNAL)
        return entity->reader->is_library ? IN_LIBRARY : DEFINED;
    return entity->reader->is_library ? WEAKLY_IN_LIBRARY : WEAKLY_DEFINED;
}

static Entity *stronger(Entity *old, Entity *entity) {
    const Global *a = &old->global;
    const Global *b = &entity->global;
    bool is_alias = a->kind == GLOBAL_ALIAS || b->kind == GLOBAL_ALIAS;
    if (a->space != b->space || (a->kind != b->kind && !is_alias) ||
        (a->linkage == LINKAGE_APPENDING) != (b->linkage == LINKAGE_APPENDING))
        reject(entity, "is of another kind or in another address space in ", old->reader->name);
    if (strength_of(old) == DEFINED && strength_of(entity) == DEFINED)
        reject(entity, "is also defined in ", old->reader->name);
    if (a->linkage == LINKAGE_COMMON && b->linkage == LINKAGE_COMMON)
        return b->type->size > a->type->size ? entity : old;
    return strength_of(entity) > strength_of(old) ? entity : old;
}

/* The narrowest visibility among the declarations of a name holds. */
static void narrow_visibility(Global *global, const Entity *other) {
    uint8_t visibility = other->global.visibility;
    if (!visibility || other->reader->is_library || global->visibility == VISIBILITY_HIDDEN)
        return;
    global->visibility = visibility;
    global->is_dso_local |= global->linkage != LINKAGE_EXTERN_WEAK;
}

static uint32_t alignment_of(const Global *variable) {
    return variable->align ? variable->align : variable->type->align;
}

/* What another input needs of a name holds too, unless a true definition settles it. */
static void meet_needs(Global *global, const Entity *entity) {
    const Global *other = &entity->global;
    if (global->linkage == LINKAGE_LINKONCE && other->linkage == LINKAGE_WEAK &&
        !entity->reader->is_library)
        global->linkage = LINKAGE_WEAK;
    if (global->kind != GLOBAL_VARIABLE || other->kind != GLOBAL_VARIABLE ||
        (!global->is_declaration && global->linkage != LINKAGE_COMMON))
        return;
    global->is_constant &= other->is_constant;
    if (alignment_of(other) > alignment_of(global))
        global->align = alignment_of(other);
}

static void resolve_names(Reader *readers, uint32_t count) {
    StrMap *symbols = &readers->linker->symbols;
    for (Reader *reader = readers; reader < readers + count; reader++) {
        for (uint32_t i = 0; i < reader->entities.count; i++) {
            Entity *entity = reader->entities.at[i];
            if (!is_public(entity))
                continue;
            void **slot = str_map_slot(reader->temporary, symbols, entity->global.name);
            *slot = *slot ? stronger(*slot, entity) : entity;
        }
    }
    for (Reader *reader = readers; reader < readers + count; reader++) {
        for (uint32_t i = 0; i < reader->entities.count; i++) {
            Entity *entity = reader->entities.at[i];
            if (!is_public(entity) || entity->global.linkage == LINKAGE_APPENDING)
                continue;
            Entity *chosen = str_map_get(symbols, entity->global.name);
            entity->symbol->global = &chosen->global;
            narrow_visibility(&chosen->global, entity);
            meet_needs(&chosen->global, entity);
        }
    }
}

/* ---- What is needed ---- */

static bool is_taken(const Reader *reader, Str name) {
    return str_map_get(&reader->linker->symbols, name) ||
           str_map_get(&reader->module->globals_by_name, name);
}

/* A local name gives way to a public one, and to the local names of earlier inputs. */
static void adopt(Entity *entity) {
    Reader *reader = entity->reader;
    Global *global = &entity->global;
    Str name = global->name;
    while (name.length && global_is_local(global) && is_taken(reader, global->name))
        global->name =
            str_format(reader->arena, "%.*s.%u", STR_ARG(name), ++reader->linker->renamed);
    if (name.length && str_map_get(&reader->module->globals_by_name, global->name))
        reject(entity, "is defined twice", "");
    module_adopt_global(reader->module, global);
}

static void import(Entity *entity) {
    Global *global = &entity->global;
    if (global->kind == GLOBAL_FUNCTION)
        reader_declare_function(entity);
    if (global->is_declaration)
        return;
    global->linkage = global_is_local(global) ? global->linkage : LINKAGE_INTERNAL;
    global->visibility = VISIBILITY_DEFAULT;
    global->comdat = (Str){0};
    global->is_odr = false;
    global->is_imported = global->is_dso_local = true;
}

/* The first list of this name, if the entity is a later one. */
static Entity *continued_list(const Entity *entity) {
    if (entity->global.linkage != LINKAGE_APPENDING)
        return NULL;
    Entity *first = str_map_get(&entity->reader->linker->symbols, entity->global.name);
    return first == entity ? NULL : first;
}

static void require(Entity *entity) {
    Reader *reader = entity->reader;
    entity->is_needed = true;
    if (!continued_list(entity))
        adopt(entity);
    if (reader->is_library)
        import(entity);
    vec_push(reader->temporary, &reader->linker->needed, entity);
    /* Calls of printf will become calls of this. */
    Entity *allocator = entity->global.is_declaration && str_is(entity->global.name, "printf")
                            ? str_map_get(&reader->linker->symbols, STR("__printf_alloc"))
                            : NULL;
    if (allocator)
        link_need(&allocator->global);
}

Global *link_need(Global *global) {
    Entity *entity = (Entity *)global;
    entity->is_referenced = true;
    if (continued_list(entity))
        reject(entity, "is a list, which nothing may refer to", "");
    if (!entity->is_needed)
        require(entity);
    return global;
}

/* Such lists as llvm.used and llvm.global_ctors. */
static void append_list(Global *list, const Entity *entity) {
    Reader *reader = entity->reader;
    const Global *more = &entity->global;
    if (list->type->kind != KIND_ARRAY || more->type->kind != KIND_ARRAY ||
        list->type->element != more->type->element || list->kind != GLOBAL_VARIABLE ||
        more->kind != GLOBAL_VARIABLE || list->type->size + more->type->size > READ_MAX_DATA)
        reject(entity, "does not fit the list of that name in ", ((Entity *)list)->reader->name);
    uint64_t start = list->type->size;
    uint8_t *data = NEW_ARRAY(reader->arena, uint8_t, start + more->type->size);
    if (list->data)
        memcpy(data, list->data, start);
    if (more->data)
        memcpy(data + start, more->data, more->type->size);
    for (uint32_t i = 0; i < more->addresses.count; i++) {
        vec_push(reader->arena, &list->addresses, more->addresses.at[i]);
        vec_last(&list->addresses).offset += start;
    }
    list->data = data;
    list->type =
        reader_array_type(reader, list->type->element, list->type->count + more->type->count);
}

static void complete_needed(Reader *readers, uint32_t count) {
    for (Reader *reader = readers; reader < readers + count; reader++)
        for (uint32_t i = 0; !reader->is_library && i < reader->entities.count; i++)
            if (reader->entities.at[i]->symbol->global == &reader->entities.at[i]->global)
                require(reader->entities.at[i]);
    const EntityVec *needed = &readers->linker->needed;
    for (uint32_t i = 0; i < needed->count; i++) {
        Entity *entity = needed->at[i];
        turn_to(entity->reader);
        entity->reader->complete(entity->reader, entity);
        if (continued_list(entity))
            append_list(&continued_list(entity)->global, entity);
    }
}

/* ---- The whole ---- */

/* `visit` holds the alias that each walk began at, from 1. */
static void check_aliases(Reader *reader) {
    const Module *module = reader->module;
    uint32_t *visit = NEW_ARRAY(reader->temporary, uint32_t, module->globals.count);
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Global *at = module->globals.at[i];
        for (; at->kind == GLOBAL_ALIAS && !visit[at->index]; at = at->addresses.at[0].target) {
            visit[at->index] = i + 1;
            if (at->addresses.count != 1 || at->addresses.at[0].target->is_declaration)
                break;
        }
        if (visit[at->index] == i + 1)
            reject((const Entity *)at, "is an alias that does not lead to a definition", "");
    }
}

/* A flag is a behaviour, a name and a value. Of several with one name the first counts. */
static void check_flags(Reader *reader) {
    enum { MUST_AGREE = 1 };
    const Metadata *flags = metadata_find(&reader->module->metadata, "llvm.module.flags");
    StrMap seen = {0};
    for (uint32_t i = 0; flags && i < flags->count; i++) {
        const Metadata *flag = flags->items[i];
        if (!flag || flag->count != 3 || !flag->items[0] || !flag->items[1] || !flag->items[2])
            continue;
        Str *name = &((Node *)flag->items[1])->metadata.string;
        if (str_is(*name, "amdgpu_code_object_version")) /* before LLVM 19 */
            *name = STR("amdhsa_code_object_version");
        if (!reader->linker->symbols.table.count || !str_starts_with(*name, "amd"))
            continue;
        void **slot = str_map_slot(reader->temporary, &seen, *name);
        const Metadata *first = *slot = *slot ? *slot : (void *)flag->items[2];
        if (flag->items[0]->value == MUST_AGREE && first->value != flag->items[2]->value)
            fail(reader->context, "the inputs disagree on the module flag '%.*s': %llu and %llu",
                 STR_ARG(*name), (unsigned long long)first->value,
                 (unsigned long long)flag->items[2]->value);
    }
}

static void read_declarations(Reader *reader, Str input) {
    turn_to(reader);
    if (input.length > INT32_MAX)
        fail(reader->context, "the input is larger than 2 GiB");
    reader->allowance = 16 * ((uint64_t)READ_MAX_ELEMENTS + input.length);
    if (str_starts_with(input, "BC\xc0\xde") || str_starts_with(input, "\xde\xc0\x17\x0b"))
        read_bitcode(reader, input);
    else
        read_text(reader, input);
    older_mark_entries(reader);
}

Module *read_inputs(Context *context, const ReadInput *inputs, uint32_t count, Str triple) {
    Module *module = module_create(context);
    Linker linker = {.triple = triple, .assembly = {.arena = module->arena}};
    Arena *temporary = arena_create(context);
    Arena *local = arena_create(context);
    Reader *readers = NEW_RAW(temporary, Reader, count);
    uint32_t read = 0;
    CHECK(context, count > 0);
    context->file = inputs->name;
    for (unsigned libraries = 0; libraries < 2; libraries++) {
        for (const ReadInput *input = inputs; input < inputs + count; input++) {
            if (input->is_library != libraries)
                continue;
            readers[read] =
                (Reader){context,       module,    &linker, input->name,
                         module->arena, temporary, local,   .is_library = input->is_library};
            read_declarations(&readers[read++], input->data);
        }
    }
    if (count > 1 && module->stage.length)
        fail(context, "a dump cannot be linked with other inputs");
    if (count > 1)
        resolve_names(readers, count);
    complete_needed(readers, count);
    for (uint32_t i = 0; i < count; i++)
        older_infer_kernels(&readers[i]);
    check_aliases(readers);
    turn_to(readers);
    check_flags(readers);
    module->assembly = (Str){linker.assembly.at, linker.assembly.length};
    arena_reset(temporary);
    arena_reset(local);
    return module;
}

Module *read_module(Context *context, Str input) {
    return read_inputs(context, &(ReadInput){context->file, input, false}, 1, (Str){0});
}
