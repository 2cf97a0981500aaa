/* Packs an instruction into dwords by the layouts. It notices a value that does not fit its field,
 * and so a modifier that the encoding lacks; all else is isa_check's business. */
#include "isa/layout.h"

typedef struct Packer {
    const Layout *layout;
    uint64_t bits[2];
    uint64_t excess; /* not 0 once a value did not fit */
} Packer;

typedef struct Encoder {
    const Target *target;
    const Family *family;
    const IsaInst *inst;
    const IsaInfo *info;
    const IsaOperand *sources;
    unsigned source_count; /* without a tied one */
    Packer main, extra;
    uint32_t tail[3]; /* further addresses, or a long offset */
    unsigned tail_count;
} Encoder;

static inline void put(Packer *packer, unsigned field, uint64_t value) {
    packer->excess |= value >> packer->layout->fields[field].width;
    unsigned at = packer->layout->fields[field].at;
    packer->bits[at / 64] |= value << at % 64;
}

static bool has_field(const Packer *packer, Field field) {
    return packer->layout->fields[field].width;
}

static void put_signed(Packer *packer, Field field, int64_t value) {
    unsigned width = packer->layout->fields[field].width;
    packer->excess |= (width ? sign_extend((uint64_t)value, width) : 0) != value;
    put(packer, field, (uint64_t)value & low_bits(width));
}

/* The low bits go to the field, and the rest to the one after it. */
static void put_split(Packer *packer, unsigned field, uint64_t value) {
    unsigned width = packer->layout->fields[field].width;
    put(packer, field, value & low_bits(width));
    put(packer, field + 1, value >> width);
}

/* A narrow field counts groups of four SGPRs. */
static void put_descriptor(Packer *packer, Field field, IsaOperand operand) {
    put(packer, field, packer->layout->fields[field].width > 5 ? operand.reg : operand.reg / 4U);
}

static void put_flags(Packer *packer, uint32_t flags) {
    for (; flags; flags &= flags - 1)
        put(packer, trailing_zeros(flags), 1);
}

/* The number within its bank. */
static unsigned vector_code(IsaOperand operand) {
    if (operand.reg == REG_NONE)
        return 0;
    return operand.reg - (unsigned)(operand.reg >= REG_AGPR0 ? REG_AGPR0 : REG_VGPR0);
}

static unsigned source_code(const Encoder *encoder, IsaOperand operand) {
    return operand.reg < REG_VGPR0 ? isa_swap_code(encoder->family, operand.reg)
                                   : REG_VGPR0 + vector_code(operand);
}

/* In a field that holds a vector register, or whatever else the opcode says. */
static unsigned register_code(const Encoder *encoder, IsaOperand operand) {
    return operand.reg < REG_VGPR0 ? source_code(encoder, operand) : vector_code(operand);
}

static void encode_scalar(Encoder *encoder, unsigned format) {
    const IsaInst *inst = encoder->inst;
    Packer *main = &encoder->main;
    if (format == FMT_SOPK || format == FMT_SOPP) {
        if (inst->mods.offset < 0 || encoder->info->flags & ISA_BRANCH)
            put_signed(main, FIELD_OFFSET, inst->mods.offset);
        else
            put(main, FIELD_OFFSET, (uint32_t)inst->mods.offset);
        if (inst->operand_count && inst->operands[0].reg != REG_LITERAL)
            put(main, FIELD_DST, source_code(encoder, inst->operands[0]));
        return;
    }
    if (inst->def_count)
        put(main, FIELD_DST, source_code(encoder, inst->operands[0]));
    for (unsigned i = 0, field = FIELD_SRC0; i < encoder->source_count; i++)
        if (encoder->info->slots[inst->def_count + i].accepts != ACCEPT_LITERAL)
            put(main, field++, source_code(encoder, encoder->sources[i]));
    if (isa_has_immediate_source(inst->op))
        put(main, FIELD_SRC0 + encoder->source_count, (uint32_t)inst->mods.offset);
}

/* Before gfx9 one field holds either an SGPR or the offset, and on gfx7 that may be a literal. */
static void put_single_offset(Encoder *encoder, IsaOperand soffset) {
    Packer *main = &encoder->main;
    uint32_t unit = encoder->family->counts_dwords ? 4 : 1,
             offset = (uint32_t)encoder->inst->mods.offset;
    main->excess |= offset % unit;
    if (soffset.reg != REG_NONE) {
        main->excess |= offset;
        put(main, FIELD_OFFSET, soffset.reg);
    } else if (encoder->target->generation == GEN_GFX7 && offset / unit > UINT8_MAX) {
        put(main, FIELD_OFFSET, REG_LITERAL);
        encoder->tail[encoder->tail_count++] = offset / unit;
    } else {
        put(main, FIELD_HAS_OFFSET, 1);
        put(main, FIELD_OFFSET, offset / unit);
    }
}

static void encode_scalar_memory(Encoder *encoder, IsaEncoding encoding) {
    const IsaInst *inst = encoder->inst;
    Packer *main = &encoder->main;
    if (inst->def_count || encoder->source_count > 2)
        put(main, FIELD_DATA, source_code(encoder, inst->operands[inst->def_count ? 0 : 2]));
    else if (isa_has_raw_data(inst->op))
        put(main, FIELD_DATA, inst->mods.raw);
    if (!encoder->source_count)
        return;
    if (encoder->sources[0].reg != REG_NONE)
        put(main, FIELD_BASE, encoder->sources[0].reg / 2U);
    if (!has_field(main, FIELD_SOFFSET)) {
        put_single_offset(encoder, encoder->sources[1]);
        return;
    }
    put_signed(main, FIELD_OFFSET, inst->mods.offset);
    bool has_soffset = encoder->sources[1].reg != REG_NONE;
    unsigned soffset =
        isa_swap_code(encoder->family, has_soffset ? encoder->sources[1].reg : REG_NULL);
    if (!has_field(main, FIELD_HAS_OFFSET)) {
        put(main, FIELD_SOFFSET, soffset);
    } else if (has_soffset && !inst->mods.offset && encoding != ENC_LONG) {
        put(main, FIELD_OFFSET, soffset);
    } else {
        put(main, FIELD_HAS_OFFSET, 1);
        put(main, FIELD_HAS_SOFFSET, has_soffset);
        put(main, FIELD_SOFFSET, has_soffset ? soffset : 0);
    }
}

/* In the short encodings the highest bit of a VGPR's number chooses the upper half. */
static unsigned half_bit(IsaOperand operand) {
    return operand.mods & MOD_HI ? 0x80 : 0;
}

/* The source that VOP2 has in its second field; v_fmamk has its constant before it. */
static IsaOperand second_source(const IsaInst *inst) {
    const IsaOperand *sources = inst->operands + inst->def_count;
    return sources[isa_info(inst->op)->slots[inst->def_count + 1].accepts == ACCEPT_LITERAL ? 2
                                                                                            : 1];
}

static unsigned encode_sdwa(Encoder *encoder, unsigned format) {
    const IsaInst *inst = encoder->inst;
    Packer *extra = &encoder->extra;
    if (format != FMT_VOPC) {
        put(extra, FIELD_DST_SELECT, inst->mods.sdwa.dst);
        put(extra, FIELD_DST_UNUSED, inst->mods.sdwa.unused);
        put(extra, FIELD_OMOD, inst->mods.omod);
    } else if (inst->operands[0].reg != REG_VCC &&
               !(encoder->info->flags & ISA_WRITES_EXEC &&
                 target_has(encoder->target, FEATURE_CMPX_EXEC_ONLY))) {
        put(extra, FIELD_HAS_SDST, 1);
        put(extra, FIELD_SDST, inst->operands[0].reg);
    }
    put(extra, FIELD_SRC0, register_code(encoder, encoder->sources[0]));
    for (unsigned i = 0; i < MIN(encoder->source_count, 2); i++) {
        unsigned mods = encoder->sources[i].mods;
        put(extra, FIELD_SELECT0 + i, i ? inst->mods.sdwa.src1 : inst->mods.sdwa.src0);
        put(extra, FIELD_MODS0 + i,
            (mods & MOD_SEXT ? 1U : 0U) | (mods & (MOD_NEG | MOD_ABS)) << 1);
        put(extra, FIELD_SCALAR0 + i, encoder->sources[i].reg < REG_VGPR0);
    }
    return CODE_SDWA;
}

static unsigned encode_dpp(Encoder *encoder, IsaEncoding encoding, unsigned source) {
    const IsaMods *mods = &encoder->inst->mods;
    Packer *extra = &encoder->extra;
    put(extra, FIELD_SRC0, source - REG_VGPR0);
    if (isa_is_dpp8(encoding)) {
        put(extra, FIELD_CONTROL, mods->dpp8);
        return mods->flags & INST_FETCH_INACTIVE ? CODE_DPP8_FETCH : CODE_DPP8;
    }
    put(extra, FIELD_CONTROL, mods->dpp.control);
    put(extra, FIELD_ROW_MASK, mods->dpp.row_mask);
    put(extra, FIELD_BANK_MASK, mods->dpp.bank_mask);
    for (unsigned i = 0; encoding == ENC_DPP && i < MIN(encoder->source_count, 2); i++)
        put(extra, FIELD_MODS0 + i, encoder->sources[i].mods & (MOD_NEG | MOD_ABS));
    return CODE_DPP;
}

static void encode_short(Encoder *encoder, unsigned format, IsaEncoding encoding) {
    const IsaInst *inst = encoder->inst;
    Packer *main = &encoder->main;
    if (!inst->operand_count)
        return;
    if (format != FMT_VOPC)
        put(main, FIELD_DST,
            register_code(encoder, inst->operands[0]) | half_bit(inst->operands[0]));
    if (format != FMT_VOP1) {
        IsaOperand second = second_source(inst);
        put(main, FIELD_SRC1, register_code(encoder, second) | half_bit(second));
    }
    unsigned first = source_code(encoder, encoder->sources[0]) | half_bit(encoder->sources[0]);
    if (encoding == ENC_SDWA)
        first = encode_sdwa(encoder, format);
    else if (encoding != ENC_SHORT)
        first = encode_dpp(encoder, encoding, first);
    put(main, FIELD_SRC0, first);
}

static void put_three_sources(Encoder *encoder, IsaEncoding encoding) {
    if (encoder->inst->def_count)
        put(&encoder->main, FIELD_DST, register_code(encoder, encoder->inst->operands[0]));
    if (encoder->inst->op == V_INTERP_MOV_F32)
        put(&encoder->main, FIELD_SRC1, encoder->inst->mods.raw);
    unsigned first = encoder->info->traits & TRAIT_ATTRIBUTE ? FIELD_SRC1 : FIELD_SRC0;
    for (unsigned i = 0; i < MIN(encoder->source_count, 3); i++) {
        unsigned code = source_code(encoder, encoder->sources[i]);
        if (!i && isa_is_dpp(encoding))
            code = encode_dpp(encoder, encoding, code);
        put(&encoder->main, first + i, code);
    }
}

static unsigned selected_halves(const Encoder *encoder) {
    const IsaInst *inst = encoder->inst;
    uint32_t flags = inst->mods.flags;
    if (isa_is_swap(encoder->info))
        return (flags & INST_FETCH_INACTIVE ? 1U : 0U) | (flags & INST_BOUND_CTRL ? 2U : 0U);
    if (encoder->info->traits & TRAIT_SCALE_SELECT)
        return inst->mods.raw;
    unsigned halves =
        isa_gather_modifier(inst, encoder->source_count + isa_selects_byte(inst->op), MOD_HI);
    if (isa_reads_byte(inst->op))
        halves |= isa_gather_modifier(inst, 1, MOD_SEL_HI) << 1;
    return halves | (inst->operands[0].mods & MOD_HI ? 8U : 0U);
}

static void encode_long(Encoder *encoder, IsaEncoding encoding) {
    const IsaInst *inst = encoder->inst;
    Packer *main = &encoder->main;
    unsigned first = encoder->info->traits & TRAIT_ATTRIBUTE ? 1 : 0;
    uint32_t table = encoder->info->traits & TRAIT_TRUTH_TABLE ? inst->mods.raw : 0;
    if (first) {
        uint32_t place = (uint32_t)inst->mods.offset;
        main->excess |= place >> 8;
        put(main, FIELD_SRC0,
            place / 4 | place % 4 << 6 | (inst->mods.flags & INST_HIGH ? 256U : 0U));
    }
    put_three_sources(encoder, encoding);
    put(main, FIELD_NEG,
        isa_gather_modifier(inst, encoder->source_count, MOD_NEG) << first | (table & 7));
    put(main, FIELD_OMOD, inst->mods.omod | table >> 6);
    if (inst->def_count == 2 && !isa_is_swap(encoder->info)) {
        put(main, FIELD_SDST, source_code(encoder, inst->operands[1]));
    } else if (inst->def_count) {
        put(main, FIELD_ABS,
            isa_gather_modifier(inst, encoder->source_count, MOD_ABS) << first | (table >> 3 & 7));
        put(main, FIELD_OP_SEL, selected_halves(encoder));
    }
}

static void encode_graphics(Encoder *encoder, unsigned format) {
    const IsaInst *inst = encoder->inst;
    Packer *main = &encoder->main;
    put(main, FIELD_OFFSET, (uint32_t)inst->mods.offset);
    if (format == FMT_EXPORT) {
        for (unsigned i = 0; i < 4; i++)
            put(main, FIELD_DATA, (uint64_t)vector_code(inst->operands[i]) << 8 * i);
    } else if (has_field(main, FIELD_SRC1)) {
        encode_long(encoder, ENC_LONG);
    } else {
        put(main, FIELD_DST, vector_code(inst->operands[0]));
        put(main, FIELD_SRC0, encoder->source_count ? vector_code(encoder->sources[0]) : 0);
    }
    if (inst->op == V_INTERP_MOV_F32)
        put(main, FIELD_SRC0, inst->mods.raw);
    else
        put_split(main, FIELD_RAW, inst->mods.raw);
}

static void put_selections(Packer *packer, unsigned low, unsigned high) {
    put(packer, FIELD_OP_SEL, low);
    put(packer, FIELD_OP_SEL_HI, high & 3);
    put(packer, FIELD_OP_SEL_HI2, high >> 2);
}

/* The fields of the instruction that loads the two scales at the end of `inst`. */
static void put_scales(const Encoder *encoder, Packer *packer) {
    const IsaMods *mods = &encoder->inst->mods;
    unsigned count = encoder->source_count;
    unsigned low = isa_gather_modifier(encoder->inst, count, MOD_HI) >> (count - 2);
    put(packer, FIELD_SRC0, source_code(encoder, encoder->sources[count - 2]));
    put(packer, FIELD_SRC1, source_code(encoder, encoder->sources[count - 1]));
    if (encoder->info->format == FMT_MFMA) {
        put_selections(packer, low, isa_gather_modifier(encoder->inst, count, MOD_SEL_HI) >> 3);
        return;
    }
    put(packer, FIELD_SRC2, REG_VGPR0);
    put_selections(packer, low % 2 | mods->matrix.reuse % 2U << 2,
                   low / 2 | mods->matrix.reuse / 2U << 2);
    put(packer, FIELD_NEG, mods->matrix.scale_formats % 4U);
    put(packer, FIELD_ABS, mods->matrix.scale_formats / 4U);
}

static void encode_packed(Encoder *encoder, IsaEncoding encoding) {
    const IsaInst *inst = encoder->inst;
    Packer *main = &encoder->main;
    if (encoder->info->traits & TRAIT_SCALED && !inst->def_count) {
        put_scales(encoder, main);
        return;
    }
    unsigned count = MIN(encoder->source_count, 3), low = isa_gather_modifier(inst, count, MOD_HI);
    unsigned high = isa_gather_modifier(inst, count, MOD_SEL_HI) | (7U << count & 7);
    put_three_sources(encoder, encoding);
    put(main, FIELD_NEG, isa_gather_modifier(inst, count, MOD_NEG));
    put(main, FIELD_ABS, isa_gather_modifier(inst, count, MOD_NEG_HI | MOD_ABS));
    if (isa_has_factor_formats(encoder->info))
        put_selections(main, inst->mods.matrix.cbsz, inst->mods.matrix.blgp);
    else if (encoder->info->traits & TRAIT_REUSE)
        put_selections(main, low | inst->mods.matrix.reuse % 2U << 2,
                       3 | inst->mods.matrix.reuse / 2U << 2);
    else
        put_selections(main, low, isa_lacks_op_sel_hi(inst->op) ? 7 : high);
}

static void encode_matrix(Encoder *encoder) {
    const IsaInst *inst = encoder->inst;
    Packer *main = &encoder->main;
    put_three_sources(encoder, ENC_SHORT);
    if (has_field(main, FIELD_ACC))
        put(main, FIELD_ACC, isa_is_agpr(inst->operands[0].reg));
    for (unsigned i = 0; i < 2; i++)
        put(main, FIELD_ACC_FACTORS, (unsigned)isa_is_agpr(encoder->sources[i].reg) << i);
    put(main, FIELD_CBSZ, inst->mods.matrix.cbsz);
    put(main, FIELD_ABID, encoder->info->traits & TRAIT_SCALED ? 1 : inst->mods.matrix.abid);
    put(main, FIELD_BLGP, inst->mods.matrix.blgp);
}

/* A scaled matrix instruction starts with one that loads its scales. */
static uint64_t encode_scales(const Encoder *encoder) {
    Packer prefix = {.layout = encoder->family->layouts[FMT_VOP3P]};
    put(&prefix, FIELD_OP, isa_form(encoder->target, isa_scale_loader(encoder->info))->opcode);
    put_scales(encoder, &prefix);
    return prefix.bits[0] | prefix.layout->pattern;
}

static void encode_dual(Encoder *encoder) {
    IsaInst halves[2];
    isa_split_dual(encoder->inst, halves);
    for (unsigned i = 0; i < 2; i++) {
        const IsaInst *half = &halves[i];
        Packer *main = &encoder->main;
        bool is_long = encoder->inst->mods.dual.is_long;
        unsigned sources = isa_named_end(isa_info(half->op)) - 1;
        put(main, i ? FIELD_Y_OP : FIELD_OP, isa_any_dual_opcode(half->op));
        put(main, i ? FIELD_Y_DST : FIELD_DST, vector_code(half->operands[0]) >> (i && !is_long));
        put(main, i ? FIELD_Y_NEG : FIELD_NEG, isa_gather_modifier(half, sources, MOD_NEG));
        if (is_long && sources == 3)
            put(main, i ? FIELD_Y_SRC2 : FIELD_SRC2,
                half->op == V_BITOP3_B32 ? half->mods.raw
                                         : register_code(encoder, half->operands[3]));
        put(main, i ? FIELD_Y_SRC0 : FIELD_SRC0, source_code(encoder, half->operands[1]));
        if (half->op != V_MOV_B32)
            put(main, i ? FIELD_Y_SRC1 : FIELD_SRC1, vector_code(second_source(half)));
    }
}

static void put_data(Encoder *encoder, Field field, IsaOperand operand) {
    put(&encoder->main, field, vector_code(operand));
    put(&encoder->main, FIELD_ACC, isa_is_agpr(operand.reg));
}

static void encode_lds(Encoder *encoder) {
    uint32_t traits = encoder->info->traits;
    bool reversed = traits & TRAIT_COMPARE_STORE && !encoder->family->compares_last;
    unsigned first = traits & TRAIT_NO_ADDRESS ? FIELD_DATA : FIELD_ADDRESS;
    put(&encoder->main, FIELD_OFFSET, (uint32_t)encoder->inst->mods.offset);
    put(&encoder->main, FIELD_GDS, !!(traits & TRAIT_GDS));
    if (encoder->inst->def_count)
        put_data(encoder, FIELD_DST, encoder->inst->operands[0]);
    for (unsigned i = 0; i < encoder->source_count; i++)
        put_data(encoder, (Field)(first + i), encoder->sources[reversed && i ? 3 - i : i]);
}

static void encode_flat(Encoder *encoder, unsigned format) {
    Packer *main = &encoder->main;
    const IsaOperand *sources = encoder->sources;
    bool has_address = encoder->source_count && sources[0].reg != REG_NONE;
    put(main, FIELD_SEGMENT, format == FMT_FLAT ? 0 : format == FMT_SCRATCH ? 1 : 2);
    put_signed(main, FIELD_OFFSET, encoder->inst->mods.offset);
    put(main, FIELD_ADDRESS, has_address ? vector_code(sources[0]) : 0);
    if (format == FMT_SCRATCH && has_field(main, FIELD_HAS_ADDRESS))
        put(main, FIELD_HAS_ADDRESS, has_address);
    if (encoder->source_count && sources[1].reg != REG_NONE)
        put(main, FIELD_BASE, source_code(encoder, sources[1]));
    else if (format == FMT_SCRATCH && !has_address && !has_field(main, FIELD_HAS_ADDRESS))
        put(main, FIELD_BASE, CODE_NO_ADDRESS);
    else if (format != FMT_FLAT || target_has(encoder->target, FEATURE_NULL_REGISTER))
        put(main, FIELD_BASE, encoder->family->no_address);
    if (encoder->inst->def_count)
        put_data(encoder, FIELD_DST, encoder->inst->operands[0]);
    if (encoder->source_count > 2)
        put_data(encoder, encoder->info->traits & TRAIT_LDS ? FIELD_DST : FIELD_DATA, sources[2]);
}

static void encode_buffer(Encoder *encoder, unsigned format) {
    const IsaInst *inst = encoder->inst;
    Packer *main = &encoder->main;
    const IsaOperand *sources = encoder->sources;
    if (!inst->operand_count)
        return;
    unsigned zero =
        target_has(encoder->target, FEATURE_RESTRICTED_SOFFSET) ? REG_NULL : REG_INLINE_ZERO;
    put(main, FIELD_OFFSET, (uint32_t)inst->mods.offset);
    put(main, FIELD_ADDRESS, vector_code(sources[0]));
    put_descriptor(main, FIELD_BASE, sources[1]);
    put(main, FIELD_SOFFSET,
        isa_swap_code(encoder->family, sources[2].reg == REG_NONE ? zero : sources[2].reg));
    put(main, FIELD_LDS, !!(encoder->info->traits & TRAIT_LDS));
    put(main, FIELD_FORMAT,
        format == FMT_TBUFFER ? inst->mods.format : has_field(main, FIELD_FORMAT));
    if (inst->def_count || encoder->source_count > 3)
        put_data(encoder, FIELD_DATA, inst->operands[inst->def_count ? 0 : 3]);
}

static void encode_image(Encoder *encoder) {
    const IsaInst *inst = encoder->inst;
    Packer *main = &encoder->main;
    const IsaOperand *sources = encoder->sources;
    unsigned further = MIN(inst->operand_count - inst->def_count - 3U, NSA_ADDRESSES - 1U);
    put(main, FIELD_DMASK, inst->mods.image.dmask);
    if (has_field(main, FIELD_DIM))
        put(main, FIELD_DIM, inst->mods.image.dim);
    put_descriptor(main, FIELD_BASE, sources[0]);
    if (encoder->info->flags & ISA_SAMPLES)
        put_descriptor(main, FIELD_SAMPLER, sources[1]);
    if (inst->def_count || encoder->info->flags & ISA_STORES)
        put_data(encoder, FIELD_DATA, inst->operands[inst->def_count ? 0 : 1]);
    put(main, FIELD_ADDRESS, vector_code(sources[2]));
    for (unsigned i = 0; i < further; i++)
        encoder->tail[i / 4] |= (vector_code(sources[3 + i]) & 0xff) << i % 4 * 8;
    if (has_field(main, FIELD_ADDRESSES)) {
        main->excess |= further > 4;
        put_split(main, FIELD_ADDRESSES, encoder->tail[0]);
    } else {
        encoder->tail_count = (further + 3) / 4;
        put(main, FIELD_NSA, encoder->tail_count);
    }
}

static void encode_tensor(Encoder *encoder) {
    unsigned none = encoder->family->no_address;
    for (unsigned i = 0; i < 4; i++) {
        unsigned reg = encoder->sources[i].reg;
        put(&encoder->main, FIELD_ADDRESSES, (uint64_t)(reg == REG_NONE ? none : reg) << 8 * i);
    }
    put(&encoder->main, FIELD_ADDRESS4, none);
}

/* The flags as the layouts have them. */
static uint32_t encoded_flags(const Encoder *encoder) {
    const IsaInfo *info = encoder->info;
    uint32_t flags = encoder->inst->mods.flags;
    if (!flags)
        return 0;
    if (flags & INST_GLC && info->flags & ISA_OPTIONAL_RESULT &&
        target_has(encoder->target, FEATURE_TEMPORAL_HINTS))
        return (flags - INST_GLC) | 1U << INST_TH_SHIFT;
    if (info->traits & TRAIT_ATTRIBUTE &&
        isa_form(encoder->target, encoder->inst->op)->format == FMT_VOP3)
        return flags & ~(uint32_t)INST_HIGH;
    bool has_controls = isa_is_swap(info) && info->flags & ISA_CROSS_LANE;
    return has_controls ? flags & ~(uint32_t)(INST_FETCH_INACTIVE | INST_BOUND_CTRL) : flags;
}

/* Chooses the layouts, and writes the opcode and the flags. */
static bool begin(Encoder *encoder, const IsaForm *form, IsaEncoding encoding) {
    unsigned layout = encoding == ENC_DUAL ? LAYOUT_DUAL : form->format;
    unsigned opcode = encoding == ENC_DUAL ? 0 : form->opcode;
    uint32_t flags = encoded_flags(encoder);
    if (encoding == ENC_DUAL && encoder->inst->mods.dual.is_long)
        layout = LAYOUT_LONG_DUAL;
    if (layout == FMT_INTERP && encoding == ENC_LONG) {
        opcode += encoder->family->long_interp;
        layout = FMT_VOP3;
    }
    if (layout == FMT_IMAGE && isa_has_sample_layout(encoder->target, encoder->inst->op))
        layout = LAYOUT_SAMPLE;
    if (encoder->info->traits & TRAIT_SCALED)
        opcode %= SCALED_OPCODE;
    if (isa_is_long(encoding) && layout >= FMT_VOP1 && layout <= FMT_VOPC) {
        opcode += layout == FMT_VOP1   ? encoder->family->long_vop1
                  : layout == FMT_VOP2 ? LONG_VOP2
                                       : 0;
        layout = FMT_VOP3;
    }
    encoder->main.layout = encoder->family->layouts[layout];
    if ((!form->exists && encoding != ENC_DUAL) || !encoder->main.layout || flags >> FLAG_COUNT)
        return false;
    if (encoding == ENC_SDWA || isa_is_dpp(encoding)) {
        unsigned extra = encoding == ENC_SDWA    ? LAYOUT_SDWA
                         : isa_is_dpp8(encoding) ? LAYOUT_DPP8
                                                 : LAYOUT_DPP;
        uint32_t own = encoding == ENC_SDWA ? flags : flags & ~(uint32_t)INST_CLAMP;
        encoder->extra.layout = encoder->family->layouts[extra];
        if (!encoder->extra.layout)
            return false;
        put_flags(&encoder->extra,
                  extra == LAYOUT_DPP8 ? own & ~(uint32_t)INST_FETCH_INACTIVE : own);
        flags -= own;
    }
    encoder->main.bits[0] = encoder->main.layout->pattern;
    put_split(&encoder->main, FIELD_OP, opcode);
    put_flags(&encoder->main, flags);
    return true;
}

static __attribute__((noinline)) unsigned encode_any(const Target *target, const IsaInst *inst,
                                                     uint32_t words[ISA_MAX_DWORDS]) {
    const IsaInfo *info = isa_info(inst->op);
    const IsaForm *form = isa_form(target, inst->op);
    unsigned format = form->format;
    IsaEncoding encoding = isa_encoding(target, inst);
    Encoder encoder = {.target = target,
                       .family = isa_family(target),
                       .inst = inst,
                       .info = info,
                       .sources = inst->operands + inst->def_count};
    encoder.source_count = isa_named_end(info) - info->def_count;
    if (!begin(&encoder, form, encoding))
        return 0;

    if (encoding == ENC_DUAL)
        encode_dual(&encoder);
    else if (format <= FMT_SOPP)
        encode_scalar(&encoder, format);
    else if (format == FMT_SMEM)
        encode_scalar_memory(&encoder, encoding);
    else if (format <= FMT_VOPC && !isa_is_long(encoding))
        encode_short(&encoder, format, encoding);
    else if (format <= FMT_VOP3 || (format == FMT_INTERP && encoding == ENC_LONG))
        encode_long(&encoder, encoding);
    else if (format == FMT_VOP3P)
        encode_packed(&encoder, encoding);
    else if (format == FMT_MFMA)
        encode_matrix(&encoder);
    else if (format == FMT_DS)
        encode_lds(&encoder);
    else if (format <= FMT_SCRATCH)
        encode_flat(&encoder, format);
    else if (format <= FMT_TBUFFER)
        encode_buffer(&encoder, format);
    else if (format == FMT_IMAGE)
        encode_image(&encoder);
    else if (format == FMT_TENSOR)
        encode_tensor(&encoder);
    else
        encode_graphics(&encoder, format);
    if (encoder.main.excess | encoder.extra.excess)
        return 0;

    unsigned count = 0;
    if (info->traits & TRAIT_SCALED && info->def_count) {
        uint64_t prefix = encode_scales(&encoder);
        words[count++] = (uint32_t)prefix;
        words[count++] = (uint32_t)(prefix >> 32);
    }
    for (unsigned i = 0; i < encoder.main.layout->dwords; i++)
        words[count++] = (uint32_t)(encoder.main.bits[i / 2] >> i % 2 * 32);
    if (encoder.extra.layout)
        words[count++] = (uint32_t)encoder.extra.bits[0];
    for (unsigned i = 0; i < encoder.tail_count; i++)
        words[count++] = encoder.tail[i];
    bool is_wide = target_has(target, FEATURE_LITERAL64) && isa_has_source(inst, REG_LITERAL64);
    if (format <= FMT_VOP3P && (is_wide || isa_has_literal(inst)))
        words[count++] = inst->literal;
    if (is_wide)
        words[count++] = inst->mods.literal_high;
    return count;
}

static uint64_t placed(const Layout *layout, Field field, unsigned value) {
    return (uint64_t)value << layout->fields[field].at;
}

/* The common registers and constants, whose number is their code on every processor. */
static inline bool is_own_code(unsigned reg) {
    return reg < REG_M0 || (reg >= REG_VGPR0 && reg < REG_VGPR0 + 256) ||
           (reg >= REG_INLINE_ZERO && reg <= REG_LAST_INTEGER);
}

/* Most ALU instructions have sources that are whole registers or constants without a modifier.
 * Their codes always fit their fields. Returns 0 for any other. */
static inline unsigned encode_plain(const Target *target, const IsaInst *inst, const IsaForm *form,
                                    uint32_t *words) {
    enum {
        OWN_FIELDS = TRAIT_OP_SEL | TRAIT_ATTRIBUTE | TRAIT_TRUTH_TABLE | TRAIT_SCALE_SELECT,
        OWN_RULES = ISA_SHORT_ONLY | ISA_CROSS_LANE | ISA_SIDE_EFFECT | ISA_WRITES_EXEC
    };
    const IsaInfo *info = isa_info(inst->op);
    unsigned format = form->format, opcode = form->opcode, count = isa_named_end(info);
    bool is_scalar = format <= FMT_SOP2;
    if (info->def_count != 1 || info->traits & OWN_FIELDS ||
        info->needs == FEATURE_FP8_CONVERSION ||
        info->flags & (is_scalar ? OWN_RULES & ~ISA_WRITES_EXEC : OWN_RULES) || inst->mods.omod ||
        (is_scalar && count > 3))
        return 0;
    unsigned codes[4] = {0}, doubts = 0, has_literal = 0;
    const Family *family = isa_family(target);
    for (unsigned i = 0; i < count; i++) {
        unsigned code = codes[i] = inst->operands[i].reg;
        doubts |= inst->operands[i].mods;
        if (!is_own_code(code)) {
            codes[i] = isa_swap_code(family, code);
            has_literal |= code == REG_LITERAL;
            doubts |= code == REG_LITERAL64 || code >= REG_VGPR0;
        }
    }
    if (doubts || (is_scalar && (codes[0] | codes[1] | codes[2]) >= REG_VGPR0))
        return 0;
    if (format == FMT_VOP2 && (codes[2] < REG_VGPR0 || (count > 3 && codes[3] != REG_VCC))) {
        format = FMT_VOP3;
        opcode += LONG_VOP2;
    } else if (format == FMT_VOPC) {
        if (codes[0] == REG_VCC && codes[2] >= REG_VGPR0)
            return 0;
        format = FMT_VOP3;
    }
    const Layout *layout = family->layouts[format];
    uint64_t bits = layout->pattern | placed(layout, FIELD_OP, opcode) |
                    placed(layout, FIELD_DST, codes[0] % 256) |
                    placed(layout, FIELD_SRC0, codes[1]);
    if (format == FMT_VOP3)
        bits |= placed(layout, FIELD_SRC1, codes[2]) | placed(layout, FIELD_SRC2, codes[3]);
    else
        bits |= placed(layout, FIELD_SRC1, codes[2] % 256);
    memcpy(words, &bits, sizeof bits);
    words[layout->dwords] = inst->literal;
    return layout->dwords + has_literal;
}

unsigned isa_encode(const Target *target, const IsaInst *inst, uint32_t words[ISA_MAX_DWORDS]) {
    enum {
        PLAIN_FORMATS = 1 << FMT_SOP1 | 1 << FMT_SOP2 | 1 << FMT_VOP1 | 1 << FMT_VOP2 |
                        1 << FMT_VOPC | 1 << FMT_VOP3
    };
    const IsaForm *form = isa_form(target, inst->op);
    if (!form->exists || inst->mods.flags || inst->mods.encoding)
        return encode_any(target, inst, words);
    /* Waits, and branches before their distance is known. */
    if (form->format == FMT_SOPP && !inst->operand_count &&
        (uint32_t)inst->mods.offset <= (isa_info(inst->op)->flags & ISA_BRANCH ? 0 : UINT16_MAX)) {
        const Layout *layout = isa_family(target)->layouts[FMT_SOPP];
        words[0] = (uint32_t)(layout->pattern | placed(layout, FIELD_OP, form->opcode) |
                              placed(layout, FIELD_OFFSET, (unsigned)inst->mods.offset));
        return 1;
    }
    unsigned count =
        PLAIN_FORMATS >> form->format & 1 ? encode_plain(target, inst, form, words) : 0;
    return count ? count : encode_any(target, inst, words);
}
