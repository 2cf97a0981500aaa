/* Assembles each line of the standard input alone, and prints its bytes or its error:
 *
 *   isa-lines CPU FEATURES
 *
 * A line that starts with = defines a symbol for those that follow, and prints nothing. */
#include <stdio.h>
#include <stdlib.h>

#include "object/asm.h"

typedef struct Job {
    char **arguments;
    Target target;
    Arena *arena;
    Str text;
} Job;

static void assemble(Context *context, void *argument) {
    const Job *job = argument;
    (void)context;
    const Fragment *fragment = asm_fragment(job->arena, &job->target, STR(""), job->text);
    for (size_t i = 0; i < fragment->size; i++)
        printf("%02x", (uint8_t)fragment->bytes[i]);
    putchar('\n');
}

static void run(Context *context, void *argument) {
    Job *job = argument;
    Buffer symbols = {.arena = arena_create(context)};
    job->arena = arena_create(context);
    job->target =
        target_create(context, STR("amdgcn"), str_of(job->arguments[1]), str_of(job->arguments[2]));
    char line[4096];
    while (fgets(line, sizeof line, stdin)) {
        if (line[0] == '=') {
            buffer_bytes(&symbols, line + 1, strlen(line + 1));
            continue;
        }
        job->text = str_format(job->arena, "%.*s%s", (int)symbols.length,
                               symbols.length ? symbols.at : "", line);
        if (!context_try(context, assemble, job)) {
            const char *message = strstr(context->messages, "error:");
            printf("%.*s\n", (int)strcspn(message, "\n"), message);
        }
        free(context->messages);
        context->messages = NULL;
        context->messages_length = 0;
        arena_reset(job->arena);
    }
}

int main(int count, char **arguments) {
    if (count != 3) {
        fputs("usage: isa-lines CPU FEATURES\n", stderr);
        return 2;
    }
    Context context = {.file = "isa-lines"};
    bool finished = context_try(&context, run, &(Job){.arguments = arguments});
    fputs(context.messages ? context.messages : "", stderr);
    free(context.messages);
    context_release(&context);
    return !finished;
}
