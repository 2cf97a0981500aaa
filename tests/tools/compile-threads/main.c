/* usage: compile-threads FILE...
 * Eight threads compile the files at once through the API, with one shared set of options. Each
 * file is compiled by two of them, which must get the same code, statistics and messages. A file is
 * for the processor that its functions name, or else for that of a folder in its path. Half of the
 * processors are compiled for with -j 2. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/files.h"
#include "support/map.h"
#include "wavec.h"

enum { THREADS = 8, COPIES = 2, MOST_PROCESSORS = 256 };

typedef struct Work {
    char **paths;
    size_t count; /* of compilations */
    atomic_size_t next;
    uint64_t *digests; /* 0 after a failure */
    wavec_options *options[MOST_PROCESSORS];
} Work;

/* The index of the processor, or that past the last. */
static size_t processor_of(const char *path) {
    size_t index = 0;
    for (char folder[64]; wavec_processor_name(index); index++) {
        snprintf(folder, sizeof folder, "/%s/", wavec_processor_name(index));
        if (strstr(path, folder))
            break;
    }
    return index;
}

static uint64_t compile(const Work *work, const char *path) {
    char *input;
    size_t size;
    if (!read_file("compile-threads", path, &input, &size))
        return 0;
    wavec_result *result = wavec_compile(work->options[processor_of(path)], path, input, size);
    const char *data = wavec_result_data(result, &size), *messages = wavec_result_messages(result);
    const char *stats = wavec_result_text(result, WAVEC_TEXT_STATS, NULL);
    uint64_t digest = hash_mix(hash_mix(hash_bytes(data, size), hash_bytes(stats, strlen(stats))),
                               hash_bytes(messages, strlen(messages)));
    if (wavec_result_status(result) != WAVEC_OK) {
        fputs(messages, stderr);
        digest = 0;
    }
    wavec_result_free(result);
    free(input);
    return digest;
}

static void *serve(void *argument) {
    Work *work = argument;
    for (size_t index; (index = atomic_fetch_add(&work->next, 1)) < work->count;)
        work->digests[index] = compile(work, work->paths[index / COPIES]);
    return NULL;
}

int main(int count, char **words) {
    Work work = {.paths = words + 1, .count = COPIES * ((size_t)count - 1)};
    work.digests = calloc(work.count + 1, sizeof *work.digests);
    for (size_t i = 0; i < MOST_PROCESSORS; i++) {
        work.options[i] = wavec_options_new();
        wavec_options_set(work.options[i], "filetype", "hsaco");
        wavec_options_set(work.options[i], "stats", "json");
        wavec_options_set(work.options[i], "j", i % 2 ? "2" : "1");
        wavec_options_set(work.options[i], "mcpu", wavec_processor_name(i));
    }
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        if (!work.digests || pthread_create(&threads[i], NULL, serve, &work) != 0)
            abort();
    for (size_t i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    size_t same = 0;
    for (size_t i = 0; i < work.count; i += COPIES) {
        if (work.digests[i] && work.digests[i] == work.digests[i + 1])
            same++;
        else
            printf("%s fails, or differs between threads\n", work.paths[i / COPIES]);
    }
    printf("%zu of %d files compile alike on %d threads\n", same, count - 1, THREADS);
    for (size_t i = 0; i < MOST_PROCESSORS; i++)
        wavec_options_free(work.options[i]);
    free(work.digests);
    return !same || same * COPIES != work.count;
}
