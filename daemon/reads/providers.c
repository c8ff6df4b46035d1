/* Providers, their clusters, and the attempts that each cluster's agent must run or stop. */
#include "api/json/get.h"
#include "books/jobs/attempts.h"
#include "books/providers/inventory.h"
#include "daemon/reads/query.h"

#define WAIT_MAX_S 60

static struct selection select_providers(struct request *req)
{
    struct selection providers = select_from(req->tx, &provider_view);
    select_where(&providers, "id = ?", db_text(req->actor.provider));
    return providers;
}

static int list_providers(struct request *req)
{
    struct selection providers = select_providers(req);
    return reply_list(req, &providers);
}

static int get_provider(struct request *req)
{
    struct selection providers = select_providers(req);
    return reply_one(req, &providers, "provider");
}

static int require_provider(struct request *req)
{
    if (actor_reaches_provider(req->tx, &req->actor, req->params[0]))
        return 0;
    return not_found(&req->err, "", "provider", req->params[0]);
}

static int list_bids(struct request *req)
{
    struct page page = {0};
    const char *instance_type = NULL;
    if (require_provider(req) < 0 ||
        READ_QUERY(req, PAGE_FIELDS(&page), optional(field_name("instance_type", &instance_type))) <
            0)
        return -1;
    struct selection bids = select_from(req->tx, &bid_view);
    select_where(&bids, "provider = ?", db_text(req->params[0]));
    select_where(&bids, "instance_type = ?", db_text(instance_type));
    return reply_page(req, &bids, &page);
}

/* Everyone may know the price to match. Whose it is, only oversight and the bidder. */
static int hide_bidder(struct request *req, json_t *bid)
{
    const char *bidder = json_get_text(bid, "provider");
    if (!actor_reaches_provider(req->tx, &req->actor, bidder))
        json_object_set_new(bid, "provider", json_null());
    return 0;
}

static int list_lowest_bids(struct request *req)
{
    struct selection bids = select_from(req->tx, &lowest_bid_view);
    return reply_list(req, &bids) < 0 ? -1 : reply_edit_items(req, hide_bidder);
}

static int list_clusters(struct request *req)
{
    struct selection clusters = select_from(req->tx, &cluster_view);
    select_where(&clusters, "provider = ?", db_text(req->params[0]));
    return require_provider(req) < 0 ? -1 : reply_list(req, &clusters);
}

static int get_cluster(struct request *req)
{
    if (require_provider(req) < 0 || READ_QUERY(req) < 0)
        return -1;
    return cluster_reply(req, req->params[0], req->params[1])
               ? 0
               : not_found(&req->err, "", "cluster", req->params[1]);
}

static int list_attempts(struct request *req)
{

    const char *provider = req->params[0], *cluster = req->params[1], *state = NULL;
    struct page page = {0};
    int64_t wait_s = 0, seen = NONE, version;
    if (require_provider(req) < 0 ||
        READ_QUERY(req, PAGE_FIELDS(&page),
                   optional(field_choice("state", &state, attempt_life_cycle.names)),
                   optional(field_int("wait", &wait_s, 0, WAIT_MAX_S)),
                   optional(field_int("version", &seen, 0, INT64_MAX))) < 0)
        return -1;
    if (!DB_GET(req->tx, "SELECT version FROM clusters WHERE provider = ?1 AND id = ?2",
                db_text(provider), db_text(cluster), into_int(&version)))
        return not_found(&req->err, "", "cluster", cluster);

    struct selection attempts = select_from(req->tx, &order_view);
    select_only(&attempts, "NOT a.answered");
    select_where(&attempts, "a.provider = ?", db_text(provider));
    select_where(&attempts, "a.cluster = ?", db_text(cluster));
    select_where(&attempts, "a.state = ?", db_text(state));
    if (reply_page(req, &attempts, &page) < 0)
        return -1;
    reply_add(req, "version", json_integer(version));

    struct read *read = req->read;

    read->hold_s = (seen == NONE ? attempts.page_size == 0 : seen == version) ? wait_s : 0;
    read->hold_provider = provider;
    read->hold_cluster = cluster;
    return 0;
}

static int list_attempt_history(struct request *req)
{
    static const char *const outcomes[] = {
        "completed", "failed",    "cancelled", "timed_out",         "preempted", "node_failed",
        "declined",  "withdrawn", "lost",      "reservation_ended", "forgotten", NULL};
    const char *cluster = NULL, *outcome = NULL;
    struct page page = {0};
    if (require_provider(req) < 0 ||
        READ_QUERY(req, BROWSE_FIELDS(&page), optional(field_id("cluster", &cluster)),
                   optional(field_choice("outcome", &outcome, outcomes))) < 0)
        return -1;
    struct selection attempts = select_from(req->tx, &attempt_view);
    select_along(&attempts, "provider", db_text(req->params[0]));
    select_where(&attempts, "cluster = ?", db_text(cluster));
    select_where(&attempts, "outcome = ?", db_text(outcome));
    return reply_page(req, &attempts, &page);
}

const struct route provider_reads[] = {
    {"GET", "/v1/providers", ROLES_OVERSIGHT | ROLE_PROVIDER, list_providers},
    {"GET", "/v1/providers/{provider}", ROLES_OVERSIGHT | ROLE_PROVIDER, get_provider},
    {"GET", "/v1/providers/{provider}/bids", ROLES_OVERSIGHT | ROLE_PROVIDER, list_bids},
    {"GET", "/v1/bids", ROLES_USERS, list_lowest_bids},
    {"GET", "/v1/providers/{provider}/clusters", ROLES_OVERSIGHT | ROLE_PROVIDER, list_clusters},
    {"GET", "/v1/providers/{provider}/clusters/{cluster}", ROLES_OVERSIGHT | ROLE_PROVIDER,
     get_cluster},
    {"GET", "/v1/providers/{provider}/clusters/{cluster}/attempts", ROLES_OVERSIGHT | ROLE_PROVIDER,
     list_attempts},
    {"GET", "/v1/providers/{provider}/attempts", ROLES_OVERSIGHT | ROLE_PROVIDER,
     list_attempt_history},
    {0},
};
