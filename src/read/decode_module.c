/* The module's block of a bitcode file: its globals, and the way to its other blocks. */
#include "read/decoder.h"

enum {
    MODULE_VERSION = 1,
    MODULE_TRIPLE = 2,
    MODULE_DATA_LAYOUT = 3,
    MODULE_ASSEMBLY = 4,
    MODULE_SECTION = 5,
    MODULE_VARIABLE = 7,
    MODULE_FUNCTION = 8,
    MODULE_COMDAT = 12,
    MODULE_ALIAS = 14,
    MODULE_SOURCE_NAME = 16,
    MODULE_IFUNC = 18
};

typedef VEC(Str) StrVec;

typedef struct ModuleDecoder {
    Decoder decoder;
    Str strings;
    StrVec sections, comdats;
    EntityVec bodies;
    uint32_t bodies_read;
} ModuleDecoder;

Str decoder_take_string(Decoder *d, uint64_t count) {
    if (count > decoder_left(d))
        decoder_fail(d, "a record is too short");
    if (!count)
        return STR("");
    char *text = NEW_RAW(d->reader->arena, char, count);
    const uint64_t *characters = d->stream.record.at + d->next;
    for (size_t i = 0; i < count; i++)
        text[i] = (char)characters[i];
    d->next += (uint32_t)count;
    return (Str){text, count};
}

uint32_t decoder_alignment(Decoder *d, uint64_t encoded) {
    if (encoded > 33)
        decoder_fail(d, "an alignment is too large");
    return encoded ? 1U << MIN(encoded - 1, 31) : 0;
}

/* Each definition takes at least two bits, and the strings of metadata come before any mention. */
Slot *decoder_reach(Decoder *d, SlotTable *table, uint64_t id) {
    const Bitstream *stream = &d->stream;
    if (id > table->defined && (id >= INT32_MAX || id - table->defined > stream->size / 2))
        decoder_fail(d, "a value is not defined");
    vec_reserve(d->reader->temporary, table, id + 1);
    while (table->count <= id)
        table->at[table->count++] = (Slot){0};
    return &table->at[id];
}

static Str take_name(ModuleDecoder *m) {
    uint64_t offset = decoder_take(&m->decoder);
    uint64_t size = decoder_take(&m->decoder);
    if (offset > m->strings.length || size > m->strings.length - offset)
        decoder_fail(&m->decoder, "a name lies outside the string table");
    return size ? (Str){m->strings.at + offset, size} : (Str){0};
}

/* They count from 1. */
static Str take_listed(Decoder *d, const StrVec *list) {
    uint64_t index = decoder_take_optional(d);
    if (index > list->count)
        decoder_fail(d, "a section or a comdat is not defined");
    return index ? list->at[index - 1] : (Str){0};
}

static void take_linkage(Decoder *d, Global *header) {
    static const uint8_t linkages[] = {
        [2] = LINKAGE_APPENDING, [3] = LINKAGE_INTERNAL, [7] = LINKAGE_EXTERN_WEAK,
        [8] = LINKAGE_COMMON,    [9] = LINKAGE_PRIVATE,  [12] = LINKAGE_AVAILABLE_EXTERNALLY,
        [16] = LINKAGE_WEAK,     [17] = LINKAGE_WEAK,    [18] = LINKAGE_LINKONCE,
        [19] = LINKAGE_LINKONCE};
    uint64_t code = decoder_take(d);
    if (code >= COUNT_OF(linkages) || (code && !linkages[code]))
        decoder_fail(d, "a linkage is unknown");
    header->linkage = linkages[code];
    header->is_odr = code == 17 || code == 19;
}

static void take_visibility(Decoder *d, Global *header) {
    uint64_t code = decoder_take_optional(d);
    header->visibility = (uint8_t)(code <= VISIBILITY_PROTECTED ? code : VISIBILITY_DEFAULT);
}

static void skip_operands(Decoder *d, uint32_t count) {
    d->next += MIN(count, decoder_left(d));
}

static void refuse_if(Decoder *d, const Global *header, const char *what) {
    if (decoder_take_optional(d))
        reader_fail(d->reader, "'%.*s' %s, which is not supported", STR_ARG(header->name), what);
}

static uint32_t take_space(Decoder *d, uint64_t space) {
    return reader_pointer_type(d->reader, space)->space;
}

static Entity *add_global(Decoder *d, const Global *header, uint32_t convention,
                          const AttributeList *attributes) {
    Constant *symbol = decoder_constant(d, d->values.defined++);
    return reader_add_global(d->reader, symbol, header, convention, attributes);
}

static void decode_variable(ModuleDecoder *m) {
    Decoder *d = &m->decoder;
    Global header = {.kind = GLOBAL_VARIABLE, .name = take_name(m)};
    header.type = decoder_take_type(d);
    uint64_t properties = decoder_take(d);
    header.is_constant = properties & 1;
    header.space = take_space(d, older_space(d->reader, properties >> 2));
    uint64_t initializer = decoder_take(d);
    header.is_declaration = !initializer;
    take_linkage(d, &header);
    header.align = decoder_alignment(d, decoder_take(d));
    header.section = take_listed(d, &m->sections);
    take_visibility(d, &header);
    refuse_if(d, &header, "is thread-local");
    skip_operands(d, 1); /* unnamed_addr */
    header.is_externally_initialized = decoder_take_optional(d);
    skip_operands(d, 1); /* DLL storage */
    header.comdat = take_listed(d, &m->comdats);
    skip_operands(d, 1); /* attributes */
    header.is_dso_local = decoder_take_optional(d);
    add_global(d, &header, 0, NULL)->in_bitcode = initializer;
}

static void decode_function_header(ModuleDecoder *m) {
    Decoder *d = &m->decoder;
    Global header = {.kind = GLOBAL_FUNCTION, .name = take_name(m)};
    header.type = decoder_take_type(d);
    uint32_t convention = decoder_take(d) & 1023;
    header.is_declaration = decoder_take(d);
    take_linkage(d, &header);
    const AttributeList *attributes = decoder_take_attributes(d);
    header.align = decoder_alignment(d, decoder_take(d));
    header.section = take_listed(d, &m->sections);
    take_visibility(d, &header);
    skip_operands(d, 2); /* garbage collector, unnamed_addr */
    refuse_if(d, &header, "has prologue data");
    skip_operands(d, 1); /* DLL storage */
    header.comdat = take_listed(d, &m->comdats);
    refuse_if(d, &header, "has prefix data");
    skip_operands(d, 1); /* personality */
    header.is_dso_local = decoder_take_optional(d);
    header.space = take_space(d, decoder_take_optional(d));
    Entity *entity = add_global(d, &header, convention, attributes);
    if (!header.is_declaration)
        vec_push(d->reader->temporary, &m->bodies, entity);
}

static void decode_alias(ModuleDecoder *m) {
    Decoder *d = &m->decoder;
    Global header = {.kind = GLOBAL_ALIAS, .name = take_name(m)};
    header.type = decoder_take_type(d);
    uint64_t space = decoder_take(d);
    header.space =
        take_space(d, header.type->kind == KIND_FUNCTION ? space : older_space(d->reader, space));
    uint64_t target = decoder_take(d);
    take_linkage(d, &header);
    take_visibility(d, &header);
    skip_operands(d, 3); /* DLL storage, thread_local, unnamed_addr */
    header.is_dso_local = decoder_take_optional(d);
    add_global(d, &header, 0, NULL)->in_bitcode = MIN(target, UINT32_MAX) + 1;
}

static void decode_module_record(ModuleDecoder *m, const Record *record) {
    Decoder *d = &m->decoder;
    Module *module = d->reader->module;
    d->next = 0;
    switch (record->code) {
    case MODULE_ASSEMBLY:
        buffer_str(&d->reader->linker->assembly, decoder_take_string(d, record->count));
        break;
    case MODULE_SOURCE_NAME:
        if (!module->source_name.length)
            module->source_name = decoder_take_string(d, record->count);
        break;
    case MODULE_SECTION:
        vec_push(d->reader->temporary, &m->sections, decoder_take_string(d, record->count));
        break;
    case MODULE_COMDAT:
        vec_push(d->reader->temporary, &m->comdats, take_name(m));
        break;
    case MODULE_VARIABLE:
        decode_variable(m);
        break;
    case MODULE_FUNCTION:
        decode_function_header(m);
        break;
    case MODULE_ALIAS:
        decode_alias(m);
        break;
    case MODULE_IFUNC:
        reader_fail(d->reader, "indirect functions are not supported");
    }
}

static void decode_scope_names(Decoder *d) {
    BitBlock block = bitstream_enter(&d->stream);
    for (const Record *record; (record = decoder_record(d, &block));) {
        ScopeName scope = {.name = decoder_take_string(d, record->count)};
        scope.is_known = reader_find_scope(scope.name, &scope.access);
        vec_push(d->reader->temporary, &d->scopes, scope);
    }
}

static void decode_module_block(ModuleDecoder *m, uint32_t id) {
    Decoder *d = &m->decoder;
    switch (id) {
    case BLOCK_INFO:
        bitstream_read_block_info(&d->stream);
        break;
    case BLOCK_TYPES:
        decode_types(d);
        break;
    case BLOCK_ATTRIBUTE_GROUPS:
        decode_attribute_groups(d);
        break;
    case BLOCK_ATTRIBUTE_LISTS:
        decode_attribute_lists(d);
        break;
    case BLOCK_CONSTANTS:
        decode_constants(d);
        break;
    case BLOCK_METADATA_KINDS:
        decode_metadata_kinds(d);
        break;
    case BLOCK_METADATA:
        decode_metadata(d);
        break;
    case BLOCK_SCOPE_NAMES:
        decode_scope_names(d);
        break;
    case BLOCK_FUNCTION:
        if (m->bodies_read == m->bodies.count)
            decoder_fail(d, "there are more bodies than functions");
        m->bodies.at[m->bodies_read++]->in_bitcode = d->stream.position;
        bitstream_skip(&d->stream);
        break;
    default:
        bitstream_skip(&d->stream);
    }
}

static void decode_module(ModuleDecoder *m) {
    Decoder *d = &m->decoder;
    BitBlock block = bitstream_enter(&d->stream);
    for (Entry entry; (entry = bitstream_next(&d->stream, &block)) != ENTRY_END;) {
        if (entry == ENTRY_BLOCK)
            decode_module_block(m, d->stream.record.code);
        else
            decode_module_record(m, &d->stream.record);
    }
    if (m->bodies_read < m->bodies.count)
        decoder_fail(d, "a function has no body");
}

static void complete(Reader *reader, Entity *entity) {
    Decoder *d = reader->format;
    if (!entity->in_bitcode)
        return;
    if (entity->global.kind == GLOBAL_FUNCTION) {
        d->stream.position = entity->in_bitcode;
        d->stream.record.code = BLOCK_FUNCTION;
        decode_function(d, entity->global.function);
        return;
    }
    if (entity->in_bitcode > d->values.defined)
        decoder_fail(d, "an initializer is not defined");
    constant_initialize(reader, &entity->global, d->values.at[entity->in_bitcode - 1].constant);
}

/* The target decides what the types mean, but follows them. It precedes the globals. */
static void decode_target(Decoder *d) {
    Str triple = {0};
    BitBlock block = bitstream_enter(&d->stream);
    for (const Record *record; (record = decoder_record(d, &block));) {
        if (record->code == MODULE_VERSION && decoder_take(d) != 2)
            reader_fail(d->reader, "bitcode from before LLVM 5 is not supported; give its text, "
                                   "which 'llvm-dis' writes");
        if (record->code == MODULE_VARIABLE || record->code == MODULE_FUNCTION)
            break;
        if (record->code == MODULE_TRIPLE)
            triple = decoder_take_string(d, record->count);
        else if (record->code == MODULE_DATA_LAYOUT)
            d->layout = decoder_take_string(d, record->count);
    }
    format_set_triple(d->reader, triple);
    d->stack_space = older_numbering(d->reader, d->layout, true) == NUMBERING_PRIVATE_0
                         ? SPACE_FLAT
                         : SPACE_PRIVATE;
}

/* A wrapper has five words: its magic number, a version, an offset, a size and a processor. */
static Str unwrap(Reader *reader, Str input) {
    uint32_t header[5];
    if (str_starts_with(input, "BC"))
        return input;
    if (input.length < sizeof header)
        reader_fail(reader, "corrupt bitcode: it is truncated");
    memcpy(header, input.at, sizeof header);
    if ((uint64_t)header[2] + header[3] > input.length ||
        !str_starts_with((Str){input.at + header[2], header[3]}, "BC\xc0\xde"))
        reader_fail(reader, "corrupt bitcode: its wrapper holds no module");
    return (Str){input.at + header[2], header[3]};
}

/* The names are in a table after the module, so that comes first. */
void read_bitcode(Reader *reader, Str input) {
    input = unwrap(reader, input);
    ModuleDecoder *m = NEW(reader->temporary, ModuleDecoder);
    Decoder *d = &m->decoder;
    Bitstream *stream = &d->stream;
    d->reader = reader;
    *stream = (Bitstream){.reader = reader,
                          .data = (const uint8_t *)input.at,
                          .position = 32,
                          .size = (uint64_t)input.length * 8};
    BitBlock file = {.width = 2};
    uint64_t module_start = 0;
    while (!m->strings.at && (!module_start || stream->position + 64 < stream->size)) {
        if (bitstream_next(stream, &file) != ENTRY_BLOCK)
            decoder_fail(d, "a block is missing");
        if (stream->record.code == BLOCK_MODULE && module_start)
            reader_fail(reader, "the bitcode holds more than one module");
        if (stream->record.code == BLOCK_MODULE)
            module_start = stream->position;
        if (stream->record.code != BLOCK_STRINGS) {
            bitstream_skip(stream);
            continue;
        }
        BitBlock block = bitstream_enter(stream);
        for (const Record *record; (record = decoder_record(d, &block));)
            m->strings = record->blob.length ? record->blob : STR("");
    }
    if (!module_start)
        decoder_fail(d, "it holds no module");
    stream->position = module_start;
    stream->record.code = BLOCK_MODULE;
    decode_target(d);
    stream->position = module_start;
    stream->record.code = BLOCK_MODULE;
    decode_module(m);
    reader->format = d;
    reader->complete = complete;
}
