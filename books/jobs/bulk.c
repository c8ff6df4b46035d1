#include "books/jobs/bulk.h"

#include "api/json/get.h"
#include "books/core/notices.h"
#include "books/jobs/arrays.h"
#include "books/jobs/attempts.h"
#include "books/jobs/changes.h"
#include "books/jobs/ending.h"

/* A step may look at so many jobs, and each that it acts on counts for more. */
#define STEP_WORK 10000
#define WORK_OF_ACTING 20
#define UNTOLD_GROUPS_MAX 1000

/* `untold` has, for each tenant's group, the jobs that have ended since its last notice. */
static enum job_notice notice_of(struct tx *tx, const struct job *job, json_t *state,
                                 enum job_state end)
{
    if (tx->rules < 2 || !job->group || job->charged.seconds > 0)
        return JOB_NOTICE_OWN;
    if (job->state != JOB_QUEUED)
        return JOB_NOTICE_NONE;
    json_t *untold = json_object_get(state, "untold");
    const char *key = arena_printf(tx->arena, "%s %s", job->tenant, job->group);
    json_object_set_new(untold, key,
                        json_pack("{ss ss ss sI}", "tenant", job->tenant, "group", job->group,
                                  "end", job_life_cycle.names[end], "jobs",
                                  json_get_integer(json_object_get(untold, key), "jobs") + 1));
    return JOB_NOTICE_NONE;
}

static void tell_of_groups(struct tx *tx, json_t *untold)
{
    const char *key;
    json_t *ended;
    json_object_foreach (untold, key, ended) {
        const char *group = json_get_text(ended, "group");
        int64_t count = json_get_integer(ended, "jobs");
        notice_post(
            tx, json_get_text(ended, "tenant"), "group_jobs_ended", group,
            "In the group %s, %" PRId64 " waiting %s ended: %s. Nothing is payable for that.",
            group, count, count == 1 ? "job has" : "jobs have", json_get_text(ended, "end"));
    }
    json_object_clear(untold);
}

int bulk_cancel(struct tx *tx, const struct job *job, json_t *state, struct error *err)
{
    return job_cancel(tx, job, notice_of(tx, job, state, JOB_CANCELLED), err);
}

int bulk_expire(struct tx *tx, const struct job *job, json_t *state, struct error *err)
{
    struct attempt attempt;
    if (job->state == JOB_QUEUED)
        return job_end(tx, job, JOB_EXPIRED, NONE, notice_of(tx, job, state, JOB_EXPIRED), err);
    if (attempt_load_open(tx, job->id, &attempt))
        attempt_order_stop(tx, &attempt, "reservation_ended");
    return 0;
}

/* The ids are read before any job is changed, since that may move it in the index. */
static size_t read_next(struct request *req, const struct bulk *bulk, const json_t *state,
                        int64_t after, struct buf *ids)
{
    db_rows_auto rows = bulk->select(req, state, after);
    int64_t id;
    bool is_chosen;
    buf_clear(ids);
    while (DB_NEXT(&rows, into_int(&id), into_bool(&is_chosen)))
        buf_append(ids, &(int64_t){is_chosen ? id : -id}, sizeof id);
    return ids->length / sizeof id;
}

static enum step_outcome walk(struct request *req, const struct bulk *bulk, json_t *state,
                              int64_t *after, int64_t *acted_on)
{
    struct tx *tx = req->tx;

    buf_auto ids = {0};
    struct job job;
    for (size_t count; (count = read_next(req, bulk, state, *after, &ids)) > 0;) {
        for (const int64_t *id = (const int64_t *)ids.data, *end = id + count; id < end; id++) {
            if (steps_are_inputs(tx) && tx->bulk_work >= STEP_WORK)
                return STEP_MORE;
            tx->bulk_work += *id < 0 ? 1 : WORK_OF_ACTING;
            *after = llabs(*id);
            if (*id < 0 || !job_load(tx, *id, &job))
                continue;
            if (bulk->act(tx, &job, state, &req->err) < 0)
                return STEP_FAILED;
            ++*acted_on;
        }
    }
    return STEP_DONE;
}

enum step_outcome bulk_step(struct request *req, const struct bulk *bulk, json_t *state)
{
    if (arrays_are_ahead(req->tx, json_get_text(state, "tenant")))
        return STEP_MORE;
    if (!json_object_get(state, "untold"))
        json_object_set_new(state, "untold", json_object());
    json_t *untold = json_object_get(state, "untold");
    int64_t after = json_get_integer(state, "after"), jobs = json_get_integer(state, "jobs");
    enum step_outcome outcome = walk(req, bulk, state, &after, &jobs);
    json_object_set_new(state, "after", json_integer(after));
    json_object_set_new(state, "jobs", json_integer(jobs));
    if (outcome == STEP_DONE || json_object_size(untold) >= UNTOLD_GROUPS_MAX)
        tell_of_groups(req->tx, untold);
    return outcome;
}

bool bulk_is_cancelling(struct tx *tx)
{
    return DB_GET(tx, "SELECT 1 FROM steps WHERE kind IN ('group_cancel', 'user_cancel')");
}

int64_t bulk_before_open_jobs(struct tx *tx)
{
    int64_t id = 0;
    DB_GET(tx,
           "SELECT coalesce(min((SELECT min(id) FROM jobs WHERE state = column1)), ?1) - 1"
           " FROM (VALUES ('queued'), ('assigned'), ('running'))",
           db_int(tx->size), into_int(&id));
    return id;
}

/* A quota that is given a later end meanwhile keeps the jobs that are left. */
static struct db_rows select_of_quota(struct request *req, const json_t *state, int64_t after)
{
    return DB_QUERY(req->tx,
                    "SELECT id, iif(state = 'queued' AND (quota = ?3 OR ?4),"
                    "               (SELECT ended FROM quotas q WHERE q.id = jobs.quota), 0)"
                    " FROM jobs INDEXED BY jobs_by_tenant WHERE tenant = ?2" BULK_NEXT,
                    db_int(after), db_text(json_get_text(state, "tenant")),
                    db_text(json_get_text(state, "quota")), db_int(req->tx->rules >= 2));
}

static enum step_outcome expire_of_quota(struct request *req, json_t *state)
{
    return bulk_step(req, &(const struct bulk){select_of_quota, bulk_expire}, state);
}

const struct step_kind quota_expiry_steps = {"quota_expiry", expire_of_quota,
                                             .holds_placement = true};

int bulk_expire_queued(struct tx *tx, const struct quota *quota, struct error *err)
{
    return steps_begin_unasked(tx, &quota_expiry_steps,
                               json_pack("{ss ss sI}", "tenant", quota->tenant, "quota", quota->id,
                                         "after", (json_int_t)bulk_before_open_jobs(tx)),
                               err);
}
