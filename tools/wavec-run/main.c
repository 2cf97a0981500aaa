/* wavec-run: runs one kernel of a code object on the emulator. */
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "arguments.h"
#include "cli/files.h"

static const char usage[] =
    "usage: wavec-run OBJECT KERNEL --grid X[,Y[,Z]] --block X[,Y[,Z]] [OPTION...] ARG...\n"
    "\n"
    "The grid counts work-items. Exit status: 0, 1 for a usage or load error, 3 for a fault.\n"
    "\n"
    "Arguments, one for each parameter of the kernel:\n"
    "  in:FILE  out:FILE:BYTES  inout:FILE   a buffer, read from and written to a file\n"
    "  local:BYTES                           a buffer in LDS\n"
    "  TYPE:N[,N...]  bytes:FILE             a scalar, vector or structure, by value\n"
    "  array:TYPE:N[,N...]                   a buffer of these numbers\n"
    "  iota:TYPE:COUNT  zeros:TYPE:COUNT     a buffer of 0, 1, 2..., or of zeros\n"
    "  print:TYPE:COUNT                      a buffer of zeros, printed after the run\n"
    "  print:array:...  print:iota:...       likewise, with contents\n"
    "  extra:BUFFER                          a buffer that takes no parameter\n"
    "TYPE is u8 to u64, i8 to i64, x8 to x64 (printed in hex), f16, bf16, f32 or f64.\n"
    "\n"
    "Options:\n"
    "  --lds BYTES      dynamic LDS\n"
    "  --offset X,Y,Z   OpenCL's global offset\n"
    "  --seed N         how the waves of a workgroup interleave (1); with 0, they run in order\n"
    "  --steps N        the most wave-instructions to run (200000000)\n"
    "  --no-check LIST  of waits, barriers, hazards, replay, undefined, undefined-stores, all\n"
    "  --races          also fault on a data race within a workgroup\n"
    "  --trace          show each instruction and its results\n"
    "  --coverage       count the instructions that ran, and the share of the code\n"
    "  --open-memory    repeat each buffer without bounds, and list what is stored\n"
    "  --cycles         estimate the run time\n"
    "\n"
    "Options for one wave of a shader, whose arguments fill its SGPRs:\n"
    "  --shader STAGE   cs, ps, vs, gs, hs, es or ls; its exports and results are printed\n"
    "  --vgprs N        the index of the extra buffer with its VGPRs, each as a dword for each "
    "lane\n"
    "  --attributes N   likewise, with what it interpolates\n"
    "  --exec MASK  --wave-size N  --mode N  --result-sgprs N  --result-vgprs N\n";

typedef struct Command {
    const char *object;
    wavec_options *options;
    wavec_dispatch dispatch;
    wavec_argument *arguments;
    Output *outputs;
    bool reports;
} Command;

static bool parse_sizes(char *text, unsigned *sizes, unsigned count, unsigned least) {
    for (unsigned i = 0; text; i++) {
        char *comma = strchr(text, ',');
        if (comma)
            *comma = '\0';
        unsigned long long size;
        if (i == count || !parse_count(text, UINT_MAX, &size) || size < least)
            return complain("'%s' is not a valid size", text);
        sizes[i] = size;
        text = comma ? comma + 1 : NULL;
    }
    return true;
}

/* Advances `words` past a value that stands by itself. */
static bool parse_option(Command *command, char ***words) {
    char *name = **words + strspn(**words, "-"), *value = strchr(name, '=');
    if (value)
        *value++ = '\0';
    bool reports =
        !strcmp(name, "cycles") || !strcmp(name, "coverage") || !strcmp(name, "open-memory");
    command->reports |= reports || !strcmp(name, "shader");
    if (reports || !strcmp(name, "trace") || !strcmp(name, "races"))
        return !wavec_options_set(command->options, name, value ? value : "1");
    if (!value && !(*words)[1])
        return complain("the option '%s' lacks its value", name);
    value = value ? value : *++*words;
    if (!strcmp(name, "grid"))
        return parse_sizes(value, command->dispatch.grid, 3, 1);
    if (!strcmp(name, "block"))
        return parse_sizes(value, command->dispatch.block, 3, 1);
    if (!strcmp(name, "lds"))
        return parse_sizes(value, &command->dispatch.lds, 1, 0);
    if (!strcmp(name, "offset"))
        return parse_sizes(value, command->dispatch.offset, 3, 0);
    return !wavec_options_set(command->options, name, value);
}

static bool parse_command(Command *command, char **words) {
    wavec_dispatch *dispatch = &command->dispatch;
    for (bool valid = true; *words; words++) {
        if (words[0][0] == '-' && words[0][1]) {
            valid = parse_option(command, &words);
        } else if (!command->object) {
            command->object = *words;
        } else if (!dispatch->kernel) {
            dispatch->kernel = *words;
        } else {
            size_t index = dispatch->argument_count++;
            valid = argument_parse(*words, &command->arguments[index], &command->outputs[index]);
        }
        if (!valid)
            return false;
    }
    dispatch->arguments = command->arguments;
    return (dispatch->kernel && dispatch->grid[0] && dispatch->block[0]) ||
           complain("an object, a kernel, --grid and --block are needed; see %s", "--help");
}

static wavec_status run(const Command *command) {
    char *object;
    size_t size;
    if (!read_file(PROGRAM, command->object, &object, &size))
        return WAVEC_ERROR;
    wavec_result *result =
        wavec_run(command->options, command->object, object, size, &command->dispatch);
    wavec_status status = wavec_result_status(result);
    const char *printed = wavec_result_text(result, WAVEC_TEXT_PRINTF, &size);
    if (fwrite(printed, 1, size, stdout) != size || fflush(stdout))
        status = WAVEC_ERROR;
    fputs(wavec_result_messages(result), stderr);
    for (size_t i = 0; status == WAVEC_OK && i < command->dispatch.argument_count; i++)
        if (!argument_finish(i, &command->arguments[i], &command->outputs[i]))
            status = WAVEC_ERROR;
    if (command->reports)
        fputs(wavec_result_data(result, &size), stdout);
    wavec_result_free(result);
    free(object);
    return status;
}

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        if (!strcmp(words[i], "--help") || !strcmp(words[i], "-help"))
            return fputs(usage, stdout) == EOF;
        if (!strcmp(words[i], "--version") || !strcmp(words[i], "-version"))
            return printf(PROGRAM " %s\n", wavec_version()) < 0;
    }
    Command command = {.options = wavec_options_new(),
                       .arguments = calloc(count, sizeof(wavec_argument)),
                       .outputs = calloc(count, sizeof(Output))};
    wavec_status status = WAVEC_ERROR;
    if (!command.options || !command.arguments || !command.outputs)
        complain("%s", "out of memory");
    else if (parse_command(&command, words + 1))
        status = run(&command);
    for (size_t i = 0; i < command.dispatch.argument_count; i++)
        free(command.arguments[i].data);
    free(command.arguments);
    free(command.outputs);
    wavec_options_free(command.options);
    return status;
}
