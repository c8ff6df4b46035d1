#include "books/imports/import.h"

#include "api/json/get.h"
#include "common/money.h"
#include "common/timestamp.h"

#define COLUMNS_MAX 24

struct import import_of(struct request *req, const struct import_kind *kind, json_t *rows)
{
    size_t count = json_array_size(rows), *order = ARENA_NEW(req->tx->arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        order[i] = i;
    return (struct import){req,   kind,          rows,          count,
                           order, json_object(), json_object(), json_array()};
}

void import_release(struct import *import)
{
    json_decref(import->indexes);
    json_decref(import->noted);
    json_decref(import->weights);
    json_decref(import->results);
}

int import_fail_in(struct import *import, size_t index)
{
    return fail_in_item(&import->req->err, "rows", index);
}

static int accept_any(const struct field *field, json_t *value, struct error *err)
{
    (void)field, (void)value, (void)err;
    return 0;
}

static struct field field_of(const struct import_column *column, const char **key, int64_t *number)
{
    switch (column->type) {
    case COLUMN_KEY:
        return field_name(column->name, key);
    case COLUMN_MONEY:
        return optional(field_money(column->name, number, MONEY_MAX));
    case COLUMN_PERCENT:
        return optional(field_percent(column->name, number));
    case COLUMN_TIME:
        return optional(field_time(column->name, number));
    default:
        return optional((struct field){column->name, FIELD_JSON, accept_any});
    }
}

static json_t *spelt_as_in_views(const struct import_column *column, int64_t number)
{
    if (column->type == COLUMN_PERCENT)
        return json_loads(hundredths_text(number).s, JSON_DECODE_ANY, NULL);
    return json_string(column->type == COLUMN_MONEY ? money_text(number).s
                                                    : timestamp_text(number).s);
}

/* Leaves each value with one spelling, so that "5" and "5.00" compare as equal. */
static int read_row(struct import *import, json_t *row)
{
    struct field fields[COLUMNS_MAX + 1] = {0};
    int64_t numbers[COLUMNS_MAX];
    const char *key;
    const struct import_column *columns = import->kind->columns;
    for (size_t i = 0; columns[i].name; i++) {
        assert(i < COLUMNS_MAX);
        numbers[i] = NONE;
        fields[i] = field_of(&columns[i], &key, &numbers[i]);
    }
    if (fields_read(row, fields, &import->req->err) < 0)
        return -1;
    for (size_t i = 0; columns[i].name; i++) {
        if (numbers[i] != NONE)
            json_object_set_new(row, columns[i].name, spelt_as_in_views(&columns[i], numbers[i]));
        else if (!columns[i].clearable && json_is_null(json_object_get(row, columns[i].name)))
            json_object_del(row, columns[i].name);
    }
    return 0;
}

static const char *keys_of(const struct import *import, const json_t *row, const char *between)
{
    buf_auto keys = {0};
    for (const struct import_column *column = import->kind->columns; column->name; column++)
        if (column->type == COLUMN_KEY)
            buf_printf(&keys, "%s%s", keys.length ? between : "", json_get_text(row, column->name));
    return arena_strdup(import->req->tx->arena, buf_text(&keys));
}

/* No key holds a newline, so keys that are joined by one cannot run into each other. */
int64_t import_find(const struct import *import, const json_t *row)
{
    const json_t *index = json_object_get(import->indexes, keys_of(import, row, "\n"));
    return index ? json_integer_value(index) : NONE;
}

static int index_row(struct import *import, const json_t *row, size_t index)
{
    int64_t twin = import_find(import, row);
    if (twin != NONE)
        return fail_field(&import->req->err, import->kind->columns[0].name,
                          "`%s` is also in rows[%" PRId64 "]. Keep one of the two.",
                          keys_of(import, row, "/"), twin);
    json_object_set_new(import->indexes, keys_of(import, row, "\n"),
                        json_integer((json_int_t)index));
    return 0;
}

static int read_rows(struct import *import)
{
    for (size_t i = 0; i < import->count; i++) {
        json_t *row = json_array_get(import->rows, i);
        if (read_row(import, row) < 0 || index_row(import, row, i) < 0)
            return import_fail_in(import, i);
        json_array_append_new(import->results, json_null());
    }
    return 0;
}

static int fail_fixed(const char *column, const json_t *held, struct error *err)
{
    return fail_on(err, ERROR_CONFLICT, "cannot_change", column,
                   "`%s` cannot change, and the pool has %s. Leave it blank, or use a new id.",
                   column,
                   json_is_string(held) ? json_string_value(held) : "another value or none");
}

/* Fills `changes` for the operation, and `told` for the reply. */
static int compare(struct import *import, const json_t *row, const json_t *before, json_t *changes,
                   json_t *told)
{
    for (const struct import_column *column = import->kind->columns; column->name; column++) {
        json_t *from = json_object_get(before, column->name);
        json_t *to = json_object_get(row, column->name);
        from = from ? from : json_null();
        if (column->type == COLUMN_KEY || !to || json_equal(from, to))
            continue;
        if (before && column->fixed)
            return fail_fixed(column->name, from, &import->req->err);
        json_object_set(changes, column->name, to);
        json_array_append_new(
            told, json_pack("{ss sO sO}", "field", column->name, "from", from, "to", to));
    }
    return 0;
}

static int apply_row(struct import *import, size_t index)
{
    json_t *row = json_array_get(import->rows, index);
    json_auto_t *before = import->kind->load(import->req->tx, row);
    json_auto_t *changes = json_object(), *told = json_array();
    if (compare(import, row, before, changes, told) < 0)
        return import_fail_in(import, index);

    bool unchanged = before && json_object_size(changes) == 0;
    if (!unchanged && import->kind->store(import, row, before, changes) < 0)
        return import_fail_in(import, index);
    const char *status = unchanged ? "unchanged" : before ? "changed" : "added";
    json_array_set_new(import->results, index,
                       json_pack("{ss ss sO so*}", "id", keys_of(import, row, "/"), "status",
                                 status, "changes", told, "warnings", import->req->warnings));
    import->req->warnings = NULL;
    return 0;
}

int import_order(struct import *import)
{
    return import->kind->order && !import->is_part ? import->kind->order(import) : 0;
}

int import_apply(struct import *import)
{
    const struct import_kind *kind = import->kind;
    if (read_rows(import) < 0 || (kind->check && kind->check(import) < 0) ||
        import_order(import) < 0)
        return -1;
    for (size_t i = 0; i < import->count; i++)
        if (apply_row(import, import->order[i]) < 0)
            return -1;
    return kind->finish ? kind->finish(import) : 0;
}

void import_count(const struct import *import, json_t *counts)
{
    for (size_t i = 0; i < import->count; i++) {
        const char *status = json_get_text(json_array_get(import->results, i), "status");
        json_object_set_new(counts, status, json_integer(json_get_integer(counts, status) + 1));
    }
}

int import_post_or_patch(struct import *import, const char *path, json_t *row, json_t *before,
                         json_t *changes)
{
    struct request *req = import->req;
    if (!before)
        return request_forward(req, "POST", path, row);
    return request_forward(req, "PATCH",
                           arena_printf(req->tx->arena, "%s/%s", path, json_get_text(row, "id")),
                           changes);
}
