/* What an agent does about a restore, as client/agent/pool/forgotten.c does. It sends the record of
 * each ended attempt from after the point that was kept, until the pool takes it or knows of it. */
#include "tests/sim/agents.h"

#define RECALL_EVERY_STEPS 8

static json_t *record_of(const struct run *run)
{
    static const char *const terms[] = {"job",           "tenant", "model", "gpus",
                                        "instance_type", "rate",   "quota", "reservation"};
    json_t *record = agents_report_of(run);

    for (size_t i = 0; i < COUNT_OF(terms); i++)
        json_object_set(record, terms[i], json_object_get(run->order, terms[i]));
    json_object_set_new(record, "cluster", json_sprintf("c%" PRId64, run->attempt->cluster));
    return record;
}

static bool is_settled(const struct run *run)
{
    int status = run->recall ? run->recall->first_answer.status : 0;
    return status == 201 || status == ERROR_CONFLICT;
}

void agents_recall(struct world *world, struct agent *agent, const char *user)
{
    if (!agent->retired)
        return;
    json_auto_t *info = pool_get_json(&world->pool, user, "/v1/info");
    int64_t from = int_in(info, "recall_from");

    for (struct run *run = agent->retired; run; run = run->next) {
        const struct sim_attempt *attempt = run->attempt;
        bool is_asked_for = from != NONE && id_number(attempt->id.s) >= from;

        if (run->through_s - run->started_at_s <= run->paused_s)
            continue;
        REQUIRE(is_asked_for || !restores_is_owed(&world->model, attempt, world_now_s(world)),
                "recalled", "The pool has forgotten %s, and does not ask for it.", attempt->id.s);
        if (!is_asked_for || is_settled(run) || world->step < run->recall_again_step)
            continue;
        run->recall_again_step = world->step + RECALL_EVERY_STEPS;
        /* A real agent also sends all that the pool knows. A few of those are enough here. */
        if (!model_knows(&world->model, attempt) || random_percent(3))
            run->recall = network_send_badly(world, user, RECALL_PATH, record_of(run));
    }
}

void agents_meet_restore(struct world *world)
{
    for (int provider = 0; provider < PROVIDERS; provider++)
        for (int cluster = 0; cluster < CLUSTERS; cluster++) {
            for (struct run *run = world->agents[provider][cluster].retired; run; run = run->next)
                run->recall = NULL;
            agents_publish(world, provider, cluster);
        }
}
