/* Giving a job more time. It keeps its rates and its percent, and its hold grows to match. */
#include "books/core/ledger.h"
#include "books/core/subjects.h"
#include "books/jobs/attempts.h"
#include "books/jobs/holds.h"
#include "books/people/tenants.h"
#include "books/quotas/quotas.h"
#include "books/reservations/binding.h"
#include "policy/shape.h"

#define fail_extension(err, ...) fail_with(err, ERROR_REFUSED, "not_extendable", __VA_ARGS__)

static int check_attempt(struct request *req, const struct job *job, int64_t more_s,
                         struct attempt *attempt)
{
    struct tx *tx = req->tx;
    if (!attempt_load_open(tx, job->id, attempt) || attempt->meter.stop_by_s != NONE)
        return fail_extension(&req->err,
                              "Only a job that is on a cluster, and not stopping, can be "
                              "given more time. Submit a new one with the time it needs.");
    if (job->time_limit_s + more_s > JOB_LIMIT_MAX_S ||
        !DB_GET(tx, "SELECT 1 FROM clusters WHERE provider = ?1 AND id = ?2 AND extendable",
                db_text(attempt->provider), db_text(attempt->cluster)) ||
        !cluster_allows(tx, attempt->provider, attempt->cluster, &job->where,
                        attempt->meter.time_limit_s + more_s))
        return fail_extension(&req->err,
                              "The job's cluster does not allow that much time. Have the "
                              "job save its work, and submit another.");
    return req->hooks ? req->hooks->require_extendable(req, job->id, more_s) : 0;
}

static int admit_more(struct tx *tx, const struct job *job, int64_t until_s, struct hold *more,
                      bool allow_unsubsidised, struct error *err)
{
    struct quota quota;
    if (!quota_load(tx, job->quota, &quota))
        return not_found(err, "", "quota", job->quota);
    enum admission verdict = quota_admit(&quota, more, allow_unsubsidised, tx->now_s);
    return verdict == ADMISSION_ADMIT ? quota_require_time(tx, &quota, until_s, err)
                                      : fail_admission(verdict, &quota, *more, err);
}

/* Holds what `more_s` adds to the most that the job can cost. */
static int hold_more(struct tx *tx, struct job *job, const struct attempt *attempt, int64_t more_s,
                     bool allow_unsubsidised, struct hold *more, struct error *err)
{
    struct offers offers;
    struct totals before, after;
    offers_load(tx, job->id, &offers);
    if (!offers_most(&offers, job->time_limit_s, &before, err) ||
        !offers_most(&offers, job->time_limit_s + more_s, &after, err))
        return -1;

    /* A job that was already short of subsidy gets no more, or its past would change its price. */
    bool is_short = job->most.subsidy < pricing_subsidy(before.gross, job->subsidy_bp);
    *more = (struct hold){
        after.gpu_s - before.gpu_s,
        is_short ? 0 : pricing_subsidy(after.gross, job->subsidy_bp) - job->most.subsidy};
    if (is_short && !allow_unsubsidised)
        return fail_with(
            err, ERROR_REFUSED, "subsidy_exhausted",
            "This job has all the subsidy that it will get. Set `allow_unsubsidised` to "
            "pay for the extra time yourself.");
    int64_t until_s = attempt_limit_at_s(attempt, more_s, tx->now_s);
    if ((job->reservation ? binding_extend(tx, job, until_s, more, err)
                          : admit_more(tx, job, until_s, more, allow_unsubsidised, err)) < 0)
        return -1;

    DB_CHANGE_ONE(
        tx,
        "UPDATE jobs SET time_limit_s = ?2, max_gpu_s = ?3, max_gross = ?4, max_subsidy = ?5"
        " WHERE id = ?1",
        db_int(job->id), db_int(job->time_limit_s + more_s), db_int(after.gpu_s),
        db_int(after.gross), db_int(job->most.subsidy + more->subsidy));
    return job_hold(tx, job, *more, err);
}

/* The limit is on the whole job, so it also catches time that someone else has added. */
static int require_within(struct tx *tx, int64_t job, const struct price_limit *limit,
                          struct error *err)
{
    struct totals most = {0};
    DB_GET(tx, "SELECT max_gross, max_subsidy FROM jobs WHERE id = ?1", db_int(job),
           into_int(&most.gross), into_int(&most.subsidy));
    return price_limit_require(limit, &most, err);
}

static int post_extend(struct request *req)
{
    struct tx *tx = req->tx;
    struct job job;
    struct attempt attempt;
    struct hold more;
    int64_t more_s;
    bool allow_unsubsidised = false;
    struct price_limit limit = NO_PRICE_LIMIT;
    if (job_find_own(tx, &req->actor, req->params[0], &job, &req->err) < 0 ||
        READ_BODY(req, field_int("seconds", &more_s, 1, JOB_LIMIT_MAX_S),
                  optional(field_bool("allow_unsubsidised", &allow_unsubsidised)),
                  PRICE_LIMIT_FIELDS(&limit)) < 0 ||
        tenant_require_active(tx, job.tenant, &req->err) < 0 ||
        check_attempt(req, &job, more_s, &attempt) < 0 ||
        hold_more(tx, &job, &attempt, more_s, allow_unsubsidised, &more, &req->err) < 0 ||
        require_within(tx, job.id, &limit, &req->err) < 0)
        return -1;

    DB_CHANGE_ONE(tx,
                  "UPDATE attempts SET time_limit_s = time_limit_s + ?2,"
                  " due_at = due_at + iif(state = 'running', ?2, 0) WHERE id = ?1",
                  db_int(attempt.id), db_int(more_s));
    int64_t entry = LEDGER_APPEND(
        tx, "job_extended", entry_job(job.id), entry_text("quota", job.quota),
        entry_int("time_limit_seconds", job.time_limit_s + more_s),
        entry_int("held_gpu_seconds", more.gpu_s), entry_money("held_subsidy", more.subsidy));
    DB_RUN(tx, "INSERT INTO extensions (job, entry) VALUES (?1, ?2)", db_int(job.id),
           db_int(entry));
    attempt_announce(tx, &attempt, entry);
    return reply_view(req, 200, &job_detail_view, db_int(job.id));
}

const struct route extension_writes[] = {
    {"POST", "/v1/jobs/{job}/extend", ROLES_TENANT, post_extend, .has_dry_run = true},
    {0},
};
