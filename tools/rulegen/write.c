/* Writes the patterns and results as tables, and the calls of guards and helpers as switches. */
#include <ctype.h>
#include <stdlib.h>

#include "rulegen.h"

static void write_upper(const char *text, FILE *out) {
    for (; *text; text++)
        fputc(toupper((unsigned char)*text), out);
}

/* The steps below `node`, parents first. `bound` has a bit for each slot that is filled. */
static unsigned write_steps(const SourceRule *rule, const Tree *node, uint32_t *bound, FILE *out) {
    unsigned count = 0;
    for (unsigned i = 0; i < node->count; i++) {
        const Tree *child = node->children[i];
        const char *kind = *bound >> child->slot & 1 ? "SAME"
                           : child->is_list          ? (child->starred ? "SHARED" : "FUSED")
                           : tree_is_number(child)   ? "NUMBER"
                           : child->word[0] == '#'   ? "CONSTANT"
                                                     : "ANY";
        *bound |= 1U << child->slot;
        fprintf(out, "    {STEP_%s, %u, %u, %u, %s, %u, %d, %u, %s},\n", kind, node->slot, i,
                child->slot, child->class ? child->class : "0", child->count, rule_imm(rule, child),
                child->op, tree_is_number(child) ? child->word : "0");
        count += 1 + write_steps(rule, child, bound, out);
    }
    return count;
}

static unsigned key_of(const SourceRule *rule) {
    return rule->pattern->op * RULE_CLASSES + rule->class;
}

static void require(RuleLook *look, uint32_t mask, uint32_t bits, unsigned shift) {
    look->mask |= mask << shift;
    look->bits |= bits << shift;
}

static RuleLook look_of(const SourceRule *rule, const Tree *pattern) {
    RuleLook look = {0};
    for (unsigned i = 0; i < 2 && i < pattern->count; i++) {
        const Tree *arg = pattern->children[i];
        if (arg->is_list || tree_is_number(arg) || arg->word[0] == '#')
            require(&look, LOOK_OP, arg->is_list ? arg->op : OP_CONST, i * LOOK_ARG_BITS);
        if (arg->is_list && !arg->starred)
            require(&look, LOOK_FUSABLE, LOOK_FUSABLE, i * LOOK_ARG_BITS);
        if (!i && arg->class)
            require(&look, 3, rule_class(false, (unsigned)strtoul(arg->class, NULL, 10)),
                    LOOK_CLASS_SHIFT);
    }
    if (pattern->suffix)
        require(&look, UINT8_MAX, (uint32_t)rule_imm(rule, pattern), LOOK_IMM_SHIFT);
    return look;
}

static void write_patterns(const RuleSet *rules, FILE *out) {
    enum { KEYS = OP_COUNT * RULE_CLASSES };
    unsigned *first = rulegen_alloc((KEYS + 1) * sizeof *first);
    RuleVariant *variants = rulegen_alloc(sizeof *variants * MAX_VARIANTS * rules->count);
    RuleLook *looks = rulegen_alloc(sizeof *looks * MAX_VARIANTS * rules->count);
    unsigned count = 0;
    unsigned steps = 0;
    fputs("const RuleStep select_rule_steps[] = {\n", out);
    for (unsigned key = 0; key < KEYS; first[++key] = count) {
        for (unsigned r = 0; r < rules->count; r++) {
            const SourceRule *rule = &rules->at[r];
            for (unsigned v = 0; key_of(rule) == key && v < rule->variant_count; v++) {
                uint32_t bound = 1;
                unsigned length = write_steps(rule, rule->variants[v], &bound, out);
                looks[count] = look_of(rule, rule->variants[v]);
                variants[count++] = (RuleVariant){(uint16_t)r, (uint16_t)steps, (uint8_t)length,
                                                  (uint8_t)rule->pattern->count,
                                                  (uint8_t)rule_imm(rule, rule->pattern)};
                steps += length;
            }
        }
    }
    fputs("};\n\nconst RuleVariant select_rule_variants[] = {\n", out);
    for (const RuleVariant *v = variants; v < variants + count; v++)
        fprintf(out, "    {%u, %u, %u, %u, %u},\n", v->rule, v->first_step, v->step_count,
                v->arg_count, v->imm);
    fputs("};\n\nconst RuleLook select_rule_looks[] = {\n", out);
    for (unsigned v = 0; v < count; v++)
        fprintf(out, "    {0x%x, 0x%x},\n", looks[v].mask, looks[v].bits);
    fputs("};\n\nconst uint16_t select_rule_index[] = {", out);
    for (unsigned key = 0; key <= KEYS; key++)
        fprintf(out, "%s%u,", key % RULE_CLASSES ? " " : "\n    ", first[key]);
    fprintf(out, "\n};\n\nconst unsigned select_rule_count = %u;\n\n", rules->count);
}

/* The cases of a switch, each text once. Case 0 is left to the default. */
typedef struct Cases {
    char texts[UINT8_MAX + 1][256];
    unsigned count;
} Cases;

static void append(char *text, const char *format, ...) PRINTF_LIKE(2, 3);

static void append(char *text, const char *format, ...) {
    FORMAT_MESSAGE(more, format);
    strncat(text, more, sizeof((Cases *)NULL)->texts[0] - 1 - strlen(text));
}

static unsigned case_number(const SourceRule *rule, Cases *cases, const char *text) {
    unsigned number = 0;
    while (number <= cases->count && strcmp(cases->texts[number], text) != 0)
        number++;
    if (number == COUNT_OF(cases->texts))
        rule_error(rule, "there are too many different guards or helpers");
    if (number > cases->count)
        append(cases->texts[++cases->count], "%s", text);
    return number;
}

static void write_switch(const char *head, const Cases *cases, const char *otherwise, FILE *out) {
    fprintf(out, "%s {\n    switch (number) {\n", head);
    for (unsigned i = 1; i <= cases->count; i++)
        fprintf(out, "    case %u:\n        return %s;\n", i, cases->texts[i]);
    fprintf(out, "    default:\n        return %s;\n    }\n}\n\n", otherwise);
}

static unsigned guard_number(const SourceRule *rule, Cases *guards) {
    char text[sizeof guards->texts[0]] = "";
    for (unsigned g = 0; g < rule->guard_count; g++) {
        const Tree *guard = rule->guards[g];
        append(text, "%sguard_%s(s", g ? " && " : "", guard->word);
        for (unsigned i = 0; i < guard->count; i++) {
            if (tree_is_number(guard->children[i]))
                append(text, ", %s", guard->children[i]->word);
            else
                append(text, ", nodes[%d]", rule_find_slot(rule, guard->children[i]->word));
        }
        append(text, ")");
    }
    return case_number(rule, guards, text);
}

/* An instruction whose name ends in "_mask" has the width of a lane mask. */
static void write_instruction(const Tree *tree, FILE *out) {
    char stem[64];
    snprintf(stem, sizeof stem, "%s", tree->word);
    size_t length = strlen(stem);
    bool is_mask = length > 5 && !strcmp(stem + length - 5, "_mask");
    stem[is_mask ? length - 5 : length] = 0;
    fprintf(out, "    {ACTION_INSTRUCTION, %u, {", tree->count);
    for (unsigned wave = 32; wave <= 64; wave += 32) {
        write_upper(stem, out);
        if (is_mask)
            fprintf(out, "_B%u", wave);
        fputs(", ", out);
    }
    fputs(tree->suffix ? "}, INST_" : "}, 0", out);
    write_upper(tree->suffix ? tree->suffix : "", out);
    fputs("},\n", out);
}

/* In postfix order. Gives their number. */
static unsigned write_actions(const SourceRule *rule, const Tree *tree, Cases *helpers, FILE *out) {
    unsigned count = 1;
    for (unsigned i = 0; i < tree->count; i++)
        count += write_actions(rule, tree->children[i], helpers, out);
    if (count > RULE_MAX_NODES)
        rule_error(rule, "the result is too large");
    if (tree_is_instruction(tree)) {
        write_instruction(tree, out);
    } else if (tree->is_list) {
        char text[sizeof helpers->texts[0]] = "";
        append(text, "make_%s(s", tree->word);
        for (unsigned i = 0; i < tree->count; i++)
            append(text, ", args[%u]", i);
        append(text, ")");
        fprintf(out, "    {ACTION_HELPER, %u, {0}, %u},\n", tree->count,
                case_number(rule, helpers, text));
    } else if (tree_is_number(tree)) {
        fprintf(out, "    {ACTION_NUMBER, 0, {0}, (uint32_t)%s},\n", tree->word);
    } else {
        fprintf(out, "    {ACTION_NODE, 0, {0}, %d},\n", rule_find_slot(rule, tree->word));
    }
    return count;
}

/* Shifts a bit for each action into `set`, which ends with the first action lowest. */
static void note_instructions(const Tree *tree, unsigned *set) {
    *set = *set << 1 | tree_is_instruction(tree);
    for (unsigned i = tree->count; i--;)
        note_instructions(tree->children[i], set);
}

static void write_results(const RuleSet *rules, FILE *out) {
    Cases *guards = rulegen_alloc(sizeof *guards);
    Cases *helpers = rulegen_alloc(sizeof *helpers);
    unsigned *lengths = rulegen_alloc(rules->count * sizeof *lengths);
    fputs("static const RuleAction rule_actions[] = {\n", out);
    for (unsigned r = 0; r < rules->count; r++)
        lengths[r] = write_actions(&rules->at[r], rules->at[r].result, helpers, out);
    fputs("};\n\nstatic const Rule rules[] = {\n", out);
    for (unsigned r = 0, first = 0; r < rules->count; first += lengths[r++]) {
        unsigned instructions = 0;
        note_instructions(rules->at[r].result, &instructions);
        fprintf(out, "    {%u, 0x%x, %u, %u}, /* %s */\n", first, instructions, lengths[r],
                guard_number(&rules->at[r], guards), rules->at[r].text);
    }
    fputs("};\n\n", out);
    write_switch("static bool guards_hold(const Selector *s, unsigned number, Inst *const *nodes)",
                 guards, "true", out);
    write_switch("static MOperand call_helper(Selector *s, unsigned number, const MOperand *args)",
                 helpers, "operand_none()", out);
}

void write_rules(const RuleSet *rules, FILE *out) {
    fputs("/* Generated by rulegen. */\n\n", out);
    fputs("#ifdef RULE_TEXTS\nstatic const char *const select_rule_texts[] = {\n", out);
    for (unsigned r = 0; r < rules->count; r++)
        fprintf(out, "    \"%s\",\n", rules->at[r].text);
    fputs("};\n#else\n", out);
    write_patterns(rules, out);
    write_results(rules, out);
    fputs("#endif\n", out);
}
