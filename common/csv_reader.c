#include "common/csv_reader.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/csv_heading.h"
#include "common/csv_scanner.h"
#include "common/memory.h"

#define TITLE_LINES_MAX 30
#define IGNORED (-1)
#define UNNAMED (-2) /* and so must be empty */
#define DIGITS "0123456789"

#define fail_csv(err, ...) fail_with(err, ERROR_MALFORMED, "malformed_csv", __VA_ARGS__)

/* For each of the header's cells, the format's column, IGNORED or UNNAMED. */
struct header {
    int *columns;
    size_t count;
    bool present[CSV_COLUMNS_MAX]; /* for each of the format's columns */
    size_t row_width;              /* of the first row, if that is more */
    struct buf passed_over;
    int64_t split_line; /* the first that seems to have a figure in two cells, or 0 */
    struct text split_figure;
};

static int column_named(const struct csv_format *format, const char *name)
{
    for (size_t i = 0; i < format->column_count; i++)
        if (csv_heading_names(name, format->columns[i].name) ||
            (format->columns[i].label && csv_heading_names(name, format->columns[i].label)))
            return (int)i;
    return IGNORED;
}

static size_t count_known_names(const struct csv_scanner *scanner, const struct csv_format *format)
{
    size_t known = 0;
    const char *cell = scanner->cells.data;
    for (size_t i = 0; i < scanner->cell_count; i++, cell = csv_next_cell(cell))
        known += column_named(format, cell) != IGNORED;
    return known;
}

/* Moves to the header: of the first lines, with each delimiter, the first to name most columns.
 * Returns how many. */
static size_t find_header(struct csv_scanner *scanner, const struct csv_format *format)
{
    const char *delimiters = ",;\t|";
    struct csv_scanner trial = {0};
    size_t most = 0;
    const char *start = scanner->rest;
    for (int64_t line = 1; line <= TITLE_LINES_MAX && *start;
         line++, start += text_line_length(start)) {
        for (const char *delimiter = delimiters; *delimiter; delimiter++) {
            trial.rest = start;
            trial.delimiter = *delimiter;
            size_t known = csv_scan_record(&trial) ? count_known_names(&trial, format) : 0;
            if (known > most) {
                most = known;
                scanner->rest = start;
                scanner->next_line = line;
                scanner->delimiter = *delimiter;
            }
        }
    }
    buf_free(&trial.cells);
    return most > 0 && csv_scan_record(scanner) ? most : 0;
}

static void list_columns(struct buf *out, const struct csv_format *format)
{
    for (size_t i = 0; i < format->column_count; i++)
        buf_printf(out, "%s%s%s", i ? ", " : "", format->columns[i].name,
                   format->columns[i].required ? "" : " (optional)");
}

/* An optional column with a slip in its name would otherwise be lost without a word. */
static int check_absent(const struct csv_scanner *scanner, const struct csv_format *format,
                        const struct header *header, const struct csv_column *column,
                        struct error *err)
{
    const char *cell = scanner->cells.data;
    for (size_t i = 0; i < header->count; i++, cell = csv_next_cell(cell))
        if (header->columns[i] == IGNORED && !format->other_columns &&
            (csv_heading_resembles(cell, column->name) ||
             (column->label && strcasestr(cell, column->label))))
            return fail_csv(err, "the column \"%.80s\" looks like %s. Call it that, or remove it.",
                            cell, column->name);
    return 0;
}

static int read_header(struct csv_scanner *scanner, const struct csv_format *format,
                       struct header *header, struct error *err)
{
    assert(format->column_count <= CSV_COLUMNS_MAX);
    buf_auto expected = {0};
    list_columns(&expected, format);
    if (!csv_has_line(scanner) || !find_header(scanner, format))
        return scanner->file_failed
                   ? -1
                   : fail_csv(err, "there is no header. Add one with the columns %s.",
                              expected.data);

    bool *present = header->present;
    header->count = scanner->cell_count;
    header->columns = xcalloc(header->count, sizeof(int));
    const char *cell = scanner->cells.data;
    bool is_first =
        true; /* a column of row numbers often has no heading, and nothing slips into it */
    for (size_t i = 0; i < header->count; i++, cell = csv_next_cell(cell)) {
        if (text_require_utf8(cell, format->encoding, err) < 0)
            return -1;
        int column = column_named(format, cell);
        header->columns[i] = *cell || is_first ? column : UNNAMED;
        is_first = is_first && !*cell;
        if (column != IGNORED && present[column])
            return fail_csv(err, "the column \"%.80s\" is there twice. Remove one.", cell);
        if (column != IGNORED)
            present[column] = true;
        else if (*cell)
            buf_printf(&header->passed_over, "%s%s", header->passed_over.length ? ", " : "", cell);
    }
    for (size_t i = 0; i < format->column_count; i++) {
        const struct csv_column *column = &format->columns[i];
        if (!present[i] && column->required)
            return fail_csv(err, "the header lacks %s. The columns are %s.", column->name,
                            expected.data);
        if (!present[i] && check_absent(scanner, format, header, column, err) < 0)
            return -1;
    }
    return 0;
}

static bool is_digits(const char *text, size_t least, size_t most)
{
    size_t length = strspn(text, DIGITS);
    return length >= least && length <= most && !text[length];
}

/* 1,300.00 without quotes is two cells, and the row may still fit. They are taken for one figure
 * only with a further sign: the row is too long, or the second is no figure that anyone would write
 * by itself, or it has decimals and lies in a column that is not read. */
static bool is_split_figure(const struct csv_scanner *scanner, const struct header *header,
                            size_t index, const char *cell)
{
    size_t left = scanner->cell_count - index - 1;
    if (scanner->delimiter != ',' || left == 0 || !is_digits(cell + strcspn(cell, DIGITS), 1, 3))
        return false;
    const char *next = csv_next_cell(cell);
    bool is_lakhs = left > 1 && is_digits(next, 2, 2);
    const char *last = is_lakhs ? csv_next_cell(next) : next;
    if (strspn(last, DIGITS) != 3 || (last[3] && last[3] != '.'))
        return false;
    return scanner->cell_count > header->count || *next == '0' || *last == '0' ||
           (last[3] && header->columns[index + 1] == IGNORED);
}

static int place_cell(const struct csv_scanner *scanner, struct header *header, size_t index,
                      const char *cell, struct csv_row *row, struct error *err)
{
    int column = header->columns[index];
    if (column == UNNAMED)
        return fail_csv(err,
                        "the cell \"%.80s\" has no heading. Put quotes around a value that has a "
                        "'%c' in it, or give the column a heading.",
                        cell, scanner->delimiter);
    if (column == IGNORED)
        return 0;
    row->cells[column] = cell;
    if (row->format->columns[column].is_large && !header->split_line &&
        is_split_figure(scanner, header, index, cell)) {
        header->split_line = row->line;
        snprintf(header->split_figure.s, sizeof header->split_figure.s, "%.12s,%.12s", cell,
                 csv_next_cell(cell));
    }
    return 0;
}

bool csv_says_total(const char *cell)
{
    static const char *const labels[] = {"total", "totals", "grand total", "subtotal", "sum", "कुल"};
    for (size_t i = 0; i < COUNT_OF(labels); i++)
        if (csv_heading_names(cell, labels[i]))
            return true;
    return false;
}

static int fail_blank(const struct csv_scanner *scanner, const char *name, struct error *err)
{
    const char *cell = scanner->cells.data;
    while (!*cell)
        cell++;
    if (csv_says_total(cell))
        return fail_csv(err, CSV_ROW_OF_TOTALS);
    return fail_csv(err, "%s is blank. Fill it in, or remove the row.", name);
}

int csv_require_text(const struct csv_row *row, struct error *err)
{
    for (size_t i = 0; i < row->format->column_count; i++)
        if (row->cells[i] && text_require_utf8(row->cells[i], row->format->encoding, err) < 0)
            return -1;
    return 0;
}

/* Some programs end every row with a delimiter. When only some rows run past the header, even with
 * blanks, a delimiter inside a value has shifted their cells. */
static int fill_row(const struct csv_scanner *scanner, struct header *header, struct csv_row *row,
                    struct error *err)
{
    size_t width = scanner->cell_count > header->count ? scanner->cell_count : header->count;
    header->row_width = header->row_width ? header->row_width : width;
    if (width < header->row_width)
        return fail_csv(err,
                        "the rows above have more cells than the header and this row. Put quotes "
                        "around a value that has a '%c' in it.",
                        scanner->delimiter);
    const char *cell = scanner->cells.data;
    for (size_t i = 0; i < scanner->cell_count; i++, cell = csv_next_cell(cell)) {
        if (i >= (*cell ? header->count : header->row_width))
            return fail_csv(err,
                            "this row has more cells than the header's %zu. Put quotes around a "
                            "value that has a '%c' in it.",
                            header->count, scanner->delimiter);
        if (*cell && place_cell(scanner, header, i, cell, row, err) < 0)
            return -1;
    }
    for (size_t i = 0; i < row->format->column_count; i++)
        if (row->format->columns[i].required && !row->cells[i] && !row->format->blank_cells)
            return fail_blank(scanner, row->format->columns[i].name, err);
    return csv_require_text(row, err);
}

static int read_rows(struct csv_scanner *scanner, const struct csv_format *format,
                     struct header *header, csv_row_fn *on_row, void *context, struct error *err)
{
    size_t row_count = 0;
    while (csv_has_line(scanner)) {
        if (!csv_scan_record(scanner))
            return scanner->file_failed
                       ? -1
                       : fail_csv(err,
                                  "a quote is out of place or never closed. Put quotes around the "
                                  "whole cell, and double those inside it.");
        bool blank = scanner->cells.length == scanner->cell_count;
        if (blank)
            continue;
        struct csv_row row = {format, scanner->line, buf_text(&header->passed_over),
                              .decimal_comma = scanner->delimiter == ';'};
        if (fill_row(scanner, header, &row, err) < 0 || on_row(context, &row, err) < 0)
            return -1;
        row_count++;
    }
    if (scanner->file_failed)
        return -1;
    /* A doubt is told last, since a later row may show the cause for certain. */
    if (header->split_line) {
        scanner->line = header->split_line;
        return fail_csv(err,
                        "%s may be one figure, which its comma has cut in two. Put quotes around "
                        "it. If they are two, add .00 to the first.",
                        header->split_figure.s);
    }
    return row_count ? 0 : fail_csv(err, "there are no rows below the header.");
}

/* Ends a reading that came to `status`. The file's own errors already say where they lie. */
static int finish(const char *path, struct csv_scanner *scanner, struct header *header, int status,
                  struct error *err)
{
    if (status < 0 && !scanner->file_failed)
        error_prefix(err, "%s, line %" PRId64 ": ", path, scanner->line);
    free(header->columns);
    buf_free(&header->passed_over);
    buf_free(&scanner->cells);
    buf_free(&scanner->window);
    return status;
}

static int read_table(const char *path, struct csv_scanner *scanner,
                      const struct csv_format *format, csv_row_fn *on_row, void *context,
                      struct error *err)
{
    struct header header = {0};
    int status = read_header(scanner, format, &header, err);
    if (status == 0)
        status = read_rows(scanner, format, &header, on_row, context, err);
    return finish(path, scanner, &header, status, err);
}

int csv_read(const char *path, const struct csv_format *format, csv_row_fn *on_row, void *context,
             struct error *err)
{
    text_file_auto file = {path, format->encoding, .is_table = true};
    struct csv_scanner scanner = {.rest = "", .file = &file, .err = err, .line = 1};
    return read_table(path, &scanner, format, on_row, context, err);
}

int csv_read_text(const char *path, const char *text, const struct csv_format *format,
                  csv_row_fn *on_row, void *context, struct error *err)
{
    struct csv_scanner scanner = {.rest = text, .line = 1};
    return read_table(path, &scanner, format, on_row, context, err);
}

int csv_read_header(const char *path, const struct csv_format *format, bool *present,
                    struct error *err)
{
    text_file_auto file = {path, format->encoding, .is_table = true};
    struct csv_scanner scanner = {.rest = "", .file = &file, .err = err, .line = 1};
    struct header header = {0};
    int status = read_header(&scanner, format, &header, err);
    memcpy(present, header.present, format->column_count * sizeof *present);
    return finish(path, &scanner, &header, status, err);
}

size_t csv_count_headings(const char *text, const struct csv_format *format)
{
    struct csv_scanner scanner = {.rest = text};
    size_t count = find_header(&scanner, format);
    buf_free(&scanner.cells);
    return count;
}

int csv_integer(const struct csv_row *row, size_t column, int64_t min, int64_t max, int64_t *value,
                struct error *err)
{
    const char *name = row->format->columns[column].name;
    const struct notation notation = {.decimal_comma = row->decimal_comma};
    if (!row->cells[column])
        return 0;
    if (typed_integer(row->cells[column], &notation, value, err) < 0) {
        error_prefix(err, "%s: ", name);
        return -1;
    }
    if (*value < min || *value > max)
        return fail_csv(err, "%s is %" PRId64 ", but must be from %" PRId64 " to %" PRId64 ".",
                        name, *value, min, max);
    return 0;
}
