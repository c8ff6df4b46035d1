/* What the GPUs did, by day, model and provider. It reads only the daily and monthly totals, so its
 * cost does not grow with the number of jobs. */
#include "common/money.h"
#include "common/timestamp.h"
#include "reports/oversight/parts.h"
#include "reports/oversight/tally.h"

#define TENANTS_SHOWN 10

struct activity {
    struct report_scope scope;

    int64_t first_day, day_count;
    struct tally total, *days, *models, *providers;
};

/* The scope's days, but none before the pool began or after now. */
static void lay_out_days(struct tx *tx, struct activity *a)
{
    int64_t offset_s = tx->policy->utc_offset_s, founded_s = 0;
    DB_GET(tx, "SELECT at FROM ledger WHERE entry = 0", into_int(&founded_s));
    int64_t beyond_s = period_start(a->scope.to + 1, offset_s);
    a->first_day = day_of(max64(period_start(a->scope.from, offset_s), founded_s), offset_s);
    a->day_count = max64(0, day_of(min64(beyond_s - 1, tx->now_s), offset_s) + 1 - a->first_day);
    a->total.from_s = day_start(a->first_day, offset_s);
    a->total.to_s = min64(beyond_s, tx->now_s);

    a->days = ARENA_NEW(tx->arena, struct tally, (size_t)a->day_count + 1);
    for (int64_t i = 0; i < a->day_count; i++) {
        int64_t from_s = a->total.from_s + i * DAY_S;
        a->days[i] = (struct tally){arena_strdup(tx->arena, day_text(a->first_day + i).s), from_s,
                                    min64(from_s + DAY_S, tx->now_s)};
    }
}

static void count_fleet(struct tx *tx, struct activity *a)
{
    db_rows_auto rows = DB_QUERY(
        tx,
        "SELECT day, provider, model, down, parts, late_part_s FROM fleet_days"
        " WHERE day < ?1 AND (?2 IS NULL OR provider = ?2) AND (?3 IS NULL OR model = ?3)",
        db_int(a->first_day + a->day_count), db_text(a->scope.provider), db_text(a->scope.model));
    int64_t day;
    const char *provider, *model;
    struct fleet_change change;
    while (DB_NEXT(&rows, into_int(&day), into_text(&provider), into_text(&model),
                   into_bool(&change.down), into_int(&change.parts),
                   into_int(&change.late_part_s))) {
        change.midnight_s = day_start(day, tx->policy->utc_offset_s);
        tally_add_change(&a->total, &change);
        tally_add_change(tally_find(tx->arena, &a->providers, provider, &a->total), &change);
        tally_add_change(tally_find(tx->arena, &a->models, model, &a->total), &change);
        for (int64_t i = max64(0, day - a->first_day); i < a->day_count; i++)
            tally_add_change(&a->days[i], &change);
    }
}

static void count_work(struct tx *tx, struct activity *a)
{
    int64_t last_day = a->first_day + a->day_count - 1;
    struct text first = day_text(a->first_day), last = day_text(last_day);
    db_rows_auto rows = DB_QUERY(
        tx,
        "SELECT * FROM ("
        " SELECT day, provider, model, busy_gpu_s, placed, queued_s, closed, failed, dropped,"
        "        0, 0, 0, 0 FROM work_days WHERE day BETWEEN ?1 AND ?2"
        " UNION ALL"
        " SELECT unixepoch(day) / 86400, provider, model, 0, 0, 0, 0, 0, 0, sampled_part_s,"
        "        busy_part_s, memory_sampled_s, memory_mib_s"
        "   FROM telemetry_days WHERE day BETWEEN ?3 AND ?4)"
        " WHERE (?5 IS NULL OR provider = ?5) AND (?6 IS NULL OR model = ?6)",
        db_int(a->first_day), db_int(last_day), db_text(first.s), db_text(last.s),
        db_text(a->scope.provider), db_text(a->scope.model));
    int64_t day;
    const char *provider, *model;
    struct work w;
    while (DB_NEXT(&rows, into_int(&day), into_text(&provider), into_text(&model),
                   into_int(&w.busy_gpu_s), into_int(&w.placed), into_int(&w.queued_s),
                   into_int(&w.closed), into_int(&w.failed), into_int(&w.dropped),
                   into_int(&w.sampled_part_s), into_int(&w.computing_part_s),
                   into_int(&w.memory_sampled_s), into_int(&w.memory_mib_s))) {
        tally_add_work(&a->total, &w);
        tally_add_work(tally_find(tx->arena, &a->providers, provider, &a->total), &w);
        tally_add_work(tally_find(tx->arena, &a->models, model, &a->total), &w);
        tally_add_work(&a->days[day - a->first_day], &w);
    }
}

static json_t *days_to_json(const struct activity *a)
{
    json_t *days = json_array();
    for (int64_t i = 0; i < a->day_count; i++)
        json_array_append_new(days, tally_to_json(&a->days[i]));
    return days;
}

static json_t *list_to_json(const struct tally *tally)
{
    json_t *list = json_array();
    for (; tally; tally = tally->next)
        json_array_append_new(list, tally_to_json(tally));
    return list;
}

static json_t *cost_to_json(struct amounts sum)
{
    return json_pack("{sI ss ss ss}", "gpu_seconds", (json_int_t)sum.gpu_s, "gross",
                     money_text(sum.gross).s, "subsidy", money_text(sum.subsidy).s, "payable",
                     money_text(sum.gross - sum.subsidy).s);
}

static json_t *tenant_to_json(struct tx *tx, const struct part *part)
{
    const char *name = "";
    DB_GET(tx, "SELECT name FROM tenants WHERE id = ?1", db_text(part->id), into_text(&name));
    json_t *tenant = json_pack("{ss ss}", "id", part->id, "name", name);
    json_object_update_new(tenant, cost_to_json(part->amounts));
    return tenant;
}

/* The largest and the others add up to the total. */
static json_t *costs_to_json(struct tx *tx, const struct activity *a)
{
    parts_auto parts = a->scope.provider || a->scope.model
                           ? parts_read_within(tx, &a->scope, a->scope.provider, a->scope.model)
                           : parts_read(tx, &a->scope);
    parts_order_by_gross(&parts.organisations);
    json_t *tenants = json_array();
    struct amounts others = {0};
    for (const struct part *part = parts.organisations; part; part = part->hh.next)
        if (json_array_size(tenants) < TENANTS_SHOWN)
            json_array_append_new(tenants, tenant_to_json(tx, part));
        else
            amounts_add(&others, part->amounts);
    return json_pack("{so so so}", "tenants", tenants, "other_tenants", cost_to_json(others),
                     "all_tenants", cost_to_json(parts.total));
}

json_t *activity_report(struct tx *tx, const struct report_scope *scope)
{
    struct activity a = {*scope};
    lay_out_days(tx, &a);
    if (a.day_count > 0) {
        count_fleet(tx, &a);
        count_work(tx, &a);
    }
    json_t *report = json_pack("{ss ss so so so so}", "from", period_text(a.scope.from).s, "to",
                               period_text(a.scope.to).s, "total", tally_to_json(&a.total), "days",
                               days_to_json(&a), "models", list_to_json(a.models), "providers",
                               list_to_json(a.providers));
    json_object_update_new(report, costs_to_json(tx, &a));
    return report;
}
