/* Splits the output of sacct into cells. sacct neither quotes nor escapes, so a delimiter in a
 * job's name or comment makes a row too long, and a line break cuts it in two. Such a row is read
 * if only one way of splitting it makes sense, and is otherwise an error. */
#pragma once

#include "common/csv_reader.h"

#define SACCT_COMMAND                                                                              \
    "sacct --allusers --duplicates --parsable2 --starttime DATE --format "                         \
    "JobID,Account,State,Submit,Eligible,Start,ElapsedRaw,TimelimitRaw,AllocTRES"

/* The columns that are read, which index a row's cells. */
enum sacct_column {
    SACCT_JOB_ID,
    SACCT_JOB_ID_RAW,
    SACCT_CLUSTER,
    SACCT_ACCOUNT,
    SACCT_USER,
    SACCT_STATE,
    SACCT_SUBMIT,
    SACCT_ELIGIBLE,
    SACCT_START,
    SACCT_END,
    SACCT_ELAPSED,
    SACCT_ELAPSED_RAW,
    SACCT_SUSPENDED,
    SACCT_TIMELIMIT,
    SACCT_TIMELIMIT_RAW,
    SACCT_ALLOC_TRES,
    SACCT_ALLOC_GRES,
    SACCT_COLUMN_COUNT,
};

/* Whether one of the first lines names sacct's columns. */
bool sacct_has_header(const char *text);

/* As csv_read_text, for a text that has such a header. Outputs may be joined end to end, each with
 * its own header. */
int sacct_read_table(const char *path, const char *text, csv_row_fn *on_row, void *context,
                     struct error *err);

/* Reads a cell as its column's kind: a time, seconds, GPUs, or an enum slurm_state. A blank cell,
 * like "Unknown", gives NONE. Only an id or a name has no value. */
int sacct_value(const struct csv_row *row, enum sacct_column column, int64_t *value,
                struct error *err);
