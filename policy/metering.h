/* What a provider's report means. Reports are cumulative, so a second is charged once however they
 * are repeated, reordered or split. */
#pragma once

#include "policy/programme.h"

/* An attempt, as far as metering goes. A time that has not come about is NONE. */
struct meter {
    int64_t assigned_at_s, time_limit_s;
    int64_t stop_by_s;      /* as its order to stop said, whatever the policy has become since */
    int64_t term_ends_at_s; /* of its job's reservation */
    bool closed;            /* by a final report, or withdrawn or lost */
    bool answered;          /* a final report has come */
    int64_t started_at_s, through_s;
    int64_t run_s;     /* by the last report that counted */
    int64_t claimed_s; /* the most that any report has claimed */
    int64_t charged_s;
};

struct report {
    int64_t started_at_s, through_s, paused_s;
    bool final;
};

struct reading {
    const char *rejection; /* a code, if the report cannot be true */
    bool is_news;
    struct meter meter; /* afterwards */
    /* The seconds that each kind of flag now stands at; NONE leaves that flag as it is. */
    int64_t overrun_s, late_s;
};

struct reading meter_read(const struct meter *meter, const struct report *report,
                          const struct metering_policy *policy, int64_t now_s);

/* A run of charged seconds within one month. `seconds` is negative if it is taken back. */
struct span {
    int64_t period, from_s, to_s, seconds;
};

/* Charged seconds lie end to end from the start. This is the next step from `charged_s` of them
 * towards `target_s`. Going down retraces going up, so each month gets back what it was charged. */
struct span meter_next_span(int64_t started_at_s, int64_t charged_s, int64_t target_s,
                            int64_t utc_offset_s);
