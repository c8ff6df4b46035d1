/* A provider's own prices. None may be above the pool's rate when it is set, and a tenant never
 * pays more than that rate, whatever becomes of either. */
#include "books/core/ledger.h"
#include "books/core/subjects.h"
#include "books/providers/providers.h"
#include "books/providers/rates.h"
#include "common/money.h"

#define BIDS_MAX 2000
#define BIDS_MAX_BYTES 1048576

const struct view bid_view = {
    .key = "instance_type",
    .row = "json_object('instance_type', instance_type, 'on_demand', money(on_demand),"
           " 'reserved_1m', money(reserved_1m), 'reserved_6m', money(reserved_6m),"
           " 'reserved_12m', money(reserved_12m))",
    .from = "bids",
};

// clang-format off
const struct view lowest_bid_view = {
    .key = "r.entry",
    .key_is_number = true,
    .row = "json_object('instance_type', t.id, 'model', t.model, 'gpus', t.gpus,"
           " 'rate', money(r.on_demand), 'lowest_bid', money(b.lowest), 'provider', b.provider,"
           " 'bidders', coalesce(b.bidders, 0))",
    .from = "instance_types t JOIN rates r ON r.entry = " RATE_IN_FORCE("t.id", "?1")
            " LEFT JOIN (SELECT instance_type, min(on_demand) AS lowest, provider,"
            "  count(*) AS bidders FROM bids JOIN providers p ON p.id = provider"
            "  WHERE p.state = 'empanelled' GROUP BY instance_type) b ON b.instance_type = t.id",
};
// clang-format on

struct bid bid_load(struct tx *tx, const char *provider, const char *instance_type)
{
    struct bid bid = NO_PRICES;
    DB_GET(tx,
           "SELECT on_demand, reserved_1m, reserved_6m, reserved_12m FROM bids"
           " WHERE provider = ?1 AND instance_type = ?2",
           db_text(provider), db_text(instance_type), INTO_PRICES(&bid));
    return bid;
}

static int check_price(const char *field, int64_t bid, int64_t rate, struct error *err)
{
    if (bid != NONE && rate == NONE)
        return fail_field(err, field, "The pool has no `%s` rate for this type. Leave it out.",
                          field);
    if (bid != NONE && bid > rate)
        return fail_on(err, ERROR_REFUSED, "bid_above_rate", field,
                       "`%s` is above the pool's rate of %s. Bid that or less.", field,
                       money_text(rate).s);
    return 0;
}

/* What tenants have been paying, unless the price stays as it is. */
static int64_t last_price(int64_t rate, int64_t standing, int64_t bid)
{
    return bid == standing ? bid : bid_lower(rate, standing);
}

/* A price that stands is not held to the rate again. Otherwise a rate that fell below one bid would
 * stop every change to the others. */
static int check_bid(struct request *req, const char *instance_type, const struct bid *bid,
                     const struct bid *standing)
{
    struct bid rate;
    if (memcmp(bid, standing, sizeof *bid) == 0)
        return 0;
    if (!rate_load(req->tx, instance_type, req->tx->now_s, &rate))
        return not_found(&req->err, "instance_type", "rate in force for", instance_type);
    for (size_t i = 0; i < PRICE_COUNT; i++)
        if (price_at(bid, i) != price_at(standing, i) &&
            check_price(price_names[i], price_at(bid, i), price_at(&rate, i), &req->err) < 0)
            return -1;
    struct bid last = {
        last_price(rate.on_demand, standing->on_demand, bid->on_demand),
        last_price(rate.reserved_1m, standing->reserved_1m, bid->reserved_1m),
        last_price(rate.reserved_6m, standing->reserved_6m, bid->reserved_6m),
        last_price(rate.reserved_12m, standing->reserved_12m, bid->reserved_12m),
    };
    prices_warn_of_slips(req, instance_type, bid, &last);
    return 0;
}

static int set_bid(struct request *req, const char *provider, json_t *json, json_t *listed)
{
    const char *instance_type;
    struct bid bid = NO_PRICES;
    if (READ_FIELDS(json, &req->err, field_name("instance_type", &instance_type),
                    PRICE_FIELDS(&bid)) < 0)
        return -1;
    if (json_object_get(listed, instance_type))
        return fail_field(&req->err, "instance_type", "`%s` is listed twice. Give it one bid.",
                          instance_type);
    json_object_set_new(listed, instance_type, json_true());
    struct bid standing = bid_load(req->tx, provider, instance_type);
    if (check_bid(req, instance_type, &bid, &standing) < 0)
        return -1;
    DB_RUN(req->tx,
           "INSERT OR REPLACE INTO bids (provider, instance_type, on_demand, reserved_1m,"
           " reserved_6m, reserved_12m) VALUES (?1, ?2, ?3, ?4, ?5, ?6)",
           db_text(provider), db_text(instance_type), db_int(bid.on_demand),
           db_int(bid.reserved_1m), db_int(bid.reserved_6m), db_int(bid.reserved_12m));
    return 0;
}

static void warn_of_withdrawals(struct request *req, const char *provider, json_t *listed)
{
    const char *first;
    int64_t count;
    DB_GET(req->tx,
           "SELECT count(*), min(instance_type) FROM bids WHERE provider = ?1"
           " AND instance_type NOT IN (SELECT key FROM json_each(?2))",
           db_text(provider), db_json(req->tx, listed), into_int(&count), into_text(&first));
    if (count == 1)
        request_warn(req, "The bid for %s is left out, so it is withdrawn.", first);
    else if (count > 1)
        request_warn(req,
                     "The bids for %s and %" PRId64 " more are left out, so they are withdrawn.",
                     first, count - 1);
}

static int put_bids(struct request *req)
{
    struct tx *tx = req->tx;
    const char *provider = req->params[0];
    json_t *bids;
    if (!actor_reaches_provider(tx, &req->actor, provider))
        return not_found(&req->err, "", "provider", provider);
    if (READ_BODY(req, field_array("bids", &bids, 0, BIDS_MAX)) < 0)
        return -1;

    json_auto_t *listed = json_object();
    for (size_t i = 0; i < json_array_size(bids); i++)
        if (set_bid(req, provider, json_array_get(bids, i), listed) < 0)
            return fail_in_item(&req->err, "bids", i);
    warn_of_withdrawals(req, provider, listed);
    DB_RUN(tx,
           "DELETE FROM bids WHERE provider = ?1 AND instance_type NOT IN (SELECT key FROM "
           "json_each(?2))",
           db_text(provider), db_json(tx, listed));
    LEDGER_APPEND(tx, "bids", entry_text("provider", provider),
                  entry_int("count", json_array_size(bids)));

    struct selection stored = select_from(tx, &bid_view);
    select_where(&stored, "provider = ?", db_text(provider));
    req->status = 200;
    select_page(&stored, db_text(NULL), BIDS_MAX, &req->reply);
    return 0;
}

const struct route bid_writes[] = {
    {"PUT", "/v1/providers/{provider}/bids", ROLE_ADMIN | ROLE_PROVIDER, put_bids, BIDS_MAX_BYTES,
     .has_dry_run = true},
    {0},
};
