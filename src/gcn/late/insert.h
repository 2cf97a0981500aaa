/* What the late passes share: they note small instructions to add while they read a block, and add
 * them all at once afterwards. */
#ifndef WAVEC_GCN_LATE_INSERT_H
#define WAVEC_GCN_LATE_INSERT_H

#include "gcn/passes.h"
#include "isa/operands.h"

/* An instruction whose operands, if it has any, are all the register `reg`, or null for a mask.
 * With ISA_INVALID it removes the instruction at `before` instead. */
typedef struct Insertion {
    uint32_t before;
    uint16_t op, reg;
    int32_t immediate;
} Insertion;

typedef VEC(Insertion) Insertions;

IsaInst late_instruction(Insertion insertion);
/* The insertions are sorted by position; a removal is the last of its position. They are used up.
 */
void late_apply(MFunction *function, MBlock *block, Insertions *insertions);

/* One numbering of the registers that instructions write, without gaps. */
enum { LATE_VGPR0 = 128, LATE_AGPR0 = LATE_VGPR0 + 256, LATE_REGISTERS = LATE_AGPR0 + 256 };

/* LATE_REGISTERS for a constant and the like. */
static inline unsigned late_register(unsigned reg) {
    if (isa_is_vgpr(reg))
        return reg - REG_VGPR0 + LATE_VGPR0;
    if (isa_is_agpr(reg))
        return reg - REG_AGPR0 + LATE_AGPR0;
    return isa_is_scalar(reg) ? reg : LATE_REGISTERS;
}

#define for_each_late_register(index, operand)                                                     \
    for (unsigned index = late_register((operand).reg),                                            \
                  end_ = (index) < LATE_REGISTERS ? (index) + (operand).dwords : 0;                \
         (index) < end_; (index)++)

static inline bool late_is_vector_alu(const IsaInfo *info) {
    return info->format >= FMT_VOP1 && info->format <= FMT_MFMA;
}

static inline bool late_is_vector_memory(const IsaInfo *info) {
    return info->format >= FMT_FLAT && info->format <= FMT_IMAGE;
}

/* It reaches registers that its operands do not name, or makes the next instructions do so. */
static inline bool late_is_indexed(const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    return info->flags & ISA_READS_M0 &&
           (info->format == FMT_VOP1 || info->format == FMT_SOP1 || inst->op == S_SET_GPR_IDX_ON);
}

/* The interpolation of RDNA 3 and 4, with wait_exp. */
static inline bool late_has_own_wait(const IsaInst *inst) {
    return inst->op >= V_INTERP_P10_F32 && inst->op <= V_INTERP_P2_RTZ_F16_F32;
}

static inline bool late_loads_into_lds(const IsaInst *inst) {
    return inst->mods.flags & INST_LDS || isa_info(inst->op)->traits & TRAIT_LDS;
}

#endif
