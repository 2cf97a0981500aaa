/* A function between selection and encoding.
 *
 * It is a flat list of steps that nest as ifs and loops. Between them are blocks of nodes, which
 * compute values of one dword. A value has one definition, but a variable, which stands for a phi
 * or a flag of the structure, has several. The scheduler turns each block into clauses and gives
 * every value its channel; only then does it get a register.
 */
#ifndef WAVEC_R600_MACHINE_H
#define WAVEC_R600_MACHINE_H

#include "isa/r600/isa.h"
#include "r600/code.h"

/* What abi-lower leaves among a function's attributes. */
#define ATTRIBUTE_FRAME_BYTES "r600-frame-bytes"
#define ATTRIBUTE_LDS_BYTES "r600-lds-bytes"

/* Drivers keep the last four for the temporaries of clauses. */
enum { USABLE_REGISTERS = R600_REGISTERS - 4, NO_CHANNEL = 0xff };

typedef enum OperandKind {
    OPERAND_NONE, /* undefined */
    OPERAND_VALUE,
    OPERAND_LITERAL,
    OPERAND_SYMBOL,   /* the address of the global with this index */
    OPERAND_CONSTANT, /* a channel of a constant buffer's vector */
    OPERAND_SPECIAL,  /* an R600Source.select */
    OPERAND_CELL      /* a channel of a register of the frame, which holds private memory */
} OperandKind;

enum { MODIFIER_NEGATE = 1, MODIFIER_ABSOLUTE = 2, MODIFIER_INDEXED = 4 };

typedef struct Operand {
    uint8_t kind, modifiers;
    uint8_t channel, buffer;
    uint32_t number;
} Operand;

typedef struct Node Node;

/* Values that share a register, each in a channel of its own. */
typedef struct Bundle {
    uint32_t members[R600_CHANNELS];
    uint8_t count;
    bool is_input; /* the hardware has filled it, and its members have their register */
} Bundle;

/* All but the first are variables: a flag, a phi in a loop's header, or another phi. */
typedef enum Role { ROLE_VALUE, ROLE_FLAG, ROLE_LOOP, ROLE_MERGE } Role;

typedef struct Value {
    Node *definition; /* the last; the others follow by Node.earlier */
    Bundle *bundle;
    uint32_t block;   /* of that definition */
    uint32_t readers; /* operands that name it */
    uint32_t home;    /* itself, or the variable whose place it takes */
    uint32_t hint;    /* a variable that it is copied to */
    uint8_t channel, number;
    uint8_t high_zeros, sign_bits; /* at least so many */
    uint8_t role;
    bool leaves_block;
    bool is_carried; /* the copy to `hint` ends an iteration of that variable's loop */
} Value;

typedef enum NodeKind { NODE_ALU, NODE_FETCH, NODE_CONTROL, NODE_REMOVED } NodeKind;

/* What nodes keep their order on. */
typedef enum Resource { ORDER_GLOBAL, ORDER_LDS, ORDER_FRAME, ORDER_OUTPUT, ORDER_COUNT } Resource;

/* An ALU node may have an opener: an instruction that must be in the group before it, and takes
 * the first of its sources. That is MOVA_INT, or an LDS instruction whose result the node pops.
 *
 * A fetch's sources are its address, and a write's are four of data and then four of index. Those
 * of one register are bundled. Only a source that goes through a swizzle may be 0 or 1.0. */
struct Node {
    uint8_t kind, op, opener;
    uint8_t source_count;
    uint8_t reads, writes; /* sets of Resource */
    bool may_pass_writes;  /* a read that no write before it concerns */
    bool is_live;
    uint32_t results[R600_CHANNELS]; /* 0 for none */
    Operand *sources;
    Node *earlier;
    union {
        Operand cell; /* that an ALU node writes */
        R600Fetch *fetch;
        R600Control *control;
    };
};

typedef VEC(Node *) NodeVec;

/* An instruction of a clause, or a control flow instruction. */
typedef struct Slot {
    const Node *node;
    const Operand *sources;
    uint32_t result;
    uint8_t op, unit, channel, swizzle;
    uint8_t forwarded[3]; /* for each source, 0 or 1 + the unit that has just computed it */
    bool ends_group;
} Slot;

typedef enum StepKind {
    STEP_BLOCK, /* a range of nodes; scheduling empties it, and adds ranges of slots after it: */
    STEP_ALU,
    STEP_FETCH,
    STEP_CONTROL,
    STEP_IF, /* on the test that ends the step before */
    STEP_ELSE,
    STEP_END_IF,
    STEP_LOOP,
    STEP_END_LOOP,
    STEP_BREAK
} StepKind;

typedef struct Step {
    uint8_t kind;
    uint32_t first, count;
    uint32_t arrivals; /* of a block: how many there are up to its end */
    R600Lock locks[2];
} Step;

typedef VEC(Step) StepVec;

struct R600Function {
    Function *function;
    const R600Chip *chip;
    Arena *arena;
    VEC(Value) values; /* the first is not used */
    NodeVec nodes;
    VEC(Slot) slots;
    StepVec steps;
    U32Vec arrivals; /* the variables of ROLE_MERGE, in the order in which their phis come */
    uint32_t input_registers;
    /* The frame follows the inputs, in the last `frame_width` channels. */
    uint32_t frame_rows, frame_width;
    uint32_t registers; /* 0 until they are assigned */
    bool waits_for_writes;
};

static inline Value *value_of(const R600Function *machine, Operand operand) {
    return &machine->values.at[operand.number];
}

/* The value that has the register. */
static inline Value *home_of(const R600Function *machine, uint32_t value) {
    return &machine->values.at[machine->values.at[value].home];
}

static inline bool node_has_opener(const Node *node) {
    return node->kind == NODE_ALU && node->opener != R600_NOP;
}

static inline bool operands_equal(Operand a, Operand b) {
    return !memcmp(&a, &b, sizeof a);
}

/* Whether both are constants that one port of the cache can read. */
static inline bool operands_share_port(Operand a, Operand b) {
    return a.number == b.number && a.buffer == b.buffer && a.channel / 2 == b.channel / 2;
}

/* The source that stands for these bits, or SOURCE_LITERAL. */
static inline unsigned literal_source(uint32_t bits) {
    unsigned source = SOURCE_ZERO;
    while (source < SOURCE_LITERAL && r600_inline_constants[source - SOURCE_ZERO] != bits)
        source++;
    return source;
}

static inline bool operand_needs_literal(Operand operand) {
    return operand.kind == OPERAND_SYMBOL ||
           (operand.kind == OPERAND_LITERAL && literal_source(operand.number) == SOURCE_LITERAL);
}

#endif
