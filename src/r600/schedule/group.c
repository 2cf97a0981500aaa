/* The limits of one instruction group: literals, the constant cache, and the read ports.
 *
 * In each of three cycles, each channel is read from one register; an instruction's bank swizzle
 * says in which cycles its operands come. Values that are live together in a channel will have
 * different registers, so this is decided before there are any. The swizzles are found by a search
 * that starts from those that served so far.
 */
#include "r600/schedule/group.h"

enum { CYCLES = 3, VECTOR_SWIZZLES = 6, TRANS_SWIZZLES = 4 };

static const uint8_t cycles_of[2][VECTOR_SWIZZLES][3] = {
    {{0, 1, 2}, {0, 2, 1}, {1, 2, 0}, {1, 0, 2}, {2, 0, 1}, {2, 1, 0}},
    {{2, 1, 0}, {1, 2, 2}, {2, 1, 2}, {2, 2, 1}}};

unsigned r600_group_units_for(const R600Chip *chip, unsigned op, bool *is_wide) {
    char units = r600_units(chip, op);
    *is_wide = units == '3' || units == '4' || units == 'R' || op == R600_MBCNT_32LO_ACCUM_PREV_INT;
    if (op == R600_MBCNT_32LO_ACCUM_PREV_INT)
        return 3;
    switch (units) {
    case 'A':
        return VECTOR_UNITS | TRANS_UNIT;
    case 'T':
        return TRANS_UNIT;
    case 'X':
        return 1;
    case '3':
        return 7;
    default:
        return VECTOR_UNITS;
    }
}

/* Each lock holds an even line and the next. */
static bool add_constant(Limits *limits, Operand constant) {
    for (unsigned i = 0; i < limits->port_count; i++)
        if (operands_share_port(limits->ports[i], constant))
            return true;
    if (limits->port_count == COUNT_OF(limits->ports))
        return false;
    limits->ports[limits->port_count++] = constant;
    R600Lock wanted = {constant.buffer, 2, constant.number / R600_LINE & ~1U};
    for (unsigned i = 0; i < COUNT_OF(limits->locks); i++) {
        if (!limits->locks[i].lines)
            limits->locks[i] = wanted;
        if (!memcmp(&limits->locks[i], &wanted, sizeof wanted))
            return true;
    }
    return false;
}

static bool add_literal(Limits *limits, Operand operand) {
    for (unsigned i = 0; i < limits->literal_count; i++)
        if (limits->literals[i].kind == operand.kind &&
            limits->literals[i].number == operand.number)
            return true;
    if (limits->literal_count == R600_LITERALS)
        return false;
    limits->literals[limits->literal_count++] = operand;
    return true;
}

static bool note_operands(Group *group, Limits *limits, Slot *slot, Reads *reads) {
    const R600Function *machine = group->machine;
    *reads = (Reads){.count = r600_ops[slot->op].sources};
    for (unsigned i = 0; i < reads->count; i++) {
        Operand source = slot->sources[i];
        if (source.kind == OPERAND_VALUE) {
            uint32_t home = value_of(machine, source)->home;
            for (unsigned unit = R600_UNITS; unit--;)
                if (group->previous[unit] == home)
                    slot->forwarded[i] = (uint8_t)(unit + 1);
            reads->registers[i] = slot->forwarded[i] ? 0 : home;
            reads->channels[i] = machine->values.at[home].channel;
        } else if (source.kind == OPERAND_CELL) {
            reads->registers[i] = ~(source.number * 8 + source.modifiers);
            reads->channels[i] = source.channel;
        } else {
            reads->constants++;
            if (source.kind == OPERAND_CONSTANT
                    ? !add_constant(limits, source)
                    : operand_needs_literal(source) && !add_literal(limits, source))
                return false;
        }
    }
    return true;
}

typedef struct Ports {
    uint32_t registers[CYCLES][R600_CHANNELS];
} Ports;

/* The fifth unit reads its constants in the first cycles, and nothing else then. */
static bool reserve(Ports *ports, const Group *group, unsigned unit, unsigned swizzle) {
    const Reads *reads = &group->reads[unit];
    for (unsigned i = 0; i < reads->count; i++) {
        unsigned cycle = cycles_of[unit == R600_TRANS][swizzle][i];
        if (unit == R600_TRANS && cycle < reads->constants &&
            (reads->registers[i] || group->slots[unit].forwarded[i]))
            return false;
        if (!reads->registers[i])
            continue;
        uint32_t *port = &ports->registers[cycle][reads->channels[i]];
        if (*port && *port != reads->registers[i])
            return false;
        *port = reads->registers[i];
    }
    return unit != R600_TRANS || reads->constants < CYCLES;
}

/* The depth is at most that of the units. */
static bool find_swizzles(Group *group, unsigned units, const Ports *ports) {
    if (!units)
        return true;
    unsigned unit = trailing_zeros(units),
             count = unit == R600_TRANS ? TRANS_SWIZZLES : VECTOR_SWIZZLES;
    const Reads *reads = &group->reads[unit];
    if (unit != R600_TRANS && !(reads->registers[0] | reads->registers[1] | reads->registers[2]))
        return find_swizzles(group, units & (units - 1), ports);
    for (unsigned i = 0; i < count; i++) {
        unsigned swizzle = (group->slots[unit].swizzle + i) % count;
        Ports next = *ports;
        if (reserve(&next, group, unit, swizzle) &&
            find_swizzles(group, units & (units - 1), &next)) {
            group->slots[unit].swizzle = (uint8_t)swizzle;
            return true;
        }
    }
    return false;
}

/* Spares the search most of its failures. */
static bool has_enough_cycles(const Group *group, unsigned units) {
    uint32_t seen[R600_CHANNELS][CYCLES] = {0};
    for (; units; units &= units - 1) {
        const Reads *reads = &group->reads[trailing_zeros(units)];
        for (unsigned i = 0; i < reads->count; i++) {
            if (!reads->registers[i])
                continue;
            uint32_t *place = seen[reads->channels[i]], *end = place + CYCLES;
            while (place < end && *place && *place != reads->registers[i])
                place++;
            if (place == end)
                return false;
            *place = reads->registers[i];
        }
    }
    return true;
}

bool r600_group_add(Group *group, const Slot *slots, unsigned count) {
    Limits limits = group->limits;
    unsigned used = group->used;
    for (unsigned i = 0; i < count; i++) {
        unsigned unit = slots[i].unit;
        used |= 1U << unit;
        group->slots[unit] = slots[i];
        if (!note_operands(group, &limits, &group->slots[unit], &group->reads[unit]))
            return false;
    }
    if (!has_enough_cycles(group, used) || !find_swizzles(group, used, &(Ports){0}))
        return false;
    group->limits = limits;
    group->used = used;
    return true;
}

/* A dot product is forwarded only from x. */
void r600_group_advance(Group *group) {
    memset(group->previous, 0, sizeof group->previous);
    for (unsigned units = group->used; units; units &= units - 1) {
        const Slot *slot = &group->slots[trailing_zeros(units)];
        if (slot->result)
            group->previous[slot->op == R600_DOT4 ? 0 : slot->unit] = slot->result;
    }
    group->used = 0;
    group->limits.literal_count = group->limits.port_count = 0;
}
