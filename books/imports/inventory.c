/* Nodes from a sheet, for any number of clusters. The rows are laid over each cluster's inventory.
 * A node that the sheet leaves out stays, so that a short sheet
 * stops nobody's work. */
#include "books/providers/inventory.h"
#include "api/json/get.h"
#include "books/imports/lookalikes.h"
#include "books/imports/parts.h"

#define SMALL_CLUSTER_NODES 50

static const struct import_column columns[] = {
    {"provider", COLUMN_KEY},
    {"cluster", COLUMN_KEY},
    {"name", COLUMN_KEY},
    {"model", COLUMN_KEY},
    {"region"},
    {"gpus"},
    {"fabric", .clearable = true},
    {"state"},
    {0},
};

static const struct view node_view = {
    .key = "name",
    .row = "json_object('region', region, 'gpus', n.gpus, 'fabric', fabric, 'state', state)",
    .from = "clusters c"
            " JOIN nodes n ON n.provider = c.provider AND n.cluster = c.id",
};

static const char *cluster_key(struct tx *tx, const char *provider, const char *cluster)
{
    return arena_printf(tx->arena, "%s\n%s", provider, cluster);
}

static const char *cluster_of(struct tx *tx, const json_t *row)
{
    return cluster_key(tx, json_get_text_or(row, "provider", ""),
                       json_get_text_or(row, "cluster", ""));
}

/* Even "unchanged" would tell one provider of another's nodes. */
static int check_cluster(struct request *req, const json_t *row)
{
    const char *provider = json_get_text(row, "provider");
    if (!actor_reaches_provider(req->tx, &req->actor, provider))
        return not_found(&req->err, "provider", "provider", provider);
    if (!id_is_valid(json_get_text(row, "cluster")))
        return fail_field(&req->err, "cluster", "`cluster` must be an id: " ID_RULE ".");
    return 0;
}

/* `regions` has, for each cluster, the first row that gave it one. */
static int check_region(struct import *import, json_t *regions, json_t *row)
{
    const char *key = cluster_of(import->req->tx, row);
    const json_t *region = json_object_get(row, "region"), *first = json_object_get(regions, key);
    if (region && !first)
        json_object_set(regions, key, row);
    else if (region && !json_equal(region, json_object_get(first, "region")))
        return fail_field(&import->req->err, "region",
                          "A cluster has one `region`, and rows[%" PRId64 "] gives it another.",
                          import_find(import, first));
    return 0;
}

/* A machine may have two models, so a corrected model would otherwise double its GPUs. */
static int check_other_models(struct import *import, json_t *row)
{
    struct tx *tx = import->req->tx;
    json_auto_t *other = json_copy(row);
    const char *model;
    db_rows_auto rows =
        DB_QUERY(tx, "SELECT model FROM nodes WHERE provider = ?1 AND cluster = ?2 AND name = ?3",
                 db_text(json_get_text(row, "provider")), db_text(json_get_text(row, "cluster")),
                 db_text(json_get_text(row, "name")));
    while (DB_NEXT(&rows, into_text(&model))) {
        json_object_set_new(other, "model", json_string(model));
        if (import_find(import, other) == NONE)
            return fail_on(&import->req->err, ERROR_CONFLICT, "cannot_change", "model",
                           "This node has GPUs of the model `%s`. Add a row for those too, with 0 "
                           "`gpus` if they are gone.",
                           model);
    }
    return 0;
}

static json_t *load_node(struct tx *tx, const json_t *row)
{
    struct selection node = select_from(tx, &node_view);
    select_where(&node, "n.provider = ?", db_text(json_get_text(row, "provider")));
    select_where(&node, "n.cluster = ?", db_text(json_get_text(row, "cluster")));
    select_where(&node, "n.name = ?", db_text(json_get_text(row, "name")));
    select_where(&node, "n.model = ?", db_text(json_get_text(row, "model")));
    return select_one(&node);
}

static json_t *load_cluster(struct tx *tx, const json_t *row)
{
    return DB_GET(tx, "SELECT 1 FROM clusters WHERE provider = ?1 AND id = ?2",
                  db_text(json_get_text(row, "provider")), db_text(json_get_text(row, "cluster")))
               ? json_true()
               : NULL;
}

static int check_new_node(struct import *import, json_t *row)
{
    if (!load_cluster(import->req->tx, row))
        return lookalikes_refuse(import, row, "cluster", load_cluster);
    return check_other_models(import, row) < 0 ? -1
                                               : lookalikes_refuse(import, row, "name", load_node);
}

/* Only notes the row under its cluster, with its blanks filled. publish does the rest. */
static int store_node(struct import *import, json_t *row, json_t *before, json_t *changes)
{
    const char *key = cluster_of(import->req->tx, row);
    (void)changes;
    if (!before && !import->is_part && check_new_node(import, row) < 0)
        return -1;
    if (!json_object_get(import->noted, key))
        json_object_set_new(import->noted, key, json_array());
    json_object_del(before, "region");
    json_object_update_missing(row, before);
    return json_array_append(json_object_get(import->noted, key), row);
}

/* A fault of the cluster as a whole is laid at its first row. */
static int publish_cluster(struct import *import, const json_t *rows)
{
    struct request *req = import->req;
    const json_t *first = json_array_get(rows, 0);
    json_auto_t *changes = json_pack("{s[]}", "nodes");
    json_t *row;
    size_t i;
    json_array_foreach (rows, i, row) {
        json_t *node = json_copy(row);
        if (json_object_get(row, "region"))
            json_object_set(changes, "region", json_object_get(row, "region"));
        json_object_del(node, "provider");
        json_object_del(node, "cluster");
        json_object_del(node, "region");
        json_array_append_new(json_object_get(changes, "nodes"), node);
    }
    if (cluster_amend(req->tx, json_get_text(first, "provider"), json_get_text(first, "cluster"),
                      changes, &req->err) == 0)
        return 0;
    row = json_array_get(rows, (size_t)error_take_item(&req->err, "nodes"));
    return import_fail_in(import, (size_t)import_find(import, row ? row : first));
}

/* jansson keeps an object's members in the order of their adding, so a replay agrees. */
static int publish(struct import *import)
{
    const char *key;
    json_t *rows;
    json_object_foreach (import->noted, key, rows)
        if (publish_cluster(import, rows) < 0)
            return -1;
    return 0;
}

static int check_rows(struct import *import)
{
    json_auto_t *regions = json_object();
    for (size_t i = 0; i < import->count; i++) {
        json_t *row = json_array_get(import->rows, i);
        if (check_cluster(import->req, row) < 0 || check_region(import, regions, row) < 0)
            return import_fail_in(import, i);
    }
    return 0;
}

/* Only where the sheet is cut into parts: a cluster's rows go together, so that few parts read it,
 * and those with its region first, which a new one needs. */
static int order_by_cluster(struct import *import)
{
    json_auto_t *clusters = json_object();
    const char *key;
    json_t *row, *both, *some, *index;
    size_t i, j, *next = import->order;
    if (!import->is_long)
        return 0;
    json_array_foreach (import->rows, i, row) {
        key = cluster_of(import->req->tx, row);
        if (!json_object_get(clusters, key))
            json_object_set_new(clusters, key, json_pack("[[][]]"));
        json_array_append_new(
            json_array_get(json_object_get(clusters, key), json_get_text(row, "region") ? 0 : 1),
            json_integer((json_int_t)i));
    }
    json_object_foreach (clusters, key, both)
        json_array_foreach (both, i, some)
            json_array_foreach (some, j, index)
                *next++ = (size_t)json_integer_value(index);
    return 0;
}

/* Amending a cluster reads all its nodes. Small ones cannot add up to much in a part. */
static int64_t weigh(struct import *import, const json_t *row)
{
    struct tx *tx = import->req->tx;
    if (!import->weights) {
        db_rows_auto rows =
            DB_QUERY(tx, "SELECT provider, id, node_count FROM clusters WHERE node_count > ?1",
                     db_int(SMALL_CLUSTER_NODES));
        const char *provider, *cluster;
        import->weights = json_object();
        for (int64_t nodes;
             DB_NEXT(&rows, into_text(&provider), into_text(&cluster), into_int(&nodes));)
            json_object_set_new(import->weights, cluster_key(tx, provider, cluster),
                                json_integer(nodes));
    }
    const char *key = json_object_size(import->weights) > 0 ? cluster_of(tx, row) : NULL;
    if (!json_object_get(import->weights, key) || json_object_get(import->noted, key))
        return 0;
    json_object_set_new(import->noted, key, json_true());
    return json_get_integer(import->weights, key);
}

static const struct import_kind kind;

static enum step_outcome take_step(struct request *req, json_t *state)
{
    return import_take_step(req, &kind, state);
}

const struct step_kind inventory_import_steps = {"inventory_import", take_step, import_give_up};

static const struct import_kind kind = {
    columns,    load_node,        store_node, &inventory_import_steps,
    check_rows, order_by_cluster, weigh,      publish};

static int import_inventory(struct request *req)
{
    return import_run(req, &kind);
}

const struct route inventory_import_writes[] = {
    {"POST", "/v1/imports/inventory", ROLE_ADMIN | ROLE_PROVIDER, import_inventory,
     IMPORT_MAX_BYTES, .has_dry_run = true},
    {0},
};
