/* Inline assembly in the machine IR: its operands before register allocation, its text after. */
#include <ctype.h>

#include "gcn/abi/state.h"
#include "object/asm.h"

const AsmOperand *abi_asm_output(const AbiCall *statement, uint32_t result) {
    const AsmOperand *operand = statement->operands;
    while (!operand->is_output || operand->place != result)
        operand++;
    return operand;
}

/* Directives, labels and symbols may concern the rest of the module. A false alarm costs time only.
 */
bool abi_asm_is_self_contained(const Inst *statement) {
    Str text = statement->call->text;
    bool in_first_word = true, has_word = false;
    for (size_t i = 0; i < text.length; i++) {
        char c = text.at[i];
        if (c == '@' || c == '=' || (in_first_word && (c == '.' || c == ':')))
            return false;
        if (c == ';')
            while (i + 1 < text.length && text.at[i + 1] != '\n')
                i++;
        if (c == '\n') {
            in_first_word = true;
            has_word = false;
        } else if (isspace((unsigned char)c)) {
            in_first_word &= !has_word;
        } else {
            has_word = true;
        }
    }
    for (uint32_t i = 0; i < statement->arg_count; i++)
        if (ir_arg(statement, i)->op == OP_GLOBAL)
            return false;
    return true;
}

/* ---- Selection ---- */

/* Such a register is set just before the statement, or read just after it. */
static bool is_unallocated(const MFunction *function, const AsmOperand *operand) {
    for (unsigned i = 0; operand->reg != REG_NONE && i < operand->dwords; i++)
        if (!abi_is_allocatable(function->target, operand->reg + i) ||
            bitset_has(function->reserved.words, operand->reg + i))
            return true;
    return false;
}

static MOperand constant(const MBuilder *builder, int32_t value, unsigned dwords) {
    return operand_const(builder->function->target, value, dwords);
}

static MOperand source_value(MBuilder *builder, const AsmOperand *operand, MOperand value) {
    if (value.kind == OPERAND_UNDEF)
        return mir_copy(builder, operand->bank, operand_undef(operand->dwords));
    if (operand->is_boolean && operand->bank != BANK_SGPR) {
        MOperand mask = abi_copy_to_bank(builder, BANK_SGPR, value);
        value = mir_new_temp(builder->function, BANK_VGPR, 1);
        MIR_EMIT(builder, V_CNDMASK_B32, 1, value, constant(builder, 0, 1), constant(builder, 1, 1),
                 mask);
    }
    return abi_copy_to_bank(builder, operand->bank, value);
}

static void glue(MInst *inst, bool is_glued) {
    inst->flags |= MINST_ORDERED | (is_glued ? MINST_GLUED : 0);
}

static void set_unallocated(MBuilder *builder, const AsmOperand *operand, MOperand value,
                            bool is_glued) {
    if (operand->reg == REG_SCC) {
        glue(MIR_EMIT(builder, S_CMP_LG_U32, 0,
                      operand_slice(builder->function->target, value, 0, 1),
                      constant(builder, 0, 1)),
             is_glued);
        return;
    }
    for (unsigned i = 0; i < operand->dwords; i++)
        glue(MIR_EMIT(builder, S_MOV_B32, 1, operand_reg(operand->reg + i, 1),
                      operand_slice(builder->function->target, value, i, 1)),
             is_glued || i);
}

static MOperand read_unallocated(MBuilder *builder, const AsmOperand *operand) {
    MFunction *function = builder->function;
    MOperand value = operand->is_boolean ? mir_new_mask(function)
                                         : mir_new_temp(function, BANK_SGPR, operand->dwords);
    if (operand->reg == REG_SCC)
        glue(MIR_EMIT(builder, value.dwords == 2 ? S_CSELECT_B64 : S_CSELECT_B32, 1, value,
                      constant(builder, operand->is_boolean ? -1 : 1, value.dwords),
                      constant(builder, 0, value.dwords)),
             true);
    else
        glue(MIR_EMIT(builder,
                      value.dwords > 2    ? M_COPY
                      : value.dwords == 2 ? S_MOV_B64
                                          : S_MOV_B32,
                      1, value, operand_reg(operand->reg, value.dwords)),
             true);
    return value;
}

static MOperand constrained(MFunction *function, const AsmOperand *operand, MOperand value) {
    if (operand->tie >= 0) {
        value.flags |= OPERAND_TIED;
        value.tie = (uint8_t)operand->tie;
    }
    if (operand->is_early)
        value.flags |= OPERAND_EARLY_CLOBBER;
    if (operand->reg == REG_NONE)
        return value;
    abi_require_register(function, operand->reg, operand->dwords);
    return operand_fixed(value, operand->reg);
}

static MOperand result_value(MBuilder *builder, const AsmOperand *operand, MOperand value) {
    if (!operand->is_boolean || operand->bank == BANK_SGPR)
        return value;
    MOperand bit = mir_new_temp(builder->function, BANK_VGPR, 1);
    MOperand mask = mir_new_mask(builder->function);
    MIR_EMIT(builder, V_AND_B32, 1, bit, constant(builder, 1, 1),
             mir_copy(builder, BANK_VGPR, value));
    MIR_EMIT(builder, V_CMP_NE_U32, 1, mask, constant(builder, 0, 1), bit);
    return mask;
}

static const MCall *describe_statement(MFunction *function, const Inst *inst) {
    MCall *call = NEW(function->arena, MCall);
    call->info = inst->call;
    const AbiCall *abi = inst->call->abi;
    call->clobbers = *abi->clobbers;
    for (const AsmOperand *at = abi->operands; at != abi->operands + abi->operand_count; at++)
        for (unsigned i = 0; at->is_register && i < at->dwords && is_unallocated(function, at); i++)
            if (abi_is_allocatable(function->target, at->reg + i))
                bitset_add(call->clobbers.words, at->reg + i);
    for (unsigned i = 0; i < REG_SET_WORDS; i++)
        call->clobbers.words[i] &= ~function->reserved.words[i];
    return call;
}

void abi_select_asm(MBuilder *builder, const Inst *inst, const MOperand *args, MOperand *results) {
    MFunction *function = builder->function;
    const AbiCall *abi = inst->call->abi;
    uint32_t defs = abi->result_count, count = defs + inst->arg_count;
    if (defs > UINT8_MAX)
        ir_fail(function->function, inst, "the inline assembly has more than 255 results");
    MOperand *operands = NEW_RAW(function->scratch, MOperand, count);
    const AsmOperand *end = abi->operands + abi->operand_count;
    for (const AsmOperand *at = abi->operands; at != end; at++) {
        if (at->is_output && !is_unallocated(function, at))
            results[at->place] = at->is_boolean && at->bank == BANK_SGPR
                                     ? mir_new_mask(function)
                                     : mir_new_temp(function, at->bank, at->dwords);
        else if (at->is_register && !at->is_output)
            operands[defs + at->place] = source_value(builder, at, args[at->place]);
    }
    bool is_glued = false;
    for (const AsmOperand *at = abi->operands; at != end; at++) {
        MOperand *operand = &operands[at->place + (at->is_output ? 0 : defs)];
        if (at->is_register && !is_unallocated(function, at)) {
            *operand = constrained(function, at, at->is_output ? results[at->place] : *operand);
        } else if (at->is_register) {
            if (!at->is_output)
                set_unallocated(builder, at, *operand, is_glued);
            is_glued |= !at->is_output;
            *operand = operand_reg(at->reg, at->dwords);
        }
    }
    MInst *statement = mir_emit(builder, M_ASM, defs, count, operands);
    statement->call = describe_statement(function, inst);
    statement->flags |= is_glued ? MINST_GLUED : 0;
    for (const AsmOperand *at = abi->operands; at != end; at++)
        if (at->is_output && is_unallocated(function, at))
            results[at->place] = read_unallocated(builder, at);
    for (const AsmOperand *at = abi->operands; at != end; at++)
        if (at->is_output)
            results[at->place] = result_value(builder, at, results[at->place]);
}

/* ---- The text ---- */

typedef struct Expansion {
    MFunction *function;
    const MInst *inst;
    Buffer text;
    uint32_t serial;
    struct Fragment *fragment;
} Expansion;

static _Noreturn void bad_reference(const Expansion *expansion, Str reference) {
    ir_fail_at(expansion->function->function, expansion->inst->location,
               "'$%.*s' is no operand of the inline assembly", STR_ARG(reference));
}

static void print_register(Buffer *out, const Target *target, unsigned reg, unsigned dwords) {
    Str special = abi_special_register_name(target, reg, dwords);
    Bank bank = abi_bank_of(reg);
    unsigned number = reg - abi_bank_base(bank);
    if (special.length)
        buffer_str(out, special);
    else if (dwords == 1)
        buffer_printf(out, "%c%u", "sva"[bank], number);
    else
        buffer_printf(out, "%c[%u:%u]", "sva"[bank], number, number + dwords - 1);
}

static void print_operand(Expansion *expansion, const AsmOperand *operand, Str modifier) {
    const Target *target = expansion->function->target;
    const MInst *inst = expansion->inst;
    Buffer *out = &expansion->text;
    if (operand->is_register) {
        MOperand value =
            inst->operands[operand->place + (operand->is_output ? 0 : inst->def_count)];
        print_register(out, target, value.reg, value.dwords);
        if (operand->half)
            buffer_printf(out, ".%c", operand->half);
    } else if (operand->reg != REG_NONE) {
        print_register(out, target, operand->reg, operand->dwords);
    } else if (operand->symbol) {
        emit_symbol_reference(expansion->function->function->module, operand->symbol, out);
    } else if (str_is(modifier, "n")) {
        buffer_decimal(out, (int64_t)-(uint64_t)operand->value);
    } else if (str_is(modifier, "c") || (operand->value >= -16 && operand->value <= 64)) {
        buffer_decimal(out, operand->value);
    } else {
        buffer_printf(out, "0x%llx", (unsigned long long)operand->value);
    }
}

/* "3", "3:c" or ":uid" */
static void expand_reference(Expansion *expansion, Str reference) {
    const AbiCall *abi = expansion->inst->call->info->abi;
    Str modifier = reference;
    uint64_t number;
    if (str_is(reference, ":uid"))
        buffer_decimal(&expansion->text, expansion->serial);
    else if (str_is(reference, ":comment"))
        buffer_char(&expansion->text, ';');
    else if (str_is(reference, ":private"))
        buffer_text(&expansion->text, ".L");
    else if (str_to_u64(str_split(&modifier, ':'), &number) && number < abi->operand_count &&
             (!modifier.length || (modifier.length == 1 && strchr("cnr", modifier.at[0]))))
        print_operand(expansion, &abi->operands[number], modifier);
    else
        bad_reference(expansion, reference);
}

/* Of the dialects in "$( a $| b $)", the first is taken. */
static void expand_text(Expansion *expansion, Str rest) {
    size_t kept = SIZE_MAX;
    while (rest.length) {
        Str plain = str_split(&rest, '$');
        buffer_str(&expansion->text, plain);
        size_t digits = 0;
        while (digits < rest.length && isdigit((unsigned char)rest.at[digits]))
            digits++;
        if (digits) {
            expand_reference(expansion, (Str){rest.at, digits});
            rest = (Str){rest.at + digits, rest.length - digits};
        } else if (str_consume(&rest, "{")) {
            expand_reference(expansion, str_split(&rest, '}'));
        } else if (str_consume(&rest, "$")) {
            buffer_char(&expansion->text, '$');
        } else if (str_consume(&rest, "|")) {
            kept = MIN(kept, expansion->text.length);
        } else if (str_consume(&rest, ")")) {
            expansion->text.length = MIN(kept, expansion->text.length);
            kept = SIZE_MAX;
        } else if (!str_consume(&rest, "(") && rest.length) {
            bad_reference(expansion, (Str){rest.at, 1});
        }
    }
}

static void assemble(Context *context, void *argument) {
    (void)context;
    Expansion *expansion = argument;
    MFunction *function = expansion->function;
    const Buffer *definitions = &function->function->module->abi->asm_definitions;
    expansion->fragment =
        asm_fragment(function->arena, function->target, (Str){definitions->at, definitions->length},
                     (Str){expansion->text.at, expansion->text.length});
}

/* Later statements are assembled after each one that defines a macro or assigns a symbol. */
static void remember_definitions(Abi *abi, Str text) {
    static const char marks[][8] = {"=", ".set", ".equ", ".macro", ".purgem"};
    bool defines = false;
    for (Str rest = text; rest.length && !defines; rest.at++, rest.length--)
        for (size_t i = 0; i < COUNT_OF(marks); i++)
            defines |= str_starts_with(rest, marks[i]);
    if (defines) {
        buffer_char(&abi->asm_definitions, '\n');
        buffer_str(&abi->asm_definitions, text);
    }
}

void abi_lower_asm(MFunction *function, const MInst *inst, CodeVec *code) {
    Abi *abi = function->function->module->abi;
    Expansion expansion = {function, inst, .text.arena = function->arena,
                           .serial = abi->asm_statements++};
    expand_text(&expansion, inst->call->info->text);
    if (!context_try(function->context, assemble, &expansion))
        ir_fail_at(function->function, inst->location, "this inline assembly does not assemble");
    if (!expansion.fragment->is_complete && !abi->needs_assembler &&
        function->options->file_type != FILE_ASSEMBLY)
        ir_fail_at(function->function, inst->location,
                   "this inline assembly names a symbol that nothing defines");
    if (abi->needs_assembler)
        remember_definitions(abi, (Str){expansion.text.at, expansion.text.length});
    IsaOperand *operands = NEW_RAW(function->arena, IsaOperand, inst->operand_count);
    for (uint32_t i = 0; i < inst->operand_count; i++)
        operands[i] = code_reg(inst->operands[i].reg, inst->operands[i].dwords);
    CodeAsm assembly = {.text = {expansion.text.at, expansion.text.length},
                        .fragment = expansion.fragment,
                        .operands = operands,
                        .def_count = inst->def_count,
                        .operand_count = inst->operand_count,
                        .call = inst->call};
    vec_push(function->arena, code,
             (CodeInst){.kind = CODE_ASM,
                        .location = inst->location,
                        .assembly = arena_copy(function->arena, &assembly, sizeof assembly)});
}
