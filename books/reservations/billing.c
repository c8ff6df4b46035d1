#include "books/reservations/billing.h"

#include "api/json/fields.h"
#include "books/core/ledger.h"
#include "books/core/notices.h"
#include "books/quotas/quotas.h"
#include "common/money.h"
#include "common/timestamp.h"
#include "policy/shape.h"

const struct source_kind idle_time_source = {"reservation"};

static int64_t within_term(const struct reservation *r, int64_t time_s)
{
    return max64(r->starts_at_s, min64(time_s, r->ends_at_s));
}

/* The idle charge that would bring the month to what was booked in it, and so also takes up what
 * rounding each job by itself left over. It counts in seconds of one instance. */
static struct charge month_remainder(struct tx *tx, const struct reservation *r, int64_t period)
{
    int64_t offset_s = tx->policy->utc_offset_s;
    int64_t from_s = within_term(r, period_start(period, offset_s));
    int64_t to_s = within_term(r, period_start(period + 1, offset_s));
    struct totals before = reservation_booked_until(r, from_s),
                  after = reservation_booked_until(r, to_s), billed = {0};
    DB_GET(tx,
           "SELECT instance_s, gpu_s, gross FROM reservation_months"
           " WHERE reservation = ?1 AND period = ?2",
           db_text(r->id), db_int(period), into_int(&billed.seconds), into_int(&billed.gpu_s),
           into_int(&billed.gross));
    struct charge idle = {
        .kind = "idle",
        .tenant = r->tenant,
        .quota = r->quota,
        .provider = r->provider,
        .source = source_of_idle_time(r->id),
        .gpu_s = after.gpu_s - before.gpu_s - billed.gpu_s,
        .gross = after.gross - before.gross - billed.gross,
    };
    struct price one = reservation_price(r, 1);
    charge_set_instances(
        &idle, r->cluster, &one,
        (struct span){period, from_s, to_s, (to_s - from_s) * r->price.instances - billed.seconds});
    return idle;
}

static void count_charge(struct tx *tx, struct reservation *r, const struct charge *charge)
{
    struct totals *totals = charge->source.kind == &idle_time_source ? &r->idle : &r->used;
    totals->gpu_s += charge->gpu_s;
    totals->gross += charge->gross;
    totals->subsidy += charge->subsidy;
    r->held.gpu_s -= charge->gpu_s;
    r->held.subsidy -= charge->subsidy;
    DB_CHANGE_ONE(tx,
                  "INSERT INTO reservation_months (reservation, period, instance_s, gpu_s, gross)"
                  " VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO UPDATE SET"
                  " instance_s = instance_s + ?3, gpu_s = gpu_s + ?4, gross = gross + ?5",
                  db_text(r->id), db_int(charge->period), db_int(charge->quantity),
                  db_int(charge->gpu_s), db_int(charge->gross));
}

/* The subsidy that could still be earned: on the time that is not yet billed, and on billed time
 * that an open attempt may have used and not yet reported. */
static int64_t subsidy_needed(struct tx *tx, const struct reservation *r)
{
    db_rows_auto rows = DB_QUERY(tx,
                                 "SELECT instances, min(time_limit_s,"
                                 "  ?2 - coalesce(started_at, assigned_at)) - charged_s"
                                 " FROM attempts WHERE reservation = ?1 AND closed_at IS NULL",
                                 db_text(r->id), db_int(r->billed_until_s));
    struct totals unreported = {0};
    for (int64_t instances, seconds; DB_NEXT(&rows, into_int(&instances), into_int(&seconds));) {
        struct price price = reservation_price(r, instances);
        bool fits = pricing_add(&unreported, &price, max64(0, seconds), 0, 0);
        assert(fits); /* the whole term did */
    }
    int64_t unbilled = max64(0, r->booked.gross - r->used.gross - r->idle.gross);
    return max64(r->of_jobs.subsidy, pricing_subsidy(unbilled + unreported.gross, r->subsidy_bp));
}

static int release(struct tx *tx, struct reservation *r, struct hold surplus, struct error *err)
{
    r->held.gpu_s -= surplus.gpu_s;
    r->held.subsidy -= surplus.subsidy;
    reservation_store_balances(tx, r);
    if (surplus.gpu_s == 0 && surplus.subsidy == 0)
        return 0;
    LEDGER_APPEND(tx, "reservation_released", entry_text("reservation", r->id),
                  entry_text("quota", r->quota), entry_int("released_gpu_seconds", surplus.gpu_s),
                  entry_money("released_subsidy", surplus.subsidy));
    struct posting posting = {.gpu_s.held = -surplus.gpu_s, .subsidy.held = -surplus.subsidy};
    return quota_post(tx, r->quota, posting, err);
}

/* Gives the quota back what the reservation can no longer use, and stores its balances. */
static int release_surplus(struct tx *tx, struct reservation *r, struct error *err)
{
    struct hold surplus = {r->held.gpu_s - (r->booked.gpu_s - r->used.gpu_s - r->idle.gpu_s),
                           max64(0, r->held.subsidy - subsidy_needed(tx, r))};
    return release(tx, r, surplus, err);
}

int reservation_regain(struct tx *tx, const char *id, int64_t subsidy, struct error *err)
{
    struct reservation r;
    if (!reservation_load(tx, id, &r))
        return not_found(err, "", "reservation", id);
    return release(tx, &r, (struct hold){0, -subsidy}, err);
}

int reservation_hold(struct tx *tx, const char *id, struct hold more, struct error *err)
{
    struct reservation r;
    if (!reservation_load(tx, id, &r))
        return not_found(err, "", "reservation", id);
    r.of_jobs.gpu_s += more.gpu_s;
    r.of_jobs.subsidy += more.subsidy;
    bool has_billed = r.billed_until_s > r.starts_at_s;
    if (more.subsidy < 0 && (has_billed || (tx->rules >= 2 && reservation_is_closed(&r))))
        return release_surplus(tx, &r, err);
    reservation_store_balances(tx, &r);
    return 0;
}

int reservation_charge(struct tx *tx, const struct charge *charge, enum charge_hold hold,
                       struct error *err)
{
    struct reservation r;
    if (!reservation_load(tx, charge->source.reservation, &r))
        return not_found(err, "", "reservation", charge->source.reservation);
    count_charge(tx, &r, charge);
    if (hold == CHARGE_FROM_HOLD) {
        r.of_jobs.gpu_s -= charge->gpu_s;
        r.of_jobs.subsidy -= charge->subsidy;
    }

    /* Within the clocks' skew, two attempts can claim the same second. So even an open month may
     * need an idle charge, a negative one, to stay within what was booked. */
    struct charge both[] = {*charge, month_remainder(tx, &r, charge->period)};
    bool is_billed = both[1].to_s <= r.billed_until_s;
    bool moves_idle = is_billed ? !charge_is_nothing(&both[1]) : both[1].gpu_s < 0;
    if (moves_idle)
        count_charge(tx, &r, &both[1]);
    reservation_store_balances(tx, &r);
    if (charges_record(tx, both, moves_idle ? 2 : 1, CHARGE_FROM_HOLD, err) < 0)
        return -1;
    return hold == CHARGE_UNHELD && is_billed ? release_surplus(tx, &r, err) : 0;
}

int reservation_admit(struct tx *tx, const struct charge *charge, int64_t billed_idle_s,
                      int64_t *lacking_subsidy, struct error *err)
{
    struct reservation r;
    if (!reservation_load(tx, charge->source.reservation, &r))
        return not_found(err, "", "reservation", charge->source.reservation);
    struct charge unbilled = month_remainder(tx, &r, charge->period);
    bool is_billed = unbilled.to_s <= r.billed_until_s;

    int64_t room_s = min64((unbilled.quantity + billed_idle_s) / charge->hardware.instances,
                           r.ends_at_s - charge->from_s);
    int64_t unheld_gpu_s = r.held.gpu_s - r.of_jobs.gpu_s;
    bool is_held = !is_billed && charge->gpu_s > unheld_gpu_s; /* by its open jobs */
    if (is_held)
        room_s = min64(room_s, unheld_gpu_s * GPU_PARTS / (r.price.parts * charge->hardware.gpus));
    if (charge_seconds(charge) > room_s || is_held)
        return fail_with(err, ERROR_REFUSED, "reservation_exceeded",
                         "This needs %s in %s, and the reservation `%s` has only %s of idle time "
                         "for it within its term. Accept fewer seconds, or dismiss them.",
                         duration_text(charge_seconds(charge)).s, period_text(charge->period).s,
                         r.id, duration_text(max64(0, room_s)).s);
    int64_t at_hand = is_billed ? 0 : r.held.subsidy - r.of_jobs.subsidy;
    *lacking_subsidy = max64(0, charge->subsidy - at_hand);
    return 0;
}

int reservation_require_reported(struct tx *tx, const char *id, int64_t period, struct error *err)
{
    struct reservation r;
    if (!reservation_load(tx, id, &r))
        return not_found(err, "", "reservation", id);
    int64_t attempt, end_s = month_remainder(tx, &r, period).to_s;
    if (DB_GET(tx,
               "SELECT id FROM attempts WHERE reservation = ?1 AND closed_at IS NULL"
               " AND coalesce(started_at, assigned_at) + charged_s < ?2 ORDER BY id",
               db_text(id), db_int(end_s), into_int(&attempt)))
        return fail_with(err, ERROR_CONFLICT, "attempt_open",
                         "The attempt %s may yet report some of that time as used. Wait for it.",
                         numbered_id_text('a', attempt).s);
    return 0;
}

static int bill_month(struct tx *tx, struct reservation *r, int64_t period, struct error *err)
{
    struct charge idle = month_remainder(tx, r, period);
    r->billed_until_s = idle.to_s;
    if (charge_is_nothing(&idle))
        return 0;
    count_charge(tx, r, &idle);
    if (idle.gpu_s > 0)
        notice_post(tx, r->tenant, "reservation_idle", r->id,
                    "The reservation %s left %s GPU-hours idle in %s. They cost %s, with no "
                    "subsidy. Usage that is reported later is taken off that.",
                    r->id, notice_hours(tx, idle.gpu_s).s, period_text(period).s,
                    notice_money(tx, idle.gross).s);
    return charges_record(tx, &idle, 1, CHARGE_FROM_HOLD, err);
}

static int64_t open_period(const struct tx *tx, const struct reservation *r)
{
    return period_of(r->billed_until_s, tx->policy->utc_offset_s);
}

int64_t reservation_next_bill_s(const struct tx *tx, const struct reservation *r)
{
    return within_term(r, period_start(open_period(tx, r) + 1, tx->policy->utc_offset_s));
}

int reservation_bill_month(struct tx *tx, struct reservation *r, struct error *err)
{
    return bill_month(tx, r, open_period(tx, r), err) < 0 ? -1 : release_surplus(tx, r, err);
}

int reservation_bill_rest(struct tx *tx, struct reservation *r, struct error *err)
{
    /* A report may reach a little past now, and so into the next month. */
    int64_t last = open_period(tx, r);
    DB_GET(tx, "SELECT period FROM reservation_months WHERE reservation = ?1 AND period > ?2",
           db_text(r->id), db_int(last), into_int(&last));
    for (int64_t period = open_period(tx, r); period <= last || !reservation_is_closed(r); period++)
        if (bill_month(tx, r, period, err) < 0)
            return -1;
    notice_post(tx, r->tenant, "reservation_ended", r->id,
                "The reservation %s has ended, and is billed %s in all.", r->id,
                notice_money(tx, r->booked.gross).s);
    return release_surplus(tx, r, err);
}
