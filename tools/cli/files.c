#define _GNU_SOURCE /* MAP_POPULATE */ // NOLINT(bugprone-reserved-identifier)
#include "cli/files.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_CAPACITY = 64 << 10, SMALLEST_MAPPED = 16 << 10, LARGEST_POPULATED = 64 << 20 };
#define LARGEST_STREAM ((size_t)1 << 31)

static bool complain(const char *program, const char *action, const char *path) {
    fprintf(stderr, "%s: error: cannot %s '%s': %s\n", program, action, path, strerror(errno));
    return false;
}

static bool read_all(int file, size_t capacity, FileView *view) {
    view->data = malloc(capacity);
    while (view->data) {
        ssize_t got = read(file, view->data + view->size, capacity - view->size);
        if (got == 0)
            return true;
        if (got < 0 && errno != EINTR)
            break;
        view->size += got < 0 ? 0 : (size_t)got;
        if (view->size > LARGEST_STREAM) {
            errno = EFBIG;
            break;
        }
        if (view->size == capacity) {
            char *grown = realloc(view->data, capacity *= 2);
            if (!grown)
                break;
            view->data = grown;
        }
    }
    free(view->data);
    view->data = NULL;
    return false;
}

static bool take_in(int file, bool may_map, FileView *view) {
    struct stat status;
    if (fstat(file, &status) != 0 || !S_ISREG(status.st_mode))
        return read_all(file, FIRST_CAPACITY, view);
    size_t size = (size_t)status.st_size;
    if (may_map && size >= SMALLEST_MAPPED) {
        int flags = MAP_PRIVATE | (size <= LARGEST_POPULATED ? MAP_POPULATE : 0);
        void *memory = mmap(NULL, size, PROT_READ, flags, file, 0);
        if (memory != MAP_FAILED) {
            *view = (FileView){memory, size, true};
            return true;
        }
    }
    return read_all(file, size + 1, view);
}

static bool open_view(const char *program, const char *path, bool may_map, FileView *view) {
    *view = (FileView){0};
    bool is_stdin = strcmp(path, "-") == 0;
    int file = is_stdin ? STDIN_FILENO : open(path, O_RDONLY);
    bool ok =
        (file >= 0 && take_in(file, may_map && !is_stdin, view)) || complain(program, "read", path);
    if (file >= 0 && !is_stdin)
        close(file);
    return ok;
}

bool read_file(const char *program, const char *path, char **data, size_t *size) {
    FileView view;
    bool ok = open_view(program, path, false, &view);
    *data = view.data;
    *size = view.size;
    return ok;
}

bool view_file(const char *program, const char *path, FileView *view) {
    return open_view(program, path, true, view);
}

void view_release(FileView *view) {
    if (view->is_mapped)
        munmap(view->data, view->size);
    else
        free(view->data);
}

static bool write_all(int file, const char *data, size_t size) {
    while (size) {
        ssize_t put = write(file, data, size);
        if (put < 0 && errno == EINTR)
            continue;
        if (put < 0)
            return false;
        data += put;
        size -= (size_t)put;
    }
    return true;
}

static bool write_and_close(int file, const char *data, size_t size) {
    bool ok = write_all(file, data, size);
    return close(file) == 0 && ok;
}

/* The temporary file is in the same folder, and has a short name whatever the output's is. One that
 * exists is another process's, maybe with our number in a container of its own. */
static int create_beside(const char *path, mode_t mode, char *name, size_t capacity) {
    enum { ATTEMPTS = 1000 };
    const char *slash = strrchr(path, '/');
    int file = -1;
    for (int attempt = 0; file < 0 && attempt < ATTEMPTS && (!attempt || errno == EEXIST);
         attempt++) {
        snprintf(name, capacity, "%.*swavec-%ld-%d.tmp", slash ? (int)(slash + 1 - path) : 0, path,
                 (long)getpid(), attempt);
        file = open(name, O_WRONLY | O_CREAT | O_EXCL, mode);
    }
    return file;
}

static bool replace(const char *path, mode_t mode, const void *data, size_t size) {
    size_t capacity = strlen(path) + 48;
    char *temporary = malloc(capacity);
    if (!temporary)
        return false;
    int file = create_beside(path, mode, temporary, capacity);
    bool ok = file >= 0 && write_and_close(file, data, size) && rename(temporary, path) == 0;
    int cause = errno;
    if (!ok && file >= 0)
        unlink(temporary);
    free(temporary);
    errno = cause;
    return ok;
}

bool is_stdout(const char *path) {
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

static bool write_to(const char *path, const void *data, size_t size) {
    if (is_stdout(path))
        return write_all(STDOUT_FILENO, data, size);
    struct stat status;
    if (lstat(path, &status) != 0)
        return replace(path, 0666, data, size);
    if (S_ISREG(status.st_mode))
        return replace(path, status.st_mode & 0777, data, size);
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode)) {
        char *target = realpath(path, NULL); /* a symbolic link stays one */
        bool ok = target && replace(target, status.st_mode & 0777, data, size);
        free(target);
        return ok;
    }
    int file = open(path, O_WRONLY | O_CREAT, 0666);
    return file >= 0 && write_and_close(file, data, size);
}

bool write_file(const char *program, const char *path, const void *data, size_t size) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    return write_to(path, data, size) || complain(program, "write", path);
}
