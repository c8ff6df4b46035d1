/* What must follow a restore, by docs/operating/backups.md: open jobs wait for their tenants,
 * nothing is lost for want of use, and each attempt that was forgotten becomes one flag. */
#include <stdio.h>

#include "tests/sim/model.h"

static bool is_in_care(const struct model *model, int64_t at_s)
{
    return model->awaits_restore || at_s < model->restored_until_s;
}

void restores_begin(struct model *model, const struct sim_attempt *last_kept)
{
    /* A copy made during an earlier restore's care may lack what was recalled since. */
    if (is_in_care(model, model->at_s))
        count_event("restore to a time of care");
    else
        model->recallable_from = last_kept ? last_kept->serial + 1 : 0;
    model->awaits_restore = true;
    for (struct sim_job *job = model->jobs; job; job = job->next)
        job->is_unchecked = job->is_held = !job->ended;
}

void restores_follow_restore(struct model *model, const json_t *entry)
{
    model->in_reach_s = max64(model->at_s, model->batch_s);
    model->restored_until_s = time_in(entry, "until");
    REQUIRE(model->awaits_restore, "restore", "The ledger tells of one that did not happen.");
    REQUIRE(model->restored_until_s >= model->in_reach_s + model->restore_hold_s, "restore",
            "Its care ends before the policy's time is over.");
    model->awaits_restore = false;
}

void restores_check_placement(const struct model *model, const struct sim_job *job)
{
    REQUIRE(!job->is_held || !is_in_care(model, model->at_s), "held",
            "%s is placed without its tenant's word.", job->id.s);
}

void restores_check_loss(const struct model *model, const json_t *entry)
{
    REQUIRE(!is_in_care(model, model->at_s), "nothing lapses",
            "%s loses unused hours just after a restore.", text_in(entry, "quota"));
}

static const struct sim_attempt *find_by_seal(const struct model *model, const json_t *record)
{
    const struct sim_attempt *attempt = model->attempts;

    while (attempt->stands_for || !text_equal(attempt->seal, text_in(record, "seal")))
        attempt = attempt->older;
    return attempt;
}

static const struct sim_attempt *find_recalled(const struct model *model,
                                               const struct sim_attempt *forgotten)
{
    for (const struct sim_attempt *newer = model->attempts; newer != forgotten;
         newer = newer->older)
        if (newer->stands_for == forgotten && model_knows(model, newer))
            return newer;
    return NULL;
}

bool restores_is_owed(const struct model *model, const struct sim_attempt *attempt, int64_t at_s)
{
    return is_in_care(model, at_s) && attempt->serial >= model->recallable_from &&
           !model_knows(model, attempt) && !find_recalled(model, attempt);
}

/* It holds nothing, and is never dearer than the attempt that it stands for. */
void restores_follow_job(struct model *model, const json_t *entry)
{
    const json_t *record = model->cause_body;
    const struct sim_attempt *forgotten = find_by_seal(model, record);
    struct sim_job *job = ARENA_NEW(&model->arena, struct sim_job, 1);

    REQUIRE(!model_knows(model, forgotten), "recalled once", "%s is recalled, though it was kept.",
            forgotten->id.s);
    REQUIRE(!find_recalled(model, forgotten), "recalled once", "%s is recalled twice.",
            forgotten->id.s);
    *job = (struct sim_job){.user = arena_strdup(&model->arena, text_in(entry, "user")),
                            .tenant = forgotten->job->tenant,
                            .model = forgotten->job->model,
                            .quota = id_in(entry, "quota"),
                            .reservation = id_in(entry, "reservation"),
                            .is_recalled = true,
                            .is_unchecked = true,
                            .next = model->jobs};
    snprintf(job->id.s, sizeof job->id.s, "%s", text_in(entry, "job"));
    job->providers[forgotten->provider] = true;
    model->jobs = model->numbered[id_in(entry, "job")].job = job;
    REQUIRE_EQUAL(model->quotas[job->quota].tenant, job->tenant, "quota", job->id.s);
    REQUIRE(money_in(entry, "rate") <= money_in(record, "rate"), "price",
            "%s is recalled at a higher rate.", forgotten->id.s);
}

void restores_follow_recall(struct model *model, const json_t *entry)
{
    const json_t *record = model->cause_body;
    const struct sim_attempt *forgotten = find_by_seal(model, record);
    struct sim_attempt *attempt = model_add_attempt(model, model->jobs, entry);

    attempt->stands_for = forgotten;
    attempt->seal = forgotten->seal;
    attempt->assigned_at_s = attempt->started_at_s = time_in(record, "started_at");
    attempt->through_s = time_in(record, "through");
    attempt->truly_ran_s = forgotten->truly_ran_s;
    attempt->claimed_s =
        attempt->through_s - attempt->started_at_s - int_in(record, "paused_seconds");
    attempt->closed = attempt->answered = true;
}

void restores_follow_flag(struct model *model, const json_t *entry)
{
    struct sim_attempt *attempt = model_attempt(model, id_in(entry, "attempt"));

    /* If it has its old id again, a false report on its way can still claim more. */
    if (!attempt->stands_for || (attempt->is_flagged && attempt->truly_ran_s == NONE))
        return;
    REQUIRE(!attempt->is_flagged, "recalled once", "%s is flagged twice.", attempt->id.s);
    REQUIRE_EQUAL(int_in(entry, "seconds"), attempt->claimed_s, "recalled", attempt->id.s);
    attempt->is_flagged = true;
}

static bool may_run_again(const struct model *model, const struct sim_attempt *forgotten,
                          int64_t started_at_s)
{
    const struct sim_job *job = forgotten->job;

    if (model_job(model, id_number(job->id.s)) != job)
        return false;
    for (const struct sim_attempt *other = model->attempts; other; other = other->older)
        if (other->job == job && model_knows(model, other) && other->claimed_s > 0 &&
            other->through_s > started_at_s)
            return true;
    return !job->ended;
}

void restores_check_acceptance(const struct model *model, const struct sim_attempt *attempt)
{
    if (!attempt->stands_for)
        return;
    count_event("forgotten attempt charged");
    REQUIRE(json_is_true(json_object_get(model->cause_body, "charge_twice")) ||
                !may_run_again(model, attempt->stands_for, attempt->started_at_s),
            "charged once", "The work of %s is charged again in %s, unawares.",
            attempt->stands_for->job->id.s, attempt->id.s);
}

/* Whether the pool had the attempt's quota, and a cluster of its size, all through the batch. */
static bool has_terms(const struct model *model, const struct sim_attempt *attempt)
{
    const struct sim_quota *quota = &model->quotas[attempt->job->quota];
    const struct node *nodes = model->nodes[attempt->provider][attempt->cluster];
    int64_t gpus = 0;

    for (const struct node *node = nodes; node < nodes + NODES; node++)
        gpus += node->model && node->is_up ? node->gpus : 0;
    return quota->exists && gpus >= attempt->job->gpus &&
           model->published_entry[attempt->provider][attempt->cluster] < model->batch_entry;
}

void restores_check_answer(const struct model *model, const struct sent *sent, const json_t *reply)
{
    json_auto_t *record = json_loads(sent->message.body, 0, NULL);
    const struct sim_attempt *attempt = find_by_seal(model, record);
    const char *code = text_in(reply, "code");
    int64_t now_s = max64(model->at_s, max64(model->batch_s, model->clock_s));

    if (!code) {
        const struct sim_attempt *recalled = find_recalled(model, attempt);
        REQUIRE(recalled && recalled->is_flagged, "recalled", "%s is taken, but has no flag.",
                attempt->id.s);
        return;
    }
    if (find_recalled(model, attempt))
        count_event("forgotten attempt sent twice");
    bool may_wait = (text_equal(code, "not_chargeable") && !has_terms(model, attempt)) ||
                    (text_equal(code, "too_late") && time_in(record, "through") > model->batch_s);
    REQUIRE(may_wait || !restores_is_owed(model, attempt, now_s), "recalled",
            "%s was forgotten, and is refused as `%s`.", attempt->id.s, code);
}
