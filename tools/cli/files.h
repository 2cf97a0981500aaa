/* Whole-file input and output for the programs. "-" is the standard stream. On failure each
 * function prints "PROGRAM: error: ..." and returns false. */
#ifndef WAVEC_CLI_FILES_H
#define WAVEC_CLI_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* The caller frees *data. */
bool read_file(const char *program, const char *path, char **data, size_t *size);
/* A regular file is replaced in one step, so a failure leaves the old one whole. */
bool write_file(const char *program, const char *path, const void *data, size_t size);

#endif
