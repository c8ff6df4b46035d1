/* Rates from a sheet. A row is compared with the rate in force on its date. If it differs, it is
 * added as a new rate, which takes the row's blanks from the old one. */
#include "books/providers/rates.h"
#include "api/json/get.h"
#include "books/imports/parts.h"
#include "common/timestamp.h"

static const struct import_column columns[] = {
    {"instance_type", COLUMN_KEY},
    {"model"},
    {"gpus"},
    {"fraction"},
    {"on_demand", COLUMN_MONEY},
    {"reserved_1m", COLUMN_MONEY, .clearable = true},
    {"reserved_6m", COLUMN_MONEY, .clearable = true},
    {"reserved_12m", COLUMN_MONEY, .clearable = true},
    {"effective_from", COLUMN_TIME},
    {0},
};

static int64_t date_of(const struct tx *tx, const json_t *row)
{
    const char *given = json_get_text(row, "effective_from");
    int64_t date_s;
    return given && timestamp_parse(given, &date_s) ? date_s : tx->now_s;
}

static json_t *load_rate(struct tx *tx, const json_t *row)
{
    int64_t entry = NONE;
    DB_GET(tx, "SELECT " RATE_IN_FORCE("?1", "?2"), db_text(json_get_text(row, "instance_type")),
           db_int(date_of(tx, row)), into_int(&entry));
    json_t *rate = view_get(tx, &rate_view, db_int(entry));
    if (!rate)
        return NULL;
    /* The date chooses the rate to compare with, and is no change in itself. */
    json_object_set_new(rate, "effective_from", json_string(timestamp_text(date_of(tx, row)).s));
    if (!json_get_text(rate, "fraction"))
        json_object_set_new(rate, "fraction", json_string("1/1"));
    return rate;
}

static int store_rate(struct import *import, json_t *row, json_t *before, json_t *changes)
{
    struct request *req = import->req;
    json_auto_t *rate = json_copy(before ? before : row);
    json_object_update(rate, changes);
    json_object_del(rate, "effective_from");
    json_object_del(rate, "state");
    return rate_add(req, rate, date_of(req->tx, row));
}

static const struct import_kind kind;

static enum step_outcome take_step(struct request *req, json_t *state)
{
    return import_take_step(req, &kind, state);
}

const struct step_kind rate_import_steps = {"rate_import", take_step, import_give_up};

static const struct import_kind kind = {columns, load_rate, store_rate, &rate_import_steps};

static int import_rates(struct request *req)
{
    return import_run(req, &kind);
}

const struct route rate_import_writes[] = {
    {"POST", "/v1/imports/rates", ROLE_ADMIN, import_rates, IMPORT_MAX_BYTES, .has_dry_run = true},
    {0},
};
