/* The wait counters ("Data Dependency Resolution" in each manual).
 *
 * Every memory instruction gets a number in its queue, and is taken to complete only when a wait
 * proves that it has. Until then nothing may touch its result. Before RDNA a flat instruction
 * counts only in the queues of the spaces that it reaches, since the other counter may drop at
 * once; from then on it keeps its place in both (RDNA 4, 5.7.1.3).
 *
 * A wave keeps the set of its busy registers, and each instruction the set of those that it names,
 * so that most instructions pass with one or two word operations.
 */
#include "emu/machine.h"
#include "isa/operands.h"

/* A wave stalls rather than let a counter overflow. */
enum { COUNTER_LIMIT = 63, EXPORT_LIMIT = 7 };

/* Registers that an instruction in flight has yet to write, or, on gfx6 and gfx1250, to read. */
typedef struct Claim {
    const Step *step;
    uint64_t numbers[QUEUE_COUNT]; /* its place in each of `queues`, and in that of sources */
    uint16_t first, count;
    uint8_t queues;
    bool only_reads;
} Claim;

typedef struct ScalarLoad {
    IsaOperand result;
    Bytes bytes;
    const Step *step;
} ScalarLoad;

struct Scoreboard {
    VEC(Claim) claims;
    VEC(ScalarLoad) scalar_loads;
    bool translates_scalars; /* XCNT now counts scalar loads, and not vector memory */
};

Scoreboard *emu_waits_create(Machine *machine) {
    return NEW(machine->arena, Scoreboard);
}

static unsigned register_index(const Machine *machine, unsigned reg) {
    return reg < SCALAR_REGISTERS ? reg : SCALAR_REGISTERS + vgpr_index(machine, reg);
}

static bool is_tracked(IsaOperand operand) {
    return isa_is_scalar(operand.reg) || isa_is_vector(operand.reg);
}

static void mark_busy(Wave *wave, const Claim *claim) {
    uint64_t bits = low_bits(claim->count);
    unsigned word = claim->first / 64, shift = claim->first % 64;
    wave->busy[word] |= bits << shift;
    wave->busy[word + 1] |= bits >> 1 >> (63 - shift);
}

static bool is_complete(const Wave *wave, const Claim *claim) {
    unsigned done = 0;
    for_each_lane (queue, claim->queues)
        done |= (claim->numbers[queue] <= wave->counts.completed[queue]) << queue;
    return claim->only_reads ? done != 0 : done == claim->queues;
}

static void release_registers(Wave *wave) {
    Scoreboard *board = wave->scoreboard;
    uint32_t kept = 0;
    if (!board->claims.count)
        return;
    /* Sources are read in order, so an instruction that is complete frees those of earlier ones. */
    uint64_t *read = &wave->counts.completed[QUEUE_SOURCES];
    for (uint32_t i = 0; *read < wave->counts.issued[QUEUE_SOURCES] && i < board->claims.count; i++)
        if (is_complete(wave, &board->claims.at[i]))
            *read = MAX(*read, board->claims.at[i].numbers[QUEUE_SOURCES]);
    memset(wave->busy, 0, sizeof wave->busy);
    for (const Claim *claim = board->claims.at; claim < board->claims.at + board->claims.count;
         claim++)
        if (!is_complete(wave, claim)) {
            mark_busy(wave, claim);
            board->claims.at[kept++] = *claim;
        }
    board->claims.count = kept;
}

static void deliver_scalar(Wave *wave, ScalarLoad load) {
    Access access = load.step->access;
    for (Copy copy = VALUE; copy <= TWIN; copy++) {
        uint32_t *words = &wave->sgprs[copy][load.result.reg];
        for (unsigned dword = load.bytes.size / 4; dword < load.result.dwords; dword++)
            words[dword] = copy == VALUE ? garbage(dword) : ~garbage(dword);
        memcpy(words, copy == TWIN && load.bytes.twin ? load.bytes.twin : load.bytes.value,
               load.bytes.size);
        if (access.size < 4)
            *words = access.element == ELEMENT_SIGNED
                         ? (uint32_t)sign_extend(*words, 8 * access.size)
                         : *words & (uint32_t)low_bits(8 * access.size);
    }
}

/* ---- Waiting ---- */

static void wait_for(Wave *wave, Queue queue, unsigned outstanding) {
    QueueCounts *counts = &wave->counts;
    if (counts->issued[queue] - counts->completed[queue] > outstanding)
        counts->completed[queue] = counts->issued[queue] - outstanding;
}

static void wait_for_scalars(Wave *wave, unsigned outstanding) {
    Scoreboard *board = wave->scoreboard;
    if (outstanding)
        return;
    wait_for(wave, QUEUE_SCALAR, 0);
    for (uint32_t i = 0; i < board->scalar_loads.count; i++)
        deliver_scalar(wave, board->scalar_loads.at[i]);
    board->scalar_loads.count = 0;
}

static void wait_for_all(Wave *wave) {
    for (Queue queue = 0; queue < QUEUE_COUNT; queue++)
        wait_for(wave, queue, 0);
    wait_for_scalars(wave, 0);
}

/* The fields of s_waitcnt. Its LDS count is also that of scalar loads. */
static void wait_for_fields(Wave *wave, unsigned field) {
    const Target *target = &wave->machine->target;
    bool newer = is_among(target, RDNA3);
    unsigned high = is_among(target, EARLY_GCN) ? 0 : field >> 14 << 4;
    unsigned lds = newer ? field >> 4 & 63 : field >> 8 & (is_among(target, RDNA1_AND_2) ? 63 : 15);
    wait_for(wave, QUEUE_MEMORY, newer ? field >> 10 : (field & 15) | high);
    wait_for(wave, QUEUE_SOURCES, field >> (newer ? 0 : 4) & 7);
    wait_for(wave, QUEUE_LDS, lds);
    wait_for_scalars(wave, lds);
}

void emu_waits_finish(Wave *wave) {
    wave->state = WAVE_ENDED;
    wave->ends_turn = true;
    wave->scoreboard->scalar_loads.count = 0;
    wait_for_all(wave);
    release_registers(wave);
    emu_stores_retire(wave);
}

void emu_waits_execute(Wave *wave, const Step *step) {
    unsigned count = step->inst.mods.offset & 0xffff, op = step->inst.op;
    if (step_source_count(step))
        count += emu_scalar_read_defined(wave, *step_source(step, 0), "a count");
    switch (op) {
    case S_WAITCNT:
        if (is_among(&wave->machine->target, SINCE_RDNA4))
            wait_for_all(wave);
        else
            wait_for_fields(wave, count);
        break;
    case S_WAIT_LOADCNT_DSCNT:
    case S_WAIT_STORECNT_DSCNT:
        wait_for(wave, op == S_WAIT_LOADCNT_DSCNT ? QUEUE_MEMORY : QUEUE_STORES, count >> 8 & 63);
        wait_for(wave, QUEUE_LDS, count & 63);
        break;
    case S_WAITCNT_VMCNT:
    case S_WAIT_LOADCNT:
        wait_for(wave, QUEUE_MEMORY, count);
        break;
    case S_WAITCNT_VSCNT:
    case S_WAIT_STORECNT:
        wait_for(wave, QUEUE_STORES, count);
        break;
    case S_WAIT_SAMPLECNT:
        wait_for(wave, QUEUE_SAMPLES, count);
        break;
    case S_WAIT_ASYNCCNT:
    case S_WAIT_BVHCNT:
        wait_for(wave, op == S_WAIT_BVHCNT ? QUEUE_RAYS : QUEUE_ASYNC, count);
        break;
    case S_WAIT_XCNT:
        if (!count || !wave->scoreboard->translates_scalars)
            wait_for(wave, QUEUE_SOURCES, count);
        break;
    case S_WAITCNT_LGKMCNT:
    case S_WAIT_DSCNT:
    case S_WAIT_KMCNT:
        if (op != S_WAIT_KMCNT)
            wait_for(wave, QUEUE_LDS, count);
        if (op != S_WAIT_DSCNT)
            wait_for_scalars(wave, count);
        break;
    default:
        wait_for_all(wave);
    }
    release_registers(wave);
    emu_stores_retire(wave);
}

/* ---- Checking ---- */

static bool is_queued(const Step *step) {
    return step->unit == UNIT_LDS || step->unit == UNIT_MEMORY;
}

static void watch(const Machine *machine, Step *step, IsaOperand operand) {
    for (unsigned dword = 0; is_tracked(operand) && dword < operand.dwords; dword++) {
        unsigned index = register_index(machine, operand.reg) + dword, i = 0;
        while (i < step->watched_count && step->watched_words[i] != index / 64)
            i++;
        if (i == WATCHED_WORDS) {
            step->watches_all = true;
            return;
        }
        step->watched_count = MAX(step->watched_count, i + 1);
        step->watched_words[i] = index / 64;
        step->watched[i] |= lane_bit(index % 64);
    }
}

void emu_waits_prepare(const Machine *machine, Step *step) {
    for (unsigned i = 0; i < step->inst.operand_count; i++)
        watch(machine, step, step->inst.operands[i]);
    if (step->info->flags & ISA_READS_VCC)
        watch(machine, step, (IsaOperand){REG_VCC, machine->lanes / 32, 0});
}

typedef enum Use { USE_READ, USE_OVERWRITE, USE_LOAD, USE_ANY } Use;

/* On RDNA, samples and other loads write their results out of order with each other, and from
 * RDNA 4 on all vector memory loads may (RDNA 4, 5.7.1). */
static bool returns_in_order(const Wave *wave, const Claim *claim, unsigned queues) {
    const Target *target = &wave->machine->target;
    for_each_lane (queue, claim->queues)
        if (claim->numbers[queue] > wave->counts.completed[queue] && queues != 1U << queue)
            return false;
    if (queues != 1U << QUEUE_LDS && is_among(target, SINCE_RDNA4))
        return false;
    return !((claim->step->info->flags ^ wave->step->info->flags) & ISA_SAMPLES) ||
           is_among(target, GCN);
}

/* `queues` are those of the running instruction, if it is a load. */
static void check_free(const Wave *wave, IsaOperand operand, Use use, unsigned queues) {
    static const char verbs[][12] = {"read", "overwritten", "overwritten", "used"};
    const Scoreboard *board = wave->scoreboard;
    if (!is_tracked(operand))
        return;
    unsigned first = register_index(wave->machine, operand.reg);
    for (uint32_t i = board->claims.count; i--;) {
        const Claim *claim = &board->claims.at[i];
        if (claim->first >= first + operand.dwords || claim->first + claim->count <= first)
            continue;
        if (is_complete(wave, claim))
            continue;
        if (claim->only_reads
                ? use != USE_OVERWRITE && (use != USE_LOAD || queues != 1U << QUEUE_LDS)
                : use == USE_LOAD && returns_in_order(wave, claim, queues))
            continue;
        unsigned reg = operand.reg + MAX(claim->first, first) - first;
        unsigned bank = reg >= REG_AGPR0 ? REG_AGPR0 : reg >= REG_VGPR0 ? REG_VGPR0 : 0;
        emu_wave_fault(wave, NO_LANE, "%c%u is %s before the wait for %s",
                       bank == REG_AGPR0 ? 'a' : (bank ? 'v' : 's'), reg - bank, verbs[use],
                       emu_step_describe(wave->machine, claim->step));
    }
}

void emu_waits_check_operand(const Wave *wave, IsaOperand operand) {
    check_free(wave, operand, USE_ANY, 0);
}

void emu_waits_check(const Wave *wave, const Step *step) {
    const IsaInst *inst = &step->inst;
    /* A vector load may follow another to its register, if they return in order. */
    unsigned end = inst->operand_count - (is_queued(step) && step->info->flags & ISA_TIED);
    for (unsigned i = inst->def_count; i < end; i++)
        check_free(wave, inst->operands[i], USE_READ, 0);
    for (unsigned i = 0; i < inst->def_count && !is_queued(step); i++)
        check_free(wave, inst->operands[i], USE_OVERWRITE, 0);
    if (step->info->flags & ISA_READS_VCC)
        check_free(wave, (IsaOperand){REG_VCC, wave->machine->lanes / 32, 0}, USE_READ, 0);
}

/* ---- Issuing ---- */

static void claim_registers(Wave *wave, IsaOperand operand, unsigned queues, bool only_reads) {
    Scoreboard *board = wave->scoreboard;
    if (!is_tracked(operand) || !(wave->machine->checks & EMU_CHECK_WAITS))
        return;
    Claim claim = {wave->step, .first = register_index(wave->machine, operand.reg), operand.dwords,
                   queues, only_reads};
    for_each_lane (queue, queues)
        claim.numbers[queue] = wave->counts.issued[queue];
    if (wave->step->unit == UNIT_MEMORY)
        claim.numbers[QUEUE_SOURCES] = wave->counts.issued[QUEUE_SOURCES];
    if (board->claims.count >= BANK_SIZE) /* the counters' limits have completed some */
        release_registers(wave);
    vec_push(wave->machine->arena, &board->claims, claim);
    mark_busy(wave, &claim);
}

/* XCNT counts one kind at a time, and as LLVM has it, control flow waits for it too. */
void emu_waits_translate(Wave *wave, const Step *step) {
    Scoreboard *board = wave->scoreboard;
    bool scalar = step->unit == UNIT_SCALAR_MEMORY, memory = scalar || step->unit == UNIT_MEMORY;
    if (memory ? scalar != board->translates_scalars
               : step->info->flags & (ISA_BRANCH | ISA_SIDE_EFFECT) &&
                     step->execute != emu_waits_execute)
        wait_for(wave, QUEUE_SOURCES, 0);
    board->translates_scalars = memory ? scalar : board->translates_scalars;
}

/* A bit for each source that the instruction may read after it has issued. gfx6 reads the data of a
 * store late, and counts that in EXPcnt (Southern Islands, 4.4). gfx1250 may replay an instruction
 * until XCNT shows that its addresses are translated (CDNA 5, 5.7). */
static unsigned late_sources(const Wave *wave, const Step *step) {
    const Machine *machine = wave->machine;
    if (is_among(&machine->target, GCN1))
        return (step->unit == UNIT_MEMORY && step->info->flags & ISA_STORES)
               << isa_data_source(step->info);
    bool replays = is_among(&machine->target, CDNA5) && wave->mode & MODE_REPLAYS_GROUPS &&
                   machine->checks & EMU_CHECK_REPLAY &&
                   (step->unit == UNIT_MEMORY || step->unit == UNIT_SCALAR_MEMORY);
    return replays ? low_bits(step_source_count(step)) : 0;
}

void emu_waits_issue(Wave *wave, unsigned queues) {
    const Step *step = wave->step;
    unsigned late = late_sources(wave, step), all = queues | !!late << QUEUE_SOURCES;
    unsigned counted = all;
    if (step->info->format == FMT_FLAT && wave->machine->is_rdna)
        counted |= 1U << QUEUE_LDS | 1U << (step->inst.def_count ? QUEUE_MEMORY : QUEUE_STORES);
    for_each_lane (queue, counted) {
        bool exports = queue == QUEUE_SOURCES && !wave->machine->is_rdna;
        wave->counts.issued[queue]++;
        if (queue != QUEUE_SCALAR)
            wait_for(wave, queue, exports ? EXPORT_LIMIT : COUNTER_LIMIT);
    }
    if (step->inst.def_count) {
        if (wave_touches_busy(wave, step))
            check_free(wave, step->inst.operands[0], USE_LOAD, queues);
        claim_registers(wave, step->inst.operands[0], queues, false);
    }
    for_each_lane (source, late)
        claim_registers(wave, *step_source(step, source), all, true);
}

void emu_waits_issue_scalar(Wave *wave, IsaOperand result, Bytes bytes) {
    ScalarLoad load = {result, bytes, wave->step};
    if (!is_tracked(result))
        return;
    if (wave->machine->checks & EMU_CHECK_WAITS)
        vec_push(wave->machine->arena, &wave->scoreboard->scalar_loads, load);
    else
        deliver_scalar(wave, load);
}
