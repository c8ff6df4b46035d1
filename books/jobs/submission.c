#include "books/jobs/submission.h"

#include "books/core/ledger.h"
#include "books/core/subjects.h"

#define ARRAY_MAX 10000
#define ARRAY_MAX_BYTES 16777216 /* of the jobs' commands and environments together */

void submission_enter_job(struct tx *tx, const struct job_run *run, const struct spec_json *json,
                          int64_t array_index)
{
    const struct job_spec *spec = &run->spec;
    const struct quote *quote = &run->quote;
    const struct job *job = &run->job;
    int64_t id = tx->size;
    const struct price *price = &quote->offers.items[quote->dearest].price;
    LEDGER_APPEND(
        tx, "job", entry_job(id), entry_text("tenant", job->tenant), entry_text("user", job->user),
        entry_text("quota", job->quota), entry_text("reservation", job->reservation),
        entry_text("model", price->model), entry_int("gpus", price->gpus),
        entry_int("time_limit_seconds", spec->time_limit_s),
        entry_text("instance_type", price->instance_type), entry_int("instances", price->instances),
        entry_money("rate", price->rate), entry_percent("subsidy_percent", job->subsidy_bp),
        entry_int("held_gpu_seconds", job->most.gpu_s),
        entry_money("held_subsidy", job->most.subsidy));
    DB_RUN(
        tx,
        "INSERT INTO jobs (id, tenant, user, quota, state, submitted_at, queued_at, offer,"
        " time_limit_s, subsidy_bp, max_gpu_s, max_gross, max_subsidy, name, job_group,"
        " array_index, priority, region, provider, cluster, preemptible, allow_unsubsidised,"
        " features, image, secrets, command, env, reservation)"
        " VALUES (?1, ?2, ?3, ?4, 'queued', ?5, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15,"
        " ?16, ?17, ?18, ?19, ?20, ?21, ?22, coalesce(?23, '[]'), ?24, coalesce(?25, '{}'),"
        " ?26)",
        db_int(id), db_text(job->tenant), db_text(job->user), db_text(job->quota),
        db_int(tx->now_s), db_int(quote->dearest), db_int(spec->time_limit_s),
        db_int(job->subsidy_bp), db_int(job->most.gpu_s), db_int(quote->most.gross),
        db_int(job->most.subsidy), db_text(spec->name), db_text(spec->group), db_int(array_index),
        db_int(spec->priority), db_text(spec->where.region), db_text(spec->where.provider),
        db_text(spec->where.cluster), db_int(spec->preemptible), db_int(spec->allow_unsubsidised),
        db_text(spec->where.features), db_text(spec->image), json->secrets, json->command,
        json->env, db_text(job->reservation));
    offers_store(tx, id, &quote->offers);
}

int64_t submission_enter_first(struct tx *tx, const struct submission *submission)
{
    const struct job_spec *spec = &submission->spec;
    struct spec_json json = {db_json(tx, spec->secrets), db_json(tx, spec->command),
                             db_json(tx, spec->env)};
    int64_t id = tx->size;
    submission_enter_job(tx, submission->runs, &json, submission->is_array ? 0 : NONE);
    return id;
}

size_t submission_job_bytes(const struct request *req)
{
    return json_dumpb(req->body, NULL, 0, JSON_COMPACT);
}

static int read_array(struct request *req, struct submission *array)
{
    json_auto_t *size = json_pack("{sO*}", "array", json_object_get(req->body, "array"));
    json_object_del(req->body, "array");
    if (job_spec_read(req, &array->spec) < 0 ||
        READ_FIELDS(size, &req->err, field_int("array", &array->count, 1, ARRAY_MAX)) < 0)
        return -1;
    if (submission_job_bytes(req) * (size_t)array->count > ARRAY_MAX_BYTES)
        return fail_on(
            &req->err, ERROR_REFUSED, "too_many", "array",
            "An array's jobs may take %d MiB together. Submit fewer at a time, or shorten "
            "the command and the environment.",
            ARRAY_MAX_BYTES >> 20);
    if (!array->spec.group)
        array->spec.group = arena_strdup(req->tx->arena, numbered_id_text('g', req->tx->cause).s);
    return 0;
}

static struct totals most_of(const struct job_run *run)
{
    struct totals most = {0};
    for (; run; run = run->next) {
        most.gpu_s = money_add(most.gpu_s, run->count * run->job.most.gpu_s);
        most.gross = money_add(most.gross, money_scale(run->quote.most.gross, run->count, 1));
        most.subsidy = money_add(most.subsidy, run->count * run->job.most.subsidy);
    }
    return most;
}

int submission_admit(struct request *req, bool is_array, struct submission *submission)
{
    *submission = (struct submission){.is_array = is_array, .count = 1};
    if ((is_array ? read_array(req, submission) : job_spec_read(req, &submission->spec)) < 0 ||
        (req->hooks &&
         req->hooks->require_queue_room(req, req->actor.tenant, submission->count) < 0))
        return -1;
    submission->runs = holds_take(req->tx, &submission->spec, submission->count, &req->err);
    if (!submission->runs)
        return -1;
    submission->most = most_of(submission->runs);
    return price_limit_require(&submission->spec.limit, &submission->most, &req->err);
}

json_t *submission_warnings(const struct submission *submission)
{
    const char *bound_to = NULL, *passed_over = NULL;
    for (const struct job_run *run = submission->runs; run; run = run->next) {
        if (run->job.reservation)
            bound_to = run->job.reservation;
        else if (run->passed_over)
            passed_over = run->passed_over;
    }
    json_auto_t *warnings = json_array();
    if (passed_over)
        json_array_append_new(
            warnings,
            json_sprintf(
                "%s charged on demand, while your team pays for a reservation that is idle. %s",
                bound_to ? "Some of these jobs are" : "As it stands, this is", passed_over));
    if (bound_to && submission->spec.preemptible)
        json_array_append_new(
            warnings,
            json_sprintf(
                "On the reservation `%s`, a job is never interrupted and gets no discount for it. "
                "To have it preemptible, run it `on_demand`.",
                bound_to));
    return json_array_size(warnings) > 0 ? json_incref(warnings) : NULL;
}

static int post_job(struct request *req)
{
    struct submission job;
    if (submission_admit(req, false, &job) < 0)
        return -1;
    req->warnings = submission_warnings(&job);
    return reply_view(req, 201, &job_detail_view, db_int(submission_enter_first(req->tx, &job)));
}

const struct route submission_writes[] = {
    {"POST", "/v1/jobs", ROLES_TENANT, post_job, JOB_MAX_BYTES},

    {0},
};
