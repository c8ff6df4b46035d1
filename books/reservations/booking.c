/* Booking a reservation and ending one. Bookings that overlap never pass what their cluster's
 * inventory holds when the last of them is made. */
#include "books/charges/price_limit.h"
#include "books/core/ids.h"
#include "books/core/subjects.h"
#include "books/people/regions.h"
#include "books/people/tenants.h"
#include "books/providers/clusters.h"
#include "books/providers/providers.h"
#include "books/providers/rates.h"
#include "books/quotas/quotas.h"
#include "books/reservations/room.h"
#include "books/reservations/standing.h"
#include "books/reservations/term.h"
#include "common/money.h"
#include "common/timestamp.h"
#include "policy/shape.h"

struct booking {
    struct reservation made; /* so far */
    enum booking_term term;
    int64_t pool_rate;
    struct placement_constraints where;
    const char *quota; /* that was named, or NULL */
    struct price_limit limit;
};

static int read_order(struct request *req, struct booking *booking)
{
    struct tx *tx = req->tx;
    const struct reservation_policy *policy = &tx->policy->reservations;
    struct reservation *r = &booking->made;
    r->tenant = booking->where.tenant = req->actor.tenant;
    r->starts_at_s = tx->now_s;
    if (READ_BODY(req, field_id("id", &r->id), field_name("instance_type", &r->price.instance_type),
                  field_int("instances", &r->price.instances, 1, JOB_GPUS_MAX),
                  field_int("months", &r->months, 1, 12),
                  optional(field_time("starts_at", &r->starts_at_s)),
                  optional(field_id("quota", &booking->quota)),
                  optional(field_name("region", &booking->where.region)),
                  optional(field_id("provider", &booking->where.provider)),
                  optional(field_id("cluster", &booking->where.cluster)),
                  PRICE_LIMIT_FIELDS(&booking->limit)) < 0)
        return -1;
    booking->term = term_of_months(r->months);
    if (booking->term == TERM_COUNT)
        return fail_field(&req->err, "months", "`months` must be 1, 6 or 12.");
    if (r->starts_at_s < tx->now_s || r->starts_at_s > tx->now_s + policy->max_ahead_s)
        return fail_field(&req->err, "starts_at",
                          "`starts_at` must be from now, %s, to %s. Leave it out to start now.",
                          timestamp_text(tx->now_s).s,
                          timestamp_text(tx->now_s + policy->max_ahead_s).s);
    r->ends_at_s = r->starts_at_s + policy->term_hours[booking->term] * HOUR_S;
    return 0;
}

static int64_t price_for_term(struct bid prices, enum booking_term term)
{
    return term == TERM_1M   ? prices.reserved_1m
           : term == TERM_6M ? prices.reserved_6m
                             : prices.reserved_12m;
}

static int find_rate(struct tx *tx, struct booking *booking, struct error *err)
{
    struct price *price = &booking->made.price;
    struct bid rates;
    if (!DB_GET(tx,
                "SELECT t.model, t.gpus, m.parts, reserved_1m, reserved_6m, reserved_12m"
                " FROM rates r JOIN instance_types t ON t.id = r.instance_type"
                " JOIN models m ON m.id = t.model WHERE r.entry = " RATE_IN_FORCE("?1", "?2"),
                db_text(price->instance_type), db_int(tx->now_s), into_text(&price->model),
                into_int(&price->gpus), into_int(&price->parts), into_int(&rates.reserved_1m),
                into_int(&rates.reserved_6m), into_int(&rates.reserved_12m)))
        return not_found(err, "instance_type", "rate in force for", price->instance_type);
    price->gpus *= price->instances;
    booking->pool_rate = price_for_term(rates, booking->term);
    if (booking->pool_rate == NONE)
        return fail_on(err, ERROR_REFUSED, "unsatisfiable", "months",
                       "`%s` has no reserved rate for that term. See `gpupool rates list`.",
                       price->instance_type);
    return 0;
}

/* The cheapest that is allowed and has room; of two alike, the first by name. */
static int choose_cluster(struct tx *tx, struct booking *booking, struct allowed providers,
                          struct error *err)
{
    struct reservation *r = &booking->made;
    db_rows_auto rows = DB_QUERY(tx,
                                 "SELECT DISTINCT provider, cluster FROM node_kinds"
                                 " JOIN providers p ON p.id = provider WHERE model = ?1"
                                 " AND p.state = 'empanelled' AND coalesce(p.ends_at >= ?2, 1)"
                                 " ORDER BY provider, cluster",
                                 db_text(r->price.model), db_int(r->ends_at_s));
    bool any_allowed = false;
    r->cluster = NULL;
    for (const char *provider, *cluster;
         DB_NEXT(&rows, into_text(&provider), into_text(&cluster));) {
        if (!allows(providers, provider) ||
            !cluster_allows(tx, provider, cluster, &booking->where, 0))
            continue;
        any_allowed = true;
        struct bid bid = bid_load(tx, provider, r->price.instance_type);
        int64_t rate = bid_lower(booking->pool_rate, price_for_term(bid, booking->term));
        if ((!r->cluster || rate < r->price.rate) && cluster_has_room(tx, r, provider, cluster)) {
            r->provider = provider;
            r->cluster = cluster;
            r->price.rate = rate;
        }
    }
    if (r->cluster)
        return 0;
    if (!any_allowed)
        return fail_with(err, ERROR_REFUSED, "unsatisfiable",
                         "No cluster with %s is allowed for this booking and empanelled until %s. "
                         "Check the region, provider and cluster, and the quota's limits.",
                         r->price.model, timestamp_text(r->ends_at_s).s);
    return fail_with(err, ERROR_REFUSED, "fully_booked",
                     "No cluster that you may use can hold %" PRId64 " × %s from %s to %s beside "
                     "what is already booked. Ask for fewer instances or another start.",
                     r->price.instances, r->price.instance_type, timestamp_text(r->starts_at_s).s,
                     timestamp_text(r->ends_at_s).s);
}

static int require_hold(const struct quota *quota, const struct reservation *r, struct error *err)
{
    struct hold hold = {r->booked.gpu_s, r->booked.subsidy};
    enum admission verdict = quota_admit(quota, &hold, false, r->starts_at_s);
    if (verdict == ADMISSION_ADMIT)
        return 0;
    if (verdict == ADMISSION_SUBSIDY_EXHAUSTED)
        return fail_with(err, ERROR_REFUSED, "subsidy_exhausted",
                         "This booking must hold %s of subsidy, and the quota `%s` has %s left. "
                         "Book less, or apply for more.",
                         money_text(hold.subsidy).s, quota->id,
                         money_text(quota_available(quota).subsidy).s);
    return fail_with(
        err, ERROR_REFUSED, "quota_exceeded",
        "This booking must hold %s GPU-hours, and the quota `%s` has %s GPU-hours available. "
        "Book less, or apply for more.",
        hours_text(hold.gpu_s).s, quota->id, hours_text(quota_available(quota).gpu_s).s);
}

static int try_quota(struct tx *tx, struct booking *booking, const struct quota *quota,
                     struct error *err)
{
    struct reservation *r = &booking->made;
    r->quota = quota->id;
    r->subsidy_bp = quota->subsidy_bp;
    if (quota_require_within(tx, quota, &r->price, booking->where.provider, 0, err) < 0 ||
        choose_cluster(tx, booking, quota->providers, err) < 0)
        return -1;
    if (!reservation_totals(r, r->ends_at_s - r->starts_at_s, &r->booked))
        return fail_with(err, ERROR_REFUSED, "amount_too_large",
                         "This booking would cost more than the books can count. Book less.");
    return require_hold(quota, r, err);
}

/* The quota that was named, or else the first to end that spans the term and can hold it. If none
 * can, the last one says why. */
static int choose_quota(struct tx *tx, struct booking *booking, struct error *err)
{
    const struct reservation *r = &booking->made;
    struct quota quota;
    if (booking->quota &&
        !(quota_load(tx, booking->quota, &quota) && text_equal(quota.tenant, r->tenant)))
        return not_found(err, "quota", "quota of your tenant", booking->quota);

    db_rows_auto rows = DB_QUERY(tx,
                                 "SELECT id FROM quotas WHERE tenant = ?1 AND coalesce(id = ?2, 1)"
                                 " AND starts_at <= ?3 AND ends_at >= ?4 AND NOT ended"
                                 " ORDER BY ends_at, id",
                                 db_text(r->tenant), db_text(booking->quota),
                                 db_int(r->starts_at_s), db_int(r->ends_at_s));
    const char *id = NULL;
    while (DB_NEXT(&rows, into_text(&id)))
        if (quota_load(tx, id, &quota) && try_quota(tx, booking, &quota, err) == 0)
            return 0;
    if (id)
        return -1;
    return fail_with(err, ERROR_REFUSED, "no_quota",
                     "A booking needs one quota that is valid for its whole term, %s to %s. "
                     "Choose another term or start, or apply for a longer quota.",
                     timestamp_text(r->starts_at_s).s, timestamp_text(r->ends_at_s).s);
}

static int post_reservation(struct request *req)
{
    struct tx *tx = req->tx;
    struct error *err = &req->err;
    struct booking booking = {.limit = NO_PRICE_LIMIT};
    struct reservation *r = &booking.made;
    if (read_order(req, &booking) < 0)
        return -1;
    if (reservation_load(tx, r->id, &(struct reservation){0}))
        return fail_id_taken(tx, r->tenant, ID_OF_RESERVATION, r->id, err);
    if (tenant_require_active(tx, r->tenant, err) < 0 || find_rate(tx, &booking, err) < 0 ||
        region_require(tx, booking.where.region, err) < 0 ||
        tenant_require_room(tx, r->tenant, r->price.gpus * r->price.parts, false, err) < 0 ||
        choose_quota(tx, &booking, err) < 0 ||
        price_limit_require(&booking.limit, &r->booked, err) < 0 ||
        reservation_open(tx, r, err) < 0)
        return -1;
    return reservation_reply(req, 201, r->id);
}

static int close_and_reply(struct request *req, struct reservation *r)
{
    if (!reservation_is_closed(r) && reservation_close(req->tx, r, &req->err) < 0)
        return -1;
    return reservation_reply(req, 200, r->id);
}

static int post_cancel(struct request *req)
{
    struct reservation r;
    if (reservation_find(req->tx, &req->actor, req->params[0], &r, &req->err) < 0 ||
        read_no_body(req) < 0)
        return -1;
    if (reservation_state(req->tx, &r) == RESERVATION_ACTIVE)
        return fail_with(&req->err, ERROR_CONFLICT, "reservation_begun",
                         "This reservation began at %s, so only an administrator can end it.",
                         timestamp_text(r.starts_at_s).s);
    return close_and_reply(req, &r);
}

static int post_end(struct request *req)
{
    struct reservation r;
    if (reservation_find(req->tx, &req->actor, req->params[0], &r, &req->err) < 0 ||
        read_no_body(req) < 0)
        return -1;
    return close_and_reply(req, &r);
}

const struct route reservation_writes[] = {
    {"POST", "/v1/reservations", ROLE_MANAGER, post_reservation, .has_dry_run = true},
    {"POST", "/v1/reservations/{reservation}/cancel", ROLE_ADMIN | ROLE_MANAGER, post_cancel},
    {"POST", "/v1/reservations/{reservation}/end", ROLE_ADMIN, post_end},
    {0},
};
