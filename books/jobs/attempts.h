/* An attempt: one placement of a job on a cluster. Closing it frees its GPUs, but its provider sees
 * it listed until a final report has come. A job has at most one open attempt. */
#pragma once

#include "books/jobs/jobs.h"
#include "policy/metering.h"

struct attempt {
    int64_t id, job;
    enum attempt_state state;
    const char *provider, *cluster, *stop_reason, *seal;
    bool is_sealed; /* a report has carried the seal */
    struct price price;
    struct meter meter;
    int64_t due_at_s;
};

/* When it must end if it is given `more_s` and, unless it has started, starts now. */
static inline int64_t attempt_limit_at_s(const struct attempt *attempt, int64_t more_s,
                                         int64_t now_s)
{
    const struct meter *meter = &attempt->meter;
    return (meter->started_at_s == NONE ? now_s : meter->started_at_s) + meter->time_limit_s +
           more_s;
}

extern const struct view attempt_view;

bool attempt_load(struct tx *tx, int64_t id, struct attempt *attempt);
bool attempt_load_open(struct tx *tx, int64_t job, struct attempt *attempt);

/* Wakes the cluster's agent: what it must do has changed with this entry. */
void attempt_announce(struct tx *tx, const struct attempt *attempt, int64_t entry);

/* The first order to stop is the one that counts. */
void attempt_order_stop(struct tx *tx, const struct attempt *attempt, const char *reason);

/* Frees the GPUs and settles the job. */
int attempt_close(struct tx *tx, const struct attempt *attempt, const struct job *job,
                  const char *outcome, int64_t exit_code, struct error *err);
