/* Decides which unit computes each value, and leaves that in Inst.mark.
 *
 * A divergent value is a vector. A uniform one is scalar if the scalar unit has the operation and
 * its operands are there. If they are not, it still is when an address, a branch or a descriptor
 * depends on it, at the price of a v_readfirstlane. Those wishes flow backward, then banks flow
 * forward. Any assignment is correct, since operands are moved on demand, so the forward sweep is
 * repeated for loops only a few times. At -O0 there are no wishes, and one sweep.
 *
 * Where matrix instructions accumulate only in AGPRs, their phis and parts go there likewise. With
 * a unified register file that choice is the allocator's.
 */
#include "gcn/abi.h"
#include "gcn/passes.h"
#include "gcn/select/memory.h"

enum { MAX_REPEATS = 4, ACCUMULATOR_ARG = 2 };

typedef struct Banks {
    Selector *selector;
    InstVec work;
    bool uses_accumulators;
} Banks;

static bool is_matrix(const Inst *inst) {
    return inst->op == OP_MFMA || inst->op == OP_SMFMAC;
}

static bool only_moves(const Inst *inst) {
    return inst->op == OP_PHI || inst->op == OP_LOOP_EXIT ||
           (inst->op == OP_SLICE && inst->type->bits >= 32) ||
           (inst->op == OP_CONCAT && inst->type->bits > 32);
}

static bool has_scalar_form(const Selector *s, const Inst *inst) {
    switch (inst->op) {
    case OP_PHI:
    case OP_SLICE:
    case OP_CONCAT:
    case OP_ADD:
    case OP_SUB:
    case OP_MUL:
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SELECT:
    case OP_ADD_CARRY:
    case OP_SUB_BORROW:
    case OP_EXTRACT_VALUE:
    case OP_INDEX_READ:
    case OP_INDEX_WRITE:
        return true;
    default:
        return select_has_scalar_rule(s, inst);
    }
}

static void wish(Banks *banks, Inst *value, unsigned mark) {
    if (!value->block || (value->mark & mark) ||
        (mark == MARK_WANTS_SCALAR && ir_is_divergent(value)))
        return;
    value->mark |= mark;
    vec_push(banks->selector->machine->scratch, &banks->work, value);
}

static void spread_wishes(Banks *banks, unsigned mark) {
    while (banks->work.count) {
        const Inst *inst = vec_pop(&banks->work);
        if (mark == MARK_WANTS_SCALAR ? has_scalar_form(banks->selector, inst) : only_moves(inst))
            for (uint32_t i = 0; i < inst->arg_count; i++)
                wish(banks, ir_arg(inst, i), mark);
    }
}

static uint32_t args_that_want_scalar(const Inst *inst) {
    switch (inst->op) {
    case OP_BRANCH:
        return 1;
    case OP_LOAD:
    case OP_STORE:
    case OP_ATOMIC:
    case OP_CMPXCHG:
        return ir_arg(inst, 0)->type->bits == 64 && inst->mem->space != SPACE_FLAT;
    case OP_ADD:
        return inst->type->bits == 64 && ir_is_divergent(inst) ? 3 : 0;
    default:
        return op_is(inst->op, OPF_ELEMENTWISE) ? 0 : select_scalar_args(inst);
    }
}

/* The arguments that an instruction would have to copy if they were scalar. */
static uint32_t args_that_need_vgprs(const Inst *inst) {
    switch (inst->op) {
    case OP_LOAD:
    case OP_STORE:
    case OP_LOAD_PAIR:
    case OP_STORE_PAIR:
    case OP_ATOMIC:
    case OP_CMPXCHG:
        return inst->mem->space == SPACE_LOCAL ? UINT32_MAX : UINT32_MAX - 1;
    case OP_PHI:
        return ir_is_divergent(inst) ? UINT32_MAX : 0;
    case OP_CONCAT:
        return inst->type->bits > 32 && !(inst->mark & MARK_MAY_BE_SCALAR) ? UINT32_MAX : 0;
    default:
        return 0;
    }
}

/* A divergent user takes an i1 as a mask, which a scalar comparison has yet to become. */
static void note_uses(const Inst *inst) {
    uint32_t copied = args_that_need_vgprs(inst);
    for (uint32_t i = 0; i < inst->arg_count; i++) {
        Inst *arg = ir_arg(inst, i);
        if (arg->type->bits == 1 ? !ir_is_divergent(inst) : !(copied >> (i & 31) & 1))
            arg->mark |= MARK_MAY_BE_SCALAR;
    }
}

/* Whether one vector instruction does the work of a scalar one and of the move after it. */
static bool saves_move(const Selector *s, const Inst *inst) {
    if ((inst->mark & (MARK_MAY_BE_SCALAR | MARK_WANTS_SCALAR)) || !s->machine->options->level)
        return false;
    switch (inst->op) {
    case OP_ICMP:
    case OP_ADD:
    case OP_SUB:
    case OP_AND:
    case OP_OR:
    case OP_XOR:
    case OP_SHL:
    case OP_LSHR:
    case OP_ASHR:
    case OP_SMIN:
    case OP_SMAX:
    case OP_UMIN:
    case OP_UMAX:
        break;
    case OP_FADD:
    case OP_FSUB:
    case OP_FMUL:
    case OP_FMA:
    case OP_FMIN:
    case OP_FMAX:
    case OP_MINIMUM:
    case OP_MAXIMUM:
    case OP_FCMP:
    case OP_CANONICALIZE:
    case OP_FLOOR:
    case OP_CEIL:
    case OP_FTRUNC:
    case OP_ROUNDEVEN:
    case OP_FPTRUNC:
    case OP_FPTOUI:
    case OP_FPTOSI:
    case OP_UITOFP:
    case OP_SITOFP:
    case OP_RCP:
    case OP_RSQ:
    case OP_HW_SQRT:
    case OP_HW_EXP2:
    case OP_HW_LOG2:
    case OP_CTPOP:
    case OP_BITREVERSE:
    case OP_FFBH:
    case OP_FFBL:
    case OP_SFFBH:
        return true;
    case OP_FPEXT: /* only the scalar unit takes an upper half as it is */
        return ir_arg(inst, 0)->op != OP_SLICE || ir_arg(inst, 0)->imm % 32 == 0;
    default:
        return false;
    }
    const Inst *a = ir_arg(inst, 0);
    const Inst *b = ir_arg(inst, 1);
    bool is_inline =
        b->op == OP_CONST && isa_inline_constant(s->target, b->imm, ISA_B32) != REG_LITERAL;
    /* These are free as part of an address, or of the operation before. */
    bool is_free =
        inst->op == OP_ADD ? b->op == OP_CONST : inst->op == OP_XOR && ir_is_const(b, UINT32_MAX);
    return a->type->bits == 32 && !is_free && (inst->op != OP_ICMP || a->op != OP_AND) &&
           (is_inline || target_has(s->target, FEATURE_TWO_CONSTANT_BUS));
}

static void find_wishes(Banks *banks) {
    Selector *s = banks->selector;
    InstVec accumulators = {0};
    for (uint32_t b = s->function->blocks.count; b--;) {
        for_each_inst_reverse (inst, s->function->blocks.at[b]) {
            note_uses(inst);
            for (uint32_t args = args_that_want_scalar(inst); args; args &= args - 1)
                wish(banks, ir_arg(inst, trailing_zeros(args)), MARK_WANTS_SCALAR);
            /* The vector unit multiplies slowly, and the steps of a division come in a chain. */
            if (inst->op == OP_UMULH && isa_has(s->target, S_MUL_HI_U32))
                wish(banks, inst, MARK_WANTS_SCALAR);
            if (is_matrix(inst))
                vec_push(s->machine->scratch, &accumulators, ir_arg(inst, ACCUMULATOR_ARG));
        }
    }
    spread_wishes(banks, MARK_WANTS_SCALAR);
    for (uint32_t i = 0; i < accumulators.count; i++)
        wish(banks, accumulators.at[i], MARK_WANTS_ACCUMULATOR);
    spread_wishes(banks, MARK_WANTS_ACCUMULATOR);
    banks->uses_accumulators &= accumulators.count > 0;
}

static bool is_vector(const Selector *s, const Inst *inst, unsigned arg_marks) {
    const Inst *first = inst->arg_count ? ir_arg(inst, 0) : inst;
    if (inst->op == OP_EXTRACT_VALUE && op_is(first->op, OPF_ABI))
        return inst->type->bits == 1 ||
               !abi_result_is_scalar(s->function, first, (uint32_t)inst->imm);
    if (op_is(inst->op, OPF_ABI))
        return !inst->type->bits || inst->type->bits == 1 ||
               !abi_result_is_scalar(s->function, inst, 0);
    if (ir_is_divergent(inst))
        return true;
    if (inst->op == OP_LOAD)
        return !select_is_scalar_load(s, inst);
    if (op_is(inst->op, OPF_UNIFORM) || inst->op == OP_GETPC || inst->op == OP_SCALAR_BUFFER_LOAD)
        return false;
    if (inst->op == OP_PHI && inst->type->bits == 1 && inst->arg_count > 1)
        return false;
    /* Moving a boolean or a part over first gains nothing. */
    bool follows_args = !(inst->mark & MARK_WANTS_SCALAR) || inst->op == OP_EXTRACT_VALUE ||
                        (inst->op == OP_SLICE && inst->imm % 32 == 0) || inst->type->bits == 1 ||
                        (inst->op == OP_PHI && inst->arg_count == 1);
    return ((arg_marks & MARK_VECTOR) && follows_args) || saves_move(s, inst) ||
           !has_scalar_form(s, inst);
}

static inline unsigned bank_marks(const Banks *banks, const Inst *inst) {
    unsigned args = 0;
    if (ir_is_divergent(inst) && !banks->uses_accumulators && inst->op != OP_EXTRACT_VALUE &&
        !op_is(inst->op, OPF_ABI))
        return MARK_VECTOR;
    for (uint32_t i = 0; i < inst->arg_count; i++)
        args |= ir_arg(inst, i)->mark;
    if (!is_vector(banks->selector, inst, args))
        return 0;
    bool accumulates =
        is_matrix(inst) || (only_moves(inst) && (args & MARK_ACCUMULATOR) &&
                            ((inst->mark & MARK_WANTS_ACCUMULATOR) || inst->op != OP_CONCAT));
    return MARK_VECTOR | (banks->uses_accumulators && accumulates ? MARK_ACCUMULATOR : 0);
}

static bool raise_bank(const Banks *banks, Inst *inst) {
    unsigned old = inst->mark;
    inst->mark |= bank_marks(banks, inst);
    return inst->mark != old;
}

void select_assign_banks(Selector *s) {
    bool optimizes = s->machine->options->level;
    Banks banks = {.selector = s,
                   .uses_accumulators = isa_has(s->target, V_ACCVGPR_READ_B32) &&
                                        !target_has(s->target, FEATURE_UNIFIED_VGPRS)};
    if (optimizes)
        find_wishes(&banks);
    bool changed = true;
    for (unsigned repeats = optimizes ? MAX_REPEATS : 0; changed; repeats--) {
        for_each_block (block, s->function) {
            for_each_inst (inst, block) {
                raise_bank(&banks, inst);
                s->has_mode_changes |= inst->op == OP_SETREG || inst->op == OP_SET_ROUNDING ||
                                       inst->op == OP_SET_FPENV;
            }
        }
        changed = false;
        for (uint32_t i = 0; repeats && i < s->function->loops.count; i++)
            for_each_phi (phi, s->function->loops.at[i]->header)
                changed |= raise_bank(&banks, phi);
    }
}
