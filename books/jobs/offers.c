#include "books/jobs/offers.h"

#include "books/people/tenants.h"
#include "books/providers/clusters.h"
#include "books/providers/rates.h"
#include "books/quotas/quotas.h"
#include "common/money.h"

static int require_cluster(struct tx *tx, const struct job_spec *spec, const struct price *price,
                           struct error *err)
{
    int64_t room = cluster_largest_room(tx, price, &spec->where, spec->time_limit_s);
    if (room >= price->gpus)
        return 0;
    if (cluster_largest_room(tx, price, &(struct placement_constraints){0}, 0) >= price->gpus)
        return fail_with(err, ERROR_REFUSED, "unsatisfiable",
                         "No cluster that could run %" PRId64 " × %s allows this job. Check its "
                         "region (or its tenant's), provider, cluster, features (an image needs "
                         "`containers`) and time limit against `gpupool cluster list`.",
                         price->gpus, price->model);
    return fail_with(err, ERROR_REFUSED, "unsatisfiable",
                     "No cluster could ever run %" PRId64 " × %s as %" PRId64
                     " × %s: the largest has room for %" PRId64 " GPUs in such instances. Ask for "
                     "fewer GPUs%s or another model.",
                     price->gpus, price->model, price->instances, price->instance_type, room,
                     spec->instance_type ? ", a smaller instance type" : "");
}

static int require_runnable(struct tx *tx, const struct job_spec *spec, const struct price *price,
                            struct error *err)
{
    if (require_cluster(tx, spec, price, err) < 0)
        return -1;
    return tenant_require_room(tx, spec->where.tenant, price->gpus * price->parts, false, err);
}

/* `quota` is NULL while none is chosen. */
static int require_runnable_within(struct tx *tx, const struct quota *quota,
                                   const struct job_spec *spec, const struct price *price,
                                   struct error *err)
{
    if (!quota)
        return require_runnable(tx, spec, price, err);
    if (quota_require_within(tx, quota, price, spec->where.provider, 0, err) < 0 ||
        require_runnable(tx, spec, price, err) < 0)
        return -1;
    if (spec->where.provider || quota->providers.count == 0)
        return 0;

    struct placement_constraints where = spec->where;
    for (size_t i = 0; i < quota->providers.count; i++) {
        where.provider = quota->providers.ids[i];
        if (cluster_largest_room(tx, price, &where, spec->time_limit_s) >= price->gpus)
            return 0;
    }
    return fail_on(err, ERROR_REFUSED, "unsatisfiable", "provider",
                   "The quota `%s` is limited to providers that have no cluster for this job: "
                   "%s. Ask for what they have, or use another quota.",
                   quota->id, allowed_text(tx, quota->providers));
}

static int64_t rate_for(struct tx *tx, const struct job_spec *spec, int64_t list_rate)
{
    return pricing_discount(list_rate, spec->preemptible ? tx->policy->preemptible_discount_bp : 0);
}

/* Moves the offer to the largest smaller instances in which it could run, if there are any. */
static bool shrink_to_fit(struct tx *tx, const struct quota *quota, const struct job_spec *spec,
                          struct offer *offer)
{
    struct price smaller = offer->price;
    struct error refusal;
    while (rate_price_smaller(tx, &smaller)) {
        if (require_runnable_within(tx, quota, spec, &smaller, &refusal) == 0) {
            smaller.rate = rate_for(tx, spec, smaller.rate);
            offer->price = smaller;
            return true;
        }
    }
    return false;
}

static int require_one_runnable(struct tx *tx, const struct quota *quota,
                                const struct job_spec *spec, struct offers *offers,
                                struct error *err)
{
    /* Backwards, so that a refusal speaks of the first model. */
    for (size_t i = offers->count; i-- > 0;)
        if (require_runnable_within(tx, quota, spec, &offers->items[i].price, err) == 0)
            return 0;
    bool fits = false;
    for (size_t i = 0; i < offers->count && !spec->instance_type && tx->rules >= 2; i++)
        fits |= shrink_to_fit(tx, quota, spec, &offers->items[i]);
    return fits ? 0 : -1;
}

int offers_quote(struct tx *tx, const struct job_spec *spec, struct offers *offers,
                 struct error *err)
{
    offers->count = spec->model_count;
    for (size_t i = 0; i < offers->count; i++) {
        struct offer *offer = &offers->items[i];
        if (rate_price(tx, spec->models[i], spec->gpus, spec->instance_type, &offer->price,
                       &offer->weight, err) < 0)
            return -1;
        offer->price.rate = rate_for(tx, spec, offer->price.rate);
    }
    return require_one_runnable(tx, NULL, spec, offers, err);
}

const struct offer *offers_most(const struct offers *offers, int64_t seconds, struct totals *most,
                                struct error *err)
{
    const struct offer *dearest = NULL;
    *most = (struct totals){0};
    for (const struct offer *offer = offers->items; offer < offers->items + offers->count;
         offer++) {
        struct totals totals = {0};
        if (!pricing_add(&totals, &offer->price, seconds, 0, 0)) {
            dearest = NULL;
            break;
        }
        if (!dearest || totals.gross > most->gross)
            dearest = offer;
        most->gross = max64(most->gross, totals.gross);
        most->gpu_s = max64(most->gpu_s, totals.gpu_s);
    }
    if (!dearest)
        error_set(err, ERROR_REFUSED, "amount_too_large", "",
                  "This job could cost more than the books can count. Ask for less time or fewer "
                  "GPUs.");
    return dearest;
}

void offers_store(struct tx *tx, int64_t job, const struct offers *offers)
{
    for (size_t i = 0; i < offers->count; i++) {
        const struct price *price = &offers->items[i].price;
        DB_RUN(tx,
               "INSERT INTO offers (job, position, model, instance_type, gpus, instances, rate,"
               " parts, weight) VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9)",
               db_int(job), db_int(i), db_text(price->model), db_text(price->instance_type),
               db_int(price->gpus), db_int(price->instances), db_int(price->rate),
               db_int(price->parts), db_int(offers->items[i].weight));
    }
}

void offers_load(struct tx *tx, int64_t job, struct offers *offers)
{
    db_rows_auto rows = DB_QUERY(tx,
                                 "SELECT model, instance_type, gpus, instances, rate, parts, weight"
                                 " FROM offers WHERE job = ?1 ORDER BY position",
                                 db_int(job));
    struct offer offer;
    struct price *p = &offer.price;
    offers->count = 0;
    while (offers->count < JOB_MODELS_MAX &&
           DB_NEXT(&rows, into_text(&p->model), into_text(&p->instance_type), into_int(&p->gpus),
                   into_int(&p->instances), into_int(&p->rate), into_int(&p->parts),
                   into_int(&offer.weight)))
        offers->items[offers->count++] = offer;
}

int offers_narrow_to_quota(struct tx *tx, const struct quota *quota, const struct job_spec *spec,
                           struct offers *offers, struct error *err)
{
    if (!quota_is_limited(quota))
        return 0;
    size_t kept = 0;
    for (size_t i = 0; i < offers->count; i++)
        if (allows(quota->models, offers->items[i].price.model))
            offers->items[kept++] = offers->items[i];
    if (kept == 0)
        return quota_require_within(tx, quota, &offers->items[0].price, NULL, 0, err);

    offers->count = kept;
    return require_one_runnable(tx, quota, spec, offers, err);
}
