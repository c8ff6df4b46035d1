/* Asking for a quota, and what an administrator adds to an approval. */
#include "client/cli/commands/application.h"

#include "client/cli/input/ask.h"
#include "client/cli/input/bill.h"

static const struct column line_columns[] = {
    {"Instance type", "instance_type"},     {"Term", "term"},
    {"Instances", "instances", CELL_COUNT}, {"Hours", "hours", CELL_COUNT},
    {"Rate", "rate", CELL_MONEY},           {"Other", "description"},
    {"Amount", "amount", CELL_MONEY},       {0},
};

static const struct column reason_columns[] = {{"Vote", "verdict"}, {"Reason", "reason"}, {0}};

const struct column application_columns[] = {
    {"Application", "id"},
    {"Tenant", "tenant"},
    {"Name", "tenant_name", .detail = true},
    {"State", "state"},
    {"You cannot vote", "cannot_vote", .detail = true},
    {"Waits because", "waits_for", .detail = true},
    {"Revision", "revision", CELL_COUNT, .detail = true},
    {"Purpose", "purpose", .detail = true},
    {"Renews", "renews", .detail = true},
    {"Tops up", "tops_up", .detail = true},
    {"Starts", "starts_at", CELL_TIME, .detail = true},
    {"Ends", "ends_at", CELL_TIME, .detail = true},
    {"GPU-hours asked", "gpu_seconds", CELL_GPU_HOURS},
    {"GPU-hours approved", "approved_gpu_seconds", CELL_GPU_HOURS},
    {"GPUs", "gpus", CELL_COUNT, .detail = true},
    {"Bill", "bill", CELL_MONEY},
    {"Subsidy", "subsidy_percent", CELL_PERCENT},
    {"Subsidy asked", "subsidy", CELL_MONEY, .detail = true},
    {"Route", "route"},
    {"Decided by", "decided_by", .detail = true},
    {"Votes needed", "quorum", CELL_COUNT, .detail = true},
    {"Votes so far", "votes", CELL_COUNT, .detail = true},
    {"Why that route", "route_reason", .detail = true},
    {"Decision due", "decision_due_at", CELL_TIME},
    {"Overdue", "overdue"},
    {"Decided", "decided_at", CELL_TIME, .detail = true},
    {"Exception up to", "exception_percent", CELL_PERCENT, .detail = true},
    {"Exception because", "exception_reason", .detail = true},

    {"Approved GPUs", "approved_gpus", CELL_COUNT, .detail = true},
    {"Approved percent", "approved_subsidy_percent", CELL_PERCENT, .detail = true},
    {"Approved subsidy", "approved_subsidy", CELL_MONEY, .detail = true},
    {"Quota", "quota"},
    {"Fund", "fund", .detail = true},
    {"Lines", "lines", .rows = line_columns},
    {"Reasons", "reasons", .rows = reason_columns},
    {0},
};

const struct command application_commands[] = {
    {
        "application submit",
        "Apply for a quota, a renewal or a top-up",
        "gpupool application submit --purpose 'A speech model' --line H100SXM.8x:2:500 "
        "--other Storage:1100 --subsidy 40 --ends 2027-04-01",
        .route = "POST /v1/applications",
        .options = OPTIONS(
            {"--purpose", VALUE_TEXT, "purpose", "what the hours are for", .required = true},
            BILL_OPTIONS,
            {"--subsidy", VALUE_PERCENT, "subsidy_percent",
             "the part of the bill asked for (default: none, or the quota's)"},
            {"--starts", VALUE_TIME, "starts_at", "when it should start (default: once approved)"},
            {"--ends", VALUE_TIME, "ends_at", "when it should end; not for a top-up"},
            {"--gpus", VALUE_INTEGER, "gpus", "the most at once (default: all in the bill)"},
            {"--renews QUOTA", VALUE_TEXT, "renews", "start where this quota ends"},
            {"--tops-up QUOTA", VALUE_TEXT, "tops_up", "add the hours to this quota"},
            {"--tenant TENANT", VALUE_TEXT, "tenant", "a tenant below yours (default: yours)"},
            YES_OPTION),
        .run = bill_send,
        .columns = application_columns,
    },
    {
        "application list",
        "List applications",
        "gpupool application list --awaiting-me",
        .route = "GET /v1/applications",
        .options = OPTIONS({"--tenant TENANT", VALUE_TEXT, "tenant", "only this tenant's"},
                           {"--state STATE", VALUE_TEXT, "state", "only those in this state"},
                           {"--awaiting-me", VALUE_FLAG, "awaiting_me",
                            "only those that wait for your changes, vote or completion"},
                           SEARCH_OPTION, ORDER_OPTION),
        .empty = "No applications found. A manager applies with `gpupool application submit`.",
        .columns = application_columns,
    },
    {
        "application show",
        "Show an application, its route and its decision",
        "gpupool application show p17",
        .route = "GET /v1/applications/{application}",
        .options = OPTIONS(APPLICATION_OPTION),
        .columns = application_columns,
    },
    {
        "application revise",
        "Make the changes that reviewers asked for",
        "gpupool application revise p17 --line H100SXM.8x:1:500",
        .notes =
            "What you leave out stays as it was, but lines replace the whole bill. It is priced "
            "and routed afresh, and the votes start again.",
        .route = "PATCH /v1/applications/{application}",
        .options = OPTIONS(
            APPLICATION_OPTION, {"--purpose", VALUE_TEXT, "purpose", "what the hours are for"},
            BILL_OPTIONS,
            {"--subsidy", VALUE_PERCENT, "subsidy_percent", "the part of the bill asked for"},
            {"--starts", VALUE_TIME, "starts_at", "when it should start", .clearable = true},
            {"--ends", VALUE_TIME, "ends_at", "when it should end"},
            {"--gpus", VALUE_INTEGER, "gpus", "the most at once", .clearable = true}, YES_OPTION),
        .run = bill_send,
        .columns = application_columns,
    },
    {
        "application withdraw",
        "Withdraw an open application",
        "gpupool application withdraw p17",
        .route = "POST /v1/applications/{application}/withdraw",
        .options = OPTIONS(APPLICATION_OPTION),
        .done = "Withdrew {id}.",
    },
    {
        "application exception",
        "Allow one application a subsidy above the ceiling",
        "gpupool application exception p17 --subsidy 100 --reason 'Foundation model mission'",
        .route = "POST /v1/applications/{application}/exception",
        .options = OPTIONS(
            APPLICATION_OPTION,
            {"--subsidy", VALUE_PERCENT, "subsidy_percent", "the most allowed", .required = true},
            {"--reason", VALUE_TEXT, "reason", "why, for the ledger", .required = true}),
        .done = "{id} may have a subsidy of up to {exception_percent}. Its state is {state}.",
        .columns = application_columns,
    },
    {
        "application complete",
        "Make the quota of an approval that awaits an administrator",
        "gpupool application complete p17 --fund mission",
        .route = "POST /v1/applications/{application}/complete",
        .options =
            OPTIONS(APPLICATION_OPTION, {"--fund FUND", VALUE_TEXT, "fund", "the fund to draw on"},
                    {"--subsidy", VALUE_PERCENT, "subsidy_percent", "less than was approved"}),
        .done = "Completed {id}: {approved_gpu_seconds} GPU-hours in {quota}, with a subsidy of up "
                "to {approved_subsidy}.",
        .columns = application_columns,
    },
    {0},
};
