/* What the files of the selector share.
 *
 * A legal value becomes a list of operands, one for each dword. An i1 is zero or all ones, and an
 * i16 has junk above it. Instructions are built forward, and each may look through the definitions
 * of its operands; what is then unused is removed at the end. An operand may have a float modifier,
 * which the builder applies where the instruction cannot.
 */
#ifndef WAVEC_R600_SELECT_SELECTOR_H
#define WAVEC_R600_SELECT_SELECTOR_H

#include "r600/machine.h"
#include "support/floats.h"

#define SIGN_BIT UINT32_C(0x80000000)
#define NO_OPERAND ((Operand){0})

enum { NUMBERED_NODES = 256 };

typedef struct Selector {
    R600Function *machine;
    Function *function;
    const R600Chip *chip;
    const Inst *inst;      /* at hand */
    const Operand **parts; /* by id */
    uint32_t block_start;  /* the first node of the open block */
    U32Vec block_loops;    /* for each step, 1 + the index of its loop */
    const Loop *loop;
    Node *numbered[NUMBERED_NODES]; /* recent pure nodes, by hash */
    Bundle **inputs;                /* by register */
    bool writes_global, has_written, has_unacknowledged;
} Selector;

static inline Operand literal(uint32_t bits) {
    return (Operand){OPERAND_LITERAL, .number = bits};
}

static inline Operand real_literal(float value) {
    return literal(float_bits(value));
}

static inline Operand value_operand(uint32_t value) {
    return (Operand){OPERAND_VALUE, .number = value};
}

static inline bool is_literal(Operand operand, uint32_t bits) {
    return operand.kind == OPERAND_LITERAL && operand.number == bits;
}

static inline Operand negated(Operand x) {
    if (x.kind == OPERAND_LITERAL)
        return literal(x.number ^ SIGN_BIT);
    x.modifiers ^= MODIFIER_NEGATE;
    return x;
}

static inline Operand magnitude(Operand x) {
    if (x.kind == OPERAND_LITERAL)
        return literal(x.number & ~SIGN_BIT);
    x.modifiers = MODIFIER_ABSOLUTE;
    return x;
}

static inline uint32_t dword_count(const Type *type) {
    return (type->bits + 31) / 32;
}

/* ---- select.c ---- */

const Operand *r600_parts(Selector *s, const Inst *value);
/* All but the phis and the terminator. */
void r600_select_block(Selector *s, const Block *block);
_Noreturn void r600_unsupported(const Selector *s);

static inline const Operand *arg_parts(Selector *s, uint32_t index) {
    return r600_parts(s, ir_arg(s->inst, index));
}

static inline Operand arg_word(Selector *s, uint32_t index) {
    return *arg_parts(s, index);
}

/* ---- structure.c ---- */

void r600_select_structure(Selector *s);

/* ---- nodes.c ---- */

uint32_t r600_new_value(Selector *s);
/* Appends a node, with a copy of the sources. */
Node *r600_new_node(Selector *s, NodeKind kind, unsigned op, const Operand *sources,
                    unsigned count);
/* Makes the node a definition of the value. */
Operand r600_define(Selector *s, Node *node, unsigned index, uint32_t id);
/* An ALU node whose sources one group can read. */
Node *r600_new_alu(Selector *s, unsigned op, const Operand *sources, unsigned count);
/* Likewise with a result, and numbered; but not simplified. */
Operand r600_emit(Selector *s, unsigned op, const Operand sources[3]);
/* The same bits without a modifier. */
Operand r600_plain(Selector *s, Operand operand);
/* A new value. */
Operand r600_copy(Selector *s, Operand operand);
/* A value with the same bits in this channel; in any, for NO_CHANNEL. */
Operand r600_in_channel(Selector *s, Operand operand, unsigned channel);
/* Replaces up to four operands by values of one register. Without a swizzle, each is in the channel
 * of its place. OPERAND_NONE stays. */
void r600_gather(Selector *s, Operand words[R600_CHANNELS], bool has_swizzle);
void r600_add_to_bundle(Selector *s, Bundle **bundle, uint32_t value);
/* The ALU node that computes the operand, modifiers apart, if it has this operation. */
const Node *r600_made_by(const Selector *s, Operand operand, unsigned op);
unsigned r600_high_zeros(const Selector *s, Operand operand);
unsigned r600_sign_bits(const Selector *s, Operand operand);
void r600_remove_dead_nodes(R600Function *machine);

/* ---- fold.c ---- */

/* The result of an instruction, or of something simpler that the processor has. */
Operand r600_alu(Selector *s, unsigned op, Operand a, Operand b, Operand c);
/* Ends the block with a test of an i1, or of its inverse. */
void r600_test(Selector *s, Operand condition, bool inverted);

#define OP1(op, a) r600_alu(s, R600_##op, a, NO_OPERAND, NO_OPERAND)
#define OP2(op, a, b) r600_alu(s, R600_##op, a, b, NO_OPERAND)
#define OP3(op, a, b, c) r600_alu(s, R600_##op, a, b, c)
#define OP2_CONST(op, a, b) OP2(op, a, literal(b))

static inline Operand choose(Selector *s, Operand condition, Operand if_true, Operand if_false) {
    return OP3(CNDE_INT, condition, if_false, if_true);
}

/* ---- substitutes.c ---- */

/* For an instruction that the processor lacks. */
Operand r600_substitute(Selector *s, unsigned op, Operand a, Operand b, Operand c);

/* ---- The functions of rules.def. Each gives the dwords of s->inst ---- */

typedef enum Extension { EXTEND_ANY, EXTEND_ZERO, EXTEND_SIGN } Extension;

/* An argument of at most a dword, extended if it is an i16. */
Operand r600_extended_arg(Selector *s, uint32_t index, Extension extension);

#define DIRECT(op, instruction, extension)
#define FLOAT(op, instruction)
#define BY(op, function) void r600_select_##function(Selector *s, Operand *out);
#define ALSO(op, function)
#include "r600/select/rules.def"
#undef DIRECT
#undef FLOAT
#undef BY
#undef ALSO

#endif
