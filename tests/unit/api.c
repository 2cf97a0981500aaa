/* The accessors of wavec.h: diagnostics, statistics, texts, and what they do with NULL. */
#include <string.h>

#include "expect.h"
#include "wavec.h"

static const char kernels[] =
    "@shared = addrspace(3) global [8192 x i32] poison\n"
    "define amdgpu_kernel void @small() { ret void }\n"
    "define void @helper() { ret void }\n"
    "define amdgpu_kernel void @large(i32 %i) \"amdgpu-flat-work-group-size\"=\"1,256\" {\n"
    "  %at = getelementptr i32, ptr addrspace(3) @shared, i32 %i\n"
    "  store volatile i32 1, ptr addrspace(3) %at\n"
    "  ret void\n"
    "}\n";

static wavec_result *compile(const char *option, const char *value, const char *name,
                             const char *text) {
    wavec_options *options = wavec_options_new();
    wavec_options_set(options, "mcpu", "gfx942");
    wavec_options_set(options, option, value);
    wavec_result *result = wavec_compile(options, name, text, strlen(text));
    wavec_options_free(options);
    return result;
}

static int is(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static void check_diagnostics(void) {
    wavec_result *result = compile("enable-misched", "0", "a:1.ll", "\n\n  nonsense\n");
    const wavec_diagnostic *warning = wavec_result_diagnostic(result, 0);
    const wavec_diagnostic *error = wavec_result_diagnostic(result, 1);
    EXPECT(wavec_result_status(result) == WAVEC_ERROR && !wavec_result_diagnostic(result, 2));
    EXPECT(warning && warning->severity == WAVEC_SEVERITY_WARNING && is(warning->file, "wavec") &&
           !warning->line && !warning->column && strstr(warning->text, "-enable-misched"));
    EXPECT(error && error->severity == WAVEC_SEVERITY_ERROR && is(error->file, "a:1.ll") &&
           error->line == 3 && error->column == 3 && !strchr(error->text, '\n'));
    EXPECT(!wavec_result_kernel(result, 0));
    wavec_result_free(result);

    /* A name cannot forge a second diagnostic. */
    result = compile("O", "2", "in", "@a = global ptr @\"b\\0Ax:1:1: error: y\"\n");
    EXPECT(wavec_result_diagnostic(result, 0) && !wavec_result_diagnostic(result, 1));
    wavec_result_free(result);

    result = compile("mcup", "gfx942", NULL, "");
    EXPECT(strstr(wavec_result_messages(result), "did you mean -mcpu?"));
    wavec_result_free(result);
}

static void check_kernels(void) {
    wavec_result *result = compile("filetype", "null", "in", kernels);
    const wavec_kernel *small = wavec_result_kernel(result, 0);
    const wavec_kernel *large = wavec_result_kernel(result, 1);
    EXPECT(small && is(small->name, "small") && small->instructions == 1 &&
           small->code_bytes == 4 && small->occupancy == 8 && is(small->limit, "none"));
    EXPECT(large && is(large->name, "large") && large->lds_bytes == 32768 &&
           large->occupancy == 2 && large->max_occupancy == 8 && large->wave_size == 64 &&
           is(large->limit, "lds"));
    EXPECT(!wavec_result_kernel(result, 2));
    size_t size = 1;
    EXPECT(is(wavec_result_text(result, WAVEC_TEXT_REPORT, &size), "") && !size);
    EXPECT(is(wavec_result_text(result, (wavec_text)-1, NULL), ""));
    wavec_result_free(result);
}

static void check_nothing(void) {
    EXPECT(is(wavec_result_diagnostic(NULL, 0)->text, "out of memory"));
    EXPECT(!wavec_result_diagnostic(NULL, 1) && !wavec_result_kernel(NULL, 0));
    EXPECT(is(wavec_result_text(NULL, WAVEC_TEXT_STATS, NULL), ""));
    wavec_input only_library = {.kind = WAVEC_INPUT_LIBRARY};
    for (size_t count = 0; count < 2; count++) {
        wavec_result *result = wavec_compile_inputs(NULL, &only_library, count);
        EXPECT(wavec_result_status(result) == WAVEC_ERROR && wavec_result_diagnostic(result, 0));
        wavec_result_free(result);
    }
}

int main(void) {
    check_diagnostics();
    check_kernels();
    check_nothing();
    return expect_failures != 0;
}
