#include "api/sheets/sheet.h"

#include <ctype.h>
#include <strings.h>

#include "api/limits.h"
#include "common/csv_reader.h"
#include "common/csv_writer.h"

struct reading {
    const struct sheet_column *columns;
    struct notation notation;
    struct sheet_rows *read;
};

static bool is_word(const char *text, const char *word)
{
    return strcasecmp(text, word) == 0;
}

static int parse_yes_or_no(const char *text, json_t **value, struct error *err)
{
    bool yes = is_word(text, "yes") || is_word(text, "true");
    *value = json_boolean(yes);
    if (yes || is_word(text, "no") || is_word(text, "false"))
        return 0;
    return fail_with(err, ERROR_MALFORMED, "invalid_value", "\"%.80s\" is neither yes nor no.",
                     text);
}

static json_t *parse_list(const char *text)
{
    const char *between = ", ;\r\n";
    json_t *list = json_array();
    while (*(text += strspn(text, between))) {
        size_t length = strcspn(text, between);
        json_array_append_new(list, json_stringn(text, length));
        text += length;
    }
    return list;
}

/* The caller owns `*value`, even after a failure. */
static int parse_cell(const struct sheet_column *column, const char *cell,
                      const struct notation *notation, json_t **value, struct error *err)
{
    buf_auto text = {0};
    cell = column->type == VALUE_TEXT ? csv_unguarded(cell) : cell;
    for (const char *s = cell; *s; s++)
        if (column->is_word && (*s == ' ' || *s == '-'))
            buf_putc(&text, '_');
        else
            buf_putc(&text, column->lower_case ? (char)tolower((unsigned char)*s) : *s);
    bool none = is_word(cell, "none");
    if (column->type == VALUE_FLAG)
        return parse_yes_or_no(cell, value, err);
    if (column->type == VALUE_LIST)
        *value = parse_list(none ? "" : buf_text(&text));
    else if (none && column->clearable)
        *value = json_null();
    else
        return value_parse(column->type, buf_text(&text), notation, value, err);
    return 0;
}

static bool is_figure(const struct sheet_column *column)
{
    return column->type == VALUE_MONEY || column->type == VALUE_INTEGER ||
           column->type == VALUE_PERCENT;
}

/* Figures with no other word than "Total". In a bill they would pass for a line of their own. */
static bool is_row_of_totals(const struct sheet_column *columns, const struct csv_row *row)
{
    bool has_figure = false;
    for (size_t i = 0; i < row->format->column_count; i++) {
        if (!row->cells[i] || csv_says_total(row->cells[i]))
            continue;
        if (!is_figure(&columns[i]))
            return false;
        has_figure = true;
    }
    return has_figure;
}

static int add_row(void *context, const struct csv_row *row, struct error *err)
{
    struct reading *reading = context;
    struct sheet_rows *read = reading->read;
    reading->notation.decimal_comma = row->decimal_comma;
    if (json_array_size(read->rows) == 0)
        buf_puts(&read->passed_over, row->passed_over);
    if (json_array_size(read->rows) == IMPORT_ROWS_MAX)
        return fail_with(err, ERROR_TOO_LARGE, "too_large",
                         "a file may have %d rows, and this is one more. Split it.",
                         IMPORT_ROWS_MAX);

    if (json_array_size(read->rows) > 0 && is_row_of_totals(reading->columns, row))
        return fail_with(err, ERROR_MALFORMED, "malformed_csv", CSV_ROW_OF_TOTALS);

    json_auto_t *object = json_object();
    for (size_t i = 0; i < row->format->column_count; i++) {
        const struct sheet_column *column = &reading->columns[i];
        json_auto_t *value = NULL;
        if (!row->cells[i])
            continue;
        if (parse_cell(column, row->cells[i], &reading->notation, &value, err) < 0)
            return fail_with(err, ERROR_MALFORMED, "invalid_value", "%s: %s", column->name,
                             err->detail);
        json_object_set(object, column->name, value);
    }
    json_array_append(read->rows, object);
    json_array_append_new(read->lines, json_integer(row->line));
    return 0;
}

int sheet_rows_read(struct sheet_rows *read, const struct sheet_file *file,
                    const struct sheet_column *columns, const struct notation *notation,
                    struct error *err)
{
    struct csv_column headers[CSV_COLUMNS_MAX];
    struct csv_format format = {
        .columns = headers, .blank_cells = true, .encoding = file->encoding};
    for (const struct sheet_column *column = columns; column->name; column++)
        headers[format.column_count++] = (struct csv_column){
            column->name, column->required, column->label,
            is_figure(column) && column->type != VALUE_PERCENT && !column->is_small};

    *read = (struct sheet_rows){json_array(), json_array()};
    struct reading reading = {columns, *notation, read};
    reading.notation.in_sheet = true;
    return file->text ? csv_read_text(file->path, file->text, &format, add_row, &reading, err)
                      : csv_read(file->path, &format, add_row, &reading, err);
}

void sheet_rows_release(struct sheet_rows *read)
{
    json_decref(read->rows);
    json_decref(read->lines);
    buf_free(&read->passed_over);
}
