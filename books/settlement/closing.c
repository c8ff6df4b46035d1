/* Closing a month, which makes its statements final. The reply says what could still correct it. */
#include "books/charges/months.h"
#include "books/core/ledger.h"
#include "books/core/notices.h"
#include "books/core/subjects.h"
#include "common/timestamp.h"

#define LOOSE_ENDS_NAMED 10

static int require_closable(struct tx *tx, int64_t period, struct error *err)
{
    int64_t next = month_first(tx);
    if (period < next)
        return not_found(err, "", "month", period_text(period).s);
    if (month_is_closed(tx, period))
        return fail_with(err, ERROR_CONFLICT, "month_closed", "%s is closed already.",
                         period_text(period).s);
    if (period >= month_current(tx))
        return fail_with(err, ERROR_REFUSED, "month_not_ended",
                         "%s can be closed once it has ended, at %s.", period_text(period).s,
                         timestamp_text(period_start(period + 1, tx->policy->utc_offset_s)).s);
    DB_GET(tx, "SELECT period + 1 FROM months ORDER BY period DESC LIMIT 1", into_int(&next));
    if (period > next)
        return fail_with(err, ERROR_REFUSED, "month_out_of_order",
                         "Months close in order. Close %s first.", period_text(next).s);
    return 0;
}

/* How many ids the rows have, and the first few. */
static json_t *count_ids(struct db_rows query, char prefix)
{
    db_rows_auto rows = query;
    json_t *first = json_array();
    json_int_t count = 0;
    for (int64_t id; DB_NEXT(&rows, into_int(&id)); count++)
        if (count < LOOSE_ENDS_NAMED)
            json_array_append_new(first, json_string(numbered_id_text(prefix, id).s));
    return json_pack("{sI so}", "count", count, "first", first);
}

/* What may yet change the charges of this month, or of an earlier one. */
static json_t *loose_ends_to_json(struct tx *tx, int64_t period)
{
    struct db_value end = db_int(period_start(period + 1, tx->policy->utc_offset_s));
    json_t *attempts = count_ids(
        DB_QUERY(tx,
                 "SELECT id FROM attempts INDEXED BY attempts_unanswered"
                 " WHERE NOT answered AND coalesce(through, assigned_at) < ?1 ORDER BY id",
                 end),
        'a');
    json_t *flags =
        count_ids(DB_QUERY(tx,
                           "SELECT f.id FROM flags f CROSS JOIN attempts a ON a.id = f.attempt"
                           " WHERE f.state = 'open' AND started_at + charged_s < ?1 ORDER BY f.id",
                           end),
                  'f');
    json_t *disputes = count_ids(
        DB_QUERY(tx, "SELECT id FROM disputes WHERE state = 'open' AND period <= ?1 ORDER BY id",
                 db_int(period)),
        'd');
    return json_pack("{so so so}", "unreported_attempts", attempts, "open_flags", flags,
                     "open_disputes", disputes);
}

static int post_close(struct request *req)
{
    struct tx *tx = req->tx;
    int64_t period;
    if (read_no_body(req) < 0)
        return -1;
    if (!period_parse(req->params[0], &period))
        return fail_field(&req->err, "period", "A month is written as 2026-03.");
    if (require_closable(tx, period, &req->err) < 0)
        return -1;
    LEDGER_APPEND(tx, "month_closed", entry_text("period", period_text(period).s));
    DB_CHANGE_ONE(tx,
                  "INSERT INTO months (period, closed_at, size, policy_entry, rules)"
                  " VALUES (?1, ?2, ?3, ?4, ?5)",
                  db_int(period), db_int(tx->now_s), db_int(tx->size), db_int(tx->policy_entry),
                  db_int(tx->rules));
    notice_post(tx, NULL, "month_closed", period_text(period).s, "%s closed %s.", req->actor.user,
                period_text(period).s);

    json_t *json = month_to_json(tx, period);
    json_object_update_new(json, loose_ends_to_json(tx, period));
    return reply(req, 200, json);
}

const struct route month_writes[] = {
    {"POST", "/v1/months/{period}/close", ROLE_ADMIN, post_close, .has_dry_run = true},
    {0},
};
