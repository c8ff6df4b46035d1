/* A spreadsheet as the rows of a request. The command line and the daemon both read files with
 * this, so a file means the same to either. */
#pragma once

#include "api/json/typed_value.h"
#include "common/buf.h"

/* A list of these ends with a zeroed one. */
struct sheet_column {
    const char *name; /* also the field that it fills */
    enum value_type type;
    bool required;     /* the header must have it */
    bool clearable;    /* the word "none" is null */
    bool lower_case;   /* capitals, which creep into ids, are made small */
    bool is_word;      /* one of the API's, which may be written as it is shown: "On demand" */
    bool is_small;     /* a count that is never in thousands */
    const char *label; /* another heading for it */
};

/* The columns of each import, and of bids. */
extern const struct sheet_column rate_sheet[], bid_sheet[], node_sheet[], tenant_sheet[],
    quota_sheet[];

struct sheet_rows {
    json_t *rows;           /* objects. Blank cells are left out, for the pool to judge */
    json_t *lines;          /* of each row, in the file */
    struct buf passed_over; /* the headers of the columns that were not read */
};

void sheet_rows_release(struct sheet_rows *read);
#define sheet_rows_auto __attribute__((cleanup(sheet_rows_release))) struct sheet_rows

struct sheet_file {
    const char *path, *encoding; /* as in struct text_file */
    const char *text;            /* if it has been read already */
};

/* Reads up to IMPORT_ROWS_MAX rows. */
int sheet_rows_read(struct sheet_rows *read, const struct sheet_file *file,
                    const struct sheet_column *columns, const struct notation *notation,
                    struct error *err);
