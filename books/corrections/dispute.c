#include "books/corrections/dispute.h"

#include "api/json/get.h"
#include "books/core/subjects.h"
#include "books/corrections/refunds.h"
#include "books/corrections/sources.h"
#include "books/jobs/charging.h"
#include "common/money.h"

// clang-format off
#define SEARCHED(reason) "'d' || id", "'j' || job", "reservation", "tenant", reason
#define SHARED_FIELDS(reason, answer) \
    "'id', 'd' || id, 'state', state, 'tenant', tenant, 'job', 'j' || job," \
    " 'reservation', reservation, 'charge', charge, 'period', period(period)," \
    " 'opened_at', timestamp(opened_at), 'reason', " reason "," \
    " 'decided_at', timestamp(decided_at), 'decided_by', decided_by, 'answer', " answer
#define IF_READABLE(words) \
    "iif((SELECT max(may_read) FROM disputed_providers dp WHERE dp.id = disputes.id), " \
    words ", NULL)"
// clang-format on

const struct view dispute_view = {
    .key = "id",
    .key_is_number = true,
    .table = "disputes",
    .searched = {SEARCHED("reason")},
    .row = "json_object(" SHARED_FIELDS(
        "reason",
        "answer") ", 'opened_by', opened_by,"
                  " 'providers', json((SELECT json_group_array(provider) FROM disputed_providers dp"
                  "  WHERE dp.id = disputes.id)),"
                  " 'refunded_gpu_seconds', gpu_s, 'refunded_gross', money(gross),"
                  " 'refunded_subsidy', money(subsidy), 'refunded_payable', money(gross - "
                  "subsidy))",
    .from = "disputes",
};

/* A refund's sum is left out if it may have another's share in it. */
const struct view provider_dispute_view = {
    .key = "id",
    .key_is_number = true,
    .table = "disputed_providers",
    .searched = {SEARCHED((IF_READABLE("reason")))},
    .row = "json_object(" SHARED_FIELDS(
        IF_READABLE("reason"),
        IF_READABLE(
            "answer")) ", 'opened_by', NULL,"
                       " 'refunded_gpu_seconds', gpu_s * own, 'refunded_gross', money(gross * own),"
                       " 'refunded_subsidy', money(subsidy * own),"
                       " 'refunded_payable', money((gross - subsidy) * own))",
    .from = "(SELECT *, iif(charge IS NOT NULL OR (SELECT min(provider) = max(provider)"
            "  FROM attempts WHERE job = d.job), 1, NULL) AS own FROM disputes d) disputes",
};

bool dispute_load_charge(struct tx *tx, struct dispute *d)
{
    struct source *source = &d->scope.source;
    const char *source_name;
    if (!DB_GET(tx,
                "SELECT tenant, source, job, attempt, reservation, coalesce(mends, period), gpu_s,"
                " gross FROM charges WHERE entry = ?1",
                db_int(d->charge), into_text(&d->tenant), into_text(&source_name),
                into_int(&source->job), into_int(&source->attempt), into_text(&source->reservation),
                into_int(&d->scope.period), into_int(&d->charged.gpu_s),
                into_int(&d->charged.gross)))
        return false;
    source->kind = source_rules_named(source_name)->kind;
    return true;
}

bool dispute_load(struct tx *tx, int64_t id, struct dispute *d)
{
    *d = (struct dispute){id, .scope = {{&attempt_source, .attempt = NONE}, NONE}};
    return DB_GET(tx, "SELECT state, tenant, job, reservation, charge FROM disputes WHERE id = ?1",
                  db_int(id), into_text(&d->state), into_text(&d->tenant),
                  into_int(&d->scope.source.job), into_text(&d->scope.source.reservation),
                  into_int(&d->charge)) &&
           (d->charge == NONE || dispute_load_charge(tx, d));
}

int dispute_complete_row(struct request *req, json_t *row)
{
    struct dispute d;
    const char *id = json_get_text(row, "id"), *provider = req->actor.provider;
    if (!dispute_load(req->tx, numbered_id_parse('d', id), &d))
        return not_found(&req->err, "", "dispute", id);
    bool is_open = text_equal(d.state, "open");
    struct totals whole = {0};
    if (is_open)
        whole = refund_of_whole(req->tx, &d.scope, dispute_most(&d), provider);
    json_object_update_new(row, net_totals_to_json(is_open ? &whole : NULL));
    if (provider)
        json_object_set_new(row, "providers", json_pack("[s]", provider));
    return 0;
}

int dispute_reply(struct request *req, int status, int64_t id)
{
    json_auto_t *row = view_get(req->tx, &dispute_view, db_int(id));
    if (dispute_complete_row(req, row) < 0)
        return -1;
    return reply(req, status, json_incref(row));
}
