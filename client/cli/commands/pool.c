/* What a pool says about itself. */
#include "client/cli/command.h"

static int tell_version(struct cli *cli, json_t **result, struct error *err)
{
    (void)cli;
    (void)err;
    *result = json_pack("{ss}", "version", GPUPOOL_VERSION);
    return 0;
}

/* A 503 is the answer here, and not a reason to keep trying. */
static int ask_health(struct cli *cli, json_t **result, struct error *err)
{
    client_be_brief(cli->client);
    return cli_send(cli, result, err);
}

const struct command pool_commands[] = {
    {
        "info",
        "Show the pool's id, time, currency and ledger key",
        "gpupool info",
        .route = "GET /v1/info",
        .needs = NEEDS_POOL,
        .options = OPTIONS({"--old-size", VALUE_INTEGER, "old_size",
                            "with --json, add the checkpoint and a proof from this size"}),
        .columns = COLUMNS({"Pool", "pool"}, {"Version", "version"}, {"Time", "now", CELL_TIME},
                           {"Currency", "currency"}, {"Rehearsal", "rehearsal"},
                           {"Ledger key", "ledger_key"}),
    },
    {
        "health",
        "Check that the pool can serve",
        "gpupool health",
        .route = "GET /healthz",
        .needs = NEEDS_POOL,
        .run = ask_health,
        .done = "The pool is {status}.",
    },
    {
        "openapi",
        "Print the description of the pool's API",
        "gpupool openapi",
        .route = "GET /v1/openapi.json",
        .needs = NEEDS_POOL,
    },
    {
        "version",
        "Print this program's version",
        "gpupool version",
        .needs = NEEDS_NOTHING,
        .run = tell_version,
        .done = "gpupool {version}",
    },
    {0},
};
