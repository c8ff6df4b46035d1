/* A provider's attempts, and what an agent does with one besides reporting its usage, for a
 * provider that runs jobs by its own scripts. */
#include "api/crypto/hash.h"
#include "api/limits.h"
#include "client/cli/output/show.h"
#include "common/file.h"

static void show_names(const struct cli *cli, const json_t *reply)
{
    const char *name;
    json_t *value;
    (void)cli;
    json_object_foreach (json_object_get(reply, "secrets"), name, value)
        show_line(stdout, "%s", name);
}

static int send_output(struct cli *cli, json_t **result, struct error *err)
{
    buf_auto bytes = {0};
    json_auto_t *body = cli_body(cli);
    if (file_read(cli_text(cli, "FILE"), OUTPUT_TAIL_BYTES, &bytes, err) < 0)
        return -1;
    json_object_set_new(body, "data",
                        json_string(base64_encode(&cli->arena, buf_text(&bytes), bytes.length)));
    return cli_send_body(cli, body, result, err);
}

#define ATTEMPT_OPTION                                                                             \
    {                                                                                              \
        "ATTEMPT", VALUE_TEXT, "attempt", "the attempt's id", .required = true                     \
    }
#define SEAL_OPTION                                                                                \
    {                                                                                              \
        "--seal TEXT", VALUE_TEXT, "seal",                                                         \
            "the attempt's, so that a restored pool cannot mistake it"                             \
    }

const struct command attempt_commands[] = {
    {
        "attempt history",
        "List all of a provider's attempts, oldest first",
        "gpupool attempt history cloud --outcome node_failed",
        .route = "GET /v1/providers/{provider}/attempts",
        .options =
            OPTIONS({"PROVIDER", VALUE_TEXT, "provider", "the provider's id", .required = true},
                    {"--cluster CLUSTER", VALUE_TEXT, "cluster", "only this cluster's"},
                    {"--outcome OUTCOME", VALUE_TEXT, "outcome",
                     "only those that ended so, such as completed, declined or lost"},
                    SEARCH_OPTION, ORDER_OPTION),
        .empty = "No attempts found.",
        .columns =
            COLUMNS({"Attempt", "id"}, {"Job", "job"}, {"Tenant", "tenant"}, {"Cluster", "cluster"},
                    {"Nodes", "nodes", CELL_NODES}, {"State", "state"}, {"Outcome", "outcome"},
                    {"Assigned", "assigned_at", CELL_TIME}, {"Started", "started_at", CELL_TIME},
                    {"Charged for", "seconds", CELL_DURATION}),
    },
    {
        "attempt secrets",
        "Fetch the secrets of an attempt that you are to start",
        "gpupool attempt secrets a19",
        "Their values are printed only with --json.",
        .route = "GET /v1/attempts/{attempt}/secrets",
        .options = OPTIONS(ATTEMPT_OPTION, SEAL_OPTION),
        .show = show_names,
    },
    {
        "attempt output",
        "Send some of an attempt's output",
        "gpupool attempt output a19 - --offset 4096",
        .route = "POST /v1/attempts/{attempt}/output",
        .fixed = "{\"offset\": 0}",
        .options = OPTIONS(
            ATTEMPT_OPTION, SEAL_OPTION,
            {"FILE", VALUE_PATH, NULL, "up to 256 KiB; - is standard input", .required = true},
            {"--offset", VALUE_INTEGER, "offset", "how many bytes came before these (default: 0)"},
            {"--note TEXT", VALUE_TEXT, "note", "for the tenant: why it ended as it did"}),
        .run = send_output,
        .done = "The pool has its output up to byte {received_bytes}.",
    },
    {
        "attempt telemetry",
        "Send an attempt's telemetry so far",
        "gpupool attempt telemetry a19 --sampled 10m --busy 54000",
        .route = "POST /v1/attempts/{attempt}/telemetry",
        .fixed = "{\"idle_seconds\": 0}",
        .options = OPTIONS(
            ATTEMPT_OPTION, SEAL_OPTION,
            {"--sampled", VALUE_DURATION, "sampled_seconds", "the time that the samples stand for",
             .required = true},
            {"--busy", VALUE_INTEGER, "busy_percent_seconds",
             "the sum of each sample's percent times its seconds", .required = true},
            {"--idle", VALUE_DURATION, "idle_seconds", "how long it has now been idle"},
            {"--memory-mib", VALUE_INTEGER, "memory_peak_mib", "the most used on any one GPU"},
            {"--joules", VALUE_INTEGER, "joules", "the energy of all its GPUs"}),
        .done = "Counted: {counted}.",
    },
    {0},
};
