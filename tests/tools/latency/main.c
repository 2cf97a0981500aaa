/* latency FILE CPU: the CPU time that the library takes to compile a small file to an object. */
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "wavec.h"

enum { MOST_BYTES = 1 << 16, ROUNDS = 21, CALLS = 200 };

static double microseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec * 1e-3;
}

static int compare(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

int main(int count, char **words) {
    static char input[MOST_BYTES];
    FILE *file = count == 3 ? fopen(words[1], "rb") : NULL;
    if (!file) {
        fputs("usage: latency FILE CPU\n", stderr);
        return 2;
    }
    size_t size = fread(input, 1, sizeof input, file);
    fclose(file);
    wavec_options *options = wavec_options_new();
    wavec_options_set(options, "mcpu", words[2]);
    wavec_options_set(options, "filetype", "obj");
    double times[ROUNDS];
    wavec_status status = WAVEC_OK;
    for (unsigned round = 0; round < ROUNDS; round++) {
        double start = microseconds();
        for (unsigned call = 0; call < CALLS && status == WAVEC_OK; call++) {
            wavec_result *result = wavec_compile(options, words[1], input, size);
            status = wavec_result_status(result);
            if (status != WAVEC_OK)
                fputs(wavec_result_messages(result), stderr);
            wavec_result_free(result);
        }
        times[round] = (microseconds() - start) / CALLS;
    }
    wavec_options_free(options);
    qsort(times, ROUNDS, sizeof *times, compare);
    if (status == WAVEC_OK)
        printf("%.1f microseconds for each call (the median of %d rounds)\n", times[ROUNDS / 2],
               ROUNDS);
    return status;
}
