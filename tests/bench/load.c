/* The loads that are put on a running daemon. Each request is from a tenant chosen at random, so no
 * cache is kinder than it would be in life. */
#include <stdio.h>
#include <stdlib.h>

#include "common/arena.h"
#include "common/memory.h"
#include "common/timestamp.h"
#include "tests/bench/commands.h"
#include "tests/bench/wire.h"

#define BATCH_REPORTS 500
#define REPORT_STEP_S 2 /* so little that no report runs ahead of the clock */
#define MIXTURE_READ_EVERY 100
#define MIXTURE_REPORTS_EVERY 2000

static struct wire wire_of(const json_t *options)
{
    return (struct wire){option_number(options, "port"), option_text(options, "pool")};
}

static void add_submission(struct wire *wire, struct world *world, struct samples *times)
{
    buf_auto body = {0};
    world_job(world, &body);
    wire_add(wire, &world->members[world_random(world, world->tenants)], "/v1/jobs", body.data,
             times);
}

/* What a provider's agent knows. */
struct agent {
    int64_t provider;
    struct running *attempts;
    size_t count, capacity, next;
};

static void agent_learn(struct agent *agent, json_t *item)
{
    const char *id, *seal;
    json_t *started, *through, *assigned;
    if (json_unpack(item, "{ss ss so so so}", "id", &id, "seal", &seal, "started_at", &started,
                    "through", &through, "assigned_at", &assigned) < 0)
        die("An attempt is not listed as it should be.");
    agent->attempts =
        xgrow(agent->attempts, &agent->capacity, agent->count + 1, sizeof *agent->attempts);
    struct running *a = &agent->attempts[agent->count++];
    snprintf(a->id.s, sizeof a->id.s, "%s", id);
    snprintf(a->seal.s, sizeof a->seal.s, "%s", seal);
    timestamp_parse(json_string_value(json_is_null(started) ? assigned : started), &a->started_s);
    timestamp_parse(json_string_value(json_is_null(through) ? assigned : through), &a->through_s);
}

static void add_listing(struct wire *wire, const struct world *world, const struct agent *agent)
{
    arena_auto arena = {0};
    const char *after = agent->count ? agent->attempts[agent->count - 1].id.s + 1 : "0";
    wire_add(wire, &world->agents[agent->provider],
             arena_printf(&arena,
                          "/v1/providers/%s/clusters/" CLUSTER "/attempts?limit=1000&after=%s",
                          provider_id(agent->provider).s, after),
             NULL, NULL);
}

/* Takes the reply to a listing, and returns how many attempts were new. */
static size_t take_listing(const struct wire *wire, struct agent *agent)
{
    json_auto_t *page = json_loads(buf_text(&wire->last_body), 0, NULL);
    json_t *items = json_object_get(page, "items");
    for (size_t i = 0; i < json_array_size(items); i++)
        agent_learn(agent, json_array_get(items, i));
    return json_array_size(items);
}

/* The pool places jobs only at clusters that it has heard from, so every load begins with this. */
static struct agent *agents_call_in(struct wire *wire, const struct world *world)
{
    struct agent *agents = xcalloc((size_t)world->providers, sizeof *agents);
    for (int64_t i = 0; i < world->providers; i++) {
        agents[i].provider = i;
        do {
            add_listing(wire, world, &agents[i]);
            wire_send(wire, 1);
        } while (take_listing(wire, &agents[i]) > 0);
        if (agents[i].count == 0)
            die("%s runs nothing.", provider_id(i).s);
    }
    return agents;
}

static void agents_free(struct agent *agents, const struct world *world)
{
    for (int64_t i = 0; i < world->providers; i++)
        free(agents[i].attempts);
    free(agents);
}

static const char *all_accepted(struct arena *arena, size_t count)
{
    buf_auto results = {0};
    for (size_t i = 0; i < count; i++)
        buf_printf(&results, "%s{\"status\":\"accepted\"}", i ? "," : "");
    return arena_printf(arena, "{\"results\":[%s]}", results.data);
}

/* Reports on the agent's next attempts. Each has run a little longer, so each makes a charge. */
static void add_reports(struct wire *wire, const struct world *world, struct agent *agent,
                        size_t count, const char *outcome, struct samples *times)
{
    struct running reported[BATCH_REPORTS];
    buf_auto body = {0};
    for (size_t i = 0; i < count; i++) {
        struct running *attempt = &agent->attempts[agent->next++ % agent->count];
        attempt->through_s += REPORT_STEP_S;
        reported[i] = *attempt;
    }
    world_reports(reported, count, outcome, &body);
    struct shot *shot =
        wire_add(wire, &world->agents[agent->provider], "/v1/usage", body.data, times);
    shot->expected = all_accepted(&wire->arena, count);
}

json_t *load_submissions(struct world *world, const json_t *options)
{
    wire_auto wire = wire_of(options);
    struct samples times = {0};
    int64_t count = option_number(options, "count");

    agents_free(agents_call_in(&wire, world), world);
    for (int64_t i = 0; i < count; i++)
        add_submission(&wire, world, &times);
    double seconds = wire_send(&wire, option_number(options, "connections"));
    return json_pack("{sf so}", "per_s", (double)count / seconds, "time", samples_summary(&times));
}

json_t *load_reports(struct world *world, const json_t *options)
{
    wire_auto wire = wire_of(options);
    struct agent *agents = agents_call_in(&wire, world);
    struct samples times = {0};
    int64_t batches = option_number(options, "count") / BATCH_REPORTS;

    for (int64_t i = 0; i < batches; i++)
        add_reports(&wire, world, &agents[i % world->providers], BATCH_REPORTS, NULL, &times);
    agents_free(agents, world);
    double seconds = wire_send(&wire, option_number(options, "connections"));
    return json_pack("{sf so}", "per_s", (double)(batches * BATCH_REPORTS) / seconds, "time",
                     samples_summary(&times));
}

/* Submissions, with reads and batches of reports among them. */
json_t *load_mixture(struct world *world, const json_t *options)
{
    wire_auto wire = wire_of(options);
    struct agent *agents = agents_call_in(&wire, world);
    struct samples submissions = {0}, quotas = {0}, pages = {0};
    arena_auto arena = {0};

    for (int64_t i = 0; i < option_number(options, "count"); i++) {
        int64_t tenant = world_random(world, world->tenants);
        add_submission(&wire, world, &submissions);
        if (i % MIXTURE_READ_EVERY == 0)
            wire_add(&wire, &world->members[tenant],
                     arena_printf(&arena, "/v1/quotas/%s", tenant_id(tenant).s), NULL, &quotas);
        if (i % MIXTURE_READ_EVERY == MIXTURE_READ_EVERY / 2)
            wire_add(&wire, &world->members[tenant], "/v1/jobs", NULL, &pages);
        if (i % MIXTURE_REPORTS_EVERY == 0)
            add_reports(&wire, world, &agents[i / MIXTURE_REPORTS_EVERY % world->providers],
                        BATCH_REPORTS, NULL, NULL);
    }
    agents_free(agents, world);
    wire_send(&wire, option_number(options, "connections"));
    return json_pack("{so so so}", "submission", samples_summary(&submissions), "quota",
                     samples_summary(&quotas), "page", samples_summary(&pages));
}

/* From sending a final report until the agent has read the attempt that took its GPUs. An end after
 * which they wait for a larger job gives no time. */
json_t *load_turnovers(struct world *world, const json_t *options)
{
    wire_auto wire = wire_of(options);
    struct agent *agents = agents_call_in(&wire, world);
    struct samples times = {0};

    for (int64_t i = 0; i < option_number(options, "count"); i++) {
        struct agent *agent = &agents[i % world->providers];
        add_reports(&wire, world, agent, 1, "completed", NULL);
        add_listing(&wire, world, agent);
        double seconds = wire_send(&wire, 1);
        if (take_listing(&wire, agent) > 0)
            samples_add(&times, seconds * 1e3);
    }
    agents_free(agents, world);
    return samples_summary(&times);
}

json_t *load_admin_read(struct world *world, const json_t *options)
{
    wire_auto wire = wire_of(options);
    struct samples times = {0};

    for (int64_t i = 0; i < option_number(options, "count"); i++)
        wire_add(&wire, &world->admin, option_text(options, "target"), NULL, &times);
    wire_send(&wire, 1);
    return samples_summary(&times);
}
