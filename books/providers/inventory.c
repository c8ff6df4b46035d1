#include "books/providers/inventory.h"

#include "api/limits.h"
#include "books/core/ledger.h"
#include "books/core/subjects.h"
#include "books/jobs/attempts.h"
#include "books/providers/fleet_days.h"
#include "books/providers/nodes.h"
#include "policy/shape.h"

#define INVENTORY_MAX_BYTES 4194304

struct cluster {
    const char *provider, *id, *region;
    json_t *features, *nodes;
    int64_t max_time_limit_s;
    bool extendable, chooses_nodes;
    bool keeps_other_nodes;
};

const struct view cluster_view = {
    .key = "id",
    .row = "json_object('id', id, 'provider', provider, 'region', region,"
           " 'features', json(features), 'max_time_limit_seconds', max_time_limit_s,"
           " 'extendable', json(boolean(extendable)),"
           " 'chooses_nodes', json(boolean(chooses_nodes)), 'node_count', node_count,"
           " 'gpus', gpus, 'updated_at', timestamp(updated_at))",
    .from = "clusters",
};

static const struct view node_view = {
    .key = "name, model",
    .row = "json_object('name', name, 'model', model, 'gpus', gpus, 'fabric', fabric,"
           " 'state', state)",
    .from = "nodes",
};

/* As text, since there may be thousands of nodes. */
bool cluster_reply(struct request *req, const char *provider, const char *cluster)
{
    struct tx *tx = req->tx;
    struct buf *out = &req->reply;
    struct selection one = select_from(tx, &cluster_view), nodes = select_from(tx, &node_view);
    select_where(&one, "provider = ?", db_text(provider));
    select_where(&one, "id = ?", db_text(cluster));
    select_where(&nodes, "provider = ?", db_text(provider));
    select_where(&nodes, "cluster = ?", db_text(cluster));
    if (!select_text(&one, out))
        return false;
    req->status = 200;
    reply_open_member(req, "nodes");
    select_all_text(&nodes, out);
    buf_putc(out, '}');
    return true;
}

/* Where the provider chooses the nodes, only it knows which attempts a failure struck. */
static void stop_stranded(struct tx *tx, const struct cluster *cluster)
{
    db_rows_auto rows =
        DB_QUERY(tx,
                 "SELECT DISTINCT s.attempt FROM assignments s LEFT JOIN nodes n"
                 " ON (n.provider, n.cluster, n.name, n.model) = (?1, ?2, s.node, s.model)"
                 " WHERE s.provider = ?1 AND s.cluster = ?2 AND coalesce(n.state = 'down', 1)"
                 " ORDER BY s.attempt",
                 db_text(cluster->provider), db_text(cluster->id));
    struct attempt attempt;
    while (DB_NEXT(&rows, into_int(&attempt.id)) && attempt_load(tx, attempt.id, &attempt))
        attempt_order_stop(tx, &attempt, "node_failed");
}

static int cluster_publish(struct tx *tx, const struct cluster *cluster, struct error *err)
{
    fleet_days_before_change(tx, cluster->provider, cluster->id);
    struct node_totals totals;
    if (nodes_store(tx, cluster->provider, cluster->id, cluster->nodes, cluster->keeps_other_nodes,
                    &totals, err) < 0)
        return -1;
    fleet_days_after_change(tx, cluster->provider, cluster->id);

    DB_CHANGE_ONE(
        tx,
        "INSERT INTO clusters (provider, id, region, features, node_count, gpus, updated_at,"
        " max_time_limit_s, extendable, chooses_nodes)"
        " VALUES (?1, ?2, ?3, coalesce(?4, '[]'), ?5, ?6, ?7, ?8, ?9, ?10) ON CONFLICT DO UPDATE"
        " SET region = ?3, features = excluded.features, node_count = ?5, gpus = ?6,"
        " updated_at = ?7, max_time_limit_s = ?8, extendable = ?9, chooses_nodes = ?10",
        db_text(cluster->provider), db_text(cluster->id), db_text(cluster->region),
        db_json(tx, cluster->features), db_int(totals.machines), db_int(totals.gpus),
        db_int(tx->now_s), db_int(cluster->max_time_limit_s), db_int(cluster->extendable),
        db_int(cluster->chooses_nodes));
    LEDGER_APPEND(tx, "cluster", entry_text("provider", cluster->provider),
                  entry_text("cluster", cluster->id), entry_text("region", cluster->region),
                  entry_int("node_count", totals.machines), entry_int("gpus", totals.gpus));
    if (!cluster->chooses_nodes)
        stop_stranded(tx, cluster);
    return 0;
}

static int put_cluster(struct request *req)
{
    struct cluster cluster = {.provider = req->params[0],
                              .id = req->params[1],
                              .max_time_limit_s = NONE,
                              .extendable = true};
    if (!actor_reaches_provider(req->tx, &req->actor, cluster.provider))
        return not_found(&req->err, "", "provider", cluster.provider);
    if (!id_is_valid(cluster.id))
        return fail_field(&req->err, "cluster", "A `cluster` must be an id: " ID_RULE ".");
    if (READ_BODY(req, field_name("region", &cluster.region),
                  optional(field_ids("features", &cluster.features, FEATURES_MAX)),
                  optional(field_int("max_time_limit_seconds", &cluster.max_time_limit_s, 1,
                                     JOB_LIMIT_MAX_S)),
                  optional(field_bool("extendable", &cluster.extendable)),
                  optional(field_bool("chooses_nodes", &cluster.chooses_nodes)),
                  field_array("nodes", &cluster.nodes, 0, NODES_MAX)) < 0)
        return -1;
    if (cluster_publish(req->tx, &cluster, &req->err) < 0)
        return -1;
    cluster_reply(req, cluster.provider, cluster.id);
    return 0;
}

int cluster_amend(struct tx *tx, const char *provider, const char *id, json_t *changes,
                  struct error *err)
{
    struct cluster cluster = {provider, id, .max_time_limit_s = NONE, .extendable = true,
                              .keeps_other_nodes = true};
    const char *features = "[]";
    DB_GET(tx,
           "SELECT region, features, max_time_limit_s, extendable, chooses_nodes FROM clusters"
           " WHERE provider = ?1 AND id = ?2",
           db_text(provider), db_text(id), into_text(&cluster.region), into_text(&features),
           into_int(&cluster.max_time_limit_s), into_bool(&cluster.extendable),
           into_bool(&cluster.chooses_nodes));
    json_auto_t *feature_list = json_loads(features, 0, NULL);
    cluster.features = feature_list;
    struct field region = field_name("region", &cluster.region);
    if (READ_FIELDS(changes, err, cluster.region ? optional(region) : region,
                    field_array("nodes", &cluster.nodes, 0, NODES_MAX)) < 0)
        return -1;
    return cluster_publish(tx, &cluster, err);
}

const struct route cluster_writes[] = {
    {"PUT", "/v1/providers/{provider}/clusters/{cluster}", ROLE_ADMIN | ROLE_PROVIDER, put_cluster,
     INVENTORY_MAX_BYTES},
    {0},
};
