/* Unpacks dwords into an instruction by the layouts. Bits that no operand or modifier owns are
 * ignored, as the hardware ignores them; isa_check says whether the result makes sense. */
#include "isa/layout.h"

typedef struct Fields {
    const Layout *layout;
    uint64_t bits[2];
} Fields;

typedef struct Decoder {
    const Target *target;
    const Family *family;
    const uint32_t *words;
    size_t available;
    unsigned used;
    Fields main, prefix;
    IsaInst *inst;
    const IsaInfo *info;
    bool invalid;
} Decoder;

static unsigned get(const Fields *fields, unsigned field) {
    unsigned at = fields->layout->fields[field].at;
    return (unsigned)(fields->bits[at / 64] >> at % 64 &
                      low_bits(fields->layout->fields[field].width));
}

/* The field holds the low bits, and the one after it the rest. */
static unsigned get_split(const Fields *fields, unsigned field) {
    return get(fields, field) | get(fields, field + 1) << fields->layout->fields[field].width;
}

static unsigned get_descriptor(const Fields *fields, Field field) {
    return fields->layout->fields[field].width > 5 ? get(fields, field) % 128
                                                   : get(fields, field) * 4;
}

static bool has_field(const Fields *fields, Field field) {
    return fields->layout->fields[field].width;
}

static int32_t get_signed(const Fields *fields, Field field) {
    return (int32_t)sign_extend(get(fields, field), MAX(fields->layout->fields[field].width, 1));
}

static uint32_t get_flags(const Fields *fields) {
    uint32_t flags = 0;
    for (unsigned flag = 0; flag < FLAG_COUNT; flag++)
        flags |= get(fields, flag) << flag;
    return flags;
}

static uint32_t next_word(Decoder *decoder) {
    decoder->invalid |= decoder->used >= decoder->available;
    return decoder->invalid ? 0 : decoder->words[decoder->used++];
}

/* Starts the instruction with every operand "off". */
static bool begin(Decoder *decoder, unsigned op, IsaEncoding encoding) {
    IsaInst *inst = decoder->inst;
    decoder->info = isa_info(op);
    *inst = (IsaInst){.op = (uint16_t)op,
                      .def_count = decoder->info->def_count,
                      .operand_count = decoder->info->operand_count,
                      .mods = {.encoding = (uint8_t)encoding, .flags = get_flags(&decoder->main)}};
    for (unsigned i = 0; i < inst->operand_count; i++)
        inst->operands[i].reg = REG_NONE;
    if (decoder->info->flags & ISA_OPTIONAL_RESULT && inst->mods.flags >> INST_TH_SHIFT & 1)
        inst->mods.flags ^= INST_GLC | 1U << INST_TH_SHIFT;
    return op != ISA_INVALID;
}

static void set_sized(Decoder *decoder, unsigned slot, unsigned reg, unsigned dwords) {
    decoder->inst->operands[slot] = (IsaOperand){(uint16_t)reg, (uint8_t)dwords, 0};
}

static void set(Decoder *decoder, unsigned slot, unsigned reg) {
    set_sized(decoder, slot, reg, isa_operand_dwords(decoder->target, decoder->inst, slot));
}

/* `code` is as in a source field. */
static void set_source(Decoder *decoder, unsigned slot, unsigned code) {
    bool only_agpr = decoder->info->slots[slot].accepts == ACCEPT_AGPR;
    if (code >= REG_VGPR0)
        set(decoder, slot, only_agpr ? code - REG_VGPR0 + REG_AGPR0 : code);
    else
        set(decoder, slot, isa_swap_code(decoder->family, code));
}

static void set_result(Decoder *decoder, unsigned slot, unsigned code) {
    bool is_scalar = decoder->info->slots[slot].accepts == ACCEPT_SGPR;
    set_source(decoder, slot, is_scalar ? code : code + REG_VGPR0);
}

static void scatter(Decoder *decoder, unsigned end, unsigned bits, unsigned modifier) {
    for (unsigned slot = decoder->info->def_count; slot < end; slot++, bits >>= 1)
        decoder->inst->operands[slot].mods |= bits & 1 ? modifier : 0;
}

static void drop_result(IsaInst *inst) {
    inst->def_count = 0;
    memmove(inst->operands, inst->operands + 1, --inst->operand_count * sizeof(IsaOperand));
    inst->operands[inst->operand_count] = (IsaOperand){0};
}

static void decode_scalar(Decoder *decoder, unsigned format) {
    const IsaInfo *info = decoder->info;
    const Fields *main = &decoder->main;
    IsaInst *inst = decoder->inst;
    if (format == FMT_SOPK || format == FMT_SOPP) {
        inst->mods.offset = isa_immediate_is_signed(info) ? get_signed(main, FIELD_OFFSET)
                                                          : (int32_t)get(main, FIELD_OFFSET);
        if (info->operand_count)
            set_source(decoder, 0,
                       info->slots[0].accepts == ACCEPT_LITERAL ? REG_LITERAL
                                                                : get(main, FIELD_DST));
        return;
    }
    if (info->def_count)
        set_source(decoder, 0, get(main, FIELD_DST));
    unsigned field = FIELD_SRC0;
    for (unsigned slot = info->def_count; slot < isa_named_end(info); slot++)
        set_source(decoder, slot,
                   info->slots[slot].accepts == ACCEPT_LITERAL ? REG_LITERAL : get(main, field++));
    if (isa_has_immediate_source(inst->op))
        inst->mods.offset = (int32_t)get(main, field);
}

static void decode_single_offset(Decoder *decoder, unsigned slot) {
    uint32_t field = get(&decoder->main, FIELD_OFFSET),
             unit = decoder->family->counts_dwords ? 4 : 1;
    if (get(&decoder->main, FIELD_HAS_OFFSET))
        decoder->inst->mods.offset = (int32_t)(field * unit);
    else if (field == REG_LITERAL && decoder->target->generation == GEN_GFX7)
        decoder->inst->mods.offset = (int32_t)(next_word(decoder) * unit);
    else
        set(decoder, slot, field & 0x7f);
}

static void decode_scalar_memory(Decoder *decoder) {
    const IsaInfo *info = decoder->info;
    const Fields *main = &decoder->main;
    IsaInst *inst = decoder->inst;
    unsigned base = info->def_count;
    if (info->def_count)
        set_source(decoder, 0, get(main, FIELD_DATA));
    if (info->operand_count > base + 2)
        set_source(decoder, base + 2, get(main, FIELD_DATA));
    if (isa_has_raw_data(inst->op))
        inst->mods.raw = get(main, FIELD_DATA);
    if (info->operand_count == base)
        return;
    if (info->slots[base].dwords)
        set(decoder, base, get(main, FIELD_BASE) * 2);
    if (!has_field(main, FIELD_SOFFSET)) {
        decode_single_offset(decoder, base + 1);
        return;
    }
    unsigned soffset = isa_swap_code(decoder->family, get(main, FIELD_SOFFSET));
    if (!has_field(main, FIELD_HAS_OFFSET) || get(main, FIELD_HAS_OFFSET))
        inst->mods.offset = get_signed(main, FIELD_OFFSET);
    else if (!get(main, FIELD_HAS_SOFFSET))
        soffset = get(main, FIELD_OFFSET) & 0x7f;
    if (get(main, FIELD_HAS_OFFSET) && !get(main, FIELD_HAS_SOFFSET))
        soffset = REG_NULL;
    if (soffset != REG_NULL)
        set(decoder, base + 1, soffset);
    if (soffset != REG_NULL && get(main, FIELD_HAS_OFFSET) && !inst->mods.offset)
        inst->mods.encoding = ENC_LONG;
}

static void decode_sdwa(Decoder *decoder, unsigned format) {
    Fields extra = {decoder->family->layouts[LAYOUT_SDWA], {next_word(decoder)}};
    IsaInst *inst = decoder->inst;
    inst->mods.encoding = ENC_SDWA;
    if (format != FMT_VOPC || !has_field(&extra, FIELD_SDST))
        inst->mods.flags = get_flags(&extra);
    if (format != FMT_VOPC) {
        inst->mods.sdwa.dst = (uint8_t)get(&extra, FIELD_DST_SELECT);
        inst->mods.sdwa.unused = (uint8_t)get(&extra, FIELD_DST_UNUSED);
        inst->mods.omod = (uint8_t)get(&extra, FIELD_OMOD);
    } else if (get(&extra, FIELD_HAS_SDST)) {
        set(decoder, 0, get(&extra, FIELD_SDST));
    }
    for (unsigned i = 0; i < (format == FMT_VOP1 ? 1U : 2U); i++) {
        unsigned slot = inst->def_count + i, mods = get(&extra, FIELD_MODS0 + i);
        unsigned code = i ? get(&decoder->main, FIELD_SRC1) : get(&extra, FIELD_SRC0);
        set(decoder, slot, get(&extra, FIELD_SCALAR0 + i) ? code : code + REG_VGPR0);
        inst->operands[slot].mods = (uint8_t)(mods >> 1 | (mods & 1 ? MOD_SEXT : 0));
        *(i ? &inst->mods.sdwa.src1 : &inst->mods.sdwa.src0) =
            (uint8_t)get(&extra, FIELD_SELECT0 + i);
    }
}

/* Reads the further dword if source 0 announces one. */
static void decode_dpp(Decoder *decoder, bool is_long) {
    IsaInst *inst = decoder->inst;
    IsaOperand *sources = inst->operands + inst->def_count;
    unsigned code = sources[0].reg;
    bool is_eight = code == CODE_DPP8 || code == CODE_DPP8_FETCH;
    const Layout *layout = decoder->family->layouts[is_eight ? LAYOUT_DPP8 : LAYOUT_DPP];
    if ((code != CODE_DPP && !is_eight) || !layout)
        return;
    Fields extra = {layout, {next_word(decoder)}};
    sources[0].reg = (uint16_t)(REG_VGPR0 + get(&extra, FIELD_SRC0));
    inst->mods.flags |= code == CODE_DPP8_FETCH ? INST_FETCH_INACTIVE : get_flags(&extra);
    if (is_eight) {
        inst->mods.encoding = is_long ? ENC_LONG_DPP8 : ENC_DPP8;
        inst->mods.dpp8 = get(&extra, FIELD_CONTROL);
        return;
    }
    inst->mods.encoding = is_long ? ENC_LONG_DPP : ENC_DPP;
    inst->mods.dpp.control = (uint16_t)get(&extra, FIELD_CONTROL);
    inst->mods.dpp.row_mask = (uint8_t)get(&extra, FIELD_ROW_MASK);
    inst->mods.dpp.bank_mask = (uint8_t)get(&extra, FIELD_BANK_MASK);
    for (unsigned i = 0; !is_long && i < 2; i++)
        sources[i].mods |= get(&extra, FIELD_MODS0 + i);
}

/* The operands of VOP1, VOP2, VOPC or one half of VOPD. */
static void set_short_operands(Decoder *decoder, unsigned result, unsigned first, unsigned second) {
    const IsaInfo *info = decoder->info;
    bool is_exec =
        info->flags & ISA_WRITES_EXEC && target_has(decoder->target, FEATURE_CMPX_EXEC_ONLY);
    for (unsigned slot = 0; slot < isa_named_end(info); slot++) {
        if (info->slots[slot].type == ISA_MASK)
            set(decoder, slot, is_exec ? REG_EXEC : REG_VCC);
        else if (info->slots[slot].accepts == ACCEPT_LITERAL)
            set(decoder, slot, info->slots[slot].dwords == 2 ? REG_LITERAL64 : REG_LITERAL);
        else if (slot < info->def_count)
            set_result(decoder, slot, result);
        else if (slot == info->def_count)
            set_source(decoder, slot, first);
        else
            set_source(decoder, slot,
                       info->slots[slot].accepts & ACCEPT_VGPR ? REG_VGPR0 + second : second);
    }
}

static void decode_short(Decoder *decoder, unsigned format) {
    const Fields *main = &decoder->main;
    IsaInst *inst = decoder->inst;
    if (!inst->operand_count)
        return;
    set_short_operands(decoder, get(main, FIELD_DST), get(main, FIELD_SRC0), get(main, FIELD_SRC1));
    if (get(main, FIELD_SRC0) == CODE_SDWA && decoder->family->layouts[LAYOUT_SDWA])
        decode_sdwa(decoder, format);
    else
        decode_dpp(decoder, false);
    if (!target_has(decoder->target, FEATURE_HALF_REGISTERS))
        return;
    for (unsigned slot = 0; slot < isa_named_end(decoder->info); slot++) {
        IsaOperand *operand = &inst->operands[slot];
        if (isa_names_half(inst->op, slot) && operand->reg >= REG_VGPR0 + 128) {
            if (!isa_slot_is_half(decoder->info, slot))
                inst->mods.encoding = ENC_LONG; /* only that form has our text for it */
            operand->reg -= 128;
            operand->mods |= MOD_HI;
        }
    }
}

/* What a half of VOPD3 has beside the operands of the short form. */
static void decode_long_half(Decoder *decoder, unsigned third, unsigned negated) {
    IsaInst *half = decoder->inst;
    unsigned end = isa_named_end(decoder->info);
    if (half->op == V_BITOP3_B32) {
        set(decoder, 3, REG_INLINE_ZERO);
        half->mods.raw = third;
    } else if (end > 3) {
        set_result(decoder, 3, third);
    }
    scatter(decoder, end, negated, MOD_NEG);
}

static void decode_dual(Decoder *decoder, bool is_long) {
    const Fields *main = &decoder->main;
    IsaInst *inst = decoder->inst, halves[2];
    unsigned results[2] = {get(main, FIELD_DST), get(main, FIELD_Y_DST)};
    if (!is_long)
        results[1] = results[1] << 1 | (~results[0] & 1);
    for (unsigned i = 0; i < 2; i++) {
        decoder->inst = &halves[i];
        decoder->invalid |=
            !begin(decoder, isa_dual_op(get(main, i ? FIELD_Y_OP : FIELD_OP), is_long), ENC_DUAL);
        set_short_operands(decoder, results[i], get(main, i ? FIELD_Y_SRC0 : FIELD_SRC0),
                           get(main, i ? FIELD_Y_SRC1 : FIELD_SRC1));
        if (is_long)
            decode_long_half(decoder, get(main, i ? FIELD_Y_SRC2 : FIELD_SRC2),
                             get(main, i ? FIELD_Y_NEG : FIELD_NEG));
        if (halves[i].op == V_DOT2_F32_BF16)
            halves[i].operands[3] = halves[i].operands[0];
        isa_fill_repeats(&halves[i]);
    }
    decoder->inst = inst;
    isa_join_dual(&halves[0], &halves[1], inst);
    inst->mods.dual.is_long = is_long;
}

static void set_three_sources(Decoder *decoder) {
    const IsaInfo *info = decoder->info;
    unsigned first = info->traits & TRAIT_ATTRIBUTE ? FIELD_SRC1 : FIELD_SRC0;
    if (!info->operand_count)
        return;
    if (info->def_count)
        set_result(decoder, 0, get(&decoder->main, FIELD_DST));
    for (unsigned slot = info->def_count; slot < MIN(isa_named_end(info), info->def_count + 3U);
         slot++)
        set_source(decoder, slot, get(&decoder->main, first + slot - info->def_count));
    if (target_has(decoder->target, FEATURE_DPP_VOP3) && !has_field(&decoder->main, FIELD_RAW))
        decode_dpp(decoder, true);
}

static void decode_halves(Decoder *decoder) {
    IsaInst *inst = decoder->inst;
    unsigned halves = get(&decoder->main, FIELD_OP_SEL);
    if (isa_is_swap(decoder->info)) {
        inst->mods.flags |=
            (halves & 1 ? INST_FETCH_INACTIVE : 0U) | (halves & 2 ? INST_BOUND_CTRL : 0U);
        return;
    }
    if (decoder->info->traits & TRAIT_SCALE_SELECT) {
        inst->mods.raw = halves;
        return;
    }
    scatter(decoder, isa_named_end(decoder->info), halves, MOD_HI);
    if (isa_reads_byte(inst->op))
        scatter(decoder, 2, halves >> 1, MOD_SEL_HI);
    inst->operands[0].mods = halves & 8 ? MOD_HI : 0;
}

static void decode_long(Decoder *decoder) {
    const Fields *main = &decoder->main;
    const IsaInfo *info = decoder->info;
    IsaInst *inst = decoder->inst;
    unsigned first = info->traits & TRAIT_ATTRIBUTE ? 1 : 0, place = get(main, FIELD_SRC0);
    bool has_carry = info->def_count == 2 && !isa_is_swap(info);
    decoder->invalid |= isa_is_short_only(decoder->target, inst->op);
    set_three_sources(decoder);
    if (first) {
        inst->mods.offset = (int32_t)(place % 64 * 4 + place / 64 % 4);
        inst->mods.flags |= place & 256 ? INST_HIGH : 0U;
    }
    if (inst->op == V_INTERP_MOV_F32)
        inst->mods.raw = get(main, FIELD_SRC1);
    if (inst->op == V_DIV_FMAS_F32 || inst->op == V_DIV_FMAS_F64)
        set(decoder, 4, REG_VCC);
    if (info->flags & ISA_WRITES_EXEC && target_has(decoder->target, FEATURE_CMPX_EXEC_ONLY))
        set(decoder, 0, REG_EXEC);
    if (has_carry)
        set_source(decoder, 1, get(main, FIELD_SDST));
    else if (info->def_count)
        decode_halves(decoder);
    if (has_carry && !target_has(decoder->target, FEATURE_INTEGER_CLAMP))
        inst->mods.flags = 0; /* the bit belongs to the carry's register */
    if (info->traits & TRAIT_TRUTH_TABLE) {
        inst->mods.raw =
            get(main, FIELD_NEG) | get(main, FIELD_ABS) << 3 | get(main, FIELD_OMOD) << 6;
        return;
    }
    inst->mods.omod = (uint8_t)get(main, FIELD_OMOD);
    scatter(decoder, isa_named_end(info), get(main, FIELD_NEG) >> first, MOD_NEG);
    scatter(decoder, isa_named_end(info), has_carry ? 0 : get(main, FIELD_ABS) >> first, MOD_ABS);
}

static void decode_graphics(Decoder *decoder, unsigned format) {
    const Fields *main = &decoder->main;
    IsaInst *inst = decoder->inst;
    inst->mods.offset = (int32_t)get(main, FIELD_OFFSET);
    inst->mods.raw =
        inst->op == V_INTERP_MOV_F32 ? get(main, FIELD_SRC0) : get_split(main, FIELD_RAW);
    if (format == FMT_EXPORT) {
        for (unsigned i = 0; i < 4; i++)
            if (inst->mods.raw & (inst->mods.flags & INST_COMPRESSED ? 3U << 2 * i : 1U << i))
                set(decoder, i, REG_VGPR0 + (get(main, FIELD_DATA) >> 8 * i & 0xff));
    } else if (has_field(main, FIELD_SRC1)) {
        decode_long(decoder);
    } else {
        set(decoder, 0, REG_VGPR0 + get(main, FIELD_DST));
        if (isa_named_end(decoder->info) > 1)
            set(decoder, 1, REG_VGPR0 + get(main, FIELD_SRC0));
    }
}

static unsigned get_high_selections(const Fields *fields) {
    return get(fields, FIELD_OP_SEL_HI) | get(fields, FIELD_OP_SEL_HI2) << 2;
}

/* The last two operands, from the instruction that loads them. */
static void decode_scales(Decoder *decoder, const Fields *scales) {
    IsaInst *inst = decoder->inst;
    unsigned low = get(scales, FIELD_OP_SEL), high = get_high_selections(scales);
    if (decoder->info->format != FMT_MFMA) {
        inst->mods.matrix.reuse = (low / 4 | high / 4 << 1) & 3;
        inst->mods.matrix.scale_formats =
            (get(scales, FIELD_NEG) % 4 | get(scales, FIELD_ABS) << 2) & 15;
        low = low % 2 | high << 1;
        high = 3;
    }
    for (unsigned i = 0, slot = inst->operand_count - 2U; i < 2; i++, slot++) {
        set_source(decoder, slot, get(scales, FIELD_SRC0 + i));
        inst->operands[slot].mods =
            (uint8_t)((low >> i & 1 ? MOD_HI : 0) | (high >> i & 1 ? MOD_SEL_HI : 0));
    }
}

static void decode_packed(Decoder *decoder) {
    const Fields *main = &decoder->main;
    const IsaInfo *info = decoder->info;
    IsaMods *mods = &decoder->inst->mods;
    unsigned end = isa_named_end(info), low = get(main, FIELD_OP_SEL),
             high = get_high_selections(main);
    if (isa_has_factor_formats(info)) {
        mods->matrix.cbsz = (uint8_t)low;
        mods->matrix.blgp = (uint8_t)high;
        low = 0;
    } else if (info->traits & TRAIT_REUSE) {
        mods->matrix.reuse = (low / 4 | high / 4 << 1) & 3;
        low %= 4;
    }
    set_three_sources(decoder);
    scatter(decoder, end, get(main, FIELD_NEG), MOD_NEG);
    scatter(decoder, end, get(main, FIELD_ABS), info->traits & TRAIT_MIXED ? MOD_ABS : MOD_NEG_HI);
    scatter(decoder, end, low, MOD_HI);
    if (!isa_is_accvgpr_move(decoder->inst->op))
        scatter(decoder, end, isa_takes_matrix_modifiers(info) ? 7 : high, MOD_SEL_HI);
    if (info->traits & TRAIT_SCALED)
        decode_scales(decoder, info->def_count ? &decoder->prefix : main);
}

static void move_to_agpr(IsaOperand *operand, bool condition) {
    if (condition && isa_is_vgpr(operand->reg))
        operand->reg += REG_AGPR0 - REG_VGPR0;
}

static void decode_matrix(Decoder *decoder) {
    const Fields *main = &decoder->main;
    IsaInst *inst = decoder->inst;
    bool accumulates = !has_field(main, FIELD_ACC) || get(main, FIELD_ACC);
    inst->mods.matrix.cbsz = (uint8_t)get(main, FIELD_CBSZ);
    inst->mods.matrix.abid =
        (uint8_t)(decoder->info->traits & TRAIT_SCALED ? 0 : get(main, FIELD_ABID));
    inst->mods.matrix.blgp = (uint8_t)get(main, FIELD_BLGP);
    set_three_sources(decoder);
    move_to_agpr(&inst->operands[0], accumulates);
    move_to_agpr(&inst->operands[1], get(main, FIELD_ACC_FACTORS) & 1);
    move_to_agpr(&inst->operands[2], get(main, FIELD_ACC_FACTORS) & 2);
    move_to_agpr(&inst->operands[3], accumulates && !(decoder->info->flags & ISA_TIED));
    if (decoder->info->traits & TRAIT_SCALED)
        decode_scales(decoder, &decoder->prefix);
}

static void set_data(Decoder *decoder, unsigned slot, unsigned field) {
    bool is_agpr =
        get(&decoder->main, FIELD_ACC) && decoder->info->slots[slot].accepts & ACCEPT_AGPR;
    unsigned unpacked = isa_unpacked_dwords(decoder->target, decoder->inst);
    set(decoder, slot, (is_agpr ? REG_AGPR0 : REG_VGPR0) + get(&decoder->main, field));
    if (unpacked)
        decoder->inst->operands[slot].dwords = (uint8_t)unpacked;
}

static void decode_lds(Decoder *decoder) {
    const IsaInfo *info = decoder->info;
    bool reversed = info->traits & TRAIT_COMPARE_STORE && !decoder->family->compares_last;
    unsigned first = info->traits & TRAIT_NO_ADDRESS ? FIELD_DATA : FIELD_ADDRESS;
    decoder->inst->mods.offset = (int32_t)get(&decoder->main, FIELD_OFFSET);
    if (info->def_count)
        set_data(decoder, 0, FIELD_DST);
    for (unsigned i = 0; i < isa_named_end(info) - info->def_count; i++)
        set_data(decoder, info->def_count + (reversed && i ? 3 - i : i), first + i);
}

static void decode_flat(Decoder *decoder, unsigned format) {
    const Fields *main = &decoder->main;
    const IsaInfo *info = decoder->info;
    unsigned address = info->def_count, base = get(main, FIELD_BASE);
    if (!info->operand_count)
        return;
    bool has_base = (format != FMT_FLAT || target_has(decoder->target, FEATURE_FLAT_SCALAR_BASE)) &&
                    base != decoder->family->no_address && base != CODE_NO_ADDRESS;
    bool has_address = !(info->traits & TRAIT_NO_ADDRESS);
    if (format == FMT_SCRATCH)
        has_address = has_field(main, FIELD_HAS_ADDRESS) ? get(main, FIELD_HAS_ADDRESS)
                                                         : base == decoder->family->no_address;
    decoder->inst->mods.offset = get_signed(main, FIELD_OFFSET);
    if (has_address)
        set_sized(decoder, address, REG_VGPR0 + get(main, FIELD_ADDRESS),
                  format == FMT_SCRATCH || has_base ? 1 : 2);
    if (has_base)
        set_sized(decoder, address + 1, isa_swap_code(decoder->family, base),
                  format == FMT_SCRATCH ? 1 : 2);
    if (info->def_count)
        set_data(decoder, 0, FIELD_DST);
    if (isa_named_end(info) > address + 2)
        set_data(decoder, address + 2, info->traits & TRAIT_LDS ? FIELD_DST : FIELD_DATA);
}

static void decode_buffer(Decoder *decoder) {
    const Fields *main = &decoder->main;
    const IsaInfo *info = decoder->info;
    IsaInst *inst = decoder->inst;
    unsigned address = info->def_count;
    unsigned dwords = isa_buffer_address_dwords(inst);
    if (!info->operand_count)
        return;
    inst->mods.offset = (int32_t)get(main, FIELD_OFFSET);
    inst->mods.format = (uint8_t)(info->format == FMT_TBUFFER ? get(main, FIELD_FORMAT) : 0);
    if (dwords)
        set_sized(decoder, address, REG_VGPR0 + get(main, FIELD_ADDRESS), dwords);
    set(decoder, address + 1, get_descriptor(main, FIELD_BASE));
    set_source(decoder, address + 2, get(main, FIELD_SOFFSET));
    if (info->flags & ISA_STORES && !(info->traits & TRAIT_LDS)) {
        set_data(decoder, address + 3, FIELD_DATA);
    } else if (info->def_count) {
        set_data(decoder, 0, FIELD_DATA);
        inst->operands[0].dwords += !!(inst->mods.flags & INST_TFE);
    }
}

static void decode_image(Decoder *decoder) {
    const Fields *main = &decoder->main;
    const IsaInfo *info = decoder->info;
    IsaInst *inst = decoder->inst;
    unsigned base = info->def_count, data = info->flags & ISA_STORES ? base + 1 : 0;
    inst->mods.image.dmask = (uint8_t)get(main, FIELD_DMASK);
    inst->mods.image.dim = (uint8_t)get(main, FIELD_DIM);
    set_sized(decoder, base, get_descriptor(main, FIELD_BASE), isa_is_ray(inst->op) ? 4 : 8);
    if (info->flags & ISA_SAMPLES)
        set(decoder, base + 1, get_descriptor(main, FIELD_SAMPLER));
    set_data(decoder, data, FIELD_DATA);
    if (!isa_unpacked_dwords(decoder->target, inst))
        inst->operands[data].dwords = (uint8_t)isa_image_data_dwords(inst);

    unsigned rest = isa_image_address_dwords(decoder->target, inst), count = get(main, FIELD_NSA);
    uint32_t further[3] = {get_split(main, FIELD_ADDRESSES)};
    for (unsigned i = 0; i < count; i++)
        further[i] = next_word(decoder);
    count += has_field(main, FIELD_ADDRESSES);
    inst->operand_count = (uint8_t)(base + 2);
    for (unsigned i = 0; rest && i <= 4 * count; i++) {
        unsigned code =
            i ? further[(i - 1) / 4] >> (i - 1) % 4 * 8 & 0xff : get(main, FIELD_ADDRESS);
        unsigned dwords =
            count ? isa_address_part_dwords(decoder->target, inst->op, i, rest) : rest;
        set_sized(decoder, inst->operand_count++, REG_VGPR0 + code, dwords);
        rest -= dwords;
    }
}

static void decode_tensor(Decoder *decoder) {
    for (unsigned i = 0; i < 4; i++) {
        unsigned code = get(&decoder->main, FIELD_ADDRESSES) >> 8 * i & 0x7f;
        if (code != decoder->family->no_address)
            set(decoder, i, code);
    }
}

/* The layout with the most specific pattern that the dword has. */
static unsigned find_layout(const Family *family, uint32_t word) {
    unsigned best = LAYOUT_COUNT;
    uint32_t longest = 0;
    for (unsigned i = 0; i <= LAYOUT_LONG_DUAL; i++) {
        const Layout *layout = family->layouts[i];
        if (layout && layout->mask > longest && (word & layout->mask) == layout->pattern) {
            best = i;
            longest = layout->mask;
        }
    }
    return best;
}

static void read_fields(Decoder *decoder, const Layout *layout) {
    decoder->main = (Fields){.layout = layout};
    for (unsigned i = 0; i < layout->dwords; i++)
        decoder->main.bits[i / 2] |= (uint64_t)next_word(decoder) << i % 2 * 32;
}

/* An instruction that loads scales is a part of the next, if that is a matrix one that has any. */
static IsaOp find_scaled_op(Decoder *decoder, IsaOp loader, unsigned *format) {
    unsigned next = loader == V_MFMA_LD_SCALE_B32 ? FMT_MFMA : FMT_VOP3P;
    Decoder ahead = *decoder;
    ahead.prefix = decoder->main;
    read_fields(&ahead, decoder->family->layouts[next]);
    unsigned opcode =
        get(&ahead.main, FIELD_OP) + SCALED_OPCODE * isa_info(loader)->slots[0].dwords;
    IsaOp op = isa_by_opcode(decoder->target, (IsaFormat)next, opcode);
    if (ahead.invalid || !op ||
        (ahead.main.bits[0] & ahead.main.layout->mask) != ahead.main.layout->pattern)
        return loader;
    *decoder = ahead;
    *format = next;
    return op;
}

/* Some layouts serve several formats. */
static IsaOp find_op(Decoder *decoder, unsigned *format) {
    static const uint8_t segments[] = {FMT_FLAT, FMT_SCRATCH, FMT_GLOBAL, FMT_COUNT};
    const Target *target = decoder->target;
    unsigned opcode = get_split(&decoder->main, FIELD_OP), long_vop1 = decoder->family->long_vop1;
    if (*format == LAYOUT_SAMPLE)
        *format = FMT_IMAGE;
    if (*format == FMT_FLAT)
        *format = segments[get(&decoder->main, FIELD_SEGMENT)];
    IsaOp op = isa_by_opcode(target, (IsaFormat)*format, opcode);
    if (op == V_MFMA_LD_SCALE_B32 || isa_info(op)->traits & TRAIT_SCALED)
        return find_scaled_op(decoder, op, format);
    if (op == ISA_INVALID && *format == FMT_VOP3P && decoder->family->layouts[FMT_MFMA]) {
        *format = FMT_MFMA;
        decoder->main.layout = decoder->family->layouts[FMT_MFMA];
        return isa_by_opcode(target, FMT_MFMA, opcode);
    }
    if (op != ISA_INVALID || *format != FMT_VOP3)
        return op;
    if (decoder->family->long_interp && opcode >= decoder->family->long_interp)
        return isa_by_opcode(target, FMT_INTERP, opcode - decoder->family->long_interp);
    if (opcode >= long_vop1)
        return isa_by_opcode(target, FMT_VOP1, opcode - long_vop1);
    return isa_by_opcode(target, opcode < LONG_VOP2 ? FMT_VOPC : FMT_VOP2, opcode % LONG_VOP2);
}

static void decode_single(Decoder *decoder, unsigned format) {
    IsaInst *inst = decoder->inst;
    IsaOp op = find_op(decoder, &format);
    if (!begin(decoder, op, format == FMT_VOP3 ? ENC_LONG : ENC_SHORT))
        decoder->invalid = true;
    else if (format <= FMT_SOPP)
        decode_scalar(decoder, format);
    else if (format == FMT_SMEM)
        decode_scalar_memory(decoder);
    else if (format <= FMT_VOPC)
        decode_short(decoder, format);
    else if (format == FMT_VOP3)
        decode_long(decoder);
    else if (format == FMT_VOP3P)
        decode_packed(decoder);
    else if (format == FMT_MFMA)
        decode_matrix(decoder);
    else if (format == FMT_DS)
        decode_lds(decoder);
    else if (format <= FMT_SCRATCH)
        decode_flat(decoder, format);
    else if (format <= FMT_TBUFFER)
        decode_buffer(decoder);
    else if (format == FMT_IMAGE)
        decode_image(decoder);
    else if (format == FMT_TENSOR)
        decode_tensor(decoder);
    else
        decode_graphics(decoder, format);
    isa_fill_repeats(inst);
    if (isa_selects_byte(op))
        inst->operands[3].mods = get(&decoder->main, FIELD_OP_SEL) & 4 ? MOD_HI : 0;
    if (inst->def_count && !isa_has_result(inst))
        drop_result(inst);
}

unsigned isa_decode(const Target *target, const uint32_t *words, size_t count, IsaInst *inst) {
    const Family *family = isa_family(target);
    unsigned layout = count ? find_layout(family, words[0]) : LAYOUT_COUNT;
    if (layout == LAYOUT_COUNT)
        return 0;
    Decoder decoder = {
        .target = target, .family = family, .words = words, .available = count, .inst = inst};
    read_fields(&decoder, family->layouts[layout]);
    if (layout >= LAYOUT_DUAL)
        decode_dual(&decoder, layout == LAYOUT_LONG_DUAL);
    else
        decode_single(&decoder, layout);
    bool is_wide = target_has(target, FEATURE_LITERAL64) && isa_has_source(inst, REG_LITERAL64);
    if (is_wide || isa_has_literal(inst))
        inst->literal = next_word(&decoder);
    if (is_wide)
        inst->mods.literal_high = next_word(&decoder);
    return decoder.invalid ? 0 : decoder.used;
}
