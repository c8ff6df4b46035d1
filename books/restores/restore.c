#include "books/restores/restore.h"

#include "books/core/ledger.h"
#include "books/core/notices.h"
#include "books/core/timers.h"

#define THE_POOL "pool" /* the subject of the one timer */

static void tell_tenants(struct tx *tx, int64_t until_s)
{
    db_rows_auto rows = DB_QUERY(
        tx, "SELECT tenant, count(*) FROM jobs WHERE state IN ('queued', 'assigned', 'running')"
            " GROUP BY +tenant ORDER BY +tenant");
    const char *tenant;
    for (int64_t count; DB_NEXT(&rows, into_text(&tenant), into_int(&count));)
        notice_post(tx, tenant, "jobs_held", tenant,
                    "The pool was restored to %s, and has forgotten what came later. Your open "
                    "jobs (%" PRId64
                    ") may have ended since, so none is placed until %s. Cancel those that you "
                    "no longer want, and let the others go with `gpupool job confirm`.",
                    notice_time(tx, tx->now_s).s, count, notice_time(tx, until_s).s);
}

int books_restore(struct tx *tx, int64_t until_s, struct error *err)
{
    tx->now_s = tx->last_at_s;
    if (tx->rules < 2 || until_s < tx->now_s)
        return fail_with(err, ERROR_REFUSED, "illegal_restore",
                         "A restore needs rules 2, and a time `until` that has not passed.");
    int64_t entry = LEDGER_APPEND(tx, "restore", entry_time("until", until_s));
    DB_RUN(tx, "INSERT INTO restores (entry, at, until) VALUES (?1, ?2, ?3)", db_int(entry),
           db_int(tx->now_s), db_int(until_s));
    DB_RUN(tx, "UPDATE jobs SET held_until = ?1 WHERE state IN ('queued', 'assigned', 'running')",
           db_int(until_s));
    timer_set(tx, TIMER_RESTORE_END, THE_POOL, until_s);
    tell_tenants(tx, until_s);
    return 0;
}

bool restore_confirm_job(struct tx *tx, int64_t job)
{
    if (!DB_RUN(tx,
                "UPDATE jobs SET held_until = NULL WHERE id = ?1 AND held_until IS NOT NULL"
                " AND ended_at IS NULL",
                db_int(job)))
        return false;
    LEDGER_APPEND(tx, "job_confirmed", entry_job(job));
    return true;
}
