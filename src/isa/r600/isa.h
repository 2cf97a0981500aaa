/* The instruction set of R600 to Cayman: processors, tables, and each kind of instruction as a
 * record that can be encoded, decoded and printed.
 *
 * A program is a list of control flow instructions, some of which run a clause of ALU or fetch
 * instructions. Addresses count slots of 64 bits from the program's start.
 */
#ifndef WAVEC_ISA_R600_ISA_H
#define WAVEC_ISA_R600_ISA_H

#include "support/bits.h"
#include "support/text.h"

/* Northern Islands, but for Cayman, has the instructions of Evergreen. */
typedef enum R600Family { FAMILY_R600, FAMILY_R700, FAMILY_EVERGREEN, FAMILY_CAYMAN } R600Family;

typedef struct R600Chip {
    char name[8];
    uint8_t family;
    uint8_t wave_size;
    uint8_t fetch_limit; /* instructions in a clause */
    bool has_fma;
    bool has_push_bug; /* ALU_PUSH_BEFORE may fail where the stack passes to a new entry */
} R600Chip;

/* NULL if it is none of these processors. */
const R600Chip *r600_chip(unsigned elf_machine);

/* Also the local data share, and writes to memory. */
static inline bool r600_has_compute(const R600Chip *chip) {
    return chip->family >= FAMILY_EVERGREEN;
}

enum {
    R600_CHANNELS = 4,
    R600_TRANS = 4, /* the fifth unit */
    R600_UNITS = 5,
    R600_LITERALS = 4,       /* in a group */
    R600_CLAUSE_SLOTS = 128, /* of an ALU clause */
    R600_REGISTERS = 128,
    R600_LINE = 16, /* constants in a line of the constant cache */
    R600_LDS_BYTES = 32768
};

/* ---- ALU instructions ---- */

typedef enum R600Op {
#define ALU(name, sources, kind, old, new, units) R600_##name,
#include "isa/r600/alu.def"
#undef ALU
    R600_OP_COUNT
} R600Op;

/* Only FLOAT, TEST_FLOAT and KILL take modifiers. */
typedef enum R600Class {
    ALU_FLOAT,
    ALU_INTEGER,
    ALU_NO_RESULT,
    ALU_KILL,
    ALU_TEST,
    ALU_TEST_FLOAT,
    ALU_LDS,
    ALU_LDS_RETURN
} R600Class;

typedef struct R600OpInfo {
    char name[26];
    uint8_t sources, kind;
    uint8_t opcodes[2];
    char units[5];
} R600OpInfo;

extern const R600OpInfo r600_ops[R600_OP_COUNT];

/* The letter of alu.def. */
static inline char r600_units(const R600Chip *chip, unsigned op) {
    if (op == R600_FMA && !chip->has_fma)
        return '-';
    return r600_ops[op].units[chip->family];
}

static inline bool r600_has(const R600Chip *chip, unsigned op) {
    return r600_units(chip, op) != '-';
}

static inline bool r600_is_lds(unsigned op) {
    return r600_ops[op].kind >= ALU_LDS;
}

static inline bool r600_is_test(unsigned op) {
    return r600_ops[op].kind == ALU_TEST || r600_ops[op].kind == ALU_TEST_FLOAT;
}

/* R600Source.select, beyond the registers. */
enum {
    SOURCE_CACHE = 128, /* two sets of 32 constants */
    SOURCE_CACHE_END = 192,
    SOURCE_QUEUE = 219,
    SOURCE_QUEUE_POP = 221,
    SOURCE_WAVE_ID = 231,
    SOURCE_ENGINE_ID = 233,
    SOURCE_ZERO = 248,
    SOURCE_ONE_FLOAT,
    SOURCE_ONE,
    SOURCE_MINUS_ONE,
    SOURCE_HALF,
    SOURCE_LITERAL,
    SOURCE_PREVIOUS_VECTOR,
    SOURCE_PREVIOUS_SCALAR
};

/* The values of SOURCE_ZERO to SOURCE_HALF. */
extern const uint32_t r600_inline_constants[SOURCE_LITERAL - SOURCE_ZERO];

/* All members of these records have one type, so that a table can describe their encoding. */
typedef struct R600Source {
    uint32_t select, channel, relative, negate, absolute;
} R600Source;

enum { PREDICATE_OFF, PREDICATE_ZERO = 2, PREDICATE_ONE };

typedef struct R600Alu {
    uint32_t op;
    R600Source sources[3];
    uint32_t target, channel, relative, writes, scale, clamp;
    uint32_t swizzle, index_mode, predicate, updates_mask, updates_predicate, last;
} R600Alu;

typedef struct R600Group {
    R600Alu slots[R600_UNITS]; /* in the order of the code */
    uint32_t literals[R600_LITERALS];
    unsigned count, literal_count; /* the latter is even */
} R600Group;

/* ---- Control flow instructions ---- */

typedef enum R600ControlOp {
#define CONTROL(name, form, old, new) CF_##name,
#include "isa/r600/control.def"
#undef CONTROL
    CF_COUNT
} R600ControlOp;

typedef enum R600Form {
    CF_FORM_FLOW,
    CF_FORM_FETCH,
    CF_FORM_ALU,
    CF_FORM_EXPORT,
    CF_FORM_STREAM,
    CF_FORM_RAT
} R600Form;

typedef struct R600ControlInfo {
    char name[18];
    uint8_t form;
    int8_t opcodes[2];
} R600ControlInfo;

extern const R600ControlInfo r600_controls[CF_COUNT];

/* An operation of a random access target. With RAT_RETURNS the old value goes to the element of
 * the return buffer that channel y of the data names. */
#define R600_RAT_OPS(X)                                                                            \
    X(STORE_TYPED, 1)                                                                              \
    X(STORE_RAW, 2)                                                                                \
    X(CMPXCHG_INT, 4)                                                                              \
    X(ADD, 7)                                                                                      \
    X(SUB, 8)                                                                                      \
    X(MIN_INT, 10)                                                                                 \
    X(MIN_UINT, 11)                                                                                \
    X(MAX_INT, 12)                                                                                 \
    X(MAX_UINT, 13)                                                                                \
    X(AND, 14)                                                                                     \
    X(OR, 15)                                                                                      \
    X(XOR, 16)                                                                                     \
    X(MSKOR, 17)                                                                                   \
    X(INC_UINT, 18)                                                                                \
    X(DEC_UINT, 19)                                                                                \
    X(STORE_DWORD, 20)

typedef enum R600RatOp {
#define X(name, opcode) RAT_##name = (opcode),
    R600_RAT_OPS(X)
#undef X
        RAT_RETURNS = 32 /* with RAT_STORE_RAW, an exchange */
} R600RatOp;

/* The channel of the data that holds what RAT_CMPXCHG_INT expects. */
static inline unsigned r600_expected_channel(const R600Chip *chip) {
    return chip->family == FAMILY_CAYMAN ? 2 : 3;
}

enum { WRITE_INDEXED = 1, WRITE_INDEXED_WITH_ACK = 3 };
/* A swizzle's choices, beyond the four channels. */
enum { SELECT_ZERO = 4, SELECT_ONE = 5, SELECT_NONE = 7 };

typedef struct R600Lock {
    uint32_t buffer, lines, first_line;
} R600Lock;

typedef struct R600Control {
    uint32_t op;
    uint32_t address, count; /* a clause has count + 1 slots or fetches */
    uint32_t pops, condition, ends, barrier, mark;
    R600Lock locks[2];
    uint32_t base, type, data, relative, index, element_size, array_size, mask, burst;
    uint32_t selects[R600_CHANNELS];
    uint32_t target, operation; /* of a RAT */
} R600Control;

/* ---- Fetch instructions, which take two slots ---- */

#define R600_FETCH_OPS(X)                                                                          \
    X(VERTEX, 0)                                                                                   \
    X(LD, 3)                                                                                       \
    X(GET_TEXTURE_RESINFO, 4)                                                                      \
    X(GET_GRADIENTS_H, 7)                                                                          \
    X(GET_GRADIENTS_V, 8)                                                                          \
    X(SAMPLE, 16)                                                                                  \
    X(SAMPLE_L, 17)                                                                                \
    X(SAMPLE_LB, 18)                                                                               \
    X(SAMPLE_C, 24)                                                                                \
    X(SAMPLE_C_L, 25)                                                                              \
    X(SAMPLE_C_LB, 26)

typedef enum R600FetchOp {
#define X(name, opcode) FETCH_##name = (opcode),
    R600_FETCH_OPS(X)
#undef X
} R600FetchOp;

enum {
    FORMAT_8 = 1,
    FORMAT_16 = 5,
    FORMAT_32 = 13,
    FORMAT_32_32 = 29,
    FORMAT_32_32_32_32 = 34,
    FORMAT_32_32_32_32_FLOAT = 35
};
enum { FETCH_WITHOUT_INDEX_OFFSET = 2, NUMBER_INTEGER = 1 };

/* The resources that a driver binds for a kernel. The index of the first counts 16 bytes, that of
 * the last dwords, and the others bytes. */
enum {
    RESOURCE_CONSTANTS = 0,
    RESOURCE_GLOBAL = 1,
    RESOURCE_CODE = 2,
    RESOURCE_ARGUMENTS = 3,
    RESOURCE_RETURNS = 160
};

/* A kernel's constant buffer 0 starts with the counts of groups, the global size and the local
 * size. The arguments follow, and then the number of dimensions and the global offset. */
enum { R600_ARGUMENTS_OFFSET = 36 };

typedef struct R600Fetch {
    uint32_t op, resource;
    uint32_t source, source_relative, source_selects[R600_CHANNELS];
    uint32_t target, target_relative, target_selects[R600_CHANNELS];
    uint32_t type, format, number, is_signed, uses_resource_format, offset, swap;
    uint32_t is_mega, mega_count;
    uint32_t sampler, offsets[3], normalized;
} R600Fetch;

/* ---- codec.c. A decoder returns false for what the tables lack ---- */

uint64_t r600_encode_alu(const R600Chip *chip, const R600Alu *alu);
uint64_t r600_encode_control(const R600Chip *chip, const R600Control *control);
void r600_encode_fetch(const R600Fetch *fetch, uint64_t slots[2]);

static inline uint64_t r600_slot_at(Str code, size_t address) {
    uint64_t slot = 0;
    for (unsigned i = 8; i--;)
        slot = slot << 8 | (uint8_t)code.at[address * 8 + i];
    return slot;
}

bool r600_decode_control(const R600Chip *chip, uint64_t slot, R600Control *control);
/* Advances `*address`, and fails if the group does not end before `end`, which is within `code`. */
bool r600_decode_group(const R600Chip *chip, Str code, uint32_t *address, uint32_t end,
                       R600Group *group);
void r600_decode_fetch(Str code, uint32_t address, R600Fetch *fetch);

static inline bool r600_ends_program(const R600Control *control) {
    return control->ends || control->op == CF_END;
}

/* The slot after a control flow instruction's clause, or 0 if it has none. */
uint32_t r600_clause_end(const R600Control *control);
/* The unit of each instruction of the group. False if two need the same. */
bool r600_group_units(const R600Chip *chip, const R600Group *group, uint8_t units[R600_UNITS]);

/* ---- print.c ---- */

void r600_print_alu(const R600Alu *alu, const uint32_t *literals, Buffer *text);
void r600_print_fetch(const R600Fetch *fetch, Buffer *text);
void r600_print_control(const R600Control *control, Buffer *text);
/* Each control flow instruction with its clause, and a last line that counts the ALU groups. */
void r600_print_program(const R600Chip *chip, Str code, Buffer *text);

#endif
