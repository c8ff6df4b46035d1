/* Exports of the charges. One holds what was charged before it began, and is made in pieces that
 * each read a bounded number of rows, however few of them match. Nothing in a closed month's rows
 * can change, so they keep their bytes. */
#pragma once

#include "reports/exports/row.h"
#include "reports/exports/sums.h"

enum export_format {
    EXPORT_CSV,
    EXPORT_JSONL,
    EXPORT_FOCUS
};

struct export_form {
    enum export_format format;
    enum export_grouping by; /* FOCUS has only EXPORT_BY_CHARGE */
    bool for_spreadsheet; /* adds names to each charge and, in CSV, a byte order mark and guards */
};

struct export_stream {
    struct export_form form;
    struct export_scope scope;
    bool has_begun;
    int64_t after; /* the last entry that was looked at */
    struct sums sums;
};

/* Appends the next piece, which may be empty. False if it is the last. A stream starts zeroed but
 * for its form and scope. */
bool export_fill(struct export_stream *stream, struct tx *tx, struct buf *out);

/* The row that shows a charge or, in a summed form, a sum. */
void export_describe(struct tx *tx, const struct export_form *form,
                     const struct export_scope *scope, const struct export_charge *charge,
                     struct export_row *row);
/* A row that is good only for the names of its cells. */
void export_header(struct tx *tx, const struct export_form *form, struct export_row *row);
