/* Lays values out as tables, records and sentences. Numbers line up on the right. */
#include "client/cli/output/show.h"

#include "common/timestamp.h"

#define GAP 2

static bool is_numeric(const struct column *column)
{
    return column->type == CELL_COUNT || column->type == CELL_MONEY ||
           column->type == CELL_PERCENT || column->type == CELL_GPU_HOURS ||
           column->type == CELL_DURATION;
}

/* Fills `out` with a row's cell, or with the heading if `row` is NULL, and returns its width.
 * Further lines of a text are indented by `indent`, so that none can pass for a row; with NONE they
 * follow on the same line. */
static size_t render(struct buf *out, const struct notation *notation, const struct column *column,
                     const json_t *row, int64_t indent)
{
    buf_auto raw = {0};
    if (row)
        show_cell(&raw, notation, column->type, json_object_get(row, column->field));
    else
        buf_puts(&raw, column->heading);
    buf_clear(out);
    if (column->type != CELL_TEXT || !strchr(buf_text(&raw), '\n'))
        return show_harmless(out, buf_text(&raw));
    size_t width = 0;
    char *rest = NULL;
    for (const char *line = strtok_r(raw.data, "\r\n", &rest); line;
         line = strtok_r(NULL, "\r\n", &rest)) {
        if (out->length && indent != NONE)
            buf_printf(out, "\n%*s", (int)indent, "");
        else if (out->length)
            width += show_harmless(out, " / ");
        width += show_harmless(out, line);
    }
    return width;
}

static bool is_filled(const struct column *column, const json_t *rows)
{
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!show_is_blank(json_object_get(json_array_get(rows, i), column->field)))
            return true;
    return false;
}

/* A column with nothing in it is left out, to save the width, unless later rows may fill it. */
static void choose_columns(struct table_layout *table, const struct column *columns,
                           const json_t *rows, bool is_last)
{
    for (const struct column *column = columns; column->heading; column++) {
        if (column->detail || column->rows || (is_last && !is_filled(column, rows)))
            continue;
        assert(table->count < TABLE_COLUMNS_MAX);
        table->columns[table->count++] = column;
    }
}

static void widen_for(struct table_layout *table, const struct notation *notation,
                      const json_t *row)
{
    buf_auto cell = {0};
    for (size_t i = 0; i < table->count; i++) {
        size_t width = render(&cell, notation, table->columns[i], row, NONE);
        table->widths[i] = width > table->widths[i] ? width : table->widths[i];
    }
}

static void print_row(const struct notation *notation, const struct table_layout *table,
                      const json_t *row)
{
    FILE *stream = table->stream ? table->stream : stdout;
    buf_auto cell = {0};
    size_t owed = 0; /* spaces wait for the next cell, so that no line ends with any */
    for (size_t i = 0; i < table->count; i++) {
        size_t slack = table->widths[i] - render(&cell, notation, table->columns[i], row, NONE);
        bool right = is_numeric(table->columns[i]);
        fprintf(stream, "%*s%s", (int)(owed + (right ? slack : 0)), "", buf_text(&cell));
        owed = GAP + (right ? 0 : slack);
    }
    fputc('\n', stream);
}

/* Later parts may widen a column, but never repeat the heading, which scripts skip as one line. */
void show_table_part(struct table_layout *table, const struct notation *notation,
                     const struct column *columns, const json_t *rows, bool is_last)
{
    bool is_first = table->count == 0;
    if (is_first)
        choose_columns(table, columns, rows, is_last);
    widen_for(table, notation, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++)
        widen_for(table, notation, json_array_get(rows, i));
    if (is_first)
        print_row(notation, table, NULL);
    for (size_t i = 0; i < json_array_size(rows); i++)
        print_row(notation, table, json_array_get(rows, i));
}

void show_table(const struct notation *notation, const struct column *columns, const json_t *rows)
{
    show_table_on(stdout, notation, columns, rows);
}

void show_table_on(FILE *stream, const struct notation *notation, const struct column *columns,
                   const json_t *rows)
{
    show_table_part(&(struct table_layout){.stream = stream}, notation, columns, rows, true);
}

void show_record(const struct notation *notation, const struct column *columns,
                 const json_t *record)
{
    int width = 0;
    for (const struct column *column = columns; column->heading; column++)
        if (!show_is_blank(json_object_get(record, column->field)))
            width = (int)max64(width, (int64_t)strlen(column->heading));

    buf_auto cell = {0};
    for (const struct column *column = columns; column->heading; column++) {
        const json_t *value = json_object_get(record, column->field);
        if (show_is_blank(value))
            continue;
        if (column->rows) {
            fputs(column == columns ? "" : "\n", stdout);
            json_auto_t *rows = show_order(column->type, value);
            show_table(notation, column->rows, rows);
            continue;
        }
        render(&cell, notation, column, record, width + GAP);
        if (column->type == CELL_TIME)
            buf_printf(&cell, " %s", offset_text(notation->offset_s).s);
        printf("%-*s%s\n", width + GAP, column->heading, buf_text(&cell));
    }
}

static enum cell_type type_of(const struct column *columns, const char *field)
{
    for (const struct column *column = columns; column && column->heading; column++)
        if (text_equal(column->field, field))
            return column->type;
    return CELL_TEXT;
}

void show_sentence(const struct notation *notation, const struct column *columns,
                   const char *sentence, const json_t *record)
{
    show_sentence_on(stdout, notation, columns, sentence, record);
}

void show_sentence_on(FILE *stream, const struct notation *notation, const struct column *columns,
                      const char *sentence, const json_t *record)
{
    buf_auto line = {0};
    arena_auto arena = {0};
    for (const char *rest = sentence; *rest;) {
        size_t length = strcspn(rest, "{}\n");
        const char *piece = arena_copy(&arena, rest, length);
        if (rest[length] == '}')
            show_cell(&line, notation, type_of(columns, piece), json_object_get(record, piece));
        else
            buf_puts(&line, piece);
        if (rest[length] == '\n') {
            show_line(stream, "%s", buf_text(&line));
            buf_clear(&line);
        }
        rest += length + (rest[length] != '\0');
    }
    show_line(stream, "%s", buf_text(&line));
}
