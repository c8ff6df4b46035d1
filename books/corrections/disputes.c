/* A tenant's dispute of one charge, or of all of a job's. It changes no money until it is upheld,
 * and is decided once, with a reason that the tenant sees. */
#include "books/core/ledger.h"
#include "books/core/notices.h"
#include "books/core/subjects.h"
#include "books/corrections/dispute.h"
#include "books/corrections/refunds.h"
#include "books/corrections/sources.h"
#include "books/jobs/charging.h"
#include "common/money.h"

#define entry_dispute(number) ((struct member){MEMBER_NUMBERED, "dispute", number, "d"})

static int find_subject(struct request *req, const char *job_id, struct dispute *d)
{
    struct job job;
    if (job_id) {
        if (job_find_own(req->tx, &req->actor, job_id, &job, &req->err) < 0)
            return -1;
        d->tenant = job.tenant;
        d->scope = (struct scope){source_of_job(&job, NONE), NONE};
        return 0;
    }
    if (!dispute_load_charge(req->tx, d) || !actor_reaches_tenant(req->tx, &req->actor, d->tenant))
        return not_found(&req->err, "charge", "charge", integer_text(d->charge).s);
    return source_rules_named(d->scope.source.kind->name)
        ->require_may_dispute(req, &d->scope.source);
}

static bool is_positive(const struct totals *totals)
{
    return totals->gpu_s > 0 || totals->gross > 0;
}

/* A charge that was upheld once could otherwise be refunded again, from those beside it. */
static int require_disputable(struct tx *tx, const struct dispute *d, const struct net *net,
                              struct error *err)
{
    int64_t other;
    const char *state;
    if (DB_GET(tx,
               "SELECT id, state FROM disputes WHERE job IS ?1 AND charge IS ?2"
               " AND (state = 'open' OR state = 'upheld' AND charge IS NOT NULL)",
               db_int(d->scope.source.job), db_int(d->charge), into_int(&other), into_text(&state)))
        return fail_with(err, ERROR_CONFLICT, "already_disputed",
                         "The dispute %s is about the same, and is %s.",
                         numbered_id_text('d', other).s, state);
    if (!is_positive(&net->totals) || (d->charge != NONE && !is_positive(&d->charged)))
        return fail_with(err, ERROR_REFUSED, "nothing_charged",
                         "Nothing stands charged for that, so there is nothing to dispute.");
    return 0;
}

/* A job's dispute covers each of its charges. Released ledgers have disputes that overlap. */
static int require_no_overlap(struct request *req, const struct dispute *d)
{
    int64_t other;
    if (req->hooks && DB_GET(req->tx,
                             "SELECT id FROM disputes WHERE job = ?1 AND +state = 'open'"
                             " AND (?2 IS NULL OR charge IS NULL)",
                             db_int(d->scope.source.job), db_int(d->charge), into_int(&other)))
        return fail_with(&req->err, ERROR_CONFLICT, "already_disputed",
                         "The dispute %s is open, and is about %s. Wait for its answer.",
                         numbered_id_text('d', other).s,
                         d->charge == NONE ? "one of this job's charges"
                                           : "all of this job's charges");
    return 0;
}

static void tell_providers(struct tx *tx, int64_t dispute, const char *kind, const char *text)
{
    if (tx->rules < 2)
        return;
    db_rows_auto rows =
        DB_QUERY(tx, "SELECT provider FROM disputed_providers WHERE id = ?1 ORDER BY provider",
                 db_int(dispute));
    for (const char *provider; DB_NEXT(&rows, into_text(&provider));)
        notice_provider(tx, provider, kind, numbered_id_text('d', dispute).s, "%s", text);
}

static int post_dispute(struct request *req)
{
    struct tx *tx = req->tx;
    struct dispute d = {.charge = NONE};
    const char *job = NULL, *reason;
    if (READ_BODY(req, optional(field_name("job", &job)),
                  optional(field_int("charge", &d.charge, 0, INT64_MAX)),
                  field_text("reason", &reason, REASON_MAX_CHARACTERS)) < 0)
        return -1;
    if (!job == (d.charge == NONE))
        return fail_field(&req->err, "job", "Name either a `job` or a `charge`.");
    if (find_subject(req, job, &d) < 0)
        return -1;
    struct net net = net_load(tx, &d.scope);
    if (require_disputable(tx, &d, &net, &req->err) < 0 || require_no_overlap(req, &d) < 0)
        return -1;

    d.id = tx->size;
    LEDGER_APPEND(tx, "dispute", entry_dispute(d.id), entry_text("tenant", d.tenant),
                  entry_job(d.scope.source.job),
                  entry_text("reservation", d.scope.source.reservation),
                  entry_int("charge", d.charge));
    DB_CHANGE_ONE(tx,
                  "INSERT INTO disputes (id, tenant, job, reservation, charge, period, opened_at,"
                  " opened_by, reason) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
                  db_int(d.id), db_text(d.tenant), db_int(d.scope.source.job),
                  db_text(d.scope.source.reservation), db_int(d.charge),
                  db_int(net.parts->sum.period), db_int(tx->now_s), db_text(req->actor.user),
                  db_text(reason));
    for (const struct part *part = net.parts; part; part = part->next)
        DB_RUN(tx, "INSERT INTO disputed_providers VALUES (?1, ?2, ?3) ON CONFLICT DO NOTHING",
               db_int(d.id), db_text(part->sum.provider), db_int(tx->rules >= 2));

    const char *text = arena_printf(tx->arena, "%s disputes what it was charged. The reason: %s",
                                    d.tenant, reason);
    notice_post(tx, NULL, "dispute_opened", numbered_id_text('d', d.id).s, "%s", text);
    tell_providers(tx, d.id, "dispute_opened", text);
    return dispute_reply(req, 201, d.id);
}

static int find_open(struct tx *tx, const char *id, struct dispute *d, struct error *err)
{
    if (!dispute_load(tx, numbered_id_parse('d', id), d))
        return not_found(err, "", "dispute", id);
    if (!text_equal(d->state, "open"))
        return fail_with(err, ERROR_CONFLICT, "already_decided", "The dispute %s is %s already.",
                         id, d->state);
    return 0;
}

static int decide(struct request *req, const struct dispute *d, const char *state,
                  const char *answer, const struct totals *refunded)
{
    struct tx *tx = req->tx;
    LEDGER_APPEND(tx, "dispute_decided", entry_dispute(d->id), entry_text("state", state));
    DB_CHANGE_ONE(tx,
                  "UPDATE disputes SET state = ?2, decided_at = ?3, decided_by = ?4, answer = ?5,"
                  " gpu_s = ?6, gross = ?7, subsidy = ?8 WHERE id = ?1",
                  db_int(d->id), db_text(state), db_int(tx->now_s), db_text(req->actor.user),
                  db_text(answer), db_int(refunded->gpu_s), db_int(refunded->gross),
                  db_int(refunded->subsidy));
    return dispute_reply(req, 200, d->id);
}

/* A direct refund may have given the tenant what it asked for. The dispute is then upheld with an
 * amount of nothing, or with the whole if nothing is left. */
static int refund(struct request *req, const struct dispute *d, const struct refund_order *order,
                  struct totals *refunded)
{
    struct totals left = refund_of_whole(req->tx, &d->scope, dispute_most(d), NULL);
    bool is_whole = order->gpu_s == NONE && order->gross == NONE;
    *refunded = (struct totals){0};
    if (order->gross == 0 && is_positive(&left))
        request_warn(req, "This refunds nothing, and %s of what is disputed stays charged.",
                     money_text(left.gross).s);
    if (order->gross == 0 || (is_whole && !is_positive(&left)))
        return 0;
    return refund_apply(req->tx, d->scope, order, dispute_most(d), refunded, &req->err);
}

static int post_uphold(struct request *req)
{
    struct tx *tx = req->tx;
    struct refund_order order;
    struct dispute d;
    struct totals refunded;
    if (refund_order_read(req, &order) < 0 || find_open(tx, req->params[0], &d, &req->err) < 0 ||
        refund(req, &d, &order, &refunded) < 0)
        return -1;
    struct text id = numbered_id_text('d', d.id);
    notice_post(tx, d.tenant, "dispute_upheld", id.s, "The dispute %s is upheld. %s The reason: %s",
                id.s, refund_sentence(tx, &refunded), order.reason);
    tell_providers(
        tx, d.id, "dispute_upheld",
        arena_printf(tx->arena, "The dispute %s is upheld. The reason: %s", id.s, order.reason));
    return decide(req, &d, "upheld", order.reason, &refunded);
}

static int post_reject(struct request *req)
{
    struct dispute d;
    const char *reason;
    if (READ_BODY(req, field_text("reason", &reason, REASON_MAX_CHARACTERS)) < 0 ||
        find_open(req->tx, req->params[0], &d, &req->err) < 0)
        return -1;
    struct text id = numbered_id_text('d', d.id);
    const char *text =
        arena_printf(req->tx->arena, "The dispute %s is rejected. The reason: %s", id.s, reason);
    notice_post(req->tx, d.tenant, "dispute_rejected", id.s, "%s", text);
    tell_providers(req->tx, d.id, "dispute_rejected", text);
    return decide(req, &d, "rejected", reason, &(struct totals){0});
}

const struct route dispute_writes[] = {
    {"POST", "/v1/disputes", ROLES_TENANT, post_dispute},
    {"POST", "/v1/disputes/{dispute}/uphold", ROLE_ADMIN, post_uphold, .has_dry_run = true},
    {"POST", "/v1/disputes/{dispute}/reject", ROLE_ADMIN, post_reject},
    {0},
};
