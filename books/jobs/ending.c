#include "books/jobs/ending.h"

#include "api/json/fields.h"
#include "books/core/ledger.h"
#include "books/core/notices.h"

int job_end(struct tx *tx, const struct job *job, enum job_state end, int64_t exit_code,
            enum job_notice notice, struct error *err)
{
    const char *state = tx_change_state(tx, &job_life_cycle, job->state, end);
    struct hold left = {job->most.gpu_s - job->charged.gpu_s,
                        job->most.subsidy - job->charged.subsidy};
    DB_CHANGE_ONE(
        tx,
        "UPDATE jobs SET state = ?2, ended_at = ?3, exit_code = ?4, ended_entry = ?5 WHERE id = ?1",
        db_int(job->id), db_text(state), db_int(tx->now_s), db_int(exit_code), db_int(tx->size));
    struct totals net = {0};
    DB_GET(tx, "SELECT net_gpu_s, net_gross, net_subsidy FROM jobs WHERE id = ?1", db_int(job->id),
           into_int(&net.gpu_s), into_int(&net.gross), into_int(&net.subsidy));
    /* The totals let a receipt show that it leaves out no charge until now. */
    LEDGER_APPEND(tx, "job_ended", entry_job(job->id), entry_text("quota", job->quota),
                  entry_text("state", state), entry_int("gpu_seconds", net.gpu_s),
                  entry_money("gross", net.gross), entry_money("subsidy", net.subsidy),
                  entry_int("released_gpu_seconds", left.gpu_s),
                  entry_money("released_subsidy", left.subsidy));
    struct text id = numbered_id_text('j', job->id);
    if (notice == JOB_NOTICE_OWN)
        notice_post(tx, job->tenant, "job_ended", id.s,
                    "The job %s of %s has ended: %s. It used %s GPU-hours, and %s is payable.",
                    id.s, job->user, end == JOB_TIMED_OUT ? "timed out" : state,
                    notice_hours(tx, net.gpu_s).s, notice_money(tx, net.gross - net.subsidy).s);
    return job_hold(tx, job, (struct hold){-left.gpu_s, -left.subsidy}, err);
}
