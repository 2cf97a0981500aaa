/* Prints the generic IR. Values are numbered in order, so equal functions print alike. It is also
 * used on IR that fails the verifier, and marks what is missing instead of following it. */
#include <inttypes.h>

#include "ir/text.h"
#include "support/floats.h"

typedef struct Printer {
    Buffer *out;
    Arena *arena;
    const Function *function;
    uint32_t *numbers; /* by value id, from 1 */
    WordMap node_numbers;
    VEC(const Metadata *) nodes;
} Printer;

static void print_value(Printer *p, const Inst *value);

static void put(Printer *p, const char *text) {
    buffer_text(p->out, text);
}

static void put_word(Printer *p, const char *word) {
    if (*word)
        buffer_printf(p->out, " %s", word);
}

static void print_types(const Type *type, Buffer *out) {
    for (uint32_t i = 0; i < type->count; i++) {
        buffer_text(out, i ? ", " : "");
        ir_print_type(type->fields[i], out);
    }
}

/* The readers bound how deeply types and constants nest. */
void ir_print_type(const Type *type, Buffer *out) {
    static const char names[][9] = {
        [KIND_VOID] = "void",     [KIND_HALF] = "half",         [KIND_BFLOAT] = "bfloat",
        [KIND_FLOAT] = "float",   [KIND_DOUBLE] = "double",     [KIND_FP128] = "fp128",
        [KIND_LABEL] = "label",   [KIND_METADATA] = "metadata", [KIND_TOKEN] = "token",
        [KIND_OPAQUE] = "opaque", [KIND_POINTER] = "ptr"};
    if (type == &type_named_barrier) {
        buffer_text(out, "target(\"amdgcn.named.barrier\", 0)");
        return;
    }
    switch (type->kind) {
    case KIND_INT:
        buffer_printf(out, "i%u", type->bits);
        break;
    case KIND_VECTOR:
    case KIND_ARRAY:
        buffer_printf(out, "%c%" PRIu64 " x ", type->kind == KIND_ARRAY ? '[' : '<', type->count);
        ir_print_type(type->element, out);
        buffer_char(out, type->kind == KIND_ARRAY ? ']' : '>');
        break;
    case KIND_STRUCT:
        buffer_text(out, type->packed ? "<{" : "{");
        print_types(type, out);
        buffer_text(out, type->packed ? "}>" : "}");
        break;
    case KIND_FUNCTION:
        ir_print_type(type->element, out);
        buffer_text(out, " (");
        print_types(type, out);
        buffer_text(out, !type->variadic ? ")" : type->count ? ", ...)" : "...)");
        break;
    default:
        buffer_text(out, names[type->kind]);
        if (type->space)
            buffer_printf(out, " addrspace(%u)", type->space);
    }
}

static void print_type(Printer *p, const char *before, const Type *type) {
    put(p, before);
    ir_print_type(type, p->out);
}

static void print_escaped(Printer *p, Str text, bool in_quotes) {
    for (size_t i = 0; i < text.length; i++) {
        unsigned char c = (unsigned char)text.at[i];
        bool is_letter = (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
        bool in_name = is_letter || c == '.' || c == '_' || (i && c >= '0' && c <= '9');
        if (in_quotes ? c >= ' ' && c <= '~' && c != '"' && c != '\\' : in_name)
            buffer_char(p->out, (char)c);
        else
            buffer_printf(p->out, "\\%02X", c);
    }
}

static void print_string(Printer *p, const char *before, Str text) {
    put(p, before);
    put(p, "\"");
    print_escaped(p, text, true);
    put(p, "\"");
}

static void print_name(Printer *p, const char *sigil, Str name) {
    size_t start = p->out->length;
    put(p, sigil);
    print_escaped(p, name, false);
    if (p->out->length - start != strlen(sigil) + name.length) {
        p->out->length = start;
        print_string(p, sigil, name);
    }
}

static void print_global_name(Printer *p, const Global *global) {
    if (global->name.length)
        print_name(p, "@", global->name);
    else
        buffer_printf(p->out, "@%u", global->index);
}

static void print_flags(Printer *p, const Spelling *list, uint32_t flags) {
    for (; list->word[0]; list++) {
        if (list->value && (flags & list->value) == list->value) {
            put_word(p, list->word);
            flags &= ~list->value;
        }
    }
}

/* ---- Constants and metadata ---- */

/* The double with the same value, or the same NaN payload. */
static uint64_t widen_float(uint32_t bits) {
    if ((bits & 0x7f800000) != 0x7f800000)
        return double_bits(float_from_bits(bits));
    return (uint64_t)(bits >> 31) << 63 | UINT64_C(0x7ff) << 52 | (uint64_t)(bits & 0x7fffff) << 29;
}

static void print_double(Printer *p, uint64_t bits) {
    double value = double_from_bits(bits);
    if (value > -1e9 && value < 1e9 && double_bits((double)(int32_t)value) == bits)
        buffer_printf(p->out, "%d.0", (int32_t)value);
    else
        buffer_printf(p->out, "0x%016" PRIX64, bits);
}

static void print_scalar(Printer *p, const Type *type, const uint64_t *words) {
    size_t count = bitset_words(type->bits);
    if (type->kind == KIND_HALF || type->kind == KIND_BFLOAT) {
        buffer_printf(p->out, "0x%c%04" PRIX64, type->kind == KIND_HALF ? 'H' : 'R', words[0]);
    } else if (type->kind == KIND_FLOAT || type->kind == KIND_DOUBLE) {
        print_double(p, type->kind == KIND_FLOAT ? widen_float((uint32_t)words[0]) : words[0]);
    } else if (type->kind == KIND_FP128) {
        buffer_printf(p->out, "0xL%016" PRIX64 "%016" PRIX64, words[0], words[1]);
    } else if (type->kind == KIND_POINTER && bitset_next(words, count, 0) == count * 64) {
        put(p, "null");
    } else if (type->bits == 1) {
        put(p, words[0] ? "true" : "false");
    } else if (count == 1) {
        buffer_decimal(p->out, sign_extend(words[0], type->bits));
    } else {
        while (count > 1 && !words[count - 1])
            count--;
        buffer_printf(p->out, "u0x%" PRIX64, words[--count]);
        while (count)
            buffer_printf(p->out, "%016" PRIX64, words[--count]);
    }
}

static void print_metadata(Printer *p, const Metadata *item) {
    if (!item) {
        put(p, "null");
    } else if (item->kind == METADATA_STRING) {
        print_string(p, "!", item->string);
    } else if (item->kind == METADATA_INT) {
        print_type(p, "", item->type);
        put(p, " ");
        if (item->type->kind != KIND_VECTOR && item->type->bits && item->type->bits <= 64)
            print_scalar(p, item->type, &item->value);
        else
            put(p, "undef");
    } else {
        void **slot = word_map_slot(p->arena, &p->node_numbers, (uintptr_t)item);
        if (!*slot) {
            *slot = arena_copy(p->arena, &p->nodes.count, sizeof p->nodes.count);
            vec_push(p->arena, &p->nodes, item);
        }
        buffer_printf(p->out, "!%u", *(uint32_t *)*slot);
    }
}

static void print_node(Printer *p, const Metadata *node) {
    put(p, "!{");
    for (uint32_t i = 0; i < node->count; i++) {
        put(p, i ? ", " : "");
        print_metadata(p, node->items[i]);
    }
    put(p, "}");
}

static void print_attachments(Printer *p, const char *separator, const MetadataList *list) {
    for (uint32_t i = 0; i < list->count; i++) {
        buffer_printf(p->out, "%s !", separator);
        print_escaped(p, list->at[i].name, false);
        put(p, " ");
        print_metadata(p, list->at[i].node);
    }
}

/* ---- Operands ---- */

static const Inst *operand(const Inst *inst, uint32_t index) {
    return index < inst->arg_count && inst->args[index] ? ir_resolve(inst->args[index]) : NULL;
}

static void print_typed(Printer *p, const char *before, const Inst *value) {
    put(p, before);
    if (value) {
        ir_print_type(value->type, p->out);
        put(p, " ");
    }
    print_value(p, value);
}

static void print_operands(Printer *p, const char *before, const Inst *inst) {
    for (uint32_t i = 0; i < inst->arg_count; i++)
        print_typed(p, i ? ", " : before, operand(inst, i));
}

static void print_aggregate(Printer *p, const Inst *value) {
    const Type *type = value->type;
    bool is_struct = type->kind == KIND_STRUCT;
    put(p, type->packed ? "<{" : is_struct ? "{" : type->kind == KIND_ARRAY ? "[" : "<");
    print_operands(p, "", value);
    put(p, type->packed ? "}>" : is_struct ? "}" : type->kind == KIND_ARRAY ? "]" : ">");
}

static void print_value(Printer *p, const Inst *value) {
    const Function *function = p->function;
    if (!value) {
        put(p, "<missing>");
    } else if (value->op == OP_CONST) {
        print_scalar(p, value->type, value->type->bits > 64 ? value->words : &value->imm);
    } else if (value->op == OP_UNDEF || value->op == OP_ZERO) {
        put(p, op_table[value->op].text);
    } else if (value->op == OP_GLOBAL) {
        print_global_name(p, value->global);
    } else if (value->op == OP_METADATA) {
        bool is_node = value->metadata && value->metadata->kind == METADATA_NODE;
        (is_node ? print_node : print_metadata)(p, value->metadata);
    } else if (value->op == OP_AGGREGATE && !value->block) {
        print_aggregate(p, value);
    } else if (value->op == OP_PARAM && value->imm < function->type->count &&
               function->param_info[value->imm].name.length) {
        print_name(p, "%", function->param_info[value->imm].name);
    } else if (value->id < function->value_count && p->numbers[value->id]) {
        buffer_printf(p->out, "%%%u", p->numbers[value->id] - 1);
    } else {
        buffer_printf(p->out, "<detached %s>", op_table[value->op].text);
    }
}

static void print_label(Printer *p, const char *before, const BlockVec *blocks, uint32_t index) {
    put(p, before);
    if (index < blocks->count)
        buffer_printf(p->out, "%%b%u", blocks->at[index]->index);
    else
        put(p, "<missing>");
}

/* ---- Attributes ---- */

static void print_param_info(Printer *p, const ParamInfo *info) {
    uint32_t typed = info->flags & (ATTR_BYVAL | ATTR_BYREF | ATTR_SRET);
    print_flags(p, attribute_spellings, info->flags & ~typed);
    if (info->pointee) {
        put_word(p, typed ? spelling_of(attribute_spellings, typed & -typed) : "elementtype");
        print_type(p, "(", info->pointee);
        put(p, ")");
    }
    if (info->align)
        buffer_printf(p->out, " align %u", info->align);
    if (info->flags & ATTR_HIDDEN_ARGUMENT)
        put(p, " \"amdgpu-hidden-argument\"");
}

static void print_attributes(Printer *p, const Attributes *attributes) {
    print_flags(p, attribute_spellings, attributes->flags);
    for (uint32_t i = 0; i < attributes->count; i++) {
        print_string(p, " ", attributes->strings[i].key);
        if (attributes->strings[i].value.length)
            print_string(p, "=", attributes->strings[i].value);
    }
}

static void print_convention(Printer *p, uint32_t convention) {
    const char *word = spelling_of(convention_spellings, convention);
    if (!*word)
        buffer_printf(p->out, " cc %u", convention);
    else if (convention != CONVENTION_C)
        put_word(p, word);
}

static void print_known(Printer *p, const char *before, const Inst *value) {
    if (value->high_zeros || value->sign_bits || value->low_zeros)
        buffer_printf(p->out, "%sknown(%u, %u, %u)", before, value->high_zeros, value->sign_bits,
                      value->low_zeros);
}

static void print_location(Printer *p, const char *before, const Module *module, uint32_t index) {
    Location at = module->locations.at[index];
    if (at.source_file)
        buffer_printf(p->out, "%ssource(%u, %u, %u)", before, at.source_file, at.source_line,
                      at.source_column);
}

/* ---- Instructions ---- */

static void print_head(Printer *p, const Inst *inst, const char *word) {
    put(p, word);
    uint32_t flags = inst->flags;
    bool non_negative = inst->op == OP_ZEXT || inst->op == OP_UITOFP;
    if ((flags & FLAG_EXACT) && (non_negative || inst->op == OP_OR)) {
        put_word(p, non_negative ? "nneg" : "disjoint");
        flags &= ~(uint32_t)FLAG_EXACT;
    }
    print_flags(p, flag_spellings, flags);
}

/* What `said` does not hold yet. */
static void print_access(Printer *p, const MemAccess *access, const MemAccess *said, bool always) {
    size_t start = p->out->length;
    put(p, ", access(");
    size_t inside = p->out->length;
    print_flags(p, access_flag_spellings, access->flags & ~said->flags);
#define X(name, member)                                                                            \
    if (access->member != said->member)                                                            \
        buffer_printf(p->out, " " name "=%u", (unsigned)access->member);
    ACCESS_FIELDS(X)
#undef X
    if (p->out->length == inside && !always) {
        p->out->length = start;
        return;
    }
    if (p->out->length > inside)
        memmove(p->out->at + inside, p->out->at + inside + 1, --p->out->length - inside);
    put(p, ")");
}

static void print_ordering(Printer *p, const Inst *inst) {
    const MemAccess *access = inst->mem;
    const char *scope = spelling_of(scope_spellings, access->scope);
    if (access->flags & MEM_ONE_SPACE)
        buffer_printf(p->out, " syncscope(\"%s%sone-as\")", scope, *scope ? "-" : "");
    else if (*scope)
        buffer_printf(p->out, " syncscope(\"%s\")", scope);
    put_word(p, spelling_of(ordering_spellings, access->ordering));
    if (inst->op == OP_CMPXCHG)
        put(p, " monotonic");
}

static void print_memory(Printer *p, const Inst *inst) {
    const MemAccess *access = inst->mem;
    MemAccess said = ir_plain_access(inst, 0);
    print_head(p, inst, op_table[inst->op].text);
    if ((inst->op == OP_LOAD || inst->op == OP_STORE) && access->ordering)
        put(p, " atomic");
    if (inst->op != OP_FENCE && (access->flags & MEM_VOLATILE)) {
        put(p, " volatile");
        said.flags |= MEM_VOLATILE;
    }
    if (inst->op == OP_ATOMIC) {
        put_word(p, spelling_of(atomic_spellings, access->atomic));
        said.atomic = access->atomic;
    }
    if (inst->op == OP_LOAD)
        print_type(p, " ", inst->type);
    if (inst->op == OP_STORE) {
        print_typed(p, " ", operand(inst, 1));
        print_typed(p, ", ", operand(inst, 0));
    } else {
        print_operands(p, inst->op == OP_LOAD ? ", " : " ", inst);
    }
    if (access->ordering) {
        print_ordering(p, inst);
        said.flags |= access->flags & MEM_ONE_SPACE;
        said.ordering = access->ordering;
        said.scope = access->scope;
    }
    if (inst->op == OP_CMPXCHG && inst->type->kind != KIND_STRUCT)
        put(p, " old");
    if (inst->op != OP_FENCE && access->align) {
        buffer_printf(p->out, ", align %u", access->align);
        said.align = access->align;
    }
    print_access(p, access, &said, false);
}

static void print_call(Printer *p, const Inst *inst) {
    const CallInfo *call = inst->call;
    uint32_t first = inst->op == OP_CALL;
    print_head(p, inst, call->must_tail ? "musttail call" : call->tail ? "tail call" : "call");
    print_convention(p, call->convention);
    print_param_info(p, &call->result);
    const Type *type = call->type;
    bool as_declared = type->element == inst->type && type->count + first <= inst->arg_count &&
                       (type->variadic || type->count + first == inst->arg_count);
    for (uint32_t i = 0; as_declared && i < type->count; i++)
        as_declared = operand(inst, first + i)->type == type->fields[i];
    print_type(p, " ", as_declared && type->variadic ? type : inst->type);
    if (inst->op == OP_ASM) {
        print_string(p, call->side_effects ? " asm sideeffect " : " asm ", call->text);
        print_string(p, ", ", call->constraints);
    } else {
        const Inst *callee = operand(inst, 0);
        put(p, " ");
        if (callee && (callee->type->kind != KIND_POINTER || callee->type->space)) {
            print_type(p, "via ", callee->type);
            put(p, " ");
        }
        print_value(p, callee);
    }
    put(p, "(");
    for (uint32_t i = first; i < inst->arg_count; i++) {
        print_type(p, i > first ? ", " : "", operand(inst, i)->type);
        if (!call->abi && call->params)
            print_param_info(p, &call->params[i - first]);
        put(p, " ");
        print_value(p, operand(inst, i));
    }
    put(p, ")");
    if (call->attributes)
        print_attributes(p, call->attributes);
    if (!as_declared)
        print_type(p, " declared ", type);
}

/* One of our own operations, or an intrinsic. */
static void print_operation(Printer *p, const Inst *inst) {
    Payload payload = op_payload(inst->op);
    const Global *callee = payload == PAYLOAD_CALLEE ? inst->callee : NULL;
    bool is_call = op_is_intrinsic(inst->op);
    print_head(p, inst, is_call ? "call" : op_table[inst->op].text);
    print_type(p, " ", inst->type);
    if (is_call)
        print_name(p, " @", callee ? callee->name : str_of(op_table[inst->op].text));
    put(p, is_call ? "(" : " of (");
    print_operands(p, "", inst);
    put(p, ")");
    bool as_declared =
        !callee || (callee->type->element == inst->type && callee->type->count == inst->arg_count);
    for (uint32_t i = 0; callee && as_declared && i < inst->arg_count; i++)
        as_declared = operand(inst, i)->type == callee->type->fields[i];
    if (!as_declared)
        print_type(p, " declared ", callee->type);
    unsigned accesses = payload == PAYLOAD_TWO_ACCESSES ? 2 : payload == PAYLOAD_ACCESS;
    for (unsigned i = 0; i < accesses; i++) {
        MemAccess said = ir_plain_access(inst, i);
        print_access(p, &inst->mem[i], &said, true);
    }
}

static void print_switch(Printer *p, const Inst *inst) {
    print_typed(p, " ", operand(inst, 0));
    print_label(p, ", label ", &inst->block->succs, 0);
    put(p, " [");
    for (uint32_t i = 1; i < inst->arg_count; i++) {
        print_typed(p, "\n    ", operand(inst, i));
        print_label(p, ", label ", &inst->block->succs, i);
    }
    put(p, "\n  ]");
}

static void print_mask(Printer *p, const Inst *inst) {
    buffer_printf(p->out, ", <%" PRIu64 " x i32> <", inst->type->count);
    for (uint32_t i = 0; i < inst->type->count; i++) {
        put(p, i ? ", i32 " : "i32 ");
        if (inst->mask[i] < 0)
            put(p, "undef");
        else
            buffer_decimal(p->out, inst->mask[i]);
    }
    put(p, ">");
}

/* After the operation's name. Says whether that included `imm`. */
static bool print_llvm_operands(Printer *p, const Inst *inst) {
    const Block *block = inst->block;
    bool compares = inst->op == OP_ICMP || inst->op == OP_FCMP;
    bool indexes = inst->op == OP_EXTRACT_VALUE || inst->op == OP_INSERT_VALUE;
    if (compares)
        put_word(p, spelling_of(inst->op == OP_ICMP ? int_predicate_spellings
                                                    : float_predicate_spellings,
                                (uint32_t)inst->imm));
    if (inst->op == OP_PHI) {
        print_type(p, " ", inst->type);
        for (uint32_t i = 0; i < inst->arg_count; i++) {
            put(p, i ? ", [ " : " [ ");
            print_value(p, operand(inst, i));
            print_label(p, ", ", &block->preds, i);
            put(p, " ]");
        }
    } else if (inst->op == OP_SWITCH) {
        print_switch(p, inst);
    } else if (compares || op_is_binary(inst->op)) {
        const Inst *a = operand(inst, 0);
        const Inst *b = operand(inst, 1);
        print_typed(p, " ", a);
        put(p, ", ");
        if (a && b && a->type != b->type)
            print_typed(p, "", b);
        else
            print_value(p, b);
    } else {
        print_operands(p, " ", inst);
    }
    if (inst->op == OP_JUMP || inst->op == OP_BRANCH)
        for (uint32_t i = 0; i < block->succs.count; i++)
            print_label(p, inst->op == OP_JUMP ? " label " : ", label ", &block->succs, i);
    else if (inst->op == OP_RETURN && !inst->arg_count)
        put(p, " void");
    else if (op_is_cast(inst->op))
        print_type(p, " to ", inst->type);
    else if (inst->op == OP_SHUFFLE)
        print_mask(p, inst);
    else if (indexes)
        buffer_printf(p->out, ", %" PRIu64, inst->imm);
    return compares || indexes;
}

static bool has_llvm_form(unsigned op) {
    return (op >= OP_PHI && op <= OP_UNREACHABLE) || (op >= OP_ADD && op <= OP_INSERT_VALUE);
}

static void print_inst(Printer *p, const Inst *inst) {
    if (inst->type != &type_void) {
        print_value(p, inst);
        put(p, " = ");
    }
    Payload payload = op_payload(inst->op);
    bool imm_pending = payload == PAYLOAD_IMM && inst->imm;
    if (has_llvm_form(inst->op)) {
        print_head(p, inst, inst->op == OP_JUMP ? "br" : op_table[inst->op].text);
        imm_pending &= !print_llvm_operands(p, inst);
    } else if (inst->op >= OP_LOAD && inst->op <= OP_FENCE) {
        print_memory(p, inst);
    } else if (payload == PAYLOAD_CALL) {
        print_call(p, inst);
    } else if (inst->op == OP_ALLOCA) {
        print_head(p, inst, "alloca");
        print_operands(p, " i8, ", inst);
        buffer_printf(p->out, ", align %" PRIu64 ", addrspace(%d)", inst->imm, SPACE_PRIVATE);
        imm_pending = false;
    } else {
        print_operation(p, inst);
    }
    if (imm_pending)
        buffer_printf(p->out, ", imm %" PRIu64, inst->imm);
    print_known(p, ", ", inst);
    print_location(p, ", ", p->function->module, inst->location);
}

/* ---- Globals ---- */

static void number_values(Printer *p, const Function *function) {
    uint32_t count = 0;
    p->function = function;
    p->numbers = NEW_ARRAY(p->arena, uint32_t, function->value_count);
    for (uint32_t i = 0; i < function->type->count; i++)
        if (!function->param_info[i].name.length)
            p->numbers[function->params[i]->id] = ++count;
    for_each_block (block, function)
        for_each_inst (inst, block)
            if (inst->type != &type_void && inst->id < function->value_count)
                p->numbers[inst->id] = ++count;
}

static void print_linkage(Printer *p, const Global *global) {
    if (global->linkage != LINKAGE_EXTERNAL || (global->is_declaration && !global->function))
        put_word(p, spelling_of(linkage_spellings, global->linkage));
    put(p, global->is_odr ? "_odr" : "");
    put(p, global->is_dso_local ? " dso_local" : "");
    if (global->visibility)
        put_word(p, spelling_of(visibility_spellings, global->visibility));
}

static void print_placement(Printer *p, const char *separator, const Global *global) {
    if (global->section.length) {
        put(p, separator);
        print_string(p, " section ", global->section);
    }
    if (global->comdat.length) {
        put(p, separator);
        print_name(p, " comdat($", global->comdat);
        put(p, ")");
    }
    if (global->align)
        buffer_printf(p->out, "%s align %u", separator, global->align);
}

static void print_function(Printer *p, const Function *function) {
    const Global *global = function->global;
    const Type *type = function->type;
    number_values(p, function);
    put(p, function->blocks.count ? "define" : "declare");
    print_linkage(p, global);
    print_convention(p, function->convention);
    print_param_info(p, &function->result_info);
    print_type(p, " ", type->element);
    put(p, " ");
    print_global_name(p, global);
    put(p, "(");
    for (uint32_t i = 0; i < type->count; i++) {
        const Inst *param = function->params[i];
        print_type(p, i ? ", " : "", type->fields[i]);
        print_param_info(p, &function->param_info[i]);
        print_known(p, " ", param);
        put(p, ir_is_divergent(param) ? " divergent " : " ");
        if (function->param_info[i].name.length)
            print_name(p, "%", function->param_info[i].name);
        else
            buffer_printf(p->out, "%%%u", p->numbers[param->id] - 1);
    }
    put(p, !type->variadic ? ")" : type->count ? ", ...)" : "...)");
    if (global->space)
        buffer_printf(p->out, " addrspace(%u)", global->space);
    print_attributes(p, function->attributes);
    print_placement(p, "", global);
    print_location(p, " ", function->module, global->location);
    if (function->blocks.count)
        print_attachments(p, "", &global->metadata);
    put(p, function->blocks.count ? " {\n" : "\n");
    for_each_block (block, function) {
        buffer_printf(p->out, "b%u:\n", block->index);
        for_each_inst (inst, block) {
            put(p, "  ");
            print_inst(p, inst);
            put(p, "\n");
        }
    }
    put(p, function->blocks.count ? "}\n" : "");
}

static void print_variable(Printer *p, const Global *global) {
    print_global_name(p, global);
    put(p, " =");
    print_linkage(p, global);
    if (global->space)
        buffer_printf(p->out, " addrspace(%u)", global->space);
    put(p, global->is_externally_initialized ? " externally_initialized" : "");
    bool is_alias = global->kind == GLOBAL_ALIAS;
    print_type(p,
               is_alias              ? " alias "
               : global->is_constant ? " constant "
                                     : " global ",
               global->type);
    if (global->data)
        print_string(p, " bytes ", (Str){(const char *)global->data, global->type->size});
    else if (!global->is_declaration && !is_alias)
        put(p, global->is_undefined ? " undef" : " zeroinitializer");
    for (uint32_t i = 0; i < global->addresses.count; i++) {
        const DataAddress *address = &global->addresses.at[i];
        buffer_printf(p->out, ", address(%" PRIu64 ", %u, %" PRId64 ", ", address->offset,
                      address->size, address->addend);
        print_global_name(p, address->target);
        if (address->minus) {
            put(p, ", ");
            print_global_name(p, address->minus);
        }
        put(p, ")");
    }
    print_placement(p, ",", global);
    print_attachments(p, ",", &global->metadata);
    put(p, "\n");
}

static void print_nodes(Printer *p) {
    for (uint32_t i = 0; i < p->nodes.count; i++) {
        buffer_printf(p->out, "!%u = ", i);
        print_node(p, p->nodes.at[i]);
        put(p, "\n");
    }
}

static void print_setting(Printer *p, const char *name, Str value) {
    if (value.length) {
        print_string(p, name, value);
        put(p, "\n");
    }
}

void ir_print_module(const Module *module, const char *stage, Buffer *out) {
    Printer printer = {.out = out, .arena = module->scratch};
    Printer *p = &printer;
    buffer_printf(out, "; wavec dump after %s\n", stage);
    print_setting(p, "source_filename = ", module->source_name);
    print_setting(p, "target triple = ", module->triple);
    for (Str rest = module->assembly; rest.length; put(p, "\n"))
        print_string(p, "module asm ", str_split(&rest, '\n'));
    for (uint32_t i = 0; i < module->source_files.count; i++) {
        print_string(p, "source ", module->source_files.at[i].name);
        print_string(p, " ", module->source_files.at[i].directory);
        put(p, "\n");
    }
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Global *global = module->globals.at[i];
        if (!global->function) {
            print_variable(p, global);
        } else if (!str_starts_with(global->name, "llvm.")) {
            put(p, "\n");
            print_function(p, global->function);
        }
    }
    put(p, module->metadata.count || p->nodes.count ? "\n" : "");
    for (uint32_t i = 0; i < module->metadata.count; i++) {
        put(p, "!");
        print_escaped(p, module->metadata.at[i].name, false);
        put(p, " = ");
        print_node(p, module->metadata.at[i].node);
        put(p, "\n");
    }
    print_nodes(p);
}

void ir_print_function(const Function *function, Buffer *out) {
    print_function(&(Printer){.out = out, .arena = function->scratch}, function);
}

void ir_print_inst(const Function *function, const Inst *inst, Buffer *out) {
    Printer printer = {.out = out, .arena = function->scratch};
    number_values(&printer, function);
    print_inst(&printer, inst);
}
