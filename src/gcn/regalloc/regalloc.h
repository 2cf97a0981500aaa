/* What the parts of the register allocator share. docs/registers.md gives the overview.
 *
 * Everything works on units, the single dwords of temporaries. A unit lives in a location of its
 * class: a register, or a spill slot, which is numbered after the registers and allocated like one.
 */
#ifndef WAVEC_GCN_REGALLOC_REGALLOC_H
#define WAVEC_GCN_REGALLOC_REGALLOC_H

#include "gcn/passes.h"
#include "gcn/regalloc/liveness.h"

typedef enum RegClass {
    CLASS_SGPR,
    CLASS_VGPR,
    CLASS_AGPR,
    CLASS_WHOLE, /* VGPRs that are set apart for whole-wave temporaries */
    CLASS_LANE,  /* slots for scalars: lanes of other VGPRs that are set apart, then memory */
    CLASS_STACK, /* slots for vectors: unused AGPRs, then private memory */
    CLASS_COUNT
} RegClass;

enum {
    REGISTER_CLASSES = CLASS_LANE,
    LOCATION_LIMIT = 0xff00,
    MOST_PLANNED_SLOTS = 1024, /* more are taken in turn, which keeps their placing linear */
    UNIFIED_GRANULE = 4        /* in a unified file, the AGPRs begin at a multiple of this */
};

/* The locations of a class lie in first..end. Of registers, only those in `allowed` are its own. */
typedef struct Region {
    uint32_t first, end;
    uint32_t count;
    uint32_t goal; /* locations from here on cost occupancy */
    uint32_t turn; /* where the search for an unplanned slot goes on, counted from `first` */
    RegSet allowed;
} Region;

/* The most dwords that are live at once, and the number of registers that is sure to be enough. */
typedef struct Usage {
    uint32_t peak[CLASS_COUNT], demand[CLASS_COUNT];
} Usage;

typedef struct Placement {
    uint32_t unit;
    uint16_t location;
} Placement;
typedef VEC(Placement) PlacementVec;

/* A unit, in the form that an operand needs. */
typedef struct Dword {
    uint32_t temp : 24;
    uint32_t offset : 8;
} Dword;

typedef struct Allocation {
    Region regions[CLASS_COUNT];
    U32Vec lane_vgprs; /* they hold the first slots of CLASS_LANE */
    uint32_t most_lane_vgprs;
    uint32_t vgpr_share; /* the VGPRs below this one may be used, if only as spares */

    /* From quick_choose, if it succeeded. */
    const uint16_t *quick_locations;   /* by temporary */
    uint16_t quick_stages[BANK_COUNT]; /* the first register that operands in slots pass through */

    /* From measure_usage. */
    RegSet pinned;    /* fixed or clobbered by some instruction */
    RegSet clobbered; /* by some call or assembly statement */
    Usage usage;
    Usage **loop_usage;    /* by the index of a header; NULL if there are no loops */
    uint16_t *pressure_at; /* by temporary: of its class, just after its definition */
    /* The end of a list that is read backwards. For the phis of each block that is not idle, and
     * then for each other instruction, it has the units that are dead afterwards, and a 0. */
    const uint32_t *deaths;

    /* From spilling: what each of its temporaries stands for. */
    uint32_t first_spill_temp;
    VEC(Dword) origins;
    struct Snapshot *snapshot; /* the code before it, for check_allocation */

    /* From assign_registers. */
    PlacementVec *entries; /* by block: its live units, with the results of its phis */
    RegSet occupied;       /* by any value at any time */
    uint32_t stack_slots;
    MBlock **hoisted; /* by block: the branch before which its only move is to run, or NULL */
} Allocation;

static inline RegClass temp_class(const Temp *temp) {
    if (temp->flags & TEMP_SLOT)
        return temp->bank == BANK_SGPR ? CLASS_LANE : CLASS_STACK;
    return temp->flags & TEMP_WHOLE_WAVE ? CLASS_WHOLE : (RegClass)temp->bank;
}

static inline RegClass operand_class(const MFunction *function, MOperand operand) {
    return temp_class(mir_temp(function, operand));
}

static inline bool class_follows_wave(unsigned class) {
    return (1U << CLASS_SGPR | 1U << CLASS_WHOLE | 1U << CLASS_LANE) >> class & 1;
}

static inline const MBlockVec *class_preds(unsigned class, const MBlock *block) {
    return class_follows_wave(class) ? &block->wave_preds : &block->preds;
}

static inline unsigned class_alignment(const Target *target, unsigned class, unsigned dwords) {
    if (dwords == 1 || class >= REGISTER_CLASSES)
        return 1;
    if (class == CLASS_SGPR)
        return dwords == 2 ? 2 : 4;
    return target_has(target, FEATURE_ALIGNED_VGPRS) ? 2 : 1;
}

static inline bool region_allows(const Region *region, uint32_t location) {
    return location >= region->first && location < region->end &&
           (location >= REG_COUNT || bitset_has(region->allowed.words, location));
}

static inline bool region_is_planned(const Region *region) {
    return region->first < REG_COUNT || region->count <= MOST_PLANNED_SLOTS;
}

/* The dwords of its sources, in order, go to those of its results. */
static inline bool inst_is_copy(const MInst *inst) {
    return inst->op == M_COPY || inst->op == M_CONCAT || inst->op == M_SPLIT;
}

/* Whether it has clobbers or a fixed operand. */
static inline bool inst_pins_registers(const MInst *inst) {
    unsigned flags = 0;
    for (uint32_t i = 0; i < inst->operand_count; i++)
        flags |= inst->operands[i].flags;
    return (flags & OPERAND_FIXED) || inst_has_clobbers(inst);
}

/* A copy whose dwords may be anywhere. */
static inline bool inst_is_free_copy(const MInst *inst) {
    return inst_is_copy(inst) && !inst_pins_registers(inst);
}

/* Whether a source is to be where result `tie` is, in the same class. */
static inline bool source_shares_result(const MFunction *function, const MInst *inst,
                                        MOperand source) {
    bool dies_shared = (source.flags & OPERAND_MAY_SHARE) && (source.flags & OPERAND_KILL);
    if (!(source.flags & OPERAND_TIED) && !dies_shared)
        return false;
    MOperand result = inst->operands[source.tie];
    return result.kind == OPERAND_TEMP && result.dwords <= source.dwords &&
           !((result.flags | source.flags) & OPERAND_FIXED) &&
           operand_class(function, result) == operand_class(function, source);
}

/* The shorter opcode for when the result is where the last source is, or ISA_INVALID. */
static inline IsaOp accumulating_form(unsigned op) {
    switch (op) {
    case V_FMA_F32:
        return V_FMAC_F32;
    case V_FMA_F64:
        return V_FMAC_F64;
    case V_FMA_F16:
        return V_FMAC_F16;
    case V_MAD_F32:
        return V_MAC_F32;
    default:
        return ISA_INVALID;
    }
}

static inline uint32_t block_phi_count(const MBlock *block) {
    uint32_t count = 0;
    while (count < block->insts.count && block->insts.at[count]->op == M_PHI)
        count++;
    return count;
}

/* A mere edge, as many blocks are: it can be passed over, since it changes nothing. */
static inline bool block_is_idle(const MBlock *block) {
    return block->insts.count == 1 && block->wave_preds.count == 1 && block->wave_succs.count &&
           block->preds.count <= 1 && block->succs.count <= 1;
}

/* Replaces all but the first `kept` instructions. */
static inline void block_replace_insts(MFunction *function, MBlock *block, uint32_t kept,
                                       const MInstVec *insts) {
    vec_reserve(function->arena, &block->insts, kept + insts->count);
    block->insts.count = kept;
    for (uint32_t i = 0; i < insts->count; i++)
        block->insts.at[block->insts.count++] = insts->at[i];
}

/* Edges into a join come in the order of the blocks, nearly always. */
static inline uint32_t block_edge_index(const MBlockVec *preds, const MBlock *pred) {
    uint32_t low = 0;
    for (uint32_t high = preds->count - 1; low < high;) {
        uint32_t middle = (low + high) / 2;
        if (preds->at[middle]->index < pred->index)
            low = middle + 1;
        else
            high = middle;
    }
    while (preds->at[low] != pred)
        low = (low + 1) % preds->count;
    return low;
}

/* Adds an instruction before the terminator. */
static inline void block_add_last(MFunction *function, MBlock *block, MInst *inst) {
    vec_push(function->arena, &block->insts, vec_last(&block->insts));
    block->insts.at[block->insts.count - 2] = inst;
}

static inline uint32_t block_loop_depth(const MBlock *block) {
    return block->loop ? block->loop->depth : 0;
}

/* Walks the dwords of consecutive operands. */
typedef struct DwordCursor {
    const MOperand *operand;
    unsigned offset;
} DwordCursor;

static inline MOperand cursor_next(const Target *target, DwordCursor *cursor) {
    MOperand dword = *cursor->operand;
    if (dword.dwords == 1) {
        cursor->operand++;
        return dword;
    }
    MOperand part = operand_slice(target, dword, cursor->offset, 1);
    if (++cursor->offset == dword.dwords)
        *cursor = (DwordCursor){cursor->operand + 1, 0};
    return part;
}

/* prepare.c: forwards copies, drops dead code and makes the constraints of operands consistent. */
void prepare_code(MFunction *function);

/* tuples.c */
void absorb_tuple_parts(MFunction *function);

/* parking.c */
/* Gives slots of their own to the temporaries that have one of these units. */
void park_values(MFunction *function, const bool *units);
/* Gives those slots their locations, and takes them out of their regions while others are assigned.
 */
void parking_close_slots(MFunction *function);
void parking_open_slots(MFunction *function);

/* accumulators.c: needs liveness and pressures, which are stale if it returns true. */
bool move_accumulators(MFunction *function);

/* liveness.c */
void liveness_compute(MFunction *function);
/* For a walk backwards, the units whose marks are set. All zeros is none. */
typedef struct LiveMarks {
    const LiveSet *sets[2];
    uint32_t counts[CLASS_COUNT];
} LiveMarks;
/* Marks these sets instead, or none if they are NULL. Whoever then changes marks keeps the counts
 * right, and notes the sets that they stand for in the end. */
void liveness_mark(const Liveness *liveness, LiveMarks *marks, const LiveSet *const sets[2]);

/* usage.c */
/* Sets OPERAND_KILL, and its fields of the allocation. */
void measure_usage(MFunction *function);
/* Adds, by class, the registers that an instruction needs beyond those of the values that are live
 * before it; or, if it pins registers, beyond those of the values that live through it. */
void usage_add_needs(const MFunction *function, const MInst *inst, uint32_t needs[CLASS_COUNT]);

/* budget.c: divides the register files among the classes. */
void budget_begin(MFunction *function);
void budget_scalars(MFunction *function);
void budget_vectors(MFunction *function);
/* Places the slots, and sets each region's goal. */
void budget_finish(MFunction *function);

/* check.c: remembers the code before spilling. */
void check_take_snapshot(MFunction *function);

#endif
