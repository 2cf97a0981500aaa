/* Reads MessagePack into a tree, with an explicit stack of the containers that are still open. */
#include "object/load.h"

typedef struct Reader {
    Arena *arena;
    Str rest;
    uint64_t promised; /* items that open containers still expect; each needs a byte at least */
} Reader;

/* The first byte of each family; the members of a family double in width. */
enum {
    PACK_SHORT_MAP = 0x80,
    PACK_SHORT_LIST = 0x90,
    PACK_SHORT_TEXT = 0xa0,
    PACK_NIL = 0xc0,
    PACK_FALSE = 0xc2,
    PACK_TRUE = 0xc3,
    PACK_UNSIGNED = 0xcc,
    PACK_SIGNED = 0xd0,
    PACK_EXTENSION = 0xd4,
    PACK_TEXT = 0xd9,
    PACK_LIST = 0xdc,
    PACK_MAP = 0xde,
    PACK_SHORT_NEGATIVE = 0xe0
};

static Str take(Reader *reader, uint64_t size) {
    if (size > reader->rest.length)
        fail(reader->arena->context, "the metadata is truncated");
    Str taken = {reader->rest.at, size};
    reader->rest = (Str){taken.at + size, reader->rest.length - size};
    return taken;
}

static uint64_t take_number(Reader *reader, unsigned size) {
    Str bytes = take(reader, size);
    uint64_t value = 0;
    for (unsigned i = 0; i < size; i++)
        value = value << 8 | (uint8_t)bytes.at[i];
    return value;
}

static MetadataNode container(Reader *reader, NodeKind kind, uint64_t entries) {
    uint64_t count = kind == NODE_MAP ? 2 * entries : entries;
    reader->promised += count;
    if (reader->promised > reader->rest.length)
        fail(reader->arena->context, "the metadata is truncated");
    return (MetadataNode){
        .kind = kind, .count = count, .items = NEW_RAW(reader->arena, MetadataNode, count)};
}

static MetadataNode number(int64_t value) {
    return (MetadataNode){.kind = NODE_NUMBER, .number = value};
}

static MetadataNode text(Reader *reader, uint64_t length) {
    return (MetadataNode){.kind = NODE_TEXT, .text = take(reader, length)};
}

static MetadataNode read_head(Reader *reader) {
    unsigned tag = take_number(reader, 1);
    if (tag < PACK_SHORT_MAP || tag >= PACK_SHORT_NEGATIVE)
        return number(sign_extend(tag, 8));
    if (tag < PACK_SHORT_LIST)
        return container(reader, NODE_MAP, tag - PACK_SHORT_MAP);
    if (tag < PACK_SHORT_TEXT)
        return container(reader, NODE_LIST, tag - PACK_SHORT_LIST);
    if (tag < PACK_NIL)
        return text(reader, tag - PACK_SHORT_TEXT);
    if (tag == PACK_NIL)
        return (MetadataNode){.kind = NODE_NIL};
    if (tag == PACK_FALSE || tag == PACK_TRUE)
        return (MetadataNode){.kind = NODE_BOOL, .number = tag == PACK_TRUE};
    if (tag >= PACK_MAP)
        return container(reader, NODE_MAP, take_number(reader, 2U << (tag - PACK_MAP)));
    if (tag >= PACK_LIST)
        return container(reader, NODE_LIST, take_number(reader, 2U << (tag - PACK_LIST)));
    if (tag >= PACK_TEXT)
        return text(reader, take_number(reader, 1U << (tag - PACK_TEXT)));
    if (tag >= PACK_SIGNED && tag < PACK_EXTENSION) {
        unsigned size = 1U << (tag - PACK_SIGNED);
        return number(sign_extend(take_number(reader, size), 8 * size));
    }
    if (tag >= PACK_UNSIGNED && tag < PACK_SIGNED)
        return number((int64_t)take_number(reader, 1U << (tag - PACK_UNSIGNED)));
    fail(reader->arena->context, "the metadata holds a value of the unexpected type 0x%x", tag);
}

MetadataNode *load_metadata(Arena *arena, Str bytes) {
    typedef struct Unread {
        MetadataNode *next, *end;
    } Unread;
    Reader reader = {arena, bytes, 1};
    MetadataNode *root = NEW(arena, MetadataNode);
    VEC(Unread) open = {0};
    vec_push(arena, &open, (Unread){root, root + 1});
    while (open.count) {
        MetadataNode *node = vec_last(&open).next++;
        if (node + 1 == vec_last(&open).end)
            open.count--;
        reader.promised--;
        *node = read_head(&reader);
        if (node->count)
            vec_push(arena, &open, (Unread){node->items, node->items + node->count});
    }
    return root;
}

const MetadataNode *load_field(const MetadataNode *map, const char *key, NodeKind kind) {
    if (!map || map->kind != NODE_MAP)
        return NULL;
    for (uint32_t i = 0; i < map->count; i += 2)
        if (str_is(map->items[i].text, key) && map->items[i + 1].kind == kind)
            return &map->items[i + 1];
    return NULL;
}

uint64_t load_number(const MetadataNode *map, const char *key) {
    const MetadataNode *node = load_field(map, key, NODE_NUMBER);
    return node ? (uint64_t)node->number : 0;
}

Str load_text(const MetadataNode *map, const char *key) {
    const MetadataNode *node = load_field(map, key, NODE_TEXT);
    return node ? node->text : STR("");
}
