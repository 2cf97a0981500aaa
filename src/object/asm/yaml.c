/* Reads the YAML of a metadata block: block and flow collections, and plain and quoted scalars,
 * each on one line. Anchors and multi-line scalars, which no producer writes, are errors. */
#include "object/asm/assembler.h"

typedef struct Level {
    Document *node;
    int indent; /* of its children; -1 until the first one shows what it is */
    int own;    /* where its key or dash stood */
    bool is_under_key;
} Level;

typedef struct Reader {
    Assembler *assembler;
    VEC(Level) levels;
} Reader;

typedef struct Scalar {
    Str text;
    bool is_quoted;
} Scalar;

static char peek(Assembler *assembler) {
    while (assembler->at < assembler->end && strchr(" \t\r", *assembler->at))
        assembler->at++;
    return assembler->at == assembler->end || *assembler->at == '#' ? '\0' : *assembler->at;
}

/* Whether the character is there, and stands alone. */
static bool is_mark(const Assembler *assembler, char c) {
    const char *at = assembler->at;
    return at < assembler->end && *at == c && (at + 1 == assembler->end || strchr(" \t\r", at[1]));
}

static Str read_single_quoted(Assembler *assembler) {
    Buffer text = {.arena = assembler->arena};
    buffer_extend(&text, 0);
    for (assembler->at++; assembler->at < assembler->end;) {
        char c = *assembler->at++;
        if (c == '\'' && (assembler->at == assembler->end || *assembler->at != c))
            return (Str){text.at, text.length};
        assembler->at += c == '\'';
        buffer_char(&text, c);
    }
    asm_fail(assembler, "the string does not end");
}

static Scalar read_scalar(Assembler *assembler, bool in_flow) {
    bool is_tagged = false;
    if (peek(assembler) == '!') {
        assembler->at++;
        asm_accept(assembler, '!');
        is_tagged = str_is(asm_word(assembler), "str");
    }
    char first = peek(assembler);
    if (first == '"' || first == '\'')
        return (Scalar){first == '"' ? asm_string(assembler) : read_single_quoted(assembler), true};
    if (first && strchr("&*|>", first))
        asm_fail(assembler, "this part of YAML is not supported");
    const char *start = assembler->at, *end = start;
    while (assembler->at < assembler->end && !is_mark(assembler, ':') &&
           !(in_flow && strchr(",]}", *assembler->at)) &&
           !(*assembler->at == '#' && assembler->at > end)) {
        if (!strchr(" \t\r", *assembler->at++))
            end = assembler->at;
    }
    return (Scalar){{start, (size_t)(end - start)}, is_tagged};
}

static void set_scalar(Document *node, Scalar scalar) {
    Str digits = scalar.text;
    bool is_negative = str_consume(&digits, "-");
    if (!scalar.is_quoted && str_to_u64(digits, &node->number)) {
        node->kind = is_negative && node->number ? DOCUMENT_SIGNED : DOCUMENT_UNSIGNED;
        node->number = is_negative ? 0 - node->number : node->number;
    } else if (!scalar.is_quoted && (str_is(scalar.text, "true") || str_is(scalar.text, "false"))) {
        node->kind = DOCUMENT_BOOL;
        node->number = scalar.text.at[0] == 't';
    } else {
        node->kind = DOCUMENT_STRING;
        node->string = scalar.text;
    }
}

/* A key that starts with a number is one: PAL writes '0x2e12 (COMPUTE_PGM_RSRC1)'. */
static Document *add_member(Assembler *assembler, Document *map, Scalar key) {
    Str rest = key.text;
    uint64_t number;
    bool is_numbered = str_to_u64(str_split(&rest, ' '), &number);
    if (map->first && is_numbered != !map->first->key.at)
        asm_fail(assembler, "the map has both numbers and names as keys");
    if (!is_numbered && document_find(map, key.text))
        asm_fail(assembler, "the key '%.*s' is given twice", STR_ARG(key.text));
    return is_numbered ? document_add_numbered(assembler->arena, map, number, DOCUMENT_STRING)
                       : document_add(assembler->arena, map, key.text, DOCUMENT_STRING);
}

static char peek_across_lines(Assembler *assembler) {
    while (!peek(assembler))
        if (!asm_next_line(assembler))
            asm_fail(assembler, "a bracket is not closed");
    return *assembler->at;
}

/* Fills `top` from a collection in brackets or braces. */
static void read_flow(Assembler *assembler, Document *top) {
    for (Document *node = top, *open = top->parent;;) {
        char c = peek_across_lines(assembler);
        if (c == '[' || c == '{') {
            assembler->at++;
            node->kind = c == '[' ? DOCUMENT_ARRAY : DOCUMENT_MAP;
            open = node;
        } else {
            set_scalar(node, read_scalar(assembler, true));
        }
        for (bool is_first = open == node;; is_first = false) {
            if (!is_first && peek_across_lines(assembler) == ',')
                assembler->at++;
            else if (!is_first && !strchr("]}", *assembler->at))
                asm_fail(assembler, "expected ','");
            if (!strchr("]}", peek_across_lines(assembler)))
                break;
            asm_expect(assembler, open->kind == DOCUMENT_ARRAY ? ']' : '}');
            if (open == top)
                return;
            open = open->parent;
        }
        if (open->kind == DOCUMENT_ARRAY) {
            node = document_add(assembler->arena, open, STR(""), DOCUMENT_STRING);
        } else {
            node = add_member(assembler, open, read_scalar(assembler, true));
            asm_expect(assembler, ':');
        }
    }
}

/* The collection that a dash or a key in this column belongs to. A list may be as far left as the
 * key that it is under. */
static Document *find_collection(Reader *reader, int column, DocumentKind kind) {
    while (reader->levels.count) {
        Level *level = &vec_last(&reader->levels);
        bool may_align = level->is_under_key && kind == DOCUMENT_ARRAY;
        if (level->indent < 0 && column >= level->own + !may_align) {
            level->indent = column;
            level->node->kind = (uint8_t)kind;
        }
        if (level->indent == column && level->node->kind == kind)
            return level->node;
        if (level->indent >= 0 && level->indent < column)
            break;
        reader->levels.count--;
    }
    asm_fail(reader->assembler, "wrong indentation");
}

static void read_line(Reader *reader) {
    Assembler *assembler = reader->assembler;
    for (char c; (c = peek(assembler)) != 0;) {
        int column = (int)(assembler->at - assembler->line_start);
        bool is_item = is_mark(assembler, '-'), is_flow = c == '[' || c == '{';
        Scalar scalar = is_item || is_flow ? (Scalar){0} : read_scalar(assembler, false);
        if (is_item || (!is_flow && peek(assembler) == ':')) {
            Document *parent =
                find_collection(reader, column, is_item ? DOCUMENT_ARRAY : DOCUMENT_MAP);
            Document *node = is_item
                                 ? document_add(assembler->arena, parent, STR(""), DOCUMENT_STRING)
                                 : add_member(assembler, parent, scalar);
            vec_push(assembler->arena, &reader->levels, (Level){node, -1, column, !is_item});
            assembler->at++;
            continue;
        }
        if (!reader->levels.count || vec_last(&reader->levels).indent >= 0)
            asm_fail(assembler, "expected a key or '-'");
        if (is_flow)
            read_flow(assembler, vec_pop(&reader->levels).node);
        else
            set_scalar(vec_pop(&reader->levels).node, scalar);
    }
}

Document *asm_yaml(Assembler *assembler, const char *closing) {
    Document *root = document_add(assembler->arena, NULL, STR(""), DOCUMENT_MAP);
    Reader reader = {.assembler = assembler};
    vec_push(assembler->arena, &reader.levels, (Level){root, -1, -1, false});
    while (asm_next_line(assembler)) {
        if (asm_accept_word(assembler, closing)) {
            if (root->kind != DOCUMENT_MAP)
                asm_fail(assembler, "the metadata must be a map");
            return root;
        }
        Str line = {assembler->at, (size_t)(assembler->end - assembler->at)};
        if (asm_peek(assembler) && !str_starts_with(line, "---") && !str_starts_with(line, "..."))
            read_line(&reader);
    }
    asm_fail(assembler, "%s is missing", closing);
}
