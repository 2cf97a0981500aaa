/* The wait counters ("Data Dependency Resolution" in each manual).
 *
 * Every memory instruction gets a number in its queue, and is taken to complete only when a wait
 * proves that it has. Until then nothing may touch its result. A flat instruction counts only in
 * the queues of the spaces that it reaches, since the other counter may drop at once.
 *
 * A store that is still in flight when its wave reaches a barrier is unsettled: no other wave may
 * touch its bytes before it is waited for. A load to LDS is unsettled at once, and for all waves.
 */
#include "emu/machine.h"

enum { COUNTER_LIMIT = 63 };

typedef struct Pending {
    const Step *load; /* NULL if the register is ready */
    uint64_t numbers[QUEUE_COUNT];
} Pending;

typedef struct ScalarLoad {
    IsaOperand result;
    Bytes bytes;
} ScalarLoad;

typedef struct Store {
    Place place;
    uint64_t number;
    const Step *step;
    uint32_t barriers_passed;
    uint8_t size, queue, wave;
} Store;

struct Scoreboard {
    QueueCounts counts;
    Pending *registers;
    U32Vec loading; /* the registers whose `load` is set */
    VEC(ScalarLoad) scalar_loads;
    VEC(Store) stores;
};

Scoreboard *emu_waits_create(Machine *machine) {
    Scoreboard *board = NEW(machine->arena, Scoreboard);
    board->registers = NEW_ARRAY(machine->arena, Pending,
                                 SCALAR_REGISTERS + machine->kernel.vgprs + machine->kernel.agprs);
    return board;
}

const QueueCounts *emu_waits_counts(const Wave *wave) {
    return &wave->scoreboard->counts;
}

static unsigned register_index(const Wave *wave, unsigned reg) {
    return reg < SCALAR_REGISTERS ? reg : SCALAR_REGISTERS + vgpr_index(wave->machine, reg);
}

static bool is_tracked(IsaOperand operand) {
    return (operand.reg < SCALAR_REGISTERS && operand.reg != REG_NULL) ||
           is_vector_register(operand.reg);
}

static uint64_t place_key(Space space, uint64_t address) {
    return address / 4 * 4 + space;
}

static void deliver_scalar(Wave *wave, ScalarLoad load) {
    for (Copy copy = VALUE; copy <= TWIN; copy++) {
        uint32_t *words = &wave->sgprs[copy][load.result.reg];
        for (unsigned dword = load.bytes.size / 4; dword < load.result.dwords; dword++)
            words[dword] = copy == VALUE ? garbage(dword) : ~garbage(dword);
        memcpy(words, copy == TWIN && load.bytes.twin ? load.bytes.twin : load.bytes.value,
               load.bytes.size);
    }
}

static void drop_completed_stores(Scoreboard *board) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < board->stores.count; i++)
        if (board->stores.at[i].number > board->counts.completed[board->stores.at[i].queue])
            board->stores.at[kept++] = board->stores.at[i];
    board->stores.count = kept;
}

static void release_registers(Scoreboard *board) {
    for (uint32_t i = board->loading.count; i--;) {
        Pending *pending = &board->registers[board->loading.at[i]];
        bool ready = true;
        for (Queue queue = 0; queue < QUEUE_COUNT; queue++)
            ready &= pending->numbers[queue] <= board->counts.completed[queue];
        if (ready) {
            pending->load = NULL;
            board->loading.at[i] = board->loading.at[--board->loading.count];
        }
    }
}

static void wait_for(Scoreboard *board, Queue queue, unsigned outstanding) {
    if (board->counts.issued[queue] - board->counts.completed[queue] > outstanding)
        board->counts.completed[queue] = board->counts.issued[queue] - outstanding;
}

static void wait_for_lgkm(Wave *wave, unsigned outstanding) {
    Scoreboard *board = wave->scoreboard;
    wait_for(board, QUEUE_LDS, outstanding);
    if (outstanding)
        return;
    wait_for(board, QUEUE_SCALAR, 0);
    for (uint32_t i = 0; i < board->scalar_loads.count; i++)
        deliver_scalar(wave, board->scalar_loads.at[i]);
    board->scalar_loads.count = 0;
}

void emu_waits_finish(Wave *wave) {
    Scoreboard *board = wave->scoreboard;
    memcpy(board->counts.completed, board->counts.issued, sizeof board->counts.issued);
    board->scalar_loads.count = board->stores.count = 0;
    release_registers(board);
}

void emu_waits_execute(Wave *wave, const Step *step) {
    Scoreboard *board = wave->scoreboard;
    unsigned field = step->inst.mods.offset & 0xffff, op = step->inst.op;
    if (op == S_WAITCNT && is_among(&wave->machine->target, RDNA3_AND_4)) {
        wait_for(board, QUEUE_MEMORY, field >> 10);
        wait_for_lgkm(wave, field >> 4 & 63);
    } else if (op == S_WAITCNT) {
        wait_for(board, QUEUE_MEMORY,
                 (field & 15) |
                     (is_among(&wave->machine->target, EARLY_GCN) ? 0 : field >> 14 << 4));
        wait_for_lgkm(wave, field >> 8 & (is_among(&wave->machine->target, RDNA1_AND_2) ? 63 : 15));
    } else {
        bool all = op == S_WAIT_IDLE;
        unsigned count =
            all ? 0 : field + emu_scalar_read_defined(wave, *step_source(step, 0), "a count");
        if (all || op == S_WAITCNT_VMCNT)
            wait_for(board, QUEUE_MEMORY, count);
        if (all || op == S_WAITCNT_VSCNT)
            wait_for(board, QUEUE_STORES, count);
        if (all || op == S_WAITCNT_LGKMCNT)
            wait_for_lgkm(wave, count);
    }
    release_registers(board);
    drop_completed_stores(board);
}

/* ---- Registers ---- */

static _Noreturn void fault_pending(const Wave *wave, unsigned reg, const Step *load,
                                    const char *use) {
    char bank = reg >= REG_AGPR0 ? 'a' : reg >= REG_VGPR0 ? 'v' : 's';
    unsigned number = reg - (reg >= REG_AGPR0 ? REG_AGPR0 : reg >= REG_VGPR0 ? REG_VGPR0 : 0);
    emu_wave_fault(wave, NO_LANE, "%c%u is %s before the wait for %s", bank, number, use,
                   emu_step_describe(wave->machine, load));
}

static void check_ready(const Wave *wave, IsaOperand operand, const char *use) {
    if (!is_tracked(operand))
        return;
    const Pending *pending = &wave->scoreboard->registers[register_index(wave, operand.reg)];
    for (unsigned dword = 0; dword < operand.dwords; dword++)
        if (pending[dword].load)
            fault_pending(wave, operand.reg + dword, pending[dword].load, use);
}

void emu_waits_check_operand(const Wave *wave, IsaOperand operand) {
    check_ready(wave, operand, "used");
}

void emu_waits_check(const Wave *wave, const Step *step) {
    if (!wave->scoreboard->loading.count)
        return;
    const IsaInst *inst = &step->inst;
    /* A vector load may follow another to its register, if they return in order: see
     * emu_waits_issue.
     */
    bool queued = step->unit == UNIT_LDS || step->unit == UNIT_MEMORY;
    unsigned end = inst->operand_count - (queued && step->info->flags & ISA_TIED);
    for (unsigned i = inst->def_count; i < end; i++)
        check_ready(wave, inst->operands[i], "read");
    for (unsigned i = 0; i < inst->def_count && !queued; i++)
        check_ready(wave, inst->operands[i], "overwritten");
    if (step->info->flags & ISA_READS_VCC)
        check_ready(wave, (IsaOperand){REG_VCC, wave->machine->lanes / 32, 0}, "read");
}

/* On RDNA, samples and other loads write their results out of order with each other. */
static bool returns_in_order(const Wave *wave, const Pending *pending, unsigned queues) {
    const Scoreboard *board = wave->scoreboard;
    for (Queue queue = 0; queue < QUEUE_COUNT; queue++)
        if (pending->numbers[queue] > board->counts.completed[queue] && queues != 1U << queue)
            return false;
    return !((pending->load->info->flags ^ wave->step->info->flags) & ISA_SAMPLES) ||
           !target_has(&wave->machine->target, FEATURE_STORE_COUNTER);
}

void emu_waits_issue(Wave *wave, unsigned queues) {
    Scoreboard *board = wave->scoreboard;
    const IsaInst *inst = &wave->step->inst;
    for_each_lane (queue, queues) {
        board->counts.issued[queue]++;
        if (queue != QUEUE_SCALAR)
            wait_for(board, queue, COUNTER_LIMIT);
    }
    IsaOperand result = inst->operands[0];
    if (!inst->def_count || !is_tracked(result) || !(wave->machine->checks & EMU_CHECK_WAITS))
        return;
    for (unsigned dword = 0; dword < result.dwords; dword++) {
        unsigned index = register_index(wave, result.reg) + dword;
        Pending *pending = &board->registers[index];
        if (!pending->load)
            vec_push(wave->machine->arena, &board->loading, index);
        else if (!returns_in_order(wave, pending, queues))
            fault_pending(wave, result.reg + dword, pending->load, "overwritten");
        pending->load = wave->step;
        for_each_lane (queue, queues)
            pending->numbers[queue] = board->counts.issued[queue];
    }
}

void emu_waits_issue_scalar(Wave *wave, IsaOperand result, Bytes bytes) {
    if (!is_tracked(result))
        return;
    if (wave->machine->checks & EMU_CHECK_WAITS)
        vec_push(wave->machine->arena, &wave->scoreboard->scalar_loads,
                 (ScalarLoad){result, bytes});
    else
        deliver_scalar(wave, (ScalarLoad){result, bytes});
}

/* ---- Memory ---- */

static void unsettle(Machine *machine, Store store) {
    uint64_t end = store.place.address + store.size;
    for (uint64_t address = store.place.address & ~UINT64_C(3); address < end; address += 4) {
        void **slot = word_map_slot(machine->arena, &machine->unsettled,
                                    place_key(store.place.space, address));
        if (!*slot)
            *slot = NEW(machine->arena, Store);
        *(Store *)*slot = store;
    }
}

void emu_waits_note_store(Wave *wave, Place place, unsigned size, Queue queue) {
    Machine *machine = wave->machine;
    Scoreboard *board = wave->scoreboard;
    /* The waves of one compute unit see each other's global stores in order. */
    bool shared = place.space == SPACE_LDS ||
                  (place.space == SPACE_GLOBAL && machine->kernel.workgroup_processor);
    if (!shared || !(machine->checks & EMU_CHECK_WAITS))
        return;
    Store store = {
        place,      board->counts.issued[queue] + 1, wave->step, wave->barriers_passed, size, queue,
        wave->index};
    if (wave->step->access.to_lds) {
        unsettle(machine, store);
    } else if (machine->wave_count > 1 && machine->checks & EMU_CHECK_BARRIERS) {
        if (board->stores.count == board->stores.capacity) {
            drop_completed_stores(board);
            vec_reserve(machine->arena, &board->stores, 2 * board->stores.count);
        }
        vec_push(machine->arena, &board->stores, store);
    }
}

void emu_waits_reach_barrier(Wave *wave) {
    Scoreboard *board = wave->scoreboard;
    for (uint32_t i = 0; i < board->stores.count; i++)
        unsettle(wave->machine, board->stores.at[i]);
    board->stores.count = 0;
}

void emu_waits_check_place(const Wave *wave, Place place, unsigned lane, unsigned size) {
    const Machine *machine = wave->machine;
    uint64_t end = place.address + size;
    for (uint64_t address = place.address & ~UINT64_C(3); address < end; address += 4) {
        const Store *store = word_map_get(&machine->unsettled, place_key(place.space, address));
        if (!store || store->place.address >= end ||
            store->place.address + store->size <= place.address)
            continue;
        bool ordered = store->wave == wave->index &&
                       (!store->step->access.to_lds || wave->step->access.to_lds);
        const Wave *writer = &machine->waves[store->wave];
        if (!ordered && store->number > writer->scoreboard->counts.completed[store->queue] &&
            (store->step->access.to_lds || writer->barriers_passed > store->barriers_passed))
            emu_wave_fault(wave, lane, "memory is accessed before wave %u waits for %s",
                           store->wave, emu_step_describe(machine, store->step));
    }
}
