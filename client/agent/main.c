/* gpupool-agent. It may be stopped at any moment: its jobs run on, and it finds them again. */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/json/get.h"
#include "client/agent/agent.h"
#include "client/agent/local/run.h"
#include "client/agent/log.h"
#include "client/agent/options.h"
#include "common/file.h"
#include "common/monotonic.h"

#define IDLE_WAIT_S 30
#define HOUSEKEEPING_EVERY_S 60
#define BACKOFF_FIRST_MS 250
#define BACKOFF_MAX_MS 30000
#define SAMPLE_EVERY_S 30

/* Doubles with each failure, with jitter, so that agents do not all come back at once. */
static int64_t backoff_ms(int failures)
{
    int64_t most_ms = min64((int64_t)BACKOFF_FIRST_MS << min64(failures, 10), BACKOFF_MAX_MS);
    return most_ms / 2 + randombytes_uniform((uint32_t)most_ms / 2);
}

/* A cluster that cannot be read just now must not keep its reports from going out. */
static int keep_house(struct agent *agent, struct error *err)
{
    if (pool_greet(agent, err) < 0)
        return -1;
    if (inventory_publish(agent, err) < 0) {
        if (!agent->published && !agent->spool.works)
            return -1;
        agent_warn("Cannot publish the inventory: %s", err->detail);
    }
    agent->version = NONE; /* a restored pool may reach the same number with another list */
    if (pool_take_orders(agent, 0, err) < 0)
        return -1;
    sweep_strays(agent);
    if (forgotten_send(agent))
        spool_tidy(&agent->spool);
    return 0;
}

static _Noreturn void serve(struct agent *agent)
{
    int64_t housekeeping_ms = 0, retry_ms = 0;
    for (int failures = 0;;) {
        struct error err;
        int64_t wait_s = agent->spool.works ? agent->pace_s : IDLE_WAIT_S;
        if (monotonic_ms() < retry_ms) {
            sleep_ms(min64(retry_ms - monotonic_ms() + 1, wait_s * 1000));
            reconcile_work(agent, false);
            continue;
        }
        bool keeps_house = monotonic_ms() >= housekeeping_ms;
        bool in_touch =
            (keeps_house ? keep_house(agent, &err) : pool_take_orders(agent, wait_s, &err)) == 0;
        if (keeps_house && in_touch)
            housekeeping_ms = monotonic_ms() + HOUSEKEEPING_EVERY_S * 1000;
        reconcile_work(agent, in_touch);
        if (in_touch && reports_send(agent, &err) == 0) {
            forgotten_send(agent);
            if (failures)
                agent_log("In touch with the pool again.");
            failures = 0;
            continue;
        }
        agent_warn("%s The agent keeps trying.", err.detail);
        retry_ms = monotonic_ms() + backoff_ms(failures++);
        /* The pool that comes back may have been restored, even from the same backup again. */
        housekeeping_ms = 0;
        forgotten_note_restore(agent, 0, 0);
    }
}

/* Waits for a pool that is not there yet, but not for a refusal to mend itself. */
static int meet_pool(struct agent *agent, struct error *err)
{
    const json_t *info;
    for (int failures = 0;
         client_greet(agent->client, NONE, &info, err) < 0 || pool_greet(agent, err) < 0;
         failures++) {
        if (err->kind < ERROR_BUSY)
            return -1;
        agent_warn("%s The agent keeps trying.", err->detail);
        sleep_ms(backoff_ms(failures));
    }
    agent->config.pool = json_get_text(info, "pool");
    return 0;
}

static int make_client(struct agent *agent, struct error *err)
{
    const char *url = agent_option(&agent->config, "--url", NULL);
    const char *ca_file = agent_option(&agent->config, "--ca-file", getenv("GPUPOOL_CA_FILE"));
    agent->client = client_create(url, ca_file && *ca_file ? ca_file : NULL, err);
    if (!agent->client)
        return -1;
    client_be_brief(agent->client);
    if (client_is_exposed(agent->client))
        agent_warn(CLIENT_EXPOSED_WARNING, client_url(agent->client));
    return 0;
}

static int configure(struct agent *agent, struct error *err)
{
    struct agent_config *config = &agent->config;
    config->provider = agent_option(config, "--provider", NULL);
    config->cluster = agent_option(config, "--cluster", NULL);
    config->key_path = agent_option(config, "--key", NULL);
    config->pool = "0000000000000000"; /* for a check that cannot reach it */
    agent->cluster_path = arena_printf(&agent->arena, "/v1/providers/%s/clusters/%s",
                                       config->provider, config->cluster);
    agent->pace_s =
        min64(max64(options_seconds(config, "--pace", agent->backend->pace_s), 1), IDLE_WAIT_S);
    agent->start_within_s = options_seconds(config, "--start-within", START_WITHIN_S);
    agent->sample_every_s = max64(options_seconds(config, "--sample-every", SAMPLE_EVERY_S), 1);
    agent->version = NONE;

    const char *state = agent_option(config, "--state", NULL);
    if (make_client(agent, err) < 0 || key_load(config->key_path, &agent->key, err) < 0 ||
        file_make_directory(state, 0700, err) < 0)
        return -1;
    config->state = realpath(state, ARENA_NEW(&agent->arena, char, PATH_MAX));
    if (!config->state)
        return fail_system(err, "Cannot use %s: %s.", state, strerror(errno));
    return 0;
}

static int run(struct agent *agent, struct error *err)
{
    if (configure(agent, err) < 0)
        return -1;
    if (agent_option(&agent->config, "--check", NULL)) {
        int problems = preflight_run(agent);
        return problems ? fail_system(err, "Not ready: see the problems above.") : 0;
    }
    if (meet_pool(agent, err) < 0 ||
        spool_open(&agent->spool, &agent->arena, &agent->config, err) < 0 ||
        !(agent->self = agent->backend->open(&agent->config, err)))
        return -1;
    serve(agent);
}

static void leave(int signal_number)
{
    (void)signal_number;
    _exit(EXIT_SUCCESS);
}

int main(int argc, char **argv)
{
    if (argc == 3 && text_equal(argv[1], AS_SUPERVISOR))
        supervisor_main(argv[2]);
    if (argc == 2 && text_equal(argv[1], AS_JOB_INIT))
        job_init_main();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, leave);
    signal(SIGINT, leave);
    struct agent agent = {.config.options = json_object()};
    struct error err;
    int status = EXIT_SUCCESS;
    if (options_parse(argv + 1, agent.config.options, &agent.backend, &err) < 0) {
        fprintf(stderr, "gpupool-agent: %s See `gpupool-agent --help`.\n", err.detail);
        status = EXIT_USAGE;
    } else if (agent.backend && run(&agent, &err) < 0) {
        fprintf(stderr, "gpupool-agent: %s\n", err.detail);
        status = EXIT_FAILURE;
    }
    if (agent.backend && agent.self)
        agent.backend->close(agent.self);
    spool_close(&agent.spool);
    json_decref(agent.recall.settled);
    client_destroy(agent.client);
    key_wipe(&agent.key);
    json_decref(agent.config.options);
    arena_free(&agent.arena);
    return status;
}
