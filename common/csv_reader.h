/* Reads tables as people save them: in an encoding of text_file.h, with any line ending, commas,
 * semicolons or tabs, a title above the header, blank rows, and headers in any order, case or
 * spacing. A row that does not fit its header is an error that names the line; no row is ever
 * dropped in silence. */
#pragma once

#include "common/typed.h"

#define CSV_COLUMNS_MAX 48
#define CSV_MAX_BYTES ((size_t)1 << 30)

struct csv_column {
    const char *name;  /* "on_demand", which also matches the header "On demand" */
    bool required;     /* the header must have it, and every row must fill it */
    const char *label; /* another heading for it, or NULL */
    bool is_large;     /* it holds figures that people write with commas */
};

struct csv_format {
    const struct csv_column *columns;
    size_t column_count;
    bool other_columns;   /* pass over even a column that looks like one of these misspelt */
    bool blank_cells;     /* rows need not fill the required columns */
    const char *encoding; /* as in struct text_file */
};

/* Valid only during the call that is handed it. */
struct csv_row {
    const struct csv_format *format;
    int64_t line;
    const char *passed_over; /* the headers of the columns that are not read; may be "" */
    bool decimal_comma;      /* for struct notation: the file uses semicolons */
    const char
        *cells[CSV_COLUMNS_MAX]; /* in the format's order, trimmed; NULL if blank or absent */
};

typedef int csv_row_fn(void *context, const struct csv_row *row, struct error *err);

/* Calls `on_row` for each row, until it fails. Its error gains the file's name and the line. The
 * path "-" is standard input. A file with a header and no rows is an error. Memory does not grow
 * with the file. */
int csv_read(const char *path, const struct csv_format *format, csv_row_fn *on_row, void *context,
             struct error *err);
/* The same, for a file whose text has been read already. */
int csv_read_text(const char *path, const char *text, const struct csv_format *format,
                  csv_row_fn *on_row, void *context, struct error *err);

/* Says of each of the format's columns whether the file's header has it. */
int csv_read_header(const char *path, const struct csv_format *format, bool *present,
                    struct error *err);

/* How many of the format's columns the likeliest header of this text has. */
size_t csv_count_headings(const char *text, const struct csv_format *format);

/* Refuses a row with a cell that is not UTF-8. Columns that are not read may hold any bytes. */
int csv_require_text(const struct csv_row *row, struct error *err);

/* Whether the cell is "Total", "Grand total" or the like. */
bool csv_says_total(const char *cell);
#define CSV_ROW_OF_TOTALS                                                                          \
    "this looks like a row of totals, which adds up the others. Remove it, or fill it in."

/* Reads a cell as a whole number from `min` to `max`. A blank cell leaves `*value` as it was. */
int csv_integer(const struct csv_row *row, size_t column, int64_t min, int64_t max, int64_t *value,
                struct error *err);
