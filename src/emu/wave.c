/* Runs the waves of a workgroup, in turns whose order and length the seed decides. */
#include <inttypes.h>
#include <stdio.h>

#include "emu/machine.h"

enum { LONGEST_TURN_SHIFT = 13, TURN_IN_ORDER = 1 << 18, TRACED_LANES = 4 };
enum { CACHE_LINE = 64, PREFETCHED_BYTES = 6 * CACHE_LINE };
enum { FIRST_PROGRESS_CHECK = 1 << 15 };

static void flush_trace(Machine *machine) {
    if (machine->trace.length)
        context_log(machine->context, machine->trace.at, machine->trace.length);
    machine->trace.length = 0;
}

void emu_wave_fault(const Wave *wave, unsigned lane, const char *format, ...) {
    FORMAT_MESSAGE(cause, format);
    Machine *machine = wave->machine;
    flush_trace(machine);
    emu_printf_drain(machine);
    machine->run->faulted = true;
    Str lane_text = lane == NO_LANE ? STR("") : str_format(machine->arena, ", lane %u", lane);
    Str place = str_format(machine->arena, "  in %s\n  workgroup (%u, %u, %u), wave %u%.*s\n",
                           wave->step ? emu_step_describe(machine, wave->step) : "the launch",
                           machine->group[0], machine->group[1], machine->group[2], wave->index,
                           STR_ARG(lane_text));
    note_error(machine->context, cause);
    context_log(machine->context, place.at, place.length);
    fail_silently(machine->context);
}

void emu_wave_require_defined(const Wave *wave, uint64_t lanes, const char *what) {
    if (lanes && wave->machine->checks & EMU_CHECK_UNDEFINED)
        emu_wave_fault(wave, lanes == UINT64_MAX ? NO_LANE : trailing_zeros(lanes),
                       "a value that was never written reaches %s", what);
}

static void trace_word(Buffer *out, uint32_t value, uint32_t twin) {
    buffer_char(out, ' ');
    for (int shift = 28; shift >= 0; shift -= 4)
        buffer_char(out,
                    (value ^ twin) >> shift & 15 ? '?' : "0123456789abcdef"[value >> shift & 15]);
}

/* Shows each dword of a result: in a vector register, for the first active lanes. */
static void trace_result(const Wave *wave, IsaOperand result, Buffer *out) {
    for (unsigned dword = 0; dword < MIN(result.dwords, 4); dword++) {
        unsigned reg = result.reg + dword, shown = 0;
        if (reg < SCALAR_REGISTERS)
            trace_word(out, wave->sgprs[VALUE][reg], wave->sgprs[TWIN][reg]);
        if (!is_vector_register(reg))
            continue;
        buffer_text(out, " [");
        for_each_lane (lane, wave_exec(wave))
            if (shown++ < TRACED_LANES)
                trace_word(out, vgpr_get(wave_vgpr(wave, reg), lane, VALUE),
                           vgpr_get(wave_vgpr(wave, reg), lane, TWIN));
        buffer_text(out, " ]");
    }
}

static void trace(Wave *wave, const Step *step) {
    Machine *machine = wave->machine;
    Buffer *out = &machine->trace;
    buffer_printf(out, "w%u %05" PRIx64 " exec=%0*" PRIx64 " ", wave->index,
                  step->address - region_address(REGION_IMAGE), (int)machine->lanes / 4,
                  wave_exec(wave));
    isa_print(&machine->target, &step->inst, STR(""), out);
    for (unsigned i = 0; i < step->inst.def_count && step->unit != UNIT_SCALAR_MEMORY; i++) {
        buffer_text(out, " ;");
        trace_result(wave, step->inst.operands[i], out);
    }
    if (step->info->flags & ISA_WRITES_SCC)
        buffer_printf(out, " ; scc=%d", wave->scc[VALUE]);
    buffer_char(out, '\n');
}

static _Noreturn void fault_at_limit(const Wave *wave) {
    const Machine *machine = wave->machine;
    uint64_t limit = machine->run->step_limit;
    for (unsigned i = 0; i < machine->wave_count; i++)
        if (machine->waves[i].state == WAVE_AT_BARRIER)
            emu_wave_fault(wave, NO_LANE,
                           "the barrier of wave %u does not complete within the limit of %" PRIu64
                           " steps",
                           i, limit);
    emu_wave_fault(wave, NO_LANE, "the limit of %" PRIu64 " steps is reached", limit);
}

void emu_wave_take_turn(Wave *wave, uint64_t length) {
    Machine *machine = wave->machine;
    uint64_t code = region_address(REGION_IMAGE), code_bytes = machine->object->writable_from;
    for (wave->ends_turn = false; length && !wave->ends_turn; length--) {
        if (machine->shader && emu_shader_falls_through(wave))
            break;
        uint64_t offset = wave->pc - code;
        const Step *step =
            offset < code_bytes && offset % 4 == 0 ? machine->steps[offset / 4] : NULL;
        if (!step || step->vgpr_banks != wave->vgpr_banks)
            step = emu_step_decode(wave);
        wave->step = step;
        /* Long kernels do not fit the host's cache. */
        const char *later = (const char *)machine->steps[(offset + step->size) / 4];
        for (size_t at = 0; later && at < PREFETCHED_BYTES; at += CACHE_LINE)
            __builtin_prefetch(later + at);
        if (++machine->executed > machine->run->step_limit)
            fault_at_limit(wave);
        if (wave->mode & MODE_REPLAYS_GROUPS && is_among(&machine->target, CDNA5))
            emu_waits_translate(wave, step);
        if (wave_touches_busy(wave, step))
            emu_waits_check(wave, step);
        if (machine->shader)
            emu_shader_step(wave, step);
        if (machine->checks & EMU_CHECK_HAZARDS)
            emu_hazards_check(wave, step);
        wave->pc += step->size;
        step->execute(wave, step);
        if (machine->timing)
            emu_cycles_step(wave, step);
        if (machine->run->trace)
            trace(wave, step);
    }
    if (machine->printing)
        emu_printf_serve(wave);
    if (wave->ends_turn)
        emu_barriers_update(machine);
}

static uint64_t next_random(Machine *machine) {
    machine->random += UINT64_C(0x9e3779b97f4a7c15);
    return hash_mix(hash_mix(0, machine->random), machine->random);
}

void emu_workgroup_run(Machine *machine) {
    uint64_t start = machine->executed, next_check = FIRST_PROGRESS_CHECK;
    bool in_order = !machine->run->seed;
    for (unsigned idle = 0, next = 0; idle < machine->wave_count;) {
        Wave *wave = &machine->waves[next];
        if (wave->state != WAVE_RUNNING) {
            idle++;
            next = (next + 1) % machine->wave_count;
            continue;
        }
        uint64_t random = next_random(machine);
        emu_wave_take_turn(wave, in_order
                                     ? TURN_IN_ORDER
                                     : 1 + (random >> 32 & low_bits(random % LONGEST_TURN_SHIFT)));
        if (machine->executed - start >= next_check) {
            next_check *= 2;
            emu_barriers_check_progress(machine);
        }
        idle = 0;
        next = (in_order ? next + 1 : random >> 16) % machine->wave_count;
    }
    emu_barriers_check_progress(machine);
    flush_trace(machine);
}
