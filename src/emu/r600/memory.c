/* The local data share, fetches, and writes to a random access target. Every access must be
 * aligned and lie within its buffer. A write takes effect at once; only what an atomic returns
 * must be waited for. Exports go to the report. */
#include "emu/r600/machine.h"

static uint32_t load_bytes(const uint8_t *bytes, unsigned size) {
    uint32_t value = 0;
    while (size--)
        value = value << 8 | bytes[size];
    return value;
}

static void store_bytes(uint8_t *bytes, unsigned size, uint32_t value) {
    for (unsigned i = 0; i < size; i++)
        bytes[i] = (uint8_t)(value >> 8 * i);
}

/* `other` is what a compare-and-swap expects, or the mask of RAT_MSKOR. */
static uint32_t updated(unsigned operation, uint32_t old, uint32_t value, uint32_t other) {
    switch (operation) {
    case RAT_CMPXCHG_INT:
        return old == other ? value : old;
    case RAT_ADD:
        return old + value;
    case RAT_SUB:
        return old - value;
    case RAT_MIN_INT:
        return (int32_t)value < (int32_t)old ? value : old;
    case RAT_MIN_UINT:
        return MIN(old, value);
    case RAT_MAX_INT:
        return (int32_t)value > (int32_t)old ? value : old;
    case RAT_MAX_UINT:
        return MAX(old, value);
    case RAT_AND:
        return old & value;
    case RAT_OR:
        return old | value;
    case RAT_XOR:
        return old ^ value;
    case RAT_MSKOR:
        return (old & ~other) | value;
    case RAT_INC_UINT:
        return old >= value ? 0 : old + 1;
    case RAT_DEC_UINT:
        return !old || old > value ? value : old - 1;
    default:
        return value;
    }
}

/* ---- The local data share ---- */

typedef struct LdsAccess {
    uint8_t operation; /* as on a RAT; 0 only reads */
    uint8_t size;
    bool is_signed;
} LdsAccess;

#define BOTH(name, operation)                                                                      \
    [R600_LDS_##name] = {RAT_##operation, 4, false},                                               \
    [R600_LDS_##name##_RET] = {RAT_##operation, 4, false}

static const LdsAccess lds_accesses[R600_OP_COUNT] = {
    BOTH(ADD, ADD),
    BOTH(SUB, SUB),
    BOTH(INC, INC_UINT),
    BOTH(DEC, DEC_UINT),
    BOTH(MIN_INT, MIN_INT),
    BOTH(MAX_INT, MAX_INT),
    BOTH(MIN_UINT, MIN_UINT),
    BOTH(MAX_UINT, MAX_UINT),
    BOTH(AND, AND),
    BOTH(OR, OR),
    BOTH(XOR, XOR),
    [R600_LDS_WRITE] = {RAT_STORE_RAW, 4, false},
    [R600_LDS_XCHG_RET] = {RAT_STORE_RAW, 4, false},
    [R600_LDS_BYTE_WRITE] = {RAT_STORE_RAW, 1, false},
    [R600_LDS_SHORT_WRITE] = {RAT_STORE_RAW, 2, false},
    [R600_LDS_CMP_STORE] = {RAT_CMPXCHG_INT, 4, false},
    [R600_LDS_CMP_XCHG_RET] = {RAT_CMPXCHG_INT, 4, false},
    [R600_LDS_READ_RET] = {0, 4, false},
    [R600_LDS_BYTE_READ_RET] = {0, 1, true},
    [R600_LDS_UBYTE_READ_RET] = {0, 1, false},
    [R600_LDS_SHORT_READ_RET] = {0, 2, true},
    [R600_LDS_USHORT_READ_RET] = {0, 2, false}};

static uint32_t extended(uint32_t value, unsigned size, bool is_signed) {
    return is_signed ? (uint32_t)sign_extend(value, size * 8) : value;
}

void r600_access_lds(Wavefront *wave, unsigned op, const Column *const sources[3], uint64_t lanes,
                     Column *result) {
    const Dispatch *dispatch = wave->dispatch;
    LdsAccess access = lds_accesses[op];
    const Column *data = sources[r600_ops[op].sources - 1];
    for_each_lane (lane, lanes) {
        uint32_t address = r600_defined(wave, sources[0], lane, "an LDS address");
        if ((uint64_t)address + access.size > dispatch->lds_bytes || address % access.size)
            r600_fault(wave, lane,
                       "%u bytes at LDS address %u are misaligned, or beyond the %u bytes of the "
                       "workgroup",
                       access.size, address, dispatch->lds_bytes);
        uint32_t old = load_bytes(dispatch->lds + address, access.size);
        uint32_t was_undefined = load_bytes(dispatch->lds_undefined + address, access.size);
        column_set(result, lane, extended(old, access.size, access.is_signed),
                   extended(was_undefined, access.size, access.is_signed));
        if (!access.operation)
            continue;
        uint32_t undefined = column_undefined(data, lane);
        if (access.operation != RAT_STORE_RAW)
            undefined =
                undefined | was_undefined | column_undefined(sources[1], lane) ? UINT32_MAX : 0;
        store_bytes(dispatch->lds + address, access.size,
                    updated(access.operation, old, data->bits[lane], sources[1]->bits[lane]));
        store_bytes(dispatch->lds_undefined + address, access.size, undefined);
    }
}

/* ---- Global memory ---- */

static uint8_t *global_bytes(const Wavefront *wave, uint64_t lane, uint64_t address, unsigned size,
                             const char *what) {
    const Dispatch *dispatch = wave->dispatch;
    for (uint32_t i = dispatch->regions.count; i--;) {
        const Region *region = &dispatch->regions.at[i];
        if (address < region->address)
            continue;
        uint64_t offset = address - region->address;
        if (offset + size > region->size)
            r600_fault(wave, lane,
                       "a %s of %u bytes at offset %llu is outside argument %zu, which has %u",
                       what, size, (unsigned long long)offset, region->argument, region->size);
        return region->data + offset;
    }
    r600_fault(wave, lane, "a %s at address 0x%x is in no buffer", what, (unsigned)address);
}

/* The elements of the return buffer that belong to a wave start at 64 times its id. */
static uint64_t return_element(const Wavefront *wave, uint32_t index) {
    return MIN(index - (uint64_t)wave->index * MOST_LANES, NO_LANE);
}

static uint32_t read_returned(const Wavefront *wave, uint64_t lane, uint32_t index) {
    uint64_t element = return_element(wave, index);
    if (element == NO_LANE)
        r600_fault(wave, lane, "element %u of the return buffer belongs to another wave", index);
    if ((wave->unacknowledged >> element & 1) && (wave->dispatch->run->checks & EMU_CHECK_WAITS))
        r600_fault(wave, lane, "the result of an atomic is read before WAIT_ACK");
    return r600_defined(wave, &wave->returns, element, "an element of the return buffer");
}

/* NULL for what lies beyond the arguments, which may be read ahead of a test. */
static const uint8_t *fetched_bytes(const Wavefront *wave, const R600Fetch *fetch, uint64_t lane,
                                    uint64_t address, unsigned size) {
    const Dispatch *dispatch = wave->dispatch;
    switch (fetch->resource) {
    case RESOURCE_GLOBAL:
        return global_bytes(wave, lane, address, size, "load");
    case RESOURCE_CODE:
        if (address + size > dispatch->object.text.length)
            r600_fault(wave, lane, "a load at 0x%x is beyond the code object", (unsigned)address);
        return (const uint8_t *)dispatch->object.text.at + address;
    case RESOURCE_CONSTANTS:
    case RESOURCE_ARGUMENTS:
        return address + size > dispatch->arguments.length
                   ? NULL
                   : (const uint8_t *)dispatch->arguments.at + address;
    default:
        r600_fault(wave, lane, "resource %u is not bound", fetch->resource);
    }
}

typedef struct Format {
    uint8_t number, size, count;
} Format;

static Format format_of(const Wavefront *wave, const R600Fetch *fetch) {
    static const Format formats[] = {{FORMAT_8, 1, 1},           {FORMAT_16, 2, 1},
                                     {FORMAT_32, 4, 1},          {FORMAT_32_32, 4, 2},
                                     {FORMAT_32_32_32_32, 4, 4}, {FORMAT_32_32_32_32_FLOAT, 4, 4}};
    if (fetch->op != FETCH_VERTEX)
        r600_fault(wave, NO_LANE, "textures are not supported");
    bool is_plain = fetch->type == FETCH_WITHOUT_INDEX_OFFSET && !fetch->uses_resource_format &&
                    !fetch->swap && !fetch->source_relative && !fetch->target_relative &&
                    (fetch->number == NUMBER_INTEGER || fetch->format == FORMAT_32_32_32_32_FLOAT);
    for (size_t i = 0; is_plain && i < COUNT_OF(formats); i++)
        if (formats[i].number == fetch->format)
            return formats[i];
    r600_fault(wave, NO_LANE, "this kind of fetch is not supported");
}

void r600_run_fetch(Wavefront *wave, const R600Fetch *fetch) {
    Format format = format_of(wave, fetch);
    const Column *source = &wave->registers[fetch->source][fetch->source_selects[0]];
    for_each_lane (lane, wave->active) {
        uint32_t index = r600_defined(wave, source, lane, "the address of a load");
        uint64_t address =
            (uint64_t)index * (fetch->resource == RESOURCE_CONSTANTS ? 16 : 1) + fetch->offset;
        uint32_t values[SELECT_NONE] = {[SELECT_ONE] = 1}, undefined = 0;
        if (fetch->resource == RESOURCE_RETURNS) {
            values[0] = read_returned(wave, lane, index);
        } else {
            if (address % format.size)
                r600_fault(wave, lane, "a load of %u bytes at 0x%x is misaligned", format.size,
                           (unsigned)address);
            const uint8_t *bytes =
                fetched_bytes(wave, fetch, lane, address, format.size * format.count);
            for (size_t i = 0; bytes && i < format.count; i++)
                values[i] = extended(load_bytes(bytes + i * format.size, format.size), format.size,
                                     fetch->is_signed);
            undefined = bytes ? 0 : UINT32_MAX;
        }
        for (unsigned i = 0; i < R600_CHANNELS; i++)
            if (fetch->target_selects[i] != SELECT_NONE)
                column_set(&wave->registers[fetch->target][i], lane,
                           values[fetch->target_selects[i]], undefined);
    }
}

static uint32_t stored(const Wavefront *wave, const Column *column, uint64_t lane) {
    if (wave->dispatch->run->checks & EMU_CHECK_UNDEFINED_STORES)
        return r600_defined(wave, column, lane, "a stored value");
    return column->bits[lane];
}

/* A masked write touches only the bytes of its mask, so a buffer may end within the dword. */
static void write_masked(Wavefront *wave, const Column *data, uint64_t lane, uint64_t address) {
    uint32_t mask = r600_defined(wave, &data[3], lane, "the mask of a store");
    uint32_t value = stored(wave, &data[0], lane);
    for (unsigned i = 0; i < 4; i++, mask >>= 8, value >>= 8) {
        if (!((mask | value) & 0xff))
            continue;
        uint8_t *byte = global_bytes(wave, lane, address + i, 1, "store");
        *byte = (uint8_t)updated(RAT_MSKOR, *byte, value, mask);
        wave->dispatch->stored_bytes++;
    }
}

static void update_atomically(Wavefront *wave, const R600Control *control, uint64_t lane,
                              uint64_t address) {
    const Column *data = wave->registers[control->data];
    unsigned operation = control->operation % RAT_RETURNS;
    uint8_t *bytes = global_bytes(wave, lane, address, 4, "store");
    uint32_t old = load_bytes(bytes, 4), expected = 0;
    if (operation == RAT_CMPXCHG_INT)
        expected = stored(wave, &data[r600_expected_channel(wave->dispatch->chip)], lane);
    store_bytes(bytes, 4, updated(operation, old, stored(wave, &data[0], lane), expected));
    wave->dispatch->stored_bytes += 4;
    /* llc uses these forms for atomics without a result, and leaves the element to chance. */
    uint64_t element = return_element(wave, data[1].bits[lane]);
    if (!(control->operation & RAT_RETURNS) || element == NO_LANE)
        return;
    column_set(&wave->returns, element, old, control->mark ? 0 : UINT32_MAX);
    wave->unacknowledged |= UINT64_C(1) << element;
}

static void write_target(Wavefront *wave, const R600Control *control) {
    const Column *data = wave->registers[control->data];
    unsigned operation = control->operation, basic = operation % RAT_RETURNS;
    bool is_store = operation == (wave->dispatch->chip->family == FAMILY_CAYMAN ? RAT_STORE_DWORD
                                                                                : RAT_STORE_RAW);
    bool is_atomic =
        operation == (RAT_STORE_RAW | RAT_RETURNS) || basic == RAT_CMPXCHG_INT ||
        (basic >= RAT_ADD && basic <= RAT_DEC_UINT && basic != RAT_SUB + 1 && basic != RAT_MSKOR);
    if (control->target || !(control->type & WRITE_INDEXED) ||
        !(is_store || is_atomic || operation == RAT_MSKOR))
        r600_fault(wave, NO_LANE, "this kind of write is not supported");
    for_each_lane (lane, wave->active) {
        uint64_t address = UINT64_C(4) * r600_defined(wave, wave->registers[control->index], lane,
                                                      "the address of a store");
        if (is_atomic)
            update_atomically(wave, control, lane, address);
        else if (!is_store)
            write_masked(wave, data, lane, address);
        for (uint64_t i = 0; is_store && i < R600_CHANNELS; i++) {
            if (!(control->mask >> i & 1))
                continue;
            store_bytes(global_bytes(wave, lane, address + 4 * i, 4, "store"), 4,
                        stored(wave, &data[i], lane));
            wave->dispatch->stored_bytes += 4;
        }
    }
}

/* A line for each dword: export.TYPE.BASE.ITEM.CHANNEL and its bits. */
static void report_export(const Wavefront *wave, const R600Control *control) {
    const Dispatch *dispatch = wave->dispatch;
    for_each_lane (lane, wave->active) {
        for (unsigned i = 0; i < R600_CHANNELS; i++) {
            unsigned select = control->selects[i];
            if (select > SELECT_ONE)
                continue;
            uint32_t bits = select < R600_CHANNELS
                                ? stored(wave, &wave->registers[control->data][select], lane)
                                : r600_inline_constants[select - SELECT_ZERO];
            buffer_printf(&dispatch->run->report, "export.%u.%u.%u.%c 0x%08x\n", control->type,
                          control->base, wave->index * dispatch->chip->wave_size + (unsigned)lane,
                          "xyzw"[i], bits);
        }
    }
}

void r600_run_write(Wavefront *wave, const R600Control *control) {
    if (r600_controls[control->op].form == CF_FORM_RAT)
        write_target(wave, control);
    else if (r600_controls[control->op].form == CF_FORM_EXPORT)
        report_export(wave, control);
    else
        r600_fault(wave, NO_LANE, "stream output is not supported");
}
