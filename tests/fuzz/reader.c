/* libFuzzer entry for the readers: of bitcode if FUZZ_BITCODE is 1, else of text. Whatever they
 * accept must also pass the verifier, and give a dump that reads back unchanged. */
#include <stdio.h>
#include <stdlib.h>

#include "ir/text.h"
#include "read/read.h"

#ifndef FUZZ_BITCODE
#define FUZZ_BITCODE 0
#endif

typedef struct Trial {
    Str input;
    bool is_accepted;
} Trial;

/* A dump spells out every type and constant, so a short input can have a vast one. */
static bool is_small(const Module *module) {
    enum { LIMIT = 1 << 16 };
    uint64_t size = 0;
    for (uint32_t i = 0; i < module->globals.count; i++) {
        const Global *global = module->globals.at[i];
        size += global->data ? global->type->size : 0;
        if (!global->function)
            continue;
        for_each_block (block, global->function)
            for_each_inst (inst, block)
                for (uint32_t a = 0; a < inst->arg_count; a++)
                    size += 1 + ir_arg(inst, a)->type->size;
    }
    return size < LIMIT;
}

static Str dump(const Module *module) {
    Buffer text = {.arena = module->arena};
    ir_print_module(module, "read", &text);
    return (Str){text.at, text.length};
}

static void run_trial(Context *context, void *argument) {
    Trial *trial = argument;
    const Module *module = read_module(context, trial->input);
    trial->is_accepted = true;
    for (uint32_t i = 0; i < module->globals.count; i++)
        if (module->globals.at[i]->function)
            ir_verify(module->globals.at[i]->function, false);
    if (!is_small(module))
        return;
    /* A dump that was itself written by hand need not be in the printer's form. */
    Str text = dump(module);
    if (!module->stage.length && !str_equal(text, dump(read_module(context, text))))
        fail(context, "this dump changes when it is read:\n%.*s", STR_ARG(text));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Trial trial = {.input = {(const char *)data, size}};
    bool is_bitcode = str_starts_with(trial.input, "BC") || str_starts_with(trial.input, "\xde");
    if (is_bitcode != FUZZ_BITCODE)
        return -1;
    Context context = {.file = "input"};
    bool is_read = context_try(&context, run_trial, &trial);
    if (!is_read && (trial.is_accepted || !context.messages ||
                     str_starts_with(str_of(context.messages), "input: error: internal"))) {
        fputs(context.messages ? context.messages : "out of memory\n", stderr);
        abort();
    }
    free(context.messages);
    context_release(&context);
    return 0;
}
