#include "books/corrections/net.h"

#include "common/money.h"

static bool part_next(struct db_rows *rows, struct charge *c)
{
    return DB_NEXT(rows, into_int(&c->source.attempt), into_int(&c->period),
                   into_bool(&c->predates_fund), into_text(&c->tenant), into_text(&c->quota),
                   into_text(&c->provider), into_text(&c->item), into_text(&c->unit),
                   into_int(&c->price), into_text(&c->hardware.cluster),
                   into_text(&c->hardware.model), into_int(&c->hardware.instances),
                   into_int(&c->hardware.gpus), into_int(&c->subsidy_bp), into_int(&c->from_s),
                   into_int(&c->to_s), into_int(&c->quantity), into_int(&c->gpu_s),
                   into_int(&c->gross), into_int(&c->subsidy));
}

struct net net_load(struct tx *tx, const struct scope *scope)
{
    const struct source *source = &scope->source;
    db_rows_auto rows = DB_QUERY(
        tx,
        "SELECT attempt, coalesce(mends, period) AS month, fund IS NULL, tenant, quota, provider,"
        " item, unit, price, cluster, model, instances, gpus, subsidy_bp, min(from_at),"
        " max(to_at), sum(quantity), sum(gpu_s), sum(gross), sum(subsidy)"
        " FROM (SELECT * FROM charges WHERE job = ?1 UNION ALL"
        "  SELECT * FROM charges WHERE source = 'reservation' AND reservation = ?2)"
        " WHERE source = ?5 AND (?3 IS NULL OR attempt = ?3) AND (?4 IS NULL OR month = ?4)"
        " GROUP BY attempt, month, fund ORDER BY attempt, month, fund",
        db_int(source->job), db_text(source->reservation), db_int(source->attempt),
        db_int(scope->period), db_text(source->kind->name));
    struct net net = {0};
    struct charge sum = {.source = *source};
    for (struct part **end = &net.parts; part_next(&rows, &sum); end = &(*end)->next) {
        *end = ARENA_NEW(tx->arena, struct part, 1);
        **end = (struct part){.sum = sum};
        net.quantity += sum.quantity;
        net.totals.gpu_s += sum.gpu_s;
        net.totals.gross += sum.gross;
        net.totals.subsidy += sum.subsidy;
    }
    return net;
}

bool net_is_corrected(struct tx *tx, int64_t job, int64_t attempt)
{
    return DB_GET(tx,
                  "SELECT 1 FROM charges WHERE job = ?1 AND attempt = ?2"
                  " AND kind IN ('accepted', 'refund')",
                  db_int(job), db_int(attempt));
}

json_t *net_totals_to_json(const struct totals *totals)
{
    if (!totals)
        return json_pack("{sn sn sn sn}", "gpu_seconds", "gross", "subsidy", "payable");
    return json_pack("{sI ss ss ss}", "gpu_seconds", (json_int_t)totals->gpu_s, "gross",
                     money_text(totals->gross).s, "subsidy", money_text(totals->subsidy).s,
                     "payable", money_text(totals->gross - totals->subsidy).s);
}
