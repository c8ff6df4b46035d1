/* Providers' own prices. */
#include "client/cli/input/ask.h"
#include "client/cli/input/sheet.h"
#include "client/cli/output/show.h"

static const struct column bid_columns[] = {
    {"Instance type", "instance_type"},        {"On demand", "on_demand", CELL_MONEY},
    {"1 month", "reserved_1m", CELL_MONEY},    {"6 months", "reserved_6m", CELL_MONEY},
    {"12 months", "reserved_12m", CELL_MONEY}, {0},
};

static int set_bids(struct cli *cli, json_t **result, struct error *err)
{
    return sheet_send(cli, "bids", result, err);
}

static void show_bids(const struct cli *cli, const json_t *result)
{
    show_table(&cli->notation, bid_columns, json_object_get(result, "items"));
    sheet_note_dry_run(cli);
}

const struct command bid_commands[] = {
    {
        "bid lowest",
        "Show the lowest bid for each instance type",
        "gpupool bid lowest",
        .route = "GET /v1/bids",
        .empty = "No rates are in force, so there is nothing to bid for.",
        .columns = COLUMNS({"Instance type", "instance_type"}, {"Model", "model"},
                           {"GPUs", "gpus", CELL_COUNT}, {"Pool's rate", "rate", CELL_MONEY},
                           {"Lowest bid", "lowest_bid", CELL_MONEY}, {"By", "provider"},
                           {"Bidders", "bidders", CELL_COUNT}),
    },
    {
        "bid list",
        "List a provider's bids",
        "gpupool bid list cloud",
        .route = "GET /v1/providers/{provider}/bids",
        .options =
            OPTIONS({"PROVIDER", VALUE_TEXT, "provider", "the provider's id", .required = true},
                    {"--instance-type TYPE", VALUE_TEXT, "instance_type", "only the bid for this"}),
        .empty = "No bids: this provider is paid the pool's rates.",
        .columns = bid_columns,
    },
    {
        "bid set",
        "Replace a provider's bids with those in a CSV file",
        "gpupool bid set cloud bids.csv",
        .notes =
            "The columns are instance_type and on_demand, and perhaps reserved_1m, reserved_6m "
            "and reserved_12m. No new price may be above the pool's rate.",
        .route = "PUT /v1/providers/{provider}/bids",
        .options =
            OPTIONS({"PROVIDER", VALUE_TEXT, "provider", "the provider's id", .required = true},
                    SHEET_FILE, SHEET_DRY_RUN, ENCODING_OPTION, YES_OPTION),
        .sheet = bid_sheet,
        .run = set_bids,
        .show = show_bids,
    },
    {0},
};
