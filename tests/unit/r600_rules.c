/* The emulator of R600 to Cayman finds each broken rule, and accepts the nearest legal program.
 * Every instruction decodes as it was encoded, and a spoiled object gets an error or a fault. */
#include "expect.h"
#include "isa/r600/isa.h"
#include "object/object.h"
#include "object/r600.h"
#include "wavec.h"

enum { CLAUSES = 16, MOST_SLOTS = 64, DEFAULT_REGISTERS = 6 };
enum { X, Y, Z, W };

typedef struct Program {
    Arena *arena;
    Target target;
    const R600Chip *chip;
    uint64_t slots[MOST_SLOTS];
    uint32_t controls, end, stack_entries;
} Program;

#define T(number, channel) {number, channel, 0, 0, 0}
#define INDEXED(number, channel) {number, channel, 1, 0, 0}
#define CONSTANT(number, channel) T(SOURCE_CACHE + (number), channel)
#define SPECIAL(name) T(SOURCE_##name, X)
#define TO(number, place) .target = (number), .channel = (place), .writes = 1
#define LAST .last = 1
#define ALU(p, ...) alu(p, CF_ALU, (R600Alu[]){__VA_ARGS__, {.op = R600_OP_COUNT}})
#define ALU_AS(p, kind, ...) alu(p, kind, (R600Alu[]){__VA_ARGS__, {.op = R600_OP_COUNT}})

static Program *begin(Arena *arena, const char *processor) {
    Program *p = NEW(arena, Program);
    *p = (Program){arena, target_create(arena->context, STR("r600"), str_of(processor), STR("")),
                   .end = CLAUSES};
    p->chip = r600_chip(p->target.processor->elf_machine);
    return p;
}

static Program *control(Program *p, R600Control instruction) {
    p->slots[p->controls++] = r600_encode_control(p->chip, &instruction);
    return p;
}

static Program *alu(Program *p, R600ControlOp op, const R600Alu *instruction) {
    uint32_t first = p->end;
    for (; instruction->op != R600_OP_COUNT; instruction++)
        p->slots[p->end++] = r600_encode_alu(p->chip, instruction);
    return control(p, (R600Control){op, first, p->end - first - 1, .locks = {{.lines = 1}}});
}

/* Each reads a dword of the arguments, from T`sources[i]`.X to T2.X. */
static Program *fetch(Program *p, unsigned count, const uint32_t *sources) {
    p->end += p->end % 2;
    control(p, (R600Control){CF_TEX, p->end, .count = count - 1});
    for (unsigned i = 0; i < count; i++, p->end += 2)
        r600_encode_fetch(&(R600Fetch){FETCH_VERTEX, RESOURCE_ARGUMENTS, sources[i], .target = 2,
                                       .target_selects = {X, SELECT_NONE, SELECT_NONE, SELECT_NONE},
                                       .type = FETCH_WITHOUT_INDEX_OFFSET, .format = FORMAT_8,
                                       .number = NUMBER_INTEGER},
                          &p->slots[p->end]);
    return p;
}

static Str object_of(Program *p) {
    control(p, (R600Control){p->chip->family == FAMILY_CAYMAN ? CF_END : CF_NOP, .ends = true});
    Object *object = object_create(p->arena, &p->target, 0);
    ObjectSection *text = object_section(object, STR(".text"), STR(""), SECTION_PROGBITS, 0);
    Buffer *config =
        &object_section(object, STR(".AMDGPU.config"), STR(""), SECTION_PROGBITS, 0)->data;
    for (uint32_t i = 0; i < p->end; i++)
        buffer_little_endian(&text->data, p->slots[i], 8);
    const uint32_t pairs[] = {CONFIG_COMPUTE,
                              DEFAULT_REGISTERS | p->stack_entries << CONFIG_STACK_SHIFT,
                              CONFIG_LDS_DWORDS, 1};
    for (size_t i = 0; i < COUNT_OF(pairs); i++)
        buffer_little_endian(config, pairs[i], 4);
    *object_symbol(object, STR("k")) =
        (ObjectSymbol){STR("k"), text, .type = SYMBOL_FUNCTION, .binding = SYMBOL_GLOBAL,
                       .size = text->data.length};
    return object_write(object);
}

/* With four work-items, and one buffer of a dword. */
static wavec_result *run(Str object) {
    uint32_t word = 0;
    wavec_argument argument = {WAVEC_ARGUMENT_BUFFER, &word, sizeof word};
    wavec_dispatch dispatch = {"k", {4}, {4}, .arguments = &argument, .argument_count = 1};
    wavec_options *options = wavec_options_new();
    wavec_options_set(options, "steps", "1000");
    wavec_result *result = wavec_run(options, "test", object.at, object.length, &dispatch);
    wavec_options_free(options);
    return result;
}

static bool ends_with(Program *p, const char *fault) {
    wavec_result *result = run(object_of(p));
    bool is_right = fault ? wavec_result_status(result) == WAVEC_FAULT &&
                                strstr(wavec_result_messages(result), fault)
                          : wavec_result_status(result) == WAVEC_OK;
    if (!is_right)
        fputs(wavec_result_messages(result), stderr);
    wavec_result_free(result);
    return is_right;
}

#define RUNS(p) EXPECT(ends_with(p, NULL))
#define FAULTS(p, text) EXPECT(ends_with(p, text))
#define CYPRESS begin(arena, "cypress")
#define CAYMAN begin(arena, "cayman")

static void check_units(Arena *arena) {
    R600Alu move = {R600_MOV, {T(0, X)}, TO(2, X)},
            root = {R600_SQRT_IEEE, {T(0, X)}, TO(3, X), LAST};
    R600Alu other = {R600_MOV, {T(0, Y)}, TO(3, X), LAST},
            same = {R600_MOV, {T(0, Y)}, TO(2, X), LAST};
    RUNS(ALU(CYPRESS, move, root));
    RUNS(ALU(CYPRESS, move, other));
    FAULTS(ALU(CAYMAN, move, other), "the same unit");
    FAULTS(ALU(CYPRESS, move, same), "write the same register");
    FAULTS(ALU(CYPRESS, move, {R600_BCNT_INT, {T(0, X)}, TO(3, X), LAST}), "the same unit");
    FAULTS(ALU(CYPRESS, move), "does not end in its clause");
    FAULTS(ALU(CAYMAN, root), "must fill the first 3 slots");
    RUNS(ALU(CAYMAN, {R600_SQRT_IEEE, {T(0, X)}, TO(3, X)},
             {R600_SQRT_IEEE, {T(0, X)}, .channel = Y},
             {R600_SQRT_IEEE, {T(0, X)}, .channel = Z, LAST}));
    FAULTS(ALU(CYPRESS, {R600_DOT4, {T(0, X), T(0, X)}, TO(2, X), LAST}), "the first 4 slots");
    FAULTS(ALU(begin(arena, "redwood"), {R600_FMA, {T(0, X), T(0, Y), T(0, Z)}, TO(2, X), LAST}),
           "unknown instruction");
    FAULTS(ALU(CYPRESS, {R600_MOV, {T(0, X)}, TO(DEFAULT_REGISTERS, X), LAST}),
           "declares 6 registers");
    FAULTS(ALU(CYPRESS, {R600_NOT_INT, {{0, X, .negate = 1}}, TO(2, X), LAST}), "float modifier");
}

static void check_operands(Arena *arena) {
    R600Alu first = {R600_ADD, {T(0, X), T(1, X)}, TO(2, X)};
    FAULTS(ALU(CYPRESS, first, {R600_MOV, {T(1, X)}, TO(2, Y), LAST}), "read port of channel X");
    RUNS(ALU(CYPRESS, first, {R600_MOV, {T(1, X)}, TO(2, Y), .swizzle = 2, LAST}));
    RUNS(ALU(CYPRESS, {R600_MULLO_INT, {CONSTANT(0, X), T(0, X)}, TO(2, X), LAST}));
    FAULTS(ALU(CYPRESS, {R600_MOV, {T(0, Y)}, TO(3, X)},
               {R600_CNDE, {CONSTANT(0, X), T(0, X), T(0, Z)}, TO(2, X), LAST}),
           "cycle of a constant");
    R600Alu pairs = {R600_ADD, {CONSTANT(0, X), CONSTANT(1, Z)}, TO(2, X)};
    RUNS(ALU(CYPRESS, pairs, {R600_ADD, {CONSTANT(0, Y), CONSTANT(1, W)}, TO(2, Y), LAST}));
    FAULTS(ALU(CYPRESS, pairs, {R600_MOV, {CONSTANT(0, Z)}, TO(2, Y), LAST}), "more constants");
    FAULTS(ALU(CYPRESS, {R600_MOV, {CONSTANT(16, X)}, TO(2, X), LAST}), "has not locked");
    FAULTS(ALU(CYPRESS, {R600_MOV, {SPECIAL(LITERAL)}, TO(2, X), LAST}),
           "does not end in its clause");
    R600Alu move = {R600_MOV, {T(0, X)}, TO(2, X), LAST};
    R600Alu forwarded = {R600_MOV, {SPECIAL(PREVIOUS_VECTOR)}, TO(3, X), LAST};
    RUNS(ALU(CYPRESS, move, forwarded));
    FAULTS(ALU(ALU(CYPRESS, move), forwarded), "left no result");
}

static void check_clause_state(Arena *arena) {
    R600Alu index = {R600_MOVA_INT, {T(0, X)}, LAST},
            read = {R600_MOV, {INDEXED(2, X)}, TO(1, W), LAST};
    R600Alu write = {R600_MOV, {T(0, X)}, TO(2, X), .relative = 1, LAST};
    R600Alu direct = {R600_MOV, {T(2, X)}, TO(1, W), LAST}, nothing = {R600_NOP, LAST};
    RUNS(ALU(CYPRESS, index, write, read));
    RUNS(ALU(CYPRESS, index, write, nothing, direct));
    FAULTS(ALU(CYPRESS, index, write, direct), "a hazard");
    FAULTS(ALU(ALU(CYPRESS, index), read), "has not set AR");
    FAULTS(ALU(CYPRESS, index, {R600_MOV, {INDEXED(3, X)}, TO(1, W), LAST}),
           "lane 3: T[6] is beyond");
    R600Alu load = {R600_LDS_READ_RET, {SPECIAL(ZERO)}, LAST},
            pop = {R600_MOV, {SPECIAL(QUEUE_POP)}, TO(2, X), LAST};
    RUNS(ALU(CYPRESS, load, pop));
    FAULTS(ALU(ALU(CYPRESS, load), pop), "ends with a result in the LDS queue");
    FAULTS(ALU(CYPRESS, pop), "has put nothing in it");
    FAULTS(ALU(CYPRESS, {R600_LDS_WRITE, {T(0, X), T(0, X)}, LAST}),
           "lane 1: 4 bytes at LDS address 1");
    static const uint32_t independent[9] = {0}, chained[] = {0, 2};
    RUNS(fetch(begin(arena, "rv770"), 9, independent));
    FAULTS(fetch(CYPRESS, 2, chained), "another of the same clause");
    FAULTS(fetch(CYPRESS, 1, chained + 1), "the address of a load is undefined");
}

static Program *nest(Program *p, unsigned depth, unsigned pops) {
    p->stack_entries = 1;
    for (unsigned i = 0; i < depth; i++)
        ALU_AS(p, CF_ALU_PUSH_BEFORE,
               {R600_PRED_SETNE_INT, {T(0, X), SPECIAL(ZERO)}, .updates_mask = 1, LAST});
    return control(p, (R600Control){CF_POP, .pops = pops});
}

static void check_control(Arena *arena) {
    RUNS(nest(CYPRESS, 4, 4));
    FAULTS(nest(CYPRESS, 5, 5), "overflows the 1 entries");
    FAULTS(nest(CYPRESS, 2, 1), "ends with 1 items on the stack");
    FAULTS(nest(CYPRESS, 1, 2), "no push on top");
    FAULTS(ALU(CYPRESS, {R600_PRED_SETNE_INT, {T(2, X), SPECIAL(ZERO)}, .updates_mask = 1, LAST}),
           "a condition is undefined");
    R600Alu address = {R600_LSHR_INT, {CONSTANT(2, Y), SPECIAL(ONE)}, TO(2, X), LAST};
    R600Alu halved = {R600_LSHR_INT, {T(2, X), SPECIAL(ONE)}, TO(2, X), LAST};
    R600Control store = {CF_MEM_RAT_CACHELESS, .type = WRITE_INDEXED, .index = 2, .mask = 1,
                         .operation = RAT_STORE_RAW};
    RUNS(control(ALU(CYPRESS, address, halved), store));
    FAULTS(control(ALU(CYPRESS, address), store), "outside argument 0");
    store.data = 3;
    FAULTS(control(ALU(CYPRESS, address, halved), store), "a stored value is undefined");
}

static void check_codec(Arena *arena) {
    for (unsigned machine = 1; r600_chip(machine); machine++) {
        const R600Chip *chip = r600_chip(machine);
        for (unsigned op = 0; op < R600_OP_COUNT; op++) {
            R600Alu instruction = {op, {T(5, Y), CONSTANT(3, W)}, .swizzle = 5, LAST};
            Buffer code = {.arena = arena};
            buffer_little_endian(&code, r600_encode_alu(chip, &instruction), 8);
            instruction.writes = r600_ops[op].sources == 3 && !r600_is_lds(op);
            R600Group group;
            bool decodes =
                r600_decode_group(chip, (Str){code.at, code.length}, &(uint32_t){0}, 1, &group);
            if (decodes && r600_is_lds(op))
                group.slots[0].target = 0;
            EXPECT(!r600_has(chip, op) ||
                   (decodes && !memcmp(group.slots, &instruction, sizeof instruction)));
        }
    }
}

static void check_spoiled(Arena *arena) {
    static const uint32_t sources[] = {0};
    Str object = object_of(fetch(nest(CYPRESS, 2, 2), 1, sources));
    wavec_options *options = wavec_options_new();
    wavec_options_set(options, "disassemble", "1");
    unsigned outcomes[WAVEC_FAULT + 1] = {0};
    for (size_t i = 0; i < 3 * object.length; i++) {
        char *copy = arena_copy(arena, object.at, object.length);
        copy[i / 3] = (char)(copy[i / 3] ^ "\x01\x10\xff"[i % 3]);
        wavec_result *result = run((Str){copy, object.length});
        outcomes[wavec_result_status(result)]++;
        wavec_result_free(result);
        wavec_result_free(wavec_compile(options, "test", copy, object.length));
    }
    wavec_options_free(options);
    EXPECT(outcomes[WAVEC_OK] && outcomes[WAVEC_ERROR] && outcomes[WAVEC_FAULT]);
}

static void check_all(Context *context, void *argument) {
    (void)argument;
    Arena *arena = arena_create(context);
    check_units(arena);
    check_operands(arena);
    check_clause_state(arena);
    check_control(arena);
    check_codec(arena);
    check_spoiled(arena);
}

int main(void) {
    Context context = {.file = "r600_rules"};
    EXPECT(context_try(&context, check_all, NULL));
    context_release(&context);
    return expect_failures != 0;
}
