/* The hourly prices of instance types. */
#include "api/json/fields.h"
#include "client/cli/input/ask.h"
#include "client/cli/output/show.h"

// clang-format off
#define RATE_COLUMNS \
    {"Instance type", "instance_type"}, \
    {"Model", "model"}, \
    {"GPUs", "gpus", CELL_COUNT}, \
    {"On demand", "on_demand", CELL_MONEY}, \
    {"1 month", "reserved_1m", CELL_MONEY}, \
    {"6 months", "reserved_6m", CELL_MONEY}, \
    {"12 months", "reserved_12m", CELL_MONEY}, \
    {"From", "effective_from", CELL_TIME}
// clang-format on

static const struct column rate_columns[] = {RATE_COLUMNS, {0}};

static const struct option_spec add_options[] = {
    {"--from", VALUE_TIME, "effective_from", "when it takes effect (default: now)"},
    {"INSTANCE_TYPE", VALUE_TEXT, "instance_type", "its name, as published", .required = true},
    {"--model MODEL", VALUE_TEXT, "model", "the model of its GPUs", .required = true},
    {"--gpus", VALUE_INTEGER, "gpus", "how many GPUs it has", .required = true},
    {"--on-demand", VALUE_MONEY, "on_demand", "the price of an hour", .required = true},
    {"--reserved-1m", VALUE_MONEY, "reserved_1m", "the same, when booked for a month"},
    {"--reserved-6m", VALUE_MONEY, "reserved_6m", "the same, for six months"},
    {"--reserved-12m", VALUE_MONEY, "reserved_12m", "the same, for twelve months"},
    {"--fraction N/M", VALUE_TEXT, "fraction", "for a slice, its part of a GPU, such as 3/7"},
    YES_OPTION,
    {0},
};

static int add_rate(struct cli *cli, json_t **result, struct error *err)
{
    json_t *rate = cli_body(cli);
    json_auto_t *body = json_pack("{sO* s[o]}", "effective_from",
                                  json_object_get(rate, "effective_from"), "rates", rate);
    json_object_del(rate, "effective_from");
    if (cli_send_body(cli, body, result, err) == 0)
        return 0;
    error_take_item(err, "rates");
    return -1;
}

static void show_added(const struct cli *cli, const json_t *card)
{
    show_table(&cli->notation, rate_columns, json_object_get(card, "rates"));
    show_line(stdout, "Added 1 rate.");
}

static void show_retired(const struct cli *cli, const json_t *card)
{
    show_sentence(&cli->notation, rate_columns, "{instance_type} is retired from {effective_from}.",
                  json_array_get(json_object_get(card, "rates"), 0));
}

const struct command rate_commands[] = {
    {
        "rates list",
        "List the hourly prices in force",
        "gpupool rates list --model h100-sxm",
        .route = "GET /v1/rates",
        .needs = NEEDS_POOL,
        .options = OPTIONS(
            {"--model MODEL", VALUE_TEXT, "model", "only this model's"},
            {"--instance-type TYPE", VALUE_TEXT, "instance_type", "only this instance type's"},
            {"--at", VALUE_TIME, "at", "those in force then (default: now)"}, SEARCH_OPTION,
            ORDER_OPTION),
        .empty = "No rates found. An administrator adds them with `gpupool rates import`.",
        .columns = rate_columns,
    },
    {
        "rates history",
        "List every rate ever added",
        "gpupool rates history --instance-type H100SXM.8x",
        .route = "GET /v1/rates/history",
        .options = OPTIONS(
            {"--instance-type TYPE", VALUE_TEXT, "instance_type", "only this instance type's"},
            ORDER_OPTION),
        .empty = "No rates found. An administrator adds them with `gpupool rates import`.",
        .columns = COLUMNS(RATE_COLUMNS, {"State", "state"}),
    },
    {
        "rates add",
        "Add one instance type's rate",
        "gpupool rates add H100SXM.8x --model h100-sxm --gpus 8 --on-demand 1224.00",
        .notes = "Give every price: a term whose price is left out can no longer be booked.",
        .route = "POST /v1/rates",
        .options = add_options,
        .run = add_rate,
        .show = show_added,
    },
    {
        "rates retire",
        "Stop offering an instance type",
        "gpupool rates retire H100SXM.8X",
        .notes = "Jobs and reservations that were accepted go on. A new rate offers it again.",
        .route = "POST /v1/rates",
        .fixed = "{\"retired\": true}",
        .options =
            OPTIONS({"INSTANCE_TYPE", VALUE_TEXT, "instance_type", "its name", .required = true},
                    {"--from", VALUE_TIME, "effective_from", "when (default: now)"}, YES_OPTION),
        .run = add_rate,
        .show = show_retired,
    },
    {0},
};
