/* The rules that an instruction must keep beyond fitting its fields. Each function returns the rule
 * that is broken, or NULL. */
#include "isa/syntax.h"

#define REQUIRE(condition, message)                                                                \
    do {                                                                                           \
        if (!(condition))                                                                          \
            return message;                                                                        \
    } while (0)

#define PASS(check)                                                                                \
    do {                                                                                           \
        const char *problem_ = check;                                                              \
        if (problem_)                                                                              \
            return problem_;                                                                       \
    } while (0)

static bool is_inline(unsigned reg) {
    return (reg >= REG_INLINE_ZERO && reg <= REG_LAST_INTEGER) ||
           (reg >= REG_INLINE_HALF && reg <= REG_INLINE_HALF + 8);
}

/* These can be read as SGPRs are, but not written. */
static bool is_scalar_source(unsigned reg) {
    return (reg >= REG_SHARED_BASE && reg <= REG_EXITING_WAVE) ||
           (reg >= REG_VCCZ && reg <= REG_SCC);
}

static const char *check_scalar_register(const Target *target, IsaOperand operand) {
    unsigned reg = operand.reg, end = reg + operand.dwords;
    if (reg == REG_NULL)
        return target_has(target, FEATURE_NULL_REGISTER) ? NULL
                                                         : "the processor has no null register";
    if (reg >= isa_family(target)->first_ttmp && reg < REG_M0)
        REQUIRE(end <= REG_M0, "no such register");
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

static const char *check_operand(const Target *target, IsaOperand operand, unsigned accepts,
                                 unsigned dwords) {
    unsigned reg = operand.reg;
    REQUIRE(reg != REG_NONE, "an operand is missing");
    if (reg == REG_LITERAL)
        return accepts & ACCEPT_LITERAL ? NULL : "a literal is not allowed in this operand";
    if (reg == REG_INLINE_HALF + 8)
        REQUIRE(target_has(target, FEATURE_INLINE_INVERSE_TAU),
                "the processor lacks this constant");
    if (is_inline(reg))
        return accepts & ACCEPT_INLINE ? NULL : "a constant is not allowed in this operand";
    if (is_scalar_source(reg) || reg == REG_LDS_DIRECT) {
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

/* The operands of an ALU instruction, whose sizes the table fixes. */
static const char *check_slots(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    for (unsigned i = 0; i < info->operand_count; i++) {
        const IsaSlot *slot = &info->slots[i];
        unsigned reg = inst->operands[i].reg;
        if (reg == REG_INLINE_HALF + 8)
            REQUIRE(slot->type != ISA_B16 &&
                        (info->format != FMT_VOP3P || !(info->flags & ISA_MATRIX)),
                    "this constant is not allowed here");
        if (reg == REG_LITERAL && isa_is_half(slot->type))
            REQUIRE(inst->literal <= UINT16_MAX ||
                        (slot->type == ISA_B16 && inst->literal >= 0xffff8000 &&
                         info->format != FMT_VOPC),
                    "the literal does not fit 16 bits");
        if (is_inline(reg) && inst->op == V_LDEXP_F16 && i == 2)
            REQUIRE(reg < REG_INLINE_HALF && !(inst->operands[i].mods & MOD_SEXT),
                    "the exponent must be a plain integer");
        if (reg == REG_LDS_DIRECT)
            REQUIRE(i == info->def_count && slot->dwords == 1 && inst->mods.encoding <= ENC_LONG &&
                        !strstr(info->name, "rev"),
                    "lds_direct can only be a plain first source");
        if (reg >= REG_EXEC && reg < REG_INLINE_ZERO && !i && info->flags & ISA_TRANSCENDENTAL)
            return "the result cannot be EXEC";
        if (reg == REG_M0 && i < info->def_count)
            REQUIRE(info->format <= FMT_SOPP || slot->type == ISA_MASK, "the result cannot be M0");
        PASS(check_operand(target, inst->operands[i], slot->accepts,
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

/* Scalar registers and the literal, each counted once. */
static unsigned count_scalar_values(const IsaInst *inst) {
    bool reads_m0 = isa_info(inst->op)->flags & ISA_READS_M0;
    unsigned count = reads_m0;
    for (unsigned i = inst->def_count; i < inst->operand_count; i++) {
        IsaOperand source = inst->operands[i];
        bool is_new =
            isa_is_scalar(source.reg) || is_scalar_source(source.reg) || source.reg == REG_LITERAL;
        for (unsigned j = inst->def_count; is_new && j < i; j++)
            is_new =
                inst->operands[j].reg != source.reg || inst->operands[j].dwords != source.dwords;
        count += is_new && !(source.reg == REG_M0 && (reads_m0 || inst->op == V_WRITELANE_B32));
    }
    return count;
}

/* A mask that the encoding implies is read apart from a source that names VCC. */
static bool reads_vcc_twice(const IsaInst *inst) {
    unsigned reads = 0, masks = inst->op == V_DIV_FMAS_F32 || inst->op == V_DIV_FMAS_F64;
    if (inst->mods.encoding == ENC_DUAL)
        masks = (inst->op == V_CNDMASK_B32 ? 1U : 0U) + (inst->mods.dual.op == V_CNDMASK_B32);
    for (unsigned i = inst->def_count; masks && i < inst->operand_count; i++)
        reads += inst->operands[i].reg == REG_VCC;
    return reads > masks;
}

static const char *check_constant_bus(const Target *target, const IsaInst *inst) {
    bool is_wide_shift =
        inst->op == V_LSHLREV_B64 || inst->op == V_LSHRREV_B64 || inst->op == V_ASHRREV_I64;
    unsigned limit = target_has(target, FEATURE_TWO_CONSTANT_BUS) && !is_wide_shift ? 2 : 1;
    return count_scalar_values(inst) + reads_vcc_twice(inst) <= limit ? NULL
                                                                      : "too many scalar sources";
}

static bool can_select_half(const Target *target, const IsaInst *inst, unsigned slot) {
    const IsaInfo *info = isa_info(inst->op);
    bool has_halves = false;
    if (!target_has(target, FEATURE_OP_SEL))
        return false;
    if (info->needs == FEATURE_FP8_CONVERSION && !(info->flags & ISA_TIED))
        return slot == 1 && !target_has(target, FEATURE_SDWA);
    if (info->traits & TRAIT_OP_SEL && strstr(info->name, "_scalef32_"))
        return true;
    for (unsigned i = 0; i < info->operand_count; i++)
        has_halves |= isa_slot_is_half(info, i);
    if (!(info->traits & TRAIT_OP_SEL) || (has_halves && !isa_slot_is_half(info, slot)))
        return false;
    if (inst->op == V_CNDMASK_B16 && !isa_is_vgpr(inst->operands[slot].reg))
        return false;
    if (info->flags & ISA_CROSS_LANE)
        return slot == 1 || slot == 2;
    if (info->flags & ISA_TIED && !has_halves)
        return !slot || slot + 1 == info->operand_count;
    if (!has_halves)
        return slot == 3 && target_has(target, FEATURE_TRUE16);
    /* These had no op_sel before true16, even where they are VOP3. */
    bool is_plain = info->slots[0].type == ISA_B16 && !(info->traits & TRAIT_CLAMP) &&
                    !(info->traits & TRAIT_OMOD);
    return target_has(target, FEATURE_TRUE16) ||
           (isa_form(target, inst->op)->format >= FMT_VOP3 && !is_plain);
}

static unsigned packed_modifiers(const Target *target, const IsaInst *inst, unsigned slot) {
    const IsaInfo *info = isa_info(inst->op);
    unsigned type = info->slots[slot].type;
    bool has_signs = inst->op == V_DOT4_I32_IU8 || inst->op == V_DOT8_I32_IU4;
    if (slot < info->def_count || isa_is_accvgpr_move(inst->op))
        return 0;
    if (info->traits & TRAIT_MIXED)
        return MOD_NEG | MOD_ABS | MOD_HI | MOD_SEL_HI;
    bool is_sparse = (info->flags & (ISA_MATRIX | ISA_TIED)) == (ISA_MATRIX | ISA_TIED);
    bool has_halves =
        strstr(info->name, "f16") && !strstr(info->name, "_fp8") && !strstr(info->name, "_bf8");
    if (is_sparse && slot < 3) {
        /* Each key takes as many bits of the index as the first factor has elements. */
        unsigned keys =
            inst->op == V_SWMMAC_I32_16X16X32_IU4
                ? 1
                : (inst->op == V_SWMMAC_I32_16X16X64_IU4 ? 0U : 1U) + (target->wave_size == 64);
        return MOD_SEL_HI | (slot <= keys ? MOD_HI : 0) |
               (has_halves                       ? MOD_NEG | MOD_NEG_HI
                : info->slots[0].type == ISA_B32 ? MOD_NEG
                                                 : 0);
    }
    if (is_sparse)
        return MOD_SEL_HI;
    if (info->flags & (ISA_MATRIX | ISA_DOT) && info->slots[0].type == ISA_F32 && !has_halves)
        return slot == 3 ? MOD_NEG | MOD_NEG_HI | MOD_SEL_HI : MOD_SEL_HI;
    if (info->flags & ISA_MATRIX && info->slots[0].type == ISA_B32)
        return slot < 3 ? MOD_NEG | MOD_SEL_HI : MOD_SEL_HI;
    if (info->flags & ISA_MATRIX)
        return MOD_NEG | MOD_NEG_HI | MOD_SEL_HI |
               (slot == 3 && type != ISA_F32 && !info->slots[0].halves ? MOD_HI : 0);
    if (isa_lacks_op_sel_hi(inst->op))
        return MOD_SEL_HI | (has_signs && slot < 3 ? MOD_NEG : 0);
    return MOD_HI | MOD_SEL_HI | MOD_NEG | MOD_NEG_HI;
}

static unsigned allowed_modifiers(const Target *target, const IsaInst *inst, IsaEncoding encoding,
                                  unsigned slot) {
    const IsaInfo *info = isa_info(inst->op);
    if (info->format == FMT_VOP3P)
        return packed_modifiers(target, inst, slot);
    unsigned mods = can_select_half(target, inst, slot) ? MOD_HI : 0;
    if (mods && isa_reads_byte(inst->op))
        mods |= MOD_SEL_HI;
    if (info->traits & TRAIT_TRUTH_TABLE || (info->format == FMT_VOP3 && info->slots[0].dwords > 4))
        return mods;
    if (isa_form(target, inst->op)->format == FMT_INTERP)
        return info->traits & TRAIT_ATTRIBUTE ? 0 : mods | (slot ? MOD_NEG : 0);
    if (slot < info->def_count || info->slots[slot].type == ISA_MASK ||
        isa_is_dpp8(encoding) > isa_is_long(encoding))
        return mods;
    if (encoding == ENC_SDWA)
        return isa_slot_is_float(info, slot) ? MOD_NEG | MOD_ABS : MOD_SEXT;
    if (encoding == ENC_SHORT || !isa_slot_is_float(info, slot))
        return mods;
    return mods | MOD_NEG | (info->def_count == 1 ? MOD_ABS : 0);
}

static const char *check_modifiers(const Target *target, const IsaInst *inst,
                                   IsaEncoding encoding) {
    const IsaInfo *info = isa_info(inst->op);
    for (unsigned i = 0; i < isa_named_end(info); i++) {
        unsigned mods = inst->operands[i].mods;
        REQUIRE(!mods || !(mods & ~allowed_modifiers(target, inst, encoding, i)),
                "an operand has a modifier that it does not take");
        if (mods & (MOD_NEG | MOD_ABS) && inst->operands[i].reg == REG_LITERAL &&
            info->slots[i].type == ISA_F64)
            REQUIRE((inst->literal >> 20 & 0x7ff) != 0x7ff,
                    "an infinite literal takes no modifier");
    }
    bool is_sdwa = encoding == ENC_SDWA,
         is_long = isa_is_long(encoding) || isa_form(target, inst->op)->format >= FMT_VOP3P;
    if (inst->mods.flags & INST_CLAMP && !target_has(target, FEATURE_INTEGER_CLAMP))
        REQUIRE(inst->def_count == 1 && info->slots[0].type != ISA_MASK &&
                    isa_slot_is_float(info, 0),
                "clamp is not allowed here");
    if (inst->mods.flags & INST_CLAMP)
        REQUIRE(is_sdwa ? info->format != FMT_VOPC || !target_has(target, FEATURE_SDWA_SCALAR)
                        : is_long && info->traits & TRAIT_CLAMP,
                "clamp is not allowed here");
    if (inst->mods.omod)
        REQUIRE(info->traits & TRAIT_OMOD && (is_long || (is_sdwa && isa_slot_is_float(info, 0))),
                "an output modifier is not allowed here");
    return NULL;
}

static bool has_wide_operand(const IsaInfo *info) {
    for (unsigned i = 0; i < info->operand_count; i++)
        if (info->slots[i].dwords != 1 && info->slots[i].type != ISA_MASK)
            return true;
    return false;
}

static bool is_dpp_control(const Target *target, unsigned control) {
    bool broadcasts = target_has(target, FEATURE_DPP_BROADCAST);
    switch (control >> 4) {
    case DPP_ROW_SHL >> 4:
    case DPP_ROW_SHR >> 4:
    case DPP_ROW_ROR >> 4:
        return control & 15;
    case DPP_WAVE_SHL >> 4:
        return broadcasts && control % 4 == 0;
    case DPP_ROW_MIRROR >> 4:
        return (control & 15) < (broadcasts ? 4U : 2U);
    case DPP_ROW_SHARE >> 4:
        return !broadcasts || target_has(target, FEATURE_DPP_DOUBLE);
    case DPP_ROW_XMASK >> 4:
        return !broadcasts;
    default:
        return control < DPP_ROW_SHL;
    }
}

/* SDWA and the short DPP forms have VCC and the VGPR halves where the short encoding has them. */
static const char *check_short_base(const Target *target, const IsaInst *inst) {
    IsaInst plain = *inst;
    plain.mods = (IsaMods){0};
    for (unsigned i = 0; i < plain.operand_count; i++) {
        IsaOperand *operand = &plain.operands[i];
        operand->mods &= MOD_HI;
        if (inst->mods.encoding == ENC_SDWA &&
            isa_info(inst->op)->slots[MIN(i, 5)].type != ISA_MASK)
            operand->reg = REG_VGPR0;
    }
    if (inst->mods.encoding == ENC_SDWA && isa_info(inst->op)->format == FMT_VOPC &&
        !(isa_info(inst->op)->flags & ISA_WRITES_EXEC &&
          target_has(target, FEATURE_CMPX_EXEC_ONLY)))
        plain.operands[0].reg = REG_VCC;
    return isa_fits_short(target, &plain) ? NULL : "the operands do not fit this encoding";
}

static const char *check_dpp(const Target *target, const IsaInst *inst, IsaEncoding encoding) {
    const IsaInfo *info = isa_info(inst->op);
    const IsaOperand *sources = inst->operands + inst->def_count;
    bool is_wide = has_wide_operand(info);
    REQUIRE(info->operand_count && !(info->traits & TRAIT_NO_DPP) &&
                !(info->flags & ISA_SHORT_ONLY) &&
                (info->format != FMT_VOP3P || info->traits & TRAIT_PACKED_DPP) &&
                (!is_wide || target_has(target, FEATURE_DPP_DOUBLE)),
            "the instruction has no DPP form");
    REQUIRE(target_has(target, FEATURE_DPP_VOP3) ||
                (!isa_is_long(encoding) && info->format != FMT_VOPC),
            "the processor lacks this DPP form");
    if (!isa_is_long(encoding))
        PASS(check_short_base(target, inst));
    REQUIRE(isa_is_vgpr(sources[0].reg) && !isa_has_literal(inst) &&
                (isa_named_end(info) - info->def_count < 2 || isa_is_vgpr(sources[1].reg) ||
                 (isa_is_long(encoding) && info->format != FMT_VOP3P &&
                  target_has(target, FEATURE_DPP_SCALAR_SOURCE))),
            "the first two sources of DPP must be VGPRs, and none a literal");
    if (isa_is_dpp8(encoding))
        return NULL;
    REQUIRE(is_dpp_control(target, inst->mods.dpp.control), "the processor lacks this DPP control");
    REQUIRE(!is_wide || inst->mods.dpp.control >> 4 == DPP_ROW_SHARE >> 4,
            "a 64-bit operation allows only row_newbcast");
    return NULL;
}

static const char *check_sdwa(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    bool is_wide = has_wide_operand(info) && info->slots[0].type != ISA_PK_F32;
    bool is_old_mac = (inst->op == V_MAC_F32 || inst->op == V_MAC_F16) &&
                      !target_has(target, FEATURE_SDWA_SCALAR) && inst->mods.sdwa.dst == SDWA_DWORD;
    REQUIRE(target_has(target, FEATURE_SDWA) && info->operand_count && !is_wide &&
                (!(info->traits & TRAIT_NO_SDWA) || is_old_mac) &&
                !(info->flags & ISA_SHORT_ONLY) &&
                (!(info->flags & ISA_TIED) || !target_has(target, FEATURE_NULL_REGISTER)),
            "the instruction has no SDWA form");
    REQUIRE(!isa_has_literal(inst), "SDWA takes no literal");
    if (isa_lacks_sdwa_result(inst->op))
        REQUIRE(inst->mods.sdwa.dst == SDWA_DWORD && !inst->mods.sdwa.unused,
                "the result must be whole");
    REQUIRE(inst->mods.sdwa.dst <= SDWA_DWORD && inst->mods.sdwa.src0 <= SDWA_DWORD &&
                inst->mods.sdwa.src1 <= SDWA_DWORD &&
                inst->mods.sdwa.unused <= SDWA_UNUSED_PRESERVE,
            "no such SDWA selection");
    return check_short_base(target, inst);
}

/* Rules of single instructions. */
static const char *check_particular(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    const IsaOperand *operands = inst->operands;
    if (inst->op == V_DIV_FMAS_F32 || inst->op == V_DIV_FMAS_F64)
        REQUIRE(operands[4].reg == REG_VCC, "v_div_fmas reads its mask from VCC");
    if (info->flags & ISA_WRITES_EXEC && target_has(target, FEATURE_CMPX_EXEC_ONLY))
        REQUIRE(operands[0].reg == REG_EXEC, "the result of v_cmpx is EXEC");
    if (info->flags & ISA_DOT && info->format == FMT_VOP3P &&
        target_has(target, FEATURE_SCOPE_BITS))
        REQUIRE(
            !isa_gather_modifier(inst, 3, MOD_HI) &&
                (isa_lacks_op_sel_hi(inst->op) || isa_gather_modifier(inst, 3, MOD_SEL_HI) == 7),
            "a dot product cannot choose halves on this processor");
    if (info->format == FMT_VOP2 && (info->flags & ISA_DOT || inst->op == V_PK_FMAC_F16) &&
        target_has(target, FEATURE_NULL_REGISTER))
        REQUIRE(!isa_is_long(isa_encoding(target, inst)), "the instruction has no long form");
    /* There, and only for this instruction, a constant fills both halves. */
    if (inst->op == V_PK_FMAC_F16 && target_has(target, FEATURE_HALF_REGISTERS))
        REQUIRE(!is_inline(operands[1].reg), "an inline constant is not allowed here");
    if ((inst->op == V_ALIGNBIT_B32 || inst->op == V_ALIGNBYTE_B32) &&
        operands[3].reg == REG_LITERAL)
        REQUIRE(inst->literal <= UINT16_MAX, "the shift count has 16 bits");
    if (inst->op == V_ACCVGPR_WRITE_B32 && !target_has(target, FEATURE_UNIFIED_VGPRS))
        REQUIRE(!count_scalar_values(inst), "the source must be a VGPR or an inline constant");
    if (info->flags & ISA_READS_M0 && !target_has(target, FEATURE_NULL_REGISTER))
        REQUIRE(inst->mods.encoding <= ENC_LONG, "the instruction has no such form");
    if (info->needs == FEATURE_FP8_CONVERSION && !target_has(target, FEATURE_SDWA))
        REQUIRE(!inst->mods.omod && !(inst->mods.flags & INST_CLAMP),
                "a modifier is not allowed here");
    if ((inst->op == V_ALIGNBIT_B32 || inst->op == V_ALIGNBYTE_B32) &&
        !target_has(target, FEATURE_OP_SEL))
        REQUIRE(!inst->mods.flags, "clamp is not allowed here");
    if (inst->op == V_INTERP_MOV_F32)
        REQUIRE(inst->mods.raw < 3, "no such parameter");
    if (isa_is_swap(info))
        REQUIRE(operands[1].reg == operands[2].reg, "a swap writes its own source");
    for (unsigned i = 1; i < MIN(info->operand_count, 4U) &&
                         (info->flags & (ISA_EARLY_CLOBBER | ISA_MATRIX)) == ISA_EARLY_CLOBBER;
         i++)
        REQUIRE(!isa_overlap(operands[0], operands[i]), "the result must not overlap a source");
    return NULL;
}

static const char *check_vector_alu(const Target *target, const IsaInst *inst) {
    IsaEncoding encoding = isa_encoding(target, inst);
    bool is_short = encoding == ENC_SHORT && isa_form(target, inst->op)->format <= FMT_VOPC;
    PASS(check_slots(target, inst));
    REQUIRE(inst->mods.encoding != ENC_LONG || isa_form(target, inst->op)->format != FMT_INTERP,
            "the long form of this instruction is not supported");
    REQUIRE(is_short || !isa_is_short_only(target, inst->op), "the instruction has no long form");
    REQUIRE(!is_short || isa_fits_short(target, inst), "the operands do not fit the short form");
    REQUIRE(is_short || target_has(target, FEATURE_VOP3_LITERAL) || !isa_has_literal(inst),
            "the long form takes no literal");
    if (encoding == ENC_SDWA)
        PASS(check_sdwa(target, inst));
    else if (isa_is_dpp(encoding))
        PASS(check_dpp(target, inst, encoding));
    PASS(check_modifiers(target, inst, encoding));
    PASS(check_constant_bus(target, inst));
    return check_particular(target, inst);
}

/* The VGPR that a half reads through a port of the register file, or REG_NONE. */
static unsigned dual_port(const IsaInst *half, unsigned port) {
    unsigned reg = port + 1 < half->operand_count ? half->operands[port + 1].reg : REG_NONE;
    return isa_is_vgpr(reg) ? reg : REG_NONE;
}

static const char *check_dual(const Target *target, const IsaInst *inst) {
    static const uint8_t banks[] = {4, 4, 2};
    REQUIRE(target_has(target, FEATURE_VOPD) && target->wave_size == 32,
            "VOPD needs wave32 on RDNA 3");
    REQUIRE(isa_dual_opcode(inst->op) < ISA_DUAL_X_OPCODES &&
                isa_dual_opcode(inst->mods.dual.op) != ISA_NOT_DUAL,
            "these operations cannot be paired");
    unsigned middle = 1U + isa_info(inst->op)->operand_count;
    REQUIRE(inst->def_count == 2 && inst->mods.dual.first_source == middle &&
                inst->operand_count + 1U == middle + isa_info(inst->mods.dual.op)->operand_count,
            "wrong number of operands");
    REQUIRE(has_no_operand_modifiers(inst) && !inst->mods.omod, "VOPD takes no modifiers");
    IsaInst halves[2];
    isa_split_dual(inst, halves);
    for (unsigned i = 0; i < 2; i++) {
        if (isa_info(halves[i].op)->flags & ISA_DOT)
            halves[i].op = V_FMAC_F32;
        PASS(isa_check(target, &halves[i]));
    }
    REQUIRE((inst->operands[0].reg ^ inst->operands[1].reg) & 1,
            "one result of VOPD must be even and the other odd");
    /* On gfx12 the second of two moves reads through the third port. */
    bool are_moves = halves[0].op == V_MOV_B32 && halves[1].op == V_MOV_B32 &&
                     target_has(target, FEATURE_SPLIT_COUNTERS);
    for (unsigned port = are_moves; port < COUNT_OF(banks); port++) {
        unsigned x = dual_port(&halves[0], port), y = dual_port(&halves[1], port);
        REQUIRE(x == REG_NONE || y == REG_NONE || (x ^ y) % banks[port],
                "the halves of VOPD must read different VGPR banks");
    }
    return check_constant_bus(target, inst);
}

static const char *check_matrix(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    IsaOperand result = inst->operands[0], sum = inst->operands[3];
    for (unsigned i = 0; i < inst->operand_count; i++)
        REQUIRE(!(inst->operands[i].mods &
                  ~(info->traits & TRAIT_SCALED && i > 3 ? MOD_HI | MOD_SEL_HI : 0)),
                "a modifier is not allowed here");
    if (!info->slots[1].dwords)
        REQUIRE(inst->mods.matrix.cbsz < 5 && inst->mods.matrix.blgp < 5 && !inst->mods.matrix.abid,
                "no such format of a factor");
    PASS(check_slots(target, inst));
    REQUIRE(isa_is_agpr(result.reg) || target_has(target, FEATURE_UNIFIED_VGPRS),
            "the result must be in AGPRs");
    if (isa_info(inst->op)->flags & ISA_TIED)
        return inst->mods.matrix.blgp ? "a sparse matrix takes no blgp" : NULL;
    if (!isa_is_vector(sum.reg))
        return target_has(target, FEATURE_MFMA_INLINE_BUG) ? "the accumulator cannot be a constant"
                                                           : NULL;
    REQUIRE(isa_is_agpr(sum.reg) == isa_is_agpr(result.reg),
            "the accumulator and the result must be in one bank");
    REQUIRE(result.dwords <= 4 || sum.reg == result.reg || !isa_overlap(result, sum),
            "the accumulator must be the result or apart from it");
    return NULL;
}

static bool compares_image(const IsaInst *inst) {
    return inst->op == IMAGE_ATOMIC_CMPSWAP || inst->op == IMAGE_ATOMIC_FCMPSWAP;
}

/* What a memory instruction's operand must be; a size of 0 stands for "off". */
static unsigned memory_operand_dwords(const Target *target, const IsaInst *inst, unsigned slot) {
    const IsaInfo *info = isa_info(inst->op);
    const IsaOperand *sources = inst->operands + inst->def_count;
    unsigned source = slot - info->def_count, unpacked = isa_unpacked_dwords(target, inst);
    unsigned dwords = info->slots[slot].dwords ? isa_slot_dwords(target, &info->slots[slot]) : 0;
    bool is_result = slot < info->def_count || slot >= isa_named_end(info);
    bool is_off = !is_result && sources[source].reg == REG_NONE;
    switch (info->format) {
    case FMT_SMEM:
        return source == 1 && is_off ? 0 : dwords;
    case FMT_GLOBAL:
        if (source == 0)
            return info->traits & TRAIT_NO_ADDRESS ? 0 : sources[1].reg == REG_NONE ? 2 : 1;
        return source == 1 && is_off ? 0 : dwords;
    case FMT_SCRATCH:
        return source <= 1 && is_off ? 0 : dwords;
    case FMT_BUFFER:
    case FMT_TBUFFER:
        if (source == 0)
            return isa_buffer_address_dwords(inst);
        if (unpacked && source != 1 && source != 2)
            dwords = unpacked;
        return source == 2 && is_off ? 0 : dwords + (is_result && inst->mods.flags & INST_TFE);
    case FMT_IMAGE:
        /* A status dword comes with lwe too, though LLVM's syntax need not show it. */
        if (is_result && (inst->mods.flags & (INST_LWE | INST_TFE)) == INST_LWE &&
            inst->operands[0].dwords == isa_image_data_dwords(inst) + 1)
            return inst->operands[0].dwords;
        if (source == 0)
            return isa_is_ray(inst->op) ? 4 : 8;
        if (source == 1 && !(info->flags & ISA_STORES))
            return info->flags & ISA_SAMPLES ? 4 : 0;
        if (source == 2)
            return sources[2].dwords;
        return unpacked ? unpacked
                        : isa_image_data_dwords(inst) >> (is_result && compares_image(inst));
    case FMT_EXPORT:
        return !is_off;
    default:
        return dwords;
    }
}

static const char *check_memory_operands(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    unsigned skipped = info->def_count - inst->def_count, banks = 0;
    for (unsigned slot = skipped; slot < info->operand_count; slot++) {
        IsaOperand operand = inst->operands[slot - skipped];
        unsigned dwords = memory_operand_dwords(target, inst, slot);
        unsigned accepts = info->slots[slot].accepts;
        if (!target_has(target, FEATURE_UNIFIED_VGPRS))
            accepts &= ~(unsigned)ACCEPT_AGPR;
        if (!dwords) {
            REQUIRE(operand.reg == REG_NONE, "an operand must be off");
            continue;
        }
        PASS(check_operand(target, operand, accepts, dwords));
        if (accepts & ACCEPT_AGPR)
            banks |= isa_is_agpr(operand.reg) ? ACCEPT_AGPR : ACCEPT_VGPR;
    }
    REQUIRE(population(banks) < 2, "the data and the result must be in one bank");
    if (inst->def_count && info->flags & ISA_OVERWRITES_DATA)
        REQUIRE(inst->operands[0].reg == inst->operands[1 + isa_data_source(info)].reg,
                "the result must start where the data does");
    return NULL;
}

static const char *check_scalar_memory(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    REQUIRE(!inst->mods.flags || info->flags & (ISA_LOADS | ISA_STORES),
            "no cache bits are allowed");
    unsigned data = inst->def_count           ? inst->operands[0].reg
                    : inst->operand_count > 2 ? inst->operands[2].reg
                                              : 0;
    REQUIRE(data < REG_M0 || data == REG_NULL, "the data cannot be in M0 or EXEC");
    if (inst->operand_count == inst->def_count)
        return NULL;
    REQUIRE(inst->operands[inst->def_count].reg != REG_NULL, "the address cannot be null");
    REQUIRE(inst->mods.offset >= 0 || info->slots[info->def_count].dwords <= 2 ||
                target->generation == GEN_GFX7,
            "a buffer's offset must not be negative");
    return NULL;
}

static const char *check_lds(const Target *target, const IsaInst *inst) {
    uint32_t traits = isa_info(inst->op)->traits;
    bool is_permute = inst->op == DS_PERMUTE_B32 || inst->op == DS_BPERMUTE_B32;
    if (inst->mods.flags & INST_GDS && !(traits & TRAIT_GDS))
        REQUIRE(target_has(target, FEATURE_GDS) && !is_permute && inst->operand_count &&
                    inst->op != DS_BVH_STACK_RTN_B32,
                "gds is not allowed here");
    if (traits & TRAIT_GDS && inst->operand_count && target_has(target, FEATURE_ALIGNED_VGPRS))
        REQUIRE(inst->operands[0].reg % 2 == 0, "the data must be in an even register");
    REQUIRE(inst->op != DS_NOP || !inst->mods.offset, "ds_nop takes no offset");
    return NULL;
}

static bool can_load_to_lds(const IsaInfo *info) {
    return info->traits & TRAIT_LDS_FLAG ||
           (info->traits & TRAIT_LDS && info->format == FMT_BUFFER);
}

static const char *check_flat(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    const IsaOperand *sources = inst->operands + inst->def_count;
    if (!inst->operand_count)
        return inst->mods.offset || inst->mods.flags & INST_TH ? "a modifier is not allowed here"
                                                               : NULL;
    REQUIRE(sources[1].reg == REG_NONE || sources[1].reg < REG_NULL,
            "the scalar address cannot be null or EXEC");
    REQUIRE(inst->mods.offset >= 0 || info->format != FMT_FLAT ||
                target_has(target, FEATURE_TEMPORAL_HINTS),
            "a flat offset must not be negative");
    if (info->format != FMT_SCRATCH)
        return NULL;
    unsigned addresses = (sources[0].reg != REG_NONE ? 1U : 0U) + (sources[1].reg != REG_NONE);
    REQUIRE(addresses == 1 || target_has(target, addresses ? FEATURE_SCRATCH_BOTH_ADDRESSES
                                                           : FEATURE_SCRATCH_NO_ADDRESS),
            "exactly one of the two addresses must be off");
    return NULL;
}

static const char *check_buffer(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    uint32_t flags = inst->mods.flags;
    if (!inst->operand_count) {
        bool has_scope = target_has(target, FEATURE_SCOPE_BITS) || inst->op == BUFFER_WBL2;
        return flags & ~(has_scope ? INST_GLC | INST_SC1 : 0U) ? "a modifier is not allowed here"
                                                               : NULL;
    }
    REQUIRE(!(flags & INST_ADDR64) || !(flags & (INST_OFFEN | INST_IDXEN)),
            "addr64 takes neither an index nor an offset");
    REQUIRE(!(flags & INST_TFE) ||
                (inst->def_count && info->format == FMT_BUFFER && !(info->flags & ISA_STORES)),
            "tfe is not allowed here");
    REQUIRE(!(info->traits & TRAIT_LDS) || !(flags & (INST_OFFEN | INST_IDXEN)),
            "the instruction takes no address");
    return NULL;
}

static const char *check_image(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    unsigned first = inst->def_count + 2U, count = inst->operand_count - first;
    unsigned rest = isa_image_address_dwords(target, inst), dmask = inst->mods.image.dmask;
    REQUIRE(count == 1 || target_has(target, FEATURE_IMAGE_NSA), "the address must be one tuple");
    for (unsigned i = 0; i < count; i++) {
        IsaOperand address = inst->operands[first + i];
        bool is_split = count > 1 || target_has(target, FEATURE_TEMPORAL_HINTS);
        unsigned dwords = is_split ? isa_address_part_dwords(target, inst->op, i, rest) : rest;
        REQUIRE(rest, "too many addresses");
        rest -= dwords;
        if (!target_has(target, FEATURE_IMAGE_DIM) || (dwords > 12 && address.dwords == 16) ||
            (dwords > 4 && address.dwords == 8))
            dwords = MAX(dwords, address.dwords);
        PASS(check_operand(target, address, ACCEPT_VGPR, dwords));
    }
    REQUIRE(!rest, "too few addresses");
    if (isa_is_ray(inst->op))
        REQUIRE(dmask == 15 && !inst->mods.image.dim &&
                    (inst->mods.flags & ~(uint32_t)INST_A16) == isa_ray_flags(target),
                "a ray intersection takes no modifier but a16");
    if (target_has(target, FEATURE_IMAGE_DIM) && inst->mods.image.dim >= DIM_2D_MSAA)
        REQUIRE(inst->op == IMAGE_GET_RESINFO ||
                    !(info->flags & ISA_SAMPLES || info->traits & TRAIT_LEVEL),
                "a multisample image has no levels and no sampler");
    else
        REQUIRE(inst->op != IMAGE_MSAA_LOAD, "the image must be a multisample one");
    REQUIRE(!(info->traits & TRAIT_GATHERS) || inst->op == IMAGE_MSAA_LOAD ||
                ~inst->mods.flags & (INST_D16 | INST_TFE),
            "a gather cannot have both d16 and tfe");
    REQUIRE(!(info->traits & TRAIT_GATHERS) || is_power_of_two(dmask),
            "a gather takes one channel");
    if (info->flags & ISA_OPTIONAL_RESULT) {
        unsigned narrow = compares_image(inst) ? 3 : 1;
        REQUIRE(dmask == narrow || dmask == (narrow == 3 ? 15U : 3U), "wrong dmask for an atomic");
    }
    REQUIRE(!(inst->mods.flags & INST_D16) || !(info->traits & TRAIT_NO_D16),
            "d16 is not allowed here");
    return NULL;
}

static const char *check_hint(const IsaInst *inst) {
    uint32_t flags = isa_info(inst->op)->flags,
             hint = (inst->mods.flags & INST_TH) >> INST_TH_SHIFT;
    if (flags & ISA_OPTIONAL_RESULT)
        REQUIRE(!(hint & 1) && !(hint & 4 && inst->def_count), "no such hint for an atomic");
    /* LLVM mistakes this for a bypass. */
    if (flags & ISA_OVERWRITES_DATA && inst->def_count && hint == 2)
        REQUIRE((inst->mods.flags & INST_SCOPE) != INST_SCOPE,
                "this hint does not go with system scope");
    REQUIRE(hint != 7 || flags & ISA_STORES, "no such hint for a load");
    return NULL;
}

static const char *check_export(const Target *target, const IsaInst *inst) {
    unsigned enabled = 0, place = (unsigned)inst->mods.offset;
    bool is_packed = inst->mods.flags & INST_COMPRESSED;
    for (unsigned i = 0; i < 4; i++)
        enabled |= inst->operands[i].reg == REG_NONE ? 0 : is_packed ? 3U << 2 * i : 1U << i;
    REQUIRE(enabled == inst->mods.raw, "the enable mask must match the sources");
    REQUIRE(isa_export_group(target, place), "no such export target");
    return NULL;
}

static const char *check_memory(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    REQUIRE(!(inst->mods.flags & INST_LDS) || can_load_to_lds(info), "lds is not allowed here");
    PASS(check_memory_operands(target, inst));
    if (inst->def_count && info->traits & TRAIT_FLOAT_ADD)
        REQUIRE(target_has(target, FEATURE_ATOMIC_FADD_RETURN), "this atomic cannot return here");
    if (inst->mods.flags & INST_TH)
        PASS(check_hint(inst));
    if (info->flags & ISA_OVERWRITES_DATA && info->format == FMT_BUFFER &&
        target_has(target, FEATURE_SDWA))
        REQUIRE(!(inst->mods.flags & INST_DLC), "dlc is not allowed here");
    if (info->traits & TRAIT_MUST_RETURN && !target_has(target, FEATURE_TEMPORAL_HINTS))
        REQUIRE(inst->def_count, "this atomic must return");
    switch (info->format) {
    case FMT_SMEM:
        return check_scalar_memory(target, inst);
    case FMT_DS:
        return check_lds(target, inst);
    case FMT_BUFFER:
    case FMT_TBUFFER:
        return check_buffer(target, inst);
    case FMT_IMAGE:
        return check_image(target, inst);
    case FMT_EXPORT:
        return check_export(target, inst);
    case FMT_LDS_DIRECT:
        return inst->mods.offset && !(info->traits & TRAIT_ATTRIBUTE) ? "it takes no attribute"
                                                                      : NULL;
    default:
        return check_flat(target, inst);
    }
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
        inst->op == S_GET_BARRIER_STATE) {
        unsigned barrier = inst->operands[inst->def_count].reg;
        REQUIRE(barrier == REG_M0 || (barrier >= REG_INLINE_ZERO && barrier <= REG_LAST_INTEGER),
                "a barrier is a constant or M0");
    }
    if (inst->op >= S_WAITCNT_VSCNT && inst->op <= S_WAITCNT_LGKMCNT &&
        target_has(target, FEATURE_HALF_REGISTERS))
        REQUIRE(inst->operands[0].reg == REG_NULL, "the register must be null");
    return check_slots(target, inst);
}

static const char *check_single(const Target *target, const IsaInst *inst) {
    unsigned format = isa_info(inst->op)->format;
    PASS(check_counts(inst));
    if (format >= FMT_VOP1 && format <= FMT_VOP3P)
        return check_vector_alu(target, inst);
    REQUIRE(inst->mods.encoding <= ENC_LONG, "the instruction has no such encoding");
    REQUIRE((format == FMT_MFMA || has_no_operand_modifiers(inst)) && !inst->mods.omod,
            "a modifier is not allowed here");
    if (format <= FMT_SOPP)
        return check_scalar_alu(target, inst);
    return format == FMT_MFMA ? check_matrix(target, inst) : check_memory(target, inst);
}

const char *isa_check_encoding(const Target *target, const IsaInst *inst) {
    REQUIRE(inst->op < ISA_OP_COUNT &&
                (inst->mods.encoding == ENC_DUAL || isa_has(target, inst->op)),
            "the processor lacks this instruction");
    PASS(inst->mods.encoding == ENC_DUAL ? check_dual(target, inst) : check_single(target, inst));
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
    if (format == FMT_FLAT && offset)
        REQUIRE(!target_has(target, FEATURE_FLAT_OFFSET_BUG),
                "a flat offset does not work on this processor");
    if (format == FMT_IMAGE && target->generation == GEN_GFX10)
        REQUIRE(inst->operand_count - inst->def_count - 2 <= 5,
                "more than five separate addresses do not work on this processor");
    return NULL;
}
