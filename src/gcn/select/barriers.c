/* Barriers: the whole one, its two halves from RDNA 4 on, named ones, and those for the scheduler.
 */
#include "gcn/select/intrinsics.h"

enum { BARRIER_WORKGROUP = -1, BARRIER_CLUSTER = -3, LAST_NAMED_BARRIER = 31 };
/* The number of a named barrier is in these bits of its address, and M0 has a count above it. */
enum { NUMBER_SHIFT = 4, NUMBER_BITS = 6, COUNT_SHIFT = 16 };

/* A workgroup of one wave is in step already. */
static bool is_needless(const Selector *s, int32_t barrier) {
    return barrier == BARRIER_WORKGROUP && s->machine->options->level &&
           s->function->max_workgroup_size <= s->target->wave_size;
}

static int32_t barrier_number(const Selector *s) {
    int64_t barrier = sign_extend(select_immediate(s, 0), ir_arg(s->inst, 0)->type->bits);
    if (barrier < BARRIER_CLUSTER - 1 || barrier > LAST_NAMED_BARRIER)
        ir_fail(s->function, s->inst, "there is no barrier %lld", (long long)barrier);
    return (int32_t)barrier;
}

/* `barrier` is an inline constant, or else goes through M0. */
static MInst *emit_on_barrier(Selector *s, unsigned op, MOperand barrier) {
    barrier = select_resolve(s, barrier);
    bool uses_m0 = op == S_BARRIER_INIT || barrier.kind != OPERAND_CONST ||
                   (int32_t)barrier.value > LAST_NAMED_BARRIER || barrier.reg == REG_LITERAL;
    if (uses_m0) {
        select_set_m0(s, barrier);
        barrier = operand_reg(REG_M0, 1);
    }
    uint32_t def_count = isa_info(op)->def_count;
    MOperand operands[] = {def_count ? mir_new_temp(s->machine, BANK_SGPR, 1) : barrier, barrier};
    MInst *inst = select_emit(s, op, def_count, def_count + 1, operands);
    inst->flags |= MINST_ORDERED | (uses_m0 ? MINST_GLUED : 0);
    if (def_count)
        select_define(s, operands[0]);
    return inst;
}

void intrinsic_barrier(Selector *s, unsigned op) {
    if (is_needless(s, BARRIER_WORKGROUP)) {
        select_emit(s, M_WAVE_BARRIER, 0, 0, NULL);
        return;
    }
    if (op == S_BARRIER_WAIT)
        emit_on_barrier(s, S_BARRIER_SIGNAL, select_number((uint32_t)BARRIER_WORKGROUP));
    intrinsic_emit_control(s, op, op == S_BARRIER_WAIT ? (uint16_t)BARRIER_WORKGROUP : 0);
}

void intrinsic_barrier_signal(Selector *s, unsigned op) {
    int32_t barrier = barrier_number(s);
    bool asks = op == S_BARRIER_SIGNAL_ISFIRST;
    if (is_needless(s, barrier)) {
        if (asks)
            select_define(s, operand_const(s->target, -1, target_mask_dwords(s->target)));
        return;
    }
    /* A wave that is alone in its workgroup skips the instruction, and keeps SCC. */
    if (asks)
        ALU_INST(s, S_CMP_EQ_U32, select_number(0), select_number(0))->flags |= MINST_ORDERED;
    emit_on_barrier(s, op, select_number((uint32_t)barrier))->flags |= asks ? MINST_GLUED : 0;
    if (asks)
        select_define(s, select_from_scc(s));
}

void intrinsic_barrier_wait(Selector *s, unsigned op) {
    int32_t barrier = barrier_number(s);
    if (is_needless(s, barrier))
        select_emit(s, M_WAVE_BARRIER, 0, 0, NULL);
    else
        intrinsic_emit_control(s, op, (uint16_t)barrier);
}

void intrinsic_barrier_leave(Selector *s, unsigned op) {
    intrinsic_emit_control(s, op, 0);
}

void intrinsic_barrier_state(Selector *s, unsigned op) {
    emit_on_barrier(s, op, select_arg(s, 0));
}

/* Some bits of an argument, shifted up to `place`. */
static MOperand field_of(Selector *s, uint32_t arg, unsigned shift, unsigned place) {
    uint64_t bits;
    if (select_constant(s, select_arg(s, arg), &bits))
        return select_number((uint32_t)(bits >> shift & low_bits(NUMBER_BITS)) << place);
    MOperand field =
        ALU(s, S_BFE_U32, select_arg(s, arg), select_number(NUMBER_BITS << 16 | shift));
    return place ? ALU(s, S_LSHL_B32, field, select_number(place)) : field;
}

/* A second argument is the number of waves that take part. */
void intrinsic_named_barrier(Selector *s, unsigned op) {
    if (ir_arg(s->inst, 0)->type->bits != 32)
        select_unsupported(s);
    MOperand barrier = field_of(s, 0, NUMBER_SHIFT, 0);
    if (s->inst->arg_count > 1)
        barrier = select_logic(s, OP_OR, false, barrier, field_of(s, 1, 0, COUNT_SHIFT));
    emit_on_barrier(s, op, barrier);
}

void intrinsic_schedule_hint(Selector *s, unsigned op) {
    op = s->inst->op == OP_SCHED_BARRIER         ? M_SCHED_BARRIER
         : s->inst->op == OP_SCHED_GROUP_BARRIER ? M_SCHED_GROUP
         : s->inst->op == OP_IGLP_OPT            ? M_SCHED_STRATEGY
                                                 : M_WAVE_BARRIER;
    MInst *hint = select_emit(s, op, 0, 0, NULL);
    hint->mods.offset = s->inst->arg_count ? (int32_t)select_immediate(s, 0) : 0;
    hint->mods.raw = op == M_SCHED_GROUP ? (uint32_t)select_immediate(s, 1) : 0;
}
