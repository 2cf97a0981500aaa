#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for the sets of processors */

#include "support/thread.h"

#include <sched.h>

static void *run(void *argument) {
    const Thread *thread = argument;
#ifdef __GLIBC__
    cpu_set_t allowed;
    if (!pthread_getaffinity_np(thread->parent, sizeof allowed, &allowed))
        pthread_setaffinity_np(pthread_self(), sizeof allowed, &allowed);
#endif
    thread->work(thread->argument);
    return NULL;
}

/* On the `rank`th processor after the caller's, of those that the caller may use. */
static bool start_elsewhere(Thread *thread, unsigned rank) {
#ifdef __GLIBC__
    cpu_set_t allowed, chosen;
    pthread_attr_t attributes;
    int processor = sched_getcpu();
    if (processor < 0 || pthread_getaffinity_np(thread->parent, sizeof allowed, &allowed) ||
        rank >= (unsigned)CPU_COUNT(&allowed) || pthread_attr_init(&attributes))
        return false;
    while (rank) {
        processor = (processor + 1) % CPU_SETSIZE;
        rank -= CPU_ISSET(processor, &allowed) != 0;
    }
    CPU_ZERO(&chosen);
    CPU_SET(processor, &chosen);
    bool has_started = !pthread_attr_setaffinity_np(&attributes, sizeof chosen, &chosen) &&
                       !pthread_create(&thread->id, &attributes, run, thread);
    pthread_attr_destroy(&attributes);
    return has_started;
#else
    (void)thread;
    (void)rank;
    return false;
#endif
}

bool thread_start(Thread *thread, unsigned rank, void (*work)(void *), void *argument) {
    *thread = (Thread){.parent = pthread_self(), .work = work, .argument = argument};
    return start_elsewhere(thread, rank) || !pthread_create(&thread->id, NULL, run, thread);
}

void thread_join(Thread *thread) {
    pthread_join(thread->id, NULL);
}
