/* Metadata as a tree, written as MessagePack for objects and as YAML for assembly. */
#ifndef WAVEC_OBJECT_DOCUMENT_H
#define WAVEC_OBJECT_DOCUMENT_H

#include "support/text.h"

typedef enum DocumentKind {
    DOCUMENT_BOOL,
    DOCUMENT_UNSIGNED,
    DOCUMENT_SIGNED, /* a negative number */
    DOCUMENT_STRING,
    DOCUMENT_ARRAY,
    DOCUMENT_MAP,
    DOCUMENT_PACKED /* several items of an array, as MessagePack; never written as YAML */
} DocumentKind;

typedef struct Document Document;
struct Document {
    uint8_t kind;
    uint32_t count; /* of children */
    uint64_t number;
    Str string;
    /* In a map: the key, or the key's number if `key.at` is NULL. */
    Str key;
    uint64_t key_number;
    Document *parent, *next, *first, *last;
};

/* A new node at the end of an array, or under `key` in a map; a root has no parent. Maps stay
 * sorted by key, as LLVM's are; keys that come in order cost least. Strings are not copied. */
Document *document_add(Arena *arena, Document *parent, Str key, DocumentKind kind);
/* Likewise, in a map whose keys are numbers. */
Document *document_add_numbered(Arena *arena, Document *parent, uint64_t key, DocumentKind kind);
/* Appends `count` items that are MessagePack already. */
void document_add_packed(Arena *arena, Document *array, Str bytes, uint32_t count);
Document *document_find(const Document *map, Str key);

void document_pack_unsigned(Buffer *out, uint64_t value);
void document_pack_string(Buffer *out, Str text);
void document_write_msgpack(const Document *root, Buffer *out);
/* From "---" to "...". The root is a map. */
void document_write_yaml(const Document *root, Buffer *out);

#endif
