/* Compiles a kernel through the library, and runs it on the emulator:
 *     cc saxpy.c $(pkg-config --cflags --libs wavec) -o saxpy && ./saxpy < saxpy.ll */
#include <stdio.h>
#include <wavec.h>

static int run(const wavec_result *compiled) {
    float a = 2, x[4] = {1, 2, 3, 4}, y[4] = {10, 20, 30, 40};
    unsigned count = 4;
    wavec_argument arguments[] = {{WAVEC_ARGUMENT_VALUE, &a, sizeof a},
                                  {WAVEC_ARGUMENT_BUFFER, x, sizeof x},
                                  {WAVEC_ARGUMENT_BUFFER, y, sizeof y},
                                  {WAVEC_ARGUMENT_VALUE, &count, sizeof count}};
    wavec_dispatch dispatch = {.kernel = "saxpy",
                               .grid = {64},
                               .block = {64},
                               .arguments = arguments,
                               .argument_count = 4};
    size_t size;
    const void *code = wavec_result_data(compiled, &size);
    wavec_result *result = wavec_run(NULL, "saxpy.hsaco", code, size, &dispatch);
    wavec_status status = wavec_result_status(result);
    fputs(wavec_result_messages(result), stderr);
    wavec_result_free(result);
    if (status == WAVEC_OK)
        printf("%g %g %g %g\n", y[0], y[1], y[2], y[3]);
    return status;
}

int main(void) {
    static char ir[1 << 16];
    size_t size = fread(ir, 1, sizeof ir, stdin);
    wavec_options *options = wavec_options_new();
    wavec_options_set(options, "mcpu", "gfx942");
    wavec_options_set(options, "filetype", "hsaco");
    wavec_result *compiled = wavec_compile(options, "saxpy.ll", ir, size);
    wavec_options_free(options);
    fputs(wavec_result_messages(compiled), stderr);
    const wavec_kernel *kernel;
    for (size_t i = 0; (kernel = wavec_result_kernel(compiled, i)); i++)
        printf("%s: %u VGPRs, %u waves per SIMD\n", kernel->name, kernel->vgprs, kernel->occupancy);
    int status = wavec_result_status(compiled) == WAVEC_OK ? run(compiled) : 1;
    wavec_result_free(compiled);
    return status;
}
