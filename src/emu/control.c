/* Branches, calls, barriers, messages and the hardware registers. */
#include "emu/machine.h"
#include "emu/rows.h"

enum { HARDWARE_MODE = 1, HARDWARE_BASES = 15, HARDWARE_FLAT_SCRATCH = 20, HARDWARE_CYCLES = 29 };
enum { MESSAGE_RELEASE_VGPRS = 3, MESSAGE_REAL_TIME = 131 };
enum { TRAP_DEBUG = 3 };

static void write_result(Wave *wave, const Step *step, uint64_t value) {
    emu_scalar_write(wave, step->inst.operands[0], (uint64_t[]){value, value});
}

/* A wave that watches the clock is not stuck. */
static uint64_t read_time(const Wave *wave) {
    wave->machine->changes++;
    return wave->machine->executed;
}

static bool condition(const Wave *wave, unsigned reg) {
    return emu_scalar_read_defined(wave, (IsaOperand){reg, 1, 0}, "the branch condition");
}

static bool is_taken(const Wave *wave, unsigned op) {
    switch (op) {
    case S_CBRANCH_SCC0:
    case S_CBRANCH_SCC1:
        return condition(wave, REG_SCC) == (op == S_CBRANCH_SCC1);
    case S_CBRANCH_VCCZ:
    case S_CBRANCH_VCCNZ:
        return condition(wave, REG_VCCZ) == (op == S_CBRANCH_VCCZ);
    case S_CBRANCH_EXECZ:
    case S_CBRANCH_EXECNZ:
        return !wave_exec(wave) == (op == S_CBRANCH_EXECZ);
    }
    return true;
}

static void branch(Wave *wave, const Step *step) {
    if (step->inst.def_count)
        write_result(wave, step, wave->pc);
    if (is_taken(wave, step->inst.op))
        wave->pc += (uint64_t)(int16_t)step->inst.mods.offset * sizeof(uint32_t);
}

static void jump(Wave *wave, const Step *step) {
    uint64_t next = wave->pc;
    if (step_source_count(step))
        wave->pc = emu_scalar_read_defined(wave, *step_source(step, 0), "the branch target");
    if (step->inst.def_count)
        write_result(wave, step, next);
}

static void jump_by(Wave *wave, const Step *step) {
    uint64_t distance = emu_scalar_read_defined(wave, *step_source(step, 0), "the branch target");
    wave->pc += step_source(step, 0)->reg == REG_LITERAL ? (uint64_t)(int32_t)distance : distance;
}

static void end_program(Wave *wave, const Step *step) {
    (void)step;
    emu_waits_finish(wave);
}

static void trap(Wave *wave, const Step *step) {
    if (step->inst.op != S_TRAP || (step->inst.mods.offset & 0xff) != TRAP_DEBUG)
        emu_wave_fault(wave, NO_LANE, "the kernel trapped");
}

static void send_message(Wave *wave, const Step *step) {
    const Machine *machine = wave->machine;
    unsigned message = step->inst.mods.offset & 0xff;
    if (step->inst.def_count) {
        write_result(wave, step, message == MESSAGE_REAL_TIME ? read_time(wave) : 0);
        emu_waits_issue(wave, 1 << QUEUE_SCALAR);
    } else if (message == MESSAGE_RELEASE_VGPRS && is_among(&machine->target, SINCE_RDNA3)) {
        emu_vgprs_forget(wave);
    }
}

static void read_clock(Wave *wave, const Step *step) {
    write_result(wave, step, read_time(wave));
    emu_waits_issue(wave, 1 << QUEUE_SCALAR);
}

typedef struct HardwareField {
    unsigned id, shift;
    uint32_t mask;
} HardwareField;

static HardwareField hardware_field(const Step *step) {
    unsigned word = step->inst.mods.offset & 0xffff, shift = word >> 6 & 31;
    return (HardwareField){word & 63, shift, low_bits((word >> 11) + 1) << shift};
}

static void get_register(Wave *wave, const Step *step) {
    HardwareField field = hardware_field(step);
    uint32_t value = 0;
    if (field.id == HARDWARE_MODE)
        value = wave->mode;
    else if (field.id == HARDWARE_BASES)
        value = SHARED_APERTURE >> 48 << 16 | PRIVATE_APERTURE >> 48;
    else if (field.id / 2 == HARDWARE_FLAT_SCRATCH / 2)
        value = wave->flat_scratch[field.id % 2];
    else if (field.id == HARDWARE_CYCLES)
        value = read_time(wave) & low_bits(20);
    write_result(wave, step, (value & field.mask) >> field.shift);
}

static void set_mode(Wave *wave, uint32_t mask, uint32_t bits) {
    wave->mode = (wave->mode & ~mask) | (bits & mask);
}

static void set_register(Wave *wave, const Step *step) {
    HardwareField field = hardware_field(step);
    IsaOperand source = *step_source(step, 0);
    /* A kernel without scratch may fill FLAT_SCRATCH from registers that were never set. */
    if (field.id / 2 == HARDWARE_FLAT_SCRATCH / 2)
        wave->flat_scratch[field.id % 2] = emu_scalar_read(wave, source, ISA_B32, VALUE);
    else if (field.id == HARDWARE_MODE)
        set_mode(wave, field.mask, emu_scalar_read_defined(wave, source, "MODE") << field.shift);
}

static void set_banks(Wave *wave, const Step *step) {
    wave->vgpr_banks = (uint8_t)step->inst.mods.offset;
}

/* A wave has all its registers from the start. */
static void allocate_vgprs(Wave *wave, const Step *step) {
    (void)step;
    wave->scc[VALUE] = wave->scc[TWIN] = true;
}

static void read_cycles(Wave *wave, const Step *step) {
    write_result(wave, step, read_time(wave));
}

static void set_float_mode(Wave *wave, const Step *step) {
    unsigned shift = step->inst.op == S_DENORM_MODE ? 4 : 0;
    set_mode(wave, 15U << shift, (uint32_t)step->inst.mods.offset << shift);
}

/* M0 holds the index in its low byte, and in bits 12 to 15 the operands that it applies to. */
static void set_indexing(Wave *wave, const Step *step) {
    unsigned op = step->inst.op;
    if (op == S_SET_GPR_IDX_ON || op == S_SET_GPR_IDX_OFF)
        set_mode(wave, MODE_INDEXING, op == S_SET_GPR_IDX_ON ? MODE_INDEXING : 0);
    for (Copy copy = VALUE; copy <= TWIN; copy++) {
        uint32_t *m0 = &wave->sgprs[copy][REG_M0];
        if (step_source_count(step))
            *m0 = (*m0 & ~0xffU) |
                  (emu_scalar_read(wave, *step_source(step, 0), ISA_B32, copy) & 0xff);
        if (op == S_SET_GPR_IDX_ON || op == S_SET_GPR_IDX_MODE)
            *m0 = (*m0 & ~0xf000U) | (step->inst.mods.offset & 15) << 12;
    }
}

/* Memory is coherent here, but these take their places in the counters (RDNA 4, 5.7.1). */
static void control_cache(Wave *wave, const Step *step) {
    emu_waits_issue(wave, 1U << (step->inst.op == GLOBAL_INV ? QUEUE_MEMORY : QUEUE_STORES));
}

static void sleep_briefly(Wave *wave, const Step *step) {
    (void)step;
    wave->ends_turn = true;
}

static void do_nothing(Wave *wave, const Step *step) {
    (void)wave;
    (void)step;
}

static Execute *find_handler(unsigned op) {
    switch (op) {
#define HANDLE(handler, ...) CASES(__VA_ARGS__) return handler
        HANDLE(branch, S_BRANCH, S_CALL_B64, S_CBRANCH_SCC0, S_CBRANCH_SCC1);
        HANDLE(branch, S_CBRANCH_VCCZ, S_CBRANCH_VCCNZ, S_CBRANCH_EXECZ, S_CBRANCH_EXECNZ);
        HANDLE(jump, S_GETPC_B64, S_SETPC_B64, S_SWAPPC_B64);
        HANDLE(jump_by, S_ADD_PC_I64);
        HANDLE(allocate_vgprs, S_ALLOC_VGPR);
        HANDLE(set_banks, S_SET_VGPR_MSB);
        HANDLE(read_cycles, S_GET_SHADER_CYCLES_U64);
        HANDLE(end_program, S_ENDPGM, S_ENDPGM_ORDERED_PS_DONE);
        HANDLE(emu_barriers_execute, S_BARRIER, S_BARRIER_SIGNAL, S_BARRIER_SIGNAL_ISFIRST);
        HANDLE(emu_barriers_execute, S_BARRIER_WAIT, S_GET_BARRIER_STATE);
        HANDLE(trap, S_TRAP, S_SETHALT, S_SENDMSGHALT, S_CODE_END, V_ILLEGAL);
        HANDLE(send_message, S_SENDMSG, S_SENDMSG_RTN_B32, S_SENDMSG_RTN_B64);
        HANDLE(read_clock, S_MEMTIME, S_MEMREALTIME);
        HANDLE(get_register, S_GETREG_B32);
        HANDLE(set_register, S_SETREG_B32, S_SETREG_IMM32_B32);
        HANDLE(set_float_mode, S_ROUND_MODE, S_DENORM_MODE);
        HANDLE(set_indexing, S_SET_GPR_IDX_ON, S_SET_GPR_IDX_OFF, S_SET_GPR_IDX_IDX);
        HANDLE(set_indexing, S_SET_GPR_IDX_MODE);
        HANDLE(emu_waits_execute, S_WAITCNT, S_WAITCNT_VMCNT, S_WAITCNT_VSCNT, S_WAITCNT_LGKMCNT);
        HANDLE(emu_waits_execute, S_WAIT_IDLE, S_WAIT_LOADCNT, S_WAIT_STORECNT, S_WAIT_SAMPLECNT);
        HANDLE(emu_waits_execute, S_WAIT_DSCNT, S_WAIT_KMCNT, S_WAIT_LOADCNT_DSCNT);
        HANDLE(emu_waits_execute, S_WAIT_STORECNT_DSCNT, S_WAIT_XCNT, S_WAIT_ASYNCCNT,
               S_WAIT_BVHCNT);
        HANDLE(control_cache, GLOBAL_INV, GLOBAL_WB, GLOBAL_WBINV);
        /* Timing, tracing and caches: memory is coherent here. */
        HANDLE(do_nothing, S_NOP, V_NOP, DS_NOP, V_PIPEFLUSH, V_CLREXCP, S_VERSION);
        HANDLE(do_nothing, S_CLAUSE, S_DELAY_ALU, S_WAITCNT_DEPCTR, S_WAITCNT_EXPCNT, S_WAIT_EVENT);
        HANDLE(sleep_briefly, S_SLEEP);
        HANDLE(do_nothing, S_WAKEUP, S_SETPRIO, S_SET_INST_PREFETCH_DISTANCE);
        HANDLE(do_nothing, S_INCPERFLEVEL, S_DECPERFLEVEL, S_TTRACEDATA, S_TTRACEDATA_IMM);
        HANDLE(do_nothing, S_ICACHE_INV, S_GL1_INV, S_DCACHE_INV, S_DCACHE_INV_VOL);
        HANDLE(do_nothing, S_DCACHE_WB, S_DCACHE_WB_VOL, BUFFER_GL0_INV, BUFFER_GL1_INV);
        HANDLE(do_nothing, BUFFER_WBL2, BUFFER_INVL2, BUFFER_INV, BUFFER_WBINVL1);
        HANDLE(do_nothing, BUFFER_WBINVL1_VOL, BUFFER_WBINVL1_SC, S_SLEEP_VAR, S_ATC_PROBE);
        HANDLE(do_nothing, S_WAIT_EXPCNT, S_PREFETCH_INST, S_PREFETCH_INST_PC_REL);
        HANDLE(do_nothing, S_MONITOR_SLEEP, S_SETPRIO_INC_WG, FLAT_PREFETCH_B8, GLOBAL_PREFETCH_B8);
        HANDLE(do_nothing, S_WAIT_TENSORCNT, S_PREFETCH_DATA, S_PREFETCH_DATA_PC_REL,
               S_BUFFER_PREFETCH_DATA);
    }
    return NULL;
}

void emu_control_prepare(Step *step) {
    step->execute = find_handler(step->inst.op);
}
