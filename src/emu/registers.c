/* Whole vector registers: making, forgetting and writing them. */
#include "emu/machine.h"

void *emu_allocate_aligned(Machine *machine, size_t size) {
    char *bytes = NEW_RAW(machine->arena, char, size + _Alignof(Vgpr));
    return bytes + -(uintptr_t)bytes % _Alignof(Vgpr);
}

Vgpr *emu_vgprs_create(Machine *machine) {
    return emu_allocate_aligned(machine,
                                (machine->kernel.vgprs + machine->kernel.agprs) * sizeof(Vgpr));
}

VECTORIZED static void forget(Vgpr *vgprs, unsigned count, uint64_t lanes) {
    for (unsigned i = 0; i < count; i++) {
        vgprs[i].undefined = lanes;
        for_whole_groups (group, lane, lanes) {
            vgprs[i].lanes[VALUE][lane] = garbage(i);
            vgprs[i].lanes[TWIN][lane] = ~garbage(i);
        }
    }
}

void emu_vgprs_forget(Wave *wave) {
    const Machine *machine = wave->machine;
    forget(wave->vgprs, machine->kernel.vgprs + machine->kernel.agprs, machine->all_lanes);
}

VECTORIZED static void write_values(Vgpr *restrict vgpr, uint64_t lanes, uint32_t bits,
                                    const uint32_t *restrict values) {
    uint32_t *words = vgpr->lanes[VALUE];
    vgpr->undefined &= ~lanes;
    if (lanes == UINT64_MAX || lanes == UINT32_MAX) {
        for_whole_groups (group, lane, lanes)
            words[lane] = blend(bits, values[lane], words[lane]);
        return;
    }
    for_whole_groups (group, lane, lanes)
        words[lane] = blend(ones_in(lanes, group, lane) & bits, values[lane], words[lane]);
}

VECTORIZED static void write_both(Vgpr *restrict vgpr, uint64_t lanes, uint32_t bits,
                                  const uint32_t *restrict values, const uint32_t *restrict twins) {
    uint64_t undefined = vgpr->undefined;
    for_whole_groups (group, lane, lanes) {
        uint32_t chosen = ones_in(lanes, group, lane) & bits, value = vgpr->lanes[VALUE][lane];
        uint32_t twin = blend(ones_in(undefined, group, lane), vgpr->lanes[TWIN][lane], value);
        vgpr->lanes[VALUE][lane] = blend(chosen, values[lane], value);
        vgpr->lanes[TWIN][lane] = blend(chosen, twins[lane], twin);
    }
    vgpr->undefined = (undefined & ~lanes) |
                      lanes_that_differ(vgpr->lanes[VALUE], vgpr->lanes[TWIN], UINT32_MAX, lanes);
}

void emu_vgpr_write(Vgpr *vgpr, uint64_t lanes, uint32_t bits, const uint32_t *values,
                    const uint32_t *twins) {
    if (!lanes)
        return;
    if (twins || (bits != UINT32_MAX && vgpr->undefined & lanes))
        write_both(vgpr, lanes, bits, values, twins ? twins : values);
    else
        write_values(vgpr, lanes, bits, values);
}
