/* When a restore's time is up, the jobs that it still holds are let go. */
#include "books/core/ledger.h"
#include "books/core/timers.h"
#include "books/jobs/bulk.h"

static struct db_rows select_held(struct request *req, const json_t *state, int64_t after)
{
    (void)state;
    return DB_QUERY(
        req->tx,
        "SELECT id, coalesce(held_until <= ?2, 0) FROM jobs WHERE state = 'queued'" BULK_NEXT,
        db_int(after), db_int(req->tx->now_s));
}

static int release(struct tx *tx, const struct job *job, json_t *state, struct error *err)
{
    (void)state, (void)err;
    DB_CHANGE_ONE(tx, "UPDATE jobs SET held_until = NULL WHERE id = ?1", db_int(job->id));
    LEDGER_APPEND(tx, "job_released", entry_job(job->id));
    return 0;
}

static enum step_outcome release_more(struct request *req, json_t *state)
{
    return bulk_step(req, &(const struct bulk){select_held, release}, state);
}

const struct step_kind release_steps = {"release", release_more};

static int release_jobs(struct tx *tx, const char *subject, struct error *err)
{
    (void)subject;
    DB_RUN(tx, "UPDATE jobs SET held_until = NULL WHERE state IN ('assigned', 'running')"
               " AND held_until IS NOT NULL");
    LEDGER_APPEND(tx, "restore_ended", entry_time("until", tx->now_s));
    return steps_begin_unasked(tx, &release_steps, json_object(), err);
}

const struct timer_kind restore_end_timer = {TIMER_RESTORE_END, release_jobs};
