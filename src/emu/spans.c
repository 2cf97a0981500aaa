/* Moves the data of a whole wave at once, where all its lanes lie within one stretch of memory and
 * need no check but that of the bounds. Anything else is left to transfer.c, lane by lane. */
#include "emu/access.h"

/* Where each lane's data lie in the host's memory. */
typedef struct Spread {
    uint8_t *at[MAX_LANES];
    ptrdiff_t to_twin; /* 0 where all values are defined */
    size_t dword_stride;
} Spread;

static bool spread_open(Wave *wave, const uint64_t *addresses, uint64_t lanes, Spread *spread) {
    Access access = wave->step->access;
    uint64_t index = region_index(addresses[trailing_zeros(lanes)]);
    for_each_lane (lane, lanes)
        if (region_index(addresses[lane]) != index ||
            addresses[lane] % OPEN_PAGE_BYTES + access.size > OPEN_PAGE_BYTES)
            return false;
    for_each_lane (lane, lanes)
        spread->at[lane] =
            emu_open_memory_bytes(wave, addresses[lane], access.size, !access.loads).value;
    spread->to_twin = OPEN_PAGE_BYTES;
    return true;
}

/* Private memory has a row of all lanes for each dword. */
static inline bool spread_private(const Wave *wave, const uint64_t *addresses, uint64_t lanes,
                                  Spread *spread) {
    unsigned size = wave->step->access.size, row = wave->machine->lanes;
    for_each_lane (lane, lanes) {
        uint64_t offset = addresses[lane];
        if (offset >= wave->scratch_ready || offset + size > wave->scratch_ready ||
            offset & (MIN(size, 4) - 1))
            return false;
        spread->at[lane] = wave->scratch[VALUE] + (offset / 4 * row + lane) * 4 + offset % 4;
    }
    spread->to_twin = wave->scratch[TWIN] - wave->scratch[VALUE];
    spread->dword_stride = 4 * (size_t)row;
    return true;
}

static inline bool spread_linear(Region region, unsigned size, const uint64_t *addresses,
                                 uint64_t lanes, Spread *restrict spread) {
    if (region.size < size)
        return false;
    uint64_t last = region.size - size, outside = 0;
    if (lanes == UINT64_MAX || lanes == UINT32_MAX) {
        for_whole_groups (group, lane, lanes)
            outside |=
                (addresses[lane] - region.address) | (last - (addresses[lane] - region.address));
        if (outside >> 63)
            return false;
        for_whole_groups (group, lane, lanes)
            spread->at[lane] = region.bytes + (addresses[lane] - region.address);
        return true;
    }
    for_each_lane (lane, lanes) {
        uint64_t offset = addresses[lane] - region.address;
        if (offset > last)
            return false;
        spread->at[lane] = region.bytes + offset;
    }
    return true;
}

static inline bool find_spread(Wave *wave, Space space, const uint64_t *addresses, uint64_t lanes,
                               Spread *spread) {
    const Machine *machine = wave->machine;
    Access access = wave->step->access;
    bool writes = !access.loads;
    Place first = {addresses[trailing_zeros(lanes)], space};
    uint64_t index = region_index(first.address);
    spread->to_twin = 0;
    spread->dword_stride = 4;
    if (space == SPACE_PRIVATE)
        return spread_private(wave, addresses, lanes, spread);
    if (space == SPACE_GDS || machine->unsettled_areas & place_area(first))
        return false;
    Region region = {.size = machine->lds_bytes, .bytes = machine->lds[VALUE]};
    if (space == SPACE_LDS)
        spread->to_twin = machine->lds[TWIN] - machine->lds[VALUE];
    else if (machine->open && (index < REGION_IMAGE || index >= REGION_ARGUMENTS))
        return index != region_index(SCRATCH_ADDRESS) &&
               spread_open(wave, addresses, lanes, spread);
    else if (index < machine->regions.count)
        region = machine->regions.at[index];
    else
        return false;
    return !(writes && region.writable_from) &&
           spread_linear(region, access.size, addresses, lanes, spread);
}

/* The callers give constants for `size` and `count`, the dwords or the one smaller item. Returns
 * whether any bit differs from its twin. */
static inline bool gather(const Spread *spread, uint64_t lanes, unsigned size, unsigned count,
                          Vgpr *vgprs) {
    size_t stride = spread->dword_stride;
    ptrdiff_t to_twin = spread->to_twin;
    uint32_t differs = 0;
    for_each_lane (lane, lanes) {
        const uint8_t *at = spread->at[lane];
#pragma GCC unroll 4
        for (unsigned i = 0; i < count; i++) {
            uint32_t word = load_little_endian(at + i * stride, size);
            differs |= word ^ (uint32_t)load_little_endian(at + i * stride + to_twin, size);
            vgprs[i].lanes[VALUE][lane] = word;
        }
    }
    return differs != 0;
}

static inline void load_dwords(const Spread *spread, uint64_t lanes, unsigned count, Vgpr *vgprs) {
    bool differs = count == 1   ? gather(spread, lanes, 4, 1, vgprs)
                   : count == 2 ? gather(spread, lanes, 4, 2, vgprs)
                   : count == 3 ? gather(spread, lanes, 4, 3, vgprs)
                                : gather(spread, lanes, 4, 4, vgprs);
    for (unsigned dword = 0; dword < count; dword++) {
        Vgpr *vgpr = &vgprs[dword];
        vgpr->undefined &= ~lanes;
        if (!differs)
            continue;
        for_each_lane (lane, lanes)
            vgpr->lanes[TWIN][lane] = load_little_endian(
                spread->at[lane] + dword * spread->dword_stride + spread->to_twin, 4);
        vgpr->undefined |=
            lanes_that_differ(vgpr->lanes[VALUE], vgpr->lanes[TWIN], UINT32_MAX, lanes);
    }
}

static inline void load_narrow(const Wave *wave, const Spread *spread, uint64_t lanes, Vgpr *vgpr) {
    Access access = wave->step->access;
    Vgpr loaded;
    Words *words = loaded.lanes;
    bool differs = access.size == 1 ? gather(spread, lanes, 1, 1, &loaded)
                                    : gather(spread, lanes, 2, 1, &loaded);
    for_each_lane (lane, differs ? lanes : 0)
        words[TWIN][lane] = load_little_endian(spread->at[lane] + spread->to_twin, access.size);
    uint32_t top = access.element == ELEMENT_SIGNED ? 1U << (8 * access.size - 1) : 0;
    uint32_t shift = access.high ? 16 : 0, bits = access.d16 ? 0xffffU << shift : UINT32_MAX;
    for (Copy copy = VALUE; copy <= (differs ? TWIN : VALUE); copy++)
        for_whole_groups (group, lane, lanes)
            words[copy][lane] = ((words[copy][lane] ^ top) - top) << shift & bits;
    emu_vgpr_write(vgpr, lanes, access_keeps_other_half(wave) ? bits : UINT32_MAX, words[VALUE],
                   differs ? words[TWIN] : NULL);
}

static inline void scatter(const Spread *spread, uint64_t lanes, unsigned size, unsigned count,
                           unsigned shift, const Vgpr *vgprs) {
    size_t stride = spread->dword_stride;
    ptrdiff_t to_twin = spread->to_twin;
    for_each_lane (lane, lanes) {
        uint32_t words[MAX_ACCESS_DWORDS];
#pragma GCC unroll 4
        for (unsigned i = 0; i < count; i++)
            words[i] = vgprs[i].lanes[VALUE][lane] >> shift;
        uint8_t *at = spread->at[lane];
        if (stride == 4) {
            memcpy(at + to_twin, words, (size_t)size * count);
            memcpy(at, words, (size_t)size * count);
            continue;
        }
        for (unsigned i = 0; i < count; i++) {
            memcpy(at + i * stride + to_twin, words + i, size);
            memcpy(at + i * stride, words + i, size);
        }
    }
    /* The highest lane wins where addresses are the same, so all go again. */
    for (unsigned i = 0; to_twin && i < count; i++)
        for_each_lane (lane, vgprs[i].undefined & lanes ? lanes : 0) {
            uint32_t twin = vgpr_get(&vgprs[i], lane, TWIN) >> shift;
            memcpy(spread->at[lane] + i * stride + to_twin, &twin, size);
        }
}

static inline bool store(const Wave *wave, const Spread *spread, uint64_t lanes, IsaOperand data) {
    Access access = wave->step->access;
    const Vgpr *vgprs = wave_vgpr(wave, data.reg);
    unsigned shift = access.high || data.mods & MOD_HI ? 16 : 0;
    for (unsigned dword = 0; !spread->to_twin && 4 * dword < access.size; dword++)
        if (lanes_that_differ(vgprs[dword].lanes[VALUE], vgprs[dword].lanes[TWIN],
                              low_bits(8 * access.size) << shift, vgprs[dword].undefined & lanes))
            return false;
    if (access.size == 1)
        scatter(spread, lanes, 1, 1, shift, vgprs);
    else if (access.size == 2)
        scatter(spread, lanes, 2, 1, shift, vgprs);
    else if (access.size == 4)
        scatter(spread, lanes, 4, 1, 0, vgprs);
    else if (access.size == 8)
        scatter(spread, lanes, 4, 2, 0, vgprs);
    else
        scatter(spread, lanes, 4, access.size == 12 ? 3 : 4, 0, vgprs);
    return true;
}

/* An atomic operation on dwords with one operand. */
static bool update(Wave *wave, const Spread *spread, const uint64_t *addresses, uint64_t lanes,
                   IsaOperand data) {
    const Step *step = wave->step;
    const Vgpr *operands = wave_vgpr(wave, data.reg);
    if (operands->undefined & lanes)
        return false;
    for_each_lane (lane, lanes)
        if (addresses[lane] % 4 ||
            memcmp(spread->at[lane], spread->at[lane] + spread->to_twin, 4) != 0)
            return false;
    Words olds;
    for_each_lane (lane, lanes) {
        olds[lane] = load_little_endian(spread->at[lane], 4);
        uint32_t word =
            emu_access_combine(&step->access, olds[lane], operands->lanes[VALUE][lane], 0);
        wave->machine->changes += word != olds[lane];
        memcpy(spread->at[lane] + spread->to_twin, &word, 4);
        memcpy(spread->at[lane], &word, 4);
    }
    if (step->inst.def_count)
        emu_vgpr_write(wave_vgpr(wave, step->inst.operands[0].reg), lanes, UINT32_MAX, olds, NULL);
    return true;
}

VECTORIZED static bool move(Wave *wave, Space space, const uint64_t *addresses, uint64_t lanes,
                            IsaOperand data) {
    Access access = wave->step->access;
    Spread spread;
    if (!find_spread(wave, space, addresses, lanes, &spread))
        return false;
    if (access.atomic)
        return update(wave, &spread, addresses, lanes, data);
    if (access.stores)
        return store(wave, &spread, lanes, data);
    if (access.size < 4)
        load_narrow(wave, &spread, lanes, wave_vgpr(wave, data.reg));
    else
        load_dwords(&spread, lanes, access.size / 4, wave_vgpr(wave, data.reg));
    return true;
}

bool emu_spans_move(Wave *wave, Space space, const uint64_t *addresses, uint64_t lanes,
                    IsaOperand data) {
    Machine *machine = wave->machine;
    Access access = wave->step->access;
    bool simple =
        !access.atomic || (access.size == 4 && data.dwords == 1 && !access.pair_stride &&
                           (wave->step->unit != UNIT_LDS || step_source_count(wave->step) == 2));
    if (!simple || access.to_lds || access.components || machine->run->races ||
        (lanes && !move(wave, space, addresses, lanes, data)))
        return false;
    if (access.loads || !lanes)
        return true;
    machine->changes += !access.atomic;
    machine->stored_bytes += space == SPACE_GLOBAL ? population(lanes) * access.size : 0;
    emu_stores_note(wave, space, addresses, lanes, access.size,
                    space == SPACE_LDS ? QUEUE_LDS : emu_access_queue(wave, wave->step));
    return true;
}
