/* Usage reports. Each gets a status of its own, and one that cannot be true does not fail the rest
 * of its batch. */
#include "api/limits.h"
#include "books/charges/sums.h"
#include "books/core/ledger.h"
#include "books/core/steps.h"
#include "books/core/subjects.h"
#include "books/corrections/acceptance.h"
#include "books/corrections/flags.h"
#include "books/corrections/net.h"
#include "books/jobs/charging.h"
#include "books/providers/providers.h"
#include "policy/outcome.h"

#define REPORTS_MAX_BYTES 1048576
#define STEP_REPORTS 250

struct usage {
    const char *attempt, *seal, *outcome;
    struct report report;
    int64_t exit_code;
};

struct result {
    const char *status, *code;
};

static int usage_read(json_t *json, struct usage *usage, struct error *err)
{
    *usage = (struct usage){.exit_code = NONE};
    struct report *report = &usage->report;
    if (READ_FIELDS(json, err, field_name("attempt", &usage->attempt),
                    optional(field_name("seal", &usage->seal)),
                    field_time("started_at", &report->started_at_s),
                    field_time("through", &report->through_s),
                    optional(field_int("paused_seconds", &report->paused_s, 0, UINT32_MAX)),
                    optional(field_choice("outcome", &usage->outcome, reported_outcomes)),
                    optional(field_int("exit_code", &usage->exit_code, INT32_MIN, UINT32_MAX))) < 0)
        return -1;
    report->final = usage->outcome != NULL;
    return 0;
}

static void store_meter(struct tx *tx, const struct attempt *attempt, const struct report *report)
{
    const struct meter *m = &attempt->meter;
    DB_CHANGE_ONE(tx,
                  "UPDATE attempts SET started_at = ?2, through = ?3, run_s = ?4, claimed_s = ?5,"
                  " charged_s = ?6 WHERE id = ?1",
                  db_int(attempt->id), db_int(m->started_at_s), db_int(m->through_s),
                  db_int(m->run_s), db_int(m->claimed_s), db_int(m->charged_s));

    /* These two are indexed, so they are written only when they change. */
    int64_t due_at_s =
        m->started_at_s + report->paused_s + m->time_limit_s + tx->policy->timers.lost_after_s;
    if (report->final)
        DB_CHANGE_ONE(tx, "UPDATE attempts SET answered = 1 WHERE id = ?1", db_int(attempt->id));
    else if (!m->closed && due_at_s != attempt->due_at_s)
        DB_CHANGE_ONE(tx, "UPDATE attempts SET due_at = ?2 WHERE id = ?1", db_int(attempt->id),
                      db_int(due_at_s));
}

static void mark_started(struct tx *tx, struct attempt *attempt, struct job *job)
{
    DB_CHANGE_ONE(
        tx, "UPDATE attempts SET state = ?2 WHERE id = ?1", db_int(attempt->id),
        db_text(tx_change_state(tx, &attempt_life_cycle, attempt->state, ATTEMPT_RUNNING)));
    DB_CHANGE_ONE(tx,
                  "UPDATE jobs SET state = ?5, started_at = coalesce(started_at, ?2),"
                  " home_provider = ?3, home_cluster = ?4 WHERE id = ?1",
                  db_int(attempt->job), db_int(attempt->meter.started_at_s),
                  db_text(attempt->provider), db_text(attempt->cluster),
                  db_text(tx_change_state(tx, &job_life_cycle, job->state, JOB_RUNNING)));
    attempt->state = ATTEMPT_RUNNING;
    job->state = JOB_RUNNING;
    provider_record_start(tx, attempt->provider,
                          attempt->meter.started_at_s - attempt->meter.assigned_at_s);
    LEDGER_APPEND(tx, "attempt_started", entry_attempt(attempt->id), entry_job(attempt->job),
                  entry_time("started_at", attempt->meter.started_at_s));
}

static int record_reading(struct tx *tx, struct attempt *attempt, const struct usage *usage,
                          const struct reading *reading, struct error *err)
{
    struct job job;
    if (!job_load(tx, attempt->job, &job))
        return not_found(err, "attempt", "attempt", usage->attempt);

    struct meter before = attempt->meter;
    attempt->meter = reading->meter;
    store_meter(tx, attempt, &usage->report);
    bool never_ran = usage->report.final && attempt->meter.run_s == 0;
    if (!before.closed && before.started_at_s == NONE && !never_ran)
        mark_started(tx, attempt, &job);

    /* Only a closed attempt has corrections, and only its first final report can lower it. */
    bool is_corrected = before.closed && !before.answered && usage->report.final &&
                        net_is_corrected(tx, job.id, attempt->id);
    if (!is_corrected && charge_attempt(tx, attempt, before.charged_s, &job, err) < 0)
        return -1;
    flag_set(tx, attempt, "overrun", reading->overrun_s);
    flag_set(tx, attempt, "late_report", reading->late_s);
    if (is_corrected)
        return acceptance_follow_report(tx, &job, attempt, err);
    if (usage->report.final && !before.closed)
        return attempt_close(tx, attempt, &job,
                             outcome_of_report(usage->outcome, attempt->stop_reason),
                             usage->exit_code, err);
    return 0;
}

/* False if it is not the attempt's. */
static bool take_seal(struct tx *tx, const struct attempt *attempt, const char *seal)
{
    if (!text_equal(seal, attempt->seal))
        return false;
    if (!attempt->is_sealed)
        DB_CHANGE_ONE(tx, "UPDATE attempts SET sealed = 1 WHERE id = ?1", db_int(attempt->id));
    return true;
}

static void note_cluster(struct request *req, const char *cluster)
{
    for (const struct named_cluster *named = req->clusters; named; named = named->next)
        if (text_equal(named->id, cluster))
            return;
    struct named_cluster *named = ARENA_NEW(req->tx->arena, struct named_cluster, 1);
    *named = (struct named_cluster){cluster, req->clusters};
    req->clusters = named;
}

static int usage_apply(struct request *req, const struct usage *usage, struct result *result)
{
    struct tx *tx = req->tx;
    struct attempt attempt;
    if (!attempt_load(tx, numbered_id_parse('a', usage->attempt), &attempt) ||
        !text_equal(attempt.provider, req->actor.provider)) {
        *result = (struct result){"rejected", "unknown_attempt"};
        return 0;
    }
    note_cluster(req, attempt.cluster);
    if (usage->seal && !take_seal(tx, &attempt, usage->seal)) {
        *result = (struct result){"rejected", "wrong_seal"};
        return 0;
    }
    struct reading reading =
        meter_read(&attempt.meter, &usage->report, &tx->policy->metering, tx->now_s);
    if (reading.rejection)
        *result = (struct result){"rejected", reading.rejection};
    else if (!reading.is_news)
        *result = (struct result){"duplicate"};
    else if (reading.late_s > 0 || reading.overrun_s > 0)
        *result = (struct result){"flagged", reading.late_s > 0 ? "late_report" : "overrun"};
    else
        *result = (struct result){"accepted"};
    return reading.is_news ? record_reading(tx, &attempt, usage, &reading, &req->err) : 0;
}

/* Leaves null in place of each, so that less is kept for the next step. */
static int apply_some(struct request *req, json_t *reports, json_t *results)
{
    size_t first = json_array_size(results);
    for (size_t i = first; i < json_array_size(reports) && i < first + STEP_REPORTS; i++) {
        struct usage usage;
        struct result result;
        if (usage_read(json_array_get(reports, i), &usage, &req->err) < 0 ||
            usage_apply(req, &usage, &result) < 0)
            return fail_in_item(&req->err, "reports", i);
        json_array_append_new(results,
                              json_pack("{ss ss*}", "status", result.status, "code", result.code));
        json_array_set_new(reports, i, json_null());
    }
    return 0;
}

static enum step_outcome apply_more(struct request *req, json_t *state)
{
    json_t *reports = json_object_get(state, "reports"),
           *results = json_object_get(state, "results");
    sums_gather(req->tx);
    int status = apply_some(req, reports, results);
    sums_store(req->tx);
    if (status < 0)
        return STEP_FAILED;
    if (json_array_size(results) < json_array_size(reports))
        return STEP_MORE;
    reply(req, 200, json_pack("{sO}", "results", results));
    return STEP_DONE;
}

/* A report that is sent again counts once, so nothing need be undone. */
static void give_up(struct request *req, const json_t *state)
{
    error_prefix(&req->err, "Only the first %zu reports were taken. ",
                 json_array_size(json_object_get(state, "results")));
}

const struct step_kind usage_steps = {"usage", apply_more, give_up};

static int post_usage(struct request *req)
{
    json_t *reports;
    if (READ_BODY(req, field_array("reports", &reports, 0, REPORTS_MAX)) < 0)
        return -1;
    for (size_t i = STEP_REPORTS; i < json_array_size(reports); i++)
        if (usage_read(json_array_get(reports, i), &(struct usage){0}, &req->err) < 0)
            return fail_in_item(&req->err, "reports", i);
    return steps_begin(req, &usage_steps, json_pack("{sO s[]}", "reports", reports, "results"));
}

const struct route usage_writes[] = {
    {"POST", "/v1/usage", ROLE_PROVIDER, post_usage, REPORTS_MAX_BYTES},
    {0},
};
