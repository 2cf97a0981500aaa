/* Turns the types and modifiers of a vector instruction (SDWA, DPP, op_sel, packed and mixed
 * precision) into its plan, once, when it is decoded. */
#include "emu/vector.h"
#include "isa/operands.h"

static bool is_packed(IsaType type) {
    return type >= ISA_PK_B16 && type <= ISA_PK_F32;
}

static Field field_of(IsaType type) {
    static const uint8_t elements[] = {[ISA_PK_B16] = ISA_B16,
                                       [ISA_PK_F16] = ISA_F16,
                                       [ISA_PK_BF16] = ISA_BF16,
                                       [ISA_PK_F32] = ISA_F32};
    type = is_packed(type) ? elements[type] : type;
    bool narrow = type == ISA_B16 || type == ISA_F16 || type == ISA_BF16;
    return (Field){.type = type,
                   .width = narrow                               ? 16
                            : type == ISA_B64 || type == ISA_F64 ? 64
                                                                 : 32,
                   .is_half = narrow};
}

static void select_sdwa(Field *field, unsigned selector) {
    if (selector >= SDWA_DWORD)
        return;
    field->width = selector < SDWA_WORD0 ? 8 : 16;
    field->shift = field->width * (selector % SDWA_WORD0);
}

static bool is_mixed(const Step *step) {
    return step->info->traits & TRAIT_MIXED;
}

static Field plan_source(const Machine *machine, const Step *step, LaneOp op, unsigned index,
                         bool second) {
    const IsaMods *mods = &step->inst.mods;
    IsaType type = step->info->slots[step->inst.def_count + index].type;
    unsigned modifiers = step_source(step, index)->mods;
    if (is_mixed(step))
        type = !(modifiers & MOD_SEL_HI) ? ISA_F32 : type == ISA_BF16 ? ISA_BF16 : ISA_F16;
    Field field = field_of(type);
    bool upper = modifiers & MOD_HI, selects = step->info->format == FMT_VOP3P;
    if (second && step->inst.op != V_PK_MOV_B32)
        upper = !selects || modifiers & MOD_SEL_HI;
    /* On gfx1250 a scalar gives both halves from one dword (CDNA 5, 7.7.1). */
    if (type == ISA_PK_F32)
        field.dword = upper && (isa_is_vector(step_source(step, index)->reg) ||
                                !is_among(&machine->target, CDNA5));
    else if (field.width == 16 && upper)
        field.shift = 16;
    field.absolute = modifiers & MOD_ABS;
    field.negates =
        modifiers & (second && selects ? MOD_NEG_HI : MOD_NEG) && !(op.traits & LANE_NO_NEGATION);
    if (mods->encoding == ENC_SDWA && index < 2) {
        select_sdwa(&field, index ? mods->sdwa.src1 : mods->sdwa.src0);
        field.extends_sign = modifiers & MOD_SEXT;
    }
    /* RDNA 4 selects the bytes of these with op_sel, in place of SDWA. */
    unsigned code = step->inst.op;
    if (mods->encoding != ENC_SDWA && (code == V_CVT_F32_FP8 || code == V_CVT_F32_BF8 ||
                                       code == V_CVT_F16_FP8 || code == V_CVT_F16_BF8))
        select_sdwa(&field, (upper ? SDWA_BYTE2 : SDWA_BYTE0) + !!(modifiers & MOD_SEL_HI));
    if (mods->encoding != ENC_SDWA && (code == V_CVT_PK_F32_FP8 || code == V_CVT_PK_F32_BF8))
        select_sdwa(&field, upper ? SDWA_WORD1 : SDWA_WORD0);
    field.is_plain = !field.is_half && field.width >= 32 && !field.absolute && !field.negates;
    return field;
}

/* The 16-bit instructions that came with gfx9 keep the other half; the older ones clear it. */
static bool keeps_other_half(const Machine *machine, const Step *step) {
    if (is_among(&machine->target, EARLY_GCN))
        return false;
    switch (step->inst.op) {
    case V_MAD_LEGACY_F16:
    case V_MAD_LEGACY_U16:
    case V_MAD_LEGACY_I16:
    case V_FMA_LEGACY_F16:
    case V_DIV_FIXUP_LEGACY_F16:
        return false;
    case V_ADD_NC_I16:
    case V_SUB_NC_I16:
        return true;
    }
    return !target_has(&machine->target, FEATURE_ZEROES_HIGH_16) || step_source_count(step) >= 3;
}

static void plan_result(const Machine *machine, const Step *step, LanePlan *plan) {
    const IsaInst *inst = &step->inst;
    IsaType type = step->info->slots[0].type;
    plan->mask_result = type == ISA_MASK ? 0 : inst->def_count > 1 ? 1 : NO_RESULT;
    plan->packed = is_packed(type) && is_packed(step->info->slots[1].type);
    if (is_packed(type) && !plan->packed && !is_mixed(step))
        type = type == ISA_PK_F32 ? ISA_B64 : ISA_B32;
    plan->result = field_of(type);
    if (plan->result.width == 16 && !plan->packed) {
        bool upper = inst->operands[0].mods & MOD_HI || inst->op == V_FMA_MIXHI_F16 ||
                     inst->op == V_MAD_MIXHI_F16 || inst->op == V_FMA_MIXHI_BF16;
        plan->result.shift = upper ? 16 : 0;
        plan->unused = keeps_other_half(machine, step) ? SDWA_UNUSED_PRESERVE : SDWA_UNUSED_PAD;
    }
    if (inst->mods.encoding == ENC_SDWA && type != ISA_MASK && plan->result.width <= 32) {
        select_sdwa(&plan->result, inst->mods.sdwa.dst);
        plan->unused = inst->mods.sdwa.dst == SDWA_DWORD ? SDWA_UNUSED_PAD : inst->mods.sdwa.unused;
    }
}

static void plan_origin(const Machine *machine, const Step *step, unsigned index, Source *source) {
    unsigned reg = step_source(step, index)->reg;
    source->type = is_mixed(step) ? source->fields[0].type
                                  : step->info->slots[step->inst.def_count + index].type;
    source->index = reg;
    source->kind = source->type == ISA_MASK ? SOURCE_MASK
                   : isa_is_vector(reg)     ? SOURCE_VGPR
                   : isa_is_scalar(reg)     ? SOURCE_SGPR
                   : is_constant(reg)       ? SOURCE_CONSTANT
                                            : SOURCE_SPECIAL;
    if (source->kind != SOURCE_CONSTANT)
        return;
    uint64_t value = emu_step_constant(machine, step, reg, source->type);
    source->constant[0] = (uint32_t)value;
    source->constant[1] = value >> 32;
}

static void plan_routes(const Machine *machine, const IsaMods *mods, LanePlan *plan) {
    uint8_t *routes = NEW_ARRAY(machine->arena, uint8_t, MAX_LANES);
    bool eight = mods->encoding == ENC_DPP8 || mods->encoding == ENC_LONG_DPP8;
    plan->routes = routes;
    if (plan->sources[0].kind == SOURCE_VGPR)
        plan->sources[0].kind = SOURCE_ROUTED;
    for (unsigned lane = 0; lane < machine->lanes; lane++) {
        unsigned from = emu_cross_lane_source(mods, lane);
        routes[lane] = from % machine->lanes;
        plan->routed |= from < machine->lanes ? lane_bit(lane) : 0;
        if (eight || mods->dpp.row_mask >> lane / 16 & mods->dpp.bank_mask >> lane / 4 % 4 & 1)
            plan->enabled |= lane_bit(lane);
    }
}

static unsigned mode_bits_of(IsaType type) {
    const unsigned single = 3 | MODE_DENORMAL_IN_F32 | MODE_DENORMAL_OUT_F32;
    return type == ISA_F32 ? single : type == ISA_F64 ? single << MODE_ROUND_WIDE_SHIFT : 0;
}

static void plan_shortcut(const Step *step, LanePlan *plan) {
    const IsaMods *mods = &step->inst.mods;
    plan->is_plain = plan->result.width >= 32 && !plan->packed && !plan->routes && !mods->omod &&
                     !(mods->flags & INST_CLAMP) && !(plan->traits & LANE_FLUSHES);
    plan->watched_mode = mode_bits_of(plan->result.type);
    for (unsigned i = 0; i < plan->source_count; i++) {
        const Field *field = &plan->sources[i].fields[0];
        plan->is_plain &= field->is_plain && !field->dword;
        plan->watched_mode |= mode_bits_of(field->type);
    }
}

void emu_plan_bind(const Machine *machine, const Step *step, LanePlan *plan) {
    for (unsigned i = 0; i < plan->source_count; i++)
        if (isa_is_vector(step_source(step, i)->reg))
            plan->sources[i].index = vgpr_index(machine, step_source(step, i)->reg);
    if (isa_is_vector(step->inst.operands[0].reg)) {
        plan->result_index = vgpr_index(machine, step->inst.operands[0].reg);
        plan->result_dwords = plan->mask_result ? step->inst.operands[0].dwords : 0;
    }
}

LanePlan *emu_plan_create(const Machine *machine, const Step *step) {
    const IsaInst *inst = &step->inst;
    LaneOp op = emu_lane_op_find(inst->op, inst->mods.flags & INST_CLAMP);
    if (!op.kernel)
        return NULL;
    LanePlan *plan = NEW(machine->arena, LanePlan);
    plan->kernel = op.kernel;
    plan->traits = op.traits | (step->info->flags & ISA_DOT ? LANE_PAIRS : 0);
    /* On gfx1250 the bit chooses another format for these (CDNA 5, 7.6.3). */
    bool unsigned_bytes =
        inst->mods.flags & INST_CLAMP && is_among(&machine->target, CDNA5) &&
        (inst->op == V_CVT_F32_FP8 || inst->op == V_CVT_PK_FP8_F32 || inst->op == V_CVT_SR_FP8_F32);
    plan->clamps = inst->mods.flags & INST_CLAMP && !unsigned_bytes;
    plan->source_count = MIN(step_source_count(step), is_mixed(step) ? 3 : LANE_SOURCES);
    for (unsigned i = 0; i < plan->source_count; i++) {
        for (unsigned half = 0; half < 2; half++)
            plan->sources[i].fields[half] = plan_source(machine, step, op, i, half);
        plan_origin(machine, step, i, &plan->sources[i]);
    }
    plan_result(machine, step, plan);
    if (inst->mods.encoding >= ENC_DPP && inst->mods.encoding <= ENC_LONG_DPP8)
        plan_routes(machine, &inst->mods, plan);
    plan->settings =
        (LaneSettings){.predicate = op.predicate,
                       .width = field_of(plan->result.type).width,
                       .byte = (inst->operands[0].mods & MOD_HI ? 2 : 0) +
                               !!(inst->operands[inst->operand_count - 1].mods & MOD_HI),
                       .table = inst->mods.raw,
                       .negated = isa_gather_modifier(inst, plan->source_count, MOD_NEG),
                       .open_bytes = is_among(&machine->target, CDNA4 | SINCE_RDNA4),
                       .unsigned_bytes = unsigned_bytes,
                       .saturates = plan->clamps && !(op.traits & LANE_REAL)};
    plan_shortcut(step, plan);
    emu_plan_bind(machine, step, plan);
    return plan;
}
