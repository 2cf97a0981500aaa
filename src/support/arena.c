#include "support/arena.h"

#include <stdlib.h>

enum { FIRST_CHUNK = 32 << 10, LARGEST_CHUNK = 4 << 20 };

struct ArenaChunk {
    ArenaChunk *next;
    size_t size;
};

Arena *arena_create(Context *context) {
    Arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        fail_out_of_memory(context);
    arena->context = context;
    arena->chunk_size = FIRST_CHUNK;
    arena->sibling = context->arenas;
    context->arenas = arena;
    return arena;
}

static void free_chunks(ArenaChunk *chunk) {
    while (chunk) {
        ArenaChunk *next = chunk->next;
        free(chunk);
        chunk = next;
    }
}

static ArenaChunk *new_chunk(Context *context, size_t size) {
    ArenaChunk *chunk = size < SIZE_MAX / 2 ? malloc(sizeof *chunk + size) : NULL;
    if (!chunk)
        fail_out_of_memory(context);
    chunk->size = size;
    return chunk;
}

#ifdef WAVEC_SANITIZE

/* One heap block per allocation, so that the sanitizer sees overruns and stale pointers. */
void *arena_alloc_slow(Arena *arena, size_t size) {
    ArenaChunk *chunk = new_chunk(arena->context, size);
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    return chunk + 1;
}

void arena_reset(Arena *arena) {
    free_chunks(arena->chunks);
    arena->chunks = NULL;
}

#else

/* A recycled chunk is preferred at any size that fits: its pages are mapped already. */
static ArenaChunk *take_spare(Context *context, size_t size) {
    for (ArenaChunk **link = &context->spare_chunks; *link; link = &(*link)->next) {
        ArenaChunk *chunk = *link;
        if (chunk->size >= size) {
            *link = chunk->next;
            return chunk;
        }
    }
    return NULL;
}

void *arena_alloc_slow(Arena *arena, size_t size) {
    if (size > SIZE_MAX / 2)
        fail_out_of_memory(arena->context);
    size = (size + 7) & ~(size_t)7;
    ArenaChunk *chunk = take_spare(arena->context, size);
    if (!chunk) {
        chunk = new_chunk(arena->context, MAX(size, arena->chunk_size));
        arena->chunk_size = MIN(arena->chunk_size * 2, (size_t)LARGEST_CHUNK);
    }
    chunk->next = arena->chunks;
    arena->chunks = chunk;
    char *memory = (char *)(chunk + 1);
    if (!arena->next || chunk->size - size > (size_t)(arena->end - arena->next)) {
        arena->next = memory + size;
        arena->end = memory + chunk->size;
    }
    return memory;
}

void arena_reset(Arena *arena) {
    while (arena->chunks) {
        ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->next;
        chunk->next = arena->context->spare_chunks;
        arena->context->spare_chunks = chunk;
    }
    arena->next = arena->end = NULL;
}

#endif

void context_release(Context *context) {
    while (context->arenas) {
        Arena *arena = context->arenas;
        context->arenas = arena->sibling;
        free_chunks(arena->chunks);
        free(arena);
    }
    free_chunks(context->spare_chunks);
    context->spare_chunks = NULL;
}

void *vec_grow(Arena *arena, void *at, uint32_t count, uint32_t *capacity, uint64_t wanted,
               size_t element_size) {
    if (wanted > UINT32_MAX)
        fail_out_of_memory(arena->context);
    uint64_t size = MIN(MAX(MAX(wanted, 2), (uint64_t)*capacity * 2), UINT32_MAX);
    void *grown = arena_alloc(arena, size * element_size);
    if (count)
        memcpy(grown, at, count * element_size);
    *capacity = (uint32_t)size;
    return grown;
}
