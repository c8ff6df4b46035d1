#include "books/reservations/standing.h"

#include <assert.h>

#include "api/json/get.h"
#include "books/core/subjects.h"
#include "books/jobs/unreported.h"
#include "books/reservations/reservation.h"
#include "common/money.h"

static struct totals unreported_use(struct tx *tx, const struct reservation *r)
{
    struct totals use = {0};
    struct attempt attempt;
    db_rows_auto rows = DB_QUERY(
        tx, "SELECT id FROM attempts WHERE reservation = ?1 AND closed_at IS NULL", db_text(r->id));
    while (DB_NEXT(&rows, into_int(&attempt.id)) && attempt_load(tx, attempt.id, &attempt)) {
        bool fits = pricing_add(&use, &attempt.price, unreported_seconds(tx, &attempt),
                                r->subsidy_bp, MONEY_MAX);
        assert(fits); /* the whole term did */
    }
    return use;
}

int reservation_add_standing(struct request *req, json_t *row)
{
    struct tx *tx = req->tx;
    struct reservation r;
    if (!row || !reservation_load(tx, json_get_text(row, "id"), &r))
        return fail_system(&req->err, "The reservation could not be read back.");

    struct totals passed =
        reservation_booked_until(&r, max64(r.starts_at_s, min64(tx->now_s, r.ends_at_s)));
    struct totals running = unreported_use(tx, &r);
    /* Time that has passed is owed, used or not. A report may reach a little past now. */
    int64_t unbilled_gpu_s = max64(0, passed.gpu_s - r.used.gpu_s - r.idle.gpu_s);
    int64_t unbilled = max64(0, passed.gross - r.used.gross - r.idle.gross);
    int64_t running_gpu_s = min64(running.gpu_s, unbilled_gpu_s);
    int64_t refunded = 0;
    DB_GET(tx,
           "SELECT coalesce(sum(subsidy - gross), 0) FROM charges WHERE kind = 'refund' AND "
           "reservation = ?1",
           db_text(r.id), into_int(&refunded));

    int64_t usable_gpu_s = r.booked.gpu_s - r.used.gpu_s - r.idle.gpu_s - unbilled_gpu_s;
    int64_t idle_gpu_s = unbilled_gpu_s - running_gpu_s;
    int64_t unbilled_payable = unbilled - min64(running.subsidy, unbilled);
    int64_t billed = r.used.gross + r.idle.gross - r.used.subsidy;
    json_object_update_new(row, json_pack("{sI sI sI ss ss ss}", "usable_gpu_seconds",
                                          (json_int_t)max64(0, usable_gpu_s),
                                          "unreported_gpu_seconds", (json_int_t)running_gpu_s,
                                          "unbilled_idle_gpu_seconds", (json_int_t)idle_gpu_s,
                                          "unbilled_payable", money_text(unbilled_payable).s,
                                          "refunded_payable", money_text(refunded).s, "owed",
                                          money_text(billed + unbilled_payable - refunded).s));
    return 0;
}

int reservation_reply(struct request *req, int status, const char *id)
{
    json_auto_t *row = view_get(req->tx, &reservation_view, db_text(id));
    return reservation_add_standing(req, row) < 0 ? -1 : reply(req, status, json_incref(row));
}
