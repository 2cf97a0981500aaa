/* Runs the control flow instructions of a wave: its active lanes, and the stack of them. */
#include <inttypes.h>

#include "emu/r600/machine.h"

/* Evergreen manual, 3.6.5: a loop takes a whole entry, and a push a part of one. */
static void push(Wavefront *wave, bool is_loop) {
    const Dispatch *dispatch = wave->dispatch;
    unsigned parts = dispatch->chip->wave_size == MOST_LANES ? 4 : 8, used = 0;
    vec_push(dispatch->arena, &wave->stack, (Frame){.active = wave->active, .is_loop = is_loop});
    for (uint32_t i = 0; i < wave->stack.count; i++)
        used += wave->stack.at[i].is_loop ? parts : 1;
    if (used > dispatch->program->stack_entries * parts)
        r600_fault(wave, NO_LANE, "the stack overflows the %u entries that the program declares",
                   dispatch->program->stack_entries);
}

static Frame *innermost_loop(const Wavefront *wave) {
    for (uint32_t i = wave->stack.count; i--;)
        if (wave->stack.at[i].is_loop)
            return &wave->stack.at[i];
    return NULL;
}

/* The lanes of the last push that have not left the loop's iteration since. */
static uint64_t pushed_lanes(const Wavefront *wave) {
    if (!wave->stack.count || vec_last(&wave->stack).is_loop)
        r600_fault(wave, NO_LANE, "the stack has no push on top");
    const Frame *loop = innermost_loop(wave);
    return vec_last(&wave->stack).active & ~(loop ? loop->broken | loop->continued : 0);
}

static void pop(Wavefront *wave, unsigned count) {
    for (; count--; wave->stack.count--)
        wave->active = pushed_lanes(wave);
}

/* These two give whether to jump. */
static bool leave_iteration(Wavefront *wave, bool breaks) {
    Frame *loop = innermost_loop(wave);
    if (!loop)
        r600_fault(wave, NO_LANE, "there is no loop to leave");
    *(breaks ? &loop->broken : &loop->continued) |= wave->active;
    wave->active = 0;
    if (loop->active & ~(loop->broken | loop->continued))
        return false;
    wave->stack.count = (uint32_t)(loop - wave->stack.at) + 1;
    return true;
}

static bool end_iteration(Wavefront *wave) {
    if (!wave->stack.count || !vec_last(&wave->stack).is_loop)
        r600_fault(wave, NO_LANE, "the stack has no loop on top");
    Frame *loop = &vec_last(&wave->stack);
    loop->continued = 0;
    wave->active = loop->active & ~loop->broken;
    if (wave->active)
        return true;
    wave->active = vec_pop(&wave->stack).active;
    return false;
}

static bool run_flow(Wavefront *wave, const R600Control *control) {
    switch (control->op) {
    case CF_LOOP_START_DX10:
    case CF_PUSH:
        if (wave->active || control->op == CF_PUSH)
            push(wave, control->op != CF_PUSH);
        return !wave->active;
    case CF_LOOP_END:
        return end_iteration(wave);
    case CF_LOOP_BREAK:
    case CF_LOOP_CONTINUE:
        return leave_iteration(wave, control->op == CF_LOOP_BREAK);
    case CF_ELSE:
        wave->active = pushed_lanes(wave) & ~wave->active;
        /* fall through */
    case CF_JUMP:
        if (wave->active)
            return false;
        pop(wave, control->pops);
        return true;
    case CF_POP:
        pop(wave, control->pops);
        return false;
    case CF_WAIT_ACK:
        wave->unacknowledged = control->address ? wave->unacknowledged : 0;
        return false;
    case CF_CALL_FS:
        r600_fault(wave, NO_LANE, "a kernel has no fetch shader to call");
    default:
        return false;
    }
}

static void trace(const Wavefront *wave, const R600Control *control) {
    Buffer text = {.arena = wave->dispatch->arena};
    buffer_printf(&text, "wave %u %4u %016" PRIx64 " ", wave->index, wave->counter, wave->active);
    r600_print_control(control, &text);
    buffer_char(&text, '\n');
    context_log(wave->dispatch->context, text.at, text.length);
}

/* Returns false at a barrier. */
static bool run_clause(Wavefront *wave, const Clause *clause) {
    const R600Control *control = &clause->control;
    switch (r600_controls[control->op].form) {
    case CF_FORM_ALU:
        if (control->op == CF_ALU_PUSH_BEFORE && !wave->resume_group)
            push(wave, false);
        if (wave->active && !r600_run_alu_clause(wave, clause))
            return false;
        pop(wave, control->op == CF_ALU_POP2_AFTER ? 2 : control->op == CF_ALU_POP_AFTER);
        break;
    case CF_FORM_FETCH:
        for (uint32_t i = 0; i <= control->count; i++) {
            wave->address = control->address + 2 * i;
            r600_run_fetch(wave, &clause->fetches[i]);
        }
        wave->dispatch->instructions += control->count + 1;
        break;
    case CF_FORM_FLOW:
        if (run_flow(wave, control))
            wave->counter = control->address - 1;
        break;
    default:
        r600_run_write(wave, control);
    }
    return true;
}

void r600_run_wave(Wavefront *wave) {
    Dispatch *dispatch = wave->dispatch;
    for (; !wave->has_ended; wave->counter++) {
        if (wave->counter >= dispatch->clauses.count)
            r600_fault(wave, NO_LANE, "a jump leaves the program");
        const Clause *clause = &dispatch->clauses.at[wave->counter];
        wave->address = wave->counter;
        if (++dispatch->instructions > dispatch->run->step_limit)
            r600_fault(wave, NO_LANE, "the kernel is still running after %" PRIu64 " instructions",
                       dispatch->run->step_limit);
        if (dispatch->run->trace)
            trace(wave, &clause->control);
        if (!run_clause(wave, clause))
            return;
        wave->has_ended = r600_ends_program(&clause->control);
    }
    if (wave->stack.count)
        r600_fault(wave, NO_LANE, "the program ends with %u items on the stack", wave->stack.count);
}
