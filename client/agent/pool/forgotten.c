/* After the pool is restored from a backup, tells it of the ended work that it may have forgotten.
 * The pool makes each a flag, so that the provider can still be paid. */
#include "api/json/fields.h"
#include "client/agent/agent.h"
#include "client/agent/log.h"
#include "common/monotonic.h"
#include "common/timestamp.h"

#define TRY_AGAIN_AFTER_S HOUR_S

static bool may_be_forgotten(const struct agent *agent, const struct work *work)
{
    const struct observation *seen = &work->seen;
    return numbered_id_parse('a', work->attempt) >= agent->recall.from &&
           seen->phase == PHASE_ENDED && seen->started_at_s != NONE &&
           seen->through_s - seen->started_at_s > seen->paused_s &&
           !json_object_get(agent->recall.settled, work->seal);
}

static void tell_of(void *context, const struct work *work)
{
    struct agent *agent = context;
    struct error err;
    if (!may_be_forgotten(agent, work))
        return;
    json_auto_t *record = report_make(work), *reply = NULL;
    json_object_del(record, "exit_code");
    static const char *const terms[] = {"instance_type", "rate", "quota", "reservation"};
    for (size_t i = 0; i < COUNT_OF(terms); i++)
        json_object_set(record, terms[i], json_object_get(work->listing, terms[i]));
    json_object_update_new(record,
                           json_pack("{ss ss ss ss sI}", "job", work->order.job, "tenant",
                                     work->order.tenant, "cluster", agent->config.cluster, "model",
                                     work->order.model, "gpus", (json_int_t)work->order.gpus));
    if (pool_call(agent, "POST", "/v1/usage/forgotten", record, &reply, &err) == 0) {
        agent_log("%s was forgotten by the pool, and is now the flag %s.", work->order.id,
                  json_string_value(json_object_get(reply, "flag")));
    } else if (err.kind != ERROR_CONFLICT) {
        agent_warn("%s was forgotten by the pool, which does not take it yet: %s", work->order.id,
                   err.detail);
        agent->recall.due_ms =
            min64(agent->recall.due_ms,
                  monotonic_ms() + (err.kind == ERROR_REFUSED ? TRY_AGAIN_AFTER_S * 1000 : 0));
        return;
    }
    json_object_set_new(agent->recall.settled, work->seal, json_true());
}

void forgotten_note_restore(struct agent *agent, int64_t kept_size, int64_t from)
{
    if (kept_size == agent->recall.kept_size)
        return;
    json_decref(agent->recall.settled);
    agent->recall = (struct recall){kept_size, from, .settled = json_object()};
}

bool forgotten_send(struct agent *agent)
{
    struct recall *recall = &agent->recall;
    if (recall->kept_size > 0 && monotonic_ms() >= recall->due_ms) {
        recall->due_ms = NEVER;
        spool_each_retired(&agent->spool, tell_of, agent);
    }
    return recall->kept_size == 0 || recall->due_ms == NEVER;
}
