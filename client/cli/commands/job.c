/* Looking at jobs, and changing them. */
#include "api/json/fields.h"
#include "api/json/get.h"
#include "client/cli/input/price.h"
#include "client/cli/output/show.h"

static const struct column attempt_columns[] = {
    {"Attempt", "id"},
    {"State", "state"},
    {"Provider", "provider"},
    {"Cluster", "cluster"},
    {"Nodes", "nodes", CELL_NODES},
    {"Started", "started_at", CELL_TIME},
    {"Charged for", "seconds", CELL_DURATION},
    {"Outcome", "outcome"},
    {"Stopped as", "stop_reason"},
    {0},
};

static const struct column job_columns[] = {
    {"Job", "id"},
    {"Name", "name"},
    {"State", "state"},
    {"Cancel requested", "cancel_requested", .detail = true},
    {"Held by a restore until", "held_until", CELL_TIME, .detail = true},
    {"Exit code", "exit_code", CELL_COUNT, .detail = true},
    {"Group", "group", .detail = true},
    {"Array index", "array_index", CELL_COUNT, .detail = true},
    {"Priority", "priority", CELL_COUNT, .detail = true},
    {"Tenant", "tenant", .detail = true},
    {"User", "user"},
    {"Command", "command", CELL_COMMAND, .detail = true},
    {"Image", "image", .detail = true},
    {"Model", "model"},
    {"Accepts", "models", .detail = true},
    {"Preemptible", "preemptible", .detail = true},
    {"GPUs", "gpus", CELL_COUNT},
    {"Time limit", "time_limit_seconds", CELL_DURATION, .detail = true},
    {"Instance type", "instance_type", .detail = true},
    {"Instances", "instances", CELL_COUNT, .detail = true},
    {"Hourly rate", "rate", CELL_MONEY, .detail = true},
    {"Quota", "quota", .detail = true},
    {"Reservation", "reservation", .detail = true},
    {"Subsidised at", "subsidy_percent", CELL_PERCENT, .detail = true},
    {"Submitted", "submitted_at", CELL_TIME},
    {"Started", "started_at", CELL_TIME, .detail = true},
    {"Ended", "ended_at", CELL_TIME, .detail = true},
    {"GPU-hours", "gpu_seconds", CELL_GPU_HOURS},
    {"Gross", "gross", CELL_MONEY, .detail = true},
    {"Subsidy", "subsidy", CELL_MONEY, .detail = true},
    {"Payable", "payable", CELL_MONEY},
    {"Not yet reported", "unreported_seconds", CELL_DURATION, .detail = true},
    {"GPU-hours with that", "estimated_gpu_seconds", CELL_GPU_HOURS, .detail = true},
    {"Gross with that", "estimated_gross", CELL_MONEY, .detail = true},
    {"Payable with that", "estimated_payable", CELL_MONEY, .detail = true},
    {"GPU-hours at most", "max_gpu_seconds", CELL_GPU_HOURS, .detail = true},
    {"Gross at most", "max_gross", CELL_MONEY, .detail = true},
    {"Subsidy at most", "max_subsidy", CELL_MONEY, .detail = true},
    {"Payable at most", "max_payable", CELL_MONEY, .detail = true},
    {"Attempts", "attempts", .rows = attempt_columns},
    {0},
};

static void say(const struct cli *cli, const json_t *job, const char *sentence)
{
    show_sentence(&cli->notation, job_columns, sentence, job);
}

static void mark_estimate(const struct cli *cli, json_t *job, const char *field,
                          enum cell_type type, const char *estimate)
{
    buf_auto cell = {0};
    show_cell(&cell, &cli->notation, type, json_object_get(job, estimate));
    json_object_set_new(job, field, json_sprintf("~%s", buf_text(&cell)));
}

static void mark_unreported(const struct cli *cli, json_t *job)
{
    if (!json_object_get(job, "unreported_seconds"))
        return;
    mark_estimate(cli, job, "gpu_seconds", CELL_GPU_HOURS, "estimated_gpu_seconds");
    mark_estimate(cli, job, "payable", CELL_MONEY, "estimated_payable");
}

static void show_extension(FILE *stream, const struct cli *cli, const json_t *job)
{
    show_sentence_on(stream, &cli->notation, job_columns,
                     "Job {id} could run for {time_limit_seconds}. It would cost at most "
                     "{max_gross} in all, of which {tenant} pays {max_payable}.",
                     job);
}

static int extend(struct cli *cli, json_t **result, struct error *err)
{
    static const struct priced_order order = {"?" DRY_RUN_QUERY, "max_gross", "max_payable",
                                              .show = show_extension};
    json_auto_t *body = cli_body(cli);
    json_object_del(body, "dry_run");
    return price_order(cli, &order, cli_request(cli, body), result, err);
}

static void show_extended(const struct cli *cli, const json_t *job)
{
    if (cli_flag(cli, "--dry-run"))
        show_extension(stdout, cli, job);
    else
        say(cli, job,
            "Job {id} may now run for {time_limit_seconds}. It costs at most {max_gross}, of which "
            "{tenant} pays {max_payable}.");
}

static void show_cancelled(const struct cli *cli, const json_t *job)
{
    const char *state = json_get_text(job, "state");
    if (text_equal(state, "cancelled"))
        say(cli, job, "Job {id} is cancelled.");
    else if (text_equal(state, "assigned") || text_equal(state, "running"))
        say(cli, job, "Job {id} has been told to stop. Its hold stays until it has.");
    else
        say(cli, job, "Job {id} had already ended ({state}), so nothing changed.");
}

const struct command job_commands[] = {
    {
        "job list",
        "List jobs, oldest first",
        "gpupool job list --state running",
        "A figure after ~ includes time that the job's provider has not yet reported.",
        .route = "GET /v1/jobs",
        .each = mark_unreported,
        .options = OPTIONS(
            {"--state STATE", VALUE_TEXT, "state",
             "queued, assigned, running, completed, failed, cancelled, timed_out, expired or lost"},
            {"--tenant TENANT", VALUE_TEXT, "tenant", "only this tenant's"},
            {"--user USER", VALUE_TEXT, "user", "only this user's"},
            {"--group GROUP", VALUE_TEXT, "group", "only this group's"},
            {"--quota QUOTA", VALUE_TEXT, "quota", "only those that draw on this quota"},
            {"--reservation RESERVATION", VALUE_TEXT, "reservation",
             "only those on this reservation"},
            {"--open", VALUE_FLAG, "open", "only those that have not ended"}, SEARCH_OPTION,
            ORDER_OPTION),
        .empty = "No jobs found. `gpupool submit` starts one.",
        .columns = job_columns,
    },
    {
        "job show",
        "Show a job, its charges and its attempts",
        "gpupool job show j17",
        .route = "GET /v1/jobs/{job}",
        .options = OPTIONS({"JOB", VALUE_TEXT, "job", "the job's id", .required = true}),
        .columns = job_columns,
    },
    {
        "job cancel",
        "Cancel a job",
        "gpupool job cancel j17",
        .route = "POST /v1/jobs/{job}/cancel",
        .options = OPTIONS({"JOB", VALUE_TEXT, "job", "the job's id", .required = true}),
        .show = show_cancelled,
    },
    {
        "job confirm",
        "Let a job run that waits because the pool was restored",
        "gpupool job confirm j17",
        .notes = "`gpupool user confirm-jobs USER` does it for all of a user's.",
        .route = "POST /v1/jobs/{job}/confirm",
        .options = OPTIONS({"JOB", VALUE_TEXT, "job", "the job's id", .required = true}),
        .done = "Job {id} is {state}, and no restore holds it.",
    },
    {
        "job extend",
        "Give a running job more time",
        "gpupool job extend j17 --by 2h",
        .route = "POST /v1/jobs/{job}/extend",
        .options =
            OPTIONS({"JOB", VALUE_TEXT, "job", "the job's id", .required = true},
                    {"--by", VALUE_DURATION, "seconds", "how much more", .required = true},
                    {"--allow-unsubsidised", VALUE_FLAG, "allow_unsubsidised",
                     "pay for what the subsidy's cap no longer covers"},
                    PRICE_OPTIONS,
                    {"--dry-run", VALUE_FLAG, "dry_run", "only tell what the job would then cost"}),
        .run = extend,
        .show = show_extended,
    },
    {
        "job set",
        "Move a job ahead of, or behind, its user's others",
        "gpupool job set j17 --priority 10",
        .route = "PATCH /v1/jobs/{job}",
        .options = OPTIONS(
            {"JOB", VALUE_TEXT, "job", "the job's id", .required = true},
            {"--priority", VALUE_INTEGER, "priority", "higher goes first", .required = true}),
        .done = "Job {id} has the priority {priority} among the jobs of {user}.",
    },
    {0},
};
