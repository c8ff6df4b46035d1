/* How a family of quotas ends, all at once: on its date, or by a lapse, of which it was warned,
 * because nobody began to use it. Its fund gets back all that is neither used nor held. */
#include "books/core/last_restore.h"
#include "books/core/ledger.h"
#include "books/core/notices.h"
#include "books/core/timers.h"
#include "books/quotas/awards.h"
#include "books/quotas/internal.h"
#include "common/money.h"
#include "common/timestamp.h"

/* Its running jobs go on. */
static int end_quota(struct tx *tx, const struct quota *before, bool lapsed, struct error *err)
{
    struct quota quota = *before;
    quota.ended = true;
    int64_t released = quota_commitment(before) - quota_commitment(&quota);
    DB_CHANGE_ONE(tx, "UPDATE quotas SET ended = 1, lapsed = ?2, ends_at = ?3 WHERE id = ?1",
                  db_text(quota.id), db_int(lapsed), db_int(lapsed ? tx->now_s : quota.ends_at_s));
    LEDGER_APPEND(tx, "quota_ended", entry_text("quota", quota.id),
                  entry_text("tenant", quota.tenant),
                  entry_text("reason", lapsed ? "lapsed" : "end_date"),
                  entry_money("released_subsidy", released));
    notice_post(tx, quota.tenant, lapsed ? "quota_lapsed" : "quota_ended", quota.id,
                "The quota %s has %s, with %s of its %s GPU-hours used. It takes no more jobs.",
                quota.id, lapsed ? "lapsed because its use did not start in time" : "ended",
                notice_hours(tx, quota.gpu_s.used).s, notice_hours(tx, quota.limit_gpu_s).s);
    return quota_recommit(tx, before, &quota, err);
}

/* They are told once for each tenant, after the last of its quotas, since they look at all its
 * jobs. */
static int tell_dependants(struct tx *tx, const struct family *family, size_t index,
                           struct error *err)
{
    const struct quota *quota = &family->quotas[index];
    for (size_t i = index + 1; tx->rules >= 2 && i < family->count; i++)
        if (text_equal(family->quotas[i].tenant, quota->tenant))
            return 0;
    for (size_t i = 0; i < quota_dependant_count; i++)
        if (quota_dependants[i].quota_ended && quota_dependants[i].quota_ended(tx, quota, err) < 0)
            return -1;
    return 0;
}

static int end_family(struct tx *tx, const struct family *family, bool lapsed, struct error *err)
{
    for (size_t i = 0; i < family->count; i++)
        if (end_quota(tx, &family->quotas[i], lapsed, err) < 0 ||
            tell_dependants(tx, family, i, err) < 0)
            return -1;

    struct quota ended = family->quotas[0];
    ended.ended = true;
    ended.ends_at_s = lapsed ? tx->now_s : ended.ends_at_s;
    award_register_end(tx, &ended, lapsed);
    quota_cancel_lapse(tx, ended.id);
    timer_set(tx, TIMER_QUOTA_END, ended.id, NONE);
    quota_set_idle_timer(tx, tx->policy, &ended);
    return 0;
}

static int end_award(struct tx *tx, const char *award, struct error *err)
{
    struct family family = family_load(tx, award);
    return end_family(tx, &family, false, err);
}

/* A hold means that the tenant has asked for GPUs and waits for the pool. That puts the lapse off
 * and does not cancel it, or a job submitted and cancelled would keep an award for good. */
static int lapse_award(struct tx *tx, const char *award, struct error *err)
{
    struct family family = family_load(tx, award);
    struct restore restore;
    bool may_have_been_used = restore_in_force(tx, &restore);
    if (family.sum.gpu_s.held == 0 && !may_have_been_used)
        return end_family(tx, &family, true, err);

    struct quota later = family.quotas[0];
    later.lapses_at_s =
        may_have_been_used ? restore.until_s : tx->now_s + tx->policy->quotas.lapse_warning_s;
    return quota_store(tx, &family.quotas[0], &later, err);
}

static bool is_booked(struct tx *tx, const char *award)
{
    return award_require_done_by(tx, award, tx->now_s, &(struct error){0}) < 0;
}

/* No lapse is coming while there is a booking, so it is put off with no notice. If the booking is
 * cancelled, the next warning still comes in full. */
static int warn_of_lapse(struct tx *tx, const char *award, struct error *err)
{
    struct family family = family_load(tx, award);
    if (tx->rules >= 2 && is_booked(tx, award)) {
        struct quota later = family.quotas[0];
        int64_t warning_s = tx->policy->quotas.lapse_warning_s;
        later.lapses_at_s = max64(later.lapses_at_s, tx->now_s + warning_s) + warning_s;
        return quota_store(tx, &family.quotas[0], &later, err);
    }
    for (const struct quota *quota = family.quotas; quota < family.quotas + family.count; quota++)
        notice_post(tx, quota->tenant, "quota_lapsing", quota->id,
                    "The quota %s lapses at %s unless a job has run on it by then. A job that is "
                    "still waiting puts that off.",
                    quota->id, notice_time(tx, quota->lapses_at_s).s);
    return 0;
}

const struct timer_kind quota_end_timer = {TIMER_QUOTA_END, end_award};
const struct timer_kind quota_lapse_timer = {TIMER_QUOTA_LAPSE, lapse_award};
const struct timer_kind quota_lapse_warning_timer = {TIMER_QUOTA_LAPSE_WARNING, warn_of_lapse};
