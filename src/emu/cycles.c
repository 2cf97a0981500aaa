/* Estimates how long a dispatch occupies one compute unit that is kept full.
 *
 * Each wave has a clock, which advances as if it ran alone: by issue rates, by the latencies of the
 * results that it needs, by waits and by barriers. Each pipe counts the cycles for which it is
 * busy. Resident workgroups overlap their time, until the busiest pipe is the limit. The figures
 * are this file's own, not the scheduler's; docs/emulator.md lists what they leave out.
 */
#include <inttypes.h>

#include "emu/matrix.h"
#include "isa/operands.h"

typedef enum Pipe {
    PIPE_VECTOR,
    PIPE_TRANSCENDENTAL,
    PIPE_MATRIX,
    PIPE_SCALAR,
    PIPE_LDS,
    PIPE_MEMORY,
    PIPE_COUNT
} Pipe;

typedef struct Rates {
    uint8_t pipes[PIPE_COUNT]; /* of each kind in a compute unit */
    uint8_t issue;             /* cycles between two instructions of a wave */
    uint8_t lanes_per_cycle;
    uint8_t vector_latency, transcendental_latency, scalar_latency, taken_branch;
    uint16_t latencies[QUEUE_COUNT];
} Rates;

static const Rates gcn_rates = {{4, 4, 4, 1, 1, 1},         4, 16, 4, 16, 4, 16,
                                {320, 320, 64, 40, 400, 16}};
static const Rates rdna_rates = {
    {2, 2, 2, 2, 1, 1}, 1, 32, 5, 10, 2, 12, {320, 320, 40, 30, 400, 16, 320, 400}};

enum {
    LDS_BYTES_PER_CYCLE = 128,
    MEMORY_BYTES_PER_CYCLE = 64,
    CYCLES_PER_PASS = 4,
    QUEUE_WINDOW = 64
};

typedef struct Clock {
    uint64_t now, free[PIPE_COUNT];
    uint64_t ready[REG_COUNT];
    uint64_t arrivals[QUEUE_COUNT][QUEUE_WINDOW]; /* by the number in the queue */
    QueueCounts seen;
} Clock;

struct Timing {
    const Rates *rates;
    Clock *clocks;
    uint64_t busy[PIPE_COUNT];
    uint64_t synchronized; /* when the last barrier or workgroup completed */
};

typedef struct Cost {
    Pipe pipe;
    unsigned busy, latency;
} Cost;

Timing *emu_cycles_create(Machine *machine, unsigned wave_count) {
    Timing *timing = NEW(machine->arena, Timing);
    timing->rates = machine->is_rdna ? &rdna_rates : &gcn_rates;
    timing->clocks = NEW_ARRAY(machine->arena, Clock, wave_count);
    return timing;
}

static unsigned slowdown(const Target *target, const Step *step) {
    unsigned op = step->inst.op, flags = step->info->flags;
    unsigned factor = flags & ISA_TRANSCENDENTAL ? 4 : 1;
    if (flags & ISA_DOUBLE && !target_has(target, FEATURE_UNIFIED_VGPRS))
        return factor * (target_has(target, FEATURE_SRAMECC) ? 2 : 16);
    if (op == V_MUL_LO_U32 || op == V_MUL_HI_U32 || op == V_MUL_HI_I32 || op == V_MAD_U64_U32 ||
        op == V_MAD_I64_I32)
        return target_has(target, FEATURE_UNIFIED_VGPRS) ? 1 : 4;
    return op == V_LSHLREV_B64 || op == V_LSHRREV_B64 || op == V_ASHRREV_I64 ? 2 : factor;
}

static Cost vector_cost(const Machine *machine, const Step *step) {
    const Rates *rates = machine->timing->rates;
    if (step->info->flags & ISA_MATRIX) {
        unsigned cycles = CYCLES_PER_PASS * matrix_passes(&machine->target, step);
        return (Cost){step->info->format == FMT_MFMA ? PIPE_MATRIX : PIPE_VECTOR, cycles, cycles};
    }
    unsigned busy = machine->lanes / rates->lanes_per_cycle * slowdown(&machine->target, step);
    if (step->info->flags & ISA_TRANSCENDENTAL)
        return (Cost){rates == &rdna_rates ? PIPE_TRANSCENDENTAL : PIPE_VECTOR, busy,
                      MAX(busy, rates->transcendental_latency)};
    return (Cost){PIPE_VECTOR, busy, MAX(busy, rates->vector_latency)};
}

static Cost cost_of(const Machine *machine, const Step *step) {
    if (step->unit == UNIT_VECTOR)
        return vector_cost(machine, step);
    if (step->unit == UNIT_SCALAR || step->unit == UNIT_SCALAR_MEMORY)
        return (Cost){PIPE_SCALAR, step->info->format != FMT_SOPP,
                      machine->timing->rates->scalar_latency};
    unsigned bytes =
        machine->lanes * MAX(step->access.size, 4) * (step->access.pair_stride ? 2 : 1);
    /* CDNA 4 has twice as many banks of LDS. */
    unsigned lds_rate = LDS_BYTES_PER_CYCLE << is_among(&machine->target, CDNA4 | CDNA5);
    return step->unit == UNIT_LDS ? (Cost){PIPE_LDS, MAX(bytes / lds_rate, 1), 0}
                                  : (Cost){PIPE_MEMORY, bytes / MEMORY_BYTES_PER_CYCLE, 0};
}

static void follow_queues(Clock *clock, const Rates *rates, const QueueCounts *counts,
                          uint64_t sent) {
    for (Queue queue = 0; queue < QUEUE_COUNT; queue++) {
        uint64_t *arrivals = clock->arrivals[queue];
        if (counts->completed[queue] > clock->seen.completed[queue])
            clock->now = MAX(clock->now, arrivals[counts->completed[queue] % QUEUE_WINDOW]);
        if (counts->issued[queue] > clock->seen.issued[queue])
            arrivals[counts->issued[queue] % QUEUE_WINDOW] = sent + rates->latencies[queue];
    }
    clock->seen = *counts;
}

void emu_cycles_step(const Wave *wave, const Step *step) {
    Timing *timing = wave->machine->timing;
    Clock *clock = &timing->clocks[wave->index];
    const IsaInst *inst = &step->inst;
    Cost cost = cost_of(wave->machine, step);
    uint64_t start = MAX(clock->now, timing->synchronized);
    if (cost.pipe < PIPE_LDS)
        start = MAX(start, clock->free[cost.pipe]);
    for (unsigned i = inst->operand_count; i--;) {
        IsaOperand operand = inst->operands[i];
        bool tracked = isa_is_scalar(operand.reg) || isa_is_vector(operand.reg);
        for (unsigned reg = operand.reg; tracked && reg < operand.reg + operand.dwords; reg++)
            if (i >= inst->def_count)
                start = MAX(start, clock->ready[reg]);
            else
                clock->ready[reg] = start + cost.latency;
    }
    timing->busy[cost.pipe] += cost.busy;
    clock->free[cost.pipe] = MAX(clock->free[cost.pipe], start) + cost.busy;
    bool hint = inst->op == S_DELAY_ALU || inst->op == S_CLAUSE;
    clock->now = start + (hint ? 0 : timing->rates->issue * step->wait_states);
    if (wave->pc != step->address + step->size)
        clock->now += timing->rates->taken_branch;
    follow_queues(clock, timing->rates, &wave->counts, clock->free[cost.pipe]);
}

void emu_cycles_synchronize(const Machine *machine) {
    Timing *timing = machine->timing;
    for (unsigned i = 0; i < machine->wave_count; i++)
        timing->synchronized = MAX(timing->synchronized, timing->clocks[i].now);
}

static unsigned occupancy(const Machine *machine, unsigned workgroup_size) {
    const Target *target = &machine->target;
    const LoadedKernel *kernel = &machine->kernel;
    unsigned vgprs =
        kernel->vgprs + (target_has(target, FEATURE_UNIFIED_VGPRS) ? kernel->agprs : 0);
    unsigned waves = target_waves_for_vgprs(target, vgprs);
    unsigned for_sgprs = target_waves_for_sgprs(target, machine->sgprs_named);
    unsigned for_lds = target_waves_for_lds(target, machine->lds_bytes, workgroup_size);
    return MAX(MIN(waves, MIN(for_sgprs, for_lds)), 1);
}

void emu_cycles_report(const Machine *machine, Buffer *out) {
    const Timing *timing = machine->timing;
    const uint8_t *pipes = timing->rates->pipes;
    unsigned size = machine->block[0] * machine->block[1] * machine->block[2];
    unsigned waves = occupancy(machine, size), group_waves = (size - 1) / machine->lanes + 1;
    uint64_t overlapped = timing->synchronized * group_waves / (waves * pipes[PIPE_VECTOR]);
    uint64_t busiest = 0;
    for (Pipe pipe = 0; pipe < PIPE_COUNT; pipe++)
        busiest = MAX(busiest, timing->busy[pipe] / pipes[pipe]);
    buffer_printf(out,
                  "cycles %" PRIu64 "\ncycles-alone %" PRIu64 "\ncycles-busiest-pipe %" PRIu64
                  "\nwaves-per-simd %u\n",
                  MAX(overlapped, busiest), timing->synchronized, busiest, waves);
}
