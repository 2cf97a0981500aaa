/* Reads rule files: joins continued lines, writes out the alternatives, and parses each rule. */
#include <ctype.h>
#include <stdlib.h>

#include "rulegen.h"

enum { MAX_TEXT = 2048 };

typedef struct Parser {
    SourceRule *rule;
    const char *at;
} Parser;

static char *copy_text(const char *text, size_t length) {
    return memcpy(rulegen_alloc(length + 1), text, length);
}

static bool accept(Parser *parser, const char *token) {
    while (*parser->at == ' ')
        parser->at++;
    size_t length = strlen(token);
    if (strncmp(parser->at, token, length) != 0)
        return false;
    parser->at += length;
    return true;
}

static char *read_word(Parser *parser) {
    accept(parser, "");
    const char *start = parser->at;
    while (isalnum((unsigned char)*parser->at) || (*parser->at && strchr("_-#", *parser->at)))
        parser->at++;
    if (parser->at == start)
        rule_error(parser->rule, "expected a word at '%s'", start);
    return copy_text(start, (size_t)(parser->at - start));
}

/* A mark that follows a word without a space. */
static bool accept_mark(Parser *parser, char mark) {
    bool found = *parser->at == mark;
    parser->at += found;
    return found;
}

static Tree *read_tree(Parser *parser) {
    Tree *tree = rulegen_alloc(sizeof *tree);
    tree->is_list = accept(parser, "(");
    tree->word = read_word(parser);
    if (!tree->is_list && accept_mark(parser, '=')) {
        Tree *named = read_tree(parser);
        named->name = tree->word;
        return named;
    }
    tree->starred = accept_mark(parser, '*');
    tree->optional = accept_mark(parser, '?');
    tree->suffix = accept_mark(parser, '.') ? read_word(parser) : NULL;
    tree->class = accept_mark(parser, ':') ? read_word(parser) : NULL;
    while (tree->is_list && !accept(parser, ")")) {
        if (tree->count == MAX_CHILDREN)
            rule_error(parser->rule, "'%s' has too many operands", tree->word);
        tree->children[tree->count++] = read_tree(parser);
    }
    return tree;
}

static void parse_rule(SourceRule *rule) {
    Parser parser = {rule, rule->text};
    rule->pattern = read_tree(&parser);
    if (accept(&parser, "if ")) {
        while (rule->guard_count < MAX_GUARDS && accept(&parser, "(")) {
            parser.at--;
            rule->guards[rule->guard_count++] = read_tree(&parser);
        }
    }
    if (!accept(&parser, "=>"))
        rule_error(rule, "expected '=>' at '%s'", parser.at);
    rule->result = read_tree(&parser);
    if (accept(&parser, "") && *parser.at)
        rule_error(rule, "unexpected '%s'", parser.at);
}

/* Puts item `choice` in place of every list between the brackets, and gives the lists' length. */
static unsigned choose(const SourceRule *rule, const char *brackets, unsigned choice, char *out) {
    unsigned length = 0;
    for (const char *at = rule->text; *at; at++) {
        if (*at != brackets[0]) {
            *out++ = *at;
            continue;
        }
        unsigned item = 0;
        for (at++; *at != brackets[1]; at++) {
            if (!*at)
                rule_error(rule, "'%c' is not closed", brackets[0]);
            if (*at == ',')
                item++;
            else if (item == choice)
                *out++ = *at;
        }
        if (length && length != item + 1)
            rule_error(rule, "the lists in %s differ in length", brackets);
        length = item + 1;
    }
    *out = 0;
    return length;
}

/* `brackets` holds the pairs that are still to be written out. */
static void add_rule(RuleSet *rules, SourceRule rule, const char *brackets) {
    if (!*brackets) {
        if (rules->count == MAX_RULES)
            rule_error(&rule, "there are too many rules");
        rule.text = copy_text(rule.text, strlen(rule.text));
        parse_rule(&rule);
        rules->at[rules->count++] = rule;
        return;
    }
    const char pair[] = {brackets[0], brackets[1], 0};
    for (unsigned choice = 0, length = 1; choice < length; choice++) {
        char text[MAX_TEXT];
        length = choose(&rule, pair, choice, text);
        SourceRule chosen = rule;
        chosen.text = text;
        add_rule(rules, chosen, brackets + 2);
    }
}

/* Appends a line, with each run of white space as one space. */
static void append_line(const SourceRule *rule, const char *line) {
    size_t length = strlen(rule->text);
    for (; *line; line++) {
        if (length + 1 == MAX_TEXT)
            rule_error(rule, "the rule is too long");
        if (!isspace((unsigned char)*line))
            rule->text[length++] = *line;
        else if (length && rule->text[length - 1] != ' ' && rule->text[length - 1] != ',')
            rule->text[length++] = ' ';
    }
    rule->text[length] = 0;
}

void read_rules(RuleSet *rules, const char *path) {
    char text[MAX_TEXT] = "";
    char line[MAX_TEXT];
    SourceRule rule = {.file = path, .text = text};
    FILE *file = fopen(path, "r");
    if (!file)
        rule_error(&rule, "cannot read the file");
    for (unsigned number = 1;; number++) {
        bool more = fgets(line, sizeof line, file) != NULL;
        if (!more || line[0] != ' ') {
            if (text[0])
                add_rule(rules, rule, "{}[]");
            text[0] = 0;
            rule.line = number;
        }
        if (!more)
            break;
        if (line[0] != '#')
            append_line(&rule, line);
    }
    fclose(file);
}
