/* wavec: the compiler. It reads the inputs, calls the library, and writes what that gives. */
#include <errno.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/files.h"
#include "wavec/command.h"

static bool out_of_memory(void) {
    fputs(wavec_result_messages(NULL), stderr);
    return false;
}

static bool write_output(const Command *command, const wavec_result *result) {
    size_t size;
    const void *data = wavec_result_data(result, &size);
    if (command->output)
        return write_file("wavec", command->output, data, size);
    char *name = command_default_output(command);
    bool ok = name ? write_file("wavec", name, data, size) : out_of_memory();
    free(name);
    return ok;
}

/* The output comes last, so that it appears only if all went well. */
static bool write_results(const Command *command, const wavec_result *result) {
    bool has_output = strcmp(command->file_type, "null") != 0;
    bool is_stdout_taken = (has_output && command->output && is_stdout(command->output)) ||
                           (command->report && is_stdout(command->report));
    size_t size;
    const char *text = wavec_result_text(result, WAVEC_TEXT_STATS, &size);
    if (size &&
        (is_stdout_taken ? fputs(text, stderr) == EOF : !write_file("wavec", "-", text, size)))
        return false;
    text = wavec_result_text(result, WAVEC_TEXT_REPORT, &size);
    if (command->report && !write_file("wavec", command->report, text, size))
        return false;
    return !has_output || write_output(command, result);
}

static bool compile(Command *command, FileView *views) {
    for (size_t i = 0; i < command->input_count; i++) {
        wavec_input *input = &command->inputs[i];
        if (!view_file("wavec", input->name, &views[i]))
            return false;
        input->data = views[i].data;
        input->size = views[i].size;
        if (strcmp(input->name, "-") == 0)
            input->name = "<stdin>";
    }
    wavec_result *result =
        wavec_compile_inputs(command->options, command->inputs, command->input_count);
    fputs(wavec_result_messages(result), stderr);
    bool ok = wavec_result_status(result) == WAVEC_OK && write_results(command, result);
    wavec_result_free(result);
    return ok;
}

/* The heap grows in few steps and never shrinks, since the process is short-lived. */
static void tune_heap(void) {
#ifdef M_TOP_PAD
    mallopt(M_TOP_PAD, 4 << 20);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 1 << 30);
#endif
}

int main(int count, char **words) {
    tune_heap();
    Command command = {.options = wavec_options_new(),
                       .inputs = calloc((size_t)count + 1, sizeof(wavec_input))};
    FileView *views = calloc((size_t)count + 1, sizeof(FileView));
    bool ok = (command.options && command.inputs && views) || out_of_memory();
    Outcome outcome = ok ? command_parse(&command, count ? words + 1 : words) : FAILED;
    ok = outcome == GO_ON ? compile(&command, views) : outcome == DONE;
    if (fflush(stdout) != 0 || ferror(stdout)) {
        fprintf(stderr, "wavec: error: cannot write '-': %s\n", strerror(errno));
        ok = false;
    }
    for (size_t i = 0; i < command.input_count; i++)
        view_release(&views[i]);
    free(views);
    free(command.inputs);
    wavec_options_free(command.options);
    return !ok;
}
