/* wavec: the compiler, with llc's command line. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/files.h"
#include "wavec.h"

typedef struct Flag {
    const char *name;
    const char *value; /* NULL for a switch */
    const char *help;
} Flag;

static const Flag flags[] = {
    {"o", "FILE", "the output; - is stdout. Default: the input's name with .s or .o"},
    {"mcpu", "CPU", "a processor or target id, such as gfx942:xnack-; 'help' lists them"},
    {"mtriple", "TRIPLE", "in place of the module's, such as amdgcn-amd-amdhsa"},
    {"march", "amdgcn", "in place of the triple's first part"},
    {"mattr", "+A,-B", "features to turn on and off, such as +wavefrontsize64"},
    {"O", "0..3", "as -O0 to -O3; all but 0 are the same, and the default"},
    {"j", "N", "compile functions on N threads; the output is the same"},
    {"filetype", "TYPE", "asm (the default), obj or null"},
    {"x", "LANGUAGE", "ir, or assembler: the default for a .s file, which gives an object"},
    {"disassemble", NULL, "write the code of an object as assembly; to stdout by default"},
    {"amdhsa-code-object-version", "N", "4, 5 or 6, unless the module says"},
    {"amdgpu-kernarg-preload-count", "N", "preload this many kernel arguments into registers"},
    {"global-isel", NULL, "accepted; there is only one selector"},
    {"global-isel-abort", "N", "likewise"},
    {"new-reg-bank-select", NULL, "likewise"},
    {"relocation-model", "MODEL", "accepted; code is always position-independent"},
    {"verify-machineinstrs", NULL, "check the IR after every pass, and the register allocation"},
    {"print-after", "PASSES", "print the IR to stderr after these passes, or 'all'"},
    {"stop-after", "PASS", "write the IR after this pass as the output"},
    {"run-pass", "PASSES", "run these passes and those they need, and write the IR"},
    {"skip-pass", "PASSES", "leave out these optimizations"},
    {"time-passes", NULL, "print each pass's CPU time to stderr"},
    {"stress-sgprs", "N", "allocate from only N scalar registers, to test spilling"},
    {"stress-vgprs", "N", "likewise for vector registers"},
    {"version", NULL, "print the version"},
    {"help", NULL, "print this text"},
};
enum { FLAG_COUNT = sizeof flags / sizeof flags[0] };

typedef struct Command {
    wavec_options *options;
    const char *input, *output, *file_type, *language;
    bool dumps;
} Command;

typedef enum Outcome { GO_ON, DONE, FAILED } Outcome;

static Outcome usage_error(const char *problem, const char *word) {
    fprintf(stderr, "wavec: error: %s '%s'; see wavec --help\n", problem, word);
    return FAILED;
}

static Outcome print_help(void) {
    puts("usage: wavec [OPTION]... [INPUT]\n"
         "Compiles LLVM text IR, bitcode or assembly, from INPUT or stdin, for an AMD GPU.\n"
         "Options take one dash or two, and their value after = or a space.\n");
    for (size_t i = 0; i < FLAG_COUNT; i++) {
        int width = printf("  -%s %s", flags[i].name, flags[i].value ? flags[i].value : "");
        printf("%*s%s\n", width < 26 ? 26 - width : 2, "", flags[i].help);
    }
    return DONE;
}

static Outcome print_processors(void) {
    for (size_t i = 0; wavec_processor_name(i); i++)
        puts(wavec_processor_name(i));
    return DONE;
}

static Outcome take_flag(Command *command, const char *name, const char *value) {
    if (strcmp(name, "help") == 0)
        return print_help();
    if (strcmp(name, "mcpu") == 0 && strcmp(value, "help") == 0)
        return print_processors();
    if (strcmp(name, "version") == 0) {
        printf("wavec %s\n", wavec_version());
        return DONE;
    }
    if (strcmp(name, "o") == 0) {
        command->output = value;
        return GO_ON;
    }
    if (strcmp(name, "filetype") == 0)
        command->file_type = value;
    if (strcmp(name, "x") == 0)
        command->language = value;
    if (strcmp(name, "disassemble") == 0 && !command->output)
        command->output = "-";
    command->dumps |= strcmp(name, "stop-after") == 0 || strcmp(name, "run-pass") == 0;
    if (wavec_options_set(command->options, name, value) == WAVEC_OK)
        return GO_ON;
    fputs(wavec_result_messages(NULL), stderr);
    return FAILED;
}

static const Flag *find_flag(const char *name, size_t length) {
    for (size_t i = 0; i < FLAG_COUNT; i++)
        if (strlen(flags[i].name) == length && strncmp(flags[i].name, name, length) == 0)
            return &flags[i];
    return NULL;
}

static Outcome parse(Command *command, char **words) {
    Outcome outcome = GO_ON;
    for (; *words && outcome == GO_ON; words++) {
        const char *word = *words;
        if (word[0] != '-' || !word[1]) {
            if (command->input)
                return usage_error("there is more than one input, with", word);
            command->input = word;
            continue;
        }
        const char *name = word + (word[1] == '-' ? 2 : 1);
        size_t length = name[0] == 'O' || name[0] == 'j' ? 1 : strcspn(name, "=");
        const Flag *flag = find_flag(name, length);
        if (!flag)
            return usage_error("there is no option", word);
        const char *value = name + length + (name[length] == '=');
        if (!name[length])
            value = flag->value ? *++words : "1";
        if (!value)
            return usage_error("a value is missing after", word);
        outcome = take_flag(command, flag->name, value);
    }
    return outcome;
}

static bool ends_with(const char *text, const char *ending) {
    size_t length = strlen(text);
    return length > strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

/* What the command line left open follows from the input's name. */
static Outcome take_defaults(Command *command) {
    if (!command->input)
        command->input = "-";
    if (!command->language &&
        take_flag(command, "x", ends_with(command->input, ".s") ? "assembler" : "ir") == FAILED)
        return FAILED;
    if (command->file_type)
        return GO_ON;
    return take_flag(command, "filetype", strcmp(command->language, "ir") == 0 ? "asm" : "obj");
}

/* The input's name with its ending replaced. The caller frees it. */
static char *default_output(const Command *command) {
    size_t length = strlen(command->input);
    if (ends_with(command->input, ".ll") || ends_with(command->input, ".bc"))
        length -= 3;
    else if (ends_with(command->input, ".s") && strcmp(command->file_type, "obj") == 0)
        length -= 2;
    const char *suffix = strcmp(command->file_type, "obj") == 0 ? ".o" : ".s";
    char *name = malloc(length + sizeof ".wir");
    if (name)
        sprintf(name, "%.*s%s", (int)length, command->input, command->dumps ? ".wir" : suffix);
    return name;
}

static bool write_output(const Command *command, const wavec_result *result) {
    size_t size;
    const void *data = wavec_result_data(result, &size);
    if (strcmp(command->file_type, "null") == 0)
        return true;
    if (command->output || strcmp(command->input, "-") == 0)
        return write_file("wavec", command->output ? command->output : "-", data, size);
    char *name = default_output(command);
    bool ok = name && write_file("wavec", name, data, size);
    if (!name)
        fputs(wavec_result_messages(NULL), stderr);
    free(name);
    return ok;
}

static Outcome compile(Command *command) {
    char *input;
    size_t size;
    if (!read_file("wavec", command->input, &input, &size))
        return FAILED;
    const char *name = strcmp(command->input, "-") == 0 ? "<stdin>" : command->input;
    wavec_result *result = wavec_compile(command->options, name, input, size);
    fputs(wavec_result_messages(result), stderr);
    bool ok = wavec_result_status(result) == WAVEC_OK && write_output(command, result);
    wavec_result_free(result);
    free(input);
    return ok ? DONE : FAILED;
}

int main(int count, char **words) {
    Command command = {.options = wavec_options_new()};
    Outcome outcome = parse(&command, count ? words + 1 : words);
    if (outcome == GO_ON)
        outcome = take_defaults(&command);
    if (outcome == GO_ON)
        outcome = compile(&command);
    wavec_options_free(command.options);
    return outcome == FAILED || fflush(stdout) != 0;
}
