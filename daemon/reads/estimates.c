/* What a training run would cost here, and the figures behind that. Anyone may ask, so the replies
 * hold list prices and nothing of any tenant or provider. */
#include "api/estimates/accelerator_json.h"
#include "api/estimates/estimate_json.h"
#include "api/estimates/estimate_query.h"
#include "books/providers/accelerators.h"
#include "books/providers/clusters.h"
#include "books/providers/rates.h"
#include "daemon/reads/query.h"

#define COMPARED_MODELS_MAX 1000

/* As a job would, it tries smaller instances where the largest fit no node. */
static const char *why_absent(struct tx *tx, struct price price)
{
    const struct placement_constraints working = {.not_suspended = true};
    int64_t room = 0;
    do
        room = max64(room, cluster_largest_room(tx, &price, &working, 0));
    while (room < price.gpus && rate_price_smaller(tx, &price));
    if (room >= price.gpus)
        return NULL;
    if (room == 0)
        return "The pool has no cluster with these GPUs.";
    return arena_printf(
        tx->arena,
        "The pool has too few of these GPUs: no cluster has room for more than %" PRId64 ".", room);
}

/* It is priced as the instance type that a job would get. */
static struct candidate candidate_of(struct tx *tx, json_t *catalogue, const char *model,
                                     int64_t parts, int64_t gpus)
{
    struct candidate candidate = {accelerator_find(tx, catalogue, model)};
    struct error refusal;
    int64_t weight;
    if (rate_price(tx, model, gpus, NULL, &candidate.price, &weight, &refusal) < 0) {
        candidate.price = (struct price){
            .model = model, .gpus = gpus, .instances = NONE, .rate = NONE, .parts = parts};
        candidate.why_unpriced = arena_strdup(tx->arena, refusal.detail);
    } else {
        candidate.why_absent = why_absent(tx, candidate.price);
    }
    return candidate;
}

/* The models that have a rate in force: all, or the one named. Returns how many there are. */
static size_t load_candidates(struct tx *tx, json_t *catalogue, const char *named, int64_t gpus,
                              struct candidate candidates[COMPARED_MODELS_MAX])
{
    db_rows_auto rows =
        DB_QUERY(tx,
                 "SELECT m.id, m.parts FROM models m WHERE m.id = coalesce(?1, m.id) AND EXISTS"
                 " (SELECT 1 FROM instance_types t WHERE t.model = m.id"
                 "   AND " RATE_IN_FORCE("t.id", "?2") " IS NOT NULL) ORDER BY m.id",
                 db_text(named), db_int(tx->now_s));
    const char *model;
    int64_t parts;
    size_t count = 0;
    while (count < COMPARED_MODELS_MAX && DB_NEXT(&rows, into_text(&model), into_int(&parts)))
        candidates[count++] = candidate_of(tx, catalogue, model, parts, gpus);
    return count;
}

static int get_estimate(struct request *req)
{
    const struct estimate_policy *policy = &req->tx->policy->estimates;
    struct training run;
    const char *model;
    if (estimate_query_read(req->query, policy, &run, &model, &req->body, &req->err) < 0)
        return -1;

    json_auto_t *catalogue = accelerator_catalogue_load();
    struct candidate *candidates = ARENA_NEW(req->tx->arena, struct candidate, COMPARED_MODELS_MAX);
    size_t count = load_candidates(req->tx, catalogue, model, run.gpus, candidates);
    if (!model)
        return reply(req, 200, estimate_comparison_to_json(policy, &run, candidates, count));
    if (count == 0)
        return fail_on(&req->err, ERROR_REFUSED, "unknown_model", "model",
                       "No rate in force names the model `%s`. Without a model, `gpupool estimate` "
                       "compares those that have one.",
                       model);
    return reply(req, 200, estimate_to_json(policy, &run, candidates));
}

/* A model that only a rate names is listed too, so that its missing figures are seen. */
static int list_accelerators(struct request *req)
{
    struct page page = {PAGE_LIMIT};
    if (READ_QUERY(req, PAGE_FIELDS(&page)) < 0)
        return -1;

    json_auto_t *catalogue = accelerator_catalogue_load();
    db_rows_auto rows =
        DB_QUERY(req->tx,
                 "SELECT model FROM (SELECT key AS model FROM json_each(?1)"
                 "  UNION SELECT model FROM accelerators UNION SELECT id FROM models)"
                 " WHERE model > coalesce(?2, '') ORDER BY model",
                 db_text(accelerator_catalogue), db_text(page.after));
    json_t *items = json_array();
    const char *model = NULL;
    for (; page.limit > 0 && DB_NEXT(&rows, into_text(&model)); page.limit--) {
        struct accelerator accelerator = accelerator_find(req->tx, catalogue, model);
        json_array_append_new(items, accelerator_to_json(&accelerator));
    }
    bool more = page.limit == 0 && DB_NEXT(&rows);
    return reply(req, 200, json_pack("{so ss?}", "items", items, "next", more ? model : NULL));
}

const struct route estimate_reads[] = {
    {"GET", "/v1/accelerators", ROLE_PUBLIC, list_accelerators},
    {"GET", "/v1/estimate", ROLE_PUBLIC, get_estimate},
    {0},
};
