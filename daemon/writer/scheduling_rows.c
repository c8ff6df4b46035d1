#include "daemon/writer/scheduling_rows.h"

#include <stdlib.h>

#include "books/jobs/offers.h"
#include "books/quotas/quotas.h"
#include "common/memory.h"

/* What the DB_ macros need, with an arena that a long loop may empty between rows. */
struct loader {
    struct scheduler *scheduler;
    struct db *db;
    struct arena *arena;
};

static void load_tenant(const struct loader *loader, const char *id)
{
    struct scheduler_tenant tenant = {.id = id};

    if (DB_GET(loader,
               "SELECT t.parent, coalesce(t.shares, c.shares, 0), t.max_gpus,"
               "       t.state = 'suspended', t.region"
               "  FROM tenants t LEFT JOIN categories c ON c.id = t.category WHERE t.id = ?1",
               db_text(id), into_text(&tenant.parent), into_int(&tenant.shares),
               into_int(&tenant.max_gpus), into_bool(&tenant.suspended), into_text(&tenant.region)))
        scheduler_set_tenant(loader->scheduler, &tenant);
}

static void load_user(const struct loader *loader, const char *id)
{
    struct scheduler_user user = {.id = id};

    if (DB_GET(loader,
               "SELECT tenant, shares, state = 'suspended' FROM users"
               " WHERE id = ?1 AND tenant IS NOT NULL",
               db_text(id), into_text(&user.tenant), into_int(&user.shares),
               into_bool(&user.suspended)))
        scheduler_set_user(loader->scheduler, &user);
}

/* Returns how many there are. */
static size_t read_features(const struct loader *loader, const char *json,
                            const char *features[FEATURES_MAX + 1])
{
    if (text_equal(json, "[]"))
        return 0;

    db_rows_auto rows = DB_QUERY(loader, "SELECT value FROM json_each(?1)", db_text(json));
    size_t count = 0;

    while (count <= FEATURES_MAX && DB_NEXT(&rows, into_text(&features[count])))
        count++;
    return count;
}

static void load_cluster(const struct loader *loader, const char *provider, const char *id)
{
    const char *features[FEATURES_MAX + 1], *features_json;
    struct scheduler_cluster cluster = {.provider = provider, .id = id, .features = features};
    struct node_facts node, *nodes = NULL;
    size_t capacity = 0;

    if (!DB_GET(loader,
                "SELECT c.region, p.state != 'empanelled', c.features, c.max_time_limit_s,"
                " c.chooses_nodes"
                "  FROM clusters c JOIN providers p ON p.id = c.provider"
                " WHERE c.provider = ?1 AND c.id = ?2",
                db_text(provider), db_text(id), into_text(&cluster.region),
                into_bool(&cluster.suspended), into_text(&features_json),
                into_int(&cluster.max_time_limit_s), into_bool(&cluster.chooses_nodes)))
        return;
    cluster.feature_count = read_features(loader, features_json, features);

    db_rows_auto rows = DB_QUERY(loader,
                                 "SELECT name, model, fabric, gpus, state = 'up' FROM nodes"
                                 " WHERE provider = ?1 AND cluster = ?2 ORDER BY name, model",
                                 db_text(provider), db_text(id));
    while (DB_NEXT(&rows, into_text(&node.name), into_text(&node.model), into_text(&node.fabric),
                   into_int(&node.gpus), into_bool(&node.up))) {
        nodes = xgrow(nodes, &capacity, cluster.node_count + 1, sizeof(node));
        nodes[cluster.node_count++] = node;
    }
    cluster.nodes = nodes;
    scheduler_set_cluster(loader->scheduler, &cluster);
    free(nodes);
}

static void load_bids(const struct loader *loader, const char *provider)
{
    struct scheduler_bid bid, *bids = NULL;
    size_t count = 0, capacity = 0;
    db_rows_auto rows = DB_QUERY(
        loader, "SELECT instance_type, on_demand FROM bids WHERE provider = ?1", db_text(provider));

    while (DB_NEXT(&rows, into_text(&bid.instance_type), into_int(&bid.rate))) {
        bids = xgrow(bids, &capacity, count + 1, sizeof(bid));
        bids[count++] = bid;
    }
    scheduler_set_bids(loader->scheduler, provider, bids, count);
    free(bids);
}

static void load_provider(const struct loader *loader, const char *provider)
{
    db_rows_auto rows =
        DB_QUERY(loader, "SELECT id FROM clusters WHERE provider = ?1", db_text(provider));

    for (const char *cluster; DB_NEXT(&rows, into_text(&cluster));)
        load_cluster(loader, provider, cluster);
    load_bids(loader, provider);
}

static void load_reservation(const struct loader *loader, const char *id)
{
    struct scheduler_reservation reservation = {.id = id};

    if (DB_GET(loader,
               "SELECT provider, cluster, model, gpus, gpus / instances, starts_at, ends_at"
               "  FROM reservations WHERE id = ?1",
               db_text(id), into_text(&reservation.provider), into_text(&reservation.cluster),
               into_text(&reservation.model), into_int(&reservation.shape.gpus),
               into_int(&reservation.shape.instance_gpus), into_int(&reservation.starts_at_s),
               into_int(&reservation.ends_at_s)))
        scheduler_set_reservation(loader->scheduler, &reservation);
}

/* Returns how many there are. */
static size_t read_offers(const struct loader *loader, int64_t job,
                          struct scheduler_offer offers[JOB_MODELS_MAX])
{
    struct offers stored;

    offers_load(&(struct tx){.db = loader->db, .arena = loader->arena}, job, &stored);
    for (size_t i = 0; i < stored.count; i++) {
        const struct price *price = &stored.items[i].price;

        offers[i] = (struct scheduler_offer){
            price->model,           {price->gpus, price->gpus / price->instances},
            price->parts,           price->rate * price->instances,
            stored.items[i].weight, price->instance_type};
    }
    return stored.count;
}

static struct scheduler_quota read_limits(const struct loader *loader, const char *id)
{
    struct quota quota;
    struct tx tx = {.db = loader->db, .arena = loader->arena};

    if (!quota_load(&tx, id, &quota))
        return (struct scheduler_quota){0};
    return (struct scheduler_quota){quota.award, quota.models, quota.providers,
                                    quota.max_gpus ? quota.max_gpus : NONE};
}

static void load_quota(const struct loader *loader, const char *id)
{
    struct scheduler_quota quota = read_limits(loader, id);

    if (quota.id)
        scheduler_set_quota(loader->scheduler, &quota);
}

/* A node that the provider itself reported down needs no rest. */
#define SELECT_HISTORY                                                                             \
    "SELECT user, provider, cluster, model, gpus, gpus / instances, weight, started_at,"           \
    " charged_s, closed_at, iif(outcome = 'node_failed' AND stop_reason = outcome, NULL, "         \
    "outcome),"                                                                                    \
    " job, nodes, (SELECT attempts.tenant FROM users u WHERE u.id = attempts.user"                 \
    " AND u.moved_entry > attempts.id) FROM attempts"

static void read_nodes(const struct loader *loader, const char *json,
                       struct scheduler_history *attempt)
{
    json_auto_t *list = json_loads(json, 0, NULL);
    struct node_share *nodes = ARENA_NEW(loader->arena, struct node_share, json_array_size(list));

    for (size_t i = 0; i < json_array_size(list); i++)
        nodes[i].name = arena_strdup(
            loader->arena, json_string_value(json_object_get(json_array_get(list, i), "name")));
    attempt->nodes = nodes;
    attempt->node_count = json_array_size(list);
}

static bool next_history(const struct loader *loader, struct db_rows *rows,
                         struct scheduler_history *attempt)
{
    const char *nodes_json;

    *attempt = (struct scheduler_history){0};
    if (!DB_NEXT(rows, into_text(&attempt->user), into_text(&attempt->provider),
                 into_text(&attempt->cluster), into_text(&attempt->model),
                 into_int(&attempt->shape.gpus), into_int(&attempt->shape.instance_gpus),
                 into_int(&attempt->weight), into_int(&attempt->started_at_s),
                 into_int(&attempt->seconds), into_int(&attempt->closed_at_s),
                 into_text(&attempt->outcome), into_int(&attempt->job), into_text(&nodes_json),
                 into_text(&attempt->left_tenant)))
        return false;
    if (scheduler_minds_nodes(loader->scheduler, attempt))
        read_nodes(loader, nodes_json, attempt);
    return true;
}

/* Returns how many there are. */
static size_t read_tries(const struct loader *loader, int64_t job, struct scheduler_history *tries,
                         size_t most)
{
    db_rows_auto rows = DB_QUERY(
        loader, SELECT_HISTORY " WHERE job = ?1 AND +closed_at IS NOT NULL ORDER BY id DESC",
        db_int(job));
    size_t count = 0;

    while (count < most && next_history(loader, &rows, &tries[count]))
        count++;
    return count;
}

struct job_row {
    struct scheduler_job job;
    struct scheduler_offer offers[JOB_MODELS_MAX];
    const char *features[FEATURES_MAX + 1];
    struct scheduler_history tries[JOB_TRIES_MAX];
};

/* False if the job has ended, or a restore keeps it from the queue. */
static bool read_job(const struct loader *loader, int64_t number, struct job_row *row)
{
    const char *features_json, *quota;
    struct scheduler_job job = {.number = number, .offers = row->offers, .features = row->features};

    if (!DB_GET(loader,
                "SELECT user, time_limit_s - charged_s, queued_at, priority, preemptible, features,"
                "       region, provider, cluster, home_provider, home_cluster, quota, reservation"
                "  FROM jobs WHERE id = ?1 AND ended_at IS NULL"
                "   AND (held_until IS NULL OR state != 'queued')",
                db_int(number), into_text(&job.user), into_int(&job.time_left_s),
                into_int(&job.queued_at_s), into_int(&job.priority), into_bool(&job.preemptible),
                into_text(&features_json), into_text(&job.region), into_text(&job.provider),
                into_text(&job.cluster), into_text(&job.home_provider),
                into_text(&job.home_cluster), into_text(&quota), into_text(&job.reservation)))
        return false;
    job.quota = read_limits(loader, quota);
    job.offer_count = read_offers(loader, number, row->offers);
    job.feature_count = read_features(loader, features_json, row->features);
    job.tries = row->tries;
    job.try_count = read_tries(loader, number, row->tries, JOB_TRIES_MAX);
    row->job = job;
    return true;
}

/* Queues a job that has not ended, and forgets one that has. */
static void load_job(const struct loader *loader, int64_t number)
{
    struct job_row row;

    if (read_job(loader, number, &row))
        scheduler_queue(loader->scheduler, &row.job);
    else
        scheduler_remove(loader->scheduler, number);
}

bool scheduling_rows_explain(struct scheduler *scheduler, struct tx *tx, int64_t job,
                             struct explanation *explanation)
{
    struct job_row row;

    if (!read_job(&(struct loader){scheduler, tx->db, tx->arena}, job, &row))
        return false;
    explain_unqueued(scheduler, &row.job, tx->now_s, explanation);
    return true;
}

/* False if the job has no open attempt. What has passed and not been run was a pause. */
static bool load_progress(const struct loader *loader, int64_t job)
{
    struct scheduler_progress progress = {.job = job};

    if (!DB_GET(
            loader,
            "SELECT started_at, time_limit_s + coalesce(through - started_at - run_s, 0), stop_by"
            "  FROM attempts WHERE job = ?1 AND closed_at IS NULL",
            db_int(job), into_int(&progress.started_at_s), into_int(&progress.time_limit_s),
            into_int(&progress.gone_by_s)))
        return false;
    scheduler_set_progress(loader->scheduler, &progress);
    return true;
}

static void load_open_attempt(const struct loader *loader, int64_t attempt)
{
    struct scheduler_placement placement = {0};
    struct node_share node, *nodes = NULL;
    size_t capacity = 0;

    if (!DB_GET(loader,
                "SELECT job, provider, cluster, model, assigned_at FROM attempts WHERE id = ?1",
                db_int(attempt), into_int(&placement.job), into_text(&placement.provider),
                into_text(&placement.cluster), into_text(&placement.model),
                into_int(&placement.assigned_at_s)))
        return;

    db_rows_auto rows =
        DB_QUERY(loader, "SELECT node, gpus FROM assignments WHERE attempt = ?1", db_int(attempt));
    while (DB_NEXT(&rows, into_text(&node.name), into_int(&node.gpus))) {
        nodes = xgrow(nodes, &capacity, placement.node_count + 1, sizeof(node));
        nodes[placement.node_count++] = node;
    }
    placement.nodes = nodes;
    scheduler_adopt(loader->scheduler, &placement);
    load_progress(loader, placement.job);
    free(nodes);
}

/* A forgotten attempt counts for no usage, and may be of no tenant's user. */
static void load_history(const struct loader *loader)
{
    struct scheduler_history attempt;
    db_rows_auto rows =
        DB_QUERY(loader, SELECT_HISTORY
                 " WHERE outcome != 'forgotten' AND closed_at IS NOT NULL ORDER BY closed_at");

    for (; next_history(loader, &rows, &attempt); arena_free(loader->arena))
        scheduler_remember(loader->scheduler, &attempt);
}

/* Calls `load` for each id that the query gives. */
static void load_each(const struct loader *loader, struct db_rows query,
                      void (*load)(const struct loader *, const char *))
{
    db_rows_auto rows = query;

    for (const char *id; DB_NEXT(&rows, into_text(&id)); arena_free(loader->arena))
        load(loader, id);
}

static void load_each_number(const struct loader *loader, struct db_rows query,
                             void (*load)(const struct loader *, int64_t))
{
    db_rows_auto rows = query;

    for (int64_t number; DB_NEXT(&rows, into_int(&number)); arena_free(loader->arena))
        load(loader, number);
}

void scheduling_rows_load(struct scheduler *scheduler, const struct scheduler *earlier,
                          struct tx *tx)
{
    arena_auto arena = {0};
    const struct loader *loader = &(struct loader){scheduler, tx->db, &arena};

    load_each(loader, DB_QUERY(loader, "SELECT tenant FROM lineage GROUP BY 1 ORDER BY count(*)"),
              load_tenant); /* parents first */
    load_each(loader, DB_QUERY(loader, "SELECT id FROM users"), load_user);
    load_each(loader, DB_QUERY(loader, "SELECT id FROM providers"), load_provider);
    load_each(loader,
              DB_QUERY(loader,
                       "SELECT id FROM reservations WHERE ends_at > max(starts_at, ?1)"
                       " UNION SELECT reservation FROM jobs INDEXED BY jobs_bound"
                       " WHERE reservation IS NOT NULL AND ended_at IS NULL",
                       db_int(tx->now_s)),
              load_reservation);
    if (!earlier || !scheduler_remember_as(scheduler, earlier))
        load_history(loader);
    load_each_number(loader,
                     DB_QUERY(loader, "SELECT id FROM jobs"
                                      " WHERE state IN ('assigned', 'running') ORDER BY id"),
                     load_job);
    load_each_number(loader, DB_QUERY(loader, "SELECT id FROM attempts WHERE closed_at IS NULL"),
                     load_open_attempt);
}

int64_t scheduling_rows_load_queue(struct scheduler *scheduler, struct tx *tx, int64_t after,
                                   int64_t most)
{
    arena_auto arena = {0};
    const struct loader *loader = &(struct loader){scheduler, tx->db, &arena};
    db_rows_auto rows =
        DB_QUERY(loader, "SELECT id FROM jobs WHERE state = 'queued' AND id > ?1 ORDER BY id",
                 db_int(after));
    for (; most > 0 && DB_NEXT(&rows, into_int(&after)); most--, arena_free(&arena))
        load_job(loader, after);
    return most > 0 ? NONE : after;
}

/* Only a pass opens attempts. So if the scheduler has the job placed, that is by its newest. */
static void follow_job(const struct loader *loader, int64_t number)
{
    if (scheduler_is_placed(loader->scheduler, number)) {
        if (load_progress(loader, number))
            return;

        struct scheduler_history attempt;
        if (read_tries(loader, number, &attempt, 1) == 0)
            return;
        scheduler_remove(loader->scheduler, number);
        scheduler_remember(loader->scheduler, &attempt);
    }
    load_job(loader, number);
}

enum followed_row {
    ROW_JOB,
    ROW_TENANT,
    ROW_USER,
    ROW_QUOTA,
    ROW_PROVIDER,
    ROW_BIDS,
    ROW_CLUSTER,
    ROW_RESERVATION,
    ROW_NONE
};

/* The row that an entry of each type may have changed, of those that the scheduler keeps. */
static enum followed_row row_changed_by(const struct entry *entry)
{
    static const struct {
        const char *type;
        enum followed_row row;
    } types[] = {
        {"job", ROW_JOB},
        {"job_reordered", ROW_JOB},
        {"job_confirmed", ROW_JOB},
        {"job_released", ROW_JOB},
        {"job_extended", ROW_JOB},
        {"job_requeued", ROW_JOB},
        {"job_ended", ROW_JOB},
        {"attempt_started", ROW_JOB},
        {"attempt_stopping", ROW_JOB},
        {"attempt_closed", ROW_JOB},
        {"charge", ROW_JOB},
        {"flag", ROW_JOB},
        {"tenant", ROW_TENANT},
        {"user", ROW_USER},
        {"quota_limits_changed", ROW_QUOTA},
        {"provider", ROW_PROVIDER},
        {"bids", ROW_BIDS},
        {"cluster", ROW_CLUSTER},
        {"reservation", ROW_RESERVATION},
    };
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (text_equal(types[i].type, entry->type))
            return types[i].row;
    return ROW_NONE;
}

void scheduling_rows_follow(struct scheduler *scheduler, struct tx *tx)
{
    const struct loader *loader = &(struct loader){scheduler, tx->db, tx->arena};
    int64_t last_job = NONE;

    for (const struct entry *entry = tx->first; entry; entry = entry->next) {
        switch (row_changed_by(entry)) {
        case ROW_JOB: {
            int64_t job = entry_get_int(entry, "job"); /* a charge need not have one */
            if (job != NONE && job != last_job)
                follow_job(loader, job);
            last_job = job;
            break;
        }
        case ROW_TENANT:
            load_tenant(loader, entry_get_text(entry, "tenant"));
            break;
        case ROW_USER:
            load_user(loader, entry_get_text(entry, "user"));
            break;
        case ROW_QUOTA:
            load_quota(loader, entry_get_text(entry, "quota"));
            break;
        case ROW_PROVIDER:
            load_provider(loader, entry_get_text(entry, "provider"));
            break;
        case ROW_BIDS:
            load_bids(loader, entry_get_text(entry, "provider"));
            break;
        case ROW_CLUSTER:
            load_cluster(loader, entry_get_text(entry, "provider"),
                         entry_get_text(entry, "cluster"));
            break;
        case ROW_RESERVATION:
            load_reservation(loader, entry_get_text(entry, "reservation"));
            break;
        case ROW_NONE:
            break;
        }
    }
}
