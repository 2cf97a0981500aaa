/* rulegen OUTPUT RULES...: turns selection rules into tables and C. */
#include <stdlib.h>

#include "rulegen.h"

enum { POOL_BYTES = 1 << 24 };

void rule_error(const SourceRule *rule, const char *format, ...) {
    FORMAT_MESSAGE(text, format);
    fprintf(stderr, "%s:%u: error: %s\n", rule->file, rule->line, text);
    exit(1);
}

void *rulegen_alloc(size_t size) {
    static uint64_t pool[POOL_BYTES / 8];
    static size_t used;
    size_t words = (size + 7) / 8;
    if (words > COUNT_OF(pool) - used) {
        fputs("rulegen: error: the rules are too large\n", stderr);
        exit(1);
    }
    used += words;
    return pool + used - words;
}

int main(int argc, char **argv) {
    if (argc < 3) {
        fputs("usage: rulegen OUTPUT RULES...\n", stderr);
        return 1;
    }
    RuleSet rules = {.at = rulegen_alloc(MAX_RULES * sizeof(SourceRule))};
    for (int i = 2; i < argc; i++)
        read_rules(&rules, argv[i]);
    analyze_rules(&rules);
    FILE *out = fopen(argv[1], "w");
    if (out)
        write_rules(&rules, out);
    if (!out || fclose(out)) {
        perror(argv[1]);
        return 1;
    }
    return 0;
}
