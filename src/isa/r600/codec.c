/* Encoding and decoding. A layout is a list of fields, each a member of a record and its place in
 * a slot; one list serves both directions. The layouts are those of the manuals' last chapters. */
#include "isa/r600/isa.h"

typedef struct Field {
    uint8_t member; /* in dwords */
    uint8_t first, width;
    uint8_t families; /* a set */
} Field;

enum {
    ONLY_R600 = 1 << FAMILY_R600,
    OLD = ONLY_R600 | 1 << FAMILY_R700,
    NEW = 1 << FAMILY_EVERGREEN | 1 << FAMILY_CAYMAN,
    ALL = OLD | NEW,
    NOT_R600 = ALL ^ ONLY_R600,
    NOT_CAYMAN = ALL ^ 1 << FAMILY_CAYMAN
};
enum { HIGH = 32, LDS_OPCODE = 17 };

/* clang-format off */
#define FIELD(type, member, first, width, families)                                                \
    {offsetof(type, member) / sizeof(uint32_t), first, width, families}
#define A(member, first, width) FIELD(R600Alu, member, first, width, ALL)
#define C(member, first, width) FIELD(R600Control, member, first, width, ALL)
#define F(member, first, width) FIELD(R600Fetch, member, first, width, ALL)
#define SOURCE(index, first)                                                                       \
    A(sources[index].select, first, 9), A(sources[index].relative, (first) + 9, 1),                \
    A(sources[index].channel, (first) + 10, 2), A(sources[index].negate, (first) + 12, 1)

static const Field alu_common[] = {
    SOURCE(0, 0), SOURCE(1, 13), A(index_mode, 26, 3), A(predicate, 29, 2), A(last, 31, 1),
    A(swizzle, HIGH + 18, 3), A(target, HIGH + 21, 7), A(relative, HIGH + 28, 1),
    A(channel, HIGH + 29, 2), A(clamp, HIGH + 31, 1), {0}};
static const Field alu_two[] = {
    A(sources[0].absolute, HIGH, 1), A(sources[1].absolute, HIGH + 1, 1),
    A(updates_mask, HIGH + 2, 1), A(updates_predicate, HIGH + 3, 1), A(writes, HIGH + 4, 1),
    FIELD(R600Alu, scale, HIGH + 6, 2, ONLY_R600), FIELD(R600Alu, scale, HIGH + 5, 2, NOT_R600),
    {0}};
static const Field alu_three[] = {SOURCE(2, HIGH), {0}};

#define CLOSING FIELD(R600Control, ends, HIGH + 21, 1, NOT_CAYMAN), C(barrier, HIGH + 31, 1), {0}
#define WRITE                                                                                      \
    C(type, 13, 2), C(data, 15, 7), C(relative, 22, 1), C(index, 23, 7), C(element_size, 30, 2),   \
    FIELD(R600Control, burst, HIGH + 17, 4, OLD), FIELD(R600Control, burst, HIGH + 16, 4, NEW),    \
    FIELD(R600Control, mark, HIGH + 30, 1, NEW), CLOSING
#define BUFFER C(array_size, HIGH, 12), C(mask, HIGH + 12, 4)

static const Field control_flow[] = {
    C(address, 0, 24), C(pops, HIGH, 3), C(condition, HIGH + 8, 2),
    FIELD(R600Control, count, HIGH + 10, 3, OLD), FIELD(R600Control, count, HIGH + 10, 6, NEW),
    CLOSING};
static const Field control_alu[] = {
    C(address, 0, 22), C(locks[0].buffer, 22, 4), C(locks[1].buffer, 26, 4),
    C(locks[0].lines, 30, 2), C(locks[1].lines, HIGH, 2), C(locks[0].first_line, HIGH + 2, 8),
    C(locks[1].first_line, HIGH + 10, 8), C(count, HIGH + 18, 7), C(barrier, HIGH + 31, 1), {0}};
static const Field control_export[] = {
    C(base, 0, 13), C(selects[0], HIGH, 3), C(selects[1], HIGH + 3, 3), C(selects[2], HIGH + 6, 3),
    C(selects[3], HIGH + 9, 3), WRITE};
static const Field control_stream[] = {C(base, 0, 13), BUFFER, WRITE};
static const Field control_rat[] = {C(target, 0, 4), C(operation, 4, 6), BUFFER, WRITE};

static const Field fetch_common[] = {
    F(op, 0, 5), F(resource, 8, 8), F(source, 16, 7), F(source_relative, 23, 1), F(target, HIGH, 7),
    F(target_relative, HIGH + 7, 1), F(target_selects[0], HIGH + 9, 3),
    F(target_selects[1], HIGH + 12, 3), F(target_selects[2], HIGH + 15, 3),
    F(target_selects[3], HIGH + 18, 3), {0}};
static const Field vertex_first[] = {
    F(type, 5, 2), F(source_selects[0], 24, 2), F(mega_count, 26, 6),
    F(uses_resource_format, HIGH + 21, 1), F(format, HIGH + 22, 6), F(number, HIGH + 28, 2),
    F(is_signed, HIGH + 30, 1), {0}};
static const Field vertex_second[] = {F(offset, 0, 16), F(swap, 16, 2), F(is_mega, 19, 1), {0}};
static const Field texture_first[] = {F(normalized, HIGH + 28, 4), {0}};
static const Field texture_second[] = {
    F(offsets[0], 0, 5), F(offsets[1], 5, 5), F(offsets[2], 10, 5), F(sampler, 15, 5),
    F(source_selects[0], 20, 3), F(source_selects[1], 23, 3), F(source_selects[2], 26, 3),
    F(source_selects[3], 29, 3), {0}};
/* clang-format on */

static uint64_t pack(const Field *field, unsigned family, const void *record) {
    const uint32_t *members = record;
    uint64_t slot = 0;
    for (; field->width; field++)
        if (field->families >> family & 1)
            slot |= (members[field->member] & low_bits(field->width)) << field->first;
    return slot;
}

static uint32_t bits_of(uint64_t slot, unsigned first, unsigned width) {
    return (uint32_t)(slot >> first & low_bits(width));
}

static void unpack(const Field *field, unsigned family, uint64_t slot, void *record) {
    uint32_t *members = record;
    for (; field->width; field++)
        if (field->families >> family & 1)
            members[field->member] = bits_of(slot, field->first, field->width);
}

/* ---- ALU instructions ---- */

typedef enum AluLayout { LAYOUT_TWO, LAYOUT_THREE, LAYOUT_LDS } AluLayout;

static AluLayout layout_of(unsigned op) {
    return r600_is_lds(op) ? LAYOUT_LDS : r600_ops[op].sources == 3 ? LAYOUT_THREE : LAYOUT_TWO;
}

static unsigned opcode_place(const R600Chip *chip, AluLayout layout) {
    if (layout == LAYOUT_TWO)
        return HIGH + (chip->family == FAMILY_R600 ? 8 : 7);
    return HIGH + (layout == LAYOUT_THREE ? 13 : 21);
}

uint64_t r600_encode_alu(const R600Chip *chip, const R600Alu *alu) {
    AluLayout layout = layout_of(alu->op);
    uint64_t opcode = r600_ops[alu->op].opcodes[r600_has_compute(chip)];
    uint64_t slot = pack(alu_common, chip->family, alu) | opcode << opcode_place(chip, layout) |
                    pack(layout == LAYOUT_TWO ? alu_two : alu_three, chip->family, alu);
    return layout == LAYOUT_LDS ? slot | (uint64_t)LDS_OPCODE << (HIGH + 13) : slot;
}

/* An LDS instruction has an offset in the place of these fields. */
static bool has_lds_offset(const R600Alu *alu) {
    return alu->sources[0].negate || alu->sources[1].negate || alu->sources[2].negate ||
           alu->target >> 6 || alu->relative || alu->clamp;
}

static bool decode_alu(const R600Chip *chip, uint64_t slot, R600Alu *alu) {
    AluLayout layout = bits_of(slot, HIGH + 15, 3) ? LAYOUT_THREE : LAYOUT_TWO;
    if (r600_has_compute(chip) && bits_of(slot, HIGH + 13, 5) == LDS_OPCODE)
        layout = LAYOUT_LDS;
    unsigned place = opcode_place(chip, layout);
    uint32_t opcode = bits_of(slot, place, layout == LAYOUT_LDS ? 6 : HIGH + 18 - place);
    *alu = (R600Alu){.writes = layout == LAYOUT_THREE};
    unpack(alu_common, chip->family, slot, alu);
    unpack(layout == LAYOUT_TWO ? alu_two : alu_three, chip->family, slot, alu);
    if (layout == LAYOUT_LDS && has_lds_offset(alu))
        return false;
    for (; alu->op < R600_OP_COUNT; alu->op++)
        if (r600_ops[alu->op].opcodes[r600_has_compute(chip)] == opcode &&
            layout_of(alu->op) == layout && r600_has(chip, alu->op))
            return true;
    return false;
}

bool r600_decode_group(const R600Chip *chip, Str code, uint32_t *address, uint32_t end,
                       R600Group *group) {
    group->count = group->literal_count = 0;
    for (bool last = false; !last;) {
        R600Alu *alu = &group->slots[group->count];
        if (group->count == R600_UNITS || *address >= end ||
            !decode_alu(chip, r600_slot_at(code, *address), alu))
            return false;
        group->count++;
        ++*address;
        for (unsigned i = 0; i < COUNT_OF(alu->sources); i++)
            if (alu->sources[i].select == SOURCE_LITERAL)
                group->literal_count = MAX(group->literal_count, (alu->sources[i].channel | 1) + 1);
        last = alu->last;
    }
    for (unsigned i = 0; i < group->literal_count; i += 2) {
        if (*address >= end)
            return false;
        uint64_t slot = r600_slot_at(code, (*address)++);
        group->literals[i] = (uint32_t)slot;
        group->literals[i + 1] = (uint32_t)(slot >> 32);
    }
    return true;
}

/* Instructions come in the order of their units, so one whose channel has passed is the fifth. */
bool r600_group_units(const R600Chip *chip, const R600Group *group, uint8_t units[R600_UNITS]) {
    unsigned next = 0;
    for (unsigned i = 0; i < group->count; i++) {
        const R600Alu *alu = &group->slots[i];
        char allowed = r600_units(chip, alu->op);
        bool is_fifth = allowed == 'T' || (allowed == 'A' && alu->channel < next);
        units[i] = (uint8_t)(is_fifth ? R600_TRANS : alu->channel);
        if (units[i] < next)
            return false;
        next = units[i] + 1U;
    }
    return true;
}

/* ---- Control flow instructions ---- */

static const Field *control_layout(unsigned op) {
    switch (r600_controls[op].form) {
    case CF_FORM_ALU:
        return control_alu;
    case CF_FORM_EXPORT:
        return control_export;
    case CF_FORM_STREAM:
        return control_stream;
    case CF_FORM_RAT:
        return control_rat;
    default:
        return control_flow;
    }
}

static unsigned control_opcode_place(const R600Chip *chip, bool is_alu) {
    return HIGH + (is_alu ? 26 : r600_has_compute(chip) ? 22 : 23);
}

/* R700 has a fourth bit of a fetch clause's count, apart from the others. */
enum { COUNT_BIT_3 = HIGH + 19 };

static bool has_split_count(const R600Chip *chip, unsigned op) {
    return chip->family == FAMILY_R700 && r600_controls[op].form == CF_FORM_FETCH;
}

uint64_t r600_encode_control(const R600Chip *chip, const R600Control *control) {
    const R600ControlInfo *info = &r600_controls[control->op];
    uint64_t opcode = (uint8_t)info->opcodes[r600_has_compute(chip)];
    uint64_t slot = pack(control_layout(control->op), chip->family, control);
    if (has_split_count(chip, control->op))
        slot |= (uint64_t)(control->count >> 3) << COUNT_BIT_3;
    return slot | opcode << control_opcode_place(chip, info->form == CF_FORM_ALU);
}

bool r600_decode_control(const R600Chip *chip, uint64_t slot, R600Control *control) {
    bool is_alu = bits_of(slot, HIGH + 29, 1);
    unsigned place = control_opcode_place(chip, is_alu);
    int opcode = (int)bits_of(slot, place, HIGH + 30 - place);
    for (unsigned op = 0; op < CF_COUNT; op++) {
        const R600ControlInfo *info = &r600_controls[op];
        if (info->opcodes[r600_has_compute(chip)] != opcode ||
            (info->form == CF_FORM_ALU) != is_alu)
            continue;
        *control = (R600Control){.op = op};
        unpack(control_layout(op), chip->family, slot, control);
        if (has_split_count(chip, op))
            control->count |= bits_of(slot, COUNT_BIT_3, 1) << 3;
        return op != CF_END || chip->family == FAMILY_CAYMAN;
    }
    return false;
}

uint32_t r600_clause_end(const R600Control *control) {
    unsigned form = r600_controls[control->op].form;
    if (form != CF_FORM_ALU && form != CF_FORM_FETCH)
        return 0;
    return control->address + (control->count + 1) * (form == CF_FORM_ALU ? 1 : 2);
}

/* ---- Fetch instructions, whose layouts are the same in all families ---- */

void r600_encode_fetch(const R600Fetch *fetch, uint64_t slots[2]) {
    bool is_vertex = fetch->op == FETCH_VERTEX;
    slots[0] =
        pack(fetch_common, 0, fetch) | pack(is_vertex ? vertex_first : texture_first, 0, fetch);
    slots[1] = pack(is_vertex ? vertex_second : texture_second, 0, fetch);
}

void r600_decode_fetch(Str code, uint32_t address, R600Fetch *fetch) {
    uint64_t first = r600_slot_at(code, address), second = r600_slot_at(code, address + 1);
    *fetch = (R600Fetch){0};
    unpack(fetch_common, 0, first, fetch);
    bool is_vertex = fetch->op == FETCH_VERTEX;
    unpack(is_vertex ? vertex_first : texture_first, 0, first, fetch);
    unpack(is_vertex ? vertex_second : texture_second, 0, second, fetch);
}
