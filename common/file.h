/* Whole files, read within a bound and written so that a crash leaves the old or the new. */
#pragma once

#include <sys/types.h>

#include "common/buf.h"
#include "common/error.h"

/* Appends the file to `out`. The path "-" is standard input. */
int file_read(const char *path, size_t max_bytes, struct buf *out, struct error *err);

/* Both return once the file is on disk. file_create fails if `path` exists. */
int file_create(const char *path, mode_t mode, const void *bytes, size_t length, struct error *err);
int file_replace(const char *path, mode_t mode, const void *bytes, size_t length,
                 struct error *err);

/* Makes the directory and any missing parents. */
int file_make_directory(const char *path, mode_t mode, struct error *err);

/* Each of these returns once its work is on disk. */
int file_sync(const char *path, struct error *err);
/* To a new file that only its owner may read. A failure may leave part of it. */
int file_copy(const char *path, const char *to_path, struct error *err);
/* Renames a file or a directory. */
int file_move(const char *path, const char *to_path, struct error *err);
