/* Prints the table of docs/intrinsics.md. */
#include <stdio.h>
#include <stdlib.h>

#include "gcn/select/select.h"

static void print_table(Context *context, void *argument) {
    (void)argument;
    Buffer text = {.arena = arena_create(context)};
    select_describe_intrinsics(context, &text);
    fwrite(text.at, 1, text.length, stdout);
}

int main(void) {
    Context context = {0};
    bool ok = context_try(&context, print_table, NULL);
    fputs(context.messages ? context.messages : "", stderr);
    free(context.messages);
    context_release(&context);
    return !ok;
}
