#include "books/jobs/unreported.h"

#include <assert.h>

#include "common/money.h"

int64_t unreported_seconds(const struct tx *tx, const struct attempt *attempt)
{
    const struct meter *meter = &attempt->meter;
    if (attempt->state != ATTEMPT_RUNNING)
        return 0;
    int64_t until_s = tx->now_s;
    if (meter->stop_by_s != NONE)
        until_s = min64(until_s, meter->stop_by_s);
    if (meter->term_ends_at_s != NONE)
        until_s = min64(until_s, meter->term_ends_at_s);
    return max64(0, min64(until_s - meter->through_s, meter->time_limit_s - meter->charged_s));
}

json_t *unreported_to_json(struct tx *tx, int64_t id)
{
    struct attempt attempt;
    struct job job;
    int64_t seconds = attempt_load_open(tx, id, &attempt) ? unreported_seconds(tx, &attempt) : 0;
    if (seconds == 0 || !job_load(tx, id, &job))
        return json_object();

    struct totals after = job.charged, net = {0};
    bool fits = pricing_add(&after, &attempt.price, seconds, job.subsidy_bp, job.most.subsidy);
    assert(fits); /* the whole time limit did */
    struct totals more = pricing_step(&job.charged, &after);
    DB_GET(tx, "SELECT net_gpu_s, net_gross, net_subsidy FROM jobs WHERE id = ?1", db_int(id),
           into_int(&net.gpu_s), into_int(&net.gross), into_int(&net.subsidy));
    int64_t gpu_s = net.gpu_s + more.gpu_s, gross = net.gross + more.gross,
            subsidy = net.subsidy + more.subsidy;
    return json_pack("{sI sI ss ss ss}", "unreported_seconds", (json_int_t)seconds,
                     "estimated_gpu_seconds", (json_int_t)gpu_s, "estimated_gross",
                     money_text(gross).s, "estimated_subsidy", money_text(subsidy).s,
                     "estimated_payable", money_text(gross - subsidy).s);
}
