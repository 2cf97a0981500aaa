/* Selection: from legal form to nodes, by the rows of rules.def. structure.c decides the order in
 * which the blocks come. */
#include "r600/select/selector.h"

typedef enum RuleKind { RULE_NONE, RULE_DIRECT, RULE_FLOAT, RULE_FUNCTION } RuleKind;

typedef struct Rule {
    uint8_t kind, instruction, extension;
} Rule;

enum {
#define DIRECT(op, instruction, extension)
#define FLOAT(op, instruction)
#define BY(op, function) FUNCTION_##function,
#define ALSO(op, function)
#include "r600/select/rules.def"
#undef BY
};

static void (*const functions[])(Selector *, Operand *) = {
#define BY(op, function) r600_select_##function,
#include "r600/select/rules.def"
#undef DIRECT
#undef FLOAT
#undef BY
#undef ALSO
};

static const Rule rules[OP_COUNT] = {
#define DIRECT(op, instruction, extension)                                                         \
    [OP_##op] = {RULE_DIRECT, R600_##instruction, EXTEND_##extension},
#define FLOAT(op, instruction) [OP_##op] = {RULE_FLOAT, R600_##instruction, 0},
#define BY(op, function) [OP_##op] = {RULE_FUNCTION, FUNCTION_##function, 0},
#define ALSO BY
#include "r600/select/rules.def"
};

void r600_unsupported(const Selector *s) {
    ir_fail(s->function, s->inst, "'%s' is not supported on %s, or not for this type",
            op_table[s->inst->op].text, s->chip->name);
}

/* Undefined values are zero. */
const Operand *r600_parts(Selector *s, const Inst *value) {
    if (s->parts[value->id])
        return s->parts[value->id];
    if (value->op != OP_CONST && value->op != OP_UNDEF && value->op != OP_PHI)
        r600_unsupported(s);
    uint32_t count = MAX(dword_count(value->type), 2);
    Operand *parts = NEW_RAW(s->function->scratch, Operand, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t bits =
            value->op == OP_CONST ? (uint32_t)(ir_const_word(value, i / 2) >> i % 2 * 32) : 0;
        parts[i] = literal(value->type == &type_i1 ? -bits : bits);
        if (value->op == OP_PHI && i < dword_count(value->type)) {
            parts[i] = value_operand(r600_new_value(s));
            bool in_header = value->block->loop && value->block->loop->header == value->block;
            value_of(s->machine, parts[i])->role = in_header ? ROLE_LOOP : ROLE_MERGE;
            value_of(s->machine, parts[i])->sign_bits = value->type == &type_i1 ? 32 : 1;
        }
    }
    return s->parts[value->id] = parts;
}

Operand r600_extended_arg(Selector *s, uint32_t index, Extension extension) {
    Operand word = arg_word(s, index);
    if (ir_arg(s->inst, index)->type != &type_i16 || extension == EXTEND_ANY)
        return word;
    return extension == EXTEND_ZERO ? OP2_CONST(AND_INT, word, UINT16_MAX)
                                    : OP3(BFE_INT, word, literal(0), literal(16));
}

static Operand apply_directly(Selector *s, Rule rule) {
    const Inst *inst = s->inst;
    Operand sources[3] = {0};
    for (uint32_t i = 0; i < r600_ops[rule.instruction].sources; i++) {
        unsigned bits = ir_arg(inst, i)->type->bits;
        if (bits != inst->type->bits || bits > 32 || (bits < 32 && rule.kind == RULE_FLOAT))
            r600_unsupported(s);
        sources[i] = r600_extended_arg(s, i, rule.extension);
    }
    return r600_alu(s, rule.instruction, sources[0], sources[1], sources[2]);
}

void r600_select_block(Selector *s, const Block *block) {
    for (const Inst *inst = ir_first_non_phi(block); inst != block->last; inst = inst->next) {
        Rule rule = rules[inst->op];
        Operand *out = NEW_ARRAY(s->function->scratch, Operand, MAX(dword_count(inst->type), 2));
        s->inst = inst;
        if (rule.kind == RULE_NONE)
            r600_unsupported(s);
        if (rule.kind == RULE_FUNCTION)
            functions[rule.instruction](s, out);
        else
            *out = apply_directly(s, rule);
        s->parts[inst->id] = out;
    }
}

R600Function *r600_create(Function *function) {
    R600Function *machine = NEW(function->arena, R600Function);
    machine->function = function;
    machine->arena = function->arena;
    machine->chip = r600_chip(function->target->processor->elf_machine);
    machine->input_registers = function_is_shader(function) ? (uint32_t)function->type->count : 2;
    vec_push(machine->arena, &machine->values, (Value){0});
    return machine;
}

/* An index reaches only along one channel, so a frame is as narrow as it can be. */
static void shape_frame(R600Function *machine) {
    enum { MOST_ROWS = 104 };
    uint32_t bytes = 0;
    attribute_numbers(machine->function, ATTRIBUTE_FRAME_BYTES, &bytes, 1);
    uint32_t dwords = (uint32_t)(align_up(bytes, 4) / 4);
    machine->frame_width = dwords <= MOST_ROWS ? 1 : dwords <= 2 * MOST_ROWS ? 2 : R600_CHANNELS;
    machine->frame_rows = (dwords + machine->frame_width - 1) / machine->frame_width;
    if (machine->input_registers + machine->frame_rows > USABLE_REGISTERS)
        ir_fail(machine->function, NULL,
                "its %u bytes of private memory do not fit in the registers", bytes);
}

static bool writes_global_memory(const Function *function) {
    for_each_block (block, function)
        for_each_inst (inst, block)
            if (inst->op == OP_R600_STORE_TYPED ||
                (inst->op >= OP_STORE && inst->op <= OP_CMPXCHG &&
                 inst->mem->space == SPACE_GLOBAL))
                return true;
    return false;
}

void r600_select(R600Function *machine) {
    Function *function = machine->function;
    shape_frame(machine);
    Selector s = {machine,
                  function,
                  machine->chip,
                  .parts = NEW_ARRAY(function->scratch, const Operand *, function->value_count),
                  .inputs = NEW_ARRAY(function->scratch, Bundle *, machine->input_registers),
                  .writes_global = writes_global_memory(function)};
    r600_select_structure(&s);
    r600_remove_dead_nodes(machine);
}
