/* The machine IR: instructions of the ISA table and a few pseudo-instructions, in SSA form.
 *
 * Blocks form two graphs. Lane edges are the source program's: vector temporaries and their phis
 * follow them. Wave edges are the jumps that the wave really takes: scalar and whole-wave
 * temporaries and their phis follow those. Selection makes the lane graph; build_wave_cfg adds the
 * wave graph and the wave-only blocks. From then on:
 *  - neither graph has a critical edge, and in both every edge goes forward but for one back edge
 *    to each loop header, whose predecessor 0 enters the loop;
 *  - EXEC is the same at the start and at the end of a lane block, and holds the lanes that are in
 *    it. A vector copy for a lane edge goes to the end of its source if that has one lane
 *    successor, else to the start of its target. Scalar copies do likewise on wave edges;
 *  - a wave-only block has no lane edges and uses only temporaries that follow the wave.
 *
 * SCC, M0 and MODE are not allocated. They are written and read within one block, and nothing may
 * be moved or inserted between writer and reader that changes them. VCC is allocated like an SGPR
 * pair. The unit of allocation is the dword; a 16-bit value is its low half.
 */
#ifndef WAVEC_GCN_MIR_H
#define WAVEC_GCN_MIR_H

#include "gcn/code.h"

typedef enum Bank { BANK_SGPR, BANK_VGPR, BANK_AGPR, BANK_COUNT } Bank;

enum {
    /* A bit per lane. Bits of lanes that were inactive at its definition are undefined. Before
     * build_wave_cfg, a phi of such temporaries merges lane by lane; any other scalar phi is
     * uniform. */
    TEMP_MASK = 1,
    TEMP_WHOLE_WAVE = 2, /* a vector temporary whose inactive lanes matter */
    TEMP_SLOT = 4        /* a spill slot for its bank, from spill_registers on */
};

typedef struct MInst MInst;

typedef struct Temp {
    uint8_t bank, dwords, flags;
    MInst *def;
} Temp;

typedef enum OperandKind {
    OPERAND_NONE,  /* "off" */
    OPERAND_TEMP,  /* `value` is the temporary, from 1 */
    OPERAND_CONST, /* `value` is the bits, and `reg` their inline code or REG_LITERAL. A pseudo-
                      instruction reads only the bits, sign-extended if it takes two dwords */
    OPERAND_REG,   /* a register that is not allocated: EXEC, M0, null, the stack pointer, ... */
    OPERAND_UNDEF  /* only in pseudo-instructions */
} OperandKind;

enum {
    OPERAND_FIXED = 1,         /* must be in `reg` */
    OPERAND_TIED = 2,          /* a source that must be in the registers of result `tie` */
    OPERAND_EARLY_CLOBBER = 4, /* a result that overlaps no source but those tied or sharing */
    OPERAND_MAY_SHARE = 8,     /* a source that result 0 may overlap exactly, or not at all */
    OPERAND_KILL = 16          /* the last use of a source; a result that is never used */
};

typedef struct MOperand {
    uint32_t value;
    uint16_t reg; /* of a temporary: the slice's first register, once assigned */
    uint8_t kind;
    uint8_t mods;           /* MOD_* */
    uint8_t offset, dwords; /* a source may be a slice of its temporary; a result is whole */
    uint8_t flags;
    uint8_t tie;
} MOperand;

/* Pseudo-instructions; their numbers follow the ISA's. */
typedef enum Pseudo {
    M_BEFORE_FIRST = ISA_OP_COUNT - 1,
#define PSEUDO(name, text, flags) M_##name,
#include "gcn/pseudos.def"
#undef PSEUDO
    M_OP_END
} Pseudo;

/* MInst.flags */
enum {
    MINST_GLUED = 1,     /* is scheduled right after the instruction before it */
    MINST_ORDERED = 2,   /* keeps its order among all accesses and effects */
    MINST_SOFT_WAIT = 4, /* a wait that insert_waits may weaken */
    MINST_STRICT = 8     /* keeps its order among writes of MODE */
};

enum { REG_SET_WORDS = REG_COUNT / 64 };
typedef struct RegSet {
    uint64_t words[REG_SET_WORDS];
} RegSet;

/* Of M_CALL and M_ASM. */
typedef struct MCall {
    RegSet clobbers;      /* nothing that lives across it may be in these */
    const Global *callee; /* NULL if indirect */
    const CallInfo *info;
} MCall;

struct MInst {
    uint16_t op; /* IsaOp or Pseudo */
    uint16_t flags;
    uint32_t def_count, operand_count; /* results come first, as in isa/isa.h */
    uint32_t location;
    IsaMods mods;
    union {
        const MemAccess *mem; /* a memory instruction without it may touch anything */
        const Global *global;
        const MCall *call;
    };
    MOperand operands[];
};

typedef struct MBlock MBlock;
typedef VEC(MInst *) MInstVec;
typedef VEC(MBlock *) MBlockVec;

typedef struct MLoop MLoop;
struct MLoop {
    MBlock *header, *last; /* its blocks are contiguous */
    MLoop *parent;
    uint32_t depth;
    bool divergent_exit;
};

struct MBlock {
    uint32_t index; /* in MFunction.blocks */
    bool wave_only;
    MLoop *loop;
    MBlockVec preds, succs, wave_preds, wave_succs;
    MInstVec insts; /* phis first, a terminator last */
    CodeVec code;   /* in their place, after lower_to_code */
};

/* Bytes are per lane. The stack grows up: locals, then spills and saved registers. */
typedef struct Frame {
    uint32_t local_bytes, align; /* allocas, from the ABI */
    bool has_calls, is_dynamic;  /* likewise */
    bool uses_frame_pointer;     /* likewise: the code reads s33 */
    uint32_t bytes;              /* all of it, from lower_to_code */
} Frame;

typedef struct MFunction {
    Function *function;
    const Target *target;
    const Options *options;
    Context *context;
    Arena *arena, *scratch;
    MBlockVec blocks;
    VEC(MLoop *) loops; /* by header */
    VEC(Temp) temps;    /* entry 0 is unused */

    /* From abi_begin_function. */
    bool is_entry;               /* a kernel or shader, which has no caller */
    uint16_t limit[BANK_COUNT];  /* registers below these may be used, and VCC */
    uint16_t vector_limit;       /* with a unified file: of VGPRs and AGPRs together */
    uint8_t max_waves;           /* the occupancy that LDS and attributes allow */
    RegSet reserved;             /* never allocated: the scratch descriptor, SP and FP */
    uint16_t scratch_descriptor; /* its first SGPR, where private memory goes through a buffer */
    RegSet callee_saved;         /* must be restored before returning */
    Frame frame;

    bool is_quick; /* quick_choose has succeeded */
    struct Liveness *liveness;
    uint32_t parked_scalars, parked_vectors; /* slots that liveness does not know */
    uint8_t planned_waves; /* from schedule: the occupancy to allocate for; 0 if it did not run */
    struct Allocation *allocation;

    bool has_code; /* lower_to_code has run */

    /* From lower_to_code. */
    uint16_t used[BANK_COUNT]; /* the highest register of each bank, plus 1; VCC apart */
    bool uses_vcc;
    RegSet written; /* by its own instructions, and not restored */
    uint32_t sgpr_spills, vgpr_spills;
} MFunction;

extern const uint32_t mir_pseudo_flags[M_OP_END - ISA_OP_COUNT];

const char *mir_op_name(unsigned op);

static inline bool mir_is_pseudo(unsigned op) {
    return op >= ISA_OP_COUNT;
}

/* The ISA_* flags of any operation. */
static inline uint32_t mir_op_flags(unsigned op) {
    return mir_is_pseudo(op) ? mir_pseudo_flags[op - ISA_OP_COUNT] : isa_info(op)->flags;
}

static inline bool inst_has_clobbers(const MInst *inst) {
    return inst->op == M_CALL || inst->op == M_ASM;
}

/* Adds the registers that an instruction clobbers, or holds fixed operands in. */
void inst_add_pinned(const MInst *inst, RegSet *pinned);

static inline Temp *mir_temp(const MFunction *function, MOperand operand) {
    return &function->temps.at[operand.value];
}

/* Whether its liveness and phis follow the wave graph. */
static inline bool temp_follows_wave(const Temp *temp) {
    return temp->bank == BANK_SGPR || (temp->flags & TEMP_WHOLE_WAVE);
}

/* Gives the same operand, put together in two words. One whose fields were stored singly would
 * stall the processor when it is next copied or passed, which takes a third of selection's time. */
static inline MOperand operand_packed(MOperand fields) {
    _Static_assert(sizeof fields == 12 && offsetof(MOperand, offset) == 8, "the words are wrong");
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "wavec needs a little-endian host");
    uint64_t low = fields.value | (uint64_t)fields.reg << 32 | (uint64_t)fields.kind << 48 |
                   (uint64_t)fields.mods << 56;
    uint32_t high = fields.offset | (uint32_t)fields.dwords << 8 | (uint32_t)fields.flags << 16 |
                    (uint32_t)fields.tie << 24;
    MOperand packed;
    memcpy(&packed, &low, sizeof low);
    memcpy((char *)&packed + sizeof low, &high, sizeof high);
    return packed;
}

static inline MOperand operand_none(void) {
    return operand_packed((MOperand){.kind = OPERAND_NONE, .reg = REG_NONE});
}

static inline MOperand operand_reg(unsigned reg, unsigned dwords) {
    return operand_packed(
        (MOperand){.kind = OPERAND_REG, .reg = (uint16_t)reg, .dwords = (uint8_t)dwords});
}

static inline MOperand operand_undef(unsigned dwords) {
    return operand_packed(
        (MOperand){.kind = OPERAND_UNDEF, .reg = REG_NONE, .dwords = (uint8_t)dwords});
}

static inline MOperand operand_with_mods(MOperand operand, unsigned mods) {
    operand.mods = (uint8_t)mods;
    return operand_packed(operand);
}

static inline MOperand operand_exec(const Target *target) {
    return operand_reg(REG_EXEC, target_mask_dwords(target));
}

static inline MOperand operand_fixed(MOperand operand, unsigned reg) {
    operand.reg = (uint16_t)reg;
    operand.flags |= OPERAND_FIXED;
    return operand_packed(operand);
}

/* An integer of one dword, or of two by sign extension. */
MOperand operand_const(const Target *target, int32_t value, unsigned dwords);
/* Dwords of a temporary, register, constant or undefined value. */
MOperand operand_slice(const Target *target, MOperand whole, unsigned offset, unsigned dwords);

MFunction *mir_create(Function *function);
/* Gives a new function an empty block for each generic one, with the same edges and loops. */
void mir_mirror_blocks(MFunction *function);
/* A block that is not in MFunction.blocks yet. */
MBlock *mir_new_block(MFunction *function);
MOperand mir_new_temp(MFunction *function, Bank bank, unsigned dwords);
MOperand mir_new_mask(MFunction *function);
/* In no block yet, and with its operands unwritten. */
static inline MInst *mir_allocate(MFunction *function, unsigned op, uint32_t def_count,
                                  uint32_t operand_count) {
    MInst *inst = arena_alloc(function->arena, sizeof(MInst) + operand_count * sizeof(MOperand));
    *inst = (MInst){.op = (uint16_t)op, .def_count = def_count, .operand_count = operand_count};
    return inst;
}

/* In no block yet. It becomes the `def` of its results; with NULL operands the caller fills them
 * and sets that. The table's ISA_TIED and ISA_EARLY_CLOBBER are marked on the operands. */
MInst *mir_new(MFunction *function, unsigned op, uint32_t def_count, uint32_t operand_count,
               const MOperand *operands);

typedef struct MBuilder {
    MFunction *function;
    MInstVec *insts; /* appends here */
    uint32_t location;
} MBuilder;

MInst *mir_emit(MBuilder *builder, unsigned op, uint32_t def_count, uint32_t operand_count,
                const MOperand *operands);
/* MIR_EMIT(builder, V_ADD_F32, 1, result, a, b) */
#define MIR_EMIT(builder, op, def_count, ...)                                                      \
    mir_emit(builder, op, def_count, sizeof((MOperand[]){__VA_ARGS__}) / sizeof(MOperand),         \
             (MOperand[]){__VA_ARGS__})
/* An M_COPY to a new temporary. */
MOperand mir_copy(MBuilder *builder, Bank bank, MOperand source);

/* The _B32 or the _B64 form of a scalar operation, as the wave size has it. */
#define MASK_OP(target, stem) ((target)->wave_size == 64 ? stem##_B64 : stem##_B32)

#endif
