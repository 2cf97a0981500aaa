/* Stores that other waves may not see yet.
 *
 * A store that is still in flight when its wave reaches a barrier is unsettled: once the barrier
 * completes, no other wave may touch its bytes before it is waited for. A load to LDS is unsettled
 * at once, and for all waves. Stores are logged by instruction, and only those that become
 * unsettled are entered by address.
 */
#include "emu/machine.h"

typedef struct Store {
    uint64_t number;
    const Step *step;
    uint32_t barriers_passed;
    uint8_t size, queue, space, wave;
} Store;

typedef struct StoreGroup {
    Store store;
    uint64_t lanes, addresses[MAX_LANES];
} StoreGroup;

typedef struct Unsettled {
    Store store;
    uint64_t address;
} Unsettled;

typedef struct StoreQueue {
    VEC(StoreGroup) groups; /* in the order of their numbers, from `oldest` on */
    uint32_t oldest;
    uint64_t last_unsettled;
} StoreQueue;

struct StoreLog {
    StoreQueue queues[QUEUE_COUNT];
    uint64_t unsettled_areas;
    /* How many LDS instructions were complete when the wave last signalled, and how many of them
     * other waves can know of. A wait that merely happens to come first in this run is no order. */
    uint64_t signalled, published;
};

StoreLog *emu_stores_create(Machine *machine) {
    return NEW(machine->arena, StoreLog);
}

static uint64_t place_key(Space space, uint64_t address) {
    return address / 4 * 4 + space;
}

static void unsettle(Wave *wave, Store store, uint64_t start) {
    Machine *machine = wave->machine;
    wave->stores->queues[store.queue].last_unsettled = store.number;
    wave->stores->unsettled_areas |= place_area((Place){start, store.space});
    machine->unsettled_areas |= wave->stores->unsettled_areas;
    for (uint64_t address = start & ~UINT64_C(3); address < start + store.size; address += 4) {
        void **slot =
            word_map_slot(machine->arena, &machine->unsettled, place_key(store.space, address));
        if (!*slot)
            *slot = NEW_RAW(machine->arena, Unsettled, 1);
        *(Unsettled *)*slot = (Unsettled){store, start};
    }
}

static StoreQueue *in_flight(const Wave *wave, Queue queue) {
    StoreQueue *log = &wave->stores->queues[queue];
    while (log->oldest < log->groups.count &&
           log->groups.at[log->oldest].store.number <= wave->counts.completed[queue])
        log->oldest++;
    if (log->oldest && log->oldest >= log->groups.count - log->oldest) {
        log->groups.count -= log->oldest;
        memcpy(log->groups.at, log->groups.at + log->oldest,
               log->groups.count * sizeof(StoreGroup));
        log->oldest = 0;
    }
    return log;
}

static uint64_t settled(const Wave *wave, Queue queue) {
    return queue == QUEUE_LDS ? wave->stores->published : wave->counts.completed[queue];
}

void emu_stores_retire(Wave *wave) {
    Machine *machine = wave->machine;
    StoreLog *log = wave->stores;
    if (!log->unsettled_areas)
        return;
    for (Queue queue = 0; queue < QUEUE_COUNT; queue++)
        if (log->queues[queue].last_unsettled > settled(wave, queue))
            return;
    log->unsettled_areas = machine->unsettled_areas = 0;
    for (unsigned i = 0; i < machine->wave_count; i++)
        machine->unsettled_areas |= machine->waves[i].stores->unsettled_areas;
}

void emu_stores_note(Wave *wave, Space space, const uint64_t *addresses, uint64_t lanes,
                     unsigned size, Queue queue) {
    Machine *machine = wave->machine;
    if (wave->step->access.atomic)
        wave->stores->published = wave->counts.completed[QUEUE_LDS];
    /* The waves of one compute unit see each other's global stores in order. */
    bool shared =
        space == SPACE_LDS || (space == SPACE_GLOBAL && machine->kernel.workgroup_processor);
    if (!shared || !(machine->checks & EMU_CHECK_WAITS))
        return;
    Store store = {wave->counts.issued[queue] + 1,
                   wave->step,
                   machine->barriers_passed,
                   size,
                   queue,
                   space,
                   wave->index};
    if (wave->step->access.to_lds) {
        for_each_lane (lane, lanes)
            unsettle(wave, store, addresses[lane]);
        return;
    }
    if (machine->wave_count == 1 || !(machine->checks & EMU_CHECK_BARRIERS))
        return;
    StoreQueue *log = in_flight(wave, queue);
    StoreGroup *group = log->groups.count ? &log->groups.at[log->groups.count - 1] : NULL;
    if (!group || group->store.number != store.number || group->store.size != size ||
        group->lanes & lanes) {
        vec_reserve(machine->arena, &log->groups, log->groups.count + 1);
        group = &log->groups.at[log->groups.count++];
        group->store = store;
        group->lanes = 0;
    }
    group->lanes |= lanes;
    if (lanes == machine->all_lanes)
        memcpy(group->addresses, addresses, machine->lanes * sizeof *addresses);
    else
        for_each_lane (lane, lanes)
            group->addresses[lane] = addresses[lane];
}

void emu_stores_pass_barrier(Wave *wave) {
    StoreLog *log = wave->stores;
    log->published = wave->state == WAVE_ENDED ? wave->counts.completed[QUEUE_LDS]
                                               : MAX(log->published, log->signalled);
    emu_stores_retire(wave);
}

void emu_stores_reach_barrier(Wave *wave) {
    wave->stores->signalled = wave->counts.completed[QUEUE_LDS];
    for (Queue queue = 0; queue < QUEUE_COUNT; queue++) {
        StoreQueue *log = in_flight(wave, queue);
        for (uint32_t i = log->oldest; i < log->groups.count; i++) {
            StoreGroup *group = &log->groups.at[i];
            group->store.barriers_passed = wave->machine->barriers_passed;
            for_each_lane (lane, group->lanes)
                unsettle(wave, group->store, group->addresses[lane]);
        }
        log->groups.count = log->oldest = 0;
    }
}

void emu_stores_check(const Wave *wave, Place place, unsigned lane, unsigned size) {
    const Machine *machine = wave->machine;
    uint64_t end = place.address + size;
    for (uint64_t address = place.address & ~UINT64_C(3); address < end; address += 4) {
        const Unsettled *found = word_map_get(&machine->unsettled, place_key(place.space, address));
        if (!found || found->address >= end || found->address + found->store.size <= place.address)
            continue;
        const Store *store = &found->store;
        bool to_lds = store->step->access.to_lds;
        bool ordered = store->wave == wave->index && (!to_lds || wave->step->access.to_lds);
        if (!ordered && store->number > settled(&machine->waves[store->wave], store->queue) &&
            (to_lds || machine->barriers_passed > store->barriers_passed))
            emu_wave_fault(wave, lane, "memory is accessed before wave %u waits for %s",
                           store->wave, emu_step_describe(machine, store->step));
    }
}
