/* Prints an instruction so that LLVM's assembler makes of it the bytes that isa_encode makes. It
 * writes straight into the buffer, with room reserved once for the longest line. */
#include "isa/syntax.h"

enum { LONGEST_LINE = 512, SYMBOL_USES = 4 };

typedef struct Printer {
    char *at;
    const Target *target;
    const IsaInst *inst;
    const IsaInfo *info;
    IsaEncoding encoding;
    Str symbol;
    bool names_halves; /* as v0.l and v0.h */
} Printer;

static void put_str(Printer *printer, Str text) {
    memcpy(printer->at, text.at, text.length);
    printer->at += text.length;
}

static void put(Printer *printer, const char *text) {
    char *at = printer->at;
    while (*text)
        *at++ = *text++;
    printer->at = at;
}

static void put_digits(Printer *printer, uint32_t value, unsigned base) {
    char digits[10], *at = printer->at;
    unsigned count = 0;
    for (; value >= base; value = base == 16 ? value / 16 : value / 10)
        digits[count++] = "0123456789abcdef"[base == 16 ? value % 16 : value % 10];
    *at++ = "0123456789abcdef"[value];
    while (count)
        *at++ = digits[--count];
    printer->at = at;
}

static void put_decimal(Printer *printer, const char *before, int32_t value) {
    put(printer, before);
    if (value < 0)
        *printer->at++ = '-';
    put_digits(printer, value < 0 ? 0U - (uint32_t)value : (uint32_t)value, 10);
}

static void put_hex(Printer *printer, const char *before, uint32_t value) {
    put(printer, before);
    put(printer, "0x");
    put_digits(printer, value, 16);
}

/* A value without a name is printed as a number. */
static void put_name(Printer *printer, const char *before, const Name *names, unsigned value) {
    const Name *name = isa_name_of(printer->target, names, value);
    put(printer, before);
    if (name)
        put(printer, name->text);
    else
        put_digits(printer, value, 10);
}

static void put_range(Printer *printer, const char *bank, unsigned first, unsigned dwords) {
    put(printer, bank);
    if (dwords > 1)
        *printer->at++ = '[';
    put_digits(printer, first, 10);
    if (dwords > 1) {
        put_decimal(printer, ":", (int32_t)(first + dwords - 1));
        *printer->at++ = ']';
    }
}

static void put_register(Printer *printer, IsaOperand operand) {
    unsigned reg = operand.reg;
    if (reg == REG_NONE)
        put(printer, "off");
    else if (reg >= REG_AGPR0)
        put_range(printer, "a", reg - REG_AGPR0, operand.dwords);
    else if (reg >= REG_VGPR0)
        put_range(printer, "v", reg - REG_VGPR0, operand.dwords);
    else if (reg < printer->target->processor->sgprs)
        put_range(printer, "s", reg, operand.dwords);
    else if (reg >= isa_family(printer->target)->first_ttmp && reg < REG_M0)
        put_range(printer, "ttmp", reg - isa_family(printer->target)->first_ttmp, operand.dwords);
    else
        put_name(printer, "", isa_register_names,
                 operand.dwords == 2 && isa_is_scalar(reg) ? reg | REGISTER_PAIR : reg);
}

/* The assembler takes modifiers on a double only if it is written as one. */
static void put_double(Printer *printer, uint64_t bits) {
    unsigned exponent = bits >> 52 & 0x7ff;
    put(printer, bits >> 63 ? "-" : "");
    put(printer, exponent ? "0x1." : "0x0.");
    for (unsigned shift = 48; shift >= 32; shift -= 4)
        put_digits(printer, bits >> shift & 15, 16);
    put_decimal(printer, "p", (int32_t)MAX(exponent, 1) - 1023);
}

/* lit() keeps the assembler from making an inline constant of it. */
static void put_literal(Printer *printer, const IsaSlot *slot, unsigned mods) {
    uint32_t literal = printer->inst->literal;
    IsaType type = (IsaType)slot->type;
    uint64_t value = isa_constant_value(printer->target, REG_LITERAL, literal, type);
    bool is_forced = slot->accepts & ACCEPT_INLINE &&
                     (isa_inline_constant(printer->target, value, type) != REG_LITERAL ||
                      isa_inline_constant(printer->target, literal, type) != REG_LITERAL);
    /* LLVM extends it to a literal of 64 bits, so it must say how. */
    bool is_negative = type == ISA_B64 && literal >> 31 && strstr(printer->info->name, "_i64") &&
                       target_has(printer->target, FEATURE_LITERAL64);
    put(printer, is_forced ? "lit(" : "");
    if (type == ISA_F64 && mods)
        put_double(printer, value);
    else if (is_negative || (isa_is_half(type) && literal > UINT16_MAX))
        put_decimal(printer, "", (int32_t)literal);
    else
        put_hex(printer, "", literal);
    put(printer, is_forced ? ")" : "");
}

/* lit64() keeps the assembler from finding a shorter form. */
static void put_literal64(Printer *printer, const IsaSlot *slot) {
    uint64_t value = isa_literal64(printer->inst);
    uint32_t high = (uint32_t)(value >> 32);
    bool is_forced =
        !high || high == UINT32_MAX || !(uint32_t)value ||
        isa_inline_constant(printer->target, value, (IsaType)slot->type) != REG_LITERAL;
    put(printer, is_forced ? "lit64(0x" : "0x");
    for (unsigned shift = 64; shift; shift -= 4)
        put_digits(printer, value >> (shift - 4) & 15, 16);
    put(printer, is_forced ? ")" : "");
}

static void put_value(Printer *printer, IsaOperand operand, const IsaSlot *slot) {
    static const char floats[][11] = {"0.5",  "-0.5", "1.0",  "-1.0",      "2.0",
                                      "-2.0", "4.0",  "-4.0", "0.15915494"};
    int reg = operand.reg;
    if ((reg == REG_LITERAL || reg == REG_LITERAL64) && printer->symbol.length)
        put_str(printer, printer->symbol);
    else if (reg == REG_LITERAL64)
        put_literal64(printer, slot);
    else if (reg == REG_LITERAL)
        put_literal(printer, slot, operand.mods);
    else if (reg >= REG_INLINE_ZERO && reg <= REG_LAST_INTEGER)
        put_decimal(printer, "", reg <= REG_INLINE_ZERO + 64 ? reg - REG_INLINE_ZERO : 192 - reg);
    else if (reg == REG_INLINE_HALF + 8 && (slot->type == ISA_F64 || slot->type == ISA_B64))
        put(printer, "0.15915494309189532");
    else if (reg >= REG_INLINE_HALF && reg <= REG_INLINE_HALF + 8)
        put(printer, floats[reg - REG_INLINE_HALF]);
    else
        put_register(printer, operand);
}

static void put_operand(Printer *printer, unsigned index) {
    const IsaInfo *info = printer->info;
    IsaOperand operand = printer->inst->operands[index];
    if (isa_is_vgpr(operand.reg) && !operand.mods && !printer->names_halves) {
        put_range(printer, "v", operand.reg - REG_VGPR0, operand.dwords);
        return;
    }
    unsigned slot = index + info->def_count - printer->inst->def_count;
    bool is_packed = info->format == FMT_VOP3P && !(info->traits & TRAIT_MIXED);
    unsigned mods = is_packed ? 0 : operand.mods;
    bool is_constant = operand.reg >= REG_INLINE_ZERO && operand.reg < REG_VGPR0;
    bool is_called = mods & MOD_SEXT || (mods & MOD_NEG && is_constant && !(mods & MOD_ABS));
    if (mods & (MOD_NEG | MOD_SEXT))
        put(printer, mods & MOD_SEXT ? "sext(" : is_called ? "neg(" : "-");
    if (mods & MOD_ABS)
        *printer->at++ = '|';
    put_value(printer, operand, &info->slots[slot]);
    if (printer->names_halves && isa_is_vgpr(operand.reg) &&
        (isa_slot_is_half(info, slot) ||
         (mods & MOD_HI && !(info->flags & ISA_CROSS_LANE) &&
          !isa_selects_byte(printer->inst->op) && !isa_reads_byte(printer->inst->op))))
        put(printer, mods & MOD_HI ? ".h" : ".l");
    if (mods & MOD_ABS)
        *printer->at++ = '|';
    if (is_called)
        *printer->at++ = ')';
}

static void put_counter(Printer *printer, const char *name, unsigned count) {
    put(printer, printer->at[-1] == ' ' ? "" : " ");
    put_decimal(printer, name, (int32_t)count);
    put(printer, ")");
}

static bool put_waits(Printer *printer, unsigned field) {
    IsaWaits waits = isa_unpack_waits(printer->target, (int32_t)field);
    IsaWaits none = isa_unpack_waits(printer->target, -1);
    bool is_empty = !memcmp(&waits, &none, sizeof waits);
    if (isa_pack_waits(printer->target, waits) != (int32_t)field)
        return false;
    if (waits.vm != none.vm || is_empty)
        put_counter(printer, "vmcnt(", waits.vm);
    if (waits.exp != none.exp)
        put_counter(printer, "expcnt(", waits.exp);
    if (waits.lgkm != none.lgkm)
        put_counter(printer, "lgkmcnt(", waits.lgkm);
    return true;
}

static bool put_depctr(Printer *printer, unsigned field) {
    if (field & ~(unsigned)DEPCTR_NONE || field == DEPCTR_NONE ||
        printer->target->generation == GEN_GFX10)
        return false;
    for (const Name *name = isa_depctr_fields; name->text[0]; name++) {
        if ((field & name->value) == name->value)
            continue;
        put(printer, printer->at[-1] == ' ' ? "" : " ");
        put(printer, name->text);
        put_decimal(printer, "(", (int32_t)((field & name->value) >> trailing_zeros(name->value)));
        put(printer, ")");
    }
    return true;
}

static bool put_delay(Printer *printer, unsigned field) {
    unsigned first = field & 15, skip = field >> 4 & 7, second = field >> 7;
    if (first > 11 || skip > 5 || second > 11)
        return false;
    put_name(printer, "instid0(", isa_delay_dependencies, first);
    if (skip)
        put_name(printer, ") | instskip(", isa_delay_skips, skip);
    if (second)
        put_name(printer, ") | instid1(", isa_delay_dependencies, second);
    put(printer, ")");
    return true;
}

static bool put_symbolic_immediate(Printer *printer, Immediate kind, unsigned field) {
    switch (kind) {
    case IMMEDIATE_WAITS:
        return put_waits(printer, field);
    case IMMEDIATE_DEPCTR:
        return put_depctr(printer, field);
    case IMMEDIATE_DELAY:
        return put_delay(printer, field);
    case IMMEDIATE_HARDWARE_REGISTER:
        put_name(printer, "hwreg(", isa_hardware_registers, field & 63);
        if (field >> 6 != 31 << 5) {
            put_decimal(printer, ", ", field >> 6 & 31);
            put_decimal(printer, ", ", (int32_t)(field >> 11) + 1);
        }
        put(printer, ")");
        return true;
    case IMMEDIATE_MESSAGE: {
        const Name *name = isa_name_of(printer->target, isa_messages, field);
        if (!name || !strcmp(name->text, "MSG_GS") || !strcmp(name->text, "MSG_GS_DONE") ||
            !strcmp(name->text, "MSG_SYSMSG"))
            return false;
        put_name(printer, "sendmsg(", isa_messages, field);
        put(printer, ")");
        return true;
    }
    default:
        return false;
    }
}

static void put_immediate(Printer *printer) {
    Immediate kind = isa_immediate_kind(printer->inst->op);
    int32_t value = printer->inst->mods.offset;
    if (printer->inst->op == S_BARRIER_WAIT)
        put_decimal(printer, "", (int16_t)value);
    else if (kind == IMMEDIATE_BRANCH && printer->symbol.length)
        put_str(printer, printer->symbol);
    else if (kind == IMMEDIATE_BRANCH || (kind == IMMEDIATE_NUMBER && value >= 0 && value < 64))
        put_decimal(printer, "", value);
    else if (!put_symbolic_immediate(printer, kind, (uint16_t)value))
        put_hex(printer, "", (uint16_t)value);
}

static void put_signed_hex(Printer *printer, int32_t value) {
    put_hex(printer, value < 0 ? "-" : "", value < 0 ? 0U - (uint32_t)value : (uint32_t)value);
}

static void put_scalar_offset(Printer *printer) {
    const IsaInst *inst = printer->inst;
    IsaOperand soffset = inst->operands[inst->def_count + 1];
    bool is_apart = printer->info->traits & TRAIT_PREFETCH;
    if (soffset.reg != REG_NONE || is_apart) {
        put_register(printer, soffset.reg == REG_NONE ? (IsaOperand){REG_NULL, 1, 0} : soffset);
        bool shows_zero =
            printer->encoding == ENC_LONG && target_has(printer->target, FEATURE_OP_SEL);
        if (is_apart || (!inst->mods.offset && !shows_zero))
            return;
        put(printer, " offset:");
    }
    if (isa_family(printer->target)->counts_dwords)
        put_hex(printer, "", (uint32_t)inst->mods.offset / 4);
    else
        put_signed_hex(printer, inst->mods.offset);
}

static void put_export_target(Printer *printer) {
    int32_t place = printer->inst->mods.offset;
    const Name *group = isa_export_group(printer->target, (unsigned)place);
    put(printer, group ? group->text : "invalid_target_");
    if (!group || group->value / 256)
        put_decimal(printer, "", place - (group ? group->value % 256 : 0));
}

static void put_addresses(Printer *printer) {
    const IsaInst *inst = printer->inst;
    unsigned first = inst->def_count + 2U;
    bool is_list = inst->operand_count > first + 1;
    for (unsigned i = first; i < inst->operand_count; i++) {
        put(printer, i > first ? ", " : is_list ? "[" : "");
        put_register(printer, inst->operands[i]);
    }
    put(printer, is_list ? "]" : "");
}

static void put_item(Printer *printer, unsigned index) {
    const IsaInst *inst = printer->inst;
    switch (index) {
    case TEXT_IMMEDIATE:
        put_immediate(printer);
        break;
    case TEXT_PROBE:
        put_decimal(printer, "", (int32_t)inst->mods.raw);
        break;
    case TEXT_SCALAR_OFFSET:
        put_scalar_offset(printer);
        break;
    case TEXT_OFFSET:
        put_signed_hex(printer, inst->mods.offset);
        break;
    case TEXT_ADDRESSES:
        put_addresses(printer);
        break;
    case TEXT_ATTRIBUTE:
        put_decimal(printer, "attr", inst->mods.offset / 4);
        *printer->at++ = '.';
        *printer->at++ = "xyzw"[inst->mods.offset & 3];
        break;
    case TEXT_PARAMETER:
        put_name(printer, "", isa_interp_parameters, inst->mods.raw);
        break;
    case TEXT_EXPORT_TARGET:
        put_export_target(printer);
        break;
    case TEXT_OFF:
        put(printer, "off");
        break;
    default:
        if (inst->operands[index].reg == REG_NONE &&
            printer->info->slots[index + printer->info->def_count - inst->def_count].accepts &
                ACCEPT_INLINE)
            put(printer, target_has(printer->target, FEATURE_RESTRICTED_SOFFSET) ? "null" : "0");
        else
            put_operand(printer, index);
    }
}

static void put_operands(Printer *printer, unsigned limit) {
    uint8_t order[TEXT_MAX_OPERANDS];
    unsigned count = isa_text_order(printer->target, printer->inst, order);
    if (printer->inst->op == S_ENDPGM && !printer->inst->mods.offset)
        return;
    for (unsigned i = 0; i < MIN(count, limit); i++) {
        unsigned index = order[i] >= TEXT_OPTIONAL ? order[i] - TEXT_OPTIONAL : order[i];
        if (index != order[i] && printer->inst->operands[index].reg == REG_NONE)
            continue;
        put(printer, i && order[i - 1] != TEXT_EXPORT_TARGET ? ", " : " ");
        put_item(printer, index);
    }
}

static void put_nonzero(Printer *printer, const char *name, int32_t value) {
    if (value)
        put_decimal(printer, name, value);
}

static void put_list(Printer *printer, const char *name, uint32_t bits, unsigned count,
                     unsigned width) {
    put(printer, name);
    for (unsigned i = 0; i < count; i++)
        put_decimal(printer, i ? "," : ":[", (int32_t)(bits >> i * width & low_bits(width)));
    put(printer, "]");
}

static void put_source_bits(Printer *printer, const char *name, unsigned modifier, unsigned usual) {
    unsigned count = MIN(isa_named_end(printer->info) - printer->info->def_count, 3);
    unsigned bits = isa_gather_modifier(printer->inst, count, modifier);
    if (bits != (usual & low_bits(count)))
        put_list(printer, name, bits, count, 1);
}

static void put_op_sel(Printer *printer) {
    const IsaInst *inst = printer->inst;
    unsigned count = isa_named_end(printer->info) - inst->def_count + isa_selects_byte(inst->op);
    unsigned bits = isa_gather_modifier(inst, count, MOD_HI), hidden = bits;
    for (unsigned i = 0; printer->names_halves && i < count; i++)
        hidden &= ~((unsigned)isa_is_vgpr(inst->operands[inst->def_count + i].reg) << i);
    if (inst->operands[0].mods & MOD_HI) {
        bits |= 1U << count;
        hidden |= (unsigned)!printer->names_halves << count;
    }
    if (isa_reads_byte(inst->op) && bits >> 1 && !printer->names_halves)
        put(printer, " op_sel:[0,1]");
    if (isa_selects_byte(inst->op) && hidden & 1 && !target_has(printer->target, FEATURE_SDWA))
        put(printer, " op_sel:[1,0,0]");
    if (printer->info->traits & TRAIT_SCALE_SELECT)
        put_nonzero(printer, " scale_sel:", (int32_t)inst->mods.raw);
    else if (isa_reads_byte(inst->op))
        put_nonzero(printer, " byte_sel:",
                    (int32_t)(bits % 2 * 2 + isa_gather_modifier(inst, 1, MOD_SEL_HI)));
    else if (isa_selects_byte(inst->op) && !target_has(printer->target, FEATURE_SDWA))
        put_nonzero(printer, " byte_sel:", (int32_t)(bits >> 2));
    else if (printer->info->flags & ISA_CROSS_LANE && bits)
        put_list(printer, " op_sel", bits, 2, 1);
    else if (hidden && inst->op == V_FMAC_F16) /* LLVM lists its sum too */
        put_list(printer, " op_sel", bits | (bits & 4) << 1, 4, 1);
    else if (hidden)
        put_list(printer, " op_sel", bits, count + 1, 1);
}

static void put_nonzero_name(Printer *printer, const char *before, const Name *names,
                             unsigned value) {
    if (value)
        put_name(printer, before, names, value);
}

static void put_wide_matrix_modifiers(Printer *printer) {
    const IsaInst *inst = printer->inst;
    put_nonzero_name(printer, " matrix_a_fmt:", isa_matrix_formats, inst->mods.matrix.cbsz);
    put_nonzero_name(printer, " matrix_b_fmt:", isa_matrix_formats, inst->mods.matrix.blgp);
    if (printer->info->traits & TRAIT_SCALED) {
        const IsaOperand *scales = inst->operands + inst->operand_count - 2;
        unsigned formats = inst->mods.matrix.scale_formats;
        put_nonzero_name(printer, " matrix_a_scale:", isa_scale_rows, !!(scales[0].mods & MOD_HI));
        put_nonzero_name(printer, " matrix_b_scale:", isa_scale_rows, !!(scales[1].mods & MOD_HI));
        put_nonzero_name(printer, " matrix_a_scale_fmt:", isa_scale_formats, formats % 4);
        put_nonzero_name(printer, " matrix_b_scale_fmt:", isa_scale_formats, formats / 4);
    }
    put(printer, inst->mods.matrix.reuse & 1 ? " matrix_a_reuse" : "");
    put(printer, inst->mods.matrix.reuse & 2 ? " matrix_b_reuse" : "");
}

static void put_packed_modifiers(Printer *printer) {
    bool is_mixed = printer->info->traits & TRAIT_MIXED;
    if (printer->info->flags & ISA_MATRIX && printer->info->flags & ISA_TIED)
        put_nonzero(printer, " index_key:", (int32_t)isa_gather_modifier(printer->inst, 2, MOD_HI));
    else if (!(printer->info->traits & TRAIT_SCALED))
        put_source_bits(printer, " op_sel", MOD_HI, 0);
    if (isa_takes_matrix_modifiers(printer->info))
        put_wide_matrix_modifiers(printer);
    if (!isa_lacks_op_sel_hi(printer->inst->op))
        put_source_bits(printer, " op_sel_hi", MOD_SEL_HI, is_mixed ? 0 : 7);
    if (!is_mixed) {
        put_source_bits(printer, " neg_lo", MOD_NEG, 0);
        put_source_bits(printer, " neg_hi", MOD_NEG_HI, 0);
    }
}

static void put_dpp(Printer *printer) {
    const IsaMods *mods = &printer->inst->mods;
    unsigned control = mods->dpp.control;
    bool has_count = control < DPP_WAVE_SHL || control >= DPP_ROW_SHARE;
    if (isa_is_dpp8(printer->encoding)) {
        put_list(printer, " dpp8", mods->dpp8, 8, 3);
    } else {
        if (control < DPP_ROW_SHL)
            put_list(printer, " quad_perm", control, 4, 2);
        else if (control == DPP_ROW_BCAST15 || control == DPP_ROW_BCAST31)
            put_decimal(printer, " row_bcast:", control == DPP_ROW_BCAST15 ? 15 : 31);
        else
            put_name(printer, " ", isa_dpp_controls, has_count ? control & ~15U : control);
        if (control >= DPP_ROW_SHL && (has_count || control < DPP_ROW_MIRROR))
            put_decimal(printer, ":", has_count ? control & 15 : 1);
        put_hex(printer, " row_mask:", mods->dpp.row_mask);
        put_hex(printer, " bank_mask:", mods->dpp.bank_mask);
    }
}

static void put_sdwa(Printer *printer, unsigned format) {
    const IsaMods *mods = &printer->inst->mods;
    if (format != FMT_VOPC && !isa_lacks_sdwa_result(printer->inst->op)) {
        put_name(printer, " dst_sel:", isa_sdwa_selects, mods->sdwa.dst);
        put_name(printer, " dst_unused:", isa_sdwa_unused, mods->sdwa.unused);
    }
    put_name(printer, " src0_sel:", isa_sdwa_selects, mods->sdwa.src0);
    if (format != FMT_VOP1)
        put_name(printer, " src1_sel:", isa_sdwa_selects, mods->sdwa.src1);
}

static void put_vector_modifiers(Printer *printer, unsigned format) {
    static const char scales[4][7] = {"", " mul:2", " mul:4", " div:2"};
    const IsaMods *mods = &printer->inst->mods;
    bool waits = format == FMT_INTERP && !(printer->info->traits & TRAIT_ATTRIBUTE);
    if (printer->info->traits & TRAIT_TRUTH_TABLE)
        put_hex(printer, " bitop3:", mods->raw);
    if (waits && mods->flags & INST_CLAMP)
        put(printer, " clamp");
    if (format == FMT_VOP3P)
        put_packed_modifiers(printer);
    else if (isa_is_long(printer->encoding) || waits)
        put_op_sel(printer);
    if (waits) {
        put_decimal(printer, " wait_exp:", (int32_t)mods->raw);
        return;
    }
    put(printer, mods->flags & INST_HIGH ? " high" : "");
    put(printer, mods->flags & INST_CLAMP ? " clamp" : "");
    put(printer, scales[mods->omod % 4]);
    if (printer->encoding == ENC_SDWA)
        put_sdwa(printer, format);
    else if (isa_is_dpp(printer->encoding))
        put_dpp(printer);
    put(printer, mods->flags & INST_BOUND_CTRL ? " bound_ctrl:1" : "");
    put(printer, mods->flags & INST_FETCH_INACTIVE ? " fi:1" : "");
}

static void put_matrix_modifiers(Printer *printer) {
    const IsaMods *mods = &printer->inst->mods;
    bool negates =
        printer->info->flags & ISA_DOUBLE && target_has(printer->target, FEATURE_SCOPE_BITS);
    if (printer->info->traits & TRAIT_SCALED) {
        put_list(printer, " op_sel", isa_gather_modifier(printer->inst, 5, MOD_HI) >> 3, 3, 1);
        put_list(printer, " op_sel_hi", isa_gather_modifier(printer->inst, 5, MOD_SEL_HI) >> 3, 3,
                 1);
    }
    put_nonzero(printer, " cbsz:", mods->matrix.cbsz);
    put_nonzero(printer, " abid:", mods->matrix.abid);
    if (negates && mods->matrix.blgp)
        put_list(printer, " neg", mods->matrix.blgp, 3, 1);
    else
        put_nonzero(printer, " blgp:", mods->matrix.blgp);
}

static void put_hints(Printer *printer) {
    uint32_t flags = printer->inst->mods.flags, kind = printer->info->flags;
    unsigned hint = (flags & INST_TH) >> INST_TH_SHIFT,
             scope = (flags & INST_SCOPE) >> INST_SCOPE_SHIFT;
    if (kind & ISA_OPTIONAL_RESULT && (hint || flags & INST_GLC)) {
        put_name(printer, " th:TH_ATOMIC_", isa_atomic_hints, hint | (flags & INST_GLC ? 1 : 0));
    } else if (hint) {
        bool stores = isa_is_store(printer->info) || printer->inst->op == TENSOR_SAVE ||
                      printer->inst->op == TENSOR_STOP;
        put(printer, stores ? " th:TH_STORE_" : " th:TH_LOAD_");
        if (hint == 3 && (scope == 3 || stores))
            put(printer, scope == 3 ? "BYPASS" : "WB");
        else
            put_name(printer, "", isa_load_hints, hint);
    }
    if (scope)
        put_name(printer, " scope:", isa_scopes, scope);
}

static void put_memory_modifiers(Printer *printer, unsigned format) {
    const IsaMods *mods = &printer->inst->mods;
    uint32_t traits = printer->info->traits;
    uint32_t flags = (mods->flags & ~(uint32_t)(INST_IDXEN | INST_OFFEN | INST_ADDR64)) |
                     (traits & TRAIT_GDS ? INST_GDS : 0);
    if (isa_is_ray(printer->inst->op)) {
        put(printer, flags & INST_A16 ? " a16" : "");
        return;
    }
    if (format == FMT_TBUFFER)
        put_decimal(printer, " format:", mods->format);
    put(printer, mods->flags & INST_IDXEN ? " idxen" : "");
    put(printer, mods->flags & INST_OFFEN ? " offen" : "");
    put(printer, mods->flags & INST_ADDR64 ? " addr64" : "");
    if (traits & TRAIT_TWO_OFFSETS) {
        put_nonzero(printer, " offset0:", mods->offset & 0xff);
        put_nonzero(printer, " offset1:", mods->offset >> 8);
    } else if (format == FMT_IMAGE) {
        put_hex(printer, " dmask:", mods->image.dmask);
        if (target_has(printer->target, FEATURE_IMAGE_DIM))
            put_name(printer, " dim:SQ_RSRC_IMG_", isa_dimensions, mods->image.dim);
    } else if (format == FMT_LDS_DIRECT) {
        bool has_both = target_has(printer->target, FEATURE_SPLIT_COUNTERS);
        put_decimal(printer,
                    has_both ? " wait_va_vdst:" : " wait_vdst:", (int32_t)(mods->raw % 16));
        if (has_both)
            put_decimal(printer, " wait_vm_vsrc:", (int32_t)(mods->raw / 16));
    } else if (format != FMT_SMEM && format != FMT_EXPORT) {
        put_nonzero(printer, " offset:", mods->offset);
    }
    if (target_has(printer->target, FEATURE_TEMPORAL_HINTS)) {
        put(printer, flags & INST_UNORM ? " unorm" : "");
        put(printer, flags & INST_SCALE_OFFSET ? " scale_offset" : "");
        put_hints(printer);
        flags &= ~(uint32_t)(INST_UNORM | INST_SCALE_OFFSET);
    }
    /* LLVM takes no cache bit on gfx90a's write-back, though llc sets one. */
    if (printer->inst->op == BUFFER_WBL2 && !target_has(printer->target, FEATURE_SCOPE_BITS))
        return;
    if (traits & TRAIT_LDS && format == FMT_BUFFER) {
        put(printer, " lds");
        flags &= ~(uint32_t)INST_LDS;
    }
    if (format == FMT_SMEM && flags & INST_GLC) {
        put(printer, " glc");
        flags &= ~(uint32_t)INST_GLC;
    }
    for (const Name *name = isa_flag_names; flags && name->text[0]; name++) {
        if (flags >> name->value & 1 && name->generations >> printer->target->generation & 1) {
            put(printer, " ");
            put(printer, name->text);
            flags &= ~(1U << name->value);
        }
    }
}

static const char *suffix(const Printer *printer, unsigned format) {
    static const char suffixes[][9] = {[ENC_SHORT] = "_e32",        [ENC_LONG] = "_e64",
                                       [ENC_SDWA] = "_sdwa",        [ENC_DPP] = "_dpp",
                                       [ENC_DPP8] = "_dpp",         [ENC_LONG_DPP] = "_e64_dpp",
                                       [ENC_LONG_DPP8] = "_e64_dpp"};
    bool has_both = format >= FMT_VOP1 && format <= FMT_VOPC &&
                    !isa_is_short_only(printer->target, printer->inst->op);
    if (format == FMT_INTERP && printer->encoding == ENC_LONG)
        return suffixes[ENC_LONG];
    if (printer->encoding == ENC_SHORT && !printer->info->operand_count)
        return "";
    return has_both || printer->encoding > ENC_LONG ? suffixes[printer->encoding] : "";
}

static void put_dual(Printer *printer) {
    IsaInst halves[2];
    bool is_long = printer->inst->mods.dual.is_long;
    isa_split_dual(printer->inst, halves);
    for (unsigned i = 0; i < 2; i++) {
        printer->inst = &halves[i];
        printer->info = isa_info(halves[i].op);
        put(printer, i ? " :: v_dual" : "v_dual");
        put_str(printer, isa_dual_name(printer->target, halves[i].op));
        put_operands(printer, isa_dual_text_operands(halves[i].op, is_long));
    }
    if (halves[1].op == V_BITOP3_B32)
        put_hex(printer, " bitop3:", halves[1].mods.raw);
    printer->inst = NULL;
}

static void put_single(Printer *printer) {
    const IsaForm *form = isa_form(printer->target, printer->inst->op);
    put_str(printer, form->exists ? isa_mnemonic(form->mnemonic) : str_of(printer->info->name));
    put(printer, suffix(printer, form->format));
    put_operands(printer, TEXT_MAX_OPERANDS);
    if (form->format == FMT_MFMA)
        put_matrix_modifiers(printer);
    else if (printer->info->format >= FMT_DS || form->format == FMT_SMEM)
        put_memory_modifiers(printer, form->format);
    else if (form->format >= FMT_VOP1 &&
             (printer->encoding != ENC_SHORT || form->format >= FMT_VOP3P))
        put_vector_modifiers(printer, form->format);
}

static bool names_halves(const Target *target, unsigned op) {
    return isa_info(op)->traits & TRAIT_OP_SEL && target_has(target, FEATURE_TRUE16) &&
           op != V_ASHR_PK_I8_I32 && op != V_ASHR_PK_U8_I32;
}

void isa_print(const Target *target, const IsaInst *inst, Str symbol, Buffer *out) {
    const IsaInfo *info = isa_info(inst->op);
    Printer printer = {.at = buffer_extend(out, LONGEST_LINE + SYMBOL_USES * symbol.length),
                       .target = target,
                       .inst = inst,
                       .info = info,
                       .encoding = isa_encoding(target, inst),
                       .symbol = symbol,
                       .names_halves = names_halves(target, inst->op)};
    if (printer.encoding == ENC_DUAL)
        put_dual(&printer);
    else
        put_single(&printer);
    out->length = (size_t)(printer.at - out->at);
}
