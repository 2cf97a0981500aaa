/* Open-addressed hash maps from words or strings to pointers. All zeros is the empty map.
 * They offer no iteration, so no output can depend on their order. */
#ifndef WAVEC_SUPPORT_MAP_H
#define WAVEC_SUPPORT_MAP_H

#include "support/text.h"

static inline uint64_t hash_mix(uint64_t hash, uint64_t word) {
    hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 32;
}

uint64_t hash_bytes(const void *data, size_t size);

typedef struct MapEntry MapEntry;
typedef struct WordMap {
    MapEntry *entries; /* in the order of their insertion */
    struct MapSlot *slots;
    uint32_t count, capacity; /* of entries; of slots */
} WordMap;
typedef struct StrMap {
    WordMap table;
} StrMap;

/* NULL if the key is absent. */
void *word_map_get(const WordMap *map, uint64_t key);
void *str_map_get(const StrMap *map, Str key);
/* For a large map, starts to fetch what a look-up of the key will need. */
void str_map_prefetch(const StrMap *map, Str key);
/* The key's value, NULL when new; good until the next insertion. A string key is not copied. */
void **word_map_slot(Arena *arena, WordMap *map, uint64_t key);
void **str_map_slot(Arena *arena, StrMap *map, Str key);

#endif
