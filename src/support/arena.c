/* Arenas take chunks from the context's blocks, and give them back as spares. A small call lives in
 * one block, which the heap can give to the next call as it is. Other blocks are made of huge pages
 * where the system has them: one costs as much as some forty faults of small pages. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier): for madvise */

#include "support/arena.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "support/bits.h"

enum {
    FIRST_CHUNK = 8 << 10,
    LARGEST_CHUNK = 256 << 10,
    SMALL_BLOCK = 384 << 10,
    HUGE_PAGE = 2 << 20
};

/* Also the head of a block. */
struct ArenaChunk {
    ArenaChunk *next;
    size_t size;
};

static void push_chunk(ArenaChunk **list, ArenaChunk *chunk) {
    chunk->next = *list;
    *list = chunk;
}

static void move_chunks(ArenaChunk **to, ArenaChunk **from) {
    while (*from) {
        ArenaChunk *chunk = *from;
        *from = chunk->next;
        push_chunk(to, chunk);
    }
}

static void free_chunks(ArenaChunk *chunk) {
    while (chunk) {
        ArenaChunk *next = chunk->next;
        free(chunk);
        chunk = next;
    }
}

#ifdef WAVEC_SANITIZE

/* One heap block per allocation, so that the sanitizer sees overruns and stale pointers. */
static void *allocate_alone(Context *context, ArenaChunk **list, size_t size) {
    ArenaChunk *chunk = size < SIZE_MAX / 2 ? malloc(sizeof *chunk + size) : NULL;
    if (!chunk)
        fail_out_of_memory(context);
    push_chunk(list, chunk);
    return chunk + 1;
}

static void *carve(Context *context, size_t size) {
    return allocate_alone(context, &context->blocks, size);
}

void *arena_alloc_slow(Arena *arena, size_t size) {
    return allocate_alone(arena->context, &arena->chunks, size);
}

void arena_reset(Arena *arena) {
    free_chunks(arena->chunks);
    arena->chunks = NULL;
}

#else

static ArenaChunk *allocate_block(Context *context, size_t size) {
    bool is_small = size <= SMALL_BLOCK && !context->blocks && !context->expects_much;
    size = is_small ? SMALL_BLOCK : align_up(size, HUGE_PAGE);
    ArenaChunk *block = is_small ? malloc(size) : aligned_alloc(HUGE_PAGE, size);
    if (!block)
        fail_out_of_memory(context);
#ifdef MADV_HUGEPAGE
    if (!is_small)
        madvise(block, size, MADV_HUGEPAGE);
#endif
    block->size = size;
    push_chunk(&context->blocks, block);
    return block;
}

static void *carve(Context *context, size_t size) {
    if (size > context->uncarved_size) {
        ArenaChunk *block = allocate_block(context, sizeof *block + size);
        if (context->uncarved_size > FIRST_CHUNK) {
            ArenaChunk *rest = (ArenaChunk *)context->uncarved;
            rest->size = context->uncarved_size - sizeof *rest;
            push_chunk(&context->spare_chunks, rest);
        }
        context->uncarved = (char *)(block + 1);
        context->uncarved_size = block->size - sizeof *block;
    }
    context->uncarved += size;
    context->uncarved_size -= size;
    return context->uncarved - size;
}

/* A recycled chunk is preferred at any size that fits: its pages are mapped already. A huge one is
 * kept for the huge arrays of the next pass, unless it is all there is. */
static ArenaChunk *take_spare(Context *context, size_t size) {
    ArenaChunk **best = NULL;
    for (ArenaChunk **link = &context->spare_chunks; *link; link = &(*link)->next) {
        if ((*link)->size < size || (best && (*link)->size >= (*best)->size))
            continue;
        best = link;
        if ((*link)->size <= MAX(size + size / 8, (size_t)LARGEST_CHUNK))
            break;
    }
    ArenaChunk *chunk = best ? *best : NULL;
    if (chunk)
        *best = chunk->next;
    return chunk;
}

/* When no spare will do for a huge array, the system can have their pages for it. */
static void discard_spare_pages(const Context *context) {
#ifdef MADV_DONTNEED
    for (ArenaChunk *chunk = context->spare_chunks; chunk; chunk = chunk->next) {
        char *memory = (char *)(chunk + 1);
        size_t skipped = align_up((uintptr_t)memory, HUGE_PAGE) - (uintptr_t)memory;
        if (chunk->size >= skipped + HUGE_PAGE)
            madvise(memory + skipped, (chunk->size - skipped) / HUGE_PAGE * HUGE_PAGE,
                    MADV_DONTNEED);
    }
#else
    (void)context;
#endif
}

void *arena_alloc_slow(Arena *arena, size_t size) {
    if (size > SIZE_MAX / 2)
        fail_out_of_memory(arena->context);
    size = (size + 7) & ~(size_t)7;
    ArenaChunk *chunk = take_spare(arena->context, size);
    if (!chunk) {
        if (size >= HUGE_PAGE)
            discard_spare_pages(arena->context);
        size_t room = MAX(size, arena->chunk_size);
        chunk = carve(arena->context, sizeof *chunk + room);
        chunk->size = room;
        arena->chunk_size = MIN(arena->chunk_size * 2, (size_t)LARGEST_CHUNK);
    }
    push_chunk(&arena->chunks, chunk);
    char *memory = (char *)(chunk + 1);
    if (!arena->next || chunk->size - size > (size_t)(arena->end - arena->next)) {
        arena->next = memory + size;
        arena->end = memory + chunk->size;
    }
    return memory;
}

void arena_reset(Arena *arena) {
    move_chunks(&arena->context->spare_chunks, &arena->chunks);
    arena->next = arena->end = NULL;
}

#endif

Arena *arena_create(Context *context) {
    Arena *arena = carve(context, sizeof *arena);
    *arena = (Arena){.context = context, .chunk_size = FIRST_CHUNK, .sibling = context->arenas};
    return context->arenas = arena;
}

void context_pass_spares(Context *to, Context *from) {
    move_chunks(&to->spare_chunks, &from->spare_chunks);
    if (from->uncarved_size > to->uncarved_size) {
        to->uncarved = from->uncarved;
        to->uncarved_size = from->uncarved_size;
        from->uncarved_size = 0;
    }
}

void context_adopt(Context *context, Context *other) {
    while (other->arenas) {
        Arena *arena = other->arenas;
        other->arenas = arena->sibling;
        arena->context = context;
        arena->sibling = context->arenas;
        context->arenas = arena;
    }
    move_chunks(&context->blocks, &other->blocks);
    move_chunks(&context->spare_chunks, &other->spare_chunks);
    free(other->messages);
}

void context_release(Context *context) {
#ifdef WAVEC_SANITIZE
    for (Arena *arena = context->arenas; arena; arena = arena->sibling)
        arena_reset(arena);
#endif
    free_chunks(context->blocks);
    context->arenas = NULL;
    context->blocks = context->spare_chunks = NULL;
    context->uncarved_size = 0;
}

void *vec_grow(Arena *arena, void *at, uint32_t count, uint32_t *capacity, uint64_t wanted,
               size_t element_size) {
    if (wanted > UINT32_MAX)
        fail_out_of_memory(arena->context);
    uint64_t size =
        MIN(MAX(MAX(wanted, element_size <= 16 ? 4 : 2), (uint64_t)*capacity * 2), UINT32_MAX);
    void *grown = arena_alloc(arena, size * element_size);
    if (count)
        memcpy(grown, at, count * element_size);
    *capacity = (uint32_t)size;
    return grown;
}
