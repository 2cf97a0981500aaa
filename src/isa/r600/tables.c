/* The processors and the instruction tables. */
#include "isa/r600/isa.h"

/* In the order of their ELF numbers, from 1. */
static const R600Chip chips[] = {
    {"r600", FAMILY_R600, 64, 8, false, false},
    {"r630", FAMILY_R600, 32, 8, false, false},
    {"rs880", FAMILY_R600, 16, 8, false, false},
    {"rv670", FAMILY_R600, 64, 8, false, false},
    {"rv710", FAMILY_R700, 32, 16, false, false},
    {"rv730", FAMILY_R700, 32, 16, false, false},
    {"rv770", FAMILY_R700, 64, 16, false, false},
    {"cedar", FAMILY_EVERGREEN, 32, 16, false, true},
    {"cypress", FAMILY_EVERGREEN, 64, 16, true, false},
    {"juniper", FAMILY_EVERGREEN, 64, 16, false, false},
    {"redwood", FAMILY_EVERGREEN, 64, 16, false, true},
    {"sumo", FAMILY_EVERGREEN, 64, 16, false, true},
    {"barts", FAMILY_EVERGREEN, 64, 16, false, true},
    {"caicos", FAMILY_EVERGREEN, 64, 16, false, true},
    {"cayman", FAMILY_CAYMAN, 64, 16, true, false},
    {"turks", FAMILY_EVERGREEN, 64, 16, false, true},
};

const R600Chip *r600_chip(unsigned elf_machine) {
    return elf_machine - 1 < COUNT_OF(chips) ? &chips[elf_machine - 1] : NULL;
}

const R600OpInfo r600_ops[R600_OP_COUNT] = {
#define ALU(name, sources, kind, old, new, units) {#name, sources, ALU_##kind, {old, new}, units},
#include "isa/r600/alu.def"
#undef ALU
};

const R600ControlInfo r600_controls[CF_COUNT] = {
#define CONTROL(name, form, old, new) {#name, CF_FORM_##form, {old, new}},
#include "isa/r600/control.def"
#undef CONTROL
};

const uint32_t r600_inline_constants[] = {0, 0x3f800000, 1, UINT32_MAX, 0x3f000000};
