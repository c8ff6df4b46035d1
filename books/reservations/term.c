#include "books/reservations/term.h"

#include "api/json/get.h"
#include "books/core/timers.h"
#include "books/jobs/bulk.h"
#include "books/quotas/quotas.h"
#include "books/reservations/billing.h"

int reservation_open(struct tx *tx, struct reservation *r, struct error *err)
{
    r->billed_until_s = r->starts_at_s;
    r->held = (struct hold){r->booked.gpu_s, r->booked.subsidy};
    reservation_store_terms(tx, r);
    reservation_store_balances(tx, r);
    timer_set(tx, TIMER_RESERVATION, r->id, reservation_next_bill_s(tx, r));
    struct posting hold = {.gpu_s.held = r->held.gpu_s, .subsidy.held = r->held.subsidy};
    return quota_post(tx, r->quota, hold, err);
}

static struct db_rows select_bound(struct request *req, const json_t *state, int64_t after)
{
    return DB_QUERY(req->tx,
                    "SELECT id, 1 FROM jobs WHERE reservation = ?2 AND ended_at IS NULL" BULK_NEXT,
                    db_int(after), db_text(json_get_text(state, "reservation")));
}

static enum step_outcome expire_bound(struct request *req, json_t *state)
{
    return bulk_step(req, &(const struct bulk){select_bound, bulk_expire}, state);
}

const struct step_kind reservation_expiry_steps = {"reservation_expiry", expire_bound,
                                                   .holds_placement = true};

static int end_jobs(struct tx *tx, const struct reservation *r, struct error *err)
{
    return steps_begin_unasked(tx, &reservation_expiry_steps,
                               json_pack("{ss ss}", "tenant", r->tenant, "reservation", r->id),
                               err);
}

int reservation_close(struct tx *tx, struct reservation *r, struct error *err)
{
    if (end_jobs(tx, r, err) < 0 || !reservation_load(tx, r->id, r))
        return -1;
    if (tx->now_s < r->ends_at_s) {
        enum reservation_state before = reservation_state(tx, r);
        r->ends_at_s = max64(r->starts_at_s, tx->now_s);
        tx_change_state(tx, &reservation_life_cycle, before, reservation_state(tx, r));
        r->booked = reservation_booked_until(r, r->ends_at_s);
        reservation_store_terms(tx, r);
    }
    timer_set(tx, TIMER_RESERVATION, r->id, NONE);
    return reservation_bill_rest(tx, r, err);
}

static int bill_when_due(struct tx *tx, const char *id, struct error *err)
{
    struct reservation r;
    if (!reservation_load(tx, id, &r))
        return not_found(err, "", "reservation", id);
    if (reservation_next_bill_s(tx, &r) == r.ends_at_s)
        return reservation_close(tx, &r, err);
    if (reservation_bill_month(tx, &r, err) < 0)
        return -1;
    timer_set(tx, TIMER_RESERVATION, id, reservation_next_bill_s(tx, &r));
    return 0;
}

const struct timer_kind reservation_timer = {TIMER_RESERVATION, bill_when_due};
