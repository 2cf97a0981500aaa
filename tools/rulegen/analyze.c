/* Checks the rules, numbers their nodes, and lists each pattern's commuted variants. */
#include <stdlib.h>
#include <strings.h>

#include "rulegen.h"

static const struct {
    const char *name;
    uint32_t flags;
} operations[] = {
#define OP(name, text, signature, flags) {#name, flags},
#include "ir/ops.def"
#undef OP
};

int rule_find_slot(const SourceRule *rule, const char *name) {
    for (unsigned i = 0; i < rule->slot_count; i++)
        if (rule->slot_names[i] && !strcmp(rule->slot_names[i], name + (name[0] == '#')))
            return (int)i;
    return -1;
}

int rule_imm(const SourceRule *rule, const Tree *node) {
    static const char *const floats[] = {"false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord",
                                         "uno",   "ueq", "ugt", "uge", "ult", "ule", "une", "true"};
    static const char *const integers[] = {"eq",  "ne",  "ugt", "uge", "ult",
                                           "ule", "sgt", "sge", "slt", "sle"};
    if (!node->suffix)
        return RULE_ANY_IMM;
    for (unsigned i = 0; node->op == OP_FCMP && i < COUNT_OF(floats); i++)
        if (!strcmp(node->suffix, floats[i]))
            return (int)(FCMP_FALSE + i);
    for (unsigned i = 0; node->op == OP_ICMP && i < COUNT_OF(integers); i++)
        if (!strcmp(node->suffix, integers[i]))
            return (int)(ICMP_EQ + i);
    char *end;
    long number = strtol(node->suffix, &end, 10);
    if (*end || number < 0 || number >= RULE_ANY_IMM)
        rule_error(rule, "'%s' has no form '%s'", node->word, node->suffix);
    return (int)number;
}

static unsigned width_of(const SourceRule *rule, const char *text) {
    unsigned bits = (unsigned)strtoul(text, NULL, 10);
    if (bits != 1 && bits != 16 && bits != 32 && bits != 64)
        rule_error(rule, "'%s' is no width", text);
    return bits;
}

static void number_nodes(SourceRule *rule, Tree *node) {
    const char *name = node->is_list || tree_is_number(node) ? node->name : node->word;
    int known = name ? rule_find_slot(rule, name) : -1;
    if (known < 0 && rule->slot_count == RULE_MAX_NODES - 1)
        rule_error(rule, "the pattern is too large");
    node->slot = known < 0 ? rule->slot_count++ : (unsigned)known;
    rule->slot_names[node->slot] = name ? name + (name[0] == '#') : NULL;
    if (node->class && node != rule->pattern)
        width_of(rule, node->class);
    if (!node->is_list)
        return;
    while (node->op < OP_COUNT && strcasecmp(operations[node->op].name, node->word) != 0)
        node->op++;
    if (node->op == OP_COUNT || !(operations[node->op].flags & OPF_LEGAL))
        rule_error(rule, "'%s' is no legal operation", node->word);
    for (unsigned i = 0; i < node->count; i++)
        number_nodes(rule, node->children[i]);
}

static void check_names(const SourceRule *rule, const Tree *tree) {
    if (!tree->is_list && !tree_is_number(tree) && rule_find_slot(rule, tree->word) < 0)
        rule_error(rule, "the pattern has no '%s'", tree->word);
    for (unsigned i = 0; i < tree->count; i++)
        check_names(rule, tree->children[i]);
}

static unsigned count_mentions(const Tree *tree, const char *name) {
    unsigned count = !tree->is_list && !strcmp(tree->word, name);
    for (unsigned i = 0; i < tree->count; i++)
        count += count_mentions(tree->children[i], name);
    return count;
}

/* A variable that the pattern says nothing more of. */
static bool is_free(const SourceRule *rule, const Tree *node) {
    return !node->is_list && !tree_is_number(node) && node->word[0] != '#' &&
           count_mentions(rule->pattern, node->word) == 1;
}

/* Constants are always on the right. */
static bool needs_both_orders(const SourceRule *rule, const Tree *node) {
    if (!node->is_list || node->count < 2 || !(operations[node->op].flags & OPF_COMMUTES))
        return false;
    const Tree *right = node->children[1];
    return !tree_is_number(right) && right->word[0] != '#' &&
           !(is_free(rule, node->children[0]) && is_free(rule, right));
}

/* A copy in which the bits of `swaps` say which commutative operations are turned around. */
static Tree *commuted(const SourceRule *rule, const Tree *node, unsigned swaps, unsigned *seen) {
    Tree *copy = rulegen_alloc(sizeof *copy);
    *copy = *node;
    bool swap = needs_both_orders(rule, node) && (swaps >> (*seen)++ & 1);
    for (unsigned i = 0; i < node->count; i++)
        copy->children[i < 2 ? i ^ swap : i] = commuted(rule, node->children[i], swaps, seen);
    return copy;
}

static void analyze_rule(SourceRule *rule) {
    Tree *root = rule->pattern;
    if (!root->is_list || !root->class || (root->class[0] != 's' && root->class[0] != 'v'))
        rule_error(rule, "a pattern starts with an operation and its class, as in (add:v32 a b)");
    rule->class = rule_class(root->class[0] == 'v', width_of(rule, root->class + 1));
    root->name = "it";
    number_nodes(rule, root);
    for (unsigned i = 0; i < rule->guard_count; i++)
        check_names(rule, rule->guards[i]);
    check_names(rule, rule->result);
    for (unsigned seen = 0; !(rule->variant_count >> seen); rule->variant_count++) {
        if (rule->variant_count == MAX_VARIANTS)
            rule_error(rule, "the pattern has too many commutative operations");
        seen = 0;
        rule->variants[rule->variant_count] = commuted(rule, root, rule->variant_count, &seen);
    }
}

static bool same_text(const char *a, const char *b) {
    return a && b && !strcmp(a, b);
}

/* Whether `general`, a node of `rule`, matches all that `special` does. */
static bool covers(const SourceRule *rule, const Tree *general, const Tree *special) {
    if (general->class && !same_text(general->class, special->class))
        return false;
    if (!general->is_list) {
        if (general->word[0] == '#')
            return special->word[0] == '#' || tree_is_number(special);
        return tree_is_number(general) ? same_text(general->word, special->word)
                                       : is_free(rule, general);
    }
    if (!special->is_list || general->op != special->op || general->count != special->count ||
        special->starred > general->starred ||
        (general->suffix && !same_text(general->suffix, special->suffix)))
        return false;
    for (unsigned i = 0; i < general->count; i++)
        if (!covers(rule, general->children[i], special->children[i]))
            return false;
    return true;
}

static bool has_optional(const Tree *tree) {
    bool found = tree->optional;
    for (unsigned i = 0; i < tree->count; i++)
        found |= has_optional(tree->children[i]);
    return found;
}

static bool shadows(const SourceRule *earlier, const SourceRule *later) {
    if (earlier->guard_count || has_optional(earlier->result))
        return false;
    for (unsigned i = 0; i < earlier->variant_count; i++)
        if (covers(earlier, earlier->variants[i], later->pattern))
            return true;
    return false;
}

void analyze_rules(RuleSet *rules) {
    for (unsigned i = 0; i < rules->count; i++) {
        analyze_rule(&rules->at[i]);
        for (unsigned j = 0; j < i; j++)
            if (shadows(&rules->at[j], &rules->at[i]))
                rule_error(&rules->at[i], "the rule at %s:%u shadows this one", rules->at[j].file,
                           rules->at[j].line);
    }
}
