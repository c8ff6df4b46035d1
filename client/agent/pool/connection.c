/* The agent's side of the conversation with the pool. */
#include <stdlib.h>
#include <time.h>

#include "api/json/get.h"
#include "client/agent/agent.h"
#include "client/agent/log.h"
#include "common/money.h"
#include "common/timestamp.h"

/* Between the end of a grace and the pool's own deadline, for the kill and the look that sees it.
 */
#define GRACE_MARGIN_S 10

int pool_call(struct agent *agent, const char *method, const char *target, const json_t *body,
              json_t **reply, struct error *err)
{
    return client_call(agent->client, &(struct call){method, target, body, &agent->key}, reply,
                       err);
}

static int64_t metering_setting(json_t *policy, const char *name)
{
    return json_get_integer(json_object_get(policy, "metering"), name);
}

int pool_greet(struct agent *agent, struct error *err)
{
    json_auto_t *info = NULL, *policy = NULL;
    int64_t pool_s;
    if (client_call(agent->client, &(struct call){.target = "/v1/info"}, &info, err) < 0)
        return -1;
    const char *now = json_get_text(info, "now");
    if (!now || !timestamp_parse(now, &pool_s))
        return fail_system(err, "%s does not answer as a pool does.", client_url(agent->client));
    int64_t ahead_s = time(NULL) - pool_s;
    agent->rehearsal = json_is_true(json_object_get(info, "rehearsal"));
    forgotten_note_restore(agent, json_get_integer(info, "restored_size"),
                           json_get_integer(info, "recall_from"));
    if (pool_call(agent, "GET", "/v1/policy", NULL, &policy, err) < 0)
        return -1;

    struct agent_config *config = &agent->config;
    config->stop_grace_s =
        max64(0, metering_setting(policy, "stop_grace_seconds") - GRACE_MARGIN_S);
    int64_t asked_s;
    if (integer_parse(agent_option(config, "--stop-grace", ""), &asked_s))
        config->stop_grace_s = min64(config->stop_grace_s, asked_s);
    config->limit_grace_s =
        min64(config->stop_grace_s,
              max64(0, metering_setting(policy, "flag_over_seconds") - GRACE_MARGIN_S));

    agent->clock_is_wrong =
        !agent->rehearsal &&
        llabs(ahead_s) > max64(2, metering_setting(policy, "clock_skew_seconds") / 2);
    if (agent->clock_is_wrong)
        agent_warn(
            "This machine's clock is about %lld seconds %s the pool's. Set it right (with NTP): "
            "until then the agent starts nothing.",
            llabs(ahead_s), ahead_s > 0 ? "ahead of" : "behind");
    return 0;
}

static int take_listing(struct agent *agent, json_t *listing, struct error *err)
{
    bool is_new;
    struct work *work = spool_take(&agent->spool, listing, &is_new, err);
    if (!work)
        return -1;
    json_auto_t *before = json_incref(work->listing);
    if (work_relist(work, listing, err) < 0)
        return -1;
    /* A restored pool may have lost the start, and would withdraw the attempt. */
    if (work_listed_time(work, "started_at") == NONE)
        work->reported_through_s = NONE;
    /* A full disk must not keep orders to stop, or reports, from going through. */
    if ((is_new || !json_equal(before, listing)) && spool_save(&agent->spool, work, err) < 0)
        agent_warn("%s", err->detail);
    return 0;
}

/* Work that the pool no longer lists will never be paid for. */
static void stop_unlisted(struct agent *agent, json_t *listed)
{
    for (struct work *work = agent->spool.works; work; work = work->next) {
        json_t *seal = json_object_get(json_object_get(listed, work->attempt), "seal");
        work->is_unlisted = !text_equal(json_string_value(seal), work->seal);
        if (work->is_unlisted)
            json_object_set_new(work->listing, "action", json_string("stop"));
    }
}

int pool_take_orders(struct agent *agent, int64_t wait_s, struct error *err)
{
    arena_auto arena = {0};
    const char *target = arena_printf(&arena, "%s/attempts", agent->cluster_path);
    json_auto_t *news = NULL, *list = NULL, *listed = json_object();
    if (pool_call(agent, "GET",
                  arena_printf(&arena, "%s?limit=1&wait=%" PRId64 "&version=%" PRId64, target,
                               agent->version == NONE ? 0 : wait_s, max64(agent->version, 0)),
                  NULL, &news, err) < 0)
        return -1;
    /* The version is read before the list, so a change between the two is seen again. */
    int64_t version = json_get_integer(news, "version");
    if (version == agent->version)
        return 0;
    if (client_list(agent->client, &(struct call){.target = target, .key = &agent->key}, &list,
                    err) < 0)
        return -1;

    size_t i;
    json_t *listing;
    json_array_foreach (json_object_get(list, "items"), i, listing) {
        if (take_listing(agent, listing, err) < 0)
            return -1;
        json_object_set(listed, json_get_text(listing, "id"), listing);
    }
    stop_unlisted(agent, listed);
    agent->version = version;
    return 0;
}
