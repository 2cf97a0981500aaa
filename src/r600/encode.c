/* Lays a function out as a program: its control flow instructions, and then their clauses. It also
 * finds the size of the stack. */
#include "r600/machine.h"

enum { EXPORT_TYPES = 4, LARGEST_STACK = 255 };

typedef struct Encoder {
    const R600Function *machine;
    const R600Chip *chip;
    Arena *scratch;
    R600Code *code;
    VEC(R600Control) controls;
    VEC(uint64_t) clauses;
    VEC(SymbolUse) symbols; /* from the start of the clauses */
    U32Vec open;            /* the instruction that began each open if, else or loop */
    U32Vec breaks;          /* of the open loops */
    uint32_t loops, pushes;
    uint32_t last_label; /* the highest target of a jump so far */
    uint32_t last_exports[EXPORT_TYPES];
} Encoder;

static R600Control *append(Encoder *e, R600Control control) {
    control.barrier = true;
    vec_push(e->scratch, &e->controls, control);
    return &vec_last(&e->controls);
}

/* ---- ALU clauses ---- */

typedef struct Literals {
    Operand operands[R600_LITERALS];
    unsigned count;
} Literals;

static uint32_t literal_channel(Literals *literals, Operand operand) {
    uint32_t i = 0;
    operand.modifiers = 0;
    while (i < literals->count && !operands_equal(literals->operands[i], operand))
        i++;
    literals->operands[i] = operand;
    literals->count = MAX(literals->count, i + 1);
    return i;
}

static uint32_t cache_source(const Step *step, Operand constant) {
    const R600Lock *first = &step->locks[0];
    bool is_second = first->buffer != constant.buffer ||
                     first->first_line != (constant.number / R600_LINE & ~1U);
    return SOURCE_CACHE + is_second * 2 * R600_LINE + constant.number % (2 * R600_LINE);
}

static R600Source source_of(const Encoder *e, const Step *step, Operand operand, unsigned forwarded,
                            Literals *literals) {
    R600Source source = {operand.number, operand.channel,
                         .negate = operand.modifiers & MODIFIER_NEGATE,
                         .absolute = !!(operand.modifiers & MODIFIER_ABSOLUTE)};
    if (forwarded) {
        source.select =
            forwarded - 1 == R600_TRANS ? SOURCE_PREVIOUS_SCALAR : SOURCE_PREVIOUS_VECTOR;
        source.channel = (forwarded - 1) % R600_CHANNELS;
    } else if (operand.kind == OPERAND_VALUE) {
        source.select = home_of(e->machine, operand.number)->number;
        source.channel = home_of(e->machine, operand.number)->channel;
    } else if (operand.kind == OPERAND_CELL) {
        source.select += e->machine->input_registers;
        source.relative = !!(operand.modifiers & MODIFIER_INDEXED);
    } else if (operand.kind == OPERAND_CONSTANT) {
        source.select = cache_source(step, operand);
    } else if (operand_needs_literal(operand)) {
        source.select = SOURCE_LITERAL;
        source.channel = literal_channel(literals, operand);
    } else if (operand.kind == OPERAND_LITERAL) {
        source.select = literal_source(operand.number);
    }
    return source;
}

static R600Alu instruction_of(const Encoder *e, const Step *step, const Slot *slot,
                              Literals *literals) {
    R600Alu alu = {slot->op, .channel = slot->channel, .swizzle = slot->swizzle,
                   .last = slot->ends_group};
    for (unsigned i = 0; i < r600_ops[slot->op].sources; i++)
        alu.sources[i] = source_of(e, step, slot->sources[i], slot->forwarded[i], literals);
    if (slot->result) {
        alu.target = e->machine->values.at[slot->result].number;
        alu.writes = true;
    } else if (slot->node->cell.kind && slot->op == R600_MOV) {
        R600Source cell = source_of(e, step, slot->node->cell, 0, literals);
        alu.target = cell.select;
        alu.relative = cell.relative;
        alu.writes = true;
    }
    alu.updates_mask = alu.updates_predicate = r600_is_test(slot->op);
    return alu;
}

static void append_literals(Encoder *e, const Literals *literals) {
    for (unsigned i = 0; i < literals->count; i++) {
        Operand operand = literals->operands[i];
        if (i % 2 == 0)
            vec_push(e->scratch, &e->clauses, 0);
        if (operand.kind == OPERAND_SYMBOL)
            vec_push(e->scratch, &e->symbols,
                     (SymbolUse){(e->clauses.count - 1) * 8 + i % 2 * 4, operand.number});
        else
            vec_last(&e->clauses) |= (uint64_t)operand.number << i % 2 * 32;
    }
}

static void encode_alu_clause(Encoder *e, const Step *step) {
    R600Control control = {CF_ALU, e->clauses.count, .locks = {step->locks[0], step->locks[1]}};
    Literals literals = {0};
    for (uint32_t i = 0; i < step->count; i++) {
        const Slot *slot = &e->machine->slots.at[step->first + i];
        R600Alu alu = instruction_of(e, step, slot, &literals);
        vec_push(e->scratch, &e->clauses, r600_encode_alu(e->chip, &alu));
        e->code->kills |= slot->op == R600_KILLGT;
        if (slot->ends_group) {
            append_literals(e, &literals);
            literals.count = 0;
        }
    }
    control.count = e->clauses.count - control.address - 1;
    CHECK(e->scratch->context, control.count < R600_CLAUSE_SLOTS);
    append(e, control);
}

/* ---- Fetches and writes ---- */

/* Gives the register of up to four operands, and their swizzle. */
static uint32_t register_of(const Encoder *e, const Operand *words, unsigned count,
                            uint32_t *selects) {
    uint32_t number = 0;
    for (unsigned i = 0; i < count; i++) {
        selects[i] = words[i].number ? SELECT_ONE : SELECT_ZERO;
        if (words[i].kind == OPERAND_VALUE) {
            number = home_of(e->machine, words[i].number)->number;
            selects[i] = home_of(e->machine, words[i].number)->channel;
        }
    }
    return number;
}

/* Where there is a vertex cache, kernels still use that of textures. Before Evergreen, those
 * clauses hold only textures. */
static void encode_fetch_clause(Encoder *e, const Step *step) {
    if (e->clauses.count % 2)
        vec_push(e->scratch, &e->clauses, 0);
    R600Control *control =
        append(e, (R600Control){CF_TEX, e->clauses.count, .count = step->count - 1});
    for (uint32_t i = 0; i < step->count; i++) {
        const Node *node = e->machine->slots.at[step->first + i].node;
        R600Fetch fetch = *node->fetch;
        if (fetch.op == FETCH_VERTEX && !r600_has_compute(e->chip))
            control->op = CF_VTX;
        fetch.source = register_of(e, node->sources, node->source_count, fetch.source_selects);
        for (unsigned j = 0; j < R600_CHANNELS; j++)
            fetch.target_selects[j] = SELECT_NONE;
        for (unsigned j = 0; j < R600_CHANNELS; j++) {
            if (!node->results[j])
                continue;
            fetch.target = home_of(e->machine, node->results[j])->number;
            fetch.target_selects[home_of(e->machine, node->results[j])->channel] = j;
        }
        vec_reserve(e->scratch, &e->clauses, e->clauses.count + 2);
        r600_encode_fetch(&fetch, &e->clauses.at[e->clauses.count]);
        e->clauses.count += 2;
    }
}

static void encode_write(Encoder *e, const Node *node) {
    R600Control control = *node->control;
    uint32_t unused[R600_CHANNELS];
    control.data =
        register_of(e, node->sources, MIN(node->source_count, R600_CHANNELS), control.selects);
    if (r600_controls[control.op].form == CF_FORM_RAT) {
        control.index = register_of(e, node->sources + R600_CHANNELS, R600_CHANNELS, unused);
        control.mark = e->machine->waits_for_writes;
        control.type = control.mark ? WRITE_INDEXED_WITH_ACK : WRITE_INDEXED;
    }
    append(e, control);
    if (control.op == CF_EXPORT)
        e->last_exports[control.type] = e->controls.count;
}

/* ---- Structure ---- */

/* In parts of an entry. Beyond what the manuals count, Mesa's driver has found that a push needs
 * one or two more, and that an entry holds only four on any processor. */
static uint32_t stack_parts(const Encoder *e) {
    unsigned family = e->chip->family;
    uint32_t spare = family == FAMILY_CAYMAN      ? 2
                     : !e->pushes                 ? 0
                     : family == FAMILY_EVERGREEN ? 1
                                                  : 2;
    return e->loops * (e->chip->wave_size == 64 ? 4 : 8) + e->pushes + spare;
}

static void open_construct(Encoder *e, R600ControlOp op) {
    e->code->stack_entries = MAX(e->code->stack_entries, (stack_parts(e) + 3) / 4);
    vec_push(e->scratch, &e->open, e->controls.count);
    append(e, (R600Control){.op = op});
}

/* Where ALU_PUSH_BEFORE may fail, the push is an instruction of its own. */
static void begin_if(Encoder *e) {
    e->pushes++;
    bool is_unsafe = e->chip->family == FAMILY_CAYMAN ? e->loops > 1
                                                      : e->chip->has_push_bug && stack_parts(e) > 3;
    if (is_unsafe) {
        R600Control clause = vec_pop(&e->controls);
        append(e, (R600Control){CF_PUSH, .address = e->controls.count + 1});
        append(e, clause);
    } else {
        vec_last(&e->controls).op = CF_ALU_PUSH_BEFORE;
    }
    open_construct(e, CF_JUMP);
}

static void end_if(Encoder *e) {
    R600Control *last = &vec_last(&e->controls);
    if (last->op == CF_ALU && e->last_label < e->controls.count)
        last->op = CF_ALU_POP_AFTER;
    else
        append(e, (R600Control){CF_POP, e->controls.count + 1, .pops = 1});
    R600Control *jump = &e->controls.at[vec_pop(&e->open)];
    jump->address = e->last_label = e->controls.count;
    jump->pops = 1;
    e->pushes--;
}

static void end_loop(Encoder *e) {
    uint32_t start = vec_pop(&e->open);
    while (e->breaks.count && vec_last(&e->breaks) > start)
        e->controls.at[vec_pop(&e->breaks)].address = e->controls.count;
    append(e, (R600Control){CF_LOOP_END, .address = start + 1});
    e->controls.at[start].address = e->last_label = e->controls.count;
    e->loops--;
}

static void encode_step(Encoder *e, const Step *step) {
    switch (step->kind) {
    case STEP_ALU:
        encode_alu_clause(e, step);
        break;
    case STEP_FETCH:
        encode_fetch_clause(e, step);
        break;
    case STEP_CONTROL:
        encode_write(e, e->machine->slots.at[step->first].node);
        break;
    case STEP_IF:
        begin_if(e);
        break;
    case STEP_ELSE:
        e->controls.at[vec_pop(&e->open)].address = e->controls.count;
        open_construct(e, CF_ELSE);
        break;
    case STEP_END_IF:
        end_if(e);
        break;
    case STEP_LOOP:
        e->loops++;
        open_construct(e, CF_LOOP_START_DX10);
        break;
    case STEP_END_LOOP:
        end_loop(e);
        break;
    case STEP_BREAK:
        vec_push(e->scratch, &e->breaks, e->controls.count);
        append(e, (R600Control){.op = CF_LOOP_BREAK});
        break;
    default:
        break;
    }
}

static void link_program(Encoder *e, Arena *arena) {
    enum { MOST_SLOTS = 1 << 22 };
    uint32_t first_clause = (uint32_t)align_up(e->controls.count, 2);
    if (first_clause + e->clauses.count > MOST_SLOTS || e->code->stack_entries > LARGEST_STACK)
        ir_fail(e->machine->function, NULL, "it is too long, or nested too deeply, for %s",
                e->chip->name);
    Buffer bytes = {.arena = arena};
    buffer_grow(&bytes, (size_t)(first_clause + e->clauses.count) * 8);
    for (uint32_t i = 0; i < e->controls.count; i++) {
        R600Control *control = &e->controls.at[i];
        control->address += r600_clause_end(control) ? first_clause : 0;
        buffer_little_endian(&bytes, r600_encode_control(e->chip, control), 8);
    }
    buffer_align(&bytes, 16);
    for (uint32_t i = 0; i < e->clauses.count; i++)
        buffer_little_endian(&bytes, e->clauses.at[i], 8);
    for (uint32_t i = 0; i < e->symbols.count; i++)
        vec_push(arena, &e->code->symbols,
                 (SymbolUse){e->symbols.at[i].offset + first_clause * 8, e->symbols.at[i].global});
    e->code->bytes = (Str){bytes.at, bytes.length};
}

/* A vertex shader starts by calling the driver's program that fetches its inputs. */
const R600Code *r600_encode(R600Function *machine, Arena *arena) {
    const Function *function = machine->function;
    R600Code *code = NEW(arena, R600Code);
    *code = (R600Code){function->global, .registers = machine->registers};
    attribute_numbers(function, ATTRIBUTE_LDS_BYTES, &code->lds_bytes, 1);
    Encoder e = {machine, machine->chip, function->scratch, .code = code};
    if (function->convention == CONVENTION_VS) {
        append(&e, (R600Control){.op = CF_CALL_FS});
        code->stack_entries = 1;
    }
    for (uint32_t i = 0; i < machine->steps.count; i++)
        encode_step(&e, &machine->steps.at[i]);
    for (unsigned type = 0; type < EXPORT_TYPES; type++)
        if (e.last_exports[type])
            e.controls.at[e.last_exports[type] - 1].op = CF_EXPORT_DONE;
    append(&e,
           (R600Control){machine->chip->family == FAMILY_CAYMAN ? CF_END : CF_NOP, .ends = true});
    code->instructions = e.controls.count + machine->slots.count;
    link_program(&e, arena);
    return code;
}
