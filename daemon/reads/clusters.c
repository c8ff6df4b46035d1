/* The clusters that a job can ask for, and what each offers. Nothing here tells of a provider's
 * nodes, size, load, prices or record. */
#include "daemon/reads/query.h"

static const struct view offer_view = {
    .key = "c.provider || ' ' || c.id",
    .row = "json_object('id', c.id, 'provider', c.provider, 'region', c.region,"
           " 'models', json((SELECT json_group_array(DISTINCT model) FROM node_kinds"
           "  WHERE provider = c.provider AND cluster = c.id)),"
           " 'features', json(c.features), 'max_time_limit_seconds', c.max_time_limit_s,"
           " 'extendable', json(boolean(c.extendable)))",
    .from = "clusters c JOIN providers p ON p.id = c.provider AND p.state != 'ended'",
};

static int list_offers(struct request *req)
{
    struct page page = {0};
    /* A cursor holds two ids, so it may be longer than PAGE_FIELDS allows. */
    if (READ_QUERY(req, optional(field_int("limit", &page.limit, 1, PAGE_LIMIT_MAX)),
                   optional(field_text("after", &page.after, TEXT_MAX_CHARACTERS))) < 0)
        return -1;
    struct selection clusters = select_from(req->tx, &offer_view);
    select_where(&clusters, "c.provider = ?", db_text(req->actor.provider));
    if (!req->actor.provider)
        select_only(&clusters, "p.state != 'suspended'");
    select_where(&clusters,
                 "NOT EXISTS (SELECT 1 FROM lineage l JOIN tenants t ON t.id = l.ancestor"
                 " WHERE l.tenant = ? AND t.region != c.region)",
                 db_text(req->actor.tenant));
    return reply_page(req, &clusters, &page);
}

const struct route cluster_reads[] = {
    {"GET", "/v1/clusters", ROLES_OVERSIGHT | ROLES_TENANT | ROLE_PROVIDER, list_offers},
    {0},
};
