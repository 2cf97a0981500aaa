/* Whole-wave mode, and the intrinsics of structured control flow.
 *
 * The expression under llvm.amdgcn.strict.wwm is selected a second time, between two writes of EXEC
 * and into registers whose inactive lanes are safe. There llvm.amdgcn.set.inactive picks by the
 * saved EXEC; anywhere else it is its first argument. The expression reaches back through
 * arithmetic and cross-lane operations, also those of other blocks. Those may have other lanes, so
 * where a function has such values, each set.inactive is computed at its own place.
 */
#include "gcn/select/intrinsics.h"

typedef struct Expression {
    InstVec insts;   /* operands first; the root is not among them */
    InstVec uniform; /* its other operands that are the same in all lanes, but in VGPRs */
} Expression;

static bool ends_expression(const Inst *inst) {
    return inst->op == OP_WHOLE_WAVE || inst->op == OP_OLD_WHOLE_WAVE ||
           inst->op == OP_STRICT_WHOLE_QUAD;
}

/* Its register has all lanes already. */
static bool is_computed_in_place(const Inst *value) {
    return value->op == OP_SET_INACTIVE && !(value->mark & MARK_INACTIVE_LANES);
}

static bool is_recomputed(const Selector *s, const Inst *value) {
    if (value->op == OP_EXTRACT_VALUE)
        value = ir_arg(value, 0);
    bool may_differ = ir_is_divergent(value) || (value->mark & MARK_INACTIVE_LANES);
    return value->block && (value->block == s->block || may_differ) && value->op != OP_PHI &&
           value->op != OP_LOOP_EXIT && !ends_expression(value) &&
           !op_is(value->op, OPF_MEMORY | OPF_ABI) && !is_computed_in_place(value);
}

/* Marks the values that depend on what set.inactive put into the inactive lanes. */
static void mark_inactive_lanes(Selector *s) {
    InstVec sources = {0};
    bool crosses_blocks = false;
    s->knows_whole_wave = true;
    for_each_block (block, s->function) {
        for_each_inst (inst, block) {
            if (inst->op == OP_SET_INACTIVE) {
                inst->mark |= MARK_INACTIVE_LANES;
                vec_push(s->machine->scratch, &sources, inst);
            }
            for (uint32_t i = 0; sources.count && i < inst->arg_count; i++) {
                const Inst *arg = ir_arg(inst, i);
                crosses_blocks |= (arg->mark & MARK_INACTIVE_LANES) && arg->block != block;
                if (!ends_expression(inst))
                    inst->mark |= arg->mark & MARK_INACTIVE_LANES;
            }
        }
    }
    for (uint32_t i = 0; i < s->function->loops.count; i++)
        for_each_phi (phi, s->function->loops.at[i]->header)
            phi->mark |= ir_arg(phi, 1)->mark & MARK_INACTIVE_LANES;
    for (uint32_t i = 0; crosses_blocks && i < sources.count; i++)
        sources.at[i]->mark &= ~MARK_INACTIVE_LANES;
}

typedef struct Visit {
    Inst *inst;
    uint32_t next_arg;
} Visit;

static Expression find_expression(Selector *s, const Inst *root) {
    Arena *scratch = s->machine->scratch;
    Expression found = {0};
    VEC(Visit) path = {0};
    vec_push(scratch, &path, (Visit){(Inst *)root, root->op == OP_SET_INACTIVE});
    while (path.count) {
        Visit visit = vec_last(&path);
        if (vec_last(&path).next_arg++ == visit.inst->arg_count) {
            if (--path.count)
                vec_push(scratch, &found.insts, visit.inst);
            continue;
        }
        Inst *arg = ir_arg(visit.inst, visit.next_arg);
        if (!arg->block || (arg->mark & MARK_IN_EXPRESSION))
            continue;
        if (is_recomputed(s, arg)) {
            arg->mark |= MARK_IN_EXPRESSION;
            vec_push(scratch, &path, (Visit){arg, arg->op == OP_SET_INACTIVE});
        } else if (arg->mark & MARK_INACTIVE_LANES) {
            ir_fail(s->function, root,
                    "a whole-wave value cannot get from set.inactive to strict.wwm through memory, "
                    "a phi or the exit of a divergent loop");
        } else if (!ir_is_divergent(arg) && select_is_vector(arg) && arg->type->bits > 1) {
            arg->mark |= MARK_IN_EXPRESSION;
            vec_push(scratch, &found.uniform, arg);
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

static MOperand blend_inactive(Selector *s) {
    MOperand parts[32];
    unsigned dwords = select_dwords(s, s->inst->type);
    for (unsigned i = 0; i < dwords; i++) {
        MOperand inactive = select_part(s, select_arg(s, 1), i, 1);
        MOperand active = select_part(s, select_arg(s, 0), i, 1);
        parts[i] = ALU(s, V_CNDMASK_B32, inactive, active, s->saved_exec);
    }
    return select_concat(s, BANK_VGPR, dwords, parts);
}

/* Gives the values their operands from outside the expression back. */
static void restore_operands(Selector *s, const InstVec *values, const MOperand *outside) {
    for (uint32_t i = 0; i < values->count; i++) {
        s->values[values->at[i]->id].operand = outside[i];
        values->at[i]->mark &= ~MARK_IN_EXPRESSION;
    }
}

static MOperand *save_operands(const Selector *s, const InstVec *values) {
    MOperand *outside = NEW_RAW(s->machine->scratch, MOperand, values->count);
    for (uint32_t i = 0; i < values->count; i++)
        outside[i] = s->values[values->at[i]->id].operand;
    return outside;
}

/* The value of the current instruction, in all lanes. */
static MOperand compute_whole(Selector *s) {
    const Inst *root = s->inst;
    Expression expression = find_expression(s, root);
    const MOperand *outside = save_operands(s, &expression.insts);
    const MOperand *in_vgprs = save_operands(s, &expression.uniform);
    for (uint32_t i = 0; i < expression.uniform.count; i++) {
        const Inst *value = expression.uniform.at[i];
        s->values[value->id].operand = select_in(s, BANK_SGPR, select_value(s, value));
    }
    uint32_t first = enter_whole_wave(s);
    for (uint32_t i = 0; i < expression.insts.count; i++)
        select_one(s, expression.insts.at[i]);
    s->inst = root;
    MOperand result =
        select_resolve(s, root->op == OP_SET_INACTIVE ? blend_inactive(s) : select_arg(s, 0));
    leave_whole_wave(s, first);
    restore_operands(s, &expression.insts, outside);
    restore_operands(s, &expression.uniform, in_vgprs);
    return result;
}

void intrinsic_whole_wave(Selector *s, unsigned op) {
    (void)op;
    if (!s->knows_whole_wave)
        mark_inactive_lanes(s);
    MOperand result = compute_whole(s);
    bool is_vector = result.kind == OPERAND_TEMP && !select_is_in(s, result, BANK_SGPR);
    select_define(s, is_vector ? mir_copy(&s->builder, BANK_VGPR, result) : result);
}

void intrinsic_set_inactive(Selector *s, unsigned op) {
    (void)op;
    if (s->inst->type->bits < 16)
        select_unsupported(s);
    if (!s->knows_whole_wave)
        mark_inactive_lanes(s);
    if (s->saved_exec.kind != OPERAND_NONE)
        select_define(s, blend_inactive(s));
    else
        select_define(s, is_computed_in_place(s->inst) ? compute_whole(s) : select_arg(s, 0));
}

/* The input, as an argument, keeps the allocator from setting the register apart. */
void intrinsic_input_register(Selector *s, unsigned op) {
    MOperand result = mir_new_temp(s->machine, BANK_VGPR, 1);
    EMIT(s, op, 1, result, operand_reg((unsigned)select_immediate(s, 1), 1));
    select_define(s, result);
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
