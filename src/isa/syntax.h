/* The words and the operand order of LLVM's assembly syntax, for the printer and the parser. */
#ifndef WAVEC_ISA_SYNTAX_H
#define WAVEC_ISA_SYNTAX_H

#include "isa/layout.h"

/* A list of these ends with an empty text. Entries hold their text so that the lists need no
 * relocation. */
typedef struct Name {
    char text[36];
    uint16_t value;
    uint16_t generations; /* a bit for each Generation */
} Name;

/* `value` is the register, plus REGISTER_PAIR for a name of two. */
enum { REGISTER_PAIR = 0x100 };
extern const Name isa_register_names[];
/* `value` is the flag's Field; in the order of printing. */
extern const Name isa_flag_names[];
extern const Name isa_hardware_registers[];
extern const Name isa_messages[];
extern const Name isa_load_hints[];
extern const Name isa_atomic_hints[];
extern const Name isa_scopes[];
extern const Name isa_export_groups[];
extern const Name isa_interp_parameters[];
extern const Name isa_matrix_formats[];
extern const Name isa_scale_rows[];
extern const Name isa_scale_formats[];
extern const Name isa_sdwa_selects[];
extern const Name isa_sdwa_unused[];
extern const Name isa_dimensions[];
extern const Name isa_delay_dependencies[];
extern const Name isa_delay_skips[];
/* `value` is the first control of the kind. */
extern const Name isa_dpp_controls[];
/* `value` is the field's mask. */
extern const Name isa_depctr_fields[];

/* The first entry with this value, or with this text, that the target has; or NULL. */
const Name *isa_name_of(const Target *target, const Name *names, unsigned value);
const Name *isa_named(const Target *target, const Name *names, Str text);

/* The entry of isa_export_groups that has this target, or NULL. */
const Name *isa_export_group(const Target *target, unsigned place);

/* What follows v_dual in the name of this half. */
Str isa_dual_name(const Target *target, unsigned op);
/* The most operands that its text has. */
unsigned isa_dual_text_operands(unsigned op, bool is_long);

/* What the text of a scalar instruction has for mods.offset. */
typedef enum Immediate {
    IMMEDIATE_NONE,
    IMMEDIATE_OPTIONAL, /* left out if 0 */
    IMMEDIATE_NUMBER,
    IMMEDIATE_BRANCH,
    IMMEDIATE_WAITS,
    IMMEDIATE_DEPCTR,
    IMMEDIATE_DELAY,
    IMMEDIATE_HARDWARE_REGISTER,
    IMMEDIATE_MESSAGE,
    IMMEDIATE_INDEX_MODE
} Immediate;

Immediate isa_immediate_kind(unsigned op);

/* In the order of operands, these stand for what is none. */
enum {
    TEXT_IMMEDIATE = ISA_MAX_OPERANDS,
    TEXT_PROBE,
    TEXT_ADDRESSES,
    TEXT_SCALAR_OFFSET,
    TEXT_OFFSET,
    TEXT_ATTRIBUTE,
    TEXT_PARAMETER,
    TEXT_EXPORT_TARGET,
    TEXT_OFF,
    TEXT_OPTIONAL /* plus the index of a register that is left out if it is off */
};
enum { TEXT_MAX_OPERANDS = 6 };

/* The indices of the operands as the text lists them, given the opcode and inst->def_count. Returns
 * how many. */
unsigned isa_text_order(const Target *target, const IsaInst *inst,
                        uint8_t indices[TEXT_MAX_OPERANDS]);

#endif
