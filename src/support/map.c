#include "support/map.h"

/* A word entry has `text` = "". A string entry's key is its hash above its length. */
struct MapEntry {
    uint64_t key;
    const char *text;
    void *value;
};

uint64_t hash_bytes(const void *data, size_t size) {
    const unsigned char *bytes = data;
    uint64_t hash = size;
    for (; size >= 8; size -= 8, bytes += 8) {
        uint64_t word;
        memcpy(&word, bytes, 8);
        hash = hash_mix(hash, word);
    }
    uint64_t tail = 0;
    for (size_t i = 0; i < size; i++)
        tail = tail << 8 | bytes[i];
    return hash_mix(hash, tail);
}

static inline MapEntry *probe(const WordMap *map, uint64_t key, Str text) {
    uint32_t mask = map->capacity - 1;
    for (uint32_t i = (uint32_t)hash_mix(key >> 32, key) & mask;; i = (i + 1) & mask) {
        MapEntry *entry = &map->entries[i];
        if (!entry->text)
            return entry;
        if (entry->key == key && (!text.length || !memcmp(entry->text, text.at, text.length)))
            return entry;
    }
}

static void grow(Arena *arena, WordMap *map) {
    WordMap old = *map;
    if (old.capacity > UINT32_MAX / 4)
        fail_out_of_memory(arena->context);
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->entries = NEW_ARRAY(arena, MapEntry, map->capacity);
    uint32_t mask = map->capacity - 1;
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (!old.entries[i].text)
            continue;
        uint32_t at = (uint32_t)hash_mix(old.entries[i].key >> 32, old.entries[i].key) & mask;
        while (map->entries[at].text)
            at = (at + 1) & mask;
        map->entries[at] = old.entries[i];
    }
}

static inline void **slot(Arena *arena, WordMap *map, uint64_t key, Str text) {
    if (map->count >= map->capacity / 4 * 3)
        grow(arena, map);
    MapEntry *entry = probe(map, key, text);
    if (!entry->text) {
        *entry = (MapEntry){key, text.length ? text.at : "", NULL};
        map->count++;
    }
    return &entry->value;
}

static uint64_t string_key(Str text) {
    return hash_bytes(text.at, text.length) << 32 | (uint32_t)text.length;
}

void *word_map_get(const WordMap *map, uint64_t key) {
    return map->count ? probe(map, key, (Str){0})->value : NULL;
}

void *str_map_get(const StrMap *map, Str key) {
    return map->table.count ? probe(&map->table, string_key(key), key)->value : NULL;
}

void **word_map_slot(Arena *arena, WordMap *map, uint64_t key) {
    return slot(arena, map, key, (Str){0});
}

void **str_map_slot(Arena *arena, StrMap *map, Str key) {
    return slot(arena, &map->table, string_key(key), key);
}
