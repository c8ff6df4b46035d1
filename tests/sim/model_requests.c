/* What each accepted request changes, taken from the request as it was sent. */
#include <fnmatch.h>

#include "common/timestamp.h"
#include "tests/sim/model.h"

static void take_if_given(int64_t *setting, int64_t given)
{
    if (given != NONE)
        *setting = given;
}

/* The number of the first id in the request's path. */
static int64_t subject_of(const struct model *model)
{
    return id_number(model->cause->message.path + strlen("/v1/"));
}

static void move_clock(struct model *model, const json_t *body)
{
    model->clock_s = time_in(body, "now");
}

static void change_policy(struct model *model, const json_t *body)
{
    const json_t *metering = json_object_get(body, "metering");

    take_if_given(&model->stop_grace_s, int_in(metering, "stop_grace_seconds"));
    take_if_given(&model->clock_skew_s, int_in(metering, "clock_skew_seconds"));
    take_if_given(&model->discount_bp, percent_in(body, "preemptible_discount_percent"));
    take_if_given(&model->restore_hold_s,
                  int_in(json_object_get(body, "timers"), "restore_hold_seconds"));
    take_if_given(&model->half_life_s,
                  int_in(json_object_get(body, "scheduling"), "half_life_seconds"));
}

static void set_rates(struct model *model, const json_t *body)
{
    for (size_t type = 0; type < TYPES; type++) {
        const json_t *rate = json_array_get(json_object_get(body, "rates"), type);
        model->rates[type] = money_in(rate, "on_demand");
        model->reserved_rates[type] = money_in(rate, "reserved_1m");
    }
}

static void add_fund(struct model *model, const json_t *body)
{
    model->budgets[id_in(body, "id")] = money_in(body, "budget");
}

static void change_fund(struct model *model, const json_t *body)
{
    model->budgets[subject_of(model)] = money_in(body, "budget");
}

static void add_tenant(struct model *model, const json_t *body)
{
    model->tenants[id_in(body, "id")] = (struct tenant){true, .parent = id_in(body, "parent")};
}

static void add_user(struct model *model, const json_t *body)
{
    if (text_equal(text_in(body, "role"), "manager"))
        model->tenants[id_in(body, "tenant")].has_manager = true;
    if (text_equal(text_in(body, "role"), "member"))
        model->tenants[id_in(body, "tenant")].has_member = true;
}

static void set_terms(struct sim_quota *quota, const json_t *body)
{
    if (int_in(body, "gpu_hours") != NONE)
        quota->limit_gpu_s = int_in(body, "gpu_hours") * HOUR_S;
    take_if_given(&quota->cap, money_in(body, "subsidy_cap"));
    take_if_given(&quota->subsidy_bp, percent_in(body, "subsidy_percent"));
}

static void add_quota(struct model *model, const json_t *body)
{
    struct sim_quota *quota = &model->quotas[id_in(body, "id")];

    *quota = (struct sim_quota){true, .tenant = id_in(body, "tenant"), .parent = NONE,
                                .fund = id_in(body, "fund")};
    set_terms(quota, body);
}

static void change_quota(struct model *model, const json_t *body)
{
    set_terms(&model->quotas[subject_of(model)], body);
}

static void move_hours(struct sim_quota *from, struct sim_quota *to, const json_t *body)
{
    int64_t gpu_s = int_in(body, "gpu_hours") * HOUR_S, cap = money_in(body, "subsidy_cap");

    from->limit_gpu_s -= gpu_s;
    to->limit_gpu_s += gpu_s;
    from->cap -= cap;
    to->cap += cap;
}

static void pass_hours(struct model *model, const json_t *body)
{
    struct sim_quota *to = &model->quotas[id_in(body, "id")];

    if (!to->exists)
        *to =
            (struct sim_quota){true, .tenant = id_in(body, "tenant"), .parent = subject_of(model)};
    move_hours(&model->quotas[subject_of(model)], to, body);
}

static void take_hours_back(struct model *model, const json_t *body)
{
    struct sim_quota *from = &model->quotas[subject_of(model)];

    move_hours(from, &model->quotas[from->parent], body);
}

static void publish_cluster(struct model *model, const json_t *body)
{
    int64_t cluster = id_number(strrchr(model->cause->message.path, '/'));
    struct node *nodes = model->nodes[subject_of(model)][cluster];
    const json_t *given;
    size_t i;

    model->published_entry[subject_of(model)][cluster] = model->cause->entry;
    for (i = 0; i < NODES; i++)
        nodes[i].model = NULL;
    json_array_foreach (json_object_get(body, "nodes"), i, given) {
        struct node *node = &nodes[id_in(given, "name")];
        node->model = types[model_first_type(text_in(given, "model"))].model;
        node->gpus = int_in(given, "gpus");
        node->is_up = text_equal(text_in(given, "state"), "up");
        node->is_down = text_equal(text_in(given, "state"), "down");
    }
}

static void cancel_job(struct model *model, const json_t *body)
{
    (void)body;
    model_job(model, subject_of(model))->cancelled = true;
}

static void cancel_group(struct model *model, const json_t *body)
{
    const char *user = model->cause->message.user;
    bool is_member = strstr(user, "member"); /* who cancels only its own */
    (void)body;
    for (struct sim_job *job = model->jobs; job; job = job->next)
        job->cancelled |= id_number(job->group) == subject_of(model) &&
                          (!is_member || text_equal(job->user, user));
}

static void confirm_job(struct model *model, const json_t *body)
{
    (void)body;
    model_job(model, subject_of(model))->is_held = false;
}

static void confirm_users_jobs(struct model *model, const json_t *body)
{
    (void)body;
    for (struct sim_job *job = model->jobs; job; job = job->next)
        job->is_held &= !strstr(model->cause->message.path, job->user);
}

static void extend_job(struct model *model, const json_t *body)
{
    struct sim_job *job = model_job(model, subject_of(model));

    job->time_limit_s += int_in(body, "seconds");
    if (job->open)
        job->open->time_limit_s += int_in(body, "seconds");
}

static void report_usage(struct model *model, const json_t *body)
{
    const json_t *reports = json_object_get(body, "reports"), *report;
    struct sent *sent = model->cause;
    size_t i;

    sent->statuses = ARENA_NEW(&model->arena, const char *, json_array_size(reports));
    json_array_foreach (reports, i, report)
        sent->statuses[i] = model_meter(model, id_number(sent->message.user), report);
}

void model_apply_request(struct model *model)
{
    static const struct {
        const char *pattern;
        void (*apply)(struct model *model, const json_t *body);
    } requests[] = {
        {"/v1/clock", move_clock},
        {"/v1/policy", change_policy},
        {"/v1/rates", set_rates},
        {"/v1/funds", add_fund},
        {"/v1/funds/*", change_fund},
        {"/v1/tenants", add_tenant},
        {"/v1/users", add_user},
        {"/v1/quotas", add_quota},
        {"/v1/quotas/*", change_quota},
        {"/v1/quotas/*/pass", pass_hours},
        {"/v1/quotas/*/take-back", take_hours_back},
        {"/v1/providers/*/clusters/*", publish_cluster},
        {"/v1/jobs/*/cancel", cancel_job},
        {"/v1/groups/*/cancel", cancel_group},
        {"/v1/jobs/*/confirm", confirm_job},
        {"/v1/users/*/confirm-jobs", confirm_users_jobs},
        {"/v1/jobs/*/extend", extend_job},
        {"/v1/usage", report_usage},
    };

    for (size_t i = 0; i < COUNT_OF(requests); i++)
        if (fnmatch(requests[i].pattern, model->cause->message.path, FNM_PATHNAME) == 0)
            requests[i].apply(model, model->cause_body);
}
