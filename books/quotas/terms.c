/* Checking and storing a quota's terms. What was passed down from it follows every change. */
#include "books/core/ledger.h"
#include "books/core/subjects.h"
#include "books/quotas/awards.h"
#include "books/quotas/internal.h"
#include "common/money.h"
#include "common/timestamp.h"

int award_require_done_by(struct tx *tx, const char *award, int64_t time_s, struct error *err)
{
    for (size_t i = 0; i < quota_dependant_count; i++)
        if (quota_dependants[i].require_done_by &&
            quota_dependants[i].require_done_by(tx, award, time_s, err) < 0)
            return -1;
    return 0;
}

static int check_dates(struct tx *tx, const struct quota *before, const struct quota *quota,
                       struct error *err)
{
    bool is_ended_early = before->id && quota->ends_at_s <= tx->now_s;
    if (quota->ends_at_s <= quota->starts_at_s && !is_ended_early)
        return fail_field(err, "ends_at", "`ends_at` must be after the start, %s.",
                          timestamp_text(quota->starts_at_s).s);
    int64_t from_s = max64(quota->starts_at_s, tx->now_s);
    if (quota->lapses_at_s && quota->lapses_at_s != before->lapses_at_s &&
        quota->lapses_at_s <= from_s)
        return fail_field(err, "lapses_at", "`lapses_at` must be after %s, so that use can start.",
                          timestamp_text(from_s).s);
    return quota->ends_at_s < before->ends_at_s
               ? award_require_done_by(tx, quota->id, quota->ends_at_s, err)
               : 0;
}

static int check_amounts(const struct quota *quota, struct error *err)
{
    if (quota->subsidy_bp > 0 && quota->subsidy_cap == NONE)
        return fail_on(err, ERROR_MALFORMED, "missing_field", "subsidy_cap",
                       "A subsidy needs a `subsidy_cap`: the most that the fund will pay.");
    if ((quota->subsidy_bp > 0 || quota->subsidy_cap > 0) && !quota->fund)
        return fail_on(err, ERROR_MALFORMED, "missing_field", "fund",
                       "A subsidy needs a `fund` to draw on.");

    int64_t spent_gpu_s = balance_spent(quota->gpu_s), spent = balance_spent(quota->subsidy);
    if (quota->limit_gpu_s < spent_gpu_s)
        return fail_on(err, ERROR_REFUSED, "quota_too_low", "gpu_hours",
                       "The lowest `gpu_hours` possible is %" PRId64 ": %s are used and %s held. "
                       "To go lower, cancel jobs first.",
                       (spent_gpu_s + HOUR_S - 1) / HOUR_S, hours_text(quota->gpu_s.used).s,
                       hours_text(quota->gpu_s.held).s);
    if (max64(quota->subsidy_cap, 0) < spent)
        return fail_on(err, ERROR_REFUSED, "quota_too_low", "subsidy_cap",
                       "The lowest `subsidy_cap` possible is %s: %s is used and %s held. To go "
                       "lower, cancel jobs first.",
                       money_text(spent).s, money_text(quota->subsidy.used).s,
                       money_text(quota->subsidy.held).s);
    return 0;
}

static int check_limits(struct tx *tx, const struct quota *quota, struct error *err)
{
    for (size_t i = 0; i < quota->models.count; i++)
        if (!DB_GET(tx, "SELECT 1 FROM models WHERE id = ?1", db_text(quota->models.ids[i])))
            return fail_on(err, ERROR_REFUSED, "unknown_model", "models",
                           "No rate names the model `%s`. `gpupool rates list` shows the models.",
                           quota->models.ids[i]);
    for (size_t i = 0; i < quota->providers.count; i++)
        if (!DB_GET(tx, "SELECT 1 FROM providers WHERE id = ?1", db_text(quota->providers.ids[i])))
            return not_found(err, "providers", "provider", quota->providers.ids[i]);
    return 0;
}

static bool limits_equal(const struct quota *a, const struct quota *b)
{
    return allowed_equal(a->models, b->models) && allowed_equal(a->providers, b->providers) &&
           a->max_gpus == b->max_gpus;
}

static bool terms_equal(const struct quota *a, const struct quota *b)
{
    return limits_equal(a, b) && a->ends_at_s == b->ends_at_s && a->lapses_at_s == b->lapses_at_s &&
           a->subsidy_bp == b->subsidy_bp && text_equal(a->fund, b->fund) &&
           a->loses_idle == b->loses_idle && memcmp(&a->plan, &b->plan, sizeof a->plan) == 0;
}

static int pass_terms_down(struct tx *tx, const struct quota *award, struct error *err)
{
    struct family family = family_load(tx, award->id);
    for (size_t i = 1; i < family.count; i++) {
        struct quota quota = family.quotas[i];
        quota_take_terms(&quota, award);
        if (quota_write(tx, &family.quotas[i], &quota, err) < 0)
            return -1;
    }
    return 0;
}

bool award_is_in_use(struct tx *tx, const char *award)
{
    return DB_GET(tx, "SELECT 1 FROM quotas WHERE award = ?1 AND used_gpu_s > 0", db_text(award));
}

int quota_store(struct tx *tx, const struct quota *before, struct quota *q, struct error *err)
{
    if (q->parent && !terms_equal(before, q))
        return fail_with(err, ERROR_REFUSED, "quota_passed_down",
                         "The quota `%s` was passed down from `%s`, and has its terms. Change "
                         "them there. Only its hours and its cap are its own.",
                         q->id, q->award);
    if (check_dates(tx, before, q, err) < 0 || check_amounts(q, err) < 0 ||
        check_limits(tx, q, err) < 0)
        return -1;
    q->subsidy_cap = max64(q->subsidy_cap, 0);
    if (q->parent)
        return quota_write(tx, before, q, err);

    q->award = q->id;
    q->ended &= q->ends_at_s <= tx->now_s;
    q->lapsed &= q->ended;
    if (q->ended || award_is_in_use(tx, q->id))
        q->lapses_at_s = 0;
    if (before->ended && !q->ended)
        award_register_revival(tx, q);
    if (quota_write(tx, before, q, err) < 0)
        return -1;
    quota_set_end_timers(tx, before, q);
    quota_set_idle_timer(tx, tx->policy, q);
    if (!before->id || terms_equal(before, q))
        return 0;
    if (!limits_equal(before, q))
        LEDGER_APPEND(tx, "quota_limits_changed", entry_text("quota", q->id));
    return pass_terms_down(tx, q, err);
}
