/* A provider's inventory, and the attempts that are placed on it. */
#include "api/limits.h"
#include "client/cli/command_line/values.h"
#include "client/cli/output/list.h"

static const struct column node_columns[] = {
    {"Node", "name"},     {"Model", "model"}, {"GPUs", "gpus", CELL_COUNT},
    {"Fabric", "fabric"}, {"State", "state"}, {0},
};

static const struct column cluster_columns[] = {
    {"Cluster", "id"},
    {"Provider", "provider"},
    {"Region", "region"},
    {"Models", "models"},
    {"Features", "features"},
    {"Longest attempt", "max_time_limit_seconds", CELL_DURATION},
    {"Extendable", "extendable", .detail = true},
    {"Chooses nodes", "chooses_nodes", .detail = true},
    {"Nodes", "node_count", CELL_COUNT},
    {"GPUs", "gpus", CELL_COUNT},
    {"Updated", "updated_at", CELL_TIME},
    {"Nodes", "nodes", CELL_NODES, .rows = node_columns},
    {0},
};

static const struct column attempt_columns[] = {
    {"Attempt", "id"},
    {"Job", "job"},
    {"Action", "action"},
    {"Reason", "stop_reason"},
    {"State", "state"},
    {"Model", "model"},
    {"Nodes", "nodes", CELL_NODES},
    {"Assigned", "assigned_at", CELL_TIME},
    {"Time limit", "time_limit_seconds", CELL_DURATION},
    {"Command", "command", CELL_COMMAND},
    {0},
};

static int add_nodes_alike(struct cli *cli, json_t *body, struct error *err)
{
    int64_t count = cli_integer(cli, "--nodes", NONE);
    int64_t gpus = cli_integer(cli, "--gpus-per-node", NONE);
    const char *model = cli_text(cli, "--model"), *fabric = cli_text(cli, "--fabric");
    if (count == NONE || gpus == NONE || !model || !cli_flag(cli, "--region"))
        return fail_usage(err,
                          "Give --region, --nodes, --gpus-per-node and --model, or else --file.");
    if (count < 0 || count > NODES_MAX)
        return fail_usage(err, "--nodes must be from 0 to %d.", NODES_MAX);

    json_t *nodes = json_array();
    for (int64_t i = 1; i <= count; i++)
        json_array_append_new(nodes, json_pack("{so ss sI ss*}", "name",
                                               json_sprintf("n%" PRId64, i), "model", model, "gpus",
                                               (json_int_t)gpus, "fabric", fabric));
    json_object_set_new(body, "nodes", nodes);
    return 0;
}

static int add_inventory_file(struct cli *cli, json_t *body, struct error *err)
{
    if (cli_flag(cli, "--nodes") || cli_flag(cli, "--gpus-per-node") || cli_flag(cli, "--model") ||
        cli_flag(cli, "--fabric"))
        return fail_usage(err, "Describe the nodes either in --file or with options, not both.");
    json_auto_t *inventory = NULL;
    if (values_read_json(cli_text(cli, "--file"), cli_encoding(cli), &inventory, err) < 0)
        return -1;
    /* So that what `cluster show --json` prints can be edited and sent back. */
    const char *derived[] = {"id", "provider", "node_count", "gpus", "updated_at"};
    for (size_t i = 0; i < COUNT_OF(derived); i++)
        json_object_del(inventory, derived[i]);
    json_object_update_missing(body, inventory);
    return 0;
}

static int set_inventory(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *body = cli_body(cli);
    if ((cli_flag(cli, "--file") ? add_inventory_file : add_nodes_alike)(cli, body, err) < 0)
        return -1;
    struct call call = cli_request(cli, body);
    return client_call(cli->client, &call, result, err);
}

static int list_clusters(struct cli *cli, json_t **result, struct error *err)
{
    struct call call = {.target = "/v1/clusters", .key = cli->key};
    (void)result;
    if (cli_flag(cli, "PROVIDER"))
        call = cli_request(cli, NULL);
    return list_print(cli, &call, err);
}

const struct command cluster_commands[] = {
    {
        "cluster list",
        "List the clusters that a job can ask for, or a provider's own",
        "gpupool cluster list",
        "Among the features, `containers` means that a job may name an image, and `network` that "
        "it can reach out.",
        .route = "GET /v1/providers/{provider}/clusters",
        .other_routes = "GET /v1/clusters",
        .options = OPTIONS({"PROVIDER", VALUE_TEXT, "provider",
                            "only this provider's, with their sizes; not for tenants"},
                           {"--limit", VALUE_INTEGER, NULL, "print at most this many"}),
        .run = list_clusters,
        .empty = "No clusters yet. A provider publishes one with `gpupool cluster set`.",
        .columns = cluster_columns,
    },
    {
        "cluster show",
        "Show a cluster and its nodes",
        "gpupool cluster show cloud main",
        .route = "GET /v1/providers/{provider}/clusters/{cluster}",
        .options =
            OPTIONS({"PROVIDER", VALUE_TEXT, "provider", "the provider's id", .required = true},
                    {"CLUSTER", VALUE_TEXT, "cluster", "the cluster's id", .required = true}),
        .columns = cluster_columns,
    },
    {
        "cluster set",
        "Publish a cluster's inventory, replacing the last",
        "gpupool cluster set cloud main --region south --nodes 4 --gpus-per-node 8 --model "
        "h100-sxm",
        .notes =
            "Nodes that are alike can be given as options, and are named n1, n2 and so on. For "
            "others, or to drain one, edit what `gpupool cluster show --json` prints and give it "
            "as --file.",
        .route = "PUT /v1/providers/{provider}/clusters/{cluster}",
        .options = OPTIONS(
            {"PROVIDER", VALUE_TEXT, "provider", "the provider's id", .required = true},
            {"CLUSTER", VALUE_TEXT, "cluster", "the cluster's id", .required = true},
            {"--region REGION", VALUE_TEXT, "region", "where the cluster is"},
            {"--feature FEATURE", VALUE_LIST, "features", "a feature that jobs can ask for"},
            {"--max-time", VALUE_DURATION, "max_time_limit_seconds",
             "the longest attempt that it takes"},
            {"--nodes", VALUE_INTEGER, NULL, "how many nodes"},
            {"--gpus-per-node", VALUE_INTEGER, NULL, "how many GPUs each has"},
            {"--model MODEL", VALUE_TEXT, NULL, "their model, which must have a rate"},
            {"--fabric FABRIC", VALUE_TEXT, NULL, "the network that joins them"},
            {"--file", VALUE_PATH, NULL, "JSON with the region and the nodes"}, ENCODING_OPTION),
        .run = set_inventory,
        .done = "The cluster {id} of {provider} has {gpus} GPUs in {region}.",
    },
    {
        "attempt list",
        "List what a cluster should run or stop",
        "gpupool attempt list cloud main",
        "`gpupool attempt history` also has those that have finished.",
        .route = "GET /v1/providers/{provider}/clusters/{cluster}/attempts",
        .options =
            OPTIONS({"PROVIDER", VALUE_TEXT, "provider", "the provider's id", .required = true},
                    {"CLUSTER", VALUE_TEXT, "cluster", "the cluster's id", .required = true},
                    {"--state STATE", VALUE_TEXT, "state", "only those in this state"},
                    {"--wait-for", VALUE_DURATION, "wait", "how long to wait for one, up to 60s"},
                    {"--after-version", VALUE_INTEGER, "version",
                     "wait for a change since this `version` of the list"}),
        .empty = "No open attempts: this cluster has nothing to run or stop.",
        .columns = attempt_columns,
    },
    {0},
};
