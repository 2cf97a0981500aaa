/* Open memory, for comparing two objects on made-up arguments: no global access is out of bounds.
 *
 * Each buffer argument is a pattern that repeats through its whole window of addresses, and the
 * first one also fills the addresses of no window. Pages appear when they are touched, and keep
 * track of undefined values. The report lists each dword that a store reached, in the last
 * workgroup's LDS too, and those that changed in local arguments and in the object's variables.
 */
#include <inttypes.h>

#include "emu/machine.h"

enum { MAX_PAGES = 1 << 17, LOCAL_PATTERN_SHIFT = 1000 };

typedef struct Page {
    uint64_t address, stored; /* a bit for each dword */
    uint8_t bytes[2][OPEN_PAGE_BYTES];
} Page;

struct OpenMemory {
    WordMap by_address;
    VEC(Page *) pages;
    Page *last;
    const uint8_t *initial_image;
};

OpenMemory *emu_open_memory_create(Machine *machine) {
    OpenMemory *open = NEW(machine->arena, OpenMemory);
    const LoadedObject *object = machine->object;
    open->initial_image = arena_copy(machine->arena, object->image + object->writable_from,
                                     object->size - object->writable_from);
    return open;
}

static void fill(const Machine *machine, uint8_t *bytes, uint64_t address, size_t size) {
    const Region *region = NULL;
    for (uint32_t i = machine->regions.count; i-- > REGION_ARGUMENTS;)
        if (machine->regions.at[i].size) {
            region = &machine->regions.at[i];
            if (region_index(address) == i)
                break;
        }
    if (!region)
        memset(bytes, 0, size);
    for (size_t at = 0, piece; region && at < size; at += piece) {
        uint64_t offset = address + at - region->address, from = offset % region->size;
        piece = MIN(size - at, region->size - from);
        piece = offset + piece < offset ? -offset : piece;
        memcpy(bytes + at, region->bytes + from, piece);
    }
}

Bytes emu_open_memory_bytes(Wave *wave, uint64_t address, unsigned size, bool writes) {
    Machine *machine = wave->machine;
    OpenMemory *open = machine->open;
    unsigned offset = address % OPEN_PAGE_BYTES;
    if (!open->last || open->last->address != address - offset) {
        void **slot = word_map_slot(machine->arena, &open->by_address, address / OPEN_PAGE_BYTES);
        if (!*slot) {
            if (open->pages.count == MAX_PAGES)
                emu_wave_fault(wave, NO_LANE, "the kernel touches too much of open memory");
            Page *page = *slot = NEW(machine->arena, Page);
            page->address = address - offset;
            fill(machine, page->bytes[VALUE], page->address, OPEN_PAGE_BYTES);
            memcpy(page->bytes[TWIN], page->bytes[VALUE], OPEN_PAGE_BYTES);
            vec_push(machine->arena, &open->pages, page);
        }
        open->last = *slot;
    }
    if (writes)
        open->last->stored |= low_bits((offset + size + 3) / 4) - low_bits(offset / 4);
    return (Bytes){open->last->bytes[VALUE] + offset, open->last->bytes[TWIN] + offset, size};
}

void emu_open_memory_fill_lds(const Machine *machine) {
    for (uint32_t i = 0; i < machine->locals.count; i++)
        for (Copy copy = VALUE; copy <= TWIN; copy++)
            fill(machine, machine->lds[copy] + machine->locals.at[i].offset,
                 i * LOCAL_PATTERN_SHIFT, machine->locals.at[i].size);
}

/* The number is the value, with the mask of its undefined bits above it. */
static void report_word(Buffer *out, Str space, uint64_t address, const uint8_t *value,
                        const uint8_t *twin, unsigned size) {
    uint64_t word = load_little_endian(value, size);
    buffer_printf(out, "@%.*s+%" PRIx64 " %" PRIu64 "\n", STR_ARG(space), address,
                  word | (word ^ load_little_endian(twin, size)) << 32);
}

static void report_changes(Buffer *out, Str space, const uint8_t *initial, Bytes now) {
    for (unsigned at = 0; at < now.size; at += 4) {
        unsigned size = MIN(now.size - at, 4);
        if (memcmp(initial + at, now.value + at, size) != 0)
            report_word(out, space, at, now.value + at, now.twin + at, size);
    }
}

void emu_open_memory_report(const Machine *machine, Buffer *out) {
    const OpenMemory *open = machine->open;
    const LoadedObject *object = machine->object;
    for (uint32_t i = 0; i < open->pages.count; i++) {
        const Page *page = open->pages.at[i];
        for_each_lane (dword, page->stored) {
            uint64_t address = page->address + 4 * dword;
            uint8_t initial[4];
            fill(machine, initial, address, sizeof initial);
            report_word(out, STR(""), address, page->bytes[VALUE] + 4 * dword,
                        page->bytes[TWIN] + 4 * dword, 4);
            if (!memcmp(initial, page->bytes[VALUE] + 4 * dword, sizeof initial))
                buffer_printf(out, "unchanged@+%" PRIx64 " 1\n", address);
        }
    }
    uint32_t own_lds = machine->locals.count ? machine->kernel.lds_bytes : machine->lds_bytes;
    for (uint32_t at = 0; at + 4 <= own_lds; at += 4)
        if (machine->lds[VALUE][at] == machine->lds[TWIN][at])
            report_word(out, STR("lds"), at, machine->lds[VALUE] + at, machine->lds[TWIN] + at, 4);
    for (uint32_t i = 0; i < machine->locals.count; i++) {
        LocalArgument local = machine->locals.at[i];
        uint8_t *initial = NEW_RAW(machine->arena, uint8_t, local.size);
        fill(machine, initial, i * LOCAL_PATTERN_SHIFT, local.size);
        report_changes(out, str_format(machine->arena, "local%u", i), initial,
                       (Bytes){machine->lds[VALUE] + local.offset,
                               machine->lds[TWIN] + local.offset, local.size});
    }
    for (uint32_t i = 0; i < object->symbols.count; i++) {
        const LoadedSymbol *symbol = &object->symbols.at[i];
        if (symbol->offset < object->writable_from || symbol->offset > object->size ||
            symbol->size > object->size - symbol->offset)
            continue;
        uint8_t *bytes = object->image + symbol->offset;
        report_changes(out, symbol->name,
                       open->initial_image + symbol->offset - object->writable_from,
                       (Bytes){bytes, bytes, symbol->size});
    }
}
