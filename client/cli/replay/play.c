/* Moves the pool's clock from one event of the trace to the next. Within a second, the jobs that
 * end are reported together, then jobs arrive in the trace's order, and then whatever the pool has
 * placed starts. The pool alone decides what starts when.
 *
 * Each write waits for the pool's disk, so a start is reported only along with some end, or just
 * before the pool would withdraw the attempt. A short job's final report is its only one. */
#include <stdlib.h>

#include "api/json/get.h"
#include "api/limits.h"
#include "client/cli/input/interrupt.h"
#include "client/cli/output/progress.h"
#include "client/cli/replay/replay.h"
#include "common/memory.h"
#include "common/timestamp.h"

struct running {
    const struct trace_job *job;
    json_t *attempt; /* as it was listed */
    int64_t started_at_s;
    bool reported;
};

struct player {
    const struct replay *replay;
    const char *assigned_target;
    int64_t now_s;
    size_t submitted, ended;
    json_t *indexes; /* by job id, its index in the trace, or null once it has started */
    struct running *running;
    size_t running_count, running_capacity;
};

static int64_t end_of(const struct running *running)
{
    return running->started_at_s + trace_job_seconds(running->job);
}

/* NEVER if every job has been submitted. */
static int64_t next_arrival_s(const struct player *player)
{
    const struct trace *trace = player->replay->trace;

    if (player->submitted == trace->job_count)
        return NEVER;
    return player->replay->start_s + trace->jobs[player->submitted].submit_s;
}

static size_t waiting_count(const struct player *player)
{
    return player->submitted - player->ended - player->running_count;
}

/* Sends the reports, if there are any, and empties the array. */
static int send_reports(const struct player *player, json_t *reports, struct error *err)
{
    json_auto_t *reply = NULL;

    if (json_array_size(reports) == 0)
        return 0;
    if (replay_write(player->replay, &player->replay->provider_key, "POST", "/v1/usage",
                     json_pack("{sO}", "reports", reports), &reply, err) < 0)
        return -1;
    for (size_t i = 0; i < json_array_size(reports); i++) {
        const char *status =
            json_get_text(json_array_get(json_object_get(reply, "results"), i), "status");

        if (!text_equal(status, "accepted"))
            return fail_with(err, ERROR_CONFLICT, "replay_disturbed",
                             "The pool calls the report on attempt %s %s. Replay again on a pool "
                             "that nobody else is changing.",
                             json_get_text(json_array_get(reports, i), "attempt"),
                             status ? status : "nothing");
    }
    json_array_clear(reports);
    return 0;
}

/* Adds a report of the attempt so far, which is final if it has an outcome. */
static int report(const struct player *player, json_t *reports, const struct running *running,
                  const char *outcome, struct error *err)
{
    json_array_append_new(
        reports, json_pack("{sO sO ss ss ss*}", "attempt", json_object_get(running->attempt, "id"),
                           "seal", json_object_get(running->attempt, "seal"), "started_at",
                           timestamp_text(running->started_at_s).s, "through",
                           timestamp_text(player->now_s).s, "outcome", outcome));
    return json_array_size(reports) == REPORTS_MAX ? send_reports(player, reports, err) : 0;
}

/* Whether the pool would have withdrawn the attempt by `time_s`, or by its end if that is sooner.
 */
static bool needs_report_by(const struct player *player, const struct running *running,
                            int64_t time_s)
{
    int64_t withdrawn_at_s = running->started_at_s + player->replay->start_within_s;

    return !running->reported && withdrawn_at_s <= min64(time_s, end_of(running));
}

/* Sends the reports together with every start that will ever need one. */
static int send_with_starts(struct player *player, json_t *reports, struct error *err)
{
    for (size_t i = 0; i < player->running_count; i++) {
        struct running *running = &player->running[i];

        if (!needs_report_by(player, running, NEVER))
            continue;
        running->reported = true;
        if (report(player, reports, running, NULL, err) < 0)
            return -1;
    }
    return send_reports(player, reports, err);
}

static int report_starts_due_by(struct player *player, int64_t time_s, struct error *err)
{
    json_auto_t *reports = json_array();

    for (size_t i = 0; i < player->running_count; i++)
        if (needs_report_by(player, &player->running[i], time_s))
            return send_with_starts(player, reports, err);
    return 0;
}

static int move_clock(struct player *player, struct error *err)
{
    int64_t next_s = next_arrival_s(player);

    for (size_t i = 0; i < player->running_count; i++)
        next_s = min64(next_s, end_of(&player->running[i]));
    if (next_s == NEVER)
        return fail_with(err, ERROR_CONFLICT, "replay_disturbed",
                         "The pool will not start the last %zu jobs. See `gpupool job list --group "
                         "%s`, and replay again on a pool that nobody else is changing.",
                         waiting_count(player), player->replay->id);
    if (next_s == player->now_s)
        return 0;
    if (report_starts_due_by(player, next_s, err) < 0)
        return -1;
    player->now_s = next_s;
    return replay_write(player->replay, player->replay->cli->key, "POST", "/v1/clock",
                        json_pack("{ss}", "now", timestamp_text(next_s).s), NULL, err);
}

static int end_jobs(struct player *player, struct error *err)
{
    json_auto_t *reports = json_array();
    size_t ended_before = player->ended;

    for (size_t i = 0; i < player->running_count;) {
        struct running *running = &player->running[i];

        if (end_of(running) > player->now_s) {
            i++;
            continue;
        }
        bool timed_out = running->job->run_s > running->job->time_limit_s;
        if (report(player, reports, running, timed_out ? "timed_out" : "completed", err) < 0)
            return -1;
        json_decref(running->attempt);
        *running = player->running[--player->running_count];
        player->ended++;
    }
    return player->ended > ended_before ? send_with_starts(player, reports, err) : 0;
}

static int submit_next(struct player *player, struct error *err)
{
    const struct replay *replay = player->replay;
    const struct trace_job *job = &replay->trace->jobs[player->submitted];
    json_auto_t *accepted = NULL;
    json_t *order =
        json_pack("{so ss ss ss sI sI s[so]}", "name", json_sprintf("line %" PRId64, job->line),
                  "group", replay->id, "provider", replay->id, "model", replay->model, "gpus",
                  (json_int_t)job->gpus, "time_limit_seconds", (json_int_t)job->time_limit_s,
                  "command", "sleep", json_sprintf("%" PRId64, job->run_s));

    if (replay_write(replay, &replay->tenants[job->tenant].key, "POST", "/v1/jobs", order,
                     &accepted, err) < 0) {
        error_prefix(err, "%s, line %" PRId64 ": ", replay->path, job->line);
        return -1;
    }
    json_object_set_new(player->indexes, json_get_text(accepted, "id"),
                        json_integer((json_int_t)player->submitted++));
    return 0;
}

static int start_job(struct player *player, json_t *attempt, struct error *err)
{
    const char *job = json_get_text(attempt, "job");
    const json_t *index = json_object_get(player->indexes, job);

    if (json_is_null(index))
        return 0;
    if (!index)
        return fail_with(err, ERROR_CONFLICT, "replay_disturbed",
                         "Job %s is not from the trace, but was given the replay's GPUs. Replay "
                         "again on a pool that nobody else is changing.",
                         job);

    struct running running = {&player->replay->trace->jobs[json_integer_value(index)],
                              json_incref(attempt), player->now_s};
    json_object_set_new(player->indexes, job, json_null());
    player->running = xgrow(player->running, &player->running_capacity, player->running_count + 1,
                            sizeof(running));
    player->running[player->running_count++] = running;
    return 0;
}

static int start_jobs(struct player *player, struct error *err)
{
    const struct call call = {.target = player->assigned_target,
                              .key = &player->replay->provider_key};
    json_auto_t *assigned = NULL;
    json_t *attempt = NULL;
    size_t i = 0;

    if (waiting_count(player) == 0)
        return 0;
    if (client_list(player->replay->cli->client, &call, &assigned, err) < 0)
        return -1;
    json_array_foreach (json_object_get(assigned, "items"), i, attempt)
        if (start_job(player, attempt, err) < 0)
            return -1;
    return 0;
}

static int play_next_second(struct player *player, struct error *err)
{
    if (interrupt_has_come(player->replay->cli))
        return fail_with(err, ERROR_CONFLICT, "interrupted",
                         "The replay was stopped. See how far it got with `gpupool job list "
                         "--group %s`.",
                         player->replay->id);
    if (move_clock(player, err) < 0 || end_jobs(player, err) < 0)
        return -1;
    while (next_arrival_s(player) == player->now_s)
        if (submit_next(player, err) < 0)
            return -1;
    return start_jobs(player, err);
}

int replay_play(const struct replay *replay, struct error *err)
{
    json_auto_t *indexes = json_object();
    progress_auto progress = progress_begin("jobs", replay->trace->job_count);
    struct player player = {
        .replay = replay,
        .assigned_target = arena_printf(
            &replay->cli->arena,
            "/v1/providers/%s/clusters/" REPLAY_CLUSTER "/attempts?state=assigned", replay->id),
        .now_s = replay->start_s,
        .indexes = indexes,
    };
    int result = 0;

    while (result == 0 && player.ended < replay->trace->job_count) {
        result = play_next_second(&player, err);
        progress_set(&progress, player.ended);
    }
    for (size_t i = 0; i < player.running_count; i++)
        json_decref(player.running[i].attempt);
    free(player.running);
    return result;
}
