#define _XOPEN_SOURCE 700 /* realpath */ // NOLINT(bugprone-reserved-identifier)
#include "cli/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool complain(const char *program, const char *action, const char *path) {
    fprintf(stderr, "%s: error: cannot %s '%s': %s\n", program, action, path, strerror(errno));
    return false;
}

static bool read_all(int file, char **data, size_t *size) {
    struct stat status;
    bool sized = fstat(file, &status) == 0 && S_ISREG(status.st_mode);
    size_t capacity = sized ? (size_t)status.st_size + 1 : 1 << 16;
    *size = 0;
    *data = malloc(capacity);
    while (*data) {
        ssize_t got = read(file, *data + *size, capacity - *size);
        if (got == 0)
            return true;
        if (got < 0 && errno != EINTR)
            break;
        *size += got < 0 ? 0 : (size_t)got;
        if (*size == capacity) {
            char *grown = realloc(*data, capacity *= 2);
            if (!grown)
                break;
            *data = grown;
        }
    }
    free(*data);
    *data = NULL;
    return false;
}

bool read_file(const char *program, const char *path, char **data, size_t *size) {
    int file = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY);
    bool ok = (file >= 0 && read_all(file, data, size)) || complain(program, "read", path);
    if (file > STDIN_FILENO)
        close(file);
    return ok;
}

static bool write_and_close(int file, const char *data, size_t size) {
    while (size) {
        ssize_t put = write(file, data, size);
        if (put < 0 && errno == EINTR)
            continue;
        if (put < 0)
            break;
        data += put;
        size -= (size_t)put;
    }
    return (file == STDOUT_FILENO || close(file) == 0) && size == 0;
}

static bool replace(const char *path, const struct stat *old, const void *data, size_t size) {
    size_t length = strlen(path) + 32;
    char *temporary = malloc(length);
    if (!temporary)
        return false;
    snprintf(temporary, length, "%s.%ld.tmp", path, (long)getpid());
    int file = open(temporary, O_WRONLY | O_CREAT | O_EXCL, old ? old->st_mode & 0777 : 0666);
    bool ok = file >= 0 && write_and_close(file, data, size) && rename(temporary, path) == 0;
    int cause = errno;
    if (!ok && file >= 0)
        unlink(temporary);
    free(temporary);
    errno = cause;
    return ok;
}

bool write_file(const char *program, const char *path, const void *data, size_t size) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    struct stat status;
    bool ok;
    if (strcmp(path, "-") == 0) {
        ok = write_and_close(STDOUT_FILENO, data, size);
    } else if (stat(path, &status) != 0) {
        ok = replace(path, NULL, data, size);
    } else if (S_ISREG(status.st_mode)) {
        char *target = realpath(path, NULL); /* a symbolic link stays one */
        ok = target && replace(target, &status, data, size);
        free(target);
    } else {
        int file = open(path, O_WRONLY);
        ok = file >= 0 && write_and_close(file, data, size);
    }
    return ok || complain(program, "write", path);
}
