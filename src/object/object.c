/* The sections, symbols and notes of an object under construction. */
#include "object/object.h"

static const uint32_t code_padding = 0xbf800000; /* s_nop 0, on every generation */

Object *object_create(Arena *arena, const Target *target, unsigned version) {
    Object *object = NEW(arena, Object);
    object->arena = arena;
    object->target = *target;
    object->version = version;
    return object;
}

ObjectSection *object_section(Object *object, Str name, Str group, uint32_t type, uint32_t flags) {
    void **slot = str_map_slot(object->arena, &object->sections_by_name, name);
    for (ObjectSection *old = *slot; old; old = old->namesake)
        if (str_equal(old->group, group))
            return old;
    ObjectSection *section = NEW(object->arena, ObjectSection);
    *section = (ObjectSection){.name = name,
                               .group = group,
                               .type = type,
                               .flags = flags,
                               .align = 1,
                               .pads_with_zeros = target_has(&object->target, FEATURE_VLIW),
                               .data.arena = object->arena,
                               .namesake = *slot};
    *slot = section;
    vec_push(object->arena, &object->sections, section);
    return section;
}

ObjectSymbol *object_symbol(Object *object, Str name) {
    void **slot = str_map_slot(object->arena, &object->symbols_by_name, name);
    if (!*slot) {
        ObjectSymbol *symbol = NEW(object->arena, ObjectSymbol);
        symbol->name = name;
        *slot = symbol;
        vec_push(object->arena, &object->symbols, symbol);
    }
    return *slot;
}

void object_append_zeros(ObjectSection *section, uint64_t size) {
    if (section->type == SECTION_NOBITS)
        section->zeros += size;
    else if (size)
        memset(buffer_extend(&section->data, size), 0, size);
}

void object_align(ObjectSection *section, uint32_t alignment) {
    section->align = MAX(section->align, alignment);
    uint64_t size = object_section_size(section);
    uint64_t padding = align_up(size, alignment) - size;
    bool is_code = (section->flags & SECTION_EXECUTE) && section->type != SECTION_NOBITS &&
                   !section->pads_with_zeros;
    object_append_zeros(section, is_code ? padding % 4 : padding);
    for (; is_code && padding >= 4; padding -= 4)
        buffer_little_endian(&section->data, code_padding, 4);
}

void object_add_note(Object *object, const char *owner, uint32_t type, Str contents) {
    uint32_t flags = object->target.os == OS_HSA ? SECTION_ALLOC : 0;
    ObjectSection *section = object_section(object, STR(".note"), (Str){0}, SECTION_NOTE, flags);
    object_align(section, 4);
    Buffer *data = &section->data;
    buffer_little_endian(data, strlen(owner) + 1, 4);
    buffer_little_endian(data, contents.length, 4);
    buffer_little_endian(data, type, 4);
    buffer_bytes(data, owner, strlen(owner) + 1);
    buffer_align(data, 4);
    buffer_str(data, contents);
    buffer_align(data, 4);
}

static void append_setting(Buffer *id, const char *name, IdSetting setting) {
    if (setting == ID_ON || setting == ID_OFF)
        buffer_printf(id, ":%s%c", name, setting == ID_ON ? '+' : '-');
}

/* The triple is spelled as LLVM normalizes it, since llvm-mc compares the two. */
Str object_target_id(Arena *arena, Str triple, const Target *target) {
    static const char *const systems[] = {
        [OS_NONE] = "", [OS_HSA] = "amdhsa", [OS_MESA] = "mesa3d", [OS_PAL] = "amdpal"};
    size_t dashes = 0;
    for (size_t i = 0; i < triple.length; i++)
        dashes += triple.at[i] == '-';
    str_split(&triple, '-');
    Str parts[3];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        parts[i] = str_split(&triple, '-');
        if (!parts[i].length && i < dashes)
            parts[i] = STR("unknown");
    }
    if (target->os != OS_NONE && str_is(parts[0], systems[target->os])) {
        parts[2] = parts[1];
        parts[1] = parts[0];
        parts[0] = STR("unknown");
    }
    Buffer id = {.arena = arena};
    buffer_printf(&id, "amdgcn-%.*s-%.*s-%.*s-%s", STR_ARG(parts[0]), STR_ARG(parts[1]),
                  STR_ARG(parts[2]), target->processor->name);
    if (target->os == OS_HSA) {
        append_setting(&id, "sramecc", target->sramecc);
        append_setting(&id, "xnack", target->xnack);
    }
    return (Str){id.at, id.length};
}
