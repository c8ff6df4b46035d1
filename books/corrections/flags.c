#include "books/corrections/flags.h"

#include "api/json/get.h"
#include "books/core/ledger.h"
#include "books/core/notices.h"
#include "books/core/subjects.h"
#include "books/corrections/acceptance.h"
#include "books/corrections/net.h"
#include "common/money.h"
#include "common/timestamp.h"

const struct view flag_view = {
    .key = "f.id",
    .key_is_number = true,
    .table = "flags f",
    .searched = {"'f' || f.id", "'j' || a.job", "'a' || f.attempt", "a.tenant", "f.provider",
                 "f.reason"},
    .row = "json_object('id', 'f' || f.id, 'kind', f.kind, 'state', f.state,"
           " 'attempt', 'a' || f.attempt, 'job', 'j' || a.job, 'tenant', a.tenant,"
           " 'provider', f.provider, 'seconds', f.open_s, 'claimed_seconds', f.claimed_s,"
           " 'accepted_seconds', f.accepted_s, 'dismissed_seconds', f.dismissed_s,"
           " 'raised_at', timestamp(f.raised_at), 'decided_at', timestamp(f.decided_at),"
           " 'decided_by', f.decided_by, 'reason', f.reason)",
    .from = "flags f CROSS JOIN attempts a ON a.id = f.attempt",
};

/* Late or forgotten seconds may be work that the job did again, or has yet to, in a later attempt.
 * An attempt that a restore kept may have run on beside the forgotten one, too. */
static bool flag_load(struct tx *tx, int64_t id, struct flag *f)
{
    f->id = id;
    return DB_GET(
        tx,
        "SELECT f.attempt, kind, f.claimed_s, accepted_s, dismissed_s, from_at,"
        " kind = 'late_report' AND (j.ended_at IS NULL OR EXISTS"
        "  (SELECT 1 FROM attempts b WHERE b.job = a.job AND b.id > a.id AND b.claimed_s > 0))"
        " OR EXISTS (SELECT 1 FROM recalled r JOIN jobs k ON k.id = r.known_job"
        "  WHERE r.attempt = a.id AND (k.ended_at IS NULL OR EXISTS"
        "  (SELECT 1 FROM attempts b WHERE b.job = k.id AND b.claimed_s > 0"
        "   AND (b.through > a.started_at"
        "        OR b.id > (SELECT max(entry) FROM restores WHERE entry < a.id)))))"
        " FROM flags f JOIN attempts a ON a.id = f.attempt JOIN jobs j ON j.id = a.job"
        " WHERE f.id = ?1",
        db_int(id), into_int(&f->attempt), into_text(&f->kind), into_int(&f->claimed_s),
        into_int(&f->accepted_s), into_int(&f->dismissed_s), into_int(&f->from_s),
        into_bool(&f->also_elsewhere));
}

static int flag_find(struct tx *tx, const char *id, struct flag *flag, struct attempt *attempt,
                     struct job *job, struct error *err)
{
    if (flag_load(tx, numbered_id_parse('f', id), flag) &&
        attempt_load(tx, flag->attempt, attempt) && job_load(tx, attempt->job, job))
        return 0;
    return not_found(err, "", "flag", id);
}

void flag_set(struct tx *tx, const struct attempt *attempt, const char *kind, int64_t seconds)
{
    int64_t id = tx->size, before_s = 0, open_s = 0;
    if (seconds == NONE)
        return;
    DB_GET(tx, "SELECT id, claimed_s, open_s FROM flags WHERE attempt = ?1 AND kind = ?2",
           db_int(attempt->id), db_text(kind), into_int(&id), into_int(&before_s),
           into_int(&open_s));
    if (seconds == before_s)
        return;

    LEDGER_APPEND(tx, "flag", entry_flag(id), entry_text("kind", kind), entry_attempt(attempt->id),
                  entry_job(attempt->job), entry_int("seconds", seconds));
    /* A claim that falls loses its open seconds first, and its accepted ones last. */
    DB_CHANGE_ONE(tx,
                  "INSERT INTO flags (id, kind, attempt, provider, claimed_s, raised_at)"
                  " VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO UPDATE SET claimed_s = ?5,"
                  " accepted_s = min(accepted_s, ?5),"
                  " dismissed_s = min(dismissed_s, max(0, ?5 - accepted_s))",
                  db_int(id), db_text(kind), db_int(attempt->id), db_text(attempt->provider),
                  db_int(seconds), db_int(tx->now_s));
    if (open_s == 0 && seconds > before_s)
        notice_post(tx, NULL, "flag_raised", numbered_id_text('f', id).s,
                    "%s claims %s of the job %s that was not charged. Accept or dismiss it.",
                    attempt->provider, duration_text(seconds - before_s).s,
                    numbered_id_text('j', attempt->job).s);
}

int flag_add_cost(struct request *req, json_t *row)
{
    struct flag flag = {0};
    struct attempt attempt = {0};
    struct job job = {0};
    struct totals cost;
    const char *id = json_get_text(row, "id");
    if (flag_find(req->tx, id, &flag, &attempt, &job, &req->err) < 0)
        return -1;
    /* Any provider can name any tenant in a forgotten attempt, and must learn nothing by that. */
    if ((req->actor.role == ROLE_PROVIDER && text_equal(flag.kind, "forgotten")) ||
        acceptance_cost(req->tx, &job, &attempt, flag_open_s(&flag), &cost, &(struct error){0}) < 0)
        json_object_update_new(row, net_totals_to_json(NULL));
    else
        json_object_update_new(row, net_totals_to_json(&cost));
    json_object_set_new(row, "also_elsewhere",
                        req->actor.role == ROLE_PROVIDER ? json_null()
                                                         : json_boolean(flag.also_elsewhere));
    return 0;
}

static int require_open(const struct flag *flag, int64_t seconds, struct error *err)
{
    if (flag_open_s(flag) == 0)
        return fail_with(err, ERROR_CONFLICT, "already_decided",
                         "Nothing of this flag is open. To undo an acceptance, refund the job.");
    if (seconds != NONE && seconds > flag_open_s(flag))
        return fail_on(err, ERROR_REFUSED, "beyond_claim", "seconds",
                       "Only %s of this flag is open. Accept no more than that.",
                       duration_text(flag_open_s(flag)).s);
    return 0;
}

static int require_acceptable(const struct flag *flag, const struct attempt *attempt,
                              bool charge_twice, struct error *err)
{
    if (!attempt->meter.closed)
        return fail_with(err, ERROR_CONFLICT, "attempt_open",
                         "The attempt still runs, and its claim may change. Accept it once the "
                         "attempt has closed.");
    if (flag->also_elsewhere && !charge_twice)
        return fail_on(
            err, ERROR_REFUSED, "also_elsewhere", "charge_twice",
            "The work of the job %s was queued again after this attempt, so its tenant may pay "
            "twice for the same work. Dismiss the flag, or set `charge_twice`.",
            numbered_id_text('j', attempt->job).s);
    return 0;
}

static void flag_decide(struct request *req, const struct flag *flag, const char *type,
                        int64_t seconds, const char *reason)
{
    struct tx *tx = req->tx;
    LEDGER_APPEND(tx, type, entry_flag(flag->id), entry_attempt(flag->attempt),
                  entry_int("seconds", seconds));
    DB_CHANGE_ONE(tx,
                  "UPDATE flags SET accepted_s = ?2, dismissed_s = ?3, from_at = ?4,"
                  " decided_at = ?5, decided_by = ?6, reason = ?7 WHERE id = ?1",
                  db_int(flag->id), db_int(flag->accepted_s), db_int(flag->dismissed_s),
                  db_int(flag->from_s), db_int(tx->now_s), db_text(req->actor.user),
                  db_text(reason));
}

static int reply_flag(struct request *req, const struct flag *flag)
{
    json_auto_t *row = view_get(req->tx, &flag_view, db_int(flag->id));
    if (flag_add_cost(req, row) < 0)
        return -1;
    return reply(req, 200, json_incref(row));
}

/* An overrun begins where the charged seconds end, and a late report where the reported ones do. */
static int64_t claim_start_s(const struct flag *flag, const struct meter *meter)
{
    if (flag->accepted_s > 0)
        return flag->from_s;
    return meter->started_at_s +
           (text_equal(flag->kind, "overrun") ? meter->charged_s : meter->run_s);
}

static int post_accept(struct request *req)
{
    struct tx *tx = req->tx;
    struct flag flag = {0};
    struct attempt attempt = {0};
    struct job job = {0};
    const char *reason;
    int64_t seconds = NONE;
    bool charge_twice = false;
    if (READ_BODY(req, field_text("reason", &reason, REASON_MAX_CHARACTERS),
                  optional(field_int("seconds", &seconds, 1, UINT32_MAX)),
                  optional(field_bool("charge_twice", &charge_twice))) < 0 ||
        flag_find(tx, req->params[0], &flag, &attempt, &job, &req->err) < 0 ||
        require_open(&flag, seconds, &req->err) < 0 ||
        require_acceptable(&flag, &attempt, charge_twice, &req->err) < 0)
        return -1;

    struct totals cost;
    seconds = seconds == NONE ? flag_open_s(&flag) : seconds;
    flag.from_s = claim_start_s(&flag, &attempt.meter);
    if (acceptance_charge(tx, &job, &attempt, flag.from_s + flag.accepted_s, seconds, &cost,
                          &req->err) < 0)
        return -1;
    flag.accepted_s += seconds;
    flag_decide(req, &flag, "flag_accepted", seconds, reason);

    struct text id = numbered_id_text('j', job.id);
    notice_post(tx, job.tenant, "flag_accepted", id.s,
                "The job %s is charged %s GPU-hours more, which %s claimed, and %s more is "
                "payable. The reason: %s",
                id.s, notice_hours(tx, cost.gpu_s).s, attempt.provider,
                notice_money(tx, cost.gross - cost.subsidy).s, reason);
    return reply_flag(req, &flag);
}

static int post_dismiss(struct request *req)
{
    struct flag flag = {0};
    const char *reason;
    if (READ_BODY(req, field_text("reason", &reason, REASON_MAX_CHARACTERS)) < 0 ||
        flag_find(req->tx, req->params[0], &flag, &(struct attempt){0}, &(struct job){0},
                  &req->err) < 0 ||
        require_open(&flag, NONE, &req->err) < 0)
        return -1;
    int64_t seconds = flag_open_s(&flag);
    flag.dismissed_s += seconds;
    flag_decide(req, &flag, "flag_dismissed", seconds, reason);
    return reply_flag(req, &flag);
}

const struct route flag_writes[] = {
    {"POST", "/v1/flags/{flag}/accept", ROLE_ADMIN, post_accept},
    {"POST", "/v1/flags/{flag}/dismiss", ROLE_ADMIN, post_dismiss},
    {0},
};
