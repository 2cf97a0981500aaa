/* Finds data races within a workgroup, on request: two work-items touch a byte between the same
 * barriers, and one of them changes it. Atomic operations and scalar loads are not followed. */
#include "emu/machine.h"

enum { NOBODY = 0, SEVERAL = 0xffff };

/* Work-items are numbered from 1. */
typedef struct Shadow {
    uint64_t interval;
    uint16_t writers[4], readers[4];
} Shadow;

static Shadow *shadow_of(Machine *machine, Space space, uint64_t address) {
    void **slot = word_map_slot(machine->arena, &machine->shadows, address / 4 * 4 + space);
    if (!*slot)
        *slot = NEW(machine->arena, Shadow);
    Shadow *shadow = *slot;
    if (shadow->interval != machine->barriers_passed)
        *shadow = (Shadow){.interval = machine->barriers_passed};
    return shadow;
}

void emu_races_check(const Wave *wave, Place place, unsigned lane, Bytes bytes,
                     const uint8_t *stored) {
    unsigned item = 1 + wave->index * wave->machine->lanes + lane;
    if (place.space == SPACE_PRIVATE || wave->step->access.atomic)
        return;
    for (unsigned i = 0; i < bytes.size; i++) {
        Shadow *shadow = shadow_of(wave->machine, place.space, place.address + i);
        uint16_t *writer = &shadow->writers[(place.address + i) % 4];
        uint16_t *reader = &shadow->readers[(place.address + i) % 4];
        bool other_wrote = *writer != NOBODY && *writer != item;
        bool changes = stored && stored[i] != bytes.value[i];
        if (changes ? other_wrote || (*reader != NOBODY && *reader != item)
                    : !stored && other_wrote && *writer != SEVERAL)
            emu_wave_fault(wave, lane, "a data race with another work-item");
        uint16_t *own = stored ? writer : reader;
        *own = *own == NOBODY || *own == item ? item : SEVERAL;
    }
}
