/* Cuts the text into statements, and runs the directives that decide which come next: conditions,
 * repetitions and macros. */
#include "object/asm/assembler.h"

/* Bounds on what a small file can make of itself. */
enum { DEEPEST_NESTING = 100, MOST_EXPANDED_BYTES = 1 << 26 };

typedef struct Parameter {
    Str name, value;
    bool is_required, takes_rest;
} Parameter;

typedef VEC(Parameter) Parameters;

typedef struct Macro {
    Parameters parameters;
    Str body;
} Macro;

/* Blanks out the comments in the style of C, in a copy of the line. */
static void remove_comments(Assembler *assembler) {
    size_t length = (size_t)(assembler->end - assembler->at);
    char *text = arena_copy(assembler->arena, assembler->at, length);
    bool quoted = false;
    for (size_t i = 0; i < length; i++) {
        char next = i + 1 < length ? text[i + 1] : '\0';
        if (!quoted && text[i] == (assembler->in_comment ? '*' : '/') &&
            next == (assembler->in_comment ? '/' : '*')) {
            assembler->in_comment = !assembler->in_comment;
            text[i++] = ' ';
            text[i] = ' ';
        } else if (assembler->in_comment) {
            text[i] = ' ';
        } else if (!quoted && (text[i] == ';' || (text[i] == '/' && next == '/'))) {
            break;
        } else {
            quoted ^= text[i] == '"';
            i += quoted && text[i] == '\\';
        }
    }
    assembler->line_start = assembler->at = text;
    assembler->end = text + length;
}

bool asm_next_line(Assembler *assembler) {
    Source *source = &vec_last(&assembler->sources);
    if (!source->rest.length)
        return false;
    Str line = str_split(&source->rest, '\n');
    assembler->line += assembler->sources.count == 1;
    assembler->line_start = assembler->at = line.at;
    assembler->end = line.at + line.length;
    return true;
}

static void count_expansion(Assembler *assembler, size_t bytes) {
    assembler->expanded_bytes += bytes + 1;
    if (assembler->expanded_bytes > MOST_EXPANDED_BYTES)
        asm_fail(assembler, "macros and repetitions make too much text");
}

bool asm_next_statement(Assembler *assembler) {
    while (!asm_next_line(assembler)) {
        Source *source = &vec_last(&assembler->sources);
        if (assembler->conditions.count != source->conditions)
            asm_fail(assembler, "an .if has no .endif");
        if (source->repeats) {
            source->repeats--;
            source->rest = source->whole;
            count_expansion(assembler, source->whole.length);
        } else if (assembler->sources.count > 1) {
            assembler->sources.count--;
        } else {
            return false;
        }
    }
    if (assembler->in_comment ||
        memchr(assembler->at, '*', (size_t)(assembler->end - assembler->at)))
        remove_comments(assembler);
    if (asm_peek(assembler) == '#')
        assembler->at = assembler->end;
    return true;
}

static Str trimmed(Str text) {
    while (str_consume(&text, " ") || str_consume(&text, "\t"))
        continue;
    while (text.length && (text.at[text.length - 1] == ' ' || text.at[text.length - 1] == '\t'))
        text.length--;
    return text;
}

/* `kind` is what follows ".if". */
static bool read_test(Assembler *assembler, Str kind) {
    static const char signs[][3] = {"", "lt", "eq", "le", "gt", "ne", "ge"};
    for (unsigned mask = 0; mask < COUNT_OF(signs); mask++) {
        if (str_is(kind, signs[mask])) {
            int64_t number = asm_number(assembler, INT64_MIN, INT64_MAX);
            return (mask ? mask : 5) & (number < 0 ? 1U : number ? 4U : 2U);
        }
    }
    bool is_negated = str_consume(&kind, "not") || str_consume(&kind, "n");
    if (str_is(kind, "def")) {
        const Symbol *symbol = str_map_get(&assembler->symbols_by_name, asm_name(assembler));
        return (symbol && (symbol->section || symbol->is_assigned)) != is_negated;
    }
    Str rest = asm_rest(assembler);
    if (str_is(kind, "b"))
        return !rest.length != is_negated;
    if (!str_is(kind, "c") && !str_is(kind, is_negated ? "es" : "eqs"))
        asm_fail(assembler, "unknown condition");
    Str first = str_split(&rest, ',');
    return str_equal(trimmed(first), trimmed(rest)) != is_negated;
}

/* It also swallows the statements that a condition skips. */
bool asm_condition(Assembler *assembler, Str word) {
    bool is_active = !assembler->conditions.count || vec_last(&assembler->conditions).is_active;
    if (str_consume(&word, ".if")) {
        bool holds = is_active && read_test(assembler, word);
        vec_push(assembler->arena, &assembler->conditions,
                 (Condition){holds, holds || !is_active, false});
    } else if (str_is(word, ".else") || str_is(word, ".elseif") || str_is(word, ".endif")) {
        if (assembler->conditions.count == vec_last(&assembler->sources).conditions)
            asm_fail(assembler, "%.*s has no .if", STR_ARG(word));
        Condition *condition = &vec_last(&assembler->conditions);
        if (str_is(word, ".endif")) {
            assembler->conditions.count--;
            return true;
        }
        if (condition->has_else)
            asm_fail(assembler, "%.*s comes after .else", STR_ARG(word));
        condition->has_else = str_is(word, ".else");
        condition->is_active =
            !condition->was_taken && (condition->has_else || read_test(assembler, STR("")));
        condition->was_taken |= condition->is_active;
    } else {
        return !is_active;
    }
    return true;
}

static bool opens_repetition(Str word) {
    return str_is(word, ".rept") || str_is(word, ".rep") || str_is(word, ".irp") ||
           str_is(word, ".irpc");
}

static bool closes_macro(Str word) {
    return str_is(word, ".endm") || str_is(word, ".endmacro");
}

static Str read_body(Assembler *assembler, bool is_macro) {
    asm_expect_end(assembler);
    const char *start = vec_last(&assembler->sources).rest.at;
    uint32_t line = assembler->line;
    for (uint32_t depth = 1; asm_next_line(assembler);) {
        Str word = asm_word(assembler);
        depth += is_macro ? str_is(word, ".macro") : opens_repetition(word);
        depth -= is_macro ? closes_macro(word) : str_is(word, ".endr");
        if (!depth)
            return (Str){start, (size_t)(assembler->line_start - start)};
    }
    asm_fail_on(assembler, line, "%s is missing", is_macro ? ".endm" : ".endr");
}

static void push_source(Assembler *assembler, Str text, uint64_t times, bool is_macro) {
    if (assembler->sources.count > DEEPEST_NESTING)
        asm_fail(assembler, "macros and repetitions are nested too deeply");
    if (times && text.length)
        vec_push(assembler->arena, &assembler->sources,
                 (Source){text, text, times - 1, assembler->conditions.count, is_macro});
}

static bool is_operator(char c) {
    return c && strchr("+-*/%<>=!&|^~", c);
}

/* A comma ends an argument, and so does a blank that is not beside an operator. */
static Str read_argument(Assembler *assembler) {
    if (asm_peek(assembler) == '"') {
        const char *start = assembler->at + 1;
        asm_string(assembler);
        return (Str){start, (size_t)(assembler->at - 1 - start)};
    }
    const char *start = assembler->at, *end = start;
    unsigned depth = 0;
    for (char c; (c = asm_peek(assembler)) != 0; end = ++assembler->at) {
        bool is_apart = assembler->at != end && !is_operator(c) && !is_operator(end[-1]);
        if (!depth && (c == ',' || is_apart))
            break;
        depth += c == '(' || c == '[';
        depth -= depth && (c == ')' || c == ']');
    }
    return (Str){start, (size_t)(end - start)};
}

static void substitute(Assembler *assembler, Str body, const Parameters *parameters, Buffer *out) {
    while (body.length) {
        size_t before = out->length;
        const char *end = body.at + body.length;
        Str plain = str_split(&body, '\\');
        buffer_str(out, plain);
        Str name = {body.at, 0};
        while (name.length < body.length && asm_is_word_char(name.at[name.length]))
            name.length++;
        uint32_t i = 0;
        while (i < parameters->count && !str_equal(parameters->at[i].name, name))
            i++;
        if (i < parameters->count) {
            buffer_str(out, parameters->at[i].value);
            body = (Str){body.at + name.length, body.length - name.length};
        } else if (str_consume(&body, "@")) {
            buffer_decimal(out, (int64_t)assembler->expansions);
        } else if (!str_consume(&body, "()") && plain.at + plain.length < end) {
            buffer_char(out, '\\');
        }
        count_expansion(assembler, out->length - before);
    }
}

static void define_macro(Assembler *assembler) {
    Macro *macro = NEW(assembler->arena, Macro);
    Str name = asm_name(assembler);
    if (str_map_get(&assembler->macros, name))
        asm_fail(assembler, "the macro '%.*s' is defined twice", STR_ARG(name));
    for (asm_accept(assembler, ','); asm_peek(assembler); asm_accept(assembler, ',')) {
        Parameter parameter = {.name = asm_name(assembler)};
        if (asm_accept(assembler, ':')) {
            parameter.is_required = asm_accept_word(assembler, "req");
            parameter.takes_rest = asm_accept_word(assembler, "vararg");
        }
        if (asm_accept(assembler, '='))
            parameter.value = read_argument(assembler);
        vec_push(assembler->arena, &macro->parameters, parameter);
    }
    macro->body = read_body(assembler, true);
    *str_map_slot(assembler->arena, &assembler->macros, name) = macro;
}

/* The parameter that "name=" chooses, or else the next one. */
static uint32_t choose_parameter(Assembler *assembler, const Parameters *parameters,
                                 uint32_t next) {
    const char *start = assembler->at;
    Str word = asm_word(assembler);
    if (asm_accept(assembler, '=') && asm_peek(assembler) != '=')
        for (uint32_t i = 0; i < parameters->count; i++)
            if (str_equal(parameters->at[i].name, word))
                return i;
    assembler->at = start;
    if (next >= parameters->count)
        asm_fail(assembler, "too many arguments for the macro");
    return next;
}

static void call_macro(Assembler *assembler, const Macro *macro) {
    Parameters parameters = macro->parameters;
    Buffer text = {.arena = assembler->arena};
    count_expansion(assembler, parameters.count * sizeof(Parameter));
    parameters.at =
        arena_copy(assembler->arena, parameters.at, parameters.count * sizeof(Parameter));
    for (uint32_t next = 0; asm_peek(assembler); asm_accept(assembler, ',')) {
        next = choose_parameter(assembler, &parameters, next);
        Parameter *parameter = &parameters.at[next++];
        Str value = parameter->takes_rest ? asm_rest(assembler) : read_argument(assembler);
        parameter->value = value.length ? value : parameter->value;
    }
    for (uint32_t i = 0; i < parameters.count; i++)
        if (parameters.at[i].is_required && !parameters.at[i].value.length)
            asm_fail(assembler, "the argument '%.*s' is missing", STR_ARG(parameters.at[i].name));
    substitute(assembler, macro->body, &parameters, &text);
    assembler->expansions++;
    push_source(assembler, (Str){text.at, text.length}, 1, true);
}

static void repeat_for_each(Assembler *assembler, bool by_character) {
    Parameter parameter = {.name = asm_name(assembler)};
    VEC(Str) values = {0};
    Buffer text = {.arena = assembler->arena};
    for (asm_expect(assembler, ','); asm_peek(assembler); asm_accept(assembler, ',')) {
        Str value = read_argument(assembler);
        for (size_t i = 0; i < (by_character ? value.length : 1); i++)
            vec_push(assembler->arena, &values, by_character ? (Str){value.at + i, 1} : value);
    }
    Str body = read_body(assembler, false);
    for (uint32_t i = 0; i < values.count; i++) {
        parameter.value = values.at[i];
        substitute(assembler, body, &(Parameters){&parameter, 1, 1}, &text);
    }
    push_source(assembler, (Str){text.at, text.length}, 1, false);
}

static void leave_macro(Assembler *assembler) {
    while (assembler->sources.count > 1 && !vec_last(&assembler->sources).is_macro)
        assembler->sources.count--;
    if (assembler->sources.count == 1)
        asm_fail(assembler, ".exitm is outside a macro");
    assembler->conditions.count = vec_pop(&assembler->sources).conditions;
}

bool asm_macro(Assembler *assembler, Str word) {
    const Macro *macro =
        assembler->macros.table.count ? str_map_get(&assembler->macros, word) : NULL;
    if (macro) {
        call_macro(assembler, macro);
    } else if (word.at[0] != '.') {
        return false;
    } else if (str_is(word, ".macro")) {
        define_macro(assembler);
    } else if (str_is(word, ".purgem")) {
        *str_map_slot(assembler->arena, &assembler->macros, asm_name(assembler)) = NULL;
    } else if (str_is(word, ".exitm")) {
        leave_macro(assembler);
    } else if (str_starts_with(word, ".irp") && opens_repetition(word)) {
        repeat_for_each(assembler, str_is(word, ".irpc"));
    } else if (opens_repetition(word)) {
        uint64_t times = (uint64_t)asm_number(assembler, 0, INT64_MAX);
        push_source(assembler, read_body(assembler, false), times, false);
    } else {
        return false;
    }
    return true;
}
