/* Metadata in bitcode. Of debug information only files and scopes get nodes. */
#include "read/decoder.h"

enum {
    CODE_VALUE = 2,
    CODE_NODE = 3,
    CODE_NAME = 4,
    CODE_DISTINCT_NODE = 5,
    CODE_KIND = 6,
    CODE_NAMED_NODE = 10,
    CODE_FILE = 16,
    CODE_SUBPROGRAM = 21,
    CODE_LEXICAL_BLOCK = 22,
    CODE_LEXICAL_BLOCK_FILE = 23,
    CODE_STRINGS = 35,
    CODE_GLOBAL_ATTACHMENT = 36,
    CODE_INDEX_OFFSET = 38,
    CODE_INDEX = 39
};

void decode_metadata_kinds(Decoder *d) {
    enum { MOST_KINDS = 1 << 16 };
    BitBlock block = bitstream_enter(&d->stream);
    while (decoder_record(d, &block)) {
        uint64_t id = decoder_take(d);
        if (id >= MOST_KINDS)
            decoder_fail(d, "there are too many kinds of metadata");
        while (d->metadata_names.count <= id)
            vec_push(d->reader->temporary, &d->metadata_names, (MetadataName){0});
        Str name = decoder_take_string(d, decoder_left(d));
        d->metadata_names.at[id] = (MetadataName){name, metadata_kind(name)};
    }
}

Node *decoder_node(Decoder *d, uint64_t id) {
    if (id >= d->nodes.defined)
        decoder_fail(d, "a metadata node is not defined");
    return d->nodes.at[id].node;
}

/* Makes it, if this is its first mention. */
static Node *node_at(Decoder *d, uint64_t id) {
    Slot *slot = decoder_slot(d, &d->nodes, id);
    if (!slot->node) {
        slot->node = NEW(d->reader->arena, Node);
        slot->node->metadata.kind = METADATA_NODE;
    }
    return slot->node;
}

static Node *define_node(Decoder *d, NodeRole role) {
    Node *node = node_at(d, d->nodes.defined++);
    node->role = (uint8_t)role;
    return node;
}

/* They count from 1. */
static Node *take_reference(Decoder *d) {
    uint64_t id = decoder_take(d);
    return id ? node_at(d, id - 1) : NULL;
}

static void take_items(Decoder *d, Node *node, bool count_from_one) {
    uint32_t count = decoder_left(d);
    const Metadata **items = NEW_RAW(d->reader->arena, const Metadata *, count);
    for (uint32_t i = 0; i < count; i++)
        items[i] = (Metadata *)(count_from_one ? take_reference(d) : node_at(d, decoder_take(d)));
    node->metadata.items = items;
    node->metadata.count = count;
}

/* The blob holds their lengths, as a bitstream, and then their characters. */
static void decode_strings(Decoder *d) {
    uint64_t count = decoder_take(d);
    uint64_t offset = decoder_take(d);
    Str blob = d->stream.record.blob;
    if (offset > blob.length)
        decoder_fail(d, "the strings of metadata are truncated");
    Bitstream lengths = {.reader = d->reader, .data = (const uint8_t *)blob.at, .size = offset * 8};
    for (; count; count--) {
        uint64_t length = bitstream_vbr(&lengths, 6);
        if (length > blob.length - offset)
            decoder_fail(d, "the strings of metadata are truncated");
        Node *node = define_node(d, NODE_PLAIN);
        node->metadata.kind = METADATA_STRING;
        node->metadata.string = (Str){blob.at + offset, length};
        offset += length;
    }
}

static void decode_value(Decoder *d) {
    Node *node = define_node(d, NODE_PLAIN);
    decoder_take(d);
    uint64_t id = decoder_take(d);
    if (id < d->values.defined && d->values.at[id].constant)
        metadata_set_constant(d->reader, node, d->values.at[id].constant);
}

static void decode_debug_node(Decoder *d, uint32_t code) {
    Node *node = define_node(d, code == CODE_FILE ? NODE_FILE : NODE_SCOPE);
    for (unsigned before = code == CODE_FILE ? 1 : code == CODE_SUBPROGRAM ? 4 : 2; before--;)
        decoder_take(d);
    node->link = take_reference(d);
    if (code == CODE_FILE)
        node->directory = take_reference(d);
    else if (code == CODE_SUBPROGRAM)
        node->line = (uint32_t)decoder_take(d);
}

static const MetadataName *take_kind(Decoder *d) {
    uint64_t kind = decoder_take(d);
    if (kind >= d->metadata_names.count)
        decoder_fail(d, "a kind of metadata is not defined");
    return &d->metadata_names.at[kind];
}

/* `global` is NULL for an intrinsic. */
static void attach_to_global(Decoder *d, Global *global) {
    while (decoder_left(d)) {
        Str name = take_kind(d)->name;
        Node *node = decoder_node(d, decoder_take(d));
        if (global && node && node->metadata.kind == METADATA_NODE)
            metadata_attach_to_global(d->reader, global, name, node);
    }
}

static void decode_global_attachment(Decoder *d) {
    uint64_t id = decoder_take(d);
    const Constant *symbol = id < d->values.defined ? d->values.at[id].constant : NULL;
    attach_to_global(d, symbol && symbol->kind == CONSTANT_GLOBAL ? symbol->global : NULL);
}

void decode_metadata(Decoder *d) {
    BitBlock block = bitstream_enter(&d->stream);
    Str name = {0};
    for (const Record *record; (record = decoder_record(d, &block));) {
        switch (record->code) {
        case CODE_STRINGS:
            decode_strings(d);
            break;
        case CODE_VALUE:
            decode_value(d);
            break;
        case CODE_NODE:
        case CODE_DISTINCT_NODE:
            take_items(d, define_node(d, NODE_PLAIN), true);
            break;
        case CODE_FILE:
        case CODE_SUBPROGRAM:
        case CODE_LEXICAL_BLOCK:
        case CODE_LEXICAL_BLOCK_FILE:
            decode_debug_node(d, record->code);
            break;
        case CODE_NAME:
            name = decoder_take_string(d, record->count);
            break;
        case CODE_NAMED_NODE: {
            Node list = {0};
            take_items(d, &list, false);
            metadata_add_named(d->reader, name, &list);
            break;
        }
        case CODE_GLOBAL_ATTACHMENT:
            decode_global_attachment(d);
            break;
        case CODE_KIND:
        case CODE_INDEX_OFFSET:
        case CODE_INDEX:
            break;
        default:
            decoder_slot(d, &d->nodes, d->nodes.defined++);
        }
    }
    if (d->nodes.count > d->nodes.defined)
        decoder_fail(d, "a metadata node is not defined");
}

/* A record of pairs is for the function; one with a number before them is for an instruction. */
void decode_attachments(Decoder *d) {
    BitBlock block = bitstream_enter(&d->stream);
    for (const Record *record; (record = decoder_record(d, &block));) {
        if (record->count % 2 == 0) {
            attach_to_global(d, d->reader->function->global);
            continue;
        }
        uint64_t index = decoder_take(d);
        if (index >= d->instructions.count)
            decoder_fail(d, "metadata is attached to no instruction");
        Inst *inst = d->instructions.at[index];
        while (decoder_left(d)) {
            unsigned kind = take_kind(d)->kind;
            const Node *node = decoder_node(d, decoder_take(d));
            if (kind && inst && node)
                metadata_attach(d->reader, inst, kind, node);
        }
    }
}
