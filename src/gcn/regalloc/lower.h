/* What the parts of lower_to_code share. */
#ifndef WAVEC_GCN_REGALLOC_LOWER_H
#define WAVEC_GCN_REGALLOC_LOWER_H

#include "gcn/regalloc/regalloc.h"

enum { SLOT_BYTES = 4 };

/* What a spare register is for. */
typedef enum Spare {
    SPARE_STOPOVER, /* with the next SGPR, also to hold EXEC while all lanes are active */
    SPARE_CYCLE,
    SPARE_LANE,    /* a VGPR whose lane 0 carries a scalar to memory */
    SPARE_ADDRESS, /* an SGPR, for the far address of that memory */
    SPARE_EXEC,    /* two SGPRs, for EXEC meanwhile */
    SPARE_COUNT = SPARE_EXEC + 2
} Spare;

/* One dword. A constant comes from REG_LITERAL. */
typedef struct Move {
    uint16_t to, from;
    uint32_t bits;
} Move;
typedef VEC(Move) MoveVec;

typedef struct Lowering {
    MFunction *function;
    const Target *target;
    Allocation *allocation;
    CodeVec *code;
    const MBlock *block; /* NULL in the prologue and epilogues */
    uint32_t index;      /* of the instruction in hand */

    RegSet last_named;                     /* the last register of each operand so far */
    RegSet taken;                          /* by values and as spares */
    uint16_t spare_pairs[SPARE_COUNT / 2]; /* REG_NONE until they are needed */
    uint16_t spare_vgprs[SPARE_LANE + 1];  /* likewise */
    Spare address_spare;
    uint32_t first_slot_agpr, slot_agprs; /* the first stack slots are these AGPRs */
    uint32_t slot_offset;                 /* of the others, in the frame */
    uint32_t lane_offset;                 /* of the scalar slots that have no lane */
    uint16_t frame_base;                  /* an SGPR, or REG_NONE in an entry function */
    const MemAccess *slot_access;

    MoveVec moves, sequence;
    U32Vec ready;
    uint16_t *readers, *writer; /* by location; zero between parallel copies */
} Lowering;

#define LOWER(lowering, op, def_count, ...)                                                        \
    CODE_APPEND((lowering)->function->arena, (lowering)->code, op, def_count, __VA_ARGS__)

static inline bool reg_is_vgpr(uint32_t reg) {
    return reg >= REG_VGPR0 && reg < REG_AGPR0;
}

static inline bool reg_is_agpr(uint32_t reg) {
    return reg >= REG_AGPR0 && reg < REG_COUNT;
}

/* lower.c */
/* The lowest aligned registers of a bank that nothing uses and that are not in `avoided`, if
 * possible some that need no saving. REG_NONE if there are none. */
unsigned lower_take_unused(Lowering *lowering, Bank bank, unsigned dwords, const RegSet *avoided);
unsigned lower_spare_sgpr(Lowering *lowering, Spare spare);
unsigned lower_spare_vgpr(Lowering *lowering, Spare spare);
/* Whether an instruction from the one in hand on reads the present SCC. */
bool lower_scc_is_live(const Lowering *lowering);
/* How many registers from `first`, a multiple of 64, it takes to cover those of the set that are
 * below `end`. */
uint32_t lower_bank_end(const RegSet *set, uint32_t first, uint32_t end);
/* Notes the code from `first` on for the function's `used`, `uses_vcc` and `written`. */
void lower_note_registers(Lowering *lowering, const CodeVec *code, uint32_t first);

/* moves.c */
/* Emits `moves` as one parallel copy, and clears it. */
void lower_parallel_copy(Lowering *lowering);
void lower_move(Lowering *lowering, unsigned to, unsigned from);
void lower_constant(Lowering *lowering, unsigned to, uint32_t bits);
void lower_write_lane(Lowering *lowering, unsigned vgpr, unsigned lane, unsigned sgpr);
void lower_read_lane(Lowering *lowering, unsigned sgpr, unsigned vgpr, unsigned lane);

/* frame.c */
void frame_place_slots(Lowering *lowering);
/* Stores or loads vector registers at an offset in the frame. */
void frame_access(Lowering *lowering, bool stores, unsigned reg, unsigned dwords, uint32_t offset);
/* The most dwords that one access takes. */
unsigned frame_access_width(const Target *target);
/* Once the body is lowered: adds the prologue and the epilogues, and completes the frame. */
void frame_finish(Lowering *lowering);

#endif
