/* An object with any one byte spoiled links, or gets an error. */
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "expect.h"
#include "wavec.h"

static const char module[] = "$f = comdat any\n"
                             "@common = common addrspace(1) global i32 0\n"
                             "@address = addrspace(1) global ptr @f\n"
                             "define linkonce_odr void @f() comdat {\n"
                             "  store i32 1, ptr addrspace(1) @common\n"
                             "  ret void\n"
                             "}\n";

int main(void) {
    wavec_options *options = wavec_options_new();
    wavec_options_set(options, "mcpu", "gfx900");
    wavec_options_set(options, "filetype", "obj");
    wavec_result *object = wavec_compile(options, "module", module, sizeof module - 1);
    wavec_options_set(options, "filetype", "hsaco");
    size_t size, linked = 0, refused = 0;
    const void *data = wavec_result_data(object, &size);
    char *copy = malloc(size);
    for (size_t i = 0; copy && i < 3 * size; i++) {
        memcpy(copy, data, size);
        copy[i / 3] ^= "\x01\x10\xff"[i % 3];
        wavec_result *result = wavec_compile(options, "object", copy, size);
        bool ok = wavec_result_status(result) == WAVEC_OK;
        EXPECT(ok || wavec_result_diagnostic(result, 0));
        ++*(ok ? &linked : &refused);
        wavec_result_free(result);
    }
    EXPECT(linked > 100 && refused > 100);
    free(copy);
    wavec_result_free(object);
    wavec_options_free(options);
    return expect_failures != 0;
}
