/* The register of awards, and the reports on where the subsidy and the hours go. */
#include "client/cli/output/show.h"

#define MONTH_OPTIONS                                                                              \
    {"--from YYYY-MM", VALUE_TEXT, "from", "the first month; by default, of twelve"},              \
    {                                                                                              \
        "--to YYYY-MM", VALUE_TEXT, "to", "the last month; by default, this one"                   \
    }
#define SCOPE_OPTIONS                                                                              \
    OPTIONS(MONTH_OPTIONS, {"--fund FUND", VALUE_TEXT, "fund", "only what draws on this fund"})

#define SUBSIDY_COLUMNS(heading)                                                                   \
    COLUMNS({heading, "id"}, {"GPU-hours", "gpu_seconds", CELL_GPU_HOURS},                         \
            {"Gross", "gross", CELL_MONEY}, {"Payable", "payable", CELL_MONEY},                    \
            {"Subsidy", "subsidy", CELL_MONEY}, {"Share", "share_percent", CELL_PERCENT})

#define UPTAKE_COLUMNS(...)                                                                        \
    COLUMNS(                                                                                       \
        __VA_ARGS__, {"Awarded", "awarded_gpu_seconds", CELL_GPU_HOURS},                           \
        {"Lost", "lost_gpu_seconds", CELL_GPU_HOURS},                                              \
        {"Used", "used_gpu_seconds", CELL_GPU_HOURS}, {"Uptake", "used_percent", CELL_PERCENT},    \
        {"In these months", "gpu_seconds", CELL_GPU_HOURS}, {"Subsidy", "subsidy", CELL_MONEY})

#define ACTIVITY_COLUMNS(heading)                                                                  \
    COLUMNS({heading, "id"}, {"Busy", "busy_gpu_seconds", CELL_GPU_HOURS},                         \
            {"Idle", "idle_gpu_seconds", CELL_GPU_HOURS},                                          \
            {"Down", "down_gpu_seconds", CELL_GPU_HOURS},                                          \
            {"Mean wait", "mean_queue_seconds", CELL_DURATION},                                    \
            {"Attempts", "attempts", CELL_COUNT}, {"Failed", "attempts_failed", CELL_COUNT},       \
            {"Dropped", "attempts_dropped", CELL_COUNT}, {"Duty", "duty_percent", CELL_PERCENT},   \
            {"Peak MiB", "mean_memory_peak_mib", CELL_COUNT})

/* A line at the foot of a table: its label, and the report's field that has its figures. */
struct foot {
    const char *label, *field;
};

static const struct foot total_foot[] = {{"Total", "total"}, {0}};
static const struct foot largest_foot[] = {
    {"These together", "largest_together"}, {"All others", "others"}, {"Total", "total"}, {0}};

static const struct foot tenants_foot[] = {
    {"All others", "other_tenants"}, {"Total", "all_tenants"}, {0}};

static void show_scope(const struct cli *cli, const json_t *report)
{
    show_record(&cli->notation, COLUMNS({"From", "from"}, {"To", "to"}, {"Fund", "fund"}), report);
}

static void show_part(const struct cli *cli, const json_t *report, const char *field,
                      const struct column *columns, const struct foot *foot)
{
    json_auto_t *rows = json_copy(json_object_get(report, field));
    for (; foot->label; foot++) {
        json_t *row = json_pack("{ss}", "id", foot->label);
        json_object_update(row, json_object_get(report, foot->field));
        json_array_append_new(rows, row);
    }
    putchar('\n');
    show_table(&cli->notation, columns, rows);
}

static void show_subsidy(const struct cli *cli, const json_t *report)
{
    show_scope(cli, report);
    show_part(cli, report, "categories", SUBSIDY_COLUMNS("Category"), total_foot);
    show_part(cli, report, "regions", SUBSIDY_COLUMNS("Region"), total_foot);
    show_part(cli, report, "providers", SUBSIDY_COLUMNS("Provider"), total_foot);
    show_part(cli, report, "largest", SUBSIDY_COLUMNS("Largest tenants"), largest_foot);
}

static void show_uptake(const struct cli *cli, const json_t *report)
{
    show_scope(cli, report);
    show_part(cli, report, "categories",
              UPTAKE_COLUMNS({"Category", "id"}, {"Quotas", "quotas", CELL_COUNT}), total_foot);
}

static void show_activity(const struct cli *cli, const json_t *report)
{
    show_scope(cli, report);
    show_part(cli, report, "days", ACTIVITY_COLUMNS("Day"), total_foot);
    show_part(cli, report, "models", ACTIVITY_COLUMNS("Model"), total_foot);
    show_part(cli, report, "providers", ACTIVITY_COLUMNS("Provider"), total_foot);
    show_part(cli, report, "tenants",
              COLUMNS({"Largest tenants", "id"}, {"GPU-hours", "gpu_seconds", CELL_GPU_HOURS},
                      {"Gross", "gross", CELL_MONEY}, {"Payable", "payable", CELL_MONEY},
                      {"Subsidy", "subsidy", CELL_MONEY}),
              tenants_foot);
    puts("\nBusy hours are those that GPUs ran. The hours charged, here and in the export, are "
         "less\n"
         "any refunds, and include the idle time of reservations.");
}

static void show_idle(const struct cli *cli, const json_t *report)
{
    const json_t *jobs = json_object_get(report, "jobs");
    show_scope(cli, report);
    putchar('\n');
    show_table(&cli->notation,
               COLUMNS({"Tenant", "id"},
                       {"GPU-hours sampled", "sampled_gpu_seconds", CELL_GPU_HOURS},
                       {"Idle", "idle_gpu_seconds", CELL_GPU_HOURS},
                       {"Share", "idle_percent", CELL_PERCENT}),
               json_object_get(report, "tenants"));
    putchar('\n');
    if (json_array_size(jobs) == 0)
        show_line(stdout, "No job is known to be idle now.");
    else
        show_table(&cli->notation,
                   COLUMNS({"Idle now", "id"}, {"Tenant", "tenant"}, {"Provider", "provider"},
                           {"Model", "model"}, {"GPUs", "gpus", CELL_COUNT},
                           {"For", "idle_seconds", CELL_DURATION}),
                   jobs);
}

const struct command oversight_commands[] = {
    {
        "award list",
        "List the public register of awards",
        "gpupool award list",
        .notes = "It needs no key. Individuals are not named. A change, an end or a lapse shows "
                 "the hours and the "
                 "subsidy that it added or took back.",
        .route = "GET /v1/awards",
        .needs = NEEDS_POOL,
        .options = OPTIONS(SEARCH_OPTION, ORDER_OPTION),
        .empty = "Nothing has been awarded yet.",
        .columns = COLUMNS(
            {"Number", "number"}, {"Kind", "kind"}, {"Organisation", "name"},
            {"Category", "category"}, {"Models", "models"}, {"GPUs", "gpus", CELL_COUNT},
            {"GPU-hours", "gpu_seconds", CELL_GPU_HOURS}, {"Starts", "starts_at", CELL_TIME},
            {"Ends", "ends_at", CELL_TIME}, {"Bill", "bill", CELL_MONEY},
            {"Percent", "subsidy_percent", CELL_PERCENT}, {"Subsidy", "subsidy", CELL_MONEY},
            {"Exception", "exception_percent", CELL_PERCENT}),
    },
    {
        "report subsidy",
        "Show where the subsidy goes",
        "gpupool report subsidy --from 2026-04 --to 2027-03 --fund mission",
        .notes = "It is split by category, region and provider, and among the ten largest tenants, "
                 "each with all its sub-tenants.",
        .route = "GET /v1/reports/subsidy",
        .options = SCOPE_OPTIONS,
        .show = show_subsidy,
    },
    {
        "report uptake",
        "Show awarded against used GPU-hours, by category",
        "gpupool report uptake --from 2026-04 --to 2027-03",
        .route = "GET /v1/reports/uptake",
        .options = SCOPE_OPTIONS,
        .show = show_uptake,
    },
    {
        "report quotas",
        "List awarded against used GPU-hours, by quota",
        "gpupool report quotas --fund mission",
        .notes = "A quota counts together with all that was passed down from it.",
        .route = "GET /v1/reports/uptake/quotas",
        .options = SCOPE_OPTIONS,
        .empty = "No quota was valid or charged in these months.",
        .columns = UPTAKE_COLUMNS({"Quota", "quota"}, {"Tenant", "tenant"},
                                  {"Category", "category"}, {"Ends", "ends_at", CELL_TIME}),
    },
    {
        "report activity",
        "Show GPU-hours busy, idle and down, with waits and failures",
        "gpupool report activity --from 2026-04 --model h100-sxm",
        .route = "GET /v1/reports/activity",
        .options = OPTIONS(MONTH_OPTIONS, {"--model MODEL", VALUE_TEXT, "model", "only this model"},
                           {"--provider PROVIDER", VALUE_TEXT, "provider", "only this provider"}),
        .show = show_activity,
    },
    {
        "report idle",
        "Show idle GPU-hours by tenant, and the jobs that are idle now",
        "gpupool report idle --from 2026-04",
        .route = "GET /v1/reports/idle",
        .options = OPTIONS(MONTH_OPTIONS),
        .show = show_idle,
    },
    {
        "report telemetry",
        "List how busy the GPUs were each day, by provider and model",
        "gpupool report telemetry --from 2026-04",
        .route = "GET /v1/reports/telemetry",
        .options = OPTIONS(MONTH_OPTIONS),
        .empty = "No telemetry came in these months.",
        .columns =
            COLUMNS({"Day", "day"}, {"Provider", "provider"}, {"Model", "model"},
                    {"GPU-hours sampled", "sampled_gpu_seconds", CELL_GPU_HOURS},
                    {"Busy", "busy_gpu_seconds", CELL_GPU_HOURS},
                    {"Idle", "idle_gpu_seconds", CELL_GPU_HOURS}, {"Joules", "joules", CELL_COUNT}),
    },
    {0},
};
