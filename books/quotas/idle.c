/* The loss of hours that a family of quotas left idle. Only a warning sets the timer of a loss, and
 * no more is lost than the warning named. The cap falls in proportion, and the fund gets that. */
#include "books/core/last_restore.h"
#include "books/core/ledger.h"
#include "books/core/notices.h"
#include "books/core/timers.h"
#include "books/quotas/awards.h"
#include "books/quotas/internal.h"
#include "common/money.h"
#include "common/timestamp.h"

/* Hours that are lost already count as granted and as spent, so that none is lost twice. */
static int64_t shortfall_gpu_s(const struct tx *tx, const struct quota *sum, int64_t spent_gpu_s,
                               int64_t at_s)
{
    return idle_shortfall_gpu_s(&tx->policy->quotas.idle, &sum->plan, term_of(sum),
                                sum->limit_gpu_s + sum->lost_gpu_s, spent_gpu_s + sum->lost_gpu_s,
                                at_s);
}

/* The warning counts no holds, since their jobs may yet be cancelled. */
static int warn_of_loss(struct tx *tx, const char *award, struct error *err)
{
    (void)err;
    struct family family = family_load(tx, award);
    int64_t check_s = tx->now_s + tx->policy->quotas.idle.warning_s;
    int64_t idle_gpu_s = shortfall_gpu_s(tx, &family.sum, family.sum.gpu_s.used, check_s);
    quota_set_idle_timer(tx, tx->policy, &family.sum);
    if (idle_gpu_s == 0)
        return 0;

    DB_CHANGE_ONE(tx, "UPDATE quotas SET warned_gpu_s = ?2 WHERE id = ?1", db_text(award),
                  db_int(idle_gpu_s));
    timer_set(tx, TIMER_QUOTA_IDLE, award, check_s);
    for (const struct quota *quota = family.quotas; quota < family.quotas + family.count; quota++)
        notice_post(tx, quota->tenant, "quota_idle", quota->id,
                    "The quota %s%s is behind its plan, and loses up to %s GPU-hours at %s unless "
                    "jobs have used or hold them by then.",
                    quota->id, family.count > 1 ? ", with the rest of its award," : "",
                    notice_hours(tx, idle_gpu_s).s, notice_time(tx, check_s).s);
    return 0;
}

/* Takes what the quota has available of `loss`, and leaves the rest there. */
static int take_from(struct tx *tx, const struct quota *before, struct hold *loss,
                     struct error *err)
{
    struct hold available = quota_available(before);
    struct hold taken = {min64(loss->gpu_s, available.gpu_s / HOUR_S * HOUR_S),
                         min64(loss->subsidy, available.subsidy)};
    if (taken.gpu_s == 0 && taken.subsidy == 0)
        return 0;
    loss->gpu_s -= taken.gpu_s;
    loss->subsidy -= taken.subsidy;

    struct quota quota = *before;
    quota.limit_gpu_s -= taken.gpu_s;
    quota.lost_gpu_s += taken.gpu_s;
    quota.subsidy_cap -= taken.subsidy;
    LEDGER_APPEND(tx, "quota_hours_lost", entry_text("quota", quota.id),
                  entry_text("tenant", quota.tenant), entry_int("gpu_seconds", taken.gpu_s),
                  entry_money("released_subsidy", taken.subsidy));
    notice_post(tx, quota.tenant, "quota_hours_lost", quota.id,
                "The quota %s has lost %s idle GPU-hours and %s of its subsidy cap.", quota.id,
                notice_hours(tx, taken.gpu_s).s, notice_money(tx, taken.subsidy).s);
    return quota_write(tx, before, &quota, err);
}

/* The proportion is the whole family's, or subsidy could be kept by passing it down without hours.
 */
static int take_idle_hours(struct tx *tx, const char *award, struct error *err)
{
    if (restore_in_force(tx, &(struct restore){0}))
        return 0;
    struct family family = family_load(tx, award);
    const struct quota *sum = &family.sum;
    struct hold loss = {0};
    DB_GET(tx, "SELECT warned_gpu_s FROM quotas WHERE id = ?1", db_text(award),
           into_int(&loss.gpu_s));
    loss.gpu_s = min64(loss.gpu_s, shortfall_gpu_s(tx, sum, balance_spent(sum->gpu_s), tx->now_s));

    int64_t free_gpu_s = 0;
    for (size_t i = 0; i < family.count; i++)
        free_gpu_s += quota_available(&family.quotas[i]).gpu_s / HOUR_S * HOUR_S;
    loss.gpu_s = min64(loss.gpu_s, free_gpu_s);
    if (loss.gpu_s == 0)
        return 0;
    loss.subsidy = money_scale(sum->subsidy_cap, loss.gpu_s, sum->limit_gpu_s);
    struct hold untaken = loss;
    for (size_t i = 0; i < family.count; i++)
        if (take_from(tx, &family.quotas[i], &untaken, err) < 0)
            return -1;
    award_register_loss(tx, sum,
                        (struct hold){loss.gpu_s - untaken.gpu_s, loss.subsidy - untaken.subsidy});
    return 0;
}

const struct timer_kind quota_idle_timer = {TIMER_QUOTA_IDLE, take_idle_hours};
const struct timer_kind quota_idle_warning_timer = {TIMER_QUOTA_IDLE_WARNING, warn_of_loss};
