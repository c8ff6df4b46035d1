/* What a report should cost, by docs/concepts/charges.md. It shares no code with policy/. */
#include "common/timestamp.h"
#include "tests/sim/model.h"

struct amounts model_price(const struct sim_job *job, int64_t seconds, int64_t max_subsidy)
{
    int64_t gross = (job->hourly_price * seconds + 1800) / 3600;

    return (struct amounts){job->gpus * job->slices * seconds / 7, gross,
                            min64((gross * job->subsidy_bp + 5000) / 10000, max_subsidy)};
}

static int64_t charging_ends_s(const struct model *model, const struct sim_attempt *attempt)
{
    int64_t reservation = attempt->job->reservation;

    return min64(attempt->stop_by_s,
                 reservation == NONE ? NEVER : model->reservations[reservation].ends_at_s);
}

static void set_metered(struct model *model, struct sim_attempt *attempt, int64_t metered_s)
{
    struct sim_job *job = attempt->job;

    model->tenants[job->tenant].has_run = true;
    if (metered_s == attempt->metered_s)
        return;
    if (metered_s < attempt->metered_s)
        count_event("report lowers a charge");
    model->tenants[job->tenant].usage_lags |= attempt->closed;
    job->is_retracted |= attempt->closed && job->has_corrections;
    job->metered_s += metered_s - attempt->metered_s;
    job->metered = model_price(job, job->metered_s, job->max_subsidy);
    attempt->metered_s = metered_s;
}

const char *model_meter(struct model *model, int64_t provider, const json_t *report)
{
    struct sim_attempt *attempt = model_attempt(model, id_in(report, "attempt"));
    int64_t started_at_s = time_in(report, "started_at"), through_s = time_in(report, "through");
    int64_t paused_s = int_in(report, "paused_seconds");
    int64_t run_s = through_s - started_at_s - paused_s;
    bool is_final = text_in(report, "outcome");

    if (!attempt || attempt->provider != provider ||
        !text_equal(attempt->seal, text_in(report, "seal")) || run_s < 0 ||
        (attempt->started_at_s != NONE && attempt->started_at_s != started_at_s) ||
        started_at_s < attempt->assigned_at_s - model->clock_skew_s ||
        through_s > model->at_s + model->clock_skew_s)
        return "rejected";
    bool says_more = attempt->closed ? run_s > attempt->claimed_s : through_s > attempt->through_s;
    if (!says_more && (!is_final || attempt->answered))
        return "duplicate";

    if (!attempt->closed || run_s < attempt->run_s) {
        int64_t until_s = min64(through_s, charging_ends_s(model, attempt));
        int64_t most_s = attempt->closed ? attempt->metered_s : attempt->time_limit_s;
        set_metered(model, attempt, min64(max64(0, until_s - started_at_s - paused_s), most_s));
        attempt->run_s = run_s;
    }
    attempt->started_at_s = started_at_s;
    attempt->through_s = through_s;
    attempt->claimed_s = max64(attempt->claimed_s, run_s);
    attempt->answered |= is_final;
    attempt->closed |= is_final;
    attempt->job->is_unchecked = true;
    REQUIRE(attempt->truly_ran_s == NONE || attempt->metered_s <= attempt->truly_ran_s,
            "charged once", "%s is charged for more than it ran.", attempt->id.s);
    return NULL;
}
