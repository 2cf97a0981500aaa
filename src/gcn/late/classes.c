#include "gcn/late/classes.h"
#include "isa/layout.h"

Classes classes_of_matrix(const Target *target, unsigned op) {
    const IsaInfo *info = isa_info(op);
    if (info->flags & ISA_DOUBLE)
        return IS_DGEMM;
    bool is_single = info->slots[0].type == ISA_F32 && info->slots[1].dwords == 1;
    bool has_own_unit = target->generation == GEN_GFX942 || target->generation == GEN_GFX950;
    return is_single && has_own_unit ? IS_SGEMM : IS_XDL;
}

static Classes vector_classes(const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    Classes classes = IS_VALU | (isa_is_dpp(inst->mods.encoding) ? IS_DPP : 0) |
                      (info->flags & ISA_TRANSCENDENTAL ? 0 : IS_NOT_TRANSCENDENTAL) |
                      (info->flags & ISA_MATRIX ? IS_WMMA : IS_COEXECUTED);
    if (inst->def_count && inst->mods.encoding != ENC_DUAL &&
        inst->operands[inst->def_count - 1].reg < REG_M0 &&
        info->slots[inst->def_count - 1].type == ISA_MASK)
        classes |= WRITES_MASK;
    switch (inst->op) {
    case V_NOP:
        return IS_V_NOP;
    case V_DIV_FMAS_F32:
    case V_DIV_FMAS_F64:
        return classes | IS_DIV_FMAS;
    case V_FMA_F64:
    case V_FMAC_F64:
        return classes | IS_DOUBLE_FMA;
    case V_ACCVGPR_READ_B32:
        return classes | IS_AGPR_READ;
    case V_ACCVGPR_WRITE_B32:
        return classes | IS_AGPR_WRITE;
    case V_READLANE_B32:
        return classes | SELECTS_LANE | READS_ONE_LANE;
    case V_WRITELANE_B32:
        return classes | SELECTS_LANE;
    case V_READFIRSTLANE_B32:
        return classes | READS_ONE_LANE;
    default:
        return classes | (info->flags & ISA_CROSS_LANE ? IS_PERMLANE : 0) |
               (info->traits & TRAIT_ATTRIBUTE ? READS_M0_EARLY : 0);
    }
}

static Classes scalar_classes(const Target *target, const IsaInst *inst) {
    int32_t field = inst->mods.offset;
    bool drains = inst->operand_count && inst->operands[0].reg == REG_NULL && !field;
    IsaWaits waits;
    switch (inst->op) {
    case S_GETREG_B32:
    case S_SETREG_B32:
    case S_SETREG_IMM32_B32:
        return IS_GETREG_OR_SETREG;
    case S_RFE_B64:
    case S_RFE_RESTORE_B64:
        return IS_TRAP_RETURN;
    case S_DENORM_MODE:
        return IS_DENORM_MODE;
    case S_WAITCNT:
        waits = isa_unpack_waits(target, field);
        return IS_WAIT | (waits.lgkm ? 0 : DRAINS_SCALAR_LOADS) |
               (field ? 0 : DRAINS_ACCESS_SOURCES);
    case S_WAITCNT_VSCNT:
        return IS_WAIT | (drains ? DRAINS_STORES : 0);
    case S_WAITCNT_DEPCTR:
        return (field & DEPCTR_VECTOR_RESULTS ? 0 : DRAINS_VECTOR_RESULTS) |
               (field & DEPCTR_SCALAR_RESULTS ? 0 : DRAINS_SCALAR_RESULTS) |
               (field & DEPCTR_ACCESS_SOURCES ? 0 : DRAINS_ACCESS_SOURCES);
    default:
        return inst->def_count || isa_info(inst->op)->format == FMT_SOPC ? IS_SCALAR_WORK : 0;
    }
}

static Classes access_classes(const IsaInst *inst) {
    unsigned format = isa_info(inst->op)->format;
    switch (format) {
    case FMT_SMEM:
        return inst->operand_count > inst->def_count && inst->operands[inst->def_count].dwords == 4
                   ? IS_SMEM | IS_BUFFER_SMEM
                   : IS_SMEM;
    case FMT_DS:
        return IS_DS;
    case FMT_EXPORT:
        return IS_EXPORT;
    case FMT_LDS_DIRECT:
        return IS_LDS_DIRECT;
    case FMT_FLAT:
        return IS_VMEM;
    case FMT_BUFFER:
    case FMT_TBUFFER:
        return IS_VMEM | IS_VMEM_NOT_FLAT | (inst->mods.offset & 6 ? HAS_ODD_OFFSET : 0);
    default:
        return IS_VMEM | IS_VMEM_NOT_FLAT;
    }
}

Classes classes_of(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    if (info->format == FMT_MFMA)
        return IS_ANY | classes_of_matrix(target, inst->op) | IS_NOT_TRANSCENDENTAL;
    if (late_is_vector_alu(info))
        return IS_ANY | vector_classes(inst);
    bool reads_m0 = (info->flags & ISA_READS_M0 && !(info->flags & ISA_WRITES_M0)) ||
                    inst->mods.flags & (INST_LDS | INST_GDS);
    return IS_ANY | (reads_m0 ? READS_M0_EARLY : 0) |
           (info->format <= FMT_SOPP ? IS_SALU | scalar_classes(target, inst)
                                     : access_classes(inst));
}
