/* Workgroup barriers (RDNA 4, 5.6), and the search for waves that can never go on.
 *
 * s_barrier is a signal followed by a wait. A barrier completes when every wave has signalled or
 * ended. A wave is stuck if it comes back to the same registers without having changed memory; when
 * all waves that run are stuck, nothing can ever free them or those that wait.
 */
#include "emu/machine.h"

enum { WORKGROUP_BARRIER = -1, LONGEST_SPIN = 4096 };

void emu_barriers_update(Machine *machine) {
    for (unsigned i = 0; i < machine->wave_count; i++)
        if (machine->waves[i].state != WAVE_ENDED && !machine->waves[i].has_signalled)
            return;
    machine->barrier_signals = 0;
    machine->barriers_passed++;
    if (machine->timing)
        emu_cycles_synchronize(machine);
    for (unsigned i = 0; i < machine->wave_count; i++) {
        Wave *wave = &machine->waves[i];
        wave->has_signalled = false;
        emu_stores_pass_barrier(wave);
        wave->barrier_complete = wave->state == WAVE_RUNNING;
        if (wave->state == WAVE_AT_BARRIER)
            wave->state = WAVE_RUNNING;
    }
}

static void signal_barrier(Wave *wave) {
    if (wave->has_signalled)
        emu_wave_fault(wave, NO_LANE, "the wave signals a barrier twice");
    emu_stores_reach_barrier(wave);
    wave->has_signalled = true;
    wave->machine->barrier_signals++;
    wave->machine->changes++;
}

void emu_barriers_execute(Wave *wave, const Step *step) {
    Machine *machine = wave->machine;
    unsigned op = step->inst.op;
    int16_t id = (int16_t)(op == S_BARRIER ? WORKGROUP_BARRIER : step->inst.mods.offset);
    if (step_source_count(step))
        id = (int16_t)emu_scalar_read_defined(wave, *step_source(step, 0), "a barrier's number");
    if (id != WORKGROUP_BARRIER)
        fail(machine->context, "the emulator has only the workgroup's barrier, not that of %s",
             emu_step_describe(machine, step));
    if (op == S_GET_BARRIER_STATE) {
        uint64_t state = machine->barrier_signals << 16 | machine->wave_count << 4 | 1;
        emu_scalar_write(wave, step->inst.operands[0], (uint64_t[]){state, state});
        emu_waits_issue(wave, 1 << QUEUE_SCALAR);
        return;
    }
    if (op == S_BARRIER_SIGNAL_ISFIRST)
        wave->scc[VALUE] = wave->scc[TWIN] = !machine->barrier_signals;
    if (op != S_BARRIER_WAIT)
        signal_barrier(wave);
    /* In a workgroup of one wave, the instructions do nothing. */
    if (op == S_BARRIER || (op == S_BARRIER_WAIT && machine->wave_count > 1)) {
        wave->state = wave->barrier_complete ? WAVE_RUNNING : WAVE_AT_BARRIER;
        wave->barrier_complete = false;
    }
    wave->ends_turn = true;
}

static bool has_registers(const Wave *wave, const Wave *earlier, const Vgpr *vgprs) {
    const Machine *machine = wave->machine;
    if (wave->pc != earlier->pc || wave->mode != earlier->mode ||
        wave->scc[VALUE] != earlier->scc[VALUE] ||
        memcmp(wave->sgprs, earlier->sgprs, sizeof wave->sgprs) != 0)
        return false;
    for (unsigned i = 0; i < machine->kernel.vgprs + machine->kernel.agprs; i++)
        if (memcmp(wave->vgprs[i].lanes[VALUE], vgprs[i].lanes[VALUE],
                   machine->lanes * sizeof(uint32_t)) != 0)
            return false;
    return true;
}

/* Runs the wave for a while to find out. */
static bool is_stuck(Wave *wave) {
    Machine *machine = wave->machine;
    size_t count = machine->kernel.vgprs + machine->kernel.agprs;
    if (!machine->saved_vgprs)
        machine->saved_vgprs = emu_vgprs_create(machine);
    memcpy(machine->saved_vgprs, wave->vgprs, count * sizeof(Vgpr));
    Wave earlier = *wave;
    uint64_t changes = machine->changes;
    for (unsigned i = 0; i < LONGEST_SPIN; i++) {
        emu_wave_take_turn(wave, 1);
        if (wave->state != WAVE_RUNNING || machine->changes != changes)
            return false;
        if (has_registers(wave, &earlier, machine->saved_vgprs))
            return true;
    }
    return false;
}

void emu_barriers_check_progress(Machine *machine) {
    const Wave *stuck = NULL, *waiting = NULL;
    for (unsigned i = machine->wave_count; i--;) {
        Wave *wave = &machine->waves[i];
        if (wave->state == WAVE_RUNNING && !is_stuck(wave))
            return;
        stuck = wave->state == WAVE_RUNNING ? wave : stuck;
        waiting = wave->state == WAVE_AT_BARRIER ? wave : waiting;
    }
    if (stuck && waiting)
        emu_wave_fault(stuck, NO_LANE,
                       "the barrier of wave %u cannot complete: this wave loops for ever",
                       waiting->index);
    if (stuck)
        emu_wave_fault(stuck, NO_LANE, "the wave loops for ever: nothing changes what it reads");
    for (unsigned i = 0; waiting && i < machine->wave_count; i++)
        if (machine->waves[i].state == WAVE_AT_BARRIER && !machine->waves[i].has_signalled)
            emu_wave_fault(&machine->waves[i], NO_LANE,
                           "the barrier cannot complete: the wave waits without a signal");
}
