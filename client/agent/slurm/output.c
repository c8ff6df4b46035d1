/* Reading what a job's scripts leave in `run`: its output, in numbered pieces, its GPUs and its
 * start. The job can put anything in their place and the agent is root, so it reads only plain
 * files that are the job's own. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/agent/slurm/slurm.h"
#include "common/money.h"

/* As batch.sh has them. */
#define PIECE_BYTES (INT64_C(4) << 20)
#define FIRST_PIECE INT64_C(1000000000)

#define NAMES_READ_MAX 100
#define GPUS_MAX_BYTES 4096

static int64_t count_pieces(DIR *run)
{
    int64_t count = 0, number;
    const struct dirent *entry;
    for (int i = 0; i < NAMES_READ_MAX && (entry = readdir(run)); i++)
        if (integer_parse(entry->d_name, &number) && number >= FIRST_PIECE &&
            number < 2 * FIRST_PIECE)
            count = max64(count, number - FIRST_PIECE + 1);
    return count;
}

/* -1 unless it is safe to read. */
static int open_own(int folder, const char *name, int64_t uid, int64_t *size)
{
    struct stat status;
    int fd = openat(folder, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode) || status.st_uid != uid) {
        close(fd);
        return -1;
    }
    *size = min64(status.st_size, PIECE_BYTES);
    return fd;
}

static int open_piece(DIR *run, int64_t index, int64_t uid, int64_t *size)
{
    return open_own(dirfd(run), integer_text(FIRST_PIECE + index).s, uid, size);
}

static int64_t find_end(DIR *run, int64_t uid)
{
    int64_t last = count_pieces(run) - 1, size;
    int fd = last < 0 ? -1 : open_piece(run, last, uid, &size);
    if (fd < 0)
        return 0;
    close(fd);
    return last * PIECE_BYTES + size;
}

/* Appends from `from` up to `end` or the end of that piece. Returns how many bytes. */
static int64_t read_piece(DIR *run, int64_t uid, int64_t from, int64_t end, struct buf *out)
{
    arena_auto arena = {0};
    int64_t size, within = from % PIECE_BYTES;
    int fd = open_piece(run, from / PIECE_BYTES, uid, &size);
    if (fd < 0)
        return 0;
    size_t wanted = (size_t)min64(end - from, PIECE_BYTES - within);
    char *bytes = ARENA_NEW(&arena, char, wanted);
    int64_t got = max64(0, pread(fd, bytes, wanted, within));
    close(fd);
    buf_append(out, bytes, (size_t)got);
    return got;
}

int folder_read_output(const struct ticket *ticket, int64_t *offset, size_t max_bytes,
                       struct buf *out, struct error *err)
{
    arena_auto arena = {0};
    const char *path = arena_printf(&arena, "%s/run", ticket->folder);
    DIR *run = opendir(path);
    if (!run)
        return errno == ENOENT ? 0 : fail_system(err, "Cannot read %s: %s.", path, strerror(errno));
    int64_t end = find_end(run, ticket->uid);
    *offset = max64(*offset, end - (int64_t)max_bytes);
    for (int64_t got = 1; got > 0 && *offset < end; *offset += got)
        got = read_piece(run, ticket->uid, *offset, end, out);
    closedir(run);
    return 0;
}

/* They are in a folder of their own, so that a job of many nodes does not crowd out its output. */
const char *folder_read_gpus(struct arena *arena, const struct ticket *ticket, const char *node)
{
    char *text = ARENA_NEW(arena, char, GPUS_MAX_BYTES + 1);
    int64_t size;
    int folder = open(arena_printf(arena, "%s/run/gpus", ticket->folder),
                      O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return "";
    int fd = open_own(folder, node, ticket->uid, &size);
    close(folder);
    if (fd < 0)
        return "";
    ssize_t got = read(fd, text, GPUS_MAX_BYTES);
    close(fd);
    return got > 0 ? text : "";
}

int64_t folder_begun_at_s(const struct ticket *ticket)
{
    arena_auto arena = {0};
    struct stat status;
    return lstat(arena_printf(&arena, "%s/run/begun", ticket->folder), &status) == 0
               ? status.st_mtime
               : NONE;
}

bool folder_is_fetching(const struct ticket *ticket)
{
    arena_auto arena = {0};
    return lstat(arena_printf(&arena, "%s/run/fetching", ticket->folder), &(struct stat){0}) == 0;
}
