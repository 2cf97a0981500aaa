/* Builds metadata trees, and writes them. Both writers walk by the parent links. */
#include "object/document.h"

#include <ctype.h>

static bool sorts_before(const Document *a, const Document *b) {
    if (!a->key.at || !b->key.at)
        return b->key.at || (!a->key.at && a->key_number < b->key_number);
    /* Nearly all keys start with a dot, and differ after it. */
    if (a->key.length > 1 && b->key.length > 1 && a->key.at[0] == b->key.at[0] &&
        a->key.at[1] != b->key.at[1])
        return (unsigned char)a->key.at[1] < (unsigned char)b->key.at[1];
    int order = memcmp(a->key.at, b->key.at, MIN(a->key.length, b->key.length));
    return order ? order < 0 : a->key.length < b->key.length;
}

static Document *attach(Document *parent, Document *node) {
    if (!parent)
        return node;
    node->parent = parent;
    parent->count++;
    Document **link = parent->last ? &parent->last->next : &parent->first;
    if (parent->kind == DOCUMENT_MAP && parent->last && sorts_before(node, parent->last))
        for (link = &parent->first; !sorts_before(node, *link);)
            link = &(*link)->next;
    node->next = *link;
    *link = node;
    if (!node->next)
        parent->last = node;
    return node;
}

Document *document_add(Arena *arena, Document *parent, Str key, DocumentKind kind) {
    Document *node = NEW_RAW(arena, Document, 1);
    *node = (Document){.kind = (uint8_t)kind, .key = key.at ? key : STR("")};
    return attach(parent, node);
}

Document *document_add_numbered(Arena *arena, Document *parent, uint64_t key, DocumentKind kind) {
    Document *node = NEW_RAW(arena, Document, 1);
    *node = (Document){.kind = (uint8_t)kind, .key_number = key};
    return attach(parent, node);
}

void document_add_packed(Arena *arena, Document *array, Str bytes, uint32_t count) {
    document_add(arena, array, STR(""), DOCUMENT_PACKED)->string = bytes;
    array->count += count - 1;
}

Document *document_find(const Document *map, Str key) {
    Document *node = map->first;
    while (node && !(node->key.at && str_equal(node->key, key)))
        node = node->next;
    return node;
}

/* The next node in preorder. `depth` follows. */
static const Document *next_node(const Document *node, unsigned *depth) {
    if (node->first) {
        ++*depth;
        return node->first;
    }
    for (; *depth && !node->next; --*depth)
        node = node->parent;
    return *depth ? node->next : NULL;
}

static bool has_key(const Document *node) {
    return node->parent && node->parent->kind == DOCUMENT_MAP;
}

/* ---- MessagePack ---- */

static void pack_tagged(Buffer *out, unsigned tag, uint64_t value, unsigned size) {
    char *at = buffer_extend(out, size + 1);
    *at++ = (char)tag;
    while (size--)
        *at++ = (char)(value >> 8 * size);
}

/* 0 to 3, for values that need 1, 2, 4 and 8 bytes. */
static unsigned size_class(uint64_t value) {
    return (value > UINT8_MAX) + (value > UINT16_MAX) + (value > UINT32_MAX);
}

void document_pack_unsigned(Buffer *out, uint64_t value) {
    if (value < 128)
        buffer_char(out, (char)value);
    else
        pack_tagged(out, 0xcc + size_class(value), value, 1U << size_class(value));
}

static void pack_negative(Buffer *out, uint64_t value) {
    unsigned size = size_class(~value << 1);
    if (~value < 32)
        buffer_char(out, (char)value);
    else
        pack_tagged(out, 0xd0 + size, value, 1U << size);
}

void document_pack_string(Buffer *out, Str text) {
    if (text.length < 32)
        buffer_char(out, (char)(0xa0 | text.length));
    else
        pack_tagged(out, 0xd9 + size_class(text.length), text.length,
                    1U << size_class(text.length));
    buffer_str(out, text);
}

static void pack_count(Buffer *out, unsigned short_tag, unsigned long_tag, uint32_t count) {
    if (count < 16)
        buffer_char(out, (char)(short_tag | count));
    else if (count <= UINT16_MAX)
        pack_tagged(out, long_tag, count, 2);
    else
        pack_tagged(out, long_tag + 1, count, 4);
}

void document_write_msgpack(const Document *root, Buffer *out) {
    unsigned depth = 0;
    for (const Document *node = root; node; node = next_node(node, &depth)) {
        if (has_key(node) && node->key.at)
            document_pack_string(out, node->key);
        else if (has_key(node))
            document_pack_unsigned(out, node->key_number);
        switch ((DocumentKind)node->kind) {
        case DOCUMENT_BOOL:
            buffer_char(out, (char)(node->number ? 0xc3 : 0xc2));
            break;
        case DOCUMENT_UNSIGNED:
            document_pack_unsigned(out, node->number);
            break;
        case DOCUMENT_SIGNED:
            pack_negative(out, node->number);
            break;
        case DOCUMENT_STRING:
            document_pack_string(out, node->string);
            break;
        case DOCUMENT_ARRAY:
            pack_count(out, 0x90, 0xdc, node->count);
            break;
        case DOCUMENT_MAP:
            pack_count(out, 0x80, 0xde, node->count);
            break;
        case DOCUMENT_PACKED:
            buffer_str(out, node->string);
            break;
        }
    }
}

/* ---- YAML ---- */

/* Whether a reader could take the string for a number, a boolean or null, even within quotes. */
static bool needs_tag(Str text) {
    static const char words[][9] = {"y",  "n",   "yes",  "no",  "true", "false",
                                    "on", "off", "null", "nan", "inf",  "infinity"};
    if (!text.length || isdigit((unsigned char)text.at[0]) || strchr("+-~", text.at[0]))
        return true;
    if (text.at[0] == '.')
        return text.length > 1 && isdigit((unsigned char)text.at[1]);
    char lower[sizeof words[0]] = {0};
    if (text.length >= sizeof lower)
        return false;
    for (size_t i = 0; i < text.length; i++)
        lower[i] = (char)tolower((unsigned char)text.at[i]);
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (!strcmp(lower, words[i]))
            return true;
    return false;
}

static void print_string(Buffer *out, Str text) {
    bool plain = text.length > 0;
    for (size_t i = 0; plain && i < text.length; i++) {
        char c = text.at[i];
        plain = isalnum((unsigned char)c) || c == '_' || c == '.' || (i && c == '-');
    }
    if (plain) {
        buffer_str(out, text);
        return;
    }
    buffer_char(out, '"');
    for (size_t i = 0; i < text.length; i++) {
        unsigned char c = (unsigned char)text.at[i];
        if (c < ' ' || c == 0x7f)
            buffer_printf(out, "\\x%02x", c);
        else if (c == '"' || c == '\\')
            buffer_printf(out, "\\%c", c);
        else
            buffer_char(out, (char)c);
    }
    buffer_char(out, '"');
}

static void print_value(Buffer *out, const Document *node) {
    switch ((DocumentKind)node->kind) {
    case DOCUMENT_BOOL:
        buffer_text(out, node->number ? "true" : "false");
        break;
    case DOCUMENT_UNSIGNED:
    case DOCUMENT_SIGNED:
        if (node->kind == DOCUMENT_UNSIGNED && node->number > INT64_MAX)
            buffer_printf(out, "%llu", (unsigned long long)node->number);
        else
            buffer_decimal(out, (int64_t)node->number);
        break;
    case DOCUMENT_STRING:
        buffer_text(out, needs_tag(node->string) ? "!str " : "");
        print_string(out, node->string);
        break;
    case DOCUMENT_ARRAY:
        buffer_text(out, "[]");
        break;
    default:
        buffer_text(out, "{}");
        break;
    }
}

void document_write_yaml(const Document *root, Buffer *out) {
    enum { VALUE_COLUMN = 16 };
    buffer_text(out, "---\n");
    unsigned depth = 0;
    bool after_dash = false;
    for (const Document *node = next_node(root, &depth); node; node = next_node(node, &depth)) {
        size_t indent = after_dash ? 0 : 2 * (size_t)(depth - 1);
        memset(buffer_extend(out, indent), ' ', indent);
        after_dash = !has_key(node) && node->first;
        size_t start = out->length;
        if (!has_key(node))
            buffer_text(out, "- ");
        else if (node->key.at)
            print_string(out, node->key);
        else
            buffer_printf(out, "0x%llx", (unsigned long long)node->key_number);
        if (has_key(node)) {
            size_t width = out->length - start;
            size_t padding = width < VALUE_COLUMN ? VALUE_COLUMN - width : 1;
            buffer_text(out, node->first ? ":\n" : ":");
            if (!node->first)
                memset(buffer_extend(out, padding), ' ', padding);
        }
        if (!node->first) {
            print_value(out, node);
            buffer_char(out, '\n');
        }
    }
    buffer_text(out, "...\n");
}
