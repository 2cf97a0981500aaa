/* Buffer instructions: addressing and range checks by a resource (Vega 8.1.5, RDNA 3 9.4). */
#include "emu/access.h"

/* The checks that RDNA selects in the resource; gfx9 infers one of the middle three. The last
 * two are gfx1250's, which counts the bytes of all records. */
typedef enum RangeCheck {
    RANGE_RECORD,
    RANGE_INDEX,
    RANGE_NONE,
    RANGE_BYTES,
    RANGE_WHOLE,
    RANGE_WHOLE_AND_RECORD
} RangeCheck;

typedef struct BufferView {
    uint64_t base, records;
    uint32_t stride, index_stride;
    uint32_t element_bytes; /* 0 unless swizzled */
    RangeCheck check;
    bool adds_lane;
    TexelFormat format;
} BufferView;

enum { SELECT_IDENTITY = 07654 };

BufferExtent emu_buffer_extent(const Wave *wave, const uint32_t resource[4]) {
    static const uint8_t stride_scales[] = {1, 4, 8, 32};
    uint64_t low = load_little_endian(resource, 8), high = load_little_endian(resource + 2, 8);
    if (!is_among(&wave->machine->target, CDNA5))
        return (BufferExtent){low & low_bits(48), resource[2], resource[1] >> 16 & 0x3fff};
    return (BufferExtent){low & low_bits(57), (low >> 57 | high << 7) & low_bits(45),
                          (resource[3] >> 12 & 0x3fff) * stride_scales[resource[3] >> 26 & 3]};
}

static BufferView read_view(const Wave *wave, const Step *step) {
    uint32_t words[4];
    emu_access_read_resource(wave, *step_source(step, 1), words);
    uint32_t offset = emu_scalar_read_defined(wave, *step_source(step, 2), "an address");
    BufferExtent extent = emu_buffer_extent(wave, words);
    if (is_among(&wave->machine->target, CDNA5)) {
        bool swizzles = words[3] >> 28 & 1;
        return (BufferView){extent.base + offset,
                            extent.records - MIN(offset, extent.records),
                            extent.stride,
                            .index_stride = 32,
                            .element_bytes = swizzles ? 16 : 0,
                            .check = swizzles ? RANGE_NONE : RANGE_WHOLE + (words[3] >> 29 & 1)};
    }
    BufferView view = {extent.base + offset, extent.records, extent.stride,
                       .index_stride = 8U << (words[3] >> 21 & 3), .adds_lane = words[3] >> 23 & 1};
    unsigned format, swizzle = words[1] >> 30;
    if (target_has(&wave->machine->target, FEATURE_WORKGROUP_PROCESSOR)) {
        bool older = is_among(&wave->machine->target, RDNA1_AND_2);
        format = words[3] >> 12 & (older ? 127 : 63);
        swizzle >>= older;
        view.element_bytes = swizzle == 3 ? 16 : swizzle ? 4 : 0;
        view.check = words[3] >> 28 & 3;
        if (view.check == RANGE_BYTES && swizzle && view.stride)
            view.check = RANGE_RECORD;
    } else {
        bool indexed = step->inst.mods.flags & INST_IDXEN;
        format = (words[3] >> 15 & 15) | (words[3] >> 12 & 7) << 4;
        unsigned element =
            is_among(&wave->machine->target, EARLY_GCN) ? 2U << (words[3] >> 19 & 3) : 4;
        view.element_bytes = swizzle & 2 ? element : 0;
        view.check = view.adds_lane && !indexed ? RANGE_NONE
                     : indexed && view.stride   ? RANGE_INDEX
                                                : RANGE_BYTES;
    }
    if (step->inst.mods.flags & INST_ADDR64)
        view.check = RANGE_NONE;
    if (view.check == RANGE_BYTES)
        view.records -= MIN(offset, view.records);
    if (step->info->format == FMT_TBUFFER)
        view.format = texel_format(wave, step->inst.mods.format, SELECT_IDENTITY);
    else if (step->access.components)
        view.format = texel_format(wave, format, words[3] & 0xfff);
    return view;
}

/* False if the bytes are out of range. */
static inline bool locate(const BufferView *view, uint32_t index, uint32_t offset, unsigned size,
                          Place *place) {
    uint64_t end = (uint64_t)offset + size, element = view->element_bytes;
    uint64_t within = (uint64_t)index * view->stride + offset;
    if (element)
        within =
            ((uint64_t)(index / view->index_stride) * view->stride + offset / element * element) *
                view->index_stride +
            index % view->index_stride * element + offset % element;
    *place = (Place){view->base + (uint32_t)within, SPACE_GLOBAL};
    if (view->check == RANGE_BYTES)
        return end <= view->records;
    if (view->check >= RANGE_WHOLE)
        return within + size <= view->records &&
               (view->check == RANGE_WHOLE || end <= view->stride);
    if (view->check == RANGE_NONE)
        return true;
    return index < view->records && (view->check == RANGE_INDEX || end <= view->stride);
}

static void move_texel(Wave *wave, const Step *step, unsigned lane, TexelFormat format,
                       const Place *place, Data *data) {
    Access access = step->access;
    if (access.loads) {
        *data = texel_load(wave, format, place, lane);
        if (access.d16)
            *data = texel_pack(wave, format, data);
        return;
    }
    if (access.d16)
        *data = texel_unpack(wave, format, data);
    for (unsigned i = access.components; i < MAX_ACCESS_DWORDS; i++)
        data->words[VALUE][i] = data->words[TWIN][i] = 0;
    if (place)
        texel_store(wave, format, *place, lane, data);
}

static void buffer_lane(Wave *wave, const Step *step, const BufferView *view, unsigned lane,
                        uint32_t index, uint32_t offset) {
    Access access = step->access;
    Data data =
        access.loads ? (Data){0} : emu_access_read_registers(wave, *step_source(step, 3), lane);
    Place place;
    if (access.components) {
        bool inside = locate(view, index, offset, texel_bytes(view->format), &place);
        move_texel(wave, step, lane, view->format, inside ? &place : NULL, &data);
    } else if (access.atomic) {
        bool inside = locate(view, index, offset, access.size, &place);
        data = inside ? emu_access_atomic(wave, access, place, lane, &data) : (Data){0};
    } else {
        /* Each dword is checked and swizzled by itself. */
        for (unsigned first = 0, size; first < access.size; first += size) {
            size = MIN(access.size - first, view->element_bytes ? 4 - (offset + first) % 4 : 4);
            if (!locate(view, index, offset + first, size, &place))
                continue;
            if (access.loads)
                emu_access_load(wave, place, lane, &data, first, size);
            else
                emu_access_store(wave, place, lane, &data, first, size);
        }
    }
    emu_access_deliver(wave, step, lane, &data);
}

typedef struct BufferLanes {
    Words indices, offsets;
    const Vgpr *wide; /* added to the base, with addr64 */
} BufferLanes;

static uint64_t wide_address(const BufferLanes *lanes, unsigned lane) {
    const Vgpr *pair = lanes->wide;
    return pair ? pair[0].lanes[VALUE][lane] | (uint64_t)pair[1].lanes[VALUE][lane] << 32 : 0;
}

/* The resource of scratch swizzles as private memory is stored here. */
static bool scratch_at_once(Wave *wave, const Step *step, const BufferView *view,
                            const BufferLanes *lanes, IsaOperand data) {
    uint64_t start = view->base - emu_memory_scratch_address(wave), addresses[MAX_LANES];
    uint64_t row = wave->machine->lanes, exec = wave_exec(wave);
    if (view->element_bytes != 4 || view->index_stride != row || !view->adds_lane ||
        view->check != RANGE_NONE || step->inst.mods.flags & (INST_IDXEN | INST_ADDR64) ||
        start > UINT32_MAX || start % (4 * row))
        return false;
    start /= row;
    for_whole_groups (group, lane, exec)
        addresses[lane] = start + lanes->offsets[lane];
    return emu_spans_move(wave, SPACE_PRIVATE, addresses, exec, data);
}

/* Serves if each lane is wholly in range or wholly out. */
static bool at_once(Wave *wave, const Step *step, const BufferView *view,
                    const BufferLanes *lanes) {
    Access access = step->access;
    IsaOperand data = access.loads ? step->inst.operands[0] : *step_source(step, 3);
    if (step->inst.mods.flags & INST_TFE)
        return false;
    if (view->element_bytes)
        return scratch_at_once(wave, step, view, lanes, data);
    uint64_t addresses[MAX_LANES], outside = 0, exec = wave_exec(wave);
    for_each_lane (lane, exec) {
        Place place;
        uint32_t index = lanes->indices[lane], offset = lanes->offsets[lane];
        if (offset + access.size < offset)
            return false;
        if (locate(view, index, offset, access.size, &place))
            addresses[lane] = place.address + wide_address(lanes, lane);
        else if (locate(view, index, offset, MIN(access.size, 4), &place))
            return false;
        else
            outside |= lane_bit(lane);
    }
    if (!emu_spans_move(wave, SPACE_GLOBAL, addresses, exec & ~outside, data))
        return false;
    static const Words zeros;
    bool keeps = access.d16 && access_keeps_other_half(wave);
    for (unsigned dword = 0; step->inst.def_count && dword < data.dwords; dword++)
        emu_vgpr_write(wave_vgpr(wave, step->inst.operands[0].reg) + dword, outside,
                       keeps ? 0xffffU << 16 * access.high : UINT32_MAX, zeros, NULL);
    return true;
}

static void read_lanes(const Wave *wave, const Step *step, const BufferView *view,
                       BufferLanes *restrict lanes) {
    static const Words zeros;
    unsigned flags = step->inst.mods.flags;
    const Vgpr *address = emu_access_address(wave, *step_source(step, 0));
    bool indexed = flags & INST_IDXEN && address;
    const uint32_t *indices = indexed ? address->lanes[VALUE] : zeros;
    const uint32_t *offsets = flags & INST_OFFEN && address ? address[indexed].lanes[VALUE] : zeros;
    uint32_t added = ones_if(view->adds_lane), offset = step->inst.mods.offset;
    lanes->wide = flags & INST_ADDR64 ? address : NULL;
    for (uint32_t lane = 0; lane < MAX_LANES; lane++) {
        lanes->indices[lane] = indices[lane] + (lane & added);
        lanes->offsets[lane] = offsets[lane] + offset;
    }
}

/* Before gfx9, a swizzled access must be aligned. */
static void check_alignment(const Wave *wave, const Step *step, const BufferView *view,
                            const BufferLanes *lanes) {
    if (step->access.components || !view->element_bytes ||
        !is_among(&wave->machine->target, EARLY_GCN))
        return;
    for_each_lane (lane, wave_exec(wave)) {
        Place place;
        if (locate(view, lanes->indices[lane], lanes->offsets[lane], 1, &place) &&
            place.address & (MIN(step->access.size, 4U) - 1))
            emu_wave_fault(wave, lane, "the address of a buffer access is misaligned");
    }
}

void emu_buffer_execute(Wave *wave, const Step *step) {
    if (wave_exec(wave)) {
        BufferView view = read_view(wave, step);
        BufferLanes lanes;
        read_lanes(wave, step, &view, &lanes);
        check_alignment(wave, step, &view, &lanes);
        uint64_t base = view.base;
        for_each_lane (lane, at_once(wave, step, &view, &lanes) ? 0 : wave_exec(wave)) {
            view.base = base + wide_address(&lanes, lane);
            buffer_lane(wave, step, &view, lane, lanes.indices[lane], lanes.offsets[lane]);
        }
    }
    emu_waits_issue(wave, 1U << emu_access_queue(wave, step));
}
