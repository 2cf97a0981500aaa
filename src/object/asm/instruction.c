/* Reads an instruction: its mnemonic and its operands, in the order that isa_text_order gives. */
#include "object/asm/assembler.h"
#include "support/floats.h"

typedef struct Parser {
    Assembler *assembler;
    IsaInst inst;
    const IsaInfo *info;
    bool has_literal, is_literal64;
    Expression deferred; /* the literal or the branch target, if it is no number yet */
} Parser;

static unsigned read_suffix(Str *name) {
    static const struct {
        char text[9];
        uint8_t length, encoding;
    } suffixes[] = {{"_e32", 4, ENC_SHORT},
                    {"_e64", 4, ENC_LONG},
                    {"_e64_dpp", 8, ENC_LONG_DPP},
                    {"_dpp", 4, ENC_DPP},
                    {"_sdwa", 5, ENC_SDWA}};
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        size_t length = suffixes[i].length;
        if (name->length > length &&
            !memcmp(name->at + name->length - length, suffixes[i].text, length)) {
            name->length -= length;
            return suffixes[i].encoding;
        }
    }
    return ENC_AUTO;
}

static bool is_older_name(const Target *target, unsigned op, unsigned mnemonic) {
    for (unsigned generation = GEN_GFX9; generation < target->generation; generation++)
        if (isa_forms[generation][op].exists && isa_forms[generation][op].mnemonic == mnemonic)
            return true;
    return false;
}

/* Spellings that no generation prints. */
static const struct {
    char name[26];
    uint16_t op;
} aliases[] = {{"v_accvgpr_read", V_ACCVGPR_READ_B32},
               {"v_accvgpr_write", V_ACCVGPR_WRITE_B32},
               {"v_add3_nc_u32", V_ADD3_U32},
               {"v_xor_add_u32", V_XAD_U32},
               {"ds_subrev_u32", DS_RSUB_U32},
               {"ds_subrev_rtn_u32", DS_RSUB_RTN_U32},
               {"ds_subrev_u64", DS_RSUB_U64},
               {"ds_subrev_rtn_u64", DS_RSUB_RTN_U64},
               {"v_dot4_i32_i8", V_DOT4_I32_IU8},
               {"v_dot8_i32_i4", V_DOT8_I32_IU4},
               {"image_atomic_min_num_flt", IMAGE_ATOMIC_FMIN},
               {"image_atomic_max_num_flt", IMAGE_ATOMIC_FMAX}};

/* A processor also takes the older name of an instruction, unless its operands changed order. */
static unsigned find_op(Assembler *assembler, Str name) {
    const Target *target = assembler->target;
    unsigned first = isa_mnemonic_search(name), found = ISA_INVALID, index = first;
    for (; index < isa_mnemonic_count && str_equal(isa_mnemonic(index), name); index++) {
        unsigned op = isa_mnemonics[index].op;
        if (!isa_has(target, op))
            continue;
        if (isa_form(target, op)->mnemonic == index)
            return op;
        if (is_older_name(target, op, index) && !(isa_info(op)->traits & TRAIT_COMPARE_STORE))
            found = op;
    }
    for (size_t i = 0; i < COUNT_OF(aliases) && found == ISA_INVALID; i++)
        if (str_is(name, aliases[i].name) && isa_has(target, aliases[i].op))
            found = aliases[i].op;
    if (found != ISA_INVALID)
        return found;
    if (index == first)
        asm_fail(assembler, "unknown instruction '%.*s'", STR_ARG(name));
    asm_fail(assembler, "%s has no instruction '%.*s'", target->processor->name, STR_ARG(name));
}

/* The first register of the bank, and how many it has, if the word starts with a bank's name. */
static bool read_bank(const Target *target, Str *word, unsigned *first, unsigned *count) {
    *count = 256;
    if (str_consume(word, "v")) {
        *first = REG_VGPR0;
    } else if (str_consume(word, "s")) {
        *first = 0;
        *count = target->processor->sgprs;
    } else if (str_consume(word, "acc") || str_consume(word, "a")) {
        *first = REG_AGPR0;
    } else if (str_consume(word, "ttmp")) {
        *first = isa_family(target)->first_ttmp;
        *count = REG_M0 - *first;
    } else {
        return false;
    }
    return true;
}

static bool read_half(Str suffix, IsaOperand *operand) {
    operand->mods = str_is(suffix, ".h") ? MOD_HI : 0;
    return !suffix.length || (isa_is_vgpr(operand->reg) && (operand->mods || str_is(suffix, ".l")));
}

static bool read_numbered_register(Assembler *assembler, Str word, IsaOperand *operand) {
    const char *end = word.at + word.length;
    unsigned bank, count, first = 0, last;
    if (!read_bank(assembler->target, &word, &bank, &count))
        return false;
    if (!word.length && end < assembler->end && *end == '[') {
        assembler->at = end + 1;
        first = (unsigned)asm_number(assembler, 0, count - 1);
        last = asm_accept(assembler, ':')
                   ? (unsigned)asm_number(assembler, first, MIN(count - 1, first + 31))
                   : first;
        asm_expect(assembler, ']');
        word =
            assembler->at < assembler->end && *assembler->at == '.' ? asm_word(assembler) : STR("");
        end = assembler->at;
    } else {
        const char *digits = word.at;
        for (; word.length && asm_is_digit(word.at[0]) && first < 10000; word.at++, word.length--)
            first = first * 10 + (unsigned)(word.at[0] - '0');
        if (word.at == digits || (word.length && word.at[0] != '.'))
            return false;
        last = first;
    }
    *operand = (IsaOperand){(uint16_t)(bank + first), (uint8_t)(last - first + 1), 0};
    if (last >= count || !read_half(word, operand))
        asm_fail(assembler, "no such register");
    if (bank == 0 || bank == REG_VGPR0)
        assembler->next_free[bank != 0] = MAX(assembler->next_free[bank != 0], last + 1);
    assembler->at = end;
    return true;
}

static bool read_one_register(Assembler *assembler, IsaOperand *operand) {
    Str word = asm_peek_word(assembler);
    if (!word.length || asm_is_digit(word.at[0]))
        return false;
    if (read_numbered_register(assembler, word, operand))
        return true;
    const Name *name = isa_named(assembler->target, isa_register_names, word);
    if (name)
        *operand = (IsaOperand){name->value % REGISTER_PAIR,
                                (uint8_t)(1 + name->value / REGISTER_PAIR), 0};
    else if (str_is(word, "off"))
        *operand = (IsaOperand){REG_NONE, 0, 0};
    else
        return false;
    assembler->at += word.length;
    return true;
}

static IsaOperand expect_one_register(Assembler *assembler) {
    IsaOperand operand;
    if (!read_one_register(assembler, &operand))
        asm_fail(assembler, "expected a register");
    return operand;
}

/* [s0, s1] is s[0:1]. */
static bool read_register(Assembler *assembler, IsaOperand *operand) {
    if (!asm_accept(assembler, '['))
        return read_one_register(assembler, operand);
    *operand = expect_one_register(assembler);
    for (; asm_accept(assembler, ','); operand->dwords++) {
        IsaOperand next = expect_one_register(assembler);
        if (next.reg != operand->reg + operand->dwords || next.dwords != 1 || operand->dwords == 32)
            asm_fail(assembler, "the registers of a list must follow one another");
    }
    asm_expect(assembler, ']');
    return true;
}

static void set_literal(Parser *parser, uint32_t literal) {
    if (parser->deferred.count || (parser->has_literal && parser->inst.literal != literal))
        asm_fail(parser->assembler, "an instruction can have only one literal");
    parser->has_literal = true;
    parser->inst.literal = literal;
}

static bool takes_literal64(const Parser *parser, IsaType type) {
    return (type == ISA_F64 || type == ISA_B64) &&
           target_has(parser->assembler->target, FEATURE_LITERAL64);
}

/* It keeps all its bits until fit_literal64 knows the encoding. */
static unsigned set_literal64(Parser *parser, uint64_t bits) {
    if (parser->has_literal && parser->inst.mods.literal_high != bits >> 32)
        asm_fail(parser->assembler, "an instruction can have only one literal");
    set_literal(parser, (uint32_t)bits);
    parser->inst.mods.literal_high = (uint32_t)(bits >> 32);
    return REG_LITERAL64;
}

static void warn_of_lost_half(const Assembler *assembler) {
    if (!assembler->fragment)
        warn(assembler->context, "line %u: the low half of a double literal is lost",
             assembler->line);
}

/* Makes it a literal of 32 bits where that has the same value, or where only that fits. */
static void fit_literal64(Parser *parser) {
    IsaInst *inst = &parser->inst;
    const Target *target = parser->assembler->target;
    unsigned type = ISA_B64;
    if (!isa_has_source(inst, REG_LITERAL64))
        return;
    for (unsigned i = inst->def_count; i < isa_named_end(parser->info); i++) {
        if (inst->operands[i].reg == REG_LITERAL64)
            type = parser->info->slots[i].type;
        parser->is_literal64 |= parser->info->slots[i].accepts == ACCEPT_LITERAL;
    }
    uint64_t bits = isa_literal64(inst);
    bool fits = type == ISA_F64 ? !(uint32_t)bits : bits <= INT32_MAX;
    bool is_short =
        isa_encoding(target, inst) == ENC_SHORT && isa_form(target, inst->op)->format <= FMT_VOPC;
    if (is_short && (!fits || parser->is_literal64 || parser->deferred.count))
        return;
    if (type == ISA_B64 && !asm_fits((int64_t)bits, 32))
        asm_fail(parser->assembler, "the constant does not fit the operand");
    if (type == ISA_F64 && !fits)
        warn_of_lost_half(parser->assembler);
    inst->literal = (uint32_t)(type == ISA_F64 ? bits >> 32 : bits);
    inst->mods.literal_high = 0;
    for (unsigned i = inst->def_count; i < inst->operand_count; i++)
        if (inst->operands[i].reg == REG_LITERAL64)
            inst->operands[i].reg = REG_LITERAL;
}

/* In an integer operand, a float stands for its bits. */
static unsigned float_operand(Parser *parser, IsaType type, double value, bool is_forced) {
    const Target *target = parser->assembler->target;
    bool is_wide = type == ISA_F64 || type == ISA_B64;
    uint64_t bits = is_wide ? double_bits(value) : float_bits((float)value);
    unsigned reg = isa_inline_constant(target, bits, is_wide ? ISA_F64 : ISA_F32);
    if (type == ISA_F16 || type == ISA_PK_F16 || type == ISA_B16)
        bits = half_from_double(value);
    else if (type == ISA_BF16 || type == ISA_PK_BF16)
        bits = bfloat_from_double(value);
    if (reg < REG_INLINE_HALF || reg == REG_LITERAL)
        reg = isa_inline_constant(target, bits, type);
    if (reg != REG_LITERAL && !is_forced)
        return reg;
    if (type == ISA_B64)
        asm_fail(parser->assembler, "a float literal is not allowed in this operand");
    if (takes_literal64(parser, type))
        return set_literal64(parser, bits);
    if (is_wide && (uint32_t)bits)
        warn_of_lost_half(parser->assembler);
    set_literal(parser, (uint32_t)(is_wide ? bits >> 32 : bits));
    return REG_LITERAL;
}

/* In a double operand, an integer that is no inline constant stands for the upper half. */
static unsigned integer_operand(Parser *parser, IsaType type, int64_t value, bool is_forced) {
    const Target *target = parser->assembler->target;
    uint64_t bits = (uint64_t)value;
    bool is_wide = type == ISA_F64 || type == ISA_B64;
    unsigned reg = isa_inline_constant(target, bits, type);
    if (type == ISA_F64 && reg == REG_LITERAL && asm_fits(value, 32))
        reg = isa_inline_constant(target, bits << 32, type);
    if (is_wide && reg != REG_LITERAL && !is_forced)
        return reg;
    if (takes_literal64(parser, type)) {
        bool is_upper_half = type == ISA_F64 && asm_fits(value, 32) && !parser->is_literal64;
        return set_literal64(parser, is_upper_half ? bits << 32 : bits);
    }
    if (type == ISA_F64 && !(uint32_t)bits)
        value = (int64_t)(bits >> 32);
    if (!asm_fits(value, isa_is_half(type) ? 16 : 32))
        asm_fail(parser->assembler, "the constant does not fit the operand");
    if (reg != REG_LITERAL && !is_forced)
        return reg;
    set_literal(parser, isa_is_half(type) && type != ISA_B16 ? (uint16_t)value : (uint32_t)value);
    return REG_LITERAL;
}

static bool accept_call(Assembler *assembler, const char *name) {
    const char *start = assembler->at;
    if (asm_accept_word(assembler, name) && asm_accept(assembler, '('))
        return true;
    assembler->at = start;
    return false;
}

static unsigned read_constant(Parser *parser, const IsaSlot *slot, bool in_bars) {
    Assembler *assembler = parser->assembler;
    bool is_marked64 = accept_call(assembler, "lit64");
    bool is_marked = is_marked64 || accept_call(assembler, "lit");
    parser->is_literal64 |= is_marked64;
    bool is_forced =
        is_marked || (slot->accepts & (ACCEPT_LITERAL | ACCEPT_INLINE)) == ACCEPT_LITERAL;
    IsaType type = (IsaType)slot->type;
    const char *start = assembler->at;
    double sign = asm_accept(assembler, '-') ? -1 : 1, real;
    unsigned reg = REG_LITERAL;
    if (asm_accept_float(assembler, &real)) {
        reg = float_operand(parser, type, sign * real, is_forced);
    } else {
        assembler->at = start;
        Expression expression = asm_expression(assembler, in_bars);
        int64_t number;
        if (asm_is_absolute(assembler, expression, &number)) {
            if (is_marked && !is_marked64 && takes_literal64(parser, type) && asm_fits(number, 32))
                number = (uint32_t)number;
            reg = integer_operand(parser, type, number, is_forced);
        } else {
            if (parser->has_literal)
                asm_fail(assembler, "an instruction can have only one literal");
            set_literal(parser, 0);
            parser->deferred = asm_keep(assembler, expression);
            reg = takes_literal64(parser, type) ? REG_LITERAL64 : REG_LITERAL;
        }
    }
    if (is_marked)
        asm_expect(assembler, ')');
    return reg;
}

/* A minus is a modifier before a register or bars, and otherwise part of the number. */
static bool accept_minus(Assembler *assembler) {
    const char *start = assembler->at;
    IsaOperand ignored;
    if (!asm_accept(assembler, '-'))
        return false;
    const char *after = assembler->at;
    bool is_modifier = asm_peek(assembler) == '|' || accept_call(assembler, "abs") ||
                       read_register(assembler, &ignored);
    assembler->at = is_modifier ? after : start;
    return is_modifier;
}

static IsaOperand read_operand(Parser *parser, const IsaSlot *slot) {
    Assembler *assembler = parser->assembler;
    IsaOperand operand;
    if (read_register(assembler, &operand))
        return operand;
    bool extends = accept_call(assembler, "sext"), calls_neg = accept_call(assembler, "neg");
    bool negates = calls_neg || accept_minus(assembler);
    bool has_bars = asm_accept(assembler, '|'),
         calls_abs = !has_bars && accept_call(assembler, "abs");
    if (!read_register(assembler, &operand))
        operand =
            (IsaOperand){(uint16_t)read_constant(parser, slot, has_bars), MAX(slot->dwords, 1), 0};
    if (has_bars)
        asm_expect(assembler, '|');
    for (int open = extends + calls_neg + calls_abs; open; open--)
        asm_expect(assembler, ')');
    operand.mods |=
        (extends ? MOD_SEXT : 0) | (negates ? MOD_NEG : 0) | (has_bars || calls_abs ? MOD_ABS : 0);
    return operand;
}

static void read_immediate(Parser *parser) {
    Assembler *assembler = parser->assembler;
    Immediate kind = isa_immediate_kind(parser->inst.op);
    if (kind != IMMEDIATE_BRANCH) {
        parser->inst.mods.offset = asm_immediate(assembler, kind);
        return;
    }
    parser->deferred = asm_keep(assembler, asm_expression(assembler, false));
}

static void read_scalar_offset(Parser *parser) {
    Assembler *assembler = parser->assembler;
    IsaOperand *soffset = &parser->inst.operands[parser->inst.def_count + 1];
    Str word = asm_peek_word(assembler);
    if (!asm_peek(assembler) || str_is(word, "glc") || str_is(word, "dlc"))
        return;
    if (read_register(assembler, soffset))
        return;
    if (isa_family(assembler->target)->counts_dwords)
        parser->inst.mods.offset = (int32_t)(asm_number(assembler, 0, UINT32_MAX / 4) * 4);
    else
        parser->inst.mods.offset = (int32_t)asm_number(assembler, INT32_MIN, INT32_MAX);
}

static void read_addresses(Parser *parser) {
    Assembler *assembler = parser->assembler;
    IsaInst *inst = &parser->inst;
    bool is_list = asm_accept(assembler, '[');
    inst->operand_count--;
    do {
        if (inst->operand_count == ISA_MAX_OPERANDS)
            asm_fail(assembler, "too many addresses");
        inst->operands[inst->operand_count++] = expect_one_register(assembler);
    } while (is_list && asm_accept(assembler, ','));
    if (is_list)
        asm_expect(assembler, ']');
}

/* attr3.x */
static int32_t read_attribute(Assembler *assembler) {
    static const char channels[] = "xyzw";
    Str word = asm_peek_word(assembler);
    uint64_t number = 0;
    bool is_valid =
        str_consume(&word, "attr") && str_to_u64(str_split(&word, '.'), &number) && number < 64;
    const char *channel = is_valid && word.length == 1 ? strchr(channels, word.at[0]) : NULL;
    if (!channel)
        asm_fail(assembler, "expected an attribute, such as attr0.x");
    asm_word(assembler);
    return (int32_t)(number * 4) + (int32_t)(channel - channels);
}

static int32_t read_export_target(Assembler *assembler) {
    for (const Name *group = isa_export_groups; group->text[0]; group++) {
        Str word = asm_peek_word(assembler);
        uint64_t number = 0;
        if (group->generations >> assembler->target->generation & 1 &&
            str_consume(&word, group->text) &&
            (group->value / 256 ? str_to_u64(word, &number) && number < group->value / 256U
                                : !word.length)) {
            asm_word(assembler);
            return group->value % 256 + (int32_t)number;
        }
    }
    Str word = asm_word(assembler);
    uint64_t number;
    if (!str_consume(&word, "invalid_target_") || !str_to_u64(word, &number) || number >= 64)
        asm_fail(assembler, "expected an export target that %s has",
                 assembler->target->processor->name);
    return (int32_t)number;
}

static void read_optional_register(Assembler *assembler, IsaOperand *operand) {
    if (!read_register(assembler, operand) || operand->reg == REG_NULL)
        *operand = (IsaOperand){REG_NONE, 0, 0};
}

static void read_item(Parser *parser, unsigned index) {
    Assembler *assembler = parser->assembler;
    IsaMods *mods = &parser->inst.mods;
    if (index >= TEXT_OPTIONAL)
        read_optional_register(assembler, &parser->inst.operands[index - TEXT_OPTIONAL]);
    else if (index == TEXT_OFF)
        asm_word(assembler);
    else if (index == TEXT_IMMEDIATE)
        read_immediate(parser);
    else if (index == TEXT_PROBE)
        mods->raw = (uint32_t)asm_number(assembler, 0, 127);
    else if (index == TEXT_SCALAR_OFFSET)
        read_scalar_offset(parser);
    else if (index == TEXT_ADDRESSES)
        read_addresses(parser);
    else if (index == TEXT_OFFSET)
        mods->offset = (int32_t)asm_number(assembler, INT32_MIN, INT32_MAX);
    else if (index == TEXT_PARAMETER)
        mods->raw = asm_named_value(assembler, isa_interp_parameters);
    else
        mods->offset =
            index == TEXT_ATTRIBUTE ? read_attribute(assembler) : read_export_target(assembler);
}

/* What the rest of the statement tells before its operands are read. */
typedef struct Preview {
    unsigned commas;
    uint32_t flags;
} Preview;

static Preview preview(Assembler *assembler) {
    const char *start = assembler->at;
    Preview preview = {0};
    int depth = 0;
    for (char c; (c = asm_peek(assembler)) != 0;) {
        Str word = asm_word(assembler);
        bool returns = str_is(word, "glc") || str_is(word, "sc0") ||
                       str_is(word, "TH_ATOMIC_RETURN") || str_is(word, "TH_ATOMIC_RT_RETURN") ||
                       str_is(word, "TH_ATOMIC_NT_RETURN");
        preview.flags |= returns                 ? INST_GLC
                         : str_is(word, "lds")   ? INST_LDS
                         : str_is(word, "compr") ? INST_COMPRESSED
                                                 : 0;
        preview.commas += c == ',' && !depth;
        depth += (c == '(' || c == '[') - (c == ')' || c == ']');
        assembler->at += !word.length;
    }
    assembler->at = start;
    return preview;
}

/* Starts the instruction with VCC for its masks and "off" for the rest. Returns whether the text
 * leaves the masks out, as that of a short encoding may. */
static bool begin(Parser *parser, unsigned op) {
    const Target *target = parser->assembler->target;
    const IsaInfo *info = parser->info = isa_info(op);
    IsaInst *inst = &parser->inst;
    unsigned masks = 0;
    inst->op = (uint16_t)op;
    for (unsigned i = 0; i < info->operand_count; i++) {
        bool is_exec = info->flags & ISA_WRITES_EXEC && target_has(target, FEATURE_CMPX_EXEC_ONLY);
        inst->operands[i] = (IsaOperand){REG_NONE, 0, 0};
        if (info->slots[i].type == ISA_MASK) {
            inst->operands[i] =
                (IsaOperand){is_exec ? REG_EXEC : REG_VCC, (uint8_t)target_mask_dwords(target), 0};
            masks += !is_exec && i < isa_named_end(info);
        }
    }
    bool may_vary =
        masks || info->flags & ISA_OPTIONAL_RESULT || info->traits & TRAIT_LDS_FLAG || op == EXP;
    Preview ahead = may_vary ? preview(parser->assembler) : (Preview){0};
    inst->mods.flags = masks ? 0 : ahead.flags;
    inst->mods.format = info->format == FMT_TBUFFER;
    inst->def_count = !str_is(asm_peek_word(parser->assembler), "off");
    inst->def_count = isa_has_result(inst) ? info->def_count : 0;
    inst->operand_count = (uint8_t)(info->operand_count - info->def_count + inst->def_count);
    return masks && isa_form(target, op)->format <= FMT_VOPC &&
           ahead.commas + 1 + masks == isa_named_end(info);
}

static void read_operands(Parser *parser, bool omits_masks, unsigned limit) {
    Assembler *assembler = parser->assembler;
    IsaInst *inst = &parser->inst;
    uint8_t order[TEXT_MAX_OPERANDS];
    unsigned count = isa_text_order(assembler->target, inst, order);
    for (unsigned i = 0; i < MIN(count, limit); i++) {
        unsigned index = order[i];
        const IsaSlot *slot =
            index < TEXT_IMMEDIATE
                ? &parser->info->slots[index + parser->info->def_count - inst->def_count]
                : NULL;
        if (slot && slot->type == ISA_MASK && omits_masks)
            continue;
        if (slot && !asm_peek(assembler))
            asm_fail(assembler, "too few operands");
        if (slot && parser->info->format == FMT_TBUFFER && slot->accepts & ACCEPT_INLINE)
            asm_early_format(assembler, inst);
        if (slot)
            inst->operands[index] = read_operand(parser, slot);
        else
            read_item(parser, index);
        asm_accept(assembler, ',');
    }
}

static unsigned find_dual_op(Assembler *assembler, Str name) {
    bool is_dual = str_consume(&name, "v_dual");
    for (unsigned i = 0; is_dual && i < 2 * DUAL_OPCODES; i++) {
        unsigned op = isa_dual_op(i % DUAL_OPCODES, i >= DUAL_OPCODES);
        if (op && (str_equal(name, isa_dual_name(assembler->target, op)) ||
                   str_is(name, isa_info(op)->name + 1)))
            return op;
    }
    asm_fail(assembler, "expected a v_dual instruction");
}

/* Returns whether it names its mask, as only VOPD3 does. */
static bool read_dual_half(Parser *parser, Str name, IsaInst *half) {
    Assembler *assembler = parser->assembler;
    IsaInst *inst = &parser->inst;
    unsigned op = find_dual_op(assembler, name);
    begin(parser, op);
    read_operands(parser, true, isa_dual_text_operands(op, false));
    bool names_mask = op == V_CNDMASK_B32 && read_register(assembler, &inst->operands[3]);
    if (op == V_DOT2_F32_BF16)
        inst->operands[3] = inst->operands[0];
    if (op == V_BITOP3_B32) {
        inst->operands[3] = (IsaOperand){REG_INLINE_ZERO, 1, 0};
        if (asm_accept_word(assembler, "bitop3")) {
            asm_expect(assembler, ':');
            inst->mods.raw = (uint32_t)asm_number(assembler, 0, UINT8_MAX);
        }
    }
    isa_fill_repeats(inst);
    *half = *inst;
    return names_mask;
}

/* The text does not say which of the two encodings it is: the short one, if that fits. */
static void read_dual(Parser *parser, Str mnemonic) {
    Assembler *assembler = parser->assembler;
    IsaInst x, y;
    bool names_mask = read_dual_half(parser, mnemonic, &x);
    asm_expect(assembler, ':');
    asm_expect(assembler, ':');
    names_mask |= read_dual_half(parser, asm_word(assembler), &y);
    isa_join_dual(&x, &y, &parser->inst);
    parser->inst.mods.dual.is_long =
        names_mask || (target_has(assembler->target, FEATURE_LONG_VOPD) && !parser->has_literal &&
                       isa_check_encoding(assembler->target, &parser->inst));
}

static Str in_lower_case(Arena *arena, Str word) {
    if (word.at[0] >= 'a')
        return word;
    char *copy = NEW_RAW(arena, char, word.length);
    for (size_t i = 0; i < word.length; i++)
        copy[i] = (char)(word.at[i] >= 'A' && word.at[i] <= 'Z' ? word.at[i] | 32 : word.at[i]);
    return (Str){copy, word.length};
}

static void read_single(Parser *parser, Str mnemonic) {
    Assembler *assembler = parser->assembler;
    IsaInst *inst = &parser->inst;
    const char *operands = assembler->at;
    Str name = in_lower_case(assembler->arena, mnemonic);
    inst->mods.encoding = (uint8_t)read_suffix(&name);
    assembler->at = mnemonic.at;
    unsigned op = find_op(assembler, name);
    assembler->at = operands;
    read_operands(parser, begin(parser, op), TEXT_MAX_OPERANDS);
    asm_modifiers(assembler, inst);
    fit_literal64(parser);
}

/* A symbol's place in the code is where its bits will go. */
static void emit(Parser *parser) {
    Assembler *assembler = parser->assembler;
    uint32_t words[ISA_MAX_DWORDS];
    unsigned count = isa_encode(assembler->target, &parser->inst, words);
    Buffer *out = asm_output(assembler, sizeof words);
    unsigned last = isa_has_source(&parser->inst, REG_LITERAL64) ? 2 : 1;
    for (unsigned i = 0; i < count; i++) {
        if (parser->deferred.count && i + last == count)
            asm_add_fixup(assembler, parser->has_literal ? FIXUP_LITERAL : FIXUP_BRANCH,
                          parser->has_literal ? 4 * last : 2, parser->deferred);
        buffer_little_endian(out, words[i], 4);
    }
    if (assembler->section == assembler->fragment)
        vec_push(assembler->arena, &assembler->insts, parser->inst);
}

void asm_instruction(Assembler *assembler, Str mnemonic) {
    Parser parser = {.assembler = assembler};
    if (target_has(assembler->target, FEATURE_VLIW))
        asm_fail(assembler, "assembly for the r600 architecture is not supported");
    if (str_starts_with(mnemonic, "v_dual_"))
        read_dual(&parser, mnemonic);
    else
        read_single(&parser, mnemonic);
    asm_expect_end(assembler);
    const char *problem = isa_check_encoding(assembler->target, &parser.inst);
    if (problem) {
        assembler->at = mnemonic.at;
        asm_fail(assembler, "%s", problem);
    }
    emit(&parser);
}
