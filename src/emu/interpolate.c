/* Interpolation of a pixel shader's attributes (Vega 10.3.2, RDNA 3 12.2 and 12.3).
 *
 * The wave has one primitive. Its attributes are a buffer that repeats without end, laid out as in
 * LDS: for each attribute the four channels of P0, then those of P10 and of P20.
 */
#include "emu/machine.h"
#include "emu/numbers.h"

enum { P0, P10, P20, CHANNELS = 4, ATTRIBUTE_DWORDS = 12 };

static uint32_t parameter(const Wave *wave, const Step *step, unsigned which) {
    const Machine *machine = wave->machine;
    Str bytes = emu_shader_buffer(machine, machine->run->shader.attributes, "attributes");
    if (bytes.length < 4)
        fail(machine->context, "the buffer of the attributes is empty");
    unsigned field = step->inst.mods.offset;
    size_t dword = (emu_wave_m0(wave) & UINT16_MAX) / 4 + field / CHANNELS * ATTRIBUTE_DWORDS +
                   which * CHANNELS + field % CHANNELS;
    return load_little_endian(bytes.at + dword % (bytes.length / 4) * 4, 4);
}

static double as_number(uint32_t bits, bool is_half, bool is_high) {
    return float_from_bits(is_half ? number_widen_half(bits >> 16 * is_high & UINT16_MAX) : bits);
}

static double attribute(const Wave *wave, const Step *step, unsigned which, bool is_half) {
    return as_number(parameter(wave, step, which), is_half, step->inst.mods.flags & INST_HIGH);
}

static double source(const Wave *wave, const Step *step, unsigned index, unsigned lane, Copy copy) {
    IsaOperand operand = *step_source(step, index);
    if (!is_vector_register(operand.reg))
        emu_wave_fault(wave, NO_LANE, "the emulator interpolates only from VGPRs");
    double value = as_number(vgpr_get(wave_vgpr(wave, operand.reg), lane, copy),
                             step->info->slots[1 + index].type == ISA_F16, operand.mods & MOD_HI);
    value = operand.mods & MOD_ABS ? fabs(value) : value;
    return operand.mods & MOD_NEG ? -value : value;
}

static double exact_result(const Wave *wave, const Step *step, unsigned lane, Copy copy) {
    unsigned quad = lane & ~3U;
    double first = source(wave, step, 0, lane, copy);
    switch (step->inst.op) {
    case V_INTERP_P1_F32:
    case V_INTERP_P1LL_F16: {
        bool is_half = step->inst.op == V_INTERP_P1LL_F16;
        return attribute(wave, step, P10, is_half) * first + attribute(wave, step, P0, is_half);
    }
    case V_INTERP_P1LV_F16:
        return attribute(wave, step, P10, true) * first +
               as_number(vgpr_get(wave_vgpr(wave, step_source(step, 1)->reg), lane, copy), true,
                         step->inst.mods.flags & INST_HIGH);
    case V_INTERP_P2_F32:
    case V_INTERP_P2_F16:
    case V_INTERP_P2_LEGACY_F16:
        return attribute(wave, step, P20, step->inst.op != V_INTERP_P2_F32) * first +
               source(wave, step, 1, lane, copy);
    case V_INTERP_P10_F32:
    case V_INTERP_P10_F16_F32:
    case V_INTERP_P10_RTZ_F16_F32:
        return source(wave, step, 0, quad + P10, copy) * source(wave, step, 1, lane, copy) +
               source(wave, step, 2, quad + P0, copy);
    default:
        return source(wave, step, 0, quad + P20, copy) * source(wave, step, 1, lane, copy) +
               source(wave, step, 2, lane, copy);
    }
}

static uint32_t rounded_result(const Wave *wave, const Step *step, unsigned lane, Copy copy) {
    double value = exact_result(wave, step, lane, copy);
    value = ldexp(value, step->inst.mods.omod == 3 ? -1 : step->inst.mods.omod);
    if (step->inst.mods.flags & INST_CLAMP)
        value = fmin(fmax(value, 0), 1);
    float nearest = (float)value;
    if (step->inst.op == V_INTERP_P10_RTZ_F16_F32 && fabs((double)nearest) > fabs(value))
        nearest = nextafterf(nearest, 0);
    if (step->info->slots[0].type != ISA_F16)
        return float_bits(nearest);
    Rounding rounding = step->inst.op == V_INTERP_P2_RTZ_F16_F32
                            ? ROUND_TO_ZERO
                            : wave->mode >> MODE_ROUND_WIDE_SHIFT & 3;
    uint32_t half = number_narrow_half(float_bits(number_round_to_odd(value)), rounding);
    uint32_t old = vgpr_get(wave_vgpr(wave, step->inst.operands[0].reg), lane, copy);
    return step->inst.operands[0].mods & MOD_HI ? half << 16 | (old & UINT16_MAX)
                                                : half | (old & ~(uint32_t)UINT16_MAX);
}

static void interpolate(Wave *wave, const Step *step) {
    uint32_t results[2][MAX_LANES] = {{0}};
    for_each_lane (lane, wave_exec(wave))
        for (Copy copy = VALUE; copy <= TWIN; copy++)
            results[copy][lane] = step->inst.op == V_INTERP_MOV_F32
                                      ? parameter(wave, step, (step->inst.mods.raw + 1) % 3)
                                      : rounded_result(wave, step, lane, copy);
    emu_vgpr_write(wave_vgpr(wave, step->inst.operands[0].reg), wave_exec(wave), UINT32_MAX,
                   results[VALUE], results[TWIN]);
}

/* M0 has the address, and above it the type: a byte, a short or a dword, plus 4 if it is signed. */
static uint32_t read_direct(Wave *wave, Copy copy) {
    uint32_t m0 = emu_wave_m0(wave), size = 1U << MIN(m0 >> 16 & 3, 2);
    Bytes bytes = emu_memory_bytes(wave, (Place){m0 & UINT16_MAX, SPACE_LDS}, NO_LANE, size, false);
    uint64_t value = load_little_endian(copy == TWIN ? bytes.twin : bytes.value, bytes.size);
    return m0 >> 18 & 1 ? (uint32_t)sign_extend(value, 8 * size) : (uint32_t)value;
}

static void load_for_quads(Wave *wave, const Step *step) {
    Vgpr *result = wave_vgpr(wave, step->inst.operands[0].reg);
    for_each_lane (lane, wave->machine->all_lanes) {
        if (!(wave_exec(wave) >> (lane & ~3U) & 15))
            continue;
        uint32_t value = 0;
        if (step->inst.op == LDS_PARAM_LOAD && lane % 4 <= P20)
            value = parameter(wave, step, lane % 4);
        if (step->inst.op == LDS_PARAM_LOAD)
            vgpr_set(result, lane, value, value);
        else
            vgpr_set(result, lane, read_direct(wave, VALUE), read_direct(wave, TWIN));
    }
}

void emu_interpolate_prepare(Step *step) {
    if (step->info->format == FMT_LDS_DIRECT)
        step->execute = load_for_quads;
    else if (step->inst.op >= V_INTERP_P1_F32 && step->inst.op <= V_INTERP_P2_RTZ_F16_F32)
        step->execute = interpolate;
}
