/* The generator of the instruction selector's tables. docs/selection.md describes its language. */
#ifndef WAVEC_RULEGEN_H
#define WAVEC_RULEGEN_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "gcn/select/rules.h"

enum { MAX_RULES = 4096, MAX_CHILDREN = 6, MAX_GUARDS = 4, MAX_VARIANTS = 32 };

/* A word, or a list whose head is a word: NAME=WORD*.SUFFIX:CLASS, all but the word optional. */
typedef struct Tree Tree;
struct Tree {
    char *name, *word, *suffix, *class;
    bool is_list;
    bool starred;  /* an inner operation that may have other uses */
    bool optional; /* an instruction that some processors lack */
    unsigned count;
    Tree *children[MAX_CHILDREN];
    unsigned op;   /* of a pattern's list */
    unsigned slot; /* in a pattern: where the match keeps this node */
};

typedef struct SourceRule {
    const char *file;
    unsigned line;
    char *text; /* with its alternatives chosen */
    Tree *pattern, *result;
    Tree *guards[MAX_GUARDS];
    unsigned guard_count;
    unsigned slot_count;
    const char *slot_names[RULE_MAX_NODES];
    unsigned class;
    /* The pattern in every order of its commutative operands. */
    Tree *variants[MAX_VARIANTS];
    unsigned variant_count;
} SourceRule;

typedef struct RuleSet {
    SourceRule *at;
    unsigned count;
} RuleSet;

_Noreturn void rule_error(const SourceRule *rule, const char *format, ...) PRINTF_LIKE(2, 3);
/* Zeroed memory that lasts until the program ends. */
void *rulegen_alloc(size_t size);

void read_rules(RuleSet *rules, const char *path);
/* Resolves names, numbers the nodes and lists the variants. Fails on a shadowed rule. */
void analyze_rules(RuleSet *rules);
void write_rules(const RuleSet *rules, FILE *out);

static inline bool tree_is_number(const Tree *tree) {
    return !tree->is_list &&
           (tree->word[0] == '-' || (tree->word[0] >= '0' && tree->word[0] <= '9'));
}

static inline bool tree_is_instruction(const Tree *tree) {
    return tree->is_list && (tree->word[0] == 's' || tree->word[0] == 'v') && tree->word[1] == '_';
}

/* The slot of a variable, with or without its '#', or -1. */
int rule_find_slot(const SourceRule *rule, const char *name);
/* What a pattern's suffix demands of Inst.imm, or RULE_ANY_IMM. */
int rule_imm(const SourceRule *rule, const Tree *node);

#endif
