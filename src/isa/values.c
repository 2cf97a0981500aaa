/* Values that follow from an instruction's fields: constants, wait counts, image operand sizes. */
#include "isa/isa.h"

enum { FLOAT_CONSTANTS = 9, LAST_INTEGER = 208 };

static const uint64_t half_constants[FLOAT_CONSTANTS] = {0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000,
                                                         0xc000, 0x4400, 0xc400, 0x3118};
static const uint64_t bfloat_constants[FLOAT_CONSTANTS] = {0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000,
                                                           0xc000, 0x4080, 0xc080, 0x3e22};
static const uint64_t single_constants[FLOAT_CONSTANTS] = {0x3f000000, 0xbf000000, 0x3f800000,
                                                           0xbf800000, 0x40000000, 0xc0000000,
                                                           0x40800000, 0xc0800000, 0x3e22f983};
static const uint64_t double_constants[FLOAT_CONSTANTS] = {
    0x3fe0000000000000, 0xbfe0000000000000, 0x3ff0000000000000,
    0xbff0000000000000, 0x4000000000000000, 0xc000000000000000,
    0x4010000000000000, 0xc010000000000000, 0x3fc45f306dc9c882};

/* An integer operand of 16 bits gets the single-precision constants, which are useless to it. A
 * packed operand gets a constant as one dword, so a half-precision one fills only its low half. */
static const struct {
    const uint64_t *floats;
    unsigned width;
} constants[] = {
    [ISA_B16] = {single_constants, 16},    [ISA_B32] = {single_constants, 32},
    [ISA_B64] = {double_constants, 64},    [ISA_F16] = {half_constants, 16},
    [ISA_BF16] = {bfloat_constants, 16},   [ISA_F32] = {single_constants, 32},
    [ISA_F64] = {double_constants, 64},    [ISA_PK_B16] = {single_constants, 32},
    [ISA_PK_F16] = {half_constants, 32},   [ISA_PK_BF16] = {bfloat_constants, 32},
    [ISA_PK_F32] = {single_constants, 32}, [ISA_TUPLE] = {single_constants, 32},
};

static IsaType resolve_mask(const Target *target, IsaType type) {
    if (type != ISA_MASK)
        return type;
    return target->wave_size == 64 ? ISA_B64 : ISA_B32;
}

unsigned isa_inline_constant(const Target *target, uint64_t bits, IsaType type) {
    type = resolve_mask(target, type);
    int64_t integer = sign_extend(bits, constants[type].width);
    if (integer >= -16 && integer <= 64)
        return (unsigned)(REG_INLINE_ZERO + (integer < 0 ? 64 - integer : integer));
    bits &= low_bits(constants[type].width);
    if (bits & 0x7f && bits != constants[type].floats[FLOAT_CONSTANTS - 1])
        return REG_LITERAL;
    for (unsigned i = 0; i < FLOAT_CONSTANTS - 1U + target_has(target, FEATURE_INLINE_INVERSE_TAU);
         i++)
        if (constants[type].floats[i] == bits)
            return REG_INLINE_HALF + i;
    return REG_LITERAL;
}

uint64_t isa_constant_value(const Target *target, unsigned reg, uint32_t literal, IsaType type) {
    type = resolve_mask(target, type);
    if (reg >= REG_INLINE_HALF && reg < REG_INLINE_HALF + FLOAT_CONSTANTS)
        return constants[type].floats[reg - REG_INLINE_HALF];
    if (reg < REG_INLINE_ZERO || reg > LAST_INTEGER)
        return type == ISA_F64 ? (uint64_t)literal << 32 : literal;
    int64_t integer = (int64_t)reg - REG_INLINE_ZERO;
    return (uint64_t)(integer > 64 ? 64 - integer : integer) &
           low_bits(MAX(constants[type].width, 32));
}

/* The fields of s_waitcnt. On gfx9 and gfx10 the count of vector accesses is in two pieces. */
typedef struct WaitLayout {
    uint8_t vm, vm_width, vm_high_width, exp, lgkm, lgkm_width;
} WaitLayout;

enum { VM_HIGH = 14, EXP_WIDTH = 3 };

static WaitLayout wait_layout(const Target *target) {
    if (target_has(target, FEATURE_HALF_REGISTERS))
        return (WaitLayout){.vm = 10, .vm_width = 6, .exp = 0, .lgkm = 4, .lgkm_width = 6};
    return (WaitLayout){.vm_width = 4,
                        .vm_high_width = target_has(target, FEATURE_MERGED_SHADERS) ? 2 : 0,
                        .exp = 4,
                        .lgkm = 8,
                        .lgkm_width = target_has(target, FEATURE_STORE_COUNTER) ? 6 : 4};
}

int32_t isa_pack_waits(const Target *target, IsaWaits waits) {
    WaitLayout layout = wait_layout(target);
    uint64_t vm = MIN(waits.vm, low_bits(layout.vm_width + layout.vm_high_width));
    return (int32_t)((vm & low_bits(layout.vm_width)) << layout.vm |
                     vm >> layout.vm_width << VM_HIGH |
                     MIN(waits.exp, low_bits(EXP_WIDTH)) << layout.exp |
                     MIN(waits.lgkm, low_bits(layout.lgkm_width)) << layout.lgkm);
}

IsaWaits isa_unpack_waits(const Target *target, int32_t field) {
    WaitLayout layout = wait_layout(target);
    uint64_t bits = (uint16_t)field;
    uint64_t high = bits >> VM_HIGH & low_bits(layout.vm_high_width);
    return (IsaWaits){
        .vm = (uint8_t)((bits >> layout.vm & low_bits(layout.vm_width)) | high << layout.vm_width),
        .exp = (uint8_t)(bits >> layout.exp & low_bits(EXP_WIDTH)),
        .lgkm = (uint8_t)(bits >> layout.lgkm & low_bits(layout.lgkm_width))};
}

unsigned isa_image_data_dwords(const IsaInst *inst) {
    bool gathers = isa_info(inst->op)->traits & TRAIT_GATHERS;
    unsigned dwords = gathers ? 4 : MAX(population(inst->mods.image.dmask), 1);
    if (isa_info(inst->op)->def_count == 3)
        return 10;
    if (inst->mods.flags & INST_D16)
        dwords = (dwords + 1) / 2;
    return dwords + !!(inst->mods.flags & INST_TFE);
}

unsigned isa_image_address_dwords(const Target *target, const IsaInst *inst) {
    /* By dimension: 1D, 2D, 3D, cube, 1D array, 2D array, 2D MSAA, 2D MSAA array. */
    static const uint8_t coordinates[8] = {1, 2, 3, 3, 2, 3, 3, 4};
    static const uint8_t derivatives[8] = {1, 2, 3, 2, 1, 2, 2, 2};
    bool has_dim = target_has(target, FEATURE_IMAGE_DIM);
    bool a16 = inst->mods.flags & INST_A16;
    if (inst->op == IMAGE_BVH_INTERSECT_RAY || inst->op == IMAGE_BVH64_INTERSECT_RAY)
        return (a16 ? 8U : 11U) + (inst->op == IMAGE_BVH64_INTERSECT_RAY);
    if (isa_info(inst->op)->def_count == 3)
        return inst->op == IMAGE_BVH8_INTERSECT_RAY ? 11 : 12;

    uint32_t traits = isa_info(inst->op)->traits;
    unsigned dim = has_dim ? inst->mods.image.dim % 8U : 0;
    unsigned dwords = population(traits & (TRAIT_OFFSET | TRAIT_BIAS | TRAIT_COMPARE));
    if (traits & TRAIT_GRADIENTS) {
        bool packed = traits & TRAIT_G16 || (a16 && !has_dim);
        dwords += 2U * (packed ? (derivatives[dim] + 1U) / 2 : derivatives[dim]);
    }
    unsigned rest =
        (inst->op == IMAGE_GET_RESINFO ? 0U : coordinates[dim]) + !!(traits & TRAIT_LEVEL);
    return dwords + (a16 ? (rest + 1) / 2 : rest);
}

unsigned isa_unpacked_dwords(const Target *target, const IsaInst *inst) {
    if (!target_has(target, FEATURE_UNPACKED_D16))
        return 0;
    const char *channels = strstr(isa_info(inst->op)->name, "d16_format_x");
    if (channels)
        return (unsigned)strlen(strchr(channels, 'x'));
    IsaInst wide = *inst;
    wide.mods.flags &= ~(uint32_t)INST_D16;
    return inst->mods.flags & INST_D16 ? isa_image_data_dwords(&wide) : 0;
}
