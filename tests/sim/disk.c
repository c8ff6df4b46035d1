#include "tests/sim/disk.h"

#include <ctype.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

#include "common/buf.h"
#include "common/memory.h"
#include "tests/sim/trial.h"

#define SECTOR_BYTES 512

/* A write, or with no bytes a truncation. */
struct change {
    struct change *prev, *next;
    int64_t offset, length;
    char bytes[];
};

/* Known by its inode, so that it may be renamed. */
struct file {
    struct file *next;
    ino_t inode;
    int fd;
    bool is_database;
    struct buf synced;
    struct change *changes;
};

static struct {
    struct file *files;
    struct buf history;
    enum disk_fault fault;
    int64_t strikes_at; /* a place in the history, or NONE */
    bool has_struck;
} disk;

static sqlite3_vfs *real_vfs, vfs;
static const sqlite3_io_methods *real_methods[2]; /* of a log, and of a database */
static sqlite3_io_methods methods[2];

/* A handle is the real VFS's own, followed by a pointer to its file. */
static struct file **file_of(sqlite3_file *handle)
{
    return (struct file **)((char *)handle + real_vfs->szOsFile);
}

static void resize(struct buf *image, int64_t size)
{
    static const char zeros[4096];
    while ((int64_t)image->length < size)
        buf_append(image, zeros, sizeof zeros);
    image->length = size;
}

static void put(struct buf *image, int64_t offset, const char *bytes, int64_t length)
{
    resize(image, max64(image->length, offset + length));
    memcpy(image->data + offset, bytes, length);
}

static void tear(struct buf *image, const struct change *change)
{
    for (int64_t done = 0, length; done < change->length; done += length) {
        int64_t offset = change->offset + done;
        length = min64(change->length - done, SECTOR_BYTES - offset % SECTOR_BYTES);
        if (random_percent(90))
            put(image, offset, change->bytes + done, length);
    }
}

static void settle_changes(struct file *file, enum disk_loss loss)
{
    while (file->changes) {
        struct change *change = file->changes;
        bool is_lost = loss == DISK_LOSES_ALL || (loss == DISK_LOSES_SOME && random_percent(30));

        if (!is_lost && change->length == 0)
            resize(&file->synced, change->offset);
        else if (loss == DISK_TEARS)
            tear(&file->synced, change);
        else if (!is_lost)
            put(&file->synced, change->offset, change->bytes, change->length);
        file->changes = change->next;
        free(change);
    }
}

static void note_change(struct file *file, int64_t offset, const void *bytes, int64_t length)
{
    struct change *change = xcalloc(1, sizeof *change + length);
    change->offset = offset;
    change->length = length;
    memcpy(change->bytes, bytes, length);
    DL_APPEND(file->changes, change);
}

static bool next_operation_fails(const struct file *file, char letter, bool needs_room)
{
    bool is_due = disk.strikes_at != NONE && (int64_t)disk.history.length >= disk.strikes_at;

    buf_putc(&disk.history, file->is_database ? toupper(letter) : letter);
    if (!is_due || (disk.fault == DISK_FILLS && !needs_room) ||
        (disk.fault == DISK_FAILS_ONCE && disk.has_struck))
        return false;
    disk.has_struck = true;
    return true;
}

static int write_file(sqlite3_file *handle, const void *bytes, int length, sqlite3_int64 offset)
{
    struct file *file = *file_of(handle);
    int64_t room = lseek(file->fd, 0, SEEK_END) - offset;
    int result = SQLITE_OK;

    /* A write that fails may have got some of the way. */
    if (next_operation_fails(file, 'w', length > room)) {
        result = disk.fault == DISK_FILLS ? SQLITE_FULL : SQLITE_IOERR_WRITE;
        length = disk.fault == DISK_STOPS ? 0 : disk.fault == DISK_FILLS ? room : length / 2;
    }
    if (length > 0) {
        note_change(file, offset, bytes, length);
        REQUIRE(pwrite(file->fd, bytes, length, offset) == length, "rig", "The real disk failed.");
    }
    return result;
}

static int truncate_file(sqlite3_file *handle, sqlite3_int64 size)
{
    struct file *file = *file_of(handle);

    if (next_operation_fails(file, 't', false))
        return SQLITE_IOERR_TRUNCATE;
    note_change(file, size, "", 0);
    REQUIRE(ftruncate(file->fd, size) == 0, "rig", "The real disk failed.");
    return SQLITE_OK;
}

static int sync_file(sqlite3_file *handle, int flags)
{
    (void)flags;
    if (next_operation_fails(*file_of(handle), 's', false))
        return SQLITE_IOERR_FSYNC;
    settle_changes(*file_of(handle), DISK_LOSES_NONE);
    return SQLITE_OK;
}

static struct file *find_file(const char *path, bool is_database)
{
    struct stat status;
    struct file *file;

    REQUIRE(stat(path, &status) == 0, "rig", "%s is gone.", path);
    LL_SEARCH_SCALAR(disk.files, file, inode, status.st_ino);
    if (file)
        return file;
    file = xcalloc(1, sizeof *file);
    *file = (struct file){disk.files, status.st_ino, open(path, O_RDWR), is_database};
    resize(&file->synced, status.st_size);
    REQUIRE(read(file->fd, file->synced.data, status.st_size) == status.st_size, "rig",
            "Cannot read %s.", path);
    return disk.files = file;
}

static int open_file(sqlite3_vfs *self, const char *path, sqlite3_file *handle, int flags,
                     int *out_flags)
{
    (void)self;
    int result = real_vfs->xOpen(real_vfs, path, handle, flags, out_flags);
    if (result != SQLITE_OK || !path || (flags & SQLITE_OPEN_READONLY))
        return result;

    bool is_database = flags & SQLITE_OPEN_MAIN_DB;
    sqlite3_io_methods *ours = &methods[is_database];
    if (!real_methods[is_database]) {
        real_methods[is_database] = handle->pMethods;
        *ours = *handle->pMethods;
        ours->xWrite = write_file;
        ours->xTruncate = truncate_file;
        ours->xSync = sync_file;
    }
    assert(real_methods[is_database] == handle->pMethods);
    handle->pMethods = ours;
    *file_of(handle) = find_file(path, is_database);
    return SQLITE_OK;
}

static int delete_file(sqlite3_vfs *self, const char *path, int syncs_folder)
{
    (void)self, (void)syncs_folder;
    return disk_has_stopped() ? SQLITE_IOERR_DELETE : real_vfs->xDelete(real_vfs, path, false);
}

static void install(void)
{
    real_vfs = sqlite3_vfs_find(NULL);
    vfs = *real_vfs;
    vfs.zName = "faulty";
    vfs.szOsFile += sizeof(struct file *);
    vfs.xOpen = open_file;
    vfs.xDelete = delete_file;
    sqlite3_vfs_register(&vfs, true);
}

void disk_reset(void)
{
    if (!real_vfs)
        install();
    while (disk.files) {
        struct file *file = disk.files;
        disk.files = file->next;
        settle_changes(file, DISK_LOSES_ALL);
        buf_free(&file->synced);
        close(file->fd);
        free(file);
    }
    buf_clear(&disk.history);
    disk_mend();
}

void disk_plan(enum disk_fault fault, int64_t operations)
{
    disk.fault = fault;
    disk.strikes_at = disk.history.length + operations;
    disk.has_struck = false;
}

bool disk_has_struck(void)
{
    return disk.has_struck;
}

bool disk_has_stopped(void)
{
    return disk.has_struck && disk.fault == DISK_STOPS;
}

void disk_mend(void)
{
    disk.strikes_at = NONE;
    disk.has_struck = false;
}

const char *disk_history(void)
{
    return buf_text(&disk.history);
}

void disk_lose_power(enum disk_loss loss)
{
    for (struct file *file = disk.files; file; file = file->next) {
        if (!file->changes)
            continue;
        settle_changes(file, loss);
        ssize_t size = file->synced.length;
        REQUIRE(ftruncate(file->fd, size) == 0 &&
                    pwrite(file->fd, file->synced.data, size, 0) == size,
                "rig", "The real disk failed.");
    }
}
