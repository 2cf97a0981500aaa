/* Threads that are at work at once. A scheduler may leave a new thread on its parent's processor
 * for some milliseconds, which is much of a compilation. So it starts on another, and may then
 * move. */
#ifndef WAVEC_SUPPORT_THREAD_H
#define WAVEC_SUPPORT_THREAD_H

#include <pthread.h>
#include <stdbool.h>

typedef struct Thread {
    pthread_t id, parent;
    void (*work)(void *argument);
    void *argument;
} Thread;

/* `rank` counts the caller's threads from 1. The caller must join it, and keep `thread` till then.
 */
bool thread_start(Thread *thread, unsigned rank, void (*work)(void *), void *argument);
void thread_join(Thread *thread);

#endif
