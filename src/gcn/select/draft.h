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

bool draft_fits(const Selector *s, const Draft *draft);
/* The first two, with the opcode that then gives the same. False if there is none. */
bool draft_swap_sources(const Selector *s, Draft *draft);

MOperand draft_fold_packed(Selector *s, const Inst *value, unsigned type, uint8_t *mods);
bool draft_fold_dpp(Selector *s, Draft *draft);
void draft_use_sdwa(Draft *draft);
void draft_fold_fields(Selector *s, Draft *draft);

#endif
