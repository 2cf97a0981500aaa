/* The choice between encodings, and the sizes of operands that modifiers decide. */
#include "isa/layout.h"

static bool operand_fits_short(const Target *target, const IsaInst *inst, unsigned index) {
    const IsaInfo *info = isa_info(inst->op);
    IsaOperand operand = inst->operands[index];
    if (info->slots[index].type == ISA_MASK) {
        bool is_exec = info->flags & ISA_WRITES_EXEC && target_has(target, FEATURE_CMPX_EXEC_ONLY);
        return operand.reg == (is_exec ? REG_EXEC : REG_VCC);
    }
    if (!isa_is_vector(operand.reg))
        return !operand.mods && (index <= info->def_count || isa_is_short_only(target, inst->op));
    if (isa_names_half(inst->op, index) && target_has(target, FEATURE_HALF_REGISTERS))
        return operand.reg < REG_VGPR0 + 128 &&
               !(operand.mods & ~(isa_is_half(info->slots[index].type) ? MOD_HI : 0));
    return !operand.mods;
}

bool isa_fits_short(const Target *target, const IsaInst *inst) {
    if (isa_form(target, inst->op)->format > FMT_VOPC || inst->mods.flags || inst->mods.omod)
        return false;
    for (unsigned i = 0, end = isa_named_end(isa_info(inst->op)); i < end; i++)
        if (!operand_fits_short(target, inst, i))
            return false;
    return true;
}

IsaEncoding isa_encoding(const Target *target, const IsaInst *inst) {
    unsigned format = isa_form(target, inst->op)->format;
    IsaEncoding encoding = (IsaEncoding)inst->mods.encoding;
    if (encoding > ENC_LONG)
        return encoding;
    if (format == FMT_INTERP && isa_info(inst->op)->traits & TRAIT_ATTRIBUTE) {
        bool has_modifiers = inst->mods.flags || inst->mods.omod || inst->operands[1].mods;
        return encoding != ENC_AUTO ? encoding : has_modifiers ? ENC_LONG : ENC_SHORT;
    }
    if (format < FMT_VOP1 || format > FMT_VOP3)
        return format == FMT_SMEM && encoding == ENC_LONG ? ENC_LONG : ENC_SHORT;
    if (format == FMT_VOP3)
        return ENC_LONG;
    if (encoding != ENC_AUTO)
        return encoding;
    bool is_short = isa_is_short_only(target, inst->op) || isa_fits_short(target, inst);
    return is_short ? ENC_SHORT : ENC_LONG;
}

/* From RDNA 3 on, a ray is given as node, extent and vectors of three. */
unsigned isa_address_part_dwords(const Target *target, unsigned op, unsigned part, unsigned rest) {
    if (!target_has(target, FEATURE_PARTIAL_NSA))
        return 1;
    if (isa_info(op)->def_count == 3)
        return part < 2 ? 2 : MIN(rest, 3);
    if (isa_is_ray(op))
        return part > 1 ? 3 : 1U + (!part && op == IMAGE_BVH64_INTERSECT_RAY);
    return part + 1 + isa_has_sample_layout(target, op) == isa_family(target)->image_addresses
               ? rest
               : 1;
}

/* The factors of an f8f6f4 matrix are as large as the formats in cbsz and blgp make them. */
unsigned isa_operand_dwords(const Target *target, const IsaInst *inst, unsigned slot) {
    const IsaInfo *info = isa_info(inst->op);
    if (info->slots[slot].dwords || !isa_has_factor_formats(info))
        return isa_slot_dwords(target, &info->slots[slot]);
    unsigned format = slot == 1 ? inst->mods.matrix.cbsz : inst->mods.matrix.blgp;
    return (format < 2 ? 8U : format < 4 ? 6U : 4U) * (info->format == FMT_MFMA ? 1 : 2);
}

void isa_fill_repeats(IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    if (!inst->def_count)
        return;
    if (info->flags & ISA_TIED)
        inst->operands[info->operand_count - 1] = inst->operands[0];
    if (info->format == FMT_IMAGE && inst->def_count == 3) {
        inst->operands[1] = inst->operands[7];
        inst->operands[2] = inst->operands[8];
    }
    if (isa_is_swap(info) || (info->format == FMT_DS && inst->def_count == 2))
        inst->operands[1] = inst->operands[2];
    if (info->flags & ISA_OVERWRITES_DATA) {
        inst->operands[0] = inst->operands[isa_data_source(info) + 1];
        bool compares = inst->op == IMAGE_ATOMIC_CMPSWAP || inst->op == IMAGE_ATOMIC_FCMPSWAP;
        unsigned dwords = info->slots[0].dwords;
        inst->operands[0].dwords =
            (uint8_t)(dwords ? dwords : inst->operands[0].dwords / (compares ? 2U : 1U));
    }
}
