/* Whole-file input and output for the programs. "-" is the standard stream. On failure each
 * function prints "PROGRAM: error: ..." and returns false. */
#ifndef WAVEC_CLI_FILES_H
#define WAVEC_CLI_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* The caller frees *data. */
bool read_file(const char *program, const char *path, char **data, size_t *size);
/* For a program that keeps its input to the end: a large file is mapped rather than read. */
typedef struct FileView {
    char *data;
    size_t size;
    bool is_mapped;
} FileView;

bool view_file(const char *program, const char *path, FileView *view);
void view_release(FileView *view);

bool is_stdout(const char *path);
/* A regular file is replaced in one step, so a failure leaves the old one whole. */
bool write_file(const char *program, const char *path, const void *data, size_t size);

#endif
