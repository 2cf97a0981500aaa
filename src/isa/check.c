/* The rules that an instruction must keep beyond fitting its fields: here those of registers,
 * operand counts and scalar instructions, and the errata. */
#include "isa/check.h"

static const char *check_scalar_register(const Target *target, IsaOperand operand) {
    unsigned reg = operand.reg, end = reg + operand.dwords;
    if (reg == REG_NULL)
        return target_has(target, FEATURE_NULL_REGISTER) ? NULL
                                                         : "the processor has no null register";
    if (reg >= isa_family(target)->first_ttmp && reg < REG_M0)
        REQUIRE(end <= REG_M0 && operand.dwords != 3, "no such register");
    else if (reg >= target->processor->sgprs)
        REQUIRE(end <= (reg == REG_M0 ? REG_M0 : reg | 1) + 1 &&
                    isa_name_of(target, isa_register_names, reg),
                "no such register");
    else
        REQUIRE(end <= target->processor->sgprs, "no such register");
    if (reg / 2 == REG_XNACK_MASK / 2 && target->processor->sgprs == REG_FLAT_SCRATCH)
        REQUIRE(target->xnack != ID_UNSUPPORTED, "no such register");
    REQUIRE(reg % (operand.dwords > 2 ? 4U : operand.dwords) == 0, "misaligned scalar registers");
    return NULL;
}

static const char *check_vector_register(const Target *target, IsaOperand operand) {
    unsigned first = isa_is_agpr(operand.reg) ? REG_AGPR0 : REG_VGPR0;
    REQUIRE(operand.reg + operand.dwords <= first + 256, "no such register");
    REQUIRE(first == REG_VGPR0 || target_has(target, FEATURE_AGPRS), "the processor has no AGPRs");
    REQUIRE(operand.dwords == 1 || operand.reg % 2 == 0 ||
                !target_has(target, FEATURE_ALIGNED_VGPRS),
            "a tuple of vector registers must start at an even one");
    return NULL;
}

const char *isa_check_operand(const Target *target, IsaOperand operand, unsigned accepts,
                              unsigned dwords) {
    unsigned reg = operand.reg;
    REQUIRE(reg != REG_NONE, "an operand is missing");
    if (reg == REG_LITERAL)
        return accepts & ACCEPT_LITERAL ? NULL : "a literal is not allowed in this operand";
    if (reg == REG_LITERAL64)
        return accepts & ACCEPT_LITERAL && dwords == 2 && target_has(target, FEATURE_LITERAL64)
                   ? NULL
                   : "a literal of 64 bits is not allowed in this operand";
    if (reg == REG_INLINE_HALF + 8)
        REQUIRE(target_has(target, FEATURE_INLINE_INVERSE_TAU),
                "the processor lacks this constant");
    if (isa_is_inline(reg))
        return accepts & ACCEPT_INLINE ? NULL : "a constant is not allowed in this operand";
    if (isa_is_scalar_source(reg) || reg == REG_LDS_DIRECT) {
        unsigned needs = reg == REG_LDS_DIRECT ? ACCEPT_VGPR : ACCEPT_SGPR;
        REQUIRE(isa_name_of(target, isa_register_names, reg), "no such register");
        REQUIRE(accepts & needs && (accepts & ACCEPT_INLINE || reg == REG_LDS_DIRECT) &&
                    !(accepts & ACCEPT_AGPR),
                "this register is not allowed in this operand");
        return NULL;
    }
    REQUIRE(reg < REG_INLINE_ZERO || isa_is_vector(reg), "no such register");
    REQUIRE(reg == REG_NULL ? dwords <= 2 : operand.dwords == dwords,
            "an operand has the wrong size");
    if (reg < REG_INLINE_ZERO) {
        REQUIRE(accepts & ACCEPT_SGPR, "a scalar register is not allowed in this operand");
        return check_scalar_register(target, operand);
    }
    if (isa_is_agpr(reg))
        REQUIRE(accepts & ACCEPT_AGPR, "an AGPR is not allowed in this operand");
    else
        REQUIRE(accepts & ACCEPT_VGPR, "a VGPR is not allowed in this operand");
    return check_vector_register(target, operand);
}

const char *isa_check_slots(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    for (unsigned i = 0; i < info->operand_count; i++) {
        const IsaSlot *slot = &info->slots[i];
        unsigned reg = inst->operands[i].reg;
        if (reg == REG_INLINE_HALF + 8)
            REQUIRE(slot->type != ISA_B16 &&
                        (info->format != FMT_VOP3P || !(info->flags & ISA_MATRIX)),
                    "this constant is not allowed here");
        if (reg == REG_LITERAL64)
            REQUIRE(isa_encoding(target, inst) == ENC_SHORT &&
                        isa_form(target, inst->op)->format <= FMT_VOPC && !isa_has_literal(inst),
                    "a literal of 64 bits needs the short form, and no other literal");
        if (reg == REG_LITERAL)
            REQUIRE(slot->accepts != ACCEPT_LITERAL || slot->dwords == 1,
                    "the literal has 64 bits");
        if (reg == REG_LITERAL && isa_is_half(slot->type))
            REQUIRE(inst->literal <= UINT16_MAX ||
                        (slot->type == ISA_B16 && inst->literal >= 0xffff8000 &&
                         info->format != FMT_VOPC),
                    "the literal does not fit 16 bits");
        if (isa_is_inline(reg) && inst->op == V_LDEXP_F16 && i == 2)
            REQUIRE(reg < REG_INLINE_HALF && !(inst->operands[i].mods & MOD_SEXT),
                    "the exponent must be a plain integer");
        if (reg == REG_LDS_DIRECT)
            REQUIRE(i == info->def_count && slot->dwords == 1 && inst->mods.encoding <= ENC_LONG &&
                        (!strstr(info->name, "rev") || inst->op == V_BFREV_B32),
                    "lds_direct can only be a plain first source");
        if (reg >= REG_EXEC && reg < REG_INLINE_ZERO && !i && info->flags & ISA_TRANSCENDENTAL)
            return "the result cannot be EXEC";
        if (reg == REG_M0 && i < info->def_count)
            REQUIRE(info->format <= FMT_SOPP || slot->type == ISA_MASK, "the result cannot be M0");
        PASS(isa_check_operand(target, inst->operands[i], slot->accepts,
                               isa_operand_dwords(target, inst, i)));
    }
    return NULL;
}

static bool has_no_operand_modifiers(const IsaInst *inst) {
    for (unsigned i = 0; i < inst->operand_count; i++)
        if (inst->operands[i].mods)
            return false;
    return true;
}

/* A vector ALU instruction that keeps part of its result (SDWA, DPP, 16 bits) may have that result
 * as a further source. */
static const char *check_counts(const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    unsigned defs = isa_has_result(inst) ? info->def_count : 0;
    unsigned count = info->operand_count - info->def_count + defs;
    bool is_vector = info->format >= FMT_VOP1 && info->format <= FMT_VOP3P;
    bool keeps = is_vector && defs && inst->operand_count == count + 1;
    REQUIRE(inst->def_count == defs, info->flags & ISA_OPTIONAL_RESULT
                                         ? "an atomic has a result exactly if it has glc or sc0"
                                         : "wrong number of results");
    REQUIRE(inst->operand_count == count || keeps ||
                (info->format == FMT_IMAGE && inst->operand_count > count &&
                 inst->operand_count < count + NSA_ADDRESSES),
            "wrong number of operands");
    if (keeps || info->flags & ISA_TIED)
        REQUIRE(defs && inst->operands[inst->operand_count - 1].reg == inst->operands[0].reg,
                "the last source must be the result's register");
    return NULL;
}

static const char *check_scalar_alu(const Target *target, const IsaInst *inst) {
    Immediate kind = isa_immediate_kind(inst->op);
    REQUIRE(kind != IMMEDIATE_NONE || !inst->mods.offset, "the instruction takes no immediate");
    REQUIRE(kind != IMMEDIATE_INDEX_MODE || (uint32_t)inst->mods.offset < 16,
            "no such indexing mode");
    if (inst->op == S_BARRIER_SIGNAL || inst->op == S_BARRIER_SIGNAL_ISFIRST ||
        inst->op == S_GET_BARRIER_STATE || inst->op == S_BARRIER_INIT ||
        inst->op == S_BARRIER_JOIN || inst->op == S_WAKEUP_BARRIER) {
        unsigned barrier = inst->operands[inst->def_count].reg;
        REQUIRE(barrier == REG_M0 || (barrier >= REG_INLINE_ZERO && barrier <= REG_LAST_INTEGER),
                "a barrier is a constant or M0");
    }
    if (inst->op >= S_WAITCNT_VSCNT && inst->op <= S_WAITCNT_LGKMCNT &&
        target_has(target, FEATURE_HALF_REGISTERS))
        REQUIRE(inst->operands[0].reg == REG_NULL, "the register must be null");
    return isa_check_slots(target, inst);
}

static const char *check_single(const Target *target, const IsaInst *inst) {
    unsigned format = isa_info(inst->op)->format;
    PASS(check_counts(inst));
    if (format >= FMT_VOP1 && format <= FMT_VOP3P)
        return isa_check_vector_alu(target, inst);
    REQUIRE(inst->mods.encoding <= ENC_LONG, "the instruction has no such encoding");
    REQUIRE((format == FMT_MFMA || has_no_operand_modifiers(inst)) && !inst->mods.omod,
            "a modifier is not allowed here");
    if (format <= FMT_SOPP)
        return check_scalar_alu(target, inst);
    return format == FMT_MFMA ? isa_check_matrix(target, inst) : isa_check_memory(target, inst);
}

const char *isa_check_encoding(const Target *target, const IsaInst *inst) {
    REQUIRE(inst->op < ISA_OP_COUNT &&
                (inst->mods.encoding == ENC_DUAL || isa_has(target, inst->op)),
            "the processor lacks this instruction");
    PASS(inst->mods.encoding == ENC_DUAL ? isa_check_dual(target, inst)
                                         : check_single(target, inst));
    uint32_t words[ISA_MAX_DWORDS];
    if (isa_encode(target, inst, words))
        return NULL;
    IsaInst without_offset = *inst;
    without_offset.mods.offset = 0;
    return isa_encode(target, &without_offset, words)
               ? "the offset or immediate is out of range"
               : "a modifier is not allowed here, or too large";
}

const char *isa_check(const Target *target, const IsaInst *inst) {
    PASS(isa_check_encoding(target, inst));
    unsigned format = isa_info(inst->op)->format;
    int32_t offset = inst->mods.offset;
    if (format == FMT_SCRATCH && offset < 0)
        REQUIRE(
            !target_has(target, FEATURE_NEGATIVE_SCRATCH_OFFSET_BUG) &&
                (offset % 4 == 0 || !target_has(target, FEATURE_UNALIGNED_NEGATIVE_SCRATCH_BUG)),
            "this negative scratch offset does not work on this processor");
    if (isa_info(inst->op)->traits & TRAIT_MUST_RETURN &&
        !target_has(target, FEATURE_TEMPORAL_HINTS))
        REQUIRE(inst->def_count, "this atomic must return");
    if (format == FMT_FLAT && offset)
        REQUIRE(!target_has(target, FEATURE_FLAT_OFFSET_BUG),
                "a flat offset does not work on this processor");
    if (format == FMT_IMAGE && target->generation == GEN_GFX10)
        REQUIRE(inst->operand_count - inst->def_count - 2 <= 5,
                "more than five separate addresses do not work on this processor");
    return NULL;
}
