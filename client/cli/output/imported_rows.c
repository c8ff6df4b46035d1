#include "client/cli/output/imported_rows.h"

#include "api/json/get.h"
#include "client/cli/output/show.h"

static enum cell_type cell_type_of(const struct command *command, const char *field)
{
    for (const struct sheet_column *column = command->sheet; column->name; column++) {
        if (!text_equal(column->name, field))
            continue;
        switch (column->type) {
        case VALUE_MONEY:
            return CELL_MONEY;
        case VALUE_PERCENT:
            return CELL_PERCENT;
        case VALUE_TIME:
            return CELL_TIME;
        default:
            break;
        }
    }
    return CELL_TEXT;
}

/* "gpu_hours 5,000 → 8,000; fund mission" */
static json_t *changes_in_words(const struct cli *cli, const json_t *row)
{
    bool added = text_equal(json_get_text(row, "status"), "added");
    const json_t *changes = json_object_get(row, "changes");
    buf_auto words = {0};
    for (size_t i = 0; i < json_array_size(changes); i++) {
        const json_t *change = json_array_get(changes, i);
        const char *field = json_get_text(change, "field");
        enum cell_type type = cell_type_of(cli->command, field);
        if (text_equal(field, "effective_from")) /* it has a column */
            continue;
        buf_printf(&words, "%s%s ", words.length ? "; " : "", field ? field : "");
        if (!added) {
            show_cell(&words, &cli->notation, type, json_object_get(change, "from"));
            buf_puts(&words, " → ");
        }
        show_cell(&words, &cli->notation, type, json_object_get(change, "to"));
    }
    return words.length ? json_string(words.data) : json_null();
}

void imported_rows_show(FILE *stream, const struct cli *cli, const json_t *imported)
{
    json_auto_t *rows = json_deep_copy(imported);
    size_t i;
    json_t *row;
    json_array_foreach (rows, i, row) {
        json_object_set_new(row, "changes", changes_in_words(cli, row));
        if (!json_object_get(row, "effective_from"))
            json_object_set(row, "effective_from", json_object_get(cli->info, "now"));
    }
    const struct column *plain = COLUMNS({"Line", "line", CELL_COUNT}, {"Id", "id"},
                                         {"Result", "status"}, {"Values", "changes"});
    const struct column *dated =
        COLUMNS({"Line", "line", CELL_COUNT}, {"Id", "id"}, {"Result", "status"},
                {"From", "effective_from", CELL_TIME}, {"Values", "changes"});
    show_table_on(stream, &cli->notation, cli->command->sheet == rate_sheet ? dated : plain, rows);
}

void imported_rows_show_differences(const struct cli *cli, const json_t *seen, const json_t *now)
{
    json_auto_t *before = json_array(), *after = json_array();
    size_t i;
    json_t *row;
    json_array_foreach (json_object_get(seen, "rows"), i, row) {
        json_t *fresh = json_array_get(json_object_get(now, "rows"), i);
        if (!json_equal(row, fresh)) {
            json_array_append(before, row);
            json_array_append(after, fresh);
        }
    }
    show_line(stderr, "The pool has changed meanwhile, so nothing was done. These rows were:");
    imported_rows_show(stderr, cli, before);
    show_line(stderr, "They are now:");
    imported_rows_show(stderr, cli, after);
}
