#include "books/jobs/placement.h"

#include "api/crypto/hash.h"
#include "books/core/ledger.h"
#include "books/core/steps.h"
#include "books/jobs/attempts.h"
#include "books/jobs/offers.h"
#include "books/jobs/open_gpus.h"
#include "books/jobs/work_days.h"
#include "books/people/tenants.h"
#include "books/providers/providers.h"
#include "books/quotas/quotas.h"
#include "books/reservations/binding.h"
#include "policy/shape.h"
#include "store/view.h"

#define fail_illegal(err, ...) fail_with(err, ERROR_REFUSED, "illegal_placement", __VA_ARGS__)

static int check_job(struct tx *tx, const struct placement *placement, struct job *job,
                     struct error *err)
{
    if (steps_hold_placement(tx))
        return fail_illegal(err, "Jobs are still to be ended.");
    if (!job_load(tx, placement->job, job) || job->state != JOB_QUEUED || job->held_until_s != NONE)
        return fail_illegal(err, "The job is not queued, or a restore holds it.");
    if (!DB_GET(tx, "SELECT 1 FROM providers WHERE id = ?1 AND state = 'empanelled'",
                db_text(placement->provider)) ||
        !cluster_allows(tx, placement->provider, placement->cluster, &job->where,
                        job_time_left_s(job)))
        return fail_illegal(err,
                            "The cluster is absent, suspended or not one that the job allows.");
    return tenant_require_active(tx, job->tenant, err);
}

/* Makes the job's offer for this model its current one. */
static int take_offer(struct tx *tx, const struct job *job, const char *model, struct offer *offer,
                      struct error *err)
{
    struct offers offers;
    offers_load(tx, job->id, &offers);
    size_t position = 0;
    while (position < offers.count && !text_equal(offers.items[position].price.model, model))
        position++;
    if (position == offers.count)
        return fail_illegal(err, "The job does not accept that model.");
    *offer = offers.items[position];
    DB_CHANGE_ONE(tx, "UPDATE jobs SET state = ?2, offer = ?3 WHERE id = ?1", db_int(job->id),
                  db_text(tx_change_state(tx, &job_life_cycle, job->state, JOB_ASSIGNED)),
                  db_int(position));
    return tenant_require_room(tx, job->tenant, offer->price.gpus * offer->price.parts, true, err);
}

static int check_quota(struct tx *tx, const struct job *job, const struct price *price,
                       const char *provider, struct error *err)
{
    struct quota quota;
    if (!quota_load(tx, job->quota, &quota) || quota.ends_at_s <= tx->now_s)
        return fail_illegal(err, "The job's quota has ended.");
    return quota_require_within(tx, &quota, price, provider,
                                quota.max_gpus ? open_gpus_of_award(tx, quota.award) : 0, err);
}

/* Takes GPUs on one node, and says which fabric it is on. */
static int assign_node(struct tx *tx, const struct attempt *attempt, const struct placed_node *node,
                       const char **fabric, struct error *err)
{
    const struct price *price = &attempt->price;
    int64_t free_gpus;
    if (!DB_GET(
            tx,
            "SELECT fabric, gpus - (SELECT coalesce(sum(gpus), 0) FROM assignments"
            " WHERE provider = ?1 AND cluster = ?2 AND node = ?3 AND model = ?4) FROM nodes"
            " WHERE provider = ?1 AND cluster = ?2 AND name = ?3 AND model = ?4 AND state = 'up'",
            db_text(attempt->provider), db_text(attempt->cluster), db_text(node->name),
            db_text(price->model), into_text(fabric), into_int(&free_gpus)))
        return fail_illegal(err, "No node `%s` of %s is up.", node->name, price->model);

    struct shape shape = {price->gpus, price->gpus / price->instances};
    if (node->gpus < 1 || node->gpus > free_gpus || shape_takes(shape, node->gpus) != node->gpus)
        return fail_illegal(err, "The node `%s` has no room for that, in whole instances.",
                            node->name);
    if (!DB_RUN(tx,
                "INSERT INTO assignments (attempt, provider, cluster, node, model, gpus)"
                " VALUES (?1, ?2, ?3, ?4, ?5, ?6) ON CONFLICT DO NOTHING",
                db_int(attempt->id), db_text(attempt->provider), db_text(attempt->cluster),
                db_text(node->name), db_text(price->model), db_int(node->gpus)))
        return fail_illegal(err, "The node `%s` is named twice.", node->name);
    return 0;
}

static int assign_nodes(struct tx *tx, const struct attempt *attempt,
                        const struct placement *placement, struct error *err)
{
    const char *first_fabric = NULL, *fabric = NULL;
    int64_t gpus = 0;
    for (size_t i = 0; i < placement->node_count; i++) {
        if (assign_node(tx, attempt, &placement->nodes[i], &fabric, err) < 0)
            return -1;
        if (i == 0)
            first_fabric = fabric;
        if (!text_equal(fabric, first_fabric))
            return fail_illegal(err, "The nodes are on different fabrics.");
        gpus += placement->nodes[i].gpus;
    }
    return gpus == attempt->price.gpus ? 0
                                       : fail_illegal(err, "The GPUs do not add up to the job's.");
}

/* Ids are only entry numbers, which a rewritten ledger could give to other jobs. A report that
 * carries this seal is the provider's signature on the very request and placement that it ran. */
static struct hash_text seal_of(struct tx *tx, int64_t job)
{
    const char *signature = "";
    DB_GET(
        tx,
        "SELECT r.line ->> 'signature' FROM ledger j JOIN ledger r ON r.entry = j.line ->> 'cause'"
        " WHERE j.entry = ?1",
        db_int(job), into_text(&signature));
    const char *sealed = arena_printf(tx->arena, "%s\n%s", signature, tx->first->line);
    struct hash hash = hash_of(sealed, strlen(sealed));
    return hash_base64(&hash);
}

static void attempt_insert(struct tx *tx, const struct attempt *attempt, const struct job *job,
                           int64_t weight, json_t *nodes)
{
    const struct price *price = &attempt->price;
    DB_RUN(tx,
           "INSERT INTO attempts (id, job, tenant, provider, cluster, model, gpus, instance_type,"
           " instances, rate, parts, weight, time_limit_s, assigned_at, state, due_at, nodes,"
           " reservation, seal, user) VALUES"
           " (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, 'assigned', ?15, ?16,"
           " ?17, ?18, ?19)",
           db_int(attempt->id), db_int(job->id), db_text(job->tenant), db_text(attempt->provider),
           db_text(attempt->cluster), db_text(price->model), db_int(price->gpus),
           db_text(price->instance_type), db_int(price->instances), db_int(price->rate),
           db_int(price->parts), db_int(weight), db_int(job_time_left_s(job)), db_int(tx->now_s),
           db_int(tx->now_s + tx->policy->timers.start_within_s), db_json(tx, nodes),
           db_text(job->reservation), db_text(seal_of(tx, job->id).s), db_text(job->user));
}

int books_place(struct tx *tx, const struct placement *placement, struct error *err)
{
    struct job job;
    struct offer offer;
    if (check_job(tx, placement, &job, err) < 0 ||
        take_offer(tx, &job, placement->model, &offer, err) < 0 ||
        check_quota(tx, &job, &offer.price, placement->provider, err) < 0)
        return -1;

    if (!job.reservation)
        offer.price.rate =
            bid_lower(offer.price.rate,
                      bid_load(tx, placement->provider, offer.price.instance_type).on_demand);
    else if (binding_require_room(tx, job.reservation, offer.price.instances, err) < 0)
        return -1;

    json_auto_t *nodes = json_array();
    for (size_t i = 0; i < placement->node_count; i++)
        json_array_append_new(nodes, json_pack("{ss sI}", "name", placement->nodes[i].name, "gpus",
                                               (json_int_t)placement->nodes[i].gpus));
    struct attempt attempt = {.job = job.id,
                              .provider = placement->provider,
                              .cluster = placement->cluster,
                              .price = offer.price};
    attempt.id = LEDGER_APPEND(
        tx, "placement", entry_job(job.id), entry_text("provider", placement->provider),
        entry_text("cluster", placement->cluster), entry_text("model", placement->model),
        entry_text("instance_type", offer.price.instance_type),
        entry_int("instances", offer.price.instances), entry_money("rate", offer.price.rate),
        entry_json("nodes", nodes), entry_text("why", placement->standing.why),
        entry_int("shares_ppm", placement->standing.shares_ppm),
        entry_int("usage_ppm", placement->standing.usage_ppm));
    attempt_insert(tx, &attempt, &job, offer.weight, nodes);
    open_gpus_count(tx, &job, &attempt.price, 1);
    work_days_add_placement(tx, attempt.provider, attempt.price.model, job.id);
    attempt_announce(tx, &attempt, attempt.id);
    return assign_nodes(tx, &attempt, placement, err);
}
