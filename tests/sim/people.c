/* What administrators and tenants do, at random. Each request is well formed, and many are
 * refused by a rule: the model follows only those that were accepted. */
#include "common/money.h"
#include "common/timestamp.h"
#include "tests/sim/world.h"

#define RECENT_JOBS 40

static void set_int(json_t *object, const char *name, int64_t low, int64_t high)
{
    json_object_set_new(object, name, json_integer(random_between(low, high)));
}

static void set_money(json_t *object, const char *name, int64_t low, int64_t high)
{
    json_object_set_new(object, name, json_string(money_text(random_between(low, high)).s));
}

static void set_percent(json_t *object, const char *name, int64_t high_bp)
{
    json_object_set_new(object, name, json_real(random_between(0, high_bp) / 100.0));
}

static void set_id(json_t *object, const char *name, char prefix, int64_t number)
{
    json_object_set_new(object, name, json_sprintf("%c%" PRId64, prefix, number));
}

static void set_time(json_t *object, const char *name, const struct world *world, int64_t low_s,
                     int64_t high_s)
{
    int64_t time_s = world_now_s(world) + random_between(low_s, high_s);
    json_object_set_new(object, name, json_string(timestamp_text(time_s).s));
}

static void set_chance(json_t *object, const char *name, int percent)
{
    json_object_set_new(object, name, json_boolean(random_percent(percent)));
}

static json_t *with_reason(void)
{
    return json_pack("{ss}", "reason", "By chance.");
}

static const char *manager_of(struct world *world, int64_t tenant)
{
    return WORLD_TEXT(world, "manager-%" PRId64, tenant);
}

const char *people_random_user(struct world *world)
{
    int64_t tenant = random_between(0, TENANTS - 1);
    return random_percent(50) ? manager_of(world, tenant)
                              : WORLD_TEXT(world, "member-%" PRId64, tenant);
}

struct sim_job *people_random_job(struct world *world)
{
    struct sim_job *job = world->model.jobs;
    for (int64_t skips = random_between(0, RECENT_JOBS); job && job->next && skips > 0; skips--)
        job = job->next;
    return job;
}

static void add_user(struct world *world, const char *user, const char *role, const char *of,
                     int64_t number)
{
    json_t *body = json_pack("{ss ss ss ss}", "id", user, "name", user, "role", role, "public_key",
                             user_public_key(user).s);
    set_id(body, of, of[0], number);
    network_send(world, ADMIN, "POST", "/v1/users", body);
}

static void grant_quota(struct world *world, int64_t tenant)
{
    if (world->next_quota == QUOTAS)
        return;
    json_t *body = json_object();
    bool is_large = random_percent(60);
    set_id(body, "id", 'q', world->next_quota++);
    set_id(body, "tenant", 't', tenant);
    set_id(body, "fund", 'f', random_between(0, FUNDS - 1));
    set_int(body, "gpu_hours", 10, is_large ? 9000 : 100);
    set_percent(body, "subsidy_percent", WHOLE_BP);
    set_money(body, "subsidy_cap", 0, is_large ? 40000000 : 400000);
    set_time(body, "ends_at", world, HOUR_S, 150 * DAY_S);
    set_chance(body, "loses_idle", 30);
    if (random_percent(15))
        set_time(body, "lapses_at", world, 600, HOUR_S);
    network_send(world, ADMIN, "POST", "/v1/quotas", body);
}

static void add_tenant(struct world *world, int64_t tenant)
{
    json_t *body = json_pack("{ss ss}", "name", "A tenant", "category", "academic");
    set_id(body, "id", 't', tenant);
    set_int(body, "shares", 1, 5);
    if (tenant > 0 && random_percent(60))
        set_id(body, "parent", 't', random_between(0, tenant - 1));
    network_send(world, ADMIN, "POST", "/v1/tenants", body);
    add_user(world, manager_of(world, tenant), "manager", "tenant", tenant);
    add_user(world, WORLD_TEXT(world, "member-%" PRId64, tenant), "member", "tenant", tenant);
    grant_quota(world, tenant);
}

static void tend_tenant(struct world *world)
{
    int64_t number = random_between(0, TENANTS - 1);
    const struct tenant *tenant = &world->model.tenants[number];

    if (!tenant->has_manager || !tenant->has_member) {
        add_tenant(world, number);
        return;
    }
    json_t *body = json_pack("{ss}", "state", random_percent(90) ? "active" : "suspended");
    set_int(body, "shares", 1, 5);
    set_int(body, "max_gpus", 4, 64);
    network_send(world, ADMIN, "PATCH", WORLD_TEXT(world, "/v1/tenants/t%" PRId64, number), body);
}

static void set_rates(struct world *world)
{
    json_t *rates = json_array();

    for (const struct type *type = types; type < types + TYPES; type++) {
        json_t *rate =
            json_pack("{ss ss sI ss*}", "instance_type", type->name, "model", type->model, "gpus",
                      (json_int_t)type->gpus, "fraction", type->slices == 2 ? "2/7" : NULL);
        set_money(rate, "on_demand", 1200 * type->slices * type->gpus,
                  2500 * type->slices * type->gpus);
        set_money(rate, "reserved_1m", 600 * type->slices * type->gpus,
                  1200 * type->slices * type->gpus);
        json_array_append_new(rates, rate);
    }
    network_send(world, ADMIN, "POST", "/v1/rates", json_pack("{so}", "rates", rates));
}

static void change_budget(struct world *world)
{
    json_t *body = json_object();
    set_money(body, "budget", 0, 150000000);
    network_send(world, ADMIN, "PATCH",
                 WORLD_TEXT(world, "/v1/funds/f%" PRId64, random_between(0, FUNDS - 1)), body);
}

static void add_quota(struct world *world)
{
    grant_quota(world, random_between(0, TENANTS - 1));
}

static void change_quota(struct world *world)
{
    int64_t number = random_between(0, world->next_quota - 1);
    const struct sim_quota *quota = &world->model.quotas[number];
    json_t *body = json_object();

    if (quota->has_ended || random_percent(25))
        set_time(body, "ends_at", world, 600, random_percent(30) ? HOUR_S : 150 * DAY_S);
    else if (random_percent(40))
        set_int(body, "gpu_hours", 1, 2 * quota->limit_gpu_s / HOUR_S + 100);
    else if (random_percent(50))
        set_money(body, "subsidy_cap", 0, 2 * quota->cap + 400000);
    else if (random_percent(50))
        set_percent(body, "subsidy_percent", WHOLE_BP);
    else
        set_int(body, "max_gpus", 4, 64);
    network_send(world, ADMIN, "PATCH", WORLD_TEXT(world, "/v1/quotas/q%" PRId64, number), body);
}

static void move_hours(struct world *world)
{
    int64_t number = random_between(0, world->next_quota - 1), below = TENANTS - 1;
    const struct sim_quota *quota = &world->model.quotas[number];
    bool takes_back = quota->parent != NONE;

    while (below >= 0 && world->model.tenants[below].parent != quota->tenant)
        below--;
    if (!quota->exists || (!takes_back && (below < 0 || world->next_quota == QUOTAS)))
        return;
    json_t *body = json_object();
    set_int(body, "gpu_hours", 1, quota->limit_gpu_s / HOUR_S / 2 + 1);
    set_money(body, "subsidy_cap", 0, quota->cap / 2);
    if (!takes_back) {
        set_id(body, "id", 'q', world->next_quota++);
        set_id(body, "tenant", 't', below);
    }
    network_send(
        world, manager_of(world, model_award(&world->model, number)->tenant), "POST",
        WORLD_TEXT(world, "/v1/quotas/q%" PRId64 "/%s", number, takes_back ? "take-back" : "pass"),
        body);
}

static void change_inventory(struct world *world)
{
    int provider = random_between(0, PROVIDERS - 1);
    agents_publish(world, provider, random_between(0, CLUSTERS - 1));
}

static void change_policy(struct world *world)
{
    json_t *metering = json_object(), *timers = json_object(), *scheduling = json_object();
    json_t *idle =
        json_pack("{si si si}", "every_months", 1, "grace_seconds", 0, "warning_seconds", 3600);
    json_t *body = json_pack("{so so so s{so}}", "metering", metering, "timers", timers,
                             "scheduling", scheduling, "quotas", "idle", idle);

    set_percent(body, "preemptible_discount_percent", WHOLE_BP / 2);
    set_int(metering, "stop_grace_seconds", 30, 900);
    set_int(metering, "clock_skew_seconds", 10, 120);
    set_int(timers, "lost_after_seconds", 600, 4 * HOUR_S);
    set_int(timers, "restore_hold_seconds", 600, 3 * DAY_S);
    set_int(scheduling, "half_life_seconds", DAY_S, 14 * DAY_S);
    set_int(scheduling, "long_wait_seconds", HOUR_S, DAY_S);
    set_int(idle, "min_use_percent", 1, 60);
    network_send(world, ADMIN, "PATCH", "/v1/policy", body);
}

static json_t *random_order(void)
{
    static const json_int_t sizes[] = {1, 1, 1, 2, 3, 4, 4, 8, 8, 12, 16};
    json_t *order = json_pack("{ss s[s]}", "model", RANDOM_OF(types).model, "command", "train");

    json_object_set_new(order, "gpus", json_integer(RANDOM_OF(sizes)));
    set_int(order, "time_limit_seconds", 1, random_percent(80) ? 2 * HOUR_S : 2 * DAY_S);
    set_chance(order, "preemptible", 35);
    set_chance(order, "allow_unsubsidised", 50);
    if (random_percent(15))
        set_id(order, "provider", 'p', random_between(0, PROVIDERS - 1));
    return order;
}

static void submit_job(struct world *world)
{
    const char *user = people_random_user(world);
    network_send(world, user, "POST", "/v1/jobs", random_order());
}

static void submit_array(struct world *world)
{
    json_t *order = random_order();
    set_int(order, "array", 2, 6);
    set_id(order, "group", 'g', world->next_group++);
    network_send(world, people_random_user(world), "POST", "/v1/groups", order);
}

static void change_job(struct world *world)
{
    const struct sim_job *job = people_random_job(world);
    if (!job)
        return;
    const char *user = random_percent(90) ? job->user : people_random_user(world);
    const char *path = WORLD_TEXT(world, "/v1/jobs/%s", job->id.s);
    json_auto_t *body = json_object();

    if (job->is_held && random_percent(70)) {
        network_send(world, user, "POST",
                     random_percent(50) ? WORLD_TEXT(world, "%s/confirm", path)
                                        : WORLD_TEXT(world, "/v1/users/%s/confirm-jobs", job->user),
                     NULL);
    } else if (job->group && random_percent(20)) {
        network_send(world, user, "POST", WORLD_TEXT(world, "/v1/groups/%s/cancel", job->group),
                     NULL);
    } else if (random_percent(50)) {
        network_send(world, user, "POST", WORLD_TEXT(world, "%s/cancel", path), NULL);
    } else if (job->open) {
        set_int(body, "seconds", 1, HOUR_S);
        set_chance(body, "allow_unsubsidised", 50);
        network_send(world, user, "POST", WORLD_TEXT(world, "%s/extend", path), json_incref(body));
    } else {
        set_int(body, "priority", -5, 5);
        network_send(world, user, "PATCH", path, json_incref(body));
    }
}

static void reserve(struct world *world)
{
    if (world->next_reservation == RESERVATIONS)
        return;
    json_t *body = json_pack("{ss si}", "instance_type", RANDOM_OF(types).name, "months", 1);
    set_id(body, "id", 'r', world->next_reservation++);
    set_int(body, "instances", 1, 3);
    if (random_percent(25))
        set_time(body, "starts_at", world, 600, DAY_S);
    network_send(world, manager_of(world, random_between(0, TENANTS - 1)), "POST",
                 "/v1/reservations", body);
}

static void use_reservation(struct world *world)
{
    for (int64_t number = world->next_reservation - 1; number >= 0; number--) {
        const struct sim_reservation *reservation = &world->model.reservations[number];
        if (reservation->ends_at_s <= world_now_s(world) || random_percent(40))
            continue;
        const char *user = manager_of(world, world->model.quotas[reservation->quota].tenant);
        const char *path = WORLD_TEXT(world, "/v1/reservations/r%" PRId64, number);
        const struct type *type = &types[reservation->type];

        if (random_percent(8)) {
            network_send(world, user, "POST", WORLD_TEXT(world, "%s/cancel", path), NULL);
            network_send(world, ADMIN, "POST", WORLD_TEXT(world, "%s/end", path), NULL);
            return;
        }
        json_t *order = json_pack("{ss sI s[s]}", "model", type->model, "gpus",
                                  (json_int_t)type->gpus, "command", "train");
        set_id(order, "reservation", 'r', number);
        set_int(order, "time_limit_seconds", 1, 6 * HOUR_S);
        network_send(world, user, "POST", "/v1/jobs", order);
        return;
    }
}

static void refund(struct world *world)
{
    const struct sim_job *job = people_random_job(world);
    /* A job that was given up may yet be reported, which then meets the refund. */
    for (int tries = 0; job && tries < 8 && !job->was_given_up; tries++)
        job = people_random_job(world);
    if (!job)
        return;
    json_t *body = with_reason();
    if (random_percent(40))
        set_int(body, "gpu_seconds", 1, job->metered.gpu_s + 1);
    else if (random_percent(60))
        set_money(body, "amount", 1, job->metered.gross + 1);
    else
        set_chance(body, "whole", 100);
    network_send(world, ADMIN, "POST", WORLD_TEXT(world, "/v1/jobs/%s/refund", job->id.s), body);
}

static void decide_flag(struct world *world)
{
    json_auto_t *page =
        pool_get_json(&world->pool, ADMIN, "/v1/flags?state=open&order=newest&limit=4");
    const json_t *flag = json_array_get(json_object_get(page, "items"), random_between(0, 3));
    if (!flag)
        return;
    bool accepts = random_percent(75);
    json_t *body = with_reason();
    if (accepts)
        set_chance(body, "charge_twice", 60);
    if (accepts && random_percent(40))
        set_int(body, "seconds", 1, int_in(flag, "seconds"));
    network_send(
        world, ADMIN, "POST",
        WORLD_TEXT(world, "/v1/flags/%s/%s", text_in(flag, "id"), accepts ? "accept" : "dismiss"),
        body);
}

static void close_month(struct world *world)
{
    int64_t period = period_of(world_now_s(world), 0) - 1, closed = world->model.closed_period;
    if (closed != NONE)
        period = closed + 1;
    else if (random_percent(50))
        period = period_of(world->founded_s, 0);
    network_send(world, ADMIN, "POST",
                 WORLD_TEXT(world, "/v1/months/%s/close", period_text(period).s), NULL);
}

void people_act(struct world *world)
{
    static const struct {
        void (*act)(struct world *world);
        int percent; /* of steps */
    } acts[] = {
        {submit_job, 70},   {submit_job, 30},      {submit_array, 8}, {change_job, 35},
        {reserve, 6},       {use_reservation, 20}, {refund, 15},      {decide_flag, 20},
        {close_month, 4},   {tend_tenant, 10},     {add_quota, 2},    {change_quota, 15},
        {move_hours, 5},    {change_budget, 3},    {set_rates, 2},    {change_inventory, 6},
        {change_policy, 3},
    };

    for (size_t i = 0; i < COUNT_OF(acts); i++)
        if (random_percent(acts[i].percent))
            acts[i].act(world);
}

void people_set_up(struct world *world)
{
    set_rates(world);
    for (int fund = 0; fund < FUNDS; fund++) {
        json_t *body = json_object();
        set_id(body, "id", 'f', fund);
        set_money(body, "budget", 40000000, 100000000);
        network_send(world, ADMIN, "POST", "/v1/funds", body);
    }
    for (int provider = 0; provider < PROVIDERS; provider++) {
        json_t *body = json_pack("{ss}", "name", "A provider");
        set_id(body, "id", 'p', provider);
        network_send(world, ADMIN, "POST", "/v1/providers", body);
        add_user(world, WORLD_TEXT(world, "agent-%d", provider), "provider", "provider", provider);
        for (int cluster = 0; cluster < CLUSTERS; cluster++)
            agents_publish(world, provider, cluster);
    }
    for (int tenant = 0; tenant < TENANTS - 2; tenant++)
        add_tenant(world, tenant);
}

void people_cancel_all(struct world *world)
{
    for (const struct sim_job *job = world->model.jobs; job; job = job->next)
        if (!job->ended && !job->cancelled)
            network_send(world, ADMIN, "POST", WORLD_TEXT(world, "/v1/jobs/%s/cancel", job->id.s),
                         NULL);
}
