/* A row of an export as named, typed cells. Each form lists its columns once, and the header, the
 * CSV, the JSON and the verifier's comparison all follow from that list. */
#pragma once

#include "common/buf.h"

#define EXPORT_COLUMNS_MAX 48

enum export_type {
    EXPORT_WORDS,
    EXPORT_INTEGER,
    EXPORT_MONEY,
    EXPORT_PERCENT,
    EXPORT_TIME,
    EXPORT_PERIOD,
    EXPORT_DECIMAL, /* finer than money */
};

struct export_cell {
    const char *column;
    enum export_type type;
    const char *text; /* NULL for a null; may point into `room`, so a row is never copied */
    int64_t number;
    struct text room;
};

struct export_row {
    size_t count;
    struct export_cell cells[EXPORT_COLUMNS_MAX];
};

/* Each adds a cell. NULL and NONE are nulls, and words are borrowed. */
void row_words(struct export_row *row, const char *column, const char *words);
void row_id(struct export_row *row, const char *column, char prefix, int64_t number);
void row_number(struct export_row *row, const char *column, enum export_type type, int64_t number);
/* `units` of 10^-places, written in full. */
void row_decimal(struct export_row *row, const char *column, __int128 units, int places);

/* `guards_codes` keeps an id such as 00731 from being taken for a number. */
void row_write_csv(const struct export_row *row, bool guards_codes, struct buf *out);
/* One line, with the types that the rest of the API uses. */
void row_write_json(const struct export_row *row, struct buf *out);
