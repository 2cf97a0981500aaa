/* CDNA 4's conversions between ordinary floats and those of 8, 6 and 4 bits, with a power of two as
 * the scale. The name gives the rest: v_cvt_scalef32_[sr_][pk_, pkN_ or 2xpk16_]RESULT_SOURCE. */
#include "emu/machine.h"

enum { MAX_DWORDS = 32 };

static unsigned bits_of(FloatShape shape) {
    return 1U + shape.exponent_bits + shape.mantissa_bits;
}

static uint32_t read_dword(const Wave *wave, unsigned source, unsigned dword, unsigned lane,
                           Copy copy) {
    const Step *step = wave->step;
    IsaOperand operand = *step_source(step, source);
    if (dword >= operand.dwords)
        return 0;
    if (is_vector_register(operand.reg))
        return vgpr_get(wave_vgpr(wave, operand.reg) + dword, lane, copy);
    return emu_scalar_read(wave, operand, step->info->slots[1 + source].type, copy) >> 32 * dword;
}

static double read_number(const Wave *wave, unsigned source, unsigned bit, unsigned lane,
                          Copy copy) {
    FloatShape shape = wave->step->scaled.source;
    uint64_t pair = read_dword(wave, source, bit / 32, lane, copy) |
                    (uint64_t)read_dword(wave, source, bit / 32 + 1, lane, copy) << 32;
    double value = number_decode(pair >> bit % 32 & low_bits(bits_of(shape)), shape);
    unsigned mods = step_source(wave->step, source)->mods;
    value = mods & MOD_ABS ? fabs(value) : value;
    return mods & MOD_NEG ? -value : value;
}

/* Where data of less than a dword lie in it: op_sel gives the half, or two of its bits the byte. */
static unsigned selected_bit(unsigned size, unsigned half_mods, unsigned byte_mods) {
    return size >= 32 ? 0
                      : (half_mods & MOD_HI ? 16 : 0) + (size < 16 && byte_mods & MOD_HI ? 8 : 0);
}

static void convert(const Wave *wave, unsigned lane, Copy copy, uint32_t words[MAX_DWORDS + 1]) {
    const Step *step = wave->step;
    ScaledConversion plan = step->scaled;
    unsigned from = bits_of(plan.source), to = bits_of(plan.result);
    unsigned scale_source = plan.sources + plan.stochastic;
    int exponent = (int)(read_dword(wave, scale_source, 0, lane, copy) >> 23 & 0xff) - 127;
    unsigned selectors[2] = {step_source(step, 0)->mods, step_source(step, 1)->mods};
    unsigned size = from * plan.count / plan.sources;
    unsigned first = size < 16 ? selected_bit(size, selectors[1], selectors[0])
                               : selected_bit(size, selectors[0], 0);
    unsigned at =
        selected_bit(to * plan.count, step->inst.operands[0].mods, step_source(step, 2)->mods);
    uint32_t random = plan.stochastic ? read_dword(wave, 1, 0, lane, copy) : 0;
    for (unsigned i = 0; i < plan.count; i++, at += to) {
        double value =
            read_number(wave, i % plan.sources, first + i / plan.sources * from, lane, copy);
        value = exponent == 128 ? NAN : ldexp(value, to > from ? exponent : -exponent);
        if (plan.stochastic)
            value = number_dither(value, plan.result, random);
        random = number_next_random(random);
        uint64_t pair = load_little_endian(words + at / 32, 8) & ~(low_bits(to) << at % 32);
        pair |= (uint64_t)number_encode(value, plan.result) << at % 32;
        memcpy(words + at / 32, &pair, sizeof pair);
    }
}

static void execute(Wave *wave, const Step *step) {
    IsaOperand result = step->inst.operands[0];
    Vgpr *vgprs = wave_vgpr(wave, result.reg);
    for_each_lane (lane, wave_exec(wave)) {
        uint32_t words[2][MAX_DWORDS + 1] = {{vgpr_get(vgprs, lane, VALUE)},
                                             {vgpr_get(vgprs, lane, TWIN)}};
        for (Copy copy = VALUE; copy <= TWIN; copy++)
            convert(wave, lane, copy, words[copy]);
        for (unsigned dword = 0; dword < result.dwords; dword++)
            vgpr_set(vgprs + dword, lane, words[VALUE][dword], words[TWIN][dword]);
    }
}

void emu_scaled_prepare(Step *step) {
    static const struct {
        char name[5];
        FloatShape shape;
    } shapes[] = {{"f32", {8, 23}}, {"f16", {5, 10}}, {"bf16", {8, 7}}, {"fp8", {4, 3}},
                  {"bf8", {5, 2}},  {"fp6", {2, 3}},  {"bf6", {3, 2}},  {"fp4", {2, 1}}};
    Str name = str_of(step->info->name);
    if (!str_consume(&name, "v_cvt_scalef32_"))
        return;
    ScaledConversion plan = {.stochastic = str_consume(&name, "sr_")};
    bool interleaves = str_consume(&name, "2xpk16_");
    plan.count = interleaves || str_consume(&name, "pk32_") ? 32
                 : str_consume(&name, "pk16_")              ? 16
                 : str_consume(&name, "pk8_")               ? 8
                 : str_consume(&name, "pk_")                ? 2
                                                            : 1;
    Str result = str_split(&name, '_');
    for (unsigned i = 0; i < COUNT_OF(shapes); i++) {
        plan.result = str_is(result, shapes[i].name) ? shapes[i].shape : plan.result;
        plan.source = str_is(name, shapes[i].name) ? shapes[i].shape : plan.source;
    }
    plan.sources =
        interleaves || (plan.count == 2 && str_is(name, "f32") && !plan.stochastic) ? 2 : 1;
    step->scaled = plan;
    step->execute = execute;
}
