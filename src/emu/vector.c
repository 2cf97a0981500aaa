/* Runs the vector instructions that work lane by lane. Decoding turns an instruction's types and
 * modifiers (SDWA, DPP, op_sel, packed and mixed precision) into a plan. Running it gathers the
 * sources, calls the loop from lane_ops.def, once for each packed half, and places the results. */
#include <fenv.h>

#include "emu/lane_ops.h"
#include "emu/machine.h"
#include "isa/operands.h"

/* How a number lies in a register. */
typedef struct Field {
    uint8_t type; /* an IsaType that is not packed */
    uint8_t dword, shift, width;
    bool extends_sign, absolute, negates;
    bool is_half;  /* the type has 16 bits, whatever SDWA selects */
    bool is_plain; /* a whole register, without modifiers */
} Field;

typedef uint32_t Words[MAX_LANES];

struct LanePlan {
    LaneOp op;
    Field sources[2][LANE_SOURCES], result; /* for each packed half */
    uint8_t source_count;
    uint8_t mask_result; /* its operand index, or NO_RESULT */
    uint8_t unused;      /* what becomes of the result's other bits, as in SDWA */
    bool packed;
    LaneInputs inputs;              /* but for the sources and the mode */
    Words *constants[LANE_SOURCES]; /* both dwords in every lane; NULL for a register */
    const uint8_t *routes; /* under DPP, the lane that gives the first source, or NO_LANE */
    uint64_t enabled;      /* by the row and bank masks of DPP */
};

enum { NO_RESULT = 0xff };

/* What an instruction is about to write, by Copy. */
typedef struct Outcome {
    Words words[2][2];
    uint64_t mask[2], lanes;
    bool has_twin;
} Outcome;

/* ---- Planning ---- */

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

static Field plan_source(const Step *step, LaneOp op, unsigned index, bool second) {
    const IsaMods *mods = &step->inst.mods;
    IsaType type = step->info->slots[step->inst.def_count + index].type;
    unsigned modifiers = step_source(step, index)->mods;
    if (is_mixed(step))
        type = modifiers & MOD_SEL_HI ? ISA_F16 : ISA_F32;
    Field field = field_of(type);
    bool upper = modifiers & MOD_HI, selects = step->info->format == FMT_VOP3P;
    if (second && step->inst.op != V_PK_MOV_B32)
        upper = !selects || modifiers & MOD_SEL_HI;
    if (type == ISA_PK_F32)
        field.dword = upper;
    else if (field.width == 16 && upper)
        field.shift = 16;
    field.absolute = modifiers & MOD_ABS;
    field.negates =
        modifiers & (second && selects ? MOD_NEG_HI : MOD_NEG) && !(op.traits & LANE_NO_NEGATION);
    if (mods->encoding == ENC_SDWA && index < 2) {
        select_sdwa(&field, index ? mods->sdwa.src1 : mods->sdwa.src0);
        field.extends_sign = modifiers & MOD_SEXT;
    }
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
                     inst->op == V_MAD_MIXHI_F16;
        plan->result.shift = upper ? 16 : 0;
        plan->unused = keeps_other_half(machine, step) ? SDWA_UNUSED_PRESERVE : SDWA_UNUSED_PAD;
    }
    if (inst->mods.encoding == ENC_SDWA && type != ISA_MASK && plan->result.width <= 32) {
        select_sdwa(&plan->result, inst->mods.sdwa.dst);
        plan->unused = inst->mods.sdwa.dst == SDWA_DWORD ? SDWA_UNUSED_PAD : inst->mods.sdwa.unused;
    }
}

static IsaType source_type(const Step *step, const LanePlan *plan, unsigned index) {
    return is_mixed(step) ? plan->sources[0][index].type
                          : step->info->slots[step->inst.def_count + index].type;
}

static void plan_constant(const Machine *machine, const Step *step, LanePlan *plan,
                          unsigned index) {
    unsigned reg = step_source(step, index)->reg;
    IsaType type = source_type(step, plan, index);
    bool is_constant = reg == REG_LITERAL || (reg >= REG_INLINE_ZERO && reg < REG_SHARED_BASE) ||
                       (reg >= REG_INLINE_HALF && reg < REG_VCCZ);
    if (!is_constant || type == ISA_MASK)
        return;
    uint64_t value = isa_constant_value(&machine->target, reg, step->inst.literal, type);
    Words *words = plan->constants[index] = NEW_RAW(machine->arena, Words, 2);
    for (unsigned lane = 0; lane < MAX_LANES; lane++) {
        words[0][lane] = value;
        words[1][lane] = value >> 32;
    }
}

static void plan_routes(const Machine *machine, const IsaMods *mods, LanePlan *plan) {
    uint8_t *routes = NEW_RAW(machine->arena, uint8_t, MAX_LANES);
    bool eight = mods->encoding == ENC_DPP8 || mods->encoding == ENC_LONG_DPP8;
    plan->routes = routes;
    for (unsigned lane = 0; lane < machine->lanes; lane++) {
        routes[lane] = emu_cross_lane_source(mods, lane);
        if (eight || mods->dpp.row_mask >> lane / 16 & mods->dpp.bank_mask >> lane / 4 % 4 & 1)
            plan->enabled |= lane_bit(lane);
    }
}

static LanePlan *plan_create(const Machine *machine, const Step *step) {
    const IsaInst *inst = &step->inst;
    LaneOp op = emu_lane_op_find(inst->op);
    if (!op.kernel)
        return NULL;
    LanePlan *plan = NEW(machine->arena, LanePlan);
    plan->op = op;
    plan->source_count = MIN(step_source_count(step), is_mixed(step) ? 3 : LANE_SOURCES);
    for (unsigned i = 0; i < plan->source_count; i++) {
        for (unsigned half = 0; half < 2; half++)
            plan->sources[half][i] = plan_source(step, op, i, half);
        plan_constant(machine, step, plan, i);
    }
    plan_result(machine, step, plan);
    if (inst->mods.encoding >= ENC_DPP && inst->mods.encoding <= ENC_LONG_DPP8)
        plan_routes(machine, &inst->mods, plan);
    plan->inputs = (LaneInputs){.operands = step_source(step, 0),
                                .count = machine->lanes,
                                .predicate = op.predicate,
                                .width = field_of(plan->result.type).width,
                                .byte = (inst->operands[0].mods & MOD_HI ? 2 : 0) +
                                        !!(inst->operands[inst->operand_count - 1].mods & MOD_HI),
                                .table = inst->mods.raw,
                                .open_bytes = is_among(&machine->target, CDNA4 | RDNA4),
                                .clamp = inst->mods.flags & INST_CLAMP};
    return plan;
}

/* ---- Sources ---- */

typedef struct Evaluation {
    const Wave *wave;
    const Step *step;
    const LanePlan *plan;
    Copy copy;
    unsigned count;
    uint64_t fed;   /* under DPP, the lanes that have a first source */
    bool undefined; /* some source is, in a lane that matters */
    uint64_t lanes;
} Evaluation;

static void expand_mask(uint64_t mask, Words buffer) {
    static const uint32_t nibbles[16][4] = {{0, 0, 0, 0}, {1, 0, 0, 0}, {0, 1, 0, 0}, {1, 1, 0, 0},
                                            {0, 0, 1, 0}, {1, 0, 1, 0}, {0, 1, 1, 0}, {1, 1, 1, 0},
                                            {0, 0, 0, 1}, {1, 0, 0, 1}, {0, 1, 0, 1}, {1, 1, 0, 1},
                                            {0, 0, 1, 1}, {1, 0, 1, 1}, {0, 1, 1, 1}, {1, 1, 1, 1}};
    for (unsigned lane = 0; lane < MAX_LANES; lane += 4)
        memcpy(buffer + lane, nibbles[mask >> lane & 15], sizeof *nibbles);
}

static const uint32_t *read_scalar(Evaluation *run, unsigned index, unsigned dword, Words buffer) {
    IsaOperand operand = *step_source(run->step, index);
    IsaType type = source_type(run->step, run->plan, index);
    uint64_t value = emu_scalar_read(run->wave, operand, type, run->copy);
    uint64_t differs = value ^ emu_scalar_read(run->wave, operand, type, TWIN);
    run->undefined |= type == ISA_MASK ? differs & run->lanes : (uint32_t)(differs >> 32 * dword);
    if (type == ISA_MASK)
        expand_mask(value, buffer);
    else
        for (unsigned lane = 0; lane < MAX_LANES; lane++)
            buffer[lane] = value >> 32 * dword;
    return buffer;
}

static const uint32_t *read_routed(Evaluation *run, const Vgpr *vgpr, Words buffer) {
    run->undefined |= vgpr->undefined != 0;
    memset(buffer, 0, sizeof(Words));
    for_each_lane (lane, run->fed)
        buffer[lane] = vgpr_get(vgpr, run->plan->routes[lane], run->copy);
    return buffer;
}

static inline const uint32_t *read_words(Evaluation *run, unsigned index, unsigned dword,
                                         Words buffer) {
    unsigned reg = step_source(run->step, index)->reg;
    if (run->plan->constants[index])
        return run->plan->constants[index][dword];
    if (!is_vector_register(reg))
        return read_scalar(run, index, dword, buffer);
    const Vgpr *vgpr = wave_vgpr(run->wave, reg) + dword;
    if (!index && run->plan->routes)
        return read_routed(run, vgpr, buffer);
    run->undefined |= (vgpr->undefined & run->lanes) != 0;
    if (run->copy == VALUE || !vgpr->undefined)
        return vgpr->lanes[VALUE];
    for (unsigned lane = 0; lane < run->count; lane++)
        buffer[lane] = vgpr_get(vgpr, lane, TWIN);
    return buffer;
}

static inline bool flushes(const Evaluation *run, IsaType type, bool result) {
    unsigned traits = run->plan->op.traits, mode = run->wave->mode >> result;
    if (traits & LANE_RAW && (!result || !(traits & LANE_REAL)))
        return false;
    if (type == ISA_F32)
        return traits & LANE_FLUSHES || !(mode & MODE_DENORMAL_IN_F32);
    return (type == ISA_F16 || type == ISA_F64) && !(mode & MODE_DENORMAL_IN_WIDE);
}

/* Works in place, on a fixed number of lanes, so that the compiler can vectorize it. */
#define MAP_WORDS(expression)                                                                      \
    do {                                                                                           \
        if (words != buffer)                                                                       \
            words = memcpy(buffer, words, sizeof(Words));                                          \
        for (uint32_t *group = buffer; group < buffer + run->count; group += GROUP_LANES)          \
            for (size_t lane = 0; lane < GROUP_LANES; lane++) {                                    \
                uint32_t word = group[lane];                                                       \
                group[lane] = (expression);                                                        \
            }                                                                                      \
    } while (0)

static const uint32_t *apply_sign(const Evaluation *run, Field field, uint32_t sign,
                                  const uint32_t *words, Words buffer) {
    uint32_t kept = field.absolute ? ~sign : UINT32_MAX, flipped = field.negates ? sign : 0;
    if (field.absolute || field.negates)
        MAP_WORDS((word & kept) ^ flipped);
    return words;
}

static const uint32_t *read_narrow(Evaluation *run, unsigned index, Field field, Words buffer) {
    const uint32_t *words = read_words(run, index, field.dword, buffer);
    bool half = field.is_half;
    uint32_t covered = low_bits(field.width), sign = half ? 0x8000 : 0x80000000;
    uint32_t exponent = half ? 0x7c00 : 0x7f800000;
    if (field.extends_sign)
        MAP_WORDS(sign_extend(word >> field.shift, field.width) & (half ? 0xffff : UINT32_MAX));
    else if (field.width < 32)
        MAP_WORDS(word >> field.shift & covered);
    words = apply_sign(run, field, sign, words, buffer);
    if (flushes(run, field.type, false))
        MAP_WORDS(word & exponent ? word : word & sign);
    if (field.type == ISA_F16)
        MAP_WORDS(number_widen_half(word));
    else if (field.type == ISA_BF16)
        MAP_WORDS(word << 16);
    else if (half && run->plan->op.traits & LANE_SIGNED)
        MAP_WORDS((int16_t)word);
    return words;
}

static void read_wide(Evaluation *run, unsigned index, Field field, LaneInputs *in,
                      Words buffers[2]) {
    const uint32_t *low = read_words(run, index, 0, buffers[0]);
    const uint32_t *high = read_words(run, index, 1, buffers[1]);
    high = apply_sign(run, field, 0x80000000, high, buffers[1]);
    bool flush = flushes(run, field.type, false);
    for (unsigned lane = 0; flush && lane < run->count; lane++) {
        uint64_t bits = number_flush(low[lane] | (uint64_t)high[lane] << 32, SHAPE_DOUBLE);
        buffers[0][lane] = bits;
        buffers[1][lane] = bits >> 32;
    }
    in->low[index] = flush ? buffers[0] : low;
    in->high[index] = flush ? buffers[1] : high;
}

/* ---- Results ---- */

static double scale_and_clamp(const Evaluation *run, double value, bool scales) {
    static const double factors[] = {1, 2, 4, 0.5};
    const IsaMods *mods = &run->step->inst.mods;
    if (scales)
        value = value == 0 ? 0 : value * factors[mods->omod & 3];
    if (!(mods->flags & INST_CLAMP))
        return value;
    if (isnan(value))
        return run->wave->mode & MODE_DX10_CLAMP ||
                       is_among(&run->wave->machine->target, SINCE_RDNA4)
                   ? 0
                   : value;
    return value <= 0 ? 0 : MIN(value, 1);
}

static void finish_reals(const Evaluation *run, Rounding rounding, uint64_t *results) {
    const IsaMods *mods = &run->step->inst.mods;
    IsaType type = run->plan->result.type;
    bool flush = flushes(run, type, true);
    /* Output scaling is off in IEEE mode, and where denormals are kept (Vega, 6.2.2). */
    bool scales = mods->omod && flush && !(run->wave->mode & MODE_IEEE);
    bool adjusts = scales || mods->flags & INST_CLAMP;
    if (!adjusts && !flush && (type == ISA_F32 || type == ISA_F64))
        return;
    FloatShape shape = type == ISA_F16 ? SHAPE_HALF : type == ISA_F64 ? SHAPE_DOUBLE : SHAPE_FLOAT;
    for (unsigned lane = 0; lane < run->count; lane++) {
        uint64_t bits = results[lane];
        if (adjusts && type == ISA_F64)
            bits = double_bits(scale_and_clamp(run, double_from_bits(bits), scales));
        else if (adjusts)
            bits = float_bits((float)scale_and_clamp(run, float_from_bits(bits), scales));
        if (type == ISA_F16)
            bits = number_narrow_half(bits, rounding);
        else if (type == ISA_BF16)
            bits = bfloat_from_double(float_from_bits(bits));
        results[lane] = flush ? number_flush(bits, shape) : bits;
    }
}

static uint64_t compute_half(Evaluation *run, unsigned half, uint64_t *results) {
    static const int host_roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const LanePlan *plan = run->plan;
    Words buffers[LANE_SOURCES][2];
    LaneInputs in = plan->inputs;
    in.second_half = half;
    in.ieee = run->wave->mode & MODE_IEEE;
    for (unsigned i = 0; i < plan->source_count; i++) {
        const Field *field = &plan->sources[half][i];
        if (field->width == 64)
            read_wide(run, i, *field, &in, buffers[i]);
        else if (field->is_plain && !flushes(run, field->type, false))
            in.low[i] = read_words(run, i, field->dword, buffers[i][0]);
        else
            in.low[i] = read_narrow(run, i, *field, buffers[i][0]);
        if (field->is_half && run->step->info->flags & ISA_DOT && i < 2)
            in.high[i] = read_narrow(run, i, plan->sources[1][i], buffers[i][1]);
    }
    if (!(plan->op.traits & LANE_REAL)) {
        uint64_t carries = plan->op.kernel(&in, results);
        for (unsigned lane = 0; in.clamp && in.width < 64 && lane < in.count; lane++)
            results[lane] = number_saturate(results[lane], in.width, plan->op.traits & LANE_SIGNED);
        return carries;
    }
    Rounding rounding =
        run->wave->mode >> (plan->result.type == ISA_F32 ? 0 : MODE_ROUND_WIDE_SHIFT) & 3;
    if (rounding)
        fesetround(host_roundings[rounding]);
    uint64_t carries = plan->op.kernel(&in, results);
    if (rounding)
        fesetround(FE_TONEAREST);
    finish_reals(run, rounding, results);
    return carries;
}

static void place_narrow(Evaluation *run, const uint64_t *results, Words words) {
    Field field = run->plan->result;
    unsigned unused = run->plan->unused;
    unsigned reg = unused == SDWA_UNUSED_PRESERVE ? run->step->inst.operands[0].reg : REG_VGPR0;
    const Vgpr *old = wave_vgpr(run->wave, reg);
    uint32_t covered = low_bits(field.width) << field.shift;
    for (unsigned lane = 0; lane < run->count; lane++) {
        uint32_t word = (uint32_t)sign_extend(results[lane], field.width) << field.shift;
        words[lane] = unused == SDWA_UNUSED_SEXT ? word : word & covered;
        if (unused == SDWA_UNUSED_PRESERVE)
            words[lane] |= vgpr_get(old, lane, run->copy) & ~covered;
    }
    run->undefined |= unused == SDWA_UNUSED_PRESERVE && old->undefined & run->lanes;
}

static inline void take_dwords(uint32_t *restrict words, const uint64_t *restrict results,
                               unsigned shift, size_t count) {
    for (size_t first = 0; first < count; first += GROUP_LANES)
        for (size_t lane = 0; lane < GROUP_LANES; lane++)
            words[first + lane] = results[first + lane] >> shift;
}

static void compute_copy(Evaluation *run, Outcome *outcome) {
    const LanePlan *plan = run->plan;
    Words *words = outcome->words[run->copy];
    uint64_t results[MAX_LANES];
    unsigned count = run->count, width = plan->result.width;
    outcome->mask[run->copy] = compute_half(run, 0, results) & run->lanes;
    if (plan->mask_result == 0)
        return;
    if (plan->packed) {
        take_dwords(words[0], results, 0, count);
        compute_half(run, 1, results);
        take_dwords(words[1], results, 0, count);
        for (unsigned lane = 0; width == 16 && lane < count; lane++)
            words[0][lane] = (words[0][lane] & 0xffff) | words[1][lane] << 16;
    } else if (width < 32) {
        place_narrow(run, results, words[0]);
    } else {
        take_dwords(words[0], results, 0, count);
        if (width == 64)
            take_dwords(words[1], results, 32, count);
    }
}

/* Drops the lanes that DPP disables. */
static void route_lanes(Evaluation *run) {
    const IsaMods *mods = &run->step->inst.mods;
    uint64_t readable =
        mods->flags & INST_FETCH_INACTIVE ? run->wave->machine->all_lanes : run->lanes;
    run->lanes &= run->plan->enabled;
    run->fed = 0;
    for_each_lane (lane, run->lanes) {
        unsigned from = run->plan->routes[lane];
        run->fed |= (from == NO_LANE ? 0 : readable >> from & 1) << lane;
    }
    if (!(mods->flags & INST_BOUND_CTRL) && mods->encoding != ENC_DPP8 &&
        mods->encoding != ENC_LONG_DPP8)
        run->lanes = run->fed;
}

static void compute(const Wave *wave, const Step *step, uint64_t lanes, Outcome *outcome) {
    Evaluation run;
    run.wave = wave;
    run.step = step;
    run.plan = step->plan;
    run.copy = VALUE;
    run.count = wave->machine->lanes;
    run.undefined = false;
    run.lanes = lanes;
    if (run.plan->routes)
        route_lanes(&run);
    outcome->lanes = run.lanes;
    outcome->mask[VALUE] = 0;
    if (run.lanes)
        compute_copy(&run, outcome);
    outcome->mask[TWIN] = outcome->mask[VALUE];
    outcome->has_twin = run.undefined;
    run.copy = TWIN;
    if (run.undefined)
        compute_copy(&run, outcome);
}

void emu_vgpr_write(const Machine *machine, Vgpr *vgpr, uint64_t mask, const uint32_t *values,
                    const uint32_t *twins) {
    if (twins) {
        for_each_lane (lane, mask)
            vgpr_set(vgpr, lane, values[lane], twins[lane]);
        return;
    }
    vgpr->undefined &= ~mask;
    if (mask == machine->all_lanes)
        memcpy(vgpr->lanes[VALUE], values, machine->lanes * sizeof *values);
    else
        for_each_lane (lane, mask)
            vgpr->lanes[VALUE][lane] = values[lane];
}

static void commit(Wave *wave, const Step *step, const Outcome *outcome) {
    const IsaOperand *operands = step->inst.operands;
    unsigned mask_result = step->plan->mask_result;
    for (unsigned dword = 0; mask_result != 0 && dword < operands[0].dwords; dword++)
        emu_vgpr_write(wave->machine, wave_vgpr(wave, operands[0].reg) + dword, outcome->lanes,
                       outcome->words[VALUE][dword],
                       outcome->has_twin ? outcome->words[TWIN][dword] : NULL);
    if (mask_result != NO_RESULT)
        emu_scalar_write(wave, operands[mask_result], outcome->mask);
    if (step->info->flags & ISA_WRITES_EXEC)
        emu_scalar_write(wave, (IsaOperand){REG_EXEC, wave->machine->lanes / 32, 0}, outcome->mask);
}

static void execute_direct(Wave *wave, const Step *step) {
    Outcome outcome;
    compute(wave, step, wave_exec(wave), &outcome);
    commit(wave, step, &outcome);
}

/* ---- Relative addressing and dual issue ---- */

/* `offsets` are for the three first sources, then the result. */
static void execute_displaced(Wave *wave, const Step *step, const uint32_t offsets[4]) {
    Step moved = *step;
    for (unsigned i = 0; i < 4 && wave_exec(wave); i++) {
        unsigned index = i < 3 ? step->inst.def_count + i : 0;
        IsaOperand *operand = &moved.inst.operands[index];
        if (index >= step->inst.operand_count || !is_vector_register(operand->reg))
            continue;
        unsigned first = operand->reg >= REG_AGPR0 ? REG_AGPR0 : REG_VGPR0;
        if (offsets[i] >= BANK_SIZE - (operand->reg - first))
            emu_wave_fault(wave, NO_LANE, "the register index %u is out of range", offsets[i]);
        operand->reg += offsets[i];
        emu_wave_check_registers(wave, *operand);
        emu_waits_check_operand(wave, *operand);
    }
    execute_direct(wave, &moved);
}

static void execute_relative(Wave *wave, const Step *step) {
    uint32_t index = wave_exec(wave) ? emu_wave_m0(wave) : 0, op = step->inst.op;
    uint32_t offsets[4] = {op == V_MOVRELD_B32 ? 0 : index, 0, 0, op == V_MOVRELS_B32 ? 0 : index};
    if (op == V_MOVRELSD_2_B32) {
        offsets[0] = index & 0x3ff;
        offsets[3] = index >> 16 & 0x3ff;
    }
    execute_displaced(wave, step, offsets);
}

static void execute(Wave *wave, const Step *step) {
    if (!(wave->mode & MODE_INDEXING)) {
        execute_direct(wave, step);
        return;
    }
    uint32_t m0 = wave->sgprs[VALUE][REG_M0], offsets[4];
    emu_wave_require_defined(wave, (m0 ^ wave->sgprs[TWIN][REG_M0]) & 0xff && wave_exec(wave),
                             "the register index");
    for (unsigned i = 0; i < 4; i++)
        offsets[i] = m0 >> (12 + i) & 1 ? m0 & 0xff : 0;
    execute_displaced(wave, step, offsets);
}

static void execute_dual(Wave *wave, const Step *step) {
    Outcome outcomes[2];
    for (unsigned half = 0; half < 2; half++)
        compute(wave, &step->halves[half], wave_exec(wave), &outcomes[half]);
    for (unsigned half = 0; half < 2; half++)
        commit(wave, &step->halves[half], &outcomes[half]);
}

static void prepare_dual(Machine *machine, Step *step) {
    IsaInst halves[2];
    isa_split_dual(&step->inst, halves);
    step->halves = NEW_ARRAY(machine->arena, Step, 2);
    for (unsigned half = 0; half < 2; half++) {
        Step *part = &step->halves[half];
        part->inst = halves[half];
        part->info = isa_info(part->inst.op);
        part->plan = plan_create(machine, part);
        if (!part->plan)
            return;
    }
    step->execute = execute_dual;
}

/* ---- Scalar floats, which are the first lane of the vector instruction of the same name ---- */

static void execute_scalar(Wave *wave, const Step *step) {
    Outcome outcome;
    uint64_t values[2];
    compute(wave, step->halves, 1, &outcome);
    for (Copy copy = VALUE; copy <= TWIN; copy++)
        if (step->inst.def_count)
            values[copy] = outcome.words[outcome.has_twin ? copy : VALUE][0][0];
        else
            wave->scc[copy] = outcome.mask[copy];
    if (step->inst.def_count)
        emu_scalar_write(wave, step->inst.operands[0], values);
}

void emu_scalar_float_prepare(Machine *machine, Step *step) {
    Str name = str_of(step->info->name);
    bool high = step->inst.op == S_CVT_HI_F32_F16;
    str_consume(&name, "v_");
    Step *vector = NEW(machine->arena, Step);
    vector->inst = step->inst;
    vector->inst.op =
        high ? V_CVT_F32_F16 : isa_find(str_format(machine->arena, "v%s", name.at + 1));
    vector->inst.def_count = 1;
    vector->inst.operand_count = 1 + step_source_count(step);
    for (unsigned i = 0; i < step_source_count(step); i++)
        vector->inst.operands[1 + i] = *step_source(step, i);
    vector->inst.operands[1].mods |= high ? MOD_HI : 0;
    vector->info = isa_info(vector->inst.op);
    LanePlan *plan = plan_create(machine, vector);
    if (!plan)
        return;
    plan->unused = SDWA_UNUSED_PAD;
    vector->plan = plan;
    step->halves = vector;
    step->execute = execute_scalar;
}

void emu_vector_prepare(Machine *machine, Step *step) {
    if (step->inst.mods.encoding == ENC_DUAL) {
        prepare_dual(machine, step);
        return;
    }
    step->plan = plan_create(machine, step);
    if (step->plan)
        step->execute = step->info->flags & ISA_READS_M0 ? execute_relative : execute;
}
