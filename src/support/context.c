#include "support/context.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool context_try(Context *context, void (*body)(Context *, void *), void *argument) {
    jmp_buf outer;
    memcpy(outer, context->escape, sizeof outer);
    if (setjmp(context->escape)) {
        memcpy(context->escape, outer, sizeof outer);
        return false;
    }
    body(context, argument);
    memcpy(context->escape, outer, sizeof outer);
    return true;
}

void fail_silently(Context *context) {
    longjmp(context->escape, 1);
}

void fail_out_of_memory(Context *context) {
    context->out_of_memory = true;
    fail_silently(context);
}

void context_log(Context *context, const char *text, size_t length) {
    char *grown = realloc(context->messages, context->messages_length + length + 1);
    if (!grown)
        fail_out_of_memory(context);
    if (length)
        memcpy(grown + context->messages_length, text, length);
    context->messages = grown;
    context->messages_length += length;
    grown[context->messages_length] = '\0';
}

/* A message is one line, and names from the input do not reach a terminal raw. */
static void log_printable(Context *context, const char *text) {
    while (*text) {
        size_t length = 0;
        while ((unsigned char)text[length] >= ' ' && text[length] != '\x7f')
            length++;
        context_log(context, text, length);
        text += length;
        if (*text) {
            char escape[8];
            snprintf(escape, sizeof escape, "\\x%02x", (unsigned char)*text++);
            context_log(context, escape, strlen(escape));
        }
    }
}

static void report(Context *context, uint32_t line, uint32_t column, const char *severity,
                   const char *text) {
    char head[64];
    const char *file = context->file ? context->file : "wavec";
    if (line)
        snprintf(head, sizeof head, ":%u:%u: %s: ", line, column, severity);
    else
        snprintf(head, sizeof head, ": %s: ", severity);
    log_printable(context, file);
    context_log(context, head, strlen(head));
    log_printable(context, text);
    context_log(context, "\n", 1);
}

void fail(Context *context, const char *format, ...) {
    FORMAT_MESSAGE(text, format);
    fail_at(context, 0, 0, "%s", text);
}

void fail_at(Context *context, uint32_t line, uint32_t column, const char *format, ...) {
    FORMAT_MESSAGE(text, format);
    report(context, line, column, "error", text);
    longjmp(context->escape, 1);
}

void note_error(Context *context, const char *text) {
    report(context, 0, 0, "error", text);
}

void warn(Context *context, const char *format, ...) {
    FORMAT_MESSAGE(text, format);
    report(context, 0, 0, "warning", text);
}

void fail_check(Context *context, const char *condition, const char *function) {
    fail(context, "internal error: '%s' does not hold in %s", condition, function);
}
