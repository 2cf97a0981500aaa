/* Fails each allocation of a library call in turn. The call must then say so, or else give its
 * usual result, and leave no block behind. The linker sends the heap's functions here, and this
 * program's arenas take every allocation from the heap. */
#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

#include "expect.h"
#include "wavec.h"

static atomic_long allocations, live_blocks;
static long failing = -1;

// NOLINTBEGIN(bugprone-reserved-identifier)
void *__real_malloc(size_t size), *__wrap_malloc(size_t size);
void *__real_calloc(size_t count, size_t size), *__wrap_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size), *__wrap_realloc(void *block, size_t size);
void *__real_aligned_alloc(size_t align, size_t size),
    *__wrap_aligned_alloc(size_t align, size_t size);
void __real_free(void *block), __wrap_free(void *block);

static bool is_granted(const void *old) {
    bool granted = allocations++ != failing;
    live_blocks += granted && !old;
    return granted;
}

void *__wrap_malloc(size_t size) {
    return is_granted(NULL) ? __real_malloc(size) : NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
    return is_granted(NULL) ? __real_calloc(count, size) : NULL;
}

void *__wrap_realloc(void *block, size_t size) {
    return is_granted(block) ? __real_realloc(block, size) : NULL;
}

void *__wrap_aligned_alloc(size_t align, size_t size) {
    return is_granted(NULL) ? __real_aligned_alloc(align, size) : NULL;
}

void __wrap_free(void *block) {
    live_blocks -= block != NULL;
    __real_free(block);
}
// NOLINTEND(bugprone-reserved-identifier)

static const char module[] = "@step = addrspace(1) global i32 3\n"
                             "declare i32 @twice(i32)\n"
                             "define amdgpu_kernel void @k(ptr addrspace(1) %p) {\n"
                             "entry:\n"
                             "  %step = load i32, ptr addrspace(1) @step\n"
                             "  br label %loop\n"
                             "loop:\n"
                             "  %i = phi i32 [%step, %entry], [%next, %loop]\n"
                             "  %next = call i32 @twice(i32 %i)\n"
                             "  %more = icmp ult i32 %next, 20\n"
                             "  br i1 %more, label %loop, label %done\n"
                             "done:\n"
                             "  store i32 %next, ptr addrspace(1) %p\n"
                             "  ret void\n"
                             "}\n"
                             "define void @other() { ret void }\n";
static const char library[] = "define i32 @twice(i32 %x) { %y = shl i32 %x, 1\n ret i32 %y }\n";

static wavec_result *linked, *assembly;

static wavec_result *compile(const char *const *settings, const wavec_input *inputs, size_t count) {
    wavec_options *options = wavec_options_new();
    bool ok = wavec_options_set(options, "mcpu", "gfx942") == WAVEC_OK;
    for (; ok && *settings; settings += 2)
        ok = wavec_options_set(options, settings[0], settings[1]) == WAVEC_OK;
    wavec_result *result = ok ? wavec_compile_inputs(options, inputs, count) : NULL;
    wavec_options_free(options);
    return result;
}

static const wavec_input both[] = {{"module", module, sizeof module - 1, WAVEC_INPUT_MODULE},
                                   {"library", library, sizeof library - 1, WAVEC_INPUT_LIBRARY}};

static wavec_result *to_code_object(void) {
    return compile((const char *[]){"filetype", "hsaco", "stats", "json", "report", "1",
                                    "enable-misched", "0", NULL},
                   both, 2);
}

static wavec_result *to_assembly_on_threads(void) {
    return compile((const char *[]){"j", "2", NULL}, both, 2);
}

static wavec_result *from_assembly(void) {
    wavec_input input = {"assembly", .kind = WAVEC_INPUT_MODULE};
    input.data = wavec_result_data(assembly, &input.size);
    return compile((const char *[]){"x", "assembler", "filetype", "obj", NULL}, &input, 1);
}

static wavec_result *from_bad_input(void) {
    return compile((const char *[]){NULL}, &(wavec_input){"cut", module, 150, WAVEC_INPUT_MODULE},
                   1);
}

static wavec_result *run(void) {
    unsigned stored = 0;
    wavec_dispatch dispatch = {"k",
                               {1},
                               {1},
                               .arguments =
                                   &(wavec_argument){WAVEC_ARGUMENT_BUFFER, &stored, sizeof stored},
                               .argument_count = 1};
    size_t size;
    const void *code = wavec_result_data(linked, &size);
    wavec_result *result = wavec_run(NULL, "code", code, size, &dispatch);
    EXPECT(!result || stored == 24);
    return result;
}

static bool are_equal(const wavec_result *a, const wavec_result *b) {
    size_t size, other_size;
    const void *data = wavec_result_data(a, &size), *other = wavec_result_data(b, &other_size);
    return wavec_result_status(a) == wavec_result_status(b) && size == other_size &&
           memcmp(data, other, size) == 0 &&
           strcmp(wavec_result_messages(a), wavec_result_messages(b)) == 0;
}

/* Gives the result with enough memory. */
static wavec_result *exhaust(const char *name, wavec_result *(*call)(void), wavec_status status) {
    failing = -1;
    wavec_result *usual = call();
    EXPECT(usual && wavec_result_status(usual) == status);
    long blocks = live_blocks, refusals = 0;
    do {
        failing++;
        allocations = 0;
        wavec_result *result = call();
        refusals += !result;
        EXPECT(!result || are_equal(result, usual));
        wavec_result_free(result);
        EXPECT(live_blocks == blocks);
    } while (allocations > failing && !expect_failures);
    EXPECT(refusals > 2);
    printf("%s: %ld allocations failed in turn\n", name, failing);
    return usual;
}

int main(void) {
    linked = exhaust("code object", to_code_object, WAVEC_OK);
    assembly = exhaust("assembly", to_assembly_on_threads, WAVEC_OK);
    wavec_result_free(exhaust("assembler", from_assembly, WAVEC_OK));
    wavec_result_free(exhaust("bad input", from_bad_input, WAVEC_ERROR));
    wavec_result_free(exhaust("emulator", run, WAVEC_OK));
    wavec_result_free(linked);
    wavec_result_free(assembly);
    EXPECT(live_blocks == 0);
    return expect_failures != 0;
}
