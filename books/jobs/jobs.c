#include "books/jobs/jobs.h"

#include "api/json/fields.h"
#include "books/quotas/quotas.h"
#include "books/reservations/billing.h"
#include "common/money.h"

bool job_load(struct tx *tx, int64_t id, struct job *j)
{
    const char *state;
    *j = (struct job){.id = id};
    bool found = DB_GET(
        tx,
        "SELECT tenant, user, quota, job_group, state, cancel_requested, preemptible,"
        " region, provider, cluster, features, time_limit_s, subsidy_bp, max_gpu_s, max_subsidy,"
        " charged_s, part_s, rate_s, gpu_s, gross, subsidy, reservation, held_until"
        " FROM jobs WHERE id = ?1",
        db_int(id), into_text(&j->tenant), into_text(&j->user), into_text(&j->quota),
        into_text(&j->group), into_text(&state), into_bool(&j->cancel_requested),
        into_bool(&j->preemptible), into_text(&j->where.region), into_text(&j->where.provider),
        into_text(&j->where.cluster), into_text(&j->where.features), into_int(&j->time_limit_s),
        into_int(&j->subsidy_bp), into_int(&j->most.gpu_s), into_int(&j->most.subsidy),
        into_int(&j->charged.seconds), into_int(&j->charged.part_s), into_int(&j->charged.rate_s),
        into_int(&j->charged.gpu_s), into_int(&j->charged.gross), into_int(&j->charged.subsidy),
        into_text(&j->reservation), into_int(&j->held_until_s));
    if (!found)
        return false;
    j->state = life_cycle_state(&job_life_cycle, state);
    j->where.tenant = j->tenant;
    return true;
}

int job_find(struct tx *tx, const struct actor *actor, const char *id, struct job *job,
             struct error *err)
{
    if (job_load(tx, numbered_id_parse('j', id), job) &&
        actor_reaches_tenant(tx, actor, job->tenant))
        return 0;
    return not_found(err, "", "job", id);
}

int job_find_own(struct tx *tx, const struct actor *actor, const char *id, struct job *job,
                 struct error *err)
{
    if (job_find(tx, actor, id, job, err) < 0)
        return -1;
    if (actor->role == ROLE_MEMBER && !text_equal(job->user, actor->user))
        return fail_with(err, ERROR_FORBIDDEN, "forbidden",
                         "A member changes its own jobs only. Ask `%s`, or a manager.", job->user);
    return 0;
}

int job_hold(struct tx *tx, const struct job *job, struct hold more, struct error *err)
{
    if (job->reservation)
        return reservation_hold(tx, job->reservation, more, err);
    return quota_post(tx, job->quota, posting_of_hold(more), err);
}
