/* Reads what follows the operands of an instruction, and the symbolic forms of immediates. */
#include "object/asm/assembler.h"

static unsigned read_field(Assembler *assembler, unsigned most) {
    return (unsigned)asm_number(assembler, 0, most);
}

unsigned asm_named_value(Assembler *assembler, const Name *names) {
    const Name *name = isa_named(assembler->target, names, asm_peek_word(assembler));
    if (!name && asm_is_digit(asm_peek(assembler)) && names != isa_dimensions) {
        name = isa_name_of(assembler->target, names, read_field(assembler, UINT8_MAX));
        if (name)
            return name->value;
    }
    if (!name)
        asm_fail(assembler, "unknown name, or one that %s lacks",
                 assembler->target->processor->name);
    asm_word(assembler);
    return name->value;
}

static unsigned read_name_or_number(Assembler *assembler, const Name *names, unsigned most) {
    Str word = asm_peek_word(assembler);
    if (!isa_named(assembler->target, names, word) && str_consume(&word, "HW_REG_WAVE_")) {
        Str plain = str_format(assembler->arena, "HW_REG_%.*s", STR_ARG(word));
        const Name *name = isa_named(assembler->target, names, plain);
        if (!name)
            asm_fail(assembler, "unknown hardware register");
        asm_word(assembler);
        return name->value;
    }
    bool is_name = str_starts_with(word, "HW_REG_") || str_starts_with(word, "MSG_") ||
                   str_starts_with(word, "MATRIX_");
    return is_name ? asm_named_value(assembler, names) : read_field(assembler, most);
}

/* The place of the next word in a list of words, or -1. */
static int accept_one_of(Assembler *assembler, const char *list) {
    Str word = asm_peek_word(assembler), rest = str_of(list);
    for (int i = 0; word.length && rest.length; i++) {
        if (str_equal(str_split(&rest, ' '), word)) {
            asm_word(assembler);
            return i;
        }
    }
    return -1;
}

static void skip_separator(Assembler *assembler) {
    if (!asm_accept(assembler, '&') && !asm_accept(assembler, '|'))
        asm_accept(assembler, ',');
}

static int32_t read_waits(Assembler *assembler) {
    IsaWaits waits = isa_unpack_waits(assembler->target, -1), most = waits;
    uint8_t *counts[] = {&waits.vm, &waits.exp, &waits.lgkm};
    const uint8_t limits[] = {most.vm, most.exp, most.lgkm};
    while (asm_peek(assembler)) {
        int which =
            accept_one_of(assembler, "vmcnt expcnt lgkmcnt vmcnt_sat expcnt_sat lgkmcnt_sat");
        if (which < 0)
            asm_fail(assembler, "expected vmcnt, expcnt or lgkmcnt");
        asm_expect(assembler, '(');
        unsigned count = read_field(assembler, which < 3 ? limits[which] : INT32_MAX);
        *counts[which % 3] = (uint8_t)MIN(count, limits[which % 3]);
        asm_expect(assembler, ')');
        skip_separator(assembler);
    }
    return isa_pack_waits(assembler->target, waits);
}

static int32_t read_depctr(Assembler *assembler) {
    unsigned field = isa_depctr_none(assembler->target);
    while (asm_peek(assembler)) {
        unsigned mask = asm_named_value(assembler, isa_depctr_fields), shift = trailing_zeros(mask);
        asm_expect(assembler, '(');
        field = (field & ~mask) | read_field(assembler, mask >> shift) << shift;
        asm_expect(assembler, ')');
        skip_separator(assembler);
    }
    return (int32_t)field;
}

static int32_t read_delay(Assembler *assembler) {
    static const uint8_t shifts[] = {0, 4, 7};
    unsigned field = 0;
    while (asm_peek(assembler)) {
        int which = accept_one_of(assembler, "instid0 instskip instid1");
        if (which < 0)
            asm_fail(assembler, "expected instid0, instskip or instid1");
        asm_expect(assembler, '(');
        field |= asm_named_value(assembler, which == 1 ? isa_delay_skips : isa_delay_dependencies)
                 << shifts[which];
        asm_expect(assembler, ')');
        skip_separator(assembler);
    }
    return (int32_t)field;
}

static unsigned read_hardware_register(Assembler *assembler) {
    unsigned id = read_name_or_number(assembler, isa_hardware_registers, 63), offset = 0, size = 32;
    if (asm_accept(assembler, ',')) {
        offset = read_field(assembler, 31);
        asm_expect(assembler, ',');
        size = (unsigned)asm_number(assembler, 1, 32);
    }
    return id | offset << 6 | (size - 1) << 11;
}

static unsigned read_message(Assembler *assembler) {
    unsigned field = read_name_or_number(assembler, isa_messages, 255);
    if (asm_accept(assembler, ',')) {
        int named =
            accept_one_of(assembler, "GS_OP_NOP GS_OP_CUT GS_OP_EMIT GS_OP_EMIT_CUT - - - - - "
                                     "SYSMSG_OP_ECC_ERR_INTERRUPT SYSMSG_OP_REG_RD "
                                     "SYSMSG_OP_HOST_TRAP_ACK SYSMSG_OP_TTRACE_PC");
        field |= (named < 0 ? read_field(assembler, 7) : (unsigned)named % 8) << 4;
    }
    return asm_accept(assembler, ',') ? field | read_field(assembler, 3) << 8 : field;
}

static unsigned read_index_mode(Assembler *assembler) {
    unsigned field = 0;
    for (int which; (which = accept_one_of(assembler, "SRC0 SRC1 SRC2 DST")) >= 0;
         asm_accept(assembler, ','))
        field |= 1U << which;
    return field;
}

static int32_t read_call(Assembler *assembler, unsigned (*read)(Assembler *)) {
    asm_word(assembler);
    asm_expect(assembler, '(');
    unsigned field = read(assembler);
    asm_expect(assembler, ')');
    return (int32_t)field;
}

int32_t asm_immediate(Assembler *assembler, Immediate kind) {
    Str word = asm_peek_word(assembler);
    bool is_call =
        word.length && word.at + word.length < assembler->end && word.at[word.length] == '(';
    if (kind == IMMEDIATE_OPTIONAL && !asm_peek(assembler))
        return 0;
    if (kind == IMMEDIATE_WAITS && is_call)
        return read_waits(assembler);
    if (kind == IMMEDIATE_DEPCTR && is_call)
        return read_depctr(assembler);
    if (kind == IMMEDIATE_DELAY && is_call)
        return read_delay(assembler);
    if (kind == IMMEDIATE_HARDWARE_REGISTER && str_is(word, "hwreg"))
        return read_call(assembler, read_hardware_register);
    if (kind == IMMEDIATE_MESSAGE && str_is(word, "sendmsg"))
        return read_call(assembler, read_message);
    if (kind == IMMEDIATE_INDEX_MODE && str_is(word, "gpr_idx"))
        return read_call(assembler, read_index_mode);
    return (int32_t)asm_number(assembler, INT16_MIN, UINT16_MAX);
}

static unsigned read_next_field(Assembler *assembler, unsigned most) {
    asm_expect(assembler, ',');
    return read_field(assembler, most);
}

static unsigned read_group_size(Assembler *assembler) {
    unsigned size = read_next_field(assembler, 32);
    if (!is_power_of_two(size))
        asm_fail(assembler, "the group size must be a power of two");
    return size;
}

/* For each bit of the lane number, highest first: 0, 1, preserve or invert. */
static unsigned read_bit_pattern(Assembler *assembler) {
    asm_expect(assembler, ',');
    Str pattern = asm_string(assembler);
    unsigned field = 0;
    for (size_t i = 0; i < 5; i++) {
        char c = pattern.length == 5 ? pattern.at[i] : '?';
        if (c != '0' && c != '1' && c != 'p' && c != 'i')
            asm_fail(assembler, "expected five of 0, 1, p and i");
        field = field << 1 | (c == '1' ? 0x20U : c == 'p' ? 1U : c == 'i' ? 0x401U : 0U);
    }
    return field;
}

/* The offset of ds_swizzle is mostly masks of five bits: and, or, xor. */
static unsigned read_swizzle(Assembler *assembler) {
    unsigned field = 0x8000, size;
    switch (accept_one_of(assembler, "QUAD_PERM BITMASK_PERM SWAP REVERSE BROADCAST FFT ROTATE")) {
    case 0:
        for (unsigned lane = 0; lane < 4; lane++)
            field |= read_next_field(assembler, 3) << 2 * lane;
        return field;
    case 1:
        return read_bit_pattern(assembler);
    case 2:
        return 31 | read_group_size(assembler) % 32 << 10;
    case 3:
        return 31 | (read_group_size(assembler) - 1) << 10;
    case 4:
        size = read_group_size(assembler);
        return (32 - size) | read_next_field(assembler, size - 1) << 5;
    case 5:
        return 0xe000 | read_next_field(assembler, 31);
    case 6:
        field = 0xc000 | read_next_field(assembler, 1) << 10;
        return field | read_next_field(assembler, 31) << 5;
    default:
        asm_fail(assembler, "unknown swizzle mode");
    }
}

static const char data_formats[] =
    "INVALID 8 16 8_8 32 16_16 10_11_11 11_11_10 10_10_10_2 2_10_10_10 "
    "8_8_8_8 32_32 16_16_16_16 32_32_32 32_32_32_32 RESERVED_15";
static const char number_formats[] = "UNORM SNORM USCALED SSCALED UINT SINT RESERVED_6 FLOAT";

static unsigned find_format(Assembler *assembler, const char *list, Str name) {
    Str rest = str_of(list);
    for (unsigned i = 0; rest.length; i++)
        if (str_equal(str_split(&rest, ' '), name))
            return i;
    asm_fail(assembler, "unknown buffer format");
}

/* RDNA numbers the pairs that exist, in order. Each mask lists those of one data format. */
static unsigned join_format(Assembler *assembler, unsigned data, unsigned number) {
    static const uint8_t masks[2][16] = {
        {1, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0xbf, 0xbf, 0x3f, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0, 0},
        {1, 0x3f, 0xbf, 0x3f, 0xb0, 0xbf, 0x80, 0x80, 0x33, 0x3f, 0x3f, 0xb0, 0xbf, 0xb0, 0xb0, 0}};
    const uint8_t *own = masks[target_has(assembler->target, FEATURE_HALF_REGISTERS)];
    if (!target_has(assembler->target, FEATURE_IMAGE_DIM))
        return data | number << 4;
    if (!(own[data] >> number & 1))
        asm_fail(assembler, "the processor lacks this buffer format");
    unsigned format = population(own[data] & low_bits(number));
    while (data--)
        format += population(own[data]);
    return format;
}

static unsigned read_format(Assembler *assembler) {
    unsigned data = 1, number = 0;
    if (!asm_accept(assembler, '['))
        return read_field(assembler, 127);
    do {
        Str name = asm_word(assembler);
        if (str_consume(&name, "BUF_FMT_")) {
            size_t split = name.length;
            while (split && name.at[split - 1] != '_')
                split--;
            data = find_format(assembler, data_formats,
                               (Str){name.at, split ? split - 1 : name.length});
            number = split ? find_format(assembler, number_formats,
                                         (Str){name.at + split, name.length - split})
                           : 0;
        } else if (str_consume(&name, "BUF_NUM_FORMAT_")) {
            number = find_format(assembler, number_formats,
                                 str_is(name, "SNORM_OGL") ? STR("RESERVED_6") : name);
        } else {
            data = find_format(assembler, data_formats,
                               str_consume(&name, "BUF_DATA_FORMAT_") ? name : STR("?"));
        }
    } while (asm_accept(assembler, ','));
    asm_expect(assembler, ']');
    return join_format(assembler, data, number);
}

void asm_early_format(Assembler *assembler, IsaInst *inst) {
    unsigned parts[2] = {1, 0};
    for (int which; (which = accept_one_of(assembler, "dfmt nfmt format")) >= 0;
         asm_accept(assembler, ',')) {
        asm_expect(assembler, ':');
        if (which < 2)
            parts[which] = read_field(assembler, which ? 7 : 15);
        inst->mods.format =
            (uint8_t)(which < 2 ? parts[0] | parts[1] << 4 : read_format(assembler));
    }
}

static unsigned read_hint(Assembler *assembler) {
    Str name = asm_peek_word(assembler);
    bool is_atomic = str_consume(&name, "TH_ATOMIC_");
    if (asm_accept_word(assembler, "TH_DEFAULT"))
        return 0;
    if (!is_atomic && !str_consume(&name, "TH_LOAD_") && !str_consume(&name, "TH_STORE_"))
        asm_fail(assembler, "expected a temporal hint");
    assembler->at = name.at;
    return asm_named_value(assembler, is_atomic ? isa_atomic_hints : isa_load_hints);
}

static unsigned read_list(Assembler *assembler, unsigned width, unsigned least, unsigned most) {
    unsigned bits = 0, count = 0;
    asm_expect(assembler, '[');
    do
        bits |= read_field(assembler, (1U << width) - 1) << count * width;
    while (++count < most && asm_accept(assembler, ','));
    if (count < least)
        asm_fail(assembler, "expected %u values", least);
    asm_expect(assembler, ']');
    return bits;
}

/* The modifiers that have a value, in the order of their names. */
enum {
    OFFSET,
    OFFSET0,
    OFFSET1,
    TH,
    SCOPE,
    BITOP3,
    BYTE_SEL,
    INDEX_KEY,
    WAIT_EXP,
    WAIT_VDST,
    WAIT_VA_VDST,
    WAIT_VM_VSRC,
    FORMAT,
    DMASK,
    DIM,
    CBSZ,
    ABID,
    BLGP,
    NEG,
    MUL,
    DIV,
    OP_SEL,
    OP_SEL_HI,
    NEG_LO,
    NEG_HI,
    SCALE_SEL,
    A_FORMAT,
    B_FORMAT,
    A_SCALE,
    B_SCALE,
    A_SCALE_FORMAT,
    B_SCALE_FORMAT,
    A_REUSE,
    B_REUSE,
    DST_SEL,
    DST_UNUSED,
    SRC0_SEL,
    SRC1_SEL,
    QUAD_PERM,
    DPP8,
    ROW_MASK,
    BANK_MASK,
    BOUND_CTRL,
    FI,
    MODIFIER_COUNT,
    DPP_CONTROL = QUAD_PERM
};

static const char modifier_names[] =
    "offset offset0 offset1 th scope bitop3 byte_sel index_key wait_exp wait_vdst "
    "wait_va_vdst wait_vm_vsrc format dmask dim cbsz abid blgp neg mul div "
    "op_sel op_sel_hi neg_lo neg_hi scale_sel matrix_a_fmt matrix_b_fmt matrix_a_scale "
    "matrix_b_scale matrix_a_scale_fmt matrix_b_scale_fmt matrix_a_reuse matrix_b_reuse "
    "dst_sel dst_unused src0_sel src1_sel "
    "quad_perm dpp8 row_mask bank_mask bound_ctrl fi";

typedef struct Modifiers {
    uint64_t given;
    int32_t values[MODIFIER_COUNT];
} Modifiers;

static unsigned read_value(Assembler *assembler, int which) {
    switch (which) {
    case OFFSET:
        if (str_is(asm_peek_word(assembler), "swizzle"))
            return (unsigned)read_call(assembler, read_swizzle);
        return (unsigned)asm_number(assembler, INT32_MIN, INT32_MAX);
    case TH:
        return read_hint(assembler);
    case SCOPE:
        return asm_named_value(assembler, isa_scopes);
    case BYTE_SEL:
    case INDEX_KEY:
        return read_field(assembler, 3);
    case SCALE_SEL:
    case WAIT_VDST:
    case WAIT_VA_VDST:
        return read_field(assembler, 15);
    case A_FORMAT:
    case B_FORMAT:
        return read_name_or_number(assembler, isa_matrix_formats, 7);
    case A_SCALE:
    case B_SCALE:
        return read_name_or_number(assembler, isa_scale_rows, 1);
    case A_SCALE_FORMAT:
    case B_SCALE_FORMAT:
        return read_name_or_number(assembler, isa_scale_formats, 3);
    case A_REUSE:
    case B_REUSE:
        return 1;
    case FORMAT:
        return read_format(assembler);
    case DIM: {
        Str name = asm_peek_word(assembler);
        assembler->at = str_consume(&name, "SQ_RSRC_IMG_") ? name.at : assembler->at;
        return asm_named_value(assembler, isa_dimensions);
    }
    case NEG:
    case OP_SEL:
    case OP_SEL_HI:
    case NEG_LO:
    case NEG_HI:
        return read_list(assembler, 1, 1, 4);
    case DST_SEL:
    case SRC0_SEL:
    case SRC1_SEL:
        return asm_named_value(assembler, isa_sdwa_selects);
    case DST_UNUSED:
        return asm_named_value(assembler, isa_sdwa_unused);
    case QUAD_PERM:
        return read_list(assembler, 2, 4, 4);
    case DPP8:
        return read_list(assembler, 3, 8, 8);
    default:
        return read_field(assembler, which >= BOUND_CTRL ? 1 : 255);
    }
}

static unsigned read_dpp_control(Assembler *assembler) {
    unsigned control = asm_named_value(assembler, isa_dpp_controls);
    if (control == DPP_ROW_MIRROR || control == DPP_ROW_HALF_MIRROR)
        return control;
    asm_expect(assembler, ':');
    if (control >= DPP_WAVE_SHL && control < DPP_ROW_MIRROR)
        return control + (unsigned)asm_number(assembler, 1, 1) - 1;
    if (control != DPP_ROW_BCAST15)
        return control + read_field(assembler, 15);
    unsigned lane = read_field(assembler, 31);
    if (lane % 16 != 15)
        asm_fail(assembler, "expected 15 or 31");
    return control + lane / 16;
}

static void read_modifier(Assembler *assembler, IsaInst *inst, Modifiers *modifiers) {
    Str word = asm_peek_word(assembler);
    const Name *flag = isa_named(assembler->target, isa_flag_names, word);
    if (flag) {
        inst->mods.flags |= 1U << flag->value;
        asm_word(assembler);
        return;
    }
    Str negated = word;
    if (str_consume(&negated, "no") && isa_named(assembler->target, isa_flag_names, negated)) {
        asm_word(assembler);
        return;
    }
    int which = accept_one_of(assembler, modifier_names);
    if (which < 0 && !isa_named(assembler->target, isa_dpp_controls, word))
        asm_fail(assembler, "expected a modifier that %s has", assembler->target->processor->name);
    if (which >= 0 && which != A_REUSE && which != B_REUSE)
        asm_expect(assembler, ':');
    int slot = which < 0 ? DPP_CONTROL : which;
    if (modifiers->given >> slot & 1)
        asm_fail(assembler, "the modifier is given twice");
    modifiers->given |= UINT64_C(1) << slot;
    modifiers->values[slot] =
        (int32_t)(which < 0 ? read_dpp_control(assembler) : read_value(assembler, which));
}

/* Gives the modifier's value, and notes that it had a meaning. */
static unsigned take(Modifiers *modifiers, unsigned which, unsigned otherwise) {
    bool is_given = modifiers->given >> which & 1;
    modifiers->given &= ~(UINT64_C(1) << which);
    return is_given ? (unsigned)modifiers->values[which] : otherwise;
}

static bool has_any(const Modifiers *modifiers, unsigned first, unsigned last) {
    return modifiers->given >> first & low_bits(last - first + 1);
}

static void scatter(IsaInst *inst, unsigned count, unsigned bits, unsigned modifier) {
    for (unsigned i = 0; i < count; i++)
        inst->operands[inst->def_count + i].mods |= bits >> i & 1 ? modifier : 0;
}

static void apply_selections(IsaInst *inst, Modifiers *modifiers) {
    const IsaInfo *info = isa_info(inst->op);
    unsigned count = isa_named_end(info) - info->def_count, bits = take(modifiers, OP_SEL, 0);
    if (isa_selects_byte(inst->op)) {
        bits |= take(modifiers, BYTE_SEL, 0) << 2;
    } else if (isa_reads_byte(inst->op)) {
        unsigned byte = take(modifiers, BYTE_SEL, 0);
        scatter(inst, 1, byte, MOD_SEL_HI);
        bits |= byte >> 1;
    } else if (info->flags & ISA_MATRIX) {
        bits |= take(modifiers, INDEX_KEY, 0);
    }
    scatter(inst, count, bits, MOD_HI);
    if (info->format == FMT_VOP3P) {
        bool is_plain = info->traits & TRAIT_MIXED || isa_is_accvgpr_move(inst->op);
        scatter(inst, count, take(modifiers, OP_SEL_HI, is_plain ? 0 : 7), MOD_SEL_HI);
        scatter(inst, count, take(modifiers, NEG_LO, 0), MOD_NEG);
        scatter(inst, count, take(modifiers, NEG_HI, 0), MOD_NEG_HI);
    } else if (bits >> (count + isa_selects_byte(inst->op))) {
        inst->operands[0].mods |= MOD_HI;
    }
    isa_fill_repeats(inst);
    if (isa_selects_byte(inst->op))
        inst->operands[3].mods = bits & 4 ? MOD_HI : 0;
}

static void apply_wide_matrix(IsaInst *inst, Modifiers *modifiers) {
    const IsaInfo *info = isa_info(inst->op);
    if (isa_has_factor_formats(info)) {
        inst->mods.matrix.cbsz = (uint8_t)take(modifiers, A_FORMAT, 0);
        inst->mods.matrix.blgp = (uint8_t)take(modifiers, B_FORMAT, 0);
    }
    if (info->traits & (TRAIT_SCALED | TRAIT_REUSE))
        inst->mods.matrix.reuse =
            (take(modifiers, A_REUSE, 0) | take(modifiers, B_REUSE, 0) << 1) & 3;
    if (!(info->traits & TRAIT_SCALED))
        return;
    for (unsigned i = 0; i < 2; i++)
        inst->operands[inst->operand_count - 2 + i].mods |=
            take(modifiers, A_SCALE + i, 0) ? MOD_HI : 0;
    inst->mods.matrix.scale_formats =
        (take(modifiers, A_SCALE_FORMAT, 0) | take(modifiers, B_SCALE_FORMAT, 0) << 2) & 15;
}

static void apply_dpp(Assembler *assembler, IsaInst *inst, Modifiers *modifiers) {
    IsaMods *mods = &inst->mods;
    bool is_eight = has_any(modifiers, DPP8, DPP8), is_long = isa_is_long(mods->encoding);
    if (!has_any(modifiers, DPP_CONTROL, DPP8) || mods->encoding == ENC_SHORT ||
        mods->encoding == ENC_SDWA)
        asm_fail(assembler, "DPP needs a control, and allows no other encoding");
    if (is_eight) {
        mods->dpp8 = take(modifiers, DPP8, 0);
    } else {
        mods->dpp.control = (uint16_t)take(modifiers, DPP_CONTROL, 0);
        mods->dpp.row_mask = (uint8_t)take(modifiers, ROW_MASK, 15);
        mods->dpp.bank_mask = (uint8_t)take(modifiers, BANK_MASK, 15);
        /* Before RDNA 3, bound_ctrl:0 means the same as bound_ctrl:1. */
        bool is_implied = has_any(modifiers, BOUND_CTRL, BOUND_CTRL) &&
                          !target_has(assembler->target, FEATURE_DPP_VOP3);
        mods->flags |= take(modifiers, BOUND_CTRL, 0) || is_implied ? INST_BOUND_CTRL : 0;
    }
    mods->flags |= take(modifiers, FI, 0) ? INST_FETCH_INACTIVE : 0;
    mods->encoding = is_eight ? ENC_DPP8 : ENC_DPP;
    if (target_has(assembler->target, FEATURE_DPP_VOP3) &&
        (is_long || isa_check_encoding(assembler->target, inst)))
        mods->encoding = is_eight ? ENC_LONG_DPP8 : ENC_LONG_DPP;
}

static void apply_vector(Assembler *assembler, IsaInst *inst, Modifiers *modifiers) {
    IsaMods *mods = &inst->mods;
    unsigned factor = take(modifiers, MUL, 1), divisor = take(modifiers, DIV, 1);
    if (!is_power_of_two(factor) || factor > 4 || !divisor || divisor > 2 ||
        (factor > 1 && divisor > 1))
        asm_fail(assembler, "expected one of mul:2, mul:4 and div:2");
    mods->omod = (uint8_t)(divisor == 2 ? 3 : factor / 2);
    apply_selections(inst, modifiers);
    if (isa_info(inst->op)->traits & TRAIT_TRUTH_TABLE)
        mods->raw = take(modifiers, BITOP3, 0);
    else if (isa_info(inst->op)->traits & TRAIT_SCALE_SELECT)
        mods->raw = take(modifiers, SCALE_SEL, 0);
    else if (isa_takes_matrix_modifiers(isa_info(inst->op)))
        apply_wide_matrix(inst, modifiers);
    else if (isa_form(assembler->target, inst->op)->format == FMT_INTERP)
        mods->raw = take(modifiers, WAIT_EXP, mods->raw);
    if (isa_is_swap(isa_info(inst->op))) {
        mods->flags |= (take(modifiers, BOUND_CTRL, 0) ? INST_BOUND_CTRL : 0) |
                       (take(modifiers, FI, 0) ? INST_FETCH_INACTIVE : 0);
    } else if (isa_is_dpp(mods->encoding) || has_any(modifiers, DPP_CONTROL, FI)) {
        apply_dpp(assembler, inst, modifiers);
    } else if (mods->encoding == ENC_SDWA ||
               (!mods->encoding && has_any(modifiers, DST_SEL, SRC1_SEL))) {
        mods->encoding = ENC_SDWA;
        mods->sdwa.dst = (uint8_t)take(modifiers, DST_SEL, SDWA_DWORD);
        mods->sdwa.unused = (uint8_t)take(
            modifiers, DST_UNUSED, isa_lacks_sdwa_result(inst->op) ? 0 : SDWA_UNUSED_PRESERVE);
        mods->sdwa.src0 = (uint8_t)take(modifiers, SRC0_SEL, SDWA_DWORD);
        mods->sdwa.src1 = (uint8_t)take(modifiers, SRC1_SEL, SDWA_DWORD);
    }
}

static void apply_memory(const Target *target, IsaInst *inst, Modifiers *modifiers) {
    const IsaInfo *info = isa_info(inst->op);
    IsaMods *mods = &inst->mods;
    unsigned hint = take(modifiers, TH, 0) & (info->flags & ISA_OPTIONAL_RESULT ? 6 : 7);
    mods->flags |= hint << INST_TH_SHIFT | take(modifiers, SCOPE, 0) << INST_SCOPE_SHIFT;
    bool is_flat = info->format >= FMT_FLAT && info->format <= FMT_SCRATCH && inst->operand_count;
    if (is_flat && inst->operands[inst->def_count + 1].reg == REG_NULL)
        inst->operands[inst->def_count + 1] = (IsaOperand){REG_NONE, 0, 0};
    if (info->format == FMT_EXPORT) {
        for (unsigned i = 0; i < 4; i++)
            if (inst->operands[i].reg != REG_NONE)
                mods->raw |= mods->flags & INST_COMPRESSED ? 3U << 2 * i : 1U << i;
    } else if (info->format == FMT_LDS_DIRECT) {
        bool has_both = target_has(target, FEATURE_SPLIT_COUNTERS);
        mods->raw = take(modifiers, has_both ? WAIT_VA_VDST : WAIT_VDST, 0) |
                    take(modifiers, WAIT_VM_VSRC, 0) << 4;
    } else if (isa_is_ray(inst->op)) {
        mods->flags |= isa_ray_flags(target);
        mods->image.dmask = 15;
    } else if (info->format == FMT_IMAGE) {
        mods->image.dmask = (uint8_t)take(modifiers, DMASK, 0);
        mods->image.dim = (uint8_t)take(modifiers, DIM, 0);
    } else if (info->traits & TRAIT_TWO_OFFSETS) {
        mods->offset = (int32_t)(take(modifiers, OFFSET0, 0) | take(modifiers, OFFSET1, 0) << 8);
    } else if (info->format != FMT_SMEM) {
        mods->offset = (int32_t)take(modifiers, OFFSET, 0);
    } else if (has_any(modifiers, OFFSET, OFFSET) && !mods->offset) {
        mods->offset = (int32_t)take(modifiers, OFFSET, 0);
        mods->encoding = ENC_LONG;
    }
    if (info->format == FMT_TBUFFER)
        mods->format = (uint8_t)take(modifiers, FORMAT, mods->format);
}

void asm_modifiers(Assembler *assembler, IsaInst *inst) {
    Modifiers modifiers;
    modifiers.given = 0;
    for (; asm_peek(assembler); asm_accept(assembler, ','))
        read_modifier(assembler, inst, &modifiers);
    unsigned format = isa_info(inst->op)->format;
    if (format >= FMT_VOP1 && format <= FMT_VOP3P) {
        apply_vector(assembler, inst, &modifiers);
    } else {
        if (format == FMT_MFMA) {
            if (isa_info(inst->op)->traits & TRAIT_SCALED) {
                scatter(inst, 5, take(&modifiers, OP_SEL, 0) << 3, MOD_HI);
                scatter(inst, 5, take(&modifiers, OP_SEL_HI, 0) << 3, MOD_SEL_HI);
            }
            inst->mods.matrix.cbsz = (uint8_t)take(&modifiers, CBSZ, 0);
            inst->mods.matrix.abid = (uint8_t)take(&modifiers, ABID, 0);
            inst->mods.matrix.blgp =
                (uint8_t)take(&modifiers, has_any(&modifiers, NEG, NEG) ? NEG : BLGP, 0);
        } else if (format > FMT_SOPP) {
            apply_memory(assembler->target, inst, &modifiers);
        }
        isa_fill_repeats(inst);
    }
    if (modifiers.given)
        asm_fail(assembler, "a modifier is not allowed on this instruction");
}
