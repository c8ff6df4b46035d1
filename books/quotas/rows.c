/* A quota's row: reading it, writing its terms and posting to its balances. Each write leaves the
 * fund with exactly the quota's commitment. */
#include "books/core/ledger.h"
#include "books/core/subjects.h"
#include "books/quotas/funds.h"
#include "books/quotas/internal.h"
#include "common/money.h"

const struct view quota_view = {
    .key = "id",
    .table = "quotas",
    .searched = {"id", "tenant", "(SELECT name FROM tenants WHERE id = quotas.tenant)", "fund",
                 "models"},
    .row =
        "json_object('id', id, 'tenant', tenant, 'parent', parent, 'state', CASE WHEN ends_at"
        " <= ?1 THEN 'ended' WHEN starts_at > ?1 THEN 'pending' ELSE 'active' END,"
        " 'end_reason', CASE WHEN lapsed THEN 'lapsed' WHEN ends_at <= ?1 THEN 'end_date' END,"
        " 'starts_at', timestamp(starts_at), 'ends_at', timestamp(ends_at),"
        " 'lapses_at', timestamp(lapses_at), 'limit_gpu_seconds', limit_gpu_s,"
        " 'used_gpu_seconds', used_gpu_s, 'held_gpu_seconds', held_gpu_s,"
        " 'available_gpu_seconds', limit_gpu_s - used_gpu_s - held_gpu_s,"
        " 'lost_gpu_seconds', lost_gpu_s, 'subsidy_percent', json(percent(subsidy_bp)),"
        " 'fund', fund, 'subsidy_cap', money(subsidy_cap), 'subsidy_used', money(subsidy_used),"
        " 'subsidy_held', money(subsidy_held),"
        " 'subsidy_available', money(subsidy_cap - subsidy_used - subsidy_held),"
        " 'left_gpu_seconds', iif(ends_at <= ?1, 0, limit_gpu_s - used_gpu_s - held_gpu_s),"
        " 'subsidy_left', money(iif(ends_at <= ?1, 0, subsidy_cap - subsidy_used - subsidy_held)),"
        " 'subsidy_returned',"
        " money(iif(ends_at <= ?1, subsidy_cap - subsidy_used - subsidy_held, NULL)),"
        " 'gross', money(gross), 'payable', money(gross - subsidy_used),"
        " 'models', json(coalesce(models, '[]')), 'providers', json(coalesce(providers, '[]')),"
        " 'lapse_is_put_off', json(boolean(lapses_at IS NOT NULL AND EXISTS ("
        "SELECT 1 FROM quotas kin CROSS JOIN reservations r"
        "  ON r.tenant = kin.tenant AND r.quota = kin.id WHERE kin.award = quotas.award"
        "  AND r.ends_at > ?1 AND r.ends_at > r.starts_at ))),"
        " 'max_gpus', max_gpus, 'loses_idle', json(boolean(loses_idle)),"
        " 'plan', json(coalesce(plan, '[]')))",
    .from = "quotas",
};

struct allowed allowed_from_json(struct tx *tx, const json_t *ids)
{
    size_t count = json_array_size(ids);
    const char **copies = count ? ARENA_NEW(tx->arena, const char *, count) : NULL;
    for (size_t i = 0; i < count; i++)
        copies[i] = arena_strdup(tx->arena, json_string_value(json_array_get(ids, i)));
    return (struct allowed){copies, count};
}

struct usage_plan plan_from_json(const json_t *percents)
{
    struct usage_plan plan = {.count = json_array_size(percents)};
    assert(plan.count <= PLAN_PARTS_MAX);
    for (size_t i = 0; i < plan.count; i++)
        plan.percents[i] = json_integer_value(json_array_get(percents, i));
    return plan;
}

/* An empty list is NULL in the row, so that loading the usual quota parses nothing. */
static json_t *list_parse(const char *text)
{
    return text ? json_loads(text, 0, NULL) : NULL;
}

json_t *allowed_to_json(struct allowed allowed)
{
    json_t *ids = allowed.count ? json_array() : NULL;
    for (size_t i = 0; i < allowed.count; i++)
        json_array_append_new(ids, json_string(allowed.ids[i]));
    return ids;
}

bool allowed_equal(struct allowed a, struct allowed b)
{
    for (size_t i = 0; a.count == b.count && i < a.count; i++)
        if (!text_equal(a.ids[i], b.ids[i]))
            return false;
    return a.count == b.count;
}

static json_t *plan_to_json(const struct usage_plan *plan)
{
    json_t *percents = plan->count ? json_array() : NULL;
    for (size_t i = 0; i < plan->count; i++)
        json_array_append_new(percents, json_integer(plan->percents[i]));
    return percents;
}

static int64_t none_if_zero(int64_t value)
{
    return value > 0 ? value : NONE;
}

bool quota_load(struct tx *tx, const char *id, struct quota *q)
{
    const char *models_text, *providers_text, *plan_text;
    if (!DB_GET(tx,
                "SELECT id, tenant, parent, award, fund, starts_at, ends_at, ended, lapsed,"
                " limit_gpu_s, subsidy_bp, subsidy_cap, used_gpu_s, held_gpu_s, subsidy_used,"
                " subsidy_held, gross, lost_gpu_s, told_hours_bp, told_subsidy_bp, models,"
                " providers, coalesce(max_gpus, 0), coalesce(lapses_at, 0), loses_idle, plan"
                " FROM quotas WHERE id = ?1",
                db_text(id), into_text(&q->id), into_text(&q->tenant), into_text(&q->parent),
                into_text(&q->award), into_text(&q->fund), into_int(&q->starts_at_s),
                into_int(&q->ends_at_s), into_bool(&q->ended), into_bool(&q->lapsed),
                into_int(&q->limit_gpu_s), into_int(&q->subsidy_bp), into_int(&q->subsidy_cap),
                into_int(&q->gpu_s.used), into_int(&q->gpu_s.held), into_int(&q->subsidy.used),
                into_int(&q->subsidy.held), into_int(&q->gross), into_int(&q->lost_gpu_s),
                into_int(&q->told_hours_bp), into_int(&q->told_subsidy_bp), into_text(&models_text),
                into_text(&providers_text), into_int(&q->max_gpus), into_int(&q->lapses_at_s),
                into_bool(&q->loses_idle), into_text(&plan_text)))
        return false;

    json_auto_t *models = list_parse(models_text), *providers = list_parse(providers_text);
    json_auto_t *plan = list_parse(plan_text);
    q->models = allowed_from_json(tx, models);
    q->providers = allowed_from_json(tx, providers);
    q->plan = plan_from_json(plan);
    return true;
}

static void add_amounts(struct quota *sum, const struct quota *quota)
{
    sum->limit_gpu_s += quota->limit_gpu_s;
    sum->lost_gpu_s += quota->lost_gpu_s;
    sum->gpu_s.used += quota->gpu_s.used;
    sum->gpu_s.held += quota->gpu_s.held;
    sum->subsidy_cap += quota->subsidy_cap;
    sum->subsidy.used += quota->subsidy.used;
    sum->subsidy.held += quota->subsidy.held;
}

struct family family_load(struct tx *tx, const char *award)
{
    int64_t passed = 0;
    DB_GET(tx, "SELECT count(*) FROM quotas WHERE award = ?1 AND parent IS NOT NULL",
           db_text(award), into_int(&passed));
    struct family family = {ARENA_NEW(tx->arena, struct quota, passed + 1), 1};
    quota_load(tx, award, &family.quotas[0]);
    family.sum = family.quotas[0];

    db_rows_auto rows =
        DB_QUERY(tx, "SELECT id FROM quotas WHERE award = ?1 AND parent IS NOT NULL ORDER BY id",
                 db_text(award));
    const char *id;
    while (DB_NEXT(&rows, into_text(&id)) && quota_load(tx, id, &family.quotas[family.count]))
        add_amounts(&family.sum, &family.quotas[family.count++]);
    return family;
}

int quota_recommit(struct tx *tx, const struct quota *before, const struct quota *after,
                   struct error *err)
{
    int64_t more = quota_commitment(after) - quota_commitment(before);
    if (more == 0 && text_equal(before->fund, after->fund))
        return 0;
    return fund_commit(tx, after->fund, more, err);
}

int quota_write(struct tx *tx, const struct quota *before, struct quota *q, struct error *err)
{
    if (quota_recommit(tx, before, q, err) < 0)
        return -1;
    thresholds_rearm(tx, before, q);
    thresholds_announce(tx, q);

    json_auto_t *models = allowed_to_json(q->models), *providers = allowed_to_json(q->providers);
    json_auto_t *plan = plan_to_json(&q->plan);
    int64_t max_gpus = none_if_zero(q->max_gpus), lapses_at_s = none_if_zero(q->lapses_at_s);
    DB_CHANGE_ONE(
        tx,
        "INSERT INTO quotas (id, tenant, parent, award, starts_at, ends_at, ended, lapsed,"
        " limit_gpu_s, lost_gpu_s, subsidy_bp, subsidy_cap, fund, models, providers, max_gpus,"
        " lapses_at, loses_idle, plan, told_hours_bp, told_subsidy_bp) VALUES (?1, ?2, ?3, ?4, ?5,"
        " ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19, ?20, ?21)"
        " ON CONFLICT DO UPDATE SET ends_at = ?6, ended = ?7, lapsed = ?8, limit_gpu_s = ?9,"
        " lost_gpu_s = ?10, subsidy_bp = ?11, subsidy_cap = ?12, fund = ?13, models = ?14,"
        " providers = ?15, max_gpus = ?16, lapses_at = ?17, loses_idle = ?18, plan = ?19,"
        " told_hours_bp = ?20, told_subsidy_bp = ?21",
        db_text(q->id), db_text(q->tenant), db_text(q->parent), db_text(q->award),
        db_int(q->starts_at_s), db_int(q->ends_at_s), db_int(q->ended), db_int(q->lapsed),
        db_int(q->limit_gpu_s), db_int(q->lost_gpu_s), db_int(q->subsidy_bp),
        db_int(q->subsidy_cap), db_text(q->fund), db_json(tx, models), db_json(tx, providers),
        db_int(max_gpus), db_int(lapses_at_s), db_int(q->loses_idle), db_json(tx, plan),
        db_int(q->told_hours_bp), db_int(q->told_subsidy_bp));
    LEDGER_APPEND(tx, "quota", entry_text("quota", q->id), entry_text("tenant", q->tenant),
                  entry_text("parent", q->parent), entry_time("starts_at", q->starts_at_s),
                  entry_time("ends_at", q->ends_at_s),
                  entry_int("limit_gpu_seconds", q->limit_gpu_s),
                  entry_percent("subsidy_percent", q->subsidy_bp),
                  entry_money("subsidy_cap", q->subsidy_cap), entry_text("fund", q->fund),
                  entry_json("models", models), entry_json("providers", providers),
                  entry_int("max_gpus", max_gpus), entry_time("lapses_at", lapses_at_s),
                  entry_bool("loses_idle", q->loses_idle), entry_json("plan", plan));
    return 0;
}

int quota_post_to(struct tx *tx, struct quota *quota, struct posting posting, struct error *err)
{
    const struct quota before = *quota;
    quota->gpu_s.used += posting.gpu_s.used;
    quota->gpu_s.held += posting.gpu_s.held;
    quota->subsidy.used += posting.subsidy.used;
    quota->subsidy.held += posting.subsidy.held;
    quota->gross = money_add(quota->gross, posting.gross);
    thresholds_announce(tx, quota);
    if (quota->lapses_at_s && posting.gpu_s.used > 0) {
        quota_cancel_lapse(tx, quota->award);
        quota->lapses_at_s = 0;
    }
    DB_CHANGE_ONE(tx,
                  "UPDATE quotas SET used_gpu_s = ?2, held_gpu_s = ?3, subsidy_used = ?4,"
                  " subsidy_held = ?5, gross = ?6, told_hours_bp = ?7, told_subsidy_bp = ?8"
                  " WHERE id = ?1",
                  db_text(quota->id), db_int(quota->gpu_s.used), db_int(quota->gpu_s.held),
                  db_int(quota->subsidy.used), db_int(quota->subsidy.held), db_int(quota->gross),
                  db_int(quota->told_hours_bp), db_int(quota->told_subsidy_bp));
    return quota_recommit(tx, &before, quota, err);
}

int quota_post(struct tx *tx, const char *id, struct posting posting, struct error *err)
{
    struct quota quota;
    if (!quota_load(tx, id, &quota))
        return not_found(err, "", "quota", id);
    return quota_post_to(tx, &quota, posting, err);
}
