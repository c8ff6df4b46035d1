/* Text files as editors and spreadsheets save them, with any line ending. The encoding is never
 * guessed: it is that of the byte order mark, or else the one that was named, or else UTF-8. */
#pragma once

#include <iconv.h>
#include <stdio.h>

#include "common/buf.h"
#include "common/error.h"

#define TEXT_UTF8 "UTF-8"

/* It starts zeroed but for the first three. */
struct text_file {
    const char *path;
    const char *encoding; /* as iconv names it. NULL if the user has no --encoding to name one */
    bool is_table; /* bad UTF-8 is let by, and its reader must check the cells that it uses */

    FILE *stream;
    iconv_t converter;
    const char *read_as;
    struct buf bytes; /* read, and not yet converted */
    int64_t line_ends;
    bool after_return, has_ended;
};

/* Appends the next megabyte or so as UTF-8, with no byte order mark and no NUL, and sets
 * `has_ended` with the last. */
int text_file_next(struct text_file *file, struct buf *text, struct error *err);
/* Appends all of it. */
int text_file_whole(struct text_file *file, size_t max_bytes, struct buf *text, struct error *err);
/* The same for a file that is in memory, whose path is only for messages. */
int text_file_decode(struct text_file *file, void *bytes, size_t length, struct buf *text,
                     struct error *err);
void text_file_close(struct text_file *file);
#define text_file_auto __attribute__((cleanup(text_file_close))) struct text_file

/* Appends the whole of a file that has no --encoding. */
int text_file_read(const char *path, size_t max_bytes, struct buf *text, struct error *err);

/* Refuses a part of a table that is not UTF-8. `encoding` is the file's. */
int text_require_utf8(const char *text, const char *encoding, struct error *err);

/* The length of the first line, with its ending. */
size_t text_line_length(const char *text);
