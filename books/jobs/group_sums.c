#include "books/jobs/group_sums.h"

#include "api/json/get.h"
#include "books/core/subjects.h"
#include "common/money.h"
#include "policy/pricing.h"

#define STEP_JOBS_SUMMED 10000

static const struct view member_view = {
    .key = "id",
    .key_is_number = true,
    .row = "id, state, ended_at IS NULL, net_gpu_s, net_gross, net_subsidy, max_gpu_s,"
           " max_gross, max_subsidy",
    .from = "jobs INDEXED BY jobs_by_group",
};

static struct selection select_members(struct tx *tx, const struct actor *actor, const char *group)
{
    struct selection jobs = select_from(tx, &member_view);
    select_where(&jobs, "job_group = ?", db_text(group));
    select_reached_tenants(&jobs, actor, "tenant");
    return jobs;
}

static void add_totals(struct totals *sum, const struct totals *more)
{
    sum->gpu_s = money_add(sum->gpu_s, more->gpu_s);
    sum->gross = money_add(sum->gross, more->gross);
    sum->subsidy = money_add(sum->subsidy, more->subsidy);
}

/* What is known of a group from its jobs up to `last`. */
struct tally {
    int64_t last, jobs, open;
    struct totals charged, most;
};

#define TALLY_NUMBERS "[III III III]"

/* Adds up to `most` more of the jobs. Returns whether there may be others. */
static bool add_jobs(struct request *req, const char *group, int64_t most, struct tally *tally,
                     json_t *states)
{
    struct selection members = select_members(req->tx, &req->actor, group);
    select_where(&members, "id > ?", db_int(tally->last));
    db_rows_auto rows = select_rows(&members, most);
    struct totals one, one_most;
    int64_t jobs_before = tally->jobs;
    const char *state;
    bool is_open;
    while (DB_NEXT(&rows, into_int(&tally->last), into_text(&state), into_bool(&is_open),
                   into_int(&one.gpu_s), into_int(&one.gross), into_int(&one.subsidy),
                   into_int(&one_most.gpu_s), into_int(&one_most.gross),
                   into_int(&one_most.subsidy))) {
        tally->jobs++;
        tally->open += is_open;
        json_object_set_new(states, state, json_integer(json_get_integer(states, state) + 1));
        add_totals(&tally->charged, &one);
        add_totals(&tally->most, is_open ? &one_most : &one);
    }
    return tally->jobs - jobs_before == most;
}

static int reply_tally(struct request *req, int status, const char *group,
                       const struct tally *tally, json_t *states)
{
    const struct totals *charged = &tally->charged, *most = &tally->most;
    if (tally->jobs == 0)
        return not_found(&req->err, "", "group", group);
    return reply(req, status,
                 json_pack("{ss sI sI sO sI ss ss ss sI ss ss ss}", "id", group, "jobs",
                           (json_int_t)tally->jobs, "open", (json_int_t)tally->open, "states",
                           states, "gpu_seconds", (json_int_t)charged->gpu_s, "gross",
                           money_text(charged->gross).s, "subsidy", money_text(charged->subsidy).s,
                           "payable", money_text(charged->gross - charged->subsidy).s,
                           "max_gpu_seconds", (json_int_t)most->gpu_s, "max_gross",
                           money_text(most->gross).s, "max_subsidy", money_text(most->subsidy).s,
                           "max_payable", money_text(most->gross - most->subsidy).s));
}

int group_reply(struct request *req, const char *group)
{
    json_auto_t *states = json_object();
    struct tally tally = {0};
    add_jobs(req, group, INT64_MAX, &tally, states);
    return reply_tally(req, 200, group, &tally, states);
}

enum step_outcome group_reply_in_steps(struct request *req, int status, json_t *state)
{
    const char *group = json_get_text(state, "group");
    struct tally t = {0};
    if (!json_object_get(state, "states"))
        json_object_set_new(state, "states", json_object());
    json_t *states = json_object_get(state, "states");
    json_unpack(json_object_get(state, "tally"), TALLY_NUMBERS, &t.last, &t.jobs, &t.open,
                &t.charged.gpu_s, &t.charged.gross, &t.charged.subsidy, &t.most.gpu_s,
                &t.most.gross, &t.most.subsidy);
    if (!add_jobs(req, group, STEP_JOBS_SUMMED, &t, states))
        return reply_tally(req, status, group, &t, states) < 0 ? STEP_FAILED : STEP_DONE;
    json_object_set_new(state, "tally",
                        json_pack(TALLY_NUMBERS, t.last, t.jobs, t.open, t.charged.gpu_s,
                                  t.charged.gross, t.charged.subsidy, t.most.gpu_s, t.most.gross,
                                  t.most.subsidy));
    return STEP_MORE;
}

int group_require(struct request *req, const char *group)
{
    json_auto_t *states = json_object();
    return add_jobs(req, group, 1, &(struct tally){0}, states)
               ? 0
               : not_found(&req->err, "", "group", group);
}
