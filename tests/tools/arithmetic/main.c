/* The command line; see arithmetic.h. */
#include <stdio.h>
#include <string.h>

#include "arithmetic.h"

static const char usage[] =
    "usage: arithmetic [-mcpu=NAME] [-mattr=LIST] [-O0] [--full] [--only=NAME]\n"
    "                  [--verbose] [integers] [division] [pairs] [floats] [conversions]\n"
    "  --full       more samples, widths and constants; for pairs, all 2^32 of each division\n"
    "  --only       one operation, such as udiv, or one of a type, such as udiv.i16\n"
    "  --verbose    print the largest error of each operation that may have one\n";

static const struct {
    const char *name;
    void (*check)(Session *session);
} groups[] = {{"integers", check_integers},
              {"division", check_division},
              {"pairs", check_pairs},
              {"floats", check_floats},
              {"conversions", check_conversions}};

static bool take_option(Session *session, const char *word) {
    if (strncmp(word, "-mcpu=", 6) == 0)
        session->cpu = word + 6;
    else if (strncmp(word, "-mattr=", 7) == 0)
        session->features = word + 7;
    else if (strncmp(word, "--only=", 7) == 0)
        session->only = word + 7;
    else if (strncmp(word, "-O", 2) == 0)
        session->level = word + 2;
    else if (strcmp(word, "--full") == 0)
        session->full = true;
    else if (strcmp(word, "--verbose") == 0)
        session->verbose = true;
    else
        return false;
    return true;
}

int main(int count, char **words) {
    Session session = {.cpu = "gfx942", .features = "", .level = "3"};
    unsigned chosen = 0;
    setvbuf(stdout, NULL, _IOLBF, 0);
    for (int i = 1; i < count; i++) {
        unsigned group = 0;
        while (group < COUNT_OF(groups) && strcmp(words[i], groups[group].name) != 0)
            group++;
        if (group < COUNT_OF(groups)) {
            chosen |= 1U << group;
        } else if (!take_option(&session, words[i])) {
            fputs(usage, stderr);
            return 2;
        }
    }
    for (unsigned group = 0; group < COUNT_OF(groups); group++) {
        if (chosen && !(chosen >> group & 1))
            continue;
        groups[group].check(&session);
        printf("%s -O%s, after %s: %llu kernels, %llu results, %llu kernels failed\n", session.cpu,
               session.level, groups[group].name, (unsigned long long)session.cases,
               (unsigned long long)session.samples, (unsigned long long)session.failures);
    }
    return session.failures || !session.samples;
}
