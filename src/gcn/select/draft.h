/* An ALU instruction while its sources are being chosen. */
#ifndef WAVEC_GCN_SELECT_DRAFT_H
#define WAVEC_GCN_SELECT_DRAFT_H

#include "gcn/select/selector.h"

enum { MAX_OPERANDS = 6 };

typedef struct Draft {
    unsigned op;
    const IsaInfo *info;
    uint32_t count;
    uint32_t bus_reads, literals; /* as the sources come, repeats included */
    bool may_fold;
    bool has_idle_carry; /* it stands for an instruction without one */
    IsaMods mods;
    MOperand operands[MAX_OPERANDS];
    /* The generic value of each source, within its neg and abs; NULL if it has none. */
    const Inst *values[MAX_OPERANDS];
    /* The bits of each source that is a constant. */
    uint64_t bits[MAX_OPERANDS];
} Draft;

static inline unsigned float_width(unsigned type) {
    return type == ISA_F16 ? 16 : type == ISA_F32 ? 32 : type == ISA_F64 ? 64 : 0;
}

/* Whether modifiers.c or a constant may have something to gain from this value's definition. */
static inline bool draft_may_fold(const Inst *value) {
    static const bool folds[OP_COUNT] = {
        [OP_CONST] = true,      [OP_UNDEF] = true,  [OP_FNEG] = true, [OP_FABS] = true,
        [OP_SLICE] = true,      [OP_ZEXT] = true,   [OP_SEXT] = true, [OP_AND] = true,
        [OP_LSHR] = true,       [OP_ASHR] = true,   [OP_UBFE] = true, [OP_SBFE] = true,
        [OP_UPDATE_DPP] = true, [OP_MOV_DPP] = true};
    return folds[value->op] && (value->op != OP_SLICE || value->type->bits == 16);
}

/* What a slot must accept to take a temporary of this bank as it is. */
static inline unsigned draft_acceptance(unsigned bank) {
    static const uint8_t accepted[BANK_COUNT] = {ACCEPT_SGPR, ACCEPT_VGPR, 0};
    return accepted[bank];
}

static inline unsigned select_bus_limit(const Selector *s, unsigned op) {
    bool is_wide_shift = op == V_LSHLREV_B64 || op == V_LSHRREV_B64 || op == V_ASHRREV_I64;
    return target_has(s->target, FEATURE_TWO_CONSTANT_BUS) && !is_wide_shift ? 2 : 1;
}

static inline MOperand select_new_result(Selector *s, const IsaSlot *slot) {
    if (slot->type == ISA_MASK)
        return mir_new_mask(s->machine);
    return mir_new_temp(s->machine, slot->accepts & ACCEPT_VGPR ? BANK_VGPR : BANK_SGPR,
                        slot->dwords);
}

/* Sets the flags that the table does not give. */
static inline void select_finish_alu(const Selector *s, MInst *inst) {
    if ((s->inst->flags & FLAG_STRICT) || s->has_mode_changes)
        inst->flags |= MINST_STRICT;
    if ((inst->op == V_MAD_U64_U32 || inst->op == V_MAD_I64_I32) &&
        target_has(s->target, FEATURE_MAD_OVERLAP_BUG))
        inst->operands[0].flags |= OPERAND_EARLY_CLOBBER;
}

/* These read five bits of their count, and its literal must be short. */
static inline bool draft_is_short_count(unsigned op, unsigned source) {
    return (op == V_ALIGNBIT_B32 || op == V_ALIGNBYTE_B32) && source == 2;
}

/* A closer look at a value that draft_may_fold allows, as a source of a vector instruction. */
bool draft_would_fold(const Selector *s, const IsaInfo *info, const Inst *value);
bool draft_fits(const Selector *s, const Draft *draft);
/* The first two, with the opcode that then gives the same. False if there is none. */
bool draft_swap_sources(const Selector *s, Draft *draft);

MOperand draft_fold_packed(Selector *s, const Inst *value, unsigned type, uint8_t *mods);
bool draft_fold_dpp(Selector *s, Draft *draft);
void draft_use_sdwa(Draft *draft);
void draft_fold_fields(Selector *s, Draft *draft);

#endif
