/* The text of types, constants and metadata. Nesting is bounded by reader_descend. */
#include "read/parser.h"

/* ---- Names ---- */

static inline Symbol *new_symbol(SymbolTable *table, const Token *name) {
    Symbol *symbol = NEW_RAW(table->arena, Symbol, 1);
    *symbol = (Symbol){.mention = *name, .next = table->all};
    table->undefined++;
    return table->all = symbol;
}

Symbol *parser_symbol(SymbolTable *table, const Token *name) {
    enum { LARGEST_GAP = 16 };
    uint32_t number = name->number;
    if (name->is_numbered && number < table->by_number.count + LARGEST_GAP) {
        while (table->by_number.count <= number)
            vec_push(table->arena, &table->by_number,
                     word_map_get(&table->numbered, table->by_number.count));
        Symbol **place = &table->by_number.at[number];
        return *place ? *place : (*place = new_symbol(table, name));
    }
    void **slot = name->is_numbered ? word_map_slot(table->arena, &table->numbered, number)
                                    : str_map_slot(table->arena, &table->named, name->text);
    return *slot ? *slot : (*slot = new_symbol(table, name));
}

static _Noreturn void reject_name(Parser *p, const Token *name, const char *problem) {
    const char *sigil = name->kind == TOKEN_GLOBAL     ? "@"
                        : name->kind == TOKEN_METADATA ? "!"
                        : name->kind == TOKEN_GROUP    ? "#"
                                                       : "%";
    lexer_blame(&p->lexer, name);
    reader_fail(p->reader, "'%s%.*s' %s", sigil, STR_ARG(name->text), problem);
}

Symbol *parser_define(Parser *p, SymbolTable *table, const Token *name) {
    Symbol *symbol = parser_symbol(table, name);
    if (symbol->is_defined)
        reject_name(p, name, "is defined twice");
    symbol->is_defined = true;
    table->undefined--;
    return symbol;
}

void parser_check_defined(Parser *p, const SymbolTable *table) {
    const Symbol *first = NULL;
    for (const Symbol *symbol = table->all; symbol && table->undefined; symbol = symbol->next)
        first = symbol->is_defined ? first : symbol;
    if (first)
        reject_name(p, &first->mention, "is not defined");
}

/* ---- Types ---- */

typedef VEC(const Type *) TypeVec;

/* Those that are opaque here may be named, but have no values. */
static const struct {
    char word[10];
    const Type *type;
} simple_types[] = {
    {"float", &type_float},   {"void", &type_void},         {"label", &type_label},
    {"half", &type_half},     {"double", &type_double},     {"bfloat", &type_bfloat},
    {"fp128", &type_fp128},   {"metadata", &type_metadata}, {"token", &type_token},
    {"opaque", &type_opaque}, {"x86_fp80", &type_opaque},   {"ppc_fp128", &type_opaque},
};

static const Type *simple_type(Str word) {
    for (size_t i = 0; i < COUNT_OF(simple_types); i++)
        if (simple_types[i].word[0] == word.at[0] && str_is(word, simple_types[i].word))
            return simple_types[i].type;
    return NULL;
}

/* Also a byte type, which we read as the integer of its width. */
static bool is_int_type(Str word) {
    return word.length > 1 && (word.at[0] == 'i' || word.at[0] == 'b') && word.at[1] >= '0' &&
           word.at[1] <= '9';
}

bool parser_at_type(const Parser *p) {
    const Token *token = &p->lexer.token;
    return token->kind == TOKEN_WORD &&
           (is_int_type(token->text) || str_is(token->text, "ptr") || simple_type(token->text));
}

uint32_t parse_address_space(Parser *p) {
    Lexer *lexer = &p->lexer;
    if (!lexer_accept_word(lexer, "addrspace"))
        return 0;
    lexer_expect(lexer, '(');
    uint64_t space;
    if (lexer->token.kind == TOKEN_STRING) {
        Str name = lexer->token.text;
        if (!str_is(name, "A") && !str_is(name, "G") && !str_is(name, "P"))
            lexer_expected(lexer, "an address space");
        space = str_is(name, "A") ? SPACE_PRIVATE : str_is(name, "G") ? SPACE_GLOBAL : SPACE_FLAT;
        lexer_next(lexer);
    } else {
        space = lexer_unsigned(lexer);
    }
    lexer_expect(lexer, ')');
    return space < 1 << 24 ? (uint32_t)space : reader_pointer_type(p->reader, space)->space;
}

/* Up to and including `close`. Says whether it ended in "...". */
static bool parse_type_list(Parser *p, char close, TypeVec *types) {
    Lexer *lexer = &p->lexer;
    bool variadic = false;
    if (lexer_accept(lexer, (unsigned char)close))
        return false;
    do {
        variadic = close == ')' && lexer_accept(lexer, TOKEN_ELLIPSIS);
        if (!variadic)
            vec_push(p->reader->local, types, parse_type(p));
    } while (!variadic && lexer_accept(lexer, ','));
    lexer_expect(lexer, close);
    return variadic;
}

static const Type *parse_bracketed_type(Parser *p) {
    Lexer *lexer = &p->lexer;
    Token start = lexer->token;
    bool is_angled = lexer_accept(lexer, '<');
    if (lexer_accept(lexer, '{')) {
        TypeVec fields = {0};
        parse_type_list(p, '}', &fields);
        if (is_angled)
            lexer_expect(lexer, '>');
        lexer_blame(lexer, &start);
        return reader_struct_type(p->reader, fields.at, fields.count, is_angled);
    }
    if (!is_angled)
        lexer_expect(lexer, '[');
    if (lexer_at_word(lexer, "vscale"))
        reader_fail(p->reader, "scalable vectors are not supported");
    uint64_t count = lexer_unsigned(lexer);
    lexer_expect_word(lexer, "x");
    const Type *element = parse_type(p);
    lexer_expect(lexer, is_angled ? '>' : ']');
    lexer_blame(lexer, &start);
    return (is_angled ? reader_vector_type : reader_array_type)(p->reader, element, count);
}

/* While it is being read it stands for an opaque type, which serves a typed pointer to itself. */
static const Type *parse_named_type(Parser *p, Symbol *symbol) {
    if (!symbol->type) {
        Lexer here = p->lexer;
        p->lexer = *symbol->source;
        symbol->type = &type_opaque;
        symbol->type = parse_type(p);
        p->lexer = here;
    }
    return symbol->type;
}

const Type *parser_pointee(Parser *p, const Type *pointer) {
    if (type_scalar(pointer)->kind != KIND_POINTER || !p->pointee)
        lexer_expected(&p->lexer, "',', or a typed pointer before this");
    return p->named_pointee ? parse_named_type(p, p->named_pointee) : p->pointee;
}

const Type *parser_accessed_type(Parser *p, const Type **type) {
    const Type *written = *type;
    if (!lexer_accept(&p->lexer, ','))
        return parser_pointee(p, written);
    *type = parse_type(p);
    return written;
}

/* After "target". */
static const Type *parse_target_type(Parser *p) {
    Lexer *lexer = &p->lexer;
    if (lexer->token.kind != '(')
        lexer_expected(lexer, "'('");
    bool is_barrier = str_is(lexer_peek(lexer).text, "amdgcn.named.barrier");
    lexer_skip_group(lexer);
    return is_barrier ? &type_named_barrier : &type_opaque;
}

static inline bool at_star(const Lexer *lexer) {
    return lexer->token.kind == '*' || lexer_at_word(lexer, "addrspace");
}

static const Type *parse_word_type(Parser *p) {
    Lexer *lexer = &p->lexer;
    Str word = lexer->token.text;
    uint64_t bits;
    const Type *type;
    if (str_is(word, "i32")) {
        type = &type_i32;
    } else if (str_is(word, "i64")) {
        type = &type_i64;
    } else if (str_is(word, "float")) {
        type = &type_float;
    } else if (str_is(word, "ptr")) {
        lexer_next(lexer);
        p->pointee = NULL;
        return type_pointer(&p->reader->module->types,
                            older_space(p->reader, parse_address_space(p)));
    } else if (is_int_type(word) && str_to_u64((Str){word.at + 1, word.length - 1}, &bits)) {
        p->reader->has_byte_types |= word.at[0] == 'b';
        type = reader_int_type(p->reader, bits);
    } else if (lexer_accept_word(lexer, "target")) {
        return parse_target_type(p);
    } else {
        type = simple_type(word);
    }
    if (!type)
        lexer_expected(lexer, "a type");
    lexer_next(lexer);
    return type;
}

/* `named` receives the symbol of a named type that is only pointed to, and so is not read yet. */
static const Type *parse_base_type(Parser *p, Symbol **named) {
    Lexer *lexer = &p->lexer;
    unsigned kind = lexer->token.kind;
    if (kind == TOKEN_WORD)
        return parse_word_type(p);
    if (kind == '<' || kind == '[' || kind == '{')
        return parse_bracketed_type(p);
    Token token = lexer_take(lexer, TOKEN_LOCAL, "a type");
    Symbol *symbol = parser_symbol(&p->types, &token);
    if (!symbol->is_defined)
        reject_name(p, &token, "is not a type");
    *named = at_star(lexer) ? symbol : NULL;
    return *named ? &type_opaque : parse_named_type(p, symbol);
}

const Type *parse_type(Parser *p) {
    Lexer *lexer = &p->lexer;
    Reader *reader = p->reader;
    uint32_t line = reader->line;
    uint32_t column = reader->column;
    lexer_blame(lexer, &lexer->token);
    reader_descend(reader);
    Symbol *named = NULL;
    const Type *type = parse_base_type(p, &named);
    for (;; named = NULL) {
        if (at_star(lexer)) {
            uint32_t space = parse_address_space(p);
            p->named_pointee = named;
            p->pointee = type;
            type = reader_pointer_type(
                reader, type->kind == KIND_FUNCTION ? space : older_space(reader, space));
            lexer_expect(lexer, '*');
        } else if (lexer_accept(lexer, '(')) {
            TypeVec parameters = {0};
            bool variadic = parse_type_list(p, ')', &parameters);
            type = reader_function_type(reader, type, parameters.at, parameters.count, variadic);
        } else {
            reader->depth--;
            reader->line = line;
            reader->column = column;
            return type;
        }
    }
}

/* ---- Operations ---- */

static Op find_operation(const Parser *p, Str word) {
    Op op = op_named(word);
    bool is_llvm = op >= OP_PHI && op <= OP_INSERT_VALUE && op != OP_LOOP_EXIT && op != OP_PTRADD;
    bool is_own = p->reader->is_dump && (op == OP_AGGREGATE || op > OP_PHI) && !op_is_intrinsic(op);
    if ((is_llvm || is_own) && op != OP_JUMP && op != OP_ASM)
        return op;
    return str_is(word, "getelementptr") ? OP_PTRADD
           : str_is(word, "ptrtoaddr")   ? OP_PTRTOINT
                                         : OP_FORWARD;
}

Keyword *parser_keyword(Parser *p) {
    Str word = p->lexer.token.text;
    size_t hash = (size_t)word.at[0] * 5 + (size_t)word.at[word.length / 2] * 3 +
                  (size_t)word.at[word.length - 1] + word.length * 16;
    Keyword *latest = &p->keywords[hash % COUNT_OF(p->keywords)];
    if (!str_equal(word, (Str){latest->text, latest->length}))
        *latest = (Keyword){word.at, (uint32_t)word.length, OP_COUNT, UNKNOWN_ROW, UNKNOWN_ROW};
    return latest;
}

Op parser_operation(Parser *p) {
    if (p->lexer.token.kind != TOKEN_WORD)
        return OP_FORWARD;
    Keyword *keyword = parser_keyword(p);
    if (keyword->op == OP_COUNT)
        keyword->op = (uint16_t)find_operation(p, p->lexer.token.text);
    return keyword->op;
}

static const Spelling *current_flag(Parser *p) {
    if (p->lexer.token.kind != TOKEN_WORD || is_int_type(p->lexer.token.text))
        return NULL;
    Keyword *keyword = parser_keyword(p);
    if (keyword->flag == UNKNOWN_ROW) {
        const Spelling *row = spelling_find(flag_spellings, p->lexer.token.text);
        keyword->flag = (uint8_t)(row ? row - flag_spellings : NO_ROW);
    }
    return keyword->flag == NO_ROW ? NULL : &flag_spellings[keyword->flag];
}

/* LLVM 23 allows fast-math flags on a conversion from an integer, where they tell us nothing. */
unsigned parse_flags(Parser *p, Op op) {
    Lexer *lexer = &p->lexer;
    unsigned kept = p->reader->is_dump ? UINT16_MAX : reader_allowed_flags(op);
    unsigned allowed = kept | (op == OP_UITOFP || op == OP_SITOFP ? FLAG_FAST : 0);
    unsigned flags = 0;
    for (const Spelling *flag; (flag = current_flag(p)); lexer_next(lexer)) {
        if ((flag->value & ~allowed) || (!flag->value && op == OP_CALL))
            break;
        flags |= flag->value;
    }
    return flags & kept;
}

uint64_t parse_predicate(Parser *p, Op op) {
    if (op != OP_ICMP && op != OP_FCMP)
        return 0;
    const Spelling *predicate = lexer_accept_one_of(
        &p->lexer, op == OP_ICMP ? int_predicate_spellings : float_predicate_spellings);
    if (!predicate)
        lexer_expected(&p->lexer, "a comparison's predicate");
    return predicate->value;
}

/* ---- Constants ---- */

typedef VEC(Constant *) ConstantVec;

static Arena *constant_arena(const Parser *p) {
    return p->reader->function ? p->reader->local : p->reader->temporary;
}

static Constant *new_constant(Parser *p, ConstantKind kind, const Type *type) {
    Constant *constant = NEW(constant_arena(p), Constant);
    constant->kind = (uint8_t)kind;
    constant->type = type;
    return constant;
}

Constant *parser_global(Parser *p, const Token *name, const Type *type) {
    Symbol *symbol = parser_symbol(&p->globals, name);
    if (!symbol->constant)
        symbol->constant = NEW(p->reader->temporary, Constant);
    Constant *constant = symbol->constant;
    if (!symbol->is_defined && p->reader->function) {
        if (!str_starts_with(name->text, "llvm."))
            reject_name(p, name, "is not defined");
        parser_define(p, &p->globals, name);
        constant->kind = CONSTANT_INTRINSIC;
        constant->type = reader_pointer_type(p->reader, SPACE_FLAT);
        constant->intrinsic = intrinsic_create(p->reader, name->text);
    }
    if (type && (type->kind != KIND_POINTER || (constant->type && constant->type != type)))
        reject_name(p, name, "has a different type elsewhere, or is not used as a pointer");
    constant->type = type ? type : constant->type;
    return constant;
}

Constant *parse_typed_constant(Parser *p) {
    return parse_constant(p, parse_type(p));
}

/* After the type of the first. */
static void parse_constant_list(Parser *p, Constant *constant, const Type *first_type) {
    ConstantVec members = {0};
    vec_push(constant_arena(p), &members, parse_constant(p, first_type));
    while (lexer_accept(&p->lexer, ',')) {
        if (constant->kind == CONSTANT_GEP)
            lexer_accept_word(&p->lexer, "inrange");
        vec_push(constant_arena(p), &members, parse_typed_constant(p));
    }
    constant->args = members.at;
    constant->count = members.count;
}

/* A table of plain numbers needs no Constant for each. Leaves the lexer alone if it is none. */
static bool parse_numbers(Parser *p, Constant *constant) {
    Lexer *lexer = &p->lexer;
    const Type *type = constant->type;
    const Type *element = type->element;
    if (!element || element->bits > 64 || (element->kind != KIND_INT && !type_is_float(element)) ||
        type->count > (size_t)(lexer->end - lexer->at))
        return false;
    Lexer start = *lexer;
    Str spelled = lexer->token.text;
    VEC(uint64_t) words = {0};
    bool is_plain = parse_type(p) == element && start.token.kind == TOKEN_WORD;
    while (is_plain && lexer->token.kind == TOKEN_NUMBER) {
        vec_push(constant_arena(p), &words, 0);
        lexer_literal(lexer, element, &vec_last(&words));
        if (words.count == type->count) {
            constant->kind = CONSTANT_DATA;
            constant->words = words.at;
            return true;
        }
        is_plain = lexer_accept(lexer, ',') && str_equal(lexer->token.text, spelled) &&
                   lexer_accept(lexer, TOKEN_WORD);
    }
    *lexer = start;
    return false;
}

static Constant *parse_aggregate(Parser *p, const Type *type) {
    Lexer *lexer = &p->lexer;
    bool is_struct = type->kind == KIND_STRUCT;
    const char *brackets = is_struct ? "{}" : type->kind == KIND_ARRAY ? "[]" : "<>";
    Constant *constant = new_constant(p, CONSTANT_AGGREGATE, type);
    if (type->packed)
        lexer_expect(lexer, '<');
    lexer_expect(lexer, brackets[0]);
    if (lexer->token.kind != (unsigned char)brackets[1] && !parse_numbers(p, constant))
        parse_constant_list(p, constant, parse_type(p));
    lexer_expect(lexer, brackets[1]);
    if (type->packed)
        lexer_expect(lexer, '>');
    return constant;
}

static Constant *parse_characters(Parser *p, const Type *type) {
    Str text = p->lexer.token.text;
    if (type->kind != KIND_ARRAY || type->element != &type_i8 || type->count != text.length)
        lexer_expected(&p->lexer, "a constant that fits its type");
    lexer_string(&p->lexer);
    uint64_t *words = NEW_RAW(constant_arena(p), uint64_t, text.length);
    for (size_t i = 0; i < text.length; i++)
        words[i] = (unsigned char)text.at[i];
    Constant *constant = new_constant(p, CONSTANT_DATA, type);
    constant->words = words;
    return constant;
}

/* Of LLVM's operations from add to shufflevector. */
static uint32_t operand_count(Op op) {
    if (op == OP_SELECT || op == OP_INSERT_ELEMENT || op == OP_SHUFFLE)
        return 3;
    return op_is_cast(op) || op == OP_FNEG || op == OP_FREEZE ? 1 : 2;
}

Constant *parse_constant_expression(Parser *p, Op op, const Type *type) {
    Lexer *lexer = &p->lexer;
    if (op != OP_PTRADD && (op < OP_ADD || op > OP_SHUFFLE))
        lexer_expected(lexer, str_format(p->reader->temporary, "a value of the type '%s'",
                                         type ? reader_type_name(p->reader, type) : "ptr")
                                  .at);
    Constant *constant =
        new_constant(p, op == OP_PTRADD ? CONSTANT_GEP : CONSTANT_EXPRESSION, type);
    lexer_next(lexer);
    constant->op = (uint16_t)op;
    constant->flags = (uint16_t)parse_flags(p, op);
    constant->imm = parse_predicate(p, op);
    if (lexer_accept_word(lexer, "inrange") && lexer->token.kind == '(')
        lexer_skip_group(lexer);
    lexer_expect(lexer, '(');
    const Type *first = parse_type(p);
    if (op == OP_PTRADD)
        constant->source = parser_accessed_type(p, &first);
    parse_constant_list(p, constant, first);
    if (op != OP_PTRADD && constant->count != operand_count(op))
        reader_fail(p->reader, "this expression has the wrong number of operands");
    if (op_is_cast(op)) {
        lexer_expect_word(lexer, "to");
        constant->type = parse_type(p);
        if (type && constant->type != type)
            reader_fail(p->reader, "this cast must give '%s'", reader_type_name(p->reader, type));
    } else if (!type) {
        constant->type = constant->args[0]->type;
    }
    lexer_expect(lexer, ')');
    return constant;
}

static Constant *parse_keyword_constant(Parser *p, const Type *type) {
    Lexer *lexer = &p->lexer;
    if (lexer_accept_word(lexer, "poison") || lexer_accept_word(lexer, "undef"))
        return new_constant(p, CONSTANT_UNDEF, type);
    if (lexer_accept_word(lexer, "zeroinitializer") ||
        (type == &type_i1 && lexer_accept_word(lexer, "false")) ||
        (type == &type_token && lexer_accept_word(lexer, "none")) ||
        (type->kind == KIND_POINTER && lexer_accept_word(lexer, "null")))
        return new_constant(p, CONSTANT_ZERO, type);
    if (type == &type_i1 && lexer_accept_word(lexer, "true")) {
        Constant *constant = new_constant(p, CONSTANT_SCALAR, type);
        constant->imm = 1;
        return constant;
    }
    if (type->kind == KIND_VECTOR && lexer_accept_word(lexer, "splat")) {
        Constant *constant = new_constant(p, CONSTANT_SPLAT, type);
        lexer_expect(lexer, '(');
        Constant *element = parse_typed_constant(p);
        constant->args = arena_copy(constant_arena(p), &element, sizeof(Constant *));
        constant->count = 1;
        lexer_expect(lexer, ')');
        return constant;
    }
    if (lexer_accept_word(lexer, "c"))
        return parse_characters(p, type);
    if (lexer_accept_word(lexer, "dso_local_equivalent") || lexer_accept_word(lexer, "no_cfi"))
        return parse_constant(p, type);
    if (lexer_at_word(lexer, "blockaddress"))
        reader_fail(p->reader, "the addresses of blocks are not supported");
    return parse_constant_expression(p, parser_operation(p), type);
}

Constant *parse_constant(Parser *p, const Type *type) {
    Lexer *lexer = &p->lexer;
    Token token = lexer->token;
    Constant *constant;
    reader_descend(p->reader);
    if (token.kind == TOKEN_NUMBER) {
        constant = new_constant(p, CONSTANT_SCALAR, type);
        uint64_t *words = &constant->imm;
        if (type->bits > 64 && type->kind != KIND_VECTOR) {
            reader_spend(p->reader, type->bits / 64);
            constant->words = words =
                NEW_ARRAY(constant_arena(p), uint64_t, bitset_words(type->bits));
        }
        lexer_literal(lexer, type, words);
    } else if (lexer_accept(lexer, TOKEN_GLOBAL)) {
        constant = parser_global(p, &token, type);
    } else if (token.kind < TOKEN_WORD && (type->kind == KIND_VECTOR || type_is_aggregate(type))) {
        constant = parse_aggregate(p, type);
    } else {
        constant = parse_keyword_constant(p, type);
    }
    p->reader->depth--;
    if ((!constant->count && constant->kind != CONSTANT_DATA) || !p->reader->function)
        return constant;
    Str text = {token.text.at, (size_t)(lexer->consumed - token.text.at)};
    void **known = str_map_slot(p->reader->local, &p->compounds, text);
    if (!*known || ((Constant *)*known)->type != type)
        *known = constant;
    return *known;
}

/* ---- Metadata ---- */

static Node *new_node(Parser *p, MetadataKind kind) {
    Node *node = NEW(p->reader->arena, Node);
    node->metadata.kind = (uint8_t)kind;
    return node;
}

static Node *parse_string_node(Parser *p) {
    Node *node = new_node(p, METADATA_STRING);
    node->metadata.string = lexer_string(&p->lexer);
    return node;
}

static void parse_debug_field(Parser *p, Node *node) {
    Lexer *lexer = &p->lexer;
    Str name = lexer_take(lexer, TOKEN_LABEL, "a field's name").text;
    if (str_is(name, "line") || str_is(name, "column")) {
        uint64_t number = lexer_unsigned(lexer);
        *(str_is(name, "line") ? &node->line : &node->column) = (uint32_t)number;
    } else if (str_is(name, node->role == NODE_LOCATION ? "scope" : "file")) {
        node->link = parse_metadata(p);
    } else if (str_is(name, "filename") || str_is(name, "directory")) {
        *(str_is(name, "filename") ? &node->link : &node->directory) = parse_string_node(p);
    } else {
        while (lexer->token.kind != ',' && lexer->token.kind != ')' && lexer->token.kind) {
            if (lexer->token.kind == '(' || lexer->token.kind == '{')
                lexer_skip_group(lexer);
            else
                lexer_next(lexer);
        }
    }
}

static void parse_debug_node(Parser *p, Node *node) {
    static const Spelling roles[] = {
        {"DILocation", NODE_LOCATION},      {"DIFile", NODE_FILE},
        {"DISubprogram", NODE_SCOPE},       {"DILexicalBlock", NODE_SCOPE},
        {"DILexicalBlockFile", NODE_SCOPE}, {"", 0}};
    Lexer *lexer = &p->lexer;
    const Spelling *role = spelling_find(roles, lexer_take(lexer, TOKEN_METADATA, "metadata").text);
    node->role = (uint8_t)(role ? role->value : NODE_OTHER);
    if (!role && lexer->token.kind == '(') {
        lexer_skip_group(lexer);
        return;
    }
    lexer_expect(lexer, '(');
    if (lexer->token.kind != ')') {
        do
            parse_debug_field(p, node);
        while (lexer_accept(lexer, ','));
    }
    lexer_expect(lexer, ')');
}

void parse_node(Parser *p, Node *node) {
    Lexer *lexer = &p->lexer;
    reader_descend(p->reader);
    if (!lexer_accept_word(lexer, "distinct"))
        lexer_accept_word(lexer, "metadata"); /* before LLVM 3.6, nodes had this type */
    if (lexer_accept(lexer, '!')) {
        VEC(const Metadata *) items = {0};
        lexer_expect(lexer, '{');
        if (lexer->token.kind != '}') {
            do
                vec_push(p->reader->arena, &items, (const Metadata *)parse_metadata(p));
            while (lexer_accept(lexer, ','));
        }
        lexer_expect(lexer, '}');
        node->metadata.items = items.at;
        node->metadata.count = items.count;
    } else {
        parse_debug_node(p, node);
    }
    p->reader->depth--;
}

Node *parse_metadata(Parser *p) {
    Lexer *lexer = &p->lexer;
    lexer_accept_word(lexer, "metadata");
    Token token = lexer->token;
    if (lexer_accept_word(lexer, "null"))
        return NULL;
    if (token.kind == TOKEN_METADATA && token.is_numbered) {
        Symbol *symbol = parser_symbol(&p->nodes, &token);
        if (p->reader->function && !symbol->is_defined)
            reject_name(p, &token, "is not defined");
        lexer_next(lexer);
        return symbol->node = symbol->node ? symbol->node : new_node(p, METADATA_NODE);
    }
    if (token.kind == '!' && lexer_peek(lexer).kind == TOKEN_STRING) {
        lexer_next(lexer);
        return parse_string_node(p);
    }
    Node *node = new_node(p, METADATA_NODE);
    if (token.kind == '!' || token.kind == TOKEN_METADATA || lexer_at_word(lexer, "distinct"))
        parse_node(p, node);
    else
        metadata_set_constant(p->reader, node, parse_typed_constant(p));
    return node;
}
