/* Bump allocation, and growable arrays on top of it. Allocation never returns NULL. */
#ifndef WAVEC_SUPPORT_ARENA_H
#define WAVEC_SUPPORT_ARENA_H

#include <string.h>

#include "support/context.h"

struct Arena {
    char *next, *end;
    ArenaChunk *chunks;
    size_t chunk_size;
    Context *context;
    Arena *sibling;
};

Arena *arena_create(Context *context);
/* Ends the life of all that was allocated. The memory serves any arena of the context again. */
void arena_reset(Arena *arena);
void *arena_alloc_slow(Arena *arena, size_t size);

/* Uninitialized memory, aligned to 8 bytes. */
static inline void *arena_alloc(Arena *arena, size_t size) {
#ifndef WAVEC_SANITIZE
    if (size < (size_t)(arena->end - arena->next)) {
        void *memory = arena->next;
        arena->next += (size + 7) & ~(size_t)7;
        return memory;
    }
#endif
    return arena_alloc_slow(arena, size);
}

static inline void *arena_zeroed(Arena *arena, size_t size) {
    return memset(arena_alloc(arena, size), 0, size);
}

static inline void *arena_copy(Arena *arena, const void *data, size_t size) {
    void *copy = arena_alloc(arena, size);
    return size ? memcpy(copy, data, size) : copy;
}

/* NEW and NEW_ARRAY clear the memory; NEW_RAW does not. */
#define NEW(arena, T) ((T *)arena_zeroed(arena, sizeof(T)))
#define NEW_ARRAY(arena, T, count) ((T *)arena_zeroed(arena, sizeof(T) * (size_t)(count)))
#define NEW_RAW(arena, T, count) ((T *)arena_alloc(arena, sizeof(T) * (size_t)(count)))

/* A growable array; all zeros is the empty one. Growth moves the elements. */
#define VEC(T)                                                                                     \
    struct {                                                                                       \
        T *at;                                                                                     \
        uint32_t count, capacity;                                                                  \
    }
typedef VEC(uint32_t) U32Vec;

void *vec_grow(Arena *arena, void *at, uint32_t count, uint32_t *capacity, uint64_t wanted,
               size_t element_size);

#define vec_reserve(arena, vec, wanted)                                                            \
    ((uint64_t)(wanted) > (vec)->capacity                                                          \
         ? (void)((vec)->at = vec_grow(arena, (void *)(vec)->at, (vec)->count, &(vec)->capacity,   \
                                       wanted, sizeof *(vec)->at))                                 \
         : (void)0)
/* The element is evaluated first, so it may read the array itself. */
#define vec_push(arena, vec, ...)                                                                  \
    do {                                                                                           \
        __typeof__(*(vec)->at) pushed_ = (__VA_ARGS__);                                            \
        vec_reserve(arena, vec, (uint64_t)(vec)->count + 1);                                       \
        (vec)->at[(vec)->count++] = pushed_;                                                       \
    } while (0)
#define vec_pop(vec) ((vec)->at[--(vec)->count])
#define vec_last(vec) ((vec)->at[(vec)->count - 1])

#endif
