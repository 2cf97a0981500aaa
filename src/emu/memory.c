/* The address spaces and their bounds.
 *
 * Private memory is stored as the hardware swizzles it: a row of one dword per lane, then the next
 * row. Rows get their garbage when first touched, so a large stack costs nothing until it is used.
 */
#include <inttypes.h>

#include "emu/machine.h"

enum { GDS_BYTES = 1 << 16, SCRATCH_FILL_BYTES = 64 };

void emu_memory_fill_undefined(uint8_t *value, uint8_t *twin, size_t size) {
    enum { PERIOD = 4 * 61 };
    for (size_t at = 0; at < MIN(size, PERIOD); at += sizeof(uint32_t)) {
        uint32_t word = garbage(at), other = ~word;
        memcpy(value + at, &word, sizeof word);
        memcpy(twin + at, &other, sizeof other);
    }
    for (size_t done = PERIOD; done < size; done *= 2) {
        memcpy(value + done, value, MIN(done, size - done));
        memcpy(twin + done, twin, MIN(done, size - done));
    }
}

const LoadedSymbol *emu_memory_symbol(const Machine *machine, uint64_t offset) {
    for (uint32_t i = 0; i < machine->object->symbols.count; i++) {
        const LoadedSymbol *symbol = &machine->object->symbols.at[i];
        if (offset - symbol->offset < symbol->size)
            return symbol;
    }
    return NULL;
}

Place emu_memory_flat_place(const Wave *wave, unsigned lane, uint64_t address) {
    if (address >> SCRATCH_APERTURE_SHIFT == SCRATCH_BASE >> SCRATCH_APERTURE_SHIFT &&
        is_among(&wave->machine->target, CDNA5)) {
        if ((address >> SCRATCH_LANE_SHIFT) % MAX_LANES != lane)
            emu_wave_fault(wave, lane, "a flat address names the scratch of another lane");
        return (Place){address - SCRATCH_BASE - ((uint64_t)lane << SCRATCH_LANE_SHIFT),
                       SPACE_PRIVATE};
    }
    uint64_t offset = (uint32_t)address, base = address - offset;
    if (base == SHARED_APERTURE || base == PRIVATE_APERTURE)
        return (Place){offset, base == SHARED_APERTURE ? SPACE_LDS : SPACE_PRIVATE};
    return (Place){address, SPACE_GLOBAL};
}

uint64_t emu_memory_scratch_address(const Wave *wave) {
    const Machine *machine = wave->machine;
    return SCRATCH_ADDRESS + (uint64_t)(wave->index + 1) * machine->private_bytes * machine->lanes;
}

/* How much of an access lies within `limit` bytes; 0 if it may not happen. Compilers widen a load
 * to a size that its alignment keeps within one page. */
static unsigned bytes_within(uint64_t offset, unsigned size, uint64_t limit, bool writes) {
    if (offset >= limit)
        return 0;
    if (size <= limit - offset)
        return size;
    return !writes && offset % size == 0 ? limit - offset : 0;
}

static const char *verb(bool writes) {
    return writes ? "store" : "load";
}

static Bytes private_bytes(Wave *wave, uint64_t offset, unsigned lane, unsigned size, bool writes) {
    const Machine *machine = wave->machine;
    if (offset >= machine->private_bytes)
        emu_wave_fault(wave, lane,
                       "a %s at private offset %" PRId64 " is beyond the %u bytes of scratch",
                       verb(writes), (int64_t)offset, machine->private_bytes);
    if (offset >= wave->scratch_ready) {
        size_t from = (size_t)wave->scratch_ready * machine->lanes;
        wave->scratch_ready = MIN(align_up(offset + 1, SCRATCH_FILL_BYTES), machine->private_bytes);
        emu_memory_fill_undefined(wave->scratch[VALUE] + from, wave->scratch[TWIN] + from,
                                  (size_t)wave->scratch_ready * machine->lanes - from);
    }
    size_t at = (offset / 4 * machine->lanes + lane) * 4 + offset % 4;
    return (Bytes){wave->scratch[VALUE] + at, wave->scratch[TWIN] + at, size};
}

/* Private memory through its global address, as buffer instructions reach it. */
static Bytes scratch_bytes(Wave *wave, uint64_t address, unsigned lane, unsigned size,
                           bool writes) {
    int64_t at = (int64_t)(address - emu_memory_scratch_address(wave)),
            lanes = wave->machine->lanes;
    if (at < 0)
        emu_wave_fault(wave, lane, "a %s lies below the wave's scratch", verb(writes));
    if (at / 4 % lanes != lane || at % 4 + size > 4)
        emu_wave_fault(wave, lane, "a %s reaches into the scratch of another lane", verb(writes));
    return private_bytes(wave, at / (4 * lanes) * 4 + at % 4, lane, size, writes);
}

static _Noreturn void fault_outside(const Wave *wave, const Region *region, uint64_t address,
                                    unsigned lane, unsigned size, bool writes) {
    const Machine *machine = wave->machine;
    if (!region || !region->name)
        emu_wave_fault(wave, lane, "a %s at address 0x%" PRIx64 " is in no buffer", verb(writes),
                       address);
    uint64_t offset = address - region->address;
    const LoadedSymbol *symbol =
        region == &machine->regions.at[REGION_IMAGE] ? emu_memory_symbol(machine, offset) : NULL;
    if (symbol && symbol->kind == LOADED_UNDEFINED)
        emu_wave_fault(wave, lane, "the symbol '%.*s' is undefined", STR_ARG(symbol->name));
    if (offset < region->size && offset < region->writable_from && writes)
        emu_wave_fault(wave, lane, "a store to %s, which is read-only", region->name);
    emu_wave_fault(wave, lane,
                   "a %s of %u bytes at offset %" PRId64 " is outside the %" PRIu64 " bytes of %s",
                   verb(writes), size, (int64_t)offset, region->size, region->name);
}

static Bytes global_bytes(Wave *wave, uint64_t address, unsigned lane, unsigned size, bool writes) {
    Machine *machine = wave->machine;
    uint64_t index = region_index(address);
    if (index == region_index(SCRATCH_ADDRESS) && lane != NO_LANE)
        return scratch_bytes(wave, address, lane, size, writes);
    machine->stored_bytes += writes ? size : 0;
    if (machine->open && (index < REGION_IMAGE || index >= REGION_ARGUMENTS))
        return emu_open_memory_bytes(wave, address, size, writes);
    if (index >= machine->regions.count)
        fault_outside(wave, NULL, address, lane, size, writes);
    const Region *region = &machine->regions.at[index];
    uint64_t offset = address - region->address;
    unsigned within = bytes_within(offset, size, region->size, writes);
    if (!within || (writes && offset < region->writable_from))
        fault_outside(wave, region, address, lane, size, writes);
    return (Bytes){region->bytes + offset, NULL, within};
}

Bytes emu_memory_bytes(Wave *wave, Place place, unsigned lane, unsigned size, bool writes) {
    Machine *machine = wave->machine;
    if (place.space == SPACE_PRIVATE)
        return private_bytes(wave, place.address, lane, size, writes);
    if (machine->unsettled_areas & place_area(place))
        emu_stores_check(wave, place, lane, size);
    if (place.space == SPACE_GLOBAL)
        return global_bytes(wave, place.address, lane, size, writes);
    bool lds = place.space == SPACE_LDS;
    unsigned limit = lds ? machine->lds_bytes : GDS_BYTES;
    unsigned within = bytes_within(place.address, size, limit, writes);
    if (!within)
        emu_wave_fault(wave, lane,
                       "a %s of %u bytes at offset %" PRIu64 " is beyond the %u bytes of %s",
                       verb(writes), size, place.address, limit, lds ? "LDS" : "GDS");
    if (lds)
        return (Bytes){machine->lds[VALUE] + place.address, machine->lds[TWIN] + place.address,
                       within};
    if (!machine->gds)
        machine->gds = arena_zeroed(machine->arena, GDS_BYTES);
    return (Bytes){machine->gds + place.address, NULL, within};
}
