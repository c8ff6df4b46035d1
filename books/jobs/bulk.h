/* Doing one thing to many jobs, in steps: a group's, a user's, or those of a quota or a
 * reservation. Those of a group that end without having run share one notice. */
#pragma once

#include "books/core/steps.h"
#include "books/jobs/jobs.h"

/* Ends a query of jobs whose ?1 is `after`. */
#define BULK_NEXT " AND id > ?1 ORDER BY id LIMIT 1000"

struct bulk {
    /* The next jobs along an index: each one's id, and whether to act on it. Those that are passed
     * over are rows too, so that a step is short however many there are. */
    struct db_rows (*select)(struct request *req, const json_t *state, int64_t after);
    int (*act)(struct tx *tx, const struct job *job, json_t *state, struct error *err);
};

/* Takes a step. `state` may name a `tenant`, whose tree's arrays are then entered first. It gains
 * `jobs`, the number acted on. */
enum step_outcome bulk_step(struct request *req, const struct bulk *bulk, json_t *state);

/* Two ways to act. A placed job is not expired, but told to stop as its reservation has ended. */
int bulk_cancel(struct tx *tx, const struct job *job, json_t *state, struct error *err);
int bulk_expire(struct tx *tx, const struct job *job, json_t *state, struct error *err);

/* Whether the cancellation of a group, or of a user's jobs, has steps left. */
bool bulk_is_cancelling(struct tx *tx);

/* An `after` to start from: no job up to it is open. */
int64_t bulk_before_open_jobs(struct tx *tx);

/* Ends the jobs that are still queued on a quota that has ended, and from rules 2 those on any
 * other of its tenant's. */
int bulk_expire_queued(struct tx *tx, const struct quota *quota, struct error *err);
