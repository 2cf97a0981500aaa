/* Prints machine functions. */
#include "gcn/text.h"

const char *const mir_mod_names[] = {"neg", "abs", "sext", "hi", "neg_hi", "sel_hi", NULL};
const char *const mir_operand_flag_names[] = {"fixed", "tied", "early", "share", "kill", NULL};
const char *const mir_inst_flag_names[] = {"glued", "ordered", "soft", "strict", NULL};
const char *const mir_temp_flag_names[] = {"mask", "whole", "slot", NULL};

#define BOUNDED(T, name, member, limit) {name, offsetof(T, member), sizeof(((T *)0)->member), limit}
#define FIELD(T, name, member) BOUNDED(T, name, member, 0)

const TextField mir_inst_fields[] = {
    FIELD(MInst, "offset", mods.offset),
    FIELD(MInst, "flags", mods.flags),
    BOUNDED(MInst, "encoding", mods.encoding, ENC_DUAL + 1),
    FIELD(MInst, "omod", mods.omod),
    FIELD(MInst, "control", mods.raw),
    {0},
};

const TextField mir_mem_fields[] = {
    FIELD(MemAccess, "space", space),
    FIELD(MemAccess, "size", size),
    FIELD(MemAccess, "align", align),
    FIELD(MemAccess, "access", flags),
    BOUNDED(MemAccess, "order", ordering, ORDER_SEQ_CST + 1),
    BOUNDED(MemAccess, "scope", scope, SCOPE_SYSTEM + 1),
    FIELD(MemAccess, "object", object),
    FIELD(MemAccess, "scopes", scopes),
    FIELD(MemAccess, "noalias", noalias),
    {0},
};

const TextField mir_function_fields[] = {
    BOUNDED(MFunction, "entry", is_entry, 2),
    BOUNDED(MFunction, "sgprs", limit[BANK_SGPR], REG_VCC + 1),
    BOUNDED(MFunction, "vgprs", limit[BANK_VGPR], REG_AGPR0 - REG_VGPR0 + 1),
    BOUNDED(MFunction, "agprs", limit[BANK_AGPR], REG_COUNT - REG_AGPR0 + 1),
    BOUNDED(MFunction, "vectors", vector_limit, REG_COUNT),
    BOUNDED(MFunction, "waves", max_waves, 64),
    BOUNDED(MFunction, "planned", planned_waves, 64),
    FIELD(MFunction, "locals", frame.local_bytes),
    FIELD(MFunction, "align", frame.align),
    BOUNDED(MFunction, "calls", frame.has_calls, 2),
    BOUNDED(MFunction, "dynamic", frame.is_dynamic, 2),
    BOUNDED(MFunction, "fp", frame.uses_frame_pointer, 2),
    {0},
};

static void print_fields(const TextField *fields, const void *record, Buffer *out) {
    for (; fields->name; fields++) {
        int32_t value = 0;
        memcpy(&value, (const char *)record + fields->offset, fields->size);
        if (value)
            buffer_printf(out, " %s=%d", fields->name, value);
    }
}

static void print_flags(const char *const *names, unsigned flags, char separator, Buffer *out) {
    for (unsigned i = 0; names[i]; i++)
        if (flags >> i & 1)
            buffer_printf(out, "%c%s", separator, names[i]);
}

static void print_register(unsigned reg, Buffer *out) {
    if (reg >= REG_AGPR0)
        buffer_printf(out, "a%u", reg - REG_AGPR0);
    else if (reg >= REG_VGPR0)
        buffer_printf(out, "v%u", reg - REG_VGPR0);
    else if (reg == REG_EXEC || reg == REG_VCC || reg == REG_M0)
        buffer_text(out, reg == REG_EXEC ? "exec" : reg == REG_VCC ? "vcc" : "m0");
    else
        buffer_printf(out, "s%u", reg);
}

static void print_temp(const MFunction *function, MOperand operand, bool is_result, Buffer *out) {
    const Temp *temp = mir_temp(function, operand);
    buffer_printf(out, "%%%u", operand.value);
    if (is_result)
        buffer_printf(out, ":%c%u", "sva"[temp->bank], temp->dwords);
    else if (operand.offset || operand.dwords != temp->dwords)
        buffer_printf(out, "[%u+%u]", operand.offset, operand.dwords);
    if (operand.reg != REG_NONE) {
        buffer_char(out, '@');
        print_register(operand.reg, out);
    }
    if (is_result)
        print_flags(mir_temp_flag_names, temp->flags, '.', out);
}

static void print_operand(const MFunction *function, MOperand operand, bool is_result,
                          Buffer *out) {
    switch (operand.kind) {
    case OPERAND_TEMP:
        print_temp(function, operand, is_result, out);
        break;
    case OPERAND_CONST:
        buffer_decimal(out, (int32_t)operand.value);
        break;
    case OPERAND_REG:
        print_register(operand.reg, out);
        break;
    default:
        buffer_text(out, operand.kind == OPERAND_UNDEF ? "undef" : "off");
    }
    if (operand.kind != OPERAND_TEMP && operand.kind != OPERAND_NONE && operand.dwords != 1)
        buffer_printf(out, "*%u", operand.dwords);
    if (operand.kind == OPERAND_CONST &&
        operand.reg != operand_const(function->target, (int32_t)operand.value, operand.dwords).reg)
        buffer_printf(out, "@s%u", operand.reg);
    print_flags(mir_mod_names, operand.mods, '.', out);
    print_flags(mir_operand_flag_names, operand.flags, '.', out);
    if ((operand.flags & OPERAND_TIED) && operand.tie)
        buffer_printf(out, ".%u", operand.tie);
}

static void print_registers(const char *name, const RegSet *set, Buffer *out) {
    const char *separator = "=";
    for_each_bit (first, set->words, REG_SET_WORDS) {
        if (*separator == '=')
            buffer_printf(out, " %s", name);
        buffer_text(out, separator);
        print_register(first, out);
        unsigned count = 1;
        for (; first + 1 < REG_COUNT && bitset_has(set->words, first + 1); first++)
            count++;
        buffer_printf(out, "*%u", count);
        separator = "+";
    }
}

void mir_print_inst(const MFunction *function, const MInst *inst, Buffer *out) {
    for (uint32_t i = 0; i <= inst->operand_count; i++) {
        if (i == inst->def_count)
            buffer_printf(out, "%s%s", i ? " = " : "", mir_op_name(inst->op));
        if (i == inst->operand_count)
            break;
        buffer_text(out, i == inst->def_count ? " " : i ? ", " : "");
        print_operand(function, inst->operands[i], i < inst->def_count, out);
    }
    size_t before = out->length;
    buffer_text(out, " !");
    print_flags(mir_inst_flag_names, inst->flags, ' ', out);
    print_fields(mir_inst_fields, inst, out);
    if (inst->op == M_ADDRESS) {
        buffer_printf(out, " global=%u", inst->global->index);
    } else if (inst->op == M_CALL || inst->op == M_ASM) {
        print_registers("clobbers", &inst->call->clobbers, out);
        if (inst->call->callee)
            buffer_printf(out, " global=%u", inst->call->callee->index);
    } else if (inst->mem && (mir_op_flags(inst->op) & (ISA_LOADS | ISA_STORES))) {
        print_fields(mir_mem_fields, inst->mem, out);
    }
    if (out->length == before + 2)
        out->length = before;
}

static void print_code(const MFunction *function, const CodeInst *code, Buffer *out) {
    Str symbol = {0};
    if (code->kind == CODE_BRANCH)
        symbol = str_format(function->scratch, "b%u", code->target->index);
    else if (code->kind == CODE_SYMBOL)
        symbol = code->global->name;
    if (code->kind == CODE_FENCE || code->kind == CODE_ASM)
        buffer_text(out, code->kind == CODE_FENCE ? "fence" : "asm");
    else
        isa_print(function->target, &code->inst, symbol, out);
    if ((code->kind == CODE_PLAIN || code->kind == CODE_FENCE) && code->mem) {
        buffer_text(out, " !");
        print_fields(mir_mem_fields, code->mem, out);
    }
}

static void print_edges(const char *name, const MBlockVec *edges, Buffer *out) {
    for (uint32_t i = 0; i < edges->count; i++)
        buffer_printf(out, "%s%s%u", i ? "" : name, i ? "+b" : "=b", edges->at[i]->index);
}

static void print_block(const MFunction *function, const MBlock *block, Buffer *out) {
    buffer_printf(out, "b%u:%s", block->index, block->wave_only ? " wave_only" : "");
    if (block->loop && block->loop->header == block)
        buffer_printf(out, " %s=b%u", block->loop->divergent_exit ? "divergent_loop" : "loop",
                      block->loop->last->index);
    print_edges(" from", &block->preds, out);
    print_edges(" to", &block->succs, out);
    print_edges(" wave_from", &block->wave_preds, out);
    print_edges(" wave_to", &block->wave_succs, out);
    buffer_char(out, '\n');
    for (uint32_t i = 0; i < (function->has_code ? block->code.count : block->insts.count); i++) {
        buffer_text(out, "  ");
        if (function->has_code)
            print_code(function, &block->code.at[i], out);
        else
            mir_print_inst(function, block->insts.at[i], out);
        buffer_char(out, '\n');
    }
}

void mir_print(const MFunction *function, Buffer *out) {
    const Global *global = function->function->global;
    buffer_printf(out, "machine global=%u blocks=%u", global->index, function->blocks.count);
    print_fields(mir_function_fields, function, out);
    print_registers("reserved", &function->reserved, out);
    print_registers("saved", &function->callee_saved, out);
    buffer_text(out, " ; ");
    for (size_t i = 0; i < global->name.length; i++)
        buffer_char(out, (unsigned char)global->name.at[i] < ' ' ? '?' : global->name.at[i]);
    buffer_char(out, '\n');
    for (uint32_t i = 0; i < function->blocks.count; i++)
        print_block(function, function->blocks.at[i], out);
    buffer_text(out, "end\n\n");
}
