/* Reads what gcn/print.c writes of a function before `lower`. A dump is a debugging aid, but it is
 * still input: every index and size is checked here, and mir_verify checks the rest. */
#include "gcn/text.h"

enum { MOST_DWORDS = 32 };

typedef struct Parser {
    Module *module;
    MFunction *function;
    Str rest; /* of the line */
    const char *line_start;
    uint32_t line;
    size_t size; /* of all the text, which bounds every count */
    VEC(MOperand) operands;
    MInstVec insts; /* all of the function's */
} Parser;

static _Noreturn void expected(const Parser *parser, const char *what) {
    fail_at(parser->module->context, parser->line,
            (uint32_t)(parser->rest.at - parser->line_start) + 1, "expected %s", what);
}

static bool accept(Parser *parser, const char *text) {
    return str_consume(&parser->rest, text);
}

static void expect(Parser *parser, const char *text) {
    if (!accept(parser, text))
        expected(parser, str_format(parser->module->scratch, "'%s'", text).at);
}

static char peek(const Parser *parser) {
    return parser->rest.length ? parser->rest.at[0] : '\0';
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static Str take_word(Parser *parser) {
    Str word = {parser->rest.at, 0};
    for (char c; (c = peek(parser)) == '_' || is_digit(c) || (c >= 'a' && c <= 'z'); word.length++)
        parser->rest = (Str){parser->rest.at + 1, parser->rest.length - 1};
    return word;
}

static uint32_t take_number(Parser *parser, uint64_t limit) {
    uint64_t value;
    if (!is_digit(peek(parser)) || !str_to_u64(take_word(parser), &value) || value >= limit)
        expected(parser, str_format(parser->module->scratch, "a number below %llu",
                                    (unsigned long long)limit)
                             .at);
    return (uint32_t)value;
}

static uint32_t take_signed(Parser *parser) {
    bool negative = accept(parser, "-");
    uint32_t value = take_number(parser, UINT64_C(1) << 32);
    return negative ? 0 - value : value;
}

static uint8_t take_dwords(Parser *parser) {
    uint32_t dwords = take_number(parser, MOST_DWORDS + 1);
    if (!dwords)
        expected(parser, "a size");
    return (uint8_t)dwords;
}

static uint16_t take_register(Parser *parser) {
    if (accept(parser, "exec"))
        return REG_EXEC;
    if (accept(parser, "vcc"))
        return REG_VCC;
    if (accept(parser, "m0"))
        return REG_M0;
    if (accept(parser, "v"))
        return (uint16_t)(REG_VGPR0 + take_number(parser, REG_AGPR0 - REG_VGPR0));
    if (accept(parser, "a"))
        return (uint16_t)(REG_AGPR0 + take_number(parser, REG_COUNT - REG_AGPR0));
    if (!accept(parser, "s"))
        expected(parser, "a register");
    return (uint16_t)take_number(parser, REG_VGPR0);
}

static MBlock *take_block(Parser *parser) {
    expect(parser, "b");
    return parser->function->blocks.at[take_number(parser, parser->function->blocks.count)];
}

static Global *take_global(Parser *parser) {
    return parser->module->globals.at[take_number(parser, parser->module->globals.count)];
}

static unsigned flag_named(const char *const *names, Str word) {
    for (unsigned i = 0; names[i]; i++)
        if (str_is(word, names[i]))
            return 1U << i;
    return 0;
}

static bool take_field(Parser *parser, const TextField *fields, Str name, void *record) {
    for (; fields->name; fields++) {
        if (!str_is(name, fields->name))
            continue;
        uint32_t value = take_signed(parser);
        if (fields->limit && value >= fields->limit)
            expected(parser, "a smaller number before this");
        memcpy((char *)record + fields->offset, &value, fields->size);
        return true;
    }
    return false;
}

static void take_registers(Parser *parser, RegSet *set) {
    do {
        unsigned first = take_register(parser);
        expect(parser, "*");
        for (unsigned count = take_number(parser, REG_COUNT - first + 1); count--;)
            bitset_add(set->words, first + count);
    } while (accept(parser, "+"));
}

static MOperand take_temp(Parser *parser) {
    MFunction *function = parser->function;
    MOperand operand = {.kind = OPERAND_TEMP, .reg = REG_NONE};
    operand.value = take_number(parser, MAX(parser->size * 16, 1U << 16));
    while (function->temps.count <= operand.value)
        vec_push(function->arena, &function->temps, (Temp){0});
    Temp *temp = mir_temp(function, operand);
    if (accept(parser, ":")) {
        temp->bank = accept(parser, "s") ? BANK_SGPR : accept(parser, "a") ? BANK_AGPR : BANK_VGPR;
        if (temp->bank == BANK_VGPR)
            expect(parser, "v");
        temp->dwords = take_dwords(parser);
    } else if (accept(parser, "[")) {
        operand.offset = (uint8_t)take_number(parser, MOST_DWORDS);
        expect(parser, "+");
        operand.dwords = take_dwords(parser);
        expect(parser, "]");
    }
    if (!operand.value)
        expected(parser, "a temporary from 1 before this");
    return operand;
}

static MOperand take_operand(Parser *parser) {
    MOperand operand = operand_none();
    if (accept(parser, "%"))
        operand = take_temp(parser);
    else if (accept(parser, "undef"))
        operand = operand_undef(1);
    else if (peek(parser) == '-' || is_digit(peek(parser)))
        operand = (MOperand){.kind = OPERAND_CONST, .value = take_signed(parser), .dwords = 1};
    else if (!accept(parser, "off"))
        operand = operand_reg(take_register(parser), 1);
    if (operand.kind != OPERAND_TEMP && accept(parser, "*"))
        operand.dwords = take_dwords(parser);
    if (operand.kind == OPERAND_CONST)
        operand = operand_const(parser->function->target, (int32_t)operand.value, operand.dwords);
    if (accept(parser, "@"))
        operand.reg = take_register(parser);
    while (accept(parser, ".")) {
        if (is_digit(peek(parser))) {
            operand.tie = (uint8_t)take_number(parser, UINT8_MAX);
            continue;
        }
        Str word = take_word(parser);
        unsigned of_temp = operand.kind == OPERAND_TEMP ? flag_named(mir_temp_flag_names, word) : 0;
        unsigned mods = flag_named(mir_mod_names, word);
        unsigned flags = flag_named(mir_operand_flag_names, word);
        if (!of_temp && !mods && !flags)
            expected(parser, "a modifier before this");
        if (of_temp)
            mir_temp(parser->function, operand)->flags |= (uint8_t)of_temp;
        operand.mods |= (uint8_t)mods;
        operand.flags |= (uint8_t)flags;
    }
    return operand;
}

static void take_operands(Parser *parser) {
    do
        vec_push(parser->function->scratch, &parser->operands, take_operand(parser));
    while (accept(parser, ", "));
}

static unsigned take_opcode(Parser *parser) {
    Str word = take_word(parser);
    for (unsigned op = ISA_OP_COUNT; op < M_OP_END; op++)
        if (str_is(word, mir_op_name(op)))
            return op;
    unsigned op = isa_find(word);
    if (op == ISA_INVALID)
        expected(parser, "an opcode before this");
    return op;
}

static void take_details(Parser *parser, MInst *inst) {
    Arena *arena = parser->function->arena;
    MCall *call = inst->op == M_CALL || inst->op == M_ASM ? NEW(arena, MCall) : NULL;
    bool accesses = !call && (mir_op_flags(inst->op) & (ISA_LOADS | ISA_STORES));
    MemAccess mem = {0};
    inst->call = call;
    for (bool more = accept(parser, " !"); more && accept(parser, " ");) {
        Str word = take_word(parser);
        unsigned flag = flag_named(mir_inst_flag_names, word);
        inst->flags |= (uint16_t)flag;
        if (flag)
            continue;
        expect(parser, "=");
        if (call && str_is(word, "clobbers"))
            take_registers(parser, &call->clobbers);
        else if (call && str_is(word, "global"))
            call->callee = take_global(parser);
        else if (inst->op == M_ADDRESS && str_is(word, "global"))
            inst->global = take_global(parser);
        else if (accesses && take_field(parser, mir_mem_fields, word, &mem))
            inst->mem = arena_copy(arena, &mem, sizeof mem);
        else if (!take_field(parser, mir_inst_fields, word, inst))
            expected(parser, "a known field before this");
    }
    if (inst->op == M_ADDRESS && !inst->global)
        expected(parser, "'global='");
}

static bool has_results(Str line) {
    for (size_t i = 0; i + 2 < line.length; i++)
        if (!memcmp(line.at + i, " = ", 3))
            return true;
    return false;
}

static MInst *take_inst(Parser *parser) {
    MFunction *function = parser->function;
    parser->operands.count = 0;
    if (has_results(parser->rest)) {
        take_operands(parser);
        expect(parser, " = ");
    }
    uint32_t def_count = parser->operands.count;
    unsigned op = take_opcode(parser);
    if (!str_starts_with(parser->rest, " !") && accept(parser, " "))
        take_operands(parser);
    MInst *inst = mir_new(function, op, def_count, parser->operands.count, parser->operands.at);
    vec_push(parser->module->arena, &parser->module->locations,
             (Location){parser->line, 1, 0, 0, 0});
    inst->location = parser->module->locations.count - 1;
    take_details(parser, inst);
    vec_push(function->scratch, &parser->insts, inst);
    return inst;
}

static void take_loop(Parser *parser, MBlock *header, bool divergent_exit) {
    MFunction *function = parser->function;
    MLoop *parent = header->loop;
    MLoop *loop = NEW(function->arena, MLoop);
    *loop =
        (MLoop){header, take_block(parser), parent, parent ? parent->depth + 1 : 1, divergent_exit};
    if (loop->last->index < header->index ||
        (parent && (parent->header == header || loop->last->index > parent->last->index)))
        expected(parser, "a loop that nests, before this");
    vec_push(function->arena, &function->loops, loop);
    header->loop = loop;
}

static void take_block_line(Parser *parser, MBlock *block) {
    MFunction *function = parser->function;
    if (take_block(parser) != block)
        expected(parser, "the blocks in order");
    expect(parser, ":");
    block->loop = block->index ? function->blocks.at[block->index - 1]->loop : NULL;
    while (block->loop && block->loop->last->index < block->index)
        block->loop = block->loop->parent;
    block->wave_only = accept(parser, " wave_only");
    bool divergent_exit = accept(parser, " divergent_loop=");
    if (divergent_exit || accept(parser, " loop="))
        take_loop(parser, block, divergent_exit);
    static const char *const names[] = {" from=", " to=", " wave_from=", " wave_to="};
    MBlockVec *edges[] = {&block->preds, &block->succs, &block->wave_preds, &block->wave_succs};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        for (bool more = accept(parser, names[i]); more; more = accept(parser, "+"))
            vec_push(function->arena, edges[i], take_block(parser));
}

static void take_header(Parser *parser) {
    expect(parser, "machine global=");
    Function *source = take_global(parser)->function;
    if (!source || !source->blocks.count)
        expected(parser, "a defined function before this");
    MFunction *function = parser->function = mir_create(source);
    expect(parser, " blocks=");
    for (uint32_t count = take_number(parser, parser->size); function->blocks.count < count;) {
        vec_push(function->arena, &function->blocks, mir_new_block(function));
        vec_last(&function->blocks)->index = function->blocks.count - 1;
    }
    while (!accept(parser, " ;") && accept(parser, " ")) {
        Str word = take_word(parser);
        expect(parser, "=");
        if (str_is(word, "reserved") || str_is(word, "saved"))
            take_registers(parser,
                           str_is(word, "saved") ? &function->callee_saved : &function->reserved);
        else if (!take_field(parser, mir_function_fields, word, function))
            expected(parser, "a known field before this");
    }
}

/* Skips comments and empty lines. */
static bool next_line(Parser *parser, Str *text) {
    while (text->length) {
        parser->line++;
        parser->rest = str_split(text, '\n');
        parser->line_start = parser->rest.at;
        parser->rest.length -=
            parser->rest.length && parser->rest.at[parser->rest.length - 1] == '\r';
        while (accept(parser, " ")) {
        }
        if (parser->rest.length && peek(parser) != ';')
            return true;
    }
    return false;
}

/* A use may come before the definition that gives its size. */
static void size_operands(Parser *parser) {
    for (uint32_t i = 0; i < parser->insts.count; i++) {
        MInst *inst = parser->insts.at[i];
        for (uint32_t o = 0; o < inst->operand_count; o++)
            if (inst->operands[o].kind == OPERAND_TEMP && !inst->operands[o].dwords)
                inst->operands[o].dwords = mir_temp(parser->function, inst->operands[o])->dwords;
    }
}

MFunction *mir_parse(Module *module, Str *text, uint32_t *line) {
    Parser parser = {.module = module, .line = *line - 1, .size = text->length};
    if (!next_line(&parser, text))
        return NULL;
    take_header(&parser);
    MFunction *function = parser.function;
    uint32_t begun = 0;
    for (;;) {
        if (!next_line(&parser, text))
            expected(&parser, "'end' after this line");
        Str rest = parser.rest;
        if (str_is(rest, "end") && begun && begun == function->blocks.count)
            break;
        if (rest.length > 1 && rest.at[0] == 'b' && is_digit(rest.at[1]) &&
            begun < function->blocks.count)
            take_block_line(&parser, function->blocks.at[begun++]);
        else if (begun)
            vec_push(function->arena, &function->blocks.at[begun - 1]->insts, take_inst(&parser));
        if (parser.rest.length)
            expected(&parser, begun ? "the end of the line" : "a block");
    }
    size_operands(&parser);
    *line = parser.line + 1;
    return function;
}
