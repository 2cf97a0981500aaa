/* An instruction group under construction, and what it may still take. */
#ifndef WAVEC_R600_SCHEDULE_GROUP_H
#define WAVEC_R600_SCHEDULE_GROUP_H

#include "r600/machine.h"

enum { VECTOR_UNITS = (1 << R600_CHANNELS) - 1, TRANS_UNIT = 1 << R600_TRANS };

/* What an instruction's operands ask of the read ports. */
typedef struct Reads {
    uint32_t registers[3]; /* a name for the register, or 0 */
    uint8_t channels[3];
    uint8_t count, constants;
} Reads;

typedef struct Limits {
    Operand literals[R600_LITERALS], ports[2];
    R600Lock locks[2]; /* of the clause */
    uint8_t literal_count, port_count;
} Limits;

typedef struct Group {
    const R600Function *machine;
    unsigned used; /* a set of units */
    Slot slots[R600_UNITS];
    Reads reads[R600_UNITS];
    Limits limits;
    uint32_t previous[R600_UNITS]; /* the values that the group before left in PV and PS */
} Group;

/* The units that could take the operation if they were free. A wide one takes them all. */
unsigned r600_group_units_for(const R600Chip *chip, unsigned op, bool *is_wide);
/* Adds instructions whose units are free, if the group can read all of their operands. */
bool r600_group_add(Group *group, const Slot *slots, unsigned count);
/* Empties the group, and keeps what its clause does. */
void r600_group_advance(Group *group);

#endif
