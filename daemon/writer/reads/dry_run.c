/* What a submission would come to. It is admitted, its first job is entered, and all is rolled
 * back. So a dry run has the real one's price or its very refusal. */
#include "books/core/subjects.h"
#include "books/jobs/submission.h"
#include "common/money.h"
#include "daemon/writer/reads/why.h"
#include "daemon/writer/reads/writer_reads.h"
#include "daemon/writer/scheduling_rows.h"

static json_t *cost_to_json(const struct submission *submission)
{
    json_auto_t *seen = json_object();
    json_t *quotas = json_array();
    struct totals most = submission->most;
    for (const struct job_run *run = submission->runs; run; run = run->next) {
        if (!json_object_get(seen, run->job.quota))
            json_array_append_new(quotas, json_string(run->job.quota));
        json_object_set_new(seen, run->job.quota, json_true());
    }
    return json_pack("{sI so sI ss ss ss}", "jobs", (json_int_t)submission->count, "quotas", quotas,
                     "max_gpu_seconds", (json_int_t)most.gpu_s, "max_gross",
                     money_text(most.gross).s, "max_subsidy", money_text(most.subsidy).s,
                     "max_payable", money_text(most.gross - most.subsidy).s);
}

/* Never the job's id, which no job has been given. */
static void add_terms(json_t *json, struct tx *tx, int64_t job)
{
    static const char *const terms[] = {"tenant",        "model",     "gpus", "time_limit_seconds",
                                        "instance_type", "instances", "rate", "reservation",
                                        "warning"};
    json_auto_t *whole = view_get(tx, &job_view, db_int(job));
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        json_object_set(json, terms[i], json_object_get(whole, terms[i]));
}

static int try_write(struct request *req, bool is_array)
{
    struct tx *tx = req->tx;
    struct submission submission;
    if (submission_admit(req, is_array, &submission) < 0)
        return -1;

    struct job job;
    struct explanation explanation;
    if (!job_load(tx, submission_enter_first(tx, &submission), &job) ||
        !scheduling_rows_explain(request_scheduler(req), tx, job.id, &explanation))
        return fail_system(&req->err, "The job that was tried could not be read back.");

    json_t *json = cost_to_json(&submission);
    add_terms(json, tx, job.id);
    json_object_set_new(json, "start", why_to_json(tx, &job, &explanation));
    json_object_update_new(json, json_pack("{so*}", "warnings", submission_warnings(&submission)));

    return reply(req, 200, json);
}

static int try_job(struct request *req)
{
    return try_write(req, false);
}

static int try_array(struct request *req)
{
    return try_write(req, true);
}

const struct route dry_run_reads[] = {
    {"POST", "/v1/jobs/dry-run", ROLES_TENANT, try_job, JOB_MAX_BYTES},
    {"POST", "/v1/groups/dry-run", ROLES_TENANT, try_array, JOB_MAX_BYTES},
    {0},
};
