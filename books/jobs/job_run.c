#include "books/jobs/job_run.h"

#include "api/json/get.h"

static json_t *offers_to_json(const struct offers *offers)
{
    json_t *list = json_array();
    for (size_t i = 0; i < offers->count; i++) {
        const struct price *p = &offers->items[i].price;
        json_array_append_new(list,
                              json_pack("[ss IIII I]", p->model, p->instance_type, p->gpus,
                                        p->instances, p->rate, p->parts, offers->items[i].weight));
    }
    return list;
}

static void offers_from_json(json_t *list, struct offers *offers)
{
    offers->count = json_array_size(list);
    for (size_t i = 0; i < offers->count; i++) {
        struct price *p = &offers->items[i].price;
        json_unpack(json_array_get(list, i), "[ss IIII I]", &p->model, &p->instance_type, &p->gpus,
                    &p->instances, &p->rate, &p->parts, &offers->items[i].weight);
    }
}

json_t *job_run_to_json(const struct job_run *run)
{
    const struct job *job = &run->job;
    const struct job_spec *spec = &run->spec;
    return json_pack(
        "{s[III III II bb] so ss ss ss ss* ss* ss* ss* ss* ss* ss* ss*}", "numbers", run->count,
        spec->time_limit_s, spec->priority, job->subsidy_bp, job->most.gpu_s, job->most.subsidy,
        run->quote.most.gross, run->quote.dearest, spec->preemptible, spec->allow_unsubsidised,
        "offers", offers_to_json(&run->quote.offers), "tenant", job->tenant, "user", job->user,
        "quota", job->quota, "reservation", job->reservation, "name", spec->name, "group",
        spec->group, "image", spec->image, "region", spec->where.region, "provider",
        spec->where.provider, "cluster", spec->where.cluster, "features", spec->where.features);
}

struct job_run job_run_from_json(json_t *json)
{
    struct job_run run = {
        .job = {.tenant = json_get_text(json, "tenant"),
                .user = json_get_text(json, "user"),
                .quota = json_get_text(json, "quota"),
                .reservation = json_get_text(json, "reservation")},
        .spec = {.name = json_get_text(json, "name"),
                 .group = json_get_text(json, "group"),
                 .image = json_get_text(json, "image"),
                 .where = {.region = json_get_text(json, "region"),
                           .provider = json_get_text(json, "provider"),
                           .cluster = json_get_text(json, "cluster"),
                           .features = json_get_text(json, "features")}},
    };
    int preemptible = 0, allow_unsubsidised = 0;
    json_unpack(json_object_get(json, "numbers"), "[III III II bb]", &run.count,
                &run.spec.time_limit_s, &run.spec.priority, &run.job.subsidy_bp,
                &run.job.most.gpu_s, &run.job.most.subsidy, &run.quote.most.gross,
                &run.quote.dearest, &preemptible, &allow_unsubsidised);
    run.spec.preemptible = preemptible;
    run.spec.allow_unsubsidised = allow_unsubsidised;
    offers_from_json(json_object_get(json, "offers"), &run.quote.offers);
    return run;
}
