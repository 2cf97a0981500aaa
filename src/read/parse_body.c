/* The text of function bodies: LLVM's instructions, and in a dump also our own. */
#include "read/parser.h"

/* ---- Operands ---- */

static Inst *parse_value(Parser *p, const Type *type) {
    Lexer *lexer = &p->lexer;
    Reader *reader = p->reader;
    Token name = lexer->token;
    if (type == &type_metadata)
        return metadata_value(reader, parse_metadata(p));
    if (reader->is_dump && type->kind == KIND_INT && lexer_accept(lexer, TOKEN_GLOBAL)) {
        Global *global = constant_value(reader, parser_global(p, &name, NULL))->global;
        Inst *address = ir_new(reader->function, OP_GLOBAL, type, 0, NULL);
        address->global = global;
        return address;
    }
    if (name.kind == TOKEN_NUMBER && type->bits <= 64 && type->kind != KIND_VECTOR) {
        uint64_t bits = 0;
        lexer_literal(lexer, type, &bits);
        return ir_const(reader->function, type, bits);
    }
    if (!lexer_accept(lexer, TOKEN_LOCAL))
        return constant_value(reader, parse_constant(p, type));
    Symbol *symbol = parser_symbol(&p->values, &name);
    if (!symbol->value)
        symbol->value = reader_placeholder(reader, type);
    if (symbol->value->type != type) {
        lexer_blame(lexer, &name);
        reader_fail(reader, "'%%%.*s' has the type '%s', not '%s'", STR_ARG(name.text),
                    reader_type_name(reader, symbol->value->type), reader_type_name(reader, type));
    }
    return symbol->value;
}

static Inst *parse_operand(Parser *p) {
    return parse_value(p, parse_type(p));
}

static Inst *parse_next_operand(Parser *p) {
    lexer_expect(&p->lexer, ',');
    return parse_operand(p);
}

/* Takes a comma, unless what follows it annotates the instruction. */
static bool accept_operand_comma(Parser *p) {
    static const Spelling annotations[] = {{"align", 0},  {"addrspace", 0}, {"known", 0},
                                           {"source", 0}, {"access", 0},    {"imm", 0},
                                           {"", 0}};
    Lexer *lexer = &p->lexer;
    if (lexer->token.kind != ',')
        return false;
    Lexer before = *lexer;
    lexer_next(lexer);
    if (lexer->token.kind != TOKEN_METADATA &&
        (lexer->token.kind != TOKEN_WORD || !spelling_find(annotations, lexer->token.text)))
        return true;
    *lexer = before;
    return false;
}

static bool accept_comma_and(Parser *p, const char *word, bool consume_word) {
    if (p->lexer.token.kind != ',')
        return false;
    Lexer before = p->lexer;
    lexer_next(&p->lexer);
    if (lexer_at_word(&p->lexer, word))
        return !consume_word || lexer_accept(&p->lexer, TOKEN_WORD);
    p->lexer = before;
    return false;
}

static uint32_t parse_alignment(Parser *p) {
    if (!accept_comma_and(p, "align", true))
        return 0;
    return reader_alignment(p->reader, lexer_unsigned(&p->lexer));
}

static void parse_more_operands(Parser *p, InstVec *args) {
    while (accept_operand_comma(p))
        vec_push(p->reader->local, args, parse_operand(p));
}

static Block *block_of(Parser *p, Symbol *label) {
    enum { LARGEST_BATCH = 512 };
    if (label->block)
        return label->block;
    if (!p->spare_block_count) {
        p->spare_block_count = MIN(p->reader->function->blocks.count / 4 + 1, LARGEST_BATCH);
        p->spare_blocks = NEW_RAW(p->reader->arena, Block, p->spare_block_count);
    }
    p->spare_block_count--;
    label->block = p->spare_blocks++;
    ir_init_block(label->block);
    return label->block;
}

static Block *parse_block(Parser *p) {
    Token name = lexer_take(&p->lexer, TOKEN_LOCAL, "a block's name");
    return block_of(p, parser_symbol(&p->labels, &name));
}

static Block *parse_target(Parser *p, bool after_comma) {
    if (after_comma)
        lexer_expect(&p->lexer, ',');
    lexer_expect_word(&p->lexer, "label");
    return parse_block(p);
}

/* ---- Control ---- */

static Inst *parse_terminator(Parser *p, Op op) {
    Lexer *lexer = &p->lexer;
    Arena *arena = p->reader->local;
    InstVec args = {0};
    BlockVec targets = {0};
    if (op == OP_BRANCH && lexer_at_word(lexer, "label")) {
        op = OP_JUMP;
        vec_push(arena, &targets, parse_target(p, false));
    } else if (op == OP_RETURN) {
        const Type *type = parse_type(p);
        if (type != &type_void)
            vec_push(arena, &args, parse_value(p, type));
        parse_more_operands(p, &args);
    } else if (op != OP_UNREACHABLE) {
        vec_push(arena, &args, parse_operand(p));
        vec_push(arena, &targets, parse_target(p, true));
    }
    if (op == OP_BRANCH)
        vec_push(arena, &targets, parse_target(p, true));
    if (op == OP_SWITCH) {
        lexer_expect(lexer, '[');
        while (!lexer_accept(lexer, ']')) {
            vec_push(arena, &args, parse_operand(p));
            vec_push(arena, &targets, parse_target(p, true));
        }
    }
    if (op != OP_RETURN || !p->reader->is_dump)
        return reader_terminator(p->reader, op, args.count, args.at, targets.count, targets.at);
    /* What it may return depends on its `imm`, which is still to come. */
    Inst *inst = reader_append(p->reader, op, &type_void, args.count, args.at);
    p->reader->block = NULL;
    return inst;
}

static Inst *parse_phi(Parser *p, unsigned flags) {
    Lexer *lexer = &p->lexer;
    const Type *type = parse_type(p);
    VEC(Incoming) incoming = {0};
    for (bool more = lexer->token.kind == '['; more; more = accept_operand_comma(p)) {
        lexer_expect(lexer, '[');
        Inst *value = parse_value(p, type);
        lexer_expect(lexer, ',');
        vec_push(p->reader->local, &incoming, (Incoming){value, parse_block(p)});
        lexer_expect(lexer, ']');
    }
    return reader_phi(p->reader, type, flags, incoming.count, incoming.at);
}

/* ---- Calls ---- */

static Constant *parse_inline_assembly(Parser *p) {
    Lexer *lexer = &p->lexer;
    CallInfo *info = NEW(p->reader->local, CallInfo);
    info->side_effects = lexer_accept_word(lexer, "sideeffect");
    lexer_accept_word(lexer, "alignstack");
    lexer_accept_word(lexer, "inteldialect");
    lexer_accept_word(lexer, "unwind");
    info->text = lexer_string(lexer);
    lexer_expect(lexer, ',');
    info->constraints = lexer_string(lexer);
    Constant *constant = NEW(p->reader->local, Constant);
    constant->kind = CONSTANT_ASM;
    constant->call = info;
    return constant;
}

static void parse_callee(Parser *p, CallSite *site, InstVec *args, uint32_t space) {
    Lexer *lexer = &p->lexer;
    Reader *reader = p->reader;
    if (lexer_accept_word(lexer, "asm")) {
        site->target = parse_inline_assembly(p);
    } else if (reader->is_dump && lexer_accept_word(lexer, "via")) {
        vec_push(reader->local, args, parse_operand(p));
    } else if (lexer->token.kind == TOKEN_GLOBAL && str_starts_with(lexer->token.text, "llvm.") &&
               parser_global(p, &lexer->token, NULL)->kind == CONSTANT_INTRINSIC) {
        site->target = parser_global(p, &lexer->token, NULL);
        lexer_next(lexer);
    } else {
        vec_push(reader->local, args, parse_value(p, reader_pointer_type(reader, space)));
    }
}

/* Gives the function type that the arguments and the result imply. */
static const Type *parse_arguments(Parser *p, const CallSite *site, InstVec *args,
                                   AttributeList *attributes) {
    Lexer *lexer = &p->lexer;
    Reader *reader = p->reader;
    VEC(const Type *) types = {0};
    VEC(Annotation) annotations = {0};
    if (lexer->token.kind == '(' && site->target && site->target->kind == CONSTANT_INTRINSIC &&
        intrinsic_is_dropped(site->target->intrinsic)) {
        lexer_skip_group(lexer);
        return NULL;
    }
    lexer_expect(lexer, '(');
    vec_reserve(reader->local, &types, 4);
    vec_reserve(reader->local, &annotations, 4);
    for (bool more = lexer->token.kind != ')'; more; more = lexer_accept(lexer, ',')) {
        if (lexer_accept(lexer, TOKEN_ELLIPSIS)) /* a musttail call implies it */
            break;
        vec_push(reader->local, &types, parse_type(p));
        vec_push(reader->local, &annotations, parse_annotation(p));
        vec_push(reader->local, args, parse_value(p, vec_last(&types)));
    }
    lexer_expect(lexer, ')');
    attributes->params = annotations.at;
    attributes->count = annotations.count;
    return reader_function_type(reader, site->type, types.at, types.count, false);
}

/* After "call" and its flags. */
static Inst *parse_call(Parser *p, CallSite *site) {
    Lexer *lexer = &p->lexer;
    AttributeList attributes = {0};
    InstVec args = {0};
    site->info.convention = parse_convention(p);
    attributes.result = parse_annotation(p);
    uint32_t space = parse_address_space(p);
    const Type *written = parse_type(p);
    /* Before LLVM 3.7 the type of a callee was written as a pointer. */
    if (written->kind == KIND_POINTER && p->pointee && p->pointee->kind == KIND_FUNCTION &&
        (p->pointee->variadic || p->reader->numbering == NUMBERING_PRIVATE_0))
        written = p->pointee;
    site->type = written->kind == KIND_FUNCTION ? written->element : written;
    parse_callee(p, site, &args, space);
    const Type *implied = parse_arguments(p, site, &args, &attributes);
    site->info.type = written->kind == KIND_FUNCTION && !site->target ? written : implied;
    attributes.function = parse_function_attributes(p, &(uint32_t){0});
    if (lexer->token.kind == '[')
        lexer_skip_group(lexer);
    if (p->reader->is_dump && lexer_accept_word(lexer, "declared")) {
        site->is_lowered = true;
        site->info.type = parse_type(p);
        if (site->info.type->kind != KIND_FUNCTION)
            reader_fail(p->reader, "a callee must have a function type");
    }
    site->attributes = &attributes;
    site->count = args.count;
    site->args = args.at;
    Inst *result = reader_call(p->reader, site);
    site->attributes = NULL;
    return result;
}

/* After "invoke" or "callbr". */
static Inst *parse_branching_call(Parser *p) {
    Lexer *lexer = &p->lexer;
    Inst *result = parse_call(p, &(CallSite){0});
    BlockVec targets = {0};
    lexer_expect_word(lexer, "to");
    vec_push(p->reader->local, &targets, parse_target(p, false));
    if (lexer_accept_word(lexer, "unwind")) {
        vec_push(p->reader->local, &targets, parse_target(p, false));
    } else {
        lexer_expect(lexer, '[');
        while (!lexer_accept(lexer, ']'))
            vec_push(p->reader->local, &targets, parse_target(p, targets.count > 1));
    }
    reader_continue_at(p->reader, targets.count, targets.at);
    return result;
}

/* Those that have no operation of their own. A landing pad is never reached. */
static Inst *parse_exceptional(Parser *p) {
    Lexer *lexer = &p->lexer;
    if (lexer_accept_word(lexer, "invoke") || lexer_accept_word(lexer, "callbr"))
        return parse_branching_call(p);
    if (lexer_accept_word(lexer, "resume")) {
        parse_operand(p);
        return reader_terminator(p->reader, OP_UNREACHABLE, 0, NULL, 0, NULL);
    }
    if (lexer_at_word(lexer, "indirectbr"))
        reader_fail(p->reader, "the instruction 'indirectbr' is not supported");
    if (!lexer_accept_word(lexer, "landingpad"))
        lexer_expected(lexer, "an instruction");
    Inst *value = reader_placeholder(p->reader, parse_type(p));
    lexer_accept_word(lexer, "cleanup");
    while (lexer_accept_word(lexer, "catch") || lexer_accept_word(lexer, "filter"))
        parse_typed_constant(p);
    return value;
}

/* ---- Memory ---- */

static uint8_t parse_ordering(Parser *p) {
    const Spelling *ordering = lexer_accept_one_of(&p->lexer, ordering_spellings);
    if (!ordering)
        lexer_expected(&p->lexer, "a memory ordering");
    return (uint8_t)ordering->value;
}

static void parse_synchronization(Parser *p, MemAccess *access) {
    Lexer *lexer = &p->lexer;
    access->scope = SCOPE_SYSTEM;
    if (lexer_accept_word(lexer, "syncscope")) {
        lexer_expect(lexer, '(');
        Str name = lexer_string(lexer);
        if (!reader_find_scope(name, access))
            reader_fail(p->reader, "there is no synchronization scope '%.*s'", STR_ARG(name));
        lexer_expect(lexer, ')');
    } else if (lexer_accept_word(lexer, "singlethread")) {
        access->scope = SCOPE_THREAD;
    }
    access->ordering = parse_ordering(p);
}

/* Before LLVM 3.5 it had one ordering, and gave only the old value. */
static Inst *parse_exchange(Parser *p, Inst *const *args, MemAccess *access) {
    Reader *reader = p->reader;
    const Spelling *failure = lexer_accept_one_of(&p->lexer, ordering_spellings);
    access->ordering = reader_merge_orderings(reader, access->ordering,
                                              failure ? failure->value : ORDER_MONOTONIC);
    bool is_legal = reader->is_dump && lexer_accept_word(&p->lexer, "old");
    access->align = parse_alignment(p);
    Inst *result =
        reader_memory(reader, OP_CMPXCHG, is_legal ? args[1]->type : NULL, 3, args, access);
    return failure ? result : reader_member(reader, result, NULL, 1, &(uint64_t){0});
}

static Inst *parse_memory(Parser *p, Op op) {
    Lexer *lexer = &p->lexer;
    MemAccess access = {0};
    Inst *args[3];
    uint32_t count = 0;
    const Type *type = &type_void;
    bool is_atomic = (op != OP_LOAD && op != OP_STORE) || lexer_accept_word(lexer, "atomic");
    if (op == OP_CMPXCHG)
        lexer_accept_word(lexer, "weak");
    if (lexer_accept_word(lexer, "volatile"))
        access.flags = MEM_VOLATILE;
    if (op == OP_LOAD) {
        const Type *pointer = parse_type(p);
        type = parser_accessed_type(p, &pointer);
        args[count++] = parse_value(p, pointer);
    } else if (op == OP_STORE) {
        args[1] = parse_operand(p);
        args[0] = parse_next_operand(p);
        count = 2;
    } else if (op != OP_FENCE) {
        lexer_accept_word(lexer, "elementwise"); /* an atomic update of the whole is that too */
        const Spelling *atomic =
            op == OP_ATOMIC ? lexer_accept_one_of(lexer, atomic_spellings) : NULL;
        if (op == OP_ATOMIC && !atomic)
            lexer_expected(lexer, "an atomic operation");
        access.atomic = (uint8_t)(atomic ? atomic->value : 0);
        args[count++] = parse_operand(p);
        args[count++] = parse_next_operand(p);
        if (op == OP_CMPXCHG)
            args[count++] = parse_next_operand(p);
        type = args[1]->type;
    }
    if (is_atomic)
        parse_synchronization(p, &access);
    if (op == OP_CMPXCHG)
        return parse_exchange(p, args, &access);
    access.align = parse_alignment(p);
    return reader_memory(p->reader, op, type, count, args, &access);
}

static Inst *parse_alloca(Parser *p) {
    const Type *type = parse_type(p);
    Inst *elements = accept_operand_comma(p) ? parse_operand(p) : NULL;
    uint32_t align = parse_alignment(p);
    uint32_t space = accept_comma_and(p, "addrspace", false) ? parse_address_space(p) : 0;
    return reader_alloca(p->reader, type, elements, align, older_space(p->reader, space));
}

/* ---- Arithmetic ---- */

static Inst *parse_gep(Parser *p, unsigned flags) {
    const Type *pointer = parse_type(p);
    const Type *source = parser_accessed_type(p, &pointer);
    InstVec args = {0};
    vec_push(p->reader->local, &args, parse_value(p, pointer));
    parse_more_operands(p, &args);
    return reader_gep(p->reader, flags, source, args.count, args.at);
}

static Inst *parse_member(Parser *p, Op op) {
    Inst *aggregate = parse_operand(p);
    Inst *member = op == OP_INSERT_VALUE ? parse_next_operand(p) : NULL;
    VEC(uint64_t) indices = {0};
    while (accept_operand_comma(p))
        vec_push(p->reader->local, &indices, lexer_unsigned(&p->lexer));
    return reader_member(p->reader, aggregate, member, indices.count, indices.at);
}

static Inst *parse_operation(Parser *p, Op op, unsigned flags) {
    Lexer *lexer = &p->lexer;
    uint64_t predicate = parse_predicate(p, op);
    Inst *args[3] = {parse_operand(p)};
    uint32_t count = 1;
    const Type *type = NULL;
    if (op_is_cast(op)) {
        lexer_expect_word(lexer, "to");
        type = parse_type(p);
    } else if (op_is_binary(op) || op == OP_ICMP || op == OP_FCMP) {
        lexer_expect(lexer, ',');
        bool has_own_type = p->reader->is_dump && parser_at_type(p);
        args[count++] = has_own_type ? parse_operand(p) : parse_value(p, args[0]->type);
    } else if (op != OP_FNEG && op != OP_FREEZE) {
        args[count++] = parse_next_operand(p);
    }
    if (op == OP_SELECT || op == OP_INSERT_ELEMENT)
        args[count++] = parse_next_operand(p);
    if (op != OP_SHUFFLE)
        return reader_operation(p->reader, op, flags, type, predicate, count, args);
    lexer_expect(lexer, ',');
    return reader_shuffle(p->reader, args[0], args[1], parse_typed_constant(p));
}

/* ---- The extensions of a dump, which the verifier checks when the function ends ---- */

/* TYPE of (OPERANDS) */
static Inst *parse_own_operation(Parser *p, Op op) {
    Lexer *lexer = &p->lexer;
    Reader *reader = p->reader;
    const Type *type = parse_type(p);
    InstVec args = {0};
    if (type != &type_void)
        reader_check_value_type(reader, type);
    lexer_expect_word(lexer, "of");
    lexer_expect(lexer, '(');
    for (bool more = lexer->token.kind != ')'; more; more = lexer_accept(lexer, ','))
        vec_push(reader->local, &args, parse_operand(p));
    lexer_expect(lexer, ')');
    Inst *inst = reader_append(reader, op, type, args.count, args.at);
    if (op_payload(op) == PAYLOAD_ACCESS) {
        inst->mem = NEW_RAW(reader->arena, MemAccess, 1);
        *inst->mem = ir_plain_access(inst, 0);
    }
    return inst;
}

static void parse_access(Parser *p, MemAccess *access) {
    Lexer *lexer = &p->lexer;
    lexer_expect(lexer, '(');
    while (!lexer_accept(lexer, ')')) {
        const Spelling *flag = lexer_accept_one_of(lexer, access_flag_spellings);
        if (flag) {
            access->flags |= (uint16_t)flag->value;
            continue;
        }
#define X(name, member)                                                                            \
    if (lexer_accept_word(lexer, name)) {                                                          \
        lexer_expect(lexer, '=');                                                                  \
        access->member = (__typeof__(access->member))lexer_unsigned(lexer);                        \
        continue;                                                                                  \
    }
        ACCESS_FIELDS(X)
#undef X
        lexer_expected(lexer, "a property of a memory access");
    }
}

/* `accesses` counts those that have been read. */
static void parse_extension(Parser *p, Inst *inst, unsigned *accesses) {
    Lexer *lexer = &p->lexer;
    Payload payload = op_payload(inst->op);
    unsigned most = payload == PAYLOAD_TWO_ACCESSES ? 2 : payload == PAYLOAD_ACCESS;
    if (payload == PAYLOAD_IMM && lexer_accept_word(lexer, "imm")) {
        inst->imm = lexer_unsigned(lexer);
    } else if (*accesses < most && lexer_accept_word(lexer, "access")) {
        parse_access(p, &inst->mem[(*accesses)++]);
    } else if (lexer_accept_word(lexer, "source")) {
        parse_source_location(p, &p->reader->module->locations.at[inst->location]);
    } else if (lexer_at_word(lexer, "known")) {
        Annotation known = parse_annotation(p);
        annotation_apply(p->reader, &known, inst);
    } else {
        lexer_expected(lexer, "an annotation of this instruction");
    }
}

/* ---- Whole instructions ---- */

static void parse_annotations(Parser *p) {
    Lexer *lexer = &p->lexer;
    Reader *reader = p->reader;
    Inst *inst = reader->last;
    unsigned accesses = 0;
    while (lexer_accept(lexer, ',')) {
        if (reader->is_dump && inst && lexer->token.kind == TOKEN_WORD) {
            parse_extension(p, inst, &accesses);
            continue;
        }
        Str name = lexer_take(lexer, TOKEN_METADATA, "a metadata attachment").text;
        Node *node = parse_metadata(p);
        unsigned kind = str_is(name, "dbg") ? 0 : metadata_kind(name);
        if (!inst || !node)
            continue;
        if (kind) {
            metadata_attach(reader, inst, kind, node);
        } else if (str_is(name, "dbg") && node->role == NODE_LOCATION) {
            Location *location = &reader->module->locations.at[reader->location];
            location->source_file = metadata_source_file(reader, node->link);
            location->source_line = node->line;
            location->source_column = node->column;
        }
    }
}

static Inst *parse_operands(Parser *p, Op op, unsigned flags, CallSite *site) {
    switch (op) {
    case OP_PHI:
        return parse_phi(p, flags);
    case OP_CALL:
        site->flags = flags;
        return parse_call(p, site);
    case OP_ALLOCA:
        return parse_alloca(p);
    case OP_EXTRACT_VALUE:
    case OP_INSERT_VALUE:
        return parse_member(p, op);
    default:
        break;
    }
    if (op >= OP_BRANCH && op <= OP_UNREACHABLE)
        return parse_terminator(p, op);
    if (op >= OP_LOAD && op <= OP_FENCE)
        return parse_memory(p, op);
    if (op >= OP_ADD && op <= OP_SHUFFLE)
        return parse_operation(p, op, flags);
    if (p->reader->is_dump)
        return parse_own_operation(p, op);
    Inst *list = parse_operand(p);
    lexer_expect(&p->lexer, ',');
    return reader_memory(p->reader, OP_VA_ARG, parse_type(p), 1, &list, &(MemAccess){.align = 1});
}

static Inst *parse_instruction(Parser *p) {
    Lexer *lexer = &p->lexer;
    Reader *reader = p->reader;
    CallSite site = {0};
    site.info.must_tail = lexer_accept_word(lexer, "musttail");
    site.info.tail = site.info.must_tail || lexer_accept_word(lexer, "tail");
    bool must_call = site.info.tail || lexer_accept_word(lexer, "notail");
    Op op = parser_operation(p);
    if (must_call && op != OP_CALL)
        lexer_expected(lexer, "'call'");
    if (op == OP_FORWARD)
        return parse_exceptional(p);
    bool is_gep = lexer_at_word(lexer, "getelementptr");
    lexer_next(lexer);
    unsigned flags = parse_flags(p, op);
    Inst *value = is_gep ? parse_gep(p, flags) : parse_operands(p, op, flags, &site);
    if (reader->is_dump && reader->last)
        reader->last->flags |= (uint16_t)flags;
    return value;
}

/* Gives something without a name the next number, and keeps numbers ascending. */
static Token numbered(Parser *p, Token name) {
    if (name.kind == TOKEN_END) {
        name.kind = TOKEN_LOCAL;
        name.is_numbered = true;
        name.number = (uint32_t)p->next_number;
    }
    if (name.is_numbered && name.number < p->next_number && !p->reader->is_dump) {
        lexer_blame(&p->lexer, &name);
        reader_fail(p->reader, "this must be numbered %llu or higher",
                    (unsigned long long)p->next_number);
    }
    if (name.is_numbered)
        p->next_number = name.number + UINT64_C(1);
    return name;
}

static void define_value(Parser *p, Token name, Inst *value) {
    name = numbered(p, name);
    Symbol *symbol = parser_define(p, &p->values, &name);
    if (symbol->value)
        reader_define(p->reader, symbol->value, value);
    symbol->value = value;
}

static void begin_block(Parser *p) {
    Function *function = p->reader->function;
    Token name = p->lexer.token;
    if (!lexer_accept(&p->lexer, TOKEN_LABEL))
        name.kind = TOKEN_END;
    name = numbered(p, name);
    Block *block = p->reader->block = block_of(p, parser_define(p, &p->labels, &name));
    block->index = function->blocks.count;
    vec_push(function->arena, &function->blocks, block);
}

static void parse_statement(Parser *p) {
    Lexer *lexer = &p->lexer;
    Reader *reader = p->reader;
    Token name = lexer->token;
    lexer_blame(lexer, &name);
    if (name.kind == TOKEN_GROUP && str_starts_with(name.text, "dbg_")) {
        lexer_next(lexer);
        if (lexer->token.kind != '(')
            lexer_expected(lexer, "'('");
        lexer_skip_group(lexer);
        return;
    }
    if (lexer_accept(lexer, TOKEN_LOCAL))
        lexer_expect(lexer, '=');
    else
        name.kind = TOKEN_END;
    if (name.kind == TOKEN_LOCAL && !name.is_numbered)
        str_map_prefetch(&p->values.named, name.text);
    reader->last = NULL;
    reader->location = reader_add_location(reader, (Location){name.line, name.column, 0, 0, 0});
    Inst *value = parse_instruction(p);
    parse_annotations(p);
    if (value && value->type != &type_void)
        define_value(p, name, value);
    else if (name.kind != TOKEN_END)
        reader_fail(reader, "an instruction without a result cannot have a name");
}

void parse_body(Parser *p, Function *function, const Token *names) {
    Lexer *lexer = &p->lexer;
    Reader *reader = p->reader;
    lexer_blame(lexer, &lexer->token);
    reader_begin_function(reader, function);
    p->values = p->labels = (SymbolTable){.arena = reader->local};
    p->compounds = (StrMap){0};
    p->next_number = p->spare_block_count = 0;
    for (uint32_t i = 0; i < function->type->count; i++)
        define_value(p, names[i], function->params[i]);
    lexer_expect(lexer, '{');
    do {
        begin_block(p);
        while (reader->block)
            parse_statement(p);
        while (parser_skip_use_order(p)) {
        }
    } while (lexer->token.kind != '}');
    parser_check_defined(p, &p->values);
    parser_check_defined(p, &p->labels);
    reader_end_function(reader);
}
