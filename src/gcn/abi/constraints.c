/* Lowers an inline assembly statement: reads its constraints, turns constants and symbols into
 * text, and leaves as arguments only what goes into registers.
 */
#include <ctype.h>

#include "gcn/abi/lower.h"

typedef struct Statement {
    Lowering *lowering;
    Function *function;
    Inst *inst;
    Builder builder;
    VEC(AsmOperand) operands;
    InstVec args;
    VEC(const Type *) types, results; /* of the outputs, and of their registers */
    InstVec destinations; /* of each result: its address, or NULL if the statement gives it */
    RegSet *clobbers;
    uint32_t next_arg, next_field;
} Statement;

static const struct {
    char name[16];
    uint16_t reg, dwords;
} special_registers[] = {
    {"vcc", REG_VCC, 2},
    {"vcc_lo", REG_VCC, 1},
    {"vcc_hi", REG_VCC + 1, 1},
    {"exec", REG_EXEC, 2},
    {"exec_lo", REG_EXEC, 1},
    {"exec_hi", REG_EXEC + 1, 1},
    {"m0", REG_M0, 1},
    {"scc", REG_SCC, 1},
    {"flat_scratch", REG_FLAT_SCRATCH, 2},
    {"flat_scratch_lo", REG_FLAT_SCRATCH, 1},
    {"flat_scratch_hi", REG_FLAT_SCRATCH + 1, 1},
};

static unsigned special_register(const Target *target, size_t index) {
    unsigned reg = special_registers[index].reg;
    return reg / 2 == REG_FLAT_SCRATCH / 2 ? abi_flat_scratch_register(target) + reg % 2 : reg;
}

Str abi_special_register_name(const Target *target, unsigned reg, unsigned dwords) {
    for (size_t i = 0; reg >= target->processor->sgprs && i < COUNT_OF(special_registers); i++)
        if (special_register(target, i) == reg && special_registers[i].dwords == dwords)
            return str_of(special_registers[i].name);
    return (Str){0};
}

static _Noreturn void bad_constraint(const Statement *statement, Str code, const char *why) {
    ir_fail(statement->function, statement->inst, "the inline assembly constraint '%.*s' %s",
            STR_ARG(code), why);
}

/* "v7", "s[2:5]", "a0", "vcc" and so on, in either case. */
static bool parse_register(const Target *target, Str name, AsmOperand *operand) {
    char lower[24];
    if (!name.length || name.length > sizeof lower)
        return false;
    for (size_t i = 0; i < name.length; i++)
        lower[i] = (char)tolower((unsigned char)name.at[i]);
    name.at = lower;
    for (size_t i = 0; i < COUNT_OF(special_registers); i++) {
        if (str_is(name, special_registers[i].name)) {
            operand->reg = (uint16_t)special_register(target, i);
            operand->dwords = special_registers[i].dwords;
            return true;
        }
    }
    unsigned base = str_consume(&name, "v") ? REG_VGPR0 : str_consume(&name, "a") ? REG_AGPR0 : 0;
    if (!base && !str_consume(&name, "s"))
        return false;
    str_consume(&name, "gpr");
    bool is_range = str_consume(&name, "[");
    uint64_t first, last;
    if (!str_to_u64(str_split(&name, ':'), &first))
        return false;
    last = first;
    if (is_range && !str_to_u64(str_split(&name, ']'), &last))
        return false;
    if (last < first || last >= (base ? 256U : target->processor->sgprs))
        return false;
    operand->reg = (uint16_t)(base + first);
    operand->dwords = is_range ? (uint16_t)(last - first + 1) : 0;
    return true;
}

static Str between_braces(Str code) {
    str_split(&code, '{');
    return str_split(&code, '}');
}

/* The text may refer to a clobbered register. Names such as "memory" say nothing new. */
static void add_clobber(Statement *statement, Str code) {
    const Target *target = statement->lowering->target;
    AsmOperand named = {.tie = -1};
    if (!parse_register(target, between_braces(code), &named))
        return;
    named.dwords = MAX(named.dwords, 1);
    vec_push(statement->function->arena, &statement->operands, named);
    if ((named.reg >= REG_AGPR0 && !target_has(target, FEATURE_AGPRS)) ||
        !abi_is_allocatable(target, named.reg))
        return;
    for (unsigned i = 0; i < named.dwords; i++)
        bitset_add(statement->clobbers->words, named.reg + i);
}

/* ---- Constants ---- */

static bool is_inline_integer(int64_t value) {
    return value >= -16 && value <= 64;
}

static bool is_inline(const Target *target, uint64_t bits, const Type *type) {
    const Type *scalar = type_scalar(type);
    IsaType slot = scalar->bits == 64            ? ISA_F64
                   : scalar->bits != 16          ? ISA_F32
                   : scalar->kind == KIND_HALF   ? ISA_F16
                   : scalar->kind == KIND_BFLOAT ? ISA_BF16
                                                 : ISA_B16;
    return isa_inline_constant(target, bits, slot) != REG_LITERAL;
}

static bool constant_fits(const Target *target, Str letters, uint64_t bits, const Type *type) {
    int64_t value = sign_extend(bits, type_scalar(type)->bits);
    if (str_is(letters, "DA"))
        return is_inline(target, (uint32_t)value, &type_i32) &&
               is_inline(target, (uint64_t)value >> 32, &type_i32);
    switch (letters.at[0]) {
    case 'I':
        return is_inline_integer(value);
    case 'J':
        return value == (int16_t)value;
    case 'A':
        return is_inline_integer(value) || is_inline(target, bits, type);
    case 'B':
        return value == (int32_t)value;
    case 'C':
        return bits <= UINT32_MAX || is_inline_integer(value);
    default:
        return str_is(letters, "DB") || strchr("inX", letters.at[0]);
    }
}

/* A scalar, or two equal halves. */
static bool constant_bits(const Inst *value, uint64_t *bits) {
    bool is_pair =
        value->type->kind == KIND_VECTOR && value->type->count == 2 && value->type->bits == 32;
    if (is_pair && value->op == OP_AGGREGATE && ir_arg(value, 0) == ir_arg(value, 1))
        value = ir_arg(value, 0);
    *bits = value->op == OP_CONST ? value->imm : 0;
    return (value->op == OP_CONST && value->type->bits <= 64) || (is_pair && value->op == OP_ZERO);
}

static bool as_text(Statement *statement, Str letters, Inst *value, AsmOperand *operand) {
    uint64_t bits;
    if (constant_bits(value, &bits)) {
        if (!constant_fits(statement->lowering->target, letters, bits, value->type))
            return false;
        unsigned width = type_scalar(value->type)->bits;
        int64_t extended = width == 1 ? (int64_t)bits : sign_extend(bits, width);
        operand->value = is_inline_integer(extended) || islower((unsigned char)letters.at[0])
                             ? extended
                             : (int64_t)bits;
        return true;
    }
    if (value->op != OP_GLOBAL || !strchr("iX", letters.at[0]) || abi_in_data_share(value->global))
        return false;
    operand->symbol = value->global;
    return true;
}

/* ---- Registers ---- */

static void check_register(Statement *statement, Str code, const Type *type, AsmOperand *operand) {
    const Target *target = statement->lowering->target;
    bool is_mask = type->bits == 1 && operand->bank == BANK_SGPR && operand->reg != REG_SCC;
    unsigned dwords = is_mask ? target_mask_dwords(target) : (type->bits + 31) / 32;
    if (!dwords || dwords > 32)
        bad_constraint(statement, code, "has an operand that fits no register");
    if (operand->bank == BANK_AGPR && !target_has(target, FEATURE_AGPRS))
        bad_constraint(statement, code, "needs AGPRs, which this processor lacks");
    if (operand->reg == REG_VCC)
        operand->dwords = 0;
    if (operand->dwords && operand->dwords != dwords && !is_mask)
        bad_constraint(statement, code, "does not have the size of its operand");
    unsigned align = operand->bank == BANK_SGPR                  ? (dwords > 2 ? 4 : dwords)
                     : target_has(target, FEATURE_ALIGNED_VGPRS) ? MIN(dwords, 2)
                                                                 : 1;
    if (operand->reg != REG_NONE && operand->reg % align)
        bad_constraint(statement, code, "names a misaligned register");
    if (operand->reg != REG_NONE && abi_is_allocatable(target, operand->reg) &&
        (!abi_is_allocatable(target, operand->reg + dwords - 1) ||
         abi_bank_of(operand->reg + dwords - 1) != operand->bank))
        bad_constraint(statement, code, "goes beyond the last register");
    operand->dwords = (uint16_t)dwords;
    operand->is_register = true;
    if (type->bits == 16 && operand->bank == BANK_VGPR && operand->reg == REG_NONE &&
        target_has(target, FEATURE_TRUE16))
        operand->half = 'l';
    operand->is_boolean = type->bits == 1;
}

static void tie_to_output(Statement *statement, Str code, uint64_t number, AsmOperand *operand) {
    if (operand->is_output || number >= statement->operands.count ||
        !statement->operands.at[number].is_output)
        bad_constraint(statement, code, "names no output");
    const AsmOperand *output = &statement->operands.at[number];
    operand->bank = output->bank;
    operand->reg = output->reg;
    operand->dwords = output->dwords;
    operand->half = output->half;
    operand->tie = (int32_t)output->place;
}

static void choose_named(Statement *statement, Str code, const Type *type, AsmOperand *operand) {
    const Target *target = statement->lowering->target;
    Str half = between_braces(code);
    bool is_known = parse_register(target, str_split(&half, '.'), operand);
    operand->bank = (uint8_t)abi_bank_of(operand->reg);
    operand->half = half.length ? half.at[0] : 0;
    if (!is_known || (half.length && (operand->bank != BANK_VGPR || type->bits != 16 ||
                                      !(str_is(half, "l") || str_is(half, "h")))))
        bad_constraint(statement, code, "names no register");
    /* No instruction can name an AGPR that does not exist, so any register will hold the value. */
    if (operand->bank == BANK_AGPR && !target_has(target, FEATURE_AGPRS)) {
        operand->bank = BANK_VGPR;
        operand->reg = REG_NONE;
    }
}

/* Of several letters, one that takes the constant is best, and then the first bank. */
static void choose(Statement *statement, Str code, Inst *value, const Type *type,
                   AsmOperand *operand) {
    uint64_t number;
    if (str_to_u64(code, &number)) {
        tie_to_output(statement, code, number, operand);
    } else if (str_starts_with(code, "{")) {
        choose_named(statement, code, type, operand);
    } else {
        operand->bank = BANK_COUNT;
        for (Str rest = code; rest.length;) {
            size_t length = str_consume(&rest, "^") || rest.at[0] == 'D' ? 2 : 1;
            Str letters = {rest.at, MIN(length, rest.length)};
            rest = (Str){rest.at + letters.length, rest.length - letters.length};
            if (value && letters.length && as_text(statement, letters, value, operand))
                return;
            if (operand->bank == BANK_COUNT && (str_is(letters, "s") || str_is(letters, "r")))
                operand->bank = BANK_SGPR;
            else if (operand->bank == BANK_COUNT && str_is(letters, "a"))
                operand->bank = BANK_AGPR;
            else if (operand->bank == BANK_COUNT &&
                     (str_is(letters, "v") || str_is(letters, "VA") || str_is(letters, "X")))
                operand->bank = BANK_VGPR;
        }
        if (operand->bank == BANK_COUNT)
            bad_constraint(statement, code, "is unknown, or does not take this operand");
    }
    check_register(statement, code, type, operand);
}

/* ---- The statement ---- */

static Inst *next_argument(Statement *statement, Str code) {
    if (statement->next_arg == statement->inst->arg_count)
        bad_constraint(statement, code, "has no argument");
    return ir_arg(statement->inst, statement->next_arg++);
}

static const Type *pointee_of_last(Statement *statement, Str code) {
    uint32_t index = statement->next_arg - 1;
    const Type *type = statement->inst->call->params[index].pointee;
    if (!type || ir_arg(statement->inst, index)->type->kind != KIND_POINTER)
        bad_constraint(statement, code, "needs a pointer with an elementtype");
    return type;
}

static const Type *next_field(Statement *statement, Str code) {
    const Type *type = statement->inst->type;
    uint32_t index = statement->next_field++;
    if (type->kind == KIND_STRUCT ? index >= type->count : index || type->kind == KIND_VOID)
        bad_constraint(statement, code, "has no result");
    return type->kind == KIND_STRUCT ? type->fields[index] : type;
}

static Inst *in_high_half(Builder *builder, Inst *value) {
    value = build_unary(builder, OP_BITCAST, &type_i16, value);
    return build_binary_const(builder, OP_SHL, build_unary(builder, OP_ZEXT, &type_i32, value), 16);
}

/* An input whose registers are part of an earlier input's takes its place in that value. */
static bool put_into_earlier(Statement *statement, const AsmOperand *operand, Inst *value) {
    for (uint32_t i = 0; operand->reg != REG_NONE && i < statement->operands.count; i++) {
        const AsmOperand *other = &statement->operands.at[i];
        if (!other->is_register || other->is_output || other->reg > operand->reg ||
            other->reg + other->dwords < operand->reg + operand->dwords)
            continue;
        Inst **whole = &statement->args.at[other->place];
        InstVec parts = {0}, inner = {0};
        abi_split(&statement->builder, *whole, ATTR_ZERO_EXT, &parts);
        abi_split(&statement->builder, value, ATTR_ZERO_EXT, &inner);
        if (parts.count != other->dwords || inner.count != operand->dwords || operand->tie >= 0 ||
            operand->half || other->half)
            ir_fail(statement->function, statement->inst,
                    "two inputs of the inline assembly are in the same register");
        for (uint32_t j = 0; j < inner.count; j++)
            parts.at[operand->reg - other->reg + j] = inner.at[j];
        *whole = abi_join(&statement->builder, (*whole)->type, parts.at);
        return true;
    }
    return false;
}

static void add_operand(Statement *statement, Str code) {
    Arena *scratch = statement->function->scratch;
    AsmOperand operand = {.reg = REG_NONE, .tie = -1, .is_output = str_consume(&code, "=")};
    bool is_indirect = str_consume(&code, "*");
    operand.is_early = str_consume(&code, "&");
    is_indirect |= str_consume(&code, "*");
    str_consume(&code, "%");
    code = str_split(&code, '|');
    Inst *value = !operand.is_output || is_indirect ? next_argument(statement, code) : NULL;
    const Type *type = is_indirect ? pointee_of_last(statement, code)
                       : value     ? value->type
                                   : next_field(statement, code);
    choose(statement, code, is_indirect ? NULL : value, type, &operand);
    if (operand.is_output) {
        operand.place = statement->results.count;
        vec_push(scratch, &statement->types, type);
        vec_push(scratch, &statement->results, operand.half == 'h' ? &type_i32 : type);
        vec_push(scratch, &statement->destinations, value);
    } else if (operand.is_register) {
        if (is_indirect)
            value = abi_load_memory(&statement->builder, type, value, 0, type->align);
        if (operand.half == 'h')
            value = in_high_half(&statement->builder, value);
        operand.place = statement->args.count;
        operand.is_register = !put_into_earlier(statement, &operand, value);
        if (operand.is_register)
            vec_push(scratch, &statement->args, value);
    }
    vec_push(statement->function->arena, &statement->operands, operand);
}

/* What arrives in SGPRs is the same for all lanes, and the rest of the compiler may know it. */
static Inst *result_value(Statement *statement, const AbiCall *abi, Inst *lowered, uint32_t index) {
    Inst *value = build_extract_value(&statement->builder, lowered, index);
    const AsmOperand *output = abi_asm_output(abi, index);
    if (output->half == 'h')
        return abi_from_dwords(&statement->builder, statement->types.at[index], &value, 1, 16);
    if (output->bank != BANK_SGPR || output->is_boolean)
        return value;
    return build_unary(&statement->builder, OP_READFIRSTLANE, value->type, value);
}

static void replace_results(Statement *statement, const AbiCall *abi, Inst *lowered) {
    Inst *inst = statement->inst;
    InstVec fields = {0};
    for (uint32_t i = 0; i < statement->results.count; i++) {
        Inst *value = result_value(statement, abi, lowered, i);
        Inst *address = statement->destinations.at[i];
        if (address)
            abi_store_memory(&statement->builder, value, address, 0, value->type->align);
        else
            vec_push(statement->function->scratch, &fields, value);
    }
    const Type *type = inst->type;
    if (fields.count != (type->kind == KIND_STRUCT ? type->count : type->kind != KIND_VOID))
        ir_fail(statement->function, inst, "the inline assembly has results without constraints");
    if (type->kind == KIND_STRUCT)
        ir_replace(inst,
                   abi_build(&statement->builder, OP_AGGREGATE, type, 0, fields.count, fields.at));
    else if (fields.count)
        ir_replace(inst, fields.at[0]);
    else
        ir_remove(inst);
}

void abi_lower_asm_statement(Lowering *lowering, Inst *inst) {
    Function *function = lowering->function;
    Statement statement = {.lowering = lowering,
                           .function = function,
                           .inst = inst,
                           .builder = builder_before(function, inst),
                           .clobbers = NEW(function->arena, RegSet)};
    for (Str rest = inst->call->constraints; rest.length;) {
        Str code = str_split(&rest, ',');
        if (str_starts_with(code, "~"))
            add_clobber(&statement, code);
        else
            add_operand(&statement, code);
    }
    AbiCall abi = {.result_count = statement.results.count,
                   .operands = statement.operands.at,
                   .operand_count = statement.operands.count,
                   .clobbers = statement.clobbers};
    const Type *type = abi.result_count ? type_struct(lowering->types, statement.results.at,
                                                      abi.result_count, false)
                                        : &type_void;
    Inst *first = inst->prev;
    Inst *lowered = abi_rebuild_call(&statement.builder, inst, &abi, type, &statement.args);
    Inst *after = inst->next;
    replace_results(&statement, &abi, lowered);
    for (Inst *added = first ? first->next : after->block->first; added != after;
         added = added->next)
        abi_lower_globals(lowering, added);
}
