/* The top level of LLVM text. Initializers, attachments and bodies wait until all that they may
 * refer to has been read. */
#include "read/parser.h"

typedef struct Attachment {
    Str name;
    Node *node;
} Attachment;

typedef struct PendingAddress {
    DataAddress address;
    const Constant *target, *minus;
} PendingAddress;

typedef struct Definition {
    Token start;
    const Constant *initializer;
    VEC(Attachment) attachments;
    VEC(PendingAddress) addresses;
    const Lexer *body;
    const Token *names; /* of the parameters */
    AttributeList attributes;
} Definition;

static Definition *begin_definition(Parser *p, Token start) {
    Definition *definition = NEW(p->reader->temporary, Definition);
    definition->start = start;
    return definition;
}

/* From an opening brace. The survey has been through it already. */
static void skip_braces(Parser *p) {
    GroupVec *rest = &p->braces;
    for (; rest->count && rest->at->start < p->lexer.token.text.at; rest->count--)
        rest->at++;
    if (rest->count && rest->at->start == p->lexer.token.text.at)
        p->lexer = rest->at->after;
    else
        lexer_skip_group(&p->lexer);
}

bool parser_skip_use_order(Parser *p) {
    Lexer *lexer = &p->lexer;
    if (!lexer_accept_word(lexer, "uselistorder") && !lexer_accept_word(lexer, "uselistorder_bb"))
        return false;
    while (lexer->token.kind &&
           (lexer->token.kind != '{' || lexer_peek(lexer).kind != TOKEN_NUMBER))
        lexer_next(lexer);
    if (lexer->token.kind)
        lexer_skip_group(lexer);
    return true;
}

/* ---- Globals ---- */

static void parse_linkage(Parser *p, Global *header) {
    Lexer *lexer = &p->lexer;
    const Spelling *linkage = lexer_accept_one_of(lexer, linkage_spellings);
    header->linkage = (uint8_t)(linkage ? linkage->value : LINKAGE_EXTERNAL);
    header->is_odr = linkage && strstr(linkage->word, "_odr");
    header->is_declaration =
        linkage && (linkage->value == LINKAGE_EXTERNAL || linkage->value == LINKAGE_EXTERN_WEAK);
    header->is_dso_local = lexer_accept_word(lexer, "dso_local");
    lexer_accept_word(lexer, "dso_preemptable");
    const Spelling *visibility = lexer_accept_one_of(lexer, visibility_spellings);
    header->visibility = (uint8_t)(visibility ? visibility->value : VISIBILITY_DEFAULT);
    if (!lexer_accept_word(lexer, "dllimport"))
        lexer_accept_word(lexer, "dllexport");
    if (lexer_at_word(lexer, "thread_local"))
        reader_fail(p->reader, "thread-local variables are not supported");
}

static void skip_address_significance(Parser *p) {
    if (!lexer_accept_word(&p->lexer, "unnamed_addr"))
        lexer_accept_word(&p->lexer, "local_unnamed_addr");
}

static void parse_attachment(Parser *p, Definition *definition) {
    Str name = lexer_take(&p->lexer, TOKEN_METADATA, "a property of a global").text;
    Node *node = parse_metadata(p);
    if (node && node->metadata.kind == METADATA_NODE)
        vec_push(p->reader->temporary, &definition->attachments, (Attachment){name, node});
}

/* What both variables and functions may have. False if there is none. */
static bool parse_placement(Parser *p, Global *header) {
    Lexer *lexer = &p->lexer;
    if (lexer_accept_word(lexer, "section")) {
        header->section = lexer_string(lexer);
    } else if (lexer_accept_word(lexer, "align")) {
        header->align = reader_alignment(p->reader, lexer_unsigned(lexer));
    } else if (lexer_accept_word(lexer, "comdat")) {
        header->comdat = header->name;
        if (lexer_accept(lexer, '(')) {
            header->comdat = lexer_take(lexer, TOKEN_COMDAT, "a comdat's name").text;
            lexer_expect(lexer, ')');
        }
    } else if (lexer_accept_word(lexer, "partition") || lexer_accept_word(lexer, "code_model") ||
               lexer_accept_word(lexer, "gc")) {
        lexer_string(lexer);
    } else {
        return lexer_accept_word(lexer, "no_sanitize_address") ||
               lexer_accept_word(lexer, "no_sanitize_hwaddress") ||
               lexer_accept_word(lexer, "sanitize_address_dyninit");
    }
    return true;
}

static const Constant *parse_global_name(Parser *p) {
    Token name = lexer_take(&p->lexer, TOKEN_GLOBAL, "a global's name");
    return parser_global(p, &name, NULL);
}

/* After "address" in a dump. */
static PendingAddress parse_address(Parser *p, const Global *header) {
    Lexer *lexer = &p->lexer;
    PendingAddress pending = {0};
    uint64_t addend = 0;
    lexer_expect(lexer, '(');
    uint64_t offset = lexer_unsigned(lexer);
    lexer_expect(lexer, ',');
    uint64_t size = lexer_unsigned(lexer);
    lexer_expect(lexer, ',');
    lexer_literal(lexer, &type_i64, &addend);
    lexer_expect(lexer, ',');
    pending.target = parse_global_name(p);
    pending.minus = lexer_accept(lexer, ',') ? parse_global_name(p) : NULL;
    lexer_expect(lexer, ')');
    bool is_inside =
        header->data && offset < header->type->size && size <= header->type->size - offset;
    if ((size != 4 && size != 8) || (header->kind != GLOBAL_ALIAS && !is_inside))
        reader_fail(p->reader, "this address is not within its variable");
    pending.address =
        (DataAddress){.offset = offset, .size = (uint32_t)size, .addend = (int64_t)addend};
    return pending;
}

static void declare(Parser *p, Definition *definition, const Token *name, Global *header,
                    uint32_t convention) {
    Reader *reader = p->reader;
    Constant *symbol = parser_global(p, name, reader_pointer_type(reader, header->space));
    parser_define(p, &p->globals, name);
    lexer_blame(&p->lexer, name);
    Entity *entity = reader_add_global(reader, symbol, header, convention, &definition->attributes);
    if (entity)
        entity->in_text = definition;
}

static Global begin_global(Parser *p, const Definition *definition) {
    Location location = {.line = definition->start.line, .column = definition->start.column};
    return (Global){.location = reader_add_location(p->reader, location)};
}

/* An expression stands here without its type: that of a cast's result, or else of its base. */
static const Constant *parse_aliasee(Parser *p) {
    Op op = parser_operation(p);
    if (op == OP_FORWARD)
        return parse_typed_constant(p);
    return parse_constant_expression(p, op, NULL);
}

static void parse_contents(Parser *p, Definition *definition, Global *header) {
    Lexer *lexer = &p->lexer;
    bool is_dump = p->reader->is_dump;
    if (lexer_at_word(lexer, "ifunc"))
        reader_fail(p->reader, "indirect functions are not supported");
    if (lexer_accept_word(lexer, "alias")) {
        header->kind = GLOBAL_ALIAS;
        header->is_declaration = false;
        header->type = parse_type(p);
        if (is_dump)
            return;
        const Type *written = header->type;
        if (lexer->token.kind != ',') /* before LLVM 3.8 */
            header->type = parser_pointee(p, written);
        definition->initializer =
            lexer_accept(lexer, ',') ? parse_aliasee(p) : parse_constant(p, written);
        header->space = definition->initializer->type->space;
        return;
    }
    header->is_constant = lexer_accept_word(lexer, "constant");
    if (!header->is_constant)
        lexer_expect_word(lexer, "global");
    header->type = parse_type(p);
    if (is_dump && lexer_accept_word(lexer, "bytes")) {
        Str bytes = lexer_string(lexer);
        if (bytes.length != reader_size_of(p->reader, header->type))
            reader_fail(p->reader, "these bytes do not fit the type");
        header->data = (const uint8_t *)bytes.at;
    } else if (!header->is_declaration) {
        definition->initializer = parse_constant(p, header->type);
    }
}

static void parse_variable(Parser *p, Definition *definition) {
    Lexer *lexer = &p->lexer;
    Global header = begin_global(p, definition);
    Token name = lexer_take(lexer, TOKEN_GLOBAL, "a name");
    header.name = name.is_numbered ? (Str){0} : name.text;
    lexer_expect(lexer, '=');
    parse_linkage(p, &header);
    skip_address_significance(p);
    header.space = older_space(p->reader, parse_address_space(p));
    skip_address_significance(p);
    header.is_externally_initialized = lexer_accept_word(lexer, "externally_initialized");
    parse_contents(p, definition, &header);
    while (lexer_accept(lexer, ',')) {
        if (p->reader->is_dump && lexer_accept_word(lexer, "address"))
            vec_push(p->reader->temporary, &definition->addresses, parse_address(p, &header));
        else if (!parse_placement(p, &header))
            parse_attachment(p, definition);
    }
    parse_function_attributes(p, &(uint32_t){0});
    declare(p, definition, &name, &header, 0);
}

static const Type *parse_parameters(Parser *p, const Type *result, Definition *definition) {
    Lexer *lexer = &p->lexer;
    AttributeList *attributes = &definition->attributes;
    Arena *arena = p->reader->temporary;
    VEC(const Type *) types = {0};
    VEC(Annotation) annotations = {0};
    VEC(Token) names = {0};
    bool variadic = false;
    lexer_expect(lexer, '(');
    for (bool more = lexer->token.kind != ')'; more; more = lexer_accept(lexer, ',')) {
        variadic = lexer_accept(lexer, TOKEN_ELLIPSIS);
        if (variadic)
            break;
        vec_push(arena, &types, parse_type(p));
        vec_push(arena, &annotations, parse_annotation(p));
        vec_push(arena, &names, lexer->token);
        if (!lexer_accept(lexer, TOKEN_LOCAL))
            vec_last(&names).kind = TOKEN_END;
    }
    lexer_expect(lexer, ')');
    definition->names = names.at;
    attributes->params = annotations.at;
    attributes->count = annotations.count;
    return reader_function_type(p->reader, result, types.at, types.count, variadic);
}

/* After "define" or "declare". */
static void parse_function(Parser *p, Definition *definition, bool has_body) {
    Lexer *lexer = &p->lexer;
    Reader *reader = p->reader;
    Global header = begin_global(p, definition);
    while (!has_body && lexer->token.kind == TOKEN_METADATA)
        parse_attachment(p, definition);
    parse_linkage(p, &header);
    header.kind = GLOBAL_FUNCTION;
    header.is_declaration = !has_body;
    uint32_t convention = parse_convention(p);
    definition->attributes.result = parse_annotation(p);
    const Type *result = parse_type(p);
    Token name = lexer_take(lexer, TOKEN_GLOBAL, "a function's name");
    header.name = name.is_numbered ? (Str){0} : name.text;
    header.type = parse_parameters(p, result, definition);
    skip_address_significance(p);
    header.space = parse_address_space(p);
    definition->attributes.function = parse_function_attributes(p, &header.align);
    while (parse_placement(p, &header)) {
    }
    if (lexer_at_word(lexer, "prefix") || lexer_at_word(lexer, "prologue"))
        reader_fail(reader, "prefix and prologue data are not supported");
    if (lexer_accept_word(lexer, "personality"))
        parse_typed_constant(p);
    if (reader->is_dump && lexer_accept_word(lexer, "source"))
        parse_source_location(p, &reader->module->locations.at[header.location]);
    while (has_body && lexer->token.kind == TOKEN_METADATA)
        parse_attachment(p, definition);
    declare(p, definition, &name, &header, convention);
    if (!has_body)
        return;
    if (lexer->token.kind != '{')
        lexer_expected(lexer, "an attribute or '{'");
    definition->body = arena_copy(reader->temporary, lexer, sizeof *lexer);
    skip_braces(p);
}

/* ---- The rest of the top level ---- */

static void parse_metadata_definition(Parser *p) {
    Lexer *lexer = &p->lexer;
    Token name = lexer->token;
    if (name.is_numbered) {
        Node *node = parse_metadata(p);
        parser_define(p, &p->nodes, &name);
        lexer_expect(lexer, '=');
        parse_node(p, node);
        return;
    }
    Node list = {0};
    lexer_next(lexer);
    lexer_expect(lexer, '=');
    parse_node(p, &list);
    metadata_add_named(p->reader, name.text, &list);
}

/* After "module". From LLVM 23 on it may name a target, and have several lines. */
static void parse_module_assembly(Parser *p) {
    Lexer *lexer = &p->lexer;
    Buffer *assembly = &p->reader->linker->assembly;
    lexer_expect_word(lexer, "asm");
    if (lexer->token.kind == '(')
        lexer_skip_group(lexer);
    do {
        buffer_str(assembly, lexer_string(lexer));
        buffer_char(assembly, '\n');
    } while (lexer->token.kind == TOKEN_STRING);
}

/* False if the current word begins no directive. */
static bool parse_directive(Parser *p) {
    Lexer *lexer = &p->lexer;
    Module *module = p->reader->module;
    if (lexer_accept_word(lexer, "target")) {
        if (!lexer_accept_word(lexer, "triple"))
            lexer_expect_word(lexer, "datalayout");
        lexer_expect(lexer, '=');
        lexer_string(lexer);
    } else if (lexer_accept_word(lexer, "source_filename")) {
        lexer_expect(lexer, '=');
        Str name = lexer_string(lexer);
        module->source_name = module->source_name.length ? module->source_name : name;
    } else if (lexer_accept_word(lexer, "module")) {
        parse_module_assembly(p);
    } else if (lexer_accept_word(lexer, "attributes")) {
        Token name = lexer_take(lexer, TOKEN_GROUP, "an attribute group's number");
        lexer_expect(lexer, '=');
        if (lexer->token.kind != '{')
            lexer_expected(lexer, "'{'");
        parse_attribute_group(p, parser_symbol(&p->groups, &name));
        skip_braces(p);
    } else if (p->reader->is_dump && lexer_accept_word(lexer, "source")) {
        Str name = lexer_string(lexer);
        vec_push(module->arena, &module->source_files, (SourceFile){name, lexer_string(lexer)});
    } else {
        return parser_skip_use_order(p);
    }
    return true;
}

static void parse_entity(Parser *p) {
    Lexer *lexer = &p->lexer;
    Token start = lexer->token;
    lexer_blame(lexer, &lexer->token);
    bool has_body = lexer_accept_word(lexer, "define");
    if (has_body || lexer_accept_word(lexer, "declare")) {
        parse_function(p, begin_definition(p, start), has_body);
    } else if (lexer->token.kind == TOKEN_GLOBAL) {
        parse_variable(p, begin_definition(p, start));
    } else if (lexer->token.kind == TOKEN_METADATA) {
        parse_metadata_definition(p);
    } else if (lexer_accept(lexer, TOKEN_LOCAL)) {
        lexer_expect(lexer, '=');
        lexer_expect_word(lexer, "type");
        parse_type(p);
    } else if (lexer_accept(lexer, TOKEN_COMDAT)) {
        lexer_expect(lexer, '=');
        lexer_expect_word(lexer, "comdat");
        lexer_take(lexer, TOKEN_WORD, "a kind of comdat");
    } else if (lexer_accept(lexer, '^')) { /* a summary for link-time optimization */
        lexer_unsigned(lexer);
        lexer_expect(lexer, '=');
        lexer_take(lexer, TOKEN_LABEL, "a kind of summary");
        (lexer->token.kind == '(' ? lexer_skip_group : lexer_next)(lexer);
    } else if (!parse_directive(p)) {
        lexer_expected(lexer, "a definition or a declaration");
    }
    arena_reset(p->reader->local);
}

static Global *global_of(Parser *p, const Constant *symbol) {
    if (symbol && symbol->kind != CONSTANT_GLOBAL)
        reader_fail(p->reader, "an intrinsic has no address");
    return symbol ? link_need(symbol->global) : NULL;
}

static void complete(Reader *reader, Entity *entity) {
    Parser *p = reader->format;
    const Definition *definition = entity->in_text;
    Global *global = &entity->global;
    lexer_blame(&p->lexer, &definition->start);
    if (definition->initializer)
        constant_initialize(reader, global, definition->initializer);
    for (uint32_t i = 0; i < definition->addresses.count; i++) {
        DataAddress address = definition->addresses.at[i].address;
        address.target = global_of(p, definition->addresses.at[i].target);
        address.minus = global_of(p, definition->addresses.at[i].minus);
        vec_push(reader->arena, &global->addresses, address);
    }
    for (uint32_t i = 0; i < definition->attachments.count; i++)
        metadata_attach_to_global(reader, global, definition->attachments.at[i].name,
                                  definition->attachments.at[i].node);
    if (!definition->body)
        return;
    Function *function = global->function;
    for (uint32_t i = 0; function_is_kernel(function) && i < function->type->count; i++)
        if (definition->names[i].kind && !definition->names[i].is_numbered)
            function->param_info[i].name = definition->names[i].text;
    p->lexer = *definition->body;
    parse_body(p, function, definition->names);
}

void read_text(Reader *reader, Str input) {
    str_consume(&input, "\xef\xbb\xbf");
    format_refuse_others(reader, input);
    if (input.length && input.at[input.length - 1] != '\n') {
        char *copy = NEW_RAW(reader->arena, char, input.length + 1);
        copy[input.length] = '\n';
        input = (Str){memcpy(copy, input.at, input.length), input.length + 1};
    }
    Str rest = input;
    if (str_consume(&rest, "; wavec dump after ")) {
        Str line = str_split(&rest, '\n');
        reader->is_dump = true;
        reader->module->stage = str_split(&line, '\r');
    }
    Parser *p = reader->format = NEW(reader->temporary, Parser);
    reader->complete = complete;
    p->reader = reader;
    p->types = p->groups = p->globals = p->nodes = (SymbolTable){.arena = reader->temporary};
    p->braces = parser_survey(p, input);
    for (p->lexer = lexer_start(reader, input); p->lexer.token.kind != TOKEN_END;)
        parse_entity(p);
    parser_check_defined(p, &p->globals);
    parser_check_defined(p, &p->nodes);
    if (!reader->is_dump)
        reader_order_globals(reader);
}
