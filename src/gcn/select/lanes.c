/* Intrinsics that move values between lanes, and between lanes and masks. */
#include "gcn/select/intrinsics.h"

/* Selects the current intrinsic for each dword of its result. */
static void for_each_dword(Selector *s, unsigned op, Bank bank,
                           MOperand (*select_dword)(Selector *s, unsigned op, unsigned index)) {
    MOperand parts[32];
    unsigned dwords = select_dwords(s, s->inst->type);
    if (s->inst->type->bits < 16)
        select_unsupported(s);
    for (unsigned i = 0; i < dwords; i++)
        parts[i] = select_dword(s, op, i);
    select_define(s, select_concat(s, bank, dwords, parts));
}

static MOperand arg_dword(Selector *s, uint32_t arg, unsigned index) {
    return select_part(s, select_arg(s, arg), index, 1);
}

static MOperand lane_number(Selector *s, uint32_t arg) {
    uint64_t lane;
    if (select_constant(s, select_arg(s, arg), &lane))
        return select_number((uint32_t)lane % s->target->wave_size);
    return select_in(s, BANK_SGPR, select_arg(s, arg));
}

static MOperand read_dword(Selector *s, unsigned op, unsigned index) {
    MOperand source = arg_dword(s, 0, index);
    if (source.kind != OPERAND_TEMP || select_is_in(s, source, BANK_SGPR))
        return source;
    return op == V_READLANE_B32 ? ALU(s, op, source, lane_number(s, 1)) : ALU(s, op, source);
}

void intrinsic_read_lane(Selector *s, unsigned op) {
    for_each_dword(s, op, BANK_SGPR, read_dword);
}

static MOperand whole_wave_temp(Selector *s) {
    MOperand temp = mir_new_temp(s->machine, BANK_VGPR, 1);
    mir_temp(s->machine, temp)->flags = TEMP_WHOLE_WAVE;
    return temp;
}

/* The lane may be inactive, and then hold another value in any ordinary register. */
static MOperand write_dword(Selector *s, unsigned op, unsigned index) {
    MOperand value = arg_dword(s, 0, index);
    MOperand lane = select_resolve(s, lane_number(s, 1));
    if (value.kind != OPERAND_CONST || value.reg == REG_LITERAL)
        value = select_in(s, BANK_SGPR, value);
    MOperand old = whole_wave_temp(s);
    EMIT(s, M_COPY, 1, old, arg_dword(s, 2, index));
    if (lane.kind == OPERAND_TEMP && value.kind == OPERAND_TEMP &&
        !target_has(s->target, FEATURE_TWO_CONSTANT_BUS)) {
        select_set_m0(s, lane);
        lane = operand_reg(REG_M0, 1);
    }
    MOperand result = whole_wave_temp(s);
    EMIT(s, op, 1, result, value, lane, old)->flags |= lane.kind == OPERAND_REG ? MINST_GLUED : 0;
    return mir_copy(&s->builder, BANK_VGPR, result);
}

void intrinsic_write_lane(Selector *s, unsigned op) {
    for_each_dword(s, op, BANK_VGPR, write_dword);
}

/* A mask with zeros for the inactive lanes. */
static MOperand active_lanes(Selector *s, const Inst *condition) {
    MOperand mask = select_value(s, condition);
    bool is_compare =
        condition->op == OP_ICMP || condition->op == OP_FCMP || condition->op == OP_CLASS;
    if (ir_is_const(condition, 0))
        return select_resolve(s, mask);
    if (ir_is_const(condition, 1))
        return ALU(s, MASK_OP(s->target, S_MOV), operand_exec(s->target));
    if (is_compare && select_is_vector(condition) && condition->block == s->block &&
        ir_arg(condition, 0)->type->bits > 1)
        return mir_copy(&s->builder, BANK_SGPR, select_resolve(s, mask));
    return ALU(s, MASK_OP(s->target, S_AND), mask, operand_exec(s->target));
}

void intrinsic_ballot(Selector *s, unsigned op) {
    (void)op;
    MOperand mask = active_lanes(s, ir_arg(s->inst, 0));
    unsigned dwords = select_dwords(s, s->inst->type);
    if (s->inst->type->bits != 32 && s->inst->type->bits != 64)
        select_unsupported(s);
    select_define(s, dwords > mask.dwords ? select_pair(s, mask, select_number(0))
                                          : select_part(s, mask, 0, dwords));
}

MOperand intrinsic_as_mask(Selector *s, MOperand bits) {
    MOperand mask = mir_new_mask(s->machine);
    EMIT(s, M_COPY, 1, mask, bits);
    return mask;
}

void intrinsic_inverse_ballot(Selector *s, unsigned op) {
    (void)op;
    unsigned bits = ir_arg(s->inst, 0)->type->bits;
    if (bits != s->target->wave_size && bits != 64)
        ir_fail(s->function, s->inst, "the argument of %s must have a bit for each of the %u lanes",
                op_table[s->inst->op].text, s->target->wave_size);
    MOperand lanes = select_part(s, select_arg(s, 0), 0, target_mask_dwords(s->target));
    select_define(s, intrinsic_as_mask(s, select_in(s, BANK_SGPR, lanes)));
}

void intrinsic_quad_vote(Selector *s, unsigned op) {
    (void)op;
    MOperand lanes = active_lanes(s, ir_arg(s->inst, 0));
    select_define(s, intrinsic_as_mask(s, ALU(s, MASK_OP(s->target, S_WQM), lanes)));
}

/* ---- DPP ---- */

IsaMods select_dpp_mods(const Selector *s, const Inst *move) {
    uint32_t first = move->op == OP_UPDATE_DPP ? 2 : 1;
    uint64_t args[4];
    for (uint32_t i = 0; i < 4; i++) {
        CHECK(s->machine->context, ir_arg(move, first + i)->op == OP_CONST);
        args[i] = ir_arg(move, first + i)->imm;
    }
    return (IsaMods){.flags = args[3] ? INST_BOUND_CTRL : 0,
                     .encoding = ENC_DPP,
                     .dpp = {(uint16_t)args[0], args[1] & 15, args[2] & 15}};
}

static MOperand dpp_dword(Selector *s, unsigned op, unsigned index) {
    IsaMods mods = select_dpp_mods(s, s->inst);
    bool updates = s->inst->op == OP_UPDATE_DPP;
    MOperand operands[] = {mir_new_temp(s->machine, BANK_VGPR, 1),
                           select_in(s, BANK_VGPR, arg_dword(s, updates, index))};
    if (!select_fits(s, op, 1, 2, operands, mods))
        ir_fail(s->function, s->inst, "%s does not support %s with the control 0x%x",
                s->target->processor->name, op_table[s->inst->op].text, mods.dpp.control);
    MOperand old = arg_dword(s, 0, index);
    MInst *inst = select_dpp_writes_all(mods) || old.kind == OPERAND_UNDEF
                      ? select_emit(s, op, 1, 2, operands)
                      : EMIT(s, op, 1, operands[0], operands[1], select_tied(s, old));
    inst->mods = mods;
    return operands[0];
}

void intrinsic_dpp(Selector *s, unsigned op) {
    for_each_dword(s, op, BANK_VGPR, dpp_dword);
}

static MOperand dpp8_dword(Selector *s, unsigned op, unsigned index) {
    MOperand result = mir_new_temp(s->machine, BANK_VGPR, 1);
    EMIT(s, op, 1, result, select_in(s, BANK_VGPR, arg_dword(s, 0, index)))->mods =
        (IsaMods){.encoding = ENC_DPP8, .dpp8 = select_immediate(s, 1) & 0xffffff};
    return result;
}

void intrinsic_dpp8(Selector *s, unsigned op) {
    for_each_dword(s, op, BANK_VGPR, dpp8_dword);
}

/* ---- Permutations ---- */

/* The lanes to read are in two scalars, or in one VGPR. */
static MOperand permlane_dword(Selector *s, unsigned op, unsigned index) {
    uint32_t count = s->inst->arg_count - 2;
    bool fetches_inactive = select_immediate(s, count);
    bool zeroes = select_immediate(s, count + 1);
    MOperand sources[4] = {arg_dword(s, 1, index)};
    for (uint32_t i = 2; i < count; i++)
        sources[i - 1] = select_resolve(s, select_arg(s, i));
    MOperand *old = &sources[count - 1];
    *old = arg_dword(s, 0, index);
    if (fetches_inactive || zeroes || old->kind == OPERAND_UNDEF)
        *old = mir_copy(&s->builder, BANK_VGPR, operand_undef(1));
    MInst *inst = select_alu_inst(s, op, 0, count, sources);
    inst->operands[1].mods |= fetches_inactive ? MOD_HI : 0;
    inst->operands[2].mods |= zeroes ? MOD_HI : 0;
    return select_result(inst, 0);
}

void intrinsic_permlane(Selector *s, unsigned op) {
    for_each_dword(s, op, BANK_VGPR, permlane_dword);
}

/* Within groups of lanes; the arguments after the first must be uniform. */
void intrinsic_permlane_groups(Selector *s, unsigned op) {
    MOperand sources[3];
    uint32_t count = isa_info(op)->operand_count - 1U;
    for (uint32_t i = 0; i < count; i++) {
        if (count != s->inst->arg_count || ir_arg(s->inst, i)->type->bits != 32)
            select_unsupported(s);
        sources[i] = select_resolve(s, select_arg(s, i));
    }
    select_define(s, select_alu(s, op, 0, count, sources));
}

static MOperand permlane64_dword(Selector *s, unsigned op, unsigned index) {
    MOperand source = arg_dword(s, 0, index);
    return s->target->wave_size == 64 ? ALU(s, op, source) : source;
}

void intrinsic_permlane64(Selector *s, unsigned op) {
    for_each_dword(s, op, BANK_VGPR, permlane64_dword);
}

/* Each register gives up some of its rows for those of the other. */
void intrinsic_swap_rows(Selector *s, unsigned op) {
    MOperand first = select_tied(s, select_arg(s, 0));
    MOperand second = select_tied(s, select_arg(s, 1));
    MOperand results[] = {mir_new_temp(s->machine, BANK_VGPR, 1),
                          mir_new_temp(s->machine, BANK_VGPR, 1)};
    second.tie = 1;
    MInst *inst = EMIT(s, op, 2, results[0], results[1], second, first);
    inst->mods.flags = (select_immediate(s, 2) ? INST_FETCH_INACTIVE : 0) |
                       (select_immediate(s, 3) ? INST_BOUND_CTRL : 0);
    select_define_fields(s, results, 2);
}

void intrinsic_swizzle(Selector *s, unsigned op) {
    MOperand result = mir_new_temp(s->machine, BANK_VGPR, 1);
    EMIT(s, op, 1, result, select_in(s, BANK_VGPR, select_arg(s, 0)))->mods.offset =
        (uint16_t)select_immediate(s, 1);
    select_define(s, result);
}

void intrinsic_permute(Selector *s, unsigned op) {
    int32_t offset;
    MOperand address = select_in(s, BANK_VGPR, select_ds_address(s, ir_arg(s->inst, 0), &offset));
    MOperand data = select_in(s, BANK_VGPR, select_arg(s, 1));
    MOperand result = mir_new_temp(s->machine, BANK_VGPR, 1);
    EMIT(s, op, 1, result, address, data)->mods.offset = offset;
    select_define(s, result);
}
