/* What attributes and metadata tell the back end. Malformed metadata is ignored, which is safe,
 * since it only ever adds knowledge. */
#include "read/reader.h"
#include "support/floats.h"

static const Attributes no_attributes = {0};
const AttributeList attributes_none = {.function = &no_attributes};

/* ---- Attributes ---- */

static int compare_names(Str a, Str b) {
    int order = a.length && b.length ? memcmp(a.at, b.at, MIN(a.length, b.length)) : 0;
    return order ? order : (a.length > b.length) - (a.length < b.length);
}

/* They are kept sorted, as bitcode has them; a later value replaces an earlier one. */
void attributes_add_string(Reader *reader, AttributeSet *set, Str key, Str value) {
    enum { MOST = 1024 };
    if (str_is(key, "amdgpu-hidden-argument"))
        set->annotation.info.flags |= ATTR_HIDDEN_ARGUMENT;
    uint32_t at = set->strings.count;
    while (at && compare_names(set->strings.at[at - 1].key, key) > 0)
        at--;
    if (at && str_equal(set->strings.at[at - 1].key, key)) {
        set->strings.at[at - 1].value = value;
        return;
    }
    if (set->strings.count == MOST)
        reader_fail(reader, "a list has more than %d attributes", MOST);
    vec_reserve(reader->arena, &set->strings, set->strings.count + 1);
    memmove(&set->strings.at[at + 1], &set->strings.at[at],
            (set->strings.count++ - at) * sizeof(StringAttribute));
    set->strings.at[at] = (StringAttribute){key, value};
}

void attributes_add_denormals(Reader *reader, AttributeSet *set, uint64_t modes) {
    static const char names[][14] = {"ieee", "preserve-sign", "positive-zero", "dynamic"};
    for (unsigned i = 0; i < 2; i++, modes >>= 4)
        attributes_add_string(
            reader, set, i ? STR("denormal-fp-math-f32") : STR("denormal-fp-math"),
            str_format(reader->arena, "%s,%s", names[modes & 3], names[modes >> 2 & 3]));
}

const Attributes *attributes_finish(Reader *reader, const AttributeSet *set) {
    Attributes attributes = {set->annotation.info.flags & ~(ATTR_BYVAL | ATTR_BYREF | ATTR_SRET),
                             set->strings.count, set->strings.at};
    if (!attributes.flags && !attributes.count)
        return &no_attributes;
    return arena_copy(reader->arena, &attributes, sizeof attributes);
}

static unsigned sign_bits_of(int64_t value, uint32_t bits) {
    return leading_zeros((uint64_t)(value ^ value >> 63)) - (64 - bits);
}

void annotation_set_range(Annotation *annotation, uint32_t bits, uint64_t lower, uint64_t upper) {
    if (!bits || bits > 64)
        return;
    lower &= low_bits(bits);
    uint64_t last = (upper - 1) & low_bits(bits);
    int64_t least = sign_extend(lower, bits);
    int64_t most = sign_extend(last, bits);
    annotation->range_bits = bits;
    annotation->high_zeros = (uint8_t)(lower <= last ? leading_zeros(last) - (64 - bits) : 0);
    unsigned signs = MIN(sign_bits_of(least, bits), sign_bits_of(most, bits));
    annotation->sign_bits = (uint8_t)(least <= most && signs > 1 ? signs : 0);
}

void annotation_apply(Reader *reader, const Annotation *annotation, Inst *value) {
    const Type *type = value->type;
    if (annotation->divergent)
        value->flags |= FLAG_DIVERGENT;
    if (annotation->range_bits ? type->kind == KIND_INT && type->bits == annotation->range_bits
                               : reader->is_dump) {
        value->high_zeros =
            (uint8_t)MIN(MAX(value->high_zeros, annotation->high_zeros), type->bits);
        value->sign_bits = (uint8_t)MIN(MAX(value->sign_bits, annotation->sign_bits), type->bits);
        value->low_zeros = (uint8_t)MIN(MAX(value->low_zeros, annotation->low_zeros), type->bits);
    }
    if (type->kind == KIND_POINTER && annotation->info.align && !reader->is_dump)
        value->low_zeros = (uint8_t)trailing_zeros(annotation->info.align);
}

/* ---- Attachments to instructions ---- */

/* Kinds below these are flags of a MemAccess. */
enum {
    ATTACH_RANGE = 1 << 16,
    ATTACH_ALIGN,
    ATTACH_FPMATH,
    ATTACH_SCOPES,
    ATTACH_NOALIAS,
    ATTACH_NOALIAS_SPACES,
    ATTACH_RELAXATIONS,
    ATTACH_LOOP
};

unsigned metadata_kind(Str name) {
    static const Spelling kinds[] = {{"range", ATTACH_RANGE},
                                     {"align", ATTACH_ALIGN},
                                     {"fpmath", ATTACH_FPMATH},
                                     {"alias.scope", ATTACH_SCOPES},
                                     {"noalias", ATTACH_NOALIAS},
                                     {"noalias.addrspace", ATTACH_NOALIAS_SPACES},
                                     {"mmra", ATTACH_RELAXATIONS},
                                     {"nontemporal", MEM_NONTEMPORAL},
                                     {"invariant.load", MEM_INVARIANT},
                                     {"llvm.loop", ATTACH_LOOP},
                                     {"", 0}};
    static const Spelling amdgpu_kinds[] = {
        {"noclobber", MEM_NOT_CLOBBERED},    {"no.fine.grained.memory", MEM_NO_FINE_GRAINED},
        {"no.remote.memory", MEM_NO_REMOTE}, {"ignore.denormal.mode", MEM_IGNORE_DENORMALS},
        {"last.use", MEM_LAST_USE},          {"", 0}};
    const Spelling *list = str_consume(&name, "amdgpu.") ? amdgpu_kinds : kinds;
    const Spelling *found = spelling_find(list, name);
    return found ? found->value : 0;
}

static bool holds_numbers(const Metadata *node) {
    for (uint32_t i = 0; i < node->count; i++)
        if (!node->items[i] || node->items[i]->kind != METADATA_INT)
            return false;
    return node->count > 0;
}

/* What holds in each of the node's ranges. */
static void attach_range(Reader *reader, Inst *inst, const Metadata *node) {
    Annotation all = {.high_zeros = UINT8_MAX, .sign_bits = UINT8_MAX};
    for (uint32_t i = 0; i + 1 < node->count; i += 2) {
        Annotation one = {0};
        annotation_set_range(&one, node->items[i]->type->bits, node->items[i]->value,
                             node->items[i + 1]->value);
        all.range_bits = one.range_bits;
        all.high_zeros = MIN(all.high_zeros, one.high_zeros);
        all.sign_bits = MIN(all.sign_bits, one.sign_bits);
    }
    if (all.range_bits)
        annotation_apply(reader, &all, inst);
}

static unsigned accuracy_flags(float ulps) {
    return (ulps >= 1 ? FLAG_ULP_1 : 0) | (ulps >= 2 ? FLAG_ULP_2 : 0) |
           (ulps >= 2.5F ? FLAG_ULP_2_5 : 0);
}

/* A function numbers its first scopes as it meets them. The rest share a bit that is never in
 * `noalias`. */
enum { OTHER_SCOPES = 31 };

static uint32_t scope_set(Reader *reader, const Metadata *list) {
    uint32_t set = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        Node *scope = (Node *)list->items[i];
        if (scope && scope->owner != reader->function) {
            scope->owner = reader->function;
            scope->scope_bit = (uint8_t)MIN(reader->scope_count, OTHER_SCOPES);
            reader->scope_count++;
        }
        set |= 1U << (scope ? scope->scope_bit : OTHER_SCOPES);
    }
    return set;
}

static unsigned fence_space(const Metadata *tag) {
    if (!tag || tag->count != 2 || !tag->items[0] || !tag->items[1])
        return 0;
    Str prefix = tag->items[0]->string;
    if (!str_is(prefix, "amdgpu-synchronize-as") && !str_is(prefix, "amdgpu-as"))
        return 0;
    Str space = tag->items[1]->string;
    return str_is(space, "local")    ? MEM_FENCE_LOCAL
           : str_is(space, "global") ? MEM_FENCE_GLOBAL
                                     : 0;
}

static unsigned unrolling_flags(const Metadata *loop) {
    enum { MOST_PROPERTIES = 32 };
    unsigned flags = 0;
    for (uint32_t i = 0; i < MIN(loop->count, MOST_PROPERTIES); i++) {
        const Metadata *property = loop->items[i];
        Str name = property && property->count && property->items[0] ? property->items[0]->string
                                                                     : (Str){0};
        if (!str_consume(&name, "llvm.loop.unroll."))
            continue;
        bool is_once = property->count == 2 && property->items[1] && property->items[1]->value == 1;
        if (str_is(name, "disable") || (str_is(name, "count") && is_once))
            flags |= FLAG_NO_UNROLL;
        else if (str_is(name, "full") || str_is(name, "enable"))
            flags |= FLAG_UNROLL;
    }
    return flags;
}

static void attach_to_access(Reader *reader, MemAccess *access, unsigned kind,
                             const Metadata *node) {
    if (kind < ATTACH_RANGE) {
        access->flags |= (uint16_t)kind;
    } else if (kind == ATTACH_SCOPES) {
        access->scopes = scope_set(reader, node);
    } else if (kind == ATTACH_NOALIAS) {
        access->noalias = scope_set(reader, node) & ~(1U << OTHER_SCOPES);
    } else if (kind == ATTACH_NOALIAS_SPACES && holds_numbers(node)) {
        for (uint32_t i = 0; i + 1 < node->count; i += 2)
            if (node->items[i]->value <= SPACE_PRIVATE && SPACE_PRIVATE < node->items[i + 1]->value)
                access->flags |= MEM_NOT_PRIVATE;
    }
}

void metadata_attach(Reader *reader, Inst *inst, unsigned kind, const Node *attached) {
    const Metadata *node = &attached->metadata;
    Payload payload = op_payload(inst->op);
    if (kind == ATTACH_RANGE && holds_numbers(node)) {
        attach_range(reader, inst, node);
    } else if (kind == ATTACH_ALIGN && holds_numbers(node)) {
        uint32_t align = reader_alignment(reader, node->items[0]->value);
        annotation_apply(reader, &(Annotation){.info.align = align}, inst);
    } else if (kind == ATTACH_FPMATH && holds_numbers(node)) {
        inst->flags |= (uint16_t)accuracy_flags(float_from_bits((uint32_t)node->items[0]->value));
    } else if (kind == ATTACH_LOOP && (inst->op == OP_JUMP || inst->op == OP_BRANCH)) {
        inst->flags |= (uint16_t)unrolling_flags(node);
    } else if (kind == ATTACH_RELAXATIONS && inst->op == OP_FENCE) {
        inst->mem->flags |= (uint16_t)fence_space(node);
        for (uint32_t i = 0; i < node->count; i++)
            inst->mem->flags |= (uint16_t)fence_space(node->items[i]);
    } else if (payload == PAYLOAD_ACCESS || payload == PAYLOAD_TWO_ACCESSES) {
        if ((kind == MEM_INVARIANT || kind == MEM_NOT_CLOBBERED) && inst->op != OP_LOAD)
            return;
        attach_to_access(reader, inst->mem, kind, node);
        if (payload == PAYLOAD_TWO_ACCESSES)
            attach_to_access(reader, inst->mem + 1, kind, node);
    }
}

/* ---- The module's metadata, and debug locations ---- */

uint32_t reader_add_location(Reader *reader, Location location) {
    vec_push(reader->arena, &reader->module->locations, location);
    return reader->module->locations.count - 1;
}

void metadata_attach_to_global(Reader *reader, Global *global, Str name, Node *node) {
    enum { MOST = 256 };
    MetadataList *list = &global->metadata;
    if (str_is(name, "dbg")) {
        Location location = reader->module->locations.at[global->location];
        bool is_read = !reader->is_library || global->function;
        location.source_file =
            is_read && global->kind == GLOBAL_FUNCTION ? metadata_source_file(reader, node) : 0;
        location.source_line = node->line;
        if (location.source_file)
            global->location = reader_add_location(reader, location);
        return;
    }
    if (!name.length)
        return;
    if (list->count == MOST)
        reader_fail(reader, "'%.*s' has more than %d attachments", STR_ARG(global->name), MOST);
    vec_push(reader->arena, list, (NamedMetadata){0});
    uint32_t at = list->count - 1;
    for (; at && compare_names(list->at[at - 1].name, name) > 0; at--)
        list->at[at] = list->at[at - 1];
    list->at[at] = (NamedMetadata){name, &node->metadata};
}

typedef struct NamedNode {
    Metadata metadata;
    VEC(const Metadata *) items;
} NamedNode;

void metadata_add_named(Reader *reader, Str name, const Node *node) {
    if (!name.length || reader->is_library || str_is(name, "llvm.dbg.cu"))
        return;
    void **slot = str_map_slot(reader->temporary, &reader->linker->named_nodes, name);
    NamedNode *named = *slot;
    if (!named) {
        named = *slot = NEW(reader->arena, NamedNode);
        named->metadata.kind = METADATA_NODE;
        vec_push(reader->arena, &reader->module->metadata, (NamedMetadata){name, &named->metadata});
    }
    for (uint32_t i = 0; i < node->metadata.count; i++)
        vec_push(reader->arena, &named->items, node->metadata.items[i]);
    named->metadata.items = named->items.at;
    named->metadata.count = named->items.count;
}

void metadata_set_constant(const Reader *reader, Node *node, const Constant *constant) {
    node->constant = reader->function ? NULL : constant;
    node->metadata.kind = METADATA_INT;
    node->metadata.type = constant->type;
    if (constant->kind == CONSTANT_GLOBAL)
        node->metadata.global = constant->global;
    if (constant->kind == CONSTANT_SCALAR)
        node->metadata.value = constant->type->bits > 64 ? constant->words[0] : constant->imm;
}

Inst *metadata_value(Reader *reader, const Node *node) {
    Inst *value = ir_new(reader->function, OP_METADATA, &type_metadata, 0, NULL);
    value->metadata = &(node ? node : NEW(reader->arena, Node))->metadata;
    return value;
}

uint32_t metadata_source_file(Reader *reader, Node *scope) {
    Node *file = scope && scope->role == NODE_SCOPE ? scope->link : scope;
    if (!file || file->role != NODE_FILE || !file->link)
        return 0;
    if (!file->file_number) {
        SourceFile source = {file->link->metadata.string,
                             file->directory ? file->directory->metadata.string : (Str){0}};
        vec_push(reader->arena, &reader->module->source_files, source);
        file->file_number = reader->module->source_files.count;
    }
    return file->file_number;
}
