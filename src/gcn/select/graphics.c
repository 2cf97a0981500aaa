/* The intrinsics of shaders: exports, interpolation, rays, and what lower_quads leaves. */
#include "gcn/select/intrinsics.h"

enum { CHANNELS = 4, LAST_ATTRIBUTE = 63, LAST_PARAMETER = 2 };
enum { NULL_TARGET = 9, FIRST_PARAMETER_TARGET = 32, LAST_TARGET = 63 };

static uint32_t immediate_up_to(const Selector *s, uint32_t index, uint32_t most) {
    uint64_t value = select_immediate(s, index);
    if (value > most)
        ir_fail(s->function, s->inst, "argument %u of %s must be at most %u", index + 1,
                op_table[s->inst->op].text, most);
    return (uint32_t)value;
}

static MOperand vgpr_arg(Selector *s, uint32_t index) {
    if (select_arg(s, index).dwords != 1)
        select_unsupported(s);
    return select_in(s, BANK_VGPR, select_arg(s, index));
}

static MOperand new_vgprs(Selector *s, unsigned dwords) {
    return mir_new_temp(s->machine, BANK_VGPR, dwords);
}

void intrinsic_keep_lanes(Selector *s, unsigned op) {
    (void)op;
    MOperand exec = operand_exec(s->target);
    MOperand lanes = select_resolve(s, select_arg(s, 0));
    EMIT(s, MASK_OP(s->target, S_AND), 1, exec, exec, lanes)->flags |= MINST_ORDERED;
}

/* lower_quads has seen to it that the argument is computed with the helpers on. */
void intrinsic_whole_quad(Selector *s, unsigned op) {
    (void)op;
    MOperand value = select_resolve(s, select_arg(s, 0));
    select_define(s, s->inst->type->bits == 1 ? value : select_in(s, BANK_VGPR, value));
}

/* A packed source has two bits of the mask. Later processors take it as a plain dword. */
void intrinsic_export(Selector *s, unsigned op) {
    bool is_packed = s->inst->op == OP_EXPORT_PACKED, has_row = s->inst->op == OP_EXPORT_ROW;
    bool is_older = target_has(s->target, FEATURE_NULL_EXPORT);
    if ((is_packed && !is_older) || (has_row && is_older))
        select_unsupported(s);
    uint32_t target = immediate_up_to(s, 0, LAST_TARGET);
    if (!is_older && (target == NULL_TARGET || target >= FIRST_PARAMETER_TARGET))
        warn(s->machine->context, "'%.*s' exports to the target %u, which %s does not have",
             STR_ARG(s->function->global->name), target, s->target->processor->name);
    uint32_t count = is_packed ? 2 : CHANNELS, mask = immediate_up_to(s, 1, UINT8_MAX) & 15;
    MOperand sources[CHANNELS];
    for (uint32_t i = 0; i < CHANNELS; i++) {
        bool is_on = i < count && (is_packed ? mask >> 2 * i & 3 : mask >> i & 1);
        sources[i] = is_on ? vgpr_arg(s, 2 + i) : operand_none();
    }
    if (has_row)
        select_set_m0(s, select_arg(s, 3 + count));
    MInst *inst = select_emit(s, op, 0, CHANNELS, sources);
    inst->flags |= MINST_ORDERED | (has_row ? MINST_GLUED : 0);
    inst->mods.offset = (int32_t)target;
    inst->mods.raw = is_packed ? (mask & 3 ? 3U : 0) | (mask & 12 ? 12U : 0) : mask;
    inst->mods.flags = (select_immediate(s, 2 + count) ? INST_DONE : 0) |
                       (is_older && select_immediate(s, 3 + count) ? INST_VALID_MASK : 0) |
                       (is_packed ? INST_COMPRESSED : 0) | (has_row ? INST_ROW : 0);
}

/* From the channel and the attribute, which are this argument and the next. */
static int32_t attribute_field(const Selector *s, uint32_t index) {
    return (int32_t)(immediate_up_to(s, index + 1, LAST_ATTRIBUTE) * CHANNELS +
                     immediate_up_to(s, index, CHANNELS - 1));
}

static void set_wide_rounding(Selector *s, uint32_t mode) {
    EMIT(s, S_SETREG_IMM32_B32, 0, select_number(mode))->mods.offset = HWREG(HWREG_MODE, 2, 2);
}

/* With 16 banks of LDS, the first step for halves takes P0 from a register. */
static MOperand load_first_vertex(Selector *s) {
    MOperand vertex = new_vgprs(s, 1);
    select_set_m0(s, select_arg(s, s->inst->arg_count - 1));
    MInst *inst = EMIT(s, V_INTERP_MOV_F32, 1, vertex);
    inst->flags |= MINST_GLUED;
    inst->mods.offset = attribute_field(s, 1);
    inst->mods.raw = LAST_PARAMETER;
    return vertex;
}

/* The forms for halves need the rounding of halves to be toward zero. */
void intrinsic_interpolate(Selector *s, unsigned op) {
    enum { TO_NEAREST = 0, TO_ZERO = 3 };
    bool has_halves = op == V_INTERP_P1LL_F16 || s->inst->op == OP_INTERP_P2_F16;
    bool is_second = s->inst->op == OP_INTERP_P2 || s->inst->op == OP_INTERP_P2_F16;
    MOperand operands[3] = {new_vgprs(s, 1)};
    uint32_t count = 1;
    if (op != V_INTERP_MOV_F32)
        operands[count++] = vgpr_arg(s, is_second);
    if (is_second) {
        operands[count++] = has_halves ? vgpr_arg(s, 0) : select_tied(s, select_arg(s, 0));
    } else if (target_has(s->target, FEATURE_LDS_16_BANKS) && has_halves) {
        op = V_INTERP_P1LV_F16;
        operands[count++] = load_first_vertex(s);
    } else if (target_has(s->target, FEATURE_LDS_16_BANKS)) {
        operands[0].flags |= OPERAND_EARLY_CLOBBER;
    }
    select_set_m0(s, select_arg(s, s->inst->arg_count - 1));
    uint32_t first = s->builder.insts->count;
    if (has_halves)
        set_wide_rounding(s, TO_ZERO);
    MInst *inst = select_emit(s, op, 1, count, operands);
    inst->mods.offset = attribute_field(s, 1U + is_second);
    inst->mods.raw = op == V_INTERP_MOV_F32 ? immediate_up_to(s, 0, LAST_PARAMETER) : 0;
    if (has_halves) {
        inst->mods.flags = select_immediate(s, 3U + is_second) ? INST_HIGH : 0;
        set_wide_rounding(s, TO_NEAREST);
    }
    select_glue(s, first);
    select_define(s, select_result(inst, 0));
}

/* These write all four lanes of a quad that has an active one (RDNA 3, "LDS Parameter Loads"). */
void intrinsic_parameter_load(Selector *s, unsigned op) {
    if (s->inst->type->bits != 32)
        select_unsupported(s);
    MOperand result = new_vgprs(s, 1);
    mir_temp(s->machine, result)->flags = TEMP_WHOLE_WAVE;
    select_set_m0(s, select_arg(s, s->inst->arg_count - 1));
    MInst *inst = EMIT(s, op, 1, result);
    inst->flags |= MINST_GLUED;
    inst->mods.offset = op == LDS_PARAM_LOAD ? attribute_field(s, 0) : 0;
    select_define(s, result);
}

/* The arguments are the parameters, the barycentric, and the parameters again or the first step. */
void intrinsic_interpolate_registers(Selector *s, unsigned op) {
    MOperand sources[3];
    for (uint32_t i = 0; i < COUNT_OF(sources); i++)
        sources[i] = vgpr_arg(s, i);
    if (s->inst->arg_count > 3 && select_immediate(s, 3)) {
        sources[0].mods |= MOD_HI;
        sources[2].mods |= s->inst->type->bits == 32 ? MOD_HI : 0;
    }
    MOperand result = new_vgprs(s, 1);
    EMIT(s, op, 1, result, sources[0], sources[1], sources[2]);
    select_define(s, result);
}

void intrinsic_geometry_register(Selector *s, unsigned op) {
    MOperand value = vgpr_arg(s, 0), result = new_vgprs(s, 2);
    MInst *inst = EMIT(s, op, 1, result, value);
    inst->flags |= MINST_ORDERED;
    inst->mods.flags = INST_GDS;
    inst->mods.offset = (int32_t)immediate_up_to(s, 1, UINT16_MAX);
    select_define(s, select_part(s, result, 0, s->inst->type->bits > 32 ? 2 : 1));
}

/* Halves 0 to 2 are the direction, and 3 to 5 its inverse. */
static MOperand pack_ray_halves(Selector *s, unsigned low, unsigned high) {
    MOperand dwords[2];
    uint32_t selector = 0;
    for (unsigned i = 0; i < 2; i++) {
        unsigned half = i ? high : low;
        dwords[i] = select_part(s, select_arg(s, 3 + half / 3), half % 3 / 2, 1);
        selector |= (0x0100U + 0x0202 * (half % 3 % 2 + 2 * i)) << 16 * i;
    }
    return ALU(s, V_PERM_B32, dwords[1], dwords[0], select_number(selector));
}

static void describe_ray(Selector *s, MInst *inst, bool has_halves) {
    inst->mods.image.dmask = 15;
    inst->mods.flags = INST_R128 | (has_halves ? INST_A16 : 0) |
                       (target_has(s->target, FEATURE_TEMPORAL_HINTS) ? 0 : INST_UNORM);
    intrinsic_describe_access(s, inst, 0);
}

/* The address is the node, the extent, the origin, the direction and its inverse. RDNA 3 takes a
 * tuple for each of them, and interleaves the last two if they are halves. */
void intrinsic_intersect_ray(Selector *s, unsigned op) {
    enum { GROUPS = 5, DESCRIPTOR = 5 };
    bool has_groups = target_has(s->target, FEATURE_PARTIAL_NSA);
    MOperand groups[GROUPS];
    for (uint32_t i = 0; i < GROUPS; i++)
        groups[i] = select_arg(s, i);
    bool has_halves = groups[3].dwords == 2;
    if (groups[0].dwords > 2 || groups[2].dwords != 3 || groups[3].dwords != 3U - has_halves ||
        groups[4].dwords != groups[3].dwords || select_arg(s, DESCRIPTOR).dwords != 4)
        select_unsupported(s);
    if (has_halves) {
        MOperand pairs[3];
        for (unsigned i = 0; i < 3; i++)
            pairs[i] =
                has_groups ? pack_ray_halves(s, i, i + 3) : pack_ray_halves(s, 2 * i, 2 * i + 1);
        groups[3] = select_concat(s, BANK_VGPR, 3, pairs);
    }
    uint32_t count = GROUPS - has_halves;
    op = groups[0].dwords == 2 ? IMAGE_BVH64_INTERSECT_RAY : op;
    if (!has_groups) {
        groups[0] = select_concat(s, BANK_VGPR, count, groups);
        count = 1;
    }
    MOperand operands[3 + GROUPS] = {
        new_vgprs(s, 4), select_in(s, BANK_SGPR, select_arg(s, DESCRIPTOR)), operand_none()};
    for (uint32_t i = 0; i < count; i++)
        operands[3 + i] = select_in(s, BANK_VGPR, groups[i]);
    MInst *inst = select_emit(s, op, 1, 3 + count, operands);
    describe_ray(s, inst, has_halves);
    select_define(s, operands[0]);
}

static MOperand tied_to(Selector *s, uint32_t index, unsigned result) {
    MOperand source = select_tied(s, select_arg(s, index));
    source.tie = (uint8_t)result;
    return source;
}

/* Two or eight nodes at once. An instance node gives back the ray in its own space. */
void intrinsic_intersect_wide(Selector *s, unsigned op) {
    enum { NODE, EXTENT, INSTANCES, ORIGIN, DIRECTION, OFFSETS, DESCRIPTOR, RESULT_DWORDS = 10 };
    if (select_arg(s, INSTANCES).dwords != 1 || select_arg(s, ORIGIN).dwords != 3 ||
        select_arg(s, DIRECTION).dwords != 3 || select_arg(s, DESCRIPTOR).dwords != 4 ||
        select_arg(s, OFFSETS).dwords != (op == IMAGE_BVH8_INTERSECT_RAY ? 1 : 2))
        select_unsupported(s);
    MOperand instances =
        select_logic(s, OP_AND, true, select_arg(s, INSTANCES), select_number(UINT8_MAX));
    MOperand operands[10] = {new_vgprs(s, RESULT_DWORDS), new_vgprs(s, 3), new_vgprs(s, 3)};
    operands[3] = select_in(s, BANK_SGPR, select_arg(s, DESCRIPTOR));
    operands[4] = operand_none();
    operands[5] = select_in(s, BANK_VGPR, select_arg(s, NODE));
    operands[6] = select_in(s, BANK_VGPR, select_pair(s, select_arg(s, EXTENT), instances));
    operands[7] = tied_to(s, ORIGIN, 1);
    operands[8] = tied_to(s, DIRECTION, 2);
    operands[9] = select_in(s, BANK_VGPR, select_arg(s, OFFSETS));
    describe_ray(s, select_emit(s, op, 3, COUNT_OF(operands), operands), false);
    select_define_fields(s, operands, 3);
}

/* It pushes the nodes that were hit, pops the next, and moves the address on. */
void intrinsic_ray_stack(Selector *s, unsigned op) {
    bool is_narrow = op == DS_BVH_STACK_RTN_B32;
    if (select_arg(s, 2).dwords != (is_narrow ? 4 : 8))
        select_unsupported(s);
    MOperand operands[5] = {new_vgprs(s, op == DS_BVH_STACK_PUSH8_POP2_RTN_B64 ? 2 : 1),
                            new_vgprs(s, 1)};
    operands[2] = tied_to(s, 0, 1);
    operands[3] = vgpr_arg(s, 1);
    operands[4] = select_in(s, BANK_VGPR, select_arg(s, 2));
    MInst *inst = select_emit(s, op, 2, COUNT_OF(operands), operands);
    inst->flags |= MINST_ORDERED;
    inst->mods.offset = (int32_t)immediate_up_to(s, 3, UINT16_MAX);
    select_define_fields(s, operands, 2);
}
