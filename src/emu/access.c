/* The LDS, flat, global, scratch and scalar memory instructions. A vector access takes effect when
 * it is issued; waits.c keeps its result, and other waves, from relying on that. */
#include "emu/access.h"

#include <stdlib.h>

typedef struct NameWord {
    char text[10];
    Access meaning;
} NameWord;

static const NameWord name_words[] = {
    {"load", {.loads = true}},
    {"store", {.stores = true}},
    {"lds", {.to_lds = true}},
    {"d16", {.d16 = true}},
    {"hi", {.high = true}},
    {"addtid", {.by_lane = true}},
    {"2addr", {.pair_stride = 1}},
    {"stride64", {.pair_stride = 64}},
    {"ubyte", {.size = 1}},
    {"sbyte", {.size = 1, .element = ELEMENT_SIGNED}},
    {"ushort", {.size = 2}},
    {"sshort", {.size = 2, .element = ELEMENT_SIGNED}},
    {"dword", {.size = 4}},
    {"dwordx3", {.size = 12}},
    {"dwordx4", {.size = 16}},
    {"f16", {.size = 4, .element = ELEMENT_HALVES}},
    {"bf16", {.size = 4, .element = ELEMENT_BFLOATS}},
    {"x", {.components = 1}},
    {"xy", {.components = 2}},
    {"xyz", {.components = 3}},
    {"xyzw", {.components = 4}},
    {"swap", {.atomic = ATOMIC_SWAP}},
    {"storexchg", {.atomic = ATOMIC_SWAP}},
    {"cmpswap", {.atomic = ATOMIC_COMPARE_SWAP}},
    {"cmpstore", {.atomic = ATOMIC_COMPARE_SWAP}},
    {"add", {.atomic = ATOMIC_ADD}},
    {"sub", {.atomic = ATOMIC_SUB}},
    {"rsub", {.atomic = ATOMIC_REVERSE_SUB}},
    {"csub", {.atomic = ATOMIC_CLAMPED_SUB}},
    {"clamp", {.atomic = ATOMIC_CLAMPED_SUB}},
    {"cond", {.atomic = ATOMIC_CONDITIONAL_SUB}},
    {"fcmpswap", {.atomic = ATOMIC_COMPARE_SWAP, .element = ELEMENT_FLOAT}},
    {"fmin", {.atomic = ATOMIC_MIN, .element = ELEMENT_FLOAT}},
    {"fmax", {.atomic = ATOMIC_MAX, .element = ELEMENT_FLOAT}},
    {"flt", {.element = ELEMENT_FLOAT}},
    {"x2", {.size = 8}},
    {"inc", {.atomic = ATOMIC_INCREMENT}},
    {"dec", {.atomic = ATOMIC_DECREMENT}},
    {"min", {.atomic = ATOMIC_MIN}},
    {"max", {.atomic = ATOMIC_MAX}},
    {"umin", {.atomic = ATOMIC_MIN}},
    {"umax", {.atomic = ATOMIC_MAX}},
    {"smin", {.atomic = ATOMIC_MIN, .element = ELEMENT_SIGNED}},
    {"smax", {.atomic = ATOMIC_MAX, .element = ELEMENT_SIGNED}},
    {"and", {.atomic = ATOMIC_AND}},
    {"or", {.atomic = ATOMIC_OR}},
    {"xor", {.atomic = ATOMIC_XOR}},
    {"mskor", {.atomic = ATOMIC_MASK_OR}},
    {"wrap", {.atomic = ATOMIC_WRAP}},
    {"arrive", {.atomic = ATOMIC_ARRIVE}},
    {"append", {.atomic = ATOMIC_ADD, .size = 4}},
    {"consume", {.atomic = ATOMIC_SUB, .size = 4}},
};

static Access word_meaning(Str word) {
    for (unsigned i = 0; i < COUNT_OF(name_words); i++)
        if (word.at[0] == name_words[i].text[0] && str_is(word, name_words[i].text))
            return name_words[i].meaning;
    uint64_t bits;
    if (!strchr("buif", word.at[0]) || !str_to_u64((Str){word.at + 1, word.length - 1}, &bits))
        return (Access){0};
    Element element = word.at[0] == 'i'   ? ELEMENT_SIGNED
                      : word.at[0] == 'f' ? ELEMENT_FLOAT
                                          : ELEMENT_UNSIGNED;
    return (Access){.size = bits / 8, .element = element};
}

Access emu_access_describe(const Step *step) {
    /* Every field is a byte, and the largest meaning wins. */
    union {
        Access access;
        uint8_t fields[sizeof(Access)];
    } all = {{.to_lds = step->inst.mods.flags & INST_LDS}}, word;
    for (Str name = str_of(step->info->name); name.length;) {
        word.access = word_meaning(str_split(&name, '_'));
        for (unsigned i = 0; i < sizeof all.fields; i++)
            all.fields[i] = MAX(all.fields[i], word.fields[i]);
    }
    return all.access;
}

const Vgpr *emu_access_address(const Wave *wave, IsaOperand operand) {
    if (!is_vector_register(operand.reg))
        return NULL;
    const Vgpr *vgpr = wave_vgpr(wave, operand.reg);
    for (unsigned dword = 0; dword < operand.dwords; dword++)
        emu_wave_require_defined(wave, vgpr[dword].undefined & wave_exec(wave), "an address");
    return vgpr;
}

Queue emu_access_queue(const Wave *wave, const Step *step) {
    if (step->info->flags & ISA_ASYNC)
        return QUEUE_ASYNC;
    if ((step->info->flags & ISA_SAMPLES || step->inst.op == IMAGE_MSAA_LOAD) &&
        is_among(&wave->machine->target, SINCE_RDNA4))
        return QUEUE_SAMPLES;
    bool returns = step->inst.def_count || step->info->flags & ISA_SAMPLES || step->access.to_lds;
    return returns || !target_has(&wave->machine->target, FEATURE_STORE_COUNTER) ? QUEUE_MEMORY
                                                                                 : QUEUE_STORES;
}

void emu_access_read_resource(const Wave *wave, IsaOperand operand, uint32_t *words) {
    for (unsigned i = 0; i < operand.dwords; i++)
        words[i] = emu_scalar_read_defined(wave, (IsaOperand){operand.reg + i, 1, 0}, "a resource");
}

/* ---- LDS ---- */

static uint32_t lds_offset(const Step *step, unsigned part) {
    unsigned offsets = step->inst.mods.offset,
             stride = step->access.pair_stride * step->access.size;
    return stride ? (offsets >> 8 * part & 0xff) * stride : offsets & 0xffff;
}

/* Doing one part again after the other was refused is harmless, as the addresses are a copy. */
VECTORIZED static bool lds_at_once(Wave *wave, const Step *step, const uint32_t *bases) {
    Access access = step->access;
    uint64_t exec = wave_exec(wave);
    if (step->inst.mods.flags & INST_GDS || access.atomic == ATOMIC_ARRIVE)
        return false;
    for (unsigned part = 0; part < (access.pair_stride ? 2U : 1U); part++) {
        uint64_t addresses[MAX_LANES];
        uint32_t offset = lds_offset(step, part);
        for_whole_groups (group, lane, exec)
            addresses[lane] = bases[lane] + offset;
        IsaOperand data =
            access.loads ? step->inst.operands[0] : *step_source(step, !access.by_lane + part);
        data.reg += access.loads ? part * access.size / 4 : 0;
        if (!emu_spans_move(wave, SPACE_LDS, addresses, exec, data))
            return false;
    }
    return true;
}

static void lds_lane(Wave *wave, const Step *step, unsigned lane, uint32_t base) {
    Access access = step->access;
    unsigned size = access.size, first_data = !access.by_lane;
    bool gds = step->inst.mods.flags & INST_GDS;
    Data result = {0};
    for (unsigned part = 0; part < (access.pair_stride ? 2U : 1U); part++) {
        Place place = {(uint32_t)(base + lds_offset(step, part)), gds ? SPACE_GDS : SPACE_LDS};
        if (access.loads) {
            emu_access_load(wave, place, lane, &result, part * size, size);
            continue;
        }
        /* Only the arrival that follows asynchronous copies has no data; it counts one. */
        Data data =
            step_source_count(step) > first_data
                ? emu_access_read_registers(wave, *step_source(step, first_data + part), lane)
                : (Data){{{1}, {1}}};
        if (access.stores) {
            emu_access_store(wave, place, lane, &data, 0, size);
            continue;
        }
        Data second = step_source_count(step) > 2
                          ? emu_access_read_registers(wave, *step_source(step, 2), lane)
                          : data;
        for (Copy copy = VALUE; copy <= TWIN; copy++)
            memcpy(data.words[copy] + size / 4, second.words[copy], size);
        Data old = emu_access_atomic(wave, access, place, lane, &data);
        for (Copy copy = VALUE; copy <= TWIN; copy++)
            memcpy(result.words[copy] + part * size / 4, old.words[copy], size);
    }
    emu_access_deliver(wave, step, lane, &result);
}

/* Before gfx9, M0 limits LDS addresses, and their low bits are ignored; gfx6 checks them before it
 * adds the offset. */
static void check_early_lds(const Wave *wave, const Step *step, const uint32_t *bases) {
    uint32_t limit = emu_wave_m0(wave), offset = MAX(lds_offset(step, 0), lds_offset(step, 1));
    unsigned alignment = step->access.size == 12 ? 16 : step->access.size;
    for_each_lane (lane, step->inst.mods.flags & INST_GDS ? 0 : wave_exec(wave)) {
        if (bases[lane] + offset >= limit ||
            (is_among(&wave->machine->target, GCN1) && (int32_t)bases[lane] < 0))
            emu_wave_fault(wave, lane, "an LDS address is negative, or beyond the limit in M0");
        if ((bases[lane] + offset) & (alignment - 1))
            emu_wave_fault(wave, lane, "an LDS address is misaligned");
    }
}

static void lds_execute(Wave *wave, const Step *step) {
    const Vgpr *address =
        step->access.by_lane ? NULL : emu_access_address(wave, *step_source(step, 0));
    uint32_t base = step->inst.mods.flags & INST_GDS ? emu_wave_m0(wave) >> 16
                    : address                        ? 0
                                                     : emu_wave_m0(wave) & 0xffff;
    uint32_t bases[MAX_LANES];
    if (address)
        memcpy(bases, address->lanes[VALUE], sizeof bases);
    for (unsigned lane = 0; (base || !address) && lane < MAX_LANES; lane++)
        bases[lane] = base + (address ? bases[lane] : 4 * lane);
    if (is_among(&wave->machine->target, EARLY_GCN) && wave_exec(wave))
        check_early_lds(wave, step, bases);
    if (!lds_at_once(wave, step, bases))
        for_each_lane (lane, wave_exec(wave))
            lds_lane(wave, step, lane, bases[lane]);
    emu_waits_issue(wave, 1U << (step->info->flags & ISA_ASYNC ? QUEUE_ASYNC : QUEUE_LDS));
}

/* Each group of 16 lanes deals out its elements, one to a lane. `rows` has a spare dword. */
static inline void transpose(Words *rows, Words *columns, unsigned bits, unsigned count) {
    for (unsigned item = 0; item < count; item++)
        for (unsigned lane = 0; lane < MAX_LANES; lane++) {
            unsigned element = item * 16 + lane % 16, from = element % count * bits,
                     to = item * bits;
            unsigned row = lane - lane % 16 + element / count;
            uint64_t pair = rows[from / 32][row];
            if (32 % bits)
                pair |= (uint64_t)rows[from / 32 + 1][row] << 32;
            pair = (pair >> from % 32 & low_bits(bits)) << to % 32;
            columns[to / 32][lane] |= (uint32_t)pair;
            if (32 % bits)
                columns[to / 32 + 1][lane] |= pair >> 32;
        }
}

/* CDNA 4's transposing loads: an ordinary one, whose result is then rearranged. */
static void lds_load_transposed(Wave *wave, const Step *step) {
    IsaOperand result = step->inst.operands[0];
    Vgpr *vgprs = wave_vgpr(wave, result.reg);
    unsigned bits = step->access.transposed_bits;
    if (wave_exec(wave) != wave->machine->all_lanes)
        emu_wave_fault(wave, NO_LANE, "a transposing load needs all lanes");
    lds_execute(wave, step);
    Words rows[MAX_ACCESS_DWORDS], columns[2][MAX_ACCESS_DWORDS];
    bool undefined =
        (vgprs[0].undefined | vgprs[1].undefined | vgprs[result.dwords - 1].undefined) != 0;
    for (Copy copy = VALUE; copy <= (undefined ? TWIN : VALUE); copy++) {
        for (unsigned dword = 0; dword < result.dwords; dword++) {
            memcpy(rows[dword], vgprs[dword].lanes[VALUE], sizeof(Words));
            for_each_lane (lane, copy == TWIN ? vgprs[dword].undefined : 0)
                rows[dword][lane] = vgprs[dword].lanes[TWIN][lane];
        }
        memset(rows[result.dwords], 0, sizeof(Words));
        memset(columns[copy], 0, (result.dwords + 1U) * sizeof(Words));
        if (bits == 16)
            transpose(rows, columns[copy], 16, 4);
        else
            transpose(rows, columns[copy], bits, 32 * result.dwords / bits);
    }
    for (unsigned dword = 0; dword < result.dwords; dword++)
        emu_vgpr_write(vgprs + dword, UINT64_MAX, UINT32_MAX, columns[VALUE][dword],
                       undefined ? columns[TWIN][dword] : NULL);
}

/* ds_append and ds_consume. */
static void lds_count_lanes(Wave *wave, const Step *step) {
    uint64_t exec = wave_exec(wave);
    if (exec) {
        bool gds = step->inst.mods.flags & INST_GDS;
        uint32_t base = gds ? emu_wave_m0(wave) >> 16 : emu_wave_m0(wave) & 0xffff;
        Place place = {base + (step->inst.mods.offset & 0xffff), gds ? SPACE_GDS : SPACE_LDS};
        Data count = {{{population(exec)}, {population(exec)}}};
        Data old = emu_access_atomic(wave, step->access, place, trailing_zeros(exec), &count);
        for_each_lane (lane, exec)
            emu_access_deliver(wave, step, lane, &old);
    }
    emu_waits_issue(wave, 1 << QUEUE_LDS);
}

/* ds_ordered_count adds or swaps the first active lane's value. Waves already start in order. */
static void gds_count_in_order(Wave *wave, const Step *step) {
    uint64_t exec = wave_exec(wave);
    unsigned fields = step->inst.mods.offset, first = trailing_zeros(exec);
    if (exec) {
        Access access = {.size = 4, .atomic = fields >> 12 & 1 ? ATOMIC_SWAP : ATOMIC_ADD};
        Place place = {(emu_wave_m0(wave) >> 16) + (fields & 0xfc), SPACE_GDS};
        Data value = emu_access_read_registers(wave, *step_source(step, 0), first);
        Data old = emu_access_atomic(wave, access, place, first, &value);
        for_each_lane (lane, exec)
            emu_access_deliver(wave, step, lane, &old);
    }
    emu_waits_issue(wave, 1 << QUEUE_LDS);
}

/* The first eight registers have 32 bits, and the others 64. */
static void gds_count_streamout(Wave *wave, const Step *step) {
    uint64_t exec = wave_exec(wave);
    unsigned index = step->inst.mods.offset >> 2 & 15;
    uint64_t *counter = &wave->machine->streamout[index];
    Data old;
    for (Copy copy = VALUE; copy <= TWIN; copy++)
        memcpy(old.words[copy], counter, sizeof *counter);
    if (exec) {
        const Vgpr *data = emu_access_address(wave, *step_source(step, 0));
        uint64_t amount = data->lanes[VALUE][trailing_zeros(exec)];
        *counter += step->inst.op == DS_ADD_GS_REG_RTN ? amount : -amount;
        *counter &= low_bits(index < 8 ? 32 : 64);
    }
    for_each_lane (lane, exec)
        emu_access_deliver(wave, step, lane, &old);
    emu_waits_issue(wave, 1 << QUEUE_LDS);
}

/* Workgroups run one after another, so global wave synchronization could never complete. It is
 * counted for waits, but does not block. */
static void gds_synchronize(Wave *wave, const Step *step) {
    (void)step;
    emu_wave_m0(wave);
    emu_waits_issue(wave, 1 << QUEUE_LDS);
}

/* ---- Flat, global and scratch ---- */

/* Before gfx9 the register holds the bytes of a lane, and the wave's offset in units of 256. */
static void check_flat_scratch(const Wave *wave, unsigned lane) {
    const Target *target = &wave->machine->target;
    uint64_t expected = emu_memory_scratch_address(wave),
             actual =
                 wave_pair(wave, is_among(target, GCN2) ? REG_XNACK_MASK : REG_FLAT_SCRATCH, VALUE);
    if (is_among(target, EARLY_GCN))
        expected = (expected - SCRATCH_ADDRESS) >> 8 << 32 | wave->machine->private_bytes;
    else if (is_among(target, RDNA1_AND_2))
        actual = load_little_endian(wave->flat_scratch, sizeof actual);
    if (!target_has(target, FEATURE_ARCHITECTED_FLAT_SCRATCH) && actual != expected)
        emu_wave_fault(wave, lane, "FLAT_SCRATCH does not point to the wave's scratch");
}

static Place flat_place(const Wave *wave, const Step *step, unsigned lane, uint64_t address) {
    Place place = {address, SPACE_GLOBAL};
    int64_t offset = step->inst.mods.offset;
    /* The aperture is chosen before the offset is added. */
    if (step->info->format == FMT_FLAT)
        place = emu_memory_flat_place(wave, lane, address);
    /* Before RDNA 4 the registers of a scratch address are unsigned, and their sum does not wrap.
     */
    if (step->info->format == FMT_SCRATCH) {
        bool is_signed = is_among(&wave->machine->target, SINCE_RDNA4);
        place = (Place){is_signed ? (uint64_t)(int32_t)address : address, SPACE_PRIVATE};
    }
    place.address += offset;
    if (place.space == SPACE_PRIVATE)
        check_flat_scratch(wave, lane);
    return place;
}

/* RDNA 3 swizzles a scratch address wrongly if its two lowest bits carry when the vector part is
 * added. The manual does not say so; LLVM avoids it. */
static void check_scratch_carry(const Wave *wave, const Step *step, const Vgpr *vgpr,
                                uint64_t base) {
    if (step->info->format != FMT_SCRATCH || !vgpr || step_source(step, 1)->reg == REG_NONE ||
        !is_among(&wave->machine->target, RDNA3) || !(wave->machine->checks & EMU_CHECK_HAZARDS))
        return;
    for_each_lane (lane, wave_exec(wave))
        if (vgpr->lanes[VALUE][lane] % 4 + (base + step->inst.mods.offset) % 4 >= 4)
            emu_wave_fault(wave, lane, "a hazard: the low bits of a scratch address carry");
}

/* The sums of the registers, without the instruction's offset. */
VECTORIZED static void add_address_parts(const Wave *wave, const Step *step,
                                         uint64_t *restrict addresses) {
    IsaOperand vector_part = *step_source(step, 0);
    const Vgpr *vgpr = emu_access_address(wave, vector_part);
    uint64_t exec = wave_exec(wave), stride = step->access.by_lane ? 4 : 0;
    uint64_t base = emu_scalar_read_defined(wave, *step_source(step, 1), "an address");
    int64_t scale = step->inst.mods.flags & INST_SCALE_OFFSET ? step->access.size : 1;
    check_scratch_carry(wave, step, vgpr, base);
    if (vgpr && vector_part.dwords == 2)
        for_whole_groups (group, lane, exec)
            addresses[lane] =
                base + (vgpr[0].lanes[VALUE][lane] | (uint64_t)vgpr[1].lanes[VALUE][lane] << 32);
    else if (vgpr && is_among(&wave->machine->target, CDNA5))
        for_each_lane (lane, exec)
            addresses[lane] = base + (int32_t)vgpr->lanes[VALUE][lane] * scale;
    else if (vgpr)
        for_whole_groups (group, lane, exec)
            addresses[lane] = base + vgpr->lanes[VALUE][lane];
    else
        for_each_lane (lane, exec)
            addresses[lane] = base + stride * lane;
}

/* Serves if all lanes are in the space of the first. Returns the queues that it uses, or 0. */
VECTORIZED static unsigned flat_at_once(Wave *wave, const Step *step, const uint64_t *sums) {
    uint64_t exec = wave_exec(wave), addresses[MAX_LANES];
    unsigned first = trailing_zeros(exec);
    Place place = flat_place(wave, step, first, sums[first]);
    uint64_t change = place.address - sums[first];
    for_each_lane (lane, step->info->format == FMT_FLAT && place.space != SPACE_GLOBAL ? exec : 0)
        if ((sums[lane] ^ sums[first]) >> 32)
            return 0;
    for_whole_groups (group, lane, exec)
        addresses[lane] = sums[lane] + change;
    IsaOperand data = step->access.loads ? step->inst.operands[0] : *step_source(step, 2);
    if (!emu_spans_move(wave, place.space, addresses, exec, data))
        return 0;
    return 1U << (place.space == SPACE_LDS ? QUEUE_LDS : emu_access_queue(wave, step));
}

static void flat_execute(Wave *wave, const Step *step) {
    Access access = step->access;
    uint64_t exec = wave_exec(wave), sums[MAX_LANES];
    if (exec)
        add_address_parts(wave, step, sums);
    unsigned queues = exec ? flat_at_once(wave, step, sums) : 1U << emu_access_queue(wave, step);
    for_each_lane (lane, queues ? 0 : exec) {
        Place place = flat_place(wave, step, lane, sums[lane]);
        queues |= 1U << (place.space == SPACE_LDS ? QUEUE_LDS : emu_access_queue(wave, step));
        Data data =
            access.loads ? (Data){0} : emu_access_read_registers(wave, *step_source(step, 2), lane);
        if (access.loads)
            emu_access_load(wave, place, lane, &data, 0, access.size);
        else if (access.stores)
            emu_access_store(wave, place, lane, &data, 0, access.size);
        else
            data = emu_access_atomic(wave, access, place, lane, &data);
        emu_access_deliver(wave, step, lane, &data);
    }
    emu_waits_issue(wave, queues);
}

/* gfx1250's copies between global memory and LDS, which add the offset to both addresses. */
static void copy_asynchronously(Wave *wave, const Step *step) {
    uint64_t sums[MAX_LANES];
    const Vgpr *local = emu_access_address(wave, *step_source(step, 2));
    if (wave_exec(wave))
        add_address_parts(wave, step, sums);
    for_each_lane (lane, wave_exec(wave)) {
        Place places[2] = {flat_place(wave, step, lane, sums[lane]),
                           {local->lanes[VALUE][lane] + step->inst.mods.offset, SPACE_LDS}};
        Data data;
        emu_access_load(wave, places[!step->access.to_lds], lane, &data, 0, step->access.size);
        emu_access_store(wave, places[step->access.to_lds], lane, &data, 0, step->access.size);
    }
    emu_waits_issue(wave, 1 << QUEUE_ASYNC);
}

/* ---- Scalar loads ---- */

static void scalar_load(Wave *wave, const Step *step) {
    static const uint32_t zero;
    IsaOperand base = *step_source(step, 0), result = step->inst.operands[0];
    uint64_t offset = emu_scalar_read_defined(wave, *step_source(step, 1), "an address");
    offset *= step->inst.mods.flags & INST_SCALE_OFFSET ? step->access.size : 1;
    offset += (uint64_t)(int64_t)step->inst.mods.offset;
    uint32_t words[4];
    uint64_t address, size = step->access.size;
    if (base.dwords == 4) {
        emu_access_read_resource(wave, base, words);
        BufferExtent extent = emu_buffer_extent(wave, words);
        uint64_t limit =
            extent.records * (is_among(&wave->machine->target, CDNA5) ? 1 : MAX(extent.stride, 1));
        offset = (uint32_t)offset & -(uint32_t)MIN(size, 4);
        size = offset < limit ? MIN(size, align_up(limit - offset, 4)) : 0;
        address = extent.base + offset;
    } else {
        address = emu_scalar_read_defined(wave, base, "an address") + offset;
    }
    if (size && address % MIN(size, 4))
        emu_wave_fault(wave, NO_LANE, "the address of a scalar load is misaligned");
    for (unsigned first = 0, piece; first < size; first += piece) {
        Place place = {address + first, SPACE_GLOBAL};
        piece = access_contiguous(wave, place, size - first);
        emu_waits_issue_scalar(wave, (IsaOperand){result.reg + first / 4, (piece + 3) / 4, 0},
                               emu_memory_bytes(wave, place, NO_LANE, piece, false));
    }
    for (unsigned dword = (size + 3) / 4; dword < result.dwords; dword++)
        emu_waits_issue_scalar(wave, (IsaOperand){result.reg + dword, 1, 0},
                               (Bytes){(uint8_t *)&zero, NULL, sizeof zero});
    emu_waits_issue(wave, 1 << QUEUE_SCALAR);
}

void emu_access_prepare(Step *step) {
    Access access = step->access = emu_access_describe(step);
    unsigned op = step->inst.op;
    if (step->info->format == FMT_IMAGE) {
        emu_image_prepare(step);
        return;
    }
    if (step->info->flags & ISA_ASYNC && step->unit == UNIT_MEMORY) {
        step->access.to_lds = access.loads;
        step->execute = copy_asynchronously;
        return;
    }
    const char *transposed = strstr(step->info->name, "_tr_b");
    if (transposed && step->info->format == FMT_DS) {
        step->access = (Access){.size = 4 * step->inst.operands[0].dwords,
                                .loads = true,
                                .transposed_bits = strtoul(transposed + strlen("_tr_b"), NULL, 10)};
        step->execute = lds_load_transposed;
        return;
    }
    if (op == DS_ADD_GS_REG_RTN || op == DS_SUB_GS_REG_RTN) {
        step->access.size = 8;
        step->execute = gds_count_streamout;
        return;
    }
    if (op == DS_ORDERED_COUNT || str_starts_with(str_of(step->info->name), "ds_gws_")) {
        step->access.size = 4;
        step->execute = op == DS_ORDERED_COUNT ? gds_count_in_order : gds_synchronize;
        return;
    }
    if (!(access.size || access.components) || !(access.loads || access.stores || access.atomic) ||
        (access.to_lds && !access.loads) || step->info->flags & ISA_CROSS_LANE ||
        strstr(step->info->name, "_src2_") || op == GLOBAL_ATOMIC_ORDERED_ADD_B64)
        return;
    if (access.components)
        step->access.size = access.components * (access.d16 ? 2 : 4);
    switch (step->info->format) {
    case FMT_SMEM:
        if (access.loads && !strstr(step->info->name, "scratch"))
            step->execute = scalar_load;
        break;
    case FMT_DS:
        step->execute = op == DS_APPEND || op == DS_CONSUME ? lds_count_lanes : lds_execute;
        break;
    case FMT_BUFFER:
    case FMT_TBUFFER:
        step->execute = emu_buffer_execute;
        break;
    default:
        step->execute = flat_execute;
    }
}
