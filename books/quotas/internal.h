/* What the files of this folder share.
 *
 * An award is a quota that was granted, and its family is itself with all that was passed down from
 * it. A family has one set of terms and one set of timers, the award's. Only hours and subsidy are
 * each quota's own. */
#pragma once

#include "books/quotas/quotas.h"
#include "policy/quota_rules.h"

#define FAMILY_MAX 1000

struct family {
    struct quota *quotas; /* the award first */
    size_t count;
    struct quota sum; /* the award's terms, with the hours and the subsidy of them all */
};

static inline struct term term_of(const struct quota *quota)
{
    return (struct term){quota->starts_at_s, quota->ends_at_s};
}

/* rows.c */
/* It lives in the tx's arena. */
struct family family_load(struct tx *tx, const char *award);
/* Stores one quota's row and entry, and commits its fund. It checks nothing else. */
int quota_write(struct tx *tx, const struct quota *before, struct quota *quota, struct error *err);
/* Brings the fund from what `before` committed to what `after` does. */
int quota_recommit(struct tx *tx, const struct quota *before, const struct quota *after,
                   struct error *err);
struct usage_plan plan_from_json(const json_t *percents);

/* terms.c */
bool award_is_in_use(struct tx *tx, const char *award);
/* Fails if something is booked on the award beyond that time. */
int award_require_done_by(struct tx *tx, const char *award, int64_t time_s, struct error *err);

/* timers.c */
void quota_set_end_timers(struct tx *tx, const struct quota *before, const struct quota *award);
/* Use has started, so the family can no longer lapse. */
void quota_cancel_lapse(struct tx *tx, const char *award);

void quota_set_idle_timer(struct tx *tx, const struct programme *policy, const struct quota *award);

/* thresholds.c: posts a notice for each threshold newly reached, and notes it in `quota`. */
void thresholds_announce(struct tx *tx, struct quota *quota);
/* A limit that was raised has the thresholds above its use to pass again. */
void thresholds_rearm(struct tx *tx, const struct quota *before, struct quota *quota);
