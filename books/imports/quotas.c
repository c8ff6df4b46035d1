/* Quotas from a sheet. Caps that fall are applied first, so that a sheet can move subsidy between
 * the quotas of a fund that is fully committed. An old sheet never gives again what has
 * since been passed down, lost to idleness or ended by a lapse. */
#include "books/quotas/quotas.h"
#include "api/json/get.h"
#include "books/imports/lookalikes.h"
#include "books/imports/parts.h"
#include "common/money.h"
#include "common/timestamp.h"

static const struct import_column columns[] = {
    {"id", COLUMN_KEY},
    {"tenant", .fixed = true},
    {"gpu_hours"},
    {"starts_at", COLUMN_TIME, .fixed = true},
    {"ends_at", COLUMN_TIME},
    {"subsidy_percent", COLUMN_PERCENT},
    {"subsidy_cap", COLUMN_MONEY},
    {"fund"},
    {"models"},
    {"providers"},
    {"max_gpus", .clearable = true},
    {"lapses_at", COLUMN_TIME, .clearable = true},
    {"loses_idle"},
    {0},
};

/* A sheet tells what was granted, so an award's hours and cap are those of its whole family. */
static json_t *load_quota(struct tx *tx, const json_t *row)
{
    const char *id = json_get_text(row, "id");
    json_t *quota = view_get(tx, &quota_view, db_text(id));
    int64_t granted_gpu_s = 0, cap = 0, used_gpu_s = 0;
    if (!quota)
        return NULL;
    DB_GET(tx,
           "SELECT sum(limit_gpu_s + lost_gpu_s), sum(subsidy_cap), sum(used_gpu_s) FROM quotas"
           " WHERE id = ?1 OR award = ?1",
           db_text(id), into_int(&granted_gpu_s), into_int(&cap), into_int(&used_gpu_s));
    json_object_set_new(quota, "gpu_hours", json_integer(granted_gpu_s / HOUR_S));
    json_object_set_new(quota, "subsidy_cap", json_string(money_text(cap).s));
    /* A quota that is in use or over has no date of lapse, and takes none. */
    if (json_get_text(row, "lapses_at") && (used_gpu_s > 0 || json_get_text(quota, "end_reason")))
        json_object_set(quota, "lapses_at", json_object_get(row, "lapses_at"));
    return quota;
}

static bool has_moved_hours(struct tx *tx, const char *id)
{
    return DB_GET(tx,
                  "SELECT 1 FROM quotas WHERE (id = ?1 OR award = ?1)"
                  " AND (parent IS NOT NULL OR lost_gpu_s > 0)",
                  db_text(id));
}

static int fail_overtaken(struct error *err, const char *column, const char *event)
{
    return fail_on(err, ERROR_CONFLICT, "cannot_change", column,
                   "This quota %s, which a sheet must not undo. Leave the cell blank, and make any "
                   "change with `gpupool quota set`.",
                   event);
}

static int store_quota(struct import *import, json_t *row, json_t *before, json_t *changes)
{
    struct request *req = import->req;
    const char *amount = json_object_get(changes, "gpu_hours") ? "gpu_hours" : "subsidy_cap";
    if (json_object_get(changes, amount) && has_moved_hours(req->tx, json_get_text(row, "id")))
        return fail_overtaken(&req->err, amount, "has had hours passed down or lost to idleness");
    if (json_object_get(changes, "ends_at") &&
        text_equal(json_get_text(before, "end_reason"), "lapsed"))
        return fail_overtaken(&req->err, "ends_at", "has lapsed");
    if (!before && lookalikes_refuse(import, row, "id", load_quota) < 0)
        return -1;
    return import_post_or_patch(import, "/v1/quotas", row, before, changes);
}

static bool lowers_cap(struct tx *tx, const json_t *row)
{
    const char *given = json_get_text(row, "subsidy_cap");
    int64_t cap;
    return given && money_parse(given, &cap) &&
           DB_GET(tx, "SELECT 1 FROM quotas WHERE id = ?1 AND subsidy_cap > ?2",
                  db_text(json_get_text(row, "id")), db_int(cap));
}

static int order_falling_caps_first(struct import *import)
{
    bool *falls = ARENA_NEW(import->req->tx->arena, bool, import->count);
    size_t *next = import->order;
    for (size_t i = 0; i < import->count; i++)
        if ((falls[i] = lowers_cap(import->req->tx, json_array_get(import->rows, i))))
            *next++ = i;
    for (size_t i = 0; i < import->count; i++)
        if (!falls[i])
            *next++ = i;
    return 0;
}

static const struct import_kind kind;

static enum step_outcome take_step(struct request *req, json_t *state)
{
    return import_take_step(req, &kind, state);
}

const struct step_kind quota_import_steps = {"quota_import", take_step, import_give_up};

static const struct import_kind kind = {columns, load_quota, store_quota, &quota_import_steps,
                                        .order = order_falling_caps_first};

static int import_quotas(struct request *req)
{
    return import_run(req, &kind);
}

const struct route quota_import_writes[] = {
    {"POST", "/v1/imports/quotas", ROLE_ADMIN, import_quotas, IMPORT_MAX_BYTES,
     .has_dry_run = true},
    {0},
};
