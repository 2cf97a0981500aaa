/* Runs the vector instructions that work lane by lane: gathers the sources as the plan says, calls
 * the loop from lane_ops.def, once for each packed half, and places the results. Most instructions
 * take a shortcut: whole registers that are defined go straight to the loop. */
#include "emu/vector.h"

#include <fenv.h>

#include "isa/operands.h"

/* What an instruction is about to write, by Copy. */
typedef struct Outcome {
    _Alignas(32) Words words[2][2];
    uint64_t mask[2], lanes;
    uint32_t bits; /* of each dword */
    bool has_twin;
} Outcome;

typedef struct Evaluation {
    const Wave *wave;
    const Step *step;
    const LanePlan *plan;
    uint64_t lanes;
    uint64_t fed; /* under DPP, the lanes that have a first source */
    Copy copy;
    bool undefined; /* some source is, in a lane that matters */
} Evaluation;

static const Words no_source;

/* ---- Sources ---- */

static inline void broadcast(uint32_t *buffer, uint32_t word, uint64_t lanes) {
    for_whole_groups (group, lane, lanes)
        buffer[lane] = word;
}

static inline void read_twins(uint32_t *restrict buffer, const Vgpr *restrict vgpr,
                              uint64_t lanes) {
    uint64_t undefined = vgpr->undefined;
    for_whole_groups (group, lane, lanes)
        buffer[lane] = blend(ones_in(undefined, group, lane), vgpr->lanes[TWIN][lane],
                             vgpr->lanes[VALUE][lane]);
}

static inline void read_scalar(Evaluation *run, unsigned index, unsigned dword, uint32_t *buffer) {
    const Source *source = &run->plan->sources[index];
    IsaOperand operand = *step_source(run->step, index);
    uint64_t value = emu_scalar_read(run->wave, operand, source->type, run->copy);
    uint64_t differs = value ^ emu_scalar_read(run->wave, operand, source->type, TWIN);
    uint64_t lanes = run->lanes;
    if (source->kind == SOURCE_MASK) {
        run->undefined |= (differs & lanes) != 0;
        for_whole_groups (group, lane, lanes)
            buffer[lane] = ones_in(value, group, lane) & 1;
    } else {
        run->undefined |= (uint32_t)(differs >> 32 * dword) != 0;
        broadcast(buffer, value >> 32 * dword, lanes);
    }
}

static inline void read_routed(Evaluation *run, const Vgpr *vgpr, uint32_t *buffer) {
    const uint8_t *routes = run->plan->routes;
    run->undefined |= vgpr->undefined != 0;
    broadcast(buffer, 0, run->lanes);
    if (run->copy == VALUE)
        for_each_lane (lane, run->fed)
            buffer[lane] = vgpr->lanes[VALUE][routes[lane]];
    else
        for_each_lane (lane, run->fed)
            buffer[lane] = vgpr_get(vgpr, routes[lane], TWIN);
}

/* One dword of a source in every lane. Only the given bits of it matter. */
static inline const uint32_t *read_words(Evaluation *run, unsigned index, unsigned dword,
                                         uint32_t bits, uint32_t *buffer) {
    const Source *source = &run->plan->sources[index];
    const Wave *wave = run->wave;
    if (source->kind == SOURCE_VGPR) {
        const Vgpr *vgpr = &wave->vgprs[source->index + dword];
        uint64_t suspects = vgpr->undefined & run->lanes;
        if (suspects && run->copy == TWIN) {
            read_twins(buffer, vgpr, run->lanes);
            return buffer;
        }
        if (suspects && lanes_that_differ(vgpr->lanes[VALUE], vgpr->lanes[TWIN], bits, suspects))
            run->undefined = true;
        return vgpr->lanes[VALUE];
    }
    if (source->kind == SOURCE_CONSTANT) {
        broadcast(buffer, source->constant[dword], run->lanes);
    } else if (source->kind == SOURCE_SGPR) {
        uint32_t word = wave->sgprs[run->copy][source->index + dword];
        run->undefined |= word != wave->sgprs[TWIN][source->index + dword];
        broadcast(buffer, word, run->lanes);
    } else if (source->kind == SOURCE_ROUTED) {
        read_routed(run, &wave->vgprs[source->index + dword], buffer);
    } else {
        read_scalar(run, index, dword, buffer);
    }
    return buffer;
}

static inline bool flushes(const Evaluation *run, IsaType type, bool result) {
    unsigned traits = run->plan->traits, mode = run->wave->mode >> result;
    if (type != ISA_F32 && type != ISA_F16 && type != ISA_F64)
        return false;
    if ((traits & LANE_RAW && (!result || !(traits & LANE_REAL))) ||
        (traits & LANE_SELECTS && is_among(&run->wave->machine->target, EARLY_GCN)))
        return false;
    if (type == ISA_F32)
        return traits & LANE_FLUSHES || !(mode & MODE_DENORMAL_IN_F32);
    return !(mode & MODE_DENORMAL_IN_WIDE);
}

/* Changes each `word` of `words` in place, in the groups that have some of `lanes`. */
#define MAP_WORDS(expression)                                                                      \
    do {                                                                                           \
        for_whole_groups (group, lane, lanes) {                                                    \
            uint32_t word = words[lane];                                                           \
            words[lane] = (expression);                                                            \
        }                                                                                          \
    } while (0)

static inline void flush_words(uint32_t *words, bool half, uint64_t lanes) {
    uint32_t sign = half ? 0x8000 : 0x80000000, exponent = half ? 0x7c00 : 0x7f800000;
    MAP_WORDS(word & (ones_if(word & exponent) | sign));
}

static inline void flush_doubles(uint32_t *restrict low, uint32_t *restrict high, uint64_t lanes) {
    for_whole_groups (group, lane, lanes) {
        uint32_t kept = ones_if(high[lane] & 0x7ff00000);
        low[lane] &= kept;
        high[lane] &= kept | 0x80000000;
    }
}

/* Copies a field of at most 32 bits to the low end, and applies abs and neg. */
static inline void extract(uint32_t *restrict words, const uint32_t *restrict raw, Field field,
                           uint64_t lanes) {
    uint32_t sign = field.is_half ? 0x8000 : 0x80000000, shift = field.shift;
    uint32_t kept = (uint32_t)low_bits(field.width) & ~(field.absolute ? sign : 0);
    uint32_t flipped = field.negates ? sign : 0;
    for_whole_groups (group, lane, lanes)
        words[lane] = (raw[lane] >> shift & kept) ^ flipped;
}

/* Applies the modifiers of a field, and widens it. For 64 bits, this is the second dword. */
static inline void convert(const Evaluation *run, Field field, const uint32_t *raw,
                           uint32_t *words) {
    uint64_t lanes = run->lanes;
    extract(words, raw, field, lanes);
    uint32_t top = 1U << (field.width - 1) % 32, covered = field.is_half ? 0xffff : UINT32_MAX;
    if (field.extends_sign)
        MAP_WORDS(((word ^ top) - top) & covered);
    if (field.width < 64 && flushes(run, field.type, false))
        flush_words(words, field.is_half, lanes);
    if (field.type == ISA_F16)
        MAP_WORDS(number_widen_half(word));
    else if (field.type == ISA_BF16)
        MAP_WORDS(word << 16);
    else if (field.is_half && run->plan->traits & LANE_SIGNED)
        MAP_WORDS((word ^ 0x8000) - 0x8000);
}

/* `buffers` has room for the dwords as they are read, then as they are converted. */
static inline void read_source(Evaluation *run, unsigned index, unsigned half, LaneInputs *in,
                               Words buffers[4]) {
    const Field *fields = run->plan->sources[index].fields;
    bool wide = fields[half].width == 64, flush = flushes(run, fields[half].type, false);
    bool pairs = fields[half].is_half && run->plan->traits & LANE_PAIRS && index < 2;
    for (unsigned part = 0; part < (wide || pairs ? 2U : 1U); part++) {
        Field field = fields[pairs ? part : half];
        const uint32_t *words = read_words(run, index, wide ? part : field.dword,
                                           low_bits(field.width) << field.shift, buffers[part]);
        if (wide && !part)
            field.absolute = field.negates = false;
        if (!field.is_plain || flush) {
            convert(run, field, words, buffers[2 + part]);
            words = buffers[2 + part];
        }
        (part ? in->high : in->low)[index] = words;
    }
    if (wide && flush)
        flush_doubles(buffers[2], buffers[3], run->lanes);
}

/* ---- Results ---- */

static double scale_and_clamp(const Evaluation *run, double value, bool scales) {
    static const double factors[] = {1, 2, 4, 0.5};
    const IsaMods *mods = &run->step->inst.mods;
    if (scales)
        value = value == 0 ? 0 : value * factors[mods->omod & 3];
    if (!run->plan->clamps)
        return value;
    if (!isnan(value))
        return value <= 0 ? 0 : MIN(value, 1);
    bool keeps_nan =
        !(run->wave->mode & MODE_DX10_CLAMP) && !is_among(&run->wave->machine->target, SINCE_RDNA4);
    return keeps_nan ? value : 0;
}

static inline void finish_reals(const Evaluation *run, Rounding rounding, uint32_t *words,
                                uint32_t *high) {
    const IsaMods *mods = &run->step->inst.mods;
    IsaType type = run->plan->result.type;
    uint64_t lanes = run->lanes;
    /* Output scaling is off in IEEE mode, and where denormals are kept (Vega, 6.2.2). From RDNA 4
     * on it always applies, and flushes them (RDNA 4, 7.2.3.1). */
    bool flush = flushes(run, type, true) ||
                 (mods->omod && is_among(&run->wave->machine->target, SINCE_RDNA4));
    bool scales = mods->omod && flush && !(run->wave->mode & MODE_IEEE);
    for_each_lane (lane, scales || run->plan->clamps ? lanes : 0) {
        double value = type == ISA_F64 ? double_from_bits(words[lane] | (uint64_t)high[lane] << 32)
                                       : float_from_bits(words[lane]);
        value = scale_and_clamp(run, value, scales);
        words[lane] = type == ISA_F64 ? (uint32_t)double_bits(value) : float_bits((float)value);
        high[lane] = double_bits(value) >> 32;
    }
    if (type == ISA_F16 && rounding == ROUND_NEAREST)
        MAP_WORDS(number_nearest_half(word));
    else if (type == ISA_F16)
        MAP_WORDS(number_narrow_half(word, rounding));
    else if (type == ISA_BF16)
        MAP_WORDS(number_nearest_bfloat(word));
    if (flush && type == ISA_F64)
        flush_doubles(words, high, lanes);
    else if (flush)
        flush_words(words, type == ISA_F16, lanes);
}

static inline LaneInputs no_inputs(const Evaluation *run) {
    return (LaneInputs){{no_source, no_source, no_source, no_source},
                        {no_source, no_source, no_source, no_source},
                        run->lanes,
                        run->plan->settings,
                        .ieee = run->wave->mode & MODE_IEEE};
}

static inline uint64_t compute_half(Evaluation *run, unsigned half, uint32_t *low, uint32_t *high) {
    static const int host_roundings[] = {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
    const LanePlan *plan = run->plan;
    _Alignas(32) Words buffers[LANE_SOURCES][4];
    LaneInputs in = no_inputs(run);
    in.second_half = half;
    for (unsigned i = 0; i < plan->source_count; i++)
        read_source(run, i, half, &in, buffers[i]);
    bool is_real = plan->traits & LANE_REAL;
    Rounding rounding =
        run->wave->mode >> (plan->result.type == ISA_F32 ? 0 : MODE_ROUND_WIDE_SHIFT) & 3;
    if (is_real && rounding)
        fesetround(host_roundings[rounding]);
    uint64_t carries = plan->kernel(&in, low, high);
    if (is_real && rounding)
        fesetround(FE_TONEAREST);
    if (is_real)
        finish_reals(run, rounding, low, high);
    return carries;
}

VECTORIZED static void compute_copy(Evaluation *run, Outcome *outcome) {
    const LanePlan *plan = run->plan;
    Words *results = outcome->words[run->copy], unused;
    uint64_t lanes = run->lanes;
    for (unsigned half = 0; half <= plan->packed; half++)
        outcome->mask[run->copy] =
            compute_half(run, half, results[half], plan->packed ? unused : results[1]) & lanes;
    Field field = plan->result;
    if (plan->mask_result == 0 || field.width >= 32)
        return;
    uint32_t *words = results[0], covered = low_bits(field.width), shift = field.shift;
    uint32_t top = plan->unused == SDWA_UNUSED_SEXT ? 1U << (field.width - 1) : 0;
    if (plan->packed)
        for_whole_groups (group, lane, lanes)
            results[0][lane] = (results[0][lane] & 0xffff) | results[1][lane] << 16;
    else
        MAP_WORDS((((word & covered) ^ top) - top) << shift);
    if (plan->unused == SDWA_UNUSED_PRESERVE)
        outcome->bits = covered << shift;
}

/* Drops the lanes that DPP disables. */
static void route_lanes(Evaluation *run) {
    const IsaMods *mods = &run->step->inst.mods;
    uint64_t all = run->wave->machine->all_lanes;
    uint64_t unreadable = mods->flags & INST_FETCH_INACTIVE ? 0 : all & ~run->lanes;
    run->lanes &= run->plan->enabled;
    run->fed = run->lanes & run->plan->routed;
    for_each_lane (lane, unreadable ? run->fed : 0)
        run->fed &= ~((unreadable >> run->plan->routes[lane] & 1) << lane);
    if (!(mods->flags & INST_BOUND_CTRL) && mods->encoding != ENC_DPP8 &&
        mods->encoding != ENC_LONG_DPP8)
        run->lanes = run->fed;
}

static inline void compute_plainly(Evaluation *run, Outcome *outcome) {
    const LanePlan *plan = run->plan;
    _Alignas(32) Words buffers[LANE_SOURCES][2];
    LaneInputs in = no_inputs(run);
    for (unsigned i = 0; i < plan->source_count; i++) {
        in.low[i] = read_words(run, i, 0, UINT32_MAX, buffers[i][0]);
        if (plan->sources[i].fields[0].width == 64)
            in.high[i] = read_words(run, i, 1, UINT32_MAX, buffers[i][1]);
    }
    outcome->mask[VALUE] =
        plan->kernel(&in, outcome->words[VALUE][0], outcome->words[VALUE][1]) & run->lanes;
}

VECTORIZED static void compute(const Wave *wave, const Step *step, uint64_t lanes,
                               Outcome *outcome) {
    const LanePlan *plan = step->plan;
    Evaluation run = {wave, step, plan, lanes, 0, VALUE, false};
    outcome->bits = UINT32_MAX;
    outcome->mask[VALUE] = 0;
    if (plan->routes)
        route_lanes(&run);
    if (run.lanes && plan->is_plain && !((wave->mode ^ USUAL_MODE) & plan->watched_mode))
        compute_plainly(&run, outcome);
    else if (run.lanes)
        compute_copy(&run, outcome);
    outcome->lanes = run.lanes;
    outcome->mask[TWIN] = outcome->mask[VALUE];
    outcome->has_twin = run.undefined;
    run.copy = TWIN;
    if (run.undefined)
        compute_copy(&run, outcome);
}

static void commit(Wave *wave, const Step *step, const Outcome *outcome) {
    const LanePlan *plan = step->plan;
    for (unsigned dword = 0; dword < plan->result_dwords; dword++)
        emu_vgpr_write(&wave->vgprs[plan->result_index + dword], outcome->lanes, outcome->bits,
                       outcome->words[VALUE][dword],
                       outcome->has_twin ? outcome->words[TWIN][dword] : NULL);
    if (plan->mask_result != NO_RESULT)
        emu_scalar_write(wave, step->inst.operands[plan->mask_result], outcome->mask);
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
        if (offsets[i] >= MAX(wave->machine->kernel.vgprs, BANK_SIZE) - (operand->reg - first))
            emu_wave_fault(wave, NO_LANE, "the register index %u is out of range", offsets[i]);
        operand->reg += offsets[i];
        emu_wave_check_registers(wave, *operand);
        emu_waits_check_operand(wave, *operand);
    }
    LanePlan plan = *step->plan;
    moved.plan = &plan;
    emu_plan_bind(wave->machine, &moved, &plan);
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
        part->plan = emu_plan_create(machine, part);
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
    LanePlan *plan = emu_plan_create(machine, vector);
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
    step->plan = emu_plan_create(machine, step);
    if (step->plan)
        step->execute = step->info->flags & ISA_READS_M0 ? execute_relative : execute;
}
