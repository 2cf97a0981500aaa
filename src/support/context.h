/* The state of one library call: its diagnostics, its memory and its way out.
 *
 * Every allocation belongs to an arena of the context, so an error or an exhausted heap can jump
 * straight back to the entry point, which frees everything. Code between the two never cleans up.
 */
#ifndef WAVEC_SUPPORT_CONTEXT_H
#define WAVEC_SUPPORT_CONTEXT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PRINTF_LIKE(text, first) __attribute__((format(printf, text, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

typedef struct Arena Arena;
typedef struct ArenaChunk ArenaChunk;

typedef struct Context {
    jmp_buf escape;
    const char *file; /* the input's name, for messages */
    char *messages;   /* from malloc, NUL-terminated; NULL if there are none */
    size_t messages_length;
    Arena *arenas;
    ArenaChunk *blocks, *spare_chunks;
    char *uncarved; /* the rest of the newest block */
    size_t uncarved_size;
    bool expects_much; /* a hint: it will need megabytes */
    bool out_of_memory;
} Context;

/* Runs body(context, argument), and returns false if it ended in an error. Calls may nest. */
bool context_try(Context *context, void (*body)(Context *, void *), void *argument);
/* Frees every arena. The caller owns `messages`. */
void context_release(Context *context);
/* Hands over the memory that no arena is using. The two must be released together, by adoption. */
void context_pass_spares(Context *to, Context *from);
/* Takes over the memory of another context, and frees its messages. */
void context_adopt(Context *context, Context *other);

/* "FILE: error: TEXT", or "FILE:LINE:COLUMN: error: TEXT" where line is not 0. */
_Noreturn void fail(Context *context, const char *format, ...) PRINTF_LIKE(2, 3);
_Noreturn void fail_at(Context *context, uint32_t line, uint32_t column, const char *format, ...)
    PRINTF_LIKE(4, 5);
_Noreturn void fail_out_of_memory(Context *context);
/* A message is one line. An error that needs more is noted, logged on, and ended silently. */
void note_error(Context *context, const char *text);
_Noreturn void fail_silently(Context *context);
void warn(Context *context, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds text to the messages as it is: dumps, timings, traces. */
void context_log(Context *context, const char *text, size_t length);

enum { MESSAGE_LIMIT = 2048 };

/* In a variadic function: declares `text` and formats the arguments into it. Needs stdio.h. */
#define FORMAT_MESSAGE(text, format)                                                               \
    char text[MESSAGE_LIMIT];                                                                      \
    va_list arguments;                                                                             \
    va_start(arguments, format);                                                                   \
    vsnprintf(text, sizeof(text), format, arguments);                                              \
    va_end(arguments)

/* An invariant of our own. It stays on in release builds: an error is better than wrong code. */
#define CHECK(context, condition)                                                                  \
    (__builtin_expect(!(condition), 0) ? fail_check(context, #condition, __func__) : (void)0)
_Noreturn void fail_check(Context *context, const char *condition, const char *function);

#endif
