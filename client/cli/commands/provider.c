/* The companies that give the pool its clusters. */
#include "client/cli/command.h"

static const struct column provider_columns[] = {
    {"Provider", "id"},
    {"Name", "name"},
    {"State", "state"},
    {"Term from", "starts_at", CELL_TIME, .detail = true},
    {"Term ends", "ends_at", CELL_TIME},
    {"Started", "attempts_started", CELL_COUNT},
    {"Late", "attempts_started_late", CELL_COUNT},
    {"Never started", "attempts_withdrawn", CELL_COUNT},
    {"Declined", "attempts_declined", CELL_COUNT},
    {"Node failed", "attempts_node_failed", CELL_COUNT},
    {"Lost", "attempts_lost", CELL_COUNT},
    {0},
};

const struct command provider_commands[] = {
    {
        "provider list",
        "List providers",
        "gpupool provider list",
        .route = "GET /v1/providers",
        .options = OPTIONS(SEARCH_OPTION),
        .empty = "No providers yet. `gpupool provider add` empanels one.",
        .columns = provider_columns,
    },
    {
        "provider show",
        "Show a provider",
        "gpupool provider show cloud",
        .route = "GET /v1/providers/{provider}",
        .options =
            OPTIONS({"PROVIDER", VALUE_TEXT, "provider", "the provider's id", .required = true}),
        .columns = provider_columns,
    },
    {
        "provider add",
        "Empanel a provider",
        "gpupool provider add cloud --name 'Example Cloud'",
        .route = "POST /v1/providers",
        .options =
            OPTIONS({"PROVIDER", VALUE_TEXT, "id", "an id for the provider", .required = true},
                    {"--name NAME", VALUE_TEXT, "name", "the company's name", .required = true},
                    {"--ends", VALUE_TIME, "ends_at", "the end of its term (default: none)"}),
        .done = "The provider {id} is {state}. `gpupool cluster set` gives it an inventory.",
    },
    {
        "provider set",
        "Change a provider's name, term or standing",
        "gpupool provider set cloud --ends 2029-04-01",
        .route = "PATCH /v1/providers/{provider}",
        .options =
            OPTIONS({"PROVIDER", VALUE_TEXT, "provider", "the provider's id", .required = true},
                    {"--name NAME", VALUE_TEXT, "name", "the company's name"},
                    {"--ends", VALUE_TIME, "ends_at", "the end of its term", .clearable = true},
                    {"--state STATE", VALUE_TEXT, "state", "empanelled, suspended or ended"}),
        .columns = provider_columns,
    },
    {
        "provider suspend",
        "Give a provider no new attempts",
        "gpupool provider suspend cloud",
        .route = "PATCH /v1/providers/{provider}",
        .fixed = "{\"state\": \"suspended\"}",
        .options =
            OPTIONS({"PROVIDER", VALUE_TEXT, "provider", "the provider's id", .required = true}),
        .done = "The provider {id} is {state}. `gpupool provider resume {id}` undoes that.",
    },
    {
        "provider resume",
        "End a provider's suspension",
        "gpupool provider resume cloud",
        .route = "PATCH /v1/providers/{provider}",
        .fixed = "{\"state\": \"empanelled\"}",
        .options =
            OPTIONS({"PROVIDER", VALUE_TEXT, "provider", "the provider's id", .required = true}),
        .done = "The provider {id} is {state}.",
    },
    {
        "provider renew",
        "Give a new term to a provider whose term has ended",
        "gpupool provider renew cloud --ends 2031-04-01",
        .route = "PATCH /v1/providers/{provider}",
        .fixed = "{\"state\": \"empanelled\"}",
        .options =
            OPTIONS({"PROVIDER", VALUE_TEXT, "provider", "the provider's id", .required = true},
                    {"--ends", VALUE_TIME, "ends_at", "the end of its new term", .required = true,
                     .clearable = true}),
        .columns = provider_columns,
    },
    {0},
};
