/* The table holds only hashes and indices, so that more of it fits the cache. Recent entries, which
 * are asked for most, lie together. */
#include "support/map.h"

/* A string entry's key is its hash above its length. */
struct MapEntry {
    uint64_t key;
    const char *text;
    void *value;
};

typedef struct MapSlot {
    uint32_t hash;
    uint32_t entry; /* plus 1; 0 if the slot is empty */
} MapSlot;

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

static inline uint32_t hash_key(uint64_t key) {
    return (uint32_t)hash_mix(key >> 32, key);
}

static inline MapSlot *probe(const WordMap *map, uint64_t key, Str text) {
    uint32_t mask = map->capacity - 1, hash = hash_key(key);
    for (uint32_t i = hash & mask;; i = (i + 1) & mask) {
        MapSlot *slot = &map->slots[i];
        if (!slot->entry)
            return slot;
        const MapEntry *entry = &map->entries[slot->entry - 1];
        if (slot->hash == hash && entry->key == key &&
            (!text.length || !memcmp(entry->text, text.at, text.length)))
            return slot;
    }
}

static uint32_t most_entries(const WordMap *map) {
    return map->capacity / 4 * 3;
}

static void grow(Arena *arena, WordMap *map) {
    WordMap old = *map;
    if (old.capacity > UINT32_MAX / 4)
        fail_out_of_memory(arena->context);
    map->capacity = old.capacity ? old.capacity * 2 : 16;
    map->slots = NEW_ARRAY(arena, MapSlot, map->capacity);
    map->entries = NEW_RAW(arena, MapEntry, most_entries(map));
    if (old.count)
        memcpy(map->entries, old.entries, old.count * sizeof(MapEntry));
    uint32_t mask = map->capacity - 1;
    for (uint32_t i = 0; i < old.capacity; i++) {
        if (!old.slots[i].entry)
            continue;
        uint32_t at = old.slots[i].hash & mask;
        while (map->slots[at].entry)
            at = (at + 1) & mask;
        map->slots[at] = old.slots[i];
    }
}

static inline void *get(const WordMap *map, uint64_t key, Str text) {
    uint32_t entry = probe(map, key, text)->entry;
    return entry ? map->entries[entry - 1].value : NULL;
}

static inline void **slot(Arena *arena, WordMap *map, uint64_t key, Str text) {
    if (map->count >= most_entries(map))
        grow(arena, map);
    MapSlot *found = probe(map, key, text);
    if (!found->entry) {
        map->entries[map->count++] = (MapEntry){key, text.at, NULL};
        *found = (MapSlot){hash_key(key), map->count};
    }
    return &map->entries[found->entry - 1].value;
}

static uint64_t string_key(Str text) {
    return hash_bytes(text.at, text.length) << 32 | (uint32_t)text.length;
}

void *word_map_get(const WordMap *map, uint64_t key) {
    return map->count ? get(map, key, (Str){0}) : NULL;
}

void *str_map_get(const StrMap *map, Str key) {
    return map->table.count ? get(&map->table, string_key(key), key) : NULL;
}

void str_map_prefetch(const StrMap *map, Str key) {
    enum { LARGE = 1 << 15 };
    const WordMap *table = &map->table;
    if (table->capacity >= LARGE)
        __builtin_prefetch(&table->slots[hash_key(string_key(key)) & (table->capacity - 1)]);
}

void **word_map_slot(Arena *arena, WordMap *map, uint64_t key) {
    return slot(arena, map, key, (Str){0});
}

void **str_map_slot(Arena *arena, StrMap *map, Str key) {
    return slot(arena, &map->table, string_key(key), key);
}
