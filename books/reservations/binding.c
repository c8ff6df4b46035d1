#include "books/reservations/binding.h"

#include "books/reservations/reservation.h"
#include "common/money.h"
#include "common/timestamp.h"

#define fail_unsuited(err, ...)                                                                    \
    fail_on(err, ERROR_REFUSED, "unsatisfiable", "reservation", __VA_ARGS__)
#define fail_exceeded(err, ...) fail_with(err, ERROR_REFUSED, "reservation_exceeded", __VA_ARGS__)

static struct hold available_of(const struct reservation *r)
{
    return (struct hold){max64(0, r->held.gpu_s - r->of_jobs.gpu_s),
                         r->held.subsidy - r->of_jobs.subsidy};
}

/* Each job is rounded by itself, so the last may find the subsidy a few minor units short. */
static int admit(const struct reservation *r, int64_t until_s, struct hold *hold, struct error *err)
{
    int64_t left_gpu_s = available_of(r).gpu_s;
    if (until_s > r->ends_at_s)
        return fail_exceeded(err,
                             "The reservation `%s` ends at %s, %s before this job would. Ask for "
                             "less time, or run it on demand.",
                             r->id, timestamp_text(r->ends_at_s).s,
                             duration_text(until_s - r->ends_at_s).s);
    if (hold->gpu_s > left_gpu_s)
        return fail_exceeded(err,
                             "This job must hold %s GPU-hours, and the reservation `%s` has %s "
                             "available, with %s held by open jobs. Ask for less time, or run it "
                             "on demand.",
                             hours_text(hold->gpu_s).s, r->id, hours_text(left_gpu_s).s,
                             hours_text(r->of_jobs.gpu_s).s);
    hold->subsidy = min64(hold->subsidy, available_of(r).subsidy);
    return 0;
}

static bool accepts_instances(const struct job_spec *spec, const struct price *booked)
{
    bool accepts_model = false;
    for (size_t i = 0; i < spec->model_count; i++)
        accepts_model |= text_equal(spec->models[i], booked->model);
    return accepts_model && spec->gpus <= booked->gpus &&
           spec->gpus % (booked->gpus / booked->instances) == 0 &&
           (!spec->instance_type || text_equal(spec->instance_type, booked->instance_type));
}

static int require_suited(struct tx *tx, const struct job_spec *spec, const struct reservation *r,
                          struct price *price, struct error *err)
{
    const struct price *booked = &r->price;
    if (spec->quota && !text_equal(spec->quota, r->quota))
        return fail_unsuited(err, "The reservation `%s` draws on the quota `%s`. Name no other.",
                             r->id, r->quota);
    if (!accepts_instances(spec, booked) && booked->gpus == booked->instances)
        return fail_unsuited(err,
                             "The reservation `%s` is %" PRId64
                             " × %s. To run on it, ask for at most %" PRId64 " × %s.",
                             r->id, booked->instances, booked->instance_type, booked->gpus,
                             booked->model);
    if (!accepts_instances(spec, booked))
        return fail_unsuited(err,
                             "The reservation `%s` is %" PRId64 " × %s. Ask for the model %s, in a "
                             "multiple of %" PRId64 " GPUs up to %" PRId64 ".",
                             r->id, booked->instances, booked->instance_type, booked->model,
                             booked->gpus / booked->instances, booked->gpus);

    *price = reservation_price(r, spec->gpus / (booked->gpus / booked->instances));
    struct placement_constraints there = {.provider = r->provider, .cluster = r->cluster};
    if (!cluster_allows(tx, r->provider, r->cluster, &spec->where, spec->time_limit_s) ||
        cluster_largest_room(tx, price, &there, 0) < price->gpus)
        return fail_unsuited(err,
                             "The reservation `%s` is on %s/%s, which cannot run this job. Check "
                             "its size, region, provider, cluster, features and time limit.",
                             r->id, r->provider, r->cluster);
    return 0;
}

static int64_t weight_of(const struct offers *offers, const char *model)
{
    const struct offer *offer = offers->items;
    while (!text_equal(offer->price.model, model))
        offer++;
    return offer->weight;
}

/* Changes nothing if it fails. */
static int bind_to(struct tx *tx, const struct reservation *r, struct job_run *run,
                   struct error *err)
{
    struct job_spec *spec = &run->spec;
    struct job *job = &run->job;
    struct quote bound = {.offers.count = 1};
    struct offer *offer = bound.offers.items;
    if (require_suited(tx, spec, r, &offer->price, err) < 0 ||
        !offers_most(&bound.offers, spec->time_limit_s, &bound.most, err))
        return -1;
    struct hold most = {bound.most.gpu_s, pricing_subsidy(bound.most.gross, r->subsidy_bp)};
    if (admit(r, max64(tx->now_s, r->starts_at_s) + spec->time_limit_s, &most, err) < 0)
        return -1;

    offer->weight = weight_of(&run->quote.offers, r->price.model);
    run->quote = bound;
    spec->where.provider = r->provider;
    spec->where.cluster = r->cluster;
    spec->preemptible = false; /* no other tenant has a claim on booked GPUs */
    job->reservation = r->id;
    job->quota = r->quota;
    job->subsidy_bp = r->subsidy_bp;
    job->most = most;
    return 0;
}

static bool has_room(struct tx *tx, const char *reservation, int64_t instances)
{
    return DB_GET(tx,
                  "SELECT 1 FROM reservations WHERE id = ?1 AND starts_at <= ?2 AND ends_at > ?2"
                  " AND instances - ?3 >= (SELECT coalesce(sum(instances), 0) FROM attempts"
                  "  WHERE reservation = ?1 AND closed_at IS NULL)",
                  db_text(reservation), db_int(tx->now_s), db_int(instances));
}

int binding_choose(struct tx *tx, struct candidates *current, struct job_run *run,
                   struct hold *available, struct error *err)
{
    const char *named = run->spec.reservation;
    struct reservation r = {0};
    struct error unsuited;
    if (named && !(reservation_load(tx, named, &r) && text_equal(r.tenant, run->job.tenant)))
        return not_found(err, "reservation", "reservation of your tenant", named);
    if (named && bind_to(tx, &r, run, err) < 0)
        return -1;
    while (current->next < current->count &&
           reservation_load(tx, current->ids[current->next], &r) &&
           bind_to(tx, &r, run, &unsuited) < 0) {
        if (!run->passed_over && has_room(tx, r.id, 1))
            run->passed_over = arena_strdup(tx->arena, unsuited.detail);
        current->next++;
    }
    if (run->job.reservation)
        *available = available_of(&r);
    return 0;
}

int binding_extend(struct tx *tx, const struct job *job, int64_t until_s, struct hold *more,
                   struct error *err)
{
    struct reservation r;
    if (!reservation_load(tx, job->reservation, &r))
        return not_found(err, "", "reservation", job->reservation);
    return admit(&r, until_s, more, err);
}

int binding_require_room(struct tx *tx, const char *reservation, int64_t instances,
                         struct error *err)
{
    if (has_room(tx, reservation, instances))
        return 0;
    return fail_with(err, ERROR_REFUSED, "illegal_placement",
                     "The job's reservation is not current, or its instances are in use.");
}
