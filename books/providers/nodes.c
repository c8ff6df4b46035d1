/* An inventory is sent whole, and seldom changes much. So it is sorted, merged with what is stored,
 * and only what differs is written. */
#include "books/providers/nodes.h"

#include "api/json/fields.h"
#include "api/limits.h"
#include "policy/shape.h"

struct node {
    const char *name, *model, *fabric, *state;
    int64_t gpus;
    size_t place; /* in the request */
};

struct nodes {
    struct node *items;
    size_t count;
};

/* Where they are, for the DB_ macros. */
struct site {
    struct db *db;
    struct arena *arena;
    struct db_value provider, cluster;
};

static int by_key(const struct node *a, const struct node *b)
{
    int order = strcmp(a->name, b->name);
    return order ? order : strcmp(a->model, b->model);
}

static int by_key_and_place(const void *left, const void *right)
{
    const struct node *a = left, *b = right;
    int order = by_key(a, b);
    return order ? order : (a->place > b->place) - (a->place < b->place);
}

static const char *fabric_of(const struct node *node)
{
    return node->fabric ? node->fabric : "";
}

static int by_kind(const void *left, const void *right)
{
    const struct node *a = left, *b = right;
    int order = strcmp(a->model, b->model);
    order = order ? order : strcmp(fabric_of(a), fabric_of(b));
    return order ? order : (a->gpus > b->gpus) - (a->gpus < b->gpus);
}

static int read_node(struct tx *tx, json_t *json, const char *known_model, struct node *node,
                     struct error *err)
{
    static const char *const states[] = {"up", "draining", "down", NULL};
    if (READ_FIELDS(json, err, field_name("name", &node->name), field_id("model", &node->model),
                    field_int("gpus", &node->gpus, 0, NODE_GPUS_MAX),
                    optional(field_name("fabric", &node->fabric)),
                    optional(field_choice("state", &node->state, states))) < 0)
        return -1;
    if (text_equal(node->model, known_model) ||
        DB_GET(tx, "SELECT 1 FROM models WHERE id = ?1", db_text(node->model)))
        return 0;
    return fail_on(err, ERROR_REFUSED, "unknown_model", "model",
                   "No rate names the model `%s`. Check it against `gpupool rates list`, or "
                   "ask an administrator to add its rate.",
                   node->model);
}

static int read_sorted(struct tx *tx, json_t *list, struct nodes *nodes, struct error *err)
{
    size_t count = json_array_size(list);
    struct node *items = ARENA_NEW(tx->arena, struct node, count + 1);
    for (size_t i = 0; i < count; i++) {
        items[i] = (struct node){.state = "up", .place = i};
        if (read_node(tx, json_array_get(list, i), i > 0 ? items[i - 1].model : NULL, &items[i],
                      err) < 0)
            return fail_in_item(err, "nodes", i);
    }
    qsort(items, count, sizeof *items, by_key_and_place);
    for (size_t i = 1; i < count; i++) {
        if (by_key(&items[i - 1], &items[i]) != 0)
            continue;
        error_set(err, ERROR_MALFORMED, "invalid_field", "name",
                  "The node `%s` is listed twice with the model `%s`.", items[i].name,
                  items[i].model);
        return fail_in_item(err, "nodes", items[i].place);
    }
    *nodes = (struct nodes){items, count};
    return 0;
}

static struct nodes load_sorted(const struct site *site, struct buf *room)
{
    db_rows_auto rows = DB_QUERY(site,
                                 "SELECT name, model, fabric, state, gpus FROM nodes"
                                 " WHERE provider = ?1 AND cluster = ?2 ORDER BY name, model",
                                 site->provider, site->cluster);
    for (struct node n = {0};
         DB_NEXT(&rows, into_text(&n.name), into_text(&n.model), into_text(&n.fabric),
                 into_text(&n.state), into_int(&n.gpus));)
        buf_append(room, &n, sizeof n);
    return (struct nodes){(struct node *)room->data, room->length / sizeof(struct node)};
}

static void put_node(const struct site *site, const struct node *node)
{
    DB_RUN(site,
           "INSERT INTO nodes (provider, cluster, name, model, gpus, fabric, state)"
           " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)"
           " ON CONFLICT DO UPDATE SET gpus = ?5, fabric = ?6, state = ?7",
           site->provider, site->cluster, db_text(node->name), db_text(node->model),
           db_int(node->gpus), db_text(node->fabric), db_text(node->state));
}

static void remove_node(const struct site *site, const struct node *node)
{
    DB_RUN(site,
           "DELETE FROM nodes WHERE provider = ?1 AND cluster = ?2 AND name = ?3 AND model = ?4",
           site->provider, site->cluster, db_text(node->name), db_text(node->model));
}

/* Returns the nodes that there now are, sorted. */
static struct nodes merge(const struct site *site, struct nodes stored, struct nodes given,
                          bool keeps_others)
{
    struct nodes all = {ARENA_NEW(site->arena, struct node, stored.count + given.count + 1)};
    for (size_t s = 0, g = 0; s < stored.count || g < given.count;) {
        int order = s == stored.count  ? 1
                    : g == given.count ? -1
                                       : by_key(&stored.items[s], &given.items[g]);
        if (order < 0 && keeps_others) {
            all.items[all.count++] = stored.items[s];
        } else if (order < 0) {
            remove_node(site, &stored.items[s]);
        } else {
            const struct node *node = &given.items[g++];
            if (order > 0 || by_kind(node, &stored.items[s]) != 0 ||
                !text_equal(node->state, stored.items[s].state))
                put_node(site, node);
            all.items[all.count++] = *node;
        }
        s += order <= 0;
    }
    return all;
}

static void store_kinds(const struct site *site, struct nodes all)
{
    DB_RUN(site, "DELETE FROM node_kinds WHERE provider = ?1 AND cluster = ?2", site->provider,
           site->cluster);
    qsort(all.items, all.count, sizeof *all.items, by_kind);
    for (const struct node *node = all.items, *end = node + all.count; node < end;) {
        const struct node *first = node;
        int64_t down = 0;
        for (; node < end && by_kind(node, first) == 0; node++)
            down += text_equal(node->state, "down");
        DB_RUN(site,
               "INSERT INTO node_kinds (provider, cluster, model, fabric, gpus, nodes, nodes_down)"
               " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
               site->provider, site->cluster, db_text(first->model), db_text(fabric_of(first)),
               db_int(first->gpus), db_int(node - first), db_int(down));
    }
}

int nodes_store(struct tx *tx, const char *provider, const char *cluster, json_t *list,
                bool keeps_others, struct node_totals *totals, struct error *err)
{
    const struct site site = {tx->db, tx->arena, db_text(provider), db_text(cluster)};
    struct nodes given = {0};
    buf_auto room = {0};
    if (read_sorted(tx, list, &given, err) < 0)
        return -1;
    struct nodes all = merge(&site, load_sorted(&site, &room), given, keeps_others);
    if (all.count > NODES_MAX)
        return fail_field(err, "cluster", "A `cluster` may have %d nodes. Split it.", NODES_MAX);
    *totals = (struct node_totals){0};
    for (size_t i = 0; i < all.count; i++) {
        totals->machines += i == 0 || !text_equal(all.items[i].name, all.items[i - 1].name);
        totals->gpus += all.items[i].gpus;
    }
    store_kinds(&site, all);
    return 0;
}
