/* Startups, labs and institutes. */
#include "client/cli/input/ask.h"
#include "client/cli/output/show.h"

static const struct column tenant_columns[] = {
    {"Tenant", "id"},
    {"Name", "name"},
    {"Category", "category"},
    {"Parent", "parent"},
    {"Shares", "shares", CELL_COUNT},
    {"GPUs at most", "max_gpus", CELL_COUNT},
    {"Region", "region", .detail = true},
    {"State", "effective_state"},
    {"Suspended with", "suspended_with", .detail = true},
    {"Created", "created_at", CELL_TIME, .detail = true},
    {0},
};

static void show_resumed(const struct cli *cli, const json_t *tenant)
{
    show_sentence(
        &cli->notation, NULL,
        show_is_blank(json_object_get(tenant, "suspended_with"))
            ? "The tenant {id} is {state}."
            : "The tenant {id} stays suspended until {suspended_with}, above it, is resumed.",
        tenant);
}

const struct command tenant_commands[] = {
    {
        "tenant list",
        "List tenants",
        "gpupool tenant list --parent institute",
        .route = "GET /v1/tenants",
        .options = OPTIONS({"--parent TENANT", VALUE_TEXT, "parent", "only this tenant's children"},
                           SEARCH_OPTION),
        .empty = "No tenants found. `gpupool tenant add` makes one.",
        .columns = tenant_columns,
    },
    {
        "tenant show",
        "Show a tenant",
        "gpupool tenant show lab",
        .route = "GET /v1/tenants/{tenant}",
        .options = OPTIONS({"TENANT", VALUE_TEXT, "tenant", "the tenant's id", .required = true}),
        .columns = tenant_columns,
    },
    {
        "tenant add",
        "Add a tenant",
        "gpupool tenant add lab --name 'Speech Lab' --category academic",
        .route = "POST /v1/tenants",
        .options = OPTIONS(
            {"TENANT", VALUE_TEXT, "id", "an id for the tenant", .required = true},
            {"--name NAME", VALUE_TEXT, "name", "its full name", .required = true},
            {"--category CATEGORY", VALUE_TEXT, "category",
             "one from `gpupool categories` (default: that of the top of its tree)"},
            {"--parent TENANT", VALUE_TEXT, "parent", "the tenant that it is part of"},
            {"--region REGION", VALUE_TEXT, "region", "the only region where its jobs may run"},
            {"--shares", VALUE_INTEGER, "shares",
             "its weight in fair share (default: its category's)"},
            {"--max-gpus", VALUE_INTEGER, "max_gpus", "the most GPUs that it may use at once"},
            YES_OPTION),
        .done = "Added the tenant {id}. Next, `gpupool invite` its people.",
    },
    {
        "tenant set",
        "Change a tenant's name, category, shares or limits",
        "gpupool tenant set lab --shares 200 --max-gpus none",
        .route = "PATCH /v1/tenants/{tenant}",
        .options = OPTIONS(
            {"TENANT", VALUE_TEXT, "tenant", "the tenant's id", .required = true},
            {"--name NAME", VALUE_TEXT, "name", "its full name"},
            {"--category CATEGORY", VALUE_TEXT, "category", "its category"},
            {"--region REGION", VALUE_TEXT, "region", "the only region for its jobs",
             .clearable = true},
            {"--shares", VALUE_INTEGER, "shares", "its weight in fair share", .clearable = true},
            {"--max-gpus", VALUE_INTEGER, "max_gpus", "the most GPUs at once", .clearable = true},
            YES_OPTION),
        .columns = tenant_columns,
    },
    {
        "tenant suspend",
        "Refuse a tenant's new jobs",
        "gpupool tenant suspend lab",
        .route = "PATCH /v1/tenants/{tenant}",
        .fixed = "{\"state\": \"suspended\"}",
        .options = OPTIONS({"TENANT", VALUE_TEXT, "tenant", "the tenant's id", .required = true}),
        .done = "The tenant {id} is {state}. `gpupool tenant resume {id}` undoes that.",
    },
    {
        "tenant resume",
        "End a tenant's suspension",
        "gpupool tenant resume lab",
        .route = "PATCH /v1/tenants/{tenant}",
        .fixed = "{\"state\": \"active\"}",
        .options = OPTIONS({"TENANT", VALUE_TEXT, "tenant", "the tenant's id", .required = true}),
        .show = show_resumed,
    },
    {0},
};
