#include "common/file.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

int file_read(const char *path, size_t max_bytes, struct buf *out, struct error *err)
{
    FILE *file = text_equal(path, "-") ? stdin : fopen(path, "rbe");
    if (!file)
        return fail_system(err, "Cannot read %s: %s.", path, strerror(errno));

    char chunk[16384];
    size_t total = 0, got;
    while (total <= max_bytes && (got = fread(chunk, 1, sizeof chunk, file)) > 0) {
        buf_append(out, chunk, got);
        total += got;
    }
    int cause = ferror(file) ? errno : 0;
    if (file != stdin)
        fclose(file);
    if (cause)
        return fail_system(err, "Cannot read %s: %s.", path, strerror(cause));
    if (total > max_bytes)
        return fail_with(err, ERROR_TOO_LARGE, "too_large", "%s is over the limit of %zu bytes.",
                         path, max_bytes);
    return 0;
}

static bool write_and_sync(int fd, const char *bytes, size_t length)
{
    while (length > 0) {
        ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes, length));
        if (written < 0)
            return false;
        bytes += written;
        length -= (size_t)written;
    }
    return fsync(fd) == 0;
}

static bool sync_path(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    bool synced = fsync(fd) == 0;
    close(fd);
    return synced;
}

static bool sync_parent(const char *path)
{
    buf_auto copy = {0};
    buf_puts(&copy, path);
    return sync_path(dirname(copy.data));
}

/* Writes a temporary file beside `path`, then gives it that name with `publish`. */
static int write_whole(const char *path, mode_t mode, const void *bytes, size_t length,
                       int (*publish)(const char *, const char *), struct error *err)
{
    buf_auto temporary = {0};
    buf_printf(&temporary, "%s.XXXXXX", path);
    int fd = mkostemp(temporary.data, O_CLOEXEC);
    if (fd < 0)
        return fail_system(err, "Cannot write %s: %s.", path, strerror(errno));

    bool done = fchmod(fd, mode) == 0 && write_and_sync(fd, bytes, length) &&
                publish(temporary.data, path) == 0 && sync_parent(path);
    int cause = errno;
    close(fd);
    unlink(temporary.data);
    if (!done && cause == EEXIST)
        return fail_with(err, ERROR_CONFLICT, "already_exists",
                         "%s exists already. Choose another name, or move it away.", path);
    return done ? 0 : fail_system(err, "Cannot write %s: %s.", path, strerror(cause));
}

int file_create(const char *path, mode_t mode, const void *bytes, size_t length, struct error *err)
{
    return write_whole(path, mode, bytes, length, link, err);
}

int file_replace(const char *path, mode_t mode, const void *bytes, size_t length, struct error *err)
{
    return write_whole(path, mode, bytes, length, rename, err);
}

int file_make_directory(const char *path, mode_t mode, struct error *err)
{
    buf_auto prefix = {0};
    const char *rest = path;
    do {
        size_t length = strspn(rest, "/");
        length += strcspn(rest + length, "/");
        buf_append(&prefix, rest, length);
        rest += length;
        if (mkdir(prefix.data, mode) < 0 && errno != EEXIST)
            return fail_system(err, "Cannot make the directory %s: %s.", path, strerror(errno));
    } while (*rest);

    struct stat status;
    if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
        return fail_system(err, "Cannot make the directory %s: %s.", path, strerror(ENOTDIR));
    return 0;
}

int file_sync(const char *path, struct error *err)
{
    return sync_path(path) ? 0 : fail_system(err, "Cannot write %s: %s.", path, strerror(errno));
}

static bool send_and_sync(int from, int to)
{
    ssize_t sent;
    do
        sent = TEMP_FAILURE_RETRY(sendfile(to, from, NULL, INT32_MAX));
    while (sent > 0);
    return sent == 0 && fsync(to) == 0;
}

int file_copy(const char *path, const char *to_path, struct error *err)
{
    int from = open(path, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return fail_system(err, "Cannot read %s: %s.", path, strerror(errno));
    int to = open(to_path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    int result =
        to >= 0 && send_and_sync(from, to) && sync_parent(to_path)
            ? 0
            : fail_system(err, "Cannot copy %s to %s: %s.", path, to_path, strerror(errno));
    if (to >= 0)
        close(to);
    close(from);
    return result;
}

int file_move(const char *path, const char *to_path, struct error *err)
{
    if (rename(path, to_path) == 0 && sync_parent(to_path) && sync_parent(path))
        return 0;
    return fail_system(err, "Cannot move %s to %s: %s.", path, to_path, strerror(errno));
}
