/* A provider's record of an attempt that a restored pool has forgotten. Its ids may since have been
 * given out again, so it is entered as a job and an attempt of its own, ended and uncharged. All
 * its seconds are a flag, for an administrator to decide. */
#include "books/core/last_restore.h"
#include "books/core/ledger.h"
#include "books/core/notices.h"
#include "books/core/subjects.h"
#include "books/corrections/flags.h"
#include "books/jobs/ending.h"
#include "books/jobs/submission.h"
#include "books/providers/providers.h"
#include "books/providers/rates.h"
#include "books/reservations/reservation.h"
#include "common/timestamp.h"
#include "policy/outcome.h"
#include "policy/shape.h"

struct record {
    const char *attempt, *seal, *job, *outcome;
    struct job_spec spec;
    struct report report;
    int64_t run_s;
    int64_t rate;      /* NONE if the record does not give the attempt's terms */
    int64_t known_job; /* NONE if the job was forgotten too */
};

static int read_record(struct request *req, struct record *r)
{
    *r = (struct record){.rate = NONE,
                         .spec = {.user = req->actor.user,
                                  .model_count = 1,

                                  .where = {.provider = req->actor.provider, .features = "[]"}}};
    if (READ_BODY(req, field_id("attempt", &r->attempt), field_name("seal", &r->seal),
                  field_id("job", &r->job), field_id("tenant", &r->spec.where.tenant),
                  field_id("cluster", &r->spec.where.cluster),
                  field_id("model", &r->spec.models[0]),
                  field_int("gpus", &r->spec.gpus, 1, JOB_GPUS_MAX),
                  field_time("started_at", &r->report.started_at_s),
                  field_time("through", &r->report.through_s),
                  optional(field_int("paused_seconds", &r->report.paused_s, 0, UINT32_MAX)),
                  field_choice("outcome", &r->outcome, reported_outcomes),
                  optional(field_name("instance_type", &r->spec.instance_type)),
                  optional(field_money("rate", &r->rate, RATE_MAX)),
                  optional(field_id("quota", &r->spec.quota)),
                  optional(field_id("reservation", &r->spec.reservation))) < 0)
        return -1;
    r->run_s = r->report.through_s - r->report.started_at_s - r->report.paused_s;
    if (r->run_s < 1 || r->run_s > JOB_LIMIT_MAX_S)
        return fail_field(&req->err, "through",
                          "The attempt must have run, and for no longer than a job can.");
    r->spec.time_limit_s = r->run_s;
    r->spec.name = arena_printf(req->tx->arena, "%s, before the restore", r->job);
    return 0;
}

static int require_forgotten(struct tx *tx, const char *provider, const struct record *r,
                             struct restore *restore, struct error *err)
{
    int64_t number = numbered_id_parse('a', r->attempt), skew_s = tx->policy->metering.clock_skew_s;
    if (DB_GET(tx,
               "SELECT 1 FROM attempts WHERE id = ?1 AND seal = ?2 AND provider = ?3"
               " UNION ALL SELECT 1 FROM recalled WHERE provider = ?3 AND seal = ?2",
               db_int(number), db_text(r->seal), db_text(provider)))
        return fail_with(err, ERROR_CONFLICT, "not_forgotten", "The pool knows of this attempt.");
    bool may_be_lost = restore_in_force(tx, restore);
    while (may_be_lost &&
           (number < restore->entry || r->report.started_at_s < restore->at_s - skew_s))
        may_be_lost = restore_step_back(tx, restore);
    if (!may_be_lost)
        return fail_with(err, ERROR_CONFLICT, "not_forgotten",
                         "No recent restore of the pool can have lost this attempt.");
    if (r->report.through_s > tx->now_s + skew_s)
        return fail_on(err, ERROR_REFUSED, "too_late", "through",
                       "Its end is ahead of the pool's clock.");
    return 0;
}

/* A job from before the restore still says whose it is, and what pays for it. */
static void take_known_terms(struct tx *tx, const struct restore *restore, struct record *r)
{
    struct job job;
    int64_t number = numbered_id_parse('j', r->job);
    r->known_job = NONE;
    if (number >= restore->entry || !job_load(tx, number, &job) ||
        !text_equal(job.tenant, r->spec.where.tenant))
        return;
    r->known_job = number;
    r->spec.user = job.user;
    r->spec.quota = job.quota;
    r->spec.reservation = job.reservation;
    DB_GET(tx,
           "SELECT instance_type, min(rate, coalesce(?3, rate)) FROM offers"
           " WHERE job = ?1 AND model = ?2",
           db_int(number), db_text(r->spec.models[0]), db_int(r->rate),
           into_text(&r->spec.instance_type), into_int(&r->rate));
}

/* The one that is named. Without terms, any that the job would have been bound to. */
static bool find_reservation(struct tx *tx, const struct record *r, struct reservation *found)
{
    const struct job_spec *spec = &r->spec;
    const char *id;
    return (spec->reservation || r->rate == NONE) &&
           DB_GET(tx,
                  "SELECT id FROM reservations WHERE provider = ?1 AND cluster = ?2 AND model = ?3"
                  " AND ends_at > starts_at AND ends_at > ?4 AND starts_at <= ?4 AND +tenant = ?5"
                  " AND coalesce(id = ?6, 1) AND gpus >= ?7 AND ?7 % (gpus / instances) = 0"
                  " ORDER BY ends_at, id",
                  db_text(spec->where.provider), db_text(spec->where.cluster),
                  db_text(spec->models[0]), db_int(r->report.started_at_s),
                  db_text(spec->where.tenant), db_text(spec->reservation), db_int(spec->gpus),
                  into_text(&id)) &&
           reservation_load(tx, id, found);
}

/* The rate is never above the provider's price at the attempt's start. The quota is the one that is
 * named, even if it had ended, or else the first to end after that start, which may have been made
 * again since. */
static bool find_terms(struct tx *tx, const struct record *r, struct job_run *run)
{
    const struct job_spec *spec = &r->spec;
    struct offer *offer = run->quote.offers.items;
    struct job *job = &run->job;
    struct reservation booked;
    if (find_reservation(tx, r, &booked)) {
        offer->price =
            reservation_price(&booked, spec->gpus / (booked.price.gpus / booked.price.instances));
        job->reservation = booked.id;
        job->quota = booked.quota;
        job->subsidy_bp = booked.subsidy_bp;
        return true;
    }
    struct tx then = *tx;
    then.now_s = r->report.started_at_s;
    if (rate_price(&then, spec->models[0], spec->gpus, spec->instance_type, &offer->price,
                   &offer->weight, &(struct error){0}) < 0)
        return false;
    offer->price.rate =
        bid_lower(bid_lower(offer->price.rate, r->rate),
                  bid_load(tx, spec->where.provider, offer->price.instance_type).on_demand);
    return DB_GET(
        tx,
        "SELECT id, subsidy_bp FROM quotas WHERE tenant = ?1"
        " AND (ends_at > ?2 OR id = ?3) ORDER BY id IS NOT ?3, starts_at > ?2, ends_at, id",
        db_text(spec->where.tenant), db_int(then.now_s), db_text(spec->quota),
        into_text(&job->quota), into_int(&job->subsidy_bp));
}

/* It holds nothing, and passes no test of admission: accepting the flag is the decision. */
static int enter_job(struct tx *tx, const struct record *r, struct job *job, struct offer *offer,
                     struct error *err)
{
    const struct placement_constraints *where = &r->spec.where;
    json_auto_t *command = json_pack("[s]", "(forgotten)");
    struct job_run run = {r->spec, .quote.offers.count = 1,
                          .job = {.tenant = where->tenant, .user = r->spec.user}, .count = 1};
    run.spec.command = command;
    if (!DB_GET(tx, "SELECT 1 FROM clusters WHERE provider = ?1 AND id = ?2 AND gpus >= ?3",
                db_text(where->provider), db_text(where->cluster), db_int(r->spec.gpus)) ||
        !find_terms(tx, r, &run) ||
        !job_load(
            tx,
            submission_enter_first(tx, &(struct submission){run.spec, .count = 1, .runs = &run}),
            job))
        return fail_with(
            err, ERROR_REFUSED, "not_chargeable",
            "The pool has no cluster, rate, tenant or quota for this attempt. Ask an administrator "
            "to make again what was lost, and then send it again.");
    *offer = run.quote.offers.items[0];
    return 0;
}

static int64_t enter_attempt(struct tx *tx, const struct record *r, const struct job *job,
                             const struct offer *offer)
{
    const struct price *price = &offer->price;
    const struct placement_constraints *where = &r->spec.where;
    int64_t id = LEDGER_APPEND(
        tx, "attempt_recalled", entry_job(job->id), entry_text("provider", where->provider),
        entry_text("cluster", where->cluster), entry_text("instance_type", price->instance_type),
        entry_int("instances", price->instances), entry_money("rate", price->rate),
        entry_time("started_at", r->report.started_at_s), entry_int("seconds", r->run_s));
    DB_RUN(tx,
           "INSERT INTO attempts (id, job, tenant, user, provider, cluster, model, gpus,"
           " instance_type, instances, rate, parts, weight, reservation, time_limit_s, claimed_s,"
           " assigned_at, started_at, through, due_at, closed_at,"
           " seal, state, outcome, answered, nodes) VALUES"
           " (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?15, ?16, ?16, ?17,"
           " ?18, ?18, ?19, 'closed', 'forgotten', 1, '[]')",
           db_int(id), db_int(job->id), db_text(job->tenant), db_text(job->user),
           db_text(where->provider), db_text(where->cluster), db_text(price->model),
           db_int(price->gpus), db_text(price->instance_type), db_int(price->instances),
           db_int(price->rate), db_int(price->parts), db_int(offer->weight),
           db_text(job->reservation), db_int(r->run_s), db_int(r->report.started_at_s),
           db_int(r->report.through_s), db_int(tx->now_s), db_text(r->seal));
    DB_RUN(tx, "INSERT INTO recalled (attempt, provider, seal, known_job) VALUES (?1, ?2, ?3, ?4)",
           db_int(id), db_text(where->provider), db_text(r->seal), db_int(r->known_job));
    return id;
}

static int post_forgotten(struct request *req)
{
    struct tx *tx = req->tx;
    struct record r;
    struct restore restore;
    struct job job;
    struct offer offer;
    struct attempt attempt;
    if (read_record(req, &r) < 0 ||
        require_forgotten(tx, req->actor.provider, &r, &restore, &req->err) < 0)
        return -1;
    take_known_terms(tx, &restore, &r);
    if (enter_job(tx, &r, &job, &offer, &req->err) < 0 ||
        !attempt_load(tx, enter_attempt(tx, &r, &job, &offer), &attempt))
        return -1;

    struct text id = numbered_id_text('j', job.id);
    notice_post(
        tx, job.tenant, "job_recalled", id.s,
        "%s says that it ran the job then called %s for %s from %s (%s), which the pool forgot "
        "when it was restored. That is now %s, and is charged only if an administrator accepts it.",
        attempt.provider, r.job, duration_text(r.run_s).s, notice_time(tx, r.report.started_at_s).s,
        r.outcome, id.s);
    int64_t flag = tx->size;
    flag_set(tx, &attempt, "forgotten", r.run_s);
    job.state = JOB_RUNNING; /* as it was when the pool lost sight of it */
    if (job_end(tx, &job, JOB_LOST, NONE, JOB_NOTICE_NONE, &req->err) < 0)
        return -1;
    return reply(req, 201, json_pack("{ss}", "flag", numbered_id_text('f', flag).s));
}

const struct route recall_writes[] = {
    {"POST", "/v1/usage/forgotten", ROLE_PROVIDER, post_forgotten},
    {0},
};
