#include "books/jobs/arrays.h"

#include "api/json/get.h"
#include "books/core/subjects.h"
#include "books/jobs/group_sums.h"
#include "books/jobs/submission.h"

#define STEP_JOBS 500
#define STEP_BYTES 524288

/* `state` has the array's `runs` as far as they are not entered, and how many jobs are `left`. */
static enum step_outcome enter_more(struct request *req, json_t *state)
{
    struct tx *tx = req->tx;
    json_t *runs = json_object_get(state, "runs");
    int64_t left = json_get_integer(state, "left"), index = json_get_integer(state, "index");
    int64_t first = tx->size, room = json_get_integer(state, "step_jobs");
    struct spec_json json = {db_text(json_get_text(state, "secrets")),
                             db_text(json_get_text(state, "command")),
                             db_text(json_get_text(state, "env"))};
    while (left > 0 && room > 0) {
        struct job_run run = job_run_from_json(json_array_get(runs, 0));
        for (; run.count > 0 && room > 0; run.count--, room--, left--)
            submission_enter_job(tx, &run, &json, index++);
        if (run.count > 0)
            json_array_set_new(runs, 0, job_run_to_json(&run));
        else
            json_array_remove(runs, 0);
    }
    if (!json_object_get(state, "warning")) {
        json_auto_t *job = view_get(tx, &job_view, db_int(first));
        json_object_set(state, "warning", json_object_get(job, "warning"));
    }
    json_object_set_new(state, "left", json_integer(left));
    json_object_set_new(state, "index", json_integer(index));
    /* The history that a restore lost may have run these too. */
    DB_RUN(tx,
           "UPDATE jobs SET held_until = (SELECT max(until) FROM restores) WHERE id >= ?1"
           " AND EXISTS (SELECT 1 FROM restores WHERE entry > ?2 AND until > ?3)",
           db_int(first), db_int(tx->cause), db_int(tx->now_s));
    enum step_outcome outcome = left > 0 ? STEP_MORE : group_reply_in_steps(req, 201, state);
    if (outcome == STEP_DONE)
        reply_add(req, "warning", json_incref(json_object_get(state, "warning")));
    if (outcome == STEP_DONE && json_object_get(state, "warnings"))
        reply_add(req, "warnings", json_incref(json_object_get(state, "warnings")));
    return outcome;
}

const struct step_kind array_steps = {"array", enter_more};

/* All its holds are taken now, so no later step can be refused. */
static int post_array(struct request *req)
{
    struct tx *tx = req->tx;
    struct submission array;
    if (submission_admit(req, true, &array) < 0)
        return -1;
    json_t *runs = json_array();
    for (const struct job_run *run = array.runs; run; run = run->next)
        json_array_append_new(runs, job_run_to_json(run));
    const struct job_spec *spec = &array.spec;
    return steps_begin(
        req, &array_steps,
        json_pack("{ss ss? ss ss? so so* sI sI}", "group", spec->group, "secrets",
                  json_text_in(tx->arena, spec->secrets), "command",
                  json_text_in(tx->arena, spec->command), "env", json_text_in(tx->arena, spec->env),
                  "runs", runs, "warnings", submission_warnings(&array), "left",
                  (json_int_t)array.count, "step_jobs",
                  (json_int_t)min64(STEP_JOBS, STEP_BYTES / (int64_t)submission_job_bytes(req))));
}

bool arrays_are_ahead(struct tx *tx, const char *tenant)
{
    return DB_GET(tx,
                  "SELECT 1 FROM steps s CROSS JOIN lineage l USING (tenant)"
                  " WHERE kind = 'array' AND cause < ?1 AND l.ancestor = ?2",
                  db_int(tx->cause), db_text(tenant));
}

int64_t arrays_jobs_to_come(struct tx *tx, const char *tenant, int64_t first_cause)
{
    int64_t jobs = 0;
    DB_GET(tx,
           "SELECT coalesce(sum(state ->> 'left'), 0) FROM steps"
           " WHERE kind = 'array' AND tenant = ?1 AND cause >= ?2",
           db_text(tenant), db_int(first_cause), into_int(&jobs));
    return jobs;
}

const struct route array_writes[] = {
    {"POST", "/v1/groups", ROLES_TENANT, post_array, JOB_MAX_BYTES},
    {0},
};
