/* The rules of vector ALU and matrix instructions: the constant bus, modifiers and encodings. */
#include "isa/check.h"

/* Scalar registers and the literal, each counted once. */
static unsigned count_scalar_values(const IsaInst *inst) {
    bool reads_m0 = isa_info(inst->op)->flags & ISA_READS_M0;
    unsigned count = reads_m0;
    for (unsigned i = inst->def_count; i < inst->operand_count; i++) {
        IsaOperand source = inst->operands[i];
        bool is_new = isa_is_scalar(source.reg) || isa_is_scalar_source(source.reg) ||
                      source.reg == REG_LITERAL || source.reg == REG_LITERAL64;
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
    if (inst->mods.encoding == ENC_DUAL && !inst->mods.dual.is_long)
        masks = (inst->op == V_CNDMASK_B32 ? 1U : 0U) + (inst->mods.dual.op == V_CNDMASK_B32);
    for (unsigned i = inst->def_count; masks && i < inst->operand_count; i++)
        reads += inst->operands[i].reg == REG_VCC;
    return reads > masks;
}

const char *isa_check_constant_bus(const Target *target, const IsaInst *inst) {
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
    if (inst->op == V_CVT_F16_FP8 || inst->op == V_CVT_F16_BF8)
        return slot || target_has(target, FEATURE_TRUE16) || isa_is_long(inst->mods.encoding);
    if (info->needs == FEATURE_FP8_CONVERSION && !(info->flags & ISA_TIED))
        return slot == 1 && !target_has(target, FEATURE_SDWA);
    if (info->traits & TRAIT_OP_SEL && strstr(info->name, "_scalef32_"))
        return true;
    if (info->traits & TRAIT_BYTE_SELECT && !slot)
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

/* Of a source of gfx1250's WMMA. */
static unsigned wide_matrix_modifiers(const IsaInfo *info, unsigned slot) {
    if (info->traits & TRAIT_SCALED && slot + 2 >= info->operand_count)
        return MOD_SEL_HI | MOD_HI;
    unsigned mods = MOD_SEL_HI | (info->flags & ISA_TIED && slot == 1 ? MOD_HI : 0);
    if (info->slots[0].type == ISA_B32 || (slot < 3 && info->slots[slot].type == ISA_F32))
        return mods | (slot < 3 ? MOD_NEG : 0);
    return mods | (isa_slot_is_float(info, slot) ? MOD_NEG | MOD_NEG_HI : 0);
}

static unsigned packed_modifiers(const Target *target, const IsaInst *inst, unsigned slot) {
    const IsaInfo *info = isa_info(inst->op);
    unsigned type = info->slots[slot].type;
    bool has_signs = inst->op == V_DOT4_I32_IU8 || inst->op == V_DOT8_I32_IU4;
    if (slot < info->def_count || isa_is_accvgpr_move(inst->op))
        return 0;
    if (info->traits & TRAIT_MIXED)
        return MOD_NEG | MOD_ABS | MOD_HI | MOD_SEL_HI;
    if (isa_takes_matrix_modifiers(info) || inst->op == V_WMMA_F32_32X16X128_F4)
        return wide_matrix_modifiers(info, slot);
    if (inst->op == V_MFMA_LD_SCALE_B32 ||
        (inst->op >= V_PK_ADD_MAX_I16 && inst->op <= V_PK_MIN3_U16))
        return MOD_HI | MOD_SEL_HI;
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
    if (mods && slot && isa_reads_byte(inst->op))
        mods |= MOD_SEL_HI;
    if (info->traits & TRAIT_TRUTH_TABLE ||
        (info->format == FMT_VOP3 &&
         (info->slots[0].dwords > 4 ||
          (info->flags & ISA_EARLY_CLOBBER && target_has(target, FEATURE_LITERAL64)))))
        return mods;
    if (isa_form(target, inst->op)->format == FMT_INTERP)
        return !(info->traits & TRAIT_ATTRIBUTE) ? mods | (slot ? MOD_NEG : 0)
               : slot && encoding == ENC_LONG    ? MOD_NEG | MOD_ABS
                                                 : 0;
    if (slot < info->def_count || info->slots[slot].type == ISA_MASK ||
        isa_is_dpp8(encoding) > isa_is_long(encoding))
        return mods;
    if (encoding == ENC_SDWA)
        return isa_slot_is_float(info, slot) ? MOD_NEG | MOD_ABS : MOD_SEXT;
    if (encoding == ENC_SHORT || !isa_slot_is_float(info, slot))
        return mods;
    return mods | MOD_NEG | (info->def_count == 1 ? MOD_ABS : 0);
}

/* Whether clamp chooses E5M3 as the format. */
static bool chooses_e5m3(const Target *target, unsigned op) {
    return (op == V_CVT_F32_FP8 || op == V_CVT_PK_FP8_F32 || op == V_CVT_SR_FP8_F32) &&
           target_has(target, FEATURE_FP8_E5M3);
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
         is_long = isa_is_long(encoding) || (isa_form(target, inst->op)->format >= FMT_VOP3P &&
                                             !(info->traits & TRAIT_ATTRIBUTE));
    if (inst->mods.flags & INST_CLAMP && !target_has(target, FEATURE_INTEGER_CLAMP))
        REQUIRE(inst->def_count == 1 && info->slots[0].type != ISA_MASK &&
                    isa_slot_is_float(info, 0),
                "clamp is not allowed here");
    if (inst->mods.flags & INST_CLAMP)
        REQUIRE(is_sdwa ? info->format != FMT_VOPC || !target_has(target, FEATURE_SDWA_SCALAR)
                        : is_long && (info->traits & TRAIT_CLAMP || chooses_e5m3(target, inst->op)),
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
        operand->mods &= MOD_HI | MOD_SEL_HI;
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

/* On gfx1251. */
static bool has_double_dpp(const IsaInst *inst, IsaEncoding encoding) {
    const IsaInfo *info = isa_info(inst->op);
    return !isa_is_dpp8(encoding) && info->format != FMT_VOPC && inst->op != V_MUL_U64 &&
           (info->flags & (ISA_DOUBLE | ISA_TRANSCENDENTAL)) == ISA_DOUBLE &&
           inst->op != V_TRIG_PREOP_F64;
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
    if (info->flags & ISA_DOT && info->slots[1].type == ISA_B32 && info->format == FMT_VOP3P)
        REQUIRE(isa_is_vgpr(sources[2].reg), "the sum must be in a VGPR");
    REQUIRE(!is_wide || !target_has(target, FEATURE_DPP_VOP3) || has_double_dpp(inst, encoding),
            "the instruction has no such DPP form");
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
        REQUIRE(!isa_is_inline(operands[1].reg), "an inline constant is not allowed here");
    if ((inst->op == V_ALIGNBIT_B32 || inst->op == V_ALIGNBYTE_B32) &&
        (operands[3].reg == REG_LITERAL || operands[3].reg == REG_INLINE_HALF + 8))
        REQUIRE(operands[3].reg == REG_LITERAL && inst->literal <= UINT16_MAX,
                "the shift count has 16 bits");
    if (info->needs == FEATURE_FP8_CONVERSION && operands[0].dwords == 2 && isa_has_literal(inst))
        REQUIRE(inst->literal <= UINT16_MAX || target_has(target, FEATURE_SDWA),
                "the source has 16 bits");
    if (inst->op == V_CVT_F32_BF16 && target_has(target, FEATURE_WIDE_BF16_CONSTANTS))
        REQUIRE(!inst->mods.omod && !(inst->mods.flags & INST_CLAMP),
                "a modifier is not allowed here");
    if (inst->op == V_ACCVGPR_WRITE_B32 && !target_has(target, FEATURE_UNIFIED_VGPRS))
        REQUIRE(!count_scalar_values(inst), "the source must be a VGPR or an inline constant");
    if (info->flags & ISA_READS_M0 && !target_has(target, FEATURE_NULL_REGISTER))
        REQUIRE(inst->mods.encoding <= ENC_LONG, "the instruction has no such form");
    if (info->needs == FEATURE_FP8_CONVERSION && !target_has(target, FEATURE_SDWA))
        REQUIRE(!inst->mods.omod &&
                    (!(inst->mods.flags & INST_CLAMP) || chooses_e5m3(target, inst->op)),
                "a modifier is not allowed here");
    if ((inst->op == V_ALIGNBIT_B32 || inst->op == V_ALIGNBYTE_B32) &&
        !target_has(target, FEATURE_OP_SEL))
        REQUIRE(!inst->mods.flags, "clamp is not allowed here");
    if (isa_has_factor_formats(info))
        REQUIRE(inst->mods.matrix.cbsz < 5 && inst->mods.matrix.blgp < 5,
                "no such format of a factor");
    if (info->traits & TRAIT_SCALED)
        REQUIRE(inst->mods.matrix.scale_formats % 4 < 3 && inst->mods.matrix.scale_formats < 12,
                "no such format of a scale");
    for (unsigned i = 1;
         info->slots[0].type == ISA_PK_F32 && info->format == FMT_VOP3P && i < info->operand_count;
         i++)
        REQUIRE(!(isa_is_scalar(operands[i].reg) || isa_is_scalar_source(operands[i].reg) ||
                  operands[i].reg == REG_NULL) ||
                    !(operands[i].mods & (MOD_HI | MOD_SEL_HI)) ||
                    !target_has(target, FEATURE_PACKED_FP32_ONE_SGPR),
                "only the first dword of a scalar source can be chosen");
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

const char *isa_check_vector_alu(const Target *target, const IsaInst *inst) {
    IsaEncoding encoding = isa_encoding(target, inst);
    bool is_short = encoding == ENC_SHORT && isa_form(target, inst->op)->format <= FMT_VOPC;
    PASS(isa_check_slots(target, inst));
    REQUIRE(encoding != ENC_LONG || isa_form(target, inst->op)->format != FMT_INTERP ||
                isa_family(target)->long_interp,
            "the instruction has no long form");
    REQUIRE(is_short || !isa_is_short_only(target, inst->op), "the instruction has no long form");
    REQUIRE(!is_short || isa_fits_short(target, inst), "the operands do not fit the short form");
    REQUIRE(is_short || target_has(target, FEATURE_VOP3_LITERAL) || !isa_has_literal(inst),
            "the long form takes no literal");
    if (encoding == ENC_SDWA)
        PASS(check_sdwa(target, inst));
    else if (isa_is_dpp(encoding))
        PASS(check_dpp(target, inst, encoding));
    PASS(check_modifiers(target, inst, encoding));
    PASS(isa_check_constant_bus(target, inst));
    return check_particular(target, inst);
}

const char *isa_check_matrix(const Target *target, const IsaInst *inst) {
    const IsaInfo *info = isa_info(inst->op);
    IsaOperand result = inst->operands[0], sum = inst->operands[3];
    for (unsigned i = 0; i < inst->operand_count; i++)
        REQUIRE(!(inst->operands[i].mods &
                  ~(info->traits & TRAIT_SCALED && i > 3 ? MOD_HI | MOD_SEL_HI : 0)),
                "a modifier is not allowed here");
    if (isa_has_factor_formats(info))
        REQUIRE(inst->mods.matrix.cbsz < 5 && inst->mods.matrix.blgp < 5 && !inst->mods.matrix.abid,
                "no such format of a factor");
    PASS(isa_check_slots(target, inst));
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
