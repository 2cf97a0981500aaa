/* The emulator's branch-free float arithmetic against plain definitions of the same. */
#include <stdio.h>

#include "emu/lane_ops.h"
#include "emu/numbers.h"
#include "isa/isa.h"

static unsigned failures;

static void expect(const char *what, uint32_t input, uint32_t actual, uint32_t expected) {
    if (actual != expected && failures++ < 10)
        printf("%s of %08x is %08x, not %08x\n", what, input, actual, expected);
}

static uint32_t run_lane(unsigned op, uint32_t a, uint32_t b) {
    const Words first = {a}, second = {b};
    Words low, high;
    LaneInputs in = {{first, second, first, first}, {first, first, first, first}, .lanes = 1};
    emu_lane_op_find(op, false).kernel(&in, low, high);
    return low[0];
}

static void check(uint32_t bits, uint32_t other) {
    float value = float_from_bits(bits);
    expect("the half", bits, number_nearest_half(bits), number_narrow_half(bits, ROUND_NEAREST));
    expect("the bfloat", bits, number_nearest_bfloat(bits), bfloat_from_double(value));
    for (unsigned mode = 0; mode < 4; mode++)
        expect("the extreme", bits, number_min_max_float(bits, other, mode & 1, mode >> 1),
               (uint32_t)number_min_max(bits, other, SHAPE_FLOAT, mode & 1, mode >> 1));
    expect("the integer", bits, run_lane(V_CVT_I32_F32, bits, 0),
           (uint32_t)number_to_integer(value, 32, true));
    if (isnan(value))
        return;
    int exponent = (int)(other % 700) - 350;
    expect("rndne", bits, run_lane(V_RNDNE_F32, bits, 0), float_bits(rintf(value)));
    expect("ldexp", bits, run_lane(V_LDEXP_F32, bits, exponent),
           float_bits(ldexpf(value, exponent)));
    expect("exp2", bits, float_bits(number_exp2(bits)), float_bits((float)exp2(value)));
}

int main(void) {
    static const uint32_t tails[] = {0, 1, 0xfff, 0x1000, 0x1001, 0x3000, 0x8000, 0xffff};
    static const uint32_t others[] = {0,          0x80000000, 0x3f800000, 0xff800000,
                                      0x7f800001, 0xffc00000, 0xc0000123};
    for (uint32_t head = 0; head <= UINT16_MAX; head++) {
        if (!isnan(half_to_float(head)))
            expect("the float", head, number_widen_half(head), float_bits(half_to_float(head)));
        for (unsigned i = 0; i < COUNT_OF(tails); i++)
            check(head << 16 | tails[i], others[(head + i) % COUNT_OF(others)]);
    }
    return failures != 0;
}
