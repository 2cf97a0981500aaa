/* Compiles a module's functions on several threads, with the output of one thread. */
#ifndef WAVEC_API_THREADS_H
#define WAVEC_API_THREADS_H

#include "gcn/abi.h"

typedef struct ThreadWork {
    Module *module;
    FunctionVec functions;
    unsigned threads;
    /* Takes a function through all its passes, using only the context and arenas that it names. */
    MFunction *(*compile)(void *argument, Function *function);
    void *argument;
} ThreadWork;

/* Emits the functions in their order. Messages come in that order too, and end with the first
 * error. Where no thread can be started, the calling one does all the work. */
void threads_compile(const ThreadWork *work);

#endif
