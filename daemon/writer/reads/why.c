/* What a job is waiting for: the scheduler if it is queued, else its provider, or nothing. */
#include "daemon/writer/reads/why.h"

#include "books/providers/rates.h"
#include "common/timestamp.h"
#include "daemon/reads/query.h"
#include "daemon/writer/context.h"
#include "daemon/writer/reads/wording.h"
#include "daemon/writer/reads/writer_reads.h"
#include "daemon/writer/scheduling_rows.h"

/* The scheduler knows no instance types, so it may suggest a size that cannot be ordered. Fewer
 * GPUs are rounded down to one that can, and the rest are dropped. */
static void keep_orderable(struct tx *tx, struct explanation *explanation)
{
    size_t kept = 0;

    for (size_t i = 0; i < explanation->remedy_count; i++) {
        struct remedy remedy = explanation->remedies[i];
        int64_t gpus = remedy.amount;

        if (remedy.kind == REMEDY_FEWER_GPUS || remedy.kind == REMEDY_OTHER_MODEL)
            DB_GET(tx,
                   "SELECT coalesce(max(?2 - ?2 % t.gpus), 0) FROM instance_types t"
                   " WHERE t.model = ?1 AND " RATE_IN_FORCE("t.id", "?3") " IS NOT NULL",
                   db_text(remedy.name), db_int(gpus), db_int(tx->now_s), into_int(&remedy.amount));
        if (remedy.amount == gpus || (remedy.kind == REMEDY_FEWER_GPUS && remedy.amount > 0))
            explanation->remedies[kept++] = remedy;
    }
    explanation->remedy_count = kept;
}

/* Sentences to add to a detail: empty, unless the cluster failed the job's last attempt. */
static const char *last_try_in_words(struct tx *tx, int64_t job, int64_t rests_until_s)
{
    const char *cluster, *outcome, *note, *fate;

    if (!DB_GET(tx,
                "SELECT a.provider || '/' || a.cluster, a.outcome, s.note FROM attempts a"
                " LEFT JOIN output_sources s ON s.job = a.job AND s.attempt = a.id"
                " WHERE a.job = ?1 ORDER BY a.id DESC LIMIT 1",
                db_int(job), into_text(&cluster), into_text(&outcome), into_text(&note)))
        return "";
    if (text_equal(outcome, "declined"))
        fate = "was declined by";
    else if (text_equal(outcome, "withdrawn"))
        fate = "was not started in time by";
    else if (text_equal(outcome, "node_failed"))
        fate = "ended when its node failed on";
    else
        return "";

    const char *rest = rests_until_s == NONE
                           ? ""
                           : arena_printf(tx->arena, " It is not offered there again until %s.",
                                          timestamp_text(rests_until_s).s);
    return arena_printf(tx->arena, " Its last attempt %s %s.%s%s%s", fate, cluster, rest,
                        note ? " The provider says: " : "", note ? note : "");
}

json_t *why_to_json(struct tx *tx, const struct job *job, struct explanation *explanation)
{
    int64_t expires_at_s;

    if (!DB_GET(tx,
                "SELECT coalesce((SELECT ends_at FROM reservations WHERE id = ?2), ends_at)"
                " FROM quotas WHERE id = ?1",
                db_text(job->quota), db_text(job->reservation), into_int(&expires_at_s)))
        return NULL;
    keep_orderable(tx, explanation);
    return explanation_to_json(explanation, tx->now_s, expires_at_s,
                               last_try_in_words(tx, job->id, explanation->rests_until_s),
                               tx->arena);
}

static json_t *why_queued(struct request *req, const struct job *job)
{
    struct explanation explanation;

    if (req->writer->clock_is_in_doubt)
        return not_waiting_to_json(
            "clock_in_doubt",
            "The pool's clock has jumped, or the pool was stopped for a while. It places nothing "
            "until any user's write, such as a submission, confirms the time.");
    if (job->held_until_s != NONE)
        return not_waiting_to_json(
            "held", arena_printf(req->tx->arena,
                                 "The pool was restored from a backup, and this job may have ended "
                                 "since that was made. It waits until %s, "
                                 "unless you cancel it or let it go with `gpupool job confirm`.",
                                 timestamp_text(job->held_until_s).s));
    /* After a change of policy, the scheduler may not have loaded it yet. */
    if (!explain_queued(request_scheduler(req), job->id, req->tx->now_s, &explanation) &&
        !scheduling_rows_explain(request_scheduler(req), req->tx, job->id, &explanation))
        return NULL;
    return why_to_json(req->tx, job, &explanation);
}

static json_t *why_placed(struct tx *tx, const struct job *job)
{
    const char *cluster, *stop_reason;
    int64_t started_at_s, due_at_s;

    if (!DB_GET(tx,
                "SELECT provider || '/' || cluster, stop_reason, started_at, due_at FROM attempts"
                " WHERE job = ?1 AND closed_at IS NULL",
                db_int(job->id), into_text(&cluster), into_text(&stop_reason),
                into_int(&started_at_s), into_int(&due_at_s)))
        return NULL;
    if (stop_reason)
        return not_waiting_to_json(
            "stopping",
            arena_printf(tx->arena,
                         "It has been told to stop (%s), and keeps its GPUs on %s until "
                         "the provider reports that it has.%s",
                         stop_reason, cluster,
                         job->cancel_requested ? ""
                                               : " It is then queued again, if it has time left."));
    if (started_at_s == NONE)
        return not_waiting_to_json(
            "assigned",
            arena_printf(tx->arena,
                         "It has its GPUs on %s, and waits for the provider to start it. "
                         "If that takes %s more, it is queued again.",
                         cluster, duration_rough_text(max64(0, due_at_s - tx->now_s)).s));
    return not_waiting_to_json(
        "running", arena_printf(tx->arena,
                                "It started on %s %s ago. By the provider's last report "
                                "it had %s of its time limit left.",
                                cluster, duration_rough_text(max64(0, tx->now_s - started_at_s)).s,
                                duration_rough_text(job_time_left_s(job)).s));
}

static json_t *why_ended(struct tx *tx, const struct job *job)
{
    static const char *const details[] = {
        [JOB_COMPLETED] = "It ran to its end.",
        [JOB_FAILED] = "It failed. Its attempts have the exit code, if the provider gave one.",
        [JOB_CANCELLED] = "It was cancelled.",
        [JOB_TIMED_OUT] = "It reached its time limit. Submit it again with a longer one.",
        [JOB_EXPIRED] = "Its quota or reservation ended before it could finish. Submit it again.",
        [JOB_LOST] = "Its provider never reported its end. Only what was reported is charged.",
    };

    const char *last_try = last_try_in_words(tx, job->id, NONE);
    bool was_given_up = job->state == JOB_FAILED && *last_try;

    return not_waiting_to_json(
        "ended",
        arena_printf(tx->arena, "%s%s",
                     was_given_up
                         ? "It failed, because too many attempts in a row did not get going."
                         : details[job->state],
                     last_try));
}

static int explain_job(struct request *req)
{
    struct job job;

    if (READ_QUERY(req) < 0 || job_find(req->tx, &req->actor, req->params[0], &job, &req->err) < 0)
        return -1;

    json_t *why = job_has_ended(&job)       ? why_ended(req->tx, &job)
                  : job.state == JOB_QUEUED ? why_queued(req, &job)
                                            : why_placed(req->tx, &job);
    json_object_update_new(why, json_pack("{ss ss}", "job", numbered_id_text('j', job.id).s,
                                          "state", job_life_cycle.names[job.state]));
    return reply(req, 200, why);
}

const struct route why_reads[] = {
    {"GET", "/v1/jobs/{job}/why", ROLES_OVERSIGHT | ROLES_TENANT, explain_job},
    {0},
};
