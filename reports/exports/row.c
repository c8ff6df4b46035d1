#include "reports/exports/row.h"

#include <stdio.h>

#include "api/json/fields.h"
#include "api/json/json_text.h"
#include "common/csv_writer.h"
#include "common/money.h"
#include "common/timestamp.h"

static struct export_cell *add_cell(struct export_row *row, const char *column,
                                    enum export_type type)
{
    assert(row->count < EXPORT_COLUMNS_MAX);
    struct export_cell *cell = &row->cells[row->count++];
    *cell = (struct export_cell){column, type, .number = NONE};
    return cell;
}

static void set_text(struct export_cell *cell, struct text text)
{
    cell->room = text;
    cell->text = cell->room.s;
}

void row_words(struct export_row *row, const char *column, const char *words)
{
    add_cell(row, column, EXPORT_WORDS)->text = words;
}

void row_id(struct export_row *row, const char *column, char prefix, int64_t number)
{
    struct export_cell *cell = add_cell(row, column, EXPORT_WORDS);
    if (number != NONE)
        set_text(cell, numbered_id_text(prefix, number));
}

void row_number(struct export_row *row, const char *column, enum export_type type, int64_t number)
{
    static struct text (*const spell[])(int64_t) = {
        [EXPORT_INTEGER] = integer_text,    [EXPORT_MONEY] = money_text,
        [EXPORT_PERCENT] = hundredths_text, [EXPORT_TIME] = timestamp_text,
        [EXPORT_PERIOD] = period_text,
    };
    assert(type < COUNT_OF(spell) && spell[type]);
    struct export_cell *cell = add_cell(row, column, type);
    cell->number = number;
    if (number != NONE)
        set_text(cell, spell[type](number));
}

void row_decimal(struct export_row *row, const char *column, __int128 units, int places)
{
    int64_t one = 1;
    for (int place = 0; place < places; place++)
        one *= 10;
    __int128 magnitude = units < 0 ? -units : units;
    assert(magnitude / one <= INT64_MAX);
    struct text text;
    snprintf(text.s, sizeof text.s, "%s%" PRId64 ".%0*" PRId64, units < 0 ? "-" : "",
             (int64_t)(magnitude / one), places, (int64_t)(magnitude % one));
    set_text(add_cell(row, column, EXPORT_DECIMAL), text);
}

void row_write_csv(const struct export_row *row, bool guards_codes, struct buf *out)
{
    void (*put_words)(struct buf *, bool, const char *) =
        guards_codes ? csv_put_code : csv_put_text;
    for (size_t i = 0; i < row->count; i++) {
        const struct export_cell *cell = &row->cells[i];
        (cell->type == EXPORT_WORDS ? put_words : csv_put_value)(out, i == 0, cell->text);
    }
    csv_end_row(out);
}

static void write_json_value(const struct export_cell *cell, struct buf *out)
{
    if (!cell->text || cell->type == EXPORT_INTEGER || cell->type == EXPORT_PERCENT)
        buf_puts(out, cell->text ? cell->text : "null");
    else
        json_put_string(out, cell->text);
}

void row_write_json(const struct export_row *row, struct buf *out)
{
    for (size_t i = 0; i < row->count; i++) {
        buf_puts(out, i == 0 ? "{\"" : ",\"");
        buf_puts(out, row->cells[i].column);
        buf_puts(out, "\":");
        write_json_value(&row->cells[i], out);
    }
    buf_puts(out, "}\n");
}
