#include "policy/metering.h"

#include "common/timestamp.h"

static const char *find_rejection(const struct meter *meter, const struct report *report,
                                  const struct metering_policy *policy, int64_t now_s)
{
    if (report->through_s < report->started_at_s)
        return "times_reversed";
    if (report->paused_s > report->through_s - report->started_at_s)
        return "paused_too_long";
    if (meter->started_at_s != NONE && report->started_at_s != meter->started_at_s)
        return "start_changed";
    if (report->started_at_s < meter->assigned_at_s - policy->clock_skew_s)
        return "too_early";
    if (report->through_s > now_s + policy->clock_skew_s)
        return "too_late";
    return NULL;
}

static int64_t run_until(const struct report *report, int64_t end_s)
{
    return max64(0, min64(report->through_s, end_s) - report->started_at_s - report->paused_s);
}

/* A report does not say when its pauses were. Taking them to come before the cut is the only
 * reading under which no second after the cut is ever charged. */
static int64_t chargeable(const struct meter *meter, const struct report *report)
{
    int64_t cut_s = meter->stop_by_s == NONE ? NEVER : meter->stop_by_s;
    if (meter->term_ends_at_s != NONE)
        cut_s = min64(cut_s, meter->term_ends_at_s);
    return min64(run_until(report, cut_s), meter->time_limit_s);
}

static int64_t overrun(const struct meter *meter, const struct metering_policy *policy)
{
    int64_t excess_s = meter->run_s - meter->charged_s;
    return excess_s > policy->flag_over_s ? excess_s : 0;
}

struct reading meter_read(const struct meter *meter, const struct report *report,
                          const struct metering_policy *policy, int64_t now_s)
{
    struct reading reading = {.rejection = find_rejection(meter, report, policy, now_s),
                              .meter = *meter,
                              .overrun_s = NONE,
                              .late_s = NONE};
    if (reading.rejection)
        return reading;

    int64_t run_s = run_until(report, NEVER);
    bool last_word = report->final && !meter->answered;
    bool has_more = meter->closed ? run_s > meter->claimed_s : report->through_s > meter->through_s;
    reading.is_news = last_word || has_more;
    if (!reading.is_news)
        return reading;

    struct meter *next = &reading.meter;
    next->started_at_s = report->started_at_s;
    next->through_s = report->through_s;
    next->claimed_s = max64(meter->claimed_s, run_s);
    next->answered |= report->final;
    if (meter->closed)
        reading.late_s = max64(0, run_s - meter->run_s);

    /* Once an attempt is closed its hold may be gone, so its charge can fall but never rise. */
    if (!meter->closed || run_s < meter->run_s) {
        next->run_s = run_s;
        next->charged_s = chargeable(meter, report);
        if (meter->closed)
            next->charged_s = min64(next->charged_s, meter->charged_s);
        if (overrun(next, policy) > 0 || overrun(meter, policy) > 0)
            reading.overrun_s = overrun(next, policy);
    }
    return reading;
}

struct span meter_next_span(int64_t started_at_s, int64_t charged_s, int64_t target_s,
                            int64_t utc_offset_s)
{
    assert(charged_s != target_s);
    int64_t here_s = started_at_s + charged_s, there_s = started_at_s + target_s;
    if (here_s < there_s) {
        int64_t period = period_of(here_s, utc_offset_s);
        int64_t to_s = min64(there_s, period_start(period + 1, utc_offset_s));
        return (struct span){period, here_s, to_s, to_s - here_s};
    }
    int64_t period = period_of(here_s - 1, utc_offset_s);
    int64_t from_s = max64(there_s, period_start(period, utc_offset_s));
    return (struct span){period, from_s, here_s, from_s - here_s};
}
