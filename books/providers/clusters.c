#include "books/providers/clusters.h"

#include "policy/shape.h"

static bool has_features(struct tx *tx, const char *offered, const char *needed)
{
    return !needed || text_equal(needed, "[]") ||
           !DB_GET(
               tx,
               "SELECT 1 FROM json_each(?2) WHERE value NOT IN (SELECT value FROM json_each(?1))",
               db_text(offered), db_text(needed));
}

static bool is_or_any(const char *asked, const char *found)
{
    return !asked || text_equal(asked, found);
}

static bool tenant_may_use(struct tx *tx, const char *tenant, const char *region)
{
    return !DB_GET(tx,
                   "SELECT 1 FROM lineage l JOIN tenants t ON t.id = l.ancestor"
                   " WHERE l.tenant = ?1 AND t.region != ?2",
                   db_text(tenant), db_text(region));
}

bool cluster_allows(struct tx *tx, const char *provider, const char *cluster,
                    const struct placement_constraints *where, int64_t time_s)
{
    const char *region, *features;
    int64_t max_time_s;
    return is_or_any(where->provider, provider) && is_or_any(where->cluster, cluster) &&
           DB_GET(tx,
                  "SELECT c.region, c.features, c.max_time_limit_s"
                  " FROM clusters c JOIN providers p ON p.id = c.provider"
                  " WHERE c.provider = ?1 AND c.id = ?2 AND p.state != 'ended'"
                  " AND NOT (?3 AND p.state = 'suspended')",
                  db_text(provider), db_text(cluster), db_int(where->not_suspended),
                  into_text(&region), into_text(&features), into_int(&max_time_s)) &&
           is_or_any(where->region, region) && (max_time_s == NONE || max_time_s >= time_s) &&
           tenant_may_use(tx, where->tenant, region) && has_features(tx, features, where->features);
}

int64_t cluster_largest_room(struct tx *tx, const struct price *price,
                             const struct placement_constraints *where, int64_t time_s)
{
    db_rows_auto rows = DB_QUERY(
        tx,
        "SELECT provider, cluster, provider || '/' || cluster || '/' || fabric, gpus, nodes"
        " FROM node_kinds WHERE model = ?1 ORDER BY provider, cluster, fabric",
        db_text(price->model));
    struct shape shape = {price->gpus, price->gpus / price->instances};
    const char *provider, *cluster, *fabric, *previous = NULL;
    int64_t node_gpus, nodes, room = 0, largest = 0;
    while (largest < price->gpus &&
           DB_NEXT(&rows, into_text(&provider), into_text(&cluster), into_text(&fabric),
                   into_int(&node_gpus), into_int(&nodes))) {
        room = (text_equal(fabric, previous) ? room : 0) + nodes * shape_takes(shape, node_gpus);
        previous = fabric;
        if (room > largest && cluster_allows(tx, provider, cluster, where, time_s))
            largest = room;
    }
    return largest;
}
