/* The charges behind any figure. */
#include "client/cli/command.h"

const struct command charge_commands[] = {
    {
        "charge list",
        "List the charges behind a statement, a claim or a report",
        "gpupool charge list --period 2026-03 --tenant lab --provider cloud --kind usage",
        "Give the cells of a statement's line to find just its charges. `gpupool export usage` "
        "writes charges to a file.",
        .route = "GET /v1/charges",
        .options = OPTIONS(
            {"--period YYYY-MM", VALUE_TEXT, "period", "only those booked in this month"},
            {"--from YYYY-MM", VALUE_TEXT, "from", "or from this month"},
            {"--to YYYY-MM", VALUE_TEXT, "to", "and through this one"},
            {"--used-in YYYY-MM", VALUE_TEXT, "used_in", "only for time that passed in this month"},
            {"--tenant TENANT", VALUE_TEXT, "tenant", "only this tenant's"},
            {"--organisation TENANT", VALUE_TEXT, "organisation", "or its sub-tenants' too"},
            {"--category CATEGORY", VALUE_TEXT, "category", "only of organisations now in this"},
            {"--quota QUOTA", VALUE_TEXT, "quota", "only this quota's"},
            {"--award QUOTA", VALUE_TEXT, "award", "or those of all passed down from it too"},
            {"--fund FUND", VALUE_TEXT, "fund", "only those on this fund"},
            {"--unfunded", VALUE_FLAG, "unfunded", "or on none"},
            {"--job JOB", VALUE_TEXT, "job", "only this job's"},
            {"--reservation RESERVATION", VALUE_TEXT, "reservation", "only this reservation's"},
            {"--provider PROVIDER", VALUE_TEXT, "provider", "only this provider's"},
            {"--region REGION", VALUE_TEXT, "region", "only of clusters now in this region"},
            {"--model MODEL", VALUE_TEXT, "model", "only for this model"},
            {"--instance-type TYPE", VALUE_TEXT, "instance_type", "only for this type"},
            {"--kind KIND", VALUE_TEXT, "kind",
             "usage, reserved, idle, accepted, refund or retracted"},
            {"--rate", VALUE_MONEY, "rate", "only at this hourly rate"},
            {"--subsidy", VALUE_PERCENT, "subsidy_percent", "only with this percent of subsidy"},
            {"--entry ENTRY", VALUE_INTEGER, "entry", "only this one"}, ORDER_OPTION),
        .empty = "No charges found.",
        .columns = COLUMNS({"Entry", "entry"}, {"Month", "period"}, {"Corrects", "mends"},
                           {"Kind", "kind"}, {"Tenant", "tenant"}, {"Job", "job"},
                           {"Reservation", "reservation"}, {"Provider", "provider"},
                           {"GPU-hours", "gpu_seconds", CELL_GPU_HOURS},
                           {"Gross", "gross", CELL_MONEY}, {"Subsidy", "subsidy", CELL_MONEY},
                           {"Payable", "payable", CELL_MONEY}, {"Dispute", "dispute"}),
    },
    {0},
};
