/* Turns the words of the command line into inputs, paths and the library's options. */
#include "wavec/command.h"

#include <stdio.h>
#include <stdlib.h>

#include "api/options.h"

/* Those that the program handles itself. -report could pass for a switch, so it must not take the
 * next word, which may be the input, as the file to overwrite. */
static const Option own_options[] = {
    {"o", "FILE", .help = "the output; - is stdout. Default: the input with .s, .o or .hsaco"},
    {"link-library", "FILE",
     .help = "IR to take only the needed definitions from, such as ocml.bc"},
    {"stats", NULL, .help = "print each kernel's registers and occupancy; or -stats=json"},
    {"report", "=FILE", .help = "write an HTML page of register pressure, spills and waits"},
    {"version", NULL, .help = "print the version"},
    {"help", NULL, .help = "print this text"},
};

static void print_option(const Option *option) {
    enum { COLUMN = 22 };
    int width =
        printf("  -%s%s%s", option->name, option->value && option->value[0] != '=' ? " " : "",
               option->value ? option->value : "");
    if (width >= COLUMN - 1)
        putchar('\n');
    printf("%*s%s\n", width >= COLUMN - 1 ? COLUMN : COLUMN - width, "", option->help);
}

static Outcome print_help(void) {
    puts("usage: wavec [OPTION]... [INPUT]...\n"
         "Compiles LLVM text IR, bitcode or assembly, from the inputs or stdin, for an AMD GPU.\n"
         "Options take one dash or two, and their value after = or a space.\n");
    for (size_t i = 0; i < COUNT_OF(own_options); i++)
        print_option(&own_options[i]);
    for (size_t i = 0; option_at(i); i++)
        if (option_at(i)->help)
            print_option(option_at(i));
    puts("\nllc's tuning flags are accepted and ignored, with a warning.");
    return DONE;
}

static Outcome print_processors(void) {
    for (size_t i = 0; wavec_processor_name(i); i++)
        puts(wavec_processor_name(i));
    return DONE;
}

static Outcome set(Command *command, const char *name, const char *value) {
    if (wavec_options_set(command->options, name, value) == WAVEC_OK)
        return GO_ON;
    fputs(wavec_result_messages(NULL), stderr);
    return FAILED;
}

static void add_input(Command *command, const char *path, wavec_input_kind kind) {
    command->inputs[command->input_count++] = (wavec_input){.name = path, .kind = kind};
    if (kind == WAVEC_INPUT_MODULE && !command->main_input)
        command->main_input = path;
}

static Outcome take_option(Command *command, const char *name, const char *value) {
    Str is = str_of(name);
    if (str_is(is, "help"))
        return print_help();
    if (str_is(is, "mcpu") && strcmp(value, "help") == 0)
        return print_processors();
    if (str_is(is, "version")) {
        printf("wavec %s\n", wavec_version());
        return DONE;
    }
    if (str_is(is, "o")) {
        command->output = value;
        return GO_ON;
    }
    if (str_is(is, "link-library")) {
        add_input(command, value, WAVEC_INPUT_LIBRARY);
        return GO_ON;
    }
    if (str_is(is, "report")) {
        command->report = value;
        value = "1";
    } else if (str_is(is, "stats") && strcmp(value, "1") == 0) {
        value = "text";
    } else if (str_is(is, "filetype")) {
        command->file_type = value;
    } else if (str_is(is, "x")) {
        command->language = value;
    }
    command->disassembles |= str_is(is, "disassemble");
    command->dumps |= str_is(is, "stop-after") || str_is(is, "run-pass");
    return set(command, name, value);
}

static const Option *find_option(Str name) {
    for (size_t i = 0; i < COUNT_OF(own_options); i++)
        if (str_is(name, own_options[i].name))
            return &own_options[i];
    return option_find(name);
}

static Outcome refuse(const char *word, Str name) {
    Suggestion meant = option_suggest(name);
    for (size_t i = 0; i < COUNT_OF(own_options); i++)
        suggestion_consider(&meant, own_options[i].name);
    if (meant.name)
        fprintf(stderr, "wavec: error: there is no option '%s'; did you mean '-%s%s'?\n", word,
                meant.name, name.at + name.length);
    else
        fprintf(stderr, "wavec: error: there is no option '%s'; see wavec --help\n", word);
    return FAILED;
}

/* Leaves `words` at the last one that it takes. */
static Outcome parse_option(Command *command, char ***words) {
    enum { LONGEST_NAME = 127 };
    const char *word = **words, *start = word + (word[1] == '-' ? 2 : 1);
    bool is_joined = (start[0] == 'O' || start[0] == 'j') && start[1] >= '0' && start[1] <= '9';
    Str name = {start, is_joined ? 1 : strcspn(start, "=")};
    const Option *option = name.length <= LONGEST_NAME ? find_option(name) : NULL;
    if (!option)
        return refuse(word, name);
    const char *value = start + name.length + (start[name.length] == '=');
    if (!start[name.length] && option->value && option->value[0] == '=') {
        fprintf(stderr, "wavec: error: '%s' needs its value after '='\n", word);
        return FAILED;
    }
    if (!start[name.length])
        value = option->value ? *++*words : "1";
    if (!value) {
        fprintf(stderr, "wavec: error: a value is missing after '%s'; see wavec --help\n", word);
        return FAILED;
    }
    char copy[LONGEST_NAME + 1] = {0};
    return take_option(command, memcpy(copy, name.at, name.length), value);
}

static bool ends_with(const char *text, const char *ending) {
    size_t length = strlen(text);
    return length > strlen(ending) && strcmp(text + length - strlen(ending), ending) == 0;
}

/* What the command line left open follows from the main input's name. */
static Outcome take_defaults(Command *command) {
    if (!command->main_input)
        add_input(command, "-", WAVEC_INPUT_MODULE);
    if (!command->output && (command->disassembles || strcmp(command->main_input, "-") == 0))
        command->output = "-";
    const char *language = ends_with(command->main_input, ".s") ? "assembler" : "ir";
    if (!command->language && take_option(command, "x", language) == FAILED)
        return FAILED;
    if (command->file_type)
        return GO_ON;
    return take_option(command, "filetype", strcmp(command->language, "ir") == 0 ? "asm" : "obj");
}

Outcome command_parse(Command *command, char **words) {
    Outcome outcome = set(command, "report-sources", "1");
    for (bool has_options = true; outcome == GO_ON && *words; words++) {
        if (!has_options || words[0][0] != '-' || !words[0][1])
            add_input(command, *words, WAVEC_INPUT_MODULE);
        else if (strcmp(*words, "--") == 0)
            has_options = false;
        else
            outcome = parse_option(command, &words);
    }
    return outcome == GO_ON ? take_defaults(command) : outcome;
}

char *command_default_output(const Command *command) {
    static const char endings[][4] = {".ll", ".bc", ".s", ".o"};
    const char *input = command->main_input;
    const char *suffix = command->dumps                             ? ".wir"
                         : strcmp(command->file_type, "hsaco") == 0 ? ".hsaco"
                         : strcmp(command->file_type, "obj") == 0   ? ".o"
                                                                    : ".s";
    size_t length = strlen(input);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_with(input, endings[i]) && strcmp(endings[i], suffix) != 0)
            length -= strlen(endings[i]);
    char *name = malloc(length + strlen(suffix) + 1);
    if (name)
        sprintf(name, "%.*s%s", (int)length, input, suffix);
    return name;
}
