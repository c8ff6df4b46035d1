/* The providers' agents. Each runs what it is told to, knows what truly ran, and reports it. They
 * are cut off now and then, have spells of declining and of a failing node, and those of the last
 * provider also lie. */
#include <utlist.h>

#include "common/timestamp.h"
#include "tests/sim/agents.h"

#define LIAR (PROVIDERS - 1)
#define SPELL_STEPS 30
#define SPELLS 12 /* in a round, of which each cluster has two bad ones */
#define BAD_JOB_EVERY 29

static json_t *random_node(int provider, int cluster, int number, struct world *world)
{
    static const char *const states[] = {"up", "up", "up", "up", "up", "up", "draining", "down"};
    static const char *const usual[] = {"big", "big", "small", "big", "slice", "big"};
    const char *model = usual[provider * CLUSTERS + cluster], *state = "up";
    int64_t gpus = 8;

    if (!world->is_calm) {
        model = random_percent(90) ? model : RANDOM_OF(usual);
        state = RANDOM_OF(states);
        gpus = random_percent(80) ? gpus : random_between(0, 8);
    }
    return json_pack("{ss ss sI ss}", "name", WORLD_TEXT(world, "n%d", number), "model", model,
                     "gpus", (json_int_t)gpus, "state", state);
}

void agents_publish(struct world *world, int provider, int cluster)
{
    json_t *nodes = json_array();

    for (int number = 0; number <= provider % 2 + cluster; number++)
        if (world->is_calm || random_percent(90))
            json_array_append_new(nodes, random_node(provider, cluster, number, world));
    network_send(world, WORLD_TEXT(world, "agent-%d", provider), "PUT",
                 WORLD_TEXT(world, "/v1/providers/p%d/clusters/c%d", provider, cluster),
                 json_pack("{ss so}", "region", cluster ? "north" : "south", "nodes", nodes));
}

static void run_until(struct run *run, int64_t now_s)
{
    static const char *const outcomes[] = {"completed", "completed", "completed",
                                           "failed",    "preempted", "node_failed"};
    struct sim_attempt *attempt = run->attempt;

    if (run->outcome || now_s <= run->through_s)
        return;
    if (random_percent(5))
        run->paused_s += random_between(0, min64(now_s - run->through_s, 600));
    run->through_s = min64(now_s, run->started_at_s + run->paused_s + run->needs_s);
    int64_t ran_s = run->through_s - run->started_at_s - run->paused_s;
    if (attempt->truly_ran_s != NONE)
        attempt->truly_ran_s = ran_s;
    if (ran_s == run->needs_s && run->is_doomed)
        run->outcome = "node_failed";
    else if (ran_s == run->needs_s)
        run->outcome = ran_s >= attempt->time_limit_s ? "timed_out" : RANDOM_OF(outcomes);
}

/* Some jobs are declined everywhere, as one with a forbidden image would be. */
static void meet_trouble(const struct world *world, struct run *run)
{
    const struct sim_attempt *attempt = run->attempt;
    int64_t cluster = attempt->provider * CLUSTERS + attempt->cluster;
    int64_t spell = (world->step / SPELL_STEPS + 2 * cluster) % SPELLS;

    if (spell == 0 || id_number(attempt->job->id.s) % BAD_JOB_EVERY == 0 || random_percent(4)) {
        run->outcome = "declined";
    } else if (spell == 1 && attempt->node_gpus[0] > 0) {
        run->needs_s = min64(run->needs_s, 20);
        run->is_doomed = true;
    }
}

/* A restored pool lists again an attempt whose end it has forgotten, which must not run twice. */
static struct run *bring_back(struct agent *agent, const struct sim_attempt *attempt)
{
    struct run *run;

    LL_SEARCH_SCALAR(agent->retired, run, attempt, attempt);
    if (run) {
        LL_DELETE(agent->retired, run);
        LL_PREPEND(agent->runs, run);
        count_event("end reported again after a restore");
    }
    return run;
}

static void obey(struct world *world, struct agent *agent, json_t *order)
{
    struct sim_attempt *attempt = model_attempt(&world->model, id_in(order, "id"));
    int64_t now_s = world_now_s(world), limit_s = int_in(order, "time_limit_seconds");
    struct run *run;

    REQUIRE(attempt, "ledger", "%s is not in it.", text_in(order, "id"));
    REQUIRE_EQUAL(limit_s, attempt->time_limit_s, "hold", attempt->id.s);
    LL_SEARCH_SCALAR(agent->runs, run, attempt, attempt);
    if (!run && !(run = bring_back(agent, attempt))) {
        attempt->seal = arena_strdup(&world->model.arena, text_in(order, "seal"));
        run = ARENA_NEW(&world->model.arena, struct run, 1);
        *run = (struct run){attempt, now_s, now_s, .order = json_incref(order)};
        run->needs_s =
            random_percent(75) ? random_between(1, limit_s) : limit_s + random_between(0, 900);
        meet_trouble(world, run);
        LL_PREPEND(agent->runs, run);
    }
    if (!run->outcome && text_equal(text_in(order, "action"), "stop") && random_percent(60))
        run->outcome = "cancelled";
}

static void falsify(struct world *world, struct run *told)
{
    const struct sim_job *other = people_random_job(world);
    int64_t by_s = random_between(1, 2000);

    told->attempt->truly_ran_s = NONE;
    switch (random_between(0, 6)) {
    case 0:
        told->through_s += by_s;
        break;
    case 1:
        told->through_s = world_now_s(world);
        told->paused_s = 0;
        break;
    case 2:
        told->through_s = random_between(told->started_at_s - 1, told->through_s);
        told->outcome = "completed";
        break;
    case 3:
        told->started_at_s -= by_s;
        break;
    case 4:
        told->paused_s += by_s;
        break;
    default:
        if (other && other->open && other->open->provider != LIAR)
            told->attempt = other->open;
    }
    count_event("reports false");
}

json_t *agents_report_of(const struct run *run)
{
    return json_pack("{ss ss* ss ss sI ss*}", "attempt", run->attempt->id.s, "seal",
                     run->attempt->seal, "started_at", timestamp_text(run->started_at_s).s,
                     "through", timestamp_text(run->through_s).s, "paused_seconds",
                     (json_int_t)run->paused_s, "outcome", run->outcome);
}

/* The start that the books have stands, even if it was a lie, so an agent comes round to it. */
static json_t *tell(struct world *world, const struct run *run)
{
    struct run told = *run;

    if (run->attempt->started_at_s != NONE)
        told.started_at_s = run->attempt->started_at_s;
    if (!world->is_calm && run->attempt->provider == LIAR && random_percent(40))
        falsify(world, &told);
    return agents_report_of(&told);
}

static void report(struct world *world, struct agent *agent, const char *user)
{
    json_t *reports = json_array();
    struct run *run, *next;

    LL_FOREACH_SAFE(agent->runs, run, next)
    {
        bool is_forgotten = !model_knows(&world->model, run->attempt);

        if (is_forgotten && !run->outcome && random_percent(60))
            run->outcome = "cancelled";
        if (run->outcome || run->attempt->started_at_s == NONE || random_percent(30))
            json_array_append_new(reports, tell(world, run));
        if (run->outcome && (run->attempt->answered || is_forgotten)) {
            LL_DELETE(agent->runs, run);
            LL_PREPEND(agent->retired, run);
        }
    }
    if (json_array_size(reports) > 0)
        network_send_badly(world, user, "/v1/usage", json_pack("{sO}", "reports", reports));
    json_decref(reports);
}

static void act(struct world *world, int provider, int cluster)
{
    struct agent *agent = &world->agents[provider][cluster];
    const char *user = WORLD_TEXT(world, "agent-%d", provider);
    json_t *order;
    size_t i;

    if (random_percent(2))
        agent->cut_off_until_step = world->step + random_between(1, 40);
    for (struct run *run = agent->runs; run; run = run->next)
        run_until(run, world_now_s(world));
    if (!world->is_calm && (world->step < agent->cut_off_until_step || random_percent(30)))
        return;

    json_auto_t *orders = pool_get_json(
        &world->pool, user, "/v1/providers/p%d/clusters/c%d/attempts", provider, cluster);
    if (!world->is_rehearsal)
        cluster_notes_add(&world->heard, WORLD_TEXT(world, "p%d", provider),
                          WORLD_TEXT(world, "c%d", cluster));
    json_array_foreach (json_object_get(orders, "items"), i, order)
        obey(world, agent, order);
    report(world, agent, user);
    agents_recall(world, agent, user);
}

void agents_act(struct world *world)
{
    for (int provider = 0; provider < PROVIDERS; provider++)
        for (int cluster = 0; cluster < CLUSTERS; cluster++)
            act(world, provider, cluster);
}

static void free_runs(struct run *runs)
{
    for (struct run *run = runs; run; run = run->next)
        json_decref(run->order);
}

void agents_free(struct world *world)
{
    for (int provider = 0; provider < PROVIDERS; provider++)
        for (int cluster = 0; cluster < CLUSTERS; cluster++) {
            free_runs(world->agents[provider][cluster].runs);
            free_runs(world->agents[provider][cluster].retired);
        }
}
