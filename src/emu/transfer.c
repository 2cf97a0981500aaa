/* Moves one lane's data between registers and memory, and performs atomic operations. */
#include "emu/access.h"

Data emu_access_read_registers(const Wave *wave, IsaOperand operand, unsigned lane) {
    Data data = {0};
    const Vgpr *vgpr = wave_vgpr(wave, operand.reg);
    unsigned shift = wave->step->access.high || operand.mods & MOD_HI ? 16 : 0;
    for (unsigned dword = 0; dword < MIN(operand.dwords, MAX_ACCESS_DWORDS); dword++) {
        data.words[VALUE][dword] = vgpr_get(vgpr + dword, lane, VALUE) >> shift;
        data.words[TWIN][dword] = vgpr_get(vgpr + dword, lane, TWIN) >> shift;
    }
    return data;
}

/* A size that the compiler knows spares the call. */
static inline void copy_bytes(void *to, const void *from, unsigned size) {
    if (size == 4)
        memcpy(to, from, 4);
    else if (size == 8)
        memcpy(to, from, 8);
    else if (size == 16)
        memcpy(to, from, 16);
    else
        memcpy(to, from, size);
}

void emu_access_load(Wave *wave, Place place, unsigned lane, Data *data, unsigned first,
                     unsigned size) {
    for (unsigned piece; size; size -= piece, first += piece, place.address += piece) {
        piece = access_contiguous(wave, place, size);
        Bytes bytes = emu_memory_bytes(wave, place, lane, piece, false);
        if (wave->machine->run->races)
            emu_races_check(wave, place, lane, bytes, NULL);
        uint8_t *value = (uint8_t *)data->words[VALUE] + first;
        uint8_t *twin = (uint8_t *)data->words[TWIN] + first;
        copy_bytes(value, bytes.value, bytes.size);
        copy_bytes(twin, bytes.twin ? bytes.twin : bytes.value, bytes.size);
        for (unsigned i = bytes.size; i < piece; i++) {
            value[i] = garbage(i);
            twin[i] = ~value[i];
        }
    }
}

static void store_piece(Wave *wave, Place place, unsigned lane, unsigned size, const uint8_t *value,
                        const uint8_t *twin) {
    Bytes bytes = emu_memory_bytes(wave, place, lane, size, true);
    if (wave->machine->run->races)
        emu_races_check(wave, place, lane, bytes, value);
    wave->machine->changes += memcmp(bytes.value, value, bytes.size) != 0;
    copy_bytes(bytes.value, value, bytes.size);
    if (bytes.twin)
        copy_bytes(bytes.twin, twin, bytes.size);
    else if (wave->machine->checks & EMU_CHECK_UNDEFINED_STORES &&
             memcmp(value, twin, bytes.size) != 0)
        emu_wave_fault(wave, lane, "a value that was never written reaches memory");
}

void emu_access_store(Wave *wave, Place place, unsigned lane, const Data *data, unsigned first,
                      unsigned size) {
    Place start = place;
    for (unsigned piece, rest = size; rest; rest -= piece, first += piece, place.address += piece) {
        piece = access_contiguous(wave, place, rest);
        store_piece(wave, place, lane, piece, (const uint8_t *)data->words[VALUE] + first,
                    (const uint8_t *)data->words[TWIN] + first);
    }
    bool by_lds_unit = place.space == SPACE_LDS && !wave->step->access.to_lds;
    uint64_t addresses[MAX_LANES];
    addresses[lane] = start.address;
    emu_stores_note(wave, start.space, addresses, lane_bit(lane), size,
                    by_lds_unit ? QUEUE_LDS : emu_access_queue(wave, wave->step));
}

static uint32_t add_halves(Element element, uint32_t a, uint32_t b) {
    uint32_t sums = 0;
    for (unsigned shift = 0; shift < 32; shift += 16) {
        uint16_t x = a >> shift, y = b >> shift;
        uint32_t sum = element == ELEMENT_HALVES
                           ? half_from_double((double)half_to_float(x) + half_to_float(y))
                           : bfloat_from_double((double)float_from_bits((uint32_t)x << 16) +
                                                float_from_bits((uint32_t)y << 16));
        sums |= sum << shift;
    }
    return sums;
}

static uint64_t combine_floats(Access access, uint64_t old, uint64_t operand, uint64_t second) {
    bool wide = access.size == 8;
    switch (access.atomic) {
    case ATOMIC_ADD:
        return wide ? double_bits(double_from_bits(old) + double_from_bits(operand))
                    : float_bits(float_from_bits(old) + float_from_bits(operand));
    case ATOMIC_COMPARE_SWAP:
        return (wide ? double_from_bits(old) == double_from_bits(second)
                     : float_from_bits(old) == float_from_bits(second))
                   ? operand
                   : old;
    default:
        return number_min_max(old, operand, wide ? SHAPE_DOUBLE : SHAPE_FLOAT,
                              access.atomic == ATOMIC_MAX, false);
    }
}

/* A barrier in LDS: a pending count, a phase above it, and the initial count (CDNA 5, 11.2.2). */
static uint64_t arrive(uint64_t state, uint32_t count) {
    enum { PENDING_BITS = 29 };
    uint64_t pending = state & low_bits(PENDING_BITS), upper = state >> 32;
    if (pending >= count)
        return state - count;
    return upper << 32 | (uint32_t)(state - pending - low_bits(PENDING_BITS) - 1) |
           (upper & 0xffff);
}

uint64_t emu_access_combine(const Access *given, uint64_t old, uint64_t operand, uint64_t second) {
    Access access = *given;
    if (access.element == ELEMENT_FLOAT)
        return combine_floats(access, old, operand, second);
    if (access.element >= ELEMENT_HALVES)
        return add_halves(access.element, old, operand);
    bool below = access.element == ELEMENT_SIGNED
                     ? sign_extend(old, 8 * access.size) < sign_extend(operand, 8 * access.size)
                     : old < operand;
    switch ((AtomicOp)access.atomic) {
    case ATOMIC_NONE:
    case ATOMIC_SWAP:
        break;
    case ATOMIC_COMPARE_SWAP:
        return old == second ? operand : old;
    case ATOMIC_ADD:
        return old + operand;
    case ATOMIC_SUB:
        return old - operand;
    case ATOMIC_REVERSE_SUB:
        return operand - old;
    case ATOMIC_CLAMPED_SUB:
        return below ? 0 : old - operand;
    case ATOMIC_CONDITIONAL_SUB:
        return below ? old : old - operand;
    case ATOMIC_INCREMENT:
        return below ? old + 1 : 0;
    case ATOMIC_DECREMENT:
        return !old || old > operand ? operand : old - 1;
    case ATOMIC_MIN:
        return below ? old : operand;
    case ATOMIC_MAX:
        return below ? operand : old;
    case ATOMIC_AND:
        return old & operand;
    case ATOMIC_OR:
        return old | operand;
    case ATOMIC_XOR:
        return old ^ operand;
    case ATOMIC_MASK_OR:
        return (old & ~operand) | second;
    case ATOMIC_ARRIVE:
        return arrive(old, operand);
    case ATOMIC_WRAP:
        return below ? old + second : old - operand;
    }
    return operand;
}

Data emu_access_atomic(Wave *wave, Access access, Place place, unsigned lane, const Data *data) {
    unsigned size = access.size;
    if (place.address % size)
        emu_wave_fault(wave, lane, "the address of an atomic operation is misaligned");
    if (place.space == SPACE_PRIVATE && size > 4)
        emu_wave_fault(wave, lane, "a 64-bit atomic operation cannot reach private memory");
    Data old = {0}, updated;
    emu_access_load(wave, place, lane, &old, 0, size);
    for (Copy copy = VALUE; copy <= TWIN; copy++) {
        uint64_t result =
            emu_access_combine(&access, load_little_endian(old.words[copy], size),
                               load_little_endian(data->words[copy], size),
                               load_little_endian(data->words[copy] + size / 4, size));
        memcpy(updated.words[copy], &result, sizeof result);
    }
    emu_access_store(wave, place, lane, &updated, 0, size);
    return old;
}

/* Fills the rest of a register after a load of one or two bytes. */
static uint32_t extend(const Wave *wave, Access access, uint32_t loaded, uint32_t old) {
    if (access.element == ELEMENT_SIGNED)
        loaded = sign_extend(loaded, 8 * access.size);
    if (!access.d16)
        return loaded;
    if (!access_keeps_other_half(wave))
        old = 0;
    return access.high ? (old & 0xffff) | loaded << 16 : (old & 0xffff0000) | (loaded & 0xffff);
}

void emu_access_deliver(Wave *wave, const Step *step, unsigned lane, Data *data) {
    Access access = step->access;
    IsaOperand result = step->inst.operands[0];
    if (!access.to_lds && !step->inst.def_count)
        return;
    Vgpr *vgpr = access.to_lds ? NULL : wave_vgpr(wave, result.reg);
    for (Copy copy = VALUE; access.size < 4 && copy <= TWIN; copy++)
        data->words[copy][0] =
            extend(wave, access, data->words[copy][0], vgpr ? vgpr_get(vgpr, lane, copy) : 0);
    if (!vgpr) {
        uint32_t base =
            emu_wave_m0(wave) & (is_among(&wave->machine->target, CDNA4) ? 0x3ffff : 0xffff);
        uint32_t address = base + step->inst.mods.offset + (access.size > 4 ? 16 : 4) * lane;
        emu_access_store(wave, (Place){address, SPACE_LDS}, lane, data, 0, MAX(access.size, 4));
        return;
    }
    unsigned dwords = result.dwords - !!(step->inst.mods.flags & (INST_TFE | INST_LWE));
    for (unsigned dword = 0; dword < MIN(dwords, MAX_ACCESS_DWORDS); dword++)
        vgpr_set(vgpr + dword, lane, data->words[VALUE][dword], data->words[TWIN][dword]);
    if (dwords < result.dwords)
        vgpr_set(vgpr + dwords, lane, 0, 0);
}
