#include "books/jobs/holds.h"

#include "books/people/regions.h"
#include "books/people/tenants.h"
#include "books/quotas/quotas.h"
#include "books/reservations/binding.h"
#include "common/buf.h"
#include "common/money.h"
#include "common/timestamp.h"

struct payers {
    struct candidates reservations, quotas;
};

int fail_admission(enum admission verdict, const struct quota *quota, struct hold wanted,
                   struct error *err)
{
    if (verdict == ADMISSION_QUOTA_EXCEEDED) {
        int64_t left_s = quota_available(quota).gpu_s;
        return fail_with(err, ERROR_REFUSED, "quota_exceeded",
                         "This job must hold %s GPU-hours (%" PRId64 " GPU-seconds), and the quota "
                         "`%s` has %s GPU-hours (%" PRId64 " GPU-seconds) available, with %s "
                         "GPU-hours held. Ask for less time or fewer GPUs, wait for jobs to end, "
                         "or ask for more hours.",
                         hours_text(wanted.gpu_s).s, wanted.gpu_s, quota->id, hours_text(left_s).s,
                         left_s, hours_text(quota->gpu_s.held).s);
    }
    if (verdict == ADMISSION_SUBSIDY_EXHAUSTED)
        return fail_with(
            err, ERROR_REFUSED, "subsidy_exhausted",
            "This job must hold %s of subsidy, and the quota `%s` has %s left. Ask for "
            "less time, or set `allow_unsubsidised` to pay the difference yourself.",
            money_text(wanted.subsidy).s, quota->id, money_text(quota_available(quota).subsidy).s);
    if (quota->lapsed)
        return fail_with(err, ERROR_REFUSED, "no_quota",
                         "The quota `%s` lapsed at %s, because its use had not started. Use "
                         "another, or ask for a new one.",
                         quota->id, timestamp_text(quota->ends_at_s).s);
    if (quota->id)
        return fail_with(err, ERROR_REFUSED, "no_quota",
                         "The quota `%s` runs from %s to %s, so it is not valid now. Use another, "
                         "or ask an administrator to change its dates.",
                         quota->id, timestamp_text(quota->starts_at_s).s,
                         timestamp_text(quota->ends_at_s).s);
    return fail_with(err, ERROR_REFUSED, "no_quota",
                     "Your tenant has no quota that is valid now. Ask an administrator for one.");
}

static struct candidates read_ids(struct tx *tx, struct db_rows query)
{
    db_rows_auto rows = query;
    buf_auto ids = {0};
    struct candidates found = {0};
    for (const char *id; DB_NEXT(&rows, into_text(&id)); found.count++)
        buf_append(&ids, &id, sizeof id);
    found.ids = ARENA_NEW(tx->arena, const char *, found.count);
    if (found.count > 0)
        memcpy(found.ids, ids.data, ids.length);
    return found;
}

/* The tenant's current reservations, and the quota that the spec names or else all that have not
 * ended. Of each, the one that ends soonest comes first. */
static struct payers payers_of(struct tx *tx, const struct job_spec *spec)
{
    struct db_value tenant = db_text(spec->where.tenant), now = db_int(tx->now_s);
    struct payers payers = {0};
    if (!spec->on_demand && !spec->reservation)
        payers.reservations = read_ids(
            tx, DB_QUERY(tx,
                         "SELECT id FROM reservations WHERE tenant = ?1 AND ends_at > ?2"
                         " AND starts_at <= ?2 AND ends_at > starts_at ORDER BY ends_at, id",
                         tenant, now));
    payers.quotas = read_ids(
        tx, spec->quota ? DB_QUERY(tx, "SELECT id FROM quotas WHERE tenant = ?1 AND id = ?2",
                                   tenant, db_text(spec->quota))
                        : DB_QUERY(tx,
                                   "SELECT id FROM quotas WHERE tenant = ?1 AND ends_at > ?2"
                                   " ORDER BY ends_at, id",
                                   tenant, now));
    return payers;
}

static int quote_sum(struct quote *quote, int64_t time_limit_s, struct error *err)
{
    const struct offer *dearest = offers_most(&quote->offers, time_limit_s, &quote->most, err);
    if (!dearest)
        return -1;
    quote->dearest = dearest - quote->offers.items;
    return 0;
}

/* Narrows the quote to what the quota allows, and sets the job's hold. A refusal fills `err`. */
static enum admission try_quota(struct tx *tx, const struct quota *quota,
                                const struct job_spec *spec, struct quote *quote, struct job *job,
                                struct error *err)
{
    enum admission verdict = quota_admit(quota, &(struct hold){0}, false, tx->now_s);
    if (verdict == ADMISSION_ADMIT) {
        if (quota_require_time(tx, quota, tx->now_s + spec->time_limit_s, err) < 0 ||
            offers_narrow_to_quota(tx, quota, spec, &quote->offers, err) < 0 ||
            quote_sum(quote, spec->time_limit_s, err) < 0)
            return ADMISSION_OUTSIDE_LIMITS;
        job->subsidy_bp = quota->subsidy_bp;
        job->most =
            (struct hold){quote->most.gpu_s, pricing_subsidy(quote->most.gross, quota->subsidy_bp)};
        verdict = quota_admit(quota, &job->most, spec->allow_unsubsidised, tx->now_s);
    }
    if (verdict != ADMISSION_ADMIT)
        fail_admission(verdict, quota, job->most, err);
    return verdict;
}

/* The first that can hold the job. The quote is left as that quota narrows it. If none can, the
 * refusal is that of the one that came closest. */
static int choose_quota(struct tx *tx, const struct job_spec *spec, struct candidates *quotas,
                        struct quote *quote, struct job *job, struct quota *quota,
                        struct error *err)
{
    enum admission closest = ADMISSION_NOT_VALID;
    size_t first = quotas->next;
    for (; quotas->next < quotas->count && quota_load(tx, quotas->ids[quotas->next], quota);
         quotas->next++) {
        struct quote narrowed = *quote;
        struct error refusal;
        enum admission verdict = try_quota(tx, quota, spec, &narrowed, job, &refusal);
        if (verdict == ADMISSION_ADMIT) {
            job->quota = quotas->ids[quotas->next];
            *quote = narrowed;
            return 0;
        }
        if (quotas->next == first || verdict > closest) {
            closest = verdict;
            *err = refusal;
        }
    }
    if (quotas->next > first)
        return -1;
    if (spec->quota)
        return not_found(err, "quota", "quota of your tenant", spec->quota);
    return fail_admission(ADMISSION_NOT_VALID, &(struct quota){0}, (struct hold){0}, err);
}

static int64_t times_within(int64_t each, int64_t available, int64_t most)
{
    return each > 0 ? min64(available / each, most) : most;
}

/* Gives the next job its payer, and with it as many as `most` that the payer can hold alike. */
static int hold_run(struct tx *tx, struct payers *payers, int64_t most, struct job_run *run,
                    struct error *err)
{
    struct job *job = &run->job;
    struct hold available = {0};
    struct quota quota = {0};
    if (binding_choose(tx, &payers->reservations, run, &available, err) < 0)
        return -1;
    if (!job->reservation) {
        if (choose_quota(tx, &run->spec, &payers->quotas, &run->quote, job, &quota, err) < 0)
            return -1;
        available = quota_available(&quota);
    }
    run->count = times_within(job->most.subsidy, available.subsidy,
                              times_within(job->most.gpu_s, available.gpu_s, most));
    struct hold all = {run->count * job->most.gpu_s, run->count * job->most.subsidy};
    return job->reservation ? job_hold(tx, job, all, err)
                            : quota_post_to(tx, &quota, posting_of_hold(all), err);
}

struct job_run *holds_take(struct tx *tx, const struct job_spec *spec, int64_t count,
                           struct error *err)
{
    struct job_run unpaid = {*spec, .job = {.tenant = spec->where.tenant, .user = spec->user}};
    if (tenant_require_active(tx, spec->where.tenant, err) < 0 ||
        region_require(tx, spec->where.region, err) < 0 ||
        offers_quote(tx, spec, &unpaid.quote.offers, err) < 0 ||
        quote_sum(&unpaid.quote, spec->time_limit_s, err) < 0)
        return NULL;

    struct payers payers = payers_of(tx, spec);
    struct job_run *first = NULL, **end = &first;
    for (int64_t held = 0; held < count; held += (*end)->count, end = &(*end)->next) {
        *end = ARENA_NEW(tx->arena, struct job_run, 1);
        **end = unpaid;
        if (hold_run(tx, &payers, count - held, *end, err) == 0)
            continue;
        if (held > 0)
            error_prefix(err,
                         "Only %" PRId64 " of the %" PRId64 " jobs fit, so none was accepted. "
                         "With those held: ",
                         held, count);
        return NULL;
    }
    return first;
}
