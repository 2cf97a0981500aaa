/* The instructions that move values between lanes, and the few others that fit no lane loop. */
#include "emu/machine.h"

enum {
    DPP_ROW_LEFT = 0x100,
    DPP_ROW_RIGHT = 0x110,
    DPP_ROW_ROTATE = 0x120,
    DPP_WAVE_LEFT = 0x130,
    DPP_WAVE_ROTATE_LEFT = 0x134,
    DPP_WAVE_RIGHT = 0x138,
    DPP_WAVE_ROTATE_RIGHT = 0x13c,
    DPP_MIRROR = 0x140,
    DPP_HALF_MIRROR = 0x141,
    DPP_BROADCAST_15 = 0x142,
    DPP_BROADCAST_31 = 0x143,
    DPP_ROW_SHARE = 0x150,
    DPP_ROW_XOR = 0x160
};

enum { SWIZZLE_QUADS = 0x8000, SWIZZLE_ROTATE = 0xc000, SWIZZLE_FFT = 0xe000 };

static unsigned quad_source(unsigned selectors, unsigned lane) {
    return (lane & ~3U) | (selectors >> 2 * (lane & 3) & 3);
}

unsigned emu_cross_lane_source(const IsaMods *mods, unsigned lane) {
    if (mods->encoding == ENC_DPP8 || mods->encoding == ENC_LONG_DPP8)
        return (lane & ~7U) | (mods->dpp8 >> 3 * (lane & 7) & 7);
    unsigned control = mods->dpp.control, amount = control & 15, row = lane & ~15U;
    if (control < DPP_ROW_LEFT)
        return quad_source(control, lane);
    switch (control - amount) {
    case DPP_ROW_LEFT:
        return lane + amount < row + 16 ? lane + amount : NO_LANE;
    case DPP_ROW_RIGHT:
        return lane >= row + amount ? lane - amount : NO_LANE;
    case DPP_ROW_ROTATE:
        return row | ((lane - amount) & 15);
    case DPP_ROW_SHARE:
        return row | amount;
    case DPP_ROW_XOR:
        return lane ^ amount;
    }
    switch (control) {
    case DPP_WAVE_LEFT:
        return lane + 1;
    case DPP_WAVE_ROTATE_LEFT:
        return (lane + 1) % MAX_LANES;
    case DPP_WAVE_RIGHT:
        return lane ? lane - 1 : NO_LANE;
    case DPP_WAVE_ROTATE_RIGHT:
        return (lane - 1) % MAX_LANES;
    case DPP_MIRROR:
        return lane ^ 15;
    case DPP_HALF_MIRROR:
        return lane ^ 7;
    case DPP_BROADCAST_15:
        return row ? row - 1 : NO_LANE;
    case DPP_BROADCAST_31:
        return lane >= 32 ? 31 : NO_LANE;
    }
    return NO_LANE;
}

static unsigned swizzle_source(unsigned pattern, unsigned lane) {
    unsigned mask = pattern & 31, middle = pattern >> 5 & 31, from;
    if (pattern >= SWIZZLE_FFT)
        from = number_reverse(lane, 5) >> population(mask) | (lane & mask);
    else if (pattern >= SWIZZLE_ROTATE)
        from = (lane & mask) | ((pattern >> 10 & 1 ? lane - middle : lane + middle) & ~mask);
    else if (pattern >= SWIZZLE_QUADS)
        from = quad_source(pattern, lane);
    else
        from = ((lane & mask) | middle) ^ (pattern >> 10 & 31);
    return (lane & 32) | (from & 31);
}

static Vgpr *source_vgpr(const Wave *wave, const Step *step, unsigned index) {
    return wave_vgpr(wave, step_source(step, index)->reg);
}

static void read_lane(Wave *wave, const Step *step) {
    uint64_t values[2];
    for (Copy copy = VALUE; copy <= TWIN; copy++) {
        unsigned lane = step->inst.op == V_READLANE_B32
                            ? emu_scalar_read(wave, *step_source(step, 1), ISA_B32, copy)
                            : trailing_zeros(wave_exec(wave));
        values[copy] = vgpr_get(source_vgpr(wave, step, 0), lane % wave->machine->lanes, copy);
    }
    emu_scalar_write(wave, step->inst.operands[0], values);
}

static void write_lane(Wave *wave, const Step *step) {
    unsigned lane = emu_scalar_read_defined(wave, *step_source(step, 1), "the lane number");
    vgpr_set(wave_vgpr(wave, step->inst.operands[0].reg), lane % wave->machine->lanes,
             emu_scalar_read(wave, *step_source(step, 0), ISA_B32, VALUE),
             emu_scalar_read(wave, *step_source(step, 0), ISA_B32, TWIN));
}

/* Before RDNA 4, RDNA permutes each half of a wave by itself. */
static unsigned permuted_span(const Wave *wave) {
    return is_among(&wave->machine->target, RDNA1_AND_2 | RDNA3) ? 32 : wave->machine->lanes;
}

static unsigned addressed_lane(const Wave *wave, const Step *step, unsigned lane, Copy copy) {
    unsigned span = permuted_span(wave);
    uint32_t address = vgpr_get(source_vgpr(wave, step, 0), lane, copy) + step->inst.mods.offset;
    return (lane & ~(span - 1)) | (address / 4 & (span - 1));
}

/* gfx1250's shuffles within groups of lanes, whose width is a power of two. */
static unsigned shuffled_lane(unsigned op, unsigned lane, uint32_t amount, uint32_t width) {
    unsigned within = lane & (width - 1), first = lane - within;
    if (op == V_PERMLANE_BCAST_B32)
        return (first + (amount & (width - 1))) % GROUP_LANES;
    if (op == V_PERMLANE_UP_B32)
        return within < amount ? lane : lane - amount;
    uint64_t from = op == V_PERMLANE_DOWN_B32 ? (uint64_t)lane + amount : lane ^ amount;
    return from < MIN((uint64_t)first + width, GROUP_LANES) ? from : lane;
}

static bool is_shuffle(unsigned op) {
    return op == V_PERMLANE_BCAST_B32 || op == V_PERMLANE_UP_B32 || op == V_PERMLANE_DOWN_B32 ||
           op == V_PERMLANE_XOR_B32;
}

static unsigned gather_source(const Wave *wave, const Step *step, unsigned lane, Copy copy) {
    switch (step->inst.op) {
    case DS_SWIZZLE_B32:
        return swizzle_source(step->inst.mods.offset & 0xffff, lane);
    case V_PERMLANE16_VAR_B32:
    case V_PERMLANEX16_VAR_B32:
        return ((lane & ~15U) ^ (step->inst.op == V_PERMLANEX16_VAR_B32 ? 16 : 0)) |
               (vgpr_get(source_vgpr(wave, step, 1), lane, copy) & 15);
    case DS_BPERMUTE_B32:
    case DS_BPERMUTE_FI_B32:
        return addressed_lane(wave, step, lane, copy);
    case V_PERMLANE64_B32:
        return (lane ^ 32) % wave->machine->lanes;
    }
    if (is_shuffle(step->inst.op))
        return shuffled_lane(step->inst.op, lane,
                             emu_scalar_read(wave, *step_source(step, 1), ISA_B32, copy),
                             emu_scalar_read(wave, *step_source(step, 2), ISA_B32, copy));
    uint32_t selectors = emu_scalar_read(wave, *step_source(step, lane & 8 ? 2 : 1), ISA_B32, copy);
    unsigned row = (lane & ~15U) ^ (step->inst.op == V_PERMLANEX16_B32 ? 16 : 0);
    return row | (selectors >> 4 * (lane & 7) & 15);
}

static void gather(Wave *wave, const Step *step) {
    unsigned op = step->inst.op, flags = step->inst.mods.flags;
    bool in_lds = step->unit == UNIT_LDS;
    bool fetches_inactive = op == V_PERMLANE64_B32 || is_shuffle(op) || op == DS_BPERMUTE_FI_B32 ||
                            flags & INST_FETCH_INACTIVE || step_source(step, 0)->mods & MOD_HI;
    bool zeroes = in_lds || flags & INST_BOUND_CTRL || step_source(step, 1)->mods & MOD_HI;
    const Vgpr *data = source_vgpr(wave, step, op == DS_BPERMUTE_B32 || op == DS_BPERMUTE_FI_B32);
    Vgpr *result = wave_vgpr(wave, step->inst.operands[0].reg);
    uint64_t exec = wave_exec(wave);
    uint32_t words[2][MAX_LANES];
    bool undefined = !zeroes && result->undefined & exec;
    for (unsigned i = 0; i < step_source_count(step); i++) {
        IsaOperand source = *step_source(step, i);
        undefined |= is_vector_register(source.reg)
                         ? wave_vgpr(wave, source.reg)->undefined != 0
                         : emu_scalar_read(wave, source, ISA_B32, VALUE) !=
                               emu_scalar_read(wave, source, ISA_B32, TWIN);
    }
    for (Copy copy = VALUE; copy <= (undefined ? TWIN : VALUE); copy++)
        for_each_lane (lane, exec) {
            unsigned from = gather_source(wave, step, lane, copy);
            words[copy][lane] = fetches_inactive || exec >> from & 1 ? vgpr_get(data, from, copy)
                                : zeroes                             ? 0
                                                                     : vgpr_get(result, lane, copy);
        }
    emu_vgpr_write(result, exec, UINT32_MAX, words[VALUE], undefined ? words[TWIN] : NULL);
    if (in_lds)
        emu_waits_issue(wave, 1 << QUEUE_LDS);
}

/* ds_bpermute_b32 mostly runs in all lanes, on values that are defined. */
static void gather_by_address(Wave *wave, const Step *step) {
    const Vgpr *addresses = source_vgpr(wave, step, 0), *data = source_vgpr(wave, step, 1);
    const Machine *machine = wave->machine;
    if (wave_exec(wave) != machine->all_lanes || addresses->undefined || data->undefined) {
        gather(wave, step);
        return;
    }
    Words words;
    unsigned within = permuted_span(wave) - 1, offset = step->inst.mods.offset;
    for (unsigned lane = 0; lane < machine->lanes; lane++)
        words[lane] = data->lanes[VALUE][(lane & ~within) |
                                         ((addresses->lanes[VALUE][lane] + offset) / 4 & within)];
    emu_vgpr_write(wave_vgpr(wave, step->inst.operands[0].reg), machine->all_lanes, UINT32_MAX,
                   words, NULL);
    emu_waits_issue(wave, 1 << QUEUE_LDS);
}

static void scatter(Wave *wave, const Step *step) {
    uint32_t words[2][MAX_LANES] = {0};
    for (Copy copy = VALUE; copy <= TWIN; copy++)
        for_each_lane (lane, wave_exec(wave))
            words[copy][addressed_lane(wave, step, lane, copy)] =
                vgpr_get(source_vgpr(wave, step, 1), lane, copy);
    emu_vgpr_write(wave_vgpr(wave, step->inst.operands[0].reg), wave_exec(wave), UINT32_MAX,
                   words[VALUE], words[TWIN]);
    emu_waits_issue(wave, 1 << QUEUE_LDS);
}

static void swap(Wave *wave, const Step *step) {
    const IsaOperand *operands = step->inst.operands;
    Vgpr *vgprs[2] = {wave_vgpr(wave, operands[0].reg), wave_vgpr(wave, operands[1].reg)};
    uint32_t mask = step->info->slots[0].type == ISA_B16 ? 0xffff : UINT32_MAX;
    unsigned shifts[2] = {operands[0].mods & MOD_HI ? 16 : 0, operands[1].mods & MOD_HI ? 16 : 0};
    for_each_lane (lane, wave_exec(wave)) {
        uint32_t change[2];
        for (Copy copy = VALUE; copy <= TWIN; copy++)
            change[copy] = (vgpr_get(vgprs[0], lane, copy) >> shifts[0] ^
                            vgpr_get(vgprs[1], lane, copy) >> shifts[1]) &
                           mask;
        for (unsigned i = 0; i < 2; i++)
            vgpr_set(vgprs[i], lane, vgpr_get(vgprs[i], lane, VALUE) ^ change[VALUE] << shifts[i],
                     vgpr_get(vgprs[i], lane, TWIN) ^ change[TWIN] << shifts[i]);
    }
}

/* Exchanges the odd rows, or the upper half, of one register with the even ones of another. */
static void swap_rows(Wave *wave, const Step *step) {
    unsigned distance = step->inst.op == V_PERMLANE16_SWAP_B32 ? 16 : 32;
    Vgpr *vgprs[2] = {wave_vgpr(wave, step->inst.operands[0].reg),
                      wave_vgpr(wave, step->inst.operands[1].reg)};
    Vgpr old[2] = {*vgprs[0], *vgprs[1]};
    for_each_lane (lane, wave_exec(wave)) {
        unsigned to = !(lane & distance), from = lane ^ distance;
        vgpr_set(vgprs[to], lane, vgpr_get(&old[!to], from, VALUE),
                 vgpr_get(&old[!to], from, TWIN));
    }
}

static uint64_t read_source(const Wave *wave, unsigned index, unsigned lane, Copy copy) {
    IsaOperand operand = *step_source(wave->step, index);
    if (!is_vector_register(operand.reg))
        return emu_scalar_read(wave, operand, ISA_TUPLE, copy);
    const Vgpr *vgpr = wave_vgpr(wave, operand.reg);
    return vgpr_get(vgpr, lane, copy) | (uint64_t)vgpr_get(vgpr + operand.dwords - 1, lane, copy)
                                            << 32;
}

/* v_mqsad_u32_u8, whose four results are too many for a lane loop. */
static void sum_masked_distances(Wave *wave, const Step *step) {
    Vgpr *results = wave_vgpr(wave, step->inst.operands[0].reg);
    for_each_lane (lane, wave_exec(wave))
        for (unsigned i = 0; i < 4; i++) {
            uint32_t sums[2];
            for (Copy copy = VALUE; copy <= TWIN; copy++) {
                uint32_t bytes = read_source(wave, 0, lane, copy) >> 8 * i;
                uint64_t sum = number_distance(bytes, read_source(wave, 1, lane, copy), 8, true) +
                               vgpr_get(source_vgpr(wave, step, 2) + i, lane, copy);
                sums[copy] = step->inst.mods.flags & INST_CLAMP ? MIN(sum, UINT32_MAX) : sum;
            }
            vgpr_set(results + i, lane, sums[VALUE], sums[TWIN]);
        }
}

void emu_cross_lane_prepare(Step *step) {
    switch (step->inst.op) {
    case V_READLANE_B32:
    case V_READFIRSTLANE_B32:
        step->execute = read_lane;
        break;
    case V_WRITELANE_B32:
        step->execute = write_lane;
        break;
    case V_PERMLANE_BCAST_B32:
    case V_PERMLANE_UP_B32:
    case V_PERMLANE_DOWN_B32:
    case V_PERMLANE_XOR_B32:
    case V_PERMLANE16_B32:
    case V_PERMLANEX16_B32:
    case V_PERMLANE64_B32:
    case DS_SWIZZLE_B32:
    case V_PERMLANE16_VAR_B32:
    case V_PERMLANEX16_VAR_B32:
        step->execute = gather;
        break;
    case DS_BPERMUTE_B32:
    case DS_BPERMUTE_FI_B32:
        step->execute = gather_by_address;
        break;
    case DS_PERMUTE_B32:
        step->execute = scatter;
        break;
    case V_MQSAD_U32_U8:
        step->execute = sum_masked_distances;
        break;
    case V_PERMLANE16_SWAP_B32:
    case V_PERMLANE32_SWAP_B32:
        step->execute = swap_rows;
        break;
    case V_SWAP_B32:
    case V_SWAP_B16:
        step->execute = swap;
        break;
    }
}
