/* The lines that the HTML page quotes. A source file is read at its first use, if that is allowed;
 * one that cannot be read has no lines. */
#include "gcn/report/parts.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_SOURCE = 64 << 20 };

typedef struct Lines {
    VEC(Str) all;
    bool is_read;
} Lines;

struct Sources {
    const Report *report;
    const Module *module;
    Lines files[]; /* the IR, then the source files */
};

Sources *report_open_sources(const Report *report, const Module *module) {
    Sources *sources = arena_zeroed(
        report->arena, sizeof(Sources) + (module->source_files.count + 1) * sizeof(Lines));
    sources->report = report;
    sources->module = module;
    return sources;
}

/* The memory is taken first, since running out of it must not leave the file open. */
static Str read_source(Arena *arena, const SourceFile *file) {
    bool is_whole_path = !file->directory.length || str_starts_with(file->name, "/");
    Str path = is_whole_path
                   ? str_copy(arena, file->name)
                   : str_format(arena, "%.*s/%.*s", STR_ARG(file->directory), STR_ARG(file->name));
    struct stat status;
    if (stat(path.at, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size > LARGEST_SOURCE)
        return (Str){0};
    char *text = arena_alloc(arena, (size_t)status.st_size + 1);
    int descriptor = open(path.at, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (descriptor < 0)
        return (Str){0};
    ssize_t size = read(descriptor, text, (size_t)status.st_size);
    close(descriptor);
    return (Str){text, size < 0 ? 0 : (size_t)size};
}

static Str trimmed(Str line) {
    while (str_consume(&line, " ") || str_consume(&line, "\t")) {
    }
    line.length -= line.length && line.at[line.length - 1] == '\r';
    return line;
}

Str report_source_line(Sources *sources, const Location *location) {
    const Report *report = sources->report;
    uint32_t file = location->source_line ? location->source_file : 0;
    uint32_t number = file ? location->source_line : location->line;
    Lines *lines = &sources->files[file];
    if (!lines->is_read && (!file || report->reads_sources)) {
        lines->is_read = true;
        Str text = file ? read_source(report->arena, &sources->module->source_files.at[file - 1])
                        : report->ir_text;
        while (text.length)
            vec_push(report->arena, &lines->all, trimmed(str_split(&text, '\n')));
    }
    return number && number <= lines->all.count ? lines->all.at[number - 1] : (Str){0};
}
