/* Whole-wave mode, and the intrinsics of structured control flow.
 *
 * The expression under llvm.amdgcn.strict.wwm is selected a second time, between two writes of EXEC
 * and into registers whose inactive lanes are safe. There llvm.amdgcn.set.inactive picks by the
 * saved EXEC; anywhere else it is its first argument. The expression reaches back through the
 * arithmetic and the cross-lane operations of its own block.
 */
#include "gcn/select/intrinsics.h"

static bool ends_expression(const Inst *inst) {
    return inst->op == OP_WHOLE_WAVE || inst->op == OP_OLD_WHOLE_WAVE ||
           inst->op == OP_STRICT_WHOLE_QUAD;
}

static bool is_recomputed(const Selector *s, const Inst *value) {
    return value->block == s->block && value->op != OP_PHI && value->op != OP_LOOP_EXIT &&
           !ends_expression(value) && !op_is(value->op, OPF_MEMORY | OPF_ABI) &&
           (value->op != OP_EXTRACT_VALUE || is_recomputed(s, ir_arg(value, 0)));
}

/* Marks the values that depend on what set.inactive put into the inactive lanes. */
static void mark_inactive_lanes(Selector *s) {
    s->knows_whole_wave = true;
    for_each_block (block, s->function) {
        for_each_inst (inst, block) {
            unsigned marks = inst->op == OP_SET_INACTIVE ? MARK_INACTIVE_LANES : 0;
            for (uint32_t i = 0; i < inst->arg_count && !ends_expression(inst); i++)
                marks |= ir_arg(inst, i)->mark & MARK_INACTIVE_LANES;
            inst->mark |= marks;
        }
    }
    for (uint32_t i = 0; i < s->function->loops.count; i++)
        for_each_phi (phi, s->function->loops.at[i]->header)
            phi->mark |= ir_arg(phi, 1)->mark & MARK_INACTIVE_LANES;
}

/* The instructions of the expression, last first. */
static InstVec find_expression(Selector *s, const Inst *root) {
    InstVec found = {0};
    uint32_t pending = 1;
    for (Inst *inst = (Inst *)root; pending; inst = inst->prev) {
        if (inst != root && !(inst->mark & MARK_IN_EXPRESSION))
            continue;
        inst->mark &= ~MARK_IN_EXPRESSION;
        pending--;
        vec_push(s->machine->scratch, &found, inst);
        for (uint32_t i = 0; i < inst->arg_count; i++) {
            Inst *arg = ir_arg(inst, i);
            bool is_inside = is_recomputed(s, arg) && (inst->op != OP_SET_INACTIVE || i > 0);
            if (is_inside && !(arg->mark & MARK_IN_EXPRESSION)) {
                arg->mark |= MARK_IN_EXPRESSION;
                pending++;
            } else if (!is_inside && (arg->mark & MARK_INACTIVE_LANES) &&
                       inst->op != OP_SET_INACTIVE) {
                ir_fail(s->function, root,
                        "a whole-wave value must get from set.inactive to "
                        "strict.wwm within one block, and not through memory");
            }
        }
    }
    return found;
}

/* Turns all lanes on, or all of each quad that has one. Gives the place of the first instruction
 * that runs so. */
static uint32_t enter_whole_wave(Selector *s) {
    unsigned dwords = target_mask_dwords(s->target);
    s->saved_exec = mir_new_temp(s->machine, BANK_SGPR, dwords);
    MOperand lanes = operand_const(s->target, -1, dwords);
    if (s->inst->op == OP_STRICT_WHOLE_QUAD)
        lanes = ALU(s, MASK_OP(s->target, S_WQM), operand_exec(s->target));
    EMIT(s, MASK_OP(s->target, S_OR_SAVEEXEC), 1, s->saved_exec, lanes);
    select_forget_shared(s);
    return s->builder.insts->count;
}

static void leave_whole_wave(Selector *s, uint32_t first) {
    EMIT(s, MASK_OP(s->target, S_MOV), 1, operand_exec(s->target), s->saved_exec);
    select_glue(s, first);
    select_forget_shared(s);
    s->saved_exec = operand_none();
    for (uint32_t i = first; i < s->builder.insts->count; i++) {
        const MInst *inst = s->builder.insts->at[i];
        for (uint32_t d = 0; d < inst->def_count; d++)
            if (select_is_in(s, inst->operands[d], BANK_VGPR))
                mir_temp(s->machine, inst->operands[d])->flags |= TEMP_WHOLE_WAVE;
    }
}

void intrinsic_whole_wave(Selector *s, unsigned op) {
    (void)op;
    const Inst *root = s->inst;
    if (!s->knows_whole_wave)
        mark_inactive_lanes(s);
    InstVec expression = find_expression(s, root);
    MOperand *outside = NEW_RAW(s->machine->scratch, MOperand, expression.count);
    uint32_t first = enter_whole_wave(s);
    for (uint32_t i = expression.count; --i;) {
        outside[i] = s->values[expression.at[i]->id].operand;
        select_one(s, expression.at[i]);
    }
    s->inst = root;
    MOperand result = select_resolve(s, select_arg(s, 0));
    leave_whole_wave(s, first);
    for (uint32_t i = 1; i < expression.count; i++)
        s->values[expression.at[i]->id].operand = outside[i];
    bool is_vector = result.kind == OPERAND_TEMP && !select_is_in(s, result, BANK_SGPR);
    select_define(s, is_vector ? mir_copy(&s->builder, BANK_VGPR, result) : result);
}

void intrinsic_set_inactive(Selector *s, unsigned op) {
    if (s->inst->type->bits < 16)
        select_unsupported(s);
    if (s->saved_exec.kind == OPERAND_NONE) {
        select_define(s, select_arg(s, 0));
        return;
    }
    MOperand parts[32];
    unsigned dwords = select_dwords(s, s->inst->type);
    for (unsigned i = 0; i < dwords; i++) {
        MOperand inactive = select_part(s, select_arg(s, 1), i, 1);
        parts[i] = ALU(s, op, inactive, select_part(s, select_arg(s, 0), i, 1), s->saved_exec);
    }
    select_define(s, select_concat(s, BANK_VGPR, dwords, parts));
}

static MOperand fetch(Selector *s, MOperand address, MOperand data) {
    MOperand result = mir_new_temp(s->machine, BANK_VGPR, 1);
    EMIT(s, DS_BPERMUTE_B32, 1, result, select_in(s, BANK_VGPR, address), data);
    return result;
}

/* Where ds_bpermute stays within a half of the wave, it also runs on the swapped halves. */
void intrinsic_shuffle(Selector *s, unsigned op) {
    (void)op;
    if (s->inst->type->bits != 32 || s->saved_exec.kind != OPERAND_NONE)
        select_unsupported(s);
    MOperand data = select_in(s, BANK_VGPR, select_arg(s, 0));
    MOperand address = ALU(s, V_LSHLREV_B32, select_number(2), select_arg(s, 1));
    MOperand near = fetch(s, address, data);
    if (s->target->wave_size == 32 || !target_has(s->target, FEATURE_WORKGROUP_PROCESSOR)) {
        select_define(s, near);
        return;
    }
    uint32_t first = enter_whole_wave(s);
    MOperand far = fetch(s, address, ALU(s, V_PERMLANE64_B32, data));
    leave_whole_wave(s, first);
    MOperand half = ALU(s, V_MBCNT_LO_U32_B32, select_number(UINT32_MAX), select_number(0));
    MOperand crossing =
        ALU(s, V_AND_B32, select_number(32), ALU(s, V_XOR_B32, select_arg(s, 1), half));
    select_define(
        s, ALU(s, V_CNDMASK_B32, near, far, ALU(s, V_CMP_NE_U32, select_number(0), crossing)));
}

/* The branches that these guard narrow and restore EXEC like any others, so each intrinsic only
 * computes its results: the lanes that go on now, and the mask of those that wait. */
void intrinsic_structured(Selector *s, unsigned op) {
    const Inst *inst = s->inst;
    const Inst *last = ir_arg(inst, inst->arg_count - 1);
    const Type *mask =
        inst->type->kind == KIND_STRUCT ? inst->type->fields[inst->type->count - 1] : last->type;
    if (mask->bits != s->target->wave_size || (inst->op != OP_IF && last->type != mask) ||
        (inst->type->kind == KIND_STRUCT &&
         (inst->type->count != 2 || inst->type->fields[0]->bits != 1)))
        ir_fail(s->function, inst, "the mask of %s must have a bit for each of the %u lanes",
                op_table[inst->op].text, s->target->wave_size);
    MOperand exec = operand_exec(s->target);
    MOperand going = select_resolve(s, select_arg(s, 0));
    if (inst->op == OP_ELSE || inst->op == OP_LOOP)
        going = intrinsic_as_mask(s, select_in(s, BANK_SGPR, going));
    if (inst->op == OP_LOOP) {
        select_define(s, going);
    } else if (inst->op == OP_IF_BREAK) {
        MOperand leaving = ALU(s, MASK_OP(s->target, S_AND), going, exec);
        select_define(s, ALU(s, MASK_OP(s->target, S_OR), leaving, select_arg(s, 1)));
    } else if (inst->op != OP_END_CF) {
        select_define_fields(
            s, (MOperand[]){going, ALU(s, MASK_OP(s->target, S_AND_NOT1), exec, going)}, 2);
    }
    (void)op;
}
