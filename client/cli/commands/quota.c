/* A tenant's GPU-hours and the subsidy on them. */
#include "client/cli/input/ask.h"
#include "common/money.h"

static const struct column quota_columns[] = {
    {"Quota", "id"},
    {"Tenant", "tenant"},
    {"State", "state"},
    {"Why it ended", "end_reason", .detail = true},
    {"Passed down from", "parent", .detail = true},
    {"Starts", "starts_at", CELL_TIME, .detail = true},
    {"Ends", "ends_at", CELL_TIME},
    {"Lapses if unused", "lapses_at", CELL_TIME, .detail = true},
    {"GPU-hours", "limit_gpu_seconds", CELL_GPU_HOURS},
    {"Used", "used_gpu_seconds", CELL_GPU_HOURS},
    {"Held", "held_gpu_seconds", CELL_GPU_HOURS},
    {"Available", "left_gpu_seconds", CELL_GPU_HOURS},
    {"Lost as idle", "lost_gpu_seconds", CELL_GPU_HOURS, .detail = true},
    {"Subsidy", "subsidy_percent", CELL_PERCENT},
    {"Fund", "fund", .detail = true},
    {"Subsidy cap", "subsidy_cap", CELL_MONEY, .detail = true},
    {"Subsidy used", "subsidy_used", CELL_MONEY, .detail = true},
    {"Subsidy held", "subsidy_held", CELL_MONEY, .detail = true},
    {"Subsidy available", "subsidy_left", CELL_MONEY},
    {"Returned to the fund", "subsidy_returned", CELL_MONEY, .detail = true},
    {"Gross so far", "gross", CELL_MONEY, .detail = true},
    {"Payable so far", "payable", CELL_MONEY, .detail = true},
    {"Only models", "models", .detail = true},
    {"Only providers", "providers", .detail = true},
    {"GPUs at once", "max_gpus", CELL_COUNT, .detail = true},
    {"Loses idle hours", "loses_idle", .detail = true},
    {"Plan", "plan", .detail = true},
    {0},
};

// clang-format off
#define CONDITION_OPTIONS \
    {"--model MODEL", VALUE_LIST, "models", "allow only this model"}, \
    {"--provider PROVIDER", VALUE_LIST, "providers", "allow only this provider"}, \
    {"--max-gpus", VALUE_INTEGER, "max_gpus", "the most GPUs at once", .clearable = true}, \
    {"--lapses", VALUE_TIME, "lapses_at", "when it ends if unused", .clearable = true}, \
    {"--loses-idle", VALUE_FLAG, "loses_idle", "put it under the policy's rule on idle hours"}, \
    {"--plan PERCENT", VALUE_LIST, "plan", "of its hours, for the next equal part of its term"}, \
    YES_OPTION
// clang-format on

/* What is not a whole number is sent as it was typed, for the pool to refuse by name. */
static void read_plan_as_numbers(json_t *plan)
{
    int64_t percent;

    for (size_t i = 0; i < json_array_size(plan); i++)
        if (integer_parse(json_string_value(json_array_get(plan, i)), &percent))
            json_array_set_new(plan, i, json_integer(percent));
}

/* If `flag` was given, sets the field of its `opposite` to `value`, which it takes over. */
static int lift(const struct cli *cli, const char *flag, const char *opposite, json_t *body,
                json_t *value, struct error *err)
{
    json_auto_t *owned = value;
    if (!cli_flag(cli, flag))
        return 0;
    if (cli_flag(cli, opposite))
        return fail_usage(err, "Give %s or %s, not both.", opposite, flag);
    return json_object_set(body, option_named(cli->command->options, opposite)->field, owned);
}

static int send_terms(struct cli *cli, json_t **result, struct error *err)
{
    json_auto_t *body = cli_body(cli);

    read_plan_as_numbers(json_object_get(body, "plan"));
    if (lift(cli, "--any-model", "--model", body, json_array(), err) < 0 ||
        lift(cli, "--any-provider", "--provider", body, json_array(), err) < 0 ||
        lift(cli, "--keeps-idle", "--loses-idle", body, json_false(), err) < 0 ||
        lift(cli, "--even-plan", "--plan", body, json_array(), err) < 0)
        return -1;
    return cli_send_body(cli, body, result, err);
}

const struct command quota_commands[] = {
    {
        "quota list",
        "List quotas, with what is left of each",
        "gpupool quota list --tenant lab",
        .route = "GET /v1/quotas",
        .options = OPTIONS({"--tenant TENANT", VALUE_TEXT, "tenant", "only this tenant's"},
                           {"--fund FUND", VALUE_TEXT, "fund", "only those that draw on this fund"},
                           SEARCH_OPTION),
        .empty = "No quotas found. An administrator grants one with `gpupool quota add`.",
        .columns = quota_columns,
    },
    {
        "quota show",
        "Show a quota's hours and subsidy",
        "gpupool quota show lab-grant",
        .route = "GET /v1/quotas/{quota}",
        .options = OPTIONS({"QUOTA", VALUE_TEXT, "quota", "the quota's id", .required = true}),
        .columns = quota_columns,
    },
    {
        "quota add",
        "Grant a tenant GPU-hours",
        "gpupool quota add lab-grant --tenant lab --gpu-hours 5000 --ends 2027-04-01 --subsidy 40 "
        "--cap 3,00,000 --fund mission",
        .route = "POST /v1/quotas",
        .options = OPTIONS(
            {"QUOTA", VALUE_TEXT, "id", "an id for the quota", .required = true},
            {"--tenant TENANT", VALUE_TEXT, "tenant", "who gets the hours", .required = true},
            {"--gpu-hours", VALUE_INTEGER, "gpu_hours", "the limit", .required = true},
            {"--ends", VALUE_TIME, "ends_at", "the first moment at which it is no longer valid",
             .required = true},
            {"--starts", VALUE_TIME, "starts_at", "when it becomes valid (default: now)"},
            {"--subsidy", VALUE_PERCENT, "subsidy_percent",
             "the part of each charge that the fund pays; needs --cap and --fund"},
            {"--cap", VALUE_MONEY, "subsidy_cap", "the most subsidy in all"},
            {"--fund FUND", VALUE_TEXT, "fund", "the fund that pays the subsidy"},
            CONDITION_OPTIONS),
        .run = send_terms,
        .done = "Granted {id}: {limit_gpu_seconds} GPU-hours for {tenant} until {ends_at}, with a "
                "subsidy of {subsidy_percent}.",
        .columns = quota_columns,
    },
    {
        "quota set",
        "Raise, lower or extend a quota",
        "gpupool quota set lab-grant --gpu-hours 8000 --ends 2027-07-01",
        .route = "PATCH /v1/quotas/{quota}",
        .options = OPTIONS(
            {"QUOTA", VALUE_TEXT, "quota", "the quota's id", .required = true},
            {"--gpu-hours", VALUE_INTEGER, "gpu_hours", "the new limit"},
            {"--ends", VALUE_TIME, "ends_at", "the new end"},
            {"--subsidy", VALUE_PERCENT, "subsidy_percent", "the percent for new jobs"},
            {"--cap", VALUE_MONEY, "subsidy_cap", "the new cap on the subsidy"},
            {"--fund FUND", VALUE_TEXT, "fund", "a fund, if the quota has none"}, CONDITION_OPTIONS,
            {"--any-model", VALUE_FLAG, NULL, "lift the limit on models"},
            {"--any-provider", VALUE_FLAG, NULL, "lift the limit on providers"},
            {"--keeps-idle", VALUE_FLAG, NULL, "exempt it from the rule on idle hours"},
            {"--even-plan", VALUE_FLAG, NULL, "plan to use its hours evenly"}),
        .run = send_terms,
        .columns = quota_columns,
    },
    {
        "quota end",
        "End a quota now, whether or not it has started",
        "gpupool quota end lab-grant",
        "What was passed down from it ends too. Queued jobs expire, running ones go on, and the "
        "fund gets back the rest. `quota set --ends` revives it.",
        .route = "PATCH /v1/quotas/{quota}",
        .fixed = "{\"state\": \"ended\"}",
        .options = OPTIONS({"QUOTA", VALUE_TEXT, "quota", "the quota's id", .required = true}),
        .done =
            "{id} has ended, with {used_gpu_seconds} of its {limit_gpu_seconds} GPU-hours used.",
        .columns = quota_columns,
    },
    {
        "quota days",
        "List what a quota has used, day by day",
        "gpupool quota days lab-grant",
        .route = "GET /v1/quotas/{quota}/days",
        .options = OPTIONS({"QUOTA", VALUE_TEXT, "quota", "the quota's id", .required = true}),
        .empty = "Nothing has been charged to it yet.",
        .columns = COLUMNS({"Day", "day"}, {"GPU-hours", "gpu_seconds", CELL_GPU_HOURS},
                           {"Subsidy", "subsidy", CELL_MONEY}),
    },
    {
        "quota pass",
        "Pass hours and subsidy down to a sub-tenant",
        "gpupool quota pass lab-grant --to vision-grant --tenant vision --gpu-hours 500",
        "The sub-tenant's quota has the same percent, limits and dates, now and when they change.",
        .route = "POST /v1/quotas/{quota}/pass",
        .options = OPTIONS(
            {"QUOTA", VALUE_TEXT, "quota", "the quota that gives", .required = true},
            {"--to QUOTA", VALUE_TEXT, "id", "a new id, or one that was passed to before",
             .required = true},
            {"--tenant TENANT", VALUE_TEXT, "tenant", "the sub-tenant", .required = true},
            {"--gpu-hours", VALUE_INTEGER, "gpu_hours", "how many to pass", .required = true},
            {"--cap", VALUE_MONEY, "subsidy_cap", "the subsidy to pass (default: in proportion)"}),
        .done = "{id} now has {limit_gpu_seconds} GPU-hours and a subsidy cap of {subsidy_cap}.",
        .columns = quota_columns,
    },
    {
        "quota take-back",
        "Take back what a sub-tenant has not used",
        "gpupool quota take-back vision-grant --gpu-hours 200",
        "With no amount, it takes all that is neither used nor held.",
        .route = "POST /v1/quotas/{quota}/take-back",
        .options = OPTIONS(
            {"QUOTA", VALUE_TEXT, "quota", "the sub-tenant's quota", .required = true},
            {"--gpu-hours", VALUE_INTEGER, "gpu_hours", "how many to take"},
            {"--cap", VALUE_MONEY, "subsidy_cap", "the subsidy to take (default: in proportion)"}),
        .done = "{id} now has {limit_gpu_seconds} GPU-hours and a subsidy cap of {subsidy_cap}.",
        .columns = quota_columns,
    },
    {0},
};
