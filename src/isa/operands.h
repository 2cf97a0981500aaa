/* Questions about the registers and operands of an IsaInst. */
#ifndef WAVEC_ISA_OPERANDS_H
#define WAVEC_ISA_OPERANDS_H

#include "isa/isa.h"

static inline bool isa_is_vgpr(unsigned reg) {
    return reg >= REG_VGPR0 && reg < REG_AGPR0;
}

static inline bool isa_is_agpr(unsigned reg) {
    return reg >= REG_AGPR0 && reg < REG_COUNT;
}

static inline bool isa_is_vector(unsigned reg) {
    return reg >= REG_VGPR0 && reg < REG_COUNT;
}

/* SGPRs, VCC, M0, EXEC and the like, but not null. */
static inline bool isa_is_scalar(unsigned reg) {
    return reg < REG_INLINE_ZERO && reg != REG_NULL;
}

static inline bool isa_overlap(IsaOperand a, IsaOperand b) {
    return a.reg < b.reg + b.dwords && b.reg < a.reg + a.dwords &&
           (isa_is_scalar(a.reg) || isa_is_vector(a.reg)) &&
           (isa_is_scalar(b.reg) || isa_is_vector(b.reg));
}

static inline bool isa_has_source(const IsaInst *inst, unsigned reg) {
    for (unsigned i = inst->def_count; i < inst->operand_count; i++)
        if (inst->operands[i].reg == reg)
            return true;
    return false;
}

static inline bool isa_has_literal(const IsaInst *inst) {
    return isa_has_source(inst, REG_LITERAL);
}

/* Which source of a store or an atomic holds its first data. */
static inline unsigned isa_data_source(const IsaInfo *info) {
    switch (info->format) {
    case FMT_BUFFER:
    case FMT_TBUFFER:
        return 3;
    case FMT_DS:
        return !(info->traits & TRAIT_NO_ADDRESS);
    case FMT_IMAGE:
        return 1;
    default:
        return 2;
    }
}

/* One bit for each of the first `count` sources, set if it has the modifier. */
static inline unsigned isa_gather_modifier(const IsaInst *inst, unsigned count, unsigned modifier) {
    unsigned bits = 0;
    for (unsigned i = 0; i < count; i++)
        bits |= (inst->operands[inst->def_count + i].mods & modifier ? 1U : 0U) << i;
    return bits;
}

enum { ISA_DUAL_X_OPCODES = 16, ISA_NOT_DUAL = 255 };

/* The opcode as a half of RDNA 3's VOPD, or ISA_NOT_DUAL. Only the lower ones can be the X half. */
unsigned isa_dual_opcode(unsigned op);
/* An ENC_DUAL instruction as two ordinary ones, and back. v_dual_bitop2 is V_BITOP3_B32 with a
 * third source of 0. Joining gives VOPD; the caller may set mods.dual.is_long. */
void isa_split_dual(const IsaInst *dual, IsaInst halves[2]);
void isa_join_dual(const IsaInst *x, const IsaInst *y, IsaInst *dual);

#endif
