/* Symbols and expressions. An expression is read into postfix order by operator precedence, and
 * both it and the symbols that it needs are evaluated on explicit stacks. */
#include "object/asm/assembler.h"

typedef enum Operator {
    TERM_NUMBER,
    TERM_SYMBOL,
    TERM_OPEN, /* a parenthesis, while it is read */
    TERM_NEGATE,
    TERM_COMPLEMENT,
    TERM_NOT,
    TERM_LOGICAL_OR,
    TERM_LOGICAL_AND,
    TERM_EQUAL,
    TERM_UNEQUAL,
    TERM_LESS,
    TERM_AT_MOST,
    TERM_GREATER,
    TERM_AT_LEAST,
    TERM_ADD,
    TERM_SUBTRACT,
    TERM_OR,
    TERM_OR_NOT,
    TERM_XOR,
    TERM_AND,
    TERM_MULTIPLY,
    TERM_DIVIDE,
    TERM_REMAINDER,
    TERM_SHIFT_LEFT,
    TERM_SHIFT_RIGHT,
    /* Functions; `number` counts their arguments. */
    TERM_MAX,
    TERM_ANY,
    TERM_ALIGN,
    TERM_EXTRA_SGPRS,
    TERM_TOTAL_VGPRS,
    TERM_OCCUPANCY
} Operator;

struct Term {
    uint8_t op, precedence, relocation;
    int64_t number;
    Symbol *symbol;
};

typedef struct Workspace {
    VEC(Term) terms, operators;
    VEC(Value) values;
    VEC(Symbol *) open;
} Workspace;

enum { UNARY_PRECEDENCE = 7 };

/* The precedences are those of the GNU assembler. Longer spellings come first. */
static const struct {
    char text[3];
    uint8_t op, precedence;
} binary_operators[] = {
    {"||", TERM_LOGICAL_OR, 1}, {"&&", TERM_LOGICAL_AND, 2}, {"==", TERM_EQUAL, 3},
    {"!=", TERM_UNEQUAL, 3},    {"<>", TERM_UNEQUAL, 3},     {"<=", TERM_AT_MOST, 3},
    {">=", TERM_AT_LEAST, 3},   {"<<", TERM_SHIFT_LEFT, 6},  {">>", TERM_SHIFT_RIGHT, 6},
    {"<", TERM_LESS, 3},        {">", TERM_GREATER, 3},      {"+", TERM_ADD, 4},
    {"-", TERM_SUBTRACT, 4},    {"|", TERM_OR, 5},           {"!", TERM_OR_NOT, 5},
    {"^", TERM_XOR, 5},         {"&", TERM_AND, 5},          {"*", TERM_MULTIPLY, 6},
    {"/", TERM_DIVIDE, 6},      {"%", TERM_REMAINDER, 6}};

/* From TERM_MAX on; 0 arguments stands for any number. */
static const struct {
    char name[14];
    uint8_t arguments;
} functions[] = {{"max", 0},           {"or", 0},       {"alignto", 2}, {"extrasgprs", 3},
                 {"totalnumvgprs", 2}, {"occupancy", 7}};

static const struct {
    char name[14];
    uint8_t type;
} specifiers[] = {{"abs32@lo", R_AMDGPU_ABS32_LO},
                  {"abs32@hi", R_AMDGPU_ABS32_HI},
                  {"abs64", R_AMDGPU_ABS64},
                  {"rel32@lo", R_AMDGPU_REL32_LO},
                  {"rel32@hi", R_AMDGPU_REL32_HI},
                  {"rel64", R_AMDGPU_REL64},
                  {"gotpcrel", R_AMDGPU_GOTPCREL},
                  {"gotpcrel32@lo", R_AMDGPU_GOTPCREL32_LO},
                  {"gotpcrel32@hi", R_AMDGPU_GOTPCREL32_HI}};

static Workspace *workspace(Assembler *assembler) {
    if (!assembler->workspace)
        assembler->workspace = NEW(assembler->arena, Workspace);
    return assembler->workspace;
}

static Symbol *new_symbol(Assembler *assembler, Str name) {
    Symbol *symbol = NEW(assembler->arena, Symbol);
    symbol->name = name;
    symbol->line = assembler->line;
    return symbol;
}

Symbol *asm_symbol(Assembler *assembler, Str name) {
    void **slot = str_map_slot(assembler->arena, &assembler->symbols_by_name, name);
    if (!*slot) {
        Symbol *symbol = new_symbol(assembler, name);
        *slot = symbol;
        vec_push(assembler->arena, &assembler->symbols, symbol);
    }
    return *slot;
}

Symbol *asm_local_label(Assembler *assembler, uint64_t number, bool forward) {
    void **slot = word_map_slot(assembler->arena, &assembler->local_labels, number);
    if (!*slot)
        *slot = NEW(assembler->arena, uint32_t);
    uint32_t *count = *slot;
    for (;; ++*count) {
        Symbol *next = asm_symbol(assembler, str_format(assembler->arena, ".L%llu %u",
                                                        (unsigned long long)number, *count + 1));
        if (!next->section && forward)
            return next;
        if (!next->section)
            break;
    }
    if (!*count)
        asm_fail(assembler, "no label %llu comes before", (unsigned long long)number);
    return asm_symbol(
        assembler, str_format(assembler->arena, ".L%llu %u", (unsigned long long)number, *count));
}

static bool find_predefined(const Assembler *assembler, Str name, int64_t *number) {
    const Processor *processor = assembler->target->processor;
    const struct {
        const char *name;
        unsigned value;
    } known[] = {{".amdgcn.gfx_generation_number", processor->major},
                 {".amdgcn.gfx_generation_minor", processor->minor},
                 {".amdgcn.gfx_generation_stepping", processor->stepping},
                 {".option.machine_version_major", processor->major},
                 {".option.machine_version_minor", processor->minor},
                 {".option.machine_version_stepping", processor->stepping},
                 {".amdgcn.next_free_sgpr", assembler->next_free[0]},
                 {".amdgcn.next_free_vgpr", assembler->next_free[1]}};
    for (size_t i = 0; name.at[0] == '.' && i < COUNT_OF(known); i++) {
        if (str_is(name, known[i].name)) {
            *number = known[i].value;
            return true;
        }
    }
    return false;
}

static uint8_t read_specifier(Assembler *assembler) {
    const char *start = ++assembler->at;
    while (assembler->at < assembler->end &&
           (asm_is_word_char(*assembler->at) || *assembler->at == '@'))
        assembler->at++;
    for (size_t i = 0; i < COUNT_OF(specifiers); i++)
        if (str_is((Str){start, (size_t)(assembler->at - start)}, specifiers[i].name))
            return specifiers[i].type;
    assembler->at = start;
    asm_fail(assembler, "unknown relocation specifier");
}

static Term read_number(Assembler *assembler) {
    Str word = asm_peek_word(assembler);
    char last = word.at[word.length - 1];
    uint64_t number;
    if ((last == 'b' || last == 'f') && !str_starts_with(word, "0x") &&
        str_to_u64((Str){word.at, word.length - 1}, &number)) {
        assembler->at += word.length;
        return (Term){TERM_SYMBOL, .symbol = asm_local_label(assembler, number, last == 'f')};
    }
    return (Term){TERM_NUMBER, .number = (int64_t)asm_integer(assembler)};
}

/* A symbol that is a number stands for its present value, since it may be assigned again. */
static Term read_primary(Assembler *assembler) {
    Term term = {.op = TERM_NUMBER};
    char first = asm_peek(assembler);
    if (asm_is_digit(first))
        return read_number(assembler);
    if (first == '\'' && assembler->end - assembler->at >= 3 && assembler->at[2] == '\'') {
        assembler->at += 3;
        return (Term){TERM_NUMBER, .number = (unsigned char)assembler->at[-2]};
    }
    if (first != '"' && !asm_is_word_char(first))
        asm_fail(assembler, "expected an expression");
    Str name = asm_name(assembler);
    if (find_predefined(assembler, name, &term.number))
        return term;
    term = (Term){TERM_SYMBOL, .symbol = str_is(name, ".") ? new_symbol(assembler, STR(".L."))
                                                           : asm_symbol(assembler, name)};
    if (str_is(name, "."))
        asm_define_label(assembler, term.symbol);
    if (assembler->at < assembler->end && *assembler->at == '@')
        term.relocation = read_specifier(assembler);
    else if (term.symbol->is_known && !term.symbol->value.plus && !term.symbol->value.minus)
        return (Term){TERM_NUMBER, .number = term.symbol->value.number};
    return term;
}

static bool read_prefix(Assembler *assembler, Term *term) {
    static const char signs[] = "(-~!";
    while (asm_accept(assembler, '+'))
        continue;
    char c = asm_peek(assembler);
    const char *sign = c ? strchr(signs, c) : NULL;
    if (sign) {
        assembler->at++;
        *term = (Term){(uint8_t)(TERM_OPEN + (sign - signs)), c == '(' ? 0 : UNARY_PRECEDENCE,
                       .number = 1};
        return true;
    }
    Str word = asm_peek_word(assembler);
    if (word.at + word.length == assembler->end || word.at[word.length] != '(')
        return false;
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        if (str_is(word, functions[i].name)) {
            assembler->at += word.length + 1;
            *term = (Term){(uint8_t)(TERM_MAX + i), .number = 1};
            return true;
        }
    }
    return false;
}

static bool read_binary(Assembler *assembler, bool stops_at_bar, Term *term) {
    char c = asm_peek(assembler);
    Str rest = {assembler->at, (size_t)(assembler->end - assembler->at)};
    if (!c || c == ',' || asm_is_word_char(c) || (c == '|' && stops_at_bar))
        return false;
    for (size_t i = 0; i < COUNT_OF(binary_operators); i++) {
        if (str_consume(&rest, binary_operators[i].text)) {
            assembler->at = rest.at;
            *term = (Term){binary_operators[i].op, binary_operators[i].precedence, .number = 2};
            return true;
        }
    }
    return false;
}

static void pop_operators(Assembler *assembler, unsigned precedence) {
    Workspace *work = assembler->workspace;
    while (work->operators.count && vec_last(&work->operators).precedence >= precedence)
        vec_push(assembler->arena, &work->terms, vec_pop(&work->operators));
}

static void close_parenthesis(Assembler *assembler) {
    Workspace *work = assembler->workspace;
    pop_operators(assembler, 1);
    Term open = vec_pop(&work->operators);
    if (open.op == TERM_OPEN)
        return;
    unsigned wanted = functions[open.op - TERM_MAX].arguments;
    if (wanted && open.number != wanted)
        asm_fail(assembler, "%s takes %u arguments", functions[open.op - TERM_MAX].name, wanted);
    vec_push(assembler->arena, &work->terms, open);
}

Expression asm_expression(Assembler *assembler, bool in_bars) {
    Workspace *work = workspace(assembler);
    work->terms.count = work->operators.count = 0;
    for (uint32_t depth = 0;;) {
        Term term;
        for (; read_prefix(assembler, &term); depth += !term.precedence)
            vec_push(assembler->arena, &work->operators, term);
        vec_push(assembler->arena, &work->terms, read_primary(assembler));
        for (; depth && asm_accept(assembler, ')'); depth--)
            close_parenthesis(assembler);
        bool goes_on = read_binary(assembler, in_bars && !depth, &term);
        pop_operators(assembler, goes_on ? term.precedence : 1);
        if (goes_on)
            vec_push(assembler->arena, &work->operators, term);
        else if (!depth)
            return (Expression){work->terms.at, work->terms.count};
        else if (vec_last(&work->operators).op != TERM_OPEN && asm_accept(assembler, ','))
            vec_last(&work->operators).number++;
        else
            asm_fail(assembler, "expected ')'");
    }
}

Expression asm_keep(Assembler *assembler, Expression expression) {
    return (Expression){
        arena_copy(assembler->arena, expression.terms, expression.count * sizeof(Term)),
        expression.count};
}

static int64_t compare(unsigned op, int64_t a, int64_t b) {
    switch (op) {
    case TERM_EQUAL:
        return a == b;
    case TERM_UNEQUAL:
        return a != b;
    case TERM_LESS:
        return a < b;
    case TERM_AT_MOST:
        return a <= b;
    case TERM_GREATER:
        return a > b;
    default:
        return a >= b;
    }
}

static uint64_t apply_operator(const Assembler *assembler, unsigned op, int64_t a, int64_t b) {
    uint64_t x = (uint64_t)a, y = (uint64_t)b;
    if ((op == TERM_DIVIDE || op == TERM_REMAINDER || op == TERM_ALIGN) && !b)
        asm_fail(assembler, "division by zero");
    switch (op) {
    case TERM_COMPLEMENT:
        return ~x;
    case TERM_NOT:
        return !x;
    case TERM_LOGICAL_OR:
        return x || y;
    case TERM_LOGICAL_AND:
        return x && y;
    case TERM_OR:
    case TERM_ANY:
        return x | y;
    case TERM_OR_NOT:
        return x | ~y;
    case TERM_XOR:
        return x ^ y;
    case TERM_AND:
        return x & y;
    case TERM_MULTIPLY:
        return x * y;
    case TERM_DIVIDE:
        return b == -1 ? 0 - x : (uint64_t)(a / b);
    case TERM_REMAINDER:
        return b == -1 ? 0 : (uint64_t)(a % b);
    case TERM_SHIFT_LEFT:
        return y < 64 ? x << y : 0;
    case TERM_SHIFT_RIGHT:
        return y < 64 ? x >> y : 0;
    case TERM_MAX:
        return (uint64_t)MAX(a, b);
    case TERM_ALIGN:
        return (x + y - 1) / y * y;
    case TERM_TOTAL_VGPRS:
        return target_has(assembler->target, FEATURE_UNIFIED_VGPRS) && x ? align_up(y, 4) + x
                                                                         : MAX(x, y);
    default:
        return 0 - (uint64_t)compare(op, a, b);
    }
}

static int64_t apply_to_numbers(const Assembler *assembler, const Term *term, const Value *values) {
    const Target *target = assembler->target;
    if (term->op == TERM_EXTRA_SGPRS) {
        Descriptor descriptor = {{[KD_RESERVE_VCC] = !!values[0].number,
                                  [KD_RESERVE_FLAT_SCRATCH] = !!values[1].number,
                                  [KD_RESERVE_XNACK_MASK] = !!values[2].number}};
        return descriptor_sgpr_count(target, &descriptor);
    }
    if (term->op == TERM_OCCUPANCY) {
        unsigned waves = MIN(target_waves_for_sgprs(target, (uint16_t)values[5].number),
                             target_waves_for_vgprs(target, (uint16_t)values[6].number));
        return MIN(values[4].number, (int64_t)waves);
    }
    int64_t result = values[0].number;
    for (int64_t i = term->op > TERM_NOT; i < term->number; i++)
        result = (int64_t)apply_operator(assembler, term->op, result, values[i].number);
    return result;
}

static Value negated(Value value) {
    return (Value){(int64_t)(0 - (uint64_t)value.number), value.minus, value.plus,
                   value.relocation};
}

static bool cancel(Value *sum, Symbol **plus, Symbol **minus) {
    if (!*plus || !*minus ||
        (*plus != *minus && (!(*plus)->section || (*plus)->section != (*minus)->section)))
        return false;
    sum->number = (int64_t)((uint64_t)sum->number + (*plus)->offset - (*minus)->offset);
    *plus = *minus = NULL;
    return true;
}

static bool add(Value *sum, Value other) {
    sum->number = (int64_t)((uint64_t)sum->number + (uint64_t)other.number);
    sum->relocation |= other.relocation;
    if (!sum->relocation) {
        cancel(sum, &sum->plus, &other.minus);
        cancel(sum, &other.plus, &sum->minus);
    }
    if ((sum->plus && other.plus) || (sum->minus && other.minus))
        return false;
    sum->plus = sum->plus ? sum->plus : other.plus;
    sum->minus = sum->minus ? sum->minus : other.minus;
    return true;
}

/* Its assigned symbols are known. False if it is no sum of a number and two symbols. */
static bool compute(Assembler *assembler, Expression expression, Value *result) {
    Workspace *work = assembler->workspace;
    work->values.count = 0;
    for (const Term *term = expression.terms; term < expression.terms + expression.count; term++) {
        if (term->op <= TERM_SYMBOL) {
            Value value = term->symbol && term->symbol->is_assigned && !term->relocation
                              ? term->symbol->value
                              : (Value){term->number, term->symbol, NULL, term->relocation};
            vec_push(assembler->arena, &work->values, value);
            continue;
        }
        work->values.count -= (uint32_t)term->number - 1;
        Value *values = &vec_last(&work->values);
        if (term->op == TERM_NEGATE) {
            values[0] = negated(values[0]);
        } else if (term->op == TERM_ADD || term->op == TERM_SUBTRACT) {
            if (!add(values, term->op == TERM_ADD ? values[1] : negated(values[1])))
                return false;
        } else {
            for (int64_t i = 0; i < term->number; i++)
                if (values[i].plus || values[i].minus)
                    return false;
            values[0].number = apply_to_numbers(assembler, term, values);
        }
    }
    *result = work->values.at[0];
    return true;
}

/* Pushes the assigned symbols that are not known yet. False if one is not defined at all. */
static bool push_needs(Assembler *assembler, Expression expression, bool at_end) {
    for (uint32_t i = 0; i < expression.count; i++) {
        Symbol *symbol = expression.terms[i].symbol;
        if (!symbol || symbol->is_known || symbol->section || expression.terms[i].relocation)
            continue;
        if (symbol->is_open)
            asm_fail(assembler, "the symbol '%.*s' is defined by itself", STR_ARG(symbol->name));
        if (symbol->is_assigned)
            vec_push(assembler->arena, &assembler->workspace->open, symbol);
        else if (!at_end)
            return false;
    }
    return true;
}

bool asm_evaluate(Assembler *assembler, Expression expression, bool at_end, Value *value) {
    Workspace *work = workspace(assembler);
    bool is_defined = push_needs(assembler, expression, at_end);
    while (work->open.count) {
        Symbol *symbol = vec_last(&work->open);
        if (is_defined && !symbol->is_open && !symbol->is_known) {
            symbol->is_open = true;
            is_defined = push_needs(assembler, symbol->definition, at_end);
            continue;
        }
        work->open.count--;
        symbol->is_open = false;
        if (is_defined && !symbol->is_known)
            is_defined = symbol->is_known = compute(assembler, symbol->definition, &symbol->value);
    }
    return is_defined && compute(assembler, expression, value);
}

bool asm_is_absolute(Assembler *assembler, Expression expression, int64_t *number) {
    Value value = {.number = expression.terms[0].number};
    bool is_plain = expression.count == 1 && expression.terms[0].op == TERM_NUMBER;
    bool is_absolute = is_plain || (asm_evaluate(assembler, expression, false, &value) &&
                                    !value.plus && !value.minus);
    *number = value.number;
    return is_absolute;
}

int64_t asm_number(Assembler *assembler, int64_t least, int64_t most) {
    asm_peek(assembler);
    const char *start = assembler->at;
    int64_t number;
    bool is_absolute = asm_is_absolute(assembler, asm_expression(assembler, false), &number);
    if (is_absolute && number >= least && number <= most)
        return number;
    assembler->at = start;
    if (!is_absolute)
        asm_fail(assembler, "expected a value that is known by now");
    asm_fail(assembler, "expected a value from %lld to %lld", (long long)least, (long long)most);
}

void asm_assign(Assembler *assembler, Str name) {
    if (str_is(name, ".amdgcn.next_free_sgpr") || str_is(name, ".amdgcn.next_free_vgpr")) {
        assembler->next_free[str_is(name, ".amdgcn.next_free_vgpr")] =
            (unsigned)asm_number(assembler, 0, 1024);
        return;
    }
    Expression definition = asm_keep(assembler, asm_expression(assembler, false));
    Symbol *symbol = asm_symbol(assembler, name);
    if (symbol->section || symbol->is_placed || str_is(name, "."))
        asm_fail(assembler, "the symbol '%.*s' is defined twice", STR_ARG(name));
    Value value = {0};
    bool is_ready = true;
    for (uint32_t i = 0; i < definition.count; i++) {
        const Symbol *used = definition.terms[i].symbol;
        is_ready &= !used || used->is_known || used->section;
    }
    symbol->is_known = is_ready && compute(assembler, definition, &value);
    symbol->value = value;
    symbol->definition = definition;
    symbol->is_assigned = true;
    symbol->line = assembler->line;
}
