/* Writes the patterns as tables, and the guards and results as the cases of two functions. */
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

static bool is_plain(const Tree *pattern) {
    for (unsigned i = 0; i < pattern->count; i++)
        if (pattern->children[i]->is_list && !pattern->children[i]->starred)
            return false;
    return true;
}

static void write_patterns(const RuleSet *rules, FILE *out) {
    enum { KEYS = OP_COUNT * RULE_CLASSES };
    unsigned *first = rulegen_alloc((KEYS + 1) * sizeof *first);
    RuleVariant *variants = rulegen_alloc(sizeof *variants * MAX_VARIANTS * rules->count);
    unsigned count = 0;
    unsigned steps = 0;
    fputs("const RuleStep select_rule_steps[] = {\n", out);
    for (unsigned key = 0; key < KEYS; first[++key] = count) {
        for (unsigned r = 0; r < rules->count; r++) {
            const SourceRule *rule = &rules->at[r];
            for (unsigned v = 0; key_of(rule) == key && v < rule->variant_count; v++) {
                uint32_t bound = 1;
                unsigned length = write_steps(rule, rule->variants[v], &bound, out);
                variants[count++] = (RuleVariant){(uint16_t)r,
                                                  (uint16_t)steps,
                                                  (uint8_t)length,
                                                  (uint8_t)rule->pattern->count,
                                                  (uint8_t)rule_imm(rule, rule->pattern),
                                                  is_plain(rule->pattern)};
                steps += length;
            }
        }
    }
    fputs("};\n\nconst RuleVariant select_rule_variants[] = {\n", out);
    for (const RuleVariant *v = variants; v < variants + count; v++)
        fprintf(out, "    {%u, %u, %u, %u, %u, %u},\n", v->rule, v->first_step, v->step_count,
                v->arg_count, v->imm, v->is_plain);
    fputs("};\n\nconst uint16_t select_rule_index[] = {", out);
    for (unsigned key = 0; key <= KEYS; key++)
        fprintf(out, "%s%u,", key % RULE_CLASSES ? " " : "\n    ", first[key]);
    fprintf(out, "\n};\n\nconst unsigned select_rule_count = %u;\n\n", rules->count);
}

/* An instruction whose name ends in "_mask" has the width of a lane mask. */
static void write_opcode(const Tree *tree, FILE *out) {
    char stem[64];
    snprintf(stem, sizeof stem, "%s", tree->word);
    size_t length = strlen(stem);
    bool is_mask = length > 5 && !strcmp(stem + length - 5, "_mask");
    stem[is_mask ? length - 5 : length] = 0;
    fputs(is_mask ? "MASK_OP(s->target, " : "", out);
    write_upper(stem, out);
    fputs(is_mask ? ")" : "", out);
}

static void write_needs(const Tree *tree, FILE *out) {
    if (tree_is_instruction(tree)) {
        fputs(" && isa_has(s->target, ", out);
        write_opcode(tree, out);
        fputs(")", out);
    }
    for (unsigned i = 0; i < tree->count; i++)
        write_needs(tree->children[i], out);
}

static void write_guards(const SourceRule *rule, FILE *out) {
    fputs("        return true", out);
    for (unsigned g = 0; g < rule->guard_count; g++) {
        const Tree *guard = rule->guards[g];
        fprintf(out, " && guard_%s(s", guard->word);
        for (unsigned i = 0; i < guard->count; i++) {
            if (tree_is_number(guard->children[i]))
                fprintf(out, ", %s", guard->children[i]->word);
            else
                fprintf(out, ", n[%d]", rule_find_slot(rule, guard->children[i]->word));
        }
        fputs(")", out);
    }
    write_needs(rule->result, out);
    fputs(";\n", out);
}

/* Computes a tree into t[*next], operands from left to right, and gives that index. */
static unsigned write_value(const SourceRule *rule, const Tree *tree, unsigned *next, FILE *out) {
    unsigned operands[MAX_CHILDREN];
    for (unsigned i = 0; i < tree->count; i++)
        if (tree->children[i]->is_list)
            operands[i] = write_value(rule, tree->children[i], next, out);
    if (*next == RULE_MAX_NODES)
        rule_error(rule, "the result is too large");
    fprintf(out, "        t[%u] = ", *next);
    if (tree_is_instruction(tree)) {
        fputs("ALU_WITH(s, ", out);
        write_opcode(tree, out);
        fputs(tree->suffix ? ", INST_" : ", 0", out);
        write_upper(tree->suffix ? tree->suffix : "", out);
    } else if (tree->is_list) {
        fprintf(out, "make_%s(s", tree->word);
    }
    for (unsigned i = 0; i < (tree->is_list ? tree->count : 1); i++) {
        const Tree *operand = tree->is_list ? tree->children[i] : tree;
        fputs(tree->is_list ? ", " : "(", out);
        if (operand->is_list)
            fprintf(out, "t[%u]", operands[i]);
        else if (tree_is_number(operand))
            fprintf(out, "select_number((uint32_t)%s)", operand->word);
        else
            fprintf(out, "select_value(s, n[%d])", rule_find_slot(rule, operand->word));
    }
    fputs(");\n", out);
    return (*next)++;
}

void write_rules(const RuleSet *rules, FILE *out) {
    fputs("/* Generated by rulegen. */\n\n", out);
    fputs("#ifdef RULE_TEXTS\nstatic const char *const select_rule_texts[] = {\n", out);
    for (unsigned r = 0; r < rules->count; r++)
        fprintf(out, "    \"%s\",\n", rules->at[r].text);
    fputs("};\n#else\n", out);
    write_patterns(rules, out);
    fputs("static bool rule_applies(const Selector *s, unsigned rule, Inst *const *n) {\n"
          "    switch (rule) {\n",
          out);
    for (unsigned r = 0; r < rules->count; r++) {
        fprintf(out, "    case %u:\n", r);
        write_guards(&rules->at[r], out);
    }
    fputs("    }\n    return false;\n}\n\n"
          "static MOperand rule_result(Selector *s, unsigned rule, Inst *const *n) {\n"
          "    MOperand t[RULE_MAX_NODES];\n"
          "    switch (rule) {\n",
          out);
    for (unsigned r = 0; r < rules->count; r++) {
        unsigned next = 0;
        fprintf(out, "    case %u: /* %s */\n", r, rules->at[r].text);
        fprintf(out, "        return t[%u];\n",
                write_value(&rules->at[r], rules->at[r].result, &next, out));
    }
    fputs("    }\n    return operand_none();\n}\n#endif\n", out);
}
