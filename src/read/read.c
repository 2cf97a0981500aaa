/* The builder's work on types, globals and whole functions. */
#include <stdio.h>

#include "ir/cfg.h"
#include "read/reader.h"

void reader_fail(const Reader *reader, const char *format, ...) {
    FORMAT_MESSAGE(text, format);
    if (reader->function && !reader->line)
        fail(reader->context, "in function '%.*s': %s", STR_ARG(reader->function->global->name),
             text);
    fail_at(reader->context, reader->line, reader->column, "%s", text);
}

const char *reader_type_name(const Reader *reader, const Type *type) {
    Buffer text = {.arena = reader->temporary};
    ir_print_type(type, &text);
    buffer_char(&text, '\0');
    return text.at;
}

void reader_spend(Reader *reader, uint64_t words) {
    if (words > reader->allowance)
        reader_fail(reader, "the constants are too large for the size of the input");
    reader->allowance -= words;
}

/* ---- Types ---- */

/* How much there is to an aggregate or function type. */
typedef struct Extent {
    uint32_t depth, nodes;
    uint32_t elements; /* stops counting beyond the limit */
    bool is_unsized;
} Extent;

static Extent extent_of(const Reader *reader, const Type *type) {
    if (type->bits)
        return (Extent){.nodes = 1, .elements = (uint32_t)MAX(type->count, 1)};
    const Extent *known = word_map_get(&reader->type_extents, (uintptr_t)type);
    return known ? *known : (Extent){.nodes = 1, .is_unsized = true};
}

static void add_member(Reader *reader, Extent *whole, const Type *member, uint64_t count) {
    if (!member->bits && !type_is_aggregate(member) && member->kind != KIND_OPAQUE)
        reader_fail(reader, "an aggregate cannot hold '%s'", reader_type_name(reader, member));
    Extent part = extent_of(reader, member);
    uint64_t elements = whole->elements + MIN(count, UINT32_MAX) * MAX(part.elements, 1);
    whole->elements = (uint32_t)MIN(elements, READ_MAX_ELEMENTS + 1);
    whole->depth = MAX(whole->depth, part.depth + 1);
    whole->nodes += part.nodes;
    whole->is_unsized |= part.is_unsized;
    if (whole->depth > READ_MAX_DEPTH)
        reader_fail(reader, "a type is nested more than %d levels deep", READ_MAX_DEPTH);
    if (whole->nodes > READ_MAX_TYPE_NODES)
        reader_fail(reader, "a type has more than %d parts", READ_MAX_TYPE_NODES);
}

static const Type *record_extent(Reader *reader, const Type *type, Extent extent) {
    void **slot = word_map_slot(reader->temporary, &reader->type_extents, (uintptr_t)type);
    if (!*slot)
        *slot = arena_copy(reader->temporary, &extent, sizeof extent);
    return type;
}

static const uint64_t largest_type = UINT64_C(1) << 47;

const Type *reader_int_type(Reader *reader, uint64_t bits) {
    if (!bits || bits > TYPE_MAX_INT_BITS)
        reader_fail(reader, "an integer type must have 1 to %d bits", TYPE_MAX_INT_BITS);
    return type_int(&reader->module->types, bits);
}

const Type *reader_pointer_type(Reader *reader, uint64_t space) {
    if (space >= 1 << 24)
        reader_fail(reader, "an address space must be below 2^24");
    return type_pointer(&reader->module->types, (uint32_t)space);
}

const Type *reader_vector_type(Reader *reader, const Type *element, uint64_t count) {
    if (!element->bits || element->kind == KIND_VECTOR)
        reader_fail(reader, "a vector's elements must be integers, floats or pointers");
    if (!count || count > READ_MAX_ELEMENTS || count > TYPE_MAX_VECTOR_BITS / element->bits)
        reader_fail(reader, "a vector must have 1 to %d elements, and at most %d bits",
                    READ_MAX_ELEMENTS, TYPE_MAX_VECTOR_BITS);
    return type_vector(&reader->module->types, element, count);
}

const Type *reader_array_type(Reader *reader, const Type *element, uint64_t count) {
    Extent extent = {.nodes = 1};
    add_member(reader, &extent, element, count);
    if (element->size && count > largest_type / element->size)
        reader_fail(reader, "an array type is larger than 2^47 bytes");
    return record_extent(reader, type_array(&reader->module->types, element, count), extent);
}

const Type *reader_struct_type(Reader *reader, const Type *const *fields, uint32_t count,
                               bool packed) {
    Extent extent = {.nodes = 1};
    uint64_t size = 0;
    for (uint32_t i = 0; i < count; i++) {
        add_member(reader, &extent, fields[i], 1);
        size += fields[i]->size + fields[i]->align;
        if (size > largest_type)
            reader_fail(reader, "a struct type is larger than 2^47 bytes");
    }
    return record_extent(reader, type_struct(&reader->module->types, fields, count, packed),
                         extent);
}

const Type *reader_function_type(Reader *reader, const Type *result, const Type *const *parameters,
                                 uint32_t count, bool variadic) {
    if (result->kind == KIND_FUNCTION || result->kind == KIND_LABEL ||
        result->kind == KIND_METADATA)
        reader_fail(reader, "a function cannot return '%s'", reader_type_name(reader, result));
    for (uint32_t i = 0; i < count; i++)
        if (parameters[i]->kind == KIND_VOID || parameters[i]->kind == KIND_FUNCTION)
            reader_fail(reader, "a parameter cannot be '%s'",
                        reader_type_name(reader, parameters[i]));
    return type_function(&reader->module->types, result, parameters, count, variadic);
}

uint64_t reader_size_of(Reader *reader, const Type *type) {
    if (!type->bits && extent_of(reader, type).is_unsized)
        reader_fail(reader, "the type '%s' has no size", reader_type_name(reader, type));
    return type->size;
}

void reader_check_value_type(Reader *reader, const Type *type) {
    if (type->bits)
        return;
    if (reader_size_of(reader, type) > TYPE_MAX_VECTOR_BITS / 8 ||
        extent_of(reader, type).elements > READ_MAX_ELEMENTS)
        reader_fail(reader, "a value may have at most %d elements and %d bytes", READ_MAX_ELEMENTS,
                    TYPE_MAX_VECTOR_BITS / 8);
}

uint32_t reader_alignment(Reader *reader, uint64_t bytes) {
    if (!is_power_of_two(bytes) || bytes > UINT64_C(1) << 32)
        reader_fail(reader, "an alignment must be a power of two, up to 2^32");
    return (uint32_t)MIN(bytes, UINT64_C(1) << 31);
}

/* ---- Globals ---- */

void reader_declare_function(Entity *entity) {
    Reader *reader = entity->reader;
    Global *global = &entity->global;
    const AttributeList *attributes = entity->attributes;
    Function *function = module_add_function(reader->module, global, global->type);
    function->convention = entity->convention;
    function->attributes = attributes->function;
    function->result_info = attributes->result.info;
    for (uint32_t i = 0; i < MIN(attributes->count, function->type->count); i++) {
        function->param_info[i] = attributes->params[i].info;
        annotation_apply(reader, &attributes->params[i], function->params[i]);
    }
    if (function_is_kernel(function) &&
        (function->type->element != &type_void || function->type->variadic))
        reader_fail(reader, "the kernel '%.*s' must return void, and cannot be variadic",
                    STR_ARG(global->name));
}

Entity *reader_add_global(Reader *reader, Constant *symbol, const Global *header,
                          uint32_t convention, const AttributeList *attributes) {
    Str name = header->name;
    bool is_function = header->kind == GLOBAL_FUNCTION;
    symbol->type = reader_pointer_type(reader, header->space);
    if (is_function != (header->type->kind == KIND_FUNCTION) && header->kind != GLOBAL_ALIAS)
        reader_fail(reader, "'%.*s' cannot have the type '%s'", STR_ARG(name),
                    reader_type_name(reader, header->type));
    if (is_function && str_starts_with(name, "llvm.")) {
        if (!header->is_declaration)
            reader_fail(reader, "the intrinsic '%.*s' cannot be defined", STR_ARG(name));
        symbol->kind = CONSTANT_INTRINSIC;
        symbol->intrinsic = intrinsic_create(reader, name);
        return NULL;
    }
    bool may_be_undefined =
        header->linkage == LINKAGE_EXTERNAL || header->linkage == LINKAGE_EXTERN_WEAK;
    if (header->is_declaration ? !may_be_undefined : header->linkage == LINKAGE_EXTERN_WEAK)
        reader_fail(reader, "'%.*s' cannot have this linkage", STR_ARG(name));
    if (name.length && memchr(name.at, '\0', name.length))
        reader_fail(reader, "a name cannot hold a null character");
    Entity *entity = NEW_RAW(reader->arena, Entity, 1);
    *entity = (Entity){*header, reader, symbol, attributes, .convention = convention};
    Global *global = &entity->global;
    global->is_dso_local |=
        global_is_local(global) || (global->visibility && global->linkage != LINKAGE_EXTERN_WEAK);
    if (is_function && !reader->is_library)
        reader_declare_function(entity);
    symbol->kind = CONSTANT_GLOBAL;
    symbol->global = global;
    vec_push(reader->temporary, &reader->entities, entity);
    return entity;
}

void reader_order_globals(Reader *reader) {
    uint32_t count = reader->entities.count;
    Entity **old = arena_copy(reader->temporary, reader->entities.at, count * sizeof(Entity *));
    uint32_t next = 0;
    for (unsigned kind = GLOBAL_VARIABLE; kind <= GLOBAL_ALIAS; kind++)
        for (uint32_t i = 0; i < count; i++)
            if (old[i]->global.kind == kind)
                reader->entities.at[next++] = old[i];
}

/* ---- Functions ---- */

void reader_begin_function(Reader *reader, Function *function) {
    reader->function = function;
    reader->block = NULL;
    reader->has_placeholders = false;
    reader->prologue = reader->last = NULL;
    reader->location = reader->scope_count = reader->phis.count = 0;
    for (uint32_t i = 0; i < function->type->count; i++)
        reader_check_value_type(reader, function->type->fields[i]);
    if (function->type->element != &type_void)
        reader_check_value_type(reader, function->type->element);
}

Inst *reader_placeholder(Reader *reader, const Type *type) {
    if (type != &type_token)
        reader_check_value_type(reader, type);
    reader->has_placeholders = true;
    return ir_new(reader->function, OP_UNDEF, type, 0, NULL);
}

void reader_define(Reader *reader, Inst *placeholder, Inst *value) {
    if (placeholder->type != value->type)
        reader_fail(reader, "this value has the type '%s', but was used as '%s'",
                    reader_type_name(reader, value->type),
                    reader_type_name(reader, placeholder->type));
    ir_replace(placeholder, value);
}

/* `from` is indexed by block, and all NULL before and after. */
static void complete_phi(Reader *reader, const PendingPhi *pending, Inst **from) {
    Inst *phi = pending->phi;
    const BlockVec *preds = &phi->block->preds;
    bool fits = phi->arg_count == preds->count;
    for (uint32_t i = 0; i < phi->arg_count; i++) {
        Inst **slot = &from[pending->incoming[i].block->index];
        Inst *value = ir_resolve(pending->incoming[i].value);
        bool may_be_copy = value->op == OP_AGGREGATE || value->op == OP_GLOBAL ||
                           (value->op == OP_CONST && value->type->bits > 64);
        fits &= !*slot || *slot == value || may_be_copy;
        *slot = value;
    }
    /* A dump keeps its order of predecessors, and the verifier checks them. */
    for (uint32_t i = 0; fits && reader->is_dump && !phi->prev && i < preds->count; i++)
        preds->at[i] = pending->incoming[i].block;
    for (uint32_t i = 0; fits && i < preds->count; i++) {
        fits = from[preds->at[i]->index] != NULL;
        if (fits)
            ir_set_arg(phi, i, from[preds->at[i]->index]);
    }
    if (!fits)
        ir_fail(reader->function, phi, "a phi needs one value for each predecessor of its block");
    for (uint32_t i = 0; i < phi->arg_count; i++)
        from[pending->incoming[i].block->index] = NULL;
}

/* Ids follow the order within a block, but for the constant expressions, which are marked. */
static void check_dominance(const Function *function, const Block *block) {
    for_each_inst (inst, block) {
        for (uint32_t i = 0; i < inst->arg_count; i++) {
            const Inst *arg = ir_arg(inst, i);
            if (arg->block == block ? arg->id < inst->id && inst->op != OP_PHI
                                    : arg->op < OP_AGGREGATE)
                continue;
            const Block *at = inst->op == OP_PHI ? block->preds.at[i] : block;
            bool dominates = !arg->block ? arg->op < OP_PHI
                             : arg->block != at
                                 ? block_dominates(arg->block, at)
                                 : inst->op == OP_PHI || arg->id < inst->id || arg->mark;
            if (!dominates)
                ir_fail(function, inst, "the definition of an operand of '%s' does not dominate it",
                        op_table[inst->op].text);
        }
    }
}

static void mark_prologue(const Reader *reader, uint8_t mark) {
    for (Inst *inst = reader->prologue; inst; inst = inst->prev)
        inst->mark = mark;
}

void reader_end_function(Reader *reader) {
    Function *function = reader->function;
    if (function->blocks.at[0]->preds.count)
        ir_fail(function, function->blocks.at[0]->preds.at[0]->last,
                "the entry block cannot be the target of a branch");
    Inst **from = NEW_ARRAY(reader->local, Inst *, function->blocks.count);
    for (uint32_t i = 0; i < reader->phis.count; i++)
        complete_phi(reader, &reader->phis.at[i], from);
    if (reader->is_dump) {
        ir_verify(function, false);
    } else {
        bool had_several_blocks = function->blocks.count > 1;
        cfg_analyze(function);
        mark_prologue(reader, 1);
        if (reader->has_placeholders || had_several_blocks)
            for_each_block (block, function)
                check_dominance(function, block);
        mark_prologue(reader, 0);
    }
    reader->function = NULL;
    arena_reset(reader->local);
    arena_reset(function->scratch);
}
