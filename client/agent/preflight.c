/* `gpupool-agent --check`: what the agent finds and what is wrong. It publishes nothing. */
#include <stdio.h>

#include "api/json/get.h"
#include "client/agent/agent.h"

static void put(const char *mark, const char *format, va_list args) PRINTF_LIKE(2, 0);

static void put(const char *mark, const char *format, va_list args)
{
    arena_auto arena = {0};
    struct error line; /* which makes any bytes printable */
    error_set(&line, ERROR_INTERNAL, "", "", "%s", arena_vprintf(&arena, format, args));
    printf("%-8s %s\n", mark, line.detail);
}

void preflight_found(struct preflight *preflight, const char *format, ...)
{
    (void)preflight;
    va_list args;
    va_start(args, format);
    put("ok", format, args);
    va_end(args);
}

void preflight_problem(struct preflight *preflight, const char *format, ...)
{
    preflight->problems++;
    va_list args;
    va_start(args, format);
    put("PROBLEM", format, args);
    va_end(args);
}

static int check_pool(struct agent *agent, struct preflight *preflight, struct error *err)
{
    arena_auto arena = {0};
    json_auto_t *me = NULL, *provider = NULL;
    const char *id = agent->config.provider;
    if (pool_greet(agent, err) < 0 || pool_call(agent, "GET", "/v1/me", NULL, &me, err) < 0)
        return -1;
    preflight_found(preflight, "%s answers%s.", client_url(agent->client),
                    agent->rehearsal ? ", and is a rehearsal" : "");
    if (agent->clock_is_wrong)
        preflight_problem(preflight,
                          "This machine's clock is not the pool's. Set it right (with NTP).");
    if (!text_equal(json_get_text(me, "provider"), id))
        return fail_system(err,
                           "The key is not one of the provider %s. Ask an administrator for an "
                           "invitation with that provider's role.",
                           id);
    if (pool_call(agent, "GET", arena_printf(&arena, "/v1/providers/%s", id), NULL, &provider,
                  err) < 0)
        return -1;
    const char *state = json_get_text(provider, "state");
    (text_equal(state, "empanelled") ? preflight_found : preflight_problem)(
        preflight, "The key is one of the provider %s, which is %s.", id, state);
    return 0;
}

static void show_inventory(json_t *inventory, struct preflight *preflight)
{
    json_auto_t *totals = json_object();
    size_t i;
    const char *model;
    json_t *value;
    json_array_foreach (json_object_get(inventory, "nodes"), i, value) {
        model = json_get_text(value, "model");
        json_object_set_new(
            totals, model,
            json_integer(json_get_integer(totals, model) + json_get_integer(value, "gpus")));
    }
    json_object_foreach (totals, model, value)
        preflight_found(preflight, "%" JSON_INTEGER_FORMAT " × %s.", json_integer_value(value),
                        model);
    if (json_object_size(totals) == 0)
        preflight_problem(preflight, "There are no GPUs to publish.");
    const char *region = json_get_text(inventory, "region");
    if (region)
        preflight_found(preflight, "The region is %s%s.", region,
                        text_equal(region, "unspecified")
                            ? ", so jobs that must stay in one will not come here. See --region"
                            : "");
}

int preflight_run(struct agent *agent)
{
    struct preflight preflight = {0};
    struct error err;
    bool reached = check_pool(agent, &preflight, &err) == 0;
    if (!reached)
        preflight_problem(&preflight, "%s", err.detail);

    agent->self = agent->backend->open(&agent->config, &err);
    if (!agent->self) {
        preflight_problem(&preflight, "%s", err.detail);
        return preflight.problems;
    }
    agent->backend->check(agent->self, &preflight);
    json_auto_t *inventory = reached ? inventory_take(agent, &preflight, &err)
                                     : agent->backend->inventory(agent->self, &err);
    if (inventory)
        show_inventory(inventory, &preflight);
    else
        preflight_problem(&preflight, "%s", err.detail);
    return preflight.problems;
}
